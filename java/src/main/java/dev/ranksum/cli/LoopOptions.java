package dev.ranksum.cli;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.bench.Average;
import dev.ranksum.scenario.bench.Loop;
import dev.ranksum.scenario.bench.Messages;
import dev.ranksum.scenario.bench.SizeBench;
import dev.ranksum.scenario.bench.SizeChoice;
import dev.ranksum.scenario.bench.SizeRange;
import dev.ranksum.scenario.timing.Blocking;
import dev.ranksum.scenario.timing.TablePass;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The options of {@code bench} that choose its sizes and its timed loop. */
final class LoopOptions {
  private static final String DEFAULT_SIZE = "32M";
  private static final String EVERY_SIZE = "all";

  @Option(
      names = {"-b", "--minbytes"},
      paramLabel = "SIZE",
      description = "The smallest size, such as 8, 128M or 1g (default 32M).")
  @Nullable String min;

  @Option(
      names = {"-e", "--maxbytes"},
      paramLabel = "SIZE",
      description = "The largest size (default 32M).")
  @Nullable String max;

  @Option(
      names = {"-i", "--stepbytes"},
      paramLabel = "SIZE",
      description = "Add this to each size (default 1M).")
  @Nullable String step;

  @Option(
      names = {"-f", "--stepfactor"},
      paramLabel = "N",
      description = "Multiply each size by this instead.")
  @Nullable Integer factor;

  @Option(names = "--sizes", paramLabel = "LIST", description = "These sizes, such as 1K,10K,1M.")
  @Nullable String sizes;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "N",
      description = "Iterations of the timed loop (default 20).")
  int iterations = 20;

  @Option(
      names = {"-w", "--warmup_iters"},
      paramLabel = "N",
      description = "Untimed iterations at each size (default 1).")
  int warmUps = 1;

  @Option(
      names = {"-m", "--agg_iters"},
      paramLabel = "N",
      description = "Calls in each iteration, submitted as a group (default 1).")
  int aggregated = 1;

  @Option(
      names = {"-G", "--cudagraph"},
      paramLabel = "N",
      split = ",",
      description = "Capture the loop in a graph and replay it N times (default 0); 0,N for both.")
  List<Integer> graphLaunches = List.of(0);

  @Option(
      names = {"-a", "--average"},
      paramLabel = "0|1|2|3",
      description = "The table's time: rank 0's, or the mean (default), least or most of all.")
  int average = 1;

  @Option(
      names = "--placement",
      paramLabel = "out|in|both",
      description = "Time out-of-place calls, in-place calls or both (default).")
  String placement = "both";

  @Option(
      names = {"-z", "--blocking"},
      paramLabel = "0|1|2|3",
      description =
          "After each iteration: 1 a wait and a barrier, 2 a wait, 3 as 1 with the barrier untimed.")
  int blocking;

  @Option(
      names = {"-N", "--run_cycles"},
      paramLabel = "N",
      description = "Time all sizes N times over (default 1); 0 for ever.")
  int cycles = 1;

  @Option(
      names = "--dependent",
      arity = "0..1",
      fallbackValue = EVERY_SIZE,
      paramLabel = "SIZE",
      description =
          "With -G: also time sizes up to SIZE (default all) with a dependent kernel between calls, as in a decode step.")
  @Nullable String dependent;

  @Mixin TableFlags table = new TableFlags();

  static boolean has(String option) {
    return CommandSpec.forAnnotatedObject(new LoopOptions()).findOption(option) != null;
  }

  SizeBench bench(
      Messages messages,
      OptionalLong count,
      int samples,
      int threads,
      int gpus,
      NcclTestsVariables variables) {
    TablePass pass = tablePass();
    Loop loop =
        new Loop(
            Bounds.within("-n", iterations, 1, Integer.MAX_VALUE),
            Bounds.within("-m", aggregated, 1, Integer.MAX_VALUE),
            Bounds.within("-w", warmUps, 0, Integer.MAX_VALUE),
            ways(),
            placements(),
            // Samples by device events do not block, so they would not be of the same case.
            pass.blocking() == Blocking.NONE ? samples : 0,
            Average.of(average),
            pass,
            Bounds.within("-N", cycles, 0, Integer.MAX_VALUE),
            dependentUpTo());
    return new SizeBench(
        messages,
        sizeChoice(count),
        loop,
        table.options(loop, threads, gpus, variables),
        variables.split());
  }

  private OptionalLong dependentUpTo() {
    if (dependent == null) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(
        dependent.equals(EVERY_SIZE) ? Long.MAX_VALUE : Bounds.size("--dependent", dependent));
  }

  /** With a graph, nccl-tests goes on without -I and -z 3, and fails with -z 1 or 2. */
  private TablePass tablePass() {
    Blocking wanted = List.of(Blocking.values()).get(Bounds.within("-z", blocking, 0, 3));
    boolean perIteration = Bounds.within("-I", table.perIteration, 0, 1) == 1;
    if (ways().equals(List.of(0))) {
      return new TablePass(wanted, perIteration);
    }
    if (wanted == Blocking.WAIT
        || wanted == Blocking.WAIT_AND_BARRIER
        || (!table.standIn && (perIteration || wanted != Blocking.NONE))) {
      throw RanksumException.badInput(
          "-z and -I act between iterations, so they do not go with a graph (-G)");
    }
    return new TablePass(Blocking.NONE, false);
  }

  private List<Integer> ways() {
    List<Integer> ways =
        graphLaunches.stream()
            .map(launches -> Bounds.within("-G", launches, 0, Integer.MAX_VALUE))
            .distinct()
            .toList();
    if (ways.stream().filter(launches -> launches > 0).count() > 1) {
      throw RanksumException.badInput("-G takes one number of replays, with or without 0: -G 0,5");
    }
    return ways;
  }

  private List<Boolean> placements() {
    return switch (Choices.pick("placement", placement, List.of("out", "in", "both"), it -> it)) {
      case "out" -> List.of(false);
      case "in" -> List.of(true);
      default -> List.of(false, true);
    };
  }

  private SizeChoice sizeChoice(OptionalLong count) {
    boolean ranged = min != null || max != null || step != null || factor != null;
    if (Stream.of(ranged, sizes != null, count.isPresent()).filter(given -> given).count() > 1) {
      throw RanksumException.badInput("give the sizes one way: -b and -e, --sizes or --count");
    }
    if (count.isPresent()) {
      return new SizeChoice(List.of(count.getAsLong()), true, null);
    }
    if (sizes != null) {
      return new SizeChoice(Bounds.sizes(sizes), false, null);
    }
    return SizeChoice.of(
        new SizeRange(
            Bounds.size("-b", Objects.requireNonNullElse(min, DEFAULT_SIZE)),
            Bounds.size("-e", Objects.requireNonNullElse(max, DEFAULT_SIZE)),
            Bounds.size("-i", Objects.requireNonNullElse(step, "1M")),
            Objects.requireNonNullElse(factor, 1)));
  }
}
