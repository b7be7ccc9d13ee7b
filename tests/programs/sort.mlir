// Short sorts with known results: one for each kind of comparator.

// Zeros tie and keep their order, as do equal numbers.
func.func @plain_floats() {
  %x = stablehlo.constant dense<[0.0, 2.0, -0.0, 0xFF800000, 2.0, 0.0, -1.0]> : tensor<7xf32>
  %i = stablehlo.iota dim = 0 : tensor<7xi32>
  %r:2 = "stablehlo.sort"(%x, %i) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<7xf32>, tensor<7xi32>) -> (tensor<7xf32>, tensor<7xi32>)
  check.expect_eq_const %r#1, dense<[3, 6, 0, 2, 5, 1, 4]> : tensor<7xi32>
  check.expect_eq_const %r#0, dense<[0xFF800000, -1.0, 0.0, 0.0, 0.0, 2.0, 2.0]> : tensor<7xf32>
  return
}

func.func @total_order_descending() {
  %x = stablehlo.constant dense<[-0.0, 0x7FF8000000000000, 0.0, 0xFFF8000000000000, 1.0]> : tensor<5xf64>
  %i = stablehlo.iota dim = 0 : tensor<5xi64>
  %r:2 = "stablehlo.sort"(%x, %i) ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>, %c: tensor<i64>, %d: tensor<i64>):
    %more = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f64>, tensor<f64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<5xf64>, tensor<5xi64>) -> (tensor<5xf64>, tensor<5xi64>)
  check.expect_eq_const %r#1, dense<[1, 4, 2, 0, 3]> : tensor<5xi64>
  return
}

// The greatest integer is also the padding.
func.func @integers_along_columns() {
  %x = stablehlo.constant dense<[[2147483647, 1], [-2147483648, 1], [0, -5]]> : tensor<3x2xi32>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<3x2xi32>) -> tensor<3x2xi32>
  check.expect_eq_const %r, dense<[[-2147483648, -5], [0, 1], [2147483647, 1]]> : tensor<3x2xi32>
  return
}

func.func @two_keys_in_opposite_directions() {
  %x = stablehlo.constant dense<[1, -1, 1, -1, 1]> : tensor<5xi8>
  %y = stablehlo.constant dense<[3, 7, 65535, 9, 4]> : tensor<5xui16>
  %r:2 = "stablehlo.sort"(%x, %y) ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>, %c: tensor<ui16>, %d: tensor<ui16>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %tie = stablehlo.compare EQ, %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %more = stablehlo.compare GT, %c, %d : (tensor<ui16>, tensor<ui16>) -> tensor<i1>
    %second = stablehlo.and %tie, %more : tensor<i1>
    %before = stablehlo.or %less, %second : tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<5xi8>, tensor<5xui16>) -> (tensor<5xi8>, tensor<5xui16>)
  check.expect_eq_const %r#0, dense<[-1, -1, 1, 1, 1]> : tensor<5xi8>
  check.expect_eq_const %r#1, dense<[9, 7, 65535, 4, 3]> : tensor<5xui16>
  return
}

func.func @key_with_an_outer_value() {
  %x = stablehlo.constant dense<[1, 9, 5, 3, 7]> : tensor<5xi32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %centre = stablehlo.optimization_barrier %four : tensor<i32>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %from_a = stablehlo.subtract %a, %centre : tensor<i32>
    %from_b = stablehlo.subtract %b, %centre : tensor<i32>
    %left = stablehlo.abs %from_a : tensor<i32>
    %right = stablehlo.abs %from_b : tensor<i32>
    %less = stablehlo.compare LT, %left, %right : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<5xi32>) -> tensor<5xi32>
  check.expect_eq_const %r, dense<[5, 3, 1, 7, 9]> : tensor<5xi32>
  return
}

// The sides differ, so there is no key: a + 1 < b leaves neighbouring numbers as they are.
func.func @no_key() {
  %x = stablehlo.constant dense<[21, 10, 20, 1, 11, 0]> : tensor<6xi32>
  %unit = stablehlo.constant dense<1> : tensor<i32>
  %one = stablehlo.optimization_barrier %unit : tensor<i32>
  %r = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %next = stablehlo.add %a, %one : tensor<i32>
    %less = stablehlo.compare LT, %next, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<6xi32>) -> tensor<6xi32>
  check.expect_eq_const %r, dense<[1, 0, 10, 11, 21, 20]> : tensor<6xi32>
  return
}

// A NaN has no place in the order, yet no element is lost or repeated.
func.func @unordered_keys() {
  %i = stablehlo.iota dim = 0 : tensor<1001xi32>
  %x = stablehlo.convert %i : (tensor<1001xi32>) -> tensor<1001xf32>
  %wave = stablehlo.sine %x : tensor<1001xf32>
  %keys = stablehlo.sqrt %wave : tensor<1001xf32>
  %mixed:2 = "stablehlo.sort"(%keys, %i) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<1001xf32>, tensor<1001xi32>) -> (tensor<1001xf32>, tensor<1001xi32>)
  %r = "stablehlo.sort"(%mixed#1) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<1001xi32>) -> tensor<1001xi32>
  check.expect_eq %r, %i : tensor<1001xi32>
  return
}
