// Reading whole files.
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
// Whether a path ends so, as in ".c", in either case.
bool cli_has_suffix(const char *path, const char *suffix);
// What a file of the wrong kind seems to be, to end a message with; or else `otherwise`.
const char *cli_file_guess(const cli_file_t *file, const char *otherwise);

#endif  // FRIT_CLI_FILES_H
