package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Tally;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** One HTML page that needs no network: the verdict, the failures, then the detail. */
public final class ReportPage {
  /** Runs whose cases are held at once for the grid and charts, and the cases among them. */
  private static final int MOST_DRAWN_RUNS = 40;

  private static final int MOST_DRAWN_CASES = 400_000;
  private static final int MOST_OPEN_NOTICES = 3;

  /** Up to this many runs are all drawn; of more, only the last of each kind. */
  private static final int FEW_RUNS = 3;

  private final Archive archive;
  private final List<StoredRun> current;
  private final Trend trend;
  private final Names names;
  private final Failures failures;
  private final List<Shown> drawn = new ArrayList<>();
  private final Tally tally = new Tally();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Html html = new Html();
  private Status outcome = Status.PASS;
  private long drawnCases;
  private int undrawn;

  private ReportPage(Archive archive, List<StoredRun> current, List<StoredRun> history) {
    this.archive = archive;
    this.current = current;
    names = Names.in(history);
    trend = new Trend(history, names);
    failures = new Failures(names, trend);
  }

  /** Writes the page for an archive's current runs, and returns its headline. */
  public static String write(Archive archive, Path file) {
    return new ReportPage(archive, archive.current(), archive.runs()).write(file);
  }

  /** Writes the page of one night, with the nights before it as its history. */
  public static void write(Archive archive, StoredRun night, Path file) {
    List<StoredRun> runs = archive.runs();
    new ReportPage(archive, List.of(night), runs.subList(0, runs.indexOf(night) + 1)).write(file);
  }

  private String write(Path file) {
    read();
    verdict();
    html.within(
        "main",
        () -> {
          notices("unreadable", "unreadable result", archive.problems(), true);
          failures.write(html);
          notices("warnings", "warning", List.copyOf(warnings), outcome == Status.PASS);
          Grid.write(html, drawn, names);
          Speed.write(html, drawn, names);
          LinkMatrix.write(html, drawn);
          trend.write(html);
          RunFacts.write(html, drawn, names);
          if (undrawn > 0) {
            html.element(
                "p.quiet",
                "The verdict, failures and trend also cover "
                    + Words.count(undrawn, "earlier run")
                    + ".");
          }
        });
    OutputFiles.replace(file, this::document);
    return headline();
  }

  /** Draws the newest runs; of the others, reads only those that have a failure to list. */
  private void read() {
    Set<String> kinds = new HashSet<>();
    for (StoredRun run : current.reversed()) {
      outcome = outcome.worst(run.outcome());
      boolean wanted = kinds.add(kind(run.summary())) || current.size() <= FEW_RUNS;
      List<Shown> own = new ArrayList<>();
      for (StoredRun step : run.withSteps()) {
        boolean draw = wanted && drawn.size() < MOST_DRAWN_RUNS && drawnCases < MOST_DRAWN_CASES;
        undrawn += draw ? 0 : 1;
        if (draw || step.summary().outcome() != Status.PASS) {
          archive
              .load(step)
              .ifPresent(result -> take(step, result, draw ? own : new ArrayList<>()));
        }
      }
      drawn.addAll(0, own);
    }
    for (Shown run : drawn) {
      // A night's own cases stand for its jobs, except those that say what it holds against them.
      run.result().cases().stream()
          .filter(each -> !run.stored().isNight() || !each.failures().isEmpty())
          .forEach(tally::add);
    }
  }

  private static String kind(Summary run) {
    return run.command()
        + run.shape()
        + run.series()
        + run.backends().stream()
            .map(part -> part.backend() + (part.smallest() == null ? "" : part.smallest().title()))
            .toList();
  }

  private void take(StoredRun stored, RunResult result, List<Shown> into) {
    outcome = outcome.worst(result.outcome());
    failures.add(stored, result);
    warnings.addAll(result.warnings());
    into.add(new Shown(stored, result));
    drawnCases += result.cases().size();
  }

  /** What cannot be read may be last night's failure, so the page does not then say "Passed". */
  private Status shownStatus() {
    return !archive.mayHideFailure(current) && !current.isEmpty()
        ? outcome
        : outcome.worst(Status.INCOMPLETE);
  }

  private String headline() {
    boolean finished = current.stream().allMatch(run -> run.summary().finished());
    String words =
        switch (outcome) {
          case PASS, UNSUPPORTED ->
              shownStatus() == Status.PASS ? "Passed" : "No failure in what could be read";
          case SLOW -> "Slower, or running less, than it should";
          case INCOMPLETE -> "Did not finish";
          case ERROR -> "Error";
          case HANG -> "Hang or lost rank";
          case WRONG -> "Wrong results";
        };
    Set<String> blamed = new TreeSet<>();
    for (StoredRun run : current) {
      run.withSteps().stream()
          .flatMap(step -> step.summary().backends().stream())
          .filter(part -> part.outcome() == outcome)
          .forEach(part -> blamed.add(names.of(part.backend())));
    }
    boolean fault = outcome != Status.PASS && outcome != Status.INCOMPLETE;
    return words
        + (fault && !blamed.isEmpty() ? ": " + String.join(", ", blamed) : "")
        + (fault && !finished ? " (did not finish)" : "");
  }

  private void verdict() {
    html.open(
        "header." + shownStatus().label(), "id", "verdict", "data-status", shownStatus().label());
    html.open("div");
    List<String> commands =
        current.stream().map(run -> run.summary().command()).distinct().toList();
    html.element("p.brand", "ranksum " + String.join(", ", commands));
    html.element("h1", headline());
    if (!current.isEmpty()) {
      StoredRun last = current.getLast();
      List<String> shapes = current.stream().map(run -> run.summary().shape()).distinct().toList();
      html.element(
          "p",
          String.join(
              " · ",
              Labels.time(last),
              shapes.size() == 1 ? shapes.getFirst() : Words.count(shapes.size(), "set-up"),
              undrawn == 0 ? tally.toString() : Words.count(current.size(), "run")));
      if (isOfNight()) {
        html.element("p.age", "", "data-night", Long.toString(last.summary().startedMillis()));
      }
    }
    html.within(
        "p.steps",
        () ->
            drawn.stream()
                .filter(run -> !run.stored().isNight() && drawn.size() > 1)
                .forEach(this::step));
    html.close();
    html.close();
  }

  private boolean isOfNight() {
    return !current.isEmpty() && current.getLast().isNight();
  }

  /** A job's own outcome, and what its night held against it, such as a regression. */
  private Status outcomeOf(Shown job) {
    return drawn.stream()
        .filter(night -> night.stored().steps().contains(job.stored()))
        .flatMap(night -> night.result().cases().stream())
        .filter(
            each ->
                each.backend() != null
                    && job.result().environment().backends().contains(each.backend()))
        .filter(each -> each.title().startsWith(job.result().command()))
        .map(CaseResult::status)
        .reduce(job.result().outcome(), Status::worst);
  }

  private void step(Shown run) {
    Status status = outcomeOf(run);
    html.within(
        "span.step",
        () -> {
          html.element("span.cell." + status.label(), Labels.sign(status), "title", status.label());
          html.text(names.ofJob(run.result()));
        });
  }

  private void notices(String id, String noun, List<String> messages, boolean mayOpen) {
    if (!messages.isEmpty()) {
      html.open("aside", "id", id);
      html.details(
          Words.count(messages.size(), noun),
          mayOpen && messages.size() <= MOST_OPEN_NOTICES,
          () -> html.within("ul", () -> messages.forEach(message -> html.element("li", message))));
      html.close();
    }
  }

  private void document(Writer out) throws IOException {
    String body = html.toString();
    boolean charts = body.contains("<figure " + Chart.ATTRIBUTE);
    Html title = new Html();
    title.element("title", "ranksum: " + headline());
    out.write(
        """
        <!doctype html>
        <html lang="en"><head><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <meta http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
        """);
    out.write(title + "\n<style>\n" + Assets.style(charts) + "</style></head>\n<body>\n" + body);
    out.write(charts ? "\n<script>\n" + Assets.chartScript() + "</script>" : "");
    out.write(isOfNight() ? "\n<script>\n" + Assets.ageScript() + "</script>" : "");
    out.write("\n</body></html>\n");
  }
}
