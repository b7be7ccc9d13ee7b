// The part of the API of CUDA's driver that Frit uses, so that it builds without the toolkit. All
// of it is in CUDA 12.0. tests/cuda/nvidia/headers.c holds this against NVIDIA's header.
#ifndef FRIT_RUNTIME_CUDA_API_H
#define FRIT_RUNTIME_CUDA_API_H

#include <stddef.h>

typedef unsigned long long cuda_address_t;
typedef struct CUctx_st *cuda_context_t;
typedef struct CUstream_st *cuda_stream_t;
typedef struct CUevent_st *cuda_event_t;
typedef struct CUmod_st *cuda_module_t;
typedef struct CUfunc_st *cuda_function_t;
typedef struct CUgraph_st *cuda_graph_t;
typedef struct CUgraphNode_st *cuda_node_t;
typedef struct CUgraphExec_st *cuda_executable_t;

// Frit's name, the value, and NVIDIA's name.
#define FRIT_CUDA_CONSTANTS(X)                                        \
  X(INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE)                       \
  X(OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY)                       \
  X(STUB, 34, CUDA_ERROR_STUB_LIBRARY)                                \
  X(NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE)                             \
  X(INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE)                     \
  X(NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU)                     \
  X(NEWER_PTX, 222, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)               \
  X(ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                 \
  X(TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT)                          \
  X(STACK_FAULT, 714, CUDA_ERROR_HARDWARE_STACK_ERROR)                \
  X(LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED)                     \
  X(THREADS, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)            \
  X(SHARED_BYTES, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) \
  X(WARP, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                          \
  X(CORES, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)              \
  X(MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)          \
  X(MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)          \
  X(NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING)                          \
  X(DEVICE_MEMORY, 2, CU_MEMORYTYPE_DEVICE)

#define FRIT_CUDA_CONSTANT(name, value, theirs) FRIT_CUDA_##name = (value),
enum { FRIT_CUDA_CONSTANTS(FRIT_CUDA_CONSTANT) };
#undef FRIT_CUDA_CONSTANT

typedef struct cuda_launch {
  cuda_function_t function;
  unsigned grid[3], block[3], dynamic_shared_bytes;
  void **parameters, **extra;
  void *kernel, *context;  // in place of a function
} cuda_launch_t;

typedef struct cuda_copy {
  struct cuda_place {
    size_t origin[4];
    unsigned kind;
    void *host;
    cuda_address_t address;
    void *array, *reserved;
    size_t pitch, height;
  } from, to;
  size_t bytes, height, depth;
} cuda_copy_t;

// The name after "cu", the rest of the symbol, and the parameters. Each returns 0 or an error.
#define FRIT_CUDA_FUNCTIONS(X)                                                                   \
  X(GetErrorString, , unsigned, const char **)                                                   \
  X(Init, , unsigned)                                                                            \
  X(DriverGetVersion, , int *)                                                                   \
  X(DeviceGetCount, , int *)                                                                     \
  X(DeviceGet, , int *, int)                                                                     \
  X(DeviceGetName, , char *, int, int)                                                           \
  X(DeviceGetAttribute, , int *, unsigned, int)                                                  \
  X(DeviceTotalMem, _v2, size_t *, int)                                                          \
  X(DevicePrimaryCtxRetain, , cuda_context_t *, int)                                             \
  X(DevicePrimaryCtxRelease, _v2, int)                                                           \
  X(CtxPushCurrent, _v2, cuda_context_t)                                                         \
  X(CtxPopCurrent, _v2, cuda_context_t *)                                                        \
  X(StreamCreate, , cuda_stream_t *, unsigned)                                                   \
  X(StreamSynchronize, , cuda_stream_t)                                                          \
  X(StreamDestroy, _v2, cuda_stream_t)                                                           \
  X(MemAlloc, _v2, cuda_address_t *, size_t)                                                     \
  X(MemFree, _v2, cuda_address_t)                                                                \
  X(MemAllocHost, _v2, void **, size_t)                                                          \
  X(MemFreeHost, , void *)                                                                       \
  X(MemcpyHtoDAsync, _v2, cuda_address_t, const void *, size_t, cuda_stream_t)                   \
  X(MemcpyDtoHAsync, _v2, void *, cuda_address_t, size_t, cuda_stream_t)                         \
  X(MemcpyDtoDAsync, _v2, cuda_address_t, cuda_address_t, size_t, cuda_stream_t)                 \
  X(ModuleLoadData, , cuda_module_t *, const void *)                                             \
  X(ModuleUnload, , cuda_module_t)                                                               \
  X(ModuleGetFunction, , cuda_function_t *, cuda_module_t, const char *)                         \
  X(LaunchKernel, , cuda_function_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, cuda_stream_t, void **, void **)                                                   \
  X(EventCreate, , cuda_event_t *, unsigned)                                                     \
  X(EventRecord, , cuda_event_t, cuda_stream_t)                                                  \
  X(EventElapsedTime, , float *, cuda_event_t, cuda_event_t)                                     \
  X(EventDestroy, _v2, cuda_event_t)                                                             \
  X(GraphCreate, , cuda_graph_t *, unsigned)                                                     \
  X(GraphDestroy, , cuda_graph_t)                                                                \
  X(GraphAddEmptyNode, , cuda_node_t *, cuda_graph_t, const cuda_node_t *, size_t)               \
  X(GraphAddKernelNode, _v2, cuda_node_t *, cuda_graph_t, const cuda_node_t *, size_t,           \
    const cuda_launch_t *)                                                                       \
  X(GraphAddMemcpyNode, , cuda_node_t *, cuda_graph_t, const cuda_node_t *, size_t,              \
    const cuda_copy_t *, cuda_context_t)                                                         \
  X(GraphInstantiateWithFlags, , cuda_executable_t *, cuda_graph_t, unsigned long long)          \
  X(GraphExecKernelNodeSetParams, _v2, cuda_executable_t, cuda_node_t, const cuda_launch_t *)    \
  X(GraphExecMemcpyNodeSetParams, , cuda_executable_t, cuda_node_t, const cuda_copy_t *,         \
    cuda_context_t)                                                                              \
  X(GraphLaunch, , cuda_executable_t, cuda_stream_t)                                             \
  X(GraphExecDestroy, , cuda_executable_t)

#endif  // FRIT_RUNTIME_CUDA_API_H
