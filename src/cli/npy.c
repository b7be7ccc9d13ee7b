// A file is the magic, two bytes of version, the length of the header (two bytes in version 1, and
// then four), the header and the data. The header is a Python dictionary:
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "cli/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/numbers.h"

static const char magic[] = "\223NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, DATA_ALIGNMENT = 64 };

// The types that NumPy has. The others are saved as opaque bytes: V1, V2 or, by some, f1.
static const char *const codes[FRIT_DTYPE_COUNT] = {
    [FRIT_I1] = "b1",  [FRIT_I8] = "i1",  [FRIT_I16] = "i2", [FRIT_I32] = "i4",  [FRIT_I64] = "i8",
    [FRIT_U8] = "u1",  [FRIT_U16] = "u2", [FRIT_U32] = "u4", [FRIT_U64] = "u8",  [FRIT_F16] = "f2",
    [FRIT_F32] = "f4", [FRIT_F64] = "f8", [FRIT_C64] = "c8", [FRIT_C128] = "c16"};

// As JAX narrows NumPy's default types when 64-bit types are off.
static const frit_dtype_t narrowings[][2] = {{FRIT_F64, FRIT_F32},
                                             {FRIT_C128, FRIT_C64},
                                             {FRIT_I64, FRIT_I32},
                                             {FRIT_I64, FRIT_U32},
                                             {FRIT_U64, FRIT_U32}};

typedef struct array {
  cli_command_t *command;
  const char *name;
  const char *header;
  frit_tensor_t tensor;
  bool is_swapped, is_fortran;
} array_t;

_Noreturn static void refuse_header(const array_t *array) {
  cli_fail(array->command, array->name, "the header of the .npy file is malformed");
}

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t"); }

static const char *find_value(const array_t *array, const char *key) {
  const char *at = strstr(array->header, key);
  if (!at) refuse_header(array);
  at += strlen(key);
  if ((*at != '\'' && *at != '"') || *(at = skip_spaces(at + 1)) != ':') refuse_header(array);
  return skip_spaces(at + 1);
}

static frit_dtype_t parse_dtype(array_t *array, const frit_tensor_t *wanted) {
  const char *at = find_value(array, "descr");
  if (*at != '\'' && *at != '"')
    cli_fail(array->command, array->name, "an array of records is not a tensor");
  array->is_swapped = *++at == '>';
  at += strspn(at, "<>|=");
  const char *code = cli_format(array->command, "%.*s", (int)strcspn(at, "'\""), at);
  for (frit_dtype_t dtype = 0; dtype < FRIT_DTYPE_COUNT; dtype++)
    if (codes[dtype] && strcmp(codes[dtype], code) == 0) return dtype;
  if (strcmp(code, "V1") != 0 && strcmp(code, "V2") != 0 && strcmp(code, "f1") != 0)
    cli_fail(array->command, array->name, "NumPy's type '%.20s' is not a tensor's", code);
  if (!wanted || codes[wanted->dtype] || frit_dtype_size(wanted->dtype) != (size_t)(code[1] - '0'))
    cli_fail(array->command, array->name, "the array has the opaque type %s, but %s is wanted",
             code, wanted ? frit_dtype_name(wanted->dtype) : "nothing");
  return wanted->dtype;
}

static void parse_shape(array_t *array) {
  frit_tensor_t *tensor = &array->tensor;
  const char *at = find_value(array, "shape");
  if (*at++ != '(') refuse_header(array);
  // Python 2 wrote an L after a long integer.
  for (at = skip_spaces(at); *at != ')'; at += strspn(at, "L, \t")) {
    if (!isdigit((unsigned char)*at)) refuse_header(array);
    if (tensor->rank == FRIT_MAX_RANK)
      cli_fail(array->command, array->name, "the array's rank is above %d", FRIT_MAX_RANK);
    tensor->dims[tensor->rank++] = strtoll(at, (char **)&at, 10);
  }
}

static void swap_bytes(const frit_tensor_t *tensor) {
  size_t size = cli_number_size(tensor->dtype);
  char *number = tensor->data;
  for (size_t count = cli_number_count(tensor); count--; number += size)
    for (size_t low = 0, high = size - 1; low < high; low++, high--) {
      char byte = number[low];
      number[low] = number[high];
      number[high] = byte;
    }
}

// In Fortran order the first axis varies fastest.
static void copy_transposed(const frit_tensor_t *tensor, const char *from) {
  size_t size = frit_dtype_size(tensor->dtype);
  int64_t at[FRIT_MAX_RANK] = {0};
  for (const char *end = from + tensor->bytes; from < end; from += size) {
    int64_t position = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
      position = position * tensor->dims[axis] + at[axis];
    memcpy((char *)tensor->data + (size_t)position * size, from, size);
    for (int axis = 0; axis < tensor->rank && ++at[axis] == tensor->dims[axis]; axis++)
      at[axis] = 0;
  }
}

static frit_tensor_t narrow(const array_t *array, frit_dtype_t dtype) {
  const frit_tensor_t *wide = &array->tensor;
  frit_dtype_traits_t traits = frit_dtype_traits(wide->dtype);
  frit_tensor_t tensor = *wide;
  tensor.dtype = dtype;
  cli_allocate_tensor(array->command, &tensor);
  for (size_t i = 0, count = cli_number_count(wide); i < count; i++) {
    if (traits.is_float) {
      frit_tensor_set_real(&tensor, i, frit_tensor_get_real(wide, i));
      continue;
    }
    int64_t value = frit_tensor_get_integer(wide, i);
    if (!cli_integer_fits(dtype, value, traits.is_signed))
      cli_fail(array->command, array->name, "element %zu is %.0f, which does not fit in %s", i,
               frit_tensor_get_real(wide, i), frit_dtype_name(dtype));
    frit_tensor_set_integer(&tensor, i, value);
  }
  return tensor;
}

// Returns where the data starts.
static size_t find_header(array_t *array, const cli_file_t *file) {
  uint32_t length = 0;
  size_t start = MAGIC_BYTES + 2;
  if (file->length < start + sizeof length || memcmp(file->bytes, magic, MAGIC_BYTES) != 0)
    cli_fail(
        array->command, file->name, "not a .npy file%s",
        cli_file_guess(file, "; text or raw bytes are given with their type, as in 2x3xf32=@FILE"));
  int version = (unsigned char)file->bytes[MAGIC_BYTES];
  if (version < 1 || version > 3)
    cli_fail(array->command, file->name, "version %d of the .npy format is not known", version);
  size_t length_bytes = version == 1 ? 2 : 4;
  memcpy(&length, file->bytes + start, length_bytes);
  start += length_bytes;
  if (length > file->length - start) refuse_header(array);
  if (length && file->bytes[start + length - 1] == '\r')
    cli_fail(array->command, file->name,
             "the file is damaged: its line ends were converted to CRLF");
  array->header =
      memcpy(CLI_NEW(array->command, char, (size_t)length + 1), file->bytes + start, length);
  return start + length;
}

frit_tensor_t cli_npy_parse(cli_command_t *command, const cli_file_t *file,
                            const frit_tensor_t *wanted) {
  array_t array = {command, file->name};
  frit_tensor_t *tensor = &array.tensor;
  size_t start = find_header(&array, file);
  tensor->dtype = parse_dtype(&array, wanted);
  array.is_fortran = *find_value(&array, "fortran_order") == 'T';
  parse_shape(&array);
  if (frit_tensor_size(tensor) > file->length - start)
    cli_fail(command, file->name, "the file is truncated: its %zu bytes of data are too few for %s",
             file->length - start, frit_tensor_type(tensor).text);

  cli_allocate_tensor(command, tensor);
  if (array.is_fortran) {
    copy_transposed(tensor, file->bytes + start);
  } else {
    memcpy(tensor->data, file->bytes + start, tensor->bytes);
  }
  if (array.is_swapped) swap_bytes(tensor);
  cli_numbers_from_file(tensor);
  for (int i = 0; wanted && i < CLI_COUNT_OF(narrowings); i++)
    if (narrowings[i][0] == tensor->dtype && narrowings[i][1] == wanted->dtype)
      return narrow(&array, wanted->dtype);
  return *tensor;
}

const char *cli_npy_header(cli_command_t *command, const frit_tensor_t *tensor,
                           size_t *out_length) {
  size_t size = frit_dtype_size(tensor->dtype);
  const char *code = codes[tensor->dtype], *shape = "";
  for (int axis = 0; axis < tensor->rank; axis++)
    shape = cli_format(command, "%s%s%" PRId64, shape, axis ? ", " : "", tensor->dims[axis]);
  // The four dots are the places of the version and the length.
  const char *text = cli_format(
      command, "%s....{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }", magic,
      code && size > 1 ? '<' : '|', code ? code : cli_format(command, "V%zu", size), shape,
      tensor->rank == 1 ? "," : "");
  *out_length = (strlen(text) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT;
  char *header = cli_format(command, "%-*s\n", (int)*out_length - 1, text);
  uint16_t fields[2] = {1, (uint16_t)(*out_length - MAGIC_BYTES - sizeof fields)};
  memcpy(header + MAGIC_BYTES, fields, sizeof fields);
  return header;
}
