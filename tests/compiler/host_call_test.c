// Host calls, through the public API, as native code and on the VM, with and without rewrites.
#include <fenv.h>
#include <stdio.h>

#include "compiler/support.h"

#define LOG(name, value, type)                                                                \
  "  stablehlo.custom_call @log(" value ") {has_side_effect = true, backend_config = \"" name \
  "\"} : (tensor<" type ">) -> ()\n"

// The application that the programs call.
typedef struct host {
  frit_compile_options_t options;
  session_t session;
  char log[1024];
  int calls, fails_at;
  frit_context_t *inner;
} host_t;

static size_t count_of(const frit_tensor_t *tensor) {
  return tensor->bytes / frit_dtype_size(tensor->dtype) *
         (frit_dtype_traits(tensor->dtype).is_complex ? 2 : 1);
}

#define NOTE(host, ...) \
  snprintf((host)->log + strlen((host)->log), sizeof(host)->log - strlen((host)->log), __VA_ARGS__)

// Notes the config, and the sum of each input.
static frit_code_t serve_log(void *context, const frit_host_call_t *call, frit_error_t *error) {
  host_t *host = context;
  NOTE(host, "%s", call->config);
  for (int i = 0; i < call->input_count; i++) {
    double sum = 0;
    for (size_t k = 0; k < count_of(&call->inputs[i]); k++)
      sum += frit_tensor_get_real(&call->inputs[i], k);
    NOTE(host, "=%g", sum);
  }
  NOTE(host, " ");
  if (++host->calls != host->fails_at) return FRIT_OK;
  snprintf(error->message, sizeof error->message, "call %d went wrong", host->calls);
  return FRIT_IO;
}

// Each result is its input with the numbers in reverse order.
static frit_code_t serve_reverse(void *context, const frit_host_call_t *call, frit_error_t *error) {
  (void)error;
  host_t *host = context;
  for (int i = 0; i < call->result_count; i++) {
    const frit_tensor_t *input = &call->inputs[i], *result = &call->results[i];
    NOTE(host, "%s>%s ", frit_tensor_type(input).text, frit_tensor_type(result).text);
    for (size_t k = 0, count = count_of(result); k < count; k++)
      frit_tensor_set_real(result, k, frit_tensor_get_real(input, count - 1 - k));
  }
  return FRIT_OK;
}

static frit_code_t serve_inner(void *context, const frit_host_call_t *call, frit_error_t *error) {
  host_t *host = context;
  NOTE(host, "%s %zu", fegetround() == FE_UPWARD ? "upward" : "nearest", call->config_length);
  frit_tensor_t result = call->results[0];
  return frit_context_call(host->inner, call->inputs, 1, &result, 1, error);
}

// Each test starts with a host that has only its options.
static int close_host(void **state) {
  host_t *host = *state;
  frit_context_release(host->inner);
  session_close(&host->session);
  *host = (host_t){host->options};
  return 0;
}

static frit_code_t compile(host_t *host, const char *text) {
  frit_compile_options_t options = host->options;
  options.host_targets = "log,reverse,inner";
  frit_source_t source = source_of(text);
  return frit_compile(&source, &options, &host->session.module, &host->session.error);
}

static host_t *open_host(host_t *host, const char *text) {
  frit_handler_t handlers[] = {
      {"log", serve_log, host}, {"reverse", serve_reverse, host}, {"inner", serve_inner, host}};
  assert_ok(compile(host, text), &host->session);
  assert_ok(session_load(&host->session, (frit_instance_options_t){.handlers = handlers, 3}),
            &host->session);
  assert_string_equal(host->log, "");  // nothing runs at load
  return host;
}

static frit_code_t call(host_t *host, frit_tensor_t input, frit_tensor_t *results, int count) {
  host->log[0] = '\0';
  host->calls = 0;
  return frit_context_call(host->session.context, &input, 1, results, count, &host->session.error);
}

static frit_code_t call_with(host_t *host, int32_t input, frit_tensor_t *result) {
  return call(host, (frit_tensor_t){FRIT_I32, .data = &input, sizeof input}, result,
              result != NULL);
}

static void expect_log(host_t *host, int32_t input, const char *log) {
  assert_ok(call_with(host, input, NULL), &host->session);
  assert_string_equal(host->log, log);
}

// clang-format off
static const char control_flow[] =
    "func.func @main(%n: tensor<i32>) {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    LOG("start", "%one", "i32")
    LOG("start", "%one", "i32")
    "  %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {\n"
    LOG("test", "%i", "i32")
    "    %more = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %more : tensor<i1>\n"
    "  } do {\n"
    "    \"stablehlo.case\"(%i) ({\n"
    LOG("first", "%one", "i32")
    "      stablehlo.return }, { stablehlo.return }, {\n"
    LOG("later", "%n", "i32")
    "      stablehlo.return }) : (tensor<i32>) -> ()\n"
    "    %next = stablehlo.add %i, %one : tensor<i32>\n"
    "    stablehlo.return %next : tensor<i32>\n"
    "  }\n"
    LOG("end", "%zero", "i32")
    "  return\n"
    "}";

static void calls_run_when_control_reaches_them(void **state) {
  host_t *host = open_host(*state, control_flow);
  expect_log(host, 0, "start=1 start=1 test=0 end=0 ");
  expect_log(host, 3, "start=1 start=1 test=0 first=1 test=1 test=2 later=3 test=3 end=0 ");
}

static void a_failure_ends_the_call(void **state) {
  host_t *host = open_host(*state, control_flow);
  host->fails_at = 4;
  assert_int_equal(call_with(host, 3, NULL), FRIT_IO);
  assert_string_equal(host->session.error.message, "call 4 went wrong");
  assert_string_equal(host->log, "start=1 start=1 test=0 first=1 ");
  host->fails_at = 0;
  expect_log(host, 0, "start=1 start=1 test=0 end=0 ");
}

static void tokens_keep_a_call_and_unused_pure_ones_go(void **state) {
  host_t *host = open_host(*state,
    "func.func @main(%t: !stablehlo.token, %n: tensor<i32>) -> !stablehlo.token {\n"
    "  %unused = stablehlo.custom_call @reverse(%n) : (tensor<i32>) -> tensor<i32>\n"
    "  %0 = stablehlo.while(%u = %t) : !stablehlo.token cond {\n"
    "    %m = stablehlo.custom_call @reverse(%n) : (tensor<i32>) -> tensor<i32>\n"
    "    %more = stablehlo.convert %m : (tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %more : tensor<i1>\n"
    "  } do {\n"
    "    %v = stablehlo.custom_call @log(%u) : (!stablehlo.token) -> !stablehlo.token\n"
    "    stablehlo.return %v : !stablehlo.token\n"
    "  }\n"
    "  %1 = stablehlo.custom_call @log(%0, %n) {backend_config = \"last\"}\n"
    "    : (!stablehlo.token, tensor<i32>) -> !stablehlo.token\n"
    "  return %1 : !stablehlo.token\n"
    "}");
  expect_log(host, 0, "i32>i32 last=0 ");
  host->fails_at = 2;  // the loop has no other end
  assert_int_equal(call_with(host, 1, NULL), FRIT_IO);
  assert_string_equal(host->log, "i32>i32  i32>i32  ");
}

// Fusing %a with its user, or overwriting it in place, would each move a call past another.
static void planning_keeps_the_order(void **state) {
  host_t *host = open_host(*state,
    "!t = tensor<100x50xf32>\n"
    "func.func @main(%n: tensor<i32>) {\n"
    "  %f = stablehlo.convert %n : (tensor<i32>) -> tensor<f32>\n"
    "  %x = stablehlo.broadcast_in_dim %f, dims = [] : (tensor<f32>) -> !t\n"
    "  %i = stablehlo.iota dim = 1 : !t\n"
    "  %a = stablehlo.multiply %x, %i : !t\n"
    LOG("a", "%a", "100x50xf32")
    LOG("n", "%n", "i32")
    "  %b = stablehlo.reduce(%a init: %f) applies stablehlo.maximum across dimensions = [1]\n"
    "    : (!t, tensor<f32>) -> tensor<100xf32>\n"
    LOG("b", "%b", "100xf32")
    "  %r = stablehlo.custom_call @reverse(%a) : (!t) -> !t\n"
    "  %u = stablehlo.reshape %f : (tensor<f32>) -> tensor<1x1xf32>\n"
    "  %s = stablehlo.dynamic_update_slice %r, %u, %n, %n\n"
    "    : (!t, tensor<1x1xf32>, tensor<i32>, tensor<i32>) -> !t\n"
    LOG("s", "%s", "100x50xf32")
    LOG("r", "%r", "100x50xf32")
    "  return\n"
    "}");
  expect_log(host, 1, "a=122500 n=1 b=4900 100x50xf32>100x50xf32 s=122453 r=122500 ");
}

static void tensors_are_row_major_with_actual_shapes(void **state) {
  host_t *host = open_host(*state,
    "!t = tensor<2x?xf32>\n"
    "!c = tensor<complex<f32>>\n"
    "func.func @main(%x: tensor<?x2xf32>) -> (!t, tensor<f32>) {\n"
    "  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x2xf32>) -> !t\n"
    "  %c = stablehlo.constant dense<(1.0, 7.0)> : !c\n"
    "  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x2xf32>) -> tensor<i32>\n"
    "  %m = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>\n"
    "  %two = stablehlo.constant dense<2> : tensor<1xi32>\n"
    "  %shape = stablehlo.concatenate %two, %m, dim = 0\n"
    "    : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>\n"
    "  %none = stablehlo.constant dense<> : tensor<0xi32>\n"
    "  %both = stablehlo.custom_call @reverse(%t, %c, %shape, %none)\n"
    "    {indices_of_shape_operands = dense<[2, 3]> : tensor<2xi64>}\n"
    "    : (!t, !c, tensor<2xi32>, tensor<0xi32>) -> tuple<!t, !c>\n"
    "  %r = stablehlo.get_tuple_element %both[0] : (tuple<!t, !c>) -> !t\n"
    "  %d = stablehlo.get_tuple_element %both[1] : (tuple<!t, !c>) -> !c\n"
    "  %real = stablehlo.real %d : (!c) -> tensor<f32>\n"
    "  return %r, %real : !t, tensor<f32>\n"
    "}");
  float x[] = {1, 2, 3, 4, 5, 6}, y[6], real[1];
  frit_tensor_t results[] = {F32(y, 0, 0), F32(real, 0, 0)};
  assert_ok(call(host, F32(x, 2, 3, 2), results, 2), &host->session);
  assert_string_equal(host->log, "2x3xf32>2x3xf32 complex<f32>>complex<f32> ");
  assert_memory_equal(y, ((float[]){6, 4, 2, 5, 3, 1}), sizeof y);
  assert_true(real[0] == 7);
  assert_ok(call(host, F32(x, 2, 0, 2), results, 2), &host->session);
  assert_says(host->log, "2x0xf32>2x0xf32");
}

static void results_are_carried_round_a_loop(void **state) {
  host_t *host = open_host(*state,
    "!t = tensor<100xf32>\n"
    "func.func @main(%n: tensor<i32>) -> !t {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %iota = stablehlo.iota dim = 0 : !t\n"
    "  %0:2 = stablehlo.while(%i = %zero, %x = %iota) : tensor<i32>, !t cond {\n"
    "    %more = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %more : tensor<i1>\n"
    "  } do {\n"
    "    %next = stablehlo.add %i, %one : tensor<i32>\n"
    "    %r:2 = stablehlo.custom_call @reverse(%next, %x)\n"
    "      : (tensor<i32>, !t) -> (tensor<i32>, !t)\n"
    "    stablehlo.return %r#0, %r#1 : tensor<i32>, !t\n"
    "  }\n"
    "  return %0#1 : !t\n"
    "}");
  for (int32_t turns = 0; turns < 4; turns++) {
    float y[100];
    assert_ok(call_with(host, turns, &F32(y, 0, 0)), &host->session);
    for (int i = 0; i < 100; i++) assert_true(y[i] == (float)(turns % 2 ? 99 - i : i));
  }
}

static void a_handler_may_call_frit(void **state) {
  enum { COUNT = 1 << 18 };
  host_t *host = open_host(*state,
    "!t = tensor<262144xf32>\n"
    "func.func @square(%x: !t) -> !t {\n"
    "  %0 = stablehlo.multiply %x, %x : !t\n"
    "  return %0 : !t\n"
    "}\n"
    "func.func @main(%x: !t) -> !t {\n"
    "  %0 = stablehlo.add %x, %x : !t\n"
    "  %1 = stablehlo.custom_call @inner(%0) {backend_config = \"a\\00b\"} : (!t) -> !t\n"
    "  %tiny = stablehlo.constant dense<1.0e-20> : !t\n"
    "  %2 = stablehlo.add %1, %tiny : !t\n"
    "  return %2 : !t\n"
    "}");
  assert_false(frit_context_create(host->session.instance, "square", &host->inner, NULL));
  static float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = (float)(1 + i % 100);
  fesetround(FE_UPWARD);
  frit_code_t code = call(host, F32(x, 1, COUNT), &F32(y, 0, 0), 1);
  fesetround(FE_TONEAREST);
  assert_ok(code, &host->session);
  assert_string_equal(host->log, "upward 3");
  for (int i = 0; i < COUNT; i++) assert_true(y[i] == 4 * x[i] * x[i]);
}

static void what_cannot_be_served_is_refused(void **state) {
  static const char *const cases[][2] = {
    {"stablehlo.custom_call @lo() : () -> ()", "unsupported custom call @lo"},
    {"%0 = stablehlo.custom_call @log() : () -> tensor<?xf32>", "needs its shape"},
    {"stablehlo.custom_call @log() {backend_config = {a = 1}} : () -> ()", "must be a string"},
    {"%0 = \"stablehlo.sort\"(%x) ({ ^b(%a: tensor<i1>, %b: tensor<i1>):\n"
     LOG("", "%a", "i1")
     "stablehlo.return %a : tensor<i1> }) {dimension = 0} : (tensor<4xi1>) -> tensor<4xi1>",
     "log: cannot be inside a combiner or comparator"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char text[512];
    snprintf(text, sizeof text, "func.func @main(%%x: tensor<4xi1>) {\n%s\nreturn }", cases[i][0]);
    host_t *host = *state;
    assert_int_equal(compile(host, text), FRIT_UNSUPPORTED);
    assert_says(host->session.error.message, cases[i][1]);
  }
}
// clang-format on

static void a_rebuilt_module_still_needs_its_handlers(void **state) {
  host_t *host = *state;
  assert_ok(compile(host, control_flow), &host->session);
  frit_source_t source = {"old.frit"};
  source.bytes = frit_module_bytes(host->session.module, &source.length);
  session_t rebuilt = {0};
  assert_ok(frit_compile(&source, &host->options, &rebuilt.module, &rebuilt.error), &rebuilt);
  assert_int_equal(session_load(&rebuilt, (frit_instance_options_t){0}), FRIT_INVALID);
  assert_says(rebuilt.error.message, "needs a handler for the custom call @log");
  session_close(&rebuilt);
}

int main(void) {
  frit_compile_options_t ways[] = {
      {FRIT_TARGET_DEFAULT}, {FRIT_TARGET_VM}, {FRIT_TARGET_VM, .is_unoptimized = true}};
  int failures = 0;
  for (int i = 0; i < 3; i++) {
    host_t host = {ways[i]};
#define TEST(name) cmocka_unit_test_prestate_setup_teardown(name, NULL, close_host, &host)
    const struct CMUnitTest tests[] = {
        TEST(calls_run_when_control_reaches_them),
        TEST(a_failure_ends_the_call),
        TEST(tokens_keep_a_call_and_unused_pure_ones_go),
        TEST(planning_keeps_the_order),
        TEST(tensors_are_row_major_with_actual_shapes),
        TEST(results_are_carried_round_a_loop),
        TEST(a_handler_may_call_frit),
        TEST(what_cannot_be_served_is_refused),
        TEST(a_rebuilt_module_still_needs_its_handlers),
    };
    failures += cmocka_run_group_tests(tests, NULL, NULL);
  }
  return failures;
}
