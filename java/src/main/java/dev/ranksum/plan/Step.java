package dev.ranksum.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * One thing that a block does. An operation of the file that has a list becomes one step for each
 * entry; {@code thread} is the entry's place, which is the thread that MSCCL++ gives it to.
 */
public sealed interface Step {
  Site site();

  /** A step that reads and writes chunks. */
  sealed interface Data extends Step {
    List<Operand> sources();

    List<Operand> destinations();

    /** The length of every operand, in chunks. */
    int size();

    Slice slice();

    default List<Operand> operands() {
      List<Operand> all = new ArrayList<>(sources());
      all.addAll(destinations());
      return all;
    }

    default boolean usesPackets() {
      return operands().stream().anyMatch(Operand::packets);
    }
  }

  /**
   * Adds up the sources, polling those that are packets, and stores the sum to each destination.
   */
  record Move(Site site, List<Operand> sources, List<Operand> destinations, int size, Slice slice)
      implements Data {}

  /** Asks the proxy for a copy, which happens later and polls nothing. */
  record Transfer(
      Site site, Channel channel, int thread, Operand from, Operand to, int size, Slice slice)
      implements Data {
    @Override
    public List<Operand> sources() {
      return List.of(from);
    }

    @Override
    public List<Operand> destinations() {
      return List.of(to);
    }

    /** The chunk that is copied to this chunk of the destination. */
    public Operand sourceOf(Operand chunk) {
      return from.plus(chunk.index() - to.index());
    }
  }

  /** Raises a counter; on a port channel, after the transfers asked for before it. */
  record Signal(Site site, Channel channel, int thread, boolean relaxed) implements Step {}

  /** Waits for one more signal on a counter. */
  record Wait(Site site, Channel channel, int thread, boolean relaxed) implements Step {}

  /** Waits for the transfers asked for so far on a port channel. */
  record Flush(Site site, Channel channel, int thread) implements Step {}

  /** Joins the threads of the block. */
  record Sync(Site site) implements Step {}

  /** Joins this many blocks of the rank. */
  record Barrier(Site site, int id, int blocks) implements Step {}

  /** Repeats its body over windows of {@code unitBytes}, until {@code chunks} are covered. */
  record Pipeline(Site site, long unitBytes, int chunks, List<Step> body) implements Step {}

  /** The steps with each pipeline replaced by one round of its body. */
  static List<Step> inline(List<Step> steps) {
    List<Step> flat = new ArrayList<>();
    for (Step step : steps) {
      flat.addAll(step instanceof Pipeline pipeline ? pipeline.body() : List.of(step));
    }
    return flat;
  }
}
