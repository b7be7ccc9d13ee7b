// CHLO's elementwise functions. Those of small floats are computed in f32 and rounded once.
#include "import/functions.h"

#include "import/traits.h"

static frit_node_t *bits_of(frit_graph_t *graph, frit_node_t *x) {
  return BITCAST(x, frit_dtype_integer(frit_dtype_size(x->dtype), true));
}

frit_node_t *frit_real_copysign(frit_graph_t *graph, frit_node_t *size, frit_node_t *sign) {
  frit_node_t *bits = bits_of(graph, sign);
  size = ABS(size);
  return SELECT(LT(bits, INTEGER(bits, 0)), NEG(size), size);
}

frit_node_t *frit_real_is_huge(frit_graph_t *graph, frit_node_t *x) {
  return LE(REAL(x, x->dtype == FRIT_F64 ? 0x1p54 : 0x1p25), x);
}

// Half of exp(x) is finite a little further than exp(x) is.
static frit_node_t *unless_overflowed(frit_graph_t *graph, frit_node_t *result, frit_node_t *size) {
  frit_node_t *root = UNARY(EXP, MUL(size, REAL(size, 0.5)));
  frit_node_t *is_large = LT(REAL(size, size->dtype == FRIT_F64 ? 709 : 88), size);
  return SELECT(is_large, MUL(MUL(root, REAL(root, 0.5)), root), result);
}

frit_node_t *frit_real_sinh(frit_graph_t *graph, frit_node_t *x) {
  frit_node_t *grown = UNARY(EXPM1, ABS(x));
  frit_node_t *twice = ADD(grown, DIV(grown, ADD(grown, REAL(x, 1))));
  return frit_real_copysign(graph, unless_overflowed(graph, MUL(twice, REAL(x, 0.5)), ABS(x)), x);
}

frit_node_t *frit_real_cosh(frit_graph_t *graph, frit_node_t *x) {
  frit_node_t *power = UNARY(EXP, ABS(x)), *half = REAL(x, 0.5);
  return unless_overflowed(graph, FMA(power, half, DIV(half, power)), ABS(x));
}

static frit_node_t *real_atanh(frit_graph_t *graph, frit_node_t *x) {
  frit_node_t *size = ABS(x), *ratio = DIV(ADD(size, size), SUB(REAL(x, 1), size));
  ratio = SELECT(LE(size, REAL(x, 1)), ratio, REAL(x, NAN));
  return frit_real_copysign(graph, MUL(UNARY(LOG1P, ratio), REAL(x, 0.5)), x);
}

// log(1 + excess), where 1 + excess is about 2x once x is huge.
static frit_node_t *log_of_double(frit_graph_t *graph, frit_node_t *x, frit_node_t *excess) {
  frit_node_t *is_huge = frit_real_is_huge(graph, x);
  return ADD(UNARY(LOG1P, SELECT(is_huge, x, excess)), SELECT(is_huge, REAL(x, M_LN2), REAL(x, 0)));
}

static frit_node_t *real_asinh(frit_graph_t *graph, frit_node_t *x) {
  frit_node_t *size = ABS(x), *one = REAL(x, 1);
  frit_node_t *excess = FMA(size, DIV(size, ADD(one, SQRT(FMA(x, x, one)))), size);
  return frit_real_copysign(graph, log_of_double(graph, size, excess), x);
}

static frit_node_t *real_acosh(frit_graph_t *graph, frit_node_t *x) {
  frit_node_t *past = SUB(x, REAL(x, 1));
  return log_of_double(graph, x, FMA(SQRT(past), SQRT(ADD(x, REAL(x, 1))), past));
}

// sqrt(1 - x^2)
static frit_node_t *cosine_of(frit_graph_t *graph, frit_node_t *x) {
  return SQRT(FMA_EXACT(NEG(x), x, REAL(x, 1)));
}

static frit_node_t *real_asin(frit_graph_t *graph, frit_node_t *x) {
  return BINARY(ATAN2, x, cosine_of(graph, x));
}

static frit_node_t *real_acos(frit_graph_t *graph, frit_node_t *x) {
  return BINARY(ATAN2, cosine_of(graph, x), x);
}

static frit_node_t *real_atan(frit_graph_t *graph, frit_node_t *x) {
  return BINARY(ATAN2, x, REAL(x, 1));
}

static void import_formula(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  if (step->operands[0].imaginary) {
    step->results[0] = frit_complex_function(graph, step->variant, step->operands[0]);
    return;
  }
  frit_dtype_t dtype = step->operands[0].node->dtype, wide = frit_build_sum_dtype(dtype);
  frit_node_t *x = CONVERT(step->operands[0].node, wide);
  frit_node_t *y = CONVERT(step->operands[step->count - 1].node, wide);
  const frit_rule_t *rule = step->rule;
  step->results[0].node =
      CONVERT(rule->unary ? rule->unary(graph, x) : rule->binary(graph, x, y), dtype);
}

// The variant is the sign of the infinity, or 0 for either.
void frit_import_is_infinite(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = frit_build_widen(graph, step->operands[0].node);
  step->results[0].node =
      EQ(step->variant ? x : ABS(x), REAL(x, step->variant < 0 ? -INFINITY : INFINITY));
}

void frit_import_conjugate(frit_step_t *step) {
  step->results[0] = frit_value_conjugate(step->graph, step->operands[0]);
}

static void import_next_after(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node, *toward = step->operands[1].node;
  FRIT_SUPPORT(step, frit_dtype_bits(x->dtype) >= 8, "%s is not supported",
               frit_dtype_name(x->dtype));
  frit_node_t *bits = bits_of(graph, x), *one = INTEGER(bits, 1), *zero = REAL(x, 0);
  frit_node_t *grows = EQ(LT(x, toward), LT(zero, x));
  frit_node_t *next = BITCAST(SELECT(grows, ADD(bits, one), SUB(bits, one)), x->dtype);
  frit_node_t *least = BITCAST(one, x->dtype);
  // Some formats have NaN in the place of -0.
  next = SELECT(AND(EQ(ABS(x), least), NOT(grows)), MUL(x, zero), next);
  next = SELECT(EQ(x, zero), SELECT(LT(toward, zero), NEG(least), least), next);
  next = SELECT(EQ(x, toward), toward, next);
  step->results[0].node = SELECT(OR(NE(x, x), NE(toward, toward)), ADD(x, toward), next);
}

void frit_import_multiply_high(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *a = step->operands[0].node, *b = step->operands[1].node;
  int bits = frit_dtype_bits(a->dtype);
  bool is_signed = frit_dtype_kind(a->dtype) == FRIT_KIND_SIGNED;
  if (bits < 64) {
    frit_dtype_t wide = frit_dtype_integer(2 * frit_dtype_size(a->dtype), is_signed);
    frit_node_t *product = BINARY(MUL, CONVERT(a, wide), CONVERT(b, wide));
    step->results[0].node = CONVERT(BINARY(SHR_LOGICAL, product, INTEGER(product, bits)), a->dtype);
    return;
  }
  // Long multiplication in halves, whose upper ones keep the sign.
  frit_op_t shift = is_signed ? FRIT_OP_SHR_ARITHMETIC : FRIT_OP_SHR_LOGICAL;
  frit_node_t *half = INTEGER(a, 32), *mask = INTEGER(a, UINT32_MAX);
  frit_node_t *a_low = AND(a, mask), *a_high = frit_graph_binary(graph, shift, a, half);
  frit_node_t *b_low = AND(b, mask), *b_high = frit_graph_binary(graph, shift, b, half);
  frit_node_t *first = BINARY(SHR_LOGICAL, BINARY(MUL, a_low, b_low), half);
  first = ADD(first, BINARY(MUL, a_high, b_low));
  frit_node_t *second = ADD(AND(first, mask), BINARY(MUL, a_low, b_high));
  frit_node_t *high =
      ADD(BINARY(MUL, a_high, b_high), frit_graph_binary(graph, shift, first, half));
  step->results[0].node = ADD(high, frit_graph_binary(graph, shift, second, half));
}

// clang-format off
#define OF_REALS(name, formula) {"chlo." name, import_formula, 0, 1, 1, FLOAT, .unary = (formula)}
// With its form for complex numbers, and the op of the math dialect.
#define ANALYTIC(name, formula, id) \
  {"chlo." name, import_formula, FRIT_FUNCTION_##id, 1, 1, INEXACT, .unary = (formula)}, \
  {"math." name, import_formula, 0, 1, 1, FLOAT | LANES, "fastmath", .unary = (formula)}
#define OF_TWO(name, import, formula) \
  {"chlo." name, import, 0, 2, 1, FLOAT | ALIKE, .binary = (formula)}, \
  {"chlo.broadcast_" name, import, 0, 2, 1, FLOAT | ALIKE | BROADCAST, "broadcast_dimensions", \
   .binary = (formula)}

const frit_rule_t frit_function_rules[] = {
  ANALYTIC("asin", real_asin, ASIN),
  ANALYTIC("acos", real_acos, ACOS),
  ANALYTIC("atan", real_atan, ATAN),
  ANALYTIC("asinh", real_asinh, ASINH),
  ANALYTIC("acosh", real_acosh, ACOSH),
  ANALYTIC("atanh", real_atanh, ATANH),
  ANALYTIC("sinh", frit_real_sinh, SINH),
  ANALYTIC("cosh", frit_real_cosh, COSH),
  OF_REALS("lgamma", frit_real_lgamma),
  OF_REALS("digamma", frit_real_digamma),
  OF_REALS("bessel_i1e", frit_real_bessel_i1e),
  OF_TWO("polygamma", import_formula, frit_real_polygamma),
  OF_TWO("zeta", import_formula, frit_real_zeta),
  OF_TWO("next_after", import_next_after, NULL),
  {"chlo.mulhi", frit_import_multiply_high, 0, 2, 1, INTEGER | ALIKE},
  {"chlo.conj", frit_import_conjugate, 0, 1, 1, INEXACT},
  {"chlo.is_inf", frit_import_is_infinite, 0, 1, 1, FLOAT},
  {"chlo.is_pos_inf", frit_import_is_infinite, 1, 1, 1, FLOAT},
  {"chlo.is_neg_inf", frit_import_is_infinite, -1, 1, 1, FLOAT},
  {NULL},
};
// clang-format on
