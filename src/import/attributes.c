// Reads an op's attributes, with a diagnostic for any that is missing or of the wrong form.
#include <inttypes.h>
#include <string.h>

#include "import/step.h"

// No size, offset or stride is larger, which keeps sums of them from overflowing.
static const int64_t max_list_item = INT64_C(1) << 48;

const frit_mlir_attribute_t *frit_step_attribute(const frit_step_t *step, const char *name) {
  return frit_mlir_find(step->attributes, name);
}

static const frit_mlir_attribute_t *find_required(const frit_step_t *step, const char *name) {
  const frit_mlir_attribute_t *attribute = frit_step_attribute(step, name);
  FRIT_EXPECT(step, attribute, "the attribute %s is missing", name);
  return attribute;
}

static const frit_mlir_attribute_t *find_kind(const frit_step_t *step, const char *name,
                                              frit_mlir_attribute_kind_t kind, const char *noun) {
  const frit_mlir_attribute_t *attribute = find_required(step, name);
  FRIT_EXPECT(step, attribute->kind == kind, "%s must be %s", name, noun);
  return attribute;
}

frit_step_t frit_step_record(const frit_step_t *step, const char *name) {
  frit_step_t record = *step;
  record.attributes = find_kind(step, name, FRIT_MLIR_DICTIONARY, "a record");
  return record;
}

// jax.export leaves backend_config itself empty.
frit_step_t frit_step_config(const frit_step_t *step) {
  bool is_foreign = frit_step_attribute(step, "mhlo.backend_config");
  return frit_step_record(step, is_foreign ? "mhlo.backend_config" : "backend_config");
}

// The length of a list of integers, which is an array or a tensor.
static int64_t list_length(const frit_step_t *step, const frit_mlir_attribute_t *list,
                           const char *name) {
  if (list->kind == FRIT_MLIR_ARRAY) return list->count;
  FRIT_EXPECT(step, list->kind == FRIT_MLIR_ELEMENTS, "%s must be a list of integers", name);
  int64_t length = 1;
  for (int axis = 0; axis < list->type->rank; axis++)
    length = FRIT_MIN(length * FRIT_MIN(list->type->dims[axis], INT32_MAX), INT32_MAX);
  return length;
}

static int64_t list_item(const frit_step_t *step, const frit_mlir_attribute_t *list,
                         const char *name, int position) {
  bool is_array = list->kind == FRIT_MLIR_ARRAY;
  FRIT_EXPECT(step,
              is_array ? list->items[position].kind == FRIT_MLIR_INTEGER
                       : frit_dtype_kind(list->type->dtype) < FRIT_KIND_FLOAT,
              "%s must be a list of integers", name);
  int64_t item = is_array
                     ? list->items[position].integer
                     : frit_scalar_to_int(list->type->dtype,
                                          frit_scalar_load(list->type->dtype, list->elements,
                                                           list->is_splat ? 0 : (size_t)position));
  FRIT_SUPPORT(step, item >= -max_list_item && item <= max_list_item,
               "%" PRId64 " in %s is beyond the limit of 2^48", item, name);
  return item;
}

int64_t frit_step_integer(const frit_step_t *step, const char *name) {
  const frit_mlir_attribute_t *attribute = find_required(step, name);
  if (attribute->kind == FRIT_MLIR_UNIT) return 1;
  return find_kind(step, name, FRIT_MLIR_INTEGER, "an integer")->integer;
}

int64_t frit_step_integer_or(const frit_step_t *step, const char *name, int64_t fallback) {
  return frit_step_attribute(step, name) ? frit_step_integer(step, name) : fallback;
}

double frit_step_real_or(const frit_step_t *step, const char *name, double fallback) {
  const frit_mlir_attribute_t *attribute = frit_step_attribute(step, name);
  if (!attribute) return fallback;
  if (attribute->kind == FRIT_MLIR_INTEGER) return (double)attribute->integer;
  return find_kind(step, name, FRIT_MLIR_FLOAT, "a number")->real;
}

const char *frit_step_text(const frit_step_t *step, const char *name, const char *fallback) {
  if (fallback && !frit_step_attribute(step, name)) return fallback;
  return find_kind(step, name, FRIT_MLIR_STRING, "a name")->text;
}

int frit_step_choice(const frit_step_t *step, const char *name, const char *fallback,
                     const char *const *choices) {
  const char *text = frit_step_text(step, name, fallback);
  for (int i = 0; choices[i]; i++)
    if (!strcmp(text, choices[i])) return i;
  frit_step_fail(step, FRIT_INVALID, "unknown %s %s", name, text);
}

static int checked_axis(const frit_step_t *step, const char *name, int64_t axis, int rank) {
  FRIT_EXPECT(step, axis >= 0 && axis < rank, "%s has axis %" PRId64 ", but the rank is %d", name,
              axis, rank);
  return (int)axis;
}

int frit_step_axis(const frit_step_t *step, const char *name, int rank) {
  return checked_axis(step, name, frit_step_integer(step, name), rank);
}

int frit_step_length(const frit_step_t *step, const char *name) {
  return (int)list_length(step, find_required(step, name), name);
}

frit_index_t *frit_step_list(const frit_step_t *step, const char *name, int count) {
  const frit_mlir_attribute_t *list = find_required(step, name);
  int64_t length = list_length(step, list, name);
  FRIT_EXPECT(step, length == count, "%s must have %d items, not %" PRId64, name, count, length);
  frit_index_t *items = FRIT_NEW(step->job, frit_index_t, count);
  for (int i = 0; i < count; i++)
    items[i] = frit_index_constant(step->graph, list_item(step, list, name, i));
  return items;
}

frit_index_t *frit_step_list_or(const frit_step_t *step, const char *name, int count,
                                int64_t fallback) {
  const frit_mlir_attribute_t *list = frit_step_attribute(step, name);
  if (list && list_length(step, list, name)) return frit_step_list(step, name, count);
  frit_index_t *items = FRIT_NEW(step->job, frit_index_t, count);
  for (int i = 0; i < count; i++) items[i] = frit_index_constant(step->graph, fallback);
  return items;
}

frit_axes_t frit_step_axes(const frit_step_t *step, const char *name, int rank) {
  frit_axes_t axes = {0};
  if (step->attributes != &step->op->attributes && !frit_step_attribute(step, name)) return axes;
  const frit_mlir_attribute_t *list = find_required(step, name);
  int64_t length = list_length(step, list, name);
  for (int i = 0; i < length; i++) {
    int axis = checked_axis(step, name, list_item(step, list, name, i), rank);
    FRIT_EXPECT(step, !frit_axes_has(&axes, axis), "%s has axis %d twice", name, axis);
    axes.items[axes.count++] = axis;
    axes.mask |= UINT64_C(1) << axis;
  }
  return axes;
}
