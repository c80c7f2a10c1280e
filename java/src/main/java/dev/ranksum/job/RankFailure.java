package dev.ranksum.job;

import dev.ranksum.data.RanksumException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Why one rank cannot go on. */
record RankFailure(Kind kind, String message) {
  /** Of the failures in a job, the earliest kind here is taken as the cause of the others. */
  enum Kind {
    WRONG,
    BAD_INPUT,
    UNFIT,
    SIGNAL,
    HANG,
    OUT_OF_STEP
  }

  /** Thrown from a collective in which the ranks are not all doing the same thing. */
  static final class OutOfStep extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutOfStep(String message) {
      super(message);
    }
  }

  static RankFailure of(Throwable thrown) {
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable cause = thrown; cause != null && seen.add(cause); cause = cause.getCause()) {
      if (cause instanceof RanksumException known) {
        return new RankFailure(kindOf(known), known.getMessage());
      }
    }
    if (thrown instanceof OutOfStep) {
      return new RankFailure(Kind.OUT_OF_STEP, String.valueOf(thrown.getMessage()));
    }
    if (thrown instanceof OutOfMemoryError) {
      return new RankFailure(
          Kind.UNFIT,
          "Java ran out of memory (%s). Use smaller sizes, or a larger heap"
              .formatted(thrown.getMessage()));
    }
    StringWriter trace = new StringWriter();
    thrown.printStackTrace(new PrintWriter(trace));
    return new RankFailure(
        Kind.UNFIT, "internal error, please report it: " + trace.toString().strip());
  }

  private static Kind kindOf(RanksumException known) {
    return switch (known.kind()) {
      case WRONG -> Kind.WRONG;
      case BAD_INPUT -> Kind.BAD_INPUT;
      case UNFIT, UNSUPPORTED -> Kind.UNFIT;
      case HANG -> Kind.HANG;
    };
  }

  void writeTo(Codec.Writer out) {
    out.text(kind.name()).text(message);
  }

  static RankFailure read(Codec.Reader in) {
    return new RankFailure(Kind.valueOf(in.text()), in.text());
  }
}
