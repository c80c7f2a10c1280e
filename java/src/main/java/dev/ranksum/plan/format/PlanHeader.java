package dev.ranksum.plan.format;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The settings and buffer lengths of a plan, read before its steps, and the warnings so far. */
final class PlanHeader {
  private final Plan.Settings settings;
  private final int chunks;
  private final int[] scratchChunks;
  private final Map<String, String> warnings = new LinkedHashMap<>();

  PlanHeader(Plan.Settings settings, List<LocatedJson> gpus, boolean old) {
    this.settings = settings;
    String inputKey = old ? "inputChunks" : "input_chunks";
    String outputKey = old ? "outputChunks" : "output_chunks";
    PlanCollective collective = settings.collective();
    LocatedJson whole = gpus.getFirst().get(collective.isPart(Area.INPUT) ? outputKey : inputKey);
    chunks = whole.integer(1, Plan.MAX_CHUNKS);
    if (collective != PlanCollective.ALL_REDUCE && chunks % gpus.size() != 0) {
      throw whole.refuse("is " + chunks + ", which " + gpus.size() + " ranks cannot share equally");
    }
    scratchChunks = new int[gpus.size()];
    for (int rank = 0; rank < gpus.size(); rank++) {
      LocatedJson gpu = gpus.get(rank);
      requireId(gpu, rank);
      requireLength(gpu.get(inputKey), Area.INPUT);
      requireLength(gpu.get(outputKey), Area.OUTPUT);
      LocatedJson scratch = gpu.get(old ? "scratchChunks" : "scratch_chunks");
      scratchChunks[rank] = scratch.integer(0, Plan.MAX_CHUNKS);
      if (scratchChunks[rank] != scratchChunks[0]
          && settings.alternation() != Plan.Alternation.NOTHING
          && !settings.reusesResources()) {
        warn(scratch, "differs from rank 0's, so MSCCL++'s executor misses a peer's second half");
      }
    }
  }

  static void requireId(LocatedJson entry, int position) {
    LocatedJson id = entry.get("id");
    if (id.integer(0, Integer.MAX_VALUE) != position) {
      throw id.refuse(
          "is " + id.shown() + ", but ids must count up from 0, so this one is " + position);
    }
  }

  /** In place, the old format gives 0 for the buffer that lies within the other. */
  private void requireLength(LocatedJson count, Area area) {
    int found = count.integer(0, Plan.MAX_CHUNKS);
    if (found != chunksIn(area) && !(found == 0 && liesInOther(area))) {
      throw count.refuse(
          "is %d, but in this %s every %s has %d chunks"
              .formatted(found, settings.collective().label(), area.label(), chunksIn(area)));
    }
  }

  private int chunksIn(Area area) {
    return settings.collective().isPart(area) ? chunks / ranks() : chunks;
  }

  private boolean liesInOther(Area area) {
    return settings.inPlace()
        && area != Area.SCRATCH
        && area != settings.collective().inPlaceArea();
  }

  Plan.Settings settings() {
    return settings;
  }

  int chunks() {
    return chunks;
  }

  int ranks() {
    return scratchChunks.length;
  }

  int scratchChunks(int rank) {
    return scratchChunks[rank];
  }

  static Area area(LocatedJson letter) {
    return switch (letter.oneOf("i", "o", "s")) {
      case "i" -> Area.INPUT;
      case "o" -> Area.OUTPUT;
      default -> Area.SCRATCH;
    };
  }

  Operand operand(int rank, Area area, LocatedJson index) {
    int length = area == Area.SCRATCH ? scratchChunks[rank] : chunksIn(area);
    int first = index.index(length, "chunks in rank " + rank + "'s " + area.label());
    if (!liesInOther(area)) {
      return new Operand(rank, area, first, false);
    }
    int start = settings.collective().isPart(area) ? rank * length : 0;
    return new Operand(rank, settings.collective().inPlaceArea(), start + first, false);
  }

  /** Warns once for each limit of MSCCL++'s executor. */
  void limit(LocatedJson where, int count, int most, String things) {
    if (count > most && !warnings.containsKey(things)) {
      warnings.put(
          things,
          "%s: %d %s; MSCCL++'s executor allows %d".formatted(where.path(), count, things, most));
    }
  }

  void warn(LocatedJson where, String text) {
    warnings.computeIfAbsent(text, _ -> where.path() + ": " + text);
  }

  List<String> warnings() {
    return List.copyOf(warnings.values());
  }
}
