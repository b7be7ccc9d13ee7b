// Prints the element-wise ops. Signed overflow and oversized shifts are undefined in C, so integers
// wrap as unsigned, and shifts are guarded.
#include <math.h>

#include "emit/source_printer.h"

#define FRIT_EITHER(text) \
  { text, text }
#define FRIT_ROUNDING(name, mode, neon)                                                           \
  {                                                                                               \
    "MATH_$T(" name ")($a)", NULL, "$P_round_$X($a, " mode ")", "$P_roundscale_$X($a, " mode ")", \
        "vrnd" neon "q_$E($a)"                                                                    \
  }
#define FRIT_FMA "$P_fmadd_$X($a, $b, $c)", "$P_fmadd_$X($a, $b, $c)", "vfmaq_$E($c, $a, $b)"

enum { OP_COUNT = FRIT_OP_SQRT + 1 };

static const frit_spelling_t on_any[OP_COUNT] = {
    [FRIT_OP_EQ] = FRIT_EITHER("$a == $b"),
    [FRIT_OP_NE] = FRIT_EITHER("$a != $b"),
    [FRIT_OP_LT] = FRIT_EITHER("$a < $b"),
    [FRIT_OP_LE] = FRIT_EITHER("$a <= $b"),
    [FRIT_OP_AND] = FRIT_EITHER("$a & $b"),
    [FRIT_OP_OR] = FRIT_EITHER("$a | $b"),
    [FRIT_OP_XOR] = FRIT_EITHER("$a ^ $b"),
    [FRIT_OP_SELECT] = {"$a ? $b : $c", "PICK($T, $S, $a, $b, $c)"},
};

static const frit_spelling_t on_floats[OP_COUNT] = {
    [FRIT_OP_ADD] = FRIT_EITHER("$a + $b"),
    [FRIT_OP_SUB] = FRIT_EITHER("$a - $b"),
    [FRIT_OP_MUL] = {"mul_$T($a, $b)", "$a * $b"},
    [FRIT_OP_FMA] = {"fma_$T($a, $b, $c)", NULL, FRIT_FMA},
    [FRIT_OP_DIV] = FRIT_EITHER("$a / $b"),
    // Where neither is less, or-ing their bits keeps a NaN and a -0.
    [FRIT_OP_MIN] = {"min_$T($a, $b)", "(($S)$a & ~($b < $a)) | (($S)$b & ~($a < $b))",
                     .neon = "vminq_$E($a, $b)"},
    [FRIT_OP_MAX] = {"max_$T($a, $b)",
                     "((($S)$a & ~($a < $b)) | (($S)$b & ~($b < $a))) ^ "
                     "(($a == $b) & (($S)$a ^ ($S)$b))",
                     .neon = "vmaxq_$E($a, $b)"},
    [FRIT_OP_NEG] = FRIT_EITHER("-$a"),
    [FRIT_OP_ABS] = {"MATH_$T(fabs)($a)", "($U)$a & (u$B)-1 / 2"},
    [FRIT_OP_FLOOR] = FRIT_ROUNDING("floor", "9", "m"),
    [FRIT_OP_CEIL] = FRIT_ROUNDING("ceil", "10", "p"),
    [FRIT_OP_ROUND_EVEN] = FRIT_ROUNDING("rint", "8", "n"),
    [FRIT_OP_SQRT] = {"MATH_$T(sqrt)($a)", NULL, "$P_sqrt_$X($a)", "$P_sqrt_$X($a)",
                      "vsqrtq_$E($a)"},
};

static const frit_spelling_t on_integers[OP_COUNT] = {
    [FRIT_OP_ADD] = FRIT_EITHER("($T)(($W)$a + ($W)$b)"),
    [FRIT_OP_SUB] = FRIT_EITHER("($T)(($W)$a - ($W)$b)"),
    [FRIT_OP_MUL] = FRIT_EITHER("($T)(($W)$a * ($W)$b)"),
    [FRIT_OP_DIV] = FRIT_EITHER("($T)($a / $b)"),
    [FRIT_OP_REM] = FRIT_EITHER("($T)($a % $b)"),
    [FRIT_OP_MIN] = {"$a < $b ? $a : $b", "PICK($T, $S, $a < $b, $a, $b)"},
    [FRIT_OP_MAX] = {"$a < $b ? $b : $a", "PICK($T, $S, $a < $b, $b, $a)"},
    [FRIT_OP_NEG] = FRIT_EITHER("($T)-($W)$a"),
    [FRIT_OP_ABS] = {"$a < 0 ? ($T)-($W)$a : $a", "PICK($T, $S, $a < 0, -($U)$a, $a)"},
    [FRIT_OP_NOT] = FRIT_EITHER("($T)~$a"),
    [FRIT_OP_SHL] = {"($T)(($U)$b < $B ? ($W)$a << $b : 0)",
                     "($U)$a << (($U)$b & ($B - 1)) & ($U)(($U)$b < $B)"},
    [FRIT_OP_SHR_LOGICAL] = {"($T)(($U)$b < $B ? ($U)$a >> $b : 0)",
                             "($U)$a >> (($U)$b & ($B - 1)) & ($U)(($U)$b < $B)"},
    [FRIT_OP_SHR_ARITHMETIC] = {"($T)(($S)$a >> (($U)$b < $B ? $b : $B - 1))",
                                "($S)$a >> ((($S)$b | (($U)$b >= $B)) & ($B - 1))"},
    [FRIT_OP_POPCOUNT] = {"($T)count_ones(($U)$a)"},
    [FRIT_OP_CLZ] = {"($T)(leading_zeros(($U)$a) - (64 - $B))"},
};

// For a second operand that is_plain_bound.
static const frit_spelling_t by_bound[OP_COUNT] = {
    [FRIT_OP_MIN] = {"$b <= $a ? $b : $a", "PICK($T, $S, $b <= $a, $b, $a)",
                     .neon = "vminq_$E($a, $b)"},
    [FRIT_OP_MAX] = {"$a <= $b ? $b : $a", "PICK($T, $S, $a <= $b, $b, $a)",
                     .neon = "vmaxq_$E($a, $b)"},
};

// Whether the last operand is a float constant that is no NaN and wins ties.
static bool is_plain_bound(frit_value_t map) {
  frit_value_t last = map->operands[map->operand_count - 1];
  uint64_t scalar;
  if (!frit_dtype_is_float(last->type.dtype) || !frit_loop_is_constant(last, &scalar)) return false;
  double bound = frit_scalar_to_double(last->type.dtype, scalar);
  return bound == 0 ? !scalar == (map->op == FRIT_OP_MAX) : !isnan(bound);
}

frit_piece_t frit_source_convert(frit_printer_t *printer, frit_piece_t piece, frit_dtype_t from,
                                 frit_dtype_t to) {
  if (to == FRIT_I1)
    return frit_source_apply(printer, "any", (frit_spelling_t)FRIT_EITHER("$a != 0"), to, 1,
                             &piece);
  if (from == FRIT_F16 || to == FRIT_F16 || to == FRIT_BF16)  // in CUDA alone
    return frit_source_declare(printer, (frit_loop_type_t){to, 1}, "%s_from_%s(%s)",
                               frit_dtype_name(to), frit_dtype_name(from), piece.name);
  if (from == FRIT_I1 && piece.type.lanes > 1)
    piece =
        frit_source_apply(printer, "neg", on_integers[FRIT_OP_NEG], piece.type.dtype, 1, &piece);
  // GCC goes lane by lane unless a float and its integer are of one width.
  if (frit_dtype_is_float(from) && !frit_dtype_is_float(to) &&
      frit_dtype_size(from) != frit_dtype_size(to))
    piece = frit_source_cast(
        printer, piece,
        frit_dtype_size(to) == 8 ? FRIT_F64 : frit_dtype_integer(frit_dtype_size(from), true));
  return frit_source_cast(printer, piece, to);
}

static frit_piece_t bitcast(frit_printer_t *printer, frit_piece_t piece, frit_dtype_t to) {
  const char *from = frit_source_type(printer, piece.type);
  const char *name = frit_source_type(printer, (frit_loop_type_t){to, 1});
  frit_spelling_t spelling = {*from == 'f'   ? "($R)bits_of_$T($a)"
                              : *name == 'f' ? "$R_of(($U)$a)"
                                             : "($R)$a",
                              "$a"};
  return frit_source_apply(printer, frit_format(printer->job, "%s_bits", name), spelling, to, 1,
                           &piece);
}

static frit_piece_t compute(frit_printer_t *printer, frit_value_t map, const frit_piece_t *x) {
  frit_op_t op = map->op;
  int count = map->operand_count;
  frit_dtype_t from = map->operands[count - 1]->type.dtype, to = map->type.dtype;
  if (op == FRIT_OP_CONVERT) return frit_source_convert(printer, x[0], from, to);
  if (op == FRIT_OP_BITCAST) return bitcast(printer, x[0], to);
  FRIT_ASSERT(printer->job, (int)op < OP_COUNT);
  const char *name = frit_op_info(op)->name;
  frit_spelling_t spelling = (frit_dtype_is_float(from) ? on_floats : on_integers)[op];
  if (on_any[op].plain) spelling = on_any[op];
  if (by_bound[op].plain && is_plain_bound(map)) {
    name = frit_format(printer->job, "%s_constant", name);
    spelling = by_bound[op];
  }
  // Math functions need exact fused ops, but a contraction's sums need only be quick.
  if (op == FRIT_OP_FMA && printer->function->role == FRIT_LOOP_HELPER) {
    name = "accumulate";
    spelling = (frit_spelling_t){"ACCUMULATE($T, $a, $b, $c)", "$a * $b + $c", FRIT_FMA};
  }
  if (from == FRIT_I1 && frit_op_info(op)->typing != FRIT_TYPING_COMPARE)
    to = x[count - 1].type.dtype;  // masks are combined as their integers
  if (op == FRIT_OP_NOT && to == FRIT_I1) spelling.plain = "!$a";
  return frit_source_apply(printer, name, spelling, to, count, x);
}

void frit_source_map(frit_printer_t *printer, frit_value_t map) {
  frit_value_t last = map->operands[map->operand_count - 1];
  size_t widest = FRIT_MAX(frit_dtype_size(map->type.dtype), frit_dtype_size(last->type.dtype));
  if (map->type.dtype == FRIT_I1 && last->type.dtype == FRIT_I1) {
    const frit_piece_t *mask = printer->pieces[map->operands[0]->number];
    if (!mask) mask = printer->pieces[last->number];
    widest = mask ? frit_dtype_size(mask->type.dtype) : sizeof(int32_t);
  }
  int lanes = frit_source_piece_type(printer, map->type, widest).lanes;
  frit_piece_t *pieces = frit_source_define(printer, map, lanes), x[3] = {0};
  for (int first = 0; first < map->type.lanes; first += lanes) {
    for (int i = 0; i < map->operand_count; i++)
      x[i] = frit_source_part(printer, map->operands[i], first,
                              frit_source_piece_type(printer, map->operands[i]->type, widest));
    *pieces++ = compute(printer, map, x);
  }
}
