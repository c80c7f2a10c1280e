// Judges a call, and keeps the evidence if it is the first bad one.
#pragma once

#include "buffers.cuh"
#include "patterns.cuh"

namespace ranksum::oracle {

// What one thread has found.
struct Harm {
  Damage output, input;
  u64 nans = 0, digest = 0;
};

// A term of the digest that ranks compare. A change in any one term changes the sum.
RS_INLINE u64 digestOf(u32 bits, u32 hash) { return u64(bits) * (hash | 1); }
RS_INLINE u64 digestOf(u64 bits, u32 hash) { return (bits ^ bits >> 32) * (u64(hash) << 1 | 1); }

RS_INLINE bool isNan(u32 type, u64 bits) {
  return withElement(type, [=](auto element) {
    using Stored = typename decltype(element)::Stored;
    auto value = element.widen(bitCast<Stored>(Unsigned<sizeof(Stored)>(bits)));
    return value != value;
  });
}

// Counts up to 8 bytes of elements from `index` on. Those that are not zero in `wrong` or `changed`
// are bad.
RS_OUTLINE void noteHarm(const CallArgs& args, u64 index, u64 output, u64 wrong, u64 changed,
                         Harm& harm) {
  u32 bits = 8 * args.elementBytes;
  u64 element = ~0ull >> (64 - bits);
  RS_NO_UNROLL for (u32 shift = 0; shift < 64; shift += bits, index++) {
    if (changed >> shift & element) harm.input.add(index);
    if (wrong >> shift & element) {
      harm.output.add(index);
      harm.nans += isNan(args.constants.type, output >> shift & element);
      harm.digest += mix64((output >> shift & element) + mix64(index + 1));
    }
  }
}

RS_INLINE u64 judgeElement(const CallArgs& args, const Draws& draws, u64 index, Harm& harm) {
  u64 output = args.load(args.output, index);
  Probe element = probe(args.constants, draws, index, output);
  bool changed = !args.inPlace() && args.load(args.input, index) != element.input;
  if (element.wrong || changed) noteHarm(args, index, output, element.wrong, changed, harm);
  return digestOf(output & element.agreedBits, draws.hash(index));
}

template <class P>
RS_INLINE u64 judgeVectors(const CallArgs& args, const Draws& draws, Stretch mine, Harm& harm) {
  using V = Vector<P>;
  bool inPlace = args.inPlace();
  bool aligned = (uintptr_t(args.input) | uintptr_t(args.output)) % sizeof(V) == 0;
  u64 digest = 0;
  V input{}, output{}, nextInput{}, nextOutput{};
  auto fetch = [&](u64 vector) {
    if (vector >= mine.end) return;
    if (aligned) {
      nextOutput = V::loadAligned(args.output, vector);
      if (!inPlace) nextInput = V::loadAligned(args.input, vector);
    } else {
      nextOutput = V::load(args.output, vector);
      if (!inPlace) nextInput = V::load(args.input, vector);
    }
  };
  fetch(mine.first);
  RS_NO_UNROLL for (u64 vector = mine.first; vector < mine.end; vector += threadCount()) {
    input = nextInput;
    output = nextOutput;
    // The next loads are in flight while this vector is judged.
    fetch(vector + threadCount());
    V wrong, changed;
    typename P::Word anyWrong = 0, anyChanged = 0;
    forEachCell<P>(args.constants, draws, vector, [&](int i, auto cell, u32 hash) {
      anyWrong |= wrong.words[i] = cell.wrongLanes(output.words[i]);
      anyChanged |= changed.words[i] = cell.input ^ input.words[i];
      digest += digestOf(output.words[i] & cell.agreedBits(), hash);
    });
    if (anyWrong != 0 || (anyChanged != 0 && !inPlace)) {
      Vec16 got = bitCast<Vec16>(output), bad = bitCast<Vec16>(wrong);
      Vec16 moved = bitCast<Vec16>(changed);
      u64 index = vector * V::kElements;
      noteHarm(args, index, got.low, bad.low, inPlace ? 0 : moved.low, harm);
      noteHarm(args, index + V::kElements / 2, got.high, bad.high, inPlace ? 0 : moved.high, harm);
    }
  }
  return digest;
}

RS_INLINE void judgeGuards(const CallArgs& args, const Draws& draws) {
  for (u32 region = kBeforeOutput; region < args.regions(); region++) {
    const char* band = args.guard(region);
    Damage damage;
    for (u32 offset = threadIndex(); offset < kGuardBytes; offset += threadCount()) {
      if (band[offset] != guardByte(draws, region, offset)) damage.add(offset);
    }
    damage.addTo(args.slot->damage[region]);
  }
}

// Keeps the first wrong elements, and then some from all over the damaged range.
RS_OUTLINE void keepEvidence(const CallArgs& args, Draws draws, Evidence& evidence) {
  constexpr u32 kLeading = 64, kLeadingReach = 1024, kLaterReach = 16;
  for (u32 region = 0; region < kRegions; region++) {
    Damage& seen = args.slot->damage[region];
    evidence.damage[region] = {loadRelaxed(&seen.count), loadRelaxed(&seen.first),
                               loadRelaxed(&seen.last)};
  }
  Damage input = evidence.damage[kInput], output = evidence.damage[kOutput];
  if (input.count > 0) evidence.inputBits = args.load(args.input, input.first);
  if (output.count == 0) return;
  u64 kept = 0, index = output.first;
  auto scan = [&](u64 reach, u64 enough) {
    for (u64 end = lesser(index + reach, output.last + 1); index < end && kept < enough; index++) {
      u64 bits = args.load(args.output, index);
      if (probe(args.constants, draws, index, bits).wrong) evidence.samples[kept++] = {index, bits};
    }
  };
  scan(kLeadingReach, kLeading);
  for (u64 parts = kSamples - kLeading, part = 1; part <= parts; part++) {
    u64 start = output.first + (output.last - output.first) * part / parts;
    index = start > index ? start : index;
    scan(kLaterReach, kept + 1);
  }
  evidence.sampleCount = kept;
}

// Runs in one thread, after all the others have reported.
RS_INLINE void closeCall(const CallArgs& args, const Draws& draws) {
  Slot& slot = *args.slot;
  Scoreboard& scoreboard = *args.scoreboard;
  u64 damaged = 0;
  RS_UNROLL for (u32 region = 0; region < kRegions; region++) damaged |=
      loadRelaxed(&slot.damage[region].count);
  fetchAdd(&scoreboard.callsJudged, slot.awaitsJudge);
  fetchAdd(&scoreboard.elements, args.count);
  slot.awaitsJudge = 0;
  if (damaged == 0) return;
  fetchAdd(&scoreboard.badCalls, 1);
  fetchAdd(&scoreboard.wrongElements, loadRelaxed(&slot.damage[kOutput].count));
  fetchAdd(&scoreboard.nans, loadRelaxed(&slot.nans));
  if (compareAndSwap(&scoreboard.evidence.call, 0, slot.call) == 0)
    keepEvidence(args, draws, scoreboard.evidence);
}

}  // namespace ranksum::oracle
