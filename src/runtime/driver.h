// A GPU's driver, as a table of functions that hides its vendor's API.
//
// The runtime calls those of one open GPU from one thread at a time, though not always the same.
// `error` may be NULL. Device memory is named by 64-bit addresses, which kernels and the host
// program do arithmetic on.
#ifndef FRIT_RUNTIME_DRIVER_H
#define FRIT_RUNTIME_DRIVER_H

#include "runtime/format.h"

// Each driver has its own definitions of these.
typedef struct frit_gpu frit_gpu_t;
typedef struct frit_gpu_program frit_gpu_program_t;
typedef struct frit_recording frit_recording_t;

enum { FRIT_GPU_COPY = -1 };

typedef struct frit_gpu_command {
  int kernel;  // its number in the program, or FRIT_GPU_COPY
  // For all commands before it. If not, it may run beside those since the last that did.
  bool waits;
  int64_t count;       // of workgroups, from 1 to INT32_MAX, or of bytes to copy
  int first_argument;  // in the batch's; a copy has two, where to and where from
} frit_gpu_command_t;

// Commands that are submitted together. They all wait for earlier batches and uploads.
typedef struct frit_batch {
  const frit_gpu_program_t *program;  // perhaps NULL, if the commands are all copies
  int command_count, argument_count;
  const frit_gpu_command_t *commands;
  const uint64_t *arguments;
  bool is_timed;
} frit_batch_t;

typedef struct frit_driver {
  // Describes the GPU with this number, or fails with the reason why there is none.
  frit_code_t (*describe)(int number, frit_device_info_t *out_info, frit_error_t *error);
  // `cache` is a folder in which to keep compiled pipelines, or NULL.
  frit_code_t (*open)(int number, const char *cache, frit_gpu_t **out_gpu, frit_error_t *error);
  // It waits for all work, as do `free`, `unload` and `discard`.
  void (*close)(frit_gpu_t *gpu);

  // At a multiple of 256. These are slow, so the runtime takes few large blocks.
  frit_code_t (*allocate)(frit_gpu_t *gpu, size_t bytes, uint64_t *out_address,
                          frit_error_t *error);
  void (*free)(frit_gpu_t *gpu, uint64_t address);
  // Both come after all that was submitted, and are done with the host's memory when they return.
  frit_code_t (*upload)(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes,
                        frit_error_t *error);
  frit_code_t (*download)(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes,
                          frit_error_t *error);

  // Makes a section's kernels ready, or names the feature or limit that the GPU lacks for them.
  frit_code_t (*load)(frit_gpu_t *gpu, const frit_section_t *section,
                      frit_gpu_program_t **out_program, frit_error_t *error);
  void (*unload)(frit_gpu_t *gpu, frit_gpu_program_t *program);

  // Starts a batch. If `*recording` is NULL it gets one, which the caller keeps. Otherwise that was
  // made for a batch that differs at most in its arguments, may still be running, and is replayed.
  frit_code_t (*submit)(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t **recording,
                        frit_error_t *error);
  frit_code_t (*wait)(frit_gpu_t *gpu, frit_error_t *error);
  // Of each command of a timed recording, once it has been waited for.
  frit_code_t (*read_times)(frit_gpu_t *gpu, frit_recording_t *recording, int64_t *out_nanoseconds,
                            frit_error_t *error);
  void (*discard)(frit_gpu_t *gpu, frit_recording_t *recording);
} frit_driver_t;

extern const frit_driver_t frit_vulkan_driver, frit_cuda_driver;

#endif  // FRIT_RUNTIME_DRIVER_H
