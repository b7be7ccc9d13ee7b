// Reading whole files, and writing them so that a failure leaves the old ones as they were.
#ifndef FRIT_CLI_FILES_H
#define FRIT_CLI_FILES_H

#include "cli/command.h"

typedef struct cli_file {
  const char *name;  // for messages
  const char *bytes;
  size_t length;
  bool is_mapped;
} cli_file_t;

// "-" is standard input. The bytes last until the command ends, or until the file is closed.
cli_file_t *cli_file_read(cli_command_t *command, const char *path);
void cli_file_close(cli_file_t *file);
// What a file of the wrong kind seems to be, to end a message with; or else `otherwise`.
const char *cli_file_guess(const cli_file_t *file, const char *otherwise);

typedef struct cli_output cli_output_t;

// Writes a header and a body to a temporary file beside `path`, which is removed when the command
// ends, or else by the next command that writes it. A path that is not a plain file, such as a
// pipe, is written to at once.
cli_output_t *cli_output_write(cli_command_t *command, const char *path, const void *header,
                               size_t header_length, const void *body, size_t body_length);
// Moves the temporary file into place.
void cli_output_commit(cli_command_t *command, cli_output_t *output);
// Fails unless all that was printed has reached standard output.
void cli_flush(cli_command_t *command);

#endif  // FRIT_CLI_FILES_H
