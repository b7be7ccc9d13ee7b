// What the importers of TOSA 1.0 share. Their table is in tosa.c.
//
// TOSA spells out its own scaling, so a quantised tensor is just its stored integers. i48 is held
// in i64, and a shape is a tensor of i64.
#ifndef FRIT_IMPORT_TOSA_H
#define FRIT_IMPORT_TOSA_H

#include "import/rules.h"

// tosa.c

// An operand, which must have this rank.
frit_node_t *frit_tosa_operand(const frit_step_t *step, int operand, int rank);

// tosa_scalar.c

// An operand with an item for each position of a shape's last axis, or one for all, in that shape.
frit_node_t *frit_tosa_per_channel(frit_step_t *step, frit_node_t *node, frit_shape_t shape);
// Integers in the type `wide`, less the zero point that is this operand. Floats stay as they are.
frit_node_t *frit_tosa_center(frit_step_t *step, frit_node_t *node, int zero, frit_dtype_t wide);
// The inverse: adds the zero point, and saturates to the result's type.
frit_node_t *frit_tosa_narrow(frit_step_t *step, frit_node_t *node, int zero);
// value * multiplier / 2^shift in i64, with ties rounded up.
frit_node_t *frit_tosa_scale(frit_graph_t *graph, frit_node_t *value, frit_node_t *multiplier,
                             frit_node_t *shift, bool rounds_twice);
bool frit_tosa_ignores_nan(const frit_step_t *step);

// The variant of `map` and `compare` is a frit_op_t.
frit_import_op_t frit_tosa_map, frit_tosa_compare, frit_tosa_select, frit_tosa_clamp,
    frit_tosa_cast, frit_tosa_shift, frit_tosa_multiply, frit_tosa_negate, frit_tosa_rescale,
    frit_tosa_apply_scale, frit_tosa_table;

// tosa_window.c

enum { FRIT_TOSA_CONV2D, FRIT_TOSA_CONV3D, FRIT_TOSA_DEPTHWISE, FRIT_TOSA_TRANSPOSED };
// The variant of `pool` and `reduce` is a frit_op_t.
frit_import_op_t frit_tosa_convolution, frit_tosa_matmul, frit_tosa_pool, frit_tosa_reduce,
    frit_tosa_argmax, frit_tosa_resize;

#endif  // FRIT_IMPORT_TOSA_H
