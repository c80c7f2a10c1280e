// The bandwidth path of collectives other than all-reduce, in the slots of staged.cuh and by its
// rule. In step s a team stages chunk s of each part, and takes chunk s - 1 out of scratch.
//
// With a root, the message is cut into a part for each other rank, its owner, so that the root's
// links carry it only once. A reduce's owners leave their sums for the root to fetch a step later.
#pragma once

#include "ranges.cuh"
#include "route.cuh"
#include "staged.cuh"

namespace ranksum {

struct StagedMessage {
  Message message;  // with a root all of it, and otherwise one part
  u64 partBytes;
  Route route;
  u32 root;  // kMostRanks if there is none
};
RS_SHARED(StagedMessage, message, partBytes, route, root)

template <class Variant>
class StagedParts {
 public:
  RS_MEMBER StagedParts(const Context& context, const Team& team, const StagedMessage& call,
                        Chunks chunks)
      : context_(context), team_(team), call_(call), chunks_(chunks) {}

  RS_MEMBER u32 chunksOfTeam() const {
    u64 chunks = (call_.partBytes + chunks_.bytes - 1) / chunks_.bytes;
    return u32((chunks + team_.count() - 1 - team_.index()) / team_.count());
  }

  RS_MEMBER void stage(u32 chunk) const {
    u32 me = context_.rank, slot = contributionSlot(context_, team_, 0);
    Route route = call_.route;
    if (context_.ranks == 1 || (route == kBroadcast && me != call_.root)) return;
    // An all-gather's chunk stays here, for the peers to fetch.
    u32 count = route == kAllGather ? 1 : context_.ranks - 1;
    copyRanges<Variant, true>(crew(), count, chunks_.bytes, [&](u32 j) {
      u32 to = route == kAllGather ? me : (me + 1 + j) % context_.ranks;
      u32 sender = route == kBroadcast ? to : me;
      Range range = rangeOf(route == kAllGather ? 0 : to, chunk);
      return Copy{call_.message.input + range.offset, scratch(to, slot + sender * chunks_.bytes),
                  range.bytes};
    });
  }

  RS_MEMBER void deliver(u32 chunk) const {
    u32 me = context_.rank, slot = contributionSlot(context_, team_, 1);
    Route route = call_.route;
    u32 count = context_.ranks - hasRoot(route);
    copyRanges<Variant, false>(crew(), count, chunks_.bytes, [&](u32 j) {
      u32 k = (me + j) % count;
      k += k >= call_.root;
      Range range = rangeOf(k, chunk);
      const char* from = scratch(route == kAllToAll ? me : k, slot + k * chunks_.bytes);
      if (me == (route == kBroadcast ? call_.root : k)) {
        from = call_.message.input + (route == kAllGather ? startOf(chunk) : range.offset);
      }
      return Copy{from, call_.message.output + range.offset, range.bytes};
    });
  }

  RS_MEMBER void reduce(u32 chunk) const {
    u32 me = context_.rank;
    Range range = rangeOf(me, chunk);
    const char* own = call_.message.input + range.offset;
    const char* others = scratch(me, contributionSlot(context_, team_, 1));
    char* sum = call_.route == kReduce ? scratch(me, resultSlot(context_, team_, chunks_, 1))
                                       : call_.message.output + startOf(chunk);
    reduceRange<Variant>(context_, crew(), sum, range.bytes, [&](u32 rank) {
      return rank == me ? own : others + rank * chunks_.bytes;
    });
  }

  RS_MEMBER void fetchSums(u32 chunk) const {
    u32 slot = resultSlot(context_, team_, chunks_, 2);
    copyRanges<Variant, false>(crew(), context_.ranks - 1, chunks_.bytes, [&](u32 j) {
      u32 owner = j + (j >= call_.root);
      Range range = rangeOf(owner, chunk);
      return Copy{scratch(owner, slot), call_.message.output + range.offset, range.bytes};
    });
  }

 private:
  struct Range {
    u64 offset, bytes;
  };

  RS_MEMBER Crew crew() const { return {team_.thread(), team_.threads()}; }
  RS_MEMBER u64 startOf(u32 chunk) const {
    return (u64(chunk) * team_.count() + team_.index()) * chunks_.bytes;
  }
  RS_MEMBER char* scratch(u32 rank, u32 offset) const {
    return context_.region[rank] + (team_.offset() + u32(sizeof(TeamHeader)) + offset);
  }

  // A chunk of a rank's part, in a buffer that has all the parts.
  RS_MEMBER Range rangeOf(u32 rank, u32 chunk) const {
    u64 start = startOf(chunk), offset = (rank - (rank > call_.root)) * call_.partBytes + start;
    u64 bytes = lesser(u64(chunks_.bytes), call_.partBytes - start), whole = call_.message.bytes;
    if (hasRoot(call_.route)) bytes = lesser(bytes, whole - lesser(whole, offset));
    return {offset, rank == call_.root ? 0 : bytes};
  }

  const Context& context_;
  const Team& team_;
  const StagedMessage& call_;
  Chunks chunks_;
};

template <class Variant, bool kReduces>
RS_INLINE void partStaged(const Context& context, Team& team, const StagedMessage& call,
                          Chunks chunks) {
  StagedParts<Variant> parts(context, team, call, chunks);
  u32 count = parts.chunksOfTeam();
  if (count == 0) return;
  u32 steps = count + (call.route == kReduce ? 2 : 1);
  bool live = !wasAborted(context.waits);
  jitter(context.waits);
  RS_NO_UNROLL
  for (u32 step = 0; step < steps; ++step) {
    if (step > 0 && !team.meet(kStep, live)) return;
    if (step < count && live) parts.stage(step);
    if constexpr (kReduces) {
      if (step >= 1 && step <= count) parts.reduce(step - 1);
      if (step >= 2 && context.rank == call.root) parts.fetchSums(step - 2);
    } else if (step >= 1) {
      parts.deliver(step - 1);
    }
  }
}

}  // namespace ranksum
