#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct cli_output {
  const char *name;
  const char *path;  // past any symbolic links
  char *temporary;   // NULL once it is in place
  int lock;          // a descriptor that tells other commands that the temporary file is in use
};

static void discard(void *object) {
  const cli_output_t *output = object;
  if (output->temporary) unlink(output->temporary);
  close(output->lock);
}

static bool write_whole(int descriptor, const char *bytes, size_t length) {
  while (length) {
    ssize_t count = write(descriptor, bytes, length);
    if (count < 0) return false;
    bytes += count;
    length -= (size_t)count;
  }
  return true;
}

// Waits for any other command that holds the file, and says whether the path still leads to it.
static bool lock(int descriptor, const char *path) {
  struct stat held, named;
  flock(descriptor, LOCK_EX);
  return fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

// Creates and locks a file. One that is there but not locked was left by a command that was killed.
static int claim(const char *path, mode_t mode) {
  for (;;) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool is_new = descriptor >= 0;
    if (!is_new && errno != EEXIST) return -1;
    if (!is_new) descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT) continue;
    if (descriptor < 0) return -1;
    bool is_held = lock(descriptor, path);
    if (is_held && is_new) return descriptor;
    bool is_stuck = is_held && unlink(path) != 0;
    close(descriptor);
    if (is_stuck) return -1;
  }
}

// Its name is the same each time, so that killed commands leave no more than one. It gets the
// permissions of the file that it replaces, or else those of any new file.
static int create_temporary(cli_command_t *command, cli_output_t *output, const struct stat *old) {
  char *resolved = old ? realpath(output->name, NULL) : NULL;
  cli_defer(command, free, resolved);
  output->path = resolved ? resolved : output->name;
  char *temporary = cli_format(command, "%s.partial-%d", output->path, command->output_count++);
  output->lock = claim(temporary, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE);
  if (output->lock < 0) return -1;
  output->temporary = temporary;
  cli_defer(command, discard, output);
  if (old) fchmod(output->lock, old->st_mode & ACCESSPERMS);
  return dup(output->lock);
}

cli_output_t *cli_output_write(cli_command_t *command, const char *path, const void *header,
                               size_t header_length, const void *body, size_t body_length) {
  cli_output_t *output = CLI_NEW(command, cli_output_t, 1);
  output->name = path;
  struct stat old;
  bool exists = stat(path, &old) == 0;
  int descriptor = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                   : exists && !S_ISREG(old.st_mode)
                       ? open(path, O_WRONLY | O_CLOEXEC)
                       : create_temporary(command, output, exists ? &old : NULL);
  bool is_written = descriptor >= 0 && write_whole(descriptor, header, header_length) &&
                    write_whole(descriptor, body, body_length);
  int failure = is_written ? 0 : errno;
  if (descriptor >= 0 && close(descriptor) != 0 && !failure) failure = errno;
  if (failure) cli_fail(command, path, "cannot write the file: %s", strerror(failure));
  return output;
}

void cli_output_commit(cli_command_t *command, cli_output_t *output) {
  if (output->temporary && rename(output->temporary, output->path) != 0)
    cli_fail(command, output->name, "cannot write the file: %s", strerror(errno));
  output->temporary = NULL;
}

void cli_flush(cli_command_t *command) {
  if (fflush(stdout) != 0 || ferror(stdout))
    cli_fail(command, NULL, "cannot write to standard output: %s", strerror(errno));
}
