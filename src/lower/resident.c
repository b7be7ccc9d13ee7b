// A resident loop: one kernel of one workgroup, whose threads all run the loop's host program, and
// share out its dispatches. Where a kernel may take only so many turns, it is launched again and
// again, and keeps its state in the loop's results.
#include <math.h>

#include "loop/gpu.h"
#include "lower/host.h"

enum { OPERATIONS_PER_TURN = 64 };  // the longest math functions have loops too

typedef struct needs {
  int threads;
  double turns;  // of all the loops in a thread's code, at most
} needs_t;

static void add_needs(const frit_plan_t *plan, const frit_step_t *step, needs_t *needs) {
  const frit_dispatch_t *dispatch = &step->dispatch;
  if (step->origin && !step->origin->is_unrolled)
    needs->threads = FRIT_MAX(needs->threads, dispatch->threads);
  for (int s = 0; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = dispatch->stages[s];
    double tiles = frit_plan_extent(frit_dispatch_tiles(plan->graph, dispatch));
    double items = tiles + frit_plan_elements(stage->domain, stage->parallel) / FRIT_LOOP_WARP;
    double copies = stage->is_unrolled ? frit_plan_size(stage->domain) : items;
    needs->turns += copies * stage->operations / OPERATIONS_PER_TURN;
    if (stage->is_grouped) needs->turns += frit_plan_size(stage->domain);  // if all have one place
    if (!stage->is_unrolled)
      needs->turns += items * (2 + frit_plan_elements(stage->domain, ~stage->parallel));
  }
  for (int b = 0; b < step->blocks.count; b++)
    for (int s = 0; s < step->blocks.items[b]->steps.count; s++)
      add_needs(plan, step->blocks.items[b]->steps.items[s], needs);
}

void frit_host_launch_loop(frit_host_t *host, const frit_step_t *step) {
  frit_scope_t *scope = &host->scope;
  frit_loop_t *loop = scope->loop;
  needs_t needs = {FRIT_LOOP_WARP, 2};
  add_needs(scope->plan, step, &needs);
  int most = scope->plan->processor->most_turns;
  int64_t turns = most ? (int64_t)FRIT_MAX(1, floor(most / 2.0 / needs.turns)) : 0;
  frit_value_t resumes = frit_loop_constant(loop, FRIT_I1, 0), goes_on = NULL;
  if (turns) frit_loop_begin_while(loop, 1, &resumes);

  int number = frit_host_describe(
      host, (frit_lowered_dispatch_t){"loop", "1", .flops = -1, .bytes = -1, .step = step});
  frit_callee_t *callee = frit_callee_begin(scope, number, needs.threads);
  frit_host_t inner = frit_host_create(loop, scope->plan, callee);
  frit_value_t is_unfinished =
      frit_host_loop(&inner, step, turns, turns ? frit_callee_take(callee, resumes) : NULL);
  if (turns) frit_host_define(&inner, step->unfinished, &is_unfinished);
  frit_callee_launch(callee, number, frit_index_constant(scope->graph, 1), true);
  if (!turns) return;

  frit_host_fetch(host, step->unfinished, &goes_on);
  frit_loop_test_while(loop, goes_on);
  resumes = frit_loop_constant(loop, FRIT_I1, 1);
  frit_loop_end_while(loop, &resumes);
}
