// Mathematical functions that are no scalar op of Graph, as formulas over f32 or f64 tensors.
#ifndef FRIT_IMPORT_FUNCTIONS_H
#define FRIT_IMPORT_FUNCTIONS_H

#include "import/step.h"

// Those that complex numbers have too.
typedef enum frit_function {
  FRIT_FUNCTION_ASIN,
  FRIT_FUNCTION_ACOS,
  FRIT_FUNCTION_ATAN,
  FRIT_FUNCTION_ASINH,
  FRIT_FUNCTION_ACOSH,
  FRIT_FUNCTION_ATANH,
  FRIT_FUNCTION_SINH,
  FRIT_FUNCTION_COSH,
} frit_function_t;

// functions.c

// The magnitude of `size` with the sign bit of `sign`.
frit_node_t *frit_real_copysign(frit_graph_t *graph, frit_node_t *size, frit_node_t *sign);
frit_node_t *frit_real_sinh(frit_graph_t *graph, frit_node_t *x);
frit_node_t *frit_real_cosh(frit_graph_t *graph, frit_node_t *x);
// Whether x is so large that adding 1 to it changes nothing.
frit_node_t *frit_real_is_huge(frit_graph_t *graph, frit_node_t *x);

// special.c

frit_node_t *frit_real_lgamma(frit_graph_t *graph, frit_node_t *x);
frit_node_t *frit_real_digamma(frit_graph_t *graph, frit_node_t *x);
frit_node_t *frit_real_polygamma(frit_graph_t *graph, frit_node_t *n, frit_node_t *x);
frit_node_t *frit_real_zeta(frit_graph_t *graph, frit_node_t *s, frit_node_t *q);
frit_node_t *frit_real_bessel_i1e(frit_graph_t *graph, frit_node_t *x);

// complex.c

frit_value_t frit_complex_function(frit_graph_t *graph, frit_function_t function, frit_value_t z);

#endif  // FRIT_IMPORT_FUNCTIONS_H
