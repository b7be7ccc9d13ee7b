// Host calls: the custom calls that the application serves.
#include "import/traits.h"

typedef struct {
  FRIT_LIST(frit_port_t) ports;
  bool has_token;
} gathered_t;

static void add_value(frit_step_t *step, gathered_t *gathered, frit_value_t value) {
  for (int i = 0; value.members && i < value.type->member_count; i++)
    add_value(step, gathered, value.members[i]);
  gathered->has_token |= !value.node && !value.members;
  if (value.node) FRIT_PUSH(step->job, gathered->ports, frit_value_port(step->graph, value));
}

// The operands past the step's count are the shapes of the results.
static frit_shape_t result_shape(frit_step_t *step, const frit_mlir_type_t *type, int leaf) {
  if (frit_mlir_is_static(type)) return frit_import_shape(step->graph, type, NULL);
  int operand = step->count + leaf;
  FRIT_SUPPORT(step, operand < step->op->operand_count && step->operands[operand].node,
               "a result of type %s needs its shape in indices_of_shape_operands",
               frit_mlir_type_text(step->job, type));
  frit_shape_t given = frit_step_dynamic_shape(step, step->operands[operand].node, type);
  return frit_import_shape(step->graph, type, given.dims);
}

// Zeros, which the call's own results later replace.
static frit_value_t result_like(frit_step_t *step, const frit_mlir_type_t *type, int *leaf_count) {
  frit_value_t value = {.type = type};
  if (type->kind == FRIT_MLIR_TUPLE) {
    value.members = FRIT_NEW(step->job, frit_value_t, type->member_count);
    for (int i = 0; i < type->member_count; i++)
      value.members[i] = result_like(step, type->members[i], leaf_count);
    return value;
  }
  int leaf = (*leaf_count)++;
  if (type->kind != FRIT_MLIR_TENSOR) return value;
  return frit_value_zeros(step->graph, type->dtype, result_shape(step, type, leaf));
}

void frit_step_effect(frit_step_t *step, frit_effect_t effect, bool is_kept) {
  frit_importer_t *importer = step->importer;
  FRIT_SUPPORT(step, !importer->is_scalar, "cannot be inside a combiner or comparator");
  frit_function_effect(importer->function, importer->region, effect, is_kept);
}

static void import_host_call(frit_step_t *step) {
  const frit_mlir_attribute_t *config = frit_step_attribute(step, "backend_config");
  const frit_mlir_attribute_t *record = frit_step_attribute(step, "mhlo.backend_config");
  FRIT_SUPPORT(step, !(config && config->count) && !(record && record->count),
               "the backend_config of a host call must be a string");
  bool has_config = config && config->kind == FRIT_MLIR_STRING;
  gathered_t gathered = {0};
  for (int i = 0; i < step->count; i++) add_value(step, &gathered, step->operands[i]);
  int input_count = gathered.ports.count, count = step->op->result_count;
  for (int i = 0, leaf_count = 0; i < count; i++) {
    step->results[i] = result_like(step, step->op->results[i]->type, &leaf_count);
    add_value(step, &gathered, step->results[i]);
  }
  frit_step_effect(
      step,
      (frit_effect_t){step->name, has_config ? config->text : "", has_config ? config->length : 0,
                      input_count, gathered.ports.count, gathered.ports.items},
      gathered.has_token || frit_step_integer_or(step, "has_side_effect", 0));
  frit_nodes_t nodes = {0};
  for (int i = input_count; i < gathered.ports.count; i++) {
    frit_port_t port = gathered.ports.items[i];
    frit_value_t value = frit_value_unpack(step->graph, port.node, port.dtype);
    frit_values_flatten(step->job, 1, &value, &nodes);
  }
  step->results = frit_values_rebuild(step->job, count, step->results, nodes.items);
}

const frit_rule_t frit_host_call_rule = {NULL, import_host_call, 0, MANY, MANY, ANY};
