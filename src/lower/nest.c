// Loop nests over the box of a tile.
#include "lower/stage.h"

// A longer formula is written once, with a mask, rather than again for the tail.
enum { MAX_REPEATED_OPERATIONS = 24 };

bool frit_range_divides(frit_range_t range, int64_t step) {
  return range.last && range.usual % step == 0 && range.last % step == 0;
}

uint64_t frit_box_merge(const frit_point_t *point, frit_box_t *box, uint64_t axes) {
  frit_loop_t *loop = point->scope->loop;
  const frit_stage_t *stage = point->stage;
  for (int axis = 0; axis + 1 < stage->domain.rank; axis++) {
    frit_range_t outer = box->ranges[axis], *inner = &box->ranges[axis + 1];
    if ((axes >> axis & 3) != 3 || inner->origin || axis == stage->lane_axis ||
        !frit_stage_axes_merge(point->scope->plan, stage, axis))
      continue;
    *inner = (frit_range_t){outer.origin ? APPLY(MUL, outer.origin, inner->count) : NULL,
                            APPLY(MUL, outer.count, inner->count), outer.usual * inner->usual,
                            outer.last * inner->last};
    axes &= ~FRIT_AXIS(axis);
  }
  return axes;
}

// The lanes are masked unless `end` is NULL.
static void visit_vector(const frit_point_t *point, const frit_nest_t *nest, frit_value_t counter,
                         int lanes, frit_value_t end) {
  int axis = point->stage->lane_axis;
  frit_point_t first =
      frit_point_moved(point, axis, (frit_coordinate_t){nest->box->ranges[axis].origin, counter});
  frit_point_t inner = frit_point_widened(
      &first, axis, lanes,
      end ? frit_loop_binary(point->scope->loop, FRIT_OP_SUB, end, counter) : NULL);
  nest->visit(nest, &inner);
}

static void run_vectors(const frit_point_t *point, const frit_nest_t *nest, frit_value_t start,
                        frit_value_t end, int lanes, bool is_masked) {
  frit_loop_t *loop = point->scope->loop;
  visit_vector(point, nest,
               frit_loop_begin_for(loop, start, end, lanes, nest->carried_count, nest->carried),
               lanes, is_masked ? end : NULL);
  frit_loop_end_for(loop, nest->carried);
}

// Narrows [*start, *end), along the lanes, to where a condition holds.
static void narrow(frit_point_t *first, frit_index_t condition, frit_value_t *start,
                   frit_value_t *end) {
  frit_loop_t *loop = first->scope->loop;
  frit_value_t value = frit_point_index(first, condition), zero = I64(0);
  int64_t stride =
      frit_index_stride(first->scope->graph, condition, first->stage->lane_axis)->number;
  frit_value_t step = I64(stride < 0 ? -stride : stride);
  if (!stride) {
    *end = frit_loop_select(loop, APPLY(LT, value, zero), zero, *end);
  } else if (stride < 0) {
    *end = APPLY(MIN, *end, APPLY(DIV, APPLY(ADD, value, step), step));
  } else {
    *start = APPLY(MAX, *start, APPLY(DIV, APPLY(SUB, I64(stride - 1), value), step));
  }
}

// Runs whole vectors without guards in the interior, and then one loop for both of the edges.
static void run_interior_and_edges(const frit_point_t *point, const frit_nest_t *nest) {
  frit_loop_t *loop = point->scope->loop;
  const frit_stage_t *stage = point->stage;
  frit_range_t range = nest->box->ranges[stage->lane_axis];
  // The edges are short, and take one register at a time unless there are accumulators.
  int lanes = stage->lanes, edge_lanes = lanes;
  if (stage->kind == FRIT_STAGE_MAP)
    edge_lanes = FRIT_MIN(lanes, point->scope->plan->processor->vector_bytes / 4);
  frit_point_t inside =
      frit_point_moved(point, stage->lane_axis, (frit_coordinate_t){range.origin});
  frit_value_t zero = I64(0), start = zero, end = range.count;
  for (int i = 0; i < stage->interior.conditions.count; i++)
    narrow(&inside, stage->interior.conditions.items[i], &start, &end);
  start = WITH(AND, WITH(ADD, start, edge_lanes - 1), -edge_lanes);
  frit_value_t length = WITH(AND, APPLY(MAX, APPLY(SUB, end, start), zero), -lanes);
  inside.is_interior = true;
  run_vectors(&inside, nest, start, APPLY(ADD, start, length), lanes, false);

  frit_value_t rest = APPLY(SUB, range.count, length);
  frit_value_t counter =
      frit_loop_begin_for(loop, zero, rest, edge_lanes, nest->carried_count, nest->carried);
  counter = APPLY(ADD, counter, frit_loop_select(loop, APPLY(LT, counter, start), zero, length));
  visit_vector(point, nest, counter, edge_lanes,
               frit_range_divides(range, edge_lanes) ? NULL : range.count);
  frit_loop_end_for(loop, nest->carried);
}

static void run_lanes(const frit_point_t *point, const frit_nest_t *nest) {
  frit_loop_t *loop = point->scope->loop;
  const frit_stage_t *stage = point->stage;
  frit_range_t range = nest->box->ranges[stage->lane_axis];
  frit_value_t start = I64(0);
  bool has_tail = !frit_range_divides(range, stage->lanes);
  bool is_short = range.usual && range.usual < stage->lanes;
  bool masks_are_cheap = point->scope->plan->processor->vector_bytes >= 64;
  if (has_tail && !is_short && (stage->operations <= MAX_REPEATED_OPERATIONS || !masks_are_cheap)) {
    frit_value_t end = WITH(AND, range.count, -stage->lanes);
    run_vectors(point, nest, start, end, stage->lanes, false);
    start = end;
  }
  run_vectors(point, nest, start, range.count, stage->lanes, has_tail);
}

static void run_axes(const frit_point_t *point, const frit_nest_t *nest, uint64_t axes) {
  frit_loop_t *loop = point->scope->loop;
  int lane_axis = point->stage->lane_axis;
  uint64_t scalar_axes = lane_axis < 0 ? axes : axes & ~FRIT_AXIS(lane_axis);
  if (!axes) {
    frit_point_t inner = frit_point_anew(point);
    nest->visit(nest, &inner);
  } else if (!scalar_axes) {
    (point->stage->interior.guards.count ? run_interior_and_edges : run_lanes)(point, nest);
  } else {
    int axis = __builtin_ctzll(scalar_axes);
    frit_range_t range = nest->box->ranges[axis];
    frit_value_t counter =
        frit_loop_begin_for(loop, I64(0), range.count, 1, nest->carried_count, nest->carried);
    frit_point_t inner = frit_point_moved(point, axis, (frit_coordinate_t){range.origin, counter});
    run_axes(&inner, nest, axes & ~FRIT_AXIS(axis));
    frit_loop_end_for(loop, nest->carried);
  }
}

void frit_nest_run(const frit_point_t *point, frit_nest_t nest) {
  frit_box_t box = *nest.box;
  nest.box = &box;
  run_axes(point, &nest, frit_box_merge(point, &box, nest.axes));
}

frit_value_t frit_begin_squares(frit_point_t *point, frit_range_t range, int axis) {
  frit_loop_t *loop = point->scope->loop;
  int size = frit_stage_square(point->scope->plan, point->stage);
  frit_value_t counter = frit_loop_begin_for(loop, I64(0), range.count, size, 0, NULL);
  frit_value_t start = range.origin ? APPLY(ADD, range.origin, counter) : counter;
  *point = frit_point_moved(point, axis, (frit_coordinate_t){start});
  return frit_range_divides(range, size) ? NULL : APPLY(SUB, range.count, counter);
}

frit_value_t frit_begin_steps(frit_point_t *point, int axis, frit_value_t left) {
  frit_loop_t *loop = point->scope->loop;
  frit_value_t steps = I64(frit_stage_square(point->scope->plan, point->stage));
  if (left) steps = APPLY(MIN, steps, left);
  frit_value_t step = frit_loop_begin_for(loop, I64(0), steps, 1, 0, NULL);
  *point = frit_point_moved(point, axis, (frit_coordinate_t){point->at[axis].origin, step});
  return step;
}
