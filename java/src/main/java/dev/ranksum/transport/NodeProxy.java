package dev.ranksum.transport;

import dev.ranksum.data.Backoff;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Takes the pieces that kernels post to a ring, in order, and exchanges each across nodes. */
public final class NodeProxy implements AutoCloseable {

  private final ProxyRing ring;
  private final Wire wire;
  private final NodeExchange exchange;
  private final ProxyThread thread;
  private volatile int awaitedRank = -1;
  private long number = 1;
  private @Nullable Piece piece;
  private int round;
  private long roundStart;

  /** Collective. {@code onFailure} runs on the proxy's thread if MPI fails. */
  public NodeProxy(Ranks ranks, NodeGrid grid, ProxyRing ring, Runnable onFailure) {
    this.ring = ring;
    ranks.requireMpi("ll between nodes");
    wire = ranks.openWire();
    exchange = new NodeExchange(wire, grid.counterparts(), grid.node(), ranks.size());
    thread = new ProxyThread("ranksum-proxy", this::step, onFailure);
  }

  private boolean step() {
    if (piece == null) {
      piece = ring.poll(number);
      round = 0;
      if (piece == null) {
        return false;
      }
    } else {
      int pending = wire.pendingPeer();
      awaitedRank = pending;
      if (pending >= 0) {
        Backoff.TRANSFER.pause(roundStart);
        return true;
      }
    }
    roundStart = System.nanoTime();
    if (!exchange.startRound(piece, round++)) {
      ring.finish(number++);
      piece = null;
    }
    return true;
  }

  /** Says that a piece is coming. */
  public void wake() {
    thread.wake();
  }

  /** The longest partial result that is exchanged in few rounds rather than in few bytes. */
  public long mostGatheredBytes() {
    return exchange.mostGatheredBytes();
  }

  /** A rank with which a transfer is unfinished. */
  public OptionalInt awaitedRank() {
    int rank = awaitedRank;
    return rank < 0 ? OptionalInt.empty() : OptionalInt.of(rank);
  }

  /** Throws if MPI has failed. */
  public void check() {
    thread.check();
  }

  @Override
  public void close() {
    thread.close();
    wire.close();
  }
}
