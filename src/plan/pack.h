// Packs, which lay out an operand of a sum of products as its loops read it.
#ifndef FRIT_PLAN_PACK_H
#define FRIT_PLAN_PACK_H

#include "plan/planner.h"

// pack.c. Each adds a stage to `block` or one within, and gives a read with the same values.
frit_node_t *frit_pack_finish(frit_planner_t *planner, frit_draft_t *pack, frit_block_t *block,
                              bool may_permute);
// With the axes along which it varies, in order or, if it `may_permute`, as it reads them.
frit_node_t *frit_pack_plainly(frit_planner_t *planner, frit_node_t *formula, bool may_permute);
// As [axes before `column`, panel, axes after it, column within the panel], padded with zeros. It
// has the axes along which the formula varies, and `axes`.
frit_node_t *frit_pack_panels(frit_planner_t *planner, frit_node_t *formula, uint64_t axes,
                              int column, int width, frit_block_t *block);

// dot.c: u32s that each hold successive elements of the last axis, in fields of so many bits.
frit_node_t *frit_pack_fields(frit_graph_t *graph, frit_node_t *narrow, int bits);

// weights.c: the sum over the last axes of few rows times a weight that is decoded, or NULL if the
// weight does better as it lies or in the words of a dot product.
frit_node_t *frit_plan_weight_stream(frit_planner_t *planner, frit_node_t *rows,
                                     frit_node_t *weight, int kept_rank, frit_block_t *block);

#endif  // FRIT_PLAN_PACK_H
