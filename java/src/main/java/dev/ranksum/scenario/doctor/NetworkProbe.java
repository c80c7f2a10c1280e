package dev.ranksum.scenario.doctor;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;

/**
 * Times and checks MPI transfers between two nodes, which is how the ll back end crosses them. Each
 * end sends in turn, and decides how much, so that a slow link takes little longer than a fast one.
 */
final class NetworkProbe {
  private static final long SMALLEST = 32 * Sizes.KIB;
  private static final long LARGEST = 8 * Sizes.MIB;
  private static final long ENOUGH_NANOS = 30_000_000;
  private static final Backoff POLLING = new Backoff(1_000_000, 1_000_000, 1);
  private static final int FEWEST_TRIPS = 10;
  private static final int MOST_TRIPS = 100;
  private static final int REPEATS = 2;
  private static final long PING = 0;
  private static final long DONE = -1;

  private static final class Stalled extends Exception {
    private static final long serialVersionUID = 1;
  }

  private final Ranks ranks;
  private final Duration patience;
  private final MemorySegment payload = Arena.global().allocate(LARGEST, Long.BYTES);
  private Channel channel;
  private int peer;
  private long deadline;
  private long bytesInFlight;
  private String damage = "";
  private volatile Optional<String> lastStall = Optional.empty();

  /** The memory is never freed, since MPI may yet complete a transfer that was given up. */
  private record Channel(Wire wire, MemorySegment out, MemorySegment in, MemorySegment inbox) {
    static Channel open(Ranks ranks) {
      Arena arena = Arena.global();
      return new Channel(
          ranks.openWire(),
          arena.allocate(JAVA_LONG),
          arena.allocate(JAVA_LONG),
          arena.allocate(LARGEST, Long.BYTES));
    }
  }

  /** Collective. */
  NetworkProbe(Ranks ranks, long seed, Duration patience) {
    this.ranks = ranks;
    this.patience = patience;
    long[] words = new long[(int) (LARGEST / Long.BYTES)];
    SplittableRandom random = new SplittableRandom(seed);
    for (int i = 0; i < words.length; i++) {
      words[i] = random.nextLong();
    }
    payload.copyFrom(MemorySegment.ofArray(words));
    channel = Channel.open(ranks);
    // A link that is cut now also stops the ranks from agreeing, so only the watchdog can tell.
    var _ = ranks.watchdog().describeWith(() -> lastStall);
  }

  /** Both ends call this. If it gives a hang on any rank, all must call {@link #reopen}. */
  LinkReading measure(int other) {
    peer = other;
    deadline = System.nanoTime() + patience.toNanos();
    damage = "";
    LinkReading reading;
    try {
      if (ranks.rank() < peer) {
        reading = drive();
        serve();
      } else {
        serve();
        reading = drive();
      }
    } catch (Stalled _) {
      String fault =
          bytesInFlight == 0
              ? "no answer to an MPI message"
              : "an MPI message of " + Sizes.format(bytesInFlight) + " did not get through";
      lastStall = Optional.of("its link to " + ranks.places().get(peer) + " is broken: " + fault);
      reading = LinkReading.failed(Status.HANG, fault);
    }
    return damage.isEmpty() ? reading : LinkReading.failed(Status.WRONG, damage);
  }

  /** Collective. Leaves unfinished transfers behind, where they cannot meet later ones. */
  void reopen() {
    close();
    channel = Channel.open(ranks);
  }

  void close() {
    channel.wire().close();
  }

  private LinkReading drive() throws Stalled {
    ask(PING); // The first may have to connect, or wait for the peer to arrive.
    long begun = System.nanoTime();
    long trip = Long.MAX_VALUE;
    for (int i = 0;
        i < FEWEST_TRIPS || (i < MOST_TRIPS && System.nanoTime() - begun < ENOUGH_NANOS);
        i++) {
      trip = Math.min(trip, ask(PING));
    }
    long bytes = SMALLEST;
    long nanos = fastestTransfer(bytes);
    while (nanos - trip < ENOUGH_NANOS && bytes < LARGEST) {
      bytes *= 4;
      nanos = fastestTransfer(bytes);
    }
    ask(DONE);
    return LinkReading.timed(trip / 2e3, (double) bytes / nanos);
  }

  private long fastestTransfer(long bytes) throws Stalled {
    long best = Long.MAX_VALUE;
    for (int i = 0; i < REPEATS; i++) {
      ask(bytes);
      bytesInFlight = bytes;
      best = Math.min(best, sendAndAwaitAnswer(payload.asSlice(0, bytes)));
    }
    return best;
  }

  /** Sends a request: a ping, the end, or the size of the next message. */
  private long ask(long request) throws Stalled {
    bytesInFlight = 0;
    channel.out().set(JAVA_LONG, 0, request);
    return sendAndAwaitAnswer(channel.out());
  }

  private long sendAndAwaitAnswer(MemorySegment message) throws Stalled {
    channel.wire().startReceive(peer, channel.in());
    long start = System.nanoTime();
    channel.wire().startSend(peer, message);
    finishTransfers();
    return System.nanoTime() - start;
  }

  private void serve() throws Stalled {
    for (long request = PING; request != DONE; ) {
      bytesInFlight = 0;
      channel.wire().startReceive(peer, channel.in());
      finishTransfers();
      request = channel.in().get(JAVA_LONG, 0);
      if (request < DONE || request > LARGEST) {
        damage = "a short MPI message arrived changed";
        throw new Stalled();
      }
      if (request > 0) {
        receive(channel.inbox().asSlice(0, request));
      } else {
        answer();
      }
    }
  }

  private void receive(MemorySegment inbox) throws Stalled {
    inbox.fill((byte) 0);
    bytesInFlight = inbox.byteSize();
    channel.wire().startReceive(peer, inbox);
    answer(); // Says "ready", and returns once the message is in.
    answer();
    long wrong = inbox.mismatch(payload.asSlice(0, inbox.byteSize()));
    if (wrong >= 0) {
      damage = "byte %s of an MPI message arrived changed".formatted(wrong);
    }
  }

  private void answer() throws Stalled {
    channel.wire().startSend(peer, channel.out());
    finishTransfers();
  }

  private void finishTransfers() throws Stalled {
    long start = System.nanoTime();
    while (channel.wire().pendingPeer() >= 0) {
      if (System.nanoTime() - deadline > 0) {
        throw new Stalled();
      }
      POLLING.pause(start);
    }
  }
}
