// A driver records a batch once and replays it with other arguments. The recordings last used are
// kept, each with the commands that it was made for, so a call like an earlier one records nothing.
#include "runtime/queue.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/machine.h"
#include "runtime/report.h"

enum { FULL_BATCH = 1024, MOST_RECORDINGS = 32 };

typedef struct kept {
  frit_recording_t *recording;
  frit_memory_t commands;
  int command_count;
  bool is_timed;
} kept_t;

void frit_profile_add(const frit_profile_t *profile, frit_launch_t launch) {
  profile->timings[launch.dispatch].launches++;
  profile->timings[launch.dispatch].nanoseconds += launch.nanoseconds;
  if (profile->observe) profile->observe(profile->observer, launch);
}

// What a batch keeps for each command besides: first the dispatches, and then room for the times.
static int64_t *notes(const frit_queue_t *queue) { return (int64_t *)queue->notes.bytes; }

static void forget(frit_device_t *device, kept_t *kept) {
  if (kept->recording)
    FRIT_LOCKED_DO(device, device->driver->discard(device->gpu, kept->recording));
  frit_memory_release(&device->allocator, &kept->commands);
}

// Brings the batch's place to the front of those that are kept, and returns it, or NULL if there is
// no memory.
static kept_t *recall(frit_queue_t *queue, const frit_batch_t *batch) {
  const frit_allocator_t *allocator = &queue->device->allocator;
  if (!frit_memory_reserve(allocator, &queue->recordings, MOST_RECORDINGS * sizeof(kept_t)))
    return NULL;
  kept_t *all = (kept_t *)queue->recordings.bytes, *end = all + queue->recording_count, *kept = all;
  size_t bytes = (size_t)batch->command_count * sizeof *batch->commands;
  while (kept < end &&
         (kept->command_count != batch->command_count || kept->is_timed != batch->is_timed ||
          memcmp(kept->commands.bytes, batch->commands, bytes) != 0))
    kept++;
  kept_t found = kept < end ? *kept : (kept_t){NULL, {0}, batch->command_count, batch->is_timed};
  if (kept == end) {
    if (!frit_memory_reserve(allocator, &found.commands, bytes)) return NULL;
    memcpy(found.commands.bytes, batch->commands, bytes);
    if (queue->recording_count == MOST_RECORDINGS) {
      forget(queue->device, --kept);
    } else {
      queue->recording_count++;
    }
  }
  memmove(all + 1, all, (size_t)(kept - all) * sizeof *all);
  *all = found;
  return all;
}

static frit_code_t submit(frit_device_t *device, const frit_batch_t *batch, kept_t *kept,
                          int64_t *out_times, frit_error_t *error) {
  const frit_driver_t *driver = device->driver;
  frit_code_t code = driver->submit(device->gpu, batch, &kept->recording, error);
  if (!code && batch->is_timed) code = driver->wait(device->gpu, error);
  if (!code && batch->is_timed)
    code = driver->read_times(device->gpu, kept->recording, out_times, error);
  if (code && kept->recording) {  // it may be half made
    driver->discard(device->gpu, kept->recording);
    kept->recording = NULL;
  }
  return code;
}

frit_code_t frit_queue_flush(frit_queue_t *queue, frit_error_t *error) {
  int count = queue->command_count;
  if (!count) return FRIT_OK;
  frit_batch_t batch = {queue->program,
                        count,
                        queue->argument_count,
                        (frit_gpu_command_t *)queue->commands.bytes,
                        (uint64_t *)queue->arguments.bytes,
                        queue->profile->timings != NULL};
  queue->command_count = queue->argument_count = 0;
  queue->allows_beside = false;
  kept_t *kept = recall(queue, &batch);
  if (!kept) return FRIT_OUT_OF_MEMORY(error);
  int64_t *dispatches = notes(queue), *times = dispatches + count;
  queue->is_busy = true;
  int64_t start = batch.is_timed ? frit_machine_nanoseconds() : 0;
  frit_code_t code =
      FRIT_LOCKED(queue->device, error, submit(queue->device, &batch, kept, times, error));
  for (int i = 0; i < count && batch.is_timed && !code; start += times[i++])
    if (dispatches[i] >= 0)
      frit_profile_add(queue->profile, (frit_launch_t){(int)dispatches[i], start, times[i]});
  return code;
}

// A long loop is cut where its batch began, if possible, so that the next batch is the same.
static bool is_full(const frit_queue_t *queue, int64_t dispatch) {
  return queue->command_count >= FULL_BATCH &&
         (dispatch == notes(queue)[0] || queue->command_count == 2 * FULL_BATCH);
}

static frit_code_t collect(frit_queue_t *queue, int kernel, int64_t dispatch, int64_t count,
                           const uint64_t *arguments, frit_error_t *error) {
  const frit_allocator_t *allocator = &queue->device->allocator;
  int argument_count = kernel == FRIT_GPU_COPY ? 2 : queue->kernels[kernel].argument_count;
  size_t commands = (size_t)queue->command_count + 1;
  size_t used = (size_t)queue->argument_count * sizeof *arguments;
  size_t added = (size_t)argument_count * sizeof *arguments;
  if (!frit_memory_grow(allocator, &queue->commands, commands * sizeof(frit_gpu_command_t)) ||
      !frit_memory_grow(allocator, &queue->notes, 2 * commands * sizeof(int64_t)) ||
      !frit_memory_grow(allocator, &queue->arguments, used + added))
    return FRIT_OUT_OF_MEMORY(error);
  frit_gpu_command_t *command = (frit_gpu_command_t *)queue->commands.bytes + queue->command_count;
  memset(command, 0, sizeof *command);  // so that its padding compares equal too
  command->kernel = kernel;
  command->waits = !queue->allows_beside;
  command->count = count;
  command->first_argument = queue->argument_count;
  memcpy(queue->arguments.bytes + used, arguments, added);
  notes(queue)[queue->command_count++] = dispatch;
  queue->argument_count += argument_count;
  queue->allows_beside = kernel != FRIT_GPU_COPY;
  return FRIT_OK;
}

frit_code_t frit_queue_command(frit_queue_t *queue, frit_command_t command,
                               const uint64_t *arguments, frit_error_t *error) {
  bool launches = command == FRIT_COMMAND_LAUNCH || command == FRIT_COMMAND_LAUNCH_BESIDE;
  int64_t dispatch = launches ? (int64_t)arguments[1] : -1, count = (int64_t)arguments[2];
  if (command != FRIT_COMMAND_LAUNCH_BESIDE) queue->allows_beside = false;
  if (count <= 0) return FRIT_OK;
  if (launches && count > INT32_MAX)
    return FRIT_REPORT(error, FRIT_UNSUPPORTED,
                       "a dispatch has %" PRId64 " workgroups, but the limit is %d", count,
                       INT32_MAX);
  if (command == FRIT_COMMAND_DOWNLOAD || is_full(queue, dispatch))
    FRIT_TRY(frit_queue_flush(queue, error));
  if (launches) return collect(queue, (int)arguments[0], dispatch, count, arguments + 3, error);
  if (command == FRIT_COMMAND_COPY)
    return collect(queue, FRIT_GPU_COPY, dispatch, count, arguments, error);
  return frit_device_download(queue->device, (void *)(uintptr_t)arguments[0],
                              (void *)(uintptr_t)arguments[1], (size_t)count, error);
}

frit_code_t frit_queue_finish(frit_queue_t *queue, frit_error_t *error) {
  frit_device_t *device = queue->device;
  frit_code_t code = FRIT_OK;
  if (queue->is_busy) code = FRIT_LOCKED(device, error, device->driver->wait(device->gpu, error));
  queue->command_count = queue->argument_count = 0;
  queue->is_busy = queue->allows_beside = false;
  return code;
}

void frit_queue_deinitialize(frit_queue_t *queue) {
  while (queue->recording_count)
    forget(queue->device, (kept_t *)queue->recordings.bytes + --queue->recording_count);
  frit_memory_t *all[] = {&queue->commands, &queue->arguments, &queue->notes, &queue->recordings};
  for (int i = 0; i < FRIT_COUNT_OF(all); i++)
    frit_memory_release(&queue->device->allocator, all[i]);
}
