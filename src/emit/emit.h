// The emitters, which turn a Loop program into the code of a module.
#ifndef FRIT_EMIT_EMIT_H
#define FRIT_EMIT_EMIT_H

#include "loop/loop.h"
#include "runtime/format.h"

typedef struct frit_image {
  const void *bytes;  // in the job's arena
  size_t length;
  const uint64_t *offsets;  // of each entry, by frit_loop_function_number
  int kernel_count;
  frit_gpu_kernel_t *kernels;  // of a GPU, by frit_loop_kernel_number
} frit_image_t;

// Each appends a readable form of the code to `listing`, unless that is NULL.

// Of a program for a GPU it takes only the entries, and lists the kernels without their code.
frit_image_t frit_emit_vm(const frit_loop_t *loop, frit_text_t *listing);
// One flat, read-only, position-independent image, to be mapped at the start of a page. Fails
// with FRIT_UNSUPPORTED in a build without LLVM.
frit_image_t frit_emit_native(const frit_loop_t *loop, frit_text_t *listing);

// These give the kernels of such an image their code.
void frit_emit_spirv(const frit_loop_t *loop, frit_image_t *image, frit_text_t *listing);
void frit_emit_cuda(const frit_loop_t *loop, frit_image_t *image, frit_text_t *listing);

// Whether this build has LLVM.
bool frit_emit_has_native(void);
// LLVM's name for this machine's processor.
const char *frit_emit_host_name(frit_job_t *job);

#endif  // FRIT_EMIT_EMIT_H
