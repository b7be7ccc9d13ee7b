// What one call of a function works with.
#ifndef FRIT_RUNTIME_CONTEXT_H
#define FRIT_RUNTIME_CONTEXT_H

#include "runtime/instance.h"
#include "runtime/staging.h"

// The addresses of a tensor's elements. A GPU's are not related to the host's.
typedef struct frit_span {
  uintptr_t start, end;
  bool is_on_device;
} frit_span_t;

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
  frit_span_t *result_spans;
  int *sorted_results, sorted_count;  // the numbers of those that are not empty, by address
  struct frit_global *globals;
  frit_context_t *owner;  // of the globals that it uses
};

// The `call_host` of a context's services.
int64_t frit_context_call_host(frit_services_t *services, int64_t number,
                               const uint64_t *arguments);
void frit_context_free_globals(frit_context_t *context);

#endif  // FRIT_RUNTIME_CONTEXT_H
