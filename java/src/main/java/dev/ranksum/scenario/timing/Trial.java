package dev.ranksum.scenario.timing;

import dev.ranksum.call.Call;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One case as it is timed. Each pass gets fresh data before its clock starts and is judged after
 * the clock stops, so trials can take turns in the same buffers. Every pass is collective, and does
 * nothing once the back end has refused.
 */
public final class Trial {
  private final Contenders contenders;
  private final Ranks ranks;
  private final Stream stream;
  private final Contender contender;
  private final CallLoop calls;
  private final Submission submission;
  private final CaseResult draft;
  private final TimedStep step;
  private final CallExecutor executor;
  private final Consumer<Runnable> around;
  private final Runnable nextGroup = this::queueGroup;
  private final List<Lap> laps = new ArrayList<>();
  private @Nullable List<String> reproducer;
  private @Nullable Graph graph;
  private @Nullable String refusal;
  private @Nullable CaseOutcome outcome;
  private @Nullable IntConsumer leadIn;
  private Runnable beforeSample = () -> {};
  private int groupStart;

  /** A back end's calls, unchecked until {@link #checked} says otherwise. */
  public Trial(
      Contenders contenders,
      Contender contender,
      CallLoop calls,
      Submission submission,
      CaseResult draft) {
    this(
        contenders,
        contender,
        calls,
        submission,
        draft,
        calling(contender, calls.each().call(), contenders.rig().stream()));
  }

  /** Something else in place of each call. The contender only lines the ranks up. */
  public Trial(
      Contenders contenders,
      Contender contender,
      CallLoop calls,
      Submission submission,
      CaseResult draft,
      TimedStep step) {
    this.contenders = contenders;
    this.contender = contender;
    this.calls = calls;
    this.submission = submission;
    this.draft = draft;
    this.step = step;
    executor = new CallExecutor(contenders.rig(), contender.accuracy(), contender.communicator());
    ranks = contenders.session().ranks();
    stream = contenders.rig().stream();
    around =
        calls.each().preMultiplied() && draft.backend() != null
            ? new InputFactors(contenders, contender, calls)::around
            : Runnable::run;
  }

  public static TimedStep calling(Contender contender, Call call, Stream stream) {
    Communicator communicator = contender.communicator();
    return (input, output) -> communicator.enqueue(call, input, output, stream);
  }

  /** Has every pass judged. {@code arguments} are those of a command that repeats this case. */
  public Trial checked(List<String> arguments) {
    reproducer = arguments;
    return this;
  }

  /** Makes one untimed call just before a table's pass, on buffers that are never judged. */
  public void leadInOn(long input, long output) {
    leadIn = singly(CallLoop.once(calls.each(), input, output));
  }

  /**
   * Makes {@code warmUps} untimed calls or groups and one more, then captures the graph if any.
   *
   * @return the reason if the back end refused
   */
  public Optional<String> start(int warmUps) {
    contenders.enter(draft);
    int stride = Math.max(1, submission.group());
    executor.prepare(calls.checked(), stream);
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
            graph = executor.capture(stream, () -> queue(0, calls.length()));
          }
        };
    String inGroup = executor.rehearse(() -> around.accept(firstUse)).orElse("");
    refusal = AcrossRanks.first(ranks, inGroup).orElse(null);
    if (refusal != null) {
      release();
    }
    return Optional.ofNullable(refusal);
  }

  public boolean isRefused() {
    return refusal != null;
  }

  /** Takes a sample of the device alone, with the whole loop queued before it starts. */
  public void sampleQueued() {
    sample(1, work -> new Lap(contender.stopwatch().queuedAhead(work).getFirst(), 0, 0));
  }

  /** Takes a sample of the loop run {@code repeats} times as the host submits it. */
  public void sampleSubmitted(int repeats, @Nullable String range) {
    sample(repeats, work -> contender.stopwatch().asSubmitted(work, range));
  }

  /** Runs {@code wait} for each later sample, between making its data and starting its clock. */
  public void beforeEachSample(Runnable wait) {
    beforeSample = wait;
  }

  private void sample(int repeats, Function<Runnable, Lap> timer) {
    pass(
        repeats,
        work -> {
          beforeSample.run();
          laps.add(timer.apply(work));
        });
  }

  /** Each rank's times by nccl-tests' method, for the loop or so many replays of its graph. */
  public List<TablePass.Times> timeForTable(TablePass method, int replays) {
    return contenders.session().gather(ownTableTimes(method, replays));
  }

  /** This rank's part of {@link #timeForTable}. */
  public TablePass.Times ownTableTimes(TablePass method, int replays) {
    Graph captured = graph;
    int stride = captured == null ? Math.max(1, submission.group()) : calls.length();
    int iterations = captured == null ? calls.length() / stride : replays;
    IntConsumer queued =
        submission.group() == 0 ? singly(calls) : i -> queue(i * stride, (i + 1) * stride);
    IntConsumer iteration = captured == null ? queued : _ -> captured.launch(stream);
    List<TablePass.Times> mine = new ArrayList<>();
    pass(
        Math.max(1, replays),
        _ ->
            mine.add(
                method.run(
                    contenders, contender.stopwatch(), leadIn, iterations, stride, iteration)));
    return mine.getFirst();
  }

  private IntConsumer singly(CallLoop loop) {
    return i -> loop.queue(step, i, i + 1);
  }

  /** Runs and judges the loop once, untimed. */
  public void check() {
    pass(1, Runnable::run);
  }

  private void pass(int repeats, Consumer<Runnable> runner) {
    if (isRefused()) {
      return;
    }
    contenders.enter(draft);
    Runnable work = () -> around.accept(() -> runner.accept(() -> submit(repeats)));
    if (reproducer == null || (repeats > 1 && calls.isInPlace())) {
      work.run();
      return;
    }
    CaseOutcome latest = executor.execute(() -> executor.check(calls.checked(), stream, work));
    if (latest.status() == Status.UNSUPPORTED) {
      throw RanksumException.unsupported(
          "it no longer takes " + draft.title() + ": " + latest.note());
    }
    outcome = outcome == null ? latest : outcome.then(latest);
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
    return finish(() -> timing(Lap::deviceMicros, (double) calls.length() * repeats));
  }

  /** Ends the trial with a time that is asked for unless the back end refused. */
  public CaseResult.Builder finish(Supplier<Timing> perCall) {
    release();
    CaseResult.Builder result = draft.toBuilder();
    if (refusal != null) {
      return result.unsupported(refusal, false);
    }
    Timing time = perCall.get();
    result.timed(Objects.requireNonNull(draft.method()), time).status(Status.PASS);
    if (draft.backend() == null) {
      return result;
    }
    Call call = calls.each().call();
    List<String> arguments = reproducer;
    if (arguments == null || outcome == null) {
      result.note("unchecked");
    } else {
      outcome
          .recordIn(result, false, () -> contenders.session().reproducer(arguments))
          .checked(outcome.calls() * calls.callsInOne(), outcome.wrongElements());
      calls.explainIndices(outcome, result);
    }
    TimedCall.Bandwidth bandwidth = calls.each().bandwidth(time.median());
    return result
        .bandwidth(bandwidth.algorithm(), bandwidth.bus())
        .algorithm(
            contender.communicator().algorithm(call, calls.firstInput(), calls.firstOutput()));
  }
}
