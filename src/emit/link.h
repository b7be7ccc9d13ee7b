// Links ELF objects for x86-64, AArch64 or RISC-V into a flat image.
#ifndef FRIT_EMIT_LINK_H
#define FRIT_EMIT_LINK_H

#include "emit/emit.h"

typedef struct frit_object {
  const void *bytes;
  size_t length;
} frit_object_t;

// The objects are trusted, and may refer only to one another. The image's offsets are those of the
// `symbols`.
frit_image_t frit_link(frit_job_t *job, const frit_object_t *objects, int object_count,
                       const char *const *symbols, int symbol_count);

#endif  // FRIT_EMIT_LINK_H
