// Integer maps whose operands are indices, which become indices themselves unless they may wrap.
//
// A size is an index over symbols alone. Dimensions are computed from sizes, so nearly every map of
// them has a value as an index. Where that value is clumsy (a comparison, a quotient that rounds
// towards 0), the node stays a map and only notes it, so that a floor division can still be found.
#include "graph/algebra.h"
#include "graph/build.h"

// Expressions grow only to these sizes, or a long chain of maps would be one expression.
enum { MAX_MOVING_TREE = 64, MAX_SIZE_TREE = 512 };

// The operands as indices, with the last repeated. False if one has no exact value, or all are
// constants.
static bool find_indices(frit_graph_t *graph, const frit_node_t *map, frit_index_t *out_x) {
  bool is_constant = true, moves = false;
  int tree = 0;
  for (int i = 0; i < 3; i++) {
    frit_index_t x =
        i < map->operand_count || !i ? frit_node_as_index(graph, map->operands[i]) : out_x[i - 1];
    if (!x) return false;
    out_x[i] = x;
    is_constant &= frit_index_is_constant(x);
    moves |= frit_index_moves(x);
    tree = FRIT_MAX(tree, x->size);
  }
  return !is_constant && !frit_dtype_is_float(map->dtype) &&
         tree <= (moves ? MAX_MOVING_TREE : MAX_SIZE_TREE);
}

static bool are_sizes(const frit_index_t *x) {
  return !frit_index_moves(x[0]) && !frit_index_moves(x[1]) && !frit_index_moves(x[2]);
}

static frit_index_t clamp(frit_graph_t *graph, frit_index_t a, int64_t low, int64_t high) {
  return frit_index_min(graph, frit_index_max(graph, a, frit_index_constant(graph, low)),
                        frit_index_constant(graph, high));
}

// 1 if a < b, and otherwise 0.
static frit_index_t is_less(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  return clamp(graph, frit_index_sub(graph, b, a), 0, 1);
}

static frit_index_t negate_truth(frit_graph_t *graph, frit_index_t a) {
  return frit_index_affine(graph, a, -1, 1);
}

// Rounding towards 0.
static frit_index_t divide_truncating(frit_graph_t *graph, frit_op_t op, frit_index_t a,
                                      frit_index_t c) {
  frit_index_t (*divide)(frit_graph_t *, frit_index_t, frit_index_t) =
      op == FRIT_OP_DIV ? frit_index_div : frit_index_mod;
  if (frit_index_equals(frit_index_mod(graph, a, c), 0)) return divide(graph, a, c);
  frit_index_t zero = frit_index_constant(graph, 0);
  frit_index_t above = divide(graph, frit_index_max(graph, a, zero), c);
  frit_index_t below = frit_index_max(graph, frit_index_affine(graph, a, -1, 0), zero);
  return frit_index_sub(graph, above, divide(graph, below, c));
}

static frit_index_t magnitude(frit_graph_t *graph, frit_index_t a) {
  return frit_index_max(graph, a, frit_index_affine(graph, a, -1, 0));
}

// 1 if a != b, and otherwise 0.
static frit_index_t differ(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  frit_index_t less = is_less(graph, a, b);
  return frit_index_max(graph, less, is_less(graph, b, a));
}

static frit_index_t apply_logic(frit_graph_t *graph, frit_op_t op, frit_index_t a, frit_index_t b) {
  if (op == FRIT_OP_NOT) return negate_truth(graph, a);
  if (op == FRIT_OP_AND) return frit_index_min(graph, a, b);
  if (op == FRIT_OP_OR) return frit_index_max(graph, a, b);
  if (op == FRIT_OP_LT) return is_less(graph, a, b);
  if (op == FRIT_OP_LE) return negate_truth(graph, is_less(graph, b, a));
  if (op == FRIT_OP_EQ) return negate_truth(graph, differ(graph, a, b));
  if (op == FRIT_OP_CONVERT) return clamp(graph, magnitude(graph, a), 0, 1);
  return op == FRIT_OP_NE || op == FRIT_OP_XOR ? differ(graph, a, b) : NULL;
}

frit_index_t frit_index_apply(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype,
                              const frit_index_t *x) {
  frit_index_t a = x[0], b = x[1];
  if (op == FRIT_OP_SELECT) {
    if (frit_index_is_constant(a)) return a->number ? b : x[2];
    // Products of what moves could grow without bound.
    if (!are_sizes(x)) return NULL;
    return frit_index_add(graph, x[2], frit_index_mul(graph, a, frit_index_sub(graph, b, x[2])));
  }
  if (dtype == FRIT_I1) return apply_logic(graph, op, a, b);
  if (op == FRIT_OP_DIV || op == FRIT_OP_REM)
    return b->variables || b->low < 1 ? NULL : divide_truncating(graph, op, a, b);
  if (op == FRIT_OP_CONVERT) return a;
  if (op == FRIT_OP_NEG) return frit_index_affine(graph, a, -1, 0);
  if (op == FRIT_OP_ABS) return magnitude(graph, a);
  if (op == FRIT_OP_SIGN) return clamp(graph, a, -1, 1);
  if (op == FRIT_OP_ADD) return frit_index_add(graph, a, b);
  if (op == FRIT_OP_SUB) return frit_index_sub(graph, a, b);
  if (op == FRIT_OP_MUL) return a->variables && b->variables ? NULL : frit_index_mul(graph, a, b);
  if (op == FRIT_OP_MIN) return frit_index_min(graph, a, b);
  return op == FRIT_OP_MAX ? frit_index_max(graph, a, b) : NULL;
}

static frit_index_t exact_value(frit_graph_t *graph, const frit_node_t *map,
                                const frit_index_t *x) {
  uint64_t mark = graph->overflows;
  frit_index_t value = frit_index_apply(graph, map->op, map->dtype, x);
  bool overflowed = frit_index_overflowed(graph, mark);
  return value && !overflowed && frit_index_fits(value, map->dtype) ? value : NULL;
}

// Whether a map's value is better left as a map, unless it is a constant.
static bool is_clumsy(frit_graph_t *graph, const frit_node_t *map, const frit_index_t *x) {
  if (map->dtype == FRIT_I1) return true;
  if (map->op != FRIT_OP_DIV && map->op != FRIT_OP_REM) return false;
  // The sign of a size that may be 0 is undecided, and so is the correction of its quotient.
  int64_t least = map->op == FRIT_OP_DIV && are_sizes(x);
  return !frit_index_is_at_most(graph, frit_index_constant(graph, least), x[0]);
}

// The condition under which JAX corrects a quotient or remainder, so as to round down.
static frit_node_t *needs_correction(frit_graph_t *graph, const frit_node_t *division) {
  frit_node_t *a = division->operands[0], *c = division->operands[1];
  frit_node_t *zero = frit_graph_splat(graph, a->dtype, a->shape, 0);
  frit_node_t *remainder = frit_graph_binary(graph, FRIT_OP_REM, a, c), *signs[] = {a, c};
  for (int i = 0; i < 2; i++)
    signs[i] = division->op == FRIT_OP_DIV
                   ? frit_graph_unary(graph, FRIT_OP_SIGN, signs[i])
                   : frit_graph_binary(graph, FRIT_OP_LT, i ? c : remainder, zero);
  return frit_graph_binary(graph, FRIT_OP_AND,
                           frit_graph_binary(graph, FRIT_OP_NE, signs[0], signs[1]),
                           frit_graph_binary(graph, FRIT_OP_NE, remainder, zero));
}

// select(needs correction, a / c - 1, a / c) and select(needs correction, a % c + c, a % c)
static frit_index_t find_floor_division(frit_graph_t *graph, const frit_node_t *map,
                                        const frit_index_t *x) {
  const frit_node_t *division = map->op == FRIT_OP_SELECT ? map->operands[2] : NULL;
  frit_index_t y[3];
  if (!division || !division->size ||
      (division->op != FRIT_OP_DIV && division->op != FRIT_OP_REM) ||
      !find_indices(graph, division, y))
    return NULL;
  bool is_quotient = division->op == FRIT_OP_DIV;
  frit_index_t correction = is_quotient ? frit_index_constant(graph, -1) : y[1];
  if (frit_index_sub(graph, x[1], x[2]) != correction ||
      map->operands[0] != needs_correction(graph, division))
    return NULL;
  return (is_quotient ? frit_index_div : frit_index_mod)(graph, y[0], y[1]);
}

frit_node_t *frit_map_as_index(frit_graph_t *graph, const frit_node_t *map) {
  frit_index_t x[3];
  if (!find_indices(graph, map, x)) return NULL;
  frit_index_t value = find_floor_division(graph, map, x);
  if (!value) value = exact_value(graph, map, x);
  if (!value || (!frit_index_is_constant(value) && is_clumsy(graph, map, x))) return NULL;
  return frit_graph_index(graph, map->dtype, map->shape, value);
}

frit_index_t frit_map_size(frit_graph_t *graph, const frit_node_t *map) {
  frit_index_t x[3];
  return find_indices(graph, map, x) && are_sizes(x) ? exact_value(graph, map, x) : NULL;
}

// A shape is a join of sizes, and a map of shapes is the join of the maps of their sizes.
frit_node_t *frit_map_of_sizes(frit_graph_t *graph, const frit_node_t *map) {
  bool has_join = false;
  for (int i = 0; i < map->operand_count; i++) {
    if (frit_dtype_is_float(map->operands[i]->dtype)) return NULL;
    has_join |= map->operands[i]->kind == FRIT_NODE_JOIN;
  }
  int64_t count = has_join && map->shape.rank == 1 ? frit_shape_count(map->shape) : 0;
  if (count < 2 || count > FRIT_GRAPH_MAX_RANK) return NULL;
  frit_node_t *pieces[FRIT_GRAPH_MAX_RANK], *x[3];
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < map->operand_count; j++) {
      x[j] = frit_graph_slice(graph, map->operands[j], 0, frit_index_constant(graph, i),
                              frit_index_constant(graph, 1));
      if (!frit_node_as_index(graph, x[j])) return NULL;
    }
    pieces[i] = frit_graph_map(graph, map->op, map->dtype, x);
  }
  return frit_graph_join(graph, (int)count, pieces, 0);
}
