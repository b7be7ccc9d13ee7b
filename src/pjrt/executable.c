// Compiles, loads and serialises executables.
//
// On the CPU a tiny program starts on the VM. Once its calls there have taken about as long as
// compiling it to native code would, it is compiled, so the total is within about twice the best in
// hindsight.
#include "pjrt/executable.h"

#include <stdlib.h>
#include <string.h>

#include "frit/compiler.h"

// About what LLVM takes for a program, and for each dispatch in it.
enum { PROGRAM_NANOSECONDS = 2000000, DISPATCH_NANOSECONDS = 2000000, MODULE_ALIGNMENT = 64 };

static frit_code_t compile(const pjrt_client_t *client, pjrt_list_t program, frit_target_t target,
                           pjrt_tier_t *tier, frit_error_t *error) {
  frit_source_t source = {"program", program.items, program.count};
  frit_compile_options_t options = {.target = target,
                                    .function = "main",
                                    .strips = true,
                                    .keeps_tokens = true,
                                    .host_targets = PJRT_CALLBACK_TARGET,
                                    .device = client->gpu};
  return frit_compile(&source, &options, &tier->module, error);
}

static frit_code_t load(const pjrt_client_t *client, pjrt_tier_t *tier, frit_error_t *error) {
  frit_instance_options_t options = {.handlers = &client->handler,
                                     .handler_count = client->handler.serve != NULL};
  return frit_instance_create(client->device, tier->module, &options, &tier->instance, error);
}

static void unload(pjrt_tier_t *tier) {
  frit_context_release(tier->idle);
  frit_instance_release(tier->instance);
  frit_module_release(tier->module);
  free(tier->bytes);
}

static pjrt_list_t bytes_of(const pjrt_tier_t *tier) {
  pjrt_list_t bytes;
  bytes.items = frit_module_bytes(tier->module, &bytes.count);
  return bytes;
}

// If native code cannot be had, the VM goes on giving the same results.
void pjrt_executable_warm(pjrt_executable_t *executable, int64_t nanoseconds) {
  int64_t patience = atomic_fetch_sub(&executable->patience_nanoseconds, nanoseconds);
  if (patience <= 0 || patience > nanoseconds) return;
  if (!compile(executable->client, bytes_of(&executable->first), FRIT_TARGET_CPU,
               &executable->native, NULL) &&
      !load(executable->client, &executable->native, NULL))
    atomic_store(&executable->current, &executable->native);
}

void pjrt_executable_release(pjrt_executable_t *executable) {
  if (atomic_fetch_sub(&executable->references, 1) > 1) return;
  unload(&executable->native);
  unload(&executable->first);
  pjrt_client_release(executable->client);
  free(executable);
}

pjrt_executable_t *pjrt_executable_retain(pjrt_executable_t *executable) {
  atomic_fetch_add(&executable->references, 1);
  return executable;
}

static pjrt_error_t *check_results(const frit_signature_t *signature) {
  for (int i = 0; i < signature->result_count; i++)
    if (frit_tensor_size(&signature->results[i].type) == SIZE_MAX)
      return pjrt_error(PJRT_UNIMPLEMENTED, "result %d is %s, but must have a fixed, possible size",
                        i, signature->results[i].type_text);
  return NULL;
}

// Each dispatch counts once, even in a loop, as with XLA.
static void add_up_costs(const frit_build_info_t *build, pjrt_named_value_t *costs) {
  costs[0] = (pjrt_named_value_t){{sizeof *costs}, PJRT_TEXT("flops"), PJRT_REAL, .count = 1};
  costs[1] = costs[0];
  costs[1].name = PJRT_TEXT("bytes accessed");
  for (int i = 0; i < build->dispatch_count; i++) {
    if (build->dispatches[i].runs_at_load) continue;
    costs[0].real += (float)build->dispatches[i].flops;
    costs[1].real += (float)build->dispatches[i].bytes;
  }
}

// Takes over a tier that has its module.
static pjrt_error_t *create(pjrt_client_t *client, pjrt_tier_t *tier,
                            pjrt_executable_t **out_executable) {
  const frit_signature_t *signature = frit_module_signature(tier->module, 0);
  int count = signature->result_count;
  size_t bytes = sizeof(pjrt_executable_t) + count * (sizeof(char *) + sizeof(size_t));
  frit_error_t failure;
  pjrt_error_t *error = check_results(signature);
  if (!error && load(client, tier, &failure)) error = pjrt_error_from(&failure);
  pjrt_executable_t *executable = error ? NULL : malloc(bytes);
  if (!executable) {
    unload(tier);
    return error ? error : pjrt_error_no_memory(bytes);
  }
  const frit_build_info_t *build = frit_module_build(tier->module, 0, 0);
  int64_t patience = PROGRAM_NANOSECONDS + (int64_t)build->dispatch_count * DISPATCH_NANOSECONDS;
  *executable = (pjrt_executable_t){
      .client = pjrt_client_retain(client),
      .references = 1,
      .signature = signature,
      .first = *tier,
      .current = &executable->first,
      .patience_nanoseconds = strcmp(build->processor, "vm") == 0 ? patience : 0,
      .memory_kinds = (const char **)(executable + 1)};
  executable->memory_kind_lengths = (size_t *)(executable->memory_kinds + count);
  for (int i = 0; i < count; i++) {
    executable->memory_kinds[i] = PJRT_MEMORY_KIND;
    executable->memory_kind_lengths[i] = strlen(PJRT_MEMORY_KIND);
  }
  add_up_costs(build, executable->costs);
  *out_executable = executable;
  return NULL;
}

pjrt_error_t *pjrt_executable_compile(pjrt_compile_t *request) {
  pjrt_tier_t tier = {0};
  frit_error_t failure;
  const frit_device_info_t *gpu = request->client->gpu;
  frit_target_t target = !gpu                            ? FRIT_TARGET_QUICK
                         : gpu->kind == FRIT_DEVICE_CUDA ? FRIT_TARGET_CUDA
                                                         : FRIT_TARGET_VULKAN;
  if (compile(request->client, request->program->code, target, &tier, &failure))
    return pjrt_error_from(&failure);
  return create(request->client, &tier, &request->out_executable);
}

// The serialised form is the module.
pjrt_error_t *pjrt_executable_serialize(pjrt_serialize_t *request) {
  request->out_bytes = bytes_of(atomic_load(&request->executable->current));
  request->out_owner = pjrt_executable_retain(request->executable);
  request->out_release = pjrt_executable_release;
  return NULL;
}

pjrt_error_t *pjrt_executable_deserialize(pjrt_deserialize_t *request) {
  size_t length = request->bytes.count;
  pjrt_tier_t tier = {0};
  if (posix_memalign(&tier.bytes, MODULE_ALIGNMENT, length + 1))
    return pjrt_error_no_memory(length);
  if (length) memcpy(tier.bytes, request->bytes.items, length);
  frit_error_t failure;
  if (!frit_module_create(tier.bytes, length, &tier.module, &failure))
    return create(request->client, &tier, &request->out_executable);
  unload(&tier);
  return pjrt_error_from(&failure);
}

pjrt_error_t *pjrt_executable_costs(pjrt_query_t *query) {
  const pjrt_executable_t *executable = query->object;
  query->values.count = sizeof executable->costs / sizeof *executable->costs;
  query->values.items = executable->costs;
  return NULL;
}

pjrt_error_t *pjrt_executable_memory_kinds(pjrt_query_t *query) {
  const pjrt_executable_t *executable = query->object;
  query->strings.count = executable->signature->result_count;
  query->strings.items = executable->memory_kinds;
  query->strings.lengths = executable->memory_kind_lengths;
  return NULL;
}

// Of native code, so 0 while the program is on the VM.
pjrt_error_t *pjrt_executable_code_size(pjrt_query_t *query) {
  pjrt_executable_t *executable = query->object;
  const frit_build_info_t *build =
      frit_module_build(atomic_load(&executable->current)->module, 0, 0);
  query->size = strcmp(build->processor, "vm") == 0 ? 0 : build->code_bytes;
  return NULL;
}
