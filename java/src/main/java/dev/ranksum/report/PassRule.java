package dev.ranksum.report;

import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one place that decides whether a run passed. Every {@link RunResult} goes through it, whether
 * it was just made, read from a file or taken from another tool's log, so a status that someone
 * claims can be made worse by the evidence, and never better.
 */
final class PassRule {
  /** The kind of failure that stands for evidence that is missing. */
  static final String NO_CASE = "no-case";

  private PassRule() {}

  /** The status of a run that has ended. A pass needs a case run by each back end, and no fault. */
  static Status judge(
      Status claimed,
      Environment environment,
      List<Link> links,
      @Nullable CaseResult running,
      List<CaseResult> cases) {
    Status worst = claimed.worst(worstOf(links, running, cases));
    boolean unproven =
        claimed == Status.UNSUPPORTED
            || running != null
            || !missingEvidence(environment, links, cases).isEmpty();
    return unproven ? worst.worst(Status.ERROR) : worst;
  }

  /** The worst thing on record. It is a pass where nothing is, so it is no verdict by itself. */
  static Status worstOf(List<Link> links, @Nullable CaseResult running, List<CaseResult> cases) {
    return Stream.concat(
            links.stream().map(Link::status),
            Stream.concat(cases.stream(), Stream.ofNullable(running)).map(CaseResult::status))
        .reduce(Status.PASS, Status::worst);
  }

  /** A failed case for each back end that ran nothing, or one for a run that ran nothing at all. */
  static List<CaseResult> missingEvidence(
      Environment environment, List<Link> links, List<CaseResult> cases) {
    List<CaseResult> missing = new ArrayList<>();
    for (String backend : environment.backends()) {
      List<CaseResult> own = cases.stream().filter(each -> backend.equals(each.backend())).toList();
      if (noneRan(own)) {
        String why =
            own.isEmpty() || own.getFirst().note() == null ? "" : ": " + own.getFirst().note();
        missing.add(idle(CaseResult.of(backend), "back end " + backend + " ran no case" + why));
      }
    }
    if (missing.isEmpty()
        && noneRan(cases)
        && links.stream().allMatch(link -> link.status() == Status.UNSUPPORTED)) {
      missing.add(idle(CaseResult.named("the run"), "no case ran"));
    }
    return missing;
  }

  private static boolean noneRan(List<CaseResult> cases) {
    return cases.stream().allMatch(each -> each.status() == Status.UNSUPPORTED);
  }

  private static CaseResult idle(CaseResult.Builder subject, String text) {
    return subject.failure(Status.ERROR, Failure.of(NO_CASE, text, null)).build();
  }
}
