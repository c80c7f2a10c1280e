package dev.ranksum.oracle;

import dev.ranksum.device.Stream;

/** An all-reduce laid out in guarded buffers. */
public final class CheckedCall {
  public Workload workload() {
    throw new UnsupportedOperationException();
  }

  public long input() {
    throw new UnsupportedOperationException();
  }

  public long output() {
    throw new UnsupportedOperationException();
  }

  /** Queues one kernel that writes fresh input, poison and guards, on every replay if captured. */
  public void prepare(Stream stream) {}

  /** Queues one kernel that judges what was last prepared, on every replay if captured. */
  public void judge(Stream stream) {}
}
