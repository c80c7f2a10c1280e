package dev.ranksum.report.history;

import dev.ranksum.data.Status;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * The nights that today's verdict rests on. A night stops being one only when a later night has
 * tested the same again, or a day has passed.
 */
public final class CurrentNights {
  /** Just under a day, so that a night that runs daily is always followed by its next in time. */
  private static final Duration DAY = Duration.ofHours(23);

  /** How long a failure that nothing has tested again is still mentioned. */
  private static final Duration REMEMBERED = Duration.ofDays(14);

  private final List<StoredRun> standing;
  private final Instant newest;

  /** Takes runs of any kind, oldest first. */
  CurrentNights(List<StoredRun> runs) {
    List<StoredRun> nights = runs.stream().filter(StoredRun::isNight).toList();
    List<StoredRun> dated = nights.stream().filter(night -> !night.isInTheFuture()).toList();
    newest = dated.isEmpty() ? Instant.EPOCH : dated.getLast().summary().started();
    standing =
        nights.stream()
            .filter(night -> endedWithin(night, REMEMBERED))
            .filter(night -> dated.stream().noneMatch(later -> replaces(later, night)))
            .toList();
  }

  private static boolean replaces(StoredRun later, StoredRun night) {
    return later.summary().startedMillis() > night.summary().startedMillis()
        && later.summary().startedMillis() >= night.summary().endedMillis()
        && later.summary().series().equals(night.summary().series())
        && later.setup().covers(night.setup());
  }

  private boolean endedWithin(StoredRun night, Duration age) {
    return night.summary().endedMillis() >= newest.minus(age).toEpochMilli();
  }

  /** Whether a night that began then would be current, if nothing had replaced it. */
  boolean isRecent(Instant started) {
    return started.isAfter(newest.minus(DAY));
  }

  public boolean contains(StoredRun night) {
    return (isRecent(night.summary().started()) || endedWithin(night, Duration.ZERO))
        && standing.contains(night);
  }

  /** Failed nights that are no longer current, and that no night has tested again. */
  public List<StoredRun> lapsedFailures() {
    return standing.stream()
        .filter(night -> !contains(night) && night.outcome().compareTo(Status.INCOMPLETE) > 0)
        .toList();
  }
}
