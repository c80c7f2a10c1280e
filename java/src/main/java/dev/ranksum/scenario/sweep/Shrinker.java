package dev.ranksum.scenario.sweep;

import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.CallShape;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;

/** A bounded, greedy search for a smaller case that still fails. */
final class Shrinker {
  static final int MOST_TRIALS = 150;

  private static final List<Axis<?>> CIRCUMSTANCES =
      List.of(
          Axis.SUBSETS,
          Axis.TWICE,
          Axis.GEMM,
          Axis.OVERLAP,
          Axis.JITTER,
          Axis.SLEEP,
          Axis.STREAMS,
          Axis.COMMUNICATORS,
          Axis.LIVES,
          Axis.EAGER,
          Axis.GROUP,
          Axis.BATCH,
          Axis.SKEW,
          Axis.ALGORITHM,
          Axis.MEMORY,
          Axis.EPOCH,
          Axis.FLAG_BITS,
          Axis.SCRATCH);
  private static final int LONGEST_LIST_THINNED = 12;

  /** A case and its first bad call, numbered from 1. */
  record Failing(Case of, long call) {
    /** What the bad call reduced. */
    CallShape shape() {
      return of.shapeOfCall(call);
    }
  }

  private final Function<Case, OptionalLong> firstBadCall;
  private final BooleanSupplier hasTime;
  private final Set<Case> tried = new HashSet<>();
  private Failing best;

  private Shrinker(
      Failing start, Function<Case, OptionalLong> firstBadCall, BooleanSupplier hasTime) {
    this.best = start;
    this.firstBadCall = firstBadCall;
    this.hasTime = hasTime;
    tried.add(start.of());
  }

  /** The smallest case that {@code firstBadCall} was seen to fail, or else {@code start}. */
  static Failing shrink(
      Failing start, Function<Case, OptionalLong> firstBadCall, BooleanSupplier hasTime) {
    Shrinker shrinker = new Shrinker(start, firstBadCall, hasTime);
    Case before;
    do {
      before = shrinker.best.of();
      shrinker.simplify();
      shrinker.shorten();
      shrinker.narrow();
    } while (!shrinker.best.of().equals(before));
    return shrinker.best;
  }

  private void simplify() {
    attempt(Case.of(best.of().kind()).only(best.shape()));
    attempt(best.of().only(best.shape()).calls(best.of().callsPerPass()));
    attempt(best.of().without(Axis.LATE).without(Axis.DELAY).without(Axis.SLEEP));
    if (best.of().isGraph()) {
      int calls = (int) Math.min(best.call(), Axis.MOST_CALLS);
      attempt(best.of().without(Axis.REPLAYS).without(Axis.EAGER).calls(calls));
    }
    CIRCUMSTANCES.forEach(axis -> attempt(best.of().without(axis)));
    keepOnly(Axis.COLLECTIVE, best.shape().workload().call().collective());
    keepOnly(Axis.ROOT, best.shape().workload().call().root());
    keepOnly(Axis.TYPE, best.shape().workload().type());
    keepOnly(Axis.OP, best.shape().workload().op());
    keepOnly(Axis.PATTERN, best.shape().workload().pattern());
    keepOnly(Axis.PLACE, best.shape().place());
    keepOnly(Axis.PLACE, Places.aligned(best.shape().place()));
    keepOnly(Axis.PLACE, Places.OUT);
    keepOnly(Axis.PATTERN, Axis.PATTERN.plain().getFirst());
  }

  private <T> void keepOnly(Axis<List<T>> axis, T value) {
    if (!best.of().get(axis).equals(List.of(value))) {
      attempt(best.of().calls(best.of().callsPerPass()).with(axis, List.of(value)));
    }
  }

  /** Fewer calls. */
  private void shorten() {
    if (best.of().isGraph()) {
      long replays = Math.ceilDiv(best.call(), best.of().callsPerReplay());
      attempt(best.of().replays((int) Math.min(replays, best.of().get(Axis.REPLAYS))));
      bisect(best.of().get(Axis.REPLAYS), n -> best.of().replays((int) n));
    } else if (best.call() < best.of().callsPerPass()) {
      attempt(best.of().calls((int) best.call()));
    }
    if (best.of().get(Axis.COUNT).size() > 2 && best.call() > 1) {
      long before = best.of().shapeOfCall(best.call() - 1).workload().count();
      attempt(best.of().counts(before, best.shape().workload().count()).calls(2));
    }
    bisect(best.of().callsPerPass(), n -> best.of().calls((int) n));
    bisect(best.of().get(Axis.BATCH), n -> best.of().batch((int) n));
  }

  /** Fewer and smaller counts. */
  private void narrow() {
    if (best.of().get(Axis.COUNT).size() > LONGEST_LIST_THINNED) {
      return;
    }
    for (int i = best.of().get(Axis.COUNT).size() - 1; i >= 0; i--) {
      List<Long> fewer = new ArrayList<>(best.of().get(Axis.COUNT));
      fewer.remove(i);
      if (!fewer.isEmpty()) {
        attempt(best.of().with(Axis.COUNT, List.copyOf(fewer)));
      }
    }
    for (int i = 0; i < best.of().get(Axis.COUNT).size(); i++) {
      int index = i;
      // A fault often goes by the remainder, which halving would lose.
      for (long modulus : new long[] {16, 256, 4096}) {
        long remainder = best.of().get(Axis.COUNT).get(index) % modulus;
        attempt(remainder == 0 ? best.of() : withCount(index, remainder));
      }
      bisect(best.of().get(Axis.COUNT).get(index), n -> withCount(index, n));
    }
  }

  private Case withCount(int index, long count) {
    List<Long> counts = new ArrayList<>(best.of().get(Axis.COUNT));
    counts.set(index, count);
    return best.of().with(Axis.COUNT, List.copyOf(counts));
  }

  /** Looks for the least value from 1 up that fails, given one that does. */
  private void bisect(long failing, LongFunction<Case> withValue) {
    if (failing <= 1 || attempt(withValue.apply(1))) {
      return;
    }
    long good = 1;
    long bad = failing;
    while (bad - good > 1) {
      long middle = (good + bad) / 2;
      if (attempt(withValue.apply(middle))) {
        bad = middle;
      } else {
        good = middle;
      }
    }
  }

  private boolean attempt(Case wanted) {
    Case candidate = tidied(wanted);
    if (tried.size() > MOST_TRIALS || !tried.add(candidate) || !hasTime.getAsBoolean()) {
      return false;
    }
    OptionalLong call = firstBadCall.apply(candidate);
    call.ifPresent(number -> best = new Failing(candidate, number));
    return call.isPresent();
  }

  /** Drops a number of calls that goes without saying. */
  private static Case tidied(Case wanted) {
    Case shorter = wanted.without(Axis.CALLS);
    return wanted.callsPerPass() == 1 && shorter.callsPerPass() == 1 ? shorter : wanted;
  }
}
