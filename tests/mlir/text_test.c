// The structure of MLIR text: custom syntax against generic, old spellings, locations and errors.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "mlir/dump.h"

static frit_job_t job;

static int release_job(void **state) {
  (void)state;
  frit_job_release(&job);
  return 0;
}

static const frit_mlir_op_t *read_valid(const char *text) {
  const frit_mlir_op_t *module = try_read(&job, text, strlen(text));
  if (!module) fail_msg("%s\nline %u: %s", text, job.error_place.line, job.error.message);
  return module;
}

static const frit_mlir_region_t *first_body(const frit_mlir_op_t *module) {
  return module->regions->ops[0]->regions;
}

// The ops start on line 2.
static const char *in_function(const char *ops) {
  return frit_format(
      &job,
      "!v = tensor<4xf32> !s = tensor<f32> !p = tensor<i1> !c = tensor<4xcomplex<f32>> "
      "func.func @f(%%x: !v, %%y: !v, %%s: !s, %%p: !p) {\n%s\nreturn\n}",
      ops);
}

static void custom_syntax_reads_as_generic(void **state) {
  (void)state;
  // Single quotes stand for double ones.
  static const char *const pairs[][2] = {
      {"stablehlo.add %x, %y : !v", "'stablehlo.add'(%x, %y) : (!v, !v) -> !v"},
      {"stablehlo.complex %x, %y : !c", "'stablehlo.complex'(%x, %y) : (!v, !v) -> !c"},
      {"stablehlo.select %p, %x, %y : !p, !v",
       "'stablehlo.select'(%p, %x, %y) : (!p, !v, !v) -> !v"},
      {"stablehlo.tuple %x, %p : tuple<!v, !p>",
       "'stablehlo.tuple'(%x, %p) : (!v, !p) -> tuple<!v, !p>"},
      {"%r:2 = stablehlo.optimization_barrier %x, %p : !v, !p",
       "%a, %b = 'stablehlo.optimization_barrier'(%x, %p) : (!v, !p) -> (!v, !p)"},
      {"stablehlo.optimization_barrier()\n%r = stablehlo.iota dim = 0 : !v",
       "'stablehlo.optimization_barrier'() : () -> () 'stablehlo.iota'() {iota_dimension = 0} : () "
       "-> !v"},
      {"stablehlo.compare LT, %s, %s, FLOAT : (!s, !s) -> !p",
       "'stablehlo.compare'(%s, %s) <{comparison_direction = #stablehlo<comparison_direction LT>}> "
       "{compare_type = #stablehlo<comparison_type FLOAT>} : (!s, !s) -> !p"},
      {"stablehlo.slice %x [1:4:2] : (!v) -> !v",
       "'stablehlo.slice'(%x) {start_indices = array<i64: 1>, limit_indices = array<i64: 4>, "
       "strides = array<i64: 2>} : (!v) -> !v"},
      {"stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (!v, !v) -> !s",
       "'stablehlo.dot_general'(%x, %y) {dot_dimension_numbers = #stablehlo.dot<"
       "lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (!v, !v) -> !s"},
      {"stablehlo.convolution(%x, %y) dim_numbers = [f, 1, b, 0]x[0, 1, o, i]->[b, f, 0, 1], "
       "window = {pad = [[1, -2], [3, 4]], reverse = [false, true]} : (!v, !v) -> !v",
       "'stablehlo.convolution'(%x, %y) {dimension_numbers = #stablehlo.conv<raw "
       "input_batch_dimension = 2, input_feature_dimension = 0, input_spatial_dimensions = [3, 1], "
       "kernel_input_feature_dimension = 3, kernel_output_feature_dimension = 2, "
       "kernel_spatial_dimensions = [0, 1], output_batch_dimension = 0, "
       "output_feature_dimension = 1, output_spatial_dimensions = [2, 3]>, "
       "padding = dense<[[1, -2], [3, 4]]> : tensor<2x2xi64>, "
       "window_reversal = array<i1: false, true>} : (!v, !v) -> !v"},
      {"stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [0] : (!v, !s) -> "
       "!s",
       "'stablehlo.reduce'(%x, %s) ({ ^bb0(%a: !s, %b: !s): %c = stablehlo.add %a, %b : !s "
       "stablehlo.return %c : !s }) {dimensions = array<i64: 0>} : (!v, !s) -> !s"},
      {"stablehlo.reduce(%x init: %s), (%y init: %p) across dimensions = [] : (!v, !v, !s, !p) -> "
       "() "
       "reducer(%a: !s, %c: !s) (%b: !p, %d: !p) { stablehlo.return %c, %b : !s, !p }",
       "'stablehlo.reduce'(%x, %y, %s, %p) ({ ^bb0(%a: !s, %b: !p, %c: !s, %d: !p): "
       "stablehlo.return %c, %b : !s, !p }) {dimensions = array<i64>} : (!v, !v, !s, !p) -> ()"},
      {"stablehlo.while(%a = %p) : !p cond { stablehlo.return %a : !p } do { stablehlo.return %p : "
       "!p }",
       "'stablehlo.while'(%p) ({ ^bb0(%a: !p): stablehlo.return %a : !p }, "
       "{ ^bb0(%a: !p): stablehlo.return %p : !p }) : (!p) -> !p"},
      {"chlo.top_k(%x, k = 2) : !v -> (!v, !v)",
       "'chlo.top_k'(%x) {k = 2 : i64} : (!v) -> (!v, !v)"},
      {"check.expect_almost_eq_const %x, dense<1.0> : !v, tolerance = 0.5",
       "'check.expect_almost_eq_const'(%x) {value = dense<1.0> : !v, tolerance = 0.5} : (!v) -> "
       "()"},
      {"check.expect_almost_eq(%x, %y, atol 0.5, rtol 0.25) : !v",
       "'check.expect_almost_eq'(%x, %y) {atol = 0.5, rtol = 0.25} : (!v, !v) -> ()"},
      {"sdy.sharding_constraint %x <@mesh, [{'a', ?}]> : !v",
       "'sdy.sharding_constraint'(%x) : (!v) -> !v"},
      {"sdy.manual_computation(%x) in_shardings=[<@m, [{}]>] out_shardings=[<@m, [{}]>] "
       "manual_axes={'a'} (%a: !v) { sdy.return %a : !v } : (!v) -> !v",
       "'sdy.manual_computation'(%x) ({ ^bb0(%a: !v): 'sdy.return'(%a) : (!v) -> () }) : (!v) -> "
       "!v"},
      {"mhlo.abs(%x) : (!v) -> !v", "stablehlo.abs %x : !v"},
      {"'mhlo.compare'(%s, %s) {comparison_direction = 'GE', compare_type = "
       "#mhlo<'comparison_type FLOAT'>} : (!s, !s) -> !p",
       "stablehlo.compare GE, %s, %s, FLOAT : (!s, !s) -> !p"},
      {"'mhlo.if'(%p, %x, %y) ({ ^bb0(%a: !v): mhlo.return %a : !v }, "
       "{ ^bb0(%a: !v): mhlo.return %a : !v }) : (!p, !v, !v) -> !v",
       "'stablehlo.if'(%p) ({ stablehlo.return %x : !v }, { stablehlo.return %y : !v }) : (!p) -> "
       "!v"},
  };
  for (int i = 0; i < FRIT_COUNT_OF(pairs); i++) {
    const char *dumps[2];
    for (int side = 0; side < 2; side++) {
      char *text = frit_format(&job, "%s", in_function(pairs[i][side]));
      for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
      dumps[side] = dump_op(&job, read_valid(text));
    }
    assert_string_equal(dumps[0], dumps[1]);
  }
}

static void functions_get_generic_attributes_and_numbers(void **state) {
  (void)state;
  const frit_mlir_op_t *module = read_valid(
      "\xEF\xBB\xBFmodule @m attributes {a.b = #a.c<(x) -> \">\">} {\r\n"
      "\tsdy.mesh @mesh = <[\"x\"=1]>\r\n"
      "\tfunc.func private @declared(tensor<f32>)\r\n"
      "\tfunc.func public @\"a\\20b\"(%x: tensor<?xsi8, #stablehlo.bounds<4>> {k}) -> "
      "(tensor<?xi8>) {\r\n"
      "\t\t%y = call @\"a b\"(%x) : (tensor<?xi8>) -> tensor<?xi8>  // again\r\n"
      "\t\treturn %y : tensor<?xi8>\r\n}}");
  assert_string_equal(
      dump_op(&job, module),
      "builtin.module(){a.b=opaque sym_name='m'}()\n^()\n"
      "func.func(){arg_attrs=[{k=unit}] function_type=(tensor<?xi8>) -> tensor<?xi8> "
      "sym_name='a b' sym_visibility='public'}()\n^(%0:tensor<?xi8>)\n"
      "func.call(%0:tensor<?xi8>){callee='a b'}(%1:tensor<?xi8>)\n"
      "func.return(%1:tensor<?xi8>){}()\nend\nend");
  assert_int_equal(module->regions->ops[0]->value_count, 2);
  assert_int_equal(first_body(module)->ops[0]->location.line, 5);
  assert_int_equal(first_body(module)->ops[0]->location.column, 8);
}

static void locations_give_names_and_origins(void **state) {
  (void)state;
  const frit_mlir_region_t *body = first_body(
      read_valid("#a = loc(\"p['w']\")\n"
                 "func.func @f(%x: tensor<f32> loc(#a), %y: tensor<f32> loc(unknown)) {\n"
                 "  stablehlo.abs %x : tensor<f32> loc(#op)\n"
                 "  stablehlo.abs %x : tensor<f32> loc(fused<\"k\">[unknown, #library])\n"
                 "  return loc(#circle)\n"
                 "}\n"
                 "#library = loc(\"lib/site-packages/flax/linear.py\":9:1 to 10:2)\n"
                 "#user = loc(\"apply\"(\"model.py\":12:4 to :30))\n"
                 "#calls = loc(callsite(#library at callsite(#user at \"main.py\":3:0)))\n"
                 "#op = loc(\"jit(f)/abs\"(#calls))\n"
                 "#circle = loc(callsite(#circle at #missing))"));
  assert_string_equal(body->arguments[0]->name, "p['w']");
  assert_null(body->arguments[1]->name);
  assert_string_equal(body->ops[0]->location.origin, "model.py:12");
  assert_string_equal(body->ops[1]->location.origin, "lib/site-packages/flax/linear.py:9");
  assert_null(body->ops[2]->location.origin);
}

static void ops_of_unknown_syntax_are_skipped(void **state) {
  (void)state;
  const frit_mlir_region_t *body =
      first_body(read_valid(in_function("%a:2 = odd.pair ins(%x : !v)\n  outs(%y : !v) {\n "
                                        "odd.yield \"}\"\n } -> !p loc(\"m.py\":1:1)\n"
                                        "odd.note %a#0\n"
                                        "%b = stablehlo.not %a#1 : !p")));
  assert_int_equal(body->op_count, 4);
  assert_true(body->ops[0]->is_unread && body->ops[1]->is_unread && !body->ops[2]->is_unread);
  assert_string_equal(body->ops[0]->location.origin, "m.py:1");
  assert_string_equal(body->ops[1]->name, "odd.note");
  assert_ptr_equal(body->ops[2]->operands[0], body->ops[0]->results[1]);
  assert_int_equal(body->ops[0]->results[1]->type->dtype, FRIT_I1);
}

static void expect_failure(const char *text, unsigned line, const char *words) {
  assert_null(try_read(&job, text, strlen(text)));
  if (job.error_place.line != line || !strstr(job.error.message, words))
    fail_msg("wanted line %u and '%s', got line %u: %s", line, words, job.error_place.line,
             job.error.message);
}

static void errors_name_their_cause(void **state) {
  (void)state;
  static const char *const faults[][2] = {
      {"stablehlo.abs %z : !v", "stablehlo.abs: %z is not defined"},
      {"stablehlo.abs %x#1 : !v", "%x#1 is not defined"},
      {"%x = stablehlo.abs %y : !v", "%x is already defined"},
      {"%r = stablehlo.abs %r : !v", "%r is not defined"},
      {"\"a.b\"() ({ %r = stablehlo.abs %x : !v }) : () -> () stablehlo.abs %r : !v", "%r is not"},
      {"stablehlo.abs %x : !s", "%x is a tensor<4xf32>, but is used as a tensor<f32>"},
      {"%a, %b = stablehlo.abs %x : !v", "1 results, but names for 2"},
      {"stablehlo.add %x, %y : (!v) -> !v", "2 operands, but types for 1"},
      {"stablehlo.iota dim = 0 : tensor<4xfloat>", "unknown type 'float'"},
      {"stablehlo.iota dim = 0 {iota_dimension = 1} : !v", "'iota_dimension' is given twice"},
      {"stablehlo.iota dim = 0 : tensor<*xf32>", "unranked"},
      {"stablehlo.iota dim = 0 : tensor<4294967296x4294967296xi8>", "too large"},
      {"stablehlo.iota dim = 0 : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi8>",
       "limit of 20"},
      {"stablehlo.iota dim = 0 : tensor<3x!quant.uniform<i8:f32:0, {1.0, 2.0}>>", "2 scales"},
      {"stablehlo.transpose %x, perm = [0] : !v", "expected 'dims', but found 'perm'"},
      {"stablehlo.sort %x : !v", "only the generic syntax"},
      {"\"stablehlo.case\"(%p) ({}) : (!p) -> ()", "region is empty"},
      {"call @g() : () -> ()", "@g is not defined"},
      {"call @f(%x) : (!v) -> ()", "@f has 4 arguments, not 1"},
      {"stablehlo.constant dense_resource<__elided__> : !v", "export it again"},
      {"%r = torch.aten.relu %x : !v -> !v", "output_type"},
      {"stablehlo.abs %x : !torch.vtensor<[4],f32>", "output_type"},
      {"odd.one\nodd.two\nodd.one\nstablehlo.abs %z : !v",
       "unsupported op odd.one\nalso: unsupported op odd.two (line 3)\nreading stopped at line 5"},
  };
  for (int i = 0; i < FRIT_COUNT_OF(faults); i++)
    expect_failure(in_function(faults[i][0]), 2, faults[i][1]);
  expect_failure("func.func @f() -> tensor<f32> {\nreturn\n}", 2, "has 1 result, not 0");
  expect_failure("func.func @f() { return }\nfunc.func @f() { return }", 2, "@f is already");
  expect_failure("func.func @f() {\nstablehlo.iota dim = 0 : tensor<4x\n\n", 2, "the file ends");
  expect_failure("\nodd.global @g = 1 : i32\nfunc.func @f() { odd.end }", 2, "odd.end (line 3)");
}

static const char *repeated(const char *piece, int count) {
  frit_text_t text = {0};
  while (count-- > 0) frit_text_print(&job, &text, "%s", piece);
  return text.bytes;
}

static void nesting_is_limited(void **state) {
  (void)state;
  enum { DEEP = 100000 };
  expect_failure(repeated("\"a.b\"() ({", DEEP), 1, "nesting");
  expect_failure(frit_format(&job, "#a = %s", repeated("[", DEEP)), 1, "nesting");
  expect_failure(frit_format(&job, "!a = %s", repeated("tuple<", DEEP)), 1, "nesting");
  frit_text_t doubling = {0};
  frit_text_print(&job, &doubling, "!t0 = f32");
  for (int i = 0; i < 60; i++)
    frit_text_print(&job, &doubling, " !t%d = tuple<!t%d, !t%d>", i + 1, i, i);
  expect_failure(doubling.bytes, 1, "more members than the limit");
}

static void ops_are_limited(void **state) {
  (void)state;
  expect_failure(repeated("\"a.b\"():()->()\n", FRIT_MLIR_MAX_OPS + 1), FRIT_MLIR_MAX_OPS,
                 "more ops than the limit");
  // Before any is read, or this would be a syntax error.
  expect_failure(repeated("\n  %", FRIT_MLIR_MAX_OPS + 1), 0, "more ops than the limit");
}

static void misread(void *bytes) { frit_mlir_read(&job, bytes, 4); }

static void other_encodings_are_named(void **state) {
  (void)state;
  expect_failure("// a\rfunc.func @main() { return }", 1, "line ends");
  static char utf16[][5] = {"\xFF\xFE/\0", "\xFE\xFF\0/", "/\0/\0", "\0/\0/"};
  for (int i = 0; i < FRIT_COUNT_OF(utf16); i++) {
    assert_int_equal(frit_job_try(&job, misread, utf16[i]), FRIT_INVALID);
    assert_non_null(strstr(job.error.message, "UTF-16"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(custom_syntax_reads_as_generic),
      cmocka_unit_test(functions_get_generic_attributes_and_numbers),
      cmocka_unit_test(locations_give_names_and_origins),
      cmocka_unit_test(ops_of_unknown_syntax_are_skipped),
      cmocka_unit_test(errors_name_their_cause),
      cmocka_unit_test(nesting_is_limited),
      cmocka_unit_test(ops_are_limited),
      cmocka_unit_test(other_encodings_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, release_job);
}
