// Reductions over whole axes, and `map`, whose body is of the same kind.
#include "import/rules.h"

frit_dtype_t frit_build_sum_dtype(frit_dtype_t dtype) {
  return frit_dtype_is_float(dtype) && frit_dtype_bits(dtype) < 32 ? FRIT_F32 : dtype;
}

frit_node_t *frit_build_widen(frit_graph_t *graph, frit_node_t *node) {
  frit_dtype_t wide = frit_build_sum_dtype(node->dtype);
  return CONVERT(node, wide);
}

frit_node_t *frit_build_reduce_from(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                                    frit_node_t *initial) {
  return *frit_graph_reduce(graph, 1, &terms, &initial, terms->shape.rank - initial->shape.rank,
                            frit_region_combiner(graph, op, terms->dtype));
}

frit_node_t *frit_build_reduce(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                               int axis_count) {
  if (!axis_count) return terms;
  frit_shape_t kept = {terms->shape.rank - axis_count, terms->shape.dims};
  frit_node_t *identity = SPLAT(terms->dtype, kept, frit_op_identity(op, terms->dtype));
  return frit_build_reduce_from(graph, op, terms, identity);
}

frit_node_t *frit_build_sum(frit_graph_t *graph, frit_node_t *terms, int axis_count) {
  if (!axis_count) return terms;
  frit_shape_t kept = {terms->shape.rank - axis_count, terms->shape.dims};
  return frit_build_reduce_from(graph, FRIT_OP_ADD, terms, SPLAT(terms->dtype, kept, 0));
}

frit_node_t *frit_build_reduce_numbers(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                                       int axis_count) {
  frit_node_t *is_number = EQ(terms, terms);
  frit_node_t *worst = SPLAT(terms->dtype, terms->shape, frit_op_identity(op, terms->dtype));
  frit_node_t *best = frit_build_reduce(graph, op, SELECT(is_number, terms, worst), axis_count);
  return SELECT(frit_build_reduce(graph, FRIT_OP_OR, is_number, axis_count), best, REAL(best, NAN));
}

static frit_node_t **fold_together(frit_graph_t *graph, frit_fold_t fold) {
  if (fold.is_scan)
    return frit_graph_scan(graph, fold.count, fold.inputs, fold.initial, fold.axis, fold.backwards,
                           fold.combiner);
  frit_shape_t shape = fold.inputs[0]->shape;
  shape = frit_shape(graph, shape.rank - fold.axis_count, shape.dims);
  frit_node_t **arguments = FRIT_NEW(graph->job, frit_node_t *, 2 * fold.count);
  for (int i = 0; i < fold.count; i++) {
    arguments[i] = REPEAT(fold.initial[i], shape);
    arguments[fold.count + i] = fold.inputs[i];
  }
  if (fold.axis_count)
    return frit_graph_reduce(graph, fold.count, fold.inputs, arguments, fold.axis_count,
                             fold.combiner);
  frit_node_t **results = FRIT_NEW(graph->job, frit_node_t *, fold.count);
  frit_region_apply(graph, fold.combiner, arguments, results);
  return results;
}

frit_node_t **frit_build_fold(frit_graph_t *graph, frit_fold_t fold) {
  if (!frit_region_is_separable(fold.combiner)) return fold_together(graph, fold);
  frit_node_t **results = FRIT_NEW(graph->job, frit_node_t *, fold.count);
  for (int i = 0; i < fold.count; i++) {
    frit_op_t op = fold.combiner->results[i]->op;
    frit_dtype_t dtype = fold.inputs[i]->dtype;
    frit_dtype_t wide = op == FRIT_OP_ADD ? frit_build_sum_dtype(dtype) : dtype;
    frit_node_t *input = CONVERT(fold.inputs[i], wide), *initial = CONVERT(fold.initial[i], wide);
    frit_fold_t one = fold;
    one.count = 1;
    one.inputs = &input;
    one.initial = &initial;
    one.combiner = frit_region_combiner(graph, op, wide);
    results[i] = CONVERT(*fold_together(graph, one), dtype);
  }
  return results;
}

frit_fold_t frit_build_fold_operands(frit_step_t *step, int extra_operands) {
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == 2 * count + extra_operands,
              "expected %d operands for %d results, but there are %d", 2 * count + extra_operands,
              count, step->count);
  frit_value_t *inputs = step->operands, *initial = inputs + count;
  for (int i = 0; i < count; i++) {
    inputs[i] = frit_step_conform_value(step, inputs[i], inputs[0].node->shape);
    FRIT_EXPECT(step, !initial[i].node->shape.rank, "an initial value must have rank 0");
  }
  frit_region_t *combiner = frit_build_combiner(step, 0, count, inputs, initial);
  frit_nodes_t nodes = frit_values_nodes(step->job, 2 * count, inputs);
  return (frit_fold_t){nodes.count / 2, nodes.items, nodes.items + nodes.count / 2, combiner};
}

void frit_import_reduce(frit_step_t *step) {
  int rank = step->operands[0].node->shape.rank, order[FRIT_GRAPH_MAX_RANK];
  frit_axes_t axes = frit_step_axes(step, "dimensions", rank);
  for (int axis = 0, kept = 0, reduced = rank - axes.count; axis < rank; axis++)
    order[frit_axes_has(&axes, axis) ? reduced++ : kept++] = axis;
  frit_fold_t fold = frit_build_fold_operands(step, 0);
  fold.axis_count = axes.count;
  for (int i = 0; rank > 1 && i < fold.count; i++)
    fold.inputs[i] = frit_graph_transpose(step->graph, fold.inputs[i], order);
  step->results = frit_values_rebuild(step->job, step->op->result_count, step->operands,
                                      frit_build_fold(step->graph, fold));
}

void frit_import_map_region(frit_step_t *step) {
  frit_shape_t shape = step->operands[0].node->shape;
  frit_axes_t axes = frit_step_axes(step, "dimensions", shape.rank);
  for (int axis = 0; axis < shape.rank; axis++)
    FRIT_EXPECT(step, axis < axes.count && axes.items[axis] == axis,
                "dimensions must list all axes in order");
  for (int i = 0; i < step->count; i++)
    step->operands[i] = frit_step_conform_value(step, step->operands[i], shape);
  frit_region_t *function = frit_build_scalar_function(step);
  frit_nodes_t nodes = frit_values_nodes(step->job, step->count, step->operands);
  frit_node_t *parts[2] = {0};
  frit_region_apply(step->graph, function, nodes.items, parts);
  step->results[0] = (frit_value_t){parts[0], parts[1]};
}
