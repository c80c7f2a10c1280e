package dev.ranksum.oracle;

import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The wrong elements kept from a call, and the explanations that have fitted them best so far. */
final class WrongElements {
  private static final int MOST_TIES = 8;

  /** {@code error} is in tolerances, summed over the samples that match. */
  private record Fit(Cause cause, int matches, double error) {}

  private static final Comparator<Fit> BETTER_FIRST =
      Comparator.comparingInt((Fit fit) -> -fit.matches()).thenComparingDouble(Fit::error);

  final CallLog.Entry call;
  final CallLayout layout;
  final Arithmetic numbers;
  final ReduceOp op;
  final int ranks;
  final long[] indices;
  final long[] found;
  final long[] expected;

  /** Where each sample's data lies in the input that it comes from. */
  final long[] inputIndices;

  /** Of a reduction only: by rank, then by sample. */
  final long[][] inputs;

  /** The bound, if the contract lets the library be only close. */
  final @Nullable ApproximateSums approximate;

  private final PartialReductions partials;
  private final boolean exact;
  private final List<Fit> best = new ArrayList<>();

  WrongElements(CallLog.Entry call, List<Evidence.Sample> samples, Recomputer recomputer) {
    this.call = call;
    numbers = new Arithmetic(call.workload().type());
    op = call.workload().op();
    indices = samples.stream().mapToLong(Evidence.Sample::index).toArray();
    found = samples.stream().mapToLong(Evidence.Sample::bits).toArray();
    layout = recomputer.layout(call);
    inputIndices = Arrays.stream(indices).map(layout::sourceIndexOf).toArray();
    expected = recomputer.outputs(call, numbers.type(), indices);
    inputs =
        call.workload().reduces()
            ? recomputer.inputs(call, numbers.type(), inputIndices)
            : new long[1][0];
    partials = new PartialReductions(numbers, op, inputs);
    ranks = recomputer.ranks();
    PatternConstants constants = recomputer.kernels().constants(call.workload(), call.accuracy());
    exact = constants.isExact();
    approximate = call.accuracy().isApproximate() ? constants.approximate().orElse(null) : null;
  }

  PartialReductions partials() {
    return partials;
  }

  int size() {
    return found.length;
  }

  /** How much a sample that matches says against chance. */
  int bitsPerSample() {
    if (call.workload().reduces()) {
      return approximate == null ? numbers.type().precision() : 2;
    }
    return call.workload().pattern() == Pattern.SPECIAL ? 1 : numbers.type().bits();
  }

  /** Tries an explanation that says yes or no to each sample. */
  void tryRule(Supplier<Cause> cause, IntPredicate explains) {
    consider(cause, 0, sample -> explains.test(sample) ? 0 : 2);
  }

  /** Tries an explanation that is too vague to beat one which predicts the values. */
  void tryVagueRule(Supplier<Cause> cause, IntPredicate explains) {
    consider(cause, 0, sample -> explains.test(sample) ? 1 : 2);
  }

  /**
   * Tries an explanation that predicts each sample.
   *
   * @param bitsNeeded how many bits must match to rule out chance, where many like it are tried
   * @param rounds whether the reduction that it supposes may round even though the pattern does not
   */
  void tryValues(Supplier<Cause> cause, int bitsNeeded, boolean rounds, IntToLongFunction predict) {
    // Within a wide bound, one or two samples would fit almost anything.
    consider(
        cause,
        approximate == null ? bitsNeeded : Math.max(8, bitsNeeded),
        sample -> misfit(sample, predict.applyAsLong(sample), rounds));
  }

  /** How far a prediction is from a sample, in tolerances: at most 1 if it matches. */
  double misfit(int sample, long predicted, boolean rounds) {
    if (!call.workload().reduces()) {
      return found[sample] == predicted ? 0 : 2;
    }
    double distance = numbers.distance(found[sample], predicted);
    if (distance == 0) {
      return 0;
    }
    if ((exact && !rounds) || 2 * distance >= numbers.distance(found[sample], expected[sample])) {
      return 2;
    }
    double size = Math.abs(numbers.value(predicted));
    // Values of the right size may have cancelled on the way to a smaller one.
    double scale = rounds ? Math.max(size, Math.abs(numbers.value(expected[sample]))) : size;
    double tolerance = Math.min(ranks + 2, 32) * numbers.type().roundoff() * scale;
    if (approximate != null) {
      // A contribution that is counted twice brings its error twice.
      tolerance = 2 * approximate.bound(scale);
    }
    return tolerance > 0 && distance <= tolerance ? distance / tolerance : 2;
  }

  /** Whether an explanation fits so well that no other is worth trying. */
  boolean isSolved() {
    return !best.isEmpty()
        && best.getFirst().matches() == size()
        && (best.getFirst().error() == 0
            || (approximate == null && size() >= 16 && best.getFirst().error() < size()));
  }

  /** The explanations that fit best, in the order that they were tried. */
  List<Cause> causes() {
    return best.stream().map(Fit::cause).toList();
  }

  int explained() {
    return best.isEmpty() ? 0 : best.getFirst().matches();
  }

  /** Keeps an explanation that fits all samples, or most of many. */
  private void consider(Supplier<Cause> cause, int bitsNeeded, IntToDoubleFunction misfit) {
    int needed = Math.max(explained(), size() < 8 ? size() : size() * 2 / 3);
    int matches = size();
    double error = 0;
    for (int sample = 0; sample < size() && matches >= needed; sample++) {
      double one = misfit.applyAsDouble(sample);
      if (one <= 1) {
        error += one;
      } else {
        matches--;
      }
    }
    if (matches < needed || matches * bitsPerSample() < bitsNeeded) {
      return;
    }
    Fit fit = new Fit(cause.get(), matches, error);
    int order = best.isEmpty() ? -1 : BETTER_FIRST.compare(fit, best.getFirst());
    if (order < 0) {
      best.clear();
    }
    if (order <= 0 && best.size() < MOST_TIES && !causes().contains(fit.cause())) {
      best.add(fit);
    }
  }
}
