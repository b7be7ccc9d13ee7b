// The custom syntax of StableHLO, TOSA and their companions. syntax.c explains formats.
#include <string.h>

#include "mlir/text.h"

typedef frit_mlir_attribute_t attribute_t;
typedef const frit_mlir_type_t *type_t;

#define TOLERANCES "(? , tolerance = $tolerance ?) (? , atol $atol ?) (? , rtol $rtol ?)"

const frit_format_t frit_hlo_formats[] = {
    {"builtin", "module", "&name (? attributes {} ?) &region"},
    {"builtin", "unrealized_conversion_cast", "% :operands to &results {}"},
    {"func", "func", "&function"},
    {"func", "call", "$callee ( % ) {} :same"},
    {"func", "return", "{} % {} :operands"},

    {"stablehlo",
     "abs add after_all and atan2 bitcast_convert cbrt ceil clamp convert cosine "
     "count_leading_zeros create_token divide dynamic_pad dynamic_reshape dynamic_update_slice "
     "exponential exponential_minus_one floor imag is_finite log log_plus_one logistic maximum "
     "minimum multiply negate not or partition_id popcnt power real real_dynamic_slice remainder "
     "replica_id reshape round_nearest_afz round_nearest_even rsqrt shift_left "
     "shift_right_arithmetic shift_right_logical sign sine sqrt subtract tan tanh "
     "uniform_dequantize uniform_quantize xor",
     "% {} :same"},
    {"stablehlo",
     "all_gather all_reduce all_to_all async_done async_start batch_norm_grad batch_norm_inference "
     "batch_norm_training case collective_broadcast collective_permute collective_reduce "
     "cross-replica-sum dynamic_conv dynamic_gather gather if infeed map outfeed recv "
     "reduce_scatter reduce_window scatter select_and_scatter send sort triangular_solve",
     NULL},
    {"stablehlo", "broadcast", "% , sizes = $broadcast_sizes {} :same"},
    {"stablehlo", "broadcast_in_dim dynamic_broadcast_in_dim",
     "% , dims = $broadcast_dimensions {} :same"},
    {"stablehlo", "cholesky", "% (? , lower = $lower ?) {} :same"},
    {"stablehlo", "compare", "$comparison_direction , % (? , $compare_type ?) {} :same"},
    {"stablehlo", "complex", "% {} :complex"},
    {"stablehlo", "composite", "$name % (? ( &regions ?) {} :same"},
    {"stablehlo", "concatenate get_dimension_size set_dimension_size",
     "% , dim = $dimension {} :same"},
    {"stablehlo", "constant", "&constant"},
    {"stablehlo", "convolution", "( % ) dim_numbers = &layouts , window = { &window {} :same"},
    {"stablehlo", "custom_call", "$call_target_name ( % ) {} :same"},
    {"stablehlo", "dot", "% (? , precision = $precision_config ?) {} :same"},
    {"stablehlo", "dot_general",
     "% , &dot_dimensions (? , precision = $precision_config ?) "
     "(? , algorithm = &algorithm ?) {} :same"},
    {"stablehlo", "dynamic_iota", "% , dim = $iota_dimension {} :same"},
    {"stablehlo", "dynamic_slice", "% , sizes = $slice_sizes {} :same"},
    {"stablehlo", "einsum unary_einsum", "% , config = $einsum_config {} :same"},
    {"stablehlo", "fft", "% , type = $fft_type , length = $fft_length {} :same"},
    {"stablehlo", "get_tuple_element", "% [ $index ] {} :same"},
    {"stablehlo", "iota", "dim = $iota_dimension {} :same"},
    {"stablehlo", "optimization_barrier", "{} % :pairs"},
    {"stablehlo", "pad",
     "% , low = $edge_padding_low , high = $edge_padding_high , interior = $interior_padding "
     "{} :same"},
    {"stablehlo", "reduce", "&reduce"},
    {"stablehlo", "reduce_precision", "% , format = &float_format {} :same"},
    {"stablehlo", "return", "% {} :operands"},
    {"stablehlo", "reverse", "% , dims = $dimensions {} :same"},
    {"stablehlo", "rng", "% , distribution = $rng_distribution {} :same"},
    {"stablehlo", "rng_bit_generator", "% , algorithm = $rng_algorithm {} :same"},
    {"stablehlo", "select", "% {} :select"},
    {"stablehlo", "slice", "% &ranges {} :same"},
    {"stablehlo", "transpose", "% , dims = $permutation {} :same"},
    {"stablehlo", "tuple", "% {} :tuple"},
    {"stablehlo", "while", "&while"},

    {"mhlo", "acos acosh add_dependency asin asinh atanh bitcast copy cosh erf mulhi sinh",
     "% {} :same"},
    {"mhlo", "topk", "( % , k = $k (? , largest = $largest ?) ) {} :same"},

    {"chlo", "*", "% {} :same"},
    {"chlo", "constant", "&constant"},
    {"chlo", "scan",
     "( % ) inits ( &carries ) dimension = $dimension (? attributes {} ?) &region :same"},
    {"chlo", "top_k", "( % , k = $k (? , is_stable = $is_stable ?) ) {} :same"},

    {"tosa",
     "abs add add_shape apply_scale argmax arithmetic_right_shift avg_pool2d bitwise_and "
     "bitwise_not bitwise_or bitwise_xor cast ceil clamp clz concat concat_shape const const_shape "
     "conv2d conv3d cos depthwise_conv2d dim div_floor_shape equal erf exp fft2d floor gather "
     "greater greater_equal identity intdiv log logical_and logical_left_shift logical_not "
     "logical_or logical_right_shift logical_xor matmul max_pool2d max_shape maximum min_shape "
     "minimum mod_shape mul mul_shape negate pad pow reciprocal reduce_all reduce_any reduce_max "
     "reduce_min reduce_product reduce_sum rescale reshape resize reverse rfft2d rsqrt scatter "
     "select sigmoid sin slice sub sub_shape table tanh tile transpose transpose_conv2d",
     "% &fields {} :same"},
    {"tosa", "cond_if", "% &branches (? else &region ?) {}"},
    {"tosa", "while_loop", "&loop do &region (? attributes {} ?)"},
    {"tosa", "yield", "% {} :operands"},

    // StableHLO's checks have no parentheses, and IREE's have.
    {"check", "expect_almost_eq expect_eq expect_false expect_true",
     "(? ( ?) % " TOLERANCES " (? ) ?) {} :operands"},
    {"check", "expect_almost_eq_const expect_eq_const",
     "(? ( ?) % , #value " TOLERANCES " (? ) ?) {} :value"},
    {"check", "expect_close",
     "% (? , max_ulp_difference = $max_ulp_difference ?) "
     "(? , min_ulp_difference = $min_ulp_difference ?) {} :operands"},
    {"arith", "constant", "&constant"},
    {"util", "unfoldable_constant", "&constant"},
    {"util", "optimization_barrier", "{} % :pairs"},
    {"flow", "tensor.dynamic_constant", "#value -> &results"},

    // Shardings mean nothing on one device, so they are skipped.
    {"sdy",
     "all_gather all_reduce all_slice all_to_all collective_permute data_flow_edge "
     "func_data_flow_edge "
     "propagation_barrier reduce_scatter replicated_to_unreduced reshard sharded_to_unreduced "
     "sharding_constraint",
     "&shardings % &shardings :same"},
    {"sdy", "constant", "&constant"},
    {"sdy", "manual_computation", "( % ) &shardings &body {} :same"},
    {"sdy", "mesh", "$sym_name = &skip {}"},
    {"sdy", "named_computation", "< $name > ( % ) &shardings &body {} :same"},
    {"sdy", "return", "% {} :operands"},
    {"sdy", "sharding_group", "% group_id = $group_id {} :operands"},
    {NULL},
};

static void parse_results(frit_parser_t *p, frit_draft_t *draft) {
  (frit_scan_peek(p) == '(' ? frit_parse_result_types : frit_parse_type_list)(p,
                                                                              &draft->result_types);
}

static void parse_region(frit_parser_t *p, frit_draft_t *draft) {
  frit_parse_region(p, draft, (frit_uses_t){0});
}

static void parse_regions(frit_parser_t *p, frit_draft_t *draft) {
  while (frit_scan_more(p, draft->regions.count, ")")) parse_region(p, draft);
}

// `(` arguments `)` region
static void parse_body(frit_parser_t *p, frit_draft_t *draft) {
  frit_uses_t arguments = {0};
  frit_parse_arguments(p, &arguments);
  frit_parse_region(p, draft, arguments);
}

// The name of a module, if it has one.
static void parse_name(frit_parser_t *p, frit_draft_t *draft) {
  if (frit_scan_peek(p) == '@') frit_parse_format(p, draft, "$sym_name");
}

// A function's arguments or results, from after the `(`. A declaration's arguments have no names.
static void parse_ports(frit_parser_t *p, frit_draft_t *draft, const char *attributes_name,
                        frit_mlir_types_t *types, frit_uses_t *arguments) {
  frit_mlir_attributes_t dictionaries = {0};
  bool has_attributes = false;
  while (frit_scan_more(p, dictionaries.count, ")")) {
    frit_mlir_attributes_t items = {0};
    type_t type;
    if (arguments && frit_scan_peek(p) == '%') {
      frit_use_t argument = frit_parse_argument(p, &items);
      FRIT_PUSH(p->job, *arguments, argument);
      type = argument.value->type;
    } else {
      type = frit_parse_type(p);
      frit_parse_dictionary(p, &items);
      frit_parse_location(p, NULL, NULL);
    }
    FRIT_PUSH(p->job, *types, type);
    frit_mlir_add(p->job, &dictionaries, NULL, frit_mlir_dictionary(p->job, items));
    has_attributes |= items.count > 0;
  }
  if (has_attributes) frit_draft_add(p, draft, attributes_name, frit_mlir_array(dictionaries));
}

// visibility? symbol `(` ports `)` (`->` (type | `(` ports `)`))? (`attributes` dictionary)?
// region?
static void parse_function(frit_parser_t *p, frit_draft_t *draft) {
  if (frit_scan_sees(p, "public") || frit_scan_sees(p, "private") || frit_scan_sees(p, "nested"))
    frit_draft_add(p, draft, "sym_visibility", frit_parse_bare_attribute(p));
  if (frit_scan_peek(p) != '@') frit_scan_fail_expected(p, "the function's @name");
  frit_draft_add(p, draft, "sym_name", frit_parse_bare_attribute(p));
  frit_mlir_types_t types = {0};
  frit_uses_t arguments = {0};
  frit_scan_expect(p, "(");
  parse_ports(p, draft, "arg_attrs", &types, &arguments);
  int input_count = types.count;
  if (frit_scan_accept(p, "->")) {
    if (frit_scan_accept(p, "("))
      parse_ports(p, draft, "res_attrs", &types, NULL);
    else
      frit_parse_result_types(p, &types);
  }
  type_t type = frit_mlir_compound_type(p->job, FRIT_MLIR_FUNCTION, types, input_count);
  frit_draft_add(p, draft, "function_type", (attribute_t){.kind = FRIT_MLIR_TYPE, .type = type});
  frit_parse_format(p, draft, "(? attributes {} ?)");
  if (frit_scan_peek(p) == '{' && !frit_scan_sees(p, "{-#")) frit_parse_region(p, draft, arguments);
}

// dictionary? attribute, or the generic syntax after a bare name, as quantised constants have it.
static void parse_constant(frit_parser_t *p, frit_draft_t *draft) {
  if (frit_scan_peek(p) == '(') {
    frit_parse_generic_op(p, draft);
    return;
  }
  frit_parse_dictionary(p, &draft->attributes);
  attribute_t value = frit_parse_attribute(p);
  if (!value.type || value.kind == FRIT_MLIR_TYPE)
    frit_fail(p->job, FRIT_INVALID, "expected a value with a type, such as dense<1> : tensor<i32>");
  frit_draft_add(p, draft, "value", value);
  FRIT_PUSH(p->job, draft->result_types, value.type);
}

static void parse_layouts(frit_parser_t *p, frit_draft_t *draft) {
  frit_draft_add(p, draft, "dimension_numbers", frit_parse_convolution_dimensions(p));
}

// `[` (`[` low `,` high `]`),* `]`, as a tensor of N x 2
static attribute_t parse_padding(frit_parser_t *p) {
  FRIT_LIST(int64_t) amounts = {0};
  frit_scan_expect(p, "[");
  while (frit_scan_more(p, amounts.count, "]")) {
    for (int side = 0; side < 2; side++) {
      frit_scan_expect(p, side ? "," : "[");
      FRIT_PUSH(p->job, amounts, frit_parse_integer(p));
    }
    frit_scan_expect(p, "]");
  }
  type_t type = frit_mlir_tensor_type(p->job, frit_mlir_scalar_type(p->job, FRIT_I64), 2,
                                      (int64_t[]){amounts.count / 2, 2});
  return (attribute_t){.kind = FRIT_MLIR_ELEMENTS,
                       .type = type,
                       .elements = FRIT_COPY(p->job, int64_t, amounts.items, amounts.count)};
}

// (field `=` list `,`?)* `}`
static void parse_window(frit_parser_t *p, frit_draft_t *draft) {
  static const char *const fields[][2] = {{"pad", "padding"},
                                          {"stride", "window_strides"},
                                          {"lhs_dilate", "lhs_dilation"},
                                          {"rhs_dilate", "rhs_dilation"},
                                          {"reverse", "window_reversal"}};
  while (!frit_scan_accept(p, "}")) {
    int field = 0;
    while (!frit_scan_accept(p, fields[field][0]))
      if (++field == FRIT_COUNT_OF(fields))
        frit_scan_fail_expected(p, "stride, pad, lhs_dilate, rhs_dilate or reverse");
    frit_scan_expect(p, "=");
    frit_draft_add(p, draft, fields[field][1],
                   field ? frit_parse_bare_attribute(p) : parse_padding(p));
    frit_scan_accept(p, ",");
  }
}

// `=` list `x` list. As in the generic form, an empty list is left out.
static void parse_dimension_pair(frit_parser_t *p, frit_mlir_attributes_t *fields, const char *lhs,
                                 const char *rhs) {
  for (int side = 0; side < 2; side++) {
    frit_scan_expect(p, side ? "x" : "=");
    if (frit_scan_peek(p) != '[') frit_scan_fail_expected(p, "'['");
    attribute_t list = frit_parse_bare_attribute(p);
    if (list.count) frit_mlir_add(p->job, fields, side ? rhs : lhs, list);
  }
}

static void parse_dot_dimensions(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t fields = {0};
  if (frit_scan_accept(p, "batching_dims")) {
    parse_dimension_pair(p, &fields, "lhs_batching_dimensions", "rhs_batching_dimensions");
    frit_scan_expect(p, ",");
  }
  frit_scan_expect(p, "contracting_dims");
  parse_dimension_pair(p, &fields, "lhs_contracting_dimensions", "rhs_contracting_dimensions");
  frit_draft_add(p, draft, "dot_dimension_numbers", frit_mlir_dictionary(p->job, fields));
}

static void parse_algorithm(frit_parser_t *p, frit_draft_t *draft) {
  frit_draft_add(p, draft, "algorithm",
                 frit_scan_accept(p, "<") ? frit_parse_record(p) : frit_parse_bare_attribute(p));
}

// `e` exponent-bits `m` mantissa-bits
static void parse_float_format(frit_parser_t *p, frit_draft_t *draft) {
  for (int i = 0; i < 2; i++) {
    if (frit_scan_peek(p) != "em"[i]) frit_scan_fail_expected(p, "a format such as e5m10");
    p->at++;
    frit_draft_add(p, draft, i ? "mantissa_bits" : "exponent_bits",
                   frit_mlir_integer(frit_parse_integer(p)));
  }
}

// `[` (start `:` limit (`:` stride)?),* `]`
static void parse_ranges(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t starts = {0}, limits = {0}, strides = {0};
  frit_scan_expect(p, "[");
  while (frit_scan_more(p, starts.count, "]")) {
    frit_mlir_add(p->job, &starts, NULL, frit_mlir_integer(frit_parse_integer(p)));
    frit_scan_expect(p, ":");
    frit_mlir_add(p->job, &limits, NULL, frit_mlir_integer(frit_parse_integer(p)));
    frit_mlir_add(p->job, &strides, NULL,
                  frit_mlir_integer(frit_scan_accept(p, ":") ? frit_parse_integer(p) : 1));
  }
  frit_draft_add(p, draft, "start_indices", frit_mlir_array(starts));
  frit_draft_add(p, draft, "limit_indices", frit_mlir_array(limits));
  frit_draft_add(p, draft, "strides", frit_mlir_array(strides));
}

// The region that `applies NAME` stands for.
static frit_mlir_region_t region_applying(frit_job_t *job, const char *name, type_t operand) {
  frit_mlir_type_t *element = frit_mlir_scalar_type(job, operand->dtype);
  element->quantization = operand->quantization;
  type_t type = frit_mlir_tensor_type(job, element, 0, NULL);
  frit_mlir_value_t **values = FRIT_NEW(job, frit_mlir_value_t *, 3);
  for (int i = 0; i < 3; i++) values[i] = frit_mlir_value(job, type);
  return frit_mlir_region_of(job, 2, values, frit_mlir_op(job, name, 2, values),
                             "stablehlo.return");
}

// Turns a, x, b, y into a, b, x, y.
static frit_uses_t unzip(frit_job_t *job, frit_uses_t pairs) {
  frit_uses_t uses = {0};
  for (int side = 0; side < 2; side++)
    for (int i = side; i < pairs.count; i += 2) FRIT_PUSH(job, uses, pairs.items[i]);
  return uses;
}

// (`(` input `init` `:` initial `)`),+ (`applies` op)? `across` ... (`reducer` (`(` pair `)`)+
// region)?
static void parse_reduce(frit_parser_t *p, frit_draft_t *draft) {
  do frit_parse_format(p, draft, "( % init : % )");
  while (frit_scan_accept(p, ","));
  draft->operands = unzip(p->job, draft->operands);
  const char *applied =
      frit_scan_accept(p, "applies") ? frit_parse_op_name(p, frit_scan_word(p)) : NULL;
  frit_parse_format(p, draft, "across dimensions = $dimensions {} :same");
  if (applied) {
    if (draft->operands.count != 2)
      frit_fail(p->job, FRIT_INVALID, "'applies' takes one input and its initial value");
    FRIT_PUSH(p->job, draft->regions,
              region_applying(p->job, applied, draft->operands.items[1].value->type));
    return;
  }
  frit_uses_t pairs = {0};
  frit_scan_expect(p, "reducer");
  while (frit_scan_peek(p) == '(') frit_parse_arguments(p, &pairs);
  frit_parse_region(p, draft, unzip(p->job, pairs));
}

// `(` (name `=` operand),* `)`. Returns the names, which have no values yet.
frit_uses_t frit_parse_assignments(frit_parser_t *p, frit_draft_t *draft) {
  frit_uses_t carries = {0};
  frit_scan_expect(p, "(");
  while (frit_scan_more(p, carries.count, ")")) {
    frit_use_t carry = {.name = frit_scan_name(p, '%')};
    frit_scan_expect(p, "=");
    frit_parse_operand(p, draft);
    FRIT_PUSH(p->job, carries, carry);
  }
  return carries;
}

// A region whose arguments have these names, and the types of the operands.
static void parse_assigned_region(frit_parser_t *p, frit_draft_t *draft, frit_uses_t carries) {
  for (int i = 0; i < carries.count; i++)
    carries.items[i].value = frit_mlir_value(p->job, draft->operands.items[i].value->type);
  frit_parse_region(p, draft, carries);
}

// assignments (`:` types)? (`attributes` dictionary)? `cond` region `do` region
static void parse_while(frit_parser_t *p, frit_draft_t *draft) {
  frit_uses_t carries = frit_parse_assignments(p, draft);
  frit_parse_format(p, draft, ":pairs (? attributes {} ?)");
  for (int region = 0; region < 2; region++) {
    frit_scan_expect(p, region ? "do" : "cond");
    parse_assigned_region(p, draft, carries);
  }
}

// (name (`(` attribute `)` | `<` case `>`))*
static void parse_fields(frit_parser_t *p, frit_draft_t *draft) {
  while (frit_is_letter(frit_scan_peek(p))) {
    const char *name = frit_span_text(p->job, frit_scan_word(p));
    bool is_case = frit_scan_accept(p, "<");
    if (!is_case) frit_scan_expect(p, "(");
    frit_draft_add(p, draft, name, frit_parse_attribute(p));
    frit_scan_expect(p, is_case ? ">" : ")");
  }
}

// assignments? `:` function-type region
static void parse_loop(frit_parser_t *p, frit_draft_t *draft) {
  frit_uses_t carries =
      frit_scan_peek(p) == '(' ? frit_parse_assignments(p, draft) : (frit_uses_t){0};
  frit_parse_format(p, draft, ":same");
  parse_assigned_region(p, draft, carries);
}

// assignments? (`:` type (`(` types `)`)?)? (`->` types)? region. Each region names its own
// arguments.
static void parse_branches(frit_parser_t *p, frit_draft_t *draft) {
  if (frit_scan_peek(p) == '(') frit_parse_assignments(p, draft);
  if (frit_scan_accept(p, ":")) {
    frit_mlir_types_t types = {0};
    frit_parse_type_list(p, &types);
    if (frit_scan_peek(p) == '(') frit_parse_result_types(p, &types);
    frit_parse_check_operands(p, draft, types.items, types.count);
  }
  if (frit_scan_accept(p, "->")) frit_parse_result_types(p, &draft->result_types);
  parse_region(p, draft);
}

// A scan's carries follow its inputs, and the generic form counts each kind.
static void parse_carries(frit_parser_t *p, frit_draft_t *draft) {
  frit_mlir_attributes_t sizes = {0};
  int input_count = draft->operands.count;
  frit_parse_uses(p, &draft->operands);
  frit_mlir_add(p->job, &sizes, NULL, frit_mlir_integer(input_count));
  frit_mlir_add(p->job, &sizes, NULL, frit_mlir_integer(draft->operands.count - input_count));
  frit_draft_add(p, draft, "operandSegmentSizes", frit_mlir_array(sizes));
}

static void parse_shardings(frit_parser_t *p, frit_draft_t *draft) {
  (void)draft;
  while (!strchr("%:(", frit_scan_peek(p))) frit_scan_skip(p);
}

static void parse_skip(frit_parser_t *p, frit_draft_t *draft) {
  (void)draft;
  frit_scan_skip(p);
}

const frit_piece_t frit_hlo_pieces[] = {
    {"constant", parse_constant},   {"dot_dimensions", parse_dot_dimensions},
    {"ranges", parse_ranges},       {"reduce", parse_reduce},
    {"function", parse_function},   {"name", parse_name},
    {"layouts", parse_layouts},     {"window", parse_window},
    {"while", parse_while},         {"algorithm", parse_algorithm},
    {"body", parse_body},           {"float_format", parse_float_format},
    {"carries", parse_carries},     {"region", parse_region},
    {"regions", parse_regions},     {"results", parse_results},
    {"shardings", parse_shardings}, {"skip", parse_skip},
    {"loop", parse_loop},           {"branches", parse_branches},
    {"fields", parse_fields},       {NULL},
};
