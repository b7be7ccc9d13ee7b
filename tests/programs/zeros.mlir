// A zero that a driver might fold away once it has unrolled the loop that starts from it.
func.func @sum_of_negative_zeros() {
  %0 = stablehlo.constant dense<0.0> : tensor<6x15xf32>
  %1 = stablehlo.constant dense<-2.0> : tensor<12x15xf32>
  %a, %b = stablehlo.optimization_barrier %0, %1 : tensor<6x15xf32>, tensor<12x15xf32>
  %sums = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<6x15xf32>, tensor<12x15xf32>) -> tensor<6x12xf32>
  %bits = stablehlo.bitcast_convert %sums : (tensor<6x12xf32>) -> tensor<6x12xi32>
  check.expect_eq_const %bits, dense<0> : tensor<6x12xi32>
  return
}
