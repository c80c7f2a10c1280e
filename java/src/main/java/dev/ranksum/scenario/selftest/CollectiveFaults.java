package dev.ranksum.scenario.selftest;

import static dev.ranksum.scenario.selftest.PlantedFault.Blame.CULPRIT;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.NOBODY;
import static dev.ranksum.scenario.selftest.PlantedFault.Blame.VICTIM;

import dev.ranksum.call.AllGather;
import dev.ranksum.call.AllToAll;
import dev.ranksum.call.Broadcast;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.call.Gather;
import dev.ranksum.call.Movement;
import dev.ranksum.call.Part;
import dev.ranksum.call.Reduce;
import dev.ranksum.call.ReduceScatter;
import dev.ranksum.call.Scatter;
import dev.ranksum.call.SendRecv;
import dev.ranksum.oracle.Fault;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Faults of the collectives other than all-reduce, made from each one's own description. */
final class CollectiveFaults {
  private static final int ELEMENTS_OFF = 3;

  private CollectiveFaults() {}

  static List<PlantedFault> all() {
    List<PlantedFault> faults = new ArrayList<>();
    for (Collective each : Collectives.all()) {
      if (each instanceof Movement || each instanceof Reduce || each instanceof ReduceScatter) {
        faults.addAll(of(each));
      }
    }
    return faults;
  }

  private static List<PlantedFault> of(Collective collective) {
    List<PlantedFault> faults = new ArrayList<>();
    String name = collective.label();
    // Where an output has one source, nothing tells a stale sender from a stale receiver.
    boolean hasOneSource =
        collective instanceof Broadcast
            || collective instanceof Scatter
            || collective instanceof SendRecv;
    faults.add(
        new PlantedFault(
            name + "-offset",
            "one rank's part lies 12 bytes off",
            Fault.DISPLACED,
            VICTIM,
            call -> strikes(call) && longestPart(call).length() > 32,
            call -> call.reduceThen(() -> shift(call)),
            collective));
    faults.add(
        new PlantedFault(
            name + "-stale",
            "one rank sends what it sent in the call before",
            Fault.STALE_INPUT,
            hasOneSource ? NOBODY : CULPRIT,
            call -> strikes(call) && call.history().earlierCount() == call.count(),
            call ->
                call.reduceChanged(
                    () ->
                        call.stream()
                            .copy(call.input(), call.memory().earlierInput(), call.inputBytes())),
            collective));
    if (collective instanceof AllGather
        || collective instanceof Gather
        || collective instanceof AllToAll) {
      faults.add(
          new PlantedFault(
              name + "-wrong-block",
              "on one rank, the first block holds the second's data",
              Fault.WRONG_PART,
              NOBODY,
              CollectiveFaults::strikes,
              call -> call.reduceThen(() -> copySecondBlock(call)),
              collective));
    }
    if (collective instanceof Reduce || collective instanceof Gather) {
      faults.add(
          new PlantedFault(
              name + "-off-root",
              "a rank that is not the root uses its output as scratch",
              Fault.STRAY_WRITE,
              VICTIM,
              call -> call.isOrdinary() && call.call().root() == 0,
              call -> call.reduceThen(() -> call.stream().copy(call.output(), call.input(), 64)),
              collective));
    }
    return faults;
  }

  /** The last rank then both sends and receives. */
  private static boolean strikes(InterceptedCall call) {
    boolean isRoot =
        !call.call().collective().hasRoot() || call.call().root() == call.correct().size() - 1;
    return isRoot && call.isOrdinary();
  }

  /** Of the last rank. */
  private static Part longestPart(InterceptedCall call) {
    int ranks = call.correct().size();
    return Collections.max(
        call.call().collective().parts(call.call(), ranks - 1, ranks),
        Comparator.comparingLong(Part::length));
  }

  private static void shift(InterceptedCall call) {
    Part part = longestPart(call);
    call.shift(part.at(), part.length() - ELEMENTS_OFF, ELEMENTS_OFF);
  }

  private static void copySecondBlock(InterceptedCall call) {
    long block = call.count() * call.type().bytes();
    call.stream().copy(call.output(), call.output() + block, block);
  }
}
