// The order of planning.
#include "plan/gpu.h"

frit_plan_t *frit_plan_create(const frit_graph_function_t *function,
                              const frit_processor_t *processor) {
  frit_graph_t *graph = function->graph;
  frit_plan_t *plan = FRIT_NEW(graph->job, frit_plan_t, 1);
  *plan = (frit_plan_t){.function = function, .processor = processor, .graph = graph};
  plan->addresses = FRIT_NEW(graph->job, frit_table_t, 1);
  plan->overwritten_arguments = FRIT_NEW(graph->job, int, function->results.count);
  for (int i = 0; i < function->results.count; i++) plan->overwritten_arguments[i] = -1;
  frit_planner_t planner = {
      .job = graph->job, .graph = graph, .plan = plan, .optimizes = graph->simplifies};

  graph->simplifies = false;  // rewrites would move the maps of formulas back under their views
  if (frit_plan_is_for_gpu(plan) && planner.optimizes) frit_gpu_find_attention(&planner);
  frit_decide_residence(&planner);
  if (frit_plan_is_for_gpu(plan)) frit_gpu_decide_control(&planner);
  frit_plan_steps(&planner);
  frit_fuse(&planner);
  frit_assign_memory(&planner);
  graph->simplifies = planner.optimizes;
  return plan;
}
