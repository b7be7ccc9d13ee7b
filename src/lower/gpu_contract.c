// A GPU's contraction stages: one product, or attention, which is two with a softmax between.
//
// Attention takes the keys a block at a time. Each row has the greatest score so far, by which its
// weights are scaled, and their total, by which its results are divided in the end.
#include <math.h>

#include "loop/gpu.h"
#include "lower/gpu_product.h"

typedef struct attention {
  frit_product_t scores, values;
  int rows;  // of a thread
  // The greatest score of each row, then each of their totals over this thread's keys, then the
  // sums.
  frit_value_t *state;
} attention_t;

static frit_value_t real(frit_loop_t *loop, double value) {
  return frit_loop_constant(loop, FRIT_F32, frit_scalar_from_double(FRIT_F32, value));
}

static frit_value_t over_row(const frit_product_t *product, frit_op_t op, frit_value_t value) {
  frit_loop_t *loop = product->corner.scope->loop;
  for (int distance = 1; distance < product->across; distance *= 2)
    value = frit_loop_binary(loop, op, value, frit_loop_exchange(loop, value, distance));
  return value;
}

// The scores for a vector of products, which are -infinity past the last key.
static frit_value_t score(const frit_product_t *p, int row, int group, frit_value_t products) {
  frit_scope_t *scope = p->corner.scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = p->corner.stage;
  const frit_factor_t *queries = &p->factors[0], *keys = &p->factors[1];
  frit_index_t length = stage->domain.dims[keys->axis];
  frit_value_t key = APPLY(ADD, keys->origin, frit_product_position(p, 1, group));
  frit_value_t last =
      APPLY(SUB, frit_scope_size(scope, stage->domain.dims[queries->axis]), INTEGER(1));
  frit_point_t point = p->corner;
  point.at[queries->axis].counter =
      APPLY(MIN, APPLY(ADD, queries->origin, frit_product_position(p, 0, row)), last);
  point.at[keys->axis].counter = key;
  bool is_whole = frit_index_is_constant(length) && length->number % keys->side == 0;
  point = frit_point_widened(&point, keys->axis, keys->width,
                             is_whole ? NULL : APPLY(SUB, frit_scope_size(scope, length), key));
  FRIT_EACH_READ(read, stage)
    if (read->buffer == stage->scores) frit_point_assume(&point, read->node, products);
  frit_value_t scores =
      frit_loop_convert(loop, frit_point_value(&point, stage->formulas[3]), FRIT_F32);
  return is_whole ? scores : frit_loop_select(loop, point.mask, scores, real(loop, -INFINITY));
}

// Puts a row's weights where the second product takes them, and rescales what came before.
static void weigh_row(attention_t *attention, int row, frit_value_t *products) {
  const frit_product_t *p = &attention->scores;
  frit_loop_t *loop = p->corner.scope->loop;
  int groups = p->factors[1].groups, sums = attention->values.factors[1].groups;
  frit_value_t *state = attention->state, greatest = state[row],
               *total = &state[attention->rows + row];
  for (int g = 0; g < groups; g++) {
    products[g] = score(p, row, g, products[g]);
    greatest = APPLY(MAX, greatest, frit_loop_fold(loop, FRIT_OP_MAX, products[g]));
  }
  greatest = over_row(p, FRIT_OP_MAX, greatest);
  frit_value_t shift =
      frit_loop_select(loop, APPLY(EQ, greatest, real(loop, -INFINITY)), real(loop, 0), greatest);
  frit_value_t scale = frit_loop_unary(loop, FRIT_OP_EXP, APPLY(SUB, state[row], shift));
  state[row] = greatest;
  *total = APPLY(MUL, *total, scale);
  for (int g = 0; g < groups; g++) {
    frit_value_t weights = frit_loop_unary(loop, FRIT_OP_EXP, APPLY(SUB, products[g], shift));
    *total = APPLY(ADD, *total, frit_loop_fold(loop, FRIT_OP_ADD, weights));
    frit_product_put(&attention->values, frit_product_position(p, 0, row),
                     frit_product_position(p, 1, g), weights);
  }
  for (int i = 2 * attention->rows + row * sums, end = i + sums; i < end; i++)
    state[i] = APPLY(MUL, state[i], scale);
}

static void attend(frit_product_t product) {
  frit_scope_t *scope = product.corner.scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = product.corner.stage;
  int keys = stage->kept_rank, slices = FRIT_PLAN_KEYS / stage->slice;
  product.has_whole_rows = true;
  attention_t attention = {product, product};
  frit_product_t *scores = &attention.scores, *values = &attention.values;
  scores->first_axis = keys + 1;
  scores->factors[1] = (frit_factor_t){stage->formulas[1], keys, FRIT_PLAN_KEYS};
  frit_product_prepare(scores, slices * frit_product_slice_size(stage, stage->height));
  values->depth_axis = keys;
  values->factors[0].formula = NULL;
  values->factors[1].formula = stage->formulas[2];
  frit_product_prepare(values, 0);

  int rows = attention.rows = values->sum_count / values->factors[1].groups,
      count = 2 * rows + values->sum_count;
  frit_value_t *state = attention.state = FRIT_NEW(scope->job, frit_value_t, count),
               *sums = state + count - values->sum_count;
  frit_value_t zero = frit_product_zeros(values)[0], end = frit_product_slices(values);
  for (int i = 0; i < count; i++)
    state[i] = i < 2 * rows ? real(loop, i < rows ? -INFINITY : 0) : zero;
  frit_value_t first = frit_loop_begin_for(loop, INTEGER(0), end, slices, count, state);
  scores->factors[1].origin = APPLY(MUL, first, INTEGER(stage->slice));
  frit_value_t *products = frit_product_zeros(scores);
  frit_product_add(scores, INTEGER(0), frit_product_slices(scores), products);
  for (int row = 0; row < rows; row++, products += scores->factors[1].groups)
    weigh_row(&attention, row, products);
  frit_product_add(values, first, APPLY(MIN, APPLY(ADD, first, INTEGER(slices)), end), sums);
  frit_loop_end_for(loop, state);

  for (int row = 0, i = 0; row < rows; row++) {
    // With no keys, the sums are zeros.
    frit_value_t total =
        frit_loop_select(loop, APPLY(LT, INTEGER(0), end),
                         over_row(values, FRIT_OP_ADD, state[rows + row]), real(loop, 1));
    frit_value_t scale = APPLY(DIV, real(loop, 1), total);
    for (int g = 0; g < values->factors[1].groups; g++, i++) sums[i] = APPLY(MUL, sums[i], scale);
  }
  frit_product_finish(values, sums);
}

void frit_gpu_contract(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  int row = stage->kept_rank - 2;
  frit_product_t product = {
      *origin,
      stage->kept_rank,
      stage->domain.rank - 1,
      {{stage->formulas[0], row, stage->height, box->ranges[row].origin},
       {stage->formulas[1], row + 1, stage->panel, box->ranges[row + 1].origin}}};
  for (int axis = 0; axis < row; axis++) product.corner.at[axis].origin = box->ranges[axis].origin;
  if (stage->scores) {
    attend(product);
    return;
  }
  frit_product_prepare(&product, 0);
  frit_value_t *sums = frit_product_zeros(&product);
  frit_product_add(&product, frit_scope_integer(origin->scope, 0), frit_product_slices(&product),
                   sums);
  frit_product_finish(&product, sums);
}
