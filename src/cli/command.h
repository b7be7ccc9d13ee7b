// One run of a command: all that it owns, and its way out on failure.
#ifndef FRIT_CLI_COMMAND_H
#define FRIT_CLI_COMMAND_H

#include <setjmp.h>

#include "frit/runtime.h"

#define CLI_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define CLI_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { CLI_FAILURE = 1, CLI_WRONG_USAGE = 2 };

typedef struct cli_command {
  jmp_buf escape;
  int status;
  frit_error_t error;  // for the library to fill in
  char diagnostic[2 * sizeof(frit_error_t)];
  struct cli_cleanup *cleanups;
  char *room;  // for more tensors
  size_t room_bytes;
  struct cli_progress *progress;
  int output_count;  // of the files begun so far
} cli_command_t;

// Runs `work` on a zeroed command, releases all that it owned, and returns its exit status.
int cli_try(cli_command_t *command, void (*work)(cli_command_t *command, void *context),
            void *context);
// Leaves with "SUBJECT: error: MESSAGE". The subject is a file, or NULL for the command itself.
_Noreturn void cli_fail(cli_command_t *command, const char *subject, const char *format, ...)
    CLI_PRINTF(3, 4);
_Noreturn void cli_fail_usage(cli_command_t *command, const char *format, ...) CLI_PRINTF(2, 3);
// Leave with `command->error` unless the code is FRIT_OK. The compiler words its own diagnostics.
void cli_require(cli_command_t *command, const char *subject, frit_code_t code);
void cli_require_compiled(cli_command_t *command, frit_code_t code);

// Has `release` called when the command ends, the latest first.
void cli_defer(cli_command_t *command, void (*release)(void *object), void *object);
// Zeroed memory, which the command owns.
void *cli_allocate(cli_command_t *command, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define CLI_NEW(command, type, count) ((type *)cli_allocate(command, (size_t)(count), sizeof(type)))
char *cli_format(cli_command_t *command, const char *format, ...) CLI_PRINTF(2, 3);
// Gives a tensor data that is aligned, on huge pages, and not yet set.
void cli_allocate_tensor(cli_command_t *command, frit_tensor_t *tensor);

// By CLOCK_MONOTONIC, as the library's launches are.
int64_t cli_nanoseconds(void);
double cli_milliseconds(void);

#endif  // FRIT_CLI_COMMAND_H
