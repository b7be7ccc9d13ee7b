// Functions of one module keep one copy of what they compute alike at load, and of nothing else.
#include <stdio.h>
#include <stdlib.h>

#include "compiler/support.h"

enum { SIDE = 128, ELEMENTS = SIDE * SIDE, BYTES = 4 * ELEMENTS, ROWS = 16, TEXT = 1 << 14 };

#define MATRIX "tensor<128x128xf32>"
#define ROW "tensor<128xf32>"
#define SPLAT(value) "%s = stablehlo.constant dense<" #value "> : " MATRIX "\n"
#define PLAIN(weight) "%m = stablehlo.reshape " weight " : (" MATRIX ") -> " MATRIX "\n"
#define TURNED "%m = stablehlo.transpose %a, dims = [1, 0] : (" MATRIX ") -> " MATRIX "\n"
#define WITH(op, left, right) "%m = stablehlo." #op " " left ", " right " : " MATRIX "\n"
#define TILED(elements)                                                                      \
  "%t = stablehlo.constant dense<" elements                                                  \
  "> : tensor<2xf32>\n"                                                                      \
  "%u = stablehlo.broadcast_in_dim %t, dims = [1] : (tensor<2xf32>) -> tensor<8192x2xf32>\n" \
  "%s = stablehlo.reshape %u : (tensor<8192x2xf32>) -> " MATRIX "\n" WITH(multiply, "%a", "%s")
#define LESS_ITS(op)                                                      \
  "%z = stablehlo.constant dense<0.0> : tensor<f32>\n"                    \
  "%r = stablehlo.reduce(%a init: %z) applies stablehlo." #op             \
  " across dimensions = [1] : (" MATRIX ", tensor<f32>) -> " ROW          \
  "\n"                                                                    \
  "%s = stablehlo.broadcast_in_dim %r, dims = [0] : (" ROW ") -> " MATRIX \
  "\n" WITH(subtract, "%a", "%s")

static const char *const names[] = {"main", "other"};
static const int rows[] = {ROWS, 1};

// Small integers, so that every order of summation gives the same.
static float a[ELEMENTS], b[ELEMENTS], c[ELEMENTS], x[ROWS * SIDE];

// x * m + x * c, in which `matrix` makes m. The functions differ in their rows and in the order of
// their arguments.
static int print_function(char *text, int number, const char *matrix) {
  char type[32];
  snprintf(type, sizeof type, "tensor<%dx128xf32>", rows[number]);
  return snprintf(text, TEXT / 2,
                  "func.func @%s(%%%c: " MATRIX " loc(\"%c\"), %%%c: " MATRIX
                  " loc(\"%c\"), %%c: " MATRIX
                  " loc(\"c\"), %%x: %s) -> %s {\n%s"
                  "%%p = stablehlo.dot %%x, %%m : (%s, " MATRIX
                  ") -> %s\n"
                  "%%q = stablehlo.dot %%x, %%c : (%s, " MATRIX
                  ") -> %s\n"
                  "%%y = stablehlo.add %%p, %%q : %s\nreturn %%y : %s\n}\n",
                  names[number], 'a' + number, 'a' + number, 'b' - number, 'b' - number, type, type,
                  matrix, type, type, type, type, type, type);
}

// Prints both functions, and adds their parameters to the options.
static void print_pair(char *text, const char *first, const char *second,
                       frit_compile_options_t *options) {
  static frit_parameter_t parameters[3];
  parameters[0] = (frit_parameter_t){"a", F32(a, 2, SIDE, SIDE)};
  parameters[1] = (frit_parameter_t){"b", F32(b, 2, SIDE, SIDE)};
  parameters[2] = (frit_parameter_t){"c", F32(c, 2, SIDE, SIDE)};
  options->parameters = parameters;
  options->parameter_count = 3;
  print_function(text + print_function(text, 0, first), 1, second);
}

static void open_pair(session_t *session, const char *first, const char *second,
                      frit_compile_options_t options) {
  char text[TEXT];
  print_pair(text, first, second, &options);
  assert_ok(session_open(session, text, options), session);
}

static void call(session_t *session, int number, float *out_y) {
  frit_context_t *context;
  frit_tensor_t input = F32(x, 2, rows[number], SIDE), result = input;
  result.data = out_y;
  assert_ok(frit_context_create(session->instance, names[number], &context, &session->error),
            session);
  assert_ok(frit_context_call(context, &input, 1, &result, 1, &session->error), session);
  frit_context_release(context);
}

// Checks the results against those of -O0, which hoists nothing, and returns how many packed
// matrices the module keeps.
static int64_t kept(const char *first, const char *second) {
  session_t shared, plain;
  open_pair(&shared, first, second, (frit_compile_options_t){0});
  open_pair(&plain, first, second,
            (frit_compile_options_t){.target = FRIT_TARGET_VM, .is_unoptimized = true});
  for (int number = 0; number < 2; number++) {
    float found[ROWS * SIDE] = {0}, expected[ROWS * SIDE] = {0};
    call(&shared, number, found);
    call(&plain, number, expected);
    for (int i = 0; i < ROWS * SIDE; i++) assert_true(found[i] == expected[i]);
  }
  const frit_build_info_t *build = frit_module_build(shared.module, 1, 0);
  int64_t bytes = build->global_bytes;
  assert_int_equal(build->dispatches[0].runs_at_load, bytes > 0);
  bytes += frit_module_build(shared.module, 0, 0)->global_bytes;
  assert_int_equal(bytes % BYTES, 0);
  session_close(&shared);
  session_close(&plain);
  return bytes / BYTES;
}

static void equal_work_is_kept_once(void **state) {
  (void)state;
  assert_int_equal(kept(PLAIN("%a"), PLAIN("%a")), 2);
  assert_int_equal(kept(PLAIN("%c"), PLAIN("%c")), 1);
  assert_int_equal(kept(PLAIN("%a"), PLAIN("%c")), 2);
  assert_int_equal(kept(TURNED, TURNED), 2);
  assert_int_equal(kept(WITH(add, "%a", "%b"), WITH(add, "%b", "%a")), 2);
  assert_int_equal(kept(TILED("[2.0, 3.0]"), TILED("[2.0, 3.0]")), 2);
  assert_int_equal(kept(LESS_ITS(add), LESS_ITS(add)), 2);
}

static void near_misses_are_kept_apart(void **state) {
  (void)state;
  assert_int_equal(kept(PLAIN("%a"), PLAIN("%b")), 3);
  assert_int_equal(kept(PLAIN("%a"), TURNED), 3);
  assert_int_equal(
      kept(SPLAT(2.0) WITH(multiply, "%a", "%s"), SPLAT(3.0) WITH(multiply, "%a", "%s")), 3);
  assert_int_equal(kept(WITH(add, "%a", "%b"), WITH(maximum, "%a", "%b")), 3);
  assert_int_equal(kept(WITH(subtract, "%a", "%b"), WITH(subtract, "%b", "%a")), 3);
  assert_int_equal(kept(TILED("[2.0, 3.0]"), TILED("[3.0, 2.0]")), 3);
  assert_int_equal(kept(LESS_ITS(add), LESS_ITS(maximum)), 3);
}

// How many matrices the data of generated C holds.
static long kept_in_c(const char *first, const char *second) {
  char text[TEXT], *code, *header;
  frit_compile_options_t options = {0};
  print_pair(text, first, second, &options);
  frit_source_t source = source_of(text);
  frit_error_t error;
  assert_int_equal(frit_compile_to_c(&source, &options, "pair", &code, &header, &error), FRIT_OK);
  assert_says(code, "char lines[");
  long lines = strtol(strchr(strstr(code, "char lines["), '[') + 1, NULL, 10);
  free(code);
  free(header);
  return lines * 64 / BYTES;
}

static void generated_c_shares_too(void **state) {
  (void)state;
  assert_int_equal(kept_in_c(TURNED, TURNED), 2);
  assert_int_equal(kept_in_c(PLAIN("%a"), TURNED), 3);
}

int main(void) {
  uint32_t seed = 1;
  float *tensors[] = {a, b, c, x};
  for (int t = 0; t < 4; t++)
    for (int i = 0; i < (t < 3 ? ELEMENTS : ROWS * SIDE); i++)
      tensors[t][i] = (float)((seed = seed * 1664525 + 1013904223) >> 29) - 3;
  const struct CMUnitTest tests[] = {cmocka_unit_test(equal_work_is_kept_once),
                                     cmocka_unit_test(near_misses_are_kept_apart),
                                     cmocka_unit_test(generated_c_shares_too)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
