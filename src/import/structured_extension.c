// IREE's LinalgExt: the ops on `ins` and `outs` that are more than a body over a space.
#include <string.h>

#include "import/structured.h"

// The value of the step's region, which takes two scalars.
static frit_value_t run_pair(frit_step_t *step, frit_value_t a, frit_value_t b,
                             frit_dtype_t dtype) {
  frit_value_t result =
      *frit_step_run_lanes(step, a.node->shape, NULL, 2, (frit_value_t[]){a, b}, 1);
  frit_step_same_dtype(step, dtype, frit_value_dtype(result));
  return result;
}

void frit_step_expect_ins(frit_step_t *step, int least, int most) {
  int count = step->count - step->op->result_count;
  FRIT_EXPECT(step, count >= least && count <= most,
              "expected %d to %d ins, and outs for the results", least, most);
}

// Where the slices that `slices` holds lie in `whole`. Those that are masked or out of range fail a
// guard, unless `clamps`.
static frit_place_t place_slices(frit_step_t *step, frit_value_t slices, frit_value_t whole,
                                 bool clamps) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = whole.node->shape;
  frit_node_t *indices = step->operands[1].node;
  frit_axes_t axes = frit_step_axes(step, "dimension_map", shape.rank);
  frit_domain_t domain = frit_domain_of(graph, slices.node->shape);
  int batch = domain.rank - (shape.rank - axes.count);
  bool has_depth = indices->shape.rank > batch;
  frit_step_same_elements(step, slices, whole);
  FRIT_EXPECT(step,
              batch >= 0 && axes.mask + 1 == UINT64_C(1) << axes.count &&
                  (has_depth || axes.count == 1) && frit_arithmetic_is_integer(indices->dtype),
              "the indices do not suit dimension_map");
  frit_index_t dims[FRIT_GRAPH_MAX_RANK];
  memcpy(dims, domain.dims, sizeof dims);
  dims[batch] = SIZE(axes.count);
  indices = frit_step_conform(step, indices, (frit_shape_t){batch + has_depth, dims});
  frit_place_t place = {0}, row = frit_place_of(&domain);
  for (int axis = 0; axis < shape.rank; axis++) {
    if (axis >= axes.count) {
      int own = batch + axis - axes.count;
      frit_step_require_at_most(step, domain.dims[own], shape.dims[axis],
                                "a slice of {0} is longer than its axis of {1}");
      place.at[axis] = domain.variables[own];
      continue;
    }
    row.at[batch] = SIZE(axis);
    frit_index_t size = shape.dims[axes.items[axis]];
    frit_index_t at = frit_index_data(graph, frit_place_view(graph, &row, &domain, indices, NULL));
    // Either way it is first brought near the range, where arithmetic cannot wrap.
    at = clamps ? INDEX_WITHIN(at, SIZE(1), size) : INDEX_CLAMP(at, SIZE(-1), size);
    frit_place_spaced(graph, &place, axes.items[axis], at, size, SIZE(1));
  }
  if (step->count < 4) return place;
  frit_node_t *mask = frit_step_conform(step, step->operands[2].node, (frit_shape_t){batch, dims});
  mask = frit_place_view(graph, &row, &domain, CONVERT(CONVERT(mask, FRIT_I1), FRIT_I32), NULL);
  place.guards[place.guard_count++] = LAST(frit_index_data(graph, mask));
  return place;
}

void frit_import_ext_gather(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_step_expect_ins(step, 2, 3);
  frit_value_t source = step->operands[0], output = step->operands[step->count - 1];
  frit_place_t place = place_slices(step, output, source, true);
  frit_domain_t domain = frit_domain_of(graph, output.node->shape);
  step->results[0] = frit_value_view(graph, &place, &domain, source);
  if (step->count < 4) return;
  frit_node_t *is_read =
      frit_place_view(graph, &place, &domain, SPLAT(FRIT_I1, source.node->shape, 1), NULL);
  step->results[0] = frit_value_select(graph, is_read, step->results[0], output);
}

void frit_import_ext_scatter(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_step_expect_ins(step, 2, 3);
  frit_value_t updates = step->operands[0], whole = step->operands[step->count - 1];
  frit_place_t place = place_slices(step, updates, whole, false);
  frit_domain_t domain = frit_domain_of(graph, updates.node->shape);
  frit_region_t *combiner = frit_region_create(graph, step->importer->region);
  frit_value_t old = frit_value_parameter(graph, combiner, whole, RANK_0);
  frit_value_t update = frit_value_parameter(graph, combiner, whole, RANK_0);
  frit_value_t next = run_pair(step, update, old, frit_value_dtype(whole));
  int count = whole.imaginary ? 2 : 1;
  frit_region_finish(graph, combiner, count, (frit_node_t *[]){next.node, next.imaginary});
  frit_node_t **nodes = frit_graph_scatter(
      graph, count, (frit_node_t *[]){whole.node, whole.imaginary},
      (frit_node_t *[]){updates.node, updates.imaginary},
      frit_place_access(graph, &place, &domain, whole.node->shape.rank), combiner);
  step->results = frit_values_rebuild(step->job, 1, &whole, nodes);
}

// A comparator may hold for equal elements, as torch-mlir's do, but Graph would then reverse them.
static frit_region_t *make_strict(frit_step_t *step, frit_nodes_t like, frit_region_t *comparator) {
  frit_graph_t *graph = step->graph;
  frit_node_t **sides = FRIT_NEW(step->job, frit_node_t *, 2 * like.count), *holds;
  for (int i = 0; i < 2 * like.count; i++) sides[i] = SPLAT(like.items[i / 2]->dtype, RANK_0, 0);
  FRIT_SUPPORT(step, comparator->form, "its body may apply only elementwise ops to its arguments");
  frit_region_apply(graph, comparator, sides, &holds);
  uint64_t holds_for_equals;
  if (!frit_step_evaluate(step, holds, &holds_for_equals) || !holds_for_equals) return comparator;
  frit_region_t *strict = frit_build_open_comparator(step, like);
  for (int i = 0; i < 2 * like.count; i++) sides[i] = strict->parameters.items[i ^ 1];
  frit_region_apply(graph, comparator, sides, &holds);
  // A plain comparison stays one, which is sorted by its keys.
  bool is_plain = holds->kind == FRIT_NODE_MAP && holds->op == FRIT_OP_LE;
  holds = is_plain ? LT(holds->operands[1], holds->operands[0]) : NOT(holds);
  frit_region_finish(graph, strict, 1, &holds);
  return strict;
}

// Without `ins`, it sorts its `outs`.
void frit_import_ext_sort(frit_step_t *step) {
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == count || step->count == 2 * count,
              "expected outs for the results, and as many ins or none");
  frit_shape_t shape = step->operands[0].node->shape;
  int axis = frit_step_axis(step, "dimension", shape.rank);
  frit_nodes_t nodes = frit_values_nodes(step->job, count, step->operands);
  frit_region_t *comparator = frit_build_comparator(step, 0, count, step->operands);
  frit_build_sort(step, nodes, axis, shape.dims[axis], make_strict(step, nodes, comparator));
  step->results = frit_values_rebuild(step->job, count, step->operands, nodes.items);
}

// If the variant is 1, the outputs' own elements compete too, and win ties.
void frit_import_ext_top_k(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int count = step->op->result_count;
  FRIT_EXPECT(step, count <= 2, "expected values and at most indices");
  frit_step_expect_ins(step, 1, count);
  const frit_value_t *outputs = step->operands + step->count - count;
  frit_shape_t shape = step->operands[0].node->shape;
  int axis = frit_step_axis(step, "dimension", shape.rank);
  FRIT_EXPECT(step, outputs->node->shape.rank == shape.rank,
              "the outputs must have the input's rank");
  frit_index_t k = outputs->node->shape.dims[axis];
  if (!step->variant)
    frit_step_require_at_most(step, k, shape.dims[axis],
                              "k is {0}, but there are only {1} elements");
  frit_node_t *nodes[2];
  for (int i = 0; i < count; i++) {
    frit_node_t *output =
        frit_step_conform(step, outputs[i].node, frit_shape_resize(graph, shape, axis, k));
    nodes[i] = i < step->count - count
                   ? CONVERT(frit_step_conform(step, step->operands[i].node, shape), output->dtype)
                   : frit_build_iota(graph, output->dtype, shape, axis);
    if (step->variant)
      nodes[i] = frit_graph_join(graph, 2, (frit_node_t *[]){output, nodes[i]}, axis);
  }
  frit_region_t *comparator = frit_build_open_comparator(step, (frit_nodes_t){nodes, count});
  frit_node_t **sides = comparator->parameters.items;
  frit_node_t *is_before =
      run_pair(step, (frit_value_t){sides[0]}, (frit_value_t){sides[1]}, FRIT_I1).node;
  frit_region_finish(graph, comparator, 1, &is_before);
  comparator = make_strict(step, (frit_nodes_t){nodes, count}, comparator);
  frit_build_sort(step, (frit_nodes_t){nodes, count}, axis, k, comparator);
  for (int i = 0; i < count; i++) step->results[i].node = nodes[i];
}

// The first element of an inclusive scan is the input's, and of an exclusive one the accumulator's.
void frit_import_ext_scan(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_shape_t shape = x->shape;
  int axis = frit_step_axis(step, "dimension", shape.rank);
  frit_index_t length = shape.dims[axis], last = LAST(length);
  frit_step_require_at_most(step, SIZE(1), length, "the axis must not be empty");
  if (!frit_step_integer(step, "inclusive")) {
    frit_node_t *first = frit_step_conform(step, step->operands[2].node,
                                           frit_build_pick(graph, x, axis, SIZE(0))->shape);
    frit_step_same_dtype(step, x->dtype, first->dtype);
    first = frit_graph_reshape(graph, first, frit_shape_resize(graph, shape, axis, SIZE(1)));
    x = frit_graph_join(
        graph, 2, (frit_node_t *[]){first, frit_graph_slice(graph, x, axis, SIZE(0), last)}, axis);
  }
  frit_region_t *pair = frit_build_open_combiner(step, (frit_nodes_t){&x, 1});
  frit_value_t a = {pair->parameters.items[0]}, b = {pair->parameters.items[1]};
  frit_node_t *next = run_pair(step, a, b, x->dtype).node;
  frit_region_finish(graph, pair, 1, &next);
  FRIT_SUPPORT(step, pair->form, "its body may apply only elementwise ops to its arguments");
  frit_op_t op = FRIT_OP_ADD;
  bool has_identity = frit_region_is_op(pair, &op);
  frit_node_t *inputs[] = {x, SPLAT(FRIT_I1, x->shape, 1)};
  frit_node_t *initial[] = {SPLAT(x->dtype, RANK_0, frit_op_identity(op, x->dtype)),
                            SPLAT(FRIT_I1, RANK_0, 0)};
  frit_region_t *combiner = pair;
  if (!has_identity) {  // a second value says whether the first element has passed
    combiner = frit_build_open_combiner(step, (frit_nodes_t){inputs, 2});
    frit_node_t **values = combiner->parameters.items;
    frit_region_apply(graph, pair, (frit_node_t *[]){values[0], values[2]}, &next);
    frit_region_finish(graph, combiner, 2,
                       (frit_node_t *[]){SELECT(values[1], next, values[2]), values[3]});
  }
  step->results[0].node = *frit_build_fold(
      graph,
      (frit_fold_t){2 - has_identity, inputs, initial, combiner, .is_scan = true, .axis = axis});
  step->results[1].node = frit_build_pick(graph, step->results[0].node, axis, last);
}

// One stage of butterflies along the last axis.
void frit_import_ext_fft(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  FRIT_EXPECT(step, step->count == 3 || step->count == 5,
              "expected a stage, and none or both of the coefficients");
  frit_value_t x = {step->operands[step->count - 2].node};
  frit_shape_t shape = x.node->shape;
  frit_index_t stage = *frit_step_sizes(step, step->operands[0].node, 1);
  FRIT_SUPPORT(step,
               frit_index_is_constant(stage) && stage->number > 0 && stage->number < 48 &&
                   shape.rank && frit_dtype_is_float(x.node->dtype),
               "the stage must be a positive constant, and the outputs floats with an axis");
  x.imaginary =
      CONVERT(frit_step_conform(step, step->operands[step->count - 1].node, shape), x.node->dtype);
  int last = shape.rank - 1;
  frit_index_t half = SIZE(INT64_C(1) << (stage->number - 1)), whole = SIZE(2 * half->number);
  frit_step_require_at_most(step, INDEX_MOD(shape.dims[last], whole), SIZE(0),
                            "the stage leaves {0} elements over");
  frit_shape_t turns = frit_shape(graph, 1, &half);
  frit_node_t *angle = frit_build_iota(graph, FRIT_F64, turns, 0), *parts[2];
  angle = MUL(angle, REAL(angle, -M_PI / (double)half->number));
  for (int i = 0; i < 2; i++)
    parts[i] = CONVERT(step->count == 5 ? frit_step_conform(step, step->operands[1 + i].node, turns)
                       : i              ? UNARY(SIN, angle)
                                        : UNARY(COS, angle),
                       x.node->dtype);
  frit_domain_t domain = frit_domain_of(graph, shape);
  frit_place_t place = frit_place_of(&domain), turn = {{INDEX_MOD(place.at[last], half)}};
  frit_index_t offset = INDEX_MOD(place.at[last], whole);
  place.at[last] = INDEX_ADD(INDEX_SUB(place.at[last], offset), turn.at[0]);
  frit_value_t first = frit_value_view(graph, &place, &domain, x);
  place.at[last] = INDEX_ADD(place.at[last], half);
  frit_value_t second = frit_value_view(graph, &place, &domain, x);
  second =
      frit_build_binary(graph, FRIT_OP_MUL, second,
                        frit_value_view(graph, &turn, &domain, (frit_value_t){parts[0], parts[1]}));
  frit_node_t *is_second =
      CONVERT(frit_graph_index(graph, FRIT_I32, shape, INDEX_DIV(offset, half)), FRIT_I1);
  x = frit_value_select(graph, is_second, frit_build_binary(graph, FRIT_OP_SUB, first, second),
                        frit_build_binary(graph, FRIT_OP_ADD, first, second));
  step->results[0].node = x.node;
  step->results[1].node = x.imaginary;
}

// The elements are a value and its index, and then the best such pair so far.
static frit_value_t *keep_better(frit_step_t *step, frit_value_t *elements) {
  frit_node_t *is_better = run_pair(step, elements[0], elements[2], FRIT_I1).node;
  for (int i = 0; i < 2; i++)
    elements[i] = frit_value_select(step->graph, is_better, elements[i], elements[2 + i]);
  return elements;
}

void frit_import_arg_compare(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t *given = step->operands;
  frit_shape_t shape = given->node->shape;
  int axis = frit_step_axis(step, "dimension", shape.rank);
  frit_index_t position = frit_index_variable(graph, axis, shape.dims[axis]);
  if (step->op->operands[step->count - 1]->type->kind == FRIT_MLIR_SCALAR) {
    position = INDEX_ADD(position, frit_step_index(step, step->count - 1));
    step->count--;
  }
  frit_step_expect_ins(step, 1, 2);
  frit_value_t operands[] = {given[0], given[1], given[step->count - 2], given[step->count - 1]};
  if (step->count == 3)
    operands[1] = (frit_value_t){frit_graph_index(graph, operands[3].node->dtype, shape, position)};
  step->operands = operands;
  step->count = 4;
  frit_space_t *space = frit_space_create(step, shape.rank);
  for (int i = 0; i < 2; i++) {
    frit_step_same_elements(step, operands[i], operands[2 + i]);
    for (int own = axis; own < space->operands[2 + i].rank; own++)
      space->operands[2 + i].axes[own].loop++;
  }
  frit_space_run(step, space, keep_better);
  step->operands = given;
}
