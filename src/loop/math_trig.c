// Trigonometric functions for f32 and f64, on polynomials P that tools/fit_math.py fits.
#include "loop/formula.h"

static pair_t half_pi(const formula_t *f) { return pair_number(f, M_PI_2, 0x1.1a62633145c07p-54); }

// An angle as n pi / 2 + r, with |r| at most a little over pi / 4.
typedef struct {
  pair_t r;
  value_t quadrant;  // an integer whose lowest two bits are those of n
} angle_t;

// An exact sum, whichever term is the larger.
static pair_t exact_sum_of_any(const formula_t *f, value_t a, value_t b) {
  value_t high = add(f, a, b), b_part = subtract(f, high, a);
  return (pair_t){high, add(f, subtract(f, a, subtract(f, high, b_part)), subtract(f, b, b_part))};
}

// 2 / pi has digits of 48 bits for f64, and of half as many for f32.
static int digit_bits(const formula_t *f) { return f->real == FRIT_F32 ? 24 : 48; }

// The digit that is `turn` after each lane's `first`, divided by the base.
static value_t read_digit(const formula_t *f, value_t first, value_t turn) {
  float halves[12];
  for (int i = 0; i < FRIT_COUNT_OF(halves); i++) {
    uint64_t digit = (uint64_t)ldexp(frit_two_over_pi[i / 2], 48);
    halves[i] = 0x1p-24f * (float)(i % 2 ? digit & 0xffffff : digit >> 24);
  }
  value_t table = f->real == FRIT_F32
                      ? frit_loop_table(f->loop, halves, sizeof halves)
                      : frit_loop_table(f->loop, frit_two_over_pi, sizeof frit_two_over_pi);
  frit_loop_type_t type = {f->real, frit_loop_type_of(first).lanes};
  value_t place = add(f, first, turn);
  if (type.lanes > 1) return frit_loop_read(f->loop, type, table, place, NULL);
  value_t bytes = shift_left(f, place, f->real == FRIT_F32 ? 2 : 3);
  return frit_loop_read(f->loop, type, frit_loop_offset(f->loop, table, bytes), NULL, NULL);
}

// Payne and Hanek's reduction of any positive float. Early digits of 2 / pi add only whole turns to
// the product and are skipped; the next five give all that matters. Whole quadrants are taken out
// of each term and each sum, which is exact.
static angle_t reduce_huge(const formula_t *f, value_t a) {
  enum { DIGITS = 5 };
  frit_loop_t *loop = f->loop;
  value_t field = shift_right(f, bits_of(f, a), f->mantissa_bits);
  value_t spare = subtract(f, field, like(f, field, f->bias + f->mantissa_bits + 2));
  spare = frit_loop_with(loop, FRIT_OP_MAX, spare, 0);
  value_t first = divide(f, spare, like(f, spare, digit_bits(f)));
  value_t skipped = multiply(f, first, like(f, first, (int64_t)digit_bits(f) << f->mantissa_bits));

  enum { SCALED, HIGH, LOW, QUADRANTS, CARRIED };
  value_t zero = spread(f, number(f, 0), a);
  value_t scale = from_bits(f, subtract(f, bits_of(f, number(f, 1)), skipped));
  value_t state[CARRIED] = {multiply(f, a, scale), zero, zero, zero};
  value_t turn =
      frit_loop_begin_for(loop, like(f, first, 0), like(f, first, DIGITS), 1, CARRIED, state);
  pair_t product = exact_product(f, state[SCALED], read_digit(f, first, turn));
  for (int i = 0; i < 2; i++) {
    value_t term = i ? product.low : product.high;
    term = multiply_add(f, round_even(f, times(f, term, 0.25)), number(f, -4), term);
    pair_t sum = exact_sum_of_any(f, state[HIGH], term);
    value_t whole = round_even(f, sum.high);
    sum = exact_sum_of_any(f, subtract(f, sum.high, whole), add(f, sum.low, state[LOW]));
    state[HIGH] = sum.high;
    state[LOW] = sum.low;
    state[QUADRANTS] = add(f, state[QUADRANTS], whole);
  }
  state[SCALED] = times(f, state[SCALED], ldexp(1, -digit_bits(f)));
  frit_loop_end_for(loop, state);
  return (angle_t){pair_product(f, (pair_t){state[HIGH], state[LOW]}, half_pi(f)),
                   bits_of(f, plus(f, state[QUADRANTS], rounder(f)))};
}

// Cody and Waite's reduction of a magnitude, with pi / 2 in three parts, for as long as those do.
static angle_t reduce(const formula_t *f, value_t a) {
  frit_loop_t *loop = f->loop;
  value_t sum = multiply_add(f, a, number(f, M_2_PI), number(f, rounder(f)));
  value_t minus_n = subtract(f, number(f, rounder(f)), sum);
  value_t third = number(f, by_width(f, -0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110));
  pair_t second = exact_product(f, minus_n, half_pi(f).low);
  pair_t r = exact_sum(f, fused(f, minus_n, half_pi(f).high, a), second.high);
  value_t parts[] = {r.high, add(f, r.low, multiply_add(f, minus_n, third, second.low)),
                     bits_of(f, sum)};

  value_t is_huge = less(f, number(f, by_width(f, 0x1p17, 0x1p40)), a);
  frit_loop_begin_if(loop, any_lane(f, is_huge));
  formula_t wide = formula_in(loop, is_for_gpu(f) ? f->real : FRIT_F64);
  angle_t huge = reduce_huge(&wide, frit_loop_convert(loop, a, wide.real));
  value_t high = frit_loop_convert(loop, huge.r.high, f->real);
  value_t low =
      add(f, subtract(f, huge.r.high, frit_loop_convert(loop, high, wide.real)), huge.r.low);
  value_t rare[] = {high, frit_loop_convert(loop, low, f->real),
                    frit_loop_convert(loop, huge.quadrant, f->whole)};
  end_rare_path(f, is_huge, FRIT_COUNT_OF(parts), rare, parts);
  return (angle_t){{parts[0], parts[1]}, parts[2]};
}

// r + r^3 P(r^2). Callers that want only the high part do not pay for the low one.
static pair_t sine(const formula_t *f, pair_t r) {
  value_t z = multiply(f, r.high, r.high);
  value_t tail = multiply_add(f, multiply(f, r.high, z), polynomial(f, frit_fit_sin, z), r.low);
  return exact_sum(f, r.high, tail);
}

// 1 + r^2 P(r^2).
static pair_t cosine(const formula_t *f, pair_t r) {
  value_t z = multiply(f, r.high, r.high);
  value_t tail =
      multiply_add(f, z, polynomial(f, frit_fit_cos, z), negate(f, multiply(f, r.high, r.low)));
  return exact_sum(f, number(f, 1), tail);
}

static value_t is_even(const formula_t *f, value_t n) {
  return equal(f, masked(f, n, 1), like(f, n, 0));
}

// `y`, negated where the given bit of `n` is set.
static value_t flipped_by_bit(const formula_t *f, value_t y, value_t n, int bit) {
  return flipped_by(f, y, shift_left(f, n, frit_dtype_bits(f->whole) - 1 - bit));
}

static value_t sine_of_angle(const formula_t *f, angle_t angle) {
  value_t y = choose(f, is_even(f, angle.quadrant), sine(f, angle.r).high, cosine(f, angle.r).high);
  return flipped_by_bit(f, y, angle.quadrant, 1);
}

value_t frit_math_sin(const formula_t *f, value_t x) {
  return flipped_by(f, sine_of_angle(f, reduce(f, magnitude(f, x))), bits_of(f, x));
}

value_t frit_math_cos(const formula_t *f, value_t x) {
  angle_t angle = reduce(f, magnitude(f, x));
  angle.quadrant = add(f, angle.quadrant, like(f, angle.quadrant, 1));
  return sine_of_angle(f, angle);
}

static pair_t choose_pair(const formula_t *f, value_t condition, pair_t a, pair_t b) {
  return (pair_t){choose(f, condition, a.high, b.high), choose(f, condition, a.low, b.low)};
}

// sin r / cos r, or in odd quadrants -cos r / sin r.
value_t frit_math_tan(const formula_t *f, value_t x) {
  angle_t angle = reduce(f, magnitude(f, x));
  pair_t s = sine(f, angle.r), c = cosine(f, angle.r);
  value_t even = is_even(f, angle.quadrant);
  pair_t y = pair_quotient(f, choose_pair(f, even, s, c), choose_pair(f, even, c, s));
  return flipped_by(f, flipped_by_bit(f, add(f, y.high, y.low), angle.quadrant, 0), bits_of(f, x));
}

// With q the lesser magnitude over the greater, the angle is atan q = q + q^3 P(q^2) away from the
// nearest axis.
value_t frit_math_atan2(const formula_t *f, value_t y, value_t x) {
  value_t across = magnitude(f, x), up = magnitude(f, y), is_steep = less(f, across, up);
  value_t q = divide(f, choose(f, is_steep, across, up), choose(f, is_steep, up, across));
  // Two zeros lie on the axis, and two infinities on the diagonal.
  q = choose(f, equal(f, across, up), choose(f, is(f, up, 0), up, number(f, 1)), q);
  q = flipped_by(f, choose(f, is_steep, negate(f, q), q), bits_of(f, x));
  value_t is_left = less(f, bits_of(f, x), bits_of(f, number(f, 0)));
  value_t axis = choose(f, is_steep, number(f, 1), choose(f, is_left, number(f, 2), number(f, 0)));
  value_t z = multiply(f, q, q);
  value_t tail = multiply_add(f, multiply(f, q, z), polynomial(f, frit_fit_atan, z),
                              multiply(f, axis, half_pi(f).low));
  return signed_as(f, multiply_add(f, axis, half_pi(f).high, add(f, q, tail)), y);
}
