// Sliding windows: reduce_window, and select_and_scatter, which is its gradient.
#include "import/rules.h"

frit_index_t frit_window_count(frit_step_t *step, const frit_window_t *window, frit_index_t size) {
  frit_graph_t *graph = step->graph;
  frit_index_t stride = frit_step_positive(step, window->stride, "stride");
  frit_step_positive(step, window->dilation, "dilation");
  frit_step_positive(step, window->base_dilation, "dilation");
  frit_index_t padded = INDEX_ADD(INDEX_ADD(window->low, window->high),
                                  frit_build_span(graph, size, window->base_dilation));
  if (frit_index_equals(padded, 0)) return padded;
  frit_index_t room = INDEX_SUB(padded, frit_build_span(graph, window->size, window->dilation));
  frit_index_t last = INDEX_DIV(room, stride);
  return INDEX_MAX(INDEX_AFFINE(last, 1, 1), SIZE(0));
}

void frit_window_place(frit_graph_t *graph, const frit_window_t *window, frit_place_t *place,
                       int axis, frit_index_t size, frit_index_t position, frit_index_t offset) {
  frit_index_t start = INDEX_MUL(position, window->stride);
  frit_index_t at = INDEX_ADD(start, INDEX_MUL(offset, window->dilation));
  frit_place_spaced(graph, place, axis, INDEX_SUB(at, window->low), size,
                    INDEX_MAX(window->base_dilation, SIZE(1)));
}

static frit_window_t *read_windows(frit_step_t *step, int rank) {
  enum { SIZES, STRIDES, BASE_DILATIONS, DILATIONS, PADDING, LIST_COUNT };
  static const char *const names[] = {"window_dimensions", "window_strides", "base_dilations",
                                      "window_dilations", "padding"};
  frit_index_t *lists[LIST_COUNT];
  for (int i = 0; i < LIST_COUNT; i++) {
    int count = i == PADDING ? 2 * rank : rank;
    if (step->variant == FRIT_VARIANT_DYNAMIC)
      lists[i] = frit_step_sizes(step, step->operands[step->count - LIST_COUNT + i].node, count);
    else
      lists[i] = i == SIZES ? frit_step_list(step, names[i], count)
                            : frit_step_list_or(step, names[i], count, i != PADDING);
  }
  frit_window_t *windows = FRIT_NEW(step->job, frit_window_t, rank);
  const frit_index_t *padding = lists[PADDING];
  for (int i = 0; i < rank; i++, padding += 2) {
    frit_step_positive(step, lists[SIZES][i], "window size");
    windows[i] = (frit_window_t){lists[SIZES][i], lists[STRIDES][i],        padding[0],
                                 padding[1],      lists[BASE_DILATIONS][i], lists[DILATIONS][i]};
  }
  return windows;
}

void frit_window_place_all(frit_step_t *step, const frit_window_t *windows, frit_shape_t shape,
                           frit_domain_t *out_domain, frit_place_t *out_place) {
  frit_graph_t *graph = step->graph;
  for (int axis = 0; axis < shape.rank; axis++)
    frit_domain_add(graph, out_domain, frit_window_count(step, &windows[axis], shape.dims[axis]));
  for (int axis = 0; axis < shape.rank; axis++) {
    frit_index_t offset = frit_domain_add_long(graph, out_domain, windows[axis].size);
    frit_window_place(graph, &windows[axis], out_place, axis, shape.dims[axis],
                      out_domain->variables[axis], offset);
  }
}

// Whether combining the initial values with themselves gives them again, so that it does not matter
// how much padding a window holds.
static bool absorbs_padding(frit_step_t *step, const frit_fold_t *fold) {
  frit_node_t **nodes = FRIT_NEW(step->job, frit_node_t *, 3 * fold->count);
  for (int i = 0; i < 2 * fold->count; i++) nodes[fold->count + i] = fold->initial[i % fold->count];
  frit_region_apply(step->graph, fold->combiner, nodes + fold->count, nodes);
  for (int i = 0; i < fold->count; i++) {
    uint64_t before, after;
    if (!frit_step_evaluate(step, fold->initial[i], &before) ||
        !frit_step_evaluate(step, nodes[i], &after) || before != after)
      return false;
  }
  return true;
}

// Makes the fold a scan if its windows are the prefixes, or the suffixes, of one axis.
static bool find_scan(frit_step_t *step, const frit_window_t *windows, frit_fold_t *fold) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = fold->inputs[0]->shape;
  int found = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    const frit_window_t *window = &windows[axis];
    frit_index_t reach = LAST(window->size);
    bool is_prefix = window->low == reach && frit_index_equals(window->high, 0);
    bool is_suffix = window->high == reach && frit_index_equals(window->low, 0);
    if (!frit_index_equals(window->stride, 1) || !frit_index_equals(window->dilation, 1) ||
        !frit_index_equals(window->base_dilation, 1) || !(is_prefix || is_suffix))
      return false;
    if (frit_index_equals(reach, 0)) continue;
    if (!frit_index_is_nonnegative(graph, INDEX_SUB(window->size, shape.dims[axis]))) return false;
    found++;
    fold->axis = axis;
    fold->backwards = is_suffix;
  }
  return fold->is_scan = found == 1 && absorbs_padding(step, fold);
}

void frit_import_reduce_window(frit_step_t *step) {
  frit_fold_t fold = frit_build_fold_operands(step, step->variant == FRIT_VARIANT_DYNAMIC ? 5 : 0);
  frit_shape_t shape = fold.inputs[0]->shape;
  frit_window_t *windows = read_windows(step, shape.rank);
  if (!find_scan(step, windows, &fold)) {
    frit_domain_t domain = {0};
    frit_place_t place = {0};
    frit_window_place_all(step, windows, shape, &domain, &place);
    fold.axis_count = domain.rank - shape.rank;
    for (int i = 0; i < fold.count; i++)
      fold.inputs[i] =
          frit_place_view(step->graph, &place, &domain, fold.inputs[i], fold.initial[i]);
  }
  step->results = frit_values_rebuild(step->job, step->op->result_count, step->operands,
                                      frit_build_fold(step->graph, fold));
}

// For each window, the label of the element that it selects, or -1 if it holds only padding.
static frit_node_t *select_labels(frit_step_t *step, const frit_window_t *windows,
                                  frit_node_t *labels) {
  frit_graph_t *graph = step->graph;
  frit_region_t *comparator = frit_build_comparator(step, 0, 1, step->operands);
  frit_nodes_t nodes = frit_values_nodes(step->job, 1, step->operands);
  int parts = nodes.count;
  FRIT_PUSH(step->job, nodes, labels);

  frit_region_t *combiner = frit_build_open_combiner(step, nodes);
  frit_node_t **best = combiner->parameters.items, **next = best + nodes.count;
  frit_node_t *stays, *results[3], *zero = INTEGER(best[parts], 0);
  frit_region_apply(graph, comparator, (frit_node_t *[]){best[0], next[0], best[1], next[1]},
                    &stays);
  stays = OR(LT(next[parts], zero), AND(LE(zero, best[parts]), stays));
  for (int i = 0; i < nodes.count; i++) results[i] = SELECT(stays, best[i], next[i]);
  frit_region_finish(graph, combiner, nodes.count, results);

  frit_domain_t domain = {0};
  frit_place_t place = {0};
  frit_window_place_all(step, windows, labels->shape, &domain, &place);
  frit_node_t *initial[3];
  for (int i = 0; i < nodes.count; i++) {
    initial[i] = INTEGER(best[i], i == parts ? -1 : 0);
    nodes.items[i] = frit_place_view(graph, &place, &domain, nodes.items[i], initial[i]);
  }
  frit_fold_t fold = {nodes.count, nodes.items, initial, combiner,
                      domain.rank - labels->shape.rank};
  return frit_build_fold(graph, fold)[parts];
}

// Numbers that tell apart the elements of any one window.
static frit_node_t *label_elements(frit_graph_t *graph, const frit_window_t *windows,
                                   frit_shape_t shape) {
  frit_index_t label = SIZE(0), *variables = frit_shape_variables(graph, shape);
  for (int axis = 0; axis < shape.rank; axis++)
    if (!frit_index_equals(windows[axis].size, 1))
      label = INDEX_ADD(INDEX_MUL(label, shape.dims[axis]), variables[axis]);
  return frit_graph_index(graph, label->high <= INT32_MAX ? FRIT_I32 : FRIT_I64, shape, label);
}

// The windows that may hold each element, over the operand's axes and then those along which
// windows overlap.
static void place_covers(frit_graph_t *graph, const frit_window_t *windows, frit_shape_t counts,
                         frit_domain_t *domain, frit_place_t *out_place) {
  for (int axis = 0; axis < counts.rank; axis++) {
    const frit_window_t *window = &windows[axis];
    frit_index_t padded = INDEX_ADD(domain->variables[axis], window->low);
    frit_index_t position = INDEX_DIV(padded, window->stride);
    frit_index_t covers = INDEX_DIV_UP(window->size, window->stride);
    if (covers->number > 1)
      position = INDEX_ADD(INDEX_AFFINE(position, 1, 1 - covers->number),
                           frit_domain_add(graph, domain, covers));
    frit_place_spaced(graph, out_place, axis, position, counts.dims[axis], SIZE(1));
    // An element between windows of size 1 has the label of its neighbour.
    if (window->size->number == 1)
      out_place->guards[out_place->guard_count - 1] =
          INDEX_AFFINE(INDEX_MOD(padded, window->stride), -1, 0);
  }
}

// The combiner that applies another only if its last new value, an i1, is true.
static frit_region_t *conditional_combiner(frit_step_t *step, const frit_region_t *inner,
                                           frit_nodes_t nodes) {
  frit_graph_t *graph = step->graph;
  int parts = nodes.count - 1;
  frit_region_t *combiner = frit_build_open_combiner(step, nodes);
  frit_node_t **sum = combiner->parameters.items, **next = sum + nodes.count;
  frit_node_t *arguments[4], *results[3];
  for (int i = 0; i < parts; i++) {
    arguments[i] = sum[i];
    arguments[parts + i] = next[i];
  }
  frit_region_apply(graph, inner, arguments, results);
  for (int i = 0; i < parts; i++) results[i] = SELECT(next[parts], results[i], sum[i]);
  results[parts] = sum[parts];
  frit_region_finish(graph, combiner, nodes.count, results);
  return combiner;
}

// Needs no scatter: each element looks at the few windows that hold it, for those that chose it.
void frit_import_select_and_scatter(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = step->operands[0].node->shape;
  frit_value_t *source = &step->operands[1], *start = &step->operands[2];
  frit_step_same_elements(step, step->operands[0], *source);
  FRIT_EXPECT(step, !start->node->shape.rank, "the initial value must have rank 0");
  frit_window_t *windows = read_windows(step, shape.rank);
  frit_node_t *labels = label_elements(graph, windows, shape);
  frit_node_t *chosen = select_labels(step, windows, labels);
  *source = frit_step_conform_value(step, *source, chosen->shape);
  frit_region_t *combiner = frit_build_combiner(step, 1, 1, source, start);

  frit_domain_t domain = frit_domain_of(graph, shape);
  frit_place_t cover = {0};
  place_covers(graph, windows, chosen->shape, &domain, &cover);
  chosen = frit_place_view(graph, &cover, &domain, chosen,
                           SPLAT(chosen->dtype, RANK_0, frit_scalar_from_int(chosen->dtype, -1)));
  frit_node_t *is_chosen = EQ(chosen, REPEAT(labels, chosen->shape));
  frit_nodes_t terms = frit_values_nodes(step->job, 1, source);
  frit_nodes_t initial = frit_values_nodes(step->job, 1, start);
  for (int i = 0; i < terms.count; i++)
    terms.items[i] = frit_place_view(graph, &cover, &domain, terms.items[i], NULL);
  frit_op_t op;
  if (frit_region_is_op(combiner, &op)) {
    frit_node_t *term = terms.items[0];
    uint64_t nothing = frit_op_identity(op, term->dtype);
    terms.items[0] = SELECT(is_chosen, term, SPLAT(term->dtype, term->shape, nothing));
  } else {
    FRIT_PUSH(step->job, terms, is_chosen);
    FRIT_PUSH(step->job, initial, SPLAT(FRIT_I1, RANK_0, 0));
    combiner = conditional_combiner(step, combiner, terms);
  }
  frit_fold_t fold = {terms.count, terms.items, initial.items, combiner, domain.rank - shape.rank};
  step->results = frit_values_rebuild(step->job, 1, source, frit_build_fold(graph, fold));
}
