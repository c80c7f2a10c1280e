package dev.ranksum.collective.ll;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.api.Ranksum;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.AbstractThrowableAssert;

/** The ranks of {@link LlProtocolIT}: the rules that a black-box sweep cannot see. */
public final class LlRules {
  static final String HELD = "held: ";

  private static final int COUNT = 4104;
  private static final Duration PATIENT = Duration.ofMinutes(1);

  private final Ranksum job;
  private final Stream stream;
  private final int nodes;

  private LlRules(Ranksum job, int nodes) {
    this.job = job;
    this.nodes = nodes;
    stream = job.stream();
  }

  /** Takes the number of nodes, then the names of rules. */
  public static void main(String[] arguments) {
    int nodes = Integer.parseInt(arguments[0]);
    try (Ranksum job = Ranksum.builder().device(Installation.device()).nodes(nodes).open()) {
      LlRules rules = new LlRules(job, nodes);
      for (String rule : List.of(arguments).subList(1, arguments.length)) {
        for (String algorithm : new LlBackend().algorithms(job.ranks())) {
          rules.check(rule, algorithm);
        }
        job.ranks().barrier();
        if (job.rank() == 0) {
          System.out.println(HELD + rule);
        }
      }
    }
  }

  private void check(String rule, String algorithm) {
    boolean impatient = rule.equals("deadline");
    CommunicatorOptions options =
        CommunicatorOptions.withTimeout(impatient ? Duration.ofMillis(300) : PATIENT)
            .withAlgorithm(algorithm);
    try (LlCommunicator ll = new LlBackend().open(job.ranks(), job.device(), options);
        Buffer buffer = ll.allocate(2L * COUNT * Float.BYTES)) {
      switch (rule) {
        case "order" -> sumsInOneOrder(ll, buffer);
        case "accumulator" -> roundsSixteenBitsOnce(ll, buffer);
        case "deadline" -> firstTimeoutAbortsAllCalls(ll, buffer, algorithm);
        case "other-buffers" -> refusesOtherBuffers(ll, buffer, algorithm);
        case "replay-in-group" -> aReplayFollowsHeldCalls(ll, buffer);
        case "roots" -> offTheRootABufferMayBeNull(ll, buffer);
        case "allocation" -> launchAllocatesNothing(ll, buffer);
        default -> throw new IllegalArgumentException(rule);
      }
    }
  }

  /** Any other order of these loses the small values, or keeps more of them. */
  private void sumsInOneOrder(LlCommunicator ll, Buffer buffer) {
    float[] parts = {1e8f, 1, -1e8f, 3, 0.5f, 1e8f};
    int perNode = job.size() / nodes;
    float expected = 0;
    for (int first = 0; first < job.size(); first += perNode) {
      float ofNode = 0;
      for (int rank = first; rank < first + perNode; rank++) {
        ofNode += parts[rank];
      }
      expected += ofNode;
    }
    MemorySegment values = Arena.ofAuto().allocate(JAVA_FLOAT, COUNT);
    values.elements(JAVA_FLOAT).forEach(one -> one.set(JAVA_FLOAT, 0, parts[job.rank()]));
    sum(ll, buffer, values, ElementType.FLOAT);
    assertThat(values.toArray(JAVA_FLOAT)).containsOnly(expected);
  }

  /** In half precision 2048 + 1 + 1 stays 2048, if each addition rounds. */
  private void roundsSixteenBitsOnce(LlCommunicator ll, Buffer buffer) {
    short mine = Float.floatToFloat16(job.rank() == 0 ? 2048 : job.rank() < 3 ? 1 : 0);
    MemorySegment values = Arena.ofAuto().allocate(JAVA_SHORT, COUNT);
    values.elements(JAVA_SHORT).forEach(one -> one.set(JAVA_SHORT, 0, mine));
    sum(ll, buffer, values, ElementType.HALF);
    assertThat(values.toArray(JAVA_SHORT)).containsOnly(Float.floatToFloat16(2050));
  }

  /** If each of the calls waited in turn, the test would run out of time. */
  private void firstTimeoutAbortsAllCalls(LlCommunicator ll, Buffer buffer, String algorithm) {
    boolean absent = job.rank() == job.size() - 1;
    if (!absent) {
      queueCalls(ll, buffer.address(), 1000);
      assertGaveUp(ll).hasMessageContaining("waited for rank");
      if (nodes == 1 && job.size() == 2) {
        assertGaveUp(ll).hasMessageMatching("rank 0 .* waited for rank 1 .*");
      }
    }
    job.ranks().barrier();
    if (absent) {
      // Packets sent before the others gave up are still good for one call. Their buffers are not.
      queueCalls(ll, buffer.address(), algorithm.equals(LlAlgorithm.ZERO_COPY.label()) ? 1 : 2);
      assertGaveUp(ll);
    }
    job.ranks().barrier();
  }

  private AbstractThrowableAssert<?, ?> assertGaveUp(LlCommunicator ll) {
    return assertThatThrownBy(ll::checkHealth)
        .isInstanceOfSatisfying(
            RanksumException.class,
            problem -> assertThat(problem.kind()).isEqualTo(RanksumException.Kind.HANG));
  }

  private void refusesOtherBuffers(LlCommunicator ll, Buffer buffer, String algorithm) {
    if (algorithm.equals(LlAlgorithm.ZERO_COPY.label())) {
      queueCalls(ll, buffer.address() + 16L * job.rank(), 1);
      assertThatThrownBy(ll::checkHealth).hasMessageContaining("passed different buffers");
      job.ranks().barrier();
    }
  }

  /** The sum of the maxima differs from the maximum of the sums. */
  private void aReplayFollowsHeldCalls(LlCommunicator ll, Buffer buffer) {
    long at = buffer.address();
    MemorySegment value = Arena.ofAuto().allocateFrom(JAVA_FLOAT, job.rank() + 1);
    stream.upload(at, value);
    try (Stream other = job.createStream();
        Graph sum =
            other.capture(() -> ll.allReduce(at, at, 1, ElementType.FLOAT, ReduceOp.SUM, other))) {
      ll.group(
          () -> {
            ll.allReduce(at, at, 1, ElementType.FLOAT, ReduceOp.MAX, stream);
            sum.launch(other);
            other.synchronize();
          });
    }
    stream.download(value, at);
    assertThat(value.get(JAVA_FLOAT, 0)).isEqualTo((float) job.size() * job.size());
  }

  private void offTheRootABufferMayBeNull(LlCommunicator ll, Buffer buffer) {
    int root = job.size() - 1;
    long at = buffer.address();
    long ofRoot = job.rank() == root ? at : 0;
    float[] values = new float[COUNT];
    Arrays.fill(values, job.rank() + 1);
    stream.upload(at, MemorySegment.ofArray(values));
    ll.enqueue(floats(Collectives.REDUCE, COUNT, root), at, ofRoot, stream);
    ll.enqueue(floats(Collectives.BROADCAST, COUNT, root), ofRoot, at, stream);
    stream.download(MemorySegment.ofArray(values), at);
    assertThat(values).containsOnly(job.size() * (job.size() + 1) / 2f);
    Call gather = floats(Collectives.ALL_GATHER, 8, 0);
    assertThatThrownBy(() -> ll.enqueue(gather, at + 4, at, stream))
        .hasMessageContaining("overlap");
    Call rootless = floats(Collectives.REDUCE, 8, job.size());
    assertThatThrownBy(() -> ll.enqueue(rootless, at, at, stream)).hasMessageContaining("the root");
  }

  private static Call floats(Collective collective, long count, int root) {
    return new Call(collective, ElementType.FLOAT, ReduceOp.SUM, count, root);
  }

  private void launchAllocatesNothing(LlCommunicator ll, Buffer buffer) {
    int calls = 20_000;
    List<Call> kinds = LlBackend.COLLECTIVES.stream().map(each -> floats(each, 64, 0)).toList();
    Runnable queue =
        () -> {
          for (int i = 0; i < calls; i++) {
            ll.enqueue(
                kinds.get(i % kinds.size()),
                buffer.address(),
                buffer.address() + COUNT * 4L,
                stream);
          }
          queueCalls(ll, buffer.address(), calls);
        };
    queue.run();
    System.gc();
    long free = Runtime.getRuntime().freeMemory();
    queue.run();
    // The smallest object has 16 bytes. The watchdog's threads allocate a little meanwhile.
    assertThat(free - Runtime.getRuntime().freeMemory()).isBetween(0L, 8L * calls);
    ll.checkHealth();
  }

  private void queueCalls(LlCommunicator ll, long address, int calls) {
    for (int i = 0; i < calls; i++) {
      ll.allReduce(address, address, COUNT, ElementType.FLOAT, ReduceOp.SUM, stream);
    }
    stream.synchronize();
  }

  private void sum(LlCommunicator ll, Buffer buffer, MemorySegment values, ElementType type) {
    stream.upload(buffer.address(), values);
    ll.allReduce(buffer.address(), buffer.address(), COUNT, type, ReduceOp.SUM, stream);
    stream.download(values, buffer.address());
    ll.checkHealth();
  }
}
