package dev.ranksum.report.html;

import static j2html.TagCreator.each;
import static j2html.TagCreator.li;
import static j2html.TagCreator.ul;

import dev.ranksum.report.BandwidthAdvice;
import j2html.tags.DomContent;
import java.util.List;

/** The runs' bandwidths beside what their links allow and what others have published. */
final class AdviceSection {
  private AdviceSection() {}

  static DomContent render(List<LoadedRun> runs) {
    List<String> lines =
        runs.stream().flatMap(run -> BandwidthAdvice.of(run.result()).stream()).distinct().toList();
    return lines.isEmpty()
        ? PageParts.NOTHING
        : PageParts.titled(
            "normal",
            "Is this normal?",
            ul(each(lines, line -> li(line))),
            PageParts.quiet(
                "This is advice, and changes no verdict. bench --thresholds makes a limit."));
  }
}
