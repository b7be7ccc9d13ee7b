// A call: check the inputs, measure the results and the workspace, and run.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/report.h"
#include "runtime/tensor.h"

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
  if (!runner->scratch.bytes) FRIT_TRY(frit_runner_reserve(runner, 0, 0, error));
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

static frit_span_t span_of(const frit_tensor_t *tensor) {
  uintptr_t start = (uintptr_t)tensor->data;
  return (frit_span_t){start, start + frit_tensor_size(tensor), tensor->is_on_device};
}

static bool lies_before(frit_span_t a, frit_span_t b) {
  return a.is_on_device == b.is_on_device ? a.end <= b.start : b.is_on_device;
}

// The first result that a span overlaps, or -1. `out_place` counts the results that lie before it.
static inline int find_result(const frit_context_t *context, frit_span_t span, int *out_place) {
  const int *sorted = context->sorted_results;
  int low = 0;
  for (int high = context->sorted_count; low < high;) {
    int middle = (low + high) / 2;
    if (lies_before(context->result_spans[sorted[middle]], span))
      low = middle + 1;
    else
      high = middle;
  }
  *out_place = low;
  bool overlaps = span.start < span.end && low < context->sorted_count &&
                  !lies_before(span, context->result_spans[sorted[low]]);
  return overlaps ? sorted[low] : -1;
}

static frit_code_t refuse_overlap(const frit_context_t *context, const char *role, int number,
                                  const frit_port_info_t *port, frit_span_t span, int result,
                                  frit_error_t *error) {
  bool is_same = span.start == context->result_spans[result].start;
  blame(context, role, number, port, error);
  frit_report_more(error, " %s result %d", is_same ? "has the same buffer as" : "partly overlaps",
                   result);
  return FRIT_INVALID;
}

static frit_code_t take_results(frit_context_t *context, const frit_tensor_t *results,
                                frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  context->sorted_count = 0;
  for (int i = 0; i < signature->result_count; i++) {
    const frit_port_info_t *port = &signature->results[i];
    if (check_buffer(context, "result", i, port, &results[i], error)) return FRIT_INVALID;
    context->results[i] = results[i].data;
    frit_span_t span = context->result_spans[i] = span_of(&results[i]);
    if (span.start == span.end) continue;
    int place, other = find_result(context, span, &place);
    if (other >= 0) return refuse_overlap(context, "result", i, port, span, other, error);
    int *entry = &context->sorted_results[place], later = context->sorted_count++ - place;
    if (later) memmove(entry + 1, entry, (size_t)later * sizeof *entry);
    *entry = i;
  }
  return FRIT_OK;
}

// The room for a copy of an input that is in a result's buffer, unless the program planned that.
static size_t copy_bytes(const frit_context_t *context, int input, frit_span_t span, int result) {
  if (result < 0 || context->loaded->build->info.overwritten_inputs[result] == input) return 0;
  bool is_staged = context->runner.device->gpu && !span.is_on_device;
  return is_staged ? 0 : frit_round_up(span.end - span.start, FRIT_HEAP_STEP);
}

static frit_code_t copy_inputs(frit_context_t *context, const frit_tensor_t *inputs,
                               frit_error_t *error) {
  const frit_signature_t *signature = context->signature;
  frit_device_t *device = context->runner.device;
  size_t total = 0;
  for (int i = 0, place; i < signature->input_count; i++) {
    frit_span_t span = span_of(&inputs[i]);
    int result = find_result(context, span, &place);
    if (result >= 0 && span.start != context->result_spans[result].start)
      return refuse_overlap(context, "input", i, &signature->inputs[i], span, result, error);
    total += copy_bytes(context, i, span, result);
  }
  if (!total) return FRIT_OK;
  FRIT_TRY(frit_device_reserve(device, &context->copies, total, "copies of inputs", error));
  for (int i = 0, place; i < signature->input_count; i++) {
    frit_tensor_t copy = inputs[i];
    frit_span_t span = span_of(&copy);
    if (!(copy.bytes = copy_bytes(context, i, span, find_result(context, span, &place)))) continue;
    total -= copy.bytes;
    context->arguments[signature->inputs[i].position] = copy.data = context->copies.bytes + total;
    FRIT_TRY(frit_device_copy(device, &copy, &inputs[i], error));
  }
  return FRIT_OK;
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
  FRIT_TRY(
      frit_runner_reserve(runner, sizes[FRIT_SIZE_WORKSPACE], sizes[FRIT_SIZE_SCRATCH], error));
  if (device->gpu) FRIT_TRY(frit_staging_arrange(device, staging, results, count, false, error));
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
  if (!code) code = copy_inputs(context, inputs, error);
  return end_call(context, code ? code : run(context, results, result_count, error));
}
