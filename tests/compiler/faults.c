#include "compiler/faults.h"

#include <sys/mman.h>

faults_t of_libc = {.at = -1};

bool strikes(faults_t *faults) {
  int number = faults->count++;
  return faults->at >= 0 && (faults->lasts ? number >= faults->at : number == faults->at);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
#define WRAP(name, failure, parameters, arguments) \
  void *__real_##name parameters;                  \
  void *__wrap_##name parameters { return strikes(&of_libc) ? (failure) : __real_##name arguments; }
WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
// NOLINTEND(bugprone-reserved-identifier)
