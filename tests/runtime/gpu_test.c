// The layer above GPUs' drivers, on a fake one whose memory is the host's.
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/module.h"
#include "runtime/queue.h"
#include "runtime/report.h"
#include "runtime/staging.h"
#include "runtime/vm_code.h"

enum { MEMORY = 64 << 20, TIME_OF_LAUNCH = 1000 };

// Its counts are plain, so that a call outside the device's lock is also a data race.
struct frit_gpu {
  size_t used;
  int blocks, allocations, transfers, submissions, recordings, live_recordings;
  char order[16];  // of the start of the last batch: 'w' for a command that waits, or else 'b'
};
struct frit_recording {
  int command_count;
};

static frit_code_t describe(int number, frit_device_info_t *out_info, frit_error_t *error) {
  *out_info = (frit_device_info_t){FRIT_DEVICE_CUDA, "Fake", "sm_86"};
  return number ? FRIT_REPORT(error, FRIT_UNSUPPORTED, "there is one GPU") : FRIT_OK;
}

static frit_code_t open_gpu(int number, const char *cache, frit_gpu_t **out, frit_error_t *error) {
  (void)number, (void)cache, (void)error;
  *out = calloc(1, sizeof **out);
  return FRIT_OK;
}

static void close_gpu(frit_gpu_t *gpu) {
  assert_int_equal(gpu->blocks + gpu->live_recordings, 0);
  free(gpu);
}

static frit_code_t allocate(frit_gpu_t *gpu, size_t bytes, uint64_t *out, frit_error_t *error) {
  if (gpu->used + bytes > MEMORY) return FRIT_OUT_OF_MEMORY(error);
  size_t *block = aligned_alloc(FRIT_HEAP_STEP, FRIT_HEAP_STEP + bytes);
  gpu->used += *block = bytes;
  gpu->blocks++;
  gpu->allocations++;
  *out = (uintptr_t)block + FRIT_HEAP_STEP;
  return FRIT_OK;
}

static void free_block(frit_gpu_t *gpu, uint64_t address) {
  size_t *block = (size_t *)(address - FRIT_HEAP_STEP);
  gpu->used -= *block;
  gpu->blocks--;
  free(block);
}

static frit_code_t upload(frit_gpu_t *gpu, uint64_t to, const void *from, size_t bytes,
                          frit_error_t *error) {
  (void)error;
  gpu->transfers++;
  memcpy((void *)to, from, bytes);
  return FRIT_OK;
}

static frit_code_t download(frit_gpu_t *gpu, void *to, uint64_t from, size_t bytes,
                            frit_error_t *error) {
  return upload(gpu, (uintptr_t)to, (void *)from, bytes, error);
}

static frit_code_t refuse_program(frit_gpu_t *gpu, const frit_section_t *section,
                                  frit_gpu_program_t **out, frit_error_t *error) {
  (void)gpu, (void)out;
  return FRIT_REPORT(error, FRIT_UNSUPPORTED, "asked to load %s", section->processor);
}

// Each workgroup of a kernel adds its second argument to the i64 at its first.
static frit_code_t submit(frit_gpu_t *gpu, const frit_batch_t *batch, frit_recording_t **recording,
                          frit_error_t *error) {
  if (!*recording) {
    *recording = malloc(sizeof **recording);
    (*recording)->command_count = batch->command_count;
    gpu->recordings++;
    gpu->live_recordings++;
  }
  if ((*recording)->command_count != batch->command_count)
    return FRIT_REPORT(error, FRIT_INTERNAL, "the recording is of another batch");
  gpu->submissions++;
  memset(gpu->order, 0, sizeof gpu->order);
  for (int i = 0; i < batch->command_count; i++) {
    frit_gpu_command_t command = batch->commands[i];
    const uint64_t *arguments = batch->arguments + command.first_argument;
    if (i + 1 < (int)sizeof gpu->order) gpu->order[i] = command.waits ? 'w' : 'b';
    if (command.kernel == FRIT_GPU_COPY) {
      memcpy((void *)arguments[0], (void *)arguments[1], (size_t)command.count);
    } else {
      *(int64_t *)arguments[0] += (int64_t)arguments[1] * command.count;
    }
  }
  return FRIT_OK;
}

static frit_code_t wait_for(frit_gpu_t *gpu, frit_error_t *error) {
  (void)gpu, (void)error;
  return FRIT_OK;
}

static frit_code_t read_times(frit_gpu_t *gpu, frit_recording_t *recording, int64_t *out,
                              frit_error_t *error) {
  for (int i = 0; i < recording->command_count; i++) out[i] = TIME_OF_LAUNCH;
  return wait_for(gpu, error);
}

static void discard(frit_gpu_t *gpu, frit_recording_t *recording) {
  gpu->live_recordings--;
  free(recording);
}

static const frit_driver_t fake = {describe, open_gpu,   close_gpu,      allocate, free_block,
                                   upload,   download,   refuse_program, NULL,     submit,
                                   wait_for, read_times, discard};

static int open_device(void **state) {
  return frit_device_open(&fake, &(frit_device_options_t){0}, (frit_device_t **)state, NULL);
}

static int release_device(void **state) {
  frit_device_release(*state);
  return 0;
}

static frit_tensor_t bytes_of(int64_t count, void *data) {
  return (frit_tensor_t){FRIT_U8, 1, {count}, data, data ? (size_t)count : 0};
}

// Memory.

static void tensors_never_overlap_and_memory_is_recycled(void **state) {
  frit_device_t *device = *state;
  frit_tensor_t live[64] = {0};
  unsigned seed = 1;
  for (int turn = 0; turn < 20000; turn++) {
    frit_tensor_t *tensor = &live[rand_r(&seed) % FRIT_COUNT_OF(live)];
    frit_device_free(device, tensor);
    *tensor = bytes_of(rand_r(&seed) % (1 << rand_r(&seed) % 21), NULL);
    assert_int_equal(frit_device_allocate(device, tensor, NULL), FRIT_OK);
    uintptr_t start = (uintptr_t)tensor->data;
    assert_true(tensor->is_on_device && start % FRIT_HEAP_STEP == 0);
    for (frit_tensor_t *other = live; other < live + FRIT_COUNT_OF(live); other++)
      assert_true(other == tensor || start >= (uintptr_t)other->data + other->bytes ||
                  start + tensor->bytes <= (uintptr_t)other->data);
  }
  assert_in_range(device->gpu->allocations, 1, 2);
  for (int i = 0; i < FRIT_COUNT_OF(live); i++) frit_device_free(device, &live[i]);
  frit_device_trim(device);
  assert_int_equal(device->gpu->blocks, 0);
}

static void all_of_the_memory_can_be_had_and_no_more(void **state) {
  frit_device_t *device = *state;
  frit_tensor_t small = bytes_of(1, NULL), large = bytes_of(MEMORY - (1 << 20), NULL);
  frit_error_t error;
  assert_int_equal(frit_device_allocate(device, &small, NULL), FRIT_OK);
  assert_int_equal(frit_device_allocate(device, &large, &error), FRIT_NO_MEMORY);
  assert_string_equal(error.message,
                      "out of memory on Fake: 66060288 bytes are needed for a tensor");
  frit_device_free(device, &small);
  assert_int_equal(frit_device_allocate(device, &large, NULL), FRIT_OK);
  assert_int_equal(frit_device_allocate(device, &small, NULL), FRIT_OK);
  frit_device_free(device, &small);
  frit_device_free(device, &large);
}

// Returns NULL unless a copy has gone wrong.
static void *copy_around(void *device) {
  for (int turn = 0; turn < 500; turn++) {
    int copy = -1;
    frit_tensor_t chain[] = {bytes_of(4, &turn), bytes_of(4, NULL), bytes_of(4, NULL),
                             bytes_of(4, &copy)};
    bool failed = frit_device_allocate(device, &chain[1], NULL) ||
                  frit_device_allocate(device, &chain[2], NULL);
    for (int i = 0; i < 3; i++) failed |= frit_device_copy(device, &chain[i + 1], &chain[i], NULL);
    frit_device_free(device, &chain[1]);
    frit_device_free(device, &chain[2]);
    if (failed || copy != turn) return device;
  }
  return NULL;
}

static void threads_share_a_device(void **state) {
  pthread_t threads[4];
  for (int i = 0; i < FRIT_COUNT_OF(threads); i++)
    pthread_create(&threads[i], NULL, copy_around, *state);
  for (int i = 0; i < FRIT_COUNT_OF(threads); i++) {
    void *failure;
    pthread_join(threads[i], &failure);
    assert_null(failure);
  }
}

static void a_child_of_fork_is_refused(void **state) {
  pid_t child = fork();
  if (!child) {
    frit_tensor_t tensor = bytes_of(1, NULL);
    frit_error_t error;
    bool is_refused =
        frit_device_allocate(*state, &tensor, &error) && strstr(error.message, "fork");
    frit_device_release(*state);
    _exit(!is_refused);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void small_tensors_are_staged_together(void **state) {
  frit_device_t *device = *state;
  static char large[100000], a[3], b[700];
  frit_tensor_t tensors[] = {bytes_of(3, a), bytes_of(sizeof large, large), bytes_of(0, NULL),
                             bytes_of(700, b)};
  void *places[4];
  frit_staging_t staging = {places};
  assert_int_equal(frit_staging_arrange(device, &staging, tensors, 4, false, NULL), FRIT_OK);
  a[2] = 1, large[99999] = 2, b[699] = 3;
  assert_int_equal(frit_staging_transfer(device, &staging, tensors, 4, true, NULL), FRIT_OK);
  assert_int_equal(device->gpu->transfers, 2);
  ((char *)places[0])[2] += 10, ((char *)places[1])[99999] += 10, ((char *)places[3])[699] += 10;
  assert_int_equal(frit_staging_transfer(device, &staging, tensors, 4, false, NULL), FRIT_OK);
  assert_true(a[2] == 11 && large[99999] == 12 && b[699] == 13);
  frit_device_unreserve(device, &staging.memory);
  frit_memory_release(&device->allocator, &staging.gathered);
}

// Commands.

static const frit_gpu_kernel_t adding = {.argument_count = 2};
static const frit_profile_t untimed;

static void give(frit_queue_t *queue, frit_command_t command, const uint64_t *arguments) {
  assert_int_equal(frit_queue_command(queue, command, arguments, NULL), FRIT_OK);
}
#define ADD(queue, how, dispatch, tiles, sum, term) \
  give(queue, FRIT_COMMAND_##how, (uint64_t[]){0, dispatch, tiles, (uintptr_t)(sum), term})
#define MOVE(queue, how, to, from) \
  give(queue, FRIT_COMMAND_##how, (uint64_t[]){(uintptr_t)(to), (uintptr_t)(from), 8})

static void a_launch_that_is_left_out_still_divides(void **state) {
  frit_queue_t queue = {*state, NULL, &adding, &untimed};
  int64_t sum = 0, copy = 0, seen = 0;
  ADD(&queue, LAUNCH, 0, 1, &sum, 1);
  ADD(&queue, LAUNCH_BESIDE, 1, 2, &sum, 10);
  ADD(&queue, LAUNCH, 2, 0, &sum, 5);
  ADD(&queue, LAUNCH_BESIDE, 3, 3, &sum, 100);
  ADD(&queue, LAUNCH_BESIDE, 4, 0, &sum, 5);
  ADD(&queue, LAUNCH_BESIDE, 5, 4, &sum, 1000);
  MOVE(&queue, COPY, &copy, &sum);
  ADD(&queue, LAUNCH_BESIDE, 6, 1, &copy, 50000);
  assert_int_equal(queue.device->gpu->submissions, 0);
  MOVE(&queue, DOWNLOAD, &seen, &copy);
  assert_int_equal(seen, 54321);
  assert_string_equal(queue.device->gpu->order, "wbwbww");
  assert_int_equal(
      frit_queue_command(&queue, FRIT_COMMAND_LAUNCH, (uint64_t[]){0, 0, 1U << 31}, NULL),
      FRIT_UNSUPPORTED);
  frit_queue_deinitialize(&queue);
}

static void a_long_loop_is_recorded_once(void **state) {
  enum { TURNS = 5000, BODY = 101 };
  frit_queue_t queue = {*state, NULL, &adding, &untimed};
  int64_t sum = 0;
  for (int turn = 0; turn < TURNS; turn++)
    for (int i = 0; i < BODY; i++) ADD(&queue, LAUNCH, i, i + 1, &sum, turn);
  assert_int_equal(frit_queue_flush(&queue, NULL), FRIT_OK);
  assert_int_equal(sum, (int64_t)TURNS * (TURNS - 1) / 2 * BODY * (BODY + 1) / 2);
  assert_true(queue.device->gpu->submissions > 100);
  assert_int_equal(queue.device->gpu->recordings, 2);  // the last batch is shorter
  frit_queue_deinitialize(&queue);
}

static void the_recordings_last_used_are_kept(void **state) {
  frit_queue_t queue = {*state, NULL, &adding, &untimed};
  int64_t sum = 0;
  for (int i = 0; i < 1000; i++) {
    ADD(&queue, LAUNCH, 0, i % 2 ? 1 : i + 2, &sum, 1);
    assert_int_equal(frit_queue_flush(&queue, NULL), FRIT_OK);
  }
  assert_int_equal(queue.device->gpu->recordings, 501);
  assert_in_range(queue.device->gpu->live_recordings, 2, 64);
  frit_queue_deinitialize(&queue);
}

static void times_go_to_their_dispatches(void **state) {
  frit_timing_t timings[2] = {0};
  frit_queue_t queue = {*state, NULL, &adding, &(frit_profile_t){timings}};
  int64_t sum = 0, copy;
  for (int i = 0; i < 3; i++) {
    ADD(&queue, LAUNCH, i % 2, 1, &sum, 1);
    MOVE(&queue, COPY, &copy, &sum);
  }
  assert_int_equal(frit_queue_flush(&queue, NULL), FRIT_OK);
  assert_memory_equal(timings, ((frit_timing_t[]){{2, 2 * TIME_OF_LAUNCH}, {1, TIME_OF_LAUNCH}}),
                      sizeof timings);
  frit_queue_deinitialize(&queue);
}

// Modules.

// Of a module with sections for these architectures and processors, whose code is empty.
static void assert_load_says(frit_device_t *device, int count, const char *const names[][2],
                             const char *words) {
  _Alignas(FRIT_VM_ALIGNMENT) static const union {
    frit_vm_header_t header;
    char bytes[FRIT_VM_ALIGNMENT];
  } code = {{.first_function = sizeof code}};
  frit_module_build_t build = {{.workspace = "0"}};
  frit_section_t sections[4];
  for (int i = 0; i < count; i++)
    sections[i] = (frit_section_t){names[i][1], names[i][0], "", {&code, sizeof code}, &build};
  frit_contents_t contents = {{0},     0, 1, count, NULL, &(frit_module_function_t){{"main"}},
                              sections};
  frit_module_t *module;
  frit_instance_t *instance;
  frit_error_t error;
  assert_int_equal(frit_module_assemble(&contents, &module, NULL), FRIT_OK);
  assert_int_equal(frit_instance_create(device, module, NULL, &instance, &error), FRIT_UNSUPPORTED);
  if (!strstr(error.message, words)) fail_msg("'%s' does not say '%s'", error.message, words);
  frit_module_release(module);
}

static void a_section_must_suit_the_device(void **state) {
  static const char *const names[][2] = {
      {"cuda", "sm_100"}, {"cuda", "sm_75"}, {"cuda", "sm_80"}, {"vm", "vm"}, {"vulkan", "vulkan"}};
  assert_load_says(*state, 4, names, "asked to load sm_80");
  assert_load_says(*state, 1, names, "code for sm_100 cannot run on Fake, which is sm_86");
  assert_load_says(*state, 1, names + 3, "code for vm cannot run on a cuda device");
  assert_load_says(*state, 1, names + 4, "code for vulkan cannot run on a cuda device");
  frit_device_t *cpu;
  assert_int_equal(frit_device_create(&(frit_device_options_t){1}, &cpu, NULL), FRIT_OK);
  assert_load_says(cpu, 3, names, "needs a cuda device, but was given the CPU");
  frit_device_release(cpu);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, release_device)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(tensors_never_overlap_and_memory_is_recycled),
      TEST(all_of_the_memory_can_be_had_and_no_more),
      TEST(threads_share_a_device),
      TEST(a_child_of_fork_is_refused),
      TEST(small_tensors_are_staged_together),
      TEST(a_launch_that_is_left_out_still_divides),
      TEST(a_long_loop_is_recorded_once),
      TEST(the_recordings_last_used_are_kept),
      TEST(times_go_to_their_dispatches),
      TEST(a_section_must_suit_the_device),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
