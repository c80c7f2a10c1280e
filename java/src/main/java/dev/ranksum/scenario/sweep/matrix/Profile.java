package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.Choices;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Labelled;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Which matrix runs, narrowed to which values, and the soak after it. An empty list selects all.
 *
 * @param counts with {@code sizes}, which are in bytes, replaces the counts of every case
 * @param maxBytes no message is longer
 * @param soakTime the soak ends after this long; zero for no such limit
 * @param soakCalls the soak ends after this many calls; with no limit of either kind there is none
 */
public record Profile(
    Base base,
    List<Kind> kinds,
    List<Collective> collectives,
    List<Integer> roots,
    List<ElementType> types,
    List<ReduceOp> ops,
    List<Pattern> patterns,
    List<Placement> places,
    List<String> algorithms,
    List<Long> counts,
    List<Long> sizes,
    long maxBytes,
    Duration soakTime,
    long soakCalls) {

  /** A train of the user's own long messages is cut to about this. */
  private static final long MOST_BYTES_IN_CASE = 256 * Sizes.MIB;

  /** The built-in profiles. */
  public enum Base implements Labelled {
    QUICK(Duration.ZERO),
    NIGHTLY(Duration.ofMinutes(10)),
    SOAK(Duration.ofMinutes(1));

    private final Duration soakTime;

    Base(Duration soakTime) {
      this.soakTime = soakTime;
    }

    static Base parse(String label) {
      return Choices.pick("profile", label, List.of(values()), Base::label);
    }
  }

  public static Profile of(Base base) {
    return of(base, List.of(Collectives.ALL_REDUCE));
  }

  public static Profile of(Base base, List<Collective> collectives) {
    return new Profile(
        base,
        List.of(),
        collectives,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        Long.MAX_VALUE,
        base.soakTime,
        0);
  }

  /** With the values that options can replace. Its own counts and sizes stay if none is given. */
  public Profile overridden(
      List<Collective> collectives,
      List<Integer> roots,
      List<ElementType> types,
      List<ReduceOp> ops,
      List<String> algorithms,
      List<Long> onlyCounts,
      Duration soakTime,
      long soakCalls) {
    return new Profile(
        base,
        kinds,
        collectives,
        roots,
        types,
        ops,
        patterns,
        places,
        algorithms,
        onlyCounts.isEmpty() ? counts : onlyCounts,
        onlyCounts.isEmpty() ? sizes : List.of(),
        maxBytes,
        soakTime,
        soakCalls);
  }

  /** Whether the user chose the lengths or the places, which must then stay as they are. */
  boolean namesShapes() {
    return !counts.isEmpty() || !sizes.isEmpty() || !places.isEmpty();
  }

  public boolean hasSoak() {
    return soakTime.isPositive() || soakCalls > 0;
  }

  boolean selects(Kind kind) {
    return kinds.isEmpty() || kinds.contains(kind);
  }

  /** The case with the selected values, or nothing if all its messages are too long. */
  Optional<Case> apply(Case listed, int ranks) {
    Case chosen = patterns.isEmpty() ? listed : listed.with(Axis.PATTERN, patterns);
    chosen = places.isEmpty() ? chosen : chosen.with(Axis.PLACE, places);
    if (!roots.isEmpty() && chosen.get(Axis.COLLECTIVE).stream().anyMatch(Collective::hasRoot)) {
      chosen = chosen.with(Axis.ROOT, roots);
    }
    long element = (long) chosen.widestElement() * chosen.mostParts(ranks);
    List<Long> wanted = new ArrayList<>(counts);
    // A size below one element must not become a call that checks nothing.
    sizes.forEach(bytes -> wanted.add(Math.max(Math.min(bytes, 1), bytes / element)));
    List<Long> fitting =
        (wanted.isEmpty() ? chosen.get(Axis.COUNT) : wanted)
            .stream().filter(count -> count * element <= maxBytes).toList();
    if (fitting.isEmpty()) {
      return Optional.empty();
    }
    chosen = chosen.with(Axis.COUNT, fitting);
    return Optional.of(wanted.isEmpty() ? chosen : shortened(chosen));
  }

  private static Case shortened(Case train) {
    long calls = Math.max(4, MOST_BYTES_IN_CASE / Math.max(1, train.largestBytes()));
    if (train.totalCalls() <= calls || train.kind() == Kind.TYPES) {
      return train;
    }
    Case cut = train.calls((int) Math.min(train.callsPerPass(), calls));
    return cut.isGraph() ? cut.replays(Math.clamp(calls / cut.callsPerPass(), 2, 1000)) : cut;
  }
}
