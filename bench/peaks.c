// Measures the limits of an x86-64 machine on all the cores that it may use, and prints them as
// JSON, in 1e9 operations or bytes a second. Instructions that the processor lacks are left out.

#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  CHAINS = 12,  // enough independent sums to hide the latency of two pipes, in 16 registers
  STEPS = 1 << 22,
  ROUNDS = 15,
  STREAMS = 2,      // one core reads several streams faster than one
  BYTES = 1 << 29,  // as many as the matrix-vector products of sweeps/peak.py read
  LINE = 64,
  HUGE_PAGE = 1 << 21,
};

// Defines a function that keeps an instruction's pipes full and returns the operations done. The
// empty assembly makes each sum opaque, so that the compiler can neither merge nor drop the chains.
#define ARITHMETIC(name, features, type, operations, step)                    \
  __attribute__((target(features))) static double name(const char *memory) {  \
    type x, sums[CHAINS] = {0};                                               \
    memcpy(&x, memory, sizeof x);                                             \
    for (int i = 0; i < STEPS; i++) {                                         \
      _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++) { \
        type sum = sums[chain];                                               \
        sum = step;                                                           \
        __asm__ volatile("" : "+v"(sum));                                     \
        sums[chain] = sum;                                                    \
      }                                                                       \
    }                                                                         \
    return (double)STEPS * CHAINS * (operations);                             \
  }

ARITHMETIC(fma_avx2, "avx2,fma", __m256, 16, _mm256_fmadd_ps(x, x, sum))
ARITHMETIC(fma_avx512, "avx512f", __m512, 32, _mm512_fmadd_ps(x, x, sum))
ARITHMETIC(dot_bf16, "avx512bf16", __m512, 64, _mm512_dpbf16_ps(sum, (__m512bh)x, (__m512bh)x))
ARITHMETIC(dot_int8, "avx512vnni", __m512i, 128, _mm512_dpbusd_epi32(sum, x, x))

// Reads a byte of each cache line of this thread's share of the memory.
static double read_memory(const char *memory) {
  size_t length = BYTES / STREAMS / (size_t)omp_get_num_threads() / LINE * LINE;
  const volatile char *share = memory + (size_t)omp_get_thread_num() * STREAMS * length;
  for (size_t at = 0; at < length; at += LINE) {
#pragma GCC unroll 2
    for (size_t stream = 0; stream < STREAMS; stream++) (void)share[stream * length + at];
  }
  return (double)(STREAMS * length);
}

// The best of several rounds.
static double rate(double (*work)(const char *), const char *memory) {
  double best = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double done = 0, start = omp_get_wtime();
#pragma omp parallel reduction(+ : done)
    done += work(memory);
    done /= 1e9 * (omp_get_wtime() - start);
    if (done > best) best = done;
  }
  return best;
}

int main(void) {
  char *memory = aligned_alloc(HUGE_PAGE, BYTES);
  if (!memory) return perror("peaks"), 1;
  madvise(memory, BYTES, MADV_HUGEPAGE);
  memset(memory, 0x3c, BYTES);  // a normal number in every float format

  double avx2 = rate(fma_avx2, memory);
  printf("{\"f32_avx2\": %.0f", avx2);
  printf(", \"f32\": %.0f", __builtin_cpu_supports("avx512f") ? rate(fma_avx512, memory) : avx2);
  if (__builtin_cpu_supports("avx512bf16")) printf(", \"bf16\": %.0f", rate(dot_bf16, memory));
  if (__builtin_cpu_supports("avx512vnni")) printf(", \"int8\": %.0f", rate(dot_int8, memory));
  printf(", \"memory\": %.1f}\n", rate(read_memory, memory));
  free(memory);
  return 0;
}
