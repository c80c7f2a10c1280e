package dev.ranksum.call;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;

/**
 * One call of a collective, the same on every rank.
 *
 * @param op sum, whatever was passed, if the collective does not reduce
 * @param count in elements, as NCCL's function takes it: where data is split by rank, of one part
 * @param root 0, whatever was passed, if the collective has none
 */
public record Call(Collective collective, ElementType type, ReduceOp op, long count, int root) {
  private static final long MOST_ELEMENTS = 1L << 56;

  public Call {
    if (count < 0 || count > MOST_ELEMENTS) {
      throw RanksumException.badInput("a count must be from 0 to 2^56, not " + count);
    }
    count = collective.wholeCount(count);
    op = collective.reduces() ? op : ReduceOp.SUM;
    root = collective.hasRoot() ? root : 0;
  }

  public static Call allReduce(ElementType type, ReduceOp op, long count) {
    return new Call(Collectives.ALL_REDUCE, type, op, count, 0);
  }

  /** The bytes to allocate for each of its two buffers. */
  public long room(int ranks) {
    return collective.room(this, ranks);
  }

  /** The size that nccl-tests prints. */
  public long bytes(int ranks) {
    int parts = collective.isSplitByRank() ? ranks : 1;
    if (count > MOST_ELEMENTS / parts) {
      throw RanksumException.badInput(this + " needs more than 2^56 elements on each rank");
    }
    return count * parts * type.bytes();
  }

  /** Whether a rank's two addresses lie as the collective defines for a call in place. */
  public boolean isInPlace(long input, long output, int rank) {
    long lead =
        collective.inputOffsetInPlace(this, rank) - collective.outputOffsetInPlace(this, rank);
    return input - output == lead * type.bytes();
  }

  /** Refuses a root that is not one of so many ranks. */
  public void requireRootWithin(int ranks) {
    requireRoot(root, ranks);
  }

  public static void requireRoot(int root, int ranks) {
    if (root < 0 || root >= ranks) {
      throw RanksumException.badInput(
          "the root must be a rank from 0 to " + (ranks - 1) + ", not " + root);
    }
  }

  /** Such as "8 x float sum", which is an all-reduce, or "broadcast of 8 x float, root 2". */
  @Override
  public String toString() {
    return (collective.equals(Collectives.ALL_REDUCE) ? "" : collective.id() + " of ")
        + count
        + " x "
        + type.label()
        + (collective.reduces() ? " " + op.label() : "")
        + (collective.hasRoot() ? ", root " + root : "");
  }
}
