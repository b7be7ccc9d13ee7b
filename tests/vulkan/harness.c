#include "vulkan/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "emit/emit.h"

frit_value_t test_i32(frit_loop_t *loop, int64_t value) {
  return frit_loop_constant(loop, FRIT_I32, (uint64_t)value);
}

frit_value_t test_linear(frit_loop_t *loop, frit_value_t x, int64_t scale, int64_t shift) {
  frit_dtype_t dtype = frit_loop_type_of(x).dtype;
  x = frit_loop_binary(loop, FRIT_OP_MUL, x, frit_loop_constant(loop, dtype, (uint64_t)scale));
  return frit_loop_binary(loop, FRIT_OP_ADD, x, frit_loop_constant(loop, dtype, (uint64_t)shift));
}

frit_value_t test_element(frit_loop_t *loop, frit_value_t array, frit_value_t position,
                          frit_loop_type_t type) {
  int64_t size = type.lanes * (int64_t)frit_dtype_size(type.dtype);
  return frit_loop_offset(loop, array, test_linear(loop, position, size, 0));
}

typedef struct compilation {
  frit_job_t *job;
  int threads;
  test_builder_t *build;
  test_kernel_t kernel;
  frit_image_t image;
} compilation_t;

static void compile(void *context) {
  compilation_t *c = context;
  test_kernel_t *k = &c->kernel;
  frit_processor_t processor = {"vulkan", "", .threads = 1024, .shared_bytes = 1 << 14};
  frit_loop_t *loop = k->loop = frit_loop_create(c->job, &processor);
  frit_loop_begin_function(loop, FRIT_LOOP_KERNEL, "test");
  frit_loop_set_threads(loop, c->threads);
  k->tile = frit_loop_parameter(loop, (frit_loop_type_t){FRIT_I32, 1});
  k->thread = frit_loop_parameter(loop, (frit_loop_type_t){FRIT_I32, 1});
  k->index =
      frit_loop_binary(loop, FRIT_OP_ADD, test_linear(loop, k->tile, c->threads, 0), k->thread);
  for (int i = 0; i < FRIT_COUNT_OF(k->buffers); i++)
    k->buffers[i] = frit_loop_parameter(loop, FRIT_LOOP_POINTER);
  c->build(k);
  frit_loop_end_function(loop, NULL);
  c->image = frit_emit_vm(loop, NULL);
  frit_emit_spirv(loop, &c->image, NULL);
}

frit_section_t test_compile(frit_job_t *job, int threads, test_builder_t *build,
                            const void *context) {
  compilation_t c = {job, threads, build, {.context = context}};
  if (frit_job_try(job, compile, &c)) fail_msg("%s", job->error.message);
  FILE *validator = popen("spirv-val --target-env vulkan1.2 -", "w");
  assert_non_null(validator);
  fwrite(c.image.kernels->code.bytes, 1, c.image.kernels->code.length, validator);
  assert_int_equal(pclose(validator), 0);
  return (frit_section_t){.kernel_count = 1, .kernels = c.image.kernels};
}

void test_run(frit_gpu_t *gpu, const frit_section_t *section, int64_t tiles,
              const test_buffer_t buffers[4]) {
  frit_gpu_program_t *program;
  CHECK(DRIVER.load(gpu, section, &program, &test_error));
  uint64_t addresses[4] = {0};
  for (int i = 0; i < 4 && buffers[i].bytes; i++) {
    CHECK(DRIVER.allocate(gpu, buffers[i].length, &addresses[i], &test_error));
    CHECK(DRIVER.upload(gpu, addresses[i], buffers[i].bytes, buffers[i].length, &test_error));
  }
  frit_batch_t batch = {program, 1, 4, &(frit_gpu_command_t){.count = tiles}, addresses};
  frit_recording_t *recording = NULL;
  CHECK(DRIVER.submit(gpu, &batch, &recording, &test_error));
  CHECK(DRIVER.download(gpu, buffers[0].bytes, addresses[0], buffers[0].length, &test_error));
  DRIVER.discard(gpu, recording);
  DRIVER.unload(gpu, program);
  for (int i = 0; i < 4 && addresses[i]; i++) DRIVER.free(gpu, addresses[i]);
  CHECK(FRIT_OK);
}

frit_gpu_t *test_gpu(void) {
  static frit_gpu_t *gpu;
  test_mock.is_rough = getenv("TEST_ROUGH");
  if (!gpu) CHECK(DRIVER.open(0, NULL, &gpu, &test_error));
  return gpu;
}
