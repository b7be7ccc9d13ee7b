// Moves the intermediates of a dispatch into scratch, where only one tile's part of each exists.
#include "plan/gpu.h"
#include "plan/memory.h"

// Keeps only the axes of the grid that have several tiles.
static void trim_grid(frit_dispatch_t *dispatch) {
  int rank = 0;
  for (int g = 0; g < dispatch->rank; g++)
    if (dispatch->grid[g].tile < dispatch->grid[g].units->high)
      dispatch->grid[rank++] = dispatch->grid[g];
  dispatch->rank = rank;
}

static frit_shape_t tile_shape(frit_graph_t *graph, const frit_dispatch_t *dispatch, int place,
                               frit_shape_t shape) {
  frit_index_t *dims = FRIT_COPY(graph->job, frit_index_t, shape.dims, shape.rank);
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis >= 0)
      dims[share.axis] = frit_index_constant(graph, dispatch->grid[g].tile * share.scale);
  }
  return (frit_shape_t){shape.rank, dims};
}

// Their lifetimes count stages. One that nothing reads, or that stays in a GPU's registers, has
// none.
static frit_lifetimes_t find_intermediates(frit_graph_t *graph, const frit_dispatch_t *dispatch) {
  frit_lifetimes_t lifetimes = {0};
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    for (int i = 0; i < stage->count && !stage->is_unrolled; i++) {
      frit_buffer_t *buffer = stage->outputs[i];
      if (!frit_dispatch_contains(dispatch, buffer)) continue;
      buffer->home = FRIT_HOME_NOWHERE;
      if (!buffer->users.count || dispatch->stages[0]->height) continue;
      buffer->home = FRIT_HOME_SCRATCH;
      buffer->held = tile_shape(graph, dispatch, s, buffer->shape);
      FRIT_PUSH(
          graph->job, lifetimes,
          frit_buffer_lifetime(graph, buffer, s, frit_dispatch_last_reader(dispatch, s, buffer)));
    }
  }
  return lifetimes;
}

// An output may take the place of what it is made from, but a stage's working space may not.
static bool gives_way(const frit_plan_t *plan, const frit_dispatch_t *dispatch,
                      frit_lifetime_t lifetime) {
  const frit_stage_t *reader = dispatch->stages[lifetime.last];
  bool is_free = lifetime.last > lifetime.first && !reader->work_bytes &&
                 frit_dispatch_tiles_alike(dispatch, lifetime.first, lifetime.last);
  for (int i = 0; is_free && i < reader->count; i++)
    if (reader->outputs[i]->home == FRIT_HOME_SCRATCH)
      is_free = frit_stage_may_overwrite(plan, reader, i, lifetime.buffer);
  return is_free;
}

static frit_index_t pack_for_cpu(const frit_plan_t *plan, const frit_dispatch_t *dispatch,
                                 frit_lifetimes_t lifetimes) {
  for (int i = 0; i < lifetimes.count; i++)
    lifetimes.items[i].last -= gives_way(plan, dispatch, lifetimes.items[i]);
  for (int s = 0; s < dispatch->stage_count; s++) {
    frit_stage_t *stage = dispatch->stages[s];
    if (stage->work_bytes)
      FRIT_PUSH(plan->graph->job, lifetimes,
                (frit_lifetime_t){stage->work_bytes, &stage->work_offset, s, s});
  }
  return frit_pack_arena(plan->graph, lifetimes);
}

// Shared memory has an arena for each size of element. Returns the bytes of all.
static int64_t pack_shared(frit_graph_t *graph, frit_lifetimes_t lifetimes) {
  int64_t total = 0;
  for (size_t size = 1; size <= sizeof(uint64_t); size *= 2) {
    frit_lifetimes_t alike = {0};
    for (int i = 0; i < lifetimes.count; i++)
      if (frit_dtype_size(lifetimes.items[i].buffer->dtype) == size)
        FRIT_PUSH(graph->job, alike, lifetimes.items[i]);
    frit_index_t bytes = frit_pack_arena(graph, alike);
    total += frit_index_is_constant(bytes) ? FRIT_MIN(bytes->number, INT32_MAX) : INT32_MAX;
  }
  return total;
}

// Buffers go back to the workspace, the largest first, until the rest fit shared memory.
static frit_index_t pack_for_gpu(const frit_plan_t *plan, const frit_dispatch_t *dispatch,
                                 frit_lifetimes_t lifetimes) {
  while (lifetimes.count &&
         pack_shared(plan->graph, lifetimes) > frit_gpu_shared_room(plan, dispatch)) {
    frit_lifetime_t *largest = lifetimes.items;
    for (int i = 1; i < lifetimes.count; i++)
      if (lifetimes.items[i].bytes->high > largest->bytes->high) largest = &lifetimes.items[i];
    largest->buffer->home = FRIT_HOME_WORKSPACE;
    largest->buffer->held = largest->buffer->shape;
    *largest = lifetimes.items[--lifetimes.count];
  }
  return frit_index_constant(plan->graph, 0);
}

void frit_assign_scratch(const frit_plan_t *plan, frit_dispatch_t *dispatch) {
  trim_grid(dispatch);
  dispatch->scratch_bytes = (frit_plan_is_for_gpu(plan) ? pack_for_gpu : pack_for_cpu)(
      plan, dispatch, find_intermediates(plan->graph, dispatch));
}
