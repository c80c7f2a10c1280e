// Chooses the code for a pattern.
#pragma once

#include "floats.cuh"
#include "integers.cuh"

namespace ranksum::oracle {

template <class L, u32 kShape>
struct IntegerPattern : L {
  static constexpr bool kRepeats = false;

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
  static constexpr bool kRepeats = kShape == kSpecial;

  RS_STATIC auto at(const PatternConstants& constants, const Draws& draws, u64 word) {
    if constexpr (kShape == kRamp)
      return Floats<L>::ramp(constants, draws, word);
    else if constexpr (kShape == kSums)
      return Floats<L>::sums(constants, draws, word);
    else if constexpr (kShape == kAverages)
      return Floats<L>::averages(constants, draws, word);
    else if constexpr (kShape == kRounding && !L::kSaturates)
      return Floats<L>::rounding(constants, draws, word);
    else if constexpr (kShape == kProducts)
      return Floats<L>::products(constants, draws, word);
    else if constexpr (kShape == kRoundingProducts)
      return Floats<L>::roundingProducts(constants, draws, word);
    else if constexpr (kShape == kExtremes)
      return Floats<L>::extremes(constants, draws, word);
    else
      return Floats<L>::special(constants, draws, word);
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
    case kRounding: return visit(FloatPattern<L, kRounding>{});
    case kProducts: return visit(FloatPattern<L, kProducts>{});
    case kRoundingProducts: return visit(FloatPattern<L, kRoundingProducts>{});
    case kExtremes: return visit(FloatPattern<L, kExtremes>{});
    default: return visit(FloatPattern<L, kSpecial>{});
  }
}

// Calls visit with a value of the constants' pattern type.
template <class Visitor>
RS_INLINE auto withPattern(const PatternConstants& constants, Visitor visit) {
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

// Calls visit(i, cell, hash) for word i of a vector.
template <class P, class Visitor>
RS_INLINE void forEachCell(const PatternConstants& constants, const Draws& draws, u64 vector,
                           Visitor visit) {
  constexpr int kWords = 16 / sizeof(typename P::Word);
  u64 first = vector * kWords;
  if (repeatsOneWord<P>(vector)) {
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
  u64 input, expected, poison, agreedBits;
  bool wrong;
};

// The slow way in, for ragged ends, evidence and diagnosis. It keeps the fast loops small.
RS_OUTLINE Probe probe(const PatternConstants& constants, Draws draws, u64 index, u64 got) {
  return withPattern(constants, [&](auto pattern) {
    using P = decltype(pattern);
    int lane = int(index % P::kCount);
    constexpr u64 kWords = 16 / sizeof(typename P::Word);
    u64 place = index / P::kCount;
    if (repeatsOneWord<P>(place / kWords)) place -= place % kWords;
    auto cell = P::at(constants, draws, place);
    auto word = P::put(typename P::Bits(got), lane);
    return Probe{P::get(cell.input, lane), P::get(cell.expected(), lane),
                 P::get(cell.poison(), lane), P::get(cell.agreedBits(), lane),
                 P::get(cell.wrongLanes(word), lane) != 0};
  });
}

}  // namespace ranksum::oracle
