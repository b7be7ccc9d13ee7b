// Builds the tree of mlir.h. The text and bytecode readers share these, and so their checks.
#ifndef FRIT_MLIR_TREE_H
#define FRIT_MLIR_TREE_H

#include "mlir/mlir.h"

typedef FRIT_LIST(const frit_mlir_type_t *) frit_mlir_types_t;
typedef FRIT_LIST(frit_mlir_attribute_t) frit_mlir_attributes_t;
typedef FRIT_LIST(frit_mlir_value_t *) frit_mlir_values_t;
typedef FRIT_LIST(frit_mlir_op_t *) frit_mlir_ops_t;

// type.c

// The type of a complex type's parts; any other type is its own.
frit_dtype_t frit_mlir_part_dtype(frit_dtype_t dtype);
bool frit_mlir_is_static(const frit_mlir_type_t *type);
frit_mlir_type_t *frit_mlir_scalar_type(frit_job_t *job, frit_dtype_t dtype);
const frit_mlir_type_t *frit_mlir_complex_type(frit_job_t *job, const frit_mlir_type_t *part);
// Copies `dims`.
const frit_mlir_type_t *frit_mlir_tensor_type(frit_job_t *job, const frit_mlir_type_t *element,
                                              int rank, const int64_t *dims);
// A tuple, token or function.
const frit_mlir_type_t *frit_mlir_compound_type(frit_job_t *job, frit_mlir_type_kind_t kind,
                                                frit_mlir_types_t members, int input_count);
const frit_mlir_type_t *frit_mlir_quantized_type(frit_job_t *job, frit_dtype_t stored,
                                                 frit_mlir_quantization_t quantization);

// tree.c

// Whether `word` is one of the `words`, which spaces separate; NULL has none.
bool frit_mlir_is_among(const char *word, const char *words);
// What follows `prefix` in `text`, or NULL if it does not start so.
const char *frit_mlir_after(const char *text, const char *prefix);

frit_mlir_value_t *frit_mlir_value(frit_job_t *job, const frit_mlir_type_t *type);
// An op that the text leaves implicit, as yet without results. Copies `operands`.
frit_mlir_op_t *frit_mlir_op(frit_job_t *job, const char *name, int count,
                             frit_mlir_value_t *const *operands);
// A region that takes `count` values, and ends with the one result of `op`, which is the next
// value.
frit_mlir_region_t frit_mlir_region_of(frit_job_t *job, int count, frit_mlir_value_t **values,
                                       frit_mlir_op_t *op, const char *terminator);

frit_mlir_attribute_t frit_mlir_integer(int64_t integer);
// An integer or a float, from the low bits of `bits`. The type is not complex.
frit_mlir_attribute_t frit_mlir_number(frit_dtype_t dtype, uint64_t bits);
frit_mlir_attribute_t frit_mlir_string(const char *text);
frit_mlir_attribute_t frit_mlir_array(frit_mlir_attributes_t items);
// Sorts the items by name, and refuses a name that comes twice.
frit_mlir_attribute_t frit_mlir_dictionary(frit_job_t *job, frit_mlir_attributes_t items);
void frit_mlir_add(frit_job_t *job, frit_mlir_attributes_t *items, const char *name,
                   frit_mlir_attribute_t item);

// Refuses a type that a constant cannot have.
size_t frit_mlir_element_count(frit_job_t *job, const frit_mlir_type_t *type);
// A constant from MLIR's raw bytes, which it shares if they are already laid out as Frit's.
frit_mlir_attribute_t frit_mlir_raw_elements(frit_job_t *job, const frit_mlir_type_t *type,
                                             const uint8_t *bytes, size_t length);

// A location deeper than this, or a circular one, says nothing: no result depends on it.
enum { FRIT_MLIR_MAX_SITE_DEPTH = FRIT_MLIR_MAX_DEPTH / 2 };

// What Frit keeps of an MLIR location.
typedef struct frit_mlir_site {
  const char *name, *origin;  // or NULL
  bool is_user;               // `origin` is outside every installed package
} frit_mlir_site_t;
frit_mlir_site_t frit_mlir_file_site(frit_job_t *job, const char *file, int64_t line);
// Of a call or a fusion: the innermost origin that is the user's, else the innermost.
frit_mlir_site_t frit_mlir_join_sites(frit_mlir_site_t inner, frit_mlir_site_t outer);

// refusal.c

_Noreturn void frit_mlir_refuse_elided(frit_job_t *job);
_Noreturn void frit_mlir_refuse_foreign(frit_job_t *job, const char *what, const char *name);
// Blames the first of the ops, and names each other kind once. `note` is a last line, or NULL.
_Noreturn void frit_mlir_refuse_ops(frit_job_t *job, frit_mlir_ops_t ops, const char *note);
_Noreturn void frit_mlir_refuse_unranked(frit_job_t *job);
_Noreturn void frit_mlir_refuse_blocks(frit_job_t *job);
void frit_mlir_check_depth(frit_job_t *job, int depth);
void frit_mlir_check_ops(frit_job_t *job, int64_t count);

#endif  // FRIT_MLIR_TREE_H
