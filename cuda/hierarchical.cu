// Several nodes: reduce-scatter in the node, exchange through the proxy, gather in the node.
//
// A launch sends one piece up to the proxy and brings one down, either of which may be empty. The
// host issues them so that several pieces are with the proxy at once, but never more than the ring
// has slots: the wait for a piece's result is then also the credit for its slot. All launches of a
// call have the same blocks.
#define RS_WIDTH 8
#include "ll/two_shot.cuh"

using namespace ranksum;

constexpr u32 kMostBlocks = 128;

// A flag with a cache line of its own, because polls of one line take turns across the bus.
struct alignas(128) LoneFlag {
  u64 piece;
};
RS_SHARED(LoneFlag, piece)

// The start of a ring slot, in pinned memory.
struct SlotHeader {
  u64 words, type, op, partialBytes, blocks;
  alignas(128) u64 posted[kMostBlocks];  // by each block: the piece whose part it has written
  LoneFlag finished[kMostBlocks];  // by the proxy, for each block: the piece whose result is whole
};
RS_SHARED(SlotHeader, words, type, op, partialBytes, blocks, posted, finished)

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

struct PiecesArgs {
  Context context;
  Ring ring;
  Message up, down;
};
RS_SHARED(PiecesArgs, context, ring, up, down)

struct FusedPiecesArgs {
  Context context;
  Ring ring;
  MessageGroup group;
};
RS_SHARED(FusedPiecesArgs, context, ring, group)

RS_INLINE char* slotOf(const Ring& ring, u64 piece) {
  return ring.slots + piece % ring.slotCount * ring.slotBytes;
}

template <class Words>
RS_INLINE bool sendUp(const Context& context, const Ring& ring, const Slices<Words>& slices,
                      u64 piece) {
  char* slot = slotOf(ring, piece);
  bool reduced = true;
  for (u32 i = u32(gridThread()); i < slices.length() && reduced; i += u32(gridThreads())) {
    Partial total = {};
    reduced = slices.template reduceOwn<AnyReduction>(i, total);
    if (ring.partialBytes == sizeof(Partial)) {
      reinterpret_cast<Partial*>(slot + ring.partialOffset)[i] = total;
    } else {
      u64 partial = AnyReduction::finish({context.how.type, kSum, 1}, total);
      reinterpret_cast<u64*>(slot + ring.partialOffset)[i] = partial;
      if (ring.result != kReduced) slices.keepOwn(i, partial);
    }
  }
  if (!blockAll(reduced)) return false;
  SlotHeader* header = reinterpret_cast<SlotHeader*>(slot);
  if (gridThread() == 0) {
    header->words = slices.length();
    header->type = context.how.type;
    header->op = context.how.op;
    header->partialBytes = ring.partialBytes;
    header->blocks = blockCount();
  }
  if (threadIndex() == 0) storeRelease(&header->posted[blockIndex()], piece);
  return true;
}

RS_INLINE u64 inNodeOrder(Reduction how, Result origin, u64 own, u64 other) {
  Partial total = AnyReduction::start(how, origin == kOfEarlierNode ? other : own);
  total = AnyReduction::add(how, total, origin == kOfEarlierNode ? own : other);
  return AnyReduction::finish(how, total);
}

template <class Words>
RS_INLINE bool bringDown(const Context& context, const Ring& ring, const Slices<Words>& slices,
                         u64 piece) {
  const char* slot = slotOf(ring, piece);
  const u64* finished = &reinterpret_cast<const SlotHeader*>(slot)->finished[blockIndex()].piece;
  bool whole =
      threadIndex() != 0 || awaitCount(context.waits, finished, piece, kProxy, context.rank);
  if (!blockAll(whole)) return false;
  const u64* results = reinterpret_cast<const u64*>(slot + ring.resultOffset);
  for (u32 i = u32(gridThread()); i < slices.length(); i += u32(gridThreads())) {
    u64 word = loadRelaxed(results + i);
    if (ring.result != kReduced)
      word = inNodeOrder(context.how, ring.result, slices.keptOwn(i), word);
    slices.publishOwn(i, word);
  }
  return slices.collectResults();
}

// The two steps of a rank whose slice lies beyond the message. It keeps up with its node-mates.
template <class Words>
RS_INLINE bool idleUp(const Slices<Words>& slices) {
  bool received = true;
  for (u32 i = u32(gridThread()); i < slices.length() && received; i += u32(gridThreads())) {
    Partial total = {};
    received = slices.template reduceOwn<AnyReduction>(i, total);
  }
  return blockAll(received);
}

template <class Words>
RS_INLINE bool idleDown(const Slices<Words>& slices) {
  for (u32 i = u32(gridThread()); i < slices.length(); i += u32(gridThreads()))
    slices.publishOwn(i, 0);
  return slices.collectResults();
}

template <class Words>
RS_INLINE Slices<Words> sliced(const PacketCall& call, const Ring& ring, Words words) {
  u32 even = sliceLength(words.count(), call.context().ranks);
  u32 least = lesser(u32(ring.leastSliceWords), sliceLength(words.count(), 1));
  return {call, words, even < least ? least : even};
}

template <class Words>
RS_INLINE void hierarchical(const Context& context, const Ring& ring, Words upWords,
                            Words downWords) {
  CallStart start(context);
  start.awaitTurn();
  PacketCall call(context, start);
  Slices<Words> up = sliced(call, ring, upWords), down = sliced(call, ring, downWords);
  u64 pieceUp = ring.piecesUp[blockIndex()] + up.ownsWords();
  u64 pieceDown = ring.piecesDown[blockIndex()] + down.ownsWords();
  up.sendToOwners();
  call.advanceEpoch();
  storeCopies(ring.piecesUp, context.counterCount, pieceUp);
  storeCopies(ring.piecesDown, context.counterCount, pieceDown);
  if (!blockAll(call.isLive())) return;
  if (!(up.ownsWords() ? sendUp(context, ring, up, pieceUp) : idleUp(up))) return;
  if (!(down.ownsWords() ? bringDown(context, ring, down, pieceDown) : idleDown(down))) return;
  call.cleanIfDue();
}

RS_KERNEL(pieces, PiecesArgs) {
  using Words = MessageWords<AnyReduction>;
  hierarchical(args.context, args.ring, Words{args.up}, Words{args.down});
}

RS_KERNEL(fused_pieces, FusedPiecesArgs) {
  GroupWords<AnyReduction> words{args.group};
  hierarchical(args.context, args.ring, words, words);
}

#ifndef __CUDACC__
#include "ll/proxy_fold.hpp"
#endif
