// Loop: structured SSA over scalars, vectors and pointers.
//
// The builder is the optimiser. It folds constants, numbers values, and puts each pure instruction
// in the outermost block that has its operands, though never outside an `if`. Finishing a function
// drops its dead code. A scalar given where other operands are vectors is splat.
#ifndef FRIT_LOOP_LOOP_H
#define FRIT_LOOP_LOOP_H

#include "base/job.h"
#include "base/op.h"
#include "base/processor.h"

enum { FRIT_LOOP_MAX_LANES = 64 };

typedef struct frit_loop frit_loop_t;  // a program, and the state of building it
typedef struct frit_loop_function frit_loop_function_t;
typedef struct frit_instruction *frit_value_t;

// Any element type but a complex one. A mask is a vector of i1. `lanes` is a power of two.
typedef struct frit_loop_type {
  frit_dtype_t dtype;
  int lanes;  // 1 for a scalar
  bool is_pointer;
} frit_loop_type_t;
#define FRIT_LOOP_POINTER ((frit_loop_type_t){FRIT_U64, 1, true})
#define FRIT_LOOP_I64 ((frit_loop_type_t){FRIT_I64, 1, false})

frit_loop_t *frit_loop_create(frit_job_t *job, const frit_processor_t *processor);
void frit_loop_print(const frit_loop_t *loop, frit_text_t *text);

// Functions. Their parameters are scalars and pointers. One may be begun while another is being
// built, and shares no values with it.

typedef enum frit_loop_role {
  FRIT_LOOP_ENTRY,   // called by the runtime, as runtime/abi.h says; it returns an i64
  FRIT_LOOP_KERNEL,  // launched; its first parameters are the tile (i64) and the thread's scratch
  FRIT_LOOP_HELPER,  // called by other functions, and never inlined
} frit_loop_role_t;

void frit_loop_begin_function(frit_loop_t *loop, frit_loop_role_t role, const char *name);
// Adds a parameter, at any time while the function is being built.
frit_value_t frit_loop_parameter(frit_loop_t *loop, frit_loop_type_t type);
// `result` is NULL for all but an entry. Returns an earlier function if that is the same in all but
// name, so that equal kernels are compiled once.
frit_loop_function_t *frit_loop_end_function(frit_loop_t *loop, frit_value_t result);
// Its position among the program's distinct functions.
int frit_loop_function_number(const frit_loop_function_t *function);

// Values.

frit_loop_type_t frit_loop_type_of(frit_value_t value);
// How many blocks are around the value's definition; 0 for constants and parameters.
int frit_loop_depth_of(frit_value_t value);
// Whether it is a constant with one scalar in every lane. `out_scalar` may be NULL.
bool frit_loop_is_constant(frit_value_t value, uint64_t *out_scalar);

frit_value_t frit_loop_constant(frit_loop_t *loop, frit_dtype_t dtype, uint64_t scalar);
frit_value_t frit_loop_i64(frit_loop_t *loop, int64_t value);
frit_value_t frit_loop_constant_vector(frit_loop_t *loop, frit_dtype_t dtype, int lanes,
                                       const uint64_t *scalars);
// 0, 1, 2 and so on.
frit_value_t frit_loop_lane_numbers(frit_loop_t *loop, frit_dtype_t dtype, int lanes);

// Any op of base/op.h on any type; `dtype` is the result's. Math functions and narrow types are
// expanded here, so that emitters see only i1, 8- to 64-bit integers, f32 and f64.
// The exceptions are conversions from f16 to f32, in native code that has an instruction for it,
// and in kernels for tensor cores, which also round f32 to f16 and bf16.
frit_value_t frit_loop_map(frit_loop_t *loop, frit_op_t op, frit_dtype_t dtype,
                           const frit_value_t *operands);
frit_value_t frit_loop_unary(frit_loop_t *loop, frit_op_t op, frit_value_t a);
frit_value_t frit_loop_binary(frit_loop_t *loop, frit_op_t op, frit_value_t a, frit_value_t b);
// With a number, as a constant of a's type.
frit_value_t frit_loop_with(frit_loop_t *loop, frit_op_t op, frit_value_t a, int64_t number);
frit_value_t frit_loop_fma(frit_loop_t *loop, frit_value_t a, frit_value_t b, frit_value_t c);
// It also selects between pointers.
frit_value_t frit_loop_select(frit_loop_t *loop, frit_value_t condition, frit_value_t a,
                              frit_value_t b);
frit_value_t frit_loop_convert(frit_loop_t *loop, frit_value_t a, frit_dtype_t dtype);
frit_value_t frit_loop_bitcast(frit_loop_t *loop, frit_value_t a, frit_dtype_t dtype);

// A value that already has that many lanes is returned as it is.
frit_value_t frit_loop_splat(frit_loop_t *loop, frit_value_t a, int lanes);
// Lane i is lane picks[i] of a and b side by side, which have one type. One pick gives a scalar.
frit_value_t frit_loop_shuffle(frit_loop_t *loop, frit_value_t a, frit_value_t b, int lanes,
                               const int *picks);
// Combines the lanes by an op, half with half, into a scalar.
frit_value_t frit_loop_fold(frit_loop_t *loop, frit_op_t op, frit_value_t a);
// A u64 with bit i set where lane i of the mask is.
frit_value_t frit_loop_mask_bits(frit_loop_t *loop, frit_value_t mask);
// For native code alone. Adds to each lane of `sum`, a whole register of i32 or f32, the products
// of the elements that are packed in that lane of a and of b, which are u32s. By `dtype`, those are
// two i16s (on x86 alone), two bf16s (with subnormals flushed), or four bytes, u8 or i8 in a and i8
// in b. The processor says whether it has the last three.
frit_value_t frit_loop_dot(frit_loop_t *loop, frit_dtype_t dtype, frit_value_t sum, frit_value_t a,
                           frit_value_t b);

// Memory. An access needs only its element's alignment. A mask is NULL, an i1 or a vector of them;
// where it is false no memory is touched, whatever the address, and a load gives 0. `offsets` is
// NULL for consecutive elements, or else a vector (i32 or i64) that gives each lane's place, in
// elements. An i1 is a byte: stored as 0 or 1, and true unless 0.

// `pointer` moved by an i64 count of bytes, which may take it anywhere.
frit_value_t frit_loop_offset(frit_loop_t *loop, frit_value_t pointer, frit_value_t bytes);
// The same, by a count of elements.
frit_value_t frit_loop_element(frit_loop_t *loop, frit_value_t pointer, frit_dtype_t dtype,
                               frit_value_t count);
// Stays in order with stores.
frit_value_t frit_loop_load(frit_loop_t *loop, frit_loop_type_t type, frit_value_t pointer,
                            frit_value_t offsets, frit_value_t mask);
// A load of memory that does not change within the innermost `if` (or else function). It is pure,
// so it may run even if a loop around it has no turns, but it is shared only within that `if`.
frit_value_t frit_loop_read(frit_loop_t *loop, frit_loop_type_t type, frit_value_t pointer,
                            frit_value_t offsets, frit_value_t mask);
void frit_loop_store(frit_loop_t *loop, frit_value_t value, frit_value_t pointer,
                     frit_value_t offsets, frit_value_t mask);
// Asks for a line to be brought to the second-level cache. Any address will do.
void frit_loop_prefetch(frit_loop_t *loop, frit_value_t pointer);
// A few kilobytes at most of the function's own stack, aligned to 64 bytes.
frit_value_t frit_loop_local(frit_loop_t *loop, int bytes);
// Read-only bytes that are copied into the program.
frit_value_t frit_loop_table(frit_loop_t *loop, const void *bytes, size_t length);

// Control flow. `carried` is updated in place: it goes into `begin` with the initial values and
// comes out with those of the current turn; it goes into `end` with the next turn's, which have the
// same types, and comes out with the final ones.

// Returns the counter, an i64 that goes from `start` to below `end`; `step` is positive. With
// constant bounds that give one turn there is no loop, and the counter is `start`.
frit_value_t frit_loop_begin_for(frit_loop_t *loop, frit_value_t start, frit_value_t end,
                                 int64_t step, int count, frit_value_t *carried);
void frit_loop_end_for(frit_loop_t *loop, frit_value_t *carried);

// begin, the code of the condition, test, the body, end. The body may use the condition's values.
void frit_loop_begin_while(frit_loop_t *loop, int count, frit_value_t *carried);
void frit_loop_test_while(frit_loop_t *loop, frit_value_t condition);
void frit_loop_end_while(frit_loop_t *loop, frit_value_t *carried);

// begin, one branch, optionally `else` and the other, end. Each branch gives `count` results, and
// `end` replaces them by those of the branch taken. A constant condition still bounds reads.
void frit_loop_begin_if(frit_loop_t *loop, frit_value_t condition);
void frit_loop_else(frit_loop_t *loop, int count, const frit_value_t *results);
void frit_loop_end_if(frit_loop_t *loop, int count, frit_value_t *results);

// Calls.

void frit_loop_call(frit_loop_t *loop, frit_loop_function_t *helper, const frit_value_t *arguments);
// In an entry: runs a kernel for each of `tiles` (an i64, perhaps 0) on the runtime's threads, and
// waits. `arguments`, pointers and i64s, are for its parameters after the first two.
void frit_loop_launch(frit_loop_t *loop, frit_loop_function_t *kernel, int dispatch,
                      frit_value_t tiles, const frit_value_t *arguments);
// In an entry: tells the runtime that a constant will not be read again.
void frit_loop_release(frit_loop_t *loop, int constant);
// In an entry: has the runtime make a host call, and returns 1 from the entry if that fails.
// `arguments`, pointers and i64s, are as runtime/abi.h says.
void frit_loop_host_call(frit_loop_t *loop, int call, int count, frit_value_t *arguments);

// For the VM alone, which has it as one instruction, on f32 or f64:
// c[i][j] = (accumulates ? c[i][j] : 0) + the sum over k of a[i][k] * b[k][j].
// Sizes and strides are i64s, in elements, and `accumulates` is an i1.
typedef struct frit_loop_matmul {
  frit_value_t a, b, c;
  frit_value_t rows, columns, depth;
  frit_value_t a_row_stride, a_depth_stride, b_depth_stride, c_row_stride;
  frit_value_t accumulates;
} frit_loop_matmul_t;
void frit_loop_matmul(frit_loop_t *loop, frit_dtype_t dtype, const frit_loop_matmul_t *matmul);

#endif  // FRIT_LOOP_LOOP_H
