// Loops and branches.
#include <string.h>

#include "import/rules.h"

// For each value that a region returns, the argument that it is, or -1.
typedef struct {
  int count;
  int *arguments;
} passed_t;

static bool is_named(const frit_mlir_op_t *op, const char *name) {
  const char *dot = strchr(op->name, '.');
  return dot && !strcmp(dot + 1, name);
}

// The region that computes an op's results from its operands, or NULL.
static const frit_mlir_region_t *passing_region(const frit_step_t *step, const frit_mlir_op_t *op) {
  if (is_named(op, "while") && strcmp(op->name, "scf.while") != 0 && op->region_count == 2)
    return &op->regions[1];
  const frit_mlir_op_t *callee = is_named(op, "call") ? frit_step_callee(step, op) : NULL;
  return callee ? &callee->regions[0] : NULL;
}

// Looks at the syntax alone, through calls and inner loops, and at each region once.
static const passed_t *find_passed(frit_step_t *step, const frit_mlir_region_t *region, int depth) {
  frit_job_t *job = step->job;
  void **known = frit_table_place(job, &step->importer->passed, &region, sizeof(void *));
  if (*known) return *known;
  passed_t *passed = *known = FRIT_NEW(job, passed_t, 1);
  if (!region->op_count || depth > FRIT_IMPORT_MAX_DEPTH) return passed;
  frit_table_t origins = {0};  // by a value's number, the place in `arguments` of what it is
  for (int i = 0; i < region->argument_count; i++)
    *frit_table_place(job, &origins, &region->arguments[i]->number, sizeof(int)) =
        &region->arguments[i];
  for (int i = 0; i < region->op_count; i++) {
    const frit_mlir_op_t *op = region->ops[i];
    const frit_mlir_region_t *body = passing_region(step, op);
    const passed_t *inner = body ? find_passed(step, body, depth + 1) : NULL;
    for (int k = 0; inner && k < FRIT_MIN(inner->count, op->result_count); k++) {
      int from = inner->arguments[k];
      if (from < 0 || from >= op->operand_count || (op->region_count && from != k)) continue;
      void *origin = frit_table_find(&origins, &op->operands[from]->number, sizeof(int));
      *frit_table_place(job, &origins, &op->results[k]->number, sizeof(int)) = origin;
    }
  }
  const frit_mlir_op_t *last = region->ops[region->op_count - 1];
  *passed = (passed_t){last->operand_count, FRIT_NEW(job, int, last->operand_count)};
  for (int i = 0; i < passed->count; i++) {
    frit_mlir_value_t **origin = frit_table_find(&origins, &last->operands[i]->number, sizeof(int));
    passed->arguments[i] = origin ? (int)(origin - region->arguments) : -1;
  }
  return passed;
}

static frit_node_t *parameter_like(frit_importer_t *importer, const frit_node_t *node) {
  return frit_region_parameter(importer->graph, importer->region, node->dtype, node->shape);
}

frit_region_t *frit_build_enter(frit_importer_t *importer, frit_nodes_t like) {
  importer->region = frit_region_create(importer->graph, importer->region);
  for (int i = 0; i < like.count; i++) parameter_like(importer, like.items[i]);
  return importer->region;
}

void frit_build_leave(frit_importer_t *importer, frit_nodes_t results) {
  frit_region_finish(importer->graph, importer->region, results.count, results.items);
  importer->region = importer->region->parent;
}

static frit_node_t *scalar_operand(frit_step_t *step, frit_value_t value, frit_dtype_t dtype,
                                   const char *what) {
  FRIT_EXPECT(step, value.node && value.node->dtype == dtype && !value.node->shape.rank,
              "%s must be a tensor<%s>, not %s", what, frit_dtype_name(dtype),
              frit_mlir_type_text(step->job, value.type));
  return value.node;
}

// The loop's values, with `nodes` in place of those that it carries.
static frit_value_t *with_carries(frit_step_t *step, const frit_value_t *carries,
                                  frit_node_t *const *nodes) {
  frit_value_t *values = frit_values_rebuild(step->job, step->count, carries, nodes);
  for (int i = 0; i < step->count; i++)
    if (!carries[i].type) values[i] = step->operands[i];
  return values;
}

static frit_value_t *run_loop_region(frit_step_t *step, int region, const frit_value_t *carries,
                                     frit_node_t *const *values, int result_count) {
  return frit_step_run(step, &step->op->regions[region], step->count,
                       with_carries(step, carries, values), result_count);
}

// The values for the next turn.
static frit_nodes_t run_body(frit_step_t *step, const frit_value_t *carries, frit_nodes_t values) {
  frit_value_t *results = run_loop_region(step, 1, carries, values.items, step->count);
  frit_nodes_t next = {0};
  for (int i = 0; i < step->count; i++) {
    if (!carries[i].type) continue;
    results[i] = frit_step_declare(step, results[i], carries[i].type, "a loop's value");
    frit_values_flatten(step->job, 1, &results[i], &next);
  }
  for (int i = 0; i < next.count; i++) {
    frit_shape_t before = values.items[i]->shape, after = next.items[i]->shape;
    for (int axis = 0; axis < before.rank; axis++)
      frit_step_require_equal(step, before.dims[axis], after.dims[axis],
                              "a loop cannot change a shape, but a dimension goes from {0} to {1}; "
                              "pad the value to its largest size");
  }
  frit_step_conform_nodes(step, next, values);
  return next;
}

static bool is_scalar_constant(const frit_node_t *node) {
  return node->kind == FRIT_NODE_CONSTANT && !node->shape.rank && !node->elements &&
         !frit_dtype_is_float(node->dtype);
}

// The turns of a loop that counts up by one between constants, or -1.
static int64_t count_turns(const frit_region_t *condition, const frit_region_t *body,
                           frit_nodes_t initial) {
  const frit_node_t *test = condition->results[0];
  if (test->kind != FRIT_NODE_MAP || test->op != FRIT_OP_LT ||
      test->operands[0]->region != condition || test->operands[0]->kind != FRIT_NODE_PARAMETER ||
      !is_scalar_constant(test->operands[1]))
    return -1;
  int64_t counter = test->operands[0]->number;
  const frit_node_t *first = initial.items[counter], *next = body->results[counter];
  if (!is_scalar_constant(first) || next->kind != FRIT_NODE_MAP || next->op != FRIT_OP_ADD ||
      next->operands[0] != body->parameters.items[counter] ||
      !is_scalar_constant(next->operands[1]) || next->operands[1]->scalar != 1)
    return -1;
  uint64_t end = test->operands[1]->scalar;
  return first->scalar <= end && end <= INT8_MAX ? (int64_t)(end - first->scalar) : -1;
}

// A few turns of elementwise work on large tensors are better written out, so that they fuse. The
// loop's nodes are those from `first_id` on.
static bool is_worth_unrolling(frit_graph_t *graph, int first_id, int64_t turns) {
  enum { MAX_UNROLLED_MAPS = 320, MIN_ELEMENTS = 1024 };
  int maps = 0;
  bool is_large = false;
  for (int id = first_id; id < graph->nodes.count; id++) {
    const frit_node_t *node = graph->nodes.items[id];
    if (node->result_count || node->kind == FRIT_NODE_EFFECT) return false;
    if (node->kind != FRIT_NODE_MAP || !node->shape.rank) continue;
    maps += frit_op_info(node->op)->cost;
    is_large |=
        frit_index_estimate(frit_shape_elements(graph, node->shape), MIN_ELEMENTS) >= MIN_ELEMENTS;
  }
  return graph->simplifies && is_large && turns >= 0 && turns * maps <= MAX_UNROLLED_MAPS;
}

static void unroll(frit_step_t *step, const frit_value_t *carries, frit_nodes_t values,
                   int64_t turns) {
  for (int64_t turn = 0; turn < turns; turn++) values = run_body(step, carries, values);
  step->results = with_carries(step, carries, values.items);
}

frit_node_t *frit_build_turn(frit_graph_t *graph, frit_region_t *region) {
  if (!region->turn) region->turn = frit_region_parameter(graph, region, FRIT_I64, RANK_0);
  return region->turn;
}

// Adds a last carry, for the turns that one of a loop's regions has asked for.
static void carry_turns(frit_graph_t *graph, frit_region_t *body, frit_nodes_t *initial,
                        frit_nodes_t *next) {
  frit_node_t *turn = frit_build_turn(graph, body);
  FRIT_PUSH(graph->job, *initial, INTEGER(turn, 0));
  FRIT_PUSH(graph->job, *next, ADD(turn, INTEGER(turn, 1)));
}

frit_node_t **frit_build_loop(frit_importer_t *importer, frit_nodes_t initial, frit_nodes_t next,
                              frit_node_t *limit) {
  frit_graph_t *graph = importer->graph;
  frit_region_t *body = importer->region;
  if (body->parameters.count > initial.count) carry_turns(graph, body, &initial, &next);
  frit_build_leave(importer, next);
  frit_region_t *condition = frit_build_enter(importer, initial);
  frit_node_t *first = condition->parameters.items[0];
  frit_node_t *goes_on = limit ? LT(first, limit) : CONVERT(first, FRIT_I1);
  frit_build_leave(importer, (frit_nodes_t){&goes_on, 1});
  return frit_graph_while(graph, initial.count, initial.items, condition, body);
}

void frit_import_while(frit_step_t *step) {
  frit_importer_t *importer = step->importer;
  frit_import_identity(step);
  // A value that the body returns unchanged is no carry, and is left empty here.
  const passed_t *passed = find_passed(step, &step->op->regions[1], 0);
  frit_value_t *carries = FRIT_NEW(step->job, frit_value_t, step->count);
  for (int i = 0; i < step->count; i++)
    if (i >= passed->count || passed->arguments[i] != i) carries[i] = step->operands[i];
  frit_nodes_t initial = frit_values_nodes(step->job, step->count, carries);
  int first_id = step->graph->nodes.count;

  frit_region_t *condition = frit_build_enter(importer, initial);
  condition->repeats = true;
  frit_value_t test = *run_loop_region(step, 0, carries, condition->parameters.items, 1);
  if (step->variant == FRIT_VARIANT_ANY_RANK && test.node)
    test.node = frit_step_single(step, test.node);
  frit_node_t *goes_on = scalar_operand(step, test, FRIT_I1, "the condition");
  frit_build_leave(importer, (frit_nodes_t){&goes_on, 1});

  frit_region_t *body = frit_build_enter(importer, initial);
  body->repeats = true;
  frit_nodes_t next = run_body(step, carries, body->parameters);
  bool counts = condition->turn || body->turn;
  if (counts) {
    carry_turns(step->graph, body, &initial, &next);
    frit_build_turn(step->graph, condition);
    frit_region_finish(step->graph, condition, 1, &goes_on);
  }
  frit_build_leave(importer, next);
  int64_t turns = counts ? -1 : count_turns(condition, body, initial);
  if (is_worth_unrolling(step->graph, first_id, turns))
    unroll(step, carries, initial, turns);
  else if (initial.count || condition->effects.count || body->effects.count)
    step->results =
        with_carries(step, carries,
                     frit_graph_while(step->graph, initial.count, initial.items, condition, body));
}

void frit_repeat_carry(frit_step_t *step, frit_repeat_t *loop, frit_value_t *variable) {
  int first = loop->initial.count;
  FRIT_PUSH(step->job, loop->carries, (frit_carry_variable_t){variable, *variable});
  frit_values_flatten(step->job, 1, variable, &loop->initial);
  for (int i = first; i < loop->initial.count; i++)
    parameter_like(step->importer, loop->initial.items[i]);
  *variable = *frit_values_rebuild(step->job, 1, variable, loop->body->parameters.items + first);
}

frit_index_t frit_repeat_begin(frit_step_t *step, frit_repeat_t *loop, int count,
                               frit_value_t *variables) {
  frit_graph_t *graph = step->graph;
  if (!loop->from) loop->from = SPLAT(FRIT_I64, RANK_0, 0);
  if (!loop->to) loop->to = frit_graph_index(graph, loop->from->dtype, RANK_0, loop->count);
  FRIT_PUSH(step->job, loop->initial, loop->from);
  loop->body = frit_build_enter(step->importer, loop->initial);
  loop->body->repeats = true;
  frit_node_t *counter = loop->body->turn = loop->body->parameters.items[0];
  for (int i = 0; i < count; i++) frit_repeat_carry(step, loop, &variables[i]);
  return INDEX_WITHIN(frit_index_data(graph, counter), SIZE(1), loop->count);
}

void frit_repeat_end(frit_step_t *step, const frit_repeat_t *loop) {
  frit_graph_t *graph = step->graph;
  frit_node_t *counter = ADD(loop->body->turn, INTEGER(loop->from, 1));
  frit_nodes_t next = {0};
  FRIT_PUSH(step->job, next, loop->goes_on ? SELECT(loop->goes_on, counter, loop->to) : counter);
  for (int i = 0; i < loop->carries.count; i++)
    frit_values_flatten(step->job, 1, loop->carries.items[i].variable, &next);
  FRIT_ASSERT(step->job, next.count == loop->initial.count);
  frit_step_conform_nodes(step, next, loop->initial);
  frit_node_t **last = frit_build_loop(step->importer, loop->initial, next, loop->to);
  next.count = 1;  // which finds where each variable's nodes start
  for (int i = 0; i < loop->carries.count; i++) {
    const frit_carry_variable_t *carry = &loop->carries.items[i];
    *carry->variable = *frit_values_rebuild(step->job, 1, &carry->before, last + next.count);
    frit_values_flatten(step->job, 1, &carry->before, &next);
  }
}

// Each turn takes a slice of each input and the carries, and gives a slice of each output and the
// next carries.
void frit_import_scan(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int input_count = (int)frit_step_list(step, "operandSegmentSizes", 2)[0]->number;
  int count = step->op->result_count, output_count = count - (step->count - input_count);
  FRIT_EXPECT(step, input_count >= 0 && input_count <= step->count && output_count >= 0,
              "expected a result for each initial value");
  int axis = frit_step_axis(step, "dimension", FRIT_MLIR_MAX_RANK);
  frit_index_t length = input_count ? NULL : SIZE(frit_step_integer(step, "scan_dim_size"));
  for (int i = 0; i < input_count; i++) {
    frit_shape_t shape = step->operands[i].node->shape;
    frit_index_t size = shape.dims[frit_step_axis(step, "dimension", shape.rank)];
    if (!length) length = size;
    frit_step_require_equal(step, length, size, "inputs of lengths {0} and {1} must match");
  }
  frit_value_t *values = step->results;
  for (int i = 0; i < output_count; i++) {
    frit_shape_t shape = frit_step_shape(step, i);
    frit_step_require_equal(step, length, shape.dims[frit_step_axis(step, "dimension", shape.rank)],
                            "the inputs have length {0}, but an output has {1}");
    values[i] = frit_value_zeros(graph, frit_step_dtype(step, i), shape);
  }
  memcpy(values + output_count, step->operands + input_count,
         (size_t)(count - output_count) * sizeof *values);
  if (frit_index_equals(length, 0)) return;

  frit_repeat_t loop = {length};
  frit_index_t position = frit_repeat_begin(step, &loop, count, values);
  if (frit_step_integer_or(step, "is_reverse", 0)) position = INDEX_SUB(LAST(length), position);
  for (int i = 0; i < step->count; i++) {
    frit_value_t *value = &step->operands[i];
    *value = i < input_count ? frit_value_pick(graph, *value, axis, position)
                             : values[output_count + i - input_count];
  }
  frit_value_t *results =
      frit_step_run(step, &step->op->regions[0], step->count, step->operands, count);
  for (int i = 0; i < count; i++) {
    FRIT_EXPECT(step, results[i].node, "its body must return tensors");
    frit_step_same_elements(step, values[i], results[i]);
    values[i] =
        i < output_count ? frit_value_put(step, values[i], results[i], axis, position) : results[i];
  }
  frit_repeat_end(step, &loop);
}

typedef struct {
  frit_value_t *slot, outer;
} capture_t;
typedef struct {
  FRIT_LIST(capture_t) list;
  frit_table_t seen;
} captures_t;

// Values that the frame has defined before a branch is imported are the ones from outside it.
static void find_captures(frit_step_t *step, const frit_mlir_region_t *region,
                          captures_t *captures) {
  for (int i = 0; i < region->op_count; i++) {
    const frit_mlir_op_t *op = region->ops[i];
    for (int k = 0; k < op->region_count; k++) find_captures(step, &op->regions[k], captures);
    for (int k = 0; k < op->operand_count; k++) {
      frit_value_t *slot = &step->frame->values[op->operands[k]->number];
      if (!slot->type) continue;
      void **seen = frit_table_place(step->job, &captures->seen, &slot, sizeof(void *));
      if (!*seen) FRIT_PUSH(step->job, captures->list, (capture_t){slot, *slot});
      *seen = slot;
    }
  }
}

// Passes an outer value in as parameters, so that the work done on it stays in the branch.
static void capture(frit_step_t *step, frit_value_t *slot, frit_nodes_t *operands) {
  frit_nodes_t nodes = frit_values_nodes(step->job, 1, slot);
  for (int i = 0; i < nodes.count; i++) {
    frit_node_t *outer = nodes.items[i];
    if (!outer->region || outer->kind == FRIT_NODE_CONSTANT) continue;
    FRIT_PUSH(step->job, *operands, outer);
    nodes.items[i] = parameter_like(step->importer, outer);
    *frit_table_place(step->job, &step->importer->captured, &nodes.items[i]->id, sizeof(int)) =
        outer;
  }
  *slot = *frit_values_rebuild(step->job, 1, slot, nodes.items);
}

// Imports a branch, leaves its values as the step's results, and returns their nodes.
static frit_nodes_t run_branch(frit_step_t *step, const frit_mlir_region_t *branch) {
  int count = step->op->result_count;
  step->results = frit_step_run(step, branch, 0, NULL, count);
  for (int i = 0; i < count; i++)
    step->results[i] =
        frit_step_declare(step, step->results[i], step->op->results[i]->type, "a branch's result");
  return frit_values_nodes(step->job, count, step->results);
}

// A combiner holds only maps, so there every branch is computed.
static frit_node_t **select_branch(frit_step_t *step, const frit_mlir_region_t *regions,
                                   frit_node_t *selector) {
  frit_graph_t *graph = step->graph;
  frit_nodes_t chosen = run_branch(step, &regions[step->op->region_count - 1]);
  for (int branch = 0; branch < step->op->region_count - 1; branch++) {
    frit_nodes_t nodes = run_branch(step, &regions[branch]);
    frit_step_conform_nodes(step, nodes, chosen);
    frit_node_t *is_taken = EQ(selector, INTEGER(selector, branch));
    for (int i = 0; i < nodes.count; i++)
      chosen.items[i] =
          SELECT(REPEAT(is_taken, nodes.items[i]->shape), nodes.items[i], chosen.items[i]);
  }
  return chosen.items;
}

static frit_node_t **take_branch(frit_step_t *step, const frit_mlir_region_t *regions,
                                 frit_node_t *selector) {
  int count = step->op->region_count;
  frit_region_t **branches = FRIT_NEW(step->job, frit_region_t *, count);
  frit_nodes_t operands = {0}, first = {0};
  bool is_needed = false;
  for (int branch = 0; branch < count; branch++) {
    captures_t captures = {0};
    find_captures(step, &regions[branch], &captures);
    branches[branch] = frit_build_enter(step->importer, (frit_nodes_t){0});
    for (int i = 0; i < captures.list.count; i++)
      capture(step, captures.list.items[i].slot, &operands);
    frit_nodes_t nodes = run_branch(step, &regions[branch]);
    if (!branch) first = nodes;
    frit_step_conform_nodes(step, nodes, first);
    frit_build_leave(step->importer, nodes);
    is_needed |= nodes.count || branches[branch]->effects.count;
    for (int i = 0; i < captures.list.count; i++)
      *captures.list.items[i].slot = captures.list.items[i].outer;
  }
  return is_needed ? frit_graph_case(step->graph, selector, count, branches, operands.items) : NULL;
}

void frit_build_case(frit_step_t *step, const frit_mlir_region_t *regions, frit_node_t *selector) {
  frit_graph_t *graph = step->graph;
  uint64_t known = 0, last = (uint64_t)step->op->region_count - 1;
  if (selector->dtype == FRIT_I1) selector = CONVERT(NOT(selector), FRIT_I32);
  if (!last || frit_step_evaluate(step, selector, &known)) {
    run_branch(step, &regions[FRIT_MIN(known, last)]);
    return;
  }
  frit_node_t **nodes =
      (step->importer->is_scalar ? select_branch : take_branch)(step, regions, selector);
  step->results = frit_values_rebuild(step->job, step->op->result_count, step->results, nodes);
}

// The variant is the selector's type: i32 for `case` and i1 for `if`.
void frit_import_case(frit_step_t *step) {
  FRIT_EXPECT(step, step->op->region_count, "expected at least one branch");
  frit_build_case(step, step->op->regions,
                  scalar_operand(step, step->operands[0], step->variant, "the selector"));
}
