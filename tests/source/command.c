// Linked into a copy of `frit`, this makes its `run` and `check` call generated C. The suites'
// runner can take that copy as $FRIT. See as_c.h for its settings.
#include "source/as_c.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names
frit_code_t __real_frit_compilation_run(frit_compilation_t *, frit_error_t *);
frit_code_t __real_frit_instance_create(frit_device_t *, const frit_module_t *,
                                        const frit_instance_options_t *, frit_instance_t **,
                                        frit_error_t *);

static frit_compilation_t checked;  // the part that `check` is at
static frit_compilation_t loaded;
static const frit_handler_t *checker;
static frit_handler_t handler;

frit_code_t __wrap_frit_compilation_run(frit_compilation_t *compilation, frit_error_t *error) {
  if (!compilation->c_name) checked = *compilation;
  return __real_frit_compilation_run(compilation, error);
}

frit_code_t __wrap_frit_instance_create(frit_device_t *device, const frit_module_t *module,
                                        const frit_instance_options_t *options,
                                        frit_instance_t **out_instance, frit_error_t *error) {
  loaded = checked;
  if (!checked.imports_checks) {
    loaded.source.bytes = frit_module_bytes(module, &loaded.source.length);
    loaded.options.parameters = options->parameters;
    loaded.options.parameter_count = options->parameter_count;
  }
  if (options->handler_count) handler = *options->handlers, checker = &handler;
  return __real_frit_instance_create(device, module, options, out_instance, error);
}

typedef struct call {
  frit_job_t job;
  const frit_tensor_t *inputs;
  frit_tensor_t *results;
} call_t;

static void run(void *context) {
  call_t *call = context;
  run_as_c(&call->job, loaded, call->inputs, call->results, checker);
}

frit_code_t __wrap_frit_context_call(frit_context_t *context, const frit_tensor_t *inputs,
                                     int input_count, frit_tensor_t *results, int result_count,
                                     frit_error_t *error) {
  (void)input_count, (void)result_count;
  call_t call = {.inputs = inputs, .results = results};
  loaded.options.function = frit_context_signature(context)->name;
  frit_code_t code = frit_job_try(&call.job, run, &call);
  if (code) *error = call.job.error;
  frit_job_release(&call.job);
  return code;
}
// NOLINTEND(bugprone-reserved-identifier)
