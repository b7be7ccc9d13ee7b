// Batches of real or complex matrices, which are tensors whose last two axes are rows and columns.
#ifndef FRIT_IMPORT_MATRIX_H
#define FRIT_IMPORT_MATRIX_H

#include "import/build.h"

// matrix.c

frit_index_t frit_matrix_rows(frit_value_t a);
frit_index_t frit_matrix_columns(frit_value_t a);
frit_value_t frit_matrix_transpose(frit_graph_t *graph, frit_value_t a);
frit_value_t frit_matrix_adjoint(frit_graph_t *graph, frit_value_t a);
// The corner of a block may depend on rank-0 data, such as a loop's turn, but must be in range.
frit_value_t frit_matrix_block(frit_graph_t *graph, frit_value_t a, frit_index_t row,
                               frit_index_t column, frit_index_t rows, frit_index_t columns);
frit_value_t frit_matrix_update(frit_graph_t *graph, frit_value_t a, frit_value_t block,
                                frit_index_t row, frit_index_t column);
// The elements whose column is at most their row plus `diagonal`, and zeros.
frit_value_t frit_matrix_lower(frit_graph_t *graph, frit_value_t a, int diagonal);
// b beside a, or below it.
frit_value_t frit_matrix_join(frit_graph_t *graph, frit_value_t a, frit_value_t b, bool is_beside);
frit_value_t frit_matrix_product(frit_graph_t *graph, frit_value_t a, frit_value_t b);

// triangular.c

typedef struct frit_solve {
  bool is_left;   // op(a) x = b, rather than x op(a) = b
  bool is_lower;  // which triangle of a is read
  bool is_unit;   // its diagonal is taken to be 1
  bool transposes, conjugates;
} frit_solve_t;
frit_value_t frit_matrix_solve(frit_step_t *step, frit_value_t a, frit_value_t b,
                               frit_solve_t form);
// The lower factor, from the lower triangle. Its diagonal is NaN from the first pivot that is not
// positive.
frit_value_t frit_matrix_cholesky(frit_step_t *step, frit_value_t a);

#endif  // FRIT_IMPORT_MATRIX_H
