// The program that a command names, with its parameters, on the way to a module and to a call.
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

// A function that is ready to be called, with its tensors.
typedef struct cli_call {
  cli_program_t program;
  frit_context_t *context;
  const frit_signature_t *signature;
  frit_tensor_t *inputs, *results;
} cli_call_t;

cli_call_t cli_call_prepare(cli_command_t *command, const cli_options_t *options);
void cli_call_run(cli_command_t *command, const cli_call_t *call);
// The same call with copies of its tensors in a GPU's memory, which `fetch` brings the results
// from. On the CPU the two calls share their tensors.
cli_call_t cli_call_on_device(cli_command_t *command, const cli_call_t *call);
void cli_call_fetch(cli_command_t *command, const cli_call_t *call, const cli_call_t *on_device);

int64_t cli_nanoseconds(void);
double cli_milliseconds(void);

#endif  // FRIT_CLI_PROGRAM_H
