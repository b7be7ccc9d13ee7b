// Translates the element-wise ops, a lane at a time.
#include <math.h>

#include "emit/spirv.h"

// An op being translated. The type is that of its last operand.
typedef struct map {
  frit_spirv_t *s;
  frit_op_t op;
  frit_dtype_t dtype;
  spv_t type, x[3];
  int count, bits;
  bool is_signed;
} map_t;

// How an op is written, for floats, signed integers, unsigned ones and i1.
enum { GLSL = 1 << 16 };
static const spv_t forms[FRIT_OP_SQRT + 1][4] = {
    [FRIT_OP_ADD] = {SpvOpFAdd, SpvOpIAdd, SpvOpIAdd},
    [FRIT_OP_SUB] = {SpvOpFSub, SpvOpISub, SpvOpISub},
    [FRIT_OP_MUL] = {SpvOpFMul, SpvOpIMul, SpvOpIMul},
    [FRIT_OP_FMA] = {GLSL | GLSLstd450Fma},
    [FRIT_OP_DIV] = {0, SpvOpSDiv, SpvOpUDiv},
    [FRIT_OP_REM] = {0, 0, SpvOpUMod},
    [FRIT_OP_MIN] = {0, GLSL | GLSLstd450SMin, GLSL | GLSLstd450UMin},
    [FRIT_OP_MAX] = {0, GLSL | GLSLstd450SMax, GLSL | GLSLstd450UMax},
    [FRIT_OP_NEG] = {SpvOpFNegate, SpvOpSNegate, SpvOpSNegate},
    [FRIT_OP_ABS] = {0, GLSL | GLSLstd450SAbs},
    [FRIT_OP_AND] = {0, SpvOpBitwiseAnd, SpvOpBitwiseAnd, SpvOpLogicalAnd},
    [FRIT_OP_OR] = {0, SpvOpBitwiseOr, SpvOpBitwiseOr, SpvOpLogicalOr},
    [FRIT_OP_XOR] = {0, SpvOpBitwiseXor, SpvOpBitwiseXor, SpvOpLogicalNotEqual},
    [FRIT_OP_NOT] = {0, SpvOpNot, SpvOpNot, SpvOpLogicalNot},
    [FRIT_OP_SHL] = {0, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical},
    [FRIT_OP_SHR_LOGICAL] = {0, SpvOpShiftRightLogical, SpvOpShiftRightLogical},
    [FRIT_OP_SHR_ARITHMETIC] = {0, SpvOpShiftRightArithmetic, SpvOpShiftRightArithmetic},
    [FRIT_OP_EQ] = {SpvOpFOrdEqual, SpvOpIEqual, SpvOpIEqual, SpvOpLogicalEqual},
    [FRIT_OP_NE] = {SpvOpFUnordNotEqual, SpvOpINotEqual, SpvOpINotEqual, SpvOpLogicalNotEqual},
    [FRIT_OP_LT] = {SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan},
    [FRIT_OP_LE] = {SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual},
    [FRIT_OP_FLOOR] = {GLSL | GLSLstd450Floor},
    [FRIT_OP_CEIL] = {GLSL | GLSLstd450Ceil},
    [FRIT_OP_ROUND_EVEN] = {GLSL | GLSLstd450RoundEven},
};

static spv_t like(const map_t *m, uint64_t scalar) {
  return frit_spirv_constant(m->s, m->dtype, scalar);
}

static spv_t plain(const map_t *m, frit_op_t op) {
  frit_spirv_t *s = m->s;
  int column = frit_dtype_is_float(m->dtype) ? 0 : m->is_signed ? 1 : m->dtype == FRIT_I1 ? 3 : 2;
  spv_t form = forms[op][column];
  spv_t type = frit_op_info(op)->typing == FRIT_TYPING_COMPARE ? s->boolean : m->type;
  if (form & GLSL)
    return frit_spirv_op(s, s->part, SpvOpExtInst, type, 2 + m->count,
                         (spv_t[]){s->glsl, form - GLSL, m->x[0], m->x[1], m->x[2]});
  return frit_spirv_op(s, s->part, form, type, m->count, m->x);
}

// Mesa drops FAbs, or a mask that it knows, from what it takes for not negative. That may be -0.
static spv_t float_magnitude(const map_t *m) {
  frit_spirv_t *s = m->s;
  spv_t whole = frit_spirv_type(s, frit_dtype_integer((size_t)m->bits / 8, false));
  spv_t mask =
      bitcast(s, frit_spirv_hide(s, m->dtype, like(m, UINT64_MAX >> (65 - m->bits))), whole);
  return bitcast(s, BINARY(BitwiseAnd, bitcast(s, m->x[0], whole), mask), m->type);
}

static spv_t float_extreme(const map_t *m, frit_value_t last, int lane) {
  frit_spirv_t *s = m->s;
  spv_t a = m->x[0], b = m->x[1];
  bool is_max = m->op == FRIT_OP_MAX;
  spv_t low = is_max ? a : b, high = is_max ? b : a;
  if (last->kind == FRIT_LOOP_CONSTANT) {
    uint64_t bound = frit_loop_lane(last, lane);
    if (isnan(frit_scalar_to_double(m->dtype, bound))) return b;
    bool wins_ties = bound == (is_max ? 0 : UINT64_C(1) << (m->bits - 1));
    return choose(s, wins_ties ? TEST(FOrdLessThanEqual, low, high) : TEST(FOrdLessThan, low, high),
                  b, a);
  }
  spv_t winner = choose(s, TEST(LogicalOr, TEST(FOrdLessThan, low, high), TEST(IsNan, b)), b, a);
  spv_t whole = frit_spirv_type(s, frit_dtype_integer((size_t)m->bits / 8, false));
  spv_t tie = binary(s, is_max ? SpvOpBitwiseAnd : SpvOpBitwiseOr, bitcast(s, a, whole),
                     bitcast(s, b, whole));
  return choose(s, TEST(FOrdEqual, a, b), bitcast(s, tie, m->type), winner);
}

static spv_t shift(map_t *m, frit_value_t amount, int lane) {
  frit_spirv_t *s = m->s;
  uint64_t last = (uint64_t)m->bits - 1;
  if (amount->kind == FRIT_LOOP_CONSTANT && frit_loop_lane(amount, lane) <= last)
    return plain(m, m->op);
  spv_t fits = TEST(ULessThanEqual, m->x[1], like(m, last));
  if (m->op != FRIT_OP_SHR_ARITHMETIC) return choose(s, fits, plain(m, m->op), like(m, 0));
  m->x[1] = choose(s, fits, m->x[1], like(m, last));
  return plain(m, m->op);
}

// Vulkan counts bits only in 32-bit words. The top bit of 0 is at -1.
static spv_t count_bits(const map_t *m) {
  frit_spirv_t *s = m->s;
  spv_t count = 0;
  for (int done = 0; done < m->bits; done += 32) {
    spv_t word = resize(s, done ? BINARY(ShiftRightLogical, m->x[0], U32(done)) : m->x[0], s->u32);
    if (m->op == FRIT_OP_POPCOUNT) {
      count = BINARY(IAdd, done ? count : U32(0), OP(BitCount, s->u32, word));
    } else {
      spv_t top = OP(ExtInst, s->u32, s->glsl, GLSLstd450FindUMsb, word);
      spv_t zeros = BINARY(ISub, U32(m->bits - 1 - done), top);
      count = done ? choose(s, TEST(IEqual, word, U32(0)), count, zeros) : zeros;
    }
  }
  return resize(s, count, m->type);
}

static spv_t convert(const map_t *m, frit_dtype_t to) {
  frit_spirv_t *s = m->s;
  spv_t x = m->x[0], type = frit_spirv_type(s, to);
  if (m->dtype == FRIT_I1)
    return choose(s, x, frit_spirv_constant(s, to, frit_scalar_from_int(to, 1)),
                  frit_spirv_constant(s, to, 0));
  if (frit_dtype_is_float(m->dtype)) {
    if (frit_dtype_is_float(to)) return OP(FConvert, type, x);
    return frit_dtype_kind(to) == FRIT_KIND_SIGNED ? OP(ConvertFToS, type, x)
                                                   : OP(ConvertFToU, type, x);
  }
  if (frit_dtype_is_float(to))
    return m->is_signed ? OP(ConvertSToF, type, x) : OP(ConvertUToF, type, x);
  // Mesa 22 compares the result of this SConvert with a constant wrongly.
  if (m->dtype == FRIT_I32 && frit_dtype_size(to) == 8)
    return bitcast(
        s, OP(CompositeConstruct, s->address, x, BINARY(ShiftRightArithmetic, x, U32(31))), type);
  return m->is_signed && type != m->type ? OP(SConvert, type, x) : resize(s, x, type);
}

// A finite constant other than zero gives a driver nothing to simplify wrongly, in an op that does
// not pass it on and whose first operand is hidden.
static spv_t operand(const map_t *m, frit_value_t map, int i, int lane) {
  frit_value_t x = map->operands[i];
  bool passes_on = m->op == FRIT_OP_SELECT || m->op == FRIT_OP_MIN || m->op == FRIT_OP_MAX;
  bool is_harmless = i && !passes_on && x->kind == FRIT_LOOP_CONSTANT &&
                     frit_dtype_is_float(m->dtype) &&
                     isnormal(frit_scalar_to_double(m->dtype, frit_loop_lane(x, lane)));
  return is_harmless ? like(m, frit_loop_lane(x, lane)) : frit_spirv_lane(m->s, x, lane);
}

spv_t frit_spirv_map(frit_spirv_t *s, frit_value_t map, int lane) {
  frit_op_t op = map->op;
  frit_value_t last = map->operands[map->operand_count - 1];
  frit_dtype_t dtype = last->type.dtype, to = map->type.dtype;
  map_t m = {.s = s,
             .op = op,
             .dtype = dtype,
             .type = frit_spirv_type_of(s, last),
             .count = map->operand_count,
             .bits = frit_dtype_bits(dtype),
             .is_signed = frit_dtype_kind(dtype) == FRIT_KIND_SIGNED};
  for (int i = 0; i < m.count; i++) m.x[i] = operand(&m, map, i, lane);

  if (op == FRIT_OP_SELECT) return choose(s, m.x[0], m.x[1], m.x[2]);
  if (op == FRIT_OP_CONVERT) {
    spv_t y = convert(&m, to);
    return frit_dtype_is_float(dtype) ? y : frit_spirv_hide(s, to, y);
  }
  if (op == FRIT_OP_BITCAST)
    return frit_spirv_hide(s, to, bitcast(s, m.x[0], frit_spirv_type(s, to)));
  if (frit_dtype_is_float(dtype)) {
    if (op == FRIT_OP_DIV || op == FRIT_OP_SQRT || (op == FRIT_OP_FMA && map->immediate))
      return frit_spirv_exact(s, op, dtype, m.x);
    if (op == FRIT_OP_ABS) return float_magnitude(&m);
    return op == FRIT_OP_MIN || op == FRIT_OP_MAX ? float_extreme(&m, last, lane) : plain(&m, op);
  }
  // Vulkan leaves the remainder of a negative number open.
  if (op == FRIT_OP_REM && m.is_signed)
    return BINARY(ISub, m.x[0], BINARY(IMul, plain(&m, FRIT_OP_DIV), m.x[1]));
  if (op == FRIT_OP_SHL || op == FRIT_OP_SHR_LOGICAL || op == FRIT_OP_SHR_ARITHMETIC)
    return shift(&m, last, lane);
  if (op == FRIT_OP_POPCOUNT || op == FRIT_OP_CLZ) return count_bits(&m);
  return plain(&m, op);
}
