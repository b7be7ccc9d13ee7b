// The VM's code: a header, then the tables, then the functions, callees first.
//
// A register is a byte offset into a function's frame. A frame starts with a 64-bit slot for each
// parameter, followed by the constants. In a register, an i1 is a byte that is 0 or 1, and a
// pointer is a u64.
#ifndef FRIT_RUNTIME_VM_CODE_H
#define FRIT_RUNTIME_VM_CODE_H

#include "base/op.h"

enum {
  FRIT_VM_ALIGNMENT = 64,  // of tables, functions and frames
  FRIT_VM_MAX_LANES = 64,
  FRIT_VM_GROUP = 16,  // a MAP of a vector may write lanes up to a multiple of this
  FRIT_VM_MAX_VALUE_BYTES = 8 * FRIT_VM_MAX_LANES,
};
#define FRIT_VM_NONE UINT32_MAX  // in place of a register that is optional

typedef struct frit_vm_header {
  uint32_t entry_bytes, kernel_bytes;  // the largest `reach` of each
  uint32_t first_function;             // its offset in the code
  uint32_t reserved;
} frit_vm_header_t;

// Its instructions follow, then the first values of its constants.
typedef struct frit_vm_function {
  uint32_t instruction_count, parameter_count;
  uint32_t constant_bytes;
  uint32_t frame_bytes;
  uint32_t reach;  // its frame and those of the helpers that it calls, which follow it
  uint32_t reserved;
} frit_vm_function_t;

// id, and the registers that it needs among r, a, b and c. Capitals are optional. `d` is a number.
#define FRIT_VM_CODES(X)                                                                        \
  X(MAP, "rabc")     /* r = op(a, b, c); `from` is the last operand's type */                   \
  X(ADD, "rab")      /* on i64 scalars, as addresses need */                                    \
  X(MUL, "rab")      /* likewise */                                                             \
  X(MOVE, "ra")      /* of `lanes` elements */                                                  \
  X(SPLAT, "ra")     /* of one element to `lanes` */                                            \
  X(SHUFFLE, "rabc") /* c has the picks as bytes, and a and b have d lanes */                   \
  X(MASK_BITS, "ra") /* of `lanes` lanes */                                                     \
  X(LOAD, "raBC")    /* from pointer a, with offsets b of type `from` and mask c of d lanes */  \
  X(STORE, "raBC")   /* likewise, of r */                                                       \
  X(LOCAL, "ra")     /* r = the address of register a */                                        \
  X(TABLE, "r")      /* r = the address of offset d in the code */                              \
  X(JUMP, "")        /* to instruction d */                                                     \
  X(UNLESS, "a")     /* jumps unless a */                                                       \
  X(ENTER, "rab")    /* r = a, and jumps unless r < b */                                        \
  X(REPEAT, "rab")   /* if r + a < b, adds a to r and jumps */                                  \
  X(CALL, "a")       /* the function at offset d, with the slots from a on */                   \
  X(LAUNCH, "abc")   /* likewise, for b tiles of dispatch c; a's first two slots are its own */ \
  X(RELEASE, "")     /* constant d */                                                           \
  X(HOST_CALL, "a")  /* number d, with the slots from a on; returns 1 if that fails */          \
  X(MATMUL, "a")     /* with frit_vm_matmul_t at a */                                           \
  X(RETURN, "A")                                                                                \
  X(COMMAND, "a") /* like a host call */

typedef enum frit_vm_code {
#define FRIT_VM_CODE_ID(id, registers) FRIT_VM_##id,
  FRIT_VM_CODES(FRIT_VM_CODE_ID)
#undef FRIT_VM_CODE_ID
} frit_vm_code_t;

typedef struct frit_vm_instruction {
  uint8_t code, op, dtype, from;
  uint8_t lanes, size;  // of the result, or what is stored; `size` is the bytes of an element
  uint16_t reserved;
  uint32_t r, a, b, c, d;
} frit_vm_instruction_t;

static inline uint64_t frit_vm_align(uint64_t bytes) {
  return (bytes + FRIT_VM_ALIGNMENT - 1) / FRIT_VM_ALIGNMENT * FRIT_VM_ALIGNMENT;
}

static inline const frit_vm_instruction_t *frit_vm_instructions(
    const frit_vm_function_t *function) {
  return (const frit_vm_instruction_t *)(function + 1);
}

#endif  // FRIT_RUNTIME_VM_CODE_H
