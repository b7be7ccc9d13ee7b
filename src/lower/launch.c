// Launches a dispatch from the host program, and describes it for the module.
#include "loop/gpu.h"
#include "lower/host.h"

enum { MAX_RUNNING = 16 };

static bool may_alias(const frit_plan_t *plan, frit_buffer_t *written, frit_buffer_t *other) {
  written = frit_buffer_owner(written);
  other = frit_buffer_owner(other);
  if (written->home == FRIT_HOME_RESULT && other->home == FRIT_HOME_ARGUMENT)
    return plan->overwritten_arguments[written->number] == other->number;
  if (written->home != other->home) return false;
  switch (written->home) {
    case FRIT_HOME_WORKSPACE:
    case FRIT_HOME_GLOBAL:
      return written->offset == other->offset;
    case FRIT_HOME_SCRATCH:
    case FRIT_HOME_NOWHERE:
      return false;
    default:
      return written->number == other->number;
  }
}

// Whether two stages write different parts of one buffer, as the pieces of a join do.
static bool are_apart(const frit_stage_t *a, const frit_stage_t *b) {
  if (a->kind != FRIT_STAGE_SCATTER || b->kind != FRIT_STAGE_SCATTER ||
      !frit_shape_equals(a->outputs[0]->shape, b->outputs[0]->shape))
    return false;
  for (int i = 0; i < a->target.rank; i++)
    if (a->target.at[i]->high < b->target.at[i]->low ||
        b->target.at[i]->high < a->target.at[i]->low)
      return true;
  return false;
}

static bool disturbs(const frit_plan_t *plan, const frit_stage_t *writer,
                     const frit_stage_t *other) {
  for (int w = 0; w < writer->count; w++) {
    for (int i = 0; i < other->count; i++)
      if (may_alias(plan, writer->outputs[w], other->outputs[i]) && !are_apart(writer, other))
        return true;
    FRIT_EACH_READ(read, other)
      if (may_alias(plan, writer->outputs[w], read->buffer)) return true;
  }
  return false;
}

static bool conflict(const frit_plan_t *plan, const frit_dispatch_t *a, const frit_dispatch_t *b) {
  for (int i = 0; i < a->stage_count; i++)
    for (int j = 0; j < b->stage_count; j++)
      if (disturbs(plan, a->stages[i], b->stages[j]) || disturbs(plan, b->stages[j], a->stages[i]))
        return true;
  return false;
}

// Whether a GPU must finish the launches before this one first.
static bool must_wait(frit_host_t *host, const frit_dispatch_t *dispatch) {
  const frit_plan_t *plan = host->scope.plan;
  bool waits = !host->running.count || host->running.count == MAX_RUNNING;
  for (int i = 0; !waits && i < host->running.count; i++)
    waits = conflict(plan, dispatch, host->running.items[i]);
  if (waits) host->running.count = 0;
  // A launch with no tiles is dropped, with its wait.
  if (frit_dispatch_tiles(plan->graph, dispatch)->low > 0 || !waits)
    FRIT_PUSH(host->scope.job, host->running, dispatch);
  return waits;
}

int frit_host_describe(frit_host_t *host, frit_lowered_dispatch_t dispatch) {
  dispatch.runs_at_load = host->block == host->scope.plan->load;
  FRIT_PUSH(host->scope.job, host->lowered->dispatches, dispatch);
  return host->lowered->dispatches.count - 1;
}

// In a resident loop, the one workgroup takes the tiles in turn.
static void run_inline(frit_host_t *host, const frit_dispatch_t *dispatch) {
  frit_scope_t *scope = &host->scope;
  frit_loop_t *loop = scope->loop;
  frit_loop_barrier(loop);
  frit_value_t tiles = frit_scope_size(scope, frit_dispatch_tiles(scope->graph, dispatch));
  frit_lower_tile(scope, dispatch, frit_loop_begin_for(loop, I64(0), tiles, 1, 0, NULL), NULL);
  frit_loop_barrier(loop);
  frit_loop_end_for(loop, NULL);
}

void frit_host_launch(frit_host_t *host, const frit_step_t *step) {
  frit_scope_t *scope = &host->scope;
  const frit_plan_t *plan = scope->plan;
  const frit_dispatch_t *dispatch = &step->dispatch;
  if (host->callee) {
    for (int s = 0; s < dispatch->stage_count; s++)
      frit_host_store_reads(host, dispatch->stages[s]);
    run_inline(host, dispatch);
    return;
  }
  frit_lowered_dispatch_t described = {
      frit_dispatch_describe(plan, dispatch), frit_dispatch_workload(plan, dispatch),
      dispatch->stages[dispatch->stage_count - 1]->location.line, .step = step};
  frit_dispatch_count_work(dispatch, &described.flops, &described.bytes);
  int number = frit_host_describe(host, described);
  frit_callee_t *callee = frit_callee_begin(scope, number, dispatch->threads);
  frit_lower_tile(&callee->scope, dispatch, callee->tile, callee->scratch);
  frit_callee_launch(callee, number, frit_dispatch_tiles(plan->graph, dispatch),
                     !dispatch->threads || must_wait(host, dispatch));
  host->scratch_bytes = frit_index_max(plan->graph, host->scratch_bytes, dispatch->scratch_bytes);
}
