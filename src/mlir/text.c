// The structure of MLIR text: aliases, ops in generic syntax, regions, and the names of values.
#include "mlir/text.h"

#include <string.h>

// What a name stands for: an argument, or some results of an op. Out of scope, `count` is 0.
typedef struct frit_binding {
  frit_mlir_value_t **values;
  int count;
} binding_t;

// Of a skipped op's result, until a use tells better.
static const frit_mlir_type_t unknown_type = {.kind = FRIT_MLIR_TENSOR, .dtype = FRIT_F32};

static void define(frit_parser_t *p, frit_span_t name, frit_mlir_value_t **values, int count) {
  void **place = frit_table_place(p->job, &p->values, name.start, name.length);
  if (!*place) *place = FRIT_NEW(p->job, binding_t, 1);
  binding_t *binding = *place;
  if (binding->count)
    frit_scan_fail(p, name.start, "%.*s is already defined", FRIT_SPAN_ARGUMENTS(name));
  *binding = (binding_t){values, count};
  FRIT_PUSH(p->job, p->bindings, binding);
}

// use ::= value-name (`#` integer)?
static frit_use_t parse_use(frit_parser_t *p) {
  frit_span_t name = frit_scan_name(p, '%');
  const binding_t *binding = frit_table_find(&p->values, name.start, name.length);
  uint64_t position = 0;
  if (p->at < p->end && *p->at == '#') {
    p->at++;
    position = frit_parse_scalar(p, FRIT_U32);
    name.length = (size_t)(p->at - name.start);
  }
  if (!binding || position >= (uint64_t)binding->count)
    frit_scan_fail(p, name.start, "%.*s is not defined", FRIT_SPAN_ARGUMENTS(name));
  return (frit_use_t){name, binding->values[position]};
}

void frit_parse_operand(frit_parser_t *p, frit_draft_t *draft) {
  FRIT_PUSH(p->job, draft->operands, parse_use(p));
}

void frit_parse_uses(frit_parser_t *p, frit_uses_t *uses) {
  const char *after = p->at;
  while (frit_scan_peek(p) == '%') {
    FRIT_PUSH(p->job, *uses, parse_use(p));
    after = p->at;
    if (!frit_scan_accept(p, ",")) break;
  }
  p->at = after;
}

void frit_parse_check_operands(frit_parser_t *p, const frit_draft_t *draft,
                               const frit_mlir_type_t *const *types, int count) {
  if (count != draft->operands.count)
    frit_fail(p->job, FRIT_INVALID, "%d operands, but types for %d", draft->operands.count, count);
  for (int i = 0; i < count; i++) {
    frit_use_t use = draft->operands.items[i];
    if (use.value->type == &unknown_type) use.value->type = types[i];
    if (!frit_mlir_type_equals(use.value->type, types[i]))
      frit_scan_fail(p, use.name.start, "%.*s is a %s, but is used as a %s",
                     FRIT_SPAN_ARGUMENTS(use.name), frit_mlir_type_text(p->job, use.value->type),
                     frit_mlir_type_text(p->job, types[i]));
  }
}

void frit_parse_function_signature(frit_parser_t *p, frit_draft_t *draft) {
  if (frit_scan_peek(p) != '(') frit_scan_fail_expected(p, "a function type");
  const frit_mlir_type_t *type = frit_parse_type(p);
  frit_parse_check_operands(p, draft, type->members, type->input_count);
  for (int i = type->input_count; i < type->member_count; i++)
    FRIT_PUSH(p->job, draft->result_types, type->members[i]);
}

// argument ::= value-name `:` type dictionary? location?
frit_use_t frit_parse_argument(frit_parser_t *p, frit_mlir_attributes_t *attributes) {
  frit_span_t name = frit_scan_name(p, '%');
  frit_scan_expect(p, ":");
  frit_mlir_value_t *value = frit_mlir_value(p->job, frit_parse_type(p));
  if (attributes) frit_parse_dictionary(p, attributes);
  frit_parse_location(p, &value->name, NULL);
  return (frit_use_t){name, value};
}

void frit_parse_arguments(frit_parser_t *p, frit_uses_t *arguments) {
  frit_scan_expect(p, "(");
  for (int i = 0; frit_scan_more(p, i, ")"); i++)
    FRIT_PUSH(p->job, *arguments, frit_parse_argument(p, NULL));
}

static frit_mlir_value_t **values_of(frit_job_t *job, frit_uses_t uses) {
  frit_mlir_value_t **values = FRIT_NEW(job, frit_mlir_value_t *, uses.count);
  for (int i = 0; i < uses.count; i++) values[i] = uses.items[i].value;
  return values;
}

static frit_mlir_op_t *parse_op(frit_parser_t *p);

// The blocks of a region, numbered as their labels are first seen. Nothing may branch to the first.
typedef struct frit_blocks {
  frit_table_t labels;
  FRIT_LIST(frit_mlir_region_t) list;
} blocks_t;

static int parse_label(frit_parser_t *p) {
  if (!p->blocks) frit_fail(p->job, FRIT_INVALID, "a branch must be in a region");
  frit_span_t name = frit_scan_name(p, '^');
  int **number = (int **)frit_table_place(p->job, &p->blocks->labels, name.start, name.length);
  if (*number) return **number;
  *number = FRIT_COPY(p->job, int, &p->blocks->list.count, 1);
  FRIT_PUSH(p->job, p->blocks->list, (frit_mlir_region_t){0});
  return **number;
}

void frit_parse_successor(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_add(p->job, &draft->successors, NULL, frit_mlir_integer(parse_label(p)));
}

// block ::= (label (`(` arguments `)`)? `:`)? op*, from after its label
static frit_mlir_region_t parse_block(frit_parser_t *p, frit_uses_t arguments, bool has_label) {
  const char *op_name = p->op_name;
  if (has_label && frit_scan_peek(p) == '(') frit_parse_arguments(p, &arguments);
  if (has_label) frit_scan_expect(p, ":");
  frit_mlir_value_t **values = values_of(p->job, arguments);
  for (int i = 0; i < arguments.count; i++) define(p, arguments.items[i].name, &values[i], 1);
  frit_mlir_ops_t ops = {0};
  while (frit_scan_peek(p) != '}' && frit_scan_peek(p) != '^') {
    if (p->at == p->end) frit_scan_fail_expected(p, "'}'");
    FRIT_PUSH(p->job, ops, parse_op(p));
    p->op_name = op_name;
  }
  return (frit_mlir_region_t){arguments.count, ops.count, values, ops.items};
}

// One block, which runs them all as "cf.blocks" and returns what that does.
static frit_mlir_region_t join_blocks(frit_job_t *job, int count, frit_mlir_region_t *blocks) {
  const frit_mlir_op_t *end = NULL;
  for (int i = 0; i < count; i++) {
    if (!blocks[i].op_count) frit_fail(job, FRIT_INVALID, "a block is empty or not defined");
    const frit_mlir_op_t *last = blocks[i].ops[blocks[i].op_count - 1];
    if (!frit_mlir_find(&last->attributes, "successors")) end = last;
  }
  if (!end) frit_fail(job, FRIT_INVALID, "no block of this region returns");
  frit_mlir_op_t **ops = FRIT_NEW(job, frit_mlir_op_t *, 2);
  ops[0] = frit_mlir_op(job, "cf.blocks", 0, NULL);
  ops[1] = frit_mlir_op(job, end->name, end->operand_count, end->operands);
  ops[1]->location = end->location;
  for (int i = 0; i < end->operand_count; i++)
    ops[1]->operands[i] = frit_mlir_value(job, end->operands[i]->type);
  ops[0]->result_count = end->operand_count;
  ops[0]->results = ops[1]->operands;
  ops[0]->region_count = count;
  ops[0]->regions = blocks;
  frit_mlir_region_t region = {blocks->argument_count, 2, blocks->arguments, ops};
  blocks->argument_count = 0;
  return region;
}

// region ::= `{` block* `}`
void frit_parse_region(frit_parser_t *p, frit_draft_t *draft, frit_uses_t arguments) {
  frit_location_t place = p->job->place;
  int outer_bindings = p->bindings.count;
  blocks_t *outer = p->blocks, *blocks = p->blocks = FRIT_NEW(p->job, blocks_t, 1);
  frit_scan_descend(p);
  frit_scan_expect(p, "{");
  FRIT_PUSH(p->job, blocks->list, (frit_mlir_region_t){0});
  bool has_label = frit_scan_peek(p) == '^' && !arguments.count;
  if (has_label) frit_scan_name(p, '^');
  for (int number = 0;; number = parse_label(p)) {
    if (blocks->list.items[number].op_count) frit_scan_fail(p, p->at, "a block is defined twice");
    frit_mlir_region_t block =
        parse_block(p, number ? (frit_uses_t){0} : arguments, number || has_label);
    blocks->list.items[number] = block;
    if (frit_scan_accept(p, "}")) break;
  }
  p->job->place = place;
  frit_mlir_region_t region = blocks->list.items[0];
  if (blocks->list.count > 1) region = join_blocks(p->job, blocks->list.count, blocks->list.items);
  FRIT_PUSH(p->job, draft->regions, region);
  while (p->bindings.count > outer_bindings) p->bindings.items[--p->bindings.count]->count = 0;
  p->depth--;
  p->blocks = outer;
}

// generic ::= `(` uses `)` (`[` labels `]`)? (`<` dictionary `>`)? (`(` regions `)`)? dictionary?
//             `:` function-type
void frit_parse_generic_op(frit_parser_t *p, frit_draft_t *draft) {
  frit_scan_expect(p, "(");
  frit_parse_uses(p, &draft->operands);
  frit_scan_expect(p, ")");
  if (frit_scan_accept(p, "["))
    while (frit_scan_more(p, draft->successors.count, "]")) frit_parse_successor(p, draft);
  if (frit_scan_accept(p, "<")) {
    frit_parse_dictionary(p, &draft->attributes);
    frit_scan_expect(p, ">");
  }
  if (frit_scan_accept(p, "("))
    while (frit_scan_more(p, draft->regions.count, ")"))
      frit_parse_region(p, draft, (frit_uses_t){0});
  frit_parse_dictionary(p, &draft->attributes);
  frit_scan_expect(p, ":");
  frit_parse_function_signature(p, draft);
}

// Whether the line that starts here looks like a new op, and not like more of the last one.
static bool starts_op(frit_parser_t *p) {
  const char *start = p->at;
  bool is_op = *start == '"' || *start == '^' || *start == '#' || frit_scan_sees(p, "{-#");
  if (*start == '%') {
    while (p->at < p->end && !strchr("=()[]<{\n", *p->at)) p->at++;
    is_op = p->at < p->end && *p->at == '=';
  } else if (!is_op) {
    frit_span_t word = frit_scan_word(p);
    is_op = memchr(word.start, '.', word.length) ||
            frit_mlir_is_among(frit_span_text(p->job, word), "return call func module");
  }
  p->at = start;
  return is_op;
}

// Guesses where an op of unknown syntax ends, so that the ops after it can be reported too.
static void skip_op(frit_parser_t *p) {
  for (const char *last = p->at; frit_scan_peek(p) && *p->at != '}'; last = p->at) {
    if (frit_scan_sees(p, "loc") || (memchr(last, '\n', (size_t)(p->at - last)) && starts_op(p)))
      break;
    frit_scan_skip(p);
  }
}

typedef struct result_group {
  frit_span_t name;
  int count;
} result_group_t;
typedef FRIT_LIST(result_group_t) result_groups_t;

// results ::= value-name (`:` count)? (`,` value-name (`:` count)?)* `=`
static int parse_result_groups(frit_parser_t *p, result_groups_t *groups) {
  int total = 0;
  while (frit_scan_more(p, groups->count, "=")) {
    frit_span_t name = frit_scan_name(p, '%');
    int64_t count = frit_scan_accept(p, ":") ? frit_parse_integer(p) : 1;
    if (count < 1 || count > FRIT_MLIR_MAX_MEMBERS - total)
      frit_scan_fail(p, name.start, "an op has between 1 and %d named results",
                     FRIT_MLIR_MAX_MEMBERS);
    total += (int)count;
    FRIT_PUSH(p->job, *groups, (result_group_t){name, (int)count});
  }
  return total;
}

// op ::= results? (string generic | word custom) location?
static frit_mlir_op_t *parse_op(frit_parser_t *p) {
  frit_job_t *job = p->job;
  frit_mlir_check_ops(job, ++p->op_count);
  frit_mlir_op_t *op = FRIT_NEW(job, frit_mlir_op_t, 1);
  frit_draft_t draft = {.op = op};
  result_groups_t groups = {0};
  p->op_name = NULL;
  int named_count = frit_scan_peek(p) == '%' ? parse_result_groups(p, &groups) : 0;
  bool is_generic = frit_scan_peek(p) == '"';
  job->place = op->location = frit_scan_locate(p, p->at);
  frit_span_t spelling = is_generic ? frit_scan_raw_string(p) : frit_scan_word(p);
  if (!spelling.length) frit_scan_fail_expected(p, "an op");
  op->name = frit_parse_op_name(p, spelling);
  if (!strchr(op->name, '.'))
    frit_scan_fail(p, spelling.start, "expected an op, but found '%.*s'",
                   FRIT_SPAN_ARGUMENTS(spelling));
  if (frit_mlir_after(op->name, "torch.")) frit_mlir_refuse_foreign(job, "op", op->name);
  p->op_name = op->name;
  if (is_generic) {
    frit_parse_generic_op(p, &draft);
  } else if (!frit_parse_custom_op(p, &draft)) {
    op->is_unread = true;
    skip_op(p);
    // No type vouches for this count, so it must not cost more than the text that could use it.
    if (named_count > (p->end - p->start) - p->unread_results)
      frit_mlir_refuse_foreign(job, "op", op->name);
    p->unread_results += named_count;
    for (int i = 0; i < named_count; i++) FRIT_PUSH(job, draft.result_types, &unknown_type);
    FRIT_PUSH(job, p->unread, op);
  }
  frit_parse_location(p, NULL, &op->location.origin);

  if (named_count && named_count != draft.result_types.count)
    frit_fail(job, FRIT_INVALID, "%d results, but names for %d", draft.result_types.count,
              named_count);
  if (draft.successors.count)
    frit_mlir_add(job, &draft.attributes, "successors", frit_mlir_array(draft.successors));
  op->attributes = frit_mlir_dictionary(job, draft.attributes);
  op->operand_count = draft.operands.count;
  op->operands = values_of(job, draft.operands);
  op->region_count = draft.regions.count;
  op->regions = draft.regions.items;
  op->result_count = draft.result_types.count;
  op->results = FRIT_NEW(job, frit_mlir_value_t *, op->result_count);
  for (int i = 0; i < op->result_count; i++)
    op->results[i] = frit_mlir_value(job, draft.result_types.items[i]);
  p->op_name = NULL;
  for (int i = 0, first = 0; i < groups.count; first += groups.items[i++].count)
    define(p, groups.items[i].name, op->results + first, groups.items[i].count);
  return op;
}

// alias ::= `!` name `=` `type`? type | `#` name `=` (location | attribute)
static void parse_alias(frit_parser_t *p) {
  bool is_type = *p->at == '!';
  p->job->place = frit_scan_locate(p, p->at);
  frit_span_t name = frit_scan_name(p, *p->at);
  frit_scan_expect(p, "=");
  if (!is_type && frit_scan_accept(p, "loc")) {
    frit_parse_location_alias(p, name);
    return;
  }
  void *meaning;
  if (is_type) {
    frit_scan_accept(p, "type");
    meaning = FRIT_COPY(p->job, frit_mlir_type_t, frit_parse_type(p), 1);
  } else {
    frit_mlir_attribute_t attribute = frit_parse_attribute(p);
    meaning = FRIT_COPY(p->job, frit_mlir_attribute_t, &attribute, 1);
  }
  void **place = frit_table_place(p->job, is_type ? &p->type_aliases : &p->attribute_aliases,
                                  name.start, name.length);
  if (*place) frit_scan_fail(p, name.start, "%.*s is already defined", FRIT_SPAN_ARGUMENTS(name));
  *place = meaning;
}

typedef struct file {
  frit_parser_t parser;
  frit_mlir_ops_t ops;
} file_t;

// Reading as many ops as the limit takes seconds, so the lines that begin with a value count first.
static void count_definitions(const frit_parser_t *p) {
  int64_t count = 0;
  for (const char *at = p->at; at < p->end && (at = memchr(at, '\n', (size_t)(p->end - at)));) {
    while (++at < p->end && (*at == ' ' || *at == '\t')) continue;
    count += at < p->end && *at == '%';
  }
  frit_mlir_check_ops(p->job, count);
}

// file ::= (alias | op | `{-#` resources `#-}`)*
static void parse_file(void *context) {
  file_t *file = context;
  frit_parser_t *p = &file->parser;
  frit_parse_load_formats(p);
  // With or without a byte-order mark, its first or second character has a zero byte.
  if (p->end - p->at >= 4 && ((!p->at[2] && p->at[3]) || (!p->at[3] && p->at[2])) &&
      (!p->at[0] || !p->at[1] || (uint8_t)(p->at[0] & p->at[1]) == 0xFE))
    frit_scan_fail(p, p->at, "the text is in UTF-16; save it as UTF-8");
  count_definitions(p);
  frit_scan_accept(p, "\xEF\xBB\xBF");
  while (frit_scan_peek(p) || p->at < p->end) {
    if (*p->at == '#' || *p->at == '!') {
      parse_alias(p);
    } else if (frit_scan_sees(p, "{-#")) {
      frit_scan_skip(p);
    } else {
      FRIT_PUSH(p->job, file->ops, parse_op(p));
    }
  }
  frit_parse_resolve_locations(p);
}

frit_mlir_region_t frit_mlir_read_text(frit_job_t *job, const char *bytes, size_t length) {
  file_t file = {.parser = {.job = job, .start = bytes, .at = bytes, .end = bytes + length}};
  frit_code_t code = frit_job_try(job, parse_file, &file);
  if (code == FRIT_OK)
    return (frit_mlir_region_t){.op_count = file.ops.count, .ops = file.ops.items};
  const frit_parser_t *p = &file.parser;
  // The failure may come from a wrong guess at where a skipped op ends, so those come first.
  if (p->unread.count)
    frit_mlir_refuse_ops(job, p->unread,
                         frit_format(job, "reading stopped at line %u: %s", job->error_place.line,
                                     job->error.message));
  if (!p->op_name) frit_fail_again(job);
  job->place = job->error_place;
  frit_fail(job, code, "%s: %s", p->op_name, job->error.message);
}

void frit_draft_add(frit_parser_t *p, frit_draft_t *draft, const char *name,
                    frit_mlir_attribute_t attribute) {
  frit_mlir_add(p->job, &draft->attributes, name, attribute);
}
