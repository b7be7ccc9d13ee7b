// Gives every buffer its place: first those that are overwritten or in scratch, and then the rest,
// by their lifetimes.
#include "plan/memory.h"

// `spans` has a lifetime for each buffer, which counts for those that own memory.
static void extend(frit_lifetime_t *spans, frit_buffer_t *buffer, int first, int last) {
  frit_lifetime_t *span = &spans[frit_buffer_owner(buffer)->id];
  span->first = span->first ? FRIT_MIN(span->first, first) : first;
  span->last = FRIT_MAX(span->last, last);
}

// Numbers the steps from `time`, makes the loops' spare buffers and assigns scratch.
static int visit_block(frit_planner_t *planner, frit_block_t *block, int time) {
  for (int s = 0; s < block->steps.count; s++) {
    frit_step_t *step = block->steps.items[s];
    step->first = ++time;
    frit_assign_scratch(planner->plan, &step->dispatch);
    for (int i = 0; i < step->blocks.count; i++)
      time = visit_block(planner, step->blocks.items[i], time);
    step->last = time;
    for (int i = 0; i < step->carries.count; i++) {
      frit_carry_t *carry = &step->carries.items[i];
      if (carry->current->home != FRIT_HOME_CARRY ||
          frit_buffer_owner(carry->next) == carry->current)
        continue;
      carry->spare =
          frit_buffer_create(planner, block, carry->current->dtype, carry->current->shape);
      FRIT_PUSH(planner->job, step->outputs, carry->spare);
    }
  }
  return time;
}

static frit_lifetime_t *find_lifetimes(const frit_plan_t *plan) {
  frit_lifetime_t *spans = FRIT_NEW(plan->graph->job, frit_lifetime_t, plan->buffers.count);
  for (int b = 0; b < plan->blocks.count; b++) {
    const frit_block_t *block = plan->blocks.items[b];
    for (int s = 0; s < block->steps.count; s++) {
      const frit_step_t *step = block->steps.items[s];
      for (int i = 0; i < step->outputs.count; i++)
        extend(spans, step->outputs.items[i], step->first, step->last);
      for (int i = 0; i < step->carries.count; i++) {
        extend(spans, step->carries.items[i].tested, step->first, step->last);
        extend(spans, step->carries.items[i].current, step->first, step->last);
      }
    }
  }
  for (int b = 0; b < plan->buffers.count; b++) {
    frit_buffer_t *buffer = plan->buffers.items[b];
    for (int i = 0; i < buffer->users.count; i++) {
      const frit_step_t *user = frit_step_owner(buffer->users.items[i]);
      extend(spans, buffer, user->first, user->last);
    }
    const frit_step_t *around = buffer->block->owner;
    if (buffer->is_exported && around) extend(spans, buffer, around->last, around->last);
  }
  return spans;
}

void frit_assign_memory(frit_planner_t *planner) {
  frit_plan_t *plan = planner->plan;
  for (int i = 0; i < plan->blocks.count; i++) frit_remove_copies(planner, plan->blocks.items[i]);
  visit_block(planner, plan->call, visit_block(planner, plan->load, 0));
  frit_lifetime_t *spans = find_lifetimes(plan);
  frit_lifetimes_t globals = {0}, at_load = {0}, in_call = {0};
  for (int i = 0; i < plan->buffers.count; i++) {
    frit_buffer_t *buffer = plan->buffers.items[i];
    if (buffer->owner || buffer->home != FRIT_HOME_WORKSPACE) continue;
    frit_lifetime_t span =
        frit_buffer_lifetime(planner->graph, buffer, spans[i].first, spans[i].last);
    frit_lifetimes_t *arena = buffer->block == plan->load ? &at_load : &in_call;
    if (buffer->block == plan->load && buffer->is_exported) {
      buffer->home = FRIT_HOME_GLOBAL;
      buffer->needs_memory = true;
      span.last = INT32_MAX;
      arena = &globals;
    }
    FRIT_PUSH(planner->job, *arena, span);
  }
  plan->global_bytes = frit_pack_arena(planner->graph, globals);
  plan->load_workspace_bytes = frit_pack_arena(planner->graph, at_load);
  plan->workspace_bytes = frit_pack_arena(planner->graph, in_call);
}
