// Sorting, and the first k of a sort.
#include "import/rules.h"

void frit_build_sort(frit_step_t *step, frit_nodes_t nodes, int axis, frit_index_t limit,
                     frit_region_t *comparator) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = nodes.items[0]->shape;
  frit_step_require_at_most(step, shape.dims[axis], SIZE(UINT32_MAX),
                            "cannot sort {0} elements along an axis; the limit is {1}");
  for (int i = 0; i < nodes.count; i++)
    nodes.items[i] = frit_build_move_axis(graph, frit_step_conform(step, nodes.items[i], shape),
                                          axis, shape.rank - 1);
  frit_node_t **sorted = frit_graph_sort(graph, nodes.count, nodes.items, limit, comparator);
  for (int i = 0; i < nodes.count; i++)
    nodes.items[i] = frit_build_move_axis(graph, sorted[i], shape.rank - 1, axis);
}

// Sorts the first `count` operands by the step's comparator.
static void sort_operands(frit_step_t *step, int count, int axis, frit_index_t limit) {
  frit_nodes_t nodes = frit_values_nodes(step->job, count, step->operands);
  frit_build_sort(step, nodes, axis, limit, frit_build_comparator(step, 0, count, step->operands));
  step->results = frit_values_rebuild(step->job, count, step->operands, nodes.items);
}

// An axis that may be counted from the end.
static int signed_axis(frit_step_t *step, const char *name, int rank) {
  int64_t axis = frit_step_integer_or(step, name, -1);
  FRIT_EXPECT(step, axis >= -rank && axis < rank, "%s is %lld, but the rank is %d", name,
              (long long)axis, rank);
  return (int)(axis < 0 ? axis + rank : axis);
}

void frit_import_sort(frit_step_t *step) {
  frit_shape_t shape = step->operands[0].node->shape;
  FRIT_EXPECT(step, step->count == step->op->result_count, "expected a result for each operand");
  int axis = signed_axis(step, "dimension", shape.rank);
  sort_operands(step, step->count, axis, shape.dims[axis]);
}

static frit_index_t checked_limit(frit_step_t *step, frit_index_t k, frit_index_t size) {
  frit_step_require_at_most(step, frit_index_constant(step->graph, 0), k, "k is negative: {1}");
  frit_step_require_at_most(step, k, size, "k is {0}, but there are only {1} elements");
  return k;
}

void frit_import_top_k(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *values = step->operands[0].node;
  int last = values->shape.rank - 1;
  FRIT_EXPECT(step, last >= 0, "the operand must have an axis");
  frit_index_t k = step->variant == FRIT_VARIANT_DYNAMIC
                       ? *frit_step_sizes(step, step->operands[1].node, 1)
                       : SIZE(frit_step_integer(step, "k"));
  k = checked_limit(step, k, values->shape.dims[last]);
  frit_step_require_at_most(step, values->shape.dims[last], SIZE(INT32_MAX + INT64_C(1)),
                            "cannot number {0} elements with an i32; the limit is {1}");
  frit_node_t *inputs[] = {values, frit_build_iota(graph, FRIT_I32, values->shape, last)};
  frit_region_t *comparator = frit_build_open_comparator(step, (frit_nodes_t){inputs, 2});
  bool largest = frit_step_integer_or(step, "largest", 1);
  frit_node_t *lesser = frit_build_order_key(graph, comparator->parameters.items[largest]);
  frit_node_t *is_before =
      LT(lesser, frit_build_order_key(graph, comparator->parameters.items[!largest]));
  frit_region_finish(graph, comparator, 1, &is_before);
  frit_node_t **sorted = frit_graph_sort(graph, 2, inputs, k, comparator);
  for (int i = 0; i < 2; i++) step->results[i].node = sorted[i];
}

// The exact answer meets any recall target.
void frit_import_approx_top_k(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == 2 * count + step->variant,
              "expected an input and an initial value for each result");
  frit_step_t config = frit_step_config(step);
  frit_shape_t shape = step->operands[0].node->shape;
  int axis = signed_axis(&config, "reduction_dim", shape.rank);
  const frit_mlir_type_t *type = frit_step_type(step, 0);
  frit_index_t k;
  if (step->variant == FRIT_VARIANT_DYNAMIC)
    k = *frit_step_sizes(step, step->operands[step->count - 1].node, 1);
  else if (axis < type->rank && type->dims[axis] != FRIT_MLIR_DYNAMIC)
    k = SIZE(type->dims[axis]);  // more than top_k, unless aggregate_to_topk
  else
    k = SIZE(frit_step_integer(&config, "top_k"));
  sort_operands(step, count, axis, checked_limit(step, k, shape.dims[axis]));
}
