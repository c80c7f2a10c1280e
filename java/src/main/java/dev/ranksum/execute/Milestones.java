package dev.ranksum.execute;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Events along a long train, so that the watchdog sees it advance though the host never waits for
 * it to drain. They also bound how far the host runs ahead: some thousands of calls.
 */
final class Milestones implements AutoCloseable {
  private static final int CALLS_BETWEEN = 128;
  private static final long BYTES_BETWEEN = 32 * Sizes.MIB;
  private static final int MOST_AHEAD = 48;

  private final RankContext context;
  private final Stream watcher;
  private final Deque<Event> ahead = new ArrayDeque<>();
  private final Deque<Event> spare = new ArrayDeque<>();
  private long calls;
  private long bytes;

  Milestones(RankContext context) {
    this.context = context;
    watcher = context.device().createStream();
    for (int i = 0; i < MOST_AHEAD; i++) {
      spare.add(context.device().createEvent());
    }
  }

  /** Notes work that has just been queued. */
  void queued(Stream stream, long moreCalls, long moreBytes, Communicator... watched) {
    calls += moreCalls;
    bytes += moreBytes;
    if ((calls < CALLS_BETWEEN && bytes < BYTES_BETWEEN) || stream.isCapturing()) {
      return;
    }
    calls = 0;
    bytes = 0;
    while (!ahead.isEmpty() && (spare.isEmpty() || ahead.getFirst().hasHappened())) {
      awaitOldest(watched);
    }
    ahead.add(spare.remove());
    stream.record(ahead.getLast());
  }

  void awaitAll(Communicator... watched) {
    while (!ahead.isEmpty()) {
      awaitOldest(watched);
    }
    calls = 0;
    bytes = 0;
  }

  private void awaitOldest(Communicator... watched) {
    Event oldest = ahead.remove();
    if (!oldest.hasHappened()) {
      watcher.waitFor(oldest);
    }
    context.await(watcher, watched);
    spare.add(oldest);
  }

  @Override
  public void close() {
    spare.forEach(Event::close);
    watcher.close();
  }
}
