// A stand-in for libcuda.so.1 and NVRTC, which runs kernels on this processor. It ends the process
// when it is asked for something that NVIDIA's documentation forbids.
#ifndef FRIT_TESTS_CUDA_MOCK_H
#define FRIT_TESTS_CUDA_MOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/cuda_api.h"

typedef struct mock_cuda {
  // What tests may set.
  int version, device_count;
  int architecture;  // 80, or $FRIT_MOCK_ARCHITECTURE
  size_t memory_bytes;
  int failing_call;  // counted in `calls`, or 0 for none
  unsigned failure;  // which it returns
  bool faults;       // at the first kernel that runs, after which all work fails
  bool refuses_cubins, refuses_copy_updates;

  // What they may read.
  int calls, live_objects, context_depth;
  unsigned sticky;
  const char *failed;  // the name of that call
  int launches, graph_launches, graphs, edges, updates, waits, cubins, ptxs;
} mock_cuda_t;

extern mock_cuda_t mock_cuda;
void mock_cuda_reset(void);

#define MOCK_DECLARE(name, suffix, ...) unsigned cu##name##suffix(__VA_ARGS__);
FRIT_CUDA_FUNCTIONS(MOCK_DECLARE)

// Between the mock's files.

__attribute__((noreturn, format(printf, 1, 2))) void mock_die(const char *format, ...);
#define MOCK_REQUIRE(condition) \
  ((condition) ? (void)0 : mock_die("%s requires %s", __func__, #condition))

// What the mock's NVRTC puts before the kernels' text to make a cubin or PTX.
#define MOCK_HEADING "mock %s sm_%d of %d\n"

typedef struct mock_kernel {
  int number, threads, argument_count;
  void (*run)(const uint64_t *arguments);
} mock_kernel_t;

// machine.c. Addresses are nothing that the host could use.
uint64_t mock_allocate(size_t bytes);
size_t mock_free(uint64_t address);  // returns the bytes
void *mock_reach(uint64_t address, size_t bytes);
// Returns a library, whose `kernels` end with one of no threads.
void *mock_compile(const char *text, int architecture, const mock_kernel_t **out_kernels);
void mock_run(const mock_kernel_t *kernel, unsigned tiles, const uint64_t *arguments);

#endif  // FRIT_TESTS_CUDA_MOCK_H
