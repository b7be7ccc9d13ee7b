#include "random/ways.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/dtype.h"
#include "compiler/processors.h"
#include "import/import.h"
#include "lower/lower.h"
#include "runtime/vm.h"

enum { PAGE = 4096, SLOT_BYTES = 1 << 28, MAX_SLOTS = 512 };

// Memory between two pages that trap, full of NaN. Slots are used again by each trial, since fresh
// pages would cost more than most programs.
static char *slots[MAX_SLOTS];
static int slot_count;

static void *fenced(trial_t *trial, int64_t bytes) {
  FRIT_ASSERT(&trial->job, bytes <= SLOT_BYTES && slot_count < MAX_SLOTS);
  char **slot = &slots[slot_count++];
  if (!*slot) {
    char *all = mmap(NULL, SLOT_BYTES + 2 * PAGE, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    FRIT_ASSERT(&trial->job, all != MAP_FAILED);
    FRIT_ASSERT(&trial->job, !mprotect(*slot = all + PAGE, SLOT_BYTES, PROT_READ | PROT_WRITE));
  }
  return memset(*slot + (trial->program.fences_starts ? 0 : SLOT_BYTES - bytes), 0xff,
                (size_t)bytes);
}

static frit_tensor_t fenced_copy(trial_t *trial, frit_tensor_t tensor) {
  tensor.data = memcpy(fenced(trial, (int64_t)tensor.bytes), tensor.data, tensor.bytes);
  return tensor;
}

// The passes, called one by one, so that each buffer can have its own fences.

typedef struct runner {
  frit_services_t services;
  trial_t *trial;
  frit_image_t image;
  char *code, *scratch;
  bool is_vm;
} runner_t;

// Backwards, so that a tile that counts on an earlier one fails.
static void launch(frit_services_t *services, frit_kernel_t *kernel, const uint64_t *arguments,
                   int64_t tiles, int64_t dispatch) {
  (void)dispatch;
  while (tiles-- > 0) kernel(arguments, tiles, ((runner_t *)services)->scratch);
}

static void release(frit_services_t *services, int64_t constant) { (void)services, (void)constant; }

static int64_t enter(runner_t *runner, frit_loop_function_t *entry, const frit_frame_t *frame,
                     int64_t scratch_bytes) {
  int64_t registers =
      runner->is_vm ? ((int64_t)frit_vm_register_bytes(runner->code) + 63) / 64 * 64 : 0;
  runner->scratch = (char *)fenced(runner->trial, registers + scratch_bytes) + registers;
  uint64_t offset = runner->image.offsets[frit_loop_function_number(entry)];
  return runner->is_vm
             ? frit_vm_call(runner->code, offset, &runner->services, frame, runner->scratch)
             : ((frit_entry_t *)(runner->code + offset))(&runner->services, frame);
}

static bool is_weight(void *program, int position, const frit_port_t *port) {
  (void)port;
  return ((program_t *)program)->arguments.items[position].is_weight;
}

static void run_passes(trial_t *trial, const frit_compile_options_t *options,
                       frit_tensor_t *results) {
  frit_job_t *job = &trial->job;
  program_t *program = &trial->program;
  const char *text = options->is_unoptimized ? program->static_text : program->text;
  const frit_graph_function_t *function = frit_import_function(
      job, frit_mlir_read(job, text, strlen(text)), "main",
      &(frit_import_options_t){
          .simplifies = !options->is_unoptimized, .is_weight = is_weight, .context = program});
  frit_processor_t *processor = &frit_destinations_choose(job, options).items[0].processor;
  // Many cores and small caches make even these sizes need tiles.
  processor->cores = program->cores;
  processor->l2_bytes >>= program->cache_shift;
  const frit_plan_t *plan = frit_plan_create(function, processor);
  processor->cores = 1;
  frit_loop_t *loop = frit_loop_create(job, processor);
  frit_lowered_t lowered = frit_lower(loop, plan);
  runner_t runner = {{launch, release},
                     trial,
                     (processor->is_vm ? frit_emit_vm : frit_emit_native)(loop, NULL),
                     .is_vm = processor->is_vm};
  size_t code_bytes = (runner.image.length + PAGE - 1) / PAGE * PAGE;
  runner.code = memcpy(fenced(trial, (int64_t)code_bytes), runner.image.bytes, runner.image.length);

  int count = program->arguments.count, slot = FRIT_SIZE_DIMENSIONS;
  const void **arguments = FRIT_NEW(job, const void *, count);
  const void **constants = FRIT_NEW(job, const void *, lowered.constants.count);
  void **outputs = FRIT_NEW(job, void *, program->results.count);
  int64_t *sizes = FRIT_NEW(job, int64_t, slot + FRIT_MAX_RANK * (count + program->results.count));
  for (int i = 0; i < count; i++) {
    frit_tensor_t tensor = fenced_copy(trial, program->arguments.items[i].tensor);
    for (int axis = 0; axis < tensor.rank; axis++) sizes[slot++] = tensor.dims[axis];
    arguments[i] = tensor.data;
  }
  for (int i = 0; i < lowered.constants.count; i++) {
    frit_lowered_constant_t constant = lowered.constants.items[i];
    frit_tensor_t given = {.data = (void *)constant.elements, .bytes = (size_t)constant.bytes};
    constants[i] = given.data ? fenced_copy(trial, given).data : arguments[constant.argument];
  }
  bool *is_given_up = FRIT_NEW(job, bool, count);
  for (int i = 0; i < program->results.count; i++) {
    int donor = options->is_unoptimized ? -1 : lowered.overwritten_arguments[i];
    outputs[i] = results[i].data;
    if (donor < 0) continue;
    arguments[donor] = memcpy(outputs[i], arguments[donor], results[i].bytes);
    is_given_up[donor] = true;
  }
  frit_frame_t frame = {arguments, outputs, constants, sizes, fenced(trial, lowered.global_bytes)};
  frame.workspace = fenced(trial, lowered.load_workspace_bytes);

  FRIT_ASSERT(job, runner.is_vm || !mprotect(runner.code, code_bytes, PROT_READ | PROT_EXEC));
  FRIT_ASSERT(job, !enter(&runner, lowered.initialize, &frame, lowered.load_scratch_bytes));
  FRIT_ASSERT(job, !enter(&runner, lowered.measure, &frame, 0));
  for (int i = 0; i < program->results.count; i++)
    for (int axis = 0; axis < results[i].rank; axis++)
      FRIT_ASSERT(job, sizes[slot++] == results[i].dims[axis]);
  frame.workspace = fenced(trial, sizes[FRIT_SIZE_WORKSPACE]);
  FRIT_ASSERT(job, !enter(&runner, lowered.run, &frame, sizes[FRIT_SIZE_SCRATCH]));
  FRIT_ASSERT(job, runner.is_vm || !mprotect(runner.code, code_bytes, PROT_READ | PROT_WRITE));
  for (int i = 0; i < count; i++) {
    const frit_tensor_t *given = &program->arguments.items[i].tensor;
    if (!is_given_up[i] && memcmp(arguments[i], given->data, given->bytes) != 0)
      frit_fail(job, FRIT_INTERNAL, "argument %d was overwritten", i);
  }
}

static void run_fenced(trial_t *trial, frit_tensor_t *results) {
  run_passes(trial, &trial->way->options, results);
}

// The public API.

typedef FRIT_LIST(frit_tensor_t) tensors_t;

// Binds the weights in the options, and returns the other arguments.
static tensors_t bind(trial_t *trial, frit_compile_options_t *options) {
  frit_job_t *job = &trial->job;
  FRIT_LIST(frit_parameter_t) weights = {0};
  tensors_t inputs = {0};
  for (int i = 0; i < trial->program.arguments.count; i++) {
    frit_tensor_t tensor = fenced_copy(trial, trial->program.arguments.items[i].tensor);
    if (trial->program.arguments.items[i].is_weight)
      FRIT_PUSH(job, weights, (frit_parameter_t){frit_format(job, "arg%d", i), tensor});
    else
      FRIT_PUSH(job, inputs, tensor);
  }
  options->parameters = weights.items;
  options->parameter_count = weights.count;
  return inputs;
}

static void run_on_device(trial_t *trial, frit_tensor_t *results) {
  static frit_device_t *devices[FRIT_DEVICE_CUDA + 1];
  frit_job_t *job = &trial->job;
  frit_error_t *error = &job->error;
  const program_t *program = &trial->program;
  frit_device_t **device = &devices[trial->way->device];
  if (!*device &&
      frit_device_create(&(frit_device_options_t){3, trial->way->device}, device, error)) {
    printf("%s\n", error->message);
    _exit(EXIT_NO_WAY);
  }
  frit_compile_options_t options = trial->way->options;
  tensors_t inputs = bind(trial, &options);
  options.device = trial->way->device ? frit_device_info(*device) : NULL;
  frit_source_t source = {"random.mlir", program->text, strlen(program->text)};
  frit_module_t *module = NULL;
  frit_instance_t *instance = NULL;
  frit_context_t *context = NULL;
  bool has_failed =
      frit_compile(&source, &options, &module, error) ||
      frit_instance_create(*device, module,
                           &(frit_instance_options_t){options.parameters, options.parameter_count},
                           &instance, error) ||
      frit_context_create(instance, NULL, &context, error);
  // The second call finds the first one's workspace, and whatever that recorded.
  for (int call = 0; call < 2 && !has_failed; call++)
    has_failed = frit_context_call(context, inputs.items, inputs.count, results,
                                   program->results.count, error);
  frit_context_release(context);
  frit_instance_release(instance);
  frit_module_release(module);
  if (has_failed) frit_fail_again(job);
}

// Generated C, which is built by the command in RANDOM_CC.

// A function `call` of one type for all programs, which takes its workspace from `fenced`.
static const char *c_caller(trial_t *trial, const char *header, tensors_t inputs) {
  frit_job_t *job = &trial->job;
  frit_text_t sizes = {0}, tensors = {0};
  const char *end = strstr(header, "void *workspace");
  int input, axis;
  for (const char *at = header; (at = strstr(at, "int64_t n_")) && at < end; at++)
    if (sscanf(at, "int64_t n_%d_dim%d", &input, &axis) == 2 &&
        inputs.items)  // NOLINT(cert-err34-c)
      frit_text_print(job, &sizes, "%d, ", (int)inputs.items[input].dims[axis]);
  for (int i = 0; i < inputs.count + trial->program.results.count; i++)
    frit_text_print(job, &tensors, "tensors[%d], ", i);
  return frit_format(
      job,
      "int call(void **tensors, void *(*fenced)(void *, int64_t), void *trial) {\n%s"
      "  return p_main(%s%sfenced(trial, %s));\n}\n",
      sizes.length
          ? frit_format(job, "  p_main_sizes_t s;\n  if (p_main_measure(%s&s)) return 1;\n",
                        sizes.bytes)
          : "",
      sizes.length ? sizes.bytes : "", tensors.bytes,
      sizes.length ? "s.workspace_bytes" : "P_MAIN_WORKSPACE_BYTES");
}

static void run_as_c(trial_t *trial, frit_tensor_t *results) {
  frit_job_t *job = &trial->job;
  frit_compile_options_t options = {.embeds_parameters = true};
  options.processors = trial->program.cores > 2 && frit_emit_has_native() ? "x86-64-v3" : NULL;
  tensors_t tensors = bind(trial, &options);
  frit_source_t source = {"random.mlir", trial->program.text, strlen(trial->program.text)};
  char *code, *header;
  if (frit_compile_to_c(&source, &options, "p", &code, &header, &job->error)) frit_fail_again(job);
  // The library is in memory, so that a crash leaves no file behind.
  int file = memfd_create("library", 0);
  const char *path = frit_format(job, "/proc/self/fd/%d", file), *compiler = getenv("RANDOM_CC");
  // NOLINTNEXTLINE(cert-env33-c): the command is the user's
  FILE *pipe = popen(frit_format(job, "%s -std=c99 -pipe -shared -fPIC -xc - -lm -o %s",
                                 compiler ? compiler : "cc -O0", path),
                     "w");
  const char *body = strchr(strstr(code, "#include \"p.h\""), '\n');
  fprintf(pipe, "%s%s%s", header, body, c_caller(trial, header, tensors));
  free(code), free(header);
  void *library = pclose(pipe) ? NULL : dlopen(path, RTLD_NOW);
  close(file);
  if (!library) frit_fail(job, FRIT_INTERNAL, "the C does not compile");
  int (*call)(void **, void *(*)(trial_t *, int64_t), trial_t *);
  *(void **)&call = dlsym(library, "call");
  for (int i = 0; i < trial->program.results.count; i++) FRIT_PUSH(job, tensors, results[i]);
  void **data = FRIT_NEW(job, void *, tensors.count);
  for (int i = 0; i < tensors.count; i++) data[i] = tensors.items[i].data;
  int status = call(data, fenced, trial);
  dlclose(library);
  FRIT_ASSERT(job, !status);
}

// XLA, through xla.py, which describes the messages.

static void run_with_xla(trial_t *trial, frit_tensor_t *results) {
  static FILE *requests, *answers;
  frit_job_t *job = &trial->job;
  const program_t *program = &trial->program;
  if (!requests) {
    int down[2], up[2];
    FRIT_ASSERT(job, !pipe(down) && !pipe(up));
    if (!fork()) {
      dup2(down[0], STDIN_FILENO), dup2(up[1], STDOUT_FILENO), close(down[1]);
      execlp("python3", "python3", FRIT_XLA_DRIVER, NULL);
      _exit(EXIT_NO_WAY);
    }
    close(down[0]), close(up[1]);
    requests = fdopen(down[1], "w"), answers = fdopen(up[0], "r");
    if (fgetc(answers) == EOF) _exit(EXIT_NO_WAY);
  }
  fprintf(requests, "%zu %d %d\n%s", strlen(program->static_text), program->arguments.count,
          trial->is_retried, program->static_text);
  for (int i = 0; i < program->arguments.count; i++) {
    const frit_tensor_t *tensor = &program->arguments.items[i].tensor;
    fprintf(requests, "%s", frit_dtype_name(tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++)
      fprintf(requests, " %d", (int)tensor->dims[axis]);
    fputc('\n', requests);
    fwrite(tensor->data, 1, tensor->bytes, requests);
  }
  fflush(requests);
  int answer = fgetc(answers);
  if (answer == EOF) {  // XLA has crashed
    fclose(requests), fclose(answers);
    wait(NULL);
    requests = NULL;
  }
  trial->was_skipped = answer != '+';
  for (int i = 0; i < program->results.count && !trial->was_skipped; i++)
    FRIT_ASSERT(job, fread(results[i].data, 1, results[i].bytes, answers) == results[i].bytes);
}

const way_t *way_named(const char *name) {
  static const way_t WAYS[] = {
      {"cpu", run_fenced, {FRIT_TARGET_DEFAULT}},
      {"avx2", run_fenced, {FRIT_TARGET_CPU, "x86-64-v3"}},
      {"vm", run_fenced, {FRIT_TARGET_VM}},
      {"threads", run_on_device, {FRIT_TARGET_DEFAULT}},
      {"embedded", run_on_device, {.embeds_parameters = true}},
      {"vulkan", run_on_device, {FRIT_TARGET_VULKAN}, FRIT_DEVICE_VULKAN},
      {"cuda", run_on_device, {FRIT_TARGET_CUDA}, FRIT_DEVICE_CUDA},
      {"c", run_as_c},
      {"xla", run_with_xla, .is_peer = true},
  };
  for (int i = 0; i < FRIT_COUNT_OF(WAYS); i++)
    if (!strcmp(WAYS[i].name, name)) return &WAYS[i];
  return NULL;
}

static frit_tensor_t *create_results(trial_t *trial) {
  frit_tensor_t *results = FRIT_NEW(&trial->job, frit_tensor_t, trial->program.results.count);
  for (int i = 0; i < trial->program.results.count; i++) {
    results[i] = trial->program.results.items[i].type;
    results[i].data = fenced(trial, (int64_t)results[i].bytes);
  }
  return results;
}

// Describes the first difference, if there is one.
static const char *compare(trial_t *trial, int result, const frit_tensor_t *actual,
                           const frit_tensor_t *expected) {
  if (!memcmp(actual->data, expected->data, actual->bytes)) return NULL;
  frit_dtype_traits_t traits = frit_dtype_traits(actual->dtype);
  double tolerance = trial->program.results.items[result].tolerance;
  size_t count = actual->bytes / frit_dtype_size(actual->dtype) * (1 + traits.is_complex);
  for (size_t i = 0; i < count; i++) {
    double got = frit_tensor_get_real(actual, i), wanted = frit_tensor_get_real(expected, i);
    bool agrees = !traits.is_float && !traits.is_complex
                      ? frit_scalar_load(actual->dtype, actual->data, i) ==
                            frit_scalar_load(actual->dtype, expected->data, i)
                  : got == wanted
                      ? trial->way->is_peer || tolerance || !signbit(got) == !signbit(wanted)
                      : fabs(got - wanted) < tolerance || (isnan(got) && isnan(wanted));
    if (!agrees)
      return frit_format(&trial->job, "number %zu of result %d is %.17g, but %.17g at -O0", i,
                         result, got, wanted);
  }
  return NULL;
}

static const char *find_difference(trial_t *trial, frit_tensor_t *actual,
                                   const frit_tensor_t *expected) {
  trial->way->run(trial, actual);
  const char *difference = NULL;
  for (int i = 0; i < trial->program.results.count && !trial->was_skipped && !difference; i++)
    difference = compare(trial, i, &actual[i], &expected[i]);
  return difference;
}

void run_trial(void *context) {
  trial_t *trial = context;
  slot_count = 0;
  frit_tensor_t *expected = create_results(trial), *actual = create_results(trial);
  run_passes(trial, &(frit_compile_options_t){FRIT_TARGET_VM, .is_unoptimized = true}, expected);
  slot_count = 2 * trial->program.results.count;
  const char *difference = find_difference(trial, actual, expected);
  if (difference && trial->way->is_peer) {  // which has faults of its own
    trial->is_retried = true;
    difference = find_difference(trial, actual, expected);
    if (trial->was_skipped) difference = "the peer differs, and then refuses to try again";
    trial->was_skipped = true;
  }
  if (difference) frit_fail(&trial->job, FRIT_INTERNAL, "%s", difference);
}
