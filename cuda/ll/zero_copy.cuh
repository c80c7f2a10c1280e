// The bandwidth path for buffers that every peer has mapped: between an entry and an exit barrier,
// each rank reads its slice of every input and writes the result to every output.
#pragma once

#include "entry.cuh"
#include "ranges.cuh"

namespace ranksum {

struct MappedMessage {
  PeerBuffers buffers;
  u64 bytes;
  u64 identity;  // of the allocations, offsets and length, from which the addresses above follow
};
RS_SHARED(MappedMessage, buffers, bytes, identity)

struct MappedArgs {
  Context context;
  MappedMessage message;
};
RS_SHARED(MappedArgs, context, message)

// As reduceOwnSlice, for a CPU.
RS_INLINE void reduceInRuns([[maybe_unused]] const Context& context,
                            [[maybe_unused]] const PeerBuffers& buffers, [[maybe_unused]] u64 start,
                            [[maybe_unused]] u64 end) {
#ifndef __CUDACC__
  for (u64 at = start + gridThread() * kCpuRunBytes; at < end; at += gridThreads() * kCpuRunBytes) {
    u64 bytes = lesser(u64(kCpuRunBytes), end - at);
    const void* parts[kMostRanks];
    for (u32 rank = 0; rank < context.ranks; ++rank) parts[rank] = buffers.input[rank] + at;
    char* own = buffers.output[context.rank] + at;
    foldBytes(own, parts, context.ranks, bytes, context.how);
    for (u32 rank = 0; rank < context.ranks; ++rank) {
      if (rank != context.rank) memcpy(buffers.output[rank] + at, own, bytes);
    }
  }
#endif
}

// Each rank's share of a message, in what a warp reads at once.
RS_INLINE u64 sliceBytes(const Context& context, u64 bytes) {
  constexpr u64 kLine = 16 * kWarp;
  u64 lines = (bytes + kLine - 1) / kLine + context.ranks - 1;
  // The usual numbers of ranks need no long division.
  u64 slice = (context.ranks == kWidth ? lines / kWidth : lines / context.ranks) * kLine;
  computeNow(slice);
  return slice;
}

// Memory is idle during the entry barrier, so this rank's cache meanwhile fetches the start of each
// slice of its input, in pieces of each in turn. Peers' reads are served from that cache. Any
// sooner, it would compete with the kernel ahead. A block's first warp is left to the barrier.
template <class Variant>
RS_INLINE void prefetchSlices(const Context& context, const char* input, u64 slice, u64 bytes) {
  if (!Variant::kIsAlignedSum || threadIndex() < kWarp || threadIndex() % kWarp != 0) return;
  constexpr u32 kPiece = 4096;
  u32 each = u32(lesser(slice, u64(context.prefetchBytes / kPiece * kPiece)));
  u32 warps = u32(gridThreads()) / kWarp - blockCount();
  awaitEarlierKernels();
  RS_NO_UNROLL
  for (u32 i = spreadThread() / kWarp - blockCount(); i / kWidth * kPiece < each; i += warps) {
    u32 within = i / kWidth * kPiece;
    u64 at = i % kWidth * slice + within;
    if (at < bytes)
      prefetchRange(input + at, u32(lesser(bytes - at, u64(lesser(kPiece, each - within)))));
  }
}

// For exactly kWidth ranks. With no branch between them, a thread's accesses go out back to back.
template <class Variant, bool kFillsCache>
RS_INLINE void reduceFullBatch(const Context& context, const PeerBuffers& buffers, u64 at,
                               u64 end) {
  u64 pitch = 16 * gridThreads();
  RS_NO_UNROLL
  for (; at < end; at += kDepth * pitch) {
    reduceVectors<Variant>(
        context.how, kWidth,
        [&](u32 rank, u32 d) {
          if (d > 0 && at + d * pitch >= end) return Vec16{};
          auto* from =
              reinterpret_cast<const Vec16*>(asGlobal(buffers.input[rank]) + at + d * pitch);
          return kFillsCache ? loadOnce(from) : *from;
        },
        [&](u32 d, Vec16 value) {
          RS_UNROLL
          for (u32 rank = 0; rank < kWidth; ++rank) {
            Variant::storeVec(buffers.output[rank], end, at + d * pitch, value);
          }
        });
  }
}

template <class Variant>
RS_INLINE void reduceOwnSlice(const Context& context, const PeerBuffers& buffers, u64 slice,
                              u64 bytes) {
  u64 start = context.rank * slice, end = lesser(start + slice, bytes);
  if (movesWholeRuns<Variant>(slice)) return reduceInRuns(context, buffers, start, end);
  u64 pitch = 16 * gridThreads(), at = start + 16ull * spreadThread();
  if constexpr (Variant::kIsAlignedSum) {
    if (context.ranks == kWidth) {
      // Inputs and outputs of this length are more than the cache keeps.
      if (slice > 3ull * context.prefetchBytes) {
        return reduceFullBatch<Variant, true>(context, buffers, at, end);
      }
      return reduceFullBatch<Variant, false>(context, buffers, at, end);
    }
  }
  RS_NO_UNROLL
  for (; at < end; at += kDepth * pitch) {
    reduceVectors<Variant>(
        context.how, context.ranks,
        [&](u32 rank, u32 d) { return Variant::loadVec(buffers.input[rank], end, at + d * pitch); },
        [&](u32 d, Vec16 value) {
          RS_NO_UNROLL
          for (u32 rank = 0; rank < context.ranks; ++rank) {
            Variant::storeVec(buffers.output[rank], end, at + d * pitch, value);
          }
        });
  }
}

// Runs work() between the two barriers, on buffers that were allocated through the communicator.
template <class Worker>
RS_INLINE void betweenBarriers(const Context& context, u64 identity, Worker work) {
  Team team(context);
  team.awaitTurn();
  if (!Entry(context, team, identity).enter()) return;
  admitNextKernel();
  work();
  team.meet(kExit, true);
}

template <class Variant>
RS_INLINE void zeroCopy(const Context& context, const MappedMessage& message) {
  u64 slice = sliceBytes(context, message.bytes);
  prefetchSlices<Variant>(context, message.buffers.input[context.rank], slice, message.bytes);
  betweenBarriers(context, message.identity,
                  [&] { reduceOwnSlice<Variant>(context, message.buffers, slice, message.bytes); });
}

}  // namespace ranksum
