// A GPU's scatter stages. A thread applies one update atomically, or a group of updates that have
// one place, or else, in order, all those that could meet.
#include "loop/gpu.h"
#include "lower/gpu.h"

static void scatter_in_order(frit_point_t *point, const frit_box_t *box) {
  frit_scope_t *scope = point->scope;
  const frit_stage_t *stage = point->stage;
  frit_deal_t rest = frit_deal(point, box, frit_stage_serial_axes(stage));
  frit_deal_move(&rest, point, frit_loop_begin_for(scope->loop, INTEGER(0), rest.count, 1, 0, NULL),
                 false);
  frit_scatter_point(point);
  frit_loop_end_for(scope->loop, NULL);
}

static void scatter_atomically(frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  frit_value_t offsets,
      place = frit_point_pointer(point, stage->outputs[0],
                                 frit_stage_address(point->scope->plan, stage, 0), &offsets);
  frit_loop_atomic(point->scope->loop, frit_combiner_op(stage->body),
                   frit_point_value(point, stage->formulas[0]), place,
                   frit_point_guards(point, stage->target.guard_count, stage->target.guards));
}

// The key of the update at a position along the first axis, which is made to lie within that.
static frit_value_t key_at(const frit_point_t *point, frit_value_t position) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  frit_value_t last = APPLY(SUB, frit_scope_size(scope, point->stage->domain.dims[0]), INTEGER(1));
  frit_point_t there = frit_point_moved(
      point, 0, (frit_coordinate_t){APPLY(MIN, APPLY(MAX, position, INTEGER(0)), last)});
  return frit_point_value(&there, point->stage->formulas[point->stage->count]);
}

static void scatter_group(frit_point_t *point) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = point->stage;
  int count = stage->count;
  frit_value_t first = point->at[0].counter ? point->at[0].counter : INTEGER(0);
  if (point->at[0].origin) first = APPLY(ADD, point->at[0].origin, first);
  frit_value_t key = key_at(point, first);
  frit_value_t leads = APPLY(OR, APPLY(EQ, first, INTEGER(0)),
                             APPLY(NE, key, key_at(point, APPLY(SUB, first, INTEGER(1)))));
  frit_loop_begin_if(
      loop,
      APPLY(AND, leads, APPLY(LE, frit_loop_constant(loop, frit_loop_type_of(key).dtype, 0), key)));
  frit_index_t address = frit_stage_address(scope->plan, stage, 0);
  frit_value_t *values = FRIT_NEW(scope->job, frit_value_t, count + 1);
  for (int i = 0; i < count; i++)
    values[i] = frit_loop_splat(loop, frit_point_load(point, stage->outputs[i], address, NULL),
                                point->lanes);
  values[count] = first;
  frit_loop_begin_while(loop, count + 1, values);
  frit_loop_test_while(
      loop, APPLY(AND, APPLY(LT, values[count], frit_scope_size(scope, stage->domain.dims[0])),
                  APPLY(EQ, key, key_at(point, values[count]))));
  frit_point_t update = frit_point_moved(point, 0, (frit_coordinate_t){NULL, values[count]});
  frit_value_t *terms = frit_point_values(&update, 0, point->lanes);
  if (stage->body) frit_point_combine(&update, values, terms);
  for (int i = 0; !stage->body && i < count; i++) values[i] = terms[i];
  values[count] = APPLY(ADD, values[count], INTEGER(1));
  frit_loop_end_while(loop, values);
  for (int i = 0; i < count; i++) frit_point_write(point, i, values[i]);
  frit_loop_end_if(loop, 0, NULL);
}

void frit_gpu_scatter(frit_point_t *origin, const frit_box_t *box) {
  frit_deal_t deal = frit_deal_begin(origin, box);
  if (origin->stage->is_atomic)
    scatter_atomically(origin);
  else if (origin->stage->is_grouped)
    scatter_group(origin);
  else
    scatter_in_order(origin, &deal.box);
  frit_deal_end(&deal, origin->scope->loop);
}
