// Streamed sums of products: reduce stages that work on all their few rows at once. Loop numbers
// its values, so the factor that the rows share is read and decoded only once.
#include "lower/stage.h"

enum {
  MAX_ROWS = 4,
  SWEPT_ROWS = 8,  // of the matrix at a time, each of which a prefetcher must follow
  MAX_UNROLLED_STEPS = 8,
  PREFETCH_BYTES = 4096,        // and twice that for narrow elements, as measured
  SWEEP_PREFETCH_BYTES = 1024,  // in each of its rows
};

typedef struct stream {
  const frit_stage_t *stage;
  const frit_box_t *box;
  frit_loop_t *loop;
  int rows;
  uint64_t depth_axes;
  uint64_t swept_axes;      // those along one row of the matrix
  frit_value_t start, end;  // of the rows of the matrix at hand
  bool rereads;             // the words of the last step, for another of their fields
} stream_t;

static frit_point_t at_row(const frit_point_t *point, int row) {
  uint64_t jammed = point->stage->jammed;
  return jammed
             ? frit_point_moved(point, __builtin_ctzll(jammed), (frit_coordinate_t){.offset = row})
             : *point;
}

static frit_value_t zeros(const stream_t *stream) {
  frit_value_t zero = frit_loop_constant(stream->loop, stream->stage->outputs[0]->dtype, 0);
  return frit_loop_splat(stream->loop, zero, stream->stage->lanes);
}

// How far ahead of a read to fetch: whole rows, if only a part of each is read now.
static int64_t prefetch_distance(const stream_t *stream, const frit_plan_t *plan,
                                 const frit_read_t *read) {
  const frit_stage_t *stage = stream->stage;
  if (stage->sweeps) return SWEEP_PREFETCH_BYTES;
  bool is_across = stage->lane_axis < stage->kept_rank;
  uint64_t outer = read->node->varies & (is_across ? stream->depth_axes : stage->parallel);
  int64_t size = (int64_t)frit_dtype_size(read->buffer->dtype);
  int64_t ahead = size < 4 ? 2 * PREFETCH_BYTES : PREFETCH_BYTES;
  double used = (double)size *
                (is_across ? stage->lanes : frit_plan_elements(stage->domain, stream->depth_axes));
  frit_index_t stride = outer ? frit_read_stride(plan, read, frit_last_axis(outer)) : NULL;
  if (!stride || !frit_index_is_constant(stride) || used > (double)ahead) return ahead;
  return (int64_t)((double)ahead / used) * stride->number * size;
}

// Decoding leaves too few loads in flight to keep memory busy.
static void prefetch(const stream_t *stream, frit_point_t *point) {
  const frit_plan_t *plan = point->scope->plan;
  frit_read_t read;
  frit_formula_read(plan, stream->stage->prefetched, &read);
  frit_point_prefetch(point, &read, prefetch_distance(stream, plan, &read),
                      point->lanes * (int64_t)frit_dtype_size(read.buffer->dtype));
}

static void add_products(const stream_t *stream, frit_point_t *point, frit_value_t *sums) {
  frit_node_t *const *factors = stream->stage->formulas[0]->operands;
  bool masks = point->mask && stream->depth_axes & FRIT_AXIS(point->lane_axis);
  if (stream->stage->prefetched && !stream->rereads) prefetch(stream, point);
  for (int row = 0; row < stream->rows; row++) {
    frit_point_t own = at_row(point, row);
    frit_value_t a = frit_point_value(&own, factors[0]), b = frit_point_value(&own, factors[1]);
    frit_value_t sum = frit_multiply_add(stream->loop, a, b, sums[row]);
    sums[row] = masks ? frit_loop_select(stream->loop, point->mask, sum, sums[row]) : sum;
  }
}

static void add_step(const frit_nest_t *nest, frit_point_t *point) {
  add_products(nest->context, point, nest->carried);
}

static int last_step(const frit_stage_t *stage) {
  return stage->lane_axis == stage->domain.rank - 1 ? stage->lanes : 1;
}

// Whether the last axis is short and chooses among the fields of a byte or word. Unrolled, its
// guards and shifts are constants.
static bool unrolls(const stream_t *stream) {
  const frit_stage_t *stage = stream->stage;
  frit_range_t range = stream->box->ranges[stage->domain.rank - 1];
  uint64_t used = 0;
  for (int i = 0; i < stage->indices.count; i++) used |= stage->indices.items[i]->variables;
  bool is_innermost = stage->lane_axis < stage->kept_rank || last_step(stage) > 1;
  return is_innermost && used >> (stage->domain.rank - 1) &&
         frit_range_divides(range, last_step(stage)) &&
         range.usual <= (int64_t)MAX_UNROLLED_STEPS * last_step(stage);
}

static void add_unrolled(const frit_nest_t *nest, frit_point_t *point) {
  stream_t stream = *(const stream_t *)nest->context;
  const frit_stage_t *stage = stream.stage;
  int axis = stage->domain.rank - 1, step = last_step(stage);
  for (int64_t offset = 0; offset < stream.box->ranges[axis].usual; offset += step) {
    frit_point_t at = frit_point_moved(point, axis, (frit_coordinate_t){.offset = offset});
    if (step > 1) at = frit_point_widened(&at, axis, step, NULL);
    add_products(&stream, &at, nest->carried);
    stream.rereads = stage->prefetched && !(stage->prefetched->varies >> axis);
  }
}

static void write_sums(const stream_t *stream, const frit_point_t *point,
                       const frit_value_t *sums) {
  for (int row = 0; row < stream->rows; row++) {
    frit_point_t own = at_row(point, row);
    frit_point_write(
        &own, 0,
        point->lane_axis < 0 ? frit_loop_fold(stream->loop, FRIT_OP_ADD, sums[row]) : sums[row]);
  }
}

static void sum_point(const frit_nest_t *nest, frit_point_t *point) {
  const stream_t *stream = nest->context;
  frit_value_t sums[MAX_ROWS];
  for (int row = 0; row < stream->rows; row++) sums[row] = zeros(stream);
  frit_nest_t depth = {stream->box,   stream->depth_axes, add_step,
                       nest->context, stream->rows,       sums};
  if (unrolls(stream)) {
    depth.axes &= ~FRIT_AXIS(stream->stage->domain.rank - 1);
    depth.visit = add_unrolled;
  }
  frit_nest_run(point, depth);
  write_sums(stream, point, sums);
}

static void clear_sums(const frit_nest_t *nest, frit_point_t *point) {
  frit_value_t sums[MAX_ROWS];
  for (int row = 0; row < MAX_ROWS; row++) sums[row] = zeros(nest->context);
  write_sums(nest->context, point, sums);
}

static void advance_sums(const frit_nest_t *nest, frit_point_t *point) {
  const stream_t *stream = nest->context;
  const frit_stage_t *stage = stream->stage;
  frit_value_t sums[MAX_ROWS];
  for (int row = 0; row < stream->rows; row++) {
    frit_point_t own = at_row(point, row);
    sums[row] = frit_point_load(&own, stage->outputs[0],
                                frit_stage_address(point->scope->plan, stage, 0), NULL);
  }
  frit_value_t count = frit_loop_binary(stream->loop, FRIT_OP_SUB, stream->end, stream->start);
  frit_value_t step = frit_loop_begin_for(stream->loop, frit_loop_i64(stream->loop, 0), count, 1,
                                          stream->rows, sums);
  frit_point_t inner =
      frit_point_moved(point, stage->domain.rank - 1, (frit_coordinate_t){stream->start, step});
  add_products(stream, &inner, sums);
  frit_loop_end_for(stream->loop, sums);
  write_sums(stream, point, sums);
}

static void sweep_rows(const frit_nest_t *nest, frit_point_t *point) {
  stream_t *stream = nest->context;
  frit_loop_t *loop = stream->loop;
  frit_range_t depth = stream->box->ranges[stream->stage->domain.rank - 1];
  stream->start = frit_loop_begin_for(loop, I64(0), depth.count, SWEPT_ROWS, 0, NULL);
  stream->end = WITH(ADD, stream->start, SWEPT_ROWS);
  if (!frit_range_divides(depth, SWEPT_ROWS)) stream->end = APPLY(MIN, stream->end, depth.count);
  frit_nest_run(point, (frit_nest_t){stream->box, stream->swept_axes, advance_sums, nest->context});
  frit_loop_end_for(loop, NULL);
}

static void sweep_matrix(const frit_nest_t *nest, frit_point_t *point) {
  const stream_t *stream = nest->context;
  uint64_t outer_depth = stream->depth_axes & ~FRIT_AXIS(stream->stage->domain.rank - 1);
  frit_nest_run(point, (frit_nest_t){stream->box, stream->swept_axes, clear_sums, nest->context});
  frit_nest_run(point, (frit_nest_t){stream->box, outer_depth, sweep_rows, nest->context});
}

void frit_lower_stream(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  stream_t stream = {stage, box, origin->scope->loop,
                     (int)frit_plan_elements(stage->domain, stage->jammed),
                     frit_stage_serial_axes(stage)};
  FRIT_ASSERT(origin->scope->job, stream.rows <= MAX_ROWS);
  for (int axis = stage->lane_axis; stage->sweeps; axis--) {
    stream.swept_axes |= FRIT_AXIS(axis) & ~stage->jammed;
    if (!axis || !frit_stage_axes_merge(origin->scope->plan, stage, axis - 1)) break;
  }
  frit_nest_run(origin, (frit_nest_t){box, stage->parallel & ~stage->jammed & ~stream.swept_axes,
                                      stage->sweeps ? sweep_matrix : sum_point, &stream});
}
