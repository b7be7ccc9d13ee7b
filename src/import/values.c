// Values: between MLIR's types, which have complex numbers and tuples, and Graph's plain nodes.
#include "import/build.h"

frit_dtype_t frit_value_dtype(frit_value_t value) {
  if (!value.imaginary) return value.node->dtype;
  return value.node->dtype == FRIT_F64 ? FRIT_C128 : FRIT_C64;
}

frit_shape_t frit_import_shape(frit_graph_t *graph, const frit_mlir_type_t *type,
                               const frit_index_t *dynamic) {
  frit_index_t *dims = FRIT_NEW(graph->job, frit_index_t, type->rank);
  for (int axis = 0; axis < type->rank; axis++)
    dims[axis] =
        dynamic && type->dims[axis] == FRIT_MLIR_DYNAMIC ? dynamic[axis] : SIZE(type->dims[axis]);
  return (frit_shape_t){type->rank, dims};
}

frit_value_t frit_value_zeros(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape) {
  frit_node_t *zeros = SPLAT(frit_mlir_part_dtype(dtype), shape, 0);
  return (frit_value_t){zeros, zeros->dtype != dtype ? zeros : NULL};
}

frit_value_t frit_value_parameter(frit_graph_t *graph, frit_region_t *region, frit_value_t like,
                                  frit_shape_t shape) {
  frit_value_t value = {frit_region_parameter(graph, region, like.node->dtype, shape)};
  if (like.imaginary)
    value.imaginary = frit_region_parameter(graph, region, like.node->dtype, shape);
  return value;
}

frit_shape_t frit_value_packed_shape(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape) {
  if (frit_dtype_kind(dtype) != FRIT_KIND_COMPLEX) return shape;
  frit_domain_t domain = frit_domain_of(graph, shape);
  frit_domain_add(graph, &domain, SIZE(2));
  return frit_domain_shape(graph, &domain);
}

frit_node_t *frit_value_pack(frit_graph_t *graph, frit_value_t value) {
  if (!value.imaginary) return value.node;
  return frit_build_stack(graph, 2, (frit_node_t *[]){value.node, value.imaginary},
                          value.node->shape.rank);
}

frit_port_t frit_value_port(frit_graph_t *graph, frit_value_t value) {
  return (frit_port_t){NULL, frit_value_dtype(value), value.node->shape,
                       frit_value_pack(graph, value)};
}

frit_value_t frit_value_split(frit_graph_t *graph, frit_node_t *parts, int axis) {
  frit_node_t *real = frit_build_pick(graph, parts, axis, SIZE(0));
  return (frit_value_t){real, frit_build_pick(graph, parts, axis, SIZE(1))};
}

frit_value_t frit_value_unpack(frit_graph_t *graph, frit_node_t *node, frit_dtype_t dtype) {
  if (node->dtype == dtype) return (frit_value_t){node};
  return frit_value_split(graph, node, node->shape.rank - 1);
}

frit_value_t frit_value_convert(frit_graph_t *graph, frit_value_t value, frit_dtype_t dtype) {
  if (frit_value_dtype(value) == dtype) return (frit_value_t){value.node, value.imaginary};
  frit_dtype_t part = frit_mlir_part_dtype(dtype);
  frit_value_t result = {CONVERT(value.node, part)};
  if (part != dtype)
    result.imaginary = value.imaginary ? CONVERT(value.imaginary, part) : REAL(result.node, 0);
  return result;
}

frit_node_t *frit_value_imaginary(frit_graph_t *graph, frit_value_t a) {
  return a.imaginary ? a.imaginary : REAL(a.node, 0);
}

frit_value_t frit_value_conjugate(frit_graph_t *graph, frit_value_t value) {
  return (frit_value_t){value.node, value.imaginary ? NEG(value.imaginary) : NULL};
}

frit_value_t frit_value_select(frit_graph_t *graph, frit_node_t *condition, frit_value_t a,
                               frit_value_t b) {
  return (frit_value_t){SELECT(condition, a.node, b.node),
                        a.imaginary ? SELECT(condition, a.imaginary, b.imaginary) : NULL};
}

frit_value_t frit_value_reshape(frit_graph_t *graph, frit_value_t value, frit_shape_t shape) {
  frit_node_t *real = frit_graph_reshape(graph, value.node, shape);
  return (frit_value_t){real,
                        value.imaginary ? frit_graph_reshape(graph, value.imaginary, shape) : NULL};
}

frit_value_t frit_value_join(frit_graph_t *graph, frit_value_t a, frit_value_t b, int axis) {
  a.node = frit_graph_join(graph, 2, (frit_node_t *[]){a.node, b.node}, axis);
  if (a.imaginary)
    a.imaginary = frit_graph_join(graph, 2, (frit_node_t *[]){a.imaginary, b.imaginary}, axis);
  return a;
}

void frit_values_flatten(frit_job_t *job, int count, const frit_value_t *values,
                         frit_nodes_t *nodes) {
  for (int i = 0; i < count; i++) {
    if (values[i].node) FRIT_PUSH(job, *nodes, values[i].node);
    if (values[i].imaginary) FRIT_PUSH(job, *nodes, values[i].imaginary);
    if (values[i].members)
      frit_values_flatten(job, values[i].type->member_count, values[i].members, nodes);
  }
}

frit_nodes_t frit_values_nodes(frit_job_t *job, int count, const frit_value_t *values) {
  frit_nodes_t nodes = {0};
  frit_values_flatten(job, count, values, &nodes);
  return nodes;
}

static frit_value_t *rebuild(frit_job_t *job, int count, const frit_value_t *like,
                             frit_node_t *const **next) {
  frit_value_t *values = FRIT_COPY(job, frit_value_t, like, count);
  for (int i = 0; i < count; i++) {
    if (like[i].node) values[i].node = *(*next)++;
    if (like[i].imaginary) values[i].imaginary = *(*next)++;
    if (like[i].members)
      values[i].members = rebuild(job, like[i].type->member_count, like[i].members, next);
  }
  return values;
}

frit_value_t *frit_values_rebuild(frit_job_t *job, int count, const frit_value_t *like,
                                  frit_node_t *const *nodes) {
  return rebuild(job, count, like, &nodes);
}
