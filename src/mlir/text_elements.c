// Numbers and constant tensors in MLIR text. Models keep their weights here, so it must be fast.
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mlir/text.h"

// A number as written: `digits` x 10^`exponent`, unless it has too many digits.
typedef struct number {
  frit_span_t text;
  uint64_t digits;
  int64_t exponent;
  bool is_negative, is_hex, is_real, overflows;
} number_t;

static inline const char *scan_digits(const char *at, const char *end, number_t *number) {
  uint64_t digits = number->digits;
  for (; at < end && frit_is_digit(*at); at++) {
    unsigned digit = (unsigned)(*at - '0');
    if (digits >= UINT64_MAX / 10 && (digits > UINT64_MAX / 10 || digit > UINT64_MAX % 10))
      number->overflows = true;
    digits = digits * 10 + digit;
  }
  number->digits = digits;
  return at;
}

// number ::= `-`? (`0x` hex-digit+ | digit+ (`.` digit*)? ([eE] [-+]? digit+)?)
static inline number_t scan_number(frit_parser_t *p) {
  number_t number = {.is_negative = frit_scan_peek(p) == '-'};
  const char *at = p->at + number.is_negative, *end = p->end;
  if (at == end || !frit_is_digit(*at)) frit_scan_fail_expected(p, "a number");
  if (end - at > 2 && at[1] == 'x' && at[0] == '0' && frit_hex_digit(at[2]) >= 0) {
    number.is_hex = true;
    for (at += 2; at < end && frit_hex_digit(*at) >= 0; at++) {
      number.overflows |= number.digits >> 60 != 0;
      number.digits = number.digits << 4 | (uint64_t)frit_hex_digit(*at);
    }
  } else {
    at = scan_digits(at, end, &number);
    if (at < end && *at == '.') {
      const char *fraction = at + 1;
      at = scan_digits(fraction, end, &number);
      number.exponent = fraction - at;
      number.is_real = true;
    }
    if (end - at > 1 && (*at | 32) == 'e') {
      const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
      number_t power = {0};
      const char *last = scan_digits(first, end, &power);
      int64_t size =
          power.overflows ? INT64_C(1) << 60 : (int64_t)FRIT_MIN(power.digits, 1ULL << 60);
      number.exponent += at[1] == '-' ? -size : size;
      if (last > first) at = last, number.is_real = true;
    }
  }
  number.text = (frit_span_t){p->at, (size_t)(at - p->at)};
  p->at = at;
  return number;
}

bool frit_parse_skip_number(frit_parser_t *p) { return scan_number(p).is_real; }

// strtod is given no decimal point, which the locale would decide.
static double magnitude_by_library(const number_t *number) {
  enum { DECISIVE_DIGITS = 800 };  // past these, it only matters whether any is not zero
  char text[DECISIVE_DIGITS + 32] = "0";
  size_t length = 1;
  int64_t exponent = number->exponent;
  for (size_t i = 0; i < number->text.length && (number->text.start[i] | 32) != 'e'; i++) {
    char c = number->text.start[i];
    if (!frit_is_digit(c) || (length == 1 && c == '0')) continue;
    if (length < DECISIVE_DIGITS) {
      text[length++] = c;
    } else {
      exponent++;
      if (c != '0') text[length - 1] = '1';
    }
  }
  snprintf(text + length, sizeof text - length, "e%" PRId64, exponent);
  return strtod(text, NULL);
}

static inline double magnitude(const number_t *number) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (number->overflows || llabs(number->exponent) >= FRIT_COUNT_OF(powers))
    return magnitude_by_library(number);
  // Both operands are exact, so the result is rounded once.
  double power = powers[llabs(number->exponent)], digits = (double)number->digits;
  if (!(number->digits >> DBL_MANT_DIG))
    return number->exponent < 0 ? digits / power : digits * power;
  // In a wider type it is rounded twice, which is as good unless it falls near a tie.
  long double wide = number->digits;
  wide = number->exponent < 0 ? wide / power : wide * power;
  bool is_clear = (double)(wide * (1 - 0x1p-62L)) == (double)(wide * (1 + 0x1p-62L));
  return LDBL_MANT_DIG >= 64 && is_clear ? (double)wide : magnitude_by_library(number);
}

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Of the two doubles around the number, the odd one: it rounds to a narrower type as the number
// does.
static double magnitude_rounded_to_odd(const number_t *number) {
  int mode = fegetround();
  fesetround(FE_DOWNWARD);
  double below = magnitude_by_library(number);
  fesetround(FE_UPWARD);
  double above = magnitude_by_library(number);
  fesetround(mode);
  return bits_of(below) & 1 ? below : above;
}

static inline uint64_t round_to(frit_dtype_t dtype, double value) {
  if (dtype != FRIT_F32) return frit_scalar_from_double(dtype, value);
  float narrow = (float)value;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

static inline uint64_t float_from_decimal(const number_t *number, frit_dtype_t dtype) {
  double value = magnitude(number), sign = number->is_negative ? -1 : 1;
  if (dtype == FRIT_F64) return bits_of(sign * value);
  // Rounding twice errs only if the double falls on a tie of the narrow type, and so ends in zeros.
  if (value != 0 && !(bits_of(value) & ((1 << 28) - 1)) &&
      round_to(dtype, value * (1 - 0x1p-40)) != round_to(dtype, value * (1 + 0x1p-40)))
    value = magnitude_rounded_to_odd(number);
  return round_to(dtype, sign * value);
}

// What is asked of an element type for each literal.
typedef struct target {
  frit_dtype_t dtype;
  frit_dtype_kind_t kind;
  int bits;
  size_t size;
} target_t;

static target_t target_for(frit_dtype_t dtype) {
  return (target_t){dtype, frit_dtype_kind(dtype), frit_dtype_bits(dtype), frit_dtype_size(dtype)};
}

static inline uint64_t parse_scalar(frit_parser_t *p, const target_t *target) {
  if (target->kind == FRIT_KIND_BOOL && frit_scan_accept(p, "true")) return 1;
  if (target->kind == FRIT_KIND_BOOL && frit_scan_accept(p, "false")) return 0;
  number_t number = scan_number(p);
  if (target->kind == FRIT_KIND_FLOAT && !number.is_hex)
    return float_from_decimal(&number, target->dtype);
  // MLIR's integers have no sign of their own, so 255 is an i8 as much as -1 is.
  bool may_be_negative = target->kind == FRIT_KIND_SIGNED || target->kind == FRIT_KIND_BOOL;
  uint64_t mask = UINT64_MAX >> (64 - target->bits), top = mask / 2 + 1;
  if (number.is_real || number.overflows ||
      number.digits > (!number.is_negative ? mask
                       : may_be_negative   ? top
                                           : 0))
    frit_scan_fail(p, number.text.start, "%.*s is not a value of type %s",
                   FRIT_SPAN_ARGUMENTS(number.text), frit_dtype_name(target->dtype));
  uint64_t scalar = (number.is_negative ? -number.digits : number.digits) & mask;
  return target->kind == FRIT_KIND_SIGNED && target->bits < 8 ? (uint8_t)((scalar ^ top) - top)
                                                              : scalar;
}

uint64_t frit_parse_scalar(frit_parser_t *p, frit_dtype_t dtype) {
  target_t target = target_for(dtype);
  return parse_scalar(p, &target);
}

int64_t frit_parse_integer(frit_parser_t *p) { return (int64_t)frit_parse_scalar(p, FRIT_I64); }

double frit_parse_real(frit_parser_t *p) {
  return frit_scalar_to_double(FRIT_F64, frit_parse_scalar(p, FRIT_F64));
}

// The bytes that a string "0x..." spells, but for the first `skipped`.
static const uint8_t *decode_hex(frit_parser_t *p, frit_span_t hex, size_t skipped,
                                 size_t *out_length) {
  size_t prefix = 2 + 2 * skipped;
  if (hex.length < prefix || hex.length % 2 || memcmp(hex.start, "0x", 2) != 0)
    frit_scan_fail(p, hex.start, "expected \"0x\" and whole bytes in hexadecimal");
  size_t length = *out_length = (hex.length - prefix) / 2;
  uint8_t *bytes = FRIT_NEW(p->job, uint8_t, length);
  const char *digits = hex.start + prefix;
  size_t done = 0;
  // Eight digits at a time. A byte's top bit is set if it is in the range, provided it was ASCII.
  const uint64_t ones = UINT64_MAX / 255;
  for (; done + 4 <= length; done += 4) {
    uint64_t word;
    memcpy(&word, digits + 2 * done, sizeof word);
    uint64_t lower = word | 0x20 * ones;
    uint64_t is_digit = (word + (0x80 - '0') * ones) & ~(word + (0x7F - '9') * ones);
    uint64_t is_letter = (lower + (0x80 - 'a') * ones) & ~(lower + (0x7F - 'f') * ones);
    if (~((is_digit | is_letter) & ~word) & 0x80 * ones) break;
    word = (word & 0x0F * ones) + 9 * (word >> 6 & ones);
    word = (word << 4 | word >> 8) & 0x00FF00FF00FF00FF;
    word = (word | word >> 8) & 0x0000FFFF0000FFFF;
    uint32_t packed = (uint32_t)(word | word >> 16);
    memcpy(bytes + done, &packed, sizeof packed);
  }
  for (size_t i = 2 * done; i < 2 * length; i++) {
    int digit = frit_hex_digit(digits[i]);
    if (digit < 0) frit_scan_fail(p, digits + i, "expected a hexadecimal digit");
    bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | digit);
  }
  return bytes;
}

// The literal of a tensor while it is read.
typedef struct literal {
  const frit_mlir_type_t *type;
  target_t part;  // an element, or half of a complex one
  bool is_complex;
  char *next;
} literal_t;

static inline void parse_part(frit_parser_t *p, literal_t *literal) {
  uint64_t scalar = parse_scalar(p, &literal->part);
  // The buffer has room past its end, so that one store of fixed size serves every type.
  memcpy(literal->next, &scalar, sizeof scalar);
  literal->next += literal->part.size;
}

// element ::= number | `true` | `false` | `(` number `,` number `)`
static inline void parse_element(frit_parser_t *p, literal_t *literal) {
  if (literal->is_complex) {
    frit_scan_expect(p, "(");
    parse_part(p, literal);
    frit_scan_expect(p, ",");
  }
  parse_part(p, literal);
  if (literal->is_complex) frit_scan_expect(p, ")");
}

// list ::= `[` ((list | element) (`,` (list | element))*)? `]`
static void parse_list(frit_parser_t *p, literal_t *literal, int axis) {
  const frit_mlir_type_t *type = literal->type;
  if (frit_scan_peek(p) != '[' || axis == type->rank)
    frit_scan_fail(p, p->at, "the brackets of this constant do not match the rank of %s",
                   frit_mlir_type_text(p->job, type));
  const char *start = p->at++;
  int64_t count = 0;
  for (; frit_scan_peek(p) != ']' && count < type->dims[axis]; count++) {
    if (count && frit_scan_peek(p) != ',') frit_scan_fail_expected(p, "',' or ']'");
    if (count) p->at += 1 + (p->end - p->at > 1 && p->at[1] == ' ');
    if (axis + 1 < type->rank || frit_scan_peek(p) == '[')
      parse_list(p, literal, axis + 1);
    else
      parse_element(p, literal);
  }
  if (count < type->dims[axis] || !frit_scan_accept(p, "]"))
    frit_scan_fail(p, start,
                   "this list has %s%" PRId64 " elements, but dimension %d of %s is %" PRId64,
                   count < type->dims[axis] ? "" : "more than ", count, axis,
                   frit_mlir_type_text(p->job, type), type->dims[axis]);
}

static frit_mlir_attribute_t parse_literal(frit_parser_t *p, const frit_mlir_type_t *type,
                                           size_t text_length) {
  size_t count = frit_mlir_element_count(p->job, type);
  literal_t literal = {.type = type,
                       .is_complex = frit_dtype_kind(type->dtype) == FRIT_KIND_COMPLEX};
  literal.part = target_for(frit_mlir_part_dtype(type->dtype));
  bool is_empty = !count && frit_scan_peek(p) == '>';
  bool is_splat = !is_empty && frit_scan_peek(p) != '[';
  // The text cannot hold more elements than characters, whatever its type claims.
  size_t room = is_splat ? 1 : FRIT_MIN(count, text_length);
  char *elements = FRIT_NEW(p->job, char, room *frit_dtype_size(type->dtype) + sizeof(uint64_t));
  literal.next = elements;
  if (is_splat)
    parse_element(p, &literal);
  else if (!is_empty)
    parse_list(p, &literal, 0);
  frit_scan_expect(p, ">");
  return (frit_mlir_attribute_t){.kind = FRIT_MLIR_ELEMENTS,
                                 .type = type,
                                 .elements = elements,
                                 .is_splat = is_splat || count == 1};
}

static const frit_mlir_type_t *parse_closing_type(frit_parser_t *p) {
  frit_scan_expect(p, ">");
  frit_scan_expect(p, ":");
  return frit_parse_type(p);
}

// dense ::= `<` (hex-string | element | list)? `>` `:` type
frit_mlir_attribute_t frit_parse_dense(frit_parser_t *p) {
  frit_scan_expect(p, "<");
  if (frit_scan_peek(p) == '"') {
    size_t length;
    const uint8_t *bytes = decode_hex(p, frit_scan_raw_string(p), 0, &length);
    return frit_mlir_raw_elements(p->job, parse_closing_type(p), bytes, length);
  }
  // The type comes last, so it is read first.
  const char *start = p->at, *close = memchr(start, '>', (size_t)(p->end - start));
  if (!close) frit_scan_fail(p, start, "the file ends inside this constant");
  bool has_comment = memchr(start, '/', (size_t)(close - start));
  if (!has_comment) p->at = close;
  while (frit_scan_peek(p) && *p->at != '>') p->at++;
  const frit_mlir_type_t *type = parse_closing_type(p);
  const char *after = p->at;
  p->at = start;
  frit_mlir_attribute_t elements = parse_literal(p, type, (size_t)(after - start));
  p->at = after;
  return elements;
}

typedef struct resource {
  frit_span_t hex;
  const uint8_t *bytes;  // once decoded
  size_t length;
} resource_t;

static frit_span_t parse_resource_key(frit_parser_t *p) {
  frit_span_t key = frit_scan_peek(p) == '"' ? frit_scan_raw_string(p) : frit_scan_word(p);
  if (!key.length) frit_scan_fail_expected(p, "the name of a resource");
  return key;
}

// resources ::= key `:` (`{` resources `}` | value) (`,` resources)?
static void parse_resources(frit_parser_t *p, const char *close, bool is_builtin) {
  frit_scan_descend(p);
  for (int i = 0; frit_scan_more(p, i > 0, close); i = 1) {
    frit_span_t key = parse_resource_key(p);
    frit_scan_expect(p, ":");
    if (frit_scan_accept(p, "{")) {
      parse_resources(p, "}", frit_span_is(key, "builtin"));
    } else if (is_builtin) {
      resource_t resource = {.hex = frit_scan_raw_string(p)};
      *frit_table_place(p->job, &p->resources, key.start, key.length) =
          FRIT_COPY(p->job, resource_t, &resource, 1);
    } else {
      frit_scan_skip(p);
    }
  }
  p->depth--;
}

// Looks ahead for the section `{-# ... #-}`, which follows the ops that use it.
static void find_resources(frit_parser_t *p) {
  const char *resume = p->at, *section;
  while (!p->resources.count && (section = memmem(p->at, (size_t)(p->end - p->at), "{-#", 3))) {
    p->at = section + 3;
    if (frit_scan_sees(p, "dialect_resources") || frit_scan_sees(p, "external_resources"))
      parse_resources(p, "#-}", false);
  }
  p->at = resume;
}

// dense_resource ::= `<` key `>` `:` type
frit_mlir_attribute_t frit_parse_dense_resource(frit_parser_t *p) {
  enum { ALIGNMENT_BYTES = 4 };  // that lead a blob
  frit_scan_expect(p, "<");
  frit_span_t key = parse_resource_key(p);
  const frit_mlir_type_t *type = parse_closing_type(p);
  find_resources(p);
  resource_t *resource = frit_table_find(&p->resources, key.start, key.length);
  if (!resource) frit_mlir_refuse_elided(p->job);
  if (!resource->bytes)
    resource->bytes = decode_hex(p, resource->hex, ALIGNMENT_BYTES, &resource->length);
  return frit_mlir_raw_elements(p->job, type, resource->bytes, resource->length);
}
