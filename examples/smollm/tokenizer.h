// SmolLM2's byte-level BPE and chat template, from the table that export.py writes.
#ifndef TOKENIZER_H
#define TOKENIZER_H

#include <stdint.h>

enum { TOKEN_COUNT = 49152, MERGE_COUNT = 48900, TURN_START = 1, TURN_END = 2 };

typedef struct {
  int32_t left, right, merged;  // of two merges, the one with the lower result goes first
} merge_t;

typedef struct {
  int32_t byte_tokens[256];         // -1 for the few bytes that have none
  merge_t merges[MERGE_COUNT];      // sorted
  int32_t starts[TOKEN_COUNT + 1];  // of each token in `texts`
  uint8_t kinds[0x110000];          // of each Unicode character
  char texts[];
} tokenizer_t;

// NULL unless the file holds a whole table. The caller frees it with free().
tokenizer_t *tokenizer_read(const char *path);

// The tokens of a conversation up to the assistant's first word, or NULL without memory. The prompt
// is plain UTF-8 text, in which no token is special. The caller frees them with free().
int32_t *tokenizer_encode_chat(const tokenizer_t *table, const char *prompt, int *out_count);

#endif  // TOKENIZER_H
