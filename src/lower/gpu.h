// Lowers stages for a GPU. The code is that of one thread, and all of a workgroup's threads run it
// with the same box. Positions and counts have the scope's type of integer.
#ifndef FRIT_LOWER_GPU_H
#define FRIT_LOWER_GPU_H

#include "lower/stage.h"

// tile.c: room for so many elements in shared memory, within the stage's work_bytes. Every call for
// one size of element gives the same place.
frit_value_t frit_gpu_work(frit_scope_t *scope, frit_dtype_t dtype, int64_t count);

// gpu_deal.c

// The points of a box along some axes, numbered so that they can be dealt out to threads. An item
// is a point, a vector along the stage's lane axis, which goes last, or a square of those.
typedef struct frit_deal {
  frit_box_t box;
  uint64_t axes;
  int lanes, turned_axis;  // that of the square's other side, or -1
  frit_value_t count;      // of items, including those that a last tile of constant size lacks
  int64_t known;           // the same, or 0 if it depends on a symbol
  int64_t usual;           // in a whole tile, or 0 if even that does
  frit_value_t has_item;   // in a thread's loop over them, unless it always has
} frit_deal_t;

frit_deal_t frit_deal(const frit_point_t *point, const frit_box_t *box, uint64_t axes);
// Moves a point to an item, which may be past the last. Returns NULL, or whether the box has it. If
// it does not and `clamps`, the point is at another that it has.
frit_value_t frit_deal_move(const frit_deal_t *deal, frit_point_t *point, frit_value_t item,
                            bool clamps);
// Between these two, the point is at each of the thread's items along the stage's parallel axes.
frit_deal_t frit_deal_begin(frit_point_t *point, const frit_box_t *box);
void frit_deal_end(const frit_deal_t *deal, frit_loop_t *loop);
// The place of an element in an array.
frit_value_t frit_gpu_place(frit_loop_t *loop, frit_value_t array, frit_dtype_t dtype,
                            frit_value_t position);
// The value that the thread numbered (this one xor `distance`) gives. All threads must call it.
frit_value_t frit_gpu_exchange(frit_scope_t *scope, frit_value_t value, int distance);

// One for each kind of stage.
void frit_gpu_map(frit_point_t *origin, const frit_box_t *box);
void frit_gpu_reduce(frit_point_t *origin, const frit_box_t *box);
void frit_gpu_contract(frit_point_t *origin, const frit_box_t *box);
void frit_gpu_scan(frit_point_t *origin, const frit_box_t *box);
void frit_gpu_scatter(frit_point_t *origin, const frit_box_t *box);
void frit_gpu_sort(frit_point_t *origin, const frit_box_t *box);

#endif  // FRIT_LOWER_GPU_H
