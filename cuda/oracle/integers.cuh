// Integer patterns. Nothing overflows in any order, so no lane carries into the next.
#pragma once

#include "expectations.cuh"

namespace ranksum::oracle {

template <class L>
struct Integers {
  using Word = typename L::Word;

  RS_STATIC Word signBits(const PatternConstants& constants) {
    constexpr u32 kSigned = 1 << kInt8 | 1 << kInt32 | 1 << kInt64;
    return (kSigned >> constants.type & 1) * L::kSigns;
  }

  // Negates the lanes whose top bit is set in `signs`.
  RS_STATIC Word withSigns(Word magnitudes, Word signs) {
    Word chosen = L::whereSet(signs), negated = (L::kSigns - (magnitudes & chosen)) ^ L::kSigns;
    return (magnitudes & ~chosen) | negated;
  }

  RS_STATIC Word wrappingSum(Word a, Word b) {
    return ((a & ~L::kSigns) + (b & ~L::kSigns)) ^ ((a ^ b) & L::kSigns);
  }

  RS_STATIC Exactly<L> ramp(const PatternConstants& constants, const Draws& draws, u64 word) {
    Word mask = Word(constants.spreadMask), withinWord = L::kCount == 4 ? 0x03020100 : 0;
    Word index = (Word(word * L::kCount) & mask) * L::kOnes + (withinWord & mask * L::kOnes);
    u32 seat = constants.contributors == constants.ranks ? draws.rank : draws.seat(word);
    return {
        seat < constants.contributors ? Word(index + (seat & constants.stepMask) * L::kOnes) : 0,
        Word(index * Word(constants.multiplier) + Word(constants.remainder) * L::kOnes)};
  }

  // The result is drawn first. The other seats hold small shares of one sign; seat 0 the rest.
  RS_STATIC Exactly<L> sums(const PatternConstants& constants, const Draws& draws, u64 word) {
    Word random = L::fill(draws.hash(word)), signs = random & signBits(constants);
    Word result =
        (random & Word(constants.totalMask) * L::kOnes) + Word(constants.totalLeast) * L::kOnes;
    Word total = result * Word(constants.multiplier) + Word(constants.remainder) * L::kOnes;
    Word share =
        (random & Word(constants.spreadMask) * L::kOnes) + Word(constants.least) * L::kOnes;
    u32 seat = draws.seat(word);
    Word rest = total - share * (constants.contributors - 1) - Word(constants.stepSum) * L::kOnes;
    Word mine = seat < constants.contributors ? share + (seat & constants.stepMask) * L::kOnes : 0;
    // In every fourth word of a signed sum, seat 1 takes the other sign.
    Word opposable =
        Word((constants.op == kSum) & (constants.contributors > 1)) * signBits(constants);
    Word flips = u32(word) % 4 == 2 ? opposable : 0;
    Word against = L::whereSet(flips) & (share + (1 & constants.stepMask) * L::kOnes);
    return {withSigns(seat == 0 ? rest : mine, seat == 1 ? signs ^ flips : signs),
            wrappingSum(withSigns(result - against, signs), withSigns(against, signs ^ flips))};
  }

  // Seat 0 holds any value above 1; the next seats hold 2 or -2, and the others -1 if they can.
  RS_STATIC Exactly<L> products(const PatternConstants& constants, const Draws& draws, u64 word) {
    u32 hash = draws.hash(word), seat = draws.seat(word), twos = constants.contributors - 1;
    Word random = L::fill(hash), signs = signBits(constants),
         twoSigns = L::fill(remix(hash)) & signs;
    Word lead = (random & Word(constants.spreadMask) * L::kOnes) | 2 * L::kOnes;
    Word sign = (random & signs) ^ (twos & 1 ? twoSigns : 0) ^
                ((constants.ranks - constants.contributors) & 1 ? signs : 0);
    Word mine = seat == 0 ? lead : seat <= twos ? 2 * L::kOnes : L::kOnes;
    Word mySigns = seat == 0 ? random & signs : seat <= twos ? twoSigns : signs;
    return {withSigns(mine, mySigns), withSigns(lead << twos, sign)};
  }

  RS_STATIC Exactly<L> extremes(const PatternConstants& constants, const Draws& draws, u64 word) {
    Exactly<L> keys = extremeKeys<L>(constants, draws, word, ~Word(0));
    return {Word(keys.input ^ signBits(constants)), Word(keys.result ^ signBits(constants))};
  }

  // Seat 0 holds a value that a protocol might use as a marker; the others change nothing.
  RS_STATIC Exactly<L> special(const PatternConstants& constants, const Draws& draws, u64 word) {
    Word random = L::fill(draws.hash(word));
    Word lead = L::whereSet(random << 1) ^ (random & L::kSigns);
    Word identity = constants.op == kSum    ? 0
                    : constants.op == kProd ? L::kOnes
                    : constants.op == kMax  ? signBits(constants)
                                            : Word(~signBits(constants));
    return {draws.seat(word) == 0 ? lead : identity, lead};
  }
};

}  // namespace ranksum::oracle
