// Calls the C that interface.mlir becomes. It is C99, and built by tests/compiler/c_test.c.
#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <string.h>

#include "My model.h"

#define SAYS(status, words) assert(strstr(my_model_message(status), words))

static void takes_bounded_sizes(void) {
  static char workspace[MY_MODEL_SCALE_WORKSPACE_BYTES + 1];
  float x[MY_MODEL_SCALE_IN_INT_COUNT] = {1, 2, 3, 4},
        y[MY_MODEL_SCALE_IN_INT_2_COUNT] = {5, 6, 7, 8};
  float z[MY_MODEL_SCALE_IN_ERROR_COUNT] = {1, 2, 3, 4}, q[MY_MODEL_SCALE_OUT_EXIT_1_COUNT] = {0},
        i[2];
  assert(sizeof y == 6 * sizeof(float) && sizeof z == 4 * sizeof(float));
  assert(!my_model_scale(2, x, y, z, q, i, workspace + 1));
  assert(q[0] == 21 && q[3] == 12 && q[4] == 0 && i[1] == 4);
  SAYS(my_model_scale(4, x, y, z, q, i, workspace), "n_int_dim0 must be at most 3");
  SAYS(my_model_scale(-1, x, y, z, q, i, workspace), "n_int_dim0 must be at least 0");

  my_model_message_2_sizes_t sizes;
  assert(!my_model_message_2_measure(2, &sizes));
  assert(sizes.out_0[0] == 4 && MY_MODEL_MESSAGE_2_OUT_0_DIM0 == 5);
  assert(sizes.workspace_bytes <= MY_MODEL_MESSAGE_2_WORKSPACE_BYTES);
  SAYS(my_model_message_2_measure(1, &sizes), "n_0_dim0 must be at least 2");
}

static void keeps_globals_in_each_state(void) {
  static char workspace[MY_MODEL_SCALE_2_WORKSPACE_BYTES];
  static my_model_state_t one, other;
  float x[] = {1, 2}, y[2];
  assert(!my_model_scale_2(x, y, &one, workspace) && y[1] == 12);
  assert(!my_model_scale_2(x, y, &one, workspace) && y[1] == 14);
  assert(!my_model_scale_2(x, y, &other, workspace) && y[1] == 12);
}

int my_model_serve_sum(const my_model_call_t *call) {
  assert(call->config_length == 8 && !memcmp(call->config, "a\0\"\\?\?/\n", 8));
  assert(call->input_count == 1 && call->inputs->rank == 1 && !strcmp(call->inputs->type, "i32"));
  int32_t sum = *(int32_t *)call->context;
  for (int i = 0; i < call->inputs->dims[0]; i++) sum += ((const int32_t *)call->inputs->data)[i];
  *(int32_t *)call->results->data = sum;
  return sum == 0;
}

static void calls_handlers_and_reports_failures(void) {
  static char workspace[MY_MODEL_ASK_WORKSPACE_BYTES];
  static my_model_state_t state;
  int32_t start = 1, x[] = {4, -5, -1}, sum;
  state.context = &start;
  assert(!my_model_ask(1, x, &sum, &state, workspace) && sum == 5);
  SAYS(my_model_ask(2, x, &sum, &state, workspace),
       "the handler for the custom call @sum\" failed");
  SAYS(my_model_ask(3, x, &sum, &state, workspace), "negative: %s \"\\");
}

static void shares_hoisted_weights(void) {
  static char workspace[MY_MODEL_FIRST_WORKSPACE_BYTES + MY_MODEL_SECOND_WORKSPACE_BYTES];
  static float x[8][64], y[8][64], z[8][64];
  double roots = 0;
  for (int i = 0; i < 64; i++) roots += sqrt(i);
  x[7][5] = 1;
  assert(!my_model_first((float *)x, (float *)y, workspace) &&
         !my_model_second((float *)x, (float *)z, workspace));
  for (int i = 0; i < 64; i++)
    assert(fabs(y[7][i] - roots * sqrt(i)) < 0.01 && z[7][i] == -y[7][i] && y[6][i] == 0);
}

int main(void) {
  takes_bounded_sizes();
  keeps_globals_in_each_state();
  calls_handlers_and_reports_failures();
  shares_hoisted_weights();
  return 0;
}
