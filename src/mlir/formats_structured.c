// The custom syntax of Linalg and of the dialects that come with it. syntax.c explains formats.
#include <string.h>

#include "mlir/text.h"

typedef frit_mlir_attribute_t attribute_t;
typedef const frit_mlir_type_t *type_t;

#define SLICE "*static_offsets *static_sizes *static_strides {}"
#define SIZES "(? { % } ?)"

const frit_format_t frit_structured_formats[] = {
    {"arith", "*", "% &flags {} :same"},
    {"arith",
     "bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp",
     "% &flags {} : =0 to =r"},
    {"arith", "addui_extended", "% {} : =ar , =r"},
    {"arith", "cmpf cmpi", "$predicate , % &flags {} : =ab"},
    {"arith", "mulsi_extended mului_extended", "% {} : =arr"},
    {"arith", "scaling_extf scaling_truncf", "% &flags {} : =0 , =1 to =r"},
    {"arith", "select", "% {} : &choice =12r"},
    {"math", "*", "% &flags {} :same"},
    {"math", "clampf", "% to [ % ] &flags {} :same"},
    {"math", "fpowi", "% &flags {} : =0r , =1"},
    {"math", "isfinite isinf isnan", "% &flags {} : =ab"},
    {"complex", "*", "% &flags {} :same"},
    {"complex", "abs angle im re", "% &flags {} : =ap"},
    {"complex", "constant", "#value {} : =r"},
    {"complex", "create", "% {} :complex"},
    {"complex", "eq neq", "% {} : =ab"},
    {"affine", "apply max min", "$map ( % ) (? [ % ] ?) {} &index"},

    {"tensor", "bitcast cast", "% {} : =0 to =r"},
    {"tensor", "collapse_shape expand_shape",
     "% $reassociation (? output_shape *static_output_shape ?) {} : =0 into =r"},
    {"tensor", "concat", "dim ( $dim ) % {} :same"},
    {"tensor", "dim rank", "{} % {} : =0 &index"},
    {"tensor", "empty", "( % ) {} : =r"},
    {"tensor", "extract", "% [ % ] {} : =0e"},
    {"tensor", "extract_slice", "% " SLICE " : =0 to =r"},
    {"tensor", "from_elements splat", "% (? [ % ] ?) {} : =r"},
    {"tensor", "generate", "% &region {} : =r"},
    {"tensor", "insert", "% into % [ % ] {} : =1r"},
    {"tensor", "insert_slice", "% into % " SLICE " : =0 into =1r"},
    {"tensor", "pad", "% (? nofold ?) low *static_low high *static_high &region {} : =0 to =r"},
    {"tensor", "reshape", "% ( % ) {} :same"},
    {"tensor", "yield", "% {} :operands"},

    {"linalg", "*", "&clauses"},
    {"linalg", "index", "$dim {} : =r"},
    {"linalg", "pack unpack",
     "% (? padding_value ( % : =1 ) ?) (? outer_dims_perm = $outer_dims_perm ?) inner_dims_pos = "
     "$inner_dims_pos inner_tiles = *static_inner_tiles into &destination {} : =0 -> =1r"},
    {"linalg", "yield", "% {} :operands"},
    {"iree_linalg_ext", "*", "&clauses"},
    {"iree_linalg_ext", "index", "$dim {} : =r"},
    {"iree_linalg_ext", "yield", "{} % :operands"},

    {"scf", "condition", "( &condition ) {} &passed"},
    {"scf", "execute_region", "(? -> &results ?) (? no_inline ?) &region {}"},
    {"scf", "for", "&for {}"},
    {"scf", "if", "&condition (? -> &results ?) &region (? else &region ?) {}"},
    {"scf", "index_switch", "% {} (? -> &results ?) &cases"},
    {"scf", "while", "&loop do &region (? attributes {} ?)"},
    {"scf", "yield", "{} % :operands"},
    {"cf", "assert", "&condition , $msg {}"},
    {"cf", "br", "&successor {}"},
    {"cf", "cond_br", "&condition , &successor , &successor {}"},
    {"cf", "switch", "% : =0 , [ default : &successor &targets {}"},

    {"util", "assume.int", "&assumptions :pairs"},
    {"util", "global", "&global"},
    {"util", "global.load", "(? immutable ?) $global {} : =r"},
    {"util", "global.store", "% , $global {} :operands"},
    {"util", "initializer", "(? attributes {} ?) &region"},
    {"ml_program", "global", "&global"},
    {"ml_program", "global_load global_load_const", "$global : =r {}"},
    {"ml_program", "global_store", "$global = % :operands {}"},
    {"flow", "tensor.bitcast tensor.reshape", "% : =0 " SIZES " -> =r " SIZES},
    {"flow", "tensor.clone tensor.tie_shape", "% : =0r " SIZES},
    {"flow", "tensor.constant", "&constant"},
    {NULL},
};

// These only permit a looser result than Frit gives.
static void parse_flags(frit_parser_t *p, frit_draft_t *draft) {
  frit_parse_format(p, draft, "(? exact ?) (? nneg ?) (? overflow &skip ?) (? fastmath &skip ?)");
}

static void parse_index(frit_parser_t *p, frit_draft_t *draft) {
  FRIT_PUSH(p->job, draft->result_types, frit_mlir_scalar_type(p->job, FRIT_I64));
}

static void parse_condition(frit_parser_t *p, frit_draft_t *draft) {
  type_t type = frit_mlir_scalar_type(p->job, FRIT_I1);
  frit_parse_operand(p, draft);
  frit_parse_check_from(p, draft, 0, 1, (frit_mlir_types_t){&type, 1});
}

// The type of a selection's condition, if there are two.
static void parse_choice(frit_parser_t *p, frit_draft_t *draft) {
  const char *start = p->at;
  frit_parse_type(p);
  bool has_two = frit_scan_accept(p, ",");
  p->at = start;
  if (has_two) frit_parse_format(p, draft, "=0 ,");
}

// (operands `:` types)?
static void parse_passed(frit_parser_t *p, frit_draft_t *draft) {
  int first = draft->operands.count;
  frit_parse_uses(p, &draft->operands);
  if (draft->operands.count == first) return;
  frit_draft_t typed = {0};
  frit_parse_format(p, &typed, ": &results");
  frit_parse_check_from(p, draft, first, draft->operands.count - first, typed.result_types);
}

// It comes last in the text, but is the second operand.
static void parse_destination(frit_parser_t *p, frit_draft_t *draft) {
  frit_parse_operand(p, draft);
  frit_use_t *uses = draft->operands.items, last = uses[draft->operands.count - 1];
  for (int i = draft->operands.count - 1; i > 0; i--) uses[i] = i > 1 ? uses[i - 1] : last;
}

static void parse_assumptions(frit_parser_t *p, frit_draft_t *draft) {
  do frit_parse_format(p, draft, "% &skip");
  while (frit_scan_accept(p, ","));
}

// The region that `{ NAME }` stands for. A reduction's op takes the accumulated value first.
static frit_mlir_region_t region_applying(frit_job_t *job, const frit_draft_t *draft,
                                          const char *name, frit_mlir_attributes_t attributes) {
  int count = draft->operands.count;
  if (count < 2) frit_fail(job, FRIT_INVALID, "expected ins and outs");
  frit_mlir_value_t **values = FRIT_NEW(job, frit_mlir_value_t *, count + 1);
  for (int i = 0; i <= count; i++) {
    type_t type = draft->operands.items[FRIT_MIN(i, count - 1)].value->type;
    values[i] = frit_mlir_value(job, frit_mlir_scalar_type(job, type->dtype));
  }
  frit_mlir_op_t *op =
      strcmp(draft->op->name, "linalg.reduce")
          ? frit_mlir_op(job, name, count - 1, values)
          : frit_mlir_op(job, name, 2, (frit_mlir_value_t *[]){values[1], values[0]});
  op->attributes.items = attributes.items;
  op->attributes.count = attributes.count;
  return frit_mlir_region_of(job, count, values, op, "linalg.yield");
}

// `<` (kind | (name `=` attribute),+) `>`
static void parse_properties(frit_parser_t *p, frit_draft_t *draft) {
  frit_scan_expect(p, "<");
  for (int i = 0; frit_scan_more(p, i, ">"); i++) {
    const char *word = frit_span_text(p->job, frit_scan_word(p));
    if (frit_scan_accept(p, "="))
      frit_draft_add(p, draft, word, frit_parse_bare_attribute(p));
    else
      frit_draft_add(p, draft, "kind", frit_mlir_string(word));
  }
}

// The clauses of an op on `ins` and `outs`, whose order varies from op to op. Its results have the
// types of its `outs`, unless it gives them.
static void parse_clauses(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_types_t outs = {0};
  const char *applied = NULL;
  frit_mlir_attributes_t attributes = {0};  // of that op
  bool may_apply = frit_mlir_is_among(draft->op->name, "linalg.map linalg.reduce");
  if (may_apply && frit_scan_accept(p, "{")) {
    applied = frit_parse_op_name(p, frit_scan_word(p));
    frit_parse_dictionary(p, &attributes);
    frit_scan_expect(p, "}");
  }
  for (char next; (next = frit_scan_peek(p));) {
    const char *start = p->at, *word = frit_span_text(p->job, frit_scan_word(p));
    if (next == '(') {
      frit_parse_format(p, draft, "&body");
    } else if (next == '{') {
      p->at++;
      bool is_region = frit_scan_peek(p) == '^';
      p->at = start;
      frit_parse_format(p, draft, is_region ? "&region" : "{}");
    } else if (frit_mlir_is_among(word, "ins outs index_base")) {
      int first = draft->operands.count;
      frit_parse_format(p, draft, "( &passed )");
      for (int i = first; *word == 'o' && i < draft->operands.count; i++)
        FRIT_PUSH(p->job, outs, draft->operands.items[i].value->type);
    } else if (frit_mlir_is_among(word, "attrs is_sorted")) {
      frit_scan_accept(p, "=");
    } else if (frit_mlir_is_among(word,
                                  "dimension dimension_map dimensions inclusive indexing_maps "
                                  "is_stable kind permutation unique_indices")) {
      const char *form = frit_scan_peek(p) == '(' ? "( $%s )" : "= $%s";
      frit_parse_format(p, draft, frit_format(p->job, form, word));
    } else if (next == '<') {
      parse_properties(p, draft);
    } else {
      p->at = start;
      break;
    }
  }
  if (frit_scan_accept(p, "->") || frit_scan_accept(p, ":"))
    frit_parse_format(p, draft, "&results");
  else
    draft->result_types = outs;
  if (!applied) return;
  FRIT_PUSH(p->job, draft->regions, region_applying(p->job, draft, applied, attributes));
}

// name `=` first `to` limit `step` step (`iter_args` assignments `->` types)? (`:` type)? region
static void parse_for(frit_parser_t *p, frit_draft_t *draft) {
  frit_uses_t arguments = {0}, carries = {0};
  frit_use_t counter = {.name = frit_scan_name(p, '%')};
  FRIT_PUSH(p->job, arguments, counter);
  for (int i = 0; i < 3; i++) {
    frit_scan_expect(p, (const char *[]){"=", "to", "step"}[i]);
    frit_parse_operand(p, draft);
  }
  if (frit_scan_accept(p, "iter_args")) carries = frit_parse_assignments(p, draft);
  frit_parse_format(p, draft, "(? -> &results ?) (? : =012 ?)");
  frit_parse_check_from(p, draft, 3, carries.count, draft->result_types);
  for (int i = 0; i < carries.count; i++) FRIT_PUSH(p->job, arguments, carries.items[i]);
  for (int i = 0; i < arguments.count; i++)
    arguments.items[i].value = frit_mlir_value(p->job, draft->operands.items[2 + i].value->type);
  frit_parse_region(p, draft, arguments);
}

// (`case` integer region)* `default` region. The generic form has the default first.
static void parse_cases(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t cases = {0};
  FRIT_PUSH(p->job, draft->regions, (frit_mlir_region_t){0});
  while (frit_scan_accept(p, "case")) {
    frit_mlir_add(p->job, &cases, NULL, frit_mlir_integer(frit_parse_integer(p)));
    frit_parse_format(p, draft, "&region");
  }
  frit_parse_format(p, draft, "default &region");
  draft->regions.items[0] = draft->regions.items[--draft->regions.count];
  frit_draft_add(p, draft, "cases", frit_mlir_array(cases));
}

static void parse_successor(frit_parser_t *p, frit_draft_t *draft) {
  frit_parse_successor(p, draft);
  frit_parse_format(p, draft, "(? ( &passed ) ?)");
}

// (`,` integer `:` successor)* `]`
static void parse_targets(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t cases = {0};
  while (frit_scan_more(p, 1, "]")) {
    frit_mlir_add(p->job, &cases, NULL, frit_mlir_integer(frit_parse_integer(p)));
    frit_parse_format(p, draft, ": &successor");
  }
  frit_draft_add(p, draft, "case_values", frit_mlir_array(cases));
}

// visibility? `mutable`? symbol (`(` value `)`)? (`:` type)? (`=` value)?, with dictionaries
static void parse_global(frit_parser_t *p, frit_draft_t *draft) {
  frit_parse_format(p, draft, "(? public ?) (? private ?) (? nested ?)");
  if (frit_scan_accept(p, "mutable")) frit_draft_add(p, draft, "is_mutable", (attribute_t){0});
  frit_parse_format(p, draft, "$sym_name {} (? ( #value ) ?) (? : #type ?) (? = #initial_value ?)");
  if (!frit_scan_sees(p, "{-#")) frit_parse_format(p, draft, "{}");
}

const frit_piece_t frit_structured_pieces[] = {
    {"flags", parse_flags},
    {"index", parse_index},
    {"condition", parse_condition},
    {"passed", parse_passed},
    {"clauses", parse_clauses},
    {"destination", parse_destination},
    {"for", parse_for},
    {"cases", parse_cases},
    {"assumptions", parse_assumptions},
    {"targets", parse_targets},
    {"global", parse_global},
    {"successor", parse_successor},
    {"choice", parse_choice},
    {NULL},
};
