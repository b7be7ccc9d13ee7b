// The scalar ops that Graph and Loop share, and their evaluator.
//
// Every op is total, and means what StableHLO says or, where that is open, what XLA does: x / 0 is
// all ones and x % 0 is x, oversized shifts shift everything out, a float converts to an integer by
// saturating (NaN gives 0), and min and max pass NaN on and order -0 below +0. On i1, add is or and
// multiply is and. Floats narrower than f32 compute in f32 and round after each op.
#ifndef FRIT_BASE_OP_H
#define FRIT_BASE_OP_H

#include "base/dtype.h"

typedef enum frit_op_typing {
  FRIT_TYPING_SAME,     // the operands and the result have one type
  FRIT_TYPING_COMPARE,  // the operands have one type, and the result is i1
  FRIT_TYPING_SELECT,   // i1, then two operands of the result's type
  FRIT_TYPING_CAST,     // the result's type is given
} frit_op_typing_t;

enum {
  FRIT_TRAIT_COMMUTES = 1,
  FRIT_TRAIT_REORDERS = 2,  // a reduction by this op may take its terms in any order
  FRIT_TRAIT_EXPANDS = 4,   // Loop writes it with other ops, so no emitter sees it
};

// id, text, operands, typing, traits, rough cost in vector instructions
#define FRIT_OPS(X)                                                                   \
  X(ADD, "add", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 1)                \
  X(SUB, "sub", 2, SAME, 0, 1)                                                        \
  X(MUL, "mul", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 1)                \
  /* A multiply that is never fused with an add. */                                   \
  X(MUL_ROUNDED, "mul_rounded", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_EXPANDS, 1) \
  /* Some Vulkan devices round the first of these twice. */                           \
  X(FMA, "fma", 3, SAME, 0, 1)                                                        \
  X(FMA_EXACT, "fma_exact", 3, SAME, FRIT_TRAIT_EXPANDS, 1)                           \
  X(DIV, "div", 2, SAME, 0, 8)                                                        \
  X(REM, "rem", 2, SAME, 0, 20)                                                       \
  X(MIN, "min", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 2)                \
  X(MAX, "max", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 2)                \
  X(NEG, "neg", 1, SAME, 0, 1)                                                        \
  X(ABS, "abs", 1, SAME, 0, 1)                                                        \
  X(SIGN, "sign", 1, SAME, FRIT_TRAIT_EXPANDS, 4)                                     \
  X(AND, "and", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 1)                \
  X(OR, "or", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 1)                  \
  X(XOR, "xor", 2, SAME, FRIT_TRAIT_COMMUTES | FRIT_TRAIT_REORDERS, 1)                \
  X(NOT, "not", 1, SAME, 0, 1)                                                        \
  X(SHL, "shl", 2, SAME, 0, 1)                                                        \
  X(SHR_LOGICAL, "shr_logical", 2, SAME, 0, 1)                                        \
  X(SHR_ARITHMETIC, "shr_arithmetic", 2, SAME, 0, 1)                                  \
  X(POPCOUNT, "popcount", 1, SAME, 0, 2)                                              \
  X(CLZ, "clz", 1, SAME, 0, 2)                                                        \
  X(EQ, "eq", 2, COMPARE, FRIT_TRAIT_COMMUTES, 1)                                     \
  X(NE, "ne", 2, COMPARE, FRIT_TRAIT_COMMUTES, 1)                                     \
  X(LT, "lt", 2, COMPARE, 0, 1)                                                       \
  X(LE, "le", 2, COMPARE, 0, 1)                                                       \
  X(SELECT, "select", 3, SELECT, 0, 1)                                                \
  X(CONVERT, "convert", 1, CAST, 0, 1)                                                \
  /* Between types of the same number of bits. */                                     \
  X(BITCAST, "bitcast", 1, CAST, 0, 0)                                                \
  X(FLOOR, "floor", 1, SAME, 0, 1)                                                    \
  X(CEIL, "ceil", 1, SAME, 0, 1)                                                      \
  X(ROUND_EVEN, "round_even", 1, SAME, 0, 1)                                          \
  X(ROUND_AWAY, "round_away", 1, SAME, FRIT_TRAIT_EXPANDS, 5)                         \
  X(SQRT, "sqrt", 1, SAME, 0, 10)                                                     \
  X(RSQRT, "rsqrt", 1, SAME, FRIT_TRAIT_EXPANDS, 18)                                  \
  X(CBRT, "cbrt", 1, SAME, FRIT_TRAIT_EXPANDS, 40)                                    \
  X(EXP, "exp", 1, SAME, FRIT_TRAIT_EXPANDS, 16)                                      \
  X(EXPM1, "expm1", 1, SAME, FRIT_TRAIT_EXPANDS, 24)                                  \
  X(LOG, "log", 1, SAME, FRIT_TRAIT_EXPANDS, 26)                                      \
  X(LOG1P, "log1p", 1, SAME, FRIT_TRAIT_EXPANDS, 32)                                  \
  X(LOGISTIC, "logistic", 1, SAME, FRIT_TRAIT_EXPANDS, 28)                            \
  X(TANH, "tanh", 1, SAME, FRIT_TRAIT_EXPANDS, 28)                                    \
  X(SIN, "sin", 1, SAME, FRIT_TRAIT_EXPANDS, 40)                                      \
  X(COS, "cos", 1, SAME, FRIT_TRAIT_EXPANDS, 40)                                      \
  X(TAN, "tan", 1, SAME, FRIT_TRAIT_EXPANDS, 50)                                      \
  X(ATAN2, "atan2", 2, SAME, FRIT_TRAIT_EXPANDS, 50)                                  \
  X(POW, "pow", 2, SAME, FRIT_TRAIT_EXPANDS, 100)                                     \
  X(ERF, "erf", 1, SAME, FRIT_TRAIT_EXPANDS, 30)                                      \
  X(ERFC, "erfc", 1, SAME, FRIT_TRAIT_EXPANDS, 45)                                    \
  X(ERF_INV, "erf_inv", 1, SAME, FRIT_TRAIT_EXPANDS, 60)

typedef enum frit_op {
#define FRIT_OP_ID(id, text, operands, typing, traits, cost) FRIT_OP_##id,
  FRIT_OPS(FRIT_OP_ID)
#undef FRIT_OP_ID
} frit_op_t;

typedef struct frit_op_info {
  const char *name;
  int operand_count;
  frit_op_typing_t typing;
  unsigned traits;
  int cost;
} frit_op_info_t;

const frit_op_info_t *frit_op_info(frit_op_t op);

// `operand_type` is that of the last operand.
uint64_t frit_op_evaluate(frit_op_t op, frit_dtype_t result_type, frit_dtype_t operand_type,
                          const uint64_t *operands);
// The x for which op(x, y) is y for every y, given an op that REORDERS. For a float sum it is -0.
uint64_t frit_op_identity(frit_op_t op, frit_dtype_t dtype);

#endif  // FRIT_BASE_OP_H
