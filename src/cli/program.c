#include "cli/program.h"

#include <string.h>

#include "cli/devices.h"
#include "cli/progress.h"
#include "cli/safetensors.h"

static void release_module(void *module) { frit_module_release(module); }
static void release_instance(void *instance) { frit_instance_release(instance); }

static void show_phase(void *command, frit_phase_t phase) {
  cli_progress_show(command, "compiling (%s)", frit_phase_name(phase));
}

// A module for a GPU stays one, unless the options name another target.
static void open_module(cli_command_t *command, cli_program_t *program) {
  const cli_file_t *file = program->file;
  frit_compile_options_t *compile = &program->compile;
  frit_code_t code =
      file->is_mapped
          ? frit_module_open(file->name, &program->module, &command->error)
          : frit_module_create(file->bytes, file->length, &program->module, &command->error);
  if (code && program->options->verb == CLI_COMPILE) return;  // which can rebuild other versions
  cli_require(command, file->name, code);
  cli_defer(command, release_module, program->module);
  const frit_build_info_t *build = frit_module_build(program->module, 0, 0);
  if (build && cli_target_of(build) >= FRIT_TARGET_VULKAN && !compile->target &&
      !compile->processors && !compile->triple && !program->options->emits_c)
    compile->target = cli_target_of(build);
}

cli_program_t cli_program_read(cli_command_t *command, const cli_options_t *options) {
  cli_file_t *file = cli_file_read(command, options->programs.items[0]);
  cli_program_t program = {
      options, file, {file->name, file->bytes, file->length}, options->compile};
  program.compile.on_phase = show_phase;
  program.compile.context = command;
  cli_progress_show(command, "loading");
  double start = cli_milliseconds();
  if (options->parameters_path)
    program.compile.parameters =
        cli_safetensors_parse(command, cli_file_read(command, options->parameters_path),
                              &program.compile.parameter_count);
  if (frit_is_module(file->bytes, file->length)) open_module(command, &program);
  if (options->names_device || options->verb == CLI_RUN || options->verb == CLI_BENCH)
    program.device = cli_device_create(command, options, &program.compile);
  program.load_ms = cli_milliseconds() - start;
  return program;
}

const frit_module_t *cli_program_compile(cli_command_t *command, cli_program_t *program) {
  frit_compile_options_t options = program->compile;
  options.out_times = &program->times;
  frit_module_t *module;
  cli_require_compiled(command, frit_compile(&program->source, &options, &module, &command->error));
  cli_defer(command, release_module, module);
  cli_file_close(program->file);
  return module;
}

static bool has_code_for(const frit_module_t *module, const frit_compile_options_t *wanted) {
  const frit_build_info_t *build;
  for (int i = 0; (build = frit_module_build(module, 0, i)); i++)
    if (wanted->processors ? strcmp(build->processor, wanted->processors) == 0
                           : !wanted->target || wanted->target == cli_target_of(build))
      return true;
  return false;
}

const frit_module_t *cli_program_module(cli_command_t *command, cli_program_t *program) {
  frit_compile_options_t *compile = &program->compile;
  // These are decided when compiling, so they mean a rebuild from the source.
  bool differs = compile->parameter_count || compile->is_unoptimized || compile->sizes ||
                 compile->triple || compile->host_targets || compile->platform_index;
  if (program->module && !differs && has_code_for(program->module, compile)) {
    if (program->file->is_mapped) cli_file_close(program->file);  // the module has its own mapping
    return program->module;
  }
  compile->strips = true;
  compile->cache = cli_cache_folder(command);
  return cli_program_compile(command, program);
}

// The module's code that the options single out, or NULL for the best that can run.
static const char *chosen_processor(const frit_module_t *module,
                                    const frit_compile_options_t *wanted) {
  if (wanted->target == FRIT_TARGET_VM) return "vm";
  return has_code_for(module, wanted) ? wanted->processors : NULL;
}

frit_instance_t *cli_program_load(cli_command_t *command, cli_program_t *program) {
  const frit_module_t *module = cli_program_module(command, program);
  double start = cli_milliseconds();
  cli_progress_show(command, "loading");
  frit_instance_options_t how = {program->compile.parameters, program->compile.parameter_count,
                                 chosen_processor(module, &program->compile)};
  frit_instance_t *instance;
  cli_require(command, program->source.name,
              frit_instance_create(program->device, module, &how, &instance, &command->error));
  cli_defer(command, release_instance, instance);
  program->load_ms += cli_milliseconds() - start;
  return instance;
}
