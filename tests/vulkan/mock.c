// Stands between the driver and Vulkan's loader, in place of dlopen and dlsym.
#include <dlfcn.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vulkan/harness.h"

test_mock_t test_mock;
frit_error_t test_error;

static PFN_vkGetInstanceProcAddr find_real;
static VkInstance instance;
static VkDebugUtilsMessengerEXT messenger;
static int messages;

#define REAL(name) ((PFN_vk##name)find_real(instance, "vk" #name))

void test_check(frit_code_t code) {
  if (code) fail_msg("%s", test_error.message);
  int count = messages;
  messages = 0;
  if (count) fail_msg("the validation layer gave %d messages", count);
}

static VkBool32 hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                     VkDebugUtilsMessageTypeFlagsEXT types,
                     const VkDebugUtilsMessengerCallbackDataEXT *data, void *context) {
  (void)severity, (void)types, (void)context;
  fprintf(stderr, "%s\n", data->pMessage);
  messages++;
  return VK_FALSE;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *given,
                               const VkAllocationCallbacks *allocator, VkInstance *out_instance) {
  VkValidationFeatureEnableEXT synchronization =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT features = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, NULL, 1,
                                      &synchronization};
  VkInstanceCreateInfo info = *given;
  info.pNext = &features;
  info.enabledLayerCount = info.enabledExtensionCount = 1;
  info.ppEnabledLayerNames = &(const char *){"VK_LAYER_KHRONOS_validation"};
  info.ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
  assert_null(instance);
  assert_int_equal(REAL(CreateInstance)(&info, allocator, out_instance), VK_SUCCESS);
  instance = *out_instance;
  VkDebugUtilsMessengerCreateInfoEXT listener = {
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = hear};
  return REAL(CreateDebugUtilsMessengerEXT)(instance, &listener, NULL, &messenger);
}

static void DestroyInstance(VkInstance given, const VkAllocationCallbacks *allocator) {
  REAL(DestroyDebugUtilsMessengerEXT)(given, messenger, NULL);
  REAL(DestroyInstance)(given, allocator);
  instance = NULL;
}

static VkResult EnumeratePhysicalDevices(VkInstance given, uint32_t *count,
                                         VkPhysicalDevice *devices) {
  VkResult result = REAL(EnumeratePhysicalDevices)(given, count, devices);
  if (test_mock.has_no_device) *count = 0;
  return result;
}

static void *find_link(void *chain, VkStructureType type) {
  VkBaseOutStructure *link = chain;
  while (link && link->sType != type) link = link->pNext;
  return link;
}
#define LINK(chain, name) find_link(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name)

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                         VkPhysicalDeviceProperties2 *all) {
  REAL(GetPhysicalDeviceProperties2)(device, all);
  if (test_mock.has_vulkan_1_1) all->properties.apiVersion = VK_API_VERSION_1_1;
  if (test_mock.max_columns)
    all->properties.limits.maxComputeWorkGroupCount[0] = test_mock.max_columns;
  VkPhysicalDeviceVulkan12Properties *v12 = LINK(all, VULKAN_1_2_PROPERTIES);
  if (v12 && test_mock.is_plain)
    *v12 = (VkPhysicalDeviceVulkan12Properties){v12->sType, v12->pNext};
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all) {
  VkPhysicalDeviceVulkan12Features *v12 = LINK(all, VULKAN_1_2_FEATURES);
  if (!test_mock.is_plain) REAL(GetPhysicalDeviceFeatures2)(device, all);
  v12->bufferDeviceAddress = !test_mock.has_no_addresses;
}

// Each type is listed twice: first as the device's alone, then as the host's alone.
static uint32_t real_types;

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
                                              VkPhysicalDeviceMemoryProperties *memory) {
  REAL(GetPhysicalDeviceMemoryProperties)(device, memory);
  real_types = memory->memoryTypeCount;
  for (uint32_t i = 0; test_mock.is_discrete && i < real_types; i++) {
    VkMemoryType *copy = &memory->memoryTypes[memory->memoryTypeCount++];
    *copy = memory->memoryTypes[i];
    copy->propertyFlags &= ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    memory->memoryTypes[i].propertyFlags &= VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  }
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                        VkMemoryRequirements *needs) {
  REAL(GetBufferMemoryRequirements)(device, buffer, needs);
  if (test_mock.is_discrete) needs->memoryTypeBits |= needs->memoryTypeBits << real_types;
}

static bool fails(const char *name) {
  return test_mock.failing && !strcmp(name, test_mock.failing) && test_mock.successes-- <= 0;
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *given,
                               const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
  VkMemoryAllocateInfo info = *given;
  info.memoryTypeIndex %= real_types;
  return fails(__func__) ? test_mock.failure
                         : REAL(AllocateMemory)(device, &info, allocator, memory);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *work,
                            VkFence fence) {
  return fails(__func__) ? test_mock.failure : REAL(QueueSubmit)(queue, count, work, fence);
}

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                              uint64_t timeout) {
  VkResult result = REAL(WaitForFences)(device, count, fences, all, timeout);
  return fails(__func__) ? test_mock.failure : result;
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *allocator,
                                    VkPipelineCache *cache) {
  test_mock.cached_bytes = info->initialDataSize;
  return REAL(CreatePipelineCache)(device, info, allocator, cache);
}

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *given,
                                   const VkAllocationCallbacks *allocator, VkShaderModule *module) {
  enum { BOUND = 3, GLSL = 1, DIVIDE = 5 << 16 | SpvOpFDiv, UNARY = 6 << 16 | SpvOpExtInst };
  uint32_t *words = malloc(4 * given->codeSize), *end = words + FRIT_SPIRV_HEADER_WORDS;
  assert_non_null(words);
  memcpy(words, given->pCode, given->codeSize);
  for (const uint32_t *x = given->pCode + FRIT_SPIRV_HEADER_WORDS;
       x < given->pCode + given->codeSize / 4; x += *x >> 16) {
    bool is_root = *x == UNARY && x[4] == GLSLstd450Sqrt;
    if (!test_mock.is_rough || (*x != DIVIDE && !is_root)) {
      end = mempcpy(end, x, 4 * (*x >> 16));
      continue;
    }
    uint32_t type = x[1], last = x[is_root ? 5 : 4], one = words[BOUND]++, inverse = words[BOUND]++;
    uint32_t step[] = {7 << 16 | SpvOpExtInst, type, one, GLSL, GLSLstd450Step, last, last};
    uint32_t root[] = {UNARY, type, inverse, GLSL,   GLSLstd450InverseSqrt, last, DIVIDE,
                       type,  x[2], one,     inverse};
    uint32_t quotient[] = {DIVIDE, type, inverse, one,    last, 5 << 16 | SpvOpFMul,
                           type,   x[2], x[3],    inverse};
    end = mempcpy(end, step, sizeof step);
    end = is_root ? mempcpy(end, root, sizeof root) : mempcpy(end, quotient, sizeof quotient);
  }
  VkShaderModuleCreateInfo info = {given->sType, .codeSize = 4 * (size_t)(end - words),
                                   .pCode = words};
  VkResult result = REAL(CreateShaderModule)(device, &info, allocator, module);
  free(words);
  return result;
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  assert_true(!test_mock.max_columns || x <= test_mock.max_columns);
  test_mock.dispatches++;
  REAL(CmdDispatch)(commands, x, y, z);
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                               VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                               const VkMemoryBarrier *memory, uint32_t buffer_count,
                               const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                               const VkImageMemoryBarrier *images) {
  test_mock.barriers++;
  PFN_vkCmdPipelineBarrier real = REAL(CmdPipelineBarrier);
  real(commands, from, to, flags, count, memory, buffer_count, buffers, image_count, images);
}

static PFN_vkVoidFunction find(VkInstance given, const char *name) {
#define MOCK(function) \
  if (!strcmp(name, "vk" #function)) return (PFN_vkVoidFunction)(PFN_vk##function){function}
  MOCK(CreateInstance);
  MOCK(DestroyInstance);
  MOCK(EnumeratePhysicalDevices);
  MOCK(GetPhysicalDeviceProperties2);
  MOCK(GetPhysicalDeviceFeatures2);
  MOCK(GetPhysicalDeviceMemoryProperties);
  MOCK(GetBufferMemoryRequirements);
  MOCK(AllocateMemory);
  MOCK(QueueSubmit);
  MOCK(WaitForFences);
  MOCK(CreatePipelineCache);
  MOCK(CreateShaderModule);
  MOCK(CmdDispatch);
  MOCK(CmdPipelineBarrier);
  return find_real(given, name);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
void *__real_dlopen(const char *name, int flags);
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *name, int flags) {
  return __real_dlopen(test_mock.has_no_loader ? "libvulkan.so.absent" : name, flags);
}

void *__wrap_dlsym(void *library, const char *name) {
  void *found = __real_dlsym(library, name);
  if (strcmp(name, "vkGetInstanceProcAddr") != 0) return found;
  find_real = (PFN_vkGetInstanceProcAddr)found;
  return (void *)find;
}
// NOLINTEND(bugprone-reserved-identifier)
