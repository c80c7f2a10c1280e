package dev.ranksum.report.html;

import static j2html.TagCreator.details;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.span;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.table;
import static j2html.TagCreator.text;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.history.StoredRun;
import j2html.tags.ContainerTag;
import j2html.tags.DomContent;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** The small pieces that the page's sections share. */
final class PageParts {
  static final DomContent NOTHING = text("");

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private PageParts() {}

  static DomContent titled(String id, String heading, DomContent... content) {
    return section(h2(heading)).withId(id).with(content).withText("\n");
  }

  static DomContent folded(String summary, boolean open, DomContent... content) {
    return details(summary(summary)).withCondOpen(open).with(content);
  }

  /** A table that scrolls sideways if it must. */
  static DomContent scrolling(String classes, List<String> headings, DomContent rows) {
    DomContent head = headings.isEmpty() ? NOTHING : tr(each(headings, heading -> th(heading)));
    return div(table(head, rows).withClass(classes)).withClass("scroll");
  }

  static DomContent quiet(String text) {
    return p(text).withClass("quiet");
  }

  static DomContent badge(Status status) {
    return span(status.label()).withClass("badge " + status.label());
  }

  /** Colours a tag by a status, with a sign for those who cannot tell the colours apart. */
  static <T extends ContainerTag<T>> T cell(T tag, Status status) {
    return tag.withClass("cell " + status.label()).withText(sign(status));
  }

  static String sign(Status status) {
    return switch (status) {
      case PASS -> "✓";
      case UNSUPPORTED -> "–";
      case WRONG -> "✕";
      case HANG -> "H";
      case ERROR -> "!";
      case SLOW -> "S";
      case INCOMPLETE -> "?";
    };
  }

  static String time(StoredRun run) {
    return TIME.format(run.summary().started());
  }
}
