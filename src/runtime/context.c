// Creates a context, with all its arrays in one allocation, and answers for its settings.
#include "runtime/context.h"

#include <string.h>

#include "runtime/report.h"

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
                 (size_t)signature->result_count * (sizeof(frit_span_t) + sizeof(int));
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
  context->result_spans = (frit_span_t *)(context->host_tensors + loaded->most_host_tensors);
  context->sorted_results = (int *)(context->result_spans + signature->result_count);
  frit_runner_initialize(&context->runner, instance->device, instance->code);
  context->runner.services.call_host = frit_context_call_host;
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
  frit_context_free_globals(context);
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
