// Checks the ops of an MLIR program and expands them into Graph.
#ifndef FRIT_IMPORT_IMPORT_H
#define FRIT_IMPORT_IMPORT_H

#include "base/table.h"
#include "graph/function.h"
#include "mlir/mlir.h"

typedef enum frit_import_check_kind {
  FRIT_CHECK_EQUAL,
  FRIT_CHECK_NEAR,  // |actual - expected| <= atol + rtol * |expected|
  FRIT_CHECK_ULPS,  // from `min_ulps` to `max_ulps` apart
} frit_import_check_kind_t;

// A check op becomes a host call with this target. Its config is the check's number in decimal, and
// its inputs, which have one type, are the actual and the expected tensor.
#define FRIT_CHECK_TARGET "check"

// Checks of integers, and expect_true and expect_false, are all given as EQUAL.
typedef struct frit_import_check {
  frit_import_check_kind_t kind;
  const char *name;  // of the op
  double atol, rtol;
  uint64_t min_ulps, max_ulps;
  frit_location_t location;
} frit_import_check_t;
typedef FRIT_LIST(frit_import_check_t) frit_import_checks_t;

// A size that the user has fixed or bounded.
typedef struct frit_import_size {
  const char *name;
  int64_t value;
  bool is_bound, is_used;
  frit_index_t size;  // in the function that is being imported
} frit_import_size_t;

typedef struct frit_import_symbol {
  const char *name;  // of the bounded size that it is, or NULL
  int64_t high;      // INT64_MAX if it has no bound
} frit_import_symbol_t;

typedef struct frit_import_sizes {
  FRIT_LIST(frit_import_size_t) given;
  frit_import_symbol_t *symbols;  // of the function last imported, by number
  frit_text_t known;              // the names that could be given
  frit_table_t is_known;
} frit_import_sizes_t;

// From text such as "batch=1,length<=512", or NULL.
frit_import_sizes_t frit_import_parse_sizes(frit_job_t *job, const char *list);
// Fails the job if one of them was of no use in any function.
void frit_import_check_sizes(frit_job_t *job, const frit_import_sizes_t *sizes);

typedef struct frit_import_options {
  bool simplifies;  // false at -O0
  // Says whether an argument, which has no node yet, is bound at load and so becomes a WEIGHT. It
  // may be asked more than once. NULL for never.
  bool (*is_weight)(void *context, int position, const frit_port_t *argument);
  void *context;
  int platform_index;  // the value of a multi-platform export's hidden argument
  bool keeps_tokens;   // gives each a port, of type 0xi1
  // NULL refuses check ops. Otherwise this list is set to the function's checks, its results are
  // left out, and constants other than scalars and splats are kept from being folded.
  frit_import_checks_t *checks;
  const char *host_targets;    // of the custom calls that become effects, with commas between
  frit_import_sizes_t *sizes;  // or NULL
} frit_import_options_t;

// The names of the program's public functions, in order.
const char **frit_import_function_names(frit_job_t *job, const frit_mlir_op_t *program,
                                        int *out_count);
// How many arguments a function has that are not hidden ones, or -1 if there is no such function.
int frit_import_argument_count(frit_job_t *job, const frit_mlir_op_t *program, const char *name);
frit_graph_function_t *frit_import_function(frit_job_t *job, const frit_mlir_op_t *program,
                                            const char *name, const frit_import_options_t *options);

// Its message, with an expression for each value that it shows.
const char *frit_requirement_text(frit_job_t *job, frit_requirement_t requirement);

#endif  // FRIT_IMPORT_IMPORT_H
