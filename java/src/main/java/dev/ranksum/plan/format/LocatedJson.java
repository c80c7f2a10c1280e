package dev.ranksum.plan.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A JSON value that knows its path, so that every refusal can give it. */
record LocatedJson(
    JsonNode node, @Nullable LocatedJson parent, @Nullable String key, int position) {
  private static final int LONGEST_SHOWN = 60;

  LocatedJson(JsonNode root) {
    this(root, null, null, 0);
  }

  String path() {
    return parent == null ? "$" : parent.path() + (key == null ? "[" + position + "]" : "." + key);
  }

  RanksumException refuse(String cause) {
    return RanksumException.badInput(path() + ": " + cause);
  }

  /** A field of this object, which may be absent. */
  LocatedJson get(String name) {
    expect(node.isObject(), "an object");
    return new LocatedJson(node.path(name), this, name, 0);
  }

  boolean isPresent() {
    return !node.isMissingNode() && !node.isNull();
  }

  List<LocatedJson> items() {
    expect(node.isArray(), "an array");
    List<LocatedJson> items = new ArrayList<>(node.size());
    for (int i = 0; i < node.size(); i++) {
      items.add(new LocatedJson(node.get(i), this, null, i));
    }
    return items;
  }

  List<LocatedJson> items(int least, int most) {
    expect(node.isArray(), "an array");
    if (node.size() < least || node.size() > most) {
      String wanted =
          least == most
              ? "" + least
              : node.size() < least ? "at least " + least : "at most " + most;
      throw refuse("has " + node.size() + " entries, and must have " + wanted);
    }
    return items();
  }

  List<LocatedJson> someItems() {
    return items(1, Integer.MAX_VALUE);
  }

  List<LocatedJson> itemsIfAny() {
    return isPresent() ? items() : List.of();
  }

  String text() {
    expect(node.isTextual(), "a string");
    return node.textValue();
  }

  /** The value as a message may quote it: short, and with control characters escaped. */
  String shown() {
    String text = node.toString();
    return text.length() <= LONGEST_SHOWN ? text : text.substring(0, LONGEST_SHOWN) + "...";
  }

  String oneOf(String... choices) {
    if (!List.of(choices).contains(text())) {
      throw refuse(shown() + " is not one of " + String.join(", ", choices));
    }
    return text();
  }

  boolean flag() {
    expect(node.isBoolean(), "true or false");
    return node.booleanValue();
  }

  boolean flagIfAny() {
    return isPresent() && flag();
  }

  int integer(int least, int most) {
    expect(node.isIntegralNumber(), "a whole number");
    if (!node.canConvertToInt() || node.intValue() < least || node.intValue() > most) {
      throw refuse(shown() + " is out of range: it must be from " + least + " to " + most);
    }
    return node.intValue();
  }

  /** A position among {@code count} things. */
  int index(int count, String things) {
    expect(node.isIntegralNumber(), "a whole number");
    if (!node.canConvertToInt() || node.intValue() < 0 || node.intValue() >= count) {
      throw refuse(shown() + " is out of range: there are " + count + " " + things);
    }
    return node.intValue();
  }

  <T> T pick(List<T> table, String things) {
    return table.get(index(table.size(), things));
  }

  /** A byte count. Plans write "no limit" as 2^64 - 1, which becomes the largest long. */
  long bytes(long absent) {
    if (!isPresent()) {
      return absent;
    }
    expect(node.isIntegralNumber() && node.bigIntegerValue().signum() >= 0, "a number of bytes");
    return node.canConvertToLong() ? node.longValue() : Long.MAX_VALUE;
  }

  private void expect(boolean holds, String wanted) {
    if (holds) {
      return;
    }
    if (node.isMissingNode()) {
      throw refuse("is missing; it must be " + wanted);
    }
    String found =
        node.isContainerNode()
            ? "an " + node.getNodeType().name().toLowerCase(Locale.ROOT)
            : shown();
    throw refuse("must be " + wanted + ", not " + found);
  }
}
