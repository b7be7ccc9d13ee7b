// What the parts of planning share while they work.
#ifndef FRIT_PLAN_PLANNER_H
#define FRIT_PLAN_PLANNER_H

#include "plan/plan.h"

// How the results of a reduce or scatter, or a join, are computed.
typedef enum frit_form {
  FRIT_FORM_STAGE,
  FRIT_FORM_CONTRACTION,
  FRIT_FORM_STACK,   // a join of equal pieces, which one stage computes together
  FRIT_FORM_INLINE,  // as a formula: a short reduce unrolled, a join or one window as selects
} frit_form_t;

typedef struct frit_facts {
  bool is_live, is_stored;
  bool keeps_layout;               // it leaves its block, which it must do in row-major order
  bool is_resident, needs_device;  // with a GPU: a loop that is one kernel; what the host lacks
  const struct frit_attention *attention;  // that a sum is
  bool is_absorbed;                        // in one of those, so never stored
  frit_form_t form;
  int use_count;
  frit_node_t *same;  // what to read in its place: once it is stored, a view of its buffer
} frit_facts_t;

typedef struct frit_planner {
  frit_job_t *job;
  frit_graph_t *graph;
  frit_plan_t *plan;
  bool optimizes;
  int mark;                         // the last one given to steps
  FRIT_LIST(frit_facts_t *) facts;  // by node
  frit_table_t copies;              // of a read or buffer with some axis last
  frit_block_t **region_blocks;     // by region
} frit_planner_t;

// A stage whose axes are still being arranged. `position` gives each of them in terms of the
// variables of `shape`, that of the tensors that it stands for.
typedef struct frit_draft {
  frit_stage_t *stage;
  frit_shape_t shape;
  frit_index_t position[FRIT_GRAPH_MAX_RANK];
} frit_draft_t;

// residence.c: which nodes are stored, and which are inlined wherever they are read.
frit_facts_t *frit_facts(frit_planner_t *planner, const frit_node_t *node);
void frit_decide_residence(frit_planner_t *planner);
// The axes of a scatter's updates along which no two can meet.
uint64_t frit_independent_axes(frit_graph_t *graph, frit_access_t target);

// formula.c
// Rebuilds a stage's formulas and target over another domain, inlining all that is not stored.
// `at` gives each old axis in terms of the new variables.
void frit_stage_substitute(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t domain,
                           const frit_index_t *at);
// The same over its own domain.
void frit_stage_refresh(frit_planner_t *planner, frit_stage_t *stage);
// The same for a finished stage, in which only buffers are replaced by their `same`.
void frit_stage_move(frit_planner_t *planner, frit_stage_t *stage, frit_shape_t domain,
                     const frit_index_t *at);
// The guard that says index < size.
frit_index_t frit_guard_below(frit_graph_t *graph, frit_index_t index, frit_index_t size);
// A view with this scalar where its guards fail.
frit_node_t *frit_view_padded(frit_graph_t *graph, frit_node_t *node, frit_access_t access,
                              uint64_t scalar);

// stage.c
frit_buffer_t *frit_buffer_create(frit_planner_t *planner, frit_block_t *block, frit_dtype_t dtype,
                                  frit_shape_t shape);
// Records that a step reads or overwrites a buffer.
void frit_buffer_use(frit_planner_t *planner, frit_buffer_t *buffer, frit_step_t *step);
// Finds the stage's reads, indices and operations.
void frit_stage_survey(frit_planner_t *planner, frit_stage_t *stage);
// A stage that would only evaluate one formula, surveyed.
frit_stage_t frit_stage_of(frit_planner_t *planner, frit_node_t *formula);
// The buffer that a map stage copies element for element, or NULL.
frit_buffer_t *frit_stage_copied(const frit_plan_t *plan, const frit_stage_t *stage);

// draft.c
// `nodes` have one shape, whose unit axes are dropped.
frit_draft_t frit_draft_begin(frit_planner_t *planner, frit_stage_t stage,
                              frit_node_t *const *nodes);
// Begins the stage of a REDUCE, SCAN, SCATTER or SORT.
frit_draft_t frit_plan_draft(frit_planner_t *planner, frit_stage_t stage, const frit_node_t *node,
                             int count, frit_node_t *const *nodes);
frit_draft_t frit_draft_map(frit_planner_t *planner, frit_node_t *node);
frit_draft_t frit_draft_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                    int kept_rank);
// Axis i becomes old axis order[i]. Nothing may vary along the axes that are left out.
void frit_draft_permute(frit_planner_t *planner, frit_draft_t *draft, int rank, const int *order);
enum { FRIT_ORDER_SETS = 5 };
// The same, by sets of axes: each axis goes with the first set that has it.
void frit_draft_order(frit_planner_t *planner, frit_draft_t *draft,
                      const uint64_t sets[FRIT_ORDER_SETS]);
#define FRIT_ORDER(...) ((uint64_t[FRIT_ORDER_SETS]){__VA_ARGS__})
// Replaces `count` axes by others with as many points.
void frit_draft_reshape(frit_planner_t *planner, frit_draft_t *draft, int first, int count,
                        frit_shape_t with);
void frit_draft_flatten(frit_planner_t *planner, frit_draft_t *draft, int first, int count);
// The outermost block, from `block` inwards, that has all that a stage needs.
frit_block_t *frit_stage_block(const frit_planner_t *planner, const frit_stage_t *stage,
                               frit_block_t *block);
// Whether so many bytes of results are few enough, beside what the stage reads, to be kept from
// load.
bool frit_may_hoist(const frit_planner_t *planner, const frit_stage_t *stage, double bytes);
// Makes the outputs, and adds the stage to `block` or, if it reads from one, a block within.
void frit_draft_finish(frit_planner_t *planner, frit_draft_t *draft, frit_block_t *block);
// The same for a contraction, whose sums have a type of their own. Returns them as
// frit_draft_result does.
frit_node_t *frit_draft_finish_sums(frit_planner_t *planner, frit_draft_t *draft,
                                    frit_dtype_t dtype, int rank, frit_block_t *block);
// An output as a tensor of the draft's shape, less the axes from `rank` on.
frit_node_t *frit_draft_result(frit_planner_t *planner, const frit_draft_t *draft, int output,
                               int rank);

// layout.c
// Splits the axes that reads divide.
void frit_layout_refine(frit_planner_t *planner, frit_draft_t *draft);
// Chooses the lanes and, if `may_permute`, the order of the axes.
void frit_layout_choose(frit_planner_t *planner, frit_draft_t *draft, bool may_permute);
// The read that covers the most points, or NULL.
const frit_read_t *frit_layout_widest_read(const frit_stage_t *stage);

// interior.c: once the lanes are chosen, and again for a stream.
void frit_find_interior(frit_planner_t *planner, frit_stage_t *stage);

// contraction.c
bool frit_is_contraction(const frit_node_t *reduce);
// The sum over the last axes of a * b, or NULL if a plain reduce stage would do better.
frit_node_t *frit_plan_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                   int kept_rank, frit_block_t *block);

// dot.c: contractions of narrow elements, which are multiplied a word at a time.
// Whether a node converts to a wider type at next to no cost, so that it is never worth storing.
bool frit_node_widens(const frit_node_t *node);
// The formula in the narrow type that holds all its values, or NULL if there is none.
frit_node_t *frit_dot_narrowed(frit_graph_t *graph, const frit_node_t *formula);
// The dot product that suits two formulas, if any, and the narrow formulas that it takes.
frit_dot_t frit_dot_choose(frit_planner_t *planner, frit_node_t *const *formulas,
                           frit_node_t **out_narrow);
// The first element of each word along the last axis, or with `is_whole` the words themselves.
frit_node_t *frit_dot_words(frit_graph_t *graph, frit_node_t *narrow, bool is_whole);

// stream.c: sums of products with so few rows that reading the other factor is all their work.
enum { FRIT_FEW_ROWS = 4 };
// Whether a factor of such a sum, or a weight in any, is decoded from narrower elements, which is
// then done as it is read.
bool frit_factor_is_decoded(const frit_node_t *factor, const frit_node_t *other, int kept_rank);
// Whether the node can be a part of that decoding.
bool frit_node_decodes(const frit_node_t *node);
// Makes a reduce stage, whose lanes are chosen, stream its larger factor if that is better.
void frit_plan_stream(frit_planner_t *planner, frit_stage_t *stage);

// store.c
// Stores a node, whose value is that of `definition`, in the order that suits it best.
void frit_store(frit_planner_t *planner, frit_node_t *node, frit_node_t *definition);
// A buffer that holds the node in row-major order. With `is_own`, it is one in `block` whose place
// the caller may decide.
frit_buffer_t *frit_store_dense(frit_planner_t *planner, frit_node_t *node, frit_block_t *block,
                                bool is_own);
// A buffer that holds the node and may be overwritten. If it is a mere copy, of a buffer that turns
// out to have no later use, assigning memory removes the stage.
frit_buffer_t *frit_store_mutable(frit_planner_t *planner, frit_node_t *node, frit_block_t *block);
// A buffer for the contents that `owner` has at a later time.
frit_buffer_t *frit_buffer_version(frit_planner_t *planner, frit_buffer_t *owner,
                                   frit_shape_t shape);

// control.c
frit_block_t *frit_block_create(frit_planner_t *planner, frit_block_t *parent);
frit_block_t *frit_block_of(frit_planner_t *planner, const frit_node_t *node);
// Makes the step and blocks of a WHILE or CASE, before the nodes in them are built.
void frit_open_control_flow(frit_planner_t *planner, const frit_node_t *node);
void frit_close_control_flow(frit_planner_t *planner, const frit_node_t *node);
void frit_plan_effect(frit_planner_t *planner, const frit_node_t *node);

// scatter.c
void frit_plan_scatter(frit_planner_t *planner, frit_node_t *node);
void frit_plan_join(frit_planner_t *planner, frit_node_t *node);

// reduction.c: builds the stages of a REDUCE.
void frit_plan_reduce(frit_planner_t *planner, frit_node_t *node);
// The access that reads a tensor with one axis cut into chunks of `length`, and so with one more
// axis.
frit_access_t frit_access_in_chunks(frit_graph_t *graph, frit_shape_t shape, int axis,
                                    frit_index_t length);

// build.c: the stages and steps of all live nodes.
void frit_plan_steps(frit_planner_t *planner);

// sort.c
void frit_plan_sort(frit_planner_t *planner, frit_node_t *node);
frit_draft_t frit_draft_sort(frit_planner_t *planner, const frit_node_t *node,
                             frit_node_t *const *inputs);
// Finishes that, with outputs that keep `limit` elements of each row.
void frit_finish_sort(frit_planner_t *planner, frit_draft_t *draft, const frit_node_t *node,
                      frit_index_t limit, frit_node_t **out_results);

// scan.c
void frit_plan_scan(frit_planner_t *planner, frit_node_t *node);

// order.c
// Reorders a block so that, of the steps from `early` to `late`, those that need `early` come last,
// after `late`. Returns false, and changes nothing, if `late` is one of them. With `to_merge`,
// `late` may read `early` directly, which then stays in front of it.
bool frit_order_postpone(frit_planner_t *planner, frit_step_t *early, frit_step_t *late,
                         bool to_merge);
// Keeps `late` behind `early`, a step of the same block, whatever is reordered.
void frit_order_fix(frit_planner_t *planner, frit_step_t *early, frit_step_t *late);
// Closes the gaps that removed steps have left.
void frit_order_compact(frit_block_t *block);

// dispatch.c
// The position of a stage in a dispatch, or -1.
int frit_dispatch_place(const frit_dispatch_t *dispatch, const frit_stage_t *stage);
// The last stage after `place` that reads a buffer, or else `place`.
int frit_dispatch_last_reader(const frit_dispatch_t *dispatch, int place,
                              const frit_buffer_t *buffer);
// Whether a tile has the same ranges in two stages.
bool frit_dispatch_tiles_alike(const frit_dispatch_t *dispatch, int first, int second);

// fuse.c, tile.c, loops.c and memory.c
void frit_fuse(frit_planner_t *planner);
// Chooses the size of the tiles, and estimates the cycles.
void frit_choose_tiles(const frit_plan_t *plan, frit_dispatch_t *dispatch);
void frit_join_loops(frit_planner_t *planner, frit_dispatch_t *dispatch);
void frit_assign_memory(frit_planner_t *planner);

#endif  // FRIT_PLAN_PLANNER_H
