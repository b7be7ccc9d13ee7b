// The timeline of one call, in the JSON form of Chrome's trace events, which Perfetto opens.
#ifndef FRIT_CLI_TRACE_H
#define FRIT_CLI_TRACE_H

#include "cli/call.h"
#include "cli/outputs.h"

// Makes the call once more. The caller commits the file.
cli_output_t *cli_trace_write(cli_command_t *command, const cli_call_t *call, const char *path);

#endif  // FRIT_CLI_TRACE_H
