// Writing files so that a failure leaves the old ones as they were.
#ifndef FRIT_CLI_OUTPUTS_H
#define FRIT_CLI_OUTPUTS_H

#include "cli/command.h"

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

#endif  // FRIT_CLI_OUTPUTS_H
