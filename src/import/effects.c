// Host calls: the custom calls that the application serves.
#include "import/traits.h"

typedef struct {
  FRIT_LIST(frit_port_t) ports;
  bool has_token;
  int leaf_count;  // of the results so far, tokens included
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
  frit_shape_t shape = frit_import_shape(
      step->graph, type, frit_step_sizes(step, step->operands[operand].node, type->rank));
  for (int axis = 0; axis < shape.rank; axis++)
    frit_step_require_at_most(step, frit_index_constant(step->graph, 0), shape.dims[axis],
                              "a dimension has the negative size {1}");
  return shape;
}

static void add_result(frit_step_t *step, gathered_t *gathered, const frit_mlir_type_t *type) {
  if (type->kind == FRIT_MLIR_TUPLE) {
    for (int i = 0; i < type->member_count; i++) add_result(step, gathered, type->members[i]);
    return;
  }
  int leaf = gathered->leaf_count++;
  gathered->has_token |= type->kind == FRIT_MLIR_TOKEN;
  if (type->kind != FRIT_MLIR_TENSOR) return;
  frit_shape_t shape = result_shape(step, type, leaf);
  add_value(step, gathered, frit_value_zeros(step->graph, type->dtype, shape));
}

static frit_value_t take_result(frit_step_t *step, const frit_mlir_type_t *type,
                                const frit_port_t **next) {
  if (type->kind == FRIT_MLIR_TENSOR) {
    const frit_port_t *port = (*next)++;
    return frit_value_unpack(step->graph, port->node, port->node->dtype != port->dtype);
  }
  if (type->kind != FRIT_MLIR_TUPLE) return (frit_value_t){0};
  frit_value_t *members = FRIT_NEW(step->job, frit_value_t, type->member_count);
  for (int i = 0; i < type->member_count; i++)
    members[i] = take_result(step, type->members[i], next);
  return (frit_value_t){.members = members, .type = type};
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
  int input_count = gathered.ports.count;
  for (int i = 0; i < step->op->result_count; i++)
    add_result(step, &gathered, step->op->results[i]->type);
  frit_step_effect(
      step,
      (frit_effect_t){step->name, has_config ? config->text : "", has_config ? config->length : 0,
                      input_count, gathered.ports.count, gathered.ports.items},
      gathered.has_token || frit_step_integer_or(step, "has_side_effect", 0));
  const frit_port_t *next = gathered.ports.count ? gathered.ports.items + input_count : NULL;
  for (int i = 0; i < step->op->result_count; i++)
    step->results[i] = take_result(step, step->op->results[i]->type, &next);
}

const frit_rule_t frit_host_call_rule = {NULL, import_host_call, 0, MANY, MANY, ANY};
