package dev.ranksum.testing;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.INT64;
import static dev.ranksum.data.ReduceOp.MAX;
import static dev.ranksum.data.ReduceOp.SUM;
import static dev.ranksum.testing.RanksumAssertions.assertThat;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.DeviceArray;
import dev.ranksum.api.Ranksum;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StagedCommunicatorExample {
  @AutoClose static final Ranksum JOB = Ranksum.open();
  @AutoClose final AllReducer reducer = JOB.communicator(new StagedCommunicator(JOB));

  @Test
  void sumsARamp() {
    DeviceArray data = reducer.allocate(FLOAT, 1000);
    data.fill(i -> i + JOB.rank());
    reducer.allReduce(data, data, SUM);
    assertThat(data).hasNoNaNs().matchesRampSum().hasSameBitsOnAllRanks();
  }

  @Test
  void passesTheWholeOracle() {
    assertThat(reducer).reducesCorrectly(FLOAT, SUM, 4099).reducesCorrectly(INT64, MAX, 1);
  }
}
