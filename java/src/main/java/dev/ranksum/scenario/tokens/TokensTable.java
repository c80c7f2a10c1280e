package dev.ranksum.scenario.tokens;

import dev.ranksum.data.Sizes;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.timing.Comments;
import java.io.PrintStream;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints what {@code tokens} measures, as it goes. */
record TokensTable(PrintStream out, Model model) {
  private static final TextTable TABLE =
      new TextTable(
          "[#tokens]  [     size]  [stands for   ]  [ median us]  [    p95 us]  [    min us]  [alg GB/s]  [bus GB/s]  [ ratio]  [result ]  back end (algorithm)");

  void printHeader(int warmUps, int timedCalls) {
    out.printf(
        Locale.ROOT,
        "#%n# All-reduce of [tokens, %d] %s: %d warm-up and %d timed calls, a barrier before each%n",
        model.hidden(),
        model.type().label(),
        warmUps,
        timedCalls);
    out.println("# Slowest rank, by device events. The ratio is to the first back end's median");
    out.println(TABLE.heading());
  }

  void printSize(int tokens, List<CaseResult> results) {
    for (CaseResult result : results) {
      Timing time = result.timeUs();
      out.println(
          TABLE.row(
              tokens,
              Sizes.format(model.activation(tokens).bytes()),
              Model.phase(tokens),
              time == null ? null : time.median(),
              time == null ? null : time.p95(),
              time == null ? null : time.min(),
              result.algbwGbs(),
              result.busbwGbs(),
              Comments.ratio(result, results.getFirst()),
              Comments.verdict(result),
              "%s (%s)"
                  .formatted(
                      result.backend(),
                      Objects.toString(time == null ? result.note() : result.algorithm()))));
      Comments.printFailures(out, result);
    }
  }

  void printFloorHeader() {
    out.printf(
        Locale.ROOT,
        "#%n# Floor under one output token: %s x %d layers = %d calls%n",
        Words.count(model.allReducesPerLayer(), "all-reduce"),
        model.layers(),
        model.callsPerToken());
    if (model.experts()) {
      out.println(
          "# This model has experts. Their all-to-all under expert parallelism is not counted");
    }
  }

  void printFloor(TokenFloor floor, CaseResult single, CaseResult graph) {
    out.println(
        "%s: %s one by one; %s replayed as a graph"
            .formatted(
                floor.backend(),
                perToken(floor.oneByOneUs(), single),
                perToken(floor.graphUs(), graph)));
    Comments.printFailures(out, graph);
  }

  private static String perToken(@Nullable Double micros, CaseResult source) {
    return micros == null
        ? Comments.verdict(source)
        : String.format(Locale.ROOT, "%.1f us (at most %.0f tokens/s)", micros, 1e6 / micros);
  }
}
