// Copies between a buffer and the host's arrays, or another buffer.
#include <string.h>

#include "pjrt/buffer.h"

// PJRT's number for each element type, or 0 if it has none.
static const int type_numbers[FRIT_DTYPE_COUNT] = {
    [FRIT_I1] = 1,          [FRIT_I8] = 2,          [FRIT_I16] = 3,
    [FRIT_I32] = 4,         [FRIT_I64] = 5,         [FRIT_U8] = 6,
    [FRIT_U16] = 7,         [FRIT_U32] = 8,         [FRIT_U64] = 9,
    [FRIT_F16] = 10,        [FRIT_F32] = 11,        [FRIT_F64] = 12,
    [FRIT_BF16] = 13,       [FRIT_C64] = 14,        [FRIT_C128] = 15,
    [FRIT_F8E5M2] = 16,     [FRIT_F8E4M3FN] = 17,   [FRIT_F8E4M3B11FNUZ] = 18,
    [FRIT_F8E5M2FNUZ] = 19, [FRIT_F8E4M3FNUZ] = 20, [FRIT_I4] = 21,
    [FRIT_U4] = 22,         [FRIT_I2] = 24,         [FRIT_U2] = 25,
    [FRIT_F8E4M3] = 26,     [FRIT_F8E3M4] = 27,     [FRIT_F8E8M0FNU] = 28,
    [FRIT_F4E2M1FN] = 29,
};

int pjrt_buffer_type(const pjrt_buffer_t *buffer) { return type_numbers[buffer->tensor.dtype]; }

// With a constant size, each memcpy is one move.
static inline void gather_row(char *to, const char *from, int64_t count, int64_t stride,
                              size_t size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride, size);
}

// Packs pieces of `size` bytes, and returns the end of what it wrote.
static char *gather(char *to, const char *from, int rank, const int64_t *dims,
                    const int64_t *strides, size_t size) {
  if (rank == 0) return mempcpy(to, from, size);
  if (rank > 1) {
    for (int64_t i = 0; i < *dims; i++)
      to = gather(to, from + i * *strides, rank - 1, dims + 1, strides + 1, size);
    return to;
  }
  if (size == sizeof(float)) {
    gather_row(to, from, *dims, *strides, sizeof(float));
  } else {
    gather_row(to, from, *dims, *strides, size);
  }
  return to + *dims * size;
}

static bool is_narrow(frit_dtype_t dtype) {
  frit_dtype_traits_t traits = frit_dtype_traits(dtype);
  return traits.bits < 8 && !traits.is_float;
}

// NumPy has an integer narrower than a byte in the low bits, and Frit has it extended to the byte.
static void convert_narrow(const frit_tensor_t *tensor, unsigned char *data, bool extends) {
  if (!is_narrow(tensor->dtype)) return;
  frit_dtype_traits_t traits = frit_dtype_traits(tensor->dtype);
  unsigned mask = (1U << traits.bits) - 1, sign = extends && traits.is_signed ? mask / 2 + 1 : 0;
  for (size_t i = 0, count = tensor->bytes; i < count; i++)
    data[i] = traits.bits == 1 ? data[i] != 0 : ((data[i] & mask) ^ sign) - sign;
}

static frit_tensor_t on_host(frit_tensor_t tensor, const void *data) {
  tensor.data = (void *)data;
  tensor.is_on_device = false;
  return tensor;
}

static pjrt_error_t *transfer(const pjrt_client_t *client, frit_tensor_t to, frit_tensor_t from) {
  frit_error_t failure;
  return frit_device_copy(client->device, &to, &from, &failure) ? pjrt_error_from(&failure) : NULL;
}

static pjrt_error_t *fill(const pjrt_upload_t *request, const frit_tensor_t *tensor) {
  // The last axes, as far as they are dense, are copied as one piece.
  pjrt_client_t *client = request->client;
  const int64_t *strides = request->byte_strides.items;
  int rank = tensor->rank;
  size_t piece = frit_dtype_size(tensor->dtype);
  while (rank && (!request->byte_strides.count || tensor->dims[rank - 1] == 1 ||
                  strides[rank - 1] == (int64_t)piece))
    piece *= tensor->dims[--rank];
  if (client->gpu && !rank && !is_narrow(tensor->dtype))
    return transfer(client, *tensor, on_host(*tensor, request->data));
  void *dense = client->gpu ? pjrt_recycler_take(&client->recycler, tensor->bytes) : tensor->data;
  if (!dense) return pjrt_error_no_memory(tensor->bytes);
  gather(dense, request->data, rank, tensor->dims, strides, piece);
  convert_narrow(tensor, dense, true);
  if (!client->gpu) return NULL;
  pjrt_error_t *error = transfer(client, *tensor, on_host(*tensor, dense));
  pjrt_recycler_give(&client->recycler, dense, tensor->bytes);
  return error;
}

pjrt_error_t *pjrt_buffer_upload(pjrt_upload_t *request) {
  if (request->dims.count > FRIT_MAX_RANK)
    return pjrt_error(PJRT_UNIMPLEMENTED, "an array has %zu dimensions, but Frit's limit is %d",
                      request->dims.count, FRIT_MAX_RANK);
  frit_tensor_t type = {.rank = (int)request->dims.count};
  while (type.dtype < FRIT_DTYPE_COUNT && type_numbers[type.dtype] != request->type) type.dtype++;
  if (type.dtype == FRIT_DTYPE_COUNT || !request->type)
    return pjrt_error(PJRT_UNIMPLEMENTED, "Frit lacks PJRT's element type %d", request->type);
  if (type.rank) memcpy(type.dims, request->dims.items, type.rank * sizeof *type.dims);
  pjrt_error_t *error = pjrt_buffer_create(request->client, &type, &request->out_buffer);
  if (error) return error;
  const frit_tensor_t *tensor = &request->out_buffer->tensor;
  if (tensor->bytes) error = fill(request, tensor);
  if (error) pjrt_buffer_release(request->out_buffer);
  request->out_event = PJRT_READY_EVENT;
  return error;
}

pjrt_error_t *pjrt_buffer_download(pjrt_download_t *request) {
  const frit_tensor_t *tensor = &request->buffer->tensor;
  request->out_event = PJRT_READY_EVENT;
  if (!request->data) {
    request->size = tensor->bytes;
    return NULL;
  }
  if (request->size < tensor->bytes)
    return pjrt_error(PJRT_INVALID_ARGUMENT, "%s does not fit in %zu bytes",
                      frit_tensor_type(tensor).text, request->size);
  pjrt_error_t *error = pjrt_buffer_pin(request->buffer);
  if (error) return error;
  error = transfer(request->buffer->client, on_host(*tensor, request->data), *tensor);
  if (!error) convert_narrow(tensor, request->data, false);
  pjrt_buffer_unpin(request->buffer);
  return error;
}

pjrt_error_t *pjrt_buffer_copy(pjrt_copy_t *request) {
  pjrt_buffer_t *source = request->buffer;
  pjrt_error_t *error = pjrt_buffer_pin(source);
  if (error) return error;
  error = pjrt_buffer_create(source->client, &source->tensor, &request->out_buffer);
  if (!error) {
    error = transfer(source->client, request->out_buffer->tensor, source->tensor);
    if (error) pjrt_buffer_release(request->out_buffer);
  }
  pjrt_buffer_unpin(source);
  return error;
}
