// Builds a GPU's sort from stages that merge sorted runs, starting with runs of one element.
//
// While runs are short, a workgroup merges all those in its tile, in shared memory. Longer ones are
// merged in pairs, by as many threads as there are elements. Runs are cut off at the limit.
#include "plan/gpu.h"

enum { MAX_SPAN = 2048, MIN_TILE = 512, MIN_RUNS = 4 };
// A dynamic row has stages for this length; those that it does not need only copy it.
static const int64_t LONGEST_ROW = INT64_C(1) << 36;

static int64_t power_above(int64_t number) {
  int64_t power = 1;
  while (power < FRIT_MIN(number, LONGEST_ROW)) power *= 2;
  return power;
}

// The elements that remain if each `span` of them is cut off at `kept`.
static frit_index_t remaining(frit_graph_t *graph, frit_index_t length, int64_t span,
                              int64_t kept) {
  if (kept >= span) return length;
  frit_index_t whole = frit_index_constant(graph, span);
  return frit_index_add(graph,
                        frit_index_affine(graph, frit_index_div(graph, length, whole), kept, 0),
                        frit_index_min(graph, frit_index_mod(graph, length, whole),
                                       frit_index_constant(graph, kept)));
}

void frit_gpu_plan_sort(frit_planner_t *planner, frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  const frit_processor_t *processor = planner->plan->processor;
  int count = node->result_count, last = node->shape.rank - 1;
  frit_node_t **inputs = FRIT_COPY(planner->job, frit_node_t *, node->operands, count);
  int64_t bytes = 0, room = MAX_SPAN, longest = power_above(inputs[0]->shape.dims[last]->high);
  int64_t kept = power_above(node->shape.dims[last]->high);
  for (int i = 0; i < count; i++) bytes += 2 * (int64_t)frit_dtype_size(inputs[i]->dtype);
  if (frit_block_of(planner, node)->is_resident) bytes *= 4;
  while (room * bytes > processor->shared_bytes - 4 * FRIT_PLAN_SHARED_SLACK && room > 1) room /= 2;

  for (int64_t run = 1, span = 0; span < longest;) {
    if (span) longest = longest / span * run;
    frit_draft_t draft = frit_draft_sort(planner, node, inputs);
    frit_stage_t *stage = draft.stage;
    frit_draft_flatten(planner, &draft, 0, stage->ordered_axis);
    bool is_shared = MIN_RUNS * run <= FRIT_MIN(room, longest);
    span = is_shared ? FRIT_MIN(room, longest) : 2 * run;
    stage->run = run;
    stage->span = span;
    stage->lane_axis = stage->ordered_axis;
    stage->parallel = FRIT_AXES(stage->domain.rank);
    stage->panel = (int)(is_shared ? span : FRIT_MIN(processor->threads, longest));
    stage->height = (int)FRIT_MAX(
        1, (is_shared ? FRIT_MIN(MIN_TILE, room) : processor->threads) / stage->panel);
    stage->merged = run = FRIT_MIN(span, kept);
    frit_index_t length = stage->domain.dims[stage->ordered_axis];
    frit_finish_sort(planner, &draft, node,
                     span < longest ? remaining(graph, length, span, run) : node->shape.dims[last],
                     inputs);
  }
  for (int i = 0; i < count; i++) frit_facts(planner, node->results[i])->same = inputs[i];
}
