// Ops that read or write at places given by tensors. A read is a view whose start is clamped, and a
// write is a scatter whose window is dropped whole if any of it is out of range.
#include "import/rules.h"

static frit_index_t index_of(frit_step_t *step, frit_node_t *data) {
  FRIT_EXPECT(step, frit_arithmetic_is_integer(data->dtype), "indices must be integers, not %s",
              frit_dtype_name(data->dtype));
  return frit_index_data(step->graph, data);
}

// The last start at which a window fits.
static frit_index_t last_start(frit_step_t *step, frit_index_t window, frit_index_t size) {
  frit_graph_t *graph = step->graph;
  frit_step_require_at_most(step, SIZE(0), window, "a slice has the negative size {1}");
  frit_step_require_at_most(step, window, size,
                            "a slice of size {0} does not fit in a dimension of size {1}");
  return INDEX_SUB(size, window);
}

// The window of shape `domain` in operand 0 that starts at the operands from `first` on.
static frit_place_t place_window(frit_step_t *step, const frit_domain_t *domain, int first) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = step->operands[0].node->shape;
  FRIT_EXPECT(step, step->count - first == shape.rank,
              "expected %d start indices, but there are %d", shape.rank, step->count - first);
  frit_place_t place = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    frit_node_t *start = step->operands[first + axis].node;
    FRIT_EXPECT(step, !start->shape.rank, "a start index must have rank 0");
    frit_step_same_dtype(step, step->operands[first].node->dtype, start->dtype);
    frit_index_t last = last_start(step, domain->dims[axis], shape.dims[axis]);
    place.at[axis] =
        INDEX_ADD(INDEX_CLAMP(index_of(step, start), SIZE(0), last), domain->variables[axis]);
  }
  return place;
}

void frit_import_dynamic_slice(frit_step_t *step) {
  frit_node_t *node = step->operands[0].node;
  frit_index_t *sizes = frit_step_list(step, "slice_sizes", node->shape.rank);
  for (int axis = 0; axis < node->shape.rank; axis++)
    last_start(step, sizes[axis], node->shape.dims[axis]);
  frit_domain_t domain = frit_domain_of(step->graph, (frit_shape_t){node->shape.rank, sizes});
  frit_place_t place = place_window(step, &domain, 1);
  step->results[0].node = frit_place_view(step->graph, &place, &domain, node, NULL);
}

void frit_import_dynamic_update_slice(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  FRIT_EXPECT(step, step->count >= 2, "expected an operand and an update");
  frit_node_t *node = step->operands[0].node, *update = step->operands[1].node;
  frit_step_same_dtype(step, node->dtype, update->dtype);
  FRIT_EXPECT(step, update->shape.rank == node->shape.rank, "the update must have rank %d",
              node->shape.rank);
  frit_domain_t domain = frit_domain_of(graph, update->shape);
  frit_place_t place = place_window(step, &domain, 2);
  frit_value_t value = {update};
  step->results[0] =
      frit_shape_equals(node->shape, update->shape)
          ? value
          : frit_value_overwrite(graph, &place, &domain, (frit_value_t){node}, value);
}

// The starts may be data, as long as their distances from the limits are sizes. JAX writes
// dynamic_slice with symbolic sizes this way, so starts are clamped as they are there.
void frit_import_real_dynamic_slice(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node, *starts = step->operands[1].node;
  int rank = node->shape.rank;
  FRIT_EXPECT(step, starts->shape.rank == 1, "start_indices must have rank 1");
  frit_index_t *spans = frit_step_differences(step, step->operands[2].node, starts, rank);
  frit_index_t *strides = frit_step_sizes(step, step->operands[3].node, rank);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < rank; axis++) {
    frit_index_t stride = frit_step_positive(step, strides[axis], "stride");
    frit_index_t last = last_start(step, spans[axis], node->shape.dims[axis]);
    frit_index_t start = index_of(step, frit_build_pick(graph, starts, 0, SIZE(axis)));
    frit_index_t position = frit_domain_add(graph, &domain, INDEX_DIV_UP(spans[axis], stride));
    place.at[axis] = INDEX_ADD(INDEX_CLAMP(start, SIZE(0), last), INDEX_MUL(position, stride));
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, node, NULL);
}

// The dimension numbers that gather and scatter share, under different names. The domain is
// gather's result or scatter's update.
typedef struct {
  frit_axes_t window;                        // of the domain
  frit_axes_t collapsed, batching, indexed;  // of the operand
  frit_axes_t index_batching;                // of the indices
  int vector_axis;                           // of the indices
  int rank;                                  // of the domain
  int operand_axis[FRIT_GRAPH_MAX_RANK];     // for each window axis of the domain
  int domain_axis[FRIT_GRAPH_MAX_RANK];      // for each axis of the indices but the vector's
  frit_node_t *indices;
} numbers_t;

static void check_sorted(frit_step_t *step, const frit_axes_t *axes, const char *name) {
  for (int i = 1; i < axes->count; i++)
    FRIT_EXPECT(step, axes->items[i - 1] < axes->items[i], "%s must be sorted", name);
}

// `names` has the record's, then those of the five lists.
static numbers_t read_numbers(frit_step_t *step, const char *const *names, frit_shape_t operand,
                              frit_node_t *indices) {
  frit_graph_t *graph = step->graph;
  frit_step_t record = frit_step_record(step, names[0]);
  numbers_t numbers = {.indices = indices};
  frit_shape_t shape = indices->shape;
  int64_t vector_axis = frit_step_integer_or(&record, "index_vector_dim", 0);
  FRIT_EXPECT(step, vector_axis >= 0 && vector_axis <= shape.rank,
              "index_vector_dim must be from 0 to %d", shape.rank);
  numbers.vector_axis = (int)vector_axis;
  numbers.collapsed = frit_step_axes(&record, names[2], operand.rank);
  numbers.batching = frit_step_axes(&record, names[3], operand.rank);
  numbers.indexed = frit_step_axes(&record, names[4], operand.rank);
  numbers.index_batching = frit_step_axes(&record, names[5], shape.rank);
  FRIT_EXPECT(step, !(numbers.batching.mask & (numbers.collapsed.mask | numbers.indexed.mask)),
              "%s shares an axis with %s or %s", names[3], names[2], names[4]);
  int window_rank = operand.rank - numbers.collapsed.count - numbers.batching.count;
  numbers.rank = window_rank + shape.rank - (vector_axis < shape.rank);
  numbers.window = frit_step_axes(&record, names[1], numbers.rank);
  FRIT_EXPECT(step, numbers.window.count == window_rank, "%s must have %d items", names[1],
              window_rank);
  check_sorted(step, &numbers.window, names[1]);
  check_sorted(step, &numbers.collapsed, names[2]);
  check_sorted(step, &numbers.batching, names[3]);
  FRIT_EXPECT(step,
              numbers.index_batching.count == numbers.batching.count &&
                  !frit_axes_has(&numbers.index_batching, numbers.vector_axis),
              "%s must match %s, and leave out index_vector_dim", names[5], names[3]);
  frit_step_require_equal(step, vector_axis < shape.rank ? shape.dims[vector_axis] : SIZE(1),
                          SIZE(numbers.indexed.count),
                          "an index vector has {0} items, but is mapped to {1} axes");
  for (int i = 0; i < numbers.batching.count; i++)
    frit_step_require_equal(step, operand.dims[numbers.batching.items[i]],
                            shape.dims[numbers.index_batching.items[i]],
                            "batching dimensions of sizes {0} and {1} must match");
  uint64_t dropped = numbers.collapsed.mask | numbers.batching.mask;
  for (int axis = 0, in_operand = 0, in_indices = 0; axis < numbers.rank; axis++) {
    if (frit_axes_has(&numbers.window, axis)) {
      while (dropped >> in_operand & 1) in_operand++;
      numbers.operand_axis[axis] = in_operand++;
    } else {
      in_indices += in_indices == vector_axis;
      numbers.domain_axis[in_indices++] = axis;
    }
  }
  return numbers;
}

// The domain, for windows of these sizes along the operand's axes.
static frit_domain_t domain_of(frit_graph_t *graph, const numbers_t *numbers,
                               const frit_index_t *sizes) {
  frit_index_t dims[FRIT_GRAPH_MAX_RANK];
  for (int i = 0; i < numbers->window.count; i++)
    dims[numbers->window.items[i]] = sizes[numbers->operand_axis[numbers->window.items[i]]];
  for (int axis = 0; axis < numbers->indices->shape.rank; axis++)
    if (axis != numbers->vector_axis)
      dims[numbers->domain_axis[axis]] = numbers->indices->shape.dims[axis];
  return frit_domain_of(graph, (frit_shape_t){numbers->rank, dims});
}

// Where each point lies in the operand if its window starts at 0.
static frit_place_t place_offsets(frit_graph_t *graph, const numbers_t *numbers,
                                  const frit_domain_t *domain) {
  frit_place_t place = {0};
  for (int i = 0; i < numbers->collapsed.count; i++)
    place.at[numbers->collapsed.items[i]] = SIZE(0);
  for (int i = 0; i < numbers->window.count; i++) {
    int axis = numbers->window.items[i];
    place.at[numbers->operand_axis[axis]] = domain->variables[axis];
  }
  for (int i = 0; i < numbers->batching.count; i++)
    place.at[numbers->batching.items[i]] =
        domain->variables[numbers->domain_axis[numbers->index_batching.items[i]]];
  return place;
}

// One item of each point's index vector.
static frit_index_t start_of(frit_step_t *step, const numbers_t *numbers,
                             const frit_domain_t *domain, int item) {
  frit_graph_t *graph = step->graph;
  frit_place_t place = {0};
  for (int axis = 0; axis < numbers->indices->shape.rank; axis++)
    place.at[axis] =
        axis == numbers->vector_axis ? SIZE(item) : domain->variables[numbers->domain_axis[axis]];
  return index_of(step, frit_place_view(graph, &place, domain, numbers->indices, NULL));
}

void frit_import_gather(frit_step_t *step) {
  static const char *const names[] = {"dimension_numbers",    "offset_dims",
                                      "collapsed_slice_dims", "operand_batching_dims",
                                      "start_index_map",      "start_indices_batching_dims"};
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node;
  frit_shape_t shape = node->shape;
  numbers_t numbers = read_numbers(step, names, shape, step->operands[1].node);
  frit_index_t *sizes = step->variant == FRIT_VARIANT_DYNAMIC
                            ? frit_step_sizes(step, step->operands[2].node, shape.rank)
                            : frit_step_list(step, "slice_sizes", shape.rank);
  frit_index_t last[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++) {
    last[axis] = last_start(step, sizes[axis], shape.dims[axis]);
    if (frit_axes_has(&numbers.collapsed, axis) || frit_axes_has(&numbers.batching, axis))
      frit_step_require_at_most(step, sizes[axis], SIZE(1),
                                "a collapsed or batching dimension has the slice size {0}");
  }
  frit_domain_t domain = domain_of(graph, &numbers, sizes);
  frit_place_t place = place_offsets(graph, &numbers, &domain);
  for (int i = 0; i < numbers.indexed.count; i++) {
    int axis = numbers.indexed.items[i];
    frit_index_t start = INDEX_CLAMP(start_of(step, &numbers, &domain, i), SIZE(0), last[axis]);
    place.at[axis] = INDEX_ADD(start, place.at[axis]);
  }
  // A collapsed slice of size 0 has no element to give, so it gives 0.
  for (int i = 0; i < numbers.collapsed.count; i++)
    place.guards[place.guard_count++] = LAST(sizes[numbers.collapsed.items[i]]);
  step->results[0].node = frit_place_view(graph, &place, &domain, node, NULL);
}

void frit_import_scatter(frit_step_t *step) {
  static const char *const names[] = {
      "scatter_dimension_numbers", "update_window_dims",           "inserted_window_dims",
      "input_batching_dims",       "scatter_dims_to_operand_dims", "scatter_indices_batching_dims"};
  frit_graph_t *graph = step->graph;
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == 2 * count + 1,
              "expected an input and an update for each result, and the indices");
  frit_value_t *inputs = step->operands, *updates = inputs + count + 1;
  frit_shape_t shape = inputs[0].node->shape, update_shape = updates[0].node->shape;
  numbers_t numbers = read_numbers(step, names, shape, step->operands[count].node);
  FRIT_EXPECT(step, update_shape.rank == numbers.rank, "the updates must have rank %d",
              numbers.rank);
  frit_index_t sizes[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++) sizes[axis] = SIZE(1);
  for (int i = 0; i < numbers.window.count; i++) {
    int axis = numbers.operand_axis[numbers.window.items[i]];
    sizes[axis] = update_shape.dims[numbers.window.items[i]];
    last_start(step, sizes[axis], shape.dims[axis]);
  }
  frit_domain_t domain = domain_of(graph, &numbers, sizes);
  frit_place_t place = place_offsets(graph, &numbers, &domain);
  for (int i = 0; i < numbers.indexed.count; i++) {
    int axis = numbers.indexed.items[i];
    frit_index_t start = start_of(step, &numbers, &domain, i);
    frit_index_t last = INDEX_SUB(shape.dims[axis], sizes[axis]);
    place.at[axis] = INDEX_ADD(start, place.at[axis]);
    place.guards[place.guard_count++] = start;
    place.guards[place.guard_count++] = INDEX_SUB(last, start);
  }
  for (int i = 0; i < numbers.collapsed.count; i++)
    place.guards[place.guard_count++] = LAST(shape.dims[numbers.collapsed.items[i]]);
  frit_access_t access = frit_place_access(graph, &place, &domain, shape.rank);

  for (int i = 0; i < count; i++) {
    inputs[i] = frit_step_conform_value(step, inputs[i], shape);
    updates[i] = frit_step_conform_value(step, updates[i], access.domain);
  }
  frit_region_t *combiner = frit_build_combiner(step, 0, count, inputs, updates);
  frit_nodes_t initial = frit_values_nodes(step->job, count, inputs);
  frit_nodes_t added = frit_values_nodes(step->job, count, updates);
  frit_node_t **results =
      frit_graph_scatter(graph, initial.count, initial.items, added.items, access, combiner);
  step->results = frit_values_rebuild(step->job, count, inputs, results);
}

frit_node_t *frit_build_index_select(frit_step_t *step, int selected, int batch_rank) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node, *indices = step->operands[1].node;
  frit_domain_t domain = {0};
  frit_place_t place = {0}, index_place = {0};
  for (int axis = 0; axis < node->shape.rank; axis++) {
    for (int i = batch_rank; axis == selected && i < indices->shape.rank; i++)
      index_place.at[i] = frit_domain_add(graph, &domain, indices->shape.dims[i]);
    if (axis != selected) place.at[axis] = frit_domain_add(graph, &domain, node->shape.dims[axis]);
    if (axis >= batch_rank) continue;
    frit_step_require_equal(step, node->shape.dims[axis], indices->shape.dims[axis],
                            "batch dimensions of sizes {0} and {1} must match");
    index_place.at[axis] = place.at[axis];
  }
  frit_index_t index = index_of(step, frit_place_view(graph, &index_place, &domain, indices, NULL));
  frit_index_t last = LAST(node->shape.dims[selected]);
  place.at[selected] = INDEX_CLAMP(index, SIZE(0), last);
  place.guards[place.guard_count++] = last;
  return frit_place_view(graph, &place, &domain, node, NULL);
}

void frit_import_index_select(frit_step_t *step) {
  frit_node_t *node = step->operands[0].node, *indices = step->operands[1].node;
  int64_t selected = frit_step_integer(step, "dim"), batch = frit_step_integer(step, "batch_dims");
  if (selected < 0) selected += node->shape.rank;
  if (batch < 0) batch += indices->shape.rank;
  FRIT_EXPECT(step,
              batch >= 0 && batch <= indices->shape.rank && batch <= selected &&
                  selected < node->shape.rank,
              "dim must be an axis of the operand that is not among the first batch_dims");
  step->results[0].node = frit_build_index_select(step, (int)selected, (int)batch);
}
