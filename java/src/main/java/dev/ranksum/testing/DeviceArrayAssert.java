package dev.ranksum.testing;

import static java.util.stream.Collectors.joining;

import dev.ranksum.api.DeviceArray;
import dev.ranksum.api.Verification;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sha256;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.stream.IntStream;
import org.assertj.core.api.AbstractAssert;

/** Collective assertions about the array that each rank holds. They wait for queued work first. */
public final class DeviceArrayAssert extends AbstractAssert<DeviceArrayAssert, DeviceArray> {
  private static final int PIECE_ELEMENTS = 1 << 20;
  private static final double RAMP_TOLERANCE = 1e-3;

  /** Says what is wrong with an element, or gives an empty text. */
  private interface Rule {
    String complaint(long index, double value);
  }

  DeviceArrayAssert(DeviceArray array) {
    super(array, DeviceArrayAssert.class);
  }

  public DeviceArrayAssert hasNoNaNs() {
    return satisfiesEverywhere("no NaN", (_, value) -> Double.isNaN(value) ? "found NaN" : "");
  }

  /**
   * Asserts the classic rule for the sum of i + rank over n ranks: element i is n*i + n(n-1)/2,
   * within 1e-3 absolute and relative. That is lenient; see {@link #matchesClosedForm}.
   */
  public DeviceArrayAssert matchesRampSum() {
    isNotNull();
    double ranks = actual.job().size();
    return matchesClosedForm(i -> ranks * (double) i + ranks * (ranks - 1) / 2, RAMP_TOLERANCE);
  }

  /**
   * Asserts that each element is what {@code expected} gives for its index, within {@code tolerance
   * * (1 + |expected|)}. A tolerance of 0 demands equality. Elements are compared as doubles, so a
   * 64-bit integer beyond 2^53 is rounded.
   */
  public DeviceArrayAssert matchesClosedForm(LongToDoubleFunction expected, double tolerance) {
    if (!Double.isFinite(tolerance) || tolerance < 0) {
      throw RanksumException.badInput("a tolerance must be finite and not negative: " + tolerance);
    }
    return satisfiesEverywhere(
        "the closed form",
        (index, value) -> {
          double want = expected.applyAsDouble(index);
          boolean right =
              Double.isFinite(want)
                  ? Math.abs(value - want) <= tolerance * (1 + Math.abs(want))
                  : Double.compare(value, want) == 0;
          return right ? "" : "expected " + want + ", found " + value;
        });
  }

  /** Asserts that every rank holds the bytes that rank 0 does. */
  public DeviceArrayAssert hasSameBitsOnAllRanks() {
    isNotNull();
    MessageDigest digest = Sha256.digest();
    for (long from = 0; from < actual.count(); from += PIECE_ELEMENTS) {
      DeviceArray piece = piece(from);
      byte[] bytes = new byte[(int) piece.bytes()];
      piece.read(MemorySegment.ofArray(bytes));
      digest.update(bytes);
    }
    List<String> all = Verification.gather(actual.job(), HexFormat.of().formatHex(digest.digest()));
    return failIfAny(
        "the same bits on all ranks",
        all.stream().map(one -> one.equals(all.getFirst()) ? "" : "differs from rank 0").toList());
  }

  private DeviceArrayAssert satisfiesEverywhere(String expectation, Rule rule) {
    isNotNull();
    long wrong = 0;
    String first = "";
    for (long from = 0; from < actual.count(); from += PIECE_ELEMENTS) {
      double[] values = piece(from).toDoubles();
      for (int i = 0; i < values.length; i++) {
        String complaint = rule.complaint(from + i, values[i]);
        if (!complaint.isEmpty() && wrong++ == 0) {
          first = "first at index " + (from + i) + ": " + complaint;
        }
      }
    }
    String mine = wrong == 0 ? "" : wrong + " of " + actual.count() + " wrong, " + first;
    return failIfAny(expectation, Verification.gather(actual.job(), mine));
  }

  private DeviceArrayAssert failIfAny(String expectation, List<String> complaints) {
    String lines =
        IntStream.range(0, complaints.size())
            .filter(rank -> !complaints.get(rank).isEmpty())
            .mapToObj(rank -> "rank " + rank + ": " + complaints.get(rank))
            .collect(joining("\n"));
    if (!lines.isEmpty()) {
      throw failure("Expected %s in %s, but:%n%s", expectation, actual, lines);
    }
    return this;
  }

  private DeviceArray piece(long from) {
    return actual.slice(from, Math.min(PIECE_ELEMENTS, actual.count() - from));
  }
}
