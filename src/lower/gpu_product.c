// For each slice of the depth, a workgroup evaluates both factors into shared memory, and each
// thread multiplies its rows by its columns. The next slice is fetched meanwhile. Positions past an
// edge repeat the last, and past the depth they give zeros.
//
// Shared memory is [depth][side], or for tensor cores [side][word]. Those pair a word of one factor
// with the same word of the other, whatever its place in the depth, so a thread loads four at once.
#include "lower/gpu_product.h"

#include "loop/gpu.h"

enum {
  THREAD_COLUMNS = 16,  // threads across a block
  MAX_GROUPS = 16,
  LANES = 4,
  WORDS = 16,  // in a slice for tensor cores
  // The block of one instruction of those. A quad of threads has each of its rows.
  MMA_ROWS = 16,
  MMA_COLUMNS = 8,
  QUAD = 4,
};

#define BEGIN(product)                           \
  frit_scope_t *scope = (product)->corner.scope; \
  frit_loop_t *loop = scope->loop

static bool uses_mma(const frit_product_t *p) { return p->held != p->dtype; }

// Elements in each of shared memory.
static int packing(const frit_product_t *p) {
  return uses_mma(p) ? p->corner.stage->slice / WORDS : 1;
}

static bool is_multiple(const frit_product_t *p, int axis, int step) {
  frit_graph_t *graph = p->corner.scope->graph;
  return frit_index_equals(
      frit_index_mod(graph, p->corner.stage->domain.dims[axis], frit_index_constant(graph, step)),
      0);
}

static frit_value_t size_along(const frit_product_t *p, int axis) {
  return frit_scope_size(p->corner.scope, p->corner.stage->domain.dims[axis]);
}

int frit_product_slice_size(const frit_stage_t *stage, int side) {
  return stage->dot ? side * WORDS : (side + FRIT_PLAN_SHARED_PADDING) * stage->slice;
}

static void plan_fetch(const frit_product_t *p, frit_factor_t *factor) {
  const frit_scope_t *scope = p->corner.scope;
  const frit_stage_t *stage = p->corner.stage;
  frit_index_t deep = NULL, wide = NULL;
  uint64_t both = FRIT_AXIS(factor->axis) | FRIT_AXIS(p->depth_axis);
  for (int i = stage->reads.count - 1; i >= 0; i--) {
    const frit_read_t *read = &stage->reads.items[i];
    if ((read->node->varies & both) != both) continue;
    deep = frit_read_stride(scope->plan, read, p->depth_axis);
    wide = frit_read_stride(scope->plan, read, factor->axis);
  }
  bool along = deep ? frit_index_equals(deep, 1) : wide && !frit_index_equals(wide, 1);
  frit_index_t stride = along ? deep : wide;
  int held = factor->side * stage->slice / packing(p), each = along ? packing(p) : 1;
  factor->lanes = frit_stride_is_one(stride) ? LANES * packing(p) : 1;
  while (factor->lanes > 1 &&
         (factor->lanes / each * scope->threads > held ||
          !is_multiple(p, along ? p->depth_axis : factor->axis, factor->lanes)))
    factor->lanes /= 2;
  factor->lies_along_depth = along && factor->lanes >= each;
  if (along && !factor->lies_along_depth) factor->lanes = each = 1;
  factor->count = FRIT_MAX(1, held / (factor->lanes / each) / scope->threads);
}

static void share_out_for_mma(frit_product_t *p) {
  BEGIN(p);
  frit_factor_t *a = &p->factors[0], *b = &p->factors[1];
  int warps = scope->threads / FRIT_LOOP_WARP, across = p->has_whole_rows ? 1 : warps;
  while (across > 1 &&
         (across * MMA_COLUMNS > b->side || (a->side * across >= 2 * MMA_ROWS * warps &&
                                             b->side * warps < a->side * across * across)))
    across /= 2;
  frit_value_t warp = scope->thread, member = frit_take_digit(loop, &warp, INTEGER(QUAD)),
               quad = frit_take_digit(loop, &warp, INTEGER(FRIT_LOOP_WARP / QUAD));
  frit_value_t column = frit_take_digit(loop, &warp, INTEGER(across));
  for (frit_factor_t *factor = a; factor <= b; factor++) {
    int part = factor == a ? a->side * across / warps : b->side / across;
    frit_value_t start = APPLY(MUL, factor == a ? warp : column, INTEGER(part));
    factor->width = factor == a ? 1 : 2;
    factor->spacing = MMA_COLUMNS;
    factor->groups = part / MMA_COLUMNS;
    factor->own = APPLY(ADD, start, factor == a ? quad : APPLY(MUL, member, INTEGER(2)));
    factor->first = APPLY(ADD, APPLY(MUL, APPLY(ADD, start, quad), INTEGER(WORDS)),
                          APPLY(MUL, member, INTEGER(LANES)));
  }
  p->across = QUAD;
}

static void share_out(frit_product_t *p) {
  BEGIN(p);
  int threads[] = {scope->threads / THREAD_COLUMNS, p->across = THREAD_COLUMNS};
  frit_value_t own[2] = {scope->thread};
  own[1] = frit_take_digit(loop, &own[0], INTEGER(THREAD_COLUMNS));
  for (int i = 0; i < 2; i++) {
    frit_factor_t *factor = &p->factors[i];
    factor->width = FRIT_MIN(factor->side / threads[i], LANES);
    factor->spacing = threads[i] * factor->width;
    factor->groups = factor->side / factor->spacing;
    factor->first = factor->own = APPLY(MUL, own[i], INTEGER(factor->width));
  }
}

void frit_product_prepare(frit_product_t *p, int start) {
  BEGIN(p);
  const frit_stage_t *stage = p->corner.stage;
  p->dtype = p->factors[1].formula->dtype;
  p->held = stage->dot ? FRIT_U32 : p->dtype;
  (uses_mma(p) ? share_out_for_mma : share_out)(p);
  for (frit_factor_t *factor = p->factors; factor < p->factors + 2; factor++) {
    if (!factor->origin) factor->origin = INTEGER(0);
    int size = frit_product_slice_size(stage, factor->side) *
               (factor->formula ? 1 : FRIT_PLAN_KEYS / stage->slice);
    factor->shared =
        frit_gpu_place(loop, frit_gpu_work(scope, p->held, start + size), p->held, INTEGER(start));
    start += size;
    if (factor->formula) plan_fetch(p, factor);
  }
  p->sum_count = p->factors[0].groups * p->factors[0].width * p->factors[1].groups;
}

frit_value_t *frit_product_zeros(const frit_product_t *p) {
  BEGIN(p);
  frit_value_t *sums = FRIT_NEW(scope->job, frit_value_t, p->sum_count);
  for (int i = 0; i < p->sum_count; i++)
    sums[i] = frit_loop_splat(loop, frit_loop_constant(loop, p->corner.stage->outputs[0]->dtype, 0),
                              p->factors[1].width);
  return sums;
}

// Where in the slice a thread's vector begins. With more threads than vectors, some repeat others.
static void locate(const frit_product_t *p, const frit_factor_t *factor, int vector,
                   frit_value_t *out_side, frit_value_t *out_depth) {
  BEGIN(p);
  int steps[] = {factor->lies_along_depth ? 1 : factor->lanes,
                 factor->lies_along_depth ? factor->lanes : packing(p)};
  int counts[] = {factor->side / steps[0], p->corner.stage->slice / steps[1]};
  // Neighbouring threads store to different banks of shared memory.
  int inner = factor->lies_along_depth || uses_mma(p);
  frit_value_t at[2], rest = APPLY(ADD, scope->thread, INTEGER((int64_t)vector * scope->threads));
  at[inner] = frit_take_digit(loop, &rest, INTEGER(counts[inner]));
  at[!inner] = APPLY(AND, rest, INTEGER(counts[!inner] - 1));
  *out_side = APPLY(MUL, at[0], INTEGER(steps[0]));
  *out_depth = APPLY(MUL, at[1], INTEGER(steps[1]));
}

static frit_value_t within(const frit_product_t *p, frit_value_t at, int axis, int step,
                           int lanes) {
  BEGIN(p);
  return is_multiple(p, axis, step)
             ? at
             : APPLY(MIN, at, APPLY(SUB, size_along(p, axis), INTEGER(lanes)));
}

static frit_value_t slices_along_last(const frit_product_t *p) {
  frit_graph_t *graph = p->corner.scope->graph;
  const frit_stage_t *stage = p->corner.stage;
  return frit_scope_size(p->corner.scope,
                         frit_index_div_up(graph, stage->domain.dims[p->depth_axis],
                                           frit_index_constant(graph, stage->slice)));
}

frit_value_t frit_product_slices(const frit_product_t *p) {
  frit_loop_t *loop = p->corner.scope->loop;
  frit_value_t slices = slices_along_last(p);
  for (int axis = p->first_axis; axis < p->depth_axis; axis++)
    slices = APPLY(MUL, slices, size_along(p, axis));
  return slices;
}

static frit_value_t evaluate(const frit_product_t *p, const frit_factor_t *factor,
                             frit_point_t point, frit_value_t side, frit_value_t depth) {
  BEGIN(p);
  int slice = point.stage->slice, deep = factor->lies_along_depth ? factor->lanes : 1;
  point.at[factor->axis].counter =
      within(p, APPLY(ADD, factor->origin, side), factor->axis, factor->side, factor->lanes / deep);
  point.at[p->depth_axis].counter = within(p, depth, p->depth_axis, slice, deep);
  if (factor->lanes > 1)
    point =
        frit_point_widened(&point, deep > 1 ? p->depth_axis : factor->axis, factor->lanes, NULL);
  frit_value_t value = frit_point_value(&point, factor->formula);
  if (!is_multiple(p, p->depth_axis, slice))
    value = frit_loop_select(loop, APPLY(LT, depth, size_along(p, p->depth_axis)), value,
                             frit_loop_constant(loop, p->dtype, 0));
  return frit_loop_splat(loop, value, factor->lanes);
}

// Every `step`th lane, from `first`.
static frit_value_t lanes_of(frit_loop_t *loop, frit_value_t vector, int first, int step) {
  int lanes = frit_loop_type_of(vector).lanes / step, picks[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < lanes; i++) picks[i] = first + i * step;
  return frit_loop_shuffle(loop, vector, vector, lanes, picks);
}

static frit_value_t lane_of(frit_loop_t *loop, frit_value_t vector, int lane) {
  return frit_loop_shuffle(loop, vector, vector, 1, &lane);
}

// Adds narrow elements to words, as their part with this number.
static frit_value_t pack(frit_loop_t *loop, frit_value_t words, frit_value_t elements, int part) {
  size_t size = frit_dtype_size(frit_loop_type_of(elements).dtype);
  elements = frit_loop_convert(
      loop, frit_loop_bitcast(loop, elements, frit_dtype_integer(size, false)), FRIT_U32);
  return part ? APPLY(OR, words,
                      APPLY(SHL, elements,
                            frit_loop_constant(loop, FRIT_U32, 8 * size * (size_t)part)))
              : elements;
}

// A vector along the depth, as shared memory holds it.
static frit_value_t as_held(const frit_product_t *p, frit_value_t vector) {
  frit_loop_t *loop = p->corner.scope->loop;
  frit_value_t words = vector;
  for (int part = 0; uses_mma(p) && part < packing(p); part++)
    words = pack(loop, words, lanes_of(loop, vector, part, packing(p)), part);
  return words;
}

// Evaluates the thread's vectors of the factors for the slice with this number.
static void fetch(const frit_product_t *p, frit_value_t number, frit_value_t *out_vectors) {
  BEGIN(p);
  frit_point_t first = p->corner;
  frit_value_t start =
      p->depth_axis > p->first_axis ? frit_take_digit(loop, &number, slices_along_last(p)) : number;
  start = APPLY(MUL, start, INTEGER(first.stage->slice));
  for (int axis = p->depth_axis - 1; axis >= p->first_axis; axis--)
    first.at[axis].counter =
        axis > p->first_axis ? frit_take_digit(loop, &number, size_along(p, axis)) : number;
  for (const frit_factor_t *factor = p->factors; factor < p->factors + 2; factor++) {
    for (int v = 0; v < factor->count; v++, out_vectors++) {
      frit_value_t side, depth;
      locate(p, factor, v, &side, &depth);
      for (int part = 0; part < (factor->lies_along_depth ? 1 : packing(p)); part++) {
        frit_value_t value =
            evaluate(p, factor, first, side, APPLY(ADD, APPLY(ADD, start, depth), INTEGER(part)));
        *out_vectors = factor->lies_along_depth ? as_held(p, value)
                       : uses_mma(p)            ? pack(loop, *out_vectors, value, part)
                                                : value;
      }
    }
  }
}

static frit_value_t shared_place(const frit_product_t *p, frit_value_t shared,
                                 frit_value_t position, int offset) {
  frit_loop_t *loop = p->corner.scope->loop;
  return PAST(frit_gpu_place(loop, shared, p->held, position),
              offset * (int64_t)frit_dtype_size(p->held));
}

static void store(const frit_product_t *p, const frit_factor_t *factor, frit_value_t shared,
                  frit_value_t side, frit_value_t depth, frit_value_t vector,
                  bool lies_along_depth) {
  BEGIN(p);
  int pitch = uses_mma(p) ? WORDS : factor->side + FRIT_PLAN_SHARED_PADDING;
  frit_take_digit(loop, &depth, INTEGER(packing(p)));
  frit_value_t position = APPLY(ADD, APPLY(MUL, uses_mma(p) ? side : depth, INTEGER(pitch)),
                                uses_mma(p) ? depth : side);
  bool is_whole = lies_along_depth == uses_mma(p);
  for (int i = 0; i < (is_whole ? 1 : frit_loop_type_of(vector).lanes); i++)
    frit_loop_store(loop, is_whole ? vector : lane_of(loop, vector, i),
                    shared_place(p, shared, position, i * pitch), NULL, NULL);
}

// Of a factor whose slices are all in shared memory.
static frit_value_t slice_place(const frit_product_t *p, const frit_factor_t *factor,
                                frit_value_t number) {
  BEGIN(p);
  return shared_place(
      p, factor->shared,
      APPLY(MUL, number, INTEGER(frit_product_slice_size(p->corner.stage, factor->side))), 0);
}

void frit_product_put(const frit_product_t *p, frit_value_t row, frit_value_t depth,
                      frit_value_t vector) {
  BEGIN(p);
  frit_value_t rest = frit_take_digit(loop, &depth, INTEGER(p->corner.stage->slice));
  store(p, p->factors, slice_place(p, p->factors, depth), row, rest,
        as_held(p, frit_loop_convert(loop, vector, p->dtype)), true);
}

static void load_groups(const frit_product_t *p, const frit_value_t *shared, int depth,
                        frit_value_t out_vectors[2][MAX_GROUPS]) {
  for (int i = 0; i < 2; i++) {
    const frit_factor_t *factor = &p->factors[i];
    frit_loop_type_t type = {p->held, uses_mma(p) ? LANES : factor->width};
    for (int g = 0; g < factor->groups; g++) {
      int offset = uses_mma(p)
                       ? g * factor->spacing * WORDS
                       : depth * (factor->side + FRIT_PLAN_SHARED_PADDING) + g * factor->spacing;
      out_vectors[i][g] =
          frit_loop_load(p->corner.scope->loop, type,
                         shared_place(p, shared[i], factor->first, offset), NULL, NULL);
    }
  }
}

static void multiply(const frit_product_t *p, const frit_value_t *shared, frit_value_t *sums) {
  frit_loop_t *loop = p->corner.scope->loop;
  const frit_factor_t *a = &p->factors[0], *b = &p->factors[1];
  for (int depth = 0; depth < p->corner.stage->slice; depth++) {
    frit_value_t vectors[2][MAX_GROUPS], *sum = sums;
    load_groups(p, shared, depth, vectors);
    for (int row = 0; row < a->groups * a->width; row++)
      for (int g = 0; g < b->groups; g++, sum++)
        *sum = frit_multiply_add(loop, lane_of(loop, vectors[0][row / a->width], row % a->width),
                                 vectors[1][g], *sum);
  }
}

static void multiply_by_mma(const frit_product_t *p, const frit_value_t *shared,
                            frit_value_t *sums) {
  static const int ALL[] = {0, 1, 2, 3}, ZIPPED[] = {0, 4, 1, 5, 2, 6, 3, 7};
  frit_loop_t *loop = p->corner.scope->loop;
  frit_value_t words[2][MAX_GROUPS];
  int groups = p->factors[1].groups;
  load_groups(p, shared, 0, words);
  for (ptrdiff_t half = 0; half < 2; half++) {
    for (int row = 0; row < p->factors[0].groups; row += 2) {
      frit_value_t a =
          frit_loop_shuffle(loop, words[0][row], words[0][row + 1], 4, ZIPPED + 4 * half);
      for (int g = 0; g < groups; g++) {
        frit_value_t *upper = &sums[row * groups + g], *lower = upper + groups;
        frit_value_t both =
            frit_loop_mma(loop, p->dtype, frit_loop_shuffle(loop, *upper, *lower, 4, ALL), a,
                          frit_loop_shuffle(loop, words[1][g], words[1][g], 2, ALL + 2 * half));
        *upper = frit_loop_shuffle(loop, both, both, 2, ALL);
        *lower = frit_loop_shuffle(loop, both, both, 2, ALL + 2);
      }
    }
  }
}

void frit_product_add(const frit_product_t *p, frit_value_t first, frit_value_t end,
                      frit_value_t *sums) {
  BEGIN(p);
  const frit_factor_t *a = &p->factors[0], *b = &p->factors[1];
  int count = p->sum_count + a->count + b->count;
  frit_value_t *values = FRIT_NEW(scope->job, frit_value_t, count),
               *fetched = values + p->sum_count;
  for (int i = 0; i < p->sum_count; i++) values[i] = sums[i];
  frit_loop_begin_if(loop, APPLY(LT, first, end));
  fetch(p, first, fetched);
  frit_value_t slice = frit_loop_begin_for(loop, first, end, 1, count, values), side, depth;
  for (int v = 0; v < a->count + b->count; v++) {
    const frit_factor_t *factor = v < a->count ? a : b;
    locate(p, factor, v < a->count ? v : v - a->count, &side, &depth);
    store(p, factor, factor->shared, side, depth, fetched[v], factor->lies_along_depth);
  }
  frit_loop_barrier(loop);
  fetch(p, APPLY(MIN, APPLY(ADD, slice, INTEGER(1)), APPLY(SUB, end, INTEGER(1))), fetched);
  frit_value_t shared[] = {a->formula ? a->shared : slice_place(p, a, APPLY(SUB, slice, first)),
                           b->shared};
  (uses_mma(p) ? multiply_by_mma : multiply)(p, shared, values);
  frit_loop_barrier(loop);
  frit_loop_end_for(loop, values);
  frit_loop_else(loop, p->sum_count, values);
  frit_loop_end_if(loop, p->sum_count, sums);
}

frit_value_t frit_product_position(const frit_product_t *p, int factor, int number) {
  BEGIN(p);
  const frit_factor_t *side = &p->factors[factor];
  int width = factor ? 1 : side->width;
  return APPLY(ADD, side->own, INTEGER(number / width * side->spacing + number % width));
}

static void follow(frit_point_t *point, frit_value_t sum) {
  frit_loop_t *loop = point->scope->loop;
  const frit_dispatch_t *dispatch = &frit_step_owner(point->stage->step)->dispatch;
  frit_value_t values[FRIT_PLAN_MAX_STAGES] = {sum};
  for (int s = 1; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = point->stage = dispatch->stages[s];
    FRIT_EACH_READ(read, stage)
      for (int earlier = 0; earlier < s; earlier++)
        if (read->buffer->producer == dispatch->stages[earlier])
          frit_point_assume(point, read->node, values[earlier]);
    values[s] = frit_loop_splat(loop, frit_point_value(point, stage->formulas[0]), point->lanes);
  }
  for (int s = 0; s < dispatch->stage_count; s++) {
    point->stage = dispatch->stages[s];
    frit_point_write(point, 0, values[s]);
  }
}

// Rows are a loop, so that a long epilogue is written only once for each group of columns.
void frit_product_finish(const frit_product_t *p, const frit_value_t *sums) {
  BEGIN(p);
  const frit_factor_t *a = &p->factors[0], *b = &p->factors[1];
  frit_value_t *queue = FRIT_COPY(scope->job, frit_value_t, sums, p->sum_count);
  frit_value_t group = frit_loop_begin_for(loop, INTEGER(0), INTEGER(p->sum_count / b->groups), 1,
                                           p->sum_count, queue);
  frit_value_t row = frit_take_digit(loop, &group, INTEGER(a->width));
  row = APPLY(ADD, APPLY(ADD, APPLY(ADD, a->origin, a->own), row),
              APPLY(MUL, group, INTEGER(a->spacing)));
  for (int g = 0; g < b->groups; g++) {
    frit_value_t column = APPLY(ADD, b->origin, frit_product_position(p, 1, g));
    frit_value_t is_inside = frit_loop_constant(loop, FRIT_I1, 1);
    if (!is_multiple(p, a->axis, a->side)) is_inside = APPLY(LT, row, size_along(p, a->axis));
    if (!is_multiple(p, b->axis, b->side))
      is_inside = APPLY(AND, is_inside, APPLY(LT, column, size_along(p, b->axis)));
    frit_loop_begin_if(loop, is_inside);
    frit_point_t point = p->corner;
    point.at[a->axis].counter = row;
    point.at[b->axis].counter = column;
    if (b->width > 1)
      point = frit_point_widened(
          &point, b->axis, b->width,
          is_multiple(p, b->axis, b->width) ? NULL : APPLY(SUB, size_along(p, b->axis), column));
    follow(&point, queue[g]);
    frit_loop_end_if(loop, 0, NULL);
  }
  for (int i = 0; i + b->groups < p->sum_count; i++) queue[i] = queue[i + b->groups];
  frit_loop_end_for(loop, queue);
}
