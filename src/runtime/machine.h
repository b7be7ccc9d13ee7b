// The machine that this process runs on: its features, cores, clock and floating-point mode.
#ifndef FRIT_RUNTIME_MACHINE_H
#define FRIT_RUNTIME_MACHINE_H

#include <fenv.h>

#include "base/processor.h"

// As modules name it.
#if defined(__x86_64__)
#define FRIT_MACHINE_ARCHITECTURE "x86-64"
#elif defined(__aarch64__)
#define FRIT_MACHINE_ARCHITECTURE "aarch64"
#elif defined(__riscv) && __riscv_xlen == 64 && __riscv_flen >= 64
#define FRIT_MACHINE_ARCHITECTURE "riscv64"
#else
#define FRIT_MACHINE_ARCHITECTURE ""
#endif

// A set of processor features, with a bit for each number. Modules store names, not these numbers.
typedef uint64_t frit_features_t;

// As LLVM spells it, or NULL past the last.
const char *frit_feature_name(int number);
frit_architecture_t frit_feature_architecture(int number);
// The number of the first name in a list with commas between, or -1 if that is unknown. Moves the
// list past it.
int frit_feature_next(const char **list);
frit_features_t frit_machine_features(void);

// That this process may run on.
int frit_machine_cores(void);
int64_t frit_machine_nanoseconds(void);

#if defined(__x86_64__) || defined(__aarch64__)
typedef unsigned long frit_float_mode_t;
#else
typedef fenv_t frit_float_mode_t;
#endif
// Has this thread round to nearest, keep subnormals and trap nothing. Returns the mode that it had.
frit_float_mode_t frit_float_mode_enter(void);
void frit_float_mode_leave(frit_float_mode_t earlier);

// Tells the core that this thread is waiting.
static inline void frit_machine_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");  // `yield` does nothing on most cores
#elif defined(__riscv)
  __asm__ volatile(".4byte 0x0100000f");  // `pause`, which older assemblers lack; else a fence
#endif
}

#endif  // FRIT_RUNTIME_MACHINE_H
