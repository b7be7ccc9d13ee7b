// Finds Vulkan's loader and its devices, and opens and closes one.
#include "runtime/vulkan.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 64, MAX_FAMILIES = 32 };

frit_code_t frit_vulkan_check(VkResult result, const char *doing, frit_error_t *error) {
  switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE:
      return FRIT_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return FRIT_REPORT(error, FRIT_NO_MEMORY, "Vulkan ran out of host memory while %s", doing);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      return FRIT_REPORT(error, FRIT_NO_MEMORY, "the Vulkan device ran out of memory while %s",
                         doing);
    case VK_ERROR_DEVICE_LOST:
      return FRIT_REPORT(error, FRIT_IO, "the Vulkan device was lost while %s", doing);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                         "there is no Vulkan device: no driver is installed");
    default:
      return FRIT_REPORT(error, FRIT_UNSUPPORTED, "Vulkan failed with error %d while %s", result,
                         doing);
  }
}

static frit_code_t create_instance(frit_gpu_t *gpu, frit_error_t *error) {
  // It stays loaded, since drivers leave threads and exit handlers behind.
  gpu->loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  PFN_vkGetInstanceProcAddr find =
      gpu->loader ? (PFN_vkGetInstanceProcAddr)dlsym(gpu->loader, "vkGetInstanceProcAddr") : NULL;
  if (!find) return FRIT_REPORT(error, FRIT_UNSUPPORTED, "Vulkan is not installed: %s", dlerror());
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Frit",
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  VkInstance instance;
  VULKAN_CALL("starting",
              ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &instance));
  gpu->instance = instance;
#define NAME(name) "vk" #name "\0"
  const char *name = FRIT_VULKAN_FUNCTIONS(NAME);
#undef NAME
  for (char *member = (char *)gpu + offsetof(frit_gpu_t, DestroyInstance); *name;
       name += strlen(name) + 1, member += sizeof(PFN_vkVoidFunction)) {
    PFN_vkVoidFunction function = find(instance, name);
    if (!function)
      return FRIT_REPORT(error, FRIT_UNSUPPORTED, "Vulkan 1.2 is needed, but there is no %s", name);
    memcpy(member, &function, sizeof function);
  }
  return FRIT_OK;
}

static frit_code_t choose_device(frit_gpu_t *gpu, int number, frit_error_t *error) {
  static const VkPhysicalDeviceType order[] = {
      VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
      VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
      VK_PHYSICAL_DEVICE_TYPE_CPU};
  VkPhysicalDevice devices[MAX_DEVICES];
  uint32_t count = MAX_DEVICES;
  VkResult result = gpu->EnumeratePhysicalDevices(gpu->instance, &count, devices);
  if (result == VK_ERROR_INITIALIZATION_FAILED)  // no driver found its hardware
    count = 0;
  else
    VULKAN_CALL("listing devices", result);
  int found = 0;
  for (int rank = 0; rank < FRIT_COUNT_OF(order); rank++) {
    for (uint32_t i = 0; i < count; i++) {
      VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
      gpu->GetPhysicalDeviceProperties2(devices[i], &all);
      if (all.properties.apiVersion < VK_API_VERSION_1_2 ||
          all.properties.deviceType != order[rank] || found++ != number)
        continue;
      gpu->physical = devices[i];
      gpu->properties = all.properties;
      gpu->properties11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
      gpu->properties12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
      all.pNext = &gpu->properties11;
      gpu->properties11.pNext = &gpu->properties12;
      gpu->GetPhysicalDeviceProperties2(gpu->physical, &all);
      gpu->GetPhysicalDeviceMemoryProperties(gpu->physical, &gpu->memory);
      return FRIT_OK;
    }
  }
  if (found)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is no Vulkan device %d: the last is %d",
                       number, found - 1);
  return FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is no Vulkan device%s",
                     count ? " with version 1.2 or later" : "");
}

static frit_code_t find_features(frit_gpu_t *gpu, frit_error_t *error) {
  uint32_t count = 0;
  VULKAN_CALL("listing extensions",
              gpu->EnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, NULL));
  VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
  if (!extensions) return FRIT_OUT_OF_MEMORY(error);
  gpu->EnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, extensions);
  VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                          &v12};
  VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  gpu->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT;
  for (uint32_t i = 0; i < count; i++)
    if (!strcmp(extensions[i].extensionName, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
      v12.pNext = &gpu->subgroups;
  free(extensions);
  gpu->GetPhysicalDeviceFeatures2(gpu->physical, &all);
  if (!v12.bufferDeviceAddress)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "%s lacks the Vulkan feature bufferDeviceAddress",
                       gpu->properties.deviceName);
  // Without its device scope, turning the memory model on would forbid the atomics of other
  // kernels.
  VkBool32 has_model = v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope;
  gpu->features = (VkPhysicalDeviceFeatures){.shaderFloat64 = all.features.shaderFloat64,
                                             .shaderInt64 = all.features.shaderInt64,
                                             .shaderInt16 = all.features.shaderInt16};
  gpu->features11 = (VkPhysicalDeviceVulkan11Features){
      v11.sType, &gpu->features12, .storageBuffer16BitAccess = v11.storageBuffer16BitAccess};
  gpu->features12 =
      (VkPhysicalDeviceVulkan12Features){v12.sType,
                                         v12.pNext,
                                         .storageBuffer8BitAccess = v12.storageBuffer8BitAccess,
                                         .shaderInt8 = v12.shaderInt8,
                                         .bufferDeviceAddress = VK_TRUE,
                                         .vulkanMemoryModel = has_model,
                                         .vulkanMemoryModelDeviceScope = has_model};
  gpu->shuffles =
      !!(gpu->properties11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT);
  return FRIT_OK;
}

static frit_code_t create_device(frit_gpu_t *gpu, frit_error_t *error) {
  FRIT_TRY(find_features(gpu, error));
  VkQueueFamilyProperties families[MAX_FAMILIES];
  uint32_t count = MAX_FAMILIES;
  gpu->GetPhysicalDeviceQueueFamilyProperties(gpu->physical, &count, families);
  while (gpu->family < count && !(families[gpu->family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    gpu->family++;
  if (gpu->family == count)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED, "%s has no Vulkan queue that computes",
                       gpu->properties.deviceName);
  gpu->facts[FRIT_VULKAN_CUTS_LOOPS] = gpu->properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  gpu->timestamp_bits = families[gpu->family].timestampValidBits;

  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = gpu->family, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      &gpu->features11,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = gpu->features12.pNext != NULL,
      .ppEnabledExtensionNames = &(const char *){VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME},
      .pEnabledFeatures = &gpu->features};
  VkDevice device;
  VULKAN_CALL("opening", gpu->CreateDevice(gpu->physical, &info, NULL, &device));
  gpu->device = device;
  gpu->GetDeviceQueue(device, gpu->family, 0, &gpu->queue);

  VkPushConstantRange launch = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(frit_vulkan_launch_t)};
  VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .pushConstantRangeCount = 1, .pPushConstantRanges = &launch};
  VULKAN_CALL("opening", gpu->CreatePipelineLayout(device, &layout, NULL, &gpu->layout));
  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                  VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu->family};
  VULKAN_CALL("opening", gpu->CreateCommandPool(device, &pool, NULL, &gpu->pool));
  return FRIT_OK;
}

static void close_gpu(frit_gpu_t *gpu) {
  if (gpu->device) {
    frit_vulkan_drain(gpu, NULL);
    while (gpu->blocks) frit_vulkan_free(gpu, gpu->blocks->address);
    for (int i = 0; i < FRIT_VULKAN_SLOTS; i++)
      gpu->DestroyFence(gpu->device, gpu->slots[i].fence, NULL);
    gpu->DestroyCommandPool(gpu->device, gpu->pool, NULL);
    gpu->DestroyPipelineLayout(gpu->device, gpu->layout, NULL);
    gpu->DestroyDevice(gpu->device, NULL);
  }
  if (gpu->DestroyInstance) gpu->DestroyInstance(gpu->instance, NULL);
  if (gpu->loader) dlclose(gpu->loader);
  free(gpu->cache);
  free(gpu);
}

// `*out_gpu` is for the caller to close, even after a failure, unless it is NULL.
static frit_code_t find_gpu(int number, frit_gpu_t **out_gpu, frit_error_t *error) {
  *out_gpu = calloc(1, sizeof **out_gpu);
  if (!*out_gpu) return FRIT_OUT_OF_MEMORY(error);
  FRIT_TRY(create_instance(*out_gpu, error));
  return choose_device(*out_gpu, number, error);
}

static frit_code_t open_gpu(int number, const char *cache, frit_gpu_t **out_gpu,
                            frit_error_t *error) {
  frit_gpu_t *gpu;
  frit_code_t code = find_gpu(number, &gpu, error);
  if (!code) code = create_device(gpu, error);
  if (!code && cache && !(gpu->cache = strdup(cache))) code = FRIT_OUT_OF_MEMORY(error);
  if (code && gpu) close_gpu(gpu);
  *out_gpu = code ? NULL : gpu;
  return code;
}

static frit_code_t describe(int number, frit_device_info_t *out_info, frit_error_t *error) {
  frit_gpu_t *gpu;
  frit_code_t code = find_gpu(number, &gpu, error);
  if (!code) {
    const VkPhysicalDeviceLimits *limits = &gpu->properties.limits;
    *out_info = (frit_device_info_t){
        .kind = FRIT_DEVICE_VULKAN,
        .processor = "vulkan",
        .is_software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
        .threads = (int)FRIT_MIN(limits->maxComputeWorkGroupInvocations,
                                 limits->maxComputeWorkGroupSize[0]),
        .shared_bytes = (int)limits->maxComputeSharedMemorySize,
        .subgroup = (int)gpu->properties11.subgroupSize};
    snprintf(out_info->name, sizeof out_info->name, "%s", gpu->properties.deviceName);
    for (uint32_t i = 0; i < gpu->memory.memoryHeapCount; i++) {
      const VkMemoryHeap *heap = &gpu->memory.memoryHeaps[i];
      if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
        out_info->memory_bytes = FRIT_MAX(out_info->memory_bytes, (int64_t)heap->size);
    }
  }
  if (gpu) close_gpu(gpu);
  return code;
}

const frit_driver_t frit_vulkan_driver = {.describe = describe,
                                          .open = open_gpu,
                                          .close = close_gpu,
                                          .allocate = frit_vulkan_allocate,
                                          .free = frit_vulkan_free,
                                          .upload = frit_vulkan_upload,
                                          .download = frit_vulkan_download,
                                          .load = frit_vulkan_load,
                                          .unload = frit_vulkan_unload,
                                          .submit = frit_vulkan_submit,
                                          .wait = frit_vulkan_wait,
                                          .read_times = frit_vulkan_read_times,
                                          .discard = frit_vulkan_discard};
