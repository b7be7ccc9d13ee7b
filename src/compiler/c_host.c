// What the runtime would serve, as generated C: mutable globals, assertions and custom calls.
#include <inttypes.h>
#include <string.h>

#include "base/global.h"
#include "compiler/binder.h"
#include "compiler/c_writer.h"

#define FRIT_CASE(...) frit_text_print(writer->job, &writer->cases, __VA_ARGS__)

// In the state, a global is a byte that says whether it has been stored, and then its value.
static void write_global(frit_c_writer_t *writer, const frit_effect_t *effect) {
  frit_tensor_t type = frit_port_type(writer->job, effect->ports);
  size_t bytes = frit_tensor_size(&type);
  // Two parts of a program may use one name for different types.
  const char *key = frit_format(writer->job, "%zu %s", bytes, effect->config);
  int64_t **place = (int64_t **)frit_table_place(writer->job, &writer->places, key, strlen(key));
  if (!*place) {
    *place = FRIT_COPY(writer->job, int64_t, &writer->global_bytes, 1);
    writer->global_bytes += 1 + (int64_t)bytes;
  }
  FRIT_CASE("      u8 *global = host->state->globals + %" PRId64 ";\n", **place);
  if (bytes && effect->port_count == 1)
    FRIT_CASE("      *global = 1;\n      memcpy(global + 1, POINTER(x[0]), %zu);\n", bytes);
  else if (bytes)
    FRIT_CASE("      memcpy(POINTER(x[1]), *global ? global + 1 : POINTER(x[0]), %zu);\n", bytes);
  FRIT_CASE("      return 0;\n");
}

static void write_custom_call(frit_c_writer_t *writer, const frit_effect_t *effect) {
  frit_job_t *job = writer->job;
  const char *prefix = writer->prefix;
  const char **handler = (const char **)frit_table_place(job, &writer->handlers, effect->target,
                                                         strlen(effect->target));
  if (!*handler) {
    *handler = frit_c_distinct(
        writer, frit_format(job, "%s_serve_%s", prefix, frit_c_word(job, effect->target, "call")));
    frit_text_print(job, &writer->handler_declarations, "int %s(const %s_call_t *call);\n",
                    *handler, prefix);
  }
  FRIT_CASE("      const %s_tensor_t tensors[] = {\n", prefix);
  for (int i = 0, slot = 0; i < effect->port_count; i++) {
    frit_tensor_t type = frit_port_type(job, &effect->ports[i]);
    FRIT_CASE("        {POINTER(x[%d]), \"%s\", %d, (const i64[]){", slot++,
              frit_dtype_name(type.dtype), type.rank);
    for (int axis = 0; axis < type.rank; axis++)
      if (type.dims[axis] == FRIT_DYNAMIC)
        FRIT_CASE("(i64)x[%d], ", slot++);
      else
        FRIT_CASE("%" PRId64 ", ", type.dims[axis]);
    FRIT_CASE("0}},\n");
  }
  const char *failure =
      frit_format(job, "the handler for the custom call @%s failed", effect->target);
  FRIT_CASE(
      "        {0, 0, 0, 0}};\n"
      "      const %s_call_t call = {host->state->context, %s, %zu, %d, %d, tensors, tensors + "
      "%d};\n"
      "      return host->status = %s(&call) ? %d : 0;\n",
      prefix, frit_c_string(job, effect->config, effect->config_length), effect->config_length,
      effect->input_count, effect->port_count - effect->input_count, effect->input_count, *handler,
      frit_c_status(writer, failure));
}

bool frit_c_host_calls(frit_c_writer_t *writer, const frit_graph_function_t *function) {
  bool needs_state = false;
  for (int i = 0; i < function->symbols.count; i++)
    needs_state |= function->symbols.items[i].argument == FRIT_CALL_NUMBER;
  for (int i = 0; i < function->effects.count; i++) {
    const frit_effect_t *effect = &function->effects.items[i];
    bool is_own = effect->input_count == 1 && !strcmp(effect->target, FRIT_GLOBAL_TARGET);
    bool asserts = effect->input_count == 1 && !strcmp(effect->target, FRIT_FAILURE_TARGET);
    FRIT_CASE("    case %d: {\n", writer->call_count++);
    if (asserts)
      FRIT_CASE("      return host->status = *(u8 *)POINTER(x[0]) ? %d : 0;\n",
                frit_c_status(writer, effect->config));
    else
      (is_own ? write_global : write_custom_call)(writer, effect);
    FRIT_CASE("    }\n");
    needs_state |= !asserts;
  }
  writer->has_state |= needs_state;
  return needs_state;
}

void frit_c_finish_host(frit_c_writer_t *writer, frit_text_t *header, frit_text_t *code) {
  frit_job_t *job = writer->job;
  const char *prefix = writer->prefix;
  if (writer->has_state)
    frit_text_print(job, header,
                    "\n/* What lasts from call to call. It starts as zeros. */\n"
                    "typedef struct %s_state {\n"
                    "  void *context; /* yours, which handlers are given */\n"
                    "  int64_t calls; /* so far, which seeds random numbers */\n"
                    "  unsigned char globals[%" PRId64
                    "];\n"
                    "} %s_state_t;\n",
                    prefix, FRIT_MAX(writer->global_bytes, 1), prefix);
  if (writer->handler_declarations.length)
    frit_text_print(
        job, header,
        "\ntypedef struct {\n"
        "  void *data;\n  const char *type; /* as MLIR names it */\n"
        "  int rank;\n  const int64_t *dims;\n"
        "} %s_tensor_t;\n\n"
        "typedef struct {\n"
        "  void *context;\n  const char *config;\n  size_t config_length;\n"
        "  int input_count, result_count;\n  const %s_tensor_t *inputs, *results;\n"
        "} %s_call_t;\n\n"
        "/* Define these. Each fills the results of a custom call, and returns 0 unless "
        "it fails. */\n%s",
        prefix, prefix, prefix, writer->handler_declarations.bytes);
  frit_text_print(job, code,
                  "\nstruct host { int first_call, status; struct %s_state *state; };\n"
                  "static int call_host(struct host *host, int number, const u64 *x) {\n"
                  "  switch (host->first_call + number) {\n%s    default: return 0;\n  }\n}\n",
                  prefix, frit_text_of(writer->cases));
}
