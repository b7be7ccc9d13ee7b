// Short names for maps and indices, so that an expansion reads like its formula. Each macro builds
// in the `graph` that is in scope.
#ifndef FRIT_IMPORT_ARITHMETIC_H
#define FRIT_IMPORT_ARITHMETIC_H

#include <math.h>

#include "graph/graph.h"

#define UNARY(op, a) frit_graph_unary(graph, FRIT_OP_##op, a)
#define BINARY(op, a, b) frit_graph_binary(graph, FRIT_OP_##op, a, b)
#define ADD(a, b) BINARY(ADD, a, b)
#define SUB(a, b) BINARY(SUB, a, b)
#define MUL(a, b) BINARY(MUL_ROUNDED, a, b)
#define DIV(a, b) BINARY(DIV, a, b)
#define NEG(a) UNARY(NEG, a)
#define ABS(a) UNARY(ABS, a)
#define SQRT(a) UNARY(SQRT, a)
#define EQ(a, b) BINARY(EQ, a, b)
#define NE(a, b) BINARY(NE, a, b)
#define LT(a, b) BINARY(LT, a, b)
#define LE(a, b) BINARY(LE, a, b)
#define AND(a, b) BINARY(AND, a, b)
#define OR(a, b) BINARY(OR, a, b)
#define NOT(a) UNARY(NOT, a)
#define SELECT(condition, a, b) frit_graph_select(graph, condition, a, b)
#define CONVERT(a, dtype) frit_graph_convert(graph, a, dtype)
#define BITCAST(a, dtype) frit_graph_map(graph, FRIT_OP_BITCAST, dtype, (frit_node_t *[]){a})
#define FMA(a, b, c) frit_arithmetic_fma(graph, FRIT_OP_FMA, a, b, c)
#define FMA_EXACT(a, b, c) frit_arithmetic_fma(graph, FRIT_OP_FMA_EXACT, a, b, c)
// A number in the type and shape of `like`.
#define REAL(like, value) frit_arithmetic_real(graph, like, value)
#define INTEGER(like, value) frit_arithmetic_integer(graph, like, value)
#define SPLAT(dtype, shape, bits) frit_graph_splat(graph, dtype, shape, bits)
// A node whose axes are the first of the shape, repeated along the others and those of size 1.
#define REPEAT(a, shape) frit_graph_broadcast(graph, a, shape, NULL)

#define SIZE(value) frit_index_constant(graph, value)
#define INDEX_ADD(a, b) frit_index_add(graph, a, b)
#define INDEX_SUB(a, b) frit_index_sub(graph, a, b)
#define INDEX_MUL(a, b) frit_index_mul(graph, a, b)
#define INDEX_DIV(a, b) frit_index_div(graph, a, b)
#define INDEX_DIV_UP(a, b) frit_index_div_up(graph, a, b)
#define INDEX_MOD(a, b) frit_index_mod(graph, a, b)
#define INDEX_MIN(a, b) frit_index_min(graph, a, b)
#define INDEX_MAX(a, b) frit_index_max(graph, a, b)
#define INDEX_AFFINE(a, factor, offset) frit_index_affine(graph, a, factor, offset)
#define INDEX_CLAMP(a, low, high) INDEX_MIN(INDEX_MAX(a, low), high)
#define LAST(size) INDEX_AFFINE(size, 1, -1)
// The nearest position to `at` from which `span` elements lie within `size`; 0 if there is none.
#define INDEX_WITHIN(at, span, size) INDEX_MAX(INDEX_MIN(at, INDEX_SUB(size, span)), SIZE(0))
#define RANK_0 ((frit_shape_t){0})
#define VECTOR(size) frit_shape(graph, 1, (frit_index_t[]){size})

static inline frit_node_t *frit_arithmetic_real(frit_graph_t *graph, const frit_node_t *like,
                                                double value) {
  return frit_graph_splat(graph, like->dtype, like->shape,
                          frit_scalar_from_double(like->dtype, value));
}

static inline frit_node_t *frit_arithmetic_integer(frit_graph_t *graph, const frit_node_t *like,
                                                   int64_t value) {
  return frit_graph_splat(graph, like->dtype, like->shape,
                          frit_scalar_from_int(like->dtype, value));
}

static inline frit_node_t *frit_arithmetic_fma(frit_graph_t *graph, frit_op_t op, frit_node_t *a,
                                               frit_node_t *b, frit_node_t *c) {
  return frit_graph_map(graph, op, a->dtype, (frit_node_t *[]){a, b, c});
}

static inline bool frit_arithmetic_is_integer(frit_dtype_t dtype) {
  frit_dtype_kind_t kind = frit_dtype_kind(dtype);
  return kind == FRIT_KIND_SIGNED || kind == FRIT_KIND_UNSIGNED;
}

#endif  // FRIT_IMPORT_ARITHMETIC_H
