// The cache of modules on disk. It is only ever a short cut, so its failures are not reported.
#ifndef FRIT_COMPILER_CACHE_H
#define FRIT_COMPILER_CACHE_H

#include "base/file.h"
#include "compiler/processors.h"

// The file that holds, or would hold, this compilation's module. NULL if there is no usable cache.
const char *frit_cache_entry(frit_job_t *job, const frit_source_t *source,
                             const frit_compile_options_t *options,
                             const frit_destinations_t *destinations);
// NULL if the entry is missing or damaged.
frit_module_t *frit_cache_load(const char *entry);
// Also removes the entries that were used longest ago, down to the limits.
void frit_cache_store(const char *folder, const char *entry, const frit_module_t *module,
                      frit_cache_limits_t limits);

#endif  // FRIT_COMPILER_CACHE_H
