// Has LeakSanitizer ignore what Mesa and the validation layer leak.
#include <dlfcn.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer looks for these names.
const char *__lsan_default_suppressions(void) { return "leak:libvulkan_\nleak:libVkLayer_\n"; }
const char *__lsan_default_options(void) { return "print_suppressions=0"; }
// NOLINTEND(bugprone-reserved-identifier)

// Libraries stay loaded, or the sanitizer could not tell whose leaks they are.
int dlclose(void *handle) {
  (void)handle;
  return 0;
}
