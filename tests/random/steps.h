// What a program's beginning and end take from its steps.
#ifndef FRIT_TESTS_RANDOM_STEPS_H
#define FRIT_TESTS_RANDOM_STEPS_H

#include "random/builder.h"

value_t take_steps(builder_t *b, value_t a, int most, bool keeps_shape);

// How many times as large it may become.
int64_t room(const builder_t *b, shape_t shape);
value_t fresh(builder_t *b, value_t type, bool may_be_special);
// Of the axes batch, feature and then space: channels last, channels first, or any order.
axes_t any_layout(builder_t *b, int rank);

// Triangles, bands and stripes.
value_t mask(builder_t *b, value_t a);
value_t with_axis(builder_t *b, value_t a, int axis, dim_t dim);
value_t joined(builder_t *b, int count, const value_t *pieces, int axis);
// As quantised weights are unpacked.
value_t decoded(builder_t *b, value_t a);
value_t dot(builder_t *b, value_t type, value_t left, value_t right, axes_t batches[2],
            axes_t depths[2]);
value_t product(builder_t *b, value_t a);
// `input` is the layout of `a`.
value_t convolved(builder_t *b, value_t a, axes_t input);
value_t scattering(builder_t *b, value_t a);
// Along the last axis, and perhaps times a matrix, as in attention. It rounds, so it comes last.
value_t softmax(builder_t *b, value_t a, double *out_tolerance);

#endif  // FRIT_TESTS_RANDOM_STEPS_H
