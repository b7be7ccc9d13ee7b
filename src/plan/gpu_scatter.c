// Makes a scatter parallel on a GPU, with the same bits on every run.
//
// Integers that may be combined in any order use atomics. Other updates are sorted by their places,
// and the first of each group applies them all.
#include "plan/gpu.h"

enum { FEW_UPDATES = 64, FEW_IN_CHUNK = 1024 };  // which one thread applies sooner

static bool is_atomic(const frit_node_t *node) {
  frit_dtype_t dtype = node->results[0]->dtype;
  return node->region_count && frit_region_is_op(node->regions[0], NULL) &&
         frit_combiner_op(node->regions[0]) != FRIT_OP_MUL &&
         (dtype == FRIT_I32 || dtype == FRIT_U32);
}

// The axes that only move a whole window of places.
static uint64_t window_axes(frit_graph_t *graph, frit_access_t target) {
  uint64_t axes = frit_independent_axes(graph, target);
  for (int i = 0; i < target.guard_count; i++) axes &= ~target.guards[i]->variables;
  for (int i = 0; i < target.rank; i++)
    if (target.at[i]->variables & ~axes || target.at[i]->variables & (target.at[i]->variables - 1))
      axes &= ~target.at[i]->variables;
  return axes;
}

// The access to the updates whose first axis takes the windows in an order, or if that is NULL
// only their first elements as they come.
static frit_access_t by_window(frit_graph_t *graph, frit_shape_t domain, uint64_t window,
                               frit_node_t *order) {
  frit_index_t sizes[FRIT_GRAPH_MAX_RANK],
      *dims = FRIT_NEW(graph->job, frit_index_t, domain.rank + 1);
  int outer = 0, rank = 1;
  for (int axis = 0; axis < domain.rank; axis++) {
    if (!(window & FRIT_AXIS(axis)))
      sizes[outer++] = domain.dims[axis];
    else if (order)
      dims[rank++] = domain.dims[axis];
  }
  dims[0] = frit_shape_elements(graph, (frit_shape_t){outer, sizes});
  frit_shape_t shape = {rank, dims};
  frit_index_t *variables = frit_shape_variables(graph, shape), number = variables[0];
  if (order) {
    number = frit_index_data(graph, frit_graph_broadcast(graph, order, shape, (int[]){0}));
    number = frit_index_max(graph,
                            frit_index_min(graph, number, frit_index_affine(graph, dims[0], 1, -1)),
                            frit_index_constant(graph, 0));
  }
  frit_index_t *parts = frit_shape_unflatten(graph, (frit_shape_t){outer, sizes}, number);
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, domain.rank);
  for (int axis = 0; axis < domain.rank; axis++)
    at[axis] = !(window & FRIT_AXIS(axis)) ? *parts++
               : order                     ? *++variables
                                           : frit_index_constant(graph, 0);
  return (frit_access_t){shape, domain.rank, at};
}

// Where each window begins, or -1 if it is dropped, and its number, both in order of the first.
static frit_node_t **sort_places(frit_planner_t *planner, frit_access_t starts,
                                 frit_shape_t shape) {
  frit_graph_t *graph = planner->graph;
  frit_shape_t domain = starts.domain;
  frit_index_t address = frit_index_constant(graph, 0);
  for (int i = 0; i < shape.rank; i++)
    address = frit_index_add(graph, frit_index_mul(graph, address, shape.dims[i]), starts.at[i]);
  frit_dtype_t dtypes[] = {
      frit_shape_elements(graph, shape)->high < INT32_MAX ? FRIT_I32 : FRIT_I64,
      domain.dims[0]->high < INT32_MAX ? FRIT_I32 : FRIT_I64};
  frit_node_t *inputs[] = {
      frit_graph_index(graph, dtypes[0], domain, address),
      frit_graph_index(graph, dtypes[1], domain, frit_index_variable(graph, 0, domain.dims[0]))};
  for (int i = 0; i < starts.guard_count; i++) {
    frit_node_t *holds =
        frit_graph_binary(graph, FRIT_OP_LE, frit_graph_splat(graph, FRIT_I64, domain, 0),
                          frit_graph_index(graph, FRIT_I64, domain, starts.guards[i]));
    inputs[0] = frit_graph_select(
        graph, holds, inputs[0],
        frit_graph_splat(graph, dtypes[0], domain, frit_scalar_from_int(dtypes[0], -1)));
  }
  frit_region_t *comparator = frit_region_create(graph, graph->root);
  frit_node_t *parameters[4];
  for (int i = 0; i < 4; i++)
    parameters[i] = frit_region_parameter(graph, comparator, dtypes[i / 2], (frit_shape_t){0});
  frit_node_t *less = frit_graph_binary(graph, FRIT_OP_LT, parameters[0], parameters[1]);
  frit_region_finish(graph, comparator, 1, &less);
  frit_node_t **sorted = frit_graph_sort(graph, 2, inputs, domain.dims[0], comparator);
  if (!frit_facts(planner, sorted[0])->same) frit_gpu_plan_sort(planner, sorted[0]->operands[0]);
  return sorted;
}

frit_node_t **frit_gpu_spread_scatter(frit_planner_t *planner, const frit_node_t *node,
                                      frit_shape_t shape, frit_stage_t *stage,
                                      frit_node_t *const *updates) {
  frit_graph_t *graph = planner->graph;
  frit_access_t target = stage->target;
  int count = node->result_count;
  frit_node_t **formulas = FRIT_NEW(planner->job, frit_node_t *, count + 1);
  for (int i = 0; i < count; i++) formulas[i] = updates[i];
  uint64_t ordered = FRIT_AXES(target.domain.rank) & ~frit_independent_axes(graph, target);
  double in_order = frit_plan_elements(target.domain, ordered);
  bool is_few = in_order <= (frit_shape_equals(shape, node->shape) ? FEW_UPDATES : FEW_IN_CHUNK);
  if (!ordered || frit_plan_size(target.domain) == 0 || frit_shape_is_tiny(target.domain))
    return formulas;
  stage->is_atomic = is_atomic(node);
  if (stage->is_atomic || is_few || target.domain.rank + 2 > FRIT_GRAPH_MAX_RANK) return formulas;

  uint64_t window = window_axes(graph, target);
  frit_node_t **sorted = sort_places(
      planner, frit_access_compose(graph, target, by_window(graph, target.domain, window, NULL)),
      shape);
  frit_access_t order = by_window(graph, target.domain, window, sorted[1]);
  for (int i = 0; i < count; i++) formulas[i] = frit_graph_view(graph, updates[i], order, NULL);
  formulas[count] = frit_graph_broadcast(graph, sorted[0], order.domain, (int[]){0});
  stage->target = frit_access_compose(graph, target, order);
  stage->domain = order.domain;
  stage->kept_rank = order.domain.rank;
  stage->is_grouped = true;
  return formulas;
}
