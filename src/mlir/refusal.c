// The limits of both readers, and what they say of input that they do not support.
#include <string.h>

#include "base/table.h"
#include "mlir/tree.h"

void frit_mlir_refuse_elided(frit_job_t *job) {
  frit_fail(job, FRIT_INVALID,
            "the values of this constant were elided when the program was printed; export it again "
            "without --mlir-elide-elementsattrs-if-larger or large_elements_limit, or as bytecode");
}

void frit_mlir_refuse_foreign(frit_job_t *job, const char *what, const char *name) {
  frit_fail(job, FRIT_UNSUPPORTED, "unsupported %s %s%s", what, name,
            frit_mlir_after(name + (*name == '!'), "torch")
                ? ": the torch dialect must be lowered first; export again with torch-mlir's "
                  "output_type=\"stablehlo\", or lower it to Linalg as docs/importing.md shows"
                : "");
}

void frit_mlir_refuse_ops(frit_job_t *job, frit_mlir_ops_t ops, const char *note) {
  frit_table_t named = {0};
  frit_text_t text = {0};
  for (int i = 0; i < ops.count; i++) {
    frit_mlir_op_t *op = ops.items[i];
    void **place = frit_table_place(job, &named, op->name, strlen(op->name));
    if (*place) continue;
    *place = op;
    frit_text_print(job, &text, "%sunsupported op %s", i ? "\nalso: " : "", op->name);
    if (i && op->location.line) frit_text_print(job, &text, " (line %u)", op->location.line);
  }
  job->place = ops.items[0]->location;
  frit_fail(job, FRIT_UNSUPPORTED, "%s%s%s", text.bytes, note ? "\n" : "", note ? note : "");
}

void frit_mlir_refuse_unranked(frit_job_t *job) {
  frit_fail(job, FRIT_UNSUPPORTED, "unranked tensors (tensor<*x...>) are not supported");
}

void frit_mlir_refuse_blocks(frit_job_t *job) {
  frit_fail(job, FRIT_UNSUPPORTED, "branches between blocks are not supported in bytecode");
}

void frit_mlir_check_depth(frit_job_t *job, int depth) {
  if (depth > FRIT_MLIR_MAX_DEPTH)
    frit_fail(job, FRIT_UNSUPPORTED, "nesting is deeper than the limit of %d", FRIT_MLIR_MAX_DEPTH);
}

void frit_mlir_check_ops(frit_job_t *job, int64_t count) {
  if (count > FRIT_MLIR_MAX_OPS)
    frit_fail(job, FRIT_UNSUPPORTED, "the program has more ops than the limit of %d",
              FRIT_MLIR_MAX_OPS);
}
