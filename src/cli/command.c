#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Tensors share buffers of at least this size, so that the smaller ones are on huge pages too.
enum { ROOM_BYTES = 32 << 20, TENSOR_ALIGNMENT = 64 };

typedef struct cli_cleanup {
  struct cli_cleanup *next;
  void (*release)(void *object);
  void *object;
} cli_cleanup_t;

int cli_try(cli_command_t *command, void (*work)(cli_command_t *command, void *context),
            void *context) {
  if (!setjmp(command->escape)) work(command, context);
  while (command->cleanups) {
    cli_cleanup_t *cleanup = command->cleanups;
    command->cleanups = cleanup->next;
    cleanup->release(cleanup->object);
    free(cleanup);
  }
  return command->status;
}

CLI_PRINTF(3, 0)
static void describe(cli_command_t *command, const char *subject, const char *format,
                     va_list arguments) {
  char *text = command->diagnostic;
  size_t length = (size_t)snprintf(text, sizeof command->diagnostic, "%.1024s: error: ", subject);
  vsnprintf(text + length, sizeof command->diagnostic - length, format, arguments);
}

_Noreturn static void leave(cli_command_t *command, int status) {
  command->status = status;
  longjmp(command->escape, 1);
}

void cli_fail(cli_command_t *command, const char *subject, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  describe(command, subject ? subject : "frit", format, arguments);
  va_end(arguments);
  leave(command, CLI_FAILURE);
}

void cli_fail_usage(cli_command_t *command, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  describe(command, "frit", format, arguments);
  va_end(arguments);
  leave(command, CLI_WRONG_USAGE);
}

void cli_require(cli_command_t *command, const char *subject, frit_code_t code) {
  if (code) cli_fail(command, subject, "%s", command->error.message);
}

void cli_require_compiled(cli_command_t *command, frit_code_t code) {
  if (!code) return;
  snprintf(command->diagnostic, sizeof command->diagnostic, "%s", command->error.message);
  leave(command, CLI_FAILURE);
}

void cli_defer(cli_command_t *command, void (*release)(void *object), void *object) {
  cli_cleanup_t *cleanup = malloc(sizeof *cleanup);
  if (!cleanup) {
    release(object);
    cli_fail(command, NULL, "out of memory");
  }
  *cleanup = (cli_cleanup_t){command->cleanups, release, object};
  command->cleanups = cleanup;
}

void *cli_allocate(cli_command_t *command, size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) cli_fail(command, NULL, "out of memory");
  cli_defer(command, free, memory);
  return memory;
}

char *cli_format(cli_command_t *command, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) cli_fail(command, NULL, "out of memory");
  cli_defer(command, free, text);
  return text;
}

typedef struct room {
  char *bytes;
  size_t length;
} room_t;

static void release_room(void *object) {
  const room_t *room = object;
  frit_data_free(room->bytes, room->length);
}

void cli_allocate_tensor(cli_command_t *command, frit_tensor_t *tensor) {
  tensor->bytes = frit_tensor_size(tensor);
  if (tensor->bytes == SIZE_MAX)
    cli_fail(command, NULL, "no tensor can be %s", frit_tensor_type(tensor).text);
  size_t needed = (tensor->bytes / TENSOR_ALIGNMENT + 1) * TENSOR_ALIGNMENT;
  if (needed > command->room_bytes) {
    room_t *room = CLI_NEW(command, room_t, 1);
    room->length = needed > ROOM_BYTES ? needed : ROOM_BYTES;
    room->bytes = frit_data_allocate(room->length);
    if (!room->bytes)
      cli_fail(command, NULL, "out of memory: %s takes %zu bytes", frit_tensor_type(tensor).text,
               tensor->bytes);
    cli_defer(command, release_room, room);
    command->room = room->bytes;
    command->room_bytes = room->length;
  }
  tensor->data = command->room;
  command->room += needed;
  command->room_bytes -= needed;
}

int64_t cli_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

double cli_milliseconds(void) { return (double)cli_nanoseconds() / 1e6; }
