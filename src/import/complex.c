// Arithmetic and elementary functions of complex numbers, in terms of their parts.
//
// The formulas are arranged not to overflow or cancel before their results do. On a branch cut the
// sign of zero chooses the side, as in C.
#include "import/build.h"
#include "import/functions.h"

typedef frit_value_t complex_t;

#define COPYSIGN(size, sign) frit_real_copysign(graph, size, sign)
#define CHOOSE(condition, ...) frit_value_select(graph, condition, __VA_ARGS__)
#define HALF(x) half(graph, x)

static frit_node_t *half(frit_graph_t *graph, frit_node_t *x) { return MUL(x, REAL(x, 0.5)); }

static frit_node_t *is_zero(frit_graph_t *graph, frit_node_t *x) { return EQ(x, REAL(x, 0)); }

static frit_node_t *is_infinite(frit_graph_t *graph, frit_node_t *x) {
  return EQ(ABS(x), REAL(x, INFINITY));
}

static frit_node_t *is_origin(frit_graph_t *graph, complex_t z) {
  return AND(is_zero(graph, z.node), is_zero(graph, z.imaginary));
}

static frit_node_t *has_infinity(frit_graph_t *graph, complex_t z) {
  return OR(is_infinite(graph, z.node), is_infinite(graph, z.imaginary));
}

static frit_node_t *larger_part(frit_graph_t *graph, complex_t z) {
  return BINARY(MAX, ABS(z.node), ABS(z.imaginary));
}

static complex_t real_number(frit_graph_t *graph, complex_t like, double value) {
  return (complex_t){REAL(like.node, value), REAL(like.node, 0)};
}

static complex_t negate(frit_graph_t *graph, complex_t z) {
  return (complex_t){NEG(z.node), NEG(z.imaginary)};
}

static complex_t times_i(frit_graph_t *graph, complex_t z) {
  return (complex_t){NEG(z.imaginary), z.node};
}

static complex_t over_i(frit_graph_t *graph, complex_t z) {
  return (complex_t){z.imaginary, NEG(z.node)};
}

static complex_t add(frit_graph_t *graph, complex_t a, complex_t b) {
  return (complex_t){ADD(a.node, b.node), ADD(a.imaginary, b.imaginary)};
}

static complex_t multiply(frit_graph_t *graph, complex_t a, complex_t b) {
  return (complex_t){SUB(MUL(a.node, b.node), MUL(a.imaginary, b.imaginary)),
                     ADD(MUL(a.node, b.imaginary), MUL(a.imaginary, b.node))};
}

static complex_t scale(frit_graph_t *graph, complex_t z, frit_node_t *factor) {
  return (complex_t){MUL(z.node, factor), MUL(z.imaginary, factor)};
}

static complex_t shrink(frit_graph_t *graph, complex_t z, frit_node_t *divisor) {
  return (complex_t){DIV(z.node, divisor), DIV(z.imaginary, divisor)};
}

static complex_t polar(frit_graph_t *graph, frit_node_t *radius, frit_node_t *angle) {
  return scale(graph, (complex_t){UNARY(COS, angle), UNARY(SIN, angle)}, radius);
}

// Each infinite part as 1 and each finite one as 0, with their signs.
static complex_t direction(frit_graph_t *graph, complex_t z) {
  frit_dtype_t dtype = z.node->dtype;
  return (complex_t){COPYSIGN(CONVERT(is_infinite(graph, z.node), dtype), z.node),
                     COPYSIGN(CONVERT(is_infinite(graph, z.imaginary), dtype), z.imaginary)};
}

// Smith's method, then C's rules for the zeros and infinities that it leaves as NaN.
static complex_t divide(frit_graph_t *graph, complex_t a, complex_t b) {
  frit_node_t *is_steep = LT(ABS(b.node), ABS(b.imaginary));
  complex_t top = CHOOSE(is_steep, over_i(graph, a), a);
  complex_t bottom = CHOOSE(is_steep, over_i(graph, b), b);
  frit_node_t *ratio = DIV(bottom.imaginary, bottom.node);
  complex_t result = shrink(graph, add(graph, top, scale(graph, over_i(graph, top), ratio)),
                            ADD(bottom.node, MUL(bottom.imaginary, ratio)));

  frit_node_t *infinity = REAL(a.node, INFINITY);
  complex_t turn = frit_value_conjugate(graph, b);
  complex_t large = scale(graph, multiply(graph, direction(graph, a), turn), infinity);
  complex_t small = scale(graph, multiply(graph, a, direction(graph, turn)), REAL(a.node, 0));
  complex_t limit = CHOOSE(has_infinity(graph, b), small, result);
  limit = CHOOSE(AND(has_infinity(graph, a), LT(larger_part(graph, b), infinity)), large, limit);
  limit = CHOOSE(is_origin(graph, b), scale(graph, a, COPYSIGN(infinity, b.node)), limit);
  frit_node_t *is_lost = AND(NE(result.node, result.node), NE(result.imaginary, result.imaginary));
  return CHOOSE(is_lost, limit, result);
}

// A number times 2^exponent, for an even exponent at which its parts can be squared.
typedef struct {
  frit_node_t *is_large, *is_small;
  int down, up;  // the exponents in those two cases
  complex_t z;
  frit_node_t *size;  // of z
} scaled_t;

// 2^(exponent * power)
static frit_node_t *scale_factor(frit_graph_t *graph, const scaled_t *scaled, double power) {
  frit_node_t *like = scaled->z.node;
  return SELECT(scaled->is_large, REAL(like, exp2(scaled->down * power)),
                SELECT(scaled->is_small, REAL(like, exp2(scaled->up * power)), REAL(like, 1)));
}

static scaled_t rescale(frit_graph_t *graph, complex_t z) {
  int unit = z.node->dtype == FRIT_F64 ? 32 : 4;  // a 32nd of the greatest exponent
  frit_node_t *bound = ADD(ABS(z.node), ABS(z.imaginary));
  scaled_t scaled = {LT(REAL(bound, exp2(15 * unit)), bound),
                     LT(bound, REAL(bound, exp2(-12 * unit))), -18 * unit, 24 * unit, z};
  scaled.z = scale(graph, z, scale_factor(graph, &scaled, 1));
  frit_node_t *x = scaled.z.node, *y = scaled.z.imaginary;
  scaled.size = SELECT(has_infinity(graph, z), REAL(x, INFINITY), SQRT(FMA(x, x, MUL(y, y))));
  return scaled;
}

static frit_node_t *modulus(frit_graph_t *graph, complex_t z) {
  scaled_t scaled = rescale(graph, z);
  return MUL(scaled.size, scale_factor(graph, &scaled, -1));
}

static frit_node_t *log_modulus(frit_graph_t *graph, complex_t z) {
  scaled_t scaled = rescale(graph, z);
  frit_node_t *offset = SELECT(scaled.is_small, REAL(z.node, scaled.up * M_LN2), REAL(z.node, 0));
  offset = SELECT(scaled.is_large, REAL(z.node, scaled.down * M_LN2), offset);
  return SUB(UNARY(LOG, scaled.size), offset);
}

static frit_node_t *argument(frit_graph_t *graph, complex_t z) {
  return BINARY(ATAN2, z.imaginary, z.node);
}

static complex_t square_root(frit_graph_t *graph, complex_t z) {
  frit_node_t *x = z.node, *y = z.imaginary;
  scaled_t scaled = rescale(graph, z);
  frit_node_t *major = SQRT(HALF(ADD(ABS(scaled.z.node), scaled.size)));
  major = MUL(major, scale_factor(graph, &scaled, -0.5));
  frit_node_t *minor = DIV(ABS(y), ADD(major, major));
  complex_t root = CHOOSE(LT(x, REAL(x, 0)), (complex_t){minor, major}, (complex_t){major, minor});
  frit_node_t *is_limit = OR(is_origin(graph, z), is_infinite(graph, y));
  return CHOOSE(is_limit, (complex_t){ABS(y), y},
                (complex_t){root.node, COPYSIGN(root.imaginary, y)});
}

static complex_t inverse_root(frit_graph_t *graph, complex_t z) {
  complex_t root = frit_value_conjugate(graph, square_root(graph, z));
  scaled_t scaled = rescale(graph, z);
  complex_t result =
      scale(graph, shrink(graph, root, scaled.size), scale_factor(graph, &scaled, 1));
  result = CHOOSE(has_infinity(graph, z), real_number(graph, z, 0), result);
  return CHOOSE(is_origin(graph, z), (complex_t){REAL(z.node, INFINITY), REAL(z.node, NAN)},
                result);
}

// first + |z|^2, with the rounding errors of the squares and the sums added back.
static frit_node_t *plus_norm(frit_graph_t *graph, frit_node_t *first, complex_t z) {
  frit_node_t *sum = first, *error = REAL(first, 0), *parts[] = {z.node, z.imaginary};
  for (int i = 0; i < 2; i++) {
    frit_node_t *square = MUL(parts[i], parts[i]);
    frit_node_t *next = ADD(sum, square), *taken = SUB(next, sum);
    error = ADD(error, ADD(SUB(sum, SUB(next, taken)), SUB(square, taken)));
    error = ADD(error, FMA_EXACT(parts[i], parts[i], NEG(square)));
    sum = next;
  }
  return ADD(sum, error);
}

// `excess` is |z|^2 - 1, which near the unit circle is known better than z itself.
static complex_t logarithm(frit_graph_t *graph, complex_t z, frit_node_t *excess) {
  frit_node_t *is_near = AND(LT(REAL(excess, -0.75), excess), LT(excess, REAL(excess, 8)));
  return (complex_t){SELECT(is_near, HALF(UNARY(LOG1P, excess)), log_modulus(graph, z)),
                     argument(graph, z)};
}

static complex_t natural_log(frit_graph_t *graph, complex_t z) {
  return logarithm(graph, z, plus_norm(graph, REAL(z.node, -1), z));
}

static complex_t log_plus_one(frit_graph_t *graph, complex_t z) {
  complex_t sum = {ADD(z.node, REAL(z.node, 1)), z.imaginary};
  return logarithm(graph, sum, plus_norm(graph, ADD(z.node, z.node), z));
}

static complex_t exponential(frit_graph_t *graph, complex_t z) {
  frit_node_t *radius = UNARY(EXP, z.node), *root = UNARY(EXP, HALF(z.node)), *y = z.imaginary;
  complex_t result = CHOOSE(is_infinite(graph, radius), scale(graph, polar(graph, root, y), root),
                            polar(graph, radius, y));
  result.imaginary = SELECT(is_zero(graph, y), y, result.imaginary);
  return result;
}

// exp(x) cos(y) - 1 = expm1(x) cos(y) - 2 sin(y / 2)^2
static complex_t exponential_minus_one(frit_graph_t *graph, complex_t z) {
  complex_t result = exponential(graph, z);
  frit_node_t *grown = UNARY(EXPM1, z.node), *sine = UNARY(SIN, HALF(z.imaginary));
  frit_node_t *real = FMA_EXACT(grown, UNARY(COS, z.imaginary), NEG(MUL(ADD(sine, sine), sine)));
  result.node = SELECT(is_infinite(graph, grown), result.node, real);
  return result;
}

static complex_t power(frit_graph_t *graph, complex_t a, complex_t b) {
  frit_node_t *size = modulus(graph, a), *angle = argument(graph, a), *zero = REAL(size, 0);
  frit_node_t *radius = MUL(BINARY(POW, size, b.node), UNARY(EXP, NEG(MUL(b.imaginary, angle))));
  complex_t result =
      polar(graph, radius, ADD(MUL(b.node, angle), MUL(b.imaginary, UNARY(LOG, size))));
  // A real power of 0 or of +infinity is real.
  frit_node_t *is_extreme =
      OR(is_zero(graph, size), AND(is_infinite(graph, size), is_zero(graph, angle)));
  result = CHOOSE(AND(is_extreme, is_zero(graph, b.imaginary)), (complex_t){radius, zero}, result);
  frit_node_t *is_one = AND(EQ(a.node, REAL(size, 1)), is_zero(graph, a.imaginary));
  return CHOOSE(OR(is_one, is_origin(graph, b)), real_number(graph, a, 1), result);
}

// A product that is 0 if the bounded factor is, even where the other has overflowed.
static frit_node_t *modulate(frit_graph_t *graph, frit_node_t *growing, frit_node_t *bounded) {
  return SELECT(is_zero(graph, bounded), bounded, MUL(growing, bounded));
}

static complex_t hyperbolic(frit_graph_t *graph, complex_t z, bool is_sine) {
  frit_node_t *sine = frit_real_sinh(graph, z.node), *cosine = frit_real_cosh(graph, z.node);
  return (complex_t){modulate(graph, is_sine ? sine : cosine, UNARY(COS, z.imaginary)),
                     modulate(graph, is_sine ? cosine : sine, UNARY(SIN, z.imaginary))};
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
static complex_t hyperbolic_tangent(frit_graph_t *graph, complex_t z) {
  frit_node_t *x = z.node, *sine = frit_real_sinh(graph, x), *cosine = UNARY(COS, z.imaginary);
  frit_node_t *wave = MUL(UNARY(SIN, z.imaginary), cosine);
  complex_t near = shrink(graph, (complex_t){MUL(sine, frit_real_cosh(graph, x)), wave},
                          FMA(sine, sine, MUL(cosine, cosine)));
  frit_node_t *decay = MUL(UNARY(EXP, MUL(ABS(x), REAL(x, -2))), REAL(x, 4));
  complex_t far = {COPYSIGN(REAL(x, 1), x), modulate(graph, wave, decay)};
  return CHOOSE(LT(REAL(x, 20), ABS(x)), far, near);
}

// After Hull, Fairgrieve and Tang. With a the mean of the distances from z to -1 and 1, the parts
// are sqrt(a^2 - x^2), against which x gives the angle of asin or acos, and acosh(a) with y's sign.
static complex_t arc_parts(frit_graph_t *graph, complex_t z) {
  frit_node_t *x = ABS(z.node), *y = ABS(z.imaginary), *one = REAL(x, 1);
  frit_node_t *outer = ADD(x, one), *inner = ABS(SUB(x, one));
  frit_node_t *far = modulus(graph, (complex_t){outer, y});
  frit_node_t *near = modulus(graph, (complex_t){inner, y});
  frit_node_t *mean = HALF(ADD(far, near));
  // a - min(x, 1) and (a - max(x, 1)) / y^2, as sums of positive terms.
  frit_node_t *far_sum = ADD(far, outer), *near_sum = ADD(near, inner);
  frit_node_t *past_lesser = HALF(FMA(y, DIV(y, far_sum), near_sum));
  frit_node_t *past_greater = HALF(ADD(DIV(one, far_sum), DIV(one, near_sum)));
  frit_node_t *across = ADD(mean, x), *along = ADD(mean, one), *is_inside = LT(x, one);
  frit_node_t *side =
      SELECT(LE(x, one), SQRT(MUL(past_lesser, across)), MUL(y, SQRT(MUL(past_greater, across))));
  frit_node_t *excess =
      SELECT(is_inside, MUL(y, FMA(y, past_greater, SQRT(MUL(past_greater, along)))),
             ADD(past_lesser, SQRT(MUL(past_lesser, along))));
  complex_t parts = CHOOSE(frit_real_is_huge(graph, larger_part(graph, z)),
                           (complex_t){y, ADD(log_modulus(graph, z), REAL(x, M_LN2))},
                           (complex_t){side, UNARY(LOG1P, excess)});
  return (complex_t){parts.node, COPYSIGN(parts.imaginary, z.imaginary)};
}

static complex_t arc_sine(frit_graph_t *graph, complex_t z) {
  complex_t parts = arc_parts(graph, z);
  return (complex_t){BINARY(ATAN2, z.node, parts.node), parts.imaginary};
}

static complex_t arc_cosine(frit_graph_t *graph, complex_t z) {
  complex_t parts = arc_parts(graph, z);
  return (complex_t){BINARY(ATAN2, parts.node, z.node), NEG(parts.imaginary)};
}

static complex_t area_cosine(frit_graph_t *graph, complex_t z) {
  complex_t angle = arc_cosine(graph, z);
  return (complex_t){ABS(angle.imaginary), COPYSIGN(angle.node, z.imaginary)};
}

// Half the log of (1 + z) / (1 - z), which far from 0 is 1 / z plus a quarter turn.
static complex_t area_tangent(frit_graph_t *graph, complex_t z) {
  frit_node_t *x = ABS(z.node), *y = ABS(z.imaginary), *one = REAL(x, 1), *gap = SUB(one, x);
  frit_node_t *ratio = DIV(MUL(x, REAL(x, 4)), FMA(gap, gap, MUL(y, y)));
  frit_node_t *real = MUL(UNARY(LOG1P, ratio), REAL(x, 0.25));
  real = SELECT(is_infinite(graph, ratio), HALF(SUB(REAL(x, M_LN2), UNARY(LOG, y))), real);
  frit_node_t *across = FMA_EXACT(NEG(y), y, FMA_EXACT(NEG(x), x, one));
  complex_t near = {real, HALF(BINARY(ATAN2, ADD(y, y), across))};
  scaled_t scaled = rescale(graph, z);
  real = DIV(DIV(ABS(scaled.z.node), scaled.size), scaled.size);
  real = SELECT(has_infinity(graph, z), REAL(x, 0), MUL(real, scale_factor(graph, &scaled, 1)));
  complex_t result = CHOOSE(frit_real_is_huge(graph, larger_part(graph, z)),
                            (complex_t){real, REAL(x, M_PI_2)}, near);
  return (complex_t){COPYSIGN(result.node, z.node), COPYSIGN(result.imaginary, z.imaginary)};
}

frit_value_t frit_complex_function(frit_graph_t *graph, frit_function_t function, frit_value_t z) {
  if (function == FRIT_FUNCTION_ASIN) return arc_sine(graph, z);
  if (function == FRIT_FUNCTION_ACOS) return arc_cosine(graph, z);
  if (function == FRIT_FUNCTION_ATAN) return over_i(graph, area_tangent(graph, times_i(graph, z)));
  if (function == FRIT_FUNCTION_ASINH) return over_i(graph, arc_sine(graph, times_i(graph, z)));
  if (function == FRIT_FUNCTION_ACOSH) return area_cosine(graph, z);
  if (function == FRIT_FUNCTION_ATANH) return area_tangent(graph, z);
  return hyperbolic(graph, z, function == FRIT_FUNCTION_SINH);
}

// -i log((x + iy) / sqrt(x^2 + y^2))
static complex_t arc_tangent(frit_graph_t *graph, complex_t y, complex_t x) {
  complex_t radius = square_root(graph, add(graph, multiply(graph, x, x), multiply(graph, y, y)));
  return over_i(graph, natural_log(graph, divide(graph, add(graph, x, times_i(graph, y)), radius)));
}

static complex_t binary(frit_graph_t *graph, frit_op_t op, complex_t a, complex_t b) {
  if (op == FRIT_OP_ADD) return add(graph, a, b);
  if (op == FRIT_OP_SUB) return (complex_t){SUB(a.node, b.node), SUB(a.imaginary, b.imaginary)};
  if (op == FRIT_OP_MUL) return multiply(graph, a, b);
  if (op == FRIT_OP_DIV) return divide(graph, a, b);
  if (op == FRIT_OP_POW) return power(graph, a, b);
  if (op == FRIT_OP_ATAN2) return arc_tangent(graph, a, b);
  FRIT_ASSERT(graph->job, op == FRIT_OP_MIN || op == FRIT_OP_MAX);
  frit_node_t *is_less = frit_build_compare(graph, FRIT_OP_LT, a, b);
  return op == FRIT_OP_MIN ? CHOOSE(is_less, a, b) : CHOOSE(is_less, b, a);
}

frit_value_t frit_build_complex_map(frit_graph_t *graph, frit_op_t op,
                                    const frit_value_t *operands) {
  complex_t z = operands[0];
  if (frit_op_info(op)->operand_count == 2) return binary(graph, op, z, operands[1]);
  if (op == FRIT_OP_NEG) return negate(graph, z);
  if (op == FRIT_OP_ABS) return (frit_value_t){modulus(graph, z)};
  if (op == FRIT_OP_SQRT) return square_root(graph, z);
  if (op == FRIT_OP_RSQRT) return inverse_root(graph, z);
  if (op == FRIT_OP_EXP) return exponential(graph, z);
  if (op == FRIT_OP_EXPM1) return exponential_minus_one(graph, z);
  if (op == FRIT_OP_LOG) return natural_log(graph, z);
  if (op == FRIT_OP_LOG1P) return log_plus_one(graph, z);
  if (op == FRIT_OP_SIN) return over_i(graph, hyperbolic(graph, times_i(graph, z), true));
  if (op == FRIT_OP_COS) return hyperbolic(graph, times_i(graph, z), false);
  if (op == FRIT_OP_TAN) return over_i(graph, hyperbolic_tangent(graph, times_i(graph, z)));
  if (op == FRIT_OP_TANH) return hyperbolic_tangent(graph, z);
  if (op == FRIT_OP_CBRT)
    return polar(graph, UNARY(CBRT, modulus(graph, z)), DIV(argument(graph, z), REAL(z.node, 3)));
  if (op == FRIT_OP_SIGN) {
    scaled_t scaled = rescale(graph, z);
    return CHOOSE(is_origin(graph, z), z, shrink(graph, scaled.z, scaled.size));
  }
  FRIT_ASSERT(graph->job, op == FRIT_OP_LOGISTIC);
  complex_t one = real_number(graph, z, 1);
  return divide(graph, one, add(graph, one, exponential(graph, negate(graph, z))));
}
