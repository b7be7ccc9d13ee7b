// The commands that have a file to themselves.
#ifndef FRIT_CLI_VERBS_H
#define FRIT_CLI_VERBS_H

#include "cli/options.h"

void cli_bench(cli_command_t *command, const cli_options_t *options);
void cli_check(cli_command_t *command, const cli_options_t *options);
void cli_inspect(cli_command_t *command, const cli_options_t *options);

#endif  // FRIT_CLI_VERBS_H
