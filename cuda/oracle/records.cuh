// What the oracle keeps in device memory. Scoreboard.java and Evidence.java read these layouts.
#pragma once

#include "constants.cuh"

namespace ranksum::oracle {

constexpr u32 kGuardBytes = 256, kDigests = 65536, kSamples = 96;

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

enum Region : u32 {
  kOutput,
  kInput,
  kBeforeOutput,
  kAfterOutput,
  kBeforeInput,
  kAfterInput,
  kRegions
};

// The call that a pair of buffers holds: written by `prepare`, completed by `judge`.
struct Slot {
  u64 seed = 0, call = 0, awaitsJudge = 1, blocksDone = 0, nans = 0;
  Damage damage[kRegions];
};
static_assert(sizeof(Slot) <= 256);

struct Sample {
  u64 index, bits;
};

// The first bad call, kept because later calls reuse its buffers.
struct Evidence {
  u64 call;
  Damage damage[kRegions];
  u64 inputBits, sampleCount;
  Sample samples[kSamples];
};

struct Scoreboard {
  // Where the calls of a graph replay get their numbers from.
  u64 seed, nextCall, blocksDone;
  u64 callsJudged, badCalls, elements, wrongElements, nans;
  Evidence evidence;
  // By call number, modulo the length. Calls that share an entry add up.
  u64 digests[kDigests];
};
static_assert(sizeof(Scoreboard) == 8 * (8 + 21 + 2 * kSamples + kDigests));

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
