#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/text.h"

void cli_file_close(cli_file_t *file) {
  if (file->is_mapped) {
    munmap((void *)file->bytes, file->length);
  } else {
    free((void *)file->bytes);
  }
  *file = (cli_file_t){file->name};
}

static void close_file(void *file) { cli_file_close(file); }

static bool map_whole(int descriptor, cli_file_t *file) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (bytes != MAP_FAILED) *file = (cli_file_t){file->name, bytes, (size_t)status.st_size, true};
  return file->is_mapped;
}

static bool read_whole(int descriptor, cli_file_t *file) {
  for (size_t capacity = 0;;) {
    if (file->length == capacity) {
      capacity = 2 * capacity + BUFSIZ;
      char *grown = realloc((void *)file->bytes, capacity);
      if (!grown) return false;
      file->bytes = grown;
    }
    ssize_t count = read(descriptor, (char *)file->bytes + file->length, capacity - file->length);
    if (count <= 0) return count == 0;
    file->length += (size_t)count;
  }
}

cli_file_t *cli_file_read(cli_command_t *command, const char *path) {
  bool is_standard = strcmp(path, "-") == 0;
  cli_file_t *file = CLI_NEW(command, cli_file_t, 1);
  file->name = is_standard ? "<stdin>" : path;
  cli_defer(command, close_file, file);
  int descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  bool is_read = descriptor >= 0 &&
                 ((!is_standard && map_whole(descriptor, file)) || read_whole(descriptor, file));
  int failure = errno;
  if (descriptor >= 0 && !is_standard) close(descriptor);
  if (!is_read)
    cli_fail(command, cli_escape(command, file->name, CLI_FOR_TERMINAL), "cannot read the file: %s",
             strerror(failure));
  return file;
}

bool cli_has_suffix(const char *path, const char *suffix) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, suffix) == 0;
}

const char *cli_file_guess(const cli_file_t *file, const char *otherwise) {
  static const char *const starts[][2] = {
      {"PK\3\4", "; it is a zip archive, such as NumPy's .npz or PyTorch's checkpoint"},
      {"\223NUMPY", "; it is a .npy file"},
      {"version https://git-lfs", "; it is a pointer of Git LFS, which 'git lfs pull' replaces"},
      {"\377\376",
       "; it is UTF-16 text, which is what > makes of any bytes in Windows PowerShell"}};
  for (int i = 0; i < CLI_COUNT_OF(starts); i++) {
    size_t length = strlen(starts[i][0]);
    if (file->length >= length && memcmp(file->bytes, starts[i][0], length) == 0)
      return starts[i][1];
  }
  return file->length ? otherwise : "; it is empty";
}
