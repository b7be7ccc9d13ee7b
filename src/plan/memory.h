// What the parts that give buffers their memory share.
#ifndef FRIT_PLAN_MEMORY_H
#define FRIT_PLAN_MEMORY_H

#include "plan/planner.h"

// Bytes that are needed from one time to another, both included.
typedef struct frit_lifetime {
  frit_index_t bytes, *offset;
  int first, last;
  frit_buffer_t *buffer;  // NULL for a stage's working space
  int slot, number;
} frit_lifetime_t;
typedef FRIT_LIST(frit_lifetime_t) frit_lifetimes_t;

// arena.c
frit_lifetime_t frit_buffer_lifetime(frit_graph_t *graph, frit_buffer_t *buffer, int first,
                                     int last);
// Sets the offsets, and returns the size of the arena.
frit_index_t frit_pack_arena(frit_graph_t *graph, frit_lifetimes_t lifetimes);

// in_place.c
// Whether a stage needs each element of a buffer only for the element that would replace it.
bool frit_stage_may_overwrite(const frit_plan_t *plan, const frit_stage_t *stage, int number,
                              const frit_buffer_t *buffer);
void frit_remove_copies(frit_planner_t *planner, frit_block_t *block);

// scratch.c
void frit_assign_scratch(const frit_plan_t *plan, frit_dispatch_t *dispatch);

#endif  // FRIT_PLAN_MEMORY_H
