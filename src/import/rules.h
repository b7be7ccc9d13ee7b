// The rules by which ops and custom calls are imported. rules.c joins their tables.
#ifndef FRIT_IMPORT_RULES_H
#define FRIT_IMPORT_RULES_H

#include "import/build.h"

typedef void frit_import_op_t(frit_step_t *step);

typedef struct frit_rule {
  const char *name;  // of an op, or "@" and the target of a custom call
  frit_import_op_t *import;
  int variant;
  int operand_count, result_count;
  unsigned traits;         // see traits.h
  const char *attributes;  // that the op may have, with spaces between
  int region_count;
  const char *layouts;  // of the operands of one of Linalg's named ops
  // The formula of an elementwise function, over f32 or f64.
  frit_node_t *(*unary)(frit_graph_t *graph, frit_node_t *x);
  frit_node_t *(*binary)(frit_graph_t *graph, frit_node_t *x, frit_node_t *y);
} frit_rule_t;

// Each table ends with a rule that has no name, and the list of them all with NULL.
extern const frit_rule_t frit_function_rules[], frit_lapack_rules[], frit_tosa_rules[],
    frit_structured_rules[];
extern const frit_rule_t *const frit_rule_tables[];
bool frit_rule_takes(const frit_rule_t *rule, frit_dtype_t dtype);  // as its first operand
// Imports a step whose operands are in place by a rule, with all the checks that it asks for.
void frit_step_apply(frit_step_t *step, const frit_rule_t *rule);
// The rule with this name, or NULL.
const frit_rule_t *frit_step_rule(const frit_step_t *step, const char *name);
// Notes that an op is unsupported, and gives it stand-in results so that others can be found.
void frit_step_refuse(frit_step_t *step, const char *what);

// The variant of an op that takes as operands what its plain form has as attributes.
enum { FRIT_VARIANT_DYNAMIC = 1 };
// The variant of a loop whose condition has one element at any rank.
enum { FRIT_VARIANT_ANY_RANK = 1 };

// control.c
frit_import_op_t frit_import_while, frit_import_scan, frit_import_case;
// calls.c
frit_import_op_t frit_import_call, frit_import_composite, frit_import_tuple,
    frit_import_tuple_element, frit_import_identity, frit_import_barrier, frit_import_token;
// elementwise.c; the variant of `map` is a frit_op_t
frit_import_op_t frit_import_map, frit_import_compare, frit_import_select, frit_import_clamp,
    frit_import_convert, frit_import_bitcast, frit_import_is_finite, frit_import_complex,
    frit_import_part, frit_import_square, frit_import_reduce_precision;
// movement.c; a constant, transpose or concatenation has the one attribute that its rule names
frit_import_op_t frit_import_constant, frit_import_iota, frit_import_dimension_size,
    frit_import_reshape, frit_import_transpose, frit_import_broadcast_in_dim, frit_import_broadcast,
    frit_import_slice, frit_import_reverse, frit_import_pad, frit_import_concatenate,
    frit_import_constant_like, frit_import_set_dimension_size;
// indexing.c
frit_import_op_t frit_import_dynamic_slice, frit_import_real_dynamic_slice,
    frit_import_dynamic_update_slice, frit_import_gather, frit_import_scatter,
    frit_import_index_select;
// functions.c
frit_import_op_t frit_import_is_infinite, frit_import_conjugate, frit_import_multiply_high;
// contraction.c, convolution.c
frit_import_op_t frit_import_dot, frit_import_dot_general, frit_import_ragged_dot,
    frit_import_einsum, frit_import_convolution;
// lapack_triangular.c, normalization.c, random.c
frit_import_op_t frit_import_triangular_solve, frit_import_cholesky, frit_import_batch_norm,
    frit_import_batch_norm_gradient, frit_import_random_bits, frit_import_random;
// devices.c
frit_import_op_t frit_import_collective, frit_import_permute, frit_import_device_id,
    frit_import_annotation, frit_import_group;
// reduction.c, window.c, sort.c
frit_import_op_t frit_import_reduce, frit_import_map_region, frit_import_reduce_window,
    frit_import_select_and_scatter, frit_import_sort, frit_import_top_k, frit_import_approx_top_k;
// fft.c, custom.c
frit_import_op_t frit_import_fft, frit_import_custom_call;
// structured_global.c: notes a module's globals, and imports its initialisers
void frit_import_globals(frit_step_t *step, const frit_mlir_region_t *module);
// effects.c
extern const frit_rule_t frit_host_call_rule;
// As frit_function_effect, in the region that is being built.
void frit_step_effect(frit_step_t *step, frit_effect_t effect, bool is_kept);
// assertions.c
frit_import_op_t frit_import_shape_assertion, frit_import_assert, frit_import_check;
enum {
  FRIT_VARIANT_EQ,
  FRIT_VARIANT_ALMOST_EQ,
  FRIT_VARIANT_CLOSE,
  FRIT_VARIANT_TRUE,
  FRIT_VARIANT_FALSE,
  FRIT_VARIANT_CALL_ALMOST_EQ,
  FRIT_VARIANT_CALL_CLOSE,
};

#endif  // FRIT_IMPORT_RULES_H
