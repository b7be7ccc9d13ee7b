// Builds blocks, and the steps that are not dispatches: loops, branches and effects.
#include "plan/planner.h"

frit_block_t *frit_block_create(frit_planner_t *planner, frit_block_t *parent) {
  frit_block_t *block = FRIT_NEW(planner->job, frit_block_t, 1);
  *block = (frit_block_t){.parent = parent, .depth = parent ? parent->depth + 1 : 0};
  FRIT_PUSH(planner->job, planner->plan->blocks, block);
  return block;
}

frit_block_t *frit_block_of(frit_planner_t *planner, const frit_node_t *node) {
  if (node->region) return planner->region_blocks[node->region->id];
  return planner->optimizes ? planner->plan->load : planner->plan->call;
}

void frit_open_control_flow(frit_planner_t *planner, const frit_node_t *node) {
  bool is_loop = node->kind == FRIT_NODE_WHILE;
  frit_step_t *step = FRIT_NEW(planner->job, frit_step_t, 1);
  *step = (frit_step_t){.kind = is_loop ? FRIT_STEP_WHILE : FRIT_STEP_CASE,
                        .block = frit_block_of(planner, node)};
  bool is_resident = step->block->is_resident || frit_facts(planner, node)->is_resident;
  for (int r = 0; r < node->region_count; r++) {
    frit_block_t *block = frit_block_create(planner, step->block);
    block->owner = step;
    block->repeats = is_loop || step->block->repeats;
    block->is_resident = is_resident;
    planner->region_blocks[node->regions[r]->id] = block;
    FRIT_PUSH(planner->job, step->blocks, block);
  }
  for (int i = 0; is_loop && i < node->result_count; i++) {
    frit_buffer_t *buffers[2];
    bool is_value =
        frit_shape_is_tiny(node->results[i]->shape) &&
        (is_resident || !frit_facts(planner, node->regions[1]->parameters.items[i])->needs_device);
    for (int r = 0; r < 2; r++) {
      frit_node_t *parameter = node->regions[r]->parameters.items[i];
      buffers[r] = frit_buffer_create(planner, planner->region_blocks[node->regions[r]->id],
                                      parameter->dtype, parameter->shape);
      buffers[r]->is_claimed = true;
      buffers[r]->is_value = is_value;
      if (!is_value) buffers[r]->home = FRIT_HOME_CARRY;
      frit_facts(planner, parameter)->same = buffers[r]->leaf;
    }
    FRIT_PUSH(planner->job, step->carries,
              (frit_carry_t){.tested = buffers[0], .current = buffers[1]});
  }
}

// A buffer that an effect or control flow reads, before it or at the end of one of its blocks.
static frit_buffer_t *control_operand(frit_planner_t *planner, frit_step_t *step, frit_node_t *node,
                                      frit_block_t *block) {
  frit_buffer_t *buffer = frit_store_dense(planner, node, block, false);
  frit_buffer_use(planner, buffer, step);
  return buffer;
}

static void close_while(frit_planner_t *planner, const frit_node_t *node, frit_step_t *step) {
  frit_block_t *body = step->blocks.items[1];
  bool is_kernel = body->is_resident && !step->block->is_resident;
  step->selector =
      control_operand(planner, step, node->regions[0]->results[0], step->blocks.items[0]);
  for (int i = 0; i < node->result_count; i++) {
    frit_carry_t *carry = &step->carries.items[i];
    frit_node_t *next = node->regions[1]->results[i];
    if (carry->current->is_value) {
      carry->initial = control_operand(planner, step, node->operands[i], step->block);
      carry->next = control_operand(planner, step, next, body);
      carry->final = frit_buffer_create(planner, step->block, next->dtype, next->shape);
      carry->final->is_value = !body->is_resident;
      carry->final->needs_memory = is_kernel;
    } else {
      carry->initial = frit_store_mutable(planner, node->operands[i], step->block);
      frit_buffer_use(planner, carry->initial, step);
      carry->next = frit_store_dense(planner, next, body, true);
      frit_buffer_owner(carry->next)->home = FRIT_HOME_CARRY;
      frit_buffer_owner(carry->next)->number = carry->current->number = i;
      carry->final = frit_buffer_version(planner, carry->initial, node->results[i]->shape);
    }
    FRIT_PUSH(planner->job, step->outputs, carry->final);
  }
  if (!is_kernel) return;
  step->unfinished = frit_buffer_create(planner, step->block, FRIT_I1, (frit_shape_t){0});
  step->unfinished->needs_memory = true;
  FRIT_PUSH(planner->job, step->outputs, step->unfinished);
}

static void close_case(frit_planner_t *planner, const frit_node_t *node, frit_step_t *step) {
  step->selector = control_operand(planner, step, node->operands[0], step->block);
  for (int i = 0; i < node->result_count; i++) {
    const frit_node_t *result = node->results[i];
    frit_buffer_t *buffer = frit_buffer_create(planner, step->block, result->dtype, result->shape);
    FRIT_PUSH(planner->job, step->outputs, buffer);
    for (int r = 0; r < node->region_count; r++)
      frit_buffer_owner(
          frit_store_dense(planner, node->regions[r]->results[i], step->blocks.items[r], true))
          ->owner = buffer;
  }
}

// Appends a step to its block, behind the last effect there if it is or holds one.
static void add_step(frit_planner_t *planner, const frit_node_t *node, frit_step_t *step) {
  frit_block_t *block = step->block;
  for (int i = 0; i < node->result_count; i++)
    frit_facts(planner, node->results[i])->same = step->outputs.items[i]->leaf;
  step->position = block->steps.count;
  FRIT_PUSH(planner->job, block->steps, step);
  bool has_effect = step->kind == FRIT_STEP_EFFECT;
  for (int i = 0; i < step->blocks.count; i++) has_effect |= !!step->blocks.items[i]->last_effect;
  if (!has_effect) return;
  if (block->last_effect) frit_order_fix(planner, block->last_effect, step);
  block->last_effect = step;
}

void frit_close_control_flow(frit_planner_t *planner, const frit_node_t *node) {
  frit_step_t *step = planner->region_blocks[node->regions[0]->id]->owner;
  (node->kind == FRIT_NODE_WHILE ? close_while : close_case)(planner, node, step);
  add_step(planner, node, step);
}

void frit_plan_effect(frit_planner_t *planner, const frit_node_t *node) {
  frit_step_t *step = FRIT_NEW(planner->job, frit_step_t, 1);
  *step = (frit_step_t){.kind = FRIT_STEP_EFFECT,
                        .block = frit_block_of(planner, node),
                        .effect = (int)node->number,
                        .inputs = FRIT_NEW(planner->job, frit_buffer_t *, node->operand_count)};
  for (int i = 0; i < node->operand_count; i++)
    step->inputs[i] = control_operand(planner, step, node->operands[i], step->block);
  for (int i = 0; i < node->result_count; i++) {
    const frit_node_t *result = node->results[i];
    FRIT_PUSH(planner->job, step->outputs,
              frit_buffer_create(planner, step->block, result->dtype, result->shape));
  }
  add_step(planner, node, step);
}
