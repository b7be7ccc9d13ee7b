// The VM's element-wise ops: typed loops for the common ones, and the evaluator for the others.
//
// A loop takes whole groups of lanes, each a few vector instructions. With code for any count of
// lanes it would be ten times as long.
#include <math.h>

#include "runtime/vm_compute.h"

// Defines r, a, b and c as arrays, and `holds` as a's bytes, and sets each lane of r.
#define EACH(result, operand, expression)                                              \
  do {                                                                                 \
    __typeof__(result) *restrict r = (void *)(frame + instruction->r);                 \
    const operand *a = (void *)(frame + instruction->a);                               \
    const operand *b = (void *)(frame + instruction->b);                               \
    const operand *c = (void *)(frame + instruction->c);                               \
    const uint8_t *holds = (const uint8_t *)a;                                         \
    int group = is_scalar                          ? 1                                 \
                : sizeof *r == 8 || sizeof *a == 8 ? FRIT_VM_GROUP / 2                 \
                                                   : FRIT_VM_GROUP;                    \
    int rest = is_scalar ? 1 : instruction->lanes;                                     \
    do {                                                                               \
      _Pragma("omp simd") for (int i = 0; i < group; i++) r[i] = (result)(expression); \
      r += group, a += group, b += group, c += group, holds += group;                  \
    } while ((rest -= group) > 0);                                                     \
    return;                                                                            \
  } while (0)

// The types that have loops are numbered densely, so that a switch is one short table.
enum { OTHER, I1, U16, I32, U32, I64, U64, F32, F64, TYPE_COUNT };
static const uint8_t types[FRIT_DTYPE_COUNT] = {
    [FRIT_I1] = I1,   [FRIT_U16] = U16, [FRIT_I32] = I32, [FRIT_U32] = U32,
    [FRIT_I64] = I64, [FRIT_U64] = U64, [FRIT_F32] = F32, [FRIT_F64] = F64};
#define KEY(op, type) ((op)*TYPE_COUNT + (type))
#define CASE(op, dtype, result, operand, expression) \
  case KEY(FRIT_OP_##op, dtype):                     \
    EACH(result, operand, expression);
#define SAME(op, dtype, type, expression) CASE(op, dtype, type, type, expression)

#define COMPARISONS(dtype, type)               \
  CASE(EQ, dtype, uint8_t, type, a[i] == b[i]) \
  CASE(NE, dtype, uint8_t, type, a[i] != b[i]) \
  CASE(LT, dtype, uint8_t, type, a[i] < b[i])  \
  CASE(LE, dtype, uint8_t, type, a[i] <= b[i])

// `f` is the suffix of the type's functions in libm. Of two zeros, the sum is the greater.
#define FLOAT_OPS(dtype, type, f)                                                   \
  COMPARISONS(dtype, type)                                                          \
  SAME(ADD, dtype, type, a[i] + b[i])                                               \
  SAME(SUB, dtype, type, a[i] - b[i])                                               \
  SAME(MUL, dtype, type, a[i] * b[i])                                               \
  SAME(DIV, dtype, type, a[i] / b[i])                                               \
  SAME(FMA, dtype, type, fma##f(a[i], b[i], c[i]))                                  \
  SAME(NEG, dtype, type, -a[i])                                                     \
  SAME(ABS, dtype, type, fabs##f(a[i]))                                             \
  SAME(SQRT, dtype, type, sqrt##f(a[i]))                                            \
  SAME(FLOOR, dtype, type, floor##f(a[i]))                                          \
  SAME(ROUND_EVEN, dtype, type, rint##f(a[i]))                                      \
  SAME(MAX, dtype, type, a[i] > b[i] ? a[i] : b[i] > a[i] ? b[i] : TIE(a[i], b[i])) \
  SAME(MIN, dtype, type, a[i] < b[i] ? a[i] : b[i] < a[i] ? b[i] : -TIE(-a[i], -b[i]))
#define TIE(x, y) ((x) == (y) && (x) != 0 ? (x) : (x) + (y))

// The ops that do not look at the sign are done on the unsigned type, which wraps.
#define INTEGER_OPS(bits)                                       \
  SIGNED_OR_NOT(I##bits, int##bits##_t)                         \
  SIGNED_OR_NOT(U##bits, uint##bits##_t)                        \
  WRAPPING(ADD, bits, a[i] + b[i])                              \
  WRAPPING(SUB, bits, a[i] - b[i])                              \
  WRAPPING(MUL, bits, a[i] * b[i])                              \
  WRAPPING(AND, bits, a[i] & b[i])                              \
  WRAPPING(OR, bits, a[i] | b[i])                               \
  WRAPPING(XOR, bits, a[i] ^ b[i])                              \
  WRAPPING(SHL, bits, b[i] < (bits) ? a[i] << b[i] : 0)         \
  WRAPPING(SHR_LOGICAL, bits, b[i] < (bits) ? a[i] >> b[i] : 0) \
  WRAPPING(SHR_ARITHMETIC, bits, (int##bits##_t)a[i] >> (b[i] < (bits) ? b[i] : (bits)-1))
#define WRAPPING(op, bits, expression) \
  case KEY(FRIT_OP_##op, I##bits):     \
    SAME(op, U##bits, uint##bits##_t, expression)
#define SIGNED_OR_NOT(dtype, type)                  \
  COMPARISONS(dtype, type)                          \
  SAME(MIN, dtype, type, a[i] < b[i] ? a[i] : b[i]) \
  SAME(MAX, dtype, type, a[i] > b[i] ? a[i] : b[i])

static void evaluate(const frit_vm_instruction_t *instruction, char *frame) {
  const uint32_t places[] = {instruction->a, instruction->b, instruction->c};
  int count = frit_op_info(instruction->op)->operand_count;
  for (size_t lane = 0; lane < instruction->lanes; lane++) {
    uint64_t operands[3] = {0};
    for (int i = 0; i < count && i < 3; i++)
      operands[i] = frit_scalar_load(instruction->from, frame + places[i], lane);
    frit_scalar_store(
        instruction->dtype, frame + instruction->r, lane,
        frit_op_evaluate(instruction->op, instruction->dtype, instruction->from, operands));
  }
}

#define CONVERSION(from, to, operand, result, expression) \
  case KEY(from, to):                                     \
    EACH(result, operand, expression);

FRIT_VM_INLINE void convert(const frit_vm_instruction_t *instruction, char *frame, bool is_scalar) {
  switch (KEY(types[instruction->from], types[instruction->dtype])) {
    CONVERSION(I1, I32, uint8_t, int32_t, a[i])
    CONVERSION(I1, F32, uint8_t, float, a[i])
    CONVERSION(U16, U32, uint16_t, uint32_t, a[i])
    CONVERSION(U32, U16, uint32_t, uint16_t, a[i])
    CONVERSION(I32, I64, int32_t, int64_t, a[i])
    CONVERSION(I64, I32, int64_t, int32_t, a[i])
    CONVERSION(I32, F32, int32_t, float, a[i])
    CONVERSION(F32, F64, float, double, a[i])
    CONVERSION(F64, F32, double, float, a[i])
    CONVERSION(F32, I32, float, int32_t,
               fabsf(a[i]) < 0x1p31F ? (int32_t)a[i]
               : a[i] > 0            ? INT32_MAX
               : a[i] < 0            ? INT32_MIN
                                     : 0)
    default:
      evaluate(instruction, frame);
  }
}

FRIT_VM_INLINE void select_lanes(const frit_vm_instruction_t *instruction, char *frame,
                                 bool is_scalar) {
// Written without a branch, which the compiler would not turn into vector code.
#define BLEND(type) EACH(type, type, c[i] ^ ((b[i] ^ c[i]) & -(type)holds[i]))
  if (instruction->size == 4) BLEND(uint32_t);
  if (instruction->size == 8) BLEND(uint64_t);
  if (instruction->size == 2) BLEND(uint16_t);
  BLEND(uint8_t);
}

FRIT_VM_INLINE void compute(const frit_vm_instruction_t *instruction, char *frame, bool is_scalar) {
  switch (KEY(instruction->op, types[instruction->from])) {
    FLOAT_OPS(F32, float, f)
    FLOAT_OPS(F64, double, )
    INTEGER_OPS(32)
    INTEGER_OPS(64)
    SAME(AND, I1, uint8_t, a[i] & b[i])
    SAME(OR, I1, uint8_t, a[i] | b[i])
    SAME(XOR, I1, uint8_t, a[i] ^ b[i])
    SAME(NOT, I1, uint8_t, a[i] ^ 1)
    SAME(DIV, I64, int64_t,
         b[i] == 0    ? UINT64_MAX
         : b[i] == -1 ? -(uint64_t)a[i]
                      : (uint64_t)(a[i] / b[i]))
    SAME(REM, I64, int64_t, b[i] == 0 ? a[i] : b[i] == -1 ? 0 : a[i] % b[i])
    default:
      evaluate(instruction, frame);
  }
}

FRIT_VM_INLINE void map_lanes(const frit_vm_instruction_t *instruction, char *frame,
                              bool is_scalar) {
  if (instruction->op == FRIT_OP_SELECT)
    select_lanes(instruction, frame, is_scalar);
  else if (instruction->op == FRIT_OP_CONVERT)
    convert(instruction, frame, is_scalar);
  else
    compute(instruction, frame, is_scalar);
}

FRIT_VM_CLONED static void map_vector(const frit_vm_instruction_t *instruction, char *frame) {
  map_lanes(instruction, frame, false);
}

void frit_vm_map(const frit_vm_instruction_t *instruction, char *frame) {
  if (instruction->lanes == 1)
    map_lanes(instruction, frame, true);
  else
    map_vector(instruction, frame);
}
