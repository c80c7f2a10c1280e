package dev.ranksum.plan;

/** The one of {@code parts} nearly equal parts of its operands that a step works on. */
public record Slice(int part, int parts) {
  public static final Slice WHOLE = new Slice(0, 1);

  /** The first unit of this slice, in an operand of {@code units}. */
  public long start(long units) {
    return part * (units / parts) + Math.min(part, units % parts);
  }

  public long end(long units) {
    return new Slice(part + 1, parts).start(units);
  }
}
