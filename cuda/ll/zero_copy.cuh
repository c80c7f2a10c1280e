// The bandwidth path for buffers that every peer has mapped: between an entry and an exit barrier,
// each rank reads its slice of every input and writes the result to every output.
#pragma once

#include "team.cuh"

namespace ranksum {

struct MappedMessage {
  const char* input[kMostRanks];
  char* output[kMostRanks];
  u64 bytes;
  u64 identity;  // of the allocations, offsets and length, from which the addresses above follow
};
RS_SHARED(MappedMessage, input, output, bytes, identity)

struct MappedArgs {
  Context context;
  MappedMessage message;
};
RS_SHARED(MappedArgs, context, message)

// Ranks that passed different buffers would overwrite memory that is no part of the call.
RS_INLINE bool enterWithSameBuffers(const Context& context, Team& team, u64 identity) {
  bool live = !wasAborted(context.waits);
  for (u32 peer = team.thread(); peer < context.ranks && live; peer += team.threads()) {
    storeRelaxed(&team.header(peer)->buffers[context.rank], identity);
  }
  if (!team.meet(kEntry, live)) return false;
  bool same = true;
  for (u32 peer = team.thread(); peer < context.ranks; peer += team.threads()) {
    u64 theirs = loadRelaxed(&team.header(context.rank)->buffers[peer]);
    if (theirs == identity) continue;
    abortWith(context.waits, kOtherBuffers, peer, identity, theirs);
    same = false;
  }
  return team.all(same);
}

template <class Variant>
RS_INLINE void zeroCopy(const Context& context, const MappedMessage& message) {
  awaitEarlierKernels();
  Team team(context, threadCount());
  if (!enterWithSameBuffers(context, team, message.identity)) return;
  // Ranks take stripes in turn, so all have work to the end, whatever the length.
  u64 pitch = 16 * threadCount(), stripe = kDepth * pitch;
  u64 at = (u64(blockIndex()) * context.ranks + context.rank) * stripe + 16 * threadIndex();
  u64 step = stripe * context.ranks * blockCount();
  if constexpr (Variant::kIsAlignedSum) {
    // With no test between them, a thread's accesses go out back to back.
    RS_NO_UNROLL
    for (; context.ranks == kWidth && at + stripe - pitch < message.bytes; at += step) {
      reduceVectors<Variant>(
          context.how, kWidth,
          [&](u32 rank, u32 d) {
            return *reinterpret_cast<const Vec16*>(message.input[rank] + at + d * pitch);
          },
          [&](u32 d, Vec16 value) {
            RS_UNROLL
            for (u32 rank = 0; rank < kWidth; ++rank) {
              storeOnce(reinterpret_cast<Vec16*>(message.output[rank] + at + d * pitch), value);
            }
          });
    }
  }
  RS_NO_UNROLL
  for (; at < message.bytes; at += step) {
    reduceVectors<Variant>(
        context.how, context.ranks,
        [&](u32 rank, u32 d) {
          return Variant::loadVec(message.input[rank], message.bytes, at + d * pitch);
        },
        [&](u32 d, Vec16 value) {
          RS_NO_UNROLL
          for (u32 rank = 0; rank < context.ranks; ++rank) {
            Variant::storeVec(message.output[rank], message.bytes, at + d * pitch, value);
          }
        });
  }
  admitNextKernel();
  team.meet(kExit, true);
}

}  // namespace ranksum
