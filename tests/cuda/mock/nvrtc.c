// The mock's NVRTC. Its cubins and PTX are the kernels' text, which is compiled when it is loaded.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emit/cuda_api.h"
#include "emit/source.h"
#include "mock.h"

#define DECLARE(result, name, ...) result nvrtc##name(__VA_ARGS__);
FRIT_NVRTC_FUNCTIONS(DECLARE)

struct _nvrtcProgram {  // NOLINT: NVIDIA's name
  char *text, *cubin, *ptx;
};

enum { VERSION = 13000 };
static const int architectures[] = {75, 80, 86, 89, 90, 100, 120};

const char *nvrtcGetErrorString(unsigned result) { return result ? "an error" : "success"; }

unsigned nvrtcVersion(int *major, int *minor) { return *major = VERSION / 1000, *minor = 0; }

unsigned nvrtcGetNumSupportedArchs(int *count) { return *count = FRIT_COUNT_OF(architectures), 0; }

unsigned nvrtcGetSupportedArchs(int *all) {
  memcpy(all, architectures, sizeof architectures);
  return 0;
}

unsigned nvrtcCreateProgram(nvrtc_program_t *program, const char *text, const char *name, int count,
                            const char *const *headers, const char *const *names) {
  size_t prelude = strlen(frit_source_cuda_prelude);
  MOCK_REQUIRE(name && !count && !headers && !names);
  MOCK_REQUIRE(!strncmp(text, frit_source_cuda_prelude, prelude));
  *program = calloc(1, sizeof **program);
  (*program)->text = strdup(text + prelude);
  return 0;
}

unsigned nvrtcDestroyProgram(nvrtc_program_t *program) {
  free((*program)->text);
  free((*program)->cubin);
  free((*program)->ptx);
  free(*program);
  return 0;
}

// What follows the option that begins so.
static const char *option(int count, const char *const *options, const char *start) {
  for (int i = 0; i < count; i++)
    if (!strncmp(options[i], start, strlen(start))) return options[i] + strlen(start);
  return NULL;
}

unsigned nvrtcCompileProgram(nvrtc_program_t program, int count, const char *const *options) {
  const char *digits = option(count, options, "--gpu-architecture=sm_");
  // The emulation has IEEE arithmetic, so the real thing must be asked for it.
  MOCK_REQUIRE(digits && option(count, options, "--fmad=false"));
  MOCK_REQUIRE(option(count, options, "--ftz=false") && option(count, options, "--prec-div=true"));
  int number = (int)strtol(digits, NULL, 10);
  MOCK_REQUIRE(
      asprintf(&program->cubin, MOCK_HEADING "%s", "cubin", number, VERSION, program->text) > 0 &&
      asprintf(&program->ptx, MOCK_HEADING "%s", "ptx", number, VERSION, program->text) > 0);
  return 0;
}

#define OUTPUT(name, text)                                                 \
  unsigned nvrtcGet##name##Size(nvrtc_program_t program, size_t *length) { \
    MOCK_REQUIRE(program->cubin);                                          \
    return *length = strlen(text) + 1, 0;                                  \
  }                                                                        \
  unsigned nvrtcGet##name(nvrtc_program_t program, char *bytes) {          \
    MOCK_REQUIRE(program->cubin);                                          \
    return memcpy(bytes, text, strlen(text) + 1), 0;                       \
  }
OUTPUT(ProgramLog, "")
OUTPUT(CUBIN, program->cubin)
OUTPUT(PTX, program->ptx)
