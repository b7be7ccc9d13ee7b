// What the files of the source printer share.
//
// A vector is printed as **pieces** that each fit a register, since GCC takes wider ones lane by
// lane. For a GPU the pieces are scalars. An op on pieces is a macro, defined at its first use in
// each way that a compiler may allow: by intrinsics, by GNU vectors, and as a loop over an array.
// Operands are always variables, so macros need no brackets and constants cause no warnings.
#ifndef FRIT_EMIT_SOURCE_PRINTER_H
#define FRIT_EMIT_SOURCE_PRINTER_H

#include "base/table.h"
#include "emit/source.h"
#include "loop/program.h"

// A variable. An i1 is 0 or 1, but a mask of several lanes has signed integers, 0 or -1.
typedef struct frit_piece {
  frit_loop_type_t type;
  const char *name;
} frit_piece_t;

typedef struct frit_printer {
  frit_job_t *job;
  bool is_cuda;
  int vector_bytes;
  frit_text_t definitions, code;
  frit_table_t defined;  // the names of types and macros

  const frit_loop_function_t *function;
  frit_piece_t **pieces;  // of each value, all of one type; NULL for splats and constant vectors
  int variable_count, depth;
} frit_printer_t;

// The ways to write an op, of which all but the first may be NULL. In each,
//   $a $b $c  are the operands, and $r is the result
//   $R        is the result's type, and $T the last operand's
//   $S $U     are $T as signed and unsigned, and $W is a $U that C does not promote to int
//   $E $B $N  are its element's type and bits, and its lanes
//   $P $X $I  are x86's prefix, suffix and integer type for it
typedef struct frit_spelling {
  const char *plain, *vector, *avx2, *avx512, *neon;
} frit_spelling_t;

// source_prelude.c

extern const char frit_source_c_prelude[], frit_source_common_prelude[];

// source_piece.c

void frit_source_line(frit_printer_t *printer, const char *format, ...) FRIT_PRINTF(2, 3);
const char *frit_source_type(frit_printer_t *printer, frit_loop_type_t type);
// A new name, which is yet to be declared.
frit_piece_t frit_source_variable(frit_printer_t *printer, frit_loop_type_t type);
frit_piece_t frit_source_declare(frit_printer_t *printer, frit_loop_type_t type, const char *format,
                                 ...) FRIT_PRINTF(3, 4);
frit_piece_t frit_source_zero(frit_printer_t *printer, frit_loop_type_t type);
frit_piece_t frit_source_constant(frit_printer_t *printer, frit_value_t constant, int first,
                                  frit_loop_type_t type);
// The type of a value's pieces, if they meet elements of `widest` bytes.
frit_loop_type_t frit_source_piece_type(const frit_printer_t *printer, frit_loop_type_t type,
                                        size_t widest);
// A value's lanes from `first` on.
frit_piece_t frit_source_part(frit_printer_t *printer, frit_value_t value, int first,
                              frit_loop_type_t type);
// Lanes of a shuffle, from `first` on.
frit_piece_t frit_source_shuffle(frit_printer_t *printer, frit_value_t shuffle, int first,
                                 frit_loop_type_t type);
// Prints a use of the macro whose spellings are statements. A result with no lanes is none.
frit_piece_t frit_source_macro(frit_printer_t *printer, const char *name, frit_spelling_t spelling,
                               frit_loop_type_t result, int count, const frit_piece_t *operands);
// Likewise for expressions, of which the plain one is for a lane.
frit_piece_t frit_source_apply(frit_printer_t *printer, const char *name, frit_spelling_t spelling,
                               frit_dtype_t dtype, int count, const frit_piece_t *operands);
// As C converts it.
frit_piece_t frit_source_cast(frit_printer_t *printer, frit_piece_t piece, frit_dtype_t dtype);

// source_map.c

frit_piece_t frit_source_convert(frit_printer_t *printer, frit_piece_t piece, frit_dtype_t from,
                                 frit_dtype_t to);
void frit_source_map(frit_printer_t *printer, frit_value_t map);

// source_access.c

void frit_source_access(frit_printer_t *printer, frit_value_t access);

// Wider vectors than 16 bytes are x86's, and code for them is used only where it has those.
static inline bool frit_source_is_wide(const frit_printer_t *printer) {
  return printer->vector_bytes > 16;
}

static inline const char *frit_source_scalar(frit_printer_t *printer, frit_value_t scalar) {
  return printer->pieces[scalar->number]->name;
}

// Makes room for the pieces of a value.
static inline frit_piece_t *frit_source_define(frit_printer_t *printer, frit_value_t value,
                                               int lanes) {
  return printer->pieces[value->number] =
             FRIT_NEW(printer->job, frit_piece_t, value->type.lanes / lanes);
}

#endif  // FRIT_EMIT_SOURCE_PRINTER_H
