// The thin layer under every kernel. Both halves offer the same names, so one kernel source builds
// for the GPU with nvcc and for the `host` device with g++, where a block is one thread.
#pragma once

#include <stdint.h>
#include <string.h>

#define RS_RARELY(condition) __builtin_expect(!!(condition), 0)

namespace ranksum {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = unsigned long long;
using i64 = long long;

// The widest access. Its halves are each atomic; the whole is only in loadWholeIf and storeWholeIf.
struct alignas(16) Vec16 {
  u64 low, high;
};

}  // namespace ranksum

#ifdef __CUDACC__
#include "platform/cuda.cuh"
#else
#include "platform/host.hpp"
#endif

namespace ranksum {

RS_INLINE u64 gridThread() { return u64(blockIndex()) * threadCount() + threadIndex(); }
RS_INLINE u64 gridThreads() { return u64(blockCount()) * threadCount(); }

// As gridThread, but neighbouring warps are in different blocks, so little work still uses them
// all.
RS_INLINE u32 spreadThread() {
  return (threadIndex() / kWarp * blockCount() + blockIndex()) * kWarp + threadIndex() % kWarp;
}

template <class T>
RS_INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class To, class From>
RS_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace ranksum
