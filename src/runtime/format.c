// A module is a header, the blobs and an index. One set of functions walks the index, to write it
// or to read it, so that the two cannot disagree.
#include "runtime/format.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define XXH_INLINE_ALL  // so that the runtime needs no library for it
#include <xxhash.h>

#include "base/table.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "modules are little-endian");

static const char magic[8] = "\211FRIT\r\n\032";

typedef struct header {
  char magic[8];
  uint64_t checksum;  // of all that follows it
  uint64_t version, length, index;
} header_t;

typedef struct placed_blob {
  frit_blob_t blob;
  size_t offset;
} placed_blob_t;

typedef struct walk {
  frit_job_t *job;
  bool writes;
  frit_blob_t file;  // when reading
  size_t at;         // in the index when reading, and past the last blob when writing
  frit_text_t index;
  FRIT_LIST(placed_blob_t) blobs;
  frit_table_t offsets;  // so that a blob that several builds use is written once
} walk_t;

static void expect(walk_t *walk, bool holds) {
  if (!holds) frit_fail(walk->job, FRIT_INVALID, "the module is damaged: its index is malformed");
}

// Each of these writes the value that it is given, or ignores that and reads one, and returns it.

static const void *bytes(walk_t *walk, const void *value, size_t length) {
  if (walk->writes) {
    frit_text_append(walk->job, &walk->index, value, length);
    return value;
  }
  expect(walk, length <= walk->file.length - walk->at);
  walk->at += length;
  return (const char *)walk->file.bytes + walk->at - length;
}

static int64_t number(walk_t *walk, int64_t value, int64_t low, int64_t high) {
  memmove(&value, bytes(walk, &value, sizeof value), sizeof value);
  expect(walk, low <= value && value <= high);
  return value;
}
#define NUMBER(walk, field, low, high) \
  ((field) = (__typeof__(field))number(walk, (int64_t)(field), low, high))
#define SIZE(walk, field) NUMBER(walk, field, 0, INT64_MAX)

static const char *optional_text(walk_t *walk, const char *value) {
  size_t length = value ? strlen(value) + 1 : 0;
  if (!SIZE(walk, length)) return NULL;
  value = bytes(walk, value, length);
  expect(walk, value[length - 1] == '\0');
  return value;
}

static const char *text(walk_t *walk, const char *value) {
  value = optional_text(walk, value);
  expect(walk, value != NULL);
  return value;
}

static size_t place(walk_t *walk, frit_blob_t value) {
  size_t **offset = (size_t **)frit_table_place(walk->job, &walk->offsets, &value, sizeof value);
  if (!*offset) {
    *offset = FRIT_COPY(walk->job, size_t, &walk->at, 1);
    FRIT_PUSH(walk->job, walk->blobs, (placed_blob_t){value, walk->at});
    walk->at += frit_round_up(value.length, FRIT_ALIGNMENT);
  }
  return **offset;
}

static frit_blob_t blob(walk_t *walk, frit_blob_t value) {
  size_t offset = value.bytes ? place(walk, value) : 0;
  SIZE(walk, offset);
  SIZE(walk, value.length);
  if (walk->writes) return value;
  expect(walk, offset % FRIT_ALIGNMENT == 0 && offset + value.length <= walk->file.length);
  expect(walk, offset || !value.length);
  return (frit_blob_t){offset ? (const char *)walk->file.bytes + offset : NULL, value.length};
}

// Passes the count of a list, and returns its items for the caller to walk.
static void *list(walk_t *walk, const void *items, int *count, size_t size) {
  NUMBER(walk, *count, 0, INT_MAX);
  if (walk->writes) return (void *)items;
  expect(walk, (size_t)*count <= (walk->file.length - walk->at) / sizeof(int64_t));
  return frit_allocate(walk->job, (size_t)*count, size);
}

static void walk_type(walk_t *walk, frit_tensor_t *type) {
  NUMBER(walk, type->dtype, 0, FRIT_DTYPE_COUNT - 1);
  NUMBER(walk, type->rank, 0, FRIT_MAX_RANK);
  for (int axis = 0; axis < type->rank; axis++)
    NUMBER(walk, type->dims[axis], FRIT_DYNAMIC, INT64_MAX);
}

static void walk_parameter(walk_t *walk, frit_parameter_t *parameter, bool lacks_data) {
  frit_tensor_t *tensor = &parameter->tensor;
  parameter->name = text(walk, parameter->name);
  walk_type(walk, tensor);
  if (lacks_data) return;
  frit_blob_t data = blob(walk, (frit_blob_t){tensor->data, tensor->bytes});
  tensor->data = (void *)data.bytes;
  tensor->bytes = data.length;
  expect(walk, tensor->bytes == frit_tensor_size(tensor));
}

static const frit_port_info_t *walk_ports(walk_t *walk, const frit_port_info_t *items, int *count) {
  frit_port_info_t *ports = list(walk, items, count, sizeof *ports);
  for (frit_port_info_t *port = ports; port < ports + *count; port++) {
    port->name = optional_text(walk, port->name);
    port->parameter = optional_text(walk, port->parameter);
    port->type_text = text(walk, port->type_text);
    NUMBER(walk, port->position, 0, INT_MAX);
    walk_type(walk, &port->type);
    NUMBER(walk, port->is_donated, 0, 1);
  }
  return ports;
}

// The inputs and the weights, merged in order, must have each position once.
static void check_positions(walk_t *walk, const frit_signature_t *signature) {
  int input = 0, weight = 0;
  while (input < signature->input_count || weight < signature->weight_count) {
    if (input < signature->input_count && signature->inputs[input].position == input + weight) {
      input++;
      continue;
    }
    expect(walk, weight < signature->weight_count && signature->weights[weight].parameter &&
                     signature->weights[weight].position == input + weight);
    weight++;
  }
}

static const frit_tensor_t *walk_types(walk_t *walk, const frit_tensor_t *items, int *count) {
  frit_tensor_t *types = list(walk, items, count, sizeof *types);
  for (int i = 0; i < *count; i++) walk_type(walk, &types[i]);
  return types;
}

static void walk_host_call(walk_t *walk, frit_host_call_t *call) {
  call->target = text(walk, call->target);
  frit_blob_t config = blob(walk, (frit_blob_t){call->config, call->config_length + 1});
  call->config = config.bytes;
  call->config_length = config.length - 1;
  expect(walk, config.length && call->config[call->config_length] == '\0');
  call->inputs = walk_types(walk, call->inputs, &call->input_count);
  call->results = walk_types(walk, call->results, &call->result_count);
}

static void walk_function(walk_t *walk, frit_module_function_t *function) {
  frit_signature_t *signature = &function->signature;
  signature->name = text(walk, signature->name);
  signature->inputs = walk_ports(walk, signature->inputs, &signature->input_count);
  signature->weights = walk_ports(walk, signature->weights, &signature->weight_count);
  signature->results = walk_ports(walk, signature->results, &signature->result_count);
  check_positions(walk, signature);
  function->messages = list(walk, function->messages, &function->message_count, sizeof(char *));
  for (int i = 0; i < function->message_count; i++)
    function->messages[i] = text(walk, function->messages[i]);
  function->host_calls =
      list(walk, function->host_calls, &function->host_call_count, sizeof(frit_host_call_t));
  for (int i = 0; i < function->host_call_count; i++)
    walk_host_call(walk, &function->host_calls[i]);
}

static void walk_dispatch(walk_t *walk, frit_dispatch_info_t *dispatch, int count) {
  dispatch->description = text(walk, dispatch->description);
  dispatch->workload = text(walk, dispatch->workload);
  NUMBER(walk, dispatch->line, 0, INT_MAX);
  NUMBER(walk, dispatch->flops, INT64_MIN, INT64_MAX);
  NUMBER(walk, dispatch->bytes, INT64_MIN, INT64_MAX);
  NUMBER(walk, dispatch->runs_at_load, 0, 1);
  int *sources = list(walk, dispatch->sources, &dispatch->source_count, sizeof *sources);
  for (int i = 0; i < dispatch->source_count; i++) NUMBER(walk, sources[i], 0, count - 1);
  dispatch->sources = sources;
}

static void walk_build(walk_t *walk, const frit_section_t *section,
                       const frit_signature_t *signature, frit_module_build_t *build) {
  frit_build_info_t *info = &build->info;
  info->processor = section->processor;
  info->features = section->features;
  info->code_bytes = (int64_t)section->code.length;
  NUMBER(walk, build->initialize, 0, info->code_bytes - 1);
  NUMBER(walk, build->measure, 0, info->code_bytes - 1);
  NUMBER(walk, build->run, 0, info->code_bytes - 1);
  SIZE(walk, build->load_workspace_bytes);
  SIZE(walk, build->load_scratch_bytes);
  SIZE(walk, info->constant_bytes);
  SIZE(walk, info->global_bytes);
  info->workspace = text(walk, info->workspace);
  int result_count = signature->result_count;
  int *overwritten = list(walk, info->overwritten_inputs, &result_count, sizeof *overwritten);
  expect(walk, result_count == signature->result_count);
  for (int i = 0; i < result_count; i++)
    NUMBER(walk, overwritten[i], -1, signature->input_count - 1);
  info->overwritten_inputs = overwritten;

  build->constants = list(walk, build->constants, &build->constant_count, sizeof *build->constants);
  for (int i = 0; i < build->constant_count; i++) {
    NUMBER(walk, build->constants[i].weight, -1, signature->weight_count - 1);
    build->constants[i].elements = blob(walk, build->constants[i].elements);
  }
  frit_dispatch_info_t *dispatches =
      list(walk, info->dispatches, &info->dispatch_count, sizeof *dispatches);
  for (int i = 0; i < info->dispatch_count; i++)
    walk_dispatch(walk, &dispatches[i], info->dispatch_count);
  info->dispatches = dispatches;
}

static void walk_section(walk_t *walk, const frit_contents_t *contents, frit_section_t *section) {
  section->processor = text(walk, section->processor);
  section->architecture = text(walk, section->architecture);
  section->features = text(walk, section->features);
  section->code = blob(walk, section->code);
  int count = contents->function_count;
  section->builds = list(walk, section->builds, &count, sizeof *section->builds);
  expect(walk, count == contents->function_count);
  for (int i = 0; i < count; i++)
    walk_build(walk, section, &contents->functions[i].signature, &section->builds[i]);
  section->kernels = list(walk, section->kernels, &section->kernel_count, sizeof *section->kernels);
  for (int i = 0; i < section->kernel_count; i++) {
    frit_gpu_kernel_t *kernel = &section->kernels[i];
    NUMBER(walk, kernel->threads, 1, INT_MAX);
    NUMBER(walk, kernel->shared_bytes, 0, INT_MAX);
    NUMBER(walk, kernel->argument_count, 0, INT_MAX);
    kernel->code = blob(walk, kernel->code);
    kernel->portable = blob(walk, kernel->portable);
  }
}

// Every version begins with this, which is all that is needed to rebuild a module.
static void walk_origin(walk_t *walk, frit_contents_t *contents) {
  contents->source = blob(walk, contents->source);
  contents->host_targets = optional_text(walk, contents->host_targets);
  contents->function = optional_text(walk, contents->function);
  contents->sizes = optional_text(walk, contents->sizes);
  NUMBER(walk, contents->platform_index, INT_MIN, INT_MAX);
  NUMBER(walk, contents->keeps_tokens, 0, 1);
  NUMBER(walk, contents->lacks_data, 0, 1);
  contents->parameters =
      list(walk, contents->parameters, &contents->parameter_count, sizeof(frit_parameter_t));
  for (int i = 0; i < contents->parameter_count; i++)
    walk_parameter(walk, &contents->parameters[i], contents->lacks_data);
}

static void walk_contents(walk_t *walk, frit_contents_t *contents) {
  walk_origin(walk, contents);
  contents->functions =
      list(walk, contents->functions, &contents->function_count, sizeof(frit_module_function_t));
  for (int i = 0; i < contents->function_count; i++) walk_function(walk, &contents->functions[i]);
  contents->sections =
      list(walk, contents->sections, &contents->section_count, sizeof(frit_section_t));
  for (int i = 0; i < contents->section_count; i++)
    walk_section(walk, contents, &contents->sections[i]);
  expect(walk, contents->function_count && contents->section_count);
}

static uint64_t checksum(frit_blob_t file, bool is_mapped) {
  enum { STEP = 4 << 20 };
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  for (size_t at = offsetof(header_t, version); at < file.length; at += STEP) {
    size_t length = FRIT_MIN((size_t)STEP, file.length - at);
    XXH3_64bits_update(&state, (const char *)file.bytes + at, length);
    if (is_mapped && file.length > STEP) frit_drop_pages((const char *)file.bytes + at, length);
  }
  return XXH3_64bits_digest(&state);
}

size_t frit_format_write(frit_job_t *job, frit_contents_t *contents, frit_memory_t *out_file) {
  walk_t walk = {.job = job, .writes = true, .at = FRIT_ALIGNMENT};
  walk_contents(&walk, contents);
  size_t length = walk.at + walk.index.length;
  if (!frit_memory_reserve(&job->allocator, out_file, length))
    frit_fail(job, FRIT_NO_MEMORY, "out of memory: the module takes %zu bytes", length);

  char *file = out_file->bytes;
  header_t *header = memset(file, 0, FRIT_ALIGNMENT);
  *header = (header_t){.version = FRIT_FORMAT_VERSION, .length = length, .index = walk.at};
  memcpy(header->magic, magic, sizeof magic);
  for (int i = 0; i < walk.blobs.count; i++) {
    placed_blob_t placed = walk.blobs.items[i];
    memcpy(file + placed.offset, placed.blob.bytes, placed.blob.length);
    memset(file + placed.offset + placed.blob.length, 0, -placed.blob.length % FRIT_ALIGNMENT);
  }
  memcpy(file + walk.at, walk.index.bytes, walk.index.length);
  header->checksum = checksum((frit_blob_t){file, length}, false);
  return length;
}

bool frit_is_module(const void *bytes, size_t length) {
  return length >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}

void frit_format_verify(frit_job_t *job, frit_blob_t file, bool is_mapped) {
  if (!frit_is_module(file.bytes, file.length)) frit_fail(job, FRIT_INVALID, "not a Frit module");
  const header_t *header = file.bytes;
  if (file.length < sizeof *header)
    frit_fail(job, FRIT_INVALID, "the module is truncated: it has only %zu bytes", file.length);
  if (header->length != file.length)
    frit_fail(job, FRIT_INVALID, "the module is %s: it has %zu bytes, but should have %" PRIu64,
              file.length < header->length ? "truncated" : "damaged", file.length, header->length);
  if (header->checksum != checksum(file, is_mapped))
    frit_fail(job, FRIT_INVALID, "the module is damaged: its checksum is wrong");
}

frit_contents_t frit_format_read(frit_job_t *job, frit_blob_t file, bool only_origin) {
  const header_t *header = file.bytes;
  if (header->version != FRIT_FORMAT_VERSION && !only_origin)
    frit_fail(job, FRIT_UNSUPPORTED,
              "the module has format version %" PRIu64
              ", but Frit %s reads version %d; compiling it again rebuilds it",
              header->version, FRIT_VERSION, FRIT_FORMAT_VERSION);
  walk_t walk = {.job = job, .file = file, .at = header->index};
  expect(&walk, walk.at <= file.length);
  frit_contents_t contents = {0};
  (only_origin ? walk_origin : walk_contents)(&walk, &contents);
  return contents;
}
