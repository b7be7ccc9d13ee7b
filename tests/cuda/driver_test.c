// What the CUDA driver asks of CUDA, which the mock holds to the rules, and each way that can fail.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/test.h"
#include "cuda/mock/mock.h"
#include "emit/source.h"
#include "frit/compiler.h"
#include "runtime/driver.h"

#define DRIVER frit_cuda_driver

enum { THREADS = 32, ROW = THREADS * sizeof(uint32_t), ROWS = 8, ADD = 0, IDLE = 1 };

static frit_error_t error;
static const char *hidden;  // libraries or a symbol that seem to be missing

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_dlopen(const char *path, int flags);
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *path, int flags) {
  return __real_dlopen(hidden && strstr(path, hidden) ? "libnothing.so" : path, flags);
}

void *__wrap_dlsym(void *library, const char *name) {
  return hidden && !strcmp(name, hidden) ? NULL : __real_dlsym(library, name);
}
// NOLINTEND(bugprone-reserved-identifier)

static int reset(void **state) {
  (void)state;
  mock_cuda_reset();
  hidden = NULL;
  return 0;
}

static int leaves_nothing(void **state) {
  (void)state;
  return mock_cuda.live_objects || mock_cuda.context_depth;
}

static void assert_ok(frit_code_t code) {
  if (code) fail_msg("%s", error.message);
}

static void assert_fails(frit_code_t code, frit_code_t expected, const char *words) {
  assert_int_equal(code, expected);
  if (!strstr(error.message, words)) fail_msg("'%s' is not in: %s", words, error.message);
}

// A GPU with two kernels in one module, and rows of numbers.

#define KERNELS                                                  \
  "\nKERNEL(32) void k0(address to, address from, i64 step) {\n" \
  "  u32 x; LOAD(u32, x, from + 4 * THREAD); x += step;\n"       \
  "  STORE(u32, x, to + 4 * THREAD);\n}\nKERNEL(32) void k1(void) {}\n"
static const char cubin[] = "mock cubin sm_80 of 13000\n" KERNELS;
static const char ptx[] = "mock ptx sm_80 of 13000\n" KERNELS;
static const frit_gpu_kernel_t usual = {THREADS, 0, 3, {cubin, sizeof cubin}, {ptx, sizeof ptx}};

typedef struct bench {
  frit_gpu_t *gpu;
  frit_gpu_program_t *program;
  frit_recording_t *recording;
  uint64_t rows;
} bench_t;

static frit_code_t set_up(bench_t *b, frit_gpu_kernel_t kernel) {
  frit_gpu_kernel_t kernels[] = {kernel, kernel};
  kernels[IDLE].argument_count = 0;
  frit_section_t section = {"sm_80", .kernel_count = 2, .kernels = kernels};
  static const uint32_t zeros[ROWS][THREADS];
  *b = (bench_t){0};
  frit_code_t code = DRIVER.open(0, NULL, &b->gpu, &error);
  if (!code) code = DRIVER.load(b->gpu, &section, &b->program, &error);
  if (!code) code = DRIVER.allocate(b->gpu, sizeof zeros, &b->rows, &error);
  return code ? code : DRIVER.upload(b->gpu, b->rows, zeros, sizeof zeros, &error);
}

static void tear_down(const bench_t *b) {
  if (b->recording) DRIVER.discard(b->gpu, b->recording);
  if (b->rows) DRIVER.free(b->gpu, b->rows);
  if (b->program) DRIVER.unload(b->gpu, b->program);
  if (b->gpu) DRIVER.close(b->gpu);
}

static uint64_t row(const bench_t *b, int number) { return b->rows + (uint64_t)number * ROW; }

static uint32_t read_row(const bench_t *b, int number) {
  uint32_t x[THREADS];
  assert_ok(DRIVER.download(b->gpu, x, row(b, number), ROW, &error));
  return x[THREADS - 1];
}

// Row 0 grows by `step`, and goes through two branches, whose second ends in row `last`.
enum { COMMANDS = 7 };
static frit_code_t submit(bench_t *b, uint64_t step, int last, bool is_timed) {
  static const frit_gpu_command_t commands[COMMANDS] = {{ADD, true, 1, 0},
                                                        {ADD, true, 1, 3},
                                                        {ADD, false, 1, 6},
                                                        {ADD, true, 1, 9},
                                                        {ADD, false, 1, 12},
                                                        {IDLE, false, 3, 15},
                                                        {FRIT_GPU_COPY, true, ROW, 15}};
  const uint64_t arguments[] = {row(b, 0), row(b, 0), step, row(b, 1),    row(b, 0), 10,
                                row(b, 2), row(b, 0), 20,   row(b, 3),    row(b, 1), 100,
                                row(b, 4), row(b, 2), 200,  row(b, last), row(b, 4)};
  frit_batch_t batch = {b->program, COMMANDS,  FRIT_COUNT_OF(arguments),
                        commands,   arguments, is_timed};
  return DRIVER.submit(b->gpu, &batch, &b->recording, &error);
}

static void describes_devices(void **state) {
  (void)state;
  frit_device_info_t info;
  mock_cuda.architecture = 120;
  mock_cuda.device_count = 2;
  assert_ok(frit_device_describe(FRIT_DEVICE_CUDA, 1, &info, &error));
  assert_string_equal(info.name, "Mock GPU");
  assert_string_equal(info.processor, "sm_120");
  assert_true(info.kind == FRIT_DEVICE_CUDA && info.threads == 1024 && info.subgroup == 32);
  assert_true(info.shared_bytes == 48 << 10 && info.cores == 108 && info.memory_bytes == 8l << 30);
  assert_fails(DRIVER.describe(2, &info, &error), FRIT_UNSUPPORTED, "device 2: the last is 1");
}

static void replays_a_batch_as_a_graph(void **state) {
  (void)state;
  bench_t b;
  assert_ok(set_up(&b, usual));
  assert_ok(submit(&b, 1, 5, false));
  assert_true(mock_cuda.launches == COMMANDS - 1 && !mock_cuda.graphs);
  assert_ok(submit(&b, 1, 5, false));
  assert_ok(submit(&b, 1, 5, false));
  assert_true(mock_cuda.graph_launches == 2 && !mock_cuda.updates);
  assert_int_equal(mock_cuda.edges, 2 + 2 + 3 + 3);
  assert_ok(submit(&b, 5, 6, false));
  assert_int_equal(mock_cuda.updates, 2);
  assert_ok(submit(&b, 1, 6, false));
  assert_true(mock_cuda.updates == 3 && mock_cuda.graphs == 1 && !mock_cuda.waits);
  assert_int_equal(read_row(&b, 3), 9 + 110);
  assert_int_equal(read_row(&b, 5), 3 + 220);
  assert_int_equal(read_row(&b, 6), 9 + 220);

  mock_cuda.refuses_copy_updates = true;
  assert_ok(submit(&b, 1, 7, false));
  assert_int_equal(mock_cuda.graphs, 2);
  assert_int_equal(read_row(&b, 7), 10 + 220);
  tear_down(&b);
}

static void makes_no_graph_of_a_tiny_batch(void **state) {
  (void)state;
  bench_t b;
  assert_ok(set_up(&b, usual));
  frit_batch_t batch = {b.program, 1, 0, &(frit_gpu_command_t){IDLE, true, 2}};
  for (int i = 0; i < 3; i++) assert_ok(DRIVER.submit(b.gpu, &batch, &b.recording, &error));
  assert_true(mock_cuda.launches == 3 && !mock_cuda.graphs);
  tear_down(&b);
}

static void times_each_command(void **state) {
  (void)state;
  bench_t b;
  assert_ok(set_up(&b, usual));
  for (int turn = 0; turn < 2; turn++) {
    int64_t times[COMMANDS];
    assert_ok(submit(&b, 1, 5, true));
    assert_ok(DRIVER.wait(b.gpu, &error));
    assert_ok(DRIVER.read_times(b.gpu, b.recording, times, &error));
    for (int i = 0; i < COMMANDS; i++) assert_in_range(times[i], 999, 1001);
  }
  tear_down(&b);
}

// The mock reads the host's memory late, so this finds an upload that is not done with it.
static void uploads_are_done_with_their_source(void **state) {
  (void)state;
  static const size_t sizes[] = {1, 1000, 1 << 20, (1 << 20) + 1};
  enum { TURNS = 9, MOST = TURNS * ((1 << 20) + 1) };
  static char bytes[MOST];
  bench_t b;
  uint64_t place;
  assert_ok(set_up(&b, usual));
  assert_ok(DRIVER.allocate(b.gpu, MOST, &place, &error));
  for (const size_t *size = sizes; size < sizes + FRIT_COUNT_OF(sizes); size++) {
    mock_cuda.waits = 0;
    for (int i = 0; i < TURNS; i++)
      assert_ok(
          DRIVER.upload(b.gpu, place + i * *size, memset(bytes, i + 1, *size), *size, &error));
    if (*size <= 1000) assert_int_equal(mock_cuda.waits, 0);
    assert_ok(DRIVER.download(b.gpu, bytes, place, TURNS * *size, &error));
    for (size_t i = 0; i < TURNS * *size; i++)
      if (bytes[i] != (char)(i / *size + 1)) fail_msg("byte %zu of uploads of %zu", i, *size);
  }
  DRIVER.free(b.gpu, place);
  tear_down(&b);
}

static void loads_the_cubin_if_it_suits(void **state) {
  static const struct {
    int architecture;
    bool refuses_cubins, takes_cubin;
  } gpus[] = {{80, false, true}, {89, false, true}, {87, true, false}, {90}, {120}};
  for (int i = 0; i < FRIT_COUNT_OF(gpus); i++) {
    bench_t b;
    reset(state);
    mock_cuda.architecture = gpus[i].architecture;
    mock_cuda.refuses_cubins = gpus[i].refuses_cubins;
    assert_ok(set_up(&b, usual));
    assert_true(mock_cuda.cubins == gpus[i].takes_cubin && mock_cuda.ptxs == !gpus[i].takes_cubin);
    tear_down(&b);
  }
}

static void assert_refused(frit_gpu_kernel_t kernel, frit_code_t code, const char *words) {
  bench_t b;
  assert_fails(set_up(&b, kernel), code, words);
  tear_down(&b);
}

static void refuses_what_cannot_be_launched(void **state) {
  (void)state;
  frit_gpu_kernel_t kernels[] = {usual, usual, usual, usual, usual};
  kernels[0].threads = 2048;
  kernels[1].shared_bytes = (48 << 10) + 16;
  kernels[2].argument_count = FRIT_SOURCE_MOST_CUDA_ARGUMENTS + 1;
  kernels[3].portable.length--;
  kernels[4].code = (frit_blob_t){0};
  assert_refused(kernels[0], FRIT_UNSUPPORTED, "2048 threads");
  assert_refused(kernels[1], FRIT_UNSUPPORTED, "49168 bytes of shared memory");
  for (int i = 2; i < FRIT_COUNT_OF(kernels); i++)
    assert_refused(kernels[i], FRIT_INVALID, "damaged");
  mock_cuda.version = 12040;
  assert_refused(usual, FRIT_UNSUPPORTED, "the driver has CUDA 12.4: update it");
  mock_cuda.architecture = 90;
  assert_refused(usual, FRIT_UNSUPPORTED, "the driver has CUDA 12.4: update it");
}

static frit_code_t use_everything(bench_t *b) {
  int64_t times[COMMANDS];
  uint32_t x[THREADS];
  frit_code_t code = set_up(b, usual);
  for (int turn = 0; turn < 3 && !code; turn++) code = submit(b, 1 + turn / 2, 5 + turn / 2, false);
  if (code) return code;
  DRIVER.discard(b->gpu, b->recording);
  b->recording = NULL;
  code = submit(b, 1, 5, true);
  if (!code) code = DRIVER.wait(b->gpu, &error);
  if (!code) code = DRIVER.read_times(b->gpu, b->recording, times, &error);
  return code ? code : DRIVER.download(b->gpu, x, b->rows, sizeof x, &error);
}

static void survives_each_call_failing(void **state) {
  int call = 0, unreported = 0;
  do {
    bench_t b;
    reset(state);
    mock_cuda.failing_call = ++call;
    mock_cuda.failure = call % 2 ? FRIT_CUDA_OUT_OF_MEMORY : 999;
    frit_code_t code = use_everything(&b);
    if (code)
      assert_fails(code, call % 2 ? FRIT_NO_MEMORY : FRIT_UNSUPPORTED,
                   call % 2 ? "out of memory while" : "error 999 while");
    unreported += !code && mock_cuda.failed;
    tear_down(&b);
    if (leaves_nothing(state)) fail_msg("something is left after %s fails", mock_cuda.failed);
  } while (mock_cuda.failed);
  assert_true(call > 80);
  assert_int_equal(unreported, 2);  // the two calls of `discard` that can fail
}

// The tests of kernels are only as good as this.
static void the_mock_finds_wrong_kernels(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"LOAD(u32, x, from + 2);", "misaligned"},
      {"STORE(u32, x, to + 1024);", "illegal store"},
      {"STORE(u32, x, s + 4 * THREAD); LOAD(u32, x, s);", "a race: thread 0 wrote"},
      {"u32 y; LOAD(u32, y, s); if (THREAD == 31) STORE(u32, x, s);",
       "a race: another thread read"},
      {"if (THREAD) BARRIER();", "must meet"},
      {"if (THREAD < 16) x = EXCHANGE(x, 1);", "must meet"}};
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    char text[400];
    snprintf(text, sizeof text,
             MOCK_HEADING
             "\nKERNEL(32) void k0(address to, address from, i64 step) {\n"
             "SHARED u32 all[32]; address s = ADDRESS(all); u32 x = 0; %s }\n"
             "KERNEL(32) void k1(void) {}\n",
             "cubin", 80, 13000, cases[i][0]);
    frit_gpu_kernel_t kernel = usual;
    kernel.code.bytes = text;
    FILE *said = tmpfile();
    pid_t child = fork();
    if (!child) {
      bench_t b;
      dup2(fileno(said), STDERR_FILENO);
      setrlimit(RLIMIT_CORE, &(struct rlimit){0});
      _exit(set_up(&b, kernel) || submit(&b, 1, 5, false) || DRIVER.wait(b.gpu, &error));
    }
    int status;
    waitpid(child, &status, 0);
    error = (frit_error_t){0};
    assert_true(pread(fileno(said), error.message, sizeof error.message - 1, 0) > 0);
    assert_fails(WIFSIGNALED(status), true, cases[i][1]);
    fclose(said);
  }
}

// Through the public API, where the CPU must go on working.

static frit_code_t run(frit_device_kind_t kind, int count) {
  char text[300];
  snprintf(text, sizeof text,
           "!t = tensor<%dxf32>\nfunc.func @main(%%x: !t) -> !t {\n"
           "%%y = stablehlo.add %%x, %%x : !t\nreturn %%y : !t }",
           count);
  float *x = calloc(2 * (size_t)count, sizeof *x), *y = x + count;
  x[count - 1] = 4;
  frit_tensor_t input = {FRIT_F32, 1, {count}, x, count * sizeof *x}, result = input;
  result.data = y;
  frit_compile_options_t options = {kind == FRIT_DEVICE_CUDA ? FRIT_TARGET_CUDA
                                                             : FRIT_TARGET_DEFAULT};
  frit_device_t *device;
  frit_module_t *module = NULL;
  frit_instance_t *instance = NULL;
  frit_context_t *context = NULL;
  frit_code_t code = frit_device_create(&(frit_device_options_t){.kind = kind}, &device, &error);
  if (!code)
    code = frit_compile(&(frit_source_t){"x", text, strlen(text)}, &options, &module, &error);
  if (!code) code = frit_instance_create(device, module, NULL, &instance, &error);
  if (!code) code = frit_context_create(instance, NULL, &context, &error);
  if (!code) code = frit_context_call(context, &input, 1, &result, 1, &error);
  if (!code) assert_true(y[count - 1] == 8);
  frit_context_release(context);
  frit_instance_release(instance);
  frit_module_release(module);
  frit_device_release(device);
  free(x);
  return code;
}

static void assert_only_cpu_runs(frit_code_t code, const char *words) {
  assert_fails(run(FRIT_DEVICE_CUDA, 100000), code, words);
  assert_ok(run(FRIT_DEVICE_CPU, 100000));
  assert_false(leaves_nothing(NULL));
  reset(NULL);
}

static void says_what_is_missing(void **state) {
  (void)state;
  hidden = "libcuda";
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "there is no CUDA driver");
  hidden = "cuGraphLaunch";
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "the CUDA driver has no cuGraphLaunch");
  hidden = "cuGraphAddKernelNode_v2";
  mock_cuda.version = 11080;
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "too old: it has CUDA 11.8, and Frit needs 12.0");
  mock_cuda.failing_call = 1;
  mock_cuda.failure = FRIT_CUDA_STUB;
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "libcuda.so.1 is a stub");
  mock_cuda.device_count = 0;
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "there is no CUDA device");
  hidden = "libnvrtc";
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "needs NVRTC");
  hidden = "nvrtcGetCUBIN";
  assert_only_cpu_runs(FRIT_UNSUPPORTED, "is not NVRTC 12 or later");
  mock_cuda.memory_bytes = 100000;
  assert_only_cpu_runs(FRIT_NO_MEMORY, "out of memory on Mock GPU");
  mock_cuda.faults = true;
  assert_only_cpu_runs(FRIT_IO, "an illegal address; this process cannot use the GPU again");
  assert_ok(run(FRIT_DEVICE_CUDA, 100000));
}

int main(void) {
  setenv("FRIT_CACHE", "off", true);
  unsetenv("FRIT_NVRTC");
  unsetenv("CUDA_VISIBLE_DEVICES");
#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, leaves_nothing)
  const struct CMUnitTest tests[] = {TEST(describes_devices),
                                     TEST(replays_a_batch_as_a_graph),
                                     TEST(makes_no_graph_of_a_tiny_batch),
                                     TEST(times_each_command),
                                     TEST(uploads_are_done_with_their_source),
                                     TEST(loads_the_cubin_if_it_suits),
                                     TEST(refuses_what_cannot_be_launched),
                                     TEST(survives_each_call_failing),
                                     TEST(the_mock_finds_wrong_kernels),
                                     TEST(says_what_is_missing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
