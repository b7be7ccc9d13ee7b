// A GPU's memory, handed out from a few large blocks. It is for one thread at a time.
#ifndef FRIT_RUNTIME_HEAP_H
#define FRIT_RUNTIME_HEAP_H

#include "runtime/driver.h"

enum { FRIT_HEAP_STEP = 256 };  // which addresses are multiples of

typedef struct frit_spans {
  frit_memory_t memory;
  size_t count;
} frit_spans_t;

// With the first three set and the rest zeroed, it is empty.
typedef struct frit_heap {
  const frit_driver_t *driver;
  frit_gpu_t *gpu;
  const frit_allocator_t *allocator;
  frit_spans_t blocks, holes;
  size_t live_count;
} frit_heap_t;

frit_code_t frit_heap_allocate(frit_heap_t *heap, size_t bytes, uint64_t *out_address,
                               frit_error_t *error);
// Work that has been submitted may still use the memory, since its next user comes after that.
void frit_heap_free(frit_heap_t *heap, uint64_t address, size_t bytes);
// Gives the driver back the blocks that are wholly free.
void frit_heap_trim(frit_heap_t *heap);
void frit_heap_deinitialize(frit_heap_t *heap);

#endif  // FRIT_RUNTIME_HEAP_H
