package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.badge;
import static dev.ranksum.report.html.PageParts.folded;
import static dev.ranksum.report.html.PageParts.quiet;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.article;
import static j2html.TagCreator.b;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h3;
import static j2html.TagCreator.h4;
import static j2html.TagCreator.p;
import static j2html.TagCreator.pre;
import static j2html.TagCreator.span;
import static j2html.TagCreator.strong;
import static j2html.TagCreator.text;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import j2html.tags.DomContent;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The failures, worst first, with those of one run, back end and kind folded under the first. */
final class FailureCards {
  private static final int MOST_GROUPS = 200;
  private static final int MOST_FOLDED = 2000;

  private static final class Group {
    final StoredRun run;
    final CaseResult first;
    final List<CaseResult> folded = new ArrayList<>();
    final FailureExtent extent = new FailureExtent();
    long others;

    Group(StoredRun run, CaseResult first) {
      this.run = run;
      this.first = first;
      extent.add(first);
    }
  }

  private final List<Group> groups = new ArrayList<>();
  private final BackendNames names;
  private final Trend trend;
  private int folded;

  FailureCards(BackendNames names, Trend trend) {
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

  DomContent render() {
    groups.sort(
        Comparator.comparing(
            (Group group) -> group.first.status(), Comparator.<Status>reverseOrder()));
    long more = groups.size() - (long) MOST_GROUPS;
    String rest = Words.count(more, "more kind") + " of failure, in the runs' own reports";
    DomContent cards = each(groups.stream().limit(MOST_GROUPS).map(this::card));
    return groups.isEmpty()
        ? NOTHING
        : titled("failures", "Failures", cards, more > 0 ? quiet(rest) : NOTHING);
  }

  private DomContent card(Group group) {
    CaseResult first = group.first;
    StoredRun run = group.run;
    boolean logged = Files.exists(run.file().resolveSibling(StoredRun.LOG));
    String source =
        String.join(", ", run.summary().command(), PageParts.time(run), run.file().toString());
    return article(
            h3(
                badge(first.status()),
                b(first.backend() == null ? jobOf(run) : names.of(first.backend())),
                span(first.title()).withClass("case").withTitle(first.title())),
            explain(first),
            p(
                    each(
                        trend.since(run, first.backend()).stream()
                            .map(since -> strong(since + " "))),
                    text(source + (logged ? " and " + StoredRun.LOG : "")))
                .withClass("quiet"),
            group.others > 0 ? others(group) : NOTHING)
        .withClass("failure " + first.status().label());
  }

  private static DomContent others(Group group) {
    String extent = group.extent.describe();
    return folded(
        Words.count(group.others, "more case")
            + " failed in this way"
            + (extent.isEmpty() ? "" : ". In all: " + extent),
        false,
        each(group.folded, other -> each(h4(other.title()), explain(other))),
        group.others > group.folded.size()
            ? quiet("The rest are in " + group.run.file())
            : NOTHING);
  }

  private String jobOf(StoredRun run) {
    List<Summary.Part> backends = run.summary().backends();
    return run.summary().command()
        + (backends.size() == 1 ? " " + names.of(backends.getFirst().backend()) : "");
  }

  private static DomContent explain(CaseResult result) {
    List<Failure> failures = result.failures();
    if (failures.isEmpty()) {
      return p(result.explanation()).withClass("diagnosis");
    }
    return each(
        failures,
        (i, failure) -> {
          String reproducer = failure.reproducer();
          boolean repeated =
              i + 1 < failures.size()
                  && Objects.equals(reproducer, failures.get(i + 1).reproducer());
          return each(
              p(failure.diagnosis()).withClass("diagnosis"),
              reproducer == null || repeated ? NOTHING : pre(reproducer).withClass("command"));
        });
  }
}
