// What a test and its guest under qemu send each other. Both lay a tensor out in the same way.
//
//   to the guest:   the module, the function's name, the inputs
//   from the guest: for each check, its config and its inputs; then an empty config and the results
#ifndef TESTS_CROSS_PIPE_H
#define TESTS_CROSS_PIPE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "frit/runtime.h"

// A multiple of every size of page.
enum { GUARD_BYTES = 1 << 16 };

static inline void require(bool holds, const char *message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

// Memory that ends at a page that cannot be touched. It is never freed.
static inline void *guarded(size_t bytes) {
  size_t room = (bytes / GUARD_BYTES + 1) * GUARD_BYTES;
  char *start =
      mmap(NULL, room + GUARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED && !mprotect(start + room, GUARD_BYTES, PROT_NONE), "out of memory");
  return start + room - bytes;
}

static inline void send_bytes(FILE *pipe, const void *bytes, size_t length) {
  fwrite(&length, sizeof length, 1, pipe);
  if (length) fwrite(bytes, 1, length, pipe);
}

static inline void *receive_bytes(FILE *pipe, size_t *out_length) {
  require(fread(out_length, sizeof *out_length, 1, pipe), "the other end of the pipe has stopped");
  void *bytes = guarded(*out_length);
  require(fread(bytes, 1, *out_length, pipe) == *out_length, "a message is cut short");
  return bytes;
}

static inline void send_tensors(FILE *pipe, const frit_tensor_t *tensors, int count) {
  send_bytes(pipe, tensors, (size_t)count * sizeof *tensors);
  for (int i = 0; i < count; i++) send_bytes(pipe, tensors[i].data, frit_tensor_size(&tensors[i]));
  fflush(pipe);
}

static inline frit_tensor_t *receive_tensors(FILE *pipe, int *out_count) {
  size_t length;
  frit_tensor_t *tensors = receive_bytes(pipe, &length);
  *out_count = (int)(length / sizeof *tensors);
  for (int i = 0; i < *out_count; i++) tensors[i].data = receive_bytes(pipe, &tensors[i].bytes);
  return tensors;
}

#endif  // TESTS_CROSS_PIPE_H
