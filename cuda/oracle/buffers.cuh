// A call's buffers: the spans that they consist of, their vectors of 16 bytes, and their guard
// bands.
#pragma once

#include "records.cuh"

namespace ranksum::oracle {

enum Role : u32 { kOfInput = 1, kOfOutput = 2, kOfBoth = 3, kMustStay = 5 };
RS_CONSTANTS(Role, kOfInput, kOfOutput, kOfBoth, kMustStay)

// From index `at` of a buffer, `length` elements of a rank's pattern, from its index `from`; and
// then the same elements of the following ranks, until there are `sources` of them.
struct Span {
  u64 at, from, length;
  u32 source, sources, role;
  u32 shares;  // into how many each source's elements are divided
};
RS_SHARED(Span, at, from, length, source, sources, role, shares)

// A call with more spans than this takes several launches.
constexpr u32 kMostSpans = 10;
RS_CONSTANTS(Launch, kMostSpans)

// The memory between two guard bands.
struct Guarded {
  char* start;
  u64 bytes;
};
RS_SHARED(Guarded, start, bytes)

struct CallArgs {
  PatternConstants constants;
  char* input;
  char* output;
  Guarded guarded[2];  // the output and the input; in place, only the one that holds both
  Slot* slot;
  Scoreboard* scoreboard;
  u64 seed, call;  // Call 0 is part of a graph, and takes both from the scoreboard.
  u64 elements;    // of the output that are judged
  u32 rank, inPlace, sameBits, overlapped, isLastLaunch, shareCount, spanCount;
  Span spans[kMostSpans];

  RS_MEMBER u32 regions() const { return inPlace ? kBeforeInput : kRegions; }

  RS_MEMBER u64 load(const char* buffer, u64 index) const {
    switch (constants.elementBytes) {
      case 1: return reinterpret_cast<const uint8_t*>(buffer)[index];
      case 2: return reinterpret_cast<const u16*>(buffer)[index];
      case 4: return reinterpret_cast<const u32*>(buffer)[index];
      default: return reinterpret_cast<const u64*>(buffer)[index];
    }
  }

  RS_MEMBER void store(char* buffer, u64 index, u64 bits) const {
    u32 bytes = constants.elementBytes;
    for (u32 i = 0; i < bytes; i++) buffer[index * bytes + i] = char(bits >> 8 * i);
  }

  RS_MEMBER char* guard(u32 region) const {
    const Guarded& memory = guarded[region >= kBeforeInput];
    return region == kBeforeOutput || region == kBeforeInput ? memory.start - kGuardBytes
                                                             : memory.start + memory.bytes;
  }
};
RS_SHARED(CallArgs, constants, input, output, guarded, slot, scoreboard, seed, call, elements, rank,
          inPlace, sameBits, overlapped, isLastLaunch, shareCount, spanCount, spans)

// Differs by call, rank and band. Never zero, the commonest stray value.
RS_INLINE char guardByte(const Draws& draws, u32 region, u32 offset) {
  u32 place = (draws.rank * kRegions + region) * kGuardBytes + offset;
  return char(1 + below(remix(place * Draws::kGolden + draws.salt) * Draws::kGolden, 255));
}

// Out of line, or the loops over aligned vectors would step through its instructions too.
template <class Bits>
RS_OUTLINE Vec16 loadElements(const Bits* elements) {
  constexpr int kInWord = 8 / sizeof(Bits);
  Vec16 vector{};
  RS_UNROLL for (int i = 0; i < kInWord; i++) {
    vector.low |= u64(elements[i]) << 8 * sizeof(Bits) * i;
    vector.high |= u64(elements[kInWord + i]) << 8 * sizeof(Bits) * i;
  }
  return vector;
}

template <class P>
struct alignas(16) Vector {
  using Word = typename P::Word;
  using Bits = typename P::Bits;
  static constexpr int kWords = 16 / sizeof(Word);
  static constexpr int kElements = 16 / sizeof(Bits);
  Word words[kWords];

  RS_STATIC Vector loadAligned(const char* buffer, u64 index) {
    return bitCast<Vector>(loadOnce(reinterpret_cast<const Vec16*>(buffer) + index));
  }

  RS_STATIC Vector load(const char* buffer, u64 index) {
    return bitCast<Vector>(loadElements(reinterpret_cast<const Bits*>(buffer) + index * kElements));
  }

  RS_MEMBER void store(char* buffer, u64 index) const {
    if (uintptr_t(buffer) % 16 == 0) {
      reinterpret_cast<Vector*>(buffer)[index] = *this;
      return;
    }
    Bits* elements = reinterpret_cast<Bits*>(buffer) + index * kElements;
    RS_UNROLL for (int i = 0; i < kElements; i++) {
      elements[i] = P::get(words[i / P::kCount], i % P::kCount);
    }
  }
};

// What one block does with one source's part of a span. Its indices are those of the pattern.
struct Share {
  const Span& span;
  u32 place;      // of the source within the span
  u32 part;       // among the shares of this source
  u32 perVector;  // the logarithm of the elements in 16 bytes

  // Memory that must stay untouched is treated as an input, though it lies in the output.
  RS_MEMBER bool hasInput() const { return span.role & kOfInput; }
  RS_MEMBER bool hasOutput() const { return span.role & kOfOutput; }

  RS_MEMBER Draws draws(const CallArgs& args, u64 seed, u64 call) const {
    return Draws::of(seed, call, span.source + place, args.constants.ranks);
  }

  // What to add to an index of the pattern for one of the buffer. It may wrap round.
  RS_MEMBER u64 shift() const { return span.at + place * span.length - span.from; }
  RS_MEMBER char* output(const CallArgs& args) const {
    return args.output + i64(shift() * args.constants.elementBytes);
  }
  RS_MEMBER char* input(const CallArgs& args) const {
    return span.role == kMustStay ? args.output : args.input;
  }

  RS_MEMBER u64 firstVector() const { return (span.from + (1u << perVector) - 1) >> perVector; }
  RS_MEMBER u64 endVector() const {
    u64 end = (span.from + span.length) >> perVector;
    return end < firstVector() ? firstVector() : end;
  }

  // This thread takes every threadCount()-th vector from `first` to `end`.
  struct Stretch {
    u64 first, end;
  };
  RS_MEMBER Stretch stretch() const {
    u64 length = u64(u32((endVector() - firstVector()) / 256) / span.shares + 1) * 256;
    u64 start = firstVector() + length * part;
    return {start + threadIndex(), lesser(start + length, endVector())};
  }

  // Visits this thread's elements before the first whole vector and after the last.
  template <class Visitor>
  RS_MEMBER void forEachRagged(Visitor visit) const {
    u64 whole = (endVector() - firstVector()) << perVector;
    u32 ragged = part == 0 ? u32(span.length - whole) : 0;
    for (u32 i = threadIndex(); i < ragged; i += threadCount()) {
      u64 index = span.from + i;
      visit(index < firstVector() << perVector ? index : index + whole);
    }
  }
};

// The shares of all spans are numbered in a row.
RS_INLINE Share shareAt(const CallArgs& args, u32 number) {
  u32 i = 0, bytes = args.constants.elementBytes;
  RS_NO_UNROLL while (number >= args.spans[i].sources * args.spans[i].shares) {
    number -= args.spans[i].sources * args.spans[i].shares;
    i++;
  }
  const Span& span = args.spans[i];
  return {span, number / span.shares, number % span.shares, bytes == 8 ? 1 : 4 - bytes / 2};
}

// A GPU has a block for each share. In a loop, nvcc would work out every pattern's constants ahead
// of it, and run out of registers.
RS_INLINE u32 nextShare(u32 number) { return kBlockIsOneThread ? number + blockCount() : ~0u; }

}  // namespace ranksum::oracle
