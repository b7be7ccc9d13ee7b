// The loops and branches of scf, and the blocks of cf.
#include <string.h>

#include "import/structured.h"

static frit_node_t *uniform(frit_step_t *step, frit_value_t value, bool is_condition) {
  FRIT_EXPECT(step,
              value.type->kind == FRIT_MLIR_SCALAR &&
                  (is_condition ? value.node->dtype == FRIT_I1
                                : frit_dtype_kind(value.node->dtype) < FRIT_KIND_FLOAT),
              "expected %s, not %s", is_condition ? "an i1" : "an integer",
              frit_mlir_type_text(step->job, value.type));
  FRIT_SUPPORT(step, !value.node->shape.rank,
               "control must not differ between the points of the op around it");
  return value.node;
}

// Gives values the types of the step's results. In a body, scalars are given all its points.
static void declare_results(frit_step_t *step, frit_value_t *values) {
  for (int i = 0; i < step->op->result_count; i++) {
    values[i] =
        frit_step_declare(step, values[i], step->op->results[i]->type, "a value that it passes on");
    if (values[i].type->kind == FRIT_MLIR_SCALAR)
      values[i] = frit_value_spread(step, values[i], step->importer->lanes);
  }
}

void frit_import_for(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  int count = step->op->result_count;
  FRIT_EXPECT(step, step->count == 3 + count,
              "expected bounds, a step, and a value for each result");
  frit_index_t bounds[3];
  for (int i = 0; i < 3; i++)
    bounds[i] = frit_index_data(graph, uniform(step, step->operands[i], false));
  FRIT_EXPECT(step, bounds[2]->high > 0, "the step must be positive");
  frit_index_t stride = INDEX_MAX(bounds[2], SIZE(1));
  frit_index_t turns = INDEX_DIV_UP(INDEX_SUB(bounds[1], bounds[0]), stride);
  frit_value_t *values = step->results = step->operands + 3;
  declare_results(step, values);
  frit_repeat_t loop = {turns};
  frit_index_t turn = frit_repeat_begin(step, &loop, count, values);
  values[-1].node = frit_graph_index(graph, values[-1].node->dtype, RANK_0,
                                     INDEX_ADD(bounds[0], INDEX_MUL(turn, stride)));
  memcpy(values, frit_step_run(step, step->op->regions, count + 1, values - 1, count),
         (size_t)count * sizeof *values);
  declare_results(step, values);
  frit_repeat_end(step, &loop);
}

// Before a region is imported again, so that a branch does not take its old values for outer ones.
static void forget(frit_frame_t *frame, const frit_mlir_region_t *region) {
  for (int i = 0; i < region->argument_count; i++)
    frame->values[region->arguments[i]->number].type = NULL;
  for (int i = 0; i < region->op_count; i++) {
    const frit_mlir_op_t *op = region->ops[i];
    for (int k = 0; k < op->result_count; k++) frame->values[op->results[k]->number].type = NULL;
    for (int k = 0; k < op->region_count; k++) forget(frame, &op->regions[k]);
  }
}

// The nodes of the condition and of the values that go with it, which become the step's results.
static frit_nodes_t run_test(frit_step_t *step, const frit_value_t *arguments) {
  frit_value_t *values =
      frit_step_run(step, step->op->regions, step->count, arguments, 1 + step->op->result_count);
  forget(step->frame, step->op->regions);
  uniform(step, *values, true);
  declare_results(step, step->results = values + 1);
  return frit_values_nodes(step->job, 1 + step->op->result_count, values);
}

// The first region runs once before the loop, and then at the end of each turn.
void frit_import_scf_while(frit_step_t *step) {
  int count = step->op->result_count;
  frit_nodes_t initial = run_test(step, step->operands);
  frit_region_t *body = frit_build_enter(step->importer, initial);
  body->repeats = true;
  frit_value_t *values =
      frit_values_rebuild(step->job, count, step->results, body->parameters.items + 1);
  frit_nodes_t next =
      run_test(step, frit_step_run(step, &step->op->regions[1], count, values, step->count));
  frit_step_conform_nodes(step, next, initial);
  frit_node_t **last = frit_build_loop(step->importer, initial, next, NULL);
  step->results = frit_values_rebuild(step->job, count, values, last + 1);
}

// The position of the first case that a value equals, or the number of cases.
static frit_node_t *find_case(frit_step_t *step, frit_node_t *value, const char *name, int count) {
  frit_graph_t *graph = step->graph;
  frit_index_t *cases = frit_step_list_or(step, name, count, 0);
  frit_node_t *position = SPLAT(FRIT_I32, value->shape, (uint64_t)count);
  for (int i = count - 1; i >= 0; i--)
    position = SELECT(EQ(value, INTEGER(value, cases[i]->number)), INTEGER(position, i), position);
  return position;
}

// scf.if, or if the variant is 1 scf.index_switch, whose first region is the default.
void frit_import_switch(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const frit_mlir_op_t *op = step->op;
  int last = op->region_count - 1;
  frit_node_t *selector = step->operands->node;
  FRIT_EXPECT(step,
              last >= 0 && step->operands->type->kind == FRIT_MLIR_SCALAR &&
                  selector->dtype == (step->variant ? FRIT_I64 : FRIT_I1),
              "expected %s, and regions", step->variant ? "an index" : "an i1");
  selector =
      step->variant ? find_case(step, selector, "cases", last) : CONVERT(NOT(selector), FRIT_I32);
  frit_mlir_region_t *regions = FRIT_NEW(step->job, frit_mlir_region_t, last + 1);
  for (int i = 0; i <= last; i++) regions[i] = op->regions[(i + step->variant) % (last + 1)];
  frit_node_t *is_reached = step->importer->is_reached;
  if (!is_reached) {
    frit_build_case(step, regions, selector);
    return;
  }
  // In a body every branch is computed, and each point takes its own.
  selector = frit_step_spread(step, selector, step->importer->lanes);
  for (int branch = last; branch >= 0; branch--) {
    frit_node_t *is_taken = EQ(selector, INTEGER(selector, branch));
    step->importer->is_reached = AND(is_reached, is_taken);
    frit_value_t *values = frit_step_run(step, &regions[branch], 0, NULL, op->result_count);
    declare_results(step, values);
    for (int i = 0; i < op->result_count; i++) {
      FRIT_SUPPORT(step, values[i].type->kind == FRIT_MLIR_SCALAR,
                   "in a body it may yield only scalars");
      step->results[i] = branch == last
                             ? values[i]
                             : frit_value_select(graph, is_taken, values[i], step->results[i]);
    }
  }
  step->importer->is_reached = is_reached;
}

// Blocks are the branches of a case in a loop. The loop carries the number of the next block, which
// is 0 at the end, a count of its turns, and a slot for each value that passes between blocks.
typedef struct {
  frit_step_t *step;
  frit_region_t *body;
  frit_nodes_t current;  // what each carry holds in the block that is being built
  frit_table_t slots;    // by a value's number
  FRIT_LIST(const frit_mlir_value_t *) slotted;
  FRIT_LIST(int) reached;  // blocks, each after one that branches to it
} flow_t;

typedef struct {
  int first;  // of its carries
  frit_value_t like;
} slot_t;

static const slot_t *find_slot(const flow_t *flow, const frit_mlir_value_t *name) {
  return frit_table_find(&flow->slots, &name->number, sizeof name->number);
}

// Puts a value in its slot where `is_taken`, which is NULL for always.
static void assign(flow_t *flow, const frit_mlir_value_t *name, frit_value_t value,
                   frit_node_t *is_taken) {
  frit_step_t *step = flow->step;
  frit_graph_t *graph = step->graph;
  value = frit_step_declare(step, value, name->type, "a value that a branch passes");
  frit_nodes_t nodes = frit_values_nodes(step->job, 1, &value);
  if (!find_slot(flow, name)) {
    slot_t slot = {flow->current.count, value};
    *frit_table_place(step->job, &flow->slots, &name->number, sizeof name->number) =
        FRIT_COPY(step->job, slot_t, &slot, 1);
    FRIT_PUSH(step->job, flow->slotted, name);
    for (int i = 0; i < nodes.count; i++) {
      frit_region_parameter(graph, flow->body, nodes.items[i]->dtype, nodes.items[i]->shape);
      FRIT_PUSH(step->job, flow->current, nodes.items[i]);
    }
    return;
  }
  frit_node_t **carry = flow->current.items + find_slot(flow, name)->first;
  for (int i = 0; i < nodes.count; i++, carry++) {
    frit_node_t *node = frit_step_conform(step, nodes.items[i], (*carry)->shape);
    *carry = is_taken ? SELECT(REPEAT(is_taken, node->shape), node, *carry) : node;
  }
}

static void follow_branch(flow_t *flow, frit_step_t *end) {
  frit_graph_t *graph = end->graph;
  const frit_mlir_op_t *op = flow->step->op;
  int count = frit_step_length(end, "successors"), next = strcmp(end->name, "cf.br") != 0;
  bool is_switch = !strcmp(end->name, "cf.switch");
  FRIT_EXPECT(end, end->count >= next && (is_switch ? count > 0 : count == 1 + next),
              "the successors do not suit the op");
  frit_node_t *choice = next ? uniform(end, *end->operands, !is_switch) : NULL;
  if (next)
    choice = is_switch ? find_case(end, choice, "case_values", count - 1)
                       : CONVERT(NOT(choice), FRIT_I32);
  frit_index_t *targets = frit_step_list(end, "successors", count);
  for (int i = 0; i < count; i++) {
    int target = (int)targets[i]->number, seen = 0;
    FRIT_EXPECT(end,
                targets[i]->number > 0 && targets[i]->number < op->region_count &&
                    next + op->regions[target].argument_count <= end->count,
                "a successor lacks its block or arguments");
    frit_node_t *is_taken =
        choice ? EQ(choice, INTEGER(choice, (i + count - is_switch) % count)) : NULL;
    for (int k = 0; k < op->regions[target].argument_count; k++)
      assign(flow, op->regions[target].arguments[k], end->operands[next++], is_taken);
    frit_node_t **number = flow->current.items;
    *number = i ? SELECT(is_taken, INTEGER(*number, target), *number) : INTEGER(*number, target);
    while (seen < flow->reached.count && flow->reached.items[seen] != target) seen++;
    if (seen == flow->reached.count) FRIT_PUSH(end->job, flow->reached, target);
  }
  FRIT_EXPECT(end, next == end->count, "it passes more values than its successors take");
}

// Notes the values that a block uses, with the block, or with the op if several do.
static void find_uses(frit_step_t *step, const frit_mlir_region_t *region, const void *block,
                      frit_table_t *users) {
  for (int i = 0; i < region->op_count; i++) {
    const frit_mlir_op_t *op = region->ops[i];
    for (int k = 0; k < op->region_count; k++) find_uses(step, &op->regions[k], block, users);
    for (int k = 0; k < op->operand_count; k++) {
      void **user = frit_table_place(step->job, users, &op->operands[k]->number, sizeof(int));
      *user = (void *)(*user && *user != block ? step->op : block);
    }
  }
}

static void run_block(flow_t *flow, const frit_mlir_region_t *block, const frit_table_t *users) {
  frit_step_t *step = flow->step;
  frit_graph_t *graph = step->graph;
  frit_value_t *values = step->frame->values,
               *arguments = FRIT_NEW(step->job, frit_value_t, block->argument_count);
  for (int i = 0; i < flow->slotted.count; i++) {
    const slot_t *slot = find_slot(flow, flow->slotted.items[i]);
    values[flow->slotted.items[i]->number] =
        *frit_values_rebuild(step->job, 1, &slot->like, flow->current.items + slot->first);
  }
  for (int i = 0; i < block->argument_count; i++)
    arguments[i] = values[block->arguments[i]->number];
  frit_step_t end = frit_step_run_block(step, block, arguments);
  for (int i = 0; i < block->op_count - 1; i++) {
    for (int k = 0; k < block->ops[i]->result_count; k++) {
      const frit_mlir_value_t *name = block->ops[i]->results[k];
      const void *user = frit_table_find(users, &name->number, sizeof name->number);
      frit_value_t value = values[name->number];
      bool is_outer = block == step->op->regions ||
                      (value.node && !value.imaginary &&
                       (!value.node->region || value.node->region->depth < flow->body->depth));
      if (user && user != block && !is_outer) assign(flow, name, value, NULL);
    }
  }
  if (frit_step_attribute(&end, "successors")) {
    follow_branch(flow, &end);
    return;
  }
  FRIT_EXPECT(&end, end.count == step->op->result_count, "expected %d values",
              step->op->result_count);
  for (int i = 0; i < end.count; i++) assign(flow, step->op->results[i], end.operands[i], NULL);
  flow->current.items[0] = INTEGER(flow->current.items[0], 0);
}

void frit_import_blocks(frit_step_t *step) {
  enum { MAX_BLOCKS = 256 };
  frit_graph_t *graph = step->graph;
  frit_importer_t *importer = step->importer;
  frit_job_t *job = step->job;
  int count = step->op->region_count;
  FRIT_SUPPORT(
      step,
      count && count <= MAX_BLOCKS && !step->op->regions->argument_count && !importer->is_scalar,
      "a region may have at most %d blocks, and the body of an op on elements only one",
      MAX_BLOCKS);
  frit_table_t users = {0};
  for (int i = 0; i < count; i++)
    find_uses(step, &step->op->regions[i], &step->op->regions[i], &users);
  flow_t flow = {step};
  FRIT_PUSH(job, flow.current, SPLAT(FRIT_I32, RANK_0, 0));
  FRIT_PUSH(job, flow.current, SPLAT(FRIT_I64, RANK_0, 0));
  frit_region_t *body = flow.body = frit_build_enter(importer, flow.current);
  body->repeats = true;
  body->turn = body->parameters.items[1];
  importer->region = body->parent;  // where the first block runs
  run_block(&flow, step->op->regions, &users);
  frit_nodes_t initial = flow.current, operands = {0}, *ends = FRIT_NEW(job, frit_nodes_t, count);
  frit_region_t **branches = FRIT_NEW(job, frit_region_t *, count);
  for (int i = 0; i < flow.reached.count; i++) {
    int block = flow.reached.items[i];
    importer->region = body;
    branches[block] = frit_build_enter(importer, body->parameters);
    int known = body->parameters.count;
    flow.current = (frit_nodes_t){
        FRIT_COPY(job, frit_node_t *, branches[block]->parameters.items, known), known, known};
    run_block(&flow, &step->op->regions[block], &users);
    ends[block] = flow.current;
  }
  importer->region = body;
  // A block leaves alone the slots that were made after it.
  frit_node_t **carries = body->parameters.items;
  for (int block = 0; block < count; block++) {
    if (!branches[block]) branches[block] = frit_region_create(graph, body);
    for (int i = 0; i < branches[block]->parameters.count; i++)
      FRIT_PUSH(job, operands, carries[i]);
    for (int i = ends[block].count; i < body->parameters.count; i++)
      FRIT_PUSH(job, ends[block], carries[i]);
    frit_region_finish(graph, branches[block], ends[block].count, ends[block].items);
  }
  for (int i = initial.count; i < body->parameters.count; i++)
    FRIT_PUSH(job, initial, INTEGER(carries[i], 0));
  frit_nodes_t next = {frit_graph_case(graph, carries[0], count, branches, operands.items),
                       initial.count};
  next.items[1] = ADD(body->turn, INTEGER(body->turn, 1));
  frit_node_t **final = frit_build_loop(importer, initial, next, NULL);
  for (int i = 0; i < step->op->result_count; i++) {
    const slot_t *slot = find_slot(&flow, step->op->results[i]);
    FRIT_EXPECT(step, slot, "no block that returns can be reached");
    step->results[i] = *frit_values_rebuild(job, 1, &slot->like, final + slot->first);
  }
}
