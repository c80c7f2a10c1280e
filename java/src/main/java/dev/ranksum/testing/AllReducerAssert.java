package dev.ranksum.testing;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.Verification;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.List;
import org.assertj.core.api.AbstractAssert;

/** Collective assertions about a communicator. */
public final class AllReducerAssert extends AbstractAssert<AllReducerAssert, AllReducer> {
  AllReducerAssert(AllReducer reducer) {
    super(reducer, AllReducerAssert.class);
  }

  /** Asserts that calls of this kind pass the whole oracle. The message has the diagnosis. */
  public AllReducerAssert reducesCorrectly(ElementType type, ReduceOp op, long count) {
    isNotNull();
    return hasNo(Verification.faults(actual, type, op, count), "all-reduce");
  }

  /**
   * The same for a collective named as for {@code --collective}, from every root. Where data is
   * split by rank, {@code count} is that of one part.
   */
  public AllReducerAssert runsCorrectly(
      String collective, ElementType type, ReduceOp op, long count) {
    isNotNull();
    return hasNo(Verification.faults(actual, collective, type, op, count), collective);
  }

  /** For a collective that only moves data, or for sums. */
  public AllReducerAssert runsCorrectly(String collective, ElementType type, long count) {
    return runsCorrectly(collective, type, ReduceOp.SUM, count);
  }

  private AllReducerAssert hasNo(List<String> faults, String collective) {
    if (!faults.isEmpty()) {
      throw failure(
          "Expected every %s to be right, but:%n%s", collective, String.join("\n", faults));
    }
    return this;
  }
}
