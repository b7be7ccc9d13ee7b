// Lowers the part of a stage that one tile computes.
#ifndef FRIT_LOWER_STAGE_H
#define FRIT_LOWER_STAGE_H

#include "lower/point.h"

// The positions of a tile along one axis.
typedef struct frit_range {
  frit_value_t origin, count;  // the origin is NULL if the range is the whole axis
  // The count of a whole tile and of the last one, which are 0 if they depend on a symbol.
  int64_t usual, last;
} frit_range_t;

typedef struct frit_box {
  frit_range_t ranges[FRIT_GRAPH_MAX_RANK];
} frit_box_t;

// nest.c

// Loops over some axes of a box, in order but for the stage's lane axis, which goes innermost.
// `carried` values pass from each visit to the next.
typedef struct frit_nest frit_nest_t;
typedef void frit_visit_t(const frit_nest_t *nest, frit_point_t *point);
struct frit_nest {
  const frit_box_t *box;
  uint64_t axes;
  frit_visit_t *visit;
  void *context;
  int carried_count;
  frit_value_t *carried;
};

void frit_nest_run(const frit_point_t *point, frit_nest_t nest);
// Joins neighbours among `axes` that can be one loop, and returns those that are left.
uint64_t frit_box_merge(const frit_point_t *point, frit_box_t *box, uint64_t axes);
// Whether every tile's count is a multiple of `step`.
bool frit_range_divides(frit_range_t range, int64_t step);

// Begins a loop over the stage's squares along an axis, and moves the point to their corner.
// Returns how many positions are left, or NULL if every square is whole.
frit_value_t frit_begin_squares(frit_point_t *point, frit_range_t range, int axis);
// Begins a loop over the positions of one square, moves the point there, and returns the counter.
frit_value_t frit_begin_steps(frit_point_t *point, int axis, frit_value_t left);

// One for each kind of stage. `origin` is a point with no coordinates yet.
void frit_lower_map(frit_point_t *origin, const frit_box_t *box);
void frit_lower_reduce(frit_point_t *origin, const frit_box_t *box);
void frit_lower_scan(frit_point_t *origin, const frit_box_t *box);
void frit_lower_scatter(frit_point_t *origin, const frit_box_t *box);
void frit_lower_contract(frit_point_t *origin, const frit_box_t *box);
void frit_lower_sort(frit_point_t *origin, const frit_box_t *box);

// For a reduce that is streamed.
void frit_lower_stream(frit_point_t *origin, const frit_box_t *box);
// tile.c: the scratch that has a stage's work_bytes, or NULL if it has none.
frit_value_t frit_stage_work(frit_scope_t *scope, const frit_stage_t *stage);

// sum + a * b, with one rounding if they are floats.
frit_value_t frit_multiply_add(frit_loop_t *loop, frit_value_t a, frit_value_t b, frit_value_t sum);

// Turns a square of vectors over.
void frit_transpose(frit_loop_t *loop, frit_value_t *rows, int size);

// What a stage does at one point.
void frit_map_point(frit_point_t *point);
void frit_scatter_point(frit_point_t *point);

// Takes in the terms at one point.
void frit_reduce_accumulate(frit_point_t *point, frit_value_t *accumulated);

// For a combiner that reorders. The first takes in the results of other terms, which it may change;
// the second combines lanes with one another, until so many are left.
void frit_reduce_merge(frit_point_t *point, frit_value_t *values, frit_value_t *others);
void frit_reduce_lanes(frit_point_t *point, frit_value_t *values, int lanes_left);
// Of a combiner that is one op.
frit_value_t frit_reduce_identity(const frit_point_t *point, int lanes);
// Likewise: combines each lane with those before it.
frit_value_t frit_scan_lanes(const frit_point_t *point, frit_value_t vector);

#endif  // FRIT_LOWER_STAGE_H
