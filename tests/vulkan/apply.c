// emit/apply.h on Vulkan, so that the tests of expansions and of math functions run there too.
#include "emit/apply.h"

#include "vulkan/harness.h"

enum { THREADS = 64, LANES = 2 };

bool test_is_unfused(frit_dtype_t dtype, const uint64_t *x, uint64_t found) {
  if (!frit_dtype_is_float(dtype)) return false;
  frit_dtype_t wide = dtype == FRIT_F64 ? FRIT_F64 : FRIT_F32;
  uint64_t y[3];
  for (int i = 0; i < 3; i++) y[i] = frit_scalar_convert(wide, dtype, x[i]);
  y[1] = frit_op_evaluate(FRIT_OP_MUL, wide, wide, y);
  uint64_t sum = frit_op_evaluate(FRIT_OP_ADD, wide, wide, y + 1);
  return scalars_agree(dtype, found, frit_scalar_convert(dtype, wide, sum));
}

static void build(const test_kernel_t *k) {
  const application_t *a = k->context;
  frit_loop_type_t from = {a->from, LANES}, to = {a->to, LANES};
  frit_value_t x[3] = {0};
  for (int i = 0; i < frit_op_info(a->op)->operand_count; i++) {
    frit_value_t pointer = test_element(k->loop, k->buffers[i + 1], k->index, from);
    x[i] = a->is_constant[i] ? frit_loop_constant(k->loop, a->from, a->operands[i][0])
                             : frit_loop_read(k->loop, from, pointer, NULL, NULL);
  }
  frit_loop_store(k->loop, frit_loop_map(k->loop, a->op, a->to, x),
                  test_element(k->loop, k->buffers[0], k->index, to), NULL, NULL);
}

const uint64_t *apply(frit_job_t *job, const application_t *a) {
  int tiles = a->count / (THREADS * LANES) + 1;
  test_buffer_t buffers[4] = {0};
  for (int k = 0; k <= frit_op_info(a->op)->operand_count; k++) {
    buffers[k].length = sizeof(uint64_t) * THREADS * LANES * tiles;
    buffers[k].bytes = FRIT_NEW(job, char, buffers[k].length);
    for (int i = 0; k && i < a->count; i++)
      frit_scalar_store(a->from, buffers[k].bytes, (size_t)i, a->operands[k - 1][i]);
  }
  frit_section_t section = test_compile(job, THREADS, build, a);
  test_run(test_gpu(), &section, tiles, buffers);
  frit_dtype_t storage = frit_dtype_integer(frit_dtype_size(a->to), false);
  uint64_t *results = FRIT_NEW(job, uint64_t, a->count);
  for (int i = 0; i < a->count; i++)
    results[i] = frit_scalar_load(storage, buffers[0].bytes, (size_t)i);
  // Callers know only one of a multiply-add's two right answers.
  for (int i = 0; a->op == FRIT_OP_FMA && i < a->count; i++) {
    uint64_t x[] = {a->operands[0][i], a->operands[1][i], a->operands[2][i]};
    if (test_is_unfused(a->to, x, results[i]))
      results[i] = frit_op_evaluate(a->op, a->to, a->to, x);
  }
  return results;
}
