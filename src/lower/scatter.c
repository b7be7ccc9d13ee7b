// Scatter stages.
#include "lower/stage.h"

void frit_scatter_point(frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  frit_value_t *values = FRIT_NEW(point->scope->job, frit_value_t, 2 * stage->count);
  frit_value_t *updates = values + stage->count;
  frit_value_t lands = frit_point_guards(point, stage->target.guard_count, stage->target.guards);
  frit_index_t address = frit_stage_address(point->scope->plan, stage, 0);
  for (int i = 0; i < stage->count; i++) {
    updates[i] = frit_point_value(point, stage->formulas[i]);
    values[i] =
        stage->body ? frit_point_load(point, stage->outputs[i], address, lands) : updates[i];
  }
  if (stage->body) frit_point_combine(point, values, updates);
  for (int i = 0; i < stage->count; i++)
    frit_point_store(point, stage->outputs[i], address, values[i], lands);
}

static void scatter_point(const frit_nest_t *nest, frit_point_t *point) {
  (void)nest;
  frit_scatter_point(point);
}

// Tests the guards for a vector of positions at once, and visits those that pass.
static void scatter_filtered(const frit_nest_t *nest, frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  frit_loop_t *loop = point->scope->loop;
  int axis = stage->ordered_axis;
  frit_value_t count = nest->box->ranges[axis].count;
  frit_value_t start = frit_loop_begin_for(loop, I64(0), count, FRIT_LOOP_MAX_LANES, 0, NULL);
  frit_point_t first = frit_point_moved(point, axis, (frit_coordinate_t){start});
  frit_point_t wide =
      frit_point_widened(&first, axis, FRIT_LOOP_MAX_LANES, APPLY(SUB, count, start));
  frit_value_t passes = wide.mask;
  for (int i = 0; i < stage->target.guard_count; i++)
    if (!(stage->target.guards[i]->variables >> axis >> 1))
      passes = frit_mask_and(loop, passes, frit_point_guards(&wide, 1, &stage->target.guards[i]));
  frit_value_t bits = frit_loop_mask_bits(loop, frit_loop_splat(loop, passes, FRIT_LOOP_MAX_LANES));
  frit_loop_begin_while(loop, 1, &bits);
  frit_loop_test_while(loop, WITH(NE, bits, 0));
  frit_value_t lower = WITH(SUB, bits, 1);
  frit_value_t lane = frit_loop_unary(loop, FRIT_OP_POPCOUNT,
                                      APPLY(AND, lower, frit_loop_unary(loop, FRIT_OP_NOT, bits)));
  frit_point_t row = frit_point_moved(
      point, axis, (frit_coordinate_t){start, frit_loop_bitcast(loop, lane, FRIT_I64)});
  frit_nest_run(&row, (frit_nest_t){nest->box, FRIT_AXIS(stage->domain.rank) - FRIT_AXIS(axis + 1),
                                    scatter_point});
  bits = APPLY(AND, bits, lower);
  frit_loop_end_while(loop, &bits);
  frit_loop_end_for(loop, NULL);
}

void frit_lower_scatter(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  if (stage->is_filtered)
    frit_nest_run(origin, (frit_nest_t){box, FRIT_AXES(stage->ordered_axis), scatter_filtered});
  else
    frit_nest_run(origin, (frit_nest_t){box, FRIT_AXES(stage->domain.rank), scatter_point});
}
