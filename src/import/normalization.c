// Batch normalisation. It is computed in at least f32, and rounded once.
#include "import/rules.h"

typedef struct {
  frit_step_t *step;
  frit_node_t *x;
  int axis;  // of the features
} batch_t;

static frit_node_t *widen(frit_step_t *step, int operand, frit_shape_t shape) {
  frit_dtype_t dtype = step->operands[0].node->dtype;
  frit_step_same_dtype(step, dtype, frit_value_dtype(step->operands[operand]));
  frit_node_t *node = frit_step_conform(step, step->operands[operand].node, shape);
  return frit_graph_convert(step->graph, node, frit_build_sum_dtype(dtype));
}

static batch_t read_batch(frit_step_t *step) {
  frit_shape_t shape = step->operands[0].node->shape;
  return (batch_t){step, widen(step, 0, shape), frit_step_axis(step, "feature_index", shape.rank)};
}

// An operand that has an element for each feature.
static frit_node_t *features(const batch_t *batch, int operand) {
  return widen(batch->step, operand, (frit_shape_t){1, &batch->x->shape.dims[batch->axis]});
}

static frit_node_t *spread(const batch_t *batch, frit_node_t *vector) {
  return frit_graph_broadcast(batch->step->graph, vector, batch->x->shape, &batch->axis);
}

static frit_node_t *sum(const batch_t *batch, frit_node_t *terms) {
  frit_graph_t *graph = batch->step->graph;
  return frit_build_sum(graph, frit_build_move_axis(graph, terms, batch->axis, 0),
                        terms->shape.rank - 1);
}

static frit_node_t *mean(const batch_t *batch, frit_node_t *terms) {
  frit_graph_t *graph = batch->step->graph;
  frit_index_t count = SIZE(1);
  for (int axis = 0; axis < terms->shape.rank; axis++)
    if (axis != batch->axis) count = INDEX_MUL(count, terms->shape.dims[axis]);
  frit_node_t *total = sum(batch, terms);
  return DIV(total, frit_graph_index(graph, total->dtype, total->shape, count));
}

static frit_node_t *deviation(const batch_t *batch, frit_node_t *variance) {
  frit_graph_t *graph = batch->step->graph;
  double epsilon = frit_step_real_or(batch->step, "epsilon", NAN);
  FRIT_EXPECT(batch->step, !isnan(epsilon), "the attribute epsilon is missing");
  return SQRT(ADD(variance, REAL(variance, epsilon)));
}

static void set_results(frit_step_t *step, frit_node_t *const *results) {
  for (int i = 0; i < FRIT_MIN(step->op->result_count, 3); i++)
    step->results[i].node =
        frit_graph_convert(step->graph, results[i], step->operands[0].node->dtype);
}

// For inference the mean and variance are given, and for training they are results.
void frit_import_batch_norm(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  batch_t batch = read_batch(step);
  bool is_training = step->count == 3;
  frit_node_t *centre = is_training ? mean(&batch, batch.x) : features(&batch, 3);
  frit_node_t *centred = SUB(batch.x, spread(&batch, centre));
  frit_node_t *variance =
      is_training ? mean(&batch, BINARY(MUL, centred, centred)) : features(&batch, 4);
  frit_node_t *gain = DIV(features(&batch, 1), deviation(&batch, variance));
  frit_node_t *result = FMA(centred, spread(&batch, gain), spread(&batch, features(&batch, 2)));
  set_results(step, (frit_node_t *[]){result, centre, variance});
}

void frit_import_batch_norm_gradient(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  batch_t batch = read_batch(step);
  frit_node_t *gradient = widen(step, 4, batch.x->shape);
  frit_node_t *width = deviation(&batch, features(&batch, 3));
  frit_node_t *normal =
      DIV(SUB(batch.x, spread(&batch, features(&batch, 2))), spread(&batch, width));
  frit_node_t *weighted = BINARY(MUL, gradient, normal);
  frit_node_t *explained =
      FMA(normal, spread(&batch, mean(&batch, weighted)), spread(&batch, mean(&batch, gradient)));
  frit_node_t *result =
      MUL(SUB(gradient, explained), spread(&batch, DIV(features(&batch, 1), width)));
  set_results(step, (frit_node_t *[]){result, sum(&batch, weighted), sum(&batch, gradient)});
}
