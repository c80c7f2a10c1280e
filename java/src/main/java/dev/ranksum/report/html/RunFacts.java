package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Tally;
import dev.ranksum.report.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Each run's verdict, warnings, refusals and environment. */
final class RunFacts {
  private static final int MOST_REFUSALS = 20;

  private RunFacts() {}

  static void write(Html html, List<Shown> runs, Names names) {
    if (runs.isEmpty()) {
      return;
    }
    html.section(
        "runs",
        "Runs",
        () -> {
          for (Shown run : runs) {
            html.open("details.run");
            html.within(
                "summary",
                () -> {
                  html.badge(run.result().outcome());
                  html.element("b", names.ofJob(run.result()));
                  html.element("span.quiet", Tally.of(run.result().cases()).toString());
                });
            html.table(
                "table.list",
                List.of(),
                () ->
                    facts(run)
                        .forEach(
                            (name, value) ->
                                html.within(
                                    "tr",
                                    () -> {
                                      html.element("th", name);
                                      html.element("td", value);
                                    })));
            html.close();
          }
        });
  }

  private static Map<String, String> facts(Shown run) {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("result", run.stored().file().toString());
    facts.put("started", Labels.time(run.stored()));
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
