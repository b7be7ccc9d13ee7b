// Chooses the axis along which a GPU's neighbouring threads lie, so that their accesses coalesce,
// and how many consecutive points each of them takes.
#include <math.h>

#include "plan/gpu.h"

enum {
  MAX_LANES = 4,
  FEW_LINES = 8,                // of a scan, side by side in memory
  MIN_VECTOR_POINTS = 1 << 14,  // fewer do better spread over more threads
  MAX_VECTOR_OPERATIONS = 96,   // each lane has its own copy of the code
};

static double stride_of(const frit_plan_t *plan, const frit_read_t *read, int axis) {
  frit_index_t stride = frit_read_stride(plan, read, axis);
  if (!stride || frit_index_equals(stride, 0)) return INFINITY;
  return fabs((double)frit_index_estimate(stride, FRIT_PLAN_ASSUMED_SIZE));
}

bool frit_gpu_scans_in_warps(frit_shape_t shape, int axis) {
  return frit_plan_elements(shape, FRIT_ALL_AXES << axis << 1) < FEW_LINES;
}

// A reduce reads far more than it writes, so it follows its widest read; all else follow their
// outputs.
static int choose_axis(const frit_plan_t *plan, const frit_stage_t *stage) {
  int best = stage->parallel ? frit_last_axis(stage->parallel) : -1;
  const frit_read_t *read = frit_layout_widest_read(stage);
  if (stage->kind == FRIT_STAGE_SCAN && frit_region_is_op(stage->body, NULL) &&
      frit_gpu_scans_in_warps(stage->domain, stage->ordered_axis))
    return stage->ordered_axis;
  if (stage->kind != FRIT_STAGE_REDUCE || !frit_stage_reorders(stage)) return best;
  for (int axis = stage->domain.rank - 1; axis >= stage->kept_rank; axis--)
    if (best < 0 || (read && stride_of(plan, read, axis) < stride_of(plan, read, best)))
      best = axis;
  return best;
}

static int choose_width(const frit_plan_t *plan, const frit_stage_t *stage) {
  int axis = stage->lane_axis;
  size_t widest = 1;
  for (int i = 0; i < stage->count; i++)
    widest = FRIT_MAX(widest, frit_dtype_size(stage->formulas[i]->dtype));
  FRIT_EACH_READ(read, stage) {
    if (!frit_read_stride(plan, read, axis)) return 1;
    widest = FRIT_MAX(widest, frit_dtype_size(read->buffer->dtype));
  }
  if (frit_plan_size(stage->domain) < MIN_VECTOR_POINTS ||
      stage->operations > MAX_VECTOR_OPERATIONS ||
      (stage->kind == FRIT_STAGE_SCAN && axis != stage->ordered_axis) || stage->is_atomic ||
      (stage->is_grouped && !axis) ||
      (stage->kind == FRIT_STAGE_SCATTER &&
       !frit_index_stride(plan->graph, frit_stage_address(plan, stage, 0), axis)))
    return 1;
  return FRIT_MIN(MAX_LANES, plan->processor->vector_bytes / (int)widest);
}

void frit_gpu_choose_lanes(frit_planner_t *planner, frit_stage_t *stage) {
  const frit_plan_t *plan = planner->plan;
  int axis = stage->lane_axis = choose_axis(plan, stage);
  if (axis >= 0) stage->lanes = choose_width(plan, stage);
  bool may_turn = stage->kind == FRIT_STAGE_MAP && !frit_stage_is_stack(stage) && stage->lanes > 1;
  for (int i = 0; may_turn && i < stage->reads.count; i++)
    for (int other = 0; other < axis && stage->transposed_axis < 0; other++)
      if (frit_read_is_transposed(plan, &stage->reads.items[i], axis, other))
        stage->transposed_axis = other;
  if (stage->kind == FRIT_STAGE_REDUCE && frit_stage_reorders(stage))
    stage->work_bytes = frit_index_constant(
        planner->graph, (int64_t)plan->processor->threads * plan->processor->vector_bytes);
}
