// Cuts text into words as GPT-2's pattern does, but with each digit alone, and merges their bytes.
#include "tokenizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OTHER, LETTER, DIGIT, SPACE, END, MAX_TEXT_BYTES = 1 << 20 };

tokenizer_t *tokenizer_read(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  tokenizer_t *table = malloc(sizeof *table + MAX_TEXT_BYTES);
  size_t bytes = table ? fread(table, 1, sizeof *table + MAX_TEXT_BYTES, file) : 0;
  fclose(file);
  if (bytes > sizeof *table && bytes - sizeof *table == (size_t)table->starts[TOKEN_COUNT])
    return table;
  free(table);
  return NULL;
}

typedef struct {
  int kind;
  const char *next;
} character_t;

static character_t character_at(const tokenizer_t *table, const char *text) {
  uint32_t point = (uint8_t)*text++;
  if (!point) return (character_t){END, text};
  int rest = (point >= 0xc0) + (point >= 0xe0) + (point >= 0xf0);
  if (rest) point &= 0x3fu >> rest;
  for (; rest && (*text & 0xc0) == 0x80; rest--) point = point << 6 | (*text++ & 0x3f);
  return (character_t){rest || point >= sizeof table->kinds ? OTHER : table->kinds[point], text};
}

static const char *word_end(const tokenizer_t *table, const char *text) {
  static const char *const endings[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d", NULL};
  for (const char *const *ending = endings; *ending; ending++)
    if (!strncmp(text, *ending, strlen(*ending))) return text + strlen(*ending);
  if (*text == ' ' && character_at(table, text + 1).kind <= LETTER) text++;
  character_t first = character_at(table, text), after;
  if (first.kind == DIGIT) return first.next;
  const char *last = text, *end = first.next;
  for (; (after = character_at(table, end)).kind == first.kind; end = after.next) last = end;
  // A run of spaces leaves its last one to the next word.
  return first.kind == SPACE && after.kind <= LETTER && last != text ? last : end;
}

static int compare_pairs(const void *key, const void *element) {
  const merge_t *a = key, *b = element;
  return a->left != b->left ? a->left - b->left : a->right - b->right;
}

static int32_t merged(const tokenizer_t *table, const int32_t *pair) {
  merge_t key = {pair[0], pair[1], 0};
  const merge_t *merge = bsearch(&key, table->merges, MERGE_COUNT, sizeof key, compare_pairs);
  return merge ? merge->merged : TOKEN_COUNT;
}

static int merge_word(const tokenizer_t *table, int32_t *tokens, int count) {
  for (;;) {
    int32_t best = TOKEN_COUNT;
    for (int i = 0; i + 1 < count; i++) {
      int32_t token = merged(table, tokens + i);
      if (token < best) best = token;
    }
    if (best == TOKEN_COUNT) return count;
    int kept = 0;
    for (int i = 0; i < count; i++) {
      int merges = i + 1 < count && merged(table, tokens + i) == best;
      tokens[kept++] = merges ? best : tokens[i];
      i += merges;
    }
    count = kept;
  }
}

// Writes at most a token for each byte, and returns their end.
static int32_t *encode(const tokenizer_t *table, const char *text, int32_t *tokens) {
  while (*text) {
    int count = 0;
    for (const char *end = word_end(table, text); text < end; text++) {
      int32_t token = table->byte_tokens[(uint8_t)*text];
      if (token >= 0) tokens[count++] = token;
    }
    tokens += merge_word(table, tokens, count);
  }
  return tokens;
}

int32_t *tokenizer_encode_chat(const tokenizer_t *table, const char *prompt, int *out_count) {
  size_t room = strlen(prompt) + 128;  // with the template's own text
  char *user = malloc(room);
  int32_t *tokens = user ? malloc(room * sizeof *tokens) : NULL, *end = tokens;
  if (tokens) {
    snprintf(user, room, "user\n%s", prompt);
    const char *turns[] = {
        "system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face", user,
        "assistant\n"};
    for (int i = 0; i < 3; i++) {
      if (i) {
        *end++ = TURN_END;
        end = encode(table, "\n", end);
      }
      *end++ = TURN_START;
      end = encode(table, turns[i], end);
    }
    *out_count = (int)(end - tokens);
  }
  free(user);
  return tokens;
}
