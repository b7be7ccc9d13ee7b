// The steps that a random program is a chain of. Each takes a value and gives another, or the same
// if it does not suit. Their other operands are often earlier values, which makes diamonds.
#include <math.h>
#include <string.h>

#include "random/steps.h"

typedef value_t step_t(builder_t *b, value_t a);

static int any_axis(builder_t *b, value_t a) { return a.shape.rank - 1 - below(b, a.shape.rank); }

int64_t room(const builder_t *b, shape_t shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank; axis++) count *= FRIT_MAX(1, shape.dims[axis].size);
  return b->most / count;
}

value_t fresh(builder_t *b, value_t type, bool may_be_special) {
  frit_dtype_traits_t traits = frit_dtype_traits(type.dtype);
  int64_t high = traits.bits <= 2 ? 1 : traits.bits <= 4 ? 3 : 5;
  return argument(b, type, traits.is_signed && traits.bits > 1 ? -high : 0, high, may_be_special);
}

// An earlier value, a constant, or a new argument, which may be repeated or transposed.
static value_t like(builder_t *b, value_t type) {
  int way = below(b, 8), skipped = below(b, 3);
  const value_t *found = NULL;
  for (int i = b->values.count - 1; way >= 4 && i >= 0 && skipped >= 0; i--)
    if (same_shape(b->values.items[i].shape, type.shape) &&
        b->values.items[i].number != type.number)
      found = &b->values.items[i], skipped--;
  if (found) return convert(b, *found, type.dtype);
  if (way == 1) return splat(b, type, PICK(b, double, 1, 0, -1, 2, 3, -0.0));
  if (way % 4 < 2) return fresh(b, type, true);
  axes_t order = one_in(b, 3) ? any_order(b, type.shape.rank) : first_axes(type.shape.rank);
  axes_t axes = {0};
  for (int i = 0; i < order.count; i++)
    if (!one_in(b, 3)) ADD_AXIS(axes, order.items[i]);
  return broadcast(b, fresh(b, shaped(type, taken(type.shape, axes)), true), type.shape, axes);
}

static value_t ordered(builder_t *b, value_t a) {
  return is_complex(a) ? convert(b, a, FRIT_F32) : a;
}

// Elementwise steps.

static value_t arithmetic(builder_t *b, value_t a) {
  static const char *const NAMES[] = {"add",
                                      "multiply",
                                      "subtract",
                                      "maximum",
                                      "minimum",
                                      "xor",
                                      "and",
                                      "or",
                                      "divide",
                                      "remainder",
                                      "shift_left",
                                      "shift_right_logical",
                                      "shift_right_arithmetic"};
  const char *name = a.dtype == FRIT_I1 ? NAMES[3 + below(b, 5)]
                                        : NAMES[below(b, is_complex(a)   ? 3
                                                         : is_inexact(a) ? 5
                                                                         : FRIT_COUNT_OF(NAMES))];
  double limit = exact_limit(a.dtype);
  double most = name == NAMES[1] ? sqrt(limit / (1 + is_complex(a))) : limit / 2;
  a = fit(b, a, most);
  value_t other = fit(b, like(b, a), most);
  return one_in(b, 3) ? binary(b, name, other, a) : binary(b, name, a, other);
}

static value_t unary(builder_t *b, value_t a) {
  const char *name = a.dtype == FRIT_I1 ? "not"
                     : is_complex(a)    ? "negate"
                     : is_inexact(a)    ? PICK(b, const char *, "negate", "abs", "sign", "floor")
                     : frit_dtype_kind(a.dtype) == FRIT_KIND_SIGNED && below(b, 2)
                         ? PICK(b, const char *, "abs", "sign")
                         : PICK(b, const char *, "not", "negate", "popcnt", "count_leading_zeros");
  return OP(name, a, "", a);
}

// Of small whole numbers, none of these comes so near a step of `floor` that its error would show.
static value_t function(builder_t *b, value_t a) {
  a = fit(b, convert(b, a, a.dtype == FRIT_F64 ? FRIT_F64 : FRIT_F32), SMALL);
  const char *name = PICK(b, const char *, "divide", "tanh", "exponential", "sine", "cosine",
                          "logistic", "sqrt", "log_plus_one");
  if (!strcmp(name, "divide")) {
    value_t other = fit(b, like(b, a), SMALL);
    other = OP("abs", other, "", other);
    a = binary(b, name, a, binary(b, "add", other, splat(b, a, 1)));
  } else {
    if (!b->is_special) a = OP("abs", a, "", a);
    a = OP(name, a, "", a);
  }
  a = binary(b, "multiply", a, splat(b, a, 4));
  a = OP("floor", a, "", binary(b, "add", a, splat(b, a, 0.046875)));
  a.bound = !strcmp(name, "exponential") ? 33000 : 4 * SMALL + 1;
  return a;
}

static const char *any_direction(builder_t *b, value_t a) {
  static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "GT", "LE", "GE"};
  return DIRECTIONS[below(b, is_complex(a) ? 2 : 6)];
}

static value_t selection(builder_t *b, value_t a) {
  value_t other = like(b, a), condition = compare(b, any_direction(b, a), a, other);
  return choose(b, condition, a, below(b, 2) ? like(b, a) : other);
}

// As JAX writes a quotient or remainder that rounds down.
static value_t rounded_down(builder_t *b, bool is_quotient, value_t a, value_t by) {
  value_t zero = splat(b, a, 0), rest = binary(b, "remainder", a, by);
  value_t result = is_quotient ? binary(b, "divide", a, by) : rest, signs[] = {a, by};
  for (int i = 0; i < 2; i++)
    signs[i] = is_quotient ? OP("sign", a, "", signs[i]) : compare(b, "LT", i ? by : rest, zero);
  value_t differ = compare(b, "NE", signs[0], signs[1]);
  differ = binary(b, "and", differ, compare(b, "NE", rest, zero));
  value_t moved =
      is_quotient ? binary(b, "subtract", result, splat(b, a, 1)) : binary(b, "add", result, by);
  return choose(b, differ, moved, result);
}

// A function of the position, which the simplifier may take for an index.
static value_t from_position(builder_t *b, shape_t shape) {
  value_t a = iota(b, shape, any_axis(b, (value_t){.shape = shape}));
  for (int count = below(b, 4); count > 0; count--) {
    const char *name = PICK(b, const char *, "add", "subtract", "multiply", "remainder", "divide",
                            "minimum", "maximum", NULL);
    value_t other =
        one_in(b, 5) ? from_position(b, shape) : splat(b, a, PICK(b, double, 1, 2, 3, -2, 7, 16));
    a = name ? binary(b, name, a, other) : rounded_down(b, below(b, 2), a, other);
    if (one_in(b, 4)) a = OP(PICK(b, const char *, "negate", "abs", "sign"), a, "", a);
  }
  return a;
}

static value_t of_places(builder_t *b, value_t a) {
  value_t left = from_position(b, a.shape);
  value_t right = below(b, 2) ? iota(b, a.shape, any_axis(b, a)) : splat(b, left, below(b, 5));
  return compare(b, any_direction(b, left), left, right);
}

value_t mask(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  value_t condition = of_places(b, a);
  if (one_in(b, 4)) condition = OP("not", condition, "", condition);
  if (one_in(b, 3)) {
    value_t other = of_places(b, a);
    condition = binary(b, below(b, 2) ? "or" : "and", condition, other);
  }
  return choose(b, condition, a, like(b, a));
}

static value_t conversion(builder_t *b, value_t a) { return convert(b, a, any_dtype(b)); }

static value_t barrier(builder_t *b, value_t a) { return OP("optimization_barrier", a, "", a); }

static value_t bitcast(builder_t *b, value_t a) {
  int bytes = frit_dtype_bits(a.dtype) / 8, pieces = 1 << below(b, 3);
  if (is_inexact(a) || pieces > bytes || pieces > room(b, a.shape) || a.shape.rank == MAX_RANK)
    return a;
  value_t type = typed(a, frit_dtype_integer((size_t)(bytes / pieces), below(b, 2)));
  if (pieces > 1) type.shape = inserted(a.shape, a.shape.rank, (dim_t){pieces});
  value_t result = OP("bitcast_convert", type, "", a);
  return below(b, 2) ? OP("bitcast_convert", a, "", arithmetic(b, result)) : result;
}

// Views.

static value_t permuted(builder_t *b, value_t a, axes_t order) {
  return OP("transpose", shaped(a, taken(a.shape, order)),
            TEXT("{%s}", array_text(b, "permutation", order)), a);
}

static value_t transposition(builder_t *b, value_t a) {
  return permuted(b, a, any_order(b, a.shape.rank));
}

static value_t reversal(builder_t *b, value_t a) {
  axes_t axes = any_order(b, a.shape.rank);
  if (axes.count > 1) axes.count = 1 + one_in(b, 3);
  return OP("reverse", a, TEXT("{%s}", array_text(b, "dimensions", axes)), a);
}

// Shuffles the sizes, splits an axis, or joins two.
static value_t reshaping(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  int axis = any_axis(b, a), factor = 1 + below(b, 16), way = below(b, 4);
  dim_t dim = a.shape.dims[axis];
  if (way == 3) return reshape(b, a, taken(a.shape, any_order(b, a.shape.rank)));
  shape_t shape = a.shape;
  if (axis && (way < 2 || shape.rank == MAX_RANK)) {
    dim_t *outer = &shape.dims[axis - 1];
    if (dim.symbol || outer->symbol)
      outer->symbol = binary(b, "multiply", size_of(b, *outer), size_of(b, dim)).number;
    outer->size *= dim.size;
    for (shape.rank--; axis < shape.rank; axis++) shape.dims[axis] = shape.dims[axis + 1];
  } else if (shape.rank < MAX_RANK) {
    while (dim.size % factor) factor--;
    shape.dims[axis].size /= factor;
    if (dim.symbol)
      shape.dims[axis].symbol =
          binary(b, "divide", size_of(b, dim), size_of(b, (dim_t){factor})).number;
    shape = inserted(shape, axis + below(b, 2), (dim_t){factor});
  }
  return reshape(b, a, shape);
}

value_t with_axis(builder_t *b, value_t a, int axis, dim_t dim) {
  axes_t axes = first_axes(a.shape.rank);
  for (int i = axis; i < axes.count; i++) axes.items[i]++;
  return broadcast(b, a, inserted(a.shape, axis, dim), axes);
}

static value_t repetition(builder_t *b, value_t a) {
  if (a.shape.rank == MAX_RANK) return a;
  int axis = below(b, a.shape.rank + 1);
  return with_axis(b, a, axis, any_dim(b, room(b, a.shape)));
}

static value_t slicing(builder_t *b, value_t a) {
  int rank = a.shape.rank;
  axes_t before = {rank}, after = {rank}, strides = repeated(rank, 1);
  for (int i = 0; i < rank; i++) {
    int64_t size = a.shape.dims[i].size, most = one_in(b, 3) ? size : FRIT_MIN(size, 3);
    if (!below(b, 2)) continue;
    before.items[i] = below(b, most);
    after.items[i] = below(b, most - before.items[i]);
    strides.items[i] = PICK(b, int, 1, 1, 1, 2, 2, 3, 4, 17);
  }
  return slice(b, a, before, after, strides);
}

static value_t padding(builder_t *b, value_t a) {
  int rank = a.shape.rank;
  axes_t low = {rank}, high = {rank}, interior = {rank};
  shape_t grown = a.shape;
  for (int i = 0; i < rank; i++) {
    int64_t size = a.shape.dims[i].size;
    if (!below(b, 2) || room(b, grown) < 1) continue;
    low.items[i] = PICK(b, int, 0, 1, 1, 2, 5, size > 2 ? -1 : 0);
    high.items[i] = PICK(b, int, 0, 1, 1, 3, size > 2 ? -2 : 0);
    interior.items[i] = PICK(b, int, 0, 0, 0, 1, 2);
    grown.dims[i].size = size * (1 + interior.items[i]) + 8;
  }
  return pad(b, a, like(b, (value_t){a.dtype}), low, high, interior);
}

value_t joined(builder_t *b, int count, const value_t *pieces, int axis) {
  value_t type = pieces[0];
  for (int i = 1; i < count; i++) {
    dim_t *dim = &type.shape.dims[axis];
    *dim = resized(*dim, dim->size + pieces[i].shape.dims[axis].size);
    if (pieces[i].shape.dims[axis].symbol) dim->symbol = FRESH;
    type.bound = FRIT_MAX(type.bound, pieces[i].bound);
  }
  return emit_one(b, "concatenate", type, TEXT("{dimension = %d : i64}", axis), count, pieces);
}

static value_t joining(builder_t *b, value_t a) {
  value_t pieces[8] = {0};
  int count = PICK(b, int, 2, 2, 3, 4, 8), axis = a.shape.rank - below(b, a.shape.rank + 1);
  bool stacks = axis == a.shape.rank || one_in(b, 4);
  if (count > 2 * room(b, a.shape) || (stacks && a.shape.rank == MAX_RANK)) return a;
  for (int i = 0; i < count; i++) {
    pieces[i] = !i ? a : below(b, 2) ? arithmetic(b, a) : like(b, a);
    if (stacks) {
      pieces[i] = with_axis(b, pieces[i], axis, (dim_t){1});
    } else if (one_in(b, 3)) {
      axes_t before = {a.shape.rank};
      before.items[axis] = below(b, a.shape.dims[axis].size + 1);
      pieces[i] = slice(b, pieces[i], before, (axes_t){before.count}, repeated(before.count, 1));
    }
  }
  return joined(b, count, pieces, axis);
}

static value_t rolling(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  int axis = any_axis(b, a), rank = a.shape.rank;
  int64_t size = a.shape.dims[axis].size;
  axes_t none = {rank}, before = none, after = none;
  before.items[axis] = below(b, size);
  after.items[axis] = size - before.items[axis];
  value_t pieces[] = {slice(b, a, before, none, repeated(rank, 1)),
                      slice(b, a, none, after, repeated(rank, 1))};
  return shaped(joined(b, 2, pieces, axis), a.shape);
}

static value_t stencil(builder_t *b, value_t a) {
  int rank = a.shape.rank;
  if (rank > 3) return a;
  int taps = one_in(b, 8) ? 24 : 4;
  a = fit_sum(b, a, 1 + taps);
  axes_t ones = repeated(rank, 1);
  value_t sum = a,
          padded = pad(b, a, splat(b, (value_t){a.dtype}, below(b, 2)), ones, ones, (axes_t){rank});
  for (int count = 1 + below(b, taps); count > 0; count--) {
    axes_t before = ones, after = ones;
    for (int i = 0; i < rank; i++) after.items[i] = 2 - (before.items[i] = below(b, 3));
    sum = binary(b, a.dtype == FRIT_I1 ? "xor" : "add", sum, slice(b, padded, before, after, ones));
  }
  return sum;
}

// Reductions.

typedef struct combiner {
  const char *region;
  value_t initial;
} combiner_t;

static const char *region_of(builder_t *b, const char *name, frit_dtype_t dtype) {
  value_t sides[] = {{dtype}, {dtype}};
  region_t region = begin_region(b, 2, sides);
  value_t result = name ? binary(b, name, sides[0], sides[1]) : sides[1];
  return end_region(b, region, 1, &result);
}

// Fits the value to so many terms, and gives it the bound of their result.
static combiner_t any_combiner(builder_t *b, value_t *a, int64_t terms) {
  static const struct {
    const char *name;
    double identity;
  } KINDS[] = {
      {"add", 0}, {"add", 0}, {"maximum", -INFINITY}, {"minimum", INFINITY}, {"multiply", 1},
      {"xor", 0}, {"or", 0}};
  int kind = a->dtype == FRIT_I1 ? 2 + below(b, 5)
                                 : below(b, is_complex(*a)   ? 1
                                            : is_inexact(*a) ? 4
                                                             : 7);
  double identity = KINDS[kind].identity;
  if (kind < 2) {
    *a = fit_sum(b, *a, terms);
    a->bound *= (double)terms;
  } else if (is_inexact(*a) && frit_float_format(a->dtype)->specials != FRIT_SPECIALS_IEEE) {
    *a = convert(b, *a, FRIT_F16);
  }
  return (combiner_t){region_of(b, KINDS[kind].name, a->dtype),
                      splat(b, (value_t){a->dtype}, identity)};
}

// Splits the axes into some, which it returns, and the others.
static axes_t any_axes(builder_t *b, value_t a, axes_t *out_others) {
  axes_t axes = {0};
  int surely = any_axis(b, a);
  *out_others = axes;
  for (int axis = 0; axis < a.shape.rank; axis++) {
    axes_t *side = one_in(b, 4) || axis == surely ? &axes : out_others;
    ADD_AXIS(*side, axis);
  }
  return axes;
}

static value_t reduced(builder_t *b, value_t a, combiner_t combiner, axes_t axes, axes_t kept) {
  return OP("reduce", shaped(a, taken(a.shape, kept)),
            TEXT("(%s) {%s}", combiner.region, array_text(b, "dimensions", axes)), a,
            combiner.initial);
}

static value_t reduce_keeping(builder_t *b, value_t a, axes_t *out_kept) {
  axes_t axes = any_axes(b, a, out_kept);
  combiner_t combiner = any_combiner(b, &a, elements(taken(a.shape, axes)));
  return reduced(b, a, combiner, axes, *out_kept);
}

static value_t reduction(builder_t *b, value_t a) { return reduce_keeping(b, a, &(axes_t){0}); }

// Uses a reduction at each of its own terms, as a layer norm does.
static value_t centring(builder_t *b, value_t a) {
  axes_t kept;
  value_t all = reduce_keeping(b, a, &kept);
  double most = exact_limit(all.dtype) / 2;
  all = broadcast(b, fit(b, all, most), a.shape, kept);
  a = fit(b, convert(b, a, all.dtype), most);
  return binary(b, a.dtype == FRIT_I1 ? "xor" : "subtract", a, all);
}

// As JAX writes it.
static value_t argmax(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  a = ordered(b, a);
  if (is_inexact(a) && a.dtype < FRIT_BF16) a = convert(b, a, FRIT_F32);
  int axis = any_axis(b, a), is_min = below(b, 2);
  value_t sides[] = {{a.dtype}, {FRIT_I32}, {a.dtype}, {FRIT_I32}};
  region_t region = begin_region(b, 4, sides);
  value_t wins = compare(b, is_min ? "LT" : "GT", sides[0], sides[2]);
  wins = binary(b, "or", wins, compare(b, "NE", sides[0], sides[0]));
  value_t ties = compare(b, "EQ", sides[0], sides[2]);
  ties = binary(b, "and", ties, compare(b, "LT", sides[1], sides[3]));
  value_t chosen[] = {choose(b, wins, sides[0], sides[2]),
                      choose(b, binary(b, "or", wins, ties), sides[1], sides[3])};
  const char *body = end_region(b, region, 2, chosen);
  axes_t kept = {0};
  for (int i = 0; i < a.shape.rank; i++)
    if (i != axis) ADD_AXIS(kept, i);
  value_t operands[] = {a, iota(b, a.shape, axis),
                        splat(b, sides[0], is_min ? INFINITY : -INFINITY), splat(b, sides[1], 0)};
  value_t results[] = {{a.dtype, taken(a.shape, kept)}, {FRIT_I32, taken(a.shape, kept)}};
  emit(b, "reduce", TEXT("(%s) {dimensions = array<i64: %d>}", body, axis), 4, operands, 2,
       results);
  return results[1];
}

typedef struct window {
  axes_t sizes, strides, spreads, dilations, padding;
  bool is_wide;  // nearly the whole of an axis, as in the gradient of a filter
} window_t;

static window_t plain_window(int rank) {
  axes_t ones = repeated(rank, 1);
  return (window_t){ones, ones, ones, ones, {2 * rank}};
}

// Chooses the window along one axis, and returns how many places it has there.
static dim_t any_window(builder_t *b, window_t *window, int axis, dim_t dim, bool dilates) {
  int64_t size = window->sizes.items[axis] = PICK(b, int, 1, 2, 3, 3, 3, 5);
  if (window->is_wide && dim.size > 2) window->sizes.items[axis] = dim.size - below(b, 3);
  int64_t stride = window->strides.items[axis] = PICK(b, int, 1, 1, 1, 2, 2, 3);
  int64_t spread = window->spreads.items[axis] = dilates ? PICK(b, int, 1, 1, 1, 1, 1, 2, 3) : 1;
  int64_t dilation = window->dilations.items[axis] = dilates ? PICK(b, int, 1, 1, 1, 1, 2) : 1;
  int64_t *sides = &window->padding.items[2 * (ptrdiff_t)axis];
  sides[0] = below(b, size);
  sides[1] = below(b, size);
  int64_t spare = FRIT_MAX(0, (dim.size - 1) * spread + 1) + sides[0] + sides[1] -
                  ((window->sizes.items[axis] - 1) * dilation + 1);
  if (spare < 0) sides[1] -= spare, spare = 0;
  return resized(dim, spare / stride + 1);
}

static const char *window_text(builder_t *b, window_t window) {
  frit_text_t rows = {0};
  for (int i = 0; i < window.padding.count; i += 2)
    frit_text_print(b->job, &rows, "%s[%d, %d]", i ? ", " : "", (int)window.padding.items[i],
                    (int)window.padding.items[i + 1]);
  return TEXT("%s, padding = dense<[%s]> : tensor<%dx2xi64>",
              array_text(b, "window_strides", window.strides), rows.bytes, window.sizes.count);
}

static value_t windowed(builder_t *b, value_t a, window_t window, shape_t shape, int64_t terms) {
  combiner_t combiner = any_combiner(b, &a, terms);
  return OP("reduce_window", shaped(a, shape),
            TEXT("(%s) {%s, %s, %s, %s}", combiner.region, window_text(b, window),
                 array_text(b, "window_dimensions", window.sizes),
                 array_text(b, "base_dilations", window.spreads),
                 array_text(b, "window_dilations", window.dilations)),
            a, combiner.initial);
}

// Or its gradient.
static value_t pooling(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  bool is_gradient = one_in(b, 5) && !b->is_special && elements(a.shape);
  window_t window = plain_window(a.shape.rank);
  axes_t order = any_order(b, a.shape.rank);
  shape_t shape = a.shape;
  int64_t terms = 1;
  for (int i = FRIT_MIN(order.count - 1, 1) * below(b, 2); i >= 0; i--) {
    int axis = (int)order.items[i];
    shape.dims[axis] = any_window(b, &window, axis, shape.dims[axis], !is_gradient);
    terms *= window.sizes.items[axis];
  }
  if (elements(shape) > 2 * b->most) return a;
  if (!is_gradient) return windowed(b, a, window, shape, terms);
  a = convert(b, a, FRIT_F32);
  value_t source = fresh(b, shaped(a, shape), false), sides[] = {{a.dtype}, {a.dtype}};
  region_t region = begin_region(b, 2, sides);
  value_t wins = compare(b, "GE", sides[0], sides[1]);
  const char *select = end_region(b, region, 1, &wins);
  a.bound = source.bound * (double)terms;
  return OP("select_and_scatter", a,
            TEXT("(%s, %s) {%s, %s}", select, region_of(b, "add", a.dtype), window_text(b, window),
                 array_text(b, "window_dimensions", window.sizes)),
            a, source, splat(b, sides[0], 0));
}

// A window over each prefix or suffix, which is how JAX writes cumsum.
static value_t scanning(builder_t *b, value_t a) {
  int axis = any_axis(b, a);
  if (axis < 0 || a.shape.dims[axis].symbol || !elements(a.shape)) return a;
  window_t window = plain_window(a.shape.rank);
  int64_t size = window.sizes.items[axis] = a.shape.dims[axis].size;
  window.padding.items[2 * axis + below(b, 2)] = size - 1;
  return windowed(b, a, window, a.shape, size);
}

// Contractions.

value_t decoded(builder_t *b, value_t a) {
  for (int count = 1 + below(b, 3); count > 0; count--) {
    if (one_in(b, 4)) a = convert(b, a, PICK(b, frit_dtype_t, FRIT_I8, FRIT_I32, FRIT_U8));
    const char *name = PICK(b, const char *, "and", "shift_right_logical", "shift_right_arithmetic",
                            "subtract", "add", "shift_left");
    a = binary(b, name, a, splat(b, a, name[1] == 'h' ? 4 : PICK(b, double, 15, 8, 100)));
  }
  return a;
}

// Gives the factors types and values such that sums of `terms` products are exact, and returns the
// type of those. `other` comes as a type.
static value_t factors(builder_t *b, value_t *a, value_t *other, int64_t terms, bool is_finite) {
  if (one_in(b, 4) || a->dtype == FRIT_I1)
    *a = convert(b, *a, PICK(b, frit_dtype_t, FRIT_I8, FRIT_U8, FRIT_BF16, FRIT_I16, FRIT_F32));
  other->dtype = a->dtype;
  bool is_stored_narrow = one_in(b, 4);
  if (is_stored_narrow) other->dtype = PICK(b, frit_dtype_t, FRIT_I8, FRIT_U8, FRIT_I4, FRIT_BF16);
  *other = is_finite || is_stored_narrow ? fresh(b, *other, !is_finite && !is_inexact(*other))
                                         : like(b, *other);
  if (is_stored_narrow && frit_dtype_bits(other->dtype) == 8 && below(b, 2))
    *other = decoded(b, *other);
  frit_dtype_t sum = a->dtype;
  if (frit_dtype_bits(sum) < 32 && (is_inexact(*a) || !one_in(b, 4)))
    sum = is_inexact(*a) ? FRIT_F32 : FRIT_I32;
  if (is_stored_narrow) *a = convert(b, *a, sum);
  double most = sqrt(exact_limit(sum) / 2 / (double)FRIT_MAX(1, terms));
  *a = fit(b, *a, most);
  *other = fit(b, convert(b, *other, a->dtype), most);
  return (value_t){sum, .bound = 2 * a->bound * other->bound * (double)terms};
}

static int64_t most_points(const builder_t *b) { return 24 * b->most; }

value_t dot(builder_t *b, value_t type, value_t left, value_t right, axes_t batches[2],
            axes_t depths[2]) {
  return OP("dot_general", type,
            TEXT("{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [%s], "
                 "rhs_batching_dimensions = [%s], lhs_contracting_dimensions = [%s], "
                 "rhs_contracting_dimensions = [%s]>}",
                 list_text(b, batches[0]), list_text(b, batches[1]), list_text(b, depths[0]),
                 list_text(b, depths[1])),
            left, right);
}

static shape_t appended(shape_t shape, shape_t more) {
  for (int i = 0; i < more.rank; i++) shape.dims[shape.rank++] = more.dims[i];
  return shape;
}

value_t product(builder_t *b, value_t a) {
  axes_t others, rows = {0}, batches[2] = {{0}}, depths[2] = {any_axes(b, a, &others)};
  for (int i = 0; i < others.count; i++) {
    axes_t *side = one_in(b, 4) ? &batches[0] : &rows;
    ADD_AXIS(*side, others.items[i]);
  }
  shape_t batch = taken(a.shape, batches[0]), depth = taken(a.shape, depths[0]), columns = {0};
  int64_t most = FRIT_MIN(room(b, taken(a.shape, others)), 24 * room(b, a.shape));
  most = FRIT_MIN(most, 4 * room(b, appended(batch, depth)));
  if (!one_in(b, 8) && others.count < MAX_RANK && batch.rank + depth.rank < MAX_RANK)
    columns =
        (shape_t){1, {below(b, 2) ? (dim_t){1 + below(b, FRIT_MIN(most, 450))} : any_dim(b, most)}};
  shape_t shape = appended(appended(batch, depth), columns);
  axes_t order = one_in(b, 2) ? any_order(b, shape.rank) : first_axes(shape.rank);
  batches[1].count = batch.rank;
  depths[1].count = depth.rank;
  for (int i = 0; i < order.count; i++) {
    int64_t from = order.items[i];
    if (from < batch.rank)
      batches[1].items[from] = i;
    else if (from < batch.rank + depth.rank)
      depths[1].items[from - batch.rank] = i;
  }
  value_t other = {.shape = taken(shape, order)};
  value_t type = factors(b, &a, &other, elements(depth), false);
  if (!one_in(b, 4))
    return dot(b, shaped(type, appended(appended(batch, taken(a.shape, rows)), columns)), a, other,
               batches, depths);
  return dot(b, shaped(type, appended(appended(batch, columns), taken(a.shape, rows))), other, a,
             (axes_t[]){batches[1], batches[0]}, (axes_t[]){depths[1], depths[0]});
}

// Times a square matrix, as in a recurrent layer.
static value_t recurrence(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  dim_t dim = a.shape.dims[a.shape.rank - 1];
  value_t other = {.shape = {2, {dim, dim}}};
  if (elements(other.shape) > 4 * b->most || elements(a.shape) * dim.size > most_points(b))
    return a;
  value_t type = factors(b, &a, &other, dim.size, false);
  return dot(b, shaped(type, a.shape), a, other, (axes_t[2]){{0}},
             (axes_t[]){{1, {a.shape.rank - 1}}, {1, {below(b, 2)}}});
}

static const char *layout_text(builder_t *b, axes_t order, const char *letters) {
  frit_text_t text = {0};
  for (int i = 0; i < order.count; i++)
    frit_text_print(b->job, &text, "%s%c", i ? ", " : "", letters[order.items[i]]);
  return text.bytes;
}

axes_t any_layout(builder_t *b, int rank) {
  int way = below(b, 4);
  axes_t order = way == 3 ? any_order(b, rank) : first_axes(rank);
  for (int i = 1; way < 2 && i < rank; i++) order.items[i] = i + 1 < rank ? i + 1 : 1;
  return order;
}

value_t convolved(builder_t *b, value_t a, axes_t input) {
  int rank = a.shape.rank;
  axes_t kernel = any_layout(b, rank), output = any_layout(b, rank);
  shape_t shape = {rank}, filter = {rank};
  for (int i = 0; i < rank; i++) shape.dims[input.items[i]] = a.shape.dims[i];
  dim_t features = shape.dims[1];
  if (features.symbol || !features.size) return a;
  window_t window = plain_window(rank - 2);
  window.is_wide = one_in(b, 6);
  bool dilates = below(b, 2);
  int64_t groups = PICK(b, int64_t, 1, 1, 1, features.size, 2), batch_groups = 1;
  if (features.size % groups) groups = 1;
  if (one_in(b, 10) && groups == 1 && !shape.dims[0].symbol && shape.dims[0].size % 2 == 0)
    shape.dims[0].size /= batch_groups = 2;
  int64_t terms = filter.dims[1].size = features.size / groups;
  for (int i = 2; i < rank; i++) {
    shape.dims[i] = any_window(b, &window, i - 2, shape.dims[i], dilates);
    terms *= filter.dims[i].size = window.sizes.items[i - 2];
  }
  shape.dims[1].size = groups * batch_groups;
  int64_t most =
      FRIT_MIN(2 * room(b, shape), most_points(b) / terms / FRIT_MAX(1, elements(shape)));
  if (!most || !elements(shape)) return a;
  filter.dims[0].size = shape.dims[1].size *= 1 + below(b, FRIT_MIN(most, groups > 2 ? 2 : 70));
  // An infinity may or may not meet the zeros of padding, or those that XLA puts between groups.
  if (groups * batch_groups > 1) a = made_finite(b, a);
  value_t other = {.shape = taken(filter, kernel)}, type = factors(b, &a, &other, terms, true);
  return OP("convolution", shaped(type, taken(shape, output)),
            TEXT("{%s, %s, %s, dimension_numbers = #stablehlo.conv<[%s]x[%s]->[%s]>, "
                 "feature_group_count = %d : i64, batch_group_count = %d : i64}",
                 window_text(b, window), array_text(b, "lhs_dilation", window.spreads),
                 array_text(b, "rhs_dilation", window.dilations), layout_text(b, input, "bf012"),
                 layout_text(b, kernel, "oi012"), layout_text(b, output, "bf012"), (int)groups,
                 (int)batch_groups),
            a, other);
}

static value_t convolution(builder_t *b, value_t a) {
  while (a.shape.rank < 3) a = with_axis(b, a, 0, any_dim(b, FRIT_MIN(room(b, a.shape), 8)));
  return convolved(b, a, any_layout(b, a.shape.rank));
}

// Places that depend on data.

// Mostly in range: from an argument, a loop's counter, or an earlier value.
static value_t places(builder_t *b, shape_t shape, int64_t size) {
  value_t type = {FRIT_I32, shape};
  int way = below(b, 6);
  if (way >= 3 && b->counter.number) {
    value_t counter = broadcast(b, b->counter, shape, (axes_t){0});
    return shape.rank ? binary(b, "add", counter, iota(b, shape, 0)) : counter;
  }
  if (way == 1) return shape.rank ? from_position(b, shape) : splat(b, type, below(b, size + 1));
  return way == 2 ? like(b, type) : argument(b, type, -1, size, one_in(b, 4));
}

// Chooses the sizes of a window, and the starts, which go after the first `count` operands.
static shape_t any_block(builder_t *b, value_t a, int count, value_t *operands) {
  shape_t shape = a.shape;
  for (int i = 0; i < shape.rank; i++) {
    dim_t *dim = &shape.dims[i];
    bool is_whole = !below(b, 2) && !dim->symbol;
    if (!is_whole) *dim = (dim_t){below(b, 2) ? 1 + below(b, dim->size) : 1};
    operands[count + i] =
        is_whole ? splat(b, (value_t){FRIT_I32}, 0) : places(b, (shape_t){0}, a.shape.dims[i].size);
  }
  return shape;
}

static value_t block_of(builder_t *b, shape_t shape, const value_t *operands) {
  axes_t sizes = {0};
  for (int i = 0; i < shape.rank; i++) ADD_AXIS(sizes, shape.dims[i].size);
  return emit_one(b, "dynamic_slice", shaped(operands[0], shape),
                  TEXT("{%s}", array_text(b, "slice_sizes", sizes)), 1 + shape.rank, operands);
}

static value_t block(builder_t *b, value_t a) {
  value_t operands[1 + MAX_RANK] = {a};
  return elements(a.shape) ? block_of(b, any_block(b, a, 1, operands), operands) : a;
}

// The update is often read from the tensor that it goes into, which tempts the memory planner.
static value_t update(builder_t *b, value_t a) {
  if (!elements(a.shape)) return a;
  value_t operands[2 + MAX_RANK] = {a}, from[1 + MAX_RANK] = {a};
  shape_t shape = any_block(b, a, 2, operands);
  if (below(b, 2)) {
    for (int i = 0; i < shape.rank; i++)
      from[1 + i] = below(b, 2) ? places(b, (shape_t){0}, a.shape.dims[i].size) : operands[2 + i];
    if (one_in(b, 3)) from[0] = like(b, a);
    operands[1] = convert(b, take_steps(b, block_of(b, shape, from), 2, true), a.dtype);
  } else {
    operands[1] = like(b, (value_t){a.dtype, shape});
  }
  a.bound = FRIT_MAX(a.bound, operands[1].bound);
  return emit_one(b, "dynamic_update_slice", a, "", 2 + shape.rank, operands);
}

// What a gather reads or a scatter writes.
typedef struct access {
  value_t indices;
  shape_t sizes, shape;  // of a slice, and of all that is moved
  axes_t offsets, collapsed, indexed, batches;
  int64_t count;  // of the slices, in one batch
} access_t;

static bool any_access(builder_t *b, value_t a, access_t *access) {
  if (!a.shape.rank || !elements(a.shape)) return false;
  *access = (access_t){.sizes = a.shape};
  shape_t window = {0};
  int surely = below(b, a.shape.rank);
  for (int axis = 0; axis < a.shape.rank; axis++) {
    dim_t *size = &access->sizes.dims[axis];
    bool is_indexed = one_in(b, 6) || axis == surely;
    if (is_indexed) ADD_AXIS(access->indexed, axis);
    if (is_indexed ? !one_in(b, 4) : one_in(b, 5)) {
      axes_t *side = is_indexed ? &access->collapsed : &access->batches;
      ADD_AXIS(*side, axis);
      *size = (dim_t){1};
      continue;
    }
    if (is_indexed || one_in(b, 6)) *size = (dim_t){1 + below(b, FRIT_MIN(size->size, 9))};
    window.dims[window.rank++] = *size;
  }
  shape_t shape = taken(a.shape, access->batches);
  if (shape.rank + window.rank == MAX_RANK) return false;
  int64_t most = room(b, appended(shape, window));
  dim_t count = one_in(b, 3) ? (dim_t){1 + below(b, most)} : any_dim(b, most);
  access->count = count.size;
  shape = inserted(shape, shape.rank, count);
  access->indices = places(b, inserted(shape, shape.rank, (dim_t){access->indexed.count}),
                           a.shape.dims[surely].size);
  // XLA needs the type to hold the operand's sizes.
  frit_dtype_t narrow = elements(a.shape) < 256     ? FRIT_U8
                        : elements(a.shape) < 32768 ? FRIT_I16
                                                    : FRIT_U64;
  if (one_in(b, 5))
    access->indices =
        convert(b, access->indices, PICK(b, frit_dtype_t, FRIT_I64, FRIT_U32, narrow, narrow));
  int first = shape.rank - below(b, shape.rank + 1);
  for (int i = 0; i < window.rank; i++) {
    shape = inserted(shape, first + i, window.dims[i]);
    ADD_AXIS(access->offsets, first + i);
  }
  access->shape = shape;
  return true;
}

static const char *access_text(builder_t *b, const access_t *access, const char *const names[5]) {
  return TEXT("%s = [%s], %s = [%s], %s = [%s], %s = [%s], %s = [%s], index_vector_dim = %d",
              names[0], list_text(b, access->offsets), names[1], list_text(b, access->collapsed),
              names[2], list_text(b, access->batches), names[3],
              list_text(b, first_axes(access->batches.count)), names[4],
              list_text(b, access->indexed), access->batches.count + 1);
}

static value_t gathered(builder_t *b, value_t a, const access_t *access) {
  static const char *const NAMES[] = {"offset_dims", "collapsed_slice_dims",
                                      "operand_batching_dims", "start_indices_batching_dims",
                                      "start_index_map"};
  const char *numbers =
      TEXT("dimension_numbers = #stablehlo.gather<%s>", access_text(b, access, NAMES));
  if (is_dynamic(access->sizes) && !b->is_static)
    return OP("dynamic_gather", shaped(a, access->shape), TEXT("{%s}", numbers), a, access->indices,
              sizes_of(b, access->sizes));
  axes_t sizes = {0};
  for (int i = 0; i < a.shape.rank; i++) ADD_AXIS(sizes, access->sizes.dims[i].size);
  return OP("gather", shaped(a, access->shape),
            TEXT("{%s, %s}", numbers, array_text(b, "slice_sizes", sizes)), a, access->indices);
}

static value_t gathering(builder_t *b, value_t a) {
  access_t access;
  return any_access(b, a, &access) ? gathered(b, a, &access) : a;
}

value_t scattering(builder_t *b, value_t a) {
  static const char *const NAMES[] = {"update_window_dims", "inserted_window_dims",
                                      "input_batching_dims", "scatter_indices_batching_dims",
                                      "scatter_dims_to_operand_dims"};
  access_t access;
  if (!any_access(b, a, &access)) return a;
  const char *name = a.dtype == FRIT_I1 ? "xor" : "add";
  if (!is_complex(a)) name = PICK(b, const char *, name, name, "maximum", "minimum");
  // Where windows overlap, which one is written last is open.
  if (one_in(b, 3) && access.collapsed.count == access.indexed.count) name = NULL;
  a = fit_sum(b, a, access.count + 1);
  value_t updates = one_in(b, 3) ? gathered(b, reversal(b, a), &access)
                                 : like(b, (value_t){a.dtype, access.shape});
  updates = fit(b, updates, exact_limit(a.dtype) / (double)(access.count + 1));
  a.bound += updates.bound * (double)access.count;
  return OP("scatter", a,
            TEXT("(%s) {scatter_dimension_numbers = #stablehlo.scatter<%s>}",
                 region_of(b, name, a.dtype), access_text(b, &access, NAMES)),
            a, access.indices, updates);
}

// Sorts.

// As JAX has it: all zeros are equal, and so are all NaNs, which come last. Without NaNs, a plain
// comparison is an order too.
static value_t precedes(builder_t *b, const char *direction, const value_t *sides) {
  if (!is_inexact(sides[0]) || (!b->is_special && one_in(b, 3)))
    return compare(b, direction, sides[0], sides[1]);
  value_t keys[2];
  for (int i = 0; i < 2; i++) {
    value_t zero = splat(b, sides[i], 0);
    keys[i] = choose(b, compare(b, "EQ", sides[i], zero), zero, sides[i]);
    value_t is_nan = compare(b, "NE", sides[i], sides[i]);
    keys[i] = choose(b, is_nan, splat(b, zero, NAN), keys[i]);
  }
  return OP("compare", (value_t){FRIT_I1},
            TEXT("{comparison_direction = #stablehlo<comparison_direction %s>, "
                 "compare_type = #stablehlo<comparison_type TOTALORDER>}",
                 direction),
            keys[0], keys[1]);
}

static value_t sorting(builder_t *b, value_t a) {
  if (!a.shape.rank) return a;
  a = ordered(b, a);
  if (is_inexact(a) && a.dtype < FRIT_BF16) a = convert(b, a, FRIT_F32);
  bool is_indirect = one_in(b, 6);  // so that the comparator shows no keys
  if (is_indirect) a = convert(b, a, FRIT_I32);
  int axis = any_axis(b, a), count = 1 + below(b, 2);
  value_t operands[] = {a, a};
  if (count == 2)
    operands[1] = below(b, 2) ? like(b, (value_t){FRIT_I16, a.shape}) : iota(b, a.shape, axis);
  value_t sides[] = {{a.dtype}, {a.dtype}, {operands[1].dtype}, {operands[1].dtype}};
  region_t region = begin_region(b, 2 * count, sides);
  value_t first = precedes(b, below(b, 2) ? "GT" : "LT", sides);
  if (count == 2 && one_in(b, 3)) {
    value_t ties = precedes(b, "EQ", sides);
    value_t second = precedes(b, "LT", sides + 2);
    first = below(b, 2) ? choose(b, ties, second, first)
                        : binary(b, "or", first, binary(b, "and", ties, second));
  }
  if (is_indirect) {
    value_t gap =
        binary(b, "subtract", convert(b, sides[0], FRIT_I64), convert(b, sides[1], FRIT_I64));
    first = compare(b, "LT", gap, splat(b, gap, 0));
  }
  value_t results[] = {operands[0], operands[1]};
  emit(
      b, "sort",
      TEXT("(%s) {dimension = %d : i64, is_stable = true}", end_region(b, region, 1, &first), axis),
      count, operands, count, results);
  FRIT_PUSH(b->job, b->values, results[0]);
  return results[count - 1];
}

// Floats are left to `sorting`, since the sign of a NaN would decide.
static value_t top(builder_t *b, value_t a) {
  int last = a.shape.rank - 1;
  if (last < 0 || !elements(a.shape)) return a;
  if (is_inexact(a) || frit_dtype_bits(a.dtype) < 8) a = convert(b, a, FRIT_I32);
  if (below(b, 2)) a = convert(b, a, FRIT_F32);
  value_t results[] = {a, typed(a, FRIT_I32)};
  int most = PICK(b, int, 5, 70), k = 1 + below(b, FRIT_MIN(a.shape.dims[last].size, most));
  results[0].shape.dims[last] = results[1].shape.dims[last] = (dim_t){k};
  emit(b, "chlo.top_k", TEXT("{k = %d : i64}", k), 1, &a, 2, results);
  FRIT_PUSH(b->job, b->values, results[0]);
  return results[1];
}

// Control flow.

// Some steps that end in the type and within the bound that they start with.
static value_t round_trip(builder_t *b, value_t a, value_t type) {
  return fit(b, convert(b, take_steps(b, a, 3, true), type.dtype), type.bound);
}

static value_t carried(builder_t *b, value_t a) {
  double bound = FRIT_MIN(SMALL, exact_limit(a.dtype));
  a = fit(b, a, bound);
  return a.bound = bound, a;
}

static value_t loop(builder_t *b, value_t a) {
  if (b->depth > 1) return a;
  value_t index = {FRIT_I32}, outer_counter = b->counter;
  value_t turns = below(b, 2) ? argument(b, index, 0, 3, false)
                              : splat(b, index, PICK(b, double, 1, 2, 3, 0, 5));
  value_t initial[4] = {splat(b, index, 0)}, now[4], next[4];
  int count = 2 + below(b, 3), turn = one_in(b, 3);
  for (int i = 1; i < count; i++) initial[i] = carried(b, i > 1 && below(b, 4) ? like(b, a) : a);
  memcpy(now, initial, sizeof now);
  region_t region = begin_region(b, count, now);
  value_t goes_on = compare(b, "LT", now[0], turns);
  const char *condition = end_region(b, region, 1, &goes_on);
  region = begin_region(b, count, now);
  b->counter = now[0];
  for (int i = 1; i < count; i++) FRIT_PUSH(b->job, b->values, now[i]);
  for (int i = 1; i < count; i++)
    next[1 + (i - 1 + turn) % (count - 1)] = round_trip(b, now[i], now[i]);
  next[0] = binary(b, "add", now[0], splat(b, index, 1));
  b->counter = outer_counter;
  const char *body = end_region(b, region, count, next);
  emit(b, "while", TEXT("(%s, %s)", condition, body), count, initial, count, now);
  for (int i = 2; i < count; i++) FRIT_PUSH(b->job, b->values, now[i]);
  return now[1];
}

static value_t branch(builder_t *b, value_t a) {
  if (b->depth > 1) return a;
  value_t selector = places(b, (shape_t){0}, 2);
  a = carried(b, a);
  frit_text_t regions = {0};
  for (int count = 2 + below(b, 2); count > 0; count--) {
    region_t region = begin_region(b, 0, NULL);
    value_t result = round_trip(b, a, a);
    frit_text_print(b->job, &regions, "%s%s", end_region(b, region, 1, &result),
                    count > 1 ? ", " : "");
  }
  return OP("case", a, TEXT("(%s)", regions.bytes), selector);
}

value_t take_steps(builder_t *b, value_t a, int most, bool keeps_shape) {
  static step_t *const KEEPING[] = {
      arithmetic, arithmetic, arithmetic, unary,   selection, mask,     conversion, function,
      barrier,    reversal,   rolling,    stencil, centring,  scanning, recurrence, update,
      update,     scattering, scattering, sorting, loop,      loop,     branch};
  static step_t *const CHANGING[] = {
      transposition, transposition, reshaping, reshaping, repetition, slicing,   slicing,
      padding,       padding,       joining,   joining,   bitcast,    reduction, reduction,
      argmax,        pooling,       pooling,   product,   product,    product,   convolution,
      convolution,   block,         gathering, gathering, top};
  for (int i = 0; i < most; i++) {
    uint64_t key = b->key++;
    b->key = scramble(~key);
    if (below(b, 3)) {
      if (!keeps_shape && one_in(b, 8) && b->values.count)
        a = b->values.items[below(b, b->values.count)];
      step_t *step = keeps_shape || !below(b, 2) ? KEEPING[below(b, FRIT_COUNT_OF(KEEPING))]
                                                 : CHANGING[below(b, FRIT_COUNT_OF(CHANGING))];
      if (a.shape.rank || step == arithmetic || step == loop || keeps_shape)
        a = step(b, a);
      else
        a = repetition(b, a);
      FRIT_PUSH(b->job, b->values, a);
    }
    b->key = key + 1;
  }
  return a;
}

value_t softmax(builder_t *b, value_t a, double *out_tolerance) {
  int last = a.shape.rank - 1;
  if (last < 0 || a.shape.dims[last].size > 2000) return a;
  a = fit(b, convert(b, a, FRIT_F32), SMALL);
  axes_t axes = {1, {last}}, kept = first_axes(last);
  value_t scalar = {FRIT_F32};
  combiner_t greatest = {region_of(b, "maximum", FRIT_F32), splat(b, scalar, -INFINITY)};
  combiner_t sum = {region_of(b, "add", FRIT_F32), splat(b, scalar, 0)};
  a = binary(b, "subtract", a, broadcast(b, reduced(b, a, greatest, axes, kept), a.shape, kept));
  a = OP("exponential", a, "", a);
  a = binary(b, "divide", a, broadcast(b, reduced(b, a, sum, axes, kept), a.shape, kept));
  *out_tolerance = 2e-4;
  dim_t columns = any_dim(b, FRIT_MIN(24 * room(b, a.shape), room(b, taken(a.shape, kept))));
  if (!below(b, 4)) return a;
  axes_t batch = first_axes(below(b, last));
  shape_t values = appended(taken(a.shape, batch), (shape_t){2, {a.shape.dims[last], columns}});
  return dot(b, shaped(a, inserted(taken(a.shape, kept), last, columns)), a,
             fresh(b, shaped(a, values), false), (axes_t[]){batch, batch},
             (axes_t[]){axes, {1, {batch.count}}});
}
