// Builds the ops, attributes and locations of the tree.
#include "mlir/tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

frit_mlir_value_t *frit_mlir_value(frit_job_t *job, const frit_mlir_type_t *type) {
  return FRIT_COPY(job, frit_mlir_value_t, &(frit_mlir_value_t){.type = type}, 1);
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
  else if ((uintptr_t)bytes & (size - 1))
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
