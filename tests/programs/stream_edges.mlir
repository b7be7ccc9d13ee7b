// The four rows of this sum are computed together, and each leaves the padding at another place.
func.func @few_rows_of_a_wide_window() {
  %line = util.unfoldable_constant dense<1> : tensor<65x2xi32>
  %image = stablehlo.broadcast_in_dim %line, dims = [1, 2] : (tensor<65x2xi32>) -> tensor<7x65x2xi32>
  %filter = util.unfoldable_constant dense<1> : tensor<5x65x2xi32>
  %sums = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, f]x[o, 0, i]->[b, f, 0],
      window = {pad = [[1, 2]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<7x65x2xi32>, tensor<5x65x2xi32>) -> tensor<7x5x4xi32>
  %counts = stablehlo.constant dense<[128, 130, 128, 126]> : tensor<4xi32>
  %expected = stablehlo.broadcast_in_dim %counts, dims = [2] : (tensor<4xi32>) -> tensor<7x5x4xi32>
  check.expect_eq %sums, %expected : tensor<7x5x4xi32>
  return
}
