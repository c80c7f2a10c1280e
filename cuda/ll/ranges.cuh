// Copies and reduces ranges of bytes at full bandwidth, with a team's threads or a whole grid's.
#pragma once

#include "team.cuh"

#ifndef __CUDACC__
#include "fold.hpp"
#endif

namespace ranksum {

// A CPU is fastest on long runs. Short ranges of the unaligned variant test the GPU's loops.
constexpr u32 kCpuRunBytes = 32 * 1024;

// The threads that share some work, and which of them this is.
struct Crew {
  u32 thread, threads;
};

struct Copy {
  const char* from;
  char* to;
  u64 bytes;
};

template <class Variant>
RS_INLINE bool movesWholeRuns(u64 bytes) {
  return kBlockIsOneThread && (Variant::kIsAlignedSum || bytes >= kCpuRunBytes / 8);
}

// Makes `count` copies, copyOf(j), of at most `mostBytes` each. Warps take runs of the copies in
// turn, so that every link is busy, and a thread needs only one pair of addresses at a time.
template <class Variant, bool kToScratch, class Locator>
RS_INLINE void copyRanges(Crew crew, u32 count, u64 mostBytes, Locator copyOf) {
  constexpr u32 kVectors = 4, kPitch = 16 * kWarp;
  bool whole = movesWholeRuns<Variant>(mostBytes);
  u32 runBytes = whole ? kCpuRunBytes : kVectors * kPitch;
  u64 runs = (mostBytes + runBytes - 1) / runBytes;
  u32 warp = crew.thread / kWarp, warps = crew.threads / kWarp, j = warp % count;
  RS_NO_UNROLL
  for (u64 run = warp / count; run < runs; run += (j + warps) / count, j = (j + warps) % count) {
    Copy copy = copyOf(j);
    u64 start = run * runBytes;
    if (start >= copy.bytes || copy.from == copy.to) continue;
    u32 bytes = u32(lesser(u64(runBytes), copy.bytes - start)), first = crew.thread % kWarp * 16;
    const char* from = copy.from + start;
    char* to = copy.to + start;
    if (whole) {
      memcpy(to, from, bytes);
      continue;
    }
    Vec16 got[kVectors];
    RS_UNROLL
    for (u32 v = 0; v < kVectors; ++v) got[v] = Variant::loadVec(from, bytes, first + v * kPitch);
    RS_UNROLL
    for (u32 v = 0; v < kVectors; ++v) {
      u32 at = first + v * kPitch;
      if constexpr (kToScratch) {
        // Scratch is aligned, and is about to be read, so it should stay in the cache.
        if (at < bytes) *reinterpret_cast<Vec16*>(to + at) = got[v];
      } else {
        Variant::storeVec(to, bytes, at, got[v]);
      }
    }
  }
}

// Copies one range to outputOf(rank) for every rank, and reads it only once.
template <class Variant, class Locator>
RS_INLINE void spreadRange(const Context& context, Crew crew, const char* input, u64 bytes,
                           Locator outputOf) {
  if (movesWholeRuns<Variant>(bytes)) {
    return copyRanges<Variant, false>(crew, context.ranks, bytes, [&](u32 rank) {
      return Copy{input, outputOf(rank), bytes};
    });
  }
  constexpr u32 kVectors = 4;
  u64 pitch = 16 * crew.threads;
  RS_NO_UNROLL
  for (u64 at = 16 * crew.thread; at < bytes; at += kVectors * pitch) {
    Vec16 got[kVectors];
    RS_UNROLL
    for (u32 v = 0; v < kVectors; ++v) got[v] = Variant::loadVec(input, bytes, at + v * pitch);
    RS_NO_UNROLL
    for (u32 rank = 0; rank < context.ranks; ++rank) {
      char* output = outputOf(rank);
      if (output == input) continue;
      RS_UNROLL
      for (u32 v = 0; v < kVectors; ++v) Variant::storeVec(output, bytes, at + v * pitch, got[v]);
    }
  }
}

// Reduces the ranges at inputOf(rank), in rank order.
template <class Variant, class Locator>
RS_INLINE void reduceRange(const Context& context, Crew crew, char* output, u64 bytes,
                           Locator inputOf) {
  Reduction how = context.how;
#ifndef __CUDACC__
  if (movesWholeRuns<Variant>(bytes)) {
    for (u64 at = u64(crew.thread) * kCpuRunBytes; at < bytes; at += crew.threads * kCpuRunBytes) {
      const void* parts[kMostRanks];
      for (u32 rank = 0; rank < context.ranks; ++rank) parts[rank] = inputOf(rank) + at;
      foldBytes(output + at, parts, context.ranks, lesser(u64(kCpuRunBytes), bytes - at), how);
    }
    return;
  }
#endif
  u32 pitch = 16 * crew.threads;
  RS_NO_UNROLL
  for (u64 at = 16 * crew.thread; at < bytes; at += kDepth * pitch) {
    reduceVectors<Variant>(
        how, context.ranks,
        [&](u32 rank, u32 d) { return Variant::loadVec(inputOf(rank), bytes, at + d * pitch); },
        [&](u32 d, Vec16 value) { Variant::storeVec(output, bytes, at + d * pitch, value); });
  }
}

}  // namespace ranksum
