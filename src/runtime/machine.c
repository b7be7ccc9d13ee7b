#include "runtime/machine.h"

#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/job.h"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

// The words that hold features: those of CPUID, then those of Linux's auxiliary vector.
enum { BASIC_C, SEVEN_B, SEVEN_C, SEVEN_D, SEVEN_ONE_A, SEVEN_ONE_D, EXTENDED_C, CPUID_COUNT };
enum { ARM_ONE = CPUID_COUNT, ARM_TWO, RISCV_LETTERS, WORD_COUNT };
// The bits of XCR0 by which the system says that it saves the wider registers.
enum { YMM = 0x06, ZMM = 0xe6 };

// Of x86, every feature that LLVM may pick instructions from without being asked by an intrinsic.
// Of the others, those that Frit uses beyond ARMv8-A and RV64GC.
static const struct {
  const char *name;
  uint8_t word, bit, registers;
} features[] = {
    {"sse3", BASIC_C, 0},
    {"ssse3", BASIC_C, 9},
    {"sse4.1", BASIC_C, 19},
    {"sse4.2", BASIC_C, 20},
    {"popcnt", BASIC_C, 23},
    {"movbe", BASIC_C, 22},
    {"avx", BASIC_C, 28, YMM},
    {"fma", BASIC_C, 12, YMM},
    {"f16c", BASIC_C, 29, YMM},
    {"avx2", SEVEN_B, 5, YMM},
    {"bmi", SEVEN_B, 3},
    {"bmi2", SEVEN_B, 8},
    {"lzcnt", EXTENDED_C, 5},
    {"avx512f", SEVEN_B, 16, ZMM},
    {"avx512dq", SEVEN_B, 17, ZMM},
    {"avx512cd", SEVEN_B, 28, ZMM},
    {"avx512bw", SEVEN_B, 30, ZMM},
    {"avx512vl", SEVEN_B, 31, ZMM},
    {"avx512ifma", SEVEN_B, 21, ZMM},
    {"avx512vbmi", SEVEN_C, 1, ZMM},
    {"avx512vbmi2", SEVEN_C, 6, ZMM},
    {"avx512vnni", SEVEN_C, 11, ZMM},
    {"avx512bitalg", SEVEN_C, 12, ZMM},
    {"avx512vpopcntdq", SEVEN_C, 14, ZMM},
    {"avx512fp16", SEVEN_D, 23, ZMM},
    {"avx512bf16", SEVEN_ONE_A, 5, ZMM},
    {"avxvnni", SEVEN_ONE_A, 4, YMM},
    {"avxifma", SEVEN_ONE_A, 23, YMM},
    {"avxvnniint8", SEVEN_ONE_D, 4, YMM},
    {"avxneconvert", SEVEN_ONE_D, 5, YMM},
    {"gfni", SEVEN_C, 8},
    {"sse4a", EXTENDED_C, 6},
    {"xop", EXTENDED_C, 11, YMM},
    {"fma4", EXTENDED_C, 16, YMM},
    {"tbm", EXTENDED_C, 21},
    {"dotprod", ARM_ONE, 20},
    {"i8mm", ARM_TWO, 13},
    {"bf16", ARM_TWO, 14},
    {"v", RISCV_LETTERS, 'V' - 'A'},
};

const char *frit_feature_name(int number) {
  return number < FRIT_COUNT_OF(features) ? features[number].name : NULL;
}

frit_architecture_t frit_feature_architecture(int number) {
  int word = features[number].word;
  return word < CPUID_COUNT ? FRIT_X86_64 : word < RISCV_LETTERS ? FRIT_AARCH64 : FRIT_RISCV64;
}

int frit_feature_next(const char **list) {
  const char *name = *list;
  size_t length = strcspn(name, ",");
  *list += length + (name[length] == ',');
  for (int i = 0; i < FRIT_COUNT_OF(features); i++)
    if (strlen(features[i].name) == length && memcmp(features[i].name, name, length) == 0) return i;
  return -1;
}

int frit_machine_cores(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return (int)FRIT_MAX(1, sysconf(_SC_NPROCESSORS_ONLN));
}

int64_t frit_machine_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

frit_features_t frit_machine_features(void) {
  unsigned words[WORD_COUNT] = {0}, saved = 0;
#if defined(__x86_64__)
  unsigned a, b, c, d;
  __get_cpuid(1, &a, &b, &words[BASIC_C], &d);
  __get_cpuid_count(7, 0, &a, &words[SEVEN_B], &words[SEVEN_C], &words[SEVEN_D]);
  __get_cpuid_count(7, 1, &words[SEVEN_ONE_A], &b, &c, &words[SEVEN_ONE_D]);
  __get_cpuid(0x80000001, &a, &b, &words[EXTENDED_C], &d);
  if (words[BASIC_C] & bit_OSXSAVE) __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
#elif defined(__aarch64__)
  words[ARM_ONE] = (unsigned)getauxval(AT_HWCAP);
  words[ARM_TWO] = (unsigned)getauxval(AT_HWCAP2);
#elif defined(__riscv)
  words[RISCV_LETTERS] = (unsigned)getauxval(AT_HWCAP);
#endif
  frit_features_t set = 0;
  for (int i = 0; i < FRIT_COUNT_OF(features); i++)
    if ((words[features[i].word] >> features[i].bit & 1) && !(features[i].registers & ~saved))
      set |= UINT64_C(1) << i;
  return set;
}

#if defined(__x86_64__)

// Only MXCSR matters here. <fenv.h> would also save the x87 state, which costs more than a call.
enum { STANDARD_MODE = 0x1f80, RAISED_FLAGS = 0x3f };

frit_float_mode_t frit_float_mode_enter(void) {
  unsigned earlier = __builtin_ia32_stmxcsr();
  if ((earlier & ~RAISED_FLAGS) != STANDARD_MODE) __builtin_ia32_ldmxcsr(STANDARD_MODE);
  return earlier;
}

void frit_float_mode_leave(frit_float_mode_t earlier) {
  if (__builtin_ia32_stmxcsr() != earlier) __builtin_ia32_ldmxcsr((unsigned)earlier);
}

#elif defined(__aarch64__)

// The standard mode is an FPCR of zero. Writing it stalls the core, which is mostly needless.
static frit_float_mode_t exchange_mode(frit_float_mode_t mode) {
  frit_float_mode_t earlier;
  __asm__ volatile("mrs %0, fpcr" : "=r"(earlier));
  if (earlier != mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  return earlier;
}

frit_float_mode_t frit_float_mode_enter(void) { return exchange_mode(0); }

void frit_float_mode_leave(frit_float_mode_t earlier) { exchange_mode(earlier); }

#else

frit_float_mode_t frit_float_mode_enter(void) {
  fenv_t earlier;
  fegetenv(&earlier);
  fesetenv(FE_DFL_ENV);
  return earlier;
}

void frit_float_mode_leave(frit_float_mode_t earlier) { fesetenv(&earlier); }

#endif
