// Finds the guards of a stage that hold nearly everywhere, as those of padding do, so that the
// interior can be computed without them.
#include "plan/planner.h"

enum { MIN_POINTS = 4096, MIN_GUARDED_READS = 4 };

typedef struct substitution {
  frit_graph_t *graph;
  frit_index_t guard;
  uint64_t axes;
} substitution_t;

// The end of its range at which a variable makes the guard least.
static frit_index_t worst_end(void *context, frit_index_t leaf) {
  const substitution_t *substitution = context;
  if (leaf->kind != FRIT_INDEX_VARIABLE || !(leaf->variables & substitution->axes)) return leaf;
  frit_index_t stride =
      frit_index_stride(substitution->graph, substitution->guard, (int)leaf->number);
  return stride->number < 0 ? frit_index_affine(substitution->graph, leaf->operands[0], 1, -1)
                            : frit_index_constant(substitution->graph, 0);
}

static int64_t quarter_value(void *quarters, frit_index_t leaf) {
  if (leaf->kind != FRIT_INDEX_VARIABLE) return FRIT_PLAN_ASSUMED_SIZE;
  return (int64_t)((frit_plan_extent(leaf->operands[0]) - 1) * *(int *)quarters / 4 + 0.5);
}

// The condition under which a guard holds for all of `inner`, if that is usually so; else NULL.
static frit_index_t usual_condition(frit_graph_t *graph, const frit_stage_t *stage,
                                    frit_index_t guard, uint64_t inner) {
  if (guard->has_data) return NULL;
  for (int axis = 0; axis < stage->domain.rank; axis++) {
    if (axis != stage->lane_axis && !(inner & FRIT_AXIS(axis))) continue;
    frit_index_t stride = frit_index_stride(graph, guard, axis);
    if (!stride || !frit_index_is_constant(stride)) return NULL;
  }
  frit_index_t condition =
      frit_index_rewrite(graph, guard, worst_end, &(substitution_t){graph, guard, inner});
  for (int quarters = 1; quarters <= 3; quarters++)
    if (frit_index_evaluate(condition, quarter_value, &quarters) < 0) return NULL;
  return condition;
}

// Of conditions that differ by a constant, only the strictest is kept.
static void add_condition(frit_graph_t *graph, frit_interior_t *interior, frit_index_t condition) {
  for (int i = 0; i < interior->conditions.count; i++) {
    frit_index_t difference = frit_index_sub(graph, condition, interior->conditions.items[i]);
    if (!frit_index_is_constant(difference)) continue;
    if (difference->number < 0) interior->conditions.items[i] = condition;
    return;
  }
  FRIT_PUSH(graph->job, interior->conditions, condition);
}

void frit_find_interior(frit_planner_t *planner, frit_stage_t *stage) {
  stage->interior = (frit_interior_t){0};
  // The interior comes before the first edge, and argmin and argmax keep the first NaN they meet.
  if (stage->kind == FRIT_STAGE_REDUCE && stage->count > 1 && stage->lane_axis >= stage->kept_rank)
    return;
  if (!planner->optimizes || stage->lane_axis < 0 ||
      (stage->kind == FRIT_STAGE_MAP && stage->transposed_axis >= 0) ||
      (stage->kind != FRIT_STAGE_MAP && stage->kind != FRIT_STAGE_REDUCE) ||
      frit_plan_size(stage->domain) < MIN_POINTS)
    return;
  // The lanes' loop is the last of its nest, but a reduction's loops and a stream's rows may be
  // within it.
  uint64_t inner = stage->jammed;
  if (stage->lane_axis < stage->kept_rank)
    inner |= FRIT_AXIS(stage->domain.rank) - FRIT_AXIS(stage->kept_rank);
  frit_interior_t interior = {0};
  bool masks_lanes = false;
  for (int i = 0; i < stage->guards.count; i++) {
    frit_index_t guard = stage->guards.items[i],
                 condition = usual_condition(planner->graph, stage, guard, inner);
    if (!condition) continue;
    FRIT_PUSH(planner->job, interior.guards, guard);
    add_condition(planner->graph, &interior, condition);
    masks_lanes |= guard->variables >> stage->lane_axis & 1;
  }
  int guarded_reads = 0;
  FRIT_EACH_READ(read, stage) guarded_reads += read->access.guard_count > 0;
  // Along the lanes, the edges take a vector each.
  if (masks_lanes ? frit_plan_extent(stage->domain.dims[stage->lane_axis]) >= 3 * stage->lanes
                  : guarded_reads >= MIN_GUARDED_READS)
    stage->interior = interior;
}
