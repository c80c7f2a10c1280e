package dev.ranksum.scenario.sweep;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a sweep had done, before it was resumed, with one back end.
 *
 * @param statuses by case name
 * @param losses how many cases crashed or hung the job
 * @param soakNext the index of the first soak case that has not been run
 */
record ResumedCases(
    Map<String, Status> statuses, int losses, long soakNext, long soakCalls, long soakMillis) {
  static final String SOAK_NEXT = "soak_next";
  static final String SOAK_MILLIS = "soak_ms";

  /** Collective. Only rank 0 has the results. */
  static ResumedCases of(Session session, String backend) {
    return session.gather(from(session.results().snapshot().cases(), backend)).getFirst();
  }

  static ResumedCases from(List<CaseResult> recorded, String backend) {
    Map<String, Status> statuses = new HashMap<>();
    int losses = 0;
    long soakNext = 0;
    long soakCalls = 0;
    long soakMillis = 0;
    for (CaseResult each : recorded) {
      if (!backend.equals(each.backend()) || each.name() == null) {
        continue;
      }
      statuses.put(each.name(), each.status());
      boolean isRefusal = each.failures().stream().allMatch(f -> f.kind().equals("refused"));
      if ((each.status() == Status.HANG || each.status() == Status.ERROR) && !isRefusal) {
        losses++;
      }
      if (each.details().get(SOAK_NEXT) instanceof Number next) {
        soakNext = Math.max(soakNext, next.longValue());
        soakCalls += each.checkedCalls();
      }
      if (each.details().get(SOAK_MILLIS) instanceof Number millis) {
        soakMillis += millis.longValue();
      }
    }
    return new ResumedCases(statuses, losses, soakNext, soakCalls, soakMillis);
  }
}
