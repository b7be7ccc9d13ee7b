// Describes a GPU for the schedule: a given device, or one that stands for most of its kind.
#include <stdlib.h>
#include <string.h>

#include "compiler/processors.h"

enum {
  KIB = 1024,
  THREADS = 256,
  ASSUMED_CORES = 64,
  VULKAN_SHARED = 32 * KIB,
  CUDA_SHARED = 48 * KIB,  // the most that a kernel may declare
  // Mesa's software device ends all loops there, and a display's watchdog ends long kernels.
  VULKAN_TURNS = 65535,
  FIRST_ARCHITECTURE = 75,
  FIRST_WITH_MMA = 80,
};

static frit_processor_t describe(const char *name, int shared_bytes,
                                 const frit_device_info_t *device) {
  frit_processor_t gpu = {.name = name,
                          .features = "",
                          .vector_bytes = 16,
                          .cores = ASSUMED_CORES,
                          .threads = THREADS,
                          .shared_bytes = shared_bytes};
  if (!device) return gpu;
  while (gpu.threads > device->threads) gpu.threads /= 2;
  gpu.shared_bytes = FRIT_MIN(shared_bytes, device->shared_bytes);
  if (device->cores) gpu.cores = device->cores;
  return gpu;
}

static frit_destination_t cuda(frit_job_t *job, const char *name,
                               const frit_device_info_t *device) {
  char *end = NULL;
  long number = strncmp(name, "sm_", 3) ? 0 : strtol(name + 3, &end, 10);
  if (number < FIRST_ARCHITECTURE || *end)
    frit_fail(job, FRIT_INVALID, "unknown CUDA architecture '%s'; the names run from sm_%d up",
              name, FIRST_ARCHITECTURE);
  frit_processor_t gpu = describe(name, CUDA_SHARED, device);
  gpu.has_tensor_cores = number >= FIRST_WITH_MMA;
  return (frit_destination_t){gpu, "cuda", "", frit_emit_cuda};
}

frit_destinations_t frit_destinations_of_gpu(frit_job_t *job,
                                             const frit_compile_options_t *options) {
  frit_destinations_t chosen = {0};
  const frit_device_info_t *device = options->device;
  const char *list = options->processors;
  if (options->target == FRIT_TARGET_VULKAN) {
    if (list) frit_fail(job, FRIT_INVALID, "Vulkan's code is for no processor in particular");
    frit_processor_t gpu = describe("vulkan", VULKAN_SHARED, device);
    gpu.most_turns = VULKAN_TURNS;
    FRIT_PUSH(job, chosen, (frit_destination_t){gpu, "vulkan", "", frit_emit_spirv});
    return chosen;
  }
  char *rest = frit_format(job, "%s", list ? list : device ? device->processor : "sm_80");
  while (rest) FRIT_PUSH(job, chosen, cuda(job, strsep(&rest, ","), device));
  return chosen;
}
