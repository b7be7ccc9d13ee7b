// Evaluates indices and formulas at one point of a stage, or at a vector of points along one axis.
#ifndef FRIT_LOWER_POINT_H
#define FRIT_LOWER_POINT_H

#include "loop/loop.h"
#include "plan/plan.h"

enum { FRIT_LINE_BYTES = 64 };  // of a cache

// These use the `loop` and `scope` that are at hand.
#define APPLY(op, a, b) frit_loop_binary(loop, FRIT_OP_##op, a, b)
#define WITH(op, a, number) frit_loop_with(loop, FRIT_OP_##op, a, (int64_t)(number))
#define I64(value) frit_loop_i64(loop, value)
#define INTEGER(value) frit_scope_integer(scope, value)
#define PAST(pointer, bytes) frit_loop_offset(loop, pointer, I64(bytes))

// The function that is being built, a kernel or an entry, and how it reaches what is outside it.
typedef struct frit_scope {
  frit_job_t *job;
  frit_graph_t *graph;
  frit_loop_t *loop;
  const frit_plan_t *plan;
  frit_value_t (*symbol)(struct frit_scope *scope, int number);
  // To element 0, even if only a part of the buffer is held.
  frit_value_t (*pointer)(struct frit_scope *scope, frit_buffer_t *buffer);
  // Only for an entry, whose reads may follow its stores. NULL unless the value is at hand.
  frit_value_t (*element)(struct frit_scope *scope, frit_buffer_t *buffer, int64_t address);
  // With a GPU: the value of a buffer of one element, or NULL unless that is at hand.
  frit_value_t (*scalar)(struct frit_scope *scope, frit_buffer_t *buffer);
  frit_value_t thread;  // its number, in a GPU's kernel
  int threads;
  bool is_narrow;  // its integers, which count positions, are i32s rather than i64s
} frit_scope_t;

// origin + counter + offset, kept apart so that each part of an address is computed where it
// changes. The values are the scope's integers, or NULL for 0.
typedef struct frit_coordinate {
  frit_value_t origin, counter;
  int64_t offset;
} frit_coordinate_t;

typedef struct frit_point {
  frit_scope_t *scope;
  const frit_stage_t *stage;
  frit_coordinate_t at[FRIT_GRAPH_MAX_RANK];  // of the first lane
  int lane_axis, lanes;                       // -1 and 1 for a single point
  frit_value_t mask;                          // of the lanes that are points, or NULL for all
  bool is_interior;                           // as the stage defines that
  frit_table_t values;                        // of the nodes that were evaluated here
} frit_point_t;

frit_point_t frit_point_origin(frit_scope_t *scope, const frit_stage_t *stage);
frit_point_t frit_point_moved(const frit_point_t *point, int axis, frit_coordinate_t to);
// The same place, without the values that were computed there.
static inline frit_point_t frit_point_anew(const frit_point_t *point) {
  return frit_point_moved(point, 0, point->at[0]);
}
// With lanes from there along `axis`. `remaining` limits how many count; NULL does not.
frit_point_t frit_point_widened(const frit_point_t *point, int axis, int lanes,
                                frit_value_t remaining);

// index.c
frit_value_t frit_scope_integer(const frit_scope_t *scope, int64_t value);
// The remainder of a number that is not negative, which it replaces by the quotient.
frit_value_t frit_take_digit(frit_loop_t *loop, frit_value_t *number, frit_value_t base);
// The scope's integer for an expression over symbols alone.
frit_value_t frit_scope_size(frit_scope_t *scope, frit_index_t size);
// An i32 or i64, or a vector of them. On a CPU, a scalar is an i64.
frit_value_t frit_point_index(frit_point_t *point, frit_index_t index);
// Where all the guards hold: NULL, an i1 or a mask.
frit_value_t frit_point_guards(frit_point_t *point, int count, const frit_index_t *guards);
// The place of an address in a buffer. If the address is not linear along the lanes, the rest of it
// goes to `out_offsets`; otherwise that gets NULL and the place is the first lane's.
frit_value_t frit_point_pointer(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                                frit_value_t *out_offsets);

// access.c. Besides `mask`, which may be NULL, these heed the point's own.
frit_value_t frit_point_read(frit_point_t *point, const frit_read_t *read);
// The place of the first lane of a read that is linear along the lanes.
frit_value_t frit_point_place(frit_point_t *point, const frit_read_t *read);
// Asks for so many `bytes`, from `ahead` bytes past that place.
void frit_point_prefetch(frit_point_t *point, const frit_read_t *read, int64_t ahead,
                         int64_t bytes);
// In order with stores.
frit_value_t frit_point_load(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                             frit_value_t mask);
void frit_point_store(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                      frit_value_t value, frit_value_t mask);
// Stores the first lane of each of `count` values, then the second of each, and so on.
void frit_point_store_interleaved(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                                  int count, const frit_value_t *values);
// Either may be NULL.
frit_value_t frit_mask_and(frit_loop_t *loop, frit_value_t a, frit_value_t b);

// point.c
// A scalar if it is the same in all lanes.
frit_value_t frit_point_value(frit_point_t *point, frit_node_t *formula);
// The n formulas from `first`, with so many lanes, in a new array.
frit_value_t *frit_point_values(frit_point_t *point, int first, int lanes);
// Makes `value` that of a formula at this point.
void frit_point_assume(frit_point_t *point, const frit_node_t *formula, frit_value_t value);
// Stores to one of the stage's outputs, if that has a home.
void frit_point_write(frit_point_t *point, int output, frit_value_t value);
// A node of the stage's body, a combiner or comparator, for these values of its parameters.
frit_value_t frit_point_body_value(frit_point_t *point, frit_node_t *node,
                                   const frit_value_t *arguments);
// Replaces the stage's n `accumulated` values by their combination with `terms`.
void frit_point_combine(frit_point_t *point, frit_value_t *accumulated, const frit_value_t *terms);

#endif  // FRIT_LOWER_POINT_H
