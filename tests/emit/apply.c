#include "emit/apply.h"

#include <inttypes.h>

#include "base/test.h"
#include "emit/harness.h"

enum { LANES = 16 };

typedef struct {
  const application_t *application;
  int lanes;
} mapping_t;

static frit_value_t build(frit_loop_t *loop, const frit_value_t *buffers, void *context) {
  const mapping_t *mapping = context;
  const application_t *a = mapping->application;
  frit_value_t position = frit_loop_begin_for(
      loop, frit_loop_i64(loop, 0), frit_loop_i64(loop, a->count), mapping->lanes, 0, NULL);
  frit_value_t x[3] = {0};
  for (int k = 0; k < frit_op_info(a->op)->operand_count; k++)
    x[k] = a->is_constant[k]
               ? frit_loop_constant(loop, a->from, a->operands[k][0])
               : frit_loop_load(loop, (frit_loop_type_t){a->from, mapping->lanes},
                                test_element(loop, buffers[k + 1], position, a->from), NULL, NULL);
  frit_loop_store(loop, frit_loop_map(loop, a->op, a->to, x),
                  test_element(loop, buffers[0], position, a->to), NULL, NULL);
  frit_loop_end_for(loop, NULL);
  return NULL;
}

// The stored bytes as they are, which frit_scalar_load would put in form.
static uint64_t *run(frit_job_t *job, test_target_t target, mapping_t mapping, void **buffers) {
  const application_t *a = mapping.application;
  buffers[0] = FRIT_NEW(job, uint64_t, a->count + LANES);
  test_program_t *program = test_compile(target, build, &mapping);
  test_run(program, buffers, 1 + frit_op_info(a->op)->operand_count);
  test_release(program);
  frit_dtype_t storage = frit_dtype_integer(frit_dtype_size(a->to), false);
  uint64_t *results = FRIT_NEW(job, uint64_t, a->count);
  for (int i = 0; i < a->count; i++) results[i] = frit_scalar_load(storage, buffers[0], (size_t)i);
  return results;
}

const uint64_t *apply(frit_job_t *job, const application_t *application) {
  const application_t *a = application;
  void *buffers[4] = {0};
  for (int k = 0; k < frit_op_info(a->op)->operand_count; k++) {
    buffers[k + 1] = FRIT_NEW(job, uint64_t, a->count + LANES);
    for (int i = 0; i < a->count; i++)
      frit_scalar_store(a->from, buffers[k + 1], (size_t)i, a->operands[k][i]);
  }
  static const struct {
    test_target_t target;
    int lanes;
  } ways[] = {{TEST_VM, 1}, {TEST_HOST, 1}, {TEST_HOST, LANES}, {TEST_AVX2, 8}};
  const uint64_t *first = run(job, TEST_VM, (mapping_t){a, LANES}, buffers);
  for (int way = 0; way < FRIT_COUNT_OF(ways); way++) {
    if (!test_target_is_available(ways[way].target)) continue;
    const uint64_t *other = run(job, ways[way].target, (mapping_t){a, ways[way].lanes}, buffers);
    for (int i = 0; i < a->count; i++)
      if (!scalars_agree(a->to, first[i], other[i]))
        fail_msg("%s of %s %#" PRIx64 " is %s %#" PRIx64 ", but %#" PRIx64 " in %d lanes on %s",
                 frit_op_info(a->op)->name, frit_dtype_name(a->from), a->operands[0][i],
                 frit_dtype_name(a->to), first[i], other[i], ways[way].lanes,
                 test_target_name(ways[way].target));
  }
  return first;
}
