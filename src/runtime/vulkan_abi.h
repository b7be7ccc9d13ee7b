// What the SPIR-V emitter and the Vulkan driver agree on.
//
// A module is SPIR-V 1.5, with one entry point, "main". It binds nothing. It asks for all float
// controls that it would like, and the driver leaves out those that the device lacks.
#ifndef FRIT_RUNTIME_VULKAN_ABI_H
#define FRIT_RUNTIME_VULKAN_ABI_H

#include <stdint.h>

enum { FRIT_SPIRV_VERSION = 0x10500, FRIT_SPIRV_HEADER_WORDS = 5 };

// The push constants. Tiles are numbered along X and then Y, and the last row may have too many.
typedef struct frit_vulkan_launch {
  uint64_t arguments;  // the device's address of a 64-bit slot for each
  uint64_t alarm;      // that of a u32, which a kernel sets if its loops were cut short
  uint32_t tiles;
  uint32_t zero;  // which no compiler can know
} frit_vulkan_launch_t;

// The specialisation constants, which are u32s. Each is 0 unless the driver knows better.
typedef enum frit_vulkan_fact {
  // The size of a subgroup, if all are full. Threads that are farther apart exchange through 4
  // bytes each of shared memory, beyond the kernel's own.
  FRIT_VULKAN_SUBGROUP,
  FRIT_VULKAN_CUTS_LOOPS,   // after so many turns in all, and there is an alarm
  FRIT_VULKAN_FUSES_F32,    // a multiply-add rounds once
  FRIT_VULKAN_DIVIDES_F32,  // quotients and square roots are correctly rounded
  FRIT_VULKAN_FUSES_F64,
  FRIT_VULKAN_DIVIDES_F64,
  FRIT_VULKAN_FACT_COUNT
} frit_vulkan_fact_t;

#endif  // FRIT_RUNTIME_VULKAN_ABI_H
