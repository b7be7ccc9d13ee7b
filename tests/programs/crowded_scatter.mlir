// One thread of a GPU applies all these updates, which counts against its turns in a launch.
func.func @in_a_loop() {
  %places = util.unfoldable_constant dense<0> : tensor<4000x1xi32>
  %updates = util.unfoldable_constant dense<1.0> : tensor<4000xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<20000xf32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %last:2 = stablehlo.while(%i = %zero, %sums = %zeros) : tensor<i32>, tensor<20000xf32> cond {
    %turns = stablehlo.constant dense<20> : tensor<i32>
    %goes_on = stablehlo.compare LT, %i, %turns : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %more = "stablehlo.scatter"(%sums, %places, %updates) ({
    ^entry(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
        : (tensor<20000xf32>, tensor<4000x1xi32>, tensor<4000xf32>) -> tensor<20000xf32>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %more : tensor<i32>, tensor<20000xf32>
  }
  %first = stablehlo.slice %last#1 [0:2] : (tensor<20000xf32>) -> tensor<2xf32>
  check.expect_eq_const %first, dense<[80000.0, 0.0]> : tensor<2xf32>
  return
}
