#include "runtime/runner.h"

#include "runtime/report.h"
#include "runtime/vm.h"

// Prefetchers run to the end of a page, so threads that shared one would fight over its lines.
enum { SCRATCH_STEP = 4096 };

static char *own_scratch(const frit_runner_t *runner) {
  return runner->scratch.bytes + runner->code.register_bytes;
}

static void launch(frit_services_t *services, frit_kernel_t *kernel, const uint64_t *arguments,
                   int64_t tiles, int64_t dispatch) {
  (void)dispatch;
  frit_runner_t *runner = (frit_runner_t *)services;
  char *scratch = own_scratch(runner);
  frit_pool_t *pool = runner->device->pool;
  if (tiles > 1 && pool && !runner->has_pool) runner->has_pool = frit_pool_try_take(pool);
  if (tiles > 1 && runner->has_pool) {
    frit_pool_launch(pool,
                     &(frit_tiles_t){kernel, arguments, tiles, scratch, runner->scratch_stride});
  } else {
    for (int64_t tile = 0; tile < tiles; tile++) kernel(arguments, tile, scratch);
  }
}

static void launch_timed(frit_services_t *services, frit_kernel_t *kernel,
                         const uint64_t *arguments, int64_t tiles, int64_t dispatch) {
  int64_t start = frit_machine_nanoseconds();
  launch(services, kernel, arguments, tiles, dispatch);
  frit_profile_add(&((frit_runner_t *)services)->profile,
                   (frit_launch_t){(int)dispatch, start, frit_machine_nanoseconds() - start});
}

static void keep_constant(frit_services_t *services, int64_t constant) {
  (void)services;
  (void)constant;
}

static int64_t command(frit_services_t *services, int64_t kind, const uint64_t *arguments) {
  frit_runner_t *runner = (frit_runner_t *)services;
  return runner->failure =
             frit_queue_command(&runner->queue, (frit_command_t)kind, arguments, runner->error);
}

void frit_runner_initialize(frit_runner_t *runner, frit_device_t *device, frit_loaded_code_t code) {
  *runner = (frit_runner_t){.services = {launch, keep_constant, .command = command},
                            .device = device,
                            .code = code,
                            .queue = {device, code.program, code.kernels, &runner->profile}};
}

void frit_runner_deinitialize(frit_runner_t *runner) {
  if (!runner->device) return;
  frit_queue_deinitialize(&runner->queue);
  frit_device_unreserve(runner->device, &runner->workspace);
  frit_memory_release(&runner->device->allocator, &runner->scratch);
}

// It never shrinks, so that each thread's scratch stays in that thread's cache.
static size_t scratch_stride(const frit_runner_t *runner, int64_t scratch_bytes) {
  size_t stride = frit_round_up(runner->code.register_bytes + (size_t)scratch_bytes, SCRATCH_STEP);
  return FRIT_MAX(stride, runner->scratch_stride);
}

size_t frit_runner_bytes(const frit_runner_t *runner, int64_t workspace_bytes,
                         int64_t scratch_bytes) {
  size_t threads = runner->device->gpu ? 0 : (size_t)runner->device->threads;
  return (size_t)workspace_bytes + threads * scratch_stride(runner, scratch_bytes);
}

frit_code_t frit_runner_reserve(frit_runner_t *runner, int64_t workspace_bytes,
                                int64_t scratch_bytes, frit_error_t *error) {
  if (workspace_bytes < 0 || scratch_bytes < 0 || scratch_bytes > INT64_MAX >> 16)
    return FRIT_REPORT(error, FRIT_NO_MEMORY, "out of memory: the workspace is impossibly large");
  frit_device_t *device = runner->device;
  size_t stride = scratch_stride(runner, scratch_bytes), workspace = (size_t)workspace_bytes;
  size_t all_scratch = stride * (size_t)device->threads;
  size_t all = frit_runner_bytes(runner, workspace_bytes, scratch_bytes);
  frit_memory_t lent = runner->lent;
  if (lent.bytes && all <= lent.capacity) {
    frit_device_unreserve(device, &runner->workspace);
    runner->workspace = (frit_memory_t){lent.bytes + all - workspace, workspace, true};
    if (!device->gpu) {
      frit_memory_release(&device->allocator, &runner->scratch);
      runner->scratch = (frit_memory_t){lent.bytes, all_scratch, true};
    }
  }
  bool has_scratch = frit_memory_reserve(&device->allocator, &runner->scratch, all_scratch);
  runner->scratch_stride = has_scratch ? stride : 0;
  if (!has_scratch)
    return FRIT_REPORT(error, FRIT_NO_MEMORY, "out of memory: %zu bytes are needed for scratch",
                       all_scratch);
  return frit_device_reserve(device, &runner->workspace, workspace, "the workspace", error);
}

void frit_runner_pause(frit_runner_t *runner) {
  frit_float_mode_leave(runner->caller_mode);
  if (runner->has_pool) frit_pool_give_back(runner->device->pool);
  runner->has_pool = false;
}

void frit_runner_resume(frit_runner_t *runner) { runner->caller_mode = frit_float_mode_enter(); }

int64_t frit_runner_enter(frit_runner_t *runner, uint64_t entry, frit_frame_t *frame,
                          frit_error_t *error) {
  const char *code = runner->code.bytes;
  frame->workspace = runner->workspace.bytes;
  runner->error = error;
  runner->failure = FRIT_OK;
  frit_runner_resume(runner);
  int64_t result = FRIT_VM_IS_BUILT && runner->code.is_vm
                       ? frit_vm_call(code, entry, &runner->services, frame, own_scratch(runner))
                       : ((frit_entry_t *)(code + entry))(&runner->services, frame);
  frit_runner_pause(runner);
  if (runner->queue.command_count && !runner->failure)
    runner->failure = frit_queue_flush(&runner->queue, error);
  return result;
}

frit_code_t frit_runner_finish(frit_runner_t *runner) {
  frit_code_t failure = runner->failure;
  frit_code_t code = frit_queue_finish(&runner->queue, failure ? NULL : runner->error);
  return failure ? failure : code;
}

void frit_runner_profile(frit_runner_t *runner, frit_timing_t *timings) {
  runner->profile.timings = timings;
  runner->services.launch = timings ? launch_timed : launch;
}
