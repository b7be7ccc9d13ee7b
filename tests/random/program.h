// Random valid programs in StableHLO, with their inputs.
//
// Floats hold only whole numbers, infinities and NaN, and are kept so small that no sum rounds. So
// every order of evaluation gives the same bits, and results are compared exactly.
#ifndef FRIT_TESTS_RANDOM_PROGRAM_H
#define FRIT_TESTS_RANDOM_PROGRAM_H

#include "base/job.h"

enum { MAX_CHOICES = 4096 };

// One decision of the generator, where less is simpler. Its key comes from its place in its own
// step, so the other steps stay as they were when it changes.
typedef struct choice {
  uint64_t key;
  int value;
} choice_t;

typedef struct choices {
  int count;
  choice_t items[MAX_CHOICES];
} choices_t;

typedef struct argument {
  frit_tensor_t tensor;
  bool is_weight;
} argument_t;

typedef struct result {
  frit_tensor_t type;
  double tolerance;  // 0, but for a softmax
} result_t;

typedef struct program {
  const char *text;
  const char *static_text;  // the same, with the inputs' sizes for the dynamic ones
  FRIT_LIST(argument_t) arguments;
  FRIT_LIST(result_t) results;
  FRIT_LIST(choice_t) choices;
  int64_t cost;  // of its ops and their elements, which shrinking lowers
  // For whoever runs it.
  int cores, cache_shift;
  bool fences_starts;
} program_t;

// The choices in `fixed` replace those that the seed would give.
program_t generate_program(frit_job_t *job, uint64_t seed, const choices_t *fixed);

#endif  // FRIT_TESTS_RANDOM_PROGRAM_H
