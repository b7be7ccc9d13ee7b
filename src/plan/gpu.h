// The parts of planning that are a GPU's own. There a tile is a workgroup, whose threads share out
// each stage in turn, and scratch is its shared memory.
#ifndef FRIT_PLAN_GPU_H
#define FRIT_PLAN_GPU_H

#include "plan/planner.h"

enum {
  FRIT_GPU_WARP = 32,
  FRIT_GPU_MAX_BUFFERS =
      480,  // of a merged dispatch or a resident loop: CUDA passes 512 arguments, sizes too
};

// gpu_control.c: finds the loops that are one kernel, and the carries that the host keeps.
void frit_gpu_decide_control(frit_planner_t *planner);
// Whether the host can compute a stage of a block that it runs.
bool frit_gpu_host_computes(const frit_plan_t *plan, const frit_stage_t *stage,
                            const frit_block_t *block);

// gpu_layout.c
// Whether a warp shares each line of a scan, since too few of those lie side by side in memory.
bool frit_gpu_scans_in_warps(frit_shape_t shape, int axis);
// Chooses the axis that neighbouring threads lie along, and the lanes of each.
void frit_gpu_choose_lanes(frit_planner_t *planner, frit_stage_t *stage);

// gpu_contraction.c
// The terms in each chunk of a sum of products that has too few results to fill the GPU, or 0.
double frit_gpu_contraction_chunk(const frit_plan_t *plan, const frit_node_t *a,
                                  const frit_node_t *b, int kept_rank);
// As frit_plan_contraction.
frit_node_t *frit_gpu_contraction(frit_planner_t *planner, frit_node_t *a, frit_node_t *b,
                                  int kept_rank, frit_block_t *block);
// Finishes the draft of attention, whose weights may be rounded to a type, and returns its result.
frit_node_t *frit_gpu_finish_attention(frit_planner_t *planner, frit_draft_t *draft, uint64_t rows,
                                       uint64_t columns, frit_dtype_t weights, frit_block_t *block);
// A map that reads each result of a contraction's dispatch once, rewritten to follow it, or NULL.
frit_stage_t *frit_gpu_follower(frit_planner_t *planner, const frit_dispatch_t *leader,
                                const frit_stage_t *map);

// gpu_attention.c
// Before residence: marks the sums that are attention, and the nodes that they absorb.
void frit_gpu_find_attention(frit_planner_t *planner);
// Its scores, and then its values.
frit_node_t *frit_gpu_attention_operand(const struct frit_attention *attention, int number);
void frit_gpu_plan_attention(frit_planner_t *planner, frit_node_t *sum);

// gpu_sort.c
void frit_gpu_plan_sort(frit_planner_t *planner, frit_node_t *node);

// gpu_scatter.c: makes a scatter stage into `shape`, which is yet to be drafted, atomic or grouped
// if its updates could meet. Returns its formulas.
frit_node_t **frit_gpu_spread_scatter(frit_planner_t *planner, const frit_node_t *node,
                                      frit_shape_t shape, frit_stage_t *stage,
                                      frit_node_t *const *updates);

// gpu_tile.c
// As frit_choose_tiles. It also chooses the threads.
void frit_gpu_choose_tiles(const frit_plan_t *plan, frit_dispatch_t *dispatch);
// The shared memory that a dispatch has for its intermediates.
int64_t frit_gpu_shared_room(const frit_plan_t *plan, const frit_dispatch_t *dispatch);

#endif  // FRIT_PLAN_GPU_H
