// The portable VM, which interprets the code that emit/vm.c writes.
#ifndef FRIT_RUNTIME_VM_H
#define FRIT_RUNTIME_VM_H

#include "frit/runtime.h"
#include "runtime/abi.h"

#ifdef FRIT_NO_VM
#define FRIT_VM_IS_BUILT false
#else
#define FRIT_VM_IS_BUILT true
#endif

// Whether the code is well formed. Like native code, it is trusted with the addresses it computes.
bool frit_vm_verify(const void *code, size_t length);
// The bytes of registers that a thread needs for this code, for an entry and a kernel at once.
size_t frit_vm_register_bytes(const void *code);
// Runs the entry at `offset`; `code` is aligned to 64 bytes. It allocates nothing: each thread's
// scratch has its frit_vm_register_bytes, rounded up to 64, just before it, and `scratch` is the
// calling thread's.
int64_t frit_vm_call(const void *code, uint64_t offset, frit_services_t *services,
                     const frit_frame_t *frame, void *scratch);

#endif  // FRIT_RUNTIME_VM_H
