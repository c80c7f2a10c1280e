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
    List<String> faults = Verification.faults(actual, type, op, count);
    if (!faults.isEmpty()) {
      throw failure("Expected every all-reduce to be right, but:%n%s", String.join("\n", faults));
    }
    return this;
  }
}
