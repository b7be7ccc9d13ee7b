// Describes this machine, or a processor by name, for the schedule and the emitters.
//
// A name stands for the features of an x86-64 level, for its dot products and for a tuning. Other
// features are turned off, so that the runtime's check of a module is complete.
#include "compiler/processors.h"

#include <string.h>
#include <unistd.h>

#include "emit/emit.h"
#include "runtime/machine.h"

#define LEVEL_3 "sse3,ssse3,sse4.1,sse4.2,popcnt,movbe,avx,fma,f16c,avx2,bmi,bmi2,lzcnt"
#define LEVEL_4 LEVEL_3 ",avx512f,avx512dq,avx512cd,avx512bw,avx512vl"
#define BYTE_DOT LEVEL_4 ",avx512vnni"
#define BF16_DOT BYTE_DOT ",avx512bf16"

enum { KIB = 1024, ASSUMED_CORES = 8 };

typedef struct model {
  const char *name, *features;
  int l1_kib, l2_kib, l3_kib;
} model_t;

static const model_t models[] = {
    {"x86-64-v3", LEVEL_3, 32, 256, 8192},
    {"x86-64-v4", LEVEL_4, 32, 1024, 32768},
    {"haswell", LEVEL_3, 32, 256, 8192},
    {"skylake", LEVEL_3, 32, 256, 8192},
    {"alderlake", LEVEL_3 ",avxvnni", 48, 1280, 24576},
    {"skylake-avx512", LEVEL_4, 32, 1024, 32768},
    {"cascadelake", BYTE_DOT, 32, 1024, 32768},
    {"icelake-server", BYTE_DOT, 48, 1280, 49152},
    {"sapphirerapids", BF16_DOT, 48, 2048, 65536},
    {"znver2", LEVEL_3, 32, 512, 16384},
    {"znver3", LEVEL_3, 32, 512, 32768},
    {"znver4", BF16_DOT, 32, 1024, 32768},
    {"znver5", BF16_DOT, 48, 1024, 32768},
};

static frit_features_t features_in(const char *list) {
  frit_features_t set = 0;
  while (*list) set |= UINT64_C(1) << frit_feature_next(&list);
  return set;
}

static bool includes(frit_features_t set, const char *level) {
  return (features_in(level) & ~set) == 0;
}

static frit_destination_t native(frit_job_t *job, const model_t *model, frit_features_t set) {
  frit_text_t for_llvm = {0}, needs = {0};
  for (int i = 0; frit_feature_name(i); i++) {
    bool has = set >> i & 1;
    frit_text_print(job, &for_llvm, "%s%c%s", i ? "," : "", has ? '+' : '-', frit_feature_name(i));
    if (has) frit_text_print(job, &needs, "%s%s", needs.length ? "," : "", frit_feature_name(i));
  }
  bool is_wide = includes(set, LEVEL_4);
  frit_processor_t processor = {.name = model->name,
                                .features = for_llvm.bytes,
                                .vector_bytes = is_wide ? 64 : 32,
                                .vector_registers = is_wide ? 32 : 16,
                                .cores = ASSUMED_CORES,
                                .l1_bytes = (int64_t)model->l1_kib * KIB,
                                .l2_bytes = (int64_t)model->l2_kib * KIB,
                                .l3_bytes = (int64_t)model->l3_kib * KIB,
                                .has_byte_dot = includes(set, is_wide ? "avx512vnni" : "avxvnni"),
                                .has_bf16_dot = is_wide && includes(set, "avx512bf16")};
  return (frit_destination_t){processor, "x86-64", needs.bytes};
}

// Keeps the size that is there if the system does not know it.
static void ask_size(int name, int64_t *size) {
  long answer = sysconf(name);
  if (answer > 0) *size = answer;
}

static frit_destination_t sized_like_host(frit_destination_t destination) {
  destination.processor.cores = frit_machine_cores();
  ask_size(_SC_LEVEL1_DCACHE_SIZE, &destination.processor.l1_bytes);
  ask_size(_SC_LEVEL2_CACHE_SIZE, &destination.processor.l2_bytes);
  // Not the third level, for which the system may give the sum over a whole package.
  return destination;
}

frit_destination_t frit_destination_interpreted(frit_destination_t destination) {
  destination.processor.name = destination.architecture = "vm";
  destination.processor.features = destination.needs = "";
  destination.processor.is_vm = true;
  return destination;
}

static frit_destination_t vm(frit_job_t *job) {
  return frit_destination_interpreted(
      sized_like_host(native(job, &models[1], features_in(LEVEL_4))));
}

static frit_destination_t host(frit_job_t *job, frit_features_t set) {
  if (!includes(set, LEVEL_3))
    frit_fail(job, FRIT_UNSUPPORTED,
              "native code needs an x86-64 processor with AVX2 and FMA; use the VM on this one");
  model_t model = models[0];
  model.name = frit_emit_host_name(job);
  return sized_like_host(native(job, &model, set));
}

static frit_destination_t named(frit_job_t *job, const char *name) {
  if (strcmp(name, "vm") == 0) return vm(job);
  if (!frit_emit_has_native())
    frit_fail(job, FRIT_UNSUPPORTED, "this build of Frit has no LLVM, so it has only the VM");
  if (strcmp(name, "host") == 0) return host(job, frit_machine_features());
  frit_text_t names = {0};
  for (const model_t *model = models; model < models + FRIT_COUNT_OF(models); model++) {
    if (strcmp(model->name, name) == 0) return native(job, model, features_in(model->features));
    frit_text_print(job, &names, ", %s", model->name);
  }
  frit_fail(job, FRIT_INVALID, "unknown processor '%s'; the names are host, vm%s", name,
            names.bytes);
}

frit_destinations_t frit_destinations_choose(frit_job_t *job,
                                             const frit_compile_options_t *options) {
  if (options->target == FRIT_TARGET_VULKAN || options->target == FRIT_TARGET_CUDA)
    return frit_destinations_of_gpu(job, options);
  frit_destinations_t chosen = {0};
  const char *list = options->processors;
  if (options->target == FRIT_TARGET_VM) {
    if (list) frit_fail(job, FRIT_INVALID, "the VM's code is for no processor in particular");
    list = "vm";
  } else if (!list && options->target != FRIT_TARGET_CPU) {
    frit_features_t set = frit_machine_features();
    FRIT_PUSH(job, chosen,
              frit_emit_has_native() && includes(set, LEVEL_3) ? host(job, set) : vm(job));
    return chosen;
  }
  char *rest = frit_format(job, "%s", list ? list : "host");
  while (rest) FRIT_PUSH(job, chosen, named(job, strsep(&rest, ",")));
  return chosen;
}
