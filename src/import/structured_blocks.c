// The blocks of cf, which become the branches of a case in a loop.
//
// The loop carries the number of the next block, which is 0 at the end, a count of its turns, and a
// slot for each value that passes between blocks.
#include <string.h>

#include "import/structured.h"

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
  frit_node_t *choice = next ? frit_step_uniform(end, *end->operands, !is_switch) : NULL;
  if (next)
    choice = is_switch ? frit_step_find_case(end, choice, "case_values", count - 1)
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
