// Names that must stay text, bounded sizes, a global, a host call, an assertion and shared weights.
ml_program.global private mutable @total(dense<10.0> : tensor<2xf32>) : tensor<2xf32>

func.func @"scale */ \22"(%x: tensor<?x2xf32> loc("int"), %y: tensor<?x2xf32> loc("INT"),
                          %z: tensor<2xcomplex<f32>> loc("*/ \0A#error ??/"))
    -> (tensor<?x2xf32> {jax.result_info = "\22); exit(1"}, tensor<2xf32>) {
  %p = stablehlo.multiply %x, %y : tensor<?x2xf32>
  %q = stablehlo.reverse %p, dims = [0] : tensor<?x2xf32>
  %i = stablehlo.imag %z : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  return %q, %i : tensor<?x2xf32>, tensor<2xf32>
}

func.func @scale(%x: tensor<2xf32>) -> tensor<2xf32> {
  %old = ml_program.global_load @total : tensor<2xf32>
  %new = stablehlo.add %old, %x : tensor<2xf32>
  ml_program.global_store @total = %new : tensor<2xf32>
  return %new : tensor<2xf32>
}

func.func @ask(%x: tensor<?xi32>) -> tensor<i32> {
  %y = stablehlo.custom_call @"sum\22"(%x) {backend_config = "a\00\22\\??/\0A"}
      : (tensor<?xi32>) -> tensor<i32>
  %n = tensor.extract %y[] : tensor<i32>
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sge, %n, %zero : i32
  cf.assert %holds, "negative: %s \22\\"
  return %y : tensor<i32>
}

func.func @message(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = stablehlo.add %x, %y : tensor<?xf32>
  %n = stablehlo.slice %z [0:2] : (tensor<?xf32>) -> tensor<2xf32>
  %r = stablehlo.concatenate %z, %n, dim = 0 : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

func.func private @project(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %i = stablehlo.iota dim = 1 : tensor<64x64xf32>
  %s = stablehlo.sqrt %i : tensor<64x64xf32>
  %w = stablehlo.dot %s, %s : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = stablehlo.dot %x, %w : (tensor<8x64xf32>, tensor<64x64xf32>) -> tensor<8x64xf32>
  return %y : tensor<8x64xf32>
}

func.func @first(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %y = call @project(%x) : (tensor<8x64xf32>) -> tensor<8x64xf32>
  return %y : tensor<8x64xf32>
}

func.func @second(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %y = call @project(%x) : (tensor<8x64xf32>) -> tensor<8x64xf32>
  %z = stablehlo.negate %y : tensor<8x64xf32>
  return %z : tensor<8x64xf32>
}
