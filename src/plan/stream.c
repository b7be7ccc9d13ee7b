// Sums of products with few rows, such as a matrix-vector product. Their time is that of reading
// the larger factor, so it is read once, as it lies, and in its narrowest form.
#include "plan/pack.h"

enum {
  MAX_DECODING_STEPS = 8,
  MIN_SWEPT_DEPTH = 16,
  MIN_REUSE = 16,  // of each element of the smaller factor, to repay a pack
};

bool frit_node_decodes(const frit_node_t *node) {
  if (node->kind != FRIT_NODE_MAP)
    return node->kind == FRIT_NODE_VIEW ||
           (node->kind == FRIT_NODE_JOIN && node->operand_count <= MAX_DECODING_STEPS);
  if (node->op != FRIT_OP_CONVERT) return frit_op_info(node->op)->cost <= 2;
  return frit_dtype_size(node->operands[0]->dtype) <= frit_dtype_size(node->dtype);
}

// Whether a few cheap steps lead from a widened tensor of at least `elements` to the node.
static bool is_decoded(const frit_node_t *node, double elements, int steps) {
  if (!steps || !frit_node_decodes(node) ||
      frit_plan_elements(node->shape, node->varies) < elements)
    return false;
  if (frit_node_applies(node, FRIT_OP_CONVERT) &&
      frit_dtype_size(node->operands[0]->dtype) < frit_dtype_size(node->dtype))
    return true;
  bool shifts = node->kind == FRIT_NODE_MAP &&
                (node->op == FRIT_OP_SHR_LOGICAL || node->op == FRIT_OP_SHR_ARITHMETIC);
  if (shifts && node->operands[0]->varies != node->varies) return true;  // a word into its fields
  for (int i = 0; i < node->operand_count; i++)
    if (is_decoded(node->operands[i], elements, steps - 1)) return true;
  return false;
}

bool frit_factor_is_decoded(const frit_node_t *factor, const frit_node_t *other, int kept_rank) {
  uint64_t rows = FRIT_AXES(kept_rank) & other->varies & ~factor->varies;
  double elements = frit_plan_elements(factor->shape, factor->varies);
  bool is_weight =
      !factor->region || (factor->kind == FRIT_NODE_VIEW && !factor->operands[0]->region);
  return (is_weight || frit_plan_elements(factor->shape, rows) <= FRIT_FEW_ROWS) &&
         is_decoded(factor, elements / MAX_DECODING_STEPS, MAX_DECODING_STEPS);
}

// Whether a stage's lanes would walk down a narrow strip of a matrix, which no prefetcher follows.
static bool reads_strips(const frit_plan_t *plan, const frit_stage_t *stage,
                         const frit_read_t *read) {
  int depth = stage->domain.rank - 1;
  frit_index_t along = frit_read_stride(plan, read, stage->lane_axis),
               down = frit_read_stride(plan, read, depth);
  return stage->lane_axis < stage->kept_rank && depth >= stage->kept_rank && along && down &&
         frit_index_equals(along, 1) && frit_plan_extent(down) > 2 * stage->lanes &&
         frit_plan_extent(stage->domain.dims[stage->lane_axis]) > stage->lanes &&
         frit_plan_extent(stage->domain.dims[depth]) >= MIN_SWEPT_DEPTH &&
         frit_plan_size(read->buffer->shape) > (double)plan->processor->l1_bytes / 2;
}

// The smaller factor is computed once, rather than for each row of the larger.
static void pack_rows(frit_planner_t *planner, frit_stage_t *stage) {
  frit_node_t *factors[] = {stage->formulas[0]->operands[0], stage->formulas[0]->operands[1]};
  for (int i = 0; i < 2; i++)
    if (factors[i]->kind == FRIT_NODE_MAP &&
        (stage->lane_axis == stage->domain.rank - 1 ||
         !(factors[i]->varies & FRIT_AXIS(stage->lane_axis))) &&
        frit_plan_elements(stage->domain, ~factors[i]->varies) >= MIN_REUSE)
      factors[i] = frit_pack_plainly(planner, factors[i], false);
  stage->formulas[0] = frit_graph_map(planner->graph, FRIT_OP_MUL, factors[0]->dtype, factors);
  frit_stage_survey(planner, stage);
}

void frit_plan_stream(frit_planner_t *planner, frit_stage_t *stage) {
  const frit_processor_t *processor = planner->plan->processor;
  const frit_node_t *term = stage->formulas[0];
  if (stage->lane_axis < 0 || !stage->reads.count || !frit_node_applies(term, FRIT_OP_MUL)) return;
  pack_rows(planner, stage);
  const frit_read_t *read = frit_layout_widest_read(stage);
  stage->is_streamed = true;
  int rows = 1;
  for (int axis = 0; axis < stage->kept_rank; axis++) {
    frit_index_t size = stage->domain.dims[axis];
    if (axis == stage->lane_axis || read->node->varies & FRIT_AXIS(axis) ||
        !frit_index_is_constant(size) || size->number <= rows || size->number > FRIT_FEW_ROWS)
      continue;
    stage->jammed = FRIT_AXIS(axis);
    rows = (int)size->number;
  }
  stage->cycles *= (1.0 + rows) / (2 * rows);
  // The sums may take half the registers. Those along the depth are also added up lane by lane.
  int register_lanes = processor->vector_bytes / (int)frit_dtype_size(term->dtype);
  int registers = stage->lane_axis < stage->kept_rank ? processor->vector_registers / 2 : 8;
  while (stage->lanes * rows > registers * register_lanes) stage->lanes /= 2;
  frit_find_interior(planner, stage);
  stage->sweeps = reads_strips(planner->plan, stage, read);
  frit_index_t along = frit_read_stride(planner->plan, read, stage->lane_axis);
  bool is_narrow = frit_dtype_size(read->buffer->dtype) < frit_dtype_size(term->dtype);
  // A symbol may stand for far more than is assumed.
  frit_index_t elements = frit_shape_elements(planner->graph, read->buffer->shape);
  if (frit_stride_is_one(along) && (!stage->sweeps || is_narrow) &&
      elements->high > processor->l2_bytes / 16)
    stage->prefetched = read->node;
}
