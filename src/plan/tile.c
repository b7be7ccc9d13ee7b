// The cost model: estimates a dispatch's cycles from the work that its tiles do and the bytes that
// they move, and chooses the tile that gives the fewest.
#include <math.h>

#include "plan/planner.h"

// In cycles.
static const double LAUNCH = 60, PARALLEL_LAUNCH = 4000, STAGE_START = 40, BLOCK_START = 40;
static const double RUN_START = 100;  // for the prefetcher to find a new run of addresses
// In cycles for each byte, by where it is.
static const double L1_BYTE = 1.0 / 128, L2_BYTE = 1.0 / 48, L3_BYTE = 1.0 / 14,
                    MEMORY_BYTE = 1.0 / 6;
// The share of its cost that a contraction's prefetching leaves to a packed operand.
static const double UNHIDDEN = 0.4;
// The share of a tile for which the other threads wait at the end.
static const double IMBALANCE = 0.1;
// A module may meet more threads than its processor has, so for each halving of a count of long
// tiles below MANY_TILES, this share is charged.
static const double MANY_TILES = 64, LONG_TILE = 50000, FEW_TILES_LOSS = 0.01;
// With symbols, a tile must suit each of these cases, the largest of which is last. The leading
// dimension of an argument is most often a batch.
typedef struct sizes {
  int64_t batch, other, alone;  // `alone` is for a function's only symbol
} sizes_t;
static const sizes_t CASES[] = {{8, 64, 32}, {1, 128, 1}, {128, 1024, 4096}};

enum { USUAL_TRAFFIC = 64 };  // is kept on the stack, since each attempt to merge makes a model

// A buffer as one stage touches it.
typedef struct traffic {
  double bytes;        // over the whole grid
  double byte_cycles;  // when it is not in this core's caches
  double cold_cycles;  // more for each byte, the first time that a core reads it
  bool is_prefetched;
  unsigned axes;                          // of the grid, that split it
  double unit_bytes[FRIT_PLAN_MAX_GRID];  // from one unit to the next, along each of those
  int first, last;                        // the stages between which it is in scratch, or -1
  bool is_cached;                         // the tile has touched it already
  const frit_buffer_t *buffer;
} traffic_t;

typedef struct model {
  const frit_plan_t *plan;
  const frit_dispatch_t *dispatch;
  sizes_t sizes;
  bool has_one_symbol;
  double units[FRIT_PLAN_MAX_GRID];
  double *points;  // of each stage
  FRIT_LIST(traffic_t) traffic;
} model_t;

static int64_t symbol_value(void *context, frit_index_t symbol) {
  const model_t *model = context;
  const frit_graph_function_t *function = model->plan->function;
  bool is_leading = function->symbols.items[symbol->number].axis == 0;
  if (model->has_one_symbol)
    return is_leading ? model->sizes.alone : FRIT_MAX(model->sizes.alone, model->sizes.other);
  return is_leading ? model->sizes.batch : model->sizes.other;
}

static double extent(const model_t *model, frit_index_t size) {
  return (double)FRIT_MAX(1, frit_index_evaluate(size, symbol_value, (void *)model));
}

static double elements(const model_t *model, frit_shape_t shape, uint64_t axes) {
  double count = 1;
  for (int axis = 0; axis < shape.rank; axis++)
    if (axes & FRIT_AXIS(axis)) count *= extent(model, shape.dims[axis]);
  return count;
}

static double byte_cycles(const frit_plan_t *plan, double bytes) {
  return 2 * bytes > (double)plan->processor->l3_bytes ? MEMORY_BYTE : L3_BYTE;
}

// `varies` has the stage's axes along which it touches the buffer.
static traffic_t touch(const model_t *model, int place, const frit_buffer_t *buffer,
                       uint64_t varies, frit_index_t address) {
  const frit_dispatch_t *dispatch = model->dispatch;
  double size = (double)frit_dtype_size(buffer->dtype);
  traffic_t traffic = {size * FRIT_MIN(elements(model, buffer->shape, FRIT_ALL_AXES),
                                       elements(model, dispatch->stages[place]->domain, varies)),
                       .first = -1, .last = -1, .buffer = buffer};
  traffic.byte_cycles = byte_cycles(model->plan, traffic.bytes);
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis < 0 || !(varies & FRIT_AXIS(share.axis))) continue;
    traffic.axes |= 1U << g;
    frit_index_t stride = frit_index_stride(model->plan->graph, address, share.axis);
    double step =
        stride ? fabs((double)frit_index_evaluate(stride, symbol_value, (void *)model)) : 0;
    traffic.unit_bytes[g] = step > 0 ? step * size * (double)share.scale : INFINITY;
  }
  return traffic;
}

static void describe_traffic(model_t *model) {
  frit_job_t *job = model->plan->graph->job;
  const frit_dispatch_t *dispatch = model->dispatch;
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    int first_of_stage = model->traffic.count;
    for (int i = 0; i < stage->reads.count; i++) {
      const frit_read_t *read = &stage->reads.items[i];
      int earlier = model->traffic.count - 1;
      while (earlier >= 0 && model->traffic.items[earlier].buffer != read->buffer) earlier--;
      if (earlier >= first_of_stage) continue;

      bool is_packed = read->buffer->producer && read->buffer->producer->is_pack;
      traffic_t traffic =
          touch(model, s, read->buffer, read->node->varies, frit_read_address(model->plan, read));
      traffic.is_cached = earlier >= 0;
      if (is_packed && stage->panel && i == stage->reads.count - 1) traffic.byte_cycles *= UNHIDDEN;
      traffic.is_prefetched = read->node == stage->prefetched;
      // Between two calls' reads of a weight, all the others go through the caches.
      const frit_block_t *block = stage->step->block;
      if (!read->buffer->block->depth && block->depth && !block->repeats &&
          model->plan->constant_bytes > (double)model->plan->processor->l2_bytes)
        traffic.cold_cycles =
            FRIT_MAX(0, byte_cycles(model->plan, model->plan->constant_bytes) -
                            traffic.byte_cycles - model->points[s] * stage->cycles / traffic.bytes);
      for (; earlier >= 0; earlier--)
        if (model->traffic.items[earlier].buffer == read->buffer &&
            model->traffic.items[earlier].first >= 0)
          model->traffic.items[earlier].last = s;
      FRIT_PUSH(job, model->traffic, traffic);
    }
    for (int i = 0; i < stage->count; i++) {
      uint64_t kept = FRIT_AXES(stage->kept_rank);
      traffic_t traffic =
          touch(model, s, stage->outputs[i], kept, frit_stage_address(model->plan, stage, i));
      traffic.is_cached =
          dispatch->stage_count > 1 && frit_dispatch_contains(dispatch, stage->outputs[i]);
      traffic.first = traffic.last = s;
      FRIT_PUSH(job, model->traffic, traffic);
    }
  }
}

// Those of several arguments may have been found equal.
static bool has_one_symbol(const frit_graph_function_t *function) {
  frit_index_t found = NULL;
  for (int i = 0; function->symbols.count > 1 && i < function->arguments.count; i++) {
    frit_shape_t shape = function->arguments.items[i].shape;
    for (int axis = 0; axis < shape.rank; axis++) {
      if (!shape.dims[axis]->has_symbol) continue;
      if (found && found != shape.dims[axis]) return false;
      found = shape.dims[axis];
    }
  }
  return true;
}

static model_t create_model(const frit_plan_t *plan, const frit_dispatch_t *dispatch, sizes_t sizes,
                            traffic_t *room) {
  model_t model = {plan,
                   dispatch,
                   sizes,
                   has_one_symbol(plan->function),
                   .traffic = {room, 0, USUAL_TRAFFIC},
                   .points = FRIT_NEW(plan->graph->job, double, dispatch->stage_count)};
  for (int g = 0; g < dispatch->rank; g++) model.units[g] = extent(&model, dispatch->grid[g].units);
  for (int s = 0; s < dispatch->stage_count; s++)
    model.points[s] = elements(&model, dispatch->stages[s]->domain, FRIT_ALL_AXES);
  describe_traffic(&model);
  return model;
}

static double round_up(double value, double step) { return ceil(value / step) * step; }

// What a contraction loses to partial register blocks and to starting each, as a factor.
static double block_waste(const model_t *model, const frit_stage_t *stage, const double *sizes) {
  double rows = 1;
  for (int axis = stage->lane_axis - 1; axis >= stage->lane_axis - stage->row_rank; axis--) {
    rows *= sizes[axis];
    if (sizes[axis] < extent(model, stage->domain.dims[axis])) break;
  }
  int vectors = stage->panel / stage->lanes;
  double height = frit_contraction_height(model->plan->processor, vectors),
         rest = fmod(rows, height);
  double busy = rows - rest + (rest > 0 ? FRIT_MAX(rest + 0.5, 8.0 / vectors) : 0);
  double depth = sizes[stage->lane_axis + 1];
  return (busy + ceil(rows / height) * 2 * BLOCK_START / (depth * vectors)) / rows;
}

static double stage_cycles(const model_t *model, int place, const double *tile) {
  const frit_dispatch_t *dispatch = model->dispatch;
  const frit_stage_t *stage = dispatch->stages[place];
  double sizes[FRIT_GRAPH_MAX_RANK], points = model->points[place];
  for (int axis = 0; stage->panel && axis < stage->domain.rank; axis++)
    sizes[axis] = extent(model, stage->domain.dims[axis]);
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis < 0 || tile[g] >= model->units[g]) continue;
    double size = sizes[share.axis] = tile[g] * (double)share.scale;
    if (share.axis == stage->lane_axis)
      size = round_up(size, stage->lanes) + (stage->panel ? 0 : 8);
    if (share.axis == stage->transposed_axis)
      size = round_up(size, frit_stage_square(model->plan, stage));
    points *= size / extent(model, stage->domain.dims[share.axis]);
  }
  return STAGE_START +
         points * stage->cycles * (stage->panel ? block_waste(model, stage, sizes) : 1);
}

static double tile_bytes(const model_t *model, const traffic_t *traffic, const double *tile) {
  double bytes = traffic->bytes;
  for (int g = 0; g < model->dispatch->rank; g++)
    if (traffic->axes >> g & 1) bytes *= FRIT_MIN(1, tile[g] / model->units[g]);
  return bytes;
}

static double model_cycles(const model_t *model, const double *tile) {
  const frit_dispatch_t *dispatch = model->dispatch;
  const frit_processor_t *processor = model->plan->processor;
  double tiles = 1, each = 0, peak = 0, kept = 0, cached = 0;
  // Bytes that the next tile reads too, and their cycles if they do not stay in cache and if they
  // do.
  double shared = 0, shared_always = 0, shared_once = 0;
  unsigned split = 0;
  for (int g = 0; g < dispatch->rank; g++) {
    tiles *= ceil(model->units[g] / tile[g]);
    split |= (unsigned)(tile[g] < model->units[g]) << g;
  }
  // Little data that one thread works on stays in its own cache; shared out, it has to cross
  // between cores.
  double total = 0;
  for (int i = 0; i < model->traffic.count; i++)
    total += model->traffic.items[i].is_cached ? 0 : model->traffic.items[i].bytes;
  bool is_local = tiles == 1 && 2 * total <= (double)processor->l2_bytes;
  double growth[FRIT_PLAN_MAX_STAGES + 1] = {0};
  for (int i = 0; i < model->traffic.count; i++) {
    const traffic_t *traffic = &model->traffic.items[i];
    double bytes = tile_bytes(model, traffic, tile);
    if (traffic->last > traffic->first) {
      growth[traffic->first] += bytes;
      growth[traffic->last + 1] -= bytes;
    }
    double run = 1;  // of tiles that touch the same part
    for (int g = 0; g < dispatch->rank; g++)
      run = traffic->axes & split & 1U << g ? 1 : run * ceil(model->units[g] / tile[g]);
    double once = bytes / FRIT_MIN(run, ceil(tiles / processor->cores));
    each += once * traffic->cold_cycles;
    if (traffic->is_cached || (is_local && traffic->cold_cycles <= 0)) {
      cached += bytes;
      continue;
    }
    if (run > 1) {
      shared += bytes;
      shared_always +=
          once * traffic->byte_cycles +
          (bytes - once) * FRIT_MIN(traffic->byte_cycles, byte_cycles(model->plan, bytes));
      shared_once += once * traffic->byte_cycles;
    } else {
      each += bytes * traffic->byte_cycles;
      double length = INFINITY;  // of the consecutive runs that the tile cuts it into
      for (int g = 0; g < dispatch->rank; g++)
        if (traffic->axes & split & 1U << g)
          length = FRIT_MIN(length, tile[g] * traffic->unit_bytes[g]);
      if (!traffic->is_prefetched) each += RUN_START * bytes / length;
    }
  }
  for (int s = 0; s < dispatch->stage_count; s++) {
    each += stage_cycles(model, s, tile);
    kept += growth[s];
    peak = FRIT_MAX(peak, kept);
  }
  double l2 = (double)processor->l2_bytes, spill = FRIT_MIN(1, FRIT_MAX(0, peak / l2 - 0.5));
  each +=
      cached * (peak <= (double)processor->l1_bytes * 0.6 ? L1_BYTE : L2_BYTE + spill * L3_BYTE);
  each += shared + peak <= 0.75 * l2 ? shared_once + shared * L1_BYTE / 2 : shared_always;
  // Scratch is memory too, and must not grow with the tensors.
  if (peak > 4 * l2) each *= 1 + 0.05 * log2(peak / (4 * l2));
  if (tiles == 1) return LAUNCH + each;
  double wanted = FRIT_MIN(MANY_TILES, tiles * each / LONG_TILE);
  if (tiles < wanted) each *= 1 + FEW_TILES_LOSS * log2(wanted / tiles);
  return PARALLEL_LAUNCH + each * (ceil(tiles / processor->cores) + IMBALANCE);
}

typedef struct search {
  model_t models[FRIT_COUNT_OF(CASES)];
  int model_count;
} search_t;

static double cycles(const search_t *search, const double *tile) {
  if (search->model_count == 1) return model_cycles(&search->models[0], tile);
  // However small the sizes, a call reads all its weights, beside which a launch counts for little.
  const frit_plan_t *plan = search->models[0].plan;
  double least = plan->constant_bytes * MEMORY_BYTE / FRIT_MAX(1, plan->call->steps.count),
         product = 1;
  for (int i = 0; i < search->model_count; i++)
    product *= least + model_cycles(&search->models[i], tile);
  return pow(product, 1.0 / search->model_count) - least;
}

// The units that hold a whole number of vectors for the busiest stage with lanes along the axis.
static double preferred_step(const model_t *model, int g) {
  double step = 1, busiest = 0;
  for (int s = 0; s < model->dispatch->stage_count; s++) {
    const frit_stage_t *stage = model->dispatch->stages[s];
    frit_share_t share = model->dispatch->grid[g].shares[s];
    double work = model->points[s] * stage->cycles;
    if (share.axis < 0 || work <= busiest) continue;
    int whole = share.axis == stage->lane_axis         ? stage->lanes
                : share.axis == stage->transposed_axis ? frit_stage_square(model->plan, stage)
                : stage->row_rank && share.axis == stage->lane_axis - 1
                    ? frit_contraction_height(model->plan->processor, stage->panel / stage->lanes)
                    : 1;
    busiest = work;
    for (step = 1; fmod(step * (double)share.scale, whole) != 0;) step++;
  }
  return step;
}

// Tiles follow one another as the busiest stage's own axes do, which keeps its operands in cache.
static void order_grid(frit_dispatch_t *dispatch) {
  int busiest = 0;
  double most = 0;
  for (int s = 0; s < dispatch->stage_count; s++) {
    double work = frit_plan_size(dispatch->stages[s]->domain) * dispatch->stages[s]->cycles;
    if (work <= most || dispatch->stages[s]->is_pack) continue;
    most = work;
    busiest = s;
  }
  for (int g = 1; g < dispatch->rank; g++) {
    frit_grid_axis_t axis = dispatch->grid[g];
    int place = g;
    for (; place && dispatch->grid[place - 1].shares[busiest].axis > axis.shares[busiest].axis;
         place--)
      dispatch->grid[place] = dispatch->grid[place - 1];
    dispatch->grid[place] = axis;
  }
}

// Starts from one tile, and keeps halving along the axis that then costs least.
void frit_choose_tiles(const frit_plan_t *plan, frit_dispatch_t *dispatch) {
  order_grid(dispatch);
  search_t search = {.model_count = frit_dispatch_has_symbols(dispatch) ? FRIT_COUNT_OF(CASES) : 1};
  traffic_t room[FRIT_COUNT_OF(CASES)][USUAL_TRAFFIC];
  for (int i = 0; i < search.model_count; i++)
    search.models[i] = create_model(plan, dispatch, CASES[i], room[i]);
  const double *units = search.models[search.model_count - 1].units;
  double tile[FRIT_PLAN_MAX_GRID] = {0}, parts[FRIT_PLAN_MAX_GRID], steps[FRIT_PLAN_MAX_GRID];
  for (int g = 0; g < dispatch->rank; g++) {
    tile[g] = FRIT_MIN(units[g], 1e15);
    parts[g] = 1;
    steps[g] = preferred_step(&search.models[0], g);
  }
  dispatch->cycles = INFINITY;
  for (double cost = cycles(&search, tile);;) {
    if (cost < dispatch->cycles || isinf(dispatch->cycles)) {
      dispatch->cycles = cost;
      for (int g = 0; g < dispatch->rank; g++) dispatch->grid[g].tile = (int64_t)tile[g];
    }
    int chosen = -1;
    double chosen_size = 0;
    for (int g = 0; g < dispatch->rank; g++) {
      double before = tile[g], half = ceil(units[g] / (2 * parts[g]));
      double sizes[] = {round_up(half, steps[g]), half};
      for (int i = 0; i < (sizes[0] == half ? 1 : 2); i++) {
        tile[g] = sizes[i];
        double trial = sizes[i] < before ? cycles(&search, tile) : INFINITY;
        if (isinf(trial) || (chosen >= 0 && trial >= cost)) continue;
        chosen = g;
        chosen_size = sizes[i];
        cost = trial;
      }
      tile[g] = before;
    }
    if (chosen < 0 || cost > 4 * dispatch->cycles) return;
    tile[chosen] = chosen_size;
    parts[chosen] *= 2;
  }
}
