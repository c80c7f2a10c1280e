// What every LL kernel is given.
#pragma once

#include "../reduce.cuh"
#include "../wait.cuh"

namespace ranksum {

constexpr u32 kMostRanks = 16;
constexpr u32 kMostFused = 16;
RS_CONSTANTS(Limits, kMostRanks, kMostFused)

// Peers are handled kWidth at a time, with all their loads in flight together.
constexpr u32 kWidth = RS_WIDTH;
constexpr u32 kRankLimit = kWidth == 8 ? kMostRanks : kWidth;

// What a kernel was waiting for.
enum Site : u32 {
  kContribution,
  kResult,
  kStep,
  kEntry,
  kExit,
  kProxy,
  kOtherBuffers,
  kPeerGaveUp
};
RS_CONSTANTS(Site, kContribution, kResult, kStep, kEntry, kExit, kProxy, kOtherBuffers, kPeerGaveUp)

struct Context {
  char* region[kMostRanks];  // this algorithm's part of each node-mate's scratch, by local rank
  WaitControl waits;
  u64* counters;  // local: one for each possible block or team
  u64 stride;     // the bytes of one packet half, or of one team's part of the region
  u32 rank, ranks, counterCount, flagBits;
  Reduction how;
  u32 admitEarly;  // whether the next kernel may take its place on the GPU as soon as this starts
  u32 prefetchBytes;  // the most of each slice that is fetched ahead
};
RS_SHARED(Context, region, waits, counters, stride, rank, ranks, counterCount, flagBits, how,
          admitEarly, prefetchBytes)

struct Message {
  const char* input;
  char* output;
  u64 bytes;
};
RS_SHARED(Message, input, output, bytes)

struct MessageGroup {
  u32 count, span;  // message m has the words from m * span on
  Message message[kMostFused];
};
RS_SHARED(MessageGroup, count, span, message)

// Calls visit(first) for each batch of kWidth ranks, until it returns false.
template <class Visitor>
RS_INLINE bool forEachBatch(u32 ranks, Visitor visit) {
  if constexpr (kRankLimit == kWidth) {
    return visit(0u);
  } else {
    RS_NO_UNROLL
    for (u32 first = 0; first < ranks; first += kWidth) {
      if (!visit(first)) return false;
    }
    return true;
  }
}

RS_INLINE bool isPeer(const Context& context, u32 rank) {
  return rank < context.ranks && rank != context.rank;
}

// The packet kernels see one message, or a fused group, as a row of words.
template <class Variant>
struct MessageWords {
  const Message& message;

  RS_MEMBER u32 count() const { return u32((message.bytes + 7) / 8); }
  RS_MEMBER u64 load(u32 i) const {
    return Variant::loadWord(message.input, message.bytes, 8ull * i);
  }
  RS_MEMBER void store(u32 i, u64 word) const {
    Variant::storeWord(message.output, message.bytes, 8ull * i, word);
  }
  RS_MEMBER u64 reload(u32 i) const {
    return Variant::loadWord(message.output, message.bytes, 8ull * i);
  }
  // The part of the message from word i on.
  RS_MEMBER Message from(u32 i) const {
    u64 skipped = lesser(8ull * i, message.bytes);
    return {message.input + skipped, message.output + skipped, message.bytes - skipped};
  }
};

template <class Variant>
struct GroupWords {
  const MessageGroup& group;

  RS_MEMBER u32 count() const { return group.count * group.span; }
  RS_MEMBER u64 load(u32 i) const { return i < count() ? holder(i).load(i % group.span) : 0; }
  RS_MEMBER void store(u32 i, u64 word) const {
    if (i < count()) holder(i).store(i % group.span, word);
  }
  RS_MEMBER u64 reload(u32 i) const { return i < count() ? holder(i).reload(i % group.span) : 0; }
  RS_MEMBER Message from(u32 i) const {
    return i < count() ? holder(i).from(i % group.span) : Message{};
  }
  RS_MEMBER MessageWords<Variant> holder(u32 i) const { return {group.message[i / group.span]}; }
};

}  // namespace ranksum
