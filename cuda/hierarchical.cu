// Several nodes: reduce-scatter in the node, exchange through the proxy, gather in the node.
//
// A launch sends one piece up to the proxy and brings one down, either of which may be empty. The
// host issues them so that several pieces are with the proxy at once, but never more than the ring
// has slots: the wait for a piece's result is then also the credit for its slot. All launches of a
// call have the same blocks.
#define RS_WIDTH 8
#include "ll/part_pieces.cuh"
#include "ll/two_shot.cuh"

using namespace ranksum;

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

struct PartPiecesArgs {
  Context context;
  Ring ring;
  NodeCall call;
  Message up, down;
};
RS_SHARED(PartPiecesArgs, context, ring, call, up, down)

template <class Words>
RS_INLINE bool sendUp(const Context& context, const Ring& ring, const Slices<Words>& slices,
                      u64 piece) {
  char* work = slotOf(ring, piece) + ring.partialOffset;
  bool isShort = slices.length() <= kMostShortPieceWords, reduced = true;
  for (u32 i = u32(gridThread()); i < slices.length(); i += u32(gridThreads())) {
    Partial total = {};
    reduced = slices.template reduceOwn<AnyReduction>(i, total);
    if (!reduced) break;
    Partial partial = travelling(context, ring, total);
    if (isShort) {
      postShort(context, ring, piece, slices.length(), i, partial);
    } else {
      storePartial(ring, work, i, partial);
    }
    if (ring.result != kReduced) slices.keepOwn(i, partial.low);
  }
  if (!blockAll(reduced)) return false;
  if (!isShort) post(context, ring, piece, slices.length(), kAllReduce, 0);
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
  bool isShort = slices.length() <= kMostShortPieceWords;
  const u64* results = isShort ? nullptr : awaitResults(context, ring, piece);
  if (!isShort && results == nullptr) return false;
  for (u32 i = u32(gridThread()); i < slices.length(); i += u32(gridThreads())) {
    u64 own = ring.result == kReduced ? 0 : slices.keptOwn(i);
    u64 word = isShort ? 0 : loadRelaxed(results + i);
    if (isShort && !awaitShort(context, ring, piece, i, word)) return false;
    if (ring.result != kReduced) word = inNodeOrder(context.how, ring.result, own, word);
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
  if (!advance(call, ring, pieceUp, pieceDown)) return;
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

RS_KERNEL(part_pieces, PartPiecesArgs) {
  partPieces(args.context, args.ring, args.call, args.up, args.down);
}

#ifndef __CUDACC__
#include "ll/proxy_fold.hpp"
#include "ll/proxy_slots.hpp"
#endif
