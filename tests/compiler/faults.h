// Counts calls, and makes chosen ones fail.
#ifndef FRIT_TESTS_COMPILER_FAULTS_H
#define FRIT_TESTS_COMPILER_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct faults {
  atomic_int count;
  int at;      // the call that fails, or -1
  bool lasts;  // whether all later ones do too
} faults_t;

// Counts a call, and says whether it is to fail.
bool strikes(faults_t *faults);

// Of malloc, calloc, realloc, aligned_alloc and mmap, which the linker sends through it.
extern faults_t of_libc;
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for libc's own.
void *__real_aligned_alloc(size_t alignment, size_t size);

#endif  // FRIT_TESTS_COMPILER_FAULTS_H
