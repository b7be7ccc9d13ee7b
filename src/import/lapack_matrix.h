// The notation in which factorisations are written: matrices, their arithmetic, and loops.
//
// A group is independent problems that are solved in step. A matrix of one is a real or complex
// value with the axes [row, column, lane], where the lanes fill vectors with small problems, or
// else [batch..., row, column]. Scalars and vectors are matrices too, and an axis of size 1 is
// repeated to match another operand. Each macro builds in the `group` that is in scope.
#ifndef FRIT_IMPORT_LAPACK_MATRIX_H
#define FRIT_IMPORT_LAPACK_MATRIX_H

#include "import/build.h"

typedef frit_value_t frit_matrix_t;

typedef struct frit_group {
  frit_step_t *step;
  frit_graph_t *graph;
  frit_dtype_t dtype;  // of real numbers and parts: f32 or f64
  int64_t lanes;       // 0 if it has a batch instead
  frit_shape_t batch;
} frit_group_t;

// Sizes and positions that all lanes share.

#define COUNT(value) frit_index_constant(group->graph, value)
#define SUM(a, b) frit_index_add(group->graph, a, b)
#define DIFFERENCE(a, b) frit_index_sub(group->graph, a, b)
#define AFFINE(a, factor, offset) frit_index_affine(group->graph, a, factor, offset)
#define SMALLER(a, b) frit_index_min(group->graph, a, b)
#define HEIGHT(a) ((a).node->shape.dims[group->batch.rank])
#define WIDTH(a) ((a).node->shape.dims[group->batch.rank + 1])
#define TRAILING(a, done) \
  BLOCK(a, done, done, DIFFERENCE(HEIGHT(a), done), DIFFERENCE(WIDTH(a), done))
// An integer tensor as an index from 0 to below `count`, or 0 if there is none.
frit_index_t frit_group_clamp(frit_group_t *group, frit_node_t *data, frit_index_t count);

// Leaves. Positions are i32.

frit_matrix_t frit_group_number(frit_group_t *group, double value);
frit_matrix_t frit_group_index(frit_group_t *group, frit_index_t index);
frit_matrix_t frit_group_positions(frit_group_t *group, int axis, frit_index_t count);
frit_matrix_t frit_group_zeros(frit_group_t *group, frit_matrix_t like, frit_index_t height,
                               frit_index_t width);
#define NUMBER(value) frit_group_number(group, value)
#define INDEX(index) frit_group_index(group, index)
// A column that counts downwards from 0, and a row that counts across.
#define DOWN(count) frit_group_positions(group, 0, count)
#define ACROSS(count) frit_group_positions(group, 1, count)
#define ZEROS(like, height, width) frit_group_zeros(group, like, height, width)
#define IDENTITY(height, width) WHERE(EQUAL(DOWN(height), ACROSS(width)), NUMBER(1), NUMBER(0))

// Element by element. Of complex numbers there are the four operations and equality.

frit_matrix_t frit_group_binary(frit_group_t *group, frit_op_t op, frit_matrix_t a,
                                frit_matrix_t b);
frit_matrix_t frit_group_select(frit_group_t *group, frit_matrix_t condition, frit_matrix_t a,
                                frit_matrix_t b);

// Combines `part` of the real part with that of the imaginary one, if there is one.
frit_matrix_t frit_group_measure(frit_group_t *group, frit_op_t part, frit_op_t op,
                                 frit_matrix_t a);
// A power of two that brings a magnitude near 1, and is finite, as is its reciprocal.
frit_matrix_t frit_group_scale(frit_group_t *group, frit_matrix_t magnitude);
#define MAP(op, a) frit_build_map(group->graph, FRIT_OP_##op, (frit_matrix_t[]){a})
#define ZIP(op, a, b) frit_group_binary(group, FRIT_OP_##op, a, b)
#define PLUS(a, b) ZIP(ADD, a, b)
#define MINUS(a, b) ZIP(SUB, a, b)
#define TIMES(a, b) ZIP(MUL, a, b)
#define OVER(a, b) ZIP(DIV, a, b)
#define EQUAL(a, b) ZIP(EQ, a, b)
#define BELOW(a, b) ZIP(LT, a, b)
#define AT_MOST(a, b) ZIP(LE, a, b)
#define BOTH(a, b) ZIP(AND, a, b)
#define IS_ZERO(a) EQUAL(a, NUMBER(0))
#define WHERE(condition, a, b) frit_group_select(group, condition, a, b)
#define CONJUGATE(a) frit_value_conjugate(group->graph, a)
#define REAL_PART(a) ((frit_matrix_t){(a).node})
#define SQUARED(a) frit_group_measure(group, FRIT_OP_MUL, FRIT_OP_ADD, a)
#define ONE_NORM(a) frit_group_measure(group, FRIT_OP_ABS, FRIT_OP_ADD, a)
#define LARGER_PART(a) frit_group_measure(group, FRIT_OP_ABS, FRIT_OP_MAX, a)

// Movement. A block may reach past the edges: there it reads zeros, and its writes are dropped.

frit_matrix_t frit_group_block(frit_group_t *group, frit_matrix_t a, frit_index_t row,
                               frit_index_t column, frit_index_t height, frit_index_t width);
frit_matrix_t frit_group_put(frit_group_t *group, frit_matrix_t a, frit_index_t row,
                             frit_index_t column, frit_matrix_t block);
// Repeats a matrix that all lanes share.
frit_matrix_t frit_group_fill_lanes(frit_group_t *group, frit_matrix_t a);
frit_matrix_t frit_group_transpose(frit_group_t *group, frit_matrix_t a);
// These two take axis 0 for the rows and 1 for the columns.
frit_matrix_t frit_group_reverse(frit_group_t *group, frit_matrix_t a, int axis);
frit_matrix_t frit_group_join(frit_group_t *group, frit_matrix_t a, frit_matrix_t b, int axis);
frit_matrix_t frit_group_diagonal(frit_group_t *group, frit_matrix_t a);  // as a row
// The rows that a column of positions names, or the columns that a row does, in each lane.
frit_matrix_t frit_group_gather(frit_group_t *group, frit_matrix_t a, int axis,
                                frit_matrix_t positions);
#define BLOCK(a, row, column, height, width) frit_group_block(group, a, row, column, height, width)
#define ROWS(a, row, height) BLOCK(a, row, COUNT(0), height, WIDTH(a))
#define COLUMNS(a, column, width) BLOCK(a, COUNT(0), column, HEIGHT(a), width)
#define ROW(a, row) ROWS(a, row, COUNT(1))
#define COLUMN(a, column) COLUMNS(a, column, COUNT(1))
#define PUT(a, row, column, block) frit_group_put(group, a, row, column, block)
#define PUT_ROWS(a, row, block) PUT(a, row, COUNT(0), block)
#define PUT_COLUMNS(a, column, block) PUT(a, COUNT(0), column, block)
#define TRANSPOSE(a) frit_group_transpose(group, a)
#define ADJOINT(a) CONJUGATE(TRANSPOSE(a))
#define GATHER_ROWS(a, positions) frit_group_gather(group, a, 0, positions)
#define GATHER_COLUMNS(a, positions) frit_group_gather(group, a, 1, positions)

// Reductions.

frit_matrix_t frit_group_product(frit_group_t *group, frit_matrix_t a, frit_matrix_t b);
// Reduces each row of a real matrix.
frit_matrix_t frit_group_fold(frit_group_t *group, frit_op_t op, frit_matrix_t a);
// The largest part of any element.
frit_matrix_t frit_group_largest(frit_group_t *group, frit_matrix_t a);
// The position of the first largest in a row, from `start` on; with a NaN there, `start`.
frit_matrix_t frit_group_find_largest(frit_group_t *group, frit_matrix_t row, frit_index_t start);
// The position of the first that holds in a row of conditions, counted from 1, or else 0.
frit_matrix_t frit_group_find_first(frit_group_t *group, frit_matrix_t conditions);

#define PRODUCT(a, b) frit_group_product(group, a, b)
#define FOLD(op, a) frit_group_fold(group, FRIT_OP_##op, a)
// Reduces a scalar over the lanes, to a node of rank 0.
#define FOLD_LANES(op, a) frit_build_reduce(group->graph, FRIT_OP_##op, (a).node, 3)

// Loops. The body of FOR is built once. In it the variables that are listed, by address, hold
// their values in any one turn, and after it their last values.

// Returns the counter, or NULL if there are no turns; a single turn gets no body of its own. The
// carries end with NULL. The second function always returns NULL.
frit_index_t frit_group_begin(frit_group_t *group, frit_repeat_t *loop,
                              frit_matrix_t *const *carries);
frit_index_t frit_group_end(frit_group_t *group, const frit_repeat_t *loop);
// NOLINTBEGIN(bugprone-macro-parentheses): `counter` is declared
#define FOR_TURN(counter, loop, ...)                                              \
  for (frit_index_t counter =                                                     \
           frit_group_begin(group, loop, (frit_matrix_t *[]){__VA_ARGS__, NULL}); \
       counter; counter = frit_group_end(group, loop))
#define FOR(counter, count, ...)                                                \
  for (frit_repeat_t *loop_##counter = &(frit_repeat_t){count}; loop_##counter; \
       loop_##counter = NULL)                                                   \
  FOR_TURN(counter, loop_##counter, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

// How many of so many steps on a matrix to take at once: 1, or enough for matrix products to pay.
frit_index_t frit_group_panel(frit_group_t *group, frit_index_t steps, frit_matrix_t a);
// A width of at least this one, at which each row starts a cache line.
frit_index_t frit_group_align(frit_group_t *group, frit_index_t width);
// Shapes are fixed within a loop, so finished rows and columns would be worked on to the end. This
// is how many of so many steps to take before starting anew on what remains.
frit_index_t frit_group_stint(frit_group_t *group, frit_index_t steps);

#endif  // FRIT_IMPORT_LAPACK_MATRIX_H
