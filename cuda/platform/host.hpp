// The platform layer on the CPU; cuda.cuh describes each name. Build with -fno-strict-aliasing.
#pragma once

#include <sched.h>
#include <time.h>

#define RS_INLINE static inline
#define RS_MEMBER inline
#define RS_STATIC static inline
#define RS_OUTLINE static __attribute__((noinline, unused))
#define RS_BLOCK_SHARED
#define RS_UNROLL
#define RS_NO_UNROLL
#ifdef __x86_64__
#define RS_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define RS_VECTORISED
#endif
#define RS_EXPORT extern "C" __attribute__((visibility("default")))

#define RS_GLOBAL(...) RS_EXPORT const __VA_ARGS__;

// The device calls NAME(args, block, blocks) once for each block, each on a thread of its own.
#define RS_KERNEL_UP_TO(threads, name, Args) RS_KERNEL(name, Args)
#define RS_KERNEL(name, Args)                                                      \
  static void name##_body(const Args& args);                                       \
  RS_GLOBAL(ranksum::u64 name##_bytes = sizeof(Args))                              \
  RS_EXPORT void name(const Args* args, ranksum::u32 block, ranksum::u32 blocks) { \
    ranksum::thisBlock = {block, blocks};                                          \
    name##_body(*args);                                                            \
  }                                                                                \
  static void name##_body([[maybe_unused]] const Args& args)

namespace ranksum {

struct BlockPosition {
  u32 index, count;
};
static thread_local BlockPosition thisBlock;

constexpr bool kBlockIsOneThread = true;

RS_INLINE u32 blockIndex() { return thisBlock.index; }
RS_INLINE u32 blockCount() { return thisBlock.count; }
RS_INLINE u32 threadIndex() { return 0; }
RS_INLINE u32 threadCount() { return 1; }

RS_INLINE void blockSync() {}
RS_INLINE bool blockAll(bool mine) { return mine; }
RS_INLINE bool teamAll(u32, u32, bool mine) { return mine; }
constexpr u32 kWarp = 1;
RS_INLINE float fromOtherLane(float mine, u32) { return mine; }
RS_INLINE bool warpAll(bool mine) { return mine; }
RS_INLINE float inverseRoot(float value) { return 1 / __builtin_sqrtf(value); }
RS_INLINE bool warpAny(bool mine) { return mine; }
RS_INLINE u64 warpSum(u64 mine) { return mine; }

RS_INLINE u64 loadRelaxed(const u64* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
RS_INLINE u64 loadAcquire(const u64* at) { return __atomic_load_n(at, __ATOMIC_ACQUIRE); }
RS_INLINE void storeRelaxed(u64* at, u64 value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); }
RS_INLINE void storeRelease(u64* at, u64 value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); }
RS_INLINE Vec16 loadRelaxed(const Vec16* at) {
  return {loadRelaxed(&at->low), loadRelaxed(&at->high)};
}
RS_INLINE void storeRelaxed(Vec16* at, Vec16 value) {
  storeRelaxed(&at->low, value.low);
  storeRelaxed(&at->high, value.high);
}
RS_INLINE void loadRelaxedIf(bool wanted, const Vec16* at, Vec16& value) {
  if (wanted) value = loadRelaxed(at);
}
RS_INLINE void storeRelaxedIf(bool wanted, Vec16* at, Vec16 value) {
  if (wanted) storeRelaxed(at, value);
}
// Every x86-64 processor with AVX makes an aligned 16-byte move atomic.
constexpr bool kHasWholeAccess = true;
RS_INLINE void loadWholeIf(bool wanted, const Vec16* at, Vec16& value) {
  if (wanted)
    asm volatile("movdqa %1, %%xmm0; movdqa %%xmm0, %0"
                 : "=m"(value)
                 : "m"(*at)
                 : "xmm0", "memory");
}
RS_INLINE void storeWholeIf(bool wanted, Vec16* at, Vec16 value) {
  if (wanted)
    asm volatile("movdqa %1, %%xmm0; movdqa %%xmm0, %0"
                 : "=m"(*at)
                 : "m"(value)
                 : "xmm0", "memory");
}
RS_INLINE void fenceSystem() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

RS_INLINE Vec16 loadOnce(const Vec16* at) { return *at; }
RS_INLINE void storeOnce(Vec16* at, Vec16 value) { *at = value; }

RS_INLINE u64 fetchAdd(u64* at, u64 value) {
  return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}
RS_INLINE u64 compareAndSwap(u64* at, u64 expected, u64 value) {
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
RS_INLINE u64 fetchMin(u64* at, u64 value) {
  u64 old = loadRelaxed(at);
  while (value < old && compareAndSwap(at, old, value) != old) old = loadRelaxed(at);
  return old;
}
RS_INLINE u64 fetchMax(u64* at, u64 value) {
  u64 old = loadRelaxed(at);
  while (value > old && compareAndSwap(at, old, value) != old) old = loadRelaxed(at);
  return old;
}

RS_INLINE u64 clockNanos() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return u64(now.tv_sec) * 1000000000 + u64(now.tv_nsec);
}
RS_INLINE void sleepNanos(u32 nanos) {
  timespec span = {nanos / 1000000000, nanos % 1000000000};
  nanosleep(&span, nullptr);
}
// Whether this thread's last yield took about as long as another waiting thread's turn on its core.
static thread_local bool takesTurns;

// Ranks may outnumber cores, so a wait soon yields its core, and later sleeps. It yields at once
// where threads take turns, as the awaited one cannot run before that.
RS_INLINE void spinPause(u32 turns) {
  if (turns > 400) {
    sleepNanos(20000);
  } else if (turns > 64 || takesTurns) {
    u64 start = clockNanos();
    sched_yield();
    u64 away = clockNanos() - start;
    takesTurns = away > 1500 && away < 100000;
  } else {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

RS_INLINE void awaitEarlierKernels() {}
RS_INLINE void admitNextKernel() {}
template <class T>
RS_INLINE void computeNow(T&) {}
template <class T>
RS_INLINE T* asGlobal(T* pointer) {
  return pointer;
}
RS_INLINE void prefetch(const void* at) { __builtin_prefetch(at); }

RS_INLINE void prefetchRange(const void*, u32) {}

RS_INLINE u32 floatBits(float value) {
  u32 bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}
RS_INLINE float bitsFloat(u32 bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

RS_INLINE float halfToFloat(u16 bits) {
  u32 sign = u32(bits & 0x8000) << 16, magnitude = bits & 0x7fff;
  u32 subnormal = floatBits(float(int(magnitude)) * 0x1p-24f);
  u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224 << 23 : 112 << 23);
  return bitsFloat(sign | (magnitude < 0x400 ? subnormal : normal));
}
RS_INLINE u16 floatToHalf(float value) {
  u32 bits = floatBits(value), sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return 0x7fff;
  if (magnitude >= floatBits(65520.0f)) return u16(sign | 0x7c00);
  // Next to 0.5 a float's last bit is worth 2^-24, so the addition rounds as a subnormal half does.
  if (magnitude < floatBits(0x1p-14f)) {
    return u16(sign | (floatBits(bitsFloat(magnitude) + 0.5f) - floatBits(0.5f)));
  }
  return u16(sign | (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
}
RS_INLINE float bfloat16ToFloat(u16 bits) { return bitsFloat(u32(bits) << 16); }
RS_INLINE u16 floatToBfloat16(float value) {
  u32 bits = floatBits(value);
  return value != value ? 0x7fff : u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

}  // namespace ranksum
