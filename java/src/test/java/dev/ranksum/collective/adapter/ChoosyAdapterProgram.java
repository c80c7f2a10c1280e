package dev.ranksum.collective.adapter;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.DeviceArray;
import dev.ranksum.api.Ranksum;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.testing.RanksumAssertions;

/** Run by {@link AdapterIT} as one rank, whose all-reduce is a copy. */
public final class ChoosyAdapterProgram {
  private ChoosyAdapterProgram() {}

  public static void main(String[] backend) {
    try (Ranksum job = Ranksum.builder().device("host").open()) {
      AllReducer choosy = job.communicator(backend[0]);
      RanksumAssertions.assertThat(choosy).reducesCorrectly(ElementType.FLOAT, ReduceOp.SUM, 9);
      DeviceArray data = job.allocate(ElementType.FLOAT, 4);
      assertThatThrownBy(() -> choosy.allReduce(data, data, ReduceOp.SUM))
          .hasMessageContaining("outside the contract");
    }
  }
}
