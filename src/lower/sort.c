// Sort stages. For each row: copy the inputs to scratch and list their entries, order the list, and
// fetch each output by the positions in it. A selection copies nothing, and computes the few
// elements that it keeps again.
#include "lower/sort.h"

enum {
  // After each array in scratch: room for a block of padding, and an odd number of cache lines, so
  // that arrays do not share their sets.
  ARRAY_SLACK = 17 * 64,
  // Up to so many elements in all, the time that a large network takes to compile is not repaid.
  FEW_ELEMENTS = 1 << 14,
};

static bool has_positions(const frit_sort_t *sort) {
  return !sort->field_count || !sort->fields[sort->field_count - 1].key;
}

static void choose_block(frit_sort_t *sort) {
  const frit_processor_t *processor = sort->scope->plan->processor;
  int64_t length = sort->stage->domain.dims[sort->stage->ordered_axis]->high;
  sort->lanes = processor->vector_bytes / (int)frit_dtype_size(sort->word);
  bool sorts_few =
      sort->group ||
      frit_shape_elements(sort->scope->graph, sort->stage->domain)->high <= FEW_ELEMENTS;
  // A merge holds two blocks, and needs as many registers again for its shuffles.
  int vectors = sorts_few ? 2 : processor->vector_registers / 4 / sort->words;
  int block = FRIT_MAX(4, FRIT_MIN(vectors * sort->lanes, FRIT_SORT_MAX_BLOCK));
  sort->block = sort->field_count ? block : 1;
  while (sort->block > 4 && sort->block / 2 >= length) sort->block /= 2;
  if (sort->field_count) sort->lanes = FRIT_MIN(sort->lanes, sort->block / 2);
}

// Takes an array with so many bytes for each position from `work`.
static frit_value_t take_array(const frit_sort_t *sort, frit_value_t *work, size_t bytes) {
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t array = *work, length = WITH(AND, WITH(ADD, sort->length, 63), -64);
  *work = frit_loop_offset(loop, array, WITH(ADD, WITH(MUL, length, bytes), ARRAY_SLACK));
  return array;
}

static void divide_scratch(frit_sort_t *sort, frit_value_t work) {
  _Static_assert(FRIT_SORT_MAX_WORDS * (8 + 8 + 8 / FRIT_SORT_MIN_GROUP) <= FRIT_PLAN_SORT_BYTES,
                 "the plan must leave room for three lists");
  const frit_stage_t *stage = sort->stage;
  for (int w = 0; w < sort->words; w++) {
    sort->list.words[w] = take_array(sort, &work, frit_dtype_size(sort->word));
    sort->spare.words[w] = take_array(sort, &work, frit_dtype_size(sort->word));
    if (sort->group) sort->groups.words[w] = take_array(sort, &work, 8 / FRIT_SORT_MIN_GROUP);
  }
  sort->rows = FRIT_NEW(sort->scope->job, frit_value_t, stage->count);
  for (int i = 0; !sort->group && has_positions(sort) && i < stage->count; i++)
    if (!frit_sort_is_iota(stage, i) &&
        (stage->outputs[i]->home != FRIT_HOME_NOWHERE || !sort->field_count))
      sort->rows[i] = take_array(sort, &work, frit_dtype_size(stage->outputs[i]->dtype));
}

// Visits the row's first `count` points in vectors.
static void run_along(frit_sort_t *sort, const frit_point_t *row, frit_value_t count,
                      frit_visit_t *visit) {
  frit_stage_t stage = *sort->stage;
  stage.lane_axis = stage.ordered_axis;
  stage.lanes = sort->lanes;
  frit_point_t first = *row;
  first.stage = &stage;
  uint64_t known = 0;
  frit_loop_is_constant(count, &known);
  frit_box_t box = {0};
  box.ranges[stage.lane_axis] = (frit_range_t){NULL, count, (int64_t)known, (int64_t)known};
  frit_nest_run(&first, (frit_nest_t){&box, FRIT_AXIS(stage.lane_axis), visit, sort});
}

static void read_inputs(const frit_nest_t *nest, frit_point_t *point) {
  const frit_sort_t *sort = nest->context;
  const frit_stage_t *stage = sort->stage;
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t at = point->at[stage->ordered_axis].counter;
  for (int i = 0; i < stage->count; i++) {
    if (!sort->rows[i]) continue;
    frit_value_t value = frit_point_value(point, stage->formulas[i]);
    frit_loop_store(loop, frit_loop_splat(loop, value, point->lanes),
                    frit_loop_element(loop, sort->rows[i], stage->outputs[i]->dtype, at), NULL,
                    NULL);
  }
  if (!sort->field_count) return;
  frit_value_t ranks[FRIT_SORT_MAX_FIELDS];
  for (int f = 0; f < sort->field_count; f++) ranks[f] = frit_sort_rank(sort, point, f);
  frit_entries_t entries = frit_sort_pack(sort, ranks), padding = frit_sort_padding(sort);
  for (int w = 0; point->mask && w < sort->words; w++)
    entries.words[w] = frit_loop_select(loop, point->mask, entries.words[w], padding.words[w]);
  frit_sort_store(sort, sort->list, at, entries, point->lanes);
}

static void write_outputs(const frit_nest_t *nest, frit_point_t *point) {
  const frit_sort_t *sort = nest->context;
  const frit_stage_t *stage = sort->stage;
  frit_loop_t *loop = sort->scope->loop;
  frit_entries_t entries =
      frit_sort_load(sort, sort->list, point->at[stage->ordered_axis].counter, point->lanes);
  if (!has_positions(sort)) {
    frit_point_write(point, 0, frit_sort_key_of(sort, 0, frit_sort_unpack(sort, entries, 0)));
    return;
  }
  bool is_short = stage->domain.dims[stage->ordered_axis]->high <= INT32_MAX;
  frit_value_t positions = frit_sort_position(sort, entries, is_short ? FRIT_I32 : FRIT_I64);
  for (int i = 0; i < stage->count; i++) {
    frit_loop_type_t type = {stage->outputs[i]->dtype, point->lanes};
    frit_point_write(point, i,
                     sort->rows[i]
                         ? frit_loop_load(loop, type, sort->rows[i], positions, point->mask)
                         : frit_loop_convert(loop, positions, type.dtype));
  }
}

static void write_selection(const frit_sort_t *sort, const frit_point_t *row) {
  const frit_stage_t *stage = sort->stage;
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t at = frit_loop_begin_for(loop, I64(0), sort->limit, 1, 0, NULL);
  frit_value_t position =
      frit_sort_position(sort, frit_sort_load(sort, sort->list, at, 1), FRIT_I64);
  frit_point_t source = frit_sort_point(row, NULL, position), end = frit_sort_point(row, NULL, at);
  for (int i = 0; i < stage->count; i++)
    frit_point_write(&end, i, frit_point_value(&source, stage->formulas[i]));
  frit_loop_end_for(loop, NULL);
}

static void sort_row(const frit_nest_t *nest, frit_point_t *row) {
  frit_sort_t *sort = nest->context;
  frit_loop_t *loop = sort->scope->loop;
  if (sort->group) {
    frit_sort_select(sort, row);
    write_selection(sort, row);
    return;
  }
  // The padding goes first, in whole vectors, since loads of parts of several stores are slow.
  frit_value_t whole = WITH(AND, sort->length, -sort->block);
  if (whole != sort->length) frit_sort_pad(sort, sort->list, whole);
  run_along(sort, row, sort->length, read_inputs);
  if (sort->field_count)
    frit_sort_by_keys(sort, sort->list, sort->length);
  else
    frit_sort_by_comparator(sort, row);
  run_along(sort, row, sort->limit, write_outputs);
}

void frit_lower_sort(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  int axis = stage->ordered_axis;
  frit_sort_t sort = {origin->scope, stage, box->ranges[axis].count,
                      frit_scope_size(origin->scope, stage->outputs[0]->shape.dims[axis])};
  frit_sort_find_keys(&sort);
  choose_block(&sort);
  divide_scratch(&sort, frit_stage_work(origin->scope, stage));
  frit_nest_run(origin, (frit_nest_t){box, stage->parallel, sort_row, &sort});
}
