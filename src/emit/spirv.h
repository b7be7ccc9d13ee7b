// The state of writing one kernel as SPIR-V, and a short notation, private to spirv*.c.
//
// Each lane of a value is a scalar of its own, and integer types have no sign. A pointer to device
// memory is a vector of two u32s, so that it needs no 64-bit integers. One into a shared array or a
// table is a u32 count of bytes.
//
// Mesa simplifies arithmetic on a zero or an infinity that it knows as it would for integers, in
// spite of NoContraction and SignedZeroInfNanPreserve. So no driver may know any float. Each is
// hidden where it comes from a constant, an integer or a table; all others are computed from those,
// or loaded. Only a harmless constant beside a hidden operand is left plain.
#ifndef FRIT_EMIT_SPIRV_H
#define FRIT_EMIT_SPIRV_H

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

#include "base/table.h"
#include "loop/gpu.h"
#include "loop/program.h"
#include "runtime/vulkan_abi.h"

typedef uint32_t spv_t;  // a word, and most often an id
typedef FRIT_LIST(spv_t) frit_words_t;

// The parts of a module, in order.
typedef enum frit_spirv_part {
  SPV_CAPABILITIES,
  SPV_PREAMBLE,
  SPV_DECORATIONS,
  SPV_GLOBALS,
  SPV_HELPERS,
  SPV_MAIN,
  SPV_PART_COUNT
} frit_spirv_part_t;

typedef struct frit_spirv_value {
  spv_t *lanes;
  spv_t variable;                // of a shared array or a table
  int width;                     // the elements in each of a shared array's vectors
  spv_t head, next, exit, from;  // of a marker that opens a block: its labels
  int place;                     // of a counter or carry: where its first phi is in the code
} frit_spirv_value_t;

typedef struct frit_spirv {
  frit_job_t *job;
  const frit_loop_function_t *kernel;
  frit_spirv_value_t *values;  // by number
  frit_words_t parts[SPV_PART_COUNT], variables;
  frit_words_t types;  // by id
  frit_table_t declared;
  frit_spirv_part_t part;  // that code goes to
  spv_t label, glsl, u32, boolean, address;
  spv_t facts[FRIT_VULKAN_FACT_COUNT], helpers[2][3];
  spv_t thread, zero, mailboxes;
  bool orders_device;  // whether barriers must order device memory too
} frit_spirv_t;

#define WORDS(...) \
  (int)(sizeof((spv_t[]){__VA_ARGS__}) / sizeof(spv_t)), (spv_t[]) { __VA_ARGS__ }

// Instructions, of spirv_module.c.

spv_t frit_spirv_id(frit_spirv_t *s, spv_t type);
void frit_spirv_put(frit_spirv_t *s, frit_spirv_part_t part, SpvOp op, int count,
                    const spv_t *words);
// An instruction with a result, which no driver may contract or reorder. `type` may be 0.
spv_t frit_spirv_op(frit_spirv_t *s, frit_spirv_part_t part, SpvOp op, spv_t type, int count,
                    const spv_t *words);
// A type or a constant, which is declared once. It has two words at most.
spv_t frit_spirv_declare(frit_spirv_t *s, SpvOp op, spv_t type, int count, const spv_t *words);
void frit_spirv_need(frit_spirv_t *s, SpvCapability capability);
bool frit_spirv_needs(const frit_spirv_t *s, SpvCapability capability);

#define PUT(part, op, ...) frit_spirv_put(s, part, SpvOp##op, WORDS(__VA_ARGS__))
#define DO(op, ...) PUT(s->part, op, __VA_ARGS__)
#define OP(op, type, ...) frit_spirv_op(s, s->part, SpvOp##op, type, WORDS(__VA_ARGS__))
#define TYPE(op, ...) frit_spirv_declare(s, SpvOpType##op, 0, WORDS(__VA_ARGS__))
#define TEST(op, ...) OP(op, s->boolean, __VA_ARGS__)
#define U32(value) frit_spirv_constant(s, FRIT_U32, (uint64_t)(value))

// A narrow type is as its storage.
spv_t frit_spirv_type(frit_spirv_t *s, frit_dtype_t dtype);
spv_t frit_spirv_type_of(frit_spirv_t *s, frit_value_t value);
spv_t frit_spirv_constant(frit_spirv_t *s, frit_dtype_t dtype, uint64_t scalar);
// `x`, which is a `dtype`. If that is f32 or f64, the driver cannot know its value.
spv_t frit_spirv_hide(frit_spirv_t *s, frit_dtype_t dtype, spv_t x);
spv_t frit_spirv_fact(frit_spirv_t *s, frit_vulkan_fact_t fact);
// `initial` may be 0.
spv_t frit_spirv_variable(frit_spirv_t *s, SpvStorageClass storage, spv_t type, spv_t initial);
// A scalar has the same id in every lane.
spv_t frit_spirv_lane(frit_spirv_t *s, frit_value_t value, int lane);

void frit_spirv_begin_block(frit_spirv_t *s, spv_t label);
// Goes on in the block for a true condition. The others are the caller's to begin, and may be one.
void frit_spirv_branch(frit_spirv_t *s, spv_t condition, spv_t otherwise, spv_t exit);
// Ends the block with a branch to `to`, and goes on in `next`. Returns the block that has ended.
spv_t frit_spirv_jump(frit_spirv_t *s, spv_t to, spv_t next);

static inline spv_t type_of(const frit_spirv_t *s, spv_t id) { return s->types.items[id]; }

static inline spv_t binary(frit_spirv_t *s, SpvOp op, spv_t a, spv_t b) {
  return frit_spirv_op(s, s->part, op, type_of(s, a), WORDS(a, b));
}
#define BINARY(op, a, b) binary(s, SpvOp##op, a, b)

static inline spv_t choose(frit_spirv_t *s, spv_t condition, spv_t a, spv_t b) {
  return OP(Select, type_of(s, a), condition, a, b);
}

static inline spv_t bitcast(frit_spirv_t *s, spv_t a, spv_t type) {
  return type_of(s, a) == type ? a : OP(Bitcast, type, a);
}

static inline spv_t resize(frit_spirv_t *s, spv_t a, spv_t type) {
  return type_of(s, a) == type ? a : OP(UConvert, type, a);
}

// Of spirv_map.c.
spv_t frit_spirv_map(frit_spirv_t *s, frit_value_t map, int lane);
// Of spirv_exact.c: FMA, DIV or SQRT on f32 or f64, as nearly exact on any device as on a CPU.
spv_t frit_spirv_exact(frit_spirv_t *s, frit_op_t op, frit_dtype_t dtype, const spv_t *operands);

// Of spirv_access.c.

// Looks at all the kernel's accesses, and declares its shared arrays and tables.
void frit_spirv_declare_memory(frit_spirv_t *s);
// `pointer` moved by a lane of `count`, in units of `size` bytes.
spv_t frit_spirv_offset(frit_spirv_t *s, spv_t pointer, frit_value_t count, int lane, int size);
// A pointer to a `type` of that many bytes, `index` of them beyond a device's address.
spv_t frit_spirv_device_pointer(frit_spirv_t *s, spv_t address, spv_t type, int bytes,
                                int64_t index);
// A read, load, store or atomic.
void frit_spirv_access(frit_spirv_t *s, frit_value_t value);
void frit_spirv_barrier(frit_spirv_t *s);
spv_t frit_spirv_exchange(frit_spirv_t *s, spv_t word, int distance);

#endif  // FRIT_EMIT_SPIRV_H
