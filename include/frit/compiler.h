// Frit's compiler: turns a program into a module. Any number of threads may compile at once.
//
// The message of a failure is a whole diagnostic. Its first line is
// "NAME:LINE:COLUMN: error: MESSAGE", or "NAME: error: MESSAGE" if no one place is at fault.
#ifndef FRIT_COMPILER_H
#define FRIT_COMPILER_H

#include "frit/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// MLIR as text or bytecode, or a module that has kept its source. A text may hold several programs,
// between lines of "// -----". If several have a `main`, each takes the name of its module, less
// any "jit_". A module gives the defaults of `function`, `keeps_tokens`, `platform_index`,
// `parameters`, `host_targets` and `sizes`, so that it is rebuilt with the same signatures.
typedef struct frit_source {
  const char *name;  // for diagnostics
  const void *bytes;
  size_t length;
} frit_source_t;

typedef enum frit_target {
  FRIT_TARGET_DEFAULT,  // the CPU if this build can generate code for it, and else the VM
  FRIT_TARGET_CPU,
  FRIT_TARGET_VM,
  // The VM if the program is so small that it would be done before native code was ready, and else
  // the default. A module for the VM then keeps its source, so that it can be rebuilt for the CPU,
  // where it gives the same results.
  FRIT_TARGET_QUICK,
  FRIT_TARGET_VULKAN,
  FRIT_TARGET_CUDA,
} frit_target_t;

typedef enum frit_phase {
  FRIT_PHASE_READ,
  FRIT_PHASE_GRAPH,
  FRIT_PHASE_PLAN,
  FRIT_PHASE_LOOP,
  FRIT_PHASE_CODE,
  FRIT_PHASE_MODULE,
  FRIT_PHASE_COUNT
} frit_phase_t;

// Such as "graph".
const char *frit_phase_name(frit_phase_t phase);

typedef struct frit_compile_times {
  int64_t nanoseconds[FRIT_PHASE_COUNT];
  bool was_cached;  // if so, all the time counts as reading
} frit_compile_times_t;

// Zero is the default of each, and NULL stands for all zeros.
typedef struct frit_compile_options {
  frit_target_t target;
  // For the CPU: names with commas between, such as "x86-64-v4,x86-64-v3". By default, "host".
  const char *processors;
  const char *function;  // the only one to compile; by default, all that are public
  bool picks_entry;      // without `function`: only `main`, or else the only public function
  bool is_unoptimized;   // no rewrites, fusion or hoisting
  bool strips;           // leaves the source out of the module
  bool keeps_tokens;     // as arguments and results of type 0xi1, which is how JAX passes them
  int platform_index;    // picks a platform of an export for several, unless that lists the CPU

  // Each binds the argument that it is named for, which becomes a weight.
  const frit_parameter_t *parameters;
  int parameter_count;
  // Puts their data in the module. Otherwise it is not read, and an instance must be given it.
  bool embeds_parameters;

  // A folder of earlier results, which is created if need be. It is passed over if others may write
  // to it, and for a module that embeds parameters.
  const char *cache;
  frit_compile_times_t *out_times;

  // The targets of the custom calls that become host calls, with commas between. A call with side
  // effects or tokens runs once each time that control reaches it, in program order; any other may
  // be dropped if nothing uses it.
  const char *host_targets;

  // For a GPU: the device whose limits the code may use. Without one, the code suits most GPUs, and
  // for CUDA `processors` names architectures, such as "sm_80,sm_90".
  const frit_device_info_t *device;
  const char *triple;  // for the CPU: a system such as "aarch64-linux-gnu"; by default, this one
  // Dynamic dimensions to fix or bound, with commas between, such as "batch=1,length<=512". Each is
  // named as the program's export names it, or as "INPUT.AXIS" with two numbers.
  const char *sizes;

  // Called on another thread as each phase begins, unless NULL.
  void (*on_phase)(void *context, frit_phase_t phase);
  void *context;
} frit_compile_options_t;

// The module refers to neither the source nor the options.
frit_code_t frit_compile(const frit_source_t *source, const frit_compile_options_t *options,
                         frit_module_t **out_module, frit_error_t *error);

// Compiles as far as a phase from FRIT_PHASE_GRAPH to FRIT_PHASE_CODE, and gives that phase's
// result as text, which the caller frees with free().
frit_code_t frit_compile_listing(const frit_source_t *source, const frit_compile_options_t *options,
                                 frit_phase_t phase, char **out_text, frit_error_t *error);

// Compiles to a C99 file and its header, which need no runtime. `name` begins their identifiers,
// and the file includes "NAME.h". The caller frees both texts with free().
frit_code_t frit_compile_to_c(const frit_source_t *source, const frit_compile_options_t *options,
                              const char *name, char **out_code, char **out_header,
                              frit_error_t *error);

// A hash of this build of Frit and of this processor's features, for keying a cache of modules.
uint64_t frit_compiler_fingerprint(void);

// Checks.

// Two numbers agree if they are equal, both NaN, or within absolute + relative * |expected|.
// Integers are always compared exactly.
typedef struct frit_tolerance {
  double absolute, relative;
} frit_tolerance_t;

// Fails with FRIT_INVALID, and a plain message that shows the first difference, unless the tensors
// have one type and shape and all their numbers agree.
frit_code_t frit_tensor_compare(const frit_tensor_t *actual, const frit_tensor_t *expected,
                                frit_tolerance_t tolerance, frit_error_t *error);

typedef struct frit_check_report {
  int passed, failed;
  // Called with the diagnostic of each failure, unless NULL.
  void (*on_failure)(void *context, const char *diagnostic);
  void *context;
} frit_check_report_t;

// Runs a program that holds `check` ops, and adds to the report's counts. A part of the program
// that does not compile or run counts as one failure.
void frit_check(frit_device_t *device, const frit_source_t *source,
                const frit_compile_options_t *options, frit_check_report_t *report);

#ifdef __cplusplus
}
#endif

#endif  // FRIT_COMPILER_H
