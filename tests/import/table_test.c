// docs/ops.md has the table that the importer's rules and the element types give.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
// After the headers that it needs.
#include <cmocka.h>

#include "import/rules.h"

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// An op's dialect with its dot, or the @ of a custom call.
static size_t group_length(const char *name) { return name[0] == '@' ? 1 : strcspn(name, ".") + 1; }

static const char *make_table(frit_job_t *job) {
  FRIT_LIST(const char *) list = {0};
  for (int i = 0; frit_rule_tables[i]; i++)
    for (const frit_rule_t *rule = frit_rule_tables[i]; rule->name; rule++)
      FRIT_PUSH(job, list, rule->name);
  const char **names = list.items;
  int count = list.count;
  if (names) qsort(names, (size_t)count, sizeof *names, compare_names);
  frit_text_t text = {0};
  frit_text_print(job, &text, "| group | supported |\n|---|---|\n| element types |");
  for (int dtype = 0; dtype < FRIT_DTYPE_COUNT; dtype++)
    frit_text_print(job, &text, " `%s`", frit_dtype_name(dtype));
  for (int i = 0; i < count; i++) {
    size_t length = group_length(names[i]);
    if (i) assert_string_not_equal(names[i - 1], names[i]);
    if (!i || strncmp(names[i - 1], names[i], length) != 0) {
      const char *dialect = frit_format(job, "%.*s", (int)length - 1, names[i]);
      frit_text_print(job, &text, " |\n| %s |", length > 1 ? dialect : "custom calls");
    }
    frit_text_print(job, &text, " `%s`", names[i] + length);
  }
  frit_text_print(job, &text, " |\n");
  return text.bytes;
}

static void the_page_is_current(void **state) {
  (void)state;
  frit_job_t job = {0};
  enum { MAX_PAGE = 1 << 16 };
  char *page = FRIT_NEW(&job, char, MAX_PAGE + 1);
  FILE *file = fopen("docs/ops.md", "r");
  assert_non_null(file);
  assert_in_range(fread(page, 1, MAX_PAGE, file), 1, MAX_PAGE - 1);
  assert_int_equal(fclose(file), 0);
  const char *table = make_table(&job);
  bool is_current = strstr(page, table);
  if (!is_current) printf("The table in docs/ops.md should be:\n%s", table);
  frit_job_release(&job);
  assert_true(is_current);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_is_current)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
