// Runs a function as generated C, in a program of its own whose buffers end at pages that trap.
//
// $FRIT_C_CPU is the processor to schedule for, $FRIT_C_COMPILER a compiler with its options, and
// $FRIT_C_RUNNER an emulator. A warning is a failure.
#ifndef FRIT_TESTS_SOURCE_AS_C_H
#define FRIT_TESTS_SOURCE_AS_C_H

#include "compiler/compilation.h"

// `how` is as the caller of frit_compilation_run sets it, for one function. The results have their
// shapes already. Afterwards `checker` is given each check that ran. Any failure is the job's.
void run_as_c(frit_job_t *job, frit_compilation_t how, const frit_tensor_t *inputs,
              frit_tensor_t *results, const frit_handler_t *checker);

#endif  // FRIT_TESTS_SOURCE_AS_C_H
