// Turns the live nodes, in order, into stages and steps.
#include "plan/gpu.h"

static void build_stack(frit_planner_t *planner, frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  frit_shape_t piece = node->operands[0]->shape;
  frit_index_t dims[FRIT_GRAPH_MAX_RANK];
  int axes[FRIT_GRAPH_MAX_RANK], count = node->operand_count;
  for (int axis = 0; axis < piece.rank; axis++)
    dims[axes[axis] = axis + (axis >= node->axis)] = piece.dims[axis];
  dims[node->axis] = frit_index_constant(graph, count);
  frit_stage_t stage = {.kind = FRIT_STAGE_MAP,
                        .domain = frit_shape(graph, piece.rank + 1, dims),
                        .kept_rank = piece.rank + 1,
                        .ordered_axis = node->axis,
                        .count = 1,
                        .formula_count = count};
  frit_node_t **pieces = FRIT_NEW(planner->job, frit_node_t *, count);
  for (int i = 0; i < count; i++)
    pieces[i] = frit_graph_broadcast(graph, node->operands[i], stage.domain, axes);
  frit_draft_t draft = frit_draft_begin(planner, stage, pieces);
  frit_facts_t *facts = frit_facts(planner, node);
  frit_layout_refine(planner, &draft);
  frit_layout_choose(planner, &draft, !facts->keeps_layout);
  frit_draft_finish(planner, &draft, frit_block_of(planner, node));
  facts->same = frit_graph_reshape(graph, frit_draft_result(planner, &draft, 0, stage.kept_rank),
                                   node->shape);
}

static void build_input(frit_planner_t *planner, frit_node_t *node) {
  frit_buffer_t *buffer =
      frit_buffer_create(planner, planner->plan->call, node->dtype, node->shape);
  buffer->home = FRIT_HOME_ARGUMENT;
  buffer->number = (int)node->number;
  frit_facts(planner, node)->same = buffer->leaf;
}

static void build_node(frit_planner_t *planner, frit_node_t *node) {
  const frit_facts_t *facts = frit_facts(planner, node);
  if (facts->form == FRIT_FORM_INLINE) {
    if (facts->is_stored) frit_store(planner, node, node);
    return;
  }
  switch (node->kind) {
    case FRIT_NODE_INPUT:
      build_input(planner, node);
      break;
    case FRIT_NODE_BARRIER:
      frit_store(planner, node, node->operands[0]);
      break;
    case FRIT_NODE_JOIN:
      (facts->form == FRIT_FORM_STACK ? build_stack : frit_plan_join)(planner, node);
      break;
    case FRIT_NODE_REDUCE:
      if (!facts->is_absorbed)
        (facts->attention ? frit_gpu_plan_attention : frit_plan_reduce)(planner, node);
      break;
    case FRIT_NODE_SCAN:
      frit_plan_scan(planner, node);
      break;
    case FRIT_NODE_SCATTER:
      frit_plan_scatter(planner, node);
      break;
    case FRIT_NODE_SORT:
      (frit_plan_is_for_gpu(planner->plan) ? frit_gpu_plan_sort : frit_plan_sort)(planner, node);
      break;
    case FRIT_NODE_WHILE:
    case FRIT_NODE_CASE:
      frit_close_control_flow(planner, node);
      break;
    case FRIT_NODE_EFFECT:
      frit_plan_effect(planner, node);
      break;
    default:  // a leaf, which gets its buffer when it is first read
      break;
  }
}

void frit_plan_steps(frit_planner_t *planner) {
  frit_plan_t *plan = planner->plan;
  frit_graph_t *graph = planner->graph;
  int node_count = graph->nodes.count;
  plan->load = frit_block_create(planner, NULL);
  plan->call = frit_block_create(planner, plan->load);
  planner->region_blocks = FRIT_NEW(planner->job, frit_block_t *, graph->region_count);
  planner->region_blocks[graph->root->id] = plan->call;
  for (int id = node_count - 1; id >= 0; id--) {  // outer ones first
    const frit_node_t *node = graph->nodes.items[id];
    if ((node->kind == FRIT_NODE_WHILE || node->kind == FRIT_NODE_CASE) &&
        frit_facts(planner, node)->is_live)
      frit_open_control_flow(planner, node);
  }
  for (int id = 0; id < node_count; id++) {
    frit_node_t *node = graph->nodes.items[id];
    if (!frit_facts(planner, node)->is_live) continue;
    planner->job->place = node->location;
    build_node(planner, node);
  }
  for (int i = 0; i < plan->function->results.count; i++) {
    frit_node_t *node = plan->function->results.items[i].node;
    frit_buffer_t *owner = frit_buffer_owner(frit_store_dense(planner, node, plan->call, true));
    owner->home = FRIT_HOME_RESULT;
    owner->number = i;
  }
  planner->job->place = (frit_location_t){0};
}
