package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Watchdog;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The host's side of cuda/wait.cuh: sets kernels' deadline, and reads why one gave up. */
public final class WaitMonitor implements AutoCloseable {
  /** The size of a {@code WaitControl}. */
  public static final long CONTROL_BYTES = 4 * Long.BYTES;

  private static final VarHandle LONG = JAVA_LONG.varHandle();
  private static final long STOP_REQUESTED = 0;
  private static final long FAILED = 8;
  private static final long SITE = 16;
  private static final long PEER = 24;
  private static final long BLOCK = 32;
  private static final long EXPECTED = 40;
  private static final long SEEN = 48;

  /** The first wait that was given up, in the terms of the kernel that waited. */
  public record Failure(int site, int peer, int block, long expected, long seen) {}

  private final Buffer aborted;
  private final PinnedBuffer report;
  private final Duration timeout;
  private final int jitterNanos;
  private final Function<Failure, RanksumException> explain;
  private final List<Watchdog.Registration> registrations;

  public WaitMonitor(
      Device device,
      Watchdog watchdog,
      Duration timeout,
      int jitterNanos,
      Function<Failure, RanksumException> explain) {
    this.timeout = timeout;
    this.jitterNanos = jitterNanos;
    this.explain = explain;
    aborted = device.allocate(Long.BYTES);
    try (Stream stream = device.createStream()) {
      stream.fill(aborted.address(), (byte) 0, aborted.bytes());
      stream.synchronize();
    }
    report = device.allocatePinned(SEEN + Long.BYTES);
    registrations =
        List.of(
            watchdog.describeWith(() -> failure().map(RanksumException::getMessage)),
            watchdog.onAbort(this::requestStop));
  }

  /** Writes the {@code WaitControl} that kernels take. */
  public void writeControl(MemorySegment arguments, long offset) {
    arguments.set(JAVA_LONG, offset, aborted.address());
    arguments.set(JAVA_LONG, offset + 8, report.address());
    arguments.set(JAVA_LONG, offset + 16, timeout.toNanos());
    arguments.set(JAVA_LONG, offset + 24, jitterNanos);
  }

  /** Makes waiting kernels give up now. Any thread may call it. */
  public void requestStop() {
    LONG.setRelease(report.segment(), STOP_REQUESTED, 1L);
  }

  public boolean hasFailed() {
    return (long) LONG.getAcquire(report.segment(), FAILED) != 0;
  }

  /** Throws if a kernel has given up. */
  public void check() {
    if (hasFailed()) {
      throw failure().orElseThrow();
    }
  }

  private Optional<RanksumException> failure() {
    if (!hasFailed()) {
      return Optional.empty();
    }
    return Optional.of(
        explain.apply(
            new Failure(
                (int) read(SITE),
                (int) read(PEER),
                (int) read(BLOCK),
                read(EXPECTED),
                read(SEEN))));
  }

  private long read(long field) {
    return report.segment().get(JAVA_LONG, field);
  }

  /** Kernels that use it must have ended. */
  @Override
  public void close() {
    registrations.forEach(Watchdog.Registration::close);
    report.close();
    aborted.close();
  }
}
