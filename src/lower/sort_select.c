// Finds the first k entries of a long row, for little more than the cost of reading it.
//
// One pass without branches finds the best rank in each group of neighbours. The first k entries
// are within the k best groups, and none is worse than the last of those groups' bests. So only
// these are read again, and few of their elements are below that threshold and need sorting.
#include "lower/sort.h"

enum {
  GROUP_COST = 64,      // of finding and sorting a group's best, in elements read again
  ASSUMED_RATIO = 256,  // of a symbolic length to the limit
  MAX_SURPLUS = 4,      // at so many times k, the candidates are cut back to k
  UNROLLING = 2,        // of the pass over all elements
};

int frit_sort_choose_group(const frit_sort_t *sort) {
  int axis = sort->stage->ordered_axis;
  frit_index_t length = sort->stage->domain.dims[axis];
  int64_t limit = FRIT_MAX(1, sort->stage->outputs[0]->shape.dims[axis]->high);
  if (limit > INT32_MAX || length->high <= FRIT_SORT_MAX_BLOCK / 2) return 0;
  int64_t ratio =
      FRIT_MIN(length->high / limit, frit_index_is_constant(length) ? INT32_MAX : ASSUMED_RATIO);
  int64_t group = 1;
  while (4 * group * group <= GROUP_COST * ratio && 4 * group <= ratio) group *= 2;
  return group >= FRIT_SORT_MIN_GROUP ? (int)group : 0;
}

static int rank_lanes(const frit_sort_t *sort, int vectors) {
  int bytes = vectors * sort->scope->plan->processor->vector_bytes;
  return FRIT_MIN(sort->group, bytes / (int)frit_dtype_size(sort->fields[0].dtype));
}

static void put(const frit_sort_t *sort, frit_entries_t list, frit_value_t at, frit_value_t rank,
                frit_value_t position) {
  frit_sort_store(sort, list, at, frit_sort_pack(sort, (frit_value_t[]){rank, position}), 1);
}

static void order(const frit_sort_t *sort, frit_entries_t list, frit_value_t count) {
  frit_sort_pad(sort, list, count);
  frit_sort_by_keys(sort, list, count);
}

static frit_value_t best_of_group(const frit_sort_t *sort, const frit_point_t *row,
                                  frit_value_t start) {
  frit_loop_t *loop = sort->scope->loop;
  int lanes = rank_lanes(sort, UNROLLING);
  frit_value_t best =
      frit_loop_splat(loop, frit_loop_constant(loop, sort->fields[0].dtype, UINT64_MAX), lanes);
  frit_point_t point = frit_sort_point(
      row, start, frit_loop_begin_for(loop, I64(0), I64(sort->group), lanes, 1, &best));
  point = frit_point_widened(&point, sort->stage->ordered_axis, lanes, NULL);
  best = APPLY(MIN, best, frit_sort_rank(sort, &point, 0));
  frit_loop_end_for(loop, &best);
  return frit_loop_fold(loop, FRIT_OP_MIN, best);
}

// Lists each group's best rank and start, in order, and returns their count. What is left over at
// the end of the row is one more group, which is simply taken to be as good as can be.
static frit_value_t rank_groups(const frit_sort_t *sort, const frit_point_t *row) {
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t whole = APPLY(SHR_LOGICAL, sort->length, I64(__builtin_ctz((unsigned)sort->group)));
  frit_value_t number = frit_loop_begin_for(loop, I64(0), whole, 1, 0, NULL);
  frit_value_t start = WITH(MUL, number, sort->group);
  put(sort, sort->groups, number, best_of_group(sort, row, start), start);
  frit_loop_end_for(loop, NULL);
  put(sort, sort->groups, whole, frit_loop_constant(loop, sort->fields[0].dtype, 0),
      WITH(MUL, whole, sort->group));
  frit_value_t count = WITH(ADD, whole, 1);
  order(sort, sort->groups, count);
  return count;
}

// Appends to the list's `count` entries those of a group whose rank is at most `worst`.
static void add_candidates(const frit_sort_t *sort, const frit_point_t *row, frit_value_t start,
                           frit_value_t worst, frit_value_t *count) {
  frit_loop_t *loop = sort->scope->loop;
  int lanes = rank_lanes(sort, 1);
  frit_loop_type_t type = {sort->fields[0].dtype, 1};
  frit_value_t saved = frit_loop_local(loop, lanes * (int)frit_dtype_size(type.dtype));
  frit_value_t end = APPLY(MIN, WITH(ADD, start, sort->group), sort->length);
  frit_value_t at = frit_loop_begin_for(loop, start, end, lanes, 1, count);
  frit_point_t point = frit_sort_point(row, NULL, at);
  point = frit_point_widened(&point, sort->stage->ordered_axis, lanes, APPLY(SUB, end, at));
  frit_value_t ranks = frit_loop_splat(loop, frit_sort_rank(sort, &point, 0), lanes);
  frit_value_t passes = frit_loop_mask_bits(loop, APPLY(AND, APPLY(LE, ranks, worst), point.mask));
  frit_loop_store(loop, ranks, saved, NULL, NULL);

  frit_value_t carried[] = {*count, frit_loop_bitcast(loop, passes, FRIT_I64)};
  frit_loop_begin_while(loop, 2, carried);
  frit_loop_test_while(loop, WITH(NE, carried[1], 0));
  frit_value_t lane = APPLY(SUB, I64(63), frit_loop_unary(loop, FRIT_OP_CLZ, carried[1]));
  put(sort, sort->list, carried[0], frit_loop_load(loop, type, saved, lane, NULL),
      APPLY(ADD, at, lane));
  carried[0] = WITH(ADD, carried[0], 1);
  carried[1] = APPLY(XOR, carried[1], APPLY(SHL, I64(1), lane));
  frit_loop_end_while(loop, carried);
  *count = carried[0];
  frit_loop_end_for(loop, count);
}

void frit_sort_select(const frit_sort_t *sort, const frit_point_t *row) {
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t wanted = WITH(MAX, sort->limit, 1), groups = rank_groups(sort, row);
  // One more group than is wanted, since the leftover one may have nothing to give. If there are
  // too few, the threshold is the padding.
  frit_value_t visited = APPLY(MIN, WITH(ADD, wanted, 1), groups);
  frit_entries_t first = frit_sort_load(sort, sort->groups, APPLY(MIN, wanted, groups), 1);
  enum { NUMBER, COUNT, THRESHOLD };
  frit_value_t carried[] = {I64(0), I64(0), first.words[0], first.words[1]};

  frit_loop_begin_while(loop, THRESHOLD + sort->words, carried);
  frit_entries_t threshold = {{carried[THRESHOLD], carried[THRESHOLD + 1]}};
  frit_entries_t group = frit_sort_load(sort, sort->groups, carried[NUMBER], 1);
  frit_value_t is_useful =
      frit_loop_unary(loop, FRIT_OP_NOT, frit_sort_less(sort, threshold, group));
  frit_loop_test_while(loop, APPLY(AND, APPLY(LT, carried[NUMBER], visited), is_useful));
  carried[NUMBER] = WITH(ADD, carried[NUMBER], 1);
  add_candidates(sort, row, frit_sort_position(sort, group, FRIT_I64),
                 frit_sort_unpack(sort, threshold, 0), &carried[COUNT]);

  // Where the best elements are neighbours, or equal, this soon ends the search.
  frit_loop_begin_if(loop, APPLY(LE, WITH(MUL, wanted, MAX_SURPLUS), carried[COUNT]));
  order(sort, sort->list, carried[COUNT]);
  threshold = frit_sort_load(sort, sort->list, WITH(SUB, wanted, 1), 1);
  frit_loop_else(loop, 1 + sort->words,
                 (frit_value_t[]){wanted, threshold.words[0], threshold.words[1]});
  frit_loop_end_if(loop, 1 + sort->words, &carried[COUNT]);
  frit_loop_end_while(loop, carried);
  order(sort, sort->list, carried[COUNT]);
}
