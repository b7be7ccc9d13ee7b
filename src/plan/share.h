// The one arena in which all functions of a module keep what they compute at load.
#ifndef FRIT_PLAN_SHARE_H
#define FRIT_PLAN_SHARE_H

#include "plan/plan.h"

// Zeroed, it is empty.
typedef struct frit_shared_arena {
  frit_table_t buffers;  // by what they hold
  int64_t bytes;
} frit_shared_arena_t;

// Moves a plan's globals into the arena, and removes the steps of its load whose results are there
// already, which get the position -1. Its `global_bytes` become those that it adds, and its load
// must follow those of the earlier plans.
void frit_plan_share(frit_plan_t *plan, const frit_signature_t *signature,
                     frit_shared_arena_t *arena);

#endif  // FRIT_PLAN_SHARE_H
