// The pinned slots through which kernels hand pieces to the proxy, and get their results.
#pragma once

#include "packet_call.cuh"
#include "route.cuh"

namespace ranksum {

constexpr u32 kMostBlocks = 128;

// A flag with a cache line of its own, because polls of one line take turns across the bus.
struct alignas(128) LoneFlag {
  u64 piece;
};
RS_SHARED(LoneFlag, piece)

// The start of a ring slot, in pinned memory.
struct SlotHeader {
  u64 words, type, op, partialBytes, blocks, route, rootNode;
  alignas(128) u64 posted[kMostBlocks];  // by each block: the piece whose part it has written
  LoneFlag finished[kMostBlocks];  // by the proxy, for each block: the piece whose result is whole
};
RS_SHARED(SlotHeader, words, type, op, partialBytes, blocks, route, rootNode, posted, finished)

// Between two nodes the proxy may only swap partial results, and leave their sum to the kernel.
enum Result : u32 { kReduced, kOfEarlierNode, kOfLaterNode };
RS_CONSTANTS(Result, kReduced, kOfEarlierNode, kOfLaterNode)

struct Ring {
  char* slots;
  u64 slotCount, slotBytes, resultOffset, partialOffset;
  u64* piecesUp;  // in device memory, a copy for each block
  u64* piecesDown;
  u32 partialBytes;  // of one word: 16 where 16-bit floats travel as unrounded sums, else 8
  Result result;
  u64 leastSliceWords;  // so that a short message leaves the node through one rank, or a few
};
RS_SHARED(Ring, slots, slotCount, slotBytes, resultOffset, partialOffset, piecesUp, piecesDown,
          partialBytes, result, leastSliceWords)

RS_INLINE char* slotOf(const Ring& ring, u64 piece) {
  return ring.slots + piece % ring.slotCount * ring.slotBytes;
}

// Counts the launch and its pieces. It is a block sync, and false after an abort.
RS_INLINE bool advance(const PacketCall& call, const Ring& ring, u64 pieceUp, u64 pieceDown) {
  call.advanceEpoch();
  storeCopies(ring.piecesUp, call.context().counterCount, pieceUp);
  storeCopies(ring.piecesDown, call.context().counterCount, pieceDown);
  return blockAll(call.isLive());
}

// Returns the word as it travels, or 0 if it travels wide.
RS_INLINE u64 storePartial(const Context& context, const Ring& ring, char* work, u32 index,
                           Partial total) {
  if (ring.partialBytes == sizeof(Partial)) {
    reinterpret_cast<Partial*>(work)[index] = total;
    return 0;
  }
  u64 partial = AnyReduction::finish({context.how.type, kSum, 1}, total);
  reinterpret_cast<u64*>(work)[index] = partial;
  return partial;
}

// Hands this block's part of a piece to the proxy, after a block sync.
RS_INLINE void post(const Context& context, const Ring& ring, u64 piece, u32 words, Route route,
                    u32 rootNode) {
  SlotHeader* header = reinterpret_cast<SlotHeader*>(slotOf(ring, piece));
  if (gridThread() == 0) {
    header->words = words;
    header->type = context.how.type;
    header->op = context.how.op;
    header->partialBytes = ring.partialBytes;
    header->blocks = blockCount();
    header->route = route;
    header->rootNode = rootNode;
  }
  if (threadIndex() == 0) storeRelease(&header->posted[blockIndex()], piece);
}

// A block sync. Null if the wait was given up.
RS_INLINE const u64* awaitResults(const Context& context, const Ring& ring, u64 piece) {
  const char* slot = slotOf(ring, piece);
  const u64* finished = &reinterpret_cast<const SlotHeader*>(slot)->finished[blockIndex()].piece;
  bool whole =
      threadIndex() != 0 || awaitCount(context.waits, finished, piece, kProxy, context.rank);
  return blockAll(whole) ? reinterpret_cast<const u64*>(slot + ring.resultOffset) : nullptr;
}

}  // namespace ranksum
