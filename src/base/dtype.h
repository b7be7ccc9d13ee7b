// Facts about element types, and their values as bits.
//
// A scalar is a uint64_t that holds the element's bytes in memory, zero-extended. i1 is 0 or 1, i2
// and i4 are sign-extended to their byte, and a float narrower than a byte is in the low bits.
// Complex types appear only in programs and signatures; Graph and Loop see their parts.
#ifndef FRIT_BASE_DTYPE_H
#define FRIT_BASE_DTYPE_H

#include "frit/runtime.h"

typedef enum frit_dtype_kind {
  FRIT_KIND_BOOL,
  FRIT_KIND_SIGNED,
  FRIT_KIND_UNSIGNED,
  FRIT_KIND_FLOAT,
  FRIT_KIND_COMPLEX
} frit_dtype_kind_t;

frit_dtype_kind_t frit_dtype_kind(frit_dtype_t dtype);
int frit_dtype_bits(frit_dtype_t dtype);
// The type with this MLIR name, or FRIT_DTYPE_COUNT.
frit_dtype_t frit_dtype_named(const char *name, size_t length);
// The integer type of this many bytes.
frit_dtype_t frit_dtype_integer(size_t bytes, bool is_signed);

static inline bool frit_dtype_is_float(frit_dtype_t dtype) {
  return frit_dtype_kind(dtype) == FRIT_KIND_FLOAT;
}

// What a float format keeps codes for, besides finite numbers.
typedef enum frit_float_specials {
  FRIT_SPECIALS_IEEE,      // infinities and NaNs, in the top exponent
  FRIT_SPECIALS_NAN,       // the top code of each sign is NaN
  FRIT_SPECIALS_ONE_ZERO,  // the code of -0 is NaN
  FRIT_SPECIALS_NONE,      // too large a value saturates, and NaN becomes -0
  FRIT_SPECIALS_POWERS,    // there is no sign and no zero, and the top code is NaN
} frit_float_specials_t;

typedef struct frit_float_format {
  int mantissa_bits, bias;
  frit_float_specials_t specials;
  uint64_t sign;      // the sign bit, or 0
  uint64_t largest;   // the code of the largest finite value
  uint64_t overflow;  // the code that anything larger becomes
  uint64_t nan;       // the code that NaN becomes
} frit_float_format_t;

const frit_float_format_t *frit_float_format(frit_dtype_t dtype);

// Conversions with the meaning of FRIT_OP_CONVERT.
uint64_t frit_scalar_from_double(frit_dtype_t dtype, double value);
uint64_t frit_scalar_from_int(frit_dtype_t dtype, int64_t value);
double frit_scalar_to_double(frit_dtype_t dtype, uint64_t scalar);
int64_t frit_scalar_to_int(frit_dtype_t dtype, uint64_t scalar);
uint64_t frit_scalar_convert(frit_dtype_t to, frit_dtype_t from, uint64_t scalar);
// The scalar whose bits are the lowest of `bits`.
uint64_t frit_scalar_from_bits(frit_dtype_t dtype, uint64_t bits);

// With enough digits to tell it from any other.
typedef struct frit_scalar_text {
  char text[32];
} frit_scalar_text_t;
frit_scalar_text_t frit_scalar_text(frit_dtype_t dtype, uint64_t scalar);

uint64_t frit_scalar_load(frit_dtype_t dtype, const void *elements, size_t position);
void frit_scalar_store(frit_dtype_t dtype, void *elements, size_t position, uint64_t scalar);

#endif  // FRIT_BASE_DTYPE_H
