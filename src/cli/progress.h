// A line on the terminal that says what a slow command is doing.
#ifndef FRIT_CLI_PROGRESS_H
#define FRIT_CLI_PROGRESS_H

#include "cli/command.h"

// Names the work that begins now. It shows once the command has taken two seconds, if standard
// error is a terminal. After the first call any thread may call this.
void cli_progress_show(cli_command_t *command, const char *format, ...) CLI_PRINTF(2, 3);
// Takes the line away until the next `show`. This comes before anything else is printed.
void cli_progress_hide(cli_command_t *command);

#endif  // FRIT_CLI_PROGRESS_H
