// The nodes that have several results: reductions, scans, scatters, sorts, control and effects.
#include "graph/build.h"
#include "graph/function.h"

static frit_node_t **concatenate(frit_graph_t *graph, int first_count, frit_node_t *const *first,
                                 int second_count, frit_node_t *const *second) {
  frit_node_t **nodes = FRIT_NEW(graph->job, frit_node_t *, first_count + second_count);
  for (int i = 0; i < first_count; i++) nodes[i] = first[i];
  for (int i = 0; i < second_count; i++) nodes[first_count + i] = second[i];
  return nodes;
}

// Builds the node and its results, which have the types of `likes`. Control flow and effects take
// their shapes too. The caller may change the array.
static frit_node_t **build(frit_graph_t *graph, frit_node_t model, int count,
                           frit_node_t *const *likes) {
  bool is_control = model.kind == FRIT_NODE_WHILE || model.kind == FRIT_NODE_CASE ||
                    model.kind == FRIT_NODE_EFFECT;
  if (!is_control && model.region_count && !model.regions[0]->form)
    frit_fail(graph->job, FRIT_UNSUPPORTED,
              "a combiner or comparator may hold only element-wise ops on scalars");
  if (count) model.dtype = likes[0]->dtype;
  model.varies = UINT64_MAX;
  model.result_count = count;
  frit_node_t *node = frit_node_intern(graph, &model);
  bool holds_effects = false;
  for (int i = 0; i < node->region_count; i++) holds_effects |= node->regions[i]->effects.count > 0;
  if (holds_effects) FRIT_PUSH(graph->job, node->region->effects, node);
  if (!node->results) {
    node->results = FRIT_NEW(graph->job, frit_node_t *, count);
    for (int i = 0; i < count; i++)
      node->results[i] = frit_node_intern(
          graph, &(frit_node_t){.kind = FRIT_NODE_RESULT,
                                .dtype = likes[i]->dtype,
                                .shape = is_control ? likes[i]->shape : node->shape,
                                .varies = UINT64_MAX,
                                .operand_count = 1,
                                .operands = &node,
                                .number = i});
  }
  return concatenate(graph, count, node->results, 0, NULL);
}

frit_node_t **frit_graph_reduce(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                                frit_node_t *const *initial, int axis_count,
                                frit_region_t *combiner) {
  frit_shape_t domain = inputs[0]->shape, shape = {domain.rank - axis_count, domain.dims};
  FRIT_ASSERT(graph->job, shape.rank >= 0 && frit_shape_equals(initial[0]->shape, shape));
  int64_t terms =
      axis_count ? frit_shape_count((frit_shape_t){axis_count, domain.dims + shape.rank}) : 1;
  if (graph->simplifies && combiner->form && (terms == 0 || terms == 1)) {
    frit_node_t **values = concatenate(graph, count, initial, count, inputs);
    for (int i = count; i < 2 * count && terms; i++)
      values[i] = frit_graph_reshape(graph, values[i], shape);
    if (terms) frit_region_apply(graph, combiner, values, values);
    return values;
  }
  return build(graph,
               (frit_node_t){.kind = FRIT_NODE_REDUCE,
                             .shape = shape,
                             .operand_count = 2 * count,
                             .operands = concatenate(graph, count, inputs, count, initial),
                             .number = axis_count,
                             .region_count = 1,
                             .regions = &combiner},
               count, initial);
}

frit_node_t **frit_graph_scan(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                              frit_node_t *const *initial, int axis, bool backwards,
                              frit_region_t *combiner) {
  return build(graph,
               (frit_node_t){.kind = FRIT_NODE_SCAN,
                             .shape = inputs[0]->shape,
                             .operand_count = 2 * count,
                             .operands = concatenate(graph, count, inputs, count, initial),
                             .axis = axis,
                             .number = backwards,
                             .region_count = 1,
                             .regions = &combiner},
               count, initial);
}

static bool overwrites(const frit_region_t *combiner) {
  for (int i = 0; i < combiner->result_count; i++)
    if (combiner->results[i] != combiner->parameters.items[combiner->result_count + i])
      return false;
  return true;
}

frit_node_t **frit_graph_scatter(frit_graph_t *graph, int count, frit_node_t *const *initial,
                                 frit_node_t *const *updates, frit_access_t access,
                                 frit_region_t *combiner) {
  FRIT_ASSERT(graph->job, access.rank == initial[0]->shape.rank &&
                              frit_shape_equals(access.domain, updates[0]->shape));
  access = frit_access_normalize(graph, access);
  if (combiner && overwrites(combiner)) combiner = NULL;
  frit_node_t **operands = concatenate(graph, count, initial, count, updates);
  bool is_refuted = access.guard_count && frit_index_is_constant(access.guards[0]);
  if (graph->simplifies && (is_refuted || frit_shape_count(access.domain) == 0)) return operands;
  return build(graph,
               (frit_node_t){.kind = FRIT_NODE_SCATTER,
                             .shape = initial[0]->shape,
                             .operand_count = 2 * count,
                             .operands = operands,
                             .access = access,
                             .region_count = combiner != NULL,
                             .regions = combiner ? &combiner : NULL},
               count, initial);
}

frit_node_t **frit_graph_sort(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                              frit_index_t limit, frit_region_t *comparator) {
  frit_shape_t shape = inputs[0]->shape;
  if (limit) shape = frit_shape_resize(graph, shape, shape.rank - 1, limit);
  return build(graph,
               (frit_node_t){.kind = FRIT_NODE_SORT,
                             .shape = shape,
                             .operand_count = count,
                             .operands = concatenate(graph, count, inputs, 0, NULL),
                             .region_count = 1,
                             .regions = &comparator},
               count, inputs);
}

frit_node_t **frit_graph_while(frit_graph_t *graph, int count, frit_node_t *const *initial,
                               frit_region_t *condition, frit_region_t *body) {
  return build(graph,
               (frit_node_t){.kind = FRIT_NODE_WHILE,
                             .region = body->parent,
                             .operand_count = count,
                             .operands = concatenate(graph, count, initial, 0, NULL),
                             .region_count = 2,
                             .regions = (frit_region_t *[]){condition, body}},
               count, initial);
}

frit_node_t **frit_graph_case(frit_graph_t *graph, frit_node_t *selector, int count,
                              frit_region_t *const *branches, frit_node_t *const *operands) {
  int parameter_count = 0;
  for (int i = 0; i < count; i++) parameter_count += branches[i]->parameters.count;
  return build(
      graph,
      (frit_node_t){.kind = FRIT_NODE_CASE,
                    .region = branches[0]->parent,
                    .operand_count = 1 + parameter_count,
                    .operands = concatenate(graph, 1, &selector, parameter_count, operands),
                    .region_count = count,
                    .regions = FRIT_COPY(graph->job, frit_region_t *, branches, count)},
      branches[0]->result_count, branches[0]->results);
}

void frit_function_effect(frit_graph_function_t *function, frit_region_t *region,
                          frit_effect_t effect, bool is_kept) {
  frit_graph_t *graph = function->graph;
  frit_node_t **nodes = FRIT_NEW(graph->job, frit_node_t *, effect.port_count);
  for (int i = 0; i < effect.port_count; i++) nodes[i] = effect.ports[i].node;
  int id = graph->nodes.count, count = effect.port_count - effect.input_count;
  frit_node_t **results = build(graph,
                                (frit_node_t){.kind = FRIT_NODE_EFFECT,
                                              .region = region,
                                              .operand_count = effect.input_count,
                                              .operands = nodes,
                                              .number = function->effects.count},
                                count, nodes + effect.input_count);
  for (int i = 0; i < count; i++) effect.ports[effect.input_count + i].node = results[i];
  if (is_kept) FRIT_PUSH(graph->job, region->effects, graph->nodes.items[id]);
  FRIT_PUSH(graph->job, function->effects, effect);
}
