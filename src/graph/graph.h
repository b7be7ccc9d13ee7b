// Graph: pure SSA over tensors. Nodes are simplified and hash-consed as they are built, and are
// never changed afterwards, so ids are in dependency order and there are no passes to run.
//
// A node is in no list of statements. It belongs to the innermost region whose parameters it
// depends on, which is how invariant work leaves loops and constant work leaves the call. Only
// control flow and effects stay in the region that they are built for.
#ifndef FRIT_GRAPH_GRAPH_H
#define FRIT_GRAPH_GRAPH_H

#include "base/op.h"
#include "base/table.h"
#include "graph/index.h"

enum { FRIT_GRAPH_MAX_RANK = 48 };  // of a node; windows and contractions add to a program's ranks

typedef FRIT_LIST(frit_node_t *) frit_nodes_t;

typedef struct frit_shape {
  int rank;
  const frit_index_t *dims;  // over symbols alone
} frit_shape_t;

// Where each point of a domain lies in a tensor. The expressions are over the domain's variables:
// frit_index_variable(graph, axis, domain.dims[axis]).
typedef struct frit_access {
  frit_shape_t domain;
  int rank;
  const frit_index_t *at;  // for each dimension of the tensor; in range wherever the guards hold
  int guard_count;
  const frit_index_t *guards;  // a point is valid if all of them are at least 0
} frit_access_t;

// The body of a function, loop, branch, combiner or comparator. It may use any node of the regions
// around it.
typedef struct frit_region {
  int id;     // dense
  int depth;  // 1 for a function's
  struct frit_region *parent;
  frit_nodes_t parameters;
  int result_count;
  frit_node_t **results;
  // The nodes that run even if nothing uses them: effects, and the control flow around such.
  frit_nodes_t effects;
  bool repeats;       // it is a loop's condition or body
  frit_node_t *turn;  // its i64 parameter that counts the turns from 0, if anything has needed one

  // Set by frit_region_finish, for a region that could be a combiner or comparator.
  const struct frit_region *form;  // the first region of the same structure; otherwise NULL
  frit_nodes_t maps;               // its own nodes, parameters aside, in order of id
  frit_nodes_t captures;           // the outer nodes that it uses
} frit_region_t;

typedef enum frit_node_kind {
  FRIT_NODE_INPUT,      // the function's argument `number`
  FRIT_NODE_WEIGHT,     // the function's argument `number`, bound when the module is loaded
  FRIT_NODE_PARAMETER,  // parameter `number` of `region`
  FRIT_NODE_BUFFER,     // the plan's buffer `number`; only the formulas of stages hold these
  FRIT_NODE_CONSTANT,   // row-major `elements`, or, if that is NULL, `scalar` everywhere
  FRIT_NODE_INDEX,      // access.at[0] converted to the type; operands: its DATA tensors
  FRIT_NODE_MAP,        // `op` of operands that all have the node's shape
  FRIT_NODE_VIEW,       // operands: the source, the rank-0 fill if it has guards, the DATA tensors
  FRIT_NODE_JOIN,       // the operands side by side along `axis`
  FRIT_NODE_BARRIER,    // its operand, opaque to rewrites and never hoisted
  FRIT_NODE_RESULT,     // result `number` of its operand, which is of one of the kinds below

  // These have `result_count` results, n for short. After the operands named here come the DATA
  // tensors of their access and the outer nodes that a combiner or comparator uses.
  FRIT_NODE_REDUCE,   // n inputs of one shape, n initial tensors; drops the last `number` axes
  FRIT_NODE_SCAN,     // n inputs, n rank-0 initial values; along `axis`, backwards if `number`
  FRIT_NODE_SCATTER,  // n initial tensors, n updates of the shape access.domain
  FRIT_NODE_SORT,     // n inputs, stably, along the last axis, of which the results keep a prefix
  FRIT_NODE_WHILE,    // n initial values; regions: the condition and the body
  FRIT_NODE_CASE,     // a rank-0 i32, then the operands of each region; out of range picks the last
  FRIT_NODE_EFFECT,   // the inputs of the function's effect `number`; effects run in order of id
} frit_node_kind_t;

struct frit_node {
  frit_node_kind_t kind;
  int id;  // dense, and above the ids of all that the node and its regions use
  frit_dtype_t dtype;
  frit_shape_t shape;     // for REDUCE, SCAN, SCATTER and SORT, the shape of every result
  uint64_t varies;        // a bit for each axis along which the elements may differ
  frit_region_t *region;  // NULL if it depends only on constants and weights, and has no symbol
  frit_location_t location;
  int operand_count;
  frit_node_t **operands;

  frit_op_t op;
  int axis;
  int64_t number;
  uint64_t scalar;
  const void *elements;
  frit_access_t access;
  const frit_index_t *starts;  // of each piece of a JOIN
  frit_index_t size;           // the value of a MAP of sizes, if that is known; otherwise NULL
  int result_count;
  frit_node_t **results;  // its RESULT nodes
  int region_count;
  frit_region_t **regions;
};

struct frit_graph {
  frit_job_t *job;
  bool simplifies;      // false at -O0: nodes are built as asked, though indices still simplify
  frit_region_t *root;  // the function's region, which has no parameters
  frit_nodes_t nodes;   // by id
  int index_count, region_count;
  frit_table_t node_table, index_table;

  // The builders' own state.
  frit_table_t form_table, memo_table;
  FRIT_LIST(struct frit_index_note *) index_notes;  // by id
  uint64_t overflows, rewrites;                     // counts so far
  int nesting;                                      // of the rules that are being applied
};

frit_graph_t *frit_graph_create(frit_job_t *job, bool simplifies);

// Shapes and accesses. Builders copy the arrays that they are given.

frit_shape_t frit_shape(frit_graph_t *graph, int rank, const frit_index_t *dims);
frit_shape_t frit_shape_resize(frit_graph_t *graph, frit_shape_t shape, int axis,
                               frit_index_t size);
bool frit_shape_equals(frit_shape_t a, frit_shape_t b);
frit_index_t frit_shape_elements(frit_graph_t *graph, frit_shape_t shape);
// The variable of each axis, in a new array.
frit_index_t *frit_shape_variables(frit_graph_t *graph, frit_shape_t shape);
// The row-major position of `at`, and its inverse, in a new array.
frit_index_t frit_shape_flatten(frit_graph_t *graph, frit_shape_t shape, const frit_index_t *at);
frit_index_t *frit_shape_unflatten(frit_graph_t *graph, frit_shape_t shape, frit_index_t position);
// The access that reads through `inner` at the points that `outer` picks from inner.domain. It has
// the guards of both; if one is refuted, the only guard is the constant -1. Where the guards of
// `outer` fail, an index may be anything.
frit_access_t frit_access_compose(frit_graph_t *graph, frit_access_t inner, frit_access_t outer);
// The same for one expression.
frit_index_t frit_index_through(frit_graph_t *graph, frit_index_t index, frit_access_t outer);
// An op of indices in unbounded integers, with a result of this type. NULL if it has no such form,
// as when a divisor may not be positive. `x` has room for two operands at least.
frit_index_t frit_index_apply(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype,
                              const frit_index_t *x);

// Leaves. A node's location is job->place at the time that it is first built.

// An INPUT, WEIGHT or BUFFER.
frit_node_t *frit_graph_leaf(frit_graph_t *graph, frit_node_kind_t kind, int number,
                             frit_dtype_t dtype, frit_shape_t shape);
// `elements` is not copied, and must live as long as the job.
frit_node_t *frit_graph_constant(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                                 const void *elements);
frit_node_t *frit_graph_splat(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                              uint64_t scalar);
frit_node_t *frit_graph_index(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape,
                              frit_index_t index);

// Maps, views and joins. Where symbols make two dimensions differ as expressions, the caller first
// requires them equal and views one tensor in the other's shape.

// `dtype` is the result's.
frit_node_t *frit_graph_map(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype,
                            frit_node_t *const *operands);
frit_node_t *frit_graph_unary(frit_graph_t *graph, frit_op_t op, frit_node_t *a);
frit_node_t *frit_graph_binary(frit_graph_t *graph, frit_op_t op, frit_node_t *a, frit_node_t *b);
frit_node_t *frit_graph_select(frit_graph_t *graph, frit_node_t *condition, frit_node_t *a,
                               frit_node_t *b);
frit_node_t *frit_graph_convert(frit_graph_t *graph, frit_node_t *a, frit_dtype_t dtype);

// out[i] = guards(i) ? source[at(i)] : fill. Guards are put through frit_index_guard, and proven
// ones dropped. `fill` may be NULL if there are none.
frit_node_t *frit_graph_view(frit_graph_t *graph, frit_node_t *source, frit_access_t access,
                             frit_node_t *fill);
frit_node_t *frit_graph_reshape(frit_graph_t *graph, frit_node_t *source, frit_shape_t shape);
// Axis i of the result is axis order[i] of the source.
frit_node_t *frit_graph_transpose(frit_graph_t *graph, frit_node_t *source, const int *order);
// Axis i of the source becomes axis axes[i] of the result, or axis i if `axes` is NULL, and is
// repeated if its size is 1.
frit_node_t *frit_graph_broadcast(frit_graph_t *graph, frit_node_t *source, frit_shape_t shape,
                                  const int *axes);
// The positions from `start` to below start + size along one axis.
frit_node_t *frit_graph_slice(frit_graph_t *graph, frit_node_t *source, int axis,
                              frit_index_t start, frit_index_t size);
frit_node_t *frit_graph_join(frit_graph_t *graph, int count, frit_node_t *const *pieces, int axis);
frit_node_t *frit_graph_barrier(frit_graph_t *graph, frit_node_t *a);

// Regions: create one, add its parameters, build its results and finish it.

frit_region_t *frit_region_create(frit_graph_t *graph, frit_region_t *parent);
frit_node_t *frit_region_parameter(frit_graph_t *graph, frit_region_t *region, frit_dtype_t dtype,
                                   frit_shape_t shape);
void frit_region_finish(frit_graph_t *graph, frit_region_t *region, int count,
                        frit_node_t *const *results);

// A combiner has 2n rank-0 parameters, the n accumulated values and then the n new ones. A
// comparator has left and right of the first input, then of the second, and so on. The nodes of
// either that depend on its parameters are all rank-0 maps. Equal ones give equal nodes.

// The combiner op(accumulated, new).
frit_region_t *frit_region_combiner(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype);
// Whether a combiner is one op that REORDERS, of its two parameters.
bool frit_region_is_op(const frit_region_t *combiner, frit_op_t *out_op);
// Whether each of its results is such an op, of the two parameters that belong to that result.
bool frit_region_is_separable(const frit_region_t *combiner);
// Whether a combiner is known to be associative and commutative: separable, argmin or argmax.
bool frit_region_reorders(const frit_region_t *combiner);
// Builds the results of a combiner or comparator for tensors of one shape, element by element.
void frit_region_apply(frit_graph_t *graph, const frit_region_t *region,
                       frit_node_t *const *arguments, frit_node_t **out_results);

// Each of these returns its results. They combine in index order, from the initial value, which is
// used once; only a combiner that reorders may see another order.

// A contraction is a sum of the product of two views.
frit_node_t **frit_graph_reduce(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                                frit_node_t *const *initial, int axis_count,
                                frit_region_t *combiner);
frit_node_t **frit_graph_scan(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                              frit_node_t *const *initial, int axis, bool backwards,
                              frit_region_t *combiner);
// Updates whose guards fail are dropped. A combiner that overwrites may be NULL, and gives no
// region.
frit_node_t **frit_graph_scatter(frit_graph_t *graph, int count, frit_node_t *const *initial,
                                 frit_node_t *const *updates, frit_access_t access,
                                 frit_region_t *combiner);
frit_node_t **frit_graph_sort(frit_graph_t *graph, int count, frit_node_t *const *inputs,
                              frit_index_t limit, frit_region_t *comparator);
// Each region has its own n parameters, and their shapes stay the same from turn to turn. The
// node belongs to the regions' parent, as does a CASE.
frit_node_t **frit_graph_while(frit_graph_t *graph, int count, frit_node_t *const *initial,
                               frit_region_t *condition, frit_region_t *body);
// `operands` has those for the first region's parameters, then the second's, and so on. Only work
// that depends on a parameter stays inside its branch.
frit_node_t **frit_graph_case(frit_graph_t *graph, frit_node_t *selector, int count,
                              frit_region_t *const *branches, frit_node_t *const *operands);

// Prints the nodes that `results` depend on, a line each.
void frit_graph_print(frit_graph_t *graph, frit_text_t *text, int count,
                      frit_node_t *const *results);
// Such as "?x3xf32", with each dimension's expression in place of the question mark.
void frit_shape_print(frit_job_t *job, frit_text_t *text, frit_shape_t shape, frit_dtype_t dtype);

#endif  // FRIT_GRAPH_GRAPH_H
