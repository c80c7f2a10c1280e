package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.cell;
import static dev.ranksum.report.html.PageParts.folded;
import static dev.ranksum.report.html.PageParts.quiet;
import static j2html.TagCreator.aside;
import static j2html.TagCreator.body;
import static j2html.TagCreator.div;
import static j2html.TagCreator.document;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.head;
import static j2html.TagCreator.header;
import static j2html.TagCreator.html;
import static j2html.TagCreator.li;
import static j2html.TagCreator.main;
import static j2html.TagCreator.meta;
import static j2html.TagCreator.p;
import static j2html.TagCreator.rawHtml;
import static j2html.TagCreator.script;
import static j2html.TagCreator.span;
import static j2html.TagCreator.style;
import static j2html.TagCreator.text;
import static j2html.TagCreator.title;
import static j2html.TagCreator.ul;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.StatusCounts;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import j2html.tags.DomContent;
import j2html.tags.specialized.DivTag;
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

  private static final String POLICY =
      "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

  /** Up to this many runs are all drawn; of more, only the last of each kind. */
  private static final int FEW_RUNS = 3;

  private final Archive archive;
  private final List<StoredRun> current;
  private final List<StoredRun> history;
  private final Trend trend;
  private final BackendNames names;
  private final FailureCards failures;
  private final List<LoadedRun> drawn = new ArrayList<>();
  private final StatusCounts tally = new StatusCounts();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Set<String> caveats = new LinkedHashSet<>();
  private Status outcome = Status.PASS;
  private String badNodes = "";
  private long drawnCases;
  private int undrawn;

  private ReportPage(Archive archive, List<StoredRun> current, List<StoredRun> history) {
    this.archive = archive;
    this.current = current;
    this.history = history;
    names = BackendNames.in(history);
    trend = new Trend(history, names);
    failures = new FailureCards(names, trend);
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
    NodeTable nodes = new NodeTable(drawn, history, archive);
    badNodes = NodeVerdict.badOnes(nodes.verdicts());
    String earlier = Words.count(undrawn, "earlier run");
    DomContent detail =
        main(
            notices("unreadable", "unreadable result", archive.problems(), true),
            nodes.render(),
            failures.render(),
            notices("warnings", "warning", List.copyOf(warnings), outcome == Status.PASS),
            CaseGrid.render(drawn, names),
            SpeedCurves.render(drawn, names),
            AdviceSection.render(drawn),
            LinkMatrix.render(drawn),
            trend.render(),
            RunFacts.render(drawn, names),
            undrawn > 0
                ? quiet("The verdict, failures and trend also cover " + earlier + ".")
                : NOTHING);
    OutputFiles.replace(file, out -> out.write(Words.printable(page(detail))));
    return headline();
  }

  /** Draws the newest runs; of the others, reads only those that have a failure to list. */
  private void read() {
    Set<String> kinds = new HashSet<>();
    for (StoredRun run : current.reversed()) {
      outcome = outcome.worst(run.outcome());
      boolean wanted = kinds.add(kind(run.summary())) || current.size() <= FEW_RUNS;
      List<LoadedRun> own = new ArrayList<>();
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
    for (LoadedRun run : drawn) {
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
        + (run.setup() == null ? "" : run.setup().describe())
        + run.backends().stream()
            .map(part -> part.backend() + (part.smallest() == null ? "" : part.smallest().title()))
            .toList();
  }

  private void take(StoredRun stored, RunResult result, List<LoadedRun> into) {
    outcome = outcome.worst(result.outcome());
    failures.add(stored, result);
    warnings.addAll(result.warnings());
    caveats.addAll(result.caveats());
    into.add(new LoadedRun(stored, result));
    drawnCases += result.cases().size();
  }

  /** What cannot be read may be last night's failure, so the page does not then say "Passed". */
  private Status shownStatus() {
    return !archive.mayHideFailure() && !current.isEmpty()
        ? outcome
        : outcome.worst(Status.INCOMPLETE);
  }

  private String headline() {
    boolean finished = current.stream().allMatch(run -> run.summary().finished());
    String words =
        switch (outcome) {
          case PASS, UNSUPPORTED ->
              shownStatus() == Status.PASS ? passed() : "No failure in what could be read";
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
    String culprits = badNodes.isEmpty() ? String.join(", ", blamed) : badNodes;
    boolean fault = outcome != Status.PASS && outcome != Status.INCOMPLETE;
    return words
        + (fault && !culprits.isEmpty() ? ": " + culprits : "")
        + (fault && !finished ? " (did not finish)" : "");
  }

  private String passed() {
    return caveats.stream().anyMatch(each -> each.startsWith(RunResult.SPEED_NOT_JUDGED))
        ? "Passed, but " + RunResult.SPEED_NOT_JUDGED
        : "Passed";
  }

  /** Which night had which outcome, where there are several, and what the verdict leaves open. */
  private List<String> qualifications() {
    List<String> lines = new ArrayList<>();
    List<StoredRun> nights = current.stream().filter(StoredRun::isNight).toList();
    for (StoredRun night : nights) {
      if (night.isInTheFuture()) {
        lines.add(describe(night) + ". It is stamped in the future: check that machine's clock");
      } else if (nights.size() > 1) {
        lines.add(describe(night));
      }
    }
    for (StoredRun night : archive.currentNights().lapsedFailures()) {
      lines.add("Not tested again since " + describe(night));
    }
    lines.addAll(caveats);
    return lines;
  }

  private static String describe(StoredRun night) {
    return "%s: %s (%s)"
        .formatted(PageParts.time(night), night.outcome().label(), night.setup().describe());
  }

  private DomContent verdict() {
    List<String> commands =
        current.stream().map(run -> run.summary().command()).distinct().toList();
    DivTag lines =
        div(p("ranksum " + String.join(", ", commands)).withClass("brand"), h1(headline()));
    if (!current.isEmpty()) {
      StoredRun last = current.getLast();
      List<String> shapes = current.stream().map(run -> run.summary().shape()).distinct().toList();
      lines.with(
          p(
              String.join(
                  " · ",
                  PageParts.time(last),
                  shapes.size() == 1 ? shapes.getFirst() : Words.count(shapes.size(), "set-up"),
                  undrawn == 0 ? tally.toString() : Words.count(current.size(), "run"))));
      if (isOfNight()) {
        lines.with(p().withClass("age").attr("data-night", last.summary().startedMillis()));
      }
    }
    qualifications().forEach(line -> lines.with(p(line).withClass("caveat")));
    var jobs = drawn.stream().filter(run -> !run.stored().isNight() && drawn.size() > 1);
    lines.with(p(each(jobs.map(this::step))).withClass("steps"));
    String status = shownStatus().label();
    return header(lines).withClass(status).withId("verdict").withData("status", status);
  }

  private boolean isOfNight() {
    return !current.isEmpty() && current.getLast().isNight();
  }

  /** A job's own outcome, and what its night held against it, such as a regression. */
  private Status outcomeOf(LoadedRun job) {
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

  private DomContent step(LoadedRun run) {
    Status status = outcomeOf(run);
    return span(cell(span(), status).withTitle(status.label()), text(names.ofJob(run.result())))
        .withClass("step");
  }

  private static DomContent notices(
      String id, String noun, List<String> messages, boolean mayOpen) {
    boolean open = mayOpen && messages.size() <= MOST_OPEN_NOTICES;
    DomContent list = ul(each(messages, message -> li(message)));
    return messages.isEmpty()
        ? NOTHING
        : aside(folded(Words.count(messages.size(), noun), open, list)).withId(id);
  }

  private String page(DomContent detail) {
    boolean charts = detail.render().contains("<figure " + Chart.ATTRIBUTE);
    DomContent head =
        head(
            meta().withCharset("utf-8"),
            meta().withName("viewport").withContent("width=device-width, initial-scale=1"),
            meta().attr("http-equiv", "Content-Security-Policy").withContent(POLICY),
            title("ranksum: " + headline()),
            style(rawHtml(Assets.style(charts))));
    DomContent body =
        body(
            verdict(),
            detail,
            charts ? script(rawHtml(Assets.chartScript())) : NOTHING,
            isOfNight() ? script(rawHtml(Assets.ageScript())) : NOTHING);
    return document(html(head, body).withLang("en")) + "\n";
  }
}
