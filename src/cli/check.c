// `frit check`: runs the check ops of some files, and counts them.
#include <stdio.h>

#include "cli/devices.h"
#include "cli/files.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/verbs.h"

typedef struct checking {
  cli_command_t *command;
  const cli_words_t *paths;
  int current;
  frit_compile_options_t compile;
  frit_device_t *device;
  frit_check_report_t report;
} checking_t;

static void show_checking(const checking_t *checking) {
  cli_progress_show(checking->command, "checking file %d of %d", checking->current + 1,
                    checking->paths->count);
}

static void print_failure(void *context, const char *diagnostic) {
  const checking_t *checking = context;
  cli_progress_hide(checking->command);
  cli_print_diagnostic(diagnostic);
  show_checking(checking);
}

static void check_file(cli_command_t *command, void *context) {
  checking_t *checking = context;
  const cli_file_t *file = cli_file_read(command, checking->paths->items[checking->current]);
  show_checking(checking);
  frit_check(checking->device, &(frit_source_t){file->name, file->bytes, file->length},
             &checking->compile, &checking->report);
}

void cli_check(cli_command_t *command, const cli_options_t *options) {
  checking_t checking = {command, &options->programs, .compile = options->compile,
                         .report = {.on_failure = print_failure, .context = &checking}};
  checking.device = cli_device_create(command, options, &checking.compile);
  for (; checking.current < options->programs.count; checking.current++) {
    cli_command_t one = {0};
    if (!cli_try(&one, check_file, &checking)) continue;
    print_failure(&checking, one.diagnostic);
    checking.report.failed++;
  }
  cli_progress_hide(command);
  const frit_check_report_t *report = &checking.report;
  if (!report->passed && !report->failed) fputs("frit: error: no check ran\n", stderr);
  printf("%d passed, %d failed\n", report->passed, report->failed);
  if (report->failed || !report->passed) command->status = CLI_FAILURE;
}
