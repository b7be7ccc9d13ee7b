// Exponentials, logarithms and the functions that are built on them, for f32 and f64.
//
// Each reduces its argument and applies a polynomial P, which tools/fit_math.py fits. Only erf_inv
// has a branch. docs/numbers.md gives the errors.
#include "loop/formula.h"

// Exponentials. With n the integer nearest to x / ln 2, e^x is 2^n e^r, and |r| <= ln 2 / 2.

static pair_t ln2(const formula_t *f) { return pair_number(f, M_LN2, 0x1.abc9e3b39803fp-56); }

typedef struct {
  value_t minus_n;
  value_t field;  // an integer whose lowest bits are n + offset
} octave_t;

// n is nearest to x * scale.
static octave_t find_octave(const formula_t *f, value_t x, double scale, int offset) {
  value_t shifter = number(f, rounder(f) + offset);
  value_t sum = multiply_add(f, x, number(f, scale), shifter);
  return (octave_t){subtract(f, shifter, sum), bits_of(f, sum)};
}

// The power of two with this exponent field, or 0 for a field of 0.
static value_t power_of_two(const formula_t *f, value_t field) {
  return from_bits(f, shift_left(f, field, f->mantissa_bits));
}

// The first step is exact.
static value_t reduce(const formula_t *f, value_t x, octave_t octave) {
  return multiply_add(f, octave.minus_n, ln2(f).low, fused(f, octave.minus_n, ln2(f).high, x));
}

// (e^r - 1) / r, which is 1 + r P(r).
static value_t exp_slope(const formula_t *f, value_t r) {
  return multiply_add(f, polynomial(f, frit_fit_exp, r), r, number(f, 1));
}

// e^(x + low), where `low` is tiny or NULL. 2^n is applied in two halves, so that results overflow
// and become subnormal by themselves. At the lower clamp both halves are 0: masked scores then
// give 0 without an underflow, which is slow on some processors.
static value_t exp_of_sum(const formula_t *f, value_t x, value_t low) {
  x = clamped(f, x, -2 * f->bias * M_LN2, (f->bias + 2) * M_LN2);
  octave_t octave = find_octave(f, x, M_LOG2E, 2 * f->bias);
  value_t r = reduce(f, x, octave);
  if (low) r = add(f, r, low);
  value_t half = shift_right(f, octave.field, 1);
  value_t y = multiply(f, multiply_add(f, exp_slope(f, r), r, number(f, 1)), power_of_two(f, half));
  return multiply(f, y, power_of_two(f, subtract(f, octave.field, half)));
}

value_t frit_math_exp(const formula_t *f, value_t x) { return exp_of_sum(f, x, NULL); }

// (2^n - 1) + 2^n r + 2^n r^2 P(r), all halved since 2^n alone may overflow.
value_t frit_math_expm1(const formula_t *f, value_t x) {
  value_t bounded = clamped(f, x, -40, (f->bias + 1.25) * M_LN2);
  octave_t octave = find_octave(f, bounded, M_LOG2E, f->bias - 1);
  value_t r = reduce(f, bounded, octave), scale = power_of_two(f, octave.field);
  value_t head = fused(f, octave.minus_n, ln2(f).high, bounded);
  value_t tail = multiply_add(f, multiply(f, r, r), polynomial(f, frit_fit_exp, r),
                              multiply(f, octave.minus_n, ln2(f).low));
  value_t half = multiply_add(f, scale, tail, multiply_add(f, scale, head, plus(f, scale, -0.5)));
  return choose(f, below(f, magnitude(f, x), 0x1p-60), x, add(f, half, half));
}

// A function that is never large reaches subnormal powers of two from ones this much greater.
enum { HEADROOM = 64 };

// 2^n / (2^n + e^-r), whose numerator is exact.
value_t frit_math_logistic(const formula_t *f, value_t x) {
  x = clamped(f, x, -(f->bias + HEADROOM) * M_LN2, 40);
  octave_t octave = find_octave(f, x, M_LOG2E, f->bias + HEADROOM);
  value_t r = negate(f, reduce(f, x, octave));
  value_t scale = times(f, power_of_two(f, octave.field), ldexp(1, -HEADROOM));
  return divide(f, scale, plus(f, multiply_add(f, exp_slope(f, r), r, scale), 1));
}

// With |x| = n ln 2 / 2 + r, s = 2^n and t = tanh r = r + r^3 P(r^2), the addition formula gives
// ((s - 1) + (s + 1) t) / ((s + 1) + (s - 1) t). Its residual takes back the roundings of both
// sums. The f32 nearest to ln 2 is so near that it needs no second part.
value_t frit_math_tanh(const formula_t *f, value_t x) {
  value_t a = capped(f, magnitude(f, x), 20);
  octave_t octave = find_octave(f, a, 2 * M_LOG2E, f->bias);
  value_t r = fused(f, octave.minus_n, number(f, M_LN2 / 2), a), z = multiply(f, r, r);
  value_t cube = multiply(f, r, z), p = polynomial(f, frit_fit_tanh, z);
  value_t t =
      f->real == FRIT_F32
          ? multiply_add(f, cube, p, r)
          : add(f, r,
                multiply_add(f, cube, p, multiply(f, octave.minus_n, times(f, ln2(f).low, 0.5))));
  value_t s = power_of_two(f, octave.field), under = plus(f, s, -1), over = plus(f, s, 1);
  value_t inverse = divide(f, number(f, 1), multiply_add(f, under, t, over));
  value_t q = multiply(f, multiply_add(f, over, t, under), inverse), minus_q = negate(f, q);
  value_t rest = multiply_add(f, t, fused(f, minus_q, under, over), fused(f, minus_q, over, under));
  return signed_as(f, multiply_add(f, rest, inverse, q), x);
}

// Logarithms. x is 2^k (1 + d), and with s = d / (2 + d), log(1 + d) is 2 s + s^3 P(s^2).

typedef struct {
  value_t k, d;
  value_t k_bits;  // k, in the place of an exponent
} binade_t;

// For a positive normal x; 1 + d is from `least` to twice that.
static binade_t find_binade(const formula_t *f, value_t x, double least) {
  value_t offset = subtract(f, bits_of(f, x), bits_of(f, number(f, least)));
  value_t k_bits = masked(f, offset, -(INT64_C(1) << f->mantissa_bits));
  // Through i32, since few processors convert vectors of i64.
  value_t k = frit_loop_convert(f->loop, shift_right_signed(f, offset, f->mantissa_bits), FRIT_I32);
  return (binade_t){frit_loop_convert(f->loop, k, f->real),
                    plus(f, from_bits(f, subtract(f, bits_of(f, x), k_bits)), -1), k_bits};
}

// For any positive x.
static binade_t find_any_binade(const formula_t *f, value_t x) {
  value_t is_subnormal = below(f, x, ldexp(1, 1 - f->bias));
  binade_t binade = find_binade(f, choose(f, is_subnormal, times(f, x, 0x1p60), x), M_SQRT1_2);
  binade.k = choose(f, is_subnormal, plus(f, binade.k, -60), binade.k);
  return binade;
}

// 2 s is d - s d, which leaves the leading term exact.
static value_t log_of_binade(const formula_t *f, binade_t binade) {
  value_t d = binade.d, s = divide(f, d, plus(f, d, 2)), z = multiply(f, s, s);
  value_t tail =
      multiply_add(f, s, multiply_add(f, z, polynomial(f, frit_fit_log, z), negate(f, d)),
                   multiply(f, binade.k, ln2(f).low));
  return fused(f, binade.k, ln2(f).high, add(f, d, tail));
}

// `y` where x is positive and finite, and elsewhere the logarithm of x.
static value_t with_log_limits(const formula_t *f, value_t x, value_t y) {
  return choose(f, less(f, number(f, 0), x), choose(f, below(f, x, INFINITY), y, x),
                choose(f, is(f, x, 0), number(f, -INFINITY), number(f, NAN)));
}

value_t frit_math_log(const formula_t *f, value_t x) {
  return with_log_limits(f, x, log_of_binade(f, find_any_binade(f, x)));
}

// The rounded 1 + x gives only k. Then d is 2^-k x + (2^-k - 1), which is exact if the binades part
// at 3/4. 2^-k may be subnormal, so 2^(2 - k) stands in for it.
value_t frit_math_log1p(const formula_t *f, value_t x) {
  value_t sum = plus(f, x, 1);
  binade_t binade = find_binade(f, sum, 0.75);
  value_t scale = from_bits(f, subtract(f, bits_of(f, number(f, 4)), binade.k_bits));
  value_t quarter = number(f, 0.25);
  binade.d = multiply_add(f, multiply(f, x, scale), quarter,
                          multiply_add(f, scale, quarter, number(f, -1)));
  return choose(f, is(f, x, 0), x, with_log_limits(f, sum, log_of_binade(f, binade)));
}

// Powers.

// e^(log |x| / 3), then one step of Newton's method with an exact residual. Small arguments are
// scaled up, lest that underflow.
value_t frit_math_cbrt(const formula_t *f, value_t x) {
  value_t a = magnitude(f, x), is_small = below(f, a, 1);
  a = choose(f, is_small, times(f, a, 0x1p120), a);
  value_t y = frit_math_exp(f, times(f, log_of_binade(f, find_binade(f, a, M_SQRT1_2)), 1.0 / 3));
  pair_t square = exact_product(f, y, y);
  value_t excess = multiply_add(f, square.low, y, fused(f, square.high, y, negate(f, a)));
  y = subtract(f, y, divide(f, excess, times(f, square.high, 3)));
  y = signed_as(f, choose(f, is_small, times(f, y, 0x1p-40), y), x);
  return choose(f, both(f, unequal(f, a, number(f, 0)), below(f, a, INFINITY)), y, x);
}

// k ln 2 + 2 s + 2/3 s^3 + s^5 P(s^2), to some ten bits more than the type has.
static pair_t precise_log(const formula_t *f, value_t x) {
  binade_t binade = find_any_binade(f, x);
  pair_t s =
      pair_quotient(f, (pair_t){binade.d, number(f, 0)}, exact_sum(f, number(f, 2), binade.d));
  pair_t z = pair_product(f, s, s), factor = pair_number(f, 2.0 / 3, 0x1p-53 / 3);
  pair_t series =
      exact_sum(f, factor.high, multiply(f, z.high, polynomial(f, frit_fit_pow, z.high)));
  series.low = add(f, series.low, factor.low);
  pair_t tail = pair_product(f, pair_product(f, z, s), series);
  pair_t whole = exact_product(f, binade.k, ln2(f).high);
  pair_t head = exact_sum(f, whole.high, times(f, s.high, 2));
  pair_t sum = exact_sum(f, head.high, tail.high);
  value_t low = add(f, multiply_add(f, binade.k, ln2(f).low, whole.low),
                    multiply_add(f, s.low, number(f, 2), tail.low));
  return (pair_t){with_log_limits(f, x, sum.high), add(f, add(f, head.low, sum.low), low)};
}

// NULL unless a few ops give the power as accurately as the general method.
static value_t pow_of_constant(const formula_t *f, value_t x, double y) {
  if (y == 0) return spread(f, number(f, 1), x);
  if (y == 1) return x;
  if (y == 2) return multiply(f, x, x);
  if (y == 3) return multiply(f, multiply(f, x, x), x);
  if (y == 4) return pow_of_constant(f, multiply(f, x, x), 2);
  if (y == 0.5)
    return choose(f, is(f, x, -INFINITY), number(f, INFINITY), magnitude(f, root(f, x)));
  if (y == -1 || y == -0.5) return divide(f, number(f, 1), pow_of_constant(f, x, -y));
  return NULL;
}

// e^(y log |x|), with C's special cases. For a constant base the builder folds the logarithm.
value_t frit_math_pow(const formula_t *f, value_t x, value_t y) {
  uint64_t scalar;
  if (frit_loop_is_constant(y, &scalar)) {
    value_t power = pow_of_constant(f, x, frit_scalar_to_double(f->real, scalar));
    if (power) return power;
  }
  value_t a = magnitude(f, x), zero = number(f, 0);
  pair_t logarithm = precise_log(f, a), product = exact_product(f, y, logarithm.high);
  value_t low = choose(f, below(f, magnitude(f, product.high), f->bias),
                       multiply_add(f, y, logarithm.low, product.low), zero);
  value_t is_one = either(f, is(f, a, 1), is(f, y, 0));
  value_t power = choose(f, is_one, number(f, 1), exp_of_sum(f, product.high, low));
  if (frit_loop_is_constant(x, &scalar) && frit_scalar_to_double(f->real, scalar) > 0) return power;

  value_t is_whole = equal(f, round_down(f, y), y), half = times(f, y, 0.5);
  value_t is_odd = both(f, is_whole, unequal(f, round_down(f, half), half));
  value_t is_complex = both(f, both(f, below(f, x, 0), below(f, a, INFINITY)), invert(f, is_whole));
  return choose(f, is_complex, number(f, NAN), choose(f, is_odd, signed_as(f, power, x), power));
}

// Error functions.

// Near 0, x + x P(x^2). Beyond, 1 - P(|x|)^4: the fourth root of erfc is smooth enough to fit, and
// needs neither an exponential nor a division.
value_t frit_math_erf(const formula_t *f, value_t x) {
  value_t a = capped(f, magnitude(f, x), by_width(f, 4, 6));
  value_t near = multiply_add(f, a, polynomial(f, frit_fit_erf_near, multiply(f, a, a)), a);
  value_t p = polynomial(f, frit_fit_erf_far, plus(f, a, -0.875)), square = multiply(f, p, p);
  value_t far = multiply_add(f, negate(f, square), square, number(f, 1));
  return signed_as(f, choose(f, below(f, a, 0.875), near, far), x);
}

// With t = 2 / (2 + |x|), erfc |x| is t / 2 e^(P(t - 1/2) - x^2). The square is not rounded until
// the octaves are off it, for which the first part of ln 2 is short. The relative error of t moves
// the result about 1 + 1.25 t times as much, and is put right in the exponent.
value_t frit_math_erfc(const formula_t *f, value_t x) {
  const double ln2_short = 0x1.62e4p-1, ln2_rest = 0x1.7f7d1cf79abcap-20;
  value_t a = capped(f, magnitude(f, x), by_width(f, 10.25, 27.3)), minus_a = negate(f, a);
  value_t t = divide(f, number(f, 2), plus(f, a, 2)), u = plus(f, t, -0.5);
  value_t twice_error = multiply_add(f, u, number(f, -2), fused(f, minus_a, t, number(f, 1)));
  value_t first = number(f, fit_for(f, frit_fit_erfc)->coefficients[0]);
  value_t slope = polynomial_from(f, frit_fit_erfc, 1, u);
  value_t rough = multiply_add(f, slope, u, multiply_add(f, minus_a, a, first));
  octave_t octave = find_octave(f, rough, M_LOG2E, f->bias + HEADROOM);
  value_t large =
      multiply_add(f, slope, u, fused(f, minus_a, a, times(f, octave.minus_n, ln2_short)));
  value_t small = multiply_add(f, twice_error, multiply_add(f, t, number(f, 0.625), number(f, 0.5)),
                               multiply_add(f, octave.minus_n, number(f, ln2_rest), first));
  value_t r = add(f, large, small), y = multiply_add(f, multiply(f, t, r), exp_slope(f, r), t);
  y = times(f, multiply(f, y, power_of_two(f, octave.field)), ldexp(0.5, -HEADROOM));
  return choose(f, below(f, x, 0), subtract(f, number(f, 2), y), y);
}

// In w = -log(1 - x^2), as Giles proposed: x + x P(w), or for the 0.3% of the range that is nearest
// to 1 and -1, v + P(v) with v = sqrt(w).
value_t frit_math_erf_inv(const formula_t *f, value_t x) {
  value_t rest = fused(f, negate(f, x), x, number(f, 1));
  value_t w = negate(f, log_of_binade(f, find_binade(f, rest, M_SQRT1_2)));
  value_t a = magnitude(f, x), y = multiply_add(f, a, polynomial(f, frit_fit_erf_inv_near, w), a);

  value_t is_far = below(f, rest, exp(-5));
  frit_loop_begin_if(f->loop, any_lane(f, is_far));
  value_t v = root(f, w);
  value_t far = add(f, v, polynomial(f, frit_fit_erf_inv_far, plus(f, v, by_width(f, -3, -4))));
  far = magnitude(f, with_log_limits(f, rest, far));
  end_rare_path(f, is_far, 1, &far, &y);
  return signed_as(f, y, x);
}
