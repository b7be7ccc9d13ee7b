// Finds out whether a device fuses multiply-adds, and rounds quotients and roots correctly. Vulkan
// cannot be asked, so a kernel tries them on samples.
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "runtime/vulkan.h"

// Each workgroup has one thread, which turns a sample (a, b, c, _) into (a b + c, a / b, sqrt a,
// _).
enum { SAMPLES = 1024, FIELDS = 4 };

#define OP(op, ...)                                                                           \
  (sizeof((uint32_t[]){0, __VA_ARGS__}) / sizeof(uint32_t)) << SpvWordCountShift | SpvOp##op, \
      __VA_ARGS__
#define BARE(op) (1 << SpvWordCountShift | SpvOp##op)
#define TEXT(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

static frit_code_t load_kernel(frit_gpu_t *gpu, uint32_t bits, frit_gpu_program_t **out_program,
                               frit_error_t *error) {
  // clang-format off
  enum { GLSL = 1, MAIN, VOID, SIGNATURE, U32, U32X2, U32X3, REAL, SAMPLE, LAUNCH, TO_LAUNCH, TO_ID,
         TO_ADDRESS, TO_SAMPLE, PUSHED, GROUP, START, PUSHED_NOW, TABLE, SLOT, ADDRESS, FIRST, ID, X,
         PLACE, IN, A, B, C, SUM, QUOTIENT, ROOT, OUT, BOUND };
  const uint32_t device = SpvStorageClassPhysicalStorageBuffer, aligned = SpvMemoryAccessAlignedMask;
  const uint32_t words[] = {
      SpvMagicNumber, FRIT_SPIRV_VERSION, 0, BOUND, 0,
      OP(Capability, bits == 64 ? SpvCapabilityFloat64 : SpvCapabilityShader),
      OP(Capability, SpvCapabilityPhysicalStorageBufferAddresses),
      OP(ExtInstImport, GLSL,
         TEXT('G', 'L', 'S', 'L'), TEXT('.', 's', 't', 'd'), TEXT('.', '4', '5', '0'), 0),
      OP(MemoryModel, SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelGLSL450),
      OP(EntryPoint, SpvExecutionModelGLCompute, MAIN, TEXT('m', 'a', 'i', 'n'), 0, PUSHED, GROUP),
      OP(ExecutionMode, MAIN, SpvExecutionModeLocalSize, 1, 1, 1),
      OP(Decorate, GROUP, SpvDecorationBuiltIn, SpvBuiltInWorkgroupId),
      OP(Decorate, LAUNCH, SpvDecorationBlock),
      OP(MemberDecorate, LAUNCH, 0, SpvDecorationOffset, 0),
      OP(Decorate, TO_SAMPLE, SpvDecorationArrayStride, FIELDS * bits / 8),
      OP(Decorate, SUM, SpvDecorationNoContraction),
      OP(Decorate, QUOTIENT, SpvDecorationNoContraction),
      OP(Decorate, ROOT, SpvDecorationNoContraction),
      OP(TypeVoid, VOID), OP(TypeFunction, SIGNATURE, VOID),
      OP(TypeInt, U32, 32, 0), OP(TypeVector, U32X2, U32, 2), OP(TypeVector, U32X3, U32, 3),
      OP(TypeFloat, REAL, bits), OP(TypeVector, SAMPLE, REAL, FIELDS), OP(TypeStruct, LAUNCH, U32X2),
      OP(TypePointer, TO_LAUNCH, SpvStorageClassPushConstant, LAUNCH),
      OP(TypePointer, TO_ID, SpvStorageClassInput, U32X3),
      OP(TypePointer, TO_ADDRESS, device, U32X2), OP(TypePointer, TO_SAMPLE, device, SAMPLE),
      OP(Variable, TO_LAUNCH, PUSHED, SpvStorageClassPushConstant),
      OP(Variable, TO_ID, GROUP, SpvStorageClassInput),
      OP(Function, VOID, MAIN, 0, SIGNATURE), OP(Label, START),
      OP(Load, LAUNCH, PUSHED_NOW, PUSHED), OP(CompositeExtract, U32X2, TABLE, PUSHED_NOW, 0),
      OP(Bitcast, TO_ADDRESS, SLOT, TABLE), OP(Load, U32X2, ADDRESS, SLOT, aligned, 8),
      OP(Load, U32X3, ID, GROUP), OP(CompositeExtract, U32, X, ID, 0),
      OP(Bitcast, TO_SAMPLE, FIRST, ADDRESS), OP(PtrAccessChain, TO_SAMPLE, PLACE, FIRST, X),
      OP(Load, SAMPLE, IN, PLACE, aligned, 16), OP(CompositeExtract, REAL, A, IN, 0),
      OP(CompositeExtract, REAL, B, IN, 1), OP(CompositeExtract, REAL, C, IN, 2),
      OP(ExtInst, REAL, SUM, GLSL, GLSLstd450Fma, A, B, C),
      OP(FDiv, REAL, QUOTIENT, A, B),
      OP(ExtInst, REAL, ROOT, GLSL, GLSLstd450Sqrt, A),
      OP(CompositeConstruct, SAMPLE, OUT, SUM, QUOTIENT, ROOT, A),
      OP(Store, PLACE, OUT, aligned, 16), BARE(Return), BARE(FunctionEnd)};
  // clang-format on
  frit_gpu_kernel_t kernel = {.threads = 1, .argument_count = 1, .code = {words, sizeof words}};
  return frit_vulkan_load(gpu, &(frit_section_t){.kernel_count = 1, .kernels = &kernel},
                          out_program, error);
}

static frit_code_t run(frit_gpu_t *gpu, uint32_t bits, void *samples, frit_error_t *error) {
  size_t bytes = SAMPLES * FIELDS * bits / 8;
  uint64_t address;
  FRIT_TRY(frit_vulkan_allocate(gpu, bytes, &address, error));
  frit_gpu_program_t *program = NULL;
  frit_recording_t *recording = NULL;
  frit_code_t code = load_kernel(gpu, bits, &program, error);
  frit_batch_t batch = {program, 1, 1, &(frit_gpu_command_t){.count = SAMPLES}, &address};
  if (!code) code = frit_vulkan_upload(gpu, address, samples, bytes, error);
  if (!code) code = frit_vulkan_submit(gpu, &batch, &recording, error);
  if (!code) code = frit_vulkan_download(gpu, samples, address, bytes, error);
  frit_vulkan_discard(gpu, recording);
  frit_vulkan_unload(gpu, program);
  frit_vulkan_free(gpu, address);
  return code;
}

static double rounded(frit_dtype_t dtype, double x) { return dtype == FRIT_F32 ? (float)x : x; }

// Scattered between 1 and 4, but for c, which leaves the rounding error of the product.
static double operand(frit_dtype_t dtype, int sample, int field) {
  if (field == 2) return -rounded(dtype, operand(dtype, sample, 0) * operand(dtype, sample, 1));
  uint64_t scattered = (uint64_t)(sample * FIELDS + field + 1) * 0x9e3779b97f4a7c15;
  return rounded(dtype, 1 + 0x3p-64 * (double)scattered);
}

frit_code_t frit_vulkan_probe(frit_gpu_t *gpu, bool is_f64, frit_error_t *error) {
  if (gpu->is_probed[is_f64]) return FRIT_OK;
  frit_dtype_t dtype = is_f64 ? FRIT_F64 : FRIT_F32;
  void *samples = malloc(sizeof(double) * SAMPLES * FIELDS);
  if (!samples) return FRIT_OUT_OF_MEMORY(error);
  for (int i = 0; i < SAMPLES * FIELDS; i++)
    frit_scalar_store(dtype, samples, i,
                      frit_scalar_from_double(dtype, operand(dtype, i / FIELDS, i % FIELDS)));
  frit_code_t code = run(gpu, is_f64 ? 64 : 32, samples, error);
  uint32_t *facts = &gpu->facts[is_f64 ? FRIT_VULKAN_FUSES_F64 : FRIT_VULKAN_FUSES_F32];
  facts[0] = facts[1] = gpu->is_probed[is_f64] = !code;
  for (int i = 0; i < SAMPLES; i++) {
    double a = operand(dtype, i, 0), b = operand(dtype, i, 1);
    double exact[] = {fma(a, b, operand(dtype, i, 2)), a / b, sqrt(a)};
    for (int k = 0; k < FRIT_COUNT_OF(exact); k++)
      facts[k > 0] &= frit_scalar_load(dtype, samples, i * FIELDS + k) ==
                      frit_scalar_from_double(dtype, exact[k]);
  }
  free(samples);
  return code;
}
