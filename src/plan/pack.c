// Packs, which are ordinary map stages: they are hoisted, moved out of loops and fused like any
// other.
#include "plan/pack.h"

// Narrow elements that are only moved, under guards that all lanes share, may fill a register.
static void fill_register(const frit_plan_t *plan, frit_stage_t *stage) {
  int axis = stage->lane_axis;
  size_t size = frit_dtype_size(stage->formulas[0]->dtype);
  if (axis < 0 || stage->transposed_axis >= 0 || stage->formula_count > 1) return;
  for (int i = 0; i < stage->indices.count; i++)
    if (stage->indices.items[i]->variables & FRIT_AXIS(axis)) return;
  FRIT_EACH_READ(read, stage)
    if (!frit_stride_is_one(frit_read_stride(plan, read, axis)) ||
        frit_dtype_size(read->buffer->dtype) > size)
      return;
  for (; stage->lanes * (int)size < plan->processor->vector_bytes &&
         stage->lanes < frit_plan_extent(stage->domain.dims[axis]);
       stage->lanes *= 2)
    stage->cycles /= 2;
}

frit_node_t *frit_pack_finish(frit_planner_t *planner, frit_draft_t *pack, frit_block_t *block,
                              bool may_permute) {
  pack->stage->is_pack = true;
  frit_layout_choose(planner, pack, may_permute);
  fill_register(planner->plan, pack->stage);
  frit_draft_finish(planner, pack, block);
  return frit_draft_result(planner, pack, 0, pack->shape.rank);
}

frit_node_t *frit_pack_plainly(frit_planner_t *planner, frit_node_t *formula, bool may_permute) {
  frit_draft_t pack = frit_draft_map(planner, formula);
  frit_draft_order(planner, &pack, FRIT_ORDER(pack.stage->formulas[0]->varies));
  return frit_pack_finish(planner, &pack, planner->plan->load, may_permute);
}

frit_node_t *frit_pack_panels(frit_planner_t *planner, frit_node_t *formula, uint64_t axes,
                              int column, int width, frit_block_t *block) {
  frit_graph_t *graph = planner->graph;
  frit_shape_t shape = formula->shape;
  frit_index_t columns = shape.dims[column], panel = frit_index_constant(graph, width);
  frit_index_t *variables = frit_shape_variables(graph, shape);
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], source[FRIT_GRAPH_MAX_RANK], packed[FRIT_GRAPH_MAX_RANK];
  int rank = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    source[axis] = frit_index_constant(graph, 0);
    if (!((axes | formula->varies) & FRIT_AXIS(axis))) continue;
    dims[rank] = shape.dims[axis];
    packed[rank] = variables[axis];
    if (axis == column) {
      dims[rank] = frit_index_div_up(graph, columns, panel);
      packed[rank] = frit_index_div(graph, variables[axis], panel);
    }
    source[axis] = frit_index_variable(graph, rank, dims[rank]);
    rank++;
  }
  dims[rank] = panel;
  packed[rank] = frit_index_mod(graph, variables[column], panel);
  source[column] = frit_index_add(graph, frit_index_affine(graph, source[column], width, 0),
                                  frit_index_variable(graph, rank++, panel));
  frit_index_t guard = frit_guard_below(graph, source[column], columns);
  frit_access_t access = {{rank, dims}, shape.rank, source, 1, &guard};
  frit_draft_t pack = frit_draft_map(planner, frit_view_padded(graph, formula, access, 0));
  frit_layout_refine(planner, &pack);
  return frit_graph_view(graph, frit_pack_finish(planner, &pack, block, false),
                         (frit_access_t){shape, rank, packed}, NULL);
}
