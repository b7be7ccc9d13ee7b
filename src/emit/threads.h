// Threads for compiling.
#ifndef FRIT_EMIT_THREADS_H
#define FRIT_EMIT_THREADS_H

#include <pthread.h>

enum {
  FRIT_EMIT_MAX_THREADS = 64,
  // For Frit's passes and NVRTC, which recurse deeply. Only the pages that are touched cost memory.
  FRIT_EMIT_DEEP_STACK = 256 << 20,
  // For LLVM. A deep stack on each of many cores would use up a limit on the address space, and
  // LLVM ends the process if it then finds no memory.
  FRIT_EMIT_USUAL_STACK = 8 << 20,
};

// As pthread_create.
int frit_emit_start_thread(pthread_t *out_thread, size_t stack_bytes, void *(*work)(void *),
                           void *context);
// Does each of `count` tasks on at most that many threads, of which the caller is one.
void frit_emit_share_out(int threads, size_t stack_bytes, int count,
                         void (*task)(void *context, int number), void *context);

#endif  // FRIT_EMIT_THREADS_H
