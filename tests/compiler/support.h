// What the tests of the public API share.
#ifndef FRIT_TESTS_COMPILER_SUPPORT_H
#define FRIT_TESTS_COMPILER_SUPPORT_H

#include <string.h>

#include "base/test.h"
#include "frit/compiler.h"

typedef struct session {
  frit_module_t *module;
  frit_device_t *device;
  frit_instance_t *instance;
  frit_context_t *context;
  frit_error_t error;
} session_t;

frit_source_t source_of(const char *text);
// Compiles a program and goes on as `session_load` does, as far as the first failure.
frit_code_t session_open(session_t *session, const char *text, frit_compile_options_t options);
// Makes a context for the session's module.
frit_code_t session_load(session_t *session, frit_instance_options_t options);
void session_close(session_t *session);

#define F32(elements, rank, ...) \
  ((frit_tensor_t){FRIT_F32, rank, {__VA_ARGS__}, (void *)(elements), sizeof(elements)})

void assert_says(const char *message, const char *words);
void assert_ok(frit_code_t code, const session_t *session);

#endif  // FRIT_TESTS_COMPILER_SUPPORT_H
