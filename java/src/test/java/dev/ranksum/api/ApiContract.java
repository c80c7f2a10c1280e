package dev.ranksum.api;

import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.INT32;
import static dev.ranksum.data.ElementType.INT8;
import static dev.ranksum.data.ReduceOp.MAX;
import static dev.ranksum.data.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;

/** What docs/api.md promises, checked on each of two ranks. */
public final class ApiContract {
  private ApiContract() {}

  public static void main(String[] arguments) throws InterruptedException {
    Ranksum.Builder builder = Ranksum.builder().device(Installation.device());
    boolean absent = arguments[0].equals("absent");
    if (absent) {
      builder.timeout(Duration.ofSeconds(Long.parseLong(arguments[1])));
    }
    Ranksum job = builder.open();
    try (job;
        AllReducer ll = job.communicator("ll")) {
      if (absent && job.rank() == 1) {
        Thread.sleep(Duration.ofMinutes(10));
      }
      everyTypeAtAnOddOffset(job, ll);
      graphsAndGroups(job, ll);
      badArguments(job, ll);
    }
    job.close();
    assertRefused(() -> job.allocate(FLOAT, 1), "the job is closed");
    assertRefused(Ranksum::open, "only once");
    System.out.println("done");
  }

  private static void everyTypeAtAnOddOffset(Ranksum job, AllReducer ll) {
    // e5m2 cannot hold these numbers.
    for (ElementType type : EnumSet.complementOf(EnumSet.of(ElementType.F8E5M2))) {
      try (DeviceArray whole = job.allocate(type, 5)) {
        whole.fill(i -> 10.0 * job.rank() + (double) i);
        DeviceArray middle = job.wrap(whole.address() + type.bytes(), type, 3);
        ll.allReduce(middle, middle, SUM);
        assertThat(whole.toDoubles())
            .as(type.label())
            .containsExactly(10 * job.rank(), 12, 14, 16, 10 * job.rank() + 4);
      }
    }
  }

  private static void graphsAndGroups(Ranksum job, AllReducer ll) {
    Stream stream = job.createStream();
    DeviceArray in = ll.allocate(INT32, 2);
    DeviceArray out = ll.allocate(INT32, 2);
    try (Graph graph = stream.capture(() -> ll.allReduce(in, out, MAX, stream))) {
      for (int replay : List.of(1, 2, 3)) {
        in.fill(i -> i == job.rank() ? replay : 0);
        graph.launch(stream);
        assertThat(out.toDoubles()).containsExactly(replay, replay);
      }
      ll.group(() -> List.of(in, out).forEach(each -> ll.allReduce(each, each, SUM, stream)));
      assertThat(in.toDoubles()).containsExactly(3, 3);
      assertThat(out.toDoubles()).containsExactly(6, 6);
      in.close();
      assertRefused(() -> graph.launch(stream), "is closed");
    }
  }

  private static void badArguments(Ranksum job, AllReducer ll) {
    DeviceArray data = job.allocate(FLOAT, 8);
    assertRefused(() -> ll.allReduce(data, data.slice(0, 7), SUM), "the output is float[7]");
    assertRefused(() -> ll.allReduce(data.slice(0, 4), data.slice(1, 4), SUM), "overlap");
    assertRefused(() -> data.slice(5, 4), "not within float[8]");
    assertRefused(() -> data.write(MemorySegment.ofArray(new byte[31])), "32 bytes, not 31");
    assertRefused(() -> job.wrap(data.address() + 1, FLOAT, 1), "not aligned");
    assertRefused(() -> job.allocate(FLOAT, -1), "cannot have -1 elements");
    assertRefused(() -> job.allocate(INT8, 1).fill(_ -> 128), "does not fit int8");
    assertRefused(() -> job.communicator("lll"), "Did you mean 'll'");
    data.fill(_ -> 1);
    ll.allReduce(data, data, SUM);
    assertThat(data.toDoubles()).containsOnly(2);
  }

  static void assertRefused(Runnable call, String cause) {
    assertThatExceptionOfType(RanksumException.class)
        .isThrownBy(call::run)
        .withMessageContaining(cause)
        .matches(e -> e.kind() == RanksumException.Kind.BAD_INPUT);
  }
}
