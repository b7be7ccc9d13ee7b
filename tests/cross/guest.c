// Runs one call of a module's first code, as pipe.h says. It is built with the runtime alone, for
// another architecture.
#include <fenv.h>

#include "cross/pipe.h"

static frit_code_t forward(void *context, const frit_host_call_t *call, frit_error_t *error) {
  (void)context, (void)error;
  send_bytes(stdout, call->config, call->config_length + 1);
  send_tensors(stdout, call->inputs, call->input_count);
  return FRIT_OK;
}

int main(void) {
  size_t length;
  int input_count;
  frit_error_t error;
  frit_module_t *module;
  const void *bytes = receive_bytes(stdin, &length);
  require(!frit_module_create(bytes, length, &module, &error), error.message);
  const char *function = receive_bytes(stdin, &length);
  const frit_tensor_t *inputs = receive_tensors(stdin, &input_count);

  // The caller's mode must neither reach the code nor be lost.
  fesetround(FE_UPWARD);
  frit_device_t *device;
  frit_instance_t *instance;
  frit_context_t *context;
  frit_instance_options_t options = {.processor = frit_module_build(module, 0, 0)->processor,
                                     .handlers = &(frit_handler_t){"check", forward},
                                     .handler_count = 1};
  require(!frit_device_create(&(frit_device_options_t){.threads = 2}, &device, &error) &&
              !frit_instance_create(device, module, &options, &instance, &error) &&
              !frit_context_create(instance, function, &context, &error),
          error.message);
  int count = frit_context_signature(context)->result_count;
  frit_tensor_t *results = guarded((size_t)count * sizeof *results);
  require(!frit_context_measure(context, inputs, input_count, results, count, &error),
          error.message);
  for (int i = 0; i < count; i++)
    results[i].data = guarded(results[i].bytes = frit_tensor_size(&results[i]));
  require(!frit_context_call(context, inputs, input_count, results, count, &error), error.message);
  require(fegetround() == FE_UPWARD, "the call changed the rounding mode");
  send_bytes(stdout, NULL, 0);
  send_tensors(stdout, results, count);
  return 0;
}
