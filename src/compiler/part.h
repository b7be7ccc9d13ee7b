// The parts of a source: a text may hold several programs, between lines of "// -----".
#ifndef FRIT_COMPILER_PART_H
#define FRIT_COMPILER_PART_H

#include "frit/compiler.h"

typedef struct frit_part {
  const char *start;
  size_t length;
  size_t lines;  // that end before it
} frit_part_t;

// Bytecode and modules are not.
bool frit_source_is_text(const frit_source_t *source);
// Moves on to the next part, or from a zeroed one to the first, which every source has. Returns
// false after the last.
bool frit_part_advance(frit_part_t *part, const frit_source_t *source);

#endif  // FRIT_COMPILER_PART_H
