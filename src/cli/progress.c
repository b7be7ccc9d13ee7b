// A thread of its own draws the line, since one call of the library may take any time.
#include "cli/progress.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_SECONDS = 2 };

typedef struct cli_progress {
  pthread_t thread;
  pthread_mutex_t mutex;
  pthread_cond_t ended;
  bool has_ended;
  char work[64];  // empty while hidden
  int width;      // of what is on the terminal
} cli_progress_t;

static void erase(cli_progress_t *progress) {
  if (progress->width) fprintf(stderr, "\r%*s\r", progress->width, "");
  progress->width = 0;
}

static void *draw(void *context) {
  cli_progress_t *progress = context;
  struct timespec next;
  clock_gettime(CLOCK_MONOTONIC, &next);
  time_t start = next.tv_sec;
  pthread_mutex_lock(&progress->mutex);
  for (next.tv_sec += QUIET_SECONDS; !progress->has_ended;) {
    if (!pthread_cond_clockwait(&progress->ended, &progress->mutex, CLOCK_MONOTONIC, &next))
      continue;
    erase(progress);
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (*progress->work && (foreground < 0 || foreground == getpgrp()))
      progress->width = fprintf(stderr, "frit: %s, %ld s", progress->work, next.tv_sec - start);
    next.tv_sec++;
  }
  erase(progress);
  pthread_mutex_unlock(&progress->mutex);
  return NULL;
}

static void end(void *object) {
  cli_progress_t *progress = object;
  pthread_mutex_lock(&progress->mutex);
  progress->has_ended = true;
  pthread_cond_signal(&progress->ended);
  pthread_mutex_unlock(&progress->mutex);
  pthread_join(progress->thread, NULL);
}

void cli_progress_show(cli_command_t *command, const char *format, ...) {
  cli_progress_t *progress = command->progress;
  if (!progress) {
    progress = command->progress = CLI_NEW(command, cli_progress_t, 1);
    pthread_mutex_init(&progress->mutex, NULL);
    pthread_cond_init(&progress->ended, NULL);
    if (isatty(STDERR_FILENO) && pthread_create(&progress->thread, NULL, draw, progress) == 0)
      cli_defer(command, end, progress);
  }
  va_list arguments;
  va_start(arguments, format);
  pthread_mutex_lock(&progress->mutex);
  vsnprintf(progress->work, sizeof progress->work, format, arguments);
  pthread_mutex_unlock(&progress->mutex);
  va_end(arguments);
}

void cli_progress_hide(cli_command_t *command) {
  cli_progress_t *progress = command->progress;
  if (!progress) return;
  pthread_mutex_lock(&progress->mutex);
  *progress->work = '\0';
  erase(progress);
  pthread_mutex_unlock(&progress->mutex);
}
