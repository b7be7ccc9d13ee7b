// Finds and opens devices, and serves their memory.
#include "runtime/device.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "runtime/machine.h"
#include "runtime/report.h"
#include "runtime/tensor.h"

static const struct {
  const char *name, *title;
  const frit_driver_t *driver;
} kinds[] = {
    [FRIT_DEVICE_CPU] = {"cpu", "CPU"},
    [FRIT_DEVICE_VULKAN] = {"vulkan", "Vulkan",
#ifdef FRIT_HAS_VULKAN
                            &frit_vulkan_driver
#endif
    },
    [FRIT_DEVICE_CUDA] = {"cuda", "CUDA",
#ifdef FRIT_HAS_CUDA
                          &frit_cuda_driver
#endif
    },
};

const char *frit_device_kind_name(frit_device_kind_t kind) { return kinds[kind].name; }

static frit_code_t check_kind(frit_device_kind_t kind, frit_error_t *error) {
  if ((unsigned)kind >= FRIT_COUNT_OF(kinds))
    return FRIT_REPORT(error, FRIT_INVALID, "there is no kind of device numbered %d", (int)kind);
  if (kind == FRIT_DEVICE_CPU) return FRIT_OK;
  if (!kinds[kind].driver)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "this build of Frit has no driver for %s",
                       kinds[kind].title);
  // Such a program has no symbols to find. A driver would bring a second libc, and crash in it.
  if (!dlsym(RTLD_DEFAULT, "malloc"))
    return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                       "a program that is linked with -static cannot use %s", kinds[kind].title);
  return FRIT_OK;
}

static frit_code_t describe(const frit_driver_t *driver, int number, frit_device_info_t *out_info,
                            frit_error_t *error) {
  if (number < 0 || (!driver && number))
    return FRIT_REPORT(error, FRIT_INVALID, "there is no %s numbered %d", driver ? "GPU" : "CPU",
                       number);
  if (driver) return driver->describe(number, out_info, error);
  *out_info =
      (frit_device_info_t){.name = "CPU",
                           .processor = "host",
                           .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                           .cores = frit_machine_cores()};
  return FRIT_OK;
}

frit_code_t frit_device_describe(frit_device_kind_t kind, int number, frit_device_info_t *out_info,
                                 frit_error_t *error) {
  frit_code_t code = check_kind(kind, error);
  return code ? code : describe(kinds[kind].driver, number, out_info, error);
}

static frit_code_t start(frit_device_t *device, const frit_device_options_t *options,
                         frit_error_t *error) {
  if (options->threads < 0 || options->threads > FRIT_MAX_THREADS)
    return FRIT_REPORT(error, FRIT_INVALID, "a device has from 1 to %d threads, not %d",
                       FRIT_MAX_THREADS, options->threads);
  FRIT_TRY(describe(device->driver, options->number, &device->info, error));
  if (device->driver) {
    frit_gpu_t *gpu = NULL;
    FRIT_TRY(device->driver->open(options->number, options->cache, &gpu, error));
    device->gpu = gpu;
    device->process = getpid();
    device->heap = (frit_heap_t){device->driver, gpu, &device->allocator};
    return FRIT_OK;
  }
  device->threads =
      options->threads ? options->threads : FRIT_MIN(device->info.cores, FRIT_MAX_THREADS);
  if (device->threads == 1) return FRIT_OK;
  return frit_pool_create(&device->allocator, device->threads, &device->pool, error);
}

frit_code_t frit_device_open(const frit_driver_t *driver, const frit_device_options_t *options,
                             frit_device_t **out_device, frit_error_t *error) {
  frit_device_t *device = frit_take(&options->allocator, sizeof *device);
  if (!device) return FRIT_OUT_OF_MEMORY(error);
  *device = (frit_device_t){.allocator = options->allocator,
                            .threads = 1,
                            .driver = driver,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
  frit_code_t code = start(device, options, error);
  if (code) frit_device_release(device);
  *out_device = code ? NULL : device;
  return code;
}

frit_code_t frit_device_create(const frit_device_options_t *options, frit_device_t **out_device,
                               frit_error_t *error) {
  static const frit_device_options_t defaults;
  if (!options) options = &defaults;
  *out_device = NULL;
  frit_code_t code = check_kind(options->kind, error);
  return code ? code : frit_device_open(kinds[options->kind].driver, options, out_device, error);
}

void frit_device_release(frit_device_t *device) {
  if (!device) return;
  frit_pool_release(&device->allocator, device->pool);
  if (device->gpu && device->process == getpid()) {
    frit_heap_deinitialize(&device->heap);
    device->driver->close(device->gpu);
  }
  frit_give_back(&device->allocator, device, sizeof *device);
}

int frit_device_threads(const frit_device_t *device) { return device->threads; }

const frit_device_info_t *frit_device_info(const frit_device_t *device) { return &device->info; }

frit_code_t frit_device_lock(frit_device_t *device, frit_error_t *error) {
  if (device->process != getpid())
    return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                       "%s was opened before a fork, and only the parent can use it",
                       device->info.name);
  pthread_mutex_lock(&device->lock);
  return FRIT_OK;
}

frit_code_t frit_device_unlock(frit_device_t *device, frit_code_t result) {
  pthread_mutex_unlock(&device->lock);
  return result;
}

// Memory.

frit_code_t frit_device_reserve(frit_device_t *device, frit_memory_t *memory, size_t bytes,
                                const char *what, frit_error_t *error) {
  if (memory->bytes && bytes <= memory->capacity) return FRIT_OK;
  frit_code_t code = FRIT_NO_MEMORY;
  if (device->gpu) {
    frit_device_unreserve(device, memory);
    uint64_t address = 0;
    code = FRIT_LOCKED(device, error, frit_heap_allocate(&device->heap, bytes, &address, error));
    if (!code) *memory = (frit_memory_t){(char *)(uintptr_t)address, bytes};
  } else if (frit_memory_reserve(&device->allocator, memory, bytes)) {
    code = FRIT_OK;
  }
  if (code == FRIT_NO_MEMORY)
    frit_report(error, code, "out of memory%s%s: %zu bytes are needed for %s",
                device->gpu ? " on " : "", device->gpu ? device->info.name : "", bytes, what);
  return code;
}

void frit_device_unreserve(frit_device_t *device, frit_memory_t *memory) {
  if (device->gpu && memory->bytes && !memory->is_lent) {
    FRIT_LOCKED_DO(device,
                   frit_heap_free(&device->heap, (uintptr_t)memory->bytes, memory->capacity));
    memory->bytes = NULL;
  }
  frit_memory_release(&device->allocator, memory);
}

void frit_device_trim(frit_device_t *device) {
  if (device->gpu) FRIT_LOCKED_DO(device, frit_heap_trim(&device->heap));
}

frit_code_t frit_device_allocate(frit_device_t *device, frit_tensor_t *tensor,
                                 frit_error_t *error) {
  size_t bytes = frit_tensor_size(tensor);
  if (bytes == SIZE_MAX)
    return FRIT_REPORT(error, FRIT_INVALID, "there can be no tensor %s",
                       frit_tensor_type(tensor).text);
  frit_memory_t memory = {0};
  frit_code_t code = frit_device_reserve(device, &memory, bytes, "a tensor", error);
  tensor->data = memory.bytes;
  tensor->bytes = memory.capacity;
  tensor->is_on_device = device->gpu && !code;
  return code;
}

void frit_device_free(frit_device_t *device, frit_tensor_t *tensor) {
  frit_device_unreserve(device, &(frit_memory_t){tensor->data, tensor->bytes});
  tensor->data = NULL;
  tensor->bytes = 0;
  tensor->is_on_device = false;
}

frit_code_t frit_device_upload(frit_device_t *device, void *to, const void *from, size_t bytes,
                               frit_error_t *error) {
  if (!bytes) return FRIT_OK;
  return FRIT_LOCKED(device, error,
                     device->driver->upload(device->gpu, (uintptr_t)to, from, bytes, error));
}

frit_code_t frit_device_download(frit_device_t *device, void *to, const void *from, size_t bytes,
                                 frit_error_t *error) {
  if (!bytes) return FRIT_OK;
  return FRIT_LOCKED(device, error,
                     device->driver->download(device->gpu, to, (uintptr_t)from, bytes, error));
}

static frit_code_t copy_within(frit_device_t *device, void *to, const void *from, size_t bytes,
                               frit_error_t *error) {
  frit_gpu_command_t copy = {FRIT_GPU_COPY, true, (int64_t)bytes};
  frit_batch_t batch = {NULL, 1, 2, &copy, (uint64_t[]){(uintptr_t)to, (uintptr_t)from}};
  frit_recording_t *recording = NULL;
  frit_code_t code = device->driver->submit(device->gpu, &batch, &recording, error);
  if (!code) code = device->driver->wait(device->gpu, error);
  if (recording) device->driver->discard(device->gpu, recording);
  return code;
}

frit_code_t frit_device_copy(frit_device_t *device, const frit_tensor_t *to,
                             const frit_tensor_t *from, frit_error_t *error) {
  size_t bytes = frit_tensor_size(from);
  if (bytes == SIZE_MAX || bytes != frit_tensor_size(to))
    return FRIT_REPORT(error, FRIT_INVALID, "cannot copy %s to %s", frit_tensor_type(from).text,
                       frit_tensor_type(to).text);
  if (!frit_tensor_has_room(to) || !frit_tensor_has_room(from))
    return FRIT_REPORT(error, FRIT_INVALID, "a buffer is too small for %s",
                       frit_tensor_type(from).text);
  if (!device->gpu && (to->is_on_device || from->is_on_device))
    return FRIT_REPORT(error, FRIT_INVALID, "a tensor is on a GPU, but the device is the CPU");
  if (to->is_on_device != from->is_on_device)
    return (to->is_on_device ? frit_device_upload : frit_device_download)(device, to->data,
                                                                          from->data, bytes, error);
  if (!bytes || to->data == from->data) return FRIT_OK;
  if (to->is_on_device)
    return FRIT_LOCKED(device, error, copy_within(device, to->data, from->data, bytes, error));
  memmove(to->data, from->data, bytes);
  return FRIT_OK;
}
