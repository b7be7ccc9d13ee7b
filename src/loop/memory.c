// Builds addresses and the instructions that touch memory.
#include "loop/builder.h"

frit_value_t frit_loop_offset(frit_loop_t *loop, frit_value_t pointer, frit_value_t bytes) {
  FRIT_ASSERT(loop->job, pointer->type.is_pointer && frit_loop_is_index(loop, bytes));
  // The constant goes last, where it is a displacement and costs nothing.
  uint64_t displacement = 0, part;
  if (pointer->kind == FRIT_LOOP_OFFSET && frit_loop_is_constant(pointer->operands[1], &part)) {
    displacement = part;
    pointer = pointer->operands[0];
  }
  frit_dtype_t dtype = bytes->type.dtype;
  if (frit_loop_is_constant(bytes, &part)) {
    displacement += (uint64_t)frit_scalar_to_int(dtype, part);
    bytes = NULL;
  } else if (dtype == FRIT_I64 && frit_loop_has_constant(bytes, FRIT_OP_ADD, &part)) {
    displacement += part;
    bytes = bytes->operands[0];
  }
  frit_value_t steps[] = {bytes, displacement ? frit_loop_i64(loop, (int64_t)displacement) : NULL};
  for (int i = 0; i < FRIT_COUNT_OF(steps); i++)
    if (steps[i])
      pointer = FRIT_ADD(loop, FRIT_LOOP_OFFSET, .type = FRIT_LOOP_POINTER,
                         FRIT_OPERANDS(pointer, steps[i]));
  return pointer;
}

frit_value_t frit_loop_element(frit_loop_t *loop, frit_value_t pointer, frit_dtype_t dtype,
                               frit_value_t count) {
  int64_t size = (int64_t)frit_dtype_size(dtype);
  return frit_loop_offset(loop, pointer, frit_loop_with(loop, FRIT_OP_MUL, count, size));
}

static bool is_consecutive(frit_value_t offsets) {
  if (offsets->kind != FRIT_LOOP_CONSTANT) return false;
  for (int i = 0; i < offsets->type.lanes; i++)
    if (frit_loop_lane(offsets, i) != (uint64_t)i) return false;
  return true;
}

// Brings an access's operands to their simplest form. Returns whether it may touch memory.
static bool simplify_access(frit_loop_t *loop, frit_loop_type_t type, frit_value_t *operands) {
  frit_value_t *pointer = &operands[FRIT_ACCESS_POINTER], *offsets = &operands[FRIT_ACCESS_OFFSETS],
               *mask = &operands[FRIT_ACCESS_MASK];
  FRIT_ASSERT(loop->job, (*pointer)->type.is_pointer && (!type.is_pointer || type.lanes == 1));
  if (*offsets) {
    frit_dtype_t dtype = (*offsets)->type.dtype;
    FRIT_ASSERT(loop->job, dtype == FRIT_I32 || dtype == FRIT_I64);
    *offsets = frit_loop_splat(loop, *offsets, type.lanes);
    if (type.lanes == 1)
      *pointer = frit_loop_element(loop, *pointer, type.dtype,
                                   frit_loop_convert(loop, *offsets, FRIT_I64));
    if (type.lanes == 1 || is_consecutive(*offsets)) *offsets = NULL;
  }
  if (!*mask) return true;
  FRIT_ASSERT(loop->job, (*mask)->type.dtype == FRIT_I1);
  frit_value_t scalar = frit_loop_scalar_of(loop, *mask);
  FRIT_ASSERT(loop->job, scalar || (*mask)->type.lanes == type.lanes);
  if (scalar) *mask = scalar;
  uint64_t holds = 1;
  if (frit_loop_is_constant(*mask, &holds)) *mask = NULL;
  return holds;
}

static frit_value_t add_load(frit_loop_t *loop, frit_loop_kind_t kind, frit_loop_type_t type,
                             frit_value_t pointer, frit_value_t offsets, frit_value_t mask) {
  frit_instruction_t load = {.kind = kind, .type = type, FRIT_OPERANDS(pointer, offsets, mask)};
  if (!simplify_access(loop, type, load.operands)) return frit_loop_uniform(loop, type, 0);
  return frit_loop_add(loop, load);
}

frit_value_t frit_loop_load(frit_loop_t *loop, frit_loop_type_t type, frit_value_t pointer,
                            frit_value_t offsets, frit_value_t mask) {
  return add_load(loop, FRIT_LOOP_LOAD, type, pointer, offsets, mask);
}

frit_value_t frit_loop_read(frit_loop_t *loop, frit_loop_type_t type, frit_value_t pointer,
                            frit_value_t offsets, frit_value_t mask) {
  return add_load(loop, FRIT_LOOP_READ, type, pointer, offsets, mask);
}

void frit_loop_store(frit_loop_t *loop, frit_value_t value, frit_value_t pointer,
                     frit_value_t offsets, frit_value_t mask) {
  int lanes = FRIT_MAX(offsets ? offsets->type.lanes : 1, mask ? mask->type.lanes : 1);
  value = frit_loop_splat(loop, value, FRIT_MAX(lanes, value->type.lanes));
  frit_instruction_t store = {.kind = FRIT_LOOP_STORE,
                              FRIT_OPERANDS(pointer, offsets, mask, value)};
  if (simplify_access(loop, value->type, store.operands)) frit_loop_add(loop, store);
}

void frit_loop_prefetch(frit_loop_t *loop, frit_value_t pointer) {
  FRIT_ASSERT(loop->job, pointer->type.is_pointer);
  FRIT_ADD(loop, FRIT_LOOP_PREFETCH, FRIT_OPERANDS(pointer));
}

frit_value_t frit_loop_local(frit_loop_t *loop, int bytes) {
  FRIT_ASSERT(loop->job, bytes >= 0);
  frit_value_t local =
      FRIT_MAKE(loop, FRIT_LOOP_LOCAL, .type = FRIT_LOOP_POINTER, .immediate = bytes);
  local->block = loop->draft->root;
  frit_loop_append(local->block, local, local);
  return local;
}

frit_value_t frit_loop_table(frit_loop_t *loop, const void *bytes, size_t length) {
  return FRIT_ADD(loop, FRIT_LOOP_TABLE, .type = FRIT_LOOP_POINTER, .data = bytes,
                  .length = length);
}

void frit_loop_matmul(frit_loop_t *loop, frit_dtype_t dtype, const frit_loop_matmul_t *matmul) {
  FRIT_ASSERT(loop->job, dtype == FRIT_F32 || dtype == FRIT_F64);
  FRIT_ADD(loop, FRIT_LOOP_MATMUL, .immediate = dtype,
           FRIT_OPERANDS(matmul->a, matmul->b, matmul->c, matmul->rows, matmul->columns,
                         matmul->depth, matmul->a_row_stride, matmul->a_depth_stride,
                         matmul->b_depth_stride, matmul->c_row_stride, matmul->accumulates));
}
