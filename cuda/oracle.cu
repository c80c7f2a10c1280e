// The oracle's kernels. They reduce nothing: inputs and results are both drawn from a hash. No
// block waits for another, so they can run beside other ranks' spinning kernels.
#include "oracle/judge.cuh"

using namespace ranksum;
using namespace ranksum::oracle;

// Writes a call's input, poison and guard bands.
RS_KERNEL(prepare, CallArgs) {
  bool replayed = args.call == 0, inPlace = args.inPlace();
  u64 seed = replayed ? args.scoreboard->seed : args.seed;
  u64 call = replayed ? args.scoreboard->nextCall : args.call;
  Draws draws = Draws::of(seed, call, args.rank, args.constants.ranks);
  Stretch mine = Stretch::of(args);
  withPattern(args.constants, [&](auto pattern) {
    using P = decltype(pattern);
    RS_NO_UNROLL for (u64 vector = mine.first; vector < mine.end; vector += threadCount()) {
      Vector<P> input, poison;
      forEachCell<P>(args.constants, draws, vector, [&](int i, auto cell, u32) {
        input.words[i] = cell.input;
        poison.words[i] = cell.poison();
      });
      input.store(args.input, vector);
      if (!inPlace) poison.store(args.output, vector);
    }
  });
  if (blockIndex() == 0) {
    for (u64 index = args.raggedEnd() + threadIndex(); index < args.count; index += threadCount()) {
      Probe element = probe(args.constants, draws, index, 0);
      args.store(args.input, index, element.input);
      if (!inPlace) args.store(args.output, index, element.poison);
    }
    for (u32 region = kBeforeOutput; region < args.regions(); region++) {
      char* band = args.guard(region);
      for (u32 offset = threadIndex(); offset < kGuardBytes; offset += threadCount()) {
        band[offset] = guardByte(draws, region, offset);
      }
    }
    if (threadIndex() == 0) {
      Slot fresh;
      fresh.seed = seed;
      fresh.call = call;
      *args.slot = fresh;
    }
  }
  if (replayed && isLastBlock(&args.scoreboard->blocksDone)) args.scoreboard->nextCall = call + 1;
}

RS_KERNEL(judge, CallArgs) {
  Slot& slot = *args.slot;
  u64 call = slot.call;
  Draws draws = Draws::of(slot.seed, call, args.rank, args.constants.ranks);
  Stretch mine = Stretch::of(args);
  Harm harm;
  u64 digest = withPattern(args.constants, [&](auto pattern) {
    return judgeVectors<decltype(pattern)>(args, draws, mine, harm);
  });
  if (blockIndex() == 0) {
    for (u64 index = args.raggedEnd() + threadIndex(); index < args.count; index += threadCount()) {
      digest += judgeElement(args, draws, index, harm);
    }
    judgeGuards(args, draws);
  }
  digest = warpSum(digest + harm.digest);
  if (digest != 0) fetchAdd(&args.scoreboard->digests[call % kDigests], digest);
  if (harm.nans != 0) fetchAdd(&slot.nans, harm.nans);
  harm.output.addTo(slot.damage[kOutput]);
  harm.input.addTo(slot.damage[kInput]);
  if (isLastBlock(&slot.blocksDone)) closeCall(args, draws);
}

struct NumberArgs {
  Scoreboard* scoreboard;
  u64 seed, call;
};

// Tells the graph replay that follows where its call numbers start.
RS_KERNEL(number, NumberArgs) {
  args.scoreboard->seed = args.seed;
  args.scoreboard->nextCall = args.call;
}

struct RecomputeArgs {
  PatternConstants constants;
  u64 seed, call;
  const u64* places;
  u64* table;
  u32 placeCount, rows, elementBytes, unused;
};

// For diagnosis: recomputes a call at some places, each 8 bytes long. The table's first row is the
// result, and each further row one rank's input.
RS_KERNEL(recompute, RecomputeArgs) {
  u32 elements = 8 / args.elementBytes;
  for (u32 row = 0; row < args.rows; row++) {
    Draws draws = Draws::of(args.seed, args.call, row == 0 ? 0 : row - 1, args.constants.ranks);
    for (u64 place = gridThread(); place < args.placeCount; place += gridThreads()) {
      u64 bits = 0;
      for (u32 i = 0; i < elements; i++) {
        Probe element = probe(args.constants, draws, args.places[place] * elements + i, 0);
        bits |= (row == 0 ? element.expected : element.input) << 8 * args.elementBytes * i;
      }
      args.table[u64(row) * args.placeCount + place] = bits;
    }
  }
}
