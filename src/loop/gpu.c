// Builds the instructions that only a GPU has, and works out what its emitters need to know.
#include "loop/gpu.h"

#include "loop/builder.h"

void frit_loop_set_threads(frit_loop_t *loop, int threads) {
  FRIT_ASSERT(loop->job, threads > 0 && threads % FRIT_LOOP_WARP == 0);
  loop->draft->function->threads = threads;
}

frit_value_t frit_loop_shared(frit_loop_t *loop, int element_bytes, int64_t count) {
  frit_dtype_t dtype = frit_dtype_integer((size_t)element_bytes, false);
  frit_value_t *array = &loop->draft->shared[element_bytes];
  if (!*array) {
    *array = FRIT_MAKE(loop, FRIT_LOOP_SHARED, .type = FRIT_LOOP_POINTER,
                       .immediate = element_bytes, .data = &dtype, .length = sizeof dtype);
    (*array)->block = loop->draft->root;
    frit_loop_append((*array)->block, *array, *array);
  }
  (*array)->immediate = FRIT_MAX((*array)->immediate, count * element_bytes);
  return *array;
}

void frit_loop_barrier(frit_loop_t *loop) {
  frit_value_t last = loop->draft->block->last;
  if (!last || last->kind != FRIT_LOOP_BARRIER) FRIT_ADD(loop, FRIT_LOOP_BARRIER);
}

frit_value_t frit_loop_exchange(frit_loop_t *loop, frit_value_t value, int distance) {
  FRIT_ASSERT(loop->job, value->type.lanes == 1 && distance > 0 && distance < FRIT_LOOP_WARP);
  if (frit_loop_is_constant(value, NULL)) return value;
  // Emitters see only 32-bit words.
  frit_dtype_t dtype = value->type.dtype, plain = frit_dtype_integer(frit_dtype_size(dtype), false);
  frit_value_t bits =
      (dtype == FRIT_I1 ? frit_loop_convert : frit_loop_bitcast)(loop, value, plain);
  frit_value_t other = frit_loop_constant(loop, plain, 0);
  for (size_t done = 0; done < frit_dtype_size(dtype); done += 4) {
    frit_value_t shift = frit_loop_constant(loop, plain, 8 * done);
    frit_value_t word =
        frit_loop_convert(loop, frit_loop_binary(loop, FRIT_OP_SHR_LOGICAL, bits, shift), FRIT_U32);
    word = FRIT_ADD(loop, FRIT_LOOP_EXCHANGE, .type = word->type, .immediate = distance,
                    FRIT_OPERANDS(word));
    other = frit_loop_binary(
        loop, FRIT_OP_OR, other,
        frit_loop_binary(loop, FRIT_OP_SHL, frit_loop_convert(loop, word, plain), shift));
  }
  return (dtype == FRIT_I1 ? frit_loop_convert : frit_loop_bitcast)(loop, other, dtype);
}

frit_value_t frit_loop_mma(frit_loop_t *loop, frit_dtype_t dtype, frit_value_t sum, frit_value_t a,
                           frit_value_t b) {
  FRIT_ASSERT(loop->job, sum->type.lanes == 4 && a->type.lanes == 4 && b->type.lanes == 2);
  return FRIT_ADD(loop, FRIT_LOOP_MMA, .type = sum->type, .immediate = dtype,
                  FRIT_OPERANDS(sum, a, b));
}

void frit_loop_atomic(frit_loop_t *loop, frit_op_t op, frit_value_t value, frit_value_t pointer,
                      frit_value_t mask) {
  FRIT_ASSERT(loop->job, value->type.lanes == 1 && frit_dtype_size(value->type.dtype) == 4);
  FRIT_ADD(loop, FRIT_LOOP_ATOMIC, .op = op, FRIT_OPERANDS(pointer, NULL, mask, value));
}

void frit_loop_command(frit_loop_t *loop, int command, int count, frit_value_t *arguments) {
  FRIT_ASSERT(loop->job, loop->draft->function->role == FRIT_LOOP_ENTRY);
  FRIT_ADD(loop, FRIT_LOOP_COMMAND, .immediate = command, .operand_count = count,
           .operands = arguments);
}

int frit_loop_kernel_number(const frit_loop_function_t *kernel) { return kernel->kernel_number; }

frit_value_t frit_loop_base(frit_value_t pointer) {
  while (pointer->kind == FRIT_LOOP_OFFSET) pointer = pointer->operands[0];
  return pointer;
}

// A power of two, up to `most`, that divides an integer or an address.
static int64_t factor_of(frit_value_t value, int64_t most, int depth) {
  uint64_t scalar;
  if (frit_loop_is_constant(value, &scalar))
    return scalar ? (int64_t)FRIT_MIN(scalar & -scalar, (uint64_t)most) : most;
  if (value->kind == FRIT_LOOP_OFFSET)
    return factor_of(value->operands[0], factor_of(value->operands[1], most, depth), depth);
  if (value->type.is_pointer) return value->kind == FRIT_LOOP_TABLE ? 1 : most;
  if (most == 1 || !depth-- || frit_dtype_is_float(value->type.dtype)) return 1;
  frit_value_t *x = value->operands;
  if (value->kind == FRIT_LOOP_FOR)
    return factor_of(x[0], FRIT_MIN(most, value->immediate & -value->immediate), depth);
  if (value->kind != FRIT_LOOP_MAP) return 1;
  switch (value->op) {
    case FRIT_OP_MUL: {
      int64_t right = factor_of(x[1], most, depth);
      return right * factor_of(x[0], most / right, depth);
    }
    case FRIT_OP_ADD:
    case FRIT_OP_SUB:
    case FRIT_OP_MIN:
    case FRIT_OP_MAX:
      return factor_of(x[0], factor_of(x[1], most, depth), depth);
    case FRIT_OP_CONVERT:
    case FRIT_OP_BITCAST:
      return factor_of(x[0], most, depth);
    default:
      return 1;
  }
}

int frit_loop_alignment(frit_value_t pointer) {
  enum { MAX_DEPTH = 12 };
  return (int)factor_of(pointer, FRIT_LOOP_GPU_ALIGNMENT, MAX_DEPTH);
}

int64_t frit_loop_shared_bytes(const frit_loop_function_t *kernel) {
  int64_t bytes = 0;
  for (int i = 0; i < kernel->count; i++)
    if (kernel->instructions[i]->kind == FRIT_LOOP_SHARED)
      bytes += (kernel->instructions[i]->immediate + FRIT_LOOP_GPU_ALIGNMENT - 1) &
               -FRIT_LOOP_GPU_ALIGNMENT;
  return bytes;
}
