// One shot: every rank pushes its whole message to every peer, and reduces all of it itself.
#pragma once

#include "packet_call.cuh"

namespace ranksum {

// Up to this many words, time goes into instructions and round trips rather than bandwidth.
constexpr u32 kMostShortWords = 2048;

// A lone warp takes long over each instruction. So a short message has one word for each thread,
// every address is worked out while the kernel ahead is still running, and a rank sends to itself
// too rather than test for it. It needs exactly kWidth ranks.
template <class Variant>
RS_INLINE void oneShotAtOnce(const Context& context, Message word, bool hasWord) {
  u32 index = u32(gridThread());
  CallStart start(context);
  Packet* to[kWidth];
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) {
    to[k] = packetSlot(context, k, kFirstArea, index, context.rank);
    computeNow(to[k]);
  }
  const Packet* from = packetSlot(context, context.rank, kFirstArea, index, 0);
  computeNow(from);
  computeNow(word.input);
  computeNow(word.output);
  computeNow(word.bytes);
  u32 jitters = context.waits.jitterNanos != 0;
  computeNow(jitters);
  if (word.bytes != 0) {
    prefetch(word.input);
    prefetch(word.output);
    start.prefetchBothHalves(from);
  }
  start.awaitTurn();

  u64 own = Variant::loadWord(word.input, word.bytes, 0);
  PacketCall call(context, start);
  if (RS_RARELY(jitters)) jitter(context.waits);
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) call.sendIf(hasWord, to[k], own);
  call.advanceEpoch();
  if (!call.isLive()) return;
  if (hasWord) {
    if (RS_RARELY(jitters)) jitter(context.waits);
    Partial total = {};
    Batch all = {0, kWidth, (1u << kWidth) - 1};
    if (!call.receiveBatch(from, all, own, kContribution, call.reducerInto<Variant>(total))) return;
    Variant::storeWord(word.output, word.bytes, 0, Variant::finish(context.how, total));
    admitNextKernel();
  }
  call.cleanIfDue();
}

template <class Variant, class Words>
RS_INLINE void oneShotInTurns(const Context& context, Words words) {
  u32 first = u32(gridThread()), step = u32(gridThreads()), count = words.count();
  CallStart start(context);
  start.awaitTurn();
  // Loaded ahead of the epoch, so that the two latencies overlap.
  u64 firstWord = words.load(first);
  PacketCall call(context, start);
  RS_NO_UNROLL
  for (u32 i = first; i < count; i += step) {
    call.sendToPeers(kFirstArea, i, i == first ? firstWord : words.load(i));
  }
  call.advanceEpoch();
  if (!call.isLive()) return;
  RS_NO_UNROLL
  for (u32 i = first; i < count; i += step) {
    Partial total = {};
    if (!call.receiveTotal<Variant>(i, i == first ? firstWord : words.load(i), total)) return;
    words.store(i, Variant::finish(context.how, total));
    admitNextKernel();
  }
  call.cleanIfDue();
}

template <class Variant, class Words>
RS_INLINE void oneShot(const Context& context, Words words) {
  u32 index = u32(gridThread()), count = words.count();
  bool isShort = count <= lesser(kMostShortWords, u32(gridThreads()));
  if (isShort && context.ranks == kWidth) {
    oneShotAtOnce<Variant>(context, words.from(index), index < count);
  } else {
    oneShotInTurns<Variant>(context, words);
  }
}

}  // namespace ranksum
