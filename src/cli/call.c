#include "cli/call.h"

#include "cli/literal.h"
#include "cli/npy.h"
#include "cli/numbers.h"
#include "cli/outputs.h"

static void release_context(void *context) { frit_context_release(context); }

cli_call_t cli_call_prepare(cli_command_t *command, const cli_options_t *options) {
  cli_call_t call = {cli_program_read(command, options)};
  call.program.compile.picks_entry = true;
  const frit_instance_t *instance = cli_program_load(command, &call.program);
  cli_require(
      command, call.program.source.name,
      frit_context_create(instance, options->compile.function, &call.context, &command->error));
  cli_defer(command, release_context, call.context);
  const frit_signature_t *signature = call.signature = frit_context_signature(call.context);
  int count = options->inputs.count;
  call.inputs = CLI_NEW(command, frit_tensor_t, count);
  call.results = CLI_NEW(command, frit_tensor_t, signature->result_count);
  // With the wrong number of inputs none is read, since measuring will refuse them.
  for (int i = 0; i < count && count == signature->input_count; i++)
    call.inputs[i] =
        cli_tensor_parse(command, options->inputs.items[i], &signature->inputs[i].type);
  cli_require(command, call.program.source.name,
              frit_context_measure(call.context, call.inputs, count, call.results,
                                   signature->result_count, &command->error));
  for (int i = 0; i < signature->result_count; i++) cli_allocate_tensor(command, &call.results[i]);
  return call;
}

void cli_call_run(cli_command_t *command, const cli_call_t *call) {
  cli_require(command, call->program.source.name,
              frit_context_call(call->context, call->inputs, call->signature->input_count,
                                call->results, call->signature->result_count, &command->error));
}

typedef struct resident {
  frit_device_t *device;
  int count;
  frit_tensor_t *tensors;
} resident_t;

static void release_resident(void *object) {
  const resident_t *resident = object;
  for (int i = 0; i < resident->count; i++)
    frit_device_free(resident->device, &resident->tensors[i]);
}

cli_call_t cli_call_on_device(cli_command_t *command, const cli_call_t *call) {
  cli_call_t moved = *call;
  if (!call->program.compile.device) return moved;
  int inputs = call->signature->input_count, count = inputs + call->signature->result_count;
  resident_t *resident = CLI_NEW(command, resident_t, 1);
  *resident = (resident_t){call->program.device, 0, CLI_NEW(command, frit_tensor_t, count)};
  cli_defer(command, release_resident, resident);
  for (int i = 0; i < count; i++) {
    frit_tensor_t *tensor = &resident->tensors[i];
    *tensor = i < inputs ? call->inputs[i] : call->results[i - inputs];
    cli_require(command, NULL, frit_device_allocate(resident->device, tensor, &command->error));
    resident->count++;
    if (i < inputs)
      cli_require(command, NULL,
                  frit_device_copy(resident->device, tensor, &call->inputs[i], &command->error));
  }
  moved.inputs = resident->tensors;
  moved.results = resident->tensors + inputs;
  return moved;
}

void cli_call_fetch(cli_command_t *command, const cli_call_t *call, const cli_call_t *on_device) {
  for (int i = 0; call->results != on_device->results && i < call->signature->result_count; i++)
    cli_require(command, NULL,
                frit_device_copy(call->program.device, &call->results[i], &on_device->results[i],
                                 &command->error));
}

static void check_count(cli_command_t *command, const cli_call_t *call, const char *flag,
                        int count) {
  int results = call->signature->result_count;
  if (count > results)
    cli_fail(command, call->program.source.name, "@%s has %d result%s, but --%s is given %d time%s",
             call->signature->name, results, results == 1 ? "" : "s", flag, count,
             count == 1 ? "" : "s");
}

void cli_call_check(cli_command_t *command, const cli_call_t *call) {
  const cli_options_t *options = call->program.options;
  check_count(command, call, "output", options->outputs.count);
  check_count(command, call, "expected_output", options->expected.count);
  for (int i = 0; i < options->expected.count; i++) {
    const frit_tensor_t *result = &call->results[i];
    frit_tensor_t expected = cli_tensor_parse(command, options->expected.items[i], result);
    if (frit_tensor_compare(result, &expected, options->tolerance, &command->error))
      cli_fail(command, call->program.source.name, "result %d of @%s is not as expected: %s", i,
               call->signature->name, command->error.message);
  }
}

void cli_call_print(const cli_call_t *call) {
  for (int i = call->program.options->outputs.count; i < call->signature->result_count; i++)
    cli_tensor_print(stdout, &call->results[i]);
}

void cli_call_save(cli_command_t *command, const cli_call_t *call) {
  const cli_words_t *paths = &call->program.options->outputs;
  cli_output_t **outputs = CLI_NEW(command, cli_output_t *, paths->count);
  cli_flush(command);
  for (int i = 0; i < paths->count; i++) {
    const frit_tensor_t *result = &call->results[i];
    size_t length = 0;
    const char *path = paths->items[i];
    bool is_raw = cli_has_suffix(path, ".bin") || cli_has_suffix(path, ".raw");
    const char *header = is_raw ? NULL : cli_npy_header(command, result, &length);
    cli_numbers_to_file(result);
    outputs[i] = cli_output_write(command, path, header, length, result->data, result->bytes);
  }
  for (int i = 0; i < paths->count; i++) cli_output_commit(command, outputs[i]);
}
