// What a program asserts: JAX's conditions on shapes, cf.assert, and the checks of a test.
#include <string.h>

#include "base/global.h"
#include "import/rules.h"

// The first operand must hold of the sizes. The others are shown in the message.
static void require_of_sizes(frit_step_t *step, const char *message) {
  frit_graph_t *graph = step->graph;
  frit_node_t *holds = step->operands[0].node;
  FRIT_SUPPORT(step, step->count - 1 <= FRIT_MAX_SHOWN_VALUES, "at most %d values can be shown",
               FRIT_MAX_SHOWN_VALUES);
  frit_index_t shown[FRIT_MAX_SHOWN_VALUES];
  for (int i = 1; i < step->count; i++)
    shown[i - 1] = *frit_step_sizes(step, step->operands[i].node, 1);
  frit_requirement_t requirement = {NULL, message, step->count - 1, shown};
  // A comparison is taken apart, so that something can be learnt from it.
  if (holds->kind == FRIT_NODE_MAP &&
      (holds->op == FRIT_OP_EQ || holds->op == FRIT_OP_LE || holds->op == FRIT_OP_LT)) {
    frit_index_t a = *frit_step_sizes(step, holds->operands[0], 1);
    frit_index_t b = *frit_step_sizes(step, holds->operands[1], 1);
    if (holds->op == FRIT_OP_EQ) {
      frit_importer_unify(step->importer, a, b, requirement);
      return;
    }
    requirement.condition = INDEX_AFFINE(INDEX_SUB(b, a), 1, -(holds->op == FRIT_OP_LT));
  } else {
    requirement.condition = LAST(*frit_step_sizes(step, holds, 1));
  }
  frit_importer_require(step->importer, requirement);
}

void frit_import_shape_assertion(frit_step_t *step) {
  require_of_sizes(step, frit_step_text(step, "error_message", NULL));
}

// Has the runtime end the call if a condition is false at any point that reaches it.
static void fail_unless(frit_step_t *step, frit_node_t *holds, const char *message) {
  frit_graph_t *graph = step->graph;
  frit_importer_t *importer = step->importer;
  frit_region_t *region = importer->region;
  frit_node_t *fails = NOT(holds);
  FRIT_SUPPORT(step, importer->is_reached || !importer->is_scalar,
               "cannot be inside a combiner or comparator");
  if (importer->is_reached)
    fails = AND(frit_step_spread(step, fails, importer->lanes), importer->is_reached);
  if (importer->accumulating) {
    FRIT_SUPPORT(step, region == importer->accumulating && fails->region != region,
                 "in a reduction it cannot be in a loop, or depend on the running result");
    region = region->parent;
  }
  if (fails->shape.rank) fails = frit_build_sum(graph, fails, fails->shape.rank);
  frit_port_t port = frit_value_port(graph, (frit_value_t){fails});
  frit_function_effect(importer->function, region,
                       (frit_effect_t){FRIT_FAILURE_TARGET, message, strlen(message), 1, 1,
                                       FRIT_COPY(step->job, frit_port_t, &port, 1)},
                       true);
}

// An assertion on sizes that every call reaches is checked first, and teaches the compiler a fact.
void frit_import_assert(frit_step_t *step) {
  frit_node_t *holds = step->operands->node;
  const char *message = frit_format(step->job, "cf.assert at line %u: %s", step->op->location.line,
                                    frit_step_text(step, "msg", NULL));
  bool is_always_reached =
      !step->importer->is_scalar && step->importer->region == step->graph->root;
  if (is_always_reached && frit_step_is_size(step, holds))
    require_of_sizes(step, message);
  else
    fail_unless(step, holds, message);
}

static frit_import_check_t read_check(frit_step_t *step) {
  frit_import_check_t check = {FRIT_CHECK_NEAR, step->name, .location = frit_step_place(step)};
  if (step->variant == FRIT_VARIANT_ALMOST_EQ) {
    check.atol = frit_step_real_or(step, "tolerance", frit_step_real_or(step, "atol", 1e-4));
    check.rtol = frit_step_real_or(step, "rtol", 0);
  } else if (step->variant == FRIT_VARIANT_CALL_ALMOST_EQ) {
    check.atol = 1e-3;
  } else if (step->variant == FRIT_VARIANT_CLOSE || step->variant == FRIT_VARIANT_CALL_CLOSE) {
    check.kind = FRIT_CHECK_ULPS;
    check.min_ulps = (uint64_t)frit_step_integer_or(step, "min_ulp_difference", 0);
    check.max_ulps = (uint64_t)frit_step_integer_or(step, "max_ulp_difference",
                                                    step->variant == FRIT_VARIANT_CLOSE ? 1 : 3);
  } else {
    check.kind = FRIT_CHECK_EQUAL;
  }
  return check;
}

// The i1 that the custom call check.eq also returns.
static frit_node_t *all_near(frit_graph_t *graph, frit_node_t *a, frit_node_t *b, double atol) {
  frit_node_t *is_near = EQ(a, b);
  if (frit_dtype_is_float(a->dtype)) {
    frit_node_t *error = ABS(SUB(CONVERT(a, FRIT_F64), CONVERT(b, FRIT_F64)));
    is_near = OR(OR(is_near, AND(NE(a, a), NE(b, b))), LE(error, REAL(error, atol)));
  }
  return NOT(frit_build_sum(graph, NOT(is_near), a->shape.rank));
}

void frit_import_check(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_importer_t *importer = step->importer;
  if (!importer->options->checks) {
    frit_step_refuse(step, frit_format(step->job, "op %s, which is for frit check", step->name));
    return;
  }
  frit_value_t values[2] = {0};
  values[0] = step->operands[0];
  if (step->variant == FRIT_VARIANT_TRUE || step->variant == FRIT_VARIANT_FALSE) {
    values[0] = frit_value_convert(graph, values[0], FRIT_I1);
    values[1].node = INTEGER(values[0].node, step->variant == FRIT_VARIANT_TRUE);
  } else {
    values[1] = step->count == 2 ? step->operands[1] : frit_build_constant(step, "value");
  }
  frit_shape_t shape = values[0].node->shape;
  frit_dtype_t dtype = frit_value_dtype(values[0]);
  frit_step_same_dtype(step, dtype, frit_value_dtype(values[1]));
  frit_import_check_t check = read_check(step);
  if (frit_dtype_kind(dtype) < FRIT_KIND_FLOAT) check.kind = FRIT_CHECK_EQUAL;
  const char *number = frit_format(step->job, "%d", importer->options->checks->count);
  FRIT_PUSH(step->job, *importer->options->checks, check);
  frit_port_t *ports = FRIT_NEW(step->job, frit_port_t, 2);
  for (int i = 0; i < 2; i++)
    ports[i] = frit_value_port(graph, frit_step_conform_value(step, values[i], shape));
  frit_step_effect(step, (frit_effect_t){FRIT_CHECK_TARGET, number, strlen(number), 2, 2, ports},
                   true);
  if (step->op->result_count)
    step->results[0].node = all_near(graph, ports[0].node, ports[1].node, check.atol);
}
