package dev.ranksum.oracle;

import dev.ranksum.oracle.Symptom.Cause;

/** The explanations that need only what each wrong element held before, and should hold. */
final class DamagedBits {
  private DamagedBits() {}

  static void tryUnwritten(WrongElements wrong, Recomputer recomputer) {
    long[] before = recomputer.outputsBefore(wrong.call, wrong.indices);
    String text =
        "they were never written"
            + (wrong.layout.liesInInput(wrong.indices[0]) ? ", and still hold the input" : "");
    wrong.tryRule(() -> Cause.of(Fault.NEVER_WRITTEN, text), i -> wrong.found[i] == before[i]);
  }

  static void tryZerosAndFlips(WrongElements wrong) {
    wrong.tryRule(() -> Cause.of(Fault.ZEROED, "they are zero"), i -> wrong.found[i] == 0);
    for (int position = 0; position < wrong.numbers.type().bits(); position++) {
      int bit = position;
      wrong.tryValues(
          () -> Cause.of(Fault.FLIPPED_BIT, "bit " + bit + " is flipped"),
          0,
          false,
          i -> wrong.expected[i] ^ (1L << bit));
    }
    if (wrong.explained() < wrong.size()) {
      wrong.tryRule(
          () -> Cause.of(Fault.FLIPPED_BIT, "one bit of each is flipped"),
          i -> Long.bitCount(wrong.found[i] ^ wrong.expected[i]) == 1);
    }
  }

  /** As when a library gathers by adding zeros, or copies through another type. */
  static void tryMovedAsNumbers(WrongElements wrong) {
    Arithmetic numbers = wrong.numbers;
    wrong.tryRule(
        () ->
            Cause.of(
                Fault.MOVED_AS_NUMBERS,
                "they were moved as numbers, not as bits: a NaN, a negative zero or a subnormal changed"),
        i -> {
          double found = numbers.value(wrong.found[i]);
          double expected = numbers.value(wrong.expected[i]);
          return Double.isNaN(expected)
              ? Double.isNaN(found)
              : found == 0 && (expected == 0 || numbers.isSubnormal(wrong.expected[i]));
        });
  }
}
