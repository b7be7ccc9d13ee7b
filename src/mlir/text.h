// The parser of MLIR text: a cursor over the bytes, with no token stream, and the parts of the
// grammar that its files share.
#ifndef FRIT_MLIR_TEXT_H
#define FRIT_MLIR_TEXT_H

#include "base/table.h"
#include "mlir/tree.h"

typedef struct frit_span {
  const char *start;
  size_t length;
} frit_span_t;
// The arguments of "%.*s", clipped to suit a message.
#define FRIT_SPAN_ARGUMENTS(span) (int)FRIT_MIN((span).length, 80), (span).start

// A use of a value, whose type comes later in the op.
typedef struct frit_use {
  frit_span_t name;
  frit_mlir_value_t *value;
} frit_use_t;
typedef FRIT_LIST(frit_use_t) frit_uses_t;

// A location to be read last, when all aliases are known, and where its findings go.
typedef struct frit_late_location {
  const char *at;
  const char **name, **origin;
} frit_late_location_t;

typedef struct frit_parser {
  frit_job_t *job;
  const char *start, *at, *end;
  const char *counted, *line_start;  // lines are counted on demand, up to `counted`
  uint32_t newlines;
  int depth, op_count;
  const char *op_name;         // of the op being read, for messages
  struct frit_blocks *blocks;  // of the region being read
  frit_mlir_ops_t unread;
  int64_t unread_results;
  frit_table_t formats, values, type_aliases, attribute_aliases, location_aliases, resources;
  FRIT_LIST(struct frit_binding *) bindings;  // of the names in scope, innermost last
  FRIT_LIST(frit_late_location_t) locations;
} frit_parser_t;

// An op while it is being read.
typedef struct frit_draft {
  frit_mlir_op_t *op;
  frit_uses_t operands;
  frit_mlir_attributes_t attributes, successors;
  FRIT_LIST(frit_mlir_region_t) regions;
  frit_mlir_types_t result_types;
} frit_draft_t;

// Returns the ops at the top level.
frit_mlir_region_t frit_mlir_read_text(frit_job_t *job, const char *bytes, size_t length);

// scan.c. All of these skip white space and comments first.
static inline bool frit_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool frit_is_letter(char c) {
  return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}
int frit_hex_digit(char c);  // or -1
char frit_scan_past_space(frit_parser_t *p);
// The next character, or NUL at the end.
static inline char frit_scan_peek(frit_parser_t *p) {
  return p->at != p->end && *p->at > ' ' && *p->at != '/' ? *p->at : frit_scan_past_space(p);
}
// Takes punctuation or a whole word, if it is next.
bool frit_scan_accept(frit_parser_t *p, const char *token);
bool frit_scan_accept_span(frit_parser_t *p, frit_span_t token);
bool frit_scan_sees(frit_parser_t *p, const char *token);
void frit_scan_expect(frit_parser_t *p, const char *token);
// Steps through a list that commas separate and `close` ends: true while there is another item.
bool frit_scan_more(frit_parser_t *p, int count, const char *close);
// An identifier, or an empty span if none is next.
frit_span_t frit_scan_word(frit_parser_t *p);
// A name with its sigil: %value, #alias, !type, ^block or @symbol.
frit_span_t frit_scan_name(frit_parser_t *p, char sigil);
frit_mlir_attribute_t frit_scan_string(frit_parser_t *p);
// What stands between a string's quotes, escapes and all.
frit_span_t frit_scan_raw_string(frit_parser_t *p);
// Skips a string, a bracket with all that it holds, a word, or else one character.
void frit_scan_skip(frit_parser_t *p);
frit_location_t frit_scan_locate(frit_parser_t *p, const char *at);
// Guards a recursion; the caller decrements `depth` when it returns.
void frit_scan_descend(frit_parser_t *p);
_Noreturn void frit_scan_fail(frit_parser_t *p, const char *at, const char *format, ...)
    FRIT_PRINTF(3, 4);
_Noreturn void frit_scan_fail_expected(frit_parser_t *p, const char *what);
bool frit_span_is(frit_span_t span, const char *text);
const char *frit_span_text(frit_job_t *job, frit_span_t span);

// text_elements.c
int64_t frit_parse_integer(frit_parser_t *p);
double frit_parse_real(frit_parser_t *p);
// A literal of a type that is not complex, as base/dtype.h holds it.
uint64_t frit_parse_scalar(frit_parser_t *p, frit_dtype_t dtype);
// Skips a number, and says whether it has a fraction or an exponent.
bool frit_parse_skip_number(frit_parser_t *p);
// Each starts after its keyword.
frit_mlir_attribute_t frit_parse_dense(frit_parser_t *p);
frit_mlir_attribute_t frit_parse_dense_resource(frit_parser_t *p);

// text_type.c
const frit_mlir_type_t *frit_parse_type(frit_parser_t *p);
// Appends types, with commas between.
void frit_parse_type_list(frit_parser_t *p, frit_mlir_types_t *types);
// Appends one type, or any number in parentheses.
void frit_parse_result_types(frit_parser_t *p, frit_mlir_types_t *types);
// The element type that a word names, or FRIT_DTYPE_COUNT.
frit_dtype_t frit_parse_dtype_named(frit_span_t word);

// text_attribute.c
frit_mlir_attribute_t frit_parse_attribute(frit_parser_t *p);
// As custom syntax writes one: an enum's case is a bare word, and a number has no type after it.
frit_mlir_attribute_t frit_parse_bare_attribute(frit_parser_t *p);
// Appends the items of a dictionary, if one is next.
void frit_parse_dictionary(frit_parser_t *p, frit_mlir_attributes_t *items);
// The `name = value` fields of a dialect's attribute, from after its `<`.
frit_mlir_attribute_t frit_parse_record(frit_parser_t *p);
frit_mlir_attribute_t frit_parse_convolution_dimensions(frit_parser_t *p);

// text_affine.c
frit_mlir_attribute_t frit_parse_affine_map(frit_parser_t *p);

// text_location.c
// Takes a `loc(...)` if one is next. Each of `name` and `origin` is NULL, or is filled in later.
void frit_parse_location(frit_parser_t *p, const char **name, const char **origin);
void frit_parse_location_alias(frit_parser_t *p, frit_span_t name);
void frit_parse_resolve_locations(frit_parser_t *p);

// text.c
void frit_draft_add(frit_parser_t *p, frit_draft_t *draft, const char *name,
                    frit_mlir_attribute_t attribute);
void frit_parse_operand(frit_parser_t *p, frit_draft_t *draft);
void frit_parse_successor(frit_parser_t *p, frit_draft_t *draft);
// Appends the uses that are next, with commas between them.
void frit_parse_uses(frit_parser_t *p, frit_uses_t *uses);
// A block's argument, which is not in scope until its region is read.
frit_use_t frit_parse_argument(frit_parser_t *p, frit_mlir_attributes_t *attributes);
void frit_parse_arguments(frit_parser_t *p, frit_uses_t *arguments);
void frit_parse_region(frit_parser_t *p, frit_draft_t *draft, frit_uses_t arguments);
void frit_parse_check_operands(frit_parser_t *p, const frit_draft_t *draft,
                               const frit_mlir_type_t *const *types, int count);
void frit_parse_function_signature(frit_parser_t *p, frit_draft_t *draft);
void frit_parse_generic_op(frit_parser_t *p, frit_draft_t *draft);

// syntax.c
typedef struct frit_format {
  const char *dialect, *ops;  // `*` stands for the dialect's other ops
  const char *syntax;         // NULL for ops that have only the generic one
} frit_format_t;
typedef struct frit_piece {
  const char *name;
  void (*parse)(frit_parser_t *p, frit_draft_t *draft);
} frit_piece_t;
void frit_parse_format(frit_parser_t *p, frit_draft_t *draft, const char *syntax);
// Checks some of the operands, from `first` on.
void frit_parse_check_from(frit_parser_t *p, const frit_draft_t *draft, int first, int count,
                           frit_mlir_types_t types);
void frit_parse_load_formats(frit_parser_t *p);
// Today's name for an op, given any that it has had.
const char *frit_parse_op_name(frit_parser_t *p, frit_span_t spelling);
// Reads what follows the op's name, or returns false if its syntax is unknown.
bool frit_parse_custom_op(frit_parser_t *p, frit_draft_t *draft);

// formats.c, formats_structured.c
extern const frit_format_t frit_hlo_formats[], frit_structured_formats[];
extern const frit_piece_t frit_hlo_pieces[], frit_structured_pieces[];
frit_uses_t frit_parse_assignments(frit_parser_t *p, frit_draft_t *draft);

#endif  // FRIT_MLIR_TEXT_H
