// Builds the Graph for the notation of lapack_matrix.h.
#include "import/lapack_matrix.h"

enum {
  PANEL = 32,
  LINE_BYTES = 64,
  MAX_UNBLOCKED = 64,  // steps
  // Even few steps are taken in panels if each would go through more than these.
  MAX_CACHED_ELEMENTS = 32768,
  THIN_PANEL = 8,
  MAX_LAST_STINT = 192,  // below which the work saved does not repay the time to compile
};

static frit_shape_t shape_of(frit_group_t *group, frit_index_t height, frit_index_t width,
                             frit_index_t lanes) {
  frit_domain_t domain = frit_domain_of(group->graph, group->batch);
  frit_domain_add(group->graph, &domain, height);
  frit_domain_add(group->graph, &domain, width);
  if (group->lanes) frit_domain_add(group->graph, &domain, lanes);
  return frit_domain_shape(group->graph, &domain);
}

static frit_index_t lanes_of(frit_matrix_t a) { return a.node->shape.dims[a.node->shape.rank - 1]; }

frit_matrix_t frit_group_fill_lanes(frit_group_t *group, frit_matrix_t a) {
  return frit_value_repeat(group->graph, a,
                           shape_of(group, HEIGHT(a), WIDTH(a), COUNT(group->lanes)));
}

static void match_shapes(frit_group_t *group, int count, frit_matrix_t *const *operands) {
  frit_shape_t shape = operands[0]->node->shape;
  for (int i = 1; i < count; i++)
    for (int axis = group->batch.rank; axis < shape.rank; axis++)
      if (frit_index_equals(shape.dims[axis], 1))
        shape = frit_shape_resize(group->graph, shape, axis, operands[i]->node->shape.dims[axis]);
  for (int i = 0; i < count; i++)
    *operands[i] = frit_value_repeat(group->graph, *operands[i], shape);
}

frit_matrix_t frit_group_number(frit_group_t *group, double value) {
  return (frit_matrix_t){frit_graph_splat(group->graph, group->dtype,
                                          shape_of(group, COUNT(1), COUNT(1), COUNT(1)),
                                          frit_scalar_from_double(group->dtype, value))};
}

frit_matrix_t frit_group_index(frit_group_t *group, frit_index_t index) {
  frit_shape_t shape = shape_of(group, COUNT(1), COUNT(1), COUNT(1));
  return (frit_matrix_t){frit_graph_index(group->graph, FRIT_I32, shape, index)};
}

frit_matrix_t frit_group_positions(frit_group_t *group, int axis, frit_index_t count) {
  frit_shape_t shape = shape_of(group, axis ? COUNT(1) : count, axis ? count : COUNT(1), COUNT(1));
  return (frit_matrix_t){frit_build_iota(group->graph, FRIT_I32, shape, group->batch.rank + axis)};
}

frit_matrix_t frit_group_zeros(frit_group_t *group, frit_matrix_t like, frit_index_t height,
                               frit_index_t width) {
  frit_shape_t shape = shape_of(group, height, width, COUNT(group->lanes));
  return frit_value_zeros(group->graph, frit_value_dtype(like), shape);
}

static frit_matrix_t complex_binary(frit_graph_t *graph, frit_op_t op, frit_matrix_t a,
                                    frit_matrix_t b) {
  if (op == FRIT_OP_MUL && !a.imaginary) return complex_binary(graph, op, b, a);
  if ((op == FRIT_OP_MUL || op == FRIT_OP_DIV) && !b.imaginary) {
    frit_node_t *real = frit_graph_binary(graph, op, a.node, b.node);
    return (frit_matrix_t){real, frit_graph_binary(graph, op, a.imaginary, b.node)};
  }
  a.imaginary = frit_value_imaginary(graph, a);
  b.imaginary = frit_value_imaginary(graph, b);
  if (op != FRIT_OP_EQ) return frit_build_binary(graph, op, a, b);
  return (frit_matrix_t){AND(EQ(a.node, b.node), EQ(a.imaginary, b.imaginary))};
}

frit_matrix_t frit_group_binary(frit_group_t *group, frit_op_t op, frit_matrix_t a,
                                frit_matrix_t b) {
  match_shapes(group, 2, (frit_matrix_t *[]){&a, &b});
  if (a.imaginary || b.imaginary) return complex_binary(group->graph, op, a, b);
  return (frit_matrix_t){frit_graph_binary(group->graph, op, a.node, b.node)};
}

frit_matrix_t frit_group_select(frit_group_t *group, frit_matrix_t condition, frit_matrix_t a,
                                frit_matrix_t b) {
  frit_graph_t *graph = group->graph;
  match_shapes(group, 3, (frit_matrix_t *[]){&condition, &a, &b});
  frit_matrix_t result = {SELECT(condition.node, a.node, b.node)};
  if (a.imaginary || b.imaginary)
    result.imaginary =
        SELECT(condition.node, frit_value_imaginary(graph, a), frit_value_imaginary(graph, b));
  return result;
}

frit_matrix_t frit_group_measure(frit_group_t *group, frit_op_t part, frit_op_t op,
                                 frit_matrix_t a) {
  frit_graph_t *graph = group->graph;
  frit_node_t *result =
      frit_graph_map(graph, part, group->dtype, (frit_node_t *[]){a.node, a.node});
  if (!a.imaginary) return (frit_matrix_t){result};
  frit_matrix_t other = frit_group_measure(group, part, op, (frit_matrix_t){a.imaginary});
  return (frit_matrix_t){frit_graph_binary(graph, op, result, other.node)};
}

frit_matrix_t frit_group_scale(frit_group_t *group, frit_matrix_t magnitude) {
  frit_graph_t *graph = group->graph;
  const frit_float_format_t *format = frit_float_format(group->dtype);
  int64_t unit = INT64_C(1) << format->mantissa_bits, top = unit * 2 * format->bias;
  frit_node_t *bits =
      BITCAST(magnitude.node, frit_dtype_integer(frit_dtype_size(group->dtype), true));
  frit_node_t *exponent = AND(bits, INTEGER(bits, top + unit));
  frit_node_t *inverse = BINARY(MAX, SUB(INTEGER(bits, top), exponent), INTEGER(bits, unit));
  return (frit_matrix_t){BITCAST(inverse, group->dtype)};
}

static frit_place_t place_block(frit_group_t *group, const frit_domain_t *domain, frit_matrix_t a,
                                const frit_index_t corner[2]) {
  frit_place_t place = frit_place_of(domain);
  for (int i = 0, axis = group->batch.rank; i < 2; i++, axis++)
    frit_place_spaced(group->graph, &place, axis, SUM(corner[i], domain->variables[axis]),
                      a.node->shape.dims[axis], COUNT(1));
  return place;
}

frit_matrix_t frit_group_block(frit_group_t *group, frit_matrix_t a, frit_index_t row,
                               frit_index_t column, frit_index_t height, frit_index_t width) {
  frit_domain_t domain = frit_domain_of(group->graph, shape_of(group, height, width, lanes_of(a)));
  frit_place_t place = place_block(group, &domain, a, (frit_index_t[]){row, column});
  return frit_value_view(group->graph, &place, &domain, a);
}

frit_matrix_t frit_group_put(frit_group_t *group, frit_matrix_t a, frit_index_t row,
                             frit_index_t column, frit_matrix_t block) {
  frit_graph_t *graph = group->graph;
  a = frit_group_fill_lanes(group, a);
  block = frit_group_fill_lanes(group, block);
  frit_domain_t domain = frit_domain_of(graph, block.node->shape);
  frit_place_t place = place_block(group, &domain, a, (frit_index_t[]){row, column});
  if (a.imaginary || block.imaginary) {
    a.imaginary = frit_value_imaginary(graph, a);
    block.imaginary = frit_value_imaginary(graph, block);
  }
  return frit_value_overwrite(graph, &place, &domain, a, block);
}

frit_matrix_t frit_group_transpose(frit_group_t *group, frit_matrix_t a) {
  return frit_value_move_axis(group->graph, a, group->batch.rank, group->batch.rank + 1);
}

frit_matrix_t frit_group_reverse(frit_group_t *group, frit_matrix_t a, int axis) {
  return frit_value_reverse(group->graph, a, UINT64_C(1) << (group->batch.rank + axis));
}

frit_matrix_t frit_group_join(frit_group_t *group, frit_matrix_t a, frit_matrix_t b, int axis) {
  a = frit_group_fill_lanes(group, a);
  return frit_value_join(group->graph, a, frit_group_fill_lanes(group, b),
                         group->batch.rank + axis);
}

frit_matrix_t frit_group_diagonal(frit_group_t *group, frit_matrix_t a) {
  frit_domain_t domain = frit_domain_of(
      group->graph, shape_of(group, COUNT(1), SMALLER(HEIGHT(a), WIDTH(a)), lanes_of(a)));
  frit_place_t place = frit_place_of(&domain);
  place.at[group->batch.rank] = place.at[group->batch.rank + 1];
  return frit_value_view(group->graph, &place, &domain, a);
}

frit_index_t frit_group_clamp(frit_group_t *group, frit_node_t *data, frit_index_t count) {
  frit_graph_t *graph = group->graph;
  return INDEX_WITHIN(frit_index_data(graph, data), SIZE(1), count);
}

frit_matrix_t frit_group_gather(frit_group_t *group, frit_matrix_t a, int axis,
                                frit_matrix_t positions) {
  a = frit_group_fill_lanes(group, a);
  frit_shape_t shape = shape_of(group, HEIGHT(axis ? a : positions), WIDTH(axis ? positions : a),
                                COUNT(group->lanes));
  frit_domain_t domain = frit_domain_of(group->graph, shape);
  frit_place_t place = frit_place_of(&domain);
  frit_index_t size = axis ? WIDTH(a) : HEIGHT(a);
  frit_node_t *data = frit_value_repeat(group->graph, positions, shape).node;
  frit_place_spaced(group->graph, &place, group->batch.rank + axis,
                    frit_group_clamp(group, data, size), size, COUNT(1));
  return frit_value_view(group->graph, &place, &domain, a);
}

frit_matrix_t frit_group_product(frit_group_t *group, frit_matrix_t a, frit_matrix_t b) {
  frit_graph_t *graph = group->graph;
  if (frit_index_equals(WIDTH(a), 1)) return TIMES(a, b);
  a = frit_group_fill_lanes(group, a);
  b = frit_group_fill_lanes(group, b);
  frit_domain_t domain = frit_domain_of(graph, shape_of(group, HEIGHT(a), WIDTH(b), lanes_of(a)));
  frit_place_t left = frit_place_of(&domain), right = left;
  left.at[group->batch.rank + 1] = right.at[group->batch.rank] =
      frit_domain_add(graph, &domain, WIDTH(a));
  if (group->lanes <= 1)
    return frit_build_product_sum(graph, &domain, 1, a, &left, b, &right,
                                  frit_value_dtype(a.imaginary ? a : b));
  // Not as a contraction, which would take its vectors along the columns and not the lanes.
  a = frit_value_view(group->graph, &left, &domain, a);
  b = frit_value_view(group->graph, &right, &domain, b);
  if (!a.imaginary && !b.imaginary)
    return (frit_matrix_t){frit_build_sum(graph, MUL(a.node, b.node), 1)};
  frit_matrix_t terms = complex_binary(graph, FRIT_OP_MUL, a, b);
  frit_node_t *real = frit_build_sum(graph, terms.node, 1);
  return (frit_matrix_t){real, frit_build_sum(graph, terms.imaginary, 1)};
}

frit_matrix_t frit_group_fold(frit_group_t *group, frit_op_t op, frit_matrix_t a) {
  frit_node_t *terms =
      frit_build_move_axis(group->graph, a.node, group->batch.rank + 1, a.node->shape.rank - 1);
  return (frit_matrix_t){frit_graph_reshape(group->graph,
                                            frit_build_reduce(group->graph, op, terms, 1),
                                            shape_of(group, HEIGHT(a), COUNT(1), lanes_of(a)))};
}

frit_matrix_t frit_group_largest(frit_group_t *group, frit_matrix_t a) {
  return ZIP(MAX, FOLD(MAX, TRANSPOSE(FOLD(MAX, LARGER_PART(a)))), NUMBER(0));
}

frit_matrix_t frit_group_find_largest(frit_group_t *group, frit_matrix_t row, frit_index_t start) {
  frit_matrix_t position = ACROSS(WIDTH(row)), counts = AT_MOST(INDEX(start), position);
  frit_matrix_t largest = FOLD(MAX, WHERE(counts, row, NUMBER(-INFINITY)));
  frit_matrix_t is_largest = BOTH(counts, MAP(NOT, BELOW(row, largest)));
  return FOLD(MIN, WHERE(is_largest, position, INDEX(WIDTH(row))));
}

frit_matrix_t frit_group_find_first(frit_group_t *group, frit_matrix_t conditions) {
  frit_matrix_t none = INDEX(WIDTH(conditions));
  frit_matrix_t first = FOLD(MIN, WHERE(conditions, ACROSS(WIDTH(conditions)), none));
  return WHERE(BELOW(first, none), PLUS(first, INDEX(COUNT(1))), INDEX(COUNT(0)));
}

frit_index_t frit_group_begin(frit_group_t *group, frit_repeat_t *loop,
                              frit_matrix_t *const *carries) {
  if (loop->count->high <= 0) return NULL;
  if (frit_index_equals(loop->count, 1) && !loop->to) return COUNT(0);
  if (!loop->from) loop->from = frit_graph_splat(group->graph, FRIT_I32, RANK_0, 0);
  frit_index_t counter = frit_repeat_begin(group->step, loop, 0, NULL);
  for (; *carries; carries++) {
    **carries = frit_group_fill_lanes(group, **carries);
    frit_repeat_carry(group->step, loop, *carries);
  }
  return counter;
}

frit_index_t frit_group_end(frit_group_t *group, const frit_repeat_t *loop) {
  for (int i = 0; i < loop->carries.count; i++) {
    frit_matrix_t *value = loop->carries.items[i].variable, before = loop->carries.items[i].before;
    *value = frit_value_repeat(group->graph, *value, before.node->shape);
    if (before.imaginary) value->imaginary = frit_value_imaginary(group->graph, *value);
  }
  if (loop->body) frit_repeat_end(group->step, loop);
  return NULL;
}

frit_index_t frit_group_panel(frit_group_t *group, frit_index_t steps, frit_matrix_t a) {
  if (group->lanes > 1 || steps->high <= THIN_PANEL) return COUNT(1);
  if (steps->high > MAX_UNBLOCKED) return COUNT(PANEL);
  frit_index_t elements = frit_index_mul(group->graph, HEIGHT(a), WIDTH(a));
  return COUNT(elements->low > MAX_CACHED_ELEMENTS ? THIN_PANEL : 1);
}

frit_index_t frit_group_align(frit_group_t *group, frit_index_t width) {
  int64_t line = LINE_BYTES / (int64_t)frit_dtype_size(group->dtype);
  if (group->lanes > 1 || width->high <= line) return width;
  return AFFINE(frit_index_div_up(group->graph, width, COUNT(line)), line, 0);
}

frit_index_t frit_group_stint(frit_group_t *group, frit_index_t steps) {
  if (!frit_index_is_constant(steps) || steps->number <= MAX_LAST_STINT) return steps;
  return COUNT(steps->number / 3 / PANEL * PANEL + PANEL);
}
