// tensor  = "@" FILE | type [ "=" ( "@" FILE | numbers ) ]
// type    = { SIZE "x" } DTYPE
// numbers = one element, or all of them, with any of " ,[]" around each number, and "()" if complex
#include "cli/literal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files.h"
#include "cli/npy.h"
#include "cli/numbers.h"
#include "cli/text.h"

// A tensor of more than MOST_PRINTED elements shows only the ends of each axis, and no more than
// that.
enum { MOST_PRINTED = 256, EDGE = 3 };

#define BLANKS " \t\r\n"

typedef struct parser {
  cli_command_t *command;
  const char *text;
  frit_tensor_t tensor;
} parser_t;

// A character that is not ASCII may look like a space or a minus.
_Noreturn static void refuse(const parser_t *parser, const char *reason) {
  cli_command_t *command = parser->command;
  const char *text = parser->text, *at = reason;
  while (*at && isascii(*at)) at++;
  const char *message =
      cli_format(command, "in the tensor '%.60s%s': %s%s", text, strlen(text) > 60 ? "..." : "",
                 reason, *at ? "; only ASCII may stand here" : "");
  cli_fail(command, NULL, "%s", cli_escape(command, message, CLI_FOR_TERMINAL));
}
#define REFUSE(parser, ...) refuse(parser, cli_format((parser)->command, __VA_ARGS__))

// Text that came from a file may begin with a byte-order mark.
static const char *skip_start(const char *at) {
  if (strncmp(at, "\xef\xbb\xbf", 3) == 0) at += 3;
  return at + strspn(at, BLANKS);
}

static bool spells(const char *text, size_t length, const char *word) {
  return strlen(word) == length && memcmp(text, word, length) == 0;
}

// Returns what follows the type.
static const char *parse_type(parser_t *parser) {
  frit_tensor_t *tensor = &parser->tensor;
  const char *at = skip_start(parser->text);
  while (isdigit((unsigned char)*at)) {
    char *end;
    errno = 0;
    int64_t size = strtoll(at, &end, 10);
    if (*end != 'x') refuse(parser, "it must begin with a type, as in 2x3xf32=0.5 or i32=7");
    if (errno) refuse(parser, "a dimension is too large");
    if (tensor->rank == FRIT_MAX_RANK) REFUSE(parser, "the rank is above %d", FRIT_MAX_RANK);
    tensor->dims[tensor->rank++] = size;
    at = end + 1;
  }
  size_t end = strcspn(at, "="), length = end;
  while (length && strchr(BLANKS, at[length - 1])) length--;
  // MLIR also writes a signed integer type with an "s" in front.
  bool skips = strncmp(at, "si", 2) == 0;
  for (tensor->dtype = 0; tensor->dtype < FRIT_DTYPE_COUNT; tensor->dtype++)
    if (spells(at + skips, length - skips, frit_dtype_name(tensor->dtype))) return at + end;
  REFUSE(parser, "'%.*s' is not an element type; a file is given as @FILE", (int)length, at);
}

static bool parse_integer(const frit_tensor_t *tensor, size_t position, const char *word,
                          size_t length) {
  bool is_true = spells(word, length, "true"), is_negative = *word == '-';
  int64_t value = is_true;
  if (tensor->dtype != FRIT_I1 || !(is_true || spells(word, length, "false"))) {
    char *end;
    errno = 0;
    value = is_negative ? strtoll(word, &end, 10) : (int64_t)strtoull(word, &end, 10);
    if (errno || end != word + length || !cli_integer_fits(tensor->dtype, value, is_negative))
      return false;
  }
  frit_tensor_set_integer(tensor, position, value);
  return true;
}

static bool parse_real(const frit_tensor_t *tensor, size_t position, const char *word,
                       size_t length) {
  char *end;
  // An f32 is parsed as such, since rounding twice can give its neighbour.
  bool is_single = frit_dtype_traits(tensor->dtype).bits == 32;
  frit_tensor_set_real(tensor, position, is_single ? strtof(word, &end) : strtod(word, &end));
  return end == word + length;
}

// The innermost brackets must hold whole trailing axes, or the rows are not those that were meant.
static void check_brackets(parser_t *parser, const char *at, const char *separators, size_t parts) {
  const frit_tensor_t *tensor = &parser->tensor;
  while ((at = strchr(at, '['))) {
    const char *end = at + 1 + strcspn(at + 1, "[]");
    size_t count = 0, whole = parts;
    for (at += strspn(at, separators); at < end; at += strspn(at, separators), count++)
      at += strcspn(at, separators);
    for (int axis = tensor->rank - 1; axis >= 0 && whole < count; axis--)
      whole *= (size_t)tensor->dims[axis];
    if (*end == ']' && count && count != whole)
      REFUSE(parser, "a row of %zu numbers does not suit %s", count, frit_tensor_type(tensor).text);
    at = end;
  }
}

static void parse_numbers(parser_t *parser, const char *at) {
  const frit_tensor_t *tensor = &parser->tensor;
  frit_dtype_traits_t traits = frit_dtype_traits(tensor->dtype);
  size_t size = frit_dtype_size(tensor->dtype), parts = traits.is_complex ? 2 : 1;
  size_t wanted = cli_number_count(tensor), count = 0;
  const char *numbers = at, *separators = traits.is_complex ? BLANKS ",[]()" : BLANKS ",[]";
  for (at += strspn(at, separators); *at; at += strspn(at, separators), count++) {
    size_t length = strcspn(at, separators);
    if (count < wanted &&
        !(traits.is_float ? parse_real : parse_integer)(tensor, count, at, length))
      REFUSE(parser, "'%.*s' is not a value of %s", (int)length, at,
             frit_dtype_name(tensor->dtype));
    at += length;
  }
  if (count == wanted) {
    check_brackets(parser, numbers, separators, parts);
    return;
  }
  if (count != parts)
    REFUSE(parser, "%s takes %zu numbers, or %zu for every element, but has %zu",
           frit_tensor_type(tensor).text, wanted, parts, count);
  for (size_t offset = size; offset < tensor->bytes; offset += size)
    memcpy((char *)tensor->data + offset, tensor->data, size);
}

// The name decides, since a text may have just the length that the raw bytes would.
static void read_elements(parser_t *parser, const char *path) {
  cli_command_t *command = parser->command;
  const frit_tensor_t *tensor = &parser->tensor;
  cli_file_t *file = cli_file_read(command, path);
  if (cli_has_suffix(path, ".csv") || cli_has_suffix(path, ".tsv") ||
      cli_has_suffix(path, ".txt")) {
    char *text = memcpy(CLI_NEW(command, char, file->length + 1), file->bytes, file->length);
    if (strlen(text) < file->length)
      cli_fail(command, file->name, "the file is not UTF-8 text%s", cli_file_guess(file, ""));
    parse_numbers(parser, skip_start(text));
  } else {
    if (file->length != tensor->bytes)
      cli_fail(command, file->name, "the file has %zu bytes, but %s takes %zu%s", file->length,
               frit_tensor_type(tensor).text, tensor->bytes,
               cli_file_guess(file, "; only a .csv, .tsv or .txt file is read as text"));
    memcpy(tensor->data, file->bytes, file->length);
    cli_numbers_from_file(tensor);
  }
  cli_file_close(file);
}

frit_tensor_t cli_tensor_parse(cli_command_t *command, const char *text,
                               const frit_tensor_t *wanted) {
  if (*text == '@') {
    cli_file_t *file = cli_file_read(command, text + 1);
    frit_tensor_t tensor = cli_npy_parse(command, file, wanted);
    cli_file_close(file);
    return tensor;
  }
  parser_t parser = {command, text};
  const char *rest = parse_type(&parser);
  cli_allocate_tensor(command, &parser.tensor);
  if (!*rest) {
    memset(parser.tensor.data, 0, parser.tensor.bytes);
  } else if (rest[1] == '@') {
    read_elements(&parser, rest + 2);
  } else {
    parse_numbers(&parser, skip_start(rest + 1));
  }
  return parser.tensor;
}

// With the fewest digits that give the same number back.
static void print_real(FILE *stream, const frit_tensor_t *tensor, size_t position) {
  double value = frit_tensor_get_real(tensor, position), room;
  frit_tensor_t again = {.dtype = tensor->dtype, .data = &room};
  char text[32] = "nan";
  // Whole digits are never left to an exponent, so that 100 is not shown as 1e+02.
  int whole_digits = fabs(value) >= 1 && fabs(value) < 1e9 ? (int)log10(fabs(value)) + 1 : 1;
  for (int digits = whole_digits; digits <= 17 && !isnan(value); digits++) {
    size_t length = (size_t)snprintf(text, sizeof text, "%.*g", digits, value);
    if (parse_real(&again, 0, text, length) && frit_tensor_get_real(&again, 0) == value) break;
  }
  fputs(text, stream);
}

static void print_element(FILE *stream, const frit_tensor_t *tensor, size_t position) {
  frit_dtype_traits_t traits = frit_dtype_traits(tensor->dtype);
  if (traits.is_complex) {
    fputc('(', stream);
    print_real(stream, tensor, 2 * position);
    fputc(',', stream);
    print_real(stream, tensor, 2 * position + 1);
    fputc(')', stream);
  } else if (traits.is_float) {
    print_real(stream, tensor, position);
  } else if (traits.is_signed) {
    fprintf(stream, "%" PRId64, frit_tensor_get_integer(tensor, position));
  } else {
    fprintf(stream, "%" PRIu64, (uint64_t)frit_tensor_get_integer(tensor, position));
  }
}

typedef struct printer {
  FILE *stream;
  const frit_tensor_t *tensor;
  bool shortens;
  int printed;
} printer_t;

static void print_axis(printer_t *printer, int axis, size_t outer) {
  size_t size = (size_t)printer->tensor->dims[axis];
  bool is_last = axis + 1 == printer->tensor->rank;
  for (size_t i = 0; i < size; i++) {
    if (i && is_last) fputc(' ', printer->stream);
    if (printer->printed == MOST_PRINTED) {
      fputs("...", printer->stream);
      return;
    }
    if (printer->shortens && i == EDGE && size > (size_t)2 * EDGE) {
      fputs("...", printer->stream);
      i = size - EDGE - 1;
    } else if (is_last) {
      print_element(printer->stream, printer->tensor, outer * size + i);
      printer->printed++;
    } else {
      fputc('[', printer->stream);
      print_axis(printer, axis + 1, outer * size + i);
      fputc(']', printer->stream);
    }
  }
}

void cli_tensor_print(FILE *stream, const frit_tensor_t *tensor) {
  size_t count = frit_tensor_size(tensor) / frit_dtype_size(tensor->dtype);
  fprintf(stream, "%s=", frit_tensor_type(tensor).text);
  if (!tensor->rank) {
    print_element(stream, tensor, 0);
  } else if (count) {
    print_axis(&(printer_t){stream, tensor, count > MOST_PRINTED}, 0, 0);
  }
  fputc('\n', stream);
}
