// The cache: when it hits, when it must not, and what it keeps.
#include "compiler/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/support.h"

static const char identity[] =
    "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }";

static char folder[64];

static const char *path_of(const char *name) {
  static char path[256];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

// Returns how many files there are.
static size_t for_each_file(int (*act)(const char *path)) {
  glob_t found = {0};
  glob(path_of("*"), 0, NULL, &found);
  size_t count = found.gl_pathc;
  for (size_t i = 0; act && i < count; i++) assert_int_equal(act(found.gl_pathv[i]), 0);
  globfree(&found);
  return count;
}

static int make_folder(void **state) {
  (void)state;
  snprintf(folder, sizeof folder, "/tmp/frit-test-XXXXXX");
  return mkdtemp(folder) == NULL;
}

static int remove_folder(void **state) {
  (void)state;
  for_each_file(unlink);
  return rmdir(folder);
}

static bool hits(const char *text, frit_compile_options_t options) {
  frit_compile_times_t times;
  options.cache = folder;
  options.out_times = &times;
  session_t session;
  assert_ok(session_open(&session, text, options), &session);
  session_close(&session);
  return times.was_cached;
}

static void the_key_covers_what_matters(void **state) {
  (void)state;
  const float values[] = {1, 2};
  frit_parameter_t weights[] = {{"arg0", F32(values, 1, 2)}, {"extra", F32(values, 1, 2)}};
  frit_compile_options_t ways[] = {{FRIT_TARGET_VM},
                                   {FRIT_TARGET_VM, .is_unoptimized = true},
                                   {FRIT_TARGET_VM, .strips = true},
                                   {FRIT_TARGET_VM, .function = "main"},
                                   {FRIT_TARGET_VM, .platform_index = 1},
                                   {FRIT_TARGET_VM, .parameters = weights, .parameter_count = 1},
                                   {.processors = "vm,vm"}};
  for (int i = 0; i < FRIT_COUNT_OF(ways); i++) assert_false(hits(identity, ways[i]));
  for (int i = 0; i < FRIT_COUNT_OF(ways); i++) assert_true(hits(identity, ways[i]));
  assert_false(hits("func.func @main() { return }", ways[0]));
  // The data of parameters is not in the key, so it must not be in an entry.
  ways[5].embeds_parameters = true;
  assert_false(hits(identity, ways[5]));
  assert_false(hits(identity, ways[5]));
}

static int shorten(const char *path) { return truncate(path, 100); }

static void a_damaged_entry_is_replaced(void **state) {
  (void)state;
  assert_false(hits(identity, (frit_compile_options_t){0}));
  assert_int_equal(for_each_file(shorten), 1);
  assert_false(hits(identity, (frit_compile_options_t){0}));
  assert_true(hits(identity, (frit_compile_options_t){0}));
}

static void a_folder_that_others_may_write_is_passed_over(void **state) {
  (void)state;
  assert_false(hits(identity, (frit_compile_options_t){0}));
  chmod(folder, 0777);
  assert_false(hits(identity, (frit_compile_options_t){0}));
  assert_false(hits(identity, (frit_compile_options_t){.strips = true}));
  assert_int_equal(for_each_file(NULL), 1);
}

static const char *entry(int number) {
  char name[64];
  snprintf(name, sizeof name, "%032x.frit", number);
  return path_of(name);
}

static void the_least_recently_used_go_first(void **state) {
  (void)state;
  session_t session;
  assert_ok(session_open(&session, identity, (frit_compile_options_t){FRIT_TARGET_VM}), &session);
  size_t length;
  frit_module_bytes(session.module, &length);
  close(creat(path_of("notes.frit"), 0600));
  close(creat(path_of("0123456789abcdef.vulkan"), 0600));
  utimensat(AT_FDCWD, path_of("0123456789abcdef.vulkan"), (struct timespec[]){{0}, {0}}, 0);
  for (int i = 1; i <= 3; i++) {
    frit_cache_store(folder, entry(i), session.module, FRIT_CACHE_LIMITS);
    utimensat(AT_FDCWD, entry(i), (struct timespec[]){{i}, {i}}, 0);
  }
  frit_module_release(frit_cache_load(entry(1)));
  frit_cache_store(folder, entry(4), session.module, (frit_cache_limits_t){INT32_MAX, 3});
  assert_int_not_equal(access(entry(2), F_OK), 0);
  assert_int_equal(for_each_file(NULL), 4);
  frit_cache_store(folder, entry(4), session.module, (frit_cache_limits_t){2 * (int64_t)length, 9});
  assert_int_not_equal(access(entry(3), F_OK), 0);
  assert_int_equal(for_each_file(NULL), 3);
  assert_int_equal(access(path_of("notes.frit"), F_OK), 0);
  session_close(&session);
}

static const char *key_of(frit_job_t *job, frit_compile_options_t options) {
  frit_source_t source = source_of(identity);
  frit_destinations_t destinations = frit_destinations_choose(job, &options);
  options.cache = folder;
  return frit_cache_entry(job, &source, &options, &destinations);
}

static void find_keys(void *job) {
  frit_device_info_t usual = {FRIT_DEVICE_VULKAN, .threads = 256, .shared_bytes = 32768};
  frit_device_info_t narrow = usual, small = usual;
  narrow.threads = 128;
  small.shared_bytes = 16384;
  frit_compile_options_t ways[] = {{FRIT_TARGET_VM},
                                   {FRIT_TARGET_VM, .sizes = "n=1"},
                                   {FRIT_TARGET_VM, .sizes = "n<=1"},
                                   {FRIT_TARGET_VULKAN, .device = &usual},
                                   {FRIT_TARGET_VULKAN, .device = &narrow},
                                   {FRIT_TARGET_VULKAN, .device = &small},
                                   {FRIT_TARGET_CUDA, "sm_80"},
                                   {FRIT_TARGET_CUDA, "sm_90"},
                                   {.triple = "aarch64-linux-gnu"},
                                   {.triple = "riscv64-linux-gnu"}};
  for (int i = 0; i < FRIT_COUNT_OF(ways) && (!ways[i].triple || frit_emit_has_native()); i++)
    for (int j = 0; j < i; j++) assert_string_not_equal(key_of(job, ways[i]), key_of(job, ways[j]));
}

static void the_key_covers_sizes_devices_and_systems(void **state) {
  (void)state;
  frit_job_t job = {0};
  assert_int_equal(frit_job_try(&job, find_keys, &job), FRIT_OK);
  frit_job_release(&job);
}

static int flip_a_bit(const char *path) {
  int file = open(path, O_RDWR);
  off_t middle = lseek(file, 0, SEEK_END) / 2;
  char byte = 0;
  bool is_done =
      pread(file, &byte, 1, middle) == 1 && (byte ^= 1, pwrite(file, &byte, 1, middle) == 1);
  return close(file) || !is_done;
}

static int empty(const char *path) { return truncate(path, 0); }

static void other_damage_is_found_too(void **state) {
  (void)state;
  assert_false(hits(identity, (frit_compile_options_t){0}));
  int (*const harms[])(const char *) = {flip_a_bit, empty};
  for (int i = 0; i < FRIT_COUNT_OF(harms); i++) {
    assert_int_equal(for_each_file(harms[i]), 1);
    assert_false(hits(identity, (frit_compile_options_t){0}));
    assert_true(hits(identity, (frit_compile_options_t){0}));
  }
}

// Whether the program that adds this number compiles and gives the right sum. A child process
// cannot use cmocka's assertions.
static bool adds(int number, const char *cache) {
  char text[256];
  snprintf(text, sizeof text,
           "func.func @main(%%x: tensor<f32>) -> tensor<f32> {\n"
           "  %%n = stablehlo.constant dense<%d.0> : tensor<f32>\n"
           "  %%y = stablehlo.add %%x, %%n : tensor<f32>\n  return %%y : tensor<f32>\n}",
           number);
  session_t session;
  float x[] = {1}, y[] = {0};
  bool is_right =
      !session_open(&session, text, (frit_compile_options_t){FRIT_TARGET_VM, .cache = cache}) &&
      !frit_context_call(session.context, &F32(x, 0, 0), 1, &F32(y, 0, 0), 1, NULL) &&
      y[0] == (float)number + 1;
  session_close(&session);
  return is_right;
}

static void in_processes(int count, bool (*holds)(int number)) {
  for (int i = 0; i < count; i++)
    if (!fork()) _exit(!holds(i));
  for (int status; count--;) assert_true(wait(&status) > 0 && status == 0);
}

static bool shares(int process) {
  bool is_right = true;
  for (int turn = 0; turn < 40; turn++) {
    is_right &= adds(turn % 5, folder);
    if (process == 0 && turn < 30) {  // as trimming would, even of a file that is being written
      glob_t found = {0};
      if (!glob(path_of("*"), 0, NULL, &found)) unlink(found.gl_pathv[turn % found.gl_pathc]);
      globfree(&found);
    }
  }
  return is_right;
}

static void processes_share_a_folder(void **state) {
  (void)state;
  in_processes(4, shares);
  assert_int_equal(for_each_file(NULL), 5);
}

static bool is_disk_full;

// Takes the place of libc's for the code under test.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t write(int file, const void *bytes, size_t length) {
  return syscall(SYS_write, file, bytes, is_disk_full ? length / 2 : length);
}

static bool has_no_room(int process) {
  is_disk_full = process == 0;
  return (is_disk_full || !setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100})) && adds(1, folder);
}

static void a_full_disk_leaves_nothing(void **state) {
  (void)state;
  in_processes(2, has_no_room);
  assert_int_equal(for_each_file(NULL), 0);
}

enum { NOBODY = 65534 };

static bool cannot_write(int process) {
  return (geteuid() || !setuid(NOBODY)) && adds(1, process ? path_of("cache/frit") : folder);
}

static void a_read_only_home_is_passed_over(void **state) {
  (void)state;
  assert_int_equal(chmod(folder, 0500), 0);
  if (!geteuid() && chown(folder, NOBODY, NOBODY)) skip();  // root may write anywhere
  in_processes(2, cannot_write);
  assert_int_equal(for_each_file(NULL), 0);
}

static void another_users_folder_is_passed_over(void **state) {
  (void)state;
  if (chown(folder, NOBODY, NOBODY)) skip();  // only root can give it away
  assert_false(hits(identity, (frit_compile_options_t){0}));
  assert_int_equal(for_each_file(NULL), 0);
}

static int is_public(const char *path) {
  struct stat status;
  return stat(path, &status) || (status.st_mode & (S_IRWXG | S_IRWXO));
}

static void it_is_private_whatever_the_umask(void **state) {
  (void)state;
  rmdir(folder);
  mode_t mask = umask(0);
  assert_false(hits(identity, (frit_compile_options_t){0}));
  umask(mask);
  assert_false(is_public(folder));
  assert_int_equal(for_each_file(is_public), 1);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(the_key_covers_what_matters),
      IN_FOLDER(a_damaged_entry_is_replaced),
      IN_FOLDER(a_folder_that_others_may_write_is_passed_over),
      IN_FOLDER(the_least_recently_used_go_first),
      IN_FOLDER(the_key_covers_sizes_devices_and_systems),
      IN_FOLDER(other_damage_is_found_too),
      IN_FOLDER(processes_share_a_folder),
      IN_FOLDER(a_full_disk_leaves_nothing),
      IN_FOLDER(a_read_only_home_is_passed_over),
      IN_FOLDER(another_users_folder_is_passed_over),
      IN_FOLDER(it_is_private_whatever_the_umask),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
