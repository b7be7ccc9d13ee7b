#include "pjrt/client.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frit/compiler.h"

// An integer option, or 0.
static int64_t option(const pjrt_client_create_t *request, const char *name) {
  const pjrt_named_value_t *options = request->options.items;
  for (size_t i = 0; i < request->options.count; i++)
    if (options[i].kind == PJRT_INTEGER && options[i].name.count == strlen(name) &&
        memcmp(options[i].name.items, name, strlen(name)) == 0)
      return options[i].integer;
  return 0;
}

// If a signal is pending, Python raises before the handler's first line and returns any value. So
// the handler shows that it succeeded by clearing the message.
static frit_code_t serve_callback(void *handler, const frit_host_call_t *call,
                                  frit_error_t *error) {
  snprintf(error->message, sizeof error->message, "a callback was interrupted by a signal");
  frit_code_t code = ((__typeof__(serve_callback) *)handler)(NULL, call, error);
  return error->message[0] ? FRIT_INTERNAL : code;
}

pjrt_error_t *pjrt_client_create(pjrt_client_create_t *request) {
  pjrt_client_t *client = calloc(1, sizeof *client);
  if (!client) return pjrt_error_no_memory(sizeof *client);
  int64_t threads = option(request, "threads");
  frit_device_options_t options = {.threads = threads == (int)threads ? (int)threads : INT_MAX,
                                   .kind = (frit_device_kind_t)option(request, "kind"),
                                   .number = (int)option(request, "number")};
  frit_error_t error;
  if (frit_device_create(&options, &client->device, &error)) {
    free(client);
    return pjrt_error_from(&error);
  }
  client->self = client;
  if (options.kind != FRIT_DEVICE_CPU) client->gpu = frit_device_info(client->device);
  void *handler = (void *)(intptr_t)option(request, "callback_handler");
  if (handler) client->handler = (frit_handler_t){PJRT_CALLBACK_TARGET, serve_callback, handler};
  atomic_init(&client->references, 1);
  // JAX's persistent cache is keyed on this.
  snprintf(client->version, sizeof client->version, "Frit %s (%016" PRIx64 ")", frit_version(),
           frit_compiler_fingerprint());
  const frit_device_info_t *gpu = client->gpu;
  size_t length = strlen(client->version);
  if (gpu)
    snprintf(client->version + length, sizeof client->version - length,
             " for %s on %s (%d, %d, %d)", gpu->processor, gpu->name, gpu->cores, gpu->threads,
             gpu->shared_bytes);
  pjrt_recycler_initialize(&client->recycler);
  request->out_client = client;
  return NULL;
}

pjrt_client_t *pjrt_client_retain(pjrt_client_t *client) {
  atomic_fetch_add(&client->references, 1);
  return client;
}

void pjrt_client_release(pjrt_client_t *client) {
  if (atomic_fetch_sub(&client->references, 1) > 1) return;
  pjrt_recycler_deinitialize(&client->recycler);
  frit_device_release(client->device);
  free(client);
}

pjrt_error_t *pjrt_client_lookup_device(pjrt_lookup_device_t *request) {
  if (request->id)
    return pjrt_error(PJRT_INVALID_ARGUMENT, "Frit has only device 0, not %d", request->id);
  request->out_device = request->client;
  return NULL;
}
