// Nodes as objects: hash-consing, the region that each belongs to, and the leaves.
#include <string.h>

#include "graph/algebra.h"
#include "graph/build.h"

enum { MAX_NODES = 1500000 };

frit_graph_t *frit_graph_create(frit_job_t *job, bool simplifies) {
  frit_graph_t *graph = FRIT_NEW(job, frit_graph_t, 1);
  *graph = (frit_graph_t){.job = job, .simplifies = simplifies};
  graph->root = frit_region_create(graph, NULL);
  return graph;
}

// Operands

static void add_data(frit_graph_t *graph, frit_nodes_t *operands, frit_index_t a, uint64_t walk) {
  frit_index_note_t *note = frit_index_note(graph, a);
  if (!a->has_data || note->rewrite == walk) return;
  note->rewrite = walk;
  if (a->data) FRIT_PUSH(graph->job, *operands, a->data);
  for (int i = 0; i < a->operand_count; i++) add_data(graph, operands, a->operands[i], walk);
}

static bool has_combiner(const frit_node_t *node) {
  return node->region_count && node->kind != FRIT_NODE_WHILE && node->kind != FRIT_NODE_CASE;
}

static void complete_operands(frit_graph_t *graph, frit_node_t *node) {
  frit_nodes_t operands = {
      FRIT_COPY(graph->job, frit_node_t *, node->operands, node->operand_count),
      node->operand_count, node->operand_count};
  uint64_t walk = ++graph->rewrites;
  const frit_access_t *access = &node->access;
  for (int i = 0; i < access->rank; i++) add_data(graph, &operands, access->at[i], walk);
  for (int i = 0; i < access->guard_count; i++) add_data(graph, &operands, access->guards[i], walk);
  for (int i = 0; has_combiner(node) && i < node->regions[0]->captures.count; i++)
    FRIT_PUSH(graph->job, operands, node->regions[0]->captures.items[i]);
  node->operands = operands.items;
  node->operand_count = operands.count;
}

// Regions

static frit_region_t *deeper(frit_region_t *a, frit_region_t *b) {
  return !a || (b && b->depth > a->depth) ? b : a;
}

static bool any_symbol(int count, const frit_index_t *indices) {
  for (int i = 0; i < count; i++)
    if (indices[i]->has_symbol) return true;
  return false;
}

static frit_region_t *find_region(frit_graph_t *graph, const frit_node_t *node) {
  frit_region_t *region = node->region;
  const frit_access_t *access = &node->access;
  if (any_symbol(node->shape.rank, node->shape.dims) || any_symbol(access->rank, access->at) ||
      any_symbol(access->guard_count, access->guards))
    region = deeper(region, graph->root);
  for (int i = 0; i < node->operand_count; i++) region = deeper(region, node->operands[i]->region);
  return region;
}

// Hash-consing

static const frit_index_t *copy_indices(frit_job_t *job, const frit_index_t *items, int count) {
  return count ? FRIT_COPY(job, frit_index_t, items, count) : NULL;
}

static frit_node_t *create(frit_graph_t *graph, const frit_node_t *model) {
  frit_job_t *job = graph->job;
  if (graph->nodes.count == MAX_NODES)
    frit_fail(job, FRIT_UNSUPPORTED, "the ops expand to more nodes than the limit of %d",
              MAX_NODES);
  frit_node_t *node = FRIT_COPY(job, frit_node_t, model, 1);
  node->id = graph->nodes.count;
  node->location = job->place;
  node->shape = frit_shape(graph, node->shape.rank, node->shape.dims);
  node->varies &= frit_shape_long_axes(node->shape);
  frit_access_t *access = &node->access;
  access->domain = frit_shape_equals(access->domain, node->shape)
                       ? node->shape
                       : frit_shape(graph, access->domain.rank, access->domain.dims);
  access->at = copy_indices(job, access->at, access->rank);
  access->guards = copy_indices(job, access->guards, access->guard_count);
  if (node->region_count)
    node->regions = FRIT_COPY(job, frit_region_t *, node->regions, node->region_count);
  complete_operands(graph, node);
  node->region = find_region(graph, node);
  FRIT_PUSH(job, graph->nodes, node);
  return node;
}

static int *put_indices(int *key, int count, const frit_index_t *indices) {
  *key++ = count;
  for (int i = 0; i < count; i++) *key++ = indices[i]->id;
  return key;
}

static int *put_bytes(int *key, const void *bytes, size_t length) {
  size_t words = (length + sizeof(int) - 1) / sizeof(int);
  key[words - 1] = 0;
  memcpy(key, bytes, length);
  return key + words;
}

frit_node_t *frit_node_intern(frit_graph_t *graph, const frit_node_t *model) {
  if (model->kind == FRIT_NODE_PARAMETER || model->kind == FRIT_NODE_WHILE ||
      model->kind == FRIT_NODE_CASE || model->kind == FRIT_NODE_EFFECT)
    return create(graph, model);

  // A small constant is known by its elements, and a large one by their address.
  const void *content = &model->elements;
  size_t content_bytes = sizeof model->elements;
  int64_t count = model->elements ? frit_shape_count(model->shape) : 0;
  if (count > 0 && count <= FRIT_MAX_FOLDED) {
    content = model->elements;
    content_bytes = (size_t)count * frit_dtype_size(model->dtype);
  }

  const frit_access_t *access = &model->access;
  int local[256];
  int room = 24 + model->shape.rank + access->domain.rank + access->rank + access->guard_count +
             model->operand_count + (int)(content_bytes / sizeof(int));
  int *key = room <= FRIT_COUNT_OF(local) ? local : FRIT_NEW(graph->job, int, room), *end = key;
  *end++ =
      (int)model->kind | (int)model->dtype << 8 | (int)model->op << 16 | !model->elements << 24;
  *end++ = model->axis;
  *end++ = model->region_count ? model->regions[0]->form->id : -1;
  end = put_bytes(end, &model->number, sizeof model->number);
  end = put_indices(end, model->shape.rank, model->shape.dims);
  end = put_indices(end, access->domain.rank, access->domain.dims);
  end = put_indices(end, access->rank, access->at);
  end = put_indices(end, access->guard_count, access->guards);
  for (int i = 0; i < model->operand_count; i++) *end++ = model->operands[i]->id;
  if (model->kind == FRIT_NODE_CONSTANT)
    end = model->elements ? put_bytes(end, content, content_bytes)
                          : put_bytes(end, &model->scalar, sizeof model->scalar);

  void **place = frit_table_place(graph->job, &graph->node_table, key, (end - key) * sizeof *key);
  if (!*place) *place = create(graph, model);
  return *place;
}

// Leaves

frit_node_t *frit_graph_leaf(frit_graph_t *graph, frit_node_kind_t kind, int number,
                             frit_dtype_t dtype, frit_shape_t shape) {
  return frit_node_intern(graph,
                          &(frit_node_t){.kind = kind,
                                         .dtype = dtype,
                                         .shape = shape,
                                         .varies = UINT64_MAX,
                                         .region = kind == FRIT_NODE_WEIGHT ? NULL : graph->root,
                                         .number = number});
}

frit_node_t *frit_graph_splat(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                              uint64_t scalar) {
  return frit_node_intern(
      graph,
      &(frit_node_t){.kind = FRIT_NODE_CONSTANT, .dtype = dtype, .shape = shape, .scalar = scalar});
}

frit_node_t *frit_graph_constant(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                                 const void *elements) {
  int64_t count = frit_shape_count(shape);
  FRIT_ASSERT(graph->job, count >= 0);
  if (!count) return frit_graph_splat(graph, dtype, shape, 0);
  size_t size = frit_dtype_size(dtype);
  if (count == 1 || (graph->simplifies &&
                     !memcmp(elements, (const char *)elements + size, (size_t)(count - 1) * size)))
    return frit_graph_splat(graph, dtype, shape, frit_scalar_load(dtype, elements, 0));
  return frit_node_intern(graph, &(frit_node_t){.kind = FRIT_NODE_CONSTANT,
                                                .dtype = dtype,
                                                .shape = shape,
                                                .varies = UINT64_MAX,
                                                .elements = elements});
}

frit_node_t *frit_graph_index(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                              frit_index_t index) {
  if (frit_index_is_constant(index))
    return frit_graph_splat(graph, dtype, shape, frit_scalar_from_int(dtype, index->number));
  return frit_node_intern(graph, &(frit_node_t){.kind = FRIT_NODE_INDEX,
                                                .dtype = dtype,
                                                .shape = shape,
                                                .varies = index->variables,
                                                .access = {shape, 1, &index}});
}

frit_node_t *frit_graph_barrier(frit_graph_t *graph, frit_node_t *a) {
  return frit_node_intern(graph, &(frit_node_t){.kind = FRIT_NODE_BARRIER,
                                                .dtype = a->dtype,
                                                .shape = a->shape,
                                                .varies = UINT64_MAX,
                                                .region = graph->root,
                                                .operand_count = 1,
                                                .operands = &a});
}
