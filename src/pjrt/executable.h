// Executables. One object serves as both of PJRT's kinds, the loaded and the plain.
#ifndef FRIT_PJRT_EXECUTABLE_H
#define FRIT_PJRT_EXECUTABLE_H

#include "pjrt/client.h"

// A program in one form: code for the VM, for the CPU or for a GPU.
typedef struct pjrt_tier {
  void *bytes;  // of a module that was deserialised, or NULL
  frit_module_t *module;
  frit_instance_t *instance;
  atomic_size_t workspace_bytes;  // as the first call measured them
  frit_context_t *_Atomic idle;   // on a GPU, where it holds the recorded commands
} pjrt_tier_t;

struct pjrt_executable {
  pjrt_client_t *client;
  atomic_size_t references;
  const frit_signature_t *signature;
  pjrt_tier_t first, native;
  pjrt_tier_t *_Atomic current;
  // The time that calls may still spend on the VM. Not positive if there is no faster tier to go
  // to.
  _Atomic int64_t patience_nanoseconds;
  pjrt_named_value_t costs[2];
  const char **memory_kinds;  // of the results
  size_t *memory_kind_lengths;
};

pjrt_executable_t *pjrt_executable_retain(pjrt_executable_t *executable);
void pjrt_executable_release(pjrt_executable_t *executable);
// Counts time that a call spent on the VM. The call that finds the program hot compiles it.
void pjrt_executable_warm(pjrt_executable_t *executable, int64_t nanoseconds);

pjrt_error_t *pjrt_executable_compile(pjrt_compile_t *request);
pjrt_error_t *pjrt_executable_serialize(pjrt_serialize_t *request);
pjrt_error_t *pjrt_executable_deserialize(pjrt_deserialize_t *request);
pjrt_error_t *pjrt_executable_execute(pjrt_execute_t *request);
pjrt_error_t *pjrt_executable_costs(pjrt_query_t *query);
pjrt_error_t *pjrt_executable_memory_kinds(pjrt_query_t *query);
pjrt_error_t *pjrt_executable_code_size(pjrt_query_t *query);

#endif  // FRIT_PJRT_EXECUTABLE_H
