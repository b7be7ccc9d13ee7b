// The ways to run a random program. Each fails the job if the program is refused.
#ifndef FRIT_TESTS_RANDOM_WAYS_H
#define FRIT_TESTS_RANDOM_WAYS_H

#include "frit/compiler.h"
#include "random/program.h"

typedef struct trial {
  frit_job_t job;
  uint64_t seed;
  program_t program;
  const struct way *way;
  bool is_retried;   // by a peer, with fewer of its rewrites
  bool was_skipped;  // the peer cannot run it, or agrees only when retried
} trial_t;

typedef struct way {
  const char *name;
  // Fills in the results' data, which ends or starts at a page that traps.
  void (*run)(trial_t *trial, frit_tensor_t *results);
  frit_compile_options_t options;
  frit_device_kind_t device;
  bool is_peer;  // the signs of its zeros do not count
} way_t;

// With which a worker ends if its device or peer is missing.
enum { EXIT_NO_WAY = 3 };

// The way with this name, or NULL.
const way_t *way_named(const char *name);
// Takes a trial, and fails unless its way and the VM at -O0 agree.
void run_trial(void *context);

#endif  // FRIT_TESTS_RANDOM_WAYS_H
