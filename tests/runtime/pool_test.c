// The pool, driven by kernels written in C.
#include "runtime/pool.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/runner.h"

enum { MOST_TILES = 5000, MOST_THREADS = 7 };

typedef struct tally {
  int counts[MOST_TILES];  // plain, so that a tile run twice or late is also a data race
  int64_t step;
} tally_t;

static void count_tile(const uint64_t *arguments, int64_t tile, void *scratch) {
  tally_t *tally = (tally_t *)arguments[0];
  tally->counts[tile] += (int)tally->step;
  ++*(int64_t *)scratch;
}

static frit_device_t *device_of(int threads) {
  frit_device_t *device;
  assert_int_equal(frit_device_create(&(frit_device_options_t){threads}, &device, NULL), FRIT_OK);
  return device;
}

// Returns how many tiles, over all the launches, did not run exactly once.
static int launch_many(frit_device_t *device, unsigned seed, int launches) {
  frit_runner_t runner;
  frit_runner_initialize(&runner, device, (frit_loaded_code_t){0});
  int wrong = frit_runner_reserve(&runner, 0, sizeof(int64_t), NULL) != FRIT_OK;
  for (int i = 0; i < frit_device_threads(device); i++)
    *(int64_t *)(runner.scratch.bytes + (size_t)i * runner.scratch_stride) = 0;
  tally_t *tally = calloc(1, sizeof *tally);
  int64_t total = 0;
  for (int launch = 1; launch <= launches; launch++) {
    int tiles = rand_r(&seed) % (launch % 64 ? 20 : MOST_TILES);
    tally->step = launch;
    runner.services.launch(&runner.services, count_tile, &(uint64_t){(uintptr_t)tally}, tiles, 0);
    for (int tile = 0; tile < tiles; tile++) {
      wrong += tally->counts[tile] != launch;
      tally->counts[tile] = 0;
    }
    total += tiles;
    if (launch % 1000 == 0) usleep(300);  // long enough for the workers to fall asleep
    if (runner.has_pool) frit_pool_give_back(device->pool);
    runner.has_pool = false;
  }
  for (int i = 0; i < frit_device_threads(device); i++)
    total -= *(int64_t *)(runner.scratch.bytes + (size_t)i * runner.scratch_stride);
  free(tally);
  frit_runner_deinitialize(&runner);
  return wrong + (total != 0);
}

static void every_tile_runs_once(void **state) {
  (void)state;
  for (int threads = 1; threads <= MOST_THREADS; threads += threads < 3 ? 1 : 4) {
    frit_device_t *device = device_of(threads);
    assert_int_equal(launch_many(device, (unsigned)threads, 20000), 0);
    frit_device_release(device);
  }
}

static void *launch_from_thread(void *device) {
  return launch_many(device, 99, 5000) ? device : NULL;
}

static void callers_share_a_device(void **state) {
  (void)state;
  frit_device_t *device = device_of(3);
  pthread_t callers[3];
  for (int i = 0; i < 3; i++) pthread_create(&callers[i], NULL, launch_from_thread, device);
  for (int i = 0; i < 3; i++) {
    void *failed;
    pthread_join(callers[i], &failed);
    assert_null(failed);
  }
  frit_device_release(device);
}

// No tile ends before all have begun, so each needs a thread to itself.
static void meet(const uint64_t *arguments, int64_t tile, void *scratch) {
  atomic_int *arrived = (atomic_int *)arguments[0];
  *(int64_t *)scratch = tile;
  atomic_fetch_add(arrived, 1);
  while (atomic_load(arrived) < (int)arguments[1]) usleep(50);
}

static void sleeping_workers_wake(void **state) {
  (void)state;
  frit_device_t *device = device_of(MOST_THREADS);
  assert_true(frit_pool_try_take(device->pool));
  assert_false(frit_pool_try_take(device->pool));
  for (int tiles = 2; tiles <= MOST_THREADS; tiles++) {
    usleep(3000);
    atomic_int arrived = 0;
    int64_t taken[MOST_THREADS] = {-1, -1, -1, -1, -1, -1, -1};
    uint64_t arguments[] = {(uintptr_t)&arrived, (uint64_t)tiles};
    frit_pool_launch(device->pool,
                     &(frit_tiles_t){meet, arguments, tiles, (char *)taken, sizeof *taken});
    assert_int_equal(arrived, tiles);
    assert_int_equal(taken[0], 0);
  }
  frit_pool_give_back(device->pool);
  frit_device_release(device);
}

static void a_child_of_fork_works_alone(void **state) {
  (void)state;
  frit_device_t *device = device_of(MOST_THREADS);
  usleep(20000);  // for the workers to fall asleep
  pid_t child = fork();
  if (!child) {
    alarm(60);
    int wrong = launch_many(device, 1, 100);
    frit_device_release(device);
    _exit(wrong != 0);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  frit_device_release(device);
}

static void a_wrong_thread_count_is_refused(void **state) {
  (void)state;
  frit_device_t *device;
  frit_error_t error;
  assert_int_equal(frit_device_create(&(frit_device_options_t){-1}, &device, &error), FRIT_INVALID);
  assert_null(device);
  assert_string_equal(error.message, "a device has from 1 to 1024 threads, not -1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_tile_runs_once),
      cmocka_unit_test(callers_share_a_device),
      cmocka_unit_test(sleeping_workers_wake),
      cmocka_unit_test(a_child_of_fork_works_alone),
      cmocka_unit_test(a_wrong_thread_count_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
