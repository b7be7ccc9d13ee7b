// The words of the command line.
#ifndef FRIT_CLI_OPTIONS_H
#define FRIT_CLI_OPTIONS_H

#include "cli/command.h"
#include "frit/compiler.h"

typedef enum cli_verb {
  CLI_COMPILE,
  CLI_RUN,
  CLI_BENCH,
  CLI_CHECK,
  CLI_INSPECT,
  CLI_DEVICES,
  CLI_HELP,
  CLI_VERSION
} cli_verb_t;

typedef struct cli_words {
  const char **items;
  int count;
} cli_words_t;

typedef struct cli_options {
  cli_verb_t verb;
  cli_words_t programs, inputs, outputs, expected;
  frit_compile_options_t compile;
  const char *module_path, *parameters_path, *trace_path;
  int threads, device_number;
  bool names_device;  // with --device, and not only a target
  bool emits_c, draws;
  frit_tolerance_t tolerance;
  double seconds;
  bool prints_json, profiles;
  frit_phase_t stage;  // FRIT_PHASE_READ for none
} cli_options_t;

cli_options_t cli_options_parse(cli_command_t *command, int count, char **words);
void cli_print_help(void);

#endif  // FRIT_CLI_OPTIONS_H
