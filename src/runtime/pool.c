// A launch splits its tiles into one range for each thread, the same each time, so that a thread
// meets the data that is already in its cache. A thread claims from the front of its own range, and
// then from the back of the others'. The caller works too, and waits only for tiles that have been
// claimed, so a worker that is asleep or descheduled delays nothing.
//
// A worker reads a launch only after it has claimed part of it. The launch cannot end before that
// part is counted as finished, so nothing is overwritten under a reader, and a claim by a worker
// that is late simply joins whichever launch is current.
#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "runtime/machine.h"
#include "runtime/report.h"

enum {
  APART = 128,             // bytes between what threads write; cores fetch lines in pairs
  UNITS_PER_THREAD = 128,  // more tiles than this are claimed several at a time
  SPIN_NANOSECONDS = 100000,
  BUSY_NANOSECONDS = 3000,  // of those, before it starts to yield
  SPINS_PER_CHECK = 64,     // between looks at the clock
};

#define END_STEP (UINT64_C(1) << 32)

// All that a worker needs to start is in the line that it spins on.
typedef struct seat {
  _Alignas(APART) _Atomic uint64_t range;  // of unclaimed units: the first + the end * END_STEP
  frit_tiles_t launch;
  int64_t unit_tiles;
  _Alignas(APART) atomic_bool is_asleep;
  frit_pool_t *pool;
  pthread_t thread;
} seat_t;

struct frit_pool {
  _Alignas(APART) int count, started;  // seat 0 is the caller's
  atomic_bool stops;
  pid_t process;  // that has the workers; in a child of fork, the caller does all the work
  _Alignas(APART) _Atomic uint64_t finished;  // units run by workers, ever
  _Alignas(APART) atomic_bool is_taken;
  uint64_t expected;  // what `finished` comes to at the end of a launch
  pthread_mutex_t mutex;
  pthread_cond_t woken;
  seat_t seats[];
};

static bool is_empty(uint64_t range) { return (uint32_t)range == range / END_STEP; }

static bool has_work(const seat_t *seat) { return !is_empty(atomic_load(&seat->range)); }

static void run_unit(const seat_t *seat, int64_t unit, int thread) {
  const frit_tiles_t *launch = &seat->launch;
  char *scratch = launch->scratch + (size_t)thread * launch->scratch_stride;
  int64_t first = unit * seat->unit_tiles;
  int64_t end = first + FRIT_MIN(seat->unit_tiles, launch->tiles - first);
  for (int64_t tile = first; tile < end; tile++) launch->kernel(launch->arguments, tile, scratch);
}

// Runs what is left of a seat's range, and returns how many units that was.
static uint64_t drain(frit_pool_t *pool, int owner, int thread) {
  seat_t *seat = &pool->seats[owner];
  uint64_t count = 0, range = atomic_load_explicit(&seat->range, memory_order_relaxed);
  while (!is_empty(range)) {
    uint64_t rest = owner == thread ? range + 1 : range - END_STEP;
    if (!atomic_compare_exchange_weak_explicit(&seat->range, &range, rest, memory_order_acquire,
                                               memory_order_relaxed))
      continue;
    run_unit(seat, owner == thread ? (uint32_t)range : (int64_t)(rest / END_STEP), thread);
    count++;
    range = rest;  // a guess, which the next claim checks
  }
  return count;
}

static void sleep_until_woken(frit_pool_t *pool, seat_t *seat) {
  pthread_mutex_lock(&pool->mutex);
  atomic_store(&seat->is_asleep, true);
  while (atomic_load(&seat->is_asleep) && !has_work(seat) && !atomic_load(&pool->stops))
    pthread_cond_wait(&pool->woken, &pool->mutex);
  atomic_store(&seat->is_asleep, false);
  pthread_mutex_unlock(&pool->mutex);
}

// Returns false once the pool stops.
static bool wait_for_work(frit_pool_t *pool, seat_t *seat) {
  int64_t deadline = 0;
  for (unsigned spins = 1; !has_work(seat); spins++) {
    frit_machine_pause();
    if (spins % SPINS_PER_CHECK) continue;
    if (atomic_load(&pool->stops)) return false;
    int64_t now = frit_machine_nanoseconds();
    if (!deadline) deadline = now + SPIN_NANOSECONDS;
    // Another process may want this core, and would otherwise wait out the whole spin.
    if (now > deadline - SPIN_NANOSECONDS + BUSY_NANOSECONDS) sched_yield();
    if (now < deadline) continue;
    sleep_until_woken(pool, seat);
    deadline = 0;
  }
  return true;
}

static void *work(void *context) {
  seat_t *seat = context;
  frit_pool_t *pool = seat->pool;
  int thread = (int)(seat - pool->seats);
  frit_float_mode_enter();
  while (wait_for_work(pool, seat)) {
    // New work of its own means that the next launch has begun, so stealing stops.
    for (int step = 0; step < pool->count && !(step && has_work(seat)); step++) {
      uint64_t count = drain(pool, (thread + step) % pool->count, thread);
      if (count) atomic_fetch_add_explicit(&pool->finished, count, memory_order_release);
    }
  }
  return NULL;
}

static void wake(frit_pool_t *pool, int count) {
  if (pool->process != getpid()) return;  // a worker may have held the mutex at the fork
  pthread_mutex_lock(&pool->mutex);
  for (int i = 1; i < count; i++) atomic_store(&pool->seats[i].is_asleep, false);
  pthread_mutex_unlock(&pool->mutex);
  pthread_cond_broadcast(&pool->woken);
}

void frit_pool_launch(frit_pool_t *pool, const frit_tiles_t *launch) {
  int64_t most = (int64_t)pool->count * UNITS_PER_THREAD;
  int64_t unit_tiles = launch->tiles > most ? (launch->tiles - 1) / most + 1 : 1;
  int64_t units = unit_tiles > 1 ? (launch->tiles - 1) / unit_tiles + 1 : launch->tiles;
  int count = (int)FRIT_MIN(pool->count, units);
  int64_t end = units;
  for (int i = count - 1; i >= 0; i--) {
    seat_t *seat = &pool->seats[i];
    // The caller keeps unit 0 without having to claim it.
    int64_t first = i ? (units * i + count - 1) / count : 1;
    seat->launch = *launch;
    seat->unit_tiles = unit_tiles;
    atomic_store_explicit(&seat->range, first + end * END_STEP, memory_order_release);
    end = first;
  }
  // Orders the ranges before the look at who sleeps. A worker does the two the other way round.
  atomic_fetch_add(&pool->seats[0].range, 0);
  for (int i = 1; i < count; i++)
    if (atomic_load(&pool->seats[i].is_asleep)) {
      wake(pool, count);
      break;
    }

  run_unit(&pool->seats[0], 0, 0);
  pool->expected += units - 1;
  for (int i = 0; i < count; i++) pool->expected -= drain(pool, i, 0);
  for (unsigned spins = 1;
       atomic_load_explicit(&pool->finished, memory_order_acquire) != pool->expected; spins++) {
    frit_machine_pause();
    // The worker may be waiting for this very core.
    if (spins % (4 * SPINS_PER_CHECK) == 0) sched_yield();
  }
}

bool frit_pool_try_take(frit_pool_t *pool) {
  return !atomic_load_explicit(&pool->is_taken, memory_order_relaxed) &&
         !atomic_exchange_explicit(&pool->is_taken, true, memory_order_acquire);
}

void frit_pool_give_back(frit_pool_t *pool) {
  atomic_store_explicit(&pool->is_taken, false, memory_order_release);
}

// Workers block all signals, which leaves those to the application's threads.
static int start_workers(frit_pool_t *pool) {
  sigset_t all, earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  int failure = 0;
  while (pool->started < pool->count && !failure) {
    seat_t *seat = &pool->seats[pool->started];
    seat->pool = pool;
    failure = pthread_create(&seat->thread, NULL, work, seat);
    if (!failure) pool->started++;
  }
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
  return failure;
}

static size_t pool_bytes(int count) { return sizeof(frit_pool_t) + (size_t)count * sizeof(seat_t); }

frit_code_t frit_pool_create(const frit_allocator_t *allocator, int count, frit_pool_t **out_pool,
                             frit_error_t *error) {
  frit_pool_t *pool = frit_take_aligned(allocator, pool_bytes(count), APART);
  if (!pool) return FRIT_OUT_OF_MEMORY(error);
  memset(pool, 0, pool_bytes(count));
  pool->count = count;
  pool->started = 1;
  pool->process = getpid();
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->woken, NULL);
  int failure = start_workers(pool);
  if (failure) {
    frit_pool_release(allocator, pool);
    return FRIT_REPORT(error, FRIT_NO_MEMORY, "cannot start %d threads: %s", count,
                       strerror(failure));
  }
  *out_pool = pool;
  return FRIT_OK;
}

void frit_pool_release(const frit_allocator_t *allocator, frit_pool_t *pool) {
  if (!pool) return;
  if (pool->process == getpid()) {
    atomic_store(&pool->stops, true);
    wake(pool, pool->started);
    for (int i = 1; i < pool->started; i++) pthread_join(pool->seats[i].thread, NULL);
    pthread_cond_destroy(&pool->woken);
    pthread_mutex_destroy(&pool->mutex);
  }
  frit_give_back(allocator, pool, pool_bytes(pool->count));
}
