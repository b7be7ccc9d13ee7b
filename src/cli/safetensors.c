// A file is the length of its header in eight bytes, the header and the data. The header is JSON:
//   {"NAME": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {...}}
#include "cli/safetensors.h"

#include <string.h>

#include "cli/text.h"

static const char *const codes[FRIT_DTYPE_COUNT] = {[FRIT_I1] = "BOOL",
                                                    [FRIT_I8] = "I8",
                                                    [FRIT_I16] = "I16",
                                                    [FRIT_I32] = "I32",
                                                    [FRIT_I64] = "I64",
                                                    [FRIT_U8] = "U8",
                                                    [FRIT_U16] = "U16",
                                                    [FRIT_U32] = "U32",
                                                    [FRIT_U64] = "U64",
                                                    [FRIT_F8E4M3FN] = "F8_E4M3",
                                                    [FRIT_F8E4M3FNUZ] = "F8_E4M3FNUZ",
                                                    [FRIT_F8E5M2] = "F8_E5M2",
                                                    [FRIT_F8E5M2FNUZ] = "F8_E5M2FNUZ",
                                                    [FRIT_F8E8M0FNU] = "F8_E8M0",
                                                    [FRIT_BF16] = "BF16",
                                                    [FRIT_F16] = "F16",
                                                    [FRIT_F32] = "F32",
                                                    [FRIT_F64] = "F64",
                                                    [FRIT_C64] = "C64"};

// The count of the sizes in a JSON array, or -1 if it has too many or anything else.
static int read_sizes(const cJSON *array, int most, int64_t *out_sizes) {
  if (!cJSON_IsArray(array)) return -1;
  int count = 0;
  for (const cJSON *item = array->child; item; item = item->next) {
    double size = cJSON_IsNumber(item) ? item->valuedouble : -1;
    if (count == most || size < 0 || size > 0x1p53 || size != (double)(int64_t)size) return -1;
    out_sizes[count++] = (int64_t)size;
  }
  return count;
}

static frit_parameter_t read_entry(cli_command_t *command, const cli_file_t *file, size_t start,
                                   const cJSON *entry) {
  frit_parameter_t parameter = {entry->string, .is_mapped = file->is_mapped};
  frit_tensor_t *tensor = &parameter.tensor;
  const char *code = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
  int64_t span[2];
  tensor->rank =
      read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "shape"), FRIT_MAX_RANK, tensor->dims);
  if (!code || tensor->rank < 0 ||
      read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), 2, span) != 2)
    cli_fail(command, file->name, "the header's entry for '%s' is malformed", parameter.name);
  while (!codes[tensor->dtype] || strcmp(codes[tensor->dtype], code) != 0)
    if (++tensor->dtype == FRIT_DTYPE_COUNT)
      cli_fail(command, file->name, "the tensor '%s' has the unsupported type %s", parameter.name,
               code);
  tensor->bytes = frit_tensor_size(tensor);
  if (span[1] < span[0] || (size_t)(span[1] - span[0]) != tensor->bytes)
    cli_fail(command, file->name, "the offsets of the tensor '%s' do not suit its type, %s",
             parameter.name, frit_tensor_type(tensor).text);
  if ((size_t)span[1] > file->length - start)
    cli_fail(command, file->name, "the file is truncated: it ends before the tensor '%s' does",
             parameter.name);
  tensor->data = (char *)file->bytes + start + span[0];
  return parameter;
}

frit_parameter_t *cli_safetensors_parse(cli_command_t *command, const cli_file_t *file,
                                        int *out_count) {
  uint64_t length = UINT64_MAX;
  if (file->length >= sizeof length) memcpy(&length, file->bytes, sizeof length);
  cJSON *header = file->length >= sizeof length && length <= file->length - sizeof length
                      ? cJSON_ParseWithLength(file->bytes + sizeof length, length)
                      : NULL;
  cli_json_own(command, header);
  if (!header || !cJSON_IsObject(header))
    cli_fail(command, file->name, "not a safetensors file%s",
             cli_file_guess(file, ", or one whose header is damaged"));
  frit_parameter_t *parameters = CLI_NEW(command, frit_parameter_t, cJSON_GetArraySize(header));
  *out_count = 0;
  for (const cJSON *entry = header->child; entry; entry = entry->next)
    if (strcmp(entry->string, "__metadata__") != 0)
      parameters[(*out_count)++] = read_entry(command, file, sizeof length + length, entry);
  if (!*out_count) cli_fail(command, file->name, "the file holds no tensor, so it binds nothing");
  // The format allows no spare bytes. Converting a file's line ends adds some, and shifts the rest.
  size_t used = sizeof length + length;
  for (int i = 0; i < *out_count; i++) used += parameters[i].tensor.bytes;
  if (used < file->length)
    cli_fail(command, file->name,
             "the file is damaged: it has %zu bytes, but its header accounts for %zu", file->length,
             used);
  return parameters;
}
