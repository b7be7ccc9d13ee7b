// Map stages, with the reads that lie across their lanes transposed in registers.
#include "lower/stage.h"

enum { PREFETCH_BYTES = 256 };

void frit_map_point(frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  const frit_plan_t *plan = point->scope->plan;
  frit_value_t *values = FRIT_NEW(point->scope->job, frit_value_t, stage->formula_count);
  bool interleaves = point->lane_axis >= 0 && frit_stage_interleaves(plan, stage, point->lane_axis);
  for (int i = 0; i < stage->formula_count; i++) {
    values[i] = frit_point_value(point, stage->formulas[i]);
    if (interleaves || !frit_stage_is_stack(stage)) continue;
    point->at[stage->ordered_axis].offset = i;  // which no formula sees
    frit_point_write(point, 0, values[i]);
  }
  // Only now, since an output may take the place of an input.
  for (int i = 0; !frit_stage_is_stack(stage) && i < stage->count; i++)
    frit_point_write(point, i, values[i]);
  if (interleaves)
    frit_point_store_interleaved(point, stage->outputs[0], frit_stage_address(plan, stage, 0),
                                 stage->formula_count, values);
}

static void write_point(const frit_nest_t *nest, frit_point_t *point) {
  (void)nest;
  frit_map_point(point);
}

// By zipping its halves once for each bit of its size.
void frit_transpose(frit_loop_t *loop, frit_value_t *rows, int size) {
  int picks[2][FRIT_LOOP_MAX_LANES];
  for (int i = 0; i < 2 * size; i++) picks[i / size][i % size] = i / 2 + i % 2 * size;
  for (int bit = 1; bit < size; bit *= 2) {
    frit_value_t zipped[FRIT_LOOP_MAX_LANES];
    for (int i = 0; i < size; i++)
      zipped[i] = frit_loop_shuffle(loop, rows[i / 2], rows[i / 2 + size / 2], size, picks[i % 2]);
    for (int i = 0; i < size; i++) rows[i] = zipped[i];
  }
}

// A square of points: the lanes of `corner`, and as many steps along the transposed axis.
typedef struct square {
  frit_point_t corner;
  frit_value_t lanes_left, steps_left;  // NULL if the square is always whole that way
} square_t;

// Fetches a read for a square along the axis where it is consecutive, and returns memory that has
// it in vectors along the lanes.
static frit_value_t fetch_turned(const square_t *square, const frit_read_t *read) {
  const frit_stage_t *stage = square->corner.stage;
  frit_loop_t *loop = square->corner.scope->loop;
  int size = stage->lanes, row_bytes = size * (int)frit_dtype_size(read->buffer->dtype);
  frit_value_t rows[FRIT_LOOP_MAX_LANES], memory = frit_loop_local(loop, size * row_bytes);
  // A square touches a line in each of many rows, which is more than the hardware's prefetcher
  // follows.
  bool prefetches = stage->is_pack && frit_plan_size(read->buffer->held) >
                                          (double)square->corner.scope->plan->processor->l2_bytes;
  for (int i = 0; i < size; i++) {
    frit_coordinate_t at = square->corner.at[stage->lane_axis];
    at.offset = i;
    // A row past the last repeats it. Masked, it might lie in a page that makes the load slow.
    if (square->lanes_left) {
      frit_value_t row = APPLY(MIN, I64(i), WITH(SUB, square->lanes_left, 1));
      at = (frit_coordinate_t){at.origin, at.counter ? APPLY(ADD, at.counter, row) : row};
    }
    frit_point_t first = frit_point_moved(&square->corner, stage->lane_axis, at);
    frit_point_t row = frit_point_widened(&first, stage->transposed_axis, size, square->steps_left);

    rows[i] = frit_point_read(&row, read);
    if (prefetches) frit_point_prefetch(&row, read, PREFETCH_BYTES, 1);
  }
  frit_transpose(loop, rows, size);
  for (int i = 0; i < size; i++)
    frit_loop_store(loop, rows[i], PAST(memory, (int64_t)i * row_bytes), NULL, NULL);
  return memory;
}

static void write_square(const square_t *square) {
  const frit_stage_t *stage = square->corner.stage;
  frit_scope_t *scope = square->corner.scope;
  frit_loop_t *loop = scope->loop;
  frit_value_t *turned = FRIT_NEW(scope->job, frit_value_t, stage->reads.count);
  for (int i = 0, count = 0; i < stage->reads.count && count < FRIT_PLAN_MAX_TURNED; i++) {
    const frit_read_t *read = &stage->reads.items[i];
    if (!frit_read_is_transposed(scope->plan, read, stage->lane_axis, stage->transposed_axis))
      continue;
    turned[i] = fetch_turned(square, read);
    count++;
  }
  frit_point_t point = square->corner;
  frit_value_t step = frit_begin_steps(&point, stage->transposed_axis, square->steps_left);
  for (int i = 0; i < stage->reads.count; i++) {
    if (!turned[i]) continue;
    frit_loop_type_t type = {stage->reads.items[i].buffer->dtype, stage->lanes};
    int64_t row_bytes = type.lanes * (int64_t)frit_dtype_size(type.dtype);
    frit_value_t row = frit_loop_offset(loop, turned[i], WITH(MUL, step, row_bytes));
    frit_point_assume(&point, stage->reads.items[i].node,
                      frit_loop_load(loop, type, row, NULL, NULL));
  }
  frit_map_point(&point);
  frit_loop_end_for(loop, NULL);
}

static void write_squares(const frit_nest_t *nest, frit_point_t *point) {
  const frit_stage_t *stage = point->stage;
  square_t square = {*point};
  square.steps_left = frit_begin_squares(&square.corner, nest->box->ranges[stage->transposed_axis],
                                         stage->transposed_axis);
  square.lanes_left =
      frit_begin_squares(&square.corner, nest->box->ranges[stage->lane_axis], stage->lane_axis);
  square.corner =
      frit_point_widened(&square.corner, stage->lane_axis, stage->lanes, square.lanes_left);
  write_square(&square);
  frit_loop_end_for(point->scope->loop, NULL);
  frit_loop_end_for(point->scope->loop, NULL);
}

void frit_lower_map(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  if (stage->transposed_axis < 0) {
    frit_nest_run(origin, (frit_nest_t){box, stage->parallel, write_point});
    return;
  }
  frit_box_t merged = *box;
  uint64_t axes =
      frit_box_merge(origin, &merged, stage->parallel & ~FRIT_AXIS(stage->transposed_axis));
  // The axes that are left are no longer neighbours that merge, so the nest keeps them as they are.
  frit_nest_run(origin, (frit_nest_t){&merged, axes & ~FRIT_AXIS(stage->lane_axis), write_squares});
}
