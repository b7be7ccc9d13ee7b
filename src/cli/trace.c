#include "cli/trace.h"

#include <string.h>

#include "cli/text.h"

// A loop may launch without end. Those past this are only counted.
enum { MOST_LAUNCHES = 100000 };

typedef struct launches {
  frit_launch_t *items;
  int64_t count;
} launches_t;

static void observe(void *observer, frit_launch_t launch) {
  launches_t *launches = observer;
  if (launches->count < MOST_LAUNCHES) launches->items[launches->count] = launch;
  launches->count++;
}

// A complete event, whose times are in microseconds. Returns the object for its details.
static cJSON *add_event(cli_command_t *command, cJSON *events, const char *name, int64_t start,
                        int64_t nanoseconds) {
  cJSON *event = cJSON_CreateObject();
  cJSON_AddItemToArray(events, event);
  cli_json_add_text(command, event, "name", name);
  cJSON_AddStringToObject(event, "ph", "X");
  cJSON_AddNumberToObject(event, "pid", 1);
  cJSON_AddNumberToObject(event, "tid", 1);
  cJSON_AddNumberToObject(event, "ts", (double)start / 1e3);
  cJSON_AddNumberToObject(event, "dur", (double)nanoseconds / 1e3);
  return cJSON_AddObjectToObject(event, "args");
}

cli_output_t *cli_trace_write(cli_command_t *command, const cli_call_t *call, const char *path) {
  const frit_build_info_t *build = frit_context_build(call->context);
  launches_t launches = {CLI_NEW(command, frit_launch_t, MOST_LAUNCHES)};
  frit_context_profile(call->context, CLI_NEW(command, frit_timing_t, build->dispatch_count));
  frit_context_trace(call->context, observe, &launches);
  cli_call_run(command, call);  // has a GPU record its timed commands
  launches.count = 0;
  int64_t start = cli_nanoseconds();
  cli_call_run(command, call);
  int64_t end = cli_nanoseconds();
  frit_context_trace(call->context, NULL, NULL);
  frit_context_profile(call->context, NULL);

  cJSON *root = cli_json_own(command, cJSON_CreateObject());
  cJSON *events = cJSON_AddArrayToObject(root, "traceEvents");
  cJSON *details =
      add_event(command, events, cli_format(command, "@%s", call->signature->name), 0, end - start);
  cJSON_AddNumberToObject(details, "launches", (double)launches.count);
  for (int i = 0; i < launches.count && i < MOST_LAUNCHES; i++) {
    frit_launch_t launch = launches.items[i];
    const frit_dispatch_info_t *dispatch = &build->dispatches[launch.dispatch];
    details =
        add_event(command, events, dispatch->description, launch.start - start, launch.nanoseconds);
    cJSON_AddNumberToObject(details, "dispatch", launch.dispatch);
    cli_json_add_text(command, details, "workload", dispatch->workload);
    cJSON_AddNumberToObject(details, "line", dispatch->line);
  }
  const char *text = cli_json_print(command, root);
  return cli_output_write(command, path, text, strlen(text), "\n", 1);
}
