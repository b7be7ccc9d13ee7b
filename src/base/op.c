// The table of scalar ops, and the evaluator that defines what each one means.
#include "base/op.h"

#include <math.h>

static const frit_op_info_t ops[] = {
#define FRIT_OP_ROW(id, text, operands, typing, traits, cost) \
  {text, operands, FRIT_TYPING_##typing, traits, cost},
    FRIT_OPS(FRIT_OP_ROW)
#undef FRIT_OP_ROW
};

const frit_op_info_t *frit_op_info(frit_op_t op) { return &ops[op]; }

// Integers, extended to 64 bits. The caller drops the bits that the type lacks.

static uint64_t integer_power(uint64_t base, uint64_t exponent, bool is_signed) {
  if (is_signed && (int64_t)exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return power;
}

static uint64_t divide(uint64_t a, uint64_t b, bool is_signed) {
  if (b == 0) return UINT64_MAX;
  if (!is_signed) return a / b;
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t evaluate_integer(frit_op_t op, frit_dtype_t dtype, const uint64_t *x) {
  bool is_signed = frit_dtype_kind(dtype) == FRIT_KIND_SIGNED;
  unsigned bits = (unsigned)frit_dtype_bits(dtype), unused = 64 - bits;
  uint64_t a = x[0], b = x[1], unsigned_a = a << unused >> unused;
  bool is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
  bool is_negative = is_signed && (int64_t)a < 0;
  // clang-format off
  switch (op) {
    case FRIT_OP_ADD: return dtype == FRIT_I1 ? a | b : a + b;
    case FRIT_OP_SUB: return a - b;
    case FRIT_OP_MUL: case FRIT_OP_MUL_ROUNDED: return a * b;
    case FRIT_OP_FMA: case FRIT_OP_FMA_EXACT: return dtype == FRIT_I1 ? (a & b) | x[2] : a * b + x[2];
    case FRIT_OP_DIV: return divide(a, b, is_signed);
    case FRIT_OP_REM: return a - b * divide(a, b, is_signed);
    case FRIT_OP_MIN: return is_less ? a : b;
    case FRIT_OP_MAX: return is_less ? b : a;
    case FRIT_OP_NEG: return -a;
    case FRIT_OP_ABS: return is_negative ? -a : a;
    case FRIT_OP_SIGN: return is_negative ? UINT64_MAX : a != 0;
    case FRIT_OP_AND: return a & b;
    case FRIT_OP_OR: return a | b;
    case FRIT_OP_XOR: return a ^ b;
    case FRIT_OP_NOT: return ~a;
    case FRIT_OP_SHL: return b < bits ? a << b : 0;
    case FRIT_OP_SHR_LOGICAL: return b < bits ? unsigned_a >> b : 0;
    case FRIT_OP_SHR_ARITHMETIC:
      return (uint64_t)((int64_t)(a << unused) >> (b < bits ? b + unused : 63));
    case FRIT_OP_POPCOUNT: return (uint64_t)__builtin_popcountll(unsigned_a);
    case FRIT_OP_CLZ: return unsigned_a ? (unsigned)__builtin_clzll(unsigned_a) - unused : bits;
    case FRIT_OP_EQ: return a == b;
    case FRIT_OP_NE: return a != b;
    case FRIT_OP_LT: return is_less;
    case FRIT_OP_LE: return is_less || a == b;
    case FRIT_OP_POW: return integer_power(a, b, is_signed);
    default: return a;  // the roundings; the other ops are for floats only
  }
  // clang-format on
}

// Floats, as doubles. These have more than twice the bits of an f32, so that rounding their sum,
// product, quotient or root gives what f32 arithmetic does.

static double inverse_erf(double x) {
  double a = fabs(x);
  if (!(a < 1)) return a == 1 ? x * INFINITY : NAN;
  // erf(y) is within 1% of sqrt(1 - exp(-4 y^2 / pi)), which gives Halley's method its start.
  long double y = sqrt(-M_PI_4 * log1p(-a * a));
  for (int step = 0; step < 6; step++) {
    long double error = a < 0.5 ? erfl(y) - a : (1 - a) - erfcl(y);
    y -= error / (2 / sqrtl(acosl(-1)) * expl(-y * y) + y * error);
  }
  return copysign((double)y, x);
}

static double logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }

static double evaluate_float(frit_op_t op, frit_dtype_t dtype, const double *x) {
  double a = x[0], b = x[1];
  // clang-format off
  switch (op) {
    case FRIT_OP_ADD: return a + b;
    case FRIT_OP_SUB: return a - b;
    case FRIT_OP_MUL: case FRIT_OP_MUL_ROUNDED: return a * b;
    case FRIT_OP_FMA: case FRIT_OP_FMA_EXACT:
      return dtype == FRIT_F64 ? fma(a, b, x[2]) : fmaf((float)a, (float)b, (float)x[2]);
    case FRIT_OP_DIV: return a / b;
    case FRIT_OP_REM: return fmod(a, b);
    case FRIT_OP_MIN: return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
    case FRIT_OP_MAX: return isnan(a) || a > b || (a == b && !signbit(a)) ? a : b;
    case FRIT_OP_NEG: return -a;
    case FRIT_OP_ABS: return fabs(a);
    case FRIT_OP_SIGN: return a == 0 || isnan(a) ? a : copysign(1, a);
    case FRIT_OP_EQ: return a == b;
    case FRIT_OP_NE: return a != b;
    case FRIT_OP_LT: return a < b;
    case FRIT_OP_LE: return a <= b;
    case FRIT_OP_FLOOR: return floor(a);
    case FRIT_OP_CEIL: return ceil(a);
    case FRIT_OP_ROUND_EVEN: return nearbyint(a);
    case FRIT_OP_ROUND_AWAY: return round(a);
    case FRIT_OP_SQRT: return sqrt(a);
    case FRIT_OP_RSQRT: return 1 / sqrt(a);
    case FRIT_OP_CBRT: return (double)cbrtl(a);
    case FRIT_OP_EXP: return exp(a);
    case FRIT_OP_EXPM1: return expm1(a);
    case FRIT_OP_LOG: return log(a);
    case FRIT_OP_LOG1P: return log1p(a);
    case FRIT_OP_LOGISTIC: return logistic(a);
    case FRIT_OP_TANH: return tanh(a);
    case FRIT_OP_SIN: return sin(a);
    case FRIT_OP_COS: return cos(a);
    case FRIT_OP_TAN: return tan(a);
    case FRIT_OP_ATAN2: return atan2(a, b);
    case FRIT_OP_POW: return pow(a, b);
    case FRIT_OP_ERF: return erf(a);
    case FRIT_OP_ERFC: return erfc(a);
    case FRIT_OP_ERF_INV: return inverse_erf(a);
    default: return NAN;  // the ops on bits are for integers only
  }
  // clang-format on
}

uint64_t frit_op_evaluate(frit_op_t op, frit_dtype_t result_type, frit_dtype_t operand_type,
                          const uint64_t *operands) {
  if (op == FRIT_OP_SELECT) return operands[0] ? operands[1] : operands[2];
  if (op == FRIT_OP_CONVERT) return frit_scalar_convert(result_type, operand_type, operands[0]);
  if (op == FRIT_OP_BITCAST) return frit_scalar_from_bits(result_type, operands[0]);
  int count = ops[op].operand_count;
  if (!frit_dtype_is_float(operand_type)) {
    uint64_t x[3] = {0};
    for (int i = 0; i < count; i++) x[i] = (uint64_t)frit_scalar_to_int(operand_type, operands[i]);
    return frit_scalar_from_bits(result_type, evaluate_integer(op, operand_type, x));
  }
  double x[3] = {0};
  for (int i = 0; i < count; i++) x[i] = frit_scalar_to_double(operand_type, operands[i]);
  double result = evaluate_float(op, operand_type, x);
  return frit_scalar_from_double(result_type, result_type == FRIT_F64 ? result : (float)result);
}

// The greatest value of a type if `direction` is 1, and the least if it is -1.
static uint64_t extreme(frit_dtype_t dtype, int direction) {
  if (dtype == FRIT_I1) return direction > 0;
  const frit_float_format_t *format = frit_float_format(dtype);
  if (!frit_dtype_is_float(dtype) || format->specials == FRIT_SPECIALS_IEEE)
    return frit_scalar_from_double(dtype, direction * (double)INFINITY);
  if (direction > 0) return format->largest;
  return format->sign ? format->sign | format->largest : 0;
}

uint64_t frit_op_identity(frit_op_t op, frit_dtype_t dtype) {
  if (op == FRIT_OP_MUL) return frit_scalar_from_int(dtype, 1);
  if (op == FRIT_OP_AND) return frit_scalar_from_bits(dtype, UINT64_MAX);
  if (op == FRIT_OP_MIN || op == FRIT_OP_MAX) return extreme(dtype, op == FRIT_OP_MIN ? 1 : -1);
  // The format with no zero has no identity for sums; its least value comes nearest.
  return dtype == FRIT_F8E8M0FNU ? 0 : frit_scalar_from_double(dtype, -0.0);
}
