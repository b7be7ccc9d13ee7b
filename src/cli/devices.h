// The devices that a command can use, and the cache that they share with the compiler.
#ifndef FRIT_CLI_DEVICES_H
#define FRIT_CLI_DEVICES_H

#include "cli/options.h"

// NULL if the cache is off.
const char *cli_cache_folder(cli_command_t *command);
// The target that made some code.
frit_target_t cli_target_of(const frit_build_info_t *build);
// Opens the device for `compile->target`, and has the compiler keep to its limits.
frit_device_t *cli_device_create(cli_command_t *command, const cli_options_t *options,
                                 frit_compile_options_t *compile);
// The verb.
void cli_devices(cli_command_t *command, const cli_options_t *options);

#endif  // FRIT_CLI_DEVICES_H
