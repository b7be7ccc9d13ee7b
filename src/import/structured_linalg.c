// Linalg's ops on iteration spaces. A named one only says where its operands lie and what it
// combines.
#include <ctype.h>
#include <string.h>

#include "import/structured.h"

void frit_import_generic(frit_step_t *step) {
  frit_space_run(step, frit_space_create(step, step->operands[step->count - 1].node->shape.rank),
                 NULL);
}

void frit_import_loop_index(frit_step_t *step) {
  const frit_space_t *space = step->importer->space;
  FRIT_EXPECT(step, space, "must be in the body of an op that has loops");
  frit_index_t position = space->variables[frit_step_axis(step, "dim", space->loop_count)];
  step->results[0].node = frit_graph_index(step->graph, FRIT_I64, step->importer->lanes, position);
}

// Converts the inputs to the output's element type, before they are viewed.
static void cast_inputs(frit_step_t *step) {
  bool is_unsigned = step->variant & FRIT_ARITH_UNSIGNED ||
                     !strcmp(frit_step_text(step, "cast", ""), "cast_unsigned");
  frit_dtype_t dtype = frit_value_dtype(step->operands[step->count - 1]);
  for (int i = 0; i < step->count - 1; i++)
    step->operands[i] = frit_arith_cast(step->graph, step->operands[i], dtype, is_unsigned);
}

// Reads an operand's layout, as the rule's table has it, and returns the next.
static const char *read_layout(frit_step_t *step, frit_space_t *space, int *loops, int operand,
                               const char *layout) {
  frit_indexing_t *indexing = &space->operands[operand];
  int rank = (int)strcspn(layout, " "), spatial_count = 0;
  FRIT_EXPECT(step, indexing->rank == rank, "operand %d must have rank %d, not %d", operand, rank,
              indexing->rank);
  for (int axis = 0; !operand && axis < rank; axis++) spatial_count += isupper(layout[axis]) != 0;
  frit_index_t *strides =
      spatial_count ? frit_step_list_or(step, "strides", spatial_count, 1) : NULL;
  frit_index_t *dilations =
      spatial_count ? frit_step_list_or(step, "dilations", spatial_count, 1) : NULL;
  for (int axis = 0; axis < rank; axis++) {
    int *loop = &loops[(int)layout[axis]], *window = &loops[tolower(layout[axis])];
    if (!*loop) *loop = ++space->loop_count;
    indexing->axes[axis].loop = *loop - 1;
    if (!strides || loop == window) continue;
    FRIT_EXPECT(step, (*strides)->number > 0 && (*dilations)->number > 0,
                "strides and dilations must be positive");
    *window = ++space->loop_count;
    indexing->axes[axis] = (frit_subscript_t){*loop - 1, *window - 1, *strides++, *dilations++};
  }
  return layout + rank + (layout[rank] == ' ');
}

// The variant is FRIT_OP_MUL for a sum of products, and otherwise the op that pools.
static frit_value_t *accumulate(frit_step_t *step, frit_value_t *elements) {
  bool is_product = step->variant == FRIT_OP_MUL;
  frit_value_t pair[] = {
      elements[step->count - 1],
      is_product ? frit_build_map(step->graph, FRIT_OP_MUL, elements) : elements[0]};
  *elements =
      frit_build_map(step->graph, is_product ? FRIT_OP_ADD : step->variant & FRIT_ARITH_OP, pair);
  return elements;
}

void frit_import_named(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_value_t *operands = step->operands, *output = &operands[step->count - 1];
  frit_dtype_t dtype = frit_value_dtype(*output);
  cast_inputs(step);
  for (int i = 0; step->count == 5 && i < 2; i++) {
    frit_value_t zero_point = frit_value_spread(step, operands[2 + i], operands[i].node->shape);
    operands[i] = frit_build_binary(graph, FRIT_OP_SUB, operands[i], zero_point);
  }
  for (int i = 0; step->variant & FRIT_ARITH_UNSIGNED && i < step->count; i++)
    if (frit_arithmetic_is_integer(dtype))
      operands[i] = frit_arith_cast(graph, operands[i],
                                    frit_dtype_integer(frit_dtype_size(dtype), false), true);
  // As a signed integer, true is -1.
  if (dtype == FRIT_I1 && (step->variant == FRIT_OP_MAX || step->variant == FRIT_OP_MIN))
    step->variant = step->variant == FRIT_OP_MAX ? FRIT_OP_AND : FRIT_OP_OR;
  frit_space_t *space = frit_space_create(step, 0);
  const char *layout = step->rule->layouts;
  int loops[128] = {0};  // by letter, counted from 1
  if (!frit_step_attribute(step, "indexing_maps")) {
    FRIT_EXPECT(step, layout, "the attribute indexing_maps is missing");
    for (int i = 0; i < step->count; i++) layout = read_layout(step, space, loops, i, layout);
  }
  frit_space_run(step, space, accumulate);
  step->results[0] = frit_value_convert(graph, step->results[0], dtype);
}

static frit_value_t *copy(frit_step_t *step, frit_value_t *elements) {
  (void)step;
  return elements;
}

static frit_value_t *apply(frit_step_t *step, frit_value_t *elements) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = elements->node;
  if (step->rule->unary) {
    elements->node = CONVERT(step->rule->unary(graph, frit_build_widen(graph, x)), x->dtype);
  } else if (step->variant == FRIT_OP_SELECT) {
    FRIT_EXPECT(step, x->dtype == FRIT_I1, "the condition must have elements of i1");
    frit_step_same_elements(step, elements[1], elements[2]);
    *elements = frit_value_select(graph, x, elements[1], elements[2]);
  } else {  // unlike arith.addi, a sum of i1 does not wrap
    bool is_or = x->dtype == FRIT_I1 && step->variant == FRIT_OP_ADD;
    *elements = frit_arith_apply(graph, is_or ? FRIT_OP_OR : step->variant, elements);
  }
  return elements;
}

// With a `kind`, it is the op of that name in Linalg, or else in math.
void frit_import_elementwise(frit_step_t *step) {
  if (!strcmp(step->name, "linalg.elementwise")) {
    const char *kind = frit_step_text(step, "kind", NULL);
    const frit_rule_t *rule = frit_step_rule(step, frit_format(step->job, "linalg.%s", kind));
    bool fits =
        rule && rule->import == frit_import_elementwise && rule->operand_count == step->count;
    if (frit_mlir_is_among(kind, "acos acosh asin asinh atan atanh log10 log1p log2")) {
      rule = frit_step_rule(step, frit_format(step->job, "math.%s", kind));
      fits = step->count == 2;
    }
    FRIT_SUPPORT(step, fits && frit_rule_takes(rule, frit_value_dtype(*step->operands)),
                 "the kind %s is not supported for these operands", kind);
    step->rule = rule;
    step->variant = rule->variant;
  }
  if (step->variant == FRIT_OP_CONVERT) cast_inputs(step);
  for (int i = 1; step->variant != FRIT_OP_SELECT && i < step->count; i++)
    frit_step_same_elements(step, step->operands[0], step->operands[i]);
  frit_space_t *space = frit_space_create(step, step->operands[step->count - 1].node->shape.rank);
  frit_space_run(step, space, step->variant == FRIT_OP_CONVERT ? copy : apply);
}

// The ops in which one list of axes says how the inputs and the outputs lie.
void frit_import_rearrange(frit_step_t *step) {
  int rank = step->operands[step->variant == FRIT_VARIANT_BROADCAST].node->shape.rank;
  frit_space_t *space = frit_space_create(step, rank);
  bool transposes = step->variant == FRIT_VARIANT_TRANSPOSE;
  frit_axes_t axes = frit_step_axes(step, transposes ? "permutation" : "dimensions", rank),
              others = {0};
  frit_axes_append(&others, ((UINT64_C(1) << rank) - 1) & ~axes.mask);
  if (!transposes) axes = others;
  for (int i = 0; i < step->count; i++) {
    bool is_output = i >= step->count - step->op->result_count;
    bool is_listed = is_output != (step->variant == FRIT_VARIANT_BROADCAST);
    FRIT_EXPECT(step,
                space->operands[i].rank == (is_listed ? axes.count : rank) &&
                    (!transposes || axes.count == rank),
                "the rank of operand %d does not suit the list of axes", i);
    for (int axis = 0; is_listed && axis < axes.count; axis++)
      space->operands[i].axes[axis].loop = axes.items[axis];
  }
  frit_space_run(step, space, step->variant == FRIT_VARIANT_REDUCE ? NULL : copy);
}

void frit_import_softmax(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *x = step->operands[0].node;
  int last = x->shape.rank - 1, axis = frit_step_axis(step, "dimension", last + 1);
  frit_dtype_t dtype = x->dtype;
  x = frit_build_move_axis(graph, CONVERT(x, frit_build_sum_dtype(dtype)), axis, last);
  frit_node_t *most = frit_build_reduce(graph, FRIT_OP_MAX, x, 1);
  x = UNARY(EXP, SUB(x, REPEAT(most, x->shape)));
  x = DIV(x, REPEAT(frit_build_sum(graph, x, 1), x->shape));
  step->results[0].node = frit_build_move_axis(graph, CONVERT(x, dtype), last, axis);
}
