// A word of one rank's input, and the rule that the same word of the output must meet.
#pragma once

#include "constants.cuh"

namespace ranksum::oracle {

// One right answer. Ranks that all hold it agree, so it adds nothing to the digest.
template <class L>
struct Exactly {
  using Word = typename L::Word;
  static constexpr bool kHasOneAnswer = true;
  Word input, result;

  RS_MEMBER Word expected() const { return result; }
  RS_MEMBER Word wrongLanes(Word got) const { return got ^ result; }
  RS_MEMBER Word agreedBits() const { return 0; }
  RS_MEMBER Word poison() const { return L::poisonFor(result); }
};

// An answer within a distance. With kSpecials the centre may be infinite or NaN, and a negative
// slack marks an element on which libraries differ: it need only have been written.
template <class L, bool kSpecials = false>
struct Within {
  using Word = typename L::Word;
  using Wide = typename L::Wide;
  Word input;
  Wide centre[L::kCount], slack[L::kCount];

  RS_MEMBER Word expected() const {
    Word word = 0;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) word |= L::store(centre[lane], lane);
    return word;
  }

  RS_MEMBER Word wrongLanes(Word got) const {
    if (kSpecials && got == expected()) return 0;
    Word wrong = 0;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      Wide value = L::value(got, lane), want = centre[lane];
      bool right = magnitude(value - want) <= slack[lane];
      if constexpr (kSpecials) {
        bool anyWillDo = slack[lane] < 0,
             written = L::get(got, lane) != L::get(usualPoison(), lane);
        right |= (value == want) | ((value != value) & (want != want));
        right = (anyWillDo & written) | (!anyWillDo & right);
      }
      wrong |= right ? 0 : L::put(1, lane);
    }
    return wrong;
  }

  // Ranks may differ in a NaN's payload and in the sign of a zero.
  RS_MEMBER Word agreedBits() const {
    Word bits = ~Word(0);
    if constexpr (kSpecials) {
      RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
        bool firm = (slack[lane] >= 0) & (magnitude(centre[lane]) > 0);
        bits ^= firm ? 0 : L::put(L::kLane, lane);
      }
    }
    return bits;
  }

  // Only in one byte is the poison likely to be near the result.
  RS_MEMBER Word usualPoison() const {
    return L::kBits == 8 ? L::poisonFor(expected()) : L::kPoison;
  }

  RS_MEMBER Word poison() const {
    Word usual = usualPoison();
    return usual ^ (wrongLanes(usual) ^ L::kOnes) << (L::kBits - 1);
  }

  // The error as a share of the slack, and below it the slack: two floats, which order as one word.
  RS_MEMBER u64 errorOf(Word got, int lane) const {
    float share = float(magnitude(L::value(got, lane) - centre[lane])) / float(slack[lane]);
    return share == share ? u64(bitCast<u32>(share)) << 32 | bitCast<u32>(float(slack[lane])) : 0;
  }

  RS_MEMBER void allow(int lane, Wide result, const PatternConstants& constants) {
    centre[lane] = result * Wide(constants.factor);
    slack[lane] = magnitude(centre[lane]) * Wide(constants.relative) + Wide(constants.absolute);
  }
};

// Data that is only moved: every bit is random, and each rank's is its own.
template <class L>
RS_INLINE Exactly<L> movedBits(const Draws& draws, u64 word) {
  typename L::Word bits = L::fill(draws.ownHash(word));
  return {bits, bits};
}

// Values that a protocol might use as markers: all zeros or all ones, with either top bit. One
// stretch in 16 is all zeros.
template <class L>
RS_INLINE Exactly<L> movedMarkers(const Draws& draws, u64 word) {
  using Word = typename L::Word;
  Word random = L::fill(draws.ownHash(word));
  Word bits =
      draws.ownHash(word >> 8) % 16 == 0 ? 0 : L::whereSet(random << 1) ^ (random & L::kSigns);
  return {bits, bits};
}

// Seat 0 wins. Each other seat holds a value that is strictly worse, some by only the low bits.
// Gives unsigned keys within `keys`, which the caller maps to its type in order.
template <class L>
RS_INLINE Exactly<L> extremeKeys(const PatternConstants& constants, const Draws& draws, u64 word,
                                 typename L::Word keys) {
  using Word = typename L::Word;
  constexpr Word kHighHalves = L::kOnes * (L::kLane & L::kLane << L::kBits / 2);
  u32 hash = draws.hash(word), seat = draws.seat(word), own = remix(hash + seat);
  Word best = (L::fill(hash) & keys) | L::kOnes << (remix(hash) >> 30);
  Word worse = (best - L::kOnes) & (L::fill(own) | (own * Draws::kGolden >> 31 ? kHighHalves : 0));
  Word flip = constants.op == kMin ? keys : 0;
  return {Word((seat == 0 ? best : worse) ^ flip), Word(best ^ flip)};
}

}  // namespace ranksum::oracle
