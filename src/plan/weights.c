// Streams a weight that is decoded as it is read, such as integers times the scale of their group.
//
// The weight's formula is cut where its values take the fewest bits. What is below the cut is
// evaluated at load into panels, so that a call reads memory in order, has its lanes along the
// columns, and never meets the way in which the program had packed its bits. What is above the cut
// is left as it is, so each weight has the very value that the program gives it.
#include <math.h>

#include "plan/pack.h"

enum {
  PANEL_VECTORS = 4,    // enough sums to hide the latency of adding to them
  MAX_OPERATIONS = 20,  // the walks below take the formula as a tree
  NIBBLES = 8,          // in a word
  EXACT = 256,          // every float of 16 bits or more holds the integers up to this
};

// Every value is an integer from `low` to `high`, and not -0, unless the bounds are infinite.
typedef struct range {
  double low, high;
} range_t;

static const range_t ANY = {-INFINITY, INFINITY};

static range_t range_of_type(frit_dtype_t dtype) {
  if (frit_dtype_is_float(dtype)) return ANY;
  double count = ldexp(1, frit_dtype_bits(dtype));
  return frit_dtype_kind(dtype) == FRIT_KIND_SIGNED ? (range_t){-count / 2, count / 2 - 1}
                                                    : (range_t){0, count - 1};
}

static range_t range_of(const frit_node_t *node);

// Were nothing to wrap or round.
static range_t range_of_map(const frit_node_t *node) {
  range_t a = range_of(node->operands[node->op == FRIT_OP_SELECT]);
  if (node->op == FRIT_OP_CONVERT) return a;
  if (node->operand_count < 2) return ANY;
  range_t b = range_of(node->operands[node->operand_count - 1]), all = range_of_type(node->dtype);
  double scale = b.low > 0 ? exp2(-b.low) : NAN;  // of a shift
  switch (node->op) {
    case FRIT_OP_SELECT:
      return (range_t){FRIT_MIN(a.low, b.low), FRIT_MAX(a.high, b.high)};
    case FRIT_OP_ADD:
      return (range_t){a.low + b.low, a.high + b.high};
    case FRIT_OP_SUB:
      return (range_t){a.low - b.high, a.high - b.low};
    case FRIT_OP_AND:
      return (range_t){0, FRIT_MIN(a.low < 0 ? INFINITY : a.high, b.low < 0 ? INFINITY : b.high)};
    case FRIT_OP_SHR_LOGICAL:
      return (range_t){0, floor((all.high - all.low) * scale)};
    case FRIT_OP_SHR_ARITHMETIC:
      return all.low < 0 ? (range_t){floor(all.low * scale), floor(all.high * scale)} : ANY;
    default:
      return ANY;
  }
}

static range_t range_of(const frit_node_t *node) {
  range_t range = node->kind == FRIT_NODE_MAP ? range_of_map(node) : ANY;
  if (node->kind == FRIT_NODE_CONSTANT) {
    double value = frit_scalar_to_double(node->dtype, node->scalar);
    if (value == floor(value) && (value != 0 || !signbit(value))) range = (range_t){value, value};
  }
  range_t all = range_of_type(node->dtype);
  bool is_exact = range.low >= FRIT_MAX(all.low, -EXACT) && range.high <= FRIT_MIN(all.high, EXACT);
  bool is_coarse = frit_dtype_is_float(node->dtype) && frit_dtype_size(node->dtype) < 2;
  return is_exact && !is_coarse ? range : all;
}

typedef struct cut {
  frit_planner_t *planner;
  int column, panel;
  frit_table_t packed;  // by node
} cut_t;

// The bits in which each value of a node would be kept.
static int width_of(const frit_node_t *node) {
  range_t range = range_of(node);
  frit_index_t last = node->shape.dims[node->shape.rank - 1];
  if (range.high - range.low < 16 && node->varies >> (node->shape.rank - 1) &&
      last->number % NIBBLES == 0)
    return 4;
  bool is_byte =
      range.low < 0 ? range.low >= INT8_MIN && range.high <= INT8_MAX : range.high <= UINT8_MAX;
  return is_byte ? 8 : 8 * (int)frit_dtype_size(node->dtype);
}

static double own_bits(const frit_node_t *node) {
  return frit_plan_elements(node->shape, node->varies) * width_of(node);
}

static double fewest_bits(const cut_t *cut, const frit_node_t *node) {
  if (!(node->varies & FRIT_AXIS(cut->column))) return 0;
  double below = node->kind == FRIT_NODE_MAP ? 0 : INFINITY;
  for (int i = 0; node->kind == FRIT_NODE_MAP && i < node->operand_count; i++)
    below += fewest_bits(cut, node->operands[i]);
  return FRIT_MIN(own_bits(node), below);
}

static frit_node_t *pack_panels(const cut_t *cut, frit_node_t *node) {
  return frit_pack_panels(cut->planner, node, FRIT_AXIS(cut->column), cut->column, cut->panel,
                          cut->planner->plan->load);
}

// These use the `graph` and `shape` that are at hand.
#define APPLY(op, a, b) frit_graph_binary(graph, FRIT_OP_##op, a, b)
#define NUMBER(dtype, value) \
  frit_graph_splat(graph, dtype, shape, frit_scalar_from_double(dtype, value))
#define WORD(value) NUMBER(FRIT_U32, value)

static frit_node_t *pack_nibbles(const cut_t *cut, frit_node_t *node) {
  frit_graph_t *graph = cut->planner->graph;
  frit_shape_t shape = node->shape;
  double low = range_of(node).low;
  frit_node_t *code = APPLY(SUB, frit_graph_convert(graph, node, FRIT_I32), NUMBER(FRIT_I32, low));
  frit_node_t *words = frit_pack_plainly(cut->planner, frit_pack_fields(graph, code, 4), true);
  words = pack_panels(cut, words);

  frit_index_t *at = frit_shape_variables(graph, shape),
               count = frit_index_constant(graph, NIBBLES);
  frit_node_t *place = frit_graph_index(
      graph, FRIT_U32, shape,
      frit_index_affine(graph, frit_index_mod(graph, at[shape.rank - 1], count), 4, 0));
  at[shape.rank - 1] = frit_index_div(graph, at[shape.rank - 1], count);
  words = frit_graph_view(graph, words, (frit_access_t){shape, shape.rank, at}, NULL);
  if (!frit_dtype_is_float(node->dtype)) {
    code = APPLY(AND, APPLY(SHR_LOGICAL, words, place), WORD(15));
    return APPLY(ADD, frit_graph_convert(graph, code, FRIT_I32), NUMBER(FRIT_I32, low));
  }

  // A field in the low half of a word becomes a float where it is: under the exponent that makes
  // its last bit a 1, it counts up from a power of two.
  words = APPLY(SHR_LOGICAL, words, APPLY(AND, place, WORD(16)));
  place = APPLY(AND, place, WORD(15));
  frit_node_t *mask = APPLY(SHL, WORD(15), place);
  frit_node_t *power = APPLY(SHL, APPLY(SUB, WORD(127 + 23), place), WORD(23));
  frit_node_t *raised = APPLY(OR, APPLY(AND, words, mask), power);
  frit_node_t *zero =
      APPLY(SUB, frit_graph_map(graph, FRIT_OP_BITCAST, FRIT_F32, &power), NUMBER(FRIT_F32, low));
  return APPLY(SUB, frit_graph_map(graph, FRIT_OP_BITCAST, FRIT_F32, &raised), zero);
}

static frit_node_t *pack_below(cut_t *cut, frit_node_t *node) {
  frit_graph_t *graph = cut->planner->graph;
  if (!(node->varies & FRIT_AXIS(cut->column))) return node;
  void **packed = frit_table_place(graph->job, &cut->packed, &node->id, sizeof node->id);
  if (*packed) return *packed;
  if (fewest_bits(cut, node) < own_bits(node)) {
    frit_node_t *operands[3];
    for (int i = 0; i < node->operand_count; i++) operands[i] = pack_below(cut, node->operands[i]);
    return *packed = frit_graph_map(graph, node->op, node->dtype, operands);
  }
  int width = width_of(node);
  if (width == 4) return *packed = frit_graph_convert(graph, pack_nibbles(cut, node), node->dtype);
  frit_node_t *narrow = node;
  if (width < frit_dtype_bits(node->dtype))
    narrow = frit_graph_convert(graph, node, frit_dtype_integer(1, range_of(node).low < 0));
  return *packed = frit_graph_convert(graph, pack_panels(cut, narrow), node->dtype);
}

// Orders the axes as [batch and rows, column, depth], with those of the scales' groups apart.
// Returns the number of columns.
static double arrange(frit_planner_t *planner, frit_draft_t *draft) {
  const frit_stage_t *stage = draft->stage;
  frit_layout_refine(planner, draft);
  uint64_t columns = stage->parallel & stage->formulas[1]->varies & ~stage->formulas[0]->varies;
  frit_draft_order(planner, draft, FRIT_ORDER(stage->parallel & ~columns, columns, FRIT_ALL_AXES));
  int first = stage->kept_rank - __builtin_popcountll(columns);
  frit_draft_flatten(planner, draft, first, stage->kept_rank - first);
  for (int last = stage->domain.rank - 1;
       last > stage->kept_rank && stage->domain.dims[last]->high < NIBBLES; last--)
    frit_draft_flatten(planner, draft, last - 1, 2);
  return columns ? frit_plan_extent(stage->domain.dims[first]) : 0;
}

frit_node_t *frit_plan_weight_stream(frit_planner_t *planner, frit_node_t *rows,
                                     frit_node_t *weight, int kept_rank, frit_block_t *block) {
  frit_graph_t *graph = planner->graph;
  const frit_plan_t *plan = planner->plan;
  frit_stage_t sum = {.kind = FRIT_STAGE_REDUCE,
                      .domain = rows->shape,
                      .kept_rank = kept_rank,
                      .count = 1,
                      .formula_count = 2,
                      .body = frit_region_combiner(graph, FRIT_OP_ADD, rows->dtype)};
  frit_draft_t draft = frit_draft_begin(planner, sum, (frit_node_t *[]){rows, weight});
  frit_stage_t *stage = draft.stage;
  frit_node_t **factors = stage->formulas, *narrow[2];
  int panel = FRIT_MIN(
      64, PANEL_VECTORS * plan->processor->vector_bytes / (int)frit_dtype_size(rows->dtype));
  if (block == plan->load ||
      frit_plan_elements(stage->domain, stage->parallel & ~factors[1]->varies) > FRIT_FEW_ROWS ||
      arrange(planner, &draft) < 2 * panel)
    return NULL;
  frit_stage_t alone = frit_stage_of(planner, factors[1]);
  alone.domain = stage->domain;
  if (alone.operations > MAX_OPERATIONS ||
      frit_stage_block(planner, &alone, plan->load) != plan->load)
    return NULL;
  cut_t cut = {planner, stage->kept_rank - 1, panel};
  double bits = fewest_bits(&cut, factors[1]);
  if (!frit_may_hoist(planner, &alone, bits / 8) ||
      (frit_dot_choose(planner, factors, narrow) &&
       frit_plan_elements(stage->domain, factors[1]->varies) * frit_dtype_bits(narrow[1]->dtype) <=
           bits))
    return NULL;

  factors[0] = frit_graph_binary(graph, FRIT_OP_MUL, factors[0], pack_below(&cut, factors[1]));
  factors[1] = frit_graph_splat(graph, rows->dtype, stage->domain, 0);
  // The sums of the last panel's padding are computed too, and never read.
  frit_index_t dims[] = {NULL, frit_index_constant(graph, panel)};
  dims[0] = frit_index_div_up(graph, stage->domain.dims[cut.column], dims[1]);
  frit_draft_reshape(planner, &draft, cut.column, 1, (frit_shape_t){2, dims});
  frit_layout_refine(planner, &draft);
  frit_layout_choose(planner, &draft, false);
  frit_plan_stream(planner, stage);
  frit_draft_finish(planner, &draft, block);
  return frit_draft_result(planner, &draft, 0, kept_rank);
}
