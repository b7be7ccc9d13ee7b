// What one call of a function works with.
#ifndef FRIT_RUNTIME_CONTEXT_H
#define FRIT_RUNTIME_CONTEXT_H

#include "runtime/instance.h"
#include "runtime/staging.h"

struct frit_context {
  frit_runner_t runner;  // first, so that the services find the context
  const frit_loaded_function_t *loaded;
  const frit_signature_t *signature;
  const void **arguments;
  void **results;
  frit_frame_t frame;
  size_t bytes;                 // of this and the arrays that follow it
  frit_tensor_t *host_tensors;  // what a handler is shown
  frit_memory_t host_data;      // of those, if the device is a GPU
  frit_staging_t staged_inputs, staged_results;
  frit_memory_t copies;  // of the inputs whose memory results are given
  int *result_table;     // by address, each result's number plus 1
  size_t result_table_size;
  struct frit_global *globals;
  frit_context_t *owner;  // of the globals that it uses
};

// The `call_host` of a context's services.
int64_t frit_context_call_host(frit_services_t *services, int64_t number,
                               const uint64_t *arguments);
void frit_context_free_globals(frit_context_t *context);

#endif  // FRIT_RUNTIME_CONTEXT_H
