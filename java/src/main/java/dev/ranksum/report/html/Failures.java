package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The failures, worst first, with those of one run, back end and kind folded under the first. */
final class Failures {
  private static final int MOST_GROUPS = 200;
  private static final int MOST_FOLDED = 2000;

  private static final class Group {
    final StoredRun run;
    final CaseResult first;
    final List<CaseResult> folded = new ArrayList<>();
    final Extent extent = new Extent();
    long others;

    Group(StoredRun run, CaseResult first) {
      this.run = run;
      this.first = first;
      extent.add(first);
    }
  }

  private final List<Group> groups = new ArrayList<>();
  private final Names names;
  private final Trend trend;
  private int folded;

  Failures(Names names, Trend trend) {
    this.names = names;
    this.trend = trend;
  }

  void add(StoredRun stored, RunResult run) {
    Map<String, Group> own = new LinkedHashMap<>();
    for (CaseResult each : run.casesAndFaults()) {
      // A night's case for a step only repeats the verdict of a run that is listed itself.
      boolean repeats =
          each.failures().isEmpty()
              && stored.steps().stream()
                  .anyMatch(
                      step ->
                          step.summary().command().equals(each.name())
                              && step.outcome() == each.status());
      if (!each.failed() || repeats) {
        continue;
      }
      String kind = each.failures().isEmpty() ? "" : each.failures().getFirst().kind();
      Group group =
          own.putIfAbsent(
              each.backend() + "|" + each.status() + "|" + kind, new Group(stored, each));
      if (group != null) {
        group.others++;
        group.extent.add(each);
        if (folded < MOST_FOLDED) {
          folded++;
          group.folded.add(each);
        }
      }
    }
    groups.addAll(own.values());
  }

  void write(Html html) {
    if (groups.isEmpty()) {
      return;
    }
    groups.sort(
        Comparator.comparing(
            (Group group) -> group.first.status(), Comparator.<Status>reverseOrder()));
    html.section(
        "failures",
        "Failures",
        () -> {
          groups.stream().limit(MOST_GROUPS).forEach(group -> card(html, group));
          if (groups.size() > MOST_GROUPS) {
            html.element(
                "p.quiet",
                Words.count(groups.size() - (long) MOST_GROUPS, "more kind")
                    + " of failure, in the runs' own reports");
          }
        });
  }

  private void card(Html html, Group group) {
    CaseResult first = group.first;
    html.open("article.failure." + first.status().label());
    html.within(
        "h3",
        () -> {
          html.badge(first.status());
          html.element("b", first.backend() == null ? jobOf(group.run) : names.of(first.backend()));
          html.element("span.case", first.title(), "title", first.title());
        });
    explain(html, first);
    html.within(
        "p.quiet",
        () -> {
          trend
              .since(group.run, first.backend())
              .ifPresent(since -> html.element("strong", since + " "));
          html.text(
              group.run.summary().command()
                  + ", "
                  + Labels.time(group.run)
                  + ", "
                  + group.run.file());
          if (Files.exists(group.run.file().resolveSibling(StoredRun.LOG))) {
            html.text(" and " + StoredRun.LOG);
          }
        });
    if (group.others > 0) {
      String extent = group.extent.describe();
      html.details(
          Words.count(group.others, "more case")
              + " failed in this way"
              + (extent.isEmpty() ? "" : ". In all: " + extent),
          false,
          () -> {
            for (CaseResult each : group.folded) {
              html.element("h4", each.title());
              explain(html, each);
            }
            if (group.others > group.folded.size()) {
              html.element("p.quiet", "The rest are in " + group.run.file());
            }
          });
    }
    html.close();
  }

  private String jobOf(StoredRun run) {
    List<Summary.Part> backends = run.summary().backends();
    return run.summary().command()
        + (backends.size() == 1 ? " " + names.of(backends.getFirst().backend()) : "");
  }

  private static void explain(Html html, CaseResult result) {
    if (result.failures().isEmpty()) {
      html.element("p.diagnosis", result.explanation());
    }
    List<Failure> failures = result.failures();
    for (int i = 0; i < failures.size(); i++) {
      String reproducer = failures.get(i).reproducer();
      html.element("p.diagnosis", failures.get(i).diagnosis());
      boolean repeated =
          i + 1 < failures.size() && Objects.equals(reproducer, failures.get(i + 1).reproducer());
      if (reproducer != null && !repeated) {
        html.element("pre.command", reproducer);
      }
    }
  }
}
