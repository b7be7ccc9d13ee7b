// One call of an executable, on the calling thread. All that a call writes is its own, so calls
// need no lock, may be nested in callbacks, and on the CPU leave no workspace behind in the
// executable.
#include <stdlib.h>
#include <time.h>

#include "pjrt/buffer.h"
#include "pjrt/executable.h"

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool is_donated(const pjrt_execute_t *request, int position) {
  if (!request->executable->signature->inputs[position].is_donated) return false;
  const int64_t *kept = request->options->kept_arguments.items;
  for (size_t i = 0; i < request->options->kept_arguments.count; i++)
    if (kept[i] == position) return false;
  return true;
}

// Gives each result that can be updated in place the memory of its donated argument, unless a NumPy
// view or another call shares that.
static void hand_over(const pjrt_execute_t *request, const frit_build_info_t *build,
                      frit_tensor_t *results) {
  for (int i = 0; i < request->executable->signature->result_count; i++) {
    int input = build->overwritten_inputs[i];
    if (input < 0 || !is_donated(request, input)) continue;
    pjrt_buffer_t *argument = request->arguments[0][input], *result = request->out_results[0][i];
    if (pjrt_buffer_take_over(result, argument)) results[i].data = result->tensor.data;
  }
}

// `tensors` has the inputs and then the results.
static pjrt_error_t *call(const pjrt_execute_t *request, frit_tensor_t *tensors) {
  pjrt_executable_t *executable = request->executable;
  const frit_signature_t *signature = executable->signature;
  pjrt_recycler_t *recycler = &executable->client->recycler;
  pjrt_tier_t *tier = atomic_load(&executable->current);
  frit_error_t failure;
  bool is_gpu = executable->client->gpu;
  frit_context_t *context = is_gpu ? atomic_exchange(&tier->idle, NULL) : NULL;
  if (!context && frit_context_create(tier->instance, NULL, &context, &failure))
    return pjrt_error_from(&failure);
  frit_tensor_t *results = tensors + signature->input_count;
  hand_over(request, frit_context_build(context), results);
  size_t bytes = atomic_load(&tier->workspace_bytes);
  if (!is_gpu && !bytes &&
      !frit_context_measure(context, tensors, signature->input_count, results,
                            signature->result_count, NULL))
    atomic_store(&tier->workspace_bytes, bytes = frit_context_workspace(context));
  // Whatever went wrong so far, the call meets again and reports.
  void *workspace = bytes ? pjrt_recycler_take(recycler, bytes) : NULL;
  if (workspace) frit_context_lend(context, workspace, bytes);
  frit_code_t code = frit_context_call(context, tensors, signature->input_count, results,
                                       signature->result_count, &failure);
  frit_context_release(is_gpu ? atomic_exchange(&tier->idle, context) : context);
  if (workspace) pjrt_recycler_give(recycler, workspace, bytes);
  return code ? pjrt_error_from(&failure) : NULL;
}

static pjrt_error_t *call_and_warm(const pjrt_execute_t *request, frit_tensor_t *tensors) {
  pjrt_executable_t *executable = request->executable;
  if (atomic_load(&executable->patience_nanoseconds) <= 0) return call(request, tensors);
  int64_t start = nanoseconds_now();
  pjrt_error_t *error = call(request, tensors);
  pjrt_executable_warm(executable, nanoseconds_now() - start);
  return error;
}

// Frit could run such a call, but no other back end would. The arguments have been pinned.
static pjrt_error_t *refuse_shared_donation(const pjrt_execute_t *request) {
  pjrt_buffer_t *const *arguments = request->arguments[0];
  int count = (int)request->argument_count;
  for (int i = 0; i < count; i++) {
    if (pjrt_buffer_pin_count(arguments[i]) == 1 || !is_donated(request, i)) continue;
    for (int other = 0; other < count; other++)
      if (other != i && arguments[other] == arguments[i])
        return pjrt_error(PJRT_INVALID_ARGUMENT, "argument %d is donated, but is also argument %d",
                          i, other);
  }
  return NULL;
}

pjrt_error_t *pjrt_executable_execute(pjrt_execute_t *request) {
  pjrt_executable_t *executable = request->executable;
  const frit_signature_t *signature = executable->signature;
  if (request->device_count != 1 || request->argument_count != (size_t)signature->input_count)
    return pjrt_error(PJRT_INVALID_ARGUMENT,
                      "the program takes %d arguments on 1 device, but was given %zu on %zu",
                      signature->input_count, request->argument_count, request->device_count);
  size_t bytes = (signature->input_count + signature->result_count) * sizeof(frit_tensor_t);
  frit_tensor_t *tensors = malloc(bytes + 1);
  if (!tensors) return pjrt_error_no_memory(bytes);

  pjrt_buffer_t *const *arguments = request->arguments[0], **results = request->out_results[0];
  pjrt_error_t *error = NULL;
  int pinned = 0, made = 0;
  for (; pinned < signature->input_count; pinned++) {
    error = pjrt_buffer_pin(arguments[pinned]);
    if (error) break;
    tensors[pinned] = arguments[pinned]->tensor;
  }
  if (!error) error = refuse_shared_donation(request);
  for (; !error && made < signature->result_count; made++) {
    error = pjrt_buffer_create(executable->client, &signature->results[made].type, &results[made]);
    if (error) break;
    tensors[pinned + made] = results[made]->tensor;
  }
  if (!error) error = call_and_warm(request, tensors);

  for (int i = 0; i < pinned; i++) {
    if (!error && is_donated(request, i)) pjrt_buffer_mark_deleted(arguments[i]);
    pjrt_buffer_unpin(arguments[i]);
  }
  for (int i = 0; error && i < made; i++) {
    pjrt_buffer_release(results[i]);
    results[i] = NULL;
  }
  if (!error && request->out_events) request->out_events[0] = PJRT_READY_EVENT;
  free(tensors);
  return error;
}
