// Large buffers are mapped at huge-page boundaries and ask for huge pages, which many systems give
// only on request. Kernels that stride through a tensor otherwise wait on address translation.
#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/job.h"

enum { LARGE = FRIT_HUGE_PAGE / 8 };

void *frit_data_allocate(size_t bytes) {
  if (bytes < LARGE)
    return aligned_alloc(FRIT_ALIGNMENT, frit_round_up(bytes + !bytes, FRIT_ALIGNMENT));
  if (bytes > SIZE_MAX / 2) return NULL;
  bytes = frit_round_up(bytes, FRIT_HUGE_PAGE);
  char *mapping = mmap(NULL, bytes + FRIT_HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)mapping % FRIT_HUGE_PAGE;
  if (before) munmap(mapping, before);
  munmap(mapping + before + bytes, FRIT_HUGE_PAGE - before);
  madvise(mapping + before, bytes, MADV_HUGEPAGE);
  return mapping + before;
}

void frit_data_free(void *data, size_t bytes) {
  if (bytes < LARGE) {
    free(data);
  } else if (data) {
    munmap(data, frit_round_up(bytes, FRIT_HUGE_PAGE));
  }
}

bool frit_memory_reserve(const frit_allocator_t *allocator, frit_memory_t *memory, size_t bytes) {
  if (memory->bytes && bytes <= memory->capacity) return true;
  frit_memory_release(allocator, memory);
  memory->bytes = allocator->allocate ? frit_take_aligned(allocator, bytes + !bytes, FRIT_ALIGNMENT)
                                      : frit_data_allocate(bytes);
  memory->capacity = memory->bytes ? bytes : 0;
  return memory->bytes;
}

bool frit_memory_grow(const frit_allocator_t *allocator, frit_memory_t *memory, size_t bytes) {
  if (memory->bytes && bytes <= memory->capacity) return true;
  frit_memory_t grown = {0};
  if (!frit_memory_reserve(allocator, &grown, 2 * bytes)) return false;
  if (memory->bytes) memcpy(grown.bytes, memory->bytes, memory->capacity);
  frit_memory_release(allocator, memory);
  *memory = grown;
  return true;
}

void frit_memory_release(const frit_allocator_t *allocator, frit_memory_t *memory) {
  void *owned = memory->is_lent ? NULL : memory->bytes;
  if (allocator->allocate) {
    frit_give_back(allocator, owned, memory->capacity + !memory->capacity);
  } else {
    frit_data_free(owned, memory->capacity);
  }
  *memory = (frit_memory_t){0};
}

void frit_drop_pages(const void *bytes, size_t length) {
  size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
  if (length) madvise((char *)bytes - before, before + length, MADV_DONTNEED);
}
