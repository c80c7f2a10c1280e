package dev.ranksum.device.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.DeviceArray;
import dev.ranksum.api.Ranksum;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Graph;

/** One rank that replays a group on a library's own buffers, and never closes the graph. */
public final class GraphLeftOpen {
  private GraphLeftOpen() {}

  public static void main(String[] arguments) {
    try (Ranksum job = Ranksum.builder().device("cuda").open()) {
      AllReducer library = job.communicator(arguments[0]);
      DeviceArray input = library.allocate(ElementType.FLOAT, 3);
      DeviceArray output = library.allocate(ElementType.FLOAT, 3);
      Graph graph =
          job.stream()
              .capture(() -> library.group(() -> library.allReduce(input, output, ReduceOp.SUM)));
      input.fill(i -> i + 5.0);
      graph.launch(job.stream());
      assertThat(output.toDoubles()).containsExactly(5, 6, 7);

      library.close();

      assertThatThrownBy(() -> graph.launch(job.stream())).hasMessageContaining("closed");
    }
  }
}
