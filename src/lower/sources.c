// Finds the dispatches whose results each dispatch reads, for drawing them as a graph.
#include "lower/host.h"

typedef FRIT_LIST(frit_buffer_t *) buffers_t;

// By buffer.
typedef struct origin {
  int dispatch;       // that writes it, plus 1
  buffers_t follows;  // those whose contents reach it through the host
  int mark;
} origin_t;

typedef struct tracer {
  frit_job_t *job;
  origin_t *origins;
  int *marks;  // by dispatch
} tracer_t;

static void follow(tracer_t *tracer, const frit_buffer_t *buffer, frit_buffer_t *earlier) {
  FRIT_PUSH(tracer->job, tracer->origins[buffer->id].follows, earlier);
}

static void add_reads(tracer_t *tracer, const frit_step_t *step, buffers_t *reads) {
  for (int s = 0; s < FRIT_MAX(step->dispatch.stage_count, !!step->origin); s++) {
    const frit_stage_t *stage =
        step->dispatch.stage_count ? step->dispatch.stages[s] : step->origin;
    FRIT_EACH_READ(read, stage) FRIT_PUSH(tracer->job, *reads, read->buffer);
    for (int i = 0; stage->kind == FRIT_STAGE_SCATTER && i < stage->count; i++)
      FRIT_PUSH(tracer->job, *reads, stage->updated[i]);
  }
}

static void link_step(tracer_t *tracer, const frit_plan_t *plan, const frit_step_t *step) {
  buffers_t reads = {0};
  add_reads(tracer, step, &reads);
  for (int i = 0; step->inputs && i < plan->function->effects.items[step->effect].input_count; i++)
    FRIT_PUSH(tracer->job, reads, step->inputs[i]);
  for (int i = 0; i < step->outputs.count; i++)
    tracer->origins[step->outputs.items[i]->id].follows = reads;
  for (int i = 0; i < step->carries.count; i++) {
    const frit_carry_t *carry = &step->carries.items[i];
    follow(tracer, carry->current, carry->initial);
    follow(tracer, carry->current, carry->next);
    follow(tracer, carry->tested, carry->current);
    follow(tracer, carry->final, carry->current);
  }
}

static void trace(tracer_t *tracer, frit_lowered_dispatch_t *reader, int mark) {
  buffers_t work = {0};
  for (int i = 0; i < reader->step->outputs.count; i++) {
    buffers_t follows = tracer->origins[reader->step->outputs.items[i]->id].follows;
    for (int j = 0; j < follows.count && (!i || !reader->step->origin); j++)
      FRIT_PUSH(tracer->job, work, follows.items[j]);
  }
  // The host's own chains of scalars may be as long as the program.
  enum { MAX_VISITS = 1024 };
  for (int visits = 0; work.count && visits < MAX_VISITS; visits++) {
    origin_t *origin = &tracer->origins[work.items[--work.count]->id];
    if (origin->mark == mark) continue;
    origin->mark = mark;
    for (int i = 0; !origin->dispatch && i < origin->follows.count; i++)
      FRIT_PUSH(tracer->job, work, origin->follows.items[i]);
    if (!origin->dispatch || origin->dispatch == mark || tracer->marks[origin->dispatch] == mark)
      continue;
    tracer->marks[origin->dispatch] = mark;
    FRIT_PUSH(tracer->job, reader->sources, origin->dispatch - 1);
  }
}

void frit_find_sources(const frit_plan_t *plan, frit_lowered_t *lowered) {
  frit_job_t *job = plan->graph->job;
  frit_lowered_dispatch_t *dispatches = lowered->dispatches.items;
  tracer_t tracer = {job, FRIT_NEW(job, origin_t, plan->buffers.count),
                     FRIT_NEW(job, int, lowered->dispatches.count + 1)};
  for (int b = 0; b < plan->blocks.count; b++)
    for (int s = 0; s < plan->blocks.items[b]->steps.count; s++)
      link_step(&tracer, plan, plan->blocks.items[b]->steps.items[s]);
  for (int i = 0; i < plan->buffers.count; i++) {  // a branch's result is that of its `case`
    frit_buffer_t *buffer = plan->buffers.items[i];
    const frit_step_t *around = buffer->block->owner;
    if (buffer->is_exported && buffer->owner && around && around->kind == FRIT_STEP_CASE)
      for (int j = 0; j < around->outputs.count; j++)
        if (frit_buffer_owner(around->outputs.items[j]) == frit_buffer_owner(buffer))
          follow(&tracer, around->outputs.items[j], buffer);
  }
  for (int d = 0; d < lowered->dispatches.count; d++)
    for (int i = 0; dispatches[d].step && i < dispatches[d].step->outputs.count; i++)
      tracer.origins[dispatches[d].step->outputs.items[i]->id].dispatch = d + 1;
  for (int d = 0; d < lowered->dispatches.count; d++)
    if (dispatches[d].step) trace(&tracer, &dispatches[d], d + 1);
}
