// All-gather, reduce-scatter and all-to-all in one hop of dense packets, for 2 to kWidth ranks.
// The message is one part. Part k lies k strides into the buffer that has a part for each rank.
#pragma once

#include "dense_call.cuh"

namespace ranksum {

struct DensePartArgs {
  Context context;
  Message message;
  u32 depth;
  u64 inputStride, outputStride;
};
RS_SHARED(DensePartArgs, context, message, depth, inputStride, outputStride)

// A warp swaps kRuns adjacent runs with one rank. A block has a warp for each rank, or several.
template <class Variant, u32 kRuns>
RS_INLINE void denseSwapOf(const DensePartArgs& args) {
  const Context& context = args.context;
  CallStart start(context);
  // A `host` thread is a whole block, so there the ranks are dealt to the blocks.
  u32 warp = u32(gridThread()) / kWarp, peer = warp % context.ranks;
  u32 first = warp / context.ranks * kRuns, pitch = context.ranks * kWarp;
  Message part = {args.message.input + peer * args.inputStride,
                  args.message.output + peer * args.outputStride, args.message.bytes};
  DenseLane<Variant> mine(part, first, kRuns);
  DenseExchange exchange(context, first);
  Packet* to = exchange.to(peer);
  const Packet* from = exchange.from(peer);
  u32 swaps = peer != context.rank, stays = part.input == part.output;
  computeNow(to);
  computeNow(from);
  computeNow(swaps);
  start.awaitTurn();

  Packet own[kRuns], got[kRuns];
  RS_UNROLL
  for (u32 r = 0; r < kRuns; ++r) own[r] = mine.load(r);
  PacketCall call(context, start);
  exchange.mayJitter();
  RS_UNROLL
  for (u32 r = 0; r < kRuns; ++r) sendDenseIf(call, swaps && mine.has(r), to + r * pitch, own[r]);
  call.advanceEpoch();
  if (!call.isLive()) return;
  exchange.mayJitter();
  auto source = [&](u32 r) {
    return DenseSource{swaps && mine.has(r), from + r * pitch, peer, own[r]};
  };
  bool received = receiveDense(call, got, kContribution, source);
  RS_UNROLL
  for (u32 r = 0; r < kRuns; ++r) {
    if (received && (swaps || !stays)) mine.store(r, got[r]);
  }
  // Only the whole block has heard from every peer.
  if (!blockAll(received)) return;
  admitNextKernel();
  call.cleanIfDue();
}

// A warp sends one run of each part, and reduces that run of its own.
template <class Variant>
RS_INLINE void denseReduceScatter(const DensePartArgs& args) {
  const Context& context = args.context;
  CallStart start(context);
  u32 run = spreadThread() / kWarp;
  DenseLane<Variant> mine(args.message, run, 1);
  DenseExchange exchange(context, run);
  u32 stride = u32(args.inputStride);
  start.awaitTurn();

  Packet got[kWidth], own = mine.load(0, context.rank * stride);
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) got[k] = exchange.isPeer(k) ? mine.load(0, k * stride) : own;
  PacketCall call(context, start);
  exchange.mayJitter();
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) {
    sendDenseIf(call, mine.has(0) && exchange.isPeer(k), exchange.to(k), got[k]);
  }
  call.advanceEpoch();
  if (!call.isLive()) return;
  if (mine.has(0)) {
    exchange.mayJitter();
    auto part = [&](u32 k) { return DenseSource{exchange.isPeer(k), exchange.from(k), k, own}; };
    if (!receiveDense(call, got, kContribution, part)) return;
    admitNextKernel();
    mine.store(0, reduceDense<Variant>(context, got));
  }
  call.cleanIfDue();
}

template <class Variant, bool kReduces>
RS_INLINE void denseParts(const DensePartArgs& args) {
  if constexpr (kReduces) {
    denseReduceScatter<Variant>(args);
  } else if (args.depth == 1) {
    denseSwapOf<Variant, 1>(args);
  } else {
    denseSwapOf<Variant, 4>(args);
  }
}

}  // namespace ranksum
