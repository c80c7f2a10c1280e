package dev.ranksum.oracle;

import java.util.Locale;

/** The error of the element that came nearest to its bound, or passed it furthest. */
public record ErrorSeen(double error, double bound) implements Comparable<ErrorSeen> {
  /** From the kernels' two floats: the error in bounds, and below it the bound. */
  static ErrorSeen unpack(long packed) {
    double bound = Float.intBitsToFloat((int) packed);
    return new ErrorSeen(Float.intBitsToFloat((int) (packed >>> Integer.SIZE)) * bound, bound);
  }

  @Override
  public int compareTo(ErrorSeen other) {
    return Double.compare(error / bound, other.error / other.bound);
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "largest error %.3g, where the bound is %.3g", error, bound);
  }
}
