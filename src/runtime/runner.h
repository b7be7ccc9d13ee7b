// Runs the entries of a module's code, native or for the VM, and serves their launches.
#ifndef FRIT_RUNTIME_RUNNER_H
#define FRIT_RUNTIME_RUNNER_H

#include "runtime/machine.h"
#include "runtime/queue.h"

typedef struct frit_loaded_code {
  const char *bytes;
  bool is_vm;
  size_t register_bytes;        // that the VM keeps before each thread's scratch
  frit_gpu_program_t *program;  // or NULL on the CPU
  const frit_gpu_kernel_t *kernels;
} frit_loaded_code_t;

typedef struct frit_runner {
  frit_services_t services;  // first, so that the services find their runner
  frit_device_t *device;
  frit_loaded_code_t code;
  bool has_pool;
  frit_float_mode_t caller_mode;
  frit_memory_t workspace;  // on the device
  frit_memory_t scratch;    // on the host
  frit_memory_t lent;       // which those two are parts of, if they fit
  size_t scratch_stride;
  frit_profile_t profile;
  frit_error_t *error;  // of the entry that is running, or NULL
  frit_code_t failure;  // of its last command or host call
  frit_queue_t queue;
} frit_runner_t;

void frit_runner_initialize(frit_runner_t *runner, frit_device_t *device, frit_loaded_code_t code);
// It can be used again afterwards. A zeroed runner is left alone.
void frit_runner_deinitialize(frit_runner_t *runner);
// The bytes that it would use of lent memory. `scratch_bytes` is for each thread.
size_t frit_runner_bytes(const frit_runner_t *runner, int64_t workspace_bytes,
                         int64_t scratch_bytes);
// Must have succeeded before an entry is run.
frit_code_t frit_runner_reserve(frit_runner_t *runner, int64_t workspace_bytes,
                                int64_t scratch_bytes, frit_error_t *error);
// Runs the entry at an offset in the code, with the runner's workspace, and returns its result,
// which counts only if that leaves no `failure`. A GPU may still be at work afterwards.
int64_t frit_runner_enter(frit_runner_t *runner, uint64_t entry, frit_frame_t *frame,
                          frit_error_t *error);
// Waits for a GPU, and returns the first failure since the entry began.
frit_code_t frit_runner_finish(frit_runner_t *runner);
// Between these two, an entry has given back the device's threads and the floating-point mode.
void frit_runner_pause(frit_runner_t *runner);
void frit_runner_resume(frit_runner_t *runner);
// `timings` is by dispatch, or NULL.
void frit_runner_profile(frit_runner_t *runner, frit_timing_t *timings);

#endif  // FRIT_RUNTIME_RUNNER_H
