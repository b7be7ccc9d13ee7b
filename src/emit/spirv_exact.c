// The float ops that Vulkan leaves inexact: a multiply-add may round twice, and a quotient or a
// root may be some ULP out. Each is a function of the module that makes up for that, unless a
// specialisation constant says that the device needs no help.
#include <math.h>

#include "emit/spirv.h"

static spv_t number(frit_spirv_t *s, frit_dtype_t dtype, double value) {
  return frit_spirv_constant(s, dtype, frit_scalar_from_double(dtype, value));
}

static spv_t magnitude(frit_spirv_t *s, spv_t a) {
  return OP(ExtInst, type_of(s, a), s->glsl, GLSLstd450FAbs, a);
}

// A correction that is zero would lose the sign of a zero, and is NaN beside an infinity.
static spv_t corrected(frit_spirv_t *s, frit_dtype_t dtype, spv_t rough, spv_t correction) {
  spv_t size = magnitude(s, correction);
  spv_t helps = TEST(LogicalAnd, TEST(FOrdLessThan, number(s, dtype, 0), size),
                     TEST(FOrdLessThan, size, number(s, dtype, INFINITY)));
  return choose(s, helps, BINARY(FAdd, rough, correction), rough);
}

// The upper half of the significand. An f64's has an odd length, so that must be rounded.
static spv_t upper_half(frit_spirv_t *s, frit_dtype_t dtype, spv_t a) {
  frit_dtype_t whole = dtype == FRIT_F32 ? FRIT_U32 : FRIT_U64;
  spv_t bits = bitcast(s, a, frit_spirv_type(s, whole));
  if (dtype == FRIT_F64) bits = BINARY(IAdd, bits, frit_spirv_constant(s, whole, 1 << 26));
  spv_t mask = frit_spirv_constant(s, whole, UINT64_MAX << (dtype == FRIT_F32 ? 12 : 27));
  return bitcast(s, BINARY(BitwiseAnd, bits, mask), type_of(s, a));
}

static spv_t is_huge(frit_spirv_t *s, frit_dtype_t dtype, spv_t a) {
  spv_t huge = number(s, dtype, ldexp(0.5, frit_float_format(dtype)->bias));
  return TEST(FOrdLessThan, huge, magnitude(s, a));
}

static spv_t scaled_if(frit_spirv_t *s, frit_dtype_t dtype, spv_t condition, spv_t a,
                       double scale) {
  return BINARY(FMul, a, choose(s, condition, number(s, dtype, scale), number(s, dtype, 1)));
}

// Dekker's product and Knuth's sum give the errors of both roundings, which are added back. A
// product that a huge addend cancels must not overflow.
static spv_t multiply_add(frit_spirv_t *s, frit_dtype_t dtype, const spv_t *given) {
  spv_t shrinks = is_huge(s, dtype, given[2]), x[3];
  for (int i = 0; i < 3; i++) x[i] = scaled_if(s, dtype, shrinks, given[i], i < 2 ? 0.5 : 0.25);
  spv_t product = BINARY(FMul, x[0], x[1]), error = OP(FNegate, type_of(s, product), product);
  spv_t a[2] = {upper_half(s, dtype, x[0])}, b[2] = {upper_half(s, dtype, x[1])};
  a[1] = BINARY(FSub, x[0], a[0]);
  b[1] = BINARY(FSub, x[1], b[0]);
  for (int i = 0; i < 4; i++) error = BINARY(FAdd, error, BINARY(FMul, a[i / 2], b[i % 2]));
  spv_t sum = BINARY(FAdd, product, x[2]), part = BINARY(FSub, sum, product);
  spv_t lost = BINARY(FSub, product, BINARY(FSub, sum, part));
  lost = BINARY(FAdd, lost, BINARY(FSub, x[2], part));
  return scaled_if(s, dtype, shrinks, corrected(s, dtype, sum, BINARY(FAdd, lost, error)), 4);
}

// A step of Newton's method from `rough`, where rough * factor should be `goal`.
static spv_t refined(frit_spirv_t *s, frit_dtype_t dtype, spv_t rough, spv_t factor, spv_t goal,
                     spv_t slope) {
  spv_t operands[] = {OP(FNegate, type_of(s, rough), rough), factor, goal};
  spv_t rest = frit_spirv_exact(s, FRIT_OP_FMA, dtype, operands);
  return corrected(s, dtype, rough, BINARY(FDiv, rest, slope));
}

// `scale` if `a` is so small that a residual might underflow, or else 1.
static spv_t raising(frit_spirv_t *s, frit_dtype_t dtype, spv_t a, double scale) {
  spv_t tiny = number(s, dtype, ldexp(0.5, -frit_float_format(dtype)->bias / 2));
  return choose(s, TEST(FOrdLessThan, magnitude(s, a), tiny), number(s, dtype, scale),
                number(s, dtype, 1));
}

// Vulkan promises nothing where the divisor or its reciprocal is subnormal.
static spv_t quotient(frit_spirv_t *s, frit_dtype_t dtype, const spv_t *x) {
  spv_t scale =
      choose(s, is_huge(s, dtype, x[1]), number(s, dtype, 0.25), raising(s, dtype, x[1], 0x1p60));
  spv_t a = BINARY(FMul, x[0], scale), b = BINARY(FMul, x[1], scale);
  return refined(s, dtype, BINARY(FDiv, a, b), b, a, b);
}

static spv_t root(frit_spirv_t *s, frit_dtype_t dtype, spv_t x) {
  spv_t a = BINARY(FMul, x, raising(s, dtype, x, 0x1p60));
  spv_t rough = OP(ExtInst, type_of(s, a), s->glsl, GLSLstd450Sqrt, a);
  return BINARY(FMul, refined(s, dtype, rough, rough, a, BINARY(FAdd, rough, rough)),
                raising(s, dtype, x, 0x1p-30));
}

static spv_t define(frit_spirv_t *s, frit_op_t op, frit_dtype_t dtype) {
  int count = frit_op_info(op)->operand_count;
  spv_t type = frit_spirv_type(s, dtype), x[3] = {0}, own, helped;
  spv_t signature = frit_spirv_op(s, SPV_GLOBALS, SpvOpTypeFunction, 0, 1 + count,
                                  (spv_t[]){type, type, type, type});
  s->part = SPV_HELPERS;
  spv_t function = OP(Function, type, SpvFunctionControlInlineMask, signature);
  for (int i = 0; i < count; i++)
    x[i] = frit_spirv_op(s, s->part, SpvOpFunctionParameter, type, 0, NULL);
  DO(Label, frit_spirv_id(s, 0));
  if (op == FRIT_OP_FMA) {
    own = OP(ExtInst, type, s->glsl, GLSLstd450Fma, x[0], x[1], x[2]);
    helped = multiply_add(s, dtype, x);
  } else if (op == FRIT_OP_DIV) {
    own = BINARY(FDiv, x[0], x[1]);
    helped = quotient(s, dtype, x);
  } else {
    own = OP(ExtInst, type, s->glsl, GLSLstd450Sqrt, x[0]);
    helped = root(s, dtype, x[0]);
  }
  frit_vulkan_fact_t fuses = dtype == FRIT_F32 ? FRIT_VULKAN_FUSES_F32 : FRIT_VULKAN_FUSES_F64;
  spv_t is_exact = TEST(INotEqual, frit_spirv_fact(s, fuses + (op != FRIT_OP_FMA)), U32(0));
  DO(ReturnValue, choose(s, is_exact, own, helped));
  frit_spirv_put(s, s->part, SpvOpFunctionEnd, 0, NULL);
  s->part = SPV_MAIN;
  return function;
}

spv_t frit_spirv_exact(frit_spirv_t *s, frit_op_t op, frit_dtype_t dtype, const spv_t *operands) {
  int count = frit_op_info(op)->operand_count;
  // By their counts of operands. The others call the multiply-add, so it comes first.
  spv_t *functions = s->helpers[dtype == FRIT_F64];
  if (!functions[2]) functions[2] = define(s, FRIT_OP_FMA, dtype);
  if (!functions[count - 1]) functions[count - 1] = define(s, op, dtype);
  return frit_spirv_op(s, s->part, SpvOpFunctionCall, type_of(s, operands[0]), 1 + count,
                       (spv_t[]){functions[count - 1], operands[0], operands[1], operands[2]});
}
