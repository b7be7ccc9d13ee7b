// Finds the narrow elements behind the factors of a contraction, and joins them into the 32-bit
// words that the processor's dot products take.
#include "plan/pack.h"

enum { WORD_BYTES = 4, MAX_SELECTS = 6 };

static const frit_dtype_t NO_TYPE = FRIT_DTYPE_COUNT;

bool frit_node_widens(const frit_node_t *node) {
  if (!frit_node_applies(node, FRIT_OP_CONVERT)) return false;
  frit_dtype_t from = node->operands[0]->dtype;
  return frit_dtype_size(from) < frit_dtype_size(node->dtype) &&
         (!frit_dtype_is_float(from) || frit_dtype_size(from) == 2);
}

// The type of a dot product's elements that holds every value of a formula. Padding and joins put
// selects above the conversions.
static frit_dtype_t narrow_type(const frit_node_t *formula, int selects) {
  frit_node_t *const *x = formula->operands;
  if (frit_node_applies(formula, FRIT_OP_SELECT) && selects < MAX_SELECTS) {
    frit_dtype_t dtype = narrow_type(x[1], selects + 1);
    return frit_node_is_blank(x[2]) || narrow_type(x[2], selects + 1) == dtype ? dtype : NO_TYPE;
  }
  if (!frit_node_applies(formula, FRIT_OP_CONVERT)) return NO_TYPE;
  frit_dtype_t from = x[0]->dtype;
  if (formula->dtype == FRIT_F32) return from == FRIT_BF16 || from == FRIT_F16 ? from : NO_TYPE;
  if (frit_dtype_size(formula->dtype) != WORD_BYTES || frit_dtype_is_float(from)) return NO_TYPE;
  if (frit_dtype_size(from) > 1) return from == FRIT_I16 ? from : NO_TYPE;
  return frit_dtype_kind(from) == FRIT_KIND_SIGNED ? FRIT_I8 : FRIT_U8;
}

static frit_node_t *narrowed(frit_graph_t *graph, const frit_node_t *formula, frit_dtype_t dtype) {
  frit_node_t *const *x = formula->operands;
  if (frit_node_is_blank(formula)) return frit_graph_splat(graph, dtype, formula->shape, 0);
  if (formula->op == FRIT_OP_CONVERT) return frit_graph_convert(graph, x[0], dtype);
  return frit_graph_select(graph, x[0], narrowed(graph, x[1], dtype), narrowed(graph, x[2], dtype));
}

frit_node_t *frit_dot_narrowed(frit_graph_t *graph, const frit_node_t *formula) {
  frit_dtype_t dtype = narrow_type(formula, 0);
  return dtype == NO_TYPE ? NULL : narrowed(graph, formula, dtype);
}

frit_dot_t frit_dot_choose(frit_planner_t *planner, frit_node_t *const *formulas,
                           frit_node_t **out_narrow) {
  const frit_processor_t *processor = planner->plan->processor;
  frit_dtype_t types[] = {narrow_type(formulas[0], 0), narrow_type(formulas[1], 0)};
  if (processor->is_vm || types[0] == FRIT_F16 || types[1] == FRIT_F16 || types[0] == NO_TYPE ||
      types[1] == NO_TYPE || (types[0] == FRIT_BF16 && !processor->has_bf16_dot))
    return FRIT_DOT_NONE;
  frit_dot_t dot = types[0] == FRIT_BF16 ? FRIT_DOT_BF16 : FRIT_DOT_I16;
  bool are_bytes = frit_dtype_size(types[0]) == 1 && frit_dtype_size(types[1]) == 1;
  if (are_bytes && processor->has_byte_dot && (types[0] == FRIT_I8 || types[1] == FRIT_I8))
    dot = types[0] == FRIT_U8   ? FRIT_DOT_U8_I8
          : types[1] == FRIT_U8 ? FRIT_DOT_I8_U8
                                : FRIT_DOT_I8_I8;
  if (processor->has_signed_dot && types[0] == FRIT_I8 && types[1] == FRIT_I8)
    dot = FRIT_DOT_SIGNED;
  if (dot == FRIT_DOT_I16 && processor->architecture != FRIT_X86_64) return FRIT_DOT_NONE;
  for (int i = 0; i < 2; i++)
    out_narrow[i] =
        narrowed(planner->graph, formulas[i], dot == FRIT_DOT_I16 ? FRIT_I16 : types[i]);
  return dot;
}

// Element `field` of each `count` along the last axis.
static frit_node_t *take_field(frit_graph_t *graph, frit_node_t *node, int count, int field) {
  int rank = node->shape.rank;
  frit_index_t size =
      frit_index_div(graph, node->shape.dims[rank - 1], frit_index_constant(graph, count));
  frit_shape_t shape = frit_shape_resize(graph, node->shape, rank - 1, size);
  frit_index_t *at = frit_shape_variables(graph, shape);
  at[rank - 1] = frit_index_affine(graph, at[rank - 1], count, field);
  return frit_graph_view(graph, node, (frit_access_t){shape, rank, at}, NULL);
}

frit_node_t *frit_pack_fields(frit_graph_t *graph, frit_node_t *narrow, int bits) {
  int count = 8 * WORD_BYTES / bits;
  frit_dtype_t whole = frit_dtype_integer(frit_dtype_size(narrow->dtype), false);
  frit_node_t *word = NULL;
  for (int i = 0; i < count; i++) {
    frit_node_t *part = take_field(graph, narrow, count, i);
    if (part->dtype != whole) part = frit_graph_map(graph, FRIT_OP_BITCAST, whole, &part);
    part = frit_graph_convert(graph, part, FRIT_U32);
    frit_node_t *shift =
        frit_graph_splat(graph, FRIT_U32, part->shape, (uint64_t)bits * (uint64_t)i);
    word = i ? frit_graph_binary(graph, FRIT_OP_OR, word,
                                 frit_graph_binary(graph, FRIT_OP_SHL, part, shift))
             : part;
  }
  return word;
}

frit_node_t *frit_dot_words(frit_graph_t *graph, frit_node_t *narrow, bool is_whole) {
  int size = (int)frit_dtype_size(narrow->dtype);
  return is_whole ? frit_pack_fields(graph, narrow, 8 * size)
                  : take_field(graph, narrow, WORD_BYTES / size, 0);
}
