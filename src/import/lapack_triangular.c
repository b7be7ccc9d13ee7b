// Triangular solves and Cholesky's factorisation, and StableHLO's ops for them.
//
// Each halves its matrix a few times, so that most of its work is in matrix products, and finishes
// a block with a loop over its rows or columns.
#include "import/lapack_factor.h"
#include "import/rules.h"

enum { MIN_BLOCK = 32, MAX_BLOCKS = 8, MAX_UNKNOWNS_IN_LANES = 16 };

static int64_t block_size(frit_group_t *group, frit_matrix_t a) {
  if (!frit_index_is_constant(HEIGHT(a))) return INT64_MAX;
  return FRIT_MAX(MIN_BLOCK, (HEIGHT(a)->number + MAX_BLOCKS - 1) / MAX_BLOCKS);
}

static frit_matrix_t below_diagonal(frit_group_t *group, frit_matrix_t a) {
  frit_domain_t domain = frit_domain_of(group->graph, a.node->shape);
  frit_place_t place = frit_place_of(&domain);
  const frit_index_t *at = place.at + group->batch.rank;
  place.guards[place.guard_count++] = AFFINE(DIFFERENCE(at[0], at[1]), 1, -1);
  return frit_value_view(group->graph, &place, &domain, a);
}

// Row i of x is (b[i] - a[i] x) / a[i, i], while the rows from i on are still zero.
static frit_matrix_t substitute(frit_group_t *group, frit_matrix_t a, frit_matrix_t b,
                                bool is_unit) {
  frit_matrix_t x = ZEROS(b, HEIGHT(b), WIDTH(b));
  FOR(i, HEIGHT(a), &x) {
    frit_matrix_t row = MINUS(ROW(b, i), PRODUCT(ROW(below_diagonal(group, a), i), x));
    x = PUT_ROWS(x, i, is_unit ? row : OVER(row, COLUMN(ROW(a, i), i)));
  }
  return x;
}

static frit_matrix_t solve(frit_group_t *group, frit_matrix_t a, frit_matrix_t b, bool is_unit,
                           int64_t block) {
  if (HEIGHT(a)->high <= block) return substitute(group, a, b, is_unit);
  frit_index_t zero = COUNT(0), top = COUNT(HEIGHT(a)->number / 2),
               rest = DIFFERENCE(HEIGHT(a), top);
  frit_matrix_t upper =
      solve(group, BLOCK(a, zero, zero, top, top), ROWS(b, zero, top), is_unit, block);
  b = MINUS(ROWS(b, top, rest), PRODUCT(BLOCK(a, top, zero, rest, top), upper));
  return frit_group_join(group, upper, solve(group, TRAILING(a, top), b, is_unit, block), 0);
}

frit_matrix_t frit_lapack_solve(frit_group_t *group, frit_matrix_t a, frit_matrix_t b,
                                frit_solve_t form) {
  frit_graph_t *graph = group->graph;
  // With many unknowns, the products are faster as contractions, which fill their own vectors.
  if (group->lanes > 1 && INDEX_MUL(HEIGHT(b), WIDTH(b))->high > MAX_UNKNOWNS_IN_LANES) {
    frit_group_t batch = {group->step, graph, group->dtype, 0, VECTOR(SIZE(group->lanes))};
    a = frit_value_move_axis(graph, frit_group_fill_lanes(group, a), 2, 0);
    b = frit_value_move_axis(graph, frit_group_fill_lanes(group, b), 2, 0);
    return frit_value_move_axis(graph, frit_lapack_solve(&batch, a, b, form), 0, 2);
  }
  if (form.conjugates) a = CONJUGATE(a);
  // x a = b is a^T x^T = b^T, and an upper triangle is a lower one read backwards.
  bool transposes = form.transposes == form.is_left, is_upper = form.is_lower == transposes;
  if (transposes) a = TRANSPOSE(a);
  if (!form.is_left) b = TRANSPOSE(b);
  if (is_upper) {
    a = frit_group_reverse(group, frit_group_reverse(group, a, 0), 1);
    b = frit_group_reverse(group, b, 0);
  }
  frit_matrix_t x = solve(group, a, b, form.is_unit, block_size(group, a));
  if (is_upper) x = frit_group_reverse(group, x, 0);
  return form.is_left ? x : TRANSPOSE(x);
}

frit_matrix_t frit_lapack_solve_unit(frit_group_t *group, frit_matrix_t l, frit_matrix_t b) {
  return solve(group, l, b, true, block_size(group, l));
}

// Column j of l is (a[:, j] - l l[j]^H) / l[j, j], while the columns from j on are still zero.
static frit_matrix_t factor_columns(frit_group_t *group, frit_matrix_t a) {
  frit_matrix_t l = ZEROS(a, HEIGHT(a), WIDTH(a)), row = DOWN(HEIGHT(a));
  FOR(j, WIDTH(a), &l) {
    frit_matrix_t column = MINUS(COLUMN(a, j), PRODUCT(l, ADJOINT(ROW(l, j))));
    frit_matrix_t pivot = REAL_PART(ROW(column, j));
    pivot = WHERE(BELOW(NUMBER(0), pivot), MAP(SQRT, pivot), NUMBER(NAN));
    column = WHERE(BELOW(INDEX(j), row), OVER(column, pivot),
                   WHERE(EQUAL(INDEX(j), row), pivot, NUMBER(0)));
    l = PUT_COLUMNS(l, j, column);
  }
  return l;
}

static frit_matrix_t factor(frit_group_t *group, frit_matrix_t a, int64_t block) {
  if (HEIGHT(a)->high <= block) return factor_columns(group, a);
  frit_index_t zero = COUNT(0), top = COUNT(HEIGHT(a)->number / 2),
               rest = DIFFERENCE(HEIGHT(a), top);
  frit_matrix_t first = factor(group, BLOCK(a, zero, zero, top, top), block);
  frit_matrix_t beside = solve(group, first, ADJOINT(BLOCK(a, top, zero, rest, top)), false, block);
  frit_matrix_t last =
      factor(group, MINUS(TRAILING(a, top), PRODUCT(ADJOINT(beside), beside)), block);
  frit_matrix_t upper = frit_group_join(group, first, ZEROS(a, top, rest), 1);
  return frit_group_join(group, upper, frit_group_join(group, ADJOINT(beside), last, 1), 0);
}

frit_matrix_t frit_lapack_cholesky(frit_group_t *group, frit_matrix_t a) {
  return factor(group, a, block_size(group, a));
}

// StableHLO's ops, each of which takes its whole batch as one group

static frit_group_t group_of(frit_step_t *step) {
  const frit_node_t *a = step->operands[0].node;
  frit_shape_t batch = {a->shape.rank - 2, a->shape.dims};
  FRIT_EXPECT(step, batch.rank >= 0, "the operand must have a rank of at least 2");
  frit_step_require_equal(step, batch.dims[batch.rank], batch.dims[batch.rank + 1],
                          "the matrices must be square, but are {0} x {1}");
  return (frit_group_t){step, step->graph, frit_build_sum_dtype(a->dtype), 0, batch};
}

// An operand with these rows and columns, in the type that is computed in.
static frit_matrix_t operand(frit_group_t *group, int number, frit_index_t height,
                             frit_index_t width) {
  frit_value_t value = group->step->operands[number];
  value = frit_step_conform_value(group->step, value, ZEROS(value, height, width).node->shape);
  return frit_value_convert(group->graph, value, frit_build_sum_dtype(frit_value_dtype(value)));
}

void frit_import_triangular_solve(frit_step_t *step) {
  static const char *const forms[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT", NULL};
  frit_group_t whole = group_of(step), *group = &whole;
  frit_matrix_t a = step->operands[0], b = step->operands[1];
  frit_step_same_elements(step, a, b);
  int transpose = frit_step_choice(step, "transpose_a", NULL, forms);
  frit_solve_t form = {frit_step_integer(step, "left_side"), frit_step_integer(step, "lower"),
                       frit_step_integer(step, "unit_diagonal"), transpose > 0, transpose == 2};
  FRIT_EXPECT(step, b.node->shape.rank == a.node->shape.rank, "the operands must have one rank");
  a = operand(group, 0, HEIGHT(a), HEIGHT(a));
  b = operand(group, 1, HEIGHT(form.is_left ? a : b), WIDTH(form.is_left ? b : a));
  step->results[0] = frit_value_convert(step->graph, frit_lapack_solve(group, a, b, form),
                                        frit_value_dtype(step->operands[0]));
}

// A matrix that is not positive definite gives NaN throughout, as in XLA.
void frit_import_cholesky(frit_step_t *step) {
  frit_group_t whole = group_of(step), *group = &whole;
  bool is_lower = frit_step_integer_or(step, "lower", 0);
  frit_index_t size = HEIGHT(step->operands[0]), last = AFFINE(size, 1, -1);
  frit_matrix_t a = operand(group, 0, size, size),
                l = frit_lapack_cholesky(group, is_lower ? a : ADJOINT(a));
  frit_matrix_t corner = REAL_PART(COLUMN(ROW(l, last), last));
  frit_matrix_t failed = {corner.node, l.imaginary ? corner.node : NULL};
  l = WHERE(EQUAL(corner, corner), l, failed);
  step->results[0] = frit_value_convert(step->graph, is_lower ? l : ADJOINT(l),
                                        frit_value_dtype(step->operands[0]));
}
