// Collects the commands that a GPU's entry gives into batches, and submits those.
#ifndef FRIT_RUNTIME_QUEUE_H
#define FRIT_RUNTIME_QUEUE_H

#include "runtime/abi.h"
#include "runtime/device.h"

typedef struct frit_profile {
  frit_timing_t *timings;  // by dispatch, or NULL
  void (*observe)(void *observer, frit_launch_t launch);
  void *observer;
} frit_profile_t;

void frit_profile_add(const frit_profile_t *profile, frit_launch_t launch);

// With the first four set and the rest zeroed, it is empty.
typedef struct frit_queue {
  frit_device_t *device;
  const frit_gpu_program_t *program;
  const frit_gpu_kernel_t *kernels;
  const frit_profile_t *profile;
  frit_memory_t commands, arguments, notes, recordings;
  int command_count, argument_count, recording_count;
  bool allows_beside;  // the last command was a launch, and none that waits has been left out since
  bool is_busy;        // with work that it has not waited for
} frit_queue_t;

frit_code_t frit_queue_command(frit_queue_t *queue, frit_command_t command,
                               const uint64_t *arguments, frit_error_t *error);
// Submits what has been collected.
frit_code_t frit_queue_flush(frit_queue_t *queue, frit_error_t *error);
// Forgets what has not been submitted, and waits for the rest.
frit_code_t frit_queue_finish(frit_queue_t *queue, frit_error_t *error);
void frit_queue_deinitialize(frit_queue_t *queue);

#endif  // FRIT_RUNTIME_QUEUE_H
