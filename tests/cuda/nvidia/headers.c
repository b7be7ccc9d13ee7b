// Compiles only if what Frit declares of CUDA agrees with NVIDIA's headers.
#include <cuda.h>
#include <nvrtc.h>

#include "emit/cuda_api.h"
#include "runtime/cuda_api.h"

#define SAME_CONSTANT(name, value, theirs) _Static_assert((value) == (theirs), #theirs);
FRIT_CUDA_CONSTANTS(SAME_CONSTANT)
SAME_CONSTANT(, (int)NVRTC_OUT_OF_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY)

#define SAME_FIELD(ours, field, theirs, their_field)                             \
  _Static_assert(sizeof(ours) == sizeof(theirs) &&                               \
                     offsetof(ours, field) == offsetof(theirs, their_field) &&   \
                     sizeof((ours){0}.field) == sizeof((theirs){0}.their_field), \
                 #their_field);
#define LAUNCH(ours, theirs) SAME_FIELD(cuda_launch_t, ours, CUDA_KERNEL_NODE_PARAMS_v2, theirs)
#define COPY(ours, theirs) SAME_FIELD(cuda_copy_t, ours, CUDA_MEMCPY3D, theirs)
LAUNCH(function, func)
LAUNCH(grid[0], gridDimX)
LAUNCH(block[0], blockDimX)
LAUNCH(dynamic_shared_bytes, sharedMemBytes)
LAUNCH(parameters, kernelParams)
LAUNCH(extra, extra)
COPY(from.kind, srcMemoryType)
COPY(from.address, srcDevice)
COPY(to.kind, dstMemoryType)
COPY(to.address, dstDevice)
COPY(bytes, WidthInBytes)
COPY(height, Height)
COPY(depth, Depth)

// The header renames each function to its latest symbol, which must be the one that Frit opens.
#define cuda_launch_t CUDA_KERNEL_NODE_PARAMS
#define cuda_copy_t CUDA_MEMCPY3D
#define SAME_FUNCTION(name, suffix, ...)                                                         \
  _Static_assert(                                                                                \
      __builtin_types_compatible_p(__typeof__(cu##name##suffix), unsigned(__VA_ARGS__)), #name); \
  _Static_assert(sizeof TEXT(cu##name) == sizeof "cu" #name #suffix, #name);
#define TEXT(name) QUOTE(name)
#define QUOTE(name) #name
// But for this one, since its _v2 is not in CUDA 12.0.
#if CUDA_VERSION >= 13000
#undef cuEventElapsedTime
__typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif
FRIT_CUDA_FUNCTIONS(SAME_FUNCTION)

#define SAME_IN_NVRTC(result, name, ...) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(nvrtc##name), result(__VA_ARGS__)), #name);
FRIT_NVRTC_FUNCTIONS(SAME_IN_NVRTC)
