// Makes a section's SPIR-V modules into pipelines that suit the device.
#include <inttypes.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/vulkan.h"

static const char *missing_feature(const frit_gpu_t *gpu, SpvCapability capability) {
#define FEATURE(capability, group, name) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  { SpvCapability##capability, offsetof(frit_gpu_t, group.name), #name }
  static const struct {
    uint16_t capability, offset;
    char name[28];
  } features[] = {
      FEATURE(Float64, features, shaderFloat64),
      FEATURE(Int64, features, shaderInt64),
      FEATURE(Int16, features, shaderInt16),
      FEATURE(Int8, features12, shaderInt8),
      FEATURE(StorageBuffer16BitAccess, features11, storageBuffer16BitAccess),
      FEATURE(StorageBuffer8BitAccess, features12, storageBuffer8BitAccess),
      FEATURE(VulkanMemoryModel, features12, vulkanMemoryModel),
      {SpvCapabilityGroupNonUniformShuffle, offsetof(frit_gpu_t, shuffles), "subgroup shuffle"}};
#undef FEATURE
  for (int i = 0; i < FRIT_COUNT_OF(features); i++)
    if (features[i].capability == capability &&
        !*(const VkBool32 *)((const char *)gpu + features[i].offset))
      return features[i].name;
  return NULL;
}

// Whether the instruction asks for a float control that the device lacks. One that cannot be set
// for each width apart is taken only if it can be set for both.
static bool is_refused(const frit_gpu_t *gpu, const uint32_t *words) {
  const VkPhysicalDeviceVulkan12Properties *p = &gpu->properties12;
  const uint32_t controls[][5] = {
      {SpvCapabilitySignedZeroInfNanPreserve, SpvExecutionModeSignedZeroInfNanPreserve,
       p->shaderSignedZeroInfNanPreserveFloat32, p->shaderSignedZeroInfNanPreserveFloat64,
       VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL},
      {SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve, p->shaderDenormPreserveFloat32,
       p->shaderDenormPreserveFloat64, p->denormBehaviorIndependence},
      {SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE,
       p->shaderRoundingModeRTEFloat32, p->shaderRoundingModeRTEFloat64,
       p->roundingModeIndependence}};
  for (int i = 0; i < FRIT_COUNT_OF(controls); i++) {
    bool f32 = controls[i][2], f64 = controls[i][3];
    if (controls[i][4] == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) f32 = f64 = f32 && f64;
    if (words[0] == (2 << SpvWordCountShift | SpvOpCapability) && words[1] == controls[i][0])
      return !f32 && !f64;
    if (words[0] == (4 << SpvWordCountShift | SpvOpExecutionMode) && words[2] == controls[i][1])
      return words[3] == 32 ? !f32 : !f64;
  }
  return false;
}

typedef struct fitted {
  uint32_t *words;
  size_t count;
  bool exchanges;
} fitted_t;

// Copies the module without what is refused, and finds the facts that it asks about.
static frit_code_t fit(frit_gpu_t *gpu, frit_blob_t code, fitted_t *fitted, frit_error_t *error) {
  uint32_t *words = fitted->words;
  size_t count = code.length / sizeof *words, at = FRIT_SPIRV_HEADER_WORDS;
  if (count) memcpy(words, code.bytes, count * sizeof *words);
  fitted->count = at;
  for (size_t length; at < count && words[0] == SpvMagicNumber; at += length) {
    const uint32_t *x = &words[at];
    length = x[0] >> SpvWordCountShift;
    if (!length || length > count - at) break;
    const char *feature =
        x[0] == (2 << SpvWordCountShift | SpvOpCapability) ? missing_feature(gpu, x[1]) : NULL;
    if (feature)
      return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                         "the program needs the Vulkan feature %s, which %s lacks", feature,
                         gpu->properties.deviceName);
    if (x[0] == (4 << SpvWordCountShift | SpvOpDecorate) && x[2] == SpvDecorationSpecId) {
      if (x[3] == FRIT_VULKAN_SUBGROUP)
        fitted->exchanges = true;
      else if (x[3] >= FRIT_VULKAN_FUSES_F32)
        FRIT_TRY(frit_vulkan_probe(gpu, x[3] >= FRIT_VULKAN_FUSES_F64, error));
    }
    if (is_refused(gpu, x)) continue;
    memmove(&words[fitted->count], x, length * sizeof *words);
    fitted->count += length;
  }
  if (at == count && count > FRIT_SPIRV_HEADER_WORDS) return FRIT_OK;
  return FRIT_REPORT(error, FRIT_INVALID, "the module is damaged: a kernel is not SPIR-V");
}

static frit_code_t check_limit(const frit_gpu_t *gpu, int64_t needed, uint32_t limit,
                               const char *name, frit_error_t *error) {
  if (needed <= limit) return FRIT_OK;
  return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                     "the program needs a Vulkan %s of %" PRId64 ", but that of %s is %" PRIu32,
                     name, needed, gpu->properties.deviceName, limit);
}

// `fitted` has room for the kernel's code.
static frit_code_t create_pipeline(frit_gpu_t *gpu, const frit_gpu_kernel_t *kernel,
                                   fitted_t fitted, VkPipelineCache cache, VkPipeline *out_pipeline,
                                   frit_error_t *error) {
  enum { WARP = 32 };
  FRIT_TRY(fit(gpu, kernel->code, &fitted, error));
  uint32_t subgroup = gpu->properties11.subgroupSize;
  if (!fitted.exchanges || !gpu->subgroups.computeFullSubgroups || kernel->threads % subgroup)
    subgroup = 0;
  gpu->facts[FRIT_VULKAN_SUBGROUP] = subgroup;
  const VkPhysicalDeviceLimits *limits = &gpu->properties.limits;
  int64_t mailboxes = !fitted.exchanges ? 0 : subgroup < WARP ? kernel->threads : 1;
  FRIT_TRY(check_limit(gpu, kernel->threads, limits->maxComputeWorkGroupInvocations,
                       "maxComputeWorkGroupInvocations", error));
  FRIT_TRY(check_limit(gpu, kernel->threads, limits->maxComputeWorkGroupSize[0],
                       "maxComputeWorkGroupSize", error));
  FRIT_TRY(check_limit(gpu, kernel->shared_bytes + 4 * mailboxes,
                       limits->maxComputeSharedMemorySize, "maxComputeSharedMemorySize", error));

  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = fitted.count * sizeof(uint32_t),
                                   .pCode = fitted.words};
  VkShaderModule module;
  VULKAN_CALL("compiling", gpu->CreateShaderModule(gpu->device, &code, NULL, &module));
  VkSpecializationMapEntry entries[FRIT_VULKAN_FACT_COUNT];
  for (uint32_t i = 0; i < FRIT_VULKAN_FACT_COUNT; i++)
    entries[i] = (VkSpecializationMapEntry){i, i * sizeof *gpu->facts, sizeof *gpu->facts};
  VkSpecializationInfo facts = {FRIT_VULKAN_FACT_COUNT, entries, sizeof gpu->facts, gpu->facts};
  VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL,
                subgroup ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT : 0,
                VK_SHADER_STAGE_COMPUTE_BIT, module, "main", &facts},
      .layout = gpu->layout};
  VkResult result = gpu->CreateComputePipelines(gpu->device, cache, 1, &info, NULL, out_pipeline);
  gpu->DestroyShaderModule(gpu->device, module, NULL);
  return frit_vulkan_check(result, "compiling", error);
}

frit_code_t frit_vulkan_load(frit_gpu_t *gpu, const frit_section_t *section,
                             frit_gpu_program_t **out_program, frit_error_t *error) {
  frit_gpu_program_t *program =
      calloc(1, sizeof *program + (size_t)section->kernel_count * sizeof(VkPipeline));
  if (!program) return FRIT_OUT_OF_MEMORY(error);
  frit_vulkan_cache_t cache = frit_vulkan_open_cache(gpu, section);
  frit_code_t code = FRIT_OK;
  for (; !code && program->count < section->kernel_count; program->count++) {
    const frit_gpu_kernel_t *kernel = &section->kernels[program->count];
    fitted_t fitted = {malloc(kernel->code.length + 1)};
    code = fitted.words ? create_pipeline(gpu, kernel, fitted, cache.handle,
                                          &program->pipelines[program->count], error)
                        : FRIT_OUT_OF_MEMORY(error);
    free(fitted.words);
  }
  frit_vulkan_close_cache(gpu, cache, !code);
  if (code) frit_vulkan_unload(gpu, program);
  *out_program = code ? NULL : program;
  return code;
}

void frit_vulkan_unload(frit_gpu_t *gpu, frit_gpu_program_t *program) {
  if (!program) return;
  frit_vulkan_drain(gpu, NULL);
  for (int i = 0; i < program->count; i++)
    gpu->DestroyPipeline(gpu->device, program->pipelines[i], NULL);
  free(program);
}
