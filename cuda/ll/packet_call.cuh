// One launch's use of the packet scratch.
//
// Launches alternate between two halves. Every launch receives from every peer, so a rank that has
// finished launch e + 1 knows that each peer has begun it, and so has finished reading the half of
// launch e: launch e + 2 may overwrite it. The region only ever holds packets.
//
// On a shared GPU the next kernel could crowd out a peer's blocks. So unless the host found room
// for both, a block admits it only after receiving, which shows that the peers' blocks are running.
#pragma once

#include "../packet.cuh"
#include "context.cuh"

namespace ranksum {

// Packets lie in runs of kRun words, one run from each rank in turn. A warp so fills whole lines,
// and a reader finds its peers' packets at constant distances, which saves it many registers.
constexpr u32 kRun = 32;
RS_CONSTANTS(Packets, kRun)

// A half has two areas. One shot uses them as one.
enum Area : u32 { kFirstArea, kSecondArea };

// Where, in the first half of `holder`'s scratch, the packet with this index from `sender` lies.
RS_INLINE Packet* packetSlot(const Context& context, u32 holder, Area area, u32 index, u32 sender) {
  u32 packet = (index / kRun * context.ranks + sender) * kRun + index % kRun;
  u32 offset = area * (u32(context.stride) / 2) + packet * u32(sizeof(Packet));
  return reinterpret_cast<Packet*>(context.region[holder] + offset);
}

// Up to kWidth ranks, from `first` to before `end`. Rank first + k sends if bit k says so.
struct Batch {
  u32 first, end, senders;
};

RS_INLINE Batch peersFrom(const Context& context, u32 first) {
  return {first, context.ranks, ((1u << context.ranks) - 1 - (1u << context.rank)) >> first};
}

// Out of line, so that the spin loop and what follows it lie together in the instruction cache.
RS_OUTLINE Wait lookAtLatePeer(Wait wait, WaitControl control, const Packet* slots, Batch batch,
                               u32 flag, Site site) {
  RS_NO_UNROLL
  for (u32 k = 0; k < kWidth; ++k) {
    if (batch.senders >> k & 1 && !hasFlag(loadRelaxed(slots + k * kRun), flag)) {
      if (!wait.look(control, site, batch.first + k, flag, 0, site == kResult)) wait.giveUp();
      break;
    }
  }
  return wait;
}

// What a kernel needs to begin a PacketCall. It can be worked out before the earlier kernels end.
class CallStart {
 public:
  RS_MEMBER explicit CallStart(const Context& context)
      : epoch_(context.counters + blockIndex()),
        aborted_(context.waits.aborted),
        halfPackets_(u32(context.stride / sizeof(Packet))),
        flagBits_(context.flagBits),
        admitEarly_(context.admitEarly) {
    computeNow(epoch_);
    computeNow(aborted_);
    computeNow(halfPackets_);
    computeNow(flagBits_);
    computeNow(admitEarly_);
    if (threadIndex() == 0) {
      prefetch(epoch_);
      prefetch(aborted_);
    }
  }

  RS_MEMBER void prefetchBothHalves(const Packet* slot) const {
    prefetch(slot);
    prefetch(slot + halfPackets_);
  }

  RS_MEMBER void awaitTurn() const {
    awaitEarlierKernels();
    if (admitEarly_) admitNextKernel();
  }

 private:
  friend class PacketCall;
  const u64 *epoch_, *aborted_;
  u32 halfPackets_, flagBits_, admitEarly_;
};

class PacketCall {
 public:
  // After start.awaitTurn().
  RS_MEMBER PacketCall(const Context& context, const CallStart& start)
      : context_(context),
        epoch_(u32(*start.epoch_)),
        live_(*start.aborted_ == 0),
        flag_(flagOf(epoch_, start.flagBits_)),
        half_((epoch_ & 1) * start.halfPackets_) {}

  RS_MEMBER const Context& context() const { return context_; }
  RS_MEMBER bool isLive() const { return live_; }
  RS_MEMBER u32 flag() const { return flag_; }
  // How many packets lie before this launch's half.
  RS_MEMBER u32 half() const { return half_; }

  // After an abort this sends nothing: peers would take it for what they are still waiting for.
  RS_MEMBER void sendIf(bool wanted, Packet* slot, u64 word) const {
    storeRelaxedIf(wanted & live_, slot + half_, pack(word, flag_));
  }

  RS_MEMBER void sendIfPeer(u32 rank, Area area, u32 index, u64 word) const {
    sendIf(isPeer(context_, rank), packetSlot(context_, rank, area, index, context_.rank), word);
  }

  RS_MEMBER void sendToPeers(Area area, u32 index, u64 word) const {
    jitterAt(context_.waits, index);
    forEachBatch(context_.ranks, [&](u32 first) {
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) sendIfPeer(first + k, area, index, word);
      return true;
    });
  }

  // One look at a slot. If it is not wanted, that succeeds, and the word is 0.
  RS_MEMBER bool tryReceive(bool wanted, const Packet* slot, u64& word) const {
    Packet got = pack(0, flag_);
    loadRelaxedIf(wanted, slot + half_, got);
    word = payload(got);
    return hasFlag(got, flag_);
  }

  // Waits for a batch's senders, whose packets start at `slots`. Then calls take(rank, word) in
  // rank order, with `own` for this rank. False if the wait was given up.
  template <class Taker>
  RS_MEMBER bool receiveBatch(const Packet* slots, Batch batch, u64 own, Site site,
                              Taker take) const {
    Packet got[kWidth];
    for (Wait wait;;) {
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        got[k] = pack(own, flag_);
        loadRelaxedIf(batch.senders >> k & 1, slots + half_ + k * kRun, got[k]);
      }
      bool whole = true;
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) whole &= hasFlag(got[k], flag_);
      if (whole) break;
      if (wait.isDueToLook()) {
        wait = lookAtLatePeer(wait, context_.waits, slots + half_, batch, flag_, site);
        if (wait.isGivenUp()) return false;
      }
    }
    RS_UNROLL
    for (u32 k = 0; k < kWidth; ++k) {
      if (k == 0 || batch.first + k < batch.end) take(batch.first + k, payload(got[k]));
    }
    return true;
  }

  // The same for every peer's packet with this index.
  template <class Taker>
  RS_MEMBER bool receive(Area area, u32 index, u64 own, Site site, Taker take) const {
    jitterAt(context_.waits, index);
    return forEachBatch(context_.ranks, [&](u32 first) {
      const Packet* slots = packetSlot(context_, context_.rank, area, index, first);
      return receiveBatch(slots, peersFrom(context_, first), own, site, take);
    });
  }

  // A taker that reduces in rank order, so that all ranks get the same bits.
  template <class Variant>
  RS_MEMBER auto reducerInto(Partial& total) const {
    return [&total, how = context_.how](u32 rank, u64 word) {
      total = rank == 0 ? Variant::start(how, word) : Variant::add(how, total, word);
    };
  }

  template <class Variant>
  RS_MEMBER bool receiveTotal(u32 index, u64 own, Partial& total) const {
    return receive(kFirstArea, index, own, kContribution, reducerInto<Variant>(total));
  }

  // Every thread of every block calls this once. It is a block sync.
  RS_MEMBER void advanceEpoch() const {
    blockSync();
    storeCopies(context_.counters, context_.counterCount, epoch_ + 1);
  }

  // Every thread of every block calls this once, after its last receive.
  RS_MEMBER void cleanIfDue() const {
    if (RS_RARELY(cleaningIsDue(epoch_, context_.flagBits))) {
      Packet* scratch = reinterpret_cast<Packet*>(context_.region[context_.rank]);
      cleanStalePackets(scratch + half_, context_.stride / sizeof(Packet),
                        threadCounter(context_.waits));
    }
  }

 private:
  const Context& context_;
  u32 epoch_;  // only its low bits matter, so it may wrap
  bool live_;
  u32 flag_, half_;
};

}  // namespace ranksum
