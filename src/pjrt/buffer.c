#include "pjrt/buffer.h"

#include <stdlib.h>

enum { LIVE = 1, PIN = 2 };

// The runtime recycles a GPU's memory itself.
static pjrt_error_t *take_memory(pjrt_client_t *client, frit_tensor_t *tensor) {
  frit_error_t failure;
  if (client->gpu)
    return frit_device_allocate(client->device, tensor, &failure) ? pjrt_error_from(&failure)
                                                                  : NULL;
  tensor->bytes = frit_tensor_size(tensor);
  tensor->data = pjrt_recycler_take(&client->recycler, tensor->bytes);
  return tensor->data ? NULL : pjrt_error_no_memory(tensor->bytes);
}

static void give_back(pjrt_buffer_t *buffer) {
  frit_tensor_t tensor = buffer->tensor;
  if (buffer->client->gpu) {
    frit_device_free(buffer->client->device, &tensor);
  } else {
    pjrt_recycler_give(&buffer->client->recycler, tensor.data, tensor.bytes);
  }
}

pjrt_error_t *pjrt_buffer_create(pjrt_client_t *client, const frit_tensor_t *type,
                                 pjrt_buffer_t **out_buffer) {
  pjrt_buffer_t *buffer = malloc(sizeof *buffer);
  if (!buffer) return pjrt_error_no_memory(sizeof *buffer);
  buffer->tensor = *type;
  pjrt_error_t *error = take_memory(client, &buffer->tensor);
  if (error) {
    free(buffer);
    return error;
  }
  buffer->client = pjrt_client_retain(client);
  atomic_init(&buffer->uses, LIVE);
  *out_buffer = buffer;
  return NULL;
}

void pjrt_buffer_release(pjrt_buffer_t *buffer) {
  if (atomic_load(&buffer->uses)) give_back(buffer);
  pjrt_client_release(buffer->client);
  free(buffer);
}

static pjrt_error_t *refuse_deleted(const pjrt_buffer_t *buffer) {
  return pjrt_error(PJRT_INVALID_ARGUMENT, "Buffer has been deleted or donated; it held %s",
                    frit_tensor_type(&buffer->tensor).text);
}

pjrt_error_t *pjrt_buffer_pin(pjrt_buffer_t *buffer) {
  size_t uses = atomic_load(&buffer->uses);
  while (uses & LIVE)
    if (atomic_compare_exchange_weak(&buffer->uses, &uses, uses + PIN)) return NULL;
  return refuse_deleted(buffer);
}

void pjrt_buffer_unpin(pjrt_buffer_t *buffer) {
  if (atomic_fetch_sub(&buffer->uses, PIN) == PIN) give_back(buffer);
}

size_t pjrt_buffer_pin_count(pjrt_buffer_t *buffer) { return atomic_load(&buffer->uses) / PIN; }

bool pjrt_buffer_is_deleted(pjrt_buffer_t *buffer) { return !(atomic_load(&buffer->uses) & LIVE); }

void pjrt_buffer_mark_deleted(pjrt_buffer_t *buffer) {
  if (atomic_fetch_and(&buffer->uses, ~(size_t)LIVE) == LIVE) give_back(buffer);
}

bool pjrt_buffer_take_over(pjrt_buffer_t *buffer, pjrt_buffer_t *donor) {
  if (!atomic_compare_exchange_strong(&donor->uses, &(size_t){LIVE + PIN}, PIN)) return false;
  void *unfilled = buffer->tensor.data;
  buffer->tensor.data = donor->tensor.data;
  donor->tensor.data = unfilled;
  return true;
}

pjrt_error_t *pjrt_buffer_data(pjrt_query_t *query) {
  pjrt_buffer_t *buffer = query->object;
  query->pointer = buffer->tensor.data;
  return atomic_load(&buffer->uses) ? NULL : refuse_deleted(buffer);
}
