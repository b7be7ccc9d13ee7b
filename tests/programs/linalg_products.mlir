// Factors must multiply back to their matrix, in each way that the work is divided.

// Small matrices in step, with a last group that is not full.
!a = tensor<130x4x4xcomplex<f32>>
!real = tensor<130x4x4xf32>
!q = tensor<130x4x4xcomplex<f32>>
!r = tensor<130x4x4xcomplex<f32>>
!taus = tensor<130x4xcomplex<f32>>
!values = tensor<130x4xf32>
!info = tensor<130xi32>

func.func private @matrix() -> !a {
  %count = stablehlo.iota dim = 0 : tensor<2080xf32>
  %place = stablehlo.reshape %count : (tensor<2080xf32>) -> !real
  %square = stablehlo.multiply %place, %place : !real
  %noise = stablehlo.cosine %square : !real
  %other = stablehlo.sine %place : !real
  %a = stablehlo.complex %noise, %other : !a
  return %a : !a
}

func.func private @expect_product(%q: !q, %r: !r, %a: !a) {
  %product = stablehlo.dot_general %q, %r, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    : (!q, !r) -> !a
  check.expect_almost_eq %product, %a : !a
  return
}

func.func private @upper(%a: !a) -> !r {
  %keep_row = stablehlo.iota dim = 1 : tensor<130x4x4xi32>
  %keep_column = stablehlo.iota dim = 2 : tensor<130x4x4xi32>
  %keep = stablehlo.compare LE, %keep_row, %keep_column : (tensor<130x4x4xi32>, tensor<130x4x4xi32>) -> tensor<130x4x4xi1>
  %top = stablehlo.slice %a [0:130, 0:4, 0:4] : (!a) -> !r
  %zero = stablehlo.constant dense<(0.0, 0.0)> : !r
  %r = stablehlo.select %keep, %top, %zero : tensor<130x4x4xi1>, !r
  return %r : !r
}

func.func private @expect_orthonormal(%q: !q) {
  %on_row = stablehlo.iota dim = 1 : tensor<130x4x4xi32>
  %on_column = stablehlo.iota dim = 2 : tensor<130x4x4xi32>
  %on = stablehlo.compare EQ, %on_row, %on_column : (tensor<130x4x4xi32>, tensor<130x4x4xi32>) -> tensor<130x4x4xi1>
  %one = stablehlo.convert %on : (tensor<130x4x4xi1>) -> tensor<130x4x4xcomplex<f32>>
  %conjugate = chlo.conj %q : !q -> !q
  %gram = stablehlo.dot_general %conjugate, %q, batching_dims = [0] x [0], contracting_dims = [1] x [1]
    : (!q, !q) -> tensor<130x4x4xcomplex<f32>>
  check.expect_almost_eq %gram, %one : tensor<130x4x4xcomplex<f32>>
  return
}

func.func @lu() {
  %a = call @matrix() : () -> !a
  %lu:3 = stablehlo.custom_call @LuDecomposition(%a)
    : (!a) -> (!a, tensor<130x4xi32>, tensor<130x4xi32>)
  %below_row = stablehlo.iota dim = 1 : tensor<130x4x4xi32>
  %below_column = stablehlo.iota dim = 2 : tensor<130x4x4xi32>
  %below = stablehlo.compare GT, %below_row, %below_column : (tensor<130x4x4xi32>, tensor<130x4x4xi32>) -> tensor<130x4x4xi1>
  %on = stablehlo.compare EQ, %below_row, %below_column : (tensor<130x4x4xi32>, tensor<130x4x4xi32>) -> tensor<130x4x4xi1>
  %one = stablehlo.convert %on : (tensor<130x4x4xi1>) -> !q
  %left = stablehlo.slice %lu#0 [0:130, 0:4, 0:4] : (!a) -> !q
  %l = stablehlo.select %below, %left, %one : tensor<130x4x4xi1>, !q
  %u = call @upper(%lu#0) : (!a) -> !r
  %rows = "stablehlo.torch_index_select"(%a, %lu#2) {dim = 1 : i64, batch_dims = 1 : i64}
    : (!a, tensor<130x4xi32>) -> !a
  call @expect_product(%l, %u, %rows) : (!q, !r, !a) -> ()
  return
}

func.func @cholesky_and_solve() {
  %a = call @matrix() : () -> !a
  %conjugate = chlo.conj %a : !a -> !a
  %gram = stablehlo.dot_general %conjugate, %a, batching_dims = [0] x [0], contracting_dims = [1] x [1]
    : (!a, !a) -> !a
  %row = stablehlo.iota dim = 1 : tensor<130x4x4xi32>
  %column = stablehlo.iota dim = 2 : tensor<130x4x4xi32>
  %on = stablehlo.compare EQ, %row, %column : (tensor<130x4x4xi32>, tensor<130x4x4xi32>) -> tensor<130x4x4xi1>
  %one = stablehlo.convert %on : (tensor<130x4x4xi1>) -> !a
  %definite = stablehlo.add %gram, %one : !a
  %factor:2 = stablehlo.custom_call @lapack_cpotrf_ffi(%definite) {mhlo.backend_config = {uplo = 85 : ui8}}
    : (!a) -> (!a, !info)
  %u = call @upper(%factor#0) : (!a) -> !r
  %turned = stablehlo.transpose %u, dims = [0, 2, 1] : (!r) -> !q
  %l = chlo.conj %turned : !q -> !q
  call @expect_product(%l, %u, %definite) : (!q, !r, !a) -> ()
  %x = stablehlo.custom_call @lapack_ctrsm_ffi(%factor#0, %a)
    {mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}}
    : (!a, !a) -> !a
  call @expect_product(%u, %x, %a) : (!q, !r, !a) -> ()
  return
}

func.func @qr() {
  %a = call @matrix() : () -> !a
  %qr:2 = stablehlo.custom_call @Qr(%a) : (!a) -> (!a, !taus)
  %left = stablehlo.slice %qr#0 [0:130, 0:4, 0:4] : (!a) -> !q
  %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%left, %qr#1)
    : (!q, !taus) -> !q
  %r = call @upper(%qr#0) : (!a) -> !r
  call @expect_product(%q, %r, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%q) : (!q) -> ()
  return
}

func.func @eigh() {
  %a = call @matrix() : () -> !a
  %mirror_plain = stablehlo.transpose %a, dims = [0, 2, 1] : (!a) -> !a
  %mirror = chlo.conj %mirror_plain : !a -> !a
  %hermitian = stablehlo.add %a, %mirror : !a
  %eigh:2 = stablehlo.custom_call @Eigh(%hermitian) {backend_config = "1,1,100,1e-6"}
    : (!a) -> (!a, !values)
  %typed = stablehlo.convert %eigh#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %eigh#0, %spread : !q
  %inverse_plain = stablehlo.transpose %eigh#0, dims = [0, 2, 1] : (!a) -> !a
  %inverse = chlo.conj %inverse_plain : !a -> !a
  call @expect_product(%scaled, %inverse, %hermitian) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%eigh#0) : (!q) -> ()
  return
}

func.func @svd() {
  %a = call @matrix() : () -> !a
  %svd:5 = stablehlo.custom_call @lapack_cgesdd_ffi(%a) {mhlo.backend_config = {mode = 83 : ui8}}
    : (!a) -> (!a, !values, !q, !r, !info)
  %typed = stablehlo.convert %svd#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %svd#2, %spread : !q
  call @expect_product(%scaled, %svd#3, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%svd#2) : (!q) -> ()
  return
}

// -----

// Panels, of which the last is not full, and a second stint.
!a = tensor<1x197x197xf64>
!real = tensor<1x197x197xf64>
!q = tensor<1x197x197xf64>
!r = tensor<1x197x197xf64>
!taus = tensor<1x197xf64>
!values = tensor<1x197xf64>
!info = tensor<1xi32>

func.func private @matrix() -> !a {
  %count = stablehlo.iota dim = 0 : tensor<38809xf64>
  %place = stablehlo.reshape %count : (tensor<38809xf64>) -> !real
  %square = stablehlo.multiply %place, %place : !real
  %noise = stablehlo.cosine %square : !real
  return %noise : !a
}

func.func private @expect_product(%q: !q, %r: !r, %a: !a) {
  %product = stablehlo.dot_general %q, %r, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    : (!q, !r) -> !a
  check.expect_almost_eq %product, %a : !a
  return
}

func.func private @upper(%a: !a) -> !r {
  %keep_row = stablehlo.iota dim = 1 : tensor<1x197x197xi32>
  %keep_column = stablehlo.iota dim = 2 : tensor<1x197x197xi32>
  %keep = stablehlo.compare LE, %keep_row, %keep_column : (tensor<1x197x197xi32>, tensor<1x197x197xi32>) -> tensor<1x197x197xi1>
  %top = stablehlo.slice %a [0:1, 0:197, 0:197] : (!a) -> !r
  %zero = stablehlo.constant dense<0.0> : !r
  %r = stablehlo.select %keep, %top, %zero : tensor<1x197x197xi1>, !r
  return %r : !r
}

func.func private @expect_orthonormal(%q: !q) {
  %on_row = stablehlo.iota dim = 1 : tensor<1x197x197xi32>
  %on_column = stablehlo.iota dim = 2 : tensor<1x197x197xi32>
  %on = stablehlo.compare EQ, %on_row, %on_column : (tensor<1x197x197xi32>, tensor<1x197x197xi32>) -> tensor<1x197x197xi1>
  %one = stablehlo.convert %on : (tensor<1x197x197xi1>) -> tensor<1x197x197xf64>
  %gram = stablehlo.dot_general %q, %q, batching_dims = [0] x [0], contracting_dims = [1] x [1]
    : (!q, !q) -> tensor<1x197x197xf64>
  check.expect_almost_eq %gram, %one : tensor<1x197x197xf64>
  return
}

func.func @lu() {
  %a = call @matrix() : () -> !a
  %lu:3 = stablehlo.custom_call @LuDecomposition(%a)
    : (!a) -> (!a, tensor<1x197xi32>, tensor<1x197xi32>)
  %below_row = stablehlo.iota dim = 1 : tensor<1x197x197xi32>
  %below_column = stablehlo.iota dim = 2 : tensor<1x197x197xi32>
  %below = stablehlo.compare GT, %below_row, %below_column : (tensor<1x197x197xi32>, tensor<1x197x197xi32>) -> tensor<1x197x197xi1>
  %on = stablehlo.compare EQ, %below_row, %below_column : (tensor<1x197x197xi32>, tensor<1x197x197xi32>) -> tensor<1x197x197xi1>
  %one = stablehlo.convert %on : (tensor<1x197x197xi1>) -> !q
  %left = stablehlo.slice %lu#0 [0:1, 0:197, 0:197] : (!a) -> !q
  %l = stablehlo.select %below, %left, %one : tensor<1x197x197xi1>, !q
  %u = call @upper(%lu#0) : (!a) -> !r
  %rows = "stablehlo.torch_index_select"(%a, %lu#2) {dim = 1 : i64, batch_dims = 1 : i64}
    : (!a, tensor<1x197xi32>) -> !a
  call @expect_product(%l, %u, %rows) : (!q, !r, !a) -> ()
  return
}

func.func @qr() {
  %a = call @matrix() : () -> !a
  %qr:2 = stablehlo.custom_call @Qr(%a) : (!a) -> (!a, !taus)
  %left = stablehlo.slice %qr#0 [0:1, 0:197, 0:197] : (!a) -> !q
  %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%left, %qr#1)
    : (!q, !taus) -> !q
  %r = call @upper(%qr#0) : (!a) -> !r
  call @expect_product(%q, %r, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%q) : (!q) -> ()
  return
}

func.func @eigh() {
  %a = call @matrix() : () -> !a
  %mirror = stablehlo.transpose %a, dims = [0, 2, 1] : (!a) -> !a
  %hermitian = stablehlo.add %a, %mirror : !a
  %eigh:2 = stablehlo.custom_call @Eigh(%hermitian) {backend_config = "1,1,100,1e-6"}
    : (!a) -> (!a, !values)
  %typed = stablehlo.convert %eigh#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %eigh#0, %spread : !q
  %inverse = stablehlo.transpose %eigh#0, dims = [0, 2, 1] : (!a) -> !a
  call @expect_product(%scaled, %inverse, %hermitian) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%eigh#0) : (!q) -> ()
  return
}

func.func @svd() {
  %a = call @matrix() : () -> !a
  %svd:5 = stablehlo.custom_call @lapack_dgesdd_ffi(%a) {mhlo.backend_config = {mode = 83 : ui8}}
    : (!a) -> (!a, !values, !q, !r, !info)
  %typed = stablehlo.convert %svd#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %svd#2, %spread : !q
  call @expect_product(%scaled, %svd#3, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%svd#2) : (!q) -> ()
  return
}

// -----

// Wide complex matrices in panels, one after another.
!a = tensor<2x66x75xcomplex<f64>>
!real = tensor<2x66x75xf64>
!q = tensor<2x66x66xcomplex<f64>>
!r = tensor<2x66x75xcomplex<f64>>
!taus = tensor<2x66xcomplex<f64>>
!values = tensor<2x66xf64>
!info = tensor<2xi32>

func.func private @matrix() -> !a {
  %count = stablehlo.iota dim = 0 : tensor<9900xf64>
  %place = stablehlo.reshape %count : (tensor<9900xf64>) -> !real
  %square = stablehlo.multiply %place, %place : !real
  %noise = stablehlo.cosine %square : !real
  %other = stablehlo.sine %place : !real
  %a = stablehlo.complex %noise, %other : !a
  return %a : !a
}

func.func private @expect_product(%q: !q, %r: !r, %a: !a) {
  %product = stablehlo.dot_general %q, %r, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    : (!q, !r) -> !a
  check.expect_almost_eq %product, %a : !a
  return
}

func.func private @upper(%a: !a) -> !r {
  %keep_row = stablehlo.iota dim = 1 : tensor<2x66x75xi32>
  %keep_column = stablehlo.iota dim = 2 : tensor<2x66x75xi32>
  %keep = stablehlo.compare LE, %keep_row, %keep_column : (tensor<2x66x75xi32>, tensor<2x66x75xi32>) -> tensor<2x66x75xi1>
  %top = stablehlo.slice %a [0:2, 0:66, 0:75] : (!a) -> !r
  %zero = stablehlo.constant dense<(0.0, 0.0)> : !r
  %r = stablehlo.select %keep, %top, %zero : tensor<2x66x75xi1>, !r
  return %r : !r
}

func.func private @expect_orthonormal(%q: !q) {
  %on_row = stablehlo.iota dim = 1 : tensor<2x66x66xi32>
  %on_column = stablehlo.iota dim = 2 : tensor<2x66x66xi32>
  %on = stablehlo.compare EQ, %on_row, %on_column : (tensor<2x66x66xi32>, tensor<2x66x66xi32>) -> tensor<2x66x66xi1>
  %one = stablehlo.convert %on : (tensor<2x66x66xi1>) -> tensor<2x66x66xcomplex<f64>>
  %conjugate = chlo.conj %q : !q -> !q
  %gram = stablehlo.dot_general %conjugate, %q, batching_dims = [0] x [0], contracting_dims = [1] x [1]
    : (!q, !q) -> tensor<2x66x66xcomplex<f64>>
  check.expect_almost_eq %gram, %one : tensor<2x66x66xcomplex<f64>>
  return
}

func.func @lu() {
  %a = call @matrix() : () -> !a
  %lu:3 = stablehlo.custom_call @LuDecomposition(%a)
    : (!a) -> (!a, tensor<2x66xi32>, tensor<2x66xi32>)
  %below_row = stablehlo.iota dim = 1 : tensor<2x66x66xi32>
  %below_column = stablehlo.iota dim = 2 : tensor<2x66x66xi32>
  %below = stablehlo.compare GT, %below_row, %below_column : (tensor<2x66x66xi32>, tensor<2x66x66xi32>) -> tensor<2x66x66xi1>
  %on = stablehlo.compare EQ, %below_row, %below_column : (tensor<2x66x66xi32>, tensor<2x66x66xi32>) -> tensor<2x66x66xi1>
  %one = stablehlo.convert %on : (tensor<2x66x66xi1>) -> !q
  %left = stablehlo.slice %lu#0 [0:2, 0:66, 0:66] : (!a) -> !q
  %l = stablehlo.select %below, %left, %one : tensor<2x66x66xi1>, !q
  %u = call @upper(%lu#0) : (!a) -> !r
  %rows = "stablehlo.torch_index_select"(%a, %lu#2) {dim = 1 : i64, batch_dims = 1 : i64}
    : (!a, tensor<2x66xi32>) -> !a
  call @expect_product(%l, %u, %rows) : (!q, !r, !a) -> ()
  return
}

func.func @qr() {
  %a = call @matrix() : () -> !a
  %qr:2 = stablehlo.custom_call @Qr(%a) : (!a) -> (!a, !taus)
  %left = stablehlo.slice %qr#0 [0:2, 0:66, 0:66] : (!a) -> !q
  %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%left, %qr#1)
    : (!q, !taus) -> !q
  %r = call @upper(%qr#0) : (!a) -> !r
  call @expect_product(%q, %r, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%q) : (!q) -> ()
  return
}

func.func @svd() {
  %a = call @matrix() : () -> !a
  %svd:5 = stablehlo.custom_call @lapack_zgesdd_ffi(%a) {mhlo.backend_config = {mode = 83 : ui8}}
    : (!a) -> (!a, !values, !q, !r, !info)
  %typed = stablehlo.convert %svd#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %svd#2, %spread : !q
  call @expect_product(%scaled, %svd#3, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%svd#2) : (!q) -> ()
  return
}

// -----

// Thin panels.
!a = tensor<1x1700x20xf64>
!real = tensor<1x1700x20xf64>
!q = tensor<1x1700x20xf64>
!r = tensor<1x20x20xf64>
!taus = tensor<1x20xf64>
!values = tensor<1x20xf64>
!info = tensor<1xi32>

func.func private @matrix() -> !a {
  %count = stablehlo.iota dim = 0 : tensor<34000xf64>
  %place = stablehlo.reshape %count : (tensor<34000xf64>) -> !real
  %square = stablehlo.multiply %place, %place : !real
  %noise = stablehlo.cosine %square : !real
  return %noise : !a
}

func.func private @expect_product(%q: !q, %r: !r, %a: !a) {
  %product = stablehlo.dot_general %q, %r, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    : (!q, !r) -> !a
  check.expect_almost_eq %product, %a : !a
  return
}

func.func private @upper(%a: !a) -> !r {
  %keep_row = stablehlo.iota dim = 1 : tensor<1x20x20xi32>
  %keep_column = stablehlo.iota dim = 2 : tensor<1x20x20xi32>
  %keep = stablehlo.compare LE, %keep_row, %keep_column : (tensor<1x20x20xi32>, tensor<1x20x20xi32>) -> tensor<1x20x20xi1>
  %top = stablehlo.slice %a [0:1, 0:20, 0:20] : (!a) -> !r
  %zero = stablehlo.constant dense<0.0> : !r
  %r = stablehlo.select %keep, %top, %zero : tensor<1x20x20xi1>, !r
  return %r : !r
}

func.func private @expect_orthonormal(%q: !q) {
  %on_row = stablehlo.iota dim = 1 : tensor<1x20x20xi32>
  %on_column = stablehlo.iota dim = 2 : tensor<1x20x20xi32>
  %on = stablehlo.compare EQ, %on_row, %on_column : (tensor<1x20x20xi32>, tensor<1x20x20xi32>) -> tensor<1x20x20xi1>
  %one = stablehlo.convert %on : (tensor<1x20x20xi1>) -> tensor<1x20x20xf64>
  %gram = stablehlo.dot_general %q, %q, batching_dims = [0] x [0], contracting_dims = [1] x [1]
    : (!q, !q) -> tensor<1x20x20xf64>
  check.expect_almost_eq %gram, %one : tensor<1x20x20xf64>
  return
}

func.func @lu() {
  %a = call @matrix() : () -> !a
  %lu:3 = stablehlo.custom_call @LuDecomposition(%a)
    : (!a) -> (!a, tensor<1x20xi32>, tensor<1x1700xi32>)
  %below_row = stablehlo.iota dim = 1 : tensor<1x1700x20xi32>
  %below_column = stablehlo.iota dim = 2 : tensor<1x1700x20xi32>
  %below = stablehlo.compare GT, %below_row, %below_column : (tensor<1x1700x20xi32>, tensor<1x1700x20xi32>) -> tensor<1x1700x20xi1>
  %on = stablehlo.compare EQ, %below_row, %below_column : (tensor<1x1700x20xi32>, tensor<1x1700x20xi32>) -> tensor<1x1700x20xi1>
  %one = stablehlo.convert %on : (tensor<1x1700x20xi1>) -> !q
  %left = stablehlo.slice %lu#0 [0:1, 0:1700, 0:20] : (!a) -> !q
  %l = stablehlo.select %below, %left, %one : tensor<1x1700x20xi1>, !q
  %u = call @upper(%lu#0) : (!a) -> !r
  %rows = "stablehlo.torch_index_select"(%a, %lu#2) {dim = 1 : i64, batch_dims = 1 : i64}
    : (!a, tensor<1x1700xi32>) -> !a
  call @expect_product(%l, %u, %rows) : (!q, !r, !a) -> ()
  return
}

func.func @qr() {
  %a = call @matrix() : () -> !a
  %qr:2 = stablehlo.custom_call @Qr(%a) : (!a) -> (!a, !taus)
  %left = stablehlo.slice %qr#0 [0:1, 0:1700, 0:20] : (!a) -> !q
  %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%left, %qr#1)
    : (!q, !taus) -> !q
  %r = call @upper(%qr#0) : (!a) -> !r
  call @expect_product(%q, %r, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%q) : (!q) -> ()
  return
}

func.func @svd() {
  %a = call @matrix() : () -> !a
  %svd:5 = stablehlo.custom_call @lapack_dgesdd_ffi(%a) {mhlo.backend_config = {mode = 83 : ui8}}
    : (!a) -> (!a, !values, !q, !r, !info)
  %typed = stablehlo.convert %svd#1 : (!values) -> !taus
  %spread = stablehlo.broadcast_in_dim %typed, dims = [0, 2] : (!taus) -> !q
  %scaled = stablehlo.multiply %svd#2, %spread : !q
  call @expect_product(%scaled, %svd#3, %a) : (!q, !r, !a) -> ()
  call @expect_orthonormal(%svd#2) : (!q) -> ()
  return
}
