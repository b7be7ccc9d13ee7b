// A GPU's reduce and scan stages. Each result or line has a team of threads, whose members take its
// terms in turn and then combine what they have. The teams depend on the plan alone, and so do the
// bits.
#include "loop/gpu.h"
#include "lower/gpu.h"

enum {
  TERMS_PER_BLOCK = 128,  // that a thread sums before it adds them to its total
  LONG_RUN = 4096,  // of a thread's terms, which is unrolled since some devices count its turns
  UNROLLED = 8,
};

typedef struct team {
  frit_deal_t results, terms;
  int size;
  int spacing;  // between the numbers of its threads
  frit_value_t member;
  frit_point_t point;  // of its result
  frit_value_t has_result;
} team_t;

// Begins the loop over a team's results. A team with none of its own repeats another's, since all
// threads must take part in exchanges.
static team_t begin_results(const frit_point_t *origin, const frit_box_t *box) {
  frit_scope_t *scope = origin->scope;
  const frit_stage_t *stage = origin->stage;
  uint64_t combined = frit_stage_serial_axes(stage);
  team_t team = {frit_deal(origin, box, stage->parallel), frit_deal(origin, box, combined), 1, 1};
  // Neighbouring threads must read neighbouring elements.
  bool is_along = stage->lane_axis >= 0 && combined & FRIT_AXIS(stage->lane_axis);
  int64_t results = team.results.usual ? team.results.usual : scope->threads;
  int most = stage->kind == FRIT_STAGE_SCAN ? (is_along ? FRIT_LOOP_WARP : 1)
             : frit_stage_reorders(stage)   ? scope->threads
                                            : 1;
  while (team.size < most &&
         (!team.terms.known || team.size * (is_along ? 1 : 4) < team.terms.known) &&
         (2 * results * team.size <= scope->threads || (is_along && team.size < FRIT_LOOP_WARP)))
    team.size *= 2;
  if (!is_along) team.spacing = scope->threads / team.size;

  frit_loop_t *loop = scope->loop;
  int teams = scope->threads / team.size;
  frit_value_t high = scope->thread;
  frit_value_t low = frit_take_digit(loop, &high, INTEGER(is_along ? team.size : teams));
  team.member = team.size == 1 ? INTEGER(0) : is_along ? low : high;
  frit_value_t item =
      APPLY(ADD, frit_loop_begin_for(loop, INTEGER(0), team.results.count, teams, 0, NULL),
            is_along ? high : low);
  team.has_result = frit_loop_constant(loop, FRIT_I1, 1);
  if (!team.results.known || team.results.known % teams) {
    team.has_result = APPLY(LT, item, team.results.count);
    item = APPLY(MIN, item, APPLY(SUB, team.results.count, INTEGER(1)));
  }
  team.point = frit_point_anew(origin);
  team.has_result =
      frit_mask_and(loop, team.has_result, frit_deal_move(&team.results, &team.point, item, true));
  return team;
}

// Combines a member's terms from `start` to below `end` into `values`.
static void take_terms(const team_t *team, const frit_point_t *result, frit_value_t start,
                       frit_value_t end, frit_value_t *values) {
  frit_scope_t *scope = result->scope;
  frit_loop_t *loop = scope->loop;
  // With the same bounds for all, the loop can be unrolled.
  bool is_even = team->terms.known && team->terms.known % team->size == 0;
  int64_t each = is_even ? team->terms.known / team->size : 1;
  int64_t step = team->size * (each < LONG_RUN ? 1 : frit_gcd(each, UNROLLED));
  frit_value_t item = frit_loop_begin_for(loop, is_even ? start : APPLY(ADD, start, team->member),
                                          end, step, result->stage->count, values);
  if (is_even) item = APPLY(ADD, item, team->member);
  for (int done = 0; done < step; done += team->size) {
    frit_point_t point = frit_point_anew(result);
    frit_deal_move(&team->terms, &point, APPLY(ADD, item, INTEGER(done)), false);
    frit_reduce_accumulate(&point, values);
  }
  frit_loop_end_for(loop, values);
}

static void take_all_terms(const team_t *team, const frit_point_t *result, frit_value_t *values) {
  frit_scope_t *scope = result->scope;
  frit_loop_t *loop = scope->loop;
  int64_t step = (int64_t)TERMS_PER_BLOCK * team->size;
  frit_value_t count = team->terms.count;
  if (!frit_stage_sums_floats(result->stage) ||
      (team->terms.known && team->terms.known <= 2 * step)) {
    take_terms(team, result, INTEGER(0), count, values);
    return;
  }
  frit_value_t sum = frit_reduce_identity(result, frit_loop_type_of(values[0]).lanes);
  frit_value_t start = frit_loop_begin_for(loop, INTEGER(0), count, step, 1, values);
  take_terms(team, result, start, APPLY(MIN, APPLY(ADD, start, INTEGER(step)), count), &sum);
  values[0] = APPLY(ADD, values[0], sum);
  frit_loop_end_for(loop, values);
}

static void write_if(frit_point_t *point, frit_value_t condition, const frit_value_t *values) {
  frit_loop_begin_if(point->scope->loop, condition);
  for (int i = 0; i < point->stage->count; i++) frit_point_write(point, i, values[i]);
  frit_loop_end_if(point->scope->loop, 0, NULL);
}

void frit_gpu_reduce(frit_point_t *origin, const frit_box_t *box) {
  frit_scope_t *scope = origin->scope;
  frit_loop_t *loop = scope->loop;
  const frit_stage_t *stage = origin->stage;
  team_t team = begin_results(origin, box);
  frit_point_t point = team.point;
  int lanes = team.results.lanes * team.terms.lanes;
  // Argmin and argmax may see their initial value once in each thread.
  bool defers_initial = team.size * team.terms.lanes > 1 && frit_region_is_op(stage->body, NULL);
  frit_value_t *values = frit_point_values(&point, stage->count, lanes);
  if (defers_initial) values[0] = frit_reduce_identity(&point, lanes);
  take_all_terms(&team, &point, values);
  frit_reduce_lanes(&point, values, team.results.lanes);
  frit_value_t *others = FRIT_NEW(scope->job, frit_value_t, stage->count);
  for (int distance = team.spacing; distance < team.spacing * team.size; distance *= 2) {
    for (int i = 0; i < stage->count; i++)
      others[i] = frit_gpu_exchange(scope, values[i], distance);
    frit_reduce_merge(&point, values, others);
  }
  if (defers_initial)
    frit_point_combine(&point, values, frit_point_values(&point, stage->count, point.lanes));
  write_if(&point, APPLY(AND, team.has_result, APPLY(EQ, team.member, INTEGER(0))), values);
  frit_loop_end_for(loop, NULL);
}

// Scans the members' neighbouring vectors, from `carried`, to which it adds their total. Each
// doubling gives them the total of twice as many, and the upper half that of the lower.
static frit_value_t scan_together(const team_t *team, frit_point_t *point, frit_value_t vector,
                                  frit_value_t *carried) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  frit_op_t op = frit_combiner_op(point->stage->body);
  vector = frit_scan_lanes(point, vector);
  frit_value_t total = frit_loop_shuffle(loop, vector, vector, 1, (int[]){point->lanes - 1});
  frit_value_t before = frit_reduce_identity(point, 1);
  for (int distance = 1; distance < team->size; distance *= 2) {
    frit_value_t other = frit_gpu_exchange(scope, total, distance);
    frit_value_t is_lower = APPLY(EQ, APPLY(AND, team->member, INTEGER(distance)), INTEGER(0));
    before = frit_loop_select(loop, is_lower, before, frit_loop_binary(loop, op, other, before));
    total = frit_loop_binary(loop, op, total, other);
  }
  vector = frit_loop_binary(loop, op, *carried, frit_loop_binary(loop, op, before, vector));
  *carried = frit_loop_binary(loop, op, *carried, total);
  return vector;
}

void frit_gpu_scan(frit_point_t *origin, const frit_box_t *box) {
  frit_scope_t *scope = origin->scope;
  frit_loop_t *loop = scope->loop;
  int count = origin->stage->count;
  team_t team = begin_results(origin, box);
  frit_point_t point = team.point;
  frit_value_t *carried = frit_point_values(&point, count, 1);
  frit_value_t item =
      APPLY(ADD, frit_loop_begin_for(loop, INTEGER(0), team.terms.count, team.size, count, carried),
            team.member);
  frit_deal_move(&team.terms, &point, APPLY(MIN, item, APPLY(SUB, team.terms.count, INTEGER(1))),
                 false);
  frit_value_t *terms = frit_point_values(&point, 0, point.lanes);
  bool is_shared = point.stage->lane_axis == point.stage->ordered_axis;
  if (is_shared)
    terms[0] = scan_together(&team, &point, terms[0], carried);
  else
    frit_point_combine(&point, carried, terms);
  write_if(&point, APPLY(AND, team.has_result, APPLY(LT, item, team.terms.count)),
           is_shared ? terms : carried);
  frit_loop_end_for(loop, carried);
  frit_loop_end_for(loop, NULL);
}
