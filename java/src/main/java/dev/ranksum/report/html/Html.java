package dev.ranksum.report.html;

import dev.ranksum.data.Status;
import dev.ranksum.report.Words;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Builds markup in which every text and attribute value is escaped. */
final class Html {
  private final StringBuilder markup = new StringBuilder();
  private final Deque<String> unclosed = new ArrayDeque<>();

  /** Opens {@code tag} or {@code tag.class.class}, with attribute names and values in turn. */
  void open(String selector, String... attributes) {
    String[] parts = selector.split("\\.", 2);
    markup.append('<').append(parts[0]);
    if (parts.length > 1) {
      attribute("class", parts[1].replace('.', ' '));
    }
    for (int i = 0; i < attributes.length; i += 2) {
      attribute(attributes[i], attributes[i + 1]);
    }
    markup.append('>');
    unclosed.push(parts[0]);
  }

  void close() {
    markup.append("</").append(unclosed.pop()).append('>');
  }

  void within(String selector, Runnable content) {
    open(selector);
    content.run();
    close();
  }

  void element(String selector, String text, String... attributes) {
    open(selector, attributes);
    text(text);
    close();
  }

  void section(String id, String heading, Runnable content) {
    open("section", "id", id);
    element("h2", heading);
    content.run();
    close();
    markup.append('\n');
  }

  void details(String summary, boolean shown, Runnable content) {
    open("details", shown ? new String[] {"open", ""} : new String[0]);
    element("summary", summary);
    content.run();
    close();
  }

  /** A table that scrolls sideways if it must. */
  void table(String selector, List<String> headings, Runnable rows) {
    open("div.scroll");
    open(selector);
    if (!headings.isEmpty()) {
      within("tr", () -> headings.forEach(heading -> element("th", heading)));
    }
    rows.run();
    close();
    close();
  }

  void badge(Status status) {
    element("span.badge." + status.label(), status.label());
  }

  void text(String text) {
    for (char c : Words.printable(text).toCharArray()) {
      switch (c) {
        case '&' -> markup.append("&amp;");
        case '<' -> markup.append("&lt;");
        case '>' -> markup.append("&gt;");
        case '"' -> markup.append("&quot;");
        default -> markup.append(c);
      }
    }
  }

  private void attribute(String name, String value) {
    markup.append(' ').append(name).append("=\"");
    text(value);
    markup.append('"');
  }

  @Override
  public String toString() {
    return markup.toString();
  }
}
