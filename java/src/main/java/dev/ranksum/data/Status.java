package dev.ranksum.data;

/** How a case or a run ended, from least to most severe. */
public enum Status implements Labelled {
  /** A case that the back end refused. Never the status of a whole run. */
  UNSUPPORTED(3),
  PASS(0),
  SLOW(5),
  /** A run that has not ended, or was stopped early. */
  INCOMPLETE(3),
  ERROR(3),
  HANG(4),
  WRONG(1);

  private final int exitCode;

  Status(int exitCode) {
    this.exitCode = exitCode;
  }

  public int exitCode() {
    return exitCode;
  }

  public Status worst(Status other) {
    return compareTo(other) >= 0 ? this : other;
  }

  /** Whether a case ran and was right, however slowly. */
  public boolean isRight() {
    return this == PASS || this == SLOW;
  }
}
