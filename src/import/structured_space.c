// Iteration spaces, the one mechanism behind linalg.generic and the named ops.
//
// The body is built over the whole space. An output that many points update enters it as a
// parameter of a region of its own, so what belongs to that region is the combiner, and all else is
// its input.
#include "import/structured.h"

#define TOO_SHORT "the loops need {0} elements along an axis that has {1}"

static bool is_plain(frit_subscript_t axis) { return !axis.formula && !axis.stride; }

static void read_map(frit_step_t *step, const frit_mlir_attribute_t *map, int operand,
                     frit_space_t *space) {
  frit_indexing_t *indexing = &space->operands[operand];
  FRIT_EXPECT(step, frit_affine_map(step, map)->integer == space->loop_count,
              "the maps must have the same loops");
  FRIT_EXPECT(step, map->count == indexing->rank,
              "operand %d has rank %d, but its map has %d results", operand, indexing->rank,
              map->count);
  for (int axis = 0; axis < map->count; axis++) {
    const frit_mlir_attribute_t *formula = &map->items[axis];
    bool is_loop = formula->count == 1 && formula->items->length == FRIT_AFFINE_VARIABLE;
    indexing->axes[axis] = is_loop ? (frit_subscript_t){(int)formula->items->integer}
                                   : (frit_subscript_t){.formula = formula};
  }
}

frit_space_t *frit_space_create(frit_step_t *step, int loop_count) {
  const frit_mlir_attribute_t *maps = frit_step_attribute(step, "indexing_maps");
  FRIT_EXPECT(step, !maps || (maps->kind == FRIT_MLIR_ARRAY && maps->count == step->count),
              "indexing_maps must have a map for each of the %d operands", step->count);
  FRIT_EXPECT(step, step->count >= step->op->result_count,
              "expected an operand in outs for each result");
  frit_space_t *space = FRIT_NEW(step->job, frit_space_t, 1);
  space->loop_count = maps ? (int)frit_affine_map(step, maps->items)->integer : loop_count;
  FRIT_SUPPORT(step, space->loop_count <= FRIT_GRAPH_MAX_RANK, "it has more than %d loops",
               FRIT_GRAPH_MAX_RANK);
  space->operands = FRIT_NEW(step->job, frit_indexing_t, step->count);
  for (int i = 0; i < step->count; i++) {
    frit_indexing_t *indexing = &space->operands[i];
    indexing->rank = step->operands[i].node->shape.rank;
    for (int axis = 0; axis < indexing->rank; axis++) indexing->axes[axis].loop = axis;
    if (maps) read_map(step, &maps->items[i], i, space);
  }
  return space;
}

static frit_index_t locate(frit_step_t *step, frit_subscript_t axis,
                           const frit_index_t *variables) {
  frit_graph_t *graph = step->graph;
  if (axis.formula) return frit_affine_evaluate(step, axis.formula, variables);
  if (!axis.stride) return variables[axis.loop];
  return INDEX_ADD(INDEX_MUL(variables[axis.loop], axis.stride),
                   INDEX_MUL(variables[axis.window], axis.dilation));
}

// Checks a formula at the two corners of the space where, if it is linear, it is least and
// greatest.
static void check_corners(frit_step_t *step, const frit_space_t *space, frit_subscript_t axis,
                          frit_index_t size) {
  frit_graph_t *graph = step->graph;
  frit_index_t least[FRIT_GRAPH_MAX_RANK], most[FRIT_GRAPH_MAX_RANK], has_points = SIZE(1);
  for (int loop = 0; loop < space->loop_count; loop++) least[loop] = most[loop] = SIZE(0);
  for (int loop = 0; loop < space->loop_count; loop++) {
    frit_index_t extent = space->extents[loop], before = locate(step, axis, most);
    most[loop] = SIZE(1);
    bool falls = INDEX_SUB(locate(step, axis, most), before)->high < 0;
    most[loop] = SIZE(0);
    (falls ? least : most)[loop] = LAST(extent);
    has_points = INDEX_MIN(has_points, extent);
  }
  frit_index_t needed = INDEX_AFFINE(locate(step, axis, most), 1, 1);
  frit_step_require_at_most(step, INDEX_MUL(needed, has_points), size, TOO_SHORT);
  frit_step_require_at_most(step, SIZE(0), INDEX_MUL(locate(step, axis, least), has_points),
                            "the loops reach the position {1}");
}

void frit_space_measure(frit_step_t *step, frit_space_t *space) {
  frit_graph_t *graph = step->graph;
  for (int i = 0; i < step->count; i++) {
    for (int axis = 0; axis < space->operands[i].rank; axis++) {
      if (!is_plain(space->operands[i].axes[axis])) continue;
      int loop = space->operands[i].axes[axis].loop;
      FRIT_EXPECT(step, loop < space->loop_count, "operand %d has too many axes", i);
      frit_index_t size = step->operands[i].node->shape.dims[axis], *extent = &space->extents[loop];
      if (*extent)
        frit_step_require_equal(step, *extent, size,
                                "one loop runs along axes of sizes {0} and {1}");
      if (!*extent || frit_index_is_constant(size)) *extent = size;
    }
  }
  frit_index_t last[FRIT_GRAPH_MAX_RANK];
  bool is_empty = false;
  for (int loop = 0; loop < space->loop_count; loop++) {
    FRIT_EXPECT(step, space->extents[loop], "no operand gives the extent of loop %d", loop);
    last[loop] = LAST(space->extents[loop]);
    is_empty |= frit_index_equals(space->extents[loop], 0);
  }
  for (int i = 0; !is_empty && i < step->count; i++) {
    for (int axis = 0; axis < space->operands[i].rank; axis++) {
      frit_subscript_t subscript = space->operands[i].axes[axis];
      frit_index_t size = step->operands[i].node->shape.dims[axis];
      if (subscript.formula)
        check_corners(step, space, subscript, size);
      else if (subscript.stride)
        frit_step_require_at_most(step, INDEX_AFFINE(locate(step, subscript, last), 1, 1), size,
                                  TOO_SHORT);
    }
  }
}

void frit_axes_append(frit_axes_t *axes, uint64_t mask) {
  for (mask &= ~axes->mask; mask; mask &= mask - 1) {
    axes->items[axes->count++] = __builtin_ctzll(mask);
    axes->mask |= mask & -mask;
  }
}

frit_axes_t frit_space_loops(const frit_indexing_t *indexing) {
  frit_axes_t loops = {0};
  for (int axis = 0; axis < indexing->rank; axis++)
    if (is_plain(indexing->axes[axis]))
      frit_axes_append(&loops, UINT64_C(1) << indexing->axes[axis].loop);
  return loops;
}

frit_shape_t frit_space_enter(frit_graph_t *graph, frit_space_t *space, frit_axes_t loops) {
  space->domain.rank = 0;
  space->entered = loops.mask;
  for (int loop = 0; loop < space->loop_count; loop++) space->variables[loop] = SIZE(0);
  for (int i = 0; i < loops.count; i++)
    space->variables[loops.items[i]] =
        frit_domain_add(graph, &space->domain, space->extents[loops.items[i]]);
  return frit_domain_shape(graph, &space->domain);
}

// A formula is checked only at two corners, so guards keep the others in range.
static frit_place_t place_of(frit_step_t *step, const frit_space_t *space,
                             const frit_indexing_t *indexing, frit_shape_t shape) {
  frit_graph_t *graph = step->graph;
  frit_place_t place = {0};
  for (int axis = 0; axis < indexing->rank; axis++) {
    place.at[axis] = locate(step, indexing->axes[axis], space->variables);
    if (!indexing->axes[axis].formula) continue;
    // An output's first value is read even if there are no points, and so no checks.
    frit_index_t at = frit_index_equals(shape.dims[axis], 1) ? SIZE(0) : place.at[axis];
    frit_place_spaced(graph, &place, axis, at, shape.dims[axis], SIZE(1));
  }
  return place;
}

frit_value_t frit_space_read(frit_step_t *step, const frit_space_t *space,
                             const frit_indexing_t *indexing, frit_value_t value) {
  frit_place_t place = place_of(step, space, indexing, value.node->shape);
  return frit_value_view(step->graph, &place, &space->domain, value);
}

frit_value_t *frit_step_run_lanes(frit_step_t *step, frit_shape_t shape, const frit_space_t *space,
                                  int count, const frit_value_t *arguments, int result_count) {
  frit_importer_t *importer = step->importer;
  FRIT_SUPPORT(step, !importer->is_scalar, "cannot be inside the body of another such op");
  importer->is_scalar = true;
  importer->lanes = shape;
  importer->space = space;
  importer->is_reached = frit_graph_splat(step->graph, FRIT_I1, shape, 1);
  frit_value_t *results = frit_step_run(step, step->op->regions, count, arguments, result_count);
  importer->is_scalar = false;
  importer->lanes = RANK_0;
  importer->space = NULL;
  importer->is_reached = NULL;
  for (int i = 0; i < result_count; i++) {
    FRIT_EXPECT(step, results[i].type->kind == FRIT_MLIR_SCALAR, "its body must yield scalars");
    results[i] = frit_value_spread(step, results[i], shape);
  }
  return results;
}

// arith.mulf is not fused with an add, except in a reduction.
static frit_op_t loose_op(const frit_node_t *map) {
  return map->op == FRIT_OP_MUL_ROUNDED ? FRIT_OP_MUL : map->op;
}

// Small floats are summed in f32. A contraction starts from zero, and the rest is added afterwards.
static frit_node_t *reduce_sum(frit_graph_t *graph, frit_node_t *terms, frit_node_t *initial) {
  frit_dtype_t dtype = terms->dtype, wide = frit_build_sum_dtype(dtype);
  if (terms->kind != FRIT_NODE_MAP || loose_op(terms) != FRIT_OP_MUL)
    return CONVERT(
        frit_build_reduce_from(graph, FRIT_OP_ADD, CONVERT(terms, wide), CONVERT(initial, wide)),
        dtype);
  terms = BINARY(MUL, CONVERT(terms->operands[0], wide), CONVERT(terms->operands[1], wide));
  frit_node_t *sum = frit_build_sum(graph, terms, terms->shape.rank - initial->shape.rank);
  return CONVERT(initial == INTEGER(initial, 0) ? sum : ADD(sum, CONVERT(initial, wide)), dtype);
}

// The reduction that takes `state` to `next` at each point, if it may be reordered; otherwise NULL.
static frit_node_t *reduce_freely(frit_graph_t *graph, frit_node_t *state, frit_node_t *next,
                                  frit_node_t *initial) {
  if (next->kind != FRIT_NODE_MAP || !(frit_op_info(loose_op(next))->traits & FRIT_TRAIT_REORDERS))
    return NULL;
  frit_node_t *a = next->operands[0], *b = next->operands[1], *terms = a == state ? b : a;
  if ((a == state || b == state) && terms->region != state->region)
    return next->op == FRIT_OP_ADD ? reduce_sum(graph, terms, initial)
                                   : frit_build_reduce_from(graph, loose_op(next), terms, initial);
  // The maximum or minimum that passes over NaN.
  if (a->kind != FRIT_NODE_MAP || a->op != FRIT_OP_SELECT || !frit_dtype_is_float(a->dtype))
    return NULL;
  int variant = next->op == FRIT_OP_MAX ? FRIT_ARITH_MAX_NUMBER : FRIT_ARITH_MIN_NUMBER;
  terms = a->operands[a->operands[1] == state ? 2 : 1];
  if (terms->region == state->region ||
      next != frit_arith_apply(graph, variant, (frit_value_t[]){{state}, {terms}}).node)
    return NULL;
  frit_node_t *best =
      frit_build_reduce_numbers(graph, next->op, terms, terms->shape.rank - initial->shape.rank);
  return frit_arith_apply(graph, variant, (frit_value_t[]){{initial}, {best}}).node;
}

// The nodes of the outputs that many points update, and what it takes to combine them in order.
typedef struct {
  frit_step_t *step;
  frit_region_t *region;       // whose parameters are their values before a point
  frit_nodes_t next, initial;  // their values after it, and at first
  frit_nodes_t maps, inputs;   // the region's own nodes, in order, and the others that they use
  frit_table_t scalars;        // by any of those, its node in the combiner
} state_t;

static frit_node_t **scalar_of(state_t *state, const frit_node_t *node) {
  return (frit_node_t **)frit_table_place(state->step->job, &state->scalars, &node->id,
                                          sizeof node->id);
}

static void collect(state_t *state, frit_node_t *node, int depth) {
  enum { MAX_DEPTH = 4096 };
  frit_job_t *job = state->step->job;
  if (*scalar_of(state, node)) return;
  *scalar_of(state, node) = node;
  if (node->region != state->region) {
    FRIT_PUSH(job, state->inputs, node);
  } else if (node->kind != FRIT_NODE_PARAMETER) {
    FRIT_SUPPORT(state->step, node->kind == FRIT_NODE_MAP && depth < MAX_DEPTH,
                 "its body may apply only elementwise ops, up to %d deep, to what it accumulates",
                 MAX_DEPTH);
    for (int i = 0; i < node->operand_count; i++) collect(state, node->operands[i], depth + 1);
    FRIT_PUSH(job, state->maps, node);
  }
}

// Graph pairs each accumulated value with an input of its type, so either list may need padding.
static frit_region_t *build_combiner(state_t *state, frit_nodes_t *out_inputs) {
  frit_graph_t *graph = state->step->graph;
  frit_job_t *job = graph->job;
  int count = state->next.count;
  frit_nodes_t inputs = {0}, results = {0}, *initial = &state->initial;
  for (int i = 0; i < count; i++) {
    collect(state, state->next.items[i], 0);
    FRIT_PUSH(job, inputs, NULL);
  }
  for (int i = 0; i < state->inputs.count; i++) {
    frit_node_t *input = state->inputs.items[i];
    int slot = 0;
    while (slot < count && (inputs.items[slot] || initial->items[slot]->dtype != input->dtype))
      slot++;
    if (slot < count) {
      inputs.items[slot] = input;
      continue;
    }
    frit_node_t *unused = SPLAT(input->dtype, initial->items[0]->shape, 0);
    FRIT_PUSH(job, inputs, input);
    FRIT_PUSH(job, *initial, unused);
  }
  frit_region_t *combiner = frit_region_create(graph, state->region->parent);
  for (int i = 0; i < 2 * inputs.count; i++) {
    int slot = i % inputs.count;
    frit_node_t *parameter =
        frit_region_parameter(graph, combiner, initial->items[slot]->dtype, RANK_0);
    if (i < count) *scalar_of(state, state->region->parameters.items[i]) = parameter;
    if (i == slot) continue;
    if (inputs.items[slot])
      *scalar_of(state, inputs.items[slot]) = parameter;
    else
      inputs.items[slot] = INTEGER(state->region->parameters.items[slot], 0);
  }
  for (int i = 0; i < state->maps.count; i++) {
    frit_node_t *map = state->maps.items[i], *x[3] = {0};
    for (int k = 0; k < map->operand_count; k++) x[k] = *scalar_of(state, map->operands[k]);
    *scalar_of(state, map) = frit_graph_map(graph, map->op, map->dtype, x);
  }
  for (int i = 0; i < inputs.count; i++)
    FRIT_PUSH(job, results,
              i < count ? *scalar_of(state, state->next.items[i]) : combiner->parameters.items[i]);
  frit_region_finish(graph, combiner, results.count, results.items);
  *out_inputs = inputs;
  return combiner;
}

// Whether each element of an output lies at one setting of its loops.
static bool is_projection(frit_step_t *step, const frit_space_t *space, int operand) {
  const frit_indexing_t *indexing = &space->operands[operand];
  int count = frit_space_loops(indexing).count;
  for (int axis = 0; axis < indexing->rank; axis++)
    count += !is_plain(indexing->axes[axis]) &&
             frit_index_equals(step->operands[operand].node->shape.dims[axis], 1);
  return count == indexing->rank;
}

// An output in its own shape, from a value over the first of these loops.
static frit_value_t arrange(frit_step_t *step, const frit_space_t *space, int operand,
                            frit_axes_t loops, frit_value_t value) {
  frit_graph_t *graph = step->graph;
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < space->operands[operand].rank; axis++) {
    frit_subscript_t subscript = space->operands[operand].axes[axis];
    frit_index_t variable = frit_domain_add(
        graph, &domain, is_plain(subscript) ? space->extents[subscript.loop] : SIZE(1));
    for (int i = 0; i < loops.count && is_plain(subscript); i++)
      if (loops.items[i] == subscript.loop) place.at[i] = variable;
  }
  return frit_value_view(graph, &place, &domain, value);
}

// The final nodes of the outputs that many points update, of which `operand` is one.
static frit_node_t **combine(state_t *state, frit_space_t *space, int operand) {
  frit_step_t *step = state->step;
  frit_graph_t *graph = step->graph;
  frit_nodes_t inputs;
  frit_region_t *combiner = build_combiner(state, &inputs);
  frit_node_t **initial = state->initial.items;
  if (!is_projection(step, space, operand)) {
    frit_place_t place = place_of(step, space, &space->operands[operand], initial[0]->shape);
    return frit_graph_scatter(
        graph, inputs.count, initial, inputs.items,
        frit_place_access(graph, &place, &space->domain, initial[0]->shape.rank), combiner);
  }
  frit_node_t **results = frit_graph_reduce(graph, inputs.count, inputs.items, initial,
                                            space->domain.rank - initial[0]->shape.rank, combiner);
  for (int i = 0; i < state->next.count; i++) {
    frit_node_t *result =
        reduce_freely(graph, state->region->parameters.items[i], state->next.items[i], initial[i]);
    if (result) results[i] = result;
  }
  return results;
}

void frit_space_run(frit_step_t *step, frit_space_t *space, frit_space_body_t *body) {
  frit_graph_t *graph = step->graph;
  frit_importer_t *importer = step->importer;
  frit_space_measure(step, space);
  int count = step->op->result_count, first = step->count - count, leader = first, shared_count = 0;
  bool *is_shared = FRIT_NEW(step->job, bool, step->count);
  for (int i = first; i < step->count; i++) {
    frit_axes_t loops = frit_space_loops(&space->operands[i]);
    is_shared[i] = !is_projection(step, space, i) || loops.count < space->loop_count;
    if (is_shared[i] && !shared_count++) leader = i;
    FRIT_SUPPORT(step,
                 !is_shared[i] || i == leader ||
                     (is_projection(step, space, i) && is_projection(step, space, leader) &&
                      loops.mask == frit_space_loops(&space->operands[leader]).mask),
                 "the outputs that it reduces into must keep the same loops");
  }
  // The loops that the outputs keep come first, in their order.
  bool reduces = is_projection(step, space, leader);
  frit_axes_t kept = reduces ? frit_space_loops(&space->operands[leader]) : (frit_axes_t){0},
              loops = kept;
  frit_axes_append(&loops, (UINT64_C(1) << space->loop_count) - 1);
  state_t state = {step, frit_region_create(graph, importer->region)};
  frit_space_enter(graph, space, kept);
  for (int i = first; i < step->count; i++) {
    if (!is_shared[i]) continue;
    step->results[i - first] =
        reduces ? frit_space_read(step, space, &space->operands[i], step->operands[i])
                : step->operands[i];
    frit_values_flatten(step->job, 1, &step->results[i - first], &state.initial);
  }
  frit_shape_t shape = frit_space_enter(graph, space, loops);
  frit_value_t *elements = FRIT_COPY(step->job, frit_value_t, step->operands, step->count);
  for (int i = 0; i < step->count; i++) {
    elements[i] = is_shared[i] ? frit_value_parameter(graph, state.region, elements[i], shape)
                               : frit_space_read(step, space, &space->operands[i], elements[i]);
  }
  if (shared_count) importer->region = importer->accumulating = state.region;
  // The body of linalg.map may leave out the output.
  int taken = body || step->op->regions->argument_count == first ? first : step->count;
  frit_value_t *next =
      body ? body(step, elements) : frit_step_run_lanes(step, shape, space, taken, elements, count);
  importer->region = state.region->parent;
  importer->accumulating = NULL;
  for (int i = 0; i < count; i++) {
    frit_step_same_elements(step, step->operands[first + i], next[i]);
    if (is_shared[first + i]) frit_values_flatten(step->job, 1, &next[i], &state.next);
  }
  frit_node_t **final = shared_count ? combine(&state, space, leader) : NULL;
  for (int i = 0; i < count; i++) {
    if (final && is_shared[first + i]) {
      next[i].node = *final++;
      if (next[i].imaginary) next[i].imaginary = *final++;
    }
    FRIT_SUPPORT(step,
                 next[i].node->region != state.region &&
                     (!next[i].imaginary || next[i].imaginary->region != state.region),
                 "an output that has every loop cannot depend on one that is reduced into");
    step->results[i] =
        is_shared[first + i] && !reduces
            ? next[i]
            : arrange(step, space, first + i, is_shared[first + i] ? kept : loops, next[i]);
  }
}
