// Files of the caches, which hold code.
#ifndef FRIT_BASE_FILE_H
#define FRIT_BASE_FILE_H

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

// Whether it is this user's, and nobody else can write to it.
static inline bool frit_file_is_private(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// Replaces a file with a private one, all at once or not at all.
void frit_file_replace(const char *path, const void *bytes, size_t length);

#endif  // FRIT_BASE_FILE_H
