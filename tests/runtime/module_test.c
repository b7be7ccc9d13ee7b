// The module format: what is written is read back, and damage is refused with its cause.
#include "runtime/module.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// Places in the header, from docs/module-format.md.
enum { CHECKSUM_AT = 8, VERSION_AT = 16, INDEX_AT = 32 };

static const float table[] = {1, 2, 3, 4, 5};

static frit_module_t *sample(const char *architecture, const char *features) {
  frit_tensor_t row = {FRIT_F32, 1, {5}}, rows = {FRIT_F32, 2, {FRIT_DYNAMIC, 5}};
  frit_port_info_t input = {"x", NULL, "s0x5xf32", 1, rows}, weight = {NULL, "w", "5xf32", 0, row};
  frit_port_info_t result = {NULL, NULL, "s0x5xf32", 0, rows};
  frit_module_function_t function = {
      {"main", 1, 1, 1, &input, &weight, &result}, 1, (const char *[]){"too small: {0}"}};
  frit_module_constant_t constants[] = {{0}, {-1, {table, sizeof table}}};
  frit_dispatch_info_t dispatch = {"map", "4x2", 7, 10, 20, true};
  frit_module_build_t build = {{.workspace = "64",
                                .dispatch_count = 1,
                                .dispatches = &dispatch,
                                .overwritten_inputs = (int[]){-1}},
                               .run = 3,
                               .constant_count = 2,
                               .constants = constants};
  frit_section_t section = {"future", architecture, features, {"code", 4}, &build};
  frit_parameter_t parameter = {"w", {FRIT_F32, 1, {5}, (void *)table, sizeof table}};
  frit_contents_t contents = {{"source", 6}, 1, 1, 1, &parameter, &function, &section};
  frit_module_t *module;
  assert_int_equal(frit_module_assemble(&contents, &module, NULL), FRIT_OK);
  return module;
}

// A copy of the sample, which is not aligned, with a byte to spare.
typedef struct file {
  char *room, *bytes;
  size_t length;
} file_t;

static int make_file(void **state) {
  frit_module_t *module = sample("vm", "");
  file_t *file = *state = malloc(sizeof *file);
  const void *bytes = frit_module_bytes(module, &file->length);
  file->room = calloc(file->length + 2, 1);
  file->bytes = memcpy(file->room + 1, bytes, file->length);
  frit_module_release(module);
  return 0;
}

static int free_file(void **state) {
  free(((file_t *)*state)->room);
  free(*state);
  return 0;
}

static void seal(const file_t *file) {
  uint64_t checksum = XXH3_64bits(file->bytes + VERSION_AT, file->length - VERSION_AT);
  memcpy(file->bytes + CHECKSUM_AT, &checksum, sizeof checksum);
}

static void assert_refused(const char *bytes, size_t length, frit_code_t code, const char *cause) {
  frit_module_t *module;
  frit_error_t error;
  assert_int_equal(frit_module_create(bytes, length, &module, &error), code);
  assert_null(module);
  if (!strstr(error.message, cause)) fail_msg("'%s' does not say '%s'", error.message, cause);
}

static void contents_come_back(void **state) {
  const file_t *file = *state;
  frit_module_t *module;
  assert_int_equal(frit_module_create(file->bytes, file->length, &module, NULL), FRIT_OK);
  const frit_signature_t *signature = frit_module_signature(module, 0);
  assert_string_equal(signature->inputs[0].name, "x");
  assert_string_equal(frit_tensor_type(&signature->inputs[0].type).text, "?x5xf32");
  assert_string_equal(signature->weights[0].parameter, "w");
  assert_null(signature->results[0].name);
  assert_null(frit_module_signature(module, 1));
  const frit_build_info_t *build = frit_module_build(module, 0, 0);
  assert_string_equal(build->processor, "future");
  assert_string_equal(build->dispatches[0].workload, "4x2");
  assert_true(build->dispatches[0].runs_at_load);
  assert_null(frit_module_build(module, 0, 1));

  const frit_contents_t *contents = &module->contents;
  const void *stored = contents->sections[0].builds[0].constants[1].elements.bytes;
  assert_memory_equal(contents->source.bytes, "source", 6);
  assert_memory_equal(stored, table, sizeof table);
  assert_int_equal((uintptr_t)stored % 64, 0);
  assert_ptr_equal(contents->parameters[0].tensor.data, stored);  // held once
  frit_module_release(module);
}

static void only_a_regular_file_is_opened(void **state) {
  (void)state;
  frit_module_t *module;
  frit_error_t error;
  assert_int_equal(frit_module_open(".", &module, &error), FRIT_IO);
  assert_non_null(strstr(error.message, "not a regular file"));
  assert_int_equal(frit_module_load(NULL, &module, &error), FRIT_INVALID);
}

static void every_truncation_is_refused(void **state) {
  const file_t *file = *state;
  for (size_t length = 0; length < file->length; length++)
    assert_refused(file->bytes, length, FRIT_INVALID,
                   length < 8 ? "not a Frit module" : "truncated");
  assert_refused(file->bytes, file->length + 1, FRIT_INVALID, "damaged");
}

static void every_flipped_bit_is_refused(void **state) {
  const file_t *file = *state;
  for (size_t bit = 0; bit < 8 * file->length; bit++) {
    file->bytes[bit / 8] ^= (char)(1 << bit % 8);
    assert_refused(file->bytes, file->length, FRIT_INVALID, "module");
    file->bytes[bit / 8] ^= (char)(1 << bit % 8);
  }
}

// With a right checksum, only the reader's own checks stand between the index and memory.
static void a_wrong_index_stays_in_bounds(void **state) {
  const file_t *file = *state;
  int refused = 0;
  for (size_t bit = 8 * INDEX_AT; bit < 8 * file->length; bit++) {
    file->bytes[bit / 8] ^= (char)(1 << bit % 8);
    seal(file);
    frit_module_t *module;
    frit_code_t code = frit_module_create(file->bytes, file->length, &module, NULL);
    assert_true(code == FRIT_OK || code == FRIT_INVALID);
    refused += code == FRIT_INVALID;
    frit_module_release(module);
    file->bytes[bit / 8] ^= (char)(1 << bit % 8);
  }
  assert_true(refused > 0);
}

static void a_later_version_is_named(void **state) {
  const file_t *file = *state;
  file->bytes[VERSION_AT] = 99;
  seal(file);
  assert_refused(file->bytes, file->length, FRIT_UNSUPPORTED, "format version 99");
}

static void assert_not_loaded(const char *architecture, const char *features, const char *cause) {
  frit_device_t *device;
  frit_instance_t *instance;
  frit_error_t error;
  frit_module_t *module = sample(architecture, features);
  assert_int_equal(frit_device_create(&(frit_device_options_t){1}, &device, NULL), FRIT_OK);
  assert_int_not_equal(frit_instance_create(device, module, NULL, &instance, &error), FRIT_OK);
  if (!strstr(error.message, cause)) fail_msg("'%s' does not say '%s'", error.message, cause);
  frit_device_release(device);
  frit_module_release(module);
}

static void code_that_cannot_run_is_refused(void **state) {
  (void)state;
  assert_not_loaded("pdp-11", "", "the architecture pdp-11");
  assert_not_loaded("vm", "", "VM code is malformed");
#ifdef __x86_64__
  assert_not_loaded("x86-64", "sse3,avx1024,avx2",
                    "the feature avx1024, which this processor lacks");
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(contents_come_back, make_file, free_file),
      cmocka_unit_test(only_a_regular_file_is_opened),
      cmocka_unit_test_setup_teardown(every_truncation_is_refused, make_file, free_file),
      cmocka_unit_test_setup_teardown(every_flipped_bit_is_refused, make_file, free_file),
      cmocka_unit_test_setup_teardown(a_wrong_index_stays_in_bounds, make_file, free_file),
      cmocka_unit_test_setup_teardown(a_later_version_is_named, make_file, free_file),
      cmocka_unit_test(code_that_cannot_run_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
