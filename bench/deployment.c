// deployment MODULE [THREADS]: times the way from a module's file to its first result, and then a
// call. The inputs are zeros, and their dynamic dimensions are 1.
#include <frit/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static frit_error_t error;

static void require(frit_code_t code) {
  if (!code) return;
  fprintf(stderr, "%s\n", error.message);
  exit(1);
}

// The milliseconds since it was last called.
static double lap(void) {
  static struct timespec last;
  struct timespec earlier = last;
  clock_gettime(CLOCK_MONOTONIC, &last);
  return 1e3 * (double)(last.tv_sec - earlier.tv_sec) +
         1e-6 * (double)(last.tv_nsec - earlier.tv_nsec);
}

static void fill(frit_tensor_t *tensor) {
  for (int axis = 0; axis < tensor->rank; axis++)
    if (tensor->dims[axis] == FRIT_DYNAMIC) tensor->dims[axis] = 1;
  tensor->bytes = frit_tensor_size(tensor);
  tensor->data = calloc(tensor->bytes, 1);
}

int main(int count, char **words) {
  if (count < 2) return fputs("usage: deployment MODULE [THREADS]\n", stderr), 2;
  frit_device_options_t options = {.threads = count > 2 ? atoi(words[2]) : 0};
  frit_module_t *module;
  frit_device_t *device;
  frit_instance_t *instance;
  frit_context_t *context;
  lap();
  require(frit_module_open(words[1], &module, &error));
  double opening = lap();
  require(frit_device_create(&options, &device, &error));
  double starting = lap();
  require(frit_instance_create(device, module, NULL, &instance, &error));
  double loading = lap();
  require(frit_context_create(instance, NULL, &context, &error));
  const frit_signature_t *signature = frit_context_signature(context);
  int input_count = signature->input_count, result_count = signature->result_count;
  frit_tensor_t *inputs = calloc((size_t)input_count + (size_t)result_count, sizeof *inputs);
  frit_tensor_t *results = inputs + input_count;
  for (int i = 0; i < input_count; i++) {
    inputs[i] = signature->inputs[i].type;
    fill(&inputs[i]);
  }
  require(frit_context_measure(context, inputs, input_count, results, result_count, &error));
  for (int i = 0; i < result_count; i++) fill(&results[i]);
  require(frit_context_call(context, inputs, input_count, results, result_count, &error));
  double calling = lap();
  printf("file to first result: %.3f ms (module %.3f, device %.3f, instance %.3f, call %.3f)\n",
         opening + starting + loading + calling, opening, starting, loading, calling);

  for (long calls = 1;; calls *= 2) {
    lap();
    for (long i = 0; i < calls; i++)
      require(frit_context_call(context, inputs, input_count, results, result_count, &error));
    double all = lap();
    if (all < 100) continue;
    printf("a later call: %.3f us (mean of %ld)\n", 1e3 * all / (double)calls, calls);
    return 0;
  }
}
