// A GPU's contraction. For each slice of the depth, a workgroup evaluates both operands into shared
// memory, and each thread multiplies its rows by its columns in registers. The next slice is
// fetched meanwhile. Positions past an edge repeat the last, and past the depth they give zeros.
#include "loop/gpu.h"
#include "lower/gpu.h"

enum {
  THREAD_COLUMNS = 16,  // threads across a block
  MAX_LANES = 4,
  PADDING = 4,    // as the plan allows
  MAX_SIDE = 16,  // of a thread's block
};

// One operand's part of a slice. In shared memory it is [depth][side].
typedef struct operand {
  frit_node_t *formula;
  int axis, side;
  frit_value_t origin, shared;
  // Threads fetch `count` vectors each, which lie along the depth or else along the side.
  bool lies_along_depth;
  int lanes, count;
  // Each thread multiplies `groups` vectors of `width` elements, from `own` and evenly spaced.
  int width, groups;
  frit_value_t own;
} operand_t;

typedef struct contraction {
  frit_scope_t *scope;
  const frit_stage_t *stage;
  const frit_box_t *box;
  frit_point_t corner;  // which has the batch's position
  frit_dtype_t dtype;
  int depth_axis;
  operand_t operands[2];
} contraction_t;

static bool is_multiple(const contraction_t *c, int axis, int step) {
  frit_graph_t *graph = c->scope->graph;
  return frit_index_equals(
      frit_index_mod(graph, c->stage->domain.dims[axis], frit_index_constant(graph, step)), 0);
}

static frit_value_t size_along(const contraction_t *c, int axis) {
  return frit_scope_size(c->scope, c->stage->domain.dims[axis]);
}

static void plan_fetch(const contraction_t *c, operand_t *operand) {
  const frit_plan_t *plan = c->scope->plan;
  const frit_stage_t *stage = c->stage;
  frit_index_t along_depth = NULL, along_side = NULL;
  double widest = 0;
  for (int i = 0; i < stage->reads.count; i++) {
    const frit_read_t *read = &stage->reads.items[i];
    double size = frit_plan_elements(read->buffer->shape, FRIT_ALL_AXES);
    if (!(read->node->varies & FRIT_AXIS(operand->axis)) || size <= widest) continue;
    widest = size;
    along_depth = frit_read_stride(plan, read, c->depth_axis);
    along_side = frit_read_stride(plan, read, operand->axis);
  }
  operand->lies_along_depth = along_depth ? frit_index_equals(along_depth, 1)
                                          : along_side && !frit_index_equals(along_side, 1);
  frit_index_t stride = operand->lies_along_depth ? along_depth : along_side;
  int elements = operand->side * stage->slice, threads = c->scope->threads;
  operand->lanes = stride && frit_index_equals(stride, 1) ? FRIT_MIN(MAX_LANES, operand->side) : 1;
  while (
      operand->lanes > 1 &&
      (operand->lanes * threads > elements ||
       !is_multiple(c, operand->lies_along_depth ? c->depth_axis : operand->axis, operand->lanes)))
    operand->lanes /= 2;
  operand->count = FRIT_MAX(1, elements / operand->lanes / threads);
}

// Where in the slice a thread's vector begins. With more threads than vectors, some repeat others.
static void locate(const contraction_t *c, const operand_t *operand, int vector,
                   frit_value_t *out_side, frit_value_t *out_depth) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  bool along = operand->lies_along_depth;
  int inner = (along ? c->stage->slice : operand->side) / operand->lanes,
      outer = along ? operand->side : c->stage->slice;
  frit_value_t rest = APPLY(ADD, scope->thread, INTEGER((int64_t)vector * scope->threads));
  *(along ? out_depth : out_side) =
      APPLY(MUL, frit_take_digit(loop, &rest, INTEGER(inner)), INTEGER(operand->lanes));
  *(along ? out_side : out_depth) = APPLY(AND, rest, INTEGER(outer - 1));
}

static frit_value_t within(const contraction_t *c, frit_value_t at, int axis, int step, int lanes) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  if (is_multiple(c, axis, step)) return at;
  return APPLY(MIN, at, APPLY(SUB, size_along(c, axis), INTEGER(lanes)));
}

static frit_value_t slices_along_depth(const contraction_t *c) {
  frit_graph_t *graph = c->scope->graph;
  return frit_scope_size(c->scope, frit_index_div_up(graph, c->stage->domain.dims[c->depth_axis],
                                                     frit_index_constant(graph, c->stage->slice)));
}

// Evaluates the thread's vectors of both operands for the slice with this number.
static void fetch(const contraction_t *c, frit_value_t number, frit_value_t *out_vectors) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = c->stage;
  frit_point_t first = c->corner;
  frit_value_t start = c->depth_axis > stage->kept_rank
                           ? frit_take_digit(loop, &number, slices_along_depth(c))
                           : number;
  start = APPLY(MUL, start, INTEGER(stage->slice));
  for (int axis = c->depth_axis - 1; axis >= stage->kept_rank; axis--)
    first.at[axis].counter =
        axis > stage->kept_rank ? frit_take_digit(loop, &number, size_along(c, axis)) : number;
  for (const operand_t *operand = c->operands; operand < c->operands + 2; operand++) {
    int lanes = operand->lanes, deep = operand->lies_along_depth ? lanes : 1;
    for (int v = 0; v < operand->count; v++) {
      frit_value_t side, depth;
      locate(c, operand, v, &side, &depth);
      depth = APPLY(ADD, start, depth);
      frit_point_t point = first;
      point.at[operand->axis].counter =
          within(c, APPLY(ADD, operand->origin, side), operand->axis, operand->side, lanes / deep);
      point.at[c->depth_axis].counter = within(c, depth, c->depth_axis, stage->slice, deep);
      if (lanes > 1)
        point = frit_point_widened(&point, deep > 1 ? c->depth_axis : operand->axis, lanes, NULL);
      frit_value_t value = frit_point_value(&point, operand->formula);
      if (!is_multiple(c, c->depth_axis, stage->slice))
        value = frit_loop_select(loop, APPLY(LT, depth, size_along(c, c->depth_axis)), value,
                                 frit_loop_constant(loop, c->dtype, 0));
      *out_vectors++ = frit_loop_splat(loop, value, lanes);
    }
  }
}

static frit_value_t lane_of(frit_loop_t *loop, frit_value_t vector, int lane) {
  return frit_loop_shuffle(loop, vector, vector, 1, &lane);
}

static frit_value_t shared_place(const contraction_t *c, const operand_t *operand,
                                 frit_value_t position, int depth, int side) {
  frit_loop_t *loop = c->scope->loop;
  int64_t elements = (int64_t)depth * (operand->side + PADDING) + side;
  return frit_loop_offset(loop, frit_gpu_place(loop, operand->shared, c->dtype, position),
                          frit_loop_i64(loop, elements * (int64_t)frit_dtype_size(c->dtype)));
}

static void share(const contraction_t *c, const frit_value_t *vectors) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  for (const operand_t *operand = c->operands; operand < c->operands + 2; operand++) {
    for (int v = 0; v < operand->count; v++, vectors++) {
      frit_value_t side, depth;
      locate(c, operand, v, &side, &depth);
      frit_value_t position = APPLY(ADD, APPLY(MUL, depth, INTEGER(operand->side + PADDING)), side);
      for (int i = 0; i < (operand->lies_along_depth ? operand->lanes : 1); i++)
        frit_loop_store(loop, operand->lies_along_depth ? lane_of(loop, *vectors, i) : *vectors,
                        shared_place(c, operand, position, i, 0), NULL, NULL);
    }
  }
}

// `sums` has a vector for each of the thread's rows and each of its groups of columns.
static void multiply(const contraction_t *c, frit_value_t *sums) {
  frit_loop_t *loop = c->scope->loop;
  const operand_t *a = &c->operands[0], *b = &c->operands[1];
  for (int depth = 0; depth < c->stage->slice; depth++) {
    frit_value_t vectors[2][MAX_SIDE], *sum = sums;
    for (int i = 0; i < 2; i++) {
      const operand_t *operand = &c->operands[i];
      for (int g = 0; g < operand->groups; g++)
        vectors[i][g] = frit_loop_load(
            loop, (frit_loop_type_t){c->dtype, operand->width},
            shared_place(c, operand, operand->own, depth, g * operand->side / operand->groups),
            NULL, NULL);
    }
    for (int row = 0; row < a->groups * a->width; row++)
      for (int g = 0; g < b->groups; g++, sum++)
        *sum = frit_multiply_add(loop, lane_of(loop, vectors[0][row / a->width], row % a->width),
                                 vectors[1][g], *sum);
  }
}

void frit_gpu_finish(frit_point_t *point, const frit_dispatch_t *dispatch, frit_value_t sum) {
  frit_loop_t *loop = point->scope->loop;
  frit_value_t values[FRIT_PLAN_MAX_STAGES] = {sum};
  for (int s = 1; s < dispatch->stage_count; s++) {
    const frit_stage_t *stage = point->stage = dispatch->stages[s];
    for (int i = 0; i < stage->reads.count; i++)
      for (int earlier = 0; earlier < s; earlier++)
        if (stage->reads.items[i].buffer->producer == dispatch->stages[earlier])
          frit_point_assume(point, stage->reads.items[i].node, values[earlier]);
    values[s] = frit_loop_splat(loop, frit_point_value(point, stage->formulas[0]), point->lanes);
  }
  for (int s = 0; s < dispatch->stage_count; s++) {
    point->stage = dispatch->stages[s];
    if (point->stage->outputs[0]->home != FRIT_HOME_NOWHERE) frit_point_write(point, 0, values[s]);
  }
}

// Rows are a loop, so that a long epilogue is written only once for each group of columns.
static void finish(const contraction_t *c, const frit_dispatch_t *dispatch,
                   const frit_value_t *sums) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  const operand_t *a = &c->operands[0], *b = &c->operands[1];
  int count = a->groups * a->width * b->groups;
  frit_value_t *queue = FRIT_COPY(scope->job, frit_value_t, sums, count);
  frit_value_t group =
      frit_loop_begin_for(loop, INTEGER(0), INTEGER(count / b->groups), 1, count, queue);
  frit_value_t row = frit_take_digit(loop, &group, INTEGER(a->width));
  row = APPLY(ADD, APPLY(ADD, APPLY(ADD, a->origin, a->own), row),
              APPLY(MUL, group, INTEGER(a->side / a->groups)));
  for (int g = 0; g < b->groups; g++) {
    frit_value_t column =
        APPLY(ADD, APPLY(ADD, b->origin, b->own), INTEGER(g * b->side / b->groups));
    frit_value_t is_inside = frit_loop_constant(loop, FRIT_I1, 1);
    if (!is_multiple(c, a->axis, a->side)) is_inside = APPLY(LT, row, size_along(c, a->axis));
    if (!is_multiple(c, b->axis, b->side))
      is_inside = APPLY(AND, is_inside, APPLY(LT, column, size_along(c, b->axis)));
    frit_loop_begin_if(loop, is_inside);
    frit_point_t point = c->corner;
    point.at[a->axis].counter = row;
    point.at[b->axis].counter = column;
    if (b->width > 1)
      point = frit_point_widened(
          &point, b->axis, b->width,
          is_multiple(c, b->axis, b->width) ? NULL : APPLY(SUB, size_along(c, b->axis), column));
    frit_gpu_finish(&point, dispatch, queue[g]);
    frit_loop_end_if(loop, 0, NULL);
  }
  for (int i = 0; i + b->groups < count; i++) queue[i] = queue[i + b->groups];
  frit_loop_end_for(loop, queue);
}

static void describe_operands(contraction_t *c) {
  frit_scope_t *scope = c->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = c->stage;
  int sides[] = {stage->height, stage->panel};
  int threads[] = {scope->threads / THREAD_COLUMNS, THREAD_COLUMNS};
  frit_value_t shared =
      frit_gpu_work(scope, c->dtype, (int64_t)(sides[0] + sides[1] + 2 * PADDING) * stage->slice);
  frit_value_t own[2] = {scope->thread};
  own[1] = frit_take_digit(loop, &own[0], INTEGER(THREAD_COLUMNS));
  for (int i = 0; i < 2; i++) {
    int axis = stage->kept_rank - 2 + i, each = sides[i] / threads[i];
    frit_value_t origin = c->box->ranges[axis].origin;
    operand_t *operand = &c->operands[i];
    *operand =
        (operand_t){stage->formulas[i], axis, sides[i], origin ? origin : INTEGER(0), shared};
    operand->width = FRIT_MIN(each, MAX_LANES);
    operand->groups = each / operand->width;
    operand->own = APPLY(MUL, own[i], INTEGER(operand->width));
    plan_fetch(c, operand);
    shared = shared_place(c, operand, INTEGER(0), stage->slice, 0);
  }
}

void frit_gpu_contract(frit_point_t *origin, const frit_box_t *box,
                       const frit_dispatch_t *dispatch) {
  frit_scope_t *scope = origin->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = origin->stage;
  contraction_t c = {scope, stage, box, *origin, stage->formulas[0]->dtype, stage->domain.rank - 1};
  for (int axis = 0; axis < stage->kept_rank - 2; axis++)
    c.corner.at[axis].origin = box->ranges[axis].origin;
  describe_operands(&c);
  const operand_t *a = &c.operands[0], *b = &c.operands[1];
  int sum_count = a->groups * a->width * b->groups, count = sum_count + a->count + b->count;
  frit_value_t *values = FRIT_NEW(scope->job, frit_value_t, count);
  frit_value_t zero = frit_loop_splat(loop, frit_loop_constant(loop, c.dtype, 0), b->width);
  for (int i = 0; i < sum_count; i++) values[i] = zero;
  frit_value_t slices = slices_along_depth(&c);
  for (int axis = stage->kept_rank; axis < c.depth_axis; axis++)
    slices = APPLY(MUL, slices, size_along(&c, axis));

  frit_value_t *zeros = FRIT_COPY(scope->job, frit_value_t, values, sum_count);
  frit_loop_begin_if(loop, APPLY(LT, INTEGER(0), slices));
  fetch(&c, INTEGER(0), values + sum_count);
  frit_value_t slice = frit_loop_begin_for(loop, INTEGER(0), slices, 1, count, values);
  share(&c, values + sum_count);
  frit_loop_barrier(loop);
  fetch(&c, APPLY(MIN, APPLY(ADD, slice, INTEGER(1)), APPLY(SUB, slices, INTEGER(1))),
        values + sum_count);
  multiply(&c, values);
  frit_loop_barrier(loop);
  frit_loop_end_for(loop, values);
  frit_loop_else(loop, sum_count, values);
  frit_loop_end_if(loop, sum_count, zeros);
  finish(&c, dispatch, zeros);
}
