// The oracle's kernels for an all-reduce fused with RMSNorm. They run inside those of oracle.cu,
// which number the call, keep the guard bands around its two buffers, and count it.
#include "norm/pattern.cuh"
#include "oracle/buffers.cuh"

using namespace ranksum;
using namespace ranksum::norm;
using namespace ranksum::oracle;

// Damage is indexed as if the tensors lay end to end, each ahead of those that depend on it:
// residual_out, scales and output; and input, residual, weight and scale.
struct NormCheckArgs {
  Tensors tensors;
  NormPattern pattern;
  Slot* slot;
  Scoreboard* scoreboard;
  u32 rank, overlapped, holdsInputBack;
};
RS_SHARED(NormCheckArgs, tensors, pattern, slot, scoreboard, rank, overlapped, holdsInputBack)

constexpr u32 kPoison = 0xe5e5e5e5;
RS_CONSTANTS(NormLimits, kPoison, kGuardBytes)

namespace {

RS_INLINE u32 bytesOf(const Tensors& tensors) { return tensors.type == kFloat ? 4 : 2; }

// Visits this thread's bytes of the gaps after input, residual, weight, output, residual_out and
// scales.
template <class Visitor>
RS_INLINE void forEachGapByte(const Tensors& tensors, const Draws& draws, Visitor visit) {
  u64 count = tensors.tokens * tensors.hidden, bytes = bytesOf(tensors);
  char* gaps[] = {tensors.input + count * bytes,
                  tensors.residual + count * bytes,
                  tensors.weight + tensors.hidden * bytes,
                  tensors.output + count * (tensors.fp8 == kNone ? bytes : 1),
                  tensors.residualOut + count * bytes,
                  reinterpret_cast<char*>(tensors.scalesOut + tensors.tokens)};
  u32 end = (tensors.input == tensors.output ? 3 : 6) * kGuardBytes;
  for (u32 i = threadIndex(); i < end && blockIndex() == 0; i += threadCount()) {
    visit(i, gaps[i / kGuardBytes][i % kGuardBytes], guardByte(draws, kUntouched, i));
  }
}

template <class Stored>
RS_INLINE void poison(char* tensor, u64 index) {
  reinterpret_cast<Stored*>(tensor)[index] = bitCast<Stored>(Unsigned<sizeof(Stored)>(kPoison));
}

template <class Element>
RS_INLINE void fillRow(const NormCheckArgs& args, const Row& row) {
  using Stored = typename Element::Stored;
  const Tensors& tensors = args.tensors;
  for (u32 column = threadIndex(); column < tensors.hidden; column += threadCount()) {
    u64 index = row.start + column;
    Terms terms = row.at(column);
    tensors.fp8 == kNone ? poison<Stored>(tensors.output, index)
                         : poison<uint8_t>(tensors.output, index);
    if (!args.holdsInputBack) put<Element>(tensors.input, index, terms.input(args.rank));
    if (args.overlapped) continue;
    poison<Stored>(tensors.residualOut, index);
    put<Element>(tensors.residual, index, terms.residual());
  }
}

struct Harm {
  Damage output, input;
  u64 nans = 0, digest = 0;

  RS_MEMBER void judge(u64 index, float found, bool right) {
    if (!right) output.add(index);
    nans += found != found;
    // Ranks may differ in the sign of a zero.
    digest += (2 * mix64(index) + 1) * (found == 0 ? 0 : bitCast<u32>(found));
  }
};

RS_INLINE bool isWithin(double found, double right, double bound) {
  return magnitude(found - right) <= magnitude(right) * bound;
}

// Rounding keeps order, so the ends of the interval give the least and the greatest right answer.
RS_INLINE bool quantisesTo(float found, double right, double bound) {
  auto rounded = [](double value) { return F8E4M3::toFloat(F8E4M3::fromFloat(float(value))); };
  double slack = magnitude(right) * bound;
  return found >= rounded(right - slack) && found <= rounded(right + slack);
}

template <class Element>
RS_INLINE void judgeRow(const NormCheckArgs& args, const Row& row, u64 token, u32 turn,
                        Harm& harm) {
  const Tensors& tensors = args.tensors;
  u64 count = tensors.tokens * tensors.hidden;
  auto gain = [&](u32 column) {
    return tensors.bias + weightAt(args.pattern, row.draws, tensors.bias, column);
  };
  RowTotals totals = {};
  for (u32 column = threadIndex(); column < tensors.hidden; column += threadCount()) {
    u64 index = row.start + column;
    Terms terms = row.at(column);
    totals.add(terms.h(), tensors.fp8 == kToken ? terms.h() * gain(column) : 0);
    float found = get<Element>(tensors.residualOut, index);
    harm.judge(index, found, found == terms.h());
    if (tensors.input == tensors.output) continue;
    if (get<Element>(tensors.input, index) != terms.input(args.rank)) harm.input.add(index);
    if (get<Element>(tensors.residual, index) != terms.residual()) harm.input.add(count + index);
  }
  totals.mergeBlock(turn);
  double bound = args.pattern.bound;
  double factor = 1 / __builtin_sqrt(double(totals.squares) / tensors.hidden + tensors.eps);
  if (tensors.fp8 == kStatic) factor /= staticScale(row.draws);
  if (tensors.fp8 == kToken) {
    // What is read back is the product of the two, so q must suit the scale that was written.
    double scale = totals.largest * factor / kLargestE4M3;
    float found = tensors.scalesOut[token];
    bool right = isWithin(found, scale, bound);
    if (threadIndex() == 0) harm.judge(count + token, found, right);
    factor /= right ? found : scale;
  }
  for (u32 column = threadIndex(); column < tensors.hidden; column += threadCount()) {
    u64 index = row.start + column;
    double right = double(row.at(column).h()) * gain(column) * factor;
    bool isFp8 = tensors.fp8 != kNone;
    float found =
        isFp8 ? F8E4M3::toFloat(tensors.output[index]) : get<Element>(tensors.output, index);
    harm.judge(count + tensors.tokens + index, found,
               isFp8 ? quantisesTo(found, right, bound) : isWithin(found, right, bound));
  }
}

// Keeps the scale of the first bad token, and its elements from the first bad one on.
RS_OUTLINE void keepSamples(const Tensors& tensors, u64 first, Evidence& evidence) {
  u64 count = tensors.tokens * tensors.hidden, kept = 0;
  bool inResidual = first < count, inScales = !inResidual && first < count + tensors.tokens;
  u64 base = inResidual ? 0 : count + tensors.tokens;
  u64 token = inScales ? first - count : (first - base) / tensors.hidden;
  evidence.samples[kept++] = {count + token, bitCast<u32>(tensors.scalesOut[token])};
  u64 length = inScales ? 0 : lesser(tensors.hidden, kSamples - 1);
  u64 start = lesser(first - base, (token + 1) * tensors.hidden - length);
  u32 bytes = inResidual || tensors.fp8 == kNone ? bytesOf(tensors) : 1;
  const char* tensor = inResidual ? tensors.residualOut : tensors.output;
  for (u64 index = start; index < start + length; index++) {
    u64 bits = 0;
    for (u32 i = 0; i < bytes; i++) bits |= u64(uint8_t(tensor[index * bytes + i])) << 8 * i;
    evidence.samples[kept++] = {base + index, bits};
  }
  evidence.sampleCount = kept;
}

}  // namespace

// In a model only the input comes from the kernel just ahead, so a call that starts early may read
// the rest at once. An overlapped launch therefore follows one that holds only the input back.
RS_KERNEL(fillNorm, NormCheckArgs) {
  if (args.overlapped) {
    admitNextKernel();
    sleepNanos(20000);
  }
  const Tensors& tensors = args.tensors;
  u64 call = args.slot->call;
  Draws draws = Draws::of(args.slot->seed, call, args.rank, args.pattern.ranks);
  withFloat(tensors.type, [&](auto element) {
    using Element = decltype(element);
    for (u64 token = blockIndex(); token < tensors.tokens; token += blockCount()) {
      fillRow<Element>(args, Row(args.pattern, tensors, draws, call, token));
      if (tensors.fp8 == kToken && threadIndex() == 0)
        tensors.scalesOut[token] = bitCast<float>(kPoison);
    }
    if (args.overlapped) return;
    for (u64 column = gridThread(); column < tensors.hidden; column += gridThreads()) {
      put<Element>(tensors.weight, column,
                   weightAt(args.pattern, draws, tensors.bias, u32(column)));
    }
  });
  if (args.overlapped) return;
  if (tensors.fp8 == kStatic && gridThread() == 0) *tensors.scale = staticScale(draws);
  forEachGapByte(tensors, draws, [](u32, char& held, char right) { held = right; });
}

RS_KERNEL(judgeNorm, NormCheckArgs) {
  awaitEarlierKernels();
  const Tensors& tensors = args.tensors;
  Slot& slot = *args.slot;
  u64 call = slot.call, weightAtIndex = 2 * tensors.tokens * tensors.hidden;
  Draws draws = Draws::of(slot.seed, call, args.rank, args.pattern.ranks);
  Harm harm;
  withFloat(tensors.type, [&](auto element) {
    using Element = decltype(element);
    u32 turn = 0;
    for (u64 token = blockIndex(); token < tensors.tokens; token += blockCount()) {
      judgeRow<Element>(args, Row(args.pattern, tensors, draws, call, token), token, turn++, harm);
    }
    for (u64 column = gridThread(); column < tensors.hidden; column += gridThreads()) {
      if (get<Element>(tensors.weight, column) !=
          weightAt(args.pattern, draws, tensors.bias, u32(column)))
        harm.input.add(weightAtIndex + column);
    }
  });
  if (tensors.fp8 == kStatic && gridThread() == 0 && *tensors.scale != staticScale(draws))
    harm.input.add(weightAtIndex + tensors.hidden);
  Damage gaps;
  forEachGapByte(tensors, draws, [&](u32 index, char held, char right) {
    if (held != right) gaps.add(index);
  });
  u64 digest = warpSum(harm.digest);
  if (digest != 0) fetchAdd(&args.scoreboard->digests[call % kDigests], digest);
  if (harm.nans != 0) fetchAdd(&slot.nans, harm.nans);
  harm.output.addTo(slot.damage[kOutput]);
  harm.input.addTo(slot.damage[kInput]);
  gaps.addTo(slot.damage[kUntouched]);
  if (!isLastBlock(&slot.blocksDone) || loadRelaxed(&slot.damage[kOutput].count) == 0) return;
  Evidence& evidence = args.scoreboard->score.evidence;
  if (compareAndSwap(&evidence.call, 0, call) == 0)
    keepSamples(tensors, loadRelaxed(&slot.damage[kOutput].first), evidence);
}

struct NormRowArgs {
  Tensors tensors;
  NormPattern pattern;
  u64 seed, call, token;
  float* table;
  u32 rank;
};
RS_SHARED(NormRowArgs, tensors, pattern, seed, call, token, table, rank)

// For diagnosis: a token's h, residual, one rank's input and the weight, and then the static scale.
RS_KERNEL(recomputeRow, NormRowArgs) {
  u32 hidden = args.tensors.hidden;
  Draws draws = Draws::of(args.seed, args.call, args.rank, args.pattern.ranks);
  Row row(args.pattern, args.tensors, draws, args.call, args.token);
  for (u32 column = threadIndex(); column < hidden; column += threadCount()) {
    Terms terms = row.at(column);
    args.table[column] = terms.h();
    args.table[hidden + column] = terms.residual();
    args.table[2 * hidden + column] = terms.input(args.rank);
    args.table[3 * hidden + column] = weightAt(args.pattern, draws, args.tensors.bias, column);
  }
  if (threadIndex() == 0) args.table[4 * hidden] = staticScale(draws);
}
