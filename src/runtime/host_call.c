// Serves host calls: by the application's handlers, or here for mutable globals and failures.
#include <string.h>

#include "base/global.h"
#include "runtime/context.h"
#include "runtime/report.h"

// A mutable global that has been stored.
typedef struct frit_global {
  struct frit_global *next;
  size_t bytes, all_bytes;
  char data[];  // followed by its name
} global_t;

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

void frit_context_free_globals(frit_context_t *context) {
  for (global_t *global = context->globals, *next; global; global = next) {
    next = global->next;
    frit_give_back(allocator_of(context), global, global->all_bytes);
  }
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
  frit_error_t *error = runner->error;
  FRIT_TRY(frit_queue_flush(&runner->queue, error));
  FRIT_TRY(frit_queue_finish(&runner->queue, error));
  for (int i = 0; i < call->input_count; i++)
    FRIT_TRY(
        frit_device_download(runner->device, tensors[i].data, places[i], tensors[i].bytes, error));
  FRIT_TRY(serve(context, number, call));
  for (int i = call->input_count; i < count; i++)
    FRIT_TRY(
        frit_device_upload(runner->device, places[i], tensors[i].data, tensors[i].bytes, error));
  return FRIT_OK;
}

int64_t frit_context_call_host(frit_services_t *services, int64_t number,
                               const uint64_t *arguments) {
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
