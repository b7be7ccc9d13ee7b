// A job is one compilation: an arena that owns all its memory, and a way out on failure.
//
// Since the arena owns everything, a failure (bad input, no memory) unwinds straight to the
// nearest frit_job_try, and builders need no status plumbing. A job belongs to one thread.
#ifndef FRIT_BASE_JOB_H
#define FRIT_BASE_JOB_H

#include <setjmp.h>
#include <stdarg.h>

#include "frit/runtime.h"

#define FRIT_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FRIT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FRIT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FRIT_PRINTF(text, first) __attribute__((format(printf, text, first)))

// A place in the user's program. Lines and columns start at 1; line 0 is nowhere in particular.
typedef struct frit_location {
  uint32_t line, column;
  const char *origin;  // the place in the program that was exported, such as "model.py:12", or NULL
} frit_location_t;

// Memory from a caller's allocator, or from libc's if that is zeroed. NULL if there is none.
void *frit_take(const frit_allocator_t *allocator, size_t bytes);  // zeroed, and aligned to 16
void *frit_take_aligned(const frit_allocator_t *allocator, size_t bytes, size_t alignment);
void frit_give_back(const frit_allocator_t *allocator, void *data, size_t bytes);

typedef struct frit_job {
  frit_allocator_t allocator;
  struct frit_chunk *chunks;
  char *next, *end;
  size_t chunk_bytes;  // of the chunk that they point into
  jmp_buf *escape;
  frit_error_t error;           // of the last failure, without its location
  frit_location_t error_place;  // of the last failure
  frit_location_t place;        // what is being worked on, which a failure is blamed on
} frit_job_t;

// A zeroed frit_job_t is ready for use. This frees all its memory.
void frit_job_release(frit_job_t *job);

// Runs `work`, and returns FRIT_OK or the code that it failed with. Calls may nest.
frit_code_t frit_job_try(frit_job_t *job, void (*work)(void *context), void *context);
_Noreturn void frit_fail(frit_job_t *job, frit_code_t code, const char *format, ...)
    FRIT_PRINTF(3, 4);
// Passes on the failure that an inner frit_job_try caught.
_Noreturn void frit_fail_again(frit_job_t *job);

// For Frit's own invariants. It fails the job, since a library must not abort.
#define FRIT_ASSERT(job, condition) \
  ((condition) ? (void)0            \
               : frit_fail(job, FRIT_INTERNAL, "internal fault: %s, in %s", #condition, __func__))

// Zeroed memory, aligned to 16 bytes, which lives as long as the job. Never NULL.
void *frit_allocate(frit_job_t *job, size_t count, size_t size) __attribute__((returns_nonnull));
void *frit_duplicate(frit_job_t *job, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
char *frit_format(frit_job_t *job, const char *format, ...) FRIT_PRINTF(2, 3);
char *frit_format_list(frit_job_t *job, const char *format, va_list arguments) FRIT_PRINTF(2, 0);
#define FRIT_NEW(job, type, count) ((type *)frit_allocate(job, (size_t)(count), sizeof(type)))
#define FRIT_COPY(job, type, items, count) \
  ((type *)frit_duplicate(job, items, (size_t)(count), sizeof(type)))

// A growing array in the arena; zeroed, it is empty. `item` must not itself push to the list.
#define FRIT_LIST(type)  \
  struct {               \
    type *items;         \
    int count, capacity; \
  }
#define FRIT_PUSH(job, list, ...)                                                   \
  ((list).items = frit_list_grow(job, (list).items, (list).count, &(list).capacity, \
                                 sizeof(__typeof__(*(list).items))),                \
   (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
void *frit_list_grow(frit_job_t *job, void *items, int count, int *capacity, size_t size)
    __attribute__((returns_nonnull));

// Growing text, always ended by a NUL once anything is appended; zeroed, it is empty.
typedef struct frit_text {
  char *bytes;
  size_t length, capacity;
} frit_text_t;
void frit_text_append(frit_job_t *job, frit_text_t *text, const void *bytes, size_t length);
void frit_text_print(frit_job_t *job, frit_text_t *text, const char *format, ...) FRIT_PRINTF(3, 4);
static inline const char *frit_text_of(frit_text_t text) { return text.length ? text.bytes : ""; }

#endif  // FRIT_BASE_JOB_H
