// Writes the ops that emitters do not have with the ops that they do.
//
// Emitters have the ops without FRIT_TRAIT_EXPANDS on 8- to 64-bit integers, f32 and f64. They lack
// the remainder of floats, the multiply-add of integers, conversions to i1, and what changes
// nothing, such as the floor of an integer. On i1 they have and, or, xor, not, eq, ne, select and
// convert. A narrow type (i2, i4, u2, u4, a float under 32 bits) lives as its storage integer, and
// has only select and a bitcast, which keeps the stored bytes as they are.
#ifndef FRIT_LOOP_EXPAND_H
#define FRIT_LOOP_EXPAND_H

#include "loop/loop.h"

// Builds the op from others, or returns NULL if emitters have it. The operands have equal lanes,
// and `dtype` is the result's.
frit_value_t frit_loop_expand(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                              const frit_value_t *operands);
// The same for an op that emitters have only for some values; see guard.c.
frit_value_t frit_loop_guard(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                             const frit_value_t *operands);

#endif  // FRIT_LOOP_EXPAND_H
