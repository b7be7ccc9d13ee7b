// The options that fix or bound sizes, programs in several parts, and the report of phases.
#include "compiler/support.h"

// Much as jax.export writes a function of the shapes (b, n + 1) and (2*b + 1,).
static const char exported[] =
    "func.func @main(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> tensor<?x?xf32> {\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x?xf32>) -> tensor<i32>\n"
    "  %m = stablehlo.get_dimension_size %x, dim = 1 : (tensor<?x?xf32>) -> tensor<i32>\n"
    "  %n = stablehlo.subtract %m, %one : tensor<i32>\n"
    "  %l = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"
    "  %twice = stablehlo.add %b, %b : tensor<i32>\n"
    "  %odd = stablehlo.add %twice, %one : tensor<i32>\n"
    "  %fits = stablehlo.compare EQ, %l, %odd : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "  stablehlo.custom_call @shape_assertion(%fits) {error_message = \"y does not fit\",\n"
    "      has_side_effect = true} : (tensor<i1>) -> ()\n"
    "  %r = call @_wrapped_jax_export_main(%b, %n, %x)\n"
    "      : (tensor<i32>, tensor<i32>, tensor<?x?xf32>) -> tensor<?x?xf32>\n"
    "  return %r : tensor<?x?xf32>\n"
    "}\n"
    "func.func private @_wrapped_jax_export_main(%b: tensor<i32> {jax.global_constant = \"b\"},\n"
    "    %n: tensor<i32> {jax.global_constant = \"n\"}, %x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n"
    "  %r = stablehlo.negate %x : tensor<?x?xf32>\n"
    "  return %r : tensor<?x?xf32>\n"
    "}";

static frit_code_t open_sized(session_t *session, const char *sizes) {
  return session_open(session, exported, (frit_compile_options_t){FRIT_TARGET_VM, .sizes = sizes});
}

static void a_fixed_size_reaches_all_that_follows_from_it(void **state) {
  (void)state;
  static const char *const cases[][3] = {{"b=2,n=4", "2x5xf32", "5xf32"},
                                         {"0.1=3, 1.0=7", "3x3xf32", "7xf32"},
                                         {"b=1,0.0=1,n<=9,n=0", "1x1xf32", "3xf32"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    session_t session;
    assert_ok(open_sized(&session, cases[i][0]), &session);
    const frit_signature_t *signature = frit_context_signature(session.context);
    assert_string_equal(signature->inputs[0].type_text, cases[i][1]);
    assert_string_equal(signature->inputs[1].type_text, cases[i][2]);
    assert_string_equal(signature->results[0].type_text, cases[i][1]);
    session_close(&session);
  }
}

static void a_call_is_checked_against_a_bound(void **state) {
  (void)state;
  session_t session;
  assert_ok(open_sized(&session, "b=1,n<=2"), &session);
  float x[4] = {1, 2, 3, 4}, y[3] = {0}, z[4] = {0};
  frit_tensor_t inputs[] = {F32(x, 2, 1, 3), F32(y, 1, 3)}, result = F32(z, 0, 0);
  assert_ok(frit_context_call(session.context, inputs, 2, &result, 1, &session.error), &session);
  assert_true(z[2] == -3);
  inputs[0].dims[1] = 4;
  assert_int_equal(frit_context_call(session.context, inputs, 2, &result, 1, &session.error),
                   FRIT_INVALID);
  assert_says(session.error.message, "the size n must be at most 2, but is 3");
  session_close(&session);
}

static void wrong_sizes_are_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"batch=1", "no dynamic size is called 'batch'; the names are b n 0.0 0.1 1.0"},
      {"2.0=1", "called '2.0'"},
      {"b=2,b<=1", "at most 1, but is 2"},
      {"b=1,1.0=5", "1.0"},
      {"1.0=4", "1.0=4"},
      {"b", "not 'b'"},
      {"b=", "not 'b='"},
      {"b<2", "not 'b<2'"},
      {"b<", "not 'b<'"},
      {"b=-1", "not 'b=-1'"},
      {"=1", "not '=1'"},
      {"b=1,", "not ''"},
      {"b=1x", "not 'b=1x'"},
      {"b=99999999999999999999", "expected a size"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    session_t session;
    assert_int_equal(open_sized(&session, cases[i][0]), FRIT_INVALID);
    assert_says(session.error.message, cases[i][1]);
    session_close(&session);
  }
}

#define PART(name, body) "module @" name " {\n  func.func @main() {\n    " body "\n  }\n}\n"

static void parts_are_named_for_their_modules(void **state) {
  (void)state;
  session_t session = {0};
  frit_source_t source =
      source_of("// -----\n" PART("jit_a", "return") "// -----\r\n" PART("b", "return"));
  assert_ok(frit_compile(&source, NULL, &session.module, &session.error), &session);
  assert_string_equal(frit_module_signature(session.module, 0)->name, "a");
  assert_string_equal(frit_module_signature(session.module, 1)->name, "b");
  session_close(&session);

  static const char *const cases[][2] = {
      {PART("a", "return") "// -----\n" PART("jit_a", "return"),
       "two parts of the program have a function @a"},
      {PART("a", "return") "// -----\n" PART("b", "return %x : f32"), ":9:"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_int_equal(session_open(&session, cases[i][0], (frit_compile_options_t){0}),
                     FRIT_INVALID);
    assert_says(session.error.message, cases[i][1]);
    session_close(&session);
  }
}

static void note_phase(void *phases, frit_phase_t phase) {
  ((char *)phases)[strlen(phases)] = *frit_phase_name(phase);
}

static void phases_are_reported_in_order(void **state) {
  (void)state;
  char phases[16] = "";
  session_t session;
  assert_ok(session_open(&session, exported,
                         (frit_compile_options_t){.on_phase = note_phase, .context = phases}),
            &session);
  assert_string_equal(phases, "rgplcm");
  session_close(&session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fixed_size_reaches_all_that_follows_from_it),
      cmocka_unit_test(a_call_is_checked_against_a_bound),
      cmocka_unit_test(wrong_sizes_are_refused),
      cmocka_unit_test(parts_are_named_for_their_modules),
      cmocka_unit_test(phases_are_reported_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
