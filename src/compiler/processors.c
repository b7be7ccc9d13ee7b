// Describes this machine, or a processor by name, for the schedule and the emitters.
//
// A name stands for the features of a level of its architecture, for its dot products and for a
// tuning. Other features are turned off, so that the runtime's check of a module is complete.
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

static const struct {
  const char *name, *spellings[2];  // in a module, and in a triple
  const char *base;                 // what all code has, for LLVM
} architectures[] = {
    [FRIT_X86_64] = {"x86-64", {"x86_64", "amd64"}, "+sse2"},
    // Android and shadow call stacks keep x18 for themselves.
    [FRIT_AARCH64] = {"aarch64", {"aarch64", "arm64"}, "+neon,+reserve-x18"},
    [FRIT_RISCV64] = {"riscv64", {"riscv64", "riscv64gc"}, "+m,+a,+f,+d,+c"},
};

typedef struct model {
  const char *name, *features;
  int l1_kib, l2_kib, l3_kib;
  frit_architecture_t architecture;
} model_t;

// The first of each architecture is the least that native code needs.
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
    {"armv8-a", "", 32, 256, 2048, FRIT_AARCH64},
    {"cortex-a72", "", 32, 256, 1024, FRIT_AARCH64},
    {"cortex-a76", "dotprod", 64, 512, 2048, FRIT_AARCH64},
    {"neoverse-n1", "dotprod", 64, 1024, 32768, FRIT_AARCH64},
    {"neoverse-v1", "dotprod,i8mm,bf16", 64, 1024, 32768, FRIT_AARCH64},
    {"neoverse-v2", "dotprod,i8mm,bf16", 64, 1024, 32768, FRIT_AARCH64},
    {"apple-m1", "dotprod", 128, 2048, 12288, FRIT_AARCH64},
    {"rv64gc", "", 32, 256, 2048, FRIT_RISCV64},
    {"rv64gcv", "v", 32, 256, 2048, FRIT_RISCV64},
};

// The least model of an architecture, or NULL if that is not known.
static const model_t *baseline(const char *architecture) {
  for (const model_t *model = models; model < models + FRIT_COUNT_OF(models); model++)
    if (strcmp(architectures[model->architecture].name, architecture) == 0) return model;
  return NULL;
}

// The vendor and the C library do not matter, since the code calls nothing. The ABIs with 32-bit
// pointers have that number in their names.
static const model_t *baseline_of_triple(frit_job_t *job, const char *triple) {
  char *system = frit_format(job, "%s", triple), *first = strsep(&system, "-");
  for (int i = 0; i < FRIT_ARCHITECTURE_COUNT && (!system || strstr(system, "linux")); i++)
    for (int s = 0; s < 2; s++)
      if (strcmp(first, architectures[i].spellings[s]) == 0 && !strstr(triple, "32"))
        return baseline(architectures[i].name);
  frit_fail(job, FRIT_UNSUPPORTED,
            "unsupported triple '%s'; native code is for 64-bit Linux on x86_64, aarch64 or "
            "riscv64, such as aarch64-linux-gnu",
            triple);
}

static frit_features_t features_in(const char *list) {
  frit_features_t set = 0;
  while (*list) set |= UINT64_C(1) << frit_feature_next(&list);
  return set;
}

static bool includes(frit_features_t set, const char *level) {
  return (features_in(level) & ~set) == 0;
}

static frit_destination_t native(frit_job_t *job, const model_t *model, frit_features_t set) {
  frit_architecture_t architecture = model->architecture;
  frit_text_t for_llvm = {0}, needs = {0};
  frit_text_print(job, &for_llvm, "%s", architectures[architecture].base);
  // Only the Cortex-A53 needs these no-ops, but it runs any code without dot products.
  if (architecture == FRIT_AARCH64 && !set)
    frit_text_print(job, &for_llvm, ",+fix-cortex-a53-835769");
  for (int i = 0; frit_feature_name(i); i++) {
    if (frit_feature_architecture(i) != architecture) continue;
    bool has = set >> i & 1;
    frit_text_print(job, &for_llvm, ",%c%s", has ? '+' : '-', frit_feature_name(i));
    if (has) frit_text_print(job, &needs, "%s%s", needs.length ? "," : "", frit_feature_name(i));
  }
  bool is_wide = includes(set, LEVEL_4);
  frit_processor_t processor = {
      .name = model->name,
      .features = for_llvm.bytes,
      .architecture = architecture,
      .vector_bytes = is_wide                       ? 64
                      : architecture == FRIT_X86_64 ? 32
                                                    : 16,
      .vector_registers = is_wide || architecture != FRIT_X86_64 ? 32 : 16,
      .cores = ASSUMED_CORES,
      .l1_bytes = (int64_t)model->l1_kib * KIB,
      .l2_bytes = (int64_t)model->l2_kib * KIB,
      .l3_bytes = (int64_t)model->l3_kib * KIB,
      .has_byte_dot = includes(set, is_wide ? "avx512vnni" : "avxvnni") || includes(set, "i8mm"),
      .has_signed_dot = includes(set, "dotprod"),
      .has_bf16_dot = includes(set, is_wide ? "avx512bf16" : "bf16")};
  // LLVM keeps each lane in one of the 32 scalar registers.
  if (architecture == FRIT_RISCV64 && !includes(set, "v")) processor.vector_registers = 8;
  return (frit_destination_t){processor, architectures[architecture].name, frit_text_of(needs)};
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

static bool host_runs_native_code(frit_features_t set) {
  const model_t *least = baseline(FRIT_MACHINE_ARCHITECTURE);
  return least && includes(set, least->features);
}

static frit_destination_t host(frit_job_t *job, frit_features_t set) {
  if (!host_runs_native_code(set))
    frit_fail(job, FRIT_UNSUPPORTED,
              "native code needs x86-64 with AVX2 and FMA, AArch64 or RV64GC; use the VM on this "
              "processor");
  model_t model = *baseline(FRIT_MACHINE_ARCHITECTURE);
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
  const model_t *least = options->triple ? baseline_of_triple(job, options->triple) : NULL;
  if (least && !list) list = least->name;
  if (options->target == FRIT_TARGET_VM) {
    if (list) frit_fail(job, FRIT_INVALID, "the VM's code is for no processor in particular");
    list = "vm";
  } else if (!list && options->target != FRIT_TARGET_CPU) {
    frit_features_t set = frit_machine_features();
    FRIT_PUSH(job, chosen,
              frit_emit_has_native() && host_runs_native_code(set) ? host(job, set) : vm(job));
    return chosen;
  }
  for (char *rest = frit_format(job, "%s", list ? list : "host"); rest;) {
    const char *name = strsep(&rest, ",");
    frit_destination_t next = named(job, name);
    if (least && !next.processor.is_vm && next.processor.architecture != least->architecture)
      frit_fail(job, FRIT_INVALID, "the processor '%s' is %s, but the triple is '%s'", name,
                next.architecture, options->triple);
    FRIT_PUSH(job, chosen, next);
  }
  return chosen;
}
