// The tokens of MLIR text, and places in it. The text need not end with a NUL.
#include <stdio.h>
#include <string.h>

#include "mlir/text.h"

bool frit_span_is(frit_span_t span, const char *text) {
  return strlen(text) == span.length && !memcmp(span.start, text, span.length);
}

const char *frit_span_text(frit_job_t *job, frit_span_t span) {
  return memcpy(FRIT_NEW(job, char, span.length + 1), span.start, span.length);
}

int frit_hex_digit(char c) {
  if (frit_is_digit(c)) return c - '0';
  return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

static bool continues_word(char c) {
  return frit_is_letter(c) || frit_is_digit(c) || c == '.' || c == '$';
}

// Going forward takes linear time in all; only a failure looks back.
frit_location_t frit_scan_locate(frit_parser_t *p, const char *at) {
  if (!p->counted || at < p->counted) {
    p->counted = p->line_start = p->start;
    p->newlines = 0;
  }
  for (const char *newline; (newline = memchr(p->counted, '\n', (size_t)(at - p->counted)));) {
    p->counted = p->line_start = newline + 1;
    p->newlines++;
  }
  p->counted = at;
  return (frit_location_t){.line = p->newlines + 1, .column = (uint32_t)(at - p->line_start) + 1};
}

void frit_scan_fail(frit_parser_t *p, const char *at, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (at == p->end)
    while (at > p->start && is_space(at[-1])) at--;
  p->job->place = frit_scan_locate(p, at);
  frit_fail(p->job, FRIT_INVALID, "%s", message);
}

void frit_scan_fail_expected(frit_parser_t *p, const char *what) {
  char first = frit_scan_peek(p);
  if (p->at == p->end) frit_scan_fail(p, p->at, "expected %s, but the file ends", what);
  if (first <= ' ' || first > '~')
    frit_scan_fail(p, p->at, "expected %s, but found the byte 0x%02X", what, (uint8_t)first);
  frit_span_t found = {p->at, 1};
  while (found.start + found.length < p->end && continues_word(found.start[found.length]))
    found.length++;
  frit_scan_fail(p, p->at, "expected %s, but found '%.*s'", what, FRIT_SPAN_ARGUMENTS(found));
}

void frit_scan_descend(frit_parser_t *p) { frit_mlir_check_depth(p->job, ++p->depth); }

char frit_scan_past_space(frit_parser_t *p) {
  while (p->at < p->end) {
    if (is_space(*p->at)) {
      p->at++;
    } else if (*p->at == '/' && p->at + 1 < p->end && p->at[1] == '/') {
      for (p->at++; p->at < p->end && *p->at != '\n'; p->at++)
        if (p->at[-1] == '\r' && *p->at != '\r')
          frit_scan_fail(p, p->at, "line ends must be LF or CRLF, but this comment has a lone CR");
    } else {
      return *p->at;
    }
  }
  return '\0';
}

bool frit_scan_accept_span(frit_parser_t *p, frit_span_t token) {
  if (frit_scan_peek(p) != token.start[0] || (size_t)(p->end - p->at) < token.length ||
      memcmp(p->at, token.start, token.length) != 0)
    return false;
  const char *after = p->at + token.length;
  if (frit_is_letter(token.start[0]) && after < p->end && continues_word(*after)) return false;
  p->at = after;
  return true;
}

bool frit_scan_accept(frit_parser_t *p, const char *token) {
  return frit_scan_peek(p) == *token &&
         frit_scan_accept_span(p, (frit_span_t){token, strlen(token)});
}

bool frit_scan_sees(frit_parser_t *p, const char *token) {
  if (!frit_scan_accept(p, token)) return false;
  p->at -= strlen(token);
  return true;
}

void frit_scan_expect(frit_parser_t *p, const char *token) {
  if (!frit_scan_accept(p, token)) frit_scan_fail_expected(p, frit_format(p->job, "'%s'", token));
}

bool frit_scan_more(frit_parser_t *p, int count, const char *close) {
  if (frit_scan_accept(p, close)) return false;
  if (count && !frit_scan_accept(p, ","))
    frit_scan_fail_expected(p, frit_format(p->job, "',' or '%s'", close));
  return true;
}

frit_span_t frit_scan_word(frit_parser_t *p) {
  bool is_word = frit_is_letter(frit_scan_peek(p));
  const char *start = p->at;
  while (is_word && p->at < p->end && continues_word(*p->at)) p->at++;
  return (frit_span_t){start, (size_t)(p->at - start)};
}

frit_span_t frit_scan_name(frit_parser_t *p, char sigil) {
  if (frit_scan_peek(p) != sigil)
    frit_scan_fail_expected(p, frit_format(p->job, "a name that starts with '%c'", sigil));
  const char *start = p->at++;
  while (p->at < p->end && (continues_word(*p->at) || (*p->at == '-' && sigil == '%'))) p->at++;
  if (p->at == start + 1) frit_scan_fail(p, start, "expected a name after '%c'", sigil);
  return (frit_span_t){start, (size_t)(p->at - start)};
}

frit_span_t frit_scan_raw_string(frit_parser_t *p) {
  if (frit_scan_peek(p) != '"') frit_scan_fail_expected(p, "a string");
  const char *start = ++p->at;
  for (bool is_escaped = true; is_escaped;) {
    const char *quote = memchr(p->at, '"', (size_t)(p->end - p->at));
    if (!quote || memchr(p->at, '\n', (size_t)(quote - p->at)))
      frit_scan_fail(p, start - 1, "this string is not closed on its line");
    is_escaped = false;
    for (const char *before = quote - 1; *before == '\\'; before--) is_escaped = !is_escaped;
    p->at = quote + 1;
  }
  return (frit_span_t){start, (size_t)(p->at - 1 - start)};
}

frit_mlir_attribute_t frit_scan_string(frit_parser_t *p) {
  frit_span_t raw = frit_scan_raw_string(p);
  char *text = FRIT_NEW(p->job, char, raw.length + 1);
  size_t length = 0;
  for (const char *c = raw.start; c < raw.start + raw.length; c++) {
    if (*c != '\\') {
      text[length++] = *c;
    } else if (*++c == '\\' || *c == '"') {
      text[length++] = *c;
    } else if (*c == 'n' || *c == 't') {
      text[length++] = *c == 'n' ? '\n' : '\t';
    } else if (frit_hex_digit(c[0]) >= 0 && frit_hex_digit(c[1]) >= 0) {
      text[length++] = (char)(frit_hex_digit(c[0]) * 16 + frit_hex_digit(c[1]));
      c++;
    } else {
      frit_scan_fail(p, c - 1, "unknown escape in a string");
    }
  }
  return (frit_mlir_attribute_t){.kind = FRIT_MLIR_STRING, .text = text, .length = length};
}

void frit_scan_skip(frit_parser_t *p) {
  frit_scan_peek(p);
  const char *start = p->at;
  size_t open = 0;
  do {
    char c = frit_scan_peek(p);
    if (p->at == p->end && open) frit_scan_fail(p, start, "this '%c' is never closed", *start);
    if (p->at == p->end) return;
    if (c == '"') {
      frit_scan_raw_string(p);
    } else if (!frit_scan_word(p).length && !frit_scan_accept(p, "->") &&
               // The comparisons of an affine set are not brackets.
               !frit_scan_accept(p, ">= ") && !frit_scan_accept(p, "<= ")) {
      p->at++;
      if (c == '(' || c == '[' || c == '{' || c == '<') open++;
      if (open && (c == ')' || c == ']' || c == '}' || c == '>')) open--;
    }
  } while (open);
}
