// Buffers: dense, row-major tensors in the device's memory, which change only once they are
// donated.
#ifndef FRIT_PJRT_BUFFER_H
#define FRIT_PJRT_BUFFER_H

#include "pjrt/client.h"

struct pjrt_buffer {
  pjrt_client_t *client;
  // Twice the number of calls and NumPy views that read the data, plus 1 unless it is deleted. The
  // data is given back when this comes to 0.
  atomic_size_t uses;
  frit_tensor_t tensor;
};

// A buffer of the type and shape of `type`, yet to be filled.
pjrt_error_t *pjrt_buffer_create(pjrt_client_t *client, const frit_tensor_t *type,
                                 pjrt_buffer_t **out_buffer);
void pjrt_buffer_release(pjrt_buffer_t *buffer);
// Keeps the data until the matching `unpin`. Fails if the buffer has been deleted.
pjrt_error_t *pjrt_buffer_pin(pjrt_buffer_t *buffer);
void pjrt_buffer_unpin(pjrt_buffer_t *buffer);
size_t pjrt_buffer_pin_count(pjrt_buffer_t *buffer);
bool pjrt_buffer_is_deleted(pjrt_buffer_t *buffer);
void pjrt_buffer_mark_deleted(pjrt_buffer_t *buffer);
// If the caller has the only pin of `donor`, deletes it and gives its data to a buffer of the same
// size that is yet to be filled.
bool pjrt_buffer_take_over(pjrt_buffer_t *buffer, pjrt_buffer_t *donor);
// PJRT's number for its element type.
int pjrt_buffer_type(const pjrt_buffer_t *buffer);

pjrt_error_t *pjrt_buffer_upload(pjrt_upload_t *request);
pjrt_error_t *pjrt_buffer_download(pjrt_download_t *request);
pjrt_error_t *pjrt_buffer_copy(pjrt_copy_t *request);
pjrt_error_t *pjrt_buffer_data(pjrt_query_t *query);

#endif  // FRIT_PJRT_BUFFER_H
