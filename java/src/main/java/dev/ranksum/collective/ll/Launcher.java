package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;
import java.util.List;

/** Queues the kernels of one algorithm. It allocates nothing. */
interface Launcher {
  void launch(LlCall call, Choice choice, Stream stream);

  /** The message sizes at which it cuts the work differently. */
  List<Long> boundaries(Choice choice);

  /** What such a call would run now. */
  default LlAlgorithm actual(LlCall call, Choice choice) {
    return choice.algorithm();
  }
}
