#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

void frit_file_replace(const char *path, const void *bytes, size_t length) {
  char temporary[PATH_MAX];
  struct rlimit longest;  // to write beyond it would raise a signal that ends the process
  if (getrlimit(RLIMIT_FSIZE, &longest) || length > longest.rlim_cur ||
      snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary)
    return;
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  bool is_whole = write(file, bytes, length) == (ssize_t)length;
  if (close(file) != 0 || !is_whole || rename(temporary, path) != 0) unlink(temporary);
}
