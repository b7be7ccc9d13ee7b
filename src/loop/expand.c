// Chooses the expansion of an op, and holds the exact ones: narrow types, remainders, signs and
// integer powers.
#include "loop/expand.h"

#include <string.h>

#include "loop/builder.h"
#include "loop/formula.h"

static bool is_narrow_float(frit_dtype_t dtype) {
  return frit_dtype_is_float(dtype) && frit_dtype_bits(dtype) < 32;
}

static bool is_narrow(frit_dtype_t dtype) {
  return is_narrow_float(dtype) || (dtype != FRIT_I1 && frit_dtype_bits(dtype) < 8);
}

static frit_dtype_t storage_of(frit_dtype_t dtype) {
  return frit_dtype_integer(frit_dtype_size(dtype), is_signed(dtype));
}

// Integers narrower than a byte, which compute in a byte.

static value_t extend_low_bits(const formula_t *f, value_t byte, int bits, bool with_sign) {
  if (!with_sign) return masked(f, byte, (1 << bits) - 1);
  return shift_right_signed(f, shift_left(f, byte, 8 - bits), 8 - bits);
}

static value_t to_byte(const formula_t *f, value_t x, bool with_sign) {
  frit_dtype_t dtype = dtype_of(x);
  value_t byte = dtype == FRIT_I1 ? frit_loop_convert(f->loop, x, FRIT_U8)
                                  : frit_loop_bitcast(f->loop, x, storage_of(dtype));
  return extend_low_bits(f, byte, frit_dtype_bits(dtype), with_sign);
}

// The value whose bits are the lowest of the byte.
static value_t from_byte(const formula_t *f, value_t byte, frit_dtype_t dtype) {
  byte = extend_low_bits(f, byte, frit_dtype_bits(dtype), is_signed(dtype));
  return dtype == FRIT_I1 ? frit_loop_convert(f->loop, byte, dtype)
                          : frit_loop_bitcast(f->loop, byte, dtype);
}

static value_t map_in_byte(const formula_t *f, frit_op_t op, frit_dtype_t dtype, const value_t *x) {
  frit_dtype_t from = dtype_of(x[0]);
  value_t bytes[3] = {0};
  for (int i = 0; i < frit_op_info(op)->operand_count; i++)
    bytes[i] = to_byte(f, x[i], is_signed(from));
  if (op == FRIT_OP_SHR_LOGICAL || op == FRIT_OP_POPCOUNT || op == FRIT_OP_CLZ)
    bytes[0] = to_byte(f, x[0], false);
  if (op == FRIT_OP_SHR_ARITHMETIC) bytes[0] = to_byte(f, x[0], true);
  if (frit_op_info(op)->typing == FRIT_TYPING_COMPARE)
    return frit_loop_map(f->loop, op, dtype, bytes);
  value_t y = frit_loop_map(f->loop, op, storage_of(from), bytes);
  if (op == FRIT_OP_CLZ) y = subtract(f, y, like(f, y, 8 - frit_dtype_bits(from)));
  return from_byte(f, y, dtype);
}

static value_t map_bool(const formula_t *f, frit_op_t op, const value_t *x) {
  if (op == FRIT_OP_AND || op == FRIT_OP_OR || op == FRIT_OP_XOR || op == FRIT_OP_NOT ||
      op == FRIT_OP_EQ || op == FRIT_OP_NE)
    return NULL;
  if (op == FRIT_OP_ADD || op == FRIT_OP_MAX) return either(f, x[0], x[1]);
  if (op == FRIT_OP_MUL || op == FRIT_OP_MIN) return both(f, x[0], x[1]);
  if (op == FRIT_OP_FMA) return either(f, both(f, x[0], x[1]), x[2]);
  return map_in_byte(f, op, FRIT_I1, x);
}

// Floats narrower than f32, which compute in f32. The scalar forms are in base/dtype.c.

// Whether this is a kernel for a GPU that has an instruction to round an f32 to this type.
static bool narrows_natively(const frit_loop_t *loop, frit_dtype_t dtype) {
  return (dtype == FRIT_F16 || dtype == FRIT_BF16) && loop->program.processor.has_tensor_cores &&
         loop->draft->function->role == FRIT_LOOP_KERNEL;
}

// Whether the processor has an instruction that makes an f32 of this type.
static bool widens_natively(const formula_t *f, frit_dtype_t dtype) {
  const char *features = f->loop->program.processor.features;
  return dtype == FRIT_F16 && (strstr(features, "+f16c") || strstr(features, "+neon") ||
                               narrows_natively(f->loop, dtype));
}

// `f` is in f32.
static value_t decode(const formula_t *f, value_t x) {
  frit_dtype_t dtype = dtype_of(x);
  if (widens_natively(f, dtype)) return frit_loop_convert(f->loop, x, FRIT_F32);
  const frit_float_format_t *format = frit_float_format(dtype);
  int shift = f->mantissa_bits - format->mantissa_bits;
  value_t stored =
      frit_loop_convert(f->loop, frit_loop_bitcast(f->loop, x, storage_of(dtype)), f->whole);
  if (dtype == FRIT_BF16) return from_bits(f, shift_left(f, stored, shift));

  value_t code = format->sign ? masked(f, stored, (int64_t)format->sign - 1) : stored;
  value_t bits = shift_left(f, code, shift);
  value_t rebias = like(f, bits, (int64_t)(f->bias - format->bias) << f->mantissa_bits);
  value_t least =
      format->specials == FRIT_SPECIALS_POWERS
          ? number(f, ldexp(1, -format->bias))
          : times(f, frit_loop_convert(f->loop, code, f->real), frit_scalar_to_double(dtype, 1));
  value_t y = choose(f, less(f, code, like(f, code, 1 << format->mantissa_bits)), least,
                     from_bits(f, add(f, bits, rebias)));
  if (format->specials == FRIT_SPECIALS_ONE_ZERO) {
    y = choose(f, equal(f, stored, like(f, code, (int64_t)format->nan)), number(f, NAN), y);
  } else if (format->specials != FRIT_SPECIALS_NONE) {
    value_t special = format->specials == FRIT_SPECIALS_IEEE
                          ? from_bits(f, either(f, bits, bits_of(f, number(f, INFINITY))))
                          : number(f, NAN);
    y = choose(f, less(f, like(f, code, (int64_t)format->largest), code), special, y);
  }
  return format->sign ? flipped_by(f, y, shift_left(f, stored, 32 - frit_dtype_bits(dtype))) : y;
}

// The code nearest to a magnitude that is not NaN.
static value_t encode_magnitude(const formula_t *f, value_t a, const frit_float_format_t *format) {
  int shift = f->mantissa_bits - format->mantissa_bits;
  value_t bits = bits_of(f, a);
  // Ties go to the even significand, and with no mantissa that is always the greater.
  value_t odd =
      format->mantissa_bits ? masked(f, shift_right(f, bits, shift), 1) : like(f, bits, 1);
  int64_t rebias = (int64_t)(f->bias - format->bias) << f->mantissa_bits;
  value_t nudge = add(f, odd, like(f, bits, (INT64_C(1) << (shift - 1)) - 1 - rebias));
  value_t code = shift_right(f, add(f, bits, nudge), shift);
  if (rebias == 0 && format->specials == FRIT_SPECIALS_IEEE) return code;

  // A float whose last place is the format's least value rounds subnormals when it is added.
  value_t shifter = number(f, ldexp(1, 1 - format->bias + shift));
  value_t subnormal = subtract(f, bits_of(f, add(f, a, shifter)), bits_of(f, shifter));
  code = choose(f, below(f, a, ldexp(1, 1 - format->bias)), subnormal, code);
  return frit_loop_with(f->loop, FRIT_OP_MIN, code, (int64_t)format->overflow);
}

// `x` is an f32 or an f64.
static value_t encode(frit_loop_t *loop, value_t x, frit_dtype_t dtype) {
  if (dtype_of(x) == FRIT_F32 && narrows_natively(loop, dtype))
    return frit_loop_convert(loop, x, dtype);
  const formula_t formula = formula_in(loop, dtype_of(x)), *f = &formula;
  const frit_float_format_t *format = frit_float_format(dtype);
  value_t code = encode_magnitude(f, magnitude(f, x), format);
  value_t is_valid = format->sign ? equal(f, x, x) : less(f, number(f, 0), x);
  code = choose(f, is_valid, code, like(f, code, (int64_t)format->nan));
  value_t top = shift_right(f, bits_of(f, x), frit_dtype_bits(f->real) - frit_dtype_bits(dtype));
  value_t stored = either(f, code, masked(f, top, (int64_t)format->sign));
  if (format->specials == FRIT_SPECIALS_ONE_ZERO)
    stored = choose(f, equal(f, code, like(f, code, 0)), code, stored);
  return frit_loop_bitcast(loop, frit_loop_convert(loop, stored, storage_of(dtype)), dtype);
}

// An integer as an f32 or f64 that rounds to the narrow float as the integer itself would.
static value_t integer_to_encode(const formula_t *f, value_t x, frit_dtype_t dtype) {
  int bits = frit_dtype_bits(dtype_of(x));
  bool overflows_first = frit_float_format(dtype)->bias < f->mantissa_bits;
  if (bits <= 16 || overflows_first) return frit_loop_convert(f->loop, x, FRIT_F32);
  // Bits that the float of its size would round are folded into one.
  frit_dtype_t real = bits == 32 ? FRIT_F32 : FRIT_F64;
  int kept = frit_float_format(real)->mantissa_bits + 1;
  int64_t low = (1 << (bits - kept)) - 1;
  value_t y = frit_loop_convert(f->loop, x, real),
          carry = add(f, masked(f, x, low), like(f, x, low));
  value_t folded = frit_loop_convert(f->loop, masked(f, either(f, x, carry), ~low), real);
  return choose(f, less(f, magnitude(f, y), like(f, y, INT64_C(1) << kept)), y, folded);
}

static value_t map_in_f32(const formula_t *f, frit_op_t op, frit_dtype_t dtype, const value_t *x) {
  value_t wide[3] = {0};
  for (int i = 0; i < frit_op_info(op)->operand_count; i++) wide[i] = decode(f, x[i]);
  if (dtype == FRIT_I1) return frit_loop_map(f->loop, op, dtype, wide);
  return encode(f->loop, frit_loop_map(f->loop, op, FRIT_F32, wide), dtype);
}

static value_t convert(const formula_t *f, value_t x, frit_dtype_t to) {
  frit_dtype_t from = dtype_of(x);
  if (from == to) return x;
  if (to == FRIT_I1 && !is_narrow(from)) return unequal(f, x, like(f, x, 0));
  if (!is_narrow(from) && !is_narrow(to)) return NULL;
  if (to == FRIT_F32 && widens_natively(f, from)) return NULL;
  if (from == FRIT_F32 && narrows_natively(f->loop, to)) return NULL;
  if (is_narrow(from))
    return frit_loop_convert(
        f->loop, is_narrow_float(from) ? decode(f, x) : to_byte(f, x, is_signed(from)), to);
  if (is_narrow_float(to))
    return encode(f->loop, frit_dtype_is_float(from) ? x : integer_to_encode(f, x, to), to);
  value_t byte = frit_loop_convert(f->loop, x, storage_of(to));
  if (frit_dtype_is_float(from)) {
    int64_t least = frit_scalar_to_int(to, frit_op_identity(FRIT_OP_MAX, to));
    int64_t greatest = frit_scalar_to_int(to, frit_op_identity(FRIT_OP_MIN, to));
    byte = frit_loop_with(f->loop, FRIT_OP_MAX, byte, least);
    byte = frit_loop_with(f->loop, FRIT_OP_MIN, byte, greatest);
  }
  return from_byte(f, byte, to);
}

// Between types narrower than a byte, the spare bits must change to suit the result.
static value_t bitcast(const formula_t *f, value_t x, frit_dtype_t to) {
  if (frit_dtype_bits(to) >= 8 || frit_dtype_bits(dtype_of(x)) >= 8) return NULL;
  return dtype_of(x) == to ? x : from_byte(f, frit_loop_bitcast(f->loop, x, FRIT_U8), to);
}

// Integers.

// By squaring, until no lane has bits of its exponent left.
static value_t unsigned_power(const formula_t *f, value_t base, value_t exponent) {
  value_t power = spread(f, like(f, base, 1), base), zero = like(f, base, 0);
  uint64_t bits;
  if (frit_loop_is_constant(exponent, &bits)) {
    for (; bits; bits >>= 1, base = multiply(f, base, base))
      if (bits & 1) power = multiply(f, power, base);
    return power;
  }
  enum { POWER, BASE, EXPONENT, CARRIED };
  value_t state[CARRIED] = {power, base, exponent};
  frit_loop_begin_while(f->loop, CARRIED, state);
  frit_loop_test_while(f->loop, any_lane(f, unequal(f, state[EXPONENT], zero)));
  state[POWER] = choose(f, equal(f, masked(f, state[EXPONENT], 1), zero), state[POWER],
                        multiply(f, state[POWER], state[BASE]));
  state[BASE] = multiply(f, state[BASE], state[BASE]);
  state[EXPONENT] = shift_right(f, state[EXPONENT], 1);
  frit_loop_end_while(f->loop, state);
  return state[POWER];
}

// A negative exponent gives 0, unless the base is 1 or -1, when only its last bit matters.
static value_t integer_power(const formula_t *f, value_t base, value_t exponent) {
  value_t zero = like(f, base, 0), is_negative = less(f, exponent, zero);
  value_t power = unsigned_power(f, base, choose(f, is_negative, masked(f, exponent, 1), exponent));
  value_t vanishes = both(f, is_negative, unequal(f, magnitude(f, base), like(f, base, 1)));
  return choose(f, vanishes, zero, power);
}

static value_t map_integer(const formula_t *f, frit_op_t op, const value_t *x) {
  bool has_sign = is_signed(dtype_of(x[0]));
  if (op == FRIT_OP_POW) return (has_sign ? integer_power : unsigned_power)(f, x[0], x[1]);
  if (op == FRIT_OP_FMA) return add(f, multiply(f, x[0], x[1]), x[2]);
  // The ops from FLOOR on are for floats, and leave an integer as it is.
  if (op >= FRIT_OP_FLOOR || (op == FRIT_OP_ABS && !has_sign)) return x[0];
  if (op != FRIT_OP_SIGN) return NULL;
  value_t sign = frit_loop_with(f->loop, FRIT_OP_MIN, x[0], 1);
  return has_sign ? frit_loop_with(f->loop, FRIT_OP_MAX, sign, -1) : sign;
}

// f32 and f64.

// Long division, nearly a mantissa of the quotient at a time, so that one turn is usual. Each turn
// is exact: it takes off a multiple of the divisor times a power of two, at worst once too many.
static value_t float_remainder(const formula_t *f, value_t x, value_t y) {
  value_t a = magnitude(f, x), b = magnitude(f, y), exponent_mask = bits_of(f, number(f, INFINITY));
  value_t normal = choose(f, below(f, b, 1), times(f, b, 0x1p60), b);
  value_t fraction = both(f, bits_of(f, normal), invert(f, exponent_mask));
  value_t small_b =
      from_bits(f, either(f, fraction, bits_of(f, number(f, ldexp(4, -f->mantissa_bits)))));
  value_t rest =
      choose(f, both(f, below(f, a, INFINITY), less(f, number(f, 0), b)), a, number(f, NAN));

  frit_loop_begin_while(f->loop, 1, &rest);
  value_t is_unfinished = at_most(f, b, rest);
  frit_loop_test_while(f->loop, any_lane(f, is_unfinished));
  value_t step = multiply(f, small_b, from_bits(f, both(f, bits_of(f, rest), exponent_mask)));
  step = choose(f, less(f, step, b), b, step);
  value_t next = fused(f, negate(f, round_down(f, divide(f, rest, step))), step, rest);
  rest = choose(f, is_unfinished, choose(f, below(f, next, 0), add(f, next, step), next), rest);
  frit_loop_end_while(f->loop, &rest);
  return signed_as(f, rest, x);
}

static value_t float_sign(const formula_t *f, value_t x) {
  return choose(f, less(f, number(f, 0), magnitude(f, x)), signed_as(f, number(f, 1), x), x);
}

// Adding a whole half would round up the float just below a half.
static value_t round_away(const formula_t *f, value_t x) {
  double nearly_half = 0.5 - ldexp(0.25, -f->mantissa_bits);
  return signed_as(f, round_down(f, plus(f, magnitude(f, x), nearly_half)), x);
}

static value_t inverse_root(const formula_t *f, value_t x) {
  return divide(f, number(f, 1), root(f, x));
}

static value_t map_float(const formula_t *f, frit_op_t op, const value_t *x) {
  static value_t (*const unary[])(const formula_t *, value_t) = {
      [FRIT_OP_SIGN] = float_sign,
      [FRIT_OP_ROUND_AWAY] = round_away,
      [FRIT_OP_RSQRT] = inverse_root,
      [FRIT_OP_CBRT] = frit_math_cbrt,
      [FRIT_OP_EXP] = frit_math_exp,
      [FRIT_OP_EXPM1] = frit_math_expm1,
      [FRIT_OP_LOG] = frit_math_log,
      [FRIT_OP_LOG1P] = frit_math_log1p,
      [FRIT_OP_LOGISTIC] = frit_math_logistic,
      [FRIT_OP_TANH] = frit_math_tanh,
      [FRIT_OP_SIN] = frit_math_sin,
      [FRIT_OP_COS] = frit_math_cos,
      [FRIT_OP_TAN] = frit_math_tan,
      [FRIT_OP_ERF] = frit_math_erf,
      [FRIT_OP_ERFC] = frit_math_erfc,
      [FRIT_OP_ERF_INV] = frit_math_erf_inv,
  };
  if (op == FRIT_OP_REM) return float_remainder(f, x[0], x[1]);
  if (op == FRIT_OP_ATAN2) return frit_math_atan2(f, x[0], x[1]);
  if (op == FRIT_OP_POW) return frit_math_pow(f, x[0], x[1]);
  return (int)op < FRIT_COUNT_OF(unary) && unary[op] ? unary[op](f, x[0]) : NULL;
}

frit_value_t frit_loop_expand(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                              const frit_value_t *operands) {
  if (op == FRIT_OP_SELECT) return NULL;
  frit_dtype_t from = dtype_of(operands[0]);
  const formula_t formula = formula_for(loop, from), *f = &formula;
  if (op == FRIT_OP_CONVERT) return convert(f, operands[0], dtype);
  if (op == FRIT_OP_BITCAST) return bitcast(f, operands[0], dtype);
  if (op == FRIT_OP_MUL_ROUNDED) return multiply(f, operands[0], operands[1]);
  if (op == FRIT_OP_FMA_EXACT)
    return (from == f->real ? fused : multiply_add)(f, operands[0], operands[1], operands[2]);
  if (from == FRIT_I1) return map_bool(f, op, operands);
  if (is_narrow_float(from)) return map_in_f32(f, op, dtype, operands);
  if (is_narrow(from)) return map_in_byte(f, op, dtype, operands);
  return frit_dtype_is_float(from) ? map_float(f, op, operands) : map_integer(f, op, operands);
}
