// Builds constants, and the instructions that move values between lanes.
#include "loop/builder.h"

static void check_lanes(frit_loop_t *loop, int lanes) {
  FRIT_ASSERT(loop->job, lanes >= 1 && lanes <= FRIT_LOOP_MAX_LANES && !(lanes & (lanes - 1)));
}

// Equal constants must be one value, so the bits beyond the element are cleared.
static uint64_t trim(frit_dtype_t dtype, uint64_t scalar) {
  return scalar & (dtype == FRIT_I1 ? 1 : UINT64_MAX >> (64 - 8 * frit_dtype_size(dtype)));
}

bool frit_loop_is_constant(frit_value_t value, uint64_t *out_scalar) {
  if (value->kind != FRIT_LOOP_CONSTANT || value->data) return false;
  if (out_scalar) *out_scalar = (uint64_t)value->immediate;
  return true;
}

frit_value_t frit_loop_uniform(frit_loop_t *loop, frit_loop_type_t type, uint64_t scalar) {
  FRIT_ASSERT(loop->job, frit_dtype_kind(type.dtype) != FRIT_KIND_COMPLEX);
  return FRIT_ADD(loop, FRIT_LOOP_CONSTANT, .type = type,
                  .immediate = (int64_t)trim(type.dtype, scalar));
}

frit_value_t frit_loop_constant(frit_loop_t *loop, frit_dtype_t dtype, uint64_t scalar) {
  return frit_loop_uniform(loop, (frit_loop_type_t){dtype, 1}, scalar);
}

frit_value_t frit_loop_i64(frit_loop_t *loop, int64_t value) {
  return frit_loop_constant(loop, FRIT_I64, (uint64_t)value);
}

frit_value_t frit_loop_constant_vector(frit_loop_t *loop, frit_dtype_t dtype, int lanes,
                                       const uint64_t *scalars) {
  check_lanes(loop, lanes);
  uint64_t trimmed[FRIT_LOOP_MAX_LANES];
  bool is_uniform = true;
  for (int i = 0; i < lanes; i++) {
    trimmed[i] = trim(dtype, scalars[i]);
    is_uniform &= trimmed[i] == trimmed[0];
  }
  frit_loop_type_t type = {dtype, lanes};
  if (is_uniform) return frit_loop_uniform(loop, type, scalars[0]);
  return FRIT_ADD(loop, FRIT_LOOP_CONSTANT, .type = type, .data = trimmed,
                  .length = (size_t)lanes * sizeof(uint64_t));
}

frit_value_t frit_loop_lane_numbers(frit_loop_t *loop, frit_dtype_t dtype, int lanes) {
  check_lanes(loop, lanes);
  uint64_t scalars[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < lanes; i++) scalars[i] = frit_scalar_from_int(dtype, i);
  return frit_loop_constant_vector(loop, dtype, lanes, scalars);
}

frit_value_t frit_loop_scalar_of(frit_loop_t *loop, frit_value_t value) {
  uint64_t scalar;
  if (value->type.lanes == 1) return value;
  if (value->kind == FRIT_LOOP_SPLAT) return value->operands[0];
  if (!frit_loop_is_constant(value, &scalar)) return NULL;
  return frit_loop_constant(loop, value->type.dtype, scalar);
}

frit_value_t frit_loop_splat(frit_loop_t *loop, frit_value_t a, int lanes) {
  if (a->type.lanes == lanes) return a;
  check_lanes(loop, lanes);
  FRIT_ASSERT(loop->job, a->type.lanes == 1 && !a->type.is_pointer);
  frit_loop_type_t type = {a->type.dtype, lanes};
  uint64_t scalar;
  if (frit_loop_is_constant(a, &scalar)) return frit_loop_uniform(loop, type, scalar);
  return FRIT_ADD(loop, FRIT_LOOP_SPLAT, .type = type, FRIT_OPERANDS(a));
}

frit_value_t frit_loop_shuffle(frit_loop_t *loop, frit_value_t a, frit_value_t b, int lanes,
                               const int *picks) {
  check_lanes(loop, lanes);
  FRIT_ASSERT(loop->job, frit_loop_same_type(a->type, b->type) && !a->type.is_pointer);
  int width = a->type.lanes;
  bool uses_a = false, uses_b = false;
  for (int i = 0; i < lanes; i++) {
    FRIT_ASSERT(loop->job, picks[i] >= 0 && picks[i] < 2 * width);
    *(picks[i] < width ? &uses_a : &uses_b) = true;
  }
  if (!uses_a) a = b;
  if (!uses_b) b = a;

  uint8_t bytes[FRIT_LOOP_MAX_LANES];
  bool is_identity = lanes == width;
  for (int i = 0; i < lanes; i++) {
    bytes[i] = (uint8_t)(a == b ? picks[i] % width : picks[i]);
    is_identity &= bytes[i] == i;
  }
  if (is_identity) return a;
  frit_value_t scalar = a == b ? frit_loop_scalar_of(loop, a) : NULL;
  if (scalar) return frit_loop_splat(loop, scalar, lanes);
  if (a->kind == FRIT_LOOP_CONSTANT && b->kind == FRIT_LOOP_CONSTANT) {
    uint64_t scalars[FRIT_LOOP_MAX_LANES];
    for (int i = 0; i < lanes; i++)
      scalars[i] = frit_loop_lane(bytes[i] < width ? a : b, bytes[i] % width);
    return frit_loop_constant_vector(loop, a->type.dtype, lanes, scalars);
  }
  return FRIT_ADD(loop, FRIT_LOOP_SHUFFLE, .type = {a->type.dtype, lanes}, .data = bytes,
                  .length = (size_t)lanes, FRIT_OPERANDS(a, b));
}

frit_value_t frit_loop_fold(frit_loop_t *loop, frit_op_t op, frit_value_t a) {
  int picks[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < FRIT_LOOP_MAX_LANES; i++) picks[i] = i;
  for (int half = a->type.lanes / 2; half; half /= 2)
    a = frit_loop_binary(loop, op, frit_loop_shuffle(loop, a, a, half, picks),
                         frit_loop_shuffle(loop, a, a, half, picks + half));
  return a;
}

frit_value_t frit_loop_mask_bits(frit_loop_t *loop, frit_value_t mask) {
  FRIT_ASSERT(loop->job, mask->type.dtype == FRIT_I1);
  if (mask->type.lanes == 1) return frit_loop_convert(loop, mask, FRIT_U64);
  if (mask->kind == FRIT_LOOP_CONSTANT) {
    uint64_t bits = 0;
    for (int i = 0; i < mask->type.lanes; i++) bits |= frit_loop_lane(mask, i) << i;
    return frit_loop_constant(loop, FRIT_U64, bits);
  }
  return FRIT_ADD(loop, FRIT_LOOP_MASK_BITS, .type = {FRIT_U64, 1}, FRIT_OPERANDS(mask));
}

frit_value_t frit_loop_dot(frit_loop_t *loop, frit_dtype_t dtype, frit_value_t sum, frit_value_t a,
                           frit_value_t b) {
  FRIT_ASSERT(loop->job, 4 * sum->type.lanes == loop->program.processor.vector_bytes);
  a = frit_loop_splat(loop, a, sum->type.lanes);
  b = frit_loop_splat(loop, b, sum->type.lanes);
  return FRIT_ADD(loop, FRIT_LOOP_DOT, .type = sum->type, .immediate = dtype,
                  FRIT_OPERANDS(sum, a, b));
}
