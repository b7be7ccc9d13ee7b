// Deals the points of a box out to a workgroup's threads, and passes values between those.
#include "loop/gpu.h"
#include "lower/gpu.h"

static int step_along(const frit_deal_t *deal, const frit_stage_t *stage, int axis) {
  return axis == stage->lane_axis || axis == deal->turned_axis ? deal->lanes : 1;
}

static frit_value_t items_along(frit_scope_t *scope, frit_range_t range, int step) {
  if (range.usual) return INTEGER(range.usual / step);
  frit_loop_t *loop = scope->loop;
  return APPLY(SHR_LOGICAL, range.count, INTEGER(__builtin_ctz((unsigned)step)));
}

frit_deal_t frit_deal(const frit_point_t *point, const frit_box_t *box, uint64_t axes) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = point->stage;
  int turned = stage->transposed_axis;
  uint64_t apart = turned < 0 ? 0 : FRIT_AXIS(turned);
  frit_deal_t deal = {*box,       .lanes = 1, .turned_axis = -1, .count = INTEGER(1),
                      .known = 1, .usual = 1};
  deal.axes = frit_box_merge(point, &deal.box, axes & ~apart) | (axes & apart);
  if (stage->lane_axis >= 0 && axes & FRIT_AXIS(stage->lane_axis))
    for (deal.lanes = stage->lanes;
         deal.lanes > 1 && !frit_range_divides(deal.box.ranges[stage->lane_axis], deal.lanes) &&
         !frit_range_divides(box->ranges[stage->lane_axis], deal.lanes);)
      deal.lanes /= 2;
  if (apart && deal.lanes > 1 && frit_range_divides(deal.box.ranges[turned], deal.lanes))
    deal.turned_axis = turned;
  for (int axis = 0; axis < stage->domain.rank; axis++) {
    if (!(deal.axes & FRIT_AXIS(axis))) continue;
    int step = step_along(&deal, stage, axis);
    frit_range_t *range = &deal.box.ranges[axis];
    deal.usual *= range->usual / step;
    if (!range->last) range->usual = 0;  // a symbol may be far less than a tile
    deal.count = APPLY(MUL, deal.count, items_along(scope, *range, step));
    deal.known *= range->usual / step;
  }
  return deal;
}

frit_value_t frit_deal_move(const frit_deal_t *deal, frit_point_t *point, frit_value_t item,
                            bool clamps) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = point->stage;
  frit_value_t is_valid = NULL;
  for (uint64_t left = deal->axes; left;) {
    bool has_lanes = stage->lane_axis >= 0 && left & FRIT_AXIS(stage->lane_axis);
    int axis = has_lanes ? stage->lane_axis : frit_last_axis(left);
    left &= ~FRIT_AXIS(axis);
    frit_range_t range = deal->box.ranges[axis];
    int step = step_along(deal, stage, axis);
    frit_value_t at =
        APPLY(MUL, left ? frit_take_digit(loop, &item, items_along(scope, range, step)) : item,
              INTEGER(step));
    if (range.last != range.usual) {
      is_valid = frit_mask_and(loop, is_valid, APPLY(LT, at, range.count));
      if (clamps) at = APPLY(MIN, at, APPLY(SUB, range.count, INTEGER(step)));
    }
    *point = frit_point_moved(point, axis, (frit_coordinate_t){range.origin, at});
  }
  if (deal->lanes > 1) *point = frit_point_widened(point, stage->lane_axis, deal->lanes, NULL);
  return is_valid;
}

frit_deal_t frit_deal_begin(frit_point_t *point, const frit_box_t *box) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  frit_deal_t deal = frit_deal(point, box, point->stage->parallel);
  frit_value_t first = frit_loop_begin_for(loop, INTEGER(0), deal.count, scope->threads, 0, NULL);
  frit_value_t item = APPLY(ADD, first, scope->thread);
  deal.has_item = frit_deal_move(&deal, point, item, false);
  if (!deal.known || deal.known % scope->threads)
    deal.has_item = frit_mask_and(loop, deal.has_item, APPLY(LT, item, deal.count));
  if (deal.has_item) frit_loop_begin_if(loop, deal.has_item);
  return deal;
}

void frit_deal_end(const frit_deal_t *deal, frit_loop_t *loop) {
  if (deal->has_item) frit_loop_end_if(loop, 0, NULL);
  frit_loop_end_for(loop, NULL);
}

frit_value_t frit_gpu_place(frit_loop_t *loop, frit_value_t array, frit_dtype_t dtype,
                            frit_value_t position) {
  position = frit_loop_convert(loop, position, FRIT_I32);
  return frit_loop_offset(
      loop, array,
      APPLY(MUL, position, frit_loop_constant(loop, FRIT_I32, frit_dtype_size(dtype))));
}

frit_value_t frit_gpu_exchange(frit_scope_t *scope, frit_value_t value, int distance) {
  frit_loop_t *loop = scope->loop;
  frit_loop_type_t type = frit_loop_type_of(value);
  if (type.lanes == 1 && distance < FRIT_LOOP_WARP)
    return frit_loop_exchange(loop, value, distance);
  frit_value_t work = frit_gpu_work(scope, type.dtype, (int64_t)scope->threads * type.lanes);
  frit_value_t own = APPLY(MUL, scope->thread, INTEGER(type.lanes)),
               other =
                   APPLY(MUL, APPLY(XOR, scope->thread, INTEGER(distance)), INTEGER(type.lanes));
  frit_loop_store(loop, value, frit_gpu_place(loop, work, type.dtype, own), NULL, NULL);
  frit_loop_barrier(loop);
  value = frit_loop_load(loop, type, frit_gpu_place(loop, work, type.dtype, other), NULL, NULL);
  frit_loop_barrier(loop);
  return value;
}
