// What the steps of the generator build with: choices, shapes, and the text of ops.
#ifndef FRIT_TESTS_RANDOM_BUILDER_H
#define FRIT_TESTS_RANDOM_BUILDER_H

#include "base/dtype.h"
#include "random/program.h"

enum { MAX_RANK = 5, SMALL = 9 };

typedef struct dim {
  int64_t size;
  int symbol;  // if dynamic, the tensor<i32> that has the size, or FRESH until there is one
} dim_t;
enum { FRESH = -1 };

typedef struct shape {
  int rank;
  dim_t dims[2 * MAX_RANK];
} shape_t;

typedef struct axes {
  int count;
  int64_t items[2 * MAX_RANK];
} axes_t;
#define ADD_AXIS(axes, axis) ((axes).items[(axes).count++] = (axis))

// With no number, it is a type.
typedef struct value {
  frit_dtype_t dtype;
  shape_t shape;
  double bound;  // on the size of a float's finite values
  int number;
} value_t;

typedef struct builder {
  frit_job_t *job;
  program_t program;
  const choices_t *fixed;
  uint64_t key;      // of the next choice
  bool is_static;    // prints dynamic sizes as numbers
  bool is_special;   // inputs have NaN, infinities, -0 and integers of any size
  bool donates;      // most of its arguments
  bool binds;        // most of them as weights
  int64_t most;      // elements in a tensor
  dim_t symbols[2];  // static ones, if the program has none
  frit_text_t text, signature;
  int next_number, depth;
  value_t counter;            // of the innermost loop
  FRIT_LIST(value_t) values;  // that steps have given, and are in scope
} builder_t;

// Choices.

uint64_t scramble(uint64_t bits);
int below(builder_t *b, int64_t limit);
static inline bool one_in(builder_t *b, int count) { return below(b, count) == count - 1; }
#define PICK(b, type, ...) \
  ((type[]){__VA_ARGS__}[below(b, sizeof((type[]){__VA_ARGS__}) / sizeof(type))])
dim_t any_dim(builder_t *b, int64_t most);
frit_dtype_t any_dtype(builder_t *b);
axes_t any_order(builder_t *b, int rank);

// Shapes.

int64_t elements(shape_t shape);
bool is_dynamic(shape_t shape);
bool same_shape(shape_t one, shape_t other);
axes_t first_axes(int count);
axes_t repeated(int count, int64_t item);
shape_t taken(shape_t shape, axes_t axes);
shape_t inserted(shape_t shape, int axis, dim_t dim);
// Another size, which is dynamic if the old one was.
dim_t resized(dim_t dim, int64_t size);
static inline value_t shaped(value_t a, shape_t shape) { return a.shape = shape, a; }
static inline value_t typed(value_t a, frit_dtype_t dtype) { return a.dtype = dtype, a; }
static inline bool is_inexact(value_t a) { return frit_dtype_kind(a.dtype) >= FRIT_KIND_FLOAT; }
static inline bool is_complex(value_t a) { return frit_dtype_kind(a.dtype) == FRIT_KIND_COMPLEX; }

// Text.

#define TEXT(...) frit_format(b->job, __VA_ARGS__)
const char *list_text(builder_t *b, axes_t axes);
const char *array_text(builder_t *b, const char *name, axes_t axes);
const char *type_text(builder_t *b, value_t a);

// Appends an op, and numbers its results. `rest` is its regions and attributes.
void emit(builder_t *b, const char *name, const char *rest, int count, const value_t *operands,
          int result_count, value_t *results);
value_t emit_one(builder_t *b, const char *name, value_t type, const char *rest, int count,
                 const value_t *operands);
#define OP(name, type, rest, ...)                                                   \
  emit_one(b, name, type, rest, sizeof((value_t[]){__VA_ARGS__}) / sizeof(value_t), \
           (value_t[]){__VA_ARGS__})

typedef struct region {
  frit_text_t outer_text;
  int value_count;
} region_t;
// Numbers the parameters. Ops go into the region until it ends, which gives its text.
region_t begin_region(builder_t *b, int count, value_t *parameters);
const char *end_region(builder_t *b, region_t region, int count, const value_t *results);

// Ops. Those that take shapes use their dynamic forms where they must.

// Integers from `low` to `high`, or of a special program any values if `may_be_special`.
value_t argument(builder_t *b, value_t type, int64_t low, int64_t high, bool may_be_special);
value_t splat(builder_t *b, value_t type, double number);
value_t iota(builder_t *b, shape_t shape, int axis);
value_t size_of(builder_t *b, dim_t dim);
value_t sizes_of(builder_t *b, shape_t shape);
value_t binary(builder_t *b, const char *name, value_t left, value_t right);
value_t compare(builder_t *b, const char *direction, value_t left, value_t right);
value_t choose(builder_t *b, value_t condition, value_t yes, value_t no);
value_t broadcast(builder_t *b, value_t a, shape_t shape, axes_t axes);
value_t reshape(builder_t *b, value_t a, shape_t shape);
// Leaves out `before` and `after` elements of each axis.
value_t slice(builder_t *b, value_t a, axes_t before, axes_t after, axes_t strides);
value_t pad(builder_t *b, value_t a, value_t fill, axes_t low, axes_t high, axes_t interior);

// Exactness.

// Up to which every whole number has a code.
double exact_limit(frit_dtype_t dtype);
// The same value if it is within `bound`, or else one that is.
value_t fit(builder_t *b, value_t a, double bound);
value_t made_finite(builder_t *b, value_t a);
value_t convert(builder_t *b, value_t a, frit_dtype_t dtype);
// Fits it, in a wider type if need be, so that `terms` like it add up exactly.
value_t fit_sum(builder_t *b, value_t a, int64_t terms);

#endif  // FRIT_TESTS_RANDOM_BUILDER_H
