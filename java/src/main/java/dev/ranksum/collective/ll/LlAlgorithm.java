package dev.ranksum.collective.ll;

import dev.ranksum.data.Choices;
import java.util.List;
import java.util.Locale;

/** The ways in which {@code ll} can run a collective. */
public enum LlAlgorithm {
  ONE_SHOT,
  TWO_SHOT,
  STAGED,
  ZERO_COPY,
  MAPPED,
  HIERARCHICAL;

  static final List<LlAlgorithm> ON_ONE_NODE =
      List.of(ONE_SHOT, TWO_SHOT, STAGED, ZERO_COPY, MAPPED);

  boolean sendsPackets() {
    return this == ONE_SHOT || this == TWO_SHOT;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static List<LlAlgorithm> available(int nodes) {
    return nodes == 1 ? ON_ONE_NODE : List.of(HIERARCHICAL);
  }

  static LlAlgorithm parse(String label, int nodes) {
    String what = "algorithm for " + (nodes == 1 ? "one node" : "several nodes");
    return Choices.pick(what, label, available(nodes), LlAlgorithm::label);
  }
}
