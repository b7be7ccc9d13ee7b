// Chooses the functions of a program's parts that go into a module, and names them.
#include <string.h>

#include "compiler/compilation.h"

// Where several parts have a `main`, each takes the name of its part, less JAX's prefix.
static frit_choices_t public_functions(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  frit_choices_t all = {0};
  int mains = 0;
  for (int p = 0; p < compilation->parts.count; p++) {
    int count;
    const char **names = frit_import_function_names(job, compilation->parts.items[p], &count);
    for (int i = 0; i < count; i++) {
      FRIT_PUSH(job, all, (frit_choice_t){compilation->parts.items[p], names[i], names[i]});
      mains += strcmp(names[i], "main") == 0;
    }
  }
  frit_table_t parts = {0};
  for (frit_choice_t *choice = all.items; all.count && choice < all.items + all.count; choice++) {
    const frit_mlir_attribute_t *title = frit_mlir_find(&choice->part->attributes, "sym_name");
    if (mains > 1 && strcmp(choice->name, "main") == 0 && title && title->text)
      choice->name = title->text + (strncmp(title->text, "jit_", 4) ? 0 : 4);
    void **part = frit_table_place(job, &parts, choice->name, strlen(choice->name));
    if (*part && *part != choice->part)
      frit_fail(job, FRIT_INVALID, "two parts of the program have a function @%s", choice->name);
    *part = (void *)choice->part;
  }
  return all;
}

frit_choices_t frit_compilation_choose(frit_compilation_t *compilation) {
  frit_job_t *job = &compilation->job;
  const frit_mlir_op_t *first = compilation->parts.items[0];
  const char *wanted = compilation->options.function;
  frit_choices_t all = public_functions(compilation), chosen = {0};
  bool has_main = frit_import_argument_count(job, first, "main") >= 0;
  if (!wanted && (compilation->imports_checks
                      ? has_main
                      : compilation->options.picks_entry && (has_main || all.count > 1)))
    wanted = "main";
  frit_text_t names = {0};
  for (int i = 0; i < all.count; i++) {
    frit_choice_t choice = all.items[i];
    frit_text_print(job, &names, "%s @%s", i ? "," : "; the public ones are", choice.name);
    if (wanted ? strcmp(wanted, choice.name) == 0 && !chosen.count
               : !compilation->imports_checks ||
                     !frit_import_argument_count(job, choice.part, choice.symbol))
      FRIT_PUSH(job, chosen, choice);
  }
  if (wanted && !chosen.count) {  // a private function will do
    if (compilation->parts.count > 1 || frit_import_argument_count(job, first, wanted) < 0)
      frit_fail(job, FRIT_INVALID, "there is no function @%s%s", wanted,
                all.count ? names.bytes : "");
    FRIT_PUSH(job, chosen, (frit_choice_t){first, wanted, wanted});
  }
  if (!chosen.count && !compilation->imports_checks)
    frit_fail(job, FRIT_INVALID, "the program has no public function");
  return chosen;
}
