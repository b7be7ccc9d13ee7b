// Starts batches on a CUDA stream. A graph costs more to make than its launches do, so a batch gets
// one only when it comes again. From then on, only the nodes whose arguments changed are updated.
#include <stdlib.h>
#include <string.h>

#include "runtime/cuda.h"

enum { SMALLEST_GRAPH = 3 };

struct frit_recording {
  int command_count;
  cuda_graph_t graph;  // kept, since updates name its nodes
  cuda_executable_t executable;
  cuda_node_t *nodes;    // by command
  cuda_event_t *events;  // of a timed batch: one before each command, and one after the last
  uint64_t *arguments;   // that the executable has
};

// One command, as CUDA takes it.
typedef struct work {
  bool is_copy;
  size_t argument_bytes;
  cuda_copy_t copy;
  cuda_launch_t launch;
  void *parameters[FRIT_CUDA_MOST_ARGUMENTS];
} work_t;

static void translate(const frit_batch_t *batch, int position, work_t *work) {
  const frit_gpu_command_t *command = &batch->commands[position];
  const uint64_t *arguments = batch->arguments + command->first_argument;
  work->is_copy = command->kernel == FRIT_GPU_COPY;
  if (work->is_copy) {
    work->argument_bytes = 2 * sizeof *arguments;
    work->copy = (cuda_copy_t){{.kind = FRIT_CUDA_DEVICE_MEMORY, .address = arguments[1]},
                               {.kind = FRIT_CUDA_DEVICE_MEMORY, .address = arguments[0]},
                               (size_t)command->count,
                               1,
                               1};
    return;
  }
  const struct frit_cuda_kernel *kernel = &batch->program->kernels[command->kernel];
  work->argument_bytes = (size_t)kernel->argument_count * sizeof *arguments;
  for (int i = 0; i < kernel->argument_count; i++) work->parameters[i] = (void *)&arguments[i];
  work->launch = (cuda_launch_t){kernel->function,
                                 {(unsigned)command->count, 1, 1},
                                 {(unsigned)kernel->threads, 1, 1},
                                 .parameters = kernel->argument_count ? work->parameters : NULL};
}

static unsigned mark(frit_gpu_t *gpu, cuda_event_t *event) {
  cuda_event_t made = *event;
  if (!made) FRIT_TRY(gpu->EventCreate(&made, 0));
  return gpu->EventRecord(*event = made, gpu->stream);
}

static unsigned launch_each(frit_gpu_t *gpu, const frit_batch_t *batch, cuda_event_t *events) {
  if (batch->is_timed) FRIT_TRY(mark(gpu, events));
  for (int i = 0; i < batch->command_count; i++) {
    work_t work;
    translate(batch, i, &work);
    const cuda_launch_t *launch = &work.launch;
    FRIT_TRY(work.is_copy
                 ? gpu->MemcpyDtoDAsync(work.copy.to.address, work.copy.from.address,
                                        work.copy.bytes, gpu->stream)
                 : gpu->LaunchKernel(launch->function, launch->grid[0], 1, 1, launch->block[0], 1,
                                     1, 0, gpu->stream, launch->parameters, NULL));
    if (batch->is_timed) FRIT_TRY(mark(gpu, &events[i + 1]));
  }
  return 0;
}

// A command that waits begins a group, all of which depend on all of the group before.
static unsigned build_graph(frit_gpu_t *gpu, const frit_batch_t *batch,
                            frit_recording_t *recording) {
  cuda_graph_t graph;
  FRIT_TRY(gpu->GraphCreate(&graph, 0));
  recording->graph = graph;
  cuda_node_t *nodes = recording->nodes, *before = NULL, join;
  size_t count = 0;
  for (int i = 0, first = 0; i < batch->command_count; i++) {
    if (i && batch->commands[i].waits) {
      before = nodes + first;
      count = (size_t)(i - first);
      first = i;
      if (count > 1 && i + 1 < batch->command_count && !batch->commands[i + 1].waits) {
        FRIT_TRY(gpu->GraphAddEmptyNode(&join, graph, before, count));  // for fewer edges
        before = &join;
        count = 1;
      }
    }
    work_t work;
    translate(batch, i, &work);
    FRIT_TRY(work.is_copy ? gpu->GraphAddMemcpyNode(&nodes[i], graph, before, count, &work.copy,
                                                    gpu->context)
                          : gpu->GraphAddKernelNode(&nodes[i], graph, before, count, &work.launch));
  }
  cuda_executable_t executable;
  FRIT_TRY(gpu->GraphInstantiateWithFlags(&executable, graph, 0));
  recording->executable = executable;
  return 0;
}

// Launches that are under way keep the arguments that they had.
static unsigned update_graph(frit_gpu_t *gpu, const frit_batch_t *batch,
                             const frit_recording_t *recording) {
  for (int i = 0; i < batch->command_count; i++) {
    work_t work;
    translate(batch, i, &work);
    int first = batch->commands[i].first_argument;
    if (!memcmp(recording->arguments + first, batch->arguments + first, work.argument_bytes))
      continue;
    cuda_executable_t executable = recording->executable;
    cuda_node_t node = recording->nodes[i];
    FRIT_TRY(work.is_copy
                 ? gpu->GraphExecMemcpyNodeSetParams(executable, node, &work.copy, gpu->context)
                 : gpu->GraphExecKernelNodeSetParams(executable, node, &work.launch));
  }
  return 0;
}

static void destroy_graph(frit_gpu_t *gpu, frit_recording_t *recording) {
  if (recording->executable) gpu->GraphExecDestroy(recording->executable);
  if (recording->graph) gpu->GraphDestroy(recording->graph);
  recording->executable = NULL;
  recording->graph = NULL;
}

static unsigned replay(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t *recording) {
  size_t bytes = (size_t)batch->argument_count * sizeof(uint64_t);
  if (recording->executable && bytes &&
      memcmp(recording->arguments, batch->arguments, bytes) != 0) {
    unsigned result = update_graph(gpu, batch, recording);
    if (result) destroy_graph(gpu, recording);
    // CUDA may refuse to point a copy at other memory.
    if (result && result != FRIT_CUDA_INVALID_VALUE) return result;
  }
  if (!recording->executable) FRIT_TRY(build_graph(gpu, batch, recording));
  if (bytes) memcpy(recording->arguments, batch->arguments, bytes);
  return gpu->GraphLaunch(recording->executable, gpu->stream);
}

unsigned frit_cuda_submit(frit_gpu_t *gpu, const frit_batch_t *batch,
                          frit_recording_t **recording) {
  size_t count = (size_t)batch->command_count;
  if (*recording && !batch->is_timed && count >= SMALLEST_GRAPH)
    return replay(gpu, batch, *recording);
  if (!*recording) {
    size_t words = 2 * count + 1 + (size_t)batch->argument_count;
    frit_recording_t *made = *recording = calloc(1, sizeof *made + words * sizeof(uint64_t));
    if (!made) return FRIT_CUDA_OUT_OF_MEMORY;
    made->command_count = batch->command_count;
    made->nodes = (cuda_node_t *)(made + 1);
    made->events = (cuda_event_t *)(made->nodes + count);
    made->arguments = (uint64_t *)(made->events + count + 1);
  }
  return launch_each(gpu, batch, (*recording)->events);
}

unsigned frit_cuda_read_times(frit_gpu_t *gpu, const frit_recording_t *recording,
                              int64_t *out_nanoseconds) {
  for (int i = 0; i < recording->command_count; i++) {
    float milliseconds;
    FRIT_TRY(gpu->EventElapsedTime(&milliseconds, recording->events[i], recording->events[i + 1]));
    out_nanoseconds[i] = (int64_t)(1e6 * milliseconds);
  }
  return 0;
}

void frit_cuda_discard(frit_gpu_t *gpu, frit_recording_t *recording) {
  destroy_graph(gpu, recording);
  for (int i = 0; i <= recording->command_count && recording->events[i]; i++)
    gpu->EventDestroy(recording->events[i]);
  free(recording);
}
