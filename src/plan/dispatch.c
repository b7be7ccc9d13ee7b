// Facts about dispatches.
#include "plan/planner.h"

int frit_dispatch_place(const frit_dispatch_t *dispatch, const frit_stage_t *stage) {
  for (int i = 0; i < dispatch->stage_count; i++)
    if (dispatch->stages[i] == stage) return i;
  return -1;
}

bool frit_dispatch_contains(const frit_dispatch_t *dispatch, const frit_buffer_t *buffer) {
  if (buffer->is_exported || buffer->needs_memory || buffer->owner) return false;
  for (int i = 0; i < buffer->users.count; i++) {
    const frit_step_t *user = buffer->users.items[i];  // each stage began as a step of its own
    if (user->kind != FRIT_STEP_DISPATCH || frit_dispatch_place(dispatch, user->origin) < 0)
      return false;
  }
  return true;
}

int frit_dispatch_last_reader(const frit_dispatch_t *dispatch, int place,
                              const frit_buffer_t *buffer) {
  for (int s = dispatch->stage_count - 1; s > place; s--)
    FRIT_EACH_READ(read, dispatch->stages[s])
      if (read->buffer == buffer) return s;
  return place;
}

bool frit_dispatch_tiles_alike(const frit_dispatch_t *dispatch, int first, int second) {
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t a = dispatch->grid[g].shares[first], b = dispatch->grid[g].shares[second];
    if (a.axis != b.axis || a.scale != b.scale) return false;
  }
  return true;
}

bool frit_dispatch_has_symbols(const frit_dispatch_t *dispatch) {
  for (int s = 0; s < dispatch->stage_count; s++)
    for (int axis = 0; axis < dispatch->stages[s]->domain.rank; axis++)
      if (!frit_index_is_constant(dispatch->stages[s]->domain.dims[axis])) return true;
  return false;
}

frit_index_t frit_grid_tiles(frit_graph_t *graph, const frit_grid_axis_t *axis) {
  return frit_index_div_up(graph, axis->units, frit_index_constant(graph, axis->tile));
}

frit_index_t frit_dispatch_tiles(frit_graph_t *graph, const frit_dispatch_t *dispatch) {
  frit_index_t tiles = frit_index_constant(graph, 1);
  for (int g = 0; g < dispatch->rank; g++)
    tiles = frit_index_mul(graph, tiles, frit_grid_tiles(graph, &dispatch->grid[g]));
  return tiles;
}

static int64_t saturated(double count) { return (int64_t)FRIT_MIN(count, 1e18); }

static double bytes_touched(const frit_buffer_t *buffer, double elements) {
  if (buffer->home == FRIT_HOME_SCRATCH || buffer->home == FRIT_HOME_NOWHERE) return 0;
  return FRIT_MIN(elements, frit_plan_size(buffer->shape)) * (double)frit_dtype_size(buffer->dtype);
}

void frit_dispatch_count_work(const frit_dispatch_t *dispatch, int64_t *out_flops,
                              int64_t *out_bytes) {
  double flops = 0, bytes = 0;
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    double points = frit_plan_size(stage->domain);
    flops += points * (stage->kind == FRIT_STAGE_CONTRACT ? 2 : stage->operations);
    for (int i = 0; i < stage->count; i++) bytes += bytes_touched(stage->outputs[i], points);
    for (int i = 0; i < stage->reads.count; i++) {
      const frit_read_t *read = &stage->reads.items[i];
      int first = 0;
      while (stage->reads.items[first].buffer != read->buffer) first++;
      if (first == i)
        bytes += bytes_touched(read->buffer, frit_plan_elements(stage->domain, read->node->varies));
    }
  }
  bool is_known = !frit_dispatch_has_symbols(dispatch);
  *out_flops = is_known ? saturated(flops) : -1;
  *out_bytes = is_known ? saturated(bytes) : -1;
}
