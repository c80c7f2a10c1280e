package dev.ranksum.collective.ll;

import dev.ranksum.data.Choices;
import java.util.List;
import java.util.Locale;

/** The ways in which {@code ll} can all-reduce. */
public enum Algorithm {
  ONE_SHOT,
  TWO_SHOT,
  STAGED,
  ZERO_COPY,
  HIERARCHICAL;

  static final List<Algorithm> ON_ONE_NODE = List.of(ONE_SHOT, TWO_SHOT, STAGED, ZERO_COPY);

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static List<Algorithm> available(int nodes) {
    return nodes == 1 ? ON_ONE_NODE : List.of(HIERARCHICAL);
  }

  static Algorithm parse(String label, int nodes) {
    String what = "algorithm for " + (nodes == 1 ? "one node" : "several nodes");
    return Choices.pick(what, label, available(nodes), Algorithm::label);
  }
}
