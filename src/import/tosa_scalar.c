// TOSA's ops that work element by element, with its zero points, fixed-point scaling and tables.
#include "import/tosa.h"

frit_node_t *frit_tosa_per_channel(frit_step_t *step, frit_node_t *node, frit_shape_t shape) {
  if (!shape.rank) return frit_step_single(step, node);
  return frit_build_broadcast(step, node, shape, (int[]){shape.rank - 1});
}

static frit_dtype_t unsigned_if(frit_dtype_t dtype, bool is_unsigned) {
  return is_unsigned ? frit_dtype_integer(frit_dtype_size(dtype), false) : dtype;
}

// The zero point of integers of this type, which the op may read as unsigned. NULL if it must be 0.
static frit_node_t *zero_point(frit_step_t *step, int operand, frit_dtype_t dtype,
                               frit_shape_t shape) {
  frit_graph_t *graph = step->graph;
  frit_node_t *zero = frit_step_single(step, frit_tosa_operand(step, operand, 1));
  if (unsigned_if(zero->dtype, true) != dtype || frit_dtype_is_float(zero->dtype))
    frit_step_same_dtype(step, dtype, zero->dtype);
  zero = CONVERT(zero, dtype);
  uint64_t bits;
  bool is_known = frit_step_evaluate(step, zero, &bits);
  if (is_known && frit_scalar_to_double(dtype, bits) == 0) return NULL;
  FRIT_EXPECT(
      step,
      !is_known || dtype == FRIT_I8 || dtype == FRIT_U8 || (dtype == FRIT_U16 && bits == 32768),
      "the zero point of %s must be 0", frit_dtype_name(dtype));
  return frit_dtype_is_float(dtype) ? NULL : REPEAT(zero, shape);
}

frit_node_t *frit_tosa_center(frit_step_t *step, frit_node_t *node, int zero, frit_dtype_t wide) {
  frit_graph_t *graph = step->graph;
  frit_node_t *offset = zero_point(step, zero, node->dtype, node->shape);
  if (frit_dtype_is_float(node->dtype)) return node;
  FRIT_EXPECT(step, frit_dtype_bits(node->dtype) <= frit_dtype_bits(wide),
              "is not defined for elements of type %s", frit_dtype_name(node->dtype));
  node = CONVERT(node, wide);
  return offset ? SUB(node, CONVERT(offset, wide)) : node;
}

frit_node_t *frit_tosa_narrow(frit_step_t *step, frit_node_t *node, int zero) {
  frit_graph_t *graph = step->graph;
  frit_dtype_t stored = frit_step_type(step, 0)->dtype;
  frit_dtype_t dtype = unsigned_if(stored, frit_step_integer_or(step, "output_unsigned", 0));
  frit_node_t *offset = zero_point(step, zero, dtype, node->shape);
  if (offset) node = ADD(node, CONVERT(offset, node->dtype));
  if (!frit_dtype_is_float(dtype) && frit_dtype_bits(dtype) < frit_dtype_bits(node->dtype)) {
    int64_t low = frit_scalar_to_int(dtype, frit_op_identity(FRIT_OP_MAX, dtype));
    int64_t high = frit_scalar_to_int(dtype, frit_op_identity(FRIT_OP_MIN, dtype));
    node = BINARY(MAX, node, INTEGER(node, low));
    node = BINARY(MIN, node, INTEGER(node, high));
  }
  return CONVERT(node, stored);
}

frit_node_t *frit_tosa_scale(frit_graph_t *graph, frit_node_t *value, frit_node_t *multiplier,
                             frit_node_t *shift, bool rounds_twice) {
  value = CONVERT(value, FRIT_I64);
  shift = CONVERT(shift, FRIT_I64);
  frit_node_t *one = INTEGER(shift, 1), *zero = INTEGER(shift, 0);
  // A shift of 0 asks for no rounding, and gets none because 1 << -1 is 0.
  frit_node_t *round = BINARY(SHL, one, SUB(shift, one));
  if (rounds_twice) {
    frit_node_t *first = SELECT(LT(INTEGER(shift, 31), shift), INTEGER(shift, 1 << 30), zero);
    round = SELECT(LT(value, zero), SUB(round, first), ADD(round, first));
  }
  frit_node_t *product = BINARY(MUL, value, CONVERT(multiplier, FRIT_I64));
  return BINARY(SHR_ARITHMETIC, ADD(product, round), shift);
}

bool frit_tosa_ignores_nan(const frit_step_t *step) {
  static const char *const modes[] = {"PROPAGATE", "IGNORE", NULL};
  return frit_step_choice(step, "nan_mode", modes[0], modes) &&
         frit_dtype_is_float(step->operands[0].node->dtype);
}

// Broadcasts the first `count` operands, which have one rank. The last two have one element type.
static void broadcast(frit_step_t *step, int count, frit_node_t **out_nodes) {
  for (int i = 1; i < count; i++) frit_tosa_operand(step, i, step->operands[0].node->shape.rank);
  frit_step_broadcast(step, count);
  for (int i = 0; i < count; i++) out_nodes[i] = step->operands[i].node;
  frit_step_same_dtype(step, out_nodes[count - 2]->dtype, out_nodes[count - 1]->dtype);
}

static frit_node_t *combine(frit_step_t *step, frit_op_t op, frit_node_t *a, frit_node_t *b) {
  frit_graph_t *graph = step->graph;
  frit_node_t *result = frit_graph_binary(graph, op, a, b);
  return frit_tosa_ignores_nan(step) ? SELECT(NE(a, a), b, SELECT(NE(b, b), a, result)) : result;
}

void frit_tosa_map(frit_step_t *step) {
  frit_node_t *x[2];
  broadcast(step, 2, x);
  step->results[0].node = combine(step, step->variant, x[0], x[1]);
}

// TOSA asks whether the first is greater, and Graph whether it is less.
void frit_tosa_compare(frit_step_t *step) {
  frit_node_t *x[2];
  broadcast(step, 2, x);
  step->results[0].node = frit_graph_binary(step->graph, step->variant, x[1], x[0]);
}

void frit_tosa_select(frit_step_t *step) {
  frit_node_t *x[3];
  broadcast(step, 3, x);
  step->results[0].node = frit_graph_select(step->graph, x[0], x[1], x[2]);
}

void frit_tosa_clamp(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  FRIT_EXPECT(step,
              frit_step_real_or(step, "min_val", NAN) <= frit_step_real_or(step, "max_val", NAN),
              "expected a min_val that is at most its max_val");
  for (int side = 0; side < 2; side++) {
    const char *name = side ? "max_val" : "min_val";
    frit_node_t *bound = frit_dtype_is_float(x->dtype) ? REAL(x, frit_step_real_or(step, name, 0))
                                                       : INTEGER(x, frit_step_integer(step, name));
    x = combine(step, side ? FRIT_OP_MIN : FRIT_OP_MAX, x, bound);
  }
  step->results[0].node = x;
}

void frit_tosa_cast(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_dtype_t dtype = frit_mlir_part_dtype(frit_step_type(step, 0)->dtype);
  if (frit_dtype_is_float(x->dtype) && frit_arithmetic_is_integer(dtype)) x = UNARY(ROUND_EVEN, x);
  step->results[0].node = CONVERT(x, dtype);
}

// Rounding adds the last bit that is shifted out.
void frit_tosa_shift(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x[2];
  broadcast(step, 2, x);
  frit_node_t *result = BINARY(SHR_ARITHMETIC, x[0], x[1]), *one = INTEGER(result, 1);
  if (frit_step_integer(step, "round"))
    result = ADD(result, AND(BINARY(SHR_LOGICAL, x[0], SUB(x[1], one)), one));
  step->results[0].node = result;
}

void frit_tosa_multiply(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x[2], *shift = frit_step_single(step, frit_tosa_operand(step, 2, 1));
  broadcast(step, 2, x);
  frit_step_same_dtype(step, FRIT_I8, shift->dtype);
  frit_dtype_t dtype = x[0]->dtype;
  uint64_t bits;
  bool is_known = frit_step_evaluate(step, shift, &bits);
  FRIT_EXPECT(step, !is_known || bits <= (dtype == FRIT_I32 ? 63 : 0),
              "the shift must be from 0 to 63 for i32, and otherwise 0");
  if (dtype == FRIT_I32 && (!is_known || bits)) {
    shift = REPEAT(shift, x[0]->shape);
    step->results[0].node = CONVERT(frit_tosa_scale(graph, x[0], x[1], shift, false), dtype);
    return;
  }
  if (!frit_dtype_is_float(dtype) && frit_step_type(step, 0)->dtype == FRIT_I32) dtype = FRIT_I32;
  step->results[0].node = BINARY(MUL, CONVERT(x[0], dtype), CONVERT(x[1], dtype));
}

void frit_tosa_negate(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  frit_step_same_dtype(step, x->dtype, frit_step_type(step, 0)->dtype);
  x = frit_tosa_center(step, x, 1, x->dtype == FRIT_I64 ? FRIT_I64 : FRIT_I32);
  step->results[0].node = frit_tosa_narrow(step, NEG(x), 2);
}

// Inexact rounding may be done in any way that is as near as single rounding.
static bool rounds_twice(const frit_step_t *step) {
  static const char *const modes[] = {"DOUBLE_ROUND", "SINGLE_ROUND", "INEXACT_ROUND", NULL};
  return !frit_step_choice(step, "rounding_mode", NULL, modes);
}

void frit_tosa_rescale(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node, *factors[2];
  bool is_scale32 = frit_step_integer(step, "scale32");
  bool is_per_channel = frit_step_integer(step, "per_channel");
  FRIT_EXPECT(step, frit_arithmetic_is_integer(frit_step_type(step, 0)->dtype),
              "the result must be of integers");
  FRIT_EXPECT(step, is_scale32 || !rounds_twice(step), "DOUBLE_ROUND needs scale32");
  FRIT_EXPECT(step, !is_scale32 || x->dtype != FRIT_I64, "i48 cannot be scaled with scale32");
  FRIT_EXPECT(step, !is_per_channel || x->shape.rank, "per_channel needs a rank of at least 1");
  for (int i = 0; i < 2; i++) {
    frit_node_t *factor = frit_tosa_operand(step, 1 + i, 1);
    frit_step_same_dtype(step, i ? FRIT_I8 : is_scale32 ? FRIT_I32 : FRIT_I16, factor->dtype);
    frit_step_require_equal(step, is_per_channel ? x->shape.dims[x->shape.rank - 1] : SIZE(1),
                            factor->shape.dims[0], "expected {0} multipliers and shifts, not {1}");
    factors[i] = frit_tosa_per_channel(step, factor, x->shape);
  }
  x = CONVERT(x, unsigned_if(x->dtype, frit_step_integer(step, "input_unsigned")));
  x = frit_tosa_center(step, x, 3, x->dtype == FRIT_I64 ? FRIT_I64 : FRIT_I32);
  x = frit_tosa_scale(graph, x, factors[0], factors[1], rounds_twice(step));
  step->results[0].node = frit_tosa_narrow(step, CONVERT(x, FRIT_I32), 4);
}

// What is left of a rescale once it is lowered to Linalg.
void frit_tosa_apply_scale(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x[3];
  for (int i = 0; i < 3; i++) {
    x[i] = frit_step_spread(step, step->operands[i].node, step->operands[0].node->shape);
    FRIT_EXPECT(step, frit_arithmetic_is_integer(x[i]->dtype), "operand %d must be an integer", i);
  }
  step->results[0].node =
      CONVERT(frit_tosa_scale(graph, x[0], x[1], x[2], rounds_twice(step)), FRIT_I32);
}

static frit_node_t *look_up(frit_graph_t *graph, frit_node_t *table, frit_node_t *x, int middle) {
  frit_index_t at = INDEX_AFFINE(frit_index_data(graph, x), 1, middle);
  return frit_graph_view(graph, table, (frit_access_t){x->shape, 1, &at}, NULL);
}

// The top 9 bits of an i16 pick two entries, and the other 7 interpolate between them.
void frit_tosa_table(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node, *table = frit_tosa_operand(step, 1, 1);
  FRIT_EXPECT(step, x->dtype == FRIT_I8 || x->dtype == FRIT_I16, "the input must be of i8 or i16");
  frit_step_same_dtype(step, x->dtype, table->dtype);
  frit_step_require_equal(step, SIZE(x->dtype == FRIT_I8 ? 256 : 513), table->shape.dims[0],
                          "the table must have {0} entries, not {1}");
  if (x->dtype == FRIT_I8) {
    step->results[0].node = look_up(graph, table, x, 128);
    return;
  }
  x = CONVERT(x, FRIT_I32);
  frit_node_t *top = BINARY(SHR_ARITHMETIC, x, INTEGER(x, 7));
  frit_node_t *base = CONVERT(look_up(graph, table, top, 256), FRIT_I32);
  frit_node_t *slope = SUB(CONVERT(look_up(graph, table, top, 257), FRIT_I32), base);
  step->results[0].node =
      ADD(BINARY(SHL, base, INTEGER(x, 7)), BINARY(MUL, slope, AND(x, INTEGER(x, 127))));
}
