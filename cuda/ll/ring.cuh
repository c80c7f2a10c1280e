// The pinned slots through which kernels hand pieces to the proxy, and get their results.
#pragma once

#include "packet_call.cuh"
#include "route.cuh"

namespace ranksum {

constexpr u32 kSlots = 4, kMostBlocks = 128;

// A piece of an all-reduce up to this long crosses the bus as packets, in both directions. That
// saves a fence on the way up, and a second read on the way down.
constexpr u32 kMostShortPieceWords = 256;
RS_CONSTANTS(RingLimits, kSlots, kMostBlocks, kMostShortPieceWords)

// The payload of a short piece's first packet.
struct ShortShape {
  u16 words, type, op, partialBytes;
};

// A flag with a cache line of its own, because polls of one line take turns across the bus.
struct alignas(128) LoneFlag {
  u64 piece;
};

// The start of a ring slot, in pinned memory.
struct SlotHeader {
  u64 words, type, op, partialBytes, blocks, route, rootNode;
  alignas(128) u64 posted[kMostBlocks];  // by each block: the piece whose part it has written
  LoneFlag finished[kMostBlocks];  // by the proxy, for each block: the piece whose result is whole
  Packet shortUp[1 + 2 * kMostShortPieceWords];
  alignas(128) Packet shortDown[kMostShortPieceWords];
};
RS_SHARED(SlotHeader, words, type, op, partialBytes, route, rootNode)

// Between two nodes the proxy may only swap partial results, and leave their sum to the kernel.
enum Result : u32 { kReduced, kOfEarlierNode, kOfLaterNode };
RS_CONSTANTS(Result, kReduced, kOfEarlierNode, kOfLaterNode)

struct Ring {
  char* slots;
  u64 slotBytes, resultOffset, partialOffset;
  u64* piecesUp;  // in device memory, a copy for each block
  u64* piecesDown;
  u32 partialBytes;  // of one word: 16 where 16-bit floats travel as unrounded sums, else 8
  Result result;
  u64 leastSliceWords;  // so that a short message leaves the node through one rank, or a few
};
RS_SHARED(Ring, slots, slotBytes, resultOffset, partialOffset, piecesUp, piecesDown, partialBytes,
          result, leastSliceWords)

RS_INLINE char* slotOf(const Ring& ring, u64 piece) {
  return ring.slots + piece % kSlots * ring.slotBytes;
}

RS_INLINE SlotHeader* headerOf(const Ring& ring, u64 piece) {
  return reinterpret_cast<SlotHeader*>(slotOf(ring, piece));
}

// It counts a slot's uses. The proxy zeroes the slot's packets before it comes round again.
RS_INLINE u32 shortFlag(u64 piece, u32 flagBits) { return flagOf(piece / kSlots, flagBits); }

// Counts the launch and its pieces. It is a block sync, and false after an abort.
RS_INLINE bool advance(const PacketCall& call, const Ring& ring, u64 pieceUp, u64 pieceDown) {
  call.advanceEpoch();
  storeCopies(ring.piecesUp, call.context().counterCount, pieceUp);
  storeCopies(ring.piecesDown, call.context().counterCount, pieceDown);
  return blockAll(call.isLive());
}

RS_INLINE bool travelsWide(const Ring& ring) { return ring.partialBytes == sizeof(Partial); }

// A node's total as it travels: in `low` alone, unless it travels wide.
RS_INLINE Partial travelling(const Context& context, const Ring& ring, Partial total) {
  if (travelsWide(ring)) return total;
  return {AnyReduction::finish({context.how.type, kSum, 1}, total), 0};
}

RS_INLINE void storePartial(const Ring& ring, char* work, u32 index, Partial partial) {
  if (travelsWide(ring)) {
    reinterpret_cast<Partial*>(work)[index] = partial;
  } else {
    reinterpret_cast<u64*>(work)[index] = partial.low;
  }
}

// Hands the proxy one word of a short piece.
RS_INLINE void postShort(const Context& context, const Ring& ring, u64 piece, u32 words, u32 index,
                         Partial partial) {
  Packet* packets = headerOf(ring, piece)->shortUp;
  u32 flag = shortFlag(piece, context.flagBits);
  if (travelsWide(ring)) {
    storeRelaxed(packets + 1 + 2 * index, pack(partial.low, flag));
    storeRelaxed(packets + 2 + 2 * index, pack(partial.high, flag));
  } else {
    storeRelaxed(packets + 1 + index, pack(partial.low, flag));
  }
  if (index != 0) return;
  ShortShape shape = {u16(words), u16(context.how.type), u16(context.how.op),
                      u16(ring.partialBytes)};
  storeRelaxed(packets, pack(bitCast<u64>(shape), flag));
}

// One word of a short piece's result. False if the wait was given up.
RS_INLINE bool awaitShort(const Context& context, const Ring& ring, u64 piece, u32 index,
                          u64& word) {
  const Packet* from = headerOf(ring, piece)->shortDown + index;
  u32 flag = shortFlag(piece, context.flagBits);
  for (Wait wait;;) {
    Packet got = loadRelaxed(from);
    word = payload(got);
    if (hasFlag(got, flag)) return true;
    if (!wait.again(context.waits, kProxy, context.rank, piece, 0)) return false;
  }
}

// Hands this block's part of a piece to the proxy, after a block sync.
RS_INLINE void post(const Context& context, const Ring& ring, u64 piece, u32 words, Route route,
                    u32 rootNode) {
  SlotHeader* header = headerOf(ring, piece);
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
  const u64* finished = &headerOf(ring, piece)->finished[blockIndex()].piece;
  bool whole =
      threadIndex() != 0 || awaitCount(context.waits, finished, piece, kProxy, context.rank);
  return blockAll(whole) ? reinterpret_cast<const u64*>(slot + ring.resultOffset) : nullptr;
}

}  // namespace ranksum
