// What an op's importer works with: a step, which is one op with the values of its operands.
#ifndef FRIT_IMPORT_STEP_H
#define FRIT_IMPORT_STEP_H

#include "import/import.h"
#include "mlir/tree.h"

enum { FRIT_IMPORT_MAX_DEPTH = 128 };  // of calls and regions within one another

// A tensor has a node, which for a complex one is the real part and for a quantised one the stored
// integers. A tuple has members, and a token nothing.
typedef struct frit_value {
  frit_node_t *node, *imaginary;
  struct frit_value *members;
  const frit_mlir_type_t *type;  // as declared; set once the op that made the value is checked
} frit_value_t;

// What is known of a symbol, given that the requirements hold.
typedef struct frit_symbol_fact {
  int64_t low;
  frit_index_t equal;  // an expression over other symbols, or NULL
} frit_symbol_fact_t;

// The import of one function.
typedef struct frit_importer {
  frit_job_t *job;
  frit_graph_t *graph;
  const frit_import_options_t *options;
  frit_graph_function_t *function;
  frit_table_t rules, functions;  // by name
  const frit_mlir_region_t *module;

  frit_region_t *region;           // that is being built
  frit_index_t call;               // the symbol for the call's number, if anything has needed it
  bool is_scalar;                  // inside a combiner, a comparator or a body of Linalg's
  frit_shape_t lanes;              // of the points of such a body; otherwise of rank 0
  const struct frit_space *space;  // the loops around it, or NULL
  frit_node_t *is_reached;         // whether each of those points takes this branch, or NULL
  frit_region_t *accumulating;     // of the outputs that such a body reduces into, or NULL
  int depth, step_count;
  frit_table_t globals;  // by name
  bool is_initializing;

  FRIT_LIST(frit_symbol_fact_t) facts;  // by symbol
  bool has_learnt;                      // a fact that the nodes built so far do not reflect
  frit_table_t required;                // the conditions of the requirements
  frit_table_t bounded;                 // the products that are required not to overflow
  frit_table_t lifted, evaluated;       // what sizes.c has worked out, by node
  frit_table_t captured;                // by a branch's parameter, the node passed to it
  frit_table_t passed;                  // by region, which arguments it returns unchanged

  frit_table_t refused;  // names of unsupported ops
  frit_text_t refusals;
  frit_location_t first_refusal;
} frit_importer_t;

// One call of a function.
typedef struct frit_frame {
  const frit_mlir_op_t *function;
  const struct frit_frame *caller;
  frit_value_t *values;  // by number; without a type until defined
  const char *origin;    // of the call, or NULL
} frit_frame_t;

typedef struct frit_step {
  frit_importer_t *importer;
  frit_job_t *job;
  frit_graph_t *graph;
  frit_frame_t *frame;
  const frit_mlir_op_t *op;
  const char *name;  // for diagnostics
  const frit_mlir_attribute_t *attributes;
  const struct frit_rule *rule;
  int variant;  // from the op's rule
  int count;    // of operands
  frit_value_t *operands, *results;
} frit_step_t;

// step.c

// Where the op is. Those in JAX's own functions have no origin, and take that of the call.
frit_location_t frit_step_place(const frit_step_t *step);
// The same in words, such as "line 7", or NULL for bytecode without locations.
const char *frit_step_place_text(const frit_step_t *step);
_Noreturn void frit_step_fail(const frit_step_t *step, frit_code_t code, const char *format, ...)
    FRIT_PRINTF(3, 4);
#define FRIT_EXPECT(step, condition, ...) \
  ((condition) ? (void)0 : frit_step_fail(step, FRIT_INVALID, __VA_ARGS__))
#define FRIT_SUPPORT(step, condition, ...) \
  ((condition) ? (void)0 : frit_step_fail(step, FRIT_UNSUPPORTED, __VA_ARGS__))

// Imports one of the step's regions, and returns its `result_count` results.
frit_value_t *frit_step_run(frit_step_t *step, const frit_mlir_region_t *region, int count,
                            const frit_value_t *arguments, int result_count);
// Imports a block that may end with a branch, and returns the step of its terminator.
frit_step_t frit_step_run_block(frit_step_t *step, const frit_mlir_region_t *block,
                                const frit_value_t *arguments);
// The same as frit_step_run for a function.
frit_value_t *frit_step_call(frit_step_t *step, const frit_mlir_op_t *function, int count,
                             const frit_value_t *arguments, int result_count);
// The function that a symbol names.
const frit_mlir_op_t *frit_step_function(const frit_step_t *step, const char *name);
// The function that a call or a composite names, or NULL.
const frit_mlir_op_t *frit_step_callee(const frit_step_t *step, const frit_mlir_op_t *op);
// The type declared for a result, which must be a tensor or a scalar.
const frit_mlir_type_t *frit_step_type(const frit_step_t *step, int result);
// The element type declared for a result; for a quantised one, the type that it expresses.
frit_dtype_t frit_step_dtype(const frit_step_t *step, int result);
// The shape declared for a result, which must be static.
frit_shape_t frit_step_shape(const frit_step_t *step, int result);

// attributes.c

const frit_mlir_attribute_t *frit_step_attribute(const frit_step_t *step, const char *name);
// A copy of the step whose attributes are the items of one of its dictionaries.
frit_step_t frit_step_record(const frit_step_t *step, const char *name);
// The same for a custom call's backend_config.
frit_step_t frit_step_config(const frit_step_t *step);
int64_t frit_step_integer(const frit_step_t *step, const char *name);
int64_t frit_step_integer_or(const frit_step_t *step, const char *name, int64_t fallback);
double frit_step_real_or(const frit_step_t *step, const char *name, double fallback);
// With a NULL fallback the attribute must be there.
const char *frit_step_text(const frit_step_t *step, const char *name, const char *fallback);
// The position of an attribute's text among choices ended by NULL.
int frit_step_choice(const frit_step_t *step, const char *name, const char *fallback,
                     const char *const *choices);
int frit_step_axis(const frit_step_t *step, const char *name, int rank);

int frit_step_length(const frit_step_t *step, const char *name);
// A list of `count` integers, as constants. It may be left out only if there is a fallback.
frit_index_t *frit_step_list(const frit_step_t *step, const char *name, int count);
frit_index_t *frit_step_list_or(const frit_step_t *step, const char *name, int count,
                                int64_t fallback);

typedef struct frit_axes {
  int count, items[FRIT_GRAPH_MAX_RANK];
  uint64_t mask;
} frit_axes_t;
// A list of distinct axes below `rank`, which in a record may be left out if it is empty.
frit_axes_t frit_step_axes(const frit_step_t *step, const char *name, int rank);
static inline bool frit_axes_has(const frit_axes_t *axes, int axis) {
  return axes->mask >> axis & 1;
}

// values.c

frit_dtype_t frit_value_dtype(frit_value_t value);
// With these sizes, by axis, where the type has none.
frit_shape_t frit_import_shape(frit_graph_t *graph, const frit_mlir_type_t *type,
                               const frit_index_t *dynamic);
frit_value_t frit_value_zeros(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape);
// Adds a parameter for each part of `like`.
frit_value_t frit_value_parameter(frit_graph_t *graph, frit_region_t *region, frit_value_t like,
                                  frit_shape_t shape);
// Between a tensor and one node, in which a complex tensor has one more axis, for its parts.
frit_shape_t frit_value_packed_shape(frit_graph_t *graph, frit_dtype_t dtype, frit_shape_t shape);
frit_node_t *frit_value_pack(frit_graph_t *graph, frit_value_t value);
frit_port_t frit_value_port(frit_graph_t *graph, frit_value_t value);
frit_value_t frit_value_unpack(frit_graph_t *graph, frit_node_t *node, frit_dtype_t dtype);
frit_value_t frit_value_split(frit_graph_t *graph, frit_node_t *parts, int axis);  // along any axis
frit_value_t frit_value_convert(frit_graph_t *graph, frit_value_t value, frit_dtype_t dtype);
frit_node_t *frit_value_imaginary(frit_graph_t *graph, frit_value_t a);  // zeros if it is real
frit_value_t frit_value_conjugate(frit_graph_t *graph, frit_value_t value);
frit_value_t frit_value_select(frit_graph_t *graph, frit_node_t *condition, frit_value_t a,
                               frit_value_t b);
frit_value_t frit_value_reshape(frit_graph_t *graph, frit_value_t value, frit_shape_t shape);
frit_value_t frit_value_join(frit_graph_t *graph, frit_value_t a, frit_value_t b, int axis);
// These list the nodes of values, append them to a list, and build values like them from a list.
frit_nodes_t frit_values_nodes(frit_job_t *job, int count, const frit_value_t *values);
void frit_values_flatten(frit_job_t *job, int count, const frit_value_t *values,
                         frit_nodes_t *nodes);
frit_value_t *frit_values_rebuild(frit_job_t *job, int count, const frit_value_t *like,
                                  frit_node_t *const *nodes);

// conform.c

// The value at its declared type, or a failure that calls it `what`.
frit_value_t frit_step_declare(frit_step_t *step, frit_value_t value, const frit_mlir_type_t *type,
                               const char *what);
// The node in a shape that is required to equal its own.
frit_node_t *frit_step_conform(frit_step_t *step, frit_node_t *node, frit_shape_t shape);
frit_value_t frit_step_conform_value(frit_step_t *step, frit_value_t value, frit_shape_t shape);
void frit_step_conform_nodes(frit_step_t *step, frit_nodes_t nodes, frit_nodes_t like);
// Likewise, but a rank-0 node is repeated.
frit_node_t *frit_step_spread(frit_step_t *step, frit_node_t *node, frit_shape_t shape);
// The element of a tensor that must have only one, at rank 0.
frit_node_t *frit_step_single(frit_step_t *step, frit_node_t *node);
frit_value_t frit_value_spread(frit_step_t *step, frit_value_t value, frit_shape_t shape);
void frit_step_same_dtype(const frit_step_t *step, frit_dtype_t a, frit_dtype_t b);
void frit_step_same_elements(const frit_step_t *step, frit_value_t a, frit_value_t b);

// sizes.c

frit_index_t frit_importer_add_symbol(frit_importer_t *importer, frit_symbol_source_t source);
// An expression in its simplest form under the facts learnt so far.
frit_index_t frit_importer_resolve(frit_importer_t *importer, frit_index_t size);
// Each of these fails at once if it cannot hold, and otherwise leaves a check for each call.
void frit_importer_require(frit_importer_t *importer, frit_requirement_t requirement);
void frit_importer_unify(frit_importer_t *importer, frit_index_t a, frit_index_t b,
                         frit_requirement_t requirement);
// In a message, {0} and {1} stand for a and b.
void frit_step_require_equal(frit_step_t *step, frit_index_t a, frit_index_t b,
                             const char *message);
void frit_step_require_at_most(frit_step_t *step, frit_index_t a, frit_index_t b,
                               const char *message);
// These return the size, in the second case raised to 1, so that it can divide. `noun` names it.
frit_index_t frit_step_nonnegative(frit_step_t *step, frit_index_t size, const char *noun);
frit_index_t frit_step_positive(frit_step_t *step, frit_index_t size, const char *noun);
// Leaves checks that neither a dynamic shape's dimensions nor their product can overflow.
void frit_step_require_bounded(frit_step_t *step, frit_shape_t shape);

// entry.c

// Adds an input or a weight, as the options say. The port has no node yet.
frit_value_t frit_importer_add_argument(frit_importer_t *importer, frit_port_t port);

// given.c

// The dimension variable with this name has the value of `size`.
void frit_given_variable(frit_importer_t *importer, const char *name, frit_index_t size);
// For those that are named by the input and the axis.
void frit_given_dimensions(frit_importer_t *importer);
// Once nothing more will be learnt: requires the bounds, and works out those of the symbols.
void frit_given_finish(frit_importer_t *importer);

// lift.c

// Whether a rank-0 node is computed from constants alone.
bool frit_step_evaluate(frit_step_t *step, frit_node_t *node, uint64_t *out_scalar);
// Whether a rank-0 integer follows from the symbols alone.
bool frit_step_is_size(frit_step_t *step, frit_node_t *node);
// The `count` elements of an integer tensor, as expressions over symbols.
frit_index_t *frit_step_sizes(frit_step_t *step, frit_node_t *node, int count);
// The differences between the elements of two such tensors, which may share data that cancels.
frit_index_t *frit_step_differences(frit_step_t *step, frit_node_t *a, frit_node_t *b, int count);
// A shape, from a tensor of its dimensions.
frit_shape_t frit_step_dynamic_shape(frit_step_t *step, frit_node_t *node,
                                     const frit_mlir_type_t *type);

#endif  // FRIT_IMPORT_STEP_H
