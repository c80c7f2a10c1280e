package dev.ranksum.plan.verify;

import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Slice;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * What the message size decides: how often pipelines go round, and which slice holds which data.
 *
 * @param blocks the tasks of every block of every rank
 * @param lanes one of each kind that the tasks treat differently
 */
record UnrolledPlan(List<List<Task>> blocks, List<Lane> lanes) {
  private static final int MAX_LANES = 4096;
  private static final int MAX_SIZES = 1 << 20;
  private static final int LEAST_ROUNDS = 4;
  private static final int MOST_ROUNDS = 18;

  /** A way in which steps cut up their operands. */
  private record Cut(int size, int parts, long window) {}

  /** Every message size at once, with each pipeline going round once. */
  static UnrolledPlan ofOneRound(Plan plan, WorkLimit budget) {
    List<List<Task>> blocks = unroll(plan, 0);
    Set<Cut> cuts = cuts(blocks);
    long period = 1;
    long mostParts = 1;
    for (Cut cut : cuts) {
      period = period / gcd(period, cut.parts()) * cut.parts();
      mostParts = Math.max(mostParts, cut.parts());
      WorkLimit.require(period * mostParts / 4, MAX_SIZES, "sizes to cover its block groups");
    }
    // Slice boundaries lie within parts / 4 units of fractions of a chunk that differ by at least
    // 1 / period. So past this size they keep their order, and their gaps repeat with the period.
    long lastSize = cuts.isEmpty() ? 1 : period * (mostParts / 4 + 3);
    List<Lane> lanes = new ArrayList<>();
    Set<List<Long>> seen = new HashSet<>();
    for (long units = 1; units <= lastSize; units++) {
      addLanes(cuts, units, seen, lanes, budget);
    }
    return new UnrolledPlan(blocks, lanes);
  }

  static UnrolledPlan ofChunkSize(Plan plan, long units, WorkLimit budget) {
    List<List<Task>> blocks = unroll(plan, units);
    List<Lane> lanes = new ArrayList<>();
    addLanes(cuts(blocks), units, new HashSet<>(), lanes, budget);
    return new UnrolledPlan(blocks, lanes);
  }

  /** Enough rounds to use up any semaphore's first value and go on. */
  static int roundsToProve(Plan plan) {
    int credit =
        plan.ranks().stream().flatMap(rank -> rank.semaphores().stream()).reduce(0, Math::max);
    return Math.clamp(credit + 2L, LEAST_ROUNDS, MOST_ROUNDS);
  }

  /** Chunk sizes, in units, at which each pipeline begins and ends each of its first rounds. */
  static SortedSet<Long> pipelineSizes(Plan plan) {
    SortedSet<Long> sizes = new TreeSet<>();
    int rounds = roundsToProve(plan);
    long alignment = plan.settings().alignment();
    for (Plan.Rank rank : plan.ranks()) {
      for (Step step : rank.blocks().stream().flatMap(List::stream).toList()) {
        for (int round = 1; step instanceof Step.Pipeline pipeline && round <= rounds; round++) {
          long window = pipeline.unitBytes() / alignment;
          sizes.add((round - 1) * window / pipeline.chunks() + 1);
          sizes.add(Math.max(1, round * window / pipeline.chunks()));
        }
      }
    }
    // The largest message allowed ends the last round in their place.
    long most = plan.settings().maxBytes() / alignment / plan.chunks();
    if (sizes.removeIf(units -> units > most) && most > 0) {
      sizes.add(most);
    }
    return sizes;
  }

  private static List<List<Task>> unroll(Plan plan, long chunkUnits) {
    List<List<Task>> blocks = new ArrayList<>();
    long count = 0;
    for (Plan.Rank rank : plan.ranks()) {
      for (List<Step> steps : rank.blocks()) {
        List<Task> tasks = new ArrayList<>();
        for (Step step : chunkUnits == 0 ? Step.inline(steps) : steps) {
          if (!(step instanceof Step.Pipeline pipeline)) {
            tasks.add(new Task(step, blocks.size(), 0, 0));
            continue;
          }
          long window = pipeline.unitBytes() / plan.settings().alignment();
          long rounds = Math.ceilDiv(pipeline.chunks() * chunkUnits, window);
          count += Math.min(rounds, Integer.MAX_VALUE) * (pipeline.body().size() + 1);
          WorkLimit.require(count, WorkLimit.MAX_ITEMS, "steps in its pipelines' rounds");
          for (int round = 0; round < rounds; round++) {
            for (Step inner : pipeline.body()) {
              boolean windowed = inner instanceof Step.Data data && !data.usesPackets();
              tasks.add(
                  new Task(inner, blocks.size(), windowed ? window : 0, windowed ? round : 0));
            }
          }
        }
        blocks.add(tasks);
      }
    }
    return blocks;
  }

  private static Set<Cut> cuts(List<List<Task>> blocks) {
    Set<Cut> cuts = new LinkedHashSet<>();
    for (List<Task> tasks : blocks) {
      for (Task task : tasks) {
        if (task.step() instanceof Step.Data data
            && (data.slice().parts() > 1 || task.window() > 0)) {
          cuts.add(new Cut(data.size(), data.slice().parts(), task.window()));
        }
      }
    }
    return cuts;
  }

  private static void addLanes(
      Set<Cut> cuts, long chunkUnits, Set<List<Long>> seen, List<Lane> lanes, WorkLimit budget) {
    SortedSet<Long> offsets = new TreeSet<>(List.of(0L));
    for (Cut cut : cuts) {
      long units = cut.size() * chunkUnits;
      for (int part = 0; part < cut.parts(); part++) {
        Slice slice = new Slice(part, cut.parts());
        for (long at = slice.start(units);
            at < slice.end(units);
            at += cut.window() > 0 ? cut.window() : units) {
          offsets.add(at % chunkUnits);
          budget.spend(20);
        }
      }
    }
    for (long offset : offsets) {
      List<Long> owners = new ArrayList<>();
      for (Cut cut : cuts) {
        budget.spend(20L * cut.size());
        for (int j = 0; j < cut.size(); j++) {
          owners.add(owner(cut, cut.size() * chunkUnits, j * chunkUnits + offset));
        }
      }
      if (seen.add(owners)) {
        lanes.add(new Lane(chunkUnits, offset));
        WorkLimit.require(lanes.size(), MAX_LANES, "cases to cover its block groups and pipelines");
        WorkLimit.require(
            (long) lanes.size() * owners.size(), WorkLimit.MAX_ITEMS, "sliced chunks");
      }
    }
  }

  /** A number for the slice and the round that hold a position. */
  private static long owner(Cut cut, long units, long position) {
    long shorter = units / cut.parts();
    long inLongerSlices = (units % cut.parts()) * (shorter + 1);
    long part =
        position < inLongerSlices
            ? position / (shorter + 1)
            : units % cut.parts() + (position - inLongerSlices) / shorter;
    long start = new Slice((int) part, cut.parts()).start(units);
    return part + (cut.window() == 0 ? 0 : (position - start) / cut.window() * cut.parts());
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }
}
