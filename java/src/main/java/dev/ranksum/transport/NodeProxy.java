package dev.ranksum.transport;

import dev.ranksum.data.Sizes;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Takes the pieces that kernels post to a ring, in order, and exchanges each across nodes. A long
 * piece is cut into a stripe for each lane. The first lane's thread also watches the ring.
 */
public final class NodeProxy implements AutoCloseable {
  /** A shorter stripe would take less time than it takes to wake a thread. */
  private static final long LEAST_STRIPE_BYTES = 64 * Sizes.KIB;

  private final ProxyRing ring;
  private final int nodes;
  private final List<ProxyLane> lanes;
  private final List<ProxyThread> threads = new ArrayList<>();
  private long next = 1;

  /**
   * Collective.
   *
   * @param sockets how many TCP connections to open to each counterpart, or 0 to use MPI
   * @param onFailure runs on a proxy's thread if MPI fails
   */
  public NodeProxy(Ranks ranks, NodeGrid grid, ProxyRing ring, int sockets, Runnable onFailure) {
    this.ring = ring;
    nodes = grid.nodes().size();
    // More lanes gain nothing over MPI, which would serve them all on one connection.
    List<Wire> wires =
        sockets > 0 ? ranks.openSockets(grid.counterparts(), sockets) : List.of(ranks.openWire());
    lanes = wires.stream().map(wire -> new ProxyLane(wire, grid, ranks.size())).toList();
    for (ProxyLane lane : lanes.subList(1, lanes.size())) {
      threads.add(new ProxyThread("ranksum-lane", lane::step, onFailure));
    }
    List<ProxyThread> helpers = List.copyOf(threads);
    threads.addFirst(new ProxyThread("ranksum-proxy", () -> step(helpers), onFailure));
  }

  private ProxyThread.Step step(List<ProxyThread> helpers) {
    for (Piece piece; (piece = ring.poll(next)) != null; next++) {
      int stripes = Math.clamp(piece.bytes() / LEAST_STRIPE_BYTES, 1, lanes.size());
      long number = next;
      AtomicInteger unfinished = new AtomicInteger(stripes);
      Runnable onEnd =
          () -> {
            if (unfinished.decrementAndGet() == 0) {
              ring.finish(number);
            }
          };
      for (int i = 0; i < stripes; i++) {
        lanes.get(i).add(piece.stripe(i, stripes, nodes), onEnd);
        if (i > 0) {
          helpers.get(i - 1).wake();
        }
      }
    }
    return lanes.getFirst().step();
  }

  /** Says that a piece is coming. */
  public void wake() {
    threads.getFirst().wake();
  }

  /** The longest partial result that is exchanged in few rounds rather than in few bytes. */
  public long mostGatheredBytes() {
    return NodeExchange.mostGatheredBytes(nodes);
  }

  /** A rank with which a transfer is unfinished. */
  public OptionalInt awaitedRank() {
    return lanes.stream().mapToInt(ProxyLane::awaitedRank).filter(rank -> rank >= 0).findFirst();
  }

  /** Throws if MPI has failed. */
  public void check() {
    threads.forEach(ProxyThread::check);
  }

  @Override
  public void close() {
    threads.forEach(ProxyThread::close);
    lanes.forEach(ProxyLane::close);
  }
}
