// The table of element types, and conversions between their scalars.
#include "base/dtype.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  frit_dtype_kind_t kind;
  int bits;
  frit_float_format_t format;
} dtype_info_t;

// Each kind of float format, from its bits in all, its bits of mantissa and its exponent's bias.
#define SIGN(bits) (UINT64_C(1) << ((bits)-1))
#define INFINITE(bits, m) (SIGN(bits) - (UINT64_C(1) << (m)))
#define FLOAT(bits, m, bias, specials, ...) \
  FRIT_KIND_FLOAT, bits, { m, bias, FRIT_SPECIALS_##specials, SIGN(bits), __VA_ARGS__ }
#define IEEE(bits, m, bias) \
  FLOAT(bits, m, bias, IEEE, INFINITE(bits, m) - 1, INFINITE(bits, m), INFINITE(bits, m) | SIGN(m))
#define ONE_ZERO(m, bias) FLOAT(8, m, bias, ONE_ZERO, 0x7f, 0x80, 0x80)
#define FINITE(bits, m, bias) FLOAT(bits, m, bias, NONE, SIGN(bits) - 1, SIGN(bits) - 1, SIGN(bits))

static const dtype_info_t dtypes[FRIT_DTYPE_COUNT] = {
    [FRIT_I1] = {"i1", FRIT_KIND_BOOL, 1},
    [FRIT_I2] = {"i2", FRIT_KIND_SIGNED, 2},
    [FRIT_I4] = {"i4", FRIT_KIND_SIGNED, 4},
    [FRIT_I8] = {"i8", FRIT_KIND_SIGNED, 8},
    [FRIT_I16] = {"i16", FRIT_KIND_SIGNED, 16},
    [FRIT_I32] = {"i32", FRIT_KIND_SIGNED, 32},
    [FRIT_I64] = {"i64", FRIT_KIND_SIGNED, 64},
    [FRIT_U2] = {"ui2", FRIT_KIND_UNSIGNED, 2},
    [FRIT_U4] = {"ui4", FRIT_KIND_UNSIGNED, 4},
    [FRIT_U8] = {"ui8", FRIT_KIND_UNSIGNED, 8},
    [FRIT_U16] = {"ui16", FRIT_KIND_UNSIGNED, 16},
    [FRIT_U32] = {"ui32", FRIT_KIND_UNSIGNED, 32},
    [FRIT_U64] = {"ui64", FRIT_KIND_UNSIGNED, 64},
    [FRIT_F4E2M1FN] = {"f4E2M1FN", FINITE(4, 1, 1)},
    [FRIT_F6E2M3FN] = {"f6E2M3FN", FINITE(6, 3, 1)},
    [FRIT_F6E3M2FN] = {"f6E3M2FN", FINITE(6, 2, 3)},
    [FRIT_F8E3M4] = {"f8E3M4", IEEE(8, 4, 3)},
    [FRIT_F8E4M3] = {"f8E4M3", IEEE(8, 3, 7)},
    [FRIT_F8E4M3FN] = {"f8E4M3FN", FLOAT(8, 3, 7, NAN, 0x7e, 0x7f, 0x7f)},
    [FRIT_F8E4M3FNUZ] = {"f8E4M3FNUZ", ONE_ZERO(3, 8)},
    [FRIT_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", ONE_ZERO(3, 11)},
    [FRIT_F8E5M2] = {"f8E5M2", IEEE(8, 2, 15)},
    [FRIT_F8E5M2FNUZ] = {"f8E5M2FNUZ", ONE_ZERO(2, 16)},
    [FRIT_F8E8M0FNU] = {"f8E8M0FNU",
                        FRIT_KIND_FLOAT,
                        8,
                        {0, 127, FRIT_SPECIALS_POWERS, 0, 0xfe, 0xff, 0xff}},
    [FRIT_BF16] = {"bf16", IEEE(16, 7, 127)},
    [FRIT_F16] = {"f16", IEEE(16, 10, 15)},
    [FRIT_F32] = {"f32", IEEE(32, 23, 127)},
    [FRIT_F64] = {"f64", IEEE(64, 52, 1023)},
    [FRIT_C64] = {"complex<f32>", FRIT_KIND_COMPLEX, 64},
    [FRIT_C128] = {"complex<f64>", FRIT_KIND_COMPLEX, 128},
};

const char *frit_dtype_name(frit_dtype_t dtype) {
  return (unsigned)dtype < FRIT_DTYPE_COUNT ? dtypes[dtype].name : "?";
}

size_t frit_dtype_size(frit_dtype_t dtype) {
  return (unsigned)dtype < FRIT_DTYPE_COUNT ? (size_t)(dtypes[dtype].bits + 7) / 8 : 0;
}

frit_dtype_kind_t frit_dtype_kind(frit_dtype_t dtype) { return dtypes[dtype].kind; }

int frit_dtype_bits(frit_dtype_t dtype) { return dtypes[dtype].bits; }

const frit_float_format_t *frit_float_format(frit_dtype_t dtype) { return &dtypes[dtype].format; }

frit_dtype_t frit_dtype_named(const char *name, size_t length) {
  for (frit_dtype_t dtype = 0; dtype < FRIT_DTYPE_COUNT; dtype++)
    if (strlen(dtypes[dtype].name) == length && !memcmp(dtypes[dtype].name, name, length))
      return dtype;
  return FRIT_DTYPE_COUNT;
}

frit_dtype_t frit_dtype_integer(size_t bytes, bool is_signed) {
  return (is_signed ? FRIT_I8 : FRIT_U8) + __builtin_ctzll(bytes);
}

// Floats narrower than f32.

typedef union {
  double value;
  uint64_t bits;
} double_bits_t;

typedef union {
  float value;
  uint32_t bits;
} float_bits_t;

// The code nearest to a magnitude, ties to even, as if the exponent had no upper limit.
static uint64_t round_magnitude(const frit_float_format_t *format, double magnitude) {
  uint64_t bits = (double_bits_t){magnitude}.bits;
  int field = (int)(bits >> 52) - 1023 + format->bias;
  int shift = 52 - format->mantissa_bits + (field < 1 ? 1 - field : 0);
  if (shift > 53) return 0;
  uint64_t significand = (bits & (SIGN(53) - 1)) | SIGN(53);
  uint64_t rounded = (significand + SIGN(shift) - 1 + (significand >> shift & 1)) >> shift;
  return ((uint64_t)(field < 1 ? 0 : field - 1) << format->mantissa_bits) + rounded;
}

static uint64_t encode(const frit_float_format_t *format, double value) {
  uint64_t sign = signbit(value) ? format->sign : 0;
  if (isnan(value) || (format->specials == FRIT_SPECIALS_POWERS && value <= 0))
    return sign | format->nan;
  uint64_t code = round_magnitude(format, fabs(value));
  if (code == 0 && format->specials == FRIT_SPECIALS_ONE_ZERO) return 0;
  return sign | (code > format->largest ? format->overflow : code);
}

static double decode(const frit_float_format_t *format, uint64_t scalar) {
  uint64_t code = scalar & ((format->sign ? format->sign : 256) - 1);
  uint64_t unit = UINT64_C(1) << format->mantissa_bits;
  int field = (int)(code >> format->mantissa_bits);
  double magnitude;
  if (code > format->largest) {
    magnitude = format->specials == FRIT_SPECIALS_IEEE && code == format->overflow ? INFINITY : NAN;
  } else if (format->specials == FRIT_SPECIALS_ONE_ZERO && scalar == format->nan) {
    magnitude = NAN;
  } else {
    bool is_subnormal = field == 0 && format->specials != FRIT_SPECIALS_POWERS;
    int exponent = field + is_subnormal - format->bias - format->mantissa_bits;
    magnitude = (double)(is_subnormal ? code : code % unit + unit) *
                (double_bits_t){.bits = (uint64_t)(exponent + 1023) << 52}.value;
  }
  return scalar & format->sign ? -magnitude : magnitude;
}

// Conversions.

uint64_t frit_scalar_from_bits(frit_dtype_t dtype, uint64_t bits) {
  int unused = 64 - dtypes[dtype].bits;
  if (unused <= 0) return bits;
  if (dtype == FRIT_I2 || dtype == FRIT_I4) return (uint8_t)((int64_t)(bits << unused) >> unused);
  return bits << unused >> unused;
}

static uint64_t saturate(frit_dtype_t dtype, double value) {
  bool is_signed = dtypes[dtype].kind == FRIT_KIND_SIGNED;
  uint64_t largest = UINT64_MAX >> (64 - dtypes[dtype].bits + is_signed);
  double limit = 2 * (double)SIGN(dtypes[dtype].bits - is_signed);
  if (isnan(value)) return 0;
  if (value >= limit) return largest;
  if (!is_signed) return value <= 0 ? 0 : (uint64_t)value;
  return frit_scalar_from_bits(dtype, value <= -limit ? ~largest : (uint64_t)(int64_t)value);
}

uint64_t frit_scalar_from_double(frit_dtype_t dtype, double value) {
  if (dtype == FRIT_F32) return (float_bits_t){(float)value}.bits;
  if (dtype == FRIT_F64) return (double_bits_t){value}.bits;
  if (dtype == FRIT_I1) return value != 0;
  return frit_dtype_is_float(dtype) ? encode(&dtypes[dtype].format, value) : saturate(dtype, value);
}

static uint64_t float_from_magnitude(frit_dtype_t dtype, bool is_negative, uint64_t magnitude) {
  // Bits that a double would round are folded into one, so that the only rounding is the last.
  if (dtype != FRIT_F64 && magnitude >> 53)
    magnitude = (magnitude | ((magnitude & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff);
  return frit_scalar_from_double(dtype, is_negative ? -(double)magnitude : (double)magnitude);
}

uint64_t frit_scalar_from_int(frit_dtype_t dtype, int64_t value) {
  if (dtype == FRIT_I1) return value != 0;
  if (!frit_dtype_is_float(dtype)) return frit_scalar_from_bits(dtype, (uint64_t)value);
  return float_from_magnitude(dtype, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static int64_t extend(frit_dtype_t dtype, uint64_t scalar) {
  int unused = 64 - dtypes[dtype].bits;
  return dtypes[dtype].kind == FRIT_KIND_SIGNED ? (int64_t)(scalar << unused) >> unused
                                                : (int64_t)scalar;
}

double frit_scalar_to_double(frit_dtype_t dtype, uint64_t scalar) {
  if (dtype == FRIT_F32) return (float_bits_t){.bits = (uint32_t)scalar}.value;
  if (dtype == FRIT_F64) return (double_bits_t){.bits = scalar}.value;
  if (dtype == FRIT_U64) return (double)scalar;
  return frit_dtype_is_float(dtype) ? decode(&dtypes[dtype].format, scalar)
                                    : (double)extend(dtype, scalar);
}

int64_t frit_scalar_to_int(frit_dtype_t dtype, uint64_t scalar) {
  if (!frit_dtype_is_float(dtype)) return extend(dtype, scalar);
  return (int64_t)saturate(FRIT_I64, frit_scalar_to_double(dtype, scalar));
}

uint64_t frit_scalar_convert(frit_dtype_t to, frit_dtype_t from, uint64_t scalar) {
  if (to == from) return scalar;
  if (frit_dtype_is_float(from))
    return frit_scalar_from_double(to, frit_scalar_to_double(from, scalar));
  if (from == FRIT_U64 && frit_dtype_is_float(to)) return float_from_magnitude(to, false, scalar);
  return frit_scalar_from_int(to, extend(from, scalar));
}

// Memory, which is little-endian and need not be aligned.

// A length that the compiler can see makes each copy a single move.
static void copy_element(void *to, const void *from, size_t size) {
  if (size == 4)
    memcpy(to, from, 4);
  else if (size == 1)
    memcpy(to, from, 1);
  else if (size == 2)
    memcpy(to, from, 2);
  else
    memcpy(to, from, 8);
}

frit_scalar_text_t frit_scalar_text(frit_dtype_t dtype, uint64_t scalar) {
  frit_scalar_text_t out;
  if (frit_dtype_is_float(dtype))
    snprintf(out.text, sizeof out.text, "%.*g", dtype == FRIT_F64 ? 17 : 9,
             frit_scalar_to_double(dtype, scalar));
  else if (frit_dtype_kind(dtype) == FRIT_KIND_SIGNED)
    snprintf(out.text, sizeof out.text, "%" PRId64, frit_scalar_to_int(dtype, scalar));
  else
    snprintf(out.text, sizeof out.text, "%" PRIu64, scalar);
  return out;
}

uint64_t frit_scalar_load(frit_dtype_t dtype, const void *elements, size_t position) {
  size_t size = frit_dtype_size(dtype);
  uint64_t bits = 0;
  copy_element(&bits, (const char *)elements + position * size, size);
  return dtype == FRIT_I1 ? bits != 0 : frit_scalar_from_bits(dtype, bits);
}

void frit_scalar_store(frit_dtype_t dtype, void *elements, size_t position, uint64_t scalar) {
  size_t size = frit_dtype_size(dtype);
  copy_element((char *)elements + position * size, &scalar, size);
}
