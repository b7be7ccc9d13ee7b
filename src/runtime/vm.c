// The VM's interpreter. A thread's registers are an entry's frames, then a kernel's.
#include "runtime/vm.h"

#include <string.h>

#include "runtime/vm_compute.h"

typedef struct machine {
  const char *code;
  frit_services_t *services;  // NULL in a kernel
} machine_t;

#define SLOT(type, place) (*(type *)(frame + (place)))

static const frit_vm_function_t *function_at(const char *code, uint64_t offset) {
  return (const frit_vm_function_t *)(code + offset);
}

// The usual sizes get a few inline moves and no call.
FRIT_VM_INLINE void copy(void *to, const void *from, size_t bytes) {
  if (bytes == 64)
    memcpy(to, from, 64);
  else if (bytes == 8)
    memcpy(to, from, 8);
  else if (bytes == 4)
    memcpy(to, from, 4);
  else
    memcpy(to, from, bytes);
}

FRIT_VM_INLINE void splat(const frit_vm_instruction_t *in, char *frame) {
  if (in->size == 4) {
    uint32_t scalar = SLOT(uint32_t, in->a), *lanes = &SLOT(uint32_t, in->r);
    for (int i = 0, count = in->lanes; i < count; i++) lanes[i] = scalar;
  } else if (in->size == 1) {
    memset(frame + in->r, frame[in->a], in->lanes);
  } else {
    for (size_t i = 0; i < in->lanes; i++)
      copy(frame + in->r + i * in->size, frame + in->a, in->size);
  }
}

static void shuffle(const frit_vm_instruction_t *in, char *frame) {
  for (size_t i = 0; i < in->lanes; i++) {
    size_t pick = SLOT(uint8_t, in->c + i);
    const char *source = frame + (pick < in->d ? in->a : in->b);
    copy(frame + in->r + i * in->size, source + (pick & (in->d - 1)) * in->size, in->size);
  }
}

FRIT_VM_INLINE void transfer(const frit_vm_instruction_t *in, char *value, uint64_t address,
                             size_t bytes, bool is_enabled) {
  void *memory = (void *)(uintptr_t)address;
  if (in->code == FRIT_VM_STORE) {
    if (is_enabled) copy(memory, value, bytes);
  } else {
    static const char zeros[FRIT_VM_MAX_VALUE_BYTES];
    copy(value, is_enabled ? memory : zeros, bytes);
  }
}

FRIT_VM_INLINE void load_or_store(const frit_vm_instruction_t *in, char *frame) {
  uint64_t base = SLOT(uint64_t, in->a);
  char *value = frame + in->r;
  size_t size = in->size, lanes = in->lanes;
  const uint8_t *mask = in->c == FRIT_VM_NONE ? NULL : &SLOT(uint8_t, in->c);
  bool is_uniform = !mask || in->d == 1 || !memchr(mask, !mask[0], lanes);
  if (in->b == FRIT_VM_NONE && is_uniform) {
    transfer(in, value, base, lanes * size, !mask || mask[0]);
  } else {
    for (size_t i = 0; i < lanes; i++) {
      uint64_t place = in->b == FRIT_VM_NONE  ? i
                       : in->from == FRIT_I32 ? (uint64_t)SLOT(int32_t, in->b + 4 * i)
                                              : SLOT(uint64_t, in->b + 8 * i);
      transfer(in, value + i * size, base + place * size, size, !mask || mask[is_uniform ? 0 : i]);
    }
  }
  if (in->code == FRIT_VM_LOAD && in->dtype == FRIT_I1)
    for (size_t i = 0; i < lanes; i++) value[i] = (char)(value[i] != 0);
}

static uint64_t mask_bits(const uint8_t *mask, int lanes) {
  uint64_t bits = 0;
  for (int i = 0; i < lanes; i++) bits |= (uint64_t)mask[i] << i;
  return bits;
}

static frit_kernel_t run_kernel;

// The parameters are in the frame already.
FRIT_VM_CLONED static int64_t run(const machine_t *machine, const frit_vm_function_t *function,
                                  char *frame) {
  const frit_vm_instruction_t *first = frit_vm_instructions(function), *next = first;
  memcpy(frame + sizeof(uint64_t) * function->parameter_count, first + function->instruction_count,
         function->constant_bytes);
  for (;;) {
    const frit_vm_instruction_t *in = next++;
    switch ((frit_vm_code_t)in->code) {
      case FRIT_VM_MAP:
        frit_vm_map(in, frame);
        break;
      case FRIT_VM_ADD:
        SLOT(uint64_t, in->r) = SLOT(uint64_t, in->a) + SLOT(uint64_t, in->b);
        break;
      case FRIT_VM_MUL:
        SLOT(uint64_t, in->r) = SLOT(uint64_t, in->a) * SLOT(uint64_t, in->b);
        break;
      case FRIT_VM_MOVE:
        copy(frame + in->r, frame + in->a, (size_t)in->lanes * in->size);
        break;
      case FRIT_VM_SPLAT:
        splat(in, frame);
        break;
      case FRIT_VM_SHUFFLE:
        shuffle(in, frame);
        break;
      case FRIT_VM_MASK_BITS:
        SLOT(uint64_t, in->r) = mask_bits(&SLOT(uint8_t, in->a), in->lanes);
        break;
      case FRIT_VM_LOAD:
      case FRIT_VM_STORE:
        load_or_store(in, frame);
        break;
      case FRIT_VM_LOCAL:
        SLOT(uint64_t, in->r) = (uintptr_t)(frame + in->a);
        break;
      case FRIT_VM_TABLE:
        SLOT(uint64_t, in->r) = (uintptr_t)(machine->code + in->d);
        break;
      case FRIT_VM_JUMP:
        next = first + in->d;
        break;
      case FRIT_VM_UNLESS:
        if (!frame[in->a]) next = first + in->d;
        break;
      case FRIT_VM_ENTER:
        SLOT(int64_t, in->r) = SLOT(int64_t, in->a);
        if (SLOT(int64_t, in->r) >= SLOT(int64_t, in->b)) next = first + in->d;
        break;
      case FRIT_VM_REPEAT:
        // The counter is below the end, so their difference cannot overflow, as the sum might.
        if (SLOT(uint64_t, in->b) - SLOT(uint64_t, in->r) <= SLOT(uint64_t, in->a)) break;
        SLOT(uint64_t, in->r) += SLOT(uint64_t, in->a);
        next = first + in->d;
        break;
      case FRIT_VM_CALL: {
        const frit_vm_function_t *helper = function_at(machine->code, in->d);
        char *inner = frame + function->frame_bytes;
        memcpy(inner, frame + in->a, sizeof(uint64_t) * helper->parameter_count);
        run(machine, helper, inner);
        break;
      }
      case FRIT_VM_LAUNCH: {
        uint64_t *arguments = &SLOT(uint64_t, in->a);
        arguments[0] = (uintptr_t)machine->code;
        arguments[1] = in->d;
        if (machine->services)
          machine->services->launch(machine->services, run_kernel, arguments, SLOT(int64_t, in->b),
                                    SLOT(int64_t, in->c));
        break;
      }
      case FRIT_VM_RELEASE:
        if (machine->services) machine->services->release(machine->services, in->d);
        break;
      case FRIT_VM_HOST_CALL:
        if (machine->services &&
            machine->services->call_host(machine->services, in->d, &SLOT(uint64_t, in->a)))
          return 1;
        break;
      case FRIT_VM_COMMAND:
        if (machine->services &&
            machine->services->command(machine->services, in->d, &SLOT(uint64_t, in->a)))
          return 1;
        break;
      case FRIT_VM_MATMUL:
        frit_vm_matmul(in->dtype, &SLOT(frit_vm_matmul_t, in->a));
        break;
      case FRIT_VM_RETURN:
        return in->a == FRIT_VM_NONE ? 0 : SLOT(int64_t, in->a);
    }
  }
}

// The first two arguments, the code and the kernel's offset, stand in for the tile and the scratch.
static void run_kernel(const uint64_t *arguments, int64_t tile, void *scratch) {
  machine_t machine = {0};
  memcpy(&machine.code, arguments, sizeof machine.code);
  const frit_vm_header_t *header = (const frit_vm_header_t *)machine.code;
  const frit_vm_function_t *kernel = function_at(machine.code, arguments[1]);
  char *frame = (char *)scratch - header->kernel_bytes - FRIT_VM_MAX_VALUE_BYTES;
  memcpy(frame, arguments, sizeof(uint64_t) * kernel->parameter_count);
  SLOT(int64_t, 0) = tile;
  SLOT(uint64_t, sizeof(uint64_t)) = (uintptr_t)scratch;
  run(&machine, kernel, frame);
}

// The slack at the end lets the verifier check where a register starts, whatever its size.
size_t frit_vm_register_bytes(const void *code) {
  const frit_vm_header_t *header = code;
  return (size_t)header->entry_bytes + header->kernel_bytes + FRIT_VM_MAX_VALUE_BYTES;
}

int64_t frit_vm_call(const void *code, uint64_t offset, frit_services_t *services,
                     const frit_frame_t *frame, void *scratch) {
  const frit_vm_function_t *entry = function_at(code, offset);
  char *registers = (char *)scratch - frit_vm_register_bytes(code);
  memcpy(registers, frame, sizeof *frame);
  return run(&(machine_t){code, services}, entry, registers);
}
