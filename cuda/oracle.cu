// The oracle's kernels. They reduce nothing: inputs and results are both drawn from a hash. No
// block waits for another, so they can run beside other ranks' spinning kernels.
#include "oracle/judge.cuh"

using namespace ranksum;
using namespace ranksum::oracle;

// Writes a call's input, poison and guard bands.
RS_KERNEL(prepare, CallArgs) {
  if (args.overlapped) {
    // Long enough that a kernel which starts early, and does not wait, reads the old input.
    admitNextKernel();
    sleepNanos(20000);
  }
  bool replayed = args.call == 0;
  u64 seed = replayed ? args.scoreboard->seed : args.seed;
  u64 call = replayed ? args.scoreboard->nextCall : args.call;
  for (u32 number = blockIndex(); number < args.shareCount; number = nextShare(number)) {
    Share share = shareAt(args, number);
    Draws draws = share.draws(args, seed, call);
    Share::Stretch mine = share.stretch();
    bool hasInput = share.hasInput(), hasOutput = share.hasOutput();
    char *inputs = share.input(args), *outputs = share.output(args);
    withPattern(args.constants, draws, [&](auto pattern) {
      using P = decltype(pattern);
      if constexpr (kTiled<P>) {
        if (Tile<P>::areUsable())
          mine.first = Tile<P>::prepareAll(args, share, args.constants, draws);
      }
      RS_NO_UNROLL for (u64 vector = mine.first; vector < mine.end; vector += threadCount()) {
        Vector<P> input, poison;
        forEachCell<P>(args.constants, draws, vector, [&](int i, auto cell, u32) {
          input.words[i] = cell.input;
          poison.words[i] = cell.poison();
        });
        if (hasInput) input.store(inputs, vector);
        if (hasOutput) poison.store(outputs, vector);
      }
    });
    share.forEachRagged([&](u64 index) {
      Probe element = probe(args.constants, draws, index, 0);
      if (hasInput) args.store(inputs, index, element.input);
      if (hasOutput) args.store(outputs, index, element.poison);
    });
  }
  if (!args.isLastLaunch) return;
  if (blockIndex() == 0) {
    Draws draws = Draws::of(seed, call, args.rank, args.constants.ranks);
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
  awaitEarlierKernels();
  Slot& slot = *args.slot;
  for (u32 number = blockIndex(); number < args.shareCount; number = nextShare(number)) {
    Share share = shareAt(args, number);
    Draws draws = share.draws(args, slot.seed, slot.call);
    Harm harm;
    u64 digest = withPattern(args.constants, draws, [&](auto pattern) {
      return judgeVectors<decltype(pattern)>(args, share, draws, harm);
    });
    digest += judgeRagged(args, number, harm);
    if (args.constants.isLenient && harm.damage[kOutput].count > 0) excuseHarm(args, number, harm);
    report(args, harm, digest);
  }
  if (blockIndex() == 0 && args.isLastLaunch) {
    judgeGuards(args, Draws::of(slot.seed, slot.call, args.rank, args.constants.ranks));
  }
  if (isLastBlock(&slot.blocksDone)) closeLaunch(args);
}

struct NumberArgs {
  Scoreboard* scoreboard;
  u64 seed, call;
};
RS_SHARED(NumberArgs, scoreboard, seed, call)

// Tells the graph replay that follows where its call numbers start.
RS_KERNEL(number, NumberArgs) {
  args.scoreboard->seed = args.seed;
  args.scoreboard->nextCall = args.call;
}

enum Wanted : u32 { kInputs, kResults, kPoisons };
RS_CONSTANTS(Wanted, kInputs, kResults, kPoisons)

struct RecomputeArgs {
  PatternConstants constants;
  u64 seed, call;
  const u64* indices;
  const u64* sources;
  u64* table;
  u32 columns, rows, elements, wanted;
};
RS_SHARED(RecomputeArgs, constants, seed, call, indices, sources, table, columns, rows, elements,
          wanted)

// For diagnosis: recomputes `elements` adjacent elements of a call at each of some indices of a
// source's pattern. Each further row of the table is for the next rank after that source.
RS_KERNEL(recompute, RecomputeArgs) {
  for (u64 cell = gridThread(); cell < u64(args.rows) * args.columns; cell += gridThreads()) {
    u32 row = u32(cell / args.columns), column = u32(cell % args.columns);
    Draws draws =
        Draws::of(args.seed, args.call, u32(args.sources[column]) + row, args.constants.ranks);
    u64 bits = 0;
    for (u32 i = 0; i < args.elements; i++) {
      Probe element = probe(args.constants, draws, args.indices[column] + i, 0);
      u64 one = args.wanted == kInputs    ? element.input
                : args.wanted == kResults ? element.expected
                                          : element.poison;
      bits |= one << 8 * args.constants.elementBytes * i;
    }
    args.table[cell] = bits;
  }
}
