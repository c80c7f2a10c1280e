// A call's buffers: their elements, their vectors of 16 bytes, and their guard bands.
#pragma once

#include "records.cuh"

namespace ranksum::oracle {

struct CallArgs {
  PatternConstants constants;
  char* input;
  char* output;
  u64 count;
  Slot* slot;
  Scoreboard* scoreboard;
  u64 seed, call;  // Call 0 is part of a graph, and takes both from the scoreboard.
  u32 rank, elementBytes;

  RS_MEMBER bool inPlace() const { return input == output; }
  RS_MEMBER u64 bytes() const { return count * elementBytes; }
  // The first element that is not in a whole vector.
  RS_MEMBER u64 raggedEnd() const { return count - u32(bytes() % 16) / elementBytes; }
  RS_MEMBER u32 regions() const { return inPlace() ? kBeforeInput : kRegions; }

  RS_MEMBER u64 load(const char* buffer, u64 index) const {
    switch (elementBytes) {
      case 1: return reinterpret_cast<const uint8_t*>(buffer)[index];
      case 2: return reinterpret_cast<const u16*>(buffer)[index];
      case 4: return reinterpret_cast<const u32*>(buffer)[index];
      default: return reinterpret_cast<const u64*>(buffer)[index];
    }
  }

  RS_MEMBER void store(char* buffer, u64 index, u64 bits) const {
    for (u32 i = 0; i < elementBytes; i++) buffer[index * elementBytes + i] = char(bits >> 8 * i);
  }

  RS_MEMBER char* guard(u32 region) const {
    char* buffer = region < kBeforeInput ? output : input;
    return region == kBeforeOutput || region == kBeforeInput ? buffer - kGuardBytes
                                                             : buffer + bytes();
  }
};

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

// The vectors that this thread takes: every threadCount()-th of its block's stretch.
struct Stretch {
  u64 first, end;

  RS_STATIC Stretch of(const CallArgs& args) {
    u64 vectors = args.bytes() / 16;
    u64 length = u64(u32(vectors / 256) / blockCount() + 1) * 256, start = length * blockIndex();
    return {start + threadIndex(), lesser(start + length, vectors)};
  }
};

}  // namespace ranksum::oracle
