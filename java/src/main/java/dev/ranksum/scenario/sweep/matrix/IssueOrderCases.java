package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.data.Sizes.KIB;
import static dev.ranksum.data.Sizes.MIB;
import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.oracle.Pattern;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Cases that vary how calls are issued: trains, graphs, groups, streams and lifetimes. */
final class IssueOrderCases {
  /** Little enough that pieces and pipelines turn over within a message of a few hundred KiB. */
  static final long SMALL_SCRATCH = 512 * KIB;

  static final int NARROW_FLAG_BITS = 3;
  static final List<Long> EPOCHS_NEAR_WRAP = List.of((1L << 31) - 9, (1L << 32) - 9);

  private static final int JITTER_NANOS = 20_000;
  private static final int MOST_LATE_RANKS = 16;

  private final CaseSpace scope;
  private final Case small;
  private final Case jumping;
  private final Case mixed;
  private final int lastRank;

  IssueOrderCases(CaseSpace scope) {
    this.scope = scope;
    small = sized(scope.main(), KIB);
    jumping = sized(scope.main(), 32 * KIB, 8, 4 * KIB + 8, 4 * KIB + 8, 256, 12 * KIB + 24, 1000);
    mixed = scope.mixed().counts(515, 2, 64);
    lastRank = scope.ranks() - 1;
  }

  /** One short case of each kind. */
  List<Case> brief() {
    List<Case> cases = new ArrayList<>();
    cases.add(small.as(Kind.TRAIN).calls(48));
    cases.add(small.as(Kind.TRAIN).calls(48).batch(16).places(IN));
    cases.add(jumping.as(Kind.JUMPS).places(OUT, IN).calls(42).batch(7));
    cases.add(small.as(Kind.LATE).calls(24).batch(4).late(lastRank, 1000));
    cases.add(jumping.as(Kind.LATE).calls(28).batch(7).late(0, 1000));
    cases.add(jumping.as(Kind.GROUP).calls(21).batch(7).with(Axis.GROUP, true));
    for (int calls : new int[] {1, 2, 3}) {
      cases.add(small.as(Kind.GRAPH).calls(calls).batch(calls).replays(8).late(lastRank, 300));
    }
    cases.add(jumping.as(Kind.GRAPH).calls(21).batch(7).replays(3));
    cases.add(jumping.as(Kind.STREAMS).calls(21).batch(7).with(Axis.STREAMS, 2));
    cases.add(jumping.as(Kind.GEMM).calls(28).batch(4).with(Axis.GEMM, true));
    cases.add(jumping.as(Kind.OVERLAP).places(OUT, IN).calls(28).with(Axis.OVERLAP, true));
    cases.add(
        jumping.as(Kind.BUFFERS).places(OUT, IN).with(Axis.MEMORY, MemorySource.COMMUNICATOR));
    cases.add(small.as(Kind.ALTERNATE).calls(32).batch(8).with(Axis.COMMUNICATORS, 2));
    cases.add(small.as(Kind.RECREATE).calls(3).with(Axis.LIVES, 2).late(lastRank, 2000));
    return cases;
  }

  /**
   * What {@link #brief} leaves out: each rank late, longer graphs and groups, and kinds in
   * combination.
   */
  List<Case> thorough() {
    List<Case> cases = new ArrayList<>();
    cases.add(small.as(Kind.TRAIN).calls(1100));
    addGroups(cases);
    addLateRanks(cases);
    cases.add(small.as(Kind.STREAMS).calls(32).with(Axis.STREAMS, 2).late(0, 500));
    cases.add(mixed.as(Kind.STREAMS).calls(60).batch(12).with(Axis.STREAMS, 3));
    Case overlap = small.as(Kind.OVERLAP).with(Axis.OVERLAP, true);
    cases.add(overlap.calls(24).late(lastRank, 300));
    cases.add(sized(overlap, MIB, 128 * KIB).calls(4));
    cases.add(overlap.calls(3).replays(8).late(0, 300));
    cases.add(sized(small, 256 * KIB).as(Kind.GEMM).calls(8).batch(2).with(Axis.GEMM, true));
    cases.add(mixed.as(Kind.BUFFERS).calls(60).with(Axis.MEMORY, MemorySource.COMMUNICATOR));
    cases.add(
        sized(small, MIB + 40, 520)
            .as(Kind.BUFFERS)
            .with(Axis.PLACE, CaseSpace.PLACES.subList(0, 3))
            .with(Axis.MEMORY, MemorySource.COMMUNICATOR));
    if (scope.takesAnyMemory()) {
      // Freed addresses come back, which a library that caches registrations must survive.
      for (int calls : new int[] {7, 8, 9}) {
        cases.add(jumping.as(Kind.BUFFERS).calls(calls).with(Axis.MEMORY, MemorySource.FRESH));
      }
    }
    // After a plain call as long, or the host device would try their size in a call not judged.
    addGraphs(cases);
    addLifetimes(cases);
    cases.add(revisits(small, 254, 255, 256));
    return cases;
  }

  /** A few of {@link #thorough}'s, for a collective that has less of the time. */
  List<Case> combined() {
    List<Case> cases = new ArrayList<>();
    Case group = jumping.as(Kind.GROUP).with(Axis.GROUP, true);
    cases.add(group.calls(34).batch(17).with(Axis.PLACE, CaseSpace.PLACES).late(lastRank, 500));
    cases.add(group.calls(4).batch(4).replays(4));
    cases.add(small.as(Kind.GRAPH).calls(1).replays(40).with(Axis.EAGER, true).places(IN));
    cases.add(sized(small, 300 * KIB).as(Kind.GRAPH).calls(1).replays(3));
    cases.add(
        small.as(Kind.LATE).calls(12).batch(4).late(lastRank / 2, 12_000).with(Axis.SLEEP, true));
    cases.add(sized(small, 512 * KIB).as(Kind.LATE).calls(4).batch(4).late(lastRank, 5000));
    cases.addAll(subsets());
    cases.add(twice(32 * KIB));
    return cases;
  }

  /** Values that round, so that a sum in order of arrival shows when another rank is last. */
  Case twice(long... bytes) {
    return sized(small, bytes)
        .as(Kind.REPEAT)
        .patterns(Pattern.INEXACT)
        .with(Axis.TWICE, true)
        .late(0, 2000)
        .calls(2 * bytes.length);
  }

  /** Communicators over some of the ranks, side by side. Short, so that all fit a shared GPU. */
  List<Case> subsets() {
    Case halves = jumping.as(Kind.SUBSETS).with(Axis.SUBSETS, 2).places(OUT, IN).calls(42).batch(7);
    return scope.ranks() < Case.FEWEST_RANKS_TO_SPLIT || !scope.takesAnyMemory()
        ? List.of()
        : List.of(halves.late(0, 300));
  }

  /**
   * The communicator's own memory with every type and operation, and in graphs of several sizes.
   */
  List<Case> ownBuffers() {
    Case own = small.as(Kind.BUFFERS).with(Axis.MEMORY, MemorySource.COMMUNICATOR).places(OUT, IN);
    List<Case> cases = new ArrayList<>();
    scope
        .reductions()
        .forEach(one -> cases.add(own.reducing(one.type(), one.op()).counts(1024, 1031).calls(2)));
    cases.add(sized(own, 64, 16 * KIB, 320 * KIB).calls(6).batch(3).replays(3));
    cases.add(sized(own, 2 * MIB).calls(1).replays(2));
    return cases;
  }

  /** Cases for a back end whose flags, scratch and timing can be set. */
  List<Case> flags() {
    List<Case> cases = new ArrayList<>();
    Case narrow = small.with(Axis.FLAG_BITS, NARROW_FLAG_BITS);
    cases.add(revisits(narrow, 5, 6, 7, 8, 11, 13, 15).batch(8));
    cases.add(narrow.as(Kind.WRAP).calls(3).batch(3).replays(12).late(lastRank, 200));
    Case pieces = sized(small, 600 * KIB + 8, 8, 70 * KIB).with(Axis.SCRATCH, SMALL_SCRATCH);
    cases.add(pieces.as(Kind.WRAP).with(Axis.FLAG_BITS, NARROW_FLAG_BITS).calls(6).batch(3));
    for (long epoch : EPOCHS_NEAR_WRAP) {
      cases.add(jumping.as(Kind.WRAP).calls(28).batch(7).with(Axis.EPOCH, epoch));
    }
    cases.add(pieces.as(Kind.JITTER).with(Axis.JITTER, JITTER_NANOS).calls(6).batch(3));
    return cases;
  }

  /**
   * A long message, then each gap's worth of short ones, and so on. The slots that only long
   * messages touch lie idle for about a whole cycle of a counter, and must not look fresh.
   */
  static Case revisits(Case reducing, int... gaps) {
    long longCount = 16 * KIB / reducing.widestElement();
    List<Long> counts = new ArrayList<>(List.of(longCount));
    for (int gap : gaps) {
      counts.addAll(Collections.nCopies(gap, 2L));
      counts.add(longCount);
    }
    return reducing.as(Kind.WRAP).with(Axis.COUNT, List.copyOf(counts)).batch(32);
  }

  /** A second communicator, or one made later, gets long messages, every type and a long life. */
  private void addLifetimes(List<Case> cases) {
    Case two = small.as(Kind.ALTERNATE).with(Axis.COMMUNICATORS, 2);
    cases.add(jumping.as(Kind.ALTERNATE).calls(70).with(Axis.COMMUNICATORS, 2).late(0, 300));
    cases.add(mixed.as(Kind.ALTERNATE).with(Axis.COMMUNICATORS, 2).calls(600).batch(6));
    cases.add(sized(two, MIB + 8, MIB, 100 * KIB).calls(6).batch(3).places(OUT, IN));
    cases.add(two.calls(3).batch(3).replays(6));
    Case again = small.as(Kind.RECREATE).with(Axis.LIVES, 2);
    cases.add(sized(again, MIB + 8, 8, 32 * KIB, 200 * KIB).places(IN, OUT).calls(4));
    cases.add(mixed.as(Kind.RECREATE).with(Axis.LIVES, 2).calls(260).batch(10));
  }

  /** Many calls, for faults that strike seldom. */
  List<Case> trains() {
    List<Case> cases = new ArrayList<>();
    cases.add(small.as(Kind.TRAIN).calls(260).places(IN));
    cases.add(sized(small, 40).as(Kind.TRAIN).calls(2112).batch(64));
    cases.add(sized(small, 16 * KIB + 8).as(Kind.TRAIN).calls(260).batch(20));
    cases.add(sized(small, 128 * KIB).as(Kind.TRAIN).calls(32).batch(4));
    cases.add(sized(small, MIB).as(Kind.TRAIN).calls(8).batch(2));
    // A fault of one type or operation may be rare too.
    cases.add(mixed.as(Kind.TRAIN).calls(1500).batch(15));
    scope.eachType().stream()
        .skip(1)
        .forEach(type -> cases.add(type.as(Kind.TRAIN).counts(257).calls(260).batch(20)));
    // The same addresses and count, with only the type or the operation new.
    cases.add(mixed.as(Kind.TRAIN).counts(300));
    cases.add(small.as(Kind.TRAIN).with(Axis.OP, mixed.get(Axis.OP)).calls(20));
    cases.add(jumping.as(Kind.JUMPS).calls(280));
    cases.add(
        CaseSpace.everyPattern(jumping.as(Kind.JUMPS))
            .with(Axis.PLACE, CaseSpace.PLACES)
            .batch(16));
    cases.add(sized(small, 2 * MIB, 8, 300 * KIB, 0, 8 * KIB, 8, 2 * MIB + 8).as(Kind.JUMPS));
    cases.add(sized(small, 64, MIB, 64, 64 * KIB, 0, 0, 512).as(Kind.JUMPS).calls(14).batch(7));
    return cases;
  }

  private void addLateRanks(List<Case> cases) {
    int late = Math.min(scope.ranks(), MOST_LATE_RANKS);
    IntStream.range(0, late)
        .map(i -> late == 1 ? 0 : i * lastRank / (late - 1))
        .forEach(
            rank -> {
              cases.add(small.as(Kind.LATE).calls(6).late(rank, 3000));
              cases.add(
                  small.as(Kind.LATE).calls(12).batch(4).late(rank, 12_000).with(Axis.SLEEP, true));
            });
    cases.add(mixed.as(Kind.LATE).calls(60).batch(6).places(OUT, IN).late(lastRank, 200));
    cases.add(sized(small, 512 * KIB).as(Kind.LATE).calls(6).batch(3).late(lastRank, 5000));
    // Long enough for a library to give up spinning, and take its slow path.
    cases.add(small.as(Kind.LATE).calls(3).late(0, 60_000));
    cases.add(small.as(Kind.LATE).calls(3).late(lastRank, 120_000).with(Axis.SLEEP, true));
  }

  private void addGroups(List<Case> cases) {
    Case group = small.as(Kind.GROUP).with(Axis.GROUP, true);
    for (int calls : new int[] {1, 2, 3, 17, Axis.LARGEST_BATCH}) {
      cases.add(group.calls(2 * calls).batch(calls));
    }
    cases.add(group.calls(20).batch(5).with(Axis.PLACE, CaseSpace.PLACES).late(lastRank, 500));
    cases.add(sized(group, 64, 0, MIB + 8, 4 * KIB).calls(8).batch(4).places(OUT, IN));
    cases.add(mixed.as(Kind.GROUP).with(Axis.GROUP, true).batch(10));
    cases.add(sized(group, 48 * KIB, 200 * KIB + 8, 24 * KIB).batch(6).places(OUT, IN));
    cases.add(group.calls(4).batch(4).replays(6));
  }

  private void addGraphs(List<Case> cases) {
    Case graph = small.as(Kind.GRAPH);
    cases.add(graph.calls(1).replays(300));
    cases.add(graph.calls(2).replays(40).places(IN));
    cases.add(jumping.as(Kind.GRAPH).calls(3).batch(3).replays(20).late(0, 300));
    cases.add(graph.calls(64).batch(16).replays(3));
    cases.add(mixed.as(Kind.GRAPH).calls(30).batch(5).replays(3));
    cases.add(graph.calls(1).replays(12).with(Axis.EAGER, true));
    cases.add(graph.calls(2).batch(2).replays(12).with(Axis.EAGER, true).with(Axis.STREAMS, 2));
    cases.add(sized(graph, MIB + 8).calls(1).replays(4));
  }

  private static Case sized(Case reducing, long... bytes) {
    return reducing.counts(
        LongStream.of(bytes).map(size -> size / reducing.widestElement()).toArray());
  }
}
