// Types and attributes: how they are built, compared and printed.
#include "mlir/tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

bool frit_mlir_is_among(const char *word, const char *words) {
  size_t length = strlen(word);
  while (words && *words) {
    size_t other = strcspn(words, " ");
    if (other == length && !memcmp(word, words, length)) return true;
    words += other + (words[other] == ' ');
  }
  return false;
}

const char *frit_mlir_after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) ? NULL : text + length;
}

void frit_mlir_refuse_elided(frit_job_t *job) {
  frit_fail(job, FRIT_INVALID,
            "the values of this constant were elided when the program was printed; export it again "
            "without --mlir-elide-elementsattrs-if-larger or large_elements_limit, or as bytecode");
}

void frit_mlir_refuse_foreign(frit_job_t *job, const char *what, const char *name) {
  frit_fail(job, FRIT_UNSUPPORTED, "unsupported %s %s%s", what, name,
            frit_mlir_after(name + (*name == '!'), "torch")
                ? ": the torch dialect must be lowered first; export again with torch-mlir's "
                  "output_type=\"stablehlo\", or lower it to Linalg as docs/importing.md shows"
                : "");
}

void frit_mlir_refuse_ops(frit_job_t *job, frit_mlir_ops_t ops, const char *note) {
  frit_table_t named = {0};
  frit_text_t text = {0};
  for (int i = 0; i < ops.count; i++) {
    frit_mlir_op_t *op = ops.items[i];
    void **place = frit_table_place(job, &named, op->name, strlen(op->name));
    if (*place) continue;
    *place = op;
    frit_text_print(job, &text, "%sunsupported op %s", i ? "\nalso: " : "", op->name);
    if (i && op->location.line) frit_text_print(job, &text, " (line %u)", op->location.line);
  }
  job->place = ops.items[0]->location;
  frit_fail(job, FRIT_UNSUPPORTED, "%s%s%s", text.bytes, note ? "\n" : "", note ? note : "");
}

void frit_mlir_refuse_unranked(frit_job_t *job) {
  frit_fail(job, FRIT_UNSUPPORTED, "unranked tensors (tensor<*x...>) are not supported");
}

void frit_mlir_refuse_blocks(frit_job_t *job) {
  frit_fail(job, FRIT_UNSUPPORTED, "branches between blocks are not supported in bytecode");
}

void frit_mlir_check_depth(frit_job_t *job, int depth) {
  if (depth > FRIT_MLIR_MAX_DEPTH)
    frit_fail(job, FRIT_UNSUPPORTED, "nesting is deeper than the limit of %d", FRIT_MLIR_MAX_DEPTH);
}

frit_mlir_op_t *frit_mlir_next_op(frit_job_t *job, int *count) {
  if (++*count > FRIT_MLIR_MAX_OPS)
    frit_fail(job, FRIT_UNSUPPORTED, "the program has more ops than the limit of %d",
              FRIT_MLIR_MAX_OPS);
  return FRIT_NEW(job, frit_mlir_op_t, 1);
}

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

frit_mlir_value_t *frit_mlir_value(frit_job_t *job, const frit_mlir_type_t *type) {
  return FRIT_COPY(job, frit_mlir_value_t, &(frit_mlir_value_t){.type = type}, 1);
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

frit_mlir_op_t *frit_mlir_op(frit_job_t *job, const char *name, int count,
                             frit_mlir_value_t *const *operands) {
  frit_mlir_op_t op = {name, job->place, count,
                       .operands = FRIT_COPY(job, frit_mlir_value_t *, operands, count),
                       .attributes.kind = FRIT_MLIR_DICTIONARY};
  return FRIT_COPY(job, frit_mlir_op_t, &op, 1);
}

frit_mlir_region_t frit_mlir_region_of(frit_job_t *job, int count, frit_mlir_value_t **values,
                                       frit_mlir_op_t *op, const char *terminator) {
  op->result_count = 1;
  op->results = values + count;
  frit_mlir_op_t *ops[] = {op, frit_mlir_op(job, terminator, 1, op->results)};
  return (frit_mlir_region_t){count, 2, values, FRIT_COPY(job, frit_mlir_op_t *, ops, 2)};
}

frit_mlir_attribute_t frit_mlir_integer(int64_t integer) {
  return (frit_mlir_attribute_t){.kind = FRIT_MLIR_INTEGER, .integer = integer};
}

frit_mlir_attribute_t frit_mlir_number(frit_dtype_t dtype, uint64_t bits) {
  uint64_t mask = UINT64_MAX >> (64 - frit_dtype_bits(dtype));
  if (frit_dtype_is_float(dtype))
    return (frit_mlir_attribute_t){.kind = FRIT_MLIR_FLOAT,
                                   .real = frit_scalar_to_double(dtype, bits & mask)};
  uint64_t sign = frit_dtype_kind(dtype) == FRIT_KIND_SIGNED ? mask / 2 + 1 : 0;
  return frit_mlir_integer((int64_t)(((bits & mask) ^ sign) - sign));
}

frit_mlir_attribute_t frit_mlir_string(const char *text) {
  return (frit_mlir_attribute_t){.kind = FRIT_MLIR_STRING, .text = text, .length = strlen(text)};
}

frit_mlir_attribute_t frit_mlir_array(frit_mlir_attributes_t items) {
  return (frit_mlir_attribute_t){
      .kind = FRIT_MLIR_ARRAY, .count = items.count, .items = items.items};
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const frit_mlir_attribute_t *)a)->name, ((const frit_mlir_attribute_t *)b)->name);
}

frit_mlir_attribute_t frit_mlir_dictionary(frit_job_t *job, frit_mlir_attributes_t items) {
  if (items.count > 1) qsort(items.items, (size_t)items.count, sizeof *items.items, compare_names);
  for (int i = 1; i < items.count; i++)
    if (!compare_names(&items.items[i - 1], &items.items[i]))
      frit_fail(job, FRIT_INVALID, "attribute '%s' is given twice", items.items[i].name);
  return (frit_mlir_attribute_t){
      .kind = FRIT_MLIR_DICTIONARY, .count = items.count, .items = items.items};
}

void frit_mlir_add(frit_job_t *job, frit_mlir_attributes_t *items, const char *name,
                   frit_mlir_attribute_t item) {
  item.name = name;
  FRIT_PUSH(job, *items, item);
}

const frit_mlir_attribute_t *frit_mlir_find(const frit_mlir_attribute_t *dictionary,
                                            const char *name) {
  if (!dictionary || dictionary->kind != FRIT_MLIR_DICTIONARY) return NULL;
  for (int i = 0; i < dictionary->count; i++)
    if (!strcmp(dictionary->items[i].name, name)) return &dictionary->items[i];
  return NULL;
}

size_t frit_mlir_element_count(frit_job_t *job, const frit_mlir_type_t *type) {
  if (type->kind != FRIT_MLIR_TENSOR || !frit_mlir_is_static(type))
    frit_fail(job, FRIT_INVALID, "a constant must be a tensor of static shape, not %s",
              frit_mlir_type_text(job, type));
  size_t count = 1;
  for (int i = 0; i < type->rank; i++) count *= (size_t)type->dims[i];
  return count;
}

// MLIR has kept i1 both as bits and as bytes, and leaves the unused bits of other bytes open.
static const uint8_t *widen_to_bytes(frit_job_t *job, frit_dtype_t dtype, const uint8_t *bytes,
                                     size_t count, bool is_packed) {
  uint8_t *wide = FRIT_NEW(job, uint8_t, count);
  int bits = frit_dtype_bits(dtype);
  int sign = frit_dtype_kind(dtype) == FRIT_KIND_SIGNED ? 1 << (bits - 1) : 0;
  for (size_t i = 0; i < count; i++) {
    int byte = is_packed ? bytes[i / 8] >> (i % 8) : bytes[i];
    wide[i] = (uint8_t)(((byte & ((1 << bits) - 1)) ^ sign) - sign);
  }
  return wide;
}

frit_mlir_attribute_t frit_mlir_raw_elements(frit_job_t *job, const frit_mlir_type_t *type,
                                             const uint8_t *bytes, size_t length) {
  size_t count = frit_mlir_element_count(job, type), size = frit_dtype_size(type->dtype);
  if (type->is_i48 && length % 6 == 0) {
    int64_t *wide = FRIT_NEW(job, int64_t, length / 6);
    for (size_t i = 0; i < length / 6; i++) {
      memcpy((uint8_t *)&wide[i] + 2, bytes + 6 * i, 6);
      wide[i] >>= 16;
    }
    bytes = (const uint8_t *)wide;
    length = length / 6 * size;
  }
  bool is_packed = type->dtype == FRIT_I1 && count > 1 && length == (count + 7) / 8 &&
                   !(length == 1 && (bytes[0] == 0 || bytes[0] == UINT8_MAX));
  bool is_splat = !is_packed && length == size;
  if (!is_packed && !is_splat && length != count * size)
    frit_fail(job, FRIT_INVALID, "a constant has %zu bytes, but %s takes %zu", length,
              frit_mlir_type_text(job, type), count * size);
  if (frit_dtype_bits(type->dtype) < 8)
    bytes = widen_to_bytes(job, type->dtype, bytes, is_splat ? 1 : count, is_packed);
  else if ((uintptr_t)bytes % size)
    bytes = FRIT_COPY(job, uint8_t, bytes, length);
  return (frit_mlir_attribute_t){
      .kind = FRIT_MLIR_ELEMENTS, .type = type, .elements = bytes, .is_splat = is_splat};
}

frit_mlir_site_t frit_mlir_file_site(frit_job_t *job, const char *file, int64_t line) {
  enum { LONGEST_PATH = 4096 };
  // "-" is what MLIR calls a program that it parsed from a string.
  if (!strcmp(file, "-") || strnlen(file, LONGEST_PATH) == LONGEST_PATH)
    return (frit_mlir_site_t){0};
  return (frit_mlir_site_t){
      .origin = frit_format(job, "%s:%" PRId64, file, line),
      .is_user = !strstr(file, "site-packages") && !strstr(file, "dist-packages")};
}

frit_mlir_site_t frit_mlir_join_sites(frit_mlir_site_t inner, frit_mlir_site_t outer) {
  frit_mlir_site_t site = inner.is_user || (inner.origin && !outer.is_user) ? inner : outer;
  site.name = inner.name;
  return site;
}
