package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.scenario.sweep.cases.Case;
import java.util.List;

/** What the matrix may know of a back end and its job. Every rank gets the same answers. */
public interface Target {
  int ranks();

  /** What the back end declares. */
  Contract contract();

  /** Says in the verdict what probing found that the back end does not take. */
  void learnt(String limits);

  /** The algorithms that can be forced. */
  List<String> algorithms();

  /** Whether flag width, first epoch, scratch size and jitter have any effect. */
  boolean hasFlags();

  /** The sizes in bytes at which something changes, for a communicator made as in {@code setup}. */
  List<Long> boundaries(Case setup, ElementType type);

  /** Runs the cases in order, and gives those that the back end took and lived through. */
  List<Case> run(String stage, List<Case> cases);
}
