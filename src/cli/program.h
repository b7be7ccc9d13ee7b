// The program that a command names, with its parameters, on the way to a module and an instance.
#ifndef FRIT_CLI_PROGRAM_H
#define FRIT_CLI_PROGRAM_H

#include "cli/files.h"
#include "cli/options.h"

typedef struct cli_program {
  const cli_options_t *options;
  cli_file_t *file;
  frit_source_t source;
  frit_compile_options_t compile;  // with the parameters and the device
  frit_module_t *module;           // if the file is one
  frit_device_t *device;           // if the program is to run, or the options name a device
  frit_compile_times_t times;
  double load_ms;  // so far
} cli_program_t;

cli_program_t cli_program_read(cli_command_t *command, const cli_options_t *options);
const frit_module_t *cli_program_compile(cli_command_t *command, cli_program_t *program);
// Opens the program if it is a module that suits the options. Otherwise compiles it, through the
// cache.
const frit_module_t *cli_program_module(cli_command_t *command, cli_program_t *program);
// That module, ready on the device.
frit_instance_t *cli_program_load(cli_command_t *command, cli_program_t *program);

#endif  // FRIT_CLI_PROGRAM_H
