// A device: the CPU with its threads, or a GPU with its driver and its memory.
#ifndef FRIT_RUNTIME_DEVICE_H
#define FRIT_RUNTIME_DEVICE_H

#include <pthread.h>
#include <sys/types.h>

#include "runtime/driver.h"
#include "runtime/heap.h"
#include "runtime/pool.h"

struct frit_device {
  frit_device_info_t info;
  frit_allocator_t allocator;
  int threads;
  frit_pool_t *pool;  // NULL if there is one thread
  const frit_driver_t *driver;
  frit_gpu_t *gpu;       // NULL for the CPU
  pthread_mutex_t lock;  // of the GPU and its heap
  pid_t process;         // that opened it
  frit_heap_t heap;
};

// frit_device_create, with the driver given. The CPU has none.
frit_code_t frit_device_open(const frit_driver_t *driver, const frit_device_options_t *options,
                             frit_device_t **out_device, frit_error_t *error);
// As sections name it, for a GPU, and as options do.
const char *frit_device_kind_name(frit_device_kind_t kind);

// As frit_memory_reserve and frit_memory_release, in the memory that kernels work on. `what` names
// the contents in a message.
frit_code_t frit_device_reserve(frit_device_t *device, frit_memory_t *memory, size_t bytes,
                                const char *what, frit_error_t *error);
void frit_device_unreserve(frit_device_t *device, frit_memory_t *memory);
// Gives a GPU back the memory that was being kept for later use.
void frit_device_trim(frit_device_t *device);

// To and from a GPU, after all that has been submitted.
frit_code_t frit_device_upload(frit_device_t *device, void *to, const void *from, size_t bytes,
                               frit_error_t *error);
frit_code_t frit_device_download(frit_device_t *device, void *to, const void *from, size_t bytes,
                                 frit_error_t *error);

// A child of fork is refused, since the driver's threads and locks are not its own.
frit_code_t frit_device_lock(frit_device_t *device, frit_error_t *error);
frit_code_t frit_device_unlock(frit_device_t *device, frit_code_t result);
// The code of a call of the driver or the heap, which is made under the lock.
#define FRIT_LOCKED(device, error, call) \
  (frit_device_lock(device, error) ? FRIT_UNSUPPORTED : frit_device_unlock(device, call))
#define FRIT_LOCKED_DO(device, call) ((void)FRIT_LOCKED(device, NULL, ((call), FRIT_OK)))

#endif  // FRIT_RUNTIME_DEVICE_H
