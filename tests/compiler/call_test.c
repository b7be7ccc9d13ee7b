// Calls through the public API: sizes, buffers, threads, memory and the floating-point mode.
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "compiler/faults.h"
#include "compiler/support.h"

enum { WIDTH = 96, MOST_ROWS = 200 };

// (x + y) times a matrix of ones, twice, for any number of rows.
static const char chain[] =
    "func.func @main(%x: tensor<?x96xf32> loc(\"x\"), %y: tensor<?x96xf32> loc(\"y\"),\n"
    "                %w: tensor<96x96xf32> loc(\"w\")) -> tensor<?x96xf32> {\n"
    "  %0 = stablehlo.add %x, %y : tensor<?x96xf32>\n"
    "  %1 = stablehlo.dot %0, %w : (tensor<?x96xf32>, tensor<96x96xf32>) -> tensor<?x96xf32>\n"
    "  %2 = stablehlo.dot %1, %w : (tensor<?x96xf32>, tensor<96x96xf32>) -> tensor<?x96xf32>\n"
    "  return %2 : tensor<?x96xf32>\n"
    "}\n";

static float ones[WIDTH * WIDTH], rows[MOST_ROWS * WIDTH], answer[MOST_ROWS * WIDTH];
static frit_parameter_t weight;

static int fill(void **state) {
  (void)state;
  for (int i = 0; i < WIDTH * WIDTH; i++) ones[i] = 1;
  for (int i = 0; i < MOST_ROWS * WIDTH; i++) rows[i] = (float)(i / WIDTH % 7);  // NOLINT
  weight = (frit_parameter_t){"w", F32(ones, 2, WIDTH, WIDTH)};
  return 0;
}

static frit_code_t open_chain(session_t *session, frit_target_t target) {
  return session_open(
      session, chain,
      (frit_compile_options_t){.target = target, .parameters = &weight, .parameter_count = 1});
}

static bool chain_is_right(frit_context_t *context, int count, float *room) {
  frit_tensor_t inputs[] = {F32(rows, 2, count, WIDTH), F32(rows, 2, count, WIDTH)};
  frit_tensor_t result = {.data = room, .bytes = sizeof answer};
  memset(room, 0xff, sizeof answer);
  if (frit_context_call(context, inputs, 2, &result, 1, NULL) || result.dims[0] != count)
    return false;
  for (int i = 0; i < count * WIDTH; i++)
    if (room[i] != 2 * rows[i] * WIDTH * WIDTH) return false;
  return true;
}

static void later_calls_allocate_nothing(void **state) {
  (void)state;
  static const frit_target_t targets[] = {FRIT_TARGET_DEFAULT, FRIT_TARGET_VM};
  for (int i = 0; i < 2; i++) {
    session_t session;
    assert_ok(open_chain(&session, targets[i]), &session);
    int at_start = of_libc.count;
    assert_true(chain_is_right(session.context, 3, answer));
    assert_true(chain_is_right(session.context, MOST_ROWS, answer));
    int after_first = of_libc.count;
    assert_true(after_first > at_start);
    for (int count = MOST_ROWS; count >= 0; count -= 50)
      assert_true(chain_is_right(session.context, count, answer));
    assert_int_equal(of_libc.count, after_first);
    session_close(&session);
  }
}

// On the VM, since LLVM ends the process when it runs out of memory.
static void any_allocation_may_fail(void **state) {
  (void)state;
  for (int failing = 0;; failing++) {
    session_t session;
    of_libc = (faults_t){.at = failing};
    frit_code_t code = open_chain(&session, FRIT_TARGET_VM);
    bool is_right = !code && chain_is_right(session.context, 5, answer);
    bool has_failed = of_libc.count > failing;
    of_libc.at = -1;
    assert_int_equal(is_right, !has_failed);
    if (code) assert_int_equal(code, FRIT_NO_MEMORY);
    if (!code) assert_true(chain_is_right(session.context, 5, answer));
    session_close(&session);
    if (!has_failed) return;
  }
}

static void assert_refused(session_t *session, const frit_tensor_t *inputs, int count,
                           frit_tensor_t result, const char *words) {
  assert_int_equal(frit_context_call(session->context, inputs, count, &result, 1, &session->error),
                   FRIT_INVALID);
  assert_says(session->error.message, words);
}

static void wrong_tensors_are_named(void **state) {
  (void)state;
  session_t session;
  assert_ok(open_chain(&session, FRIT_TARGET_DEFAULT), &session);
  frit_tensor_t good = F32(rows, 2, 3, WIDTH), room = F32(answer, 0, 0), inputs[] = {good, good};
  assert_refused(&session, inputs, 1, room, "@main takes 2 inputs, but was given 1");
  inputs[1].dtype = FRIT_I32;
  assert_refused(&session, inputs, 2, room, "input 1 (y) of @main must be");
  inputs[1] = F32(rows, 1, WIDTH);
  assert_refused(&session, inputs, 2, room, "but is 96xf32");
  inputs[1] = F32(rows, 2, 3, 95);
  assert_refused(&session, inputs, 2, room, "but is 3x95xf32");
  inputs[1] = F32(rows, 2, -5, WIDTH);
  assert_refused(&session, inputs, 2, room, "but is -5x96xf32");
  inputs[1] = F32(rows, 2, 4, WIDTH);
  assert_refused(&session, inputs, 2, room, "the inputs do not suit @main");
  assert_null(strchr(session.error.message, '{'));
  inputs[1] = good;
  inputs[1].bytes = 8;
  assert_refused(&session, inputs, 2, room, "a buffer of 8 bytes, but 3x96xf32 takes 1152");
  inputs[1] = good;
  inputs[1].data = (char *)rows + 1;
  assert_refused(&session, inputs, 2, room, "not aligned to 4 bytes");
  inputs[1] = good;
  assert_refused(&session, inputs, 2, (frit_tensor_t){0}, "result 0 of @main has a buffer of 0");
  assert_true(chain_is_right(session.context, 3, answer));
  session_close(&session);
}

static void results_are_measured_without_data(void **state) {
  (void)state;
  session_t session;
  assert_ok(open_chain(&session, FRIT_TARGET_DEFAULT), &session);
  frit_tensor_t type = {FRIT_F32, 2, {1000003, WIDTH}}, inputs[] = {type, type}, result = {0};
  assert_ok(frit_context_measure(session.context, inputs, 2, &result, 1, &session.error), &session);
  assert_string_equal(frit_tensor_type(&result).text, "1000003x96xf32");
  session_close(&session);
}

static void assert_sizes_refused(const char *text, int64_t fitting, int64_t size,
                                 const char *words) {
  session_t session;
  assert_ok(session_open(&session, text, (frit_compile_options_t){0}), &session);
  frit_tensor_t input = {FRIT_F32, 1, {fitting}}, result = {0};
  assert_ok(frit_context_measure(session.context, &input, 1, &result, 1, &session.error), &session);
  input.dims[0] = size;
  assert_int_equal(frit_context_measure(session.context, &input, 1, &result, 1, &session.error),
                   FRIT_INVALID);
  assert_says(session.error.message, words);
  session_close(&session);
}

#define OF_LENGTH_N(body)                                                                 \
  "func.func @main(%x: tensor<?xf32>) -> tensor<f32> {\n"                                 \
  "%d = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"      \
  "%n = stablehlo.reshape %d : (tensor<i32>) -> tensor<1xi32>\n"                          \
  "%zero = stablehlo.constant dense<0.0> : tensor<f32>\n" body                            \
  "%sum = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [0]" \
  " : (tensor<?xf32>, tensor<f32>) -> tensor<f32>\n"                                      \
  "return %sum : tensor<f32> }"

static void sizes_past_a_limit_are_refused(void **state) {
  (void)state;
  // Both products are 2^64, which would wrap to 0.
  assert_sizes_refused(
      OF_LENGTH_N("%n2 = stablehlo.multiply %n, %n : tensor<1xi32>\n"
                  "%n4 = stablehlo.multiply %n2, %n2 : tensor<1xi32>\n"
                  "%y = stablehlo.dynamic_iota %n4, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n"),
      1 << 12, 1 << 16, "more than 2^48 elements");
  assert_sizes_refused(
      OF_LENGTH_N(
          "%s = stablehlo.concatenate %n, %n, %n, %n, dim = 0 : (tensor<1xi32>, "
          "tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>\n"
          "%i = stablehlo.dynamic_iota %s, dim = 1 : (tensor<4xi32>) -> tensor<?x?x?x?xf32>\n"
          "%y = stablehlo.reduce(%i init: %zero) applies stablehlo.add across dimensions = "
          "[1, 2, 3] : (tensor<?x?x?x?xf32>, tensor<f32>) -> tensor<?xf32>\n"),
      1 << 12, 1 << 16, "more than 2^48 elements");
  assert_sizes_refused(
      OF_LENGTH_N("%y = \"stablehlo.sort\"(%x) ({ ^b(%a: tensor<f32>, %b: tensor<f32>):\n"
                  "%c = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
                  "stablehlo.return %c : tensor<i1> }) : (tensor<?xf32>) -> tensor<?xf32>\n"),
      UINT32_MAX, INT64_C(1) << 32, "cannot sort 4294967296 elements");
  assert_sizes_refused(
      OF_LENGTH_N(
          "%y = stablehlo.while(%v = %x) : tensor<?xf32> cond {\n"
          "%c = stablehlo.constant dense<false> : tensor<i1> stablehlo.return %c : tensor<i1>"
          "} do { %w = stablehlo.concatenate %v, %v, dim = 0 : (tensor<?xf32>, "
          "tensor<?xf32>) -> tensor<?xf32> stablehlo.return %w : tensor<?xf32> }\n"),
      0, 3, "a loop cannot change a shape, but a dimension goes from 3 to 6");
}

// Two loops of three turns, one within the other, which keep all that they draw.
static const char draws[] =
    "func.func @main() -> tensor<3x3xf64> {\n"
    "%c0 = stablehlo.constant dense<0> : tensor<i32>\n"
    "%c1 = stablehlo.constant dense<1> : tensor<i32>\n"
    "%c3 = stablehlo.constant dense<3> : tensor<i32>\n"
    "%low = stablehlo.constant dense<0.0> : tensor<f64>\n"
    "%high = stablehlo.constant dense<1.0> : tensor<f64>\n"
    "%shape = stablehlo.constant dense<1> : tensor<2xi64>\n"
    "%zeros = stablehlo.constant dense<0.0> : tensor<3x3xf64>\n"
    "%r:2 = stablehlo.while(%i = %c0, %a = %zeros) : tensor<i32>, tensor<3x3xf64> cond {\n"
    "  %t = stablehlo.compare LT, %i, %c3 : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "  stablehlo.return %t : tensor<i1> } do {\n"
    "  %s:2 = stablehlo.while(%j = %c0, %b = %a) : tensor<i32>, tensor<3x3xf64> cond {\n"
    "    %t = stablehlo.compare LT, %j, %c3 : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %t : tensor<i1> } do {\n"
    "    %u = stablehlo.rng %low, %high, %shape, distribution = UNIFORM\n"
    "      : (tensor<f64>, tensor<f64>, tensor<2xi64>) -> tensor<1x1xf64>\n"
    "    %v = stablehlo.dynamic_update_slice %b, %u, %i, %j\n"
    "      : (tensor<3x3xf64>, tensor<1x1xf64>, tensor<i32>, tensor<i32>) -> tensor<3x3xf64>\n"
    "    %k = stablehlo.add %j, %c1 : tensor<i32>\n"
    "    stablehlo.return %k, %v : tensor<i32>, tensor<3x3xf64> }\n"
    "  %k = stablehlo.add %i, %c1 : tensor<i32>\n"
    "  stablehlo.return %k, %s#1 : tensor<i32>, tensor<3x3xf64> }\n"
    "return %r#1 : tensor<3x3xf64> }";

static void rng_draws_anew_in_each_turn_call_and_context(void **state) {
  (void)state;
  double drawn[2][27];
  for (int load = 0; load < 2; load++) {
    session_t session;
    frit_compile_options_t options = {.target = load ? FRIT_TARGET_VM : FRIT_TARGET_DEFAULT};
    assert_ok(session_open(&session, draws, options), &session);
    frit_context_t *other;
    assert_ok(frit_context_create(session.instance, NULL, &other, &session.error), &session);
    for (size_t call = 0; call < 3; call++) {
      frit_tensor_t result = {.data = drawn[load] + 9 * call, .bytes = 9 * sizeof(double)};
      assert_ok(frit_context_call(call < 2 ? session.context : other, NULL, 0, &result, 1,
                                  &session.error),
                &session);
    }
    frit_context_release(other);
    session_close(&session);
  }
  assert_memory_equal(drawn[0], drawn[1], sizeof drawn[0]);
  for (int i = 0; i < 27; i++)
    for (int j = 0; j < i; j++) assert_true(drawn[0][i] != drawn[0][j]);
}

// Calls a function of one tensor of ones, which has inaccessible pages before it.
static void assert_fenced_sum(const char *text, frit_tensor_t input, double expected) {
  enum { FENCE = 1 << 20, ROOM = 1 << 16 };
  char *pages = mmap(NULL, 2 * FENCE + ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + FENCE, ROOM, PROT_READ | PROT_WRITE), 0);
  input.bytes = frit_tensor_size(&input);
  input.data = memcpy(pages + FENCE, ones, input.bytes);
  frit_tensor_t result = F32(answer, 0, 0);
  session_t session;
  assert_ok(session_open(&session, text, (frit_compile_options_t){0}), &session);
  assert_ok(frit_context_call(session.context, &input, 1, &result, 1, &session.error), &session);
  for (size_t i = 0; i < frit_tensor_size(&result) / sizeof(float); i++) expected -= answer[i];
  assert_true(expected == 0);
  session_close(&session);
  munmap(pages, 2 * FENCE + ROOM);
}

static void padding_is_never_read(void **state) {
  (void)state;
  // All lanes share each read of this convolution. Its windows hold 19 * 28 elements in all.
  assert_fenced_sum(
      "func.func @main(%x: tensor<1x10x10x1xf32>) -> tensor<1x10x10x64xf32> {\n"
      "%i = stablehlo.iota dim = 3 : tensor<2x3x1x64xf32>\n"
      "%y = stablehlo.convolution(%x, %i) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],\n"
      "  window = {pad = [[1, 0], [1, 1]]} {batch_group_count = 1, feature_group_count = 1}\n"
      "  : (tensor<1x10x10x1xf32>, tensor<2x3x1x64xf32>) -> tensor<1x10x10x64xf32>\n"
      "return %y : tensor<1x10x10x64xf32> }",
      (frit_tensor_t){FRIT_F32, 4, {1, 10, 10, 1}}, 19 * 28 * (63 * 32));
  // An empty tensor, repeated three times and padded.
  assert_fenced_sum(
      "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
      "%d = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"
      "%n = stablehlo.reshape %d : (tensor<i32>) -> tensor<1xi32>\n"
      "%c = stablehlo.constant dense<3> : tensor<1xi32>\n"
      "%s = stablehlo.concatenate %c, %n, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> "
      "tensor<2xi32>\n"
      "%b = stablehlo.dynamic_broadcast_in_dim %x, %s, dims = [1]\n"
      "  : (tensor<?xf32>, tensor<2xi32>) -> tensor<3x?xf32>\n"
      "%m = stablehlo.multiply %c, %n : tensor<1xi32>\n"
      "%r = stablehlo.dynamic_reshape %b, %m : (tensor<3x?xf32>, tensor<1xi32>) -> tensor<?xf32>\n"
      "%p = stablehlo.constant dense<7.0> : tensor<f32>\n"
      "%y = stablehlo.pad %r, %p, low = [100], high = [0], interior = [0]\n"
      "  : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>\n"
      "return %y : tensor<?xf32> }",
      (frit_tensor_t){FRIT_F32, 1, {0}}, 700);
}

static void *call_often(void *instance) {
  frit_context_t *context;
  float *room = malloc(sizeof answer);
  bool is_right = frit_context_create(instance, "main", &context, NULL) == FRIT_OK;
  for (int count = 1; count < MOST_ROWS && is_right; count += 7)
    is_right = chain_is_right(context, count, room);
  frit_context_release(context);
  free(room);
  return is_right ? instance : NULL;
}

static void threads_share_an_instance(void **state) {
  (void)state;
  session_t session;
  assert_ok(open_chain(&session, FRIT_TARGET_DEFAULT), &session);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, call_often, session.instance);
  for (int i = 0; i < 3; i++) {
    void *is_right;
    pthread_join(threads[i], &is_right);
    assert_non_null(is_right);
  }
  session_close(&session);
}

static void profiling_counts_launches_while_on(void **state) {
  (void)state;
  session_t session;
  assert_ok(open_chain(&session, FRIT_TARGET_DEFAULT), &session);
  const frit_build_info_t *build = frit_context_build(session.context);
  frit_timing_t *timings = calloc((size_t)build->dispatch_count, sizeof *timings);
  for (int call = 0; call < 5; call++) {
    frit_context_profile(session.context, call < 3 ? timings : NULL);
    assert_true(chain_is_right(session.context, MOST_ROWS, answer));
  }
  for (int i = 0; i < build->dispatch_count; i++)
    assert_int_equal(timings[i].launches, build->dispatches[i].runs_at_load ? 0 : 3);
  free(timings);
  session_close(&session);
}

static void the_callers_float_mode_is_set_aside(void **state) {
  (void)state;
  session_t session;
  assert_ok(
      session_open(&session,
                   "func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {\n"
                   "  %0 = stablehlo.add %x, %y : tensor<2xf32>\n"
                   "  return %0 : tensor<2xf32>\n}",
                   (frit_compile_options_t){0}),
      &session);
  const float x[] = {1, 0x1p-140f}, y[] = {0x1p-30f, 0x1p-140f}, expected[] = {1, 0x1p-139f};
  float sums[2];
  frit_tensor_t inputs[] = {F32(x, 1, 2), F32(y, 1, 2)}, result = F32(sums, 0, 0);
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  unsigned flushing = __builtin_ia32_stmxcsr() | 0x8040;
  __builtin_ia32_ldmxcsr(flushing);
#endif
  assert_ok(frit_context_call(session.context, inputs, 2, &result, 1, &session.error), &session);
#ifdef __x86_64__
  assert_int_equal(__builtin_ia32_stmxcsr(), flushing);
#endif
  assert_int_equal(fegetround(), FE_UPWARD);
  fesetenv(FE_DFL_ENV);
  assert_memory_equal(sums, expected, sizeof sums);
  session_close(&session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(later_calls_allocate_nothing),
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(wrong_tensors_are_named),
      cmocka_unit_test(results_are_measured_without_data),
      cmocka_unit_test(sizes_past_a_limit_are_refused),
      cmocka_unit_test(rng_draws_anew_in_each_turn_call_and_context),
      cmocka_unit_test(padding_is_never_read),
      cmocka_unit_test(threads_share_an_instance),
      cmocka_unit_test(profiling_counts_launches_while_on),
      cmocka_unit_test(the_callers_float_mode_is_set_aside),
  };
  return cmocka_run_group_tests(tests, fill, NULL);
}
