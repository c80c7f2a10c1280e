package dev.ranksum.scenario.sweep.cases;

import dev.ranksum.data.Choices;
import dev.ranksum.data.Labelled;
import java.util.List;

/** The gap that a case is there to close. It labels the case; the axes alone say what runs. */
public enum Kind implements Labelled {
  PROBE,
  TYPES,
  COUNTS,
  ALIGNMENT,
  BOUNDARIES,
  SIZES,
  HUGE,
  TRAIN,
  JUMPS,
  LATE,
  GEMM,
  OVERLAP,
  GROUP,
  GRAPH,
  WRAP,
  STREAMS,
  RECREATE,
  ALTERNATE,
  BUFFERS,
  JITTER,
  REPEAT,
  ROOTS,
  SUBSETS,
  MIXED,
  SOAK;

  public static Kind parse(String label) {
    return Choices.pick("kind of case", label, List.of(values()), Kind::label);
  }
}
