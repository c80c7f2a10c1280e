// Two shots: each rank reduces one slice of the message, and pushes the result to every peer.
//
// A thread handles the same position of every slice in all three steps, so in place it has read a
// word before it overwrites it. Slices are padded to one length, so none is ever empty.
#pragma once

#include "packet_call.cuh"

namespace ranksum {

// Slices start on a 32-byte sector.
RS_INLINE u32 sliceLength(u32 words, u32 ranks) { return ((words + ranks - 1) / ranks + 3) & ~3u; }

template <class Words>
class Slices {
 public:
  RS_MEMBER Slices(const PacketCall& call, Words words, u32 length)
      : call_(call), words_(words), length_(length) {}

  RS_MEMBER u32 length() const { return length_; }

  // Whether this rank's slice is more than padding.
  RS_MEMBER bool ownsWords() const { return ownWord(0) < words_.count(); }

  RS_MEMBER void sendToOwners() const {
    const Context& context = call_.context();
    RS_NO_UNROLL
    for (u32 i = u32(gridThread()); i < length_; i += u32(gridThreads())) {
      jitterAt(context.waits, i);
      forEachBatch(context.ranks, [&](u32 first) {
        u64 word[kWidth];
        RS_UNROLL
        for (u32 k = 0; k < kWidth; ++k) word[k] = words_.load((first + k) * length_ + i);
        RS_UNROLL
        for (u32 k = 0; k < kWidth; ++k) call_.sendIfPeer(first + k, kFirstArea, i, word[k]);
        return true;
      });
    }
  }

  template <class Variant>
  RS_MEMBER bool reduceOwn(u32 i, Partial& total) const {
    return call_.receiveTotal<Variant>(i, words_.load(ownWord(i)), total);
  }

  // The output's own slice can hold a value until the result replaces it.
  RS_MEMBER void keepOwn(u32 i, u64 word) const { words_.store(ownWord(i), word); }
  RS_MEMBER u64 keptOwn(u32 i) const { return words_.reload(ownWord(i)); }

  RS_MEMBER void publishOwn(u32 i, u64 result) const {
    call_.sendToPeers(kSecondArea, i, result);
    words_.store(ownWord(i), result);
  }

  RS_MEMBER bool collectResults() const {
    RS_NO_UNROLL
    for (u32 i = u32(gridThread()); i < length_; i += u32(gridThreads())) {
      auto store = [&](u32 owner, u64 word) {
        if (owner != call_.context().rank) words_.store(owner * length_ + i, word);
      };
      if (!call_.receive(kSecondArea, i, 0, kResult, store)) return false;
    }
    return true;
  }

 private:
  RS_MEMBER u32 ownWord(u32 i) const { return call_.context().rank * length_ + i; }

  const PacketCall& call_;
  Words words_;
  u32 length_;
};

template <class Variant, class Words>
RS_INLINE void twoShot(const Context& context, Words words) {
  CallStart start(context);
  u32 length = sliceLength(words.count(), context.ranks);
  computeNow(length);
  start.awaitTurn();
  PacketCall call(context, start);
  Slices<Words> slices(call, words, length);
  slices.sendToOwners();
  call.advanceEpoch();
  if (!call.isLive()) return;
  RS_NO_UNROLL
  for (u32 i = u32(gridThread()); i < slices.length(); i += u32(gridThreads())) {
    Partial total = {};
    if (!slices.template reduceOwn<Variant>(i, total)) return;
    slices.publishOwn(i, Variant::finish(context.how, total));
    admitNextKernel();
  }
  if (slices.collectResults()) call.cleanIfDue();
}

}  // namespace ranksum
