// Lowers the host program: sizes, control flow, launches, and the stages that are unrolled.
#include "lower/host.h"
#include "lower/stage.h"
#include "runtime/abi.h"

static void unroll(frit_host_t *host, const frit_stage_t *stage) {
  frit_value_t elements[FRIT_PLAN_TINY];
  bool scatters = stage->kind == FRIT_STAGE_SCATTER;
  frit_host_hold(host, stage, NULL, true);
  if (scatters && host->callee) frit_host_store_reads(host, stage);
  if (scatters) frit_host_begin_writing(host);
  for (int i = 0; i < frit_plan_size(stage->domain); i++) {
    frit_point_t point = frit_point_origin(&host->scope, stage);
    int64_t rest = i;
    for (int axis = stage->domain.rank - 1; axis >= 0; rest /= stage->domain.dims[axis--]->number)
      point.at[axis].offset = rest % stage->domain.dims[axis]->number;
    if (scatters)
      frit_scatter_point(&point);
    else
      elements[i] = frit_point_value(&point, stage->formulas[0]);
  }
  frit_host_hold(host, stage, NULL, false);
  if (scatters)
    frit_host_end_writing(host);
  else
    frit_host_define(host, stage->outputs[0], elements);
}

static void copy_donated(frit_host_t *host, const frit_step_t *step) {
  frit_loop_t *loop = host->scope.loop;
  int result = frit_buffer_owner(step->origin->outputs[0])->number;
  frit_value_t from = frit_loop_read(
      loop, FRIT_LOOP_I64,
      frit_host_slot(host, host->arguments, host->scope.plan->overwritten_arguments[result]), NULL,
      NULL);
  frit_value_t to =
      frit_loop_read(loop, FRIT_LOOP_I64, frit_host_slot(host, host->results, result), NULL, NULL);
  frit_loop_begin_if(loop, APPLY(NE, from, to));
  frit_host_launch(host, step);
  frit_loop_end_if(loop, 0, NULL);
  host->running.count = 0;
}

static void lower_block(frit_host_t *host, const frit_block_t *block);

// How many values a loop carries for a tensor: its elements, or the two places that it swaps.
static int carried_count(const frit_carry_t *carry) {
  return carry->spare                              ? 2
         : carry->current->home == FRIT_HOME_CARRY ? 0
                                                   : frit_element_count(carry->current);
}

static void enter_turn(frit_host_t *host, const frit_carry_t *carry, const frit_value_t *values) {
  if (carry->current->home != FRIT_HOME_CARRY) {
    frit_host_define(host, carry->tested, values);
    frit_host_define(host, carry->current, values);
    return;
  }
  frit_value_t place = carry->spare ? values[0] : frit_host_home(host, carry->initial);
  frit_host_carry(host, carry->tested, place);
  frit_host_carry(host, carry->current, place);
  if (carry->spare) frit_host_carry(host, frit_buffer_owner(carry->next), values[1]);
}

static void begin_carry(frit_host_t *host, const frit_carry_t *carry, frit_value_t resumes,
                        frit_value_t *values) {
  if (carry->spare) {
    values[0] = frit_host_home(host, carry->initial);
    values[1] = frit_host_home(host, carry->spare);
  }
  if (carry->current->home == FRIT_HOME_CARRY) return;
  if (resumes) {
    frit_loop_begin_if(host->scope.loop, resumes);
    frit_host_fetch(host, carry->final, values);
    frit_loop_else(host->scope.loop, carried_count(carry), values);
  }
  frit_host_fetch(host, carry->initial, values);
  if (resumes) frit_loop_end_if(host->scope.loop, carried_count(carry), values);
}

static void end_carry(frit_host_t *host, const frit_carry_t *carry, frit_value_t turns,
                      const frit_value_t *values) {
  frit_loop_t *loop = host->scope.loop;
  if (carry->current->home != FRIT_HOME_CARRY) frit_host_define(host, carry->final, values);
  if (!carry->spare) return;
  // After an odd number of turns the result is in the spare buffer.
  frit_value_t parity = APPLY(AND, turns, frit_loop_constant(loop, FRIT_I32, 1));
  frit_loop_begin_if(loop, frit_loop_convert(loop, parity, FRIT_I1));
  frit_host_copy_home(host, carry->final, values[0]);
  frit_loop_end_if(loop, 0, NULL);
}

// The scalars that a condition reads from a GPU are fetched once.
static void hold_bounds(frit_host_t *host, const frit_block_t *condition, bool holds) {
  for (int s = 0; s < condition->steps.count; s++) {
    const frit_stage_t *stage = condition->steps.items[s]->origin;
    if (stage && stage->is_unrolled) frit_host_hold(host, stage, condition, holds);
  }
}

frit_value_t frit_host_loop(frit_host_t *host, const frit_step_t *step, int64_t turns,
                            frit_value_t resumes) {
  frit_loop_t *loop = host->scope.loop;
  const frit_carry_t *carries = step->carries.items;
  int count = 1, *first = FRIT_NEW(host->scope.job, int, step->carries.count);
  for (int i = 0; i < step->carries.count; count += carried_count(&carries[i++])) first[i] = count;
  frit_value_t *values = FRIT_NEW(host->scope.job, frit_value_t, count), goes_on = NULL;
  frit_value_t most = frit_loop_constant(loop, FRIT_I32, (uint64_t)turns);
  values[0] = frit_loop_constant(loop, FRIT_I32, 0);  // the turns so far
  for (int i = 0; i < step->carries.count; i++)
    begin_carry(host, &carries[i], resumes, values + first[i]);
  hold_bounds(host, step->blocks.items[0], true);
  frit_loop_begin_while(loop, count, values);
  for (int i = 0; i < step->carries.count; i++) enter_turn(host, &carries[i], values + first[i]);
  lower_block(host, step->blocks.items[0]);
  frit_host_fetch(host, step->selector, &goes_on);
  if (turns) goes_on = frit_mask_and(loop, goes_on, APPLY(NE, values[0], most));
  frit_loop_test_while(loop, goes_on);
  lower_block(host, step->blocks.items[1]);
  values[0] = APPLY(ADD, values[0], frit_loop_constant(loop, FRIT_I32, 1));
  for (int i = 0; i < step->carries.count; i++) {
    if (carries[i].current->home != FRIT_HOME_CARRY)
      frit_host_fetch(host, carries[i].next, values + first[i]);
    if (!carries[i].spare) continue;
    frit_value_t current = values[first[i]];
    values[first[i]] = values[first[i] + 1];
    values[first[i] + 1] = current;
  }
  frit_loop_end_while(loop, values);
  hold_bounds(host, step->blocks.items[0], false);
  for (int i = 0; i < step->carries.count; i++)
    end_carry(host, &carries[i], values[0], values + first[i]);
  return APPLY(EQ, values[0], most);
}

static void lower_case(frit_host_t *host, const frit_step_t *step) {
  frit_loop_t *loop = host->scope.loop;
  frit_value_t selector = NULL;
  frit_host_fetch(host, step->selector, &selector);
  // As unsigned, a negative number is out of range too.
  selector = APPLY(MIN, frit_loop_bitcast(loop, selector, FRIT_U32),
                   frit_loop_constant(loop, FRIT_U32, (uint64_t)step->blocks.count - 1));
  for (int i = 0; i < step->blocks.count; i++) {
    frit_loop_begin_if(loop, APPLY(EQ, selector, frit_loop_constant(loop, FRIT_U32, (uint64_t)i)));
    lower_block(host, step->blocks.items[i]);
    frit_loop_end_if(loop, 0, NULL);
  }
}

static void lower_effect(frit_host_t *host, const frit_step_t *step) {
  frit_scope_t *scope = &host->scope;
  const frit_effect_t *effect = &scope->plan->function->effects.items[step->effect];
  FRIT_LIST(frit_value_t) arguments = {0};
  for (int i = 0; i < effect->port_count; i++) {
    int result = i - effect->input_count;
    FRIT_PUSH(scope->job, arguments,
              scope->pointer(scope, result < 0 ? step->inputs[i] : step->outputs.items[result]));
    frit_shape_t shape = effect->ports[i].shape;
    for (int axis = 0; axis < shape.rank; axis++)
      if (!frit_index_is_constant(shape.dims[axis]))
        FRIT_PUSH(scope->job, arguments, frit_scope_size(scope, shape.dims[axis]));
  }
  frit_loop_host_call(scope->loop, step->effect, arguments.count, arguments.items);
}

// Gives back a constant, unless calls or the steps of the load after `position` read it.
static void release_constant(frit_host_t *host, const frit_buffer_t *buffer, int position) {
  bool is_needed = !buffer->constant || buffer->is_exported || !buffer->users.count ||
                   host->holdings[buffer->id].is_released;
  for (int i = 0; !is_needed && i < buffer->users.count; i++)
    is_needed = frit_step_owner(buffer->users.items[i])->position > position;
  if (is_needed) return;
  host->holdings[buffer->id].is_released = true;
  frit_loop_release(host->scope.loop, buffer->number);
}

static void release_reads(frit_host_t *host, const frit_step_t *step) {
  for (int s = 0; s < step->dispatch.stage_count; s++)
    FRIT_EACH_READ(read, step->dispatch.stages[s])
      release_constant(host, read->buffer, step->position);
}

static void lower_block(frit_host_t *host, const frit_block_t *block) {
  const frit_block_t *outer = host->block;
  host->block = block;
  host->running.count = 0;
  for (int s = 0; s < block->steps.count; s++) {
    const frit_step_t *step = block->steps.items[s];
    if (step->kind == FRIT_STEP_WHILE && step->blocks.items[0]->is_resident && !host->callee)
      frit_host_launch_loop(host, step);
    else if (step->kind == FRIT_STEP_WHILE)
      frit_host_loop(host, step, 0, NULL);
    else if (step->kind == FRIT_STEP_CASE)
      lower_case(host, step);
    else if (step->kind == FRIT_STEP_EFFECT)
      lower_effect(host, step);
    else if (step->origin->is_unrolled)
      unroll(host, step->origin);
    else if (step->copies_donated)
      copy_donated(host, step);
    else if (step->dispatch.stage_count)
      frit_host_launch(host, step);
    if (step->kind != FRIT_STEP_DISPATCH) host->running.count = 0;
    if (block == host->scope.plan->load) release_reads(host, step);
  }
  host->block = outer;
}

static frit_loop_function_t *lower_entry(frit_host_t *host, const char *name,
                                         const frit_block_t *block) {
  const frit_plan_t *plan = host->scope.plan;
  frit_host_begin(host, name, block == plan->call);
  host->scratch_bytes = frit_index_constant(host->scope.graph, 0);
  for (int i = 0; block == plan->load && i < plan->constants.count; i++)
    release_constant(host, plan->constants.items[i], -1);  // if only removed steps read it
  lower_block(host, block);
  return frit_loop_end_function(host->scope.loop, frit_loop_i64(host->scope.loop, 0));
}

static void report_size(frit_host_t *host, int number, frit_index_t size) {
  frit_loop_store(host->scope.loop, frit_scope_size(&host->scope, size),
                  frit_host_slot(host, host->sizes, number), NULL, NULL);
}

static frit_loop_function_t *lower_measure(frit_host_t *host) {
  frit_loop_t *loop = host->scope.loop;
  const frit_graph_function_t *function = host->scope.plan->function;
  frit_host_begin(host, "measure", true);
  frit_value_t failed = I64(0);
  for (int i = function->requirements.count - 1; i >= 0;
       i--) {  // so that the first has the last word
    const frit_requirement_t *requirement = &function->requirements.items[i];
    frit_value_t fails = APPLY(LT, frit_scope_size(&host->scope, requirement->condition), I64(0));
    frit_loop_begin_if(loop, fails);
    for (int j = 0; j < requirement->shown_count; j++)
      report_size(host, FRIT_SIZE_SHOWN + j, requirement->shown[j]);
    frit_loop_end_if(loop, 0, NULL);
    failed = frit_loop_select(loop, fails, I64(i + 1), failed);
  }
  report_size(host, FRIT_SIZE_WORKSPACE, host->scope.plan->workspace_bytes);
  report_size(host, FRIT_SIZE_SCRATCH, host->scratch_bytes);
  int number = frit_first_dimension(function, function->arguments.count);
  for (int i = 0; i < function->results.count; i++)
    for (int axis = 0; axis < function->results.items[i].shape.rank; axis++)
      report_size(host, number++, function->results.items[i].shape.dims[axis]);
  return frit_loop_end_function(loop, failed);
}

static int64_t constant_size(frit_job_t *job, frit_index_t size) {
  if (!frit_index_is_constant(size))
    frit_fail(job, FRIT_UNSUPPORTED, "the constants need more memory than can be addressed");
  return size->number;
}

frit_lowered_t frit_lower(frit_loop_t *loop, const frit_plan_t *plan) {
  frit_graph_t *graph = plan->graph;
  frit_job_t *job = graph->job;
  frit_lowered_t lowered = {.overwritten_arguments = plan->overwritten_arguments,
                            .global_bytes = constant_size(job, plan->global_bytes),
                            .load_workspace_bytes = constant_size(job, plan->load_workspace_bytes)};
  frit_host_t host = frit_host_create(loop, plan, NULL);
  host.lowered = &lowered;
  for (int i = 0; i < plan->constants.count; i++) {
    const frit_node_t *node = plan->constants.items[i]->constant;
    int64_t count = constant_size(job, frit_shape_elements(graph, node->shape));
    FRIT_PUSH(job, lowered.constants,
              (frit_lowered_constant_t){node->elements, (int)node->number,
                                        count * (int64_t)frit_dtype_size(node->dtype)});
  }
  lowered.initialize = lower_entry(&host, "initialize", plan->load);
  lowered.load_scratch_bytes = constant_size(job, host.scratch_bytes);
  lowered.run = lower_entry(&host, "run", plan->call);
  lowered.measure = lower_measure(&host);
  frit_find_sources(plan, &lowered);
  frit_text_t workspace = {0};
  frit_index_print(job, &workspace, plan->workspace_bytes);
  lowered.workspace = workspace.bytes;
  return lowered;
}
