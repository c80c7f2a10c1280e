// One launch's use of the packet scratch.
//
// Launches alternate between two halves. Every launch receives from every peer, so a rank that has
// finished launch e + 1 knows that each peer has begun it, and so has finished reading the half of
// launch e: launch e + 2 may overwrite it. The region only ever holds packets.
#pragma once

#include "../packet.cuh"
#include "context.cuh"

namespace ranksum {

// Packets lie in runs of kRun words, one run from each rank in turn. A warp so fills whole lines,
// and a reader finds its peers' packets at constant distances, which saves it many registers.
constexpr u32 kRun = 32;

// A half has two areas. One shot uses them as one.
enum Area : u32 { kFirstArea, kSecondArea };

class PacketCall {
 public:
  RS_MEMBER explicit PacketCall(const Context& context)
      : context_(context),
        epoch_(u32(context.counters[blockIndex()])),
        live_(!wasAborted(context.waits)) {}

  RS_MEMBER const Context& context() const { return context_; }
  RS_MEMBER bool isLive() const { return live_; }

  RS_MEMBER void send(u32 peer, Area area, u32 index, u64 word) const {
    storeRelaxed(packets(peer, offset(area, index, context_.rank)), pack(word, flag()));
  }

  RS_MEMBER void sendToPeers(Area area, u32 index, u64 word) const {
    jitterAt(context_.waits, index);
    forEachBatch(context_, [&](u32 first) {
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        if (isPeer(context_, first + k)) send(first + k, area, index, word);
      }
      return true;
    });
  }

  // Waits for each peer's packet with this index, then calls take(rank, word) in rank
  // order, with `own` for this rank. False if the wait was given up.
  template <class Taker>
  RS_MEMBER bool receive(Area area, u32 index, u64 own, Site site, Taker take) const {
    jitterAt(context_.waits, index);
    u32 wanted = flag();
    return forEachBatch(context_, [&](u32 first) {
      const Packet* slots = packets(context_.rank, offset(area, index, first));
      Packet got[kWidth] = {};
      for (Wait wait;;) {
        RS_UNROLL
        for (u32 k = 0; k < kWidth; ++k) {
          if (isPeer(context_, first + k)) got[k] = loadRelaxed(slots + k * kRun);
        }
        u32 late = kWidth;
        RS_UNROLL
        for (u32 k = 0; k < kWidth; ++k) {
          if (isPeer(context_, first + k) && !hasFlag(got[k], wanted)) late = k;
        }
        if (late == kWidth) break;
        if (!wait.again(context_.waits, site, first + late, wanted, 0)) return false;
      }
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        if (first + k < context_.ranks)
          take(first + k, first + k == context_.rank ? own : payload(got[k]));
      }
      return true;
    });
  }

  // Reduces every rank's word in rank order, so that all ranks get the same bits.
  template <class Variant>
  RS_MEMBER bool receiveTotal(u32 index, u64 own, Partial& total) const {
    Reduction how = context_.how;
    bool received = receive(kFirstArea, index, own, kContribution, [&](u32 rank, u64 word) {
      total = rank == 0 ? Variant::start(how, word) : Variant::add(how, total, word);
    });
    // The peers' blocks are running by now, so the next kernel cannot crowd them out of a shared
    // GPU.
    admitNextKernel();
    return received;
  }

  // Every thread of every block calls this once. It is a block sync.
  RS_MEMBER void advanceEpoch() const {
    blockSync();
    storeCopies(context_.counters, context_.counterCount, epoch_ + 1);
  }

  RS_MEMBER void cleanIfDue() const {
    if (cleaningIsDue(epoch_, context_.flagBits)) {
      cleanStalePackets(packets(context_.rank, half()), context_.stride / sizeof(Packet), flag());
    }
  }

 private:
  RS_MEMBER u32 flag() const { return flagOf(epoch_, context_.flagBits); }
  RS_MEMBER u32 half() const { return epoch_ & 1 ? u32(context_.stride) : 0; }
  RS_MEMBER u32 offset(Area area, u32 index, u32 sender) const {
    u32 packet = (index / kRun * context_.ranks + sender) * kRun + index % kRun;
    return half() + area * (u32(context_.stride) / 2) + packet * u32(sizeof(Packet));
  }
  RS_MEMBER Packet* packets(u32 rank, u32 offset) const {
    return reinterpret_cast<Packet*>(context_.region[rank] + offset);
  }

  const Context& context_;
  u32 epoch_;  // only its low bits matter, so it may wrap
  bool live_;
};

}  // namespace ranksum
