// Checks each op that emitters have, on each type, against the evaluator, for all pairs of some
// special values.
#include "emit/apply.h"
#include "emit/specials.h"
#include "vulkan/harness.h"

enum { THREADS = 64, MAX_CASES = 256 };

// The second operand is one of these, or else that special value as a constant.
enum { LOADED = -1, SAME = -2 };
typedef struct op_case {
  frit_op_t op;
  frit_dtype_t to;
  int constant;
} op_case_t;

static struct {
  frit_dtype_t from;
  int count;
  op_case_t cases[MAX_CASES];
  uint64_t operands[3][COUNT], results[MAX_CASES][COUNT];
} suite;

static void list_cases(frit_dtype_t from) {
  static const int constants[] = {LOADED, SAME, 0, 1, 2, 4, 6, 12};
  suite.from = from;
  suite.count = 0;
  for (frit_op_t op = 0; op <= FRIT_OP_SQRT; op++) {
    frit_dtype_t to = frit_op_info(op)->typing == FRIT_TYPING_COMPARE ? FRIT_I1 : from;
    int ways = frit_op_info(op)->operand_count == 2 ? FRIT_COUNT_OF(constants) : 1;
    for (int i = 0; i < ways && is_native(op, from); i++)
      suite.cases[suite.count++] = (op_case_t){op, to, constants[i]};
  }
  for (int i = 0; i < FRIT_COUNT_OF(dtypes); i++) {
    suite.cases[suite.count++] = (op_case_t){FRIT_OP_CONVERT, dtypes[i], LOADED};
    if (frit_dtype_bits(dtypes[i]) == frit_dtype_bits(from))
      suite.cases[suite.count++] = (op_case_t){FRIT_OP_BITCAST, dtypes[i], LOADED};
  }
}

static frit_value_t cell(const test_kernel_t *k, int buffer, int row, frit_dtype_t dtype) {
  frit_value_t start =
      frit_loop_offset(k->loop, k->buffers[buffer], frit_loop_i64(k->loop, row * COUNT * 8));
  return test_element(k->loop, start, k->index, (frit_loop_type_t){dtype, 1});
}

static void build(const test_kernel_t *k) {
  frit_loop_type_t type = {suite.from, 1};
  for (int n = 0; n < suite.count; n++) {
    op_case_t c = suite.cases[n];
    frit_value_t x[3];
    for (int i = 0; i < 3; i++)
      x[i] = frit_loop_read(k->loop, type, cell(k, 1, i, suite.from), NULL, NULL);
    if (c.op == FRIT_OP_SELECT) x[0] = frit_loop_convert(k->loop, x[0], FRIT_I1);
    if (c.constant == SAME) x[1] = x[0];
    if (c.constant >= 0)
      x[1] = frit_loop_constant(k->loop, suite.from, special(suite.from, c.constant));
    frit_loop_store(k->loop, frit_loop_map(k->loop, c.op, c.to, x), cell(k, 0, n, c.to), NULL,
                    NULL);
  }
}

static int count_mistakes(op_case_t c, const void *results) {
  frit_dtype_t from = suite.from;
  for (size_t i = 0; i < COUNT; i++) {
    uint64_t x[3], found = frit_scalar_load(c.to, results, i);
    for (int k = 0; k < 3; k++) x[k] = frit_scalar_load(from, suite.operands[k], i);
    if (c.op == FRIT_OP_SELECT) x[0] = frit_scalar_convert(FRIT_I1, from, x[0]);
    if (c.constant == SAME) x[1] = x[0];
    if (c.constant >= 0) x[1] = special(from, c.constant);
    uint64_t expected = frit_op_evaluate(c.op, c.to, from, x);
    if (scalars_agree(c.to, found, expected) ||
        (c.op == FRIT_OP_FMA && test_is_unfused(from, x, found)))
      continue;
    print_error("%s of %s %jx, %s%jx, %jx gives %s %jx, not %jx\n", frit_op_info(c.op)->name,
                frit_dtype_name(from), x[0], c.constant < 0 ? "" : "constant ", x[1], x[2],
                frit_dtype_name(c.to), found, expected);
    return 1;
  }
  return 0;
}

static void ops_match_the_evaluator(void **state) {
  (void)state;
  int mistakes = 0;
  for (const frit_dtype_t *from = dtypes; from < dtypes + FRIT_COUNT_OF(dtypes); from++) {
    list_cases(*from);
    for (int i = 0; i < 3; i++) fill_operand(*from, i, suite.operands[i]);
    frit_job_t job = {0};
    frit_section_t section = test_compile(&job, THREADS, build, NULL);
    test_run(test_gpu(), &section, COUNT / THREADS,
             (test_buffer_t[4]){BUFFER(suite.results), BUFFER(suite.operands)});
    for (int n = 0; n < suite.count; n++)
      mistakes += count_mistakes(suite.cases[n], suite.results[n]);
    frit_job_release(&job);
  }
  assert_int_equal(mistakes, 0);
}

// Zeros that Loop does not know, but that a driver can work out. Each is used by each op.
enum { ZEROS = 5, USES = 3 };
static const frit_op_t uses[USES] = {FRIT_OP_ADD, FRIT_OP_MUL, FRIT_OP_DIV};

static void build_with_zeros(const test_kernel_t *k) {
  static const double table[] = {0, 1};
  frit_loop_t *loop = k->loop;
  frit_dtype_t real = suite.from, whole = real == FRIT_F32 ? FRIT_I32 : FRIT_I64;
  frit_loop_type_t type = {real, 1};
  frit_value_t none = k->index;
  for (int i = 0; i < 2; i++) none = frit_loop_with(loop, FRIT_OP_SHL, none, 16);
  frit_value_t never = frit_loop_with(loop, FRIT_OP_NE, none, 0), numbers[2];
  for (int i = 0; i < 2; i++)
    numbers[i] = frit_loop_constant(loop, real, frit_scalar_from_int(real, 2 + i));
  frit_value_t entry = test_element(loop, frit_loop_table(loop, table, sizeof table), none, type);
  frit_value_t zeros[ZEROS] = {
      frit_loop_convert(loop, none, real), frit_loop_convert(loop, never, real),
      frit_loop_bitcast(loop, frit_loop_convert(loop, none, whole), real),
      frit_loop_with(loop, FRIT_OP_SUB, frit_loop_select(loop, never, numbers[0], numbers[1]), 3),
      frit_loop_read(loop, type, entry, NULL, NULL)};
  frit_value_t x = frit_loop_read(loop, type, cell(k, 1, 0, real), NULL, NULL);
  for (int n = 0; n < ZEROS * USES; n++)
    frit_loop_store(loop, frit_loop_binary(loop, uses[n % USES], zeros[n / USES], x),
                    cell(k, 0, n, real), NULL, NULL);
}

static void zeros_that_the_driver_finds_are_not_folded(void **state) {
  (void)state;
  int mistakes = 0;
  for (int is_f64 = 0; is_f64 < 2; is_f64++) {
    frit_dtype_t real = suite.from = is_f64 ? FRIT_F64 : FRIT_F32;
    fill_operand(real, 1, suite.operands[0]);
    frit_job_t job = {0};
    frit_section_t section = test_compile(&job, THREADS, build_with_zeros, NULL);
    test_run(test_gpu(), &section, 1,
             (test_buffer_t[4]){BUFFER(suite.results), BUFFER(suite.operands)});
    for (int n = 0; n < ZEROS * USES; n++) {
      for (int i = 0; i < SPECIALS; i++) {
        uint64_t x[] = {0, special(real, i)};
        if (scalars_agree(real, frit_scalar_load(real, suite.results[n], (size_t)i),
                          frit_op_evaluate(uses[n % USES], real, real, x)))
          continue;
        print_error("%s of zero %d and %s %jx is wrong\n", frit_op_info(uses[n % USES])->name,
                    n / USES, frit_dtype_name(real), x[1]);
        mistakes++;
        break;
      }
    }
    frit_job_release(&job);
  }
  assert_int_equal(mistakes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(ops_match_the_evaluator),
                                     cmocka_unit_test(zeros_that_the_driver_finds_are_not_folded)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
