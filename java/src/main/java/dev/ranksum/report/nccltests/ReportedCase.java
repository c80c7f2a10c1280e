package dev.ranksum.report.nccltests;

/**
 * One half of a line of the table: out of place, or in place.
 *
 * @param checked false where the table says N/A
 */
record ReportedCase(
    Head head,
    boolean inPlace,
    double micros,
    double algbw,
    double busbw,
    boolean checked,
    long wrong) {
  /**
   * The columns that both halves share.
   *
   * @param op {@code none} or empty for a collective that reduces nothing
   * @param root -1 for a collective that has none
   */
  record Head(long bytes, long count, String type, String op, int root) {
    Head {
      // A large log repeats these a million times.
      type = type.intern();
      op = op.intern();
    }

    boolean reduces() {
      return !op.isEmpty() && !op.equals("none");
    }
  }
}
