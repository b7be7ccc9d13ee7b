// Comparisons, self-checking programs and the form of diagnostics.
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "compiler/compare.h"
#include "compiler/diagnostic.h"
#include "compiler/support.h"

static bool holds(float actual, float expected, frit_import_check_t check) {
  const float a[] = {actual}, b[] = {expected};
  return frit_compare(&F32(a, 1, 1), &F32(b, 1, 1), &check, NULL) == FRIT_OK;
}

static void floats_are_compared_as_documented(void **state) {
  (void)state;
  frit_import_check_t equal = {FRIT_CHECK_EQUAL}, near = {FRIT_CHECK_NEAR, .atol = 1, .rtol = 0.5};
  frit_import_check_t close = {FRIT_CHECK_ULPS, .min_ulps = 1, .max_ulps = 2};
  assert_true(holds(-0.0f, 0, equal) && holds(NAN, -NAN, equal) && holds(INFINITY, INFINITY, near));
  assert_false(holds(1, 1 + FLT_EPSILON, equal));
  assert_true(holds(7, 4, near));
  assert_false(holds(7.5f, 4, near) || holds(1, INFINITY, near) || holds(NAN, 1, near));
  assert_true(holds(1 + 2 * FLT_EPSILON, 1, close) && holds(-FLT_TRUE_MIN, FLT_TRUE_MIN, close));
  assert_false(holds(1 + 3 * FLT_EPSILON, 1, close) || holds(1, 1, close));
  assert_false(holds(FLT_MAX, INFINITY, close));
}

static void a_difference_is_shown(void **state) {
  (void)state;
  int64_t a[] = {0, 0, INT64_MAX, 1}, b[] = {0, 0, INT64_MAX - 1, 2};
  frit_tensor_t actual = {FRIT_I64, 2, {2, 2}, a, sizeof a};
  frit_tensor_t expected = {FRIT_I64, 2, {2, 2}, b, sizeof b};
  frit_error_t error;
  assert_int_equal(frit_tensor_compare(&actual, &expected, (frit_tolerance_t){9}, &error),
                   FRIT_INVALID);
  assert_string_equal(error.message,
                      "2 of 4 numbers differ; element [1, 0] is 9223372036854775807, but "
                      "9223372036854775806 was expected");
  expected.dims[0] = 1;
  frit_tensor_compare(&actual, &expected, (frit_tolerance_t){0}, &error);
  assert_string_equal(error.message, "it is 2x2xi64, but 1x2xi64 was expected");
}

static void keep(void *context, const char *diagnostic) { fprintf(context, "%s\n", diagnostic); }

static void parts_keep_their_line_numbers(void **state) {
  (void)state;
  frit_source_t source = source_of(
      "func.func @first() {\n"
      "  %0 = stablehlo.iota dim = 0 : tensor<2xi32>\n"
      "  check.expect_eq_const %0, dense<[0, 1]> : tensor<2xi32>\n"
      "  return\n"
      "}\n"
      "func.func @not_run(%x: tensor<i32>) { return }\n"
      "\t// ----- \n"
      "func.func @second() { nonsense }\n"
      "// -----\n"
      "// -----\n"
      "func.func @main() {\n"
      "  %0 = stablehlo.iota dim = 0 : tensor<2xi32>\n"
      "  check.expect_eq_const %0, dense<[0, 2]> : tensor<2xi32>\n"
      "  check.expect_eq_const %0, dense<[0, 1]> : tensor<2xi32>\n"
      "  return\n"
      "}\n"
      "func.func @not_run() {\n"
      "  %0 = stablehlo.iota dim = 0 : tensor<2xi32>\n"
      "  check.expect_eq_const %0, dense<5> : tensor<2xi32>\n"
      "  return\n"
      "}");
  char log[4096] = {0};
  frit_check_report_t report = {.on_failure = keep, .context = fmemopen(log, sizeof log - 1, "w")};
  frit_device_t *device;
  assert_int_equal(frit_device_create(NULL, &device, NULL), FRIT_OK);
  frit_check(device, &source, NULL, &report);
  frit_device_release(device);
  fclose(report.context);
  assert_says(log, "test.mlir:8:23: error: ");
  assert_says(log, "test.mlir:13:3: error: check.expect_eq_const failed in @main");
  assert_int_equal(report.passed, 2);
  assert_int_equal(report.failed, 2);
}

static void checks_count_each_time_that_they_run(void **state) {
  (void)state;
  frit_source_t source = source_of(
      "func.func @main() {\n"
      "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
      "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
      "  %end = stablehlo.constant dense<4> : tensor<i32>\n"
      "  %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {\n"
      "    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
      "    stablehlo.return %more : tensor<i1>\n"
      "  } do {\n"
      "    \"stablehlo.case\"(%i) ({ stablehlo.return }, {\n"
      "      check.expect_eq %i, %one : tensor<i32>\n"
      "      stablehlo.return }) : (tensor<i32>) -> ()\n"
      "    %next = stablehlo.add %i, %one : tensor<i32>\n"
      "    stablehlo.return %next : tensor<i32>\n"
      "  }\n"
      "  return\n"
      "}");
  frit_check_report_t report = {0};
  frit_device_t *device;
  assert_int_equal(frit_device_create(NULL, &device, NULL), FRIT_OK);
  frit_check(device, &source, NULL, &report);
  frit_device_release(device);
  assert_int_equal(report.passed, 1);
  assert_int_equal(report.failed, 2);
}

static void diagnostics_show_the_place(void **state) {
  (void)state;
  frit_error_t failure = {FRIT_INVALID, "wrong\n  and more"}, error;
  frit_source_t source = source_of("one\n\t\xc3\xa9 = two\r\nthree");
  frit_diagnose(&source, (frit_location_t){2, 7, "model.py:12"}, &failure, &error);
  assert_string_equal(error.message,
                      "test.mlir:2:7: error: wrong\n   \xc3\xa9 = two \n       ^\n"
                      "  from model.py:12\n  and more");
  frit_diagnose(&source, (frit_location_t){0}, &failure, &error);
  assert_string_equal(error.message, "test.mlir: error: wrong\n  and more");
  frit_diagnose(&source, (frit_location_t){9, 9}, &failure, &error);
  assert_string_equal(error.message, "test.mlir:9:9: error: wrong\n  and more");

  static char line[100000];
  memset(line, '0', sizeof line - 1);
  line[50000] = 'X';
  source = source_of(line);
  frit_diagnose(&source, (frit_location_t){1, 50001}, &failure, &error);
  const char *shown = strchr(error.message, '\n'), *caret = strchr(shown + 1, '\n');
  assert_in_range(caret - shown, 50, 110);
  assert_int_equal(strchr(shown, 'X') - shown, strchr(caret, '^') - caret);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(floats_are_compared_as_documented),
      cmocka_unit_test(a_difference_is_shown),
      cmocka_unit_test(parts_keep_their_line_numbers),
      cmocka_unit_test(checks_count_each_time_that_they_run),
      cmocka_unit_test(diagnostics_show_the_place),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
