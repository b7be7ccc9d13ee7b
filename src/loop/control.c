// Builds `for`, `while` and `if`, and removes those whose course is known.
#include "loop/builder.h"

static void open_block(frit_loop_t *loop, frit_value_t opener) {
  frit_block_t *parent = loop->draft->block;
  frit_block_t *block = FRIT_NEW(loop->job, frit_block_t, 1);
  *block = (frit_block_t){.parent = parent,
                          .floor = opener->kind == FRIT_LOOP_IF ? block : parent->floor,
                          .opener = opener,
                          .depth = parent->depth + 1,
                          .is_open = true};
  loop->draft->block = block;
}

static frit_block_t *close_block(frit_loop_t *loop) {
  frit_block_t *block = loop->draft->block;
  block->is_open = false;
  loop->draft->block = block->parent;
  return block;
}

// Appends a marker and the closed block that follows it to the current block.
static void splice(frit_loop_t *loop, frit_value_t marker, const frit_block_t *block) {
  frit_loop_append(loop->draft->block, marker, marker);
  frit_loop_append(loop->draft->block, block->first, block->last);
}

static void add_end(frit_loop_t *loop, frit_value_t opener) {
  opener->end = FRIT_ADD(loop, FRIT_LOOP_END, .opener = opener);
}

static frit_construct_t *innermost(frit_loop_t *loop, frit_loop_kind_t kind) {
  frit_draft_t *draft = loop->draft;
  FRIT_ASSERT(loop->job, draft->constructs.count);
  frit_construct_t *construct = &draft->constructs.items[draft->constructs.count - 1];
  FRIT_ASSERT(loop->job, kind == (construct->opener ? construct->opener->kind : FRIT_LOOP_FOR));
  return construct;
}

static frit_construct_t pop(frit_loop_t *loop, frit_loop_kind_t kind) {
  frit_construct_t construct = *innermost(loop, kind);
  loop->draft->constructs.count--;
  return construct;
}

// The value with this type, to which a scalar is splat.
static frit_value_t as_type(frit_loop_t *loop, frit_value_t value, frit_loop_type_t type) {
  value = frit_loop_splat(loop, value, type.lanes);
  FRIT_ASSERT(loop->job, frit_loop_same_type(value->type, type));
  frit_loop_block_of(loop, value);
  return value;
}

static void begin_loop(frit_loop_t *loop, frit_value_t opener, int count, frit_value_t *carried) {
  open_block(loop, opener);
  opener->block = loop->draft->block;
  for (int i = 0; i < count; i++)
    carried[i] =
        FRIT_ADD(loop, FRIT_LOOP_CARRY, .type = carried[i]->type, FRIT_OPERANDS(carried[i], NULL));
  frit_construct_t construct = {opener, count, FRIT_COPY(loop->job, frit_value_t, carried, count)};
  FRIT_PUSH(loop->job, loop->draft->constructs, construct);
}

static void end_loop(frit_loop_t *loop, frit_construct_t construct, bool has_turns,
                     frit_value_t *carried) {
  for (int i = 0; i < construct.count; i++)
    construct.values[i]->operands[1] = as_type(loop, carried[i], construct.values[i]->type);
  frit_block_t *body = close_block(loop);
  if (has_turns) {
    splice(loop, construct.opener, body);
    add_end(loop, construct.opener);
  }
  for (int i = 0; i < construct.count; i++) {
    frit_value_t carry = construct.values[i];
    carried[i] = carry->operands[0];
    if (!has_turns || carry->operands[1] == carry || carry->operands[1] == carried[i]) continue;
    // The carry is out of scope by now, so it is put in after the operands are checked.
    carried[i] = FRIT_ADD(loop, FRIT_LOOP_FINAL, .type = carry->type, FRIT_OPERANDS(NULL));
    carried[i]->operands[0] = carry;
  }
}

// 0, 1, or 2 for more or unknown.
static int count_turns(frit_value_t start, frit_value_t end, int64_t step) {
  uint64_t first, last;
  if (start == end) return 0;
  if (!frit_loop_is_constant(start, &first) || !frit_loop_is_constant(end, &last)) return 2;
  int64_t from = frit_scalar_to_int(start->type.dtype, first),
          to = frit_scalar_to_int(end->type.dtype, last);
  if (to <= from) return 0;
  return (uint64_t)to - (uint64_t)from <= (uint64_t)step ? 1 : 2;
}

frit_value_t frit_loop_begin_for(frit_loop_t *loop, frit_value_t start, frit_value_t end,
                                 int64_t step, int count, frit_value_t *carried) {
  FRIT_ASSERT(loop->job, step > 0 && frit_loop_is_index(loop, start) &&
                             frit_loop_same_type(start->type, end->type));
  if (count_turns(start, end, step) == 1) {
    frit_construct_t once = {NULL, count, FRIT_COPY(loop->job, frit_value_t, carried, count)};
    FRIT_PUSH(loop->job, loop->draft->constructs, once);
    return start;
  }
  frit_value_t counter = FRIT_MAKE(loop, FRIT_LOOP_FOR, .type = start->type, .immediate = step,
                                   FRIT_OPERANDS(start, end));
  begin_loop(loop, counter, count, carried);
  return counter;
}

void frit_loop_end_for(frit_loop_t *loop, frit_value_t *carried) {
  frit_construct_t construct = pop(loop, FRIT_LOOP_FOR);
  frit_value_t counter = construct.opener;
  if (counter) {
    int turns = count_turns(counter->operands[0], counter->operands[1], counter->immediate);
    end_loop(loop, construct, turns > 0, carried);
    return;
  }
  for (int i = 0; i < construct.count; i++)
    carried[i] = as_type(loop, carried[i], construct.values[i]->type);
}

void frit_loop_begin_while(frit_loop_t *loop, int count, frit_value_t *carried) {
  frit_value_t opener = FRIT_MAKE(loop, FRIT_LOOP_WHILE);
  begin_loop(loop, opener, count, carried);
}

void frit_loop_test_while(frit_loop_t *loop, frit_value_t condition) {
  frit_value_t opener = innermost(loop, FRIT_LOOP_WHILE)->opener;
  FRIT_ASSERT(loop->job, !opener->middle && frit_loop_same_type(condition->type, FRIT_LOOP_I1));
  opener->middle = FRIT_ADD(loop, FRIT_LOOP_TEST, .opener = opener, FRIT_OPERANDS(condition));
}

void frit_loop_end_while(frit_loop_t *loop, frit_value_t *carried) {
  frit_construct_t construct = pop(loop, FRIT_LOOP_WHILE);
  FRIT_ASSERT(loop->job, construct.opener->middle);
  end_loop(loop, construct, true, carried);
}

void frit_loop_begin_if(frit_loop_t *loop, frit_value_t condition) {
  FRIT_ASSERT(loop->job, frit_loop_same_type(condition->type, FRIT_LOOP_I1));
  frit_value_t opener = FRIT_MAKE(loop, FRIT_LOOP_IF, FRIT_OPERANDS(condition));
  open_block(loop, opener);
  FRIT_PUSH(loop->job, loop->draft->constructs, (frit_construct_t){opener});
}

void frit_loop_else(frit_loop_t *loop, int count, const frit_value_t *results) {
  frit_construct_t *construct = innermost(loop, FRIT_LOOP_IF);
  FRIT_ASSERT(loop->job, !construct->first_branch);
  for (int i = 0; i < count; i++) frit_loop_block_of(loop, results[i]);
  construct->count = count;
  construct->values = FRIT_COPY(loop->job, frit_value_t, results, count);
  construct->first_branch = close_block(loop);
  open_block(loop, construct->opener);
}

void frit_loop_end_if(frit_loop_t *loop, int count, frit_value_t *results) {
  frit_construct_t construct = pop(loop, FRIT_LOOP_IF);
  frit_value_t opener = construct.opener;
  FRIT_ASSERT(loop->job, count == construct.count);
  for (int i = 0; i < count; i++) results[i] = as_type(loop, results[i], construct.values[i]->type);
  frit_block_t *first = construct.first_branch, *second = close_block(loop);
  if (!first) first = second, second = NULL;

  uint64_t holds;
  if (frit_loop_is_constant(opener->operands[0], &holds)) {
    frit_block_t *taken = holds ? first : second;
    if (!taken) return;
    taken->is_dissolved = true;
    splice(loop, NULL, taken);
    for (int i = 0; holds && i < count; i++) results[i] = construct.values[i];
    return;
  }

  splice(loop, opener, first);
  if (second) {
    opener->middle = FRIT_MAKE(loop, FRIT_LOOP_ELSE, .opener = opener);
    splice(loop, opener->middle, second);
  }
  add_end(loop, opener);
  for (int i = 0; i < count; i++) {
    if (construct.values[i] == results[i]) continue;
    frit_value_t merge = FRIT_ADD(loop, FRIT_LOOP_MERGE, .type = results[i]->type, .opener = opener,
                                  FRIT_OPERANDS(NULL, NULL));
    merge->operands[0] = construct.values[i];
    merge->operands[1] = results[i];
    results[i] = merge;
  }
}
