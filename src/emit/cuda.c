// Compiles a program's kernels with NVRTC, in groups, each to a cubin and PTX. It needs no GPU.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "emit/cuda_api.h"
#include "emit/emit.h"
#include "emit/source.h"
#include "emit/threads.h"
#include "loop/program.h"
#include "runtime/machine.h"

enum {
  // In Loop's instructions. Groups depend on the program alone, so the module does too.
  GROUP_WEIGHT = 3000,
  KERNEL_WEIGHT = 100,
  FIRST_WITH_CACHE = 1209,
};

typedef struct group {
  FRIT_LIST(const frit_loop_function_t *) kernels;  // with consecutive numbers
  int weight;
  frit_text_t source;
  nvrtc_program_t program;
  unsigned result;
} group_t;

typedef struct compilation {
#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
  FRIT_NVRTC_FUNCTIONS(MEMBER)
#undef MEMBER
  int major, minor;
  frit_job_t *job;
  frit_image_t *image;
  frit_text_t *listing;
  FRIT_LIST(const char *) options;
  FRIT_LIST(group_t) groups;
} compilation_t;

// It stays loaded, since loading it again would be slow.
static void *open_library(const char *path) {
  return dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static void *find_nvrtc(frit_job_t *job, const char **out_path) {
  const char *chosen = getenv("FRIT_NVRTC"), *home = getenv("CUDA_HOME");
  if (chosen && *chosen) {
    void *library = open_library(*out_path = chosen);
    if (!library) frit_fail(job, FRIT_UNSUPPORTED, "cannot open FRIT_NVRTC: %s", dlerror());
    return library;
  }
  // The last two are pip's, when Frit is a package beside them.
  const char *folders[] = {"", home ? frit_format(job, "%s/lib64/", home) : "",
                           "/usr/local/cuda/lib64/", "$ORIGIN/../nvidia/cu13/lib/",
                           "$ORIGIN/../nvidia/cuda_nvrtc/lib/"};
  for (int i = 0; i < FRIT_COUNT_OF(folders); i++) {
    for (int major = 13; major >= 12; major--) {
      *out_path = frit_format(job, "%slibnvrtc.so.%d", folders[i], major);
      void *library = open_library(*out_path);
      if (library) return library;
    }
  }
  frit_fail(job, FRIT_UNSUPPORTED,
            "compiling for CUDA needs NVRTC, but there is no libnvrtc.so.13 or libnvrtc.so.12; "
            "install the CUDA toolkit or pip's nvidia-cuda-nvrtc, or set FRIT_NVRTC to its path");
}

static void open_nvrtc(compilation_t *c) {
  const char *path;
  void *library = find_nvrtc(c->job, &path);
#define FIND(result, name, ...)                                           \
  if (!(c->name = (result(*)(__VA_ARGS__))dlsym(library, "nvrtc" #name))) \
    frit_fail(c->job, FRIT_UNSUPPORTED, "%s is not NVRTC 12 or later: it has no nvrtc" #name, path);
  FRIT_NVRTC_FUNCTIONS(FIND)
#undef FIND
  c->Version(&c->major, &c->minor);
  // NVRTC opens this by its bare name, which would not find it in that folder.
  const char *name = strrchr(path, '/');
  if (name)
    open_library(frit_format(c->job, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(name - path), path,
                             c->major, c->minor));
}

static void check_architecture(const compilation_t *c, const char *name) {
  int count = 0;
  c->GetNumSupportedArchs(&count);
  int *numbers = FRIT_NEW(c->job, int, count);
  c->GetSupportedArchs(numbers);
  const char *known = "";
  for (int i = 0; i < count; i++) {
    if (!strcmp(name, frit_format(c->job, "sm_%d", numbers[i]))) return;
    known = frit_format(c->job, "%s sm_%d", known, numbers[i]);
  }
  frit_fail(c->job, FRIT_UNSUPPORTED,
            "NVRTC %d.%d cannot compile for %s; use a newer NVRTC, or an earlier architecture, "
            "whose PTX runs on later ones. It has:%s",
            c->major, c->minor, name, known);
}

static void choose_options(compilation_t *c, const char *architecture) {
  static const char *const always[] = {"--fmad=false", "--ftz=false", "--prec-div=true",
                                       "--prec-sqrt=true", "--modify-stack-limit=false"};
  FRIT_PUSH(c->job, c->options, frit_format(c->job, "--gpu-architecture=%s", architecture));
  for (int i = 0; i < FRIT_COUNT_OF(always); i++) FRIT_PUSH(c->job, c->options, always[i]);
  // Frit has its own cache, and NVRTC's would start the driver.
  if (100 * c->major + c->minor >= FIRST_WITH_CACHE) FRIT_PUSH(c->job, c->options, "--no-cache");
  if (c->listing) FRIT_PUSH(c->job, c->options, "--ptxas-options=--verbose");
}

static void make_groups(compilation_t *c, const frit_loop_program_t *program) {
  group_t *group = NULL;
  for (int i = 0; i < program->functions.count; i++) {
    const frit_loop_function_t *kernel = program->functions.items[i];
    if (!kernel->threads) continue;
    if (!group || group->weight >= GROUP_WEIGHT) {
      FRIT_PUSH(c->job, c->groups, (group_t){0});
      group = &c->groups.items[c->groups.count - 1];
    }
    FRIT_PUSH(c->job, group->kernels, kernel);
    group->weight += KERNEL_WEIGHT + kernel->count;
  }
  for (group = c->groups.items; group < c->groups.items + c->groups.count; group++) {
    frit_text_print(c->job, &group->source, "%s", frit_source_cuda_prelude);
    frit_source_cuda(c->job, &group->source, group->kernels.count, group->kernels.items);
  }
}

static void compile_group(void *context, int number) {
  const compilation_t *c = context;
  group_t *group = &c->groups.items[number];
  group->result = c->CreateProgram(&group->program, group->source.bytes, "frit.cu", 0, NULL, NULL);
  if (!group->result)
    group->result = c->CompileProgram(group->program, c->options.count, c->options.items);
}

static void check(const compilation_t *c, unsigned result, const char *log) {
  if (result)
    frit_fail(c->job, result == NVRTC_OUT_OF_MEMORY ? FRIT_NO_MEMORY : FRIT_INTERNAL,
              "NVRTC %d.%d failed with %s%s%s", c->major, c->minor, c->GetErrorString(result),
              *log ? ": " : "", log);
}

// The length of a text counts its NUL.
static frit_blob_t fetch(const compilation_t *c, nvrtc_program_t program,
                         unsigned (*measure)(nvrtc_program_t, size_t *),
                         unsigned (*get)(nvrtc_program_t, char *)) {
  size_t length = 0;
  check(c, measure(program, &length), "");
  char *bytes = frit_allocate(c->job, length + 1, 1);
  check(c, get(program, bytes), "");
  return (frit_blob_t){bytes, length};
}

// The number before these words in a kernel's part of the assembler's log, or -1.
static long reported(const char *part, const char *words) {
  const char *end = part ? strstr(part, words) : NULL;
  if (!end) return -1;
  while (end > part && end[-1] != ' ') end--;
  return strtol(end, NULL, 10);
}

static void list(const compilation_t *c, const group_t *group, const char *log) {
  for (int i = 0; i < group->kernels.count; i++) {
    const frit_loop_function_t *function = group->kernels.items[i];
    int number = function->kernel_number;
    const char *part = strstr(log, frit_format(c->job, "entry function 'k%d'", number));
    frit_text_print(c->job, c->listing,
                    "// kernel %d, %s: %d threads, %d shared bytes, %ld registers, "
                    "%ld bytes spilled, %ld bytes of local memory\n",
                    number, function->name, function->threads,
                    c->image->kernels[number].shared_bytes, reported(part, " registers"),
                    reported(part, " bytes spill stores"), reported(part, " bytes stack frame"));
  }
  size_t skipped = group == c->groups.items ? 0 : strlen(frit_source_cuda_prelude);
  frit_text_print(c->job, c->listing, "%s\n", group->source.bytes + skipped);
}

static void collect(void *context) {
  const compilation_t *c = context;
  for (const group_t *group = c->groups.items; group < c->groups.items + c->groups.count; group++) {
    nvrtc_program_t program = group->program;
    const char *log =
        program ? fetch(c, program, c->GetProgramLogSize, c->GetProgramLog).bytes : "";
    check(c, group->result, log);
    frit_blob_t cubin = fetch(c, program, c->GetCUBINSize, c->GetCUBIN);
    frit_blob_t ptx = fetch(c, program, c->GetPTXSize, c->GetPTX);
    for (int i = 0; i < group->kernels.count; i++) {
      frit_gpu_kernel_t *kernel = &c->image->kernels[group->kernels.items[i]->kernel_number];
      kernel->code = cubin;
      kernel->portable = ptx;
    }
    if (c->listing) list(c, group, log);
  }
}

void frit_emit_cuda(const frit_loop_t *loop, frit_image_t *image, frit_text_t *listing) {
  const frit_loop_program_t *program = frit_loop_program(loop);
  if (!program->kernel_count) return;
  compilation_t c = {.job = program->job, .image = image, .listing = listing};
  open_nvrtc(&c);
  check_architecture(&c, program->processor.name);
  choose_options(&c, program->processor.name);
  make_groups(&c, program);
  frit_emit_share_out(frit_machine_cores(), FRIT_EMIT_DEEP_STACK, c.groups.count, compile_group,
                      &c);
  frit_code_t code = frit_job_try(c.job, collect, &c);
  for (int i = 0; i < c.groups.count; i++)
    if (c.groups.items[i].program) c.DestroyProgram(&c.groups.items[i].program);
  if (code) frit_fail_again(c.job);
}
