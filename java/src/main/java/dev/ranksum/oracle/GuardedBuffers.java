package dev.ranksum.oracle;

/** Room for one call at a time, between guard bands. A train of K calls takes K of these. */
public final class GuardedBuffers implements AutoCloseable {
  /** Lays a call out in these buffers. Queues nothing; the result can be used many times. */
  public CheckedCall call(Workload workload, Placement placement) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
