// Chooses the code for a pattern.
#pragma once

#include "approximate.cuh"
#include "floats.cuh"
#include "integers.cuh"

namespace ranksum::oracle {

template <class L, u32 kShape>
struct IntegerPattern : L {
  static constexpr bool kRepeats = false, kMeasures = false, kUnrolls = true;

  RS_STATIC auto at(const PatternConstants& constants, const Draws& draws, u64 word) {
    if constexpr (kShape == kRamp)
      return Integers<L>::ramp(constants, draws, word);
    else if constexpr (kShape == kSums)
      return Integers<L>::sums(constants, draws, word);
    else if constexpr (kShape == kProducts)
      return Integers<L>::products(constants, draws, word);
    else if constexpr (kShape == kExtremes)
      return Integers<L>::extremes(constants, draws, word);
    else
      return Integers<L>::special(constants, draws, word);
  }
};

template <class L, u32 kShape>
struct FloatPattern : L {
  static constexpr bool kRepeats = kShape == kSpecial, kMeasures = kShape == kApproximate;

  // Long code, which would take minutes to compile if it were repeated for each word of a vector.
  static constexpr bool kUnrolls = !L::kSaturates && !kMeasures;

  RS_STATIC auto at(const PatternConstants& constants, const Draws& draws, u64 word) {
    if constexpr (kShape == kRamp)
      return Floats<L>::ramp(constants, draws, word);
    else if constexpr (kShape == kSums)
      return Floats<L>::sums(constants, draws, word);
    else if constexpr (kShape == kAverages)
      return Floats<L>::averages(constants, draws, word);
    else if constexpr (kShape == kRounding)
      return Floats<L>::rounding(constants, draws, word);
    else if constexpr (kShape == kProducts)
      return Floats<L>::products(constants, draws, word);
    else if constexpr (kShape == kRoundingProducts)
      return Floats<L>::roundingProducts(constants, draws, word);
    else if constexpr (kShape == kExtremes)
      return Floats<L>::extremes(constants, draws, word);
    else if constexpr (kShape == kApproximate)
      return approximate<L>(constants, draws, word);
    else
      return Floats<L>::special(constants, draws, word);
  }
};

template <class L>
struct MovedPattern : L {
  static constexpr bool kRepeats = false, kMeasures = false, kUnrolls = true;

  RS_STATIC auto at(const PatternConstants& constants, const Draws& draws, u64 word) {
    return constants.shape == kMovedMarkers && draws.rank < draws.ranks
               ? movedMarkers<L>(draws, word)
               : movedBits<L>(draws, word);
  }
};

template <class L, class Visitor>
RS_INLINE auto withIntegers(u32 shape, Visitor visit) {
  switch (shape) {
    case kRamp: return visit(IntegerPattern<L, kRamp>{});
    case kSums: return visit(IntegerPattern<L, kSums>{});
    case kProducts: return visit(IntegerPattern<L, kProducts>{});
    case kExtremes: return visit(IntegerPattern<L, kExtremes>{});
    default: return visit(IntegerPattern<L, kSpecial>{});
  }
}

template <class L, class Visitor>
RS_INLINE auto withFloats(u32 shape, Visitor visit) {
  switch (shape) {
    case kRamp: return visit(FloatPattern<L, kRamp>{});
    case kSums: return visit(FloatPattern<L, kSums>{});
    case kAverages: return visit(FloatPattern<L, kAverages>{});
    // FP8 has no room for these sums, and takes approximate ones.
    case kRounding: return visit(FloatPattern < L, L::kSaturates ? kApproximate : kRounding > {});
    case kApproximate: return visit(FloatPattern<L, kApproximate>{});
    case kProducts: return visit(FloatPattern<L, kProducts>{});
    case kRoundingProducts: return visit(FloatPattern<L, kRoundingProducts>{});
    case kExtremes: return visit(FloatPattern<L, kExtremes>{});
    default: return visit(FloatPattern<L, kSpecial>{});
  }
}

// Calls visit with a value of the pattern's type. Draws beyond the last rank are the filling of
// memory that must stay untouched, which is random bits in any call.
template <class Visitor>
RS_INLINE auto withPattern(const PatternConstants& constants, const Draws& draws, Visitor visit) {
  if (constants.shape == kMoved || constants.shape == kMovedMarkers || draws.rank >= draws.ranks) {
    switch (constants.elementBytes) {
      case 1: return visit(MovedPattern<LanesOf<1>>{});
      case 2: return visit(MovedPattern<LanesOf<2>>{});
      case 4: return visit(MovedPattern<LanesOf<4>>{});
      default: return visit(MovedPattern<LanesOf<8>>{});
    }
  }
  switch (TypeCode(constants.type)) {
    // Signed and unsigned integers share their code.
    case kInt8:
    case kUint8: return withIntegers<LanesOf<1>>(constants.shape, visit);
    case kInt32:
    case kUint32: return withIntegers<LanesOf<4>>(constants.shape, visit);
    case kInt64:
    case kUint64: return withIntegers<LanesOf<8>>(constants.shape, visit);
    case kHalf: return withFloats<FloatLanes<Half>>(constants.shape, visit);
    case kFloat: return withFloats<FloatLanes<Native<float>>>(constants.shape, visit);
    case kDouble: return withFloats<FloatLanes<Native<double>>>(constants.shape, visit);
    case kBfloat16: return withFloats<FloatLanes<Bfloat16>>(constants.shape, visit);
    case kF8E4M3: return withFloats<FloatLanes<F8E4M3>>(constants.shape, visit);
    case kF8E5M2: return withFloats<FloatLanes<F8E5M2>>(constants.shape, visit);
  }
  __builtin_unreachable();
}

// Special values are slow to draw, and the first MiB holds every combination of them many times.
// Beyond it, one word fills each vector of 16 bytes.
template <class P>
RS_INLINE bool repeatsOneWord(u64 vector) {
  return P::kRepeats && vector >= (1 << 20) / 16;
}

// The word from which an element is drawn.
template <class P>
RS_INLINE u64 wordOf(u64 index) {
  constexpr u64 kWords = 16 / sizeof(typename P::Word);
  u64 word = index / P::kCount;
  return repeatsOneWord<P>(word / kWords) ? word - word % kWords : word;
}

// Calls visit(i, cell, hash) for word i of a vector.
template <class P, class Visitor>
RS_INLINE void forEachCell(const PatternConstants& constants, const Draws& draws, u64 vector,
                           Visitor visit) {
  constexpr int kWords = 16 / sizeof(typename P::Word);
  u64 first = vector * kWords;
  if constexpr (!P::kUnrolls) {
    RS_NO_UNROLL for (int i = 0; i < kWords; i++) {
      u64 word = repeatsOneWord<P>(vector) ? first : first + i;
      visit(i, P::at(constants, draws, word), draws.hash(first + i));
    }
  } else if (repeatsOneWord<P>(vector)) {
    auto cell = P::at(constants, draws, first);
    RS_UNROLL for (int i = 0; i < kWords; i++) visit(i, cell, draws.hash(first) + 2 * i);
  } else {
    RS_UNROLL for (int i = 0; i < kWords; i++) {
      u64 word = first >> 32 << 32 | (u32(first) + i);
      visit(i, P::at(constants, draws, word), draws.hash(word));
    }
  }
}

// Everything about one element, as bits.
struct Probe {
  u64 input, expected, poison, agreedBits, error;
  bool wrong;
};

// The slow way in, for ragged ends, evidence and diagnosis. It keeps the fast loops small.
RS_OUTLINE Probe probe(const PatternConstants& constants, Draws draws, u64 index, u64 got) {
  return withPattern(constants, draws, [&](auto pattern) {
    using P = decltype(pattern);
    int lane = int(index % P::kCount);
    auto cell = P::at(constants, draws, wordOf<P>(index));
    auto word = P::put(typename P::Bits(got), lane);
    u64 error = 0;
    if constexpr (P::kMeasures) error = cell.errorOf(word, lane);
    return Probe{P::get(cell.input, lane),
                 P::get(cell.expected(), lane),
                 P::get(cell.poison(), lane),
                 P::get(cell.agreedBits(), lane),
                 error,
                 P::get(cell.wrongLanes(word), lane) != 0};
  });
}

}  // namespace ranksum::oracle
