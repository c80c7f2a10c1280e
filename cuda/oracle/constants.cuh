// What all patterns share. They work on words of 32 bits (64 for the widest types), so one hash
// serves every element in a word, and each costs the same whatever the number of ranks.
#pragma once

#include "../elements.cuh"

namespace ranksum::oracle {

enum Shape : u32 {
  kRamp,
  kSums,
  kAverages,
  kRounding,
  kProducts,
  kRoundingProducts,
  kExtremes,
  kSpecial,
  kApproximate,
  kMoved,
  kMovedMarkers
};
RS_CONSTANTS(Shape, kRamp, kSums, kAverages, kRounding, kProducts, kRoundingProducts, kExtremes,
             kSpecial, kApproximate, kMoved, kMovedMarkers)

// A pattern's constants for one type, operation and rank count. PatternConstants.java chooses and
// explains them.
struct PatternConstants {
  u32 type, elementBytes, op, shape, ranks;
  u32 contributors, stepMask, exponentLow, exponentSpan;
  u32 stretchShift, edgeWords, isLenient, roundsAnyWay;
  u64 least, spreadMask, stepSum;
  u64 totalLeast, totalMask, multiplier, remainder;
  double factor, relative, absolute, edgeAbsolute;
};
RS_SHARED(PatternConstants, type, elementBytes, op, shape, ranks, contributors, stepMask,
          exponentLow, exponentSpan, least, spreadMask, stepSum, totalLeast, totalMask, multiplier,
          remainder, factor, relative, absolute, stretchShift, edgeWords, isLenient, edgeAbsolute)

RS_INLINE u32 below(u32 random, u32 bound) { return u32(u64(random) * bound >> 32); }

RS_INLINE u32 remix(u32 bits) {
  bits *= 0x2c1b3c6du;
  return bits ^ bits >> 15;
}

RS_INLINE u64 mix64(u64 bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
  return bits ^ bits >> 31;
}

// The random choices of one call, as one rank sees them.
struct Draws {
  static constexpr u32 kGolden = 0x9e3779b1u;
  u32 key, salt, turn, rank, ranks;

  RS_STATIC Draws of(u64 seed, u64 call, u32 rank, u32 ranks) {
    u64 start = mix64(seed + kGolden), keys = mix64(start + call * 0x9e3779b97f4a7c15ull);
    return {u32(keys), u32(keys >> 32), (u32(start + call) % ranks + rank) % ranks, rank, ranks};
  }

  // The same on every rank.
  RS_MEMBER u32 hash(u64 word) const { return salted(word, salt); }

  // Unrelated from rank to rank.
  RS_MEMBER u32 ownHash(u64 word) const { return salted(word, salt + rank * 0x7feb352du); }

  RS_MEMBER u32 salted(u64 word, u32 with) const {
    u32 bits = u32(word) * kGolden + u32(word >> 32) * 0x7feb352du + key;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu + with;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits ^ bits >> 16;
  }

  // This rank's part in a word. Seats go round from word to word, and by one from call to call.
  RS_MEMBER u32 seat(u64 word) const {
    u32 ahead = below(u32(word) * kGolden, ranks) + turn;
    return lesser(ahead, ahead - ranks);
  }
};

// A word as a row of elements.
template <class StoredBits, class WordBits>
struct Lanes {
  using Bits = StoredBits;
  using Word = WordBits;
  static constexpr int kBits = 8 * sizeof(Bits);
  static constexpr int kCount = sizeof(Word) / sizeof(Bits);
  static constexpr Word kLane = Bits(~Bits(0));
  static constexpr Word kOnes = Word(~Word(0)) / kLane;
  static constexpr Word kSigns = kOnes << (kBits - 1);
  // What an output holds before the call. See poisonFor.
  static constexpr Word kPoison = Word(0xe5e5e5e5e5e5e5e5ull);

  RS_STATIC Bits get(Word word, int lane) { return Bits(word >> (lane * kBits)); }
  RS_STATIC Word put(Bits bits, int lane) { return Word(bits) << (lane * kBits); }
  RS_STATIC Word fill(u32 random) {
    return sizeof(Word) == 4 ? Word(random) : Word(u64(remix(~random)) << 32 | random);
  }
  // All ones in the lanes whose top bit is set.
  RS_STATIC Word whereSet(Word signs) { return ((signs & kSigns) >> (kBits - 1)) * kLane; }

  // kPoison, but changed in the lanes where it is within one bit of the result. So an element that
  // was never written is wrong, and is never taken for a flipped bit, nor a flipped bit for it.
  RS_STATIC Word poisonFor(Word result) {
    Word difference = result ^ kPoison, low = difference & ~kSigns;
    Word lowButOne = low & ((low | kSigns) - kOnes);
    Word isFar = (lowButOne + ~kSigns) | ((low + ~kSigns) & difference);
    return kPoison ^ (whereSet(~isFar) & (kSigns | 7 * kOnes));
  }
};

template <int kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, u16, std::conditional_t<kBytes == 4, u32, u64>>>;

template <int kBytes>
using LanesOf = Lanes<Unsigned<kBytes>, Unsigned<kBytes == 8 ? 8 : 4>>;

template <class Element>
struct FloatLanes : LanesOf<sizeof(typename Element::Stored)> {
  using Base = LanesOf<sizeof(typename Element::Stored)>;
  using Bits = typename Base::Bits;
  using Word = typename Base::Word;
  using Wide = std::conditional_t<sizeof(Bits) == 8, double, float>;
  // FP8. Libraries turn an infinity into the largest number too, so no pattern holds one.
  static constexpr bool kSaturates = sizeof(Bits) == 1;
  static constexpr int kFraction = Element::kFractionBits;
  static constexpr int kExponentBits = Base::kBits - 1 - kFraction;
  static constexpr Word kFractions = Base::kOnes * ((Word(1) << kFraction) - 1);
  static constexpr Word kExponents = Word(~(Base::kSigns | kFractions));
  static constexpr Word kUnity = kExponents & kExponents >> 1;
  static constexpr Wide kUlp = Wide(1) / Wide(Word(1) << kFraction);

  RS_STATIC Wide value(Word word, int lane) {
    if constexpr (kSaturates)
      return Element::toFloat(Base::get(word, lane));
    else
      return Element::widen(bitCast<typename Element::Stored>(Base::get(word, lane)));
  }
  RS_STATIC Word store(Wide value, int lane) {
    if constexpr (kSaturates)
      return Base::put(Element::fromFloat(value), lane);
    else
      return Base::put(bitCast<Bits>(Element::narrow(value)), lane);
  }
};

RS_INLINE float magnitude(float value) { return __builtin_fabsf(value); }
RS_INLINE double magnitude(double value) { return __builtin_fabs(value); }

}  // namespace ranksum::oracle
