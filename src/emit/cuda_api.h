// The part of NVRTC's API that Frit uses, so that it builds without the CUDA toolkit.
// tests/cuda/nvidia/headers.c holds this against NVIDIA's header.
#ifndef FRIT_EMIT_CUDA_API_H
#define FRIT_EMIT_CUDA_API_H

#include <stddef.h>

typedef struct _nvrtcProgram *nvrtc_program_t;  // NOLINT: NVIDIA's name

enum { NVRTC_OUT_OF_MEMORY = 1 };

// The result, the name after "nvrtc", and the parameters.
#define FRIT_NVRTC_FUNCTIONS(X)                                                  \
  X(const char *, GetErrorString, unsigned)                                      \
  X(unsigned, Version, int *, int *)                                             \
  X(unsigned, GetNumSupportedArchs, int *)                                       \
  X(unsigned, GetSupportedArchs, int *)                                          \
  X(unsigned, CreateProgram, nvrtc_program_t *, const char *, const char *, int, \
    const char *const *, const char *const *)                                    \
  X(unsigned, DestroyProgram, nvrtc_program_t *)                                 \
  X(unsigned, CompileProgram, nvrtc_program_t, int, const char *const *)         \
  X(unsigned, GetProgramLogSize, nvrtc_program_t, size_t *)                      \
  X(unsigned, GetProgramLog, nvrtc_program_t, char *)                            \
  X(unsigned, GetCUBINSize, nvrtc_program_t, size_t *)                           \
  X(unsigned, GetCUBIN, nvrtc_program_t, char *)                                 \
  X(unsigned, GetPTXSize, nvrtc_program_t, size_t *)                             \
  X(unsigned, GetPTX, nvrtc_program_t, char *)

#endif  // FRIT_EMIT_CUDA_API_H
