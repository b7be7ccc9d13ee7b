// What the parts of a sort share.
//
// A comparator that compares keys is replaced by entries: integers of one or two words that hold an
// element's keys and then its position. No two are equal, so any way of ordering them is stable.
#ifndef FRIT_LOWER_SORT_H
#define FRIT_LOWER_SORT_H

#include "lower/stage.h"

enum {
  FRIT_SORT_MAX_WORDS = 2,
  FRIT_SORT_MAX_FIELDS = 8,
  FRIT_SORT_MIN_GROUP = 8,
  FRIT_SORT_MAX_BLOCK = 128,  // entries
};

// Part of an entry. It holds a rank, which is lower for what comes first.
typedef struct frit_sort_field {
  frit_node_t *key;  // a node of the comparator, or NULL for the position
  bool descends;
  int bits, word, shift;
  frit_dtype_t dtype;  // of its rank: u32 or u64
} frit_sort_field_t;

// An entry, a vector of them, or a list: an array for each word. The last word counts most.
typedef struct frit_entries {
  frit_value_t words[FRIT_SORT_MAX_WORDS];
} frit_entries_t;

typedef struct frit_sort {
  frit_scope_t *scope;
  const frit_stage_t *stage;
  frit_value_t length, limit;  // i64s

  int field_count;  // 0 if the comparator has no keys
  frit_sort_field_t fields[FRIT_SORT_MAX_FIELDS];
  int words;
  frit_dtype_t word;  // i32 or i64
  bool is_float;      // the one word has the same order as an f64
  int lanes, block;   // the entries in a vector, and those that are ordered at once in registers
  int group;          // the elements that a selection judges by their best, or 0 to sort them all

  frit_value_t *rows;  // a copy of each input's row, or NULL where none is needed
  frit_entries_t list, spare, groups;
} frit_sort_t;

// The point of a row at origin + counter.
static inline frit_point_t frit_sort_point(const frit_point_t *row, frit_value_t origin,
                                           frit_value_t counter) {
  return frit_point_moved(row, row->stage->ordered_axis, (frit_coordinate_t){origin, counter});
}

// sort_keys.c

// Sets the fields, words and group. Without keys, an entry is a position alone.
void frit_sort_find_keys(frit_sort_t *sort);
// Whether an input is the position along the row.
bool frit_sort_is_iota(const frit_stage_t *stage, int input);
frit_value_t frit_sort_rank(const frit_sort_t *sort, frit_point_t *point, int field);
// The inverse, for a key that is an integer.
frit_value_t frit_sort_key_of(const frit_sort_t *sort, int field, frit_value_t rank);
// From a rank for each field; a position may be of any integer type.
frit_entries_t frit_sort_pack(const frit_sort_t *sort, const frit_value_t *ranks);
frit_value_t frit_sort_unpack(const frit_sort_t *sort, frit_entries_t entries, int field);
// As `dtype`, an integer type.
frit_value_t frit_sort_position(const frit_sort_t *sort, frit_entries_t entries,
                                frit_dtype_t dtype);
// No entry comes after it.
frit_entries_t frit_sort_padding(const frit_sort_t *sort);
frit_value_t frit_sort_less(const frit_sort_t *sort, frit_entries_t a, frit_entries_t b);

// sort_merge.c

frit_entries_t frit_sort_load(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                              int lanes);
void frit_sort_store(const frit_sort_t *sort, frit_entries_t list, frit_value_t at,
                     frit_entries_t entries, int lanes);
// Stores a block of padding.
void frit_sort_pad(const frit_sort_t *sort, frit_entries_t list, frit_value_t at);
// Orders `count` entries, at least one, which are padded to whole blocks.
void frit_sort_by_keys(const frit_sort_t *sort, frit_entries_t list, frit_value_t count);
// Fills the list with the row's positions, in the comparator's order.
void frit_sort_by_comparator(const frit_sort_t *sort, const frit_point_t *row);

// sort_network.c: reorders `count` vectors, a power of two from 2, whose runs of `run` entries are
// each in order, so that all are.
void frit_sort_network(const frit_sort_t *sort, frit_entries_t *vectors, int count, int run);

// sort_select.c

// The size of a group, or 0 if the limit is too near the length for selection to pay.
int frit_sort_choose_group(const frit_sort_t *sort);
// Leaves the row's first `limit` entries in the list, in order.
void frit_sort_select(const frit_sort_t *sort, const frit_point_t *row);

#endif  // FRIT_LOWER_SORT_H
