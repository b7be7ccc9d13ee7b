// Evaluates index expressions: as values, as guards and as addresses.
#include "lower/point.h"

// value * factor
typedef struct term {
  frit_value_t value;
  int64_t factor;
} term_t;

// A sum, split into what all lanes share and what they do not.
typedef struct sum {
  FRIT_LIST(term_t) shared;
  int64_t constant;
  frit_dtype_t dtype;  // of the shared terms
  frit_value_t varying;
} sum_t;

static int64_t wrapping_product(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}

static bool varies(const frit_point_t *point, frit_index_t index) {
  return point->lane_axis >= 0 && index->variables & FRIT_AXIS(point->lane_axis);
}

// A GPU computes even what all lanes share in 32 bits, where it can.
static bool may_narrow(const frit_point_t *point, frit_index_t index) {
  return point->scope->thread || varies(point, index);
}

// Whether all that may be computed in 32 bits, which are twice as fast, is safe in them.
static bool is_narrow(const frit_point_t *point, frit_index_t index) {
  if (index->low < INT32_MIN || index->high > INT32_MAX) return false;
  for (int i = 0;
       may_narrow(point, index) && index->kind != FRIT_INDEX_VARIABLE && i < index->operand_count;
       i++)
    if (!is_narrow(point, index->operands[i])) return false;
  return true;
}

static sum_t empty_sum(const frit_point_t *point, frit_dtype_t dtype) {
  return (sum_t){.dtype = point->scope->thread ? dtype : FRIT_I64};
}

static frit_value_t integer(frit_loop_t *loop, frit_dtype_t dtype, int64_t value) {
  return frit_loop_constant(loop, dtype, frit_scalar_from_int(dtype, value));
}

frit_value_t frit_scope_integer(const frit_scope_t *scope, int64_t value) {
  return integer(scope->loop, scope->is_narrow ? FRIT_I32 : FRIT_I64, value);
}

static frit_value_t evaluate(frit_point_t *point, frit_index_t index, frit_dtype_t dtype);

// Keeps the terms in order of depth, so that sums of the outer ones leave the inner loops.
static void add_shared(frit_point_t *point, sum_t *sum, frit_value_t value, int64_t factor) {
  uint64_t scalar;
  if (!value) return;
  if (frit_loop_is_constant(value, &scalar)) {
    scalar = (uint64_t)frit_scalar_to_int(frit_loop_type_of(value).dtype, scalar);
    sum->constant = (int64_t)((uint64_t)sum->constant + scalar * (uint64_t)factor);
    return;
  }
  value = frit_loop_convert(point->scope->loop, value, sum->dtype);
  FRIT_PUSH(point->scope->job, sum->shared, (term_t){0});
  int place = sum->shared.count - 1;
  for (;
       place && frit_loop_depth_of(sum->shared.items[place - 1].value) > frit_loop_depth_of(value);
       place--)
    sum->shared.items[place] = sum->shared.items[place - 1];
  sum->shared.items[place] = (term_t){value, factor};
}

static void add_varying(frit_loop_t *loop, sum_t *sum, frit_value_t value) {
  sum->varying = sum->varying ? APPLY(ADD, sum->varying, value) : value;
}

static void collect(frit_point_t *point, frit_index_t index, int64_t factor, frit_dtype_t dtype,
                    sum_t *sum) {
  frit_loop_t *loop = point->scope->loop;
  if (index->kind == FRIT_INDEX_CONSTANT || index->kind == FRIT_INDEX_SUM) {
    add_shared(point, sum, I64(index->number), factor);
    for (int i = 0; i < index->operand_count; i++)
      collect(point, index->operands[i], wrapping_product(factor, index->factors[i]), dtype, sum);
  } else if (index->kind == FRIT_INDEX_VARIABLE) {
    frit_coordinate_t at = point->at[index->number];
    add_shared(point, sum, at.origin, factor);
    add_shared(point, sum, at.counter, factor);
    add_shared(point, sum, I64(at.offset), factor);
    if (varies(point, index))
      add_varying(loop, sum, WITH(MUL, frit_loop_lane_numbers(loop, dtype, point->lanes), factor));
  } else if (varies(point, index)) {
    add_varying(loop, sum, WITH(MUL, evaluate(point, index, dtype), factor));
  } else {
    add_shared(point, sum, evaluate(point, index, sum->dtype), factor);
  }
}

static frit_value_t shared_total(frit_loop_t *loop, const sum_t *sum) {
  frit_value_t total = integer(loop, sum->dtype, sum->constant);
  for (int i = 0; i < sum->shared.count; i++)
    total = APPLY(ADD, total, WITH(MUL, sum->shared.items[i].value, sum->shared.items[i].factor));
  return total;
}

// Rounds down: for a negative dividend, a / b is ~(~a / b).
static frit_value_t quotient(frit_loop_t *loop, frit_value_t a, frit_value_t b,
                             bool may_be_negative) {
  frit_dtype_t dtype = frit_loop_type_of(a).dtype, plain = dtype == FRIT_I32 ? FRIT_U32 : FRIT_U64;
  frit_value_t sign = integer(loop, dtype, 0);
  if (may_be_negative) sign = WITH(SHR_ARITHMETIC, a, frit_dtype_bits(dtype) - 1);
  a = frit_loop_bitcast(loop, APPLY(XOR, a, sign), plain);
  a = APPLY(DIV, a, frit_loop_bitcast(loop, b, plain));
  return APPLY(XOR, frit_loop_bitcast(loop, a, dtype), sign);
}

frit_value_t frit_take_digit(frit_loop_t *loop, frit_value_t *number, frit_value_t base) {
  frit_value_t whole = *number;
  *number = quotient(loop, whole, base, false);
  return APPLY(SUB, whole, APPLY(MUL, *number, base));
}

static frit_value_t evaluate(frit_point_t *point, frit_index_t index, frit_dtype_t dtype) {
  frit_loop_t *loop = point->scope->loop;
  if (dtype != FRIT_I64 && !may_narrow(point, index))
    return frit_loop_convert(loop, evaluate(point, index, FRIT_I64), dtype);
  switch (index->kind) {
    case FRIT_INDEX_SYMBOL:
      return point->scope->symbol(point->scope, (int)index->number);
    case FRIT_INDEX_DATA:
      return frit_loop_convert(loop, frit_point_value(point, index->data), dtype);
    case FRIT_INDEX_CONSTANT:
    case FRIT_INDEX_VARIABLE:
    case FRIT_INDEX_SUM: {
      sum_t sum = empty_sum(point, dtype);
      collect(point, index, 1, dtype, &sum);
      add_varying(loop, &sum, frit_loop_convert(loop, shared_total(loop, &sum), dtype));
      return sum.varying;
    }
    case FRIT_INDEX_DIVIDE:
    case FRIT_INDEX_MODULO: {
      frit_value_t a = evaluate(point, index->operands[0], dtype),
                   b = evaluate(point, index->operands[1], dtype);
      frit_value_t whole = quotient(loop, a, b, index->operands[0]->low < 0);
      if (index->kind == FRIT_INDEX_DIVIDE) return whole;
      return APPLY(SUB, a, APPLY(MUL, whole, b));
    }
    case FRIT_INDEX_PRODUCT:
    case FRIT_INDEX_MIN:
    case FRIT_INDEX_MAX:
      break;
  }
  frit_op_t op = index->kind == FRIT_INDEX_PRODUCT ? FRIT_OP_MUL
                 : index->kind == FRIT_INDEX_MIN   ? FRIT_OP_MIN
                                                   : FRIT_OP_MAX;
  frit_value_t value = evaluate(point, index->operands[0], dtype);
  for (int i = 1; i < index->operand_count; i++)
    value = frit_loop_binary(loop, op, value, evaluate(point, index->operands[i], dtype));
  return value;
}

static frit_dtype_t type_for(const frit_point_t *point, frit_index_t index) {
  return may_narrow(point, index) && is_narrow(point, index) ? FRIT_I32 : FRIT_I64;
}

frit_value_t frit_point_index(frit_point_t *point, frit_index_t index) {
  return evaluate(point, index, type_for(point, index));
}

frit_value_t frit_scope_size(frit_scope_t *scope, frit_index_t size) {
  if (frit_index_is_constant(size)) return frit_scope_integer(scope, size->number);
  frit_point_t point = frit_point_origin(scope, NULL);
  return frit_loop_convert(scope->loop, evaluate(&point, size, FRIT_I64),
                           scope->is_narrow ? FRIT_I32 : FRIT_I64);
}

static bool is_known(const frit_point_t *point, frit_index_t guard) {
  for (int i = 0; point->is_interior && i < point->stage->interior.guards.count; i++)
    if (point->stage->interior.guards.items[i] == guard) return true;
  return false;
}

frit_value_t frit_point_guards(frit_point_t *point, int count, const frit_index_t *guards) {
  frit_loop_t *loop = point->scope->loop;
  frit_value_t *tests = FRIT_NEW(point->scope->job, frit_value_t, count);
  int test_count = 0;
  for (int i = 0; i < count; i++) {
    if (is_known(point, guards[i])) continue;
    frit_value_t value = frit_point_index(point, guards[i]);
    frit_value_t test = APPLY(LE, integer(loop, frit_loop_type_of(value).dtype, 0), value);
    int place = test_count++;
    for (; place && frit_loop_depth_of(tests[place - 1]) > frit_loop_depth_of(test); place--)
      tests[place] = tests[place - 1];
    tests[place] = test;
  }
  frit_value_t all = NULL;
  for (int i = 0; i < test_count; i++) all = frit_mask_and(loop, all, tests[i]);
  return all;
}

frit_value_t frit_point_pointer(frit_point_t *point, frit_buffer_t *buffer, frit_index_t address,
                                frit_value_t *out_offsets) {
  frit_scope_t *scope = point->scope;
  frit_loop_t *loop = scope->loop;
  int lane_axis = point->lane_axis;
  if (varies(point, address) && frit_index_stride(scope->graph, address, lane_axis))
    point->lane_axis = -1;  // what it depends on but for the variable is the same in all lanes
  int64_t size = (int64_t)frit_dtype_size(buffer->dtype);
  // The varying terms alone may span the whole range of the address. A GPU's offsets are in bytes.
  int64_t most = INT32_MAX / 2 / (scope->thread ? size : 1);
  frit_dtype_t dtype =
      address->low > -most && address->high < most ? type_for(point, address) : FRIT_I64;
  sum_t sum = empty_sum(point, dtype);
  collect(point, address, 1, dtype, &sum);
  point->lane_axis = lane_axis;
  frit_value_t pointer = scope->pointer(scope, buffer);
  if (sum.dtype == FRIT_I32) {  // in which only the total is sure to fit
    sum_t moving = sum;
    sum.constant = sum.constant > -most && sum.constant < most ? sum.constant : 0;
    moving.constant -= sum.constant;
    pointer = frit_loop_offset(loop, pointer, WITH(MUL, shared_total(loop, &moving), size));
    sum.shared.count = 0;
  }
  for (int i = 0; i < sum.shared.count; i++) {
    term_t term = sum.shared.items[i];
    pointer =
        frit_loop_offset(loop, pointer, WITH(MUL, term.value, wrapping_product(term.factor, size)));
  }
  *out_offsets = sum.varying;
  return PAST(pointer, wrapping_product(sum.constant, size));
}
