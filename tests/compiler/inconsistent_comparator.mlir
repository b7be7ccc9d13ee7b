// On a CPU, whatever order it gives, no element is lost or repeated.
func.func @inconsistent_comparator() {
  %x = stablehlo.iota dim = 0 : tensor<1001xi32>
  %mixed = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %both = stablehlo.multiply %a, %b : tensor<i32>
    %seven = stablehlo.constant dense<7> : tensor<i32>
    %rest = stablehlo.remainder %both, %seven : tensor<i32>
    %any = stablehlo.convert %rest : (tensor<i32>) -> tensor<i1>
    stablehlo.return %any : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<1001xi32>) -> tensor<1001xi32>
  %r = "stablehlo.sort"(%mixed) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<1001xi32>) -> tensor<1001xi32>
  check.expect_eq %r, %x : tensor<1001xi32>
  return
}
