// Triangular solves and Cholesky's factorisation, of batches of real or complex matrices.
//
// Each halves its matrix a few times, so that most of its work is in matrix products, and finishes
// a block with a loop over its rows or columns.
#include "import/rules.h"

enum { MIN_BLOCK = 32, MAX_BLOCKS = 8 };

// Matrices, which are the last two axes of a tensor

static frit_index_t height(frit_value_t a) { return a.node->shape.dims[a.node->shape.rank - 2]; }

static frit_index_t width(frit_value_t a) { return a.node->shape.dims[a.node->shape.rank - 1]; }

static frit_value_t transposed(frit_graph_t *graph, frit_value_t a) {
  return frit_value_move_axis(graph, a, a.node->shape.rank - 2, a.node->shape.rank - 1);
}

static frit_value_t adjoint(frit_graph_t *graph, frit_value_t a) {
  return frit_value_conjugate(graph, transposed(graph, a));
}

// The batch of `a`, then these rows and columns.
static frit_domain_t domain_of(frit_graph_t *graph, frit_value_t a, frit_index_t rows,
                               frit_index_t columns) {
  frit_domain_t domain =
      frit_domain_of(graph, (frit_shape_t){a.node->shape.rank - 2, a.node->shape.dims});
  frit_domain_add(graph, &domain, rows);
  frit_domain_add(graph, &domain, columns);
  return domain;
}

static frit_place_t place_block(frit_graph_t *graph, const frit_domain_t *domain, frit_index_t row,
                                frit_index_t column) {
  frit_place_t place = frit_place_of(domain);
  place.at[domain->rank - 2] = INDEX_ADD(place.at[domain->rank - 2], row);
  place.at[domain->rank - 1] = INDEX_ADD(place.at[domain->rank - 1], column);
  return place;
}

// The corner of a block may depend on rank-0 data, such as a loop's turn, but must be in range.
static frit_value_t block_of(frit_graph_t *graph, frit_value_t a, frit_index_t row,
                             frit_index_t column, frit_index_t rows, frit_index_t columns) {
  frit_domain_t domain = domain_of(graph, a, rows, columns);
  frit_place_t place = place_block(graph, &domain, row, column);
  return frit_value_view(graph, &place, &domain, a);
}

static frit_value_t update(frit_graph_t *graph, frit_value_t a, frit_value_t block,
                           frit_index_t row, frit_index_t column) {
  frit_domain_t domain = frit_domain_of(graph, block.node->shape);
  frit_place_t place = place_block(graph, &domain, row, column);
  return frit_value_overwrite(graph, &place, &domain, a, block);
}

// The elements whose column is at most their row plus `diagonal`, and zeros.
static frit_value_t lower_part(frit_graph_t *graph, frit_value_t a, int diagonal) {
  frit_domain_t domain = frit_domain_of(graph, a.node->shape);
  frit_place_t place = frit_place_of(&domain);
  frit_index_t depth = INDEX_SUB(place.at[domain.rank - 2], place.at[domain.rank - 1]);
  place.guards[place.guard_count++] = INDEX_AFFINE(depth, 1, diagonal);
  return frit_value_view(graph, &place, &domain, a);
}

static frit_value_t product(frit_graph_t *graph, frit_value_t a, frit_value_t b) {
  frit_domain_t domain = domain_of(graph, a, height(a), width(b));
  frit_place_t left = frit_place_of(&domain), right = left;
  int rank = domain.rank;
  left.at[rank - 1] = right.at[rank - 2] = frit_domain_add(graph, &domain, width(a));
  return frit_build_product_sum(graph, &domain, 1, a, &left, b, &right, frit_value_dtype(a));
}

// Solves and factorisations

static int64_t block_size(frit_value_t a) {
  frit_index_t size = height(a);
  if (!frit_index_is_constant(size)) return INT64_MAX;
  return FRIT_MAX(MIN_BLOCK, (size->number + MAX_BLOCKS - 1) / MAX_BLOCKS);
}

static bool is_block(frit_value_t a, int64_t block) {
  return !frit_index_is_constant(height(a)) || height(a)->number <= block;
}

static frit_value_t zeros_like(frit_graph_t *graph, frit_value_t like) {
  return frit_value_zeros(graph, frit_value_dtype(like), like.node->shape);
}

// Row i of x is (b[i] - a[i] x) / a[i, i], while the rows from i on are still zero.
static frit_value_t substitute(frit_step_t *step, frit_value_t a, frit_value_t b, bool is_unit) {
  frit_graph_t *graph = step->graph;
  frit_index_t size = height(a), zero = SIZE(0), one = SIZE(1);
  frit_value_t strict = lower_part(graph, a, -1), x = zeros_like(graph, b);
  frit_repeat_t loop = {size};
  frit_index_t i = frit_repeat_begin(step, &loop, 1, &x);
  frit_value_t known = product(graph, block_of(graph, strict, i, zero, one, size), x);
  frit_value_t row = block_of(graph, b, i, zero, one, width(b));
  row = frit_build_binary(graph, FRIT_OP_SUB, row, known);
  if (!is_unit)
    row = frit_build_binary(
        graph, FRIT_OP_DIV, row,
        frit_value_repeat(graph, block_of(graph, a, i, i, one, one), row.node->shape));
  x = update(graph, x, row, i, zero);
  frit_repeat_end(step, &loop);
  return x;
}

static frit_value_t solve(frit_step_t *step, frit_value_t a, frit_value_t b, bool is_unit,
                          int64_t block) {
  frit_graph_t *graph = step->graph;
  if (is_block(a, block)) return substitute(step, a, b, is_unit);
  int64_t size = height(a)->number;
  frit_index_t zero = SIZE(0), top = SIZE(size / 2), rest = SIZE(size - size / 2);
  frit_index_t columns = width(b);
  frit_value_t upper = solve(step, block_of(graph, a, zero, zero, top, top),
                             block_of(graph, b, zero, zero, top, columns), is_unit, block);
  frit_value_t known = product(graph, block_of(graph, a, top, zero, rest, top), upper);
  b = frit_build_binary(graph, FRIT_OP_SUB, block_of(graph, b, top, zero, rest, columns), known);
  frit_value_t lower = solve(step, block_of(graph, a, top, top, rest, rest), b, is_unit, block);
  return frit_value_join(graph, upper, lower, b.node->shape.rank - 2);
}

// The rows, and perhaps the columns too, in the opposite order.
static frit_value_t flip(frit_graph_t *graph, frit_value_t a, bool flips_columns) {
  return frit_value_reverse(graph, a,
                            (uint64_t)(flips_columns ? 3 : 1) << (a.node->shape.rank - 2));
}

frit_value_t frit_matrix_solve(frit_step_t *step, frit_value_t a, frit_value_t b,
                               frit_solve_t form) {
  frit_graph_t *graph = step->graph;
  if (form.conjugates) a = frit_value_conjugate(graph, a);
  // x a = b is a^T x^T = b^T, and an upper triangle is a lower one read backwards.
  bool transposes = form.transposes == form.is_left, is_upper = form.is_lower == transposes;
  if (transposes) a = transposed(graph, a);
  if (!form.is_left) b = transposed(graph, b);
  if (is_upper) {
    a = flip(graph, a, true);
    b = flip(graph, b, false);
  }
  frit_value_t x = solve(step, a, b, form.is_unit, block_size(a));
  if (is_upper) x = flip(graph, x, false);
  return form.is_left ? x : transposed(graph, x);
}

// Column j of l is (a[:, j] - l l[j]^H) / l[j, j], while the columns from j on are still zero.
static frit_value_t factor_columns(frit_step_t *step, frit_value_t a) {
  frit_graph_t *graph = step->graph;
  frit_index_t size = height(a), zero = SIZE(0), one = SIZE(1);
  frit_value_t l = zeros_like(graph, a);
  frit_repeat_t loop = {size};
  frit_index_t j = frit_repeat_begin(step, &loop, 1, &l);
  frit_value_t row = adjoint(graph, block_of(graph, l, j, zero, one, size));
  frit_value_t column = frit_build_binary(
      graph, FRIT_OP_SUB, block_of(graph, a, zero, j, size, one), product(graph, l, row));
  frit_node_t *pivot = block_of(graph, column, j, zero, one, one).node;
  pivot = SELECT(LT(REAL(pivot, 0), pivot), SQRT(pivot), REAL(pivot, NAN));
  pivot = frit_value_repeat(graph, (frit_value_t){pivot}, column.node->shape).node;
  frit_shape_t shape = pivot->shape;
  frit_node_t *rows = frit_build_iota(graph, FRIT_I32, shape, shape.rank - 2);
  frit_node_t *own = frit_graph_index(graph, FRIT_I32, shape, j), *none = REAL(pivot, 0);
  column.node = SELECT(LT(own, rows), DIV(column.node, pivot), SELECT(EQ(own, rows), pivot, none));
  if (column.imaginary)
    column.imaginary = SELECT(LT(own, rows), DIV(column.imaginary, pivot), none);
  l = update(graph, l, column, zero, j);
  frit_repeat_end(step, &loop);
  return l;
}

static frit_value_t factor(frit_step_t *step, frit_value_t a, int64_t block) {
  frit_graph_t *graph = step->graph;
  if (is_block(a, block)) return factor_columns(step, a);
  int64_t size = height(a)->number;
  frit_index_t zero = SIZE(0), top = SIZE(size / 2), rest = SIZE(size - size / 2);
  frit_value_t first = factor(step, block_of(graph, a, zero, zero, top, top), block);
  frit_value_t beside = adjoint(graph, block_of(graph, a, top, zero, rest, top));
  beside = solve(step, first, beside, false, block);
  frit_value_t below = adjoint(graph, beside);
  frit_value_t left = frit_build_binary(
      graph, FRIT_OP_SUB, block_of(graph, a, top, top, rest, rest), product(graph, below, beside));
  int rank = a.node->shape.rank;
  frit_value_t upper = frit_value_join(graph, first, zeros_like(graph, beside), rank - 1);
  frit_value_t lower = frit_value_join(graph, below, factor(step, left, block), rank - 1);
  return frit_value_join(graph, upper, lower, rank - 2);
}

frit_value_t frit_matrix_cholesky(frit_step_t *step, frit_value_t a) {
  return factor(step, a, block_size(a));
}

// The operand as square matrices, in the type in which they are computed.
static frit_value_t square_operand(frit_step_t *step) {
  frit_value_t a = step->operands[0];
  FRIT_EXPECT(step, a.node->shape.rank >= 2, "the operand must have a rank of at least 2");
  frit_step_require_equal(step, height(a), width(a),
                          "the matrices must be square, but are {0} x {1}");
  frit_index_t size = height(a), zero = frit_index_constant(step->graph, 0);
  a = block_of(step->graph, a, zero, zero, size, size);
  return frit_value_convert(step->graph, a, frit_build_sum_dtype(frit_value_dtype(a)));
}

void frit_import_triangular_solve(frit_step_t *step) {
  static const char *const forms[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT", NULL};
  frit_graph_t *graph = step->graph;
  frit_value_t a = square_operand(step), b = step->operands[1];
  frit_dtype_t dtype = frit_value_dtype(b);
  frit_step_same_dtype(step, frit_value_dtype(step->operands[0]), dtype);
  int transpose = frit_step_choice(step, "transpose_a", NULL, forms), rank = a.node->shape.rank;
  frit_solve_t form = {frit_step_integer(step, "left_side"), frit_step_integer(step, "lower"),
                       frit_step_integer(step, "unit_diagonal"), transpose > 0, transpose == 2};
  FRIT_EXPECT(step, b.node->shape.rank == rank, "the operands must have one rank");
  frit_index_t *dims = FRIT_COPY(step->job, frit_index_t, a.node->shape.dims, rank);
  dims[rank - 2 + form.is_left] = b.node->shape.dims[rank - 2 + form.is_left];
  b = frit_step_conform_value(step, b, (frit_shape_t){rank, dims});
  b = frit_value_convert(graph, b, frit_value_dtype(a));
  step->results[0] = frit_value_convert(graph, frit_matrix_solve(step, a, b, form), dtype);
}

// A matrix that is not positive definite gives NaN throughout, as in XLA.
void frit_import_cholesky(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  bool is_lower = frit_step_integer_or(step, "lower", 0);
  frit_value_t a = square_operand(step);
  frit_value_t l = frit_matrix_cholesky(step, is_lower ? a : adjoint(graph, a));
  if (!frit_index_equals(height(l), 0)) {
    frit_index_t last = LAST(height(l));
    frit_node_t *corner =
        frit_value_repeat(graph, block_of(graph, l, last, last, SIZE(1), SIZE(1)), l.node->shape)
            .node;
    l.node = SELECT(EQ(corner, corner), l.node, corner);
    if (l.imaginary) l.imaginary = SELECT(EQ(corner, corner), l.imaginary, corner);
  }
  step->results[0] = frit_value_convert(graph, is_lower ? l : adjoint(graph, l),
                                        frit_value_dtype(step->operands[0]));
}
