// `frit bench`: times whole calls and then, if asked, each dispatch.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/call.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/trace.h"
#include "cli/verbs.h"

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 1 << 16 };
// Calls shorter than this are timed several at a time, so that reading the clock does not count.
static const double shortest_sample_ms = 0.01;

typedef struct profile_row {
  int number;
  const frit_dispatch_info_t *dispatch;
  double ms, launches;  // in one call
  double gflops, gigabytes;
} profile_row_t;

// NaN, which JSON writes as null, for a count that is not known.
static double rate(int64_t count, double launches_per_nanosecond) {
  return count < 0 ? NAN : (double)count * launches_per_nanosecond;
}

typedef struct figures {
  double first_ms, median_ms, least_ms, most_ms, compile_ms;
  int64_t calls;
  double profiled_ms;  // a call while profiling
  int row_count;
  profile_row_t *rows;  // the longest first
} figures_t;

static double time_calls(cli_command_t *command, const cli_call_t *call, int64_t count) {
  double start = cli_milliseconds();
  for (int64_t i = 0; i < count; i++) cli_call_run(command, call);
  return cli_milliseconds() - start;
}

static int shortest_first(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

static int longest_row_first(const void *a, const void *b) {
  return shortest_first(&((const profile_row_t *)b)->ms, &((const profile_row_t *)a)->ms);
}

static void sample(cli_command_t *command, const cli_call_t *call, figures_t *figures) {
  double *samples = CLI_NEW(command, double, MOST_SAMPLES);
  double budget_ms = 1e3 * call->program.options->seconds, total_ms = 0;
  int64_t batch = 1;
  int count = 0;
  while (count < FEWEST_SAMPLES || (total_ms < budget_ms && count < MOST_SAMPLES)) {
    double ms = time_calls(command, call, batch);
    samples[count++] = ms / (double)batch;
    figures->calls += batch;
    total_ms += ms;
    if (ms < shortest_sample_ms || ms * MOST_SAMPLES < budget_ms) batch *= 2;
  }
  qsort(samples, (size_t)count, sizeof *samples, shortest_first);
  figures->least_ms = samples[0];
  figures->median_ms = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  figures->most_ms = samples[count - 1];
}

static void profile(cli_command_t *command, const cli_call_t *call, figures_t *figures) {
  const frit_build_info_t *build = frit_context_build(call->context);
  frit_timing_t *timings = CLI_NEW(command, frit_timing_t, build->dispatch_count);
  int64_t calls = figures->calls / 2;
  frit_context_profile(call->context, timings);
  figures->profiled_ms = time_calls(command, call, calls) / (double)calls;
  frit_context_profile(call->context, NULL);

  figures->rows = CLI_NEW(command, profile_row_t, build->dispatch_count);
  for (int i = 0; i < build->dispatch_count; i++) {
    const frit_dispatch_info_t *dispatch = &build->dispatches[i];
    double launches = (double)timings[i].launches, nanoseconds = (double)timings[i].nanoseconds;
    if (!timings[i].nanoseconds) continue;
    figures->rows[figures->row_count++] =
        (profile_row_t){.number = i,
                        .dispatch = dispatch,
                        .ms = nanoseconds / 1e6 / (double)calls,
                        .launches = launches / (double)calls,
                        .gflops = rate(dispatch->flops, launches / nanoseconds),
                        .gigabytes = rate(dispatch->bytes, launches / nanoseconds)};
  }
  qsort(figures->rows, (size_t)figures->row_count, sizeof *figures->rows, longest_row_first);
}

static double phase_ms(const cli_call_t *call, frit_phase_t phase) {
  return (double)call->program.times.nanoseconds[phase] / 1e6;
}

static const char *rate_text(cli_command_t *command, double value) {
  return isnan(value) ? "-" : cli_format(command, "%.1f", value);
}

static void print_profile(cli_command_t *command, const figures_t *figures) {
  printf("\n%5s %10s %6s %7s %8s %7s  %-12s %6s  %s\n", "#", "ms", "share", "calls", "GFLOP/s",
         "GB/s", "workload", "line", "dispatch");
  double rest_ms = figures->profiled_ms;
  for (const profile_row_t *row = figures->rows; row < figures->rows + figures->row_count; row++) {
    printf("%5d %10.4f %5.1f%% %7.0f %8s %7s  %-12s %6d  %s\n", row->number, row->ms,
           100 * row->ms / figures->profiled_ms, row->launches, rate_text(command, row->gflops),
           rate_text(command, row->gigabytes), row->dispatch->workload, row->dispatch->line,
           row->dispatch->description);
    rest_ms -= row->ms;
  }
  printf("%5s %10.4f %5.1f%%  between dispatches\n", "", rest_ms,
         100 * rest_ms / figures->profiled_ms);
}

static void print_text(cli_command_t *command, const cli_call_t *call, const figures_t *figures) {
  const frit_device_info_t *gpu = call->program.compile.device;
  int threads = frit_device_threads(call->program.device);
  printf("@%s on %s, %s\n", cli_escape(command, call->signature->name, CLI_FOR_TERMINAL),
         frit_context_build(call->context)->processor,
         gpu ? gpu->name : cli_format(command, "%d thread%s", threads, threads == 1 ? "" : "s"));
  printf("  call     %12.6f ms  (median of %" PRId64 "; %.4g to %.4g; the first took %.4g)\n",
         figures->median_ms, figures->calls, figures->least_ms, figures->most_ms,
         figures->first_ms);
  printf("  compile  %12.6f ms", figures->compile_ms);
  if (call->program.times.was_cached) {
    printf("  (from the cache)");
  } else if (figures->compile_ms > 0) {
    for (frit_phase_t phase = 0; phase < FRIT_PHASE_COUNT; phase++)
      printf("%s%s %.1f", phase ? ", " : "  (", frit_phase_name(phase), phase_ms(call, phase));
    printf(")");
  }
  printf("\n  load     %12.6f ms\n", call->program.load_ms);
  if (figures->rows) print_profile(command, figures);
}

static void add_profile(cli_command_t *command, cJSON *list, const figures_t *figures) {
  for (const profile_row_t *row = figures->rows; row < figures->rows + figures->row_count; row++) {
    cJSON *item = cJSON_CreateObject();
    cJSON_AddNumberToObject(item, "dispatch", row->number);
    cJSON_AddNumberToObject(item, "ms", row->ms);
    cJSON_AddNumberToObject(item, "share", row->ms / figures->profiled_ms);
    cJSON_AddNumberToObject(item, "calls", row->launches);
    cJSON_AddNumberToObject(item, "gflops_per_s", row->gflops);
    cJSON_AddNumberToObject(item, "gb_per_s", row->gigabytes);
    cli_json_add_text(command, item, "workload", row->dispatch->workload);
    cJSON_AddNumberToObject(item, "line", row->dispatch->line);
    cli_json_add_text(command, item, "description", row->dispatch->description);
    cJSON_AddItemToArray(list, item);
  }
}

static void print_json(cli_command_t *command, const cli_call_t *call, const figures_t *figures) {
  cJSON *root = cli_json_own(command, cJSON_CreateObject());
  cli_json_add_text(command, root, "function", call->signature->name);
  cli_json_add_text(command, root, "device", frit_device_info(call->program.device)->name);
  cli_json_add_text(command, root, "processor", frit_context_build(call->context)->processor);
  cJSON_AddNumberToObject(root, "threads", frit_device_threads(call->program.device));
  cJSON_AddNumberToObject(root, "calls", (double)figures->calls);
  cJSON_AddNumberToObject(root, "median_ms", figures->median_ms);
  cJSON_AddNumberToObject(root, "min_ms", figures->least_ms);
  cJSON_AddNumberToObject(root, "max_ms", figures->most_ms);
  cJSON_AddNumberToObject(root, "first_ms", figures->first_ms);
  cJSON_AddNumberToObject(root, "compile_ms", figures->compile_ms);
  cJSON_AddNumberToObject(root, "load_ms", call->program.load_ms);
  cJSON_AddBoolToObject(root, "cached", call->program.times.was_cached);
  cJSON_AddNumberToObject(root, "workspace_bytes", (double)frit_context_workspace(call->context));
  cJSON *phases = cJSON_AddObjectToObject(root, "stage_ms");
  for (frit_phase_t phase = 0; phase < FRIT_PHASE_COUNT; phase++)
    cJSON_AddNumberToObject(phases, frit_phase_name(phase), phase_ms(call, phase));
  if (figures->rows) add_profile(command, cJSON_AddArrayToObject(root, "profile"), figures);
  puts(cli_json_print(command, root));
}

void cli_bench(cli_command_t *command, const cli_options_t *options) {
  cli_call_t call = cli_call_prepare(command, options);
  cli_call_t timed = cli_call_on_device(command, &call);
  cli_progress_show(command, "timing");
  figures_t figures = {.first_ms = time_calls(command, &timed, 1)};
  cli_call_fetch(command, &call, &timed);
  cli_call_check(command, &call);
  for (frit_phase_t phase = 0; phase < FRIT_PHASE_COUNT; phase++)
    figures.compile_ms += phase_ms(&call, phase);
  sample(command, &timed, &figures);
  if (options->profiles) profile(command, &timed, &figures);
  cli_output_t *trace =
      options->trace_path ? cli_trace_write(command, &timed, options->trace_path) : NULL;
  cli_progress_hide(command);
  if (options->prints_json) {
    print_json(command, &call, &figures);
  } else {
    print_text(command, &call, &figures);
  }
  cli_call_save(command, &call);
  if (trace) cli_output_commit(command, trace);
}
