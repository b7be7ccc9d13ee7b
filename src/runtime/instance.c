// Loads a module: maps its code, binds its weights and runs its hoisted work.
//
// A weight that has been packed is not needed again, so its pages in a mapped file are dropped at
// once. That keeps the peak of memory near one copy of the weights.
#include "runtime/instance.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/global.h"
#include "base/table.h"
#include "runtime/report.h"
#include "runtime/tensor.h"
#include "runtime/vm.h"

typedef struct loading {
  frit_runner_t runner;  // first, so that the services find the loading
  frit_instance_t *instance;
  frit_job_t *job;
  const frit_module_t *module;
  frit_instance_options_t options;
  frit_table_t binding_names, binding_blobs;
  const frit_loaded_function_t *current;
} loading_t;

// Of a function that was given the job's error.
static void insist(loading_t *loading, frit_code_t code) {
  if (code) frit_fail_again(loading->job);
}

static void reserve(loading_t *loading, frit_memory_t *memory, size_t bytes, const char *what) {
  insist(loading,
         frit_device_reserve(loading->instance->device, memory, bytes, what, &loading->job->error));
}

// Native code is copied, since the file may be on a mount that forbids execution.
static void load_code(loading_t *loading, const frit_section_t *section) {
  frit_instance_t *instance = loading->instance;
  frit_blob_t code = section->code;
  frit_device_t *device = instance->device;
  if (FRIT_VM_IS_BUILT && (device->gpu || strcmp(section->architecture, "vm") == 0)) {
    if (!frit_vm_verify(code.bytes, code.length))
      frit_fail(loading->job, FRIT_INVALID, "the module is damaged: its VM code is malformed");
    size_t registers = frit_round_up(frit_vm_register_bytes(code.bytes), FRIT_ALIGNMENT);
    instance->code = (frit_loaded_code_t){code.bytes, true, registers, NULL, section->kernels};
    if (!device->gpu) return;
    frit_gpu_program_t *program = NULL;
    frit_error_t *error = &loading->job->error;
    insist(loading,
           FRIT_LOCKED(device, error, device->driver->load(device->gpu, section, &program, error)));
    instance->code.program = program;
    return;
  }
  char *copy = mmap(NULL, code.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) frit_fail(loading->job, FRIT_NO_MEMORY, "out of memory for the code");
  instance->code.bytes = memcpy(copy, code.bytes, code.length);
  instance->executable_bytes = code.length;
  if (mprotect(copy, code.length, PROT_READ | PROT_EXEC) != 0)
    frit_fail(loading->job, FRIT_UNSUPPORTED,
              "cannot make memory executable (%s); a module compiled for the VM needs none",
              strerror(errno));
  __builtin___clear_cache(copy, copy + code.length);
}

// Binding weights.

// The first binding for a key counts.
static frit_binding_t *add_binding(loading_t *loading, void **place, frit_parameter_t parameter) {
  if (*place) return *place;
  *place = FRIT_COPY(loading->job, frit_binding_t, &(frit_binding_t){parameter}, 1);
  FRIT_PUSH(loading->job, loading->instance->bindings, *place);
  return *place;
}

static void bind_parameters(loading_t *loading, const frit_parameter_t *parameters, int count) {
  for (int i = 0; i < count; i++) {
    const char *name = parameters[i].name;
    add_binding(loading,
                frit_table_place(loading->job, &loading->binding_names, name, strlen(name)),
                parameters[i]);
  }
}

static frit_binding_t *find_binding(loading_t *loading, const frit_port_info_t *weight) {
  const char *name = weight->parameter;
  frit_binding_t *binding = frit_table_find(&loading->binding_names, name, strlen(name));
  if (!binding)
    frit_fail(loading->job, FRIT_INVALID, "the module needs the parameter '%s', of type %s", name,
              weight->type_text);
  const frit_tensor_t *tensor = &binding->parameter.tensor;
  if (!frit_tensor_fits(tensor, &weight->type))
    frit_fail(loading->job, FRIT_INVALID, "the parameter '%s' is %s, but the module needs %s", name,
              frit_tensor_type(tensor).text, frit_tensor_type(&weight->type).text);
  if (!frit_tensor_has_room(tensor))
    frit_fail(loading->job, FRIT_INVALID, "the buffer of the parameter '%s' is too small for %s",
              name, frit_tensor_type(tensor).text);
  if (tensor->is_on_device && !loading->instance->device->gpu)
    frit_fail(loading->job, FRIT_INVALID,
              "the parameter '%s' is on a GPU, but the device is the CPU", name);
  if (tensor->is_on_device && !frit_tensor_is_aligned(tensor))
    frit_fail(loading->job, FRIT_INVALID, "the parameter '%s' is not aligned to %zu bytes", name,
              frit_tensor_alignment(tensor));
  return binding;
}

static frit_binding_t *binding_of(loading_t *loading, const frit_loaded_function_t *loaded,
                                  int64_t number) {
  const frit_module_constant_t *constant = &loaded->build->constants[number];
  if (constant->weight >= 0)
    return find_binding(loading, &loaded->function->signature.weights[constant->weight]);
  frit_blob_t blob = constant->elements;
  frit_tensor_t bytes = {FRIT_U8, 1, {(int64_t)blob.length}, (void *)blob.bytes, blob.length};
  return add_binding(loading,
                     frit_table_place(loading->job, &loading->binding_blobs, &blob, sizeof blob),
                     (frit_parameter_t){NULL, bytes, loading->module->is_mapped});
}

static void lay_out_sizes(loading_t *loading, frit_loaded_function_t *loaded) {
  const frit_signature_t *signature = &loaded->function->signature;
  int count = signature->input_count + signature->weight_count;
  loaded->context_count = FRIT_NEW(loading->job, atomic_uint, 1);
  loaded->input_sizes = FRIT_NEW(loading->job, int, signature->input_count);
  loaded->sizes =
      FRIT_NEW(loading->job, int64_t,
               FRIT_SIZE_DIMENSIONS + (count + signature->result_count) * FRIT_MAX_RANK);
  int slot = FRIT_SIZE_DIMENSIONS;
  for (int input = 0, weight = 0; input + weight < count;) {
    if (input < signature->input_count && signature->inputs[input].position == input + weight) {
      loaded->input_sizes[input] = slot;
      slot += signature->inputs[input++].type.rank;
    } else {
      const frit_tensor_t *tensor =
          &find_binding(loading, &signature->weights[weight++])->parameter.tensor;
      for (int axis = 0; axis < tensor->rank; axis++) loaded->sizes[slot++] = tensor->dims[axis];
    }
  }
  loaded->first_result_size = slot;
  for (int i = 0; i < signature->result_count; i++) slot += signature->results[i].type.rank;
  loaded->size_count = slot;
}

static void drop(const frit_parameter_t *parameter) {
  if (parameter->is_mapped)
    frit_drop_pages(parameter->tensor.data, frit_tensor_size(&parameter->tensor));
}

static bool is_unreadable(const frit_parameter_t *parameter) {
  return !frit_tensor_is_aligned(&parameter->tensor);
}

// Misaligned vectors are slow to load. And a file is mapped up to a huge page at a time, so a small
// tensor in one would keep its released neighbours in memory.
static bool is_better_copied(const frit_parameter_t *parameter) {
  return (uintptr_t)parameter->tensor.data % FRIT_ALIGNMENT != 0 ||
         (parameter->is_mapped && frit_tensor_size(&parameter->tensor) < FRIT_HUGE_PAGE);
}

// Moves into aligned memory those bindings that are still to be read and need it.
static void copy_bindings(loading_t *loading, bool (*needs_it)(const frit_parameter_t *),
                          frit_memory_t *copies) {
  FRIT_LIST(frit_parameter_t *) moving = {0};
  size_t total = 0;
  for (int i = 0; i < loading->instance->bindings.count; i++) {
    frit_binding_t *binding = loading->instance->bindings.items[i];
    if (!binding->readers || !needs_it(&binding->parameter)) continue;
    FRIT_PUSH(loading->job, moving, &binding->parameter);
    total += frit_round_up(frit_tensor_size(&binding->parameter.tensor), FRIT_ALIGNMENT);
  }
  reserve(loading, copies, total, "the weights");
  char *next = copies->bytes;
  for (int i = 0; i < moving.count; i++) {
    frit_parameter_t *parameter = moving.items[i];
    size_t bytes = frit_tensor_size(&parameter->tensor);
    memcpy(next, parameter->tensor.data, bytes);
    drop(parameter);
    parameter->tensor.data = next;
    parameter->is_mapped = false;
    next += frit_round_up(bytes, FRIT_ALIGNMENT);
  }
}

// Each has its own memory, so that those that hoisted work is done with can be freed.
static void upload_bindings(loading_t *loading) {
  frit_instance_t *instance = loading->instance;
  for (int i = 0; i < instance->bindings.count; i++) {
    frit_binding_t *binding = instance->bindings.items[i];
    frit_tensor_t *tensor = &binding->parameter.tensor;
    if (!binding->readers || tensor->is_on_device) continue;
    size_t bytes = frit_tensor_size(tensor);
    reserve(loading, &binding->upload, bytes, "a weight");
    insist(loading, frit_device_upload(instance->device, binding->upload.bytes, tensor->data, bytes,
                                       &loading->job->error));
    drop(&binding->parameter);
    binding->parameter.is_mapped = false;
    tensor->data = binding->upload.bytes;
  }
}

static void point_at_constants(loading_t *loading, frit_loaded_function_t *loaded) {
  for (int i = 0; i < loaded->build->constant_count; i++)
    loaded->constants[i] = binding_of(loading, loaded, i)->parameter.tensor.data;
}

static void bind_handlers(loading_t *loading, frit_loaded_function_t *loaded) {
  const frit_module_function_t *function = loaded->function;
  const frit_instance_options_t *options = &loading->options;
  loaded->handlers = FRIT_NEW(loading->job, frit_handler_t, function->host_call_count);
  for (int i = 0; i < function->host_call_count; i++) {
    const frit_host_call_t *call = &function->host_calls[i];
    for (int h = 0; h < options->handler_count && !loaded->handlers[i].serve; h++)
      if (strcmp(options->handlers[h].target, call->target) == 0)
        loaded->handlers[i] = options->handlers[h];
    bool is_own = call->input_count == 1 && (strcmp(call->target, FRIT_GLOBAL_TARGET) == 0 ||
                                             strcmp(call->target, FRIT_FAILURE_TARGET) == 0);
    if (!loaded->handlers[i].serve && !is_own)
      frit_fail(loading->job, FRIT_INVALID, "the module needs a handler for the custom call @%s",
                call->target);
    loaded->most_host_tensors =
        FRIT_MAX(loaded->most_host_tensors, call->input_count + call->result_count);
  }
}

// Hoisted work.

static void release_constant(frit_services_t *services, int64_t constant) {
  loading_t *loading = (loading_t *)services;
  frit_binding_t *binding = binding_of(loading, loading->current, constant);
  binding->readers--;
  drop(&binding->parameter);
}

// Reading a page also maps its neighbours, some of which had been dropped.
static void drop_released(const loading_t *loading) {
  frit_instance_t *instance = loading->instance;
  for (int i = 0; i < instance->bindings.count; i++) {
    frit_binding_t *binding = instance->bindings.items[i];
    if (binding->readers) continue;
    drop(&binding->parameter);
    frit_device_unreserve(instance->device, &binding->upload);
  }
}

static void run_hoisted_work(loading_t *loading, frit_loaded_function_t *loaded) {
  const frit_module_build_t *build = loaded->build;
  frit_error_t *error = &loading->job->error;
  insist(loading, frit_runner_reserve(&loading->runner, build->load_workspace_bytes,
                                      build->load_scratch_bytes, error));
  point_at_constants(loading, loaded);
  loading->current = loaded;
  frit_frame_t frame = {.constants = loaded->constants,
                        .sizes = loaded->sizes,
                        .globals = loading->instance->globals.bytes};
  frit_runner_enter(&loading->runner, build->initialize, &frame, error);
  insist(loading, frit_runner_finish(&loading->runner));
}

static void load(void *context) {
  loading_t *loading = context;
  frit_instance_t *instance = loading->instance;
  const frit_contents_t *contents = &loading->module->contents;
  const frit_section_t *section =
      frit_section_choose(loading->job, contents, instance->device, loading->options.processor);
  load_code(loading, section);
  bind_parameters(loading, loading->options.parameters, loading->options.parameter_count);
  if (!contents->lacks_data)
    bind_parameters(loading, contents->parameters, contents->parameter_count);

  instance->functions = FRIT_NEW(loading->job, frit_loaded_function_t, contents->function_count);
  instance->function_count = contents->function_count;
  uint64_t global_bytes = 0;
  for (int i = 0; i < instance->function_count; i++) {
    frit_loaded_function_t *loaded = &instance->functions[i];
    loaded->function = &contents->functions[i];
    loaded->build = &section->builds[i];
    global_bytes = FRIT_MIN(global_bytes + (uint64_t)loaded->build->info.global_bytes, INT64_MAX);
    loaded->constants = FRIT_NEW(loading->job, const void *, loaded->build->constant_count);
    lay_out_sizes(loading, loaded);
    bind_handlers(loading, loaded);
    for (int constant = 0; constant < loaded->build->constant_count; constant++)
      binding_of(loading, loaded, constant)->readers++;
  }

  if (instance->device->gpu) {
    upload_bindings(loading);
  } else {
    copy_bindings(loading, is_unreadable, &instance->copies[0]);
  }
  reserve(loading, &instance->globals, (size_t)global_bytes, "the packed weights");
  frit_runner_initialize(&loading->runner, instance->device, instance->code);
  loading->runner.services.release = release_constant;
  for (int i = 0; i < instance->function_count; i++)
    run_hoisted_work(loading, &instance->functions[i]);
  frit_runner_deinitialize(&loading->runner);

  drop_released(loading);
  if (!instance->device->gpu) copy_bindings(loading, is_better_copied, &instance->copies[1]);
  drop_released(loading);
  for (int i = 0; i < instance->function_count; i++)
    point_at_constants(loading, &instance->functions[i]);
  if (instance->bindings.count) frit_device_trim(instance->device);
}

frit_code_t frit_instance_create(frit_device_t *device, const frit_module_t *module,
                                 const frit_instance_options_t *options,
                                 frit_instance_t **out_instance, frit_error_t *error) {
  *out_instance = NULL;
  frit_instance_t *instance = frit_take(&device->allocator, sizeof *instance);
  if (!instance) return FRIT_OUT_OF_MEMORY(error);
  instance->device = device;
  instance->job.allocator = device->allocator;
  loading_t loading = {.instance = instance, .job = &instance->job, .module = module};
  if (options) loading.options = *options;
  frit_code_t code = frit_report_job(error, &instance->job, load, &loading);
  frit_runner_deinitialize(&loading.runner);
  if (code) {
    frit_instance_release(instance);
  } else {
    *out_instance = instance;
  }
  return code;
}

void frit_instance_release(frit_instance_t *instance) {
  if (!instance) return;
  frit_device_t *device = instance->device;
  if (instance->code.program)
    FRIT_LOCKED_DO(device, device->driver->unload(device->gpu, instance->code.program));
  for (int i = 0; i < instance->bindings.count; i++)
    frit_device_unreserve(device, &instance->bindings.items[i]->upload);
  frit_device_unreserve(device, &instance->globals);
  for (int i = 0; i < FRIT_COUNT_OF(instance->copies); i++)
    frit_device_unreserve(device, &instance->copies[i]);
  if (instance->bindings.count) frit_device_trim(device);
  if (instance->executable_bytes) munmap((void *)instance->code.bytes, instance->executable_bytes);
  frit_job_release(&instance->job);
  frit_give_back(&device->allocator, instance, sizeof *instance);
}
