// What the parts of the host program share. On a GPU, a resident loop has a host of its own, inside
// its kernel, whose code every thread runs.
#ifndef FRIT_LOWER_HOST_H
#define FRIT_LOWER_HOST_H

#include "lower/kernel.h"
#include "lower/lower.h"

// What is known of a buffer. The elements of a tiny one are values, and reach memory only when
// something needs them there.
typedef struct frit_holding {
  frit_value_t *elements;                  // or NULL if they are only in memory
  const frit_block_t *stored_in;           // the block whose code has last put them there
  frit_value_t carried;                    // its place, if a loop provides that
  const struct frit_host *host, *carrier;  // whose values those two are
  bool is_fetched;                         // the elements are a copy of those in memory
  bool is_released;
} frit_holding_t;

typedef struct frit_host {
  frit_scope_t scope;
  frit_lowered_t *lowered;
  frit_callee_t *callee;  // of a resident loop
  frit_value_t arguments, results, constants, sizes, globals, workspace;
  const frit_block_t *block;
  frit_holding_t *holdings;  // by buffer
  frit_value_t *symbols;     // those that had to be fetched from a GPU
  frit_index_t scratch_bytes;
  // The launches since the last that waited for all before it.
  FRIT_LIST(const frit_dispatch_t *) running;
} frit_host_t;

// holding.c
// A host for an entry, or for the kernel of a resident loop.
frit_host_t frit_host_create(frit_loop_t *loop, const frit_plan_t *plan, frit_callee_t *callee);
// Begins an entry, which only `has_arguments` in a call.
void frit_host_begin(frit_host_t *host, const char *name, bool has_arguments);
// The place of a slot in one of the frame's arrays.
frit_value_t frit_host_slot(frit_host_t *host, frit_value_t array, int number);
// The slot of `sizes` at which the dimensions of an argument begin; the results follow the last.
int frit_first_dimension(const frit_graph_function_t *function, int argument);
// Where a buffer is, or would be if its elements were stored.
frit_value_t frit_host_home(frit_host_t *host, frit_buffer_t *buffer);
int frit_element_count(const frit_buffer_t *tiny);
void frit_host_define(frit_host_t *host, frit_buffer_t *tiny, const frit_value_t *elements);
void frit_host_fetch(frit_host_t *host, frit_buffer_t *tiny, frit_value_t *out_elements);
void frit_host_carry(frit_host_t *host, const frit_buffer_t *buffer, frit_value_t place);
// Has the host hold the scalars that a stage reads from a GPU and from outside `block`, until it is
// called again with `holds` false.
void frit_host_hold(frit_host_t *host, const frit_stage_t *stage, const frit_block_t *block,
                    bool holds);
// Puts in memory the values that a stage reads, but for scalars.
void frit_host_store_reads(frit_host_t *host, const frit_stage_t *stage);
// Copies a buffer's contents from another place to its home.
void frit_host_copy_home(frit_host_t *host, frit_buffer_t *buffer, frit_value_t from);
// In a resident loop, code that writes memory stands between these two.
void frit_host_begin_writing(frit_host_t *host);
void frit_host_end_writing(frit_host_t *host);

// launch.c
// Adds to the dispatches, and returns its number.
int frit_host_describe(frit_host_t *host, frit_lowered_dispatch_t dispatch);
void frit_host_launch(frit_host_t *host, const frit_step_t *step);

// sources.c
void frit_find_sources(const frit_plan_t *plan, frit_lowered_t *lowered);

// host.c: lowers a loop. With `turns`, it takes at most so many, and says whether it took them all;
// if `resumes`, which may be NULL, it goes on from there.
frit_value_t frit_host_loop(frit_host_t *host, const frit_step_t *step, int64_t turns,
                            frit_value_t resumes);

// resident.c
void frit_host_launch_loop(frit_host_t *host, const frit_step_t *step);

#endif  // FRIT_LOWER_HOST_H
