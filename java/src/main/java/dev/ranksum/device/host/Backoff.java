package dev.ranksum.device.host;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** How host threads wait. Ranks may outnumber cores, so a wait soon gives up its core. */
final class Backoff {
  private static final int SPINS = 32;
  private static final int YIELDS = 200;
  private static final long NAP_NANOS = 50_000;

  private Backoff() {}

  /** Spins, then yields, and tells whether the condition came true before it is time to sleep. */
  @SuppressWarnings("ThreadPriorityCheck") // The awaited thread may need this very core.
  static boolean awaitBriefly(BooleanSupplier condition) {
    for (int turn = 0; turn < SPINS + YIELDS; turn++) {
      if (condition.getAsBoolean()) {
        return true;
      }
      if (turn < SPINS) {
        Thread.onSpinWait();
      } else {
        Thread.yield();
      }
    }
    return false;
  }

  /** Waits for a condition whose maker does not know whom to wake. */
  static void await(BooleanSupplier condition) {
    if (!awaitBriefly(condition)) {
      while (!condition.getAsBoolean()) {
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
  }
}
