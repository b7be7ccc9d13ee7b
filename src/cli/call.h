// The call that `run` and `bench` make: its inputs, and what becomes of its results.
#ifndef FRIT_CLI_CALL_H
#define FRIT_CLI_CALL_H

#include "cli/program.h"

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

// Fails unless the results are as --expected_output says.
void cli_call_check(cli_command_t *command, const cli_call_t *call);
// Prints those that have no --output.
void cli_call_print(const cli_call_t *call);
// Writes all the --output files, or none. This spoils the results, so it comes last.
void cli_call_save(cli_command_t *command, const cli_call_t *call);

#endif  // FRIT_CLI_CALL_H
