package dev.ranksum.scenario.sweep.cases;

import static java.util.stream.Collectors.joining;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/**
 * One way in which cases differ, with its name in a case's id.
 *
 * @param plain the value that a case has unless it says otherwise
 */
public record Axis<T>(String name, T plain, Function<String, T> parse, Function<T, String> format) {
  public static final int LARGEST_BATCH = 64;
  public static final int MOST_CALLS = 10_000_000;

  private static final List<Axis<?>> DECLARED = new ArrayList<>();

  /** In the order in which they stand below, which is that of an id. */
  public static final List<Axis<?>> ALL = Collections.unmodifiableList(DECLARED);

  public static final Axis<List<Collective>> COLLECTIVE =
      list("collective", Collectives.ALL_REDUCE, Collectives::parse, Collective::id);
  public static final Axis<List<Integer>> ROOT =
      list("root", 0, text -> (int) within("root", text, 0, 1 << 20), String::valueOf);
  public static final Axis<List<ElementType>> TYPE =
      list("type", ElementType.FLOAT, ElementType::parse, ElementType::label);
  public static final Axis<List<ReduceOp>> OP =
      list("op", ReduceOp.SUM, ReduceOp::parse, ReduceOp::label);
  public static final Axis<List<Long>> COUNT =
      declare("count", List.of(1L), CountList::parse, CountList::format);
  public static final Axis<List<Pattern>> PATTERN =
      list("pattern", Pattern.EXACT, Pattern::parse, Pattern::label);
  public static final Axis<List<Placement>> PLACE =
      list("place", Places.OUT, Places::parse, Places::label);

  /** Each rank adds its number to the offsets, so that ranks differ in alignment. */
  public static final Axis<Boolean> SKEW = flag("skew");

  /** How many calls, or calls in the graph; 0 for one of each combination of the lists above. */
  public static final Axis<Integer> CALLS = number("calls", 0, 0, MOST_CALLS);

  /** How many calls are adjacent, with no kernel of the oracle's between them. */
  public static final Axis<Integer> BATCH = number("batch", 1, 1, LARGEST_BATCH);

  /** Each batch is submitted as a group. */
  public static final Axis<Boolean> GROUP = flag("group");

  /** The calls are captured in a graph and replayed this often; 0 for no graph. */
  public static final Axis<Integer> REPLAYS = number("replays", 0, 0, MOST_CALLS);

  /** A call outside the graph follows each replay. */
  public static final Axis<Boolean> EAGER = flag("eager");

  /** The rank that is delayed, or -1. */
  public static final Axis<Integer> LATE = number("late", -1, -1, 1 << 20);

  /** The late rank's delay in microseconds. */
  public static final Axis<Integer> DELAY = number("delay", 500, 1, 10_000_000);

  /** The late rank's host thread sleeps, where otherwise its stream would. */
  public static final Axis<Boolean> SLEEP = flag("sleep");

  /**
   * The case runs again on the same input, with its late rank on time, and the bits are compared.
   */
  public static final Axis<Boolean> TWICE = flag("twice");

  public static final Axis<Boolean> GEMM = flag("gemm");

  /** The kernels before and after each batch are launched to overlap it. */
  public static final Axis<Boolean> OVERLAP = flag("overlap");

  public static final Axis<Integer> STREAMS = number("streams", 1, 1, 4);
  public static final Axis<Integer> COMMUNICATORS = number("communicators", 1, 1, 2);

  /** The communicator is made, used and destroyed this often; 0 to use a long-lived one. */
  public static final Axis<Integer> LIVES = number("lives", 0, 0, 1000);

  /** The ranks split into this many communicators, which run the case at the same time. */
  public static final Axis<Integer> SUBSETS = number("subsets", 1, 1, 64);

  public static final Axis<MemorySource> MEMORY =
      declare("memory", MemorySource.REUSED, MemorySource::parse, MemorySource::label);

  /** The forced algorithm, or "auto". */
  public static final Axis<String> ALGORITHM =
      declare("algorithm", "auto", name -> name, name -> name);

  public static final Axis<Integer> FLAG_BITS = number("flagbits", 32, 3, 32);
  public static final Axis<Long> EPOCH = large("epoch");
  public static final Axis<Long> SCRATCH = large("scratch");
  public static final Axis<Integer> JITTER = number("jitter", 0, 0, 1_000_000);

  private static <T> Axis<T> declare(
      String name, T plain, Function<String, T> parse, Function<T, String> format) {
    Axis<T> axis = new Axis<>(name, plain, parse, format);
    DECLARED.add(axis);
    return axis;
  }

  private static <T> Axis<List<T>> list(
      String name, T plain, Function<String, T> parse, Function<T, String> label) {
    return declare(
        name,
        List.of(plain),
        text -> Arrays.stream(text.split("\\+", -1)).map(parse).toList(),
        values -> values.stream().map(label).collect(joining("+")));
  }

  private static Axis<Boolean> flag(String name) {
    return declare(name, false, text -> text.isEmpty() || within(name, text, 0, 1) == 1, _ -> "");
  }

  private static Axis<Integer> number(String name, int plain, int least, int most) {
    return declare(name, plain, text -> (int) within(name, text, least, most), String::valueOf);
  }

  private static Axis<Long> large(String name) {
    return declare(name, 0L, text -> within(name, text, 0, 1L << 40), String::valueOf);
  }

  private static long within(String name, String text, long least, long most) {
    if (text.matches("-?\\d{1,18}")) {
      long value = Long.parseLong(text);
      if (value >= least && value <= most) {
        return value;
      }
    }
    throw RanksumException.badInput(
        "%s takes a whole number from %s to %s, not '%s'".formatted(name, least, most, text));
  }
}
