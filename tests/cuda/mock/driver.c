// The mock's libcuda. It is as late as CUDA may be: work in a stream starts only when that is
// waited for, and a graph runs its latest ready node first.
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mock.h"

enum { NOT_FOUND = 500, MOST_ARGUMENTS = 512, MOST_DEPTH = 8 };

typedef enum kind { FREED, STREAM, EVENT, MODULE, GRAPH, EXECUTABLE, PINNED } kind_t;
typedef enum action { NOTHING, LAUNCH, COPY, RECORD } action_t;

// Its arguments were copied when it was given. Host memory was not.
typedef struct work {
  action_t action;
  struct CUfunc_st *function;
  unsigned tiles;
  uint64_t *arguments;
  cuda_copy_t copy;
  cuda_event_t event;
} work_t;

typedef struct works {
  work_t *items;
  int count;
} works_t;

// Objects stay allocated, so that a stale handle is recognised.
typedef struct object {
  kind_t kind;
  struct object *next;
} object_t;

struct CUctx_st {
  int references;
};
struct CUstream_st {
  object_t object;
  works_t pending;
};
struct CUevent_st {
  object_t object;
  long time;  // 0 until the stream gets there
};
struct CUfunc_st {
  const mock_kernel_t *kernel;
  cuda_module_t module;
};
struct CUmod_st {
  object_t object;
  void *library;
  struct CUfunc_st *functions;
};
struct CUgraphNode_st {
  cuda_graph_t graph;
  int number, dependency_count;
  cuda_node_t dependencies[];
};
struct CUgraph_st {
  object_t object;
  works_t works;
  cuda_node_t *nodes;
};
struct CUgraphExec_st {
  object_t object;
  cuda_graph_t graph;
  works_t works;
  int *order;
};
typedef struct pinned {
  object_t object;
  void *bytes;
} pinned_t;

mock_cuda_t mock_cuda;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth;
static struct CUctx_st primary;
static object_t *objects;
static bool is_initialized;
static long now;

__attribute__((constructor)) void mock_cuda_reset(void) {
  const char *architecture = getenv("FRIT_MOCK_ARCHITECTURE");
  mock_cuda = (mock_cuda_t){13000, 1, architecture ? (int)strtol(architecture, NULL, 10) : 80,
                            (size_t)8 << 30, .live_objects = mock_cuda.live_objects};
}

void mock_die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "mock CUDA: ");
  vfprintf(stderr, format, arguments);
  fprintf(stderr, "\n");
  va_end(arguments);
  abort();
}

static void unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

#define LOCK                                                      \
  __attribute__((cleanup(unlock))) pthread_mutex_t *held = &lock; \
  pthread_mutex_lock(held)
#define MAY_FAIL                                   \
  if (++mock_cuda.calls == mock_cuda.failing_call) \
  return mock_cuda.failed = __func__, mock_cuda.failure
// A call that needs only cuInit, one that releases something, and one that does work.
#define QUERY                   \
  LOCK;                         \
  MOCK_REQUIRE(is_initialized); \
  MAY_FAIL
// Without a context, CUDA would refuse. That is all that can be done when pushing one fails.
#define RELEASE \
  LOCK;         \
  MOCK_REQUIRE(primary.references && (depth || mock_cuda.failed))
#define WORK                                     \
  RELEASE;                                       \
  if (mock_cuda.sticky) return mock_cuda.sticky; \
  MAY_FAIL

static void *create(kind_t kind, size_t bytes) {
  object_t *object = calloc(1, bytes);
  *object = (object_t){kind, objects};
  mock_cuda.live_objects++;
  return objects = object;
}

static bool is(kind_t kind, const void *object) {
  return object && ((const object_t *)object)->kind == kind;
}

static void destroy(kind_t kind, void *object) {
  MOCK_REQUIRE(is(kind, object));
  ((object_t *)object)->kind = FREED;
  mock_cuda.live_objects--;
}

// Work.

static void add(works_t *works, work_t work) {
  if (work.action == LAUNCH) {
    size_t bytes = work.function->kernel->argument_count * sizeof(uint64_t);
    work.arguments = memcpy(malloc(bytes + 1), work.arguments, bytes);
  }
  if (!(works->count & (works->count - 1)))
    works->items = realloc(works->items, (2 * works->count + 1) * sizeof work);
  works->items[works->count++] = work;
}

static void clear(works_t *works) {
  for (int i = 0; i < works->count; i++) free(works->items[i].arguments);
  free(works->items);
  *works = (works_t){0};
}

static char *place(const struct cuda_place *place, size_t bytes) {
  return place->host ? place->host : mock_reach(place->address, bytes);
}

static void perform(const work_t *work) {
  const cuda_copy_t *copy = &work->copy;
  now++;
  if (work->action == RECORD) {
    MOCK_REQUIRE(is(EVENT, work->event));
    work->event->time = now;
  } else if (work->action == COPY) {
    memcpy(place(&copy->to, copy->bytes), place(&copy->from, copy->bytes), copy->bytes);
  } else if (work->action == LAUNCH) {
    MOCK_REQUIRE(is(MODULE, work->function->module));
    if (mock_cuda.faults) mock_cuda.sticky = FRIT_CUDA_ILLEGAL_ADDRESS;
    if (!mock_cuda.sticky) mock_run(work->function->kernel, work->tiles, work->arguments);
  }
}

// After a failure, what was pending never runs.
static void require_idle(void) {
  for (object_t *object = objects; object; object = object->next) {
    if (object->kind != STREAM) continue;
    works_t *pending = &((cuda_stream_t)object)->pending;
    if (mock_cuda.failed || mock_cuda.sticky) clear(pending);
    // Other streams are other devices' of the test, whose work is none of the caller's business.
    if (primary.references == 1) MOCK_REQUIRE(!pending->count);
  }
}

static unsigned enqueue(cuda_stream_t stream, work_t work) {
  MOCK_REQUIRE(is(STREAM, stream));
  add(&stream->pending, work);
  return 0;
}

static work_t launch_work(const cuda_launch_t *launch, uint64_t *arguments) {
  MOCK_REQUIRE(launch->function && is(MODULE, launch->function->module));
  const mock_kernel_t *kernel = launch->function->kernel;
  const unsigned *grid = launch->grid, *block = launch->block;
  MOCK_REQUIRE(grid[0] >= 1 && grid[0] <= INT32_MAX && grid[1] == 1 && grid[2] == 1);
  MOCK_REQUIRE(block[0] == (unsigned)kernel->threads && block[0] <= 1024);
  MOCK_REQUIRE(block[1] == 1 && block[2] == 1 && kernel->argument_count <= MOST_ARGUMENTS);
  MOCK_REQUIRE(!launch->dynamic_shared_bytes && !launch->extra && !launch->kernel);
  for (int i = 0; i < kernel->argument_count; i++)
    arguments[i] = *(uint64_t *)launch->parameters[i];
  return (work_t){LAUNCH, launch->function, grid[0], arguments};
}

static work_t copy_work(cuda_copy_t copy) {
  MOCK_REQUIRE(copy.bytes);
  const char *to = place(&copy.to, copy.bytes), *from = place(&copy.from, copy.bytes);
  MOCK_REQUIRE(to + copy.bytes <= from || from + copy.bytes <= to);
  return (work_t){COPY, .copy = copy};
}

static work_t copy_node_work(const cuda_copy_t *copy, cuda_context_t context) {
  MOCK_REQUIRE(context == &primary && copy->height == 1 && copy->depth == 1);
  for (const struct cuda_place *p = &copy->from; p; p = p == &copy->to ? NULL : &copy->to) {
    MOCK_REQUIRE(p->kind == FRIT_CUDA_DEVICE_MEMORY && !p->host && !p->reserved);
    MOCK_REQUIRE(!(p->origin[0] | p->origin[1] | p->origin[2] | p->origin[3] | p->pitch));
  }
  return copy_work(*copy);
}

// Devices and contexts.

unsigned cuGetErrorString(unsigned result, const char **words) {
  *words = result == FRIT_CUDA_ILLEGAL_ADDRESS ? "an illegal address" : NULL;
  return *words ? 0 : FRIT_CUDA_INVALID_VALUE;
}

unsigned cuDriverGetVersion(int *version) { return *version = mock_cuda.version, 0; }

unsigned cuInit(unsigned flags) {
  LOCK;
  MOCK_REQUIRE(!flags);
  MAY_FAIL;
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  is_initialized = mock_cuda.device_count && (!visible || *visible);
  return is_initialized ? 0 : FRIT_CUDA_NO_DEVICE;
}

unsigned cuDeviceGetCount(int *count) {
  QUERY;
  return *count = mock_cuda.device_count, 0;
}

// A handle need not be the number.
enum { FIRST_HANDLE = 7 };
static bool is_device(int device) {
  return device >= FIRST_HANDLE && device < FIRST_HANDLE + mock_cuda.device_count;
}

unsigned cuDeviceGet(int *device, int number) {
  QUERY;
  *device = FIRST_HANDLE + number;
  MOCK_REQUIRE(is_device(*device));
  return 0;
}

unsigned cuDeviceGetName(char *name, int length, int device) {
  QUERY;
  MOCK_REQUIRE(is_device(device));
  return snprintf(name, length, "Mock GPU"), 0;
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device) {
  QUERY;
  MOCK_REQUIRE(is_device(device));
  return *bytes = mock_cuda.memory_bytes, 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
  QUERY;
  const int values[] = {[FRIT_CUDA_THREADS] = 1024,
                        [FRIT_CUDA_SHARED_BYTES] = 48 << 10,
                        [FRIT_CUDA_WARP] = 32,
                        [FRIT_CUDA_CORES] = 108,
                        [FRIT_CUDA_MAJOR] = mock_cuda.architecture / 10,
                        [FRIT_CUDA_MINOR] = mock_cuda.architecture % 10};
  MOCK_REQUIRE(is_device(device) && attribute <= FRIT_CUDA_MINOR);
  return *value = values[attribute], 0;
}

unsigned cuDevicePrimaryCtxRetain(cuda_context_t *context, int device) {
  QUERY;
  MOCK_REQUIRE(is_device(device));
  primary.references++;
  mock_cuda.live_objects++;
  return *context = &primary, 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int device) {
  LOCK;
  MOCK_REQUIRE(is_device(device) && primary.references && !depth);
  mock_cuda.live_objects--;
  if (--primary.references) return 0;
  MOCK_REQUIRE(mock_cuda.live_objects == 0);
  for (object_t *next; objects; objects = next) {
    next = objects->next;
    free(objects);
  }
  return 0;
}

unsigned cuCtxPushCurrent_v2(cuda_context_t context) {
  QUERY;
  MOCK_REQUIRE(context == &primary && primary.references && depth < MOST_DEPTH);
  return mock_cuda.context_depth = ++depth, 0;
}

unsigned cuCtxPopCurrent_v2(cuda_context_t *context) {
  LOCK;
  MOCK_REQUIRE(depth);
  mock_cuda.context_depth = --depth;
  return *context = &primary, 0;
}

// Streams and events.

unsigned cuStreamCreate(cuda_stream_t *stream, unsigned flags) {
  WORK;
  MOCK_REQUIRE(flags == FRIT_CUDA_NON_BLOCKING);
  return *stream = create(STREAM, sizeof **stream), 0;
}

// If it fails, the work is lost.
unsigned cuStreamSynchronize(cuda_stream_t stream) {
  RELEASE;
  MOCK_REQUIRE(is(STREAM, stream));
  mock_cuda.waits++;
  bool fails = mock_cuda.sticky || mock_cuda.calls + 1 == mock_cuda.failing_call;
  for (int i = 0; i < stream->pending.count && !fails; i++) perform(&stream->pending.items[i]);
  clear(&stream->pending);
  MAY_FAIL;
  return mock_cuda.sticky;
}

unsigned cuStreamDestroy_v2(cuda_stream_t stream) {
  RELEASE;
  destroy(STREAM, stream);
  MOCK_REQUIRE(!stream->pending.count);
  return mock_cuda.sticky;
}

unsigned cuEventCreate(cuda_event_t *event, unsigned flags) {
  WORK;
  MOCK_REQUIRE(!flags);
  return *event = create(EVENT, sizeof **event), 0;
}

unsigned cuEventRecord(cuda_event_t event, cuda_stream_t stream) {
  WORK;
  MOCK_REQUIRE(is(EVENT, event));
  event->time = 0;
  return enqueue(stream, (work_t){RECORD, .event = event});
}

// Each piece of work takes a microsecond.
unsigned cuEventElapsedTime(float *milliseconds, cuda_event_t start, cuda_event_t end) {
  WORK;
  MOCK_REQUIRE(is(EVENT, start) && is(EVENT, end) && start->time && end->time);
  return *milliseconds = 1e-3f * (float)(end->time - start->time - 1), 0;
}

unsigned cuEventDestroy_v2(cuda_event_t event) {
  RELEASE;
  destroy(EVENT, event);
  return mock_cuda.sticky;
}

// Memory.

static size_t used_bytes;

unsigned cuMemAlloc_v2(cuda_address_t *address, size_t bytes) {
  WORK;
  MOCK_REQUIRE(bytes);
  if (bytes > mock_cuda.memory_bytes || used_bytes > mock_cuda.memory_bytes - bytes)
    return FRIT_CUDA_OUT_OF_MEMORY;
  used_bytes += bytes;
  mock_cuda.live_objects++;
  return *address = mock_allocate(bytes), 0;
}

unsigned cuMemFree_v2(cuda_address_t address) {
  RELEASE;
  require_idle();
  used_bytes -= mock_free(address);
  mock_cuda.live_objects--;
  return mock_cuda.sticky;
}

unsigned cuMemAllocHost_v2(void **host, size_t bytes) {
  WORK;
  pinned_t *pinned = create(PINNED, sizeof *pinned);
  return *host = pinned->bytes = malloc(bytes), 0;
}

unsigned cuMemFreeHost(void *host) {
  RELEASE;
  require_idle();
  object_t *object = objects;
  while (object && (object->kind != PINNED || ((pinned_t *)object)->bytes != host))
    object = object->next;
  destroy(PINNED, object);
  free(host);
  return mock_cuda.sticky;
}

unsigned cuMemcpyHtoDAsync_v2(cuda_address_t to, const void *from, size_t bytes,
                              cuda_stream_t stream) {
  WORK;
  return enqueue(stream, copy_work((cuda_copy_t){{.host = (void *)from}, {.address = to}, bytes}));
}

unsigned cuMemcpyDtoHAsync_v2(void *to, cuda_address_t from, size_t bytes, cuda_stream_t stream) {
  WORK;
  return enqueue(stream, copy_work((cuda_copy_t){{.address = from}, {.host = to}, bytes}));
}

unsigned cuMemcpyDtoDAsync_v2(cuda_address_t to, cuda_address_t from, size_t bytes,
                              cuda_stream_t stream) {
  WORK;
  return enqueue(stream, copy_work((cuda_copy_t){{.address = from}, {.address = to}, bytes}));
}

// Modules.

unsigned cuModuleLoadData(cuda_module_t *out_module, const void *image) {
  WORK;
  char form[8];
  int built, version, have = mock_cuda.architecture;
  if (sscanf(image, "mock %7s sm_%d of %d", form, &built, &version) != 3)  // NOLINT: our own text
    return FRIT_CUDA_INVALID_IMAGE;
  bool is_cubin = !strcmp(form, "cubin");
  if (built > have || (is_cubin && (built / 10 != have / 10 || mock_cuda.refuses_cubins)))
    return FRIT_CUDA_NO_BINARY;
  if (is_cubin ? version / 1000 > mock_cuda.version / 1000 : version > mock_cuda.version)
    return is_cubin ? FRIT_CUDA_INVALID_IMAGE : FRIT_CUDA_NEWER_PTX;
  ++*(is_cubin ? &mock_cuda.cubins : &mock_cuda.ptxs);
  cuda_module_t module = *out_module = create(MODULE, sizeof *module);
  const mock_kernel_t *kernels;
  module->library = mock_compile(strchr(image, '\n'), built, &kernels);
  int count = 0;
  while (kernels[count].threads) count++;
  module->functions = calloc(count + 1, sizeof *module->functions);
  for (int i = 0; i < count; i++) module->functions[i] = (struct CUfunc_st){&kernels[i], module};
  return 0;
}

unsigned cuModuleGetFunction(cuda_function_t *function, cuda_module_t module, const char *name) {
  WORK;
  MOCK_REQUIRE(is(MODULE, module) && *name == 'k');
  for (*function = module->functions; (*function)->kernel; ++*function)
    if ((*function)->kernel->number == strtol(name + 1, NULL, 10)) return 0;
  return NOT_FOUND;
}

unsigned cuModuleUnload(cuda_module_t module) {
  RELEASE;
  require_idle();
  destroy(MODULE, module);
  free(module->functions);
  dlclose(module->library);
  return mock_cuda.sticky;
}

unsigned cuLaunchKernel(cuda_function_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                        cuda_stream_t stream, void **parameters, void **extra) {
  WORK;
  mock_cuda.launches++;
  cuda_launch_t launch = {function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, parameters,
                          extra};
  uint64_t arguments[MOST_ARGUMENTS];
  return enqueue(stream, launch_work(&launch, arguments));
}

// Graphs.

unsigned cuGraphCreate(cuda_graph_t *graph, unsigned flags) {
  WORK;
  MOCK_REQUIRE(!flags);
  return *graph = create(GRAPH, sizeof **graph), 0;
}

unsigned cuGraphDestroy(cuda_graph_t graph) {
  RELEASE;
  destroy(GRAPH, graph);
  for (int i = 0; i < graph->works.count; i++) free(graph->nodes[i]);
  free(graph->nodes);
  clear(&graph->works);
  return mock_cuda.sticky;
}

static unsigned add_node(cuda_node_t *out_node, cuda_graph_t graph, const cuda_node_t *before,
                         size_t count, work_t work) {
  MOCK_REQUIRE(is(GRAPH, graph));
  cuda_node_t node = malloc(sizeof *node + count * sizeof(cuda_node_t));
  *node = (struct CUgraphNode_st){graph, graph->works.count, (int)count};
  for (size_t i = 0; i < count; i++) {
    MOCK_REQUIRE(before[i]->graph == graph);
    for (size_t j = 0; j < i; j++) MOCK_REQUIRE(before[i] != before[j]);
    node->dependencies[i] = before[i];
  }
  mock_cuda.edges += (int)count;
  add(&graph->works, work);
  graph->nodes = realloc(graph->nodes, graph->works.count * sizeof(cuda_node_t));
  return *out_node = graph->nodes[node->number] = node, 0;
}

unsigned cuGraphAddEmptyNode(cuda_node_t *node, cuda_graph_t graph, const cuda_node_t *before,
                             size_t count) {
  WORK;
  return add_node(node, graph, before, count, (work_t){NOTHING});
}

unsigned cuGraphAddKernelNode_v2(cuda_node_t *node, cuda_graph_t graph, const cuda_node_t *before,
                                 size_t count, const cuda_launch_t *launch) {
  WORK;
  uint64_t arguments[MOST_ARGUMENTS];
  return add_node(node, graph, before, count, launch_work(launch, arguments));
}

unsigned cuGraphAddMemcpyNode(cuda_node_t *node, cuda_graph_t graph, const cuda_node_t *before,
                              size_t count, const cuda_copy_t *copy, cuda_context_t context) {
  WORK;
  return add_node(node, graph, before, count, copy_node_work(copy, context));
}

static void schedule(cuda_node_t node, bool *is_done, int **next) {
  if (is_done[node->number]) return;
  is_done[node->number] = true;
  for (int i = node->dependency_count; i--;) schedule(node->dependencies[i], is_done, next);
  *(*next)++ = node->number;
}

unsigned cuGraphInstantiateWithFlags(cuda_executable_t *out_executable, cuda_graph_t graph,
                                     unsigned long long flags) {
  WORK;
  MOCK_REQUIRE(is(GRAPH, graph) && !flags);
  mock_cuda.graphs++;
  cuda_executable_t executable = *out_executable = create(EXECUTABLE, sizeof *executable);
  int count = graph->works.count, *next = executable->order = calloc(count + 1, sizeof(int));
  bool *is_done = calloc(count + 1, 1);
  executable->graph = graph;
  for (int i = 0; i < count; i++) add(&executable->works, graph->works.items[i]);
  for (int i = count; i--;) schedule(graph->nodes[i], is_done, &next);
  free(is_done);
  return 0;
}

static unsigned update(cuda_executable_t executable, cuda_node_t node, work_t work) {
  MOCK_REQUIRE(is(EXECUTABLE, executable) && is(GRAPH, executable->graph));
  MOCK_REQUIRE(node->graph == executable->graph);
  work_t *old = &executable->works.items[node->number];
  MOCK_REQUIRE(old->action == work.action && old->function == work.function);
  mock_cuda.updates++;
  if (work.action == LAUNCH) {
    size_t bytes = work.function->kernel->argument_count * sizeof(uint64_t);
    work.arguments = memcpy(old->arguments, work.arguments, bytes);
  }
  return *old = work, 0;
}

unsigned cuGraphExecKernelNodeSetParams_v2(cuda_executable_t executable, cuda_node_t node,
                                           const cuda_launch_t *launch) {
  WORK;
  uint64_t arguments[MOST_ARGUMENTS];
  return update(executable, node, launch_work(launch, arguments));
}

unsigned cuGraphExecMemcpyNodeSetParams(cuda_executable_t executable, cuda_node_t node,
                                        const cuda_copy_t *copy, cuda_context_t context) {
  WORK;
  if (mock_cuda.refuses_copy_updates) return FRIT_CUDA_INVALID_VALUE;
  return update(executable, node, copy_node_work(copy, context));
}

unsigned cuGraphLaunch(cuda_executable_t executable, cuda_stream_t stream) {
  WORK;
  MOCK_REQUIRE(is(EXECUTABLE, executable));
  mock_cuda.graph_launches++;
  for (int i = 0; i < executable->works.count; i++)
    enqueue(stream, executable->works.items[executable->order[i]]);
  return 0;
}

unsigned cuGraphExecDestroy(cuda_executable_t executable) {
  RELEASE;
  destroy(EXECUTABLE, executable);
  clear(&executable->works);
  free(executable->order);
  return mock_cuda.sticky;
}
