package dev.ranksum.plan.format;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What reading any rank needs to know of all: their buffers' lengths. It also gathers warnings. */
final class Outline {
  private final Plan.Settings settings;
  private final int chunks;
  private final int[] scratchChunks;
  private final Map<String, String> warnings = new LinkedHashMap<>();

  Outline(Plan.Settings settings, List<LocatedJson> gpus, boolean old) {
    this.settings = settings;
    String inputKey = old ? "inputChunks" : "input_chunks";
    chunks = gpus.getFirst().get(inputKey).integer(1, Plan.MAX_CHUNKS);
    scratchChunks = new int[gpus.size()];
    for (int rank = 0; rank < gpus.size(); rank++) {
      LocatedJson gpu = gpus.get(rank);
      requireId(gpu, rank);
      requireWholeMessage(gpu.get(inputKey), false);
      requireWholeMessage(gpu.get(old ? "outputChunks" : "output_chunks"), settings.inPlace());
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

  private void requireWholeMessage(LocatedJson count, boolean mayBeZero) {
    int found = count.integer(0, Plan.MAX_CHUNKS);
    if (found != chunks && !(found == 0 && mayBeZero)) {
      throw count.refuse(
          "is "
              + found
              + ", but in an all-reduce every input and output has the same "
              + chunks
              + " chunks");
    }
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
    int length = area == Area.SCRATCH ? scratchChunks[rank] : chunks;
    int first = index.index(length, "chunks in rank " + rank + "'s " + area.label());
    return new Operand(
        rank, area == Area.OUTPUT && settings.inPlace() ? Area.INPUT : area, first, false);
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
