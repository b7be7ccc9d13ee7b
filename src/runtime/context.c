// A call: check the inputs, measure the results and the workspace, and run.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "base/global.h"
#include "runtime/instance.h"
#include "runtime/report.h"
#include "runtime/staging.h"
#include "runtime/tensor.h"

// A mutable global that has been stored.
typedef struct global {
  struct global *next;
  size_t bytes, all_bytes;
  char data[];  // followed by its name
} global_t;

struct frit_context {
  frit_runner_t runner;  // first, so that the services find the context
  const frit_loaded_function_t *loaded;
  const frit_signature_t *signature;
  const void **arguments;
  void **results;
  frit_frame_t frame;
  size_t bytes;                 // of this and the arrays that follow it
  frit_tensor_t *host_tensors;  // what a handler is shown
  frit_memory_t host_data;      // of those, if the device is a GPU
  frit_staging_t staged_inputs, staged_results;
  frit_memory_t copies;  // of the inputs whose memory results are given
  int *result_table;     // by address, each result's number plus 1
  global_t *globals;
  frit_context_t *owner;  // of the globals that it uses
};

static const frit_allocator_t *allocator_of(const frit_context_t *context) {
  return &context->runner.device->allocator;
}

static frit_code_t serve_global(void *owner, const frit_host_call_t *call, frit_error_t *error) {
  global_t **place = &((frit_context_t *)owner)->globals;
  while (*place && strcmp((*place)->data + (*place)->bytes, call->config) != 0)
    place = &(*place)->next;
  size_t bytes = call->inputs->bytes;
  if ((*place && (*place)->bytes != bytes) || (call->result_count && call->results->bytes != bytes))
    return FRIT_REPORT(error, FRIT_INVALID, "the global @%s has another size", call->config);
  if (!*place && !call->result_count) {
    size_t all_bytes = sizeof **place + bytes + call->config_length + 1;
    if (!(*place = frit_take(allocator_of(owner), all_bytes))) return FRIT_OUT_OF_MEMORY(error);
    **place = (global_t){NULL, bytes, all_bytes};
    memcpy((*place)->data + bytes, call->config, call->config_length + 1);
  }
  if (bytes && call->result_count)
    memcpy(call->results->data, *place ? (*place)->data : call->inputs->data, bytes);
  if (bytes && !call->result_count) memcpy((*place)->data, call->inputs->data, bytes);
  return FRIT_OK;
}

static frit_code_t serve_own(void *owner, const frit_host_call_t *call, frit_error_t *error) {
  if (strcmp(call->target, FRIT_GLOBAL_TARGET) == 0) return serve_global(owner, call, error);
  bool has_failed = call->inputs->bytes && *(const char *)call->inputs->data;
  return has_failed ? FRIT_REPORT(error, FRIT_INVALID, "%s", call->config) : FRIT_OK;
}

static frit_code_t serve(frit_context_t *context, int64_t number, const frit_host_call_t *call) {
  const frit_handler_t *handler = &context->loaded->handlers[number];
  const frit_handler_t own = {NULL, serve_own, context->owner};
  if (!handler->serve) handler = &own;
  frit_error_t failure, *error = context->runner.error;
  failure.message[0] = '\0';
  frit_runner_pause(&context->runner);
  frit_code_t code = handler->serve(handler->context, call, &failure);
  frit_runner_resume(&context->runner);
  if (code && failure.message[0])
    frit_report(error, code, "%.*s", (int)sizeof failure.message, failure.message);
  else if (code)
    frit_report(error, code, "the handler for the custom call @%s failed", call->target);
  return code;
}

// The handler is shown copies in ordinary memory. Their places on the device are kept before them.
static frit_code_t serve_for_gpu(frit_context_t *context, int64_t number,
                                 const frit_host_call_t *call) {
  frit_runner_t *runner = &context->runner;
  frit_tensor_t *tensors = context->host_tensors;
  int count = call->input_count + call->result_count;
  size_t next = frit_round_up((size_t)count * sizeof(void *), FRIT_ALIGNMENT), total = next;
  for (int i = 0; i < count; i++) total += frit_round_up(tensors[i].bytes, FRIT_ALIGNMENT);
  if (!frit_memory_reserve(allocator_of(context), &context->host_data, total))
    return FRIT_OUT_OF_MEMORY(runner->error);
  void **places = (void **)context->host_data.bytes;
  for (int i = 0; i < count; next += frit_round_up(tensors[i++].bytes, FRIT_ALIGNMENT)) {
    places[i] = tensors[i].data;
    tensors[i].data = context->host_data.bytes + next;
  }
  frit_code_t code = frit_queue_flush(&runner->queue, runner->error);
  if (!code) code = frit_queue_finish(&runner->queue, runner->error);
  for (int i = 0; i < call->input_count && !code; i++)
    code = frit_device_download(runner->device, tensors[i].data, places[i], tensors[i].bytes,
                                runner->error);
  if (!code) code = serve(context, number, call);
  for (int i = call->input_count; i < count && !code; i++)
    code = frit_device_upload(runner->device, places[i], tensors[i].data, tensors[i].bytes,
                              runner->error);
  return code;
}

static int64_t call_host(frit_services_t *services, int64_t number, const uint64_t *arguments) {
  frit_context_t *context = (frit_context_t *)services;
  frit_host_call_t call = context->loaded->function->host_calls[number];
  frit_tensor_t *tensors = context->host_tensors;
  for (int i = 0; i < call.input_count + call.result_count; i++) {
    frit_tensor_t *tensor = &tensors[i];
    *tensor = i < call.input_count ? call.inputs[i] : call.results[i - call.input_count];
    memcpy(&tensor->data, arguments++, sizeof tensor->data);
    for (int axis = 0; axis < tensor->rank; axis++)
      if (tensor->dims[axis] == FRIT_DYNAMIC) tensor->dims[axis] = (int64_t)*arguments++;
    tensor->bytes = frit_tensor_size(tensor);
  }
  call.inputs = tensors;
  call.results = tensors + call.input_count;
  return context->runner.failure =
             (context->runner.device->gpu ? serve_for_gpu : serve)(context, number, &call);
}

static const frit_loaded_function_t *find_function(const frit_instance_t *instance,
                                                   const char *name, frit_error_t *error) {
  if (!name && instance->function_count == 1) return instance->functions;
  if (!name) name = "main";
  for (int i = 0; i < instance->function_count; i++)
    if (strcmp(instance->functions[i].function->signature.name, name) == 0)
      return &instance->functions[i];
  frit_report(error, FRIT_INVALID, "there is no function @%s; the module has", name);
  for (int i = 0; i < instance->function_count; i++)
    frit_report_more(error, "%s @%s", i ? "," : "",
                     instance->functions[i].function->signature.name);
  return NULL;
}

// A power of two, so that at most half of it is filled.
static size_t result_table_size(const frit_signature_t *signature) {
  return (size_t)4 << (31 - __builtin_clz((unsigned)signature->result_count | 1));
}

frit_code_t frit_context_create(const frit_instance_t *instance, const char *function,
                                frit_context_t **out_context, frit_error_t *error) {
  *out_context = NULL;
  const frit_loaded_function_t *loaded = find_function(instance, function, error);
  if (!loaded) return FRIT_INVALID;
  const frit_signature_t *signature = &loaded->function->signature;
  size_t size_bytes = (size_t)loaded->size_count * sizeof(int64_t);
  size_t argument_count = (size_t)signature->input_count + (size_t)signature->weight_count;
  size_t pointer_count =
      argument_count + (size_t)signature->result_count + (size_t)signature->input_count;
  size_t bytes = sizeof(frit_context_t) + size_bytes + pointer_count * sizeof(void *) +
                 (size_t)loaded->most_host_tensors * sizeof(frit_tensor_t) +
                 result_table_size(signature) * sizeof(int);
  frit_context_t *context = frit_take(&instance->device->allocator, bytes);
  if (!context) return FRIT_OUT_OF_MEMORY(error);

  int64_t *sizes = memcpy(context + 1, loaded->sizes, size_bytes);
  // Each context numbers its calls in a range of its own, so that they share no counter.
  sizes[FRIT_SIZE_CALL] = (int64_t)(atomic_fetch_add(loaded->context_count, 1) % (1U << 30)) << 32;
  context->bytes = bytes;
  context->loaded = loaded;
  context->owner = context;
  context->signature = signature;
  context->arguments = (const void **)(sizes + loaded->size_count);
  context->results = (void **)(context->arguments + argument_count);
  context->frame = (frit_frame_t){context->arguments, context->results, loaded->constants, sizes,
                                  instance->globals.bytes};
  context->staged_results.places = context->results;
  context->staged_inputs.places = context->results + signature->result_count;
  context->host_tensors = (frit_tensor_t *)(context->staged_inputs.places + signature->input_count);
  context->result_table = (int *)(context->host_tensors + loaded->most_host_tensors);
  frit_runner_initialize(&context->runner, instance->device, instance->code);
  context->runner.services.call_host = call_host;
  *out_context = context;
  return FRIT_OK;
}

void frit_context_release(frit_context_t *context) {
  if (!context) return;
  frit_device_t *device = context->runner.device;
  frit_runner_deinitialize(&context->runner);
  frit_memory_release(&device->allocator, &context->staged_inputs.gathered);
  frit_memory_release(&device->allocator, &context->staged_results.gathered);
  frit_memory_release(&device->allocator, &context->host_data);
  frit_device_unreserve(device, &context->copies);
  for (global_t *global = context->globals, *next; global; global = next) {
    next = global->next;
    frit_give_back(&device->allocator, global, global->all_bytes);
  }
  frit_give_back(&device->allocator, context, context->bytes);
}

void frit_context_share_globals(frit_context_t *context, frit_context_t *owner) {
  context->owner = owner->owner;
}

const frit_signature_t *frit_context_signature(const frit_context_t *context) {
  return context->signature;
}

const frit_build_info_t *frit_context_build(const frit_context_t *context) {
  return &context->loaded->build->info;
}

void frit_context_profile(frit_context_t *context, frit_timing_t *timings) {
  frit_runner_profile(&context->runner, timings);
}

void frit_context_trace(frit_context_t *context,
                        void (*observe)(void *observer, frit_launch_t launch), void *observer) {
  context->runner.profile.observe = observe;
  context->runner.profile.observer = observer;
}

size_t frit_context_workspace(const frit_context_t *context) {
  const int64_t *sizes = context->frame.sizes;
  return frit_runner_bytes(&context->runner, sizes[FRIT_SIZE_WORKSPACE], sizes[FRIT_SIZE_SCRATCH]);
}

void frit_context_lend(frit_context_t *context, void *data, size_t bytes) {
  frit_device_t *device = context->runner.device;
  frit_device_unreserve(device, &context->runner.workspace);
  frit_memory_release(&device->allocator, &context->runner.scratch);
  context->runner.lent = (frit_memory_t){data, bytes, true};
}

// Begins a message with the words that name an input or a result.
static void blame(const frit_context_t *context, const char *role, int number,
                  const frit_port_info_t *port, frit_error_t *error) {
  frit_report(error, FRIT_INVALID, "%s %d", role, number);
  if (port->name) frit_report_more(error, " (%s)", port->name);
  frit_report_more(error, " of @%s", context->signature->name);
}

static frit_code_t check_buffer(const frit_context_t *context, const char *role, int number,
                                const frit_port_info_t *port, const frit_tensor_t *tensor,
                                frit_error_t *error) {
  bool has_room = frit_tensor_has_room(tensor);
  bool is_astray = tensor->is_on_device && !context->runner.device->gpu;
  if (has_room && !is_astray && frit_tensor_is_aligned(tensor)) return FRIT_OK;
  blame(context, role, number, port, error);
  if (is_astray) {
    frit_report_more(error, " is on a GPU, but the device is the CPU");
  } else if (has_room) {
    frit_report_more(error, " has a buffer that is not aligned to %zu bytes",
                     frit_tensor_alignment(tensor));
  } else {
    frit_report_more(error, " has a buffer of %zu bytes, but %s takes %zu",
                     tensor->data ? tensor->bytes : 0, frit_tensor_type(tensor).text,
                     frit_tensor_size(tensor));
  }
  return FRIT_INVALID;
}

static frit_code_t refuse_count(const frit_signature_t *signature, int count, frit_error_t *error) {
  enum { MOST_SHOWN = 16 };
  frit_report(error, FRIT_INVALID, "@%s takes %d input%s, but was given %d", signature->name,
              signature->input_count, frit_plural(signature->input_count), count);
  for (int i = 0; i < FRIT_MIN(signature->input_count, MOST_SHOWN); i++) {
    const frit_port_info_t *port = &signature->inputs[i];
    frit_report_more(error, "\n  input %d: %s", i, port->type_text);
    if (port->name) frit_report_more(error, " (%s)", port->name);
  }
  if (signature->input_count > MOST_SHOWN) frit_report_more(error, "\n  ...");
  return FRIT_INVALID;
}

// Shows a requirement's message, with each {i} replaced by the value that `measure` left for it.
static frit_code_t refuse_sizes(const frit_context_t *context, int64_t requirement,
                                frit_error_t *error) {
  const frit_module_function_t *function = context->loaded->function;
  if (requirement < 0 || requirement >= function->message_count)
    return FRIT_REPORT(error, FRIT_INTERNAL, "internal fault: an unknown requirement failed");
  frit_report(error, FRIT_INVALID, "the inputs do not suit @%s: ", context->signature->name);
  for (const char *at = function->messages[requirement]; *at; at++) {
    size_t digits = *at == '{' ? strspn(at + 1, "0123456789") : 0;
    long shown = digits && at[digits + 1] == '}' ? strtol(at + 1, NULL, 10) : -1;
    if (shown >= 0 && shown < FRIT_SIZE_DIMENSIONS - FRIT_SIZE_SHOWN) {
      frit_report_more(error, "%" PRId64, context->frame.sizes[FRIT_SIZE_SHOWN + shown]);
      at += digits + 1;
    } else {
      frit_report_more(error, "%c", *at);
    }
  }
  return FRIT_INVALID;
}

static frit_code_t stage_inputs(frit_context_t *context, const frit_tensor_t *inputs,
                                bool needs_data, frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  frit_device_t *device = context->runner.device;
  frit_staging_t *staging = &context->staged_inputs;
  int count = signature->input_count;
  frit_code_t code = frit_staging_arrange(device, staging, inputs, count, !needs_data, error);
  if (!code) code = frit_staging_transfer(device, staging, inputs, count, true, error);
  for (int i = 0; i < count; i++)
    context->arguments[signature->inputs[i].position] = staging->places[i];
  return code;
}

static frit_code_t take_inputs(frit_context_t *context, const frit_tensor_t *inputs, int count,
                               bool needs_data, frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  if (count != signature->input_count) return refuse_count(signature, count, error);
  for (int i = 0; i < count; i++) {
    const frit_port_info_t *port = &signature->inputs[i];
    const frit_tensor_t *input = &inputs[i];
    if (!frit_tensor_fits(input, &port->type)) {
      blame(context, "input", i, port, error);
      frit_report_more(error, " must be %s, but is %s", port->type_text,
                       frit_tensor_type(input).text);
      return FRIT_INVALID;
    }
    bool is_read = needs_data || frit_tensor_may_be_symbol(input);
    if (is_read && check_buffer(context, "input", i, port, input, error)) return FRIT_INVALID;
    context->arguments[port->position] = input->data;
    int64_t *sizes = context->frame.sizes + context->loaded->input_sizes[i];
    for (int axis = 0; axis < input->rank; axis++) sizes[axis] = input->dims[axis];
  }
  return context->runner.device->gpu ? stage_inputs(context, inputs, needs_data, error) : FRIT_OK;
}

static frit_code_t measure(frit_context_t *context, frit_tensor_t *results, int count,
                           frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  if (count != signature->result_count)
    return FRIT_REPORT(error, FRIT_INVALID, "@%s has %d result%s, but was given room for %d",
                       signature->name, signature->result_count,
                       frit_plural(signature->result_count), count);
  // The VM keeps its registers with the scratch.
  frit_runner_t *runner = &context->runner;
  frit_code_t code = runner->scratch.bytes ? FRIT_OK : frit_runner_reserve(runner, 0, 0, error);
  if (code) return code;
  int64_t failed =
      frit_runner_enter(runner, context->loaded->build->measure, &context->frame, error);
  if (runner->failure) return frit_runner_finish(runner);
  if (failed) return refuse_sizes(context, failed - 1, error);

  const int64_t *sizes = context->frame.sizes + context->loaded->first_result_size;
  for (int i = 0; i < count; i++) {
    frit_tensor_t *result = &results[i];
    result->dtype = signature->results[i].type.dtype;
    result->rank = signature->results[i].type.rank;
    for (int axis = 0; axis < result->rank; axis++) result->dims[axis] = *sizes++;
    if (frit_tensor_size(result) != SIZE_MAX) continue;
    blame(context, "result", i, &signature->results[i], error);
    frit_report_more(error, " would be %s, which is impossible", frit_tensor_type(result).text);
    return FRIT_INVALID;
  }
  return FRIT_OK;
}

// The table's entry for the result that begins where this tensor does, or else an empty one.
static int *find_result(const frit_context_t *context, const frit_tensor_t *results,
                        const frit_tensor_t *tensor) {
  size_t mask = result_table_size(context->signature) - 1;
  for (size_t at = (uintptr_t)tensor->data * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
    int *entry = &context->result_table[at & mask];
    if (!*entry) return entry;
    const frit_tensor_t *result = &results[*entry - 1];
    if (result->data == tensor->data && result->is_on_device == tensor->is_on_device &&
        frit_tensor_size(result) && frit_tensor_size(tensor))
      return entry;
  }
}

static frit_code_t take_results(frit_context_t *context, const frit_tensor_t *results,
                                frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  memset(context->result_table, 0, result_table_size(signature) * sizeof(int));
  for (int i = 0; i < signature->result_count; i++) {
    const frit_port_info_t *port = &signature->results[i];
    if (check_buffer(context, "result", i, port, &results[i], error)) return FRIT_INVALID;
    context->results[i] = results[i].data;
    if (!results[i].bytes) continue;
    int *entry = find_result(context, results, &results[i]);
    if (*entry) {
      blame(context, "result", i, port, error);
      frit_report_more(error, " has the same buffer as result %d", *entry - 1);
      return FRIT_INVALID;
    }
    *entry = i + 1;
  }
  return FRIT_OK;
}

// The room for a copy of an input, if a result that was not planned there would overwrite it.
static size_t copy_bytes(const frit_context_t *context, const frit_tensor_t *inputs, int input,
                         const frit_tensor_t *results) {
  int result = *find_result(context, results, &inputs[input]) - 1;
  if (result < 0 || frit_context_build(context)->overwritten_inputs[result] == input) return 0;
  bool is_staged = context->runner.device->gpu && !inputs[input].is_on_device;
  return is_staged ? 0 : frit_round_up(frit_tensor_size(&inputs[input]), FRIT_HEAP_STEP);
}

static frit_code_t copy_inputs(frit_context_t *context, const frit_tensor_t *inputs,
                               const frit_tensor_t *results, frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  frit_device_t *device = context->runner.device;
  size_t total = 0;
  for (int i = 0; i < signature->input_count; i++) total += copy_bytes(context, inputs, i, results);
  if (!total) return FRIT_OK;
  frit_code_t code =
      frit_device_reserve(device, &context->copies, total, "copies of inputs", error);
  for (int i = 0; i < signature->input_count && !code; i++) {
    frit_tensor_t copy = inputs[i];
    if (!(copy.bytes = copy_bytes(context, inputs, i, results))) continue;
    total -= copy.bytes;
    context->arguments[signature->inputs[i].position] = copy.data = context->copies.bytes + total;
    code = frit_device_copy(device, &copy, &inputs[i], error);
  }
  return code;
}

// A GPU's heap is its one arena: a context has a part of that only while it is in a call.
static frit_code_t end_call(frit_context_t *context, frit_code_t code) {
  frit_device_t *device = context->runner.device;
  if (!device->gpu) return code;
  frit_device_unreserve(device, &context->runner.workspace);
  frit_device_unreserve(device, &context->copies);
  frit_device_unreserve(device, &context->staged_inputs.memory);
  frit_device_unreserve(device, &context->staged_results.memory);
  return code;
}

frit_code_t frit_context_measure(frit_context_t *context, const frit_tensor_t *inputs,
                                 int input_count, frit_tensor_t *results, int result_count,
                                 frit_error_t *error) {
  frit_code_t code = take_inputs(context, inputs, input_count, false, error);
  return end_call(context, code ? code : measure(context, results, result_count, error));
}

static frit_code_t run(frit_context_t *context, const frit_tensor_t *results, int count,
                       frit_error_t *error) {
  frit_runner_t *runner = &context->runner;
  frit_device_t *device = runner->device;
  frit_staging_t *staging = &context->staged_results;
  int64_t *sizes = context->frame.sizes;
  frit_code_t code =
      frit_runner_reserve(runner, sizes[FRIT_SIZE_WORKSPACE], sizes[FRIT_SIZE_SCRATCH], error);
  if (!code && device->gpu)
    code = frit_staging_arrange(device, staging, results, count, false, error);
  if (code) return code;
  frit_runner_enter(runner, context->loaded->build->run, &context->frame, error);
  sizes[FRIT_SIZE_CALL]++;
  if (!device->gpu) return runner->failure;
  if (!runner->failure)
    runner->failure = frit_staging_transfer(device, staging, results, count, false, error);
  return frit_runner_finish(runner);
}

frit_code_t frit_context_call(frit_context_t *context, const frit_tensor_t *inputs, int input_count,
                              frit_tensor_t *results, int result_count, frit_error_t *error) {
  frit_code_t code = take_inputs(context, inputs, input_count, true, error);
  if (!code) code = measure(context, results, result_count, error);
  if (!code) code = take_results(context, results, error);
  if (!code) code = copy_inputs(context, inputs, results, error);
  return end_call(context, code ? code : run(context, results, result_count, error));
}
