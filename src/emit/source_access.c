// Prints loads, stores and atomics, with their masks and offsets.
#include "emit/source_printer.h"
#include "loop/gpu.h"

// Of an address, a mask, perhaps offsets, and a piece: the data, or for a load, zeros.
#define FRIT_LOAD(place)                                                  \
  "$R $r = {0}; EACH($N) if ($b[i]) { $E x; LOAD($E, x, $a + (u64)" place \
  " * sizeof x); $r[i] = x; }"
#define FRIT_STORE(data, place) \
  "EACH($N) if ($b[i]) { $E x = " data "[i]; STORE($E, x, $a + (u64)" place " * sizeof x); }"

static const frit_spelling_t masked[] = {
    {FRIT_LOAD("i"), NULL, "$R $r = ($R)$P_maskload_epi$B(POINTER($a), ($I)$b)",
     "$R $r = ($R)$P_maskz_loadu_epi$B($P_movepi$B_mask(($I)$b), POINTER($a))"},
    {FRIT_STORE("$c", "i"), NULL, "$P_maskstore_epi$B(POINTER($a), ($I)$b, ($I)$c)",
     "$P_mask_storeu_epi$B(POINTER($a), $P_movepi$B_mask(($I)$b), ($I)$c)"},
};
static const frit_spelling_t scattered[] = {{FRIT_LOAD("$c[i]")}, {FRIT_STORE("$d", "$c[i]")}};

// How many lanes go in one access.
static int lanes_of(const frit_printer_t *printer, frit_value_t access, frit_loop_type_t type,
                    bool is_by_lane) {
  frit_value_t offsets = access->operands[FRIT_ACCESS_OFFSETS];
  size_t size = frit_dtype_size(type.dtype);
  if (printer->is_cuda && !is_by_lane && type.dtype != FRIT_I1) {
    int fitting = frit_loop_alignment(access->operands[FRIT_ACCESS_POINTER]) / (int)size;
    return FRIT_MAX(1, FRIT_MIN(type.lanes, fitting));
  }
  if (offsets) size = FRIT_MAX(size, frit_dtype_size(offsets->type.dtype));
  return frit_source_piece_type(printer, type, size).lanes;
}

// Loads into `data` or stores it, for a piece whose lanes differ in their masks or offsets.
static frit_piece_t access_lanes(frit_printer_t *printer, frit_value_t access, int first,
                                 const char *address, frit_piece_t data) {
  frit_value_t offsets = access->operands[FRIT_ACCESS_OFFSETS];
  frit_value_t mask = access->operands[FRIT_ACCESS_MASK];
  bool stores = access->kind == FRIT_LOOP_STORE;
  size_t size = frit_dtype_size(data.type.dtype);
  frit_loop_type_t mask_type = {frit_dtype_integer(size, true), data.type.lanes};
  frit_piece_t x[4] = {{FRIT_LOOP_POINTER, address}};
  int count = 1;
  x[count++] = mask && mask->type.lanes > 1
                   ? frit_source_part(printer, mask, first, mask_type)
                   : frit_source_declare(printer, mask_type, "{X%d(-%s)}", mask_type.lanes,
                                         mask ? frit_source_scalar(printer, mask) : "1");
  if (offsets)
    x[count++] = frit_source_part(printer, offsets, first,
                                  (frit_loop_type_t){offsets->type.dtype, data.type.lanes});
  x[count++] = data;
  frit_spelling_t spelling = (offsets ? scattered : masked)[stores];
  if (size < 4) spelling.avx2 = NULL;
  const char *name = offsets ? stores ? "scatter" : "gather" : stores ? "store" : "load";
  return frit_source_macro(printer, name, spelling, stores ? (frit_loop_type_t){0} : data.type,
                           count, x);
}

static frit_piece_t access_piece(frit_printer_t *printer, frit_value_t access, int first,
                                 const char *address, frit_piece_t data) {
  frit_job_t *job = printer->job;
  frit_value_t offsets = access->operands[FRIT_ACCESS_OFFSETS];
  frit_value_t mask = access->operands[FRIT_ACCESS_MASK];
  const char *guard = "", *type = frit_source_type(printer, data.type);
  if (mask)
    guard = frit_format(job, "if (%s) ",
                        frit_source_part(printer, mask, mask->type.lanes > 1 ? first : 0,
                                         (frit_loop_type_t){FRIT_I1, 1})
                            .name);
  if (offsets)
    address = frit_format(
        job, "%s + (i64)%s * sizeof(%s)", address,
        frit_source_part(printer, offsets, first, (frit_loop_type_t){offsets->type.dtype, 1}).name,
        type);
  if (!data.name) data = frit_source_zero(printer, data.type);
  const char *verb = access->kind == FRIT_LOOP_ATOMIC
                         ? frit_format(job, "ATOMIC(%s, ", frit_op_info(access->op)->name)
                     : access->kind == FRIT_LOOP_STORE ? "STORE("
                                                       : "LOAD(";
  frit_source_line(printer, "%s%s%s, %s, %s);", guard, verb, type, data.name, address);
  return data;
}

void frit_source_access(frit_printer_t *printer, frit_value_t access) {
  frit_value_t offsets = access->operands[FRIT_ACCESS_OFFSETS];
  frit_value_t mask = access->operands[FRIT_ACCESS_MASK];
  bool loads = access->type.lanes, is_by_lane = offsets || (mask && mask->type.lanes > 1);
  frit_value_t value = loads ? access : access->operands[FRIT_ACCESS_VALUE];
  frit_loop_type_t type = value->type;
  bool is_bool = type.dtype == FRIT_I1;
  type.lanes = lanes_of(printer, access, type, is_by_lane);
  if (is_bool) type.dtype = FRIT_I8;
  frit_piece_t *pieces = loads ? frit_source_define(printer, access, type.lanes) : NULL;
  for (int first = 0; first < value->type.lanes; first += type.lanes) {
    const char *address = frit_source_scalar(printer, access->operands[FRIT_ACCESS_POINTER]);
    if (first && !offsets)
      address =
          frit_format(printer->job, "%s + %d", address, first * (int)frit_dtype_size(type.dtype));
    frit_piece_t data = {type, loads && is_by_lane && type.lanes > 1 ? "0" : NULL};
    if (!loads)
      data = frit_source_part(printer, value, first,
                              is_bool && type.lanes == 1 ? (frit_loop_type_t){FRIT_I1, 1} : type);
    if (!loads && is_bool) data = frit_source_convert(printer, data, FRIT_I1, FRIT_I8);
    data = (is_by_lane && type.lanes > 1 ? access_lanes : access_piece)(printer, access, first,
                                                                        address, data);
    if (loads) *pieces++ = is_bool ? frit_source_convert(printer, data, FRIT_I8, FRIT_I1) : data;
  }
}
