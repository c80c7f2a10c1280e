// What the oracle keeps in device memory.
#pragma once

#include "constants.cuh"

namespace ranksum::oracle {

constexpr u32 kGuardBytes = 256, kDigests = 65536, kSamples = 96;
RS_CONSTANTS(Limits, kGuardBytes, kDigests)

// The bad elements of a buffer, or the bad bytes of a guard band.
struct Damage {
  u64 count = 0, first = ~0ull, last = 0;

  RS_MEMBER void add(u64 index) {
    count++;
    first = lesser(first, index);
    last = index > last ? index : last;
  }

  RS_MEMBER void addTo(Damage& shared) const {
    if (count == 0) return;
    fetchAdd(&shared.count, count);
    fetchMin(&shared.first, first);
    fetchMax(&shared.last, last);
    fenceSystem();
  }
};
RS_SHARED(Damage, count, first, last)

enum Region : u32 {
  kOutput,
  kInput,
  kUntouched,
  kBeforeOutput,
  kAfterOutput,
  kBeforeInput,
  kAfterInput,
  kRegions
};
RS_CONSTANTS(Region, kOutput, kInput, kUntouched, kBeforeOutput, kAfterOutput, kBeforeInput,
             kAfterInput)

// The call that a pair of buffers holds: written by `prepare`, completed by `judge`.
struct Slot {
  u64 seed = 0, call = 0, awaitsJudge = 1, blocksDone = 0, nans = 0;
  Damage damage[kRegions];
};
RS_SHARED(Slot, call)

struct Sample {
  u64 index, bits;
};
RS_SHARED(Sample, index, bits)

// The first bad call, kept because later calls reuse its buffers.
struct Evidence {
  u64 call;
  Damage damage[kRegions];
  u64 inputBits, sampleCount;
  Sample samples[kSamples];
};
RS_SHARED(Evidence, call, damage, inputBits, sampleCount, samples)

// What the host reads, and wipes, for each judgement.
struct Score {
  u64 callsJudged, badCalls, elements, wrongElements, nans;
  u64 ownDigest;     // of the calls that give each rank a result of its own
  u64 largestError;  // see Within::errorOf
  u64 excused[2];    // elements, by Excuse
  Evidence evidence;
};
RS_SHARED(Score, callsJudged, badCalls, elements, wrongElements, nans, ownDigest, largestError,
          excused, evidence)

struct Scoreboard {
  // Where the calls of a graph replay get their numbers from.
  u64 seed, nextCall, blocksDone;
  Score score;
  // By call number, modulo the length. Calls that share an entry add up.
  u64 digests[kDigests];
};
RS_SHARED(Scoreboard, score, digests)

// True in one thread of the last block of the grid to get here. No block waits for another.
RS_INLINE bool isLastBlock(u64* blocksDone) {
  blockSync();
  if (blockCount() == 1) return threadIndex() == 0;
  if (threadIndex() != 0) return false;
  fenceSystem();
  if (fetchAdd(blocksDone, 1) != blockCount() - 1) return false;
  fenceSystem();
  storeRelaxed(blocksDone, 0);
  return true;
}

}  // namespace ranksum::oracle
