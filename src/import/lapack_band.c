// Reduces a matrix to a real band, by reflectors from both sides.
//
// A step subtracts two outer products from the matrix. For a large one, those of a panel of steps
// are put off and subtracted as one matrix product, so that a step only reads it.
#include "import/lapack_factor.h"

// The matrix is a - left^T right. Where nothing is put off, there is no left or right.
typedef struct {
  frit_matrix_t a, left, right;
} matrix_t;

// What a step finds: its one or two reflectors, d and e, and the factors of its outer products.
typedef struct {
  frit_reflector_t q, p;
  frit_matrix_t d, e, left[2], right[2];
} step_t;

static frit_matrix_t row_of(frit_group_t *group, const matrix_t *m, frit_index_t i) {
  if (!m->left.node) return ROW(m->a, i);
  return MINUS(ROW(m->a, i), PRODUCT(TRANSPOSE(COLUMN(m->left, i)), m->right));
}

// The row x times the matrix.
static frit_matrix_t row_times(frit_group_t *group, frit_matrix_t x, const matrix_t *m) {
  if (!m->left.node) return PRODUCT(x, m->a);
  return MINUS(PRODUCT(x, m->a), PRODUCT(PRODUCT(x, TRANSPOSE(m->left)), m->right));
}

// The reflector H turns a into H^H a H, which is a - v w^H - w v^H.
static step_t tridiagonal_step(frit_group_t *group, const matrix_t *m, frit_index_t i) {
  frit_matrix_t column = CONJUGATE(row_of(group, m, i));
  frit_reflector_t h = frit_lapack_reflector(group, column, AFFINE(i, 1, 1));
  frit_matrix_t p = TIMES(CONJUGATE(row_times(group, CONJUGATE(h.v), m)), h.tau);
  frit_matrix_t overlap = REAL_PART(TIMES(PRODUCT(h.v, ADJOINT(p)), h.tau));
  frit_matrix_t w = MINUS(p, TIMES(TIMES(overlap, NUMBER(0.5)), h.v));
  return (step_t){
      h, .d = REAL_PART(COLUMN(column, i)), h.beta, {h.v, w}, {CONJUGATE(w), CONJUGATE(h.v)}};
}

// The rows of m are the columns of the matrix to reduce.
static step_t bidiagonal_step(frit_group_t *group, const matrix_t *m, frit_index_t i) {
  matrix_t transposed = {TRANSPOSE(m->a), m->right, m->left};
  frit_reflector_t h = frit_lapack_reflector(group, row_of(group, m, i), i);
  frit_matrix_t w = TIMES(row_times(group, CONJUGATE(h.v), &transposed), CONJUGATE(h.tau));
  frit_matrix_t row = MINUS(row_of(group, &transposed, i), w);
  frit_reflector_t g = frit_lapack_reflector(group, CONJUGATE(row), AFFINE(i, 1, 1));
  frit_matrix_t y =
      TIMES(MINUS(row_times(group, g.v, m), TIMES(PRODUCT(g.v, TRANSPOSE(w)), h.v)), g.tau);
  return (step_t){h, g, h.beta, g.beta, {w, CONJUGATE(g.v)}, {h.v, y}};
}

static void subtract(frit_group_t *group, matrix_t *m, frit_index_t turn, const step_t *step) {
  for (int k = 0; k < 2; k++) {
    if (m->left.node) {
      m->left = PUT_ROWS(m->left, AFFINE(turn, 2, k), step->left[k]);
      m->right = PUT_ROWS(m->right, AFFINE(turn, 2, k), step->right[k]);
    } else {
      m->a = MINUS(m->a, TIMES(TRANSPOSE(step->left[k]), step->right[k]));
    }
  }
}

// Notes step i of the matrix that remains after `done` rows and columns.
static void record(frit_group_t *group, frit_band_t *band, frit_index_t done, frit_index_t i,
                   const step_t *step) {
  frit_index_t row = SUM(done, i);
  band->q.vectors = PUT(band->q.vectors, row, done, step->q.v);

  band->q.taus = PUT_COLUMNS(band->q.taus, row, step->q.tau);
  if (step->p.v.node) {
    band->p.vectors = PUT(band->p.vectors, row, done, step->p.v);
    band->p.taus = PUT_COLUMNS(band->p.taus, row, step->p.tau);
  }
  band->elements = PUT_COLUMNS(band->elements, AFFINE(row, 2, 1), step->d);
  band->elements = PUT_COLUMNS(band->elements, AFFINE(row, 2, 2), step->e);
}

static frit_band_t reduce(frit_group_t *group, frit_matrix_t a, bool is_hermitian) {
  frit_index_t size = HEIGHT(a), zero = COUNT(0), one = COUNT(1);
  frit_band_t band = {ZEROS(REAL_PART(a), one, AFFINE(size, 2, 1)),
                      {ZEROS(a, size, WIDTH(a)), ZEROS(a, one, size), is_hermitian},
                      {ZEROS(a, size, size), ZEROS(a, one, size), 1}};
  // A NULL ends a list of carries.
  frit_matrix_t *p_vectors = is_hermitian ? NULL : &band.p.vectors;
  a = BLOCK(a, zero, zero, frit_group_align(group, size), frit_group_align(group, WIDTH(a)));
  for (frit_index_t done = zero, stint = NULL; done != size; done = SUM(done, stint)) {
    stint = frit_group_stint(group, DIFFERENCE(size, done));
    // Half of a usual panel, since each step adds two rows.
    int64_t panel = (frit_group_panel(group, stint, a)->number + 1) / 2;
    FOR(i, frit_index_div_up(group->graph, stint, COUNT(panel)), &a, &band.elements,
        &band.q.vectors, &band.q.taus, p_vectors, &band.p.taus) {
      matrix_t m = {a};
      if (panel > 1)
        m = (matrix_t){a, ZEROS(a, COUNT(2 * panel), HEIGHT(a)),
                       ZEROS(a, COUNT(2 * panel), WIDTH(a))};
      FOR(j, COUNT(panel), &m.left, &m.right, &band.elements, &band.q.vectors, &band.q.taus,
          p_vectors, &band.p.taus) {
        frit_index_t row = SUM(AFFINE(i, panel, 0), j);
        step_t step = (is_hermitian ? tridiagonal_step : bidiagonal_step)(group, &m, row);
        subtract(group, &m, j, &step);
        record(group, &band, done, row, &step);
      }
      a = panel > 1 ? MINUS(a, PRODUCT(TRANSPOSE(m.left), m.right)) : m.a;
    }
    a = TRAILING(a, stint);
  }
  return band;
}

frit_band_t frit_lapack_tridiagonalise(frit_group_t *group, frit_matrix_t a) {
  return reduce(group, a, true);
}

frit_band_t frit_lapack_bidiagonalise(frit_group_t *group, frit_matrix_t columns) {
  return reduce(group, columns, false);
}
