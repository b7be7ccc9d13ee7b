// Walks regions, and takes each op through its rule: the checks that all ops share, the op's own
// importer, and the comparison of what that built with the declared result types.
#include <stdio.h>
#include <string.h>

#include "import/traits.h"

frit_location_t frit_step_place(const frit_step_t *step) {
  frit_location_t place = step->op->location;
  if (!place.origin && step->frame) place.origin = step->frame->origin;
  return place;
}

const char *frit_step_place_text(const frit_step_t *step) {
  frit_location_t place = frit_step_place(step);
  return place.line ? frit_format(step->job, "line %u", place.line) : place.origin;
}

void frit_step_fail(const frit_step_t *step, frit_code_t code, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  step->job->place = frit_step_place(step);
  frit_fail(step->job, code, "%s: %s", step->name, message);
}

const frit_mlir_type_t *frit_step_type(const frit_step_t *step, int result) {
  const frit_mlir_type_t *type = step->op->results[result]->type;
  FRIT_EXPECT(step, type->kind <= FRIT_MLIR_SCALAR, "result %d must be a tensor, not %s", result,
              frit_mlir_type_text(step->job, type));
  return type;
}

frit_dtype_t frit_step_dtype(const frit_step_t *step, int result) {
  const frit_mlir_type_t *type = frit_step_type(step, result);
  return type->quantization ? type->quantization->expressed : type->dtype;
}

frit_shape_t frit_step_shape(const frit_step_t *step, int result) {
  const frit_mlir_type_t *type = frit_step_type(step, result);
  FRIT_EXPECT(step, frit_mlir_is_static(type), "the result's shape must be static");
  return frit_import_shape(step->graph, type, NULL);
}

const frit_rule_t *frit_step_rule(const frit_step_t *step, const char *name) {
  return frit_table_find(&step->importer->rules, name, strlen(name));
}

const frit_mlir_op_t *frit_step_function(const frit_step_t *step, const char *name) {
  const frit_mlir_op_t *function = frit_table_find(&step->importer->functions, name, strlen(name));
  FRIT_EXPECT(step, function, "there is no function @%s", name);
  return function;
}

const frit_mlir_op_t *frit_step_callee(const frit_step_t *step, const frit_mlir_op_t *op) {
  const frit_mlir_attribute_t *name = frit_mlir_find(&op->attributes, "callee");
  if (!name) name = frit_mlir_find(&op->attributes, "decomposition");
  if (!name || name->kind != FRIT_MLIR_STRING) return NULL;
  return frit_table_find(&step->importer->functions, name->text, strlen(name->text));
}

static frit_value_t stand_in(frit_step_t *step, const frit_mlir_type_t *type) {
  frit_graph_t *graph = step->graph;
  frit_value_t value = {.type = type};
  if (type->kind == FRIT_MLIR_TUPLE) {
    value.members = FRIT_NEW(step->job, frit_value_t, type->member_count);
    for (int i = 0; i < type->member_count; i++)
      value.members[i] = stand_in(step, type->members[i]);
  }
  if (type->kind > FRIT_MLIR_SCALAR) return value;
  frit_index_t dims[FRIT_MLIR_MAX_RANK];
  frit_index_t unknown = step->importer->facts.count ? frit_index_symbol(graph, 0, 0) : SIZE(1);
  for (int axis = 0; axis < type->rank; axis++) dims[axis] = unknown;
  value.node = SPLAT(frit_mlir_part_dtype(type->dtype), frit_import_shape(graph, type, dims), 0);
  if (!step->importer->is_scalar) value.node = frit_graph_barrier(graph, value.node);
  if (value.node->dtype != type->dtype) value.imaginary = value.node;
  return value;
}

void frit_step_refuse(frit_step_t *step, const char *what) {
  frit_importer_t *importer = step->importer;
  void **seen = frit_table_place(step->job, &importer->refused, what, strlen(what));
  if (!*seen && !importer->refusals.length) {
    importer->first_refusal = frit_step_place(step);
    frit_text_print(step->job, &importer->refusals, "unsupported %s", what);
  } else if (!*seen) {
    const char *place = frit_step_place_text(step);
    frit_text_print(step->job, &importer->refusals, "; also %s", what);
    if (place) frit_text_print(step->job, &importer->refusals, " (%s)", place);
  }
  *seen = importer;
  for (int i = 0; i < step->op->result_count; i++)
    step->results[i] = stand_in(step, step->op->results[i]->type);
}

static void check_count(const frit_step_t *step, const frit_rule_t *rule, const char *noun,
                        int expected, int actual) {
  if (expected == SOME) return;
  if (expected != MANY)
    FRIT_EXPECT(step, actual == expected, "expected %d %s%s, but there %s %d", expected, noun,
                expected == 1 ? "" : "s", actual == 1 ? "is" : "are", actual);
  else if (!(rule->traits & ANY))
    FRIT_EXPECT(step, actual > 0, "expected at least one %s", noun);
}

static void check_attributes(const frit_step_t *step, const frit_rule_t *rule) {
  const frit_mlir_attribute_t *attributes = &step->op->attributes;
  for (int i = 0; i < attributes->count; i++) {
    const char *name = attributes->items[i].name;
    bool is_foreign = strchr(name, '.') || name[0] == '_';
    FRIT_EXPECT(step, is_foreign || frit_mlir_is_among(name, rule->attributes),
                "unknown attribute %s", name);
  }
}

// If one scalar operand differs between the points of a body, all are given its shape.
static void spread_scalars(frit_step_t *step, unsigned traits) {
  bool varies = false;
  for (int i = 0; i < step->count; i++)
    varies |=
        step->op->operands[i]->type->kind == FRIT_MLIR_SCALAR && step->operands[i].node->shape.rank;
  FRIT_SUPPORT(step, !varies || traits & LANES,
               "its operands must not differ between the points of the op around it");
  for (int i = 0; varies && i < step->count; i++)
    if (step->op->operands[i]->type->kind == FRIT_MLIR_SCALAR)
      step->operands[i] = frit_value_spread(step, step->operands[i], step->importer->lanes);
}

bool frit_rule_takes(const frit_rule_t *rule, frit_dtype_t dtype) {
  return !(rule->traits & (BOOL | NUMBER)) || rule->traits >> frit_dtype_kind(dtype) & 1;
}

static void prepare_operands(frit_step_t *step, unsigned traits) {
  if (traits & ANY) return;
  for (int i = 0; i < step->count; i++) {
    frit_value_t *value = &step->operands[i];
    FRIT_EXPECT(step, value->node, "operand %d must be a tensor, not %s", i,
                frit_mlir_type_text(step->job, value->type));
    if (!(traits & STORED)) *value = frit_build_dequantize(step, *value);
  }
  if (!step->count) return;
  if (step->importer->lanes.rank) spread_scalars(step, traits);
  frit_dtype_t dtype = frit_value_dtype(step->operands[0]);
  FRIT_EXPECT(step, frit_rule_takes(step->rule, dtype), "is not defined for elements of type %s",
              frit_dtype_name(dtype));
  if (traits & BROADCAST) frit_step_broadcast(step, step->count);
  for (int i = 1; traits & ALIKE && i < step->count; i++) {
    frit_step_same_dtype(step, dtype, frit_value_dtype(step->operands[i]));
    step->operands[i] =
        frit_step_conform_value(step, step->operands[i], step->operands[0].node->shape);
  }
}

static void import_imaginary_parts(frit_step_t *step, const frit_rule_t *rule) {
  const frit_value_t *complex = NULL;
  for (int i = 0; i < step->count; i++)
    if (step->operands[i].imaginary) complex = &step->operands[i];
  if (!complex) return;
  frit_step_t part = *step;
  frit_value_t result = {0};
  part.results = &result;
  part.operands = FRIT_COPY(step->job, frit_value_t, step->operands, step->count);
  for (int i = 0; i < step->count; i++) {
    frit_value_t *value = &part.operands[i];
    if (frit_dtype_is_float(value->node->dtype)) frit_step_same_elements(step, *complex, *value);
    if (value->imaginary) value->node = value->imaginary;
  }
  rule->import(&part);
  step->results[0].imaginary = result.node;
}

void frit_step_apply(frit_step_t *step, const frit_rule_t *rule) {
  check_count(step, rule, "operand", rule->operand_count, step->count);
  check_count(step, rule, "result", rule->result_count, step->op->result_count);
  step->rule = rule;
  step->variant = rule->variant;
  prepare_operands(step, rule->traits);
  rule->import(step);
  if (rule->traits & PARTWISE) import_imaginary_parts(step, rule);
  if (rule->traits & (STORED | ANY)) return;
  for (int i = 0; i < step->op->result_count; i++)
    step->results[i] = frit_build_quantize(step, step->results[i], step->op->results[i]->type);
}

// MHLO's ops are StableHLO's and CHLO's under another name.
static const frit_rule_t *find_rule(const frit_step_t *step, const char *name) {
  const frit_rule_t *rule = frit_step_rule(step, name);
  if (rule || strncmp(name, "mhlo.", 5) != 0) return rule;
  rule = frit_step_rule(step, frit_format(step->job, "stablehlo.%s", name + 5));
  return rule ? rule : frit_step_rule(step, frit_format(step->job, "chlo.%s", name + 5));
}

static frit_value_t *operand_values(frit_job_t *job, const frit_frame_t *frame,
                                    const frit_mlir_op_t *op) {
  frit_value_t *values = FRIT_NEW(job, frit_value_t, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) {
    values[i] = frame->values[op->operands[i]->number];
    if (!values[i].type)
      frit_fail(job, FRIT_INVALID, "%s: operand %d is not defined on the way here", op->name, i);
  }
  return values;
}

static frit_step_t step_of(const frit_step_t *outer, const frit_mlir_op_t *op) {
  frit_step_t step = *outer;
  step.op = op;
  step.job->place = frit_step_place(&step);
  step.name = op->name;
  step.attributes = &op->attributes;
  step.count = op->operand_count;
  step.operands = operand_values(step.job, step.frame, op);
  step.results = FRIT_NEW(step.job, frit_value_t, op->result_count);
  return step;
}

static void check_growth(const frit_step_t *step, int op_count) {
  FRIT_SUPPORT(step, op_count <= FRIT_MLIR_MAX_OPS,
               "with its calls inlined, the function has more ops than the limit of %d",
               FRIT_MLIR_MAX_OPS);
}

// Looks at each region once, so that too much growth is refused before any of it is built.
static int count_inlined(frit_step_t *step, frit_table_t *counts, const frit_mlir_region_t *region,
                         int depth) {
  void **known = frit_table_place(step->job, counts, &region, sizeof(void *));
  if (*known) return *(int *)*known;
  int *count = *known = FRIT_NEW(step->job, int, 1);
  int sum = region->op_count;
  for (int i = 0; i < region->op_count && depth < FRIT_IMPORT_MAX_DEPTH; i++) {
    const frit_mlir_op_t *op = region->ops[i], *callee = frit_step_callee(step, op);
    if (callee) op = callee;
    for (int k = 0; k < op->region_count; k++)
      check_growth(step, sum += count_inlined(step, counts, &op->regions[k], depth + 1));
  }
  return *count = sum;
}

static void import_op(const frit_step_t *outer, const frit_mlir_op_t *op) {
  frit_step_t step = step_of(outer, op);
  check_growth(&step, ++step.importer->step_count);  // unrolling imports some ops again
  const frit_rule_t *rule = find_rule(&step, op->name);
  if (rule) {
    check_attributes(&step, rule);
    check_count(&step, rule, "region", rule->region_count, op->region_count);
    frit_step_apply(&step, rule);
  } else {
    frit_step_refuse(&step, frit_format(step.job, "op %s", op->name));
  }
  for (int i = 0; i < op->result_count; i++)
    step.frame->values[op->results[i]->number] =
        frit_step_declare(&step, step.results[i], op->results[i]->type, "the result");
}

// Imports all but the terminator, and returns the step of that.
static frit_step_t run_region(frit_step_t *step, frit_frame_t *frame,
                              const frit_mlir_region_t *region, int count,
                              const frit_value_t *arguments) {
  FRIT_SUPPORT(step, ++step->importer->depth <= FRIT_IMPORT_MAX_DEPTH,
               "the nesting of calls and regions is deeper than the limit of %d",
               FRIT_IMPORT_MAX_DEPTH);
  FRIT_EXPECT(step, region->argument_count == count, "its body takes %d arguments, but is given %d",
              region->argument_count, count);
  for (int i = 0; i < count; i++)
    frame->values[region->arguments[i]->number] =
        frit_step_declare(step, arguments[i], region->arguments[i]->type, "an argument");
  const frit_mlir_op_t *last = region->op_count ? region->ops[region->op_count - 1] : NULL;
  const char *ending = last ? strrchr(last->name, '.') : NULL;
  FRIT_EXPECT(step,
              ending && (frit_mlir_is_among(ending, ".return .yield .condition") ||
                         (frit_mlir_is_among(last->name, "cf.br cf.cond_br cf.switch") &&
                          !strcmp(step->name, "cf.blocks"))),
              "its body does not end with a return");
  frit_step_t inner = *step;
  inner.frame = frame;
  for (int i = 0; i < region->op_count - 1; i++) import_op(&inner, region->ops[i]);
  step->importer->depth--;
  return step_of(&inner, last);
}

frit_step_t frit_step_run_block(frit_step_t *step, const frit_mlir_region_t *block,
                                const frit_value_t *arguments) {
  return run_region(step, step->frame, block, block->argument_count, arguments);
}

frit_value_t *frit_step_run(frit_step_t *step, const frit_mlir_region_t *region, int count,
                            const frit_value_t *arguments, int result_count) {
  frit_step_t end = run_region(step, step->frame, region, count, arguments);
  FRIT_EXPECT(step, end.count == result_count, "its body must return %d values, not %d",
              result_count, end.count);
  step->job->place = frit_step_place(step);
  return end.operands;
}

frit_value_t *frit_step_call(frit_step_t *step, const frit_mlir_op_t *function, int count,
                             const frit_value_t *arguments, int result_count) {
  if (!step->frame) count_inlined(step, &(frit_table_t){0}, function->regions, 0);
  for (const frit_frame_t *frame = step->frame; frame; frame = frame->caller)
    FRIT_SUPPORT(step, frame->function != function, "the function @%s is recursive",
                 frit_mlir_find(&function->attributes, "sym_name")->text);
  const frit_mlir_type_t *type = frit_mlir_function_type(step->job, function);
  int declared = type->member_count - type->input_count;
  FRIT_EXPECT(step, declared == result_count, "expected %d results, but the function has %d",
              result_count, declared);
  frit_frame_t frame = {function, step->frame,
                        FRIT_NEW(step->job, frit_value_t, function->value_count),
                        frit_step_place(step).origin};
  frit_step_t end = run_region(step, &frame, &function->regions[0], count, arguments);
  step->job->place = frit_step_place(step);
  return end.operands;
}
