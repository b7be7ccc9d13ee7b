// Each op as C, on special values and in each of its spellings, against the scalar evaluator.
#include "emit/source.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/test.h"
#include "emit/apply.h"
#include "emit/harness.h"

enum { VALUES = 16, COUNT = VALUES * VALUES, STRIDE = COUNT * sizeof(uint64_t) };

static const frit_dtype_t TYPES[] = {FRIT_I1,  FRIT_I8,  FRIT_U16, FRIT_I32, FRIT_U32,
                                     FRIT_I64, FRIT_U64, FRIT_F32, FRIT_F64};

typedef struct way {
  int vector_bytes, lanes;
  const char *options;
} way_t;

typedef struct trial {
  frit_op_t op;
  frit_dtype_t to, from;
  int constant;  // which value the last operand always is, or -1
} trial_t;

typedef struct run {
  frit_job_t job;
  way_t way;
  FRIT_LIST(trial_t) trials;
  frit_text_t code;
} run_t;

static uint64_t special(frit_dtype_t dtype, int number) {
  static const double reals[VALUES] = {0,         -0.0,   1.5,    -2.5,   NAN,     INFINITY,
                                       -INFINITY, 127.9,  -128.9, 0x1p31, -0x1p31, 0x1p32,
                                       0x1p63,    0x1p64, -0.75,  65535.5};
  int bits = frit_dtype_bits(dtype);
  uint64_t top = UINT64_C(1) << (bits - 1);
  const uint64_t integers[VALUES] = {
      0,    ~0ULL,    1,        3,     top, top - 1, top + 1,
      bits, bits - 1, bits + 1, -7ULL, 100, 256,     0x9e3779b97f4a7c15,
      2,    0x1000001};
  return frit_dtype_is_float(dtype) ? frit_scalar_from_double(dtype, reals[number])
                                    : frit_scalar_from_bits(dtype, integers[number]);
}

static frit_dtype_t operand_type(trial_t trial, int operand) {
  return trial.op == FRIT_OP_SELECT && !operand ? FRIT_I1 : trial.from;
}

static uint64_t operand_at(trial_t trial, int operand, int position) {
  int number = operand == 0   ? position / VALUES
               : operand == 1 ? position
                              : position * 7 + position / VALUES;
  return special(operand_type(trial, operand),
                 operand && trial.constant >= 0 ? trial.constant : number % VALUES);
}

static bool is_defined(frit_op_t op, frit_dtype_t from, frit_dtype_t to) {
  bool is_float = frit_dtype_is_float(from);
  if (frit_op_info(op)->traits & FRIT_TRAIT_EXPANDS) return false;
  if (op == FRIT_OP_CONVERT) return from != to;
  if (op == FRIT_OP_BITCAST) return from != to && frit_dtype_bits(from) == frit_dtype_bits(to);
  if (to != (frit_op_info(op)->typing == FRIT_TYPING_COMPARE ? FRIT_I1 : from)) return false;
  if (op >= FRIT_OP_FLOOR) return is_float;
  if (from == FRIT_I1) return (op >= FRIT_OP_AND && op <= FRIT_OP_NOT) || op >= FRIT_OP_EQ;
  return !is_float || (op != FRIT_OP_REM && (op < FRIT_OP_AND || op > FRIT_OP_CLZ));
}

// Each trial has four rows of the memory: its result, and its operands.
static void add_trial(run_t *run, frit_loop_t *loop, frit_value_t memory, trial_t trial) {
  frit_loop_begin_function(loop, FRIT_LOOP_KERNEL, "trial");
  frit_value_t tile = frit_loop_parameter(loop, FRIT_LOOP_I64), x[3];
  frit_loop_parameter(loop, FRIT_LOOP_POINTER);
  frit_value_t rows = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
  frit_value_t position =
      frit_loop_binary(loop, FRIT_OP_MUL, tile, frit_loop_i64(loop, run->way.lanes));
  for (int i = 0; i < frit_op_info(trial.op)->operand_count; i++) {
    frit_loop_type_t type = {operand_type(trial, i), run->way.lanes};
    frit_value_t row = frit_loop_offset(loop, rows, frit_loop_i64(loop, (i + 1L) * STRIDE));
    x[i] =
        i && trial.constant >= 0
            ? frit_loop_constant(loop, trial.from, operand_at(trial, i, 0))
            : frit_loop_load(loop, type, test_element(loop, row, position, type.dtype), NULL, NULL);
  }
  frit_loop_store(loop, frit_loop_map(loop, trial.op, trial.to, x),
                  test_element(loop, rows, position, trial.to), NULL, NULL);
  frit_loop_function_t *kernel = frit_loop_end_function(loop, NULL);
  rows = frit_loop_offset(loop, memory, frit_loop_i64(loop, 4L * STRIDE * run->trials.count));
  frit_loop_launch(loop, kernel, 0, frit_loop_i64(loop, COUNT / run->way.lanes), &rows);
  FRIT_PUSH(&run->job, run->trials, trial);
}

static void print_all(void *context) {
  run_t *run = context;
  frit_loop_t *loop = frit_loop_create(&run->job, &(frit_processor_t){"c", "", 16, 16, 1});
  frit_loop_begin_function(loop, FRIT_LOOP_ENTRY, "all");
  frit_value_t memory = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
  for (frit_op_t op = 0; op <= FRIT_OP_SQRT; op++)
    for (int pair = 0; pair < FRIT_COUNT_OF(TYPES) * FRIT_COUNT_OF(TYPES); pair++) {
      frit_dtype_t to = TYPES[pair / FRIT_COUNT_OF(TYPES)],
                   from = TYPES[pair % FRIT_COUNT_OF(TYPES)];
      bool is_special = frit_dtype_is_float(from) ? op == FRIT_OP_MIN || op == FRIT_OP_MAX
                                                  : op == FRIT_OP_DIV || op == FRIT_OP_REM;
      for (int constant = -1; is_defined(op, from, to) && constant < (is_special ? 5 : 0);
           constant++)
        add_trial(run, loop, memory, (trial_t){op, to, from, constant});
    }
  const frit_loop_function_t *entry = frit_loop_end_function(loop, frit_loop_i64(loop, 0));
  frit_source_c(loop, &run->code, run->way.vector_bytes, 1, &entry);
  frit_text_print(&run->job, &run->code,
                  "static int call_host(struct host *host, int call, const u64 *x) { return 0; }\n"
                  "void all(void *memory) { ENTRY(%d)(ADDRESS(memory), 0, 0); }\n",
                  frit_loop_function_number(entry));
}

static void *build(run_t *run) {
  char path[] = "/tmp/frit-test-XXXXXX";
  close(mkstemp(path));
  FILE *compiler = popen(  // NOLINT(cert-env33-c)
      frit_format(&run->job,
                  "cc %s -std=c99 -Wall -Wextra -pedantic -Werror -shared -fPIC -xc - -lm -o %s",
                  run->way.options, path),
      "w");
  fputs(run->code.bytes, compiler);
  void *library = pclose(compiler) ? NULL : dlopen(path, RTLD_NOW);
  unlink(path);
  assert_non_null(library);
  return library;
}

static void ops_agree_with_the_evaluator(void **state) {
  run_t run = {.way = *(const way_t *)*state};
  if (frit_job_try(&run.job, print_all, &run)) fail_msg("%s", run.job.error.message);
  char(*memory)[4][STRIDE] = frit_allocate(&run.job, (size_t)run.trials.count, sizeof *memory);
  for (int t = 0; t < run.trials.count; t++)
    for (int i = 0; i < 3 * COUNT; i++)
      frit_scalar_store(operand_type(run.trials.items[t], i / COUNT), memory[t][1 + i / COUNT],
                        (size_t)i % COUNT, operand_at(run.trials.items[t], i / COUNT, i % COUNT));
  void *library = build(&run), (*all)(void *);
  *(void **)&all = dlsym(library, "all");
  all(memory);
  dlclose(library);
  for (int i = 0; i < run.trials.count * COUNT; i++) {
    trial_t trial = run.trials.items[i / COUNT];
    uint64_t x[3];
    for (int k = 0; k < 3; k++) x[k] = operand_at(trial, k, i % COUNT);
    uint64_t expected = frit_op_evaluate(trial.op, trial.to, trial.from, x);
    uint64_t actual = frit_scalar_load(trial.to, memory[i / COUNT][0], (size_t)i % COUNT);
    if (!scalars_agree(trial.to, actual, expected))
      fail_msg("%s of %s %#" PRIx64 ", %#" PRIx64 " is %s %#" PRIx64 ", not %#" PRIx64,
               frit_op_info(trial.op)->name, frit_dtype_name(trial.from), x[0], x[1],
               frit_dtype_name(trial.to), actual, expected);
  }
  frit_job_release(&run.job);
}

#define WAY(name, ...)                                                       \
  {                                                                          \
    name, ops_agree_with_the_evaluator, NULL, NULL, &(way_t) { __VA_ARGS__ } \
  }
#define TRAPS "-fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error"

int main(void) {
  const struct CMUnitTest tests[] = {
      WAY("scalars", 0, 1, TRAPS),
      WAY("arrays", 16, 4, "-DFRIT_PLAIN_C " TRAPS),
      WAY("16 bytes", 16, 4, ""),
      WAY("32 bytes", 32, 8, "-march=native"),
      WAY("64 bytes", 64, 16, "-O1 -march=native"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
