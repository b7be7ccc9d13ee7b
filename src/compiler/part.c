#include "compiler/part.h"

#include <string.h>

#include "base/job.h"

bool frit_source_is_text(const frit_source_t *source) {
  return source->length && !memchr(source->bytes, '\0', FRIT_MIN(source->length, 256));
}

// The end of the next line that parts programs, or else of the text.
static const char *end_of_part(const char *at, const char *end) {
  static const char marker[] = "\n// -----";
  while ((at = memmem(at, (size_t)(end - at), marker, strlen(marker)))) {
    at += strlen(marker);
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
    if (at == end || *at == '\n') return at;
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
