package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RankList;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.Place;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The explanations that need only a bad reduction's own inputs at the wrong elements. */
final class WithinCall {
  private static final int MOST_RANKS_TO_PAIR = 64;
  private static final int BITS_AGAINST_CHANCE = 20;

  private final WrongElements wrong;
  private final Arithmetic numbers;
  private final PartialReductions partials;
  private final int rank;
  private final List<Place> places;

  WithinCall(WrongElements wrong, int rank, List<Place> places) {
    this.wrong = wrong;
    this.rank = rank;
    this.places = places;
    numbers = wrong.numbers;
    partials = wrong.partials();
  }

  /** Of those that fit equally well, the one tried first is reported. */
  void tryAll() {
    if (wrong.call.workload().pattern() == Pattern.SPECIAL
        && numbers.type().isFloatingPoint()
        && wrong.approximate == null) {
      trySpecialValues();
    }
    wrong.tryRule(
        () -> Cause.of(Fault.OWN_INPUT, "they hold the rank's own input, and nobody else's"),
        i -> wrong.found[i] == wrong.inputs[rank][i]);
    if (wrong.approximate != null) {
      // First, as a rank that contributes alone leaves zeros when it is lost.
      tryOneRank();
    }
    DamagedBits.tryZerosAndFlips(wrong);
    tryOneRank();
    tryOtherOperations();
    tryOtherDivisors();
    trySeveralRanks();
  }

  void tryLostPrecision() {
    ApproximateSums sums = wrong.approximate;
    if (sums != null) {
      double contribution = sums.least() * ApproximateSums.factor(wrong.op, wrong.ranks);
      wrong.tryVagueRule(
          () ->
              Cause.of(
                  Fault.LOST_PRECISION,
                  "they are close, but not as close as the contract promises"),
          i -> numbers.distance(wrong.found[i], wrong.expected[i]) < contribution);
      return;
    }
    double closeness = numbers.type().precision() > 16 ? 0x1p-6 : 0x1p-3;
    if (numbers.type().bits() > Byte.SIZE) {
      wrong.tryVagueRule(
          () -> Cause.of(Fault.LOST_PRECISION, "they are close, but precision was lost"),
          i -> {
            double size = Math.abs(numbers.value(wrong.expected[i]));
            return Double.isFinite(size)
                && numbers.distance(wrong.found[i], wrong.expected[i]) <= closeness * size;
          });
    }
  }

  private void trySpecialValues() {
    wrong.tryRule(
        () -> Cause.of(Fault.NAN_DROPPED, "a NaN or an infinity was not propagated"),
        i -> !Double.isFinite(numbers.value(wrong.expected[i])));
    long[][] flushed =
        Arrays.stream(wrong.inputs)
            .map(row -> Arrays.stream(row).map(this::flush).toArray())
            .toArray(long[][]::new);
    PartialReductions ofFlushed = new PartialReductions(numbers, wrong.op, flushed);
    wrong.tryRule(
        () -> Cause.of(Fault.SUBNORMALS_FLUSHED, "subnormal values were flushed to zero"),
        i ->
            numbers.distance(wrong.found[i], flush(wrong.expected[i])) == 0
                || numbers.distance(wrong.found[i], ofFlushed.finish(ofFlushed.all(i))) == 0);
  }

  private long flush(long element) {
    return numbers.isSubnormal(element) ? element & numbers.signBit() : element;
  }

  private void tryOneRank() {
    for (int each = 0; each < wrong.ranks; each++) {
      int culprit = each;
      String whose = Wording.contribution(List.of(culprit));
      wrong.tryValues(
          () -> new Cause(Fault.MISSING_RANK, List.of(culprit), whose + " missing"),
          0,
          false,
          i -> partials.finish(partials.without(culprit, i)));
      wrong.tryValues(
          () -> new Cause(Fault.DOUBLED_RANK, List.of(culprit), whose + " counted twice"),
          0,
          true,
          i -> partials.finish(partials.add(partials.all(i), wrong.inputs[culprit][i])));
    }
  }

  private void trySeveralRanks() {
    if (wrong.isSolved()) {
      return;
    }
    tryOwnInputTimesRanks();
    List<Integer> nodes = places.stream().map(Place::node).distinct().toList();
    int ownNode = places.get(rank).node();
    tryMissing(other -> places.get(other).node() != ownNode);
    nodes.forEach(node -> tryMissing(other -> places.get(other).node() == node));
    tryMissing(other -> other != rank);
    for (int each = 1; each < wrong.ranks - 1; each++) {
      int first = each;
      wrong.tryValues(
          () -> missing(other -> other >= first),
          BITS_AGAINST_CHANCE,
          false,
          i -> partials.finish(partials.below(first, i)));
    }
    int pairs = wrong.ranks <= MOST_RANKS_TO_PAIR ? wrong.ranks * wrong.ranks : 0;
    for (int pair = 0; pair < pairs; pair++) {
      if (pair / wrong.ranks != pair % wrong.ranks) {
        tryPair(pair / wrong.ranks, pair % wrong.ranks);
      }
    }
  }

  private void tryOwnInputTimesRanks() {
    if (wrong.op == ReduceOp.SUM && wrong.ranks > 1) {
      long[][] own = new long[wrong.ranks][];
      Arrays.fill(own, wrong.inputs[rank]);
      PartialReductions copies = new PartialReductions(numbers, wrong.op, own);
      wrong.tryValues(
          () ->
              Cause.of(
                  Fault.OWN_INPUT_TIMES_N,
                  "they hold " + wrong.ranks + " times the rank's own input"),
          0,
          true,
          i -> copies.finish(copies.all(i)));
    }
  }

  /** Tries the divisors that some samples suggest, and their neighbours, as an average rounds. */
  private void tryOtherDivisors() {
    if (wrong.op != ReduceOp.AVG) {
      return;
    }
    IntStream.of(0, wrong.size() / 2, wrong.size() - 1)
        .mapToLong(
            i -> Math.round(numbers.valueOfWide(partials.all(i)) / numbers.value(wrong.found[i])))
        .flatMap(near -> LongStream.of(near, near - 1, near + 1))
        .filter(divisor -> divisor > 1 && divisor <= Oracle.MOST_RANKS && divisor != wrong.ranks)
        .distinct()
        .forEach(
            divisor ->
                wrong.tryValues(
                    () ->
                        Cause.of(
                            Fault.WRONG_DIVISOR,
                            "the sum was divided by " + divisor + ", not by " + wrong.ranks),
                    BITS_AGAINST_CHANCE,
                    true,
                    i -> numbers.finish(ReduceOp.AVG, partials.all(i), (int) divisor)));
  }

  private void tryPair(int lost, int other) {
    wrong.tryValues(
        () ->
            new Cause(
                Fault.SWAPPED_RANK,
                List.of(lost, other),
                Wording.contribution(List.of(other)) + " counted in place of rank " + lost + "'s"),
        BITS_AGAINST_CHANCE,
        true,
        i -> partials.finish(partials.add(partials.without(lost, i), wrong.inputs[other][i])));
    if (lost < other) {
      tryMissing(each -> each == lost || each == other);
    }
  }

  private void tryMissing(IntPredicate absent) {
    long count = IntStream.range(0, wrong.ranks).filter(absent).count();
    if (count > 1 && count < wrong.ranks) {
      wrong.tryValues(
          () -> missing(absent),
          BITS_AGAINST_CHANCE,
          false,
          i -> partials.finish(partials.of(absent.negate(), i)));
    }
  }

  private Cause missing(IntPredicate absent) {
    List<Integer> culprits = RankList.where(wrong.ranks, absent);
    return new Cause(Fault.MISSING_RANK, culprits, Wording.contribution(culprits) + " missing");
  }

  private void tryOtherOperations() {
    for (ReduceOp op : ReduceOp.values()) {
      if (op != wrong.op) {
        tryReduction(numbers, op, "they hold the " + op.label() + ", not the " + wrong.op.label());
      }
    }
    for (ElementType type : ElementType.values()) {
      if (type != numbers.type() && type.bytes() == numbers.type().bytes()) {
        tryReduction(new Arithmetic(type), wrong.op, "they were reduced as " + type.label());
      }
    }
  }

  private void tryReduction(Arithmetic arithmetic, ReduceOp op, String text) {
    PartialReductions other = new PartialReductions(arithmetic, op, wrong.inputs);
    wrong.tryValues(
        () -> Cause.of(Fault.WRONG_OPERATION, text), 0, true, i -> other.finish(other.all(i)));
  }
}
