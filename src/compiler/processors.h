// The processors that a module is compiled for.
#ifndef FRIT_COMPILER_PROCESSORS_H
#define FRIT_COMPILER_PROCESSORS_H

#include "base/job.h"
#include "base/processor.h"
#include "emit/emit.h"
#include "frit/compiler.h"

typedef struct frit_destination {
  frit_processor_t processor;
  const char *architecture;
  const char *needs;  // the features that a module is refused without, with commas between
  void (*emit_kernels)(const frit_loop_t *loop, frit_image_t *image,
                       frit_text_t *listing);  // of a GPU
} frit_destination_t;
typedef FRIT_LIST(frit_destination_t) frit_destinations_t;

frit_destinations_t frit_destinations_choose(frit_job_t *job,
                                             const frit_compile_options_t *options);
// gpus.c: the same for a target that is a GPU.
frit_destinations_t frit_destinations_of_gpu(frit_job_t *job,
                                             const frit_compile_options_t *options);
// The VM, with the vectors and caches of another destination.
frit_destination_t frit_destination_interpreted(frit_destination_t destination);

#endif  // FRIT_COMPILER_PROCESSORS_H
