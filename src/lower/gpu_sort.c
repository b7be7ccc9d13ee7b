// A GPU's sort stages, which merge sorted runs in pairs. Each element of a merged run is found on
// its own, by a binary search for how many of those before it come from the left run.
#include "loop/gpu.h"
#include "lower/gpu.h"

// A row's elements: the stage's formulas, or a copy of a part of them in shared memory.
typedef struct source {
  frit_point_t row;
  frit_value_t *arrays;  // for each input, or NULL
  frit_value_t first;    // in the arrays
} source_t;

static frit_value_t shared_place(const source_t *source, int input, frit_value_t position) {
  frit_loop_t *loop = source->row.scope->loop;
  return frit_gpu_place(loop, source->arrays[input], source->row.stage->outputs[input]->dtype,
                        APPLY(ADD, source->first, position));
}

static frit_point_t point_at(const source_t *source, frit_value_t position) {
  return frit_point_moved(&source->row, source->row.stage->ordered_axis,
                          (frit_coordinate_t){NULL, position});
}

static frit_value_t *element(const source_t *source, frit_value_t position) {
  const frit_stage_t *stage = source->row.stage;
  frit_scope_t *scope = source->row.scope;
  frit_point_t point = point_at(source, position);
  if (!source->arrays) return frit_point_values(&point, 0, 1);
  frit_value_t *values = FRIT_NEW(scope->job, frit_value_t, stage->count);
  for (int i = 0; i < stage->count; i++)
    values[i] = frit_loop_load(scope->loop, (frit_loop_type_t){stage->outputs[i]->dtype, 1},
                               shared_place(source, i, position), NULL, NULL);
  return values;
}

static frit_value_t precedes(const source_t *source, const frit_value_t *a, const frit_value_t *b) {
  frit_point_t point = frit_point_anew(&source->row);
  frit_value_t *arguments = FRIT_NEW(point.scope->job, frit_value_t, 2 * point.stage->count);
  for (int i = 0; i < 2 * point.stage->count; i++) arguments[i] = (i % 2 ? b : a)[i / 2];
  frit_node_t *order = point.stage->body->results[0];
  frit_value_t less = frit_point_body_value(&point, order, arguments);
  if (order->region != point.stage->body ||
      !(frit_node_applies(order, FRIT_OP_LT) || frit_node_applies(order, FRIT_OP_LE)) ||
      !frit_dtype_is_float(order->operands[0]->dtype))
    return less;
  // The searches agree with one another only if NaN has a place too.
  frit_loop_t *loop = point.scope->loop;
  frit_value_t x = frit_point_body_value(&point, order->operands[0], arguments),
               y = frit_point_body_value(&point, order->operands[1], arguments);
  return APPLY(OR, less, APPLY(AND, APPLY(EQ, x, x), APPLY(NE, y, y)));
}

// The element at a position, once the `length` elements, in runs of 2 ^ run_log, are merged into
// runs that are cut off at 2 ^ merged_log.
static frit_value_t *merge(const source_t *source, frit_value_t length, frit_value_t run_log,
                           frit_value_t merged_log, frit_value_t position) {
  frit_scope_t *scope = source->row.scope;
  frit_loop_t *loop = scope->loop;
  frit_value_t one = INTEGER(1), run = APPLY(SHL, one, run_log);
  frit_value_t pair = APPLY(SHR_LOGICAL, position, merged_log);
  frit_value_t rank = APPLY(SUB, position, APPLY(SHL, pair, merged_log));
  frit_value_t left = APPLY(SHL, pair, APPLY(ADD, run_log, one));
  frit_value_t right = APPLY(MIN, APPLY(ADD, left, run), length);
  frit_value_t end = APPLY(MIN, APPLY(ADD, right, run), length);
  // If the left run's next element is at x, the right one's is at `sum` - x.
  frit_value_t sum = APPLY(ADD, APPLY(ADD, left, right), rank);
  frit_value_t bounds[] = {APPLY(MAX, left, APPLY(SUB, sum, end)),
                           APPLY(MIN, right, APPLY(ADD, left, rank))};
  frit_loop_begin_while(loop, 2, bounds);
  frit_loop_test_while(loop, APPLY(LT, bounds[0], bounds[1]));
  frit_value_t middle = APPLY(SHR_LOGICAL, APPLY(ADD, bounds[0], bounds[1]), one),
               next = APPLY(ADD, middle, one);
  frit_value_t is_past =
      precedes(source, element(source, APPLY(SUB, sum, next)), element(source, middle));
  bounds[0] = frit_loop_select(loop, is_past, bounds[0], next);
  bounds[1] = frit_loop_select(loop, is_past, middle, bounds[1]);
  frit_loop_end_while(loop, bounds);

  frit_value_t other = APPLY(SUB, sum, bounds[0]), last = APPLY(SUB, end, one);
  frit_value_t *a = element(source, APPLY(MIN, bounds[0], last)),
               *b = element(source, APPLY(MIN, other, last));
  frit_value_t takes_b = APPLY(OR, APPLY(LE, right, bounds[0]),
                               APPLY(AND, APPLY(LT, other, end), precedes(source, b, a)));
  for (int i = 0; i < source->row.stage->count; i++)
    a[i] = frit_loop_select(loop, takes_b, b[i], a[i]);
  return a;
}

// Begins a thread's loop over the first 2 ^ `log` positions of the tile's rows, for those below
// `length`. Sets the source's row, and returns the position.
static frit_value_t begin_positions(source_t *source, const frit_box_t *box, frit_value_t log,
                                    frit_value_t length) {
  frit_scope_t *scope = source->row.scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = source->row.stage;
  frit_value_t rows = stage->ordered_axis ? box->ranges[0].count : INTEGER(1);
  frit_value_t item =
      frit_loop_begin_for(loop, scope->thread, APPLY(SHL, rows, log), scope->threads, 0, NULL);
  frit_value_t row = APPLY(SHR_LOGICAL, item, log),
               position = APPLY(SUB, item, APPLY(SHL, row, log));
  if (stage->ordered_axis) source->row.at[0] = (frit_coordinate_t){box->ranges[0].origin, row};
  source->first = APPLY(MUL, row, INTEGER(stage->panel));
  frit_loop_begin_if(loop, APPLY(LT, position, length));
  return position;
}

static void end_positions(frit_loop_t *loop) {
  frit_loop_end_if(loop, 0, NULL);
  frit_loop_end_for(loop, NULL);
}

static void write_outputs(const source_t *source, frit_value_t position,
                          const frit_value_t *values) {
  const frit_stage_t *stage = source->row.stage;
  frit_point_t point = point_at(source, position);
  for (int i = 0; i < stage->count; i++) frit_point_write(&point, i, values[i]);
}

static frit_value_t log_of(frit_scope_t *scope, int64_t power) {
  return INTEGER(__builtin_ctzll((uint64_t)power));
}

// An array of `count` elements for each input.
static frit_value_t *share_arrays(frit_scope_t *scope, const frit_stage_t *stage, int64_t count) {
  frit_value_t *arrays = FRIT_NEW(scope->job, frit_value_t, stage->count);
  int64_t used[sizeof(uint64_t) + 1] = {0};
  for (int i = 0; i < stage->count; i++) {
    frit_dtype_t dtype = stage->outputs[i]->dtype;
    int64_t start = used[frit_dtype_size(dtype)];
    used[frit_dtype_size(dtype)] += count;
    arrays[i] = frit_gpu_place(scope->loop, frit_gpu_work(scope, dtype, start + count), dtype,
                               INTEGER(start));
  }
  return arrays;
}

static void put(const source_t *to, frit_value_t position, const frit_value_t *values) {
  for (int i = 0; i < to->row.stage->count; i++)
    frit_loop_store(to->row.scope->loop, values[i], shared_place(to, i, position), NULL, NULL);
}

// Passes alternate between the two halves of the arrays.
static void merge_in_shared(source_t *source, const frit_box_t *box, frit_value_t start,
                            frit_value_t kept) {
  frit_scope_t *scope = source->row.scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = source->row.stage;
  int64_t half = (int64_t)stage->height * stage->panel;
  frit_value_t one = INTEGER(1), span_log = log_of(scope, stage->span),
               most = log_of(scope, stage->merged);
  // The elements, the logs of their runs and of a bound on their number, and where they are.
  enum { LENGTH, RUN, BOUND, HALF, COUNT };
  frit_value_t state[] = {box->ranges[stage->ordered_axis].count, log_of(scope, stage->run),
                          span_log, INTEGER(0)};
  frit_value_t position = begin_positions(source, box, span_log, state[LENGTH]);
  frit_value_t *values = element(source, APPLY(ADD, start, position));
  source->arrays = share_arrays(scope, stage, 2 * half);
  put(source, position, values);
  end_positions(loop);
  frit_loop_barrier(loop);

  frit_loop_begin_while(loop, COUNT, state);
  frit_loop_test_while(loop, APPLY(LT, APPLY(SHL, one, state[RUN]), state[LENGTH]));
  frit_value_t pair_log = APPLY(ADD, state[RUN], one), merged = APPLY(MIN, pair_log, most);
  frit_value_t pairs = APPLY(SHR_LOGICAL, state[LENGTH], pair_log);
  frit_value_t length = APPLY(
      ADD, APPLY(SHL, pairs, merged),
      APPLY(MIN, APPLY(SUB, state[LENGTH], APPLY(SHL, pairs, pair_log)), APPLY(SHL, one, merged)));
  state[BOUND] = APPLY(SUB, state[BOUND], APPLY(SUB, pair_log, merged));
  frit_value_t other_half = APPLY(XOR, state[HALF], INTEGER(half));
  position = begin_positions(source, box, state[BOUND], length);
  source_t from = *source;
  from.first = APPLY(ADD, from.first, state[HALF]);
  put(source, APPLY(ADD, other_half, position),
      merge(&from, state[LENGTH], state[RUN], merged, position));
  end_positions(loop);
  frit_loop_barrier(loop);
  state[LENGTH] = length;
  state[RUN] = merged;
  state[HALF] = other_half;
  frit_loop_end_while(loop, state);

  frit_value_t first = APPLY(SHL, APPLY(SHR_LOGICAL, start, span_log), most);
  position = begin_positions(source, box, most, APPLY(SUB, kept, first));
  write_outputs(source, APPLY(ADD, first, position),
                element(source, APPLY(ADD, state[HALF], position)));
  end_positions(loop);
}

void frit_gpu_sort(frit_point_t *origin, const frit_box_t *box) {
  frit_scope_t *scope = origin->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = origin->stage;
  int axis = stage->ordered_axis;
  source_t source = {*origin};
  frit_value_t start = box->ranges[axis].origin ? box->ranges[axis].origin : INTEGER(0);
  frit_value_t kept = frit_scope_size(scope, stage->outputs[0]->shape.dims[axis]);
  if (stage->span > 2 * stage->run) {
    merge_in_shared(&source, box, start, kept);
    return;
  }
  frit_value_t position =
      APPLY(ADD, start,
            begin_positions(&source, box, log_of(scope, stage->panel), APPLY(SUB, kept, start)));
  write_outputs(&source, position,
                merge(&source, frit_scope_size(scope, stage->domain.dims[axis]),
                      log_of(scope, stage->run), log_of(scope, stage->merged), position));
  end_positions(loop);
}
