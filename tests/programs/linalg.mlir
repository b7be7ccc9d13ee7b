// The conventions of the factorisation calls, on small matrices. Expected values are LAPACK's.
// Options are codes of letters: A 65, C 67, L 76, N 78, R 82, S 83, U 85, V 86.

// The other triangle is kept, and the imaginary part of the diagonal ignored.
func.func @potrf_upper() {
  %in0 = stablehlo.constant dense<[
    [(4.0, 0.0), (1.0, -1.0), (0.0, 2.0)],
    [(9.0, 0.0), (5.0, 0.0), (1.0, 0.0)],
    [(9.0, 0.0), (9.0, 0.0), (6.0, 7.0)]]> : tensor<3x3xcomplex<f64>>
  %out:2 = stablehlo.custom_call @lapack_zpotrf_ffi(%in0) {mhlo.backend_config = {uplo = 85 : ui8}}
    : (tensor<3x3xcomplex<f64>>) -> (tensor<3x3xcomplex<f64>>, tensor<i32>)
  check.expect_almost_eq_const %out#0, dense<[
    [(2.0, 0.0), (0.5, -0.5), (0.0, 1.0)],
    [(9.0, 0.0), (2.12132, 0.0), (0.707107, -0.235702)],
    [(9.0, 0.0), (9.0, 0.0), (2.108185, 0.0)]]> : tensor<3x3xcomplex<f64>>
  check.expect_eq_const %out#1, dense<0> : tensor<i32>
  return
}

func.func @potrf_info() {
  %in0 = stablehlo.constant dense<[
    [[4.0, 0.0], [2.0, 5.0]],
    [[1.0, 0.0], [2.0, 1.0]],
    [[0.0, 0.0], [0.0, 1.0]]]> : tensor<3x2x2xf32>
  %out:2 = stablehlo.custom_call @lapack_spotrf_ffi(%in0) {mhlo.backend_config = {uplo = 76 : ui8}}
    : (tensor<3x2x2xf32>) -> (tensor<3x2x2xf32>, tensor<3xi32>)
  check.expect_eq_const %out#1, dense<[0, 2, 1]> : tensor<3xi32>
  return
}

func.func @trsm_right_adjoint() {
  %in0 = stablehlo.constant dense<[
    [(1.0, 2.0), (2.0, 0.0), (0.0, -1.0)],
    [(4.0, 0.0), (1.0, -1.0), (3.0, 0.0)],
    [(0.0, -2.0), (5.0, 0.0), (1.0, 1.0)]]> : tensor<3x3xcomplex<f32>>
  %in1 = stablehlo.constant dense<[
    [(1.0, 0.0), (0.0, 2.0), (3.0, 0.0)],
    [(4.0, 0.0), (5.0, 0.0), (0.0, -1.0)]]> : tensor<2x3xcomplex<f32>>
  %out:1 = stablehlo.custom_call @lapack_ctrsm_ffi(%in0, %in1) {mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 67 : ui8, uplo = 76 : ui8}}
    : (tensor<3x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> (tensor<2x3xcomplex<f32>>)
  check.expect_almost_eq_const %out#0, dense<[
    [(0.2, 0.4), (-0.2, 0.6), (4.1, 0.7)],
    [(0.8, 1.6), (-2.3, -4.1), (-1.599999, 16.299999)]]> : tensor<2x3xcomplex<f32>>
  return
}

func.func @trsm_unit() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0]]> : tensor<3x3xf64>
  %in1 = stablehlo.constant dense<[
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<3x3xf64>
  %out:1 = stablehlo.custom_call @lapack_dtrsm_ffi(%in0, %in1) {mhlo.backend_config = {diag = 85 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 85 : ui8}}
    : (tensor<3x3xf64>, tensor<3x3xf64>) -> (tensor<3x3xf64>)
  check.expect_almost_eq_const %out#0, dense<[
    [29.0, -3.0, 15.0],
    [-11.0, 2.0, -5.0],
    [3.0, 1.0, 2.0]]> : tensor<3x3xf64>
  return
}

func.func @getrf_tall() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<4x3xf32>
  %out:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%in0)
    : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xi32>, tensor<i32>)
  check.expect_almost_eq_const %out#0, dense<[
    [4.0, 0.0, 3.0],
    [-0.5, 5.0, 2.5],
    [0.25, 0.4, -2.75],
    [0.75, 0.2, 0.272727]]> : tensor<4x3xf32>
  check.expect_eq_const %out#1, dense<[2, 3, 3]> : tensor<3xi32>
  check.expect_eq_const %out#2, dense<0> : tensor<i32>
  return
}

// The pivot is the largest by |re| + |im|, and not by modulus.
func.func @getrf_complex_wide() {
  %in0 = stablehlo.constant dense<[
    [(4.0, 0.0), (1.0, 0.0), (0.0, 2.0)],
    [(2.5, 2.5), (3.0, 0.0), (1.0, 0.0)]]> : tensor<2x3xcomplex<f32>>
  %out:3 = stablehlo.custom_call @lapack_cgetrf_ffi(%in0)
    : (tensor<2x3xcomplex<f32>>) -> (tensor<2x3xcomplex<f32>>, tensor<2xi32>, tensor<i32>)
  check.expect_almost_eq_const %out#0, dense<[
    [(2.5, 2.5), (3.0, 0.0), (1.0, 0.0)],
    [(0.8, -0.8), (-1.4, 2.4), (-0.8, 2.8)]]> : tensor<2x3xcomplex<f32>>
  check.expect_eq_const %out#1, dense<[2, 2]> : tensor<2xi32>
  check.expect_eq_const %out#2, dense<0> : tensor<i32>
  return
}

// A zero pivot is reported, and the factorisation goes on.
func.func @getrf_singular() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, 1.0],
    [2.0, 4.0, 0.0],
    [4.0, 8.0, 8.0]]> : tensor<3x3xf64>
  %out:3 = stablehlo.custom_call @lapack_dgetrf_ffi(%in0)
    : (tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3xi32>, tensor<i32>)
  check.expect_almost_eq_const %out#0, dense<[
    [4.0, 8.0, 8.0],
    [0.5, 0.0, -4.0],
    [0.25, 0.0, -1.0]]> : tensor<3x3xf64>
  check.expect_eq_const %out#1, dense<[3, 2, 3]> : tensor<3xi32>
  check.expect_eq_const %out#2, dense<2> : tensor<i32>
  return
}

// Its pivots count from 0, and it also gives their product.
func.func @lu_decomposition() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<4x3xf32>
  %out:3 = stablehlo.custom_call @LuDecomposition(%in0)
    : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xi32>, tensor<4xi32>)
  check.expect_almost_eq_const %out#0, dense<[
    [4.0, 0.0, 3.0],
    [-0.5, 5.0, 2.5],
    [0.25, 0.4, -2.75],
    [0.75, 0.2, 0.272727]]> : tensor<4x3xf32>
  check.expect_eq_const %out#1, dense<[1, 2, 2]> : tensor<3xi32>
  check.expect_eq_const %out#2, dense<[1, 2, 0, 3]> : tensor<4xi32>
  return
}

// The first of the lower diagonal and the last of the upper are outside the matrix.
func.func @gtsv_pivots() {
  %in0 = stablehlo.constant dense<[7.0, 3.0, 1.0, 4.0]> : tensor<4xf64>
  %in1 = stablehlo.constant dense<[0.0, 1.0, 5.0, 2.0]> : tensor<4xf64>
  %in2 = stablehlo.constant dense<[2.0, 1.0, 1.0, 7.0]> : tensor<4xf64>
  %in3 = stablehlo.constant dense<[[1.0, 2.0], [4.0, 0.0], [-2.0, 5.0], [3.0, 1.0]]> : tensor<4x2xf64>
  %out:5 = stablehlo.custom_call @lapack_dgtsv_ffi(%in0, %in1, %in2, %in3)
    : (tensor<4xf64>, tensor<4xf64>, tensor<4xf64>, tensor<4x2xf64>) -> (tensor<4xf64>, tensor<4xf64>, tensor<4xf64>, tensor<4x2xf64>, tensor<i32>)
  check.expect_almost_eq_const %out#1, dense<[3.0, 2.0, 5.0, 1.2]> : tensor<4xf64>
  check.expect_almost_eq_const %out#2, dense<[1.0, 0.0, 1.0, 7.0]> : tensor<4xf64>
  check.expect_almost_eq_const %out#3, dense<[
    [1.611111, -0.722222],
    [0.5, 1.0],
    [-1.333333, 1.166667],
    [4.166667, -1.833333]]> : tensor<4x2xf64>
  check.expect_eq_const %out#4, dense<0> : tensor<i32>
  return
}

func.func @gtsv_singular() {
  %in0 = stablehlo.constant dense<[1.0, 1.0]> : tensor<2xf32>
  %in1 = stablehlo.constant dense<[1.0, 1.0]> : tensor<2xf32>
  %in2 = stablehlo.constant dense<[1.0, 1.0]> : tensor<2xf32>
  %in3 = stablehlo.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %out:5 = stablehlo.custom_call @lapack_sgtsv_ffi(%in0, %in1, %in2, %in3)
    : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x1xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x1xf32>, tensor<i32>)
  check.expect_eq_const %out#4, dense<2> : tensor<i32>
  return
}

func.func @qr() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<4x3xf32>
  %out:2 = stablehlo.custom_call @Qr(%in0)
    : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xf32>)
  check.expect_almost_eq_const %out#0, dense<[
    [-5.477225, 0.912871, -2.738613],
    [0.617548, 5.400617, 1.38873],
    [-0.308774, -0.878739, -2.360387],
    [0.463161, -0.081767, 0.283479]]> : tensor<4x3xf32>
  check.expect_almost_eq_const %out#1, dense<[1.182574, 1.124311, 1.851234]> : tensor<3xf32>
  return
}

func.func @householder_product() {
  %in0 = stablehlo.constant dense<[
    [-5.477225, 0.912871, -2.738613],
    [0.617548, 5.400617, 1.38873],
    [-0.308774, -0.878739, -2.360387],
    [0.463161, -0.081767, 0.283479]]> : tensor<4x3xf32>
  %in1 = stablehlo.constant dense<[1.182574, 1.124311, 1.851234]> : tensor<3xf32>
  %out:1 = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%in0, %in1)
    : (tensor<4x3xf32>, tensor<3xf32>) -> (tensor<4x3xf32>)
  check.expect_almost_eq_const %out#0, dense<[
    [-0.182574, 0.401189, 0.871528],
    [-0.730297, 0.123443, -0.351032],
    [0.365148, 0.864099, -0.338927],
    [-0.547723, 0.277746, -0.048418]]> : tensor<4x3xf32>
  return
}

// Even the last reflector is needed, to make the diagonal real.
func.func @geqrf_complex() {
  %in0 = stablehlo.constant dense<[
    [(1.0, 2.0), (2.0, 0.0), (0.0, -1.0)],
    [(4.0, 0.0), (1.0, -1.0), (3.0, 0.0)],
    [(0.0, -2.0), (5.0, 0.0), (1.0, 1.0)]]> : tensor<3x3xcomplex<f64>>
  %out:2 = stablehlo.custom_call @lapack_zgeqrf_ffi(%in0)
    : (tensor<3x3xcomplex<f64>>) -> (tensor<3x3xcomplex<f64>>, tensor<3xcomplex<f64>>)
  check.expect_almost_eq_const %out#0, dense<[
    [(-5.0, 0.0), (-1.2, -0.4), (-1.6, -0.2)],
    [(0.6, -0.2), (5.422177, 0.0), (1.106567, 1.180338)],
    [(-0.1, -0.3), (-0.81711, -0.079371), (-2.604287, 0.0)]]> : tensor<3x3xcomplex<f64>>
  check.expect_almost_eq_const %out#1, dense<[(1.2, 0.4), (1.184428, 0.110657), (1.892237, 0.451567)]> : tensor<3xcomplex<f64>>
  return
}

func.func @ungqr_fewer_reflectors() {
  %in0 = stablehlo.constant dense<[
    [(-5.0, 0.0), (-1.2, -0.4), (-1.6, -0.2)],
    [(0.6, -0.2), (5.422177, 0.0), (1.106567, 1.180338)],
    [(-0.1, -0.3), (-0.81711, -0.079371), (-2.604287, 0.0)]]> : tensor<3x3xcomplex<f64>>
  %in1 = stablehlo.constant dense<[(1.2, 0.4), (1.184428, 0.110657)]> : tensor<2xcomplex<f64>>
  %out:1 = stablehlo.custom_call @lapack_zungqr_ffi(%in0, %in1)
    : (tensor<3x3xcomplex<f64>>, tensor<2xcomplex<f64>>) -> (tensor<3x3xcomplex<f64>>)
  check.expect_almost_eq_const %out#0, dense<[
    [(-0.2, -0.4), (0.354101, -0.10328), (-0.60219, -0.548919)],
    [(-0.8, 0.0), (0.007377, -0.243445), (0.505492, -0.212504)],
    [(0.0, 0.4), (0.89263, 0.088525), (0.097277, 0.16097)]]> : tensor<3x3xcomplex<f64>>
  return
}

func.func @unmqr_right() {
  %in0 = stablehlo.constant dense<[
    [(-5.0, 0.0), (-1.2, -0.4), (-1.6, -0.2)],
    [(0.6, -0.2), (5.422177, 0.0), (1.106567, 1.180338)],
    [(-0.1, -0.3), (-0.81711, -0.079371), (-2.604287, 0.0)]]> : tensor<3x3xcomplex<f64>>
  %in1 = stablehlo.constant dense<[(1.2, 0.4), (1.184428, 0.110657), (1.892237, 0.451567)]> : tensor<3xcomplex<f64>>
  %in2 = stablehlo.constant dense<[[(1.0, 0.0), (0.0, 2.0), (3.0, 0.0)]]> : tensor<1x3xcomplex<f64>>
  %out:1 = stablehlo.custom_call @lapack_zunmqr_ffi(%in0, %in1, %in2) {mhlo.backend_config = {left = false, transpose = false}}
    : (tensor<3x3xcomplex<f64>>, tensor<3xcomplex<f64>>, tensor<1x3xcomplex<f64>>) -> (tensor<1x3xcomplex<f64>>)
  check.expect_almost_eq_const %out#0, dense<[
    [(-0.2, -0.8), (3.518882, 0.177051), (0.324426, -0.894914)]]> : tensor<1x3xcomplex<f64>>
  return
}

func.func @unmqr_left_adjoint() {
  %in0 = stablehlo.constant dense<[
    [(-5.0, 0.0), (-1.2, -0.4), (-1.6, -0.2)],
    [(0.6, -0.2), (5.422177, 0.0), (1.106567, 1.180338)],
    [(-0.1, -0.3), (-0.81711, -0.079371), (-2.604287, 0.0)]]> : tensor<3x3xcomplex<f64>>
  %in1 = stablehlo.constant dense<[(1.2, 0.4), (1.184428, 0.110657), (1.892237, 0.451567)]> : tensor<3xcomplex<f64>>
  %in2 = stablehlo.constant dense<[[(1.0, 0.0)], [(0.0, 2.0)], [(3.0, 0.0)]]> : tensor<3x1xcomplex<f64>>
  %out:1 = stablehlo.custom_call @lapack_zunmqr_ffi(%in0, %in1, %in2) {mhlo.backend_config = {left = true, transpose = true}}
    : (tensor<3x3xcomplex<f64>>, tensor<3xcomplex<f64>>, tensor<3x1xcomplex<f64>>) -> (tensor<3x1xcomplex<f64>>)
  check.expect_almost_eq_const %out#0, dense<[
    [(-0.2, -2.4)],
    [(2.545103, -0.147542)],
    [(0.169788, -1.293001)]]> : tensor<3x1xcomplex<f64>>
  return
}

// With nothing below the diagonal, tau is 0 and no sign changes.
func.func @geqrf_triangular() {
  %in0 = stablehlo.constant dense<[
    [0.0, 1.0, 2.0],
    [0.0, -3.0, 1.0],
    [0.0, 0.0, 5.0]]> : tensor<3x3xf32>
  %out:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%in0)
    : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xf32>)
  check.expect_almost_eq_const %out#0, dense<[
    [0.0, 1.0, 2.0],
    [0.0, -3.0, 1.0],
    [0.0, 0.0, 5.0]]> : tensor<3x3xf32>
  check.expect_almost_eq_const %out#1, dense<[0.0, 0.0, 0.0]> : tensor<3xf32>
  return
}

func.func @geqrf_huge() {
  %in0 = stablehlo.constant dense<[[3.000000e+30], [4.000000e+30]]> : tensor<2x1xf32>
  %out:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%in0)
    : (tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>)
  check.expect_almost_eq_const %out#1, dense<[1.6]> : tensor<1xf32>
  return
}

func.func @geqrf_tiny() {
  %in0 = stablehlo.constant dense<[[3.000000e-30], [4.000000e-30]]> : tensor<2x1xf32>
  %out:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%in0)
    : (tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>)
  check.expect_almost_eq_const %out#1, dense<[1.6]> : tensor<1xf32>
  return
}

func.func @geqp3() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<4x3xf32>
  %in1 = stablehlo.constant dense<[0, 0, 0]> : tensor<3xi32>
  %out:3 = stablehlo.custom_call @lapack_sgeqp3_ffi(%in0, %in1)
    : (tensor<4x3xf32>, tensor<3xi32>) -> (tensor<4x3xf32>, tensor<3xi32>, tensor<3xf32>)
  check.expect_almost_eq_const %out#0, dense<[
    [-5.477225, 0.912871, -2.738613],
    [0.617548, 5.400617, 1.38873],
    [-0.308774, -0.878739, -2.360387],
    [0.463161, -0.081767, 0.283479]]> : tensor<4x3xf32>
  check.expect_eq_const %out#1, dense<[1, 2, 3]> : tensor<3xi32>
  check.expect_almost_eq_const %out#2, dense<[1.182574, 1.124311, 1.851234]> : tensor<3xf32>
  return
}

// A marked column goes first.
func.func @geqp3_marked() {
  %in0 = stablehlo.constant dense<[
    [3.0, 0.0, 0.0],
    [0.0, 2.0, 0.0],
    [0.0, 0.0, 1.0]]> : tensor<3x3xf32>
  %in1 = stablehlo.constant dense<[0, 0, 1]> : tensor<3xi32>
  %out:3 = stablehlo.custom_call @lapack_sgeqp3_ffi(%in0, %in1)
    : (tensor<3x3xf32>, tensor<3xi32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<3xf32>)
  check.expect_eq_const %out#1, dense<[3, 1, 2]> : tensor<3xi32>
  return
}

// Vectors are known only up to a phase.
func.func @heevd_upper() {
  %in0 = stablehlo.constant dense<[
    [(1.0, 2.0), (2.0, 0.0), (0.0, -1.0)],
    [(4.0, 0.0), (1.0, -1.0), (3.0, 0.0)],
    [(0.0, -2.0), (5.0, 0.0), (1.0, 1.0)]]> : tensor<3x3xcomplex<f64>>
  %out:3 = stablehlo.custom_call @lapack_zheevd_ffi(%in0) {mhlo.backend_config = {mode = 86 : ui8, uplo = 85 : ui8}}
    : (tensor<3x3xcomplex<f64>>) -> (tensor<3x3xcomplex<f64>>, tensor<3xf64>, tensor<i32>)
  %size0 = stablehlo.abs %out#0 : (tensor<3x3xcomplex<f64>>) -> tensor<3x3xf64>
  check.expect_almost_eq_const %size0, dense<[
    [0.422577, 0.801784, 0.422577],
    [0.681385, 0.267261, 0.681385],
    [0.597614, 0.534522, 0.597614]]> : tensor<3x3xf64>
  check.expect_almost_eq_const %out#1, dense<[-2.741657, 1.0, 4.741657]> : tensor<3xf64>
  check.expect_eq_const %out#2, dense<0> : tensor<i32>
  return
}

func.func @eigh() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0]]> : tensor<3x3xf32>
  %out:2 = stablehlo.custom_call @Eigh(%in0) {backend_config = "1,1,100,1e-6"}
    : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xf32>)
  %size0 = stablehlo.abs %out#0 : (tensor<3x3xf32>) -> tensor<3x3xf32>
  check.expect_almost_eq_const %size0, dense<[
    [0.483361, 0.803656, 0.34713],
    [0.679495, 0.094414, 0.72758],
    [0.551949, 0.587557, 0.591716]]> : tensor<3x3xf32>
  check.expect_almost_eq_const %out#1, dense<[-6.90688, 2.932136, 5.974747]> : tensor<3xf32>
  return
}

// A NaN spoils its own matrix, if it is in the triangle that is read.
func.func @syevd_special() {
  %in0 = stablehlo.constant dense<[
    [[0.0, 0.0], [0.0, 0.0]],
    [[1.0, 1.0], [1.0, 1.0]],
    [[1.0, 0.0], [0x7FC00000, 1.0]],
    [[0.0, 0x7FC00000], [1.0, 0.0]]]> : tensor<4x2x2xf32>
  %out:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%in0) {mhlo.backend_config = {mode = 78 : ui8, uplo = 76 : ui8}}
    : (tensor<4x2x2xf32>) -> (tensor<4x2x2xf32>, tensor<4x2xf32>, tensor<4xi32>)
  check.expect_almost_eq_const %out#1, dense<[
    [0.0, 0.0],
    [0.0, 2.0],
    [0x7FC00000, 0x7FC00000],
    [-1.0, 1.0]]> : tensor<4x2xf32>
  check.expect_eq_const %out#2, dense<[0, 0, 1, 0]> : tensor<4xi32>
  return
}

func.func @syevd_huge() {
  %in0 = stablehlo.constant dense<[
    [2.000000e+37, 1.000000e+37],
    [1.000000e+37, 2.000000e+37]]> : tensor<2x2xf32>
  %out:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%in0) {mhlo.backend_config = {mode = 86 : ui8, uplo = 76 : ui8}}
    : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<i32>)
  %unit1 = stablehlo.constant dense<1.0e+37> : tensor<2xf32>
  %scaled1 = stablehlo.divide %out#1, %unit1 : tensor<2xf32>
  check.expect_almost_eq_const %scaled1, dense<[1.0, 3.0]> : tensor<2xf32>
  check.expect_eq_const %out#2, dense<0> : tensor<i32>
  return
}

func.func @gesdd_full() {
  %in0 = stablehlo.constant dense<[
    [1.0, 2.0, -1.0],
    [4.0, 0.0, 3.0],
    [-2.0, 5.0, 1.0],
    [3.0, 1.0, 2.0]]> : tensor<4x3xf64>
  %out:5 = stablehlo.custom_call @lapack_dgesdd_ffi(%in0) {mhlo.backend_config = {mode = 65 : ui8}}
    : (tensor<4x3xf64>) -> (tensor<4x3xf64>, tensor<3xf64>, tensor<4x4xf64>, tensor<3x3xf64>, tensor<i32>)
  check.expect_almost_eq_const %out#1, dense<[6.292266, 5.612336, 1.977136]> : tensor<3xf64>
  %size2 = stablehlo.abs %out#2 : (tensor<4x4xf64>) -> tensor<4x4xf64>
  check.expect_almost_eq_const %size2, dense<[
    [0.002516, 0.286913, 0.933553, 0.214834],
    [0.772881, 0.195878, 0.189954, 0.572892],
    [0.349475, 0.887949, 0.290319, 0.071611],
    [0.529638, 0.301428, 0.090064, 0.787726]]> : tensor<4x4xf64>
  %size3 = stablehlo.abs %out#3 : (tensor<3x3xf64>) -> tensor<3x3xf64>
  check.expect_almost_eq_const %size3, dense<[
    [0.85452, 0.194329, 0.481696],
    [0.035424, 0.947021, 0.319212],
    [0.518208, 0.25571, 0.816133]]> : tensor<3x3xf64>
  check.expect_eq_const %out#4, dense<0> : tensor<i32>
  return
}

func.func @gesvd_wide() {
  %in0 = stablehlo.constant dense<[
    [(1.0, 2.0), (2.0, 0.0), (0.0, -1.0)],
    [(4.0, 0.0), (1.0, -1.0), (3.0, 0.0)]]> : tensor<2x3xcomplex<f32>>
  %out:5 = stablehlo.custom_call @lapack_cgesvd_ffi(%in0) {mhlo.backend_config = {mode = 83 : ui8}}
    : (tensor<2x3xcomplex<f32>>) -> (tensor<2x3xcomplex<f32>>, tensor<2xf32>, tensor<2x2xcomplex<f32>>, tensor<2x3xcomplex<f32>>, tensor<i32>)
  check.expect_almost_eq_const %out#1, dense<[5.57135, 2.441324]> : tensor<2xf32>
  %size2 = stablehlo.abs %out#2 : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xf32>
  check.expect_almost_eq_const %size2, dense<[[0.401351, 0.915924], [0.915924, 0.401351]]> : tensor<2x2xf32>
  %size3 = stablehlo.abs %out#3 : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  check.expect_almost_eq_const %size3, dense<[
    [0.814806, 0.37631, 0.441],
    [0.256555, 0.518846, 0.815462]]> : tensor<2x3xf32>
  check.expect_eq_const %out#4, dense<0> : tensor<i32>
  return
}

// Zeros on the diagonal of the band would stop a shifted sweep.
func.func @gesdd_special() {
  %in0 = stablehlo.constant dense<[
    [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]],
    [[1.0, 1.0, 1.0], [1.0, 1.0, 1.0], [1.0, 1.0, 1.0]],
    [[0.0, 1.0, 0.0], [0.0, 0.0, 2.0], [0.0, 0.0, 0.0]],
    [[1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0]],
    [[1.0, 0x7FC00000, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]]> : tensor<5x3x3xf32>
  %out:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%in0) {mhlo.backend_config = {mode = 78 : ui8}}
    : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5x3x3xf32>, tensor<5x3x3xf32>, tensor<5xi32>)
  check.expect_almost_eq_const %out#1, dense<[
    [0.0, 0.0, 0.0],
    [3.0, 0.0, 0.0],
    [2.0, 1.0, 0.0],
    [1.414214, 1.414214, 0.0],
    [0x7FC00000, 0x7FC00000, 0x7FC00000]]> : tensor<5x3xf32>
  check.expect_eq_const %out#4, dense<[0, 0, 0, 0, 1]> : tensor<5xi32>
  return
}

func.func @gesdd_tiny() {
  %in0 = stablehlo.constant dense<[
    [3.000000e-30, 0.0],
    [4.000000e-30, 5.000000e-30]]> : tensor<2x2xf32>
  %out:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%in0) {mhlo.backend_config = {mode = 83 : ui8}}
    : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<i32>)
  %unit1 = stablehlo.constant dense<1.0e-30> : tensor<2xf32>
  %scaled1 = stablehlo.divide %out#1, %unit1 : tensor<2xf32>
  check.expect_almost_eq_const %scaled1, dense<[6.708204, 2.236068]> : tensor<2xf32>
  check.expect_eq_const %out#4, dense<0> : tensor<i32>
  return
}

func.func @named_ops_on_bits() {
  %a = util.unfoldable_constant dense<[[[false, false, true, true]]]> : tensor<1x1x4xi1>
  %b = util.unfoldable_constant dense<[[[false, true, false, true]]]> : tensor<1x1x4xi1>
  %0 = linalg.add ins(%a, %b : tensor<1x1x4xi1>, tensor<1x1x4xi1>) outs(%a : tensor<1x1x4xi1>) -> tensor<1x1x4xi1>
  check.expect_eq_const(%0, dense<[[[false, true, true, true]]]> : tensor<1x1x4xi1>) : tensor<1x1x4xi1>
  %window = tensor.empty() : tensor<1xi1>
  %1 = linalg.pooling_nwc_max ins(%a, %window : tensor<1x1x4xi1>, tensor<1xi1>) outs(%b : tensor<1x1x4xi1>) -> tensor<1x1x4xi1>
  check.expect_eq_const(%1, dense<[[[false, false, false, true]]]> : tensor<1x1x4xi1>) : tensor<1x1x4xi1>
  return
}

func.func @kinds_that_have_no_named_op() {
  %a = util.unfoldable_constant dense<[1.0, 0.5]> : tensor<2xf32>
  %0 = linalg.elementwise <acos> ins(%a : tensor<2xf32>) outs(%a : tensor<2xf32>) -> tensor<2xf32>
  check.expect_almost_eq_const(%0, dense<[0.0, 1.0471976]> : tensor<2xf32>) : tensor<2xf32>
  %1 = linalg.elementwise <log2> ins(%a : tensor<2xf32>) outs(%a : tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq_const(%1, dense<[0.0, -1.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @a_short_body_keeps_its_attributes() {
  %a = util.unfoldable_constant dense<[1.0, 3.0]> : tensor<2xf32>
  %b = arith.constant dense<2.0> : tensor<2xf32>
  %empty = tensor.empty() : tensor<2xi1>
  %0 = linalg.map { arith.cmpf {predicate = 4 : i64} } ins(%a, %b : tensor<2xf32>, tensor<2xf32>) outs(%empty : tensor<2xi1>)
  check.expect_eq_const(%0, dense<[true, false]> : tensor<2xi1>) : tensor<2xi1>
  return
}

func.func @comparators_that_hold_for_equals_keep_the_order() {
  %a = util.unfoldable_constant dense<[1.0, 2.0, 1.0, 2.0, 1.0]> : tensor<5xf32>
  %positions = arith.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi32>
  %0:2 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%a, %positions : tensor<5xf32>, tensor<5xi32>) outs(%a, %positions : tensor<5xf32>, tensor<5xi32>) {
  ^bb0(%x: f32, %y: f32, %i: i32, %j: i32):
    %holds = arith.cmpf oge, %x, %y : f32
    iree_linalg_ext.yield %holds : i1
  } -> tensor<5xf32>, tensor<5xi32>
  check.expect_eq_const(%0#1, dense<[1, 3, 0, 2, 4]> : tensor<5xi32>) : tensor<5xi32>
  %values = tensor.empty() : tensor<2xf32>
  %indices = tensor.empty() : tensor<2xi32>
  %1:2 = iree_linalg_ext.topk_v2 dimension(0) is_sorted ins(%a : tensor<5xf32>) outs(%values, %indices : tensor<2xf32>, tensor<2xi32>) {
  ^bb0(%x: f32, %y: f32):
    %holds = arith.cmpf ule, %x, %y : f32
    iree_linalg_ext.yield %holds : i1
  } -> tensor<2xf32>, tensor<2xi32>
  check.expect_eq_const(%1#1, dense<[0, 2]> : tensor<2xi32>) : tensor<2xi32>
  return
}

func.func @a_space_without_points_leaves_its_output() {
  %none = tensor.empty() : tensor<0xi32>
  %first = util.unfoldable_constant dense<7> : tensor<1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i + 1)>], iterator_types = ["parallel"]}
      ins(%none : tensor<0xi32>) outs(%first : tensor<1xi32>) {
  ^bb0(%x: i32, %y: i32):
    linalg.yield %x : i32
  } -> tensor<1xi32>
  check.expect_eq_const(%0, dense<7> : tensor<1xi32>) : tensor<1xi32>
  return
}
