// Views and joins: the nodes that move elements without changing them.
#include "graph/algebra.h"
#include "graph/build.h"

// Views stop composing at this depth of an index, so that a long chain of reshapes and transposes
// that do not cancel costs linear time.
enum { MAX_COMPOSED_DEPTH = 64 };

typedef struct {
  frit_node_t *source, *fill;
  frit_access_t access;
} view_t;

static bool is_identity(const view_t *view) {
  const frit_access_t *access = &view->access;
  if (access->guard_count || !frit_shape_equals(access->domain, view->source->shape)) return false;
  for (int i = 0; i < access->rank; i++) {
    frit_index_t at = access->at[i];
    bool is_own = at->kind == FRIT_INDEX_VARIABLE && at->number == i;
    if (!is_own && access->domain.dims[i]->high > 1) return false;
  }
  return true;
}

static bool is_shallow(const frit_access_t *access) {
  for (int i = 0; i < access->rank; i++)
    if (access->at[i]->depth > MAX_COMPOSED_DEPTH) return false;
  return true;
}

// A view of a view is one view, if one fill serves both.
static bool enter_view(frit_graph_t *graph, view_t *view) {
  const frit_node_t *inner = view->source;
  if (inner->kind != FRIT_NODE_VIEW || !is_shallow(&inner->access) ||
      graph->nesting >= FRIT_MAX_NESTING / 2)
    return false;
  if (inner->access.guard_count) {
    if (view->access.guard_count && view->fill != inner->operands[1]) return false;
    view->fill = inner->operands[1];
  }
  view->source = inner->operands[0];
  view->access = frit_access_compose(graph, inner->access, view->access);
  return true;
}

// A view of a join that stays within one piece is a view of that piece.
static bool enter_piece(frit_graph_t *graph, view_t *view) {
  const frit_node_t *join = view->source;
  if (join->kind != FRIT_NODE_JOIN || !graph->simplifies) return false;
  frit_index_t position = view->access.at[join->axis];
  int piece = 0;
  for (int end = join->operand_count; end - piece > 1;) {
    int middle = (piece + end) / 2;
    *(frit_index_is_at_most(graph, join->starts[middle], position) ? &piece : &end) = middle;
  }
  if (piece + 1 < join->operand_count &&
      !frit_index_is_at_most(graph, frit_index_affine(graph, position, 1, 1),
                             join->starts[piece + 1]))
    return false;
  frit_index_t *at = FRIT_COPY(graph->job, frit_index_t, view->access.at, view->access.rank);
  at[join->axis] = frit_index_sub(graph, position, join->starts[piece]);
  view->source = join->operands[piece];
  view->access.at = at;
  return true;
}

// The node that a view comes to, if it need not be a view of its source.
static frit_node_t *dissolve(frit_graph_t *graph, const view_t *view) {
  frit_node_t *source = view->source;
  const frit_access_t *access = &view->access;
  if (is_identity(view)) return source;
  frit_node_t *fill = access->guard_count ? view->fill : NULL;
  if (frit_node_is_splat(source) &&
      (!fill || (frit_node_is_splat(fill) && fill->scalar == source->scalar)))
    return frit_graph_splat(graph, source->dtype, access->domain, source->scalar);
  if (source->kind == FRIT_NODE_INDEX && !fill)
    return frit_graph_index(graph, source->dtype, access->domain,
                            frit_index_through(graph, source->access.at[0], *access));
  if (!graph->simplifies) return NULL;
  if (source->size && !fill)
    return frit_graph_index(graph, source->dtype, access->domain, source->size);
  if (frit_shape_count(access->domain) == 0)
    return frit_graph_splat(graph, source->dtype, access->domain, 0);
  if (fill && (frit_index_is_constant(access->guards[0]) || frit_shape_count(source->shape) == 0))
    return frit_graph_view(graph, fill, (frit_access_t){access->domain}, NULL);
  return NULL;
}

static uint64_t find_varies(const view_t *view) {
  uint64_t varies = 0;
  for (int i = 0; i < view->access.rank; i++)
    if (view->source->varies >> i & 1) varies |= view->access.at[i]->variables;
  for (int i = 0; i < view->access.guard_count; i++) varies |= view->access.guards[i]->variables;
  return varies;
}

frit_node_t *frit_graph_view(frit_graph_t *graph, frit_node_t *source, frit_access_t access,
                             frit_node_t *fill) {
  FRIT_ASSERT(graph->job, access.rank == source->shape.rank);
  view_t view = {source, fill, frit_access_normalize(graph, access)};
  FRIT_ASSERT(graph->job, !view.access.guard_count ||
                              (fill && !fill->shape.rank && fill->dtype == source->dtype));
  do {
    frit_node_t *node = dissolve(graph, &view);
    if (node) return node;
  } while (enter_view(graph, &view) || enter_piece(graph, &view));

  frit_node_t model = {.kind = FRIT_NODE_VIEW,
                       .dtype = source->dtype,
                       .shape = access.domain,
                       .varies = find_varies(&view),
                       .operand_count = view.access.guard_count ? 2 : 1,
                       .operands = (frit_node_t *[]){view.source, view.fill},
                       .access = view.access};
  // Folding a broadcast would hide that it repeats.
  bool repeats = model.varies && model.varies != frit_shape_long_axes(model.shape);
  frit_node_t *folded = graph->simplifies && !repeats ? frit_node_fold(graph, &model) : NULL;
  return folded ? folded : frit_node_intern(graph, &model);
}

// Common views

static frit_node_t *view_at(frit_graph_t *graph, frit_node_t *source, frit_shape_t shape,
                            const frit_index_t *at) {
  return frit_graph_view(graph, source, (frit_access_t){shape, source->shape.rank, at}, NULL);
}

// Where each element of the shape `to` lies in the shape `from`. Axes that both shapes start or end
// with stay as they are, whatever the simplifier can prove of their sizes.
static void find_reshaped(frit_graph_t *graph, frit_shape_t from, frit_shape_t to,
                          frit_index_t *out_at) {
  const frit_index_t *variables = frit_shape_variables(graph, to);
  for (; from.rank && to.rank && from.dims[from.rank - 1] == to.dims[to.rank - 1]; to.rank--)
    out_at[--from.rank] = variables[to.rank - 1];
  for (; from.rank && to.rank && *from.dims == *to.dims; from.rank--, to.rank--) {
    *out_at++ = *variables++;
    from.dims++;
    to.dims++;
  }
  frit_index_t *at = frit_shape_unflatten(graph, from, frit_shape_flatten(graph, to, variables));
  for (int i = 0; i < from.rank; i++) out_at[i] = at[i];
}

static bool is_reshape(frit_graph_t *graph, const frit_node_t *node) {
  if (node->kind != FRIT_NODE_VIEW || node->access.guard_count ||
      frit_shape_elements(graph, node->shape) !=
          frit_shape_elements(graph, node->operands[0]->shape))
    return false;
  frit_index_t at[FRIT_GRAPH_MAX_RANK];
  find_reshaped(graph, node->operands[0]->shape, node->shape, at);
  return frit_indices_equal(node->access.rank, at, node->access.at);
}

frit_node_t *frit_graph_reshape(frit_graph_t *graph, frit_node_t *source, frit_shape_t shape) {
  if (frit_shape_equals(source->shape, shape)) return source;
  if (is_reshape(graph, source)) source = source->operands[0];
  frit_index_t at[FRIT_GRAPH_MAX_RANK];
  find_reshaped(graph, source->shape, shape, at);
  return view_at(graph, source, shape, at);
}

frit_node_t *frit_graph_transpose(frit_graph_t *graph, frit_node_t *source, const int *order) {
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], at[FRIT_GRAPH_MAX_RANK];
  if (!source->shape.rank) return source;
  for (int i = 0; i < source->shape.rank; i++) {
    dims[i] = source->shape.dims[order[i]];
    at[order[i]] = frit_index_variable(graph, i, dims[i]);
  }
  return view_at(graph, source, (frit_shape_t){source->shape.rank, dims}, at);
}

frit_node_t *frit_graph_broadcast(frit_graph_t *graph, frit_node_t *source, frit_shape_t shape,
                                  const int *axes) {
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, source->shape.rank);
  for (int i = 0; i < source->shape.rank; i++) {
    int axis = axes ? axes[i] : i;
    at[i] = frit_index_equals(source->shape.dims[i], 1)
                ? frit_index_constant(graph, 0)
                : frit_index_variable(graph, axis, shape.dims[axis]);
  }
  return view_at(graph, source, shape, at);
}

frit_node_t *frit_graph_slice(frit_graph_t *graph, frit_node_t *source, int axis,
                              frit_index_t start, frit_index_t size) {
  frit_shape_t shape = frit_shape_resize(graph, source->shape, axis, size);
  frit_index_t *at = frit_shape_variables(graph, shape);
  at[axis] = frit_index_add(graph, at[axis], start);
  return view_at(graph, source, shape, at);
}

// Joins

frit_node_t *frit_graph_join(frit_graph_t *graph, int count, frit_node_t *const *pieces, int axis) {
  FRIT_ASSERT(graph->job, count > 0 && axis >= 0 && axis < pieces[0]->shape.rank);
  frit_index_t *starts = FRIT_NEW(graph->job, frit_index_t, count);
  frit_node_t model = {.kind = FRIT_NODE_JOIN,
                       .dtype = pieces[0]->dtype,
                       .varies = UINT64_C(1) << axis,
                       .operands = FRIT_NEW(graph->job, frit_node_t *, count),
                       .axis = axis,
                       .starts = starts};
  frit_index_t size = frit_index_constant(graph, 0);
  for (int i = 0; i < count; i++) {
    frit_index_t length = pieces[i]->shape.dims[axis];
    if (graph->simplifies && frit_index_equals(length, 0)) continue;
    starts[model.operand_count] = size;
    model.operands[model.operand_count++] = pieces[i];
    model.varies |= pieces[i]->varies;
    size = frit_index_add(graph, size, length);
  }
  if (graph->simplifies && model.operand_count < 2)
    return model.operand_count ? model.operands[0] : pieces[0];
  model.shape = frit_shape_resize(graph, pieces[0]->shape, axis, size);
  frit_node_t *folded = graph->simplifies ? frit_node_fold(graph, &model) : NULL;
  return folded ? folded : frit_node_intern(graph, &model);
}
