package dev.ranksum.scenario.selftest;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.oracle.Diagnosis;
import dev.ranksum.oracle.Fault;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A fault, and the diagnosis that it should get.
 *
 * @param when the calls that it strikes; the same on every rank
 * @param action what is done in place of such a call; it must reduce the same way on every rank
 * @param accuracy what the faulty library promises
 */
record PlantedFault(
    String name,
    String story,
    Fault diagnosis,
    Blame blame,
    Predicate<InterceptedCall> when,
    Consumer<InterceptedCall> action,
    Collective collective,
    Accuracy accuracy) {

  PlantedFault(
      String name,
      String story,
      Fault diagnosis,
      Blame blame,
      Predicate<InterceptedCall> when,
      Consumer<InterceptedCall> action,
      Collective collective) {
    this(name, story, diagnosis, blame, when, action, collective, Accuracy.STRICT);
  }

  /** A fault of all-reduce. */
  PlantedFault(
      String name,
      String story,
      Fault diagnosis,
      Blame blame,
      Predicate<InterceptedCall> when,
      Consumer<InterceptedCall> action) {
    this(name, story, diagnosis, blame, when, action, Collectives.ALL_REDUCE);
  }

  /** Whom the diagnosis must name. A fault of one rank is planted on the last. */
  enum Blame {
    /** The fault is not of any one rank. */
    NOBODY,
    /** The last rank, and no other, holds the bad values. */
    VICTIM,
    /** The last rank's contribution, and no other's, was mishandled. */
    CULPRIT
  }

  PlantedFault declaring(Accuracy promised) {
    return new PlantedFault(name, story, diagnosis, blame, when, action, collective, promised);
  }

  boolean isNamedBy(Diagnosis finding, int ranks) {
    List<Integer> last = List.of(ranks - 1);
    return finding.fault() == diagnosis
        && switch (blame) {
          case NOBODY -> true;
          case VICTIM -> finding.ranks().equals(last);
          case CULPRIT -> finding.culprits().equals(last);
        };
  }
}
