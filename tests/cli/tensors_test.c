// Tensors as literals, .npy files and safetensors files. The files' bytes follow what NumPy and the
// safetensors library write.
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cli/literal.h"
#include "cli/npy.h"
#include "cli/numbers.h"
#include "cli/safetensors.h"

typedef struct example {
  const char *text;    // a literal, or the header of a file
  const char *answer;  // the tensors as printed, or else some words of the diagnostic
  const char *data;
  size_t length;
  const char *wanted;  // the signature's type
  int version;
} example_t;
#define DATA(bytes) bytes, sizeof(bytes) - 1

typedef struct trial {
  const example_t *example;
  FILE *stream;
} trial_t;

static void try_all(void (*work)(cli_command_t *, void *), const example_t *examples, int count,
                    int status) {
  for (const example_t *example = examples; example < examples + count; example++) {
    char *printed;
    size_t length;
    cli_command_t command = {0};
    trial_t trial = {example, open_memstream(&printed, &length)};
    int outcome = cli_try(&command, work, &trial);
    fclose(trial.stream);
    if (length) printed[length - 1] = '\0';
    if (outcome != status || (status ? !strstr(command.diagnostic, example->answer)
                                     : strcmp(printed, example->answer) != 0))
      fail_msg("%s\n  gave %s%s\n  not  %s", example->text, printed, command.diagnostic,
               example->answer);
    free(printed);
  }
}
#define ACCEPTS(work, examples) try_all(work, examples, CLI_COUNT_OF(examples), 0)
#define REFUSES(work, examples) try_all(work, examples, CLI_COUNT_OF(examples), CLI_FAILURE)

static void read_literal(cli_command_t *command, void *context) {
  const trial_t *trial = context;
  frit_tensor_t tensor = cli_tensor_parse(command, trial->example->text, NULL);
  assert_int_equal((uintptr_t)tensor.data % 64, 0);
  cli_tensor_print(trial->stream, &tensor);
}

static void literals(void **state) {
  (void)state;
  static const example_t right[] = {
      {"2x2xi32=1 2 3 4", "2x2xi32=[1 2][3 4]"},
      {"2x2xi32=1,2,3,4", "2x2xi32=[1 2][3 4]"},
      {"2x2xi32=[[1 2][3 4]]", "2x2xi32=[1 2][3 4]"},
      {"2x2xf32=0.5", "2x2xf32=[0.5 0.5][0.5 0.5]"},
      {"2x1x2xf32", "2x1x2xf32=[[0 0]][[0 0]]"},
      {"i64=-9223372036854775808", "i64=-9223372036854775808"},
      {"ui64=18446744073709551615", "ui64=18446744073709551615"},
      {"3xi1=true 0 1", "3xi1=1 0 1"},
      {"2xsi4=-8 7", "2xi4=-8 7"},
      {"6xf32=0.1 100 -0 inf nan 1e-45", "6xf32=0.1 100 -0 inf nan 1e-45"},
      {"f32=1.00000005960464477539062500001", "f32=1.0000001"},
      {"f64=0.30000000000000004", "f64=0.30000000000000004"},
      {"2xbf16=3.14159 -2", "2xbf16=3.14 -2"},
      {"2xcomplex<f32>=(1,-2)", "2xcomplex<f32>=(1,-2) (1,-2)"},
      {"\uFEFF 2x2xi32 =\t1,2\r\n3,4\r\n", "2x2xi32=[1 2][3 4]"},
      {"2xi32=\uFEFF1\r2", "2xi32=1 2"},
      {"2xi32\r", "2xi32=0 0"},
      {"0x3xf32", "0x3xf32="},
      {"0xf32=1", "0xf32="},
      {"1000xi8=7", "1000xi8=7 7 7 ... 7 7 7"},
      {"300x1xi8=7", "300x1xi8=[7][7][7]...[7][7][7]"},
  };
  static const example_t wrong[] = {
      {"2x2xi32=1 2 3", "takes 4 numbers"},
      {"2xi32=1 2 3", "takes 2 numbers"},
      {"2x3xi32=[[1, 2], [3, 4], [5, 6]]", "a row of 2 numbers does not suit 2x3xi32"},
      {"4x2xi32=[1 2 3 4][5 6 7 8]", "a row of 4 numbers"},
      {"2xf32=", "but has 0"},
      {"i8=128", "'128' is not a value of i8"},
      {"ui8=-1", "'-1' is not a value of ui8"},
      {"i64=9223372036854775808", "not a value of i64"},
      {"i32=1.5", "'1.5' is not a value"},
      {"f32=one", "'one' is not a value"},
      {"f32=(2)", "'(2)' is not a value"},
      {"2xf32=1\n\u22122", "'2xf32=1\\x0a\u22122': '\u22122' is not a value of f32; only ASCII"},
      {"@absent.npy\r", "absent.npy\\x0d: error: cannot read"},
      {"@/dev/null", "not a .npy file; it is empty"},
      {"2xf33=1", "'f33' is not an element type"},
      {"x.npy", "@FILE"},
      {"", "not an element type"},
      {"1 2 3", "must begin with a type"},
      {"99999999999999999999xf32", "too large"},
      {"4294967296x4294967296xf32", "no tensor can be"},
      {"1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32", "rank"},
      {"@tests/cli/absent.npy", "tests/cli/absent.npy: error: cannot read"},
      {"@tests/cli/tensors_test.c", "not a .npy file"},
      {"f32=@tests/cli/tensors_test.c", "but f32 takes 4"},
  };
  ACCEPTS(read_literal, right);
  REFUSES(read_literal, wrong);
}

// A prefix, the header's length in `width` bytes, the header and the data.
static cli_file_t make_file(cli_command_t *command, const example_t *example, const char *prefix,
                            size_t prefix_length, size_t width) {
  uint64_t header = strlen(example->text);
  size_t length = prefix_length + width + header + example->length;
  char *bytes = CLI_NEW(command, char, length), *at = bytes;
  at = mempcpy(mempcpy(mempcpy(at, prefix, prefix_length), &header, width), example->text, header);
  if (example->data) memcpy(at, example->data, example->length);
  return (cli_file_t){"file", bytes, length};
}

static void read_npy(cli_command_t *command, void *context) {
  const trial_t *trial = context;
  const example_t *example = trial->example;
  char prefix[] = {'\223', 'N', 'U', 'M', 'P', 'Y', (char)(example->version ? example->version : 1),
                   0};
  cli_file_t file = make_file(command, example, prefix, sizeof prefix, example->version ? 4 : 2);
  frit_tensor_t wanted = cli_tensor_parse(command, example->wanted ? example->wanted : "i1", NULL);
  frit_tensor_t tensor = cli_npy_parse(command, &file, &wanted);
  cli_tensor_print(trial->stream, &tensor);
}

#define NPY(type, order, shape) \
  "{'descr': '" type "', 'fortran_order': " #order ", 'shape': " shape ", }\n"

static void npy_files(void **state) {
  (void)state;
  static const example_t right[] = {
      {NPY("<i2", False, "(2,)"), "2xi16=1 -2", DATA("\1\0\376\377")},
      {NPY(">i2", False, "(2,)"), "2xi16=1 -2", DATA("\0\1\377\376")},
      {NPY(">c8", False, "()"), "complex<f32>=(1,-2)", DATA("\77\200\0\0\300\0\0\0")},
      {NPY("|u1", True, "(2, 3)"), "2x3xui8=[1 3 5][2 4 6]", DATA("\1\2\3\4\5\6")},
      {NPY("|i1", True, "(2, 2, 2)"), "2x2x2xi8=[[0 4][2 6]][[1 5][3 7]]",
       DATA("\0\1\2\3\4\5\6\7")},
      {NPY("|b1", False, "(3L,)"), "3xi1=0 1 1", DATA("\0\1\2"), NULL, 2},
      {NPY("<f2", False, "(1,)"), "1xf16=1.5", DATA("\0\76"), NULL, 3},
      {NPY("<f4", True, "(0, 3)"), "0x3xf32="},
      {"{\"shape\":(),\"fortran_order\":False,\"descr\":\"|i1\"}", "i8=5", DATA("\5")},
      {NPY("<V2", False, "(1,)"), "1xbf16=1.5", DATA("\300\77"), "bf16"},
      {NPY("<f1", False, "(1,)"), "1xf8E5M2=1.5", DATA("\76"), "f8E5M2"},
      {NPY("|V1", False, "(2,)"), "2xi4=-1 7", DATA("\17\7"), "i4"},
      {NPY("<f8", False, "()"), "f32=0.1", DATA("\232\231\231\231\231\231\271\77"), "f32"},
      {NPY("<i8", False, "()"), "i32=-2", DATA("\376\377\377\377\377\377\377\377"), "i32"},
  };
  static const example_t wrong[] = {
      {NPY("<i8", False, "()"), "2147483648, which does not fit in i32", DATA("\0\0\0\200\0\0\0\0"),
       "i32"},
      {NPY("<f4", False, "(2,)"), "truncated", DATA("1234567")},
      {NPY("<f4", False, "(99999999999, 99999999999)"), "truncated"},
      {NPY("<f4", False, "(-1,)"), "malformed"},
      {NPY("|V2", False, "()"), "opaque type V2, but f32 is wanted", DATA("12"), "f32"},
      {NPY("|O", False, "()"), "type 'O'"},
      {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", "records"},
      {"{'descr': '<f4', 'fortran_order': False, 'shape': (1", "malformed"},
      {"{'descr': '<f4', 'shape': ()}", "malformed"},
      {"{'descr'", "malformed"},
      {"{'descr': '|i1', 'fortran_order': False, 'shape': ()}\r", "CRLF", DATA("\n1")},
      {NPY("|i1", False, "()"), "version 4", DATA("1"), NULL, 4},
  };
  ACCEPTS(read_npy, right);
  REFUSES(read_npy, wrong);
}

static void write_npy(cli_command_t *command, void *context) {
  const trial_t *trial = context;
  frit_tensor_t tensor = cli_tensor_parse(command, trial->example->text, NULL);
  size_t length;
  const char *header = cli_npy_header(command, &tensor, &length);
  assert_memory_equal(header, "\223NUMPY\1\0", 8);
  assert_int_equal((unsigned char)header[8] + 10, length);
  assert_int_equal(length % 64, 0);
  assert_int_equal(header[length - 1], '\n');
  cli_numbers_to_file(&tensor);
  assert_memory_equal(tensor.data, trial->example->data, trial->example->length);
  fprintf(trial->stream, "%.*s}\n", (int)strcspn(header + 10, "}"), header + 10);
}

static void npy_headers(void **state) {
  (void)state;
  static const example_t right[] = {
      {"f32=1", "{'descr': '<f4', 'fortran_order': False, 'shape': (), }", DATA("\0\0\200\77")},
      {"2xi1=1 0", "{'descr': '|b1', 'fortran_order': False, 'shape': (2,), }", DATA("\1\0")},
      {"1x1xbf16=2", "{'descr': '|V2', 'fortran_order': False, 'shape': (1, 1), }", DATA("\0\100")},
      {"1xi4=-2", "{'descr': '|V1', 'fortran_order': False, 'shape': (1,), }", DATA("\16")},
  };
  ACCEPTS(write_npy, right);
}

static void read_safetensors(cli_command_t *command, void *context) {
  const trial_t *trial = context;
  cli_file_t file = make_file(command, trial->example, "", 0, 8);
  int count;
  frit_parameter_t *parameters = cli_safetensors_parse(command, &file, &count);
  for (int i = 0; i < count; i++) {
    frit_tensor_t tensor = parameters[i].tensor;
    cli_allocate_tensor(command, &tensor);
    memcpy(tensor.data, parameters[i].tensor.data, tensor.bytes);
    fprintf(trial->stream, "%s ", parameters[i].name);
    cli_tensor_print(trial->stream, &tensor);
  }
}

#define ENTRY(name, type, shape, offsets) \
  "\"" name "\":{\"dtype\":\"" type "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

static void safetensors_files(void **state) {
  (void)state;
  static const example_t right[] = {
      {"{\"__metadata__\":{\"a\":\"b\"}," ENTRY("w", "I8", "[2,1]", "[2,4]") "," ENTRY(
           "b\\u00e9", "BF16", "[]", "[0,2]") "}  ",
       "w 2x1xi8=[3][4]\nb\u00e9 bf16=2", DATA("\0\100\3\4")},
      {"{" ENTRY("e", "F32", "[0]", "[0,0]") "}", "e 0xf32="},
  };
  static const example_t wrong[] = {
      {"{" ENTRY("w", "I8", "[4]", "[0,4]") "}", "truncated", DATA("123")},
      {"{" ENTRY("w", "I8", "[4]", "[0,3]") "}", "offsets of the tensor 'w'", DATA("1234")},
      {"{" ENTRY("w", "I8", "[4]", "[4,0]") "}", "offsets of the tensor 'w'", DATA("1234")},
      {"{" ENTRY("w", "I8", "[-1]", "[0,1]") "}", "entry for 'w' is malformed"},
      {"{" ENTRY("w", "I8", "[1.5]", "[0,1]") "}", "entry for 'w' is malformed"},
      {"{" ENTRY("w", "I8", "[1]", "[0,1e300]") "}", "entry for 'w' is malformed"},
      {"{" ENTRY("w", "Q3", "[1]", "[0,1]") "}", "unsupported type Q3"},
      {"{\"w\":3}", "malformed"},
      {"{" ENTRY("w", "I8", "[2]", "[0,2]") "}", "accounts for", DATA("\r\n1")},
      {"{}", "holds no tensor"},
      {"[1]", "not a safetensors file"},
      {"{\"w\":", "not a safetensors file"},
      {"", "not a safetensors file"},
  };
  ACCEPTS(read_safetensors, right);
  REFUSES(read_safetensors, wrong);
}

static void read_start(cli_command_t *command, void *length) {
  cli_safetensors_parse(command, &(cli_file_t){"file", "1234567", *(size_t *)length}, &(int){0});
}

static void a_safetensors_file_may_end_within_its_length(void **state) {
  (void)state;
  for (size_t length = 0; length < 8; length++)
    assert_int_equal(cli_try(&(cli_command_t){0}, read_start, &length), CLI_FAILURE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(literals),
      cmocka_unit_test(npy_files),
      cmocka_unit_test(npy_headers),
      cmocka_unit_test(safetensors_files),
      cmocka_unit_test(a_safetensors_file_may_end_within_its_length),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
