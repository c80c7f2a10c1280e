package dev.ranksum.job;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;

/**
 * Why a job ends early.
 *
 * @param status what happened at the end
 * @param exitCode the job's, which is 1 after a wrong result whatever happened later
 * @param culprit the one rank at fault, or -1
 */
public record Ending(Status status, int exitCode, int culprit, String message) {
  static Ending of(Status status, int culprit, String message) {
    return new Ending(status, status.exitCode(), culprit, message);
  }

  static Ending error(RankFailure.Kind kind, int culprit, String message) {
    return switch (kind) {
      case BAD_INPUT ->
          new Ending(Status.ERROR, RanksumException.Kind.BAD_INPUT.exitCode(), culprit, message);
      case WRONG -> of(Status.WRONG, culprit, message);
      case HANG -> of(Status.HANG, culprit, message);
      default -> of(Status.ERROR, culprit, message);
    };
  }

  Ending after(Status earlier) {
    return earlier == Status.WRONG
        ? new Ending(status, earlier.exitCode(), culprit, message)
        : this;
  }

  void writeTo(Codec.Writer out) {
    out.text(status.name()).number(exitCode).number(culprit).text(message);
  }

  static Ending read(Codec.Reader in) {
    return new Ending(Status.valueOf(in.text()), in.number(), in.number(), in.text());
  }
}
