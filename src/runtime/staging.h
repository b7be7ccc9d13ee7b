// Places on a GPU for those of a call's tensors that are in ordinary memory.
#ifndef FRIT_RUNTIME_STAGING_H
#define FRIT_RUNTIME_STAGING_H

#include "runtime/device.h"

// Zeroed but for `places`, it is empty. Its owner releases the memory.
typedef struct frit_staging {
  void **places;  // on the device, of each tensor
  frit_memory_t memory;
  frit_memory_t gathered;  // the host's copy of the first bytes, which have the small tensors
  size_t gathered_bytes;
  bool only_symbols;
} frit_staging_t;

// Sets the places. With `only_symbols`, it takes only the tensors that `measure` may read.
frit_code_t frit_staging_arrange(frit_device_t *device, frit_staging_t *staging,
                                 const frit_tensor_t *tensors, int count, bool only_symbols,
                                 frit_error_t *error);
// Of the tensors last arranged.
frit_code_t frit_staging_transfer(frit_device_t *device, const frit_staging_t *staging,
                                  const frit_tensor_t *tensors, int count, bool uploads,
                                  frit_error_t *error);

#endif  // FRIT_RUNTIME_STAGING_H
