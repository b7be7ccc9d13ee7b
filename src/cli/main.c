// The `frit` command, and those of its verbs that take only a few lines.
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cli/call.h"
#include "cli/devices.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/verbs.h"

static void compile_to_c(cli_command_t *command, const cli_program_t *program, const char *path) {
  const char *stem = cli_format(command, "%.*s", (int)(strlen(path) - strlen(".c")), path);
  char *code, *header;
  cli_require_compiled(command, frit_compile_to_c(&program->source, &program->compile,
                                                  basename(stem), &code, &header, &command->error));
  cli_defer(command, free, code);
  cli_defer(command, free, header);
  cli_output_t *outputs[] = {
      cli_output_write(command, cli_format(command, "%s.h", stem), NULL, 0, header, strlen(header)),
      cli_output_write(command, path, NULL, 0, code, strlen(code))};
  for (int i = 0; i < CLI_COUNT_OF(outputs); i++) cli_output_commit(command, outputs[i]);
}

static void compile(cli_command_t *command, const cli_options_t *options) {
  cli_program_t program = cli_program_read(command, options);
  program.compile.embeds_parameters = true;
  if (options->emits_c) {
    compile_to_c(command, &program, options->module_path);
    return;
  }
  size_t length;
  const void *bytes = frit_module_bytes(cli_program_compile(command, &program), &length);
  cli_progress_show(command, "writing");
  cli_output_commit(command,
                    cli_output_write(command, options->module_path, NULL, 0, bytes, length));
}

static void run(cli_command_t *command, const cli_options_t *options) {
  cli_call_t call = cli_call_prepare(command, options);
  cli_progress_show(command, "running");
  cli_call_run(command, &call);
  cli_progress_hide(command);
  cli_call_check(command, &call);
  cli_call_print(&call);
  cli_call_save(command, &call);
}

static void help(cli_command_t *command, const cli_options_t *options) {
  (void)command;
  if (options->verb == CLI_HELP) {
    cli_print_help();
  } else {
    printf("frit %s\n", frit_version());
  }
}

typedef struct line {
  int count;
  char **words;
} line_t;

static void obey(cli_command_t *command, void *context) {
  static void (*const verbs[])(cli_command_t *, const cli_options_t *) = {
      [CLI_COMPILE] = compile,     [CLI_RUN] = run,
      [CLI_BENCH] = cli_bench,     [CLI_CHECK] = cli_check,
      [CLI_INSPECT] = cli_inspect, [CLI_DEVICES] = cli_devices,
      [CLI_HELP] = help,           [CLI_VERSION] = help};
  const line_t *line = context;
  cli_options_t options = cli_options_parse(command, line->count, line->words);
  verbs[options.verb](command, &options);
  cli_flush(command);
}

int main(int count, char **words) {
  // A closed pipe or a limit on file sizes is then a failed write, and reported as one.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  // Growing and trimming the heap in small steps takes up to a tenth of a small compilation.
  mallopt(M_TOP_PAD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  // Each output stays open until all are complete, and a function may have thousands of results.
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  cli_command_t command = {0};
  int status = cli_try(&command, obey, &(line_t){count, words});
  if (*command.diagnostic) cli_print_diagnostic(command.diagnostic);
  if (status == CLI_WRONG_USAGE) fputs("'frit --help' lists the commands and flags.\n", stderr);
  return status;
}
