// Collectives other than all-reduce in one hop: a rank pushes each peer's part to it as packets.
//
// A root may have nothing to receive, and would then get no proof that its packets were read. So
// each block's first word goes between all ranks, whether or not it carries data.
#pragma once

#include "packet_call.cuh"

namespace ranksum {

// A set of local ranks, a bit for each.
using RankSet = u32;
constexpr RankSet kEveryone = ~0u;

RS_INLINE bool contains(RankSet set, u32 rank) { return set >> rank & 1; }

// Sends wordFor(k) to each peer k in `to`. If `toAll`, the others get a word too.
template <class Loader>
RS_INLINE void sendParts(const PacketCall& call, Area area, u32 index, RankSet to, bool toAll,
                         Loader wordFor) {
  const Context& context = call.context();
  jitterAt(context.waits, index);
  forEachBatch(context.ranks, [&](u32 first) {
    u64 word[kWidth];
    RS_UNROLL
    for (u32 k = 0; k < kWidth; ++k) {
      word[k] = isPeer(context, first + k) && contains(to, first + k) ? wordFor(first + k) : 0;
    }
    RS_UNROLL
    for (u32 k = 0; k < kWidth; ++k) {
      bool wanted = isPeer(context, first + k) && (toAll || contains(to, first + k));
      call.sendIf(wanted, packetSlot(context, first + k, area, index, context.rank), word[k]);
    }
    return true;
  });
}

// Calls take(k, word) for each rank k in `from`, in their order, with `own` for this rank. If
// `fromAll`, it waits for the others' words too. False if the wait was given up.
template <class Taker>
RS_INLINE bool receiveParts(const PacketCall& call, Area area, u32 index, RankSet from,
                            bool fromAll, u64 own, Site site, Taker take) {
  const Context& context = call.context();
  jitterAt(context.waits, index);
  return forEachBatch(context.ranks, [&](u32 first) {
    Batch batch = peersFrom(context, first);
    if (!fromAll) batch.senders &= from >> first;
    const Packet* slots = packetSlot(context, context.rank, area, index, first);
    return call.receiveBatch(slots, batch, own, site, [&](u32 rank, u64 word) {
      if (contains(from, rank)) take(rank, word);
    });
  });
}

// What goes to rank k lies k input strides into the input. What comes from it goes k output strides
// into the output, or is reduced.
struct Parts {
  Message message;  // of one part
  u64 inputStride, outputStride;
  RankSet to, from;  // with this rank, if it keeps its own part
};
RS_SHARED(Parts, message, inputStride, outputStride, to, from)

template <class Variant, bool kReduces>
RS_INLINE void partPackets(const Context& context, const Parts& parts) {
  const Message& part = parts.message;
  u32 first = u32(gridThread()), step = u32(gridThreads()), count = u32((part.bytes + 7) / 8);
  u32 blocksFirst = blockIndex() * threadCount();
  auto load = [&](u32 rank, u32 i) {
    return Variant::loadWord(part.input + rank * parts.inputStride, part.bytes, 8ull * i);
  };
  auto store = [&](u32 rank, u32 i, u64 word) {
    Variant::storeWord(part.output + rank * parts.outputStride, part.bytes, 8ull * i, word);
  };
  bool keepsOwn = contains(parts.from, context.rank);
  CallStart start(context);
  start.awaitTurn();
  u64 firstOwn = keepsOwn ? load(context.rank, first) : 0;
  PacketCall call(context, start);
  RS_NO_UNROLL
  for (u32 i = first; i < count; i += step) {
    sendParts(call, kFirstArea, i, parts.to, i == blocksFirst, [&](u32 k) { return load(k, i); });
  }
  call.advanceEpoch();
  if (!call.isLive()) return;
  RS_NO_UNROLL
  for (u32 i = first; i < count; i += step) {
    u64 own = i == first || !keepsOwn ? firstOwn : load(context.rank, i);
    Partial total = {};
    auto take = [&](u32 rank, u64 word) {
      if constexpr (kReduces) {
        call.reducerInto<Variant>(total)(rank, word);
      } else {
        store(rank, i, word);
      }
    };
    if (!receiveParts(call, kFirstArea, i, parts.from, i == blocksFirst, own, kContribution,
                      take)) {
      return;
    }
    if (kReduces && keepsOwn) store(0, i, Variant::finish(context.how, total));
    if (i == blocksFirst) admitNextKernel();
  }
  call.cleanIfDue();
}

}  // namespace ranksum
