// Memory for tensors, and the pages of mapped files.
#ifndef FRIT_RUNTIME_MEMORY_H
#define FRIT_RUNTIME_MEMORY_H

#include "frit/runtime.h"

enum { FRIT_ALIGNMENT = 64, FRIT_HUGE_PAGE = 2 << 20 };

static inline size_t frit_round_up(size_t bytes, size_t step) {
  return (bytes + step - 1) / step * step;
}

// A buffer that only grows. Zeroed, it is empty.
typedef struct frit_memory {
  char *bytes;
  size_t capacity;
  bool is_lent;  // and so not to be freed
} frit_memory_t;

// Makes room, without keeping the contents. On failure it is empty.
bool frit_memory_reserve(const frit_allocator_t *allocator, frit_memory_t *memory, size_t bytes);
// Makes room, with some to spare, and keeps the contents. On failure it is as it was.
bool frit_memory_grow(const frit_allocator_t *allocator, frit_memory_t *memory, size_t bytes);
void frit_memory_release(const frit_allocator_t *allocator, frit_memory_t *memory);

// Takes part of a read-only mapping of a file out of memory. It comes back if it is read again.
void frit_drop_pages(const void *bytes, size_t length);

#endif  // FRIT_RUNTIME_MEMORY_H
