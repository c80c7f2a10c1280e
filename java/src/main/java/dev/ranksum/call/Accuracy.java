package dev.ranksum.call;

import static dev.ranksum.data.BadInput.require;

/**
 * How right a back end promises its reductions of floats to be. Integers, and data that is only
 * moved, must always be exact.
 *
 * @param strict whether sums must round to nearest and keep subnormals; if not, those are warnings
 * @param absolute with {@code relative} times the result, the tolerance beyond the type's rounding
 * @param bits of a quantised value, with its sign; 0 if nothing is quantised
 * @param block how many elements share a scale
 * @param stages how often a value is quantised on its way
 */
public record Accuracy(
    boolean strict, double absolute, double relative, int bits, int block, int stages) {
  public static final Accuracy STRICT = new Accuracy(true, 0, 0, 0, 0, 0);
  public static final Accuracy LENIENT = new Accuracy(false, 0, 0, 0, 0, 0);

  public Accuracy {
    require(absolute >= 0 && relative >= 0, "a tolerance must be a number of at least 0");
    if (bits != 0 || block != 0 || stages != 0) {
      requireQuantising(bits, block, stages);
      require(absolute == 0 && relative == 0, "declare a tolerance or quantising, not both");
    }
  }

  public static Accuracy tolerance(double absolute, double relative) {
    return new Accuracy(false, absolute, relative, 0, 0, 0);
  }

  public static Accuracy quantised(int bits, int block, int stages) {
    requireQuantising(bits, block, stages);
    return new Accuracy(false, 0, 0, bits, block, stages);
  }

  public boolean isQuantised() {
    return bits > 0;
  }

  public boolean isApproximate() {
    return isQuantised() || absolute > 0 || relative > 0;
  }

  private static void requireQuantising(int bits, int block, int stages) {
    require(bits >= 2 && bits <= 32, "quantised bits must be from 2 to 32, not " + bits);
    require(
        block >= 1 && block <= 1 << 20,
        "a quantised block must be from 1 to 1048576 elements, not " + block);
    require(stages >= 1, "quantised stages must be at least 1, not " + stages);
  }
}
