// TOSA's ops whose results each combine several elements: convolutions, pools, reductions, resizes.
// Images have the batch first and the channels last.
#include "import/tosa.h"

// Converters cannot pad a dynamic size to fit, so there the number of steps is rounded down.
static void expect_whole_steps(frit_step_t *step, frit_index_t room, frit_index_t stride) {
  frit_graph_t *graph = step->graph;
  if (frit_index_is_constant(room) && frit_index_is_constant(stride))
    frit_step_require_equal(step, INDEX_MOD(room, stride), SIZE(0),
                            "the steps must end at the edge, but leave {0}");
}

// The windows of these sizes along the input's `count` spatial axes.
static void read_windows(frit_step_t *step, int count, const frit_index_t *sizes,
                         bool is_transposed, frit_window_t *out_windows) {
  frit_graph_t *graph = step->graph;
  const frit_index_t *dims = frit_tosa_operand(step, 0, count + 2)->shape.dims;
  frit_index_t *pads = frit_step_list(step, is_transposed ? "out_pad" : "pad", 2 * count);
  frit_index_t *strides = frit_step_list(step, "stride", count);
  frit_index_t *dilations = frit_step_list_or(step, "dilation", count, 1);
  for (int i = 0; i < count; i++, pads += 2) {
    frit_step_positive(step, sizes[i], "kernel size");
    frit_step_positive(step, strides[i], "stride");
    frit_step_positive(step, dilations[i], "dilation");
    frit_index_t last = LAST(sizes[i]);
    for (int side = 0; side < 2; side++) {
      if (is_transposed) pads[side] = INDEX_ADD(pads[side], last);
      frit_step_nonnegative(step, pads[side], "padding");
      if (frit_step_attribute(step, "kernel"))
        frit_step_require_at_most(step, pads[side], last, "the padding {0} covers a whole window");
    }
    out_windows[i] = (frit_window_t){sizes[i], is_transposed ? SIZE(1) : strides[i], pads[0],
                                     pads[1],  is_transposed ? strides[i] : SIZE(1), dilations[i]};
    frit_index_t padded = INDEX_ADD(dims[1 + i], INDEX_ADD(pads[0], pads[1]));
    frit_index_t room = INDEX_SUB(padded, frit_build_span(graph, sizes[i], dilations[i]));
    expect_whole_steps(step, room, out_windows[i].stride);
  }
}

// Takes from the first two operands their zero points, which are the last two, and returns the type
// of the sums. Padding is added after that, so it stands for the zero point.
static frit_dtype_t center_factors(frit_step_t *step) {
  frit_dtype_t dtype = frit_step_type(step, 0)->dtype;
  for (int i = 0; i < 2; i++) {
    frit_node_t *node = step->operands[i].node;
    FRIT_EXPECT(step,
                frit_dtype_is_float(node->dtype) ? frit_dtype_is_float(dtype)
                                                 : frit_arithmetic_is_integer(node->dtype) &&
                                                       (dtype == FRIT_I32 || dtype == FRIT_I64),
                "products of %s cannot be summed in %s", frit_dtype_name(node->dtype),
                frit_dtype_name(dtype));
    step->operands[i].node = frit_tosa_center(step, node, step->count - 2 + i, dtype);
  }
  return dtype;
}

// Weights lie as images do, or if depthwise are [spatial..., input, multiple].
void frit_tosa_convolution(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  bool is_depthwise = step->variant == FRIT_TOSA_DEPTHWISE;
  bool is_transposed = step->variant == FRIT_TOSA_TRANSPOSED;
  int count = step->variant == FRIT_TOSA_CONV3D ? 3 : 2, first = !is_depthwise;
  const frit_index_t *weight = frit_tosa_operand(step, 1, count + 2)->shape.dims;
  frit_conv_layout_t image = {0, count + 1, {count, {1, 2, 3}}};
  frit_convolution_t c = {image, image, image, SIZE(1),
                          .is_reversed = {is_transposed, is_transposed}};
  read_windows(step, count, weight + first, is_transposed, c.windows);
  frit_step_require_equal(step, step->operands[0].node->shape.dims[image.feature],
                          weight[first + count],
                          "the input has {0} channels, but the weights have {1}");
  frit_dtype_t dtype = center_factors(step);
  if (is_depthwise) {  // a group for each channel
    frit_index_t dims[] = {weight[0], weight[1], SIZE(1), INDEX_MUL(weight[2], weight[3])};
    step->operands[1] = frit_value_reshape(graph, step->operands[1], (frit_shape_t){4, dims});
    c.kernel = (frit_conv_layout_t){3, 2, {2, {0, 1}}};
    c.groups = weight[2];
  }
  frit_node_t *sum = frit_build_convolution(step, &c, dtype).node,
              *bias = frit_tosa_operand(step, 2, 1);
  frit_step_same_dtype(step, sum->dtype, bias->dtype);
  step->results[0].node = ADD(sum, frit_tosa_per_channel(step, bias, sum->shape));
}

void frit_tosa_matmul(frit_step_t *step) {
  const frit_index_t *a = frit_tosa_operand(step, 0, 3)->shape.dims;
  const frit_index_t *b = frit_tosa_operand(step, 1, 3)->shape.dims;
  frit_step_require_equal(step, a[0], b[0], "batches of sizes {0} and {1} must match");
  frit_step_require_equal(step, a[2], b[1], "contracting sizes {0} and {1} must match");
  frit_domain_t domain =
      frit_domain_of(step->graph, (frit_shape_t){4, (frit_index_t[]){a[0], a[1], b[2], a[2]}});
  const frit_index_t *v = domain.variables;
  frit_place_t lhs = {{v[0], v[1], v[3]}}, rhs = {{v[0], v[3], v[2]}};
  frit_dtype_t dtype = center_factors(step);
  step->results[0] = frit_build_product_sum(step->graph, &domain, 1, step->operands[0], &lhs,
                                            step->operands[1], &rhs, dtype);
}

static frit_node_t *fold_numbers(frit_step_t *step, frit_op_t op, frit_node_t *x, int axis_count) {
  frit_graph_t *graph = step->graph;
  if (frit_tosa_ignores_nan(step)) return frit_build_reduce_numbers(graph, op, x, axis_count);
  frit_node_t *terms = op == FRIT_OP_ADD ? frit_build_widen(graph, x) : x;
  return CONVERT(frit_build_reduce(graph, op, terms, axis_count), x->dtype);
}

// Integers are multiplied by a reciprocal of 31 bits.
static frit_node_t *average(frit_graph_t *graph, frit_node_t *sum, frit_index_t count) {
  if (frit_dtype_is_float(sum->dtype))
    return DIV(sum, CONVERT(frit_graph_index(graph, FRIT_I32, sum->shape, count), sum->dtype));
  frit_node_t *n = frit_graph_index(graph, FRIT_I64, sum->shape, count);
  frit_node_t *bits = SUB(INTEGER(n, 64), UNARY(CLZ, SUB(n, INTEGER(n, 1))));
  frit_node_t *reciprocal = DIV(BINARY(SHL, INTEGER(n, (1 << 30) + 1), bits), n);
  return CONVERT(frit_tosa_scale(graph, sum, reciprocal, ADD(bits, INTEGER(n, 30)), false),
                 FRIT_I32);
}

// Padding counts towards neither a maximum nor an average.
void frit_tosa_pool(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_window_t windows[4];
  windows[0] = windows[3] = (frit_window_t){SIZE(1), SIZE(1), SIZE(0), SIZE(0), SIZE(1), SIZE(1)};
  read_windows(step, 2, frit_step_list(step, "kernel", 2), false, windows + 1);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  frit_window_place_all(step, windows, x->shape, &domain, &place);
  if (step->variant == FRIT_OP_MAX) {
    frit_node_t *fill = SPLAT(x->dtype, RANK_0, frit_op_identity(FRIT_OP_MAX, x->dtype));
    x = frit_place_view(graph, &place, &domain, x,
                        frit_tosa_ignores_nan(step) ? REAL(fill, NAN) : fill);
    step->results[0].node = fold_numbers(step, FRIT_OP_MAX, x, domain.rank - 4);
    return;
  }
  frit_index_t count = SIZE(1);
  for (int axis = 1; axis < 3; axis++) {
    const frit_window_t *window = &windows[axis];
    frit_index_t start =
        INDEX_AFFINE(domain.variables[axis], window->stride->number, -window->low->number);
    frit_index_t end = INDEX_MIN(INDEX_ADD(start, window->size), x->shape.dims[axis]);
    count = INDEX_MUL(count, INDEX_SUB(end, INDEX_MAX(start, SIZE(0))));
  }
  frit_step_same_dtype(step, x->dtype, frit_step_type(step, 0)->dtype);
  x = frit_tosa_center(step, x, 1, FRIT_I32);
  x = frit_place_view(graph, &place, &domain, frit_build_widen(graph, x), NULL);
  x = average(graph, frit_build_sum(graph, x, domain.rank - 4), count);
  step->results[0].node = frit_tosa_narrow(step, x, 2);
}

// The axis stays, with size 1.
void frit_tosa_reduce(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  int rank = x->shape.rank, axis = frit_step_axis(step, "axis", rank);
  frit_shape_t shape = frit_shape_resize(graph, x->shape, axis, SIZE(1));
  x = fold_numbers(step, step->variant, frit_build_move_axis(graph, x, axis, rank - 1), 1);
  step->results[0].node = frit_graph_reshape(graph, x, shape);
}

// The first position that holds the maximum, which may be a NaN.
void frit_tosa_argmax(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  int last = x->shape.rank - 1;
  x = frit_build_move_axis(graph, x, frit_step_axis(step, "axis", last + 1), last);
  frit_node_t *best = REPEAT(fold_numbers(step, FRIT_OP_MAX, x, 1), x->shape);
  frit_dtype_t dtype = frit_step_type(step, 0)->dtype == FRIT_I64 ? FRIT_I64 : FRIT_I32;
  frit_node_t *positions = frit_build_iota(graph, dtype, x->shape, last);
  frit_node_t *is_best = OR(EQ(x, best), AND(NE(x, x), NE(best, best)));
  step->results[0].node = frit_build_reduce(
      graph, FRIT_OP_MIN, SELECT(is_best, positions, REAL(positions, INFINITY)), 1);
}

// Position p of the result lies at (p * denominator + offset) / numerator in the input. Integers
// are weighted by whole steps of 1 / numerator, and the sum is not divided.
void frit_tosa_resize(frit_step_t *step) {
  static const char *const modes[] = {"NEAREST_NEIGHBOR", "BILINEAR", NULL};
  frit_graph_t *graph = step->graph;
  frit_node_t *x = frit_tosa_operand(step, 0, 4);
  bool is_bilinear = frit_step_choice(step, "mode", NULL, modes);
  frit_index_t *scales = frit_step_sizes(step, step->operands[1].node, 4);
  frit_index_t *offsets = frit_step_sizes(step, step->operands[2].node, 2);
  frit_index_t *borders = frit_step_sizes(step, step->operands[3].node, 2);
  for (int i = 0; i < 4; i++) scales[i] = frit_step_positive(step, scales[i], "scale");
  frit_domain_t domain = {0};
  frit_index_t units[2], points[2], lasts[2];
  frit_domain_add(graph, &domain, x->shape.dims[0]);
  for (int i = 0; i < 2; i++, scales += 2) {
    frit_step_require_at_most(step, SIZE(1), x->shape.dims[1 + i], "the image is empty");
    units[i] = scales[0];
    lasts[i] = LAST(x->shape.dims[1 + i]);
    frit_index_t room = INDEX_ADD(INDEX_MUL(lasts[i], units[i]), INDEX_SUB(borders[i], offsets[i]));
    frit_step_require_at_most(step, SIZE(0), room, "the offset and the border leave no pixel");
    expect_whole_steps(step, room, scales[1]);
    frit_index_t size = INDEX_AFFINE(INDEX_DIV(room, scales[1]), 1, 1);
    frit_index_t position = frit_domain_add(graph, &domain, size);
    points[i] = INDEX_ADD(INDEX_MUL(position, scales[1]), offsets[i]);
    if (!is_bilinear) points[i] = INDEX_ADD(points[i], INDEX_DIV(units[i], SIZE(2)));
  }
  frit_domain_add(graph, &domain, x->shape.dims[3]);

  frit_dtype_t dtype = x->dtype;
  if (is_bilinear && !frit_dtype_is_float(dtype)) dtype = dtype == FRIT_I8 ? FRIT_I32 : FRIT_I64;
  frit_place_t place = frit_place_of(&domain);
  frit_node_t *sum = NULL;
  for (int corner = 0; corner < (is_bilinear ? 4 : 1); corner++) {
    int sides[] = {corner / 2, corner % 2};
    for (int i = 0; i < 2; i++) {
      frit_index_t at = INDEX_AFFINE(INDEX_DIV(points[i], units[i]), 1, sides[i]);
      place.at[1 + i] = INDEX_CLAMP(at, SIZE(0), lasts[i]);
    }
    frit_node_t *term =
        CONVERT(frit_place_view(graph, &place, &domain, x, NULL), frit_build_sum_dtype(dtype));
    for (int i = 0; is_bilinear && i < 2; i++) {
      frit_index_t part = INDEX_MOD(points[i], units[i]);
      frit_node_t *weight = frit_graph_index(graph, term->dtype, term->shape,
                                             sides[i] ? part : INDEX_SUB(units[i], part));
      if (frit_dtype_is_float(dtype))
        weight = DIV(weight, frit_graph_index(graph, term->dtype, term->shape, units[i]));
      term = BINARY(MUL, term, weight);
    }
    sum = sum ? ADD(sum, term) : term;
  }
  step->results[0].node = CONVERT(sum, dtype);
}
