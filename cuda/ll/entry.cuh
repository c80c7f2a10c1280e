// The barrier that begins a call on the ranks' own buffers. It also tells each peer where they are.
//
// Every word carries the low bits of the team's count of entries, so it proves itself. Entries
// alternate between two slots: a rank that has finished a call knows that its peers have begun it,
// and so have read the entry before.
#pragma once

#include "team.cuh"

namespace ranksum {

// A buffer of this rank's. Entry k of `row` is the address at which rank k has mapped its
// allocation. All are 0 until every peer has, and they change only between launches.
struct LentBuffer {
  const u64* row;  // null if the buffer cannot be lent
  u64 offset;
};
RS_SHARED(LentBuffer, row, offset)

struct Offer {
  LentBuffer input, output;
  u64 identity;  // of all that the ranks must agree on; 0 if there is no entry barrier
};
RS_SHARED(Offer, input, output, identity)

// Where this rank sees every rank's buffers.
struct PeerBuffers {
  const char* input[kMostRanks];
  char* output[kMostRanks];
};
RS_SHARED(PeerBuffers, input, output)

enum class Entered { kGivenUp, kNotAllLent, kAllLent };

class Entry {
 public:
  RS_MEMBER Entry(const Context& context, Team& team, u64 identity)
      : context_(context),
        team_(team),
        identity_(identity),
        count_(team.header(context.rank)->entries + 1),
        live_(!wasAborted(context.waits)) {}

  // For buffers whose addresses the ranks know already.
  RS_MEMBER bool enter() const {
    bool met = true;
    forEachRank([&](u32 rank) {
      release();
      send(rank, {});
    });
    forEachRank([&](u32 rank) {
      Vec16 unused;
      met = met && receive(rank, unused);
    });
    return conclude(team_.all(met && live_));
  }

  // A rank that has nothing to lend says so, and does not wait.
  RS_MEMBER Entered negotiate(const Offer& offer, PeerBuffers& buffers) const {
    bool met = true, lent = true;
    forEachRank([&](u32 rank) {
      Vec16 mine = {};
      if (offer.input.row != nullptr) {
        mine = {offer.input.row[rank], offer.output.row[rank]};
        release();
      }
      lent = mine.low != 0 && mine.high != 0;
      mine = lent ? Vec16{mine.low + offer.input.offset, mine.high + offer.output.offset} : Vec16{};
      send(rank, mine);
      buffers.input[rank] = reinterpret_cast<const char*>(mine.low);
      buffers.output[rank] = reinterpret_cast<char*>(mine.high);
    });
    bool waits = lent;
    forEachRank([&](u32 rank) {
      if (!waits || rank == context_.rank) return;
      Vec16 theirs = {};
      met = met && receive(rank, theirs);
      lent &= theirs.low != 0;
      buffers.input[rank] = reinterpret_cast<const char*>(theirs.low);
      buffers.output[rank] = reinterpret_cast<char*>(theirs.high);
    });
    // One sync is enough when all is well.
    bool allLent = team_.all(met && lent && live_);
    if (!conclude(allLent || team_.all(met && live_))) return Entered::kGivenUp;
    return allLent ? Entered::kAllLent : Entered::kNotAllLent;
  }

 private:
  // Addresses have at most 56 bits.
  RS_MEMBER u64 tagged(u64 value) const { return value << 8 | (count_ & 255); }
  RS_MEMBER bool hasTag(u64 word) const { return (word & 255) == (count_ & 255); }

  template <class Visitor>
  RS_MEMBER void forEachRank(Visitor visit) const {
    for (u32 rank = team_.thread(); rank < context_.ranks; rank += team_.threads()) visit(rank);
  }

  // Of what earlier kernels wrote to the buffers. The memory model asks for it, even so.
  RS_MEMBER void release() const { fenceSystem(); }

  RS_MEMBER void send(u32 peer, Vec16 addresses) const {
    if (!live_ || peer == context_.rank) return;
    TeamHeader* theirs = team_.header(peer);
    storeRelaxed(&theirs->addresses[count_ % 2][context_.rank],
                 Vec16{tagged(addresses.low), tagged(addresses.high)});
    storeRelaxed(&theirs->identities[count_ % 2][context_.rank], tagged(identity_));
  }

  RS_MEMBER bool receive(u32 peer, Vec16& addresses) const {
    if (!live_ || peer == context_.rank) return true;
    const TeamHeader* own = team_.header(context_.rank);
    for (Wait wait;;) {
      Vec16 words = loadRelaxed(&own->addresses[count_ % 2][peer]);
      bool gaveUp = loadRelaxed(&own->meetings[peer]) == Team::kGaveUp;
      u64 identity = loadAcquire(&own->identities[count_ % 2][peer]);
      if (hasTag(identity) & hasTag(words.low) & hasTag(words.high)) {
        addresses = {words.low >> 8, words.high >> 8};
        // Ranks that made different calls would overwrite memory that is no part of either.
        bool same = identity == tagged(identity_);
        if (same && !gaveUp) return true;
        abortWith(context_.waits, same ? kPeerGaveUp : kOtherBuffers, peer, tagged(identity_),
                  identity);
        return false;
      }
      if (!wait.again(context_.waits, kEntry, peer, count_, identity)) return false;
    }
  }

  // `met` is the whole team's.
  RS_MEMBER bool conclude(bool met) const {
    if (team_.thread() == 0) team_.header(context_.rank)->entries = count_;
    if (RS_RARELY(!met && live_)) team_.giveUp();
    jitter(context_.waits);
    return met;
  }

  const Context& context_;
  Team& team_;
  u64 identity_, count_;
  bool live_;
};

// Awaits the team's turn. Then runs onLent(buffers) between an entry and an exit barrier, if every
// rank lends its buffers. False if the call is still to be made in another way.
template <class Runner>
RS_INLINE bool runIfAllLend(const Context& context, Team& team, const Offer& offer, Runner onLent) {
  if (offer.input.row != nullptr && team.thread() == 0) {
    prefetch(offer.input.row);
    prefetch(offer.output.row);
  }
  team.awaitTurn();
  if (offer.identity == 0) return false;
  RS_BLOCK_SHARED PeerBuffers ofTeams[kMostTeamsInBlock];
  PeerBuffers& buffers = ofTeams[team.inBlock()];
  Entered entered = Entry(context, team, offer.identity).negotiate(offer, buffers);
  if (entered == Entered::kAllLent) {
    admitNextKernel();
    onLent(buffers);
    team.meet(kExit, true);
  }
  return entered != Entered::kNotAllLent;
}

}  // namespace ranksum
