// Constants, and the ops that move elements to places that are known from shapes alone.
#include "import/rules.h"

frit_value_t frit_build_constant(frit_step_t *step, const char *attribute) {
  frit_graph_t *graph = step->graph;
  const frit_mlir_attribute_t *value = frit_step_attribute(step, attribute);
  FRIT_EXPECT(step, value && value->type && value->type->kind <= FRIT_MLIR_SCALAR,
              "%s must be a dense tensor or a number", attribute);
  const frit_mlir_type_t *type = value->type;
  const frit_node_t scalar = {.dtype = type->dtype};
  if (value->kind == FRIT_MLIR_INTEGER) return (frit_value_t){INTEGER(&scalar, value->integer)};
  if (value->kind == FRIT_MLIR_FLOAT) return (frit_value_t){REAL(&scalar, value->real)};
  if (value->kind == FRIT_MLIR_STRING) return frit_build_parameter(step, value->text, type);
  FRIT_EXPECT(step, value->kind == FRIT_MLIR_ELEMENTS, "%s must be a dense tensor or a number",
              attribute);
  frit_dtype_t part = frit_mlir_part_dtype(type->dtype);
  frit_shape_t shape = frit_import_shape(graph, type, NULL);
  if (value->is_splat || !type->rank) {
    frit_node_t *parts[2] = {0};
    for (int i = 0; i <= (part != type->dtype); i++)
      parts[i] = SPLAT(part, shape, frit_scalar_load(part, value->elements, i));
    return (frit_value_t){parts[0], parts[1]};
  }
  frit_node_t *node = frit_graph_constant(
      graph, part, frit_value_packed_shape(graph, type->dtype, shape), value->elements);
  if (step->importer->options->checks) node = frit_graph_barrier(graph, node);
  return frit_value_unpack(graph, node, type->dtype);
}

// The variant says whether the constant is kept from being folded.
void frit_import_constant(frit_step_t *step) {
  frit_value_t value = frit_build_constant(step, step->rule->attributes);
  if (step->variant) value.node = frit_graph_barrier(step->graph, value.node);
  step->results[0] = value;
}

void frit_import_constant_like(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t like = step->operands[0];
  const frit_mlir_attribute_t *value = frit_step_attribute(step, "value");
  FRIT_EXPECT(step, value, "the attribute value is missing");
  frit_node_t *node = value->kind == FRIT_MLIR_INTEGER
                          ? INTEGER(like.node, value->integer)
                          : REAL(like.node, frit_step_real_or(step, "value", 0));
  step->results[0] = frit_value_convert(graph, (frit_value_t){node}, frit_value_dtype(like));
}

// The shape of the result, which a dynamic op takes from an operand.
static frit_shape_t result_shape(frit_step_t *step, int operand) {
  return step->variant == FRIT_VARIANT_DYNAMIC
             ? frit_step_dynamic_shape(step, step->operands[operand].node, frit_step_type(step, 0))
             : frit_step_shape(step, 0);
}

void frit_import_iota(frit_step_t *step) {
  frit_shape_t shape = result_shape(step, 0);
  frit_dtype_t dtype = frit_step_dtype(step, 0);
  int axis = frit_step_axis(step, "iota_dimension", shape.rank);
  frit_value_t value = {frit_build_iota(step->graph, frit_mlir_part_dtype(dtype), shape, axis)};
  step->results[0] = frit_value_convert(step->graph, value, dtype);
}

void frit_import_dimension_size(frit_step_t *step) {
  frit_shape_t shape = step->operands[0].node->shape;
  frit_index_t size = shape.dims[frit_step_axis(step, "dimension", shape.rank)];
  step->results[0].node = frit_graph_index(step->graph, FRIT_I32, RANK_0, size);
}

void frit_import_set_dimension_size(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node;
  int axis = frit_step_axis(step, "dimension", node->shape.rank);
  frit_index_t size = *frit_step_sizes(step, step->operands[1].node, 1);
  frit_step_nonnegative(step, size, "size");
  frit_domain_t domain = frit_domain_of(graph, frit_shape_resize(graph, node->shape, axis, size));
  frit_place_t place = frit_place_of(&domain);
  frit_place_spaced(graph, &place, axis, place.at[axis], node->shape.dims[axis], SIZE(1));
  step->results[0].node = frit_place_view(graph, &place, &domain, node, NULL);
}

frit_node_t *frit_build_reshape(frit_step_t *step, frit_node_t *node, frit_shape_t shape) {
  frit_graph_t *graph = step->graph;
  frit_step_require_equal(step, frit_shape_elements(graph, node->shape),
                          frit_shape_elements(graph, shape),
                          "the operand has {0} elements, but the result has {1}");
  return frit_graph_reshape(graph, node, shape);
}

void frit_import_reshape(frit_step_t *step) {
  step->results[0].node = frit_build_reshape(step, step->operands[0].node, result_shape(step, 1));
}

static frit_axes_t axes_for_each(frit_step_t *step, const char *name, int count, int rank) {
  frit_axes_t axes = frit_step_axes(step, name, rank);
  FRIT_EXPECT(step, axes.count == count, "%s must have %d items, not %d", name, count, axes.count);
  return axes;
}

void frit_import_transpose(frit_step_t *step) {
  frit_node_t *node = step->operands[0].node;
  int rank = node->shape.rank;
  frit_axes_t order = axes_for_each(step, step->rule->attributes, rank, rank);
  step->results[0].node = frit_graph_transpose(step->graph, node, order.items);
}

frit_node_t *frit_build_broadcast(frit_step_t *step, frit_node_t *node, frit_shape_t shape,
                                  const int *axes) {
  for (int axis = 0; axis < node->shape.rank; axis++)
    if (!frit_index_equals(node->shape.dims[axis], 1))
      frit_step_require_equal(step, node->shape.dims[axis], shape.dims[axes[axis]],
                              "a dimension of size {0} cannot be broadcast to {1}");
  return frit_graph_broadcast(step->graph, node, shape, axes);
}

void frit_step_broadcast(frit_step_t *step, int count) {
  frit_graph_t *graph = step->graph;
  int rank = 0;
  for (int i = 0; i < count; i++) rank = FRIT_MAX(rank, step->operands[i].node->shape.rank);
  frit_index_t dims[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < rank; axis++) dims[axis] = SIZE(1);
  frit_axes_t *axes = FRIT_NEW(step->job, frit_axes_t, count);
  for (int i = 0; i < count; i++) {
    frit_shape_t shape = step->operands[i].node->shape;
    for (int axis = 0; axis < shape.rank; axis++) axes[i].items[axis] = rank - shape.rank + axis;
    if (shape.rank < rank && frit_step_attribute(step, "broadcast_dimensions"))
      axes[i] = axes_for_each(step, "broadcast_dimensions", shape.rank, rank);
    for (int axis = 0; axis < shape.rank; axis++) {
      frit_index_t *size = &dims[axes[i].items[axis]];
      if (frit_index_equals(*size, 1)) *size = shape.dims[axis];
      if (!frit_index_equals(shape.dims[axis], 1))
        frit_step_require_equal(step, *size, shape.dims[axis],
                                "the sizes {0} and {1} differ, and only a dimension that is known "
                                "to be 1 when compiling is broadcast");
    }
  }
  for (int i = 0; i < count; i++) {
    frit_value_t *value = &step->operands[i];
    frit_shape_t shape = {rank, dims};
    value->node = frit_graph_broadcast(graph, value->node, shape, axes[i].items);
    if (value->imaginary)
      value->imaginary = frit_graph_broadcast(graph, value->imaginary, shape, axes[i].items);
  }
}

void frit_import_broadcast_in_dim(frit_step_t *step) {
  frit_node_t *node = step->operands[0].node;
  frit_shape_t shape = result_shape(step, 1);
  frit_axes_t axes = axes_for_each(step, "broadcast_dimensions", node->shape.rank, shape.rank);
  step->results[0].node = frit_build_broadcast(step, node, shape, axes.items);
}

void frit_import_broadcast(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node;
  int added = FRIT_MAX(frit_step_type(step, 0)->rank - node->shape.rank, 0);
  frit_index_t *sizes = frit_step_list(step, "broadcast_sizes", added);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < added; axis++) {
    FRIT_EXPECT(step, sizes[axis]->number >= 0, "broadcast_sizes must not be negative");
    frit_domain_add(graph, &domain, sizes[axis]);
  }
  for (int axis = 0; axis < node->shape.rank; axis++)
    place.at[axis] = frit_domain_add(graph, &domain, node->shape.dims[axis]);
  step->results[0].node = frit_place_view(graph, &place, &domain, node, NULL);
}

void frit_import_slice(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node;
  int rank = node->shape.rank;
  frit_index_t *starts = frit_step_list(step, "start_indices", rank);
  frit_index_t *limits = frit_step_list(step, "limit_indices", rank);
  frit_index_t *strides = frit_step_list(step, "strides", rank);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < rank; axis++) {
    frit_index_t start = starts[axis], limit = limits[axis], stride = strides[axis];
    frit_step_nonnegative(step, start, "start");
    frit_step_require_at_most(step, start, limit, "the start {0} is past the limit {1}");
    frit_step_require_at_most(step, limit, node->shape.dims[axis],
                              "the limit {0} is past a dimension of size {1}");
    frit_step_positive(step, stride, "stride");
    frit_index_t size = INDEX_DIV_UP(INDEX_SUB(limit, start), stride);
    place.at[axis] =
        INDEX_AFFINE(frit_domain_add(graph, &domain, size), stride->number, start->number);
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, node, NULL);
}

void frit_import_reverse(frit_step_t *step) {
  frit_node_t *node = step->operands[0].node;
  frit_axes_t axes = frit_step_axes(step, "dimensions", node->shape.rank);
  step->results[0] = frit_value_reverse(step->graph, (frit_value_t){node}, axes.mask);
}

void frit_import_pad(frit_step_t *step) {
  static const char *const names[] = {"edge_padding_low", "edge_padding_high", "interior_padding"};
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node, *fill = step->operands[1].node;
  frit_step_same_dtype(step, node->dtype, fill->dtype);
  FRIT_EXPECT(step, !fill->shape.rank, "the padding value must have rank 0");
  int rank = node->shape.rank;
  frit_index_t *amounts[3];
  for (int i = 0; i < 3; i++)
    amounts[i] = step->variant == FRIT_VARIANT_DYNAMIC
                     ? frit_step_sizes(step, step->operands[2 + i].node, rank)
                     : frit_step_list(step, names[i], rank);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < rank; axis++) {
    frit_index_t interior = frit_step_nonnegative(step, amounts[2][axis], "interior padding");
    frit_index_t spacing = INDEX_MAX(INDEX_AFFINE(interior, 1, 1), SIZE(1));
    frit_place_padded(step, &place, &domain, node->shape.dims[axis], spacing, amounts[0][axis],
                      amounts[1][axis]);
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, node, fill);
}

// Without an attribute, along the first axis.
void frit_import_concatenate(frit_step_t *step) {
  const frit_node_t *first = step->operands[0].node;
  int rank = first->shape.rank;
  int axis = step->rule->attributes ? frit_step_axis(step, step->rule->attributes, rank) : 0;
  FRIT_EXPECT(step, rank, "the operands must have an axis");
  frit_index_t *dims = FRIT_COPY(step->job, frit_index_t, first->shape.dims, rank);
  frit_node_t **pieces = FRIT_NEW(step->job, frit_node_t *, step->count);
  for (int i = 0; i < step->count; i++) {
    frit_node_t *piece = step->operands[i].node;
    frit_step_same_dtype(step, first->dtype, piece->dtype);
    if (piece->shape.rank == rank) dims[axis] = piece->shape.dims[axis];
    pieces[i] = frit_step_conform(step, piece, (frit_shape_t){rank, dims});
  }
  step->results[0].node = frit_graph_join(step->graph, step->count, pieces, axis);
}
