// What the files of the CUDA driver share.
//
// All work goes to one stream of the device's primary context, which other libraries in the process
// use too. Only the functions of frit_cuda_driver make it current; the rest expect it to be.
#ifndef FRIT_RUNTIME_CUDA_H
#define FRIT_RUNTIME_CUDA_H

#include "runtime/cuda_api.h"
#include "runtime/driver.h"
#include "runtime/report.h"

enum { FRIT_CUDA_MOST_ARGUMENTS = 512 };  // a kernel's parameters may take 4 KB

struct frit_gpu {
#define FRIT_CUDA_MEMBER(name, suffix, ...) unsigned (*name)(__VA_ARGS__);
  FRIT_CUDA_FUNCTIONS(FRIT_CUDA_MEMBER)
#undef FRIT_CUDA_MEMBER
  frit_device_info_t info;
  int version, device, major, minor;
  unsigned entry;  // what making the context current last gave
  cuda_context_t context;
  cuda_stream_t stream;
  char *pinned;
  size_t pinned_bytes;  // that the stream may still be reading
};

struct frit_gpu_program {
  int kernel_count;
  struct frit_cuda_kernel {
    cuda_module_t module;  // NULL if it shares that of the kernel before
    cuda_function_t function;
    int threads, argument_count;
  } kernels[];
};

// cuda_batch.c. These return CUDA's errors.
unsigned frit_cuda_submit(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t **recording);
unsigned frit_cuda_read_times(frit_gpu_t *gpu, const frit_recording_t *recording,
                              int64_t *out_nanoseconds);
void frit_cuda_discard(frit_gpu_t *gpu, frit_recording_t *recording);

#endif  // FRIT_RUNTIME_CUDA_H
