package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Operand;
import java.util.List;

/**
 * A thread block of one rank, which runs its steps in the order they are stated.
 *
 * <p>Steps of one rank that conflict over a chunk keep their order, in whichever blocks they are.
 * Order between ranks is the program's to give, with packets or with signals.
 */
public final class Block {
  private final ProgramState state;
  private final int rank;
  private final int id;
  private final int channelName;

  Block(ProgramState state, int rank, int id, int channelName) {
    this.state = state;
    this.rank = rank;
    this.id = id;
    this.channelName = channelName;
  }

  /** Copies within this rank. */
  public Block copy(Chunks from, Chunks to) {
    return add(move(from, to, local(from), local(to)));
  }

  /** Copies to another rank; through the proxy if that is on another node. */
  public Block put(Chunks from, Chunks to) {
    return send(move(from, to, local(from), remote(to)));
  }

  /** Copies from another rank of this node. */
  public Block get(Chunks from, Chunks to) {
    requireMapped(remote(from));
    return add(move(from, to, from.first, local(to)));
  }

  /** Adds {@code term}, which may be on any rank of this node, to {@code sum}. */
  public Block reduce(Chunks sum, Chunks term) {
    return add(reduction(sum, term, requireMapped(term.first)));
  }

  /** Copies into this rank's scratch, as packets. */
  public Block pack(Chunks from, Chunks packets) {
    return add(move(from, packets, local(from), local(packets).asPackets(true)));
  }

  /** Waits for packets in this rank's scratch, and copies their data out. */
  public Block unpack(Chunks packets, Chunks to) {
    return add(move(packets, to, local(packets).asPackets(true), local(to)));
  }

  /** Copies into the scratch of another rank of this node, as packets. */
  public Block putPackets(Chunks from, Chunks packets) {
    if (!state.onOneNode(rank, packets.first.rank())) {
      throw SourceLine.mistake(
          "the proxy to rank %d's node cannot make packets: pack them, then use forwardPackets"
              .formatted(packets.first.rank()));
    }
    return add(move(from, packets, local(from), remote(packets).asPackets(true)));
  }

  /** Waits for packets in this rank's scratch, and sends them on to any other rank's. */
  public Block forwardPackets(Chunks packets, Chunks to) {
    return send(move(packets, to, local(packets).asPackets(true), remote(to).asPackets(true)));
  }

  /** Waits for packets in this rank's scratch, and adds their data to {@code sum}. */
  public Block reducePackets(Chunks sum, Chunks packets) {
    return add(reduction(sum, packets, local(packets).asPackets(true)));
  }

  /** Tells a peer that all earlier steps of this block are done. */
  public Block signal(int peer) {
    Op op = new Op(Op.Kind.SIGNAL, rank, id);
    op.channels.add(state.channel(rank, requirePeer(peer), channelName));
    return add(op);
  }

  /** Holds back all later steps of this block until the peer's next signal. */
  public Block waitFor(int peer) {
    Op op = new Op(Op.Kind.WAIT, rank, id);
    op.channels.add(state.channel(requirePeer(peer), rank, channelName));
    return add(op);
  }

  /**
   * This block, signalling and waiting on another channel. A block's own channel has its id as its
   * name, so by default it talks with the block of the same id on each peer.
   */
  public Block onChannel(int name) {
    return new Block(state, rank, id, name);
  }

  /** Holds back all later steps of this block until those stated so far for another are done. */
  public Block after(Block other) {
    if (other.rank != rank) {
      throw SourceLine.mistake(
          "after() orders blocks of one rank; between ranks %d and %d use signal and waitFor"
              .formatted(other.rank, rank));
    }
    List<Op> theirs = state.traces.get(rank).block(other.id);
    Op op = new Op(Op.Kind.SYNC, rank, id);
    RankTrace.await(op, theirs.isEmpty() ? null : theirs.getLast());
    return add(op);
  }

  private Op move(Chunks from, Chunks to, Operand source, Operand destination) {
    if (from.count != to.count) {
      throw SourceLine.mistake("the operands differ in length: " + from + ", and " + to);
    }
    Op op = new Op(Op.Kind.MOVE, rank, id);
    op.size = from.count;
    op.sources.add(source);
    op.destinations.add(destination);
    return op;
  }

  private Op reduction(Chunks sum, Chunks term, Operand termOperand) {
    Op op = move(term, sum, termOperand, local(sum));
    op.sources.addFirst(sum.first);
    return op;
  }

  private Block send(Op op) {
    Operand from = op.sources.getFirst();
    int peer = op.destinations.getFirst().rank();
    if (!state.onOneNode(rank, peer)) {
      boolean polls = from.packets() && !state.traces.get(rank).hasWritten(from, op.size);
      op.kind = polls ? Op.Kind.RELAY : Op.Kind.TRANSFER;
      op.channels.add(state.channel(rank, peer, channelName));
    }
    return add(op);
  }

  private Block add(Op op) {
    state.add(op);
    return this;
  }

  private Operand local(Chunks chunks) {
    if (chunks.first.rank() != rank) {
      throw SourceLine.mistake(
          "this block is on rank %d, and the step needs its own chunks here, not %s"
              .formatted(rank, chunks));
    }
    return chunks.first;
  }

  private Operand remote(Chunks chunks) {
    if (chunks.first.rank() == rank) {
      throw SourceLine.mistake(
          "this block is on rank %d, and the step needs a peer's chunks here, not %s"
              .formatted(rank, chunks));
    }
    return chunks.first;
  }

  private Operand requireMapped(Operand operand) {
    if (!state.onOneNode(rank, operand.rank())) {
      throw SourceLine.mistake(
          "rank %d cannot read %s, which is on another node".formatted(rank, operand));
    }
    return operand;
  }

  private int requirePeer(int peer) {
    if (state.requireRank(peer) == rank) {
      throw SourceLine.mistake("rank " + rank + " is not its own peer; after() orders its blocks");
    }
    return peer;
  }
}
