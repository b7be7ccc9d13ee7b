// Ops that JAX does not write, on values that can be checked by eye.

func.func @batch_norm() {
  %x = stablehlo.constant dense<[[1.0, 10.0], [3.0, 18.0]]> : tensor<2x2xf32>
  %scale = stablehlo.constant dense<[2.0, 1.0]> : tensor<2xf32>
  %offset = stablehlo.constant dense<[0.0, 5.0]> : tensor<2xf32>
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 0.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_eq_const %y, dense<[[-2.0, 4.0], [2.0, 6.0]]> : tensor<2x2xf32>
  check.expect_eq_const %mean, dense<[2.0, 14.0]> : tensor<2xf32>
  check.expect_eq_const %variance, dense<[1.0, 16.0]> : tensor<2xf32>
  %again = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 0.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_eq %again, %y : tensor<2x2xf32>
  return
}

// The normalised values are -1, -1, 1, 1, and the deviation is 2.
func.func @batch_norm_gradient() {
  %x = stablehlo.constant dense<[[0.0, 0.0, 4.0, 4.0]]> : tensor<1x4xf32>
  %g = stablehlo.constant dense<[[1.0, 3.0, 0.0, 8.0]]> : tensor<1x4xf32>
  %scale = stablehlo.constant dense<6.0> : tensor<1xf32>
  %mean = stablehlo.constant dense<2.0> : tensor<1xf32>
  %variance = stablehlo.constant dense<4.0> : tensor<1xf32>
  %r:3 = "stablehlo.batch_norm_grad"(%x, %scale, %mean, %variance, %g) {epsilon = 0.0 : f32, feature_index = 0 : i64} : (tensor<1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1x4xf32>) -> (tensor<1x4xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_eq_const %r#0, dense<[[-3.0, 3.0, -12.0, 12.0]]> : tensor<1x4xf32>
  check.expect_eq_const %r#1, dense<4.0> : tensor<1xf32>
  check.expect_eq_const %r#2, dense<12.0> : tensor<1xf32>
  return
}

func.func @einsum() {
  %a = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = stablehlo.constant dense<[10, 1]> : tensor<2xi32>
  %product = "stablehlo.einsum"(%a, %b) {einsum_config = "ij,i->j"} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %product, dense<[13, 24]> : tensor<2xi32>
  %trace = "stablehlo.unary_einsum"(%a) {einsum_config = "ii->"} : (tensor<2x2xi32>) -> tensor<i32>
  check.expect_eq_const %trace, dense<5> : tensor<i32>
  return
}

func.func @ragged_dot() {
  %lhs = stablehlo.constant dense<[[1], [2], [3], [4]]> : tensor<4x1xi32>
  %rhs = stablehlo.constant dense<[[[10]], [[20]], [[100]]]> : tensor<3x1x1xi32>
  %sizes = stablehlo.constant dense<[1, 0, 2]> : tensor<3xi32>
  %free = "chlo.ragged_dot"(%lhs, %rhs, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<4x1xi32>, tensor<3x1x1xi32>, tensor<3xi32>) -> tensor<4x1xi32>
  check.expect_eq_const %free, dense<[[10], [200], [300], [0]]> : tensor<4x1xi32>
  %contracted = "chlo.ragged_dot"(%lhs, %lhs, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>} : (tensor<4x1xi32>, tensor<4x1xi32>, tensor<3xi32>) -> tensor<3x1x1xi32>
  check.expect_eq_const %contracted, dense<[[[1]], [[0]], [[13]]]> : tensor<3x1x1xi32>
  return
}

func.func @index_select() {
  %table = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %indices = stablehlo.constant dense<[[2, 0], [1, 9]]> : tensor<2x2xi32>
  %r = "mhlo.torch_index_select"(%table, %indices) {dim = 1 : i64, batch_dims = 1 : i64} : (tensor<2x3xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %r, dense<[[3, 1], [5, 6]]> : tensor<2x2xi32>
  return
}

func.func @implicit_broadcast() {
  %column = stablehlo.constant dense<[[10], [20]]> : tensor<2x1xi32>
  %row = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %sum = "chlo.broadcast_add"(%column, %row) : (tensor<2x1xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %sum, dense<[[11, 12], [21, 22]]> : tensor<2x2xi32>
  %product = "chlo.broadcast_multiply"(%sum, %row) {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %product, dense<[[11, 12], [42, 44]]> : tensor<2x2xi32>
  return
}

func.func @scan() {
  %digits = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = "chlo.scan"(%digits, %zero) ({
  ^bb0(%digit: tensor<i32>, %carry: tensor<i32>):
    %ten = stablehlo.constant dense<10> : tensor<i32>
    %shifted = stablehlo.multiply %carry, %ten : tensor<i32>
    %next = stablehlo.add %shifted, %digit : tensor<i32>
    stablehlo.return %carry, %next : tensor<i32>, tensor<i32>
  }) {dimension = 0 : i64, is_reverse = true, operandSegmentSizes = array<i32: 1, 1>} : (tensor<3xi32>, tensor<i32>) -> (tensor<3xi32>, tensor<i32>)
  check.expect_eq_const %r#0, dense<[32, 3, 0]> : tensor<3xi32>
  check.expect_eq_const %r#1, dense<321> : tensor<i32>
  return
}

// The scatter's body is not commutative, so the windows must be taken in order.
func.func @select_and_scatter_in_order() {
  %x = stablehlo.constant dense<[1, 9, 2, 3]> : tensor<4xi32>
  %source = stablehlo.constant dense<[5, 6, 7]> : tensor<3xi32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %r = "stablehlo.select_and_scatter"(%x, %source, %one) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %stays = stablehlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %stays : tensor<i1>
  }, {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %ten = stablehlo.constant dense<10> : tensor<i32>
    %shifted = stablehlo.multiply %a, %ten : tensor<i32>
    %next = stablehlo.add %shifted, %b : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }) {window_dimensions = array<i64: 2>} : (tensor<4xi32>, tensor<3xi32>, tensor<i32>) -> tensor<4xi32>
  check.expect_eq_const %r, dense<[1, 156, 1, 17]> : tensor<4xi32>
  return
}

// The windows are prefixes, but each element of padding counts, so this is no scan.
func.func @prefixes_with_counted_padding() {
  %x = stablehlo.constant dense<[10, 20, 30]> : tensor<3xi32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %r = "stablehlo.reduce_window"(%x, %one) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {window_dimensions = array<i64: 3>, padding = dense<[[2, 0]]> : tensor<1x2xi64>} : (tensor<3xi32>, tensor<i32>) -> tensor<3xi32>
  check.expect_eq_const %r, dense<[13, 32, 61]> : tensor<3xi32>
  return
}

func.func @tuple_through_a_loop() {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %z = stablehlo.constant dense<(1.0, 1.0)> : tensor<complex<f32>>
  %start = stablehlo.tuple %zero, %z : tuple<tensor<i32>, tensor<complex<f32>>>
  %end = stablehlo.while(%state = %start) : tuple<tensor<i32>, tensor<complex<f32>>>
  cond {
    %i = stablehlo.get_tuple_element %state[0] : (tuple<tensor<i32>, tensor<complex<f32>>>) -> tensor<i32>
    %two = stablehlo.constant dense<2> : tensor<i32>
    %goes_on = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %i = stablehlo.get_tuple_element %state[0] : (tuple<tensor<i32>, tensor<complex<f32>>>) -> tensor<i32>
    %w = stablehlo.get_tuple_element %state[1] : (tuple<tensor<i32>, tensor<complex<f32>>>) -> tensor<complex<f32>>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %one : tensor<i32>
    %square = stablehlo.multiply %w, %w : tensor<complex<f32>>
    %next = stablehlo.tuple %j, %square : tuple<tensor<i32>, tensor<complex<f32>>>
    stablehlo.return %next : tuple<tensor<i32>, tensor<complex<f32>>>
  }
  %r = stablehlo.get_tuple_element %end[1] : (tuple<tensor<i32>, tensor<complex<f32>>>) -> tensor<complex<f32>>
  check.expect_eq_const %r, dense<(-4.0, 0.0)> : tensor<complex<f32>>
  return
}

func.func @quantised_along_an_axis() {
  %x = stablehlo.constant dense<[[1.2, 1.2], [-99.0, 0.4]]> : tensor<2x2xf32>
  %q = stablehlo.uniform_quantize %x : (tensor<2x2xf32>) -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5:-100, 0.25:3}>>
  %sum = stablehlo.add %q, %q : tensor<2x2x!quant.uniform<i8:f32:1, {0.5:-100, 0.25:3}>>
  %r = stablehlo.uniform_dequantize %sum : (tensor<2x2x!quant.uniform<i8:f32:1, {0.5:-100, 0.25:3}>>) -> tensor<2x2xf32>
  check.expect_eq_const %r, dense<[[2.0, 2.5], [-14.0, 1.0]]> : tensor<2x2xf32>
  return
}

func.func @one_device() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %gathered = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %gathered, dense<[1, 2]> : tensor<2xi32>
  %unsent = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<> : tensor<0x2xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %unsent, dense<0> : tensor<2xi32>
  return
}

// The means of 4096 draws have standard errors of 0.009 and 0.008.
func.func @random_means() {
  %a = stablehlo.constant dense<3.0> : tensor<f32>
  %b = stablehlo.constant dense<5.0> : tensor<f32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %shape = stablehlo.constant dense<[1, 4096]> : tensor<2xi64>
  %uniform = stablehlo.rng %a, %b, %shape, distribution = UNIFORM : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<1x4096xf32>
  %normal = stablehlo.rng %a, %half, %shape, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<1x4096xf32>
  %both = stablehlo.concatenate %uniform, %normal, dim = 0 : (tensor<1x4096xf32>, tensor<1x4096xf32>) -> tensor<2x4096xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<2xf32>
  %r:3 = "stablehlo.batch_norm_training"(%both, %ones, %ones) {epsilon = 0.0 : f32, feature_index = 0 : i64} : (tensor<2x4096xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x4096xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_almost_eq_const %r#1, dense<[4.0, 3.0]> : tensor<2xf32> {tolerance = 0.03 : f64}
  check.expect_almost_eq_const %r#2, dense<[0.3333, 0.25]> : tensor<2xf32> {tolerance = 0.02 : f64}
  return
}

// A small float's own format changes nothing, and its subnormals are rounded in its own bits.
func.func @reduce_precision_of_small_floats() {
  %x = util.unfoldable_constant dense<[448.0, 0.001953125]> : tensor<2xf8E4M3FN>
  %same = stablehlo.reduce_precision %x, format = e4m3 : tensor<2xf8E4M3FN>
  check.expect_eq %same, %x : tensor<2xf8E4M3FN>
  %y = util.unfoldable_constant dense<[0x0007, 0x0237, 0x0280, 0x3E80]> : tensor<4xf16>
  %short = stablehlo.reduce_precision %y, format = e5m2 : tensor<4xf16>
  check.expect_eq_const %short, dense<[0x0000, 0x0200, 0x0200, 0x3E00]> : tensor<4xf16>
  return
}
