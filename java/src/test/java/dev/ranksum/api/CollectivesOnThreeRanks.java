package dev.ranksum.api;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.HALF;
import static dev.ranksum.data.ElementType.INT32;
import static dev.ranksum.data.ElementType.INT64;
import static dev.ranksum.data.ReduceOp.MIN;
import static dev.ranksum.data.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.Backends;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Graph;
import dev.ranksum.testing.RanksumAssertions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Run by {@link ApiIT}: every collective, on each back end named, against values worked out by
 * hand.
 */
public final class CollectivesOnThreeRanks {
  private static final long[][] COUNTS = {{1, 0, 2}, {0, 0, 3}, {2, 0, 1}};
  private static final List<String> NAMES =
      List.of(
          "all_reduce all_gather reduce_scatter broadcast reduce gather scatter alltoall alltoallv sendrecv"
              .split(" ", -1));

  private final Ranksum job;
  private final AllReducer reducer;
  private final DeviceArray in;

  private CollectivesOnThreeRanks(Ranksum job, AllReducer reducer) {
    this.job = job;
    this.reducer = reducer;
    in = job.allocate(INT32, 3);
    in.fill(i -> 10.0 * (job.rank() + 1) + (double) i);
  }

  /** Takes a library with every function, and one with only all-reduce, send and receive. */
  public static void main(String[] libraries) {
    try (Ranksum job = Ranksum.builder().device("host").open()) {
      new CollectivesOnThreeRanks(job, job.communicator("mpi")).check(true).badArguments();
      new CollectivesOnThreeRanks(job, job.communicator("nccl:" + libraries[0])).check(true);
      AllReducer few = job.communicator("nccl:" + libraries[1]);
      new CollectivesOnThreeRanks(job, few).check(false);
      assertThatThrownBy(() -> RanksumAssertions.assertThat(few).runsCorrectly("reduce", FLOAT, 1))
          .hasMessageContaining("it has no ncclReduce")
          .isInstanceOfSatisfying(
              RanksumException.class,
              e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.UNSUPPORTED));
      // With 64 bytes of scratch every part takes many pieces.
      CommunicatorOptions cramped =
          CommunicatorOptions.withTimeout(Duration.ZERO).withScratchBytes(64);
      AllReducer pieces =
          job.communicator(Backends.parse("mpi").open(job.ranks(), job.device(), cramped));
      NAMES.forEach(name -> RanksumAssertions.assertThat(pieces).runsCorrectly(name, HALF, 19));
    }
    System.out.println("done");
  }

  private CollectivesOnThreeRanks check(boolean reduces) {
    String all = "10 11 12 20 21 22 30 31 32";
    String untouched = "0 0 0 0 0 0 0 0 0";
    expect(out -> reducer.allGather(in, out), all, all, all);
    expect(out -> reducer.broadcast(in, out, 2), "30 31 32", "30 31 32", "30 31 32");
    expect(out -> reducer.gather(in, out, 1), untouched, all, untouched);
    expect(out -> reducer.scatter(in, out, 1), "20", "21", "22");
    expect(out -> reducer.allToAll(in, out), "10 20 30", "11 21 31", "12 22 32");
    expect(out -> reducer.allToAllV(in, out, COUNTS), "10 30 31", "", "11 12 20 21 22 32");
    expect(out -> reducer.sendRecv(in, out), "30 31 32", "10 11 12", "20 21 22");
    if (reduces) {
      expect(out -> reducer.reduceScatter(in, out, SUM), "60", "63", "66");
      expect(out -> reducer.reduce(in, out, MIN, 2), "0 0 0", "0 0 0", "10 11 12");
    }
    expect(this::mixedGroupInAGraph, "30 31 32 10 20 30", "10 11 12 11 21 31", "20 21 22 12 22 32");
    NAMES.stream()
        .filter(name -> reduces || !name.startsWith("reduce"))
        .forEach(name -> RanksumAssertions.assertThat(reducer).runsCorrectly(name, INT64, 8200));
    return this;
  }

  private void mixedGroupInAGraph(DeviceArray out) {
    Runnable calls =
        () -> {
          reducer.sendRecv(in, out.slice(0, 3));
          reducer.allToAll(in, out.slice(3, 3));
        };
    try (Graph graph = job.stream().capture(() -> reducer.group(calls))) {
      graph.launch(job.stream());
      job.synchronize();
    }
  }

  private void expect(Consumer<DeviceArray> call, String... byRank) {
    double[] wanted =
        Arrays.stream(byRank[job.rank()].split(" ", -1))
            .filter(word -> !word.isEmpty())
            .mapToDouble(Double::parseDouble)
            .toArray();
    try (DeviceArray out = job.allocate(INT32, wanted.length)) {
      out.fill(_ -> 0);
      call.accept(out);
      assertThat(out.toDoubles()).containsExactly(wanted);
    }
  }

  private void badArguments() {
    DeviceArray nine = job.allocate(INT32, 9);
    DeviceArray another = nine.slice(3L * ((job.rank() + 1) % 3), 3);
    ApiContract.assertRefused(() -> reducer.allGather(in, in), "takes 3 elements and gives 9");
    ApiContract.assertRefused(() -> reducer.allGather(another, nine), "overlap");
    ApiContract.assertRefused(() -> reducer.allToAll(in, in), "overlap");
    ApiContract.assertRefused(() -> reducer.scatter(nine.slice(0, 4), in, 0), "cannot split");
    ApiContract.assertRefused(() -> reducer.broadcast(in, in, 3), "from 0 to 2");
    ApiContract.assertRefused(() -> reducer.allToAllV(in, nine, new long[3][2]), "3 rows of 3");
    reducer.allGather(nine.slice(3L * job.rank(), 3), nine);
  }
}
