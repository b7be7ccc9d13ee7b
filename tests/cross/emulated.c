// Makes a command compile for the processor in $FRIT_EMULATED, and run that code under
// qemu. The linker sends three of the command's calls here. Modules also get code for the VM, with
// which this process loads them and measures their results.
//
// $FRIT_EMULATED_ON names another processor to emulate.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/processors.h"
#include "cross/pipe.h"

// Each is the least of qemu's processors that will do, so that a stray instruction traps.
static const struct {
  const char *name, *emulator, *model, *guest;
} machines[] = {
    {"armv8-a", "qemu-aarch64", "cortex-a53", GUESTS "aarch64"},
    {"cortex-a72", "qemu-aarch64", "cortex-a72", GUESTS "aarch64"},
    {"cortex-a76", "qemu-aarch64", "cortex-a76", GUESTS "aarch64"},
    {"neoverse-n1", "qemu-aarch64", "neoverse-n1", GUESTS "aarch64"},
    {"neoverse-v1", "qemu-aarch64", "max,sve=off", GUESTS "aarch64"},
    {"neoverse-v2", "qemu-aarch64", "max,sve=off", GUESTS "aarch64"},
    {"apple-m1", "qemu-aarch64", "cortex-a76", GUESTS "aarch64"},
    {"rv64gc", "qemu-riscv64", "sifive-u54", GUESTS "riscv64"},
    {"rv64gcv", "qemu-riscv64", "rv64,v=true,vext_spec=v1.0", GUESTS "riscv64"},
};

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
// NOLINTBEGIN(bugprone-reserved-identifier): the linker sets these names
WRAP(frit_destinations_choose);
WRAP(frit_instance_create);
WRAP(frit_context_call);

// Of the last instance.
static const frit_module_t *loaded;
static frit_handler_t checker;

static const char *wanted(void) {
  const char *name = getenv("FRIT_EMULATED");
  require(name, "set FRIT_EMULATED to a processor, such as armv8-a");
  return name;
}

frit_destinations_t __wrap_frit_destinations_choose(frit_job_t *job,
                                                    const frit_compile_options_t *options) {
  frit_compile_options_t both = *options;
  if (options->target != FRIT_TARGET_VM) both.processors = frit_format(job, "%s,vm", wanted());
  return __real_frit_destinations_choose(job, &both);
}

frit_code_t __wrap_frit_instance_create(frit_device_t *device, const frit_module_t *module,
                                        const frit_instance_options_t *options,
                                        frit_instance_t **out_instance, frit_error_t *error) {
  loaded = module;
  if (options->handler_count) checker = options->handlers[0];
  return __real_frit_instance_create(device, module, options, out_instance, error);
}

static pid_t start_guest(FILE **out_to, FILE **out_from) {
  const char *name = getenv("FRIT_EMULATED_ON");
  int chosen = 0, to[2], from[2];
  while (strcmp(machines[chosen].name, name ? name : wanted()) != 0)
    require(++chosen < FRIT_COUNT_OF(machines), "that processor has no emulator");
  require(!pipe(to) && !pipe(from), "cannot make pipes");
  pid_t guest = fork();
  require(guest >= 0, "cannot fork");
  if (!guest) {
    dup2(to[0], STDIN_FILENO);
    dup2(from[1], STDOUT_FILENO);
    close(to[1]);
    close(from[0]);
    execlp(machines[chosen].emulator, machines[chosen].emulator, "-cpu", machines[chosen].model,
           machines[chosen].guest, (char *)NULL);
    perror(machines[chosen].emulator);
    _exit(1);
  }
  close(to[0]);
  close(from[1]);
  *out_to = fdopen(to[1], "w");
  *out_from = fdopen(from[0], "r");
  return guest;
}

frit_code_t __wrap_frit_context_call(frit_context_t *context, const frit_tensor_t *inputs,
                                     int input_count, frit_tensor_t *results, int result_count,
                                     frit_error_t *error) {
  FILE *to, *from;
  pid_t guest = start_guest(&to, &from);
  size_t length;
  const void *bytes = frit_module_bytes(loaded, &length);
  const char *function = frit_context_signature(context)->name;
  send_bytes(to, bytes, length);
  send_bytes(to, function, strlen(function) + 1);
  send_tensors(to, inputs, input_count);
  fclose(to);

  frit_host_call_t call = {checker.target};
  for (;;) {
    call.config = receive_bytes(from, &length);
    call.inputs = receive_tensors(from, &call.input_count);
    if (!length) break;
    call.config_length = length - 1;
    require(!checker.serve(checker.context, &call, error), error->message);
  }
  for (int i = 0; i < result_count; i++) {
    require(call.inputs[i].bytes == frit_tensor_size(&results[i]), "a result has another size");
    if (call.inputs[i].bytes) memcpy(results[i].data, call.inputs[i].data, call.inputs[i].bytes);
  }
  fclose(from);
  int status;
  require(waitpid(guest, &status, 0) == guest && status == 0, "the guest failed");
  return FRIT_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
