package dev.ranksum.testing;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ReduceOp.SUM;
import static dev.ranksum.testing.RanksumAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.DeviceArray;
import dev.ranksum.api.Ranksum;
import dev.ranksum.call.Call;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Run on two ranks by {@link AssertionsIT}: a flaw on rank 1 must fail an assertion on both. */
class FailingAssertions {
  private static final int COUNT = (1 << 20) + 10;
  private static final int LAST = COUNT - 1;

  @AutoClose static final Ranksum JOB = Ranksum.builder().device(Installation.device()).open();
  @AutoClose final DeviceArray data = JOB.allocate(FLOAT, COUNT);

  @Test
  void aNan() {
    fillWithLast(Double.NaN);
    assertFails(() -> assertThat(data).hasNoNaNs(), "rank 1: 1 of", LAST + ": found NaN");
    assertFails(() -> assertThat(data).matchesRampSum(), "found NaN");
  }

  @Test
  void aValueThatOnlyTheRampRuleAccepts() {
    fillWithLast(2.0 * LAST + 2);
    assertThat(data).hasNoNaNs().matchesRampSum();
    assertFails(
        () -> assertThat(data).matchesClosedForm(i -> 2.0 * i + 1, 0),
        "expected 2097171.0, found 2097172.0");
    assertFails(() -> assertThat(data).hasSameBitsOnAllRanks(), "rank 1: differs from rank 0");
  }

  @Test
  void aCommunicatorThatDropsTheLastElement() {
    StagedCommunicator dropping =
        new StagedCommunicator(JOB) {
          @Override
          public void allReduce(
              long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
            super.allReduce(input, output, count - 1, type, op, stream);
          }
        };
    try (AllReducer reducer = JOB.communicator(dropping)) {
      assertFails(
          () -> assertThat(reducer).reducesCorrectly(FLOAT, SUM, 77), "never written", "index 76");
    }
  }

  @Test
  void aBroadcastThatIgnoresItsRoot() {
    Communicator mpi = JOB.communicator("mpi").unchecked();
    StagedCommunicator fromRankZero =
        new StagedCommunicator(JOB) {
          @Override
          public void enqueue(Call call, long input, long output, Stream stream) {
            Call other = new Call(call.collective(), call.type(), call.op(), call.count(), 0);
            mpi.enqueue(other, input, output, stream);
          }
        };
    try (AllReducer reducer = JOB.communicator(fromRankZero)) {
      assertThat(reducer).runsCorrectly("all_gather", FLOAT, 77);
      assertFails(
          () -> assertThat(reducer).runsCorrectly("broadcast", FLOAT, 77),
          "every broadcast",
          "rank 0's data");
    }
  }

  private void fillWithLast(double onRankOne) {
    data.fill(i -> i == LAST && JOB.rank() == 1 ? onRankOne : 2.0 * i + 1);
  }

  private static void assertFails(ThrowingCallable assertion, String... parts) {
    assertThatThrownBy(assertion).isInstanceOf(AssertionError.class).hasMessageContainingAll(parts);
  }
}
