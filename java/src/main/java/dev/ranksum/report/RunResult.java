package dev.ranksum.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The content of a result.json.
 *
 * @param started UTC, in ISO 8601
 * @param finished null until the run ends by itself
 * @param running the case under way when a run that has not finished was last heard of
 */
public record RunResult(
    int format,
    String command,
    Status status,
    @Nullable String started,
    @Nullable String finished,
    Environment environment,
    List<String> warnings,
    Map<String, Object> details,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<NodeVerdict> nodeVerdicts,
    List<Link> links,
    @Nullable CaseResult running,
    List<CaseResult> cases) {

  public static final int FORMAT = 1;

  /** How a caveat begins when times were taken and held against nothing. */
  public static final String SPEED_NOT_JUDGED = "speed was not judged";

  /** The detail that lists what the verdict does not vouch for. */
  static final String CAVEATS = "caveats";

  public RunResult {
    Objects.requireNonNull(command, "it has no command");
    Objects.requireNonNull(status, "it has no status");
    Objects.requireNonNull(environment, "it has no environment");
    warnings = List.copyOf(warnings);
    links = List.copyOf(links);
    cases = List.copyOf(cases);
    nodeVerdicts = List.copyOf(nodeVerdicts);
    if (status != Status.INCOMPLETE) {
      status =
          PassRule.judge(status, environment, links, running, cases)
              .worst(NodeVerdict.worstOf(nodeVerdicts));
    }
  }

  /**
   * The same run under this command and with these cases, from which its status is settled anew.
   */
  public RunResult with(String otherCommand, List<CaseResult> otherCases) {
    return new RunResult(
        format,
        otherCommand,
        status,
        started,
        finished,
        environment,
        warnings,
        details,
        nodeVerdicts,
        links,
        running,
        otherCases);
  }

  /** The status, unless the run has not ended and has already found something worse. */
  public Status outcome() {
    return status
        .worst(PassRule.worstOf(links, running, cases))
        .worst(NodeVerdict.worstOf(nodeVerdicts));
  }

  /** What the verdict does not vouch for, such as {@code speed was not judged}. */
  public List<String> caveats() {
    return Stream.concat(statedCaveats().stream(), Allowances.of(cases).stream()).toList();
  }

  List<String> statedCaveats() {
    return details.get(CAVEATS) instanceof List<?> caveats
        ? caveats.stream().map(String::valueOf).toList()
        : List.of();
  }

  public long count(Status wanted) {
    return cases.stream().filter(each -> each.status() == wanted).count();
  }

  /** One line: {@code WRONG: 40 cases passed, 1 wrong, 2 unsupported; 900 calls checked}. */
  public String verdict() {
    StatusCounts tally = StatusCounts.of(cases);
    return outcome().name()
        + ": "
        + (nodeVerdicts.isEmpty() ? tally : NodeVerdict.summary(nodeVerdicts))
        + (status == Status.INCOMPLETE ? "; the run did not finish" : "")
        + caveats().stream().map(caveat -> "; " + caveat).collect(Collectors.joining());
  }

  /**
   * The cases, and a made-up one for each fault that is no case: a bad link, or the run's not
   * ending well. A form that lists these cannot show a failed run as all green.
   */
  public List<CaseResult> casesAndFaults() {
    List<CaseResult> all = new ArrayList<>(cases);
    for (Link link : links) {
      if (link.status().worst(Status.PASS) != Status.PASS) {
        String name = "link from rank " + link.from() + " to rank " + link.to();
        Failure fault = Failure.of("link", Objects.requireNonNullElse(link.note(), name), null);
        all.add(CaseResult.named(name).failure(link.status(), fault).build());
      }
    }
    if (status == Status.INCOMPLETE) {
      CaseResult.Builder last = running == null ? CaseResult.named("the run") : running.toBuilder();
      String text = "the run did not finish: it is still going, or was stopped or killed";
      all.add(last.failure(status, Failure.of("unfinished", text, null)).build());
    } else {
      unexplainedStatus().ifPresent(all::add);
    }
    return all;
  }

  /** A failed case for a run that has ended worse than its cases and links show. */
  Optional<CaseResult> unexplainedStatus() {
    if (status == Status.INCOMPLETE || status == PassRule.worstOf(links, null, cases)) {
      return Optional.empty();
    }
    Failure fault = Failure.of("status", "the run ended as " + status.label(), null);
    return PassRule.missingEvidence(environment, links, cases).stream()
        .filter(each -> each.status() == status)
        .findFirst()
        .or(() -> Optional.of(CaseResult.named("the run").failure(status, fault).build()));
  }
}
