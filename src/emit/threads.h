// Threads for compiling. Frit's passes, LLVM and NVRTC all recurse as deeply as programs nest, so
// these have large stacks, of which only the pages that are touched cost memory.
#ifndef FRIT_EMIT_THREADS_H
#define FRIT_EMIT_THREADS_H

#include <pthread.h>

enum { FRIT_EMIT_MAX_THREADS = 64 };

// As pthread_create.
int frit_emit_start_thread(pthread_t *out_thread, void *(*work)(void *), void *context);
// Does each of `count` tasks on at most that many threads, of which the caller is one.
void frit_emit_share_out(int threads, int count, void (*task)(void *context, int number),
                         void *context);

#endif  // FRIT_EMIT_THREADS_H
