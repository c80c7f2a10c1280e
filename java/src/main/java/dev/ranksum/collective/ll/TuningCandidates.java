package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import java.util.ArrayList;
import java.util.List;

/** The choices that tuning tries for a size. It leaves out those that cannot win, to be quick. */
final class TuningCandidates {
  private static final long LEAST_FOR_BANDWIDTH = 128 * Sizes.KIB;

  private TuningCandidates() {}

  static List<Choice> of(ScratchLayout layout, boolean onHost, long bytes, boolean mapped) {
    List<Choice> choices = new ArrayList<>();
    if (onHost) {
      for (LlAlgorithm algorithm : LlAlgorithm.ON_ONE_NODE) {
        if (mapped || algorithm != LlAlgorithm.ZERO_COPY) {
          choices.add(new Choice(algorithm, 1, 0, 0));
        }
      }
      return choices;
    }
    for (int threads : List.of(32, 64, 128, 256, 512)) {
      if (bytes <= layout.oneShotBytes()) {
        addPacketShape(choices, layout, LlAlgorithm.ONE_SHOT, threads, bytes / Long.BYTES);
      }
      if (bytes <= 2 * layout.sliceBytes() * layout.ranks()) {
        addPacketShape(
            choices, layout, LlAlgorithm.TWO_SHOT, threads, bytes / Long.BYTES / layout.ranks());
      }
    }
    if (bytes >= LEAST_FOR_BANDWIDTH) {
      for (int threads : List.of(512, 1024)) {
        for (int tileKib : List.of(32, 48, 64, 128)) {
          int chunk = tileKib * 1024 / layout.ranks();
          choices.add(new Choice(LlAlgorithm.STAGED, 0, threads, chunk));
        }
      }
      for (int threads : mapped ? List.of(256, 512, 1024) : List.<Integer>of()) {
        choices.add(new Choice(LlAlgorithm.ZERO_COPY, 0, threads, 0));
      }
    }
    return choices;
  }

  /** A block size that the launch would double anyway is the same candidate as the next. */
  private static void addPacketShape(
      List<Choice> choices, ScratchLayout layout, LlAlgorithm algorithm, int threads, long words) {
    if (words <= (long) threads * layout.blocks() || threads == 512) {
      choices.add(new Choice(algorithm, 0, threads, 0));
    }
  }
}
