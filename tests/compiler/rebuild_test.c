// A module of another version cannot be loaded, but can be rebuilt from the start of its index.
#include <stdlib.h>

#include "compiler/support.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// Places in the header, from docs/module-format.md.
enum { CHECKSUM_AT = 8, VERSION_AT = 16, LENGTH_AT = 24 };

static const char program[] =
    "func.func @main(%w: tensor<2xf32> loc(\"w\"), %x: tensor<2xf32>) -> tensor<2xf32> {\n"
    "  stablehlo.custom_call @count() {has_side_effect = true} : () -> ()\n"
    "  %y = stablehlo.multiply %w, %x : tensor<2xf32>\n"
    "  return %y : tensor<2xf32>\n"
    "}";

static frit_code_t count(void *calls, const frit_host_call_t *call, frit_error_t *error) {
  (void)call, (void)error;
  ++*(int *)calls;
  return FRIT_OK;
}

// The end of the index is cut off too, so it would not do for this version.
static frit_source_t of_another_version(const frit_module_t *module) {
  size_t length;
  const void *bytes = frit_module_bytes(module, &length);
  length -= 64;
  char *file = memcpy(malloc(length), bytes, length);
  file[VERSION_AT]++;
  memcpy(file + LENGTH_AT, &(uint64_t){length}, sizeof(uint64_t));
  uint64_t checksum = XXH3_64bits(file + VERSION_AT, length - VERSION_AT);
  memcpy(file + CHECKSUM_AT, &checksum, sizeof checksum);
  return (frit_source_t){"other.frit", file, length};
}

static void it_keeps_its_weights_and_host_calls(void **state) {
  (void)state;
  float w[] = {2, 3}, x[] = {5, 7}, y[2];
  frit_parameter_t parameter = {"w", F32(w, 1, 2)};
  for (int embeds = 0; embeds < 2; embeds++) {
    frit_source_t source = source_of(program);
    frit_compile_options_t options = {.parameters = &parameter,
                                      .parameter_count = 1,
                                      .embeds_parameters = embeds,
                                      .host_targets = "count"};
    session_t session = {0};
    assert_ok(frit_compile(&source, &options, &session.module, &session.error), &session);
    source = of_another_version(session.module);
    session_close(&session);
    assert_int_equal(
        frit_module_create(source.bytes, source.length, &session.module, &session.error),
        FRIT_UNSUPPORTED);

    assert_ok(frit_compile(&source, NULL, &session.module, &session.error), &session);
    free((void *)source.bytes);
    int calls = 0;
    frit_instance_options_t loading = {&parameter, !embeds, NULL,
                                       &(frit_handler_t){"count", count, &calls}, 1};
    assert_ok(session_load(&session, loading), &session);
    assert_ok(
        frit_context_call(session.context, &F32(x, 1, 2), 1, &F32(y, 1, 2), 1, &session.error),
        &session);
    assert_true(calls == 1 && y[0] == 10 && y[1] == 21);
    session_close(&session);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(it_keeps_its_weights_and_host_calls)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
