// The compiler's passes, in order, and the public functions that run them.
#include "compiler/compilation.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/binder.h"
#include "compiler/c_writer.h"
#include "compiler/cache.h"
#include "compiler/diagnostic.h"
#include "compiler/writer.h"
#include "emit/threads.h"
#include "plan/share.h"
#include "runtime/machine.h"
#include "runtime/module.h"
#include "runtime/report.h"

const char *frit_phase_name(frit_phase_t phase) {
  static const char *const names[] = {"read", "graph", "plan", "loop", "code", "module"};
  return (unsigned)phase < FRIT_PHASE_COUNT ? names[phase] : NULL;
}

void frit_compilation_begin(const frit_compilation_t *compilation, frit_phase_t phase) {
  const frit_compile_options_t *options = &compilation->options;
  if (options->on_phase) options->on_phase(options->context, phase);
}

// Counts the time since the last phase ended, and says whether this is the phase to print.
static bool end_phase(frit_compilation_t *compilation, frit_phase_t phase) {
  int64_t now = frit_machine_nanoseconds();
  compilation->times.nanoseconds[phase] += now - compilation->phase_start;
  compilation->phase_start = now;
  compilation->job.place = (frit_location_t){0};
  return phase == compilation->listed;
}

// A module stands for its source, with the parameters and the options that gave its signatures.
static void unwrap_module(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  frit_source_t *source = &compilation->source;
  if (frit_module_unwrap((frit_blob_t){source->bytes, source->length}, &compilation->rebuilt,
                         &job->error))
    frit_fail_again(job);
  const frit_contents_t *contents = &compilation->rebuilt->contents;
  if (!contents->source.bytes)
    frit_fail(job, FRIT_INVALID, "the module was stripped of its source, so it cannot be rebuilt");
  source->bytes = contents->source.bytes;
  source->length = contents->source.length;
  frit_compile_options_t *options = &compilation->options;
  if (!options->host_targets) options->host_targets = contents->host_targets;
  if (!options->function) options->function = contents->function;
  if (!options->sizes) options->sizes = contents->sizes;
  if (!options->platform_index) options->platform_index = contents->platform_index;
  options->keeps_tokens |= contents->keeps_tokens;
  if (options->parameter_count) return;
  options->parameters = contents->parameters;
  options->parameter_count = contents->parameter_count;
  options->embeds_parameters = !contents->lacks_data;
}

// Each follows blank lines, so that its locations are right.
static void read_part(frit_compilation_t *compilation, frit_part_t part) {
  frit_job_t *job = &compilation->job;
  char *text = part.lines ? frit_allocate(job, part.lines + part.length, 1) : NULL;
  if (text) memcpy((char *)memset(text, '\n', part.lines) + part.lines, part.start, part.length);
  const frit_mlir_op_t *program =
      frit_mlir_read(job, text ? text : part.start, part.lines + part.length);
  FRIT_PUSH(job, compilation->parts, program);
}

static void read_parts(frit_compilation_t *compilation) {
  if (compilation->only_part && !compilation->rebuilt) {
    read_part(compilation, *compilation->only_part);
    return;
  }
  for (frit_part_t part = {0}; frit_part_advance(&part, &compilation->source);)
    read_part(compilation, part);
}

// A serialised export lists its platforms, and bare MLIR does not. The CPU's lowering suits every
// target, since it calls none of a GPU's libraries.
static int platform_index(const frit_mlir_op_t *part, int otherwise) {
  const frit_mlir_attribute_t *platforms = frit_mlir_find(&part->attributes, "jax.platforms");
  for (int i = 0; platforms && i < platforms->count; i++) {
    const char *name = platforms->items[i].text;
    if (name && strcmp(name, "cpu") == 0) return i;
  }
  return otherwise;
}

static void import_functions(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  const frit_compile_options_t *options = &compilation->options;
  frit_contents_t *contents = &compilation->contents;
  frit_choices_t chosen = frit_compilation_choose(compilation);
  contents->function_count = chosen.count;
  compilation->functions = FRIT_NEW(job, frit_graph_function_t *, chosen.count);
  compilation->checks = FRIT_NEW(job, frit_import_checks_t, chosen.count);
  compilation->symbols = FRIT_NEW(job, const frit_import_symbol_t *, chosen.count);
  contents->functions = FRIT_NEW(job, frit_module_function_t, chosen.count);
  frit_import_sizes_t sizes = frit_import_parse_sizes(job, options->sizes);
  frit_binder_t binder;
  frit_binder_initialize(&binder, job, options->parameters, options->parameter_count);
  for (int i = 0; i < chosen.count; i++) {
    frit_choice_t choice = chosen.items[i];
    frit_import_options_t how = {
        .simplifies = !options->is_unoptimized,
        .is_weight = frit_binder_bind,
        .context = &binder,
        .platform_index = platform_index(choice.part, options->platform_index),
        .keeps_tokens = options->keeps_tokens,
        .host_targets = options->host_targets,
        .checks = compilation->imports_checks ? &compilation->checks[i] : NULL,
        .sizes = sizes.given.count ? &sizes : NULL};
    compilation->functions[i] = frit_import_function(job, choice.part, choice.symbol, &how);
    compilation->functions[i]->name = choice.name;
    compilation->symbols[i] = sizes.symbols;
    job->place = (frit_location_t){0};
    contents->functions[i] =
        frit_write_function(job, compilation->functions[i], frit_binder_end_function(&binder));
  }
  // What a module holds may be for functions that are now left out.
  const frit_contents_t *held = compilation->rebuilt ? &compilation->rebuilt->contents : NULL;
  if (!held || options->parameters != held->parameters) frit_binder_finish(&binder);
  if (!held || options->sizes != held->sizes) frit_import_check_sizes(job, &sizes);
}

static void list_graphs(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  for (int i = 0; i < compilation->contents.function_count; i++) {
    const frit_graph_function_t *function = compilation->functions[i];
    const frit_region_t *root = function->graph->root;
    frit_nodes_t roots = {0};
    for (int j = 0; j < function->results.count; j++)
      FRIT_PUSH(job, roots, function->results.items[j].node);
    for (int j = 0; j < root->effects.count; j++) FRIT_PUSH(job, roots, root->effects.items[j]);
    frit_text_print(job, &compilation->listing, "@%s\n", function->name);
    frit_graph_print(function->graph, &compilation->listing, roots.count, roots.items);
  }
}

// The passes from Graph to a section of code.
static void generate(frit_compilation_t *compilation, const frit_destination_t *destination) {
  frit_job_t *job = &compilation->job;
  frit_text_t *listing = &compilation->listing;
  const frit_processor_t *processor = &destination->processor;
  int count = compilation->contents.function_count;

  frit_compilation_begin(compilation, FRIT_PHASE_PLAN);
  frit_plan_t **plans = FRIT_NEW(job, frit_plan_t *, count);
  frit_shared_arena_t arena = {0};
  for (int i = 0; i < count; i++) {
    plans[i] = frit_plan_create(compilation->functions[i], processor);
    frit_plan_share(plans[i], &compilation->contents.functions[i].signature, &arena);
  }
  if (end_phase(compilation, FRIT_PHASE_PLAN)) {
    for (int i = 0; i < count; i++) frit_plan_print(plans[i], listing);
    return;
  }

  frit_compilation_begin(compilation, FRIT_PHASE_LOOP);
  frit_loop_t *loop = frit_loop_create(job, processor);
  frit_lowered_t *lowered = FRIT_NEW(job, frit_lowered_t, count);
  for (int i = 0; i < count; i++) lowered[i] = frit_lower(loop, plans[i]);
  if (end_phase(compilation, FRIT_PHASE_LOOP)) {
    frit_loop_print(loop, listing);
    return;
  }

  frit_compilation_begin(compilation, FRIT_PHASE_CODE);
  if (compilation->listed != FRIT_PHASE_CODE) listing = NULL;
  frit_image_t image = processor->is_vm || processor->threads ? frit_emit_vm(loop, listing)
                                                              : frit_emit_native(loop, listing);
  if (destination->emit_kernels) destination->emit_kernels(loop, &image, listing);
  end_phase(compilation, FRIT_PHASE_CODE);
  frit_write_section(job, &compilation->contents, destination, image, lowered);
}

static void assemble(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  const frit_compile_options_t *options = &compilation->options;
  frit_contents_t *contents = &compilation->contents;
  frit_compilation_begin(compilation, FRIT_PHASE_MODULE);
  if (!options->strips)
    contents->source = (frit_blob_t){compilation->source.bytes, compilation->source.length};
  contents->host_targets = options->host_targets;
  contents->function = options->function;
  contents->sizes = options->sizes;
  contents->platform_index = options->platform_index;
  contents->keeps_tokens = options->keeps_tokens;
  contents->lacks_data = !options->embeds_parameters;
  frit_write_parameters(job, contents, options->parameters, options->parameter_count);
  if (frit_module_assemble(contents, &compilation->module, &job->error)) frit_fail_again(job);
  end_phase(compilation, FRIT_PHASE_MODULE);
}

// Whether the VM would be done before LLVM was. A loop might run for any time.
static bool is_tiny(const frit_graph_t *graph) {
  enum { MOST_NODES = 2000, MOST_ELEMENTS = 1 << 21 };
  double all = 0;
  for (int i = 0; i < graph->nodes.count; i++) {
    const frit_node_t *node = graph->nodes.items[i];
    double elements = 1;
    for (int axis = 0; axis < node->shape.rank; axis++) {
      if (!frit_index_is_constant(node->shape.dims[axis])) return false;
      elements *= (double)node->shape.dims[axis]->number;
    }
    all += elements;
    if (node->kind == FRIT_NODE_WHILE || all > MOST_ELEMENTS || i >= MOST_NODES) return false;
  }
  return true;
}

// The VM gets the schedule of the processor that it stands in for, and so the same order of sums.
static void choose_quick(frit_compilation_t *compilation, frit_destination_t *destination) {
  for (int i = 0; i < compilation->contents.function_count; i++)
    if (!is_tiny(compilation->functions[i]->graph)) return;
  *destination = frit_destination_interpreted(*destination);
  compilation->options.strips = false;
}

static void run_passes(void *context) {
  frit_compilation_t *compilation = context;
  frit_job_t *job = &compilation->job;
  const frit_source_t *source = &compilation->source;
  const frit_compile_options_t *options = &compilation->options;
  frit_compilation_begin(compilation, FRIT_PHASE_READ);
  if (frit_is_module(source->bytes, source->length)) unwrap_module(compilation);
  frit_destinations_t destinations = {0};
  if (!compilation->c_name) destinations = frit_destinations_choose(job, options);
  const char *entry = frit_cache_entry(job, source, options, &destinations);
  compilation->module = entry ? frit_cache_load(entry) : NULL;
  compilation->times.was_cached = compilation->module;
  if (!compilation->module) read_parts(compilation);
  end_phase(compilation, FRIT_PHASE_READ);
  if (compilation->module) return;

  frit_compilation_begin(compilation, FRIT_PHASE_GRAPH);
  import_functions(compilation);
  if (end_phase(compilation, FRIT_PHASE_GRAPH)) list_graphs(compilation);
  if (compilation->listed == FRIT_PHASE_GRAPH || !compilation->contents.function_count) return;
  if (compilation->c_name) {
    frit_write_parameters(job, &compilation->contents, options->parameters,
                          options->parameter_count);
    frit_c_write(compilation);
    return;
  }
  if (options->target == FRIT_TARGET_QUICK) choose_quick(compilation, &destinations.items[0]);
  compilation->contents.sections = FRIT_NEW(job, frit_section_t, destinations.count);
  for (int i = 0; i < destinations.count; i++) generate(compilation, &destinations.items[i]);
  if (compilation->listed) return;
  assemble(compilation);
  if (entry) frit_cache_store(options->cache, entry, compilation->module, FRIT_CACHE_LIMITS);
}

static void *run_thread(void *context) {
  frit_compilation_t *compilation = context;
  frit_float_mode_enter();  // constants are folded as the code would compute them
  return frit_job_try(&compilation->job, run_passes, compilation) ? compilation : NULL;
}

frit_code_t frit_compilation_run(frit_compilation_t *compilation, frit_error_t *error) {
  frit_job_t *job = &compilation->job;
  compilation->phase_start = frit_machine_nanoseconds();
  pthread_t thread;  // since the caller's stack may be small
  void *failed = compilation;
  int refusal = frit_emit_start_thread(&thread, FRIT_EMIT_DEEP_STACK, run_thread, compilation);
  if (refusal) {
    frit_report(&job->error, FRIT_NO_MEMORY, "cannot start the compiler: %s", strerror(refusal));
  } else {
    pthread_join(thread, &failed);
  }
  if (!failed) return FRIT_OK;
  frit_diagnose(&compilation->source, job->error_place, &job->error, error);
  return job->error.code;
}

void frit_compilation_deinitialize(frit_compilation_t *compilation) {
  frit_module_release(compilation->module);
  frit_module_release(compilation->rebuilt);
  frit_job_release(&compilation->job);
}

frit_code_t frit_compile(const frit_source_t *source, const frit_compile_options_t *options,
                         frit_module_t **out_module, frit_error_t *error) {
  frit_compilation_t compilation = {.source = *source};
  if (options) compilation.options = *options;
  frit_code_t code = frit_compilation_run(&compilation, error);
  if (compilation.options.out_times) *compilation.options.out_times = compilation.times;
  *out_module = compilation.module;
  compilation.module = NULL;
  frit_compilation_deinitialize(&compilation);
  return code;
}

frit_code_t frit_compile_listing(const frit_source_t *source, const frit_compile_options_t *options,
                                 frit_phase_t phase, char **out_text, frit_error_t *error) {
  *out_text = NULL;
  if (phase < FRIT_PHASE_GRAPH || phase > FRIT_PHASE_CODE)
    return FRIT_REPORT(error, FRIT_INVALID, "only graph, plan, loop and code can be listed");
  frit_compilation_t compilation = {.source = *source, .listed = phase};
  if (options) compilation.options = *options;
  compilation.options.cache = NULL;
  frit_code_t code = frit_compilation_run(&compilation, error);
  if (!code) *out_text = strdup(frit_text_of(compilation.listing));
  if (!code && !*out_text) code = FRIT_OUT_OF_MEMORY(error);
  frit_compilation_deinitialize(&compilation);
  return code;
}

frit_code_t frit_compile_to_c(const frit_source_t *source, const frit_compile_options_t *options,
                              const char *name, char **out_code, char **out_header,
                              frit_error_t *error) {
  frit_compilation_t compilation = {.source = *source, .c_name = name};
  if (options) compilation.options = *options;
  compilation.options.cache = NULL;
  frit_code_t code = frit_compilation_run(&compilation, error);
  *out_code = code ? NULL : strdup(compilation.listing.bytes);
  *out_header = *out_code ? strdup(compilation.header.bytes) : NULL;
  if (!code && !*out_header) {
    free(*out_code);
    *out_code = NULL;
    code = FRIT_OUT_OF_MEMORY(error);
  }
  frit_compilation_deinitialize(&compilation);
  return code;
}
