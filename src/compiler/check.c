// Runs self-checking programs. The importer makes each check into a host call, so the
// ops under test run on the device and only the comparing is done here.
#include <stdlib.h>

#include "compiler/compare.h"
#include "compiler/compilation.h"
#include "compiler/diagnostic.h"
#include "runtime/report.h"

typedef struct part {
  frit_compilation_t compilation;
  frit_device_t *device;
  frit_check_report_t *report;
  int function;  // that is running
} part_t;

static void count_failure(frit_check_report_t *report, const frit_error_t *diagnostic) {
  report->failed++;
  if (report->on_failure) report->on_failure(report->context, diagnostic->message);
}

static void fail_at(part_t *part, frit_location_t place, const frit_error_t *failure) {
  frit_error_t diagnostic;
  frit_diagnose(&part->compilation.source, place, failure, &diagnostic);
  count_failure(part->report, &diagnostic);
}

// A check that does not hold is counted, and the program goes on.
static frit_code_t serve_check(void *context, const frit_host_call_t *call, frit_error_t *error) {
  part_t *part = context;
  const frit_import_check_t *check =
      &part->compilation.checks[part->function].items[strtol(call->config, NULL, 10)];
  if (frit_compare(&call->inputs[0], &call->inputs[1], check, error) == FRIT_OK) {
    part->report->passed++;
    return FRIT_OK;
  }
  frit_error_t failure;
  frit_report(&failure, FRIT_INVALID, "%s failed in @%s: %s", check->name,
              part->compilation.functions[part->function]->name, error->message);
  fail_at(part, check->location, &failure);
  return FRIT_OK;
}

static void run_functions(part_t *part) {
  const frit_compilation_t *compilation = &part->compilation;
  frit_instance_options_t options = {
      .parameters = compilation->options.parameters,
      .parameter_count = compilation->options.parameter_count,
      .handlers = &(frit_handler_t){FRIT_CHECK_TARGET, serve_check, part},
      .handler_count = 1};
  frit_instance_t *instance;
  frit_error_t error;
  bool failed =
      frit_instance_create(part->device, compilation->module, &options, &instance, &error);
  for (; !failed && part->function < compilation->contents.function_count; part->function++) {
    frit_context_t *context;
    failed = frit_context_create(instance, compilation->functions[part->function]->name, &context,
                                 &error) ||
             frit_context_call(context, NULL, 0, NULL, 0, &error);
    frit_context_release(context);
  }
  if (failed) fail_at(part, (frit_location_t){0}, &error);
  frit_instance_release(instance);
}

static void check_part(part_t part) {
  frit_compilation_t *compilation = &part.compilation;
  frit_error_t diagnostic;
  if (frit_compilation_run(compilation, &diagnostic)) {
    count_failure(part.report, &diagnostic);
  } else if (compilation->module) {
    run_functions(&part);
  }
  frit_compilation_deinitialize(compilation);
}

void frit_check(frit_device_t *device, const frit_source_t *source,
                const frit_compile_options_t *options, frit_check_report_t *report) {
  part_t part = {{.source = *source, .imports_checks = true}, device, report};
  if (options) part.compilation.options = *options;
  const frit_device_info_t *info = frit_device_info(device);
  if (info->kind != FRIT_DEVICE_CPU && part.compilation.options.target == FRIT_TARGET_DEFAULT)
    part.compilation.options.target =
        info->kind == FRIT_DEVICE_CUDA ? FRIT_TARGET_CUDA : FRIT_TARGET_VULKAN;
  if (info->kind != FRIT_DEVICE_CPU && !part.compilation.options.device)
    part.compilation.options.device = info;
  part.compilation.options.cache = NULL;
  part.compilation.options.strips = true;
  for (frit_part_t text = {0}; frit_part_advance(&text, source);) {
    part.compilation.only_part = &text;
    check_part(part);
  }
}
