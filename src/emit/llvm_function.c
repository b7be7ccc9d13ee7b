// Translates a function into LLVM IR: its signature, its control flow and its calls.
#include <stddef.h>
#include <string.h>

#include "emit/llvm.h"
#include "runtime/abi.h"

// In instructions.
enum { MAX_BLOCK_WEIGHT = 200, CALL_WEIGHT = 16 };

static frit_llvm_slot_t *slot_of(const frit_llvm_t *llvm, frit_value_t value) {
  return &llvm->slots[value->number];
}

static LLVMBasicBlockRef here(const frit_llvm_t *llvm) { return LLVMGetInsertBlock(llvm->builder); }

// Keeps the blocks in the order of the source, which is the layout if nothing is optimised.
static void go_on_at(const frit_llvm_t *llvm, LLVMBasicBlockRef block) {
  LLVMMoveBasicBlockAfter(block, here(llvm));
  LLVMPositionBuilderAtEnd(llvm->builder, block);
}

static LLVMValueRef i64(const frit_llvm_t *llvm, uint64_t value) {
  return LLVMConstInt(llvm->i64, value, false);
}

static LLVMValueRef offset(const frit_llvm_t *llvm, LLVMValueRef pointer, LLVMValueRef bytes) {
  return LLVMBuildGEP2(llvm->builder, llvm->i8, pointer, &bytes, 1, "");
}

// Without mask registers, LLVM packs a mask that crosses blocks into 128 bits and unpacks it at
// each use. It crosses as the full vector that a comparison gives and a blend takes instead.
static void define(frit_llvm_t *llvm, frit_value_t value, LLVMValueRef translation) {
  frit_llvm_slot_t *slot = slot_of(llvm, value);
  slot->value = translation;
  slot->home = here(llvm);
  int lanes = value->type.lanes;
  if (llvm->has_mask_registers || value->type.dtype != FRIT_I1 || lanes <= 1 ||
      LLVMIsConstant(translation))
    return;
  // Made here, outside the loops that use it, where it then takes no vector register.
  if (llvm->processor->architecture == FRIT_AARCH64)
    slot->bits = LLVMBuildFreeze(
        llvm->builder,
        LLVMBuildBitCast(llvm->builder, translation, frit_llvm_integer_type(llvm, lanes, 1), ""),
        "");
  int bits = FRIT_MAX(8, FRIT_MIN(64, 8 * llvm->processor->vector_bytes / lanes));
  slot->extra =
      LLVMBuildSExt(llvm->builder, translation, frit_llvm_integer_type(llvm, bits, lanes), "");
  // A freeze hides the extension, which would otherwise be moved to its users.
  slot->extra = LLVMBuildFreeze(llvm->builder, slot->extra, "");
}

LLVMValueRef frit_llvm_value(frit_llvm_t *llvm, frit_value_t value) {
  const frit_llvm_slot_t *slot = slot_of(llvm, value);
  if (slot->home == here(llvm)) return slot->value;
  // A displacement is cheaper to add again than to keep in a register.
  if (value->kind == FRIT_LOOP_OFFSET && value->operands[1]->kind == FRIT_LOOP_CONSTANT)
    return offset(llvm, slot_of(llvm, value->operands[0])->value,
                  slot_of(llvm, value->operands[1])->value);
  if (value->type.dtype != FRIT_I1 || !slot->extra) return slot->value;
  return LLVMBuildICmp(llvm->builder, LLVMIntSLT, slot->extra,
                       LLVMConstNull(LLVMTypeOf(slot->extra)), "");
}

static LLVMValueRef operand(frit_llvm_t *llvm, frit_value_t value, int position) {
  return frit_llvm_value(llvm, value->operands[position]);
}

static void add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from) {
  LLVMAddIncoming(phi, &value, &from, 1);
}

// Makes a phi at the start of `block` for each value after the marker.
static void add_phis(frit_llvm_t *llvm, frit_value_t marker, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef current = here(llvm);
  LLVMPositionBuilderAtEnd(llvm->builder, block);
  FRIT_LOOP_EACH_AFTER(llvm->function, marker, value) {
    slot_of(llvm, value)->value =
        LLVMBuildPhi(llvm->builder, frit_llvm_type(llvm, value->type), "");
  }
  LLVMPositionBuilderAtEnd(llvm->builder, current);
}

// Feeds those phis, from the current block, with one of their operands or of their carry's.
static void feed_phis(frit_llvm_t *llvm, frit_value_t marker, int position) {
  FRIT_LOOP_EACH_AFTER(llvm->function, marker, value) {
    frit_value_t source = value->kind == FRIT_LOOP_FINAL ? value->operands[0] : value;
    add_incoming(slot_of(llvm, value)->value, operand(llvm, source, position), here(llvm));
  }
}

// The test is at the bottom, for equality with the counter's value after the last turn. That is
// right even if the counter wraps, and lets LLVM count with whichever address it likes.
static LLVMValueRef begin_for(frit_llvm_t *llvm, frit_value_t opener) {
  LLVMBuilderRef builder = llvm->builder;
  frit_llvm_slot_t *slot = slot_of(llvm, opener);
  LLVMValueRef start = operand(llvm, opener, 0), end = operand(llvm, opener, 1);
  slot->extra = end;
  if (opener->immediate > 1) {
    LLVMValueRef step = i64(llvm, (uint64_t)opener->immediate);
    LLVMValueRef span =
        LLVMBuildSub(builder, LLVMBuildSub(builder, end, start, ""), i64(llvm, 1), "");
    LLVMValueRef turns =
        LLVMBuildAdd(builder, LLVMBuildUDiv(builder, span, step, ""), i64(llvm, 1), "");
    slot->extra = LLVMBuildAdd(builder, start, LLVMBuildMul(builder, turns, step, ""), "");
  }
  slot->head = frit_llvm_block(llvm);
  slot->exit = frit_llvm_block(llvm);
  add_phis(llvm, opener, slot->head);
  add_phis(llvm, opener->end, slot->exit);
  feed_phis(llvm, opener, 0);
  LLVMValueRef has_turns = LLVMBuildICmp(builder, LLVMIntSLT, start, end, "");
  LLVMBasicBlockRef before = here(llvm);
  if (has_turns == LLVMConstAllOnes(llvm->i1)) {
    LLVMBuildBr(builder, slot->head);
  } else {
    feed_phis(llvm, opener->end, 0);
    LLVMBuildCondBr(builder, has_turns, slot->head, slot->exit);
  }
  go_on_at(llvm, slot->head);
  LLVMValueRef counter = LLVMBuildPhi(builder, llvm->i64, "");
  add_incoming(counter, start, before);
  return counter;
}

static void end_for(frit_llvm_t *llvm, frit_value_t opener) {
  const frit_llvm_slot_t *slot = slot_of(llvm, opener);
  feed_phis(llvm, opener, 1);
  feed_phis(llvm, opener->end, 1);
  LLVMValueRef next =
      LLVMBuildAdd(llvm->builder, slot->value, i64(llvm, (uint64_t)opener->immediate), "");
  add_incoming(slot->value, next, here(llvm));
  LLVMBuildCondBr(llvm->builder, LLVMBuildICmp(llvm->builder, LLVMIntNE, next, slot->extra, ""),
                  slot->head, slot->exit);
}

static void begin_while(frit_llvm_t *llvm, frit_value_t opener) {
  frit_llvm_slot_t *slot = slot_of(llvm, opener);
  slot->head = frit_llvm_block(llvm);
  slot->exit = frit_llvm_block(llvm);
  add_phis(llvm, opener, slot->head);
  feed_phis(llvm, opener, 0);
  LLVMBuildBr(llvm->builder, slot->head);
  go_on_at(llvm, slot->head);
  FRIT_LOOP_EACH_AFTER(llvm->function, opener->end, final) {
    slot_of(llvm, final)->value = slot_of(llvm, final->operands[0])->value;
  }
}

// Goes on in a new block if the marker's condition holds.
static void branch(frit_llvm_t *llvm, frit_value_t marker, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef taken = frit_llvm_block(llvm);
  LLVMBuildCondBr(llvm->builder, operand(llvm, marker, 0), taken, otherwise);
  go_on_at(llvm, taken);
}

static void begin_if(frit_llvm_t *llvm, frit_value_t opener) {
  frit_llvm_slot_t *slot = slot_of(llvm, opener);
  slot->exit = frit_llvm_block(llvm);
  slot->other = opener->middle ? frit_llvm_block(llvm) : slot->exit;
  add_phis(llvm, opener->end, slot->exit);
  branch(llvm, opener, slot->other);
}

static void end_block(frit_llvm_t *llvm, frit_value_t marker) {
  frit_value_t opener = marker->opener;
  const frit_llvm_slot_t *slot = slot_of(llvm, opener);
  bool is_last = marker->kind == FRIT_LOOP_END;
  if (opener->kind == FRIT_LOOP_FOR) {
    end_for(llvm, opener);
  } else if (opener->kind == FRIT_LOOP_WHILE) {
    feed_phis(llvm, opener, 1);
    LLVMBuildBr(llvm->builder, slot->head);
  } else {
    feed_phis(llvm, opener->end, is_last);
    LLVMBuildBr(llvm->builder, slot->exit);
  }
  go_on_at(llvm, is_last ? slot->exit : slot->other);
}

static LLVMValueRef load_field(const frit_llvm_t *llvm, LLVMTypeRef type, LLVMValueRef record,
                               size_t place) {
  return LLVMBuildLoad2(llvm->builder, type, offset(llvm, record, i64(llvm, place)), "");
}

static LLVMValueRef allocate(const frit_llvm_t *llvm, uint64_t bytes, unsigned alignment) {
  LLVMValueRef memory = LLVMBuildAlloca(llvm->builder, LLVMArrayType2(llvm->i8, bytes), "");
  LLVMSetAlignment(memory, alignment);
  return memory;
}

static LLVMTypeRef signature_of(const frit_llvm_t *llvm, const frit_loop_function_t *function) {
  if (function->role == FRIT_LOOP_ENTRY)
    return LLVMFunctionType(llvm->i64, FRIT_LLVM_TYPES(llvm->pointer, llvm->pointer), false);
  if (function->role == FRIT_LOOP_KERNEL)
    return LLVMFunctionType(llvm->none, FRIT_LLVM_TYPES(llvm->pointer, llvm->i64, llvm->pointer),
                            false);
  for (int i = 0; i < function->parameter_count; i++)
    llvm->types[i] = frit_llvm_type(llvm, function->instructions[i]->type);
  return LLVMFunctionType(llvm->none, llvm->types, (unsigned)function->parameter_count, false);
}

static LLVMValueRef declare(const frit_llvm_t *llvm, const frit_loop_function_t *function) {
  const char *symbol = llvm->symbols[function->number];
  LLVMValueRef declared = LLVMGetNamedFunction(llvm->module, symbol);
  if (declared) return declared;
  declared = LLVMAddFunction(llvm->module, symbol, signature_of(llvm, function));
  LLVMSetVisibility(declared, LLVMHiddenVisibility);
  return declared;
}

static void call_helper(frit_llvm_t *llvm, frit_value_t call) {
  LLVMValueRef helper = declare(llvm, call->callee);
  for (int i = 0; i < call->operand_count; i++) llvm->values[i] = operand(llvm, call, i);
  LLVMBuildCall2(llvm->builder, LLVMGlobalGetValueType(helper), helper, llvm->values,
                 (unsigned)call->operand_count, "");
}

// The first argument is the table of services, and `place` is that of the service in it.
static LLVMValueRef call_service(const frit_llvm_t *llvm, size_t place, LLVMTypeRef result,
                                 LLVMValueRef *arguments, size_t count) {
  LLVMTypeRef types[5];
  for (size_t i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
  return LLVMBuildCall2(llvm->builder, LLVMFunctionType(result, types, (unsigned)count, false),
                        load_field(llvm, llvm->pointer, arguments[0], place), arguments,
                        (unsigned)count, "");
}

// Puts the operands from `first` on in the slots that a service reads.
static void fill_slots(frit_llvm_t *llvm, frit_value_t value, int first) {
  for (int i = first; i < value->operand_count; i++)
    LLVMBuildStore(
        llvm->builder, operand(llvm, value, i),
        offset(llvm, llvm->arguments, i64(llvm, sizeof(uint64_t) * (size_t)(i - first))));
}

static void call_host(frit_llvm_t *llvm, frit_value_t value) {
  fill_slots(llvm, value, 0);
  LLVMValueRef code =
      call_service(llvm, offsetof(frit_services_t, call_host), llvm->i64,
                   FRIT_LLVM_VALUES(LLVMGetParam(llvm->target, 0),
                                    i64(llvm, (uint64_t)value->immediate), llvm->arguments));
  LLVMBasicBlockRef failure = frit_llvm_block(llvm), rest = frit_llvm_block(llvm);
  LLVMBuildCondBr(llvm->builder, LLVMBuildIsNull(llvm->builder, code, ""), rest, failure);
  go_on_at(llvm, failure);
  LLVMBuildRet(llvm->builder, i64(llvm, 1));
  go_on_at(llvm, rest);
}

static void launch(frit_llvm_t *llvm, frit_value_t value) {
  fill_slots(llvm, value, 1);
  call_service(
      llvm, offsetof(frit_services_t, launch), llvm->none,
      FRIT_LLVM_VALUES(LLVMGetParam(llvm->target, 0), declare(llvm, value->callee), llvm->arguments,
                       operand(llvm, value, 0), i64(llvm, (uint64_t)value->immediate)));
}

static LLVMValueRef parameter(const frit_llvm_t *llvm, frit_value_t value) {
  unsigned position = (unsigned)value->immediate;
  LLVMTypeRef type = frit_llvm_type(llvm, value->type);
  frit_loop_role_t role = llvm->function->role;
  if (role == FRIT_LOOP_HELPER) return LLVMGetParam(llvm->target, position);
  if (role == FRIT_LOOP_ENTRY)
    return load_field(llvm, type, LLVMGetParam(llvm->target, 1), sizeof(void *) * position);
  if (position < 2) return LLVMGetParam(llvm->target, position + 1);
  return load_field(llvm, type, LLVMGetParam(llvm->target, 0), sizeof(uint64_t) * (position - 2));
}

static LLVMValueRef shuffle(frit_llvm_t *llvm, frit_value_t value) {
  LLVMValueRef sources[] = {operand(llvm, value, 0), operand(llvm, value, 1)};
  LLVMValueRef picks[FRIT_LOOP_MAX_LANES] = {0};
  for (int i = 0; i < value->type.lanes; i++)
    picks[i] = LLVMConstInt(llvm->i32, ((const uint8_t *)value->data)[i], false);
  // One pick has one source, which the builder has put first.
  if (value->type.lanes == 1)
    return LLVMBuildExtractElement(llvm->builder, sources[0], picks[0], "");
  for (int i = 0; i < 2 && value->operands[0]->type.lanes == 1; i++)
    sources[i] =
        LLVMBuildBitCast(llvm->builder, sources[i], LLVMVectorType(LLVMTypeOf(sources[i]), 1), "");
  return LLVMBuildShuffleVector(llvm->builder, sources[0], sources[1],
                                LLVMConstVector(picks, (unsigned)value->type.lanes), "");
}

static LLVMValueRef mask_bits(frit_llvm_t *llvm, frit_value_t mask) {
  LLVMValueRef bits = LLVMBuildBitCast(llvm->builder, frit_llvm_value(llvm, mask),
                                       frit_llvm_integer_type(llvm, mask->type.lanes, 1), "");
  return LLVMBuildZExtOrBitCast(llvm->builder, bits, llvm->i64, "");
}

static LLVMValueRef neon_dot(frit_llvm_t *llvm, frit_value_t value) {
  bool is_float = value->immediate == FRIT_BF16;
  const char *name = is_float                      ? "llvm.aarch64.neon.bfdot"
                     : value->immediate == FRIT_I8 ? "llvm.aarch64.neon.sdot"
                                                   : "llvm.aarch64.neon.usdot";
  LLVMTypeRef parts = is_float ? LLVMVectorType(LLVMBFloatTypeInContext(llvm->context), 8)
                               : LLVMVectorType(llvm->i8, 16);
  return frit_llvm_intrinsic(
      llvm, name, FRIT_LLVM_TYPES(frit_llvm_type(llvm, value->type), parts),
      FRIT_LLVM_VALUES(operand(llvm, value, 0),
                       LLVMBuildBitCast(llvm->builder, operand(llvm, value, 1), parts, ""),
                       LLVMBuildBitCast(llvm->builder, operand(llvm, value, 2), parts, "")));
}

static LLVMValueRef x86_dot(frit_llvm_t *llvm, frit_value_t value) {
  bool is_wide = value->type.lanes == 16, only_multiplies = value->immediate == FRIT_I16;
  const char *name = is_wide ? "llvm.x86.avx512.vpdpbusd.512" : "llvm.x86.avx512.vpdpbusd.256";
  if (value->immediate == FRIT_BF16) name = "llvm.x86.avx512bf16.dpbf16ps.512";
  if (only_multiplies) name = is_wide ? "llvm.x86.avx512.pmaddw.d.512" : "llvm.x86.avx2.pmadd.wd";
  // The types of the arguments differ between versions of LLVM.
  LLVMGetParamTypes(
      LLVMIntrinsicGetType(llvm->context, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0),
      llvm->types);
  int count = 3 - only_multiplies;
  for (int i = 0; i < count; i++)
    llvm->values[i] = LLVMBuildBitCast(llvm->builder, operand(llvm, value, i + only_multiplies),
                                       llvm->types[i], "");
  LLVMValueRef result =
      frit_llvm_intrinsic(llvm, name, FRIT_LLVM_NO_TYPES, llvm->values, (size_t)count);
  return only_multiplies ? LLVMBuildAdd(llvm->builder, operand(llvm, value, 0), result, "")
                         : result;
}

static void prefetch(frit_llvm_t *llvm, LLVMValueRef pointer) {
  LLVMValueRef for_reading = LLVMConstNull(llvm->i32), as_data = LLVMConstInt(llvm->i32, 1, false);
  LLVMValueRef second_level = LLVMConstInt(llvm->i32, 2, false);
  frit_llvm_intrinsic(llvm, "llvm.prefetch", FRIT_LLVM_TYPES(llvm->pointer),
                      FRIT_LLVM_VALUES(pointer, for_reading, second_level, as_data));
}

// Returns its value, if it has one.
static LLVMValueRef translate_instruction(frit_llvm_t *llvm, frit_value_t value) {
  switch (value->kind) {
    case FRIT_LOOP_PARAMETER:
      return parameter(llvm, value);
    case FRIT_LOOP_CONSTANT:
      return frit_llvm_constant(llvm, value);
    case FRIT_LOOP_TABLE:
      return frit_llvm_table(llvm, value->data, value->length);
    case FRIT_LOOP_LOCAL:
    case FRIT_LOOP_CARRY:
    case FRIT_LOOP_FINAL:
    case FRIT_LOOP_MERGE:
      return slot_of(llvm, value)->value;
    case FRIT_LOOP_MAP:
      return frit_llvm_map(llvm, value);
    case FRIT_LOOP_SPLAT:
      return frit_llvm_splat(llvm, operand(llvm, value, 0), value->type.lanes);
    case FRIT_LOOP_SHUFFLE:
      return shuffle(llvm, value);
    case FRIT_LOOP_MASK_BITS:
      return mask_bits(llvm, value->operands[0]);
    case FRIT_LOOP_DOT:
      return (llvm->processor->architecture == FRIT_X86_64 ? x86_dot : neon_dot)(llvm, value);
    case FRIT_LOOP_OFFSET:
      return offset(llvm, operand(llvm, value, 0), operand(llvm, value, 1));
    case FRIT_LOOP_READ:
    case FRIT_LOOP_LOAD:
    case FRIT_LOOP_STORE:
      return frit_llvm_access(llvm, value);
    case FRIT_LOOP_PREFETCH:
      prefetch(llvm, operand(llvm, value, 0));
      break;
    case FRIT_LOOP_FOR:
      return begin_for(llvm, value);
    case FRIT_LOOP_WHILE:
      begin_while(llvm, value);
      break;
    case FRIT_LOOP_TEST:
      branch(llvm, value, slot_of(llvm, value->opener)->exit);
      break;
    case FRIT_LOOP_IF:
      begin_if(llvm, value);
      break;
    case FRIT_LOOP_ELSE:
    case FRIT_LOOP_END:
      end_block(llvm, value);
      break;
    case FRIT_LOOP_CALL:
      call_helper(llvm, value);
      break;
    case FRIT_LOOP_LAUNCH:
      launch(llvm, value);
      break;
    case FRIT_LOOP_RELEASE:
      call_service(
          llvm, offsetof(frit_services_t, release), llvm->none,
          FRIT_LLVM_VALUES(LLVMGetParam(llvm->target, 0), i64(llvm, (uint64_t)value->immediate)));
      break;
    case FRIT_LOOP_HOST_CALL:
      call_host(llvm, value);
      break;
    case FRIT_LOOP_MATMUL:  // refused before translation starts
    case FRIT_LOOP_SHARED:  // the rest are a GPU's
    case FRIT_LOOP_BARRIER:
    case FRIT_LOOP_EXCHANGE:
    case FRIT_LOOP_MMA:
    case FRIT_LOOP_ATOMIC:
    case FRIT_LOOP_COMMAND:
      break;
    case FRIT_LOOP_RETURN:
      LLVMBuildRet(llvm->builder, value->operand_count ? operand(llvm, value, 0) : NULL);
      break;
  }
  return NULL;
}

static void set_attributes(const frit_llvm_t *llvm) {
  const char *name = llvm->processor->name;
  // These name a set of instructions, and no core.
  if (strncmp(name, "armv", 4) != 0 && strncmp(name, "rv64", 4) != 0)
    LLVMAddTargetDependentFunctionAttr(llvm->target, "tune-cpu", name);
  // Without these, LLVM splits 512-bit vectors in two on some processors.
  LLVMAddTargetDependentFunctionAttr(llvm->target, "prefer-vector-width", "512");
  LLVMAddTargetDependentFunctionAttr(llvm->target, "min-legal-vector-width", "512");
  // The image imports nothing, not even memset.
  LLVMAddTargetDependentFunctionAttr(llvm->target, "no-builtins", "");
  unsigned no_unwinding = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
  LLVMAddAttributeAtIndex(llvm->target, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(llvm->context, no_unwinding, 0));
}

// All of it goes in the first block, so that the frame has a fixed size.
static void allocate_stack(frit_llvm_t *llvm) {
  int most_operands = 0;
  for (int i = 0; i < llvm->function->count; i++) {
    frit_value_t value = llvm->function->instructions[i];
    if (value->kind == FRIT_LOOP_LOCAL)
      llvm->slots[i].value = allocate(llvm, (uint64_t)value->immediate, 64);
    if (value->kind == FRIT_LOOP_LAUNCH || value->kind == FRIT_LOOP_HOST_CALL)
      most_operands = FRIT_MAX(most_operands, FRIT_MAX(1, value->operand_count));
  }
  if (most_operands)
    llvm->arguments = allocate(llvm, sizeof(uint64_t) * (size_t)most_operands, sizeof(uint64_t));
}

// LLVM takes time that is quadratic in the length of a block that touches memory, so long ones are
// cut. Taking the new block's address keeps LLVM from joining them again.
static void cut_long_block(frit_llvm_t *llvm, frit_value_t last) {
  if (here(llvm) != llvm->measured_block) llvm->block_weight = 0;
  llvm->measured_block = here(llvm);
  llvm->block_weight += last->callee ? CALL_WEIGHT + last->operand_count : 1;
  // A load is parted from its users, into which it might fold, only as a last resort.
  bool writes = last->kind == FRIT_LOOP_STORE || last->callee;
  bool reads = last->kind == FRIT_LOOP_READ || last->kind == FRIT_LOOP_LOAD;
  if (!(writes || reads) || llvm->block_weight < MAX_BLOCK_WEIGHT * (writes ? 1 : 4)) return;
  LLVMBasicBlockRef rest = frit_llvm_block(llvm);
  LLVMBlockAddress(llvm->target, rest);
  LLVMBuildBr(llvm->builder, rest);
  go_on_at(llvm, rest);
}

void frit_llvm_translate(frit_llvm_t *llvm, const frit_loop_function_t *function) {
  llvm->function = function;
  llvm->target = declare(llvm, function);
  memset(llvm->slots, 0, (size_t)function->count * sizeof *llvm->slots);
  set_attributes(llvm);
  LLVMPositionBuilderAtEnd(llvm->builder, frit_llvm_block(llvm));
  allocate_stack(llvm);
  for (int i = 0; i < function->count; i++) {
    LLVMValueRef translation = translate_instruction(llvm, function->instructions[i]);
    if (translation) define(llvm, function->instructions[i], translation);
    cut_long_block(llvm, function->instructions[i]);
  }
}
