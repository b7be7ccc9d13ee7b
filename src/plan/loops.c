// Joins neighbouring map stages of a dispatch into one with several outputs, so that they share one
// loop and their loads, and pass values on in registers.
#include "plan/planner.h"

enum { MAX_OPERATIONS = 160, MAX_STREAMS = 12 };

static bool is_plain_map(const frit_stage_t *stage) {
  return stage->kind == FRIT_STAGE_MAP && !frit_stage_is_stack(stage) && !stage->is_pack &&
         !stage->target.at && stage->transposed_axis < 0 && !stage->interior.guards.count;
}

static bool may_join(frit_planner_t *planner, const frit_dispatch_t *dispatch, int place) {
  const frit_stage_t *first = dispatch->stages[place - 1], *second = dispatch->stages[place];
  if (!is_plain_map(first) || !is_plain_map(second) ||
      !frit_shape_equals(first->domain, second->domain) || first->lane_axis != second->lane_axis ||
      !frit_dispatch_tiles_alike(dispatch, place - 1, place) ||
      first->operations + second->operations > MAX_OPERATIONS ||
      first->count + first->reads.count + second->reads.count > 2 * MAX_STREAMS ||
      first->count >= MAX_STREAMS)
    return false;
  FRIT_EACH_READ(read, second)
    if (read->buffer->producer == first && read->node != read->buffer->leaf) return false;
  // A short last axis is efficient only while it merges with the one before.
  int last = first->domain.rank - 1;
  return last < 1 ||
         frit_plan_extent(first->domain.dims[last]) >= 4 * FRIT_MAX(first->lanes, second->lanes) ||
         frit_stage_axes_merge(planner->plan, first, last - 1) ==
             frit_stage_axes_merge(planner->plan, second, last - 1);
}

static bool is_needed(const frit_dispatch_t *dispatch, const frit_stage_t *stage,
                      const frit_buffer_t *buffer) {
  for (int i = 0; i < buffer->users.count; i++)
    if (buffer->users.items[i]->origin != stage) return true;
  return !frit_dispatch_contains(dispatch, buffer);
}

// The second stage takes over the work of the first.
static void join(frit_planner_t *planner, frit_dispatch_t *dispatch, int place, frit_step_t **steps,
                 int step_count) {
  frit_stage_t *first = dispatch->stages[place - 1], *second = dispatch->stages[place];
  for (int i = 0; i < step_count; i++) steps[i]->origin = second;
  frit_buffer_t **outputs = FRIT_NEW(planner->job, frit_buffer_t *, first->count + 1);
  frit_node_t **formulas = FRIT_NEW(planner->job, frit_node_t *, first->count + 1);
  int count = 0;
  for (int i = 0; i < first->count; i++) {
    frit_buffer_t *buffer = first->outputs[i];
    frit_facts(planner, buffer->leaf)->same = first->formulas[i];
    buffer->producer = second;
    if (!is_needed(dispatch, second, buffer)) {
      buffer->home = FRIT_HOME_NOWHERE;
      continue;
    }
    outputs[count] = buffer;
    formulas[count++] = first->formulas[i];
  }
  outputs[count] = second->outputs[0];
  formulas[count++] = second->formulas[0];
  if (first->operations > second->operations) second->lanes = first->lanes;
  second->outputs = outputs;
  second->formulas = formulas;
  second->count = second->formula_count = count;
  frit_stage_move(planner, second, second->domain,
                  frit_shape_variables(planner->graph, second->domain));
  for (int i = 0; i < first->count; i++) frit_facts(planner, first->outputs[i]->leaf)->same = NULL;

  for (int s = place; s < dispatch->stage_count; s++) {
    dispatch->stages[s - 1] = dispatch->stages[s];
    for (int g = 0; g < dispatch->rank; g++)
      dispatch->grid[g].shares[s - 1] = dispatch->grid[g].shares[s];
  }
  dispatch->stage_count--;
}

void frit_join_loops(frit_planner_t *planner, frit_dispatch_t *dispatch) {
  frit_step_t *steps[FRIT_PLAN_MAX_STAGES];  // that the stages in the last loop began as
  int step_count = 0;
  for (int place = 1; place < dispatch->stage_count;) {
    steps[step_count++] = dispatch->stages[place - 1]->step;
    if (may_join(planner, dispatch, place)) {
      join(planner, dispatch, place, steps, step_count);
    } else {
      step_count = 0;
      place++;
    }
  }
}
