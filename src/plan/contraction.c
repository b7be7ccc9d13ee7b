// Builds a contraction stage, whose two operands are plain strided memory, and the stages that pack
// an operand that is not.
//
// One operand, b, is loaded in vectors along the columns; the other, a, is broadcast element by
// element, so any strides will do for it. A large b that arrives with the call has no pack, but is
// swept: used where it lies, or decoded a part at a time.
#include <math.h>

#include "plan/pack.h"

enum {
  MIN_DEPTH = 8,
  MIN_COLUMNS = 4,
  MIN_POINTS = 1024,
  MAX_STENCIL = 9,
  MAX_WINDOW_STEP = 4,
  MANY_ROWS = 32,      // enough to repay a pack that only makes b's rows adjacent
  MANY_COLUMNS = 256,  // enough to repay a pack of an a whose steps in depth are FAR_BYTES apart
  FAR_BYTES = 1024,
  LONG_RUN = 24,    // of rows or columns, which fills register blocks well enough
  LONG_DEPTH = 64,  // for lanes along it to beat a block with few columns

  MAX_SWEPT_ROWS = 512,    // beyond which a pack of b is a small part of the work
  MAX_COPYING_ROWS = 128,  // likewise if b is a formula, which each tile of rows computes again
  MAX_SWEPT_OPERATIONS = 8,
  // The rows of b that a sweep takes at a time: if memory is the limit, if arithmetic is, and at
  // most if they are copied.
  SHALLOW_SWEEP = 32,
  DEEP_SWEEP = 512,
  MAX_COPIED_DEPTH = 256,
};

// The roles of the kept axes, given which operand is b.
typedef struct roles {
  int b;
  uint64_t rows, columns;
  double cycles;
  bool streams;  // it would rather be a reduce stage
  // Unless `step` is 0, a depends on two axes only through step * row + tap, as windows do.
  int row, tap;
  int64_t step;
} roles_t;

typedef struct builder {
  frit_planner_t *planner;
  frit_draft_t draft;
  const frit_block_t *block;
  int lanes;
  bool is_decoded[2];
  frit_block_t *blocks[2];  // where each operand can first be packed
} builder_t;

static bool is_sum_of_products(const frit_node_t *reduce) {
  const frit_node_t *term = reduce->operands[0];
  return frit_combiner_adds(reduce->regions[0]) && frit_node_applies(term, FRIT_OP_MUL) &&
         frit_dtype_bits(term->dtype) >= (frit_dtype_is_float(term->dtype) ? 32 : 8) &&
         frit_node_is_blank(reduce->operands[1]);
}

bool frit_is_contraction(const frit_node_t *reduce) {
  if (!is_sum_of_products(reduce)) return false;
  const frit_node_t *term = reduce->operands[0];
  uint64_t kept = FRIT_AXES(reduce->shape.rank);
  uint64_t left = term->operands[0]->varies, right = term->operands[1]->varies;
  double widest = FRIT_MAX(frit_plan_elements(term->shape, kept & left & ~right),
                           frit_plan_elements(term->shape, kept & right & ~left));
  // A small filter over one channel does best unrolled into its users.
  bool is_stencil = term->shape.rank - reduce->shape.rank > 1 &&
                    frit_plan_elements(term->shape, ~kept) <= MAX_STENCIL &&
                    frit_plan_elements(term->shape, kept & (left ^ right)) == widest;
  return widest >= MIN_COLUMNS && !is_stencil && left & right & ~kept &&
         frit_plan_elements(term->shape, ~kept) >= MIN_DEPTH &&
         frit_plan_size(term->shape) >= MIN_POINTS && term->shape.rank + 2 < FRIT_GRAPH_MAX_RANK;
}

int frit_contraction_height(const frit_processor_t *processor, int vectors) {
  // Beside the accumulators there are a row of b and an element of a.
  return FRIT_MIN(12, (processor->vector_registers - vectors - 1) / vectors);
}

static int panel_vectors(const frit_processor_t *processor, double columns, int lanes) {
  int needed = (int)ceil(FRIT_MIN(columns, 1 << 20) / lanes);
  int widest = processor->vector_registers >= 32 ? 4 : 2;
  if (needed <= widest) return needed;
  // Three vectors, if four would leave a partial panel, or a few that two threads cannot halve.
  return widest == 4 && (needed % 4 || (needed % 8 && needed < 64)) && needed % 3 == 0 ? 3 : widest;
}

static double points(const builder_t *builder, uint64_t axes) {
  return frit_plan_elements(builder->draft.stage->domain, axes);
}

static double extent(const builder_t *builder, int axis) {
  return frit_plan_extent(builder->draft.stage->domain.dims[axis]);
}

// Whether the operand could be packed outside the contraction's block, at little cost.
static bool is_prepacked(const builder_t *builder, int operand) {
  return builder->blocks[operand] != builder->block;
}

static uint64_t depth_axes(const builder_t *builder) {
  return frit_stage_serial_axes(builder->draft.stage);
}

// The stride of the last of `axes`, if the operand reads memory along all of them as along one.
static frit_index_t common_stride(const builder_t *builder, int operand, uint64_t axes) {
  const frit_plan_t *plan = builder->planner->plan;
  const frit_stage_t *stage = builder->draft.stage;
  frit_read_t read;
  if (!frit_formula_read(plan, stage->formulas[operand], &read) || read.access.guard_count)
    return NULL;
  if (!axes) return frit_index_constant(plan->graph, 0);
  frit_index_t stride = frit_read_stride(plan, &read, frit_last_axis(axes)), expected = stride;
  for (; stride && axes; axes &= ~FRIT_AXIS(frit_last_axis(axes))) {
    if (frit_read_stride(plan, &read, frit_last_axis(axes)) != expected) return NULL;
    expected = frit_index_mul(plan->graph, expected, stage->domain.dims[frit_last_axis(axes)]);
  }
  return stride;
}

// The longest run at the end of `axes` that has a common stride.
static uint64_t trailing_run(const builder_t *builder, int operand, uint64_t axes) {
  while (axes & (axes - 1) && !common_stride(builder, operand, axes)) axes &= axes - 1;
  return axes;
}

static frit_stage_t operand_alone(const builder_t *builder, int operand) {
  return frit_stage_of(builder->planner, builder->draft.stage->formulas[operand]);
}

// Whether the operand's widest read is consecutive along the last of `axes`.
static bool is_consecutive(const builder_t *builder, int operand, uint64_t axes) {
  frit_stage_t alone = operand_alone(builder, operand);
  const frit_read_t *read = frit_layout_widest_read(&alone);
  return read && axes &&
         frit_stride_is_one(frit_read_stride(builder->planner->plan, read, frit_last_axis(axes)));
}

// Whether each step in depth would fall in the same few sets of the cache.
static bool a_steps_far(const builder_t *builder, roles_t roles) {
  frit_index_t stride = common_stride(builder, !roles.b, depth_axes(builder));
  double size = (double)frit_dtype_size(builder->draft.stage->formulas[0]->dtype);
  return stride && frit_plan_extent(stride) * size >= FAR_BYTES;
}

static bool a_is_direct(const builder_t *builder, roles_t roles) {
  uint64_t run = trailing_run(builder, !roles.b, roles.rows);
  return common_stride(builder, !roles.b, depth_axes(builder)) &&
         (!a_steps_far(builder, roles) || points(builder, roles.columns) < MANY_COLUMNS) &&
         common_stride(builder, !roles.b, run) &&
         (run == roles.rows || points(builder, run) >= LONG_RUN);
}

static bool b_can_be_direct(const builder_t *builder, roles_t roles) {
  return !builder->draft.stage->dot &&
         frit_stride_is_one(common_stride(builder, roles.b, roles.columns)) &&
         common_stride(builder, roles.b, depth_axes(builder));
}

// Of a b that can be direct.
static double b_row_stride(const builder_t *builder, roles_t roles) {
  return frit_plan_extent(common_stride(builder, roles.b, depth_axes(builder)));
}

// Whether b is a wide weight that nothing else reads. Its panels then take its place, are read as
// fast by one row, and can be shared with a function that has many.
static bool b_gives_way(const builder_t *builder, roles_t roles) {
  frit_stage_t alone = operand_alone(builder, roles.b);
  const frit_read_t *read = frit_layout_widest_read(&alone);
  return read && read->buffer->constant &&
         builder->blocks[roles.b] == builder->planner->plan->load &&
         frit_facts(builder->planner, read->buffer->constant)->use_count == 1 &&
         points(builder, roles.columns) >= 8 * builder->lanes;
}

// Whether a streamed reduce stage does better, given that there are few rows.
static bool prefers_stream(const builder_t *builder, roles_t roles) {
  if (is_prepacked(builder, roles.b) && builder->draft.stage->dot) return false;
  if (builder->is_decoded[roles.b]) return true;
  if (is_prepacked(builder, roles.b))
    return !roles.rows && is_consecutive(builder, roles.b, depth_axes(builder)) &&
           !b_gives_way(builder, roles);
  return !b_can_be_direct(builder, roles) || b_row_stride(builder, roles) > 8 * builder->lanes;
}

static bool follows_window(frit_graph_t *graph, frit_index_t index, roles_t roles) {
  frit_index_t along = frit_index_stride(graph, index, roles.tap);
  return along && frit_index_stride(graph, index, roles.row) ==
                      frit_index_affine(graph, along, roles.step, 0);
}

// The step with which a's windows overlap along `row` and `tap`, or 0.
static int64_t window_step(const builder_t *builder, roles_t roles) {
  const frit_plan_t *plan = builder->planner->plan;
  const frit_index_t *dims = builder->draft.stage->domain.dims;
  frit_stage_t alone = operand_alone(builder, !roles.b);
  for (roles.step = 1; roles.step < FRIT_MIN(dims[roles.tap]->low, MAX_WINDOW_STEP); roles.step++) {
    bool follows = builder->draft.stage->formulas[!roles.b]->varies & FRIT_AXIS(roles.tap);
    FRIT_EACH_READ(read, &alone)
      follows &= follows_window(plan->graph, frit_read_address(plan, read), roles);
    for (int i = 0; i < alone.indices.count; i++)
      follows &= follows_window(plan->graph, alone.indices.items[i], roles);
    if (follows) return roles.step;
  }
  return 0;
}

// Looks for windows that could overlap in a's pack as they do in the image. A tile cannot split
// their row axis, so there must be other rows. That axis is the last and long; or, in the gradient
// of a filter, it is the short one of the two.
static void find_window(const builder_t *builder, roles_t *roles) {
  const frit_stage_t *stage = builder->draft.stage;
  int end = stage->domain.rank - (stage->dot != FRIT_DOT_NONE);  // words stay last
  for (uint64_t rows = roles->rows; rows; rows &= ~FRIT_AXIS(roles->row)) {
    roles->row = frit_last_axis(rows);
    double length = extent(builder, roles->row);
    if (stage->domain.dims[roles->row]->low < 1 || points(builder, roles->rows) < LONG_RUN * length)
      continue;
    for (roles->tap = stage->kept_rank; roles->tap < end; roles->tap++) {
      double rest = points(builder, depth_axes(builder) & ~FRIT_AXIS(roles->tap));
      bool suits =
          length < LONG_RUN
              ? roles->tap == stage->kept_rank && 2 * length < extent(builder, roles->tap)
              : rows == roles->rows &&
                    8 * length * rest <= (double)builder->planner->plan->processor->l2_bytes;
      roles->step = suits && rest >= LONG_RUN ? window_step(builder, *roles) : 0;
      if (roles->step) return;
    }
  }
}

static roles_t assign_roles(const builder_t *builder, int b) {
  const frit_stage_t *stage = builder->draft.stage;
  uint64_t own = stage->formulas[b]->varies, other = stage->formulas[!b]->varies;
  roles_t roles = {b, stage->parallel & other & ~own, stage->parallel & own & ~other, INFINITY};
  if (!is_prepacked(builder, b)) roles.columns = trailing_run(builder, b, roles.columns);
  double rows = points(builder, roles.rows), columns = points(builder, roles.columns);
  double depth = points(builder, depth_axes(builder));
  roles.streams = rows <= FRIT_FEW_ROWS && roles.columns && prefers_stream(builder, roles);
  if (columns < MIN_COLUMNS || roles.streams) return roles;

  // Cycles for each column, row and step in depth, of which a vector's take half a cycle.
  double lanes = builder->lanes, vectors = ceil(columns / lanes);
  roles.cycles = (vectors == 1 ? 0.65 : 0.5) * vectors / columns;
  if (!is_prepacked(builder, b))
    roles.cycles += (is_consecutive(builder, b, roles.columns) ? 2 : 8) / lanes / rows;
  bool packs_a = !a_is_direct(builder, roles);
  if (packs_a) find_window(builder, &roles);
  if (packs_a && !is_prepacked(builder, !b))
    roles.cycles += (roles.step ? 1 : 2) / lanes / points(builder, stage->parallel & own & ~other);
  if (a_steps_far(builder, roles) && !is_prepacked(builder, !b))
    roles.cycles += 8 / lanes / columns;
  if (frit_last_axis(roles.columns) != stage->kept_rank - 1) roles.cycles += 2 / lanes / depth;
  return roles;
}

// Whether it would rather stream, and could fill its vectors along the depth or the columns.
static bool fills_lanes(const builder_t *builder, roles_t roles) {
  return roles.streams && (points(builder, depth_axes(builder)) >= LONG_DEPTH ||
                           (is_consecutive(builder, roles.b, roles.columns) &&
                            points(builder, roles.columns) >= LONG_RUN));
}

// Joins the last two axes if that fills the vectors better, as with a window over three channels.
static void lengthen_last_axis(builder_t *builder, frit_draft_t *pack) {
  frit_planner_t *planner = builder->planner;
  const frit_stage_t *stage = pack->stage;
  int last = stage->domain.rank - 1;
  if (frit_plan_extent(stage->domain.dims[last]) >= builder->lanes) return;
  frit_draft_t trial = *pack;
  trial.stage = FRIT_COPY(planner->job, frit_stage_t, stage, 1);
  trial.stage->formulas = FRIT_COPY(planner->job, frit_node_t *, stage->formulas, 1);
  frit_draft_flatten(planner, &trial, last - 1, 2);
  FRIT_EACH_READ(read, trial.stage)
    if (!frit_read_stride(planner->plan, read, last - 1)) return;
  *pack = trial;
}

static void reorder(builder_t *builder, const uint64_t *sets) {
  frit_draft_order(builder->planner, &builder->draft, sets);
}

// Begins the depth with the taps. Then it ends with its longest axis, or else the short row axis
// goes in front of the others.
static roles_t arrange_window(builder_t *builder, roles_t roles) {
  const frit_stage_t *stage = builder->draft.stage;
  int last = stage->domain.rank - 1;
  reorder(builder, FRIT_ORDER(FRIT_AXES(stage->kept_rank), FRIT_AXIS(roles.tap), FRIT_ALL_AXES));
  if (extent(builder, roles.row) < LONG_RUN)
    reorder(builder, FRIT_ORDER(FRIT_AXES(__builtin_ctzll(roles.rows)), FRIT_AXIS(roles.row),
                                FRIT_ALL_AXES));
  else
    for (int axis = stage->kept_rank + 1; !stage->dot && axis < last; axis++)
      if (stage->domain.dims[axis]->low > stage->domain.dims[last]->low)
        reorder(builder, FRIT_ORDER(~FRIT_AXIS(axis), FRIT_ALL_AXES));
  roles = assign_roles(builder, roles.b);
  if (roles.tap != stage->kept_rank) roles.step = 0;
  return roles;
}

// a with each place that its windows cover once along the tap's axis, or, `back`, the reverse.
static frit_node_t *fold_windows(const builder_t *builder, roles_t roles, frit_node_t *a,
                                 bool back) {
  frit_graph_t *graph = builder->planner->graph;
  frit_shape_t shape = builder->draft.stage->domain;
  frit_index_t last = frit_index_affine(graph, shape.dims[roles.row], 1, -1);
  frit_index_t covered =
      frit_index_add(graph, shape.dims[roles.tap], frit_index_affine(graph, last, roles.step, 0));
  if (!back) shape = frit_shape_resize(graph, shape, roles.tap, covered);
  frit_index_t *at = frit_shape_variables(graph, shape);
  if (!back)
    at[roles.row] = frit_index_min(
        graph, frit_index_div(graph, at[roles.tap], frit_index_constant(graph, roles.step)), last);
  at[roles.tap] =
      frit_index_add(graph, at[roles.tap],
                     frit_index_affine(graph, at[roles.row], back ? roles.step : -roles.step, 0));
  return frit_graph_view(graph, a, (frit_access_t){shape, shape.rank, at}, NULL);
}

// Lays a out as [batch, rows, depth], or, if it `may_turn` and lies that way, with the rows last.
static frit_node_t *pack_a(builder_t *builder, roles_t roles, bool may_turn) {
  frit_node_t *a = builder->draft.stage->formulas[!roles.b];
  uint64_t outer = roles.rows, inner = depth_axes(builder);
  if (may_turn && !roles.step && is_consecutive(builder, !roles.b, outer) &&
      (!is_consecutive(builder, !roles.b, inner) ||
       extent(builder, frit_last_axis(outer)) > extent(builder, frit_last_axis(inner)))) {
    outer = inner;
    inner = roles.rows;
  }
  uint64_t batch = a->varies & ~outer & ~inner;
  if (roles.step) outer &= ~FRIT_AXIS(roles.row);
  frit_draft_t pack =
      frit_draft_map(builder->planner, roles.step ? fold_windows(builder, roles, a, false) : a);
  frit_draft_order(builder->planner, &pack, FRIT_ORDER(batch, outer, inner));
  if (inner & (inner - 1)) lengthen_last_axis(builder, &pack);
  a = frit_pack_finish(builder->planner, &pack, builder->blocks[!roles.b], false);
  return roles.step ? fold_windows(builder, roles, a, true) : a;
}

// Whether b is a few cheap steps from a wide matrix, which has the columns along its rows.
static bool b_is_cheap_matrix(const builder_t *builder, roles_t roles) {
  const frit_plan_t *plan = builder->planner->plan;
  frit_stage_t alone = operand_alone(builder, roles.b);
  uint64_t depth = depth_axes(builder);
  if (alone.operations > MAX_SWEPT_OPERATIONS || (roles.columns & (roles.columns - 1)) ||
      (depth & (depth - 1)) || !is_consecutive(builder, roles.b, roles.columns))
    return false;
  FRIT_EACH_READ(read, &alone) {
    frit_index_t along = frit_read_stride(plan, read, frit_last_axis(roles.columns));
    if (!along || along->low < 0 || along->high > 1) return false;
  }
  frit_index_t stride =
      frit_read_stride(plan, frit_layout_widest_read(&alone), frit_last_axis(depth));
  return stride && frit_plan_extent(stride) > 2 * builder->draft.stage->panel;
}

// A large b that few enough rows use is read from where it lies as it is multiplied, with no pack.
static void plan_sweep(const builder_t *builder, roles_t roles) {
  frit_stage_t *stage = builder->draft.stage;
  const frit_processor_t *processor = builder->planner->plan->processor;
  double rows = points(builder, roles.rows);
  bool is_direct = b_can_be_direct(builder, roles);
  if (processor->is_vm || is_prepacked(builder, roles.b) ||
      rows > (is_direct ? MAX_SWEPT_ROWS : MAX_COPYING_ROWS) ||
      points(builder, roles.columns | depth_axes(builder)) <= (double)processor->l2_bytes / 32 ||
      !(is_direct ? b_row_stride(builder, roles) > 2 * stage->panel
                  : b_is_cheap_matrix(builder, roles)))
    return;
  int64_t row_bytes = (int64_t)stage->panel / stage->lanes * processor->vector_bytes;
  if (is_direct) {
    stage->swept_depth = rows < MANY_ROWS ? SHALLOW_SWEEP : DEEP_SWEEP;
    return;
  }
  stage->swept_depth = (int)FRIT_MIN(MAX_COPIED_DEPTH, 2 * processor->l1_bytes / 3 / row_bytes);
  stage->work_bytes = frit_index_constant(builder->planner->graph, stage->swept_depth * row_bytes);
}

static bool b_stays_direct(const builder_t *builder, roles_t roles) {
  if (!b_can_be_direct(builder, roles)) return false;
  double panels = b_row_stride(builder, roles) / builder->draft.stage->panel;
  if (panels <= 1) return true;
  return !is_prepacked(builder, roles.b) &&
         (panels <= 2 || points(builder, roles.rows) < MANY_ROWS);
}

// Makes the stage's formulas those two, whose shape differs from its domain along the last axis.
static void replace_operands(builder_t *builder, frit_node_t *const *operands) {
  frit_stage_t *stage = builder->draft.stage;
  for (int i = 0; i < 2; i++) stage->formulas[i] = operands[i];
  stage->domain = operands[0]->shape;
  frit_stage_refresh(builder->planner, stage);
}

// If a dot product suits, narrows the operands, and ends the depth with an axis of whole words: the
// one that needs the least padding for that.
static void narrow_operands(builder_t *builder) {
  frit_graph_t *graph = builder->planner->graph;
  frit_stage_t *stage = builder->draft.stage;
  frit_node_t *narrow[2];
  stage->dot = frit_dot_choose(builder->planner, stage->formulas, narrow);
  if (!stage->dot) return;
  int rank = stage->domain.rank, chosen = 0;
  int64_t count = 4 / (int64_t)frit_dtype_size(narrow[0]->dtype);
  double least = INFINITY;
  for (int axis = stage->kept_rank; axis < rank; axis++) {
    double size = FRIT_MAX(1, frit_plan_extent(stage->domain.dims[axis]));
    double growth = ceil(size / (double)count) / size;
    if (growth > least) continue;
    least = growth;
    chosen = axis;
  }
  replace_operands(builder, narrow);
  reorder(builder, FRIT_ORDER(~FRIT_AXIS(chosen), FRIT_ALL_AXES));

  frit_index_t size = stage->domain.dims[rank - 1];
  frit_index_t words = frit_index_div_up(graph, size, frit_index_constant(graph, count));
  frit_shape_t shape =
      frit_shape_resize(graph, stage->domain, rank - 1, frit_index_affine(graph, words, count, 0));
  frit_index_t *at = frit_shape_variables(graph, shape);
  frit_index_t guard = frit_guard_below(graph, at[rank - 1], size);
  frit_access_t padded = {shape, rank, at, 1, &guard};
  for (int i = 0; i < 2; i++) narrow[i] = frit_view_padded(graph, stage->formulas[i], padded, 0);
  replace_operands(builder, narrow);
}

// Counts the depth in words, and packs a if need be. An a that lies along the depth is already made
// of words.
static void join_words(builder_t *builder, roles_t roles) {
  frit_graph_t *graph = builder->planner->graph;
  frit_stage_t *stage = builder->draft.stage;
  frit_node_t **a = &stage->formulas[!roles.b], *words[2];
  if (stage->dot == FRIT_DOT_I8_I8)
    *a = frit_graph_binary(graph, FRIT_OP_XOR, *a,
                           frit_graph_splat(graph, FRIT_I8, stage->domain, 0x80));
  else if (frit_dtype_size((*a)->dtype) == 1 && stage->dot != FRIT_DOT_SIGNED)
    stage->dot = (*a)->dtype == FRIT_U8 ? FRIT_DOT_U8_I8 : FRIT_DOT_I8_U8;
  uint64_t depth = depth_axes(builder);
  bool is_direct = a_is_direct(builder, roles);
  bool has_words = is_consecutive(builder, !roles.b, depth) &&
                   (is_direct || extent(builder, frit_last_axis(depth)) >= LONG_RUN);
  bool turns_b =
      is_consecutive(builder, roles.b, depth) && !is_consecutive(builder, roles.b, roles.columns);
  if (has_words && !is_direct) *a = pack_a(builder, roles, false);
  for (int i = 0; i < 2; i++)
    words[i] = frit_dot_words(graph, stage->formulas[i], i == roles.b || !has_words);
  replace_operands(builder, words);
  int last = stage->domain.rank - 1;
  if (last > stage->kept_rank && frit_index_equals(stage->domain.dims[last], 1))
    frit_draft_flatten(builder->planner, &builder->draft, last - 1, 2);  // a pack has no unit axes
  if (!has_words) *a = pack_a(builder, roles, true);
  // Whole words are transposed much faster than their parts.
  if (turns_b)
    stage->formulas[roles.b] = pack_a(builder, (roles_t){!roles.b, roles.columns}, false);
}

frit_node_t *frit_plan_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                   int kept_rank, frit_block_t *block) {
  const frit_processor_t *processor = planner->plan->processor;
  builder_t builder = {planner, frit_draft_contraction(planner, a, b, kept_rank), block,
                       processor->vector_bytes / (int)frit_dtype_size(a->dtype)};
  frit_stage_t *stage = builder.draft.stage;
  if (!depth_axes(&builder)) return NULL;
  frit_node_t *factors[] = {a, b};
  for (int i = 0; i < 2; i++) {
    builder.is_decoded[i] = frit_factor_is_decoded(factors[i], factors[!i], kept_rank);
    if (!builder.is_decoded[i]) continue;
    frit_node_t *sums = frit_plan_weight_stream(planner, factors[!i], factors[i], kept_rank, block);
    if (sums) return sums;
  }
  narrow_operands(&builder);
  for (int i = 0; i < 2; i++) {
    frit_stage_t alone = operand_alone(&builder, i);
    builder.blocks[i] = frit_stage_block(planner, &alone, planner->plan->load);
    double bytes = points(&builder, stage->formulas[i]->varies) *
                   (double)frit_dtype_size(stage->formulas[i]->dtype);
    if (builder.is_decoded[i] && builder.blocks[i] == planner->plan->load &&
        block != planner->plan->load && !frit_may_hoist(planner, &alone, bytes))
      builder.blocks[i] = planner->plan->call;
  }
  roles_t roles = assign_roles(&builder, 1), swapped = assign_roles(&builder, 0);
  bool streams = fills_lanes(&builder, roles) || fills_lanes(&builder, swapped);
  if (swapped.cycles < roles.cycles) roles = swapped;
  if (isinf(roles.cycles) || streams) return NULL;

  stage->lanes = builder.lanes;
  stage->panel =
      builder.lanes * panel_vectors(processor, points(&builder, roles.columns), builder.lanes);
  // Moving the tap to the front of the depth is not worth a pack of b in each call.
  if (roles.tap != stage->kept_rank && !is_prepacked(&builder, roles.b) &&
      b_stays_direct(&builder, roles))
    roles.step = 0;
  if (roles.step) roles = arrange_window(&builder, roles);
  plan_sweep(&builder, roles);
  bool packs_b = !stage->swept_depth && !b_stays_direct(&builder, roles);
  if (stage->dot)
    join_words(&builder, roles);
  else if (!a_is_direct(&builder, roles))
    stage->formulas[!roles.b] = pack_a(&builder, roles, !a_steps_far(&builder, roles));

  // Tiles that follow one another then share an a that varies along only some of the batch.
  uint64_t batch = stage->parallel & ~roles.rows & ~roles.columns;
  reorder(&builder, FRIT_ORDER(batch & stage->formulas[!roles.b]->varies, batch, roles.rows,
                               roles.columns, FRIT_ALL_AXES));
  int column = __builtin_popcountll(batch | roles.rows);
  frit_draft_flatten(planner, &builder.draft, column, stage->kept_rank - column);
  if (packs_b)
    stage->formulas[roles.b] =
        frit_pack_panels(planner, stage->formulas[roles.b], FRIT_ALL_AXES << column, column,
                         stage->panel, builder.blocks[roles.b]);
  frit_draft_flatten(planner, &builder.draft, column + 1, stage->domain.rank - column - 1);

  frit_node_t *operands[] = {stage->formulas[!roles.b], stage->formulas[roles.b]};
  stage->formulas = FRIT_COPY(planner->job, frit_node_t *, operands, 2);
  frit_stage_survey(planner, stage);
  stage->row_rank = __builtin_popcountll(roles.rows);
  stage->lane_axis = column;
  stage->cycles = 0.5 / builder.lanes;
  return frit_draft_finish_sums(planner, &builder.draft, a->dtype, kept_rank, block);
}
