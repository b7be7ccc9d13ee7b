// The product of two formulas, of which a GPU's workgroup computes a block in registers.
#ifndef FRIT_LOWER_GPU_PRODUCT_H
#define FRIT_LOWER_GPU_PRODUCT_H

#include "lower/gpu.h"

// The first gives the block's rows, and the second its columns.
typedef struct frit_factor {
  frit_node_t *formula;  // NULL if the caller puts all its slices in shared memory
  int axis, side;
  frit_value_t origin, shared;

  // A thread has the results for `groups` runs of `width` positions, `spacing` apart from `own`.
  int width, groups, spacing;
  frit_value_t own;
  frit_value_t first;  // the element of shared memory that it multiplies first
  // It fetches `count` vectors of a slice, which lie along the depth or else along the side.
  bool lies_along_depth;
  int lanes, count;
} frit_factor_t;

typedef struct frit_product {
  frit_point_t corner;         // which has the position along the other axes
  int first_axis, depth_axis;  // of the depth, whose last axis is taken in slices
  frit_factor_t factors[2];
  bool has_whole_rows;  // asks that a row be in one warp

  frit_dtype_t dtype, held;  // of the factors, and of shared memory, which may have words of them
  int across;                // threads that have parts of a row, if it is in one warp
  int sum_count;             // a vector for each of a thread's rows and groups of columns
} frit_product_t;

// The elements of shared memory for one slice of a factor.
int frit_product_slice_size(const frit_stage_t *stage, int side);
// Takes a product with its first block of fields, and those of its factors, but for `shared`. Those
// come one after the other from element `start` of the work space.
void frit_product_prepare(frit_product_t *product, int start);
frit_value_t *frit_product_zeros(const frit_product_t *product);
frit_value_t frit_product_slices(const frit_product_t *product);
// Adds the products of the slices from `first` to below `end` to the sums.
void frit_product_add(const frit_product_t *product, frit_value_t first, frit_value_t end,
                      frit_value_t *sums);
// The position in the block of one of a thread's rows, or of the first column of a group.
frit_value_t frit_product_position(const frit_product_t *product, int factor, int number);
// Puts a vector that lies along the depth in the first factor's shared memory.
void frit_product_put(const frit_product_t *product, frit_value_t row, frit_value_t depth,
                      frit_value_t vector);
// Gives the sums to the stages that follow the contraction, and writes what is needed.
void frit_product_finish(const frit_product_t *product, const frit_value_t *sums);

#endif  // FRIT_LOWER_GPU_PRODUCT_H
