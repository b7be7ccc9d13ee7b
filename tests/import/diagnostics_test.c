// Wrong and unsupported programs are refused with a message that names the cause.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
// After the headers that it needs.
#include <cmocka.h>

#include "import/support.h"

static void expect_refusal(frit_job_t *job, const char *text, frit_code_t code, uint32_t line,
                           const char *words) {
  assert_null(import_text(job, text));
  if (!strstr(job->error.message, words))
    fail_msg("wanted '%s' in '%s'", words, job->error.message);
  assert_int_equal(job->error.code, code);
  assert_int_equal(job->error_place.line, line);
  frit_job_release(job);
}

#define MATRIX "tensor<2x3xf32>"
#define SCALAR "tensor<f32>"
#define INDICES "tensor<4x1xi32>"

static void wrong_ops(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"\"stablehlo.add\"(%m) : (" MATRIX ") -> " MATRIX, "stablehlo.add: expected 2 operands"},
      {"\"stablehlo.add\"(%m, %s) : (" MATRIX ", " SCALAR ") -> " MATRIX,
       "the shapes of " MATRIX " and " SCALAR},
      {"\"stablehlo.add\"(%m, %m) {fast} : (" MATRIX ", " MATRIX ") -> " MATRIX,
       "unknown attribute fast"},
      {"\"stablehlo.abs\"(%m) : (" MATRIX ") -> tensor<2x3xf64>",
       "declared as tensor<2x3xf64>, but is " MATRIX},
      {"stablehlo.not %m : " MATRIX, "not defined for elements of type f32"},
      {"stablehlo.compare LT, %m, %m, SIGNED : (" MATRIX ", " MATRIX ") -> tensor<2x3xi1>",
       "SIGNED comparison does not apply to f32"},
      {"stablehlo.reshape %m : (" MATRIX ") -> tensor<7xf32>",
       "has 6 elements, but the result has 7"},
      {"stablehlo.transpose %m, dims = [0, 0] : (" MATRIX ") -> " MATRIX,
       "permutation has axis 0 twice"},
      {"stablehlo.slice %m [0:2, 1:4] : (" MATRIX ") -> " MATRIX,
       "limit 4 is past a dimension of size 3"},
      {"stablehlo.pad %m, %s, low = [-3, 0], high = [0, 0], interior = [0, 0] : (" MATRIX
       ", " SCALAR ") -> " MATRIX,
       "padded size -1 is negative"},
      {"stablehlo.dot_general %m, %m, contracting_dims = [1] x [0] : (" MATRIX ", " MATRIX
       ") -> " MATRIX,
       "contracting dimensions of sizes 3 and 2"},
      {"\"stablehlo.gather\"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], "
       "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = "
       "array<i64: 1, 4>} : (" MATRIX ", " INDICES ") -> tensor<4x4xf32>",
       "slice of size 4 does not fit"},
      {"stablehlo.cholesky %m : " MATRIX, "must be square, but are 2 x 3"},
      {"stablehlo.fft %m, type = FFT, length = [3] : (" MATRIX ") -> " MATRIX,
       "FFT does not apply to f32"},
      {"\"stablehlo.case\"(%s) ({stablehlo.return %s : " SCALAR "}) : (" SCALAR ") -> " SCALAR,
       "selector must be a tensor<i32>"},
  };
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    frit_job_t job = {0};
    const char *text = frit_format(&job,
                                   "func.func @main(%%m: " MATRIX ", %%s: " SCALAR ", %%i: " INDICES
                                   ") {\n%%r = %s\nreturn }",
                                   cases[i][0]);
    expect_refusal(&job, text, FRIT_INVALID, 2, cases[i][1]);
  }
}

static void wrong_tosa_ops(void **state) {
  (void)state;
#define IMAGE "tensor<1x4x4x1xi16>"
#define ONE "tensor<1xi16>"
#define POOL(attributes) "max_pool2d %x kernel([2, 2]) " attributes " : " IMAGE
  static const char *const cases[][2] = {
      {"add %x, %k : (" IMAGE ", " ONE ") -> " IMAGE, "operand 1 must have rank 4, not 1"},
      {"negate %x, %k, %k : (" IMAGE ", " ONE ", " ONE ") -> " IMAGE,
       "zero point of i16 must be 0"},
      {"table %x, %k : (" IMAGE ", " ONE ") -> " IMAGE, "must have 513 entries, not 1"},
      {"clamp %x min_val(2 : i16) max_val(1 : i16) : " IMAGE, "at most its max_val"},
      {POOL("stride([1, 1]) pad([2, 0, 0, 0])"), "padding 2 covers a whole window"},
      {POOL("stride([3, 1]) pad([0, 0, 0, 0])"), "must end at the edge, but leave 2"},
      {POOL("stride([1, 1]) pad([1, 0, 1, 0]) nan_mode<DROP>"), "unknown nan_mode DROP"},
      {"rescale %k, %k, %k, %k, %k scale32(false) rounding_mode<DOUBLE_ROUND> per_channel(false) "
       ": " ONE,
       "DOUBLE_ROUND needs scale32"},
  };
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    frit_job_t job = {0};
    const char *text = frit_format(&job,
                                   "func.func @main(%%x: " IMAGE
                                   ") {\n"
                                   "%%k = tosa.const values(dense<1> : " ONE ") : " ONE
                                   "\n"
                                   "%%r = tosa.%s\nreturn }",
                                   cases[i][0]);
    expect_refusal(&job, text, FRIT_INVALID, 3, cases[i][1]);
  }
}

static void wrong_structured_ops(void **state) {
#define INTO_M " outs(%m : " MATRIX ") "
#define MAPPED(results)                                            \
  "linalg.generic {indexing_maps = [affine_map<(i, j) -> " results \
  ">, affine_map<(i, j) -> (i, j)>]} ins(%m : " MATRIX ")" INTO_M  \
  "{ ^b(%x: f32, %y: f32): linalg.yield %x : f32 }"
  static const char *const cases[][2] = {
      {"linalg.matmul ins(%m, %m : " MATRIX ", " MATRIX ")" INTO_M,
       "linalg.matmul: one loop runs along axes of sizes 3 and 2"},
      {"linalg.conv_2d ins(%m, %m : " MATRIX ", " MATRIX ")" INTO_M,
       "linalg.conv_2d: the loops need 3 elements along an axis that has 2"},
      {"linalg.generic {indexing_maps = [affine_map<(i) -> (i)>]}" INTO_M
       "{ ^b(%x: f32): linalg.yield %x : f32 }",
       "linalg.generic: operand 0 has rank 2, but its map has 1 results"},
      {MAPPED("(i, j - i)"), "linalg.generic: the loops reach the position -1"},
      {MAPPED("(2 - i, j)"), "linalg.generic: the loops need 3 elements along an axis that has 2"},
      {"tensor.extract_slice %m[1, 0] [2, 3] [1, 1] : " MATRIX " to " MATRIX,
       "tensor.extract_slice: the slice needs 3 elements"},
      {"tensor.collapse_shape %m [[0, 1]] : " MATRIX " into tensor<5xf32>",
       "declared as tensor<5xf32>, but is tensor<6xf32>"},
      {"tensor.empty() : tensor<?xf32>", "tensor.empty: too few operands"},
      {"arith.addi %m, %m : " MATRIX, "arith.addi: is not defined for elements of type f32"},
      {"util.global.load @g : f32", "util.global.load: there is no global @g"},
  };
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    frit_job_t job = {0};
    const char *text =
        frit_format(&job, "func.func @main(%%m: " MATRIX ") {\n%%r = %s\nreturn }", cases[i][0]);
    expect_refusal(&job, text, FRIT_INVALID, 2, cases[i][1]);
  }
  expect_refusal(&(frit_job_t){0},
                 "func.func @main(%m: f32) {\nlinalg.fill ins(%m : memref<2xf32>)",
                 FRIT_UNSUPPORTED, 2, "linalg.fill: unsupported type memref");
  (void)state;
}

static void all_unsupported_ops_are_listed(void **state) {
  (void)state;
  expect_refusal(&(frit_job_t){0},
                 "func.func @main(%s: " SCALAR
                 ") {\n"
                 "%a = \"vendor.first\"(%s) : (" SCALAR ") -> " SCALAR
                 "\n"
                 "%b = \"vendor.first\"(%a) : (" SCALAR ") -> " SCALAR
                 "\n"
                 "stablehlo.custom_call @second(%b) : (" SCALAR
                 ") -> ()\n"
                 "check.expect_true(%b) : " SCALAR
                 "\n"
                 "return }",
                 FRIT_UNSUPPORTED, 2,
                 "op vendor.first; also custom call @second (line 4); also op check.expect_true");
}

static void an_op_without_an_origin_takes_its_calls(void **state) {
  (void)state;
  frit_job_t job = {0};
  assert_null(
      import_text(&job,
                  "func.func @main() { call @eigh() : () -> () loc(\"model.py\":12:4) return }\n"
                  "func.func private @eigh() {\n"
                  "stablehlo.custom_call @cusolver_syevd_ffi() : () -> () loc(\"eigh\") return }"));
  assert_string_equal(job.error_place.origin, "model.py:12");
  assert_int_equal(job.error_place.line, 3);
  assert_non_null(strstr(job.error.message, "export with platforms=['cpu']"));
  frit_job_release(&job);
}

static void recursion(void **state) {
  (void)state;
  expect_refusal(&(frit_job_t){0}, "func.func @main() {\ncall @main() : () -> ()\nreturn }",
                 FRIT_UNSUPPORTED, 2, "@main is recursive");
}

// Each function is on one line, and calls the next one `calls` times.
static const char *call_chain(frit_job_t *job, int depth, int calls) {
  frit_text_t text = {0};
  frit_text_print(job, &text, "func.func @main() { call @f0() : () -> () return } ");
  for (int i = 0; i <= depth; i++) {
    frit_text_print(job, &text, "func.func @f%d() { ", i);
    for (int k = 0; i < depth && k < calls; k++)
      frit_text_print(job, &text, "call @f%d() : () -> () ", i + 1);
    frit_text_print(job, &text, "return } ");
  }
  return text.bytes;
}

static void limits_of_inlining(void **state) {
  (void)state;
  frit_job_t deep = {0}, wide = {0};
  expect_refusal(&deep, call_chain(&deep, 1000, 1), FRIT_UNSUPPORTED, 1, "the limit of 128");
  expect_refusal(&wide, call_chain(&wide, 40, 2), FRIT_UNSUPPORTED, 1,
                 "inlined, the function has more ops than the limit");
}

static void several_devices(void **state) {
  (void)state;
  expect_refusal(
      &(frit_job_t){0},
      "module attributes {mhlo.num_partitions = 4 : i32} { func.func @main() { return } }",
      FRIT_UNSUPPORTED, 1, "mhlo.num_partitions is 4");
}

static void size_from_data(void **state) {
  (void)state;
  expect_refusal(
      &(frit_job_t){0},
      "func.func @main(%n: tensor<1xi32>) {\n"
      "%r = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\nreturn }",
      FRIT_UNSUPPORTED, 2, "a size depends on the elements of a tensor");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wrong_ops),
      cmocka_unit_test(wrong_tosa_ops),
      cmocka_unit_test(all_unsupported_ops_are_listed),
      cmocka_unit_test(wrong_structured_ops),
      cmocka_unit_test(recursion),
      cmocka_unit_test(limits_of_inlining),
      cmocka_unit_test(several_devices),
      cmocka_unit_test(size_from_data),
      cmocka_unit_test(an_op_without_an_origin_takes_its_calls),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
