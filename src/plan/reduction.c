// Builds the stages of a reduction. A long one is cut into chunks that are reduced in turn, which
// gives the threads something to share and keeps the error of a sum near that of a pairwise one.
// The chunks depend only on the shape, so the result does not depend on the number of threads.
#include <math.h>

#include "plan/gpu.h"

enum {
  // Terms in a chunk, by what holds the lanes: many accumulators share the first kind.
  CHUNK_ALONG_LANES = 4096,
  CHUNK_ACROSS_LANES = 256,
  CHUNK_OF_CONTRACTION = 1024,
  CHUNK_ON_GPU = 4096,  // which a workgroup shares out
  MIN_CHUNKS = 4,
};

// Of one tensor by one op: the terms are `factors[0]`, times `factors[1]` if that is given.
typedef struct reduction {
  const frit_node_t *node;
  frit_node_t *factors[2], *initial;
  int kept_rank;
} reduction_t;

static frit_draft_t draft_reduce(frit_planner_t *planner, const frit_node_t *node,
                                 frit_node_t *const *terms, frit_node_t *const *initial,
                                 int kept_rank) {
  int count = node->result_count, axes[FRIT_GRAPH_MAX_RANK];
  frit_shape_t domain = terms[0]->shape;
  frit_node_t **nodes = FRIT_NEW(planner->job, frit_node_t *, 2 * count);
  for (int axis = 0; axis < kept_rank; axis++) axes[axis] = axis;
  for (int i = 0; i < count; i++) {
    nodes[i] = terms[i];
    nodes[count + i] = frit_graph_broadcast(planner->graph, initial[i], domain, axes);
  }
  frit_stage_t stage = {.kind = FRIT_STAGE_REDUCE, .domain = domain, .kept_rank = kept_rank};
  frit_draft_t draft = frit_plan_draft(planner, stage, node, 2 * count, nodes);
  frit_layout_refine(planner, &draft);
  return draft;
}

static bool reads_along_reduced_axis(const frit_plan_t *plan, const frit_stage_t *stage) {
  const frit_read_t *read = frit_layout_widest_read(stage);
  for (int axis = 0; read && axis < stage->kept_rank; axis++) {
    if (frit_stride_is_one(frit_read_stride(plan, read, axis))) return false;
  }
  return true;
}

// A length near `wanted`, and a factor of `size` if there is one, so that no chunk is partial.
static int64_t chunk_length(frit_index_t size, int64_t wanted) {
  for (int64_t step = 0; frit_index_is_constant(size) && step <= wanted; step++) {
    if (size->number % (wanted + step) == 0) return wanted + step;
    if (2 * step <= wanted && size->number % (wanted - step) == 0) return wanted - step;
  }
  return wanted;
}

frit_access_t frit_access_in_chunks(frit_graph_t *graph, frit_shape_t shape, int axis,
                                    frit_index_t length) {
  frit_index_t *dims = FRIT_NEW(graph->job, frit_index_t, shape.rank + 1);
  for (int i = 0; i < shape.rank; i++) dims[i + (i > axis)] = shape.dims[i];
  dims[axis] = frit_index_div_up(graph, shape.dims[axis], length);
  dims[axis + 1] = length;
  frit_shape_t domain = {shape.rank + 1, dims};
  frit_index_t *at = frit_shape_variables(graph, domain);
  at[axis] = frit_index_add(graph, frit_index_mul(graph, at[axis], length), at[axis + 1]);
  for (int i = axis + 1; i < shape.rank; i++) at[i] = at[i + 1];
  at[shape.rank] = frit_guard_below(graph, at[axis], shape.dims[axis]);
  return (frit_access_t){domain, shape.rank, at, 1, at + shape.rank};
}

static frit_node_t *build(frit_planner_t *planner, reduction_t reduction, bool may_split);

static frit_node_t *build_in_chunks(frit_planner_t *planner, reduction_t whole, double chunk) {
  frit_graph_t *graph = planner->graph;
  frit_shape_t shape = whole.factors[0]->shape;
  int cut = shape.rank - 1;
  for (; cut > whole.kept_rank && frit_index_is_constant(shape.dims[cut]) &&
         (double)shape.dims[cut]->number <= chunk;
       cut--)
    chunk /= (double)shape.dims[cut]->number;
  frit_index_t length =
      frit_index_constant(graph, chunk_length(shape.dims[cut], (int64_t)ceil(chunk)));
  frit_access_t chunks = frit_access_in_chunks(graph, shape, cut, length);
  frit_op_t op = frit_combiner_op(whole.node->regions[0]);
  frit_dtype_t dtype = whole.initial->dtype;
  uint64_t identity = whole.factors[1] ? 0 : frit_op_identity(op, dtype);
  reduction_t parts = {whole.node, .kept_rank = cut + 1,
                       .initial = frit_graph_splat(
                           graph, dtype, (frit_shape_t){cut + 1, chunks.domain.dims}, identity)};
  for (int i = 0; i < 2 && whole.factors[i]; i++)
    parts.factors[i] = frit_view_padded(graph, whole.factors[i], chunks, identity);
  reduction_t total = {whole.node, {build(planner, parts, false)}, whole.initial, whole.kept_rank};
  bool is_static = frit_index_is_constant(frit_shape_elements(graph, shape));
  return build(planner, total, is_static);
}

static frit_node_t *build(frit_planner_t *planner, reduction_t reduction, bool may_split) {
  frit_node_t *term = reduction.factors[0];
  frit_block_t *block = frit_block_of(planner, reduction.node);
  frit_shape_t shape = term->shape;
  double terms = frit_plan_elements(shape, FRIT_ALL_AXES << reduction.kept_rank);
  double results = frit_plan_elements(shape, FRIT_AXES(reduction.kept_rank));
  may_split &= shape.rank + 2 < FRIT_GRAPH_MAX_RANK && results > 0 && terms > 0;
  bool is_gpu = frit_plan_is_for_gpu(planner->plan);
  if (reduction.factors[1]) {
    // A contraction with many results has enough tiles, and blocks its own sums. A stream does not.
    uint64_t kept = FRIT_AXES(reduction.kept_rank);
    double rows = FRIT_MIN(frit_plan_elements(shape, kept & ~term->varies),
                           frit_plan_elements(shape, kept & ~reduction.factors[1]->varies));
    double chunk = terms >= MIN_CHUNKS * CHUNK_OF_CONTRACTION &&
                           (results <= 4 * terms || rows <= FRIT_FEW_ROWS)
                       ? CHUNK_OF_CONTRACTION
                       : 0;
    if (is_gpu)
      chunk = block->is_resident
                  ? 0
                  : frit_gpu_contraction_chunk(planner->plan, term, reduction.factors[1],
                                               reduction.kept_rank);
    if (may_split && chunk > 0) return build_in_chunks(planner, reduction, chunk);
    frit_node_t *result = (is_gpu ? frit_gpu_contraction : frit_plan_contraction)(
        planner, term, reduction.factors[1], reduction.kept_rank, block);
    if (result) return result;
    term = frit_graph_binary(planner->graph, FRIT_OP_MUL, term, reduction.factors[1]);
  }
  frit_draft_t draft =
      draft_reduce(planner, reduction.node, &term, &reduction.initial, reduction.kept_rank);
  double chunk =
      reads_along_reduced_axis(planner->plan, draft.stage) ? CHUNK_ALONG_LANES : CHUNK_ACROSS_LANES;
  if (is_gpu) chunk = FRIT_MAX(FRIT_MIN(CHUNK_ON_GPU, 4 * chunk), results);
  bool may_be_long =
      results == 1 && !frit_index_is_constant(frit_shape_elements(planner->graph, shape));
  if (may_split && (terms >= MIN_CHUNKS * chunk || may_be_long))
    return build_in_chunks(planner, reduction, chunk);
  frit_layout_choose(planner, &draft, true);
  if (reduction.factors[1] && !is_gpu) frit_plan_stream(planner, draft.stage);
  const frit_node_t *formula = draft.stage->formulas[0];
  draft.stage->fuses_product = planner->optimizes && frit_combiner_adds(draft.stage->body) &&
                               frit_node_applies(formula, FRIT_OP_MUL) &&
                               (formula->dtype == FRIT_F32 || formula->dtype == FRIT_F64);
  frit_draft_finish(planner, &draft, block);
  return frit_draft_result(planner, &draft, 0, reduction.kept_rank);
}

void frit_plan_reduce(frit_planner_t *planner, frit_node_t *node) {
  int count = node->result_count, kept_rank = node->shape.rank;
  if (frit_region_is_op(node->regions[0], NULL)) {
    frit_node_t *term = node->operands[0];
    reduction_t reduction = {node, {term}, node->operands[1], kept_rank};
    if (frit_facts(planner, node)->form == FRIT_FORM_CONTRACTION)
      for (int i = 0; i < 2; i++) reduction.factors[i] = term->operands[i];
    frit_facts(planner, node->results[0])->same = build(planner, reduction, true);
    return;
  }
  frit_draft_t draft =
      draft_reduce(planner, node, node->operands, node->operands + count, kept_rank);
  frit_layout_choose(planner, &draft, true);
  frit_draft_finish(planner, &draft, frit_block_of(planner, node));
  for (int i = 0; i < count; i++)
    frit_facts(planner, node->results[i])->same = frit_draft_result(planner, &draft, i, kept_rank);
}
