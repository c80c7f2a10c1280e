package dev.ranksum.collective.plan;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.job.Wire;
import dev.ranksum.plan.Step;
import dev.ranksum.transport.Backoff;
import dev.ranksum.transport.ProxyThread;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;

/** Moves the messages of port channels between ranks' pinned memory, one round at a time. */
final class PortProxy implements AutoCloseable {
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final Rounds rounds;
  private final MemorySegment memory;
  private final Wire wire;

  /** MPI moves data only while it is polled, so only a round this late is worth sleeping in. */
  private final Backoff inRound = new Backoff(Duration.ofMillis(50));

  private final ProxyThread thread;
  private volatile int awaitedRank = -1;
  private long launch;
  private int round;
  private boolean moving;

  PortProxy(Rounds rounds, MemorySegment memory, Wire wire, long firstEpoch, Runnable onFailure) {
    this.rounds = rounds;
    this.memory = memory;
    this.wire = wire;
    launch = firstEpoch + 1;
    thread = new ProxyThread("ranksum-port-proxy", this::step, onFailure);
  }

  private boolean step() {
    if (!isFilled(Rounds.START)) {
      return false;
    }
    Rounds.Round current = rounds.list().get(round);
    if (!moving) {
      if (!current.sends().stream().allMatch(message -> isFilled(message.mailbox()))) {
        return false;
      }
      current.receives().forEach(message -> wire.startReceive(message.peer(), bytesOf(message)));
      current.sends().forEach(message -> wire.startSend(message.peer(), bytesOf(message)));
      moving = true;
      inRound.reset();
    }
    int pending = wire.pendingPeer();
    awaitedRank = pending;
    if (pending >= 0) {
      inRound.pause();
      return true;
    }
    LONG.setRelease(memory, current.done(), launch);
    moving = false;
    round = (round + 1) % rounds.list().size();
    launch += round == 0 ? 1 : 0;
    return true;
  }

  private boolean isFilled(long mailbox) {
    return (long) LONG.getAcquire(memory, mailbox) >= launch;
  }

  private MemorySegment bytesOf(Rounds.Message message) {
    if (message.step() instanceof Step.Transfer transfer) {
      long chunkBytes = memory.get(JAVA_LONG, Rounds.START + Long.BYTES);
      long units = transfer.size() * chunkBytes / Layout.UNIT;
      long start = transfer.slice().start(units) * Layout.UNIT;
      long end = transfer.slice().end(units) * Layout.UNIT;
      if (end > start) {
        return memory.asSlice(
            rounds.dataOffset() + message.firstChunk() * chunkBytes + start, end - start);
      }
    }
    // Only its arrival matters.
    return memory.asSlice(message.mailbox(), Long.BYTES);
  }

  /** A rank with which a message is unfinished, or -1. */
  int awaitedRank() {
    return awaitedRank;
  }

  /** Throws if MPI has failed. */
  void check() {
    thread.check();
  }

  @Override
  public void close() {
    thread.close();
    wire.close();
  }
}
