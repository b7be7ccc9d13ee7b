// Contraction stages: loops over panels of columns, blocks of depth and blocks of rows, around a
// function that keeps one block of the result in registers.
#include "lower/stage.h"

enum { MAX_HEIGHT = 16, MAX_VECTORS = 4 };

// The inputs of a register block: pointers, then sizes, a prefetch, and strides in elements. Those
// that may be NULL are EXCESS, memory with what a's offset adds to each column, and the two AHEADs.
enum { A, B, C, DEPTH, ACCUMULATES, EXCESS, AHEAD, AHEAD_STEP };
enum { A_ROW = AHEAD_STEP + 1, A_DEPTH, B_DEPTH, C_ROW, COLUMNS, INPUT_COUNT };

typedef struct contraction {
  frit_scope_t *scope;
  const frit_stage_t *stage;
  frit_box_t box;
  frit_dtype_t dtype;
  int row_axis, column_axis, depth_axis;  // the row axis is -1 if there is none
  uint64_t outer_rows;                    // the row axes that do not merge into that one
  frit_read_t a, b;                       // b has no buffer if it is copied
  frit_value_t b_row_bytes, copy;         // `copy` is NULL unless each part of b is copied there
  int prefetches;                         // lines, for each step in depth
  int64_t ahead_bytes;                    // from one of those steps to the next, if b is packed
  bool finds_excess;  // the only block of rows finds EXCESS as one more row, so b is read once
  frit_value_t inputs[INPUT_COUNT];  // of the block at hand
  frit_value_t next;                 // the part of b to prefetch
} contraction_t;

static int64_t size_of(const contraction_t *contraction) {
  return (int64_t)frit_dtype_size(contraction->dtype);
}

// What the function of a register block sees.
typedef struct block {
  const contraction_t *contraction;
  int height, vectors;
  frit_value_t inputs[INPUT_COUNT], masks[MAX_VECTORS], sums[MAX_HEIGHT * MAX_VECTORS];
} block_t;

static frit_value_t element_at(const block_t *block, frit_value_t pointer, int stride,
                               int64_t steps, int vector) {
  frit_loop_t *loop = block->contraction->scope->loop;
  bool is_a = stride == A_ROW || stride == A_DEPTH;
  int64_t size = is_a ? (int64_t)frit_dtype_size(block->contraction->a.buffer->dtype)
                      : size_of(block->contraction);
  pointer = frit_loop_offset(loop, pointer, WITH(MUL, block->inputs[stride], steps * size));
  return PAST(pointer, size * vector * block->contraction->stage->lanes);
}

frit_value_t frit_multiply_add(frit_loop_t *loop, frit_value_t a, frit_value_t b,
                               frit_value_t sum) {
  if (frit_dtype_is_float(frit_loop_type_of(sum).dtype)) return frit_loop_fma(loop, a, b, sum);
  return APPLY(ADD, sum, APPLY(MUL, a, b));
}

static frit_value_t multiply_add(frit_loop_t *loop, frit_dot_t dot, frit_value_t a, frit_value_t b,
                                 frit_value_t sum) {
  if (!dot) return frit_multiply_add(loop, a, b, sum);
  if (dot == FRIT_DOT_SIGNED) return frit_loop_dot(loop, FRIT_I8, sum, a, b);
  if (dot == FRIT_DOT_I8_U8) return frit_loop_dot(loop, FRIT_U8, sum, b, a);
  frit_dtype_t dtype = dot == FRIT_DOT_BF16 ? FRIT_BF16 : dot == FRIT_DOT_I16 ? FRIT_I16 : FRIT_U8;
  return frit_loop_dot(loop, dtype, sum, a, b);
}

static void multiply_block(block_t *block) {
  const contraction_t *contraction = block->contraction;
  frit_loop_t *loop = contraction->scope->loop;
  frit_loop_type_t scalar = {contraction->stage->formulas[1]->dtype, 1},
                   vector = {scalar.dtype, contraction->stage->lanes};
  int height = block->height + contraction->finds_excess, count = height * block->vectors;
  frit_value_t carried[MAX_HEIGHT * MAX_VECTORS + 3], *pointers = carried + count, b[MAX_VECTORS];
  for (int i = 0; i < count; i++)
    carried[i] =
        frit_loop_splat(loop, frit_loop_constant(loop, contraction->dtype, 0), vector.lanes);
  pointers[0] = block->inputs[A];
  pointers[1] = block->inputs[B];
  pointers[2] = block->inputs[AHEAD];
  frit_loop_begin_for(loop, I64(0), block->inputs[DEPTH], 1, count + 2 + !!block->inputs[AHEAD],
                      carried);
  for (int v = 0; v < block->vectors; v++)
    b[v] = frit_loop_read(loop, vector, element_at(block, pointers[1], B_DEPTH, 0, v), NULL,
                          block->masks[v]);
  for (int row = 0; row < height; row++) {
    frit_value_t a =
        row == block->height
            ? frit_loop_constant(loop, scalar.dtype, 0x80808080)
            : frit_loop_read(loop, scalar, element_at(block, pointers[0], A_ROW, row, 0), NULL,
                             NULL);
    for (int v = 0; v < block->vectors; v++)
      carried[row * block->vectors + v] =
          multiply_add(loop, contraction->stage->dot, a, b[v], carried[row * block->vectors + v]);
  }
  pointers[0] = element_at(block, pointers[0], A_DEPTH, 1, 0);
  pointers[1] = element_at(block, pointers[1], B_DEPTH, 1, 0);
  if (block->inputs[AHEAD]) {
    for (int64_t line = 0; line < contraction->prefetches; line++)
      frit_loop_prefetch(loop, PAST(pointers[2], line * FRIT_LINE_BYTES));
    pointers[2] = frit_loop_offset(loop, pointers[2], block->inputs[AHEAD_STEP]);
  }
  frit_loop_end_for(loop, carried);
  for (int i = 0; i < block->height * block->vectors; i++) {
    int v = i % block->vectors;
    frit_value_t excess = contraction->finds_excess ? carried[count - block->vectors + v] : NULL;
    if (block->inputs[EXCESS])
      excess = frit_loop_read(loop, frit_loop_type_of(carried[i]),
                              element_at(block, block->inputs[EXCESS], C_ROW, 0, v), NULL, NULL);
    block->sums[i] = excess ? APPLY(SUB, carried[i], excess) : carried[i];
  }
}

static void store_block(const block_t *block, bool accumulates) {
  frit_loop_t *loop = block->contraction->scope->loop;
  for (int i = 0; i < block->height * block->vectors; i++) {
    frit_value_t place =
        element_at(block, block->inputs[C], C_ROW, i / block->vectors, i % block->vectors);
    frit_value_t sum = block->sums[i], mask = block->masks[i % block->vectors];
    if (accumulates)
      sum = APPLY(ADD, sum, frit_loop_load(loop, frit_loop_type_of(sum), place, NULL, mask));
    frit_loop_store(loop, sum, place, NULL, mask);
  }
}

static int vectors_of(const contraction_t *contraction) {
  uint64_t columns;
  if (!frit_loop_is_constant(contraction->inputs[COLUMNS], &columns))
    columns = (uint64_t)contraction->stage->panel;
  return ((int)columns + contraction->stage->lanes - 1) / contraction->stage->lanes;
}

// A constant input is built into the block's function, and any other is passed to it.
static void call_block(const contraction_t *contraction, int height) {
  frit_loop_t *loop = contraction->scope->loop;
  int lanes = contraction->stage->lanes, count = 0;
  block_t block = {contraction, height, vectors_of(contraction)};
  frit_value_t arguments[INPUT_COUNT];
  frit_loop_begin_function(
      loop, FRIT_LOOP_HELPER,
      frit_format(contraction->scope->job, "block_%dx%d", height, block.vectors * lanes));
  for (int i = 0; i < INPUT_COUNT; i++) {
    frit_value_t input = block.inputs[i] = contraction->inputs[i];
    if (!input || frit_loop_is_constant(input, NULL)) continue;
    arguments[count++] = input;
    block.inputs[i] = frit_loop_parameter(loop, frit_loop_type_of(input));
  }
  frit_value_t columns = frit_loop_convert(loop, block.inputs[COLUMNS], FRIT_I32);
  for (int v = 0; v < block.vectors; v++)
    block.masks[v] = APPLY(LT, frit_loop_lane_numbers(loop, FRIT_I32, lanes),
                           WITH(SUB, columns, (int64_t)v * lanes));
  multiply_block(&block);
  if (frit_loop_is_constant(block.inputs[ACCUMULATES], NULL)) {
    store_block(&block, false);
  } else {
    frit_loop_begin_if(loop, WITH(NE, block.inputs[ACCUMULATES], 0));
    store_block(&block, true);
    frit_loop_else(loop, 0, NULL);
    store_block(&block, false);
    frit_loop_end_if(loop, 0, NULL);
  }
  frit_loop_call(loop, frit_loop_end_function(loop, NULL), arguments);
}

static void find_pointers(contraction_t *contraction, frit_point_t *point) {
  const frit_stage_t *stage = contraction->stage;
  frit_value_t *inputs = contraction->inputs, offsets;
  inputs[A] = frit_point_place(point, &contraction->a);
  inputs[B] = contraction->copy ? contraction->copy : frit_point_place(point, &contraction->b);
  inputs[C] = frit_point_pointer(point, stage->outputs[0],
                                 frit_stage_address(point->scope->plan, stage, 0), &offsets);
}

static frit_range_t rows_of(const contraction_t *contraction) {
  if (contraction->row_axis >= 0) return contraction->box.ranges[contraction->row_axis];
  return (frit_range_t){NULL, frit_loop_i64(contraction->scope->loop, 1), 1, 1};
}

// The heights of the blocks that cover a tile's rows, the tallest first. If all tiles are alike,
// they differ by one at most, and `out_short` gets the rows that are left to the shorter ones.
static int choose_heights(const contraction_t *contraction, int *out_heights, int64_t *out_short) {
  frit_range_t rows = rows_of(contraction);
  int full = frit_contraction_height(contraction->scope->plan->processor, vectors_of(contraction)),
      count = 0;
  if (rows.last && rows.last == rows.usual) {
    int64_t blocks = (rows.usual + full - 1) / full;
    out_heights[0] = (int)((rows.usual + blocks - 1) / blocks);
    out_heights[1] = out_heights[0] - 1;
    *out_short = (blocks * out_heights[0] - rows.usual) * out_heights[1];
    return *out_short ? 2 : 1;
  }
  for (int height = full; height > 0; height--) {
    bool is_needed = !rows.last       ? height == full || !(height & (height - 1))
                     : height == full ? rows.usual >= full
                                      : rows.usual % full == height || rows.last % full == height;
    if (is_needed) out_heights[count++] = height;
  }
  return count;
}

// Gives a block of rows its share of the next part of b, after the `fetched` bytes of the others: a
// stretch of a packed b, or else some lines of each row.
static void share_prefetch(contraction_t *contraction, frit_value_t *fetched) {
  frit_value_t *inputs = contraction->inputs;
  frit_loop_t *loop = contraction->scope->loop;
  frit_value_t share = WITH(MUL, inputs[DEPTH], contraction->ahead_bytes);
  inputs[AHEAD] = frit_loop_offset(loop, contraction->next, *fetched);
  inputs[AHEAD_STEP] = I64(contraction->ahead_bytes);
  if (contraction->stage->swept_depth) {
    frit_value_t width = I64(contraction->stage->panel * size_of(contraction));
    inputs[AHEAD_STEP] = frit_loop_select(loop, APPLY(LT, *fetched, width),
                                          contraction->b_row_bytes, inputs[AHEAD_STEP]);
    share = I64((int64_t)contraction->prefetches * FRIT_LINE_BYTES);
  }
  *fetched = APPLY(ADD, *fetched, share);
}

static void multiply_rows(const frit_nest_t *nest, frit_point_t *point) {
  frit_value_t *fetched = nest->carried;
  contraction_t *contraction = nest->context;
  frit_loop_t *loop = contraction->scope->loop;
  frit_range_t rows = rows_of(contraction);
  frit_value_t *in = contraction->inputs, done = I64(0);
  if (contraction->row_axis >= 0)
    point->at[contraction->row_axis] = (frit_coordinate_t){rows.origin};
  if (contraction->scope->plan->processor->is_vm && frit_dtype_is_float(contraction->dtype)) {
    find_pointers(contraction, point);
    frit_loop_matmul(loop, contraction->dtype,
                     &(frit_loop_matmul_t){in[A], in[B], in[C], rows.count, in[COLUMNS], in[DEPTH],
                                           in[A_ROW], in[A_DEPTH], in[B_DEPTH], in[C_ROW],
                                           frit_loop_convert(loop, in[ACCUMULATES], FRIT_I1)});
    return;
  }
  int64_t short_rows = 0;
  int heights[MAX_HEIGHT], count = choose_heights(contraction, heights, &short_rows);
  for (int i = 0; i < count; i++) {
    frit_value_t end = APPLY(SUB, rows.count, WITH(REM, APPLY(SUB, rows.count, done), heights[i]));
    if (!i && short_rows) end = I64(rows.usual - short_rows);
    frit_value_t row =
        frit_loop_begin_for(loop, done, end, heights[i], contraction->prefetches > 0, fetched);
    frit_point_t first =
        contraction->row_axis < 0
            ? *point
            : frit_point_moved(point, contraction->row_axis, (frit_coordinate_t){rows.origin, row});
    find_pointers(contraction, &first);
    if (contraction->prefetches) share_prefetch(contraction, fetched);
    call_block(contraction, heights[i]);
    frit_loop_end_for(loop, fetched);
    done = end;
  }
}

// Blocks of equal depth, whose part of b stays in cache while the rows go by.
static int64_t block_depth(const contraction_t *contraction) {
  int64_t limit = contraction->scope->plan->processor->l2_bytes / 4 /
                  (contraction->stage->panel * size_of(contraction));
  limit = FRIT_MAX(64, FRIT_MIN(limit, 1024));
  if (contraction->stage->swept_depth) limit = contraction->stage->swept_depth;
  int64_t depth = contraction->box.ranges[contraction->depth_axis].last,
          blocks = (depth + limit - 1) / limit;
  return depth ? (depth + blocks - 1) / blocks : limit;
}

// The products of the offset of a with the part of b at hand.
static frit_value_t multiply_offset(const contraction_t *contraction) {
  static const uint8_t OFFSETS[] = {128, 128, 128, 128};
  frit_loop_t *loop = contraction->scope->loop;
  contraction_t row = *contraction;
  frit_value_t *inputs = row.inputs;
  inputs[EXCESS] = inputs[AHEAD] = inputs[AHEAD_STEP] = NULL;
  inputs[ACCUMULATES] = inputs[A_ROW] = inputs[A_DEPTH] = inputs[C_ROW] = I64(0);
  inputs[A] = frit_loop_table(loop, OFFSETS, sizeof OFFSETS);
  inputs[C] = frit_loop_local(loop, contraction->stage->panel * (int)size_of(contraction));
  call_block(&row, 1);
  return inputs[C];
}

// Asks for what the panel after the next will need of each read that moves with the depth.
static void prefetch_reads(const contraction_t *contraction, frit_point_t *point) {
  const frit_stage_t *stage = contraction->stage;
  uint64_t both = FRIT_AXIS(contraction->column_axis) | FRIT_AXIS(contraction->depth_axis);
  FRIT_EACH_READ(read, stage) {
    int64_t bytes = stage->panel * (int64_t)frit_dtype_size(read->buffer->dtype);
    if ((read->node->varies & both) == both) frit_point_prefetch(point, read, 2 * bytes, bytes);
  }
}

// Computes the part of b at hand where its rows are adjacent.
static void copy_part(const contraction_t *contraction, const frit_point_t *point) {
  frit_loop_t *loop = contraction->scope->loop;
  int lanes = contraction->stage->lanes;
  int64_t size = size_of(contraction);
  frit_value_t row = frit_loop_begin_for(loop, I64(0), contraction->inputs[DEPTH], 1, 0, NULL);
  frit_point_t first =
      frit_point_moved(point, contraction->depth_axis,
                       (frit_coordinate_t){point->at[contraction->depth_axis].counter, row});
  prefetch_reads(contraction, &first);
  frit_value_t to =
      frit_loop_offset(loop, contraction->copy, WITH(MUL, row, size * contraction->stage->panel));
  for (int64_t column = 0; column < (int64_t)vectors_of(contraction) * lanes; column += lanes) {
    first.at[contraction->column_axis].offset = column;
    frit_point_t vector = frit_point_widened(&first, contraction->column_axis, lanes,
                                             WITH(SUB, contraction->inputs[COLUMNS], column));
    frit_value_t value = frit_point_value(&vector, contraction->stage->formulas[1]);
    frit_loop_store(loop, frit_loop_splat(loop, value, lanes), PAST(to, column * size), NULL, NULL);
  }
  frit_loop_end_for(loop, NULL);
}

// The part of b that follows the one at hand.
static frit_value_t next_part(const contraction_t *contraction, const frit_point_t *point) {
  frit_loop_t *loop = contraction->scope->loop;
  frit_value_t b = contraction->inputs[B];
  frit_value_t down = APPLY(MUL, contraction->inputs[DEPTH], contraction->b_row_bytes);
  if (!contraction->stage->swept_depth) return frit_loop_offset(loop, b, down);
  frit_value_t column = point->at[contraction->column_axis].counter,
               panel = I64(contraction->stage->panel);
  frit_value_t is_last =
      APPLY(LE, contraction->box.ranges[contraction->column_axis].count, APPLY(ADD, column, panel));
  frit_value_t back = APPLY(SUB, down, WITH(MUL, column, size_of(contraction)));
  return frit_loop_offset(
      loop, b, frit_loop_select(loop, is_last, back, WITH(MUL, panel, size_of(contraction))));
}

// One panel, and one block of depth.
static void multiply_part(contraction_t *contraction, frit_point_t *point) {
  frit_value_t fetched = frit_loop_i64(contraction->scope->loop, 0);
  find_pointers(contraction, point);
  if (contraction->prefetches) contraction->next = next_part(contraction, point);
  if (contraction->copy) copy_part(contraction, point);
  if (contraction->stage->dot == FRIT_DOT_I8_I8 && !contraction->finds_excess)
    contraction->inputs[EXCESS] = multiply_offset(contraction);
  frit_nest_run(point, (frit_nest_t){&contraction->box, contraction->outer_rows, multiply_rows,
                                     contraction, contraction->prefetches > 0, &fetched});
}

static void for_panels(contraction_t *contraction, frit_point_t *point);

// A sweep has these outside the panels, and any other contraction within each.
static void for_depths(contraction_t *contraction, frit_point_t *point) {
  frit_loop_t *loop = contraction->scope->loop;
  frit_value_t depth = contraction->box.ranges[contraction->depth_axis].count;
  int64_t step = block_depth(contraction);
  // One turn even for no depth, which writes the zeros.
  frit_value_t end = WITH(MAX, depth, 1);
  frit_value_t start = frit_loop_begin_for(loop, I64(0), end, step, 0, NULL);
  frit_point_t first =
      frit_point_moved(point, contraction->depth_axis, (frit_coordinate_t){NULL, start});
  contraction->inputs[ACCUMULATES] = start;
  contraction->inputs[DEPTH] = WITH(MIN, APPLY(SUB, depth, start), step);
  (point->stage->swept_depth ? for_panels : multiply_part)(contraction, &first);
  frit_loop_end_for(loop, NULL);
}

// The whole panels, and then a partial one.
static void for_panels(contraction_t *contraction, frit_point_t *point) {
  frit_loop_t *loop = contraction->scope->loop;
  frit_range_t columns = contraction->box.ranges[contraction->column_axis];
  int panel = contraction->stage->panel;
  frit_value_t width = I64(panel), rest = APPLY(REM, columns.count, width);
  frit_value_t bounds[] = {I64(0), APPLY(SUB, columns.count, rest), columns.count};
  for (int i = 0; i < 2; i++) {
    if (i ? frit_range_divides(columns, panel) : columns.usual && columns.usual < panel) continue;
    frit_coordinate_t at = {columns.origin,
                            frit_loop_begin_for(loop, bounds[i], bounds[i + 1], panel, 0, NULL)};
    frit_point_t first = frit_point_moved(point, contraction->column_axis, at);
    contraction->inputs[COLUMNS] = !i ? width : columns.last ? I64(columns.last % panel) : rest;
    (point->stage->swept_depth ? multiply_part : for_depths)(contraction, &first);
    frit_loop_end_for(loop, NULL);
  }
}

static void multiply_matrices(const frit_nest_t *nest, frit_point_t *point) {
  (point->stage->swept_depth ? for_depths : for_panels)(nest->context, point);
}

// While b is read from memory, the blocks of rows share the fetching of its next part.
static void plan_prefetch(contraction_t *contraction) {
  const frit_processor_t *processor = contraction->scope->plan->processor;
  const frit_buffer_t *b = contraction->b.buffer;
  int panel = contraction->stage->panel;
  int64_t rows = rows_of(contraction).usual, row_bytes = panel * size_of(contraction);
  int64_t height = frit_contraction_height(processor, panel / contraction->stage->lanes);
  int64_t blocks = (rows ? rows : FRIT_PLAN_ASSUMED_SIZE) / height;
  uint64_t stride;
  if (processor->is_vm || !b || b->home == FRIT_HOME_SCRATCH) return;
  if (contraction->stage->swept_depth) {
    blocks = FRIT_MAX(1, (rows + height - 1) / height);
    contraction->prefetches =
        (int)(((row_bytes + FRIT_LINE_BYTES - 1) / FRIT_LINE_BYTES + blocks - 1) / blocks);
  } else if (blocks > 1 && frit_loop_is_constant(contraction->inputs[B_DEPTH], &stride) &&
             stride == (uint64_t)panel &&
             frit_plan_size(b->shape) > (double)block_depth(contraction) * panel) {
    contraction->prefetches = 1;
    contraction->ahead_bytes = FRIT_MIN((row_bytes + blocks - 1) / blocks, FRIT_LINE_BYTES);
  }
}

static frit_value_t stride_along(frit_point_t *origin, frit_index_t address, int axis) {
  if (axis < 0) return frit_scope_integer(origin->scope, 0);
  frit_index_t stride = frit_index_stride(origin->scope->graph, address, axis);
  FRIT_ASSERT(origin->scope->job, stride);
  return frit_point_index(origin, stride);
}

void frit_lower_contract(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  frit_value_t work = frit_stage_work(origin->scope, stage);
  const frit_plan_t *plan = origin->scope->plan;
  frit_loop_t *loop = origin->scope->loop;
  int column = stage->lane_axis;
  contraction_t contraction = {
      origin->scope, stage,     *box, stage->outputs[0]->dtype, stage->row_rank ? column - 1 : -1,
      column,        column + 1};
  uint64_t batch = FRIT_AXES(column - stage->row_rank), rows = FRIT_AXES(column) & ~batch;
  contraction.outer_rows =
      frit_box_merge(origin, &contraction.box, rows) & ~(FRIT_AXIS(column) / 2);
  FRIT_ASSERT(origin->scope->job, frit_formula_read(plan, stage->formulas[0], &contraction.a));
  FRIT_ASSERT(origin->scope->job,
              work || frit_formula_read(plan, stage->formulas[1], &contraction.b));
  frit_value_t *inputs = contraction.inputs;
  frit_index_t a = frit_read_address(plan, &contraction.a);
  inputs[A_ROW] = stride_along(origin, a, contraction.row_axis);
  inputs[A_DEPTH] = stride_along(origin, a, contraction.depth_axis);
  inputs[B_DEPTH] = work
                        ? I64(stage->panel)
                        : stride_along(origin, frit_read_address(plan, &contraction.b), column + 1);
  inputs[C_ROW] = stride_along(origin, frit_stage_address(plan, stage, 0), contraction.row_axis);
  contraction.b_row_bytes = WITH(MUL, inputs[B_DEPTH], size_of(&contraction));
  contraction.copy = work;
  int64_t height = rows_of(&contraction).usual;
  contraction.finds_excess =
      stage->dot == FRIT_DOT_I8_I8 && !contraction.outer_rows && height &&
      height < frit_contraction_height(plan->processor, stage->panel / stage->lanes);
  plan_prefetch(&contraction);
  frit_nest_run(origin, (frit_nest_t){&contraction.box, batch, multiply_matrices, &contraction});
}
