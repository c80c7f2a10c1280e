// Inputs for the row-parallel layer, and the comparison of its result with the unsharded product.
// All terms of one output element have the same sign, so its error bound is a relative one.
#include "oracle/constants.cuh"

using namespace ranksum;

namespace {

RS_INLINE u64 scramble(u64 seed, u64 value) {
  return oracle::mix64(seed + (value + 1) * 0x9e3779b97f4a7c15ull);
}

RS_INLINE float fraction(u64 bits) { return float(u32(bits >> 40)) * 0x1p-24f; }

// From 1 to 4 in size, of either sign.
RS_INLINE float factor(u64 bits) { return (bits & 1 ? -1.0f : 1.0f) * (1 + 3 * fraction(bits)); }

RS_INLINE void put(void* matrix, u32 type, u64 index, float value) {
  withElement(type, [=](auto element) {
    using Element = decltype(element);
    static_cast<typename Element::Stored*>(matrix)[index] =
        Element::narrow(typename Element::Wide(value));
  });
}

RS_INLINE float get(const void* matrix, u32 type, u64 index) {
  return withElement(type, [=](auto element) {
    using Element = decltype(element);
    return float(Element::widen(static_cast<const typename Element::Stored*>(matrix)[index]));
  });
}

}  // namespace

// Some adjacent columns of a matrix, stored densely.
struct FillArgs {
  void* matrix;
  u64 seed;
  u32 type, rows, firstColumn, columns;
  u32 ranks;  // 0 for the activations
  float scale;
};
RS_SHARED(FillArgs, matrix, seed, type, rows, firstColumn, columns, ranks, scale)

// Each token and each output column has a factor of its own, so that stale or displaced results
// show. In each column one rank's weights are `ranks` times larger, so that its loss shows too.
RS_KERNEL(fill, FillArgs) {
  u64 factors = scramble(args.seed, 0), values = scramble(args.seed, 1);
  u32 lead = u32(factors >> 48);
  for (u64 index = gridThread(); index < u64(args.rows) * args.columns; index += gridThreads()) {
    u64 row = index / args.columns;
    u32 column = args.firstColumn + u32(index - row * args.columns);
    float value = args.scale * (0.25f + fraction(scramble(values, row << 32 | column)));
    if (args.ranks == 0) {
      value *= factor(scramble(factors, row));
    } else {
      u64 leader = (column + lead) % args.ranks;
      bool leads =
          row >= leader * args.rows / args.ranks && row < (leader + 1) * args.rows / args.ranks;
      value *= factor(scramble(factors, column)) * (leads ? args.ranks : 1);
    }
    put(args.matrix, args.type, index, value);
  }
}

// Starts as zeros.
struct Score {
  u64 wrong;
  u64 fromEnd;  // the count less the first wrong index
  u64 largestErrorBits;
};
RS_SHARED(Score, wrong, fromEnd, largestErrorBits)

struct CompareArgs {
  const void *found, *expected;
  Score* score;
  u64 count;
  u32 type;
  float bound;
};
RS_SHARED(CompareArgs, found, expected, score, count, type, bound)

RS_KERNEL(compare, CompareArgs) {
  u64 wrong = 0, fromEnd = 0;
  float largest = 0;
  for (u64 index = gridThread(); index < args.count; index += gridThreads()) {
    float expected = get(args.expected, args.type, index);
    float error = (get(args.found, args.type, index) - expected) / expected;
    error = error < 0 ? -error : error;
    // Written so that NaN fails, as from a product that is zero or was never computed.
    if (!(error <= args.bound) && wrong++ == 0) fromEnd = args.count - index;
    if (error > largest) largest = error;
  }
  if (wrong != 0) {
    fetchAdd(&args.score->wrong, wrong);
    fetchMax(&args.score->fromEnd, fromEnd);
  }
  u64 bits = bitCast<u32>(largest);
  if (bits > loadRelaxed(&args.score->largestErrorBits))
    fetchMax(&args.score->largestErrorBits, bits);
}
