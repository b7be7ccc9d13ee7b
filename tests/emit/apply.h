// Applies one scalar op to arrays through Loop, in every way that it can be run.
#ifndef FRIT_TESTS_EMIT_APPLY_H
#define FRIT_TESTS_EMIT_APPLY_H

#include <math.h>

#include "base/job.h"
#include "base/op.h"

typedef struct application {
  frit_op_t op;
  frit_dtype_t from, to;
  int count;
  uint64_t *operands[3];  // scalars
  bool is_constant[3];    // whether the operand's scalars are all the same, and Loop is told so
} application_t;

// Runs it on the VM and natively, on scalars and on vectors, and fails the test unless all agree.
const uint64_t *apply(frit_job_t *job, const application_t *application);

// Equal, or both NaN.
static inline bool scalars_agree(frit_dtype_t dtype, uint64_t a, uint64_t b) {
  return a == b ||
         (isnan(frit_scalar_to_double(dtype, a)) && isnan(frit_scalar_to_double(dtype, b)));
}

// Marsaglia's xorshift; `state` is not 0.
static inline uint64_t random_bits(uint64_t *state) {
  *state ^= *state << 13;
  *state ^= *state >> 7;
  return *state ^= *state << 17;
}

#endif  // FRIT_TESTS_EMIT_APPLY_H
