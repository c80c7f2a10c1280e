package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;

/** Queues the kernels of the collectives other than all-reduce. It allocates nothing. */
interface PartLauncher {
  LlAlgorithm algorithm(LlCall call);

  void launch(LlCall call, Stream stream);
}
