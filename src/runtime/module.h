// A module: its bytes, and the index read from them.
#ifndef FRIT_RUNTIME_MODULE_H
#define FRIT_RUNTIME_MODULE_H

#include "runtime/format.h"

struct frit_module {
  frit_job_t job;  // owns the index
  frit_blob_t file;
  bool is_mapped;
  frit_memory_t owned;  // the file, if it is neither mapped nor the caller's
  frit_contents_t contents;
};

// Makes a module of the contents, to which it keeps no reference.
frit_code_t frit_module_assemble(frit_contents_t *contents, frit_module_t **out_module,
                                 frit_error_t *error);
// Reads, from a module of any version, only what is needed to rebuild it.
frit_code_t frit_module_unwrap(frit_blob_t file, frit_module_t **out_module, frit_error_t *error);

#endif  // FRIT_RUNTIME_MODULE_H
