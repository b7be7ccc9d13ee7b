// One run of the compiler, from source to module.
#ifndef FRIT_COMPILER_COMPILATION_H
#define FRIT_COMPILER_COMPILATION_H

#include "compiler/part.h"
#include "compiler/processors.h"
#include "import/import.h"
#include "runtime/format.h"

typedef struct frit_compilation {
  // Set by the caller, who zeroes the rest.
  frit_source_t source;
  frit_compile_options_t options;
  bool imports_checks;           // then only the functions that `frit check` runs are compiled
  const frit_part_t *only_part;  // of a text, or NULL for all
  frit_phase_t listed;           // to stop after and print, unless FRIT_PHASE_READ
  const char *c_name;            // if not NULL, C is written rather than a module

  frit_job_t job;
  frit_module_t *rebuilt;  // whose source this is
  FRIT_LIST(const frit_mlir_op_t *) parts;
  frit_graph_function_t **functions;  // like contents.functions, as are the next two
  frit_import_checks_t *checks;
  const frit_import_symbol_t **symbols;  // each is NULL unless sizes are given
  frit_contents_t contents;
  frit_text_t listing, header;
  frit_compile_times_t times;
  int64_t phase_start;
  frit_module_t *module;  // NULL if there were checks to import, but no function to run
} frit_compilation_t;

// A failure is given as a diagnostic.
frit_code_t frit_compilation_run(frit_compilation_t *compilation, frit_error_t *error);
// Tells the caller of a phase.
void frit_compilation_begin(const frit_compilation_t *compilation, frit_phase_t phase);
// Releases `module` too, unless the caller has set that to NULL.
void frit_compilation_deinitialize(frit_compilation_t *compilation);

typedef struct frit_choice {
  const frit_mlir_op_t *part;
  const char *symbol, *name;  // in the part, and in the module
} frit_choice_t;
typedef FRIT_LIST(frit_choice_t) frit_choices_t;
// choice.c: the functions to compile, once the parts are read.
frit_choices_t frit_compilation_choose(frit_compilation_t *compilation);

#endif  // FRIT_COMPILER_COMPILATION_H
