// The Vulkan driver: transfers, replays, the cache, and every way that it can fail.
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "emit/apply.h"
#include "vulkan/harness.h"

enum { THREADS = 32, TILES = 10, COUNT = THREADS * TILES, BYTES = 4 * COUNT };

#define I32 ((frit_loop_type_t){FRIT_I32, 1})

static frit_job_t job;
static frit_gpu_t *gpu;

static int tidy(void **state) {
  (void)state;
  if (gpu) DRIVER.close(gpu);
  gpu = NULL;
  test_mock = (test_mock_t){0};
  frit_job_release(&job);
  CHECK(FRIT_OK);
  return 0;
}

static void open_as(test_mock_t mock, const char *cache) {
  tidy(NULL);
  test_mock = mock;
  CHECK(DRIVER.open(0, cache, &gpu, &test_error));
}

static void expect_failure(frit_code_t found, frit_code_t code, const char *words) {
  assert_int_equal(found, code);
  if (!strstr(test_error.message, words))
    fail_msg("\"%s\" lacks \"%s\"", test_error.message, words);
  CHECK(FRIT_OK);
}

static uint64_t allocate(size_t bytes) {
  uint64_t address;
  CHECK(DRIVER.allocate(gpu, bytes, &address, &test_error));
  assert_int_equal(address % 256, 0);
  return address;
}

// Adds its last argument to each element, in as many turns, which the compiler cannot skip.
static void build_addition(const test_kernel_t *k) {
  frit_loop_t *loop = k->loop;
  frit_value_t place = test_element(loop, k->buffers[0], k->index, I32);
  frit_value_t x = frit_loop_load(loop, I32, place, NULL, NULL);
  frit_loop_begin_for(loop, test_i32(loop, 0), frit_loop_parameter(loop, I32), 1, 1, &x);
  x = test_linear(loop, x, 1, 1);
  frit_loop_end_for(loop, &x);
  frit_loop_store(loop, x, place, NULL, NULL);
}

static frit_gpu_program_t *load_addition(void) {
  frit_section_t section = test_compile(&job, THREADS, build_addition, NULL);
  frit_gpu_program_t *program;
  CHECK(DRIVER.load(gpu, &section, &program, &test_error));
  return program;
}

static uint64_t allocate_zeros(void) {
  uint64_t address = allocate(2 * BYTES);
  CHECK(DRIVER.upload(gpu, address, (int32_t[2 * COUNT]){0}, 2 * BYTES, &test_error));
  return address;
}

// The elements after the first COUNT must be untouched.
static void expect_all(uint64_t address, int32_t value) {
  int32_t found[2 * COUNT];
  CHECK(DRIVER.download(gpu, found, address, sizeof found, &test_error));
  for (int i = 0; i < 2 * COUNT; i++) assert_int_equal(found[i], i < COUNT ? value : 0);
}

static void devices_are_described(void **state) {
  (void)state;
  frit_device_info_t info;
  CHECK(DRIVER.describe(0, &info, &test_error));
  assert_true(info.kind == FRIT_DEVICE_VULKAN && *info.name && info.memory_bytes > 0);
  assert_true(info.threads >= 128 && info.shared_bytes >= 16384 && info.subgroup > 0);
  expect_failure(DRIVER.describe(99, &info, &test_error), FRIT_UNSUPPORTED, "no Vulkan device 99");
}

static void transfers_keep_every_byte(void **state) {
  (void)state;
  enum { LARGE = (21 << 20) + 3 };
  for (int is_discrete = 0; is_discrete < 2; is_discrete++) {
    open_as((test_mock_t){.is_discrete = is_discrete}, NULL);
    char *given = FRIT_NEW(&job, char, LARGE), *found = FRIT_NEW(&job, char, LARGE + 1);
    uint64_t seed = 1, address = allocate(LARGE + 1) + 1;
    for (int i = 0; i < LARGE; i++) given[i] = (char)random_bits(&seed);
    CHECK(DRIVER.upload(gpu, address, given, LARGE, &test_error));
    CHECK(DRIVER.download(gpu, found, address, LARGE, &test_error));
    assert_true(memcmp(found, given, LARGE) == 0 && !found[LARGE]);
    assert_int_equal(gpu->staging != NULL, is_discrete);
  }
}

// Adds to two arrays side by side, adds to the first again, and copies it.
static void recordings_are_replayed(void **state) {
  (void)state;
  for (int is_discrete = 0; is_discrete < 2; is_discrete++) {
    open_as((test_mock_t){.is_discrete = is_discrete, .max_columns = 4}, NULL);
    uint64_t a = allocate_zeros(), b = allocate_zeros(), c = allocate_zeros(), d = allocate_zeros();
    uint64_t arguments[] = {a, 0, 0, 0, 1, b, 0, 0, 0, 0, c, a};
    const frit_gpu_command_t commands[] = {{0, true, TILES, 0},
                                           {0, false, TILES, 5},
                                           {0, true, TILES, 0},
                                           {FRIT_GPU_COPY, true, BYTES, 10}};
    frit_gpu_program_t *program = load_addition();
    frit_batch_t batch = {program, 4, FRIT_COUNT_OF(arguments), commands, arguments};
    frit_recording_t *recording = NULL;
    test_mock.barriers = 0;
    for (arguments[9] = 1; arguments[9] <= 10; arguments[9]++)
      CHECK(DRIVER.submit(gpu, &batch, &recording, &test_error));
    assert_int_equal(test_mock.dispatches, 3);
    // For the commands that wait, for the host, and before each new table of arguments.
    assert_int_equal(test_mock.barriers, 3 + 1 + 10);
    arguments[10] = d;
    CHECK(DRIVER.submit(gpu, &batch, &recording, &test_error));
    expect_all(a, 22);
    expect_all(b, 66);
    expect_all(c, 20);
    expect_all(d, 22);
    DRIVER.discard(gpu, recording);
    DRIVER.unload(gpu, program);
  }
}

static void a_long_batch_is_timed(void **state) {
  (void)state;
  enum { COMMANDS = 40, SPACING = 500 };
  open_as((test_mock_t){0}, NULL);
  uint64_t a = allocate_zeros(), *arguments = FRIT_NEW(&job, uint64_t, COMMANDS * SPACING);
  frit_gpu_command_t commands[COMMANDS];
  for (int i = 0; i < COMMANDS; i++) {
    commands[i] = (frit_gpu_command_t){0, true, TILES, i * SPACING};
    arguments[i * SPACING] = a;
    arguments[i * SPACING + 4] = (uint64_t)i;
  }
  frit_gpu_program_t *program = load_addition();
  frit_batch_t small = {program, 2, 2 * SPACING, commands, arguments};
  frit_batch_t large = {program, COMMANDS, COMMANDS * SPACING, commands, arguments, true};
  frit_recording_t *recordings[2] = {0};
  for (int i = 0; i < 4; i++)
    CHECK(DRIVER.submit(gpu, i % 2 ? &large : &small, &recordings[i % 2], &test_error));
  CHECK(DRIVER.wait(gpu, &test_error));
  int64_t times[COMMANDS];
  CHECK(DRIVER.read_times(gpu, recordings[1], times, &test_error));
  for (int i = 0; i < COMMANDS; i++) assert_true(times[i] > 0);
  expect_all(a, 2 + COMMANDS * (COMMANDS - 1));
  for (int i = 0; i < 2; i++) DRIVER.discard(gpu, recordings[i]);
  DRIVER.unload(gpu, program);
}

static void long_loops_are_right_or_reported(void **state) {
  (void)state;
  open_as((test_mock_t){0}, NULL);
  frit_gpu_program_t *program = load_addition();
  frit_recording_t *recording = NULL;
  static const int turns[] = {100000, 65536, 65535, 65534, 65533, 65532, 65531, 65500};
  for (int i = 0; i < FRIT_COUNT_OF(turns); i++) {
    uint64_t arguments[] = {allocate_zeros(), 0, 0, 0, (uint64_t)turns[i]};
    frit_batch_t batch = {program, 1, 5, &(frit_gpu_command_t){.count = TILES}, arguments};
    CHECK(DRIVER.submit(gpu, &batch, &recording, &test_error));
    frit_code_t code = DRIVER.wait(gpu, &test_error);
    if (code && turns[i] > 65500)
      expect_failure(code, FRIT_UNSUPPORTED, "65,535 turns");
    else
      expect_all(arguments[0], turns[i]);
    assert_true(!code || turns[i] > 65500);
  }
  DRIVER.discard(gpu, recording);
  DRIVER.unload(gpu, program);
}

static void the_cache_is_used_unless_damaged(void **state) {
  (void)state;
  char folder[] = "/tmp/frit-vulkan-XXXXXX", pattern[64];
  assert_non_null(mkdtemp(folder));
  snprintf(pattern, sizeof pattern, "%s/*", folder);
  // It is written and read, and again once it is damaged, and again once others may write it.
  for (int step = 0; step < 6; step++) {
    open_as((test_mock_t){0}, folder);
    DRIVER.unload(gpu, load_addition());
    assert_int_equal(test_mock.cached_bytes > 0, step % 2);
    glob_t files;
    assert_true(!glob(pattern, 0, NULL, &files) && files.gl_pathc == 1);
    if (step == 1) assert_int_equal(truncate(files.gl_pathv[0], 24), 0);
    if (step == 3) assert_int_equal(chmod(files.gl_pathv[0], 0666), 0);
    if (step == 5) assert_int_equal(unlink(files.gl_pathv[0]) || rmdir(folder), 0);
    globfree(&files);
  }
  open_as((test_mock_t){0}, "/dev/null/cache");  // which cannot be made
  DRIVER.unload(gpu, load_addition());
}

static void the_cache_is_bounded_and_private(void **state) {
  (void)state;
  char folder[] = "/tmp/frit-vulkan-XXXXXX", path[64];
  assert_non_null(mkdtemp(folder));
  for (int i = 0; i < FRIT_CACHE_LIMITS.entries; i++) {
    snprintf(path, sizeof path, "%s/%016x.vulkan", folder, i);
    close(creat(path, 0600));
  }
  open_as((test_mock_t){0}, folder);
  DRIVER.unload(gpu, load_addition());
  snprintf(path, sizeof path, "%s/*", folder);
  glob_t files;
  assert_int_equal(glob(path, 0, NULL, &files), 0);
  assert_int_equal(files.gl_pathc, FRIT_CACHE_LIMITS.entries);
  for (size_t i = 0; i < files.gl_pathc; i++) unlink(files.gl_pathv[i]);
  globfree(&files);
  assert_int_equal(chmod(folder, 0777), 0);
  DRIVER.unload(gpu, load_addition());
  assert_int_equal(rmdir(folder), 0);  // so it was passed over
}

// A write at the limit would end the process with SIGXFSZ.
static void the_cache_respects_the_limit_on_files(void **state) {
  (void)state;
  char folder[] = "/tmp/frit-vulkan-XXXXXX";
  assert_non_null(mkdtemp(folder));
  open_as((test_mock_t){0}, folder);
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max});
  DRIVER.unload(gpu, load_addition());
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_int_equal(rmdir(folder), 0);  // so it is empty
}

static void a_missing_device_is_explained(void **state) {
  (void)state;
  static const struct {
    test_mock_t mock;
    const char *words;
  } cases[] = {{{.has_no_loader = true}, "Vulkan is not installed: libvulkan"},
               {{.has_no_device = true}, "there is no Vulkan device"},
               {{.has_vulkan_1_1 = true}, "with version 1.2 or later"},
               {{.has_no_addresses = true}, "lacks the Vulkan feature bufferDeviceAddress"}};
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    test_mock = cases[i].mock;
    expect_failure(DRIVER.open(0, NULL, &gpu, &test_error), FRIT_UNSUPPORTED, cases[i].words);
    assert_int_equal(DRIVER.open(0, NULL, &gpu, NULL), FRIT_UNSUPPORTED);
  }
}

// Every op, in four lanes.
static void build_everything(const test_kernel_t *k) {
  frit_loop_type_t type = {*(const frit_dtype_t *)k->context, 4};
  frit_value_t y = frit_loop_load(k->loop, type, k->buffers[0], NULL, NULL), x = y;
  for (frit_op_t op = FRIT_OP_ADD; op <= FRIT_OP_ERF_INV; op++)
    if (frit_op_info(op)->typing == FRIT_TYPING_SAME &&
        (frit_dtype_is_float(type.dtype) ? op < FRIT_OP_AND || op > FRIT_OP_CLZ : op < FRIT_OP_EQ))
      y = frit_loop_map(k->loop, op, type.dtype, (frit_value_t[]){y, x, x});
  frit_loop_store(k->loop, y, test_element(k->loop, k->buffers[0], k->index, type), NULL, NULL);
}

static void a_missing_feature_is_named(void **state) {
  (void)state;
  static const struct {
    frit_dtype_t dtype;
    const char *feature;
  } cases[] = {{FRIT_F32},
               {FRIT_I32},
               {FRIT_I8, "shaderInt8"},
               {FRIT_I16, "shaderInt16"},
               {FRIT_I64, "shaderInt64"},
               {FRIT_F64, "shader"}};
  open_as((test_mock_t){.is_plain = true}, NULL);
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    frit_section_t section = test_compile(&job, THREADS, build_everything, &cases[i].dtype);
    frit_gpu_program_t *program;
    frit_code_t code = DRIVER.load(gpu, &section, &program, &test_error);
    if (cases[i].feature) {
      expect_failure(code, FRIT_UNSUPPORTED, cases[i].feature);
    } else {
      CHECK(code);
      DRIVER.unload(gpu, program);
    }
  }
}

static void rough_division_is_found_out(void **state) {
  (void)state;
  open_as((test_mock_t){.is_rough = true}, NULL);
  gpu->facts[FRIT_VULKAN_DIVIDES_F32] = gpu->facts[FRIT_VULKAN_DIVIDES_F64] = true;
  for (int is_f64 = 0; is_f64 < 2; is_f64++) CHECK(frit_vulkan_probe(gpu, is_f64, &test_error));
  assert_false(gpu->facts[FRIT_VULKAN_DIVIDES_F32] || gpu->facts[FRIT_VULKAN_DIVIDES_F64]);
}

static void a_kernel_that_does_not_fit_is_refused(void **state) {
  (void)state;
  open_as((test_mock_t){0}, NULL);
  frit_gpu_program_t *program;
  frit_section_t section = test_compile(&job, 1 << 16, build_addition, NULL);
  expect_failure(DRIVER.load(gpu, &section, &program, &test_error), FRIT_UNSUPPORTED,
                 "maxComputeWorkGroupInvocations of 65536");
  section = test_compile(&job, THREADS, build_addition, NULL);
  section.kernels->shared_bytes = 1 << 24;
  expect_failure(DRIVER.load(gpu, &section, &program, &test_error), FRIT_UNSUPPORTED,
                 "maxComputeSharedMemorySize of 16777216");
  for (size_t length = 0; length <= 24; length += 3) {
    section.kernels->code.length = length;
    expect_failure(DRIVER.load(gpu, &section, &program, &test_error), FRIT_INVALID, "not SPIR-V");
  }
}

// Returns at the first failure. What it leaves is freed on closing.
static frit_code_t add_once(const frit_section_t *section) {
  int32_t x[COUNT] = {0};
  uint64_t arguments[] = {0, 0, 0, 0, 7};
  frit_gpu_program_t *program;
  frit_recording_t *recording = NULL;
  CHECK(DRIVER.load(gpu, section, &program, &test_error));
  frit_batch_t batch = {program, 1, 5, &(frit_gpu_command_t){.count = TILES}, arguments};
  frit_code_t code = DRIVER.allocate(gpu, BYTES, arguments, &test_error);
  if (!code) code = DRIVER.upload(gpu, *arguments, x, BYTES, &test_error);
  if (!code) code = DRIVER.submit(gpu, &batch, &recording, &test_error);
  if (!code) code = DRIVER.download(gpu, x, *arguments, BYTES, &test_error);
  assert_true(code || x[COUNT - 1] == 7);
  DRIVER.discard(gpu, recording);
  DRIVER.unload(gpu, program);
  return code;
}

static void each_call_may_fail(void **state) {
  (void)state;
  static const struct {
    const char *call;
    VkResult failure;
    frit_code_t code;
    const char *words;
  } cases[] = {{"AllocateMemory", VK_ERROR_OUT_OF_DEVICE_MEMORY, FRIT_NO_MEMORY,
                "the Vulkan device ran out of memory while allocating "},
               {"QueueSubmit", VK_ERROR_DEVICE_LOST, FRIT_IO, "the Vulkan device was lost"},
               {"WaitForFences", VK_ERROR_DEVICE_LOST, FRIT_IO, "the Vulkan device was lost"}};
  for (int i = 0; i < FRIT_COUNT_OF(cases); i++) {
    for (int n = 0;; n++) {
      open_as((test_mock_t){.is_discrete = true,
                            .failing = cases[i].call,
                            .failure = cases[i].failure,
                            .successes = n},
              NULL);
      frit_section_t section = test_compile(&job, THREADS, build_addition, NULL);
      frit_code_t code = add_once(&section);
      assert_true(code || n >= 3);
      if (!code) break;
      expect_failure(code, cases[i].code, cases[i].words);
    }
  }
  uint64_t address;
  expect_failure(DRIVER.allocate(gpu, SIZE_MAX, &address, &test_error), FRIT_NO_MEMORY, "memory");
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, tidy)
  const struct CMUnitTest tests[] = {TEST(devices_are_described),
                                     TEST(transfers_keep_every_byte),
                                     TEST(recordings_are_replayed),
                                     TEST(a_long_batch_is_timed),
                                     TEST(long_loops_are_right_or_reported),
                                     TEST(the_cache_is_used_unless_damaged),
                                     TEST(the_cache_is_bounded_and_private),
                                     TEST(the_cache_respects_the_limit_on_files),
                                     TEST(a_missing_device_is_explained),
                                     TEST(a_missing_feature_is_named),
                                     TEST(rough_division_is_found_out),
                                     TEST(a_kernel_that_does_not_fit_is_refused),
                                     TEST(each_call_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
