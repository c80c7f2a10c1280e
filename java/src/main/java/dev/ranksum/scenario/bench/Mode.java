package dev.ranksum.scenario.bench;

import dev.ranksum.data.Choices;
import dev.ranksum.data.Labelled;
import dev.ranksum.scenario.timing.Submission;
import java.util.List;

/** A way to submit several calls. */
public enum Mode implements Labelled {
  SEQUENTIAL,
  GROUPED,
  /** One group, captured in a graph and replayed. */
  GRAPH;

  public static Mode parse(String label) {
    return Choices.pick("mode", label, List.of(values()), Mode::label);
  }

  Submission submission(int ops) {
    return new Submission(this == SEQUENTIAL ? 0 : ops, this == GRAPH);
  }
}
