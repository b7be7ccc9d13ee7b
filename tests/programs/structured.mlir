// Linalg and the dialects around it. The expected values are worked out from the ops' definitions.

func.func @integers_take_their_sign_from_the_op() {
  %a = util.unfoldable_constant dense<[-7, 7, -8, 0]> : tensor<4xi8>
  %b = util.unfoldable_constant dense<[2, -2, 4, 3]> : tensor<4xi8>
  %0 = arith.divui %a, %b : tensor<4xi8>
  check.expect_eq_const(%0, dense<[124, 0, 62, 0]> : tensor<4xi8>) : tensor<4xi8>
  %1 = arith.floordivsi %a, %b : tensor<4xi8>
  check.expect_eq_const(%1, dense<[-4, -4, -2, 0]> : tensor<4xi8>) : tensor<4xi8>
  %2 = arith.ceildivsi %a, %b : tensor<4xi8>
  check.expect_eq_const(%2, dense<[-3, -3, -2, 0]> : tensor<4xi8>) : tensor<4xi8>
  %3 = arith.ceildivui %a, %b : tensor<4xi8>
  check.expect_eq_const(%3, dense<[125, 1, 62, 0]> : tensor<4xi8>) : tensor<4xi8>
  %less = arith.cmpi ult, %a, %b : tensor<4xi8>
  %4 = arith.extsi %less : tensor<4xi1> to tensor<4xi8>
  check.expect_eq_const(%4, dense<[0, -1, 0, -1]> : tensor<4xi8>) : tensor<4xi8>
  %odd = arith.trunci %a : tensor<4xi8> to tensor<4xi1>
  %5 = arith.addi %odd, %less overflow<nsw> : tensor<4xi1>
  check.expect_eq_const(%5, dense<[true, false, false, true]> : tensor<4xi1>) : tensor<4xi1>
  %6:2 = arith.mului_extended %a, %b : tensor<4xi8>
  check.expect_eq_const(%6#1, dense<[1, 6, 3, 0]> : tensor<4xi8>) : tensor<4xi8>
  %7:2 = arith.addui_extended %a, %b : tensor<4xi8>, tensor<4xi1>
  check.expect_eq_const(%7#1, dense<[false, true, false, false]> : tensor<4xi1>) : tensor<4xi1>
  %8 = math.cttz %a : tensor<4xi8>
  check.expect_eq_const(%8, dense<[0, 0, 3, 8]> : tensor<4xi8>) : tensor<4xi8>
  return
}

func.func @floats_and_nan() {
  %a = util.unfoldable_constant dense<[[1.0, 0x7FC00000, 8.0], [0x7FC00000, 0x7FC00000, 0x7FC00000]]> : tensor<2x3xf32>
  %b = arith.constant dense<1.0> : tensor<2x3xf32>
  %0 = arith.cmpf ugt, %a, %b fastmath<none> : tensor<2x3xf32>
  check.expect_eq_const(%0, dense<[[0, 1, 1], [1, 1, 1]]> : tensor<2x3xi1>) : tensor<2x3xi1>
  %1 = arith.cmpf one, %a, %b : tensor<2x3xf32>
  check.expect_eq_const(%1, dense<[[0, 0, 1], [0, 0, 0]]> : tensor<2x3xi1>) : tensor<2x3xi1>
  %nan = arith.constant dense<0x7FC00000> : tensor<2xf32>
  %2 = linalg.reduce { arith.maxnumf } ins(%a : tensor<2x3xf32>) outs(%nan : tensor<2xf32>) dimensions = [1]
  %3 = math.log2 %2 : tensor<2xf32>
  check.expect_eq_const(%3, dense<[3.0, 0x7FC00000]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @complex_numbers() {
  %a = util.unfoldable_constant dense<[(3.0, 4.0), (0.0, 2.0)]> : tensor<2xcomplex<f32>>
  %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %zero = arith.constant dense<(0.0, 0.0)> : tensor<complex<f32>>
  %dot = linalg.dot ins(%a, %a : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) outs(%zero : tensor<complex<f32>>) -> tensor<complex<f32>>
  %z = tensor.extract %dot[] : tensor<complex<f32>>
  %turned = complex.mul %z, %i : complex<f32>
  %re = complex.re %turned : complex<f32>
  %im = complex.im %turned : complex<f32>
  %0 = tensor.from_elements %re, %im : tensor<2xf32>
  check.expect_eq_const(%0, dense<[-24.0, -11.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @any_affine_maps() {
  %a = util.unfoldable_constant dense<[1, 2, 3]> : tensor<3xi32>
  %b = util.unfoldable_constant dense<[10, 1]> : tensor<2xi32>
  %init = arith.constant dense<100> : tensor<4xi32>
  // The product of two polynomials.
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]}
      ins(%a, %b : tensor<3xi32>, tensor<2xi32>) outs(%init : tensor<4xi32>) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %p = arith.muli %x, %y : i32
    %s = arith.addi %sum, %p : i32
    linalg.yield %s : i32
  } -> tensor<4xi32>
  check.expect_eq_const(%0, dense<[110, 121, 132, 103]> : tensor<4xi32>) : tensor<4xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (-i floordiv 2 + 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<3xi32>) outs(%init : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    %i = linalg.index 0 : index
    %k = affine.apply affine_map<(d)[s] -> ((d + s) mod 4)>(%i)[%i]
    %n = arith.index_cast %k : index to i32
    %is_zero = arith.cmpi ult, %n, %x : i32
    %r = scf.if %is_zero -> i32 {
      scf.yield %x : i32
    } else {
      %s = arith.addi %old, %x : i32
      scf.yield %s : i32
    }
    linalg.yield %r : i32
  } -> tensor<4xi32>
  check.expect_eq_const(%1, dense<[3, 102, 2, 101]> : tensor<4xi32>) : tensor<4xi32>
  return
}

func.func @a_reduction_keeps_its_order() {
  %digits = util.unfoldable_constant dense<[[1, 4], [2, 5], [3, 6]]> : tensor<3x2xi8>
  %init = arith.constant dense<[[7, 8]]> : tensor<1x2xi32>
  %ten = arith.constant 10 : i32
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (0, j)>], iterator_types = ["reduction", "parallel"]}
      ins(%digits : tensor<3x2xi8>) outs(%init : tensor<1x2xi32>) {
  ^bb0(%digit: i8, %number: i32):
    %x = arith.extui %digit : i8 to i32
    %shifted = arith.muli %number, %ten : i32
    %next = arith.addi %shifted, %x : i32
    linalg.yield %next : i32
  } -> tensor<1x2xi32>
  check.expect_eq_const(%0, dense<[[7123, 8456]]> : tensor<1x2xi32>) : tensor<1x2xi32>
  return
}

func.func @windows() {
  %x = util.unfoldable_constant dense<[[[1], [-2], [3], [-4], [5]]]> : tensor<1x5x1xi8>
  %kernel = util.unfoldable_constant dense<[[[1, 2]], [[10, 20]]]> : tensor<2x1x2xi8>
  %init = arith.constant dense<1> : tensor<1x2x2xi32>
  %0 = linalg.conv_1d_nwc_wcf {strides = dense<2> : vector<1xi64>, dilations = dense<2> : vector<1xi64>}
      ins(%x, %kernel : tensor<1x5x1xi8>, tensor<2x1x2xi8>) outs(%init : tensor<1x2x2xi32>) -> tensor<1x2x2xi32>
  check.expect_eq_const(%0, dense<[[[32, 63], [54, 107]]]> : tensor<1x2x2xi32>) : tensor<1x2x2xi32>
  %window = tensor.empty() : tensor<3xi8>
  %least = tensor.empty() : tensor<1x3x1xi8>
  %1 = linalg.pooling_nwc_max_unsigned ins(%x, %window : tensor<1x5x1xi8>, tensor<3xi8>) outs(%least : tensor<1x3x1xi8>) -> tensor<1x3x1xi8>
  check.expect_eq_const(%1, dense<[[[-2], [-2], [-4]]]> : tensor<1x3x1xi8>) : tensor<1x3x1xi8>
  return
}

func.func @tensors() {
  %two = arith.constant 2 : index
  %x = tensor.generate %two {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %padded = tensor.pad %x low[1] high[%two] {
  ^bb0(%i: index):
    %p = affine.apply affine_map<(d) -> (d * 10 + 5)>(%i)
    tensor.yield %p : index
  } : tensor<?xindex> to tensor<5xindex>
  check.expect_eq_const(%padded, dense<[5, 0, 1, 35, 45]> : tensor<5xindex>) : tensor<5xindex>
  %all = tensor.splat %two : tensor<2x4xindex>
  %part = tensor.extract_slice %padded[3] [2] [1] : tensor<5xindex> to tensor<2xindex>
  %0 = tensor.insert_slice %part into %all[1, 1] [1, 2] [1, 2] : tensor<2xindex> into tensor<2x4xindex>
  check.expect_eq_const(%0, dense<[[2, 2, 2, 2], [2, 35, 2, 45]]> : tensor<2x4xindex>) : tensor<2x4xindex>
  return
}

func.func @loops_and_branches() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = util.unfoldable_constant 6 : index
  %zeros = arith.constant dense<0> : tensor<6xindex>
  %0 = scf.for %i = %c1 to %end step %c2 iter_args(%t = %zeros) -> (tensor<6xindex>) {
    %v = scf.index_switch %i -> index
    case 3 { scf.yield %c2 : index }
    case 1 { scf.yield %end : index }
    default { scf.yield %i : index }
    %u = tensor.insert %v into %t[%i] : tensor<6xindex>
    scf.yield %u : tensor<6xindex>
  }
  check.expect_eq_const(%0, dense<[0, 6, 0, 2, 0, 5]> : tensor<6xindex>) : tensor<6xindex>
  // Collatz's sequence from 6 takes 8 steps.
  %1:2 = scf.while (%n = %end, %steps = %c0) : (index, index) -> (index, index) {
    %goes_on = arith.cmpi ne, %n, %c1 : index
    %rest = arith.remui %n, %c2 : index
    %is_even = arith.cmpi eq, %rest, %c0 : index
    %next = scf.if %is_even -> (index) {
      %half = arith.divui %n, %c2 : index
      scf.yield %half : index
    } else {
      %more = affine.apply affine_map<(n) -> (3 * n + 1)>(%n)
      scf.yield %more : index
    }
    scf.condition(%goes_on) %steps, %next : index, index
  } do {
  ^bb0(%steps: index, %n: index):
    %more = arith.addi %steps, %c1 : index
    scf.yield %n, %more : index, index
  }
  %2 = func.call @collatz(%end) : (index) -> index
  %3 = tensor.from_elements %1#0, %2 : tensor<2xindex>
  check.expect_eq_const(%3, dense<8> : tensor<2xindex>) : tensor<2xindex>
  return
}

func.func private @collatz(%first: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%first, %c0 : index, index)
^test(%n: index, %steps: index):
  %more = arith.addi %steps, %c1 : index
  %done = arith.cmpi eq, %n, %c1 : index
  cf.cond_br %done, ^end, ^choose
^choose:
  %bit = arith.andi %n, %c1 : index
  %flag = arith.index_cast %bit : index to i32
  %half = arith.shrui %n, %c1 : index
  cf.switch %flag : i32, [default: ^odd, 0: ^test(%half, %more : index, index)]
^odd:
  %next = affine.apply affine_map<(n) -> (3 * n + 1)>(%n)
  cf.br ^test(%next, %more : index, index)
^end:
  return %steps : index
}

func.func @extensions() {
  %x = util.unfoldable_constant dense<[9.0, 1.0, 2.0, 4.0]> : tensor<4xf32>
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%x : tensor<4xf32>) outs(%zeros, %zero : tensor<4xf32>, tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    %d = arith.subf %a, %b : f32
    iree_linalg_ext.yield %d : f32
  } -> tensor<4xf32>, tensor<f32>
  check.expect_eq_const(%0#0, dense<[9.0, 8.0, 6.0, 2.0]> : tensor<4xf32>) : tensor<4xf32>
  %places = util.unfoldable_constant dense<[2, 2, 7, 0]> : tensor<4xi32>
  %1 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%x, %places : tensor<4xf32>, tensor<4xi32>) outs(%zeros : tensor<4xf32>) {
  ^bb0(%update: f32, %old: f32):
    %d = arith.subf %old, %update : f32
    iree_linalg_ext.yield %d : f32
  } -> tensor<4xf32>
  check.expect_eq_const(%1, dense<[-4.0, 0.0, -10.0, 0.0]> : tensor<4xf32>) : tensor<4xf32>
  // In the order of reversed bits, %x is 9, 2, 1, 4.
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %2:2 = iree_linalg_ext.fft ins(%c1 : index) outs(%x, %zeros : tensor<4xf32>, tensor<4xf32>) : tensor<4xf32>, tensor<4xf32>
  %3:2 = iree_linalg_ext.fft ins(%c2 : index) outs(%2#0, %2#1 : tensor<4xf32>, tensor<4xf32>) : tensor<4xf32>, tensor<4xf32>
  check.expect_almost_eq_const(%3#0, dense<[16.0, 8.0, 4.0, 8.0]> : tensor<4xf32>) : tensor<4xf32>
  check.expect_almost_eq_const(%3#1, dense<[0.0, 2.0, 0.0, -2.0]> : tensor<4xf32>) : tensor<4xf32>
  return
}

// -----

util.global private @steps = dense<[1, 2]> : tensor<2xi32>
util.global private mutable @total : tensor<2xi32>
ml_program.global private mutable @count(5 : i32) : i32

util.initializer {
  %steps = util.global.load immutable @steps : tensor<2xi32>
  %twice = arith.addi %steps, %steps : tensor<2xi32>
  util.global.store %twice, @total : tensor<2xi32>
  util.return
}

util.func public @globals() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %count = ml_program.global_load @count : i32
  scf.for %i = %c0 to %count step %c1 : i32 {
    %steps = util.global.load @steps : tensor<2xi32>
    %old = util.global.load @total : tensor<2xi32>
    %new = arith.addi %old, %steps : tensor<2xi32>
    util.global.store %new, @total : tensor<2xi32>
  }
  %0 = util.global.load @total : tensor<2xi32>
  check.expect_eq_const(%0, dense<[7, 14]> : tensor<2xi32>) : tensor<2xi32>
  util.return
}

func.func @scaling_in_a_body() {
  %x = util.unfoldable_constant dense<[1, 2, -3, 40]> : tensor<4xi32>
  %multiplier = arith.constant 1073741824 : i32
  %shift = arith.constant 31 : i8
  %halves = linalg.map ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) (%a: i32) {
    %b = tosa.apply_scale %a, %multiplier, %shift {rounding_mode = "SINGLE_ROUND"} : (i32, i32, i8) -> i32
    linalg.yield %b : i32
  }
  check.expect_eq_const(%halves, dense<[1, 1, -1, 20]> : tensor<4xi32>) : tensor<4xi32>
  return
}

func.func @counts_of_one_bit() {
  %x = util.unfoldable_constant dense<[false, true]> : tensor<2xi1>
  %0 = math.ctpop %x : tensor<2xi1>
  check.expect_eq_const(%0, dense<[false, true]> : tensor<2xi1>) : tensor<2xi1>
  %1 = math.ctlz %x : tensor<2xi1>
  check.expect_eq_const(%1, dense<[true, false]> : tensor<2xi1>) : tensor<2xi1>
  %2 = math.cttz %x : tensor<2xi1>
  check.expect_eq_const(%2, dense<[true, false]> : tensor<2xi1>) : tensor<2xi1>
  return
}

// Each loop subtracts its first draw from its second.
func.func @each_turn_draws_anew() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0:2 = scf.while (%i = %c0, %x = %zero) : (index, tensor<f32>) -> (index, tensor<f32>) {
    %goes_on = arith.cmpi sle, %i, %c1 : index
    scf.condition(%goes_on) %i, %x : index, tensor<f32>
  } do {
  ^bb0(%i: index, %x: tensor<f32>):
    %next = arith.addi %i, %c1 : index
    %y = func.call @draw_less(%x) : (tensor<f32>) -> tensor<f32>
    scf.yield %next, %y : index, tensor<f32>
  }
  %by_while = arith.cmpf one, %0#1, %zero : tensor<f32>
  check.expect_eq_const(%by_while, dense<true> : tensor<i1>) : tensor<i1>
  cf.br ^turn(%c0, %zero : index, tensor<f32>)
^turn(%j: index, %before: tensor<f32>):
  %after = func.call @draw_less(%before) : (tensor<f32>) -> tensor<f32>
  %is_first = arith.cmpi eq, %j, %c0 : index
  cf.cond_br %is_first, ^turn(%c1, %after : index, tensor<f32>), ^end
^end:
  %by_blocks = arith.cmpf one, %after, %zero : tensor<f32>
  check.expect_eq_const(%by_blocks, dense<true> : tensor<i1>) : tensor<i1>
  return
}

func.func private @draw_less(%x: tensor<f32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %one = arith.constant dense<1.0> : tensor<f32>
  %shape = arith.constant dense<> : tensor<0xi64>
  %drawn = stablehlo.rng %zero, %one, %shape, distribution = UNIFORM : (tensor<f32>, tensor<f32>, tensor<0xi64>) -> tensor<f32>
  %difference = arith.subf %drawn, %x : tensor<f32>
  return %difference : tensor<f32>
}

func.func @constants_round_up_without_overflow() {
  %ones = arith.constant dense<-1> : tensor<i64>
  %most = arith.constant dense<9223372036854775807> : tensor<i64>
  %four = arith.constant dense<4> : tensor<i64>
  %0 = arith.ceildivui %ones, %four : tensor<i64>
  check.expect_eq_const(%0, dense<4611686018427387904> : tensor<i64>) : tensor<i64>
  %1 = arith.ceildivsi %most, %four : tensor<i64>
  check.expect_eq_const(%1, dense<2305843009213693952> : tensor<i64>) : tensor<i64>
  return
}

func.func @small_integers_are_cut_from_floats() {
  %a = util.unfoldable_constant dense<[153.0, 255.9, -3.9, 127.0]> : tensor<4xf32>
  %0 = arith.fptosi %a : tensor<4xf32> to tensor<4xi8>
  check.expect_eq_const(%0, dense<[-103, -1, -3, 127]> : tensor<4xi8>) : tensor<4xi8>
  %b = util.unfoldable_constant dense<[3.0e9, 0.9]> : tensor<2xf32>
  %1 = arith.fptoui %b : tensor<2xf32> to tensor<2xi32>
  check.expect_eq_const(%1, dense<[-1294967296, 0]> : tensor<2xi32>) : tensor<2xi32>
  return
}

func.func @large_odd_powers_keep_the_sign() {
  %a = util.unfoldable_constant dense<[-1.0, -1.0, -2.0, -0.5]> : tensor<4xf32>
  %b = util.unfoldable_constant dense<[16777217, 16777218, 2147483647, -3]> : tensor<4xi32>
  %0 = math.fpowi %a, %b : tensor<4xf32>, tensor<4xi32>
  check.expect_eq_const(%0, dense<[-1.0, 1.0, 0xFF800000, -8.0]> : tensor<4xf32>) : tensor<4xf32>
  return
}

func.func @logarithms_of_powers_are_whole() {
  %a = util.unfoldable_constant dense<[536870912.0, 2147483648.0, 0.125]> : tensor<3xf64>
  %0 = math.log2 %a : tensor<3xf64>
  check.expect_eq_const(%0, dense<[29.0, 31.0, -3.0]> : tensor<3xf64>) : tensor<3xf64>
  %b = util.unfoldable_constant dense<[1.0e3, 1.0e15, 0.0]> : tensor<3xf64>
  %1 = math.log10 %b : tensor<3xf64>
  check.expect_eq_const(%1, dense<[3.0, 15.0, 0xFFF0000000000000]> : tensor<3xf64>) : tensor<3xf64>
  return
}

func.func @i48_wraps() {
  %a = util.unfoldable_constant dense<[0x1000000000005, 0x7FFFFFFFFFFF]> : tensor<2xi64>
  %0 = arith.trunci %a : tensor<2xi64> to tensor<2xi48>
  %1 = arith.addi %0, %0 : tensor<2xi48>
  %2 = arith.extsi %1 : tensor<2xi48> to tensor<2xi64>
  check.expect_eq_const(%2, dense<[10, -2]> : tensor<2xi64>) : tensor<2xi64>
  return
}

func.func private @count_turns(%first: i64, %limit: i64, %stride: i64) -> tensor<i64> {
  %zero = arith.constant dense<0> : tensor<i64>
  %one = arith.constant dense<1> : tensor<i64>
  %count = scf.for %i = %first to %limit step %stride iter_args(%n = %zero) -> tensor<i64> : i64 {
    %next = arith.addi %n, %one : tensor<i64>
    scf.yield %next : tensor<i64>
  }
  return %count : tensor<i64>
}

func.func @loops_between_distant_bounds() {
  %low = util.unfoldable_constant -5000000000000000000 : i64
  %high = arith.constant 5000000000000000000 : i64
  %stride = arith.constant 2000000000000000000 : i64
  %0 = func.call @count_turns(%low, %high, %stride) : (i64, i64, i64) -> tensor<i64>
  check.expect_eq_const(%0, dense<5> : tensor<i64>) : tensor<i64>
  %1 = func.call @count_turns(%high, %low, %stride) : (i64, i64, i64) -> tensor<i64>
  check.expect_eq_const(%1, dense<0> : tensor<i64>) : tensor<i64>
  return
}

func.func @rounding_up_does_not_overflow() {
  %x = util.unfoldable_constant dense<[9223372036854775807, -9223372036854775807, 8, -9]> : tensor<4xindex>
  %0 = tensor.generate {
  ^bb0(%i: index):
    %a = tensor.extract %x[%i] : tensor<4xindex>
    %up = affine.apply affine_map<(a) -> (a ceildiv 4)>(%a)
    tensor.yield %up : index
  } : tensor<4xindex>
  check.expect_eq_const(%0, dense<[2305843009213693952, -2305843009213693951, 2, -2]> : tensor<4xindex>) : tensor<4xindex>
  return
}
