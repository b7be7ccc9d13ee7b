// The rules for Linalg on tensors, and for the dialects that come with it.
#include "import/structured.h"
#include "import/traits.h"

enum { INT = BOOL | INTEGER, U = FRIT_ARITH_UNSIGNED };

// clang-format off
#define FLAGS "fastmath overflowFlags isExact nonNeg"
#define SEGMENTS "operandSegmentSizes "
#define SCALAR(name, import, variant, operands, kinds) {name, import, variant, operands, 1, (kinds) | ALIKE | LANES, FLAGS}
#define UNARY_OP(name, op, kinds) SCALAR(name, frit_import_arith, FRIT_##op, 1, kinds)
#define BINARY_OP(name, op, kinds) SCALAR(name, frit_import_arith, FRIT_##op, 2, kinds)
#define CAST(name, is_unsigned, kinds) SCALAR("arith." name, frit_import_arith_cast, is_unsigned, 1, kinds)
#define ELEMENTWISE(name, op, inputs, kinds) \
  {"linalg." name, frit_import_elementwise, FRIT_##op, (inputs) + 1, 1, kinds, SEGMENTS "cast", SOME}
// A function that math and Linalg both have, and one that complex has too.
#define MATH(name, op) UNARY_OP("math." name, OP_##op, FLOAT), ELEMENTWISE(name, OP_##op, 1, FLOAT)
#define ANALYTIC(name, op) MATH(name, op), UNARY_OP("complex." name, OP_##op, COMPLEX)
// Each layout has a letter for the loop along each axis. A capital in the first one is a window,
// which moves with that loop and spans the loop of the small letter.
#define NAMED(name, op, operands, layouts) \
  {"linalg." name, frit_import_named, op, operands, 1, 0, SEGMENTS "strides dilations cast indexing_maps", SOME, layouts}
#define PRODUCT(name, a, b, c) NAMED(name, FRIT_OP_MUL, 3, a " " b " " c)
#define QUANTIZED(name, a, b, c) NAMED(name, FRIT_OP_MUL, 5, a " " b "   " c)
#define BOTH(name, a, b, c) PRODUCT(name, a, b, c), QUANTIZED(name "_q", a, b, c)
#define POOL(name, op, a, b) NAMED("pooling_" name, FRIT_OP_##op, 3, a " " b " " a)
#define POOLS(name, a, b) POOL(name "_sum", ADD, a, b), POOL(name "_max", MAX, a, b)
#define ALL_POOLS(name, a, b) POOLS(name, a, b), POOL(name "_min", MIN, a, b), \
  POOL(name "_max_unsigned", MAX | U, a, b), POOL(name "_min_unsigned", MIN | U, a, b)
#define EXTENSION(name, import, variant, results, kinds, attributes, regions) \
  {"iree_linalg_ext." name, import, variant, MANY, results, kinds, SEGMENTS attributes, regions}

// name, importer, variant, operands, results, traits, attributes, regions
const frit_rule_t frit_structured_rules[] = {
  BINARY_OP("arith.addi", OP_ADD, INT), BINARY_OP("arith.addf", OP_ADD, FLOAT),
  BINARY_OP("arith.subi", OP_SUB, INT), BINARY_OP("arith.subf", OP_SUB, FLOAT),
  BINARY_OP("arith.muli", OP_MUL, INT), BINARY_OP("arith.mulf", OP_MUL_ROUNDED, FLOAT),
  BINARY_OP("arith.divsi", OP_DIV, INT), BINARY_OP("arith.divui", OP_DIV | U, INT),
  BINARY_OP("arith.remsi", OP_REM, INT), BINARY_OP("arith.remui", OP_REM | U, INT),
  BINARY_OP("arith.divf", OP_DIV, FLOAT), BINARY_OP("arith.remf", OP_REM, FLOAT),
  BINARY_OP("arith.ceildivsi", ARITH_CEIL_DIV, INT), BINARY_OP("arith.ceildivui", ARITH_CEIL_DIV | U, INT),
  BINARY_OP("arith.floordivsi", ARITH_FLOOR_DIV, INT), UNARY_OP("arith.negf", OP_NEG, FLOAT),
  BINARY_OP("arith.maxsi", OP_MAX, INT), BINARY_OP("arith.maxui", OP_MAX | U, INT),
  BINARY_OP("arith.minsi", OP_MIN, INT), BINARY_OP("arith.minui", OP_MIN | U, INT),
  BINARY_OP("arith.maximumf", OP_MAX, FLOAT), BINARY_OP("arith.maxnumf", ARITH_MAX_NUMBER, FLOAT),
  BINARY_OP("arith.minimumf", OP_MIN, FLOAT), BINARY_OP("arith.minnumf", ARITH_MIN_NUMBER, FLOAT),
  BINARY_OP("arith.andi", OP_AND, INT), BINARY_OP("arith.ori", OP_OR, INT),
  BINARY_OP("arith.xori", OP_XOR, INT), BINARY_OP("arith.shli", OP_SHL, INT),
  BINARY_OP("arith.shrsi", OP_SHR_ARITHMETIC, INT), BINARY_OP("arith.shrui", OP_SHR_LOGICAL, INT),
  CAST("extsi", 0, INT), CAST("extui", 1, INT), CAST("trunci", 0, INT),
  CAST("index_cast", 0, INT), CAST("index_castui", 1, INT),
  CAST("sitofp", 0, INT), CAST("uitofp", 1, INT), CAST("fptosi", 0, FLOAT), CAST("fptoui", 1, FLOAT),
  CAST("extf", 0, FLOAT), CAST("truncf", 0, FLOAT),
  SCALAR("arith.bitcast", frit_import_bitcast, 0, 1, 0),
  {"arith.cmpi", frit_import_arith_compare, 0, 2, 1, INT | ALIKE | LANES, "predicate"},
  {"arith.cmpf", frit_import_arith_compare, 0, 2, 1, FLOAT | ALIKE | LANES, "predicate fastmath"},
  {"arith.select", frit_import_select, 0, 3, 1, BOOL | PARTWISE | LANES},
  {"arith.scaling_extf", frit_import_arith_scaling, FRIT_OP_MUL, 2, 1, FLOAT | LANES, FLAGS},
  {"arith.scaling_truncf", frit_import_arith_scaling, FRIT_OP_DIV, 2, 1, FLOAT | LANES, FLAGS},
  {"arith.addui_extended", frit_import_arith_extended, FRIT_OP_ADD | U, 2, 2, SIGNED | ALIKE | LANES},
  {"arith.mulsi_extended", frit_import_arith_extended, FRIT_OP_MUL, 2, 2, SIGNED | ALIKE | LANES},
  {"arith.mului_extended", frit_import_arith_extended, FRIT_OP_MUL | U, 2, 2, SIGNED | ALIKE | LANES},

  ANALYTIC("exp", EXP), ANALYTIC("log", LOG), ANALYTIC("sqrt", SQRT), ANALYTIC("rsqrt", RSQRT),
  ANALYTIC("sin", SIN), ANALYTIC("cos", COS), ANALYTIC("tan", TAN), ANALYTIC("tanh", TANH),
  MATH("ceil", CEIL), MATH("floor", FLOOR), MATH("round", ROUND_AWAY), MATH("erf", ERF),
  UNARY_OP("math.expm1", OP_EXPM1, FLOAT), UNARY_OP("complex.expm1", OP_EXPM1, COMPLEX),
  UNARY_OP("math.log1p", OP_LOG1P, FLOAT), UNARY_OP("complex.log1p", OP_LOG1P, COMPLEX),
  UNARY_OP("math.absf", OP_ABS, FLOAT), UNARY_OP("math.absi", OP_ABS, INT),
  UNARY_OP("math.cbrt", OP_CBRT, FLOAT), UNARY_OP("math.erfc", OP_ERFC, FLOAT),
  UNARY_OP("math.roundeven", OP_ROUND_EVEN, FLOAT), UNARY_OP("math.trunc", ARITH_TRUNC, FLOAT),
  UNARY_OP("math.exp2", ARITH_EXP2, FLOAT), UNARY_OP("math.log2", ARITH_LOG2, FLOAT),
  UNARY_OP("math.log10", ARITH_LOG10, FLOAT), UNARY_OP("math.isnan", ARITH_IS_NAN, FLOAT),
  UNARY_OP("math.ctlz", OP_CLZ, INT), UNARY_OP("math.cttz", ARITH_CTZ, INT),
  UNARY_OP("math.ctpop", OP_POPCOUNT, INT), BINARY_OP("math.copysign", ARITH_COPYSIGN, FLOAT),
  BINARY_OP("math.powf", OP_POW, FLOAT), BINARY_OP("math.ipowi", OP_POW, INT),
  BINARY_OP("math.atan2", OP_ATAN2, FLOAT),
  SCALAR("math.fma", frit_import_arith, FRIT_OP_FMA_EXACT, 3, FLOAT),
  SCALAR("math.clampf", frit_import_arith, FRIT_ARITH_CLAMP, 3, FLOAT),
  SCALAR("math.isfinite", frit_import_is_finite, 0, 1, FLOAT),
  SCALAR("math.isinf", frit_import_is_infinite, 0, 1, FLOAT),
  {"math.fpowi", frit_import_integer_power, 0, 2, 1, FLOAT | LANES, FLAGS},

  BINARY_OP("complex.add", OP_ADD, COMPLEX), BINARY_OP("complex.sub", OP_SUB, COMPLEX),
  BINARY_OP("complex.mul", OP_MUL, COMPLEX), BINARY_OP("complex.div", OP_DIV, COMPLEX),
  BINARY_OP("complex.pow", OP_POW, COMPLEX), BINARY_OP("complex.atan2", OP_ATAN2, COMPLEX),
  UNARY_OP("complex.neg", OP_NEG, COMPLEX), UNARY_OP("complex.sign", OP_SIGN, COMPLEX),
  UNARY_OP("complex.abs", OP_ABS, COMPLEX), UNARY_OP("complex.angle", ARITH_ANGLE, COMPLEX),
  SCALAR("complex.re", frit_import_part, 0, 1, COMPLEX),
  SCALAR("complex.im", frit_import_part, 1, 1, COMPLEX),
  SCALAR("complex.conj", frit_import_conjugate, 0, 1, COMPLEX),
  SCALAR("complex.create", frit_import_complex, 0, 2, FLOAT),
  SCALAR("complex.eq", frit_import_arith_compare, FRIT_OP_EQ, 2, COMPLEX),
  SCALAR("complex.neq", frit_import_arith_compare, FRIT_OP_NE, 2, COMPLEX),
  {"complex.constant", frit_import_complex_constant, 0, 0, 1, 0, "value"},
  {"affine.apply", frit_import_affine, 0, SOME, 1, ALIKE | LANES, "map"},
  {"affine.min", frit_import_affine, FRIT_OP_MIN, SOME, 1, ALIKE | LANES, "map"},
  {"affine.max", frit_import_affine, FRIT_OP_MAX, SOME, 1, ALIKE | LANES, "map"},

  {"tensor.empty", frit_import_empty, 0, SOME, 1},
  {"tensor.splat", frit_import_empty, 1, MANY, 1},
  {"tensor.generate", frit_import_generate, 0, SOME, 1, 0, NULL, 1},
  {"tensor.from_elements", frit_import_from_elements, 0, SOME, 1, ALIKE | PARTWISE},
  {"tensor.dim", frit_import_dim, 0, 2, 1},
  {"tensor.rank", frit_import_dim, 0, 1, 1},
  {"tensor.cast", frit_import_identity, 0, 1, 1},
  {"tensor.bitcast", frit_import_bitcast, 0, 1, 1},
  {"tensor.extract", frit_import_extract, 0, MANY, 1, LANES},
  {"tensor.insert", frit_import_extract, 1, MANY, 1},
  {"tensor.extract_slice", frit_import_tensor_slice, 0, MANY, 1, 0, SEGMENTS "static_offsets static_sizes static_strides"},
  {"tensor.insert_slice", frit_import_tensor_slice, 1, MANY, 1, 0, SEGMENTS "static_offsets static_sizes static_strides"},
  {"tensor.pad", frit_import_tensor_pad, 0, MANY, 1, 0, SEGMENTS "static_low static_high nofold", 1},
  {"tensor.expand_shape", frit_import_regroup, 0, MANY, 1, 0, "reassociation static_output_shape"},
  {"tensor.collapse_shape", frit_import_regroup, 1, 1, 1, 0, "reassociation"},
  {"tensor.reshape", frit_import_reshape, FRIT_VARIANT_DYNAMIC, 2, 1, PARTWISE},
  {"tensor.concat", frit_import_concatenate, 0, MANY, 1, PARTWISE, "dim"},

  {"linalg.generic", frit_import_generic, 0, MANY, MANY, 0, SEGMENTS "indexing_maps iterator_types doc library_call", 1},
  {"linalg.map", frit_import_generic, 0, MANY, 1, 0, NULL, 1},
  {"linalg.index", frit_import_loop_index, 0, 0, 1, 0, "dim"},
  {"linalg.transpose", frit_import_rearrange, FRIT_VARIANT_TRANSPOSE, 2, 1, 0, "permutation", SOME},
  {"linalg.broadcast", frit_import_rearrange, FRIT_VARIANT_BROADCAST, 2, 1, 0, "dimensions", SOME},
  {"linalg.reduce", frit_import_rearrange, FRIT_VARIANT_REDUCE, MANY, MANY, 0, "dimensions", 1},
  {"linalg.softmax", frit_import_softmax, 0, 2, 1, FLOAT | ALIKE, "dimension"},
  {"linalg.pack", frit_import_pack, 0, MANY, 1, PARTWISE, SEGMENTS "inner_dims_pos outer_dims_perm static_inner_tiles"},
  {"linalg.unpack", frit_import_pack, 1, MANY, 1, PARTWISE, SEGMENTS "inner_dims_pos outer_dims_perm static_inner_tiles"},
  {"linalg.elementwise", frit_import_elementwise, 0, MANY, 1, 0, SEGMENTS "kind indexing_maps", SOME},
  ELEMENTWISE("fill", OP_CONVERT, 1, 0), ELEMENTWISE("copy", OP_CONVERT, 1, 0),
  ELEMENTWISE("add", OP_ADD, 2, 0), ELEMENTWISE("sub", OP_SUB, 2, 0),
  ELEMENTWISE("mul", OP_MUL, 2, 0), ELEMENTWISE("div", OP_DIV, 2, 0),
  ELEMENTWISE("max", OP_MAX, 2, INT | FLOAT), ELEMENTWISE("min", OP_MIN, 2, INT | FLOAT),
  ELEMENTWISE("max_signed", OP_MAX, 2, INT | FLOAT), ELEMENTWISE("max_unsigned", OP_MAX | U, 2, INT),
  ELEMENTWISE("min_signed", OP_MIN, 2, INT | FLOAT), ELEMENTWISE("min_unsigned", OP_MIN | U, 2, INT),
  ELEMENTWISE("div_unsigned", OP_DIV | U, 2, INT), ELEMENTWISE("powf", OP_POW, 2, FLOAT),
  ELEMENTWISE("abs", OP_ABS, 1, FLOAT), ELEMENTWISE("negf", OP_NEG, 1, FLOAT),
  ELEMENTWISE("square", ARITH_SQUARE, 1, FLOAT), ELEMENTWISE("reciprocal", ARITH_RECIPROCAL, 1, FLOAT),
  ELEMENTWISE("select", OP_SELECT, 3, 0),

  NAMED("contract", FRIT_OP_MUL, 3, NULL),
  PRODUCT("dot", "k", "k", ""),
  PRODUCT("matvec", "mk", "k", "m"), PRODUCT("batch_matvec", "bmk", "bk", "bm"),
  PRODUCT("vecmat", "k", "kn", "n"), PRODUCT("batch_vecmat", "bk", "bkn", "bn"),
  PRODUCT("matmul", "mk", "kn", "mn"), PRODUCT("batch_matmul", "bmk", "bkn", "bmn"),
  PRODUCT("matmul_transpose_a", "km", "kn", "mn"), PRODUCT("batch_matmul_transpose_a", "bkm", "bkn", "bmn"),
  PRODUCT("matmul_transpose_b", "mk", "nk", "mn"), PRODUCT("batch_matmul_transpose_b", "bmk", "bnk", "bmn"),
  QUANTIZED("quantized_matmul", "mk", "kn", "mn"), QUANTIZED("quantized_batch_matmul", "bmk", "bkn", "bmn"),
  PRODUCT("mmt4d", "mkxz", "nkyz", "mnxy"), PRODUCT("batch_mmt4d", "bmkxz", "bnkyz", "bmnxy"),
  PRODUCT("batch_reduce_matmul", "bmk", "bkn", "mn"),
  PRODUCT("conv_1d", "W", "w", "W"), PRODUCT("conv_2d", "HW", "hw", "HW"), PRODUCT("conv_3d", "DHW", "dhw", "DHW"),
  PRODUCT("conv_1d_nwc_wcf", "nWc", "wcf", "nWf"),
  PRODUCT("conv_1d_ncw_fcw", "ncW", "fcw", "nfW"),
  BOTH("conv_2d_nhwc_hwcf", "nHWc", "hwcf", "nHWf"),
  BOTH("conv_2d_nhwc_fhwc", "nHWc", "fhwc", "nHWf"),
  BOTH("conv_2d_nchw_fchw", "ncHW", "fchw", "nfHW"),
  BOTH("conv_2d_ngchw_gfchw", "ngcHW", "gfchw", "ngfHW"),
  BOTH("conv_2d_nhwgc_gfhwc", "nHWgc", "gfhwc", "nHWgf"),
  PRODUCT("conv_2d_ngchw_fgchw", "ngcHW", "fgchw", "ngfHW"),
  BOTH("conv_3d_ndhwc_dhwcf", "nDHWc", "dhwcf", "nDHWf"),
  PRODUCT("conv_3d_ncdhw_fcdhw", "ncDHW", "fcdhw", "nfDHW"),
  PRODUCT("depthwise_conv_1d_nwc_wc", "nWc", "wc", "nWc"),
  PRODUCT("depthwise_conv_1d_ncw_cw", "ncW", "cw", "ncW"),
  PRODUCT("depthwise_conv_1d_nwc_wcm", "nWc", "wcm", "nWcm"),
  PRODUCT("depthwise_conv_2d_nchw_chw", "ncHW", "chw", "ncHW"),
  BOTH("depthwise_conv_2d_nhwc_hwc", "nHWc", "hwc", "nHWc"),
  BOTH("depthwise_conv_2d_nhwc_hwcm", "nHWc", "hwcm", "nHWcm"),
  PRODUCT("depthwise_conv_3d_ndhwc_dhwc", "nDHWc", "dhwc", "nDHWc"),
  PRODUCT("depthwise_conv_3d_ncdhw_cdhw", "ncDHW", "cdhw", "ncDHW"),
  PRODUCT("depthwise_conv_3d_ndhwc_dhwcm", "nDHWc", "dhwcm", "nDHWcm"),
  POOLS("ncw", "ncW", "w"), ALL_POOLS("nwc", "nWc", "w"),
  POOLS("nchw", "ncHW", "hw"), ALL_POOLS("nhwc", "nHWc", "hw"),
  POOLS("ndhwc", "nDHWc", "dhw"), POOL("ndhwc_min", MIN, "nDHWc", "dhw"),

  EXTENSION("gather", frit_import_ext_gather, 0, 1, 0, "dimension_map", 0),
  EXTENSION("scatter", frit_import_ext_scatter, 0, 1, 0, "dimension_map unique_indices", 1),
  EXTENSION("sort", frit_import_ext_sort, 0, MANY, 0, "dimension is_stable", 1),
  EXTENSION("topk", frit_import_ext_top_k, 1, 2, INT | FLOAT, "dimension", 1),
  EXTENSION("topk_v2", frit_import_ext_top_k, 0, MANY, INT | FLOAT, "dimension is_sorted", 1),
  EXTENSION("arg_compare", frit_import_arg_compare, 0, 2, INT | FLOAT, "dimension", 1),
  EXTENSION("fft", frit_import_ext_fft, 0, 2, 0, "", 0),
  EXTENSION("attention", frit_import_attention, 0, 1, FLOAT, "indexing_maps decomposition_config", 1),
  EXTENSION("online_attention", frit_import_attention, 0, 3, FLOAT, "indexing_maps decomposition_config", 1),
  {"iree_linalg_ext.scan", frit_import_ext_scan, 0, 3, 2, INT | FLOAT, SEGMENTS "dimension inclusive", 1},
  {"iree_linalg_ext.index", frit_import_loop_index, 0, 0, 1, 0, "dim"},

  {"scf.for", frit_import_for, 0, MANY, MANY, ANY, NULL, 1},
  {"scf.while", frit_import_scf_while, 0, MANY, MANY, ANY, NULL, 2},
  {"scf.if", frit_import_switch, 0, 1, MANY, ANY, NULL, 2},
  {"scf.index_switch", frit_import_switch, 1, 1, MANY, ANY, "cases", MANY},
  {"scf.execute_region", frit_import_group, 0, 0, MANY, ANY, "no_inline", 1},
  {"cf.blocks", frit_import_blocks, 0, 0, MANY, ANY, NULL, MANY},
  {"cf.assert", frit_import_assert, 0, 1, 0, BOOL | LANES, "msg"},

  {"util.global.load", frit_import_load, 0, 0, 1, 0, "global is_immutable"},
  {"util.global.store", frit_import_store, 0, 1, 0, 0, "global"},
  {"ml_program.global_load", frit_import_load, 0, 0, 1, 0, "global"},
  {"ml_program.global_load_const", frit_import_load, 0, 0, 1, 0, "global"},
  {"ml_program.global_store", frit_import_store, 0, 1, 0, 0, "global"},
  {"util.assume.int", frit_import_identity, 0, MANY, MANY, ANY, "assumptions"},
  {"flow.tensor.constant", frit_import_constant, 0, 0, 1, 0, "value"},
  {"flow.tensor.dynamic_constant", frit_import_constant, 1, 0, 1, 0, "value"},
  {"flow.tensor.bitcast", frit_import_recast, 0, MANY, 1, 0, SEGMENTS},
  {"flow.tensor.reshape", frit_import_recast, 0, MANY, 1, 0, SEGMENTS},
  {"flow.tensor.clone", frit_import_clone, 0, MANY, 1},
  {"flow.tensor.tie_shape", frit_import_clone, 0, MANY, 1},
  {"builtin.unrealized_conversion_cast", frit_import_bitcast, 0, 1, 1, LANES},
  {NULL},
};
// clang-format on
