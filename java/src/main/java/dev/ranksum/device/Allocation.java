package dev.ranksum.device;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/**
 * Internal: plain device memory that peers can be let into after it was made. It outlives its
 * owner's {@link #close} for as long as it is held.
 */
public final class Allocation implements Buffer {
  /** Ranks that close their buffers no further apart than this have them freed at once. */
  private static final Duration WAIT_IN_CLOSE = Duration.ofMillis(50);

  /** One that keeps allocations. */
  public interface Holder {
    /** Releases the closed ones that it can. With any patience, it may wait for the device too. */
    void releaseClosed(Duration patience);
  }

  private final long address;
  private final long bytes;
  private final Supplier<Optional<byte[]>> exporter;
  private final Runnable free;
  private final List<Holder> holders = new CopyOnWriteArrayList<>();
  private Optional<byte[]> handle = Optional.empty();
  private volatile boolean closed;
  private boolean freed;

  public Allocation(long address, long bytes, Supplier<Optional<byte[]>> exporter, Runnable free) {
    this.address = address;
    this.bytes = bytes;
    this.exporter = exporter;
    this.free = free;
  }

  @Override
  public long address() {
    return address;
  }

  @Override
  public long bytes() {
    return bytes;
  }

  public boolean holds(long start, long length) {
    return !closed && start >= address && start + length <= address + bytes;
  }

  /** What {@link Device#map} takes, or empty if the device must first be idle. It never waits. */
  public synchronized Optional<byte[]> handle() {
    handle = handle.or(exporter);
    return handle;
  }

  /** Keeps the memory until {@link #release}. */
  public void hold(Holder holder) {
    holders.add(holder);
  }

  public void release(Holder holder) {
    holders.remove(holder);
    freeIfUnused();
  }

  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      holders.forEach(holder -> holder.releaseClosed(WAIT_IN_CLOSE));
      freeIfUnused();
    }
  }

  /** If it is closed and still held, asks its holders again. */
  public void retryClose() {
    if (closed) {
      holders.forEach(holder -> holder.releaseClosed(Duration.ZERO));
    }
  }

  private synchronized void freeIfUnused() {
    if (closed && holders.isEmpty() && !freed) {
      freed = true;
      free.run();
    }
  }
}
