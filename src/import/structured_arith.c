// The scalar ops of arith, math, complex and affine, which apply to whole tensors too.
#include "import/functions.h"
#include "import/structured.h"

// An integer's bits, in a type that has the sign by which they are read. An i1 becomes a byte.
static frit_node_t *read_as(frit_graph_t *graph, frit_node_t *x, bool is_unsigned) {
  int bits = frit_dtype_bits(x->dtype);
  if (frit_dtype_is_float(x->dtype)) return x;
  if (bits == 1) return is_unsigned ? CONVERT(x, FRIT_I8) : NEG(CONVERT(x, FRIT_I8));
  // Sizes and positions stay signed, as which Graph can follow them.
  bool is_signed = frit_dtype_kind(x->dtype) == FRIT_KIND_SIGNED;
  if (is_signed && (!is_unsigned || frit_index_data(graph, x)->low >= 0)) return x;
  if (bits == 2) return CONVERT(x, is_unsigned ? FRIT_U2 : FRIT_I2);
  if (bits == 4) return CONVERT(x, is_unsigned ? FRIT_U4 : FRIT_I4);
  return CONVERT(x, frit_dtype_integer((size_t)bits / 8, !is_unsigned));
}

// As CONVERT, but an i1 takes the lowest bit.
static frit_node_t *narrow(frit_graph_t *graph, frit_node_t *x, frit_dtype_t dtype) {
  if (dtype != FRIT_I1 || x->dtype == FRIT_I1) return CONVERT(x, dtype);
  x = CONVERT(x, FRIT_I8);
  return CONVERT(AND(x, INTEGER(x, 1)), dtype);
}

frit_value_t frit_arith_cast(frit_graph_t *graph, frit_value_t value, frit_dtype_t dtype,
                             bool is_unsigned) {
  frit_node_t *x = value.node;
  if (value.imaginary || x->dtype == dtype || frit_dtype_kind(dtype) == FRIT_KIND_COMPLEX)
    return frit_value_convert(graph, value, dtype);
  // A float that does not fit in a small integer gives poison, but torch-mlir makes a ui8 by
  // fptosi, and counts on the processor to cut it from an i32.
  if (frit_dtype_is_float(x->dtype) && !frit_dtype_is_float(dtype)) {
    size_t size = frit_dtype_size(dtype);
    x = CONVERT(x, size < 4 ? FRIT_I32 : frit_dtype_integer(size, !is_unsigned));
  }
  return (frit_value_t){narrow(graph, read_as(graph, x, is_unsigned), dtype)};
}

// An i48 is held in an i64 with its sign extended, which suits only the ops that read it as signed.
static void wrap_i48(frit_step_t *step, bool reads_bits) {
  frit_graph_t *graph = step->graph;
  FRIT_SUPPORT(step, !reads_bits || !step->op->operands[0]->type->is_i48,
               "is not supported for i48");
  frit_node_t *x = step->results[0].node;
  if (frit_step_type(step, 0)->is_i48 && x->dtype == FRIT_I64)
    step->results[0].node = BINARY(SHR_ARITHMETIC, BINARY(SHL, x, INTEGER(x, 16)), INTEGER(x, 16));
}

void frit_import_arith_cast(frit_step_t *step) {
  frit_dtype_t dtype = frit_step_dtype(step, 0);
  frit_value_t x = step->operands[0];
  frit_index_t size = frit_dtype_is_float(dtype) ? NULL : frit_step_truncate_size(step, x.node);
  if (size) x.node = frit_graph_index(step->graph, FRIT_I64, RANK_0, size);
  step->results[0] = frit_arith_cast(step->graph, x, dtype, step->variant && !size);
  wrap_i48(step, step->variant);
}

// A larger constant could overflow in a sum, or be an unsigned value that has been saturated.
static bool is_size(frit_index_t a) {
  return !a->has_data && (!frit_index_is_constant(a) || fabs((double)a->number) <= 0x1p48);
}

static frit_node_t *divide_rounding(frit_graph_t *graph, bool is_up, frit_node_t *a,
                                    frit_node_t *b) {
  frit_index_t x = frit_index_data(graph, a), y = frit_index_data(graph, b);
  if (is_size(x) && is_size(y) && !y->variables && y->low > 0)
    return frit_graph_index(graph, a->dtype, a->shape,
                            (is_up ? frit_index_div_up : frit_index_div)(graph, x, y));
  frit_node_t *rest = BINARY(REM, a, b), *zero = INTEGER(a, 0);
  frit_node_t *is_negative = NE(LT(rest, zero), LT(b, zero));
  frit_node_t *is_off =
      CONVERT(AND(NE(rest, zero), is_up ? NOT(is_negative) : is_negative), a->dtype);
  return is_up ? ADD(DIV(a, b), is_off) : SUB(DIV(a, b), is_off);
}

// That of a power of the base is its exponent. For narrower types it is enough to work in f64.
static frit_node_t *logarithm(frit_graph_t *graph, int base, frit_node_t *x) {
  frit_node_t *wide = CONVERT(x, FRIT_F64);
  frit_node_t *y = DIV(UNARY(LOG, wide), REAL(wide, base == 2 ? M_LN2 : M_LN10));
  if (x != wide) return y;
  frit_node_t *whole = UNARY(ROUND_EVEN, y);
  // A subnormal power of ten may be rounded far from its value.
  frit_node_t *is_near = LE(ABS(SUB(y, whole)), MUL(ABS(y), REAL(y, 0x1p-51)));
  return SELECT(AND(is_near, EQ(BINARY(POW, REAL(x, base), whole), x)), whole, y);
}

static frit_node_t *apply_real(frit_graph_t *graph, int op, frit_node_t *const *x) {
  frit_node_t *a = x[0], *b = x[1];
  switch (op) {
    case FRIT_ARITH_MAX_NUMBER:
    case FRIT_ARITH_MIN_NUMBER: {
      frit_node_t *first = SELECT(NE(a, a), b, a), *second = SELECT(NE(b, b), a, b);
      return op == FRIT_ARITH_MAX_NUMBER ? BINARY(MAX, first, second) : BINARY(MIN, first, second);
    }
    case FRIT_ARITH_FLOOR_DIV:
    case FRIT_ARITH_CEIL_DIV:
      return divide_rounding(graph, op == FRIT_ARITH_CEIL_DIV, a, b);
    case FRIT_ARITH_COPYSIGN:
      return frit_real_copysign(graph, frit_build_widen(graph, a),
                                CONVERT(b, frit_build_sum_dtype(a->dtype)));
    case FRIT_ARITH_CTZ:
      return UNARY(POPCOUNT, AND(NOT(a), SUB(a, INTEGER(a, 1))));
    case FRIT_ARITH_EXP2:
      return BINARY(POW, REAL(a, 2), a);
    case FRIT_ARITH_LOG2:
    case FRIT_ARITH_LOG10:
      return logarithm(graph, op == FRIT_ARITH_LOG2 ? 2 : 10, a);
    case FRIT_ARITH_TRUNC:
      return SELECT(LT(a, REAL(a, 0)), UNARY(CEIL, a), UNARY(FLOOR, a));
    case FRIT_ARITH_SQUARE:
      return BINARY(MUL, a, a);
    case FRIT_ARITH_RECIPROCAL:
      return DIV(REAL(a, 1), a);
    case FRIT_ARITH_CLAMP:
      return BINARY(MAX, BINARY(MIN, a, x[2]), b);
    default:
      return frit_graph_map(graph, op, a->dtype, x);
  }
}

static int operand_count(int op) {
  if (op < FRIT_ARITH_MAX_NUMBER) return frit_op_info(op)->operand_count;
  return op == FRIT_ARITH_CLAMP ? 3 : op <= FRIT_ARITH_COPYSIGN ? 2 : 1;
}

// The operands in one type that has the right sign, with the last repeated.
static void read_operands(frit_graph_t *graph, int count, const frit_value_t *operands,
                          bool is_unsigned, frit_node_t **out_nodes) {
  frit_dtype_t dtype = FRIT_I1;
  for (int i = 0; i < 3; i++) {
    out_nodes[i] = read_as(graph, operands[FRIT_MIN(i, count - 1)].node, is_unsigned);
    if (frit_dtype_kind(dtype) != FRIT_KIND_UNSIGNED) dtype = out_nodes[i]->dtype;
  }
  for (int i = 0; i < 3; i++) out_nodes[i] = CONVERT(out_nodes[i], dtype);
}

frit_value_t frit_arith_apply(frit_graph_t *graph, int variant, const frit_value_t *operands) {
  int op = variant & FRIT_ARITH_OP;
  frit_node_t *a = operands[0].node, *x[3];
  if (op == FRIT_ARITH_ANGLE) return (frit_value_t){BINARY(ATAN2, operands[0].imaginary, a)};
  if (op == FRIT_ARITH_IS_NAN) return (frit_value_t){NE(a, a)};
  // The byte that an i1 is read as has other bits to count.
  if (a->dtype == FRIT_I1 && op == FRIT_OP_POPCOUNT) return (frit_value_t){a};
  if (a->dtype == FRIT_I1 && (op == FRIT_OP_CLZ || op == FRIT_ARITH_CTZ))
    return (frit_value_t){NOT(a)};
  if (operands[0].imaginary || op == FRIT_OP_AND || op == FRIT_OP_OR || op == FRIT_OP_XOR)
    return frit_build_map(graph, op, operands);
  read_operands(graph, operand_count(op), operands, variant & FRIT_ARITH_UNSIGNED, x);
  return (frit_value_t){narrow(graph, apply_real(graph, op, x), a->dtype)};
}

void frit_import_arith(frit_step_t *step) {
  int op = step->variant;
  step->results[0] = frit_arith_apply(step->graph, op, step->operands);
  wrap_i48(step, op & FRIT_ARITH_UNSIGNED || op == FRIT_OP_SHR_LOGICAL || op == FRIT_OP_POPCOUNT ||
                     op == FRIT_OP_CLZ || op == FRIT_ARITH_CTZ);
}

// The sign is found apart, as a large exponent is even once it is a float.
void frit_import_integer_power(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *a = frit_build_widen(graph, step->operands[0].node);
  FRIT_EXPECT(step, frit_dtype_kind(frit_value_dtype(step->operands[1])) < FRIT_KIND_FLOAT,
              "the exponent must be an integer");
  frit_node_t *b = read_as(graph, frit_step_conform(step, step->operands[1].node, a->shape), false);
  frit_node_t *size = BINARY(POW, ABS(a), CONVERT(b, a->dtype));
  size = SELECT(narrow(graph, b, FRIT_I1), frit_real_copysign(graph, size, a), size);
  step->results[0].node = CONVERT(size, step->operands[0].node->dtype);
}

// A float with a scale of another type, of which only the power of two counts.
void frit_import_arith_scaling(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_dtype_t dtype = frit_step_dtype(step, 0);
  frit_node_t *a = step->operands[0].node;
  frit_node_t *b = frit_step_conform(step, step->operands[1].node, a->shape);
  frit_dtype_t wide = dtype == FRIT_F64 || a->dtype == FRIT_F64 ? FRIT_F64 : FRIT_F32;
  if (b->dtype != FRIT_F8E8M0FNU) {
    b = BITCAST(CONVERT(b, FRIT_F32), FRIT_U32);
    b = BITCAST(CONVERT(BINARY(SHR_LOGICAL, b, INTEGER(b, 23)), FRIT_U8), FRIT_F8E8M0FNU);
  }
  step->results[0].node =
      CONVERT(frit_graph_binary(graph, step->variant, CONVERT(a, wide), CONVERT(b, wide)), dtype);
}

// The low half of a sum or product, and then its carry or high half.
void frit_import_arith_extended(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_dtype_t dtype = step->operands[0].node->dtype;
  frit_node_t *x[3];
  read_operands(graph, 2, step->operands, step->variant & FRIT_ARITH_UNSIGNED, x);
  frit_node_t *low = frit_graph_binary(graph, step->variant & FRIT_ARITH_OP, x[0], x[1]);
  if ((step->variant & FRIT_ARITH_OP) == FRIT_OP_ADD) {
    step->results[1].node = LT(low, x[0]);
    // A sum of two that stayed signed has no carry.
    if (frit_dtype_kind(low->dtype) == FRIT_KIND_SIGNED) step->results[1].node = LT(low, low);
  } else {
    for (int i = 0; i < 2; i++) step->operands[i].node = x[i];
    frit_import_multiply_high(step);
    step->results[1].node = CONVERT(step->results[0].node, dtype);
  }
  step->results[0].node = CONVERT(low, dtype);
  wrap_i48(step, true);
}

// The predicates of floats. Those from UEQ on hold for NaN, and are the negations of the others.
enum { NEVER, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UEQ, UNE = 13 };

static frit_node_t *compare(frit_graph_t *graph, int predicate, frit_node_t *a, frit_node_t *b) {
  static const int negations[] = {ONE, OLE, OLT, OGE, OGT, OEQ, ORD, NEVER};
  if (predicate == UNE) return NE(a, b);
  if (predicate >= UEQ) return NOT(compare(graph, negations[predicate - UEQ], a, b));
  if (predicate == NEVER) return SPLAT(FRIT_I1, a->shape, 0);
  if (predicate == OEQ) return EQ(a, b);
  if (predicate == OGT || predicate == OLT) return predicate == OLT ? LT(a, b) : LT(b, a);
  if (predicate == OGE || predicate == OLE) return predicate == OLE ? LE(a, b) : LE(b, a);
  return predicate == ONE ? OR(LT(a, b), LT(b, a)) : AND(EQ(a, a), EQ(b, b));
}

// The variant is FRIT_OP_EQ or FRIT_OP_NE for an op that has no predicate.
void frit_import_arith_compare(frit_step_t *step) {
  static const char *const predicates[][17] = {
      {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"},
      {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
       "une", "uno", "true"}};
  frit_graph_t *graph = step->graph;
  frit_value_t *operands = step->operands;
  if (step->variant) {
    step->results[0].node = frit_build_compare(graph, step->variant, operands[0], operands[1]);
    return;
  }
  bool is_float = frit_dtype_is_float(operands->node->dtype);
  const frit_mlir_attribute_t *given = frit_step_attribute(step, "predicate");
  int64_t number = given && given->kind == FRIT_MLIR_INTEGER
                       ? given->integer * (given->type && given->type->dtype == FRIT_I1 ? 15 : 1)
                       : frit_step_choice(step, "predicate", NULL, predicates[is_float]);
  FRIT_EXPECT(step, number >= 0 && number < 16 && predicates[is_float][number],
              "unknown predicate");
  frit_node_t *x[3];
  read_operands(graph, 2, operands, number >= 6, x);
  static const int as_float[] = {OEQ, UNE, OLT, OLE, OGT, OGE, OLT, OLE, OGT, OGE};
  step->results[0].node = compare(graph, is_float ? (int)number : as_float[number], x[0], x[1]);
}

void frit_import_complex_constant(frit_step_t *step) {
  const frit_mlir_attribute_t *parts = frit_step_attribute(step, "value");
  FRIT_EXPECT(step, parts && parts->kind == FRIT_MLIR_ARRAY && parts->count == 2,
              "value must have a real and an imaginary part");
  frit_graph_t *graph = step->graph;
  frit_node_t like = {.dtype = frit_mlir_part_dtype(frit_step_dtype(step, 0))};
  step->results[0] =
      (frit_value_t){REAL(&like, parts->items[0].real), REAL(&like, parts->items[1].real)};
}

frit_index_t frit_step_index(frit_step_t *step, int operand) {
  FRIT_EXPECT(step, operand < step->count, "too few operands");
  frit_value_t value = step->operands[operand];
  FRIT_EXPECT(step,
              step->op->operands[operand]->type->kind == FRIT_MLIR_SCALAR &&
                  frit_arithmetic_is_integer(value.node->dtype),
              "operand %d must be an index", operand);
  return frit_index_data(step->graph, value.node);
}

const frit_mlir_attribute_t *frit_affine_map(frit_step_t *step, const frit_mlir_attribute_t *map) {
  FRIT_EXPECT(step, map && map->kind == FRIT_MLIR_AFFINE_MAP, "expected an affine map");
  return map;
}

// The usual form, which simplifies best, could overflow on data or a constant.
static frit_index_t divide_up(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  if (!a->has_data && (a->has_symbol || a->high <= INT64_MAX - b->high)) return INDEX_DIV_UP(a, b);
  return INDEX_ADD(INDEX_DIV(a, b), frit_index_min(graph, frit_index_mod(graph, a, b), SIZE(1)));
}

frit_index_t frit_affine_evaluate(frit_step_t *step, const frit_mlir_attribute_t *formula,
                                  const frit_index_t *variables) {
  static frit_index_t (*const operators[])(frit_graph_t *, frit_index_t, frit_index_t) = {
      frit_index_add, frit_index_sub, frit_index_mul, frit_index_div, divide_up, frit_index_mod};
  enum { MAX_TERMS = 1000 };
  FRIT_SUPPORT(step, formula->count <= MAX_TERMS, "a formula has more than %d terms", MAX_TERMS);
  frit_graph_t *graph = step->graph;
  frit_index_t *top = FRIT_NEW(step->job, frit_index_t, formula->count + 1);
  for (const frit_mlir_attribute_t *term = formula->items; term < formula->items + formula->count;
       term++) {
    if (term->length < FRIT_AFFINE_ADD) {
      *++top =
          term->length == FRIT_AFFINE_CONSTANT ? SIZE(term->integer) : variables[term->integer];
      continue;
    }
    frit_index_t b = *top--;
    if (term->length > FRIT_AFFINE_MULTIPLY) {
      FRIT_EXPECT(step, b->high > 0 && !b->variables,
                  "a divisor must be positive, and the same at each point");
      b = INDEX_MAX(b, SIZE(1));
    }
    *top = operators[term->length - FRIT_AFFINE_ADD](graph, *top, b);
  }
  return *top;
}

// The variant is the op that picks among several results, or 0 if there is one.
void frit_import_affine(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  const frit_mlir_attribute_t *map = frit_affine_map(step, frit_step_attribute(step, "map"));
  FRIT_EXPECT(step, map->integer == step->count && map->count && (step->variant || map->count == 1),
              "the map does not suit the operands and the result");
  frit_index_t *variables = FRIT_NEW(step->job, frit_index_t, step->count);
  for (int i = 0; i < step->count; i++) variables[i] = frit_step_index(step, i);
  frit_index_t result = frit_affine_evaluate(step, map->items, variables);
  for (int i = 1; i < map->count; i++)
    result = (step->variant == FRIT_OP_MIN ? frit_index_min : frit_index_max)(
        graph, result, frit_affine_evaluate(step, &map->items[i], variables));
  step->results[0].node =
      frit_graph_index(graph, FRIT_I64, step->count ? step->operands->node->shape : RANK_0, result);
}
