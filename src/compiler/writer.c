#include "compiler/writer.h"

#include <string.h>

#include "compiler/binder.h"
#include "runtime/tensor.h"

static frit_port_info_t describe(frit_job_t *job, const frit_port_t *port, int position) {
  frit_text_t type = {0};
  frit_shape_print(job, &type, port->shape, port->dtype);
  return (frit_port_info_t){.name = port->name,
                            .type_text = type.bytes,
                            .position = position,
                            .type = frit_port_type(job, port),
                            .is_donated = port->is_donated};
}

static frit_host_call_t describe_effect(frit_job_t *job, const frit_effect_t *effect) {
  frit_tensor_t *types = FRIT_NEW(job, frit_tensor_t, effect->port_count);
  for (int i = 0; i < effect->port_count; i++) types[i] = frit_port_type(job, &effect->ports[i]);
  return (frit_host_call_t){.target = effect->target,
                            .config = effect->config,
                            .config_length = effect->config_length,
                            .input_count = effect->input_count,
                            .result_count = effect->port_count - effect->input_count,
                            .inputs = types,
                            .results = types + effect->input_count};
}

frit_module_function_t frit_write_function(frit_job_t *job, const frit_graph_function_t *function,
                                           const frit_parameter_t *const *weights) {
  FRIT_LIST(frit_port_info_t) inputs = {0}, bound = {0}, results = {0};
  for (int i = 0; i < function->arguments.count; i++) {
    const frit_port_t *argument = &function->arguments.items[i];
    frit_port_info_t port = describe(job, argument, i);
    if (argument->node->kind == FRIT_NODE_WEIGHT) {
      port.parameter = weights[bound.count]->name;
      FRIT_PUSH(job, bound, port);
    } else {
      FRIT_PUSH(job, inputs, port);
    }
  }
  for (int i = 0; i < function->results.count; i++)
    FRIT_PUSH(job, results, describe(job, &function->results.items[i], i));
  const char **messages = FRIT_NEW(job, const char *, function->requirements.count);
  for (int i = 0; i < function->requirements.count; i++)
    messages[i] = function->requirements.items[i].message;
  frit_host_call_t *calls = FRIT_NEW(job, frit_host_call_t, function->effects.count);
  for (int i = 0; i < function->effects.count; i++)
    calls[i] = describe_effect(job, &function->effects.items[i]);
  frit_signature_t signature = {function->name, inputs.count, bound.count,  results.count,
                                inputs.items,   bound.items,  results.items};
  return (frit_module_function_t){signature, function->requirements.count, messages,
                                  function->effects.count, calls};
}

static void write_constants(frit_job_t *job, const frit_signature_t *signature,
                            const frit_lowered_t *lowered, frit_module_build_t *build) {
  int *weight_at = FRIT_NEW(job, int, signature->input_count + signature->weight_count);
  for (int i = 0; i < signature->weight_count; i++) weight_at[signature->weights[i].position] = i;
  build->constant_count = lowered->constants.count;
  build->constants = FRIT_NEW(job, frit_module_constant_t, build->constant_count);
  for (int i = 0; i < build->constant_count; i++) {
    frit_lowered_constant_t constant = lowered->constants.items[i];
    build->constants[i] =
        constant.elements
            ? (frit_module_constant_t){-1, {constant.elements, (size_t)constant.bytes}}
            : (frit_module_constant_t){weight_at[constant.argument]};
    build->info.constant_bytes += constant.bytes;
  }
}

static frit_module_build_t write_build(frit_job_t *job, const frit_signature_t *signature,
                                       frit_image_t image, const frit_lowered_t *lowered) {
  frit_dispatch_info_t *dispatches = FRIT_NEW(job, frit_dispatch_info_t, lowered->dispatches.count);
  for (int i = 0; i < lowered->dispatches.count; i++) {
    frit_lowered_dispatch_t from = lowered->dispatches.items[i];
    dispatches[i] = (frit_dispatch_info_t){from.description,   from.workload,     (int)from.line,
                                           from.flops,         from.bytes,        from.runs_at_load,
                                           from.sources.count, from.sources.items};
  }
  int *overwritten = FRIT_NEW(job, int, signature->result_count);
  for (int i = 0; i < signature->result_count; i++) {
    overwritten[i] = lowered->overwritten_arguments[i] < 0 ? -1 : 0;
    while (overwritten[i] >= 0 &&
           signature->inputs[overwritten[i]].position != lowered->overwritten_arguments[i])
      overwritten[i]++;
  }
  frit_module_build_t build = {
      .info = {.global_bytes = lowered->global_bytes,
               .workspace = lowered->workspace,
               .dispatch_count = lowered->dispatches.count,
               .dispatches = dispatches,
               .overwritten_inputs = overwritten},
      .initialize = image.offsets[frit_loop_function_number(lowered->initialize)],
      .measure = image.offsets[frit_loop_function_number(lowered->measure)],
      .run = image.offsets[frit_loop_function_number(lowered->run)],
      .load_workspace_bytes = lowered->load_workspace_bytes,
      .load_scratch_bytes = lowered->load_scratch_bytes};
  write_constants(job, signature, lowered, &build);
  return build;
}

void frit_write_section(frit_job_t *job, frit_contents_t *contents,
                        const frit_destination_t *destination, frit_image_t image,
                        const frit_lowered_t *lowered) {
  frit_module_build_t *builds = FRIT_NEW(job, frit_module_build_t, contents->function_count);
  for (int i = 0; i < contents->function_count; i++)
    builds[i] = write_build(job, &contents->functions[i].signature, image, &lowered[i]);
  contents->sections[contents->section_count++] =
      (frit_section_t){.processor = destination->processor.name,
                       .architecture = destination->architecture,
                       .features = destination->needs,
                       .code = {image.bytes, image.length},
                       .builds = builds,
                       .kernel_count = image.kernel_count,
                       .kernels = image.kernels};
}

void frit_write_parameters(frit_job_t *job, frit_contents_t *contents,
                           const frit_parameter_t *parameters, int count) {
  frit_table_t used = {0};
  for (int i = 0; i < contents->function_count; i++) {
    const frit_signature_t *signature = &contents->functions[i].signature;
    for (int weight = 0; weight < signature->weight_count; weight++) {
      const char *name = signature->weights[weight].parameter;
      *frit_table_place(job, &used, name, strlen(name)) = &used;
    }
  }
  contents->parameters = FRIT_NEW(job, frit_parameter_t, count);
  for (int i = 0; i < count; i++) {
    frit_parameter_t parameter = parameters[i];
    if (!frit_table_find(&used, parameter.name, strlen(parameter.name))) continue;
    if (!contents->lacks_data && !parameter.tensor.data && frit_tensor_size(&parameter.tensor))
      frit_fail(job, FRIT_INVALID, "the parameter '%s' must be given, since it is to be embedded",
                parameter.name);
    if (!contents->lacks_data && !frit_tensor_has_room(&parameter.tensor))
      frit_fail(job, FRIT_INVALID, "the buffer of the parameter '%s' is too small for %s",
                parameter.name, frit_tensor_type(&parameter.tensor).text);
    parameter.tensor.bytes = frit_tensor_size(&parameter.tensor);
    contents->parameters[contents->parameter_count++] = parameter;
  }
}
