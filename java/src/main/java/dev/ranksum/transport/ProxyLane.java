package dev.ranksum.transport;

import dev.ranksum.job.Wire;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Exchanges the stripes that it is given, in order, on a wire of its own. */
final class ProxyLane {
  private record Task(Piece stripe, Runnable onEnd) {}

  private final Queue<Task> tasks = new ConcurrentLinkedQueue<>();
  private final Wire wire;
  private final NodeExchange exchange;
  private volatile int awaitedRank = -1;
  private int round;

  ProxyLane(Wire wire, NodeGrid grid, int ranks) {
    this.wire = wire;
    exchange = new NodeExchange(wire, grid.counterparts(), grid.node(), ranks);
  }

  /** From any thread. {@code onEnd} runs on the lane's, once the stripe's result is whole. */
  void add(Piece stripe, Runnable onEnd) {
    tasks.add(new Task(stripe, onEnd));
  }

  ProxyThread.Step step() {
    Task task = tasks.peek();
    if (task == null) {
      return ProxyThread.Step.IDLE;
    }
    if (round > 0) {
      awaitedRank = wire.pendingPeer();
      if (awaitedRank >= 0) {
        return ProxyThread.Step.AWAITING;
      }
    }
    if (!exchange.startRound(task.stripe(), round++)) {
      task.onEnd().run();
      tasks.remove();
      round = 0;
    }
    return ProxyThread.Step.ADVANCED;
  }

  /** A rank with which a transfer is unfinished, or -1. */
  int awaitedRank() {
    return awaitedRank;
  }

  void close() {
    wire.close();
  }
}
