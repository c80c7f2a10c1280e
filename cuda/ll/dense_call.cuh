// Dense packets: 12 bytes of data under a 4-byte flag, in one atomic access.
//
// They follow the rules of packet_call.cuh in a region of their own, since their data lies where a
// plain packet has its first flag. A warp takes a few adjacent runs of the message, one
// packet of each for every thread, and keeps them in registers. So the grid bounds the length.
#pragma once

#include "packet_call.cuh"

namespace ranksum {

constexpr u32 kDenseLaneBytes = 12;
constexpr u32 kDenseRunBytes = kDenseLaneBytes * kWarp;
RS_CONSTANTS(Dense, kDenseRunBytes, kHasWholeAccess)

struct DenseArgs {
  Context context;
  Message message;
  u32 depth;  // the runs that a warp takes
};
RS_SHARED(DenseArgs, context, message, depth)

// This thread's part of the message. A run is three rows, with 4 bytes of each for a lane.
template <class Variant>
class DenseLane {
 public:
  RS_MEMBER DenseLane(const Message& message, u32 firstRun, u32 runs) {
    u32 all = u32(message.bytes), lane = threadIndex() % kWarp;
    u32 skipped = lesser(firstRun * kDenseRunBytes + 4 * lane, all);
    input_ = message.input + skipped;
    output_ = message.output + skipped;
    bytes_ = lesser(all - skipped, runs * kDenseRunBytes);
    computeNow(input_);
    computeNow(output_);
    computeNow(bytes_);
    if (lane * kRowBytes < bytes_) prefetch(input_ + lane * kRowBytes);
  }

  RS_MEMBER bool has(u32 run) const { return run * kDenseRunBytes < bytes_; }

  // A packet with no flag, from an input that lies `skipped` bytes further on.
  RS_MEMBER Packet load(u32 run, u32 skipped = 0) const {
    auto row = [&](u32 i) {
      return Variant::loadHalfWord(input_ + skipped, bytes_, run * kDenseRunBytes + i * kRowBytes);
    };
    return {row(0) | u64(row(1)) << 32, row(2)};
  }
  RS_MEMBER void store(u32 run, Packet packet) const {
    u32 at = run * kDenseRunBytes;
    Variant::storeHalfWord(output_, bytes_, at, u32(packet.low));
    Variant::storeHalfWord(output_, bytes_, at + kRowBytes, u32(packet.low >> 32));
    Variant::storeHalfWord(output_, bytes_, at + 2 * kRowBytes, u32(packet.high));
  }

 private:
  static constexpr u32 kRowBytes = 4 * kWarp;

  u32 bytes_;
  const char* input_;
  char* output_;
};

// This lane's slots in one round of the first half. A round has a run from each rank in turn.
class DenseExchange {
 public:
  RS_MEMBER DenseExchange(const Context& context, u32 round)
      : context_(context),
        peers_(peersFrom(context, 0).senders),
        jitters_(context.waits.jitterNanos != 0) {
    u32 first = round * context.ranks * kWarp + threadIndex() % kWarp;
    from_ = reinterpret_cast<const Packet*>(context.region[context.rank]) + first;
    offset_ = (first + context.rank * kWarp) * u32(sizeof(Packet));
    computeNow(from_);
    computeNow(offset_);
    computeNow(peers_);
    computeNow(jitters_);
  }

  RS_MEMBER bool isPeer(u32 rank) const { return peers_ >> rank & 1; }
  RS_MEMBER Packet* to(u32 peer) const {
    return reinterpret_cast<Packet*>(context_.region[peer] + offset_);
  }
  RS_MEMBER const Packet* from(u32 peer) const { return from_ + peer * kWarp; }

  RS_MEMBER void mayJitter() const {
    if (RS_RARELY(jitters_)) jitter(context_.waits);
  }

 private:
  const Context& context_;
  const Packet* from_;
  u32 offset_, peers_, jitters_;
};

RS_INLINE Packet flagged(const PacketCall& call, Packet packet) {
  return {packet.low, u32(packet.high) | u64(call.flag()) << 32};
}

RS_INLINE void sendDenseIf(const PacketCall& call, bool wanted, Packet* slot, Packet packet) {
  storeWholeIf(wanted & call.isLive(), slot + call.half(), flagged(call, packet));
}

// Out of line, as lookAtLatePeer is.
RS_OUTLINE Wait lookAtLateSender(Wait wait, WaitControl control, Site site, u32 sender, u32 flag) {
  if (!wait.look(control, site, sender, flag, 0, site == kResult)) wait.giveUp();
  return wait;
}

// A packet that is awaited if it is `wanted`, and what stands for it if not.
struct DenseSource {
  bool wanted;
  const Packet* slot;
  u32 sender;
  Packet otherwise;
};

// Waits for all the packets sourceOf(i) together. False if the wait was given up.
template <u32 kCount, class Locator>
RS_INLINE bool receiveDense(const PacketCall& call, Packet (&got)[kCount], Site site,
                            Locator sourceOf) {
  for (Wait wait;;) {
    RS_UNROLL
    for (u32 i = 0; i < kCount; ++i) {
      got[i] = flagged(call, sourceOf(i).otherwise);
      loadWholeIf(sourceOf(i).wanted, sourceOf(i).slot + call.half(), got[i]);
    }
    bool whole = true;
    RS_UNROLL
    for (u32 i = 0; i < kCount; ++i) whole &= u32(got[i].high >> 32) == call.flag();
    if (whole) return true;
    if (!wait.isDueToLook()) continue;
    u32 late = 0;
    RS_UNROLL
    for (u32 i = kCount; i-- > 0;)
      late = u32(got[i].high >> 32) == call.flag() ? late : sourceOf(i).sender;
    wait = lookAtLateSender(wait, call.context().waits, site, late, call.flag());
    if (wait.isGivenUp()) return false;
  }
}

// Reduces one packet from each rank, in rank order.
template <class Variant>
RS_INLINE Packet reduceDense(const Context& context, const Packet* got) {
  Reduction how = context.how;
  Partial low = Variant::start(how, got[0].low), high = Variant::start(how, u32(got[0].high));
  RS_UNROLL
  for (u32 k = 1; k < kWidth; ++k) {
    if (k >= 2 && k >= context.ranks) break;
    low = Variant::add(how, low, got[k].low);
    high = Variant::add(how, high, u32(got[k].high));
  }
  return {Variant::finish(how, low), u32(Variant::finish(how, high))};
}

}  // namespace ranksum
