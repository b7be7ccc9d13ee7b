// Programs of the tensor and arith dialects whose sizes are known only in a call.
#include "compiler/support.h"

static void open_for_vm(session_t *session, const char *text) {
  assert_ok(session_open(session, text, (frit_compile_options_t){.target = FRIT_TARGET_VM}),
            session);
}

static void a_size_is_followed_through_floats_while_they_are_exact(void **state) {
  (void)state;
  session_t session;
  open_for_vm(&session,
              "func.func @main(%x: tensor<?x0xf32>, %fill: f32) -> tensor<?xf32> {\n"
              "%c0 = arith.constant 0 : index\n%scale = arith.constant 1.5 : f32\n"
              "%0 = tensor.dim %x, %c0 : tensor<?x0xf32>\n"
              "%1 = arith.index_cast %0 : index to i64\n%2 = arith.sitofp %1 : i64 to f32\n"
              "%3 = arith.mulf %2, %scale : f32\n%4 = math.ceil %3 : f32\n"
              "%5 = arith.fptoui %4 : f32 to i64\n%6 = arith.index_cast %5 : i64 to index\n"
              "%7 = tensor.splat %fill[%6] : tensor<?xf32>\nreturn %7 : tensor<?xf32>\n}\n");
  float fill[] = {7}, y[8] = {0};
  frit_tensor_t inputs[] = {F32(fill, 2, 3, 0), F32(fill, 0, 0)}, result = F32(y, 1, 5);
  assert_ok(frit_context_call(session.context, inputs, 2, &result, 1, &session.error), &session);
  assert_true(result.dims[0] == 5 && y[4] == 7 && y[5] == 0);
  inputs[0].dims[0] = 1 << 23;
  assert_int_equal(frit_context_call(session.context, inputs, 2, &result, 1, &session.error),
                   FRIT_INVALID);
  assert_says(session.error.message, "exact to 16777216");
  session_close(&session);
}

static void a_slice_may_stride_along_an_axis_of_one(void **state) {
  (void)state;
  session_t session;
  open_for_vm(&session,
              "func.func @main(%x: tensor<3x1xf32>, %like: tensor<?xf32>) -> tensor<?xf32> {\n"
              "%c0 = arith.constant 0 : index\n%n = tensor.dim %like, %c0 : tensor<?xf32>\n"
              "%r = tensor.extract_slice %x[1, 0] [1, %n] [1, 2] : tensor<3x1xf32> to "
              "tensor<?xf32>\nreturn %r : tensor<?xf32>\n}\n");
  float x[] = {5, 6, 7}, y[1] = {0};
  frit_tensor_t inputs[] = {F32(x, 2, 3, 1), F32(x, 1, 1)};
  assert_ok(frit_context_call(session.context, inputs, 2, &F32(y, 1, 1), 1, &session.error),
            &session);
  assert_true(y[0] == 6);
  session_close(&session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_slice_may_stride_along_an_axis_of_one),
      cmocka_unit_test(a_size_is_followed_through_floats_while_they_are_exact),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
