// Memory, control flow and what passes between threads, in kernels that run on Vulkan.
#include <math.h>
#include <string.h>

#include "emit/apply.h"
#include "vulkan/harness.h"

enum { THREADS = 64, TILES = 3, COUNT = THREADS * TILES };

#define I32 ((frit_loop_type_t){FRIT_I32, 1})
#define APPLY(op, a, b) frit_loop_binary(k->loop, FRIT_OP_##op, a, b)
#define INT(value) test_i32(k->loop, value)

static void run(test_builder_t *build, const void *context, test_buffer_t out, test_buffer_t in) {
  frit_job_t job = {0};
  frit_section_t section = test_compile(&job, THREADS, build, context);
  test_run(test_gpu(), &section, TILES, (test_buffer_t[4]){out, in});
  frit_job_release(&job);
}

static void put(const test_kernel_t *k, frit_value_t value) {
  frit_value_t place = test_element(k->loop, k->buffers[0], k->index, frit_loop_type_of(value));
  frit_loop_store(k->loop, value, place, NULL, NULL);
}

// Accesses. Each thread copies a vector, to its own row.

typedef enum { DEVICE, SHARED, TABLE } route_t;
typedef enum { PLAIN, SHIFTED, MASKED, MASKED_BY_LANE, REVERSED, REVERSED_WIDE, WAYS } way_t;
typedef struct copy {
  frit_loop_type_t type;
  route_t route;
} copy_t;

enum { ROW = 48, SOURCE_ROWS = 4, WAY_BYTES = COUNT * ROW };
static uint8_t source[SOURCE_ROWS * ROW], target[WAYS][WAY_BYTES];

static bool is_touched(way_t way, int thread, int lane) {
  return way == MASKED ? thread % 3 : way == MASKED_BY_LANE ? (thread + lane) % 3 : true;
}

static void build_way(const test_kernel_t *k, way_t way, frit_value_t from, frit_value_t shared) {
  const copy_t *copy = k->context;
  frit_loop_t *loop = k->loop;
  frit_loop_type_t type = copy->type;
  frit_value_t mask = NULL, offsets = NULL,
               lanes = frit_loop_lane_numbers(loop, FRIT_I32, type.lanes);
  if (way == MASKED || way == MASKED_BY_LANE)
    mask = APPLY(NE, APPLY(REM, way == MASKED ? k->thread : APPLY(ADD, k->thread, lanes), INT(3)),
                 INT(0));
  int64_t size = (int64_t)frit_dtype_size(type.dtype), shift = way == SHIFTED ? size : 0;
  frit_value_t row = test_linear(loop, k->thread, ROW, 0);
  if (way >= REVERSED) {
    // The tile's number is 0 here, but the compiler cannot know that.
    offsets = APPLY(SUB, APPLY(DIV, k->tile, INT(TILES)), lanes);
    shift = (type.lanes - 1) * size;
  }
  if (way == REVERSED_WIDE) {
    offsets = frit_loop_convert(loop, offsets, FRIT_I64);
    row = frit_loop_convert(loop, row, FRIT_I64);
  }
  // Where the mask is false, the address is far from any memory.
  frit_value_t place = test_linear(loop, APPLY(REM, k->thread, INT(SOURCE_ROWS)), ROW, 0);
  if (way == MASKED)
    place =
        APPLY(ADD, place,
              test_linear(
                  loop, frit_loop_convert(loop, frit_loop_unary(loop, FRIT_OP_NOT, mask), FRIT_I32),
                  INT32_MIN, 0));
  frit_value_t first = frit_loop_offset(loop, frit_loop_offset(loop, from, place), INT(shift));
  frit_value_t x = frit_loop_read(loop, type, first, offsets, mask);
  if (copy->route == SHARED) {
    frit_value_t own = frit_loop_offset(loop, frit_loop_offset(loop, shared, row), INT(shift));
    frit_loop_store(loop, x, own, offsets, mask);
    x = frit_loop_load(loop, type, own, offsets, mask);
  }
  frit_value_t to = frit_loop_offset(loop, k->buffers[0], test_linear(loop, k->index, ROW, 0));
  to = frit_loop_offset(loop, to, INT(way * WAY_BYTES + (way == SHIFTED ? size : 0)));
  frit_loop_store(loop, x, to, NULL, way == MASKED ? NULL : mask);
}

static void build_copies(const test_kernel_t *k) {
  const copy_t *copy = k->context;
  int size = (int)frit_dtype_size(copy->type.dtype);
  frit_value_t shared = frit_loop_shared(k->loop, size, THREADS * ROW / size);
  frit_value_t from =
      copy->route == TABLE ? frit_loop_table(k->loop, source, sizeof source) : k->buffers[1];
  for (way_t way = 0; way < WAYS; way++) build_way(k, way, from, shared);
}

static void check_copies(copy_t copy) {
  size_t size = frit_dtype_size(copy.type.dtype);
  int lanes = copy.type.lanes;
  uint64_t seed = 1;
  for (int i = 0; i < SOURCE_ROWS * ROW; i++)
    source[i] = random_bits(&seed) & (copy.type.dtype == FRIT_I1 ? 1 : 0xbf);
  memset(target, 0xee, sizeof target);
  run(build_copies, &copy, BUFFER(target), BUFFER(source));
  for (way_t way = 0; way < WAYS; way++) {
    for (int i = 0; i < COUNT; i++) {
      uint8_t expected[ROW];
      memset(expected, 0xee, ROW);
      for (int lane = 0; lane < lanes; lane++) {
        int at = lane + (way == SHIFTED), from = way >= REVERSED ? lanes - 1 - lane : at;
        if (is_touched(way, i % THREADS, lane))
          memcpy(&expected[at * size], &source[i % SOURCE_ROWS * ROW + from * size], size);
        else if (way == MASKED)
          memset(&expected[at * size], 0, size);
      }
      if (memcmp(expected, &target[way][i * ROW], ROW) != 0)
        fail_msg("%d x %s by route %d, way %d: row %d is wrong", lanes,
                 frit_dtype_name(copy.type.dtype), copy.route, way, i);
    }
  }
}

static void accesses_touch_their_lanes_alone(void **state) {
  (void)state;
  static const frit_loop_type_t types[] = {
      {FRIT_I1, 4},  {FRIT_U8, 1},  {FRIT_I8, 2},  {FRIT_I8, 16}, {FRIT_BF16, 8},
      {FRIT_F32, 1}, {FRIT_I32, 2}, {FRIT_F32, 8}, {FRIT_F64, 1}, {FRIT_I64, 4}};
  for (int i = 0; i < FRIT_COUNT_OF(types); i++)
    for (route_t route = DEVICE; route <= (types[i].lanes <= 2 ? TABLE : SHARED); route++)
      check_copies((copy_t){types[i], route});
}

static void build_widened(const test_kernel_t *k) {
  frit_value_t x = frit_loop_convert(k->loop, test_linear(k->loop, k->index, 1, -100), FRIT_I64);
  put(k, APPLY(LT, x, frit_loop_i64(k->loop, 0)));
}

static void a_widened_integer_keeps_its_sign(void **state) {
  (void)state;
  bool found[COUNT] = {0};
  run(build_widened, NULL, BUFFER(found), (test_buffer_t){0});
  for (int i = 0; i < COUNT; i++) assert_int_equal(found[i], i < 100);
}

static void build_far(const test_kernel_t *k) {
  frit_loop_t *loop = k->loop;
  frit_value_t lowest =
      frit_loop_constant(loop, FRIT_F32, frit_scalar_from_double(FRIT_F32, -INFINITY));
  frit_value_t x = frit_loop_load(loop, (frit_loop_type_t){FRIT_F32, 1}, k->buffers[1], NULL, NULL);
  frit_value_t gap = frit_loop_unary(loop, FRIT_OP_ABS, APPLY(SUB, lowest, x));
  put(k, frit_loop_unary(loop, FRIT_OP_EXP, frit_loop_unary(loop, FRIT_OP_NEG, gap)));
}

static void an_infinite_constant_stays_infinite(void **state) {
  (void)state;
  float found[COUNT] = {1}, x[] = {1};
  run(build_far, NULL, BUFFER(found), BUFFER(x));
  for (int i = 0; i < COUNT; i++) assert_true(found[i] == 0);
}

// Control flow.

// Collatz's steps, summed over the numbers up to the thread's, and how many of them were odd.
static void build_steps(const test_kernel_t *k) {
  frit_loop_t *loop = k->loop;
  frit_value_t sums = frit_loop_splat(loop, INT(0), 2);
  frit_value_t start = frit_loop_begin_for(loop, INT(1), k->index, 7, 1, &sums);
  frit_value_t state[] = {start, sums};
  frit_loop_begin_while(loop, 2, state);
  frit_loop_test_while(loop, APPLY(NE, state[0], INT(1)));
  frit_loop_begin_if(loop, APPLY(EQ, APPLY(AND, state[0], INT(1)), INT(1)));
  frit_loop_else(
      loop, 2,
      (frit_value_t[]){test_linear(loop, state[0], 3, 1), test_linear(loop, state[1], 1, 1)});
  state[0] = APPLY(DIV, state[0], INT(2));
  state[1] = APPLY(ADD, state[1], frit_loop_lane_numbers(loop, FRIT_I32, 2));
  frit_loop_end_if(loop, 2, state);
  frit_loop_end_while(loop, state);
  frit_loop_end_for(loop, &state[1]);
  put(k, frit_loop_shuffle(loop, state[1], state[1], 2, (int[]){1, 2}));
}

static void threads_go_their_own_ways(void **state) {
  (void)state;
  int32_t found[COUNT][2] = {0};
  run(build_steps, NULL, BUFFER(found), (test_buffer_t){0});
  for (int i = 0; i < COUNT; i++) {
    int steps = 0, odd = 0;
    for (int start = 1; start < i; start += 7)
      for (int n = start; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) steps++, odd += n % 2;
    assert_int_equal(found[i][0], steps);
    assert_int_equal(found[i][1], odd);
  }
}

// Between threads.

static void build_exchanges(const test_kernel_t *k) {
  frit_value_t x = frit_loop_convert(k->loop, k->index, FRIT_I64);
  for (int distance = 1; distance < FRIT_LOOP_WARP; distance = 2 * distance + (distance == 8))
    x = APPLY(ADD, test_linear(k->loop, x, 1009, 0), frit_loop_exchange(k->loop, x, distance));
  put(k, x);
}

static void exchanges_reach_across_subgroups(void **state) {
  (void)state;
  int64_t found[COUNT] = {0}, expected[COUNT], before[COUNT];
  for (int i = 0; i < COUNT; i++) expected[i] = i;
  for (int distance = 1; distance < FRIT_LOOP_WARP; distance = 2 * distance + (distance == 8)) {
    memcpy(before, expected, sizeof before);
    for (int i = 0; i < COUNT; i++) expected[i] = 1009 * before[i] + before[i ^ distance];
  }
  VkBool32 *are_full = &test_gpu()->subgroups.computeFullSubgroups, were_full = *are_full;
  for (int uses_subgroups = 0; uses_subgroups < 2; uses_subgroups++) {
    *are_full = were_full && uses_subgroups;
    run(build_exchanges, NULL, BUFFER(found), (test_buffer_t){0});
    assert_memory_equal(found, expected, sizeof found);
  }
}

// Five times, each thread takes the value of the next, and adds one.
static void build_rotation(const test_kernel_t *k) {
  frit_loop_t *loop = k->loop;
  frit_value_t ring = k->context ? frit_loop_shared(loop, 4, THREADS)
                                 : test_element(loop, k->buffers[1], k->tile,
                                                (frit_loop_type_t){FRIT_I32, THREADS});
  frit_value_t x = k->index, next = APPLY(REM, test_linear(loop, k->thread, 1, 1), INT(THREADS));
  frit_loop_begin_for(loop, INT(0), INT(5), 1, 1, &x);
  frit_loop_store(loop, x, test_element(loop, ring, k->thread, I32), NULL, NULL);
  frit_loop_barrier(loop);
  x = test_linear(loop, frit_loop_load(loop, I32, test_element(loop, ring, next, I32), NULL, NULL),
                  1, 1);
  frit_loop_barrier(loop);
  frit_loop_end_for(loop, &x);
  put(k, x);
}

static void barriers_order_both_memories(void **state) {
  for (int is_shared = 0; is_shared < 2; is_shared++) {
    int32_t found[COUNT] = {0}, ring[COUNT] = {0};
    run(build_rotation, is_shared ? state : NULL, BUFFER(found), BUFFER(ring));
    for (int i = 0; i < COUNT; i++)
      assert_int_equal(found[i], i / THREADS * THREADS + (i + 5) % THREADS + 5);
  }
}

static const frit_op_t atomics[] = {FRIT_OP_ADD, FRIT_OP_MIN, FRIT_OP_MAX,
                                    FRIT_OP_AND, FRIT_OP_OR,  FRIT_OP_XOR};
enum { ATOMICS = 2 * FRIT_COUNT_OF(atomics) };

// With a context, the last place sums the tiles' counts of their threads, which they make in shared
// memory.
static void build_atomics(const test_kernel_t *k) {
  frit_loop_t *loop = k->loop;
  frit_value_t x = test_linear(loop, k->index, 12, -1000), mask = APPLY(LT, k->thread, INT(50));
  for (int i = 0; i < ATOMICS; i++)
    frit_loop_atomic(loop, atomics[i / 2], frit_loop_bitcast(loop, x, i % 2 ? FRIT_U32 : FRIT_I32),
                     test_element(loop, k->buffers[0], INT(i), I32), mask);
  if (!k->context) return;
  frit_value_t count = frit_loop_shared(loop, 4, 1), is_first = APPLY(EQ, k->thread, INT(0));
  frit_loop_store(loop, INT(0), count, NULL, is_first);
  frit_loop_barrier(loop);
  frit_loop_atomic(loop, FRIT_OP_ADD, INT(1), count, NULL);
  frit_loop_barrier(loop);
  frit_loop_atomic(loop, FRIT_OP_ADD, frit_loop_load(loop, I32, count, NULL, NULL),
                   test_element(loop, k->buffers[0], INT(ATOMICS), I32), is_first);
}

static void check_atomics(const void *counts) {
  uint32_t found[ATOMICS + 1] = {0};
  for (int i = 0; i < ATOMICS; i++) found[i] = 0x1235;
  run(build_atomics, counts, BUFFER(found), (test_buffer_t){0});
  for (int i = 0; i < ATOMICS; i++) {
    frit_dtype_t dtype = i % 2 ? FRIT_U32 : FRIT_I32;
    uint64_t x[2] = {0x1235};
    for (int n = 0; n < COUNT; n++) {
      x[1] = (uint32_t)(12 * n - 1000);
      if (n % THREADS < 50) x[0] = frit_op_evaluate(atomics[i / 2], dtype, dtype, x);
    }
    assert_int_equal(found[i], x[0]);
  }
  assert_int_equal(found[ATOMICS], counts ? COUNT : 0);
}

static void atomics_lose_nothing(void **state) {
  check_atomics(NULL);
  check_atomics(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(accesses_touch_their_lanes_alone),
      cmocka_unit_test(a_widened_integer_keeps_its_sign),
      cmocka_unit_test(an_infinite_constant_stays_infinite),
      cmocka_unit_test(threads_go_their_own_ways),
      cmocka_unit_test(exchanges_reach_across_subgroups),
      cmocka_unit_test(barriers_order_both_memories),
      cmocka_unit_test(atomics_lose_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
