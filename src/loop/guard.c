// Makes integer division and conversion from floats total, so that emitters write them plainly.
//
// An emitter is given no divisor of 0, no quotient that overflows, and no float that its integer
// type cannot hold. It guards shifts itself: AVX2's need no guard, which LLVM sees only if that is
// beside the shift, and here it would be moved out of loops.
#include "loop/builder.h"
#include "loop/expand.h"
#include "loop/formula.h"

// `b` is NULL if the op has one operand.
static value_t unguarded(const formula_t *f, frit_op_t op, frit_dtype_t dtype, value_t a,
                         value_t b) {
  return FRIT_ADD(f->loop, FRIT_LOOP_MAP, .op = op, .type = {dtype, a->type.lanes},
                  .operands = (value_t[]){a, b}, .operand_count = b ? 2 : 1);
}

static value_t quotient_or_remainder(const formula_t *f, frit_op_t op, value_t a, value_t b) {
  frit_dtype_t dtype = dtype_of(a);
  value_t by_zero = equal(f, b, like(f, b, 0)), traps = by_zero;
  if (is_signed(dtype)) {
    value_t least = frit_loop_constant(f->loop, dtype, frit_op_identity(FRIT_OP_MAX, dtype));
    traps = either(f, by_zero, both(f, equal(f, a, least), equal(f, b, like(f, b, -1))));
  }
  return choose(f, by_zero, op == FRIT_OP_DIV ? like(f, a, -1) : a,
                unguarded(f, op, dtype, a, choose(f, traps, like(f, b, 1), b)));
}

static value_t saturated(const formula_t *f, value_t x, frit_dtype_t to) {
  int bits = frit_dtype_bits(to) - is_signed(to);
  double limit = ldexp(1, bits);
  value_t zero = number(f, 0), lowest = is_signed(to) ? number(f, -limit) : zero;
  value_t raised = choose(f, less(f, lowest, x), x, lowest);  // a NaN becomes `lowest`
  if (bits <= f->mantissa_bits) {
    value_t inside = capped(f, raised, limit - 1);
    if (is_signed(to)) inside = choose(f, equal(f, x, x), inside, zero);
    return unguarded(f, FRIT_OP_CONVERT, to, inside, NULL);
  }
  // No float is the greatest integer.
  value_t is_over = at_most(f, number(f, limit), x);
  value_t inside = choose(f, is_signed(to) ? below(f, x, limit) : invert(f, is_over), raised, zero);
  return choose(f, is_over, frit_loop_constant(f->loop, to, frit_op_identity(FRIT_OP_MIN, to)),
                unguarded(f, FRIT_OP_CONVERT, to, inside, NULL));
}

frit_value_t frit_loop_guard(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                             const frit_value_t *operands) {
  const frit_processor_t *processor = &loop->program.processor;
  if (processor->is_vm || frit_dtype_is_float(dtype)) return NULL;  // the VM's ops are total
  frit_dtype_t from = dtype_of(operands[0]);
  const formula_t formula = formula_for(loop, from), *f = &formula;
  if (op == FRIT_OP_DIV || op == FRIT_OP_REM)
    return quotient_or_remainder(f, op, operands[0], operands[1]);
  bool truncates = op == FRIT_OP_CONVERT && frit_dtype_is_float(from);
  return truncates && !frit_loop_saturates(processor, from, dtype)
             ? saturated(f, operands[0], dtype)
             : NULL;
}
