// The sizes, types and numbers of callers' tensors.
#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"

frit_dtype_t frit_number_type(frit_dtype_t dtype) {
  return dtype == FRIT_C64 ? FRIT_F32 : dtype == FRIT_C128 ? FRIT_F64 : dtype;
}

frit_dtype_traits_t frit_dtype_traits(frit_dtype_t dtype) {
  frit_dtype_t number = frit_number_type(dtype);
  frit_dtype_kind_t kind = frit_dtype_kind(number);
  return (frit_dtype_traits_t){.bits = frit_dtype_bits(number),
                               .is_float = kind == FRIT_KIND_FLOAT,
                               .is_complex = number != dtype,
                               .is_signed = kind == FRIT_KIND_FLOAT || kind == FRIT_KIND_SIGNED};
}

static bool has_type_and_rank(const frit_tensor_t *tensor) {
  return (unsigned)tensor->dtype < FRIT_DTYPE_COUNT && (unsigned)tensor->rank <= FRIT_MAX_RANK;
}

size_t frit_tensor_size(const frit_tensor_t *tensor) {
  if (!has_type_and_rank(tensor)) return SIZE_MAX;
  // The other dimensions of an empty tensor must not overflow either, since code multiplies them.
  int64_t bytes = (int64_t)frit_dtype_size(tensor->dtype);
  bool is_empty = false;
  for (int axis = 0; axis < tensor->rank; axis++) {
    int64_t size = tensor->dims[axis];
    is_empty |= size == 0;
    if (size < 0 || (size && __builtin_mul_overflow(bytes, size, &bytes))) return SIZE_MAX;
  }
  return is_empty ? 0 : (size_t)bytes;
}

frit_type_text_t frit_tensor_type(const frit_tensor_t *tensor) {
  frit_type_text_t type = {"of no valid type or rank"};
  if (!has_type_and_rank(tensor)) return type;
  char *at = type.text;
  const char *end = at + sizeof type.text;
  for (int axis = 0; axis < tensor->rank; axis++) {
    int64_t size = tensor->dims[axis];
    at += size == FRIT_DYNAMIC ? snprintf(at, (size_t)(end - at), "?x")
                               : snprintf(at, (size_t)(end - at), "%" PRId64 "x", size);
  }
  snprintf(at, (size_t)(end - at), "%s", frit_dtype_name(tensor->dtype));
  return type;
}

bool frit_tensor_fits(const frit_tensor_t *tensor, const frit_tensor_t *type) {
  if (tensor->dtype != type->dtype || tensor->rank != type->rank) return false;
  bool is_static = true;
  for (int axis = 0; axis < type->rank; axis++) {
    if (type->dims[axis] != FRIT_DYNAMIC && type->dims[axis] != tensor->dims[axis]) return false;
    is_static &= type->dims[axis] != FRIT_DYNAMIC;
  }
  return is_static || frit_tensor_size(tensor) != SIZE_MAX;
}

enum { GPU_ALIGNMENT = 16 };  // more than any number needs

size_t frit_tensor_alignment(const frit_tensor_t *tensor) {
  return tensor->is_on_device ? GPU_ALIGNMENT : frit_dtype_size(frit_number_type(tensor->dtype));
}

bool frit_tensor_is_aligned(const frit_tensor_t *tensor) {
  uintptr_t address = (uintptr_t)tensor->data;
  return address % GPU_ALIGNMENT == 0 || (address & (frit_tensor_alignment(tensor) - 1)) == 0;
}

bool frit_tensor_may_be_symbol(const frit_tensor_t *tensor) {
  return !tensor->rank && !frit_dtype_traits(tensor->dtype).is_float;
}

bool frit_tensor_has_room(const frit_tensor_t *tensor) {
  return (tensor->data ? tensor->bytes : 0) >= frit_tensor_size(tensor);
}

double frit_tensor_get_real(const frit_tensor_t *tensor, size_t position) {
  frit_dtype_t dtype = frit_number_type(tensor->dtype);
  return frit_scalar_to_double(dtype, frit_scalar_load(dtype, tensor->data, position));
}

int64_t frit_tensor_get_integer(const frit_tensor_t *tensor, size_t position) {
  frit_dtype_t dtype = frit_number_type(tensor->dtype);
  return frit_scalar_to_int(dtype, frit_scalar_load(dtype, tensor->data, position));
}

void frit_tensor_set_real(const frit_tensor_t *tensor, size_t position, double value) {
  frit_dtype_t dtype = frit_number_type(tensor->dtype);
  frit_scalar_store(dtype, tensor->data, position, frit_scalar_from_double(dtype, value));
}

void frit_tensor_set_integer(const frit_tensor_t *tensor, size_t position, int64_t value) {
  frit_dtype_t dtype = frit_number_type(tensor->dtype);
  frit_scalar_store(dtype, tensor->data, position, frit_scalar_from_int(dtype, value));
}
