// The CUDA driver: finds a device, and serves its memory and its modules.
#include "runtime/cuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  FIRST_VERSION = 12000,  // 1000 x major + 10 x minor
  // Small copies go through pinned memory, so that an upload need not wait for the stream.
  PINNED_BYTES = 4 << 20,
  SMALL_COPY = PINNED_BYTES / 4,
  PINNED_STEP = 256,
};

// After these, CUDA refuses all work until the process ends.
static bool is_sticky(unsigned result) {
  return result == FRIT_CUDA_ILLEGAL_ADDRESS || result == FRIT_CUDA_TIMEOUT ||
         (result >= FRIT_CUDA_STACK_FAULT && result <= FRIT_CUDA_LAUNCH_FAILED);
}

static frit_code_t check(const frit_gpu_t *gpu, unsigned result, const char *doing,
                         frit_error_t *error) {
  if (!result) return FRIT_OK;
  if (result == FRIT_CUDA_OUT_OF_MEMORY)
    return FRIT_REPORT(error, FRIT_NO_MEMORY, "CUDA ran out of memory while %s", doing);
  if (result == FRIT_CUDA_NO_DEVICE || result == FRIT_CUDA_STUB)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is no CUDA %s",
                       result == FRIT_CUDA_STUB ? "driver: libcuda.so.1 is a stub" : "device");
  const char *words = NULL;
  gpu->GetErrorString(result, &words);
  frit_code_t code = is_sticky(result) ? FRIT_IO : FRIT_UNSUPPORTED;
  frit_report(error, code, "CUDA failed with error %u while %s: %s", result, doing,
              words ? words : "unknown error");
  if (is_sticky(result)) frit_report_more(error, "; this process cannot use the GPU again");
  if (result == FRIT_CUDA_NEWER_PTX || result == FRIT_CUDA_INVALID_IMAGE)
    frit_report_more(error,
                     "; the driver has CUDA %d.%d: update it, or compile with an NVRTC no newer",
                     gpu->version / 1000, gpu->version % 1000 / 10);
  return code;
}

// Evaluates a call with the context current, and restores the caller's.
#define WITHIN(gpu, doing, error, call)                                                           \
  check(gpu,                                                                                      \
        ((gpu)->entry = (gpu)->CtxPushCurrent((gpu)->context)) ? (gpu)->entry : leave(gpu, call), \
        doing, error)

static unsigned leave(const frit_gpu_t *gpu, unsigned result) {
  cuda_context_t popped;
  unsigned popping = gpu->CtxPopCurrent(&popped);
  return result ? result : popping;
}

static unsigned synchronize(frit_gpu_t *gpu) {
  FRIT_TRY(gpu->StreamSynchronize(gpu->stream));
  gpu->pinned_bytes = 0;
  return 0;
}

// For releasing things, which goes on whatever fails. It returns whether to `leave`.
static bool enter_idle(frit_gpu_t *gpu) {
  bool has_entered = !gpu->CtxPushCurrent(gpu->context);
  if (gpu->stream) synchronize(gpu);
  return has_entered;
}

// Devices.

static frit_code_t open_library(frit_gpu_t *gpu, frit_error_t *error) {
  // It stays loaded, since it leaves threads and exit handlers behind.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is no CUDA driver: %s", dlerror());
  const char *missing = NULL;
#define NAME(name, suffix, ...) "cu" #name #suffix "\0"
  const char *name = FRIT_CUDA_FUNCTIONS(NAME);
#undef NAME
  for (char *member = (char *)gpu; *name; name += strlen(name) + 1, member += sizeof(void *)) {
    void *function = dlsym(library, name);
    if (!function) missing = name;
    memcpy(member, &function, sizeof function);
  }
  if (gpu->DriverGetVersion && !gpu->DriverGetVersion(&gpu->version) &&
      gpu->version < FIRST_VERSION)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                       "the CUDA driver is too old: it has CUDA %d.%d, and Frit needs %d.0",
                       gpu->version / 1000, gpu->version % 1000 / 10, FIRST_VERSION / 1000);
  return missing ? FRIT_REPORT(error, FRIT_UNSUPPORTED, "the CUDA driver has no %s", missing)
                 : FRIT_OK;
}

static unsigned query(frit_gpu_t *gpu, int number) {
  frit_device_info_t *info = &gpu->info;
  const struct {
    int *value;
    unsigned attribute;
  } facts[] = {{&info->threads, FRIT_CUDA_THREADS}, {&info->shared_bytes, FRIT_CUDA_SHARED_BYTES},
               {&info->subgroup, FRIT_CUDA_WARP},   {&info->cores, FRIT_CUDA_CORES},
               {&gpu->major, FRIT_CUDA_MAJOR},      {&gpu->minor, FRIT_CUDA_MINOR}};
  size_t bytes;
  FRIT_TRY(gpu->DeviceGet(&gpu->device, number));
  FRIT_TRY(gpu->DeviceGetName(info->name, sizeof info->name - 1, gpu->device));
  FRIT_TRY(gpu->DeviceTotalMem(&bytes, gpu->device));
  for (int i = 0; i < FRIT_COUNT_OF(facts); i++)
    FRIT_TRY(gpu->DeviceGetAttribute(facts[i].value, facts[i].attribute, gpu->device));
  info->kind = FRIT_DEVICE_CUDA;
  info->memory_bytes = (int64_t)bytes;
  snprintf(info->processor, sizeof info->processor, "sm_%d", 10 * gpu->major + gpu->minor);
  return 0;
}

static frit_code_t find_gpu(frit_gpu_t *gpu, int number, frit_error_t *error) {
  FRIT_TRY(open_library(gpu, error));
  int count = 0;
  unsigned result = gpu->Init(0);
  if (!result) result = gpu->DeviceGetCount(&count);
  if (!result && count && number >= count)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is no CUDA device %d: the last is %d",
                       number, count - 1);
  if (!result) result = count ? query(gpu, number) : FRIT_CUDA_NO_DEVICE;
  return check(gpu, result, "starting", error);
}

static frit_code_t describe(int number, frit_device_info_t *out_info, frit_error_t *error) {
  frit_gpu_t gpu = {0};
  frit_code_t code = find_gpu(&gpu, number, error);
  if (!code) *out_info = gpu.info;
  return code;
}

static void close_gpu(frit_gpu_t *gpu) {
  if (gpu->context) {
    bool has_entered = enter_idle(gpu);
    if (gpu->pinned) gpu->MemFreeHost(gpu->pinned);
    if (gpu->stream) gpu->StreamDestroy(gpu->stream);
    if (has_entered) leave(gpu, 0);
    gpu->DevicePrimaryCtxRelease(gpu->device);
  }
  free(gpu);
}

static unsigned start(frit_gpu_t *gpu) {
  cuda_stream_t stream;
  FRIT_TRY(gpu->StreamCreate(&stream, FRIT_CUDA_NON_BLOCKING));
  gpu->stream = stream;
  void *pinned;
  FRIT_TRY(gpu->MemAllocHost(&pinned, PINNED_BYTES));
  gpu->pinned = pinned;
  return 0;
}

static frit_code_t open_gpu(int number, const char *cache, frit_gpu_t **out_gpu,
                            frit_error_t *error) {
  (void)cache;  // CUDA has its own for what it makes of PTX
  frit_gpu_t *gpu = *out_gpu = calloc(1, sizeof *gpu);
  if (!gpu) return FRIT_OUT_OF_MEMORY(error);
  cuda_context_t context = NULL;
  frit_code_t code = find_gpu(gpu, number, error);
  if (!code)
    code = check(gpu, gpu->DevicePrimaryCtxRetain(&context, gpu->device), "opening", error);
  if (!code) gpu->context = context;
  if (!code) code = WITHIN(gpu, "opening", error, start(gpu));
  if (code) close_gpu(gpu);
  if (code) *out_gpu = NULL;
  return code;
}

// Memory.

static frit_code_t allocate(frit_gpu_t *gpu, size_t bytes, uint64_t *out_address,
                            frit_error_t *error) {
  cuda_address_t address = 0;
  frit_code_t code = WITHIN(gpu, "allocating", error, gpu->MemAlloc(&address, bytes));
  *out_address = address;
  return code;
}

static void free_memory(frit_gpu_t *gpu, uint64_t address) {
  bool has_entered = enter_idle(gpu);
  gpu->MemFree(address);
  if (has_entered) leave(gpu, 0);
}

static unsigned copy_in(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes) {
  if (bytes > SMALL_COPY) {
    FRIT_TRY(gpu->MemcpyHtoDAsync(to, from, bytes, gpu->stream));
    return synchronize(gpu);
  }
  if (gpu->pinned_bytes + bytes > PINNED_BYTES) FRIT_TRY(synchronize(gpu));
  from = memcpy(gpu->pinned + gpu->pinned_bytes, from, bytes);
  gpu->pinned_bytes += frit_round_up(bytes, PINNED_STEP);
  return gpu->MemcpyHtoDAsync(to, from, bytes, gpu->stream);
}

// The stream is done with the uploads in pinned memory before it writes there.
static unsigned copy_out(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes) {
  bool is_small = bytes <= SMALL_COPY;
  FRIT_TRY(gpu->MemcpyDtoHAsync(is_small ? gpu->pinned : to, from, bytes, gpu->stream));
  FRIT_TRY(synchronize(gpu));
  if (is_small) memcpy(to, gpu->pinned, bytes);
  return 0;
}

static frit_code_t upload(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes,
                          frit_error_t *error) {
  return WITHIN(gpu, "uploading", error, copy_in(gpu, to, from, bytes));
}

static frit_code_t download(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes,
                            frit_error_t *error) {
  return WITHIN(gpu, "downloading", error, copy_out(gpu, to, from, bytes));
}

// Programs.

static void unload(frit_gpu_t *gpu, frit_gpu_program_t *program) {
  bool has_entered = enter_idle(gpu);
  for (int i = 0; i < program->kernel_count; i++)
    if (program->kernels[i].module) gpu->ModuleUnload(program->kernels[i].module);
  if (has_entered) leave(gpu, 0);
  free(program);
}

static frit_code_t check_kernel(const frit_gpu_t *gpu, const frit_gpu_kernel_t *kernel,
                                frit_error_t *error) {
  const char *ptx = kernel->portable.bytes;
  if (!kernel->code.bytes || !ptx || !memchr(ptx, 0, kernel->portable.length) ||
      kernel->argument_count > FRIT_CUDA_MOST_ARGUMENTS)
    return FRIT_REPORT(error, FRIT_INVALID, "the module is damaged: a CUDA kernel is malformed");
  const frit_device_info_t *info = &gpu->info;
  if (kernel->threads <= info->threads && kernel->shared_bytes <= info->shared_bytes)
    return FRIT_OK;
  return FRIT_REPORT(
      error, FRIT_UNSUPPORTED,
      "a kernel needs %d threads and %d bytes of shared memory, but %s allows %d and "
      "%d; compile the program for this device",
      kernel->threads, kernel->shared_bytes, info->name, info->threads, info->shared_bytes);
}

// A cubin suits the GPUs of its major version, from its minor version on, but not always Tegra's.
static unsigned load_modules(frit_gpu_t *gpu, const frit_section_t *section,
                             frit_gpu_program_t *program) {
  const char *digits = section->processor + strcspn(section->processor, "0123456789");
  bool may_suit = strtol(digits, NULL, 10) / 10 == gpu->major;
  cuda_module_t module = NULL;
  for (int i = 0; i < section->kernel_count; i++) {
    const frit_gpu_kernel_t *kernel = &section->kernels[i];
    struct frit_cuda_kernel *loaded = &program->kernels[i];
    *loaded = (struct frit_cuda_kernel){NULL, NULL, kernel->threads, kernel->argument_count};
    if (!i || kernel->code.bytes != kernel[-1].code.bytes) {
      unsigned result =
          may_suit ? gpu->ModuleLoadData(&module, kernel->code.bytes) : FRIT_CUDA_NO_BINARY;
      if (result == FRIT_CUDA_NO_BINARY)
        result = gpu->ModuleLoadData(&module, kernel->portable.bytes);
      FRIT_TRY(result);
      loaded->module = module;
    }
    char name[16];
    snprintf(name, sizeof name, "k%d", i);
    FRIT_TRY(gpu->ModuleGetFunction(&loaded->function, module, name));
  }
  return 0;
}

static frit_code_t load(frit_gpu_t *gpu, const frit_section_t *section,
                        frit_gpu_program_t **out_program, frit_error_t *error) {
  *out_program = NULL;
  int count = section->kernel_count;
  for (int i = 0; i < count; i++) FRIT_TRY(check_kernel(gpu, &section->kernels[i], error));
  frit_gpu_program_t *program = calloc(1, sizeof *program + count * sizeof *program->kernels);
  if (!program) return FRIT_OUT_OF_MEMORY(error);
  program->kernel_count = count;
  frit_code_t code = WITHIN(gpu, "loading kernels", error, load_modules(gpu, section, program));
  if (code) unload(gpu, program);
  *out_program = code ? NULL : program;
  return code;
}

// Batches.

static frit_code_t submit(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t **recording,
                          frit_error_t *error) {
  return WITHIN(gpu, "launching", error, frit_cuda_submit(gpu, batch, recording));
}

static frit_code_t wait_for_all(frit_gpu_t *gpu, frit_error_t *error) {
  return WITHIN(gpu, "running", error, synchronize(gpu));
}

static frit_code_t read_times(frit_gpu_t *gpu, frit_recording_t *recording,
                              int64_t *out_nanoseconds, frit_error_t *error) {
  return WITHIN(gpu, "timing", error, frit_cuda_read_times(gpu, recording, out_nanoseconds));
}

static void discard(frit_gpu_t *gpu, frit_recording_t *recording) {
  bool has_entered = enter_idle(gpu);
  frit_cuda_discard(gpu, recording);
  if (has_entered) leave(gpu, 0);
}

const frit_driver_t frit_cuda_driver = {.describe = describe,
                                        .open = open_gpu,
                                        .close = close_gpu,
                                        .allocate = allocate,
                                        .free = free_memory,
                                        .upload = upload,
                                        .download = download,
                                        .load = load,
                                        .unload = unload,
                                        .submit = submit,
                                        .wait = wait_for_all,
                                        .read_times = read_times,
                                        .discard = discard};
