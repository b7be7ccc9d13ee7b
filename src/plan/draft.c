// Rearranges the axes of a stage, and then gives it its buffers and its place in a block.
#include <string.h>

#include "plan/gpu.h"

enum {
  // The most instructions for which a stage is unrolled. In a loop that saves a launch each turn.
  UNROLL_LIMIT = 24,
  UNROLL_LIMIT_IN_LOOP = 1024,
  FREE_HOIST_BYTES = 1 << 20,  // up to this size a hoisted tensor may outgrow its sources
};

static bool is_ordered(const frit_stage_t *stage) {
  return stage->kind == FRIT_STAGE_SCAN || stage->kind == FRIT_STAGE_SORT ||
         frit_stage_is_stack(stage);
}

frit_draft_t frit_draft_begin(frit_planner_t *planner, frit_stage_t stage,
                              frit_node_t *const *nodes) {
  frit_draft_t draft = {FRIT_COPY(planner->job, frit_stage_t, &stage, 1), stage.domain};
  draft.stage->formulas = FRIT_COPY(planner->job, frit_node_t *, nodes, stage.formula_count);
  draft.stage->location = planner->job->place;
  draft.stage->lane_axis = draft.stage->transposed_axis = -1;
  draft.stage->lanes = 1;

  int order[FRIT_GRAPH_MAX_RANK], rank = 0;
  for (int axis = 0; axis < stage.domain.rank; axis++) {
    frit_index_t size = stage.domain.dims[axis];
    draft.position[axis] = frit_index_variable(planner->graph, axis, size);
    if (!frit_index_equals(size, 1) || (is_ordered(&stage) && axis == stage.ordered_axis))
      order[rank++] = axis;
  }
  frit_draft_permute(planner, &draft, rank, order);
  return draft;
}

frit_draft_t frit_plan_draft(frit_planner_t *planner, frit_stage_t stage, const frit_node_t *node,
                             int count, frit_node_t *const *nodes) {
  frit_node_t **all = FRIT_NEW(planner->job, frit_node_t *, count + node->operand_count);
  stage.count = FRIT_MAX(1, node->result_count);
  stage.body = node->region_count ? node->regions[0] : NULL;
  stage.captured = FRIT_NEW(planner->job, frit_node_t *, node->operand_count);
  for (int i = 0; i < count; i++) all[i] = nodes[i];
  for (int i = (node->kind == FRIT_NODE_SORT ? 1 : 2) * stage.count;
       stage.body && i < node->operand_count; i++) {
    if (node->operands[i]->shape.rank) continue;
    all[count + stage.captured_count] = stage.captured[stage.captured_count] = node->operands[i];
    stage.captured_count++;
  }
  stage.formula_count = count + stage.captured_count;
  return frit_draft_begin(planner, stage, all);
}

frit_draft_t frit_draft_map(frit_planner_t *planner, frit_node_t *node) {
  frit_stage_t stage = {.kind = FRIT_STAGE_MAP,
                        .domain = node->shape,
                        .kept_rank = node->shape.rank,
                        .count = 1,
                        .formula_count = 1};
  return frit_draft_begin(planner, stage, &node);
}

frit_draft_t frit_draft_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                    int kept_rank) {
  frit_stage_t stage = {.kind = FRIT_STAGE_CONTRACT,
                        .domain = a->shape,
                        .kept_rank = kept_rank,
                        .count = 1,
                        .formula_count = 2};
  return frit_draft_begin(planner, stage, (frit_node_t *[]){a, b});
}

static void substitute(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t domain,
                       const frit_index_t *at) {
  frit_stage_substitute(planner, stage, domain, at);

  stage->parallel = stage->kind == FRIT_STAGE_SCATTER
                        ? frit_independent_axes(planner->graph, stage->target)
                        : FRIT_AXES(stage->kept_rank);
  if (is_ordered(stage)) stage->parallel &= ~FRIT_AXIS(stage->ordered_axis);
}

void frit_draft_permute(frit_planner_t *planner, frit_draft_t *draft, int rank, const int *order) {
  frit_stage_t *stage = draft->stage;
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], at[FRIT_GRAPH_MAX_RANK], position[FRIT_GRAPH_MAX_RANK];
  int kept_rank = 0, ordered_axis = stage->ordered_axis;
  for (int axis = 0; axis < stage->domain.rank; axis++)
    at[axis] = frit_index_constant(planner->graph, 0);
  for (int axis = 0; axis < rank; axis++) {
    dims[axis] = stage->domain.dims[order[axis]];
    at[order[axis]] = frit_index_variable(planner->graph, axis, dims[axis]);
    position[axis] = draft->position[order[axis]];
    kept_rank += order[axis] < stage->kept_rank;
    if (order[axis] == ordered_axis) stage->ordered_axis = axis;
  }
  memcpy(draft->position, position, (size_t)rank * sizeof(frit_index_t));
  stage->kept_rank = kept_rank;
  substitute(planner, stage, frit_shape(planner->graph, rank, dims), at);
}

void frit_draft_order(frit_planner_t *planner, frit_draft_t *draft,
                      const uint64_t sets[FRIT_ORDER_SETS]) {
  int order[FRIT_GRAPH_MAX_RANK], rank = 0;
  uint64_t left = FRIT_AXES(draft->stage->domain.rank);
  for (int i = 0; i < FRIT_ORDER_SETS; left &= ~sets[i++])
    for (uint64_t axes = left & sets[i]; axes; axes &= axes - 1)
      order[rank++] = __builtin_ctzll(axes);
  frit_draft_permute(planner, draft, rank, order);
}

// Replaces `count` items of a list, from `first`, by `new_count` others.
static void splice(frit_index_t *items, int length, int first, int count, const frit_index_t *with,
                   int new_count) {
  memmove(items + first + new_count, items + first + count,
          (size_t)(length - first - count) * sizeof(frit_index_t));
  for (int i = 0; i < new_count; i++) items[first + i] = with[i];
}

void frit_draft_reshape(frit_planner_t *planner, frit_draft_t *draft, int first, int count,
                        frit_shape_t with) {
  frit_graph_t *graph = planner->graph;
  frit_stage_t *stage = draft->stage;
  int old_rank = stage->domain.rank, rank = old_rank - count + with.rank;
  FRIT_ASSERT(planner->job, rank <= FRIT_GRAPH_MAX_RANK);
  frit_shape_t old = {count, stage->domain.dims + first};
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], at[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < old_rank; axis++) dims[axis] = stage->domain.dims[axis];
  splice(dims, old_rank, first, count, with.dims, with.rank);
  for (int axis = 0; axis < rank; axis++) at[axis] = frit_index_variable(graph, axis, dims[axis]);
  splice(at, rank, first, with.rank,
         frit_shape_unflatten(graph, old, frit_shape_flatten(graph, with, at + first)), count);
  frit_index_t position = frit_shape_flatten(graph, old, draft->position + first);
  splice(draft->position, old_rank, first, count, frit_shape_unflatten(graph, with, position),
         with.rank);
  if (first < stage->kept_rank) stage->kept_rank += with.rank - count;
  if (first < stage->ordered_axis) stage->ordered_axis += with.rank - count;
  substitute(planner, stage, frit_shape(graph, rank, dims), at);
}

void frit_draft_flatten(frit_planner_t *planner, frit_draft_t *draft, int first, int count) {
  frit_shape_t run = {count, draft->stage->domain.dims + first};
  frit_index_t size = frit_shape_elements(planner->graph, run);
  if (count > 1) frit_draft_reshape(planner, draft, first, count, (frit_shape_t){1, &size});
}

static double bytes_of(frit_shape_t shape, frit_dtype_t dtype) {
  return frit_plan_size(shape) * (double)frit_dtype_size(dtype);
}

bool frit_may_hoist(const frit_planner_t *planner, const frit_stage_t *stage, double bytes) {
  double read_bytes = 0;
  FRIT_EACH_READ(read, stage) read_bytes += bytes_of(read->buffer->shape, read->buffer->dtype);
  // Twice, for widened types and padded panels.
  return planner->optimizes && bytes <= 2 * read_bytes + FREE_HOIST_BYTES;
}

static bool unrolls(const frit_planner_t *planner, const frit_stage_t *stage,
                    const frit_block_t *block) {
  if (frit_plan_is_for_gpu(planner->plan) && !block->is_resident)
    return planner->optimizes && frit_gpu_host_computes(planner->plan, stage, block);
  if (!planner->optimizes || (stage->kind != FRIT_STAGE_MAP && stage->kind != FRIT_STAGE_SCATTER) ||
      !frit_shape_is_tiny(stage->domain))
    return false;
  double points = frit_plan_size(stage->domain);
  double instructions = points * (stage->operations + stage->reads.count + 1);
  return block->repeats ? points == 1 || instructions <= UNROLL_LIMIT_IN_LOOP
                        : instructions <= UNROLL_LIMIT;
}

static bool has_symbol(int count, const frit_index_t *indices) {
  for (int i = 0; i < count; i++)
    if (indices[i]->has_symbol) return true;
  return false;
}

frit_block_t *frit_stage_block(const frit_planner_t *planner, const frit_stage_t *stage,
                               frit_block_t *block) {
  bool needs_call = has_symbol(stage->domain.rank, stage->domain.dims) ||
                    has_symbol(stage->indices.count, stage->indices.items);
  FRIT_EACH_READ(read, stage) {
    needs_call |= has_symbol(read->access.rank, read->access.at);
    if (read->buffer->block->depth > block->depth) block = read->buffer->block;
  }
  return needs_call && block == planner->plan->load ? planner->plan->call : block;
}

void frit_draft_finish(frit_planner_t *planner, frit_draft_t *draft, frit_block_t *block) {
  frit_job_t *job = planner->job;
  frit_stage_t *stage = draft->stage;
  frit_shape_t kept = {stage->kept_rank, stage->domain.dims};
  if (block == planner->plan->load &&
      !frit_may_hoist(planner, stage, bytes_of(kept, stage->formulas[0]->dtype)))
    block = planner->plan->call;
  block = frit_stage_block(planner, stage, block);

  frit_step_t *step = stage->step = FRIT_NEW(job, frit_step_t, 1);
  *step = (frit_step_t){.kind = FRIT_STEP_DISPATCH, .block = block, .origin = stage};
  step->dispatch = (frit_dispatch_t){1, 0, FRIT_COPY(job, frit_stage_t *, &stage, 1)};
  stage->is_unrolled = unrolls(planner, stage, block);
  if (!stage->outputs) {
    stage->outputs = FRIT_NEW(job, frit_buffer_t *, stage->count);
    for (int i = 0; i < stage->count; i++)
      stage->outputs[i] = frit_buffer_create(planner, block, stage->formulas[i]->dtype, kept);
  }
  for (int i = 0; i < stage->count; i++) {
    stage->outputs[i]->block = block;
    stage->outputs[i]->producer = stage;
    stage->outputs[i]->is_value = stage->is_unrolled;
    FRIT_PUSH(job, step->outputs, stage->outputs[i]);
  }
  FRIT_EACH_READ(read, stage) frit_buffer_use(planner, read->buffer, step);
  step->position = block->steps.count;
  FRIT_PUSH(job, block->steps, step);
}

frit_node_t *frit_draft_result(frit_planner_t *planner, const frit_draft_t *draft, int output,
                               int rank) {
  const frit_buffer_t *buffer = draft->stage->outputs[output];
  frit_access_t access = {{rank, draft->shape.dims}, buffer->shape.rank, draft->position};
  return frit_graph_view(planner->graph, buffer->leaf, access, NULL);
}

frit_node_t *frit_draft_finish_sums(frit_planner_t *planner, frit_draft_t *draft,
                                    frit_dtype_t dtype, int rank, frit_block_t *block) {
  frit_stage_t *stage = draft->stage;
  frit_buffer_t *sums = frit_buffer_create(planner, block, dtype,
                                           (frit_shape_t){stage->kept_rank, stage->domain.dims});
  stage->outputs = FRIT_COPY(planner->job, frit_buffer_t *, &sums, 1);
  frit_draft_finish(planner, draft, block);
  return frit_draft_result(planner, draft, 0, rank);
}
