// Pieces of Graph that the importers of several ops build.
#ifndef FRIT_IMPORT_BUILD_H
#define FRIT_IMPORT_BUILD_H

#include "import/arithmetic.h"
#include "import/step.h"

// places.c

// A domain, put together an axis at a time. Zeroed, it has rank 0.
typedef struct frit_domain {
  int rank;
  frit_index_t dims[FRIT_GRAPH_MAX_RANK], variables[FRIT_GRAPH_MAX_RANK];
} frit_domain_t;
// Returns the new axis's variable.
frit_index_t frit_domain_add(frit_graph_t *graph, frit_domain_t *domain, frit_index_t extent);
// Likewise, but an axis of size 1 is left out of the domain.
frit_index_t frit_domain_add_long(frit_graph_t *graph, frit_domain_t *domain, frit_index_t extent);
frit_domain_t frit_domain_of(frit_graph_t *graph, frit_shape_t shape);
frit_shape_t frit_domain_shape(frit_graph_t *graph, const frit_domain_t *domain);

// Where a domain's points lie in a tensor.
typedef struct frit_place {
  frit_index_t at[FRIT_GRAPH_MAX_RANK], guards[3 * FRIT_GRAPH_MAX_RANK];
  int guard_count;
} frit_place_t;
// Each axis at its own variable.
frit_place_t frit_place_of(const frit_domain_t *domain);
// Sets one axis to a position among `size` elements that are `spacing` apart. Guards rule out the
// gaps and both sides.
void frit_place_spaced(frit_graph_t *graph, frit_place_t *place, int axis, frit_index_t position,
                       frit_index_t size, frit_index_t spacing);
// Adds an axis to the domain, which is the tensor's next one, spaced and with padding on both
// sides.
void frit_place_padded(frit_step_t *step, frit_place_t *place, frit_domain_t *domain,
                       frit_index_t size, frit_index_t spacing, frit_index_t low,
                       frit_index_t high);
frit_access_t frit_place_access(frit_graph_t *graph, const frit_place_t *place,
                                const frit_domain_t *domain, int rank);
// A NULL fill is zero.
frit_node_t *frit_place_view(frit_graph_t *graph, const frit_place_t *place,
                             const frit_domain_t *domain, frit_node_t *source, frit_node_t *fill);
frit_value_t frit_value_view(frit_graph_t *graph, const frit_place_t *place,
                             const frit_domain_t *domain, frit_value_t source);
frit_value_t frit_value_overwrite(frit_graph_t *graph, const frit_place_t *place,
                                  const frit_domain_t *domain, frit_value_t value,
                                  frit_value_t update);

// The span of `size` elements that are `spacing` apart.
frit_index_t frit_build_span(frit_graph_t *graph, frit_index_t size, frit_index_t spacing);
frit_node_t *frit_build_iota(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape, int axis);
frit_value_t frit_value_repeat(frit_graph_t *graph, frit_value_t value, frit_shape_t shape);
frit_value_t frit_value_reverse(frit_graph_t *graph, frit_value_t value, uint64_t axis_mask);
// Joins pieces along a new axis. It overwrites the array.
frit_node_t *frit_build_stack(frit_graph_t *graph, int count, frit_node_t **pieces, int axis);
// Takes `size` positions along an axis, in turn from the pieces that are stacked along the next.
frit_node_t *frit_build_interleave(frit_graph_t *graph, frit_node_t *stack, int axis,
                                   frit_index_t size);
// The elements at one position of an axis, without that axis.
frit_node_t *frit_build_pick(frit_graph_t *graph, frit_node_t *node, int axis,
                             frit_index_t position);
frit_node_t *frit_build_move_axis(frit_graph_t *graph, frit_node_t *node, int from, int to);
frit_value_t frit_value_move_axis(frit_graph_t *graph, frit_value_t value, int from, int to);
frit_value_t frit_value_pick(frit_graph_t *graph, frit_value_t value, int axis,
                             frit_index_t position);
// The value with other elements in the place of those that would be picked.
frit_value_t frit_value_put(frit_step_t *step, frit_value_t value, frit_value_t elements, int axis,
                            frit_index_t position);

// control.c

// Starts a region within the one that is being built, with a parameter like each node.
frit_region_t *frit_build_enter(frit_importer_t *importer, frit_nodes_t like);
// Finishes the region that is being built, and goes back to its parent.
void frit_build_leave(frit_importer_t *importer, frit_nodes_t results);
// The rank-0 i64 that counts the turns of a region that repeats.
frit_node_t *frit_build_turn(frit_graph_t *graph, frit_region_t *region);
// Leaves a loop's body, and returns the last values. The loop goes on while its first value is
// below `limit` or, if that is NULL, is not 0.
frit_node_t **frit_build_loop(frit_importer_t *importer, frit_nodes_t initial, frit_nodes_t next,
                              frit_node_t *limit);
// Gives the step the results of one of its regions, in this order. A rank-0 i32 picks it, or an i1
// that holds for the first.
void frit_build_case(frit_step_t *step, const frit_mlir_region_t *regions, frit_node_t *selector);

// A loop with a counted number of turns, whose body is built once, between its beginning and its
// end.
typedef struct frit_carry_variable {
  frit_value_t *variable, before;
} frit_carry_variable_t;
typedef struct frit_repeat {
  frit_index_t count;
  frit_node_t *from, *to;  // integers of rank 0, to narrow the range; or NULL
  frit_node_t *goes_on;    // the body may set this, an i1 of rank 0, to end the loop early

  frit_region_t *body;
  frit_nodes_t initial;  // the counter, then the carries
  FRIT_LIST(frit_carry_variable_t) carries;
} frit_repeat_t;
// Returns the counter. In the body, variables that are carried hold the values that a turn starts
// with; they must be left with those for the next, and after the end they hold the last.
frit_index_t frit_repeat_begin(frit_step_t *step, frit_repeat_t *loop, int count,
                               frit_value_t *variables);
void frit_repeat_carry(frit_step_t *step, frit_repeat_t *loop, frit_value_t *variable);
void frit_repeat_end(frit_step_t *step, const frit_repeat_t *loop);

// window.c

// One axis of a sliding window.
typedef struct frit_window {
  frit_index_t size, stride, low, high, base_dilation, dilation;
} frit_window_t;
// How many windows fit along an axis of this size.
frit_index_t frit_window_count(frit_step_t *step, const frit_window_t *window, frit_index_t size);
// Sets one axis to the element at `offset` in the window at `position`.
void frit_window_place(frit_graph_t *graph, const frit_window_t *window, frit_place_t *place,
                       int axis, frit_index_t size, frit_index_t position, frit_index_t offset);
// Each window's elements, over the windows' positions and then the axes along which one extends.
void frit_window_place_all(frit_step_t *step, const frit_window_t *windows, frit_shape_t shape,
                           frit_domain_t *out_domain, frit_place_t *out_place);

// convolution.c

// The axes of a convolution's input, kernel or output.
typedef struct frit_conv_layout {
  int outer, feature;  // the batch and the features; of a kernel, output and input features
  frit_axes_t spatial;
} frit_conv_layout_t;

typedef struct frit_convolution {
  frit_conv_layout_t input, kernel, output;
  frit_index_t groups;
  bool groups_batch;  // rather than the input's features
  // For each spatial axis.
  frit_window_t windows[FRIT_MLIR_MAX_RANK];
  bool is_reversed[FRIT_MLIR_MAX_RANK];
} frit_convolution_t;
// Of the step's first two operands, whose sizes must have been required to suit the groups.
frit_value_t frit_build_convolution(frit_step_t *step, const frit_convolution_t *form,
                                    frit_dtype_t dtype);

// elementwise.c

// An op of real or complex tensors.
frit_value_t frit_build_map(frit_graph_t *graph, frit_op_t op, const frit_value_t *operands);
frit_value_t frit_build_binary(frit_graph_t *graph, frit_op_t op, frit_value_t a, frit_value_t b);
// One of the four comparisons. Complex numbers are ordered by their real parts first.
frit_node_t *frit_build_compare(frit_graph_t *graph, frit_op_t op, frit_value_t a, frit_value_t b);
// Integers that are ordered as the elements are under IEEE 754's total order.
frit_node_t *frit_build_order_key(frit_graph_t *graph, frit_node_t *node);

// movement.c

frit_value_t frit_build_constant(frit_step_t *step, const char *attribute);
frit_node_t *frit_build_reshape(frit_step_t *step, frit_node_t *node, frit_shape_t shape);
// As frit_graph_broadcast, once the sizes are required to fit.
frit_node_t *frit_build_broadcast(frit_step_t *step, frit_node_t *node, frit_shape_t shape,
                                  const int *axes);
// Gives the first operands one shape. Their axes are matched from the last, or by the attribute
// broadcast_dimensions, and those of size 1 are repeated.
void frit_step_broadcast(frit_step_t *step, int count);

// reduction.c

// The type in which sums of this type are taken.
frit_dtype_t frit_build_sum_dtype(frit_dtype_t dtype);
frit_node_t *frit_build_widen(frit_graph_t *graph, frit_node_t *node);
// Each reduces the last axes: from a tensor, from the op's identity, or as a sum from +0.
frit_node_t *frit_build_reduce_from(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                                    frit_node_t *initial);
frit_node_t *frit_build_reduce(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                               int axis_count);
frit_node_t *frit_build_sum(frit_graph_t *graph, frit_node_t *terms, int axis_count);
// A maximum or minimum that passes over NaN, and gives one only if there is nothing else.
frit_node_t *frit_build_reduce_numbers(frit_graph_t *graph, frit_op_t op, frit_node_t *terms,
                                       int axis_count);
// As frit_graph_reduce from rank-0 initial values, or as frit_graph_scan. Reductions that do not
// depend on one another are built apart.
typedef struct frit_fold {
  int count;
  frit_node_t **inputs, **initial;
  frit_region_t *combiner;
  int axis_count;
  bool is_scan, backwards;
  int axis;
} frit_fold_t;
frit_node_t **frit_build_fold(frit_graph_t *graph, frit_fold_t fold);
// The fold of a step whose operands are an input for each result, as many initial values, and some
// others. Its axes are left to be set.
frit_fold_t frit_build_fold_operands(frit_step_t *step, int extra_operands);

// indexing.c

// Replaces one axis of the first operand by the axes that the second has after its batch.
frit_node_t *frit_build_index_select(frit_step_t *step, int selected, int batch_rank);

// sort.c

// Sorts nodes of one shape along an axis, in place, and keeps `limit` positions.
void frit_build_sort(frit_step_t *step, frit_nodes_t nodes, int axis, frit_index_t limit,
                     frit_region_t *comparator);

// fft.c

enum { FRIT_FFT, FRIT_IFFT, FRIT_RFFT, FRIT_IRFFT };
// Along the last `count` axes, whose lengths are constants.
frit_value_t frit_build_fft(frit_step_t *step, frit_value_t value, int type, int count,
                            const frit_index_t *lengths);

// combiner.c

// Imports the step's region, or else the function that its custom call names, as a combiner of
// `count` tensors. These, and as many that follow them, are converted to its element types.
frit_region_t *frit_build_combiner(frit_step_t *step, int region, int count, frit_value_t *first,
                                   frit_value_t *second);
frit_region_t *frit_build_comparator(frit_step_t *step, int region, int count,
                                     const frit_value_t *values);
// A region with a parameter for each node of the operands, and one result.
frit_region_t *frit_build_scalar_function(frit_step_t *step);
// An unfinished region with two rank-0 parameters like each node, all the first ones first.
frit_region_t *frit_build_open_combiner(frit_step_t *step, frit_nodes_t like);
// The same, with the two side by side.
frit_region_t *frit_build_open_comparator(frit_step_t *step, frit_nodes_t like);

// contraction.c

// The sum over the last `axis_count` axes of the domain of a product of two views.
frit_value_t frit_build_product_sum(frit_graph_t *graph, const frit_domain_t *domain,
                                    int axis_count, frit_value_t lhs, const frit_place_t *lhs_place,
                                    frit_value_t rhs, const frit_place_t *rhs_place,
                                    frit_dtype_t dtype);

// structured_global.c

// A weight that is no argument of the program's function, but is asked for by name.
frit_value_t frit_build_parameter(frit_step_t *step, const char *name,
                                  const frit_mlir_type_t *type);

// complex.c, quantized.c

frit_value_t frit_build_complex_map(frit_graph_t *graph, frit_op_t op,
                                    const frit_value_t *operands);
frit_value_t frit_build_dequantize(frit_step_t *step, frit_value_t value);
frit_value_t frit_build_quantize(frit_step_t *step, frit_value_t value,
                                 const frit_mlir_type_t *type);

#endif  // FRIT_IMPORT_BUILD_H
