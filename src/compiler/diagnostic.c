#include "compiler/diagnostic.h"

#include <string.h>

#include "compiler/part.h"
#include "runtime/report.h"

// An exported line may hold megabytes of constants, so only this much of it is shown.
enum { WIDTH = 96, BEFORE_CARET = 48 };

// The start of a line of a text, or NULL.
static const char *find_line(const frit_source_t *source, uint32_t line) {
  const char *at = source->bytes, *end = at + source->length;
  for (; line > 1 && at; line--) {
    at = memchr(at, '\n', (size_t)(end - at));
    if (at) at++;
  }
  return at;
}

static void show_line(const frit_source_t *source, frit_location_t place, frit_error_t *error) {
  const char *line = frit_source_is_text(source) ? find_line(source, place.line) : NULL;
  if (!line) return;
  size_t rest = (size_t)((const char *)source->bytes + source->length - line);
  const char *newline = memchr(line, '\n', rest);
  size_t length = newline ? (size_t)(newline - line) : rest;
  size_t caret = FRIT_MIN(place.column ? place.column - 1 : 0, length);
  size_t first = caret > BEFORE_CARET && length > WIDTH ? caret - BEFORE_CARET : 0;
  size_t count = FRIT_MIN(length - first, WIDTH);

  char shown[WIDTH + 1] = {0};
  int indent = first ? 3 : 0;
  for (size_t i = 0; i < count; i++) {
    unsigned char byte = (unsigned char)line[first + i];
    shown[i] = (char)(byte < ' ' || byte == 0x7f ? ' ' : byte);
    if (first + i < caret && (byte & 0xc0) != 0x80) indent++;  // once for a UTF-8 character
  }
  frit_report_more(error, "\n  %s%s%s\n  %*s^", first ? "..." : "", shown,
                   first + count < length ? "..." : "", indent, "");
}

void frit_diagnose(const frit_source_t *source, frit_location_t place, const frit_error_t *failure,
                   frit_error_t *out_error) {
  int headline = (int)strcspn(failure->message, "\n");
  frit_report(out_error, failure->code, "%s", source->name ? source->name : "program");
  if (place.line) frit_report_more(out_error, ":%u:%u", place.line, place.column);
  frit_report_more(out_error, ": error: %.*s", headline, failure->message);
  if (place.line) show_line(source, place, out_error);
  if (place.origin) frit_report_more(out_error, "\n  from %s", place.origin);
  frit_report_more(out_error, "%s", failure->message + headline);
}
