// Blocks and products of matrices, from which solves and factorisations are written.
#include "import/matrix.h"

frit_index_t frit_matrix_rows(frit_value_t a) { return a.node->shape.dims[a.node->shape.rank - 2]; }

frit_index_t frit_matrix_columns(frit_value_t a) {
  return a.node->shape.dims[a.node->shape.rank - 1];
}

frit_value_t frit_matrix_transpose(frit_graph_t *graph, frit_value_t a) {
  return frit_value_move_axis(graph, a, a.node->shape.rank - 2, a.node->shape.rank - 1);
}

frit_value_t frit_matrix_adjoint(frit_graph_t *graph, frit_value_t a) {
  return frit_value_conjugate(graph, frit_matrix_transpose(graph, a));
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

frit_value_t frit_matrix_block(frit_graph_t *graph, frit_value_t a, frit_index_t row,
                               frit_index_t column, frit_index_t rows, frit_index_t columns) {
  frit_domain_t domain = domain_of(graph, a, rows, columns);
  frit_place_t place = place_block(graph, &domain, row, column);
  return frit_value_view(graph, &place, &domain, a);
}

frit_value_t frit_matrix_update(frit_graph_t *graph, frit_value_t a, frit_value_t block,
                                frit_index_t row, frit_index_t column) {
  frit_domain_t domain = frit_domain_of(graph, block.node->shape);
  frit_place_t place = place_block(graph, &domain, row, column);
  return frit_value_overwrite(graph, &place, &domain, a, block);
}

frit_value_t frit_matrix_lower(frit_graph_t *graph, frit_value_t a, int diagonal) {
  frit_domain_t domain = frit_domain_of(graph, a.node->shape);
  frit_place_t place = frit_place_of(&domain);
  frit_index_t depth = INDEX_SUB(place.at[domain.rank - 2], place.at[domain.rank - 1]);
  place.guards[place.guard_count++] = INDEX_AFFINE(depth, 1, diagonal);
  return frit_value_view(graph, &place, &domain, a);
}

frit_value_t frit_matrix_join(frit_graph_t *graph, frit_value_t a, frit_value_t b, bool is_beside) {
  return frit_value_join(graph, a, b, a.node->shape.rank - 2 + is_beside);
}

frit_value_t frit_matrix_product(frit_graph_t *graph, frit_value_t a, frit_value_t b) {
  frit_domain_t domain = domain_of(graph, a, frit_matrix_rows(a), frit_matrix_columns(b));
  frit_place_t left = frit_place_of(&domain), right = left;
  int rank = domain.rank;
  left.at[rank - 1] = right.at[rank - 2] = frit_domain_add(graph, &domain, frit_matrix_columns(a));
  return frit_build_product_sum(graph, &domain, 1, a, &left, b, &right, frit_value_dtype(a));
}
