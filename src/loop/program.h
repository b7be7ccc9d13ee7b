// What a Loop program is made of, for the emitters and the printer.
//
// A finished function is one flat array: parameters, constants and tables, then the rest in order
// of execution. Markers bracket its blocks:
//
//   for  carry...  BODY  end  final...
//   while  carry...  CONDITION  test  BODY  end  final...
//   if  BRANCH  [else  BRANCH]  end  merge...
#ifndef FRIT_LOOP_PROGRAM_H
#define FRIT_LOOP_PROGRAM_H

#include "loop/loop.h"

typedef enum frit_loop_class {
  FRIT_CLASS_SHARED,   // belongs to no function while building, and is copied into its users
  FRIT_CLASS_PURE,     // numbered and hoisted
  FRIT_CLASS_ORDERED,  // stays where it is built, and is dropped if nothing needs it
  FRIT_CLASS_EFFECT,   // stays where it is built, and is always kept
} frit_loop_class_t;

// id, text, class, and what the immediate holds. The comments list the operands.
#define FRIT_LOOP_KINDS(X)                                                                   \
  X(PARAMETER, "parameter", EFFECT, "position")                                              \
  X(CONSTANT, "constant", SHARED, NULL) /* see frit_loop_lane */                             \
  X(TABLE, "table", SHARED, NULL)       /* its bytes are the data */                         \
  X(LOCAL, "local", ORDERED, "bytes")                                                        \
  X(MAP, "map", PURE, NULL)             /* the op's, all with the result's lanes */          \
  X(SPLAT, "splat", PURE, NULL)         /* scalar */                                         \
  X(SHUFFLE, "shuffle", PURE, NULL)     /* a, b; the data has a byte for each pick */        \
  X(MASK_BITS, "mask_bits", PURE, NULL) /* mask */                                           \
  X(DOT, "dot", PURE, "dtype")          /* sum, a, b */                                      \
  X(OFFSET, "offset", PURE, NULL)       /* pointer, bytes */                                 \
  X(READ, "read", PURE, NULL)           /* as frit_loop_access_t says */                     \
  X(LOAD, "load", ORDERED, NULL)                                                             \
  X(STORE, "store", EFFECT, NULL)                                                            \
  X(PREFETCH, "prefetch", EFFECT, NULL) /* pointer */                                        \
  X(FOR, "for", ORDERED, "step")        /* start, end; its value is the counter */           \
  X(WHILE, "while", ORDERED, NULL)                                                           \
  X(TEST, "test", ORDERED, NULL) /* condition */                                             \
  X(IF, "if", ORDERED, NULL)     /* condition */                                             \
  X(ELSE, "else", ORDERED, NULL)                                                             \
  X(END, "end", ORDERED, NULL)                                                               \
  X(CARRY, "carry", ORDERED, NULL)        /* the first turn's value, the next turn's */      \
  X(FINAL, "final", ORDERED, NULL)        /* carry */                                        \
  X(MERGE, "merge", ORDERED, NULL)        /* each branch's value */                          \
  X(CALL, "call", EFFECT, NULL)           /* arguments */                                    \
  X(LAUNCH, "launch", EFFECT, "dispatch") /* tiles, arguments */                             \
  X(RELEASE, "release", EFFECT, "constant")                                                  \
  X(HOST_CALL, "host_call", EFFECT, "call") /* arguments */                                  \
  X(MATMUL, "matmul", EFFECT, "dtype")      /* the fields of frit_loop_matmul_t, in order */ \
  X(SHARED, "shared", ORDERED, "bytes")     /* the data is an element's dtype, unsigned */   \
  X(BARRIER, "barrier", EFFECT, NULL)                                                        \
  X(EXCHANGE, "exchange", ORDERED, "distance") /* a u32 */                                   \
  X(MMA, "mma", ORDERED, "dtype")              /* sum, a, b */                               \
  X(ATOMIC, "atomic", EFFECT, NULL)            /* as a store's; it has an op */              \
  X(COMMAND, "command", EFFECT, "command")     /* arguments */                               \
  X(RETURN, "return", EFFECT, NULL)            /* an entry's result */

typedef enum frit_loop_kind {
#define FRIT_LOOP_KIND_ID(id, text, class, immediate) FRIT_LOOP_##id,
  FRIT_LOOP_KINDS(FRIT_LOOP_KIND_ID)
#undef FRIT_LOOP_KIND_ID
} frit_loop_kind_t;

typedef struct frit_loop_kind_info {
  const char *name;
  frit_loop_class_t class;
  const char *immediate;
} frit_loop_kind_info_t;

const frit_loop_kind_info_t *frit_loop_kind_info(frit_loop_kind_t kind);

// The operands of a read, load or store. Offsets and mask may be NULL, and a mask that is the same
// in all lanes is a scalar.
typedef enum frit_loop_access {
  FRIT_ACCESS_POINTER,
  FRIT_ACCESS_OFFSETS,
  FRIT_ACCESS_MASK,
  FRIT_ACCESS_VALUE,  // of a store
} frit_loop_access_t;

typedef struct frit_instruction {
  frit_loop_kind_t kind;
  frit_op_t op;           // of a map
  frit_loop_type_t type;  // with no lanes if there is no value
  int number;             // its position in the finished function
  int operand_count;
  frit_value_t *operands;
  int64_t immediate;
  const void *data;
  size_t length;  // of the data, in bytes
  frit_loop_function_t *callee;
  frit_value_t middle, end;  // of a marker that opens a block: its `test` or `else`, and its `end`
  frit_value_t opener;       // of a `test`, `else`, `end` or `merge`

  // For the builder alone.
  struct frit_block *block;
  frit_value_t next;
  frit_value_t copy;  // of a shared value, in the function being finished
  bool is_live;
} frit_instruction_t;

struct frit_loop_function {
  frit_loop_role_t role;
  const char *name;
  int number;
  int kernel_number, threads;  // of a kernel for a GPU
  int parameter_count, count;
  frit_value_t *instructions;
};

typedef struct frit_loop_program {
  frit_job_t *job;
  frit_processor_t processor;
  FRIT_LIST(frit_loop_function_t *) functions;  // a callee is before its callers
  int kernel_count;
} frit_loop_program_t;

const frit_loop_program_t *frit_loop_program(const frit_loop_t *loop);

// For a GPU's kernels. Shared memory and tables are reached only by offsets from their base.
frit_value_t frit_loop_base(frit_value_t pointer);
// A power of two, up to 16, that is sure to divide the address.
int frit_loop_alignment(frit_value_t pointer);
int64_t frit_loop_shared_bytes(const frit_loop_function_t *kernel);

// Whether one instruction converts the float to the integer as FRIT_OP_CONVERT does. The conversion
// then has no guard.
static inline bool frit_loop_saturates(const frit_processor_t *processor, frit_dtype_t from,
                                       frit_dtype_t to) {
  return (processor->architecture == FRIT_AARCH64 || processor->architecture == FRIT_RISCV64) &&
         frit_dtype_bits(from) == frit_dtype_bits(to);
}

static inline bool frit_loop_is_map(frit_value_t value, frit_op_t op) {
  return value->kind == FRIT_LOOP_MAP && value->op == op;
}

static inline uint64_t frit_loop_lane(frit_value_t constant, int lane) {
  return constant->data ? ((const uint64_t *)constant->data)[lane] : (uint64_t)constant->immediate;
}

// The carries after a `for` or `while`, or the finals or merges after an `end`, one at a time: give
// it the marker, then each answer, until that is NULL.
static inline frit_value_t frit_loop_following(const frit_loop_function_t *function,
                                               frit_value_t last) {
  frit_value_t next = function->instructions[last->number + 1];
  bool follows = next->kind == FRIT_LOOP_CARRY || next->kind == FRIT_LOOP_FINAL ||
                 next->kind == FRIT_LOOP_MERGE;
  return follows ? next : NULL;
}
#define FRIT_LOOP_EACH_AFTER(function, marker, value)                       \
  for (frit_value_t value = frit_loop_following(function, marker); (value); \
       (value) = frit_loop_following(function, value))

#endif  // FRIT_LOOP_PROGRAM_H
