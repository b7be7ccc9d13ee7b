#include "random/builder.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// SplitMix64's step.
uint64_t scramble(uint64_t bits) {
  bits += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

int below(builder_t *b, int64_t limit) {
  choice_t choice = {b->key++};
  choice.value = (int)(scramble(choice.key) % (uint64_t)FRIT_MAX(1, limit));
  for (int i = 0; i < b->fixed->count; i++)
    if (b->fixed->items[i].key == choice.key)
      choice.value = FRIT_MIN(choice.value, b->fixed->items[i].value);
  FRIT_PUSH(b->job, b->program.choices, choice);
  return choice.value;
}

dim_t any_dim(builder_t *b, int64_t most) {
  static const int SIZES[] = {1,  2,  2,  3,  3,  4,  5,  7,   8,   9,   12,  13,   16,   17,   24,
                              31, 32, 33, 48, 64, 65, 96, 128, 131, 257, 400, 1030, 4500, 20011};
  int count = 1;
  while (count < FRIT_COUNT_OF(SIZES) && SIZES[count] <= most) count++;
  dim_t dim = {SIZES[below(b, count)]}, symbol = b->symbols[below(b, 2)];
  if (one_in(b, 150)) dim.size = 0;
  return one_in(b, 3) && symbol.symbol && symbol.size <= most ? symbol : dim;
}

frit_dtype_t any_dtype(builder_t *b) {
  frit_dtype_t common = PICK(b, frit_dtype_t, FRIT_F32, FRIT_F32, FRIT_F32, FRIT_F32, FRIT_I32,
                             FRIT_I8, FRIT_U8, FRIT_BF16, FRIT_F16, FRIT_F64, FRIT_I1);
  frit_dtype_t any = (frit_dtype_t)below(b, FRIT_DTYPE_COUNT);
  // One has no zero, and for the others infinite parts have no agreed arithmetic.
  if (any == FRIT_F8E8M0FNU || (b->is_special && any >= FRIT_C64)) any = FRIT_I64;
  return one_in(b, 3) ? any : common;
}

axes_t any_order(builder_t *b, int rank) {
  axes_t order = first_axes(rank);
  for (int axis = 1; axis < rank; axis++) {
    int other = axis - below(b, axis + 1);
    order.items[axis] = order.items[other];
    order.items[other] = axis;
  }
  return order;
}

int64_t elements(shape_t shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank; axis++) count *= shape.dims[axis].size;
  return count;
}

bool is_dynamic(shape_t shape) {
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.dims[axis].symbol) return true;
  return false;
}

bool same_shape(shape_t one, shape_t other) {
  for (int axis = 0; axis < one.rank; axis++)
    if (one.dims[axis].size != other.dims[axis].size ||
        one.dims[axis].symbol != other.dims[axis].symbol)
      return false;
  return one.rank == other.rank;
}

axes_t first_axes(int count) {
  axes_t axes = {0};
  for (int axis = 0; axis < count; axis++) ADD_AXIS(axes, axis);
  return axes;
}

axes_t repeated(int count, int64_t item) {
  axes_t axes = {0};
  while (axes.count < count) ADD_AXIS(axes, item);
  return axes;
}

shape_t taken(shape_t shape, axes_t axes) {
  shape_t result = {axes.count};
  for (int i = 0; i < axes.count; i++) result.dims[i] = shape.dims[axes.items[i]];
  return result;
}

shape_t inserted(shape_t shape, int axis, dim_t dim) {
  for (int i = shape.rank++; i > axis; i--) shape.dims[i] = shape.dims[i - 1];
  shape.dims[axis] = dim;
  return shape;
}

dim_t resized(dim_t dim, int64_t size) { return (dim_t){size, dim.symbol ? FRESH : 0}; }

const char *list_text(builder_t *b, axes_t axes) {
  frit_text_t text = {0};
  for (int i = 0; i < axes.count; i++)
    frit_text_print(b->job, &text, "%s%" PRId64, i ? ", " : "", axes.items[i]);
  return axes.count ? text.bytes : "";
}

const char *array_text(builder_t *b, const char *name, axes_t axes) {
  return TEXT("%s = array<i64%s%s>", name, axes.count ? ": " : "", list_text(b, axes));
}

const char *type_text(builder_t *b, value_t a) {
  frit_text_t text = {0};
  frit_text_append(b->job, &text, "tensor<", 7);
  for (const dim_t *dim = a.shape.dims; dim < a.shape.dims + a.shape.rank; dim++)
    frit_text_print(b->job, &text, dim->symbol && !b->is_static ? "?x" : "%" PRId64 "x", dim->size);
  frit_text_print(b->job, &text, "%s>", frit_dtype_name(a.dtype));
  return text.bytes;
}

enum { NAMES = 1, TYPES = 2 };

static void print_values(builder_t *b, const char *before, int count, const value_t *values,
                         int what) {
  frit_text_append(b->job, &b->text, before, strlen(before));
  for (int i = 0; i < count; i++) {
    if (i) frit_text_append(b->job, &b->text, ", ", 2);
    if (what & NAMES)
      frit_text_print(b->job, &b->text, "%%%d%s", values[i].number, what & TYPES ? ": " : "");
    if (what & TYPES) frit_text_print(b->job, &b->text, "%s", type_text(b, values[i]));
  }
}

static void name_sizes(builder_t *b, value_t *a) {
  for (int axis = 0; axis < a->shape.rank; axis++)
    if (a->shape.dims[axis].symbol == FRESH)
      a->shape.dims[axis].symbol =
          OP("get_dimension_size", (value_t){FRIT_I32}, TEXT("{dimension = %d : i64}", axis), *a)
              .number;
}

void emit(builder_t *b, const char *name, const char *rest, int count, const value_t *operands,
          int result_count, value_t *results) {
  for (int i = 0; i < result_count; i++) {
    results[i].number = ++b->next_number;
    b->program.cost += 1000 + elements(results[i].shape);
  }
  print_values(b, TEXT("%*s", 2 * b->depth + 2, ""), result_count, results, NAMES);
  print_values(
      b,
      TEXT("%s\"%s%s\"(", result_count ? " = " : "", strchr(name, '.') ? "" : "stablehlo.", name),
      count, operands, NAMES);
  print_values(b, TEXT(") %s%s: (", rest, *rest ? " " : ""), count, operands, TYPES);
  print_values(b, ") -> (", result_count, results, TYPES);
  frit_text_append(b->job, &b->text, ")\n", 2);
  for (int i = 0; i < result_count; i++) name_sizes(b, &results[i]);
}

value_t emit_one(builder_t *b, const char *name, value_t type, const char *rest, int count,
                 const value_t *operands) {
  emit(b, name, rest, count, operands, 1, &type);
  return type;
}

region_t begin_region(builder_t *b, int count, value_t *parameters) {
  region_t region = {b->text, b->values.count};
  b->text = (frit_text_t){0};
  for (int i = 0; i < count; i++) parameters[i].number = ++b->next_number;
  print_values(b, "{ ^entry(", count, parameters, NAMES | TYPES);
  frit_text_append(b->job, &b->text, "):\n", 3);
  b->depth++;
  return region;
}

const char *end_region(builder_t *b, region_t region, int count, const value_t *results) {
  emit(b, "return", "", count, results, 0, NULL);
  const char *text = TEXT("%s%*s}", b->text.bytes, 2 * b->depth, "");
  b->depth--;
  b->text = region.outer_text;
  b->values.count = region.value_count;
  return text;
}

static void fill(frit_tensor_t *tensor, uint64_t bits, int64_t low, int64_t high, int specials) {
  static const double SPECIALS[] = {NAN, INFINITY, -INFINITY, -0.0, -0.0, INFINITY};
  frit_dtype_traits_t traits = frit_dtype_traits(tensor->dtype);
  frit_dtype_t part = tensor->dtype == FRIT_C64    ? FRIT_F32
                      : tensor->dtype == FRIT_C128 ? FRIT_F64
                                                   : tensor->dtype;
  uint64_t known[64] = {0}, range = (uint64_t)(high - low + 1);
  for (uint64_t i = 0; i < FRIT_MIN(range, 64); i++)
    known[i] = frit_scalar_from_int(part, low + (int64_t)i);
  size_t count = tensor->bytes / frit_dtype_size(part);
  // A few, so that not every sum is NaN, or many.
  uint64_t rarity = specials == 1 ? count / 2 + 2 : 6;
  for (size_t i = 0; i < count; i++) {
    bits = scramble(bits);
    uint64_t drawn = (bits >> 32) * range >> 32;
    uint64_t scalar = drawn < 64 ? known[drawn] : frit_scalar_from_int(part, low + (int64_t)drawn);
    if (specials && !traits.is_float)
      scalar = frit_scalar_from_bits(
          part, bits % 8 ? bits >> 3 ^ bits << 40 : ((uint64_t)1 << (traits.bits - 1)) - drawn % 2);
    else if (specials == 3)
      scalar = frit_scalar_from_double(part, bits % 16 ? -0.0 : 0.0);
    else if (specials && bits % rarity == 0)
      scalar = frit_scalar_from_double(part, SPECIALS[(bits >> 20) % 6]);
    frit_scalar_store(part, tensor->data, i, scalar);
  }
}

value_t argument(builder_t *b, value_t type, int64_t low, int64_t high, bool may_be_special) {
  frit_tensor_t tensor = {type.dtype, type.shape.rank};
  for (int axis = 0; axis < tensor.rank; axis++) tensor.dims[axis] = type.shape.dims[axis].size;
  tensor.bytes = frit_tensor_size(&tensor);
  tensor.data = frit_allocate(b->job, tensor.bytes, 1);
  int specials = may_be_special && b->is_special ? PICK(b, int, 0, 1, 1, 1, 2, 3) : 0;
  // Formats without infinities would saturate, to numbers that are not whole.
  if (frit_dtype_is_float(type.dtype) && frit_dtype_bits(type.dtype) < 8) specials = 0;
  fill(&tensor, b->key, low, high, specials);
  type.bound = (double)FRIT_MAX(-low, high);
  bool is_fixed = !is_dynamic(type.shape) && tensor.bytes;
  if (one_in(b, 6) && is_fixed && tensor.bytes <= 600 && frit_dtype_bits(type.dtype) >= 8) {
    frit_text_t hex = {0};
    for (size_t i = 0; i < tensor.bytes; i++)
      frit_text_print(b->job, &hex, "%02X", ((const uint8_t *)tensor.data)[i]);
    return emit_one(b, "constant", type,
                    TEXT("{value = dense<\"0x%s\"> : %s}", hex.bytes, type_text(b, type)), 0, NULL);
  }
  FRIT_PUSH(b->job, b->program.arguments,
            (argument_t){tensor, one_in(b, 4) != b->binds && is_fixed});
  type.number = ++b->next_number;
  b->program.cost += 1000 + elements(type.shape);
  frit_text_print(b->job, &b->signature, "%s%%%d: %s%s", b->signature.length ? ", " : "",
                  type.number, type_text(b, type),
                  below(b, 3) && b->donates ? " {jax.buffer_donor = true}" : "");
  name_sizes(b, &type);
  return type;
}

static bool needs_sizes(const builder_t *b, shape_t shape) {
  return is_dynamic(shape) && !b->is_static;
}

value_t splat(builder_t *b, value_t type, double number) {
  if (needs_sizes(b, type.shape))
    return broadcast(b, splat(b, (value_t){type.dtype}, number), type.shape, (axes_t){0});
  const char *literal;
  if (is_complex(type)) {
    literal = TEXT("(%f, 0.0)", number);
  } else if (is_inexact(type)) {
    uint64_t bits = frit_scalar_from_double(type.dtype, number);
    number = frit_scalar_to_double(type.dtype, bits);
    literal = isfinite(number) ? TEXT("%f", number) : TEXT("0x%" PRIX64, bits);
  } else {
    int64_t whole = frit_scalar_to_int(type.dtype, frit_scalar_from_double(type.dtype, number));
    literal = type.dtype == FRIT_I1    ? (number > 0 ? "true" : "false")
              : type.dtype == FRIT_U64 ? TEXT("%" PRIu64, (uint64_t)whole)
                                       : TEXT("%" PRId64, whole);
  }
  type.bound = isfinite(number) ? fabs(number) : 0;
  return emit_one(b, "constant", type,
                  TEXT("{value = dense<%s> : %s}", literal, type_text(b, type)), 0, NULL);
}

value_t size_of(builder_t *b, dim_t dim) {
  value_t size = {FRIT_I32, .number = dim.symbol};
  return dim.symbol ? size : splat(b, size, (double)dim.size);
}

value_t sizes_of(builder_t *b, shape_t shape) {
  value_t sizes[2 * MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++)
    sizes[axis] = reshape(b, size_of(b, shape.dims[axis]), (shape_t){1, {{1}}});
  return emit_one(b, "concatenate", (value_t){FRIT_I32, {1, {{shape.rank}}}},
                  "{dimension = 0 : i64}", shape.rank, sizes);
}

value_t iota(builder_t *b, shape_t shape, int axis) {
  value_t type = {FRIT_I32, shape};
  const char *rest = TEXT("{iota_dimension = %d : i64}", axis);
  return needs_sizes(b, shape) ? OP("dynamic_iota", type, rest, sizes_of(b, shape))
                               : emit_one(b, "iota", type, rest, 0, NULL);
}

value_t binary(builder_t *b, const char *name, value_t left, value_t right) {
  value_t type = left;
  type.bound = !strcmp(name, "multiply") ? left.bound * right.bound * (1 + is_complex(left))
               : !strcmp(name, "add") || !strcmp(name, "subtract")
                   ? left.bound + right.bound
                   : FRIT_MAX(left.bound, right.bound);
  return OP(name, type, "", left, right);
}

value_t compare(builder_t *b, const char *direction, value_t left, value_t right) {
  return OP("compare", typed(left, FRIT_I1),
            TEXT("{comparison_direction = #stablehlo<comparison_direction %s>}", direction), left,
            right);
}

value_t choose(builder_t *b, value_t condition, value_t yes, value_t no) {
  return OP("select", yes.bound > no.bound ? yes : no, "", condition, yes, no);
}

value_t broadcast(builder_t *b, value_t a, shape_t shape, axes_t axes) {
  const char *rest = TEXT("{%s}", array_text(b, "broadcast_dimensions", axes));
  return needs_sizes(b, shape)
             ? OP("dynamic_broadcast_in_dim", shaped(a, shape), rest, a, sizes_of(b, shape))
             : OP("broadcast_in_dim", shaped(a, shape), rest, a);
}

value_t reshape(builder_t *b, value_t a, shape_t shape) {
  return needs_sizes(b, shape) ? OP("dynamic_reshape", shaped(a, shape), "", a, sizes_of(b, shape))
                               : OP("reshape", shaped(a, shape), "", a);
}

static value_t vector_of(builder_t *b, axes_t items) {
  value_t type = {FRIT_I32, {1, {{items.count}}}};
  return emit_one(b, "constant", type,
                  TEXT("{value = dense<[%s]> : %s}", list_text(b, items), type_text(b, type)), 0,
                  NULL);
}

value_t slice(builder_t *b, value_t a, axes_t before, axes_t after, axes_t strides) {
  value_t type = a;
  axes_t limits = after;
  for (int i = 0; i < a.shape.rank; i++) {
    dim_t dim = a.shape.dims[i];
    limits.items[i] = dim.size - after.items[i];
    if (before.items[i] || after.items[i] || strides.items[i] > 1)
      type.shape.dims[i] = resized(
          dim, (limits.items[i] - before.items[i] + strides.items[i] - 1) / strides.items[i]);
  }
  if (!needs_sizes(b, a.shape))
    return OP("slice", type,
              TEXT("{%s, %s, %s}", array_text(b, "start_indices", before),
                   array_text(b, "limit_indices", limits), array_text(b, "strides", strides)),
              a);
  value_t ends = binary(b, "subtract", sizes_of(b, a.shape), vector_of(b, after));
  return OP("real_dynamic_slice", type, "", a, vector_of(b, before), ends, vector_of(b, strides));
}

value_t pad(builder_t *b, value_t a, value_t fill, axes_t low, axes_t high, axes_t interior) {
  value_t type = a;
  type.bound = FRIT_MAX(a.bound, fill.bound);
  for (int i = 0; i < a.shape.rank; i++) {
    dim_t dim = a.shape.dims[i];
    if (low.items[i] + high.items[i] || interior.items[i])
      type.shape.dims[i] = resized(dim, low.items[i] + high.items[i] + dim.size +
                                            FRIT_MAX(0, dim.size - 1) * interior.items[i]);
  }
  return OP(
      "pad", type,
      TEXT("{%s, %s, %s}", array_text(b, "edge_padding_low", low),
           array_text(b, "edge_padding_high", high), array_text(b, "interior_padding", interior)),
      a, fill);
}

static double largest(frit_dtype_t dtype) {
  return frit_scalar_to_double(dtype, frit_float_format(dtype)->largest);
}

double exact_limit(frit_dtype_t dtype) {
  if (frit_dtype_kind(dtype) < FRIT_KIND_FLOAT) return INFINITY;
  if (dtype >= FRIT_F32) return 1 << 24;
  return FRIT_MIN(floor(largest(dtype)), 2 << frit_float_format(dtype)->mantissa_bits);
}

value_t fit(builder_t *b, value_t a, double bound) {
  if (!is_inexact(a) || a.bound <= bound) return a;
  bound = floor(FRIT_MIN(bound, SMALL));
  if (is_complex(a)) {
    value_t part = typed(a, a.dtype == FRIT_C64 ? FRIT_F32 : FRIT_F64);
    value_t real = fit(b, OP("real", part, "", a), bound);
    a = OP("complex", a, "", real, fit(b, OP("imag", part, "", a), bound));
  } else if (one_in(b, 3) || bound >= exact_limit(a.dtype)) {
    value_t low = splat(b, (value_t){a.dtype}, -bound);
    a = OP("clamp", a, "", low, a, splat(b, (value_t){a.dtype}, bound));
  } else {
    a = binary(b, "remainder", a, splat(b, a, bound + 1));
  }
  a.bound = bound;
  return a;
}

value_t made_finite(builder_t *b, value_t a) {
  if (!frit_dtype_is_float(a.dtype)) return a;
  value_t is_finite = OP("is_finite", typed(a, FRIT_I1), "", a);
  return choose(b, is_finite, a, splat(b, a, 1));
}

value_t convert(builder_t *b, value_t a, frit_dtype_t dtype) {
  if (a.dtype == dtype) return a;
  if (is_complex(a) && dtype < FRIT_C64) {
    value_t part = typed(a, a.dtype == FRIT_C64 ? FRIT_F32 : FRIT_F64);
    value_t real = OP("real", part, "", a);
    return convert(b, binary(b, "maximum", real, OP("imag", part, "", a)), dtype);
  }
  if (!is_inexact(a)) a.bound = ldexp(1, frit_dtype_bits(a.dtype));
  if (frit_dtype_is_float(dtype) && dtype < FRIT_F32) {
    // Neither overflow, nor rounding twice, nor an infinity that saturates.
    double most = FRIT_MIN(floor(largest(dtype)) / 2, 1 << 24);
    if (a.bound > most || frit_dtype_bits(dtype) < 8) a = fit(b, convert(b, a, FRIT_F32), most);
  }
  if (dtype >= FRIT_C64 || (frit_dtype_is_float(dtype) && frit_dtype_bits(dtype) < 8))
    a = made_finite(b, a);
  a = OP("convert", typed(a, dtype), "", a);
  if (a.bound > exact_limit(dtype)) a.bound *= 1.25;
  return a;
}

value_t fit_sum(builder_t *b, value_t a, int64_t terms) {
  if (a.bound * (double)terms > exact_limit(a.dtype) && a.dtype < FRIT_F32)
    a = convert(b, a, FRIT_F32);
  return fit(b, a, exact_limit(a.dtype) / (double)FRIT_MAX(1, terms));
}
