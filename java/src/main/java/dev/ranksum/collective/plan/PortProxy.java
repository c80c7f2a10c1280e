package dev.ranksum.collective.plan;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Backoff;
import dev.ranksum.job.Wire;
import dev.ranksum.plan.Step;
import dev.ranksum.transport.ProxyThread;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Moves the messages of port channels between ranks' pinned memory, one round at a time. */
final class PortProxy implements AutoCloseable {
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final PortRounds rounds;
  private final MemorySegment memory;
  private final Wire wire;

  private final ProxyThread thread;
  private volatile int awaitedRank = -1;
  private long launch;
  private int round;
  private long roundStart;
  private boolean moving;

  PortProxy(
      PortRounds rounds, MemorySegment memory, Wire wire, long firstEpoch, Runnable onFailure) {
    this.rounds = rounds;
    this.memory = memory;
    this.wire = wire;
    launch = firstEpoch + 1;
    thread = new ProxyThread("ranksum-port-proxy", this::step, onFailure);
  }

  private boolean step() {
    if (!isFilled(PortRounds.START)) {
      return false;
    }
    PortRounds.Round current = rounds.list().get(round);
    if (!moving) {
      if (!current.sends().stream().allMatch(message -> isFilled(message.mailbox()))) {
        return false;
      }
      current.receives().forEach(message -> wire.startReceive(message.peer(), bytesOf(message)));
      current.sends().forEach(message -> wire.startSend(message.peer(), bytesOf(message)));
      moving = true;
      roundStart = System.nanoTime();
    }
    int pending = wire.pendingPeer();
    awaitedRank = pending;
    if (pending >= 0) {
      Backoff.TRANSFER.pause(roundStart);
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

  private MemorySegment bytesOf(PortRounds.Message message) {
    if (message.step() instanceof Step.Transfer transfer) {
      long chunkBytes = memory.get(JAVA_LONG, PortRounds.START + Long.BYTES);
      long units = transfer.size() * chunkBytes / PlanMemoryLayout.UNIT;
      long start = transfer.slice().start(units) * PlanMemoryLayout.UNIT;
      long end = transfer.slice().end(units) * PlanMemoryLayout.UNIT;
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
