package dev.ranksum.data;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A failure that is explained to the user in one message, with no stack trace. */
public final class RanksumException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final ThreadLocal<AtomicReference<@Nullable RanksumException>> LATEST =
      ThreadLocal.withInitial(AtomicReference::new);

  /** What went wrong, which decides the exit code. */
  public enum Kind {
    /** A plan is wrong, racy or deadlocks. */
    WRONG(1),
    /** A bad option, argument or input file. */
    BAD_INPUT(2),
    /** The machine, the launch or a library is unfit. */
    UNFIT(3),
    /** A back end refuses a call. It has enqueued nothing and can still be used. */
    UNSUPPORTED(3),
    /** A wait passed its deadline, or a rank was lost. */
    HANG(4);

    private final int exitCode;

    Kind(int exitCode) {
      this.exitCode = exitCode;
    }

    public int exitCode() {
      return exitCode;
    }
  }

  private final Kind kind;

  public RanksumException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
    LATEST.get().set(this);
  }

  /** Holds the last one made on this thread, for the watchdog to find if it never comes out. */
  public static AtomicReference<@Nullable RanksumException> latest() {
    return LATEST.get();
  }

  public static RanksumException wrong(String message) {
    return new RanksumException(Kind.WRONG, message, null);
  }

  public static RanksumException badInput(String message) {
    return new RanksumException(Kind.BAD_INPUT, message, null);
  }

  public static RanksumException unfit(String cause, String remedy) {
    return new RanksumException(Kind.UNFIT, cause + ". " + remedy, null);
  }

  public static RanksumException unsupported(String message) {
    return new RanksumException(Kind.UNSUPPORTED, message, null);
  }

  public static RanksumException hang(String message) {
    return new RanksumException(Kind.HANG, message, null);
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
