// The platform layer on a GPU. All inline PTX is here. Every ordered access has system scope,
// because its other end may be another GPU or the CPU.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define RS_INLINE __device__ __forceinline__
#define RS_MEMBER __device__ __forceinline__
#define RS_STATIC static __device__ __forceinline__
#define RS_OUTLINE static __device__ __noinline__
#define RS_BLOCK_SHARED __shared__
#define RS_UNROLL _Pragma("unroll")
#define RS_NO_UNROLL _Pragma("unroll 1")

// Defines a variable that Device.readGlobal can read.
#define RS_GLOBAL(...)    \
  extern "C" {            \
  __device__ __VA_ARGS__; \
  }

// Defines a kernel whose body sees `args`. The loader checks NAME_bytes against the Java side.
#define RS_KERNEL(name, Args) RS_KERNEL_UP_TO(1024, name, Args)
#define RS_KERNEL_UP_TO(threads, name, Args)          \
  RS_GLOBAL(ranksum::u64 name##_bytes = sizeof(Args)) \
  extern "C" __global__ void __launch_bounds__(threads, 1) name(const __grid_constant__ Args args)

namespace ranksum {

constexpr bool kBlockIsOneThread = false;

RS_INLINE u32 blockIndex() { return blockIdx.x; }
RS_INLINE u32 blockCount() { return gridDim.x; }
RS_INLINE u32 threadIndex() { return threadIdx.x; }
RS_INLINE u32 threadCount() { return blockDim.x; }

RS_INLINE void blockSync() { __syncthreads(); }
// A block sync that also tells every thread whether all of them passed true.
RS_INLINE bool blockAll(bool mine) { return __syncthreads_and(mine); }

// As blockAll, among the `threads` threads (whole warps) that name the same team, 0 to 15.
// Team 0 takes the barrier of blockSync, so the block must not call that meanwhile.
RS_INLINE bool teamAll(u32 team, u32 threads, bool mine) {
  u32 all;
  // Lanes that parted in a spin loop could otherwise go on apart, at a fraction of the speed.
  __syncwarp();
  asm volatile(
      "{ .reg .pred p, q; setp.ne.u32 p, %1, 0; barrier.red.and.pred q, %2, %3, p;"
      " selp.u32 %0, 1, 0, q; }"
      : "=r"(all)
      : "r"(u32(mine)), "r"(team), "r"(threads)
      : "memory");
  return all;
}

constexpr u32 kWarp = 32;

// The value of the thread whose lane differs from this one's in these bits. The whole warp calls
// it.
RS_INLINE float fromOtherLane(float mine, u32 bits) {
  return __shfl_xor_sync(0xffffffff, mine, bits);
}

// Whether every thread of the warp passed true.
RS_INLINE bool warpAll(bool mine) { return __all_sync(0xffffffff, mine); }

// Within two units in the last place.
RS_INLINE float inverseRoot(float value) { return rsqrtf(value); }

// A sync of the warp that also tells its threads whether any of them passed true.
RS_INLINE bool warpAny(bool mine) {
  __syncwarp();
  return __any_sync(0xffffffff, mine);
}

// The sum over a whole warp in its first thread, and 0 in the others.
RS_INLINE u64 warpSum(u64 mine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    mine += __shfl_down_sync(0xffffffff, mine, distance);
  }
  return threadIdx.x % 32 == 0 ? mine : 0;
}

RS_INLINE u64 loadRelaxed(const u64* at) {
  u64 value;
  asm volatile("ld.relaxed.sys.global.b64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
}
RS_INLINE u64 loadAcquire(const u64* at) {
  u64 value;
  asm volatile("ld.acquire.sys.global.b64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
}
RS_INLINE void storeRelaxed(u64* at, u64 value) {
  asm volatile("st.relaxed.sys.global.b64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
}
RS_INLINE void storeRelease(u64* at, u64 value) {
  asm volatile("st.release.sys.global.b64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
}
RS_INLINE Vec16 loadRelaxed(const Vec16* at) {
  Vec16 value;
  asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
               : "=l"(value.low), "=l"(value.high)
               : "l"(at)
               : "memory");
  return value;
}
RS_INLINE void storeRelaxed(Vec16* at, Vec16 value) {
  asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};" ::"l"(at), "l"(value.low),
               "l"(value.high)
               : "memory");
}
// The same without a branch, which would keep a thread's accesses from going out back to back.
RS_INLINE void loadRelaxedIf(bool wanted, const Vec16* at, Vec16& value) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2]; }"
      : "+l"(value.low), "+l"(value.high)
      : "l"(at), "r"(u32(wanted))
      : "memory");
}
RS_INLINE void storeRelaxedIf(bool wanted, Vec16* at, Vec16 value) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %3, 0; @p st.relaxed.sys.global.v2.b64 [%0], {%1, %2}; }"
      :
      : "l"(at), "l"(value.low), "l"(value.high), "r"(u32(wanted))
      : "memory");
}
// As those two, with all 16 bytes in one atomic access. Between GPUs that is promised only where
// the driver reports native atomics. PTX has it from CUDA 12.4.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
constexpr bool kHasWholeAccess = false;
RS_INLINE void loadWholeIf(bool, const Vec16*, Vec16&) { __trap(); }
RS_INLINE void storeWholeIf(bool, Vec16*, Vec16) { __trap(); }
#else
constexpr bool kHasWholeAccess = true;
RS_INLINE void loadWholeIf(bool wanted, const Vec16* at, Vec16& value) {
  asm volatile(
      "{ .reg .pred p; .reg .b128 v; setp.ne.u32 p, %3, 0; mov.b128 v, {%0, %1};"
      " @p ld.relaxed.sys.global.b128 v, [%2]; mov.b128 {%0, %1}, v; }"
      : "+l"(value.low), "+l"(value.high)
      : "l"(at), "r"(u32(wanted))
      : "memory");
}
RS_INLINE void storeWholeIf(bool wanted, Vec16* at, Vec16 value) {
  asm volatile(
      "{ .reg .pred p; .reg .b128 v; setp.ne.u32 p, %3, 0; mov.b128 v, {%1, %2};"
      " @p st.relaxed.sys.global.b128 [%0], v; }"
      :
      : "l"(at), "l"(value.low), "l"(value.high), "r"(u32(wanted))
      : "memory");
}
#endif
RS_INLINE void fenceSystem() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }

// Plain accesses to data that is touched once, so that it leaves the cache first.
RS_INLINE Vec16 loadOnce(const Vec16* at) {
  ulonglong2 value = __ldcs(reinterpret_cast<const ulonglong2*>(at));
  return {value.x, value.y};
}
RS_INLINE void storeOnce(Vec16* at, Vec16 value) {
  __stcs(reinterpret_cast<ulonglong2*>(at), make_ulonglong2(value.low, value.high));
}

// Relaxed atomics that return the old value. Not for pinned memory: PCIe may lack them.
RS_INLINE u64 fetchAdd(u64* at, u64 value) { return atomicAdd_system(at, value); }
RS_INLINE u64 fetchMin(u64* at, u64 value) { return atomicMin_system(at, value); }
RS_INLINE u64 fetchMax(u64* at, u64 value) { return atomicMax_system(at, value); }
RS_INLINE u64 compareAndSwap(u64* at, u64 expected, u64 value) {
  return atomicCAS_system(at, expected, value);
}

RS_INLINE u64 clockNanos() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
RS_INLINE void sleepNanos(u32 nanos) { __nanosleep(nanos); }
// Called on each turn of a spin loop, with the number of turns so far.
RS_INLINE void spinPause(u32) {}

// The two ends of an overlapped launch. Both do nothing in a plain one.
RS_INLINE void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
// One thread speaks for its block.
RS_INLINE void admitNextKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// For the time before awaitEarlierKernels(). The first keeps the compiler from putting a value's
// computation off. The second readies the cache and the address translation, and reads nothing.
template <class T>
RS_INLINE void computeNow(T& value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
}
template <class T>
RS_INLINE void computeNow(T*& global) {
  asm volatile("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
}
// For a pointer that was read from memory, of which the compiler knows nothing.
template <class T>
RS_INLINE T* asGlobal(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}
RS_INLINE void prefetch(const void* at) { asm volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

// The same for a range whose address and length are multiples of 16.
RS_INLINE void prefetchRange([[maybe_unused]] const void* at, [[maybe_unused]] u32 bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(at), "r"(bytes));
#endif
}

// Conversions round to nearest even, and keep subnormals, infinity and NaN.
RS_INLINE float halfToFloat(u16 bits) { return __half2float(__ushort_as_half(bits)); }
RS_INLINE u16 floatToHalf(float value) { return __half_as_ushort(__float2half_rn(value)); }
#if __CUDA_ARCH__ >= 890
#define RS_CONVERTS_TO_FLOAT8
// To e4m3 or e5m2. An infinity too becomes the largest number.
template <int kFractionBits>
RS_INLINE uint8_t floatToFloat8(float value) {
  u16 pair;
  if constexpr (kFractionBits == 3) {
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
  } else {
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
  }
  return uint8_t(pair);
}
#endif
RS_INLINE float bfloat16ToFloat(u16 bits) { return __uint_as_float(u32(bits) << 16); }
RS_INLINE u16 floatToBfloat16(float value) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(value));
}

}  // namespace ranksum
