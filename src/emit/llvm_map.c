// Translates the element-wise ops.
#include <math.h>

#include "emit/llvm.h"

// An op being translated. `type` is that of its last operand.
typedef struct map {
  frit_llvm_t *llvm;
  LLVMBuilderRef builder;
  frit_value_t value;
  frit_loop_type_t type;
  int bits;
  bool is_signed;
  LLVMValueRef x[3];
} map_t;

// How an op is written: as an instruction, a comparison or an intrinsic.
typedef struct form {
  LLVMOpcode opcode;
  int predicate;
  const char *intrinsic;
} form_t;

// For floats, signed integers and unsigned ones. The last is as the second where it is left out.
static const form_t forms[FRIT_OP_SQRT + 1][3] = {
    [FRIT_OP_ADD] = {{LLVMFAdd}, {LLVMAdd}},
    [FRIT_OP_SUB] = {{LLVMFSub}, {LLVMSub}},
    [FRIT_OP_MUL] = {{LLVMFMul}, {LLVMMul}},
    [FRIT_OP_FMA] = {{.intrinsic = "llvm.fma"}},
    [FRIT_OP_DIV] = {{LLVMFDiv}, {LLVMSDiv}, {LLVMUDiv}},
    [FRIT_OP_REM] = {{0}, {LLVMSRem}, {LLVMURem}},
    [FRIT_OP_MIN] = {{0}, {.intrinsic = "llvm.smin"}, {.intrinsic = "llvm.umin"}},
    [FRIT_OP_MAX] = {{0}, {.intrinsic = "llvm.smax"}, {.intrinsic = "llvm.umax"}},
    [FRIT_OP_ABS] = {{.intrinsic = "llvm.fabs"}},
    [FRIT_OP_AND] = {{0}, {LLVMAnd}},
    [FRIT_OP_OR] = {{0}, {LLVMOr}},
    [FRIT_OP_XOR] = {{0}, {LLVMXor}},
    [FRIT_OP_SHL] = {{0}, {LLVMShl}},
    [FRIT_OP_SHR_LOGICAL] = {{0}, {LLVMLShr}},
    [FRIT_OP_SHR_ARITHMETIC] = {{0}, {LLVMAShr}},
    [FRIT_OP_POPCOUNT] = {{0}, {.intrinsic = "llvm.ctpop"}},
    [FRIT_OP_EQ] = {{LLVMFCmp, LLVMRealOEQ}, {LLVMICmp, LLVMIntEQ}},
    [FRIT_OP_NE] = {{LLVMFCmp, LLVMRealUNE}, {LLVMICmp, LLVMIntNE}},
    [FRIT_OP_LT] = {{LLVMFCmp, LLVMRealOLT}, {LLVMICmp, LLVMIntSLT}, {LLVMICmp, LLVMIntULT}},
    [FRIT_OP_LE] = {{LLVMFCmp, LLVMRealOLE}, {LLVMICmp, LLVMIntSLE}, {LLVMICmp, LLVMIntULE}},
    [FRIT_OP_FLOOR] = {{.intrinsic = "llvm.floor"}},
    [FRIT_OP_CEIL] = {{.intrinsic = "llvm.ceil"}},
    [FRIT_OP_ROUND_EVEN] = {{.intrinsic = "llvm.roundeven"}},
    [FRIT_OP_SQRT] = {{.intrinsic = "llvm.sqrt"}},
};

static LLVMValueRef uniform(const map_t *m, uint64_t scalar) {
  return frit_llvm_uniform(m->llvm, m->type, scalar);
}

static LLVMValueRef compare(const map_t *m, LLVMIntPredicate predicate, LLVMValueRef a,
                            uint64_t b) {
  return LLVMBuildICmp(m->builder, predicate, a, uniform(m, b), "");
}

static LLVMValueRef compare_floats(const map_t *m, LLVMRealPredicate predicate, LLVMValueRef a,
                                   LLVMValueRef b) {
  return LLVMBuildFCmp(m->builder, predicate, a, b, "");
}

static LLVMValueRef choose(const map_t *m, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
  return LLVMBuildSelect(m->builder, condition, a, b, "");
}

static LLVMValueRef call(const map_t *m, const char *name, LLVMValueRef *arguments, size_t count) {
  return frit_llvm_intrinsic(m->llvm, name, FRIT_LLVM_TYPES(LLVMTypeOf(arguments[0])), arguments,
                             count);
}

static LLVMValueRef plain(map_t *m) {
  const form_t *row = forms[m->value->op];
  const form_t *form = &row[frit_dtype_is_float(m->type.dtype) ? 0 : m->is_signed ? 1 : 2];
  if (form == &row[2] && !form->opcode && !form->intrinsic) form = &row[1];
  if (form->intrinsic) return call(m, form->intrinsic, m->x, (size_t)m->value->operand_count);
  if (form->opcode == LLVMFCmp) return compare_floats(m, form->predicate, m->x[0], m->x[1]);
  if (form->opcode == LLVMICmp)
    return LLVMBuildICmp(m->builder, form->predicate, m->x[0], m->x[1], "");
  return LLVMBuildBinOp(m->builder, form->opcode, m->x[0], m->x[1], "");
}

// x86's min or max, which gives b if either is NaN or both are zeros.
static LLVMValueRef first_if_beyond(const map_t *m, LLVMValueRef a, LLVMValueRef b) {
  LLVMRealPredicate beyond = m->value->op == FRIT_OP_MAX ? LLVMRealOGT : LLVMRealOLT;
  return choose(m, compare_floats(m, beyond, a, b), a, b);
}

// On x86, LLVM's own minimum and maximum take about twice as many instructions.
static LLVMValueRef float_extreme(const map_t *m) {
  LLVMBuilderRef builder = m->builder;
  LLVMValueRef a = m->x[0], b = m->x[1];
  bool is_max = m->value->op == FRIT_OP_MAX;
  if (m->llvm->processor->architecture != FRIT_X86_64)
    return call(m, is_max ? "llvm.maximum" : "llvm.minimum", FRIT_LLVM_VALUES(a, b));
  uint64_t sign = UINT64_C(1) << (m->bits - 1), bound;
  if (frit_loop_is_constant(m->value->operands[1], &bound)) {
    if (isnan(frit_scalar_to_double(m->type.dtype, bound))) return b;
    bool wins_ties = bound == (is_max ? 0 : sign);
    if (!wins_ties) return first_if_beyond(m, b, a);
    return choose(m, compare_floats(m, is_max ? LLVMRealUGT : LLVMRealULT, a, b), a, b);
  }

  // The two orders differ only for a NaN or opposite zeros. Or-ing them keeps the NaN and the -0.
  LLVMTypeRef type = LLVMTypeOf(a), bits = frit_llvm_integer_type(m->llvm, m->bits, m->type.lanes);
  LLVMValueRef one = LLVMBuildBitCast(builder, first_if_beyond(m, a, b), bits, "");
  LLVMValueRef other = LLVMBuildBitCast(builder, first_if_beyond(m, b, a), bits, "");
  if (!is_max) return LLVMBuildBitCast(builder, LLVMBuildOr(builder, one, other, ""), type, "");
  if (m->llvm->has_mask_registers && m->bits * m->type.lanes == 512) {
    // A majority vote with the magnitude's bits is an or there, and an and at the sign.
    enum { MAJORITY = 0xe8 };
    LLVMValueRef vote = frit_llvm_intrinsic(
        m->llvm,
        m->bits == 32 ? "llvm.x86.avx512.pternlog.d.512" : "llvm.x86.avx512.pternlog.q.512",
        FRIT_LLVM_NO_TYPES,
        FRIT_LLVM_VALUES(one, other, LLVMConstBitCast(uniform(m, sign - 1), bits),
                         LLVMConstInt(m->llvm->i32, MAJORITY, false)));
    return LLVMBuildBitCast(builder, vote, type, "");
  }
  // Taking away the bits that differ turns the -0 of opposite zeros into +0.
  return LLVMBuildFSub(
      builder, LLVMBuildBitCast(builder, LLVMBuildOr(builder, one, other, ""), type, ""),
      LLVMBuildBitCast(builder, LLVMBuildXor(builder, one, other, ""), type, ""), "");
}

static LLVMValueRef shift(map_t *m) {
  uint64_t bits = (uint64_t)m->bits, amount;
  if (frit_loop_is_constant(m->value->operands[1], &amount) && amount < bits) return plain(m);
  if (m->value->op != FRIT_OP_SHR_ARITHMETIC)
    return choose(m, compare(m, LLVMIntULT, m->x[1], bits), plain(m), uniform(m, 0));
  m->x[1] = call(m, "llvm.umin", FRIT_LLVM_VALUES(m->x[1], uniform(m, bits - 1)));
  return plain(m);
}

static frit_value_t unsplat(frit_value_t value) {
  return value->kind == FRIT_LOOP_SPLAT ? value->operands[0] : value;
}

// x << n | x >> (bits - n), or NULL. LLVM finds the case of a constant n by itself.
static LLVMValueRef rotate(const map_t *m, frit_value_t left, frit_value_t right) {
  if (!frit_loop_is_map(left, FRIT_OP_SHL) || !frit_loop_is_map(right, FRIT_OP_SHR_LOGICAL) ||
      left->operands[0] != right->operands[0])
    return NULL;
  frit_value_t rest = unsplat(right->operands[1]);
  uint64_t whole;
  if (!frit_loop_is_map(rest, FRIT_OP_SUB) || rest->operands[1] != unsplat(left->operands[1]) ||
      !frit_loop_is_constant(rest->operands[0], &whole) || whole != (uint64_t)m->bits)
    return NULL;
  LLVMValueRef x = frit_llvm_value(m->llvm, left->operands[0]);
  LLVMValueRef amount = frit_llvm_value(m->llvm, left->operands[1]);
  return choose(m, compare(m, LLVMIntULE, amount, whole),
                call(m, "llvm.fshl", FRIT_LLVM_VALUES(x, x, amount)), uniform(m, 0));
}

static LLVMValueRef float_to_integer(const map_t *m, LLVMTypeRef type) {
  frit_dtype_t to = m->value->type.dtype;
  bool is_signed = frit_dtype_kind(to) == FRIT_KIND_SIGNED;
  if (frit_loop_saturates(m->llvm->processor, m->type.dtype, to))
    return frit_llvm_intrinsic(m->llvm, is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                               FRIT_LLVM_TYPES(type, LLVMTypeOf(m->x[0])),
                               FRIT_LLVM_VALUES(m->x[0]));
  return LLVMBuildCast(m->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, m->x[0], type, "");
}

static LLVMValueRef convert(const map_t *m) {
  frit_dtype_t to = m->value->type.dtype;
  LLVMTypeRef type = frit_llvm_type(m->llvm, m->value->type);
  LLVMValueRef x = m->x[0];
  if (m->type.dtype == FRIT_F16) {  // which is held as an integer
    LLVMTypeRef half = LLVMHalfTypeInContext(m->llvm->context);
    if (m->type.lanes > 1) half = LLVMVectorType(half, (unsigned)m->type.lanes);
    x = LLVMBuildBitCast(m->builder, x, half, "");
  }
  if (frit_dtype_is_float(m->type.dtype))
    return frit_dtype_is_float(to) ? LLVMBuildFPCast(m->builder, x, type, "")
                                   : float_to_integer(m, type);
  if (!frit_dtype_is_float(to)) return LLVMBuildIntCast2(m->builder, x, type, m->is_signed, "");
  return LLVMBuildCast(m->builder, m->is_signed ? LLVMSIToFP : LLVMUIToFP, x, type, "");
}

static LLVMValueRef integer_op(map_t *m) {
  frit_op_t op = m->value->op;
  LLVMValueRef x = m->x[0], no = LLVMConstNull(m->llvm->i1);
  if (op == FRIT_OP_SHL || op == FRIT_OP_SHR_LOGICAL || op == FRIT_OP_SHR_ARITHMETIC)
    return shift(m);
  if (op == FRIT_OP_NEG) return LLVMBuildNeg(m->builder, x, "");
  if (op == FRIT_OP_NOT) return LLVMBuildNot(m->builder, x, "");
  if (op == FRIT_OP_ABS) return call(m, "llvm.abs", FRIT_LLVM_VALUES(x, no));
  if (op == FRIT_OP_CLZ) return call(m, "llvm.ctlz", FRIT_LLVM_VALUES(x, no));
  for (int i = 0; op == FRIT_OP_OR && i < 2; i++) {
    LLVMValueRef rotated = rotate(m, m->value->operands[i], m->value->operands[1 - i]);
    if (rotated) return rotated;
  }
  return plain(m);
}

LLVMValueRef frit_llvm_map(frit_llvm_t *llvm, frit_value_t map) {
  frit_loop_type_t type = map->operands[map->operand_count - 1]->type;
  map_t m = {llvm,
             llvm->builder,
             map,
             type,
             frit_dtype_bits(type.dtype),
             frit_dtype_kind(type.dtype) == FRIT_KIND_SIGNED};
  for (int i = 0; i < map->operand_count; i++) m.x[i] = frit_llvm_value(llvm, map->operands[i]);
  frit_op_t op = map->op;
  if (op == FRIT_OP_SELECT) return choose(&m, m.x[0], m.x[1], m.x[2]);
  if (op == FRIT_OP_CONVERT) return convert(&m);
  if (op == FRIT_OP_BITCAST)
    return LLVMBuildBitCast(m.builder, m.x[0], frit_llvm_type(llvm, map->type), "");
  if (!frit_dtype_is_float(type.dtype)) return integer_op(&m);
  if (op == FRIT_OP_MIN || op == FRIT_OP_MAX) return float_extreme(&m);
  return op == FRIT_OP_NEG ? LLVMBuildFNeg(m.builder, m.x[0], "") : plain(&m);
}
