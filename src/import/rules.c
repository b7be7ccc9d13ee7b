// The table of all that can be imported: ops by name, and custom calls by "@" and their target.
#include "import/rules.h"

#include "import/linalg_calls.h"
#include "import/table.h"

// clang-format off
#define UNARY(name, op, kinds) {name, frit_import_map, FRIT_OP_##op, 1, 1, kinds, "result_accuracy"}
// With the CHLO op that broadcasts its operands first.
#define BINARY(name, op, kinds) \
  {"stablehlo." name, frit_import_map, FRIT_OP_##op, 2, 1, (kinds) | ALIKE}, \
  {"chlo.broadcast_" name, frit_import_map, FRIT_OP_##op, 2, 1, (kinds) | ALIKE | BROADCAST, \
   "broadcast_dimensions"}
#define COLLECTIVE(name, attributes, regions) \
  {"stablehlo." name, frit_import_collective, 0, MANY, MANY, STORED, \
   "replica_groups channel_handle use_global_device_ids " attributes, regions}
#define IDENTITY(name, attributes) {name, frit_import_identity, 0, MANY, MANY, ANY, attributes}
#define LINALG(target, call, operands, results) \
  {"@" target, frit_import_linalg, FRIT_LINALG_##call, operands, results, INEXACT}
// For each of LAPACK's element types. Some routines have another name for complex numbers.
#define LAPACK(real, complex, ...) \
  LINALG("lapack_s" real "_ffi", __VA_ARGS__), LINALG("lapack_c" complex "_ffi", __VA_ARGS__), \
  LINALG("lapack_d" real "_ffi", __VA_ARGS__), LINALG("lapack_z" complex "_ffi", __VA_ARGS__)
#define CONVOLUTION "window_strides padding lhs_dilation rhs_dilation window_reversal " \
  "dimension_numbers feature_group_count batch_group_count precision_config"

// name, importer, variant, operands, results, traits, attributes, regions
static const frit_rule_t rules[] = {
  {"func.call", frit_import_call, 0, MANY, MANY, ANY, "callee no_inline arg_attrs res_attrs"},
  {"stablehlo.composite", frit_import_composite, 0, MANY, MANY, ANY,
   "name composite_attributes decomposition version", MANY},
  {"stablehlo.custom_call", frit_import_custom_call, 0, MANY, MANY, ANY,
   "call_target_name has_side_effect backend_config api_version called_computations "
   "operand_layouts result_layouts output_operand_aliases result_tilings custom_call_schedule "
   "indices_of_shape_operands error_message rng_algorithm"},
  {"stablehlo.while", frit_import_while, 0, MANY, MANY, ANY, NULL, 2},
  {"stablehlo.case", frit_import_case, FRIT_I32, 1, MANY, ANY, NULL, MANY},
  {"stablehlo.if", frit_import_case, FRIT_I1, 1, MANY, ANY, NULL, 2},
  {"chlo.scan", frit_import_scan, 0, MANY, MANY, 0,
   "dimension scan_dim_size is_reverse is_associative operandSegmentSizes resultSegmentSizes", 1},
  {"mhlo.fusion", frit_import_group, 0, MANY, MANY, ANY, "fusion_kind output_operand_aliases", 1},
  IDENTITY("mhlo.copy", "cross_program_prefetch_index"),
  {"stablehlo.tuple", frit_import_tuple, 0, MANY, 1, ANY, "xla_shape"},
  {"stablehlo.get_tuple_element", frit_import_tuple_element, 0, 1, 1, ANY, "index"},
  {"stablehlo.after_all", frit_import_token, 0, MANY, 1, ANY},
  {"stablehlo.create_token", frit_import_token, 0, 0, 1, ANY},
  {"stablehlo.optimization_barrier", frit_import_barrier, 0, MANY, MANY, ANY},
  {"util.optimization_barrier", frit_import_barrier, 0, MANY, MANY, ANY},

  {"stablehlo.constant", frit_import_constant, 0, 0, 1, STORED, "value"},
  {"chlo.constant", frit_import_constant, 0, 0, 1, STORED, "value"},
  {"arith.constant", frit_import_constant, 0, 0, 1, STORED, "value"},
  {"util.unfoldable_constant", frit_import_constant, 1, 0, 1, STORED, "value"},
  {"sdy.constant", frit_import_constant, 0, 0, 1, STORED, "value"},
  {"chlo.constant_like", frit_import_constant_like, 0, 1, 1, 0, "value"},
  {"stablehlo.iota", frit_import_iota, 0, 0, 1, 0, "iota_dimension"},
  {"stablehlo.dynamic_iota", frit_import_iota, DYNAMIC, 1, 1, 0, "iota_dimension"},
  {"stablehlo.get_dimension_size", frit_import_dimension_size, 0, 1, 1, STORED, "dimension"},

  BINARY("add", ADD, 0),
  BINARY("subtract", SUB, NUMBER),
  BINARY("multiply", MUL, 0),
  BINARY("divide", DIV, NUMBER),
  BINARY("remainder", REM, INTEGER | FLOAT),
  BINARY("minimum", MIN, 0),
  BINARY("maximum", MAX, 0),
  BINARY("power", POW, NUMBER),
  BINARY("atan2", ATAN2, INEXACT),
  BINARY("and", AND, BOOL | INTEGER),
  BINARY("or", OR, BOOL | INTEGER),
  BINARY("xor", XOR, BOOL | INTEGER),
  BINARY("shift_left", SHL, INTEGER),
  BINARY("shift_right_logical", SHR_LOGICAL, INTEGER),
  BINARY("shift_right_arithmetic", SHR_ARITHMETIC, INTEGER),
  UNARY("stablehlo.not", NOT, BOOL | INTEGER),
  UNARY("stablehlo.popcnt", POPCOUNT, INTEGER),
  UNARY("stablehlo.count_leading_zeros", CLZ, INTEGER),
  UNARY("stablehlo.negate", NEG, NUMBER),
  UNARY("stablehlo.abs", ABS, SIGNED | INEXACT),
  UNARY("stablehlo.sign", SIGN, SIGNED | INEXACT),
  UNARY("stablehlo.floor", FLOOR, FLOAT),
  UNARY("stablehlo.ceil", CEIL, FLOAT),
  UNARY("stablehlo.round_nearest_even", ROUND_EVEN, FLOAT),
  UNARY("stablehlo.round_nearest_afz", ROUND_AWAY, FLOAT),
  UNARY("stablehlo.sqrt", SQRT, INEXACT),
  UNARY("stablehlo.rsqrt", RSQRT, INEXACT),
  UNARY("stablehlo.cbrt", CBRT, INEXACT),
  UNARY("stablehlo.exponential", EXP, INEXACT),
  UNARY("stablehlo.exponential_minus_one", EXPM1, INEXACT),
  UNARY("stablehlo.log", LOG, INEXACT),
  UNARY("stablehlo.log_plus_one", LOG1P, INEXACT),
  UNARY("stablehlo.logistic", LOGISTIC, INEXACT),
  UNARY("stablehlo.tanh", TANH, INEXACT),
  UNARY("stablehlo.sine", SIN, INEXACT),
  UNARY("stablehlo.cosine", COS, INEXACT),
  UNARY("stablehlo.tan", TAN, INEXACT),
  UNARY("chlo.tan", TAN, INEXACT),
  UNARY("chlo.erf", ERF, FLOAT),
  UNARY("chlo.erfc", ERFC, FLOAT),
  UNARY("chlo.erf_inv", ERF_INV, FLOAT),
  {"chlo.square", frit_import_square, 0, 1, 1, NUMBER},
  {"stablehlo.compare", frit_import_compare, 0, 2, 1, ALIKE, "comparison_direction compare_type"},
  {"chlo.broadcast_compare", frit_import_compare, 0, 2, 1, ALIKE | BROADCAST,
   "comparison_direction compare_type broadcast_dimensions"},
  {"stablehlo.select", frit_import_select, 0, 3, 1, BOOL | PARTWISE},
  {"chlo.broadcast_select", frit_import_select, 0, 3, 1, BOOL | PARTWISE | BROADCAST},
  {"stablehlo.clamp", frit_import_clamp, 0, 3, 1},
  {"stablehlo.is_finite", frit_import_is_finite, 0, 1, 1, FLOAT},
  {"stablehlo.complex", frit_import_complex, 0, 2, 1, FLOAT | ALIKE},
  {"chlo.broadcast_complex", frit_import_complex, 0, 2, 1, FLOAT | ALIKE | BROADCAST,
   "broadcast_dimensions"},
  {"stablehlo.real", frit_import_part, 0, 1, 1, INEXACT},
  {"stablehlo.imag", frit_import_part, 1, 1, 1, INEXACT},
  {"stablehlo.convert", frit_import_convert, 0, 1, 1},
  {"stablehlo.uniform_quantize", frit_import_convert, 0, 1, 1, FLOAT},
  {"stablehlo.uniform_dequantize", frit_import_identity, 0, 1, 1, FLOAT},
  {"stablehlo.bitcast_convert", frit_import_bitcast, 0, 1, 1, STORED},
  {"stablehlo.reduce_precision", frit_import_reduce_precision, 0, 1, 1, FLOAT,
   "exponent_bits mantissa_bits"},
  {"stablehlo.map", frit_import_map_region, 0, MANY, 1, 0, "dimensions", 1},

  {"stablehlo.reshape", frit_import_reshape, 0, 1, 1, MOVES},
  {"stablehlo.dynamic_reshape", frit_import_reshape, DYNAMIC, 2, 1, MOVES},
  {"stablehlo.transpose", frit_import_transpose, 0, 1, 1, MOVES, "permutation"},
  {"stablehlo.broadcast", frit_import_broadcast, 0, 1, 1, MOVES, "broadcast_sizes"},
  {"stablehlo.broadcast_in_dim", frit_import_broadcast_in_dim, 0, 1, 1, MOVES,
   "broadcast_dimensions"},
  {"stablehlo.dynamic_broadcast_in_dim", frit_import_broadcast_in_dim, DYNAMIC, 2, 1, MOVES,
   "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"},
  {"stablehlo.slice", frit_import_slice, 0, 1, 1, MOVES, "start_indices limit_indices strides"},
  {"stablehlo.set_dimension_size", frit_import_set_dimension_size, 0, 2, 1, MOVES, "dimension"},
  {"stablehlo.reverse", frit_import_reverse, 0, 1, 1, MOVES, "dimensions"},
  {"stablehlo.pad", frit_import_pad, 0, 2, 1, PARTWISE,
   "edge_padding_low edge_padding_high interior_padding"},
  {"stablehlo.dynamic_pad", frit_import_pad, DYNAMIC, 5, 1, PARTWISE},
  {"stablehlo.concatenate", frit_import_concatenate, 0, MANY, 1, PARTWISE, "dimension"},

  {"stablehlo.dynamic_slice", frit_import_dynamic_slice, 0, MANY, 1, MOVES, "slice_sizes"},
  {"stablehlo.real_dynamic_slice", frit_import_real_dynamic_slice, 0, 4, 1, MOVES},
  {"stablehlo.dynamic_update_slice", frit_import_dynamic_update_slice, 0, MANY, 1, PARTWISE},
  {"stablehlo.gather", frit_import_gather, 0, 2, 1, MOVES,
   "dimension_numbers slice_sizes indices_are_sorted"},
  {"stablehlo.dynamic_gather", frit_import_gather, DYNAMIC, 3, 1, MOVES,
   "dimension_numbers indices_are_sorted"},
  {"stablehlo.torch_index_select", frit_import_index_select, 0, 2, 1, MOVES, "dim batch_dims"},
  {"stablehlo.scatter", frit_import_scatter, 0, MANY, MANY, 0,
   "scatter_dimension_numbers indices_are_sorted unique_indices", 1},

  {"stablehlo.dot", frit_import_dot, 0, 2, 1, 0, "precision_config"},
  {"stablehlo.dot_general", frit_import_dot_general, 0, 2, 1, 0,
   "dot_dimension_numbers precision_config algorithm"},
  {"chlo.ragged_dot", frit_import_ragged_dot, 0, 3, 1, 0,
   "ragged_dot_dimension_numbers precision_config"},
  {"stablehlo.einsum", frit_import_einsum, 0, 2, 1, 0, "einsum_config"},
  {"stablehlo.unary_einsum", frit_import_einsum, 0, 1, 1, 0, "einsum_config"},
  {"stablehlo.convolution", frit_import_convolution, 0, 2, 1, 0, CONVOLUTION},
  {"stablehlo.dynamic_conv", frit_import_convolution, DYNAMIC, 3, 1, 0, CONVOLUTION},
  {"stablehlo.fft", frit_import_fft, 0, 1, 1, INEXACT, "fft_type fft_length"},
  {"stablehlo.cholesky", frit_import_cholesky, 0, 1, 1, INEXACT, "lower"},
  {"stablehlo.triangular_solve", frit_import_triangular_solve, 0, 2, 1, INEXACT,
   "left_side lower unit_diagonal transpose_a"},
  {"stablehlo.batch_norm_inference", frit_import_batch_norm, 0, 5, 1, FLOAT, "epsilon feature_index"},
  {"stablehlo.batch_norm_training", frit_import_batch_norm, 0, 3, 3, FLOAT, "epsilon feature_index"},
  {"stablehlo.batch_norm_grad", frit_import_batch_norm_gradient, 0, 5, 3, FLOAT,
   "epsilon feature_index"},
  {"stablehlo.rng", frit_import_random, 0, 3, 1, BOOL | INTEGER | FLOAT, "rng_distribution"},
  {"stablehlo.rng_bit_generator", frit_import_random_bits, 0, 1, 2, INTEGER, "rng_algorithm"},
  {"@stablehlo.dynamic_rng_bit_generator", frit_import_random_bits, DYNAMIC, 2, 2, INTEGER},

  {"stablehlo.reduce", frit_import_reduce, 0, MANY, MANY, 0, "dimensions", 1},
  {"stablehlo.reduce_window", frit_import_reduce_window, 0, MANY, MANY, 0,
   "window_dimensions window_strides base_dilations window_dilations padding", 1},
  {"@stablehlo.dynamic_reduce_window", frit_import_reduce_window, DYNAMIC, MANY, MANY},
  {"stablehlo.select_and_scatter", frit_import_select_and_scatter, 0, 3, 1, 0,
   "window_dimensions window_strides padding", 2},
  {"stablehlo.sort", frit_import_sort, 0, MANY, MANY, 0, "dimension is_stable", 1},
  {"chlo.top_k", frit_import_top_k, 0, 1, 2, BOOL | INTEGER | FLOAT, "k is_stable"},
  {"mhlo.topk", frit_import_top_k, 0, 1, 2, BOOL | INTEGER | FLOAT, "k largest is_stable"},
  {"@stablehlo.dynamic_top_k", frit_import_top_k, DYNAMIC, 2, 2, BOOL | INTEGER | FLOAT},
  {"@ApproxTopK", frit_import_approx_top_k, 0, MANY, MANY},
  {"@stablehlo.dynamic_approx_top_k", frit_import_approx_top_k, DYNAMIC, MANY, MANY},

  COLLECTIVE("all_gather", "all_gather_dim", 0),
  COLLECTIVE("all_reduce", "", 1),
  COLLECTIVE("all_to_all", "split_dimension concat_dimension split_count", 0),
  COLLECTIVE("collective_broadcast", "", 0),
  COLLECTIVE("cross-replica-sum", "", 0),
  COLLECTIVE("reduce_scatter", "scatter_dimension", 1),
  {"stablehlo.collective_permute", frit_import_permute, 0, 1, 1, PARTWISE,
   "source_target_pairs channel_handle"},
  {"stablehlo.replica_id", frit_import_device_id, 0, 0, 1},
  {"stablehlo.partition_id", frit_import_device_id, 0, 0, 1},
  IDENTITY("sdy.sharding_constraint", "sharding"),
  IDENTITY("sdy.reshard", "sharding"),
  IDENTITY("sdy.propagation_barrier", "allowed_direction"),
  {"sdy.sharding_group", frit_import_annotation, 0, 1, 0, ANY, "group_id"},
  {"sdy.manual_computation", frit_import_group, 0, MANY, MANY, ANY,
   "in_shardings out_shardings manual_axes", 1},
  {"sdy.named_computation", frit_import_group, 0, MANY, MANY, ANY,
   "name in_shardings out_shardings", 1},
  {"@dce_sink", frit_import_annotation, 0, 1, 0, ANY},
  IDENTITY("@Sharding", NULL),
  IDENTITY("@SPMDFullToShardShape", NULL),
  IDENTITY("@SPMDShardToFullShape", NULL),
  IDENTITY("@LayoutConstraint", NULL),
  IDENTITY("@annotate_device_placement", NULL),
  IDENTITY("@xla.sdy.FuncResultSharding", NULL),

  LINALG("Qr", GEQRF, 1, 2),
  LINALG("ProductOfElementaryHouseholderReflectors", ORGQR, 2, 1),
  LINALG("Eigh", EIGH, 1, 2),
  LINALG("LuDecomposition", LU, 1, 3),
  LAPACK("potrf", "potrf", POTRF, 1, 2),
  LAPACK("trsm", "trsm", TRSM, 2, 1),
  LAPACK("getrf", "getrf", GETRF, 1, 3),
  LAPACK("gtsv", "gtsv", GTSV, 4, 5),
  LAPACK("geqrf", "geqrf", GEQRF, 1, 2),
  LAPACK("geqp3", "geqp3", GEQP3, 2, 3),
  LAPACK("orgqr", "ungqr", ORGQR, 2, 1),
  LAPACK("ormqr", "unmqr", ORMQR, 3, 1),
  LAPACK("syevd", "heevd", SYEVD, 1, 3),
  LAPACK("gesdd", "gesdd", GESDD, 1, 5),
  LAPACK("gesvd", "gesvd", GESDD, 1, 5),

  {"@shape_assertion", frit_import_shape_assertion, 0, MANY, 0, BOOL},
  {"check.expect_eq", frit_import_check, FRIT_VARIANT_EQ, 2, 0, STORED},
  {"check.expect_eq_const", frit_import_check, FRIT_VARIANT_EQ, 1, 0, STORED, "value"},
  {"check.expect_almost_eq", frit_import_check, FRIT_VARIANT_ALMOST_EQ, 2, 0, 0,
   "tolerance atol rtol"},
  {"check.expect_almost_eq_const", frit_import_check, FRIT_VARIANT_ALMOST_EQ, 1, 0, STORED,
   "value tolerance atol rtol"},
  {"check.expect_close", frit_import_check, FRIT_VARIANT_CLOSE, 2, 0, 0,
   "min_ulp_difference max_ulp_difference"},
  {"check.expect_true", frit_import_check, FRIT_VARIANT_TRUE, 1, 0},
  {"check.expect_false", frit_import_check, FRIT_VARIANT_FALSE, 1, 0},
  {"@check.expect_eq", frit_import_check, FRIT_VARIANT_EQ, 2, 0},
  {"@check.expect_close", frit_import_check, FRIT_VARIANT_CALL_CLOSE, 2, 0},
  {"@check.expect_almost_eq", frit_import_check, FRIT_VARIANT_CALL_ALMOST_EQ, 2, 0},
  {"@check.eq", frit_import_check, FRIT_VARIANT_ALMOST_EQ, 2, 1},
};
// clang-format on

static const frit_rule_t *hlo_rules(int *out_count) {
  *out_count = FRIT_COUNT_OF(rules);
  return rules;
}

const frit_rule_t *frit_import_rule(int position) {
  static const frit_rule_t *(*const tables[])(int *out_count) = {
      hlo_rules, frit_function_rules, frit_tosa_rules, frit_structured_rules};
  for (int i = 0, count; i < FRIT_COUNT_OF(tables); i++, position -= count) {
    const frit_rule_t *table = tables[i](&count);
    if (position < count) return &table[position];
  }
  return NULL;
}
