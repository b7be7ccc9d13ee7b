// What the files that write a program as C share. docs/generated-c.md describes the result.
#ifndef FRIT_COMPILER_C_WRITER_H
#define FRIT_COMPILER_C_WRITER_H

#include "compiler/compilation.h"
#include "lower/lower.h"

typedef struct frit_c_function {
  frit_graph_function_t *graph;
  const frit_import_symbol_t *symbols;  // or NULL
  const frit_tensor_t **weights;        // by position; NULL for an input
  frit_plan_t *plan;
  frit_lowered_t lowered;
  int64_t *constants;  // the place of each in the data, or -1 if a call does not read it
} frit_c_function_t;

typedef struct frit_c_writer {
  frit_job_t *job;
  int count;
  frit_c_function_t *functions;
  frit_text_t data;  // all constants and hoisted results

  const char *prefix;
  frit_table_t identifiers;
  frit_text_t header, code;
  FRIT_LIST(const char *) messages;  // by status, from 1

  bool has_state;
  frit_table_t places, handlers;
  int64_t global_bytes;
  int call_count;
  frit_text_t cases, handler_declarations;
} frit_c_writer_t;

// c_data.c: runs the hoisted work, and has the plans find its results and the constants in `data`,
// which becomes their `globals`.
void frit_c_gather_data(frit_c_writer_t *writer, const frit_processor_t *processor);
void frit_c_print_data(const frit_c_writer_t *writer, frit_text_t *text);

// c_text.c

// Lower-case letters, digits and single underscores; `otherwise` if it has none of them.
const char *frit_c_word(frit_job_t *job, const char *name, const char *otherwise);
// The identifier, with a number after it if it has been given out before.
const char *frit_c_distinct(frit_c_writer_t *writer, const char *identifier);
const char *frit_c_upper(frit_job_t *job, const char *identifier);
const char *frit_c_string(frit_job_t *job, const char *bytes, size_t length);
// The status that stands for a new message.
int frit_c_status(frit_c_writer_t *writer, const char *message);

// c_host.c

// Writes the cases of `call_host` for a function. Returns whether it needs a state.
bool frit_c_host_calls(frit_c_writer_t *writer, const frit_graph_function_t *function);
// Once all are written: the types and handlers for the header, and `call_host` itself.
void frit_c_finish_host(frit_c_writer_t *writer, frit_text_t *header, frit_text_t *code);

// c_function.c

// Before planning: has the requirements use only the sizes that a call is given.
void frit_c_resolve_requirements(frit_c_writer_t *writer, frit_c_function_t *function);
// The declarations and definitions of a public function.
void frit_c_function(frit_c_writer_t *writer, frit_c_function_t *function);

// c_writer.c: the passes from Graph on. The code becomes the listing.
void frit_c_write(frit_compilation_t *compilation);

#define FRIT_C_HEADER(...) frit_text_print(writer->job, &writer->header, __VA_ARGS__)
#define FRIT_C_CODE(...) frit_text_print(writer->job, &writer->code, __VA_ARGS__)

#endif  // FRIT_COMPILER_C_WRITER_H
