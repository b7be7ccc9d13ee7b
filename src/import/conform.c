// Checks the types and shapes of values, and brings them into the shapes that are required.
#include "import/build.h"

static const char *shape_text(frit_job_t *job, frit_shape_t shape, frit_dtype_t dtype) {
  frit_text_t text = {0};
  frit_shape_print(job, &text, shape, dtype);
  return frit_format(job, "tensor<%s>", text.bytes);
}

static bool may_equal(frit_shape_t a, frit_shape_t b) {
  for (int axis = 0; a.rank == b.rank && axis < a.rank; axis++)
    if (a.dims[axis] != b.dims[axis] && frit_index_is_constant(a.dims[axis]) &&
        frit_index_is_constant(b.dims[axis]))
      return false;
  return a.rank == b.rank;
}

frit_node_t *frit_step_conform(frit_step_t *step, frit_node_t *node, frit_shape_t shape) {
  if (frit_shape_equals(node->shape, shape)) return node;
  FRIT_EXPECT(step, may_equal(node->shape, shape), "the shapes of %s and %s must match",
              shape_text(step->job, shape, node->dtype),
              shape_text(step->job, node->shape, node->dtype));
  for (int axis = 0; axis < shape.rank; axis++)
    frit_step_require_equal(step, shape.dims[axis], node->shape.dims[axis],
                            "dimensions of sizes {0} and {1} must match");
  return frit_graph_broadcast(step->graph, node, shape, NULL);
}

frit_value_t frit_step_conform_value(frit_step_t *step, frit_value_t value, frit_shape_t shape) {
  value.node = frit_step_conform(step, value.node, shape);
  if (value.imaginary) value.imaginary = frit_step_conform(step, value.imaginary, shape);
  return value;
}

void frit_step_conform_nodes(frit_step_t *step, frit_nodes_t nodes, frit_nodes_t like) {
  for (int i = 0; i < nodes.count; i++)
    nodes.items[i] = frit_step_conform(step, nodes.items[i], like.items[i]->shape);
}

frit_node_t *frit_step_spread(frit_step_t *step, frit_node_t *node, frit_shape_t shape) {
  return node->shape.rank ? frit_step_conform(step, node, shape)
                          : frit_graph_broadcast(step->graph, node, shape, NULL);
}

frit_node_t *frit_step_single(frit_step_t *step, frit_node_t *node) {
  frit_graph_t *graph = step->graph;
  frit_step_require_equal(step, frit_shape_elements(graph, node->shape), SIZE(1),
                          "expected a tensor of one element, not {0}");
  return node->shape.rank ? frit_graph_reshape(graph, node, RANK_0) : node;
}

frit_value_t frit_value_spread(frit_step_t *step, frit_value_t value, frit_shape_t shape) {
  value.node = frit_step_spread(step, value.node, shape);
  if (value.imaginary) value.imaginary = frit_step_spread(step, value.imaginary, shape);
  return value;
}

void frit_step_same_dtype(const frit_step_t *step, frit_dtype_t a, frit_dtype_t b) {
  FRIT_EXPECT(step, a == b, "the element types %s and %s must match", frit_dtype_name(a),
              frit_dtype_name(b));
}

void frit_step_same_elements(const frit_step_t *step, frit_value_t a, frit_value_t b) {
  frit_dtype_t dtype = frit_value_dtype(a);
  frit_step_same_dtype(step, dtype, frit_value_dtype(b));
}

static void check_bytes(const frit_step_t *step, frit_shape_t shape, frit_dtype_t dtype) {
  double bytes = (double)frit_dtype_size(dtype);
  for (int axis = 0; axis < shape.rank; axis++)
    if (frit_index_is_constant(shape.dims[axis]))
      bytes *= (double)FRIT_MAX(shape.dims[axis]->number, 1);
  FRIT_SUPPORT(step, bytes <= 0x1p56, "%s is beyond the limit of 2^56 bytes",
               shape_text(step->job, shape, dtype));
}

static const char *value_text(frit_job_t *job, frit_value_t value) {
  if (value.node) return shape_text(job, value.node->shape, frit_value_dtype(value));
  return value.members ? "another tuple" : "a token";
}

static _Noreturn void fail_type(frit_step_t *step, frit_value_t value, const frit_mlir_type_t *type,
                                const char *what) {
  frit_step_fail(step, FRIT_INVALID, "%s is declared as %s, but is %s", what,
                 frit_mlir_type_text(step->job, type), value_text(step->job, value));
}

static frit_value_t declare_tensor(frit_step_t *step, frit_value_t value,
                                   const frit_mlir_type_t *type, const char *what) {
  if (type->kind == FRIT_MLIR_SCALAR && type->dtype == frit_value_dtype(value) &&
      frit_shape_equals(value.node->shape, step->importer->lanes))
    return value;
  if (type->kind > FRIT_MLIR_SCALAR || type->rank != value.node->shape.rank ||
      type->dtype != frit_value_dtype(value))
    fail_type(step, value, type, what);
  frit_shape_t shape = frit_import_shape(step->graph, type, value.node->shape.dims);
  if (!may_equal(shape, value.node->shape)) fail_type(step, value, type, what);
  check_bytes(step, shape, type->dtype);
  frit_step_require_bounded(step, shape);
  return frit_step_conform_value(step, value, shape);
}

frit_value_t frit_step_declare(frit_step_t *step, frit_value_t value, const frit_mlir_type_t *type,
                               const char *what) {
  if (value.node) {
    value = declare_tensor(step, value, type, what);
  } else if (type->kind != (value.members ? FRIT_MLIR_TUPLE : FRIT_MLIR_TOKEN)) {
    fail_type(step, value, type, what);
  } else if (value.members && value.type != type) {
    if (value.type->member_count != type->member_count) fail_type(step, value, type, what);
    value.members = FRIT_COPY(step->job, frit_value_t, value.members, type->member_count);
    for (int i = 0; i < type->member_count; i++)
      value.members[i] = frit_step_declare(step, value.members[i], type->members[i], what);
  }
  value.type = type;
  return value;
}
