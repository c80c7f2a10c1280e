// Deadlines for every spin loop. WaitMonitor in Java owns the memory and reads the report.
#pragma once

#include "shared.cuh"

namespace ranksum {

// In pinned memory, so that the host can use it while the device is stuck.
struct WaitReport {
  u64 stopRequested;  // written by the host
  u64 failed;         // written after the fields below
  u64 site, peer, block, expected, seen;
};
RS_SHARED(WaitReport, stopRequested, failed, site, peer, block, expected, seen)

struct WaitControl {
  u64* aborted;  // in device memory; once set, every later wait and launch gives up at once
  WaitReport* report;
  u64 timeoutNanos;  // 0 for none
  u64 jitterNanos;
};
RS_SHARED(WaitControl, aborted, report, timeoutNanos, jitterNanos)

// The word after `aborted`, on which a launch may count its threads. It leaves it at 0.
RS_INLINE u64* threadCounter(const WaitControl& control) { return control.aborted + 1; }

// Whether an earlier kernel gave up. Later ones must then write nothing to their peers, who would
// take it for the data that they are still waiting for.
RS_INLINE bool wasAborted(const WaitControl& control) { return *control.aborted != 0; }

RS_INLINE void abortWith(const WaitControl& control, u32 site, u32 peer, u64 expected, u64 seen) {
  if (compareAndSwap(control.aborted, 0, 1) != 0) return;
  WaitReport* report = control.report;
  storeRelaxed(&report->site, site);
  storeRelaxed(&report->peer, peer);
  storeRelaxed(&report->block, blockIndex());
  storeRelaxed(&report->expected, expected);
  storeRelaxed(&report->seen, seen);
  storeRelease(&report->failed, 1);
}

// One wait: `for (Wait wait; !ready();) if (!wait.again(...)) return false;`
class Wait {
 public:
  // False once the wait must be given up. The last four arguments are for the report.
  RS_MEMBER bool again(const WaitControl& control, u32 site, u32 peer, u64 expected, u64 seen) {
    return !isDueToLook() || look(control, site, peer, expected, seen);
  }

  // The two parts of again(), for a loop whose report takes work to make.
  RS_MEMBER bool isDueToLook() {
    spinPause(++turns_);
    return RS_RARELY(turns_ % kTurnsPerLook == 0);
  }
  // A wait that `defers` is for a peer that may itself be waiting. It leaves the other waits of
  // this rank time to report first, since they know whom that peer is waiting for.
  RS_MEMBER bool look(const WaitControl& control, u32 site, u32 peer, u64 expected, u64 seen,
                      bool defers = false) {
    if (loadRelaxed(control.aborted) != 0) return false;
    u64 now = clockNanos();
    if (start_ == 0) start_ = now;
    u64 waited = now - start_;
    if (waited < kPatienceNanos) return true;
    // From here on the wait is a slow one: keep it off the bus.
    sleepNanos(100000);
    bool late = control.timeoutNanos != 0 && waited >= control.timeoutNanos;
    if (!late && loadRelaxed(&control.report->stopRequested) == 0) return true;
    while (defers && loadRelaxed(control.aborted) == 0 && clockNanos() - now < kDeferNanos) {
      sleepNanos(100000);
    }
    abortWith(control, site, peer, expected, seen);
    return false;
  }

  // For a function that takes and returns a Wait by value, which keeps it in registers.
  RS_MEMBER void giveUp() { turns_ = kGivenUp; }
  RS_MEMBER bool isGivenUp() const { return turns_ == kGivenUp; }

 private:
  static constexpr u32 kGivenUp = 1;  // no turn on which a look is due
  static constexpr u32 kTurnsPerLook = 512;
  static constexpr u64 kPatienceNanos = 20000000;
  static constexpr u64 kDeferNanos = 100000000;
  u32 turns_ = 0;
  u64 start_ = 0;
};

// Waits until a counter that only grows has reached `expected`, and acquires what its writer
// released.
RS_INLINE bool awaitCount(const WaitControl& control, const u64* counter, u64 expected, u32 site,
                          u32 peer) {
  Wait wait;
  for (u64 seen; (seen = loadAcquire(counter)) < expected;) {
    if (!wait.again(control, site, peer, expected, seen)) return false;
  }
  return true;
}

// In stress tests, holds back one warp in four for a random time.
RS_INLINE void jitter(const WaitControl& control) {
  if (control.jitterNanos == 0) return;
  u32 random = (u32(clockNanos() >> 5) + u32(gridThread() / 32) * 0x9e3779b9u) * 0x85ebca6bu;
  if (random >> 30 == 0) sleepNanos((random >> 6) % u32(control.jitterNanos));
}

// For loops over words. A `host` thread has all of a warp's words, and stalls only at the first.
RS_INLINE void jitterAt(const WaitControl& control, u32 word) {
  if (RS_RARELY(control.jitterNanos != 0) && word % 32 == threadIndex() % 32) jitter(control);
}

}  // namespace ranksum
