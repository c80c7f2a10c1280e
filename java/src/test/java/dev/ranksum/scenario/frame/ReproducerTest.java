package dev.ranksum.scenario.frame;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.job.JobSettings;
import dev.ranksum.job.Place;
import dev.ranksum.scenario.Settings;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReproducerTest {
  @Test
  void theWholeJobIsRepeatedWithItsSeedIntoANewDirectory() {
    Reproducer reproducer = of(1, List.of("a", "a"), "sweep", "--out", "x", "--resume", "-T5");

    assertThat(reproducer.ofWholeJob())
        .endsWith("launch/ranksum -np 2 sweep -T5 --device cuda --backend 'nccl:a b.so' --seed 7");
  }

  @Test
  void aCaseKeepsTheShapeOfTheJobAndItsOwnOptions() {
    Reproducer reproducer = of(2, List.of("a", "a", "b", "b"), "sweep");

    assertThat(reproducer.of(List.of("check", "--backend=ll")))
        .endsWith(
            " -np 2 --mpirun-arg --host --mpirun-arg a:1,b:1"
                + " check --backend=ll --device cuda -g 2 --seed 7");
  }

  private static Reproducer of(int ranksPerProcess, List<String> hosts, String... line) {
    Duration timeout = Duration.ofSeconds(5);
    Settings settings =
        new Settings(
            line[0],
            List.of(line),
            List.of(),
            new JobSettings(timeout, ranksPerProcess, 0, 0, null, List.of()),
            "auto",
            false,
            false,
            List.of("nccl:a b.so"),
            null,
            CommunicatorOptions.withTimeout(timeout),
            null,
            null,
            false,
            false,
            null);
    List<Place> places =
        IntStream.range(0, hosts.size()).mapToObj(r -> new Place(r, 0, r, hosts.get(r))).toList();
    return new Reproducer(settings, places, "cuda", 7, List.of());
  }
}
