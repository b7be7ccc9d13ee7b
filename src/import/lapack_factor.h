// Factorisations and solvers, each written once for real and complex matrices of any size.
#ifndef FRIT_IMPORT_LAPACK_FACTOR_H
#define FRIT_IMPORT_LAPACK_FACTOR_H

#include "import/lapack_matrix.h"

// lapack_triangular.c

typedef struct frit_solve {
  bool is_left;   // op(a) x = b, rather than x op(a) = b
  bool is_lower;  // which triangle of a is read
  bool is_unit;   // its diagonal is taken to be 1
  bool transposes, conjugates;
} frit_solve_t;
frit_matrix_t frit_lapack_solve(frit_group_t *group, frit_matrix_t a, frit_matrix_t b,
                                frit_solve_t form);
// Solves l x = b, where l is 1 on the diagonal and 0 above it, whatever it holds there.
frit_matrix_t frit_lapack_solve_unit(frit_group_t *group, frit_matrix_t l, frit_matrix_t b);
// The lower factor, from the lower triangle. Its diagonal is NaN from the first pivot that is not
// positive.
frit_matrix_t frit_lapack_cholesky(frit_group_t *group, frit_matrix_t a);

// lapack_elimination.c

typedef struct frit_lu {
  frit_matrix_t factors;  // l below the diagonal, and u
  frit_matrix_t pivots;   // a row: in step i, row i was exchanged with this one
  frit_matrix_t order;    // a row: row i of l u is this row of a
} frit_lu_t;
frit_lu_t frit_lapack_lu(frit_group_t *group, frit_matrix_t a);

// Three rows: the diagonal, with what lies left and right of each of its elements.
typedef struct frit_tridiagonal {
  frit_matrix_t left, diagonal, right;
} frit_tridiagonal_t;
// The x of a x = b. Leaves u in place of a, with its second superdiagonal in `left`, as gtsv does.
frit_matrix_t frit_lapack_solve_tridiagonal(frit_group_t *group, frit_tridiagonal_t *a,
                                            frit_matrix_t b);

// lapack_householder.c. A column is held as a row here, so that it is consecutive in memory.

// H = 1 - tau v v^H, for which H^H x is `beta`, which is real, at `start` and zero after it.
typedef struct frit_reflector {
  frit_matrix_t v, tau, beta;
} frit_reflector_t;
frit_reflector_t frit_lapack_reflector(frit_group_t *group, frit_matrix_t x, frit_index_t start);

// Q = H(0) H(1) ..., where the v of H(i) is 1 at i + `shift`, and row i of `vectors` after that.
typedef struct frit_reflectors {
  frit_matrix_t vectors, taus;
  int shift;
} frit_reflectors_t;
// Multiplies each of the columns by Q or its adjoint.
frit_matrix_t frit_lapack_reflect(frit_group_t *group, frit_reflectors_t q, frit_matrix_t columns,
                                  bool is_adjoint);
// The rest of `vectors` is R.
frit_reflectors_t frit_lapack_qr(frit_group_t *group, frit_matrix_t columns);
// Takes the columns for which the row `is_early` holds first, and then always the longest.
frit_reflectors_t frit_lapack_pivoted_qr(frit_group_t *group, frit_matrix_t columns,
                                         frit_matrix_t is_early, frit_matrix_t *out_order);

// lapack_band.c

typedef struct frit_band {
  // A real row, in which the diagonal d and its neighbour e alternate: 0, d0, e0, d1, ..., 0.
  frit_matrix_t elements;
  frit_reflectors_t q, p;
} frit_band_t;
// a = Q T Q^H, where a is Hermitian and T tridiagonal.
frit_band_t frit_lapack_tridiagonalise(frit_group_t *group, frit_matrix_t a);
// A matrix that is not wide, as Q B P^H, where B is upper bidiagonal.
frit_band_t frit_lapack_bidiagonalise(frit_group_t *group, frit_matrix_t columns);

// lapack_spectrum.c

// a = left diag(values) right^H. If a is not finite or the iteration fails, all of them are NaN.
typedef struct frit_spectrum {
  frit_matrix_t values, left, right, has_failed;
} frit_spectrum_t;
// Of the Hermitian matrix that has the lower triangle of a. The values ascend; `right` is not set.
frit_spectrum_t frit_lapack_eigh(frit_group_t *group, frit_matrix_t a, bool has_vectors);
// The values descend. With `is_full`, both sets of vectors are square.
frit_spectrum_t frit_lapack_svd(frit_group_t *group, frit_matrix_t a, bool has_vectors,
                                bool is_full);

#endif  // FRIT_IMPORT_LAPACK_FACTOR_H
