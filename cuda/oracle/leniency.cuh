// A second look at a wrong element, for libraries that promise neither rounding to nearest nor
// subnormals. It runs only where the strict rule has failed, so it need not be quick.
#pragma once

#include "patterns.cuh"

namespace ranksum::oracle {

enum Excuse : u32 { kOtherNeighbour, kFlushed, kNoExcuse };
RS_CONSTANTS(Excuse, kOtherNeighbour, kFlushed)

// Whether `got` lies on the other side of a + b than `nearest` does, with nothing between.
template <class L, class Wide>
RS_INLINE bool isOtherNeighbour(Wide a, Wide b, Wide nearest, u64 got) {
  if (a - a != 0 || b - b != 0) return false;
  Wide sum = a + b, ofB = sum - a, lost = (a - (sum - ofB)) + (b - ofB);
  Wide beyond = nearest - nearest != 0 ? -nearest : (sum - nearest) + lost;
  u64 bits = L::store(nearest, 0);
  return beyond != 0 && got == ((beyond > 0) == (nearest > 0) ? bits + 1 : bits - 1);
}

template <class L>
RS_INLINE Excuse excuseSpecial(const PatternConstants& constants, const Draws& draws, u64 index,
                               u64 got) {
  using Wide = typename L::Wide;
  auto pair = Floats<L>::specialPair(constants, draws, wordOf<L>(index));
  int lane = int(index % L::kCount);
  Wide leastNormal = L::value(Floats<L>::kDoubling, 0), value = L::value(got, 0);
  RS_NO_UNROLL for (u32 flushed = 0; flushed < 4; flushed++) {
    Wide a = L::value(pair.lead, lane), b = L::value(pair.second, lane);
    if ((flushed & 1) && magnitude(a) < leastNormal) a = 0;
    if ((flushed & 2) && magnitude(b) < leastNormal) b = 0;
    Within<L, true> cell{};
    Floats<L>::allowSpecial(cell, 0, a, b, constants);
    Wide want = cell.centre[0];
    bool fits = value == want || (value != value && want != want) ||
                magnitude(value - want) <= cell.slack[0] ||
                (constants.op == kSum && isOtherNeighbour<L>(a, b, want, got));
    if (value == 0 && want != 0 && magnitude(want) < leastNormal) return kFlushed;
    if (fits) return flushed == 0 ? kOtherNeighbour : kFlushed;
  }
  return kNoExcuse;
}

RS_OUTLINE Excuse excuse(const PatternConstants& strict, Draws draws, u64 index, u64 got) {
  if (!strict.isLenient) return kNoExcuse;
  // Rounding in one direction can err by twice as much as rounding to nearest.
  PatternConstants looser = strict;
  looser.relative *= 2;
  looser.roundsAnyWay = 1;
  if (strict.shape != kSpecial) {
    return probe(looser, draws, index, got).wrong ? kNoExcuse : kOtherNeighbour;
  }
  return withPattern(looser, draws, [&](auto pattern) {
    using P = decltype(pattern);
    if constexpr (P::kRepeats)
      return excuseSpecial<P>(looser, draws, index, got);
    else
      return kNoExcuse;
  });
}

}  // namespace ranksum::oracle
