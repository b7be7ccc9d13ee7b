#include "cli/text.h"

#include <ctype.h>
#include <string.h>

// The bytes of the character at the start, or 0 if they are not UTF-8 as RFC 3629 has it.
static int character_length(const unsigned char *at) {
  static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
  if (*at < 0x80) return 1;
  int length = *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf8 ? 4 : 0;
  uint32_t code = *at & 0x7f >> length;
  for (int i = 1; i < length; i++) {
    if (at[i] >> 6 != 2) return 0;
    code = code << 6 | (at[i] & 0x3f);
  }
  return code < least[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : length;
}

const char *cli_escape(cli_command_t *command, const char *name, cli_reader_t reader) {
  bool is_quoted = reader == CLI_FOR_GRAPHVIZ;
  char *text = CLI_NEW(command, char, strlen("&amp;") * strlen(name) + 1), *end = text;
  for (const unsigned char *at = (const unsigned char *)name; *at;) {
    int length = character_length(at);
    if (!length || (reader != CLI_FOR_CJSON && iscntrl(*at))) {
      end += sprintf(end, is_quoted ? "\\\\x%02x" : "\\x%02x", *at++);
      continue;
    }
    if (is_quoted && (*at == '"' || *at == '\\')) *end++ = '\\';
    end = is_quoted && *at == '&' ? stpcpy(end, "&amp;") : mempcpy(end, at, (size_t)length);
    at += length;
  }
  return text;
}

void cli_print_lines(FILE *file, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    const unsigned char *start = at;
    while (character_length(at) && (!iscntrl(*at) || *at == '\n' || *at == '\t'))
      at += character_length(at);
    fwrite(start, 1, (size_t)(at - start), file);
    if (*at) fprintf(file, "\\x%02x", *at++);
  }
}

void cli_print_diagnostic(const char *diagnostic) {
  cli_print_lines(stderr, diagnostic);
  fputc('\n', stderr);
}

static void release_json(void *root) { cJSON_Delete(root); }

cJSON *cli_json_own(cli_command_t *command, cJSON *root) {
  cli_defer(command, release_json, root);
  return root;
}

void cli_json_add_text(cli_command_t *command, cJSON *object, const char *key, const char *name) {
  cJSON_AddStringToObject(object, key, cli_escape(command, name, CLI_FOR_CJSON));
}

const char *cli_json_print(cli_command_t *command, const cJSON *root) {
  char *text = cJSON_PrintUnformatted(root);
  if (!text) cli_fail(command, NULL, "out of memory");
  cli_defer(command, cJSON_free, text);
  return text;
}
