// Builds the element-wise ops, and simplifies them on the way.
//
// Each rule holds for every value, NaN, -0 and overflow included, and gives something smaller or
// moves a constant outwards, so rewriting ends.
#include "loop/builder.h"
#include "loop/expand.h"

enum { MAX_OPERANDS = 3 };

typedef struct map {
  frit_op_t op;
  frit_loop_type_t type;
  int count;
  frit_value_t operands[MAX_OPERANDS];
} map_t;

// Returns NULL if it does not apply.
typedef frit_value_t rule_t(frit_loop_t *loop, const map_t *map);

static bool is_scalar(frit_value_t value, uint64_t scalar) {
  uint64_t found;
  return frit_loop_is_constant(value, &found) && found == scalar;
}

bool frit_loop_has_constant(frit_value_t value, frit_op_t op, uint64_t *out_scalar) {
  return frit_loop_is_map(value, op) && frit_loop_is_constant(value->operands[1], out_scalar);
}

static frit_value_t fold_constants(frit_loop_t *loop, const map_t *map) {
  bool is_uniform = true;
  for (int i = 0; i < map->count; i++) {
    if (map->operands[i]->kind != FRIT_LOOP_CONSTANT) return NULL;
    is_uniform &= !map->operands[i]->data;
  }
  if (map->type.is_pointer) return NULL;
  frit_dtype_t from = map->operands[map->count - 1]->type.dtype;
  uint64_t results[FRIT_LOOP_MAX_LANES] = {0}, scalars[MAX_OPERANDS] = {0};
  for (int lane = 0; lane < (is_uniform ? 1 : map->type.lanes); lane++) {
    for (int i = 0; i < map->count; i++) scalars[i] = frit_loop_lane(map->operands[i], lane);
    // A narrow type's bitcast is of its storage, which the evaluator would trim.
    results[lane] = map->op == FRIT_OP_BITCAST
                        ? scalars[0]
                        : frit_op_evaluate(map->op, map->type.dtype, from, scalars);
  }
  if (is_uniform) return frit_loop_uniform(loop, map->type, results[0]);
  return frit_loop_constant_vector(loop, map->type.dtype, map->type.lanes, results);
}

static frit_value_t simplify_select(frit_loop_t *loop, const map_t *map) {
  if (map->op != FRIT_OP_SELECT) return NULL;
  frit_value_t condition = map->operands[0], a = map->operands[1], b = map->operands[2];
  if (a == b || is_scalar(condition, 1)) return a;
  if (is_scalar(condition, 0)) return b;
  if (frit_loop_is_map(condition, FRIT_OP_NOT))
    return frit_loop_select(loop, condition->operands[0], b, a);
  if (frit_loop_is_map(a, FRIT_OP_SELECT) && a->operands[0] == condition)
    return frit_loop_select(loop, condition, a->operands[1], b);
  // A masked load has zeros there already.
  bool is_load = a->kind == FRIT_LOOP_READ || a->kind == FRIT_LOOP_LOAD;
  frit_value_t mask = is_load ? a->operands[FRIT_ACCESS_MASK] : NULL;
  if (mask && is_scalar(b, 0) &&
      (mask == condition || mask == frit_loop_scalar_of(loop, condition)))
    return a;
  if (map->type.dtype != FRIT_I1) return NULL;
  if (is_scalar(b, 0)) return frit_loop_binary(loop, FRIT_OP_AND, condition, a);
  return is_scalar(a, 1) ? frit_loop_binary(loop, FRIT_OP_OR, condition, b) : NULL;
}

// not(not(x)), -(-x) and a bitcast of a bitcast.
static frit_value_t cancel_pair(frit_loop_t *loop, const map_t *map) {
  frit_value_t a = map->operands[0];
  if (!frit_loop_is_map(a, map->op)) return NULL;
  if (map->op == FRIT_OP_BITCAST) {
    if (a->operands[0]->type.dtype == map->type.dtype) return a->operands[0];
    if (frit_dtype_bits(map->type.dtype) >= 32)
      return frit_loop_bitcast(loop, a->operands[0], map->type.dtype);
  }
  return map->op == FRIT_OP_NOT || map->op == FRIT_OP_NEG ? a->operands[0] : NULL;
}

static frit_value_t same_operands(frit_loop_t *loop, const map_t *map) {
  frit_value_t a = map->operands[0];
  frit_op_t op = map->op;
  if (map->count != 2 || a != map->operands[1]) return NULL;
  if (op == FRIT_OP_AND || op == FRIT_OP_OR || op == FRIT_OP_MIN || op == FRIT_OP_MAX) return a;
  if (frit_dtype_is_float(a->type.dtype)) return NULL;
  if (op == FRIT_OP_EQ || op == FRIT_OP_LE) return frit_loop_uniform(loop, map->type, 1);
  if (op == FRIT_OP_SUB || op == FRIT_OP_XOR || op == FRIT_OP_NE || op == FRIT_OP_LT)
    return frit_loop_uniform(loop, map->type, 0);
  return NULL;
}

// x + 0 (-0 for floats), x * 1, max(x, lowest), x << 0, x / 1 and the like.
static frit_value_t neutral_constant(frit_loop_t *loop, const map_t *map) {
  (void)loop;
  uint64_t b;
  frit_op_t op = map->op;
  if (map->count != 2 || !frit_loop_is_constant(map->operands[1], &b)) return NULL;
  bool is_neutral = false;
  if (frit_op_info(op)->traits & FRIT_TRAIT_REORDERS)
    is_neutral = b == frit_op_identity(op, map->type.dtype);
  else if (op == FRIT_OP_DIV)
    is_neutral = b == frit_op_identity(FRIT_OP_MUL, map->type.dtype);
  else if (op == FRIT_OP_SUB || op == FRIT_OP_SHL || op == FRIT_OP_SHR_LOGICAL ||
           op == FRIT_OP_SHR_ARITHMETIC)
    is_neutral = b == 0;
  return is_neutral ? map->operands[0] : NULL;
}

// x * 0, x & 0, x | ~0 and x % 1, for integers.
static frit_value_t absorbing_constant(frit_loop_t *loop, const map_t *map) {
  if (map->count != 2 || frit_dtype_is_float(map->type.dtype)) return NULL;
  frit_value_t b = map->operands[1];
  if ((map->op == FRIT_OP_MUL || map->op == FRIT_OP_AND) && is_scalar(b, 0)) return b;
  if (map->op == FRIT_OP_OR && is_scalar(b, frit_op_identity(FRIT_OP_AND, map->type.dtype)))
    return b;
  return map->op == FRIT_OP_REM && is_scalar(b, 1) ? frit_loop_uniform(loop, map->type, 0) : NULL;
}

// x - c, (x + c) + d, (x * c) * d and, for addresses, (x + c) * d: one constant, outermost.
static frit_value_t gather_constants(frit_loop_t *loop, const map_t *map) {
  if (map->count != 2 || frit_dtype_is_float(map->type.dtype)) return NULL;
  frit_value_t a = map->operands[0], b = map->operands[1];
  frit_op_t op = map->op;
  if (!frit_loop_is_constant(b, NULL)) return NULL;
  if (op == FRIT_OP_SUB)
    return frit_loop_binary(loop, FRIT_OP_ADD, a, frit_loop_unary(loop, FRIT_OP_NEG, b));
  if ((op == FRIT_OP_ADD || op == FRIT_OP_MUL) && frit_loop_has_constant(a, op, NULL))
    return frit_loop_binary(loop, op, a->operands[0],
                            frit_loop_binary(loop, op, a->operands[1], b));
  if (op != FRIT_OP_MUL || !frit_loop_same_type(map->type, FRIT_LOOP_I64) ||
      !frit_loop_has_constant(a, FRIT_OP_ADD, NULL))
    return NULL;
  frit_value_t scaled = frit_loop_binary(loop, op, a->operands[0], b);
  return frit_loop_binary(loop, FRIT_OP_ADD, scaled, frit_loop_binary(loop, op, a->operands[1], b));
}

static rule_t *const rules[] = {fold_constants,  simplify_select,  cancel_pair,
                                same_operands,   neutral_constant, absorbing_constant,
                                gather_constants};

static void check_types(frit_loop_t *loop, const map_t *map) {
  frit_op_typing_t typing = frit_op_info(map->op)->typing;
  frit_loop_type_t last = map->operands[map->count - 1]->type;
  bool selects = typing == FRIT_TYPING_SELECT;
  bool well_typed = selects ? map->operands[0]->type.dtype == FRIT_I1 : !last.is_pointer;
  for (int i = selects; i < map->count; i++)
    well_typed &= map->operands[i]->type.dtype == last.dtype &&
                  map->operands[i]->type.is_pointer == last.is_pointer;
  if (typing != FRIT_TYPING_CAST)
    well_typed &= map->type.dtype == (typing == FRIT_TYPING_COMPARE ? FRIT_I1 : last.dtype);
  if (map->op == FRIT_OP_BITCAST)
    well_typed &= frit_dtype_size(map->type.dtype) == frit_dtype_size(last.dtype);
  if (!well_typed)
    frit_fail(loop->job, FRIT_INTERNAL, "internal fault: a Loop %s of %s ... %s cannot give %s",
              frit_op_info(map->op)->name, frit_dtype_name(map->operands[0]->type.dtype),
              frit_dtype_name(last.dtype), frit_dtype_name(map->type.dtype));
}

// What is the same in all lanes is computed once, on scalars.
static frit_value_t compute_on_scalars(frit_loop_t *loop, const map_t *map) {
  if (map->type.lanes == 1) return NULL;
  frit_value_t scalars[MAX_OPERANDS] = {0};
  for (int i = 0; i < map->count; i++) {
    scalars[i] = frit_loop_scalar_of(loop, map->operands[i]);
    if (!scalars[i]) return NULL;
  }
  return frit_loop_splat(loop, frit_loop_map(loop, map->op, map->type.dtype, scalars),
                         map->type.lanes);
}

frit_value_t frit_loop_map(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                           const frit_value_t *operands) {
  const frit_op_info_t *info = frit_op_info(op);
  map_t map = {op, {dtype, 1}, info->operand_count};
  FRIT_ASSERT(loop->job, map.count >= 1 && map.count <= MAX_OPERANDS);
  for (int i = 0; i < map.count; i++) {
    FRIT_ASSERT(loop->job, operands[i]);
    map.type.lanes = FRIT_MAX(map.type.lanes, operands[i]->type.lanes);
    map.type.is_pointer = operands[i]->type.is_pointer;
  }
  for (int i = 0; i < map.count; i++)
    map.operands[i] = frit_loop_splat(loop, operands[i], map.type.lanes);
  check_types(loop, &map);
  if (info->typing == FRIT_TYPING_CAST && operands[0]->type.dtype == dtype) return operands[0];

  frit_value_t result = compute_on_scalars(loop, &map);
  if (!result) result = frit_loop_expand(loop, op, dtype, map.operands);
  if (result) return frit_loop_splat(loop, result, map.type.lanes);

  if ((info->traits & FRIT_TRAIT_COMMUTES) && map.operands[0]->kind == FRIT_LOOP_CONSTANT) {
    frit_value_t constant = map.operands[0];
    map.operands[0] = map.operands[1];
    map.operands[1] = constant;
  }
  for (int i = 0; i < FRIT_COUNT_OF(rules) && !result; i++) result = rules[i](loop, &map);
  if (!result) result = frit_loop_guard(loop, op, dtype, map.operands);
  if (result) return result;
  return FRIT_ADD(loop, FRIT_LOOP_MAP, .op = op, .type = map.type, .operands = map.operands,
                  .operand_count = map.count);
}

frit_value_t frit_loop_unary(frit_loop_t *loop, frit_op_t op, frit_value_t a) {
  return frit_loop_map(loop, op, a->type.dtype, (frit_value_t[MAX_OPERANDS]){a});
}

frit_value_t frit_loop_binary(frit_loop_t *loop, frit_op_t op, frit_value_t a, frit_value_t b) {
  frit_dtype_t dtype = frit_op_info(op)->typing == FRIT_TYPING_COMPARE ? FRIT_I1 : a->type.dtype;
  return frit_loop_map(loop, op, dtype, (frit_value_t[MAX_OPERANDS]){a, b});
}

frit_value_t frit_loop_with(frit_loop_t *loop, frit_op_t op, frit_value_t a, int64_t number) {
  frit_dtype_t dtype = a->type.dtype;
  return frit_loop_binary(loop, op, a,
                          frit_loop_constant(loop, dtype, frit_scalar_from_int(dtype, number)));
}

frit_value_t frit_loop_fma(frit_loop_t *loop, frit_value_t a, frit_value_t b, frit_value_t c) {
  return frit_loop_map(loop, FRIT_OP_FMA, a->type.dtype, (frit_value_t[]){a, b, c});
}

frit_value_t frit_loop_select(frit_loop_t *loop, frit_value_t condition, frit_value_t a,
                              frit_value_t b) {
  return frit_loop_map(loop, FRIT_OP_SELECT, a->type.dtype, (frit_value_t[]){condition, a, b});
}

frit_value_t frit_loop_convert(frit_loop_t *loop, frit_value_t a, frit_dtype_t dtype) {
  return frit_loop_map(loop, FRIT_OP_CONVERT, dtype, (frit_value_t[MAX_OPERANDS]){a});
}

frit_value_t frit_loop_bitcast(frit_loop_t *loop, frit_value_t a, frit_dtype_t dtype) {
  return frit_loop_map(loop, FRIT_OP_BITCAST, dtype, (frit_value_t[MAX_OPERANDS]){a});
}
