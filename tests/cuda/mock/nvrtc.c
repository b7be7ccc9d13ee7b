// The mock's NVRTC. Its cubins and PTX are the kernels' text, which is compiled when it is loaded.
// If $FRIT_MOCK_NVRTC is the path of the real one, that must accept each text too.
#include <dlfcn.h>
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
  // Its code must not be found later by a run without the mock.
  const char *cache = getenv("FRIT_CACHE");
  if (!cache || strcmp(cache, "off") != 0) mock_die("set FRIT_CACHE=off");
  *program = calloc(1, sizeof **program);
  (*program)->text = strdup(text);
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

static void compile_in_earnest(const char *path, const char *text, int count,
                               const char *const *options) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) mock_die("%s", dlerror());
#define REAL(name) ((__typeof__(&nvrtc##name))dlsym(library, "nvrtc" #name))
  nvrtc_program_t program;
  MOCK_REQUIRE(REAL(CompileProgram) != nvrtcCompileProgram);
  MOCK_REQUIRE(!REAL(CreateProgram)(&program, text, "frit.cu", 0, NULL, NULL));
  unsigned result = REAL(CompileProgram)(program, count, options);
  size_t length;
  REAL(GetProgramLogSize)(program, &length);
  char *log = malloc(length);
  REAL(GetProgramLog)(program, log);
  if (result || strstr(log, "warning")) mock_die("NVRTC says: %s", log);
  free(log);
  REAL(DestroyProgram)(&program);
}

unsigned nvrtcCompileProgram(nvrtc_program_t program, int count, const char *const *options) {
  const char *digits = option(count, options, "--gpu-architecture=sm_");
  // The emulation has IEEE arithmetic, so the real thing must be asked for it.
  MOCK_REQUIRE(digits && option(count, options, "--fmad=false"));
  MOCK_REQUIRE(option(count, options, "--ftz=false") && option(count, options, "--prec-div=true"));
  const char *real = getenv("FRIT_MOCK_NVRTC");
  if (real) compile_in_earnest(real, program->text, count, options);
  const char *kernels = program->text + strlen(frit_source_cuda_prelude);
  int number = (int)strtol(digits, NULL, 10);
  MOCK_REQUIRE(asprintf(&program->cubin, MOCK_HEADING "%s", "cubin", number, VERSION, kernels) >
                   0 &&
               asprintf(&program->ptx, MOCK_HEADING "%s", "ptx", number, VERSION, kernels) > 0);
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
