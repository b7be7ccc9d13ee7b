// Prints Loop as source: C99 for any processor, or CUDA C.
#ifndef FRIT_EMIT_SOURCE_H
#define FRIT_EMIT_SOURCE_H

#include "loop/loop.h"

// CUDA passes at most 4 KB to a kernel.
enum { FRIT_SOURCE_MOST_CUDA_ARGUMENTS = 512 };

// All that is CUDA's own, as macros. It goes before the kernels, and includes no header.
extern const char frit_source_cuda_prelude[];
// Appends a GPU's kernels, as plain C over those macros. Each is called "k" and its kernel number,
// and has a 64-bit parameter for each of Loop's after the first two. Threads may print at once if
// each has its own job.
void frit_source_cuda(frit_job_t *job, frit_text_t *text, int count,
                      const frit_loop_function_t *const *kernels);

// Appends a prelude, the entries and all that they call, for vectors of that many bytes (0 for
// none). Addresses are u64s. An entry is ENTRY(its function number). After Loop's
// parameters it takes the scratch, and a `struct host *`, which it hands to
//   static int call_host(struct host *host, int call, const u64 *arguments);
// Code for more than 16 bytes comes with a copy for 16, for where the processor lacks such vectors.
void frit_source_c(const frit_loop_t *loop, frit_text_t *text, int vector_bytes, int count,
                   const frit_loop_function_t *const *entries);

#endif  // FRIT_EMIT_SOURCE_H
