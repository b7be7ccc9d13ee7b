// The constant data of generated C. Hoisted work runs here, on the VM, so that packed weights can
// lie in flash, and a program needs no call to start and no RAM for them.
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "compiler/c_writer.h"
#include "emit/emit.h"
#include "runtime/vm.h"

enum { LINE = 64 };

typedef struct loading {
  frit_services_t services;  // first, so that they find the rest
  char *scratch;
  int64_t *constants;
} loading_t;

static void launch(frit_services_t *services, frit_kernel_t *kernel, const uint64_t *arguments,
                   int64_t tiles, int64_t dispatch) {
  (void)dispatch;
  for (int64_t tile = 0; tile < tiles; tile++)
    kernel(arguments, tile, ((loading_t *)services)->scratch);
}

static void release(frit_services_t *services, int64_t constant) {
  ((loading_t *)services)->constants[constant] = -1;
}

static char *aligned(frit_job_t *job, size_t bytes) {
  char *memory = frit_allocate(job, bytes + LINE, 1);
  return memory + (-(uintptr_t)memory & (LINE - 1));
}

// Equal bytes are kept once, so functions share their weights.
static int64_t place(frit_c_writer_t *writer, frit_table_t *known, const void *bytes,
                     size_t length) {
  static const char zeros[LINE];
  if (!length) return 0;
  XXH128_hash_t hash = XXH3_128bits(bytes, length);
  int64_t **offset = (int64_t **)frit_table_place(writer->job, known, &hash, sizeof hash);
  if (*offset) return **offset;
  size_t alignment = length < LINE ? sizeof(uint64_t) : LINE;
  frit_text_append(writer->job, &writer->data, zeros, -writer->data.length & (alignment - 1));
  *offset = FRIT_COPY(writer->job, int64_t, &(int64_t){(int64_t)writer->data.length}, 1);
  frit_text_append(writer->job, &writer->data, bytes, length);
  return **offset;
}

static void gather(frit_c_writer_t *writer, const frit_processor_t *processor, frit_table_t *known,
                   frit_c_function_t *function) {
  frit_job_t *job = writer->job;
  frit_loop_t *loop = frit_loop_create(job, processor);
  frit_lowered_t lowered = frit_lower(loop, function->plan);
  const void **constants = FRIT_NEW(job, const void *, lowered.constants.count);
  for (int i = 0; i < lowered.constants.count; i++) {
    frit_lowered_constant_t constant = lowered.constants.items[i];
    constants[i] =
        constant.elements ? constant.elements : function->weights[constant.argument]->data;
    if ((uintptr_t)constants[i] % sizeof(uint64_t))
      constants[i] = frit_duplicate(job, constants[i], (size_t)constant.bytes, 1);
  }
  function->constants = FRIT_NEW(job, int64_t, lowered.constants.count);
  frit_image_t image = frit_emit_vm(loop, NULL);
  const void *code = memcpy(aligned(job, image.length), image.bytes, image.length);
  size_t registers = frit_round_up(frit_vm_register_bytes(code), LINE);
  loading_t loading = {{launch, release},
                       aligned(job, registers + (size_t)lowered.load_scratch_bytes) + registers,
                       function->constants};
  frit_frame_t frame = {.constants = constants,
                        .globals = aligned(job, (size_t)lowered.global_bytes),
                        .workspace = aligned(job, (size_t)lowered.load_workspace_bytes)};
  frit_vm_call(code, image.offsets[frit_loop_function_number(lowered.initialize)],
               &loading.services, &frame, loading.scratch);

  for (int i = 0; i < lowered.constants.count; i++)
    if (!function->constants[i])
      function->constants[i] =
          place(writer, known, constants[i], (size_t)lowered.constants.items[i].bytes);
  frit_graph_t *graph = function->plan->graph;
  for (int i = 0; i < function->plan->buffers.count; i++) {
    frit_buffer_t *buffer = function->plan->buffers.items[i];
    if (buffer->owner || buffer->home != FRIT_HOME_GLOBAL) continue;
    size_t bytes =
        (size_t)frit_shape_elements(graph, buffer->held)->number * frit_dtype_size(buffer->dtype);
    buffer->offset = frit_index_constant(
        graph, place(writer, known, (char *)frame.globals + buffer->offset->number, bytes));
  }
}

void frit_c_gather_data(frit_c_writer_t *writer, const frit_processor_t *processor) {
  frit_table_t known = {0};
  for (int i = 0; i < writer->count; i++) gather(writer, processor, &known, &writer->functions[i]);
}

// Compilers read strings many times faster than numbers, but may limit their length.
void frit_c_print_data(const frit_c_writer_t *writer, frit_text_t *text) {
  frit_job_t *job = writer->job;
  size_t length = writer->data.length;
  frit_text_print(job, text,
                  "\n#if __GNUC__ >= 15 || __clang_major__ >= 21\n"
                  "#pragma GCC diagnostic ignored \"-Wunterminated-string-initialization\"\n"
                  "#endif\n"
                  "TABLE union { char lines[%zu][%d]; u64 word; } data = {{\n",
                  length / LINE + 1, LINE);
  for (size_t at = 0; at < length; at += LINE)
    frit_text_print(job, text, "%s,\n",
                    frit_c_string(job, writer->data.bytes + at, FRIT_MIN(LINE, length - at)));
  frit_text_print(job, text, "%s}};\n", length ? "" : "\"\"");
}
