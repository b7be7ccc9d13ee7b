// Fourier transforms of any length, in O(n log n).
//
// A signal has the shape [batch..., inner, done, left]: `done` frequencies have been split off, and
// each is still to be transformed over `left` points. `inner` stands for the axes that follow the
// transformed one. A stage of radix r transforms r points that are left / r apart, and turns the
// results by their twiddle factors (Stockham's form of Cooley-Tukey, which leaves the frequencies
// in order). A real signal of even length is packed into a complex one of half that. A length with
// a large prime factor becomes a convolution, by Bluestein's method.
#include "import/rules.h"

enum {
  USUAL_RADIX = 8,   // with more points, a butterfly spills registers and is slow to compile
  MAX_RADIX = 16,    // of a butterfly that is written out
  MIN_POINTS = 256,  // for which any is: that many fill a vector for each of its points
  MAX_PRIME = 128,   // where a matrix product comes to cost more than a convolution
  MAX_LENGTH = 1 << 27,
};

// Complex arithmetic

// The cosine and sine of numerator / denominator turns, exact at the quarters.
static void turn(int64_t numerator, int64_t denominator, double out_parts[2]) {
  numerator = (numerator % denominator + denominator) % denominator;
  int64_t quarter = 4 * numerator / denominator;
  double angle = M_PI_2 * (double)(4 * numerator - quarter * denominator) / (double)denominator;
  double cycle[] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
  out_parts[0] = cycle[quarter];
  out_parts[1] = cycle[(quarter + 3) % 4];
}

static frit_value_t product(frit_graph_t *graph, frit_value_t a, frit_value_t b) {
  frit_node_t *real = FMA(a.node, b.node, NEG(MUL(a.imaginary, b.imaginary)));
  return (frit_value_t){real, FMA(a.node, b.imaginary, MUL(a.imaginary, b.node))};
}

static frit_value_t scale(frit_graph_t *graph, frit_value_t a, double factor) {
  frit_node_t *by = REAL(a.node, factor), *real = MUL(a.node, by);
  return (frit_value_t){real, a.imaginary ? MUL(a.imaginary, by) : NULL};
}

// `sum` may be missing.
static frit_value_t add_scaled(frit_graph_t *graph, frit_value_t sum, frit_value_t a,
                               double factor) {
  if (!sum.node) return scale(graph, a, factor);
  frit_node_t *by = REAL(a.node, factor), *real = FMA(a.node, by, sum.node);
  return (frit_value_t){real, FMA(a.imaginary, by, sum.imaginary)};
}

// By less than half a turn either way.
static frit_value_t rotate(frit_graph_t *graph, frit_value_t a, int64_t numerator,
                           int64_t denominator) {
  double by[2];
  turn(numerator, denominator, by);
  if (4 * numerator % denominator)
    return product(graph, a, (frit_value_t){REAL(a.node, by[0]), REAL(a.node, by[1])});
  if (by[1] > 0) return (frit_value_t){NEG(a.imaginary), a.node};
  return by[1] < 0 ? (frit_value_t){a.imaginary, NEG(a.node)} : a;
}

// Tables and views

// A constant of `rows` x `columns` complex numbers, as it is being filled.
typedef struct {
  frit_dtype_t dtype;
  int64_t rows, columns;
  void *elements;  // the real parts, then the imaginary ones
} table_t;

static table_t new_table(frit_graph_t *graph, frit_dtype_t dtype, int64_t rows, int64_t columns) {
  void *elements = frit_allocate(graph->job, (size_t)(2 * rows * columns), frit_dtype_size(dtype));
  return (table_t){dtype, rows, columns, elements};
}

static void set_turn(table_t table, int64_t position, int64_t numerator, int64_t denominator) {
  double parts[2];
  turn(numerator, denominator, parts);
  for (int i = 0; i < 2; i++)
    frit_scalar_store(table.dtype, table.elements,
                      (size_t)(i * table.rows * table.columns + position),
                      frit_scalar_from_double(table.dtype, parts[i]));
}

// Its shape is [part, row, column].
static frit_node_t *finish_table(frit_graph_t *graph, table_t table) {
  frit_index_t dims[] = {SIZE(2), SIZE(table.rows), SIZE(table.columns)};
  return frit_graph_constant(graph, table.dtype, frit_shape(graph, 3, dims), table.elements);
}

// One row of a table, along the last axis of `shape`.
static frit_value_t table_row(frit_graph_t *graph, frit_node_t *table, frit_index_t row,
                              frit_shape_t shape) {
  frit_node_t *parts[2];
  for (int i = 0; i < 2; i++) {
    frit_index_t at[] = {SIZE(i), row, frit_shape_variables(graph, shape)[shape.rank - 1]};
    parts[i] = frit_graph_view(graph, table, (frit_access_t){shape, 3, at}, NULL);
  }
  return (frit_value_t){parts[0], parts[1]};
}

static frit_value_t modulate(frit_graph_t *graph, frit_value_t value, frit_node_t *table,
                             frit_index_t row) {
  return product(graph, value, table_row(graph, table, row, value.node->shape));
}

static int64_t length_of(frit_value_t value) {
  return value.node->shape.dims[value.node->shape.rank - 1]->number;
}

// `count` points of the last axis, `step` apart from `start` on. Those past its end are zeros.
static frit_value_t take(frit_graph_t *graph, frit_value_t value, int64_t start, int64_t step,
                         int64_t count) {
  int last = value.node->shape.rank - 1;
  frit_domain_t domain = frit_domain_of(graph, (frit_shape_t){last, value.node->shape.dims});
  frit_place_t place = frit_place_of(&domain);
  frit_index_t position = frit_domain_add(graph, &domain, SIZE(count));
  frit_place_spaced(graph, &place, last, INDEX_AFFINE(position, step, start),
                    value.node->shape.dims[last], SIZE(1));
  return frit_value_view(graph, &place, &domain, value);
}

static frit_node_t *join_parts(frit_graph_t *graph, frit_value_t value, int axis) {
  return frit_graph_join(graph, 2, (frit_node_t *[]){value.node, value.imaginary}, axis);
}

// The same elements, with the axes from `first` on replaced by `count` others.
static frit_value_t regroup(frit_graph_t *graph, frit_value_t value, int first, int count,
                            const int64_t *dims) {
  frit_domain_t domain = frit_domain_of(graph, (frit_shape_t){first, value.node->shape.dims});
  for (int i = 0; i < count; i++) frit_domain_add(graph, &domain, SIZE(dims[i]));
  return frit_value_reshape(graph, value, frit_domain_shape(graph, &domain));
}

// Stages

// Transforms an odd number of tensors in place. Opposite points share their cosines and sines.
static void odd_butterfly(frit_graph_t *graph, frit_value_t *points, int count, int sign) {
  frit_value_t first = points[0], sums[MAX_RADIX], differences[MAX_RADIX];
  for (int j = 1; 2 * j < count; j++) {
    sums[j] = frit_build_binary(graph, FRIT_OP_ADD, points[j], points[count - j]);
    differences[j] = frit_build_binary(graph, FRIT_OP_SUB, points[j], points[count - j]);
    points[0] = frit_build_binary(graph, FRIT_OP_ADD, points[0], sums[j]);
  }
  for (int k = 1; 2 * k < count; k++) {
    frit_value_t even = first, odd = {0};
    for (int j = 1; 2 * j < count; j++) {
      double by[2];
      turn((int64_t)j * k, count, by);
      even = add_scaled(graph, even, sums[j], by[0]);
      odd = add_scaled(graph, odd, differences[j], by[1]);
    }
    odd = rotate(graph, odd, sign, 4);
    points[k] = frit_build_binary(graph, FRIT_OP_ADD, even, odd);
    points[count - k] = frit_build_binary(graph, FRIT_OP_SUB, even, odd);
  }
}

// Transforms `count` tensors in place, element by element.
static void butterfly(frit_graph_t *graph, frit_value_t *points, int count, int sign) {
  if (count % 2) {
    odd_butterfly(graph, points, count, sign);
    return;
  }
  frit_value_t halves[2][MAX_RADIX / 2];  // the even frequencies, and the odd ones
  for (int j = 0; j < count / 2; j++) {
    frit_value_t a = points[j], b = points[j + count / 2];
    halves[0][j] = frit_build_binary(graph, FRIT_OP_ADD, a, b);
    halves[1][j] =
        rotate(graph, frit_build_binary(graph, FRIT_OP_SUB, a, b), (int64_t)sign * j, count);
  }
  for (int i = 0; i < 2; i++) butterfly(graph, halves[i], count / 2, sign);
  for (int k = 0; k < count; k++) points[k] = halves[k % 2][k / 2];
}

// The roots of unity of row * column / length.
static frit_node_t *roots(frit_graph_t *graph, frit_dtype_t dtype, int64_t rows, int64_t columns,
                          int64_t length, int sign) {
  table_t table = new_table(graph, dtype, rows, columns);
  for (int64_t i = 0; i < rows * columns; i++)
    set_turn(table, i, sign * (i / columns) * (i % columns), length);
  return finish_table(graph, table);
}

// Both kinds of stage take [batch..., 1, done, left] to [batch..., count, done, left / radix].
// Only the last may give more or fewer frequencies than its radix.

// This one is a single join of all its outputs, so that they are computed together. The join has
// `inner` last, as the operand had it.
static frit_value_t butterfly_stage(frit_graph_t *graph, frit_value_t signal, int radix, int sign,
                                    int count) {
  int axis = signal.node->shape.rank - 3;
  int64_t left = length_of(signal) / radix;
  FRIT_ASSERT(graph->job, radix > 0 && radix <= MAX_RADIX && count <= radix + 1);
  frit_value_t points[MAX_RADIX];
  for (int j = 0; j < radix; j++) points[j] = take(graph, signal, j * left, 1, left);
  butterfly(graph, points, radix, sign);
  frit_node_t *twiddles = roots(graph, signal.node->dtype, radix, left, radix * left, sign);
  frit_node_t *pieces[2 * (MAX_RADIX + 1)];
  for (int k = 0; k < count; k++) {
    frit_value_t point = points[k % radix];
    if (k && left > 1) point = modulate(graph, point, twiddles, SIZE(k));
    point = frit_value_move_axis(graph, point, axis - 1, axis + 2);
    pieces[k] = point.node;
    pieces[count + k] = point.imaginary;
  }
  frit_node_t *all = frit_graph_join(graph, 2 * count, pieces, axis - 1);
  all = frit_build_move_axis(graph, all, axis + 2, axis - 1);
  signal.node = frit_graph_slice(graph, all, axis, SIZE(0), SIZE(count));
  signal.imaginary = frit_graph_slice(graph, all, axis, SIZE(count), SIZE(count));
  return signal;
}

// This one takes more arithmetic and less code: it contracts parts and points with a matrix.
static frit_value_t matrix_stage(frit_graph_t *graph, frit_value_t signal, int radix, int sign,
                                 int count) {
  int axis = signal.node->shape.rank - 3;
  int64_t left = length_of(signal) / radix;
  frit_dtype_t dtype = signal.node->dtype;
  frit_node_t *parts = join_parts(graph, signal, axis);
  frit_domain_t domain = frit_domain_of(graph, (frit_shape_t){axis, parts->shape.dims});
  frit_place_t place = frit_place_of(&domain), factor = {0};
  factor.at[0] = frit_domain_add(graph, &domain, SIZE(2));
  factor.at[2] = frit_domain_add(graph, &domain, SIZE(count));
  place.at[axis + 1] = frit_domain_add(graph, &domain, parts->shape.dims[axis + 1]);
  frit_index_t offset = frit_domain_add(graph, &domain, SIZE(left));
  place.at[axis] = frit_domain_add(graph, &domain, SIZE(2));
  frit_index_t point = frit_domain_add(graph, &domain, SIZE(radix));
  place.at[axis + 2] = INDEX_ADD(INDEX_AFFINE(point, left, 0), offset);
  factor.at[1] = INDEX_ADD(INDEX_AFFINE(place.at[axis], radix, 0), point);

  table_t matrix = new_table(graph, dtype, 2 * (int64_t)radix, count);
  for (int64_t i = 0; i < matrix.rows * count; i++) {
    int64_t row = i / count;  // an imaginary part is a quarter turn ahead
    set_turn(matrix, i, 4 * row * (i % count) * sign + row / radix * radix, 4 * (int64_t)radix);
  }
  frit_node_t *points = frit_place_view(graph, &place, &domain, parts, NULL);
  frit_node_t *factors =
      frit_place_view(graph, &factor, &domain, finish_table(graph, matrix), NULL);
  signal = frit_value_split(graph, frit_build_sum(graph, BINARY(MUL, points, factors), 2), axis);
  if (left == 1) return signal;
  frit_node_t *twiddles = roots(graph, dtype, radix, left, radix * left, sign);
  return modulate(graph, signal, twiddles, frit_index_variable(graph, axis, SIZE(radix)));
}

// The largest radices come last, so that until then there are enough points left to fill a vector.
// A prime above the limit comes first.
static int choose_radix(int64_t left, int limit) {
  int radix = 1;
  for (; left > 1; left /= radix) {
    radix = limit;
    while (left % radix) radix--;
    while (radix == 1 || left % radix) radix++;
  }
  return radix;
}

// Code that is written out relies on fusion, and must run often enough to repay its length.
static bool is_written_out(const frit_graph_t *graph, frit_value_t signal) {
  double points = 1;
  for (int i = 0; i < signal.node->shape.rank; i++)
    points *= (double)frit_index_estimate(signal.node->shape.dims[i], MIN_POINTS);
  return graph->simplifies && signal.node->region && points >= MIN_POINTS;
}

static frit_value_t cooley_tukey(frit_graph_t *graph, frit_value_t signal, int sign,
                                 int64_t count) {
  int axis = signal.node->shape.rank - 1;
  int64_t done = 1, left = length_of(signal);
  bool writes_out = is_written_out(graph, signal);
  do {
    int radix = choose_radix(left, writes_out ? USUAL_RADIX : MAX_RADIX);
    int kept = radix < left ? radix : (int)((count + done - 1) / done);
    signal = regroup(graph, signal, axis, 3, (int64_t[]){1, done, left});
    signal = writes_out && radix <= MAX_RADIX ? butterfly_stage(graph, signal, radix, sign, kept)
                                              : matrix_stage(graph, signal, radix, sign, kept);
    done *= kept;
    left /= radix;
  } while (left > 1);
  return take(graph, regroup(graph, signal, axis, 1, &done), 0, 1, count);
}

// Whole transforms, along the last axis. They give `count` frequencies, which
// may go one past the length.

// Turns of sign * i^2 / (2 * length) in a cycle of points, for i above -length and below `end`.
static frit_node_t *chirp(frit_graph_t *graph, frit_dtype_t dtype, int sign, int64_t end,
                          int64_t cycle, int64_t length) {
  table_t table = new_table(graph, dtype, 1, cycle);
  for (int64_t place = 0; place < cycle; place++) {
    int64_t i = place < end ? place : place - cycle;
    if (i > -length) set_turn(table, place, sign * i * i, 2 * length);
  }
  return finish_table(graph, table);
}

// j * k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution between two chirps.
static frit_value_t bluestein(frit_graph_t *graph, frit_value_t value, int sign, int64_t count) {
  int64_t length = length_of(value), unit = 1;
  while (8 * unit < length + count) unit *= 2;
  int64_t cycle = (length + count + unit - 1) / unit * unit;  // from 5 to 8 times a power of two
  frit_dtype_t dtype = value.node->dtype;
  frit_node_t *outer = chirp(graph, dtype, sign, length + 1, length + 1, length);
  frit_value_t filter = table_row(graph, chirp(graph, dtype, -sign, count, cycle, length), SIZE(0),
                                  frit_shape(graph, 2, (frit_index_t[]){SIZE(1), SIZE(cycle)}));
  filter = scale(graph, cooley_tukey(graph, filter, -1, cycle), 1 / (double)cycle);
  value = cooley_tukey(graph, take(graph, modulate(graph, value, outer, SIZE(0)), 0, 1, cycle), -1,
                       cycle);
  const int axes[] = {value.node->shape.rank - 2, value.node->shape.rank - 1};
  filter.node = frit_graph_broadcast(graph, filter.node, value.node->shape, axes);
  filter.imaginary = frit_graph_broadcast(graph, filter.imaginary, value.node->shape, axes);
  value = cooley_tukey(graph, product(graph, value, filter), 1, count);
  return modulate(graph, value, outer, SIZE(0));
}

static frit_value_t transform(frit_graph_t *graph, frit_value_t value, int sign, int64_t count) {
  int64_t rest = length_of(value);
  for (int factor = 2; factor < MAX_PRIME; factor++)
    while (rest % factor == 0) rest /= factor;
  return (rest == 1 ? cooley_tukey : bluestein)(graph, value, sign, count);
}

// Goes between the frequencies from 0 to n of 2n real points, and those of the same points taken
// as n complex ones. Either way, it gives twice the first `count` of the others.
static frit_value_t repack(frit_graph_t *graph, frit_value_t spectrum, int64_t count, int sign) {
  int64_t half = length_of(spectrum) - 1;
  frit_value_t own = take(graph, spectrum, 0, 1, count);
  frit_value_t opposite = frit_value_conjugate(graph, take(graph, spectrum, half, -1, count));
  table_t table = new_table(graph, own.node->dtype, 1, count);
  for (int64_t k = 0; k < count; k++) set_turn(table, k, sign * (2 * k + half), 4 * half);
  frit_value_t odd = modulate(graph, frit_build_binary(graph, FRIT_OP_SUB, own, opposite),
                              finish_table(graph, table), SIZE(0));
  return frit_build_binary(graph, FRIT_OP_ADD, frit_build_binary(graph, FRIT_OP_ADD, own, opposite),
                           odd);
}

static frit_value_t transform_from_real(frit_graph_t *graph, frit_value_t value) {
  int64_t length = length_of(value), half = length / 2;
  if (length % 2) {
    value.imaginary = REAL(value.node, 0);
    return transform(graph, value, -1, half + 1);
  }
  frit_node_t *even = take(graph, value, 0, 2, half).node;
  value = (frit_value_t){even, take(graph, value, 1, 2, half).node};
  value = repack(graph, transform(graph, value, -1, half + 1), half + 1, -1);
  return scale(graph, value, 0.5);
}

static frit_value_t transform_to_real(frit_graph_t *graph, frit_value_t value, int64_t length,
                                      double factor) {
  int last = value.node->shape.rank - 1;
  int64_t half = length / 2;
  // The frequencies that are their own opposites count as real.
  frit_value_t inner = take(graph, (frit_value_t){value.imaginary}, 1, 1, (length - 1) / 2);
  value.imaginary = take(graph, inner, -1, 1, half + 1).node;
  if (length % 2) {
    value = frit_value_join(graph, value,
                            frit_value_conjugate(graph, take(graph, value, half, -1, half)), last);
    return scale(graph, (frit_value_t){transform(graph, value, 1, length).node}, factor);
  }
  value = repack(graph, value, half, 1);
  if (is_written_out(graph, value)) {  // once, rather than for each point of the first butterfly
    value = regroup(graph, value, last, 2, (int64_t[]){1, half});
    value =
        frit_value_split(graph, frit_graph_barrier(graph, join_parts(graph, value, last)), last);
  }
  value = scale(graph, transform(graph, value, 1, half), factor);
  value = regroup(graph, value, last, 2, (int64_t[]){half, 1});
  return regroup(graph, (frit_value_t){join_parts(graph, value, last + 1)}, last, 1, &length);
}

static frit_value_t transform_axes(frit_graph_t *graph, frit_value_t value, int type, int count,
                                   const frit_index_t *lengths) {
  int first = value.node->shape.rank - count,
      sign = type == FRIT_IFFT || type == FRIT_IRFFT ? 1 : -1;
  int64_t dims[3];
  double points = 1;
  for (int i = 0; i < count; i++) dims[i] = value.node->shape.dims[first + i]->number;
  // The real axis, which is the last, is transformed first on the way in and last on the way out.
  for (int done = 0; done < count; done++) {
    int i = sign > 0 ? done : count - 1 - done, axis = first + i;
    int64_t length = lengths[i]->number, inner = 1;
    points *= (double)length;
    for (int j = i + 1; j < count; j++) inner *= dims[j];
    value = regroup(graph, value, axis, 2, (int64_t[]){dims[i], inner});
    value = frit_value_move_axis(graph, value, axis, axis + 1);
    value = i == count - 1 && type == FRIT_RFFT ? transform_from_real(graph, value)
            : i == count - 1 && type == FRIT_IRFFT
                ? transform_to_real(graph, value, length, 1 / points)
                : transform(graph, value, sign, length);
    dims[i] = length_of(value);
    value = frit_value_move_axis(graph, value, axis + 1, axis);
    value = regroup(graph, value, axis, count - i, dims + i);
  }
  return type == FRIT_IFFT ? scale(graph, value, 1 / points) : value;
}

static const char *const types[] = {"FFT", "IFFT", "RFFT", "IRFFT", NULL};

frit_value_t frit_build_fft(frit_step_t *step, frit_value_t value, int type, int count,
                            const frit_index_t *lengths) {
  frit_graph_t *graph = step->graph;
  int rank = value.node->shape.rank;
  FRIT_EXPECT(step,
              (type == FRIT_RFFT) == !value.imaginary && frit_dtype_bits(value.node->dtype) >= 32,
              "%s does not apply to %s", types[type], frit_dtype_name(frit_value_dtype(value)));
  frit_index_t *dims = FRIT_COPY(step->job, frit_index_t, value.node->shape.dims, rank);
  bool is_empty = false;
  for (int i = 0; i < count; i++) {
    FRIT_EXPECT(step, lengths[i]->number >= 0, "fft_length must not be negative");
    FRIT_SUPPORT(step, lengths[i]->number <= MAX_LENGTH, "a length may be at most %d", MAX_LENGTH);
    dims[rank - count + i] = lengths[i];
    is_empty |= !lengths[i]->number;
  }
  frit_index_t whole = dims[rank - 1], half = whole->number ? SIZE(whole->number / 2 + 1) : whole;
  if (type == FRIT_IRFFT) dims[rank - 1] = half;
  value = frit_step_conform_value(step, value, frit_shape(graph, rank, dims));
  if (!is_empty) return transform_axes(graph, value, type, count, lengths);
  dims[rank - 1] = type == FRIT_RFFT ? half : whole;
  frit_node_t *none = SPLAT(value.node->dtype, frit_shape(graph, rank, dims), 0);
  return (frit_value_t){none, type == FRIT_IRFFT ? NULL : none};
}

void frit_import_fft(frit_step_t *step) {
  int type = frit_step_choice(step, "fft_type", NULL, types);
  int count = frit_step_length(step, "fft_length");
  FRIT_EXPECT(step, count >= 1 && count <= FRIT_MIN(step->operands[0].node->shape.rank, 3),
              "fft_length must have from 1 to 3 items, and no more than the rank");
  step->results[0] = frit_build_fft(step, step->operands[0], type, count,
                                    frit_step_list(step, "fft_length", count));
}
