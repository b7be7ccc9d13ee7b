// A public function of generated C: its constants and prototype, and the code that calls Loop's
// entries. The names of arguments begin with in_, out_ or n_, so none is a keyword or a macro.
#include <inttypes.h>
#include <string.h>

#include "compiler/c_writer.h"
#include "runtime/abi.h"

enum { ALIGNMENT = 64, MOST_SIZES = 64 };

typedef struct entry {
  frit_c_writer_t *writer;
  frit_c_function_t *function;
  frit_graph_t *graph;
  const char *name;
  const char **results;  // their names
  // Parameters: of the prototype and the definition, for the function and for its `measure`.
  frit_text_t declared[2], defined[2];
  frit_text_t checks, slots, arguments[2];
  bool is_dynamic;
} entry_t;

static int64_t high_of(const entry_t *entry, int64_t symbol) {
  return entry->function->symbols ? entry->function->symbols[symbol].high : INT64_MAX;
}

// The dimension from which a symbol comes, as the importer has resolved it, or NULL.
static frit_index_t source_of(const entry_t *entry, int64_t symbol,
                              const frit_tensor_t **out_weight) {
  const frit_graph_function_t *function = entry->function->graph;
  frit_symbol_source_t source = function->symbols.items[symbol];
  *out_weight = source.axis < 0 ? NULL : entry->function->weights[source.argument];
  if (source.axis < 0 || source.argument < 0) return NULL;
  return *out_weight ? frit_index_constant(entry->graph, (*out_weight)->dims[source.axis])
                     : function->arguments.items[source.argument].shape.dims[source.axis];
}

// Requirements compare an input's dimensions, but here those are what the sizes say.
static frit_index_t in_sizes(void *context, frit_index_t leaf) {
  const frit_tensor_t *weight;
  frit_index_t size = source_of(context, leaf->number, &weight);
  return size && !weight ? size : leaf;
}

// A variable stands for each bounded size, since the simplifier knows the ranges of those.
static frit_index_t as_range(void *context, frit_index_t leaf) {
  const entry_t *entry = context;
  const frit_tensor_t *weight;
  frit_index_t size = source_of(entry, leaf->number, &weight);
  int64_t high = high_of(entry, leaf->number);
  if (weight) return size;
  if (high == INT64_MAX || leaf->number >= MOST_SIZES) return leaf;
  frit_index_t extent = frit_index_constant(entry->graph, high - leaf->low + 1);
  return frit_index_affine(
      entry->graph, frit_index_variable(entry->graph, (int)leaf->number, extent), 1, leaf->low);
}

// The most that a size can be, or INT64_MAX.
static int64_t most(entry_t *entry, frit_index_t size) {
  return frit_index_rewrite(entry->graph, size, as_range, entry)->high;
}

static void add_parameter(entry_t *entry, bool is_measured, const char *type, const char *name,
                          const char *inner) {
  for (int i = 0; i <= is_measured; i++) {
    frit_text_print(entry->writer->job, &entry->declared[i], "\n    %s%s,", type, name);
    frit_text_print(entry->writer->job, &entry->defined[i], "%s%s, ", type, inner);
  }
}

// The name of a parameter, and in `out_macro` the start of those of its constants.
static const char *name_parameter(entry_t *entry, const char *kind, const char *name,
                                  const char *otherwise, const char **out_macro) {
  frit_job_t *job = entry->writer->job;
  const char *whole = frit_c_distinct(
      entry->writer,
      frit_format(job, "%s_%s_%s", entry->name, kind, frit_c_word(job, name, otherwise)));
  *out_macro = frit_c_upper(job, whole);
  return whole + strlen(entry->name) + 1;
}

static const char *input_name(const entry_t *entry, int position) {
  int input = 0;
  for (int i = 0; i < position; i++) input += !entry->function->weights[i];
  return frit_c_word(entry->writer->job, entry->function->graph->arguments.items[position].name,
                     frit_format(entry->writer->job, "%d", input));
}

static int first_dimension(const frit_graph_function_t *function, int argument) {
  int slot = FRIT_SIZE_DIMENSIONS;
  for (int i = 0; i < argument; i++) slot += function->arguments.items[i].shape.rank;
  return slot;
}

static void add_size(entry_t *entry, int symbol) {
  frit_c_writer_t *writer = entry->writer;
  frit_job_t *job = writer->job;
  frit_symbol_source_t source = entry->function->graph->symbols.items[symbol];
  const frit_tensor_t *weight;
  frit_index_t size = source_of(entry, symbol, &weight);
  entry->is_dynamic |= source.argument >= 0 && !size;  // it is the value of an input
  if (!size || (!weight && (size->kind != FRIT_INDEX_SYMBOL || size->number != symbol))) return;
  const char *inner =
      weight ? frit_format(job, "%" PRId64, size->number) : frit_format(job, "s%d", symbol);
  frit_text_print(job, &entry->slots, "  sizes[%d] = %s;\n",
                  first_dimension(entry->function->graph, source.argument) + source.axis, inner);
  if (weight) return;
  entry->is_dynamic = true;
  const char *given = entry->function->symbols ? entry->function->symbols[symbol].name : NULL,
             *macro;
  const char *name = name_parameter(
      entry, "n", given,
      frit_format(job, "%s_dim%d", input_name(entry, source.argument), source.axis), &macro);
  add_parameter(entry, true, "int64_t ", name, inner);
  int64_t high = high_of(entry, symbol);
  FRIT_C_HEADER("/* %s is %s */\n#define %s_MIN %" PRId64 "\n", name, inner, macro, size->low);
  const char *message = frit_format(job, "%s must be at least %" PRId64, name, size->low);
  frit_text_print(job, &entry->checks, "  if (%s < %s_MIN) return %d;\n", inner, macro,
                  frit_c_status(writer, message));
  if (high == INT64_MAX) return;
  FRIT_C_HEADER("#define %s_MAX %" PRId64 "\n", macro, high);
  message = frit_format(job, "%s must be at most %" PRId64, name, high);
  frit_text_print(job, &entry->checks, "  if (%s > %s_MAX) return %d;\n", inner, macro,
                  frit_c_status(writer, message));
}

// A complex element is two numbers, and a float that C lacks is its bits.
static const char *number_type(frit_job_t *job, frit_dtype_t dtype) {
  frit_dtype_traits_t traits = frit_dtype_traits(dtype);
  bool is_real = traits.is_float || traits.is_complex;
  if (is_real && traits.bits >= 32) return traits.bits == 32 ? "float" : "double";
  return frit_format(job, "%sint%zu_t", traits.is_signed && !is_real ? "" : "u",
                     8 * frit_dtype_size(dtype));
}

static const char *add_port(entry_t *entry, const frit_port_t *port, bool is_input, int position) {
  frit_c_writer_t *writer = entry->writer;
  frit_job_t *job = writer->job;
  const char *macro,
      *name = name_parameter(
          entry, is_input ? "in" : "out", port->name,
          is_input ? input_name(entry, position) : frit_format(job, "%d", position), &macro);
  frit_text_t type = {0};
  frit_shape_print(job, &type, port->shape, port->dtype);
  FRIT_C_HEADER("/* %s is %s", name, type.bytes);
  int donor = is_input ? -1 : entry->function->lowered.overwritten_arguments[position];
  if (donor >= 0) FRIT_C_HEADER(", and may be the memory of in_%s", input_name(entry, donor));
  FRIT_C_HEADER(" */\n#define %s_RANK %d\n", macro, port->shape.rank);
  for (int axis = 0; axis < port->shape.rank; axis++)
    if (most(entry, port->shape.dims[axis]) < INT64_MAX)
      FRIT_C_HEADER("#define %s_DIM%d %" PRId64 "\n", macro, axis,
                    most(entry, port->shape.dims[axis]));
  int parts = 1 + frit_dtype_traits(port->dtype).is_complex;
  int64_t count = most(
      entry,
      frit_index_affine(entry->graph, frit_shape_elements(entry->graph, port->shape), parts, 0));
  if (count < INT64_MAX) FRIT_C_HEADER("#define %s_COUNT %" PRId64 "\n", macro, count);

  bool is_measured = false;
  for (int i = 0; is_input && i < entry->function->graph->symbols.count; i++) {
    frit_symbol_source_t source = entry->function->graph->symbols.items[i];
    is_measured |= source.argument == position && source.axis < 0;
  }
  const char *inner = frit_format(job, "%c%d", is_input ? 'a' : 'r', position);
  add_parameter(entry, is_measured,
                frit_format(job, "%s%s *", is_input ? "const " : "", number_type(job, port->dtype)),
                name, inner);
  for (int i = 0; i <= is_measured; i++)
    frit_text_print(job, &entry->arguments[i], "  %s[%d] = ADDRESS(%s);\n",
                    is_input ? "arguments" : "results", position, inner);
  return name;
}

// The scratch comes first. Any pointer will do, since there is room to align it.
static int64_t most_workspace(entry_t *entry) {
  const frit_plan_t *plan = entry->function->plan;
  int64_t scratch = 0, workspace = most(entry, plan->workspace_bytes);
  for (int b = 0; b < plan->blocks.count; b++) {
    const frit_block_t *block = plan->blocks.items[b], *root = block;
    while (root->depth > 1) root = root->parent;
    for (int s = 0; root == plan->call && s < block->steps.count; s++)
      if (block->steps.items[s]->dispatch.scratch_bytes)
        scratch = FRIT_MAX(scratch, most(entry, block->steps.items[s]->dispatch.scratch_bytes));
  }
  if (FRIT_MAX(scratch, workspace) > INT64_MAX / 4) return INT64_MAX;
  return (int64_t)frit_round_up((size_t)scratch, ALIGNMENT) + workspace + ALIGNMENT - 1;
}

void frit_c_resolve_requirements(frit_c_writer_t *writer, frit_c_function_t *function) {
  entry_t entry = {writer, function, function->graph->graph};
  for (int i = 0; i < function->graph->requirements.count; i++) {
    frit_requirement_t *requirement = &function->graph->requirements.items[i];
    requirement->condition =
        frit_index_rewrite(entry.graph, requirement->condition, in_sizes, &entry);
  }
}

// The first status of the function's requirements, less one.
static int add_requirements(entry_t *entry) {
  const frit_graph_function_t *function = entry->function->graph;
  int base = entry->writer->messages.count;
  for (int i = 0; i < function->requirements.count; i++)
    frit_c_status(entry->writer,
                  frit_requirement_text(entry->writer->job, function->requirements.items[i]));
  return base;
}

// The start of the function or of its `measure`, as far as the sizes are known.
static void begin_body(entry_t *entry, bool only_measures, int first_requirement) {
  frit_c_writer_t *writer = entry->writer;
  const frit_graph_function_t *function = entry->function->graph;
  int slots = first_dimension(function, function->arguments.count);
  for (int i = 0; i < function->results.count; i++) slots += function->results.items[i].shape.rank;
  FRIT_C_CODE("%s  u64 arguments[%d] = {0}, results[%d] = {0};\n%s  i64 sizes[%d] = {0};\n%s",
              frit_text_of(entry->checks), function->arguments.count + 1,
              function->results.count + 1, frit_text_of(entry->arguments[only_measures]), slots,
              frit_text_of(entry->slots));
  FRIT_C_CODE(
      "  i64 failed = ENTRY(%d)(ADDRESS(arguments), 0, 0, ADDRESS(sizes), 0, 0, 0, 0);\n"
      "  if (failed) return %d + (int)failed;\n"
      "  u64 scratch_bytes = ((u64)sizes[%d] + 63) / 64 * 64;\n",
      frit_loop_function_number(entry->function->lowered.measure), first_requirement,
      FRIT_SIZE_SCRATCH);
}

static void write_measure(entry_t *entry, int first_requirement) {
  frit_c_writer_t *writer = entry->writer;
  const frit_graph_function_t *function = entry->function->graph;
  const char *name = frit_c_distinct(writer, frit_format(writer->job, "%s_measure", entry->name));
  const char *type = frit_c_distinct(writer, frit_format(writer->job, "%s_sizes_t", entry->name));
  FRIT_C_HEADER("\ntypedef struct {\n  uint64_t workspace_bytes;\n");
  FRIT_C_CODE("\nint %s(%s%s *out) {\n", name, frit_text_of(entry->defined[1]), type);
  begin_body(entry, true, first_requirement);
  FRIT_C_CODE("  out->workspace_bytes = scratch_bytes + (u64)sizes[%d] + 63;\n",
              FRIT_SIZE_WORKSPACE);
  int slot = first_dimension(function, function->arguments.count);
  for (int i = 0; i < function->results.count; i++) {
    int rank = function->results.items[i].shape.rank;
    if (!rank) continue;
    FRIT_C_HEADER("  int64_t %s[%d];\n", entry->results[i], rank);
    FRIT_C_CODE("  memcpy(out->%s, sizes + %d, %d);\n", entry->results[i], slot, 8 * rank);
    slot += rank;
  }
  FRIT_C_HEADER(
      "} %s;\n/* Checks the sizes, and gives the workspace and the results' dimensions. */\n"
      "int %s(%s\n    %s *sizes);\n",
      type, name, frit_text_of(entry->declared[1]), type);
  FRIT_C_CODE("  return 0;\n}\n");
}

void frit_c_function(frit_c_writer_t *writer, frit_c_function_t *function) {
  frit_job_t *job = writer->job;
  const frit_graph_function_t *graph = function->graph;
  entry_t entry = {writer, function, graph->graph};
  entry.name = frit_c_distinct(
      writer, frit_format(job, "%s_%s", writer->prefix, frit_c_word(job, graph->name, "function")));
  entry.results = FRIT_NEW(job, const char *, graph->results.count);
  FRIT_C_HEADER("\n");
  for (int i = 0; i < graph->symbols.count; i++) add_size(&entry, i);
  for (int i = 0; i < graph->arguments.count; i++)
    if (!function->weights[i]) add_port(&entry, &graph->arguments.items[i], true, i);
  for (int i = 0; i < graph->results.count; i++)
    entry.results[i] = add_port(&entry, &graph->results.items[i], false, i);
  int first_call = writer->call_count, first_requirement = add_requirements(&entry);
  bool has_state = frit_c_host_calls(writer, graph);
  if (has_state)
    add_parameter(&entry, false, frit_format(job, "%s_state_t *", writer->prefix), "state",
                  "state");
  int64_t workspace = most_workspace(&entry);
  if (workspace < INT64_MAX)
    FRIT_C_HEADER("#define %s_WORKSPACE_BYTES %" PRId64 "\n", frit_c_upper(job, entry.name),
                  workspace);
  FRIT_C_HEADER("int %s(%s\n    void *workspace);\n", entry.name, frit_text_of(entry.declared[0]));

  FRIT_C_CODE("\nint %s(%svoid *workspace) {\n", entry.name, frit_text_of(entry.defined[0]));
  begin_body(&entry, false, first_requirement);
  if (has_state) FRIT_C_CODE("  sizes[%d] = state->calls++;\n", FRIT_SIZE_CALL);
  FRIT_C_CODE("  u64 constants[%d] = {0};\n", function->lowered.constants.count + 1);
  for (int i = 0; i < function->lowered.constants.count; i++)
    if (function->constants[i] >= 0)
      FRIT_C_CODE("  constants[%d] = ADDRESS(&data) + %" PRId64 ";\n", i, function->constants[i]);
  FRIT_C_CODE(
      "  struct host host = {%d, 0, %s};\n"
      "  address scratch = (ADDRESS(workspace) + 63) / 64 * 64;\n"
      "  ENTRY(%d)(ADDRESS(arguments), ADDRESS(results), ADDRESS(constants), ADDRESS(sizes),\n"
      "      ADDRESS(&data), scratch + scratch_bytes, scratch, &host);\n"
      "  return host.status;\n}\n",
      first_call, has_state ? "state" : "0", frit_loop_function_number(function->lowered.run));
  if (entry.is_dynamic) write_measure(&entry, first_requirement);
}
