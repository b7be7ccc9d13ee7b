// A libFuzzer target for each parser, chosen with --parser=NAME. fuzz.sh builds and runs them.
#define XXH_INLINE_ALL
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cli/literal.h"
#include "cli/npy.h"
#include "cli/safetensors.h"
#include "compiler/compilation.h"
#include "runtime/module.h"
#include "runtime/vm.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const char *bytes, size_t length);
size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(char *bytes, size_t length, size_t most);

// A valid literal may ask for any amount of memory.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names
void *__real_frit_data_allocate(size_t bytes);
void *__wrap_frit_data_allocate(size_t bytes);
void *__wrap_frit_data_allocate(size_t bytes) {
  return bytes > 1 << 22 ? NULL : __real_frit_data_allocate(bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

// Has the sanitizer check that all the bytes are there.
static void touch(const void *bytes, size_t length) {
  volatile char sum = 0;
  for (size_t i = 0; bytes && i < length; i++) sum ^= ((const char *)bytes)[i];
}

// All the way to the VM's code, which is not run. Input must never cause an internal fault.
static void program(const char *bytes, size_t length) {
  frit_compilation_t compilation = {{"fuzz", bytes, length},
                                    {FRIT_TARGET_VM},
                                    .imports_checks = memmem(bytes, length, "check.", 6)};
  frit_error_t error;
  if (frit_compilation_run(&compilation, &error) == FRIT_INTERNAL) {
    fprintf(stderr, "%s\n", error.message);
    abort();
  }
  frit_compilation_deinitialize(&compilation);
}

// With its length and checksum put right, so that the index and the code are read.
static void module(const char *bytes, size_t length) {
  enum { CHECKSUM = 8, VERSION = 16, LENGTH = 24, HEADER = 40 };
  char *file;
  if (posix_memalign((void **)&file, 64, length)) abort();
  memcpy(file, bytes, length);
  if (length >= HEADER) {
    memcpy(file + LENGTH, &(uint64_t){length}, 8);
    memcpy(file + CHECKSUM, &(uint64_t){XXH3_64bits(file + VERSION, length - VERSION)}, 8);
  }
  frit_module_t *opened;
  frit_error_t error;
  if (!frit_module_create(file, length, &opened, &error)) {
    const frit_contents_t *contents = &opened->contents;
    touch(contents->source.bytes, contents->source.length);
    for (int i = 0; i < contents->parameter_count; i++)
      touch(contents->parameters[i].tensor.data, contents->parameters[i].tensor.bytes);
    for (int i = 0; i < contents->section_count; i++) {
      const frit_section_t *section = &contents->sections[i];
      if (frit_vm_verify(section->code.bytes, section->code.length))
        (void)frit_vm_register_bytes(section->code.bytes);
      for (int j = 0; j < section->kernel_count; j++)
        touch(section->kernels[j].code.bytes, section->kernels[j].code.length);
    }
    frit_module_release(opened);
  }
  free(file);
}

static void print(const frit_tensor_t *tensor) {
  char line[256];
  FILE *stream = fmemopen(line, sizeof line, "w");
  cli_tensor_print(stream, tensor);
  fclose(stream);
}

// The last byte chooses the type that a signature wants, if any.
static void read_npy(cli_command_t *command, void *context) {
  const cli_file_t *file = context;
  frit_tensor_t wanted = {file->length ? (uint8_t)file->bytes[file->length - 1] % 64 : 0};
  frit_tensor_t tensor =
      cli_npy_parse(command, file, wanted.dtype < FRIT_DTYPE_COUNT ? &wanted : NULL);
  touch(tensor.data, frit_tensor_size(&tensor));
}

static void read_safetensors(cli_command_t *command, void *file) {
  int count;
  const frit_parameter_t *parameters = cli_safetensors_parse(command, file, &count);
  for (int i = 0; i < count; i++) {
    touch(parameters[i].name, strlen(parameters[i].name));
    touch(parameters[i].tensor.data, frit_tensor_size(&parameters[i].tensor));
  }
}

// Not one with "@", which names a file.
static void read_literal(cli_command_t *command, void *context) {
  const cli_file_t *file = context;
  if (memchr(file->bytes, '@', file->length)) return;
  char *text = strndup(file->bytes, file->length);
  cli_defer(command, free, text);
  frit_tensor_t tensor = cli_tensor_parse(command, text, NULL);
  print(&tensor);
}

static const struct parser {
  const char *name;
  void (*parse)(const char *bytes, size_t length);
  void (*read)(cli_command_t *command, void *file);
} PARSERS[] = {{"text", program},
               {"bytecode", program},
               {"export", program},
               {"module", module},
               {"npy", .read = read_npy},
               {"safetensors", .read = read_safetensors},
               {"literal", .read = read_literal}},
  *parser;

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
  for (int i = 1; i < *count; i++)
    for (int j = 0; j < FRIT_COUNT_OF(PARSERS); j++)
      if (!strncmp((*arguments)[i], "--parser=", 9) &&
          !strcmp((*arguments)[i] + 9, PARSERS[j].name))
        parser = &PARSERS[j];
  if (!parser) fputs("give --parser=NAME\n", stderr), exit(2);
  return 0;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t length) {
  if (parser->parse)
    parser->parse(bytes, length);
  else
    cli_try(&(cli_command_t){0}, parser->read, &(cli_file_t){"fuzz", bytes, length});
  return 0;
}

// Most changes of bytes only break MLIR's syntax or its types. This gives one size, or one element
// type, another value in one place or in all, which gets as far as the importers and the planner.
size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t most, unsigned seed) {
  static const char *const NUMBERS[] = {"0",
                                        "1",
                                        "2",
                                        "3",
                                        "17",
                                        "-1",
                                        "?",
                                        "65537",
                                        "2147483647",
                                        "2147483648",
                                        "4294967296",
                                        "281474976710656",
                                        "9223372036854775807",
                                        "-9223372036854775808"};
  if (parser != PARSERS || !length || rand_r(&seed) % 3 == 0)
    return LLVMFuzzerMutate(bytes, length, most);
  char *text = strndup(bytes, length), old[32];
  const char *new, *start = text + (size_t)rand_r(&seed) % (strlen(text) + 1);
  bool is_type = rand_r(&seed) % 4 == 0, is_everywhere = is_type || rand_r(&seed) % 2;
  if (is_type) {
    do snprintf(old, sizeof old, "%s", frit_dtype_name(rand_r(&seed) % FRIT_DTYPE_COUNT));
    while (!strstr(text, old) && rand_r(&seed) % 64);
    new = frit_dtype_name(rand_r(&seed) % FRIT_DTYPE_COUNT);
  } else {
    while (*start && !(isdigit((uint8_t)*start) && start > text && strchr("<x [,:", start[-1])))
      start++;
    snprintf(old, sizeof old, "%.*s", (int)strspn(start, "0123456789"), start);
    new = NUMBERS[rand_r(&seed) % FRIT_COUNT_OF(NUMBERS)];
  }
  size_t size = strlen(old);
  length = 0;
  for (const char *at = text; *at && length + strlen(new) < most;) {
    bool is_found = size && (is_everywhere || at == start) && at > text &&
                    strchr("<x [,:", at[-1]) && !strncmp(at, old, size) &&
                    !isdigit((uint8_t)at[size]);
    length =
        (size_t)((char *)mempcpy(bytes + length, is_found ? new : at, is_found ? strlen(new) : 1) -
                 bytes);
    at += is_found ? size : 1;
  }
  free(text);
  return length;
}
