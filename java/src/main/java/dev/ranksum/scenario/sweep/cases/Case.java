package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.Choices;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A sequence of checked calls with no host sync between them. Its {@link #id} says all about it, so
 * {@code sweep --case ID} runs it again.
 *
 * @param values by the name of the axis, for those that are not plain
 */
public record Case(Kind kind, Map<String, Object> values) {
  /** With fewer, a subset would have one rank, which many kernels do not take. */
  public static final int FEWEST_RANKS_TO_SPLIT = 4;

  private static final int MOST_CALLS_IN_GRAPH = 4096;
  private static final List<Axis<?>> ALWAYS_NAMED = List.of(Axis.TYPE, Axis.OP, Axis.COUNT);

  public static Case of(Kind kind) {
    return new Case(kind, Map.of());
  }

  /** Reads an id, such as {@code graph,type=half,op=sum,count=1024,calls=3,replays=20}. */
  public static Case parse(String id) {
    String[] parts = id.split(",", -1);
    Case parsed = of(Kind.parse(parts[0]));
    for (int i = 1; i < parts.length; i++) {
      String[] setting = parts[i].split("=", 2);
      Axis<?> axis = Choices.pick("axis", setting[0], Axis.ALL, Axis::name);
      parsed = parsed.withText(axis, setting.length == 1 ? "" : setting[1].strip());
    }
    if (parsed.callsPerPass() > (parsed.isGraph() ? MOST_CALLS_IN_GRAPH : Axis.MOST_CALLS)
        || parsed.totalCalls() > Axis.MOST_CALLS) {
      throw RanksumException.badInput(
          "a case makes at most %s calls, and a graph holds at most %s"
              .formatted(Axis.MOST_CALLS, MOST_CALLS_IN_GRAPH));
    }
    if (parsed.get(Axis.SKEW) && parsed.get(Axis.MEMORY) == MemorySource.COMMUNICATOR) {
      throw RanksumException.badInput(
          "skew cannot go with memory=communicator, where all ranks must pass the same offsets");
    }
    return parsed;
  }

  public String id() {
    StringJoiner id = new StringJoiner(",").add(kind.label());
    Axis.ALL.stream()
        .filter(axis -> values.containsKey(axis.name()) || ALWAYS_NAMED.contains(axis))
        .forEach(axis -> id.add(setting(axis)));
    return id.toString();
  }

  @SuppressWarnings("unchecked") // Only with() stores values, each of its axis's type.
  public <T> T get(Axis<T> axis) {
    return (T) values.getOrDefault(axis.name(), axis.plain());
  }

  public <T> Case with(Axis<T> axis, T value) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.remove(axis.name());
    if (!axis.plain().equals(value)) {
      changed.put(axis.name(), value);
    }
    return new Case(kind, Map.copyOf(changed));
  }

  public <T> Case without(Axis<T> axis) {
    return with(axis, axis.plain());
  }

  public Case as(Kind other) {
    return new Case(other, values);
  }

  public Case reducing(ElementType type, ReduceOp op) {
    return with(Axis.TYPE, List.of(type)).with(Axis.OP, List.of(op));
  }

  public Case calling(Collective collective) {
    return with(Axis.COLLECTIVE, List.of(collective));
  }

  public Case counts(long... counts) {
    return with(Axis.COUNT, LongStream.of(counts).boxed().toList());
  }

  public Case places(Placement... places) {
    return with(Axis.PLACE, List.of(places));
  }

  public Case patterns(Pattern... patterns) {
    return with(Axis.PATTERN, List.of(patterns));
  }

  public Case calls(int calls) {
    return with(Axis.CALLS, calls);
  }

  public Case batch(int calls) {
    return with(Axis.BATCH, calls);
  }

  public Case replays(int replays) {
    return with(Axis.REPLAYS, replays);
  }

  public Case late(int rank, int micros) {
    return with(Axis.LATE, rank).with(Axis.DELAY, micros);
  }

  /** This case, with every call like {@code shape}. */
  public Case only(CallShape shape) {
    Workload work = shape.workload();
    return reducing(work.type(), work.op())
        .calling(work.call().collective())
        .with(Axis.ROOT, List.of(work.call().root()))
        .counts(work.count())
        .patterns(work.pattern())
        .places(shape.place());
  }

  public boolean isGraph() {
    return get(Axis.REPLAYS) > 0;
  }

  /** The calls of one replay, or of one life of the communicator if there is no graph. */
  public int callsPerPass() {
    int calls = get(Axis.CALLS);
    return calls > 0 ? calls : (int) Math.min(Integer.MAX_VALUE, combinations());
  }

  /** As {@link #callsPerPass}, with the call outside the graph if there is one. */
  public long callsPerReplay() {
    return callsPerPass() + (hasEagerCalls() ? 1L : 0L);
  }

  public long totalCalls() {
    return callsPerReplay() * passes();
  }

  /** The sizes of all its messages together. */
  public long totalBytes() {
    long pass = IntStream.range(0, callsPerPass()).mapToLong(call -> shape(call).bytes()).sum();
    return (pass + (hasEagerCalls() ? shape(0).bytes() : 0)) * passes();
  }

  public long largestBytes() {
    return get(Axis.COUNT).stream().mapToLong(count -> count).max().orElseThrow() * widestElement();
  }

  public boolean isInPlaceOnly() {
    return get(Axis.PLACE).stream().allMatch(Placement::inPlace)
        && get(Axis.COLLECTIVE).stream().allMatch(Collective::worksInPlace);
  }

  /** The bytes that each position in a batch needs. */
  public long[] longestMessages(int ranks) {
    int calls = callsPerPass();
    long[] longest = new long[Math.min(calls, get(Axis.BATCH))];
    for (int call = 0; call < calls; call++) {
      long bytes = shape(call).workload().call().room(ranks);
      longest[call % longest.length] = Math.max(longest[call % longest.length], bytes);
    }
    return longest;
  }

  public int narrowestElement() {
    return get(Axis.TYPE).stream().mapToInt(ElementType::bytes).min().orElseThrow();
  }

  /** How many times its count the longest buffer of a call holds. */
  public int mostParts(int ranks) {
    return get(Axis.COLLECTIVE).stream().anyMatch(Collective::isSplitByRank) ? ranks : 1;
  }

  public int widestElement() {
    return get(Axis.TYPE).stream().mapToInt(ElementType::bytes).max().orElseThrow();
  }

  /**
   * What call {@code index} of a pass is. Counts are taken in order; the other lists step with
   * every call too, in such a way that all combinations come up before any comes again.
   */
  public CallShape shape(int index) {
    Odometer odometer = new Odometer(index);
    long count = odometer.next(get(Axis.COUNT));
    Placement place = odometer.next(get(Axis.PLACE));
    Pattern pattern = odometer.next(get(Axis.PATTERN));
    ElementType type = odometer.next(get(Axis.TYPE));
    ReduceOp op = odometer.next(get(Axis.OP));
    Collective collective = odometer.next(get(Axis.COLLECTIVE));
    Call call = new Call(collective, type, op, count, odometer.next(get(Axis.ROOT)));
    boolean cannotShare = !collective.worksInPlace() && get(Axis.COLLECTIVE).size() > 1;
    return new CallShape(new Workload(pattern, call), cannotShare ? Places.apart(place) : place);
  }

  /** What a call is, numbered from 1 through all passes and replays, as a diagnosis numbers it. */
  public CallShape shapeOfCall(long number) {
    return shape((int) (Math.max(0, number - 1) % callsPerReplay() % callsPerPass()));
  }

  /** How this case's communicator is made, given the run's own options. */
  public CommunicatorOptions options(CommunicatorOptions run) {
    String algorithm = get(Axis.ALGORITHM);
    return run.withAlgorithm(algorithm.equals(Axis.ALGORITHM.plain()) ? run.algorithm() : algorithm)
        .withFlags(get(Axis.FLAG_BITS), get(Axis.EPOCH))
        .withScratchBytes(get(Axis.SCRATCH))
        .withJitterNanos(get(Axis.JITTER));
  }

  @Override
  public String toString() {
    return id();
  }

  private boolean hasEagerCalls() {
    return isGraph() && get(Axis.EAGER);
  }

  private long passes() {
    return (long) Math.max(1, get(Axis.REPLAYS))
        * Math.max(1, get(Axis.LIVES))
        * (get(Axis.TWICE) ? 2 : 1);
  }

  private double combinations() {
    return (double) get(Axis.COUNT).size()
        * get(Axis.PLACE).size()
        * get(Axis.PATTERN).size()
        * get(Axis.TYPE).size()
        * get(Axis.OP).size()
        * get(Axis.COLLECTIVE).size()
        * get(Axis.ROOT).size();
  }

  private <T> Case withText(Axis<T> axis, String text) {
    return with(axis, axis.parse().apply(text));
  }

  private <T> String setting(Axis<T> axis) {
    String text = axis.format().apply(get(axis));
    return text.isEmpty() ? axis.name() : axis.name() + "=" + text;
  }

  /** Mixed-radix digits, each shifted by those before it, which keeps the mapping one to one. */
  private static final class Odometer {
    private int rest;
    private int shift;

    Odometer(int index) {
      rest = index;
    }

    <T> T next(List<T> values) {
      shift += rest % values.size();
      rest /= values.size();
      return values.get(shift % values.size());
    }
  }
}
