#include "emit/threads.h"

#include <stdatomic.h>

#include "base/job.h"

int frit_emit_start_thread(pthread_t *out_thread, size_t stack_bytes, void *(*work)(void *),
                           void *context) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  int refusal = pthread_create(out_thread, &attributes, work, context);
  pthread_attr_destroy(&attributes);
  return refusal;
}

typedef struct tasks {
  void (*task)(void *context, int number);
  void *context;
  int count;
  atomic_int next;
} tasks_t;

static void *do_tasks(void *context) {
  tasks_t *tasks = context;
  for (int i; (i = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
    tasks->task(tasks->context, i);
  return NULL;
}

// The caller also does the share of any thread that fails to start.
void frit_emit_share_out(int threads, size_t stack_bytes, int count,
                         void (*task)(void *context, int number), void *context) {
  tasks_t tasks = {task, context, count};
  pthread_t others[FRIT_EMIT_MAX_THREADS];
  int wanted = FRIT_MIN(FRIT_MIN(threads, count), FRIT_EMIT_MAX_THREADS) - 1, started = 0;
  while (started < wanted &&
         !frit_emit_start_thread(&others[started], stack_bytes, do_tasks, &tasks))
    started++;
  do_tasks(&tasks);
  while (started) pthread_join(others[--started], NULL);
}
