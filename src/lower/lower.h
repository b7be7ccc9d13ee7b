// Lowers a plan into Loop: its kernels, and the three entries of runtime/abi.h.
#ifndef FRIT_LOWER_LOWER_H
#define FRIT_LOWER_LOWER_H

#include "loop/loop.h"
#include "plan/plan.h"

// One place in frit_frame_t's `constants`.
typedef struct frit_lowered_constant {
  const void *elements;  // NULL for a weight
  int argument;          // the weight's position among the arguments
  int64_t bytes;
} frit_lowered_constant_t;

// What `inspect` and `bench --profile` say of a dispatch. If its sizes are dynamic, the counts are
// -1.
typedef struct frit_lowered_dispatch {
  const char *description;  // its stages and the shape that it computes
  const char *workload;     // its grid of tiles, such as "14x2"
  uint32_t line;            // in the source
  int64_t flops, bytes;
  bool runs_at_load;
  const frit_step_t *step;
  FRIT_LIST(int) sources;  // the dispatches whose results it reads
} frit_lowered_dispatch_t;

typedef struct frit_lowered {
  frit_loop_function_t *initialize, *measure, *run;
  FRIT_LIST(frit_lowered_constant_t) constants;
  FRIT_LIST(frit_lowered_dispatch_t) dispatches;  // by the number that a launch gives
  const int *overwritten_arguments;               // as in the plan
  int64_t global_bytes;
  int64_t load_workspace_bytes, load_scratch_bytes;  // for `initialize`
  const char *workspace;                             // the bytes for a call, as an expression
} frit_lowered_t;

frit_lowered_t frit_lower(frit_loop_t *loop, const frit_plan_t *plan);

#endif  // FRIT_LOWER_LOWER_H
