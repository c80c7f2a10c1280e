// The CPU's fast path: tiles of words, in loops that g++ vectorises for AVX2. What is left of a
// stretch, and all of it on other processors, goes through the loops that the GPU runs.
#pragma once

#include "harm.cuh"

namespace ranksum::oracle {

template <class P>
constexpr bool kTiled = false;

// Its functions give the first vector of the block's stretch that they have left alone.
template <class P>
struct Tile;

#if defined(__x86_64__) && !defined(__CUDACC__)

// These hold nine in ten of a sweep's bytes. Each further pattern would lengthen the build.
template <class L>
constexpr bool kTiled<IntegerPattern<L, kSums>> = true;
template <class L>
constexpr bool kTiled<FloatPattern<L, kSums>> = true;
template <class L>
constexpr bool kTiled<MovedPattern<L>> = true;

template <class P>
struct Tile {
  static constexpr u32 kVectors = 8, kWords = kVectors * Vector<P>::kWords;
  typename P::Word words[kWords];

  RS_STATIC bool areUsable() { return __builtin_cpu_supports("avx2"); }

  // The loops count words in 32 bits.
  RS_STATIC bool fits(u64 vector, u64 end) {
    return vector + kVectors <= lesser(end, (1ull << 32) / Vector<P>::kWords);
  }

  RS_STATIC u64 word(u64 vector, u32 i) { return u32(u32(vector) * Vector<P>::kWords + i); }

  RS_MEMBER void load(const char* buffer, u64 vector) {
    memcpy(words, buffer + vector * sizeof(Vec16), sizeof words);
  }

  RS_MEMBER void store(char* buffer, u64 vector) const {
    memcpy(buffer + vector * sizeof(Vec16), words, sizeof words);
  }

  // The constants and draws are copies, so that the compiler sees that the loops leave them alone.
  // The test of the shape takes a branch out of the loops.
  __attribute__((target("avx2"), flatten)) static u64 prepareAll(const CallArgs& args,
                                                                 const Share& share,
                                                                 PatternConstants constants,
                                                                 Draws draws) {
    auto [vector, end] = share.stretch();
    if (constants.shape == kMovedMarkers) return vector;
    for (; fits(vector, end); vector += kVectors) {
      Tile input, poison;
      for (u32 i = 0; i < kWords; i++) {
        auto cell = P::at(constants, draws, word(vector, i));
        input.words[i] = cell.input;
        poison.words[i] = cell.poison();
      }
      if (share.hasInput()) input.store(share.input(args), vector);
      if (share.hasOutput()) poison.store(share.output(args), vector);
    }
    return vector;
  }

  __attribute__((target("avx2"), flatten)) static u64 judgeAll(const CallArgs& args,
                                                               const Share& share,
                                                               PatternConstants constants,
                                                               Draws draws, Harm& harm) {
    using Word = typename P::Word;
    auto [vector, end] = share.stretch();
    if (constants.shape == kMovedMarkers) return vector;
    Word ofInput = share.hasInput() ? ~Word(0) : 0, ofOutput = share.hasOutput() ? ~Word(0) : 0;
    Tile input{}, output{}, wrong, changed;
    for (; fits(vector, end); vector += kVectors) {
      // Memory is read once, so that a late write cannot undo what was seen.
      if (share.hasInput()) input.load(share.input(args), vector);
      if (share.hasOutput()) output.load(share.output(args), vector);
      Word any = 0;
      for (u32 i = 0; i < kWords; i++) {
        auto cell = P::at(constants, draws, word(vector, i));
        static_assert(cell.kHasOneAnswer, "or it would have to add to the digest");
        any |= wrong.words[i] = cell.wrongLanes(output.words[i]) & ofOutput;
        any |= changed.words[i] = (cell.input ^ input.words[i]) & ofInput;
      }
      for (u32 i = 0; any != 0 && i < kWords; i++) {
        noteHarm(args, share.span.role, word(vector, i) * P::kCount + share.shift(),
                 output.words[i], wrong.words[i], changed.words[i], harm);
      }
    }
    return vector;
  }
};

#endif

}  // namespace ranksum::oracle
