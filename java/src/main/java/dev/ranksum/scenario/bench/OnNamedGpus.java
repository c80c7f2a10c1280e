package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.util.OptionalInt;

/**
 * A benchmark whose processes each start at the same GPU: nccl-tests' {@code NCCL_TESTS_DEVICE}.
 */
public record OnNamedGpus(Scenario bench, int first) implements Scenario {
  @Override
  public void run(Session session) {
    bench.run(session);
  }

  @Override
  public OptionalInt firstGpu() {
    return OptionalInt.of(first);
  }
}
