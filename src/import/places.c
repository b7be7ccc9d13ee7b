// Puts together domains and accesses, and the small views that many ops need.
#include <string.h>

#include "import/build.h"

frit_index_t frit_domain_add(frit_graph_t *graph, frit_domain_t *domain, frit_index_t extent) {
  if (domain->rank == FRIT_GRAPH_MAX_RANK)
    frit_fail(graph->job, FRIT_UNSUPPORTED, "an op may range over at most %d axes",
              FRIT_GRAPH_MAX_RANK);
  int axis = domain->rank++;
  domain->dims[axis] = extent;
  return domain->variables[axis] = frit_index_variable(graph, axis, extent);
}

frit_index_t frit_domain_add_long(frit_graph_t *graph, frit_domain_t *domain, frit_index_t extent) {
  return frit_index_equals(extent, 1) ? SIZE(0) : frit_domain_add(graph, domain, extent);
}

frit_domain_t frit_domain_of(frit_graph_t *graph, frit_shape_t shape) {
  frit_domain_t domain = {0};
  for (int axis = 0; axis < shape.rank; axis++) frit_domain_add(graph, &domain, shape.dims[axis]);
  return domain;
}

frit_shape_t frit_domain_shape(frit_graph_t *graph, const frit_domain_t *domain) {
  return frit_shape(graph, domain->rank, domain->dims);
}

frit_place_t frit_place_of(const frit_domain_t *domain) {
  frit_place_t place = {0};
  memcpy(place.at, domain->variables, sizeof place.at);
  return place;
}

void frit_place_spaced(frit_graph_t *graph, frit_place_t *place, int axis, frit_index_t position,
                       frit_index_t size, frit_index_t spacing) {
  frit_index_t last = INDEX_MUL(LAST(size), spacing);
  place->at[axis] = INDEX_DIV(position, spacing);
  place->guards[place->guard_count++] = position;
  place->guards[place->guard_count++] = INDEX_SUB(last, position);
  place->guards[place->guard_count++] = INDEX_AFFINE(INDEX_MOD(position, spacing), -1, 0);
}

void frit_place_padded(frit_step_t *step, frit_place_t *place, frit_domain_t *domain,
                       frit_index_t size, frit_index_t spacing, frit_index_t low,
                       frit_index_t high) {
  frit_graph_t *graph = step->graph;
  frit_index_t padded = INDEX_ADD(INDEX_ADD(low, frit_build_span(graph, size, spacing)), high);
  frit_index_t position =
      frit_domain_add(graph, domain, frit_step_nonnegative(step, padded, "padded size"));
  frit_place_spaced(graph, place, domain->rank - 1, INDEX_SUB(position, low), size, spacing);
}

frit_access_t frit_place_access(frit_graph_t *graph, const frit_place_t *place,
                                const frit_domain_t *domain, int rank) {
  return (frit_access_t){frit_domain_shape(graph, domain), rank, place->at, place->guard_count,
                         place->guards};
}

frit_node_t *frit_place_view(frit_graph_t *graph, const frit_place_t *place,
                             const frit_domain_t *domain, frit_node_t *source, frit_node_t *fill) {
  if (!fill && place->guard_count) fill = SPLAT(source->dtype, RANK_0, 0);
  return frit_graph_view(graph, source, frit_place_access(graph, place, domain, source->shape.rank),
                         fill);
}

frit_value_t frit_value_view(frit_graph_t *graph, const frit_place_t *place,
                             const frit_domain_t *domain, frit_value_t source) {
  frit_value_t view = {frit_place_view(graph, place, domain, source.node, NULL)};
  if (source.imaginary)
    view.imaginary = frit_place_view(graph, place, domain, source.imaginary, NULL);
  return view;
}

frit_index_t frit_build_span(frit_graph_t *graph, frit_index_t size, frit_index_t spacing) {
  if (frit_index_equals(spacing, 1)) return size;
  frit_index_t last = INDEX_MUL(LAST(size), spacing);
  return INDEX_MAX(INDEX_AFFINE(last, 1, 1), SIZE(0));
}

frit_node_t *frit_build_iota(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                             int axis) {
  return frit_graph_index(graph, dtype, shape, frit_index_variable(graph, axis, shape.dims[axis]));
}

frit_value_t frit_value_repeat(frit_graph_t *graph, frit_value_t value, frit_shape_t shape) {
  frit_node_t *real = REPEAT(value.node, shape);
  return (frit_value_t){real, value.imaginary ? REPEAT(value.imaginary, shape) : NULL};
}

frit_value_t frit_value_reverse(frit_graph_t *graph, frit_value_t value, uint64_t axis_mask) {
  frit_domain_t domain = frit_domain_of(graph, value.node->shape);
  frit_place_t place = frit_place_of(&domain);
  for (int axis = 0; axis < domain.rank; axis++)
    if (axis_mask >> axis & 1) place.at[axis] = INDEX_SUB(LAST(domain.dims[axis]), place.at[axis]);
  return frit_value_view(graph, &place, &domain, value);
}

frit_node_t *frit_build_stack(frit_graph_t *graph, int count, frit_node_t **pieces, int axis) {
  frit_shape_t shape = pieces[0]->shape;
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int i = 0; i <= shape.rank; i++) {
    if (i == axis) frit_domain_add(graph, &domain, SIZE(1));
    if (i < shape.rank) place.at[i] = frit_domain_add(graph, &domain, shape.dims[i]);
  }
  for (int i = 0; i < count; i++)
    pieces[i] = frit_place_view(graph, &place, &domain, pieces[i], NULL);
  return frit_graph_join(graph, count, pieces, axis);
}

frit_node_t *frit_build_interleave(frit_graph_t *graph, frit_node_t *stack, int axis,
                                   frit_index_t size) {
  const frit_index_t *dims = stack->shape.dims;
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int i = 0; i < stack->shape.rank; i++)
    if (i != axis + 1) place.at[i] = frit_domain_add(graph, &domain, i == axis ? size : dims[i]);
  place.at[axis + 1] = INDEX_MOD(place.at[axis], dims[axis + 1]);
  place.at[axis] = INDEX_DIV(place.at[axis], dims[axis + 1]);
  return frit_place_view(graph, &place, &domain, stack, NULL);
}

static frit_place_t place_pick(frit_graph_t *graph, frit_shape_t shape, int axis,
                               frit_index_t position, frit_domain_t *out_domain) {
  frit_place_t place = {0};
  for (int i = 0; i < shape.rank; i++)
    place.at[i] = i == axis ? position : frit_domain_add(graph, out_domain, shape.dims[i]);
  return place;
}

frit_value_t frit_value_pick(frit_graph_t *graph, frit_value_t value, int axis,
                             frit_index_t position) {
  frit_domain_t domain = {0};
  frit_place_t place = place_pick(graph, value.node->shape, axis, position, &domain);
  return frit_value_view(graph, &place, &domain, value);
}

frit_node_t *frit_build_pick(frit_graph_t *graph, frit_node_t *node, int axis,
                             frit_index_t position) {
  return frit_value_pick(graph, (frit_value_t){node}, axis, position).node;
}

frit_value_t frit_value_overwrite(frit_graph_t *graph, const frit_place_t *place,
                                  const frit_domain_t *domain, frit_value_t value,
                                  frit_value_t update) {
  frit_access_t access = frit_place_access(graph, place, domain, value.node->shape.rank);
  value.node = *frit_graph_scatter(graph, 1, &value.node, &update.node, access, NULL);
  if (value.imaginary)
    value.imaginary =
        *frit_graph_scatter(graph, 1, &value.imaginary, &update.imaginary, access, NULL);
  return value;
}

frit_value_t frit_value_put(frit_step_t *step, frit_value_t value, frit_value_t elements, int axis,
                            frit_index_t position) {
  frit_domain_t domain = {0};
  frit_place_t place = place_pick(step->graph, value.node->shape, axis, position, &domain);
  elements = frit_step_conform_value(step, elements, (frit_shape_t){domain.rank, domain.dims});
  return frit_value_overwrite(step->graph, &place, &domain, value, elements);
}

frit_node_t *frit_build_move_axis(frit_graph_t *graph, frit_node_t *node, int from, int to) {
  if (from == to) return node;
  int order[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0, next = 0; axis < node->shape.rank; axis++) {
    if (next == from) next++;
    order[axis] = axis == to ? from : next++;
  }
  return frit_graph_transpose(graph, node, order);
}

frit_value_t frit_value_move_axis(frit_graph_t *graph, frit_value_t value, int from, int to) {
  value.node = frit_build_move_axis(graph, value.node, from, to);
  if (value.imaginary) value.imaginary = frit_build_move_axis(graph, value.imaginary, from, to);
  return value;
}
