package dev.ranksum.collective.plan;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import dev.ranksum.job.Wire;
import dev.ranksum.plan.Step;
import dev.ranksum.transport.ProxyThread;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** Moves the messages of port channels between ranks' pinned memory, one round at a time. */
final class PortProxy implements AutoCloseable {

  private final PortRounds rounds;
  private final MemorySegment memory;
  private final Wire wire;
  private final Struct.Field launchChunkBytes;

  /** The launch number in each mailbox. */
  private final Struct.Field[] mailboxes;

  private final ProxyThread thread;
  private volatile int awaitedRank = -1;
  private long launch;
  private int round;
  private boolean moving;

  PortProxy(
      KernelModule module,
      PortRounds rounds,
      MemorySegment memory,
      Wire wire,
      long firstEpoch,
      Runnable onFailure) {
    this.rounds = rounds;
    this.memory = memory;
    this.wire = wire;
    launchChunkBytes =
        module.struct("Mailbox", memory.asSlice(PortRounds.START)).field("chunkBytes");
    mailboxes =
        memory
            .asSlice(0, rounds.dataOffset())
            .elements(MemoryLayout.sequenceLayout(PortRounds.MAILBOX_BYTES, JAVA_BYTE))
            .map(bytes -> module.struct("Mailbox", bytes).field("launch"))
            .toArray(Struct.Field[]::new);
    launch = firstEpoch + 1;
    thread = new ProxyThread("ranksum-port-proxy", this::step, onFailure);
  }

  private ProxyThread.Step step() {
    if (!isFilled(PortRounds.START)) {
      return ProxyThread.Step.IDLE;
    }
    PortRounds.Round current = rounds.list().get(round);
    if (!moving) {
      if (!current.sends().stream().allMatch(message -> isFilled(message.mailbox()))) {
        return ProxyThread.Step.IDLE;
      }
      current.receives().forEach(message -> wire.startReceive(message.peer(), bytesOf(message)));
      current.sends().forEach(message -> wire.startSend(message.peer(), bytesOf(message)));
      moving = true;
      return ProxyThread.Step.ADVANCED;
    }
    int pending = wire.pendingPeer();
    awaitedRank = pending;
    if (pending >= 0) {
      return ProxyThread.Step.AWAITING;
    }
    launchIn(current.done()).setRelease(launch);
    moving = false;
    round = (round + 1) % rounds.list().size();
    launch += round == 0 ? 1 : 0;
    return ProxyThread.Step.ADVANCED;
  }

  private boolean isFilled(long mailbox) {
    return launchIn(mailbox).getAcquire() >= launch;
  }

  private Struct.Field launchIn(long mailbox) {
    return mailboxes[(int) (mailbox / PortRounds.MAILBOX_BYTES)];
  }

  private MemorySegment bytesOf(PortRounds.Message message) {
    if (message.step() instanceof Step.Transfer transfer) {
      long chunkBytes = launchChunkBytes.get();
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
