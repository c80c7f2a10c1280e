// Inputs for a library that is only close: one with a tolerance, or one that quantises. Every
// contribution is about as large as any other, so none can hide in the error bound, which
// ApproximateSums.java derives.
#pragma once

#include "expectations.cuh"

namespace ranksum::oracle {

template <class L>
RS_INLINE Within<L> approximate(const PatternConstants& constants, const Draws& draws, u64 word) {
  using Word = typename L::Word;
  using Wide = typename L::Wide;
  // Seats change by one from stretch to stretch, so few ranks hold large values in any one block.
  u32 seat = (u32(word >> constants.stretchShift) % constants.ranks + draws.turn) % constants.ranks;
  u32 hash = draws.hash(word);
  Word common = Word(constants.least) * L::kOnes | (L::fill(hash) & L::kSigns);
  auto term = [&](u32 of) {
    Word random = L::fill(remix(remix(hash + of * Draws::kGolden)));
    return Word(common ^ (random & Word(constants.spreadMask) * L::kOnes));
  };
  // A comparison's winner is of one sign and the others of the other; a product's others are -1.
  bool multiplies = constants.op == kProd, compares = constants.op == kMax || constants.op == kMin;
  Word kept = compares ? Word(~L::kSigns) : ~Word(0);
  Word winning = constants.op == kMin ? L::kSigns : 0;
  Word negated = multiplies && constants.ranks % 2 == 0 ? L::kSigns : winning;
  Word own = term(seat) & kept;
  Word ofOthers = multiplies ? L::kUnity | L::kSigns : compares ? own ^ winning ^ L::kSigns : 0;
  Within<L> cell{};
  cell.input = seat < constants.contributors ? own ^ winning : ofOthers;
  Wide total[L::kCount] = {};
  RS_NO_UNROLL for (u32 each = 0; each < constants.contributors; each++) {
    Word value = (term(each) & kept) ^ negated;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) total[lane] += L::value(value, lane);
  }
  // A block that straddles two stretches holds large values on one more rank.
  u32 intoEdge = u32(word + constants.edgeWords) & ((1u << constants.stretchShift) - 1);
  Wide edge = intoEdge < 2 * constants.edgeWords ? Wide(constants.edgeAbsolute) : 0;
  RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
    cell.allow(lane, total[lane], constants);
    cell.slack[lane] += edge;
  }
  return cell;
}

}  // namespace ranksum::oracle
