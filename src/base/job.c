#include "base/job.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Chunks start small, since a process may keep thousands of modules, and each has a job.
enum { FIRST_CHUNK_BYTES = 1 << 11, CHUNK_BYTES = 1 << 16, ALIGNMENT = 16 };

typedef struct frit_chunk {
  struct frit_chunk *next;
  size_t length;
  _Alignas(ALIGNMENT) char bytes[];
} frit_chunk_t;

void *frit_take_aligned(const frit_allocator_t *allocator, size_t bytes, size_t alignment) {
  if (allocator->allocate) return allocator->allocate(allocator->context, bytes, alignment);
  return aligned_alloc(alignment, (bytes + alignment - 1) & -alignment);
}

void *frit_take(const frit_allocator_t *allocator, size_t bytes) {
  if (!allocator->allocate) return calloc(1, bytes);
  void *data = frit_take_aligned(allocator, bytes, ALIGNMENT);
  return data ? memset(data, 0, bytes) : NULL;
}

void frit_give_back(const frit_allocator_t *allocator, void *data, size_t bytes) {
  if (!allocator->allocate) {
    free(data);
  } else if (data && allocator->free) {
    allocator->free(allocator->context, data, bytes);
  }
}

void frit_job_release(frit_job_t *job) {
  while (job->chunks) {
    frit_chunk_t *chunk = job->chunks;
    job->chunks = chunk->next;
    frit_give_back(&job->allocator, chunk, sizeof *chunk + chunk->length);
  }
  job->next = job->end = NULL;
}

frit_code_t frit_job_try(frit_job_t *job, void (*work)(void *context), void *context) {
  jmp_buf escape;
  jmp_buf *outer = job->escape;
  job->escape = &escape;
  if (setjmp(escape)) {
    job->escape = outer;
    return job->error.code;
  }
  work(context);
  job->escape = outer;
  return FRIT_OK;
}

void frit_fail(frit_job_t *job, frit_code_t code, const char *format, ...) {
  // Formatted aside, since the arguments may quote the last message.
  frit_error_t error = {.code = code};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  job->error = error;
  job->error_place = job->place;
  frit_fail_again(job);
}

void frit_fail_again(frit_job_t *job) { longjmp(*job->escape, 1); }

static char *new_chunk(frit_job_t *job, size_t bytes) {
  frit_chunk_t *chunk = frit_take(&job->allocator, sizeof *chunk + bytes);
  if (!chunk) frit_fail(job, FRIT_NO_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
  chunk->next = job->chunks;
  chunk->length = bytes;
  job->chunks = chunk;
  return chunk->bytes;
}

void *frit_allocate(frit_job_t *job, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    frit_fail(job, FRIT_NO_MEMORY, "out of memory: cannot allocate %zu x %zu bytes", count, size);
#if defined(FRIT_SANITIZE) && !defined(__SANITIZE_THREAD__)
  return new_chunk(job, bytes);  // so that ASan knows where it ends
#endif
  bytes = (FRIT_MAX(bytes, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (bytes > CHUNK_BYTES / 4) return new_chunk(job, bytes);
  if (!job->next || (size_t)(job->end - job->next) < bytes) {
    size_t grown = job->next ? FRIT_MIN(2 * job->chunk_bytes, CHUNK_BYTES) : FIRST_CHUNK_BYTES;
    job->chunk_bytes = FRIT_MAX(grown, bytes);
    job->next = new_chunk(job, job->chunk_bytes);
    job->end = job->next + job->chunk_bytes;
  }
  job->next += bytes;
  return job->next - bytes;
}

void *frit_duplicate(frit_job_t *job, const void *items, size_t count, size_t size) {
  void *copy = frit_allocate(job, count, size);
  if (count) memcpy(copy, items, count * size);
  return copy;
}

void *frit_list_grow(frit_job_t *job, void *items, int count, int *capacity, size_t size) {
  if (count < *capacity) return items;
  if (count > INT_MAX / 2) frit_fail(job, FRIT_NO_MEMORY, "out of memory: a list is too long");
  *capacity = FRIT_MAX(4, 2 * count);
  void *grown = frit_allocate(job, (size_t)*capacity, size);
  if (count) memcpy(grown, items, (size_t)count * size);
  return grown;
}

static void reserve(frit_job_t *job, frit_text_t *text, size_t extra) {
  if (text->length + extra < text->capacity) return;
  text->capacity = FRIT_MAX(2 * text->capacity, text->length + extra + 1);
  char *grown = frit_allocate(job, text->capacity, 1);
  if (text->length) memcpy(grown, text->bytes, text->length);
  text->bytes = grown;
}

void frit_text_append(frit_job_t *job, frit_text_t *text, const void *bytes, size_t length) {
  reserve(job, text, length);
  if (length) memcpy(text->bytes + text->length, bytes, length);
  text->length += length;
  text->bytes[text->length] = '\0';
}

FRIT_PRINTF(3, 0)
static void print_list(frit_job_t *job, frit_text_t *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = (size_t)vsnprintf(NULL, 0, format, again);
  va_end(again);
  reserve(job, text, length);
  vsnprintf(text->bytes + text->length, length + 1, format, arguments);
  text->length += length;
}

void frit_text_print(frit_job_t *job, frit_text_t *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(job, text, format, arguments);
  va_end(arguments);
}

char *frit_format_list(frit_job_t *job, const char *format, va_list arguments) {
  frit_text_t text = {0};
  print_list(job, &text, format, arguments);
  return text.bytes;
}

char *frit_format(frit_job_t *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = frit_format_list(job, format, arguments);
  va_end(arguments);
  return text;
}
