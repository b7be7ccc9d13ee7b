// Kernels, and the code of one tile.
#ifndef FRIT_LOWER_KERNEL_H
#define FRIT_LOWER_KERNEL_H

#include "lower/point.h"

// A kernel that is being built. It takes what it uses of the host's scope as parameters.
typedef struct frit_callee {
  frit_scope_t scope;
  frit_scope_t *host;
  frit_value_t tile, scratch;
  FRIT_LIST(struct frit_import) imports;
} frit_callee_t;

// `threads` is 0 for a CPU.
frit_callee_t *frit_callee_begin(frit_scope_t *host, int dispatch, int threads);
// A parameter for one of the host's scalars.
frit_value_t frit_callee_take(frit_callee_t *callee, frit_value_t scalar);
// Ends the kernel, and has the host launch it. Unless it `waits`, a GPU may run it beside others.
void frit_callee_launch(frit_callee_t *callee, int dispatch, frit_index_t tiles, bool waits);

// Runs a dispatch's stages for the tile with this number. A GPU has no `scratch`.
void frit_lower_tile(frit_scope_t *outer, const frit_dispatch_t *dispatch, frit_value_t number,
                     frit_value_t scratch);

#endif  // FRIT_LOWER_KERNEL_H
