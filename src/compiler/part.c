#include "compiler/part.h"

#include <string.h>

#include "base/job.h"

bool frit_source_is_text(const frit_source_t *source) {
  return source->length && !memchr(source->bytes, '\0', FRIT_MIN(source->length, 256));
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// The end of the next line that has only the marker, or else of the text.
static const char *end_of_part(const char *start, const char *end) {
  static const char marker[] = "// -----";
  for (const char *at = start; (at = memmem(at, (size_t)(end - at), marker, strlen(marker)));) {
    const char *line = at;
    while (line > start && is_blank(line[-1])) line--;
    for (at += strlen(marker); at < end && is_blank(*at);) at++;
    if (line > start && line[-1] == '\n' && (at == end || *at == '\n')) return at;
  }
  return end;
}

bool frit_part_advance(frit_part_t *part, const frit_source_t *source) {
  const char *first = source->length ? source->bytes : "", *end = first + source->length;
  if (part->start) {
    if (part->start + part->length == end) return false;
    for (size_t i = 0; i < part->length; i++) part->lines += *part->start++ == '\n';
  } else {
    part->start = first;
  }
  part->length =
      (size_t)((frit_source_is_text(source) ? end_of_part(part->start, end) : end) - part->start);
  return true;
}
