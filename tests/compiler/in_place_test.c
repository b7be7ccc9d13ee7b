// A result may be given the memory of an input that the program still reads, on any device.
// Any other overlap is refused.
#include <stdlib.h>

#include "compiler/support.h"

enum { COUNT = 1000 };

static const char program[] =
    "func.func @main(%a: tensor<1000xf32>, %b: tensor<1000xf32>)\n"
    "    -> (tensor<1000xf32>, tensor<1000xf32>) {\n"
    "  %0 = stablehlo.reverse %b, dims = [0] : tensor<1000xf32>\n"
    "  %1 = stablehlo.reverse %a, dims = [0] : tensor<1000xf32>\n"
    "  return %0, %1 : tensor<1000xf32>, tensor<1000xf32>\n"
    "}";

static void copy_pair(session_t *session, const frit_tensor_t *to, const frit_tensor_t *from) {
  for (int i = 0; i < 2; i++)
    assert_ok(frit_device_copy(session->device, &to[i], &from[i], &session->error), session);
}

// Tries two inputs and two results at every one of some places in a buffer of four tensors' size.
static void assert_refuses_overlaps(session_t *session, frit_tensor_t buffer) {
  static const int starts[] = {0, 4, COUNT, 2 * COUNT - 4, 2 * COUNT, 3 * COUNT};
  for (int choice = 0; choice < 6 * 6 * 6 * 6; choice++) {
    frit_tensor_t tensors[4];
    int at[4];
    for (int i = 0, rest = choice; i < 4; i++, rest /= 6) {
      at[i] = starts[rest % 6];
      tensors[i] = buffer;
      tensors[i].dims[0] = COUNT;
      tensors[i].data = (float *)buffer.data + at[i];
      tensors[i].bytes -= at[i] * sizeof(float);  // spare room may overlap
    }
    bool is_partial = false;
    for (int result = 2; result < 4; result++)
      for (int i = 0; i < result; i++)
        is_partial |= at[i] != at[result] && abs(at[i] - at[result]) < COUNT;
    frit_code_t code =
        frit_context_call(session->context, tensors, 2, tensors + 2, 2, &session->error);
    assert_int_equal(code, is_partial || at[2] == at[3] ? FRIT_INVALID : FRIT_OK);
    if (code)
      assert_says(session->error.message, at[2] == at[3]
                                              ? "result 1 of @main has the same buffer as result 0"
                                              : "of @main partly overlaps result");
  }
}

static void assert_works_in_place(frit_device_kind_t kind, frit_target_t target) {
  session_t session = {0};
  frit_error_t *error = &session.error;
  if (frit_device_create(&(frit_device_options_t){.kind = kind}, &session.device, error)) skip();
  frit_source_t source = source_of(program);
  assert_ok(
      frit_compile(&source, &(frit_compile_options_t){target}, &session.module, error) ||
          frit_instance_create(session.device, session.module, NULL, &session.instance, error) ||
          frit_context_create(session.instance, NULL, &session.context, error),
      &session);
  float a[COUNT], b[COUNT];
  for (int i = 0; i < COUNT; i++) b[i] = -(a[i] = (float)i);
  frit_tensor_t host[] = {F32(a, 1, COUNT), F32(b, 1, COUNT)}, both[] = {host[0], host[1]};
  for (int i = 0; i < 2; i++)
    assert_ok(frit_device_allocate(session.device, &both[i], error), &session);
  frit_tensor_t twice[] = {both[0], both[0]};

  assert_ok(frit_context_call(session.context, host, 2, host, 2, error), &session);
  for (int i = 0; i < COUNT; i++) assert_true(a[i] == -b[i] && b[i] == (float)(COUNT - 1 - i));
  copy_pair(&session, both, host);
  assert_ok(frit_context_call(session.context, twice, 2, both, 2, error), &session);
  copy_pair(&session, host, both);
  for (int i = 0; i < COUNT; i++) assert_true(a[i] == b[i] && b[i] == (float)-i);

  for (int i = 0; i < 2; i++) frit_device_free(session.device, &both[i]);

  static float room[4 * COUNT];
  frit_tensor_t buffer = F32(room, 1, (int64_t)4 * COUNT);
  assert_refuses_overlaps(&session, buffer);
  assert_ok(frit_device_allocate(session.device, &buffer, error), &session);
  assert_refuses_overlaps(&session, buffer);
  frit_device_free(session.device, &buffer);
  session_close(&session);
}

static void on_the_cpu(void **state) {
  (void)state;
  assert_works_in_place(FRIT_DEVICE_CPU, FRIT_TARGET_DEFAULT);
}

static void on_vulkan(void **state) {
  (void)state;
  assert_works_in_place(FRIT_DEVICE_VULKAN, FRIT_TARGET_VULKAN);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_vulkan)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
