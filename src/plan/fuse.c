// Merges dispatches, the largest intermediate first, wherever the cost model gains by it.
//
// Two dispatches merge on the axes along which each tile of the consumer reads only what the same
// tile of the producer writes. An intermediate that nothing else reads then lives in scratch.
#include <stdlib.h>

#include "plan/gpu.h"

enum { MAX_SCALE = 1 << 24, MAX_ROUNDS = 4 };

static const double SLIGHT = 0.04;

typedef struct edge {
  frit_stage_t *producer, *consumer;
  double priority;
  int number;
  int tried_with;  // the stages on both sides when it was last tried
} edge_t;

static void choose_tiles(const frit_plan_t *plan, frit_dispatch_t *dispatch) {
  (frit_plan_is_for_gpu(plan) ? frit_gpu_choose_tiles : frit_choose_tiles)(plan, dispatch);
}

static void tile_alone(frit_planner_t *planner, frit_dispatch_t *dispatch) {
  const frit_stage_t *stage = dispatch->stages[0];
  uint64_t axes = stage->is_unrolled ? 0 : stage->parallel & ~stage->jammed;
  while (__builtin_popcountll(axes) > FRIT_PLAN_MAX_GRID) {
    int shortest = __builtin_ctzll(axes);
    for (int axis = shortest; axis < stage->domain.rank; axis++)
      if (axes & FRIT_AXIS(axis) && frit_plan_extent(stage->domain.dims[axis]) <=
                                        frit_plan_extent(stage->domain.dims[shortest]))
        shortest = axis;
    axes &= ~FRIT_AXIS(shortest);
  }
  for (; axes; axes &= axes - 1) {
    int axis = __builtin_ctzll(axes);
    frit_share_t share = {axis, stage->panel && axis == stage->lane_axis ? stage->panel : 1};
    frit_index_t units = frit_index_div_up(planner->graph, stage->domain.dims[axis],
                                           frit_index_constant(planner->graph, share.scale));
    dispatch->grid[dispatch->rank++] =
        (frit_grid_axis_t){units, 1, FRIT_COPY(planner->job, frit_share_t, &share, 1)};
  }
  choose_tiles(planner->plan, dispatch);
}

// So many positions of a producer's axis go with so many of a consumer's.
typedef struct ratio {
  int64_t producer, consumer;
} ratio_t;

// The ratio at which a read keeps to the producer's part along one axis, or zeros.
static ratio_t read_ratio(frit_graph_t *graph, const frit_read_t *read, int producer_axis,
                          int consumer_axis) {
  frit_index_t at = read->access.at[producer_axis];
  frit_index_t produced = read->buffer->shape.dims[producer_axis];
  frit_index_t consumed = read->access.domain.dims[consumer_axis];
  frit_index_t variable = frit_index_variable(graph, consumer_axis, consumed);
  if (at->kind == FRIT_INDEX_DIVIDE && at->operands[0] == variable &&
      frit_index_is_constant(at->operands[1]) &&
      produced == frit_index_div_up(graph, consumed, at->operands[1]))
    return (ratio_t){1, at->operands[1]->number};
  frit_index_t stride =
      at->variables & FRIT_AXIS(consumer_axis) ? frit_index_stride(graph, at, consumer_axis) : NULL;
  if (stride && frit_index_is_constant(stride) && stride->number > 0 &&
      frit_index_div(graph, at, stride) == variable &&
      consumed == frit_index_div_up(graph, produced, stride))
    return (ratio_t){stride->number, 1};
  return (ratio_t){0, 0};
}

// The ratio of the units of two grid axes, if all reads between the dispatches agree on one.
static ratio_t grid_ratio(frit_graph_t *graph, const frit_dispatch_t *producer, int producer_axis,
                          const frit_dispatch_t *consumer, int consumer_axis) {
  ratio_t units = {0, 0};
  for (int s = 0; s < consumer->stage_count; s++) {
    const frit_stage_t *stage = consumer->stages[s];
    frit_share_t reader = consumer->grid[consumer_axis].shares[s];
    FRIT_EACH_READ(read, stage) {
      int place = frit_dispatch_place(producer, read->buffer->producer);
      if (place < 0) continue;
      frit_share_t writer = producer->grid[producer_axis].shares[place];
      if (reader.axis < 0 || writer.axis < 0) return (ratio_t){0, 0};
      ratio_t ratio = read_ratio(graph, read, writer.axis, reader.axis);
      if (!ratio.producer || ratio.producer > MAX_SCALE || ratio.consumer > MAX_SCALE)
        return (ratio_t){0, 0};
      ratio = (ratio_t){ratio.producer * reader.scale, ratio.consumer * writer.scale};
      int64_t common = frit_gcd(ratio.producer, ratio.consumer);
      ratio = (ratio_t){ratio.producer / common, ratio.consumer / common};
      if (units.producer && (units.producer != ratio.producer || units.consumer != ratio.consumer))
        return (ratio_t){0, 0};
      units = ratio;
    }
  }
  return units;
}

// Returns whether the scales stay within their limit.
static bool scale_shares(frit_share_t *out_shares, const frit_share_t *shares, int count,
                         int64_t factor) {
  for (int i = 0; i < count; i++) {
    if (factor > MAX_SCALE / shares[i].scale) return false;
    out_shares[i] = (frit_share_t){shares[i].axis, shares[i].scale * factor};
  }
  return true;
}

// All the stages, in one tile.
static frit_dispatch_t concatenate(frit_planner_t *planner, const frit_dispatch_t *early,
                                   const frit_dispatch_t *late) {
  int first = early->stage_count, count = first + late->stage_count;
  frit_dispatch_t both = {count, 0, FRIT_NEW(planner->job, frit_stage_t *, count),
                          .cycles = early->cycles + late->cycles,
                          .threads = FRIT_MAX(early->threads, late->threads)};
  for (int i = 0; i < count; i++)
    both.stages[i] = i < first ? early->stages[i] : late->stages[i - first];
  return both;
}

static frit_dispatch_t combine(frit_planner_t *planner, const frit_dispatch_t *producer,
                               const frit_dispatch_t *consumer) {
  frit_graph_t *graph = planner->graph;
  frit_dispatch_t both = concatenate(planner, producer, consumer);
  int first = producer->stage_count, count = both.stage_count;
  const frit_stage_t *pack = producer->stages[0];
  bool may_repeat = first == 1 && pack->is_pack && frit_dispatch_contains(&both, pack->outputs[0]);

  uint64_t taken = 0;
  for (int c = 0; c < consumer->rank; c++) {
    frit_share_t *shares = FRIT_NEW(planner->job, frit_share_t, count);
    ratio_t ratio = {0, 0};
    for (int p = 0; p < producer->rank && !ratio.producer; p++) {
      if (taken & FRIT_AXIS(p)) continue;
      ratio = grid_ratio(graph, producer, p, consumer, c);
      if (!ratio.producer || !scale_shares(shares, producer->grid[p].shares, first, ratio.producer))
        ratio.producer = 0;
      else
        taken |= FRIT_AXIS(p);
    }
    if (!ratio.producer && !may_repeat) continue;
    if (!ratio.producer) {
      shares[0] = (frit_share_t){-1, 1};
      ratio.consumer = 1;
    }
    if (!scale_shares(shares + first, consumer->grid[c].shares, consumer->stage_count,
                      ratio.consumer))
      continue;
    frit_index_t units = frit_index_div_up(graph, consumer->grid[c].units,
                                           frit_index_constant(graph, ratio.consumer));
    both.grid[both.rank++] = (frit_grid_axis_t){units, 1, shares};
  }
  choose_tiles(planner->plan, &both);
  return both;
}

// Padding is never a dispatch of its own.
static bool must_merge(const frit_stage_t *producer, const frit_stage_t *consumer) {
  frit_read_t *first = consumer->reads.items;
  return producer->is_pack && producer->indices.count && first->buffer->producer == producer;
}

static void absorb(frit_planner_t *planner, frit_step_t *early, frit_step_t *late,
                   frit_dispatch_t both) {
  late->dispatch = both;
  for (int i = 0; i < early->outputs.count; i++)
    FRIT_PUSH(planner->job, late->outputs, early->outputs.items[i]);
  early->merged = late;
  early->block->steps.items[early->position] = NULL;
}

// Each buffer may be an argument of a GPU's kernel.
static bool fit_together(const frit_planner_t *planner, const frit_step_t *early,
                         const frit_step_t *late) {
  int buffers = 0;
  for (int i = 0; frit_plan_is_for_gpu(planner->plan) && i < 2; i++) {
    const frit_dispatch_t *dispatch = &(i ? late : early)->dispatch;
    for (int s = 0; s < dispatch->stage_count; s++)
      buffers += dispatch->stages[s]->count + dispatch->stages[s]->reads.count;
  }
  return buffers <= FRIT_GPU_MAX_BUFFERS &&
         early->dispatch.stage_count + late->dispatch.stage_count <= FRIT_PLAN_MAX_STAGES;
}

static void try_merge(frit_planner_t *planner, edge_t *edge) {
  frit_step_t *early = frit_step_owner(edge->producer->step),
              *late = frit_step_owner(edge->consumer->step);
  int count = early->dispatch.stage_count + late->dispatch.stage_count;
  if (early == late || count == edge->tried_with || !fit_together(planner, early, late)) return;
  edge->tried_with = count;
  frit_dispatch_t both = combine(planner, &early->dispatch, &late->dispatch);
  // A slight dispatch may join at a slight loss, since it often links two that gain by merging.
  double apart = early->dispatch.cycles + late->dispatch.cycles,
         smaller = FRIT_MIN(early->dispatch.cycles, late->dispatch.cycles);
  bool gains =
      both.cycles < apart + (smaller < SLIGHT * apart ? FRIT_MIN(2 * smaller, SLIGHT * apart) : 0);
  if (!(gains || must_merge(edge->producer, edge->consumer)) ||
      !frit_order_postpone(planner, early, late, true))
    return;
  absorb(planner, early, late, both);
}

static bool may_fuse(const frit_stage_t *stage) {
  return stage && !stage->is_unrolled && !stage->is_copy && !stage->target.at && !stage->height;
}

// On a GPU, a map joins the contraction whose results it reads, and takes them from registers.
static void try_follow(frit_planner_t *planner, frit_step_t *late) {
  frit_stage_t *map = late->origin;
  for (int i = 0; may_fuse(map) && i < map->reads.count; i++) {
    const frit_buffer_t *buffer = map->reads.items[i].buffer;
    if (!buffer->producer || buffer->block != late->block) continue;
    frit_step_t *early = frit_step_owner(buffer->producer->step);
    const frit_dispatch_t *leader = &early->dispatch;
    if (leader->stages[0]->kind != FRIT_STAGE_CONTRACT || !fit_together(planner, early, late))
      continue;
    const frit_stage_t *follower = frit_gpu_follower(planner, leader, map);
    if (!follower || !frit_order_postpone(planner, early, late, true)) continue;
    *map = *follower;
    frit_dispatch_t both = concatenate(planner, leader, &late->dispatch);
    both.threads = leader->threads;
    for (both.rank = 0; both.rank < leader->rank; both.rank++) {
      frit_grid_axis_t axis = leader->grid[both.rank];
      axis.shares = FRIT_NEW(planner->job, frit_share_t, both.stage_count);
      for (int s = 0; s < both.stage_count; s++) axis.shares[s] = leader->grid[both.rank].shares[0];
      both.grid[both.rank] = axis;
    }
    absorb(planner, early, late, both);
  }
}

static double priority(const frit_stage_t *producer, const frit_stage_t *consumer,
                       const frit_buffer_t *buffer) {
  double bytes = frit_plan_size(buffer->shape) * (double)frit_dtype_size(buffer->dtype);
  if (must_merge(producer, consumer)) return 1e30;
  // A pack can join any grid, so it goes last and pays for being repeated.
  if (producer->is_pack && !producer->operations) return -1 / (bytes + 1);
  return producer->kind == FRIT_STAGE_CONTRACT ? 4 * bytes : bytes;
}

static int by_priority(const void *left, const void *right) {
  const edge_t *a = left, *b = right;
  return a->priority != b->priority ? (a->priority < b->priority ? 1 : -1) : a->number - b->number;
}

static bool is_one_tile(const frit_step_t *step) {
  if (step->kind != FRIT_STEP_DISPATCH || !may_fuse(step->origin)) return false;
  for (int g = 0; g < step->dispatch.rank; g++)
    if (step->dispatch.grid[g].tile < step->dispatch.grid[g].units->high) return false;
  return true;
}

// In a loop or on a GPU, neighbours of one tile each save a launch by merging, and may then share
// their loops.
static void merge_neighbours(frit_planner_t *planner, frit_block_t *block) {
  for (int s = 1; s < block->steps.count; s++) {
    frit_step_t *early = block->steps.items[s - 1], *late = block->steps.items[s];
    if (is_one_tile(early) && is_one_tile(late) && fit_together(planner, early, late))
      absorb(planner, early, late, concatenate(planner, &early->dispatch, &late->dispatch));
  }
  frit_order_compact(block);
}

static void fuse_block(frit_planner_t *planner, frit_block_t *block) {
  bool is_gpu = frit_plan_is_for_gpu(planner->plan);
  int count = block->steps.count;
  frit_step_t **steps = FRIT_COPY(planner->job, frit_step_t *, block->steps.items, count);
  FRIT_LIST(edge_t) edges = {0};
  for (int s = 0; s < count; s++) {
    frit_step_t *step = steps[s];
    if (step->kind != FRIT_STEP_DISPATCH) continue;
    tile_alone(planner, &step->dispatch);
    if (is_gpu && planner->optimizes) try_follow(planner, step);
    frit_stage_t *consumer = step->origin;
    for (int i = 0; planner->optimizes && may_fuse(consumer) && i < consumer->reads.count; i++) {
      frit_buffer_t *buffer = consumer->reads.items[i].buffer;
      bool is_new = !edges.count || edges.items[edges.count - 1].consumer != consumer ||
                    edges.items[edges.count - 1].producer != buffer->producer;
      if (!is_new || buffer->block != block || !may_fuse(buffer->producer)) continue;
      edge_t edge = {buffer->producer, consumer, priority(buffer->producer, consumer, buffer),
                     edges.count};
      FRIT_PUSH(planner->job, edges, edge);
    }
  }
  if (edges.count) qsort(edges.items, (size_t)edges.count, sizeof(edge_t), by_priority);
  // A merge may open the way for one that was refused, or make it pay.
  for (int round = 0; round < 2 * MAX_ROUNDS; round++)
    for (int i = 0; i < edges.count; i++)
      if (edges.items[i].priority >= 0 || round >= MAX_ROUNDS - 1)
        try_merge(planner, &edges.items[i]);
  frit_order_compact(block);
  if (planner->optimizes && (block->repeats || is_gpu)) merge_neighbours(planner, block);
  for (int s = 0; s < block->steps.count; s++)
    frit_join_loops(planner, &block->steps.items[s]->dispatch);
}

void frit_fuse(frit_planner_t *planner) {
  for (int i = 0; i < planner->plan->blocks.count; i++)
    fuse_block(planner, planner->plan->blocks.items[i]);
}
