// What the schedule and the emitters know of the processor that code is for.
#ifndef FRIT_BASE_PROCESSOR_H
#define FRIT_BASE_PROCESSOR_H

#include "frit/runtime.h"

typedef enum frit_architecture {
  FRIT_X86_64,
  FRIT_AARCH64,
  FRIT_RISCV64,
  FRIT_ARCHITECTURE_COUNT
} frit_architecture_t;

typedef struct frit_processor {
  const char *name;      // as LLVM or NVRTC spells it, or "vm" or "vulkan"
  const char *features;  // that the code may use, as LLVM spells them: "+avx2,+fma"
  int vector_bytes, vector_registers;
  int cores;
  int64_t l1_bytes, l2_bytes;  // of one core
  int64_t l3_bytes;
  bool has_byte_dot, has_signed_dot, has_bf16_dot;  // on whole vectors; see frit_loop_dot
  frit_architecture_t architecture;                 // of native code
  bool is_vm;

  // The most that a workgroup of a GPU may have, or 0 for a CPU.
  int threads, shared_bytes;
  int most_turns;         // of all loops, that a thread may take in one launch; 0 for no limit
  bool has_tensor_cores;  // see frit_loop_mma
} frit_processor_t;

#endif  // FRIT_BASE_PROCESSOR_H
