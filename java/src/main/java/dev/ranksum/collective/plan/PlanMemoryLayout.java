package dev.ranksum.collective.plan;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import dev.ranksum.plan.Step;
import dev.ranksum.plan.verify.DataFlow;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Each rank's peer-mapped memory, the same on all: counters, two halves of scratch, and copies of
 * the input and output. A half keeps packets and plain data apart, so no data can pass for a flag.
 */
final class PlanMemoryLayout {
  /** Chunks and slices are whole multiples of this many bytes. */
  static final int UNIT = 16;

  private static final int COUNTER_BYTES = 32;
  private static final int LINE = 256;

  /** The kernel's offsets have 32 bits. */
  private static final long MOST_BYTES = Sizes.GIB;

  private record SentKey(Channel channel) {}

  private record BarrierKey(int rank, int id, int blocks) {}

  private final Plan plan;
  private final Map<Object, Integer> counterSlots = new HashMap<>();
  private final int[] countersOfRank;
  private final int copies;
  private final int stagedChunks;
  private final long mostChunkBytes;
  private int mostCounters;
  private int packetChunks;
  private int scratchChunks;
  private boolean peersReachBuffers;
  private final boolean alwaysStaged;
  private final boolean hasParts;

  PlanMemoryLayout(Plan plan, DataFlow flow, int copies, long budgetBytes) {
    this.plan = plan;
    this.copies = copies;
    countersOfRank = new int[plan.ranks().size()];
    plan.steps().forEach(this::measure);
    boolean inPlace = plan.settings().inPlace();
    alwaysStaged = peersReachBuffers || !flow.isRegular() || (!inPlace && flow.writesInput());
    hasParts = plan.settings().collective() != PlanCollective.ALL_REDUCE;
    stagedChunks = inPlace && !hasParts ? (alwaysStaged ? plan.chunks() : 0) : 2 * plan.chunks();
    long chunks = Math.max(plan.chunks(), 2 * (2L * packetChunks + scratchChunks) + stagedChunks);
    long unitPerCopy = (long) UNIT * copies;
    if (chunks * unitPerCopy > MOST_BYTES) {
      throw RanksumException.unsupported(
          "the plan has too many chunks to run in " + Sizes.format(MOST_BYTES));
    }
    mostChunkBytes =
        Math.max(1, Math.min(budgetBytes, MOST_BYTES) / chunks / unitPerCopy) * unitPerCopy;
  }

  private void measure(Step step) {
    switch (step) {
      case Step.Data data -> data.operands().forEach(operand -> measure(data, operand));
      case Step.Signal signal -> {
        Channel channel = signal.channel();
        addCounter(channel, channel.to());
        // The receiver's courier delivers a port's signal.
        addCounter(new SentKey(channel), channel.isPort() ? channel.to() : signal.site().rank());
      }
      case Step.Wait wait -> addCounter(wait.channel(), wait.channel().to());
      case Step.Barrier barrier -> addCounter(keyOf(barrier), barrier.site().rank());
      default -> {}
    }
  }

  private void measure(Step.Data step, Operand operand) {
    if (operand.packets()) {
      packetChunks = Math.max(packetChunks, operand.index() + step.size());
    } else if (operand.area() == Area.SCRATCH) {
      scratchChunks = Math.max(scratchChunks, operand.index() + step.size());
    } else if (step instanceof Step.Move && operand.rank() != step.site().rank()) {
      peersReachBuffers = true;
    }
  }

  private void addCounter(Object key, int rank) {
    if (counterSlots.putIfAbsent(key, countersOfRank[rank]) == null) {
      mostCounters = Math.max(mostCounters, ++countersOfRank[rank]);
    }
  }

  private static BarrierKey keyOf(Step.Barrier barrier) {
    return new BarrierKey(barrier.site().rank(), barrier.id(), barrier.blocks());
  }

  long offsetOf(Channel channel) {
    return (long) COUNTER_BYTES * Objects.requireNonNull(counterSlots.get(channel));
  }

  /** Where the rank that raises a channel counts what it has sent. */
  int offsetOfSent(Channel channel) {
    return COUNTER_BYTES * Objects.requireNonNull(counterSlots.get(new SentKey(channel)));
  }

  long offsetOf(Step.Barrier barrier) {
    return (long) COUNTER_BYTES * Objects.requireNonNull(counterSlots.get(keyOf(barrier)));
  }

  long counterBytesPerCopy() {
    return (long) COUNTER_BYTES * mostCounters;
  }

  long packetOffset() {
    return Sizes.roundUp(copies * counterBytesPerCopy(), LINE);
  }

  long packetBytes() {
    return 2L * packetChunks * mostChunkBytes;
  }

  long scratchOffset() {
    return packetOffset() + packetBytes();
  }

  long halfBytes() {
    return Sizes.roundUp(packetBytes() + scratchChunks * mostChunkBytes, LINE);
  }

  long stagedOffset(Area area) {
    return packetOffset() + 2 * halfBytes() + (area == Area.OUTPUT ? pieceBytes() : 0);
  }

  long totalBytes() {
    return stagedOffset(Area.INPUT) + stagedChunks * mostChunkBytes + LINE;
  }

  /** The longest chunk, summed over the copies of the plan. */
  long mostChunkBytes() {
    return mostChunkBytes;
  }

  /** The most of a message that one launch takes. */
  long pieceBytes() {
    return plan.chunks() * mostChunkBytes;
  }

  int packetChunks() {
    return packetChunks;
  }

  int scratchChunks() {
    return scratchChunks;
  }

  /** Whether a call must work on copies: peers cannot reach a caller's buffers, for one. */
  boolean needsStaging(boolean callIsInPlace) {
    return alwaysStaged
        || ((callIsInPlace || hasParts) && callIsInPlace != plan.settings().inPlace());
  }
}
