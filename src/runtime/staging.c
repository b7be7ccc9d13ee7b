// A transfer has a high fixed cost, so small tensors are gathered and go together.
#include "runtime/staging.h"

#include <string.h>

#include "runtime/report.h"
#include "runtime/tensor.h"

enum { SMALL = 32 << 10 };

static size_t staged_bytes(const frit_staging_t *staging, const frit_tensor_t *tensor) {
  bool is_unread = staging->only_symbols && !frit_tensor_may_be_symbol(tensor);
  return tensor->is_on_device || is_unread ? 0 : frit_tensor_size(tensor);
}

frit_code_t frit_staging_arrange(frit_device_t *device, frit_staging_t *staging,
                                 const frit_tensor_t *tensors, int count, bool only_symbols,
                                 frit_error_t *error) {
  staging->only_symbols = only_symbols;
  size_t small = 0, large = 0;
  for (int i = 0; i < count; i++) {
    size_t bytes = frit_round_up(staged_bytes(staging, &tensors[i]), FRIT_HEAP_STEP);
    *(bytes <= SMALL ? &small : &large) += bytes;
  }
  staging->gathered_bytes = small;
  if (!frit_memory_reserve(&device->allocator, &staging->gathered, small))
    return FRIT_OUT_OF_MEMORY(error);
  FRIT_TRY(
      frit_device_reserve(device, &staging->memory, small + large, "copies of tensors", error));
  large = small;
  small = 0;
  for (int i = 0; i < count; i++) {
    size_t bytes = frit_round_up(staged_bytes(staging, &tensors[i]), FRIT_HEAP_STEP);
    size_t *next = bytes <= SMALL ? &small : &large;
    staging->places[i] = tensors[i].is_on_device ? tensors[i].data : staging->memory.bytes + *next;
    *next += bytes;
  }
  return FRIT_OK;
}

frit_code_t frit_staging_transfer(frit_device_t *device, const frit_staging_t *staging,
                                  const frit_tensor_t *tensors, int count, bool uploads,
                                  frit_error_t *error) {
  char *first = staging->memory.bytes, *gathered = staging->gathered.bytes;
  if (!uploads)
    FRIT_TRY(frit_device_download(device, gathered, first, staging->gathered_bytes, error));
  for (int i = 0; i < count; i++) {
    size_t bytes = staged_bytes(staging, &tensors[i]);
    char *data = tensors[i].data, *place = staging->places[i];
    if (bytes > SMALL) {
      FRIT_TRY(uploads ? frit_device_upload(device, place, data, bytes, error)
                       : frit_device_download(device, data, place, bytes, error));
    } else if (bytes) {
      char *copy = gathered + (place - first);
      memcpy(uploads ? copy : data, uploads ? data : copy, bytes);
    }
  }
  return uploads ? frit_device_upload(device, first, gathered, staging->gathered_bytes, error)
                 : FRIT_OK;
}
