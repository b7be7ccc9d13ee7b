// An instance: the code chosen from a module, each function's constants, and the hoisted results.
#ifndef FRIT_RUNTIME_INSTANCE_H
#define FRIT_RUNTIME_INSTANCE_H

#include <stdatomic.h>

#include "runtime/module.h"
#include "runtime/runner.h"

typedef struct frit_loaded_function {
  const frit_module_function_t *function;
  const frit_module_build_t *build;
  const void **constants;
  // The slots of runtime/abi.h, with the weights' dimensions filled in.
  int64_t *sizes;
  int size_count, first_result_size;
  atomic_uint *context_count;  // made so far
  int *input_sizes;            // where each input's dimensions begin
  frit_handler_t *handlers;    // by host call
  int most_host_tensors;       // in any one of those
} frit_loaded_function_t;

// A parameter or a constant of the module, which several functions may read.
typedef struct frit_binding {
  frit_parameter_t parameter;
  int readers;           // constants that have not been released
  frit_memory_t upload;  // its copy on a GPU
} frit_binding_t;

struct frit_instance {
  frit_job_t job;
  frit_device_t *device;
  frit_loaded_code_t code;
  size_t executable_bytes;  // mapped for native code
  int function_count;
  frit_loaded_function_t *functions;
  FRIT_LIST(frit_binding_t *) bindings;
  frit_memory_t globals;    // of all functions
  frit_memory_t copies[2];  // of parameters and constants, made before and after hoisted work
};

// section.c. `wanted` names a processor, or is NULL.
const frit_section_t *frit_section_choose(frit_job_t *job, const frit_contents_t *contents,
                                          const frit_device_t *device, const char *wanted);

#endif  // FRIT_RUNTIME_INSTANCE_H
