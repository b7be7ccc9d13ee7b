// Failures, as the public functions hand them to their callers.
#ifndef FRIT_RUNTIME_REPORT_H
#define FRIT_RUNTIME_REPORT_H

#include "base/job.h"

// Fills in `error`, which may be NULL.
void frit_report(frit_error_t *error, frit_code_t code, const char *format, ...) FRIT_PRINTF(3, 4);
// The same, as an expression whose value is the code.
#define FRIT_REPORT(error, code, ...) (frit_report(error, code, __VA_ARGS__), (code))
#define FRIT_OUT_OF_MEMORY(error) FRIT_REPORT(error, FRIT_NO_MEMORY, "out of memory")

// Returns the call's result unless that is 0, which is success for Frit and for GPUs' drivers.
#define FRIT_TRY(call)                 \
  do {                                 \
    __typeof__(call) failure = (call); \
    if (failure) return failure;       \
  } while (0)

// Adds to the message, as far as there is room.
void frit_report_more(frit_error_t *error, const char *format, ...) FRIT_PRINTF(2, 3);

// Runs `work` in the job, and reports its failure if it has one.
frit_code_t frit_report_job(frit_error_t *error, frit_job_t *job, void (*work)(void *context),
                            void *context);

static inline const char *frit_plural(int64_t count) { return count == 1 ? "" : "s"; }

#endif  // FRIT_RUNTIME_REPORT_H
