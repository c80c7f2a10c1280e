// One shot: every rank pushes its whole message to every peer, and reduces all of it itself.
#pragma once

#include "packet_call.cuh"

namespace ranksum {

template <class Variant, class Words>
RS_INLINE void oneShot(const Context& context, Words words) {
  beginKernel(context);
  u32 first = u32(gridThread()), step = u32(gridThreads());
  u32 count = words.count();
  // Loaded ahead of the epoch, so that the two latencies overlap.
  u64 firstWord = words.load(first);
  PacketCall call(context);
  if (call.isLive()) {
    RS_NO_UNROLL
    for (u32 i = first; i < count; i += step) {
      call.sendToPeers(kFirstArea, i, i == first ? firstWord : words.load(i));
    }
  }
  call.advanceEpoch();
  if (!call.isLive()) return;
  RS_NO_UNROLL
  for (u32 i = first; i < count; i += step) {
    Partial total = {};
    if (!call.receiveTotal<Variant>(i, i == first ? firstWord : words.load(i), total)) return;
    words.store(i, Variant::finish(context.how, total));
  }
  call.cleanIfDue();
}

}  // namespace ranksum
