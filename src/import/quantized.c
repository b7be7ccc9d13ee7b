// Quantised tensors. An op computes on the floats that they express, and its result is quantised.
#include "import/build.h"

// The scales or the zero points, over a tensor's shape.
static frit_node_t *parameters(frit_step_t *step, const frit_mlir_quantization_t *quantization,
                               bool are_scales, frit_dtype_t dtype, frit_shape_t shape) {
  frit_graph_t *graph = step->graph;
  void *elements = frit_allocate(step->job, (size_t)quantization->count, frit_dtype_size(dtype));
  for (int i = 0; i < quantization->count; i++)
    frit_scalar_store(dtype, elements, i,
                      are_scales ? frit_scalar_from_double(dtype, quantization->scales[i])
                                 : frit_scalar_from_int(dtype, quantization->zero_points[i]));
  if (quantization->axis < 0) return SPLAT(dtype, shape, frit_scalar_load(dtype, elements, 0));
  FRIT_EXPECT(step, quantization->axis < shape.rank, "the quantised axis is %d, but the rank is %d",
              quantization->axis, shape.rank);
  frit_shape_t list = VECTOR(SIZE(quantization->count));
  return frit_build_broadcast(step, frit_graph_constant(graph, dtype, list, elements), shape,
                              &quantization->axis);
}

frit_value_t frit_build_dequantize(frit_step_t *step, frit_value_t value) {
  const frit_mlir_quantization_t *quantization = value.type ? value.type->quantization : NULL;
  if (!quantization) return value;
  frit_graph_t *graph = step->graph;
  frit_shape_t shape = value.node->shape;
  frit_dtype_t wide = frit_dtype_bits(value.node->dtype) < 32 ? FRIT_I32 : FRIT_I64;
  frit_node_t *steps = CONVERT(value.node, wide);
  steps = SUB(steps, parameters(step, quantization, false, wide, shape));
  steps = CONVERT(steps, quantization->expressed);
  return (frit_value_t){MUL(steps, parameters(step, quantization, true, steps->dtype, shape))};
}

frit_value_t frit_build_quantize(frit_step_t *step, frit_value_t value,
                                 const frit_mlir_type_t *type) {
  const frit_mlir_quantization_t *quantization = type->quantization;
  if (!quantization) return value;
  frit_graph_t *graph = step->graph;
  frit_node_t *x = value.node;
  frit_step_same_dtype(step, frit_value_dtype(value), quantization->expressed);
  x = DIV(x, parameters(step, quantization, true, x->dtype, x->shape));
  x = ADD(x, parameters(step, quantization, false, x->dtype, x->shape));
  x = BINARY(MAX, x, INTEGER(x, quantization->low));
  x = BINARY(MIN, x, INTEGER(x, quantization->high));
  return (frit_value_t){CONVERT(UNARY(ROUND_EVEN, x), type->dtype)};
}
