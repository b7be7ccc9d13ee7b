// Dots. Each is a sum of the product of two views, over a domain that has the
// result's axes and then the contracted ones.
#include <string.h>

#include "import/rules.h"

// A sum of at most this many terms is taken in order, so its rounding is part of its meaning.
enum { MAX_ORDERED_TERMS = 16 };

static frit_dtype_t accumulator(frit_dtype_t result, frit_dtype_t lhs, frit_dtype_t rhs) {
  if (lhs == FRIT_F64 || rhs == FRIT_F64 || result == FRIT_F64) return FRIT_F64;
  bool has_float =
      frit_dtype_is_float(lhs) || frit_dtype_is_float(rhs) || frit_dtype_is_float(result);
  return has_float ? FRIT_F32 : result;
}

static frit_value_t convert_parts(frit_graph_t *graph, frit_value_t value, frit_dtype_t dtype) {
  frit_node_t *real = CONVERT(value.node, dtype);
  return (frit_value_t){real, value.imaginary ? CONVERT(value.imaginary, dtype) : NULL};
}

frit_value_t frit_build_product_sum(frit_graph_t *graph, const frit_domain_t *domain,
                                    int axis_count, frit_value_t lhs, const frit_place_t *lhs_place,
                                    frit_value_t rhs, const frit_place_t *rhs_place,
                                    frit_dtype_t dtype) {
  frit_dtype_t wide = accumulator(frit_mlir_part_dtype(dtype), lhs.node->dtype, rhs.node->dtype);
  lhs = frit_value_view(graph, lhs_place, domain, convert_parts(graph, lhs, wide));
  rhs = frit_value_view(graph, rhs_place, domain, convert_parts(graph, rhs, wide));
  frit_shape_t terms = {axis_count, domain->dims + domain->rank - axis_count};
  frit_node_t *sums[2] = {0};
  if (lhs.imaginary && rhs.imaginary &&
      frit_shape_elements(graph, terms)->high <= MAX_ORDERED_TERMS) {
    frit_value_t product = frit_build_complex_map(graph, FRIT_OP_MUL, (frit_value_t[]){lhs, rhs});
    sums[0] = frit_build_sum(graph, product.node, axis_count);
    sums[1] = frit_build_sum(graph, product.imaginary, axis_count);
  } else {
    // A real contraction for each pair of parts.
    frit_node_t *a[] = {lhs.node, lhs.imaginary}, *b[] = {rhs.node, rhs.imaginary};
    for (int i = 0; i < 2 && a[i]; i++) {
      for (int k = 0; k < 2 && b[k]; k++) {
        frit_node_t *term = frit_build_sum(graph, BINARY(MUL, a[i], b[k]), axis_count),
                    **sum = &sums[i ^ k];
        *sum = !*sum ? term : i && k ? SUB(*sum, term) : ADD(*sum, term);
      }
    }
  }
  return frit_value_convert(graph, (frit_value_t){sums[0], sums[1]}, dtype);
}

typedef struct {
  frit_axes_t batch[2], contracted[2];  // of each operand
  frit_domain_t domain;
  frit_place_t places[2];
} dot_t;

// Adds an axis to the domain for each pair of the operands' axes.
static void pair_axes(frit_step_t *step, dot_t *dot, const frit_axes_t *axes, const char *message) {
  for (int i = 0; i < axes[0].count; i++) {
    frit_index_t size = step->operands[0].node->shape.dims[axes[0].items[i]];
    frit_step_require_equal(step, size, step->operands[1].node->shape.dims[axes[1].items[i]],
                            message);
    dot->places[0].at[axes[0].items[i]] = dot->places[1].at[axes[1].items[i]] =
        frit_domain_add(step->graph, &dot->domain, size);
  }
}

// Places each of the operands' axes that has no place yet.
static void place_axes(frit_step_t *step, dot_t *dot) {
  pair_axes(step, dot, dot->batch, "batching dimensions of sizes {0} and {1} must match");
  for (int side = 0; side < 2; side++) {
    frit_shape_t shape = step->operands[side].node->shape;
    for (int axis = 0; axis < shape.rank; axis++)
      if (!dot->places[side].at[axis] && !frit_axes_has(&dot->contracted[side], axis))
        dot->places[side].at[axis] = frit_domain_add(step->graph, &dot->domain, shape.dims[axis]);
  }
  pair_axes(step, dot, dot->contracted, "contracting dimensions of sizes {0} and {1} must match");
}

static void finish(frit_step_t *step, const dot_t *dot, int axis_count) {
  step->results[0] = frit_build_product_sum(step->graph, &dot->domain, axis_count,
                                            step->operands[0], &dot->places[0], step->operands[1],
                                            &dot->places[1], frit_step_dtype(step, 0));
}

void frit_import_dot(frit_step_t *step) {
  int lhs_rank = step->operands[0].node->shape.rank, rhs_rank = step->operands[1].node->shape.rank;
  FRIT_EXPECT(step, lhs_rank >= 1 && lhs_rank <= 2 && rhs_rank >= 1 && rhs_rank <= 2,
              "the operands must have rank 1 or 2");
  dot_t dot = {.contracted = {{1, {lhs_rank - 1}, 1U << (lhs_rank - 1)}, {1, {0}, 1}}};
  place_axes(step, &dot);
  finish(step, &dot, 1);
}

// An algorithm of one pass rounds its operands to the types that it names. One of several passes
// approximates the operands' own precision, which is what it gets.
static void apply_algorithm(frit_step_t *step) {
  static const char *const names[] = {"lhs_precision_type", "rhs_precision_type"};
  const frit_mlir_attribute_t *found = frit_step_attribute(step, "algorithm");
  if (!found || found->kind != FRIT_MLIR_DICTIONARY) return;
  frit_step_t algorithm = frit_step_record(step, "algorithm");
  if (frit_step_integer_or(&algorithm, "num_primitive_operations", 1) != 1) return;
  for (int side = 0; side < 2; side++) {
    const frit_mlir_attribute_t *type = frit_step_attribute(&algorithm, names[side]);
    frit_value_t *value = &step->operands[side];
    if (type && type->kind == FRIT_MLIR_TYPE && type->type->kind == FRIT_MLIR_SCALAR &&
        frit_dtype_is_float(type->type->dtype) && frit_dtype_is_float(frit_value_dtype(*value)))
      *value = frit_value_convert(step->graph, *value, type->type->dtype);
  }
}

static void read_numbers(frit_step_t *numbers, dot_t *dot) {
  static const char *const batching[] = {"lhs_batching_dimensions", "rhs_batching_dimensions"};
  static const char *const contracting[] = {"lhs_contracting_dimensions",
                                            "rhs_contracting_dimensions"};
  for (int side = 0; side < 2; side++) {
    int rank = numbers->operands[side].node->shape.rank;
    dot->batch[side] = frit_step_axes(numbers, batching[side], rank);
    dot->contracted[side] = frit_step_axes(numbers, contracting[side], rank);
    FRIT_EXPECT(numbers, !(dot->batch[side].mask & dot->contracted[side].mask),
                "%s and %s share an axis", batching[side], contracting[side]);
  }
  FRIT_EXPECT(numbers,
              dot->batch[0].count == dot->batch[1].count &&
                  dot->contracted[0].count == dot->contracted[1].count,
              "the operands must have as many batching, and contracting, dimensions as each other");
}

void frit_import_dot_general(frit_step_t *step) {
  frit_step_t numbers = frit_step_record(step, "dot_dimension_numbers");
  dot_t dot = {0};
  read_numbers(&numbers, &dot);
  apply_algorithm(step);
  place_axes(step, &dot);
  finish(step, &dot, dot.contracted[0].count);
}

// The group of each point of the domain, or the number of groups if it is past them all. The sizes
// of the groups may vary along the batch, and along the axes of its kind before the ragged one.
static frit_index_t group_of(frit_step_t *step, const dot_t *dot, int ragged) {
  frit_graph_t *graph = step->graph;
  frit_node_t *sizes = CONVERT(step->operands[2].node, FRIT_I64);
  frit_shape_t lhs = step->operands[0].node->shape;
  int last = sizes->shape.rank - 1;
  frit_axes_t outer = dot->batch[0];
  const frit_axes_t *contracted = &dot->contracted[0];
  if (frit_axes_has(contracted, ragged)) {
    for (int i = 0; contracted->items[i] != ragged; i++)
      outer.items[outer.count++] = contracted->items[i];
  } else {
    for (int axis = 0; axis < ragged; axis++)
      if (!frit_axes_has(&outer, axis) && !frit_axes_has(contracted, axis))
        outer.items[outer.count++] = axis;
  }
  FRIT_EXPECT(step, !last || last == outer.count, "group_sizes must have rank 1 or %d",
              outer.count + 1);
  frit_node_t *zero = SPLAT(FRIT_I64, RANK_0, 0);
  frit_node_t *ends = *frit_graph_scan(graph, 1, &sizes, &zero, last, false,
                                       frit_region_combiner(graph, FRIT_OP_ADD, FRIT_I64));
  frit_domain_t domain = frit_domain_of(graph, (frit_shape_t){last, sizes->shape.dims});
  frit_place_t place = frit_place_of(&domain);
  frit_domain_add(graph, &domain, lhs.dims[ragged]);
  place.at[last] = frit_domain_add(graph, &domain, sizes->shape.dims[last]);
  ends = frit_place_view(graph, &place, &domain, ends, NULL);
  frit_node_t *is_past = LE(ends, frit_build_iota(graph, FRIT_I64, ends->shape, last));
  frit_node_t *groups = frit_build_sum(graph, CONVERT(is_past, FRIT_I32), 1);
  for (int i = 0; i < last; i++) {
    frit_step_require_equal(step, lhs.dims[outer.items[i]], sizes->shape.dims[i],
                            "a dimension of size {0} has {1} lists of group sizes");
    place.at[i] = dot->places[0].at[outer.items[i]];
  }
  place.at[last] = dot->places[0].at[ragged];
  return INDEX_MAX(
      frit_index_data(graph, frit_place_view(graph, &place, &dot->domain, groups, NULL)), SIZE(0));
}

// Groups along a free axis each have their own rhs, and groups along a contracted axis their own
// result. Groups along the batch change nothing.
void frit_import_ragged_dot(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_step_t numbers = frit_step_record(step, "ragged_dot_dimension_numbers");
  frit_shape_t rhs = step->operands[1].node->shape, sizes = step->operands[2].node->shape;
  dot_t dot = {0};
  read_numbers(&numbers, &dot);
  frit_axes_t ragged =
      frit_step_axes(&numbers, "lhs_ragged_dimensions", step->operands[0].node->shape.rank);
  frit_axes_t grouped = frit_step_axes(&numbers, "rhs_group_dimensions", rhs.rank);
  bool is_contracted = ragged.mask & dot.contracted[0].mask;
  bool is_free = !is_contracted && !(ragged.mask & dot.batch[0].mask);
  FRIT_EXPECT(step, ragged.count == 1 && sizes.rank,
              "expected one ragged dimension, and a list of group sizes");
  FRIT_EXPECT(
      step,
      grouped.count == is_free && !(grouped.mask & (dot.batch[1].mask | dot.contracted[1].mask)),
      "the rhs must have a free group dimension if and only if the ragged dimension is free");
  frit_index_t count = sizes.dims[sizes.rank - 1];
  if (is_contracted) frit_domain_add(graph, &dot.domain, count);
  if (is_free) dot.places[1].at[grouped.items[0]] = SIZE(0);
  place_axes(step, &dot);
  if (is_free) {
    frit_step_require_equal(step, count, rhs.dims[grouped.items[0]],
                            "there are {0} groups, but the rhs has {1}");
    frit_place_spaced(graph, &dot.places[1], grouped.items[0],
                      group_of(step, &dot, ragged.items[0]), count, SIZE(1));
  }
  for (int side = 0; is_contracted && side < 2; side++) {
    frit_index_t distance =
        INDEX_SUB(group_of(step, &dot, ragged.items[0]), dot.domain.variables[0]);
    frit_place_t *place = &dot.places[side];
    place->guards[place->guard_count++] = distance;
    place->guards[place->guard_count++] = INDEX_AFFINE(distance, -1, 0);
  }
  finish(step, &dot, dot.contracted[0].count);
}

// The labels of one operand, or of the result, end at any of these.
static int label_count(const char *labels) { return (int)strcspn(labels, ",-"); }

// "ab,bc->ac", or for one operand "ab->a".
void frit_import_einsum(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const char *config = frit_step_text(step, "einsum_config", NULL), *arrow = strstr(config, "->");
  int count = step->count == 2 ? 2 : 1;
  const char *labels[] = {config, config + label_count(config) + count - 1};
  FRIT_SUPPORT(step, arrow && !strpbrk(config, ". "), "einsum_config must have -> and no ellipsis");
  frit_index_t sizes[256] = {0}, variables[256] = {0};
  for (int side = 0; side < count; side++) {
    frit_shape_t shape = step->operands[side].node->shape;
    FRIT_EXPECT(step,
                label_count(labels[side]) == shape.rank &&
                    labels[side][shape.rank] == (side + 1 < count ? ',' : '-'),
                "einsum_config must have %d labels for operand %d", shape.rank, side);
    for (int axis = 0; axis < shape.rank; axis++) {
      frit_index_t *size = &sizes[(unsigned char)labels[side][axis]];
      if (!*size) *size = shape.dims[axis];
      frit_step_require_equal(step, *size, shape.dims[axis], "one label has the sizes {0} and {1}");
    }
  }
  dot_t dot = {0};
  for (const unsigned char *label = (const unsigned char *)arrow + 2; *label; label++) {
    FRIT_EXPECT(step, sizes[*label] && !variables[*label],
                "the result's label %c is unknown or repeated", *label);
    variables[*label] = frit_domain_add(graph, &dot.domain, sizes[*label]);
  }
  int kept = dot.domain.rank;
  for (int side = 0; side < count; side++) {
    for (int axis = 0; axis < label_count(labels[side]); axis++) {
      unsigned char label = (unsigned char)labels[side][axis];
      if (!variables[label]) variables[label] = frit_domain_add(graph, &dot.domain, sizes[label]);
      dot.places[side].at[axis] = variables[label];
    }
  }
  frit_value_t one = {SPLAT(FRIT_I1, RANK_0, 1)};
  step->results[0] = frit_build_product_sum(
      graph, &dot.domain, dot.domain.rank - kept, step->operands[0], &dot.places[0],
      count == 2 ? step->operands[1] : one, &dot.places[1], frit_step_dtype(step, 0));
}
