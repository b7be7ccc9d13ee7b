// Writes SPIR-V's words: instructions, types, constants, variables and blocks.
#include "emit/spirv.h"

spv_t frit_spirv_id(frit_spirv_t *s, spv_t type) {
  FRIT_PUSH(s->job, s->types, type);
  return (spv_t)s->types.count - 1;
}

static void append(frit_spirv_t *s, frit_words_t *list, int count, const spv_t *words) {
  for (int i = 0; i < count; i++) FRIT_PUSH(s->job, *list, words[i]);
}

static void begin_instruction(frit_spirv_t *s, frit_words_t *list, SpvOp op, int operands) {
  FRIT_ASSERT(s->job, operands < UINT16_MAX);
  FRIT_PUSH(s->job, *list, (spv_t)(operands + 1) << SpvWordCountShift | op);
}

void frit_spirv_put(frit_spirv_t *s, frit_spirv_part_t part, SpvOp op, int count,
                    const spv_t *words) {
  begin_instruction(s, &s->parts[part], op, count);
  append(s, &s->parts[part], count, words);
}

spv_t frit_spirv_op(frit_spirv_t *s, frit_spirv_part_t part, SpvOp op, spv_t type, int count,
                    const spv_t *words) {
  spv_t id = frit_spirv_id(s, type);
  frit_words_t *list = &s->parts[part];
  begin_instruction(s, list, op, count + 1 + !!type);
  if (type) FRIT_PUSH(s->job, *list, type);
  FRIT_PUSH(s->job, *list, id);
  append(s, list, count, words);
  if (op == SpvOpFAdd || op == SpvOpFSub || op == SpvOpFMul || op == SpvOpFDiv ||
      (op == SpvOpExtInst && (words[1] == GLSLstd450Fma || words[1] == GLSLstd450Sqrt)))
    PUT(SPV_DECORATIONS, Decorate, id, SpvDecorationNoContraction);
  return id;
}

spv_t frit_spirv_declare(frit_spirv_t *s, SpvOp op, spv_t type, int count, const spv_t *words) {
  spv_t key[4] = {op, type, count > 0 ? words[0] : 0, count > 1 ? words[1] : 0};
  void **place = frit_table_place(s->job, &s->declared, key, sizeof key);
  if (!*place) *place = (void *)(uintptr_t)frit_spirv_op(s, SPV_GLOBALS, op, type, count, words);
  return (spv_t)(uintptr_t)*place;
}

bool frit_spirv_needs(const frit_spirv_t *s, SpvCapability capability) {
  const frit_words_t *list = &s->parts[SPV_CAPABILITIES];
  for (int i = 1; i < list->count; i += 2)
    if (list->items[i] == capability) return true;
  return false;
}

void frit_spirv_need(frit_spirv_t *s, SpvCapability capability) {
  if (!frit_spirv_needs(s, capability)) PUT(SPV_CAPABILITIES, Capability, capability);
}

spv_t frit_spirv_type(frit_spirv_t *s, frit_dtype_t dtype) {
  spv_t bits = 8 * (spv_t)frit_dtype_size(dtype);
  if (dtype == FRIT_I1) return s->boolean;
  if (dtype == FRIT_F64) frit_spirv_need(s, SpvCapabilityFloat64);
  if (dtype == FRIT_F32 || dtype == FRIT_F64) return TYPE(Float, bits);
  if (bits != 32)
    frit_spirv_need(s, bits == 8    ? SpvCapabilityInt8
                       : bits == 16 ? SpvCapabilityInt16
                                    : SpvCapabilityInt64);
  return TYPE(Int, bits, false);
}

spv_t frit_spirv_type_of(frit_spirv_t *s, frit_value_t value) {
  return value->type.is_pointer ? s->address : frit_spirv_type(s, value->type.dtype);
}

spv_t frit_spirv_constant(frit_spirv_t *s, frit_dtype_t dtype, uint64_t scalar) {
  spv_t type = frit_spirv_type(s, dtype);
  if (dtype == FRIT_I1)
    return frit_spirv_declare(s, scalar ? SpvOpConstantTrue : SpvOpConstantFalse, type, 0, NULL);
  size_t size = frit_dtype_size(dtype);
  scalar &= UINT64_MAX >> (64 - 8 * size);
  return frit_spirv_declare(s, SpvOpConstant, type, size == 8 ? 2 : 1,
                            (spv_t[]){(spv_t)scalar, (spv_t)(scalar >> 32)});
}

spv_t frit_spirv_hide(frit_spirv_t *s, frit_dtype_t dtype, spv_t x) {
  if (dtype != FRIT_F32 && dtype != FRIT_F64) return x;
  spv_t zero = dtype == FRIT_F32 ? s->zero : OP(CompositeConstruct, s->address, s->zero, s->zero);
  return bitcast(s, BINARY(BitwiseOr, bitcast(s, x, type_of(s, zero)), zero), type_of(s, x));
}

spv_t frit_spirv_fact(frit_spirv_t *s, frit_vulkan_fact_t fact) {
  if (!s->facts[fact]) {
    s->facts[fact] = frit_spirv_op(s, SPV_GLOBALS, SpvOpSpecConstant, s->u32, WORDS(0));
    PUT(SPV_DECORATIONS, Decorate, s->facts[fact], SpvDecorationSpecId, fact);
  }
  return s->facts[fact];
}

spv_t frit_spirv_variable(frit_spirv_t *s, SpvStorageClass storage, spv_t type, spv_t initial) {
  spv_t id = frit_spirv_op(s, SPV_GLOBALS, SpvOpVariable, TYPE(Pointer, storage, type),
                           initial ? 2 : 1, (spv_t[]){storage, initial});
  FRIT_PUSH(s->job, s->variables, id);
  return id;
}

// Constants are declared where they are used, so that a displacement needs no 64-bit type.
spv_t frit_spirv_lane(frit_spirv_t *s, frit_value_t value, int lane) {
  if (value->type.lanes == 1) lane = 0;
  spv_t id = s->values[value->number].lanes[lane];
  if (id || value->kind != FRIT_LOOP_CONSTANT) return id;
  uint64_t scalar = frit_loop_lane(value, lane);
  if (!value->type.is_pointer) return frit_spirv_constant(s, value->type.dtype, scalar);
  return frit_spirv_declare(s, SpvOpConstantComposite, s->address,
                            WORDS(U32(scalar), U32(scalar >> 32)));
}

void frit_spirv_begin_block(frit_spirv_t *s, spv_t label) { DO(Label, s->label = label); }

void frit_spirv_branch(frit_spirv_t *s, spv_t condition, spv_t otherwise, spv_t exit) {
  spv_t then = frit_spirv_id(s, 0);
  DO(SelectionMerge, exit, SpvSelectionControlMaskNone);
  DO(BranchConditional, condition, then, otherwise);
  frit_spirv_begin_block(s, then);
}

spv_t frit_spirv_jump(frit_spirv_t *s, spv_t to, spv_t next) {
  spv_t ended = s->label;
  DO(Branch, to);
  frit_spirv_begin_block(s, next);
  return ended;
}
