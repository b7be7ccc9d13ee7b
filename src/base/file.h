// Files of the caches, which hold code.
#ifndef FRIT_BASE_FILE_H
#define FRIT_BASE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct frit_cache_limits {
  int64_t bytes;
  int entries;
} frit_cache_limits_t;
#define FRIT_CACHE_LIMITS ((frit_cache_limits_t){INT64_C(1) << 30, 1000})

// Whether it is this user's, and nobody else can write to it.
static inline bool frit_file_is_private(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// Makes a folder and those above it, if need be. Returns whether it is private.
bool frit_file_prepare_folder(const char *folder);
// Replaces a file of a folder with a private one, all at once or not at all. Then removes those
// that were used longest ago, down to the limits.
void frit_file_store(const char *folder, const char *path, const void *bytes, size_t length,
                     frit_cache_limits_t limits);

#endif  // FRIT_BASE_FILE_H
