// Types in MLIR text.
#include <string.h>

#include "mlir/text.h"

frit_dtype_t frit_parse_dtype_named(frit_span_t word) {
  if (frit_span_is(word, "index") || frit_span_is(word, "i48")) return FRIT_I64;
  if (word.length > 2 && !memcmp(word.start, "si", 2)) word.start++, word.length--;
  return frit_dtype_named(word.start, word.length);
}

static void parse_types_until(frit_parser_t *p, const char *close, frit_mlir_types_t *types) {
  for (int i = 0; frit_scan_more(p, i, close); i++) FRIT_PUSH(p->job, *types, frit_parse_type(p));
}

void frit_parse_result_types(frit_parser_t *p, frit_mlir_types_t *types) {
  if (frit_scan_accept(p, "(")) {
    parse_types_until(p, ")", types);
  } else {
    FRIT_PUSH(p->job, *types, frit_parse_type(p));
  }
}

// Not a number's scanner, to which "0x3" would be hexadecimal.
static int64_t parse_dimension(frit_parser_t *p) {
  if (frit_scan_accept(p, "?")) return FRIT_MLIR_DYNAMIC;
  int64_t size = 0;
  for (const char *start = p->at; p->at < p->end && frit_is_digit(*p->at); p->at++)
    if (__builtin_mul_overflow(size, 10, &size) ||
        __builtin_add_overflow(size, *p->at - '0', &size))
      frit_scan_fail(p, start, "this dimension does not fit in 63 bits");
  return size;
}

// tensor ::= `<` (dimension `x`)* type (`,` encoding)? `>`
static const frit_mlir_type_t *parse_tensor(frit_parser_t *p) {
  int64_t dims[FRIT_MLIR_MAX_RANK + 1];
  int rank = 0;
  frit_scan_expect(p, "<");
  if (frit_scan_peek(p) == '*') frit_mlir_refuse_unranked(p->job);
  while (frit_is_digit(frit_scan_peek(p)) || frit_scan_peek(p) == '?') {
    rank = FRIT_MIN(rank + 1, FRIT_COUNT_OF(dims));
    dims[rank - 1] = parse_dimension(p);
    if (frit_scan_peek(p) != 'x') frit_scan_fail_expected(p, "'x' and an element type");
    p->at++;
  }
  const frit_mlir_type_t *element = frit_parse_type(p);
  // An encoding, such as the bounds of dynamic dimensions, changes no value.
  if (frit_scan_accept(p, ",")) frit_parse_attribute(p);
  frit_scan_expect(p, ">");
  return frit_mlir_tensor_type(p->job, element, rank, dims);
}

static frit_dtype_t dtype_or_fail(frit_parser_t *p, frit_span_t word) {
  if (!word.length) frit_scan_fail_expected(p, "a type");
  frit_dtype_t dtype = frit_parse_dtype_named(word);
  if (dtype == FRIT_DTYPE_COUNT)
    frit_scan_fail(p, word.start, "unknown type '%.*s'", FRIT_SPAN_ARGUMENTS(word));
  return dtype;
}

// Here alone, MLIR writes ui8 as u8.
static frit_dtype_t parse_stored_type(frit_parser_t *p) {
  frit_span_t word = frit_scan_word(p);
  if (word.length < 2 || word.start[0] != 'u' || !frit_is_digit(word.start[1]))
    return dtype_or_fail(p, word);
  const char *name = frit_format(p->job, "ui%s", frit_span_text(p->job, word) + 1);
  frit_dtype_t dtype = frit_dtype_named(name, strlen(name));
  return dtype != FRIT_DTYPE_COUNT ? dtype : dtype_or_fail(p, word);
}

// uniform ::= `<` stored (`<` low `:` high `>`)? `:` expressed
//             (`,` step | `:` axis `,` `{` steps `}`) `>`
// step ::= scale (`:` zero-point)?
static const frit_mlir_type_t *parse_quantized(frit_parser_t *p) {
  frit_mlir_quantization_t q = {.axis = -1, .low = INT64_MIN, .high = INT64_MAX};
  frit_scan_expect(p, "<");
  frit_dtype_t stored = parse_stored_type(p);
  if (frit_scan_accept(p, "<")) {
    q.low = frit_parse_integer(p);
    frit_scan_expect(p, ":");
    q.high = frit_parse_integer(p);
    frit_scan_expect(p, ">");
  }
  frit_scan_expect(p, ":");
  q.expressed = dtype_or_fail(p, frit_scan_word(p));
  if (frit_scan_accept(p, ":")) {
    if (frit_scan_peek(p) == '{')
      frit_fail(p->job, FRIT_UNSUPPORTED, "sub-channel quantised types are not supported");
    q.axis = (int)frit_parse_scalar(p, FRIT_U16);
  }
  frit_scan_expect(p, ",");
  if (q.axis >= 0) frit_scan_expect(p, "{");
  FRIT_LIST(double) scales = {0};
  FRIT_LIST(int64_t) zero_points = {0};
  do {
    double scale = frit_parse_real(p);
    int64_t zero_point = frit_scan_accept(p, ":") ? frit_parse_integer(p) : 0;
    FRIT_PUSH(p->job, scales, scale);
    FRIT_PUSH(p->job, zero_points, zero_point);
  } while (q.axis >= 0 && frit_scan_more(p, 1, "}"));
  frit_scan_expect(p, ">");
  q.count = scales.count;
  q.scales = scales.items;
  q.zero_points = zero_points.items;
  return frit_mlir_quantized_type(p->job, stored, q);
}

static const frit_mlir_type_t *parse_dialect_type(frit_parser_t *p) {
  frit_span_t name = frit_scan_name(p, '!');
  if (frit_span_is(name, "!quant.uniform")) return parse_quantized(p);
  if (frit_span_is(name, "!tosa.shape")) {
    frit_scan_expect(p, "<");
    int64_t length = (int64_t)frit_parse_scalar(p, FRIT_U16);
    frit_scan_expect(p, ">");
    return frit_mlir_tensor_type(p->job, frit_mlir_scalar_type(p->job, FRIT_I64), 1, &length);
  }
  if (frit_span_is(name, "!stablehlo.token") || frit_span_is(name, "!mhlo.token"))
    return frit_mlir_compound_type(p->job, FRIT_MLIR_TOKEN, (frit_mlir_types_t){0}, 0);
  const frit_mlir_type_t *type = frit_table_find(&p->type_aliases, name.start, name.length);
  if (type) return type;
  if (!memchr(name.start, '.', name.length) && frit_scan_peek(p) != '<')
    frit_scan_fail(p, name.start, "undefined type alias %.*s", FRIT_SPAN_ARGUMENTS(name));
  p->job->place = frit_scan_locate(p, name.start);
  frit_mlir_refuse_foreign(p->job, "type", frit_span_text(p->job, name));
}

static const frit_mlir_type_t *parse_type(frit_parser_t *p) {
  frit_mlir_types_t members = {0};
  if (frit_scan_peek(p) == '!') return parse_dialect_type(p);
  if (frit_scan_accept(p, "(")) {
    parse_types_until(p, ")", &members);
    int input_count = members.count;
    frit_scan_expect(p, "->");
    frit_parse_result_types(p, &members);
    return frit_mlir_compound_type(p->job, FRIT_MLIR_FUNCTION, members, input_count);
  }
  frit_span_t word = frit_scan_word(p);
  // Older attributes hold their lists of integers in vectors.
  if (frit_span_is(word, "tensor") || frit_span_is(word, "vector")) return parse_tensor(p);
  if (frit_span_is(word, "tuple")) {
    frit_scan_expect(p, "<");
    parse_types_until(p, ">", &members);
    return frit_mlir_compound_type(p->job, FRIT_MLIR_TUPLE, members, 0);
  }
  if (frit_span_is(word, "complex")) {
    frit_scan_expect(p, "<");
    const frit_mlir_type_t *part = frit_parse_type(p);
    frit_scan_expect(p, ">");
    return frit_mlir_complex_type(p->job, part);
  }
  if (frit_span_is(word, "memref")) frit_mlir_refuse_foreign(p->job, "type", "memref");
  frit_mlir_type_t *scalar = frit_mlir_scalar_type(p->job, dtype_or_fail(p, word));
  scalar->is_i48 = frit_span_is(word, "i48");
  return scalar;
}

const frit_mlir_type_t *frit_parse_type(frit_parser_t *p) {
  frit_scan_descend(p);
  const frit_mlir_type_t *type = parse_type(p);
  p->depth--;
  return type;
}

void frit_parse_type_list(frit_parser_t *p, frit_mlir_types_t *types) {
  do FRIT_PUSH(p->job, *types, frit_parse_type(p));
  while (frit_scan_accept(p, ","));
}
