// The bandwidth path for any buffers: no packets, 16-byte accesses, bounded scratch.
//
// The message is cut into tiles of one chunk for each rank, dealt to the teams in turn. In step s a
// team scatters its tile s to the chunks' owners, reduces its own chunk of tile s - 1 into
// its own scratch, and fetches the results of tile s - 2 from the owners'. It meets its peers
// between steps. Each kind of data alternates between two slots with the team's meetings, so the
// meeting that says "written" also says "the other slot is read". That holds from one call to the
// next too, so a first step needs no meeting: it writes only contributions, and not in the slot
// that the call before was last to read.
#pragma once

#include "team.cuh"

#ifndef __CUDACC__
#include "fold.hpp"
#endif

namespace ranksum {

struct Chunks {
  u32 bytes;      // in this call
  u32 mostBytes;  // in any call
};
RS_SHARED(Chunks, bytes, mostBytes)

// The slot that was written `stepsAgo`. Slots do not move with the chunk size, which the next call
// may change.
RS_INLINE u32 contributionSlot(const Context& context, const Team& team, u32 stepsAgo) {
  return (team.meetings() - stepsAgo) % 2 * (u32(context.stride - sizeof(TeamHeader)) / 2);
}
// For the sums of those contributions. It lies after the longest, where no first step reaches.
RS_INLINE u32 resultSlot(const Context& context, const Team& team, Chunks chunks, u32 stepsAgo) {
  return contributionSlot(context, team, stepsAgo) + context.ranks * chunks.mostBytes;
}

template <class Variant>
class StagedTiles {
 public:
  RS_MEMBER StagedTiles(const Context& context, const Team& team, const Message& message,
                        Chunks chunks)
      : context_(context), team_(team), message_(message), chunks_(chunks), chunk_(chunks.bytes) {}

  RS_MEMBER u32 tilesOfTeam() const {
    u64 tiles = (message_.bytes + tileBytes() - 1) / tileBytes();
    return u32((tiles + team_.count() - 1 - team_.index()) / team_.count());
  }

  RS_MEMBER void scatter(u32 tile) const {
    u64 start = tileStart(tile);
    u32 mine = contributionSlot(context_, team_, 0) + context_.rank * chunk_;
    if (copiesWhole()) {
      return forEachPeerChunk(start, [&](u32 owner, u64 at, u64 bytes) {
        memcpy(staged(owner, mine), message_.input + at, bytes);
      });
    }
    copyPeerChunks(
        [&](u32 owner, u32 at) {
          return Variant::loadVec(message_.input, message_.bytes, start + (owner * chunk_ + at));
        },
        [&](u32 owner, u32 at, Vec16 value) { *staged(owner, mine + at) = value; });
  }

  RS_MEMBER void reduce(u32 tile) const {
    u64 start = tileStart(tile) + context_.rank * chunk_;
    u32 contributions = contributionSlot(context_, team_, 1);
    u32 result = resultSlot(context_, team_, chunks_, 1);
    if (copiesWhole()) return reduceWhole(start, contributions, result);
    RS_NO_UNROLL
    for (u32 first = 16 * team_.thread(); first < chunk_; first += kDepth * pitch()) {
      reduceVectors<Variant>(
          context_.how, context_.ranks,
          [&](u32 rank, u32 d) {
            u32 at = first + d * pitch();
            if (at >= chunk_) return Vec16{};
            return rank == context_.rank
                       ? Variant::loadVec(message_.input, message_.bytes, start + at)
                       : loadOnce(staged(context_.rank, contributions + rank * chunk_ + at));
          },
          [&](u32 d, Vec16 value) {
            u32 at = first + d * pitch();
            if (at >= chunk_) return;
            *staged(context_.rank, result + at) = value;
            Variant::storeVec(message_.output, message_.bytes, start + at, value);
          });
    }
  }

  RS_MEMBER void gather(u32 tile) const {
    u64 start = tileStart(tile);
    u32 results = resultSlot(context_, team_, chunks_, 2);
    if (copiesWhole()) {
      return forEachPeerChunk(start, [&](u32 owner, u64 at, u64 bytes) {
        memcpy(message_.output + at, staged(owner, results), bytes);
      });
    }
    copyPeerChunks([&](u32 owner, u32 at) { return *staged(owner, results + at); },
                   [&](u32 owner, u32 at, Vec16 value) {
                     Variant::storeVec(message_.output, message_.bytes,
                                       start + (owner * chunk_ + at), value);
                   });
  }

 private:
  // A CPU is fastest on whole chunks. Short messages of the other variant test the GPU's loops.
  RS_MEMBER bool copiesWhole() const {
    return kBlockIsOneThread && (Variant::kIsAlignedSum || message_.bytes > 300 * 1024);
  }

  RS_MEMBER void reduceWhole([[maybe_unused]] u64 start, [[maybe_unused]] u32 contributions,
                             [[maybe_unused]] u32 result) const {
#ifndef __CUDACC__
    if (start >= message_.bytes) return;
    u64 bytes = lesser(u64(chunk_), message_.bytes - start);
    const void* parts[kMostRanks];
    for (u32 rank = 0; rank < context_.ranks; ++rank) {
      parts[rank] = staged(context_.rank, contributions + rank * chunk_);
    }
    parts[context_.rank] = message_.input + start;
    foldBytes(message_.output + start, parts, context_.ranks, bytes, context_.how);
    memcpy(staged(context_.rank, result), message_.output + start, bytes);
#endif
  }

  template <class Copier>
  RS_MEMBER void forEachPeerChunk(u64 start, Copier copy) const {
    for (u32 owner = 0; owner < context_.ranks && start < message_.bytes;
         ++owner, start += chunk_) {
      if (owner != context_.rank) copy(owner, start, lesser(u64(chunk_), message_.bytes - start));
    }
  }

  RS_MEMBER u32 pitch() const { return 16 * team_.threads(); }
  RS_MEMBER u32 tileBytes() const { return context_.ranks * chunk_; }
  RS_MEMBER u64 tileStart(u32 tile) const {
    return (u64(tile) * team_.count() + team_.index()) * tileBytes();
  }

  RS_MEMBER Vec16* staged(u32 rank, u32 offset) const {
    // In 32 bits and not ahead of time, or a pointer for each peer would crowd out the data.
    offset += team_.offset() + u32(sizeof(TeamHeader));
    computeNow(offset);
    return reinterpret_cast<Vec16*>(context_.region[rank] + offset);
  }

  template <class Loader, class Storer>
  RS_MEMBER void copyPeerChunks(Loader load, Storer store) const {
    RS_NO_UNROLL
    for (u32 first = 16 * team_.thread(); first < chunk_; first += kDepth * pitch()) {
      forEachBatch(context_.ranks, [&](u32 firstRank) {
        Vec16 got[kDepth * kWidth] = {};
        RS_UNROLL
        for (u32 i = 0; i < kDepth * kWidth; ++i) {
          u32 owner = firstRank + i % kWidth, at = first + i / kWidth * pitch();
          if (isPeer(context_, owner) && at < chunk_) got[i] = load(owner, at);
        }
        RS_UNROLL
        for (u32 i = 0; i < kDepth * kWidth; ++i) {
          u32 owner = firstRank + i % kWidth, at = first + i / kWidth * pitch();
          if (isPeer(context_, owner) && at < chunk_) store(owner, at, got[i]);
        }
        return true;
      });
    }
  }

  const Context& context_;
  const Team& team_;
  const Message& message_;
  Chunks chunks_;
  u32 chunk_;
};

template <class Variant>
RS_INLINE void staged(const Context& context, Team& team, const Message& message, Chunks chunks) {
  StagedTiles<Variant> tiles(context, team, message, chunks);
  u32 count = tiles.tilesOfTeam();
  if (count == 0) return;
  bool live = !wasAborted(context.waits);
  jitter(context.waits);
  RS_NO_UNROLL
  for (u32 step = 0; step < count + 2; ++step) {
    if (step > 0 && !team.meet(kStep, live)) return;
    if (step < count && live) tiles.scatter(step);
    if (step >= 1 && step <= count) tiles.reduce(step - 1);
    if (step >= 2) tiles.gather(step - 2);
  }
}

}  // namespace ranksum
