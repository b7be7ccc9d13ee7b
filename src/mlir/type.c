// Types: how they are built, compared and printed.
#include <inttypes.h>
#include <math.h>

#include "mlir/tree.h"

frit_dtype_t frit_mlir_part_dtype(frit_dtype_t dtype) {
  return dtype == FRIT_C64 ? FRIT_F32 : dtype == FRIT_C128 ? FRIT_F64 : dtype;
}

bool frit_mlir_is_static(const frit_mlir_type_t *type) {
  for (int i = 0; i < type->rank; i++)
    if (type->dims[i] == FRIT_MLIR_DYNAMIC) return false;
  return true;
}

frit_mlir_type_t *frit_mlir_scalar_type(frit_job_t *job, frit_dtype_t dtype) {
  frit_mlir_type_t type = {.kind = FRIT_MLIR_SCALAR, .dtype = dtype};
  return FRIT_COPY(job, frit_mlir_type_t, &type, 1);
}

const frit_mlir_type_t *frit_mlir_complex_type(frit_job_t *job, const frit_mlir_type_t *part) {
  if (part->kind != FRIT_MLIR_SCALAR || (part->dtype != FRIT_F32 && part->dtype != FRIT_F64))
    frit_fail(job, FRIT_UNSUPPORTED, "unsupported type complex<%s>: the parts must be f32 or f64",
              frit_mlir_type_text(job, part));
  return frit_mlir_scalar_type(job, part->dtype == FRIT_F32 ? FRIT_C64 : FRIT_C128);
}

const frit_mlir_type_t *frit_mlir_tensor_type(frit_job_t *job, const frit_mlir_type_t *element,
                                              int rank, const int64_t *dims) {
  if (rank > FRIT_MLIR_MAX_RANK)
    frit_fail(job, FRIT_UNSUPPORTED, "a tensor's rank is above the limit of %d",
              FRIT_MLIR_MAX_RANK);
  if (element->kind != FRIT_MLIR_SCALAR)
    frit_fail(job, FRIT_INVALID, "%s is not an element type", frit_mlir_type_text(job, element));
  frit_mlir_type_t *type = FRIT_COPY(job, frit_mlir_type_t, element, 1);
  type->kind = FRIT_MLIR_TENSOR;
  type->rank = rank;
  type->dims = FRIT_COPY(job, int64_t, dims, rank);
  int64_t bytes = (int64_t)frit_dtype_size(type->dtype);
  for (int i = 0; i < rank; i++) {
    if (dims[i] < FRIT_MLIR_DYNAMIC) frit_fail(job, FRIT_INVALID, "a dimension is negative");
    if (dims[i] > 0 && __builtin_mul_overflow(bytes, dims[i], &bytes))
      frit_fail(job, FRIT_UNSUPPORTED, "%s is too large: a tensor has a limit of 2^56 bytes",
                frit_mlir_type_text(job, type));
  }
  const frit_mlir_quantization_t *q = type->quantization;
  if (q && q->axis >= 0 &&
      (q->axis >= rank || (dims[q->axis] != FRIT_MLIR_DYNAMIC && dims[q->axis] != q->count)))
    frit_fail(job, FRIT_INVALID, "%d scales do not fit dimension %d of %s", q->count, q->axis,
              frit_mlir_type_text(job, type));
  return type;
}

const frit_mlir_type_t *frit_mlir_compound_type(frit_job_t *job, frit_mlir_type_kind_t kind,
                                                frit_mlir_types_t members, int input_count) {
  frit_mlir_type_t type = {.kind = kind,
                           .member_count = members.count,
                           .input_count = input_count,
                           .members = members.items};
  // Aliases let a short program name a vast type, which every walk over it would pay for.
  for (int i = 0; i < members.count; i++) {
    type.depth = FRIT_MAX(type.depth, members.items[i]->depth + 1);
    type.total_members += members.items[i]->total_members + 1;
    if (type.total_members > FRIT_MLIR_MAX_MEMBERS)
      frit_fail(job, FRIT_UNSUPPORTED, "a type has more members than the limit of %d",
                FRIT_MLIR_MAX_MEMBERS);
  }
  frit_mlir_check_depth(job, type.depth);
  return FRIT_COPY(job, frit_mlir_type_t, &type, 1);
}

const frit_mlir_type_t *frit_mlir_quantized_type(frit_job_t *job, frit_dtype_t stored,
                                                 frit_mlir_quantization_t quantization) {
  frit_mlir_quantization_t *q = FRIT_COPY(job, frit_mlir_quantization_t, &quantization, 1);
  frit_dtype_kind_t kind = frit_dtype_kind(stored);
  int bits = frit_dtype_bits(stored);
  if ((kind != FRIT_KIND_SIGNED && kind != FRIT_KIND_UNSIGNED) || bits > 32 ||
      !frit_dtype_is_float(q->expressed))
    frit_fail(job, FRIT_UNSUPPORTED, "unsupported quantised type: %s stored as %s",
              frit_dtype_name(q->expressed), frit_dtype_name(stored));
  int64_t low = kind == FRIT_KIND_SIGNED ? -(INT64_C(1) << (bits - 1)) : 0;
  int64_t high = low + (INT64_C(1) << bits) - 1;
  if (q->low == INT64_MIN && q->high == INT64_MAX) q->low = low, q->high = high;
  if (q->low < low || q->high > high || q->low >= q->high)
    frit_fail(job, FRIT_INVALID, "%" PRId64 ":%" PRId64 " is not a range of %s", q->low, q->high,
              frit_dtype_name(stored));
  if (!q->count) frit_fail(job, FRIT_INVALID, "a quantised type needs a scale");
  for (int i = 0; i < q->count; i++)
    if (!(q->scales[i] > 0) || isinf(q->scales[i]))
      frit_fail(job, FRIT_INVALID, "the scale of a quantised type must be positive and finite");
  frit_mlir_type_t *type = frit_mlir_scalar_type(job, stored);
  type->quantization = q;
  return type;
}

static bool quantization_equals(const frit_mlir_quantization_t *a,
                                const frit_mlir_quantization_t *b) {
  if (a == b) return true;
  if (!a || !b || a->expressed != b->expressed || a->low != b->low || a->high != b->high ||
      a->axis != b->axis || a->count != b->count)
    return false;
  for (int i = 0; i < a->count; i++)
    if (a->scales[i] != b->scales[i] || a->zero_points[i] != b->zero_points[i]) return false;
  return true;
}

bool frit_mlir_type_equals(const frit_mlir_type_t *a, const frit_mlir_type_t *b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank ||
      a->member_count != b->member_count || a->input_count != b->input_count)
    return false;
  for (int i = 0; i < a->rank; i++)
    if (a->dims[i] != b->dims[i]) return false;
  for (int i = 0; i < a->member_count; i++)
    if (!frit_mlir_type_equals(a->members[i], b->members[i])) return false;
  return quantization_equals(a->quantization, b->quantization);
}

static void print_element_type(frit_job_t *job, frit_text_t *text, const frit_mlir_type_t *type) {
  const frit_mlir_quantization_t *q = type->quantization;
  frit_text_print(job, text, "%s%s", q ? "!quant.uniform<" : "", frit_dtype_name(type->dtype));
  if (!q) return;
  if (q->high - q->low + 1 != INT64_C(1) << frit_dtype_bits(type->dtype))
    frit_text_print(job, text, "<%" PRId64 ":%" PRId64 ">", q->low, q->high);
  frit_text_print(job, text, ":%s", frit_dtype_name(q->expressed));
  if (q->axis >= 0) frit_text_print(job, text, ":%d", q->axis);
  for (int i = 0; i < q->count; i++) {
    frit_text_print(job, text, ", %s%.17g", q->axis >= 0 && !i ? "{" : "", q->scales[i]);
    if (q->zero_points[i]) frit_text_print(job, text, ":%" PRId64, q->zero_points[i]);
  }
  frit_text_print(job, text, "%s>", q->axis >= 0 ? "}" : "");
}

static void print_type(frit_job_t *job, frit_text_t *text, const frit_mlir_type_t *type);

static void print_members(frit_job_t *job, frit_text_t *text, const char *open,
                          const frit_mlir_type_t *type, int first, int end, const char *close) {
  frit_text_print(job, text, "%s", open);
  for (int i = first; i < end; i++) {
    if (i > first) frit_text_print(job, text, ", ");
    print_type(job, text, type->members[i]);
  }
  frit_text_print(job, text, "%s", close);
}

static void print_type(frit_job_t *job, frit_text_t *text, const frit_mlir_type_t *type) {
  switch (type->kind) {
    case FRIT_MLIR_TENSOR:
      frit_text_print(job, text, "tensor<");
      for (int i = 0; i < type->rank; i++) {
        if (type->dims[i] == FRIT_MLIR_DYNAMIC)
          frit_text_print(job, text, "?x");
        else
          frit_text_print(job, text, "%" PRId64 "x", type->dims[i]);
      }
      print_element_type(job, text, type);
      frit_text_print(job, text, ">");
      break;
    case FRIT_MLIR_SCALAR:
      print_element_type(job, text, type);
      break;
    case FRIT_MLIR_TUPLE:
      print_members(job, text, "tuple<", type, 0, type->member_count, ">");
      break;
    case FRIT_MLIR_TOKEN:
      frit_text_print(job, text, "!stablehlo.token");
      break;
    case FRIT_MLIR_FUNCTION: {
      bool is_bare = type->member_count == type->input_count + 1;
      print_members(job, text, "(", type, 0, type->input_count, ") -> ");
      print_members(job, text, is_bare ? "" : "(", type, type->input_count, type->member_count,
                    is_bare ? "" : ")");
    }
  }
}

const char *frit_mlir_type_text(frit_job_t *job, const frit_mlir_type_t *type) {
  frit_text_t text = {0};
  print_type(job, &text, type);
  return text.bytes;
}
