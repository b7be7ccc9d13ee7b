// The types that emitters have, and values of each on which ops are likely to go wrong.
#ifndef FRIT_TESTS_EMIT_SPECIALS_H
#define FRIT_TESTS_EMIT_SPECIALS_H

#include <math.h>

#include "base/op.h"

// COUNT has room for every pair, and is a multiple of the widest vector and of a workgroup.
enum { SPECIALS = 33, COUNT = (SPECIALS * SPECIALS + 63) / 64 * 64 };

static const frit_dtype_t dtypes[] = {FRIT_I1,  FRIT_I8,  FRIT_I16, FRIT_I32, FRIT_I64, FRIT_U8,
                                      FRIT_U16, FRIT_U32, FRIT_U64, FRIT_F32, FRIT_F64};

static inline uint64_t special(frit_dtype_t dtype, int which) {
  static const double floats[SPECIALS] = {
      0,           -0.0,   1,        -1,      NAN,    INFINITY, -INFINITY,     -NAN,
      0.5,         -0.5,   1.5,      2.5,     -2.5,   0.1,      127.9,         128,
      -128.9,      -129,   256,      65535.5, 0x1p31, -0x1p31,  0x1p32,        0x1p63,
      -0x1p63,     0x1p64, 0x1p-140, -5e-324, 3e38,   -1e308,   0x1.fffffep30, 3e9,
      0x1p52 - 0.5};
  static const int64_t integers[SPECIALS - 4] = {
      0,   1,      -1,     2,        -2,         3,          7,
      -7,  8,      15,     16,       31,         32,         33,
      63,  64,     65,     10,       -8,         127,        -128,
      255, 0x7fff, 0x8001, 16777217, 0x12345678, 0x80000081, 0x7654321089abcdef,
      256};
  if (frit_dtype_is_float(dtype)) return frit_scalar_from_double(dtype, floats[which]);
  if (dtype == FRIT_I1) return (uint64_t)which & 1;
  if (which < SPECIALS - 4) return frit_scalar_from_int(dtype, integers[which]);
  uint64_t sign = UINT64_C(1) << (frit_dtype_bits(dtype) - 1);
  return sign - 2 + (uint64_t)(which - (SPECIALS - 4));
}

// Fills COUNT elements of an operand. The first two go through every pair.
static inline void fill_operand(frit_dtype_t dtype, int operand, void *elements) {
  int run = operand == 0 ? SPECIALS : operand == 1 ? 1 : 3;
  for (int i = 0; i < COUNT; i++)
    frit_scalar_store(dtype, elements, (size_t)i, special(dtype, i / run % SPECIALS));
}

// Whether the op takes that type with no expansion into a formula. Casts are left out.
static inline bool is_native(frit_op_t op, frit_dtype_t dtype) {
  const frit_op_info_t *info = frit_op_info(op);
  if (info->traits & FRIT_TRAIT_EXPANDS || info->typing == FRIT_TYPING_CAST) return false;
  if (!frit_dtype_is_float(dtype)) return op < FRIT_OP_FLOOR;
  return op != FRIT_OP_REM && (op < FRIT_OP_AND || op > FRIT_OP_CLZ);
}

#endif  // FRIT_TESTS_EMIT_SPECIALS_H
