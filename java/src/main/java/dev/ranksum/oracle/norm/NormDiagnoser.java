package dev.ranksum.oracle.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.Elements;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.Fault;
import dev.ranksum.oracle.norm.NormKernels.Numbered;
import dev.ranksum.oracle.norm.NormSamples.Tensor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.LongStream;

/** Explains the wrong outputs of a fused call, in terms of tokens, the residual and the norm. */
public final class NormDiagnoser {
  private static final int MOST_CAUSES = 2;
  private static final int MOST_RANKS_TRIED = 1024;

  private record Fit(NormCause cause, double distance) {}

  private final NormKernels kernels;
  private final Stream stream;
  private final Numbered numbered;
  private final int rank;
  private final NormSamples samples;
  private final TokenData data;
  private final IntToDoubleFunction right;
  private final List<Integer> wrong;
  private final long tokens;
  private final List<Fit> fits = new ArrayList<>();

  /** {@code first} and the keys of {@code bits} are indices as the judging kernel counts them. */
  public NormDiagnoser(
      NormKernels kernels,
      Stream stream,
      Numbered numbered,
      int rank,
      long first,
      Map<Long, Long> bits) {
    this.kernels = kernels;
    this.stream = stream;
    this.numbered = numbered;
    this.rank = rank;
    Call call = numbered.workload().call();
    samples = new NormSamples(call, first, bits);
    data = kernels.recompute(stream, numbered, samples.token, rank);
    tokens = data.norm().tokens(call);
    right = samples.right(data);
    wrong =
        samples.columns.stream()
            .filter(column -> !samples.fits(column, right.applyAsDouble(column)))
            .toList();
  }

  /** The tensor that holds a damaged input element of this index. */
  public static String inputAt(Call call, long index) {
    if (index < 2 * call.count()) {
      return index < call.count() ? "input" : "residual";
    }
    return index < 2 * call.count() + AllReduceRmsNorm.of(call).hidden() ? "weight" : "scale";
  }

  /** The tensor that a damaged byte of the gaps follows. */
  public static String tensorBefore(long gapByte) {
    return List.of("input", "residual", "weight", "output", "residual_out", "scales")
        .get((int) gapByte / AllReduceRmsNorm.GAP_BYTES);
  }

  /** Such as "residual_out at token 4 of 5, column 0". */
  public String place() {
    return "%s at token %d of %d%s"
        .formatted(
            samples.tensor.name().toLowerCase(Locale.ROOT),
            samples.token,
            tokens,
            samples.tensor == Tensor.SCALES ? "" : ", column " + samples.firstColumn);
  }

  public String values() {
    double expected = right.applyAsDouble(samples.firstColumn);
    String text =
        "expected %s, found %s"
            .formatted(
                (float) samples.rounded(expected), (float) samples.found(samples.firstColumn));
    return samples.bound() == 0
        ? text
        : text + String.format(Locale.ROOT, ", where the relative bound is %.2g", samples.bound());
  }

  /** Those that fit best, given the calls that came before. */
  public List<NormCause> causes(List<Numbered> earlier) {
    if (!wrong.contains(samples.firstColumn)) {
      return List.of(
          new NormCause(
              Fault.WRITTEN_LATE, "they were written after the call's turn in the stream"));
    }
    tryUnwritten();
    if (fits.isEmpty()) {
      if (samples.tensor == Tensor.RESIDUAL_OUT) {
        tryWrongSums();
      } else {
        tryWrongNorms();
      }
    }
    // One number would fit the scale of some other token by chance.
    if (fits.isEmpty() && samples.tensor != Tensor.SCALES) {
      tryOtherData(earlier);
    }
    if (fits.isEmpty()) {
      return List.of(vagueCause());
    }
    return fits.stream()
        .sorted(Comparator.comparingDouble(Fit::distance))
        .limit(MOST_CAUSES)
        .map(Fit::cause)
        .toList();
  }

  private void tryUnwritten() {
    int ranks = kernels.ranks();
    long left = tokens - samples.token;
    NormCause cause =
        left == tokens % ranks && samples.firstColumn == 0 && samples.token > 0
            ? new NormCause(
                Fault.TOKENS_SKIPPED,
                "the tokens left over when %d are divided among %d ranks were never written"
                    .formatted(tokens, ranks))
            : new NormCause(Fault.NEVER_WRITTEN, "they were never written");
    double poison = Elements.decode(samples.type, NormKernels.POISON & Elements.mask(samples.type));
    tryOn(wrong, cause, _ -> poison);
    if (fits.isEmpty() && numbered.inPlace()) {
      tryOn(wrong, cause, samples.tensor == Tensor.OUTPUT ? data.input() : data.residual());
    }
  }

  private void tryWrongSums() {
    NormMistakes.ofResidual(data, kernels.ranks())
        .forEach(
            (cause, h) -> tryOn(wrong, cause, column -> samples.rounded(h.applyAsDouble(column))));
    for (int source = 0; source < Math.min(kernels.ranks(), MOST_RANKS_TRIED); source++) {
      IntToDoubleFunction input =
          kernels.recompute(stream, numbered, samples.token, source).input();
      String whose = "rank " + source + "'s contribution is ";
      tryOn(
          wrong,
          new NormCause(Fault.MISSING_RANK, List.of(source), whose + "missing"),
          column -> data.h().applyAsDouble(column) - input.applyAsDouble(column));
      tryOn(
          wrong,
          new NormCause(Fault.DOUBLED_RANK, List.of(source), whose + "counted twice"),
          column -> samples.rounded(data.h().applyAsDouble(column) + input.applyAsDouble(column)));
    }
  }

  /** These change a whole row, so they must fit its right elements too. */
  private void tryWrongNorms() {
    NormMistakes.ofNorm(data, kernels.ranks())
        .forEach((cause, y) -> tryOn(samples.columns, cause, samples.given(data, y)));
    if (data.norm().fp8() == AllReduceRmsNorm.Fp8.NONE) {
      return;
    }
    IntToDoubleFunction y = data.y();
    NormMistakes.ofScale(data, samples.scale(data))
        .forEach(
            (cause, scale) ->
                tryOn(
                    samples.columns,
                    cause,
                    column ->
                        samples.tensor == Tensor.SCALES ? scale : y.applyAsDouble(column) / scale));
    tryOn(
        wrong,
        new NormCause(
            Fault.NOT_SATURATED, "values beyond 448 became NaN, where e4m3 must saturate"),
        column ->
            Math.abs(right.applyAsDouble(column)) > TokenData.LARGEST_E4M3
                ? Double.NaN
                : right.applyAsDouble(column));
  }

  private void tryOtherData(List<Numbered> earlier) {
    // Few elements would fit any of these by chance.
    List<Integer> columns = wrong.size() < 8 ? samples.columns : wrong;
    for (Numbered other : earlier) {
      if (other.workload().call().collective().equals(data.norm())
          && other.workload().type() == numbered.workload().type()) {
        tryOn(
            columns,
            new NormCause(Fault.STALE_RESULT, "they hold the result of call " + other.number()),
            samples.right(kernels.recompute(stream, other, samples.token, rank)));
      }
    }
    LongStream.of(samples.token - 1, samples.token + 1, 0)
        .distinct()
        .filter(token -> token >= 0 && token < tokens)
        .forEach(
            token ->
                tryOn(
                    columns,
                    new NormCause(Fault.DISPLACED, "they belong to token " + token),
                    samples.right(kernels.recompute(stream, numbered, token, rank))));
  }

  private NormCause vagueCause() {
    if (wrong.stream().allMatch(column -> samples.found(column) == 0)) {
      return new NormCause(Fault.ZEROED, "they are all zero");
    }
    double factor =
        samples.columns.stream().mapToDouble(column -> Math.abs(samples.found(column))).sum()
            / samples.columns.stream()
                .mapToDouble(column -> Math.abs(right.applyAsDouble(column)))
                .sum();
    boolean isScaled =
        samples.tensor != Tensor.RESIDUAL_OUT
            && Double.isFinite(factor)
            && samples.columns.stream()
                        .filter(
                            column -> samples.fits(column, factor * right.applyAsDouble(column)))
                        .count()
                    * 4
                >= 3L * samples.columns.size()
            && wrong.size() * 4 > samples.columns.size();
    if (!isScaled) {
      return new NormCause(Fault.UNEXPLAINED, "no known explanation fits");
    }
    boolean quantises = data.norm().fp8() != AllReduceRmsNorm.Fp8.NONE;
    return new NormCause(
        quantises ? Fault.WRONG_SCALE : Fault.WRONG_NORM,
        String.format(
            Locale.ROOT,
            "the residual is right, but the token's %s is off by a factor of %.7g",
            quantises ? "scale or norm" : "norm",
            factor));
  }

  private void tryOn(List<Integer> columns, NormCause cause, IntToDoubleFunction predicted) {
    if (columns.stream()
        .allMatch(column -> samples.fits(column, predicted.applyAsDouble(column)))) {
      fits.add(new Fit(cause, samples.distance(predicted)));
    }
  }
}
