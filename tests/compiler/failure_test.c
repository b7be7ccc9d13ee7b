// One program that uses much of the runtime, run with each allocation and each call of a GPU's
// driver failing in turn: once, and from then on.
#include <stdlib.h>

#include "compiler/faults.h"
#include "compiler/support.h"
#include "runtime/device.h"
#include "runtime/report.h"

static faults_t of_caller = {.at = -1}, of_driver = {.at = -1};

// The caller's allocator gives dirty memory, with no more alignment than was asked for.
enum { HEADER = 256 };
static atomic_llong live_bytes;

static void *allocate(void *context, size_t bytes, size_t alignment) {
  if (!bytes || strikes(context)) return NULL;
  char *block = __real_aligned_alloc(HEADER, frit_round_up(alignment + bytes, HEADER));
  live_bytes += (long long)bytes;
  return memset(block + alignment, 0xab, bytes);
}

static void give_back(void *context, void *data, size_t bytes) {
  (void)context;
  live_bytes -= (long long)bytes;
  free((char *)data - (uintptr_t)data % HEADER);
}

static const frit_allocator_t own = {allocate, give_back, &of_caller};

// The program.

enum { WIDTH = 24, ROWS = 5, TURNS = 3 };

// Multiplies some times by a matrix that is made from a weight at load, updates a donated state
// with what the host makes of it, and counts its calls in a global.
static const char program[] =
    "util.global private mutable @calls = dense<0> : tensor<i32>\n"
    "func.func @main(%x: tensor<?x24xf32>, %turns: tensor<i32>, %w: tensor<24x24xf32> loc(\"w\"),\n"
    "                %state: tensor<24xf32> {tf.aliasing_output = 1 : i32})\n"
    "    -> (tensor<?x24xf32>, tensor<24xf32>, tensor<i32>) {\n"
    "  %t = stablehlo.transpose %w, dims = [1, 0] : (tensor<24x24xf32>) -> tensor<24x24xf32>\n"
    "  %twice = stablehlo.add %t, %w : tensor<24x24xf32>\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<?x24xf32>\n"
    "  cond {\n"
    "    %go = stablehlo.compare LT, %i, %turns : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %go : tensor<i1>\n"
    "  } do {\n"
    "    %next = stablehlo.add %i, %one : tensor<i32>\n"
    "    %z = stablehlo.dot %y, %twice : (tensor<?x24xf32>, tensor<24x24xf32>) -> "
    "tensor<?x24xf32>\n"
    "    stablehlo.return %next, %z : tensor<i32>, tensor<?x24xf32>\n"
    "  }\n"
    "  %minus = stablehlo.custom_call @negate(%state) : (tensor<24xf32>) -> tensor<24xf32>\n"
    "  %last = stablehlo.slice %minus [23:24] : (tensor<24xf32>) -> tensor<1xf32>\n"
    "  %new = stablehlo.dynamic_update_slice %state, %last, %turns\n"
    "      : (tensor<24xf32>, tensor<1xf32>, tensor<i32>) -> tensor<24xf32>\n"
    "  %old = util.global.load @calls : tensor<i32>\n"
    "  %calls = stablehlo.add %old, %one : tensor<i32>\n"
    "  util.global.store %calls, @calls : tensor<i32>\n"
    "  return %r#1, %new, %calls : tensor<?x24xf32>, tensor<24xf32>, tensor<i32>\n"
    "}\n";

static frit_code_t negate(void *context, const frit_host_call_t *call, frit_error_t *error) {
  (void)context, (void)error;
  for (size_t i = 0; i < WIDTH; i++)
    frit_tensor_set_real(call->results, i, -frit_tensor_get_real(call->inputs, i));
  return FRIT_OK;
}

static frit_code_t compile(frit_target_t target, frit_module_t **out_module, frit_error_t *error) {
  static float halves[WIDTH * WIDTH];
  for (int i = 0; i < WIDTH * WIDTH; i++) halves[i] = 0.5F;
  frit_source_t source = source_of(program);
  frit_compile_options_t options = {
      .target = target,
      .parameters = &(frit_parameter_t){"w", F32(halves, 2, WIDTH, WIDTH)},
      .parameter_count = 1,
      .embeds_parameters = true,
      .host_targets = "negate"};
  return frit_compile(&source, &options, out_module, error);
}

// The state is in the device's memory, and is updated in place. A wrong result is FRIT_INTERNAL.
static frit_code_t call(frit_device_t *device, frit_context_t *context, frit_error_t *error) {
  float x[ROWS * WIDTH], y[ROWS * WIDTH], state[WIDTH];
  int32_t turns = TURNS, calls = 0;
  for (int i = 0; i < ROWS * WIDTH; i++) x[i] = 1;
  for (int i = 0; i < WIDTH; i++) state[i] = (float)i;
  frit_tensor_t inputs[] = {
      F32(x, 2, ROWS, WIDTH), {FRIT_I32, 0, {0}, &turns, 4}, {FRIT_F32, 1, {WIDTH}}};
  frit_code_t code = frit_device_allocate(device, &inputs[2], error);
  frit_tensor_t results[] = {F32(y, 0, 0), inputs[2], {.data = &calls, .bytes = 4}};
  if (!code) code = frit_device_copy(device, &inputs[2], &F32(state, 1, WIDTH), error);
  if (!code) code = frit_context_measure(context, inputs, 3, results, 3, error);
  if (!code) code = frit_context_call(context, inputs, 3, results, 3, error);
  if (!code) code = frit_device_copy(device, &F32(state, 1, WIDTH), &results[1], error);
  frit_device_free(device, &inputs[2]);
  bool is_right = calls > 0 && frit_context_build(context)->overwritten_inputs[1] == 2;
  for (int i = 0; i < ROWS * WIDTH && !code; i++) is_right &= y[i] == WIDTH * WIDTH * WIDTH;
  for (int i = 0; i < WIDTH; i++) is_right &= state[i] == (float)(i == TURNS ? 1 - WIDTH : i);
  return code || is_right ? code : FRIT_REPORT(error, FRIT_INTERNAL, "a result is wrong");
}

typedef struct trial {
  frit_module_t *module;  // or NULL to compile one for the VM
  const frit_driver_t *driver;
  frit_allocator_t allocator;
  frit_error_t error;
} trial_t;

static frit_code_t load(trial_t *trial, session_t *session) {
  frit_error_t *error = &trial->error;
  frit_module_t *compiled = NULL;
  frit_code_t code = trial->module ? FRIT_OK : compile(FRIT_TARGET_VM, &compiled, error);
  frit_module_options_t reading = {.allocator = trial->allocator};
  if (trial->module) reading.bytes = frit_module_bytes(trial->module, &reading.length);
  session->module = compiled;
  if (trial->module) code = frit_module_load(&reading, &session->module, error);
  frit_device_options_t opening = {.threads = 2, .allocator = trial->allocator};
  if (!code) code = frit_device_open(trial->driver, &opening, &session->device, error);
  frit_instance_options_t loading = {.handlers = &(frit_handler_t){"negate", negate},
                                     .handler_count = 1};
  if (!code)
    code =
        frit_instance_create(session->device, session->module, &loading, &session->instance, error);
  return code ? code : frit_context_create(session->instance, NULL, &session->context, error);
}

// After a call that has failed, the next must work.
static void fail_each(trial_t trial, faults_t *faults, frit_code_t expected) {
  for (int turn = 0;; turn++) {
    *faults = (faults_t){0, turn / 2, turn % 2};
    session_t session = {0};
    frit_code_t code = load(&trial, &session);
    if (!code) code = call(session.device, session.context, &trial.error);
    bool has_struck = faults->count > faults->at;
    faults->at = -1;
    if (code && (!has_struck || code != expected))
      fail_msg("at %d: %s", turn / 2, trial.error.message);
    if (session.context && call(session.device, session.context, &trial.error))
      fail_msg("after %d: %s", turn / 2, trial.error.message);
    session_close(&session);
    assert_int_equal(live_bytes, 0);
    if (has_struck) continue;
    assert_true(turn > 10);
    return;
  }
}

// The CPU.

// On the VM, since LLVM ends the process when it runs out of memory.
static void any_of_libcs_allocations_may_fail(void **state) {
  (void)state;
  fail_each((trial_t){0}, &of_libc, FRIT_NO_MEMORY);
}

static void all_memory_comes_from_the_callers_allocator(void **state) {
  (void)state;
  for (frit_target_t target = FRIT_TARGET_DEFAULT; target <= FRIT_TARGET_VM;
       target += FRIT_TARGET_VM) {
    trial_t trial = {.allocator = own};
    assert_int_equal(compile(target, &trial.module, NULL), FRIT_OK);
    fail_each(trial, &of_caller, FRIT_NO_MEMORY);
    of_libc.count = 0;
    session_t session = {0};
    assert_false(load(&trial, &session) || call(session.device, session.context, NULL));
    bool maps_code = strcmp(frit_context_build(session.context)->processor, "vm") != 0;
    assert_int_equal(of_libc.count, maps_code);
    session_close(&session);
    frit_module_release(trial.module);
  }
}

// A GPU. Opening one is slow, so all trials share it.

static frit_device_t *vulkan;

static frit_code_t open_shared(int number, const char *cache, frit_gpu_t **out,
                               frit_error_t *error) {
  (void)number, (void)cache, (void)error;
  *out = vulkan->gpu;
  return FRIT_OK;
}

static void close_shared(frit_gpu_t *gpu) { (void)gpu; }

#define FAULTY(name, arguments, ...)                                                             \
  static frit_code_t faulty_##name(frit_gpu_t *gpu, __VA_ARGS__) {                               \
    frit_code_t code = vulkan->driver->name arguments;                                           \
    return code || !strikes(&of_driver) ? code : FRIT_REPORT(error, FRIT_IO, "the GPU is lost"); \
  }
FAULTY(upload, (gpu, to, from, bytes, error), uint64_t to, const void *from, size_t bytes,
       frit_error_t *error)
FAULTY(download, (gpu, to, from, bytes, error), void *to, uint64_t from, size_t bytes,
       frit_error_t *error)
FAULTY(submit, (gpu, batch, recording, error), const frit_batch_t *batch,
       frit_recording_t **recording, frit_error_t *error)
FAULTY(wait, (gpu, error), frit_error_t *error)

static void *call_often(void *shared) {
  session_t *session = shared;
  frit_context_t *context;
  frit_code_t code = frit_context_create(session->instance, NULL, &context, NULL);
  for (int i = 0; i < 10 && !code; i++) code = call(session->device, context, NULL);
  frit_context_release(context);
  return code ? shared : NULL;
}

static void a_gpu_survives_failures_and_is_shared_by_threads(void **state) {
  (void)state;
  frit_error_t error;
  if (frit_device_create(&(frit_device_options_t){.kind = FRIT_DEVICE_VULKAN}, &vulkan, &error)) {
    print_message("%s\n", error.message);
    skip();
  }
  frit_driver_t faulty = *vulkan->driver;
  faulty.open = open_shared;
  faulty.close = close_shared;
  faulty.upload = faulty_upload;
  faulty.download = faulty_download;
  faulty.submit = faulty_submit;
  faulty.wait = faulty_wait;
  trial_t trial = {.driver = &faulty, .allocator = own};
  if (compile(FRIT_TARGET_VULKAN, &trial.module, &error)) fail_msg("%s", error.message);
  fail_each(trial, &of_caller, FRIT_NO_MEMORY);
  fail_each((trial_t){trial.module, &faulty}, &of_libc, FRIT_NO_MEMORY);
  fail_each(trial, &of_driver, FRIT_IO);

  session_t session = {0};
  assert_int_equal(load(&trial, &session), FRIT_OK);
  pthread_t threads[3];
  for (int i = 0; i < FRIT_COUNT_OF(threads); i++)
    pthread_create(&threads[i], NULL, call_often, &session);
  for (int i = 0; i < FRIT_COUNT_OF(threads); i++) {
    void *failure;
    pthread_join(threads[i], &failure);
    assert_null(failure);
  }
  session_close(&session);
  frit_module_release(trial.module);
  frit_device_release(vulkan);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_of_libcs_allocations_may_fail),
      cmocka_unit_test(all_memory_comes_from_the_callers_allocator),
      cmocka_unit_test(a_gpu_survives_failures_and_is_shared_by_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
