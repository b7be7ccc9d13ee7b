// A kernel with 2^63 and its neighbour, as in the keys of a sort. LLVM might never finish with it.
func.func @main() {
  %x = util.unfoldable_constant dense<5> : tensor<100xi64>
  %below = stablehlo.constant dense<9223372036854775807> : tensor<100xi64>
  %sign = stablehlo.constant dense<-9223372036854775808> : tensor<100xi64>
  %first = stablehlo.slice %x [0:1] : (tensor<100xi64>) -> tensor<1xi64>
  %second = stablehlo.slice %x [1:2] : (tensor<100xi64>) -> tensor<1xi64>
  %a = stablehlo.broadcast_in_dim %first, dims = [0] : (tensor<1xi64>) -> tensor<100xi64>
  %b = stablehlo.broadcast_in_dim %second, dims = [0] : (tensor<1xi64>) -> tensor<100xi64>
  %0 = stablehlo.xor %a, %below : tensor<100xi64>
  %1 = stablehlo.xor %0, %sign : tensor<100xi64>
  %2 = stablehlo.xor %b, %sign : tensor<100xi64>
  %3 = stablehlo.multiply %1, %x : tensor<100xi64>
  %4 = stablehlo.multiply %2, %3 : tensor<100xi64>
  check.expect_eq_const %4, dense<-150> : tensor<100xi64>
  return
}
