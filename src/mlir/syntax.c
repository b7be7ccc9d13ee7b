// Reads the custom syntax of an op by its format, from formats.c or formats_structured.c.
//
// A format is a sequence of these, with spaces between:
//   %       operands, with commas between     {}         a dictionary of attributes, if one is next
//   $name   an attribute, written bare        #name      an attribute, written in full
//   &name   a piece of syntax with its code   :rule      a colon and types; see `parse_signature`
//   *name   a list of integers and operands   =letters   one type; see `parse_typed`
//   (? ?)   a part that may be absent: it is there if its leading literals are
// Anything else is a literal.
#include <string.h>

#include "mlir/text.h"

typedef frit_mlir_attribute_t attribute_t;
typedef const frit_mlir_type_t *type_t;

// Short and former names. Besides these, an MHLO op is the StableHLO op of the same name, if any.
static const char *const synonyms[][2] = {
    {"module", "builtin.module"},
    {"unrealized_conversion_cast", "builtin.unrealized_conversion_cast"},
    {"func", "func.func"},
    {"builtin.func", "func.func"},
    {"call", "func.call"},
    {"std.call", "func.call"},
    {"return", "func.return"},
    {"std.return", "func.return"},
    {"constant", "arith.constant"},
    {"std.constant", "arith.constant"},
    {"util.func", "func.func"},
    {"util.call", "func.call"},
    {"util.return", "func.return"},
    {"iree.unfoldable_constant", "util.unfoldable_constant"},
    {"mhlo.dynamic-slice", "stablehlo.dynamic_slice"},
    {"mhlo.dynamic-update-slice", "stablehlo.dynamic_update_slice"},
};

// Older MHLO put parentheses around the operands of many ops.
static void parse_operands(frit_parser_t *p, frit_draft_t *draft) {
  const char *start = p->at;
  bool is_enclosed = frit_scan_accept(p, "(") && frit_scan_peek(p) != '{';
  if (!is_enclosed) p->at = start;
  frit_parse_uses(p, &draft->operands);
  if (is_enclosed) frit_scan_expect(p, ")");
}

void frit_parse_check_from(frit_parser_t *p, const frit_draft_t *draft, int first, int count,
                           frit_mlir_types_t types) {
  if (first + count > draft->operands.count) frit_fail(p->job, FRIT_INVALID, "too few operands");
  frit_draft_t part = {.operands = {count ? draft->operands.items + first : NULL, count}};
  frit_parse_check_operands(p, &part, types.items, types.count);
}

// Each letter says what the type is of: a digit is that operand, `a` all operands, and `r` a
// result. With `e`, `b` or `p`, a result is its element, its shape in i1, or its real part.
static void parse_typed(frit_parser_t *p, frit_draft_t *draft, frit_span_t letters) {
  type_t type = frit_parse_type(p);
  frit_mlir_types_t one = {&type, 1};
  for (const char *letter = letters.start; letter < letters.start + letters.length; letter++) {
    for (int i = 0; *letter == 'a' && i < draft->operands.count; i++)
      frit_parse_check_from(p, draft, i, 1, one);
    if (frit_is_digit(*letter)) frit_parse_check_from(p, draft, *letter - '0', 1, one);
    if (!strchr("rebp", *letter)) continue;
    frit_mlir_type_t *result = *letter == 'e' ? frit_mlir_scalar_type(p->job, type->dtype)
                                              : FRIT_COPY(p->job, frit_mlir_type_t, type, 1);
    if (*letter == 'b') result->dtype = FRIT_I1;
    if (*letter == 'p') result->dtype = type->dtype == FRIT_C128 ? FRIT_F64 : FRIT_F32;
    FRIT_PUSH(p->job, draft->result_types, result);
  }
}

// `[` (integer | operand),* `]`
static attribute_t parse_mixed_list(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t items = {0};
  frit_scan_expect(p, "[");
  while (frit_scan_more(p, items.count, "]")) {
    bool is_value = frit_scan_peek(p) == '%';
    if (is_value) frit_parse_operand(p, draft);
    frit_mlir_add(p->job, &items, NULL,
                  frit_mlir_integer(is_value ? FRIT_MLIR_GIVEN : frit_parse_integer(p)));
  }
  return frit_mlir_array(items);
}

static type_t part_of_complex(frit_job_t *job, type_t type) {
  if (frit_dtype_kind(type->dtype) != FRIT_KIND_COMPLEX)
    frit_fail(job, FRIT_INVALID, "%s is not complex", frit_mlir_type_text(job, type));
  frit_mlir_type_t *part = FRIT_COPY(job, frit_mlir_type_t, type, 1);
  part->dtype = frit_mlir_part_dtype(type->dtype);
  return part;
}

// Any op may give all its types, as `(a, b) -> c` or `a, b -> c`. The rule says what fewer mean:
//   same      one type, of every operand and of the result
//   operands  the operands' types, or one for all; there is no result
//   value     as `operands`, but they may be left to the attribute `value`
//   pairs     the operands' types, which are also the results'
//   select    the first operand's type, then that of the others and of the result
//   complex, tuple  the result's type, which the operands make up
static void parse_signature(frit_parser_t *p, frit_draft_t *draft, frit_span_t rule) {
  bool has_one_result = !frit_span_is(rule, "operands") && !frit_span_is(rule, "value") &&
                        !frit_span_is(rule, "pairs");
  if (!has_one_result && frit_scan_peek(p) != ':' &&
      (!draft->operands.count || frit_span_is(rule, "value")))
    return;
  frit_scan_expect(p, ":");
  frit_parse_dictionary(p, &draft->attributes);  // where check.expect_close has it
  if (frit_scan_peek(p) == '(') {
    frit_parse_function_signature(p, draft);
    return;
  }
  frit_mlir_types_t types = {0};
  frit_parse_type_list(p, &types);
  type_t last = types.items[types.count - 1];
  if (frit_scan_accept(p, "->")) {
    frit_parse_result_types(p, &draft->result_types);
  } else if (frit_span_is(rule, "pairs")) {
    draft->result_types = types;
  } else {
    if (has_one_result) FRIT_PUSH(p->job, draft->result_types, last);
    bool is_shared = types.count == 1 + frit_span_is(rule, "select");
    if (is_shared && frit_span_is(rule, "tuple")) {
      if (last->kind != FRIT_MLIR_TUPLE) frit_fail(p->job, FRIT_INVALID, "expected a tuple type");
      frit_parse_check_operands(p, draft, last->members, last->member_count);
      return;
    }
    if (is_shared) {
      if (frit_span_is(rule, "complex")) last = part_of_complex(p->job, last);
      for (types.count--; types.count < draft->operands.count;) FRIT_PUSH(p->job, types, last);
    }
  }
  frit_parse_check_operands(p, draft, types.items, types.count);
}

static frit_span_t next_directive(const char **syntax) {
  frit_span_t directive = {*syntax, strcspn(*syntax, " ")};
  *syntax += directive.length + ((*syntax)[directive.length] == ' ');
  return directive;
}

static bool is_literal(frit_span_t directive) {
  return !frit_span_is(directive, "%") && !frit_span_is(directive, "{}") &&
         !frit_span_is(directive, "?)") &&
         !(directive.length > 1 && strchr("$#&:*=", *directive.start));
}

static bool sees_optional_part(frit_parser_t *p, const char *syntax) {
  const char *start = p->at;
  frit_span_t directive;
  do directive = next_directive(&syntax);
  while (is_literal(directive) && frit_scan_accept_span(p, directive));
  p->at = start;
  return !is_literal(directive);
}

void frit_parse_format(frit_parser_t *p, frit_draft_t *draft, const char *syntax) {
  while (*syntax) {
    frit_span_t directive = next_directive(&syntax);
    frit_span_t name = {directive.start + 1, directive.length - 1};
    if (frit_span_is(directive, "(?")) {
      if (!sees_optional_part(p, syntax)) syntax = strstr(syntax, "?)");
    } else if (is_literal(directive)) {
      if (!frit_scan_accept_span(p, directive))
        frit_scan_expect(p, frit_span_text(p->job, directive));
    } else if (*directive.start == '%') {
      parse_operands(p, draft);
    } else if (*directive.start == '{') {
      frit_parse_dictionary(p, &draft->attributes);
    } else if (*directive.start == ':') {
      parse_signature(p, draft, name);
    } else if (*directive.start == '&') {
      const frit_piece_t *piece = frit_hlo_pieces;
      while (!frit_span_is(name, piece->name))
        if (!(++piece)->name) piece = frit_structured_pieces;
      piece->parse(p, draft);
    } else if (*directive.start == '=') {
      parse_typed(p, draft, name);
    } else if (*directive.start == '*') {
      frit_draft_add(p, draft, frit_span_text(p->job, name), parse_mixed_list(p, draft));
    } else if (*directive.start != '?') {
      frit_draft_add(
          p, draft, frit_span_text(p->job, name),
          *directive.start == '#' ? frit_parse_attribute(p) : frit_parse_bare_attribute(p));
    }
  }
}

typedef struct known_op {
  const char *name, *syntax;
} known_op_t;

static void **place_of(frit_parser_t *p, const char *name) {
  return frit_table_place(p->job, &p->formats, name, strlen(name));
}

static void load_formats(frit_parser_t *p, const frit_format_t *format) {
  for (; format->dialect; format++) {
    for (const char *ops = format->ops; *ops;) {
      frit_span_t name = next_directive(&ops);
      known_op_t *op = FRIT_NEW(p->job, known_op_t, 1);
      op->name = frit_format(p->job, "%s.%.*s", format->dialect, FRIT_SPAN_ARGUMENTS(name));
      op->syntax = format->syntax;
      *place_of(p, op->name) = op;
      if (!strcmp(format->dialect, "stablehlo"))
        *place_of(p, frit_format(p->job, "mhlo.%.*s", FRIT_SPAN_ARGUMENTS(name))) = op;
    }
  }
}

void frit_parse_load_formats(frit_parser_t *p) {
  load_formats(p, frit_hlo_formats);
  load_formats(p, frit_structured_formats);
  for (int i = 0; i < FRIT_COUNT_OF(synonyms); i++)
    *place_of(p, synonyms[i][0]) = *place_of(p, synonyms[i][1]);
}

const char *frit_parse_op_name(frit_parser_t *p, frit_span_t spelling) {
  const known_op_t *op = frit_table_find(&p->formats, spelling.start, spelling.length);
  return op ? op->name : frit_span_text(p->job, spelling);
}

bool frit_parse_custom_op(frit_parser_t *p, frit_draft_t *draft) {
  const char *name = draft->op->name;
  const known_op_t *op = frit_table_find(&p->formats, name, strlen(name));
  if (!op) op = *place_of(p, frit_format(p->job, "%.*s.*", (int)strcspn(name, "."), name));
  if (!op) return false;
  if (!op->syntax)
    frit_fail(p->job, FRIT_INVALID, "this op has only the generic syntax: quote its name");
  frit_parse_format(p, draft, op->syntax);
  return true;
}
