package dev.ranksum.scenario.selftest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SelftestIT {
  @Test
  void quickCatchesAndNamesEveryFaultAndTheClassicRampMissesMost() {
    Outcome run = Launch.ranks(2).timeout(Duration.ofMinutes(15)).run("selftest").expect(0);
    List<JsonNode> faults =
        run.cases().stream().filter(row -> row.findValue("caught") != null).toList();
    assertThat(faults)
        .extracting(row -> row.path("name").asText())
        .containsExactlyElementsOf(
            Selftest.faultNames().stream().filter(name -> !name.equals("subset")).toList())
        .hasSizeGreaterThanOrEqualTo(59);
    assertThat(faults)
        .allMatch(row -> row.findValue("caught").asBoolean() && row.findValue("named").asBoolean());
    assertThat(faults.stream().filter(row -> row.findValue("caught_by_ramp").asBoolean()))
        .hasSizeBetween(1, faults.size() / 2);
    assertThat(run.stdout()).contains("with no fault planted, quick passes");
  }

  @Test
  void aFaultFirstSeenInSpecialValuesIsNamedFromExactOnes() {
    // With this seed the first wrong element is a zero, which several faults would give.
    Outcome run = Launch.ranks(4).run("selftest", "--fault", "few-elements", "--seed", "883003314");

    assertThat(run.expect(0).stdout()).contains("int64 sum, exact]", "rank 3");
  }

  @Test
  void aFaultOfSubsetsIsNamedWithRanksAsTheJobCountsThem() {
    Outcome run =
        Launch.ranks(4)
            .env("HOSTNCCL_FAULT", "wrong")
            .env("HOSTNCCL_RANK", "1")
            .run(
                "sweep",
                "--device",
                "host",
                "--backend",
                "nccl:" + Installation.testLibrary("hostnccl"),
                "--case",
                "subsets,count=64,subsets=2")
            .expect(1);
    assertThat(run.stdout()).contains("in the communicator of ranks 0, 2");
    assertThat(run.result().findValue("culprit_rank").asInt()).isEqualTo(2);
  }

  @Test
  void aFailureThatIsNotThePlantedFaultsIsAMiss() {
    String library = "nccl:" + Installation.testLibrary("hostnccl");
    Outcome run =
        Launch.ranks(2)
            .env("HOSTNCCL_FAULT", "skip")
            .run("selftest", "--device", "host", "--backend", library, "--fault", "counter-wrap")
            .expect(3);
    assertThat(run.stdout()).contains("MISSED", "of 1 faults, quick caught 0");
  }
}
