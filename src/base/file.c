#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

bool frit_file_prepare_folder(const char *folder) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path) return false;
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
  struct stat status;
  return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && frit_file_is_private(&status);
}

static void replace(const char *path, const void *bytes, size_t length) {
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

// A module, what the Vulkan driver keeps, or a temporary file of either that was left by a process
// that was killed. Nothing else is removed.
static int is_ours(const struct dirent *file) {
  size_t digits = strspn(file->d_name, "0123456789abcdef");
  const char *wanted = digits == 32 ? ".frit" : digits == 16 ? ".vulkan" : NULL;
  return wanted && strncmp(file->d_name + digits, wanted, strlen(wanted)) == 0;
}

typedef struct use {
  const char *name;
  int64_t nanoseconds, bytes;
} use_t;

static int newest_first(const void *a, const void *b) {
  int64_t first = ((const use_t *)a)->nanoseconds, second = ((const use_t *)b)->nanoseconds;
  return (first < second) - (first > second);
}

static void trim(const char *path, frit_cache_limits_t limits) {
  struct dirent **files = NULL;
  int count = scandir(path, &files, is_ours, NULL);
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  use_t *uses = count > 0 ? calloc((size_t)count, sizeof *uses) : NULL;
  if (uses && folder >= 0) {
    for (int i = 0; i < count; i++) {
      struct stat status = {0};
      fstatat(folder, files[i]->d_name, &status, 0);
      int64_t used = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
      uses[i] = (use_t){files[i]->d_name, used, status.st_size};
    }
    qsort(uses, (size_t)count, sizeof *uses, newest_first);
    for (int i = 0; i < count; i++) {
      limits.bytes -= uses[i].bytes;
      if (limits.bytes < 0 || i >= limits.entries) unlinkat(folder, uses[i].name, 0);
    }
  }
  if (folder >= 0) close(folder);
  for (int i = 0; i < count; i++) free(files[i]);
  free(files);
  free(uses);
}

void frit_file_store(const char *folder, const char *path, const void *bytes, size_t length,
                     frit_cache_limits_t limits) {
  if (length > (size_t)limits.bytes / 2) return;
  replace(path, bytes, length);
  trim(folder, limits);
}
