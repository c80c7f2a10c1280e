package dev.ranksum.data;

import java.util.Locale;

/** An enum whose constants are typed and printed in lower case. */
public interface Labelled {
  String name();

  default String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
