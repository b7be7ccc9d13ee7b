// The columns of a rule, in the short names that suit a table. Only tables and step.c include this.
#ifndef FRIT_IMPORT_TRAITS_H
#define FRIT_IMPORT_TRAITS_H

#include "import/rules.h"

// What step.c checks or does for a rule, so that its importer need not.
enum {
  // The kinds of element that the first operand may have; with none of these, any.
  BOOL = 1 << FRIT_KIND_BOOL,
  SIGNED = 1 << FRIT_KIND_SIGNED,
  INTEGER = SIGNED | 1 << FRIT_KIND_UNSIGNED,
  FLOAT = 1 << FRIT_KIND_FLOAT,
  COMPLEX = 1 << FRIT_KIND_COMPLEX,
  INEXACT = FLOAT | COMPLEX,
  NUMBER = INTEGER | INEXACT,

  ALIKE = 32,     // the operands have one shape and element type
  PARTWISE = 64,  // imported once for real parts and once for imaginary ones
  STORED = 128,   // takes quantised tensors as they are stored, not as floats
  MOVES = PARTWISE | STORED,
  ANY = 256,        // takes tuples and tokens too
  BROADCAST = 512,  // the operands are first broadcast as CHLO's broadcast_* ops do
  LANES = 1024,     // takes scalars that differ between the points of a body; see structured.h
};

// Counts of operands, results and regions.
enum {
  MANY = -1,  // at least one, or for a rule that takes ANY value, any number
  SOME = -2,  // any number
};

#endif  // FRIT_IMPORT_TRAITS_H
