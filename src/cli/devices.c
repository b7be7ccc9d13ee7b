#include "cli/devices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;
  frit_target_t target;
} kinds[] = {[FRIT_DEVICE_CPU] = {"cpu", FRIT_TARGET_CPU},
             [FRIT_DEVICE_VULKAN] = {"vulkan", FRIT_TARGET_VULKAN},
             [FRIT_DEVICE_CUDA] = {"cuda", FRIT_TARGET_CUDA}};

const char *cli_cache_folder(cli_command_t *command) {
  const char *chosen = getenv("FRIT_CACHE"), *base = getenv("XDG_CACHE_HOME"),
             *home = getenv("HOME");
  if (chosen && *chosen) return strcmp(chosen, "off") == 0 ? NULL : chosen;
  if (base && *base == '/') return cli_format(command, "%s/frit", base);
  return home && *home == '/' ? cli_format(command, "%s/.cache/frit", home) : NULL;
}

frit_target_t cli_target_of(const frit_build_info_t *build) {
  if (strcmp(build->processor, "vm") == 0) return FRIT_TARGET_VM;
  if (strcmp(build->processor, "vulkan") == 0) return FRIT_TARGET_VULKAN;
  return strncmp(build->processor, "sm_", 3) == 0 ? FRIT_TARGET_CUDA : FRIT_TARGET_CPU;
}

static void release_device(void *device) { frit_device_release(device); }

frit_device_t *cli_device_create(cli_command_t *command, const cli_options_t *options,
                                 frit_compile_options_t *compile) {
  frit_device_options_t how = {.threads = options->threads,
                               .number = options->device_number,
                               .cache = cli_cache_folder(command)};
  for (int kind = 0; kind < CLI_COUNT_OF(kinds); kind++)
    if (kinds[kind].target == compile->target) how.kind = kind;
  frit_device_t *device;
  cli_require(command, NULL, frit_device_create(&how, &device, &command->error));
  cli_defer(command, release_device, device);
  if (how.kind != FRIT_DEVICE_CPU) compile->device = frit_device_info(device);
  return device;
}

static void print_device(const char *label, const frit_device_info_t *info) {
  printf("%-10s%s%s: %" PRId64 " MiB", label, info->name, info->is_software ? ", in software" : "",
         info->memory_bytes >> 20);
  if (info->kind == FRIT_DEVICE_CUDA) printf(", %s", info->processor);
  if (info->cores) printf(", %d core%s", info->cores, info->cores == 1 ? "" : "s");
  if (info->kind != FRIT_DEVICE_CPU)
    printf(", workgroups of %d threads and %d KiB, subgroups of %d", info->threads,
           info->shared_bytes >> 10, info->subgroup);
  printf("\n");
}

void cli_devices(cli_command_t *command, const cli_options_t *options) {
  (void)options;
  for (int kind = 0; kind < CLI_COUNT_OF(kinds); kind++) {
    const char *name = kinds[kind].name;
    frit_device_info_t info;
    int number = 0;
    for (; !frit_device_describe(kind, number, &info, &command->error); number++)
      print_device(kind ? cli_format(command, "%s:%d", name, number) : name, &info);
    if (!number) printf("%-10snone: %s\n", name, command->error.message);
  }
}
