// How the runtime and generated code call each other.
//
// A function has three entries, which all take the pointers of frit_frame_t as their parameters:
// - `initialize` runs once, at load. It fills `globals` from `constants`, using `workspace`. A
//   module's functions have the same `globals`, and each counts on what those before it put there.
// - `measure` checks a call's sizes and works out the rest. It returns 0, or 1 + the number of the
//   requirement that failed. It reads only `sizes` and the rank-0 arguments that hold symbols.
// - `run` computes the results. It needs `sizes` as `measure` left them. It returns 0, or 1 as
//   soon as a host call has failed.
// Each returns 1 as soon as a command has failed.
#ifndef FRIT_RUNTIME_ABI_H
#define FRIT_RUNTIME_ABI_H

#include <stdint.h>

// The slots of `sizes`. After these come the dimensions of each argument, weights included, which
// the runtime fills in, and then those of each result, which `measure` does.
enum {
  FRIT_SIZE_WORKSPACE,  // bytes for `run`
  FRIT_SIZE_SCRATCH,    // bytes for each thread
  FRIT_SIZE_CALL,       // from the runtime: a number that no other call of the instance has
  FRIT_SIZE_SHOWN,      // the values for the message of the requirement that failed
  FRIT_SIZE_DIMENSIONS = FRIT_SIZE_SHOWN + 32,
};

// Tensors are dense and row-major. `globals`, `workspace` and scratch are aligned to 64 bytes, and
// results overlap nothing.
typedef struct frit_frame {
  const void *const *arguments;  // by position; the places of weights are not read
  void *const *results;
  const void *const *constants;
  int64_t *sizes;
  void *globals;
  void *workspace;
} frit_frame_t;

// `arguments` has a 64-bit slot for each of the kernel's parameters after the first two.
typedef void frit_kernel_t(const uint64_t *arguments, int64_t tile, void *scratch);

// For a GPU, the frame's own arrays and `sizes` are in host memory, and all other addresses are the
// device's, aligned to 16 bytes. Its entries give commands, with these arguments.
typedef enum frit_command {
  FRIT_COMMAND_LAUNCH,         // the kernel, the dispatch, the tiles (perhaps 0), then the kernel's
  FRIT_COMMAND_LAUNCH_BESIDE,  // likewise, but it need not wait for the launches since the last
                               // other
  FRIT_COMMAND_COPY,           // where to, where from, and the bytes (perhaps 0)
  FRIT_COMMAND_DOWNLOAD,       // likewise, to host memory, once all earlier commands are done
} frit_command_t;

// All that generated code can reach. Native code imports nothing.
typedef struct frit_services {
  void (*launch)(struct frit_services *services, frit_kernel_t *kernel, const uint64_t *arguments,
                 int64_t tiles, int64_t dispatch);
  void (*release)(struct frit_services *services, int64_t constant);
  // Makes the function's host call with this number, and returns 0 unless that fails. For each
  // input and then each result, `arguments` has its address followed by its dynamic dimensions.
  int64_t (*call_host)(struct frit_services *services, int64_t call, const uint64_t *arguments);
  // Returns 0 unless the command fails.
  int64_t (*command)(struct frit_services *services, int64_t command, const uint64_t *arguments);
} frit_services_t;

typedef int64_t frit_entry_t(frit_services_t *services, const frit_frame_t *frame);

#endif  // FRIT_RUNTIME_ABI_H
