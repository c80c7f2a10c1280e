package dev.ranksum.report;

import dev.ranksum.data.Status;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Counts cases by status. */
public final class StatusCounts {

  private final Map<Status, Long> counts = new EnumMap<>(Status.class);
  private long checkedCalls;

  public static StatusCounts of(Collection<CaseResult> cases) {
    StatusCounts tally = new StatusCounts();
    cases.forEach(tally::add);
    return tally;
  }

  public void add(CaseResult result) {
    counts.merge(result.status(), 1L, Long::sum);
    checkedCalls += result.checkedCalls();
  }

  public long count(Status status) {
    return counts.getOrDefault(status, 0L);
  }

  public Status worst() {
    return counts.keySet().stream().reduce(Status.UNSUPPORTED, Status::worst);
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(Words.count(count(Status.PASS), "case") + " passed");
    for (Status status : List.of(Status.values()).reversed()) {
      if (status != Status.PASS && count(status) > 0) {
        text.append(String.format(Locale.ROOT, ", %,d %s", count(status), status.label()));
      }
    }
    if (checkedCalls > 0) {
      text.append("; ").append(Words.count(checkedCalls, "call")).append(" checked");
    }
    return text.toString();
  }
}
