// Lets updates and loops overwrite a buffer whose old contents nothing needs, and removes the copy.
#include "plan/memory.h"

bool frit_stage_may_overwrite(const frit_plan_t *plan, const frit_stage_t *stage, int number,
                              const frit_buffer_t *buffer) {
  const frit_buffer_t *output = stage->outputs[number];
  if (stage->kind != FRIT_STAGE_MAP || frit_stage_is_stack(stage) ||
      frit_dtype_size(output->dtype) != frit_dtype_size(buffer->dtype))
    return false;
  frit_index_t written = frit_stage_address(plan, stage, number);
  FRIT_EACH_READ(read, stage) {
    if (read->buffer == buffer && frit_read_address(plan, read) != written) return false;
  }
  return true;
}

// A loop needs no second buffer for a carry whose next value can replace the current one as it is
// computed.
static void update_in_place(frit_planner_t *planner, const frit_carry_t *carry) {
  frit_buffer_t *current = carry->current, *next = carry->next;
  if (current->home != FRIT_HOME_CARRY || current->is_overwritten || next->owner ||
      !next->producer || next->producer->is_copy)
    return;
  int number = 0;
  while (next->producer->outputs[number] != next) number++;
  if (!frit_stage_may_overwrite(planner->plan, next->producer, number, current)) return;
  const frit_step_t *writer = frit_step_owner(next->producer->step);
  for (int i = 0; i < current->users.count; i++) {
    frit_step_t *user = current->users.items[i];
    if (user->origin != next->producer && frit_step_owner(user)->position >= writer->position)
      return;
  }
  next->owner = current;
}

// Lets the source and the result of a copy be one buffer, if their places allow it.
static bool unite(frit_buffer_t *source, frit_buffer_t *copy, const frit_block_t *block) {
  if (source->block != block) return false;
  if (source->home == FRIT_HOME_WORKSPACE && !source->is_claimed) {
    source->owner = copy;
    return true;
  }
  const frit_step_t *loop = block->owner;
  if (source->home != FRIT_HOME_CARRY || loop->carries.items[source->number].current != source)
    return false;
  frit_carry_t *carry = &loop->carries.items[source->number];
  if (copy != frit_buffer_owner(carry->next) && (copy->is_claimed || copy->block != block))
    return false;
  copy->owner = source;
  return true;
}

static void remove_copy(frit_planner_t *planner, frit_step_t *step) {
  frit_buffer_t *source = frit_stage_copied(planner->plan, step->origin);
  frit_buffer_t *copy = step->origin->outputs[0];
  if (source->block != step->block || source->is_exported || source->is_overwritten) return;
  for (int i = 0; i < source->users.count; i++) {
    frit_step_t *user = frit_step_owner(source->users.items[i]);
    if (user->position > step->position && !frit_order_postpone(planner, step, user, false)) return;
  }
  frit_buffer_t *owner = frit_buffer_owner(copy);
  step->copies_donated = source->home == FRIT_HOME_ARGUMENT && owner->home == FRIT_HOME_RESULT &&
                         planner->plan->function->arguments.items[source->number].is_donated;
  if (step->copies_donated)
    planner->plan->overwritten_arguments[owner->number] = source->number;
  else if (unite(frit_buffer_owner(source), owner, step->block))
    step->dispatch.stage_count = 0;
  else
    return;
  // The step stays even without stages, to keep the overwriting behind all other uses of the
  // source.
  source->is_overwritten = source->needs_memory = true;
  for (int i = 0; i < source->users.count; i++) {
    frit_step_t *user = frit_step_owner(source->users.items[i]);
    if (user != step) frit_order_fix(planner, user, step);
  }
}

void frit_remove_copies(frit_planner_t *planner, frit_block_t *block) {
  int count = block->steps.count;
  frit_step_t **steps = FRIT_COPY(planner->job, frit_step_t *, block->steps.items, count);
  for (int i = 0; i < count; i++)
    if (steps[i]->origin && steps[i]->origin->is_copy) remove_copy(planner, steps[i]);
  for (int i = 0; planner->optimizes && block->owner && i < block->owner->carries.count; i++)
    if (block->owner->carries.items[i].current->block == block)
      update_in_place(planner, &block->owner->carries.items[i]);
}
