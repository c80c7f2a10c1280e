package dev.ranksum.scenario.timing;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Status;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Judgement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One case as it is timed. Each pass gets fresh data before its clock starts and is judged after
 * the clock stops, so trials can take turns in the same buffers. Every pass is collective, and does
 * nothing once the back end has refused.
 */
public final class Trial {
  private final Rig rig;
  private final Ranks ranks;
  private final Stream stream;
  private final Contender contender;
  private final Calls calls;
  private final Submission submission;
  private final CaseResult draft;
  private final Step step;
  private final Runnable nextGroup = this::queueGroup;
  private final List<Lap> laps = new ArrayList<>();
  private @Nullable List<String> reproducer;
  private @Nullable Graph graph;
  private @Nullable String refusal;
  private @Nullable Judgement firstFailure;
  private int groupStart;
  private long checkedCalls;
  private long wrongElements;

  /** A back end's all-reduces, unchecked until {@link #checked} says otherwise. */
  public Trial(Rig rig, Contender contender, Calls calls, Submission submission, CaseResult draft) {
    this(
        rig, contender, calls, submission, draft, allReduce(contender, calls.each(), rig.stream()));
  }

  /** Something else in place of each all-reduce. The contender only lines the ranks up. */
  public Trial(
      Rig rig,
      Contender contender,
      Calls calls,
      Submission submission,
      CaseResult draft,
      Step step) {
    this.rig = rig;
    this.contender = contender;
    this.calls = calls;
    this.submission = submission;
    this.draft = draft;
    this.step = step;
    ranks = rig.session().ranks();
    stream = rig.stream();
  }

  private static Step allReduce(Contender contender, Workload each, Stream stream) {
    Communicator communicator = contender.communicator();
    return (input, output) ->
        communicator.allReduce(input, output, each.count(), each.type(), each.op(), stream);
  }

  /** Has every pass judged. {@code arguments} are those of a command that repeats this case. */
  public Trial checked(List<String> arguments) {
    reproducer = arguments;
    return this;
  }

  /** Makes {@code warmUps} untimed calls or groups and one more, then captures the graph if any. */
  public void start(int warmUps) {
    rig.enter(draft);
    int stride = Math.max(1, submission.group());
    calls.prepare(stream);
    Runnable firstUse =
        () -> {
          for (int i = 0; i < warmUps; i++) {
            int first = i % (calls.length() / stride) * stride;
            queue(first, first + stride);
          }
          // A library may connect or register on first use, and only the last call is sure to use
          // the judged buffer.
          queue(calls.length() - stride, calls.length());
          contender.stopwatch().await();
          if (submission.graph()) {
            graph = stream.capture(() -> queue(0, calls.length()));
          }
        };
    refusal = AcrossRanks.refusal(ranks, firstUse).orElse(null);
    contender.stopwatch().await();
    rig.oracle().discard(stream);
  }

  public boolean isRefused() {
    return refusal != null;
  }

  /** Takes a sample of the device alone, with the whole loop queued before it starts. */
  public void sampleQueued() {
    pass(1, work -> laps.add(new Lap(contender.stopwatch().queuedAhead(work).getFirst(), 0, 0)));
  }

  /** Takes a sample of the loop run {@code repeats} times as the host submits it. */
  public void sampleSubmitted(int repeats, @Nullable String range) {
    pass(repeats, work -> laps.add(contender.stopwatch().asSubmitted(work, range)));
  }

  /** By rank, microseconds per call on the host's clock for {@code repeats} runs of the loop. */
  public List<Double> wallClock(int repeats) {
    List<Double> mine = new ArrayList<>();
    pass(
        repeats,
        work -> mine.add(contender.stopwatch().wallClock(work) / repeats / calls.length()));
    return AcrossRanks.gather(ranks, mine).stream().flatMap(List::stream).toList();
  }

  /** Runs and judges the loop once, untimed. */
  public void check() {
    pass(1, Runnable::run);
  }

  private void pass(int repeats, Consumer<Runnable> runner) {
    if (isRefused()) {
      return;
    }
    rig.enter(draft);
    boolean judged = reproducer != null && (repeats == 1 || calls.isRepeatable());
    if (judged) {
      calls.prepare(stream);
    }
    runner.accept(() -> submit(repeats));
    if (judged) {
      calls.judge(stream);
      contender.stopwatch().await();
      count(rig.oracle().collect(stream));
    }
  }

  private void count(Judgement verdict) {
    if (verdict.status() != Status.ERROR) {
      checkedCalls += calls.results();
    }
    wrongElements += verdict.wrongElements();
    if (!verdict.passed() && firstFailure == null) {
      firstFailure = verdict;
    }
  }

  private void submit(int repeats) {
    for (int i = 0; i < repeats; i++) {
      if (graph == null) {
        queue(0, calls.length());
      } else {
        graph.launch(stream);
      }
    }
  }

  private void queue(int from, int to) {
    if (submission.group() == 0) {
      calls.queue(step, from, to);
      return;
    }
    for (groupStart = from; groupStart < to; groupStart += submission.group()) {
      contender.communicator().group(nextGroup);
    }
  }

  private void queueGroup() {
    calls.queue(step, groupStart, groupStart + submission.group());
  }

  /** On this rank; 0 without a graph. */
  public int graphNodes() {
    return graph == null ? 0 : graph.nodeCount();
  }

  /** Collective. One figure of each sample, from its slowest rank, over {@code divisor}. */
  public Timing timing(ToDoubleFunction<Lap> figure, double divisor) {
    List<Double> mine = laps.stream().map(lap -> figure.applyAsDouble(lap) / divisor).toList();
    return Timing.of(Statistics.toArray(AcrossRanks.slowest(ranks, mine)));
  }

  /** Frees the graph. */
  public void release() {
    if (graph != null) {
      graph.close();
      graph = null;
    }
  }

  /** Collective. Ends the trial, each of whose samples ran the loop {@code repeats} times. */
  public CaseResult.Builder finish(int repeats) {
    release();
    CaseResult.Builder result = draft.toBuilder();
    if (refusal != null) {
      return result.unsupported(refusal, false);
    }
    Timing time = timing(Lap::deviceMicros, (double) calls.length() * repeats);
    result.timed(Objects.requireNonNull(draft.method()), time).status(Status.PASS);
    if (draft.backend() == null) {
      return result;
    }
    Workload each = calls.each();
    Bandwidth bandwidth = Bandwidth.of(each.bytes(), time.median(), ranks.size());
    result
        .bandwidth(bandwidth.algorithm(), bandwidth.bus())
        .checked(checkedCalls, wrongElements)
        .algorithm(
            contender
                .communicator()
                .algorithm(
                    calls.firstInput(), calls.firstOutput(), each.count(), each.type(), each.op()));
    if (reproducer == null) {
      result.note("unchecked");
    } else if (firstFailure != null) {
      explain(firstFailure, rig.session().reproducer(reproducer), result);
    }
    return result;
  }

  private void explain(Judgement verdict, String command, CaseResult.Builder result) {
    if (verdict.findings().isEmpty()) {
      result.failure(verdict.status(), Failure.of("unjudged", verdict.summary(), command));
    }
    for (Diagnosis finding : verdict.findings()) {
      long count = calls.each().count();
      String slots =
          finding.workload().count() == count
              ? ""
              : " (indices run through %d adjacent calls of %d elements)"
                  .formatted(calls.results(), count);
      result.failure(
          Status.WRONG,
          new Failure(
              finding.fault().name().toLowerCase(Locale.ROOT),
              finding.culprits().isEmpty() ? null : finding.culprits().getFirst(),
              finding.text() + slots,
              command));
    }
  }
}
