// The tensor dialect, and the ops of others that only move elements: each is a view or an update.
#include <stdlib.h>
#include <string.h>

#include "import/structured.h"

static frit_index_t size_operand(frit_step_t *step, int operand) {
  frit_step_index(step, operand);
  return *frit_step_sizes(step, step->operands[operand].node, 1);
}

// A list in which the operands from `*next` on fill the gaps. Sizes cannot hold data.
static frit_index_t *mixed_list(frit_step_t *step, const char *name, int count, int *next,
                                bool are_sizes) {
  const frit_mlir_attribute_t *list = frit_step_attribute(step, name);
  FRIT_EXPECT(step, list && list->kind == FRIT_MLIR_ARRAY && list->count == count,
              "%s must have %d items", name, count);
  frit_index_t *items = FRIT_NEW(step->job, frit_index_t, count);
  for (int i = 0; i < count; i++) {
    int64_t item = list->items[i].integer;
    if (item == FRIT_MLIR_GIVEN) {
      items[i] = (are_sizes ? size_operand : frit_step_index)(step, (*next)++);
      continue;
    }
    FRIT_SUPPORT(step, llabs(item) <= INT64_C(1) << 48, "an item of %s is beyond 2^48", name);
    items[i] = frit_index_constant(step->graph, item);
  }
  return items;
}

static void expect_operands(frit_step_t *step, int count) {
  FRIT_EXPECT(step, step->count == count, "expected %d operands, but there are %d", count,
              step->count);
}

// The declared shape of the result, whose dynamic sizes are the last operands.
static frit_shape_t given_shape(frit_step_t *step, int first) {
  const frit_mlir_type_t *type = frit_step_type(step, 0);
  frit_index_t dims[FRIT_MLIR_MAX_RANK];
  for (int axis = 0; axis < type->rank; axis++)
    dims[axis] = type->dims[axis] == FRIT_MLIR_DYNAMIC
                     ? frit_step_nonnegative(step, size_operand(step, first++), "size")
                     : frit_index_constant(step->graph, type->dims[axis]);
  expect_operands(step, first);
  return frit_shape(step->graph, type->rank, dims);
}

// The variant says whether an operand gives the elements, which are otherwise zeros.
void frit_import_empty(frit_step_t *step) {
  frit_shape_t shape = given_shape(step, step->variant);
  step->results[0] = step->variant ? frit_value_spread(step, step->operands[0], shape)
                                   : frit_value_zeros(step->graph, frit_step_dtype(step, 0), shape);
}

// The region's value at each position of a shape.
static frit_value_t generate(frit_step_t *step, frit_shape_t shape) {
  frit_value_t positions[FRIT_MLIR_MAX_RANK] = {0};
  for (int axis = 0; axis < shape.rank; axis++)
    positions[axis].node = frit_build_iota(step->graph, FRIT_I64, shape, axis);
  return *frit_step_run_lanes(step, shape, NULL, shape.rank, positions, 1);
}

void frit_import_generate(frit_step_t *step) {
  step->results[0] = generate(step, given_shape(step, 0));
}

void frit_import_from_elements(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = frit_step_shape(step, 0), one = VECTOR(SIZE(1));
  FRIT_EXPECT(step, frit_index_equals(frit_shape_elements(graph, shape), step->count),
              "expected an operand for each element");
  frit_node_t **pieces = FRIT_NEW(step->job, frit_node_t *, step->count);
  for (int i = 0; i < step->count; i++)
    pieces[i] = frit_step_spread(step, step->operands[i].node, one);
  step->results[0] = frit_value_zeros(graph, frit_step_dtype(step, 0), shape);
  if (step->count)
    step->results[0].node =
        frit_graph_reshape(graph, frit_graph_join(graph, step->count, pieces, 0), shape);
}

// Without an axis, the rank.
void frit_import_dim(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = step->operands[0].node->shape;
  frit_index_t size = SIZE(shape.rank);
  if (step->count > 1) {
    frit_index_t axis = size_operand(step, 1);
    FRIT_SUPPORT(step, frit_index_is_constant(axis), "the axis must be a constant");
    FRIT_EXPECT(step, axis->number >= 0 && axis->number < shape.rank, "there is no axis %lld",
                (long long)axis->number);
    size = shape.dims[axis->number];
  }
  step->results[0].node = frit_graph_index(graph, FRIT_I64, RANK_0, size);
}

// Reads at a place or, if the variant is 1, writes the first operand there.
static void transfer(frit_step_t *step, const frit_place_t *place, const frit_domain_t *domain) {
  frit_value_t *operands = step->operands;
  if (!step->variant) {
    step->results[0] = frit_value_view(step->graph, place, domain, operands[0]);
    return;
  }
  frit_step_same_elements(step, operands[0], operands[1]);
  frit_shape_t shape = frit_domain_shape(step->graph, domain);
  step->results[0] = frit_value_overwrite(step->graph, place, domain, operands[1],
                                          frit_step_conform_value(step, operands[0], shape));
}

void frit_import_extract(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int first = 1 + step->variant;
  FRIT_EXPECT(step, step->count >= first, "too few operands");
  frit_shape_t shape = step->operands[first - 1].node->shape;
  expect_operands(step, first + shape.rank);
  frit_place_t place = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    place.at[axis] = INDEX_WITHIN(frit_step_index(step, first + axis), SIZE(1), shape.dims[axis]);
    place.guards[place.guard_count++] = LAST(shape.dims[axis]);
  }
  frit_domain_t domain =
      frit_domain_of(graph, shape.rank ? step->operands[first].node->shape : shape);
  transfer(step, &place, &domain);
}

// An offset that is known must be in range. Any other is moved into it.
static frit_index_t checked_offset(frit_step_t *step, frit_index_t offset, frit_index_t span,
                                   frit_index_t size) {
  frit_graph_t *graph = step->graph;
  static const char message[] = "the slice needs {0} elements along an axis that has {1}";
  frit_step_require_at_most(step, span, size, message);
  if (offset->has_data || step->importer->region != graph->root)
    return INDEX_WITHIN(offset, span, size);
  frit_step_nonnegative(step, offset, "offset");
  frit_step_require_at_most(step, INDEX_ADD(offset, span), size, message);
  return offset;
}

void frit_import_tensor_slice(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int next = 1 + step->variant;
  FRIT_EXPECT(step, step->count >= next, "too few operands");
  frit_value_t whole = step->operands[step->variant];
  frit_shape_t shape = whole.node->shape;
  const frit_mlir_type_t *part =
      step->variant ? step->op->operands[0]->type : frit_step_type(step, 0);
  frit_index_t *offsets = mixed_list(step, "static_offsets", shape.rank, &next, false);
  frit_index_t *sizes = mixed_list(step, "static_sizes", shape.rank, &next, true);
  frit_index_t *strides = mixed_list(step, "static_strides", shape.rank, &next, true);
  expect_operands(step, next);
  frit_domain_t domain = {0}, all = frit_domain_of(graph, shape);
  frit_place_t place = {0}, inverse = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    frit_index_t size = frit_step_nonnegative(step, sizes[axis], "size");
    frit_index_t stride = frit_step_positive(step, strides[axis], "stride");
    frit_index_t offset = place.at[axis] =
        checked_offset(step, offsets[axis], frit_build_span(graph, size, stride), shape.dims[axis]);
    frit_place_spaced(graph, &inverse, domain.rank, INDEX_SUB(all.variables[axis], offset), size,
                      stride);
    // The slice may leave out axes of size 1.
    if (frit_step_attribute(step, "static_sizes")->items[axis].integer == 1 &&
        (domain.rank >= part->rank || part->dims[domain.rank] != 1) &&
        shape.rank - axis > part->rank - domain.rank)
      continue;
    place.at[axis] = INDEX_ADD(offset, INDEX_MUL(frit_domain_add(graph, &domain, size), stride));
  }
  if (!step->variant || whole.imaginary || whole.node->kind != FRIT_NODE_CONSTANT ||
      whole.node->elements) {
    transfer(step, &place, &domain);
    return;
  }
  // Inserting into a splat is padding.
  frit_step_same_dtype(step, whole.node->dtype, frit_value_dtype(step->operands[0]));
  step->results[0].node = frit_place_view(
      graph, &inverse, &all,
      frit_step_conform(step, step->operands[0].node, (frit_shape_t){domain.rank, domain.dims}),
      SPLAT(whole.node->dtype, RANK_0, whole.node->scalar));
}

static frit_node_t *view_or(frit_graph_t *graph, const frit_place_t *place,
                            const frit_domain_t *domain, frit_node_t *source, frit_node_t *rest) {
  if (!rest->varies) {
    frit_place_t corner = {0};
    for (int axis = 0; axis < domain->rank; axis++) corner.at[axis] = SIZE(0);
    rest = frit_place_view(graph, &corner, &(frit_domain_t){0}, rest, NULL);
    return frit_place_view(graph, place, domain, source, rest);
  }
  frit_node_t *is_inside =
      frit_place_view(graph, place, domain, SPLAT(FRIT_I1, source->shape, 1), NULL);
  return SELECT(is_inside, frit_place_view(graph, place, domain, source, NULL), rest);
}

void frit_import_tensor_pad(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t source = step->operands[0];
  frit_shape_t shape = source.node->shape;
  int next = 1;
  frit_index_t *low = mixed_list(step, "static_low", shape.rank, &next, true);
  frit_index_t *high = mixed_list(step, "static_high", shape.rank, &next, true);
  expect_operands(step, next);
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < shape.rank; axis++)
    frit_place_padded(step, &place, &domain, shape.dims[axis], SIZE(1), low[axis], high[axis]);
  frit_value_t rest = generate(step, frit_domain_shape(graph, &domain));
  frit_step_same_elements(step, source, rest);
  step->results[0].node = view_or(graph, &place, &domain, source.node, rest.node);
  if (source.imaginary)
    step->results[0].imaginary = view_or(graph, &place, &domain, source.imaginary, rest.imaginary);
}

// Splits each axis into a group of axes or, if the variant is 1, joins each group.
void frit_import_regroup(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_shape_t source = step->operands[0].node->shape, wide = source;
  int next = 1, rank = frit_step_type(step, 0)->rank;
  if (!step->variant)
    wide = frit_step_attribute(step, "static_output_shape")
               ? (frit_shape_t){rank, mixed_list(step, "static_output_shape", rank, &next, true)}
               : frit_step_shape(step, 0);
  expect_operands(step, next);
  const frit_mlir_attribute_t *groups = frit_step_attribute(step, "reassociation");
  FRIT_EXPECT(step,
              groups && groups->kind == FRIT_MLIR_ARRAY &&
                  groups->count == (step->variant ? rank : source.rank),
              "reassociation must have a group for each axis of the tensor of lower rank");
  frit_domain_t domain = {0};
  frit_place_t place = {0};
  for (int axis = 0; axis < wide.rank; axis++) {
    if (!step->variant)
      frit_domain_add(graph, &domain, frit_step_nonnegative(step, wide.dims[axis], "size"));
    if (!groups->count)
      frit_step_require_equal(step, wide.dims[axis], SIZE(1), "the size {0} must be 1");
    place.at[axis] = SIZE(0);
  }
  for (int i = 0, first = 0; i < groups->count; first += groups->items[i++].count) {
    const frit_mlir_attribute_t *group = &groups->items[i];
    int end = first + group->count;
    bool fits = end > first && (i + 1 < groups->count ? end < wide.rank : end == wide.rank);
    for (int axis = first; axis < end; axis++) fits &= group->items[axis - first].integer == axis;
    FRIT_EXPECT(step, fits, "reassociation must list all axes in order");
    frit_shape_t part = {group->count, wide.dims + first};
    frit_index_t size = frit_shape_elements(graph, part);
    if (step->variant) {
      frit_index_t *at = frit_shape_unflatten(graph, part, frit_domain_add(graph, &domain, size));
      memcpy(place.at + first, at, (size_t)part.rank * sizeof *at);
    } else {
      frit_step_require_equal(step, source.dims[i], size,
                              "an axis of size {0} is split into {1} elements");
      place.at[i] = frit_shape_flatten(graph, part, domain.variables + first);
    }
  }
  step->results[0] = frit_value_view(graph, &place, &domain, step->operands[0]);
}

// Its other operands only repeat the tensor's dynamic sizes.
void frit_import_clone(frit_step_t *step) { step->results[0] = step->operands[0]; }

// The same bits in another shape and element type. Operands give both tensors' dynamic sizes.
void frit_import_recast(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const frit_mlir_type_t *type = step->op->operands[0]->type;
  int first = 1, from = frit_dtype_bits(type->dtype),
      to = frit_dtype_bits(frit_step_dtype(step, 0));
  for (int axis = 0; axis < type->rank; axis++) first += type->dims[axis] == FRIT_MLIR_DYNAMIC;
  frit_shape_t shape = given_shape(step, first);
  frit_value_t *value = step->operands;
  frit_index_t dims[] = {frit_shape_elements(graph, shape), SIZE(to / from)};
  frit_step_require_equal(
      step, INDEX_AFFINE(frit_shape_elements(graph, value->node->shape), from, 0),
      INDEX_AFFINE(dims[0], to, 0), "the operand has {0} bits, but the result has {1}");
  FRIT_SUPPORT(step, from == to || !value->imaginary, "complex numbers cannot be split or joined");
  if (to > from) value->node = frit_graph_reshape(graph, value->node, frit_shape(graph, 2, dims));
  frit_import_bitcast(step);
  step->results[0] = frit_value_reshape(graph, step->results[0], shape);
}

// Cuts axes into tiles or, if the variant is 1, puts them together again.
void frit_import_pack(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  FRIT_EXPECT(step, step->count >= 2, "too few operands");
  frit_shape_t plain = step->operands[step->variant].node->shape;
  frit_shape_t packed = step->operands[!step->variant].node->shape;
  frit_axes_t tiled = frit_step_axes(step, "inner_dims_pos", plain.rank), order = {0};
  if (frit_step_attribute(step, "outer_dims_perm"))
    order = frit_step_axes(step, "outer_dims_perm", plain.rank);
  FRIT_EXPECT(
      step, packed.rank == plain.rank + tiled.count && (!order.count || order.count == plain.rank),
      "the ranks do not suit inner_dims_pos and outer_dims_perm");
  int next = step->count;
  const frit_mlir_attribute_t *list = frit_step_attribute(step, "static_inner_tiles");
  for (int i = 0; list && i < list->count; i++) next -= list->items[i].integer == FRIT_MLIR_GIVEN;
  FRIT_EXPECT(step, next == 2 || next == 3 - step->variant,
              "expected an operand for each dynamic tile");
  frit_node_t *fill = next == 3 ? frit_step_conform(step, step->operands[2].node, RANK_0) : NULL;
  if (fill) frit_step_same_dtype(step, fill->dtype, step->operands[0].node->dtype);
  frit_index_t *tiles = mixed_list(step, "static_inner_tiles", tiled.count, &next, true);
  frit_domain_t domain = frit_domain_of(graph, step->operands[1].node->shape);
  frit_place_t place = {0};
  for (int outer = 0; outer < plain.rank; outer++) {
    int axis = order.count ? order.items[outer] : outer, i = 0;
    while (i < tiled.count && tiled.items[i] != axis) i++;
    frit_index_t tile = SIZE(1), offset = SIZE(0);
    if (i < tiled.count) {
      tile = frit_step_positive(step, tiles[i], "tile");
      frit_step_require_equal(step, tiles[i], packed.dims[plain.rank + i],
                              "a tile of {0} has an axis of {1}");
      offset = domain.variables[plain.rank + i];
    }
    frit_step_require_at_most(step, plain.dims[axis], INDEX_MUL(packed.dims[outer], tile),
                              "an axis of size {0} does not fit in tiles of {1} elements in all");
    if (step->variant) {
      place.at[outer] = INDEX_DIV(domain.variables[axis], tile);
      if (i < tiled.count) place.at[plain.rank + i] = INDEX_MOD(domain.variables[axis], tile);
    } else {
      offset = INDEX_ADD(INDEX_MUL(domain.variables[outer], tile), offset);
      frit_place_spaced(graph, &place, axis, offset, plain.dims[axis], SIZE(1));
    }
  }
  step->results[0].node = frit_place_view(graph, &place, &domain, step->operands[0].node, fill);
}
