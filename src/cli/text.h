// A program's names, which may hold any bytes, as text for people and for other programs.
#ifndef FRIT_CLI_TEXT_H
#define FRIT_CLI_TEXT_H

#include <cjson/cJSON.h>
#include <stdio.h>

#include "cli/command.h"

typedef enum cli_reader { CLI_FOR_TERMINAL, CLI_FOR_CJSON, CLI_FOR_GRAPHVIZ } cli_reader_t;

// A byte that is not UTF-8 becomes \xNN, and so does a control character, except for cJSON, which
// escapes those itself. For Graphviz the result can stand between double quotes.
const char *cli_escape(cli_command_t *command, const char *name, cli_reader_t reader);
// Prints text that may hold names, escaped for a terminal but for its line ends and tabs.
void cli_print_lines(FILE *file, const char *text);
// The same on standard error, with a line end.
void cli_print_diagnostic(const char *diagnostic);

// Has the command delete a tree, which may be NULL.
cJSON *cli_json_own(cli_command_t *command, cJSON *root);
void cli_json_add_text(cli_command_t *command, cJSON *object, const char *key, const char *name);
const char *cli_json_print(cli_command_t *command, const cJSON *root);

#endif  // FRIT_CLI_TEXT_H
