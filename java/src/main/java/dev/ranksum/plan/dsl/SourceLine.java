package dev.ranksum.plan.dsl;

import dev.ranksum.data.RanksumException;
import java.util.Objects;

/** A line of the user's program. */
record SourceLine(String file, int number) {
  private static final StackWalker STACK = StackWalker.getInstance();
  private static final String OWN_PACKAGE = SourceLine.class.getPackageName() + ".";

  /** The line that has called into this package. */
  static SourceLine ofCaller() {
    StackWalker.StackFrame frame =
        STACK.walk(frames -> frames.filter(SourceLine::isUsers).findFirst()).orElseThrow();
    return new SourceLine(
        Objects.requireNonNullElse(frame.getFileName(), frame.getClassName()),
        frame.getLineNumber());
  }

  private static boolean isUsers(StackWalker.StackFrame frame) {
    String type = frame.getClassName();
    return !type.startsWith(OWN_PACKAGE) && !type.startsWith("java.");
  }

  static RanksumException mistake(String cause) {
    return RanksumException.badInput(ofCaller() + ": " + cause);
  }

  @Override
  public String toString() {
    return file + ":" + number;
  }
}
