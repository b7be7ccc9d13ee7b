// The plan of a function: its dispatches, their stages and the buffers between them.
//
// A stage fills buffers from formulas. A formula is a Graph node in the shape of the stage's
// domain, made only of maps, splats, INDEX nodes and reads; a read is a BUFFER or a view of one.
// A dispatch runs a list of stages for each tile of a grid.
#ifndef FRIT_PLAN_PLAN_H
#define FRIT_PLAN_PLAN_H

#include "base/processor.h"
#include "graph/function.h"

enum {
  FRIT_PLAN_ASSUMED_SIZE = 128,  // of a symbol, for choices that need a number
  FRIT_PLAN_TINY = 64,           // the most elements that are kept as separate values
  FRIT_PLAN_TINY_ROW = 16,  // and the most along one axis, since longer rows do better in vectors
  FRIT_PLAN_MAX_GRID = 6,
  FRIT_PLAN_MAX_TURNED = 4,   // reads of a stage that are transposed in registers
  FRIT_PLAN_MAX_STAGES = 24,  // in a dispatch
  // A sort's scratch has room for a row of each input, so many more bytes for each position, and
  // slack for each input and once more.
  FRIT_PLAN_SORT_BYTES = 34,
  FRIT_PLAN_SORT_SLACK = 16384,
  FRIT_PLAN_MAX_INTERLEAVE = 16,  // the longest stride that is read with shuffles
  FRIT_PLAN_KEYS = 64,            // that a GPU's attention takes at a time
  FRIT_PLAN_SHARED_PADDING = 4,   // elements after each row of a factor in its shared memory
  FRIT_PLAN_SHARED_SLACK = 1280,  // bytes of a GPU's shared memory that are left to its emitter
};

typedef struct frit_stage frit_stage_t;
typedef struct frit_step frit_step_t;
typedef struct frit_block frit_block_t;

typedef enum frit_home {
  FRIT_HOME_WORKSPACE,  // at `offset`, as are the next two
  FRIT_HOME_GLOBAL,     // filled at load
  FRIT_HOME_SCRATCH,    // only one tile's part exists, in the thread's scratch
  FRIT_HOME_ARGUMENT,   // with this `number`, as are the next two
  FRIT_HOME_RESULT,
  FRIT_HOME_CONSTANT,
  FRIT_HOME_CARRY,    // at a pointer that a loop provides
  FRIT_HOME_NOWHERE,  // nothing reads it from memory, so it is not written
} frit_home_t;

// Dense and row-major, in the order of its producer's axes.
typedef struct frit_buffer {
  int id;
  frit_dtype_t dtype;
  frit_shape_t shape;
  frit_shape_t held;  // the part of `shape` that is in memory at once
  frit_node_t *leaf;
  frit_node_t *constant;  // the CONSTANT or WEIGHT that it holds
  frit_block_t *block;
  frit_stage_t *producer;          // NULL unless a stage fills it
  FRIT_LIST(frit_step_t *) users;  // in its own block; steps that hold its users count
  bool is_exported;                // used after its block has ended
  bool is_copied;                  // for an update in place
  bool is_overwritten;             // by a later version, after its last use
  bool needs_memory;               // even if it is tiny
  bool is_value;                   // with a GPU: a scalar that the host has

  struct frit_buffer *owner;  // whose memory it shares, or NULL; the rest is the last owner's
  bool is_claimed;            // its place is decided
  frit_home_t home;
  int number;
  frit_index_t offset;
} frit_buffer_t;

typedef struct frit_read {
  frit_node_t *node;
  frit_buffer_t *buffer;
  frit_access_t access;
} frit_read_t;

typedef enum frit_stage_kind {
  FRIT_STAGE_MAP,       // n formulas, or for a stack one for each position along `ordered_axis`
  FRIT_STAGE_REDUCE,    // n terms, n initial values
  FRIT_STAGE_CONTRACT,  // a and b, reads unless b is copied; over the axes [batch..., rows...,
                        // column, depth]
  FRIT_STAGE_SCAN,      // n terms, n initial values; along `ordered_axis`
  FRIT_STAGE_SCATTER,   // n updates, combined in place at `target`
  FRIT_STAGE_SORT,      // n inputs; along `ordered_axis`, the last
} frit_stage_kind_t;

// How a contraction multiplies. With a dot product, a step in depth takes a 32-bit word of each
// operand: b is a buffer of words, and the read of a is at the start of one.
typedef enum frit_dot {
  FRIT_DOT_NONE,
  FRIT_DOT_BF16,
  FRIT_DOT_I16,
  FRIT_DOT_U8_I8,
  FRIT_DOT_I8_U8,
  FRIT_DOT_I8_I8,   // a is stored as u8, with 128 added
  FRIT_DOT_MMA,     // on a GPU's tensor cores, of formulas that are f16, bf16 or i8
  FRIT_DOT_SIGNED,  // of i8s as they are
} frit_dot_t;

// Wherever all the conditions are at least 0, so are the guards. A condition is linear along the
// lanes, and has no axis whose loop is within theirs.
typedef struct frit_interior {
  FRIT_LIST(frit_index_t) guards, conditions;
} frit_interior_t;

struct frit_stage {
  frit_stage_kind_t kind;
  frit_location_t location;
  frit_step_t *step;
  frit_shape_t domain;
  int kept_rank;      // how many leading axes are those of the outputs; the rest are reduced
  int ordered_axis;   // of a stack, scan or sort
  uint64_t parallel;  // a bit for each axis that tiles may split
  int count;          // n, the number of outputs
  frit_buffer_t **outputs, **updated;  // the second: what a scatter's outputs were before
  // After those that the kind names comes one for each of the outer nodes that `body` uses.
  int formula_count, captured_count;
  frit_node_t **formulas, **captured;
  frit_region_t *body;
  frit_access_t target;  // of a scatter, or of a map that follows a GPU's contraction
  FRIT_LIST(frit_read_t) reads;
  FRIT_LIST(frit_index_t) indices;  // guards and INDEX nodes: all uses of position but addresses
  FRIT_LIST(frit_index_t) guards;   // those among them
  frit_interior_t interior;
  int operations;  // for each point, in vector instructions

  int lane_axis, lanes;  // -1 and 1 for scalar code
  // The other side of the squares that are turned in registers, or -1: an axis along which some
  // reads of a map are consecutive, or that has the short rows of a reduce.
  int transposed_axis;
  double cycles;     // for each point
  bool is_unrolled;  // the host computes it, element by element
  // Of the scratch that it works in. On a GPU, for each size of element among its outputs.
  frit_index_t work_bytes, work_offset;

  // Of a map:
  bool is_pack;  // only one contraction reads it, so tiles may each compute it again
  bool is_copy;  // it only copies a buffer, so that the copy can be overwritten

  // Of a reduce:
  bool fuses_product;  // a sum that adds its terms, products, with one rounding
  // A sum of products that reads one factor once, for all positions along the `jammed` axis, if
  // there is one. If it `sweeps`, that factor is read row by row, and the sums are kept in memory.
  bool is_streamed, sweeps;
  uint64_t jammed;
  frit_node_t *prefetched;  // its read, if the hardware would not fetch that in time

  // Of a contraction:
  int row_rank, panel;  // its number of row axes, and the columns that it does at once
  frit_dot_t dot;
  // If b has rows far apart: how many of them it takes at a time, across all its panels, or 0. With
  // `work_bytes`, b is a formula, and each panel's part is copied there.
  int swept_depth;
  int height, slice;  // on a GPU: a tile's rows, and the depth that it takes at a time
  // Attention is a contraction over [batch..., query, column | key, depth]. Its formulas are the
  // queries, keys, values and scores, which read the product of the first two from this buffer.
  frit_buffer_t *scores;

  // Of a scatter:
  bool is_filtered;  // its tiles each want a few of the positions along `ordered_axis`
  // On a GPU, if its updates may meet. If it is grouped, those with one place are neighbours along
  // the first axis, and one more formula gives that place, or -1 for none.
  bool is_atomic, is_grouped;

  // A GPU's sort also has a tile of `height` rows and `panel` columns. It merges the sorted runs in
  // each `span` of a row, and keeps the first `merged` elements. All three are powers of two.
  int64_t run, span, merged;
};

#define FRIT_EACH_READ(read, stage)                      \
  for (const frit_read_t *(read) = (stage)->reads.items; \
       (read) && (read) < (stage)->reads.items + (stage)->reads.count; (read)++)

// How a stage takes part in an axis of a grid: each unit of the grid is `scale` positions along
// the stage's `axis`. For axis -1, every tile computes the whole.
typedef struct frit_share {
  int axis;
  int64_t scale;
} frit_share_t;

typedef struct frit_grid_axis {
  frit_index_t units;
  int64_t tile;          // in units
  frit_share_t *shares;  // for each stage
} frit_grid_axis_t;

typedef struct frit_dispatch {
  int stage_count, rank;
  frit_stage_t **stages;
  frit_grid_axis_t grid[FRIT_PLAN_MAX_GRID];
  double cycles;
  int threads;  // on a GPU
  frit_index_t scratch_bytes;
} frit_dispatch_t;

// A tiny carry is kept in values. Any other is overwritten in place, if `current` and `next` share
// memory, or else alternates between `initial` and `spare`. `final` shares that of `initial`.
typedef struct frit_carry {
  frit_buffer_t *initial, *spare, *final;
  frit_buffer_t *tested, *current, *next;  // what the condition sees, and the body sees and gives
} frit_carry_t;

typedef enum frit_step_kind {
  FRIT_STEP_DISPATCH,
  FRIT_STEP_WHILE,
  FRIT_STEP_CASE,
  FRIT_STEP_EFFECT,  // its results are the first of its outputs
} frit_step_kind_t;

struct frit_step {
  frit_step_kind_t kind;
  frit_block_t *block;
  int position;              // in its block
  struct frit_step *merged;  // the step that took over its stages
  FRIT_LIST(frit_buffer_t *) outputs;
  frit_stage_t *origin;  // the stage that a dispatch began with
  frit_dispatch_t dispatch;
  FRIT_LIST(frit_block_t *) blocks;  // a loop's condition and body, or the branches
  frit_buffer_t *selector;           // the condition's result, or the number of the branch
  FRIT_LIST(frit_carry_t) carries;
  frit_buffer_t *unfinished;  // where a resident loop's kernel says that it must be launched again
  int effect;                 // the function's effect that it is, which reads `inputs`
  frit_buffer_t **inputs;
  int first, last;      // when it runs, counting the steps of all blocks
  bool copies_donated;  // an argument to a result, which is skipped if the two are one
  int mark;             // for walks over the steps
};

struct frit_block {
  frit_block_t *parent;
  frit_step_t *owner;  // NULL for the blocks of the load and the call
  int depth;           // 0 for the load, 1 for the call
  bool repeats;        // it is in a loop
  bool is_resident;    // in one that is a single kernel of a GPU
  FRIT_LIST(frit_step_t *) steps;
  frit_step_t *last_effect;  // so far, of the steps that are or hold effects
};

typedef struct frit_plan {
  const frit_graph_function_t *function;
  const frit_processor_t *processor;
  frit_graph_t *graph;
  frit_block_t *load, *call;
  FRIT_LIST(frit_block_t *) blocks;
  FRIT_LIST(frit_buffer_t *) buffers;    // by id
  FRIT_LIST(frit_buffer_t *) constants;  // by number
  double constant_bytes;
  int *overwritten_arguments;  // for each result, the one whose memory it may be given, or -1
  frit_table_t *addresses;     // that have been worked out
  frit_index_t global_bytes, load_workspace_bytes, workspace_bytes;
} frit_plan_t;

// Without graph->simplifies, nothing is fused or hoisted.
frit_plan_t *frit_plan_create(const frit_graph_function_t *function,
                              const frit_processor_t *processor);
void frit_plan_print(const frit_plan_t *plan, frit_text_t *text);
// Such as "pack + contract + map -> 56x56x64xf32", and its grid of tiles, such as "14x2".
const char *frit_dispatch_describe(const frit_plan_t *plan, const frit_dispatch_t *dispatch);
const char *frit_dispatch_workload(const frit_plan_t *plan, const frit_dispatch_t *dispatch);

frit_index_t frit_grid_tiles(frit_graph_t *graph, const frit_grid_axis_t *axis);
frit_index_t frit_dispatch_tiles(frit_graph_t *graph, const frit_dispatch_t *dispatch);
// Whether nothing but the dispatch's own stages needs a buffer.
bool frit_dispatch_contains(const frit_dispatch_t *dispatch, const frit_buffer_t *buffer);
bool frit_dispatch_has_symbols(const frit_dispatch_t *dispatch);
// Rough counts of its arithmetic, and of the bytes that it moves outside scratch; -1 with symbols.
void frit_dispatch_count_work(const frit_dispatch_t *dispatch, int64_t *out_flops,
                              int64_t *out_bytes);

// Sets of axes.
#define FRIT_ALL_AXES UINT64_MAX
#define FRIT_AXIS(axis) (UINT64_C(1) << (axis))
#define FRIT_AXES(count) (FRIT_AXIS(count) - 1)  // the first so many
static inline int frit_last_axis(uint64_t axes) { return 63 - __builtin_clzll(axes); }
static inline uint64_t frit_stage_serial_axes(const frit_stage_t *stage) {
  return FRIT_AXES(stage->domain.rank) & ~stage->parallel;
}

// Sizes, with the assumed value for symbols.
double frit_plan_extent(frit_index_t size);
double frit_plan_elements(frit_shape_t shape, uint64_t axes);
static inline double frit_plan_size(frit_shape_t shape) {
  return frit_plan_elements(shape, FRIT_ALL_AXES);
}

static inline bool frit_plan_is_for_gpu(const frit_plan_t *plan) {
  return plan->processor->threads;
}
static inline bool frit_stage_is_stack(const frit_stage_t *stage) {
  return stage->kind == FRIT_STAGE_MAP && stage->formula_count > stage->count;
}
// Of a combiner that is one op.
static inline frit_op_t frit_combiner_op(const frit_region_t *combiner) {
  return combiner->results[0]->op;
}
static inline bool frit_combiner_adds(const frit_region_t *combiner) {
  return frit_region_is_op(combiner, NULL) && frit_combiner_op(combiner) == FRIT_OP_ADD;
}
static inline bool frit_node_applies(const frit_node_t *node, frit_op_t op) {
  return node->kind == FRIT_NODE_MAP && node->op == op;
}
// Whether all its bits are 0.
static inline bool frit_node_is_blank(const frit_node_t *node) {
  return node->kind == FRIT_NODE_CONSTANT && !node->elements && !node->scalar;
}
bool frit_shape_is_tiny(frit_shape_t shape);
frit_buffer_t *frit_buffer_owner(frit_buffer_t *buffer);
frit_step_t *frit_step_owner(frit_step_t *step);
// The place of the elements that an access reaches, counted in elements.
frit_index_t frit_buffer_address(const frit_plan_t *plan, const frit_buffer_t *buffer,
                                 const frit_index_t *at);
// Whether a node of a formula is a read, and which.
bool frit_formula_read(const frit_plan_t *plan, frit_node_t *node, frit_read_t *out_read);
// The g of a formula that says g >= 0, or NULL.
frit_index_t frit_formula_guard(const frit_node_t *node);
frit_index_t frit_read_address(const frit_plan_t *plan, const frit_read_t *read);
// As frit_index_stride, of that.
frit_index_t frit_read_stride(const frit_plan_t *plan, const frit_read_t *read, int axis);
// Whether a stride, which may be NULL, is 1.
static inline bool frit_stride_is_one(frit_index_t stride) {
  return stride && frit_index_equals(stride, 1);
}
// Whether a block of the read is best fetched along one axis and turned to lie along the other.
bool frit_read_is_transposed(const frit_plan_t *plan, const frit_read_t *read, int lane_axis,
                             int other_axis);
bool frit_stage_sums_floats(const frit_stage_t *stage);
// Whether a reduce may take its terms in any order.
bool frit_stage_reorders(const frit_stage_t *stage);
// Where a stage writes each point.
frit_index_t frit_stage_address(const frit_plan_t *plan, const frit_stage_t *stage, int output);
// The length of a side of the squares.
int frit_stage_square(const frit_plan_t *plan, const frit_stage_t *stage);
// Whether a stack, with its lanes along `axis`, can shuffle its pieces into consecutive stores.
bool frit_stage_interleaves(const frit_plan_t *plan, const frit_stage_t *stage, int axis);
// Whether `axis` and the next can run as one loop, which binds the first to 0 and lets the second
// run past its extent.
bool frit_stage_axes_merge(const frit_plan_t *plan, const frit_stage_t *stage, int axis);
// The rows of a contraction's register block, if that is so many vectors wide.
int frit_contraction_height(const frit_processor_t *processor, int vectors);

#endif  // FRIT_PLAN_PLAN_H
