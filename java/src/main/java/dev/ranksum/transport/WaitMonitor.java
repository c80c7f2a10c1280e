package dev.ranksum.transport;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.job.Watchdog;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The host's side of cuda/wait.cuh: sets kernels' deadline, and reads why one gave up. */
public final class WaitMonitor implements AutoCloseable {

  /** The first wait that was given up, in the terms of the kernel that waited. */
  public record Failure(int site, int peer, int block) {}

  private final Buffer aborted;
  private final PinnedBuffer pinned;
  private final Struct report;
  private final Struct.Field failed;
  private final Struct.Field stopRequested;
  private final Struct control;

  private final Function<Failure, RanksumException> explain;
  private final List<Watchdog.Registration> registrations;

  public WaitMonitor(
      KernelModule module,
      Watchdog watchdog,
      Duration timeout,
      int jitterNanos,
      Function<Failure, RanksumException> explain) {

    this.explain = explain;
    Device device = module.device();
    // The second word is threadCounter of cuda/wait.cuh.
    aborted = device.allocate(2 * Long.BYTES);
    try (Stream stream = device.createStream()) {
      stream.fill(aborted.address(), (byte) 0, aborted.bytes());
      stream.synchronize();
    }
    pinned = device.allocatePinned(module.bytesOf("WaitReport"));
    report = module.struct("WaitReport", pinned.segment());
    failed = report.field("failed");
    stopRequested = report.field("stopRequested");
    control =
        module
            .struct("WaitControl")
            .set("aborted", aborted.address())
            .set("report", pinned.address())
            .set("timeoutNanos", timeout.toNanos())
            .set("jitterNanos", jitterNanos);
    registrations =
        List.of(
            watchdog.describeWith(() -> failure().map(RanksumException::getMessage)),
            watchdog.onAbort(this::requestStop));
  }

  /** Writes the {@code WaitControl} that kernels take. */
  public void writeControl(Struct into) {
    into.memory().copyFrom(control.memory());
  }

  /** Makes waiting kernels give up now. Any thread may call it. */
  public void requestStop() {
    stopRequested.setRelease(1);
  }

  public boolean hasFailed() {
    return failed.getAcquire() != 0;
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
                (int) report.get("site"), (int) report.get("peer"), (int) report.get("block"))));
  }

  /** Kernels that use it must have ended. */
  @Override
  public void close() {
    registrations.forEach(Watchdog.Registration::close);
    pinned.close();
    aborted.close();
  }
}
