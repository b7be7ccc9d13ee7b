// Builds sort stages.
#include "plan/planner.h"

frit_draft_t frit_draft_sort(frit_planner_t *planner, const frit_node_t *node,
                             frit_node_t *const *inputs) {
  frit_shape_t shape = inputs[0]->shape;
  frit_stage_t sort = {.kind = FRIT_STAGE_SORT,
                       .domain = shape,
                       .kept_rank = shape.rank,
                       .ordered_axis = shape.rank - 1};
  return frit_plan_draft(planner, sort, node, node->result_count, inputs);
}

void frit_finish_sort(frit_planner_t *planner, frit_draft_t *draft, const frit_node_t *node,
                      frit_index_t limit, frit_node_t **out_results) {
  frit_stage_t *stage = draft->stage;
  frit_block_t *block = frit_block_of(planner, node);
  int last = stage->ordered_axis, rank = node->shape.rank;
  frit_shape_t kept = frit_shape_resize(planner->graph, stage->domain, last, limit);
  stage->outputs = FRIT_NEW(planner->job, frit_buffer_t *, stage->count);
  for (int i = 0; i < stage->count; i++)
    stage->outputs[i] = frit_buffer_create(planner, block, node->results[i]->dtype, kept);
  frit_draft_finish(planner, draft, block);
  draft->shape = frit_shape_resize(planner->graph, node->shape, rank - 1, limit);
  draft->position[last] = frit_index_variable(planner->graph, rank - 1, limit);
  for (int i = 0; i < stage->count; i++)
    out_results[i] = frit_draft_result(planner, draft, i, rank);
}

void frit_plan_sort(frit_planner_t *planner, frit_node_t *node) {
  int count = node->result_count;
  frit_draft_t draft = frit_draft_sort(planner, node, node->operands);
  frit_stage_t *stage = draft.stage;
  frit_index_t length = stage->domain.dims[stage->ordered_axis],
               limit = node->shape.dims[node->shape.rank - 1];
  int64_t element_bytes = FRIT_PLAN_SORT_BYTES;
  for (int i = 0; i < count; i++)
    element_bytes += (int64_t)frit_dtype_size(node->results[i]->dtype);
  stage->work_bytes = frit_index_affine(planner->graph, length, element_bytes,
                                        (int64_t)FRIT_PLAN_SORT_SLACK * (count + 1));
  // As measured for keys: a selection reads each element once, and sorts a few for each it keeps.
  double kept = frit_plan_extent(limit) / FRIT_MAX(1, frit_plan_extent(length));
  stage->cycles = FRIT_MIN(0.25 + 64 * kept, 8);
  frit_node_t **results = FRIT_NEW(planner->job, frit_node_t *, count);
  frit_finish_sort(planner, &draft, node, limit, results);
  for (int i = 0; i < count; i++) frit_facts(planner, node->results[i])->same = results[i];
}
