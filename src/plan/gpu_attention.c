// Finds attention, which a GPU computes without storing the scores:
//
//   sum over k of (exp(x - max x) / sum exp(x - max x)) * v, where x is a map of a product q . k
//
// All positions are over the domain of the outer sum, with one more axis for the inner.
#include "plan/gpu.h"

enum { MIN_ROWS = 16, MIN_COLUMNS = 8, MIN_KEYS = 32, SHARED_BYTES = 32768 };
enum { MAX_NODES = 64, MAX_VISITS = 1024 };  // in the scores, and of all searches

// A node, and where a point of the domain lies in it.
typedef struct place {
  frit_node_t *node;
  frit_access_t access;
} place_t;

typedef struct frit_attention {
  place_t scores, values, product;  // x, v and q . k
  frit_node_t *result;              // of the product
  uint64_t rows, columns;
  frit_dtype_t weights;  // the type that they are multiplied in
} attention_t;

typedef struct finder {
  frit_planner_t *planner;
  frit_shape_t domain;
  int visits;
  place_t product;
  frit_nodes_t inside;  // the nodes between the product and the outer sum
} finder_t;

static bool is_op(place_t place, frit_op_t op) {
  return place.node && frit_node_applies(place.node, op);
}

static bool is_splat(const frit_node_t *node, uint64_t scalar) {
  return node->kind == FRIT_NODE_CONSTANT && !node->elements && node->scalar == scalar;
}

static place_t operand(place_t place, int number) {
  return (place_t){place.node->operands[number], place.access};
}

static bool is_plain_view(const frit_node_t *node) {
  return node->kind == FRIT_NODE_VIEW && node->operand_count == 1 && !node->access.guard_count;
}

static place_t behind_view(frit_graph_t *graph, place_t place) {
  return (place_t){place.node->operands[0],
                   frit_access_compose(graph, place.node->access, place.access)};
}

// Passes through views and conversions between floats of 16 or 32 bits.
static place_t strip(const finder_t *finder, place_t place) {
  while (place.node) {
    frit_dtype_t from = is_op(place, FRIT_OP_CONVERT) ? place.node->operands[0]->dtype : FRIT_I1;
    if (is_plain_view(place.node))
      place = behind_view(finder->planner->graph, place);
    else if (from == FRIT_F32 || from == FRIT_BF16 || from == FRIT_F16)
      place = operand(place, 0);
    else
      break;
  }
  return place;
}

static bool is_same(place_t a, place_t b) {
  for (int i = 0; a.node && a.node == b.node && i < a.access.rank; i++)
    if (a.access.at[i] != b.access.at[i]) return false;
  return a.node && a.node == b.node;
}

// The terms of a reduce by `op` over one axis, which becomes the domain's `axis`; or no node.
static place_t terms_of(const finder_t *finder, place_t result, frit_op_t op, int axis) {
  frit_graph_t *graph = finder->planner->graph;
  frit_node_t *reduce = result.node->kind == FRIT_NODE_RESULT ? result.node->operands[0] : NULL;
  if (!reduce || reduce->kind != FRIT_NODE_REDUCE || reduce->number != 1 ||
      !frit_region_is_op(reduce->regions[0], NULL) || frit_combiner_op(reduce->regions[0]) != op)
    return (place_t){0};
  const frit_node_t *initial = reduce->operands[1];
  int rank = reduce->shape.rank;
  frit_index_t length = reduce->operands[0]->shape.dims[rank],
               *at = FRIT_NEW(graph->job, frit_index_t, rank + 1);
  if (!is_splat(initial, op == FRIT_OP_ADD ? 0 : frit_op_identity(op, initial->dtype)) ||
      (axis < finder->domain.rank && length != finder->domain.dims[axis]))
    return (place_t){0};
  for (int i = 0; i < rank; i++) at[i] = result.access.at[i];
  at[rank] = frit_index_variable(graph, axis, length);
  return (place_t){reduce->operands[0], {finder->domain, rank + 1, at}};
}

// Whether the place is that of a reduce along the keys of what is at `terms`.
static bool reduces(const finder_t *finder, place_t place, frit_op_t op, place_t terms) {
  int keys = finder->domain.rank - 1;
  place = strip(finder, place);
  for (int i = 0; i < place.access.rank; i++)
    if (place.access.at[i]->variables & FRIT_AXIS(keys)) return false;
  return is_same(strip(finder, terms_of(finder, place, op, keys)), terms);
}

static uint64_t varies(place_t place) {
  uint64_t axes = 0;
  for (int i = 0; i < place.access.rank; i++)
    if (place.node->varies & FRIT_AXIS(i)) axes |= place.access.at[i]->variables;
  return axes;
}

// Finds the first product among the maps of the scores. Returns false if it is read at two places.
static bool find_product(finder_t *finder, place_t place) {
  frit_node_t *node = place.node;
  if (++finder->visits > MAX_NODES) return false;
  if (is_plain_view(node)) return find_product(finder, behind_view(finder->planner->graph, place));
  if (node == finder->product.node) return is_same(place, finder->product);
  if (!finder->product.node && node->kind == FRIT_NODE_RESULT && node->dtype == FRIT_F32 &&
      node->operands[0]->kind == FRIT_NODE_REDUCE && frit_is_contraction(node->operands[0]))
    finder->product = place;
  for (int i = 0; node->kind == FRIT_NODE_MAP && i < node->operand_count; i++)
    if (!find_product(finder, operand(place, i))) return false;
  return true;
}

// Collects the nodes that need the product. Returns whether this one does.
static bool collect(finder_t *finder, frit_node_t *node) {
  for (int i = 0; i < finder->inside.count; i++)
    if (finder->inside.items[i] == node) return true;
  bool needs = node == finder->product.node;
  for (int i = 0; node->id > finder->product.node->id && finder->visits++ < MAX_VISITS &&
                  i < node->operand_count;
       i++)
    needs |= collect(finder, node->operands[i]);
  if (needs) FRIT_PUSH(finder->planner->job, finder->inside, node);
  return needs;
}

// Whether only this sum needs the product, and the scores only by way of maps and plain views.
static bool is_private(finder_t *finder, frit_node_t *sum, frit_node_t *scores, const int *uses) {
  collect(finder, scores);
  for (int i = 1; i < finder->inside.count; i++)
    if (finder->inside.items[i]->kind != FRIT_NODE_MAP && !is_plain_view(finder->inside.items[i]))
      return false;
  collect(finder, sum);
  if (finder->visits >= MAX_VISITS) return false;
  for (int i = 0; i + 1 < finder->inside.count; i++) {
    const frit_node_t *node = finder->inside.items[i];
    int count = 0;
    for (int j = i + 1; j < finder->inside.count; j++)
      for (int k = 0; k < finder->inside.items[j]->operand_count; k++)
        count += finder->inside.items[j]->operands[k] == node;
    if (count != uses[node->id] || node->region != sum->region) return false;
  }
  return uses[finder->product.node->operands[0]->id] == 1;
}

// The dividend of a quotient, which may be a product with a reciprocal as in TOSA; or no node.
static place_t dividend_of(const finder_t *finder, place_t quotient, place_t *out_divisor) {
  for (int i = 0; is_op(quotient, FRIT_OP_MUL) && i < 2; i++) {
    place_t factor = strip(finder, operand(quotient, i));
    const frit_node_t *one = is_op(factor, FRIT_OP_DIV) ? factor.node->operands[0] : NULL;
    if (!one || !is_splat(one, frit_scalar_from_double(one->dtype, 1))) continue;
    *out_divisor = operand(factor, 1);
    return operand(quotient, !i);
  }
  if (!is_op(quotient, FRIT_OP_DIV)) return (place_t){0};
  *out_divisor = operand(quotient, 1);
  return operand(quotient, 0);
}

static bool match(finder_t *finder, frit_node_t *sum, int weights, const int *uses,
                  attention_t *out) {
  frit_graph_t *graph = finder->planner->graph;
  int keys = finder->domain.rank - 1;
  place_t term = {sum->operands[0],
                  {finder->domain, keys + 1, frit_shape_variables(graph, finder->domain)}};
  place_t total = {0};
  place_t power = strip(finder, dividend_of(finder, strip(finder, operand(term, weights)), &total));
  if (!is_op(power, FRIT_OP_EXP) || !reduces(finder, total, FRIT_OP_ADD, power)) return false;
  place_t difference = strip(finder, operand(power, 0));
  if (!is_op(difference, FRIT_OP_SUB)) return false;
  place_t scores = operand(difference, 0);
  if (!reduces(finder, operand(difference, 1), FRIT_OP_MAX, strip(finder, scores)) ||
      !find_product(finder, scores) || !finder->product.node)
    return false;
  place_t product = terms_of(finder, finder->product, FRIT_OP_ADD, keys + 1),
          values = operand(term, !weights);
  if (!product.node) return false;
  uint64_t left = varies(operand(product, 0)), right = varies(operand(product, 1)),
           kept = FRIT_AXES(keys);
  uint64_t of_queries = left & FRIT_AXIS(keys) ? right : left, of_keys = left ^ right ^ of_queries;
  place_t narrow = operand(term, weights);
  while (is_plain_view(narrow.node)) narrow = behind_view(graph, narrow);
  if (is_op(narrow, FRIT_OP_CONVERT)) narrow = operand(narrow, 0);
  uint64_t rows = kept & of_queries & ~of_keys & ~varies(values), columns = kept & ~varies(scores);
  *out = (attention_t){scores, values,  product,           finder->product.node,
                       rows,   columns, narrow.node->dtype};
  return !(of_queries & FRIT_AXIS(keys)) && of_keys & FRIT_AXIS(keys) &&
         !(columns & (left | right)) && frit_plan_elements(finder->domain, rows) >= MIN_ROWS &&
         frit_plan_elements(finder->domain, columns) >= MIN_COLUMNS &&
         frit_plan_elements(finder->domain, FRIT_AXIS(keys)) >= MIN_KEYS &&
         is_private(finder, sum, scores.node, uses) && !collect(finder, values.node);
}

static int *count_uses(frit_planner_t *planner) {
  const frit_graph_t *graph = planner->graph;
  const frit_graph_function_t *function = planner->plan->function;
  int *uses = FRIT_NEW(planner->job, int, graph->nodes.count);
  for (int i = 0; i < function->results.count; i++) uses[function->results.items[i].node->id]++;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const frit_node_t *node = graph->nodes.items[id];
    bool is_control = node->kind == FRIT_NODE_WHILE || node->kind == FRIT_NODE_CASE;
    if (!uses[id] && !is_control && node->kind != FRIT_NODE_EFFECT) continue;
    for (int i = 0; i < node->operand_count; i++) uses[node->operands[i]->id]++;
    for (int r = 0; is_control && r < node->region_count; r++)
      for (int i = 0; i < node->regions[r]->result_count; i++)
        uses[node->regions[r]->results[i]->id]++;
  }
  return uses;
}

void frit_gpu_find_attention(frit_planner_t *planner) {
  const frit_processor_t *processor = planner->plan->processor;
  if (processor->shared_bytes < SHARED_BYTES || processor->threads < 4 * FRIT_PLAN_KEYS) return;
  const int *uses = count_uses(planner);
  for (int id = 0, count = planner->graph->nodes.count; id < count; id++) {
    frit_node_t *sum = planner->graph->nodes.items[id];
    if (!uses[id] || sum->kind != FRIT_NODE_REDUCE || sum->number != 1 ||
        !frit_is_contraction(sum) || sum->operands[0]->dtype != FRIT_F32 ||
        frit_facts(planner, sum)->is_absorbed)
      continue;
    for (int weights = 0; weights < 2 && !frit_facts(planner, sum)->attention; weights++) {
      finder_t finder = {planner, sum->operands[0]->shape};
      attention_t found;
      if (!match(&finder, sum, weights, uses, &found) ||
          frit_facts(planner, finder.product.node->operands[0])->attention)
        continue;
      frit_facts(planner, sum)->attention = FRIT_COPY(planner->job, attention_t, &found, 1);
      frit_facts(planner, finder.product.node->operands[0])->is_absorbed = true;
      for (int i = 0; i + 1 < finder.inside.count; i++)
        frit_facts(planner, finder.inside.items[i])->is_absorbed = true;
    }
  }
}

frit_node_t *frit_gpu_attention_operand(const attention_t *attention, int number) {
  return (number ? attention->values : attention->scores).node;
}

void frit_gpu_plan_attention(frit_planner_t *planner, frit_node_t *sum) {
  frit_graph_t *graph = planner->graph;
  const attention_t *attention = frit_facts(planner, sum)->attention;
  frit_shape_t outer = sum->operands[0]->shape, inner = attention->product.node->shape;
  FRIT_ASSERT(planner->job, outer.rank > 0);
  frit_index_t dims[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis <= outer.rank; axis++)
    dims[axis] = axis < outer.rank ? outer.dims[axis] : inner.dims[inner.rank - 1];
  frit_stage_t stage = {.kind = FRIT_STAGE_CONTRACT,
                        .domain = frit_shape(graph, outer.rank + 1, dims),
                        .kept_rank = outer.rank - 1,
                        .count = 1,
                        .formula_count = 4};
  bool swaps = varies(operand(attention->product, 0)) & FRIT_AXIS(stage.kept_rank);
  place_t places[] = {operand(attention->product, swaps), operand(attention->product, !swaps),
                      attention->values, attention->scores};
  frit_node_t *nodes[FRIT_COUNT_OF(places)];
  for (int i = 0; i < FRIT_COUNT_OF(places); i++) {
    places[i].access.domain = stage.domain;
    nodes[i] = frit_graph_view(graph, places[i].node, places[i].access, NULL);
  }
  // The scores read the product from a buffer that is in no memory.
  frit_block_t *block = frit_block_of(planner, sum);
  stage.scores = frit_buffer_create(planner, block, FRIT_F32, attention->result->shape);
  stage.scores->home = FRIT_HOME_NOWHERE;
  frit_facts(planner, attention->result)->same = stage.scores->leaf;
  frit_draft_t draft = frit_draft_begin(planner, stage, nodes);
  uint64_t rows = 0, columns = 0;
  for (int axis = 0; axis < draft.stage->kept_rank; axis++) {  // unit axes are gone
    if (draft.position[axis]->variables & attention->rows) rows |= FRIT_AXIS(axis);
    if (draft.position[axis]->variables & attention->columns) columns |= FRIT_AXIS(axis);
  }
  frit_facts(planner, sum->results[0])->same =
      frit_gpu_finish_attention(planner, &draft, rows, columns, attention->weights, block);
}
