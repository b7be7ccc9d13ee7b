// Tensors of more than 2^31 elements. It takes 6.4 GB, and only native code is fast enough.
// x[i, j] is the low byte of 7 i + j. The expected values are from NumPy.
!x = tensor<65537x32771xi8>
!turned = tensor<32771x65537xi8>
!flat = tensor<2147713027xi8>

func.func private @formula() -> !x {
  %i = stablehlo.iota dim = 0 : !x
  %j = stablehlo.iota dim = 1 : !x
  %seven = stablehlo.constant dense<7> : !x
  %scaled = stablehlo.multiply %i, %seven : !x
  %x = stablehlo.add %scaled, %j : !x
  return %x : !x
}

// At the places 0, 2^31 - 1, 2^31 and the last.
func.func private @sample(%flat: !flat) -> tensor<4xi8> {
  %known = stablehlo.constant dense<[0, 2147483647, 2147483648, 2147713026]> : tensor<4xi64>
  %at = stablehlo.optimization_barrier %known : tensor<4xi64>
  %items = "stablehlo.gather"(%flat, %at) {slice_sizes = array<i64: 1>, dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (!flat, tensor<4xi64>) -> tensor<4xi8>
  return %items : tensor<4xi8>
}

func.func @main() {
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %formula = call @formula() : () -> !x
  %x = stablehlo.optimization_barrier %formula : !x
  %flat = stablehlo.reshape %x : (!x) -> !flat
  %items = call @sample(%flat) : (!flat) -> tensor<4xi8>
  check.expect_eq_const %items, dense<[0, -25, -24, 2]> : tensor<4xi8>

  %wide = stablehlo.convert %flat : (!flat) -> tensor<2147713027xi64>
  %none = stablehlo.constant dense<0> : tensor<i64>
  %sum = stablehlo.reduce(%wide init: %none) applies stablehlo.add across dimensions = [0] : (tensor<2147713027xi64>, tensor<i64>) -> tensor<i64>
  check.expect_eq_const %sum, dense<-1073856509> : tensor<i64>

  %view = stablehlo.transpose %x, dims = [1, 0] : (!x) -> !turned
  %turned = stablehlo.optimization_barrier %view : !turned
  %wanted = stablehlo.transpose %formula, dims = [1, 0] : (!x) -> !turned
  %errors = stablehlo.xor %turned, %wanted : !turned
  %error = stablehlo.reduce(%errors init: %zero) applies stablehlo.or across dimensions = [0, 1] : (!turned, tensor<i8>) -> tensor<i8>
  check.expect_eq %error, %zero : tensor<i8>

  %columns = stablehlo.iota dim = 1 : tensor<32771x5xi8>
  %factor = stablehlo.optimization_barrier %columns : tensor<32771x5xi8>
  %product = stablehlo.dot_general %x, %factor, contracting_dims = [1] x [0] : (!x, tensor<32771x5xi8>) -> tensor<65537x5xi32>
  %rows = stablehlo.slice %product [0:65537:65536, 0:5] : (tensor<65537x5xi32>) -> tensor<2x5xi32>
  %last = stablehlo.slice %product [65535:65536, 0:5] : (tensor<65537x5xi32>) -> tensor<1x5xi32>
  check.expect_eq_const %rows, dense<[[0, -16381, -32762, -49143, -65524], [0, -16381, -32762, -49143, -65524]]> : tensor<2x5xi32>
  check.expect_eq_const %last, dense<[[0, -16402, -32804, -49206, -65608]]> : tensor<1x5xi32>

  %sums = "stablehlo.reduce_window"(%flat, %zero) ({
  ^entry(%a: tensor<i8>, %b: tensor<i8>):
    %c = stablehlo.add %a, %b : tensor<i8>
    stablehlo.return %c : tensor<i8>
  }) {window_dimensions = array<i64: 2147713027>, padding = dense<[[2147713026, 0]]> : tensor<1x2xi64>} : (!flat, tensor<i8>) -> !flat
  %partial = call @sample(%sums) : (!flat) -> tensor<4xi8>
  check.expect_eq_const %partial, dense<[0, 76, 52, 3]> : tensor<4xi8>
  return
}
