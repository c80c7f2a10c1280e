package dev.ranksum.transport;

import dev.ranksum.data.Sizes;
import dev.ranksum.job.Wire;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Exchanges a piece among the counterparts of one rank, as a series of rounds of transfers.
 *
 * <p>In an all-reduce, a small piece is gathered everywhere in ceil(log2 nodes) rounds, each
 * doubling what a node holds. A large one is cut into a share for each node, and takes two rounds
 * that move the least possible, 2 (nodes - 1) / nodes of it. Both fold in node order, so they give
 * the same bits.
 */
final class NodeExchange {
  private static final long MOST_GATHERED_BYTES = 128 * Sizes.KIB;

  private final Wire wire;
  private final List<Integer> counterparts;
  private final int node;
  private final int nodes;
  private final CpuReduction fold;

  NodeExchange(Wire wire, List<Integer> counterparts, int node, int ranks) {
    this.wire = wire;
    this.counterparts = counterparts;
    this.node = node;
    nodes = counterparts.size();
    fold = new CpuReduction(nodes, ranks);
  }

  /** Room for a wide partial result, and for all that arrives from other nodes. */
  static long workBytes(long sliceBytes, int nodes) {
    return Math.max(MOST_GATHERED_BYTES, 4 * sliceBytes + 16L * nodes);
  }

  static long mostGatheredBytes(int nodes) {
    return MOST_GATHERED_BYTES / nodes;
  }

  /**
   * Starts a round, once the transfers of the round before have ended.
   *
   * @return false if there are no more rounds, and the result is whole
   */
  boolean startRound(Piece piece, int round) {
    return switch (piece.route()) {
      case ALL_REDUCE ->
          ProxyRing.isSwapped(nodes, piece.partialBytes())
              ? swapRound(piece, round)
              : reduceRound(piece, round);
      case REDUCE -> reduceRound(piece, round);
      case ALL_GATHER, ALL_TO_ALL -> round == 0 && swapBlocks(piece, piece::result);
      case REDUCE_SCATTER -> reduceScatterRound(piece, round);
      case BROADCAST -> treeRound(piece, round);
    };
  }

  private boolean reduceRound(Piece piece, int round) {
    return (piece.isWhole() && piece.bytes() <= mostGatheredBytes(nodes))
        ? gatherRound(piece, round)
        : shareRound(piece, round);
  }

  /** Sends each node its block, which in an all-gather is the only one, and takes theirs. */
  private boolean swapBlocks(Piece piece, IntFunction<MemorySegment> inbox) {
    boolean gathers = piece.route() == Route.ALL_GATHER;
    for (int step = 1; step < nodes; step++) {
      int from = Math.floorMod(node - step, nodes);
      int to = (node + step) % nodes;
      wire.startReceive(rankAt(from), inbox.apply(from));
      wire.startSend(rankAt(to), piece.work(gathers ? 0 : to));
    }
    if (gathers) {
      inbox.apply(node).copyFrom(piece.work(0));
    }
    return true;
  }

  private boolean reduceScatterRound(Piece piece, int round) {
    if (round == 0) {
      return swapBlocks(piece, from -> piece.work(nodes + from));
    }
    for (int from = 0; from < nodes; from++) {
      fold.setPart(from, piece.work(from == node ? from : nodes + from));
    }
    fold.into(piece.result(0), piece);
    return false;
  }

  /** Each round doubles the nodes that hold the root's piece. */
  private boolean treeRound(Piece piece, int round) {
    int holders = 1 << round;
    int position = Math.floorMod(node - piece.rootNode(), nodes);
    MemorySegment data = piece.result(0);
    if (position == 0 && round == 0) {
      data.copyFrom(piece.work(0));
    }
    if (position < holders && position + holders < nodes) {
      wire.startSend(rankAt(node + holders), data);
    } else if (position >= holders && position < 2 * holders) {
      wire.startReceive(rankAt(node - holders), data);
    }
    return holders < nodes;
  }

  private boolean swapRound(Piece piece, int round) {
    if (round == 0) {
      wire.startReceive(rankAt(node + 1), piece.result(0));
      wire.startSend(rankAt(node + 1), piece.work(0));
    }
    return round == 0;
  }

  /** Position p of the work area comes to hold the part of node + p. */
  private boolean gatherRound(Piece piece, int round) {
    int held = 1 << round;
    if (held < nodes) {
      long moved = Math.min(held, nodes - held) * piece.bytes();
      wire.startReceive(rankAt(node + held), piece.work().asSlice(held * piece.bytes(), moved));
      wire.startSend(rankAt(node - held), piece.work().asSlice(0, moved));
      return true;
    }
    for (int position = 0; position < nodes; position++) {
      fold.setPart((node + position) % nodes, piece.work().asSlice(position * piece.bytes()));
    }
    fold.into(piece.result(0), piece);
    return false;
  }

  private boolean shareRound(Piece piece, int round) {
    switch (round) {
      case 0 -> scatterShares(piece);
      case 1 -> spreadResult(piece);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void scatterShares(Piece piece) {
    MemorySegment own = share(piece.work(0), piece, node, piece.partialBytes());
    // Shares differ in length only in the last stripe, so only its inbox reaches beyond it.
    long inboxes = (piece.blockWords() + piece.first()) * piece.partialBytes();
    fold.setPart(node, own);
    for (int step = 1; step < nodes; step++) {
      int from = Math.floorMod(node - step, nodes);
      int to = (node + step) % nodes;
      MemorySegment inbox =
          piece.work().asSlice(inboxes + (step - 1) * own.byteSize(), own.byteSize());
      fold.setPart(from, inbox);
      wire.startReceive(rankAt(from), inbox);
      wire.startSend(rankAt(to), share(piece.work(0), piece, to, piece.partialBytes()));
    }
  }

  private void spreadResult(Piece piece) {
    MemorySegment own = share(piece.result(0), piece, node, Long.BYTES);
    fold.into(own, piece);
    for (int step = 1; step < nodes; step++) {
      int from = Math.floorMod(node - step, nodes);
      if (getsResult(piece, node)) {
        wire.startReceive(rankAt(from), share(piece.result(0), piece, from, Long.BYTES));
      }
      if (getsResult(piece, (node + step) % nodes)) {
        wire.startSend(rankAt(node + step), own);
      }
    }
  }

  private static boolean getsResult(Piece piece, int node) {
    return piece.route() != Route.REDUCE || node == piece.rootNode();
  }

  private MemorySegment share(MemorySegment whole, Piece piece, int owner, int wordBytes) {
    long first = piece.words() * owner / nodes;
    long end = piece.words() * (owner + 1) / nodes;
    return whole.asSlice(first * wordBytes, (end - first) * wordBytes);
  }

  private int rankAt(int anyNode) {
    return counterparts.get(Math.floorMod(anyNode, nodes));
  }
}
