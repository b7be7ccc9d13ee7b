// Writes a Loop program as code for the VM. Registers are not reused.
#include <string.h>

#include "base/table.h"
#include "emit/emit.h"
#include "loop/program.h"
#include "runtime/vm_code.h"

typedef frit_vm_instruction_t instruction_t;

typedef struct writer {
  frit_job_t *job;
  frit_text_t code;
  frit_vm_header_t header;
  frit_table_t tables;  // to their offsets in the code
  uint64_t *offsets;    // of each function
  uint32_t *reaches;    // of each function

  const frit_loop_function_t *function;
  uint32_t *registers;  // of each value
  // Of a marker: the instruction that starts its loop or waits for a target. Of a shuffle, a launch
  // or the end of a `for`: the register of its picks, dispatch or step. Of a carry: its next
  // value's.
  uint32_t *labels;
  uint64_t frame_bytes;
  uint32_t helper_reach;
  uint32_t arguments;  // the slots for calls
  frit_text_t constants;
  FRIT_LIST(instruction_t) instructions;
} writer_t;

static const char zeros[FRIT_VM_ALIGNMENT];

static uint32_t narrow(writer_t *w, uint64_t bytes) {
  if (bytes > INT32_MAX)
    frit_fail(w->job, FRIT_UNSUPPORTED, "the program's VM code or registers would exceed 2 GiB");
  return (uint32_t)bytes;
}

static void pad(writer_t *w, frit_text_t *text, size_t alignment) {
  frit_text_append(w->job, text, zeros, -text->length % alignment);
}

static size_t bytes_of(frit_loop_type_t type) {
  return (size_t)type.lanes * frit_dtype_size(type.dtype);
}

static uint32_t new_register(writer_t *w, size_t bytes) {
  uint64_t place = bytes >= FRIT_VM_ALIGNMENT ? frit_vm_align(w->frame_bytes) : w->frame_bytes;
  w->frame_bytes = place + (bytes + 7) / 8 * 8;
  return narrow(w, place);
}

// Constants come before all other registers but the parameters.
static uint32_t new_constant(writer_t *w, const void *bytes, size_t length) {
  uint64_t end = w->frame_bytes;
  uint32_t place = new_register(w, length);
  frit_text_append(w->job, &w->constants, zeros, place - end);
  frit_text_append(w->job, &w->constants, bytes, length);
  pad(w, &w->constants, sizeof(uint64_t));
  return place;
}

static uint32_t register_of(const writer_t *w, frit_value_t value) {
  return value ? w->registers[value->number] : FRIT_VM_NONE;
}

static uint32_t operand(const writer_t *w, frit_value_t value, int position) {
  return position < value->operand_count ? register_of(w, value->operands[position]) : FRIT_VM_NONE;
}

static uint32_t here(const writer_t *w) { return (uint32_t)w->instructions.count; }

static uint32_t put_typed(writer_t *w, frit_loop_type_t type, instruction_t instruction) {
  instruction.dtype = (uint8_t)type.dtype;
  instruction.lanes = (uint8_t)type.lanes;
  instruction.size = (uint8_t)frit_dtype_size(type.dtype);
  FRIT_PUSH(w->job, w->instructions, instruction);
  return here(w) - 1;
}

static uint32_t put(writer_t *w, instruction_t instruction) {
  return put_typed(w, FRIT_LOOP_I64, instruction);
}

static void move(writer_t *w, frit_loop_type_t type, uint32_t to, uint32_t from) {
  if (to != from) put_typed(w, type, (instruction_t){FRIT_VM_MOVE, .r = to, .a = from});
}

// Makes the jump that waits at the marker go to the next instruction.
static void land(writer_t *w, frit_value_t marker) {
  w->instructions.items[w->labels[marker->number]].d = here(w);
}

// Sets the carries or merges after a marker from one of their operands.
static void assign(writer_t *w, frit_value_t marker, int position) {
  FRIT_LOOP_EACH_AFTER(w->function, marker, value) {
    move(w, value->type, register_of(w, value), operand(w, value, position));
  }
}

// The carries change all at once, so one whose next value is another's is staged.
static void advance_carries(writer_t *w, frit_value_t opener) {
  FRIT_LOOP_EACH_AFTER(w->function, opener, carry) {
    frit_value_t next = carry->operands[1];
    uint32_t *source = &w->labels[carry->number];
    *source = register_of(w, next);
    if (next == carry || next->kind != FRIT_LOOP_CARRY) continue;
    *source = new_register(w, bytes_of(carry->type));
    move(w, carry->type, *source, register_of(w, next));
  }
  FRIT_LOOP_EACH_AFTER(w->function, opener, carry) {
    move(w, carry->type, register_of(w, carry), w->labels[carry->number]);
  }
}

static void put_end(writer_t *w, frit_value_t end) {
  frit_value_t opener = end->opener;
  uint32_t label = w->labels[opener->number];
  if (opener->kind == FRIT_LOOP_IF) {
    assign(w, end, 1);
  } else if (opener->kind == FRIT_LOOP_WHILE) {
    advance_carries(w, opener);
    put(w, (instruction_t){FRIT_VM_JUMP, .d = label});
  } else {
    advance_carries(w, opener);
    put(w, (instruction_t){FRIT_VM_REPEAT, .r = register_of(w, opener), .a = w->labels[end->number],
                           .b = operand(w, opener, 1), .d = label + 1});
  }
  land(w, opener->middle ? opener->middle : opener);
}

static void put_map(writer_t *w, frit_value_t value, instruction_t in) {
  frit_value_t last = value->operands[value->operand_count - 1];
  bool is_word = value->type.lanes == 1 && bytes_of(value->type) == sizeof(uint64_t) &&
                 !frit_dtype_is_float(value->type.dtype);
  if (value->op == FRIT_OP_BITCAST) {
    move(w, value->type, in.r, in.a);
    return;
  }
  in.code = is_word && value->op == FRIT_OP_ADD   ? FRIT_VM_ADD
            : is_word && value->op == FRIT_OP_MUL ? FRIT_VM_MUL
                                                  : FRIT_VM_MAP;
  in.op = (uint8_t)value->op;
  in.from = (uint8_t)last->type.dtype;
  if (value->operand_count < 2) in.b = in.a;
  if (value->operand_count < 3) in.c = in.a;
  put_typed(w, value->type, in);
}

static void put_access(writer_t *w, frit_value_t value, instruction_t in) {
  frit_value_t offsets = value->operands[FRIT_ACCESS_OFFSETS];
  frit_value_t mask = value->operands[FRIT_ACCESS_MASK];
  bool stores = value->kind == FRIT_LOOP_STORE;
  frit_value_t data = stores ? value->operands[FRIT_ACCESS_VALUE] : value;
  in.code = stores ? FRIT_VM_STORE : FRIT_VM_LOAD;
  in.r = register_of(w, data);
  in.from = offsets ? (uint8_t)offsets->type.dtype : 0;
  in.d = mask ? (uint32_t)mask->type.lanes : 0;
  put_typed(w, data->type, in);
}

static void put_call(writer_t *w, frit_value_t value) {
  // A launch's first operand is the count of tiles, and its first two slots are the VM's.
  bool launches = value->kind == FRIT_LOOP_LAUNCH;
  for (int i = launches; i < value->operand_count; i++)
    move(w, value->operands[i]->type, w->arguments + 8 * (uint32_t)(i + launches),
         operand(w, value, i));
  instruction_t in = {FRIT_VM_MATMUL, .a = w->arguments};
  if (value->kind == FRIT_LOOP_MATMUL) {
    put_typed(w, (frit_loop_type_t){(frit_dtype_t)value->immediate, 1}, in);
    return;
  }
  if (!value->callee) {
    in.code = value->kind == FRIT_LOOP_COMMAND ? FRIT_VM_COMMAND : FRIT_VM_HOST_CALL;
    in.d = (uint32_t)value->immediate;
    put(w, in);
    return;
  }
  int callee = value->callee->number;
  if (!launches) w->helper_reach = FRIT_MAX(w->helper_reach, w->reaches[callee]);
  in.code = launches ? FRIT_VM_LAUNCH : FRIT_VM_CALL;
  in.b = operand(w, value, 0);
  in.c = w->labels[value->number];
  in.d = (uint32_t)w->offsets[callee];
  put(w, in);
}

static void put_instruction(writer_t *w, frit_value_t value) {
  instruction_t in = {.r = register_of(w, value),
                      .a = operand(w, value, 0),
                      .b = operand(w, value, 1),
                      .c = operand(w, value, 2)};
  uint32_t *label = &w->labels[value->number];
  switch (value->kind) {
    case FRIT_LOOP_PARAMETER:
    case FRIT_LOOP_CONSTANT:
    case FRIT_LOOP_CARRY:
    case FRIT_LOOP_MERGE:
    case FRIT_LOOP_PREFETCH:
      return;
    case FRIT_LOOP_TABLE: {
      const uint32_t *offset = frit_table_find(&w->tables, value->data, value->length);
      put(w, (instruction_t){FRIT_VM_TABLE, .r = in.r, .d = *offset});
      return;
    }
    case FRIT_LOOP_LOCAL:
      in.a = new_register(w, (size_t)FRIT_MAX(value->immediate, FRIT_VM_ALIGNMENT));
      in.code = FRIT_VM_LOCAL;
      break;
    case FRIT_LOOP_MAP:
      put_map(w, value, in);
      return;
    case FRIT_LOOP_SPLAT:
      in.code = FRIT_VM_SPLAT;
      break;
    case FRIT_LOOP_SHUFFLE:
      in.code = FRIT_VM_SHUFFLE;
      in.c = *label;
      in.d = (uint32_t)value->operands[0]->type.lanes;
      break;
    case FRIT_LOOP_MASK_BITS:
      in.code = FRIT_VM_MASK_BITS;
      put_typed(w, value->operands[0]->type, in);
      return;
    case FRIT_LOOP_OFFSET:
      in.code = FRIT_VM_ADD;
      break;
    case FRIT_LOOP_READ:
    case FRIT_LOOP_LOAD:
    case FRIT_LOOP_STORE:
      put_access(w, value, in);
      return;
    case FRIT_LOOP_FOR:
      assign(w, value, 0);
      in.code = FRIT_VM_ENTER;
      *label = put(w, in);
      return;
    case FRIT_LOOP_WHILE:
      assign(w, value, 0);
      *label = here(w);
      return;
    case FRIT_LOOP_TEST:
    case FRIT_LOOP_IF:
      *label = put(w, (instruction_t){FRIT_VM_UNLESS, .a = in.a});
      return;
    case FRIT_LOOP_ELSE:
      assign(w, value->opener->end, 0);
      *label = put(w, (instruction_t){FRIT_VM_JUMP});
      land(w, value->opener);
      return;
    case FRIT_LOOP_END:
      put_end(w, value);
      return;
    case FRIT_LOOP_FINAL:
      in.code = FRIT_VM_MOVE;
      break;
    case FRIT_LOOP_CALL:
    case FRIT_LOOP_LAUNCH:
    case FRIT_LOOP_HOST_CALL:
    case FRIT_LOOP_COMMAND:
    case FRIT_LOOP_MATMUL:
      put_call(w, value);
      return;
    case FRIT_LOOP_RELEASE:
      put(w, (instruction_t){FRIT_VM_RELEASE, .d = (uint32_t)value->immediate});
      return;
    case FRIT_LOOP_DOT:
    case FRIT_LOOP_SHARED:
    case FRIT_LOOP_BARRIER:
    case FRIT_LOOP_EXCHANGE:
    case FRIT_LOOP_MMA:
    case FRIT_LOOP_ATOMIC:
      frit_fail(w->job, FRIT_UNSUPPORTED, "the VM has no %s",
                frit_loop_kind_info(value->kind)->name);
    case FRIT_LOOP_RETURN:
      in.code = FRIT_VM_RETURN;
      break;
  }
  put_typed(w, value->type, in);
}

// Gives a register to a constant, or to what an instruction holds in itself.
static void place_constant(writer_t *w, frit_value_t value) {
  uint32_t *label = &w->labels[value->number];
  if (value->kind == FRIT_LOOP_CONSTANT) {
    uint64_t elements[FRIT_LOOP_MAX_LANES];
    for (int i = 0; i < value->type.lanes; i++)
      frit_scalar_store(value->type.dtype, elements, (size_t)i, frit_loop_lane(value, i));
    w->registers[value->number] = new_constant(w, elements, bytes_of(value->type));
  } else if (value->kind == FRIT_LOOP_SHUFFLE) {
    *label = new_constant(w, value->data, value->length);
  } else if (value->kind == FRIT_LOOP_LAUNCH) {
    *label = new_constant(w, &value->immediate, sizeof value->immediate);
  } else if (value->kind == FRIT_LOOP_FOR) {
    w->labels[value->end->number] = new_constant(w, &value->immediate, sizeof value->immediate);
  }
}

static void place_registers(writer_t *w) {
  const frit_loop_function_t *function = w->function;
  int most_operands = 0;
  for (int i = 0; i < function->parameter_count; i++)
    w->registers[i] = new_register(w, sizeof(uint64_t));
  for (int i = 0; i < function->count; i++) place_constant(w, function->instructions[i]);
  for (int i = function->parameter_count; i < function->count; i++) {
    frit_value_t value = function->instructions[i];
    // A bitcast shares its operand's register, unless that is overwritten with the carries.
    if (frit_loop_is_map(value, FRIT_OP_BITCAST) && value->operands[0]->kind != FRIT_LOOP_CARRY)
      w->registers[i] = operand(w, value, 0);
    else if (value->kind == FRIT_LOOP_MAP && value->type.lanes > 1)
      w->registers[i] = new_register(w, frit_round_up((size_t)value->type.lanes, FRIT_VM_GROUP) *
                                            frit_dtype_size(value->type.dtype));
    else if (value->kind != FRIT_LOOP_CONSTANT)
      w->registers[i] = new_register(w, bytes_of(value->type));
    most_operands = FRIT_MAX(most_operands, value->operand_count);
  }
  w->arguments = new_register(w, sizeof(uint64_t) * (size_t)(most_operands + 1));
}

static void list_function(const writer_t *w, frit_text_t *listing) {
#define NAME(id, registers) {#id, registers},
  static const struct { const char *name, *registers; } codes[] = {FRIT_VM_CODES(NAME)};
  frit_text_print(w->job, listing, "%s: at %zu\n", w->function->name, w->code.length);
  for (int i = 0; i < w->instructions.count; i++) {
    const instruction_t *in = &w->instructions.items[i];
    frit_text_print(w->job, listing, "%5d  %s %sx%d", i,
                    in->code == FRIT_VM_MAP ? frit_op_info(in->op)->name : codes[in->code].name,
                    frit_dtype_name(in->dtype), in->lanes);
    for (const char *letter = codes[in->code].registers; *letter; letter++) {
      const uint32_t places[] = {in->a, in->b, in->c};
      uint32_t place = *letter == 'r' ? in->r : places[(*letter | 0x20) - 'a'];
      if (place != FRIT_VM_NONE) frit_text_print(w->job, listing, " %c=%u", *letter | 0x20, place);
    }
    frit_text_print(w->job, listing, " d=%u\n", in->d);
  }
}

static void write_function(writer_t *w, const frit_loop_function_t *function,
                           frit_text_t *listing) {
  w->function = function;
  w->registers = FRIT_NEW(w->job, uint32_t, function->count);
  w->labels = FRIT_NEW(w->job, uint32_t, function->count);
  w->frame_bytes = w->helper_reach = w->constants.length = 0;
  w->instructions.count = 0;
  place_registers(w);
  for (int i = 0; i < function->count; i++) put_instruction(w, function->instructions[i]);
  if (listing) list_function(w, listing);

  frit_vm_function_t head = {.instruction_count = here(w),
                             .parameter_count = (uint32_t)function->parameter_count,
                             .constant_bytes = narrow(w, w->constants.length),
                             .frame_bytes = narrow(w, frit_vm_align(w->frame_bytes))};
  head.reach = narrow(w, (uint64_t)head.frame_bytes + w->helper_reach);
  uint32_t *most =
      function->role == FRIT_LOOP_ENTRY ? &w->header.entry_bytes : &w->header.kernel_bytes;
  *most = FRIT_MAX(*most, head.reach);
  w->reaches[function->number] = head.reach;
  w->offsets[function->number] = narrow(w, w->code.length);
  frit_text_append(w->job, &w->code, &head, sizeof head);
  frit_text_append(w->job, &w->code, w->instructions.items, here(w) * sizeof(instruction_t));
  frit_text_append(w->job, &w->code, w->constants.bytes, w->constants.length);
  pad(w, &w->code, FRIT_VM_ALIGNMENT);
}

static void write_tables(writer_t *w, const frit_loop_function_t *function) {
  for (int i = 0; i < function->count; i++) {
    frit_value_t table = function->instructions[i];
    if (table->kind != FRIT_LOOP_TABLE) continue;
    void **place = frit_table_place(w->job, &w->tables, table->data, table->length);
    if (*place) continue;
    *place = FRIT_COPY(w->job, uint32_t, &(uint32_t){narrow(w, w->code.length)}, 1);
    frit_text_append(w->job, &w->code, table->data, table->length);
    pad(w, &w->code, FRIT_VM_ALIGNMENT);
  }
}

frit_image_t frit_emit_vm(const frit_loop_t *loop, frit_text_t *listing) {
  const frit_loop_program_t *program = frit_loop_program(loop);
  int count = program->functions.count;
  writer_t w = {.job = program->job,
                .offsets = FRIT_NEW(program->job, uint64_t, count),
                .reaches = FRIT_NEW(program->job, uint32_t, count)};
  frit_text_append(w.job, &w.code, &w.header, sizeof w.header);
  pad(&w, &w.code, FRIT_VM_ALIGNMENT);
  FRIT_LIST(const frit_loop_function_t *) own = {0};
  for (int i = 0; i < count; i++)
    if (!program->functions.items[i]->threads) FRIT_PUSH(w.job, own, program->functions.items[i]);
  for (int i = 0; i < own.count; i++) write_tables(&w, own.items[i]);
  w.header.first_function = narrow(&w, w.code.length);
  for (int i = 0; i < own.count; i++) write_function(&w, own.items[i], listing);
  memcpy(w.code.bytes, &w.header, sizeof w.header);
  frit_image_t image = {w.code.bytes, w.code.length, w.offsets, 0,
                        FRIT_NEW(w.job, frit_gpu_kernel_t, program->kernel_count)};
  for (int i = 0; i < count; i++) {
    const frit_loop_function_t *kernel = program->functions.items[i];
    if (kernel->threads)
      image.kernels[image.kernel_count++] = (frit_gpu_kernel_t){
          kernel->threads, (int)frit_loop_shared_bytes(kernel), kernel->parameter_count - 2};
  }
  return image;
}
