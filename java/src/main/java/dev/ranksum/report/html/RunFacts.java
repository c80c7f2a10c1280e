package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static dev.ranksum.report.html.PageParts.badge;
import static dev.ranksum.report.html.PageParts.scrolling;
import static dev.ranksum.report.html.PageParts.titled;
import static j2html.TagCreator.b;
import static j2html.TagCreator.details;
import static j2html.TagCreator.each;
import static j2html.TagCreator.span;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.td;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.StatusCounts;
import dev.ranksum.report.Words;
import j2html.tags.DomContent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Each run's verdict, warnings, refusals and environment. */
final class RunFacts {
  private static final int MOST_REFUSALS = 20;

  private RunFacts() {}

  static DomContent render(List<LoadedRun> runs, BackendNames names) {
    return runs.isEmpty() ? NOTHING : titled("runs", "Runs", each(runs, run -> one(run, names)));
  }

  private static DomContent one(LoadedRun run, BackendNames names) {
    return details(
            summary(
                badge(run.result().outcome()),
                b(names.ofJob(run.result())),
                span(StatusCounts.of(run.result().cases()).toString()).withClass("quiet")),
            scrolling(
                "list", List.of(), each(facts(run), (name, value) -> tr(th(name), td(value)))))
        .withClass("run");
  }

  private static Map<String, String> facts(LoadedRun run) {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("result", run.stored().file().toString());
    facts.put("started", PageParts.time(run.stored()));
    facts.putAll(run.result().environment().facts());
    Map<String, Long> refusals = new LinkedHashMap<>();
    for (CaseResult each : run.result().cases()) {
      if (each.status() == Status.UNSUPPORTED) {
        refusals.merge(each.backend() + ": " + each.explanation(), 1L, Long::sum);
      } else if (run.stored().isNight() && each.note() != null) {
        facts.put(
            each.title() + (each.backend() == null ? "" : " of " + each.backend()), each.note());
      }
    }
    if (!refusals.isEmpty()) {
      facts.put(
          "unsupported",
          String.join(
              "\n",
              refusals.entrySet().stream()
                  .limit(MOST_REFUSALS)
                  .map(each -> each.getKey() + " (" + Words.count(each.getValue(), "case") + ")")
                  .toList()));
    }
    return facts;
  }
}
