// Argmin gives the first NaN, also where the row's padding makes its start an edge.
func.func @padded_argmin() {
  %0 = stablehlo.constant dense<0x7FC00000> : tensor<12x900xf32>
  %x = stablehlo.optimization_barrier %0 : tensor<12x900xf32>
  %fill = stablehlo.constant dense<4.0> : tensor<f32>
  %row = stablehlo.pad %x, %fill, low = [0, 1], high = [0, 0], interior = [0, 0]
      : (tensor<12x900xf32>, tensor<f32>) -> tensor<12x901xf32>
  %places = stablehlo.iota dim = 1 : tensor<12x901xi32>
  %most = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %found:2 = "stablehlo.reduce"(%row, %places, %most, %zero) ({
  ^bb0(%a: tensor<f32>, %i: tensor<i32>, %b: tensor<f32>, %j: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %is_nan = stablehlo.compare NE, %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %wins = stablehlo.or %less, %is_nan : tensor<i1>
    %ties = stablehlo.compare EQ, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %earlier = stablehlo.compare LT, %i, %j : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %both = stablehlo.and %ties, %earlier : tensor<i1>
    %stays = stablehlo.or %wins, %both : tensor<i1>
    %value = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
    %place = stablehlo.select %stays, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %place : tensor<f32>, tensor<i32>
  }) {dimensions = array<i64: 1>}
      : (tensor<12x901xf32>, tensor<12x901xi32>, tensor<f32>, tensor<i32>) -> (tensor<12xf32>, tensor<12xi32>)
  check.expect_eq_const %found#1, dense<1> : tensor<12xi32>
  return
}
