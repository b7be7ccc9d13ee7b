// Begins functions and finishes them: drops dead code, flattens the rest and merges equal ones.
#include "loop/builder.h"

typedef FRIT_LIST(frit_value_t) values_t;

void frit_loop_begin_function(frit_loop_t *loop, frit_loop_role_t role, const char *name) {
  frit_job_t *job = loop->job;
  frit_block_t *root = FRIT_NEW(job, frit_block_t, 1);
  *root = (frit_block_t){.floor = root, .is_open = true};
  frit_loop_function_t *function = FRIT_NEW(job, frit_loop_function_t, 1);
  *function = (frit_loop_function_t){.role = role, .name = frit_format(job, "%s", name)};
  frit_draft_t *draft = FRIT_NEW(job, frit_draft_t, 1);
  *draft = (frit_draft_t){.outer = loop->draft, .function = function, .root = root, .block = root};
  loop->draft = draft;
}

frit_value_t frit_loop_parameter(frit_loop_t *loop, frit_loop_type_t type) {
  FRIT_ASSERT(loop->job, type.lanes == 1);
  frit_value_t value = FRIT_MAKE(loop, FRIT_LOOP_PARAMETER, .type = type);
  value->immediate = loop->draft->parameters.count;
  value->block = loop->draft->root;
  FRIT_PUSH(loop->job, loop->draft->parameters, value);
  return value;
}

int frit_loop_function_number(const frit_loop_function_t *function) { return function->number; }

static void mark(frit_job_t *job, values_t *work, frit_value_t value) {
  if (!value || !value->block || value->is_live) return;
  value->is_live = true;
  FRIT_PUSH(job, *work, value);
}

// What has an effect is live, with its operands and the markers of the blocks around it.
static void mark_live(frit_job_t *job, const frit_block_t *root) {
  values_t work = {0};
  for (frit_value_t value = root->first; value; value = value->next)
    if (frit_loop_kind_info(value->kind)->class == FRIT_CLASS_EFFECT) mark(job, &work, value);
  while (work.count) {
    frit_value_t value = work.items[--work.count];
    for (int i = 0; i < value->operand_count; i++) mark(job, &work, value->operands[i]);
    const frit_block_t *block = value->block;
    while (block->is_dissolved) block = block->parent;
    mark(job, &work, block->opener);
    mark(job, &work, value->opener);
    mark(job, &work, value->middle);
    mark(job, &work, value->end);
  }
}

static void place(frit_job_t *job, values_t *list, frit_value_t value) {
  value->number = list->count;
  FRIT_PUSH(job, *list, value);
}

// Gives the function its own copy of each constant and table that it uses, so that they have
// numbers like all other values.
static void copy_shared(frit_job_t *job, frit_block_t *root, values_t *list) {
  for (frit_value_t value = root->first; value; value = value->next) {
    for (int i = 0; value->is_live && i < value->operand_count; i++) {
      frit_value_t shared = value->operands[i];
      if (!shared || shared->block) continue;
      if (!shared->copy || shared->copy->block != root) {
        shared->copy = FRIT_COPY(job, frit_instruction_t, shared, 1);
        shared->copy->block = root;
        place(job, list, shared->copy);
      }
      value->operands[i] = shared->copy;
    }
  }
}

static void **find_equal(frit_loop_t *loop, const frit_loop_function_t *function) {
  loop->key.length = 0;
  frit_text_append(loop->job, &loop->key, &function->role, sizeof function->role);
  frit_text_append(loop->job, &loop->key, &function->threads, sizeof function->threads);
  for (int n = 0; n < function->count; n++) {
    frit_value_t value = function->instructions[n];
    frit_loop_describe(loop, value);
    for (int i = 0; i < value->operand_count; i++) {
      frit_value_t operand = value->operands[i];
      bool operand_is_of_this_function =
          !operand ||
          (operand->number < function->count && function->instructions[operand->number] == operand);
      FRIT_ASSERT(loop->job, operand_is_of_this_function);
      int number = operand ? operand->number : -1;
      frit_text_append(loop->job, &loop->key, &number, sizeof number);
    }
  }
  return frit_table_place(loop->job, &loop->functions, loop->key.bytes, loop->key.length);
}

frit_loop_function_t *frit_loop_end_function(frit_loop_t *loop, frit_value_t result) {
  frit_job_t *job = loop->job;
  frit_draft_t *draft = loop->draft;
  FRIT_ASSERT(job, draft && !draft->constructs.count);
  frit_loop_function_t *function = draft->function;
  FRIT_ASSERT(job, function->role == FRIT_LOOP_ENTRY
                       ? result && frit_loop_same_type(result->type, FRIT_LOOP_I64)
                       : !result);
  FRIT_ASSERT(job, function->role != FRIT_LOOP_ENTRY || draft->parameters.count <= 6);
  FRIT_ASSERT(job, function->role != FRIT_LOOP_KERNEL || draft->parameters.count >= 2);
  FRIT_ADD(loop, FRIT_LOOP_RETURN, .operands = &result, .operand_count = result != NULL);
  draft->root->is_open = false;
  loop->draft = draft->outer;

  mark_live(job, draft->root);
  values_t list = {0};
  for (int i = 0; i < draft->parameters.count; i++) place(job, &list, draft->parameters.items[i]);
  copy_shared(job, draft->root, &list);
  for (frit_value_t value = draft->root->first; value; value = value->next)
    if (value->is_live) place(job, &list, value);
  function->parameter_count = draft->parameters.count;
  function->count = list.count;
  function->instructions = list.items;

  void **equal = find_equal(loop, function);
  if (*equal) return *equal;
  function->number = loop->program.functions.count;
  if (function->role == FRIT_LOOP_KERNEL) function->kernel_number = loop->program.kernel_count++;
  FRIT_PUSH(job, loop->program.functions, function);
  return *equal = function;
}

// Adds a call or a launch, whose arguments are for the callee's parameters after `skipped`.
static void add_call(frit_loop_t *loop, frit_instruction_t call, frit_value_t tiles, int skipped,
                     const frit_value_t *arguments) {
  const frit_loop_function_t *callee = call.callee;
  call.operands = FRIT_NEW(loop->job, frit_value_t, callee->parameter_count + 1);
  if (tiles) call.operands[call.operand_count++] = tiles;
  for (int i = skipped; i < callee->parameter_count; i++) {
    frit_value_t argument = arguments[i - skipped];
    FRIT_ASSERT(loop->job, frit_loop_same_type(argument->type, callee->instructions[i]->type));
    FRIT_ASSERT(loop->job, !tiles || frit_dtype_size(argument->type.dtype) == sizeof(uint64_t));
    call.operands[call.operand_count++] = argument;
  }
  frit_loop_add(loop, call);
}

void frit_loop_call(frit_loop_t *loop, frit_loop_function_t *helper,
                    const frit_value_t *arguments) {
  FRIT_ASSERT(loop->job, helper->role == FRIT_LOOP_HELPER);
  add_call(loop, (frit_instruction_t){.kind = FRIT_LOOP_CALL, .callee = helper}, NULL, 0,
           arguments);
}

void frit_loop_launch(frit_loop_t *loop, frit_loop_function_t *kernel, int dispatch,
                      frit_value_t tiles, const frit_value_t *arguments) {
  FRIT_ASSERT(loop->job, loop->draft->function->role == FRIT_LOOP_ENTRY);
  FRIT_ASSERT(loop->job, kernel->role == FRIT_LOOP_KERNEL);
  FRIT_ASSERT(loop->job, frit_loop_same_type(tiles->type, FRIT_LOOP_I64));
  frit_instruction_t launch = {.kind = FRIT_LOOP_LAUNCH, .callee = kernel, .immediate = dispatch};
  add_call(loop, launch, tiles, 2, arguments);
}

void frit_loop_release(frit_loop_t *loop, int constant) {
  FRIT_ASSERT(loop->job, loop->draft->function->role == FRIT_LOOP_ENTRY);
  FRIT_ADD(loop, FRIT_LOOP_RELEASE, .immediate = constant);
}

void frit_loop_host_call(frit_loop_t *loop, int call, int count, frit_value_t *arguments) {
  FRIT_ASSERT(loop->job, loop->draft->function->role == FRIT_LOOP_ENTRY);
  FRIT_ADD(loop, FRIT_LOOP_HOST_CALL, .immediate = call, .operand_count = count,
           .operands = arguments);
}
