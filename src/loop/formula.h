// A short notation for the formulas that expand ops, private to expand.c, guard.c and math*.c.
//
// Nothing here or later fuses or reorders float arithmetic, so formulas may rely on each rounding.
#ifndef FRIT_LOOP_FORMULA_H
#define FRIT_LOOP_FORMULA_H

#include <math.h>

#include "loop/program.h"

typedef frit_value_t value_t;

// Where a formula is built, and in which of f32 and f64.
typedef struct formula {
  frit_loop_t *loop;
  frit_dtype_t real, whole;  // the float type, and the signed integer type of its size
  int mantissa_bits, bias;
} formula_t;

static inline formula_t formula_in(frit_loop_t *loop, frit_dtype_t real) {
  const frit_float_format_t *format = frit_float_format(real);
  return (formula_t){loop, real, real == FRIT_F32 ? FRIT_I32 : FRIT_I64, format->mantissa_bits,
                     format->bias};
}

// For an op on this type, which need not be a float.
static inline formula_t formula_for(frit_loop_t *loop, frit_dtype_t dtype) {
  return formula_in(loop, dtype == FRIT_F64 ? FRIT_F64 : FRIT_F32);
}

static inline double by_width(const formula_t *f, double for_f32, double for_f64) {
  return f->real == FRIT_F32 ? for_f32 : for_f64;
}

// There, f32 functions keep to 32-bit types, since wider ones are optional and slow.
static inline bool is_for_gpu(const formula_t *f) {
  return frit_loop_program(f->loop)->processor.threads;
}

static inline frit_dtype_t dtype_of(value_t a) { return frit_loop_type_of(a).dtype; }

static inline bool is_signed(frit_dtype_t dtype) {
  return frit_dtype_kind(dtype) == FRIT_KIND_SIGNED;
}

// Constants.

static inline value_t number(const formula_t *f, double value) {
  return frit_loop_constant(f->loop, f->real, frit_scalar_from_double(f->real, value));
}

static inline value_t like(const formula_t *f, value_t model, int64_t value) {
  return frit_loop_constant(f->loop, dtype_of(model), frit_scalar_from_int(dtype_of(model), value));
}

// Ops.

#define FORMULA_UNARY(name, op)                               \
  static inline value_t name(const formula_t *f, value_t a) { \
    return frit_loop_unary(f->loop, FRIT_OP_##op, a);         \
  }
#define FORMULA_BINARY(name, op)                                         \
  static inline value_t name(const formula_t *f, value_t a, value_t b) { \
    return frit_loop_binary(f->loop, FRIT_OP_##op, a, b);                \
  }
#define FORMULA_WITH(name, op)                                           \
  static inline value_t name(const formula_t *f, value_t a, int64_t b) { \
    return frit_loop_with(f->loop, FRIT_OP_##op, a, b);                  \
  }
FORMULA_UNARY(negate, NEG)
FORMULA_UNARY(magnitude, ABS)
FORMULA_UNARY(root, SQRT)
FORMULA_UNARY(round_down, FLOOR)
FORMULA_UNARY(round_even, ROUND_EVEN)
FORMULA_UNARY(invert, NOT)
FORMULA_BINARY(add, ADD)
FORMULA_BINARY(subtract, SUB)
FORMULA_BINARY(multiply, MUL)
FORMULA_BINARY(divide, DIV)
FORMULA_BINARY(both, AND)
FORMULA_BINARY(either, OR)
FORMULA_BINARY(equal, EQ)
FORMULA_BINARY(unequal, NE)
FORMULA_BINARY(less, LT)
FORMULA_BINARY(at_most, LE)
FORMULA_WITH(masked, AND)
FORMULA_WITH(shift_left, SHL)
FORMULA_WITH(shift_right, SHR_LOGICAL)
FORMULA_WITH(shift_right_signed, SHR_ARITHMETIC)
#undef FORMULA_UNARY
#undef FORMULA_BINARY
#undef FORMULA_WITH

// a * b + c, which some GPUs round twice.
static inline value_t multiply_add(const formula_t *f, value_t a, value_t b, value_t c) {
  return frit_loop_fma(f->loop, a, b, c);
}

// a * b + c, rounded once. An immediate of 1 tells those GPUs so, and costs them some twenty ops.
static inline value_t fused(const formula_t *f, value_t a, value_t b, value_t c) {
  value_t sum = multiply_add(f, a, b, c),
          map = sum->kind == FRIT_LOOP_SPLAT ? sum->operands[0] : sum;
  if (is_for_gpu(f) && map->kind == FRIT_LOOP_MAP) map->immediate = 1;
  return sum;
}

static inline value_t choose(const formula_t *f, value_t condition, value_t a, value_t b) {
  return frit_loop_select(f->loop, condition, a, b);
}

static inline value_t plus(const formula_t *f, value_t a, double b) {
  return add(f, a, number(f, b));
}

static inline value_t times(const formula_t *f, value_t a, double b) {
  return multiply(f, a, number(f, b));
}

static inline value_t below(const formula_t *f, value_t a, double b) {
  return less(f, a, number(f, b));
}

static inline value_t is(const formula_t *f, value_t a, double b) {
  return equal(f, a, number(f, b));
}

// These pass NaN on, and unlike min and max are one instruction.
static inline value_t capped(const formula_t *f, value_t a, double high) {
  return choose(f, less(f, number(f, high), a), number(f, high), a);
}

static inline value_t clamped(const formula_t *f, value_t a, double low, double high) {
  return capped(f, choose(f, below(f, a, low), number(f, low), a), high);
}

// Bits.

static inline value_t bits_of(const formula_t *f, value_t a) {
  return frit_loop_bitcast(f->loop, a, f->whole);
}

static inline value_t from_bits(const formula_t *f, value_t a) {
  return frit_loop_bitcast(f->loop, a, f->real);
}

// `a`, negated where the top bit of the integer `bits` is set.
static inline value_t flipped_by(const formula_t *f, value_t a, value_t bits) {
  value_t sign = both(f, bits, bits_of(f, number(f, -0.0)));
  return from_bits(f, frit_loop_binary(f->loop, FRIT_OP_XOR, bits_of(f, a), sign));
}

// `a`, which is not negative, with the sign of `x`.
static inline value_t signed_as(const formula_t *f, value_t a, value_t x) {
  return flipped_by(f, a, bits_of(f, x));
}

// Adding this rounds a small number to an integer, which the sum holds in its lowest bits.
static inline double rounder(const formula_t *f) { return ldexp(1.5, f->mantissa_bits); }

// Lanes.

// Whether the mask is true in any lane, as a scalar.
static inline value_t any_lane(const formula_t *f, value_t mask) {
  int lanes = frit_loop_type_of(mask).lanes;
  if (lanes == 1) return mask;
  if (is_for_gpu(f)) {
    value_t any = frit_loop_constant(f->loop, FRIT_I1, 0);
    for (int i = 0; i < lanes; i++)
      any = either(f, any, frit_loop_shuffle(f->loop, mask, mask, 1, &i));
    return any;
  }
  value_t bits = frit_loop_mask_bits(f->loop, mask);
  return unequal(f, bits, like(f, bits, 0));
}

// `a` with as many lanes as `model`.
static inline value_t spread(const formula_t *f, value_t a, value_t model) {
  return frit_loop_splat(f->loop, a, frit_loop_type_of(model).lanes);
}

// Ends an `if` on any_lane(mask): `values` become `rare` in the mask's lanes, and keep their bits
// in the others.
static inline void end_rare_path(const formula_t *f, value_t mask, int count, value_t *rare,
                                 value_t *values) {
  for (int i = 0; i < count; i++) rare[i] = choose(f, mask, rare[i], values[i]);
  frit_loop_else(f->loop, count, rare);
  frit_loop_end_if(f->loop, count, values);
}

// Pairs, which hold about twice the precision as an unevaluated sum.

typedef struct pair {
  value_t high, low;
} pair_t;

// Exact if `a` is the larger, or at least a multiple of the last place of `b`.
static inline pair_t exact_sum(const formula_t *f, value_t a, value_t b) {
  value_t high = add(f, a, b);
  return (pair_t){high, add(f, subtract(f, a, high), b)};
}

static inline pair_t exact_product(const formula_t *f, value_t a, value_t b) {
  value_t high = multiply(f, a, b);
  return (pair_t){high, fused(f, a, b, negate(f, high))};
}

static inline pair_t pair_product(const formula_t *f, pair_t a, pair_t b) {
  pair_t product = exact_product(f, a.high, b.high);
  return (pair_t){product.high,
                  multiply_add(f, a.high, b.low, multiply_add(f, a.low, b.high, product.low))};
}

static inline pair_t pair_quotient(const formula_t *f, pair_t a, pair_t b) {
  value_t inverse = divide(f, number(f, 1), b.high);
  value_t high = multiply(f, a.high, inverse), minus = negate(f, high);
  value_t rest = add(f, fused(f, minus, b.high, a.high), multiply_add(f, minus, b.low, a.low));
  return (pair_t){high, multiply(f, rest, inverse)};
}

// A constant, given as the nearest double and what that leaves out.
static inline pair_t pair_number(const formula_t *f, double high, double low) {
  double rounded = by_width(f, (float)high, high);
  return (pair_t){number(f, rounded), number(f, high - rounded + low)};
}

// Polynomials, each with a fit for f32 and one for f64.

typedef struct frit_fit {
  int count;
  const double *coefficients;  // lowest first
} frit_fit_t;

extern const frit_fit_t frit_fit_exp[2], frit_fit_tanh[2], frit_fit_log[2], frit_fit_pow[2],
    frit_fit_sin[2], frit_fit_cos[2], frit_fit_atan[2], frit_fit_erf_near[2], frit_fit_erf_far[2],
    frit_fit_erfc[2], frit_fit_erf_inv_near[2], frit_fit_erf_inv_far[2];
// The digits of 2 / pi in base 2^48, each divided by the base.
extern const double frit_two_over_pi[25];

static inline const frit_fit_t *fit_for(const formula_t *f, const frit_fit_t *fits) {
  return &fits[f->real == FRIT_F64];
}

// Horner's rule in x, on the coefficients first, first + step and so on.
static inline value_t horner(const formula_t *f, const frit_fit_t *fit, int first, int step,
                             value_t x) {
  value_t coefficient = number(f, fit->coefficients[first]);
  if (first + step >= fit->count) return coefficient;
  return multiply_add(f, horner(f, fit, first + step, step, x), x, coefficient);
}

// The terms from x^first up, divided by x^first. In a long one, all but the lowest two are summed
// as even and odd terms side by side, which halves the wait.
static inline value_t polynomial_from(const formula_t *f, const frit_fit_t *fits, int first,
                                      value_t x) {
  const frit_fit_t *fit = fit_for(f, fits);
  if (fit->count - first < 9) return horner(f, fit, first, 1, x);
  value_t square = multiply(f, x, x);
  value_t sum = multiply_add(f, horner(f, fit, first + 3, 2, square), x,
                             horner(f, fit, first + 2, 2, square));
  for (int i = first + 1; i >= first; i--)
    sum = multiply_add(f, sum, x, number(f, fit->coefficients[i]));
  return sum;
}

static inline value_t polynomial(const formula_t *f, const frit_fit_t *fits, value_t x) {
  return polynomial_from(f, fits, 0, x);
}

// The functions, of math_exp.c and math_trig.c.

value_t frit_math_exp(const formula_t *f, value_t x);
value_t frit_math_expm1(const formula_t *f, value_t x);
value_t frit_math_logistic(const formula_t *f, value_t x);
value_t frit_math_tanh(const formula_t *f, value_t x);
value_t frit_math_log(const formula_t *f, value_t x);
value_t frit_math_log1p(const formula_t *f, value_t x);
value_t frit_math_cbrt(const formula_t *f, value_t x);
value_t frit_math_pow(const formula_t *f, value_t x, value_t y);
value_t frit_math_erf(const formula_t *f, value_t x);
value_t frit_math_erfc(const formula_t *f, value_t x);
value_t frit_math_erf_inv(const formula_t *f, value_t x);

value_t frit_math_sin(const formula_t *f, value_t x);
value_t frit_math_cos(const formula_t *f, value_t x);
value_t frit_math_tan(const formula_t *f, value_t x);
value_t frit_math_atan2(const formula_t *f, value_t y, value_t x);

#endif  // FRIT_LOOP_FORMULA_H
