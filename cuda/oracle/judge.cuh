// Judges a call, and keeps the evidence if it is the first bad one.
#pragma once

#include "harm.cuh"
#include "tiles.cuh"

namespace ranksum::oracle {

// Takes what a lenient contract excuses out of this thread's wrong elements, unless they have
// changed since they were counted.
RS_OUTLINE void excuseHarm(const CallArgs& args, u32 number, Harm& harm) {
  Share share = shareAt(args, number);
  Draws draws = share.draws(args, args.slot->seed, args.slot->call);
  Harm again;
  u64 seen = 0;
  auto look = [&](u64 index) {
    u64 got = args.load(share.output(args), index);
    if (!probe(args.constants, draws, index, got).wrong) return;
    seen++;
    Excuse why = excuse(args.constants, draws, index, got);
    if (why == kNoExcuse)
      noteWrong(args, index + share.shift(), got, again);
    else
      again.excused[why]++;
  };
  Share::Stretch mine = share.stretch();
  for (u64 vector = mine.first; vector < mine.end; vector += threadCount()) {
    RS_NO_UNROLL for (u32 i = 0; i < 1u << share.perVector; i++)
        look((vector << share.perVector) + i);
  }
  share.forEachRagged(look);
  if (seen != harm.damage[kOutput].count) return;
  again.damage[kInput] = harm.damage[kInput];
  again.largestError = harm.largestError;
  harm = again;
}

RS_INLINE u64 judgeElement(const CallArgs& args, const Share& share, const Draws& draws, u64 index,
                           Harm& harm) {
  u64 output = share.hasOutput() ? args.load(share.output(args), index) : 0;
  Probe element = probe(args.constants, draws, index, output);
  bool wrong = share.hasOutput() && element.wrong;
  bool changed = share.hasInput() && args.load(share.input(args), index) != element.input;
  if (share.hasOutput()) harm.largestError = greater(harm.largestError, element.error);
  if (wrong || changed)
    noteHarm(args, share.span.role, index + share.shift(), output, wrong, changed, harm);
  return digestOf(output & element.agreedBits, draws.hash(index));
}

template <class P>
RS_INLINE u64 judgeVectors(const CallArgs& args, const Share& share, const Draws& draws,
                           Harm& harm) {
  using V = Vector<P>;
  Share::Stretch mine = share.stretch();
  if constexpr (kTiled<P>) {
    if (Tile<P>::areUsable())
      mine.first = Tile<P>::judgeAll(args, share, args.constants, draws, harm);
  }
  bool hasInput = share.hasInput(), hasOutput = share.hasOutput();
  const char *inputs = share.input(args), *outputs = share.output(args);
  bool aligned =
      ((hasInput ? uintptr_t(inputs) : 0) | (hasOutput ? uintptr_t(outputs) : 0)) % sizeof(V) == 0;
  u64 digest = 0, largestError = 0;
  V input{}, output{}, nextInput{}, nextOutput{};
  auto fetch = [&](u64 vector) {
    if (vector >= mine.end) return;
    if (aligned) {
      if (hasOutput) nextOutput = V::loadAligned(outputs, vector);
      if (hasInput) nextInput = V::loadAligned(inputs, vector);
    } else {
      if (hasOutput) nextOutput = V::load(outputs, vector);
      if (hasInput) nextInput = V::load(inputs, vector);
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
      if constexpr (P::kMeasures) {
        RS_UNROLL for (int lane = 0; lane < P::kCount; lane++) {
          largestError = greater(largestError, cell.errorOf(output.words[i], lane));
        }
      }
    });
    if ((anyWrong != 0 && hasOutput) || (anyChanged != 0 && hasInput)) {
      Vec16 got = bitCast<Vec16>(output), bad = hasOutput ? bitCast<Vec16>(wrong) : Vec16{};
      Vec16 moved = hasInput ? bitCast<Vec16>(changed) : Vec16{};
      u64 index = vector * V::kElements + share.shift();
      noteHarm(args, share.span.role, index, got.low, bad.low, moved.low, harm);
      noteHarm(args, share.span.role, index + V::kElements / 2, got.high, bad.high, moved.high,
               harm);
    }
  }
  if (P::kMeasures && hasOutput) harm.largestError = greater(harm.largestError, largestError);
  return digest;
}

// It finds the share again, so that nothing of it need be kept through the loop over vectors.
RS_OUTLINE u64 judgeRagged(const CallArgs& args, u32 number, Harm& harm) {
  Share share = shareAt(args, number);
  u64 digest = 0;
  share.forEachRagged([&](u64 index) {
    digest +=
        judgeElement(args, share, share.draws(args, args.slot->seed, args.slot->call), index, harm);
  });
  return digest;
}

// All threads of a block call it together.
RS_INLINE void report(const CallArgs& args, const Harm& harm, u64 digest) {
  Slot& slot = *args.slot;
  Score& score = args.scoreboard->score;
  digest = warpSum(digest + harm.digest);
  if (digest != 0) {
    fetchAdd(args.sameBits ? &args.scoreboard->digests[slot.call % kDigests] : &score.ownDigest,
             digest);
  }
  if (harm.nans != 0) fetchAdd(&slot.nans, harm.nans);
  RS_UNROLL for (u32 region = 0; region < kBeforeOutput; region++) {
    harm.damage[region].addTo(slot.damage[region]);
  }
  RS_UNROLL for (u32 why = 0; why < kNoExcuse; why++) {
    if (harm.excused[why] != 0) fetchAdd(&score.excused[why], harm.excused[why]);
  }
  if (harm.largestError != 0 && harm.largestError > loadRelaxed(&score.largestError)) {
    fetchMax(&score.largestError, harm.largestError);
  }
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

// Whether this launch's spans say that the output must not hold these bits at this index.
RS_OUTLINE bool isWrong(const CallArgs& args, u64 index, u64 bits) {
  for (u32 i = 0; i < args.spanCount; i++) {
    const Span& span = args.spans[i];
    u64 offset = index - span.at;
    if ((span.role & kOfOutput) && offset < span.length * span.sources) {
      u32 source = span.source + u32(offset / span.length);
      Draws draws = Draws::of(args.slot->seed, args.slot->call, source, args.constants.ranks);
      u64 drawn = span.from + offset % span.length;
      return probe(args.constants, draws, drawn, bits).wrong &&
             excuse(args.constants, draws, drawn, bits) == kNoExcuse;
    }
  }
  return false;
}

// Keeps the first wrong elements, and then some from all over the damaged range. Of a call's
// launches, the first that finds any gives them all.
RS_OUTLINE void keepEvidence(const CallArgs& args, Evidence& evidence) {
  constexpr u32 kLeading = 64, kLeadingReach = 1024, kLaterReach = 16;
  for (u32 region = 0; region < kRegions; region++) {
    Damage& seen = args.slot->damage[region];
    evidence.damage[region] = {loadRelaxed(&seen.count), loadRelaxed(&seen.first),
                               loadRelaxed(&seen.last)};
  }
  Damage input = evidence.damage[kInput], output = evidence.damage[kOutput];
  if (input.count > 0) evidence.inputBits = args.load(args.input, input.first);
  if (output.count == 0 || evidence.sampleCount > 0) return;
  u64 kept = 0, index = output.first;
  auto scan = [&](u64 reach, u64 enough) {
    for (u64 end = lesser(index + reach, output.last + 1); index < end && kept < enough; index++) {
      u64 bits = args.load(args.output, index);
      if (isWrong(args, index, bits)) evidence.samples[kept++] = {index, bits};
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
RS_INLINE void closeLaunch(const CallArgs& args) {
  Slot& slot = *args.slot;
  Score& score = args.scoreboard->score;
  u64 damaged = 0;
  RS_UNROLL for (u32 region = 0; region < kRegions; region++) {
    damaged |= loadRelaxed(&slot.damage[region].count);
  }
  if (damaged != 0) {
    u64 firstBad = compareAndSwap(&score.evidence.call, 0, slot.call);
    if (firstBad == 0 || firstBad == slot.call) keepEvidence(args, score.evidence);
  }
  if (!args.isLastLaunch) return;
  fetchAdd(&score.callsJudged, slot.awaitsJudge);
  fetchAdd(&score.elements, args.elements);
  slot.awaitsJudge = 0;
  if (damaged == 0) return;
  fetchAdd(&score.badCalls, 1);
  fetchAdd(&score.wrongElements, loadRelaxed(&slot.damage[kOutput].count));
  fetchAdd(&score.nans, loadRelaxed(&slot.nans));
}

}  // namespace ranksum::oracle
