package dev.ranksum.collective;

import dev.ranksum.device.Device;
import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps one communicator's calls in order when they change stream, or are replayed from graphs. */
public final class CallOrder implements AutoCloseable {
  private final Event handover;
  private final Consumer<Stream> onReplay;
  private @Nullable Stream last;
  private boolean closed;

  public CallOrder(Device device) {
    this(device, () -> {});
  }

  /** {@code flush} queues calls that have entered but are held back, ahead of a graph's. */
  public CallOrder(Device device, Runnable flush) {
    onReplay =
        stream -> {
          flush.run();
          enter(stream);
        };
    handover = device.createEvent();
  }

  /** Call this before queueing each call. It costs nothing while the stream stays the same. */
  public void enter(Stream stream) {
    if (closed) {
      throw new IllegalStateException("the communicator is closed");
    }
    if (stream.isCapturing()) {
      stream.beforeEachReplay(onReplay);
    } else if (!stream.equals(last)) {
      if (last != null && !last.isClosed()) {
        last.record(handover);
        stream.waitFor(handover);
      }
      last = stream;
    }
  }

  /** Whether every call that was queued is known to have ended. It never waits. */
  public boolean isIdle() {
    return last == null || last.isClosed() || (!last.isCapturing() && last.isIdle());
  }

  @Override
  public void close() {
    closed = true;
    handover.close();
  }
}
