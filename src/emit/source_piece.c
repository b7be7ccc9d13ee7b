// Declares pieces, regroups a value's lanes into the pieces that a user wants, and defines macros.
#include <inttypes.h>
#include <string.h>

#include "emit/source_printer.h"

enum { MOST_OPERANDS = 4 };

void frit_source_line(frit_printer_t *printer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *line = frit_format_list(printer->job, format, arguments);
  va_end(arguments);
  printer->depth -= *line == '}';
  frit_text_print(printer->job, &printer->code, "%*s%s\n", 2 * printer->depth, "", line);
  printer->depth += line[strlen(line) - 1] == '{';
}

static bool is_new(frit_printer_t *printer, const char *name) {
  void **known = frit_table_place(printer->job, &printer->defined, name, strlen(name));
  return *known ? false : (*known = printer);
}

const char *frit_source_type(frit_printer_t *printer, frit_loop_type_t type) {
  static const char *const unsigned_names[] = {[1] = "u8", [2] = "u16", [4] = "u32", [8] = "u64"};
  if (type.is_pointer) return "address";
  frit_dtype_kind_t kind = frit_dtype_kind(type.dtype);
  // A narrow type is only ever moved about, as the bits that store it.
  int bits = frit_dtype_bits(type.dtype);
  bool is_named = kind == FRIT_KIND_BOOL || bits >= (kind == FRIT_KIND_FLOAT ? 32 : 8);
  const char *element = is_named && kind != FRIT_KIND_UNSIGNED
                            ? frit_dtype_name(type.dtype)
                            : unsigned_names[frit_dtype_size(type.dtype)];
  if (type.lanes == 1) return element;
  const char *name = frit_format(printer->job, "%sx%d", element, type.lanes);
  if (is_new(printer, name))
    frit_text_print(printer->job, &printer->definitions, "VECTOR(%s, %s, %d);\n", name, element,
                    type.lanes);
  return name;
}

frit_piece_t frit_source_variable(frit_printer_t *printer, frit_loop_type_t type) {
  return (frit_piece_t){type, frit_format(printer->job, "v%d", printer->variable_count++)};
}

frit_piece_t frit_source_declare(frit_printer_t *printer, frit_loop_type_t type, const char *format,
                                 ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *value = frit_format_list(printer->job, format, arguments);
  va_end(arguments);
  frit_piece_t piece = frit_source_variable(printer, type);
  frit_source_line(printer, "%s %s = %s;", frit_source_type(printer, type), piece.name, value);
  return piece;
}

frit_piece_t frit_source_zero(frit_printer_t *printer, frit_loop_type_t type) {
  return frit_source_declare(printer, type, type.lanes > 1 ? "{0}" : "0");
}

frit_loop_type_t frit_source_piece_type(const frit_printer_t *printer, frit_loop_type_t type,
                                        size_t widest) {
  type.lanes = FRIT_MAX(1, FRIT_MIN(type.lanes, printer->vector_bytes / (int)widest));
  if (type.dtype == FRIT_I1 && type.lanes > 1) type.dtype = frit_dtype_integer(widest, true);
  return type;
}

// Bits rather than digits, which would depend on the locale and have no NaN.
static const char *literal(frit_printer_t *printer, frit_loop_type_t type, uint64_t scalar) {
  type.lanes = 1;
  const char *name = frit_source_type(printer, type);
  if (*name == 'f') return frit_format(printer->job, "%s_of(0x%" PRIx64 "u)", name, scalar);
  return scalar <= INT8_MAX ? frit_format(printer->job, "%d", (int)scalar)
                            : frit_format(printer->job, "(%s)%" PRIu64 "u", name, scalar);
}

static frit_piece_t from_lanes(frit_printer_t *printer, frit_value_t value, frit_loop_type_t type,
                               const char *const *lanes, bool is_uniform) {
  if (type.lanes == 1) return frit_source_declare(printer, type, "%s", lanes[0]);
  const char *sign = value->type.dtype == FRIT_I1 ? "-" : "";
  if (is_uniform)
    return frit_source_declare(printer, type, "{X%d(%s%s)}", type.lanes, sign, lanes[0]);
  frit_text_t list = {0};
  for (int i = 0; i < type.lanes; i++)
    frit_text_print(printer->job, &list, "%s%s%s", i ? ", " : "", sign, lanes[i]);
  return frit_source_declare(printer, type, "{%s}", list.bytes);
}

frit_piece_t frit_source_constant(frit_printer_t *printer, frit_value_t constant, int first,
                                  frit_loop_type_t type) {
  const char *lanes[FRIT_LOOP_MAX_LANES] = {0};
  for (int i = 0; i < (constant->data ? type.lanes : 1); i++)
    lanes[i] = literal(printer, constant->type, frit_loop_lane(constant, first + i));
  return from_lanes(printer, constant, type, lanes, !constant->data);
}

static const char *lane_of(frit_printer_t *printer, frit_value_t value, int lane) {
  frit_loop_type_t scalar = {value->type.dtype, 1, value->type.is_pointer};
  return frit_source_part(printer, value, lane, scalar).name;
}

// Lane i is lane picks[i] of a and b side by side, or without picks, lane first + i.
static frit_piece_t pick(frit_printer_t *printer, int lanes, frit_piece_t a, frit_piece_t b,
                         const int *picks, int first) {
  frit_text_t list = {0};
  for (int i = 0; i < lanes; i++)
    frit_text_print(printer->job, &list, ", %d", picks ? picks[i] : first + i);
  frit_piece_t piece = frit_source_variable(printer, (frit_loop_type_t){a.type.dtype, lanes});
  frit_source_line(printer, "SHUFFLE(%s, %s, %d, %s, %s%s);", frit_source_type(printer, piece.type),
                   piece.name, a.type.lanes, a.name, b.name, list.bytes);
  return piece;
}

frit_piece_t frit_source_part(frit_printer_t *printer, frit_value_t value, int first,
                              frit_loop_type_t type) {
  const frit_piece_t *pieces = printer->pieces[value->number];
  const char *lanes[FRIT_LOOP_MAX_LANES] = {0};
  if (value->kind == FRIT_LOOP_SPLAT) {
    lanes[0] = frit_source_scalar(printer, value->operands[0]);
    return type.lanes == 1 ? (frit_piece_t){type, lanes[0]}
                           : from_lanes(printer, value, type, lanes, true);
  }
  if (!pieces) return frit_source_constant(printer, value, first, type);
  int width = pieces->type.lanes;
  frit_piece_t piece = pieces[first / width];
  if (type.lanes == 1 && width > 1)
    return frit_source_declare(printer, type, type.dtype == FRIT_I1 ? "%s[%d] != 0" : "%s[%d]",
                               piece.name, first % width);
  if (type.lanes != width && !printer->vector_bytes) {
    for (int i = 0; i < type.lanes; i++) lanes[i] = lane_of(printer, value, first + i);
    return from_lanes(printer, value, type, lanes, false);
  }
  if (type.lanes > width) {
    frit_loop_type_t half = {type.dtype, type.lanes / 2};
    frit_piece_t low = frit_source_part(printer, value, first, half);
    return pick(printer, type.lanes, low,
                frit_source_part(printer, value, first + half.lanes, half), NULL, 0);
  }
  if (type.lanes < width) piece = pick(printer, type.lanes, piece, piece, NULL, first % width);
  return frit_source_cast(printer, piece, type.dtype);  // of a mask, to another width
}

frit_piece_t frit_source_shuffle(frit_printer_t *printer, frit_value_t shuffle, int first,
                                 frit_loop_type_t type) {
  const uint8_t *from = (const uint8_t *)shuffle->data + first;
  frit_value_t *sources = shuffle->operands;
  int all = sources[0]->type.lanes;
  if (type.lanes == 1 || all == 1) {
    const char *lanes[FRIT_LOOP_MAX_LANES] = {0};
    for (int i = 0; i < type.lanes; i++)
      lanes[i] = lane_of(printer, sources[from[i] / all], from[i] % all);
    return from_lanes(printer, shuffle, type, lanes, false);
  }
  // Each register of the sources that has lanes to give is merged into the result in turn.
  frit_loop_type_t whole = frit_source_piece_type(printer, (frit_loop_type_t){type.dtype, all},
                                                  frit_dtype_size(type.dtype));
  int picks[FRIT_LOOP_MAX_LANES] = {0}, width = whole.lanes;
  frit_piece_t merged = {0}, next = {0};
  for (int start = 0; start < 2 * all; start += width) {
    bool gives = false;
    for (int i = 0; i < type.lanes; i++) gives |= from[i] / width == start / width;
    if (!gives) continue;
    if (next.name) {
      merged = pick(printer, width, merged, next, picks, 0);
      for (int i = 0; i < type.lanes; i++) picks[i] = i;
    }
    for (int i = 0; i < type.lanes; i++)
      if (from[i] / width == start / width) picks[i] = from[i] % width + (merged.name ? width : 0);
    *(merged.name ? &next : &merged) =
        frit_source_part(printer, sources[start / all], start % all, whole);
  }
  return pick(printer, type.lanes, merged, next.name ? next : merged, picks, 0);
}

static const char *placeholder(frit_printer_t *printer, char letter, frit_loop_type_t result,
                               frit_loop_type_t type) {
  size_t size = frit_dtype_size(type.dtype);
  int bits = 8 * (int)size * type.lanes;
  if (letter == 'B' || letter == 'N')
    return frit_format(printer->job, "%d", letter == 'B' ? 8 * (int)size : type.lanes);
  if (letter == 'P') return bits == 128 ? "_mm" : bits == 256 ? "_mm256" : "_mm512";
  if (letter == 'I') return frit_format(printer->job, "__m%di", bits);
  if (letter == 'X') return size == 4 ? "ps" : "pd";
  if (letter == 'W' && type.lanes == 1) size = FRIT_MAX(size, 4);
  if (strchr("SUW", letter)) type.dtype = frit_dtype_integer(size, letter == 'S');
  if (letter == 'E') type.lanes = 1;
  return frit_source_type(printer, letter == 'R' ? result : type);
}

// `names` has those of the operands, and then the result's.
static const char *expand(frit_printer_t *printer, const char *pattern, frit_loop_type_t result,
                          frit_loop_type_t type, const char *const *names) {
  frit_text_t text = {0};
  for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
    const char *word = mark[1] == 'r'   ? names[MOST_OPERANDS]
                       : mark[1] >= 'a' ? names[mark[1] - 'a']
                                        : placeholder(printer, mark[1], result, type);
    frit_text_print(printer->job, &text, "%.*s%s", (int)(mark - pattern), pattern, word);
  }
  frit_text_print(printer->job, &text, "%s", pattern);
  return text.bytes;
}

static void define(frit_printer_t *printer, const char *heading, frit_spelling_t spelling,
                   frit_loop_type_t result, frit_loop_type_t type) {
  static const char *const names[] = {"a", "b", "c", "d", "r"};
  int bytes = type.lanes * (int)frit_dtype_size(type.dtype);
  bool is_wide = frit_source_is_wide(printer);
  const struct {
    const char *condition, *pattern;
  } ways[] = {{NULL, printer->vector_bytes == 64 && bytes >= 16 ? spelling.avx512 : NULL},
              {is_wide ? NULL : "AVX2", bytes == 16 || bytes == 32 ? spelling.avx2 : NULL},
              {"NEON", !is_wide && bytes == 16 ? spelling.neon : NULL},
              {is_wide ? NULL : "VECTORS", spelling.vector},
              {NULL, spelling.plain}};
  // Apart from the definitions, to which the types that it needs are added meanwhile.
  frit_text_t text = {0};
  bool has_choice = false;
  for (int i = 0; i < FRIT_COUNT_OF(ways); i++) {
    if (!ways[i].pattern) continue;
    if (ways[i].condition)
      frit_text_print(printer->job, &text, "#%sif defined %s\n", has_choice ? "el" : "",
                      ways[i].condition);
    has_choice |= ways[i].condition != NULL;
    frit_text_print(printer->job, &text, "%s#define %s %s\n",
                    has_choice && !ways[i].condition ? "#else\n" : "", heading,
                    expand(printer, ways[i].pattern, result, type, names));
    if (!ways[i].condition) break;
  }
  frit_text_print(printer->job, &printer->definitions, "%s%s", text.bytes,
                  has_choice ? "#endif\n" : "");
}

frit_piece_t frit_source_macro(frit_printer_t *printer, const char *name, frit_spelling_t spelling,
                               frit_loop_type_t result, int count, const frit_piece_t *operands) {
  frit_job_t *job = printer->job;
  frit_loop_type_t type = operands[count - 1].type;
  frit_piece_t piece = result.lanes ? frit_source_variable(printer, result) : (frit_piece_t){0};
  name = frit_format(job, "%s%s_%s", frit_source_is_wide(printer) ? "wide_" : "", name,
                     frit_source_type(printer, type));
  if (is_new(printer, name))
    define(
        printer,
        frit_format(job, "%s(%s%.*s)", name, piece.name ? "r, " : "", 3 * count - 2, "a, b, c, d"),
        spelling, result, type);
  frit_text_t list = {0};
  if (piece.name) frit_text_print(job, &list, ", %s", piece.name);
  for (int i = 0; i < count; i++) frit_text_print(job, &list, ", %s", operands[i].name);
  frit_source_line(printer, "%s(%s);", name, list.bytes + 2);
  return piece;
}

frit_piece_t frit_source_apply(frit_printer_t *printer, const char *name, frit_spelling_t spelling,
                               frit_dtype_t dtype, int count, const frit_piece_t *operands) {
  frit_job_t *job = printer->job;
  frit_loop_type_t type = operands[count - 1].type, result = {dtype, type.lanes, type.is_pointer};
  const char *names[MOST_OPERANDS + 1] = {"$a[i]", "$b[i]", "$c[i]"};
  if (type.lanes == 1) {
    for (int i = 0; i < count; i++) names[i] = operands[i].name;
    return frit_source_declare(printer, result, "%s",
                               expand(printer, spelling.plain, result, type, names));
  }
  const char *lane = expand(printer, spelling.plain, (frit_loop_type_t){dtype, 1},
                            (frit_loop_type_t){type.dtype, 1}, names);
  spelling.plain =
      frit_format(job, "$R $r = {0}; EACH($N) $r[i] = %s(%s)", dtype == FRIT_I1 ? "-" : "", lane);
  if (dtype == FRIT_I1) result.dtype = frit_dtype_integer(frit_dtype_size(type.dtype), true);
  const char **whole[] = {&spelling.vector, &spelling.avx2, &spelling.avx512, &spelling.neon};
  for (int i = 0; i < FRIT_COUNT_OF(whole); i++)
    if (*whole[i]) *whole[i] = frit_format(job, "$R $r = ($R)(%s)", *whole[i]);
  return frit_source_macro(printer, name, spelling, result, count, operands);
}

frit_piece_t frit_source_cast(frit_printer_t *printer, frit_piece_t piece, frit_dtype_t dtype) {
  static const frit_spelling_t cast = {"($R)$a", "__builtin_convertvector($a, $R)"};
  while (piece.type.dtype != dtype) {
    // GCC goes lane by lane unless an integer's width at most doubles or halves.
    size_t from = frit_dtype_size(piece.type.dtype), to = frit_dtype_size(dtype);
    bool is_integer = !frit_dtype_is_float(piece.type.dtype);
    bool widens = from < 4 && (2 * from < to || frit_dtype_is_float(dtype));
    frit_dtype_t step = dtype;
    if (piece.type.lanes > 1 && is_integer && (widens || from > 2 * to))
      step = frit_dtype_integer(widens ? 2 * from : from / 2, true);
    const char *name = frit_format(printer->job, "%s_from", frit_dtype_name(step));
    piece = frit_source_apply(printer, name, cast, step, 1, &piece);
  }
  return piece;
}
