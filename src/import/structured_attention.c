// LinalgExt's attention: two contractions around a softmax, in the loops that its maps give.
#include <float.h>

#include "import/structured.h"

typedef struct {
  frit_step_t *step;
  frit_space_t *space;
  frit_dtype_t dtype;  // to compute in
  double unit;  // of the scores that the region sees, and of the maximum: IREE's are to base 2
} attention_t;

static void expect_entered(const attention_t *attention, frit_axes_t loops) {
  FRIT_EXPECT(attention->step, !(loops.mask & ~attention->space->entered),
              "indexing_maps are not those of an attention");
}

static frit_node_t *read_operand(const attention_t *attention, int operand) {
  frit_step_t *step = attention->step;
  expect_entered(attention, frit_space_loops(&attention->space->operands[operand]));
  frit_value_t value = frit_value_convert(step->graph, step->operands[operand], attention->dtype);
  return frit_space_read(step, attention->space, &attention->space->operands[operand], value).node;
}

// Reads a node whose axes are the first of these loops.
static frit_node_t *read_over(const attention_t *attention, frit_axes_t loops, frit_node_t *node) {
  expect_entered(attention, loops);
  frit_place_t place = {0};
  for (int i = 0; i < loops.count; i++) place.at[i] = attention->space->variables[loops.items[i]];
  return frit_place_view(attention->step->graph, &place, &attention->space->domain, node, NULL);
}

static frit_node_t *attention_scores(const attention_t *attention, frit_axes_t loops,
                                     uint64_t depth, bool has_mask) {
  enum { QUERY, KEY, VALUE, SCALE, MASK };
  frit_step_t *step = attention->step;
  frit_graph_t *graph = step->graph;
  frit_axes_t all = loops;
  frit_axes_append(&all, depth);
  frit_space_enter(graph, attention->space, all);
  frit_node_t *x = read_operand(attention, QUERY);
  x = frit_build_sum(graph, BINARY(MUL, x, read_operand(attention, KEY)), all.count - loops.count);
  frit_shape_t shape = frit_space_enter(graph, attention->space, loops);
  x = BINARY(MUL, x, read_operand(attention, SCALE));
  frit_value_t score = {MUL(x, REAL(x, attention->unit))};
  if (step->op->regions->argument_count)
    score = frit_value_convert(graph, score, step->op->regions->arguments[0]->type->dtype);
  frit_node_t *changed = frit_step_run_lanes(step, shape, attention->space, 1, &score, 1)->node;
  if (changed != score.node) x = MUL(CONVERT(changed, x->dtype), REAL(x, 1 / attention->unit));
  if (!has_mask) return x;
  frit_node_t *mask = read_operand(attention, MASK);
  return frit_dtype_is_float(step->operands[MASK].node->dtype)
             ? ADD(x, mask)
             : SELECT(EQ(mask, REAL(x, 0)), REAL(x, -INFINITY), x);
}

// With three results it is online: the sum is not divided out, and goes on from the outputs.
void frit_import_attention(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_step_expect_ins(step, 4, 5);
  FRIT_EXPECT(step, frit_step_attribute(step, "indexing_maps"),
              "the attribute indexing_maps is missing");
  frit_space_t *space = frit_space_create(step, 0);
  frit_space_measure(step, space);
  frit_step_t config = frit_step_attribute(step, "decomposition_config")
                           ? frit_step_record(step, "decomposition_config")
                           : *step;
  attention_t attention = {step, space, frit_build_sum_dtype(step->operands->node->dtype),
                           frit_step_integer_or(&config, "use_exp2", 1) ? M_LOG2E : 1};
  int output = step->count - step->op->result_count;
  bool is_online = step->op->result_count == 3;
  uint64_t query = frit_space_loops(&space->operands[0]).mask,
           key = frit_space_loops(&space->operands[1]).mask;
  for (int i = 0; i < step->count; i++)
    FRIT_SUPPORT(step, frit_space_loops(&space->operands[i]).count == space->operands[i].rank,
                 "each axis of an operand must be a loop of its own");
  frit_axes_t kept = frit_space_loops(&space->operands[output]), rows = {0};
  for (int i = 0; i < kept.count; i++)
    frit_axes_append(&rows, (query | key) & UINT64_C(1) << kept.items[i]);
  frit_axes_t scores = rows, all = kept;
  uint64_t keys = key & ~query & ~kept.mask;
  frit_axes_append(&scores, keys);
  frit_axes_append(&all, keys);
  int count = scores.count - rows.count;
  frit_node_t *x = attention_scores(&attention, scores, query & ~kept.mask, output == 5);

  // A row that is masked whole gives zeros.
  frit_node_t *most = frit_build_reduce(graph, FRIT_OP_MAX, x, count), *decay = NULL;
  most = BINARY(MAX, most, REAL(most, most->dtype == FRIT_F64 ? -DBL_MAX : -FLT_MAX));
  frit_space_enter(graph, space, rows);
  frit_node_t *unit = REAL(most, attention.unit);
  if (is_online) {
    frit_node_t *before = DIV(read_operand(&attention, output + 1), unit);
    most = BINARY(MAX, most, before);
    decay = UNARY(EXP, SUB(before, most));
  }
  frit_space_enter(graph, space, scores);
  x = UNARY(EXP, SUB(x, read_over(&attention, rows, most)));
  frit_node_t *total = frit_build_sum(graph, x, count);
  frit_space_enter(graph, space, all);
  x = read_over(&attention, scores, x);
  x = frit_build_sum(graph, BINARY(MUL, x, read_operand(&attention, 2)), count);
  frit_space_enter(graph, space, kept);
  if (is_online) {
    x = ADD(x, BINARY(MUL, read_operand(&attention, output), read_over(&attention, rows, decay)));
    frit_space_enter(graph, space, rows);
    total = ADD(total, BINARY(MUL, read_operand(&attention, output + 2), decay));
  } else {
    x = DIV(x, read_over(&attention, rows, BINARY(MAX, total, REAL(total, 1))));
  }
  frit_node_t *results[] = {x, BINARY(MUL, most, unit), total};
  for (int i = 0; i < (is_online ? 3 : 1); i++) {
    frit_space_enter(graph, space, frit_space_loops(&space->operands[output + i]));
    step->results[i].node = CONVERT(read_over(&attention, i ? rows : kept, results[i]),
                                    step->operands[output + i].node->dtype);
  }
}
