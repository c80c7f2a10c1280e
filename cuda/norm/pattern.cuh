// The oracle's inputs for an all-reduce fused with RMSNorm. Each element of h is drawn first, then
// the ranks' terms, and the residual makes up the difference. All are whole multiples of one power
// of two, and so small that they add exactly in any order, as do the squares of a row of h.
#pragma once

#include "../oracle/constants.cuh"
#include "tensors.cuh"

namespace ranksum::norm {

using oracle::below;
using oracle::Draws;
using oracle::remix;

// NormPattern.java chooses and explains these.
struct NormPattern {
  u32 ranks, precision, amplitude, special;
  i64 smallExponent, leastExponent;
  double bound;
};
RS_SHARED(NormPattern, ranks, precision, amplitude, special, smallExponent, leastExponent, bound)

RS_INLINE float powerOfTwo(int exponent) { return bitCast<float>(u32(127 + exponent) << 23); }

// Negative if `random` is odd. A CPU would mispredict a branch half the time.
RS_INLINE int withSign(u32 size, u32 random) { return int(size) * (1 - 2 * int(random & 1)); }

// Gemma's weights lie around 0, and 1 + weight is exact in the element type.
RS_INLINE float weightAt(const NormPattern& pattern, const Draws& draws, float bias, u32 column) {
  u32 hash = draws.hash(~u64(column)), one = 1u << (pattern.precision - 1);
  u32 size = bias != 0 ? one / 4 + below(hash, one / 2) : one + below(hash, one);
  float unit = powerOfTwo(1 - int(pattern.precision) - int((bias == 0) & hash >> 1));
  return float(withSign(size, hash)) * unit;
}

// Only a row with an outlier reaches 448 times this.
RS_INLINE float staticScale(const Draws& draws) {
  return float(4096 + below(draws.hash(1ull << 62), 4096)) * 0x1p-16f;
}

// One element of h, and the terms that it is the sum of.
struct Terms {
  static constexpr u32 kMostContributors = 8;
  u32 hash, ranks, largest;
  int whole;
  float unit;

  RS_MEMBER u32 contributors() const { return lesser(ranks, u32(kMostContributors)); }

  RS_MEMBER int term(u32 seat) const {
    u32 random = remix(remix(hash + (seat + 1) * Draws::kGolden));
    return withSign(1 + below(random, largest), random);
  }

  RS_MEMBER float h() const { return float(whole) * unit; }

  // Where there are more ranks than contributors, they take turns.
  RS_MEMBER float input(u32 rank) const {
    u32 ahead = below(remix(hash), ranks) + rank, seat = lesser(ahead, ahead - ranks);
    return seat < contributors() ? float(term(seat)) * unit : 0;
  }

  RS_MEMBER float residual() const {
    int rest = whole;
    for (u32 seat = 0; seat < contributors(); seat++) rest -= term(seat);
    return float(rest) * unit;
  }
};

// One token. An uneven row is four times larger on one side of its mark than on the other, so that
// the mean of a part is not the mean of the whole.
struct Row {
  enum Kind { kUneven, kOutlier, kZeros, kLone };
  Draws draws;
  u64 start;
  Kind kind;
  u32 mark, isLoudFirst, amplitude, fineBits, largestTerm;
  float unit;

  RS_MEMBER Row(const NormPattern& pattern, const Tensors& tensors, Draws ofCall, u64 call,
                u64 token)
      : draws(ofCall), start(token * tensors.hidden), kind(kUneven), amplitude(pattern.amplitude) {
    u32 turn = u32((token + call) % 20), hash = draws.hash(1ull << 61 | token);
    mark = below(hash, tensors.hidden);
    isLoudFirst = hash & 1;
    if (pattern.special) {
      // Libraries differ on the scale of a token that is all zeros.
      kind = turn % 5 == 3 && tensors.fp8 != kToken ? kZeros : turn % 5 == 4 ? kLone : kOutlier;
      mark = turn % 5 == 0 ? 0 : turn % 5 == 1 ? tensors.hidden - 1 : mark;
    }
    // About 1; a mean square near eps; squares that overflow half; and well below eps.
    int small = int(pattern.smallExponent), least = int(pattern.leastExponent);
    int exponent = turn % 4 == 0 ? -6 : turn % 4 == 1 ? small : turn % 4 == 2 ? 3 : small - 2;
    exponent = exponent < least ? least : exponent;
    fineBits = lesser(pattern.precision - 8, u32(exponent - least));
    largestTerm = (128u << fineBits) / lesser(pattern.ranks, u32(Terms::kMostContributors));
    unit = kind == kZeros ? 0 : powerOfTwo(exponent - int(fineBits));
  }

  RS_MEMBER Terms at(u32 column) const {
    u32 hash = draws.hash(start + column), size;
    bool isOutlier = kind == kOutlier && column == mark;
    if (kind == kLone) {
      size = column == mark ? (64u << fineBits) + below(hash, 64u << fineBits) : 0;
    } else {
      u32 quieter = kind == kOutlier ? 1 : (column <= mark) == bool(isLoudFirst) ? 0 : 2;
      size = (isOutlier ? 112 + below(hash, 16) : 1 + below(hash, amplitude >> quieter))
             << fineBits;
    }
    return {hash, draws.ranks, largestTerm, withSign(size, hash), isOutlier ? 16 * unit : unit};
  }
};

}  // namespace ranksum::norm
