// Checks each op that emitters have, on each type, against the evaluator.
#include <stdlib.h>

#include "base/test.h"
#include "emit/apply.h"
#include "emit/harness.h"
#include "emit/specials.h"

enum { MAX_CASES = 256 };

// The second operand is loaded, or else it is this special value as a constant.
typedef struct op_case {
  frit_op_t op;
  frit_dtype_t to;
  int constant;
} op_case_t;

typedef struct suite {
  frit_dtype_t from;
  int lanes, count;
  op_case_t cases[MAX_CASES];
  uint64_t operands[4][COUNT];  // the last holds the conditions of a select
  uint64_t results[MAX_CASES][COUNT];
} suite_t;

static void list_plain_cases(suite_t *s) {
  for (frit_op_t op = 0; op <= FRIT_OP_SQRT; op++) {
    frit_op_typing_t typing = frit_op_info(op)->typing;
    if (is_native(op, s->from))
      s->cases[s->count++] = (op_case_t){op, typing == FRIT_TYPING_COMPARE ? FRIT_I1 : s->from, -1};
  }
  for (int i = 0; i < FRIT_COUNT_OF(dtypes); i++) {
    s->cases[s->count++] = (op_case_t){FRIT_OP_CONVERT, dtypes[i], -1};
    if (frit_dtype_bits(dtypes[i]) == frit_dtype_bits(s->from))
      s->cases[s->count++] = (op_case_t){FRIT_OP_BITCAST, dtypes[i], -1};
  }
}

// These meet the builder's identities and the emitter's short forms.
static void list_constant_cases(suite_t *s) {
  static const int constants[] = {0, 1, 2, 4, 6, 12};
  for (frit_op_t op = 0; op < FRIT_OP_EQ; op++)
    for (int i = 0; i < FRIT_COUNT_OF(constants); i++)
      if (frit_op_info(op)->operand_count == 2 && is_native(op, s->from))
        s->cases[s->count++] = (op_case_t){op, s->from, constants[i]};
}

static frit_value_t address(frit_loop_t *loop, frit_value_t buffer, int row, frit_value_t position,
                            frit_dtype_t dtype) {
  buffer = test_element(loop, buffer, position, dtype);
  return frit_loop_offset(loop, buffer, frit_loop_i64(loop, (int64_t)row * COUNT * 8));
}

static frit_value_t build_suite(frit_loop_t *loop, const frit_value_t *buffers, void *context) {
  const suite_t *s = context;
  frit_value_t position = frit_loop_begin_for(loop, frit_loop_i64(loop, 0),
                                              frit_loop_i64(loop, COUNT), s->lanes, 0, NULL);
  frit_value_t loaded[4];
  for (int i = 0; i < 4; i++) {
    frit_loop_type_t type = {i == 3 ? FRIT_I1 : s->from, s->lanes};
    loaded[i] =
        frit_loop_read(loop, type, address(loop, buffers[0], i, position, type.dtype), NULL, NULL);
  }
  for (int i = 0; i < s->count; i++) {
    op_case_t c = s->cases[i];
    frit_value_t operands[] = {loaded[c.op == FRIT_OP_SELECT ? 3 : 0], loaded[1], loaded[2]};
    if (c.constant >= 0)
      operands[1] = frit_loop_constant(loop, s->from, special(s->from, c.constant));
    frit_loop_store(loop, frit_loop_map(loop, c.op, c.to, operands),
                    address(loop, buffers[1], i, position, c.to), NULL, NULL);
  }
  frit_loop_end_for(loop, NULL);
  return NULL;
}

static void check_case(const suite_t *s, int which, test_target_t target) {
  op_case_t c = s->cases[which];
  for (size_t i = 0; i < COUNT; i++) {
    uint64_t x[3];
    for (int k = 0; k < 3; k++) x[k] = frit_scalar_load(s->from, s->operands[k], i);
    if (c.op == FRIT_OP_SELECT) x[0] = frit_scalar_load(FRIT_I1, s->operands[3], i);
    if (c.constant >= 0) x[1] = special(s->from, c.constant);
    uint64_t expected = frit_op_evaluate(c.op, c.to, s->from, x);
    uint64_t found = frit_scalar_load(c.to, s->results[which], i);
    if (!scalars_agree(c.to, found, expected))
      fail_msg("%s: %s of %sx%d %jx, %jx, %jx gives %s %jx, not %jx", test_target_name(target),
               frit_op_info(c.op)->name, frit_dtype_name(s->from), s->lanes, x[0], x[1], x[2],
               frit_dtype_name(c.to), found, expected);
  }
}

static void run_suite(test_target_t target, frit_dtype_t from, int lanes,
                      void (*list_cases)(suite_t *)) {
  suite_t *s = calloc(1, sizeof *s);
  assert_non_null(s);
  s->from = from;
  s->lanes = lanes;
  list_cases(s);
  for (int i = 0; i < 3; i++) fill_operand(from, i, s->operands[i]);
  for (size_t i = 0; i < COUNT; i++) frit_scalar_store(FRIT_I1, s->operands[3], i, i % 3 == 0);
  test_program_t *program = test_compile(target, build_suite, s);
  test_run(program, (void *[]){s->operands, s->results}, 2);
  for (int i = 0; i < s->count; i++) check_case(s, i, target);
  test_release(program);
  free(s);
}

static void run_suites(void (*list_cases)(suite_t *), const int *lanes) {
  TEST_EACH_TARGET(target) {
    for (int i = 0; i < FRIT_COUNT_OF(dtypes); i++)
      for (const int *count = lanes; *count; count++)
        run_suite(target, dtypes[i], *count, list_cases);
  }
}

static void ops_match_the_evaluator(void **state) {
  (void)state;
  run_suites(list_plain_cases, (int[]){1, 2, 4, 8, 16, 64, 0});
}

static void ops_with_a_constant_match_the_evaluator(void **state) {
  (void)state;
  run_suites(list_constant_cases, (int[]){1, 16, 0});
}

typedef struct rotation {
  int lanes;
  bool has_one_amount;
} rotation_t;

static frit_value_t build_rotation(frit_loop_t *loop, const frit_value_t *buffers, void *context) {
  const rotation_t *r = context;
  frit_value_t x =
      frit_loop_load(loop, (frit_loop_type_t){FRIT_U32, r->lanes}, buffers[0], NULL, NULL);
  frit_loop_type_t type = {FRIT_U32, r->has_one_amount ? 1 : r->lanes};
  frit_value_t amount = frit_loop_load(loop, type, buffers[1], NULL, NULL);
  frit_value_t rest =
      frit_loop_binary(loop, FRIT_OP_SUB, frit_loop_constant(loop, FRIT_U32, 32), amount);
  frit_value_t left = frit_loop_binary(loop, FRIT_OP_SHL, x, amount);
  frit_value_t right = frit_loop_binary(loop, FRIT_OP_SHR_LOGICAL, x, rest);
  frit_loop_store(loop, frit_loop_binary(loop, FRIT_OP_OR, right, left), buffers[0], NULL, NULL);
  return NULL;
}

static void rotations_are_total(void **state) {
  (void)state;
  static const rotation_t rotations[] = {{1}, {16}, {16, true}};
  TEST_EACH_TARGET(target) {
    for (int r = 0; r < FRIT_COUNT_OF(rotations); r++) {
      test_program_t *program = test_compile(target, build_rotation, (void *)&rotations[r]);
      for (int n = -2; n < 70; n++) {
        const uint64_t bits = 0x9abc1235;
        uint32_t x[16], amounts[16];
        for (int i = 0; i < 16; i++) x[i] = bits, amounts[i] = (uint32_t)n;
        test_run(program, (void *[]){x, amounts}, 2);
        uint32_t expected = n < 0 || n > 32 ? 0 : (uint32_t)(bits << n | bits >> (32 - n));
        assert_int_equal(x[rotations[r].lanes - 1], expected);
      }
      test_release(program);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ops_match_the_evaluator),
      cmocka_unit_test(ops_with_a_constant_match_the_evaluator),
      cmocka_unit_test(rotations_are_total),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
