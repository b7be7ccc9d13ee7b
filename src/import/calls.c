// Calls, tuples, tokens and barriers: the ops that only pass values on.
#include <string.h>

#include "import/rules.h"

static void inline_function(frit_step_t *step, const char *attribute) {
  const frit_mlir_op_t *callee = frit_step_function(step, frit_step_text(step, attribute, NULL));
  step->results = frit_step_call(step, callee, step->count, step->operands, step->op->result_count);
}

void frit_import_call(frit_step_t *step) { inline_function(step, "callee"); }

// A composite that stands for a CHLO op is imported as that op, which is faster or more exact.
void frit_import_composite(frit_step_t *step) {
  const char *name = frit_step_text(step, "name", NULL);
  const frit_rule_t *rule = strncmp(name, "chlo.", 5) ? NULL : frit_step_rule(step, name);
  if (!rule || rule->region_count || rule->operand_count != step->count) {
    inline_function(step, "decomposition");
    return;
  }
  frit_step_t known = frit_step_attribute(step, "composite_attributes")
                          ? frit_step_record(step, "composite_attributes")
                          : *step;
  known.name = name;
  frit_step_apply(&known, rule);
  step->results = known.results;
}

void frit_import_identity(frit_step_t *step) {
  FRIT_EXPECT(step, step->count == step->op->result_count, "has %d operands but %d results",
              step->count, step->op->result_count);
  step->results = step->operands;
}

void frit_import_barrier(frit_step_t *step) {
  frit_import_identity(step);
  if (step->importer->is_scalar) return;
  frit_nodes_t nodes = frit_values_nodes(step->job, step->count, step->operands);
  for (int i = 0; i < nodes.count; i++)
    nodes.items[i] = frit_graph_barrier(step->graph, nodes.items[i]);
  step->results = frit_values_rebuild(step->job, step->count, step->operands, nodes.items);
}

void frit_import_token(frit_step_t *step) {
  for (int i = 0; i < step->count; i++)
    FRIT_EXPECT(step, step->operands[i].type->kind == FRIT_MLIR_TOKEN, "operand %d is not a token",
                i);
}

void frit_import_tuple(frit_step_t *step) {
  frit_mlir_type_t *type = FRIT_NEW(step->job, frit_mlir_type_t, 1);
  *type = (frit_mlir_type_t){FRIT_MLIR_TUPLE, .member_count = step->count};
  step->results[0] = (frit_value_t){.members = step->operands, .type = type};
}

void frit_import_tuple_element(frit_step_t *step) {
  frit_value_t tuple = step->operands[0];
  int64_t index = frit_step_integer(step, "index");
  FRIT_EXPECT(step, tuple.members, "the operand is not a tuple");
  FRIT_EXPECT(step, index >= 0 && index < tuple.type->member_count,
              "index %lld is outside a tuple of %d", (long long)index, tuple.type->member_count);
  step->results[0] = tuple.members[index];
}
