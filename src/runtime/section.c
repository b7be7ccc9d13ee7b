// Chooses the section of a module that suits a device best, or says why none does.
#include <stdlib.h>
#include <string.h>

#include "runtime/instance.h"
#include "runtime/vm.h"

enum { UNSUITED = -2, ON_VM };

static int cuda_version(const char *processor) {
  return (int)strtol(processor + strcspn(processor, "0123456789"), NULL, 10);
}

// How well a GPU suits a section. One runs the code of its own version of CUDA and of earlier ones.
static int gpu_suitability(frit_job_t *job, const frit_device_info_t *gpu,
                           const frit_section_t *section, const char **out_reason) {
  const char *kind = frit_device_kind_name(gpu->kind);
  int version = gpu->kind == FRIT_DEVICE_CUDA ? cuda_version(section->processor) : 0;
  if (strcmp(section->architecture, kind) != 0) {
    *out_reason = frit_format(job, "cannot run on a %s device; compile it for %s", kind, kind);
  } else if (version > cuda_version(gpu->processor)) {
    *out_reason = frit_format(job, "cannot run on %s, which is %s", gpu->name, gpu->processor);
  } else {
    return version;
  }
  return UNSUITED;
}

// How well the CPU suits a section: for native code, the count of features that it uses.
static int cpu_suitability(frit_job_t *job, const frit_section_t *section,
                           const char **out_reason) {
  const char *architecture = section->architecture;
  if (strcmp(architecture, "vm") == 0) {
    if (!FRIT_VM_IS_BUILT) *out_reason = "needs the VM, which this build of Frit leaves out";
    return FRIT_VM_IS_BUILT ? ON_VM : UNSUITED;
  }
  if (strcmp(architecture, FRIT_MACHINE_ARCHITECTURE) != 0) {
    bool is_for_gpu = strcmp(architecture, frit_device_kind_name(FRIT_DEVICE_VULKAN)) == 0 ||
                      strcmp(architecture, frit_device_kind_name(FRIT_DEVICE_CUDA)) == 0;
    *out_reason = is_for_gpu
                      ? frit_format(job, "needs a %s device, but was given the CPU", architecture)
                      : frit_format(job, "needs the architecture %s, which this processor lacks",
                                    architecture);
    return UNSUITED;
  }
  frit_features_t present = frit_machine_features();
  int count = 0;
  for (const char *rest = section->features; *rest; count++) {
    const char *name = rest;
    int feature = frit_feature_next(&rest);
    if (feature >= 0 && present >> feature & 1) continue;
    *out_reason = frit_format(job, "needs the feature %.*s, which this processor lacks",
                              (int)strcspn(name, ","), name);
    return UNSUITED;
  }
  return count;
}

const frit_section_t *frit_section_choose(frit_job_t *job, const frit_contents_t *contents,
                                          const frit_device_t *device, const char *wanted) {
  const frit_section_t *best = NULL, *refused = NULL;
  const char *reason = NULL;
  frit_text_t names = {0};
  int best_score = UNSUITED;
  for (int i = 0; i < contents->section_count; i++) {
    const frit_section_t *section = &contents->sections[i];
    frit_text_print(job, &names, "%s%s", i ? ", " : "", section->processor);
    if (wanted && strcmp(wanted, section->processor) != 0) continue;
    int score = device->gpu ? gpu_suitability(job, &device->info, section, &reason)
                            : cpu_suitability(job, section, &reason);
    if (score == UNSUITED) refused = section;
    if (score <= best_score) continue;
    best = section;
    best_score = score;
  }
  if (best) return best;
  if (refused)
    frit_fail(job, FRIT_UNSUPPORTED, "the module's code for %s %s", refused->processor, reason);
  frit_fail(job, FRIT_INVALID, "the module has code for %s, but none for %s", names.bytes, wanted);
}
