// The table of TOSA's ops, and those of them that only move elements or are StableHLO's in other
// words.
#include "import/tosa.h"

#include "import/structured.h"
#include "import/traits.h"

frit_node_t *frit_tosa_operand(const frit_step_t *step, int operand, int rank) {
  frit_node_t *node = step->operands[operand].node;
  FRIT_EXPECT(step, node->shape.rank == rank, "operand %d must have rank %d, not %d", operand, rank,
              node->shape.rank);
  FRIT_EXPECT(step, !step->operands[operand].imaginary, "operand %d is complex", operand);
  return node;
}

static void import_dimension(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = step->operands[0].node->shape;
  step->results[0].node = frit_graph_index(graph, FRIT_I64, VECTOR(SIZE(1)),
                                           shape.dims[frit_step_axis(step, "axis", shape.rank)]);
}

// One size may be -1, for whatever the others leave.
static void import_reshape(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  int rank = frit_step_type(step, 0)->rank, open = -1;
  frit_index_t *dims = frit_step_sizes(step, step->operands[1].node, rank);
  frit_index_t count = frit_shape_elements(graph, x->shape), others = SIZE(1);
  for (int axis = 0; axis < rank; axis++) {
    if (open < 0 && frit_index_equals(dims[axis], -1)) {
      open = axis;
      continue;
    }
    frit_step_nonnegative(step, dims[axis], "size");
    others = INDEX_MUL(others, dims[axis]);
  }
  if (open >= 0) dims[open] = INDEX_DIV(count, INDEX_MAX(others, SIZE(1)));
  step->results[0].node = frit_build_reshape(step, x, (frit_shape_t){rank, dims});
}

static void import_reverse(frit_step_t *step) {
  int axis = frit_step_axis(step, "axis", step->operands[0].node->shape.rank);
  step->results[0] = frit_value_reverse(step->graph, step->operands[0], UINT64_C(1) << axis);
}

// A size of -1 reaches to the end.
static void import_slice(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_index_t *starts = frit_step_sizes(step, step->operands[1].node, x->shape.rank);
  frit_index_t *sizes = frit_step_sizes(step, step->operands[2].node, x->shape.rank);
  for (int axis = 0; axis < x->shape.rank; axis++) {
    frit_index_t rest = INDEX_SUB(x->shape.dims[axis], starts[axis]);
    frit_index_t size = frit_index_equals(sizes[axis], -1) ? rest : sizes[axis];
    frit_step_nonnegative(step, starts[axis], "start");
    frit_step_nonnegative(step, size, "size");
    frit_step_require_at_most(step, size, rest, "the size is {0}, but {1} follow the start");
    x = frit_graph_slice(graph, x, axis, starts[axis], size);
  }
  step->results[0].node = x;
}

static void import_pad(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node, *fill = frit_step_single(step, step->operands[2].node);
  frit_step_same_dtype(step, x->dtype, fill->dtype);
  frit_index_t *pads = frit_step_sizes(step, step->operands[1].node, 2 * x->shape.rank);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < x->shape.rank; axis++, pads += 2) {
    frit_step_nonnegative(step, INDEX_MIN(pads[0], pads[1]), "padding");
    frit_place_padded(step, &place, &domain, x->shape.dims[axis], SIZE(1), pads[0], pads[1]);
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, x, fill);
}

static void import_tile(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_index_t *multiples = frit_step_sizes(step, step->operands[1].node, x->shape.rank);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    frit_step_nonnegative(step, multiples[axis], "multiple");
    frit_index_t size = x->shape.dims[axis];
    frit_index_t at = frit_domain_add(graph, &domain, INDEX_MUL(size, multiples[axis]));
    place.at[axis] =
        frit_index_equals(multiples[axis], 1) ? at : INDEX_MOD(at, INDEX_MAX(size, SIZE(1)));
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, x, NULL);
}

static void import_gather(frit_step_t *step) {
  for (int i = 0; i < 2; i++) frit_tosa_operand(step, i, 3 - i);
  step->results[0].node = frit_build_index_select(step, 1, 1);
}

static void import_scatter(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = frit_tosa_operand(step, 0, 3), *indices = frit_tosa_operand(step, 1, 2);
  FRIT_EXPECT(step, frit_dtype_kind(indices->dtype) == FRIT_KIND_SIGNED,
              "indices must be integers");
  frit_step_same_dtype(step, x->dtype, step->operands[2].node->dtype);
  frit_index_t dims[] = {x->shape.dims[0], indices->shape.dims[1], x->shape.dims[2]};
  frit_shape_t shape = frit_shape(graph, 3, dims);
  frit_domain_t domain = frit_domain_of(graph, shape);
  frit_place_t place = frit_place_of(&domain);
  indices = frit_step_conform(step, indices, (frit_shape_t){2, dims});
  frit_index_t row = frit_index_data(graph, REPEAT(indices, shape));
  frit_place_spaced(graph, &place, 1, row, x->shape.dims[1], SIZE(1));
  step->results[0] = frit_value_overwrite(graph, &place, &domain, step->operands[0],
                                          frit_step_conform_value(step, step->operands[2], shape));
}

// The inverse is not scaled, so it is the forward transform with the parts exchanged.
static void import_fft(frit_step_t *step) {
  bool is_inverse = step->count == 2 && frit_step_integer(step, "inverse");
  const frit_index_t *lengths = frit_tosa_operand(step, 0, 3)->shape.dims + 1;
  FRIT_SUPPORT(step, frit_index_is_constant(lengths[0]) && frit_index_is_constant(lengths[1]),
               "the height and width must be static");
  frit_value_t signal = {step->operands[is_inverse].node};
  if (step->count == 2) signal.imaginary = step->operands[!is_inverse].node;
  frit_value_t spectrum =
      frit_build_fft(step, signal, step->count == 2 ? FRIT_FFT : FRIT_RFFT, 2, lengths);
  step->results[is_inverse] = (frit_value_t){spectrum.node};
  step->results[!is_inverse] = (frit_value_t){spectrum.imaginary};
}

// The branches' arguments are bound first, which makes them like any other value from outside.
static void import_if(frit_step_t *step) {
  FRIT_EXPECT(step, step->count && step->operands[0].node, "expected a condition");
  frit_step_same_dtype(step, FRIT_I1, frit_value_dtype(step->operands[0]));
  frit_mlir_region_t regions[] = {step->op->regions[0], step->op->regions[1]};
  for (frit_mlir_region_t *region = regions; region < regions + 2; region++) {
    FRIT_EXPECT(step, region->argument_count == step->count - 1,
                "a branch takes %d arguments, but is given %d", region->argument_count,
                step->count - 1);
    for (int i = 0; i < region->argument_count; i++)
      step->frame->values[region->arguments[i]->number] =
          frit_step_declare(step, step->operands[1 + i], region->arguments[i]->type, "an argument");
    region->argument_count = 0;
  }
  frit_build_case(step, regions, frit_step_single(step, step->operands[0].node));
}

enum { ORDERED = INTEGER | FLOAT, ALL = BOOL | ORDERED };

// clang-format off
#define OP(name, import, variant, operands, results, ...) \
  {"tosa." name, import, variant, operands, results, STORED | __VA_ARGS__}
#define ONE(name, op, kinds) OP(name, frit_import_map, FRIT_OP_##op, 1, 1, kinds)
#define TWO(name, op, ...) OP(name, frit_tosa_map, FRIT_OP_##op, 2, 1, __VA_ARGS__)
#define REDUCE(name, op, kinds, others) \
  OP("reduce_" name, frit_tosa_reduce, FRIT_OP_##op, 1, 1, kinds, "axis" others)
#define CONVOLUTION(name, id, others) \
  OP(name, frit_tosa_convolution, FRIT_TOSA_##id, 5, 1, ORDERED, "stride acc_type local_bound " others)

// name, importer, variant, operands, results, traits, attributes, regions
const frit_rule_t frit_tosa_rules[] = {
  ONE("abs", ABS, ORDERED), ONE("bitwise_not", NOT, INTEGER), ONE("logical_not", NOT, BOOL),
  ONE("clz", CLZ, INTEGER), ONE("ceil", CEIL, FLOAT), ONE("floor", FLOOR, FLOAT),
  ONE("cos", COS, FLOAT), ONE("sin", SIN, FLOAT), ONE("exp", EXP, FLOAT), ONE("log", LOG, FLOAT),
  ONE("rsqrt", RSQRT, FLOAT), ONE("erf", ERF, FLOAT), ONE("sigmoid", LOGISTIC, FLOAT),
  ONE("tanh", TANH, FLOAT),
  TWO("add", ADD, ORDERED), TWO("sub", SUB, ORDERED), TWO("intdiv", DIV, INTEGER), TWO("pow", POW, FLOAT),
  TWO("maximum", MAX, ORDERED, "nan_mode"), TWO("minimum", MIN, ORDERED, "nan_mode"),
  TWO("bitwise_and", AND, INTEGER), TWO("bitwise_or", OR, INTEGER), TWO("bitwise_xor", XOR, INTEGER),
  TWO("logical_and", AND, BOOL), TWO("logical_or", OR, BOOL), TWO("logical_xor", XOR, BOOL),
  TWO("logical_left_shift", SHL, INTEGER), TWO("logical_right_shift", SHR_LOGICAL, INTEGER),
  OP("arithmetic_right_shift", frit_tosa_shift, 0, 2, 1, INTEGER, "round"),
  OP("equal", frit_tosa_compare, FRIT_OP_EQ, 2, 1, ALL),
  OP("greater", frit_tosa_compare, FRIT_OP_LT, 2, 1, ORDERED),
  OP("greater_equal", frit_tosa_compare, FRIT_OP_LE, 2, 1, ORDERED),
  OP("select", frit_tosa_select, 0, 3, 1, BOOL),
  OP("reciprocal", frit_import_arith, FRIT_ARITH_RECIPROCAL, 1, 1, FLOAT),
  OP("clamp", frit_tosa_clamp, 0, 1, 1, ORDERED, "min_val max_val nan_mode"),
  OP("mul", frit_tosa_multiply, 0, 3, 1, ORDERED),
  OP("negate", frit_tosa_negate, 0, 3, 1, ORDERED),
  OP("table", frit_tosa_table, 0, 2, 1, INTEGER),
  OP("cast", frit_tosa_cast, 0, 1, 1, ALL),
  OP("rescale", frit_tosa_rescale, 0, 5, 1, INTEGER,
   "scale32 rounding_mode per_channel input_unsigned output_unsigned"),
  OP("apply_scale", frit_tosa_apply_scale, 0, 3, 1, INTEGER | LANES, "rounding_mode"),

  CONVOLUTION("conv2d", CONV2D, "pad dilation"), CONVOLUTION("conv3d", CONV3D, "pad dilation"),
  CONVOLUTION("depthwise_conv2d", DEPTHWISE, "pad dilation"),
  CONVOLUTION("transpose_conv2d", TRANSPOSED, "out_pad"),
  OP("matmul", frit_tosa_matmul, 0, 4, 1, ORDERED),
  OP("avg_pool2d", frit_tosa_pool, FRIT_OP_ADD, 3, 1, ORDERED, "kernel stride pad acc_type"),
  OP("max_pool2d", frit_tosa_pool, FRIT_OP_MAX, 1, 1, ORDERED, "kernel stride pad nan_mode"),
  REDUCE("all", AND, BOOL, ""), REDUCE("any", OR, BOOL, ""),
  REDUCE("sum", ADD, ORDERED, ""), REDUCE("product", MUL, ORDERED, ""),
  REDUCE("max", MAX, ORDERED, " nan_mode"), REDUCE("min", MIN, ORDERED, " nan_mode"),
  OP("argmax", frit_tosa_argmax, 0, 1, 1, ORDERED, "axis nan_mode"),
  OP("resize", frit_tosa_resize, 0, 4, 1, ORDERED, "mode"),
  OP("fft2d", import_fft, 0, 2, 2, FLOAT | ALIKE, "inverse local_bound"),
  OP("rfft2d", import_fft, 0, 1, 2, FLOAT, "local_bound"),

  OP("const", frit_import_constant, 0, 0, 1, ALL, "values"),
  OP("identity", frit_import_identity, 0, 1, 1, ALL),
  OP("concat", frit_import_concatenate, 0, MANY, 1, ALL, "axis"),
  OP("pad", import_pad, 0, 3, 1, ALL),
  OP("reshape", import_reshape, 0, 2, 1, ALL),
  OP("reverse", import_reverse, 0, 1, 1, ALL, "axis"),
  OP("slice", import_slice, 0, 3, 1, ALL),
  OP("tile", import_tile, 0, 2, 1, ALL),
  OP("transpose", frit_import_transpose, 0, 1, 1, ALL, "perms"),
  OP("gather", import_gather, 0, 2, 1, ALL),
  OP("scatter", import_scatter, 0, 3, 1, ALL),
  OP("cond_if", import_if, 0, MANY, MANY, ANY, NULL, 2),
  OP("while_loop", frit_import_while, FRIT_VARIANT_ANY_RANK, MANY, MANY, ANY, NULL, 2),

  // All but the first come from the draft of TOSA 1.1, and let sizes follow from other sizes.
  OP("const_shape", frit_import_constant, 0, 0, 1, ALL, "values"),
  OP("dim", import_dimension, 0, 1, 1, ALL, "axis"),
  OP("concat_shape", frit_import_concatenate, 0, MANY, 1, INTEGER),
  TWO("add_shape", ADD, INTEGER), TWO("sub_shape", SUB, INTEGER), TWO("mul_shape", MUL, INTEGER),
  TWO("div_floor_shape", DIV, INTEGER), TWO("mod_shape", REM, INTEGER),
  TWO("max_shape", MAX, INTEGER), TWO("min_shape", MIN, INTEGER),
  {NULL},
};
// clang-format on
