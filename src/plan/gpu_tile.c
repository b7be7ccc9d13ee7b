// A GPU's cost model: estimates a dispatch's cycles as the most that its bytes, its instructions or
// its waits take, and chooses the tile that gives the fewest.
#include <math.h>

#include "plan/gpu.h"

// In cycles.
static const double LAUNCH = 4000, SPREAD = 300, TILE_ISSUE = 0.5;  // of several tiles, and each
static const double TILE_START = 30, MEMORY_WAIT = 500, SHARED_WAIT = 60;
// What one core does in a cycle, and holds at once.
static const double CORE_BYTES = 14, CORE_INSTRUCTIONS = 64, CORE_THREADS = 1024, CORE_TILES = 16;
static const double CACHED_SHARE = 0.25;  // of the cost of bytes that have been touched before
static const double RUN_BYTES = 64;       // below which a run of addresses costs no less
static const double INDEX_INSTRUCTIONS = 8, LOADS_IN_FLIGHT = 4;
enum { WARP = FRIT_GPU_WARP, LARGE_SYMBOL = 1024, MAX_TILE = 1 << 16 };

typedef struct model {
  const frit_plan_t *plan;
  const frit_dispatch_t *dispatch;
  double cores, room;
  double units[FRIT_PLAN_MAX_GRID], tile[FRIT_PLAN_MAX_GRID];
  int threads;
  double sizes[FRIT_GRAPH_MAX_RANK];  // of the tile, in the stage that is being weighed
} model_t;

int64_t frit_gpu_shared_room(const frit_plan_t *plan, const frit_dispatch_t *dispatch) {
  // There is an array for each size of element, and a resident loop's dispatches use the same ones.
  int64_t room = plan->processor->shared_bytes, work[sizeof(uint64_t) + 1] = {0};
  if (dispatch->stages[0]->step->block->is_resident) room /= 4;
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    for (int i = 0; stage->work_bytes && i < stage->count; i++) {
      int64_t *most = &work[frit_dtype_size(stage->outputs[i]->dtype)];
      room -= FRIT_MAX(0, stage->work_bytes->number - *most);
      *most = FRIT_MAX(*most, stage->work_bytes->number);
    }
  }
  return room - FRIT_PLAN_SHARED_SLACK;
}

static double extent(frit_index_t size) {
  return (double)FRIT_MAX(1, frit_index_estimate(size, LARGE_SYMBOL));
}

static void find_sizes(model_t *model, int place) {
  const frit_dispatch_t *dispatch = model->dispatch;
  frit_shape_t domain = dispatch->stages[place]->domain;
  for (int axis = 0; axis < domain.rank; axis++) model->sizes[axis] = extent(domain.dims[axis]);
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis >= 0 && model->tile[g] < model->units[g])
      model->sizes[share.axis] = model->tile[g] * (double)share.scale;
  }
}

static double points(const model_t *model, const frit_stage_t *stage, uint64_t axes) {
  double count = 1;
  for (int axis = 0; axis < stage->domain.rank; axis++)
    if (axes & FRIT_AXIS(axis)) count *= model->sizes[axis];
  return count;
}

// The bytes that a tile moves for the points along `axes`, in whole runs.
static double bytes_moved(const model_t *model, const frit_stage_t *stage,
                          const frit_buffer_t *buffer, uint64_t axes, frit_index_t address) {
  double size = (double)frit_dtype_size(buffer->dtype), run = 1;
  for (int step = 0; step < stage->domain.rank && run * size < RUN_BYTES; step++) {
    double before = run;
    for (int axis = stage->domain.rank - 1; axis >= 0 && run == before; axis--) {
      frit_index_t stride = frit_index_stride(model->plan->graph, address, axis);
      if (stride && fabs((double)frit_index_estimate(stride, LARGE_SYMBOL)) == run)
        run *= model->sizes[axis];
    }
    if (run == before) break;
  }
  return points(model, stage, axes) * FRIT_MAX(size, RUN_BYTES / run);
}

static bool is_made_by(const frit_dispatch_t *dispatch, const frit_buffer_t *buffer) {
  return buffer->producer && frit_dispatch_place(dispatch, buffer->producer) >= 0;
}

// The first read of a buffer among a dispatch's stages.
static const frit_read_t *first_read(const frit_dispatch_t *dispatch, int first,
                                     const frit_buffer_t *buffer) {
  for (int s = first;; s++)
    FRIT_EACH_READ(read, dispatch->stages[s])
      if (read->buffer == buffer) return read;
}

// The most bytes of intermediates that a tile has at once.
static double shared_bytes(model_t *model) {
  const frit_dispatch_t *dispatch = model->dispatch;
  double growth[FRIT_PLAN_MAX_STAGES + 1] = {0}, held = 0, peak = 0;
  for (int s = 0; s + 1 < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    find_sizes(model, s);
    for (int i = 0; i < stage->count; i++) {
      if (!frit_dispatch_contains(dispatch, stage->outputs[i])) continue;
      double bytes = points(model, stage, FRIT_AXES(stage->kept_rank)) *
                     (double)frit_dtype_size(stage->outputs[i]->dtype);
      growth[s] += bytes;
      growth[frit_dispatch_last_reader(dispatch, s, stage->outputs[i]) + 1] -= bytes;
    }
  }
  for (int s = 0; s < dispatch->stage_count; s++) {
    held += growth[s];
    peak = FRIT_MAX(peak, held);
  }
  return peak;
}

// How many threads a stage can keep busy, and how many points each takes at once.
static double busy_threads(const model_t *model, const frit_stage_t *stage, double *out_lanes) {
  double lanes = stage->lanes;
  if (stage->lane_axis >= 0 && model->sizes[stage->lane_axis] < lanes) lanes = 1;
  *out_lanes = stage->transposed_axis >= 0 ? lanes * lanes : lanes;
  double threads = points(model, stage, stage->parallel);
  if (stage->work_bytes)  // its threads work together
    threads *= FRIT_MAX(1, points(model, stage, ~stage->parallel) / 2);
  if (stage->kind == FRIT_STAGE_SCAN && stage->lane_axis == stage->ordered_axis)
    threads *= FRIT_MIN(WARP * lanes, model->sizes[stage->lane_axis]);
  return FRIT_MAX(1, threads / *out_lanes);
}

static double cycles(model_t *model) {
  const frit_plan_t *plan = model->plan;
  const frit_dispatch_t *dispatch = model->dispatch;
  double tiles = 1, most = 0, lanes, shared = shared_bytes(model);
  for (int g = 0; g < dispatch->rank; g++) tiles *= ceil(model->units[g] / model->tile[g]);
  for (int s = 0; s < dispatch->stage_count; s++) {
    find_sizes(model, s);
    most = FRIT_MAX(most, busy_threads(model, dispatch->stages[s], &lanes));
  }
  for (model->threads = WARP; model->threads < FRIT_MIN(most, plan->processor->threads);)
    model->threads *= 2;

  bool fits = shared <= model->room;
  double bytes = 0, instructions = 0, waits = 0;  // of one tile
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    find_sizes(model, s);
    double wait = SHARED_WAIT;
    FRIT_EACH_READ(read, stage) {
      bool is_own = is_made_by(dispatch, read->buffer);
      if (first_read(dispatch, s, read->buffer) != read ||
          (fits && is_own && frit_dispatch_contains(dispatch, read->buffer)))
        continue;
      double moved = bytes_moved(model, stage, read->buffer, read->node->varies,
                                 frit_read_address(plan, read));
      double whole = extent(frit_shape_elements(plan->graph, read->buffer->shape)) *
                     (double)frit_dtype_size(read->buffer->dtype);
      double fresh = !is_own && first_read(dispatch, 0, read->buffer) == read
                         ? FRIT_MIN(moved, whole / tiles)
                         : 0;
      bytes += fresh + CACHED_SHARE * (moved - fresh);
      wait = MEMORY_WAIT;
    }
    for (int i = 0; i < stage->count; i++)
      if (!fits || !frit_dispatch_contains(dispatch, stage->outputs[i]))
        bytes += bytes_moved(model, stage, stage->outputs[i], FRIT_AXES(stage->kept_rank),
                             frit_stage_address(plan, stage, i));
    double threads = FRIT_MIN(model->threads, busy_threads(model, stage, &lanes));
    uint64_t axes = frit_stage_is_stack(stage) ? stage->parallel : FRIT_ALL_AXES;
    double steps = ceil(points(model, stage, axes) / lanes / threads);
    double each = INDEX_INSTRUCTIONS + stage->reads.count + lanes * (stage->operations + 1);
    double combining = stage->work_bytes ? 5 * INDEX_INSTRUCTIONS : 0;
    instructions += (steps * each + combining) * ceil(threads / WARP) * WARP;
    // Loads do not move past stores, so only a reduce has those of several steps in flight.
    double in_flight = stage->kind == FRIT_STAGE_REDUCE ? LOADS_IN_FLIGHT : 1;
    waits += wait * (1 + (steps - 1) / in_flight) + 2 * steps * each + 4 * combining;
  }
  double resident = FRIT_MIN(CORE_TILES, CORE_THREADS / model->threads);
  if (fits && shared > 0) resident = FRIT_MIN(resident, ceil(2 * model->room / shared));
  double turns = ceil(tiles / model->cores);
  if (model->cores == 1) resident = 1;
  double limits[] = {FRIT_MAX(tiles / model->cores, 0.25) * bytes / CORE_BYTES,
                     turns * (TILE_START + instructions / CORE_INSTRUCTIONS),
                     ceil(turns / resident) * waits};
  double all = limits[0] + limits[1] + limits[2];
  double launch =
      model->cores == 1 ? SHARED_WAIT : LAUNCH + (tiles > 1 ? SPREAD + TILE_ISSUE * tiles : 0);
  // The last tiles leave the GPU partly idle.
  return launch + 0.25 * waits + 0.25 * all +
         0.75 * FRIT_MAX(limits[0], FRIT_MAX(limits[1], limits[2]));
}

// Starts from the least tile, and keeps doubling along the axis that then costs least.
void frit_gpu_choose_tiles(const frit_plan_t *plan, frit_dispatch_t *dispatch) {
  const frit_stage_t *first = dispatch->stages[0];
  if (first->height) {
    if (dispatch->rank > 1) dispatch->grid[dispatch->rank - 2].tile = first->height;
    // With tensor cores, a warp has 16 of attention's queries.
    dispatch->threads = first->scores && first->dot ? 2 * first->height : plan->processor->threads;
    return;
  }
  model_t model = {plan, dispatch, first->step->block->is_resident ? 1 : plan->processor->cores,
                   (double)frit_gpu_shared_room(plan, dispatch)};
  for (int g = 0; g < dispatch->rank; g++) {
    model.tile[g] = 1;
    model.units[g] = extent(dispatch->grid[g].units);
  }
  dispatch->cycles = INFINITY;
  for (double size = 1;; size *= 2) {
    double cost = cycles(&model), least = INFINITY;
    if (cost < dispatch->cycles || isinf(dispatch->cycles)) {
      dispatch->cycles = cost;
      dispatch->threads = model.threads;
      for (int g = 0; g < dispatch->rank; g++) dispatch->grid[g].tile = (int64_t)model.tile[g];
    }
    int chosen = -1;
    for (int g = dispatch->rank - 1; g >= 0; g--) {  // inner axes win ties
      if (model.tile[g] >= model.units[g]) continue;
      model.tile[g] *= 2;
      double trial = cycles(&model);
      model.tile[g] /= 2;
      if (chosen >= 0 && trial >= 0.98 * least) continue;
      least = trial;
      chosen = g;
    }
    if (chosen < 0 || size >= MAX_TILE || cost > 2 * dispatch->cycles) return;
    model.tile[chosen] *= 2;
  }
}
