// Runs Loop kernels through the SPIR-V emitter and the Vulkan driver, on the first device.
//
// Khronos's validation layer is on, and any message of it fails the test. The driver's calls pass
// through a mock on their way to the loader, which can make the device seem to be another.
#ifndef FRIT_TESTS_VULKAN_HARNESS_H
#define FRIT_TESTS_VULKAN_HARNESS_H

#include "base/test.h"
#include "loop/gpu.h"
#include "runtime/vulkan.h"

#define DRIVER frit_vulkan_driver

// Zeroed, it changes nothing.
typedef struct test_mock {
  bool has_no_loader, has_no_device, has_vulkan_1_1;
  bool is_discrete;       // its own memory cannot be mapped
  bool is_plain;          // it has no optional feature, and no float control
  bool has_no_addresses;  // not even bufferDeviceAddress
  bool is_rough;          // it divides by a reciprocal, and takes a root from its inverse
  uint32_t max_columns;   // of workgroups
  // The call with this name gives this result, once so many have succeeded.
  const char *failing;
  VkResult failure;
  int successes;
  // What it has seen.
  int barriers, dispatches;
  size_t cached_bytes;
} test_mock_t;
extern test_mock_t test_mock;

// Fails the test if the code is a failure, or if the validation layer has spoken.
#define CHECK(call) test_check(call)
void test_check(frit_code_t code);
extern frit_error_t test_error;

typedef struct test_kernel {
  frit_loop_t *loop;
  frit_value_t tile, thread;
  frit_value_t index;  // of the thread, among those of all tiles
  frit_value_t buffers[4];
  const void *context;
} test_kernel_t;
typedef void test_builder_t(const test_kernel_t *kernel);

// A section with one kernel, which has passed spirv-val.
frit_section_t test_compile(frit_job_t *job, int threads, test_builder_t *build,
                            const void *context);

typedef struct test_buffer {
  void *bytes;
  size_t length;
} test_buffer_t;
#define BUFFER(array) ((test_buffer_t){array, sizeof(array)})
// Uploads the buffers, launches the section's kernel, and downloads the first.
void test_run(frit_gpu_t *gpu, const frit_section_t *section, int64_t tiles,
              const test_buffer_t buffers[4]);
// A device that stays open until the program ends. It is rough if TEST_ROUGH is in the environment.
frit_gpu_t *test_gpu(void);

// Whether that is x[0] * x[1] + x[2] with the product rounded, as a plain multiply-add may be.
bool test_is_unfused(frit_dtype_t dtype, const uint64_t *x, uint64_t found);

frit_value_t test_i32(frit_loop_t *loop, int64_t value);
// x * scale + shift, in the type of x.
frit_value_t test_linear(frit_loop_t *loop, frit_value_t x, int64_t scale, int64_t shift);
// The address of a value of that type, in an array of them.
frit_value_t test_element(frit_loop_t *loop, frit_value_t array, frit_value_t position,
                          frit_loop_type_t type);

#endif  // FRIT_TESTS_VULKAN_HARNESS_H
