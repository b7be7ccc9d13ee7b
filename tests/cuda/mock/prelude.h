// Takes the place of frit_source_cuda_prelude, so that kernels compile as C for this processor.
#include "services.h"

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
typedef _Bool i1;
typedef u64 address;

const mock_services_t *mock;

#define KERNEL(threads) static
#define TILE (u32) mock->tile
#define THREAD (u32) mock->thread
#define SHARED static
#define TABLE static const
#define ADDRESS(array) \
  mock->address(array, sizeof(array), _Generic(array, const u64 * : 0, default : sizeof *(array)))
#define VECTOR(T, E, n) typedef E T[n]
#define LOAD(T, r, place) mock->load(&(r), place, sizeof(T))
#define STORE(T, a, place) mock->store(place, &(a), sizeof(T))
#define PREFETCH(place) (void)0
#define BARRIER() mock->barrier(__LINE__)
#define EXCHANGE(a, distance) mock->exchange(__LINE__, a, distance)
#define ATOMIC(op, T, a, place)           \
  {                                       \
    T *old = mock->atomic(place), by = a; \
    *old = (T)(atomic_##op(*old, by));    \
  }
#define atomic_add(a, b) ((u32)(a) + (u32)(b))
#define atomic_min(a, b) ((a) < (b) ? (a) : (b))
#define atomic_max(a, b) ((a) < (b) ? (b) : (a))
#define atomic_and(a, b) ((a) & (b))
#define atomic_or(a, b) ((a) | (b))
#define atomic_xor(a, b) ((a) ^ (b))
#if MOCK_ARCHITECTURE >= 80
#define mma_f16(r, c, a, b) mock->mma(__LINE__, MOCK_MMA_F16, r, c, a, b)
#define mma_bf16(r, c, a, b) mock->mma(__LINE__, MOCK_MMA_BF16, r, c, a, b)
#define mma_i8(r, c, a, b) mock->mma(__LINE__, MOCK_MMA_I8, r, c, a, b)
#define f16_from_f32(a) mock->narrow(a, 0)
#define bf16_from_f32(a) mock->narrow(a, 1)
#define f32_from_f16(a) canonical(mock->widen_f16(a))
#endif

#define mul_f32(a, b) canonical((a) * (b))
#define mul_f64(a, b) ((a) * (b))
#define fma_f32(a, b, c) canonical(fmaf(a, b, c))
#define fma_f64 fma
// clang-format off
#define f32_of(x) (union { u32 bits; f32 number; }){x}.number
#define f64_of(x) (union { u64 bits; f64 number; }){x}.number
#define bits_of_f32(x) (union { f32 number; u32 bits; }){x}.bits
#define bits_of_f64(x) (union { f64 number; u64 bits; }){x}.bits
// clang-format on
#define count_ones __builtin_popcountll
#define leading_zeros(x) ((x) ? __builtin_clzll(x) : 64)

f32 sqrtf(f32), floorf(f32), ceilf(f32), rintf(f32), fabsf(f32), fmaf(f32, f32, f32);
f64 sqrt(f64), floor(f64), ceil(f64), rint(f64), fabs(f64), fma(f64, f64, f64);

// A GPU's f32 arithmetic has one NaN.
static f32 canonical(f32 x) { return x == x ? x : f32_of(0x7fffffff); }
