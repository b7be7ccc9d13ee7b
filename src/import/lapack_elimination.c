// Gaussian elimination with partial pivoting, of dense and of tridiagonal matrices.
//
// A large matrix is taken a panel at a time, so that most of the work is in matrix products.
#include "import/lapack_factor.h"

// Exchanges two columns, of which the second differs from lane to lane.
static frit_matrix_t exchange(frit_group_t *group, frit_matrix_t a, frit_index_t first,
                              frit_matrix_t second) {
  frit_matrix_t column = ACROSS(WIDTH(a));
  return WHERE(EQUAL(column, INDEX(first)), GATHER_COLUMNS(a, second),
               WHERE(EQUAL(column, second), COLUMN(a, first), a));
}

// Eliminates with so many columns of a, of which the first has its diagonal element at `offset`.
// It works on the transpose, in which the search for a pivot reads consecutive memory.
static frit_lu_t lu_panel(frit_group_t *group, frit_matrix_t a, frit_index_t offset,
                          frit_index_t steps) {
  frit_matrix_t columns = TRANSPOSE(a), row = ACROSS(HEIGHT(a)), column = DOWN(WIDTH(a));
  frit_matrix_t order = row, pivots = ZEROS(row, COUNT(1), steps);
  FOR(i, steps, &columns, &order, &pivots) {
    frit_index_t diagonal = SUM(offset, i);
    frit_matrix_t current = ROW(columns, i);
    frit_matrix_t chosen = frit_group_find_largest(group, ONE_NORM(current), diagonal);
    frit_matrix_t pivot = GATHER_COLUMNS(current, chosen), top = GATHER_COLUMNS(columns, chosen);
    frit_matrix_t multipliers = OVER(WHERE(EQUAL(row, chosen), COLUMN(current, diagonal), current),
                                     WHERE(IS_ZERO(pivot), NUMBER(1), pivot));
    frit_matrix_t exchanged = exchange(group, columns, diagonal, chosen);
    frit_matrix_t reduced =
        WHERE(EQUAL(column, INDEX(i)), multipliers, MINUS(exchanged, TIMES(top, multipliers)));
    columns =
        WHERE(BOTH(AT_MOST(INDEX(i), column), BELOW(INDEX(diagonal), row)), reduced, exchanged);
    order = exchange(group, order, diagonal, chosen);
    pivots = PUT_COLUMNS(pivots, i, chosen);
  }
  return (frit_lu_t){TRANSPOSE(columns), pivots, order};
}

// Eliminates with the first columns, and leaves the Schur complement in the corner.
static frit_lu_t lu_stint(frit_group_t *group, frit_matrix_t a, frit_index_t steps) {
  frit_index_t panel = frit_group_panel(group, steps, a);
  if (panel->number == 1) return lu_panel(group, a, COUNT(0), steps);
  frit_matrix_t row = DOWN(HEIGHT(a)), column = ACROSS(WIDTH(a));
  frit_matrix_t order = TRANSPOSE(row), pivots = ZEROS(row, COUNT(1), steps);
  FOR(i, frit_index_div_up(group->graph, steps, panel), &a, &order, &pivots) {
    frit_index_t start = AFFINE(i, panel->number, 0);
    frit_lu_t part = lu_panel(group, COLUMNS(a, start, panel), start, panel);
    a = GATHER_ROWS(a, TRANSPOSE(part.order));
    frit_matrix_t rows = ROWS(a, start, panel), end = INDEX(SUM(start, panel));
    frit_matrix_t u = frit_lapack_solve_unit(group, ROWS(part.factors, start, panel), rows);
    a = WHERE(BOTH(AT_MOST(end, row), AT_MOST(end, column)), MINUS(a, PRODUCT(part.factors, u)), a);
    a = PUT_ROWS(a, start, WHERE(AT_MOST(end, column), u, rows));
    a = PUT_COLUMNS(a, start, part.factors);
    order = GATHER_COLUMNS(order, part.order);
    pivots = PUT_COLUMNS(pivots, start, part.pivots);
  }
  return (frit_lu_t){a, pivots, order};
}

frit_lu_t frit_lapack_lu(frit_group_t *group, frit_matrix_t a) {
  frit_index_t steps = SMALLER(HEIGHT(a), WIDTH(a)), stint = frit_group_stint(group, steps);
  frit_lu_t lu = lu_stint(group, a, stint);
  if (stint == steps) return lu;
  frit_lu_t rest = frit_lapack_lu(group, TRAILING(lu.factors, stint));
  frit_matrix_t order = PUT_COLUMNS(ACROSS(HEIGHT(a)), stint, PLUS(rest.order, INDEX(stint)));
  lu.factors = PUT(GATHER_ROWS(lu.factors, TRANSPOSE(order)), stint, stint, rest.factors);
  lu.pivots =
      PUT_COLUMNS(COLUMNS(lu.pivots, COUNT(0), steps), stint, PLUS(rest.pivots, INDEX(stint)));
  lu.order = GATHER_COLUMNS(lu.order, order);
  return lu;
}

// An equation, from its first unknown that is not yet eliminated.
enum { EQUATION_TERMS = 3 };
typedef struct {
  frit_matrix_t items[EQUATION_TERMS + 1];  // the coefficients, then the right-hand sides
} equation_t;

frit_matrix_t frit_lapack_solve_tridiagonal(frit_group_t *group, frit_tridiagonal_t *a,
                                            frit_matrix_t b) {
  frit_index_t size = HEIGHT(b), last = AFFINE(size, 1, -1);
  frit_matrix_t zero = ZEROS(b, COUNT(1), COUNT(1)), zeros = ZEROS(b, COUNT(1), size);
  frit_matrix_t right = WHERE(BELOW(ACROSS(size), INDEX(last)), a->right, NUMBER(0));
  equation_t open = {
      {COLUMN(a->diagonal, COUNT(0)), COLUMN(right, COUNT(0)), zero, ROW(b, COUNT(0))}};
  frit_matrix_t diagonal = zeros, near = zeros, far = zeros, x = ZEROS(b, size, WIDTH(b));
  FOR(i, size, &open.items[0], &open.items[1], &open.items[3], &diagonal, &near, &far, &x) {
    frit_index_t below = AFFINE(i, 1, 1);
    equation_t next = {{COLUMN(a->left, below), COLUMN(a->diagonal, below), COLUMN(right, below),
                        ROW(b, below)}},
               kept;
    frit_matrix_t exchanges = BELOW(ONE_NORM(open.items[0]), ONE_NORM(next.items[0]));
    for (int k = 0; k <= EQUATION_TERMS; k++) {
      kept.items[k] = WHERE(exchanges, next.items[k], open.items[k]);
      next.items[k] = WHERE(exchanges, open.items[k], next.items[k]);
    }
    frit_matrix_t multiplier = OVER(next.items[0], kept.items[0]);
    for (int k = 1; k <= EQUATION_TERMS; k++)
      open.items[k < EQUATION_TERMS ? k - 1 : k] =
          MINUS(next.items[k], TIMES(multiplier, kept.items[k]));
    diagonal = PUT_COLUMNS(diagonal, i, kept.items[0]);
    near = PUT_COLUMNS(near, i, kept.items[1]);
    far = PUT_COLUMNS(far, i, kept.items[2]);
    x = PUT_ROWS(x, i, kept.items[3]);
  }
  frit_matrix_t newer = ZEROS(b, COUNT(1), WIDTH(b)), older = newer;
  FOR(i, size, &x, &newer, &older) {
    frit_index_t row = DIFFERENCE(last, i);
    frit_matrix_t rest =
        MINUS(MINUS(ROW(x, row), TIMES(COLUMN(far, row), older)), TIMES(COLUMN(near, row), newer));
    older = newer;
    newer = OVER(rest, COLUMN(diagonal, row));
    x = PUT_ROWS(x, row, newer);
  }
  a->left = WHERE(EQUAL(ACROSS(size), INDEX(COUNT(0))), a->left, COLUMNS(far, COUNT(-1), size));
  a->right = WHERE(BELOW(ACROSS(size), INDEX(last)), near, a->right);
  a->diagonal = diagonal;
  return x;
}
