// Writes each kernel as a SPIR-V module for Vulkan 1.2: its entry point and its control flow.
#include "emit/spirv.h"

#include <stddef.h>
#include <string.h>

#include "emit/emit.h"

// A phi of two values has these words.
enum { PHI_SECOND_VALUE = 5, PHI_WORDS = 7 };

// The push constants.
enum { ARGUMENTS, ALARM, TILES, ZERO };

static bool has(const frit_spirv_t *s, frit_loop_kind_t kind) {
  for (int i = 0; i < s->kernel->count; i++)
    if (s->kernel->instructions[i]->kind == kind) return true;
  return false;
}

// The start.

static spv_t built_in(frit_spirv_t *s, SpvBuiltIn which, spv_t type) {
  spv_t variable = frit_spirv_variable(s, SpvStorageClassInput, type, 0);
  PUT(SPV_DECORATIONS, Decorate, variable, SpvDecorationBuiltIn, which);
  return OP(Load, type, variable);
}

static spv_t number_tile(frit_spirv_t *s) {
  spv_t type = TYPE(Vector, s->u32, 3), place = built_in(s, SpvBuiltInWorkgroupId, type);
  spv_t row = OP(CompositeExtract, s->u32, built_in(s, SpvBuiltInNumWorkgroups, type), 0);
  spv_t before = BINARY(IMul, OP(CompositeExtract, s->u32, place, 1), row);
  return BINARY(IAdd, before, OP(CompositeExtract, s->u32, place, 0));
}

// Vulkan does not say which invocations form a subgroup, so threads that exchange are numbered by
// their subgroups.
static spv_t number_thread(frit_spirv_t *s) {
  spv_t index = built_in(s, SpvBuiltInLocalInvocationIndex, s->u32);
  if (!has(s, FRIT_LOOP_EXCHANGE)) return index;
  spv_t size = frit_spirv_fact(s, FRIT_VULKAN_SUBGROUP);
  spv_t before = BINARY(IMul, built_in(s, SpvBuiltInSubgroupId, s->u32), size);
  spv_t within = built_in(s, SpvBuiltInSubgroupLocalInvocationId, s->u32);
  return choose(s, TEST(IEqual, size, U32(0)), index, BINARY(IAdd, before, within));
}

static spv_t load_launch(frit_spirv_t *s) {
  static const spv_t offsets[] = {
      offsetof(frit_vulkan_launch_t, arguments), offsetof(frit_vulkan_launch_t, alarm),
      offsetof(frit_vulkan_launch_t, tiles), offsetof(frit_vulkan_launch_t, zero)};
  spv_t type = frit_spirv_op(s, SPV_GLOBALS, SpvOpTypeStruct, 0,
                             WORDS(s->address, s->address, s->u32, s->u32));
  PUT(SPV_DECORATIONS, Decorate, type, SpvDecorationBlock);
  for (spv_t i = 0; i < FRIT_COUNT_OF(offsets); i++)
    PUT(SPV_DECORATIONS, MemberDecorate, type, i, SpvDecorationOffset, offsets[i]);
  return OP(Load, type, frit_spirv_variable(s, SpvStorageClassPushConstant, type, 0));
}

// Those that nothing uses are not loaded, lest they need a 64-bit type.
static void load_arguments(frit_spirv_t *s, spv_t table) {
  for (int n = 0; n < s->kernel->count; n++) {
    frit_value_t user = s->kernel->instructions[n];
    for (int i = 0; i < user->operand_count; i++) {
      frit_value_t x = user->operands[i];
      if (!x || x->kind != FRIT_LOOP_PARAMETER || s->values[x->number].lanes[0]) continue;
      spv_t pointer =
          frit_spirv_device_pointer(s, table, s->address, sizeof(uint64_t), x->immediate - 2);
      spv_t slot = OP(Load, s->address, pointer, SpvMemoryAccessAlignedMask, sizeof(uint64_t));
      if (frit_dtype_size(x->type.dtype) == 4) slot = OP(CompositeExtract, s->u32, slot, 0);
      s->values[x->number].lanes[0] = bitcast(s, slot, frit_spirv_type_of(s, x));
    }
  }
}

// Control flow. A loop's phis get their second values when it ends.

static void begin_phis(frit_spirv_t *s, frit_value_t value, const frit_spirv_value_t *loop) {
  frit_spirv_value_t *known = &s->values[value->number];
  known->place = s->parts[SPV_MAIN].count;
  for (int lane = 0; lane < value->type.lanes; lane++) {
    spv_t first = frit_spirv_lane(s, value->operands[0], lane);
    known->lanes[lane] = OP(Phi, type_of(s, first), first, loop->from, 0, loop->next);
  }
}

static void end_phi(frit_spirv_t *s, frit_value_t value, int lane, spv_t next) {
  int place = s->values[value->number].place + lane * PHI_WORDS + PHI_SECOND_VALUE;
  s->parts[SPV_MAIN].items[place] = next;
}

static void leave_unless(frit_spirv_t *s, frit_value_t loop, spv_t condition) {
  spv_t body = frit_spirv_id(s, 0);
  DO(BranchConditional, condition, body, s->values[loop->number].exit);
  frit_spirv_begin_block(s, body);
}

static void begin_loop(frit_spirv_t *s, frit_value_t opener) {
  frit_spirv_value_t *loop = &s->values[opener->number];
  loop->head = frit_spirv_id(s, 0);
  loop->next = frit_spirv_id(s, 0);
  loop->exit = frit_spirv_id(s, 0);
  loop->from = frit_spirv_jump(s, loop->head, loop->head);
  if (opener->kind == FRIT_LOOP_FOR) begin_phis(s, opener, loop);
  FRIT_LOOP_EACH_AFTER(s->kernel, opener, carry) begin_phis(s, carry, loop);
  DO(LoopMerge, loop->exit, loop->next, SpvLoopControlMaskNone);
  spv_t test = frit_spirv_id(s, 0);
  frit_spirv_jump(s, test, test);
  if (opener->kind != FRIT_LOOP_FOR) return;
  spv_t end = frit_spirv_lane(s, opener->operands[1], 0);
  leave_unless(s, opener, TEST(SLessThan, loop->lanes[0], end));
}

static void end_loop(frit_spirv_t *s, frit_value_t opener) {
  const frit_spirv_value_t *loop = &s->values[opener->number];
  frit_spirv_jump(s, loop->next, loop->next);
  if (opener->kind == FRIT_LOOP_FOR) {
    spv_t step = frit_spirv_constant(s, opener->type.dtype, (uint64_t)opener->immediate);
    end_phi(s, opener, 0, BINARY(IAdd, loop->lanes[0], step));
  }
  FRIT_LOOP_EACH_AFTER(s->kernel, opener, carry) {
    for (int lane = 0; lane < carry->type.lanes; lane++)
      end_phi(s, carry, lane, frit_spirv_lane(s, carry->operands[1], lane));
  }
  frit_spirv_jump(s, loop->head, loop->exit);
}

// Of an `if`, `next` is its other branch, and `head` and `from` the blocks that end its branches.
static void translate_marker(frit_spirv_t *s, frit_value_t marker) {
  frit_value_t opener = marker->opener ? marker->opener : marker;
  frit_spirv_value_t *known = &s->values[opener->number];
  if (marker->kind == FRIT_LOOP_IF) {
    known->exit = frit_spirv_id(s, 0);
    known->next = marker->middle ? frit_spirv_id(s, 0) : known->exit;
    frit_spirv_branch(s, frit_spirv_lane(s, marker->operands[0], 0), known->next, known->exit);
  } else if (marker->kind == FRIT_LOOP_ELSE) {
    known->head = frit_spirv_jump(s, known->exit, known->next);
  } else if (marker->kind == FRIT_LOOP_TEST) {
    leave_unless(s, opener, frit_spirv_lane(s, marker->operands[0], 0));
  } else if (opener->kind == FRIT_LOOP_IF) {
    known->from = frit_spirv_jump(s, known->exit, known->exit);
  } else {
    (marker == opener ? begin_loop : end_loop)(s, opener);
  }
}

// Lavapipe counts the turns of all of a thread's loops together, and from the 65,535th on it leaves
// each loop after one. So if a last loop of three turns is completed, all were.
static void check_turns(frit_spirv_t *s, spv_t alarm) {
  spv_t done = frit_spirv_id(s, 0), head = frit_spirv_id(s, 0), next = frit_spirv_id(s, 0);
  spv_t exit = frit_spirv_id(s, 0), more = frit_spirv_id(s, s->u32);
  frit_spirv_branch(s, TEST(INotEqual, frit_spirv_fact(s, FRIT_VULKAN_CUTS_LOOPS), U32(0)), done,
                    done);
  spv_t from = frit_spirv_jump(s, head, head), turns = OP(Phi, s->u32, s->zero, from, more, next);
  DO(IAdd, s->u32, more, turns, U32(1));
  spv_t goes_on = TEST(ULessThan, more, U32(3));
  DO(LoopMerge, exit, next, SpvLoopControlDontUnrollMask);
  DO(BranchConditional, goes_on, next, exit);
  frit_spirv_begin_block(s, next);
  frit_spirv_jump(s, head, exit);
  spv_t quiet = frit_spirv_id(s, 0);
  frit_spirv_branch(s, TEST(INotEqual, more, U32(3)), quiet, quiet);
  DO(Store, frit_spirv_device_pointer(s, alarm, s->u32, 4, 0), U32(1), SpvMemoryAccessAlignedMask,
     4);
  frit_spirv_jump(s, quiet, quiet);
  frit_spirv_jump(s, done, done);
}

// Values.

static spv_t mask_bits(frit_spirv_t *s, frit_value_t mask) {
  spv_t zero = frit_spirv_constant(s, FRIT_U64, 0), bits = zero;
  for (int lane = 0; lane < mask->type.lanes; lane++) {
    spv_t bit = frit_spirv_constant(s, FRIT_U64, UINT64_C(1) << lane);
    bits = BINARY(BitwiseOr, bits, choose(s, frit_spirv_lane(s, mask, lane), bit, zero));
  }
  return bits;
}

// 0 for those that are declared where they are used.
static spv_t hide_constant(frit_spirv_t *s, frit_value_t constant, int lane) {
  frit_dtype_t dtype = constant->type.dtype;
  if (dtype != FRIT_F32 && dtype != FRIT_F64) return 0;
  if (lane && !constant->data) return frit_spirv_lane(s, constant, 0);
  return frit_spirv_hide(s, dtype, frit_spirv_constant(s, dtype, frit_loop_lane(constant, lane)));
}

static spv_t translate_lane(frit_spirv_t *s, frit_value_t value, int lane) {
  frit_value_t *x = value->operands;
  switch (value->kind) {
    case FRIT_LOOP_CONSTANT:
      return hide_constant(s, value, lane);
    case FRIT_LOOP_TABLE:
    case FRIT_LOOP_SHARED:
      return U32(0);
    case FRIT_LOOP_MAP:
      return frit_spirv_map(s, value, lane);
    case FRIT_LOOP_SPLAT:
    case FRIT_LOOP_FINAL:
      return frit_spirv_lane(s, x[0], lane);
    case FRIT_LOOP_SHUFFLE: {
      int pick = ((const uint8_t *)value->data)[lane], width = x[0]->type.lanes;
      return frit_spirv_lane(s, x[pick / width], pick % width);
    }
    case FRIT_LOOP_MASK_BITS:
      return mask_bits(s, x[0]);
    case FRIT_LOOP_OFFSET:
      return frit_spirv_offset(s, frit_spirv_lane(s, x[0], 0), x[1], 0, 1);
    case FRIT_LOOP_MERGE: {
      const frit_spirv_value_t *branches = &s->values[value->opener->number];
      return OP(Phi, frit_spirv_type_of(s, value), frit_spirv_lane(s, x[0], lane), branches->head,
                frit_spirv_lane(s, x[1], lane), branches->from);
    }
    case FRIT_LOOP_EXCHANGE:
      return frit_spirv_exchange(s, frit_spirv_lane(s, x[0], 0), (int)value->immediate);
    default:
      frit_fail(s->job, FRIT_INTERNAL, "internal fault: a Vulkan kernel has a %s",
                frit_loop_kind_info(value->kind)->name);
  }
}

static void translate(frit_spirv_t *s, frit_value_t value) {
  switch (value->kind) {
    case FRIT_LOOP_PARAMETER:
    case FRIT_LOOP_CARRY:
    case FRIT_LOOP_PREFETCH:
    case FRIT_LOOP_RETURN:
      break;
    case FRIT_LOOP_READ:
    case FRIT_LOOP_LOAD:
    case FRIT_LOOP_STORE:
    case FRIT_LOOP_ATOMIC:
      frit_spirv_access(s, value);
      break;
    case FRIT_LOOP_FOR:
    case FRIT_LOOP_WHILE:
    case FRIT_LOOP_TEST:
    case FRIT_LOOP_IF:
    case FRIT_LOOP_ELSE:
    case FRIT_LOOP_END:
      translate_marker(s, value);
      break;
    case FRIT_LOOP_BARRIER:
      frit_spirv_barrier(s);
      break;
    default:
      for (int lane = 0; lane < FRIT_MAX(value->type.lanes, 1); lane++)
        s->values[value->number].lanes[lane] = translate_lane(s, value, lane);
  }
}

// The module.

static spv_t write_main(frit_spirv_t *s) {
  spv_t nothing = frit_spirv_declare(s, SpvOpTypeVoid, 0, 0, NULL);
  spv_t function = OP(Function, nothing, SpvFunctionControlMaskNone, TYPE(Function, nothing));
  frit_spirv_begin_block(s, frit_spirv_id(s, 0));
  spv_t tile = s->values[0].lanes[0] = number_tile(s), launch = load_launch(s);
  s->zero = OP(CompositeExtract, s->u32, launch, ZERO);
  s->thread = s->values[1].lanes[0] = number_thread(s);
  load_arguments(s, OP(CompositeExtract, s->address, launch, ARGUMENTS));
  spv_t exit = frit_spirv_id(s, 0);
  frit_spirv_branch(s, TEST(ULessThan, tile, OP(CompositeExtract, s->u32, launch, TILES)), exit,
                    exit);
  for (int i = 0; i < s->kernel->count; i++) translate(s, s->kernel->instructions[i]);
  if (has(s, FRIT_LOOP_FOR) || has(s, FRIT_LOOP_WHILE))
    check_turns(s, OP(CompositeExtract, s->address, launch, ALARM));
  frit_spirv_jump(s, exit, exit);
  frit_spirv_put(s, SPV_MAIN, SpvOpReturn, 0, NULL);
  frit_spirv_put(s, SPV_MAIN, SpvOpFunctionEnd, 0, NULL);
  return function;
}

static void write_entry_point(frit_spirv_t *s, spv_t function) {
  static const spv_t controls[][2] = {
      {SpvCapabilitySignedZeroInfNanPreserve, SpvExecutionModeSignedZeroInfNanPreserve},
      {SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve},
      {SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE}};
  if (s->orders_device) frit_spirv_need(s, SpvCapabilityVulkanMemoryModel);
  PUT(SPV_PREAMBLE, MemoryModel, SpvAddressingModelPhysicalStorageBuffer64,
      s->orders_device ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450);
  spv_t *words = FRIT_NEW(s->job, spv_t, 4 + s->variables.count);
  words[0] = SpvExecutionModelGLCompute;
  words[1] = function;
  memcpy(&words[2], "main", sizeof "main");
  memcpy(&words[4], s->variables.items, (size_t)s->variables.count * sizeof(spv_t));
  frit_spirv_put(s, SPV_PREAMBLE, SpvOpEntryPoint, 4 + s->variables.count, words);
  PUT(SPV_PREAMBLE, ExecutionMode, function, SpvExecutionModeLocalSize, (spv_t)s->kernel->threads,
      1, 1);
  for (int i = 0; i < FRIT_COUNT_OF(controls); i++) {
    frit_spirv_need(s, controls[i][0]);
    PUT(SPV_PREAMBLE, ExecutionMode, function, controls[i][1], 32);
    if (frit_spirv_needs(s, SpvCapabilityFloat64))
      PUT(SPV_PREAMBLE, ExecutionMode, function, controls[i][1], 64);
  }
}

static frit_blob_t write_module(frit_job_t *job, const frit_loop_function_t *kernel) {
  frit_spirv_t state = {job, kernel, FRIT_NEW(job, frit_spirv_value_t, kernel->count)}, *s = &state;
  for (int i = 0; i < kernel->count; i++)
    s->values[i].lanes = FRIT_NEW(job, spv_t, FRIT_MAX(kernel->instructions[i]->type.lanes, 1));
  s->part = SPV_MAIN;
  frit_spirv_id(s, 0);  // which is no id
  frit_spirv_need(s, SpvCapabilityShader);
  frit_spirv_need(s, SpvCapabilityPhysicalStorageBufferAddresses);
  spv_t name[4] = {0};
  memcpy(name, "GLSL.std.450", sizeof "GLSL.std.450");
  s->glsl = frit_spirv_op(s, SPV_PREAMBLE, SpvOpExtInstImport, 0, FRIT_COUNT_OF(name), name);
  s->boolean = frit_spirv_declare(s, SpvOpTypeBool, 0, 0, NULL);
  s->u32 = frit_spirv_type(s, FRIT_U32);
  s->address = TYPE(Vector, s->u32, 2);
  frit_spirv_declare_memory(s);
  write_entry_point(s, write_main(s));

  frit_text_t bytes = {0};
  spv_t header[FRIT_SPIRV_HEADER_WORDS] = {SpvMagicNumber, FRIT_SPIRV_VERSION, 0,
                                           (spv_t)s->types.count};
  frit_text_append(job, &bytes, header, sizeof header);
  for (const frit_words_t *part = s->parts; part < s->parts + SPV_PART_COUNT; part++)
    frit_text_append(job, &bytes, part->items, (size_t)part->count * sizeof(spv_t));
  return (frit_blob_t){bytes.bytes, bytes.length};
}

static void list(frit_job_t *job, frit_text_t *listing, const frit_loop_function_t *function,
                 const frit_gpu_kernel_t *kernel) {
  int number = function->kernel_number;
  frit_text_print(job, listing,
                  "kernel %d, %s: %d threads, %d shared bytes, %zu bytes of SPIR-V\n"
                  "  to read it: sed -n 's/^k%d //p' | xxd -r -p | spirv-dis\nk%d ",
                  number, function->name, kernel->threads, kernel->shared_bytes,
                  kernel->code.length, number, number);
  for (size_t i = 0; i < kernel->code.length; i++)
    frit_text_print(job, listing, "%02x", ((const uint8_t *)kernel->code.bytes)[i]);
  frit_text_print(job, listing, "\n");
}

void frit_emit_spirv(const frit_loop_t *loop, frit_image_t *image, frit_text_t *listing) {
  const frit_loop_program_t *program = frit_loop_program(loop);
  for (int i = 0; i < program->functions.count; i++) {
    const frit_loop_function_t *function = program->functions.items[i];
    if (!function->threads) continue;
    frit_gpu_kernel_t *kernel = &image->kernels[function->kernel_number];
    kernel->code = write_module(program->job, function);
    if (listing) list(program->job, listing, function, kernel);
  }
}
