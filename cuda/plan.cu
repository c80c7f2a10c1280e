// The interpreter of execution plans. It runs only plans that the verifier has proved.
//
// Scratch always has two halves, which launches take in turn. A rank's result needs every rank to
// have begun the launch, so no rank is ever two launches ahead of another.
#include "plan/move.cuh"

using namespace ranksum;

namespace {

// Counters are never reset: a wait draws a turn, and passes once that many signals have come.
RS_INLINE bool synchronise(const PlanArgs& args, Entry entry, u32 site, u64 epoch) {
  Counter* counter = reinterpret_cast<Counter*>(entry.address);
  Mailbox* mailbox = reinterpret_cast<Mailbox*>(entry.address);
  u64 expected = epoch + 1;
  switch (entry.kind) {
    case kSignal:
      fenceSystem();
      fetchAdd(&counter->raised, 1);
      return true;
    case kPost:
      storeRelaxed(&mailbox->chunkBytes, args.chunkBytes);
      storeRelease(&mailbox->launch, epoch + 1);
      return true;
    case kWait:
      expected = fetchAdd(&counter->turns, 1) + 1;
      expected -= lesser(expected, u64(entry.number));
      break;
    case kBarrier:
      fenceSystem();
      expected = (fetchAdd(&counter->raised, 1) / entry.number + 1) * entry.number;
      break;
    default: break;
  }
  const u64* awaited = entry.kind == kAwait ? &mailbox->launch : &counter->raised;
  return awaitCount(args.waits, awaited, expected, site, 0);
}

// A thread that has given up does no more work, but goes on to the next sync to tell its team.
template <class Variant>
RS_INLINE void runTeam(const PlanArgs& args, const Entry* program, u32 firstSite, u32 team,
                       u32 threads, u64 epoch) {
  u32 thread = threadIndex() - team * threads;
  bool live = true;
  RS_NO_UNROLL
  for (u32 next = 0; program[next].kind != kEnd;) {
    u32 at = next++;
    Entry entry = program[at];
    jitter(args.waits);
    if (entry.kind == kMoveWords || entry.kind == kMoveVectors) {
      MoveShape shape = bitCast<MoveShape>(entry.address);
      next += shape.sources + shape.destinations;
      u32 flag = flagOf(epoch, args.flagBits);
      live = live && Move<Variant>(args, program + at, firstSite + at, flag, threads).run(thread);
    } else if (entry.kind == kSync) {
      if (!teamAll(team, threads, live)) return;
    } else if (entry.kind == kAdmit) {
      if (thread == 0 && args.admission == kAdmitWhenPeersRun) admitNextKernel();
    } else if (live && thread == entry.detail * 32u % threads) {
      // The entries of a list go to different warps, so that they wait side by side.
      live = synchronise(args, entry, firstSite + at, epoch);
    }
  }
}

template <class Variant>
RS_INLINE void interpret(const PlanArgs& args) {
  RS_BLOCK_SHARED Entry program[kMostEntries];
  u32 copy = blockIndex() / args.blocksPerCopy;
  u32 firstBlock = blockIndex() % args.blocksPerCopy * args.teams;
  u32 teams = lesser(args.teams, args.planBlocks - firstBlock);
  u32 entries = teams * args.entriesPerBlock, firstSite = firstBlock * args.entriesPerBlock;
  u32 threads = threadCount() / args.teams, team = threadIndex() / threads;
  // No kernel writes the program, so it can be fetched while the one before still runs.
  for (u32 i = threadIndex(); i < entries; i += threadCount())
    program[i] = args.program[firstSite + i];

  awaitEarlierKernels();
  if (args.admission == kAdmitAtStart) admitNextKernel();
  u64 epoch = args.epochs[blockIndex()];
  bool live = !wasAborted(args.waits);
  for (u32 i = threadIndex(); i < entries; i += threadCount())
    program[i] = resolved(args, program[i], copy, epoch);
  if (!blockAll(live)) return;
  storeCopies(args.epochs, args.epochCount, epoch + 1);

  if (team < teams) {
    u32 start = team * args.entriesPerBlock;
    runTeam<Variant>(args, program + start, firstSite + start, team, threads, epoch);
  }
  // In the first two launches there is nothing to clean yet.
  if (epoch >= 2 && cleaningIsDue(epoch, args.flagBits)) {
    Packet* half = args.packets + (epoch & 1) * (args.halfBytes / sizeof(Packet));
    cleanStalePackets(half, args.packetBytes / sizeof(Packet), flagOf(epoch, args.flagBits));
  }
}

}  // namespace

RS_KERNEL(plan_float, PlanArgs) { interpret<AlignedSum<Native<float>>>(args); }
RS_KERNEL(plan_half, PlanArgs) { interpret<AlignedSum<Half>>(args); }
RS_KERNEL(plan_bfloat16, PlanArgs) { interpret<AlignedSum<Bfloat16>>(args); }
RS_KERNEL(plan_any, PlanArgs) { interpret<AnyReduction>(args); }
