// Functions whose work at load is the same, nearly the same, or goes on from another's.
// The expected values are NumPy's.
func.func private @weights() -> (tensor<32x32xi32>, tensor<32xi32>) {
  %i = stablehlo.iota dim = 0 : tensor<32x32xi32>
  %j = stablehlo.iota dim = 1 : tensor<32x32xi32>
  %seven = stablehlo.constant dense<7> : tensor<32x32xi32>
  %ij = stablehlo.multiply %i, %j : tensor<32x32xi32>
  %n = stablehlo.add %ij, %i : tensor<32x32xi32>
  %w = stablehlo.remainder %n, %seven : tensor<32x32xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %sums = stablehlo.reduce(%w init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<32x32xi32>, tensor<i32>) -> tensor<32xi32>
  return %w, %sums : tensor<32x32xi32>, tensor<32xi32>
}

func.func @squared() {
  %w, %sums = func.call @weights() : () -> (tensor<32x32xi32>, tensor<32xi32>)
  %i = stablehlo.iota dim = 0 : tensor<32xi32>
  %x = stablehlo.optimization_barrier %i : tensor<32xi32>
  %m = stablehlo.multiply %w, %w : tensor<32x32xi32>
  %p = stablehlo.dot %x, %m : (tensor<32xi32>, tensor<32x32xi32>) -> tensor<32xi32>
  %y = stablehlo.add %p, %sums : tensor<32xi32>
  check.expect_eq_const %y, dense<[6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563]> : tensor<32xi32>
  return
}

func.func @turned() {
  %w, %sums = func.call @weights() : () -> (tensor<32x32xi32>, tensor<32xi32>)
  %i = stablehlo.iota dim = 0 : tensor<32xi32>
  %x = stablehlo.optimization_barrier %i : tensor<32xi32>
  %m = stablehlo.transpose %w, dims = [1, 0] : (tensor<32x32xi32>) -> tensor<32x32xi32>
  %p = stablehlo.dot %x, %m : (tensor<32xi32>, tensor<32x32xi32>) -> tensor<32xi32>
  %y = stablehlo.add %p, %sums : tensor<32xi32>
  check.expect_eq_const %y, dense<[0, 1556, 1586, 1651, 1555, 1620, 1650, 0, 1556, 1586, 1651, 1555, 1620, 1650, 0, 1556, 1586, 1651, 1555, 1620, 1650, 0, 1556, 1586, 1651, 1555, 1620, 1650, 0, 1556, 1586, 1651]> : tensor<32xi32>
  return
}

func.func @squared_again() {
  %w, %sums = func.call @weights() : () -> (tensor<32x32xi32>, tensor<32xi32>)
  %i = stablehlo.iota dim = 0 : tensor<32xi32>
  %x = stablehlo.optimization_barrier %i : tensor<32xi32>
  %m = stablehlo.multiply %w, %w : tensor<32x32xi32>
  %p = stablehlo.dot %x, %m : (tensor<32xi32>, tensor<32x32xi32>) -> tensor<32xi32>
  %y = stablehlo.add %p, %sums : tensor<32xi32>
  check.expect_eq_const %y, dense<[6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563, 6120, 6995, 102, 6014, 7000, 6560, 6563]> : tensor<32xi32>
  return
}

func.func @less_its_sums() {
  %w, %sums = func.call @weights() : () -> (tensor<32x32xi32>, tensor<32xi32>)
  %i = stablehlo.iota dim = 0 : tensor<32xi32>
  %x = stablehlo.optimization_barrier %i : tensor<32xi32>
  %s = stablehlo.broadcast_in_dim %sums, dims = [0] : (tensor<32xi32>) -> tensor<32x32xi32>
  %m = stablehlo.subtract %w, %s : tensor<32x32xi32>
  %p = stablehlo.dot %x, %m : (tensor<32xi32>, tensor<32x32xi32>) -> tensor<32xi32>
  %y = stablehlo.add %p, %sums : tensor<32xi32>
  check.expect_eq_const %y, dense<[-40320, -40100, -40160, -40157, -40224, -40095, -41646, -40320, -40100, -40160, -40157, -40224, -40095, -41646, -40320, -40100, -40160, -40157, -40224, -40095, -41646, -40320, -40100, -40160, -40157, -40224, -40095, -41646, -40320, -40100, -40160, -40157]> : tensor<32xi32>
  return
}
