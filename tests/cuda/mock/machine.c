// The emulated GPU: its memory, and workgroups whose threads are fibers, for x86-64.
//
// Every access is checked for its bounds and its alignment, and those of shared memory for races.
// Fresh memory holds NaNs. Workgroups run backwards, and so do the warps of every other one.
#include <dlfcn.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/dtype.h"
#include "mock.h"
#include "services.h"

enum { WARP = 32, MOST_THREADS = 1024, STACK_BYTES = 1 << 20, SHARED_BYTES = 48 << 10 };
enum { OFFSET_BITS = 48, FIRST_ARRAY = 256, FIRST_BLOCK = 4096, REGIONS = 8192, SEVERAL = -1 };

// The last accesses of an element of shared memory.
typedef struct history {
  uint64_t written, read;  // their epochs
  int writer, reader;
} history_t;

// The top bits of an address number its region.
typedef struct region {
  char *bytes;
  size_t length;
  int element_bytes;  // of shared memory
  history_t *histories;
} region_t;

typedef enum state { READY, AT_EXCHANGE, AT_MMA, AT_BARRIER, DONE } state_t;

typedef struct fiber {
  void *stack_pointer;
  char *stack;
  state_t state;
  int line;
  unsigned given, taken;  // in an exchange
  int distance;
  mock_mma_t type;
  const unsigned *a, *b, *c;
  unsigned *d;
} fiber_t;

static mock_services_t services;
static region_t regions[REGIONS];
static fiber_t fibers[MOST_THREADS];
static void *scheduler;
static const mock_kernel_t *running;
static const uint64_t *running_arguments;
static int array_count;
static uint64_t epoch;  // which each barrier and each workgroup advances

#define FAULT(format, ...)                                                                \
  mock_die("kernel %d, workgroup %d, thread %d: " format, running->number, services.tile, \
           services.thread, __VA_ARGS__)

// Memory.

static uint64_t address_of(const region_t *region) {
  return (uint64_t)(region - regions) << OFFSET_BITS;
}

static size_t offset_of(uint64_t address) { return address % (1ull << OFFSET_BITS); }

static region_t *region_of(uint64_t address, size_t bytes) {
  region_t *region = &regions[address >> OFFSET_BITS < REGIONS ? address >> OFFSET_BITS : 0];
  return region->bytes && offset_of(address) + bytes <= region->length ? region : NULL;
}

uint64_t mock_allocate(size_t bytes) {
  static int next;  // so that stale addresses stay wrong
  region_t *region;
  do region = &regions[FIRST_BLOCK + next++ % (REGIONS - FIRST_BLOCK)];
  while (region->bytes);
  *region = (region_t){malloc(bytes), bytes};
  MOCK_REQUIRE(region->bytes);
  memset(region->bytes, 0xff, bytes);
  return address_of(region);
}

size_t mock_free(uint64_t address) {
  region_t *region = region_of(address, 1);
  MOCK_REQUIRE(region && !offset_of(address));
  free(region->bytes);
  region->bytes = NULL;
  return region->length;
}

void *mock_reach(uint64_t address, size_t bytes) {
  region_t *region = region_of(address, bytes);
  MOCK_REQUIRE(region >= regions + FIRST_BLOCK);
  return region->bytes + offset_of(address);
}

static unsigned long long array_address(const void *array, int bytes, int element_bytes) {
  region_t *region = regions + FIRST_ARRAY, *end = region + array_count;
  long shared = element_bytes ? bytes : 0;
  for (; region < end; region++) {
    if (region->bytes == array) return address_of(region);
    if (region->histories) shared += (long)region->length;
  }
  if (shared > SHARED_BYTES) FAULT("%ld bytes of shared memory", shared);
  *region = (region_t){(char *)array, bytes, element_bytes};
  if (element_bytes) {
    region->histories = calloc(bytes / element_bytes, sizeof(history_t));
    memset(region->bytes, 0xff, bytes);
  }
  array_count++;
  return address_of(region);
}

// Threads may store equal values to one element.
static void note(const region_t *region, size_t offset, int bytes, const char *stored) {
  int size = region->element_bytes, thread = services.thread;
  for (int at = 0; at < bytes; at += size) {
    history_t *history = &region->histories[(offset + at) / size];
    bool changes = stored && memcmp(stored + at, region->bytes + offset + at, size) != 0;
    if (history->written == epoch && history->writer != thread && (changes || !stored))
      FAULT("a race: thread %d wrote byte %zu of shared memory since the last barrier",
            history->writer, offset + at);
    if (changes && history->read == epoch && history->reader != thread)
      FAULT("a race: another thread read byte %zu of shared memory since the last barrier",
            offset + at);
    if (changes) history->written = epoch, history->writer = thread;
    if (stored) continue;
    history->reader = history->read == epoch && history->reader != thread ? SEVERAL : thread;
    history->read = epoch;
  }
}

static region_t *checked(uint64_t address, int bytes, bool writes) {
  region_t *region = region_of(address, bytes);
  if (!region || (writes && region < regions + FIRST_BLOCK && !region->histories))
    FAULT("an illegal %s of %d bytes at 0x%lx", writes ? "store" : "load", bytes, address);
  if (bytes > 16 || address % bytes)
    FAULT("a misaligned access of %d bytes at 0x%lx", bytes, address);
  return region;
}

static void load(void *to, unsigned long long from, int bytes) {
  const region_t *region = checked(from, bytes, false);
  if (region->histories) note(region, offset_of(from), bytes, NULL);
  memcpy(to, region->bytes + offset_of(from), bytes);
}

static void store(unsigned long long to, const void *from, int bytes) {
  const region_t *region = checked(to, bytes, true);
  if (region->histories) note(region, offset_of(to), bytes, from);
  memcpy(region->bytes + offset_of(to), from, bytes);
}

static void *atomic(unsigned long long place) {
  return checked(place, sizeof(uint32_t), true)->bytes + offset_of(place);
}

// Conversions.

static unsigned short narrow(float value, int to_bf16) {
  return isnan(value) ? 0x7fff : frit_scalar_from_double(to_bf16 ? FRIT_BF16 : FRIT_F16, value);
}

static float widen_f16(unsigned short value) {
  return (float)frit_scalar_to_double(FRIT_F16, value);
}

// Threads.

// Saves the six registers that a callee must keep, and goes on with another stack.
void mock_switch(void **from, void *to);
__asm__(
    ".pushsection .text\n.local mock_switch\nmock_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

static void pause_at(state_t state, int line) {
  fiber_t *fiber = &fibers[services.thread];
  fiber->state = state;
  fiber->line = line;
  mock_switch(&fiber->stack_pointer, scheduler);
}

static void run_thread(void) {
  running->run(running_arguments);
  pause_at(DONE, 0);
}

static void barrier(int line) { pause_at(AT_BARRIER, line); }

static unsigned exchange(int line, unsigned value, int distance) {
  fiber_t *fiber = &fibers[services.thread];
  fiber->given = value;
  fiber->distance = distance;
  pause_at(AT_EXCHANGE, line);
  return fiber->taken;
}

static void mma(int line, mock_mma_t type, void *d, const void *c, const unsigned *a,
                const unsigned *b) {
  fiber_t *fiber = &fibers[services.thread];
  fiber->type = type, fiber->a = a, fiber->b = b, fiber->c = c, fiber->d = d;
  pause_at(AT_MMA, line);
}

static double element(mock_mma_t type, const unsigned *fragment, int i) {
  if (type == MOCK_MMA_I8) return (int8_t)(fragment[i / 4] >> 8 * (i % 4));
  frit_dtype_t dtype = type == MOCK_MMA_F16 ? FRIT_F16 : FRIT_BF16;
  return frit_scalar_to_double(dtype, (uint16_t)(fragment[i / 2] >> 16 * (i % 2)));
}

// The layouts are those of the PTX ISA's "Matrix Fragments for mma.m16n8k16 with floating point
// type" and "for mma.m16n8k32", where a register has n = 2 or 4 elements, the first in its low
// bits.
static void multiply(fiber_t *warp) {
  mock_mma_t type = warp->type;
  int n = type == MOCK_MMA_I8 ? 4 : 2;
  double a[16][32], b[32][8];
  for (int lane = 0; lane < WARP; lane++) {
    int group = lane >> 2, member = lane % 4;
    for (int i = 0; i < 4 * n; i++)
      a[group + 8 * (i / n % 2)][member * n + i % n + 4 * n * (i >= 2 * n)] =
          element(type, warp[lane].a, i);
    for (int i = 0; i < 2 * n; i++)
      b[member * n + i % n + 4 * n * (i >= n)][group] = element(type, warp[lane].b, i);
  }
  for (int lane = 0; lane < WARP; lane++) {
    for (int i = 0; i < 4; i++) {
      int row = (lane >> 2) + 8 * (i >= 2), column = lane % 4 * 2 + i % 2;
      double sum = 0;
      for (int k = 0; k < 8 * n; k++) sum += a[row][k] * b[k][column];
      unsigned c = warp[lane].c[i];
      warp[lane].d[i] = type == MOCK_MMA_I8
                            ? c + (unsigned)(int)sum
                            : (unsigned)frit_scalar_from_double(
                                  FRIT_F32, frit_scalar_to_double(FRIT_F32, c) + sum);
    }
  }
}

static void require_together(const fiber_t *first, const fiber_t *other) {
  if (other->state != first->state || other->line != first->line)
    FAULT("threads %td and %td must meet, but stop at lines %d and %d (0 is the end)",
          first - fibers, other - fibers, first->line, other->line);
}

// Up to the next barrier, or to its end.
static void run_warp(fiber_t *warp) {
  do {
    for (int lane = 0; lane < WARP; lane++) {
      services.thread = (int)(warp - fibers) + lane;
      mock_switch(&scheduler, warp[lane].stack_pointer);
      require_together(warp, &warp[lane]);
    }
    if (warp->state == AT_MMA) multiply(warp);
    for (int lane = 0; lane < WARP && warp->state == AT_EXCHANGE; lane++)
      warp[lane].taken = warp[lane ^ warp[lane].distance].given;
  } while (warp->state < AT_BARRIER);
}

static void run_workgroup(int threads) {
  for (region_t *array = regions + FIRST_ARRAY; array < regions + FIRST_ARRAY + array_count;
       array++)
    if (array->histories) memset(array->bytes, 0xff, array->length);
  for (fiber_t *fiber = fibers; fiber < fibers + threads; fiber++) {
    if (!fiber->stack) fiber->stack = malloc(STACK_BYTES);
    // Staggered, or all the stacks would share a few sets of the cache.
    void **top = (void **)(fiber->stack + STACK_BYTES - 320 * (fiber - fibers));
    top[-2] = (void *)run_thread;
    fiber->stack_pointer = top - 8;
  }
  do {
    epoch++;
    for (int first = 0; first < threads; first += WARP)
      run_warp(&fibers[services.tile % 2 ? threads - WARP - first : first]);
    for (int first = 0; first < threads; first += WARP) require_together(fibers, &fibers[first]);
  } while (fibers->state != DONE);
}

void mock_run(const mock_kernel_t *kernel, unsigned tiles, const uint64_t *arguments) {
  MOCK_REQUIRE(kernel->threads % WARP == 0);
  running = kernel;
  running_arguments = arguments;
  // The caller's floating-point mode is not the GPU's.
  unsigned mode = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(0x1f80);
  for (services.tile = (int)tiles; services.tile--;) run_workgroup(kernel->threads);
  __builtin_ia32_ldmxcsr(mode);
  for (; array_count; array_count--) {
    free(regions[FIRST_ARRAY + array_count - 1].histories);
    regions[FIRST_ARRAY + array_count - 1] = (region_t){0};
  }
}

// Compiling.

// After the text comes a table in the form of mock_kernel_t.
static void write_source(const char *path, const char *text, int architecture) {
  FILE *file = fopen(path, "w");
  MOCK_REQUIRE(file);
  fprintf(file, "#define MOCK_ARCHITECTURE %d\n#include \"prelude.h\"\n%s\n", architecture, text);
  char *table;
  FILE *rows = open_memstream(&table, &(size_t){0});
  for (const char *at = text; (at = strstr(at, "\nKERNEL(")); at++) {
    char *rest;
    long threads = strtol(strchr(at, '(') + 1, &rest, 10);
    long number = strtol(strchr(rest, 'k') + 1, &rest, 10);
    int count = strncmp(rest, "(void)", 6) != 0;
    for (; *rest != ')'; rest++) count += *rest == ',';
    fprintf(file, "static void run%ld(const u64 *a) { k%ld(", number, number);
    for (int i = 0; i < count; i++) fprintf(file, "%sa[%d]", i ? ", " : "", i);
    fprintf(file, "); }\n");
    fprintf(rows, "{%ld, %ld, %d, run%ld}, ", number, threads, count, number);
  }
  fclose(rows);
  fprintf(file, "const struct { int a, b, c; void (*run)(const u64 *); } kernels[] = {%s{0}};\n",
          table);
  fclose(file);
  free(table);
}

void *mock_compile(const char *text, int architecture, const mock_kernel_t **out_kernels) {
  char folder[256], source[300], object[300];
  snprintf(folder, sizeof folder, "%s/frit-mock-XXXXXX", getenv("TMPDIR") ?: "/tmp");
  MOCK_REQUIRE(mkdtemp(folder));
  snprintf(source, sizeof source, "%s/kernels.c", folder);
  snprintf(object, sizeof object, "%s/kernels.so", folder);
  write_source(source, text, architecture);
  char *level = getenv("FRIT_MOCK_OPTIMIZE") ? "-O1" : "-O0";
  // clang-format off
  char *command[] = {MOCK_COMPILER, "-std=c11", level, "-ffp-contract=off", "-Werror", "-pipe", "-fPIC",
                     "-shared", "-nostdlib", "-I", MOCK_FOLDER, source, "-lgcc", "-o", object, NULL};
  // clang-format on
  pid_t child;
  int status = 1;
  if (!posix_spawnp(&child, *command, NULL, NULL, command, environ)) waitpid(child, &status, 0);
  void *library = status ? NULL : dlopen(object, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    mock_die("cannot compile and load %s: %s", source, status ? "see above" : dlerror());
  unlink(source);
  unlink(object);
  rmdir(folder);
  services = (mock_services_t){0,      0,         array_address, load,     store, atomic,
                               narrow, widen_f16, barrier,       exchange, mma};
  *(const mock_services_t **)dlsym(library, "mock") = &services;
  *out_kernels = dlsym(library, "kernels");
  return library;
}
