package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.badge;
import static dev.ranksum.report.html.PageParts.cell;
import static dev.ranksum.report.html.PageParts.folded;
import static dev.ranksum.report.html.PageParts.scrolling;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.i;
import static j2html.TagCreator.span;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.NightSetup;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import j2html.tags.DomContent;
import j2html.tags.specialized.DivTag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How each back end has fared from run to run, and since when a failure has stood. */
final class Trend {
  private static final int MOST_COLUMNS = 400;
  private static final int MOST_LISTED = 30;

  private final List<StoredRun> runs;
  private final BackendNames names;

  /** The newest night's set-up, for each history among the runs. */
  private final List<NightSetup> histories = new ArrayList<>();

  /** Takes the nights and other runs, oldest first. */
  Trend(List<StoredRun> runs, BackendNames names) {
    this.runs = runs;
    this.names = names;
    for (StoredRun run : runs.reversed()) {
      if (run.isNight() && histories.stream().noneMatch(run.setup()::sharesHistoryWith)) {
        histories.add(run.setup());
      }
    }
  }

  /** What keeps a night's row and curves apart from those of other histories. */
  private String historyOf(StoredRun run) {
    return histories.stream()
        .filter(
            each -> histories.size() > 1 && run.isNight() && each.sharesHistoryWith(run.setup()))
        .findFirst()
        .map(each -> " · " + each.describe())
        .orElse("");
  }

  /** Looks back through the runs of the same command, shape and back end. */
  Optional<String> since(StoredRun failed, @Nullable String backend) {
    Summary now = failed.summary();
    List<StoredRun> earlier =
        earlierRunsOf(failed).stream()
            .filter(run -> run.summary().outcomeOf(backend) != null)
            .toList();
    StoredRun firstBad = failed;
    int times = 1;
    for (StoredRun run : earlier.reversed()) {
      Status outcome = run.summary().outcomeOf(backend);
      if (outcome == Status.PASS) {
        String lead =
            times == 1
                ? "New"
                : "Failing since " + PageParts.time(firstBad) + " (" + times + " runs)";
        return Optional.of(
            lead
                + "; last passed "
                + PageParts.time(run)
                + (libraryChanged(run.summary(), now, backend)
                    ? ", with another build of the library."
                    : "."));
      }
      if (outcome != Status.INCOMPLETE) {
        firstBad = run;
        times++;
      }
    }
    if (times > 1) {
      return Optional.of(
          "Failing since " + PageParts.time(firstBad) + " (" + times + " runs); no earlier pass.");
    }
    return runs.size() > 1 ? Optional.of("No earlier pass of this set-up.") : Optional.empty();
  }

  private List<StoredRun> earlierRunsOf(StoredRun failed) {
    Summary now = failed.summary();
    StoredRun own =
        runs.stream().filter(run -> run.withSteps().contains(failed)).findFirst().orElse(failed);
    String series = own.summary().series();
    List<StoredRun> earlier = new ArrayList<>();
    for (StoredRun run : runs) {
      if (own.isNight() && run.isNight() && !run.setup().sharesHistoryWith(own.setup())) {
        continue;
      }
      boolean sameSeries = !series.isEmpty() && run.summary().series().equals(series);
      for (StoredRun step : run.withSteps()) {
        Summary then = step.summary();
        // A job that fails to start has no shape, but its night's series says what it asked for.
        boolean sameShape =
            then.shape().equals(now.shape())
                || (sameSeries
                    && List.of(then.shape(), now.shape()).contains(Environment.UNKNOWN_SHAPE));
        if (then.startedMillis() < now.startedMillis()
            && then.command().equals(now.command())
            && sameShape
            && shareABackend(then, now)) {
          earlier.add(step);
        }
      }
    }
    return earlier;
  }

  /** Also true of a job that names none, as older runs of doctor do. */
  private static boolean shareABackend(Summary one, Summary other) {
    return one.backends().isEmpty()
        || other.backends().isEmpty()
        || one.backends().stream().anyMatch(part -> other.part(part.backend()) != null);
  }

  private static boolean libraryChanged(Summary before, Summary after, @Nullable String backend) {
    Summary.Part then = before.part(backend);
    Summary.Part now = after.part(backend);
    return then != null
        && now != null
        && !Objects.equals(then.librarySha256(), now.librarySha256());
  }

  DomContent render() {
    if (runs.size() < 2) {
      return NOTHING;
    }
    return titled(
        "trend",
        runs.stream().allMatch(StoredRun::isNight) ? "Trend over nights" : "Trend over runs",
        strips(runs.subList(Math.max(0, runs.size() - MOST_COLUMNS), runs.size())),
        charts(),
        failedRuns());
  }

  private DomContent strips(List<StoredRun> columns) {
    boolean oneShape = columns.stream().map(run -> run.summary().shape()).distinct().count() == 1;
    Map<String, Map<Integer, Status>> rows = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      StoredRun run = columns.get(i);
      String where = (oneShape ? "" : " · " + run.summary().shape()) + historyOf(run);
      rows.computeIfAbsent("all", _ -> new HashMap<>()).put(i, run.outcome());
      for (StoredRun step : run.withSteps()) {
        for (Summary.Part part : step.summary().backends()) {
          rows.computeIfAbsent(names.of(part.backend()) + where, _ -> new HashMap<>())
              .merge(i, part.outcome(), Status::worst);
        }
      }
    }
    String period = PageParts.time(columns.getFirst()) + " to " + PageParts.time(columns.getLast());
    return div(
            each(rows, (label, outcomes) -> each(span(label), strip(columns, outcomes))),
            span(),
            span(period).withClass("quiet"))
        .withClass("strips");
  }

  private static DomContent strip(List<StoredRun> columns, Map<Integer, Status> outcomes) {
    DivTag strip = div().withClass(columns.size() > 60 ? "strip dense" : "strip");
    for (int column = 0; column < columns.size(); column++) {
      Status outcome = outcomes.get(column);
      strip.with(
          outcome == null
              ? i().withClass("cell")
              : cell(i(), outcome)
                  .withTitle(PageParts.time(columns.get(column)) + ": " + outcome.label()));
    }
    return strip;
  }

  private DomContent charts() {
    Map<String, Chart> charts = new LinkedHashMap<>();
    for (StoredRun run : runs) {
      for (StoredRun step : run.withSteps()) {
        long second = run.summary().started().getEpochSecond();
        String where =
            " · " + step.summary().command() + ", " + step.summary().shape() + historyOf(run);
        for (Summary.Part part : step.summary().backends()) {
          if (part.smallest() != null) {
            chart(charts, "Median time, µs: " + part.smallest().title() + where)
                .add(names.of(part.backend()), part.backend(), second, part.smallest().medianUs());
          }
          if (part.largest() != null) {
            chart(charts, "Bus bandwidth, GB/s: " + part.largest().title() + where)
                .add(names.of(part.backend()), part.backend(), second, part.largest().busbwGbs());
          }
        }
      }
    }
    return div(each(charts.values(), Chart::render)).withClass("charts");
  }

  private static Chart chart(Map<String, Chart> charts, String title) {
    return charts.computeIfAbsent(title, _ -> new Chart(title, Chart.Axis.TIME, false));
  }

  private DomContent failedRuns() {
    List<StoredRun> failed = new ArrayList<>(runs.reversed());
    failed.removeIf(run -> run.outcome() == Status.PASS);
    if (failed.isEmpty()) {
      return NOTHING;
    }
    String heading =
        failed.size()
            + " of "
            + Words.count(runs.size(), "run")
            + " did not pass"
            + (failed.size() > MOST_LISTED ? "; the last " + MOST_LISTED : "");
    DomContent rows = each(failed.stream().limit(MOST_LISTED).map(Trend::failedRun));
    return folded(heading, false, scrolling("list", List.of(), rows));
  }

  private static DomContent failedRun(StoredRun run) {
    String why =
        run.withSteps().stream()
            .filter(step -> step.summary().outcome() == run.outcome())
            .map(step -> Objects.toString(step.summary().firstFailure(), ""))
            .findFirst()
            .orElse("");
    return tr(td(badge(run.outcome())), th(String.valueOf(run.directory().getFileName())), td(why));
  }
}
