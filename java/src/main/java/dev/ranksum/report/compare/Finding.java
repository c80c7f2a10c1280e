package dev.ranksum.report.compare;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Timing;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How one case compares. */
public record Finding(
    Kind kind,
    String command,
    String backend,
    String title,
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
    WRONG(Status.WRONG);

    private final Status status;

    Kind(Status status) {
      this.status = status;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public Status status() {
    return kind.status;
  }

  /** As a case of the run that made the comparison. */
  public CaseResult toCase(@Nullable String reproducer) {
    CaseResult.Builder result =
        CaseResult.of(backend).name(command + ": " + title).status(status());
    if (status() != Status.PASS) {
      result.failure(status(), Failure.of(kind.label(), text, reproducer));
    } else if (!text.isEmpty()) {
      result.note(text);
    }
    return result.build();
  }
}
