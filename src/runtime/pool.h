// A pool of threads that share the tiles of one launch at a time.
#ifndef FRIT_RUNTIME_POOL_H
#define FRIT_RUNTIME_POOL_H

#include "frit/runtime.h"
#include "runtime/abi.h"

enum { FRIT_MAX_THREADS = 1024 };

typedef struct frit_pool frit_pool_t;

typedef struct frit_tiles {
  frit_kernel_t *kernel;
  const uint64_t *arguments;
  int64_t tiles;
  char *scratch;  // the calling thread's; each other thread's is `scratch_stride` past the last
  size_t scratch_stride;
} frit_tiles_t;

// The calling thread counts as one of `count`.
frit_code_t frit_pool_create(const frit_allocator_t *allocator, int count, frit_pool_t **out_pool,
                             frit_error_t *error);
void frit_pool_release(const frit_allocator_t *allocator, frit_pool_t *pool);

// Takes the pool for this thread, unless another has it.
bool frit_pool_try_take(frit_pool_t *pool);
void frit_pool_give_back(frit_pool_t *pool);
// Runs all the tiles, of which there is at least one. This thread must have taken the pool.
void frit_pool_launch(frit_pool_t *pool, const frit_tiles_t *launch);

#endif  // FRIT_RUNTIME_POOL_H
