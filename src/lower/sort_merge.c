// Merge sort, from the bottom up and between two lists. Entries are merged a block at a time by a
// network; under any other comparator, positions are merged one at a time. No branch or bound
// depends on a comparison, so an inconsistent comparator still gives a permutation.
#include "lower/sort.h"

enum { MAX_VECTORS = FRIT_SORT_MAX_BLOCK };

// Of the runs from `start` to `middle` and from there to `end`; the second may be empty.
typedef struct merge {
  const frit_sort_t *sort;
  const frit_point_t *row;  // only for a comparator
  frit_entries_t from, to;
  frit_value_t start, middle, end;
} merge_t;

frit_entries_t frit_sort_load(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                              int lanes) {
  frit_loop_t *loop = sort->scope->loop;
  for (int w = 0; w < sort->words; w++)
    list.words[w] =
        frit_loop_load(loop, (frit_loop_type_t){sort->word, lanes},
                       frit_loop_element(loop, list.words[w], sort->word, at), NULL, NULL);
  return list;
}

void frit_sort_store(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                     frit_entries_t entries, int lanes) {
  frit_loop_t *loop = sort->scope->loop;
  for (int w = 0; w < sort->words; w++)
    frit_loop_store(loop, frit_loop_splat(loop, entries.words[w], lanes),
                    frit_loop_element(loop, list.words[w], sort->word, at), NULL, NULL);
}

static void load_block(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                       frit_entries_t *out_vectors) {
  frit_loop_t *loop = sort->scope->loop;
  for (int i = 0; i < sort->block; i += sort->lanes)
    *out_vectors++ = frit_sort_load(sort, list, WITH(ADD, at, i), sort->lanes);
}

static void store_block(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                        const frit_entries_t *vectors) {
  frit_loop_t *loop = sort->scope->loop;
  for (int i = 0; i < sort->block; i += sort->lanes)
    frit_sort_store(sort, list, WITH(ADD, at, i), *vectors++, sort->lanes);
}

void frit_sort_pad(const frit_sort_t *sort, frit_entries_t list, frit_value_t at) {
  frit_loop_t *loop = sort->scope->loop;
  for (int i = 0; i < sort->block; i += sort->lanes)
    frit_sort_store(sort, list, WITH(ADD, at, i), frit_sort_padding(sort), sort->lanes);
}

// Whether the entry at `right` goes before that at `left`.
static frit_value_t overtakes(const merge_t *merge, frit_value_t left, frit_value_t right) {
  const frit_sort_t *sort = merge->sort;
  const frit_stage_t *stage = sort->stage;
  frit_loop_t *loop = sort->scope->loop;
  frit_entries_t pair[] = {frit_sort_load(sort, merge->from, right, 1),
                           frit_sort_load(sort, merge->from, left, 1)};
  if (sort->field_count) return frit_sort_less(sort, pair[0], pair[1]);
  frit_value_t *arguments = FRIT_NEW(sort->scope->job, frit_value_t, 2 * stage->count);
  for (int i = 0; i < 2 * stage->count; i++) {
    frit_dtype_t dtype = stage->outputs[i / 2]->dtype;
    frit_value_t position = pair[i % 2].words[0], row = sort->rows[i / 2];
    arguments[i] = row ? frit_loop_load(loop, (frit_loop_type_t){dtype, 1}, row, position, NULL)
                       : frit_loop_convert(loop, position, dtype);
  }
  frit_point_t point = frit_sort_point(merge->row, NULL, NULL);
  return frit_point_body_value(&point, stage->body->results[0], arguments);
}

// Moves one of the two `heads` past the block that comes next, and returns where that is. It is
// arithmetic, because LLVM would make a select into a branch that cannot be predicted.
static frit_value_t take_block(const merge_t *merge, frit_value_t *heads) {
  frit_loop_t *loop = merge->sort->scope->loop;
  frit_value_t left = heads[0], right = heads[1], block = I64(merge->sort->block);
  frit_value_t is_right =
      APPLY(AND, APPLY(LT, right, merge->end),
            APPLY(OR, APPLY(LE, merge->middle, left), overtakes(merge, left, right)));
  frit_value_t rights = frit_loop_convert(loop, is_right, FRIT_I64);
  heads[0] = APPLY(SUB, APPLY(ADD, left, block), APPLY(MUL, rights, block));
  heads[1] = APPLY(ADD, right, APPLY(MUL, rights, block));
  return APPLY(ADD, left, APPLY(MUL, rights, APPLY(SUB, right, left)));
}

static void merge_positions(const merge_t *merge) {
  const frit_sort_t *sort = merge->sort;
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t heads[] = {merge->start, merge->middle};
  frit_value_t at = frit_loop_begin_for(loop, merge->start, merge->end, 1, 2, heads);
  frit_sort_store(sort, merge->to, at,
                  frit_sort_load(sort, merge->from, take_block(merge, heads), 1), 1);
  frit_loop_end_for(loop, heads);
}

// Holds a block in registers. Each turn merges it with the next and stores the lower half.
static void merge_blocks(const merge_t *merge) {
  const frit_sort_t *sort = merge->sort;
  frit_loop_t *loop = sort->scope->loop;
  int count = sort->block / sort->lanes, words = sort->words;
  frit_entries_t vectors[MAX_VECTORS] = {0};
  frit_value_t carried[2 + MAX_VECTORS] = {WITH(ADD, merge->start, sort->block), merge->middle};
  frit_value_t *held = carried + 2, last = WITH(SUB, merge->end, sort->block);
  load_block(sort, merge->from, merge->start, vectors);
  for (int i = 0; i < count * words; i++) held[i] = vectors[i / words].words[i % words];

  frit_value_t at =
      frit_loop_begin_for(loop, merge->start, last, sort->block, 2 + count * words, carried);
  for (int i = 0; i < count * words; i++) vectors[i / words].words[i % words] = held[i];
  load_block(sort, merge->from, take_block(merge, carried), vectors + count);
  frit_sort_network(sort, vectors, 2 * count, sort->block);
  store_block(sort, merge->to, at, vectors);
  for (int i = 0; i < count * words; i++) held[i] = vectors[count + i / words].words[i % words];
  frit_loop_end_for(loop, carried);

  for (int i = 0; i < count * words; i++) vectors[i / words].words[i % words] = held[i];
  store_block(sort, merge->to, last, vectors);
}

// One pass: merges each two runs of `run` entries.
static void merge_runs(merge_t merge, frit_value_t count, frit_value_t run) {
  frit_loop_t *loop = merge.sort->scope->loop;
  merge.start = I64(0);
  frit_loop_begin_while(loop, 1, &merge.start);
  frit_loop_test_while(loop, APPLY(LT, merge.start, count));
  merge.middle = APPLY(MIN, APPLY(ADD, merge.start, run), count);
  merge.end = APPLY(MIN, APPLY(ADD, merge.middle, run), count);
  (merge.sort->field_count ? merge_blocks : merge_positions)(&merge);
  frit_loop_end_while(loop, &merge.end);
}

// Makes the first runs, of one block each.
static void start_runs(const frit_sort_t *sort, frit_entries_t from, frit_entries_t to,
                       frit_value_t count) {
  frit_loop_t *loop = sort->scope->loop;
  frit_entries_t vectors[MAX_VECTORS] = {0};
  frit_value_t at = frit_loop_begin_for(loop, I64(0), count, sort->block, 0, NULL);
  if (sort->field_count) {
    load_block(sort, from, at, vectors);
    frit_sort_network(sort, vectors, sort->block / sort->lanes, 1);
    store_block(sort, to, at, vectors);
  } else {
    frit_sort_store(sort, to, at, (frit_entries_t){{at}}, 1);
  }
  frit_loop_end_for(loop, NULL);
}

// The list that holds the runs when so many passes are left.
static frit_entries_t list_before(const frit_sort_t *sort, frit_entries_t list,
                                  frit_entries_t spare, frit_value_t passes) {
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t is_even = WITH(EQ, WITH(AND, passes, 1), 0);
  for (int w = 0; w < sort->words; w++)
    list.words[w] = frit_loop_select(loop, is_even, list.words[w], spare.words[w]);
  return list;
}

static void merge_sort(merge_t merge, frit_entries_t list, frit_entries_t spare,
                       frit_value_t count) {
  const frit_sort_t *sort = merge.sort;
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t last_block =
      APPLY(SHR_LOGICAL, WITH(SUB, count, 1), I64(__builtin_ctz((unsigned)sort->block)));
  frit_value_t passes = APPLY(SUB, I64(64), frit_loop_unary(loop, FRIT_OP_CLZ, last_block));
  count = WITH(MUL, WITH(ADD, last_block, 1), sort->block);
  start_runs(sort, list, list_before(sort, list, spare, passes), count);
  frit_value_t pass = frit_loop_begin_for(loop, I64(0), passes, 1, 0, NULL);
  merge.from = list_before(sort, list, spare, APPLY(SUB, passes, pass));
  merge.to = list_before(sort, spare, list, APPLY(SUB, passes, pass));
  merge_runs(merge, count, APPLY(SHL, I64(sort->block), pass));
  frit_loop_end_for(loop, NULL);
}

void frit_sort_by_keys(const frit_sort_t *sort, frit_entries_t list, frit_value_t count) {
  frit_loop_t *loop = sort->scope->loop;
  uint64_t constant;
  if (frit_loop_is_constant(count, &constant) && constant <= (uint64_t)sort->block) {
    start_runs(sort, list, list, count);
    return;
  }
  // A function of its own is compiled once for all sorts with such entries.
  frit_loop_begin_function(loop, FRIT_LOOP_HELPER, "sort");
  frit_entries_t own_list = {0}, own_spare = {0};
  frit_value_t arguments[1 + 2 * FRIT_SORT_MAX_WORDS] = {count};
  frit_value_t own_count = frit_loop_parameter(loop, FRIT_LOOP_I64);
  for (int w = 0; w < sort->words; w++) {
    own_list.words[w] = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
    own_spare.words[w] = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
    arguments[1 + 2 * w] = list.words[w];
    arguments[2 + 2 * w] = sort->spare.words[w];
  }
  merge_sort((merge_t){sort}, own_list, own_spare, own_count);
  frit_loop_call(loop, frit_loop_end_function(loop, NULL), arguments);
}

void frit_sort_by_comparator(const frit_sort_t *sort, const frit_point_t *row) {
  frit_loop_t *loop = sort->scope->loop;
  // A run that is used up is still compared, so what follows the last must be a position.
  frit_sort_store(sort, sort->list, sort->length, (frit_entries_t){{I64(0)}}, 1);
  frit_sort_store(sort, sort->spare, sort->length, (frit_entries_t){{I64(0)}}, 1);
  merge_sort((merge_t){sort, row}, sort->list, sort->spare, sort->length);
}
