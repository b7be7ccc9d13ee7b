// Eigenvalues of Hermitian matrices, and singular values.
//
// The matrix is reduced to a real band, and the implicit QR iteration makes that diagonal (Golub
// and Van Loan, Matrix Computations, 8.3 and 8.6).
#include <math.h>

#include "import/lapack_factor.h"

enum {
  MAX_SWEEPS = 30,  // for each value; two or three are usual
  // A loop keeps a short row as separate values. All but the shortest are better padded past that.
  MAX_SCALAR_WIDTH = 8,
  MIN_VECTOR_WIDTH = 65,
};

// A step of a sweep changes these elements of the band, and leaves a bulge for the next to chase.
enum { BEFORE, UPPER, BETWEEN, LOWER, AFTER, WINDOW };
typedef struct {
  frit_matrix_t items[WINDOW], bulge;
} window_t;

typedef struct {
  frit_matrix_t cosine, sine, length;
} rotation_t;

typedef struct {
  frit_index_t size;
  bool is_bidiagonal;
  frit_matrix_t band;
  int side_count;            // of `vectors`, which are wanted
  frit_matrix_t vectors[2];  // as rows: the left ones, then the right ones
} iteration_t;

static double epsilon(const frit_group_t *group) {
  return ldexp(1, -1 - frit_float_format(group->dtype)->mantissa_bits);
}

// Takes (f, g) to (length, 0). The length has the sign of f, so a zero g gives the identity.
static rotation_t find_rotation(frit_group_t *group, frit_matrix_t f, frit_matrix_t g) {
  frit_matrix_t scale = frit_group_scale(group, PLUS(MAP(ABS, f), MAP(ABS, g)));
  frit_matrix_t x = TIMES(f, scale), y = TIMES(g, scale), is_identity = IS_ZERO(g);
  frit_matrix_t length = MAP(SQRT, PLUS(SQUARED(x), SQUARED(y)));
  length = WHERE(BELOW(f, NUMBER(0)), MAP(NEG, length), length);
  return (rotation_t){WHERE(is_identity, NUMBER(1), OVER(x, length)),
                      WHERE(is_identity, NUMBER(0), OVER(y, length)), OVER(length, scale)};
}

static void rotate(frit_group_t *group, rotation_t r, frit_matrix_t *a, frit_matrix_t *b) {
  frit_matrix_t first = PLUS(TIMES(r.cosine, *a), TIMES(r.sine, *b));
  *b = MINUS(TIMES(r.cosine, *b), TIMES(r.sine, *a));
  *a = first;
}

// Wilkinson's shift: of the last 2 x 2 block, of the band or of B^T B, the eigenvalue that is
// nearer its last element. `end` is the position of that element.
static frit_matrix_t find_shift(frit_group_t *group, const iteration_t *iteration,
                                frit_matrix_t end) {
  frit_matrix_t w[AFTER];
  for (int k = 0; k < AFTER; k++)
    w[k] = GATHER_COLUMNS(iteration->band, PLUS(PLUS(end, end), INDEX(COUNT(k - BETWEEN))));
  frit_matrix_t upper = w[UPPER], between = w[BETWEEN], lower = w[LOWER];
  if (iteration->is_bidiagonal) {
    upper = PLUS(SQUARED(w[UPPER]), SQUARED(w[BEFORE]));
    between = TIMES(w[UPPER], w[BETWEEN]);
    lower = PLUS(SQUARED(w[LOWER]), SQUARED(w[BETWEEN]));
  }
  frit_matrix_t half = TIMES(MINUS(upper, lower), NUMBER(0.5));
  frit_matrix_t ratio = OVER(between, PLUS(half, find_rotation(group, half, between).length));
  return WHERE(IS_ZERO(between), lower, MINUS(lower, TIMES(between, ratio)));
}

// Outside a lane's block there is no bulge, so that these two steps change nothing.

static void tridiagonal_step(frit_group_t *group, window_t *window, frit_matrix_t is_first,
                             frit_matrix_t shift, rotation_t *out_rotations) {
  frit_matrix_t *w = window->items;
  rotation_t r = find_rotation(group, WHERE(is_first, MINUS(w[UPPER], shift), w[BEFORE]),
                               WHERE(is_first, w[BETWEEN], window->bulge));
  frit_matrix_t mixed =
      PLUS(TIMES(r.sine, MINUS(w[LOWER], w[UPPER])), TIMES(r.cosine, PLUS(w[BETWEEN], w[BETWEEN])));
  w[BEFORE] = WHERE(is_first, NUMBER(0), r.length);
  w[UPPER] = PLUS(w[UPPER], TIMES(r.sine, mixed));
  w[BETWEEN] = MINUS(TIMES(r.cosine, mixed), w[BETWEEN]);
  w[LOWER] = MINUS(w[LOWER], TIMES(r.sine, mixed));
  window->bulge = TIMES(r.sine, w[AFTER]);
  w[AFTER] = TIMES(r.cosine, w[AFTER]);
  out_rotations[0] = r;
}

// Without a shift, the row with the bulge and the one below it are parallel, and the rotation that
// clears both is taken from the larger. That carries a sweep across zeros on the diagonal (Demmel
// and Kahan, Accurate singular values of bidiagonal matrices).
static void bidiagonal_step(frit_group_t *group, window_t *window, frit_matrix_t is_first,
                            frit_matrix_t shift, frit_matrix_t is_unshifted,
                            rotation_t *out_rotations) {
  frit_matrix_t *w = window->items;
  frit_matrix_t f = WHERE(is_first, MINUS(SQUARED(w[UPPER]), shift), w[BEFORE]);
  frit_matrix_t g = WHERE(is_first, TIMES(w[UPPER], w[BETWEEN]), window->bulge);
  frit_matrix_t uses_lower =
      BOTH(is_unshifted, AT_MOST(PLUS(MAP(ABS, w[BEFORE]), MAP(ABS, window->bulge)),
                                 PLUS(MAP(ABS, w[UPPER]), MAP(ABS, w[BETWEEN]))));
  rotation_t right =
      find_rotation(group, WHERE(uses_lower, w[UPPER], f), WHERE(uses_lower, w[BETWEEN], g));
  rotate(group, right, &w[BEFORE], &window->bulge);
  rotate(group, right, &w[UPPER], &w[BETWEEN]);
  w[BETWEEN] = WHERE(is_unshifted, NUMBER(0), w[BETWEEN]);
  rotation_t left = find_rotation(group, w[UPPER], TIMES(right.sine, w[LOWER]));
  w[UPPER] = left.length;
  w[LOWER] = TIMES(right.cosine, w[LOWER]);
  rotate(group, left, &w[BETWEEN], &w[LOWER]);
  window->bulge = TIMES(left.sine, w[AFTER]);
  w[AFTER] = TIMES(left.cosine, w[AFTER]);
  out_rotations[0] = left;
  out_rotations[1] = right;
}

// Chases a bulge from row `start` to row `end`, which differ from lane to lane.
static void sweep(frit_group_t *group, iteration_t *iteration, frit_matrix_t start,
                  frit_matrix_t end, frit_matrix_t is_unshifted) {
  frit_matrix_t shift = find_shift(group, iteration, end);
  window_t window = {.bulge = NUMBER(0)};
  frit_repeat_t turn = {AFFINE(iteration->size, 1, -1)};
  turn.to = FOLD_LANES(MAX, end);
  turn.from = FOLD_LANES(MIN, start);
  turn.from = frit_graph_binary(group->graph, FRIT_OP_MIN, turn.from, turn.to);
  // Two rotations in a row change a vector, which is held apart between them.
  frit_matrix_t *vectors = iteration->vectors, held[2] = {0}, *carried[4] = {0};
  for (int side = 0; side < iteration->side_count; side++) {
    held[side] = ROW(vectors[side], frit_group_clamp(group, turn.from, iteration->size));
    carried[2 * (size_t)side] = &vectors[side];
    carried[2 * side + 1] = &held[side];
  }
  FOR_TURN(i, &turn, &window.bulge, &iteration->band, carried[0], carried[1], carried[2],
           carried[3]) {
    for (int k = 0; k < WINDOW; k++) {
      // Read before any is written, so that the band can change in place.
      frit_matrix_t item = COLUMN(iteration->band, AFFINE(i, 2, k));
      window.items[k] = (frit_matrix_t){frit_graph_barrier(group->graph, item.node)};
    }
    rotation_t rotations[2];
    if (iteration->is_bidiagonal)
      bidiagonal_step(group, &window, EQUAL(start, INDEX(i)), shift,
                      BOTH(is_unshifted, AT_MOST(start, INDEX(i))), rotations);
    else
      tridiagonal_step(group, &window, EQUAL(start, INDEX(i)), shift, rotations);
    for (int k = 0; k < WINDOW; k++)
      iteration->band = PUT_COLUMNS(iteration->band, AFFINE(i, 2, k), window.items[k]);
    for (int side = 0; side < iteration->side_count; side++) {
      frit_matrix_t finished = held[side];
      held[side] = ROW(vectors[side], AFFINE(i, 1, 1));
      rotate(group, rotations[side], &finished, &held[side]);
      vectors[side] = PUT_ROWS(vectors[side], i, finished);
    }
  }
  for (int side = 0; side < iteration->side_count; side++)
    vectors[side] =
        PUT_ROWS(vectors[side], frit_group_clamp(group, turn.to, iteration->size), held[side]);
}

// Sweeps the last block that no negligible e splits, until none is left. The band's norm is near 1.
// Returns whether that failed.
static frit_matrix_t iterate(frit_group_t *group, iteration_t *iteration) {
  frit_index_t length = WIDTH(iteration->band);
  frit_matrix_t zero = INDEX(COUNT(0)), one = INDEX(COUNT(1)), tiny = NUMBER(epsilon(group));
  frit_matrix_t row = ZIP(SHR_LOGICAL, ACROSS(length), one), end = zero;
  frit_matrix_t is_e = EQUAL(ZIP(AND, ACROSS(length), one), zero);
  frit_repeat_t turn = {AFFINE(iteration->size, MAX_SWEEPS, 0)};
  frit_matrix_t *carried[2] = {0};
  frit_index_t width = iteration->size;
  if (group->lanes == 1 && width->high > MAX_SCALAR_WIDTH)
    width = frit_group_align(group, frit_index_max(group->graph, width, COUNT(MIN_VECTOR_WIDTH)));
  for (int side = 0; side < iteration->side_count; side++) {
    iteration->vectors[side] = IDENTITY(iteration->size, width);
    carried[side] = &iteration->vectors[side];
  }
  FOR_TURN(count, &turn, &end, &iteration->band, carried[0], carried[1]) {
    frit_matrix_t size = MAP(ABS, iteration->band);
    frit_matrix_t beside = PLUS(COLUMNS(size, COUNT(-1), length), COLUMNS(size, COUNT(1), length));
    frit_matrix_t matters = BELOW(TIMES(PLUS(beside, tiny), tiny), size);  // never for a NaN
    frit_matrix_t splits = BOTH(is_e, MAP(NOT, matters));
    end = FOLD(MAX, WHERE(BOTH(is_e, matters), row, zero));
    frit_matrix_t start = FOLD(MAX, WHERE(BOTH(splits, BELOW(row, end)), row, zero));
    start = WHERE(EQUAL(end, zero), INDEX(iteration->size), start);

    // A shift cannot get past a d that is all but zero, and without one clusters converge slowly.
    frit_matrix_t is_inside = BOTH(AT_MOST(start, row), AT_MOST(row, end));
    frit_matrix_t least = FOLD(MIN, WHERE(BOTH(is_inside, MAP(NOT, is_e)), size, NUMBER(INFINITY)));
    frit_matrix_t most = FOLD(MAX, WHERE(is_inside, size, NUMBER(0)));
    frit_matrix_t is_unshifted =
        BOTH(AT_MOST(least, TIMES(most, tiny)), EQUAL(ZIP(AND, INDEX(count), one), zero));

    iteration->band = WHERE(splits, NUMBER(0), iteration->band);
    sweep(group, iteration, start, end, is_unshifted);
    turn.goes_on = FOLD_LANES(OR, BELOW(zero, end));
  }
  for (int side = 0; side < iteration->side_count; side++)
    iteration->vectors[side] = COLUMNS(iteration->vectors[side], COUNT(0), iteration->size);
  return BELOW(zero, end);
}

static frit_matrix_t band_diagonal(frit_group_t *group, const iteration_t *iteration) {
  frit_matrix_t row = ACROSS(iteration->size);
  return GATHER_COLUMNS(iteration->band, PLUS(PLUS(row, row), INDEX(COUNT(1))));
}

// The positions of a row's elements in ascending order, found by counting the smaller ones.
static frit_matrix_t ascending_order(frit_group_t *group, frit_matrix_t keys) {
  frit_matrix_t own = DOWN(WIDTH(keys)), other = ACROSS(WIDTH(keys)), zero = INDEX(COUNT(0));
  frit_matrix_t precedes =
      WHERE(BELOW(other, own), AT_MOST(keys, TRANSPOSE(keys)), BELOW(keys, TRANSPOSE(keys)));
  frit_matrix_t ranks = TRANSPOSE(FOLD(ADD, WHERE(precedes, INDEX(COUNT(1)), zero)));
  return TRANSPOSE(FOLD(ADD, WHERE(EQUAL(ranks, own), other, zero)));
}

// Undoes the scaling by the largest element, and puts NaN everywhere after a failure.
static frit_spectrum_t conclude(frit_group_t *group, frit_spectrum_t spectrum,
                                frit_matrix_t largest) {
  spectrum.values = OVER(spectrum.values, frit_group_scale(group, largest));
  spectrum.has_failed = ZIP(OR, spectrum.has_failed, MAP(NOT, BELOW(largest, NUMBER(INFINITY))));
  frit_matrix_t *results[] = {&spectrum.values, &spectrum.left, &spectrum.right};
  for (int i = 0; i < FRIT_COUNT_OF(results) && results[i]->node; i++)
    *results[i] = WHERE(spectrum.has_failed, NUMBER(NAN), *results[i]);
  return spectrum;
}

frit_spectrum_t frit_lapack_eigh(frit_group_t *group, frit_matrix_t a, bool has_vectors) {
  frit_matrix_t row = DOWN(HEIGHT(a)), column = ACROSS(HEIGHT(a));
  a = WHERE(BELOW(column, row), a, WHERE(EQUAL(column, row), REAL_PART(a), ADJOINT(a)));
  frit_matrix_t largest = frit_group_largest(group, a);
  frit_band_t band = frit_lapack_tridiagonalise(group, TIMES(a, frit_group_scale(group, largest)));
  iteration_t iteration = {HEIGHT(a), false, band.elements, has_vectors};
  frit_spectrum_t spectrum = {.has_failed = iterate(group, &iteration)};
  frit_matrix_t values = band_diagonal(group, &iteration), order = ascending_order(group, values);
  spectrum.values = GATHER_COLUMNS(values, order);
  if (has_vectors)
    spectrum.left = TRANSPOSE(frit_lapack_reflect(
        group, band.q, GATHER_ROWS(iteration.vectors[0], TRANSPOSE(order)), false));
  return conclude(group, spectrum, largest);
}

// Of a matrix that is not wide, with `count` left vectors, or none at all if that is NULL.
static frit_spectrum_t tall_svd(frit_group_t *group, frit_matrix_t a, frit_index_t count) {
  frit_matrix_t largest = frit_group_largest(group, a);
  frit_band_t band =
      frit_lapack_bidiagonalise(group, TRANSPOSE(TIMES(a, frit_group_scale(group, largest))));
  iteration_t iteration = {WIDTH(a), true, band.elements, count ? 2 : 0};
  frit_spectrum_t spectrum = {.has_failed = iterate(group, &iteration)};
  frit_matrix_t values = band_diagonal(group, &iteration);
  frit_matrix_t order = ascending_order(group, MAP(NEG, MAP(ABS, values)));
  values = GATHER_COLUMNS(values, order);
  spectrum.values = MAP(ABS, values);
  if (count) {
    frit_matrix_t left = GATHER_ROWS(iteration.vectors[0], TRANSPOSE(order));
    frit_matrix_t right = GATHER_ROWS(iteration.vectors[1], TRANSPOSE(order));
    left = PUT_ROWS(IDENTITY(count, HEIGHT(a)), COUNT(0), left);
    right = WHERE(BELOW(TRANSPOSE(values), NUMBER(0)), MAP(NEG, right), right);
    spectrum.left = TRANSPOSE(frit_lapack_reflect(group, band.q, left, false));
    spectrum.right = TRANSPOSE(frit_lapack_reflect(group, band.p, right, false));
  }
  return conclude(group, spectrum, largest);
}

frit_spectrum_t frit_lapack_svd(frit_group_t *group, frit_matrix_t a, bool has_vectors,
                                bool is_full) {
  frit_index_t height = HEIGHT(a), width = WIDTH(a), size = SMALLER(height, width);
  frit_index_t longer = frit_index_max(group->graph, height, width);
  frit_index_t count = !has_vectors ? NULL : is_full ? longer : size;
  if (size == width) return tall_svd(group, a, count);
  // The adjoint of a wide matrix is tall. With symbols, which it is may be known only in the call.
  frit_matrix_t is_wide =
      size == height ? EQUAL(NUMBER(0), NUMBER(0)) : BELOW(INDEX(height), INDEX(width));
  frit_index_t zero = COUNT(0);
  frit_spectrum_t tall = tall_svd(group,
                                  WHERE(is_wide, BLOCK(ADJOINT(a), zero, zero, longer, size),
                                        BLOCK(a, zero, zero, longer, size)),
                                  count);
  frit_spectrum_t spectrum = tall;
  for (int side = 0; has_vectors && side < 2; side++) {
    frit_index_t rows = side ? width : height, columns = is_full ? rows : size;
    frit_matrix_t left = BLOCK(tall.left, zero, zero, rows, columns);
    frit_matrix_t right = BLOCK(tall.right, zero, zero, rows, columns);
    *(side ? &spectrum.right : &spectrum.left) =
        side ? WHERE(is_wide, left, right) : WHERE(is_wide, right, left);
  }
  return spectrum;
}
