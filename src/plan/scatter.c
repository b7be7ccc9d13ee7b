// Builds the stages that update a buffer in place.
//
// Tiles may split a scatter only where no two updates can meet. One with no such axis of any use is
// given one: chunks of its updates go to private copies, or each tile takes a range of the places.
#include "plan/gpu.h"

enum {
  MIN_SHARED_UPDATES = 1 << 15,  // below this, one thread is done as soon as several
  MAX_PARTS = 16,
  MAX_PARTS_ON_GPU = 4096,
  MAX_COPIED_PLACES = 1 << 18,
  UPDATES_PER_COPIED_PLACE = 3,
  // Threads that write within so many bytes of each other slow each other down.
  PRIVATE_BYTES = 1024,
  MIN_FILTERED_ROW = 16,  // elements for each test of whether a place is a tile's own
};

// Whether the updates read what this scatter, or an earlier one, would rather overwrite.
static bool reads_old_contents(frit_planner_t *planner, const frit_stage_t *stage,
                               const frit_node_t *node) {
  for (int i = 0; i < node->result_count; i++) {
    frit_buffer_t *source =
        frit_stage_copied(planner->plan, frit_draft_map(planner, node->operands[i]).stage);
    if (source) source->is_copied = true;
  }
  FRIT_EACH_READ(read, stage) {
    const frit_buffer_t *buffer = read->buffer;
    if (buffer->is_copied && buffer->home != FRIT_HOME_CONSTANT) return true;
  }
  return false;
}

// The axes that tiles can split without writing next to one another.
static uint64_t roomy_axes(const frit_stage_t *stage, frit_shape_t shape) {
  uint64_t axes = 0;
  for (int i = 0; i < shape.rank; i++) {
    uint64_t axis = stage->target.at[i]->variables;
    if (axis & (axis - 1) || !(axis & stage->parallel)) continue;
    double span = frit_plan_elements(stage->domain, axis) *
                  frit_plan_elements(shape, FRIT_ALL_AXES << i << 1);
    if (span * (double)frit_dtype_size(stage->formulas[0]->dtype) >= 2 * PRIVATE_BYTES)
      axes |= axis;
  }
  return axes;
}

static bool lacks_tiles(const frit_planner_t *planner, const frit_stage_t *stage,
                        frit_shape_t shape) {
  return planner->optimizes && (frit_plan_is_for_gpu(planner->plan) || !roomy_axes(stage, shape)) &&
         stage->parallel != FRIT_AXES(stage->domain.rank) &&
         frit_plan_size(stage->domain) >= MIN_SHARED_UPDATES &&
         FRIT_MAX(stage->domain.rank, shape.rank) + 3 < FRIT_GRAPH_MAX_RANK;
}

// Adds a first axis, along which each position keeps the updates for one range of the first
// dimension.
static bool split_by_place(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t shape) {
  frit_graph_t *graph = planner->graph;
  int parts = FRIT_MIN(planner->plan->processor->cores, MAX_PARTS), rank = stage->domain.rank;
  uint64_t ordered = frit_stage_serial_axes(stage);
  if (parts < 2 || !shape.rank || ordered & (ordered + 1) || !stage->target.at[0]->has_data ||
      stage->target.at[0]->variables & ~ordered ||
      frit_plan_elements(stage->domain, stage->parallel) < MIN_FILTERED_ROW)
    return false;
  frit_index_t dims[FRIT_GRAPH_MAX_RANK] = {frit_index_constant(graph, parts)};
  for (int axis = 0; axis < rank; axis++) dims[axis + 1] = stage->domain.dims[axis];
  frit_shape_t domain = frit_shape(graph, rank + 1, dims);
  frit_index_t *variables = frit_shape_variables(graph, domain);
  frit_stage_substitute(planner, stage, domain, variables + 1);
  frit_index_t length = frit_index_div_up(graph, shape.dims[0], dims[0]);
  frit_index_t offset =
      frit_index_sub(graph, stage->target.at[0], frit_index_mul(graph, variables[0], length));
  frit_index_t *guards = FRIT_NEW(planner->job, frit_index_t, stage->target.guard_count + 2);
  for (int i = 0; i < stage->target.guard_count; i++) guards[i] = stage->target.guards[i];
  guards[stage->target.guard_count++] = offset;
  guards[stage->target.guard_count++] = frit_guard_below(graph, offset, length);
  stage->target.guards = guards;
  stage->kept_rank++;
  stage->ordered_axis = __builtin_popcountll(ordered);
  stage->parallel = stage->parallel << 1 | 1;
  return stage->is_filtered = true;
}

// Updates `buffers` in place, and replaces each by its later version.
static void scatter_into(frit_planner_t *planner, frit_draft_t *draft, frit_shape_t shape,
                         frit_buffer_t **buffers) {
  frit_stage_t *stage = draft->stage;
  frit_block_t *block = buffers[0]->block;
  stage->updated = FRIT_COPY(planner->job, frit_buffer_t *, buffers, stage->count);
  stage->outputs = FRIT_NEW(planner->job, frit_buffer_t *, stage->count);
  for (int i = 0; i < stage->count; i++)
    stage->outputs[i] = frit_buffer_version(planner, buffers[i], shape);
  uint64_t all = FRIT_AXES(stage->domain.rank);
  if (stage->is_atomic || stage->is_grouped) stage->parallel = all;
  bool is_shared_out = stage->parallel == all || frit_plan_is_for_gpu(planner->plan);
  uint64_t roomy = is_shared_out ? stage->parallel : roomy_axes(stage, shape);
  if (!is_shared_out && lacks_tiles(planner, stage, shape) && split_by_place(planner, stage, shape))
    roomy = 1;
  frit_layout_choose(planner, draft, false);
  stage->parallel = roomy;
  if (stage->is_filtered) stage->cycles /= (double)stage->domain.dims[0]->number;
  frit_draft_finish(planner, draft, block);
  for (int i = 0; i < stage->count; i++) {
    frit_buffer_use(planner, buffers[i], stage->step);
    buffers[i] = stage->outputs[i];
  }
}

// With the `shape` of what is updated, the stage is made ready for a GPU's threads.
static frit_draft_t draft_scatter(frit_planner_t *planner, const frit_node_t *node,
                                  frit_access_t target, frit_node_t *const *updates,
                                  const frit_shape_t *shape) {
  frit_stage_t stage = {.kind = FRIT_STAGE_SCATTER,
                        .domain = target.domain,
                        .kept_rank = target.domain.rank,
                        .target = target};
  if (shape && frit_plan_is_for_gpu(planner->plan))
    updates = frit_gpu_spread_scatter(planner, node, *shape, &stage, updates);
  return frit_plan_draft(planner, stage, node, FRIT_MAX(1, node->result_count) + stage.is_grouped,
                         updates);
}

// Work in place is never hoisted, since each version of the buffer would have to be.
static frit_block_t *block_for_mutation(frit_planner_t *planner, const frit_node_t *node) {
  return node->region ? frit_block_of(planner, node) : planner->plan->call;
}

// Scatters chunks of the updates to copies that start from the identity, and reduces those. The
// number of chunks depends on the shapes alone.
static bool scatter_in_chunks(frit_planner_t *planner, frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  frit_shape_t shape = node->shape, domain = node->access.domain;
  frit_op_t op;
  if (!node->region_count || !frit_region_is_op(node->regions[0], &op)) return false;
  int axis = __builtin_ctzll(~frit_independent_axes(graph, node->access)),
      parts = frit_plan_is_for_gpu(planner->plan) ? MAX_PARTS_ON_GPU : MAX_PARTS;
  double updates_per_place = frit_plan_size(domain) / frit_plan_size(shape);
  // A narrow float would round differently enough to show.
  bool rounds_coarsely =
      frit_dtype_is_float(node->results[0]->dtype) && frit_dtype_size(node->results[0]->dtype) < 4;
  while (parts > 1 && (parts * UPDATES_PER_COPIED_PLACE > updates_per_place ||
                       parts > frit_plan_extent(domain.dims[axis]) ||
                       (parts > 2 && parts * frit_plan_size(shape) > MAX_COPIED_PLACES)))
    parts /= 2;
  if (parts < 2 || rounds_coarsely || !frit_index_is_constant(domain.dims[axis]) ||
      frit_plan_size(shape) > MAX_COPIED_PLACES)
    return false;

  frit_access_t chunks = frit_access_in_chunks(
      graph, domain, axis,
      frit_index_div_up(graph, domain.dims[axis], frit_index_constant(graph, parts)));
  frit_access_t target = frit_access_compose(graph, node->access, chunks);
  // Each copy is a row, with room between it and the next.
  frit_dtype_t dtype = node->results[0]->dtype;
  frit_index_t dims[] = {chunks.domain.dims[axis],
                         frit_index_affine(graph, frit_shape_elements(graph, shape), 1,
                                           PRIVATE_BYTES / (int64_t)frit_dtype_size(dtype))};
  frit_index_t at[] = {frit_index_variable(graph, axis, dims[0]),
                       frit_shape_flatten(graph, shape, target.at)};
  target.rank = 2;
  target.at = at;
  frit_shape_t copies = frit_shape(graph, 2, dims);
  uint64_t identity = frit_op_identity(op, dtype);
  frit_node_t *updates = frit_view_padded(graph, node->operands[1], chunks, identity);
  frit_draft_t draft = draft_scatter(planner, node, target, &updates, &copies);
  frit_buffer_t *buffer = frit_store_mutable(
      planner, frit_graph_splat(graph, dtype, copies, identity), block_for_mutation(planner, node));
  scatter_into(planner, &draft, copies, &buffer);

  frit_index_t all[FRIT_GRAPH_MAX_RANK];
  for (int i = 0; i <= shape.rank; i++) all[i] = i < shape.rank ? shape.dims[i] : dims[0];
  frit_shape_t summed = {shape.rank + 1, all};
  frit_index_t *variables = frit_shape_variables(graph, summed);
  at[0] = variables[shape.rank];
  at[1] = frit_shape_flatten(graph, shape, variables);
  frit_node_t *terms = frit_graph_view(graph, buffer->leaf, (frit_access_t){summed, 2, at}, NULL);
  frit_node_t *total = frit_graph_reduce(graph, 1, &terms, node->operands, 1,
                                         frit_region_combiner(graph, op, dtype))[0];
  frit_plan_reduce(planner, total->operands[0]);
  frit_facts(planner, node->results[0])->same = total;
  return true;
}

void frit_plan_scatter(frit_planner_t *planner, frit_node_t *node) {
  int count = node->result_count;
  frit_draft_t draft = draft_scatter(planner, node, node->access, node->operands + count, NULL);
  if (lacks_tiles(planner, draft.stage, node->shape) && scatter_in_chunks(planner, node)) return;
  // With the updates stored first, nothing needs the old contents, and no copy is made.
  bool stores = reads_old_contents(planner, draft.stage, node);
  for (int j = count; stores && j < node->operand_count; j++)
    frit_store(planner, node->operands[j], node->operands[j]);
  if (stores || frit_plan_is_for_gpu(planner->plan))
    draft = draft_scatter(planner, node, node->access, node->operands + count, &node->shape);
  frit_buffer_t **buffers = FRIT_NEW(planner->job, frit_buffer_t *, count);
  for (int i = 0; i < count; i++)
    buffers[i] = frit_store_mutable(planner, node->operands[i], block_for_mutation(planner, node));
  scatter_into(planner, &draft, node->shape, buffers);
  for (int i = 0; i < count; i++) frit_facts(planner, node->results[i])->same = buffers[i]->leaf;
}

// A join of many pieces writes each into its place.
void frit_plan_join(frit_planner_t *planner, frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  frit_buffer_t *buffer =
      frit_buffer_create(planner, block_for_mutation(planner, node), node->dtype, node->shape);
  frit_index_t start = frit_index_constant(graph, 0);
  for (int i = 0; i < node->operand_count; i++) {
    frit_shape_t shape = node->operands[i]->shape;
    frit_index_t *at = frit_shape_variables(graph, shape);
    at[node->axis] = frit_index_add(graph, at[node->axis], start);
    start = frit_index_add(graph, start, shape.dims[node->axis]);
    frit_draft_t draft = draft_scatter(planner, node, (frit_access_t){shape, shape.rank, at},
                                       &node->operands[i], NULL);
    scatter_into(planner, &draft, node->shape, &buffer);
  }
  frit_facts(planner, node)->same = buffer->leaf;
}
