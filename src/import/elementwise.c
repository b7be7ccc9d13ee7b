// Ops that work element by element: arithmetic, comparisons and conversions.
#include "import/rules.h"

frit_value_t frit_build_map(frit_graph_t *graph, frit_op_t op, const frit_value_t *operands) {
  if (operands[0].imaginary) return frit_build_complex_map(graph, op, operands);
  if (frit_op_info(op)->operand_count == 1)
    return (frit_value_t){frit_graph_unary(graph, op, operands[0].node)};
  return (frit_value_t){frit_graph_binary(graph, op, operands[0].node, operands[1].node)};
}

frit_value_t frit_build_binary(frit_graph_t *graph, frit_op_t op, frit_value_t a, frit_value_t b) {
  return frit_build_map(graph, op, (frit_value_t[]){a, b});
}

void frit_import_map(frit_step_t *step) {
  step->results[0] = frit_build_map(step->graph, step->variant, step->operands);
}

void frit_import_square(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node, *y = step->operands[0].imaginary;
  if (!y) {
    step->results[0].node = BINARY(MUL, x, x);
    return;
  }
  // The factored form neither cancels nor overflows early; on the diagonals the part is exactly 0.
  frit_node_t *is_diagonal = AND(EQ(ABS(x), ABS(y)), LT(ABS(x), REAL(x, INFINITY)));
  frit_node_t *product = MUL(x, y);
  step->results[0].node = SELECT(is_diagonal, REAL(x, 0), MUL(SUB(x, y), ADD(x, y)));
  step->results[0].imaginary = ADD(product, product);
}

frit_node_t *frit_build_order_key(frit_graph_t *graph, frit_node_t *node) {
  if (!frit_dtype_is_float(node->dtype)) return node;
  if (frit_dtype_bits(node->dtype) < 16) node = CONVERT(node, FRIT_F32);
  frit_node_t *bits = BITCAST(node, frit_dtype_integer(frit_dtype_size(node->dtype), true));
  frit_node_t *sign = BINARY(SHR_ARITHMETIC, bits, INTEGER(bits, frit_dtype_bits(bits->dtype) - 1));
  return BINARY(XOR, bits, BINARY(SHR_LOGICAL, sign, INTEGER(bits, 1)));
}

frit_node_t *frit_build_compare(frit_graph_t *graph, frit_op_t op, frit_value_t a, frit_value_t b) {
  if (!a.imaginary) return frit_graph_binary(graph, op, a.node, b.node);
  frit_node_t *second = frit_graph_binary(graph, op, a.imaginary, b.imaginary);
  return SELECT(EQ(a.node, b.node), second, frit_graph_binary(graph, op, a.node, b.node));
}

void frit_import_compare(frit_step_t *step) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE", NULL};
  static const frit_op_t ops[] = {FRIT_OP_EQ, FRIT_OP_NE, FRIT_OP_LT,
                                  FRIT_OP_LE, FRIT_OP_LT, FRIT_OP_LE};
  enum { NOTYPE, FLOAT, TOTALORDER, SIGNED, UNSIGNED };
  static const char *const types[] = {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", NULL};
  int direction = frit_step_choice(step, "comparison_direction", NULL, directions);
  int type = frit_step_choice(step, "compare_type", "NOTYPE", types);
  bool is_swapped = directions[direction][0] == 'G';
  frit_value_t a = step->operands[is_swapped], b = step->operands[!is_swapped];
  frit_dtype_t dtype = frit_value_dtype(a);
  frit_dtype_kind_t kind = frit_dtype_kind(dtype);
  int natural = kind >= FRIT_KIND_FLOAT ? FLOAT : kind == FRIT_KIND_SIGNED ? SIGNED : UNSIGNED;
  FRIT_EXPECT(step,
              type == NOTYPE || type == natural || (type == TOTALORDER && kind == FRIT_KIND_FLOAT),
              "a %s comparison does not apply to %s", types[type], frit_dtype_name(dtype));
  if (type == TOTALORDER) {
    a.node = frit_build_order_key(step->graph, a.node);
    b.node = frit_build_order_key(step->graph, b.node);
  }
  step->results[0].node = frit_build_compare(step->graph, ops[direction], a, b);
}

void frit_import_select(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *condition = step->operands[0].node;
  frit_node_t *a = step->operands[1].node, *b = step->operands[2].node;
  frit_step_same_dtype(step, a->dtype, b->dtype);
  condition = frit_step_spread(step, condition, a->shape);
  step->results[0].node = SELECT(condition, a, frit_step_conform(step, b, a->shape));
}

void frit_import_clamp(frit_step_t *step) {
  frit_value_t value = step->operands[1];
  for (int side = 0; side <= 2; side += 2) {
    frit_value_t bound = step->operands[side];
    frit_step_same_elements(step, value, bound);
    bound = frit_value_spread(step, bound, value.node->shape);
    value = frit_build_binary(step->graph, side ? FRIT_OP_MIN : FRIT_OP_MAX, value, bound);
  }
  step->results[0] = value;
}

void frit_import_convert(frit_step_t *step) {
  step->results[0] = frit_value_convert(step->graph, step->operands[0], frit_step_dtype(step, 0));
}

void frit_import_is_finite(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x =
      frit_build_widen(graph, step->operands[0].node);  // some small floats have no infinity
  step->results[0].node = LT(ABS(x), REAL(x, INFINITY));
}

void frit_import_complex(frit_step_t *step) {
  frit_dtype_t dtype = step->operands[0].node->dtype;
  FRIT_EXPECT(step, dtype == FRIT_F32 || dtype == FRIT_F64, "the parts must be f32 or f64, not %s",
              frit_dtype_name(dtype));
  step->results[0] = (frit_value_t){step->operands[0].node, step->operands[1].node};
}

// The variant is 0 for the real part and 1 for the imaginary one.
void frit_import_part(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t value = step->operands[0];
  step->results[0].node = step->variant ? frit_value_imaginary(graph, value) : value.node;
}

static frit_dtype_t unsigned_dtype(frit_step_t *step, int bits) {
  FRIT_SUPPORT(step, !(bits & (bits - 1)), "%d-bit elements cannot be split or joined", bits);
  if (bits < 8) return bits == 1 ? FRIT_I1 : bits == 2 ? FRIT_U2 : FRIT_U4;
  return frit_dtype_integer((size_t)bits / 8, false);
}

static frit_node_t *reinterpret(frit_graph_t *graph, frit_node_t *node, frit_dtype_t dtype) {
  return node->dtype == dtype ? node : BITCAST(node, dtype);
}

// Splits each element along a new last axis, low bits first.
static frit_node_t *split_bits(frit_step_t *step, frit_node_t *node, int bits) {
  frit_graph_t *graph = step->graph;
  int wide = frit_dtype_bits(node->dtype);
  node = reinterpret(graph, node, unsigned_dtype(step, wide));
  frit_domain_t domain = frit_domain_of(graph, node->shape);
  frit_index_t piece = frit_domain_add(graph, &domain, SIZE(wide / bits));
  node = REPEAT(node, frit_domain_shape(graph, &domain));
  frit_node_t *shift =
      frit_graph_index(graph, node->dtype, node->shape, INDEX_AFFINE(piece, bits, 0));
  node = AND(BINARY(SHR_LOGICAL, node, shift), INTEGER(node, (INT64_C(1) << bits) - 1));
  return CONVERT(node, unsigned_dtype(step, bits));
}

static frit_node_t *join_bits(frit_step_t *step, frit_node_t *node, int bits) {
  frit_graph_t *graph = step->graph;
  int narrow = frit_dtype_bits(node->dtype), last = node->shape.rank - 1;
  FRIT_EXPECT(step, last >= 0 && frit_index_equals(node->shape.dims[last], bits / narrow),
              "the operand's last dimension must be %d", bits / narrow);
  node = reinterpret(graph, node, unsigned_dtype(step, narrow));
  frit_node_t *joined = NULL;
  for (int i = 0; i < bits / narrow; i++) {
    frit_node_t *piece =
        CONVERT(frit_build_pick(graph, node, last, SIZE(i)), unsigned_dtype(step, bits));
    joined = i ? OR(joined, BINARY(SHL, piece, INTEGER(piece, (int64_t)i * narrow))) : piece;
  }
  return joined;
}

void frit_import_bitcast(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t value = step->operands[0];
  frit_dtype_t dtype = frit_step_type(step, 0)->dtype;
  FRIT_EXPECT(step, !value.imaginary == (frit_dtype_kind(dtype) != FRIT_KIND_COMPLEX),
              "cannot cast between complex and real types");
  if (dtype == frit_value_dtype(value)) {
    step->results[0] = value;
    return;
  }
  frit_node_t *node = frit_value_pack(graph, value);
  frit_dtype_t part = frit_mlir_part_dtype(dtype);
  int bits = frit_dtype_bits(part), from = frit_dtype_bits(node->dtype);
  if (bits < from) node = split_bits(step, node, bits);
  if (bits > from) node = join_bits(step, node, bits);
  FRIT_EXPECT(step,
              part == dtype || (node->shape.rank &&
                                frit_index_equals(node->shape.dims[node->shape.rank - 1], 2)),
              "the operand's last dimension must be 2");
  step->results[0] = frit_value_unpack(graph, reinterpret(graph, node, part), dtype);
}

// Rounds the mantissa to even in the bits of an f32 or f64, then flushes what the exponent of the
// narrower format cannot reach.
void frit_import_reduce_precision(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int64_t exponent_bits = frit_step_integer(step, "exponent_bits");
  int64_t mantissa_bits = frit_step_integer(step, "mantissa_bits");
  FRIT_EXPECT(step, exponent_bits >= 1 && mantissa_bits >= 0,
              "exponent_bits must be at least 1 and mantissa_bits at least 0");
  frit_dtype_t dtype = step->operands[0].node->dtype;
  frit_node_t *x = CONVERT(step->operands[0].node, frit_build_sum_dtype(dtype)), *result = x;
  const frit_float_format_t *own = frit_float_format(dtype);
  int own_exponent = frit_dtype_bits(dtype) - own->mantissa_bits - (own->sign != 0);
  if (mantissa_bits < own->mantissa_bits) {
    frit_node_t *bits = BITCAST(x, frit_dtype_integer(frit_dtype_size(x->dtype), false));
    int64_t dropped = frit_float_format(x->dtype)->mantissa_bits - mantissa_bits;
    int64_t unit = INT64_C(1) << dropped;
    frit_node_t *is_odd = AND(BINARY(SHR_LOGICAL, bits, INTEGER(bits, dropped)), INTEGER(bits, 1));
    bits = ADD(bits, ADD(is_odd, INTEGER(bits, unit / 2 - 1)));
    result = BITCAST(AND(bits, INTEGER(bits, -unit)), x->dtype);
    if (own_exponent < 8) {  // its subnormals are normal in f32, where they would keep more bits
      frit_node_t *spacing = REAL(x, ldexp(1, 1 - own->bias - (int)mantissa_bits));
      result = SELECT(LT(ABS(x), REAL(x, ldexp(1, 1 - own->bias))),
                      MUL(UNARY(ROUND_EVEN, DIV(x, spacing)), spacing), result);
    }
  }
  if (exponent_bits < own_exponent) {
    int bias = (1 << (exponent_bits - 1)) - 1;
    frit_node_t *size = ABS(result);
    result = SELECT(LT(size, REAL(x, ldexp(1, 1 - bias))), MUL(result, REAL(x, 0)), result);
    result = SELECT(LE(REAL(x, ldexp(1, bias + 1)), size), MUL(x, REAL(x, INFINITY)), result);
  }
  // A format without a mantissa has no NaN.
  step->results[0].node =
      CONVERT(SELECT(NE(x, x), mantissa_bits ? x : REAL(x, INFINITY), result), dtype);
}
