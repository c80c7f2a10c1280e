// Integer patterns. Nothing overflows in any order, so no lane carries into the next.
#pragma once

#include "expectations.cuh"

namespace ranksum::oracle {

template <class L>
struct Integers {
  using Word = typename L::Word;

  RS_STATIC Word signBits(const Recipe& recipe) {
    return recipe.type == kInt8 || recipe.type == kInt32 || recipe.type == kInt64 ? L::kSigns : 0;
  }

  // Negates the lanes whose top bit is set in `signs`.
  RS_STATIC Word withSigns(Word magnitudes, Word signs) {
    Word chosen = L::whereSet(signs), negated = (L::kSigns - (magnitudes & chosen)) ^ L::kSigns;
    return (magnitudes & ~chosen) | negated;
  }

  RS_STATIC Word wrappingSum(Word a, Word b) {
    return ((a & ~L::kSigns) + (b & ~L::kSigns)) ^ ((a ^ b) & L::kSigns);
  }

  RS_STATIC Exactly<L> ramp(const Recipe& recipe, const Dealer& dealer, u64 word) {
    Word mask = Word(recipe.spreadMask), withinWord = L::kCount == 4 ? 0x03020100 : 0;
    Word index = (Word(word * L::kCount) & mask) * L::kOnes + (withinWord & mask * L::kOnes);
    u32 seat = recipe.contributors == recipe.ranks ? dealer.rank : dealer.seat(word);
    return {seat < recipe.contributors ? Word(index + (seat & recipe.stepMask) * L::kOnes) : 0,
            Word(index * Word(recipe.multiplier) + Word(recipe.remainder) * L::kOnes)};
  }

  // The result is drawn first. The other seats hold small shares of one sign; seat 0 the rest.
  RS_STATIC Exactly<L> sums(const Recipe& recipe, const Dealer& dealer, u64 word) {
    Word random = L::fill(dealer.hash(word)), signs = random & signBits(recipe);
    Word result = (random & Word(recipe.totalMask) * L::kOnes) + Word(recipe.totalLeast) * L::kOnes;
    Word total = result * Word(recipe.multiplier) + Word(recipe.remainder) * L::kOnes;
    Word share = (random & Word(recipe.spreadMask) * L::kOnes) + Word(recipe.least) * L::kOnes;
    u32 seat = dealer.seat(word);
    Word rest = total - share * (recipe.contributors - 1) - Word(recipe.stepSum) * L::kOnes;
    Word mine = seat < recipe.contributors ? share + (seat & recipe.stepMask) * L::kOnes : 0;
    // In every fourth word of a signed sum, seat 1 takes the other sign.
    bool opposed = word % 4 == 2 && recipe.op == kSum && recipe.contributors > 1;
    Word flips = opposed ? signBits(recipe) : 0;
    Word against = L::whereSet(flips) & (share + (1 & recipe.stepMask) * L::kOnes);
    return {withSigns(seat == 0 ? rest : mine, seat == 1 ? signs ^ flips : signs),
            wrappingSum(withSigns(result - against, signs), withSigns(against, signs ^ flips))};
  }

  // Seat 0 holds any value above 1; the next seats hold 2 or -2, and the others -1 if they can.
  RS_STATIC Exactly<L> products(const Recipe& recipe, const Dealer& dealer, u64 word) {
    u32 hash = dealer.hash(word), seat = dealer.seat(word), twos = recipe.contributors - 1;
    Word random = L::fill(hash), signs = signBits(recipe), twoSigns = L::fill(remix(hash)) & signs;
    Word lead = (random & Word(recipe.spreadMask) * L::kOnes) | 2 * L::kOnes;
    Word sign = (random & signs) ^ (twos & 1 ? twoSigns : 0) ^
                ((recipe.ranks - recipe.contributors) & 1 ? signs : 0);
    Word mine = seat == 0 ? lead : seat <= twos ? 2 * L::kOnes : L::kOnes;
    Word mySigns = seat == 0 ? random & signs : seat <= twos ? twoSigns : signs;
    return {withSigns(mine, mySigns), withSigns(lead << twos, sign)};
  }

  RS_STATIC Exactly<L> extremes(const Recipe& recipe, const Dealer& dealer, u64 word) {
    Exactly<L> keys = extremeKeys<L>(recipe, dealer, word, ~Word(0));
    return {Word(keys.input ^ signBits(recipe)), Word(keys.result ^ signBits(recipe))};
  }

  // Seat 0 holds a value that a protocol might use as a marker; the others change nothing.
  RS_STATIC Exactly<L> special(const Recipe& recipe, const Dealer& dealer, u64 word) {
    Word random = L::fill(dealer.hash(word));
    Word lead = L::whereSet(random << 1) ^ (random & L::kSigns);
    Word identity = recipe.op == kSum    ? 0
                    : recipe.op == kProd ? L::kOnes
                    : recipe.op == kMax  ? signBits(recipe)
                                         : Word(~signBits(recipe));
    return {dealer.seat(word) == 0 ? lead : identity, lead};
  }
};

}  // namespace ranksum::oracle
