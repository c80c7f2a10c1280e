// Floating-point patterns. Making an input never rounds, but for a ramp beyond the significand, so
// it does not matter how the compiler fuses the arithmetic.
#pragma once

#include "expectations.cuh"

// g++ vectorises a tile only once the loop over a word's lanes is gone.
#ifdef __CUDACC__
#define RS_UNROLL_LANES RS_UNROLL
#else
#define RS_UNROLL_LANES _Pragma("GCC unroll 4")
#endif

namespace ranksum::oracle {

template <class L>
struct Floats {
  using Word = typename L::Word;
  using Wide = typename L::Wide;
  static constexpr Word kScales = Word(~L::kFractions);
  static constexpr Word kDoubling = L::kOnes << L::kFraction;

  // Random signs and fractions, with exponent fields from `lowest` to 7 more.
  RS_STATIC Word draw(u32 hash, u32 lowest) {
    return (L::fill(hash) & (L::kSigns | L::kFractions | 7 * kDoubling)) + lowest * kDoubling;
  }

  RS_STATIC u32 lowestExponent(const PatternConstants& constants, u32 hash) {
    return constants.exponentLow + below(hash * Draws::kGolden, constants.exponentSpan);
  }

  RS_STATIC Within<L> ramp(const PatternConstants& constants, const Draws& draws, u64 word) {
    u32 seat = constants.contributors == constants.ranks ? draws.rank : draws.seat(word);
    Within<L> cell{};
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      u64 whole = (word * L::kCount + lane) & constants.spreadMask;
      Wide index = L::kCount > 1 ? Wide(u32(whole)) : Wide(whole);
      cell.input |= L::store(index + Wide(seat & constants.stepMask), lane);
      cell.allow(lane, index * Wide(constants.multiplier) + Wide(constants.remainder), constants);
    }
    if (seat >= constants.contributors) cell.input = 0;
    return cell;
  }

  // The total is drawn first and fills the significand. The other seats hold a whole number of its
  // last places, with its sign, and seat 0 the rest: no partial sum rounds, and no losses cancel.
  RS_STATIC Exactly<L> sums(const PatternConstants& constants, const Draws& draws, u64 word) {
    u32 hash = draws.hash(word), seat = draws.seat(word), others = constants.contributors - 1;
    Word total = draw(hash, lowestExponent(constants, hash)), input = 0;
    bool contributes = seat <= others;
    // Both sides are worked out first, so that seats do not branch.
    Wide allPlaces = Wide(constants.least * others + constants.stepSum), allSpreads = Wide(others);
    Wide ownPlaces = Wide(contributes ? u32(constants.least) + (seat & constants.stepMask) : 0);
    Wide ownSpreads = contributes ? 1 : 0;
    Wide spreads = seat == 0 ? -allSpreads : ownSpreads,
         places = seat == 0 ? -allPlaces : ownPlaces;
    RS_UNROLL_LANES for (int lane = 0; lane < L::kCount; lane++) {
      Wide scale = L::value(total & kScales, lane);
      Wide spread =
          L::value(total & (kScales | Word(constants.spreadMask) * L::kOnes), lane) - scale;
      Wide start = seat == 0 ? L::value(total, lane) : 0;
      input |= L::store(start + spreads * spread + places * L::kUlp * scale, lane);
    }
    return {input, total};
  }

  RS_STATIC Within<L> averages(const PatternConstants& constants, const Draws& draws, u64 word) {
    Exactly<L> sum = sums(constants, draws, word);
    Within<L> cell{};
    cell.input = sum.input;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      cell.allow(lane, L::value(sum.result, lane), constants);
    }
    return cell;
  }

  // Full significands in arithmetic progression, so the true sum has a closed form. In every eighth
  // word two seats hold a huge value and its negative: then the order of summation shows in the
  // result even if 16-bit values are added in 32 bits.
  RS_STATIC Within<L> rounding(const PatternConstants& constants, const Draws& draws, u64 word) {
    constexpr bool kNarrow = sizeof(Wide) > sizeof(typename L::Bits);
    constexpr u32 kHugeBy = kNarrow ? 26 : 14;
    u32 hash = draws.hash(word), seat = draws.seat(word);
    bool cancels = word % 8 == 7 && constants.contributors > 2;
    u32 lowest = cancels && L::kExponentBits < 8 ? 1 : lowestExponent(constants, hash);
    Word first = draw(hash, lowest) & ~(kDoubling >> 1), huge = (lowest + kHugeBy) * kDoubling;
    Word step = (L::fill(remix(hash)) & Word(constants.spreadMask) & L::kLane) | 1;
    Within<L> cell{};
    cell.input =
        seat < constants.contributors ? first + step * (seat & constants.stepMask) * L::kOnes : 0;
    if (cancels && seat < 2) cell.input = seat == 0 ? huge : huge | L::kSigns;
    Wide terms = Wide(constants.contributors) - (cancels ? 2 : 0);
    Wide steps = (Wide(constants.stepSum) - (cancels ? 1 : 0)) * Wide(step) * L::kUlp;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      cell.allow(lane, terms * L::value(first, lane) + steps * L::value(first & kScales, lane),
                 constants);
      // A small value that is added to a huge one is at worst lost.
      Wide lost = kNarrow && !constants.roundsAnyWay
                      ? magnitude(cell.centre[lane]) + cell.slack[lane]
                      : L::value(huge, lane) * Wide(2 * constants.factor * constants.relative);
      cell.slack[lane] += cancels ? lost : 0;
    }
    return cell;
  }

  // Seat 0 holds a full significand; the next seats all double it or all halve it; the rest hold
  // -1.
  RS_STATIC Exactly<L> products(const PatternConstants& constants, const Draws& draws, u64 word) {
    u32 hash = draws.hash(word), seat = draws.seat(word), twos = constants.contributors - 1;
    Word random = L::fill(hash), twoSigns = random << 1 & L::kSigns;
    bool grows = random >> L::kFraction & 1;
    Word step = grows ? kDoubling : Word(0) - kDoubling;
    Word lead = (random & (L::kSigns | L::kFractions)) + L::kUnity + (grows ? step : 2 * step);
    Word sign = (twos & 1 ? twoSigns : 0) ^
                ((constants.ranks - constants.contributors) & 1 ? L::kSigns : 0);
    Word factor = seat <= twos ? (L::kUnity + step) | twoSigns : L::kUnity | L::kSigns;
    return {seat == 0 ? lead : factor, Word((lead + step * twos) ^ sign)};
  }

  // As products, but seats 1 and 2 have fractions too.
  RS_STATIC Within<L> roundingProducts(const PatternConstants& constants, const Draws& draws,
                                       u64 word) {
    constexpr Word kLowFractions = L::kFractions & L::kFractions >> 1;
    Exactly<L> product = products(constants, draws, word);
    u32 random = remix(draws.hash(word)), seat = draws.seat(word);
    Word second = constants.ranks > 1 ? L::fill(random) & kLowFractions : 0;
    Word third = constants.ranks > 2 ? L::fill(remix(random)) & kLowFractions : 0;
    Within<L> cell{};
    cell.input = product.input | (seat == 1 ? second : seat == 2 ? third : 0);
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      Wide fractions = L::value(L::kUnity | second, lane) * L::value(L::kUnity | third, lane);
      cell.allow(lane, L::value(product.result, lane) * fractions, constants);
    }
    return cell;
  }

  // Keys are one bit narrower than the type, and map in order to the middle half of its exponents.
  RS_STATIC Word fromKey(Word key) {
    Word negative = ~(key << 1) & L::kSigns, sizes = ~(L::kSigns | L::kSigns >> 1);
    return (((key ^ L::whereSet(negative)) & sizes) + (L::kSigns >> 2)) | negative;
  }

  RS_STATIC Exactly<L> extremes(const PatternConstants& constants, const Draws& draws, u64 word) {
    Exactly<L> keys = extremeKeys<L>(constants, draws, word, ~L::kSigns);
    return {fromKey(keys.input), fromKey(keys.result)};
  }

  // In each lane: a zero or a subnormal (a quarter each); an infinity, `huge`, `normal` or a quiet
  // NaN, which is the usual one or all ones. `huge` and `normal` get the fractions in `fractions`.
  // FP8 has `normal` in place of an infinity and of `huge`.
  RS_STATIC Word drawSpecial(u32 hash, Word huge, Word normal, Word fractions) {
    Word random = L::fill(hash), fraction = (random & L::kFractions) | L::kOnes;
    Word a = L::whereSet(random << 1), b = L::whereSet(random << 2), c = L::whereSet(random << 3);
    Word nan = L::kExponents | kDoubling >> 1 | L::whereSet(random);
    Word finite = (b & normal) | (~b & huge) | (fraction & fractions);
    if constexpr (L::kSaturates) {
      Word nans = b & c, top = (nans & ~L::kSigns) | (~nans & (normal | (fraction & fractions)));
      return (a & top) | (~a & b & fraction) | (random & L::kSigns);
    }
    Word top = (c & (L::kExponents | (b & nan))) | (~c & finite);
    return (a & top) | (~a & b & fraction) | (random & L::kSigns);
  }

  struct SpecialPair {
    Word lead, second, ofOthers;
  };

  // Seats 0 and 1 hold special values and the others change nothing, so order cannot matter. Two
  // normal values are 3 binades apart and odd, so their sum rounds and is never a tie. Huge values
  // overflow, which a product or an average may or may not do. One stretch in 16 is all zeros.
  RS_STATIC SpecialPair specialPair(const PatternConstants& constants, const Draws& draws,
                                    u64 word) {
    u32 hash = draws.hash(word);
    bool compares = constants.op == kMin || constants.op == kMax,
         plain = compares || constants.op == kSum;
    Word huge = L::kExponents - (plain ? kDoubling : 0), fractions = plain ? L::kFractions : 0;
    Word kept = (u32(word >> 8) + draws.salt) % 16 == 0 ? 0 : ~Word(0);
    Word lead = kept & drawSpecial(hash, huge, L::kUnity, fractions);
    Word lower = L::kUnity - (plain ? 3 * kDoubling : 0);
    Word second = kept & drawSpecial(remix(hash), huge, lower, fractions);
    Word identity = constants.op == kProd ? L::kUnity : lead & L::kSigns;
    if (constants.ranks == 1) second = compares ? lead : identity;
    return {lead, second, compares ? second : identity};
  }

  RS_STATIC void allowSpecial(Within<L, true>& cell, int lane, Wide a, Wide b,
                              const PatternConstants& constants) {
    bool compares = constants.op == kMin || constants.op == kMax;
    Wide result = compares ? ((a < b) == (constants.op == kMin) ? a : b)
                           : L::value(L::store(constants.op == kProd ? a * b : a + b, 0), 0);
    cell.allow(lane, result, constants);
    if (result - result != 0) cell.slack[lane] = 0;
    if (compares & ((a != a) | (b != b))) cell.slack[lane] = -1;
  }

  RS_STATIC Within<L, true> special(const PatternConstants& constants, const Draws& draws,
                                    u64 word) {
    SpecialPair pair = specialPair(constants, draws, word);
    u32 seat = draws.seat(word);
    Within<L, true> cell{};
    cell.input = seat == 0 ? pair.lead : seat == 1 ? pair.second : pair.ofOthers;
    RS_UNROLL for (int lane = 0; lane < L::kCount; lane++) {
      allowSpecial(cell, lane, L::value(pair.lead, lane), L::value(pair.second, lane), constants);
    }
    return cell;
  }
};

}  // namespace ranksum::oracle
