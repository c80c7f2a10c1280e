package dev.ranksum.scenario.tune;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.ll.Choice;
import dev.ranksum.collective.ll.LlCommunicator;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.Stopwatch;
import dev.ranksum.scenario.timing.TimedCall;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Times and checks the candidates for one size at a time. The calls rotate through slots as those
 * of {@code bench} do: on one buffer, which stays in the cache, packets would win for too long.
 */
record Races(
    Session session, LlCommunicator ll, Stream stream, Stopwatch stopwatch, CallExecutor executor) {
  private static final int SAMPLES = 5;
  private static final int MOST_CALLS_IN_A_GRAPH = 100;
  private static final long BYTES_IN_A_GRAPH = 128 * Sizes.MIB;

  /** Of input, and of output. Together they exceed a GPU's cache. */
  private static final long BYTES_IN_SLOTS = 32 * Sizes.MIB;

  /** The capacity that serves every size up to this, once it is rounded up to whole elements. */
  static long room(long largest) {
    long whole = Sizes.roundUp(largest, CallLoop.VECTOR_BYTES);
    return Math.max(whole, Math.min(BYTES_IN_SLOTS, whole * MOST_CALLS_IN_A_GRAPH));
  }

  private static int calls(long bytes) {
    return Math.clamp(BYTES_IN_A_GRAPH / bytes, 2, MOST_CALLS_IN_A_GRAPH);
  }

  static int slots(long bytes) {
    return bytes % CallLoop.VECTOR_BYTES == 0
        ? Math.clamp(BYTES_IN_SLOTS / bytes, 1, calls(bytes))
        : 1;
  }

  /** False if any candidate gave a wrong result. */
  boolean race(GuardedBuffers buffers, Workload workload, boolean mapped, Winners winners) {
    long bytes = workload.bytes();
    CallLoop loop =
        CallLoop.adjacent(
            buffers,
            new TimedCall(workload.call(), false, ll.size()),
            Placement.OUT_OF_PLACE,
            Accuracy.STRICT,
            slots(bytes),
            calls(bytes));
    String name = mapped ? "tuning, communicator's buffers" : "tuning, plain buffers";
    session.enter("ll", name + ", " + workload);
    Map<Choice, Timing> timings = new LinkedHashMap<>();
    Map<String, Double> medians = new LinkedHashMap<>();
    List<Timing> builtIn = new ArrayList<>();
    CaseOutcome outcome =
        executor.execute(
            () -> {
              for (Choice choice : ll.candidates(bytes, workload.type(), mapped)) {
                executor.check(
                    loop.checked(), stream, () -> timings.put(choice, time(loop, choice)));
              }
              executor.check(loop.checked(), stream, () -> builtIn.add(time(loop, null)));
            });
    timings.forEach((choice, timing) -> medians.put(choice.label(), timing.median()));
    CaseResult.Builder result =
        CaseResult.of("ll")
            .name(name)
            .call(workload.call(), ll.size())
            .detail("candidates_us", medians);
    builtIn.forEach(timing -> result.detail("built_in_us", timing.median()));
    List<String> again =
        List.of("bench", "--tune=", "--sizes=" + bytes, "--datatype=" + workload.type().label());
    outcome.recordIn(result, true, () -> session.reproducer(again));
    loop.explainIndices(outcome, result);
    if (outcome.status() == Status.PASS) {
      Map.Entry<Choice, Timing> best = winners.add(bytes, timings);
      result.algorithm(best.getKey().algorithm().label()).timed("graph", best.getValue());
      session
          .out()
          .printf(
              Locale.ROOT,
              "%12d %9s %13s %10.2f us  %s%n",
              bytes,
              workload.type().label(),
              mapped ? "communicator" : "plain",
              best.getValue().median(),
              best.getKey().label());
    }
    outcome.lines().forEach(line -> session.out().println("# " + line));
    session.results().add(result.build());
    return outcome.status() == Status.PASS;
  }

  /** With no choice, that of the table in use. */
  private Timing time(CallLoop loop, @Nullable Choice choice) {
    int calls = loop.length();
    Runnable train =
        () -> {
          // Only while capturing, as the stopwatch makes small calls of its own.
          ll.tryChoice(choice);
          loop.queue(
              (input, output) -> ll.enqueue(loop.each().call(), input, output, stream), 0, calls);
          ll.tryChoice(null);
        };
    List<Double> samples = stopwatch.replaySamples(train, SAMPLES);
    return Timing.of(samples.stream().mapToDouble(micros -> micros / calls).toArray());
  }
}
