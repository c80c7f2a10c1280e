package dev.ranksum.collective.ll;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ranksum.api.Ranksum;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.assertj.core.util.introspection.FieldSupport;

/** The ranks of {@link LlProtocolIT}'s test of when {@code mapped} reaches into plain buffers. */
public final class LoanRules {
  private static final int COUNT = 4104;
  private static final long BYTES = 2 << 20;

  /** Enough for a buffer to be posted, mapped by the peers, and seen to be. */
  private static final int CALLS_TO_SETTLE = 4;

  private final Ranksum job;
  private final LlCommunicator ll;
  private final Stream stream;
  private int calls;

  private LoanRules(Ranksum job, LlCommunicator ll) {
    this.job = job;
    this.ll = ll;
    stream = job.stream();
  }

  public static void main(String[] arguments) {
    CommunicatorOptions options =
        CommunicatorOptions.withTimeout(Duration.ofMinutes(1)).withAlgorithm("mapped");
    try (Ranksum job = Ranksum.builder().device(Installation.device()).open();
        LlCommunicator ll = new LlBackend().open(job.ranks(), job.device(), options)) {
      LoanRules rules = new LoanRules(job, ll);
      rules.aBufferIsStagedUntilAllHaveMappedIt();
      rules.oneRankThatCannotLendMakesAllStage();
      rules.aGraphComesToUseItsBuffers();
      rules.aClosedBufferIsFreedAndItsSuccessorIsMappedAnew();
      rules.aBufferThatIsClosedLongBeforeThePeersIsFreedLater();
      rules.aGraphOfAClosedBufferIsRefused();
      rules.allocatingFreesNothingBehindQueuedWork();
      rules.buffersPastTheLimitAreStaged();
      if (job.rank() == 0) {
        System.out.println(LlRules.HELD + "loans");
      }
    }
  }

  private void aBufferIsStagedUntilAllHaveMappedIt() {
    try (Buffer buffer = job.device().allocate(BYTES)) {
      assertThat(label(buffer.address())).isEqualTo("staged");
      assertThat(sumCopiesNothing(buffer.address())).isFalse();
      assertThat(settlesOnNoCopy(buffer.address())).isTrue();
      assertThat(label(buffer.address())).isEqualTo("mapped");
    }
  }

  private void oneRankThatCannotLendMakesAllStage() {
    boolean odd = job.rank() == 1;
    try (Buffer buffer = job.device().allocate(BYTES);
        Buffer notPlain = job.device().allocateShared(BYTES)) {
      assertThat(settlesOnNoCopy(buffer.address() + 16L * job.rank())).isTrue();
      assertThat(settlesOnNoCopy(buffer.address() + (odd ? 4 : 0))).isFalse();
      assertThat(settlesOnNoCopy((odd ? notPlain : buffer).address())).isFalse();
      assertThat(sumCopiesNothing(buffer.address())).isTrue();
    }
  }

  private void aGraphComesToUseItsBuffers() {
    try (Buffer buffer = job.device().allocate(BYTES);
        Graph graph = stream.capture(() -> enqueue(buffer.address()))) {
      List<Boolean> copiedNothing = new ArrayList<>();
      for (int i = 0; i < CALLS_TO_SETTLE; i++) {
        copiedNothing.add(sumCopiesNothing(buffer.address(), () -> graph.launch(stream)));
      }
      assertThat(copiedNothing).startsWith(false).endsWith(true);
    }
  }

  private void aClosedBufferIsFreedAndItsSuccessorIsMappedAnew() {
    long before = allocatedOnceAllHaveClosed();
    for (int life = 0; life < 3; life++) {
      try (Buffer buffer = job.device().allocate(BYTES)) {
        assertThat(sumCopiesNothing(buffer.address())).isFalse();
        assertThat(settlesOnNoCopy(buffer.address())).isTrue();
      }
    }
    assertThat(allocatedOnceAllHaveClosed()).isEqualTo(before);
  }

  private void aBufferThatIsClosedLongBeforeThePeersIsFreedLater() {
    long before = allocatedOnceAllHaveClosed();
    Buffer buffer = job.device().allocate(BYTES);
    assertThat(settlesOnNoCopy(buffer.address())).isTrue();
    if (job.rank() == 0) {
      buffer.close();
      assertThat(job.device().memoryUse().allocated()).isEqualTo(before + BYTES);
    }
    job.ranks().barrier();
    buffer.close();
    assertThat(allocatedOnceAllHaveClosed()).isEqualTo(before);
  }

  private void aGraphOfAClosedBufferIsRefused() {
    Buffer buffer = job.device().allocate(BYTES);
    try (Graph graph = stream.capture(() -> enqueue(buffer.address()))) {
      buffer.close();
      assertThatIllegalStateException()
          .isThrownBy(() -> graph.launch(stream))
          .withMessageContaining("is closed");
    }
  }

  private void allocatingFreesNothingBehindQueuedWork() {
    long before = allocatedOnceAllHaveClosed();
    Buffer buffer = job.device().allocate(BYTES);
    assertThat(settlesOnNoCopy(buffer.address())).isTrue();
    if (job.rank() == 0) {
      buffer.close();
    }
    job.ranks().barrier();
    ll.checkHealth();
    job.ranks().barrier();
    if (job.rank() == 0) {
      Semaphore gate = new Semaphore(0);
      stream.hostCall(gate::acquireUninterruptibly);
      Buffer empty = job.device().allocate(0);
      long whileBusy = job.device().memoryUse().allocated();
      gate.release();
      stream.synchronize();
      empty.close();
      assertThat(whileBusy).isEqualTo(before + BYTES);
    }
    buffer.close();
    assertThat(allocatedOnceAllHaveClosed()).isEqualTo(before);
  }

  private long allocatedOnceAllHaveClosed() {
    job.ranks().barrier();
    ll.checkHealth();
    job.ranks().barrier();
    job.device().allocate(0).close();
    return job.device().memoryUse().allocated();
  }

  private void buffersPastTheLimitAreStaged() {
    List<Buffer> buffers = new ArrayList<>();
    for (int i = 0; i <= 64; i++) {
      buffers.add(job.device().allocate(BYTES));
      sumCopiesNothing(buffers.getLast().address());
    }
    assertThat(settlesOnNoCopy(buffers.getFirst().address())).isTrue();
    assertThat(settlesOnNoCopy(buffers.getLast().address())).isFalse();
  }

  private boolean settlesOnNoCopy(long address) {
    for (int i = 1; i < CALLS_TO_SETTLE; i++) {
      sumCopiesNothing(address);
    }
    return sumCopiesNothing(address);
  }

  private boolean sumCopiesNothing(long address) {
    return sumCopiesNothing(address, () -> enqueue(address));
  }

  /** Checks one sum. Only a call that staged nothing meets its peers just once, at its exit. */
  private boolean sumCopiesNothing(long address, Runnable call) {
    float[] values = new float[COUNT];
    Arrays.fill(values, ++calls * (job.rank() + 1));
    stream.upload(address, MemorySegment.ofArray(values));
    long before = meetings();
    call.run();
    stream.download(MemorySegment.ofArray(values), address);
    assertThat(values).containsOnly(calls * job.size() * (job.size() + 1) / 2f);
    for (int turn = 0; turn < 2; turn++) {
      ll.checkHealth();
      job.ranks().barrier();
    }
    return meetings() == before + 1;
  }

  private long meetings() {
    LlContext context = FieldSupport.extraction().fieldValue("context", LlContext.class, ll);
    MemorySegment count = Arena.ofAuto().allocate(JAVA_LONG);
    stream.download(count, context.addressOf(LlContext.Counters.STEPS));
    return count.get(JAVA_LONG, 0);
  }

  private void enqueue(long address) {
    ll.allReduce(address, address, COUNT, ElementType.FLOAT, ReduceOp.SUM, stream);
  }

  private String label(long address) {
    return ll.algorithm(address, address, COUNT, ElementType.FLOAT, ReduceOp.SUM);
  }
}
