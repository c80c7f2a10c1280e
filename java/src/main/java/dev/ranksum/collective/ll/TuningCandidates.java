package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The choices that tuning tries for a size. It leaves out those that cannot win, to be quick. */
final class TuningCandidates {
  private static final long LEAST_FOR_BANDWIDTH = 128 * Sizes.KIB;

  private TuningCandidates() {}

  static List<Choice> of(LlContext context, long bytes, ElementType type, boolean mapped) {
    ScratchLayout layout = context.layout();
    List<Choice> choices = new ArrayList<>();
    if (context.isOnHost()) {
      for (LlAlgorithm algorithm : LlAlgorithm.ON_ONE_NODE) {
        if (mapped || algorithm != LlAlgorithm.ZERO_COPY) {
          choices.add(new Choice(algorithm, 1, 0, 0));
        }
      }
      return choices;
    }
    if (bytes <= layout.oneShotBytes()) {
      addPacketShapes(choices, context, LlAlgorithm.ONE_SHOT, bytes, type);
    }
    if (bytes <= 2 * layout.sliceBytes() * layout.ranks()) {
      addPacketShapes(choices, context, LlAlgorithm.TWO_SHOT, bytes, type);
    }
    if (bytes >= LEAST_FOR_BANDWIDTH) {
      for (int threads : List.of(512, 1024)) {
        for (int tileKib : List.of(32, 64, 128)) {
          int chunk = tileKib * 1024 / layout.ranks();
          choices.add(new Choice(LlAlgorithm.STAGED, 0, threads, chunk));
        }
      }
      for (int threads : List.of(256, 512, 1024)) {
        choices.add(new Choice(mapped ? LlAlgorithm.ZERO_COPY : LlAlgorithm.MAPPED, 0, threads, 0));
      }
    }
    return choices;
  }

  /** Choices that would be launched alike are one candidate. */
  private static void addPacketShapes(
      List<Choice> choices,
      LlContext context,
      LlAlgorithm algorithm,
      long bytes,
      ElementType type) {
    DenseGrid dense = context.denseGrid(DenseGrid.Work.of(algorithm));
    Set<Integer> denseThreads = new HashSet<>();
    long words =
        bytes / Long.BYTES / (algorithm == LlAlgorithm.ONE_SHOT ? 1 : context.localRanks());
    for (int threads : List.of(32, 64, 128, 256, 512, 1024)) {
      Choice choice = new Choice(algorithm, 0, threads, 0);
      if (dense.fit(bytes, type, choice)
          ? denseThreads.add(dense.threads)
          : words <= (long) threads * context.layout().blocks() || threads == 512) {
        choices.add(choice);
      }
    }
  }
}
