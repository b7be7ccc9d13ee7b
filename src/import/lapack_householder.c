// Householder reflectors, with LAPACK's signs, and the QR factorisation.
#include <math.h>

#include "import/lapack_factor.h"

frit_reflector_t frit_lapack_reflector(frit_group_t *group, frit_matrix_t x, frit_index_t start) {
  frit_matrix_t position = ACROSS(WIDTH(x)), head = COLUMN(x, start);
  frit_matrix_t tail = WHERE(BELOW(INDEX(start), position), x, NUMBER(0));
  frit_matrix_t largest = FOLD(MAX, LARGER_PART(tail));
  frit_matrix_t is_identity = IS_ZERO(largest);
  if (head.imaginary) is_identity = BOTH(is_identity, IS_ZERO((frit_matrix_t){head.imaginary}));
  // Scaled, no square overflows, and those that underflow do not matter.
  frit_matrix_t scale = frit_group_scale(group, ZIP(MAX, largest, LARGER_PART(head)));
  frit_matrix_t alpha = TIMES(head, scale);
  tail = TIMES(tail, scale);
  frit_matrix_t norm = MAP(SQRT, PLUS(FOLD(ADD, SQUARED(tail)), SQUARED(alpha)));
  // By its reciprocal, since the sign of a zero counts.
  frit_matrix_t is_negative = BELOW(OVER(NUMBER(1), REAL_PART(alpha)), NUMBER(0));
  frit_matrix_t beta = WHERE(is_negative, norm, MAP(NEG, norm));
  frit_matrix_t factor = WHERE(is_identity, NUMBER(0), OVER(NUMBER(1), MINUS(alpha, beta)));
  return (frit_reflector_t){WHERE(EQUAL(INDEX(start), position), NUMBER(1), TIMES(tail, factor)),
                            WHERE(is_identity, NUMBER(0), OVER(MINUS(beta, alpha), beta)),
                            WHERE(is_identity, REAL_PART(head), OVER(beta, scale))};
}

// Applies a panel of reflectors, of which the first starts at `start`, at once: their product is
// 1 - V T V^H, where T is the inverse of 1 / tau plus the part of V^H V above the diagonal.
static frit_matrix_t reflect_panel(frit_group_t *group, frit_matrix_t vectors, frit_matrix_t taus,
                                   frit_index_t start, frit_matrix_t columns, bool is_adjoint) {
  frit_index_t count = HEIGHT(vectors);
  frit_matrix_t position = ACROSS(WIDTH(vectors)), head = PLUS(DOWN(count), INDEX(start));
  frit_matrix_t v =
      WHERE(BELOW(head, position), vectors, WHERE(EQUAL(head, position), NUMBER(1), NUMBER(0)));
  frit_matrix_t t = taus;  // transposed
  if (!frit_index_equals(count, 1))
    t = frit_lapack_solve_unit(group, TIMES(TRANSPOSE(taus), PRODUCT(v, ADJOINT(v))),
                               TIMES(IDENTITY(count, count), taus));
  frit_matrix_t weights = PRODUCT(PRODUCT(columns, ADJOINT(v)), is_adjoint ? ADJOINT(t) : t);
  return MINUS(columns, PRODUCT(weights, v));
}

static frit_matrix_t reflect_stint(frit_group_t *group, frit_reflectors_t q, frit_matrix_t columns,
                                   bool is_adjoint) {
  frit_index_t panel = frit_group_panel(group, WIDTH(q.taus), columns);
  frit_index_t count = frit_index_div_up(group->graph, WIDTH(q.taus), panel);

  FOR(i, count, &columns) {
    frit_index_t start = is_adjoint ? AFFINE(i, panel->number, 0)
                                    : AFFINE(DIFFERENCE(count, i), panel->number, -panel->number);
    columns = reflect_panel(group, ROWS(q.vectors, start, panel), COLUMNS(q.taus, start, panel),
                            AFFINE(start, 1, q.shift), columns, is_adjoint);
  }
  return columns;
}

// The reflectors after a stint leave the start of each column alone.
frit_matrix_t frit_lapack_reflect(frit_group_t *group, frit_reflectors_t q, frit_matrix_t columns,
                                  bool is_adjoint) {
  if (q.taus.imaginary)
    columns = frit_value_convert(group->graph, columns, frit_value_dtype(q.taus));
  frit_index_t stint = frit_group_stint(group, WIDTH(q.taus));
  if (stint == WIDTH(q.taus)) return reflect_stint(group, q, columns, is_adjoint);
  frit_reflectors_t first = {q.vectors, COLUMNS(q.taus, COUNT(0), stint), q.shift};
  frit_reflectors_t rest = {TRAILING(q.vectors, stint),
                            COLUMNS(q.taus, stint, DIFFERENCE(WIDTH(q.taus), stint)), q.shift};
  if (is_adjoint) columns = reflect_stint(group, first, columns, true);
  frit_matrix_t ends = COLUMNS(columns, stint, WIDTH(rest.vectors));
  columns = PUT_COLUMNS(columns, stint, frit_lapack_reflect(group, rest, ends, is_adjoint));
  return is_adjoint ? columns : reflect_stint(group, first, columns, false);
}

// Replaces column i by its reflector, which starts at `diagonal`, and reflects those after it.
static void qr_step(frit_group_t *group, frit_reflectors_t *q, frit_index_t i,
                    frit_index_t diagonal) {
  frit_matrix_t columns = q->vectors, current = ROW(columns, i);
  frit_matrix_t row = ACROSS(WIDTH(columns)), column = DOWN(HEIGHT(columns));
  frit_reflector_t h = frit_lapack_reflector(group, current, diagonal);
  frit_matrix_t weights = TIMES(PRODUCT(columns, ADJOINT(h.v)), CONJUGATE(h.tau));
  frit_matrix_t changes = BOTH(BELOW(INDEX(i), column), AT_MOST(INDEX(diagonal), row));
  columns = WHERE(changes, MINUS(columns, TIMES(weights, h.v)), columns);
  current =
      WHERE(BELOW(row, INDEX(diagonal)), current, WHERE(EQUAL(row, INDEX(diagonal)), h.beta, h.v));
  q->vectors = PUT_ROWS(columns, i, current);
  q->taus = PUT_COLUMNS(q->taus, i, h.tau);
}

// Takes so many steps, of which the first has its diagonal element at `offset`.
static frit_reflectors_t qr_stint(frit_group_t *group, frit_matrix_t columns, frit_index_t offset,
                                  frit_index_t steps) {
  frit_index_t panel = frit_group_panel(group, steps, columns);
  frit_reflectors_t q = {columns, ZEROS(columns, COUNT(1), steps)};
  FOR(i, frit_index_div_up(group->graph, steps, panel), &q.vectors, &q.taus) {
    frit_index_t start = AFFINE(i, panel->number, 0), diagonal = SUM(offset, start);
    if (panel->number == 1) {
      qr_step(group, &q, i, diagonal);
      continue;
    }
    frit_reflectors_t part = qr_stint(group, ROWS(q.vectors, start, panel), diagonal, panel);
    frit_matrix_t reflected =
        reflect_panel(group, part.vectors, part.taus, diagonal, q.vectors, true);
    q.vectors = WHERE(BELOW(DOWN(HEIGHT(columns)), INDEX(start)), q.vectors, reflected);
    q.vectors = PUT_ROWS(q.vectors, start, part.vectors);
    q.taus = PUT_COLUMNS(q.taus, start, part.taus);
  }
  return q;
}

frit_reflectors_t frit_lapack_qr(frit_group_t *group, frit_matrix_t columns) {
  frit_index_t steps = SMALLER(HEIGHT(columns), WIDTH(columns));
  frit_index_t stint = frit_group_stint(group, steps);
  frit_reflectors_t q = qr_stint(group, columns, COUNT(0), stint);
  if (stint == steps) return q;
  frit_reflectors_t rest = frit_lapack_qr(group, TRAILING(q.vectors, stint));
  q.vectors = PUT(q.vectors, stint, stint, rest.vectors);
  q.taus = PUT_COLUMNS(COLUMNS(q.taus, COUNT(0), steps), stint, rest.taus);
  return q;
}

frit_reflectors_t frit_lapack_pivoted_qr(frit_group_t *group, frit_matrix_t columns,
                                         frit_matrix_t is_early, frit_matrix_t *out_order) {
  frit_index_t steps = SMALLER(HEIGHT(columns), WIDTH(columns));
  frit_matrix_t scale = frit_group_scale(group, frit_group_largest(group, columns));
  frit_matrix_t row = ACROSS(WIDTH(columns)), column = ACROSS(HEIGHT(columns)), order = column;
  frit_matrix_t bonus = WHERE(is_early, NUMBER(INFINITY), NUMBER(0));
  frit_reflectors_t q = {columns, ZEROS(columns, COUNT(1), steps)};
  FOR(i, steps, &q.vectors, &q.taus, &order) {
    frit_matrix_t rest = WHERE(AT_MOST(INDEX(i), row), TIMES(q.vectors, scale), NUMBER(0));
    frit_matrix_t lengths = PLUS(TRANSPOSE(FOLD(ADD, SQUARED(rest))), GATHER_COLUMNS(bonus, order));
    frit_matrix_t chosen = frit_group_find_largest(group, lengths, i);
    frit_matrix_t exchange =
        WHERE(EQUAL(column, INDEX(i)), chosen, WHERE(EQUAL(column, chosen), INDEX(i), column));
    order = GATHER_COLUMNS(order, exchange);
    q.vectors = GATHER_ROWS(q.vectors, TRANSPOSE(exchange));
    qr_step(group, &q, i, i);
  }
  *out_order = order;
  return q;
}
