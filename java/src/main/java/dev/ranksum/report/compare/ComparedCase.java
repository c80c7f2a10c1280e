package dev.ranksum.report.compare;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Timing;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How one case compares. */
public record ComparedCase(
    Kind kind,
    String command,
    String backend,
    CaseResult subject,
    @Nullable Timing before,
    @Nullable Timing after,
    String text) {

  /** The verdicts on a case. */
  public enum Kind {
    SAME(Status.PASS),
    FASTER(Status.PASS),
    /** Slower than allowed, but by less than the samples' noise. */
    NOISY(Status.PASS),
    SLOWER(Status.SLOW),
    OVER_LIMIT(Status.SLOW),
    LOST(Status.SLOW),
    /** The base's time is zero or no number, so the case might be slower by any amount. */
    UNJUDGED(Status.ERROR),
    WRONG(Status.WRONG);

    private final Status status;

    Kind(Status status) {
      this.status = status;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public String title() {
    return subject.title();
  }

  public Status status() {
    return kind.status;
  }

  /** As a case of the run that made the comparison. */
  public CaseResult toCase(@Nullable String reproducer) {
    CaseResult.Builder result =
        CaseResult.of(backend).name(command + ": " + title()).status(status());
    // With these, the report's grid shows where the regression is.
    if (subject.type() != null
        && subject.op() != null
        && subject.count() != null
        && subject.bytes() != null) {
      result.call(subject.type(), subject.op(), subject.count()).bytes(subject.bytes());
    }
    if (subject.collective() != null) {
      result.collective(subject.collective(), subject.root());
    }
    if (status() != Status.PASS) {
      result.failure(status(), Failure.of(kind.label(), text, reproducer));
    } else if (!text.isEmpty()) {
      result.note(text);
    }
    return result.build();
  }
}
