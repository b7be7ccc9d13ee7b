// What Loop has for a GPU alone.
//
// There a kernel is the code of one thread, and a tile is a workgroup. Its first two parameters are
// the numbers of the tile and of the thread, as i32s. The others are pointers to device memory,
// aligned to 16 bytes as are any that loops carry, and i64s, and i32s, which take the low half of
// the i64 that is passed. It calls no helper and has no locals. Counters and offsets may be i32s,
// and vectors are short.
//
// An entry runs on the VM. It never touches device memory itself, but gives commands.
#ifndef FRIT_LOOP_GPU_H
#define FRIT_LOOP_GPU_H

#include "loop/loop.h"

enum {
  FRIT_LOOP_GPU_ALIGNMENT = 16,  // of parameters and shared arrays
  FRIT_LOOP_WARP = 32,           // threads that exchange values
};

// Sets the threads in a workgroup of the kernel that is being built, a multiple of the warp.
void frit_loop_set_threads(frit_loop_t *loop, int threads);

// The array that a workgroup's threads share for elements of that many bytes, grown to at least
// `count`. All accesses of it have such elements, and their pointers come from it by offsets alone.
frit_value_t frit_loop_shared(frit_loop_t *loop, int element_bytes, int64_t count);

// All of a workgroup's threads must reach each of the next three together.

// Orders their accesses, of shared and of device memory.
void frit_loop_barrier(frit_loop_t *loop);
// The scalar that the thread numbered (this one xor `distance`) gives. That is below the warp.
frit_value_t frit_loop_exchange(frit_loop_t *loop, frit_value_t value, int distance);
// With tensor cores: PTX's mma.sync.aligned.m16n8k16.row.col on f16 or bf16, or m16n8k32 on i8, by
// `dtype`. The fragments are vectors: 4 f32s or i32s in `sum` and the result, 4 u32s in a, 2 in b.
frit_value_t frit_loop_mma(frit_loop_t *loop, frit_dtype_t dtype, frit_value_t sum, frit_value_t a,
                           frit_value_t b);

// Where `mask` is NULL or true, combines an i32 or u32 scalar into memory, by ADD, MIN, MAX, AND,
// OR or XOR, as one step.
void frit_loop_atomic(frit_loop_t *loop, frit_op_t op, frit_value_t value, frit_value_t pointer,
                      frit_value_t mask);

// In an entry: gives a command of runtime/abi.h, and returns 1 from the entry if that fails.
// `arguments` are pointers and i64s.
void frit_loop_command(frit_loop_t *loop, int command, int count, frit_value_t *arguments);
// Its position among the program's distinct kernels.
int frit_loop_kernel_number(const frit_loop_function_t *kernel);

#endif  // FRIT_LOOP_GPU_H
