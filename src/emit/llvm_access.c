// Translates loads and stores, with their masks and offsets.
#include "emit/llvm.h"

typedef struct access {
  frit_llvm_t *llvm;
  frit_loop_type_t type;  // as it is in memory
  unsigned alignment;
  LLVMValueRef address;  // a pointer, or a vector of them
  LLVMValueRef mask;     // NULL, or a vector if `is_by_lane`
  bool is_scattered, is_by_lane;
} access_t;

static LLVMValueRef zeros(frit_llvm_t *llvm) {
  static const uint64_t ZEROS[FRIT_LOOP_MAX_LANES];
  if (!llvm->zeros) llvm->zeros = frit_llvm_table(llvm, ZEROS, sizeof ZEROS);
  return llvm->zeros;
}

// Without mask registers, LLVM 19 loads a whole register if its part of a longer mask folds to
// false. Zeros from memory keep the mask from folding.
static LLVMValueRef load_mask(const access_t *a) {
  frit_llvm_t *llvm = a->llvm;
  if (llvm->has_mask_registers || llvm->processor->architecture != FRIT_X86_64 ||
      LLVMIsConstant(a->mask) || a->type.lanes * (int)a->alignment <= llvm->processor->vector_bytes)
    return a->mask;
  LLVMTypeRef type = frit_llvm_integer_type(llvm, 8 * (int)a->alignment, a->type.lanes);
  LLVMValueRef none = LLVMBuildLoad2(llvm->builder, type, zeros(llvm), "");
  LLVMSetAlignment(none, a->alignment);
  LLVMValueRef wide =
      LLVMBuildOr(llvm->builder, LLVMBuildSExt(llvm->builder, a->mask, type, ""), none, "");
  return LLVMBuildICmp(llvm->builder, LLVMIntSLT, wide, LLVMConstNull(type), "");
}

static LLVMValueRef load(const access_t *a) {
  frit_llvm_t *llvm = a->llvm;
  LLVMTypeRef type = frit_llvm_type(llvm, a->type);
  LLVMValueRef address = a->address;
  if (a->is_by_lane)
    return frit_llvm_intrinsic(
        llvm, a->is_scattered ? "llvm.masked.gather" : "llvm.masked.load",
        FRIT_LLVM_TYPES(type, LLVMTypeOf(address)),
        FRIT_LLVM_VALUES(address, LLVMConstInt(llvm->i32, a->alignment, false), load_mask(a),
                         LLVMConstNull(type)));
  // No branch, and the load can still fold into its user.
  if (a->mask) address = LLVMBuildSelect(llvm->builder, a->mask, address, zeros(llvm), "");
  LLVMValueRef value = LLVMBuildLoad2(llvm->builder, type, address, "");
  LLVMSetAlignment(value, a->alignment);
  return value;
}

static void store(const access_t *a, LLVMValueRef value) {
  frit_llvm_t *llvm = a->llvm;
  if (a->is_by_lane) {
    frit_llvm_intrinsic(
        llvm, a->is_scattered ? "llvm.masked.scatter" : "llvm.masked.store",
        FRIT_LLVM_TYPES(LLVMTypeOf(value), LLVMTypeOf(a->address)),
        FRIT_LLVM_VALUES(value, a->address, LLVMConstInt(llvm->i32, a->alignment, false), a->mask));
    return;
  }
  LLVMBasicBlockRef after = NULL;
  if (a->mask) {
    LLVMBasicBlockRef enabled = frit_llvm_block(llvm);
    after = frit_llvm_block(llvm);
    LLVMBuildCondBr(llvm->builder, a->mask, enabled, after);
    LLVMPositionBuilderAtEnd(llvm->builder, enabled);
  }
  LLVMSetAlignment(LLVMBuildStore(llvm->builder, value, a->address), a->alignment);
  if (!after) return;
  LLVMBuildBr(llvm->builder, after);
  LLVMPositionBuilderAtEnd(llvm->builder, after);
}

// Loads if `value` is NULL.
static LLVMValueRef perform(const access_t *a, LLVMValueRef value) {
  if (!value) return load(a);
  store(a, value);
  return NULL;
}

// NEON has no masked access, so LLVM goes lane by lane. What follows avoids most of that.

// How many lanes a constant mask has before its first false one, or 0 if it has a true one later.
static int leading_lanes(frit_value_t mask) {
  if (mask->kind != FRIT_LOOP_CONSTANT) return 0;
  int count = 0;
  for (int i = 0; i < mask->type.lanes; i++)
    if (frit_loop_lane(mask, i) && count++ != i) return 0;
  return count;
}

static LLVMValueRef resized(const frit_llvm_t *llvm, LLVMValueRef vector, int from, int to) {
  LLVMValueRef picks[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < to; i++)
    picks[i] = LLVMConstInt(llvm->i32, (uint64_t)FRIT_MIN(i, from), false);
  return LLVMBuildShuffleVector(llvm->builder, vector, LLVMConstNull(LLVMTypeOf(vector)),
                                LLVMConstVector(picks, (unsigned)to), "");
}

static LLVMValueRef perform_shorter(const access_t *a, LLVMValueRef value, int lanes) {
  access_t part = {a->llvm, {a->type.dtype, lanes}, a->alignment, a->address};
  value = perform(&part, value ? resized(a->llvm, value, a->type.lanes, lanes) : NULL);
  return value ? resized(a->llvm, value, lanes, a->type.lanes) : NULL;
}

static LLVMValueRef perform_whole_if_all(access_t *a, LLVMValueRef value, LLVMValueRef bits) {
  frit_llvm_t *llvm = a->llvm;
  LLVMBasicBlockRef ways[] = {frit_llvm_block(llvm), frit_llvm_block(llvm)};
  LLVMBasicBlockRef after = frit_llvm_block(llvm);
  LLVMValueRef all = LLVMConstAllOnes(LLVMTypeOf(bits));
  LLVMBuildCondBr(llvm->builder, LLVMBuildICmp(llvm->builder, LLVMIntEQ, bits, all, ""), ways[0],
                  ways[1]);
  LLVMValueRef loaded[2];
  for (int i = 0; i < 2; i++) {
    LLVMPositionBuilderAtEnd(llvm->builder, ways[i]);
    if (i) a->mask = LLVMBuildBitCast(llvm->builder, bits, LLVMTypeOf(a->mask), "");
    loaded[i] = perform(i ? a : &(access_t){llvm, a->type, a->alignment, a->address}, value);
    LLVMBuildBr(llvm->builder, after);
  }
  LLVMPositionBuilderAtEnd(llvm->builder, after);
  if (value) return NULL;
  LLVMValueRef merged = LLVMBuildPhi(llvm->builder, LLVMTypeOf(loaded[0]), "");
  LLVMAddIncoming(merged, loaded, ways, 2);
  return merged;
}

LLVMValueRef frit_llvm_access(frit_llvm_t *llvm, frit_value_t access) {
  frit_value_t offsets = access->operands[FRIT_ACCESS_OFFSETS];
  frit_value_t mask = access->operands[FRIT_ACCESS_MASK];
  frit_value_t data =
      access->kind == FRIT_LOOP_STORE ? access->operands[FRIT_ACCESS_VALUE] : access;
  access_t a = {.llvm = llvm,
                .type = data->type,
                .alignment = (unsigned)frit_dtype_size(data->type.dtype),
                .address = frit_llvm_value(llvm, access->operands[FRIT_ACCESS_POINTER]),
                .mask = mask ? frit_llvm_value(llvm, mask) : NULL,
                .is_scattered = offsets != NULL,
                .is_by_lane = offsets || (mask && mask->type.lanes > 1)};
  bool is_bool = a.type.dtype == FRIT_I1;
  if (is_bool) a.type.dtype = FRIT_U8;
  if (offsets) {
    LLVMTypeRef element = frit_llvm_type(llvm, (frit_loop_type_t){a.type.dtype, 1});
    LLVMValueRef places = frit_llvm_value(llvm, offsets);
    a.address = LLVMBuildGEP2(llvm->builder, element, a.address, &places, 1, "");
    if (!mask || mask->type.lanes == 1)
      a.mask = frit_llvm_splat(llvm, mask ? a.mask : LLVMConstAllOnes(llvm->i1), a.type.lanes);
  }

  LLVMValueRef value = data == access ? NULL : frit_llvm_value(llvm, data);
  if (value && is_bool)
    value = LLVMBuildZExt(llvm->builder, value, frit_llvm_type(llvm, a.type), "");
  bool is_slow = mask && a.is_by_lane && !offsets && llvm->processor->architecture == FRIT_AARCH64;
  if (is_slow && leading_lanes(mask) > 1) {
    value = perform_shorter(&a, value, leading_lanes(mask));
  } else if (is_slow && llvm->slots[mask->number].bits) {
    value = perform_whole_if_all(&a, value, llvm->slots[mask->number].bits);
  } else {
    value = perform(&a, value);
  }
  if (!value || !is_bool) return value;
  return LLVMBuildICmp(llvm->builder, LLVMIntNE, value, LLVMConstNull(LLVMTypeOf(value)), "");
}
