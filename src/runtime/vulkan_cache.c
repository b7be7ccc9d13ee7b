// Keeps compiled pipelines on disk, in a file for each section and driver: a hash, then the
// driver's data, which drivers do not check for damage. It only saves time, so its failures are
// ignored.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "runtime/vulkan.h"

frit_vulkan_cache_t frit_vulkan_open_cache(frit_gpu_t *gpu, const frit_section_t *section) {
  frit_vulkan_cache_t cache = {0};
  if (!gpu->cache || !frit_file_prepare_folder(gpu->cache)) return cache;
  uint64_t key = XXH64(gpu->properties.pipelineCacheUUID, VK_UUID_SIZE, gpu->properties.deviceID);
  for (int i = 0; i < section->kernel_count; i++)
    key = XXH64(section->kernels[i].code.bytes, section->kernels[i].code.length, key);
  if (asprintf(&cache.path, "%s/%016" PRIx64 ".vulkan", gpu->cache, key) < 0)
    return (frit_vulkan_cache_t){0};
  FILE *file = fopen(cache.path, "rbe");
  struct stat status;
  bool is_trusted = file && !fstat(fileno(file), &status) && frit_file_is_private(&status);
  size_t length = is_trusted ? (size_t)status.st_size : 0;
  uint64_t *data = length > sizeof *data ? malloc(length) : NULL;
  cache.is_stored =
      data && fread(data, length, 1, file) && *data == XXH64(data + 1, length - sizeof *data, 0);
  if (cache.is_stored) futimens(fileno(file), NULL);  // so that it counts as used
  VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                    .initialDataSize = cache.is_stored ? length - sizeof *data : 0,
                                    .pInitialData = cache.is_stored ? data + 1 : NULL};
  if (gpu->CreatePipelineCache(gpu->device, &info, NULL, &cache.handle))
    cache.handle = VK_NULL_HANDLE;
  free(data);
  if (file) fclose(file);
  return cache;
}

static void store(frit_gpu_t *gpu, frit_vulkan_cache_t cache) {
  size_t length;
  if (gpu->GetPipelineCacheData(gpu->device, cache.handle, &length, NULL)) return;
  uint64_t *data = malloc(sizeof *data + length);
  if (data && !gpu->GetPipelineCacheData(gpu->device, cache.handle, &length, data + 1)) {
    *data = XXH64(data + 1, length, 0);
    frit_file_store(gpu->cache, cache.path, data, sizeof *data + length, FRIT_CACHE_LIMITS);
  }
  free(data);
}

void frit_vulkan_close_cache(frit_gpu_t *gpu, frit_vulkan_cache_t cache, bool is_complete) {
  if (cache.handle && is_complete && !cache.is_stored) store(gpu, cache);
  gpu->DestroyPipelineCache(gpu->device, cache.handle, NULL);
  free(cache.path);
}
