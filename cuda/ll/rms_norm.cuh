// An all-reduce fused with the residual and RMSNorm, in one launch of the packet protocol.
//
// A row is cut into runs of kRun words, and a warp takes one run at a time, so even one token is
// spread over many multiprocessors. The warps of a row tell each other their totals with packets at
// the end of this rank's own half. A warp posts all its totals before it waits for any.
//
// In two shots, run r is summed by rank r % ranks. There must be a run for every rank, so that each
// receives from all its peers. Every rank takes the norm of every row, with its own residual.
#pragma once

#include "../norm/rows.cuh"
#include "packet_call.cuh"

namespace ranksum {

// With more, a thread would have too few registers for its operands and eight peers' packets.
constexpr u32 kMostNormThreads = 640;
RS_CONSTANTS(FusedNorm, kMostNormThreads)

struct RmsNormArgs {
  Context context;
  norm::Tensors tensors;
  u32 rowWords, rowRuns, runs;
  u32 isAligned;  // whether every tensor begins on a word
};
RS_SHARED(RmsNormArgs, context, tensors, rowWords, rowRuns, runs, isAligned)

// A warp that waits for another of its own rank ends when that one gives up on a peer, so that the
// report names the peer. Its own deadline comes later.
RS_OUTLINE bool mayAwaitOwnWarps(WaitControl control, u32 rank, u64 since) {
  if (loadRelaxed(control.aborted) != 0) return false;
  if (control.timeoutNanos == 0 || clockNanos() - since < 2 * control.timeoutNanos) return true;
  abortWith(control, kStep, rank, 0, 0);
  return false;
}

template <class Element, bool kIsAligned>
class RmsNormCall {
  static constexpr int kCount = 8 / sizeof(typename Element::Stored);
  static constexpr u32 kEach = kRun / kWarp;  // words of a run that one thread has
  static constexpr u32 kTotalsAtOnce = 4;     // so that a row of 32 KiB takes one round trip
  using Sum = AlignedSum<Element>;
  using Word = norm::Pack<Element, kCount>;

  // This thread's words of a run are those from `column` on.
  struct Run {
    u32 index, token, column;
  };

  // A thread keeps its first run in registers, and reads later ones again.
  struct Operands {
    u64 input[kEach], residual[kEach], weight[kEach];
  };

 public:
  RS_MEMBER explicit RmsNormCall(const RmsNormArgs& args)
      : args_(args),
        tensors_(args.tensors),
        context_(args.context),
        lane_(threadIndex() % kWarp),
        // Neighbouring runs go to different blocks.
        warp_(threadIndex() / kWarp * blockCount() + blockIndex()),
        warps_(u32(gridThreads()) / kWarp) {}

  template <bool kTwoShots>
  RS_MEMBER void run() const {
    CallStart start(context_);
    Run first = runAt(warp_);
    computeNow(first.token);
    computeNow(first.column);
    if (has(first, 0)) {
      prefetch(tensors_.input + 8ull * at(first, 0));
      prefetch(tensors_.residual + 8ull * at(first, 0));
      prefetch(tensors_.weight + 8ull * first.column);
    }
    start.awaitTurn();
    Operands kept = operandsOf(first);
    float scale = tensors_.fp8 == norm::kStatic ? *tensors_.scale : 0;
    PacketCall call(context_, start);
    forEachRun(first, [&](Run run) {
      forEachWord(run, [&](u32 e) {
        send<kTwoShots>(call, run, e,
                        run.index == warp_ ? kept.input[e] : load(tensors_.input, at(run, e)));
      });
      return true;
    });
    call.advanceEpoch();
    if (!call.isLive() || (kTwoShots && !sumOwnRuns(call))) return;
    bool added = forEachRun(first, [&](Run run) {
      Operands operands = run.index == warp_ ? kept : operandsOf<!kTwoShots>(run);
      if (!addResidual<kTwoShots>(call, run, operands)) return false;
      if (run.index == warp_) kept = operands;
      // In two shots, a first run does not show that the owners of the later ones are running.
      if (!kTwoShots) admitNextKernel();
      return true;
    });
    if (added && forEachRun(first, [&](Run run) { return normalise(call, run, kept, scale); })) {
      call.cleanIfDue();
    }
  }

 private:
  RS_MEMBER Run runAt(u32 index) const {
    u32 token = index / args_.rowRuns;
    return {index, token, (index - token * args_.rowRuns) * kRun + lane_};
  }
  RS_MEMBER bool has(Run run, u32 e) const {
    return run.index < args_.runs && run.column + e < args_.rowWords;
  }
  RS_MEMBER u32 at(Run run, u32 e) const { return run.token * args_.rowWords + run.column + e; }
  RS_MEMBER u32 packetIndex(u32 run, u32 e) const { return run * kRun + lane_ + e; }

  template <class Visitor>
  RS_MEMBER bool forEachRun(Run run, Visitor visit) const {
    RS_NO_UNROLL
    for (; run.index < args_.runs; run = runAt(run.index + warps_)) {
      if (!visit(run)) return false;
      if (run.index + warps_ >= args_.runs) break;
    }
    return true;
  }

  template <class Visitor>
  RS_MEMBER void forEachWord(Run run, Visitor visit) const {
    for (u32 e = 0; e < kEach; ++e) {
      if (has(run, e)) visit(e);
    }
  }

  RS_MEMBER u64 load(const char* tensor, u32 index) const {
    if (!kIsAligned) return loadRagged(tensor + 8ull * index, 8, 0);
    return reinterpret_cast<const u64*>(tensor)[index];
  }

  template <class P>
  RS_MEMBER void store(char* tensor, u32 index, P pack) const {
    if (kIsAligned) return pack.store(tensor, index);
    u64 bits = 0;
    memcpy(&bits, &pack, sizeof pack);
    storeRagged(tensor + sizeof pack * index, sizeof pack, 0, bits);
  }

  template <bool kWithInput = true>
  RS_MEMBER Operands operandsOf(Run run) const {
    Operands operands = {};
    forEachWord(run, [&](u32 e) {
      if (kWithInput) operands.input[e] = load(tensors_.input, at(run, e));
      operands.residual[e] = load(tensors_.residual, at(run, e));
      operands.weight[e] = load(tensors_.weight, run.column + e);
    });
    return operands;
  }

  template <bool kTwoShots>
  RS_MEMBER void send(const PacketCall& call, Run run, u32 e, u64 word) const {
    if (!kTwoShots) return call.sendToPeers(kFirstArea, packetIndex(run.index, e), word);
    u32 round = run.index / context_.ranks;
    jitterAt(context_.waits, packetIndex(round, e));
    call.sendIfPeer(run.index - round * context_.ranks, kFirstArea, packetIndex(round, e), word);
  }

  // The sum goes to this rank as a packet too: another warp wants it. In place, that warp so cannot
  // overwrite the input before this one has read it.
  RS_MEMBER bool sumOwnRuns(const PacketCall& call) const {
    RS_NO_UNROLL
    for (u32 round = warp_; round * context_.ranks + context_.rank < args_.runs; round += warps_) {
      Run run = runAt(round * context_.ranks + context_.rank);
      bool received = true;
      forEachWord(run, [&](u32 e) {
        Partial total = {};
        u32 index = packetIndex(round, e);
        received =
            received && call.receiveTotal<Sum>(index, load(tensors_.input, at(run, e)), total);
        if (!received) return;
        u64 sum = Sum::finish(context_.how, total);
        call.sendToPeers(kSecondArea, index, sum);
        call.sendIf(true, packetSlot(context_, context_.rank, kSecondArea, index, context_.rank),
                    sum);
      });
      if (!received) return false;
    }
    return true;
  }

  template <bool kTwoShots>
  RS_MEMBER bool receiveSum(const PacketCall& call, Run run, u32 e, u64 own, u64& sum) const {
    if (!kTwoShots) {
      Partial total = {};
      bool received = call.receiveTotal<Sum>(packetIndex(run.index, e), own, total);
      sum = Sum::finish(context_.how, total);
      return received;
    }
    u32 round = run.index / context_.ranks, owner = run.index - round * context_.ranks;
    const Packet* slot =
        packetSlot(context_, context_.rank, kSecondArea, packetIndex(round, e), owner);
    auto take = [&](u32, u64 word) { sum = word; };
    if (owner != context_.rank)
      return call.receiveBatch(slot, {owner, owner + 1, 1}, 0, kResult, take);
    u64 got[1];
    bool received = receiveOwn(call, slot, 1, got);
    sum = got[0];
    return received;
  }

  // Leaves h in place of the residual.
  template <bool kTwoShots>
  RS_MEMBER bool addResidual(const PacketCall& call, Run run, Operands& operands) const {
    norm::RowTotals totals = {};
    bool received = true;
    forEachWord(run, [&](u32 e) {
      u64 sum = 0;
      received = received && receiveSum<kTwoShots>(call, run, e, operands.input[e], sum);
      operands.residual[e] =
          bitCast<u64>(norm::addResidual(bitCast<Word>(sum), bitCast<Word>(operands.residual[e]),
                                         bitCast<Word>(operands.weight[e]), tensors_.bias, totals));
    });
    if (!warpAll(received)) return false;
    totals.mergeWarp();
    call.sendIf(lane_ == 0, totalsOf(run.index), bitCast<u64>(totals));
    forEachWord(run, [&](u32 e) {
      store(tensors_.residualOut, at(run, e), bitCast<Word>(operands.residual[e]));
    });
    return true;
  }

  RS_MEMBER bool normalise(const PacketCall& call, Run run, Operands operands, float scale) const {
    if (run.index != warp_) {
      forEachWord(run, [&](u32 e) {
        operands.residual[e] = load(tensors_.residualOut, at(run, e));
        operands.weight[e] = load(tensors_.weight, run.column + e);
      });
    }
    norm::RowTotals totals = {};
    bool received = true;
    RS_NO_UNROLL
    for (u32 i = lane_; i < args_.rowRuns && received; i += kTotalsAtOnce * kWarp) {
      u64 got[kTotalsAtOnce];
      received = receiveOwn(call, totalsOf(run.token * args_.rowRuns + i), args_.rowRuns - i, got);
      RS_UNROLL
      for (u64 each : got) totals.merge(bitCast<norm::RowTotals>(each));
    }
    if (!warpAll(received)) return false;
    totals.mergeWarp();
    norm::RowNorm row(tensors_, totals, scale);
    if (tensors_.fp8 == norm::kToken && run.column == 0) tensors_.scalesOut[run.token] = row.scale;
    forEachWord(run, [&](u32 e) {
      row.finish(tensors_, bitCast<Word>(operands.residual[e]), bitCast<Word>(operands.weight[e]),
                 [&](auto pack) { store(tensors_.output, at(run, e), pack); });
    });
    return true;
  }

  RS_MEMBER Packet* totalsOf(u32 run) const {
    return reinterpret_cast<Packet*>(context_.region[context_.rank] + context_.stride) -
           args_.runs + run;
  }

  // Waits for packets from this rank that lie kWarp apart. Those beyond `slotCount` slots give 0.
  template <u32 kPackets>
  RS_MEMBER bool receiveOwn(const PacketCall& call, const Packet* slots, u32 slotCount,
                            u64 (&got)[kPackets]) const {
    u64 since = 0;
    for (Wait wait;;) {
      bool whole = true;
      RS_UNROLL
      for (u32 k = 0; k < kPackets; ++k) {
        whole &= call.tryReceive(k * kWarp < slotCount, slots + k * kWarp, got[k]);
      }
      if (whole) return true;
      if (!wait.isDueToLook()) continue;
      since = since == 0 ? clockNanos() : since;
      if (!mayAwaitOwnWarps(context_.waits, context_.rank, since)) return false;
    }
  }

  const RmsNormArgs& args_;
  const norm::Tensors& tensors_;
  const Context& context_;
  u32 lane_, warp_, warps_;
};

// Two builds, since a test for alignment between a thread's loads would make each wait for the
// last.
template <class Element, bool kTwoShots>
RS_INLINE void rmsNorm(const RmsNormArgs& args) {
  if (args.isAligned) return RmsNormCall<Element, true>(args).template run<kTwoShots>();
  RmsNormCall<Element, false>(args).template run<kTwoShots>();
}

}  // namespace ranksum

#define RS_RMS_NORM(suffix, Element)                                                         \
  RS_KERNEL_UP_TO(ranksum::kMostNormThreads, norm_one_shot_##suffix, ranksum::RmsNormArgs) { \
    ranksum::rmsNorm<Element, false>(args);                                                  \
  }                                                                                          \
  RS_KERNEL_UP_TO(ranksum::kMostNormThreads, norm_two_shot_##suffix, ranksum::RmsNormArgs) { \
    ranksum::rmsNorm<Element, true>(args);                                                   \
  }

RS_RMS_NORM(float, ranksum::Native<float>)
RS_RMS_NORM(half, ranksum::Half)
RS_RMS_NORM(bfloat16, ranksum::Bfloat16)
