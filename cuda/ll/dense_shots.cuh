// One shot and two shots in dense packets, for 2 to kWidth ranks and elements of up to 4 bytes.
// Every address is worked out while the kernel ahead is still running.
#pragma once

#include "dense_call.cuh"

namespace ranksum {

// A warp takes kRuns adjacent runs.
template <class Variant, u32 kRuns>
RS_INLINE void denseOneShotOf(const Context& context, const Message& message) {
  CallStart start(context);
  u32 first = spreadThread() / kWarp * kRuns, pitch = context.ranks * kWarp;
  DenseLane<Variant> mine(message, first, kRuns);
  DenseExchange exchange(context, first);
  start.awaitTurn();

  Packet own[kRuns], got[kRuns * kWidth];
  RS_UNROLL
  for (u32 r = 0; r < kRuns; ++r) own[r] = mine.load(r);
  PacketCall call(context, start);
  exchange.mayJitter();
  auto pairs = [&](u32 i) { return mine.has(i / kWidth) && exchange.isPeer(i % kWidth); };
  RS_UNROLL
  for (u32 i = 0; i < kRuns * kWidth; ++i) {
    sendDenseIf(call, pairs(i), exchange.to(i % kWidth) + i / kWidth * pitch, own[i / kWidth]);
  }
  call.advanceEpoch();
  if (!call.isLive()) return;
  if (mine.has(0)) {
    exchange.mayJitter();
    auto source = [&](u32 i) {
      return DenseSource{pairs(i), exchange.from(i % kWidth) + i / kWidth * pitch, i % kWidth,
                         own[i / kWidth]};
    };
    if (!receiveDense(call, got, kContribution, source)) return;
    admitNextKernel();
    RS_UNROLL
    for (u32 r = 0; r < kRuns; ++r) mine.store(r, reduceDense<Variant>(context, got + r * kWidth));
  }
  call.cleanIfDue();
}

// A thread has at most eight packets in flight.
template <class Variant>
RS_INLINE void denseOneShot(const DenseArgs& args) {
  if constexpr (kWidth < 8) {
    if (args.depth == 2) return denseOneShotOf<Variant, 2>(args.context, args.message);
  }
  denseOneShotOf<Variant, 1>(args.context, args.message);
}

// A warp takes as many adjacent runs as there are ranks, and rank k owns run k of those. The first
// warp must have them all, so that every rank can tell which peer is missing.
template <class Variant>
RS_INLINE void denseTwoShot(const DenseArgs& args) {
  const Context& context = args.context;
  CallStart start(context);
  u32 warp = spreadThread() / kWarp, me = context.rank;
  DenseLane<Variant> mine(args.message, warp * context.ranks, context.ranks);
  DenseExchange exchange(context, warp);
  u32 toResults = u32(context.stride / 2 / sizeof(Packet));
  start.awaitTurn();

  Packet got[kWidth], own = mine.load(me);
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) got[k] = mine.load(k);
  PacketCall call(context, start);
  exchange.mayJitter();
  auto comes = [&](u32 k) { return mine.has(k) && exchange.isPeer(k); };
  RS_UNROLL
  for (u32 k = 0; k < kWidth; ++k) sendDenseIf(call, comes(k), exchange.to(k), got[k]);
  call.advanceEpoch();
  if (!call.isLive()) return;
  if (mine.has(me)) {
    exchange.mayJitter();
    auto part = [&](u32 k) { return DenseSource{exchange.isPeer(k), exchange.from(k), k, own}; };
    if (!receiveDense(call, got, kContribution, part)) return;
    Packet sum = reduceDense<Variant>(context, got);
    RS_UNROLL
    for (u32 k = 0; k < kWidth; ++k) {
      sendDenseIf(call, exchange.isPeer(k), exchange.to(k) + toResults, sum);
    }
    admitNextKernel();
    mine.store(me, sum);
  }
  if (mine.has(0)) {
    exchange.mayJitter();
    auto result = [&](u32 k) { return DenseSource{comes(k), exchange.from(k) + toResults, k, {}}; };
    if (!receiveDense(call, got, kResult, result)) return;
    admitNextKernel();
    RS_UNROLL
    for (u32 k = 0; k < kWidth; ++k) {
      if (k != me) mine.store(k, got[k]);
    }
  }
  call.cleanIfDue();
}

}  // namespace ranksum
