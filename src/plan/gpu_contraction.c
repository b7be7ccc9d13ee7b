// A GPU's contraction stage, and the maps that follow it.
//
// Its axes are [batch..., row, column | depth...]. A workgroup evaluates a slice of each operand's
// formula into shared memory, so windows, padding and transposes need no pack. The sums stay in
// registers, where the maps that follow take them.
#include <math.h>

#include "plan/gpu.h"

enum {
  MIN_SIDE = 16,  // of a workgroup's block of results
  MAX_SIDE = 128,
  USUAL_BLOCK = 64 * 64,
  MIN_RESULTS = 256,  // of one matrix
  MIN_CHUNK = 256,
  MAX_BATCH_RANK = FRIT_PLAN_MAX_GRID - 2,
  SLICE_BYTES = 64,      // along the depth
  MIN_MMA_BLOCK = 1024,  // which gives each warp a whole instruction
};

static const double WELL_FILLED = 0.75;  // of the slices of an axis

// The kept axes along which only one of two factors varies.
static uint64_t own_axes(const frit_node_t *factor, const frit_node_t *other, int kept_rank) {
  return FRIT_AXES(kept_rank) & factor->varies & ~other->varies;
}

static bool has_blocks(const frit_node_t *a, const frit_node_t *b, int kept_rank) {
  double rows = frit_plan_elements(a->shape, own_axes(a, b, kept_rank));
  double columns = frit_plan_elements(a->shape, own_axes(b, a, kept_rank));
  return FRIT_MIN(rows, columns) > FRIT_FEW_ROWS && rows * columns >= MIN_RESULTS &&
         a->shape.rank > kept_rank;
}

double frit_gpu_contraction_chunk(const frit_plan_t *plan, const frit_node_t *a,
                                  const frit_node_t *b, int kept_rank) {
  double terms = frit_plan_elements(a->shape, FRIT_ALL_AXES << kept_rank);
  double blocks = ceil(frit_plan_elements(a->shape, FRIT_AXES(kept_rank)) / USUAL_BLOCK);
  double chunks = FRIT_MIN(plan->processor->cores / blocks, terms / MIN_CHUNK);
  return has_blocks(a, b, kept_rank) && chunks >= 2 ? terms / chunks : 0;
}

// Takes the block that finishes first. Larger ones load less for each product, but fill the GPU
// worse.
static void choose_block(const frit_plan_t *plan, frit_stage_t *stage, int cores) {
  int row = stage->kept_rank - 2;
  int64_t size = (int64_t)frit_dtype_size(stage->formulas[0]->dtype);
  int least = stage->dot ? MIN_MMA_BLOCK : MIN_RESULTS;
  int most_sums = plan->processor->threads * (size > 4 ? 16 : 64);
  double batch = frit_plan_elements(stage->domain, FRIT_AXES(row)), best = INFINITY;

  for (int height = MIN_SIDE; height <= MAX_SIDE; height *= 2) {
    for (int width = MIN_SIDE; width <= MAX_SIDE && height * width <= most_sums; width *= 2) {
      int64_t bytes = (height + width + 2 * FRIT_PLAN_SHARED_PADDING) * size * stage->slice;
      double tiles = batch * ceil(frit_plan_elements(stage->domain, FRIT_AXIS(row)) / height) *
                     ceil(frit_plan_elements(stage->domain, FRIT_AXIS(row + 1)) / width);
      // Products overlap with loads from shared memory. A core needs two workgroups to hide waits.
      double loads = (stage->dot ? 128.0 : 32.0) * (height + width);
      double cost =
          (FRIT_MAX(height * width, loads) + loads / 4) * FRIT_MAX(1.4, ceil(tiles / cores));
      if (cost >= best || height * width < least ||
          (height * width > least && bytes > plan->processor->shared_bytes / (cores > 1 ? 1 : 4)))
        continue;
      best = cost;
      stage->height = height;
      stage->panel = width;
      stage->work_bytes = frit_index_constant(plan->graph, bytes);
    }
  }
}

// Narrows the first `count` formulas for tensor cores, if they all have one type that suits those,
// and sets the slice.
static void choose_dot(frit_planner_t *planner, frit_stage_t *stage, int count,
                       const frit_block_t *block) {
  frit_node_t *narrow[3];
  bool suits = count && planner->plan->processor->has_tensor_cores && !block->is_resident;
  for (int i = 0; suits && i < count; i++) {
    narrow[i] = frit_dot_narrowed(planner->graph, stage->formulas[i]);
    suits = narrow[i] && narrow[i]->dtype == narrow[0]->dtype &&
            (frit_dtype_is_float(narrow[i]->dtype) || narrow[i]->dtype == FRIT_I8);
  }
  for (int i = 0; suits && i < count; i++) stage->formulas[i] = narrow[i];
  stage->dot = suits ? FRIT_DOT_MMA : FRIT_DOT_NONE;
  size_t size = frit_dtype_size(stage->formulas[0]->dtype);
  stage->slice = (int)(SLICE_BYTES / (suits ? size : FRIT_MAX(4, size)));
}

// How well an axis suits being the last of the depth, which is taken a slice at a time.
static double depth_merit(const frit_plan_t *plan, const frit_stage_t *stage, int axis) {
  double size = frit_plan_elements(stage->domain, FRIT_AXIS(axis));
  double merit = size / (ceil(size / stage->slice) * stage->slice);
  for (int i = 0; merit >= WELL_FILLED && i < stage->reads.count; i++) {
    frit_index_t stride = frit_read_stride(plan, &stage->reads.items[i], axis);
    merit += frit_stride_is_one(stride);
  }
  return merit;
}

// Orders the axes, with the one named `last` at the end, and flattens the rows and the columns.
static void arrange(frit_planner_t *planner, frit_draft_t *draft, uint64_t rows, uint64_t columns,
                    int last) {
  frit_stage_t *stage = draft->stage;
  uint64_t batch = stage->parallel & ~rows & ~columns;
  int kept = stage->kept_rank, row = __builtin_popcountll(batch),
      column = row + __builtin_popcountll(rows);
  frit_draft_order(planner, draft,
                   FRIT_ORDER(batch, rows, columns, ~FRIT_AXIS(last), FRIT_AXIS(last)));
  frit_draft_flatten(planner, draft, column, kept - column);
  frit_draft_flatten(planner, draft, row, column - row);
  if (row > MAX_BATCH_RANK) frit_draft_flatten(planner, draft, 0, row);
  stage->lane_axis = stage->kept_rank - 1;
}

frit_node_t *frit_gpu_finish_attention(frit_planner_t *planner, frit_draft_t *draft, uint64_t rows,
                                       uint64_t columns, frit_dtype_t weights,
                                       frit_block_t *block) {
  frit_stage_t *stage = draft->stage;
  const frit_node_t *values = frit_dot_narrowed(planner->graph, stage->formulas[2]);
  choose_dot(planner, stage, values && values->dtype == weights ? 3 : 0, block);
  arrange(planner, draft, rows, columns, stage->domain.rank - 1);
  stage->height = FRIT_PLAN_KEYS;
  for (stage->panel = MIN_SIDE;
       stage->panel < FRIT_MIN(MAX_SIDE, stage->domain.dims[stage->lane_axis]->high);)
    stage->panel *= 2;
  return frit_draft_finish_sums(planner, draft, FRIT_F32, draft->shape.rank - 2, block);
}

frit_node_t *frit_gpu_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                  int kept_rank, frit_block_t *block) {
  frit_draft_t draft = frit_draft_contraction(planner, a, b, kept_rank);
  frit_stage_t *stage = draft.stage;
  frit_node_t **factors = stage->formulas;
  int kept = stage->kept_rank, rank = stage->domain.rank;
  if (!has_blocks(factors[0], factors[1], kept)) return NULL;
  // The columns have the last axis.
  bool swaps = own_axes(factors[0], factors[1], kept) > own_axes(factors[1], factors[0], kept);
  frit_node_t *left = factors[swaps], *right = factors[!swaps];
  uint64_t rows = own_axes(left, right, kept), columns = own_axes(right, left, kept);
  stage->formulas = FRIT_COPY(planner->job, frit_node_t *, ((frit_node_t *[]){left, right}), 2);
  choose_dot(planner, stage, 2, block);
  int last = rank - 1;
  for (int axis = last; axis >= kept; axis--)
    if (depth_merit(planner->plan, stage, axis) > depth_merit(planner->plan, stage, last))
      last = axis;
  if (depth_merit(planner->plan, stage, last) < WELL_FILLED) {
    frit_draft_flatten(planner, &draft, kept, rank - kept);
    last = kept;
  }
  arrange(planner, &draft, rows, columns, last);
  choose_block(planner->plan, stage, block->is_resident ? 1 : planner->plan->processor->cores);
  return frit_draft_finish_sums(planner, &draft, a->dtype, kept_rank, block);
}

// The map's position at which it reads an address, if it reads each of a buffer's once.
static frit_index_t *invert(const frit_plan_t *plan, const frit_read_t *read,
                            frit_index_t address) {
  frit_graph_t *graph = plan->graph;
  frit_shape_t domain = read->access.domain;
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, domain.rank);
  frit_index_t stride = frit_index_constant(graph, 1);
  for (int found = 0; found < domain.rank; found++) {
    int axis = 0;
    while (axis < domain.rank && (at[axis] || frit_read_stride(plan, read, axis) != stride)) axis++;
    if (axis == domain.rank) return NULL;
    at[axis] = frit_index_div(graph, address, stride);
    if (found + 1 < domain.rank) at[axis] = frit_index_mod(graph, at[axis], domain.dims[axis]);
    stride = frit_index_mul(graph, stride, domain.dims[axis]);
  }
  return stride == frit_shape_elements(graph, read->buffer->shape) ? at : NULL;
}

static frit_index_t written_address(const frit_plan_t *plan, const frit_dispatch_t *leader,
                                    const frit_buffer_t *buffer) {
  for (int s = 0; s < leader->stage_count; s++)
    if (leader->stages[s] == buffer->producer) return frit_stage_address(plan, buffer->producer, 0);
  return NULL;
}

frit_stage_t *frit_gpu_follower(frit_planner_t *planner, const frit_dispatch_t *leader,
                                const frit_stage_t *map) {
  const frit_plan_t *plan = planner->plan;
  const frit_stage_t *first = leader->stages[0];
  frit_index_t *at = NULL;
  for (int i = 0; !at && i < map->reads.count; i++) {
    frit_index_t address = written_address(plan, leader, map->reads.items[i].buffer);
    if (address) at = invert(plan, &map->reads.items[i], address);
  }
  if (!at || map->kind != FRIT_STAGE_MAP || map->formula_count > 1) return NULL;
  frit_stage_t *follower = FRIT_COPY(planner->job, frit_stage_t, map, 1);
  frit_shape_t domain = frit_shape(planner->graph, first->kept_rank, first->domain.dims);
  follower->formulas = FRIT_COPY(planner->job, frit_node_t *, map->formulas, 1);
  frit_stage_move(planner, follower, domain, at);
  follower->target = (frit_access_t){domain, map->domain.rank, at};
  follower->kept_rank = domain.rank;
  follower->lane_axis = follower->transposed_axis = -1;
  FRIT_EACH_READ(read, follower) {
    frit_index_t address = written_address(plan, leader, read->buffer);
    if (address && (read->access.guard_count || address != frit_read_address(plan, read)))
      return NULL;
  }
  return follower;
}
