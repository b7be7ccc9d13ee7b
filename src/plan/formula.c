// Builds formulas by index propagation: the position that a stage is at is pushed back through
// each view, down to reads of buffers.
//
// A position is an access. Where its guards fail the value is not used, so they matter only to
// reads, which must stay within their buffers.
#include "plan/planner.h"

typedef struct builder {
  frit_planner_t *planner;
  frit_graph_t *graph;
  frit_shape_t domain;
  frit_table_t positions, formulas;
  bool replaces_only_buffers;
} builder_t;

typedef const frit_access_t *position_t;  // interned
typedef FRIT_LIST(frit_index_t) guards_t;

static frit_node_t *expand(builder_t *builder, frit_node_t *node, position_t position);

frit_index_t frit_guard_below(frit_graph_t *graph, frit_index_t index, frit_index_t size) {
  return frit_index_affine(graph, frit_index_sub(graph, size, index), 1, -1);
}

frit_node_t *frit_view_padded(frit_graph_t *graph, frit_node_t *node, frit_access_t access,
                              uint64_t scalar) {
  return frit_graph_view(graph, node, access,
                         frit_graph_splat(graph, node->dtype, (frit_shape_t){0}, scalar));
}

static position_t intern(builder_t *builder, int rank, const frit_index_t *at, guards_t guards) {
  frit_job_t *job = builder->graph->job;
  frit_index_t *key = FRIT_NEW(job, frit_index_t, rank + 1 + guards.count);
  for (int i = 0; i < rank; i++) key[i] = at[i];
  for (int i = 0; i < guards.count; i++) key[rank + 1 + i] = guards.items[i];
  size_t length = (size_t)(rank + 1 + guards.count) * sizeof(frit_index_t);
  void **place = frit_table_place(job, &builder->positions, key, length);
  if (!*place) {
    frit_access_t access = {builder->domain, rank, key, guards.count, key + rank + 1};
    *place = FRIT_COPY(job, frit_access_t, &access, 1);
  }
  return *place;
}

static position_t scalar_position(builder_t *builder) {
  return intern(builder, 0, NULL, (guards_t){0});
}

static void add_guard(builder_t *builder, guards_t *guards, frit_index_t condition) {
  frit_index_t guard = frit_index_guard(builder->graph, condition);
  if (frit_index_equals(guard, 0)) return;
  for (int i = 0; i < guards->count; i++)
    if (guards->items[i] == guard) return;
  FRIT_PUSH(builder->graph->job, *guards, guard);
}

// 0 <= index < size
static void add_range(builder_t *builder, guards_t *guards, frit_index_t index, frit_index_t size) {
  add_guard(builder, guards, index);
  add_guard(builder, guards, frit_guard_below(builder->graph, index, size));
}

// A position that is valid where `outer` is and `guards` hold.
static position_t within(builder_t *builder, position_t outer, int rank, const frit_index_t *at,
                         guards_t guards) {
  guards_t all = {0};
  for (int i = 0; i < outer->guard_count; i++)
    FRIT_PUSH(builder->graph->job, all, outer->guards[i]);
  for (int i = 0; i < guards.count; i++) add_guard(builder, &all, guards.items[i]);
  return intern(builder, rank, at, all);
}

typedef struct substitution {
  builder_t *builder;
  position_t position;
} substitution_t;

static frit_index_t substitute_leaf(void *context, frit_index_t leaf) {
  const substitution_t *substitution = context;
  builder_t *builder = substitution->builder;
  if (leaf->kind == FRIT_INDEX_VARIABLE) return substitution->position->at[leaf->number];
  if (leaf->kind != FRIT_INDEX_DATA) return leaf;
  position_t position = leaf->data->shape.rank ? substitution->position : scalar_position(builder);
  return frit_index_data(builder->graph, expand(builder, leaf->data, position));
}

static frit_index_t substitute(builder_t *builder, frit_index_t index, position_t position) {
  if (!index->variables && !index->has_data) return index;
  substitution_t substitution = {builder, position};
  return frit_index_rewrite(builder->graph, index, substitute_leaf, &substitution);
}

static position_t compose(builder_t *builder, frit_access_t access, position_t outer,
                          guards_t *out_guards) {
  frit_index_t *at = FRIT_NEW(builder->graph->job, frit_index_t, access.rank);
  for (int i = 0; i < access.rank; i++) at[i] = substitute(builder, access.at[i], outer);
  for (int i = 0; i < access.guard_count; i++)
    add_guard(builder, out_guards, substitute(builder, access.guards[i], outer));
  return within(builder, outer, access.rank, at, *out_guards);
}

static bool is_refuted(int count, const frit_index_t *guards) {
  for (int i = 0; i < count; i++)
    if (frit_index_equals(guards[i], -1)) return true;
  return false;
}

static frit_node_t *zeros(builder_t *builder, frit_dtype_t dtype) {
  return frit_graph_splat(builder->graph, dtype, builder->domain, 0);
}

// Proofs take a divisor to be positive, but under a guard it may be the size of an empty tensor.
static bool may_divide_by_zero(frit_index_t index) {
  enum { MAX_SEARCHED = 1024 };
  if (index->has_symbol && index->size > MAX_SEARCHED) return true;
  bool divides = index->kind == FRIT_INDEX_DIVIDE || index->kind == FRIT_INDEX_MODULO;
  if (divides && index->operands[1]->low <= 0) return true;
  for (int i = 0; index->has_symbol && i < index->operand_count; i++)
    if (may_divide_by_zero(index->operands[i])) return true;
  return false;
}

static frit_node_t *read_where(builder_t *builder, frit_node_t *leaf, const frit_index_t *at,
                               guards_t guards) {
  frit_access_t access = {builder->domain, leaf->shape.rank, at, guards.count, guards.items};
  return frit_view_padded(builder->graph, leaf, access, 0);
}

// Keeps only the guards that can affect whether the position is within the buffer.
static frit_node_t *read_buffer(builder_t *builder, frit_node_t *leaf, position_t position) {
  frit_graph_t *graph = builder->graph;
  if (frit_plan_size(leaf->shape) == 0) return zeros(builder, leaf->dtype);
  frit_index_t *at = FRIT_COPY(graph->job, frit_index_t, position->at, position->rank);
  // A read does not vary along an axis of one, so its address must not either.
  for (int i = 0; i < position->rank; i++)
    if (frit_index_equals(leaf->shape.dims[i], 1)) at[i] = frit_index_constant(graph, 0);
  uint64_t risky_axes = 0;
  for (int i = 0; position->guard_count && i < position->rank; i++) {
    guards_t needed = {0};
    add_range(builder, &needed, at[i], leaf->shape.dims[i]);
    if (needed.count) risky_axes |= at[i]->variables;
    // Any of the guards may be the one that keeps the position out of an empty view.
    if ((needed.count && !at[i]->variables) || may_divide_by_zero(at[i]))
      risky_axes = FRIT_ALL_AXES;
  }
  for (int round = 0; round < position->guard_count; round++)
    for (int i = 0; i < position->guard_count; i++)
      if (position->guards[i]->variables & risky_axes) risky_axes |= position->guards[i]->variables;
  guards_t guards = {0};
  for (int i = 0; risky_axes && i < position->guard_count; i++) {
    frit_index_t guard = position->guards[i];
    if (!guard->variables || guard->variables & risky_axes) FRIT_PUSH(graph->job, guards, guard);
  }
  return read_where(builder, leaf, at, guards);
}

// `inside` where the guards hold, and else `outside`.
static frit_node_t *choose(builder_t *builder, guards_t guards, frit_node_t *inside,
                           frit_node_t *outside) {
  frit_graph_t *graph = builder->graph;
  frit_read_t read;
  if (guards.count && frit_node_is_blank(outside) &&
      frit_formula_read(builder->planner->plan, inside, &read)) {
    guards_t all = {0};
    for (int i = 0; i < read.access.guard_count; i++)
      add_guard(builder, &all, read.access.guards[i]);
    for (int i = 0; i < guards.count; i++) add_guard(builder, &all, guards.items[i]);
    return read_where(builder, read.buffer->leaf, read.access.at, all);
  }
  frit_node_t *condition = NULL;
  for (int i = 0; i < guards.count; i++) {
    frit_node_t *value = frit_graph_index(graph, FRIT_I64, builder->domain, guards.items[i]);
    frit_node_t *holds = frit_graph_binary(graph, FRIT_OP_LE, zeros(builder, FRIT_I64), value);
    condition = condition ? frit_graph_binary(graph, FRIT_OP_AND, condition, holds) : holds;
  }
  return condition ? frit_graph_select(graph, condition, inside, outside) : inside;
}

static frit_node_t *expand_view(builder_t *builder, frit_node_t *node, position_t position) {
  guards_t guards = {0};
  position_t inner = compose(builder, node->access, position, &guards);
  if (!guards.count) return expand(builder, node->operands[0], inner);
  frit_node_t *fill = expand(builder, node->operands[1], scalar_position(builder));
  if (is_refuted(guards.count, guards.items)) return fill;
  return choose(builder, guards, expand(builder, node->operands[0], inner), fill);
}

static frit_node_t *expand_join(builder_t *builder, frit_node_t *node, position_t position) {
  frit_graph_t *graph = builder->graph;
  frit_index_t *at = FRIT_COPY(graph->job, frit_index_t, position->at, position->rank);
  frit_node_t *result = NULL;
  for (int i = 0; i < node->operand_count; i++) {
    frit_index_t size = node->operands[i]->shape.dims[node->axis];
    guards_t range = {0}, start = {0};
    add_range(builder, &range, at[node->axis], size);
    add_guard(builder, &start, at[node->axis]);
    if (!is_refuted(range.count, range.items)) {
      frit_node_t *piece =
          expand(builder, node->operands[i], within(builder, position, position->rank, at, range));
      result = result ? choose(builder, frit_node_is_blank(result) ? range : start, piece, result)
                      : piece;
    }
    at[node->axis] = frit_index_sub(graph, at[node->axis], size);
  }
  return result ? result : zeros(builder, node->dtype);
}

// Whether a product is computed with the sum that uses it, with one rounding.
static bool fuses(builder_t *builder, const frit_node_t *product) {
  const frit_facts_t *facts = frit_facts(builder->planner, product);
  return builder->planner->optimizes && frit_node_applies(product, FRIT_OP_MUL) &&
         (product->dtype == FRIT_F32 || product->dtype == FRIT_F64) && !facts->same &&
         (facts->use_count == 1 || (facts->use_count && !facts->is_live));
}

static frit_node_t *multiply_add(builder_t *builder, frit_node_t *product, position_t position,
                                 bool negated, frit_node_t *addend) {
  frit_node_t *operands[] = {expand(builder, product->operands[0], position),
                             expand(builder, product->operands[1], position), addend};
  if (negated) operands[1] = frit_graph_unary(builder->graph, FRIT_OP_NEG, operands[1]);
  return frit_graph_map(builder->graph, FRIT_OP_FMA, product->dtype, operands);
}

static frit_node_t *expand_map(builder_t *builder, frit_node_t *node, position_t position) {
  bool subtracts = node->op == FRIT_OP_SUB;
  for (int i = 0; (node->op == FRIT_OP_ADD || subtracts) && i < 2; i++) {
    if (!frit_facts(builder->planner, node)->is_live || !fuses(builder, node->operands[i]))
      continue;
    frit_node_t *addend = expand(builder, node->operands[1 - i], position);
    if (subtracts && i == 0) addend = frit_graph_unary(builder->graph, FRIT_OP_NEG, addend);
    return multiply_add(builder, node->operands[i], position, subtracts && i == 1, addend);
  }
  frit_node_t *operands[3];
  for (int i = 0; i < node->operand_count; i++)
    operands[i] = expand(builder, node->operands[i], position);
  return frit_graph_map(builder->graph, node->op, node->dtype, operands);
}

// A node of a combiner, given formulas for the parameters. `known` maps nodes to formulas.
static frit_node_t *apply(builder_t *builder, const frit_region_t *combiner, frit_node_t *node,
                          frit_node_t *const *arguments, frit_table_t *known) {
  if (node->region != combiner) return expand(builder, node, scalar_position(builder));
  if (node->kind == FRIT_NODE_PARAMETER) return arguments[node->number];
  void **place = frit_table_place(builder->graph->job, known, &node->id, sizeof node->id);
  if (*place) return *place;
  frit_node_t *operands[3];
  for (int i = 0; i < node->operand_count; i++)
    operands[i] = apply(builder, combiner, node->operands[i], arguments, known);
  return *place = frit_graph_map(builder->graph, node->op, node->dtype, operands);
}

// Combines the second half of `values` into the first.
static void combine(builder_t *builder, const frit_region_t *combiner, frit_node_t **values) {
  int count = combiner->result_count;
  frit_node_t **arguments = FRIT_COPY(builder->graph->job, frit_node_t *, values, 2 * count);
  frit_table_t known = {0};
  for (int i = 0; i < count; i++)
    values[i] = apply(builder, combiner, combiner->results[i], arguments, &known);
}

static frit_node_t *expand_reduce(builder_t *builder, frit_node_t *node, int result,
                                  position_t position) {
  frit_graph_t *graph = builder->graph;
  int count = node->result_count, kept = node->shape.rank;
  frit_shape_t domain = node->operands[0]->shape;
  frit_node_t **values = FRIT_NEW(graph->job, frit_node_t *, 2 * count);
  for (int i = 0; i < count; i++) values[i] = expand(builder, node->operands[count + i], position);
  frit_index_t at[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < kept; axis++) at[axis] = position->at[axis];
  int64_t terms = (int64_t)frit_plan_elements(domain, FRIT_ALL_AXES << kept);
  for (int64_t term = 0; term < terms; term++) {
    int64_t rest = term;
    for (int axis = domain.rank - 1; axis >= kept; rest /= domain.dims[axis--]->number)
      at[axis] = frit_index_constant(graph, rest % domain.dims[axis]->number);
    position_t inner = within(builder, position, domain.rank, at, (guards_t){0});
    if (frit_combiner_adds(node->regions[0]) && fuses(builder, node->operands[0])) {
      values[0] = multiply_add(builder, node->operands[0], inner, false, values[0]);
      continue;
    }
    for (int i = 0; i < count; i++) values[count + i] = expand(builder, node->operands[i], inner);
    combine(builder, node->regions[0], values);
  }
  return values[result];
}

// A scatter of one window: finds the update, if any, that lands on the position.
static frit_node_t *expand_window(builder_t *builder, frit_node_t *node, int result,
                                  position_t position) {
  frit_graph_t *graph = builder->graph;
  frit_access_t target = node->access;
  int count = node->result_count, rank = target.domain.rank;
  frit_index_t *at = FRIT_NEW(graph->job, frit_index_t, rank);
  for (int axis = 0; axis < rank; axis++) at[axis] = frit_index_constant(graph, 0);
  position_t corner = intern(builder, rank, at, (guards_t){0});
  guards_t guards = {0};
  for (int i = 0; i < target.rank; i++) {
    frit_index_t start = substitute(builder, target.at[i], corner);
    frit_index_t offset = frit_index_sub(graph, position->at[i], start);
    frit_index_t size = frit_index_constant(graph, 1);
    if (target.at[i]->variables) {
      int axis = __builtin_ctzll(target.at[i]->variables);
      at[axis] = offset;
      size = target.domain.dims[axis];
    }
    add_range(builder, &guards, offset, size);
  }
  position_t update = within(builder, position, rank, at, guards);
  for (int i = 0; i < target.guard_count; i++)
    add_guard(builder, &guards, substitute(builder, target.guards[i], update));
  frit_node_t *initial = expand(builder, node->operands[result], position);
  if (is_refuted(guards.count, guards.items)) return initial;
  if (!node->region_count)
    return choose(builder, guards, expand(builder, node->operands[count + result], update),
                  initial);
  frit_node_t **values = FRIT_NEW(graph->job, frit_node_t *, 2 * count);
  for (int i = 0; i < 2 * count; i++)
    values[i] = expand(builder, node->operands[i], i < count ? position : update);
  combine(builder, node->regions[0], values);
  return choose(builder, guards, values[result], initial);
}

static frit_node_t *constant_leaf(frit_planner_t *planner, frit_node_t *node) {
  frit_plan_t *plan = planner->plan;
  frit_buffer_t *buffer = frit_buffer_create(planner, plan->load, node->dtype, node->shape);
  buffer->constant = node;
  buffer->home = FRIT_HOME_CONSTANT;
  buffer->number = plan->constants.count;
  FRIT_PUSH(planner->job, plan->constants, buffer);
  plan->constant_bytes += frit_plan_size(node->shape) * (double)frit_dtype_size(node->dtype);
  return frit_facts(planner, node)->same = buffer->leaf;
}

static frit_node_t *expand_once(builder_t *builder, frit_node_t *node, position_t position) {
  frit_graph_t *graph = builder->graph;
  frit_node_t *same = frit_facts(builder->planner, node)->same;
  if (same && (node->kind == FRIT_NODE_BUFFER || !builder->replaces_only_buffers))
    return expand(builder, same, position);
  switch (node->kind) {
    case FRIT_NODE_BUFFER:
      return read_buffer(builder, node, position);
    case FRIT_NODE_CONSTANT:
    case FRIT_NODE_WEIGHT:
      if (node->kind == FRIT_NODE_CONSTANT && !node->elements)
        return frit_graph_splat(graph, node->dtype, builder->domain, node->scalar);
      return read_buffer(builder, constant_leaf(builder->planner, node), position);
    case FRIT_NODE_INDEX:
      return frit_graph_index(graph, node->dtype, builder->domain,
                              substitute(builder, node->access.at[0], position));
    case FRIT_NODE_MAP:
      return expand_map(builder, node, position);
    case FRIT_NODE_VIEW:
      return expand_view(builder, node, position);
    case FRIT_NODE_JOIN:
      return expand_join(builder, node, position);
    default:
      FRIT_ASSERT(graph->job, node->kind == FRIT_NODE_RESULT);
      frit_node_t *source = node->operands[0];
      FRIT_ASSERT(graph->job, frit_facts(builder->planner, source)->form == FRIT_FORM_INLINE);
      return source->kind == FRIT_NODE_REDUCE
                 ? expand_reduce(builder, source, (int)node->number, position)
                 : expand_window(builder, source, (int)node->number, position);
  }
}

static frit_node_t *expand(builder_t *builder, frit_node_t *node, position_t position) {
  const void *key[] = {node, position};
  void **place = frit_table_place(builder->graph->job, &builder->formulas, key, sizeof key);
  if (!*place) *place = expand_once(builder, node, position);
  return *place;
}

static void rebuild(builder_t builder, frit_stage_t *stage, const frit_index_t *at) {
  position_t position = intern(&builder, stage->domain.rank, at, (guards_t){0});
  for (int i = 0; i < stage->formula_count; i++) {
    frit_node_t *node = stage->formulas[i];
    stage->formulas[i] =
        expand(&builder, node, node->shape.rank ? position : scalar_position(&builder));
  }
  if (stage->kind == FRIT_STAGE_SCATTER)
    stage->target = *compose(&builder, stage->target, position, &(guards_t){0});
  stage->domain = builder.domain;
  frit_stage_survey(builder.planner, stage);
}

void frit_stage_substitute(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t domain,
                           const frit_index_t *at) {
  rebuild((builder_t){planner, planner->graph, domain}, stage, at);
}

void frit_stage_refresh(frit_planner_t *planner, frit_stage_t *stage) {
  frit_stage_substitute(planner, stage, stage->domain,
                        frit_shape_variables(planner->graph, stage->domain));
}

// A formula that reads no buffer may be the very node that it was stored for, whose `same` would
// lead back to the buffer that is being replaced.
void frit_stage_move(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t domain,
                     const frit_index_t *at) {
  rebuild((builder_t){planner, planner->graph, domain, .replaces_only_buffers = true}, stage, at);
}
