// Builds the stages of a scan.
#include "plan/gpu.h"

// On a GPU, a few long lines are cut into chunks, each of which starts from the total of those
// before it.
enum { CHUNK_OF_WARP = 1024, CHUNK_OF_THREAD = 32, MIN_CHUNKS = 4, WARPS_OF_CORE = 8 };

// The tensor, moved along an axis: position i has its element at i * factor + offset, or `fill`.
static frit_node_t *moved(frit_graph_t *graph, frit_node_t *node, int axis, int64_t factor,
                          frit_index_t offset, frit_node_t *fill) {
  frit_index_t *at = frit_shape_variables(graph, node->shape);
  at[axis] = frit_index_add(graph, frit_index_affine(graph, at[axis], factor, 0), offset);
  return frit_graph_view(
      graph, node, (frit_access_t){node->shape, node->shape.rank, at, !!fill, &at[axis]}, fill);
}

static frit_node_t *reversed(frit_graph_t *graph, frit_node_t *node, int axis) {
  return moved(graph, node, axis, -1, frit_index_affine(graph, node->shape.dims[axis], 1, -1),
               NULL);
}

// Replaces the n terms in `nodes`, which their initial values follow, by the results.
static void build_stage(frit_planner_t *planner, const frit_node_t *node, frit_node_t **nodes,
                        int axis) {
  frit_shape_t shape = nodes[0]->shape;
  frit_stage_t stage = {
      .kind = FRIT_STAGE_SCAN, .domain = shape, .kept_rank = shape.rank, .ordered_axis = axis};
  frit_draft_t draft = frit_plan_draft(planner, stage, node, 2 * node->result_count, nodes);
  frit_layout_refine(planner, &draft);
  frit_layout_choose(planner, &draft, !frit_facts(planner, node->results[0])->keeps_layout);
  frit_draft_finish(planner, &draft, frit_block_of(planner, node));
  for (int i = 0; i < node->result_count; i++)
    nodes[i] = frit_draft_result(planner, &draft, i, shape.rank);
}

// Of each chunk, or 0 to leave the lines whole.
static int64_t chunk_length(frit_planner_t *planner, const frit_node_t *node, frit_shape_t shape) {
  if (!frit_plan_is_for_gpu(planner->plan) || !frit_region_is_op(node->regions[0], NULL) ||
      frit_block_of(planner, node)->is_resident || shape.rank + 2 > FRIT_GRAPH_MAX_RANK)
    return 0;
  bool in_warps = frit_gpu_scans_in_warps(shape, node->axis);
  double warps = frit_plan_elements(shape, ~FRIT_AXIS(node->axis)) / (in_warps ? 1 : FRIT_GPU_WARP);
  bool are_few = warps > 0 && warps < WARPS_OF_CORE * planner->plan->processor->cores;
  int64_t length = in_warps ? CHUNK_OF_WARP : CHUNK_OF_THREAD;
  return are_few && shape.dims[node->axis]->high >= MIN_CHUNKS * length ? length : 0;
}

static void build(frit_planner_t *planner, const frit_node_t *node, frit_node_t **nodes,
                  int64_t chunk) {
  frit_graph_t *graph = planner->graph;
  int axis = node->axis, order[FRIT_GRAPH_MAX_RANK];
  if (!chunk) {
    build_stage(planner, node, nodes, axis);
    return;
  }
  frit_shape_t shape = nodes[0]->shape;
  frit_dtype_t dtype = nodes[0]->dtype;
  frit_index_t length = frit_index_constant(graph, chunk);
  uint64_t identity = frit_op_identity(frit_combiner_op(node->regions[0]), dtype);
  frit_node_t *chunks = frit_view_padded(
      graph, nodes[0], frit_access_in_chunks(graph, shape, axis, length), identity);
  for (int i = 0; i <= shape.rank; i++) order[i] = i < shape.rank ? i + (i > axis) : axis + 1;
  frit_node_t *terms = frit_graph_transpose(graph, chunks, order);
  frit_node_t *none =
      frit_graph_splat(graph, dtype, (frit_shape_t){shape.rank, terms->shape.dims}, identity);
  frit_node_t *totals[] = {frit_graph_reduce(graph, 1, &terms, &none, 1, node->regions[0])[0],
                           nodes[1]};
  frit_plan_reduce(planner, totals[0]->operands[0]);
  bool is_static = frit_index_is_constant(shape.dims[axis]);
  build(planner, node, totals, is_static ? chunk_length(planner, node, totals[0]->shape) : 0);

  frit_node_t *before = moved(graph, totals[0], axis, 1, frit_index_constant(graph, -1), nodes[1]);
  frit_node_t *parts[] = {chunks, frit_graph_broadcast(graph, before, chunks->shape, order)};
  build_stage(planner, node, parts, axis + 1);
  frit_index_t *variables = frit_shape_variables(graph, shape), at[FRIT_GRAPH_MAX_RANK];
  for (int i = 0; i < shape.rank; i++) at[i + (i > axis)] = variables[i];
  at[axis] = frit_index_div(graph, variables[axis], length);
  at[axis + 1] = frit_index_mod(graph, variables[axis], length);
  nodes[0] = frit_graph_view(graph, parts[0], (frit_access_t){shape, shape.rank + 1, at}, NULL);
}

void frit_plan_scan(frit_planner_t *planner, frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  int count = node->result_count;
  frit_node_t **nodes = FRIT_COPY(planner->job, frit_node_t *, node->operands, 2 * count);
  for (int i = 0; node->number && i < count; i++) nodes[i] = reversed(graph, nodes[i], node->axis);
  build(planner, node, nodes, chunk_length(planner, node, node->shape));
  for (int i = 0; i < count; i++)
    frit_facts(planner, node->results[i])->same =
        node->number ? reversed(graph, nodes[i], node->axis) : nodes[i];
}
