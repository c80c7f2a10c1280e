// What the two packet-free algorithms share: teams of threads that meet their peers at counters.
#pragma once

#include "context.cuh"

namespace ranksum {

// Vectors that a thread has in flight for each rank of a batch.
constexpr u32 kDepth = 8 / kWidth;

constexpr u32 kMostTeamThreads = 512;
constexpr u32 kMostTeamsInBlock = 1024 / kMostTeamThreads;

// The start of a team's part of the region. Rank r writes entry r of its peers' copies.
struct alignas(128) TeamHeader {
  u64 meetings[kMostRanks];
  Vec16 addresses[2][kMostRanks];  // these and the rest are entry.cuh's
  u64 identities[2][kMostRanks];
  u64 entries;
};
constexpr u32 kTeamHeaderBytes = sizeof(TeamHeader);
RS_CONSTANTS(Teams, kMostTeamThreads, kTeamHeaderBytes)

// A block is split into teams, so that one can move data while another waits. Team t only ever
// deals with team t of its peers, and counts their meetings over the communicator's whole life.
class Team {
 public:
  static constexpr u64 kGaveUp = ~0ull;

  // It touches no data, so it may be made before the earlier kernels end.
  RS_MEMBER explicit Team(const Context& context)
      : context_(context), index_(blockIndex() * teamsInBlock() + inBlock()) {
    computeNow(index_);
    if (thread() == 0) {
      prefetch(context.counters + index_);
      prefetch(&header(context.rank)->entries);
    }
  }

  RS_MEMBER void awaitTurn() {
    awaitEarlierKernels();
    meetings_ = context_.counters[index_];
  }

  RS_MEMBER u32 threads() const { return lesser(threadCount(), u32(kMostTeamThreads)); }
  RS_MEMBER u32 thread() const { return threadIndex() % kMostTeamThreads; }
  RS_MEMBER u32 inBlock() const { return threadIndex() / kMostTeamThreads; }
  RS_MEMBER u32 count() const { return blockCount() * teamsInBlock(); }
  RS_MEMBER u32 index() const { return index_; }

  RS_MEMBER u32 meetings() const { return u32(meetings_); }

  // Of this team's part of the region.
  RS_MEMBER u32 offset() const { return index() * u32(context_.stride); }

  RS_MEMBER TeamHeader* header(u32 rank) const {
    return reinterpret_cast<TeamHeader*>(context_.region[rank] + offset());
  }

  RS_MEMBER bool all(bool mine) const { return teamAll(inBlock(), threads(), mine); }

  // A barrier with the peers' teams: what any of them did before it happens before what any does
  // after it. It has one outcome for the whole team: false if any thread is not `live`, or gave up.
  RS_MEMBER bool meet(Site site, bool live) {
    if (!all(live)) return false;
    ++meetings_;
    bool met = true;
    tellPeers(meetings_);
    for (u32 peer = thread(); peer < context_.ranks && met; peer += threads()) {
      met = peer == context_.rank || awaitPeer(peer, site);
    }
    if (thread() == 0) context_.counters[index()] = meetings_;
    met = all(met);
    if (RS_RARELY(!met)) giveUp();
    jitter(context_.waits);
    return met;
  }

  // This rank's buffers are about to be reused. A late peer must not trust what it read.
  RS_MEMBER void giveUp() const {
    tellPeers(kGaveUp);
    fenceSystem();
  }

 private:
  RS_STATIC u32 teamsInBlock() { return (threadCount() + kMostTeamThreads - 1) / kMostTeamThreads; }

  RS_MEMBER void tellPeers(u64 count) const {
    for (u32 peer = thread(); peer < context_.ranks; peer += threads()) {
      if (peer != context_.rank) storeRelease(&header(peer)->meetings[context_.rank], count);
    }
  }

  RS_MEMBER bool awaitPeer(u32 peer, Site site) const {
    const u64* theirs = &header(context_.rank)->meetings[peer];
    Wait wait;
    u64 seen;
    while ((seen = loadAcquire(theirs)) < meetings_) {
      if (!wait.again(context_.waits, site, peer, meetings_, seen)) return false;
    }
    if (RS_RARELY(seen == kGaveUp)) abortWith(context_.waits, kPeerGaveUp, peer, meetings_, seen);
    return seen != kGaveUp;
  }

  const Context& context_;
  u32 index_;
  u64 meetings_ = 0;
};

// Reduces load(rank, d) over the ranks in their order, and calls store(d, result), for d < kDepth.
template <class Variant, class Loader, class Storer>
RS_INLINE void reduceVectors(Reduction how, u32 ranks, Loader load, Storer store) {
  Partial low[kDepth] = {}, high[kDepth] = {};
  forEachBatch(ranks, [&](u32 first) {
    Vec16 got[kDepth][kWidth] = {};
    RS_UNROLL
    for (u32 d = 0; d < kDepth; ++d) {
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        if (first + k < ranks) got[d][k] = load(first + k, d);
      }
    }
    RS_UNROLL
    for (u32 d = 0; d < kDepth; ++d) {
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        if (k == 0 && first == 0) {
          low[d] = Variant::start(how, got[d][k].low);
          high[d] = Variant::start(how, got[d][k].high);
        } else if (first + k < ranks) {
          low[d] = Variant::add(how, low[d], got[d][k].low);
          high[d] = Variant::add(how, high[d], got[d][k].high);
        }
      }
    }
    return true;
  });
  RS_UNROLL
  for (u32 d = 0; d < kDepth; ++d) {
    store(d, Vec16{Variant::finish(how, low[d]), Variant::finish(how, high[d])});
  }
}

}  // namespace ranksum
