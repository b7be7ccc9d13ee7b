// A Vulkan device's memory, and the work on its queue: transfers, and recordings of batches.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/vulkan.h"

enum {
  ALIGNMENT = 256,
  CHUNK = 4 << 20,       // of the staging block, for each slot
  MAX_UPDATE = 1 << 16,  // the bytes that vkCmdUpdateBuffer takes
  WORK = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
  WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
  LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
  VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
  CACHED = VISIBLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

struct frit_recording {
  VkCommandBuffer commands;
  VkQueryPool times;
  int command_count;
  const frit_vulkan_block_t *table;  // which its kernels take their arguments from
  uint64_t frees;                    // as the device had counted them
  uint64_t arguments[];              // as they were recorded
};

// Slots.

static frit_code_t finish(frit_gpu_t *gpu, frit_vulkan_slot_t *slot, frit_error_t *error) {
  if (!slot->is_pending) return FRIT_OK;
  VULKAN_CALL("running", gpu->WaitForFences(gpu->device, 1, &slot->fence, VK_TRUE, UINT64_MAX));
  slot->is_pending = false;
  return FRIT_OK;
}

frit_code_t frit_vulkan_drain(frit_gpu_t *gpu, frit_error_t *error) {
  for (int i = 0; i < FRIT_VULKAN_SLOTS; i++)
    FRIT_TRY(finish(gpu, &gpu->slots[(gpu->slot + i) % FRIT_VULKAN_SLOTS], error));
  return FRIT_OK;
}

frit_code_t frit_vulkan_wait(frit_gpu_t *gpu, frit_error_t *error) {
  FRIT_TRY(frit_vulkan_drain(gpu, error));
  if (!gpu->alarm || !*gpu->alarm->mapped) return FRIT_OK;
  *gpu->alarm->mapped = 0;
  return FRIT_REPORT(
      error, FRIT_UNSUPPORTED,
      "a kernel needs more than the 65,535 turns of its loops that %s allows a thread",
      gpu->properties.deviceName);
}

static void add_barrier(frit_gpu_t *gpu, VkCommandBuffer commands, bool is_for_host) {
  VkMemoryBarrier barrier = {
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES,
      is_for_host ? VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT
                  : VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT | WRITES};
  gpu->CmdPipelineBarrier(commands, WORK, is_for_host ? VK_PIPELINE_STAGE_HOST_BIT : WORK, 0, 1,
                          &barrier, 0, NULL, 0, NULL);
}

// It is allocated if it is NULL.
static frit_code_t begin(frit_gpu_t *gpu, VkCommandBuffer *commands,
                         VkCommandBufferUsageFlags usage, frit_error_t *error) {
  VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                     gpu->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  if (!*commands)
    VULKAN_CALL("recording", gpu->AllocateCommandBuffers(gpu->device, &one, commands));
  VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage};
  return frit_vulkan_check(gpu->BeginCommandBuffer(*commands, &info), "recording", error);
}

static frit_code_t begin_slot(frit_gpu_t *gpu, VkCommandBuffer *out_commands, frit_error_t *error) {
  frit_vulkan_slot_t *slot = &gpu->slots[gpu->slot];
  VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  if (!slot->fence)
    VULKAN_CALL("recording", gpu->CreateFence(gpu->device, &info, NULL, &slot->fence));
  FRIT_TRY(finish(gpu, slot, error));
  VULKAN_CALL("recording", gpu->ResetFences(gpu->device, 1, &slot->fence));
  FRIT_TRY(begin(gpu, &slot->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, error));
  add_barrier(gpu, *out_commands = slot->commands, false);
  return FRIT_OK;
}

// `recorded` follows the slot's own commands, unless it is NULL.
static frit_code_t submit_slot(frit_gpu_t *gpu, VkCommandBuffer recorded, frit_error_t *error) {
  frit_vulkan_slot_t *slot = &gpu->slots[gpu->slot];
  if (!recorded) add_barrier(gpu, slot->commands, true);
  VULKAN_CALL("recording", gpu->EndCommandBuffer(slot->commands));
  VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = recorded ? 2 : 1,
                       .pCommandBuffers = (VkCommandBuffer[]){slot->commands, recorded}};
  VULKAN_CALL("running", gpu->QueueSubmit(gpu->queue, 1, &info, slot->fence));
  slot->is_pending = true;
  gpu->slot = (gpu->slot + 1) % FRIT_VULKAN_SLOTS;
  return FRIT_OK;
}

// Memory.

// The first that has all these properties, or -1.
static int find_type(const frit_gpu_t *gpu, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++)
    if (allowed >> i & 1 && (gpu->memory.memoryTypes[i].propertyFlags & wanted) == wanted)
      return (int)i;
  return -1;
}

// Device memory is mapped only where the host reads it through its caches.
static VkResult fill_block(frit_gpu_t *gpu, frit_vulkan_block_t *block, bool is_staging) {
  if (block->bytes > gpu->properties11.maxMemoryAllocationSize)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkBufferCreateInfo info = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = block->bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkResult result = gpu->CreateBuffer(gpu->device, &info, NULL, &block->buffer);
  if (result) return result;
  VkMemoryRequirements needs;
  gpu->GetBufferMemoryRequirements(gpu->device, block->buffer, &needs);
  int type = find_type(gpu, needs.memoryTypeBits, is_staging ? CACHED : LOCAL | CACHED);
  bool is_mapped = is_staging || type >= 0;
  // Vulkan promises each of these.
  if (type < 0) type = find_type(gpu, needs.memoryTypeBits, is_staging ? VISIBLE : LOCAL);
  if (type < 0 ||
      needs.size > gpu->memory.memoryHeaps[gpu->memory.memoryTypes[type].heapIndex].size)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                     VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                 (uint32_t)type};
  result = gpu->AllocateMemory(gpu->device, &memory, NULL, &block->memory);
  if (!result) result = gpu->BindBufferMemory(gpu->device, block->buffer, block->memory, 0);
  if (result) return result;
  VkBufferDeviceAddressInfo which = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                     block->buffer};
  block->address = gpu->GetBufferDeviceAddress(gpu->device, &which);
  if (!is_mapped) return VK_SUCCESS;
  return gpu->MapMemory(gpu->device, block->memory, 0, VK_WHOLE_SIZE, 0, (void **)&block->mapped);
}

static void destroy_block(frit_gpu_t *gpu, frit_vulkan_block_t *block) {
  gpu->DestroyBuffer(gpu->device, block->buffer, NULL);
  gpu->FreeMemory(gpu->device, block->memory, NULL);
  free(block);
}

static frit_code_t add_block(frit_gpu_t *gpu, uint64_t bytes, bool is_staging,
                             frit_vulkan_block_t **out_block, frit_error_t *error) {
  frit_vulkan_block_t *block = calloc(1, sizeof *block);
  if (!block) return FRIT_OUT_OF_MEMORY(error);
  block->bytes = FRIT_MIN(bytes, INT64_MAX) + ALIGNMENT;
  frit_code_t code = frit_vulkan_check(fill_block(gpu, block, is_staging), "allocating", error);
  if (code) {
    frit_report_more(error, " %" PRIu64 " bytes", bytes);
    destroy_block(gpu, block);
    return code;
  }
  block->next = gpu->blocks;
  *out_block = gpu->blocks = block;
  return FRIT_OK;
}

// The link to the block that holds an address.
static frit_vulkan_block_t **find_block(frit_gpu_t *gpu, uint64_t address) {
  frit_vulkan_block_t **link = &gpu->blocks;
  while (address - (*link)->address >= (*link)->bytes) link = &(*link)->next;
  return link;
}

frit_code_t frit_vulkan_allocate(frit_gpu_t *gpu, size_t bytes, uint64_t *out_address,
                                 frit_error_t *error) {
  frit_vulkan_block_t *block;
  FRIT_TRY(add_block(gpu, bytes, false, &block, error));
  *out_address = (block->address + ALIGNMENT - 1) & -(uint64_t)ALIGNMENT;
  return FRIT_OK;
}

void frit_vulkan_free(frit_gpu_t *gpu, uint64_t address) {
  frit_vulkan_drain(gpu, NULL);
  frit_vulkan_block_t **link = find_block(gpu, address), *block = *link;
  *link = block->next;
  gpu->frees++;
  destroy_block(gpu, block);
}

// Transfers. Those through the staging block go in chunks, so that the host copies one while the
// device copies the next.

static void add_copy(frit_gpu_t *gpu, VkCommandBuffer commands, uint64_t to, uint64_t from,
                     uint64_t bytes) {
  const frit_vulkan_block_t *target = *find_block(gpu, to), *source = *find_block(gpu, from);
  VkBufferCopy copy = {from - source->address, to - target->address, bytes};
  gpu->CmdCopyBuffer(commands, source->buffer, target->buffer, 1, &copy);
}

// Starts a copy between the device and the next slot's chunk, which takes `from` if there is one.
static frit_code_t stage(frit_gpu_t *gpu, uint64_t address, const char *from, size_t bytes,
                         frit_error_t *error) {
  if (!gpu->staging)
    FRIT_TRY(add_block(gpu, (uint64_t)FRIT_VULKAN_SLOTS * CHUNK, true, &gpu->staging, error));
  VkCommandBuffer commands;
  FRIT_TRY(begin_slot(gpu, &commands, error));
  size_t place = (size_t)gpu->slot * CHUNK;
  uint64_t chunk = gpu->staging->address + place;
  if (from) memcpy(gpu->staging->mapped + place, from, bytes);
  add_copy(gpu, commands, from ? address : chunk, from ? chunk : address, bytes);
  return submit_slot(gpu, NULL, error);
}

frit_code_t frit_vulkan_upload(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes,
                               frit_error_t *error) {
  if (!bytes) return FRIT_OK;
  const frit_vulkan_block_t *block = *find_block(gpu, to);
  if (block->mapped) {
    FRIT_TRY(frit_vulkan_drain(gpu, error));
    memcpy(block->mapped + (to - block->address), from, bytes);
    return FRIT_OK;
  }
  for (size_t at = 0; at < bytes; at += CHUNK)
    FRIT_TRY(stage(gpu, to + at, (const char *)from + at, FRIT_MIN(bytes - at, CHUNK), error));
  return FRIT_OK;
}

frit_code_t frit_vulkan_download(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes,
                                 frit_error_t *error) {
  if (!bytes) return FRIT_OK;
  const frit_vulkan_block_t *block = *find_block(gpu, from);
  if (block->mapped) {
    FRIT_TRY(frit_vulkan_wait(gpu, error));
    memcpy(to, block->mapped + (from - block->address), bytes);
    return FRIT_OK;
  }
  int slot = gpu->slot;
  for (size_t at = 0, asked = 0; at < bytes; at += CHUNK, slot = (slot + 1) % FRIT_VULKAN_SLOTS) {
    for (; asked < bytes && asked <= at + CHUNK; asked += CHUNK)
      FRIT_TRY(stage(gpu, from + asked, NULL, FRIT_MIN(bytes - asked, CHUNK), error));
    FRIT_TRY(finish(gpu, &gpu->slots[slot], error));
    memcpy((char *)to + at, gpu->staging->mapped + (size_t)slot * CHUNK,
           FRIT_MIN(bytes - at, CHUNK));
  }
  return frit_vulkan_wait(gpu, error);
}

// Recordings.

// Vulkan allows at least 65,535 workgroups along each axis, so two axes hold any count.
static void add_launch(frit_gpu_t *gpu, VkCommandBuffer commands, VkPipeline pipeline,
                       frit_vulkan_launch_t launch) {
  uint64_t most = gpu->properties.limits.maxComputeWorkGroupCount[0];
  uint64_t rows = (launch.tiles + most - 1) / most;
  gpu->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  gpu->CmdPushConstants(commands, gpu->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof launch,
                        &launch);
  gpu->CmdDispatch(commands, (uint32_t)((launch.tiles + rows - 1) / rows), (uint32_t)rows, 1);
}

// Commands that are timed run one at a time.
static void add_batch(frit_gpu_t *gpu, VkCommandBuffer commands, const frit_batch_t *batch,
                      const frit_recording_t *recording) {
  VkQueryPool times = recording->times;
  if (times) gpu->CmdResetQueryPool(commands, times, 0, (uint32_t)batch->command_count + 1);
  for (int i = 0;; i++) {
    if (times) gpu->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, i);
    if (i == batch->command_count) return;
    const frit_gpu_command_t *command = &batch->commands[i];
    int first = command->first_argument;
    if (!i || command->waits || times) add_barrier(gpu, commands, false);
    if (command->kernel == FRIT_GPU_COPY)
      add_copy(gpu, commands, batch->arguments[first], batch->arguments[first + 1], command->count);
    else
      add_launch(
          gpu, commands, batch->program->pipelines[command->kernel],
          (frit_vulkan_launch_t){recording->table->address + first * sizeof(uint64_t),
                                 gpu->alarm ? gpu->alarm->address : 0, (uint32_t)command->count});
  }
}

// Recordings share a table of arguments, which each submission fills. One that is outgrown stays.
static frit_code_t record(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t *recording,
                          frit_error_t *error) {
  size_t bytes = (size_t)batch->argument_count * sizeof(uint64_t);
  if (!gpu->arguments || gpu->arguments->bytes < bytes)
    FRIT_TRY(add_block(gpu, FRIT_MAX(2 * bytes, MAX_UPDATE), false, &gpu->arguments, error));
  if (gpu->facts[FRIT_VULKAN_CUTS_LOOPS] && !gpu->alarm) {
    FRIT_TRY(add_block(gpu, sizeof(uint32_t), true, &gpu->alarm, error));
    *gpu->alarm->mapped = 0;  // NOLINT(clang-analyzer-core.NullDereference): it is mapped
  }
  recording->table = gpu->arguments;
  recording->frees = gpu->frees;
  recording->command_count = batch->command_count;
  if (bytes) memcpy(recording->arguments, batch->arguments, bytes);
  if (batch->is_timed) {
    if (!gpu->timestamp_bits)
      return FRIT_REPORT(error, FRIT_UNSUPPORTED, "%s has no timestamps, so it cannot be profiled",
                         gpu->properties.deviceName);
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = (uint32_t)batch->command_count + 1};
    VULKAN_CALL("recording", gpu->CreateQueryPool(gpu->device, &info, NULL, &recording->times));
  }
  FRIT_TRY(begin(gpu, &recording->commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, error));
  add_batch(gpu, recording->commands, batch, recording);
  add_barrier(gpu, recording->commands, true);
  return frit_vulkan_check(gpu->EndCommandBuffer(recording->commands), "recording", error);
}

// A recorded copy names its buffers, so it holds only while they stay and its addresses do.
static bool can_replay(const frit_gpu_t *gpu, const frit_batch_t *batch,
                       const frit_recording_t *recording) {
  for (int i = 0; i < batch->command_count; i++) {
    int first = batch->commands[i].first_argument;
    if (batch->commands[i].kernel == FRIT_GPU_COPY &&
        (recording->frees != gpu->frees ||
         memcmp(&batch->arguments[first], &recording->arguments[first], 2 * sizeof(uint64_t)) != 0))
      return false;
  }
  return true;
}

frit_code_t frit_vulkan_submit(frit_gpu_t *gpu, const frit_batch_t *batch,
                               frit_recording_t **recording, frit_error_t *error) {
  size_t bytes = (size_t)batch->argument_count * sizeof(uint64_t);
  if (!*recording) {
    frit_recording_t *fresh = calloc(1, sizeof *fresh + bytes);
    if (!fresh) return FRIT_OUT_OF_MEMORY(error);
    frit_code_t code = record(gpu, batch, fresh, error);
    if (code) {
      frit_vulkan_discard(gpu, fresh);
      return code;
    }
    *recording = fresh;
  }
  VkCommandBuffer commands;
  FRIT_TRY(begin_slot(gpu, &commands, error));
  for (size_t at = 0; at < bytes; at += MAX_UPDATE)
    gpu->CmdUpdateBuffer(commands, (*recording)->table->buffer, at,
                         FRIT_MIN(bytes - at, MAX_UPDATE), (const char *)batch->arguments + at);
  if (can_replay(gpu, batch, *recording)) return submit_slot(gpu, (*recording)->commands, error);
  add_batch(gpu, commands, batch, *recording);
  return submit_slot(gpu, NULL, error);
}

frit_code_t frit_vulkan_read_times(frit_gpu_t *gpu, frit_recording_t *recording,
                                   int64_t *out_nanoseconds, frit_error_t *error) {
  uint64_t mask = UINT64_MAX >> (64 - gpu->timestamp_bits), ticks[2];
  for (int i = 0; i < recording->command_count; i++) {
    VULKAN_CALL(
        "reading times",
        gpu->GetQueryPoolResults(gpu->device, recording->times, i, 2, sizeof ticks, ticks,
                                 sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    out_nanoseconds[i] =
        (int64_t)((double)((ticks[1] - ticks[0]) & mask) * gpu->properties.limits.timestampPeriod);
  }
  return FRIT_OK;
}

void frit_vulkan_discard(frit_gpu_t *gpu, frit_recording_t *recording) {
  if (!recording) return;
  frit_vulkan_drain(gpu, NULL);
  gpu->FreeCommandBuffers(gpu->device, gpu->pool, 1, &recording->commands);
  gpu->DestroyQueryPool(gpu->device, recording->times, NULL);
  free(recording);
}
