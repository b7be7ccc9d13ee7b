// Generated C as an application uses it, under each compiler that is installed.
#include <stdio.h>
#include <stdlib.h>

#include "compiler/support.h"

static char folder[] = "/tmp/frit-test-XXXXXX", program[4096];

static void save(const char *name, const char *text) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "w");
  assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}

static int shell(const char *format, const char *first, const char *second) {
  char command[1024];
  snprintf(command, sizeof command, format, folder, first, second);
  return system(command);  // NOLINT(cert-env33-c)
}

static int set_up(void **state) {
  (void)state;
  FILE *file = fopen("tests/source/interface.mlir", "r");
  return !file || !fread(program, 1, sizeof program - 1, file) || fclose(file) || !mkdtemp(folder);
}

static int tear_down(void **state) {
  (void)state;
  return shell("rm -r %s", "", "");
}

typedef struct toolchain {
  const char *processor, *compiler, *runner;
} toolchain_t;

static void the_application_runs(void **state) {
  const toolchain_t *tools = *state;
  if (shell("set -- %s %s; command -v $2 >/dev/null && command -v %s >/dev/null", tools->compiler,
            tools->runner))
    skip();
  frit_source_t source = source_of(program);
  frit_compile_options_t options = {
      .processors = tools->processor, .host_targets = "sum\"", .sizes = "0.0<=3"};
  char *code, *header;
  frit_error_t error;
  if (frit_compile_to_c(&source, &options, "My model", &code, &header, &error))
    fail_msg("%s", error.message);
  save("My model.c", code);
  save("My model.h", header);
  // The hoisted product is there once, and its factors are not.
  long lines = strtol(strstr(code, "char lines[") + strlen("char lines["), NULL, 10);
  assert_in_range(lines, 64 * 64 * sizeof(float) / 64, 64 * 64 * sizeof(float) / 64 + 2);
  free(code), free(header);
  assert_int_equal(shell("d=%s; %s -std=c99 -Wall -Wextra -pedantic -Werror -I$d $d/*.c "
                         "tests/source/application.c -lm -o $d/a && %s $d/a",
                         tools->compiler, tools->runner),
                   0);
}

static void a_name_that_cannot_be_included_is_refused(void **state) {
  (void)state;
  static const char *const names[] = {"", "a\"b", "a\nb", "a\\", "a/*b"};
  frit_source_t source = source_of("func.func @main() { return }");
  char *code, *header;
  frit_error_t error;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    assert_int_equal(frit_compile_to_c(&source, NULL, names[i], &code, &header, &error),
                     FRIT_INVALID);
    assert_says(error.message, "C cannot include");
    assert_true(!code && !header);
  }
  assert_int_equal(frit_compile_to_c(&source, NULL, "3d", &code, &header, &error), FRIT_OK);
  assert_says(header, "int model_3d_main(");
  free(code), free(header);
}

#define UNDER(processor, compiler, runner)                                                     \
  {                                                                                            \
    compiler, the_application_runs, NULL, NULL, &(toolchain_t) { processor, compiler, runner } \
  }

int main(void) {
  const struct CMUnitTest tests[] = {
      UNDER(NULL, "gcc -O2", "env"),
      UNDER(NULL, "gcc -O0 -DFRIT_PLAIN_C -fsanitize=undefined -fsanitize-undefined-trap-on-error",
            "env"),
      UNDER(NULL, "clang-19 -O3 -march=native", "env"),
      UNDER("generic", "aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64"),
      UNDER("scalar", "riscv64-linux-gnu-gcc -Os -static", "qemu-riscv64"),
      cmocka_unit_test(a_name_that_cannot_be_included_is_refused),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
