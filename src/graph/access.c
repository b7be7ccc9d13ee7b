// Shapes and accesses: positions in row-major order, and one access read through another.
#include "graph/algebra.h"
#include "graph/build.h"

frit_shape_t frit_shape(frit_graph_t *graph, int rank, const frit_index_t *dims) {
  if (rank > FRIT_GRAPH_MAX_RANK)
    frit_fail(graph->job, FRIT_UNSUPPORTED, "this needs a tensor of rank %d, but the limit is %d",
              rank, FRIT_GRAPH_MAX_RANK);
  return (frit_shape_t){rank, FRIT_COPY(graph->job, frit_index_t, dims, rank)};
}

frit_shape_t frit_shape_resize(frit_graph_t *graph, frit_shape_t shape, int axis,
                               frit_index_t size) {
  FRIT_ASSERT(graph->job, axis >= 0 && axis < shape.rank);
  frit_index_t *dims = FRIT_COPY(graph->job, frit_index_t, shape.dims, shape.rank);
  dims[axis] = size;
  return (frit_shape_t){shape.rank, dims};
}

bool frit_indices_equal(int count, const frit_index_t *a, const frit_index_t *b) {
  for (int i = 0; i < count; i++)
    if (a[i] != b[i]) return false;
  return true;
}

bool frit_shape_equals(frit_shape_t a, frit_shape_t b) {
  return a.rank == b.rank && frit_indices_equal(a.rank, a.dims, b.dims);
}

frit_index_t frit_shape_elements(frit_graph_t *graph, frit_shape_t shape) {
  frit_index_t count = frit_index_constant(graph, 1);
  uint64_t mark = graph->overflows;
  for (int i = 0; i < shape.rank; i++) count = frit_index_mul(graph, count, shape.dims[i]);
  if (frit_index_overflowed(graph, mark) && frit_shape_count(shape) != 0)
    frit_fail(graph->job, FRIT_UNSUPPORTED, "a tensor has too many elements to count in 64 bits");
  return count;
}

int64_t frit_shape_count(frit_shape_t shape) {
  int64_t count = 1;
  for (int i = 0; i < shape.rank; i++) {
    frit_index_t size = shape.dims[i];
    if (frit_index_equals(size, 0)) return 0;
    if (count < 0 || !frit_index_is_constant(size) ||
        __builtin_mul_overflow(count, size->number, &count))
      count = -1;
  }
  return count;
}

uint64_t frit_shape_long_axes(frit_shape_t shape) {
  uint64_t axes = 0;
  for (int i = 0; i < shape.rank; i++) axes |= (uint64_t)(shape.dims[i]->high > 1) << i;
  return axes;
}

frit_index_t *frit_shape_variables(frit_graph_t *graph, frit_shape_t shape) {
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, shape.rank);
  for (int i = 0; i < shape.rank; i++) at[i] = frit_index_variable(graph, i, shape.dims[i]);
  return at;
}

frit_index_t frit_shape_flatten(frit_graph_t *graph, frit_shape_t shape, const frit_index_t *at) {
  frit_index_t position = frit_index_constant(graph, 0);
  for (int i = 0; i < shape.rank; i++)
    position = frit_index_recombine(
        graph, frit_polynomial_add_product(graph, at[i], 1, position, shape.dims[i]));
  return position;
}

frit_index_t *frit_shape_unflatten(frit_graph_t *graph, frit_shape_t shape, frit_index_t position) {
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, shape.rank);
  // The position is in range, so the first axis that is not a unit needs no remainder.
  int first = 0;
  for (; first < shape.rank && frit_index_equals(shape.dims[first], 1); first++)
    at[first] = frit_index_constant(graph, 0);
  for (int i = shape.rank - 1; i > first; i--) {
    at[i] = frit_index_mod(graph, position, shape.dims[i]);
    position = frit_index_div(graph, position, shape.dims[i]);
  }
  if (first < shape.rank) at[first] = position;
  return at;
}

// Guards

static bool differ_by_constant(frit_index_t a, frit_index_t b) {
  if (frit_term_count(a) != frit_term_count(b)) return false;
  for (int i = 0; i < frit_term_count(a); i++) {
    frit_term_t x = frit_term_at(a, i), y = frit_term_at(b, i);
    if (x.factor != y.factor || x.monomial != y.monomial) return false;
  }
  return true;
}

// Adds to guards that are in order of id, and returns their new count.
static int add_guard(frit_index_t *guards, int count, frit_index_t guard) {
  int kept = 0;
  for (int i = 0; i < count; i++) {
    if (!differ_by_constant(guards[i], guard))
      guards[kept++] = guards[i];
    else if (frit_index_offset(guards[i]) < frit_index_offset(guard))
      guard = guards[i];
  }
  int place = kept;
  for (; place && guards[place - 1]->id > guard->id; place--) guards[place] = guards[place - 1];
  guards[place] = guard;
  return kept + 1;
}

frit_access_t frit_access_normalize(frit_graph_t *graph, frit_access_t access) {
  if (!access.guard_count) return access;
  frit_index_t *guards = FRIT_NEW(graph->job, frit_index_t, access.guard_count);
  int count = 0;
  for (int i = 0; i < access.guard_count; i++) {
    frit_index_t guard = frit_index_guard(graph, access.guards[i]);
    if (frit_index_equals(guard, 0)) continue;
    bool is_refuted = frit_index_is_constant(guard);
    count = add_guard(guards, is_refuted ? 0 : count, guard);
    if (is_refuted) break;
  }
  access.guard_count = count;
  access.guards = guards;
  return access;
}

// Composition

typedef struct {
  frit_graph_t *graph;
  const frit_access_t *outer;
} through_t;

static frit_index_t leaf_through(void *context, frit_index_t leaf) {
  frit_graph_t *graph = ((through_t *)context)->graph;
  const frit_access_t *outer = ((through_t *)context)->outer;
  if (leaf->kind == FRIT_INDEX_VARIABLE) {
    FRIT_ASSERT(graph->job, leaf->number < outer->rank);
    return outer->at[leaf->number];
  }
  if (leaf->kind != FRIT_INDEX_DATA || !leaf->data->shape.rank) return leaf;
  frit_node_t *zero = frit_graph_splat(graph, leaf->data->dtype, (frit_shape_t){0}, 0);
  graph->nesting++;
  frit_node_t *data = frit_graph_view(graph, leaf->data, *outer, zero);
  graph->nesting--;
  return frit_index_data(graph, data);
}

frit_index_t frit_index_through(frit_graph_t *graph, frit_index_t index, frit_access_t outer) {
  if (!frit_index_moves(index)) return index;
  return frit_index_rewrite(graph, index, leaf_through, &(through_t){graph, &outer});
}

frit_access_t frit_access_compose(frit_graph_t *graph, frit_access_t inner, frit_access_t outer) {
  FRIT_ASSERT(graph->job, outer.rank == inner.domain.rank);
  int guard_count = inner.guard_count + outer.guard_count;
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, inner.rank + guard_count);
  frit_index_t *guards = at + inner.rank;
  for (int i = 0; i < inner.rank; i++) at[i] = frit_index_through(graph, inner.at[i], outer);
  for (int i = 0; i < guard_count; i++)
    guards[i] = i < inner.guard_count ? frit_index_through(graph, inner.guards[i], outer)
                                      : outer.guards[i - inner.guard_count];
  return frit_access_normalize(graph,
                               (frit_access_t){outer.domain, inner.rank, at, guard_count, guards});
}
