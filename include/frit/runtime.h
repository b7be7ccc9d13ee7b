// Frit's runtime: loads a compiled module and calls its functions.
//
//   module    the contents of a .frit file: signatures, code and constants
//   device    the threads or the GPU that run code
//   instance  a module made ready on a device, with its weights packed
//   context   the memory for calling one function of an instance, one call at a time
//
// Any number of threads may share the first three. Each object must outlive those made from it, and
// each `release` accepts NULL. In options, zero is the default, and NULL stands for all zeros.
#ifndef FRIT_RUNTIME_H
#define FRIT_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum frit_code {
  FRIT_OK,
  FRIT_INVALID,      // a wrong program, module, argument or option
  FRIT_UNSUPPORTED,  // valid, but beyond this build, this processor or a stated limit
  FRIT_NO_MEMORY,
  FRIT_IO,
  FRIT_INTERNAL,  // a fault in Frit
} frit_code_t;

// Filled in by a function that returns anything but FRIT_OK, unless the pointer to it is NULL.
typedef struct frit_error {
  frit_code_t code;
  char message[4096];
} frit_error_t;

// Element types. In memory i1 and the types narrower than a byte take a byte each. The numbers are
// stored in modules, so new types go at the end.
typedef enum frit_dtype {
  FRIT_I1,
  FRIT_I2,
  FRIT_I4,
  FRIT_I8,
  FRIT_I16,
  FRIT_I32,
  FRIT_I64,
  FRIT_U2,
  FRIT_U4,
  FRIT_U8,
  FRIT_U16,
  FRIT_U32,
  FRIT_U64,
  FRIT_F4E2M1FN,
  FRIT_F6E2M3FN,
  FRIT_F6E3M2FN,
  FRIT_F8E3M4,
  FRIT_F8E4M3,
  FRIT_F8E4M3FN,
  FRIT_F8E4M3FNUZ,
  FRIT_F8E4M3B11FNUZ,
  FRIT_F8E5M2,
  FRIT_F8E5M2FNUZ,
  FRIT_F8E8M0FNU,
  FRIT_BF16,
  FRIT_F16,
  FRIT_F32,
  FRIT_F64,
  FRIT_C64,
  FRIT_C128,
  FRIT_DTYPE_COUNT
} frit_dtype_t;

// The name in MLIR, such as "f32", "ui8" or "complex<f32>".
const char *frit_dtype_name(frit_dtype_t dtype);
// The bytes that one element takes in memory.
size_t frit_dtype_size(frit_dtype_t dtype);

typedef struct frit_dtype_traits {
  int bits;  // of one number, or of one part of a complex number
  bool is_float, is_complex, is_signed;
} frit_dtype_traits_t;
frit_dtype_traits_t frit_dtype_traits(frit_dtype_t dtype);

// Such as "0.1.0".
const char *frit_version(void);

// The caller's source of memory, which any thread that calls Frit may use. Zeroed, it is libc's.
typedef struct frit_allocator {
  // `bytes` is not 0, and `alignment` is a power of two up to 128. It returns NULL if it has none.
  void *(*allocate)(void *context, size_t bytes, size_t alignment);
  // With the bytes that were asked for. An arena, which frees nothing, may leave this NULL.
  void (*free)(void *context, void *data, size_t bytes);
  void *context;
} frit_allocator_t;

// Tensors.

enum { FRIT_MAX_RANK = 20, FRIT_DYNAMIC = -1 };

// Dense, row-major elements in memory that the caller owns. `data` needs the alignment of one
// number; at a multiple of 64 bytes it is read faster.
typedef struct frit_tensor {
  frit_dtype_t dtype;
  int rank;
  int64_t dims[FRIT_MAX_RANK];
  void *data;
  size_t bytes;       // that `data` has room for
  bool is_on_device;  // `data` is in a GPU's memory, from frit_device_allocate
} frit_tensor_t;

// The bytes that the type and shape need, or SIZE_MAX if they are not those of a possible tensor.
size_t frit_tensor_size(const frit_tensor_t *tensor);
// The type and shape as text, such as "2x3xf32".
typedef struct frit_type_text {
  char text[24 * (FRIT_MAX_RANK + 1)];
} frit_type_text_t;
frit_type_text_t frit_tensor_type(const frit_tensor_t *tensor);

// One number of a tensor of any type, converted. The parts of a complex element count as two. An
// integer of an unsigned type passes as its bits.
double frit_tensor_get_real(const frit_tensor_t *tensor, size_t position);
int64_t frit_tensor_get_integer(const frit_tensor_t *tensor, size_t position);
void frit_tensor_set_real(const frit_tensor_t *tensor, size_t position, double value);
void frit_tensor_set_integer(const frit_tensor_t *tensor, size_t position, int64_t value);

// Memory that suits tensors: aligned to 64 bytes and, if large, on huge pages. NULL if there is
// none.
void *frit_data_allocate(size_t bytes);
void frit_data_free(void *data, size_t bytes);

// A named tensor that is bound to an argument once, when an instance is created.
typedef struct frit_parameter {
  const char *name;
  frit_tensor_t tensor;
  // The data is in a read-only mapping of a file, whose pages Frit may drop when done with them.
  bool is_mapped;
} frit_parameter_t;

// Modules. One holds native code, so like a shared library it must be trusted.

typedef struct frit_module frit_module_t;

// Whether the bytes begin as a module does.
bool frit_is_module(const void *bytes, size_t length);
// Maps a file, which must not be changed in place while the module lives.
frit_code_t frit_module_open(const char *path, frit_module_t **out_module, frit_error_t *error);
// `bytes` must outlive the module. They are copied only if they are not aligned to 64.
frit_code_t frit_module_create(const void *bytes, size_t length, frit_module_t **out_module,
                               frit_error_t *error);
// Either of those, by whether there is a path, with the caller's allocator.
typedef struct frit_module_options {
  const char *path;
  const void *bytes;
  size_t length;
  frit_allocator_t allocator;
} frit_module_options_t;
frit_code_t frit_module_load(const frit_module_options_t *options, frit_module_t **out_module,
                             frit_error_t *error);
void frit_module_release(frit_module_t *module);
// The module as a file holds it.
const void *frit_module_bytes(const frit_module_t *module, size_t *out_length);

// An argument or a result.
typedef struct frit_port_info {
  const char *name;       // from the program, or NULL
  const char *parameter;  // the name of the parameter that a weight is bound to
  const char *type_text;  // with an expression for each dynamic dimension
  int position;           // among all the arguments, or among the results
  frit_tensor_t type;     // without data; dimensions may be FRIT_DYNAMIC
  bool is_donated;        // the program says that its caller gives this argument up
} frit_port_info_t;

// The arguments of a function are its inputs, which each call gives, and its weights.
typedef struct frit_signature {
  const char *name;
  int input_count, weight_count, result_count;
  const frit_port_info_t *inputs, *weights, *results;
} frit_signature_t;

// Where its sizes are dynamic, the counts are -1.
typedef struct frit_dispatch_info {
  const char *description;  // its stages and the shape that it computes
  const char *workload;     // its grid of tiles
  int line;                 // in the source, or 0
  int64_t flops, bytes;
  bool runs_at_load;
  int source_count;
  const int *sources;  // the dispatches whose results it reads, through any loops and branches
} frit_dispatch_info_t;

// One function, as compiled for one processor.
typedef struct frit_build_info {
  const char *processor;   // such as "x86-64-v3", or "vm"
  const char *features;    // that it needs, with commas between
  int64_t code_bytes;      // of all the module's functions
  int64_t constant_bytes;  // that it reads, weights included
  int64_t global_bytes;    // that it computes at load, beyond what earlier functions have
  const char *workspace;   // the bytes for a call, as an expression
  int dispatch_count;
  const frit_dispatch_info_t *dispatches;
  // For each result, the donated input whose memory it can be given without a copy, or -1.
  const int *overwritten_inputs;
} frit_build_info_t;

// These return NULL past the last function or processor. What they return lives with the module.
const frit_signature_t *frit_module_signature(const frit_module_t *module, int function);
const frit_build_info_t *frit_module_build(const frit_module_t *module, int function,
                                           int processor);

// Devices.

typedef struct frit_device frit_device_t;

typedef enum frit_device_kind {
  FRIT_DEVICE_CPU,
  FRIT_DEVICE_VULKAN,
  FRIT_DEVICE_CUDA
} frit_device_kind_t;

typedef struct frit_device_info {
  frit_device_kind_t kind;
  char name[256];
  char processor[32];  // as a compiler's options name it, such as "sm_90"
  bool is_software;    // a GPU's API, served by the CPU
  int64_t memory_bytes;
  int cores;  // 0 if that is not known
  // Of a GPU: the most that a workgroup may have, and the size of a subgroup.
  int threads, shared_bytes, subgroup;
} frit_device_info_t;

// Describes the device of a kind with this number, from 0, or fails with the reason why there is
// none. The most capable come first.
frit_code_t frit_device_describe(frit_device_kind_t kind, int number, frit_device_info_t *out_info,
                                 frit_error_t *error);

typedef struct frit_device_options {
  // The calling thread counts, so 1 starts none. By default, the cores that the process may use.
  int threads;
  frit_device_kind_t kind;
  int number;
  const char *cache;  // a folder in which a GPU's driver may keep what it has compiled
  // For the device and all that is made from it. Besides this, native code is mapped, threads have
  // their stacks, and a GPU's driver has memory of its own.
  frit_allocator_t allocator;
} frit_device_options_t;

frit_code_t frit_device_create(const frit_device_options_t *options, frit_device_t **out_device,
                               frit_error_t *error);
void frit_device_release(frit_device_t *device);
int frit_device_threads(const frit_device_t *device);
const frit_device_info_t *frit_device_info(const frit_device_t *device);

// Gives a tensor, which has its type and shape, memory on a device; for the CPU that is ordinary
// memory. A GPU can be called with tensors in ordinary memory too, but then copies them each time.
frit_code_t frit_device_allocate(frit_device_t *device, frit_tensor_t *tensor, frit_error_t *error);
// Its `data` and `bytes` must be as they were given.
void frit_device_free(frit_device_t *device, frit_tensor_t *tensor);
// Between two tensors of one size, each on the device or not.
frit_code_t frit_device_copy(frit_device_t *device, const frit_tensor_t *to,
                             const frit_tensor_t *from, frit_error_t *error);

// Host calls: the custom calls that the compile options name as served by the application.

// All of it is valid only until the handler returns. Tokens are left out, and tuples flattened.
typedef struct frit_host_call {
  const char *target;
  const char *config;  // the op's backend_config, if that is a string; a NUL follows it
  size_t config_length;
  int input_count, result_count;
  const frit_tensor_t *inputs;   // whose data the handler must not change
  const frit_tensor_t *results;  // whose data it fills
} frit_host_call_t;

// `serve` runs on the thread that called frit_context_call, in that thread's own floating-point
// mode, and may use any other context. If it fails, it puts a message in `error`, which is never
// NULL; the call then runs nothing further, and returns that code and message.
typedef struct frit_handler {
  const char *target;
  frit_code_t (*serve)(void *context, const frit_host_call_t *call, frit_error_t *error);
  void *context;
} frit_handler_t;

// Instances.

typedef struct frit_instance frit_instance_t;

typedef struct frit_instance_options {
  // For the weights that the module does not hold, by the names that its signatures give. Their
  // data must stay unchanged while the instance lives.
  const frit_parameter_t *parameters;
  int parameter_count;
  const char *processor;  // whose code to run; by default, the best that this machine can
  // One for the target of each of the module's host calls. They are copied.
  const frit_handler_t *handlers;
  int handler_count;
} frit_instance_options_t;

// Runs all the work that depends only on constants and weights.
frit_code_t frit_instance_create(frit_device_t *device, const frit_module_t *module,
                                 const frit_instance_options_t *options,
                                 frit_instance_t **out_instance, frit_error_t *error);
void frit_instance_release(frit_instance_t *instance);

// Contexts.

typedef struct frit_context frit_context_t;

// A NULL name stands for `main`, or else for the only function.
frit_code_t frit_context_create(const frit_instance_t *instance, const char *function,
                                frit_context_t **out_context, frit_error_t *error);
void frit_context_release(frit_context_t *context);
// Each context keeps its own values of the program's mutable globals. This has one use those of
// `owner`, which must outlive it; the two must not be in a call at the same time.
void frit_context_share_globals(frit_context_t *context, frit_context_t *owner);
const frit_signature_t *frit_context_signature(const frit_context_t *context);
const frit_build_info_t *frit_context_build(const frit_context_t *context);

// Checks the inputs, and sets the type and shape that each result will have. It leaves the results'
// `data` and `bytes` alone, and reads no input's data but that of rank-0 integers.
frit_code_t frit_context_measure(frit_context_t *context, const frit_tensor_t *inputs,
                                 int input_count, frit_tensor_t *results, int result_count,
                                 frit_error_t *error);
// The bytes of workspace and scratch that the inputs last measured or called with need.
size_t frit_context_workspace(const frit_context_t *context);
// Has the calls that fit in `data` work there, so that many contexts need not each keep a
// workspace. It must be the device's memory, aligned to 64 bytes, and is the context's until that
// is released.
void frit_context_lend(frit_context_t *context, void *data, size_t bytes);
// Measures, then computes into the results' `data`. A result may be given the very `data` of an
// input, which is then copied first unless `overwritten_inputs` names it; any other overlap is
// refused. It allocates only if it needs more memory than any earlier call did. While another
// context has the device's threads, it works on the calling thread alone.
frit_code_t frit_context_call(frit_context_t *context, const frit_tensor_t *inputs, int input_count,
                              frit_tensor_t *results, int result_count, frit_error_t *error);

typedef struct frit_timing {
  int64_t launches, nanoseconds;
} frit_timing_t;

// Has later calls add to `timings`, which has one for each dispatch of the build. NULL stops that.
void frit_context_profile(frit_context_t *context, frit_timing_t *timings);

typedef struct frit_launch {
  int dispatch;
  // `start` is by CLOCK_MONOTONIC. On a GPU it is that of the batch plus the earlier launches'
  // times.
  int64_t start, nanoseconds;
} frit_launch_t;

// While a context is profiled, also tells `observe` of each launch, on the calling thread. NULL
// stops that.
void frit_context_trace(frit_context_t *context,
                        void (*observe)(void *observer, frit_launch_t launch), void *observer);

#ifdef __cplusplus
}
#endif

#endif  // FRIT_RUNTIME_H
