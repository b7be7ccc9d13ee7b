// Gives every buffer its place: removes the copies that turned out needless, moves intermediates
// into scratch, and lets buffers whose lifetimes do not overlap share a slice of their arena.
#include <stdlib.h>

#include "plan/gpu.h"

enum { ALIGNMENT = 64 };

static frit_index_t aligned(frit_graph_t *graph, frit_index_t bytes) {
  frit_index_t lines = frit_index_div_up(graph, bytes, frit_index_constant(graph, ALIGNMENT));
  return frit_index_affine(graph, lines, ALIGNMENT, 0);
}

static frit_index_t bytes_held(frit_graph_t *graph, const frit_buffer_t *buffer) {
  return frit_index_affine(graph, frit_shape_elements(graph, buffer->held),
                           (int64_t)frit_dtype_size(buffer->dtype), 0);
}

// Whether a stage needs each element of a buffer only for the element that would replace it.
static bool may_overwrite(const frit_plan_t *plan, const frit_stage_t *stage, int number,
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
  if (!may_overwrite(planner->plan, next->producer, number, current)) return;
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

static void remove_copies(frit_planner_t *planner, frit_block_t *block) {
  int count = block->steps.count;
  frit_step_t **steps = FRIT_COPY(planner->job, frit_step_t *, block->steps.items, count);
  for (int i = 0; i < count; i++)
    if (steps[i]->origin && steps[i]->origin->is_copy) remove_copy(planner, steps[i]);
  for (int i = 0; planner->optimizes && block->owner && i < block->owner->carries.count; i++)
    if (block->owner->carries.items[i].current->block == block)
      update_in_place(planner, &block->owner->carries.items[i]);
}

typedef struct lifetime {
  frit_index_t bytes, *offset;
  int first, last;
  frit_buffer_t *buffer;
  int slot, number;
} lifetime_t;
typedef FRIT_LIST(lifetime_t) lifetimes_t;

typedef struct slot {
  frit_index_t bytes, offset;
  int busy_until;
} slot_t;

static int by_start(const void *left, const void *right) {
  const lifetime_t *a = left, *b = right;
  return a->first != b->first ? a->first - b->first : a->number - b->number;
}

// A free slot that need not grow much and is not much too large, the last used first since that is
// still in cache; else the largest that is too small. Returns -1 for none.
static int find_slot(const slot_t *slots, int count, const lifetime_t *lifetime) {
  enum { MAX_SEARCHED = 512 };
  double wanted = frit_plan_extent(lifetime->bytes), best_score = 0;
  int best = -1;
  for (int i = FRIT_MAX(0, count - MAX_SEARCHED); i < count; i++) {
    double size = frit_plan_extent(slots[i].bytes);
    if (slots[i].busy_until >= lifetime->first || size > 16 * wanted || 4 * size < wanted) continue;
    double score = size < wanted        ? size / wanted
                   : size <= 2 * wanted ? 3 + slots[i].busy_until
                                        : 1 + wanted / size;
    if (score <= best_score) continue;
    best = i;
    best_score = score;
  }
  return best;
}

// Sets the offsets, and returns the size of the arena.
static frit_index_t pack_arena(frit_graph_t *graph, lifetimes_t lifetimes) {
  FRIT_LIST(slot_t) slots = {0};
  for (int i = 0; i < lifetimes.count; i++) lifetimes.items[i].number = i;
  if (lifetimes.count)
    qsort(lifetimes.items, (size_t)lifetimes.count, sizeof(lifetime_t), by_start);
  for (int i = 0; i < lifetimes.count; i++) {
    lifetime_t *lifetime = &lifetimes.items[i];
    lifetime->slot = find_slot(slots.items, slots.count, lifetime);
    if (lifetime->slot < 0) {
      lifetime->slot = slots.count;
      FRIT_PUSH(graph->job, slots, (slot_t){.bytes = lifetime->bytes});
    }
    slot_t *slot = &slots.items[lifetime->slot];
    slot->bytes = frit_index_max(graph, slot->bytes, lifetime->bytes);
    slot->busy_until = lifetime->last;
  }
  frit_index_t size = frit_index_constant(graph, 0);
  for (int is_dynamic = 0; is_dynamic < 2; is_dynamic++) {  // so that most offsets are constants
    for (int i = 0; i < slots.count; i++) {
      if (frit_index_is_constant(slots.items[i].bytes) == is_dynamic) continue;
      slots.items[i].offset = size;
      size = frit_index_add(graph, size, aligned(graph, slots.items[i].bytes));
    }
  }
  for (int i = 0; i < lifetimes.count; i++)
    *lifetimes.items[i].offset = slots.items[lifetimes.items[i].slot].offset;
  return size;
}

// Keeps only the axes of the grid that have several tiles.
static void trim_grid(frit_dispatch_t *dispatch) {
  int rank = 0;
  for (int g = 0; g < dispatch->rank; g++)
    if (dispatch->grid[g].tile < dispatch->grid[g].units->high)
      dispatch->grid[rank++] = dispatch->grid[g];
  dispatch->rank = rank;
}

static frit_shape_t tile_shape(frit_graph_t *graph, const frit_dispatch_t *dispatch, int place,
                               frit_shape_t shape) {
  frit_index_t *dims = FRIT_COPY(graph->job, frit_index_t, shape.dims, shape.rank);
  for (int g = 0; g < dispatch->rank; g++) {
    frit_share_t share = dispatch->grid[g].shares[place];
    if (share.axis >= 0)
      dims[share.axis] = frit_index_constant(graph, dispatch->grid[g].tile * share.scale);
  }
  return (frit_shape_t){shape.rank, dims};
}

// A GPU has an arena for each size of element. Buffers go back to the workspace, the largest first,
// until the rest fit.
static void pack_shared(const frit_plan_t *plan, const frit_dispatch_t *dispatch,
                        lifetimes_t lifetimes) {
  for (;;) {
    int64_t room = frit_gpu_shared_room(plan, dispatch);
    lifetime_t *largest = NULL;
    for (size_t size = 1; size <= sizeof(uint64_t); size *= 2) {
      lifetimes_t alike = {0};
      for (lifetime_t *each = lifetimes.items; each != lifetimes.items + lifetimes.count; each++) {
        if (frit_dtype_size(each->buffer->dtype) != size) continue;
        FRIT_PUSH(plan->graph->job, alike, *each);
        if (!largest || each->bytes->high > largest->bytes->high) largest = each;
      }
      frit_index_t bytes = pack_arena(plan->graph, alike);
      room -= frit_index_is_constant(bytes) ? FRIT_MIN(bytes->number, INT32_MAX) : INT32_MAX;
    }
    if (room >= 0 || !largest) return;
    largest->buffer->home = FRIT_HOME_WORKSPACE;
    largest->buffer->held = largest->buffer->shape;
    *largest = lifetimes.items[--lifetimes.count];
  }
}

static void assign_scratch(frit_planner_t *planner, frit_dispatch_t *dispatch) {
  frit_graph_t *graph = planner->graph;
  bool is_gpu = frit_plan_is_for_gpu(planner->plan);
  lifetimes_t lifetimes = {0};
  trim_grid(dispatch);
  for (int s = 0; s < dispatch->stage_count; s++) {
    frit_stage_t *stage = dispatch->stages[s];
    if (stage->work_bytes && !is_gpu)
      FRIT_PUSH(planner->job, lifetimes,
                (lifetime_t){stage->work_bytes, &stage->work_offset, s, s});
    for (int i = 0; i < stage->count && !stage->is_unrolled; i++) {
      frit_buffer_t *buffer = stage->outputs[i];
      if (!frit_dispatch_contains(dispatch, buffer)) continue;
      bool is_unread = !buffer->users.count;
      if (dispatch->stages[0]->height || (is_unread && stage->kind == FRIT_STAGE_SORT))
        buffer->home = FRIT_HOME_NOWHERE;
      // The cost model does not see an unread output, so a tile of it may far outgrow the tensor.
      else if (!is_unread || !frit_dispatch_has_symbols(dispatch))
        buffer->home = FRIT_HOME_SCRATCH;
      if (buffer->home != FRIT_HOME_SCRATCH) continue;
      buffer->held = tile_shape(graph, dispatch, s, buffer->shape);
      FRIT_PUSH(planner->job, lifetimes,
                (lifetime_t){bytes_held(graph, buffer), &buffer->offset, s,
                             frit_dispatch_last_reader(dispatch, s, buffer), buffer});
    }
  }
  for (int i = 0; !is_gpu && i < lifetimes.count; i++) {  // now that all the layouts are known
    lifetime_t *lifetime = &lifetimes.items[i];
    const frit_stage_t *reader = dispatch->stages[lifetime->last];
    // An output may take the place of what it is made from, but a stage's working space may not.
    bool is_free = lifetime->last > lifetime->first && !reader->work_bytes &&
                   frit_dispatch_tiles_alike(dispatch, lifetime->first, lifetime->last);
    for (int j = 0; is_free && j < reader->count; j++)
      if (reader->outputs[j]->home == FRIT_HOME_SCRATCH)
        is_free = may_overwrite(planner->plan, reader, j, lifetime->buffer);
    lifetime->last -= is_free;
  }
  if (is_gpu && lifetimes.count) pack_shared(planner->plan, dispatch, lifetimes);
  dispatch->scratch_bytes = pack_arena(graph, is_gpu ? (lifetimes_t){0} : lifetimes);
}

// `spans` has a lifetime for each buffer, which counts for those that own memory.
static void extend(lifetime_t *spans, frit_buffer_t *buffer, int first, int last) {
  lifetime_t *span = &spans[frit_buffer_owner(buffer)->id];
  span->first = span->first ? FRIT_MIN(span->first, first) : first;
  span->last = FRIT_MAX(span->last, last);
}

// Numbers the steps from `time`, makes the loops' spare buffers and assigns scratch.
static int visit_block(frit_planner_t *planner, frit_block_t *block, int time) {
  for (int s = 0; s < block->steps.count; s++) {
    frit_step_t *step = block->steps.items[s];
    step->first = ++time;
    assign_scratch(planner, &step->dispatch);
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

static lifetime_t *find_lifetimes(const frit_plan_t *plan) {
  lifetime_t *spans = FRIT_NEW(plan->graph->job, lifetime_t, plan->buffers.count);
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
  for (int i = 0; i < plan->blocks.count; i++) remove_copies(planner, plan->blocks.items[i]);
  visit_block(planner, plan->call, visit_block(planner, plan->load, 0));
  lifetime_t *spans = find_lifetimes(plan);
  lifetimes_t globals = {0}, at_load = {0}, in_call = {0};
  for (int i = 0; i < plan->buffers.count; i++) {
    frit_buffer_t *buffer = plan->buffers.items[i];
    if (buffer->owner || buffer->home != FRIT_HOME_WORKSPACE) continue;
    lifetime_t span = {bytes_held(planner->graph, buffer), &buffer->offset, spans[i].first,
                       spans[i].last};
    lifetimes_t *arena = buffer->block == plan->load ? &at_load : &in_call;
    if (buffer->block == plan->load && buffer->is_exported) {
      buffer->home = FRIT_HOME_GLOBAL;
      buffer->needs_memory = true;
      span.last = INT32_MAX;
      arena = &globals;
    }
    FRIT_PUSH(planner->job, *arena, span);
  }
  plan->global_bytes = pack_arena(planner->graph, globals);
  plan->load_workspace_bytes = pack_arena(planner->graph, at_load);
  plan->workspace_bytes = pack_arena(planner->graph, in_call);
}
