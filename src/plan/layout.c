// Chooses the axes of a stage: how they are split, their order, and the one that holds the lanes.
#include <math.h>

#include "plan/gpu.h"

enum {
  MAX_SPLITS = 6,
  SHORT_ROW = 256,
  ASSUMED_TURNS = 16,  // of a loop
  MAX_STACKED_OPERATIONS = 64,
  // Rough costs for each vector, in instructions.
  TRANSPOSE_COST = 7,
  GATHER_COST_PER_LANE = 3,
  LOOP_COST = 4,
  HORIZONTAL_COST = 16,
};

// Finds a variable that `index` divides by a factor of its extent.
static bool find_split(frit_graph_t *graph, frit_index_t index, uint64_t axes, int *out_axis,
                       frit_index_t *out_inner) {
  if (!(index->variables & axes) || index->kind == FRIT_INDEX_VARIABLE) return false;
  for (int i = 0; i < index->operand_count; i++)
    if (find_split(graph, index->operands[i], axes, out_axis, out_inner)) return true;
  if (index->kind != FRIT_INDEX_DIVIDE && index->kind != FRIT_INDEX_MODULO) return false;
  frit_index_t dividend = index->operands[0], divisor = index->operands[1];
  bool is_sum = dividend->kind == FRIT_INDEX_SUM;
  for (int i = 0; i < (is_sum ? dividend->operand_count : 1); i++) {
    frit_index_t term = is_sum ? dividend->operands[i] : dividend;
    if (term->kind != FRIT_INDEX_VARIABLE || !(term->variables & axes)) continue;
    frit_index_t factor =
        frit_index_constant(graph, is_sum ? FRIT_MAX(1, dividend->factors[i]) : 1);
    frit_index_t inner = frit_index_div(graph, divisor, factor), extent = term->operands[0];
    if (inner->variables || inner->has_data || inner->low < 1 || frit_index_equals(inner, 1) ||
        inner == extent || frit_index_mul(graph, inner, factor) != divisor ||
        frit_index_mul(graph, frit_index_div(graph, extent, inner), inner) != extent)
      continue;
    *out_axis = (int)term->number;
    *out_inner = inner;
    return true;
  }
  return false;
}

static bool split_once(frit_planner_t *planner, frit_draft_t *draft) {
  frit_graph_t *graph = planner->graph;
  const frit_stage_t *stage = draft->stage;
  uint64_t axes = stage->kind == FRIT_STAGE_REDUCE ? FRIT_ALL_AXES : stage->parallel;
  for (int r = 0; r < stage->reads.count; r++) {
    frit_access_t access = stage->reads.items[r].access;
    for (int i = 0; i < access.rank; i++) {
      int axis;
      frit_index_t dims[2];
      if (!find_split(graph, access.at[i], axes, &axis, &dims[1])) continue;
      dims[0] = frit_index_div(graph, stage->domain.dims[axis], dims[1]);
      frit_draft_reshape(planner, draft, axis, 1, (frit_shape_t){2, dims});
      return true;
    }
  }
  return false;
}

void frit_layout_refine(frit_planner_t *planner, frit_draft_t *draft) {
  if (!planner->optimizes || frit_shape_is_tiny(draft->stage->domain)) return;
  for (int i = 0; i < MAX_SPLITS && draft->stage->domain.rank < FRIT_GRAPH_MAX_RANK - 2; i++)
    if (!split_once(planner, draft)) return;
}

static double footprint(const frit_read_t *read) {
  return frit_plan_elements(read->access.domain, read->node->varies);
}

const frit_read_t *frit_layout_widest_read(const frit_stage_t *stage) {
  const frit_read_t *widest = NULL;
  FRIT_EACH_READ(read, stage)
    if (!widest || footprint(read) > footprint(widest)) widest = read;
  return widest;
}

// Orders the kept axes as the widest read has them in memory, so that a transpose costs nothing.
static void follow_widest_read(frit_planner_t *planner, frit_draft_t *draft) {
  const frit_stage_t *stage = draft->stage;
  const frit_read_t *read = frit_layout_widest_read(stage);
  double strides[FRIT_GRAPH_MAX_RANK];
  int order[FRIT_GRAPH_MAX_RANK];
  bool moved = false;
  for (int axis = 0; axis < stage->domain.rank; axis++) order[axis] = axis;
  for (int axis = 0; read && axis < stage->kept_rank; axis++) {
    frit_index_t stride = frit_read_stride(planner->plan, read, axis);
    if (!stride || frit_index_equals(stride, 0)) return;
    strides[axis] = fabs((double)frit_index_estimate(stride, FRIT_PLAN_ASSUMED_SIZE));
    int place = axis;
    for (; place && strides[order[place - 1]] < strides[axis]; place--)
      order[place] = order[place - 1];
    order[place] = axis;
    moved |= place != axis;
  }
  if (moved) frit_draft_permute(planner, draft, stage->domain.rank, order);
}

// The lanes of one register. Narrow floats are computed in f32.
static int register_lanes(const frit_plan_t *plan, const frit_stage_t *stage) {
  size_t widest = 1;
  for (int i = 0; i < stage->count + stage->reads.count; i++) {
    bool is_output = i < stage->count;
    frit_dtype_t dtype =
        is_output ? stage->formulas[i]->dtype : stage->reads.items[i - stage->count].buffer->dtype;
    size_t size = frit_dtype_size(dtype);
    if (frit_dtype_is_float(dtype)) size = FRIT_MAX(size, 4);
    widest = FRIT_MAX(widest, is_output || frit_dtype_is_float(dtype) ? size : FRIT_MIN(size, 4));
  }
  if (stage->indices.count || stage->operations > 8 || stage->body) widest = FRIT_MAX(widest, 4);
  return plan->processor->vector_bytes / (int)widest;
}

// How many points one loop along `axis` covers, with the axes that merge into it.
static double run_length(const frit_plan_t *plan, const frit_stage_t *stage, int axis) {
  double length = FRIT_MAX(1, frit_plan_extent(stage->domain.dims[axis]));
  bool is_innermost = axis + 1 == stage->domain.rank ||
                      (axis < stage->kept_rank && !(stage->parallel >> axis >> 1));
  for (; is_innermost && axis && frit_stage_axes_merge(plan, stage, axis - 1); axis--)
    length *= FRIT_MAX(1, frit_plan_extent(stage->domain.dims[axis - 1]));
  return length;
}

static double access_cost(frit_index_t stride, int lanes) {
  if (!stride || !frit_index_is_constant(stride)) return GATHER_COST_PER_LANE * lanes;
  double length = fabs((double)stride->number);
  if (length > FRIT_PLAN_MAX_INTERLEAVE) return GATHER_COST_PER_LANE * lanes;
  return (length <= 1 ? 1 : 2 + log2(length) * 2) + (stride->number < 0);
}

// A square costs the same however little of it is used.
static double transpose_cost(frit_index_t across, int lanes) {
  return TRANSPOSE_COST * FRIT_MAX(1, FRIT_MIN(lanes, 16) / FRIT_MAX(1, frit_plan_extent(across)));
}

// A tensor that could be copied first, with one of its axes moved last, to serve a read.
typedef struct copy {
  frit_node_t *node;
  int axis;
  double cost;  // for each vector of the read, its share of the copy included
} copy_t;

// The one dimension of its buffer along which a read moves with the lanes, one by one, or -1.
static int lane_dimension(const frit_plan_t *plan, const frit_read_t *read, int axis) {
  int found = -1;
  for (int i = 0; i < read->access.rank; i++) {
    if (!(read->access.at[i]->variables & FRIT_AXIS(axis))) continue;
    if (found >= 0 || !frit_stride_is_one(frit_index_stride(plan->graph, read->access.at[i], axis)))
      return -1;
    found = i;
  }
  return found;
}

// Whether a read is the same in every turn of a loop that the stage is in.
static bool is_invariant(frit_planner_t *planner, const frit_stage_t *stage,
                         const frit_read_t *read) {
  const frit_block_t *block = frit_stage_block(planner, stage, planner->plan->call);
  if (!block->repeats) return false;
  frit_stage_t alone = frit_stage_of(planner, read->node);
  return frit_stage_block(planner, &alone, planner->plan->call) != block;
}

// The cheaper of copying what the read covers, and the whole buffer for all its reads.
static copy_t best_copy(frit_planner_t *planner, const frit_stage_t *stage, const frit_read_t *read,
                        int axis, double direct) {
  const frit_plan_t *plan = planner->plan;
  double points = frit_plan_elements(
      stage->domain, stage->kind == FRIT_STAGE_MAP ? stage->parallel : FRIT_ALL_AXES);
  if (is_invariant(planner, stage, read)) points *= ASSUMED_TURNS;
  copy_t copy = {read->node, axis, 1 + (direct + 2) * footprint(read) / points};
  int dimension = lane_dimension(plan, read, axis), sharers = 0;
  for (int i = 0; i < stage->reads.count; i++)
    sharers += stage->reads.items[i].buffer == read->buffer;
  frit_shape_t shape = read->buffer->shape;
  int last = shape.rank - 1;
  while (last && frit_index_equals(shape.dims[last], 1)) last--;
  double each = FRIT_MIN(direct, transpose_cost(shape.dims[last], register_lanes(plan, stage))) + 2;
  double share = frit_plan_size(shape) / (points * sharers);
  // A loop that takes a slice of an outer tensor in each turn is likely to take them all.
  const frit_block_t *block = frit_stage_block(planner, stage, plan->call);
  bool walks = block->repeats && read->buffer->block != block && read->access.at[last]->has_data;
  double cost = 1 + each * (walks ? FRIT_MIN(1, share) : share);
  bool only_moves = !stage->operations && stage->reads.count == 1 && !walks;
  return dimension >= 0 && !only_moves && cost < copy.cost
             ? (copy_t){read->buffer->leaf, dimension, cost}
             : copy;
}

// How the reads of a stage are served, with the lanes along one axis.
typedef struct supply {
  double cost;
  int transposed_axis;
  FRIT_LIST(copy_t) copies;
} supply_t;

static int find_transposed_axis(const frit_plan_t *plan, const frit_stage_t *stage,
                                const frit_read_t *read, int lane_axis) {
  for (int axis = 0; stage->kind == FRIT_STAGE_MAP && axis < stage->domain.rank; axis++)
    if (axis != lane_axis && frit_read_is_transposed(plan, read, lane_axis, axis)) return axis;
  return -1;
}

static supply_t plan_supply(frit_planner_t *planner, const frit_stage_t *stage, int axis,
                            bool may_copy) {
  const frit_plan_t *plan = planner->plan;
  supply_t supply = {0, -1};
  int turned = 0, lanes = register_lanes(plan, stage);
  FRIT_EACH_READ(read, stage) {
    double cost = access_cost(frit_read_stride(plan, read, axis), lanes);
    int across = cost > TRANSPOSE_COST ? find_transposed_axis(plan, stage, read, axis) : -1;
    bool turns = across >= 0 && turned < FRIT_PLAN_MAX_TURNED &&
                 (!turned || across == supply.transposed_axis);
    if (turns) cost = transpose_cost(stage->domain.dims[across], lanes);
    copy_t copy = may_copy && cost > 2 ? best_copy(planner, stage, read, axis, cost)
                                       : (copy_t){.cost = INFINITY};
    if (copy.cost < cost / 2) {
      FRIT_PUSH(plan->graph->job, supply.copies, copy);
      cost = copy.cost;
    } else if (turns) {
      supply.transposed_axis = across;
      turned++;
    }
    supply.cost += cost;
  }
  return supply;
}

static bool can_hold_lanes(const frit_plan_t *plan, const frit_stage_t *stage, int axis) {
  if (stage->is_filtered && axis <= stage->ordered_axis) return false;
  if (stage->kind == FRIT_STAGE_SCATTER) {
    frit_index_t stride = frit_index_stride(plan->graph, frit_stage_address(plan, stage, 0), axis);
    return stage->parallel & FRIT_AXIS(axis)
               ? stride != NULL
               : axis + 1 == stage->domain.rank && frit_stride_is_one(stride);
  }
  if (stage->parallel & FRIT_AXIS(axis)) return true;
  if (stage->kind == FRIT_STAGE_MAP) return false;
  if (stage->kind == FRIT_STAGE_SCAN && !frit_region_is_op(stage->body, NULL)) return false;
  return frit_stage_reorders(stage);
}

static bool may_copy(const frit_planner_t *planner, const frit_stage_t *stage) {
  return planner->optimizes && !frit_shape_is_tiny(stage->domain);
}

static int store_count(const frit_stage_t *stage) {
  return frit_stage_is_stack(stage) ? stage->formula_count : stage->count;
}

// Whether a reduce with its lanes along `axis` should finish a vector of rows at once.
static bool has_short_rows(const frit_planner_t *planner, const frit_stage_t *stage, int axis) {
  return planner->optimizes && stage->kind == FRIT_STAGE_REDUCE && stage->kept_rank &&
         axis >= stage->kept_rank && frit_region_is_op(stage->body, NULL) &&
         frit_plan_elements(stage->domain, ~stage->parallel) <= SHORT_ROW &&
         run_length(planner->plan, stage, stage->kept_rank - 1) >= 8;
}

// Instructions for each point, with the lanes along `axis`.
static double cost_along(frit_planner_t *planner, const frit_stage_t *stage, int axis,
                         bool may_permute) {
  const frit_plan_t *plan = planner->plan;
  int lanes = register_lanes(plan, stage);
  double cost =
      stage->operations + plan_supply(planner, stage, axis, may_copy(planner, stage)).cost;
  double length = run_length(plan, stage, axis), vectors = ceil(length / lanes);
  double terms = frit_plan_elements(stage->domain, FRIT_ALL_AXES << stage->kept_rank);
  if (axis < stage->kept_rank) {
    frit_index_t stride = frit_index_stride(plan->graph, frit_stage_address(plan, stage, 0), axis);
    // Those who read a permuted result may have to turn it back.
    double store = frit_stride_is_one(stride)                  ? 1
                   : may_permute                               ? TRANSPOSE_COST / 2.0
                   : frit_stage_interleaves(plan, stage, axis) ? stage->formula_count - 1
                                                               : 2 * GATHER_COST_PER_LANE * lanes;
    cost += store_count(stage) * store / FRIT_MAX(1, terms);
    if (stage->kind == FRIT_STAGE_SCAN && axis == stage->ordered_axis) cost += 2 * log2(lanes);
    return (cost * vectors + LOOP_COST) / length;
  }
  return (cost * vectors + LOOP_COST) / length +
         stage->count * HORIZONTAL_COST / terms / (has_short_rows(planner, stage, axis) ? 3 : 1);
}

// Several registers at once hide the latency of long formulas and of accumulators.
static int choose_width(const frit_plan_t *plan, const frit_stage_t *stage, supply_t supply) {
  int lanes = register_lanes(plan, stage), axis = stage->lane_axis;
  double length = run_length(plan, stage, axis);
  int registers = 1;
  if (stage->kind == FRIT_STAGE_REDUCE ||
      (stage->kind == FRIT_STAGE_SCAN && axis != stage->ordered_axis))
    registers = stage->count > 1 ? 2 : 4;
  if (stage->kind == FRIT_STAGE_MAP && stage->transposed_axis < 0 &&
      stage->operations > 16 * stage->formula_count && stage->formula_count <= 3)
    registers = plan->processor->vector_registers /
                (stage->operations > 48 && stage->operations < 256 ? 8 : 16);
  if (stage->transposed_axis >= 0) lanes = FRIT_MIN(lanes, 16);
  if (supply.cost > 3 * stage->reads.count)
    registers = 1;  // shuffles and gathers are not held up by latency
  // A short row that is one vector has masks that do not change along it, and can leave its loop.
  for (int i = 0; stage->kind == FRIT_STAGE_MAP && stage->transposed_axis < 0 &&
                  stage->operations <= 16 && i < stage->guards.count;
       i++)
    if (stage->guards.items[i]->variables & FRIT_AXIS(axis) && length <= 4 * lanes &&
        stage->reads.count == 1)
      registers = 4;
  double needed = ceil(length / lanes) * lanes;
  int width = FRIT_MIN(64, lanes * FRIT_MAX(1, registers));
  while (width > lanes && ceil(length / width) * width > 1.1 * needed) width /= 2;
  while (width > 2 && width >= 2 * length && frit_index_is_constant(stage->domain.dims[axis]))
    width /= 2;
  return width;
}

// Makes the copies, and has the stage read them instead.
static void make_copies(frit_planner_t *planner, frit_stage_t *stage, supply_t supply) {
  for (int i = 0; i < supply.copies.count; i++) {
    frit_node_t *node = supply.copies.items[i].node;
    int key[] = {node->id, supply.copies.items[i].axis};
    void **made = frit_table_place(planner->job, &planner->copies, key, sizeof key);
    frit_facts_t *facts = frit_facts(planner, node);
    if (!facts->same) facts->same = *made;
    if (facts->same) continue;
    frit_draft_t copy = frit_draft_map(planner, node);
    uint64_t kept = 0;
    int last = 0;
    for (int axis = 0; axis < copy.stage->domain.rank; axis++) {  // unit axes are gone
      if (copy.position[axis]->variables & node->varies) kept |= FRIT_AXIS(axis);
      if (copy.position[axis]->number == supply.copies.items[i].axis) last = axis;
    }
    frit_draft_order(planner, &copy, FRIT_ORDER(kept & ~FRIT_AXIS(last), FRIT_AXIS(last)));
    frit_layout_choose(planner, &copy, false);
    frit_draft_finish(planner, &copy, planner->plan->load);
    *made = facts->same = frit_draft_result(planner, &copy, 0, node->shape.rank);
  }
  frit_stage_refresh(planner, stage);
  for (int i = 0; i < supply.copies.count; i++)
    frit_facts(planner, supply.copies.items[i].node)->same = NULL;
}

// Sets the lane axis and the cycles.
static void choose_lane_axis(frit_planner_t *planner, frit_stage_t *stage, bool may_permute) {
  double best = stage->operations + stage->reads.count + store_count(stage) + LOOP_COST;
  for (int axis = stage->domain.rank - 1; axis >= 0; axis--) {
    if (!can_hold_lanes(planner->plan, stage, axis)) continue;
    double cost = cost_along(planner, stage, axis, may_permute);
    if (cost >= 0.9 * best) continue;  // inner axes win ties
    best = cost;
    stage->lane_axis = axis;
  }
  stage->cycles = best / 2 / (frit_stage_is_stack(stage) ? stage->formula_count : 1);
}

// A short last axis, as of colours or coordinates, may do better as a stack with a formula for each
// of its positions.
static void try_stack(frit_planner_t *planner, frit_stage_t *stage) {
  int last = stage->domain.rank - 1;
  if (stage->kind != FRIT_STAGE_MAP || stage->formula_count > 1 || last < 1 ||
      !may_copy(planner, stage) || stage->domain.dims[last]->high >= FRIT_PLAN_MAX_INTERLEAVE ||
      stage->domain.dims[last]->low < 2 || !frit_index_is_constant(stage->domain.dims[last]) ||
      stage->operations > MAX_STACKED_OPERATIONS)
    return;
  frit_stage_t stack = *stage;
  stack.formula_count = (int)stage->domain.dims[last]->number;
  stack.formulas = FRIT_NEW(planner->job, frit_node_t *, stack.formula_count);
  stack.ordered_axis = last;
  stack.parallel &= ~FRIT_AXIS(last);
  stack.lane_axis = -1;
  frit_index_t *at = frit_shape_variables(planner->graph, stage->domain);
  for (int i = 0; i < stack.formula_count; i++) {
    frit_stage_t piece = *stage;
    stack.formulas[i] = stage->formulas[0];
    piece.formulas = &stack.formulas[i];
    at[last] = frit_index_constant(planner->graph, i);
    frit_stage_substitute(planner, &piece, stage->domain, at);
  }
  frit_stage_survey(planner, &stack);
  choose_lane_axis(planner, &stack, false);
  if (stack.cycles < 0.8 * stage->cycles && stack.lane_axis == last - 1) *stage = stack;
}

void frit_layout_choose(frit_planner_t *planner, frit_draft_t *draft, bool may_permute) {
  const frit_plan_t *plan = planner->plan;
  frit_stage_t *stage = draft->stage;
  may_permute &= may_copy(planner, stage);
  if (may_permute) follow_widest_read(planner, draft);
  if (frit_plan_is_for_gpu(plan)) {
    frit_gpu_choose_lanes(planner, stage);
    return;
  }
  choose_lane_axis(planner, stage, may_permute);
  if (!may_permute) try_stack(planner, stage);
  int lane_axis = stage->lane_axis;
  if (lane_axis < 0) return;
  if (may_permute && lane_axis + 1 < stage->kept_rank) {
    uint64_t others = FRIT_AXES(stage->kept_rank) & ~FRIT_AXIS(lane_axis);
    frit_draft_order(planner, draft, FRIT_ORDER(others, FRIT_AXIS(lane_axis), FRIT_ALL_AXES));
    lane_axis = stage->kept_rank - 1;
  }
  supply_t supply = plan_supply(planner, stage, lane_axis, may_copy(planner, stage));
  if (supply.copies.count) make_copies(planner, stage, supply);
  stage->lane_axis = lane_axis;
  supply = plan_supply(planner, stage, lane_axis, false);
  stage->transposed_axis = supply.transposed_axis;
  stage->lanes = choose_width(plan, stage, supply);
  if (has_short_rows(planner, stage, lane_axis)) stage->transposed_axis = stage->kept_rank - 1;
  frit_find_interior(planner, stage);
}
