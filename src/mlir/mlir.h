// An MLIR program as a tree of generic ops, the same whatever syntax it was read from.
#ifndef FRIT_MLIR_MLIR_H
#define FRIT_MLIR_MLIR_H

#include "base/dtype.h"
#include "base/job.h"

enum { FRIT_MLIR_DYNAMIC = -1, FRIT_MLIR_MAX_RANK = 20 };
// How deep regions, attributes and types may nest, and how many types one type may hold.
enum { FRIT_MLIR_MAX_DEPTH = 200, FRIT_MLIR_MAX_MEMBERS = 1 << 20 };
enum { FRIT_MLIR_MAX_OPS = 1000000 };  // in a program, and in a function with its calls inlined

typedef struct frit_mlir_op frit_mlir_op_t;

typedef enum frit_mlir_type_kind {
  FRIT_MLIR_TENSOR,
  FRIT_MLIR_SCALAR,  // a bare element type; `index` is i64
  FRIT_MLIR_TUPLE,
  FRIT_MLIR_TOKEN,
  FRIT_MLIR_FUNCTION,
} frit_mlir_type_kind_t;

// expressed = (stored - zero point) * scale
typedef struct frit_mlir_quantization {
  frit_dtype_t expressed;
  int64_t low, high;  // of the stored values
  int axis;           // along which the scales vary, or -1
  int count;
  const double *scales;
  const int64_t *zero_points;
} frit_mlir_quantization_t;

typedef struct frit_mlir_type {
  frit_mlir_type_kind_t kind;
  frit_dtype_t dtype;  // for a quantised type, the stored one
  int rank;
  const int64_t *dims;
  const frit_mlir_quantization_t *quantization;  // or NULL
  // A tuple's members, or a function's `input_count` inputs followed by its results.
  int member_count, input_count;
  const struct frit_mlir_type *const *members;
  int depth, total_members;  // counted through members of members
  bool is_i48;               // which is held in i64
} frit_mlir_type_t;

typedef enum frit_mlir_attribute_kind {
  FRIT_MLIR_UNIT,
  FRIT_MLIR_INTEGER,     // `integer`; true and false are 1 and 0
  FRIT_MLIR_FLOAT,       // `real`
  FRIT_MLIR_STRING,      // `text`: a string, a symbol without its @, or the case of an enum ("LT")
  FRIT_MLIR_ARRAY,       // `items`: both [a, b] and array<i64: a, b>
  FRIT_MLIR_DICTIONARY,  // `items`, with names: also a dialect's record, as #stablehlo.gather<...>
  FRIT_MLIR_ELEMENTS,    // `elements` of the tensor `type`, as base/dtype.h lays them out
  FRIT_MLIR_TYPE,        // `type`
  FRIT_MLIR_AFFINE_MAP,  // `items`: for each result, an array of terms over `integer` variables
  FRIT_MLIR_OPAQUE,      // another dialect's, of which `text` is the name
} frit_mlir_attribute_kind_t;

// The terms of an affine formula are in postfix order. Each has its kind in `length`, and a
// constant's value or a variable's number in `integer`. Symbols are numbered after dimensions.
typedef enum frit_affine_term {
  FRIT_AFFINE_CONSTANT,
  FRIT_AFFINE_VARIABLE,
  FRIT_AFFINE_ADD,
  FRIT_AFFINE_SUBTRACT,
  FRIT_AFFINE_MULTIPLY,
  FRIT_AFFINE_FLOOR_DIVIDE,
  FRIT_AFFINE_CEIL_DIVIDE,
  FRIT_AFFINE_MODULO,
} frit_affine_term_t;

// In a list of sizes or offsets, the place of one that an operand gives.
#define FRIT_MLIR_GIVEN INT64_MIN

typedef struct frit_mlir_attribute {
  frit_mlir_attribute_kind_t kind;
  const char *name;  // in a dictionary
  int64_t integer;
  double real;
  const char *text;  // ended by a NUL, though it may hold others
  size_t length;
  int count;
  const struct frit_mlir_attribute *items;
  const frit_mlir_type_t *type;
  const void *elements;
  bool is_splat;  // `elements` holds one element, for all
} frit_mlir_attribute_t;

typedef struct frit_mlir_value {
  int number;  // dense within the function around it
  const frit_mlir_type_t *type;
  const char *name;  // that the location of a block's argument gives, or NULL
} frit_mlir_value_t;

// A region, which has one block. Its last op is its terminator. Several blocks are read as the
// regions of one op "cf.blocks", whose positions their branches have in the attribute "successors".
typedef struct frit_mlir_region {
  int argument_count, op_count;
  frit_mlir_value_t **arguments;
  frit_mlir_op_t **ops;
} frit_mlir_region_t;

// Names of ops and attributes are those of the generic syntax: "func.call" with "callee",
// "stablehlo.slice" with "start_indices". Properties are among the attributes.
struct frit_mlir_op {
  const char *name;
  frit_location_t location;
  int operand_count, result_count, region_count;
  frit_mlir_value_t **operands, **results;
  frit_mlir_region_t *regions;
  frit_mlir_attribute_t attributes;  // a dictionary
  int value_count;                   // of a function: how many values it numbers
  // Its custom syntax is unknown, so it was skipped: it has only a name, and results of the types
  // that their uses give. Whoever needs it must refuse it.
  bool is_unread;
};

// Reads a program, and returns a "builtin.module" whose one region holds the functions. Every use
// of a value has been checked against its definition and type. `bytes` must outlive the job.
//
// The program is text, bytecode, or what jax.export's serialize() writes. The last gives the module
// "jax.platforms" (strings, in the order of the platform index), "jax.argument_count" (of the
// Python function, flattened) and "jax.kept_arguments" (the positions of those that `main` still
// takes).
const frit_mlir_op_t *frit_mlir_read(frit_job_t *job, const char *bytes, size_t length);

// The item of a dictionary with this name, or NULL.
const frit_mlir_attribute_t *frit_mlir_find(const frit_mlir_attribute_t *dictionary,
                                            const char *name);
// Of a function of the module, whose arguments and return have been checked against it.
const frit_mlir_type_t *frit_mlir_function_type(frit_job_t *job, const frit_mlir_op_t *function);
bool frit_mlir_type_equals(const frit_mlir_type_t *a, const frit_mlir_type_t *b);
// As MLIR writes it.
const char *frit_mlir_type_text(frit_job_t *job, const frit_mlir_type_t *type);

#endif  // FRIT_MLIR_MLIR_H
