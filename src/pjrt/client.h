// The client. It has one device with one memory, so it also serves as the handle of that device, of
// the device's description and of the memory.
#ifndef FRIT_PJRT_CLIENT_H
#define FRIT_PJRT_CLIENT_H

#include <stdatomic.h>

#include "pjrt/error.h"
#include "pjrt/recycler.h"

#define PJRT_MEMORY_KIND "device"
#define PJRT_CALLBACK_TARGET "frit_python_callback"

struct pjrt_client {
  pjrt_client_t *self;       // a list of one device, or of one memory
  atomic_size_t references;  // buffers and executables may outlive the caller's handle
  frit_device_t *device;
  const frit_device_info_t *gpu;  // NULL for the CPU
  frit_handler_t handler;         // of the custom calls that stand for Python's callbacks
  char version[64 + sizeof(frit_device_info_t)];
  pjrt_recycler_t recycler;  // of the host's memory
};

pjrt_client_t *pjrt_client_retain(pjrt_client_t *client);
void pjrt_client_release(pjrt_client_t *client);

pjrt_error_t *pjrt_client_create(pjrt_client_create_t *request);
pjrt_error_t *pjrt_client_lookup_device(pjrt_lookup_device_t *request);

#endif  // FRIT_PJRT_CLIENT_H
