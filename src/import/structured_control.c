// The loops and branches of scf.
#include <string.h>

#include "import/structured.h"

frit_node_t *frit_step_uniform(frit_step_t *step, frit_value_t value, bool is_condition) {
  FRIT_EXPECT(step,
              value.type->kind == FRIT_MLIR_SCALAR &&
                  (is_condition ? value.node->dtype == FRIT_I1
                                : frit_dtype_kind(value.node->dtype) < FRIT_KIND_FLOAT),
              "expected %s, not %s", is_condition ? "an i1" : "an integer",
              frit_mlir_type_text(step->job, value.type));
  FRIT_SUPPORT(step, !value.node->shape.rank,
               "control must not differ between the points of the op around it");
  return value.node;
}

// Gives values the types of the step's results. In a body, scalars are given all its points.
static void declare_results(frit_step_t *step, frit_value_t *values) {
  for (int i = 0; i < step->op->result_count; i++) {
    values[i] =
        frit_step_declare(step, values[i], step->op->results[i]->type, "a value that it passes on");
    if (values[i].type->kind == FRIT_MLIR_SCALAR)
      values[i] = frit_value_spread(step, values[i], step->importer->lanes);
  }
}

// The distance between bounds that are so far from 0 may fit only in a u64.
static bool is_far(frit_index_t a) {
  return (a->has_data || !a->has_symbol) && (a->low < INT64_MIN / 4 || a->high > INT64_MAX / 4);
}

static frit_index_t count_turns(frit_graph_t *graph, frit_index_t first, frit_index_t limit,
                                frit_index_t stride) {
  if (!is_far(first) && !is_far(limit) && !is_far(stride))
    return INDEX_DIV_UP(INDEX_SUB(limit, first), stride);
  frit_node_t *from = frit_graph_index(graph, FRIT_I64, RANK_0, first);
  frit_node_t *to = BINARY(MAX, frit_graph_index(graph, FRIT_I64, RANK_0, limit), from);
  frit_value_t pair[] = {{SUB(CONVERT(to, FRIT_U64), CONVERT(from, FRIT_U64))},
                         {frit_graph_index(graph, FRIT_U64, RANK_0, stride)}};
  return frit_index_data(
      graph, frit_arith_apply(graph, FRIT_ARITH_CEIL_DIV | FRIT_ARITH_UNSIGNED, pair).node);
}

void frit_import_for(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == 3 + count,
              "expected bounds, a step, and a value for each result");
  frit_index_t bounds[3];
  for (int i = 0; i < 3; i++)
    bounds[i] = frit_index_data(graph, frit_step_uniform(step, step->operands[i], false));
  FRIT_EXPECT(step, bounds[2]->high > 0, "the step must be positive");
  frit_index_t stride = INDEX_MAX(bounds[2], SIZE(1));
  frit_value_t *values = step->results = step->operands + 3;
  declare_results(step, values);
  frit_repeat_t loop = {count_turns(graph, bounds[0], bounds[1], stride)};
  frit_index_t turn = frit_repeat_begin(step, &loop, count, values);
  values[-1].node = frit_graph_index(graph, values[-1].node->dtype, RANK_0,
                                     INDEX_ADD(bounds[0], INDEX_MUL(turn, stride)));
  memcpy(values, frit_step_run(step, step->op->regions, count + 1, values - 1, count),
         (size_t)count * sizeof *values);
  declare_results(step, values);
  frit_repeat_end(step, &loop);
}

// Before a region is imported again, so that a branch does not take its old values for outer ones.
static void forget(frit_frame_t *frame, const frit_mlir_region_t *region) {
  for (int i = 0; i < region->argument_count; i++)
    frame->values[region->arguments[i]->number].type = NULL;
  for (int i = 0; i < region->op_count; i++) {
    const frit_mlir_op_t *op = region->ops[i];
    for (int k = 0; k < op->result_count; k++) frame->values[op->results[k]->number].type = NULL;
    for (int k = 0; k < op->region_count; k++) forget(frame, &op->regions[k]);
  }
}

// The nodes of the condition and of the values that go with it, which become the step's results.
static frit_nodes_t run_test(frit_step_t *step, const frit_value_t *arguments) {
  frit_value_t *values =
      frit_step_run(step, step->op->regions, step->count, arguments, 1 + step->op->result_count);
  forget(step->frame, step->op->regions);
  frit_step_uniform(step, *values, true);
  declare_results(step, step->results = values + 1);
  return frit_values_nodes(step->job, 1 + step->op->result_count, values);
}

// The first region runs once before the loop, and then at the end of each turn.
void frit_import_scf_while(frit_step_t *step) {
  int count = step->op->result_count;
  frit_nodes_t initial = run_test(step, step->operands);
  frit_region_t *body = frit_build_enter(step->importer, initial);
  body->repeats = true;
  frit_value_t *values =
      frit_values_rebuild(step->job, count, step->results, body->parameters.items + 1);
  frit_nodes_t next =
      run_test(step, frit_step_run(step, &step->op->regions[1], count, values, step->count));
  frit_step_conform_nodes(step, next, initial);
  frit_node_t **last = frit_build_loop(step->importer, initial, next, NULL);
  step->results = frit_values_rebuild(step->job, count, values, last + 1);
}

frit_node_t *frit_step_find_case(frit_step_t *step, frit_node_t *value, const char *name,
                                 int count) {
  frit_graph_t *graph = step->graph;
  frit_index_t *cases = frit_step_list_or(step, name, count, 0);
  frit_node_t *position = SPLAT(FRIT_I32, value->shape, (uint64_t)count);
  for (int i = count - 1; i >= 0; i--)
    position = SELECT(EQ(value, INTEGER(value, cases[i]->number)), INTEGER(position, i), position);
  return position;
}

// scf.if, or if the variant is 1 scf.index_switch, whose first region is the default.
void frit_import_switch(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const frit_mlir_op_t *op = step->op;
  int last = op->region_count - 1;
  frit_node_t *selector = step->operands->node;
  FRIT_EXPECT(step,
              last >= 0 && step->operands->type->kind == FRIT_MLIR_SCALAR &&
                  selector->dtype == (step->variant ? FRIT_I64 : FRIT_I1),
              "expected %s, and regions", step->variant ? "an index" : "an i1");
  selector = step->variant ? frit_step_find_case(step, selector, "cases", last)
                           : CONVERT(NOT(selector), FRIT_I32);
  frit_mlir_region_t *regions = FRIT_NEW(step->job, frit_mlir_region_t, last + 1);
  for (int i = 0; i <= last; i++) regions[i] = op->regions[(i + step->variant) % (last + 1)];
  frit_node_t *is_reached = step->importer->is_reached;
  if (!is_reached) {
    frit_build_case(step, regions, selector);
    return;
  }
  // In a body every branch is computed, and each point takes its own.
  selector = frit_step_spread(step, selector, step->importer->lanes);
  for (int branch = last; branch >= 0; branch--) {
    frit_node_t *is_taken = EQ(selector, INTEGER(selector, branch));
    step->importer->is_reached = AND(is_reached, is_taken);
    frit_value_t *values = frit_step_run(step, &regions[branch], 0, NULL, op->result_count);
    declare_results(step, values);
    for (int i = 0; i < op->result_count; i++) {
      FRIT_SUPPORT(step, values[i].type->kind == FRIT_MLIR_SCALAR,
                   "in a body it may yield only scalars");
      step->results[i] = branch == last
                             ? values[i]
                             : frit_value_select(graph, is_taken, values[i], step->results[i]);
    }
  }
  step->importer->is_reached = is_reached;
}
