// Translates addresses, accesses of memory, and what passes between threads.
//
// Consecutive lanes move in pieces, as large as their alignment allows. A piece is a scalar or a
// vector of up to four units. A unit is an element, or a 32-bit word with several small ones.
#include <string.h>

#include "emit/spirv.h"

enum { MAX_UNITS = 4, WORD = 4 };

typedef struct access {
  frit_value_t value, base, pointer, offsets, mask, stored;
  frit_dtype_t dtype;
  int lanes, size;  // of an element
  int piece;        // in lanes
} access_t;

static bool is_access(frit_value_t value) {
  return value->kind == FRIT_LOOP_READ || value->kind == FRIT_LOOP_LOAD ||
         value->kind == FRIT_LOOP_STORE || value->kind == FRIT_LOOP_ATOMIC;
}

static bool is_on_device(frit_value_t base) {
  return base->kind != FRIT_LOOP_SHARED && base->kind != FRIT_LOOP_TABLE;
}

static access_t describe(frit_value_t value) {
  frit_value_t *x = value->operands;
  access_t a = {value, frit_loop_base(x[FRIT_ACCESS_POINTER]), x[FRIT_ACCESS_POINTER],
                x[FRIT_ACCESS_OFFSETS], x[FRIT_ACCESS_MASK]};
  if (value->operand_count > FRIT_ACCESS_VALUE) a.stored = x[FRIT_ACCESS_VALUE];
  frit_loop_type_t type = (a.stored ? a.stored : value)->type;
  a.dtype = type.dtype;
  a.lanes = type.lanes;
  a.size = (int)frit_dtype_size(type.dtype);
  a.piece = 1;
  bool is_aligned = a.base->kind == FRIT_LOOP_PARAMETER || a.base->kind == FRIT_LOOP_SHARED;
  if (is_aligned && !a.offsets && (!a.mask || a.mask->type.lanes == 1))
    a.piece = FRIT_MAX(FRIT_MIN(frit_loop_alignment(a.pointer) / a.size, a.lanes), 1);
  if (!is_on_device(a.base)) a.piece = FRIT_MIN(a.piece, MAX_UNITS);
  return a;
}

static spv_t unsigned_type(frit_spirv_t *s, int bytes) {
  return frit_spirv_type(s, frit_dtype_integer((size_t)bytes, false));
}

static spv_t vector_of(frit_spirv_t *s, spv_t type, int count) {
  return count == 1 ? type : TYPE(Vector, type, (spv_t)count);
}

static void declare_table(frit_spirv_t *s, frit_value_t table) {
  int count = (int)(table->length / WORD) + 1;
  spv_t *words = FRIT_NEW(s->job, spv_t, count), type = TYPE(Array, s->u32, U32(count));
  if (table->length) memcpy(words, table->data, table->length);
  for (int i = 0; i < count; i++) words[i] = U32(words[i]);
  spv_t initial = frit_spirv_op(s, SPV_GLOBALS, SpvOpConstantComposite, type, count, words);
  s->values[table->number].variable = frit_spirv_variable(s, SpvStorageClassPrivate, type, initial);
}

// Its elements are grouped as the widest access has them.
static void declare_shared(frit_spirv_t *s, frit_value_t array) {
  frit_spirv_value_t *known = &s->values[array->number];
  frit_dtype_t dtype = *(const frit_dtype_t *)array->data;
  int64_t bytes = known->width * (int64_t)frit_dtype_size(dtype);
  spv_t type = TYPE(Array, vector_of(s, frit_spirv_type(s, dtype), known->width),
                    U32((array->immediate + bytes - 1) / bytes));
  known->variable = frit_spirv_variable(s, SpvStorageClassWorkgroup, type, 0);
}

void frit_spirv_declare_memory(frit_spirv_t *s) {
  const frit_loop_function_t *kernel = s->kernel;
  // Device memory needs ordering if an access of it may come before a barrier.
  int first_access = kernel->count, last_barrier = 0, loop_end = 0;
  for (int i = 0; i < kernel->count; i++) {
    frit_value_t value = kernel->instructions[i];
    if (value->kind == FRIT_LOOP_FOR || value->kind == FRIT_LOOP_WHILE)
      loop_end = FRIT_MAX(loop_end, value->end->number);
    if (value->kind == FRIT_LOOP_BARRIER) last_barrier = FRIT_MAX(i, loop_end);
    if (value->kind == FRIT_LOOP_SHARED) s->values[i].width = 1;
    if (!is_access(value)) continue;
    access_t a = describe(value);
    if (is_on_device(a.base) && value->kind != FRIT_LOOP_READ)
      first_access = FRIT_MIN(first_access, i);
    s->values[a.base->number].width = FRIT_MAX(s->values[a.base->number].width, a.piece);
  }
  s->orders_device = first_access < last_barrier;
  for (int i = 0; i < kernel->count; i++) {
    frit_value_t value = kernel->instructions[i];
    if (value->kind == FRIT_LOOP_TABLE) declare_table(s, value);
    if (value->kind == FRIT_LOOP_SHARED) declare_shared(s, value);
  }
}

// Addresses.

static spv_t add_to_address(frit_spirv_t *s, spv_t address, spv_t low, spv_t high) {
  spv_t sum =
      OP(IAddCarry, TYPE(Struct, s->u32, s->u32), OP(CompositeExtract, s->u32, address, 0), low);
  high = BINARY(IAdd, OP(CompositeExtract, s->u32, address, 1), high);
  return OP(CompositeConstruct, s->address, OP(CompositeExtract, s->u32, sum, 0),
            BINARY(IAdd, high, OP(CompositeExtract, s->u32, sum, 1)));
}

static spv_t displaced(frit_spirv_t *s, spv_t pointer, uint64_t bytes) {
  if (type_of(s, pointer) == s->u32) return BINARY(IAdd, pointer, U32(bytes));
  return add_to_address(s, pointer, U32(bytes), U32(bytes >> 32));
}

spv_t frit_spirv_offset(frit_spirv_t *s, spv_t pointer, frit_value_t count, int lane, int size) {
  frit_dtype_t dtype = count->type.dtype;
  if (count->kind == FRIT_LOOP_CONSTANT)
    return displaced(s, pointer,
                     (uint64_t)frit_scalar_to_int(dtype, frit_loop_lane(count, lane)) * size);
  int shift = __builtin_ctz((unsigned)size);
  spv_t x = frit_spirv_lane(s, count, lane);
  spv_t bytes = shift ? BINARY(ShiftLeftLogical, x, U32(shift)) : x;
  if (type_of(s, pointer) == s->u32) return BINARY(IAdd, pointer, resize(s, bytes, s->u32));
  if (dtype == FRIT_I64)
    return bitcast(s, BINARY(IAdd, bitcast(s, pointer, type_of(s, x)), bytes), s->address);
  return add_to_address(s, pointer, bytes,
                        BINARY(ShiftRightArithmetic, x, U32(shift ? 32 - shift : 31)));
}

spv_t frit_spirv_device_pointer(frit_spirv_t *s, spv_t address, spv_t type, int bytes,
                                int64_t index) {
  spv_t fresh = (spv_t)s->types.count;
  spv_t pointer_type = TYPE(Pointer, SpvStorageClassPhysicalStorageBuffer, type);
  if (pointer_type == fresh)
    PUT(SPV_DECORATIONS, Decorate, pointer_type, SpvDecorationArrayStride, (spv_t)bytes);
  spv_t pointer = bitcast(s, address, pointer_type);
  return index ? OP(PtrAccessChain, pointer_type, pointer, U32(index)) : pointer;
}

// A pointer, and a number of strides beyond it, which drivers fold into their instructions.
typedef struct place {
  spv_t pointer;
  int64_t index;
} place_t;

static place_t place_of(frit_spirv_t *s, const access_t *a, int lane, int stride) {
  frit_value_t from = a->pointer;
  uint64_t bytes = 0;
  if (from->kind == FRIT_LOOP_OFFSET && frit_loop_is_constant(from->operands[1], &bytes))
    from = from->operands[0];
  spv_t pointer = frit_spirv_lane(s, from, 0);
  if (a->offsets)
    pointer = frit_spirv_offset(s, pointer, a->offsets, lane, a->size);
  else
    bytes += (uint64_t)lane * a->size;
  if (bytes % stride || bytes > INT32_MAX) return (place_t){displaced(s, pointer, bytes)};
  return (place_t){pointer, (int64_t)bytes / stride};
}

static spv_t moved(frit_spirv_t *s, spv_t index, int64_t count) {
  return count ? BINARY(IAdd, index, U32(count)) : index;
}

// It rounds down, since a place may be negative until its constant is added.
static spv_t divided(frit_spirv_t *s, spv_t index, int power) {
  return power == 1 ? index
                    : BINARY(ShiftRightArithmetic, index, U32(__builtin_ctz((unsigned)power)));
}

// Of a piece, which is a `type`.
static spv_t pointer_to(frit_spirv_t *s, const access_t *a, int lane, spv_t type) {
  int bytes = a->piece * a->size;
  place_t place = place_of(s, a, lane, bytes);
  if (is_on_device(a->base)) {
    if (bytes == 1) frit_spirv_need(s, SpvCapabilityStorageBuffer8BitAccess);
    if (bytes == 2) frit_spirv_need(s, SpvCapabilityStorageBuffer16BitAccess);
    return frit_spirv_device_pointer(s, place.pointer, type, bytes, place.index);
  }
  const frit_spirv_value_t *array = &s->values[a->base->number];
  int parts = array->width / a->piece;
  spv_t index = moved(s, divided(s, place.pointer, bytes), place.index % parts);
  spv_t path[] = {array->variable, moved(s, divided(s, index, parts), place.index / parts),
                  parts > 1 ? BINARY(BitwiseAnd, index, U32(parts - 1)) : 0};
  return frit_spirv_op(s, s->part, SpvOpAccessChain, TYPE(Pointer, SpvStorageClassWorkgroup, type),
                       parts > 1 ? 3 : 2, path);
}

// Accesses. Under Vulkan's memory model, a barrier orders only those that are not private.

static spv_t sharing(const frit_spirv_t *s) {
  return s->orders_device ? SpvMemoryAccessNonPrivatePointerMask : 0;
}

static spv_t from_stored(frit_spirv_t *s, const access_t *a, spv_t bits) {
  if (a->dtype != FRIT_I1) return bitcast(s, bits, frit_spirv_type_of(s, a->value));
  return TEST(INotEqual, bits, frit_spirv_constant(s, FRIT_U8, 0));
}

static spv_t to_stored(frit_spirv_t *s, const access_t *a, int lane) {
  spv_t x = frit_spirv_lane(s, a->stored, lane);
  if (a->dtype != FRIT_I1) return bitcast(s, x, unsigned_type(s, a->size));
  return choose(s, x, frit_spirv_constant(s, FRIT_U8, 1), frit_spirv_constant(s, FRIT_U8, 0));
}

static spv_t read_table(frit_spirv_t *s, const access_t *a, int lane) {
  place_t place = place_of(s, a, lane, 1);
  spv_t at = moved(s, place.pointer, place.index), words[2], type = unsigned_type(s, a->size);
  for (int i = 0; i < (a->size > WORD ? 2 : 1); i++) {
    spv_t index = OP(ExtInst, s->u32, s->glsl, GLSLstd450UMin, U32(a->base->length / WORD),
                     BINARY(IAdd, BINARY(UDiv, at, U32(WORD)), U32(i)));
    words[i] = OP(Load, s->u32,
                  OP(AccessChain, TYPE(Pointer, SpvStorageClassPrivate, s->u32),
                     s->values[a->base->number].variable, index));
  }
  if (a->size > WORD)
    return bitcast(s, OP(CompositeConstruct, s->address, words[0], words[1]), type);
  if (a->size == WORD) return words[0];
  spv_t shift = BINARY(IMul, BINARY(UMod, at, U32(WORD)), U32(8));
  return resize(s, BINARY(ShiftRightLogical, words[0], shift), type);
}

static void combine(frit_spirv_t *s, const access_t *a) {
  static const SpvOp forms[][2] = {[FRIT_OP_ADD] = {SpvOpAtomicIAdd, SpvOpAtomicIAdd},
                                   [FRIT_OP_MIN] = {SpvOpAtomicUMin, SpvOpAtomicSMin},
                                   [FRIT_OP_MAX] = {SpvOpAtomicUMax, SpvOpAtomicSMax},
                                   [FRIT_OP_AND] = {SpvOpAtomicAnd, SpvOpAtomicAnd},
                                   [FRIT_OP_OR] = {SpvOpAtomicOr, SpvOpAtomicOr},
                                   [FRIT_OP_XOR] = {SpvOpAtomicXor, SpvOpAtomicXor}};
  SpvScope scope = !is_on_device(a->base) ? SpvScopeWorkgroup
                   : s->orders_device     ? SpvScopeQueueFamily
                                          : SpvScopeDevice;
  frit_spirv_op(s, s->part, forms[a->value->op][a->dtype == FRIT_I32], s->u32,
                WORDS(pointer_to(s, a, 0, s->u32), U32(scope), U32(SpvMemorySemanticsMaskNone),
                      to_stored(s, a, 0)));
}

static void move_piece(frit_spirv_t *s, const access_t *a, int first, spv_t *lanes) {
  int bytes = a->piece * a->size;
  int packed = is_on_device(a->base) && a->size < WORD ? FRIT_MIN(bytes, WORD) / a->size : 1;
  int count = a->piece / packed;
  spv_t unit = unsigned_type(s, packed * a->size), type = vector_of(s, unit, count);
  spv_t pointer = pointer_to(s, a, first, type), units[MAX_UNITS] = {0};
  spv_t flags = SpvMemoryAccessAlignedMask | sharing(s);
  spv_t loaded = a->stored ? 0 : OP(Load, type, pointer, flags, (spv_t)bytes);
  for (int i = 0; i < a->piece; i++) {
    spv_t *x = &units[i / packed], shift = (spv_t)(i % packed * a->size * 8);
    if (a->stored) {
      spv_t part = resize(s, to_stored(s, a, first + i), unit);
      *x = shift ? BINARY(BitwiseOr, *x, BINARY(ShiftLeftLogical, part, U32(shift))) : part;
    } else {
      if (!shift)
        *x = count == 1 ? loaded : OP(CompositeExtract, unit, loaded, (spv_t)(i / packed));
      spv_t part = shift ? BINARY(ShiftRightLogical, *x, U32(shift)) : *x;
      lanes[first + i] = from_stored(s, a, resize(s, part, unsigned_type(s, a->size)));
    }
  }
  if (!a->stored) return;
  if (count > 1) units[0] = frit_spirv_op(s, s->part, SpvOpCompositeConstruct, type, count, units);
  DO(Store, pointer, units[0], flags, (spv_t)bytes);
}

void frit_spirv_access(frit_spirv_t *s, frit_value_t value) {
  access_t a = describe(value);
  if (a.base->kind == FRIT_LOOP_SHARED && a.piece < s->values[a.base->number].width) a.piece = 1;
  spv_t *lanes = s->values[value->number].lanes;
  int run = a.mask && a.mask->type.lanes > 1 ? 1 : a.lanes;  // the lanes under one condition
  spv_t zero = 0;
  if (a.mask && !a.stored)
    zero = frit_spirv_hide(
        s, a.dtype,
        frit_spirv_declare(s, SpvOpConstantNull, frit_spirv_type_of(s, value), 0, NULL));
  for (int first = 0; first < a.lanes; first += run) {
    spv_t before = s->label, exit = a.mask ? frit_spirv_id(s, 0) : 0;
    if (a.mask) frit_spirv_branch(s, frit_spirv_lane(s, a.mask, first), exit, exit);
    for (int lane = first; lane < first + run; lane += a.piece) {
      if (value->kind == FRIT_LOOP_ATOMIC)
        combine(s, &a);
      else if (a.base->kind == FRIT_LOOP_TABLE)
        lanes[lane] = frit_spirv_hide(s, a.dtype, from_stored(s, &a, read_table(s, &a, lane)));
      else
        move_piece(s, &a, lane, lanes);
    }
    if (!a.mask) continue;
    spv_t inside = frit_spirv_jump(s, exit, exit);
    for (int lane = first; !a.stored && lane < first + run; lane++)
      lanes[lane] = OP(Phi, type_of(s, zero), lanes[lane], inside, zero, before);
  }
}

// Between threads.

void frit_spirv_barrier(frit_spirv_t *s) {
  spv_t semantics = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask;
  if (s->orders_device)
    semantics |= SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsMakeAvailableMask |
                 SpvMemorySemanticsMakeVisibleMask;
  DO(ControlBarrier, U32(SpvScopeWorkgroup), U32(SpvScopeWorkgroup), U32(semantics));
}

// There is a word for each thread, unless a subgroup holds a whole warp.
static spv_t mailbox(frit_spirv_t *s, spv_t thread) {
  if (!s->mailboxes) {
    spv_t subgroup = frit_spirv_fact(s, FRIT_VULKAN_SUBGROUP);
    spv_t is_small = frit_spirv_op(s, SPV_GLOBALS, SpvOpSpecConstantOp, s->boolean,
                                   WORDS(SpvOpULessThan, subgroup, U32(FRIT_LOOP_WARP)));
    spv_t count = frit_spirv_op(s, SPV_GLOBALS, SpvOpSpecConstantOp, s->u32,
                                WORDS(SpvOpSelect, is_small, U32(s->kernel->threads), U32(1)));
    s->mailboxes = frit_spirv_variable(s, SpvStorageClassWorkgroup, TYPE(Array, s->u32, count), 0);
  }
  return OP(AccessChain, TYPE(Pointer, SpvStorageClassWorkgroup, s->u32), s->mailboxes, thread);
}

spv_t frit_spirv_exchange(frit_spirv_t *s, spv_t word, int distance) {
  frit_spirv_need(s, SpvCapabilityGroupNonUniformShuffle);
  spv_t otherwise = frit_spirv_id(s, 0), exit = frit_spirv_id(s, 0);
  spv_t is_near = TEST(ULessThan, U32(distance), frit_spirv_fact(s, FRIT_VULKAN_SUBGROUP));
  frit_spirv_branch(s, is_near, otherwise, exit);
  spv_t near = OP(GroupNonUniformShuffleXor, s->u32, U32(SpvScopeSubgroup), word, U32(distance));
  spv_t near_block = frit_spirv_jump(s, exit, otherwise);
  DO(Store, mailbox(s, s->thread), word, sharing(s));
  frit_spirv_barrier(s);
  spv_t far =
      OP(Load, s->u32, mailbox(s, BINARY(BitwiseXor, s->thread, U32(distance))), sharing(s));
  frit_spirv_barrier(s);
  frit_spirv_jump(s, exit, exit);
  return OP(Phi, s->u32, near, near_block, far, otherwise);
}
