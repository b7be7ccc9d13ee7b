// Checks on the tensors that callers pass.
#ifndef FRIT_RUNTIME_TENSOR_H
#define FRIT_RUNTIME_TENSOR_H

#include "frit/runtime.h"

// The type of the tensor's numbers: for a complex type, that of a part.
frit_dtype_t frit_number_type(frit_dtype_t dtype);
// Whether the tensor has this type and shape, in which FRIT_DYNAMIC stands for any size.
bool frit_tensor_fits(const frit_tensor_t *tensor, const frit_tensor_t *type);
// The bytes that its address must be a multiple of.
size_t frit_tensor_alignment(const frit_tensor_t *tensor);
bool frit_tensor_is_aligned(const frit_tensor_t *tensor);
// Whether `measure` may read its data.
bool frit_tensor_may_be_symbol(const frit_tensor_t *tensor);
// Whether its buffer is large enough for its type and shape.
bool frit_tensor_has_room(const frit_tensor_t *tensor);

#endif  // FRIT_RUNTIME_TENSOR_H
