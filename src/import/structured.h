// What the importers of Linalg and its companion dialects share.
//
// A body is imported once for all the points of its op: each scalar in it is either a node of that
// whole shape, the importer's `lanes`, or a rank-0 node if it is the same everywhere.
#ifndef FRIT_IMPORT_STRUCTURED_H
#define FRIT_IMPORT_STRUCTURED_H

#include "import/rules.h"

// structured_arith.c

// The variant of a scalar op is a frit_op_t or one of these, with flags.
enum {
  FRIT_ARITH_MAX_NUMBER = 128,
  FRIT_ARITH_MIN_NUMBER,
  FRIT_ARITH_FLOOR_DIV,
  FRIT_ARITH_CEIL_DIV,
  FRIT_ARITH_COPYSIGN,
  FRIT_ARITH_CTZ,
  FRIT_ARITH_EXP2,
  FRIT_ARITH_LOG2,
  FRIT_ARITH_LOG10,
  FRIT_ARITH_TRUNC,
  FRIT_ARITH_IS_NAN,
  FRIT_ARITH_SQUARE,
  FRIT_ARITH_RECIPROCAL,
  FRIT_ARITH_CLAMP,
  FRIT_ARITH_ANGLE,
  FRIT_ARITH_OP = 255,
  FRIT_ARITH_UNSIGNED = 256,  // integers have no sign of their own; the op says how to read them
};
frit_value_t frit_arith_apply(frit_graph_t *graph, int variant, const frit_value_t *operands);
frit_value_t frit_arith_cast(frit_graph_t *graph, frit_value_t value, frit_dtype_t dtype,
                             bool is_unsigned);
// An operand that must be an integer scalar, as an index, which may hold data.
frit_index_t frit_step_index(frit_step_t *step, int operand);
const frit_mlir_attribute_t *frit_affine_map(frit_step_t *step, const frit_mlir_attribute_t *map);
frit_index_t frit_affine_evaluate(frit_step_t *step, const frit_mlir_attribute_t *formula,
                                  const frit_index_t *variables);
frit_import_op_t frit_import_arith, frit_import_arith_cast, frit_import_arith_compare,
    frit_import_integer_power, frit_import_arith_scaling, frit_import_arith_extended,
    frit_import_complex_constant, frit_import_affine;

// structured_fraction.c

// The whole part of a rank-0 float that follows exactly from dynamic sizes, or NULL.
frit_index_t frit_step_truncate_size(frit_step_t *step, frit_node_t *x);

// structured_tensor.c

frit_import_op_t frit_import_empty, frit_import_generate, frit_import_from_elements,
    frit_import_dim, frit_import_extract, frit_import_tensor_slice, frit_import_tensor_pad,
    frit_import_regroup, frit_import_clone, frit_import_recast, frit_import_pack;

// structured_space.c

// How an operand's axis follows from the loops: by a formula, as `loop` * `stride` + `window` *
// `dilation`, or else as `loop` alone.
typedef struct frit_subscript {
  int loop, window;
  frit_index_t stride, dilation;
  const frit_mlir_attribute_t *formula;
} frit_subscript_t;
typedef struct frit_indexing {
  int rank;
  frit_subscript_t axes[FRIT_MLIR_MAX_RANK];
} frit_indexing_t;

// An iteration space: its loops, and where each operand lies in it.
typedef struct frit_space {
  int loop_count;
  frit_indexing_t *operands;
  frit_index_t extents[FRIT_GRAPH_MAX_RANK];
  uint64_t entered;      // a bit for each of the loops that were last entered
  frit_domain_t domain;  // of those
  frit_index_t variables[FRIT_GRAPH_MAX_RANK];  // by loop, in that domain
} frit_space_t;
// Gives an element of each result from an element of each operand.
typedef frit_value_t *frit_space_body_t(frit_step_t *step, frit_value_t *elements);

// With the step's indexing_maps if it has them, and otherwise with each axis at its own loop.
frit_space_t *frit_space_create(frit_step_t *step, int loop_count);
// Finds the loops' extents from the operands.
void frit_space_measure(frit_step_t *step, frit_space_t *space);
// The loops that are axes of an operand, in its order.
frit_axes_t frit_space_loops(const frit_indexing_t *indexing);
void frit_axes_append(frit_axes_t *axes, uint64_t mask);
frit_shape_t frit_space_enter(frit_graph_t *graph, frit_space_t *space, frit_axes_t loops);
frit_value_t frit_space_read(frit_step_t *step, const frit_space_t *space,
                             const frit_indexing_t *indexing, frit_value_t value);
// Imports the step's region for all points of a shape, and returns its results in that shape.
frit_value_t *frit_step_run_lanes(frit_step_t *step, frit_shape_t shape, const frit_space_t *space,
                                  int count, const frit_value_t *arguments, int result_count);
// Gives the step its results. Its last operands are their initial values. A NULL body is its
// region.
void frit_space_run(frit_step_t *step, frit_space_t *space, frit_space_body_t *body);

// structured_linalg.c
frit_import_op_t frit_import_generic, frit_import_loop_index, frit_import_named,
    frit_import_elementwise, frit_import_rearrange, frit_import_softmax;
enum { FRIT_VARIANT_TRANSPOSE, FRIT_VARIANT_BROADCAST, FRIT_VARIANT_REDUCE };

// structured_extension.c, structured_attention.c

// The operands must be so many `ins`, and then one of the `outs` for each result.
void frit_step_expect_ins(frit_step_t *step, int least, int most);
frit_import_op_t frit_import_ext_gather, frit_import_ext_scatter, frit_import_ext_sort,
    frit_import_ext_top_k, frit_import_ext_scan, frit_import_ext_fft, frit_import_arg_compare,
    frit_import_attention;

// structured_control.c, structured_blocks.c

// An i1 or an integer that steers control, which must be the same at all points of a body.
frit_node_t *frit_step_uniform(frit_step_t *step, frit_value_t value, bool is_condition);
// The position of the first of an attribute's cases that a value equals, or their count.
frit_node_t *frit_step_find_case(frit_step_t *step, frit_node_t *value, const char *name,
                                 int count);
frit_import_op_t frit_import_for, frit_import_scf_while, frit_import_switch, frit_import_blocks;

// structured_global.c
frit_import_op_t frit_import_load, frit_import_store;

#endif  // FRIT_IMPORT_STRUCTURED_H
