// Reduce and scan stages. With lanes along a kept axis, each lane combines its own terms in order.
// With lanes along the combined axis, which the plan allows only if the order is free, they are
// combined with one another by shuffles.
#include "lower/stage.h"

enum { TERMS_PER_BLOCK = 1024 };  // for each accumulator

static bool has_lanes_in_order(const frit_stage_t *stage) {
  return stage->lane_axis < 0 || stage->parallel & FRIT_AXIS(stage->lane_axis);
}

void frit_reduce_accumulate(frit_point_t *point, frit_value_t *accumulated) {
  frit_node_t *term = point->stage->formulas[0];
  if (point->stage->fuses_product)
    accumulated[0] = frit_loop_fma(point->scope->loop, frit_point_value(point, term->operands[0]),
                                   frit_point_value(point, term->operands[1]), accumulated[0]);
  else
    frit_point_combine(point, accumulated, frit_point_values(point, 0, point->lanes));
}

static void accumulate(const frit_nest_t *nest, frit_point_t *point) {
  frit_value_t *accumulated = nest->carried;
  const frit_stage_t *stage = point->stage;
  frit_loop_t *loop = point->scope->loop;
  frit_value_t *before = FRIT_COPY(point->scope->job, frit_value_t, accumulated, stage->count);
  frit_reduce_accumulate(point, accumulated);
  for (int i = 0; point->mask && !has_lanes_in_order(stage) && i < stage->count; i++)
    accumulated[i] = frit_loop_select(loop, point->mask, accumulated[i], before[i]);
}

void frit_reduce_merge(frit_point_t *point, frit_value_t *values, frit_value_t *others) {
  frit_loop_t *loop = point->scope->loop;
  // Of two NaNs, argmin and argmax keep the left one, which must be the earlier.
  int index = frit_dtype_is_float(point->stage->outputs[0]->dtype);
  frit_value_t swaps = point->stage->count == 2 ? APPLY(LT, others[index], values[index]) : NULL;
  for (int i = 0; swaps && i < 2; i++) {
    frit_value_t left = frit_loop_select(loop, swaps, others[i], values[i]);
    others[i] = frit_loop_select(loop, swaps, values[i], others[i]);
    values[i] = left;
  }
  frit_point_combine(point, values, others);
}

void frit_reduce_lanes(frit_point_t *point, frit_value_t *values, int lanes_left) {
  frit_loop_t *loop = point->scope->loop;
  frit_value_t *upper = FRIT_NEW(point->scope->job, frit_value_t, point->stage->count);
  int picks[FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < FRIT_LOOP_MAX_LANES; i++) picks[i] = i;
  for (int half = frit_loop_type_of(values[0]).lanes / 2; half >= lanes_left; half /= 2) {
    for (int i = 0; i < point->stage->count; i++) {
      upper[i] = frit_loop_shuffle(loop, values[i], values[i], half, picks + half);
      values[i] = frit_loop_shuffle(loop, values[i], values[i], half, picks);
    }
    frit_reduce_merge(point, values, upper);
  }
}

frit_value_t frit_reduce_identity(const frit_point_t *point, int lanes) {
  frit_op_t op = frit_combiner_op(point->stage->body);
  frit_dtype_t dtype = point->stage->outputs[0]->dtype;
  frit_loop_t *loop = point->scope->loop;
  return frit_loop_splat(loop, frit_loop_constant(loop, dtype, frit_op_identity(op, dtype)), lanes);
}

// The axis along which a float sum of unknown length is taken in blocks, or -1. The plan has cut up
// those that it knows to be long.
static int blocked_axis(const frit_stage_t *stage) {
  if (!frit_stage_sums_floats(stage)) return -1;
  for (int axis = stage->kept_rank; axis < stage->domain.rank; axis++)
    if (stage->domain.dims[axis]->high > TERMS_PER_BLOCK &&
        !frit_index_is_constant(stage->domain.dims[axis]))
      return axis;
  return -1;
}

static void accumulate_all(frit_point_t *point, const frit_box_t *box, frit_value_t *values) {
  const frit_stage_t *stage = point->stage;
  frit_loop_t *loop = point->scope->loop;
  frit_nest_t nest = {box, frit_stage_serial_axes(stage), accumulate, NULL, stage->count, values};
  int axis = blocked_axis(stage);
  if (axis < 0) {
    frit_nest_run(point, nest);
    return;
  }
  int64_t step = (int64_t)TERMS_PER_BLOCK * (axis == stage->lane_axis ? stage->lanes : 1);
  frit_box_t block = *box;
  frit_value_t count = box->ranges[axis].count, sum = frit_reduce_identity(point, stage->lanes);
  frit_value_t start = frit_loop_begin_for(loop, I64(0), count, step, 1, values);
  block.ranges[axis] = (frit_range_t){start, WITH(MIN, APPLY(SUB, count, start), step)};
  nest.box = &block;
  nest.carried = &sum;
  frit_nest_run(point, nest);
  values[0] = APPLY(ADD, values[0], sum);
  frit_loop_end_for(loop, values);
}

static void reduce_point(const frit_nest_t *nest, frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  bool in_order = has_lanes_in_order(stage);
  // Argmin and argmax may see their initial value once in each lane.
  bool defers_initial = !in_order && frit_region_is_op(stage->body, NULL);
  frit_value_t *values = frit_point_values(point, stage->count, stage->lanes);
  if (defers_initial) values[0] = frit_reduce_identity(point, stage->lanes);
  accumulate_all(point, nest->box, values);
  if (!in_order) frit_reduce_lanes(point, values, 1);
  if (defers_initial) frit_point_combine(point, values, frit_point_values(point, stage->count, 1));
  for (int i = 0; i < stage->count; i++) frit_point_write(point, i, values[i]);
}

// Reduces a vector's worth of short rows to a vector each, and then all of those to one vector of
// results, which takes a third of the shuffles.
static void reduce_rows(const frit_nest_t *nest, frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  frit_loop_t *loop = point->scope->loop;
  int axis = stage->transposed_axis, size = frit_stage_square(point->scope->plan, stage),
      picks[2][FRIT_LOOP_MAX_LANES];
  frit_loop_type_t type = {stage->outputs[0]->dtype, size};
  int64_t row_bytes = size * (int64_t)frit_dtype_size(type.dtype);
  frit_value_t memory = frit_loop_local(loop, size * (int)row_bytes),
               rows[FRIT_LOOP_MAX_LANES] = {0};
  frit_op_t op = frit_combiner_op(stage->body);
  frit_point_t corner = *point;
  frit_value_t left = frit_begin_squares(&corner, nest->box->ranges[axis], axis);

  frit_point_t row = corner;
  frit_value_t step = frit_begin_steps(&row, axis, left),
               partial = frit_reduce_identity(point, stage->lanes);
  accumulate_all(&row, nest->box, &partial);
  frit_reduce_lanes(&row, &partial, size);
  frit_loop_store(loop, partial, frit_loop_offset(loop, memory, WITH(MUL, step, row_bytes)), NULL,
                  NULL);
  frit_loop_end_for(loop, NULL);

  for (int i = 0; i < 2 * size; i++) picks[i % 2][i / 2] = i;
  for (int i = 0; i < size; i++)
    rows[i] = frit_loop_load(loop, type, PAST(memory, i * row_bytes), NULL, NULL);
  for (int count = size; count > 1; count /= 2) {
    for (int i = 0; i < count; i += 2) {
      frit_value_t even = frit_loop_shuffle(loop, rows[i], rows[i + 1], size, picks[0]);
      rows[i / 2] = frit_loop_binary(loop, op, even,
                                     frit_loop_shuffle(loop, rows[i], rows[i + 1], size, picks[1]));
    }
  }
  corner = frit_point_widened(&corner, axis, size, left);
  frit_point_combine(&corner, rows, frit_point_values(&corner, 1, size));
  frit_point_write(&corner, 0, rows[0]);
  frit_loop_end_for(loop, NULL);
}

void frit_lower_reduce(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  if (stage->is_streamed) {
    frit_lower_stream(origin, box);
  } else if (stage->transposed_axis < 0) {
    frit_nest_run(origin, (frit_nest_t){box, stage->parallel, reduce_point});
  } else {
    frit_box_t merged = *box;
    uint64_t axes =
        frit_box_merge(origin, &merged, stage->parallel) & ~FRIT_AXIS(stage->transposed_axis);
    frit_nest_run(origin, (frit_nest_t){&merged, axes, reduce_rows});
  }
}

static void scan_step(const frit_nest_t *nest, frit_point_t *point) {
  frit_value_t *accumulated = nest->carried;
  frit_point_combine(point, accumulated, frit_point_values(point, 0, point->lanes));
  for (int i = 0; i < point->stage->count; i++) frit_point_write(point, i, accumulated[i]);
}

frit_value_t frit_scan_lanes(const frit_point_t *point, frit_value_t vector) {
  frit_loop_t *loop = point->scope->loop;
  int lanes = point->lanes, picks[FRIT_LOOP_MAX_LANES];
  for (int distance = 1; distance < lanes; distance *= 2) {
    for (int i = 0; i < lanes; i++) picks[i] = lanes + i - distance;
    vector = frit_loop_binary(
        loop, frit_combiner_op(point->stage->body),
        frit_loop_shuffle(loop, frit_reduce_identity(point, lanes), vector, lanes, picks), vector);
  }
  return vector;
}

// Scans one vector, and carries its total on in every lane.
static void scan_vector(const frit_nest_t *nest, frit_point_t *point) {
  frit_loop_t *loop = point->scope->loop;
  int lanes = point->lanes, picks[FRIT_LOOP_MAX_LANES];
  frit_op_t op = frit_combiner_op(point->stage->body);
  frit_value_t prefix = frit_scan_lanes(point, frit_point_values(point, 0, lanes)[0]);
  frit_point_write(point, 0, frit_loop_binary(loop, op, nest->carried[0], prefix));
  for (int i = 0; i < lanes; i++) picks[i] = lanes - 1;
  nest->carried[0] = frit_loop_binary(loop, op, nest->carried[0],
                                      frit_loop_shuffle(loop, prefix, prefix, lanes, picks));
}

static void scan_line(const frit_nest_t *nest, frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  frit_nest_run(
      point, (frit_nest_t){nest->box, frit_stage_serial_axes(stage),
                           has_lanes_in_order(stage) ? scan_step : scan_vector, NULL, stage->count,
                           frit_point_values(point, stage->count, stage->lanes)});
}

void frit_lower_scan(frit_point_t *origin, const frit_box_t *box) {
  frit_nest_run(origin, (frit_nest_t){box, origin->stage->parallel, scan_line});
}
