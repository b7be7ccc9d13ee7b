// Follows a size through floats, in which torch-mlir scales an image or counts a range. It does so
// only where no step rounds, so that each float is an index over a power of two.
#include "import/structured.h"

enum { MAX_DEPTH = 8, MAX_UNIT = 1 << 16, MAX_EXACT = 1 << 24 };

typedef struct {
  frit_index_t count;  // of 1 / unit; NULL if the float is no such fraction
  int64_t unit;
} fraction_t;

static fraction_t constant_fraction(frit_graph_t *graph, double value) {
  for (int64_t unit = 1; unit <= MAX_UNIT; unit *= 2) {
    double count = value * (double)unit;
    if (count == floor(count) && fabs(count) <= MAX_UNIT)
      return (fraction_t){SIZE((int64_t)count), unit};
  }
  return (fraction_t){0};
}

static fraction_t apply(frit_graph_t *graph, frit_op_t op, fraction_t a, fraction_t b) {
  if (op == FRIT_OP_CONVERT) return a;
  if (op == FRIT_OP_FLOOR) return (fraction_t){INDEX_DIV(a.count, SIZE(a.unit)), 1};
  if (op == FRIT_OP_CEIL) return (fraction_t){INDEX_DIV_UP(a.count, SIZE(a.unit)), 1};
  if (op == FRIT_OP_MUL || op == FRIT_OP_MUL_ROUNDED)
    return (fraction_t){INDEX_MUL(a.count, b.count), a.unit * b.unit};
  if (op == FRIT_OP_DIV && frit_index_is_constant(b.count) && b.count->number > 0 &&
      b.count->number <= MAX_UNIT && !(b.count->number & (b.count->number - 1)))
    return (fraction_t){INDEX_AFFINE(a.count, b.unit, 0), a.unit * b.count->number};
  if (op != FRIT_OP_ADD && op != FRIT_OP_SUB) return (fraction_t){0};
  int64_t unit = FRIT_MAX(a.unit, b.unit), sign = op == FRIT_OP_SUB ? -1 : 1;
  return (fraction_t){INDEX_ADD(INDEX_AFFINE(a.count, unit / a.unit, 0),
                                INDEX_AFFINE(b.count, sign * unit / b.unit, 0)),
                      unit};
}

// Raises `*largest` to the magnitude of each count on the way.
static fraction_t follow(frit_step_t *step, frit_node_t *node, frit_index_t *largest, int depth) {
  frit_graph_t *graph = step->graph;
  if (!frit_dtype_is_float(node->dtype)) {
    frit_index_t size = frit_index_data(graph, node);
    return (fraction_t){size->has_data || !size->has_symbol ? NULL : size, 1};
  }
  uint64_t bits;
  if (frit_step_evaluate(step, node, &bits))
    return constant_fraction(graph, frit_scalar_to_double(node->dtype, bits));
  if (node->kind != FRIT_NODE_MAP || frit_dtype_bits(node->dtype) < 32 || depth > MAX_DEPTH)
    return (fraction_t){0};
  fraction_t a = follow(step, node->operands[0], largest, depth + 1);
  fraction_t b = node->operand_count > 1 ? follow(step, node->operands[1], largest, depth + 1) : a;
  fraction_t result = a.count && b.count ? apply(graph, node->op, a, b) : (fraction_t){0};
  if (!result.count || result.unit > MAX_UNIT) return (fraction_t){0};
  *largest = INDEX_MAX(*largest, INDEX_MAX(result.count, INDEX_AFFINE(result.count, -1, 0)));
  return result;
}

frit_index_t frit_step_truncate_size(frit_step_t *step, frit_node_t *x) {
  frit_graph_t *graph = step->graph;
  if (x->shape.rank || !frit_dtype_is_float(x->dtype)) return NULL;
  frit_index_t largest = SIZE(0);
  fraction_t value = follow(step, x, &largest, 0);
  if (!value.count || !value.count->has_symbol || (value.unit > 1 && value.count->low < 0))
    return NULL;
  frit_step_require_at_most(step, largest, SIZE(MAX_EXACT),
                            "a size is computed in floats, which are exact to {1}, but reach {0}");
  return INDEX_DIV(value.count, SIZE(value.unit));
}
