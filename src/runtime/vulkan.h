// An open Vulkan device, private to vulkan*.c.
//
// All work goes to one queue, through a ring of slots. Each submission waits for the one before.
#ifndef FRIT_RUNTIME_VULKAN_H
#define FRIT_RUNTIME_VULKAN_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "runtime/driver.h"
#include "runtime/report.h"
#include "runtime/vulkan_abi.h"

// clang-format off
#define FRIT_VULKAN_FUNCTIONS(X)                                                                   \
  X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties)             \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2)                                    \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)                   \
  X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit)                                \
  X(CreateFence) X(DestroyFence) X(WaitForFences) X(ResetFences)                                   \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(GetBufferDeviceAddress)        \
  X(AllocateMemory) X(FreeMemory) X(BindBufferMemory) X(MapMemory)                                 \
  X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineLayout) X(DestroyPipelineLayout)    \
  X(CreatePipelineCache) X(DestroyPipelineCache) X(GetPipelineCacheData)                           \
  X(CreateComputePipelines) X(DestroyPipeline)                                                     \
  X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults)                                    \
  X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers)       \
  X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdPipelineBarrier) X(CmdBindPipeline)               \
  X(CmdPushConstants) X(CmdDispatch) X(CmdCopyBuffer) X(CmdUpdateBuffer)                           \
  X(CmdResetQueryPool) X(CmdWriteTimestamp)
// clang-format on

enum { FRIT_VULKAN_SLOTS = 4 };

typedef struct frit_vulkan_block {
  struct frit_vulkan_block *next;
  VkBuffer buffer;
  VkDeviceMemory memory;
  uint64_t address, bytes;
  char *mapped;  // or NULL
} frit_vulkan_block_t;

typedef struct frit_vulkan_slot {
  VkCommandBuffer commands;
  VkFence fence;
  bool is_pending;
} frit_vulkan_slot_t;

struct frit_gpu {
  void *loader;
#define FRIT_VULKAN_MEMBER(name) PFN_vk##name name;
  FRIT_VULKAN_FUNCTIONS(FRIT_VULKAN_MEMBER)
#undef FRIT_VULKAN_MEMBER
  VkInstance instance;
  VkPhysicalDevice physical;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceVulkan11Properties properties11;
  VkPhysicalDeviceVulkan12Properties properties12;
  VkPhysicalDeviceMemoryProperties memory;
  // Those that a kernel may need are as the device has them, and the rest are off.
  VkPhysicalDeviceFeatures features;
  VkPhysicalDeviceVulkan11Features features11;
  VkPhysicalDeviceVulkan12Features features12;
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
  VkBool32 shuffles;
  uint32_t family, timestamp_bits;

  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkPipelineLayout layout;
  frit_vulkan_slot_t slots[FRIT_VULKAN_SLOTS];
  int slot;                     // the next to be used
  frit_vulkan_block_t *blocks;  // all of them
  frit_vulkan_block_t *staging, *arguments, *alarm;
  uint64_t frees;
  char *cache;
  uint32_t facts[FRIT_VULKAN_FACT_COUNT];
  bool is_probed[2];  // for f32 and f64
};

struct frit_gpu_program {
  int count;
  VkPipeline pipelines[];
};

// Of vulkan.c. Reports the result of what it was `doing`, unless that is a success.
frit_code_t frit_vulkan_check(VkResult result, const char *doing, frit_error_t *error);
#define VULKAN_CALL(doing, call) FRIT_TRY(frit_vulkan_check(call, doing, error))

// Of vulkan_queue.c and vulkan_program.c, as driver.h describes them.
frit_code_t frit_vulkan_allocate(frit_gpu_t *gpu, size_t bytes, uint64_t *out_address,
                                 frit_error_t *error);
void frit_vulkan_free(frit_gpu_t *gpu, uint64_t address);
frit_code_t frit_vulkan_upload(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes,
                               frit_error_t *error);
frit_code_t frit_vulkan_download(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes,
                                 frit_error_t *error);
frit_code_t frit_vulkan_submit(frit_gpu_t *gpu, const frit_batch_t *batch,
                               frit_recording_t **recording, frit_error_t *error);
frit_code_t frit_vulkan_wait(frit_gpu_t *gpu, frit_error_t *error);
frit_code_t frit_vulkan_read_times(frit_gpu_t *gpu, frit_recording_t *recording,
                                   int64_t *out_nanoseconds, frit_error_t *error);
void frit_vulkan_discard(frit_gpu_t *gpu, frit_recording_t *recording);
frit_code_t frit_vulkan_load(frit_gpu_t *gpu, const frit_section_t *section,
                             frit_gpu_program_t **out_program, frit_error_t *error);
void frit_vulkan_unload(frit_gpu_t *gpu, frit_gpu_program_t *program);

// Waits for all work, but leaves the alarm for frit_vulkan_wait to report.
frit_code_t frit_vulkan_drain(frit_gpu_t *gpu, frit_error_t *error);

// Of vulkan_cache.c. Zeroed, there is none.
typedef struct frit_vulkan_cache {
  VkPipelineCache handle;
  char *path;
  bool is_stored;
} frit_vulkan_cache_t;
frit_vulkan_cache_t frit_vulkan_open_cache(frit_gpu_t *gpu, const frit_section_t *section);
// `is_complete` says that all the section's pipelines were made.
void frit_vulkan_close_cache(frit_gpu_t *gpu, frit_vulkan_cache_t cache, bool is_complete);

// Of vulkan_probe.c. Finds the facts about the device's f32 or f64 arithmetic, by trying it.
frit_code_t frit_vulkan_probe(frit_gpu_t *gpu, bool is_f64, frit_error_t *error);

#endif  // FRIT_RUNTIME_VULKAN_H
