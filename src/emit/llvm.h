// What the files of the LLVM emitter share.
//
// Translation runs on several threads, so it neither allocates from the job nor fails it.
#ifndef FRIT_EMIT_LLVM_H
#define FRIT_EMIT_LLVM_H

#include <llvm-c/Core.h>

#include "loop/program.h"

// What is known of one instruction.
typedef struct frit_llvm_slot {
  LLVMValueRef value;
  LLVMBasicBlockRef home;               // where the value was made
  LLVMValueRef extra;                   // a mask's wide form, or where the counter of a `for` stops
  LLVMValueRef bits;                    // a mask as an integer, for accesses on AArch64
  LLVMBasicBlockRef head, other, exit;  // of a marker that opens a block
} frit_llvm_slot_t;

typedef struct frit_llvm {
  const frit_processor_t *processor;
  const char *const *symbols;  // of each function
  bool has_mask_registers;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  LLVMTypeRef i1, i8, i32, i64, pointer, none;
  LLVMValueRef zeros;  // what a load reads if its mask is false

  const frit_loop_function_t *function;
  LLVMValueRef target;     // its translation
  LLVMValueRef arguments;  // the slots for its launches
  LLVMBasicBlockRef measured_block;
  int block_weight;  // of what has gone into that block
  frit_llvm_slot_t *slots;
  LLVMValueRef *values;  // room for any instruction's operands, and for any function's parameters
  LLVMTypeRef *types;    // likewise
} frit_llvm_t;

// Adds the function to the module.
void frit_llvm_translate(frit_llvm_t *llvm, const frit_loop_function_t *function);
LLVMValueRef frit_llvm_map(frit_llvm_t *llvm, frit_value_t map);
// A read, load or store.
LLVMValueRef frit_llvm_access(frit_llvm_t *llvm, frit_value_t access);

// The translation of an earlier instruction, for use at the builder's position.
LLVMValueRef frit_llvm_value(frit_llvm_t *llvm, frit_value_t value);
LLVMTypeRef frit_llvm_type(const frit_llvm_t *llvm, frit_loop_type_t type);
LLVMTypeRef frit_llvm_integer_type(const frit_llvm_t *llvm, int bits, int lanes);
// A constant with these bits in every lane.
LLVMValueRef frit_llvm_uniform(const frit_llvm_t *llvm, frit_loop_type_t type, uint64_t scalar);
LLVMValueRef frit_llvm_constant(const frit_llvm_t *llvm, frit_value_t constant);
LLVMValueRef frit_llvm_splat(const frit_llvm_t *llvm, LLVMValueRef scalar, int lanes);
// Read-only bytes, aligned to 64.
LLVMValueRef frit_llvm_table(const frit_llvm_t *llvm, const void *bytes, size_t length);
LLVMBasicBlockRef frit_llvm_block(const frit_llvm_t *llvm);

// Calls an intrinsic, given the types that it is overloaded on and then its arguments.
LLVMValueRef frit_llvm_intrinsic(const frit_llvm_t *llvm, const char *name, LLVMTypeRef *types,
                                 size_t type_count, LLVMValueRef *arguments, size_t count);
#define FRIT_LLVM_NO_TYPES NULL, 0
#define FRIT_LLVM_TYPES(...) \
  (LLVMTypeRef[]){__VA_ARGS__}, sizeof((LLVMTypeRef[]){__VA_ARGS__}) / sizeof(LLVMTypeRef)
#define FRIT_LLVM_VALUES(...) \
  (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

#endif  // FRIT_EMIT_LLVM_H
