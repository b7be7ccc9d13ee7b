// Short names for maps, so that an expansion reads like its formula. Each macro builds in the
// `graph` that is in scope.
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
#define SIZE(value) frit_index_constant(graph, value)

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
