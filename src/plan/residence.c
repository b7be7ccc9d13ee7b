// Decides which nodes are stored and which are inlined wherever they are read.
//
// A sweep from the results finds how often each node would be evaluated if it were inlined. A
// sweep from the leaves then stores those for which the repeated work costs more than a buffer.
#include "plan/gpu.h"

enum {
  MAX_CONTEXTS = 16,
  MAX_UNROLLED_TERMS = 27,  // a 3 x 3 x 3 window
  MAX_UNROLLED_COST = 400,
  MAX_INLINE_PIECES = 6,
  MIN_COPIED_JOIN = 1 << 16,  // elements, and of those in a row
  MIN_COPIED_RUN = 64,
  MAX_STACKED_PIECES = 64,
  MAX_PATH =
      200,  // instructions from a formula's root to a leaf, which bounds the time to compile it
  MAX_HEIGHT = 2 * MAX_PATH,  // nodes, which bounds all recursion over a formula
  // Instructions that cost as much as storing a value and loading it again.
  STORE_COST = 8,
  GATHER_COST = 16,
  SLIVER = 1024,  // elements
};

// One place from which a node is evaluated: a stage, and a path of views from it.
typedef struct context {
  int id;
  double evaluations;
  int depth;     // of the stage's region
  int copies;    // in the code, from unrolling
  int path;      // the most instructions between the node and the root
  bool decodes;  // it is a stream's, which reads no more than it must
} context_t;

typedef struct demand {
  FRIT_LIST(context_t) contexts;
  double repeats;  // evaluations for each element
  int copies;
  // Of its formula, were it inlined:
  double cost, loads;  // `loads` counts tensors of its own size
  int height;
  bool reads_contraction;
} demand_t;

typedef struct analysis {
  frit_planner_t *planner;
  demand_t *demands;
  int context_count;
  frit_table_t paths;  // the context behind each view of each context
} analysis_t;

frit_facts_t *frit_facts(frit_planner_t *planner, const frit_node_t *node) {
  while (planner->facts.count <= node->id) FRIT_PUSH(planner->job, planner->facts, NULL);
  frit_facts_t **facts = &planner->facts.items[node->id];
  if (!*facts) *facts = FRIT_NEW(planner->job, frit_facts_t, 1);
  return *facts;
}

uint64_t frit_independent_axes(frit_graph_t *graph, frit_access_t target) {
  uint64_t axes = 0;
  for (int axis = 0; axis < target.domain.rank; axis++) {
    if (frit_index_equals(target.domain.dims[axis], 1)) axes |= FRIT_AXIS(axis);
    for (int i = 0; i < target.rank; i++) {
      if (target.at[i]->variables != FRIT_AXIS(axis)) continue;
      if (frit_stride_is_one(frit_index_stride(graph, target.at[i], axis))) axes |= FRIT_AXIS(axis);
    }
  }
  return axes;
}

static double size_of(const frit_node_t *node) { return FRIT_MAX(1, frit_plan_size(node->shape)); }

static int depth_of(const frit_node_t *node) { return node->region ? node->region->depth : 0; }

static bool is_short_reduce(const frit_node_t *node) {
  frit_shape_t domain = node->operands[0]->shape;
  for (int axis = node->shape.rank; axis < domain.rank; axis++)
    if (!frit_index_is_constant(domain.dims[axis])) return false;
  return frit_plan_elements(domain, FRIT_ALL_AXES << node->shape.rank) <= MAX_UNROLLED_TERMS;
}

// A scatter of one window is a select, unless it can be a small change to a buffer that exists.
static bool is_window_select(const frit_planner_t *planner, const frit_node_t *node) {
  frit_graph_t *graph = planner->graph;
  frit_access_t target = node->access;
  if (frit_independent_axes(graph, target) != FRIT_AXES(target.domain.rank)) return false;
  uint64_t seen = 0;
  for (int i = 0; i < target.rank; i++) {
    if (seen & target.at[i]->variables) return false;
    seen |= target.at[i]->variables;
  }
  const frit_node_t *initial = node->operands[0];
  bool is_buffer = initial->kind == FRIT_NODE_PARAMETER || initial->kind == FRIT_NODE_RESULT ||
                   (initial->kind == FRIT_NODE_INPUT &&
                    planner->plan->function->arguments.items[initial->number].is_donated);
  return !is_buffer || frit_shape_is_tiny(node->shape) ||
         4 * frit_plan_size(target.domain) > size_of(node);
}

// Pieces that are computed often share work, as the outputs of a butterfly do.
static bool is_stack(const frit_node_t *join) {
  int computed = 0;
  for (int i = 0; i < join->operand_count; i++) {
    const frit_node_t *piece = join->operands[i];
    if (!frit_shape_equals(piece->shape, join->operands[0]->shape)) return false;
    computed += (piece->kind == FRIT_NODE_VIEW ? piece->operands[0] : piece)->kind == FRIT_NODE_MAP;
  }
  bool interleaves = join->axis == join->shape.rank - 1 &&
                     frit_index_equals(join->operands[0]->shape.dims[join->axis], 1);
  return (2 * computed > join->operand_count || interleaves) && join->operand_count > 1 &&
         join->operand_count <= MAX_STACKED_PIECES && size_of(join->operands[0]) >= 16 &&
         !frit_shape_is_tiny(join->shape) && join->shape.rank + 3 < FRIT_GRAPH_MAX_RANK;
}

// Whether a large join that is stored only moves long rows. Copying each piece is then several
// times as fast as choosing among them in every vector.
static bool is_long_copy(frit_planner_t *planner, const frit_node_t *join) {
  bool is_long = !frit_plan_is_for_gpu(planner->plan) && frit_facts(planner, join)->is_stored &&
                 size_of(join) >= MIN_COPIED_JOIN;
  for (int i = 0; i < join->operand_count; i++) {
    const frit_node_t *piece = join->operands[i];
    if (piece->kind == FRIT_NODE_VIEW) piece = piece->operands[0];
    is_long &=
        piece->kind != FRIT_NODE_MAP && piece->kind != FRIT_NODE_RESULT &&
        frit_plan_elements(join->operands[i]->shape, FRIT_ALL_AXES << join->axis) >= MIN_COPIED_RUN;
  }
  return is_long;
}

static frit_form_t form_of(frit_planner_t *planner, const frit_node_t *node) {
  switch (node->kind) {
    case FRIT_NODE_REDUCE:
      if (planner->optimizes && frit_is_contraction(node)) return FRIT_FORM_CONTRACTION;
      return planner->optimizes && is_short_reduce(node) ? FRIT_FORM_INLINE : FRIT_FORM_STAGE;
    case FRIT_NODE_SCATTER:
      return planner->optimizes && is_window_select(planner, node) ? FRIT_FORM_INLINE
                                                                   : FRIT_FORM_STAGE;
    case FRIT_NODE_JOIN:
      if (planner->optimizes && is_stack(node)) return FRIT_FORM_STACK;
      return (node->operand_count <= MAX_INLINE_PIECES && !is_long_copy(planner, node)) ||
                     frit_shape_is_tiny(node->shape)
                 ? FRIT_FORM_INLINE
                 : FRIT_FORM_STAGE;
    case FRIT_NODE_MAP:
    case FRIT_NODE_VIEW:
    case FRIT_NODE_INDEX:
    case FRIT_NODE_RESULT:
      return FRIT_FORM_INLINE;
    default:
      return FRIT_FORM_STAGE;
  }
}

static void add_context(analysis_t *analysis, frit_node_t *node, context_t context) {
  frit_facts(analysis->planner, node)->is_live = true;
  demand_t *demand = &analysis->demands[node->id];
  for (int i = 0; i < demand->contexts.count; i++) {
    context_t *known = &demand->contexts.items[i];
    if (known->id != context.id) continue;
    known->path = FRIT_MAX(known->path, context.path);
    return;
  }
  if (demand->contexts.count < MAX_CONTEXTS) {
    FRIT_PUSH(analysis->planner->job, demand->contexts, context);
    return;
  }
  context_t *last = &demand->contexts.items[MAX_CONTEXTS - 1];
  last->id = ++analysis->context_count;
  last->evaluations += context.evaluations;
  last->depth = FRIT_MAX(last->depth, context.depth);
  last->copies += context.copies;
  last->path = FRIT_MAX(last->path, context.path);
  last->decodes &= context.decodes;
}

static context_t new_context(analysis_t *analysis, double evaluations, int depth) {
  return (context_t){++analysis->context_count, evaluations, depth, 1};
}

// For a node that must be in a buffer, since control flow or the caller takes it.
static void demand_buffer(analysis_t *analysis, frit_node_t *node, int depth, bool keeps_layout) {
  frit_facts_t *facts = frit_facts(analysis->planner, node);
  facts->use_count++;
  facts->keeps_layout |= keeps_layout;
  // Interleaving is a join and then a reshape, which costs nothing if the join's order is kept.
  const frit_node_t *source = node->kind == FRIT_NODE_VIEW ? node->operands[0] : node;
  if (source->kind == FRIT_NODE_JOIN && size_of(source) == size_of(node))
    frit_facts(analysis->planner, source)->keeps_layout |= keeps_layout;
  // One from further out is copied in, from its formula if that is cheap.
  facts->is_stored |= depth_of(node) == depth || !keeps_layout;
  add_context(analysis, node, new_context(analysis, size_of(node), depth));
}

static void demand_effects(analysis_t *analysis, const frit_region_t *region) {
  for (int i = 0; i < region->effects.count; i++)
    frit_facts(analysis->planner, region->effects.items[i])->is_live = true;
}

static void demand_control_flow(analysis_t *analysis, const frit_node_t *node) {
  int operand = 1;
  for (int r = 0; r < node->region_count; r++) {
    const frit_region_t *region = node->regions[r];
    demand_effects(analysis, region);
    for (int i = 0; i < region->result_count; i++)
      demand_buffer(analysis, region->results[i], region->depth, true);
    for (int i = 0; node->kind == FRIT_NODE_CASE && i < region->parameters.count; i++) {
      frit_node_t *passed = node->operands[operand++];
      demand_buffer(analysis, passed, depth_of(node), false);
      frit_facts(analysis->planner, region->parameters.items[i])->same = passed;
    }
  }
}

// Whether an operand would be evaluated an element at a time, or in steps that wait for one
// another, so that a long formula is better off in a stage of its own.
static bool is_serial(frit_graph_t *graph, const frit_node_t *node, int operand) {
  if (node->kind != FRIT_NODE_SCATTER)
    return node->kind == FRIT_NODE_SCAN || node->kind == FRIT_NODE_SORT;
  return operand >= node->result_count &&
         frit_plan_elements(node->access.domain, frit_independent_axes(graph, node->access)) < 4;
}

static void demand_stage_operands(analysis_t *analysis, const frit_node_t *node, frit_form_t form) {
  int depth = depth_of(node);
  const struct frit_attention *attention = frit_facts(analysis->planner, node)->attention;
  for (int i = 0; attention && i < 2; i++) {
    frit_node_t *operand = frit_gpu_attention_operand(attention, i);
    double size = frit_plan_elements(operand->shape, operand->varies);
    frit_facts(analysis->planner, operand)->use_count++;
    add_context(analysis, operand, new_context(analysis, (1 + i) * size, depth));
  }
  if (attention) return;
  if (form == FRIT_FORM_CONTRACTION) {
    // Counted twice, so that only cheap work is left to the stages that pack them.
    for (int i = 0; i < 2; i++) {
      frit_node_t *factor = node->operands[0]->operands[i];
      double packed = frit_plan_elements(factor->shape, factor->varies);
      frit_facts(analysis->planner, factor)->use_count++;
      context_t context = new_context(analysis, 2 * packed, depth);
      context.decodes =
          frit_factor_is_decoded(factor, node->operands[0]->operands[!i], node->shape.rank);
      add_context(analysis, factor, context);
    }
    return;
  }
  if (node->kind == FRIT_NODE_WHILE || node->kind == FRIT_NODE_CASE)
    demand_control_flow(analysis, node);
  int shared_id = ++analysis->context_count;
  for (int i = 0; i < node->operand_count; i++) {
    frit_node_t *operand = node->operands[i];
    context_t context = new_context(analysis, size_of(operand), depth);
    bool is_term =
        (node->kind == FRIT_NODE_REDUCE || node->kind == FRIT_NODE_SCAN) && i < node->result_count;
    if (form == FRIT_FORM_STACK || is_term) context.id = shared_id;
    if (is_serial(analysis->planner->graph, node, i)) context.evaluations *= 2;
    if (node->kind == FRIT_NODE_EFFECT)
      demand_buffer(analysis, operand, depth, true);
    else
      add_context(analysis, operand, context);
  }
}

// Views that read alike, of different sources, lead to one context.
static int id_behind(analysis_t *analysis, frit_access_t access, int id) {
  int key[2 * FRIT_GRAPH_MAX_RANK] = {id, access.rank}, length = 2;
  if (access.guard_count + 2 > FRIT_GRAPH_MAX_RANK) return ++analysis->context_count;
  for (int i = 0; i < access.rank; i++) key[length++] = access.at[i]->id;
  for (int i = 0; i < access.guard_count; i++) key[length++] = access.guards[i]->id;
  frit_job_t *job = analysis->planner->job;
  void **place = frit_table_place(job, &analysis->paths, key, (size_t)length * sizeof(int));
  if (!*place) *place = FRIT_COPY(job, int, (int[]){++analysis->context_count}, 1);
  return *(int *)*place;
}

static void demand_inlined_operands(analysis_t *analysis, const frit_node_t *node,
                                    context_t context) {
  bool same_position = node->kind == FRIT_NODE_MAP || node->kind == FRIT_NODE_RESULT ||
                       node->kind == FRIT_NODE_INDEX;
  int shared_id = same_position ? context.id : ++analysis->context_count;
  for (int i = 0; i < node->operand_count; i++) {
    context_t passed = context;
    passed.id = shared_id;
    passed.path += node->kind == FRIT_NODE_MAP ? frit_op_info(node->op)->cost : 1;
    passed.decodes &= frit_node_decodes(node);
    if (node->kind == FRIT_NODE_JOIN) passed.id = ++analysis->context_count;
    if (node->kind == FRIT_NODE_VIEW)
      passed.id = i ? context.id : id_behind(analysis, node->access, context.id);
    if (node->kind == FRIT_NODE_SCATTER && i < node->result_count) passed.id = context.id;
    if (node->kind == FRIT_NODE_REDUCE && i < node->result_count) {
      double terms = FRIT_MAX(1, size_of(node->operands[0]) / size_of(node));
      passed.evaluations *= terms;
      passed.copies = (int)FRIT_MIN(MAX_UNROLLED_COST, passed.copies * terms);
    }
    add_context(analysis, node->operands[i], passed);
  }
}

// A view whose neighbouring elements come from places that are read from a tensor.
static bool gathers(const frit_node_t *node) {
  if (node->kind != FRIT_NODE_VIEW) return false;
  uint64_t scattered = 0;
  for (int i = 1; i < node->operand_count; i++) scattered |= node->operands[i]->varies;
  return scattered && frit_plan_elements(node->shape, node->varies & ~scattered) < GATHER_COST;
}

// Evaluations for each element.
static double repeats_in(const frit_node_t *node, context_t context) {
  double repeats = context.evaluations / size_of(node);
  if (context.depth <= depth_of(node)) return repeats;
  // Work that stays outside a loop, or is done at load, is saved many times over. If each turn
  // takes only a sliver, all of it is better done at once, in vectors and on all threads.
  return FRIT_MAX(STORE_COST * repeats, context.depth > 1 && context.evaluations < SLIVER ? 2 : 0);
}

static void propagate_demand(analysis_t *analysis, frit_node_t *node) {
  frit_planner_t *planner = analysis->planner;
  frit_facts_t *facts = frit_facts(planner, node);
  demand_t *demand = &analysis->demands[node->id];
  bool decodes = demand->contexts.count && frit_node_decodes(node) && !facts->is_stored;
  for (int i = 0; i < demand->contexts.count; i++) decodes &= demand->contexts.items[i].decodes;
  facts->form = decodes ? FRIT_FORM_INLINE : form_of(planner, node);
  for (int i = 0; i < node->operand_count; i++) frit_facts(planner, node->operands[i])->use_count++;
  if (facts->form != FRIT_FORM_INLINE) {
    demand_stage_operands(analysis, node, facts->form);
    return;
  }
  for (int i = 0; i < demand->contexts.count; i++) {
    context_t context = demand->contexts.items[i];
    demand->repeats += repeats_in(node, context);
    demand->copies = FRIT_MAX(demand->copies, context.copies);
    facts->is_stored |= node->kind == FRIT_NODE_MAP && context.path > MAX_PATH;
  }
  bool is_view = (node->kind == FRIT_NODE_VIEW && !gathers(node)) ||
                 node->kind == FRIT_NODE_INDEX || decodes ||
                 (planner->optimizes && frit_node_widens(node));
  bool is_tuple = node->result_count > 0;
  if (!planner->optimizes && !is_view && !is_tuple) facts->is_stored = true;
  if (node->kind == FRIT_NODE_RESULT && node->operands[0]->kind == FRIT_NODE_REDUCE &&
      demand->copies > 1 && !frit_shape_is_tiny(node->shape))
    facts->is_stored = true;  // unrolling within unrolling
  // A repeated node ends up stored, or else is cheap with all that it inlines.
  if (facts->is_stored || (demand->repeats > 1.25 && !is_view && !is_tuple)) {
    demand_inlined_operands(analysis, node, new_context(analysis, size_of(node), depth_of(node)));
    return;
  }
  if (is_view || is_tuple) demand->repeats = demand->copies = 1;
  for (int i = 0; i < demand->contexts.count; i++)
    demand_inlined_operands(analysis, node, demand->contexts.items[i]);
}

static bool repeats_too_much(const frit_node_t *node, const demand_t *demand) {
  if (demand->height > MAX_HEIGHT) return true;
  if (demand->copies > 1 && demand->cost * demand->copies > MAX_UNROLLED_COST) return true;
  if (demand->repeats <= 1.25) return false;
  // Storing it instead keeps the contraction's own result in scratch.
  if (demand->reads_contraction) return true;
  bool outgrows_its_sources = demand->loads < 0.25 && size_of(node) > 4096;
  if (outgrows_its_sources && demand->cost < STORE_COST) return false;
  return demand->loads > 1.25 || demand->cost * (demand->repeats - 1) > STORE_COST;
}

static int own_cost(const frit_node_t *node) {
  switch (node->kind) {
    case FRIT_NODE_MAP:
      return frit_op_info(node->op)->cost;
    case FRIT_NODE_VIEW:
      return (node->access.guard_count > 0) + GATHER_COST * gathers(node);
    case FRIT_NODE_JOIN:
      return 2 * node->operand_count;
    case FRIT_NODE_RESULT:
      return 0;
    default:
      return 1;
  }
}

static void weigh(analysis_t *analysis, const frit_node_t *node) {
  frit_facts_t *facts = frit_facts(analysis->planner, node);
  demand_t *demand = &analysis->demands[node->id];
  const frit_facts_t *source =
      node->kind == FRIT_NODE_RESULT ? frit_facts(analysis->planner, node->operands[0]) : facts;
  if (source->form != FRIT_FORM_INLINE) {
    bool is_splat = node->kind == FRIT_NODE_CONSTANT && !node->elements;
    demand->loads = !is_splat;
    demand->reads_contraction = source->form == FRIT_FORM_CONTRACTION;
    facts->is_stored = false;  // it needs no map stage
    return;
  }
  demand->cost = own_cost(node);
  for (int i = 0; i < node->operand_count; i++) {
    const frit_node_t *operand = node->operands[i];
    const demand_t *used = &analysis->demands[operand->id];
    double share = size_of(operand) / size_of(node);
    bool is_term = node->kind == FRIT_NODE_REDUCE && i < node->result_count;
    if (i && operand == node->operands[i - 1]) continue;
    demand->cost = FRIT_MIN(1e9, demand->cost + (is_term ? share * (used->cost + 1) : used->cost));
    demand->loads =
        FRIT_MIN(1e9, demand->loads + used->loads * (is_term ? share : FRIT_MIN(1, share)));
    demand->height = FRIT_MAX(demand->height, used->height + 1);
    demand->reads_contraction |= used->reads_contraction && share >= 1;
  }
  if (node->result_count) return;
  facts->is_stored = !facts->is_absorbed && (facts->is_stored || repeats_too_much(node, demand));
  if (facts->is_stored) *demand = (demand_t){.loads = 1};
}

void frit_decide_residence(frit_planner_t *planner) {
  const frit_graph_function_t *function = planner->plan->function;
  int count = planner->graph->nodes.count;
  analysis_t analysis = {planner, FRIT_NEW(planner->job, demand_t, count), 0};
  for (int i = 0; i < function->results.count; i++)
    demand_buffer(&analysis, function->results.items[i].node, 1, true);
  demand_effects(&analysis, planner->graph->root);
  for (int id = count - 1; id >= 0; id--) {
    frit_node_t *node = planner->graph->nodes.items[id];
    if (frit_facts(planner, node)->is_live) propagate_demand(&analysis, node);
  }
  for (int id = 0; id < count; id++) {
    frit_node_t *node = planner->graph->nodes.items[id];
    if (frit_facts(planner, node)->is_live) weigh(&analysis, node);
  }
}
