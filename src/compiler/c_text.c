// Turns a program's names and messages into C's identifiers and strings, whatever they hold.
#include <string.h>

#include "compiler/c_writer.h"

// Not <ctype.h>'s, which depend on the locale.
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

const char *frit_c_word(frit_job_t *job, const char *name, const char *otherwise) {
  enum { LONGEST = 100 };
  char *word = frit_allocate(job, LONGEST + 2, 1);
  int length = 0;
  for (bool is_parted = false; name && *name && length < LONGEST; name++) {
    char c = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
    bool is_kept = is_lower(c) || (c >= '0' && c <= '9');
    if (is_kept && is_parted && length) word[length++] = '_';
    if (is_kept) word[length++] = c;
    is_parted = !is_kept;
  }
  return length ? word : otherwise;
}

const char *frit_c_distinct(frit_c_writer_t *writer, const char *identifier) {
  int **uses =
      (int **)frit_table_place(writer->job, &writer->identifiers, identifier, strlen(identifier));
  if (*uses)
    return frit_c_distinct(writer, frit_format(writer->job, "%s_%d", identifier, ++**uses + 1));
  *uses = FRIT_NEW(writer->job, int, 1);
  return identifier;
}

const char *frit_c_upper(frit_job_t *job, const char *identifier) {
  char *upper = frit_format(job, "%s", identifier);
  for (char *c = upper; *c; c++)
    if (is_lower(*c)) *c = (char)(*c - 'a' + 'A');
  return upper;
}

const char *frit_c_string(frit_job_t *job, const char *bytes, size_t length) {
  char *string = frit_allocate(job, 4 * length + 3, 1), *next = string;
  *next++ = '"';
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)bytes[i];
    // Two question marks may begin a trigraph.
    bool is_plain = byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte);
    *next++ = (char)(is_plain ? byte : '\\');
    for (int shift = 6; !is_plain && shift >= 0; shift -= 3)
      *next++ = (char)('0' + (byte >> shift & 7));
  }
  *next = '"';
  return string;
}

int frit_c_status(frit_c_writer_t *writer, const char *message) {
  FRIT_PUSH(writer->job, writer->messages, message);
  return writer->messages.count;
}
