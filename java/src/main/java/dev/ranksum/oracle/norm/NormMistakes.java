package dev.ranksum.oracle.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.oracle.Fault;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** The known ways to get a fused call wrong, each with the values that it would give a token. */
final class NormMistakes {
  private NormMistakes() {}

  /** Of residual_out. */
  static Map<NormCause, IntToDoubleFunction> ofResidual(TokenData token, int ranks) {
    IntToDoubleFunction residual = token.residual();
    Map<NormCause, IntToDoubleFunction> mistakes = new LinkedHashMap<>();
    mistakes.put(new NormCause(Fault.WRONG_RESIDUAL, "the residual was not added"), token::sum);
    mistakes.put(
        new NormCause(Fault.WRONG_RESIDUAL, "residual_out is the residual, without the sum"),
        residual);
    IntStream.of(2, ranks)
        .distinct()
        .filter(times -> times > 1)
        .forEach(
            times ->
                mistakes.put(
                    new NormCause(
                        Fault.WRONG_RESIDUAL, "the residual was added " + times + " times"),
                    column -> token.sum(column) + times * residual.applyAsDouble(column)));
    mistakes.put(
        new NormCause(Fault.OWN_INPUT, "only this rank's input was added to the residual"),
        column -> token.input().applyAsDouble(column) + residual.applyAsDouble(column));
    return mistakes;
  }

  /** Of y. */
  static Map<NormCause, IntToDoubleFunction> ofNorm(TokenData token, int ranks) {
    AllReduceRmsNorm norm = token.norm();
    double mean = token.meanSquare(token.h());
    Map<NormCause, IntToDoubleFunction> mistakes = new LinkedHashMap<>();
    mistakes.put(
        new NormCause(Fault.WRONG_EPS, "eps was left out"), token.dividedBy(Math.sqrt(mean)));
    mistakes.put(
        new NormCause(Fault.WRONG_EPS, "eps was added outside the root"),
        token.dividedBy(Math.sqrt(mean) + norm.eps()));
    for (float eps : List.of(1e-5f, 1e-6f)) {
      mistakes.put(
          new NormCause(Fault.WRONG_EPS, "eps was taken to be " + eps),
          token.dividedBy(Math.sqrt(mean + eps)));
    }
    double rootOfSum = token.root(token.meanSquare(token::sum));
    mistakes.put(
        new NormCause(
            Fault.NORM_BEFORE_RESIDUAL,
            "the norm was taken of the sum, before the residual was added"),
        token.weighted(token::sum, rootOfSum, norm.bias()));
    mistakes.put(
        new NormCause(
            Fault.NORM_BEFORE_RESIDUAL, "the mean square is that of the sum, without the residual"),
        token.dividedBy(rootOfSum));
    double root = token.root(mean);
    mistakes.put(
        new NormCause(
            Fault.WRONG_WEIGHT,
            norm.gemma()
                ? "Gemma's bias of 1 was not added to the weight"
                : "1 was added to the weight"),
        token.weighted(token.h(), root, 1 - norm.bias()));
    mistakes.put(
        new NormCause(Fault.WRONG_WEIGHT, "the weight was not applied"),
        column -> token.h().applyAsDouble(column) / root);
    addWrongLengths(token, ranks, mistakes);
    return mistakes;
  }

  /** Of a token's scale, or of what y was divided by. */
  static Map<NormCause, Double> ofScale(TokenData token, double scale) {
    Map<String, Double> scales = new LinkedHashMap<>();
    scales.put("the scale is the reciprocal of the right one", 1 / scale);
    scales.put("the scale was taken to be 1", 1.0);
    if (token.norm().fp8() == AllReduceRmsNorm.Fp8.TOKEN) {
      IntToDoubleFunction y = token.y();
      double signed = IntStream.range(0, token.norm().hidden()).mapToDouble(y).max().orElseThrow();
      scales.put("the scale is max|y| / 240, as for e4m3fnuz", token.largest(y) / 240);
      scales.put("the scale is max|y|, not divided by 448", token.largest(y));
      scales.put(
          "the scale comes from the largest y, not the largest |y|",
          signed / TokenData.LARGEST_E4M3);
      scales.put(
          "the scale comes from h, before the norm",
          token.largest(token.h()) / TokenData.LARGEST_E4M3);
    }
    Map<NormCause, Double> mistakes = new LinkedHashMap<>();
    scales.forEach((text, value) -> mistakes.put(new NormCause(Fault.WRONG_SCALE, text), value));
    return mistakes;
  }

  /** The lengths at which a kernel's threads, vectors or ranks might run out. */
  private static void addWrongLengths(
      TokenData token, int ranks, Map<NormCause, IntToDoubleFunction> mistakes) {
    int hidden = token.norm().hidden();
    int power = Integer.highestOneBit(hidden);
    int[] shorter =
        IntStream.of(
                power,
                hidden / 2,
                hidden / ranks,
                1024,
                4096,
                8192,
                hidden / 1024 * 1024,
                hidden / 256 * 256,
                hidden / 8 * 8,
                hidden - 1)
            .filter(length -> length > 0 && length < hidden)
            .distinct()
            .toArray();
    for (int length : shorter) {
      double squares = TokenData.squares(token.h(), 0, length);
      String columns = " only the first %d of %d columns".formatted(length, hidden);
      mistakes.put(
          new NormCause(Fault.WRONG_NORM_LENGTH, "the mean square was taken over" + columns),
          token.dividedBy(token.root(squares / length)));
      mistakes.put(
          new NormCause(Fault.WRONG_NORM_LENGTH, "the sum of squares holds" + columns),
          token.dividedBy(token.root(squares / hidden)));
    }
    double squares = TokenData.squares(token.h(), 0, hidden);
    IntStream.of(1, hidden - 1, hidden / ranks, hidden * ranks, power, 2 * power)
        .filter(divisor -> divisor > 0 && divisor != hidden)
        .forEach(
            divisor ->
                mistakes.put(
                    new NormCause(
                        Fault.WRONG_NORM_LENGTH,
                        "the sum of squares was divided by %d, not by %d"
                            .formatted(divisor, hidden)),
                    token.dividedBy(token.root(squares / divisor))));
  }
}
