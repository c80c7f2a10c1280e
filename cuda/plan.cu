// The interpreter of execution plans. It runs only plans that the verifier has proved.
//
// Scratch always has two halves, which launches take in turn. A rank's result needs every rank to
// have begun the launch, so no rank is ever two launches ahead of another.
#include "plan/move.cuh"

using namespace ranksum;

namespace {

constexpr u32 kWidestBatch = 8;

// A signal with no atomic on the peer's memory. Its senders count here, and store the counts there
// in turn, so that a smaller one never lands on a greater.
RS_OUTLINE bool signalByStore(WaitControl waits, Counter* sent, u64* raised, u32 site) {
  u64 turn = fetchAdd(&sent->turns, 1);
  if (!awaitCount(waits, &sent->raised, turn, site, 0)) return false;
  storeRelease(raised, turn + 1);
  storeRelease(&sent->raised, turn + 1);
  return true;
}

RS_INLINE Counter* localCounter(const PlanArgs& args, u64 offset) {
  return reinterpret_cast<Counter*>(args.localCounters + offset);
}

// Counters are never reset: a wait draws a turn, and passes once that many signals have come.
RS_INLINE bool synchronise(const PlanArgs& args, Entry entry, u32 site, u64 epoch) {
  Counter* counter = reinterpret_cast<Counter*>(entry.address);
  Mailbox* mailbox = reinterpret_cast<Mailbox*>(entry.address);
  u64 expected = epoch + 1;
  switch (entry.kind) {
    case kSignal:
      if (!args.hasPeerAtomics) {
        return signalByStore(args.waits, localCounter(args, entry.number), &counter->raised, site);
      }
      fenceSystem();
      fetchAdd(&counter->raised, 1);
      return true;
    case kPost:
      storeRelaxed(&mailbox->chunkBytes, args.chunkBytes);
      storeRelease(&mailbox->launch, epoch + 1);
      return true;
    case kWait:
      expected = fetchAdd(&localCounter(args, entry.address - args.sharedCounters)->turns, 1) + 1;
      expected -= lesser(expected, u64(entry.number));
      break;
    case kBarrier:
      counter = localCounter(args, entry.address - args.sharedCounters);
      fenceSystem();
      expected = (fetchAdd(&counter->raised, 1) / entry.number + 1) * entry.number;
      break;
    default: break;
  }
  const u64* awaited = entry.kind == kAwait ? &mailbox->launch : &counter->raised;
  return awaitCount(args.waits, awaited, expected, site, 0);
}

// A thread that has given up does no more work, but goes on to the next sync to tell its team.
// An entry's place in `program` is the site that a timeout reports.
template <class Mover>
RS_INLINE void runTeam(const PlanArgs& args, const Entry* program, u32 place, u32 thread,
                       const u64& epoch) {
  u32 flag = flagOf(epoch, args.flagBits);
  bool live = true;
  RS_NO_UNROLL
  for (Entry entry; (entry = program[place]).kind != kEnd; ++place) {
    jitter(args.waits);
    if (entry.kind <= kAddVectors) {
      live = live && Mover(args, program, place, entry, flag).run(thread);
      place += Mover::operandsOf(entry);
    } else if (entry.kind == kSync) {
      if (!teamAll(entry.detail, args.teamThreads, live)) return;
    } else if (live && thread == entry.detail * 32u % args.teamThreads) {
      // The entries of a list go to different warps, so that they wait side by side.
      live = synchronise(args, entry, place, epoch);
    }
  }
}

template <class Mover>
RS_INLINE void interpret(const PlanArgs& args) {
  // A batch looks at the entries after a move's last operand, and ignores them.
  RS_BLOCK_SHARED Entry program[kMostEntries + kWidestBatch];
  RS_BLOCK_SHARED u64 blockEpoch;
  u32 copy = blockIndex() / args.blocksPerCopy;
  u32 firstBlock = blockIndex() % args.blocksPerCopy * args.teams;
  u32 teams = lesser(args.teams, args.planBlocks - firstBlock);
  u32 entries = teams * args.entriesPerBlock, team = threadIndex() / args.teamThreads;
  // No kernel writes the program, so it can be made ready while the one before still runs.
  RS_NO_UNROLL
  for (u32 i = threadIndex(); i < entries; i += threadCount()) {
    program[i] = resolved(args, args.program[firstBlock * args.entriesPerBlock + i], copy);
  }
  prefetch(args.epochs + blockIndex());
  computeNow(team);

  awaitEarlierKernels();
  if (args.admission == kAdmitAtStart) admitNextKernel();
  u64 epoch = args.epochs[blockIndex()];
  bool live = !wasAborted(args.waits);
  RS_NO_UNROLL
  for (u32 i = threadIndex(); i < entries; i += threadCount()) {
    bool inHalf = program[i].kind == kPackets || program[i].kind == kScratch;
    if (inHalf) program[i].address += (epoch & 1) * args.halfBytes;
  }
  if (threadIndex() == 0) blockEpoch = epoch;
  if (!blockAll(live)) return;
  storeCopies(args.epochs, args.epochCount, epoch + 1);

  if (team < teams) {
    u32 thread = threadIndex() - team * args.teamThreads;
    runTeam<Mover>(args, program, team * args.entriesPerBlock, thread, blockEpoch);
  }
  // In the first two launches there is nothing to clean yet.
  if (blockEpoch >= 2 && cleaningIsDue(blockEpoch, args.flagBits)) {
    Packet* half = args.packets + (blockEpoch & 1) * (args.halfBytes / sizeof(Packet));
    cleanStalePackets(half, args.packetBytes / sizeof(Packet), threadCounter(args.waits));
  }
}

}  // namespace

RS_KERNEL(plan_float, PlanArgs) { interpret<Move<AlignedSum<Native<float>>, kWidestBatch>>(args); }
RS_KERNEL(plan_half, PlanArgs) { interpret<Move<AlignedSum<Half>, kWidestBatch>>(args); }
RS_KERNEL(plan_bfloat16, PlanArgs) { interpret<Move<AlignedSum<Bfloat16>, kWidestBatch>>(args); }
RS_KERNEL(plan_any, PlanArgs) { interpret<Move<AnyReduction, kWidestBatch / 2>>(args); }
