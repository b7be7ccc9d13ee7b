// Imports the bodies of combiners and comparators, which Graph takes as maps of rank-0 nodes.
#include "import/build.h"

typedef struct {
  const frit_mlir_region_t *region;
  const frit_mlir_op_t *function;  // if the body is one
} body_t;

static body_t find_body(frit_step_t *step, int region, int argument_count) {
  body_t body = {0};
  if (region < step->op->region_count) {
    body.region = &step->op->regions[region];
  } else {
    const frit_mlir_attribute_t *called = frit_step_attribute(step, "called_computations");
    FRIT_EXPECT(step,
                called && called->kind == FRIT_MLIR_ARRAY && called->count == 1 &&
                    called->items[0].kind == FRIT_MLIR_STRING,
                "called_computations must name one function");
    body.function = frit_step_function(step, called->items[0].text);
    body.region = &body.function->regions[0];
  }
  FRIT_EXPECT(step, body.region->argument_count == argument_count,
              "its body must take %d arguments, not %d", argument_count,
              body.region->argument_count);
  return body;
}

// Imports a body whose parameters are in place, and finishes its region.
static frit_value_t *run_body(frit_step_t *step, body_t body, frit_region_t *region,
                              frit_value_t *arguments, int result_count) {
  frit_importer_t *importer = step->importer;
  bool was_scalar = importer->is_scalar;
  importer->is_scalar = true;
  importer->region = region;
  int count = body.region->argument_count;
  for (int i = 0; i < count; i++)
    arguments[i] = frit_build_quantize(step, arguments[i], body.region->arguments[i]->type);
  frit_value_t *results = body.function
                              ? frit_step_call(step, body.function, count, arguments, result_count)
                              : frit_step_run(step, body.region, count, arguments, result_count);
  for (int i = 0; i < result_count; i++) {
    FRIT_EXPECT(step, results[i].node && !results[i].node->shape.rank,
                "its body must return tensors of rank 0");
    results[i] = frit_build_dequantize(step, results[i]);
  }
  frit_build_leave(importer, frit_values_nodes(step->job, result_count, results));
  FRIT_SUPPORT(step, region->form,
               "its body may apply only elementwise ops and branches to its arguments");
  importer->is_scalar = was_scalar;
  return results;
}

static bool promotes(frit_dtype_t from, frit_dtype_t to) {
  frit_dtype_kind_t a = frit_dtype_kind(from), b = frit_dtype_kind(to);
  bool are_integers =
      a != FRIT_KIND_BOOL && b != FRIT_KIND_BOOL && FRIT_MAX(a, b) < FRIT_KIND_FLOAT;
  return (a == b || are_integers) && frit_dtype_bits(from) <= frit_dtype_bits(to);
}

frit_region_t *frit_build_combiner(frit_step_t *step, int region, int count, frit_value_t *first,
                                   frit_value_t *second) {
  frit_graph_t *graph = step->graph;
  body_t body = find_body(step, region, 2 * count);
  for (int i = 0; i < count; i++) {
    const frit_mlir_type_t *type = body.region->arguments[i]->type;
    frit_dtype_t from = frit_value_dtype(first[i]);
    frit_dtype_t to = type->quantization ? type->quantization->expressed : type->dtype;
    frit_step_same_dtype(step, from, frit_value_dtype(second[i]));
    FRIT_EXPECT(step, type->kind == FRIT_MLIR_TENSOR && promotes(from, to),
                "its body takes %s, to which %s is not promoted",
                frit_mlir_type_text(step->job, type), frit_dtype_name(from));
    first[i] = frit_value_convert(graph, first[i], to);
    second[i] = frit_value_convert(graph, second[i], to);
  }
  frit_region_t *combiner = frit_region_create(graph, step->importer->region);
  frit_value_t *arguments = FRIT_NEW(step->job, frit_value_t, 2 * count);
  for (int i = 0; i < 2 * count; i++)
    arguments[i] = frit_value_parameter(graph, combiner, first[i % count], RANK_0);
  frit_value_t *results = run_body(step, body, combiner, arguments, count);
  for (int i = 0; i < count; i++) frit_step_same_elements(step, first[i], results[i]);
  return combiner;
}

frit_region_t *frit_build_comparator(frit_step_t *step, int region, int count,
                                     const frit_value_t *values) {
  body_t body = find_body(step, region, 2 * count);
  frit_region_t *comparator =
      frit_build_open_comparator(step, frit_values_nodes(step->job, count, values));
  frit_node_t **next = comparator->parameters.items;
  frit_value_t *arguments = FRIT_NEW(step->job, frit_value_t, 2 * count);
  for (int i = 0; i < count; i++) {
    for (int side = 0; side < 2; side++) arguments[2 * i + side].node = *next++;
    for (int side = 0; values[i].imaginary && side < 2; side++)
      arguments[2 * i + side].imaginary = *next++;
  }
  frit_value_t *result = run_body(step, body, comparator, arguments, 1);
  FRIT_EXPECT(step, result->node->dtype == FRIT_I1, "its comparator must return a tensor<i1>");
  return comparator;
}

frit_region_t *frit_build_scalar_function(frit_step_t *step) {
  body_t body = find_body(step, 0, step->count);
  frit_region_t *region = frit_region_create(step->graph, step->importer->region);
  frit_value_t *arguments = FRIT_NEW(step->job, frit_value_t, step->count);
  for (int i = 0; i < step->count; i++)
    arguments[i] = frit_value_parameter(step->graph, region, step->operands[i], RANK_0);
  run_body(step, body, region, arguments, 1);
  return region;
}

frit_region_t *frit_build_open_combiner(frit_step_t *step, frit_nodes_t like) {
  frit_region_t *region = frit_region_create(step->graph, step->importer->region);
  for (int i = 0; i < 2 * like.count; i++)
    frit_region_parameter(step->graph, region, like.items[i % like.count]->dtype, RANK_0);
  return region;
}

frit_region_t *frit_build_open_comparator(frit_step_t *step, frit_nodes_t like) {
  frit_region_t *region = frit_region_create(step->graph, step->importer->region);
  for (int i = 0; i < 2 * like.count; i++)
    frit_region_parameter(step->graph, region, like.items[i / 2]->dtype, RANK_0);
  return region;
}
