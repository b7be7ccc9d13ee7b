// The state of building a Loop program, which the files of the builder share.
#ifndef FRIT_LOOP_BUILDER_H
#define FRIT_LOOP_BUILDER_H

#include "base/table.h"
#include "loop/program.h"

// A block joins its parent's list only when it closes, so whatever is appended to an outer block
// meanwhile comes before it. That is all there is to invariant motion.
typedef struct frit_block {
  struct frit_block *parent;
  struct frit_block *floor;  // the innermost branch of an `if`, or else the function's own block
  frit_value_t opener;       // NULL for the function's own block
  frit_value_t first, last;
  int depth;
  bool is_open;
  bool is_dissolved;  // its instructions now count as its parent's
} frit_block_t;

// A `for`, `while` or `if` that has begun.
typedef struct frit_construct {
  frit_value_t opener;  // NULL for a loop of one turn
  int count;
  frit_value_t *values;        // the carries, or the first branch's results
  frit_block_t *first_branch;  // once the other has begun
} frit_construct_t;

// A function that has begun.
typedef struct frit_draft {
  struct frit_draft *outer;
  frit_loop_function_t *function;
  frit_block_t *root, *block;
  frit_table_t numbered;
  FRIT_LIST(frit_value_t) parameters;
  FRIT_LIST(frit_construct_t) constructs;
  frit_value_t shared[sizeof(uint64_t) + 1];  // by the bytes of an element
} frit_draft_t;

struct frit_loop {
  frit_loop_program_t program;
  frit_job_t *job;
  frit_draft_t *draft;
  frit_table_t shared;     // constants and tables
  frit_table_t functions;  // by their instructions
  frit_text_t key;         // reused, to look things up in those tables
};

#define FRIT_LOOP_I1 ((frit_loop_type_t){FRIT_I1, 1, false})

static inline bool frit_loop_same_type(frit_loop_type_t a, frit_loop_type_t b) {
  return a.dtype == b.dtype && a.lanes == b.lanes && a.is_pointer == b.is_pointer;
}

// Whether a value may be a counter or an offset.
static inline bool frit_loop_is_index(const frit_loop_t *loop, frit_value_t value) {
  return frit_loop_same_type(value->type, FRIT_LOOP_I64) ||
         (loop->program.processor.threads && value->type.dtype == FRIT_I32 &&
          value->type.lanes == 1);
}

// Adds a copy of the instruction where its class says, or finds an equal one.
frit_value_t frit_loop_add(frit_loop_t *loop, frit_instruction_t instruction);
// The same, of a kind and the other fields that follow it.
#define FRIT_ADD(loop, ...) frit_loop_add(loop, (frit_instruction_t){.kind = __VA_ARGS__})
#define FRIT_OPERANDS(...)                   \
  .operands = (frit_value_t[]){__VA_ARGS__}, \
  .operand_count = (int)(sizeof((frit_value_t[]){__VA_ARGS__}) / sizeof(frit_value_t))

// A copy of the instruction that belongs to the current block but is in no list yet.
frit_value_t frit_loop_make(frit_loop_t *loop, frit_instruction_t instruction);
#define FRIT_MAKE(loop, ...) frit_loop_make(loop, (frit_instruction_t){.kind = __VA_ARGS__})
void frit_loop_append(frit_block_t *block, frit_value_t first, frit_value_t last);
// The block that defines the value, which must be open and of the current function.
frit_block_t *frit_loop_block_of(frit_loop_t *loop, frit_value_t value);
// Appends to loop->key all that identifies the instruction but its operands.
void frit_loop_describe(frit_loop_t *loop, const frit_instruction_t *instruction);

// A constant of any type with this scalar in every lane.
frit_value_t frit_loop_uniform(frit_loop_t *loop, frit_loop_type_t type, uint64_t scalar);
// The scalar that is in every lane of the value, or NULL if that is not known.
frit_value_t frit_loop_scalar_of(frit_loop_t *loop, frit_value_t value);
// Whether the value is `op` of something and a uniform constant, which is then given.
bool frit_loop_has_constant(frit_value_t value, frit_op_t op, uint64_t *out_scalar);

#endif  // FRIT_LOOP_BUILDER_H
